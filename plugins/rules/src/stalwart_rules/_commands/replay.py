"""`stalwart rules replay`."""

from __future__ import annotations

import json

import click

from stalwart_agents import Agent, Replayed
from stalwart_agents.plugin import echo, to_json

from . import options
from .options import near, one_line, outcome


@click.command()
@options.with_agent
@options.as_json
def replay(desk: Agent, as_json: bool) -> None:
    """List each stored call whose verdict the rules would now change. FILE is the agent file."""
    seen, changed = set(), dict[tuple[object, ...], Replayed]()
    for past in desk.replay():
        # A call is judged when it is asked about, and again when it is approved.
        call = past.address, past.verdict.call.id
        seen.add(call)
        if past.changed:
            changed.setdefault((call, past.effect, past.by, past.verdict.effect), past)
    if as_json:
        click.echo(json.dumps({"calls": len(seen), "changed": list(map(_data, changed.values()))}))
        return
    for past in changed.values():
        _print(past)
    count = len({key[0] for key in changed})
    echo(f"{count} of {len(seen)} stored call(s) would get another verdict.")
    if not seen:
        echo("The journal is empty: a replay reads the `storage` of the agent file.", err=True)


def _print(past: Replayed) -> None:
    now, when = past.verdict, past.at.isoformat(" ", "seconds")
    where = one_line(f"{past.address.user}/{past.address.thread}")
    echo(f"{when} {where} {one_line(now.call.tool)} {to_json(dict(now.call.arguments))}")
    echo(f"  {outcome(past.effect, past.by)} -> {outcome(now.effect, now.by)}")
    for reason in dict.fromkeys(reason.text for reason in now.reasons):
        echo(f"  Reason: {one_line(reason)}")
    for rule in now.rules:
        echo(f"  Rule: {near(rule['place'])}")
    if past.unread:
        echo(f"  Uncertain: a live call would first read {', '.join(past.unread)}.")


def _data(past: Replayed) -> dict[str, object]:
    return {
        "user": past.address.user,
        "thread": past.address.thread,
        "at": past.at.isoformat(),
        "call": past.verdict.call.id,
        "was": {"effect": past.effect, "by": past.by, "reasons": list(past.reasons)},
        **options.verdict_data(past.verdict),
        "unread": list(past.unread),
    }
