"""Matches the words of a turn to the names of tools."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from typing import Any

from stalwart_agents import Call, Plan, Tool
from stalwart_agents.plugin import Setup, Turn

_SENSES = {
    "get": "show read see view mostre mostra mostrar leia ler veja",
    "charge": "cobre cobra cobrar",
    "refund": "estorne estorna estornar reembolse",
    "send": "email envie envia enviar mande",
    "order": "pedido",
    "receipt": "recibo",
    "inbox": "caixa",
}
_SENSE = {word: sense for sense, words in _SENSES.items() for word in words.split()}
_HOLD = re.compile(r"\b(not|don't|never|if|unless|except|was|nao|nunca|se|exceto|foi)\b")
_NUMBER = re.compile(r"\b(?:[a-z]+-)?\d+(?:[.,]\d+)?\b", re.IGNORECASE)


def _senses(text: str) -> list[str]:
    return [_SENSE.get(word, word) for word in re.findall("[a-z]+", text.lower())]


class WordSelector:
    def __init__(self, setup: Setup) -> None:
        self._tools = setup.tools

    def read(self, turn: Turn, /) -> Plan:
        text = unicodedata.normalize("NFKD", turn.text).encode("ascii", "ignore").decode()
        if _HOLD.search(text.lower()):
            return Plan("unread", reason="the turn is not a plain request")
        calls: list[Call] = []
        missing: list[str] = []
        for clause in re.split(r"\b(?:and|e)\b", text):
            words = _senses(clause)
            scored = [
                (len(set(name) & set(words)), tool)
                for tool in self._tools
                if (name := _senses(tool.name)) and name[0] in words
            ]
            best = [tool for score, tool in scored if score == max(s for s, _ in scored)]
            if len(best) != 1:
                return Plan("unread", reason="no one tool fits")
            found = _arguments(best[0], clause, calls)
            given = {*turn.bound.get(best[0].name, ()), *turn.defaulted.get(best[0].name, ())}
            missing = missing or [n for n in best[0].required if n not in {*found, *given}]
            calls.append(Call(best[0].name, found, origins=dict.fromkeys(found, "typed")))
        return Plan("ask" if missing else "call", calls, missing)  # type: ignore[arg-type]


def _arguments(tool: Tool, clause: str, earlier: list[Call]) -> dict[str, Any]:
    numbers, found = _NUMBER.findall(clause), dict[str, Any]()
    for name in reversed(tool.required):
        if tool.properties[name].get("type") == "number" and len(numbers) > 1:
            found[name] = Decimal(numbers.pop(0).replace(",", "."))
    for name in tool.required:
        if name not in found and tool.properties[name].get("type") == "string":
            if numbers:
                found[name] = numbers.pop()
            elif earlier and name in earlier[-1].arguments:
                found[name] = earlier[-1].arguments[name]
    return found
