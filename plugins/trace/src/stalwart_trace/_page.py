"""A report as one page, with no script and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from importlib import resources

from ._report import Report, clock, details
from ._spans import duration
from ._steps import Step

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_UNFOLDED = ("verdict", "reply")


def page(report: Report) -> str:
    title = escape(f"Thread {report.address}")
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>",
            f'<p class="chain {"bad" if report.faults else "good"}">{escape(report.chain)}</p>',
            *(line for name, steps in report.runs() for line in _run(name, steps)),
            "</html>\n",
        ]
    )


def _run(name: str, steps: list[Step]) -> Iterator[str]:
    bars = list(_bars(steps))
    whole = bars[-1][1]
    about = f"{clock(steps[0].event.time, '%Y-%m-%d UTC')}, {duration(whole)} without waits"
    yield f"<section>\n<h2>{escape(name)} <small>{about}</small></h2>"
    for step, (start, end) in zip(steps, bars, strict=True):
        left, width = (100 * part / (whole or 1) for part in (start, end - start))
        unfolded = " open" if step.event.kind in _UNFOLDED or step.tone == "bad" else ""
        rows = "".join(f"<dt>{escape(a)}</dt><dd>{escape(b)}</dd>" for a, b in details(step))
        yield (
            f'<details class="{step.tone}"{unfolded}><summary>'
            f"<small>{escape(str(step.event.seq))}</small><time>{clock(step.event.time)}</time>"
            f'<span class="title">{escape(step.title)}</span><span class="track">'
            f'<span class="bar" style="left:{left:.2f}%;width:{width:.2f}%"></span></span>'
            f"</summary><dl>{rows}</dl></details>"
        )
    yield "</section>"


def _bars(steps: list[Step]) -> Iterator[tuple[float, float]]:
    """Seconds from the start. The time after a reply is cut, or one wait would fill the line."""
    end, before = 0.0, steps[0]
    for step in steps:
        if before.event.kind != "reply":
            end += max(0, step.event.time - before.event.time)
        took = step.event.time - step.began if step.took is None else step.took
        yield max(0, end - max(0, took)), end
        before = step
