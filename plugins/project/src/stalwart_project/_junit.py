"""A JUnit report, as CI services read it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from ._build import save
from ._conversations import Result


def write(results: Sequence[Result], path: Path) -> None:
    totals = {
        "name": "stalwart",
        "tests": str(len(results)),
        "failures": str(sum(bool(result.failure) for result in results)),
        "errors": "0",
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for result in results:
        names = {"classname": _legal(result.source), "name": _legal(result.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
        if result.failure:
            text = _legal(result.failure)
            ElementTree.SubElement(case, "failure", message=text).text = text
    save(ElementTree.tostring(root, "utf-8", xml_declaration=True), path)


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
