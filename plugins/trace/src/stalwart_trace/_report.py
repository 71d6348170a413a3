"""A thread's steps with the state of its chain, as text, and set against another's."""

from __future__ import annotations

import difflib
import itertools
from collections.abc import Iterator
from datetime import UTC, datetime

from attrs import frozen

from stalwart_agents.plugin import Address

from ._spans import duration
from ._steps import Detail, Step, shown

#: What differs between two runs that did the same.
_INCIDENTAL = ("tokens", "limits used", "error")


@frozen
class Report:
    address: Address
    steps: list[Step]
    #: Of the whole thread, even where the steps are those of one run.
    events: int
    faults: list[str]

    @property
    def chain(self) -> str:
        if self.faults:
            return f"The hash chain is BROKEN: {'; '.join(self.faults)}."
        return f"The hash chain is intact ({self.events} events)."

    def runs(self) -> Iterator[tuple[str, list[Step]]]:
        """In the journal's order, so a run that waited while another ran comes up twice."""
        for run, steps in itertools.groupby(self.steps, lambda step: step.run):
            yield f"run {shown(run)}" if run else "thread", list(steps)


def clock(time: float, form: str = "%H:%M:%S.%f") -> str:
    try:
        text = datetime.fromtimestamp(time, UTC).strftime(form)
    except (ValueError, OverflowError, OSError):  # an altered event may hold any number
        return "?"
    return text[:-3] if form.endswith("%f") else text


def details(step: Step) -> list[Detail]:
    altered = [] if step.event.intact else [("BROKEN", "this event does not match its hash")]
    took = [] if step.took is None else [("took", duration(step.took))]
    return [*altered, *step.details, *took, *(("span", inner) for inner in step.inner)]


def lines(report: Report) -> Iterator[str]:
    yield f"Thread {report.address}"
    for name, steps in report.runs():
        yield f"\n{name}, {clock(steps[0].event.time, '%Y-%m-%d UTC')}"
        for step in steps:
            yield f"{step.event.seq:>5}  {clock(step.event.time)}  {step.title}"
            yield from (f"{'':23}{label}: {text}" for label, text in details(step))
    yield f"\n{report.chain}"


def differences(old: Report, new: Report, names: tuple[str, str]) -> list[str]:
    """A unified diff of what was said, decided and done. Ids and times are left out."""
    return list(difflib.unified_diff(_comparable(old), _comparable(new), *names, lineterm=""))


def _comparable(report: Report) -> list[str]:
    return [
        line
        for step in report.steps
        for line in (
            step.title,
            *(f"    {label}: {text}" for label, text in step.details if label not in _INCIDENTAL),
        )
    ]


def time_taken(report: Report) -> str:
    return duration(sum(step.took or 0 for step in report.steps))
