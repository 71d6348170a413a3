"""Reads exported spans, and adds what they know to a journal's steps."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem, read_text

from ._steps import Step, shown

_MOST_BYTES = 256 * 1024 * 1024
_VALUE = re.compile(r"\S")
_KEYS = ("gen_ai.tool.call.id", "stalwart.event")


class Span(NamedTuple):
    id: str
    parent: str | None
    name: str
    start: float
    seconds: float
    #: The call's id, or the event's hash, that ties it to the journal.
    key: str | None


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def read_spans(path: Path) -> list[Span]:
    """JSON objects one after another, as the SDK prints them or as OTLP/JSON."""
    text, decoder, end = read_text(path, _MOST_BYTES), json.JSONDecoder(), 0
    found: list[Span] = []
    while start := _VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
            for item in value if isinstance(value, list) else [value]:
                found += _from_otlp(item) if "resourceSpans" in item else [_from_sdk(item)]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            place = Place(str(path), text.count("\n", 0, start.start()) + 1)
            remedy = "give the file that 'trace.file' names, or OTLP/JSON; delete a cut-off line"
            raise AgentFileError(Problem(place, "this is not a whole span", remedy)) from None
    return found


def _key(attributes: dict[str, Any]) -> str | None:
    return next((str(attributes[key]) for key in _KEYS if key in attributes), None)


def _from_sdk(span: Any) -> Span:
    start, end = (datetime.fromisoformat(span[key]) for key in ("start_time", "end_time"))
    return Span(
        str(span["context"]["span_id"]),
        str(span["parent_id"]),
        str(span["name"]),
        start.timestamp(),
        (end - start).total_seconds(),
        _key(span["attributes"] or {}),
    )


def _from_otlp(batch: Any) -> Iterator[Span]:
    for scope in (s for resource in batch["resourceSpans"] for s in resource.get("scopeSpans", ())):
        for span in scope.get("spans", ()):
            start, end = int(span["startTimeUnixNano"]), int(span["endTimeUnixNano"])
            yield Span(
                str(span["spanId"]),
                str(span.get("parentSpanId")),
                str(span["name"]),
                start / 1e9,
                (end - start) / 1e9,
                _key({a["key"]: a["value"].get("stringValue") for a in span.get("attributes", ())}),
            )


def attach(steps: Iterable[Step], spans: Iterable[Span]) -> int:
    """Says how many steps got a span. A call that was sent again has one for each outcome."""
    keyed: dict[str | None, list[Span]] = defaultdict(list)
    children: dict[str | None, list[Span]] = defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start):
        keyed[span.key].append(span)
        children[span.parent].append(span)
    count = 0
    for step in steps:
        event = step.event
        if own := keyed.get(str(event.data.get("call")) if event.kind == "outcome" else event.hash):
            span = own.pop(0)
            step.took, step.inner, count = span.seconds, _inside(span, children), count + 1
    return count


def _inside(span: Span, children: dict[str | None, list[Span]]) -> list[str]:
    found, waiting = [], children.pop(span.id, [])
    while waiting:
        child = waiting.pop(0)
        found.append(f"{shown(child.name)} ({duration(child.seconds)})")
        waiting[:0] = children.pop(child.id, [])
    return found
