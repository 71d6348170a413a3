"""xlsx workbooks. A cell is read as a person sees it, or is put in doubt."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem

from .grid import Grid, tidy

MAX_BYTES = 16 * 1024 * 1024
MAX_CELLS = 2_000_000


def read_workbook(path: Path) -> list[Grid]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise _fault(str(path), f"cannot be read: {error.strerror}", "check the path") from None
    try:
        if len(data) > MAX_BYTES or _unpacked(data) > MAX_BYTES:
            raise _too_large(str(path), f"{MAX_BYTES} bytes, unpacked")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _Workbook(str(path), data).grids()
    except AgentFileError:
        raise
    except Exception as error:  # openpyxl has no error family of its own
        cause = f"is not a workbook that can be read ({str(error)[:80] or type(error).__name__})"
        raise _fault(str(path), cause, "save it as .xlsx with no password, or as CSV") from None


def _unpacked(data: bytes) -> int:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(member.file_size for member in archive.infolist())


def _fault(file: str, cause: str, remedy: str) -> AgentFileError:
    return AgentFileError(Problem(Place(file), cause, remedy))


def _too_large(file: str, limit: str) -> AgentFileError:
    cause = f"the workbook is past the size limit of {limit}"
    return _fault(file, cause, "copy the rules to a workbook of their own")


class _Workbook:
    def __init__(self, file: str, data: bytes) -> None:
        self.file, self.data, self.cells = file, data, 0
        self.results: Any = None

    def opened(self, results: bool) -> Any:
        source = io.BytesIO(self.data)
        return openpyxl.load_workbook(source, read_only=True, data_only=results, keep_links=False)

    def count(self, cells: int) -> None:
        self.cells += cells
        if self.cells > MAX_CELLS:
            raise _too_large(self.file, f"{MAX_CELLS} cells")

    def filled(self, sheet: Any) -> Iterator[tuple[tuple[int, int], Any]]:
        sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
        for row in sheet.iter_rows():
            self.count(len(row) or 1)
            for cell in row:
                if cell.value is not None or cell.data_type == "str":
                    yield (cell.row, cell.column - 1), cell

    def grids(self) -> list[Grid]:
        return [self.grid(sheet) for sheet in self.opened(results=False).worksheets]

    def grid(self, sheet: Any) -> Grid:
        grid = Grid(self.file, sheet.title, hidden=sheet.sheet_state != "visible")
        cells = dict(self.filled(sheet))
        results = {}
        if any(cell.data_type == "f" for cell in cells.values()):
            self.results = self.results or self.opened(results=True)
            results = dict(self.filled(self.results[sheet.title]))
        for at, written in cells.items():
            cell = results.get(at, written)
            text = "=" if cell.data_type == "f" else _text(cell.value)
            if not text:
                continue
            grid.rows.setdefault(at[0], {})[at[1]] = text
            if cell.data_type == "f":
                grid.doubts[at] = "the formula has no saved result", "type its value instead"
            elif cell.has_style and cell.font.strike:
                grid.doubts[at] = "the cell is struck through", "delete the row, or the stroke"
        self.merge(sheet, grid)
        grid.rows = dict(sorted(grid.rows.items()))
        return grid

    def merge(self, sheet: Any, grid: Grid) -> None:
        """A cell that is merged downwards belongs to each of its rows."""
        # Only openpyxl's other mode lists merges, and that one makes every cell of each.
        with sheet._get_source() as source:
            nodes = (node for _, node in ElementTree.iterparse(source))
            ranges = [node.attrib["ref"] for node in nodes if node.tag.endswith("}mergeCell")]
        for name in ranges:
            left, top, _, bottom = range_boundaries(name)
            if left and top and bottom and (text := grid.rows.get(top, {}).get(left - 1)):
                self.count(bottom - top)
                for number in range(top + 1, bottom + 1):
                    if number in grid.rows:
                        grid.rows[number][left - 1] = text


def _text(value: Any) -> str:
    text = "" if value is None else unescape(str(value))
    return tidy(text.replace("\r\n", "\n").encode("utf-8", "replace").decode())
