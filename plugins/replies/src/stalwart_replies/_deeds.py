"""Whether the journal bears a claim out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from stalwart_agents import CallResult, Trail
from stalwart_agents.plugin import Draft, Setup, as_text, replace

from ._claims import Claim
from ._evidence import Evidence, Index, Leaf, field_name, leaves, trail, unechoed
from ._mentions import Mention, mentions
from ._text import name_words, words
from ._verbs import SHOWN_BY, SOFT, Verbs, singular

STANDS = ("done", "left")

_MONEY_FIELDS = frozenset(words("total amount price balance cost subtotal valor preco saldo"))
_NOT_YET = frozenset(words("not no never be nao ser pending failed denied pendente negado"))


class Deeds:
    def __init__(self, setup: Setup, verbs: Verbs, draft: Draft, evidence: Evidence) -> None:
        self._tools, self._verbs = setup.catalogue.tools, verbs
        self._draft, self._evidence = draft, evidence

    def support(self, claim: Claim) -> dict[Mention, Trail] | None:
        """None if the claim is false. Else the trail of each value that the write itself holds."""
        if claim.family is None:
            writes = [call for call in self._draft.calls if call.writes]
            return None if writes and writes[-1].status not in STANDS else {}
        for call in self._standing(claim):
            if (found := self._match(claim, call)) is not None:
                return found
        if claim.own:
            return None
        describes = claim.family in SOFT and claim.family not in self._verbs.tools
        return {} if (describes and self._read_any()) or self._read_so(claim) else None

    def instead(self, claim: Claim) -> list[CallResult]:
        """The calls that a false claim is about."""
        tools = self._named(claim)
        now = [c for c in self._draft.calls if c.writes and (c.tool in tools or not claim.family)]
        last = next((call for call in self._evidence.calls if call.tool in tools), None)
        return now or ([last] if last and last.status == "undone" else [])

    def _named(self, claim: Claim) -> set[str]:
        """Of the tools in the claim's family, those whose own verb and object it names best."""
        tools = self._verbs.tools.get(claim.family or "", set())
        scores = {
            tool: (
                any(word.startswith(self._verbs.stems[tool]) for word in claim.words),
                len(self._verbs.objects[tool] & claim.words),
            )
            for tool in tools
        }
        return {tool for tool, score in scores.items() if score == max(scores.values())}

    def _standing(self, claim: Claim) -> Iterator[CallResult]:
        tools, now = self._named(claim), {call.id for call in self._draft.calls}
        # A loose verb that is no tool's own may stand for a write of this run on the same thing.
        if not tools and claim.family in SOFT:
            tools = {
                call.tool
                for call in self._draft.calls
                if self._verbs.objects.get(call.tool, set()) & claim.words
            }
        failed = [c for c in self._draft.calls if c.tool in tools and c.status not in STANDS]
        for call in map(self._as_it_stands, self._evidence.calls):
            undone = claim.family == "undo" and call.undoes
            if not undone and (call.tool not in tools or call.status not in STANDS):
                continue
            if call.id in now or claim.earlier or self._still_meant(claim, call, failed):
                yield call

    def _as_it_stands(self, call: CallResult) -> CallResult:
        """An undone write is a done undo."""
        tool = self._tools.get(call.tool)
        if call.status != "undone" or not tool or not tool.terms.undo:
            return call
        return replace(call, tool=tool.terms.undo.tool, status="done", undoes=call.id)

    def _still_meant(self, claim: Claim, call: CallResult, failed: list[CallResult]) -> bool:
        """An earlier run's write must not pass for the one that was asked for just now."""
        if any(self._match(claim, other) is not None for other in failed):
            return False
        asked = mentions(self._draft.typed[-1], None) if self._draft.typed else []
        return bool(claim.values) or all(self._own(call, value) for value in asked)

    def _own(self, call: CallResult, value: Mention) -> Trail | None:
        for origin, index in self._parts(call):
            if (path := index.find(value)) is not None:
                return trail(value, origin, call, path)
        return None

    def _parts(self, call: CallResult) -> list[tuple[str, Index]]:
        return [("tool", self._evidence.result(call)), ("argument", self._evidence.arguments(call))]

    def _match(self, claim: Claim, call: CallResult) -> dict[Mention, Trail] | None:
        """Each value is the write's own, or a detail of its record that rivals none of those."""
        own = {value: found for value in claim.values if (found := self._own(call, value))}
        kinds = set().union(*(index.kinds for _, index in self._parts(call)))
        has_amount = any(_is_money(value, found.field or "") for value, found in own.items())
        for value in claim.values:
            if value in own:
                continue
            path = self._detail(call, value)
            if path is None or field_name(path) in ("id", *call.arguments):
                return None
            if _is_money(value, path):
                if "amount" in kinds and (value == claim.direct or not has_amount):
                    return None
            elif value.kind in kinds & {"mail", "link", "date"}:
                return None
        return own

    def _detail(self, write: CallResult, value: Mention) -> str | None:
        """Where a read of the same record holds the value."""
        keys = {as_text(argument) for argument in write.arguments.values()}
        for read in self._reads():
            same = not read.arguments or keys & set(map(as_text, read.arguments.values()))
            if same and (path := self._evidence.result(read).find(value)) is not None:
                return path
        return None

    def _reads(self) -> Iterator[CallResult]:
        """The newest of each, back to the last undo. Outside text proves no deed."""
        seen = set()
        for call in self._evidence.calls:
            if call.status == "undone":
                return
            key = (call.tool, as_text(call.arguments))
            if call.status == "done" and not call.outside and not call.writes and key not in seen:
                seen.add(key)
                yield call

    def _read_any(self) -> bool:
        return any(self._reads())

    def _read_so(self, claim: Claim) -> bool:
        """Whether a result gives the deed as the status of a record with the claim's values."""
        writes = [call for call in self._draft.calls if call.writes and call.status == "done"]
        for call in (*writes, *self._reads()):
            fields = list(unechoed(call, call.result))
            for path, value in fields:
                exists = claim.family == "create" and claim.values and not call.writes
                if exists or self._shows(claim, path, value):
                    record = Index([*_around(fields, path), *leaves(call.arguments)])
                    if all(record.find(value) is not None for value in claim.values):
                        return True
        return False

    def _shows(self, claim: Claim, path: str, value: Any) -> bool:
        """`status: refunded`, `refunded: true`, `refunded_at: ...` or `refunds: [...]`."""
        if not value or (isinstance(value, str) and len(value) > 80):
            return False
        said = words(value) if isinstance(value, str) else []
        named = name_words(field_name(path))
        if _NOT_YET.intersection([*said, *named]) or said in (["false"], ["0"], ["0", "00"]):
            return False
        past, nouns, family = self._verbs.past, self._verbs.nouns, claim.family or ""
        families = {past[word].family for word in (*said, *named) if word in past}
        about = {nouns.get(singular(word)) for word in name_words(path)}
        listed = isinstance(value, list) and named and nouns.get(singular(named[-1])) == family
        return bool(
            family in families
            or listed
            or (family in about and families & {"do", "approve"})
            or (set(said).intersection(SHOWN_BY.get(family, ())) and not self._names_object(claim))
        )

    def _names_object(self, claim: Claim) -> bool:
        """That an order was shipped does not show that its receipt was sent."""
        return any(self._verbs.objects[tool] & claim.words for tool in self._named(claim))


def _is_money(value: Mention, path: str) -> bool:
    named = _MONEY_FIELDS.intersection(name_words(field_name(path)))
    return value.kind == "amount" or (value.kind == "number" and bool(named))


def _around(fields: list[Leaf], path: str) -> Iterator[Leaf]:
    """The fields of the record that a path is in, and of those that hold it, but not its peers."""
    record = path[: path.rfind("]") + 1]
    for other, value in fields:
        within = other[: other.rfind("]") + 1]
        if record.startswith(within) or within.startswith(record):
            yield other, value
