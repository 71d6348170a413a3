"""What a value in a reply can be traced to."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from stalwart_agents import CallResult, Trail
from stalwart_agents.plugin import Draft, Setup, as_dict, as_text, number

from ._dates import Key, wider
from ._mentions import CURRENCIES, Mention, id_key, mentions
from ._text import holds, name_words, words

#: The statuses of a call that ran to its end.
RAN = ("done", "left", "undone")

_ID_FIELDS = frozenset({"id", "ids", "code", "codigo", "zip", "cep", "sku", "phone", "telefone"})
_VOUCHED = ("typed", "default", "bound", "host", "edited", "tool")

Leaf = tuple[str, Any]


def leaves(value: Any, path: str = "") -> Iterator[Leaf]:
    """Each scalar and each list, with its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{key}" if path else key
            if any(map(str.isdigit, key)):  # records kept by their id or their date
                yield f"{inner}.id", key
            yield from leaves(item, inner)
    elif isinstance(value, list):
        yield path, value
        for position, item in enumerate(value):
            yield from leaves(item, f"{path}[{position}]")
    elif value is not None:
        yield path, value


def field_name(path: str) -> str:
    return re.sub(r"\[\d+\]", "", path).rpartition(".")[2]


class Index:
    """The values in some fields, however they are spelled."""

    def __init__(self, fields: Iterable[Leaf], most: int = 1 << 20) -> None:
        self._paths: dict[Key, str] = {}
        self._texts: list[Leaf] = []
        self._currencies: set[str] = set()
        #: The kinds of value that it holds.
        self.kinds: set[str] = set()
        for path, value in fields:
            if isinstance(value, list):
                self._paths.setdefault(("count", len(value)), path)
            elif not isinstance(value, bool):
                text = as_text(value)
                self._add(path, value, text[:most])
                if (most := most - len(text)) <= 0:
                    break

    def find(self, mention: Mention) -> str | None:
        """The path of a field that holds the value."""
        if mention.kind == "street":
            return self._street(*map(str, min(mention.keys)[1:]))
        if mention.currencies and self._currencies and not mention.currencies & self._currencies:
            return None
        # A count is the weakest match, and the order must not depend on hashing.
        found = [
            (key[0] == "count", self._paths[key]) for key in mention.keys if key in self._paths
        ]
        return min(found)[1] if found else None

    def _street(self, name: str, house: str) -> str | None:
        for path, text in self._texts:
            # The number may have a field of its own.
            apart = not any(map(str.isdigit, text)) and ("id", house) in self._paths
            here = house == "None" or apart or house in re.findall(r"\d+", text)
            if here and holds(text, name):
                return path
        return None

    def _add(self, path: str, value: Any, text: str) -> None:
        named, keys = name_words(field_name(path)), list[Key]()
        if (exact := number(value)) is not None:
            keys = self._number(exact, text.lstrip("-+"), named)
        elif text.upper() in CURRENCIES:
            self._currencies.add(text.upper())
        else:
            self._texts.append((path, text))
            keys = [id_key(text)] if len(text) <= 60 else []
            for mention in mentions(text, None):
                self.kinds.add(mention.kind)
                self._currencies |= mention.currencies
                keys += [*mention.keys, *_implied(mention)]
        for key in keys:
            if key[0] != "count":
                self._paths.setdefault(key, path)

    def _number(self, exact: Decimal, digits: str, named: list[str]) -> list[Key]:
        keys: list[Key] = [("id", digits), *_endings(digits)] if digits.isdigit() else []
        if named and named[-1] in _ID_FIELDS:
            return keys
        self.kinds.add("amount")
        if {"cents", "centavos"} & set(named):
            return [*keys, ("number", exact.copy_abs() / 100)]
        return [*keys, ("number", exact.copy_abs()), ("spelled", digits)]


def _endings(digits: str) -> list[Key]:
    """A card is named by its last four digits, and a phone without its country."""
    return [("id", digits[-size:]) for size in (4, 10, 11)] if len(digits) > 10 else []


def _implied(mention: Mention) -> Iterator[Key]:
    for key in mention.keys:
        yield from wider(key)
        if key[0] == "link":
            yield ("link", key[1], "")
        elif key[0] == "mail":
            yield ("link", str(key[1]).rpartition("@")[2], "")
        elif key[0] == "id" and str(key[1]).isdigit():
            yield from _endings(str(key[1]))
    if mention.kind == "id":
        yield from (("id", run) for run in re.findall(r"\d{3,}", mention.text))


def unechoed(call: CallResult, value: Any, path: str = "") -> Iterator[Leaf]:
    """A read that repeats what a model made up does not make it true."""
    made_up = [
        as_text(leaf)
        for name, argument in call.arguments.items()
        if call.origins.get(name) not in _VOUCHED and not call.writes
        for _, leaf in leaves(argument)
        if not isinstance(leaf, list | bool) and words(as_text(leaf))
    ]
    return _without(leaves(value, path), made_up)


def _without(fields: Iterable[Leaf], echoes: list[str]) -> Iterator[Leaf]:
    numbers = {number(echo) for echo in echoes} - {None}
    spelled = "|".join(map(re.escape, sorted(echoes, key=len, reverse=True)[:200]))
    echo = re.compile(rf"(?<![\w.,-])(?:{spelled})(?!\w|[.,-]\d)", re.IGNORECASE)
    for path, leaf in fields:
        if not echoes or isinstance(leaf, list | bool):
            yield path, leaf
        elif number(leaf) not in numbers:
            yield path, echo.sub(" ", as_text(leaf))


class Evidence:
    """The sources of one draft. Each is indexed when it is first needed."""

    def __init__(self, setup: Setup, draft: Draft) -> None:
        self._setup, self._draft = setup, draft
        self._indexes: dict[tuple[str, str], Index] = {}
        # A model is sent no more of a result than this, so it can have quoted no more.
        self._most = setup.catalogue.settings.limits.model_result_bytes

    @functools.cached_property
    def calls(self) -> list[CallResult]:
        """Of this run and earlier ones, newest first."""
        return [*reversed(self._draft.calls), *reversed(self._draft.earlier)]

    def trace(self, mention: Mention) -> Trail | None:
        for origin, call, index in self._sources():
            if (path := index.find(mention)) is not None:
                return trail(mention, origin, call, path)
        return None

    def result(self, call: CallResult) -> Index:
        return self._index(call.id, "result", unechoed(call, call.result))

    def arguments(self, call: CallResult) -> Index:
        """All of them, whoever chose them."""
        return self._index(call.id, "arguments", leaves(call.arguments))

    def _index(self, owner: str, part: str, fields: Iterable[Leaf]) -> Index:
        if (owner, part) not in self._indexes:
            self._indexes[owner, part] = Index(fields, self._most)
        return self._indexes[owner, part]

    def _sources(self) -> Iterator[tuple[str, CallResult | None, Index]]:
        ran = [call for call in self.calls if call.status in RAN]
        for call in ran:
            tool = self._setup.catalogue.tools.get(call.tool)
            yield "passage" if tool and tool.terms.retrieves else "tool", call, self.result(call)
        for position, text in reversed(list(enumerate(self._draft.typed))):
            yield "typed", None, self._index(str(position), "typed", [("", text)])
        for call in ran:
            given = {k: v for k, v in call.arguments.items() if call.origins.get(k) in _VOUCHED}
            yield "argument", call, self._index(call.id, "vouched", leaves(given))
        for call in self.calls:
            if call.reason:
                yield "tool", call, self._index(call.id, "reason", _reason(call))
        yield "passage", None, self._index("", "declared", self._declared())

    def _declared(self) -> Iterator[Leaf]:
        """What the agent file itself tells the model."""
        for agent in self._setup.catalogue.agents.values():
            job = as_dict(agent.job) if agent.job else None
            yield from leaves({"system": agent.system, "job": job})
        yield from (("tools", name) for name in self._setup.catalogue.tools)


def _reason(call: CallResult) -> Iterator[Leaf]:
    """A reason may name a limit, but what it quotes of the call itself proves nothing."""
    quoted = Index([*leaves(call.arguments), *(("", name) for name in call.arguments)])
    for mention in mentions(call.reason or "", None):
        if quoted.find(mention) is None:
            yield "reason", mention.text


def trail(mention: Mention, origin: str, call: CallResult | None, path: str) -> Trail:
    if call is None:
        return Trail(mention.text, origin, field=path or None)
    return Trail(mention.text, origin, call.id, call.tool, path or None)
