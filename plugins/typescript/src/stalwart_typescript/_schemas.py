"""A TypeScript type as a JSON Schema."""

from __future__ import annotations

import ast
from decimal import Decimal, InvalidOperation
from typing import Any

from tree_sitter import Node

from ._modules import Declared, Doc, Module, children, text

Schema = dict[str, Any]

#: Marks the text that the function must get as a `Date`.
DATE = "x-typescript-date"
_WRAPPERS = ("type_annotation", "parenthesized_type", "readonly_type")
_SIMPLE: dict[str, Schema] = {
    **{name: {"type": name} for name in ("string", "number", "boolean", "object")},
    **{name: {} for name in ("any", "unknown")},
    **{name: {"type": "null"} for name in ("null", "undefined", "void")},
}
_KEYWORDS = (
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
)


def literal(node: Node | None) -> Any:
    """The value of a string, a number, `true` or `false`. Raises ValueError."""
    source = text(node)
    try:
        if node and node.type == "string":
            return ast.literal_eval(source)
        return source == "true" if source in ("true", "false") else Decimal(source)
    except (InvalidOperation, SyntaxError):
        raise ValueError(source) from None


def may_be_undefined(node: Node | None) -> bool:
    inner = node and node.type in (*_WRAPPERS, "union_type")
    return any(map(may_be_undefined, children(node))) if inner else text(node) == "undefined"


def closed(properties: Schema, required: list[str]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


class Schemas:
    """For one function. Raises ValueError for a type that has no JSON form."""

    def __init__(self) -> None:
        self.definitions: dict[str, Schema] = {}
        self._open: list[Declared] = []

    def of(self, node: Node | None, module: Module) -> Schema:
        if node is None:
            return {}
        parts, kind = children(node), node.type
        if text(node) in _SIMPLE:
            return dict(_SIMPLE[text(node)])
        if kind in _WRAPPERS:
            return self.of(parts[0], module)
        if kind == "literal_type":
            return _choices([literal(parts[0])])
        if kind == "union_type":
            return _union([self.of(part, module) for part in parts if text(part) != "undefined"])
        if kind == "intersection_type":
            return _joined([self.of(part, module) for part in parts], text(node))
        if kind == "array_type":
            return {"type": "array", "items": self.of(parts[0], module)}
        if kind == "tuple_type":
            items = [self.of(part.child_by_field_name("type") or part, module) for part in parts]
            return {
                "type": "array",
                "prefixItems": items,
                "minItems": len(items),
                "maxItems": len(items),
            }
        if kind in ("object_type", "interface_body"):
            return self._object(parts, module)
        if kind == "generic_type":
            return self._generic(
                text(parts[0]), [self.of(part, module) for part in children(parts[1])], text(node)
            )
        if kind == "type_identifier" and (declared := module.find(text(node))):
            return self._named(declared)
        if text(node) == "Date":
            return {"type": "string", "format": "date-time", DATE: True}
        raise _formless(text(node))

    def _generic(self, name: str, given: list[Schema], whole: str) -> Schema:
        if name in ("Array", "ReadonlyArray"):
            return {"type": "array", "items": given[0]}
        if name in ("Promise", "Readonly"):
            return given[0]
        if name == "Record":
            return {
                "type": "object",
                "propertyNames": given[0],
                "additionalProperties": given[-1] or True,
            }
        if name in ("Partial", "Pick", "Omit") and "properties" in given[0]:
            named = given[-1].get("enum", [])
            kept = {
                k: v
                for k, v in given[0]["properties"].items()
                if name == "Partial" or (k in named) == (name == "Pick")
            }
            return closed(
                kept, [k for k in given[0]["required"] if k in kept and name != "Partial"]
            )
        raise _formless(whole)

    def _named(self, declared: Declared) -> Schema:
        name = text(declared.node.child_by_field_name("name"))
        if declared in self._open:  # only a type that holds itself is referred to
            self.definitions.setdefault(name, {})
            return {"$ref": f"#/$defs/{name}"}
        self._open.append(declared)
        try:
            schema = self._declared(declared.node, declared.module)
        finally:
            self._open.pop()
        if name in self.definitions:
            self.definitions[name] = schema
        return dict(schema)

    def _declared(self, node: Node, module: Module) -> Schema:
        body = node.child_by_field_name("body")
        if node.type == "type_alias_declaration":
            return self.of(node.child_by_field_name("value"), module)
        if node.type == "interface_declaration":
            bases = [
                base
                for part in children(node)
                if part.type == "extends_type_clause"
                for base in children(part)
            ]
            schemas = [self.of(part, module) for part in (*bases, body)]
            return _joined(schemas, text(node)) if bases else schemas[0]
        if node.type != "enum_declaration":
            raise _formless(text(node.child_by_field_name("name")))
        values: list[Any] = []
        for member in children(body):
            given = member.child_by_field_name("value")
            values.append(literal(given) if given else values[-1] + 1 if values else Decimal(0))
        return _choices(values)

    def _object(self, members: list[Node], module: Module) -> Schema:
        schema = closed({}, [])
        for member in members:
            kind, key = member.child_by_field_name("type"), member.child_by_field_name("name")
            if member.type == "index_signature":
                schema["additionalProperties"] = self.of(kind, module) or True
                continue
            if member.type != "property_signature":
                raise _formless(text(member))
            name = literal(key) if key and key.type == "string" else text(key)
            schema["properties"][name] = _documented(self.of(kind, module), Doc.above(member))
            if all(part.type != "?" for part in member.children) and not may_be_undefined(kind):
                schema["required"].append(name)
        return schema


def _formless(source: str) -> ValueError:
    return ValueError(
        f"the type {' '.join(source.split())[:60]} has no JSON form that can be read from "
        f"the project's own files"
    )


def _documented(schema: Schema, doc: Doc) -> Schema:
    found = {"description": " ".join(doc.prose.split())} if doc.prose else {}
    added: Schema = {tag: said for tag, said in doc.tags if tag in ("format", "pattern")}
    try:
        added |= {tag: Decimal(said) for tag, said in doc.tags if tag in _KEYWORDS}
    except InvalidOperation:
        raise ValueError(f"one of its limits is not a number: {doc.tags}") from None
    return {**schema, **found, **added}


def _choices(values: list[Any]) -> Schema:
    kinds = {{str: "string", bool: "boolean"}.get(type(value), "number") for value in values}
    return {**({"type": kinds.pop()} if len(kinds) == 1 else {}), "enum": values}


def _union(schemas: list[Schema]) -> Schema:
    flat = [part for schema in schemas for part in schema.get("anyOf", [schema])]
    values = [value for schema in flat for value in schema.get("enum", ())]
    parts = [_choices(values)] * bool(values) + [schema for schema in flat if "enum" not in schema]
    return parts[0] if len(parts) == 1 else {"anyOf": parts}


def _joined(schemas: list[Schema], source: str) -> Schema:
    if not all("properties" in schema for schema in schemas):
        raise _formless(source)
    properties = {name: part for schema in schemas for name, part in schema["properties"].items()}
    return closed(
        properties, [name for name in properties if any(name in s["required"] for s in schemas)]
    )
