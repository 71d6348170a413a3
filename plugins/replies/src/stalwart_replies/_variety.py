"""Openers and closers. They go around a reply, and hold no value and no negation."""

import random

from stalwart_agents.plugin import Draft

from ._files import House

_OPENERS = {
    ("done", "en"): ("All right.", "Here you are.", "Certainly.", "Of course."),
    ("done", "pt"): ("Certo.", "Aqui está.", "Claro.", "Perfeito."),
    ("open", "en"): ("Just to check.", "Before I go on:", "A quick question."),
    ("open", "pt"): ("Só para confirmar.", "Antes de continuar:", "Uma pergunta rápida."),
    ("setback", "en"): ("I am sorry.", "Sorry about this.", "My apologies."),
    ("setback", "pt"): ("Sinto muito.", "Desculpe.", "Lamento."),
}
_CLOSERS = {
    "en": ("Anything else?", "What else can I do for you?", "I am here if you need more."),
    "pt": ("Algo mais?", "Posso ajudar em mais alguma coisa?", "Estou à disposição."),
}


def varied(text: str, draft: Draft, temperature: float, house: House) -> str:
    if not temperature or (draft.plan and draft.plan.courtesy) or not (mood := _mood(draft)):
        return text
    dice = random.Random(f"{draft.user}\n{draft.thread}\n{draft.turn}")

    def pick(choices: tuple[str, ...]) -> str:
        # Only `random()` is promised to give the same numbers in every Python.
        wanted, chosen = dice.random() < temperature, choices[int(dice.random() * len(choices))]
        return chosen if wanted and not house.forbidden(chosen) else ""

    opener = pick(_OPENERS[mood, draft.language])
    closer = "" if draft.waiting or draft.plan else pick(_CLOSERS[draft.language])
    return "\n\n".join(filter(None, [opener, text, closer]))


def _mood(draft: Draft) -> str | None:
    if draft.status in ("refused", "failed", "unread"):
        return "setback"
    if draft.rollback or any(call.status not in ("done", "waiting") for call in draft.news):
        return None
    return {"done": "done", "waiting": "open", "asking": "open"}.get(draft.status)
