"""A TypeScript file's declarations, read without running it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import tree_sitter_typescript
from attrs import Factory, frozen
from tree_sitter import Language, Node, Parser

from stalwart_agents import AgentFileError
from stalwart_agents.plugin import Place, Problem, read_text

_LANGUAGE = Language(tree_sitter_typescript.language_typescript())
_TAG = re.compile(r"(?:^|\s)@(\w+)")


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


@frozen
class Doc:
    """A JSDoc comment: its prose, and each tag with what follows it."""

    prose: str = ""
    tags: list[tuple[str, str]] = Factory(list)

    @classmethod
    def above(cls, node: Node) -> Doc:
        comment = node.prev_sibling
        while comment and comment.type == "comment" and not text(comment).startswith("/**"):
            comment = comment.prev_sibling  # such as a linter's, between the two
        if not comment or comment.type != "comment":
            return cls()
        prose, *rest = _TAG.split(re.sub(r"(?m)^\s*\* ?", "", text(comment)[3:-2]))
        return cls(
            prose.strip(),
            [(tag, said.strip()) for tag, said in zip(rest[::2], rest[1::2], strict=True)],
        )


@frozen
class Declared:
    module: Module
    node: Node
    doc: Doc

    @property
    def place(self) -> Place:
        return self.module.place(self.node)


class Module:
    """`loaded` is shared by the files of one project, which may import one another."""

    def __init__(self, path: Path, loaded: dict[Path, Module]) -> None:
        self.path, self.loaded = path, loaded
        loaded[path.resolve()] = self
        self.own: dict[str, Declared] = {}
        #: An exported name -> the name within this file.
        self.exported: dict[str, str] = {}
        #: A name -> the file that it comes from, and its name there.
        self.imported: dict[str, tuple[str, str]] = {}
        self.reexported: list[str] = []
        root = Parser(_LANGUAGE).parse(read_text(path).encode()).root_node
        if root.has_error:
            raise AgentFileError(
                Problem(
                    self.place(_first_error(root)),
                    "this is not valid TypeScript",
                    "run tsc to see why",
                )
            )
        for statement in children(root):
            self._take(statement)

    def place(self, node: Node) -> Place:
        return Place(str(self.path), node.start_point.row + 1)

    def _take(self, statement: Node) -> None:
        source = text(statement.child_by_field_name("source"))[1:-1]
        if statement.type in (
            "import_statement",
            "export_statement",
        ) and not statement.child_by_field_name("declaration"):
            listed = list(_specifiers(statement))
            for name, alias in listed:
                if source:
                    self.imported[alias] = source, name
                if statement.type == "export_statement":
                    self.exported[alias] = alias if source else name
            if source and not listed and statement.type == "export_statement":
                self.reexported.append(source)
            return
        declaration = statement.child_by_field_name("declaration") or statement
        named = (
            children(declaration) if declaration.type == "lexical_declaration" else [declaration]
        )
        public = statement.type == "export_statement" and all(
            part.type != "default" for part in statement.children
        )
        for node in named:
            if name := text(node.child_by_field_name("name")):
                doc = Doc.above(statement)
                # An overloaded function's comment stands above its first signature.
                if (
                    name in self.own
                    and self.own[name].node.type == "function_signature"
                    and doc == Doc()
                ):
                    doc = self.own[name].doc
                self.own[name] = Declared(self, node, doc)
                if public:
                    self.exported[name] = name

    def find(self, name: str, seen: frozenset[Path] = frozenset()) -> Declared | None:
        """A declaration of this file, or of one that it imports by a relative path."""
        if name in self.own:
            return self.own[name]
        sources = (
            [self.imported[name]] if name in self.imported else [(s, name) for s in self.reexported]
        )
        for source, theirs in sources:
            other = self._other(source)
            if (
                other
                and other.path not in seen
                and (found := other.find(other.exported.get(theirs, theirs), seen | {self.path}))
            ):
                return found
        return None

    def _other(self, source: str) -> Module | None:
        stem = re.sub(r"\.[mc]?[jt]s$", "", source)
        for ending in (".ts", ".mts", ".d.ts", "/index.ts") if source.startswith(".") else ():
            if (path := self.path.parent / f"{stem}{ending}").is_file():
                return self.loaded.get(path.resolve()) or Module(path, self.loaded)
        return None


def _specifiers(node: Node) -> Iterator[tuple[str, str]]:
    for child in children(node):
        if child.type in ("import_specifier", "export_specifier"):
            name = text(child.child_by_field_name("name"))
            yield name, text(child.child_by_field_name("alias")) or name
        elif child.type in ("import_clause", "named_imports", "export_clause"):
            yield from _specifiers(child)


def _first_error(node: Node) -> Node:
    while node.type != "ERROR" and (inner := next((c for c in node.children if c.has_error), None)):
        node = inner
    return node
