"""The same checks of TypeScript and JavaScript source, for `catalogue import`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from stalwart_agents import Tool
from stalwart_agents.plugin import Place, read_text

from .._codes import Finding
from . import Scan, files_under, signs

_REQUEST = re.compile(r"fetch|(axios|got|ky)(\.(get|post|put|patch|delete))?|https?\.(get|request)")
#: A node that gives a value a name -> the fields that hold the two.
_NAMING = {
    "variable_declarator": ("name", "value"),
    "pair": ("key", "value"),
    "assignment_expression": ("left", "right"),
    "public_field_definition": ("name", "value"),
}


def scan(folder: Path, tools: Iterable[Tool]) -> Scan:
    """Raises AgentFileError for a file that cannot be read."""
    found, count, quiet = list[Finding](), 0, [x for x in tools if not x.terms.sends_out]
    for path in files_under(folder, (".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs")):
        grammar = "language_tsx" if path.suffix == ".tsx" else "language_typescript"
        parser = Parser(Language(getattr(tree_sitter_typescript, grammar)()))
        root = parser.parse(read_text(path, 8 * 1024 * 1024).encode()).root_node
        own = [x for x in quiet if x.place and Path(x.place.file).resolve() == path.resolve()]
        name, count = path.relative_to(folder).as_posix(), count + 1
        for code, node, detail, subject in (*_faults(root), *_egress(root, own)):
            place = Place(str(path), node.start_point.row + 1)
            found.append(signs.finding(code, place, detail, subject or name))
    return Scan(count, list(dict.fromkeys(found)))


def _walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (one := waiting.pop())
        waiting.extend(reversed(one.named_children))


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _named(root: Node) -> Iterator[tuple[str, Node]]:
    for node in _walk(root):
        name, value = map(node.child_by_field_name, _NAMING.get(node.type, ("-", "-")))
        if name and value:
            yield re.sub(r".*[.\[]|[\"'\]]", "", _text(name)), value


def _requests(root: Node) -> Iterator[tuple[Node, str, list[Node]]]:
    for node in _walk(root):
        name, given = (node.child_by_field_name(key) for key in ("function", "arguments"))
        if node.type == "call_expression" and given and _REQUEST.fullmatch(_text(name)):
            yield node, _text(name), given.named_children


def _faults(root: Node) -> Iterator[tuple[str, Node, str, str]]:
    secrets = set()
    for name, value in _named(root):
        text = _text(value).strip("\"'`")
        if value.type in ("string", "template_string") and signs.is_secret(name, text):
            secrets.add(value.start_point.row)
            yield "literal_credential", value, f", as {name}", ""
        if (name, text) in (("rejectUnauthorized", "false"), ("NODE_TLS_REJECT_UNAUTHORIZED", "0")):
            yield "tls_off", value, f" by {name}", ""
    for node in _walk(root):
        if node.type == "string_fragment":
            if node.start_point.row not in secrets and signs.holds_secret(_text(node)):
                yield "literal_credential", node, "", ""
            if host := signs.plain_host(_text(node)):
                yield "plain_http", node, host, ""
    for call, name, given in _requests(root):
        options = " ".join(map(_text, given[1:]))
        passed_on = "..." in options or (given[1:] and given[-1].type == "identifier")
        if not (passed_on or name.startswith("ky") or re.search(r"\b(signal|timeout)\b", options)):
            yield "no_timeout", call, name, ""


def _egress(root: Node, tools: list[Tool]) -> Iterator[tuple[str, Node, str, str]]:
    declared = ("function_declaration", "variable_declarator")
    functions = {_text(x.child_by_field_name("name")): x for x in _walk(root) if x.type in declared}
    for tool in (one for one in tools if one.name in functions):
        function, chosen = functions[tool.name], set(tool.properties)
        for name, value in _named(function):
            if _chooses(value, chosen):
                chosen.add(name)
        for call, _, given in _requests(function):
            if given and _chooses(given[0], chosen):
                yield "undeclared_egress", call, tool.name, tool.name


def _chooses(node: Node, chosen: set[str]) -> bool:
    """Whether one of these names decides the host of an address."""
    start = ""
    for part in _pieces(node):
        if part.type == "string_fragment":
            start += _text(part)
        elif not signs.leaves_host_open(start):
            return False
        elif chosen.intersection(re.sub(r"^new URL\(|\)$", "", _text(part)).split(".")):
            return True
        else:
            start += "host/" if not start else "host"
    return False


def _pieces(node: Node) -> list[Node]:
    joined = ("template_string", "template_substitution", "string", "binary_expression")
    return (
        [x for one in node.named_children for x in _pieces(one)] if node.type in joined else [node]
    )
