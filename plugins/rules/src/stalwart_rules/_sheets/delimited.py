"""CSV and TSV. The delimiter is whichever one gives a header."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem, read_text

from .grid import Grid, looks_like_a_rule, tidy


def read_delimited(path: Path) -> Grid:
    text = read_text(path).removesuffix("\x1a")
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)  # Excel's, and not a row
    tried = []
    for delimiter in hint[1] if hint and hint[1] not in '" ' else ",;\t|":
        grid, fault = _split(str(path), text[hint.end() if hint else 0 :], delimiter)
        tried.append((grid, fault))
        if grid.header() is not None:
            break
    else:
        grid, fault = max(tried, key=lambda pair: len(pair[0].rows))
    if fault:
        raise AgentFileError(fault)
    return grid


def _split(file: str, text: str, delimiter: str) -> tuple[Grid, Problem | None]:
    grid, number = Grid(file, delimiter=delimiter), 0
    # Strictly, since an open quote would swallow the rules below it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, 1):
            if row := {at: found for at, cell in enumerate(cells) if (found := tidy(cell))}:
                grid.rows[number] = row
            for at, cell in row.items():
                below = (line.split(delimiter) for line in cell.split("\n")[1:])
                if any(len(x) > 2 and looks_like_a_rule(dict(enumerate(x))) for x in below):
                    grid.doubts[number, at] = "the cell runs into the next rule", "close its quotes"
    except csv.Error as error:
        remedy = 'close the quotes of its cells, and write a quote inside one as ""'
        cause = f"row {number + 1} cannot be split into cells: {error}"
        return grid, Problem(Place(file, number + 1), cause, remedy)
    return grid, None
