"""The console's page of tasks."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from stalwart_agents import Agent, UsageError, Waiting
from stalwart_server import Button, Facts, Note, Page, Table

from ._ladder import Standing
from ._proposals import Proposal
from ._tasks import Tasks
from ._words import asked, spelled


def _(english: str, portuguese: str) -> dict[str, str]:
    return {"en": english, "pt": portuguese}


_RUNGS = {
    "watch": ("watch", "observa"),
    "suggest": ("suggest", "sugere"),
    "act_and_tell": ("act and tell", "age e avisa"),
    "act": ("act", "age"),
}
_WHEN, _CALLS, _WORDS = _("When", "Quando"), _("Calls", "Chamadas"), _("Its words", "O que disse")


def page(agent: Agent) -> Page:
    def count() -> int:
        tasks = Tasks(agent)
        return sum(len(tasks.proposals(name, limit=99)) for name in tasks.names)

    view, act = functools.partial(_view, agent), functools.partial(_act, agent)
    return Page("tasks", _("Tasks", "Tarefas"), view, act, count)


def _view(agent: Agent, operator: str, language: str) -> Iterator[Table | Facts | Note]:
    tasks = Tasks(agent, language)
    for name in tasks.names:
        yield _standing(standing := tasks.standing(name), language)
        if standing.paused:
            yield Note(_("It is paused after a failure.", "Está pausada após uma falha."), "bad")
        if rows := [_waiting(name, waits) for waits in tasks.waiting(name)]:
            columns: list[Any] = [_CALLS, _("Why it waits", "Por que espera"), ""]
            yield Table(_of(standing, "changes to approve", "mudanças a aprovar"), columns, rows)
        if rows := [_scoring(one, language) for one in tasks.proposals(name, limit=25)]:
            yield Table(
                _of(standing, "proposals to score", "propostas a avaliar"),
                [_WHEN, _("What arrived", "O que chegou"), _CALLS, _WORDS, ""],
                rows,
            )
        latest = [one for one in tasks.proposals(name, only_open=False, limit=10) if not one.open]
        if rows := [[one.at, spelled(one.calls, language), one.text] for one in latest]:
            yield Table(
                _of(standing, "latest work", "trabalho recente"), [_WHEN, _CALLS, _WORDS], rows
            )


def _of(found: Standing, english: str, portuguese: str) -> dict[str, str]:
    return _(f"{found.title}: {english}", f"{found.title}: {portuguese}")


def _standing(found: Standing, language: str) -> Facts:
    def rung(name: str) -> str:
        return _RUNGS[name][language == "pt"]

    name, buttons = found.task, []
    if found.paused:
        buttons.append(Button(_("Resume", "Retomar"), "resume", name))
    if found.next_rung and not found.lacks:
        sure = _("Give this task more autonomy?", "Dar mais autonomia a esta tarefa?")
        buttons.append(Button(_("Promote", "Promover"), "promote", name, sure))
    if found.rung != "watch":
        sure = _("Its evidence will start again.", "As evidências recomeçam do zero.")
        buttons.append(Button(_("Step down", "Rebaixar"), "demote", name, sure))
    items: list[tuple[Any, Any]] = [
        (_("Rung", "Degrau"), rung(found.rung)),
        (_("Since", "Desde"), found.since),
        (
            _("Agreed, of those scored", "De acordo, entre as avaliadas"),
            f"{found.agreed} / {found.scored}",
        ),
        (_("Days without drift", "Dias sem desvio"), found.drift_free_days),
        (_("Last replay", "Última repetição"), found.drift or "-"),
    ]
    if found.lacks:
        items.append((_("To rise, it needs", "Para subir, falta"), "; ".join(found.lacks)))
    if last := found.moves and found.moves[-1]:
        moved = f"{rung(last['from'])} → {rung(last['to'])}: {last['by'] or last['why']}"
        items.append((_("Last move", "Última mudança"), moved))
    return Facts(
        found.title, items, [*buttons, Button(_("Replay now", "Repetir agora"), "replay", name)]
    )


def _waiting(task: str, waits: list[Waiting]) -> list[Any]:
    key = " ".join([task, *(wait.id for wait in waits)])
    buttons = [
        Button(_("Approve", "Aprovar"), "approve", key),
        Button(_("Skip", "Pular"), "skip", key),
    ]
    why = dict.fromkeys(text for wait in waits for text in (wait.wording, *wait.reasons))
    return [asked(waits), "\n".join(why), buttons]


def _scoring(one: Proposal, language: str) -> list[Any]:
    key = f"{one.task} {one.run}"
    yes = _("Agree, and send", "Concordar e enviar") if one.held else _("Agree", "Concordar")
    buttons = [Button(yes, "agree", key), Button(_("Disagree", "Discordar"), "disagree", key)]
    return [one.at, one.arrived, spelled(one.calls, language), one.text, buttons]


def _act(agent: Agent, action: str, key: str, operator: str) -> Note | None:
    tasks, (task, *rest) = Tasks(agent), key.split(" ")
    if action in ("agree", "disagree"):
        tasks.score(task, "".join(rest), action == "agree", operator=operator)
    elif action in ("approve", "skip"):
        reply = tasks.decide(task, rest, action, operator=operator)
        wrong = {reply.status, *(call.status for call in reply.calls)} & {"failed", "refused"}
        return Note(reply.text, "bad" if wrong else "open" if reply.waiting else "good")
    elif action in ("promote", "demote", "resume"):
        getattr(tasks, action)(task, operator=operator)
    elif action == "replay":
        found = tasks.replay(task)
        return Note(found.report, "bad" if found.drifted else "good" if found.runs else "plain")
    else:
        raise UsageError("this page has no such action")
    return None
