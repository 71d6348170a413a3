"""A type hint as a JSON Schema, with the function that turns a valid value into that type."""

from __future__ import annotations

import collections.abc as abc
import contextlib
import enum
import pathlib
import types
import typing
import uuid
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal

from stalwart_agents.plugin import as_text, plain

from ._fields import NONE, Field, record_of

Schema = dict[str, Any]
Form = tuple[Schema, Callable[[Any], Any]]

_SCALARS: dict[Any, Form] = {
    str: ({"type": "string"}, str),
    bool: ({"type": "boolean"}, bool),
    int: ({"type": "integer"}, int),
    float: ({"type": "number"}, float),
    Decimal: ({"type": "number"}, Decimal),
    type(None): ({"type": "null"}, lambda value: None),
    date: ({"type": "string", "format": "date"}, date.fromisoformat),
    datetime: (
        {"type": "string", "format": "date-time"},
        lambda text: datetime.fromisoformat(text.upper()),
    ),
    time: ({"type": "string", "format": "time"}, time.fromisoformat),
    uuid.UUID: ({"type": "string", "format": "uuid"}, uuid.UUID),
    pathlib.Path: ({"type": "string"}, pathlib.Path),
}
_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    Decimal: "number",
    type(None): "null",
}
_LISTS: dict[Any, Any] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable), list),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), set),
    frozenset: frozenset,
    tuple: tuple,
}
#: An attribute of a constraint (annotated-types, pydantic, msgspec) -> the schema's keyword.
_CONSTRAINTS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
    "pattern": "pattern",
    "description": "description",
    "documentation": "description",
    "examples": "examples",
}


def _same(value: Any) -> Any:
    return value


def _json(value: Any) -> Any:
    found = plain(value)
    if isinstance(found, dict):
        return {key: _json(item) for key, item in found.items()}
    if isinstance(found, list):
        return [_json(item) for item in found]
    return as_text(found) if isinstance(found, date | time) else found


class Schemas:
    """For one function. Raises TypeError for a hint that has no JSON form."""

    def __init__(self, results: bool = False) -> None:
        self.results = results
        self._open: list[type] = []
        self._records: dict[type, Form] = {}
        #: Only a class that holds itself is referred to; the rest are written in place.
        self._recursive: dict[type, str] = {}

    def check(self, field: Field) -> None:
        self._form(field.hint)

    def arguments(self, fields: list[Field]) -> Form:
        schema, convert = self._object(fields, _same)
        return self._rooted(schema), convert

    def result(self, hint: Any) -> Schema | None:
        schema = {} if hint is NONE else self._form(hint)[0]
        return None if schema in ({}, {"type": "object"}) else self._rooted(schema)

    def _rooted(self, schema: Schema) -> Schema:
        known = {name: self._records[kind][0] for kind, name in self._recursive.items()}
        return {**schema, "$defs": known} if known else schema

    def _form(self, hint: Any) -> Form:
        hint = type(None) if hint is None else hint
        origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
        if hint in (Any, object) or isinstance(hint, typing.TypeVar):
            return {}, _same
        if origin is Annotated:
            schema, convert = self._form(inner[0])
            return _annotated(schema, inner[1:]), convert
        if hasattr(hint, "__supertype__") or hasattr(hint, "__value__"):  # NewType, `type X = ...`
            return self._form(getattr(hint, "__supertype__", None) or hint.__value__)
        if origin in (typing.Union, types.UnionType):
            return self._union(inner)
        if origin is Literal or (isinstance(hint, type) and issubclass(hint, enum.Enum)):
            return _choices(inner or list(hint))
        if origin in _SCALARS:
            return _SCALARS[origin]
        if origin in _LISTS:
            return self._list(origin, inner)
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return self._mapping(*(inner or (str, Any)))
        if isinstance(origin, type) and (form := self._record(origin) or _pydantic(origin)):
            return form
        name = getattr(hint, "__name__", hint)
        raise TypeError(
            f"the type {name} has no JSON form; use plain types, a dataclass or a "
            f"TypedDict, or start the function's name with _"
        )

    def _union(self, hints: tuple[Any, ...]) -> Form:
        forms = [self._form(hint) for hint in hints]

        def convert(value: Any) -> Any:
            import jsonschema_rs

            # Text fits `str` too, so the more particular type is tried first.
            for schema, convert in sorted(
                forms, key=lambda form: form[0] in ({}, {"type": "string"})
            ):
                if jsonschema_rs.validator_for(self._rooted(schema), offline=True).is_valid(value):
                    with contextlib.suppress(ValueError):
                        return convert(value)
            raise ValueError(f"{as_text(value)[:80]} fits none of its types")

        others = [form for form in forms if form[0] != {"type": "null"}]
        if len(others) > 1:
            return {"anyOf": [schema for schema, _ in forms]}, convert
        schema, only = others[0]
        if isinstance(schema.get("type"), str) and "enum" not in schema:
            schema = {**schema, "type": [schema["type"], "null"]}
        else:
            schema = {"anyOf": [schema, {"type": "null"}]}
        return schema, lambda value: None if value is None else only(value)

    def _list(self, origin: Any, inner: tuple[Any, ...]) -> Form:
        if origin is tuple and inner and inner[-1] is not ...:
            forms = [self._form(hint) for hint in inner]
            sizes = {"minItems": len(forms), "maxItems": len(forms)}
            schema = {"type": "array", "prefixItems": [schema for schema, _ in forms], **sizes}
            return schema, lambda items: tuple(
                form[1](item) for form, item in zip(forms, items, strict=True)
            )
        (items, convert), make = self._form(inner[0] if inner else Any), _LISTS[origin]
        unique = {"uniqueItems": True} if make in (set, frozenset) else {}
        return {"type": "array", "items": items, **unique}, lambda values: make(
            map(convert, values)
        )

    def _mapping(self, key_hint: Any, value_hint: Any) -> Form:
        (_, key), (values, convert) = self._form(key_hint), self._form(value_hint)
        schema = {"type": "object", **({"additionalProperties": values} if values else {})}
        return schema, lambda given: {key(name): convert(value) for name, value in given.items()}

    def _record(self, kind: type) -> Form | None:
        if kind in self._open:
            self._recursive.setdefault(kind, f"{kind.__name__}{len(self._recursive) or ''}")
        elif kind not in self._records:
            if not (found := record_of(kind, self.results)):
                return None
            self._open.append(kind)
            try:
                self._records[kind] = self._object(*found)
            finally:
                self._open.pop()
        if kind in self._recursive:
            return {"$ref": f"#/$defs/{self._recursive[kind]}"}, lambda value: self._records[kind][
                1
            ](value)
        return self._records[kind]

    def _object(self, fields: list[Field], make: Callable[[Any], Any]) -> Form:
        properties, converts = {}, {}
        for field in fields:
            schema, converts[field.name] = self._form(field.hint)
            properties[field.name] = {
                **({"description": field.description} if field.description else {}),
                **schema,
            }
            if field.default is not NONE and field.default is not None:
                with contextlib.suppress(
                    ValueError
                ):  # a sentinel, which the function supplies itself
                    properties[field.name]["default"] = _json(field.default)
        required = [field.name for field in fields if field.required]

        def convert(given: dict[str, Any]) -> Any:
            filled = {
                field.name: field.fill()
                for field in fields
                if field.fill and field.name not in given
            }
            return make(filled | {name: converts[name](value) for name, value in given.items()})

        return {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }, convert


def _choices(members: Iterable[Any]) -> Form:
    pairs = [(_json(member), member) for member in members]
    kinds = {_JSON_TYPES.get(type(value)) for value, _ in pairs}
    typed = {"type": kinds.pop()} if len(kinds) == 1 and None not in kinds else {}
    return {**typed, "enum": [value for value, _ in pairs]}, lambda given: next(
        m for value, m in pairs if value == given
    )


def _annotated(schema: Schema, notes: Iterable[Any]) -> Schema:
    schema = dict(schema)
    for note in notes:
        if isinstance(note, str | dict):
            schema |= {"description": note} if isinstance(note, str) else _json(note)
            continue
        size = "Items" if "array" in str(schema.get("type")) else "Length"
        for name, keyword in {
            **_CONSTRAINTS,
            "min_length": f"min{size}",
            "max_length": f"max{size}",
        }.items():
            if (value := getattr(note, name, None)) is not None:
                schema[keyword] = _json(getattr(value, "pattern", value))
        if (places := getattr(note, "decimal_places", None)) is not None:
            schema["multipleOf"] = Decimal(1).scaleb(-places)
        if isinstance(getattr(note, "metadata", None), list):
            schema = _annotated(schema, note.metadata)
    return schema


def _pydantic(kind: type) -> Form | None:
    """One of pydantic's own types, such as HttpUrl."""
    if not hasattr(kind, "__get_pydantic_core_schema__"):
        return None
    import pydantic

    adapter: Any = pydantic.TypeAdapter(kind)
    return adapter.json_schema(), adapter.validate_python
