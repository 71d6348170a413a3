"""A catalogue's graph, as Mermaid and as SVG: agents, then tools, then facts and stores."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from stalwart_agents.plugin import Catalogue

_COLUMNS = {"agent": 0, "read": 1, "write": 1, "fact": 2, "store": 2}
_FILLS = {
    "agent": "#dbe7f6",
    "read": "#e6f2e2",
    "write": "#fbe3d6",
    "fact": "#f3efd5",
    "store": "#e9e3f3",
}
_SHAPES = {
    "agent": "([{}])",
    "read": "[{}]",
    "write": "[[{}]]",
    "fact": "{{{{{}}}}}",
    "store": "[({})]",
}
_ROW, _HEIGHT, _GAP, _LETTER = 44, 28, 190, 7.4


class Box(NamedTuple):
    kind: str
    label: str


class Graph(NamedTuple):
    boxes: list[Box]
    #: From, to, and what it means. An agent's own tools need no word.
    edges: list[tuple[Box, Box, str]]


def graph(catalogue: Catalogue) -> Graph:
    def tool(name: str) -> Box:
        terms = catalogue.tools[name].terms
        notes = ["outside text"] * terms.reads_outside + ["sends out"] * terms.sends_out
        notes += ["withdrawn"] * (name in catalogue.withdrawn)
        return Box(
            "write" if terms.writes else "read", f"{name} ({', '.join(notes)})" if notes else name
        )

    def agent(name: str) -> Box:
        spec = catalogue.agents[name]
        notes = ["model"] * spec.has_model + ["remote"] * bool(spec.remote)
        return Box("agent", f"{name} ({', '.join([spec.privilege, *notes])})")

    def edges() -> Iterator[tuple[Box, Box, str]]:
        for name, spec in catalogue.agents.items():
            yield from ((agent(name), agent(other), "hands off") for other in spec.hands_off_to)
            yield from ((agent(name), agent(other), "asks") for other in spec.subagents)
            yield from ((agent(name), tool(own), "") for own in spec.tools)
        for name in sorted(catalogue.export()["tools"]):
            terms, known = catalogue.tools[name].terms, catalogue.tools
            for word in ("after", "not_after"):
                others = (other for other in getattr(terms, word) if other in known)
                yield from ((tool(name), tool(other), word) for other in others)
            if terms.undo and terms.undo.tool in known:
                yield tool(name), tool(terms.undo.tool), "undo"
            if terms.persists:
                yield tool(name), Box("store", terms.persists.store), "persists"
            if terms.retrieves:
                yield Box("store", terms.retrieves.store), tool(name), "retrieves"
            for fact in catalogue.facts_for(name):
                box = Box("fact", f"${fact.name}")
                yield from ((tool(source.tool), box, "gives") for source in fact.sources)
                yield box, tool(name), "decides"

    found = list(dict.fromkeys(edges()))
    boxes = [*map(agent, catalogue.agents), *(box for edge in found for box in edge[:2])]
    return Graph(list(dict.fromkeys(boxes)), found)


def mermaid(drawn: Graph) -> str:
    def quoted(label: str) -> str:
        return '"' + re.sub(r"[^\w ,().-]", lambda sign: f"#{ord(sign[0])};", label) + '"'

    ids = {box: f"n{number}" for number, box in enumerate(drawn.boxes)}
    lines = [f"{ids[x]}{_SHAPES[x.kind].format(quoted(x.label))}:::{x.kind}" for x in drawn.boxes]
    for start, end, word in drawn.edges:
        lines.append(f"{ids[start]} {f'-.->|{word}|' if word else '-->'} {ids[end]}")
    lines += [f"classDef {kind} fill:{fill},color:#111" for kind, fill in _FILLS.items()]
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


def svg(drawn: Graph) -> str:
    columns = [[box for box in drawn.boxes if _COLUMNS[box.kind] == at] for at in range(3)]
    widths = [max((len(x.label) for x in boxes), default=0) * _LETTER + 20 for boxes in columns]
    lefts = [110 + sum(widths[:at]) + at * _GAP for at in range(3)]
    height = max(map(len, columns)) * _ROW + 20
    middles = {
        box: 10 + (row + 0.5) * (height - 20) / len(boxes)
        for boxes in columns
        for row, box in enumerate(boxes)
    }
    parts, words = [], []
    for start, end, word in drawn.edges:
        here, there, y1, y2 = _COLUMNS[start.kind], _COLUMNS[end.kind], middles[start], middles[end]
        if here == there:  # agents bow out to the left, and tools to the right
            x1 = x2 = lefts[here] + widths[here] * bool(here)
            bow = (x1 + 70, x1 + 70) if here else (x1 - 90, x1 - 90)
            y1, y2 = y1 + 7, y2 - 7
        else:
            x1 = lefts[here] + widths[here] * (here < there)
            x2 = lefts[there] + widths[there] * (there < here)
            bow = ((x1 + x2) / 2,) * 2
        curve = f"M{x1:.0f},{y1:.0f} C{bow[0]:.0f},{y1:.0f} {bow[1]:.0f},{y2:.0f} {x2:.0f},{y2:.0f}"
        parts.append(f'<path class="{"said" if word else "has"}" d="{curve}"/>')
        x, y = (x1 + x2) / 8 + 0.75 * bow[0], (y1 + y2) / 2
        words += [f'<text class="word" x="{x:.0f}" y="{y:.0f}">{word}</text>'] * bool(word)
    for box, y in middles.items():
        x, width = lefts[_COLUMNS[box.kind]], widths[_COLUMNS[box.kind]]
        parts.append(
            f'<rect x="{x:.0f}" y="{y - _HEIGHT / 2:.0f}" width="{width:.0f}" height="{_HEIGHT}" '
            f'rx="{14 if box.kind == "agent" else 3}" fill="{_FILLS[box.kind]}" stroke="#555"/>'
            f'<text x="{x + width / 2:.0f}" y="{y + 4:.0f}">{html.escape(box.label)}</text>'
        )
    size = f'width="{lefts[2] + widths[2] + 20:.0f}" height="{height}"'
    return "\n".join([_HEAD.replace("SIZE", size), *parts, *words, "</svg>\n"])


_HEAD = """<svg xmlns="http://www.w3.org/2000/svg" SIZE>
<title>Agents, tools (writes in orange), facts and stores</title>
<style>
text { font: 12px monospace; text-anchor: middle; fill: #111 }
.word { font-size: 10px; paint-order: stroke; stroke: #fff; stroke-width: 3px }
.has, .said { fill: none; stroke: #777; marker-end: url(#tip) }
.said { stroke-dasharray: 4 3 }
</style>
<marker id="tip" refX="7" refY="4" markerWidth="8" markerHeight="8" orient="auto">
<path d="M0,0 L8,4 L0,8 z" fill="#777"/></marker>
<rect width="100%" height="100%" fill="#fff"/>"""
