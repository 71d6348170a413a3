"""Work that arrives by itself: schedules, webhooks, forms, e-mail, changes and chat channels."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from stalwart_agents import Agent
from stalwart_agents.plugin import Catalogue, Event, Raw, Registry, ToolSource, hookimpl

if TYPE_CHECKING:
    from ._channel import Channel, Choice, Outgoing, Pressed, Said
    from ._contract import (
        Arrival,
        Hopeless,
        Later,
        Rejected,
        Request,
        Response,
        Trigger,
        credential,
        interval,
        same,
    )
    from ._declared import triggers_of
    from ._files import Attachment, attachment
    from ._handler import Handler, Hold, Start, Work
    from ._http import fetch, web_address
    from ._port import Port
    from ._signatures import check_fresh, sign
    from ._triggers import Failure, Triggers

__all__ = [
    "Arrival",
    "Attachment",
    "Channel",
    "Choice",
    "Failure",
    "Handler",
    "Hold",
    "Hopeless",
    "Later",
    "Outgoing",
    "Port",
    "Pressed",
    "Rejected",
    "Request",
    "Response",
    "Said",
    "Start",
    "Trigger",
    "Triggers",
    "Work",
    "attachment",
    "check_fresh",
    "credential",
    "fetch",
    "interval",
    "same",
    "sign",
    "triggers_of",
    "web_address",
]
_HOMES = {
    **dict.fromkeys(("Channel", "Choice", "Outgoing", "Pressed", "Said"), "channel"),
    **dict.fromkeys(("Handler", "Hold", "Start", "Work"), "handler"),
    **dict.fromkeys(("Failure", "Triggers"), "triggers"),
    **dict.fromkeys(("Attachment", "attachment"), "files"),
    "triggers_of": "declared",
    "Port": "port",
    **dict.fromkeys(("fetch", "web_address"), "http"),
    **dict.fromkeys(("check_fresh", "sign"), "signatures"),
}


def _from(module: str, name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module(f"._{module}", __name__), name)


def __getattr__(name: str) -> Any:
    """Every agent loads this module, and few of them have triggers."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _from(_HOMES.get(name, "contract"), name)()


def _in_use(of: Agent | Catalogue) -> bool:
    sections = (of if isinstance(of, Catalogue) else of.catalogue).sections
    return bool(sections.get("triggers") or sections.get("tasks"))


@hookimpl
def stalwart_sections() -> dict[str, Callable[[], Any]]:
    return {"triggers": lambda: dict[str, Raw], "own_apps": _from("kinds.own_apps", "Apps")}


@hookimpl
def stalwart_triggers() -> dict[str, Callable[[], Any]]:
    kinds = ("schedule", "webhook", "form", "email", "change", "custom", "own_apps")
    return {kind: _from(f"kinds.{kind}", kind.title().replace("_", "")) for kind in kinds}


@hookimpl
def stalwart_tool_sources() -> dict[str, ToolSource]:
    return {
        "email": lambda entry: _from("mail.tools", "tools")()(entry),
        "own_app": lambda entry: _from("kinds.own_apps", "tools")()(entry),
    }


@hookimpl
def stalwart_commands() -> dict[str, Callable[[], Any]]:
    return {"worker": _from("cli", "worker")}


@hookimpl
def stalwart_validate(catalogue: Catalogue, plugins: Registry) -> None:
    if _in_use(catalogue):
        _from("declared", "declared")()(catalogue, plugins)


@hookimpl
def stalwart_around_call(agent: Agent) -> Any:
    return _from("files", "running")()(agent)


@hookimpl
def stalwart_event(event: Event, agent: Agent) -> None:
    if event.kind == "reply":
        _from("triggers", "hear")()(agent, *event.address, event.data, event.seq)


vars(stalwart_event)["wanted"] = vars(stalwart_around_call)["wanted"] = _in_use


@hookimpl(optionalhook=True)
def stalwart_routes(agent: Agent, served: Any) -> Iterable[Any]:
    return _from("served", "routes")()(agent, served) if _in_use(agent) else ()


@hookimpl(optionalhook=True)
def stalwart_services(agent: Agent) -> Iterable[Any]:
    return [_from("triggers", "Triggers")()(agent).running()] if _in_use(agent) else ()


@hookimpl(optionalhook=True)
def stalwart_console_pages(agent: Agent) -> Iterable[Any]:
    return [_from("console", "page")()(agent)] if _in_use(agent) else ()
