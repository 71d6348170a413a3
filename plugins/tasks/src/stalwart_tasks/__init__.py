"""Standing work that earns its autonomy: `tasks`, `ladder` and `drift` in the agent file."""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from stalwart_agents import Agent
from stalwart_agents.plugin import Catalogue, Problem, TaskSpec, hookimpl

if TYPE_CHECKING:
    from ._drift import Replay
    from ._ladder import Standing
    from ._proposals import Proposal
    from ._tasks import Tasks

__all__ = ["Proposal", "Replay", "Standing", "Tasks"]


def _from(module: str, name: str) -> Any:
    return getattr(import_module(f"._{module}", __name__), name)


def __getattr__(name: str) -> Any:
    """Every agent loads this module, and few of them have tasks."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"Proposal": "proposals", "Replay": "drift", "Standing": "ladder", "Tasks": "tasks"}
    return _from(homes[name], name)


@hookimpl
def stalwart_sections() -> dict[str, Callable[[], Any]]:
    return {
        "tasks": lambda: dict.__class_getitem__((str, _from("keys", "Task"))),
        "ladder": lambda: _from("keys", "Ladder"),
        "drift": lambda: _from("keys", "Drift"),
    }


@hookimpl
def stalwart_tasks(sections: Mapping[str, Any]) -> dict[str, TaskSpec]:
    tasks = sections.get("tasks", {}).items()
    return {name: TaskSpec(task.agent or "", task.tools, task.place) for name, task in tasks}


@hookimpl
def stalwart_validate(catalogue: Catalogue) -> Iterable[Problem]:
    declared = catalogue.sections.keys() & {"tasks", "ladder", "drift"}
    return list(_from("checks", "faults")(catalogue)) if declared else ()


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"tasks": lambda: _from("cli", "tasks")}


@hookimpl(optionalhook=True)
def stalwart_task_handler(agent: Agent, triggers: Any, task: str) -> Any:
    ours = task in agent.catalogue.sections.get("tasks", {})
    return _from("handler", "TaskHandler")(triggers, task) if ours else None


@hookimpl(optionalhook=True)
def stalwart_services(agent: Agent) -> Iterable[Any]:
    return [_from("service", "Replays")(agent)] if agent.catalogue.tasks else ()


@hookimpl(optionalhook=True)
def stalwart_console_pages(agent: Agent) -> Iterable[Any]:
    return [_from("console", "page")(agent)] if agent.catalogue.tasks else ()
