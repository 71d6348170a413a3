"""Work that arrives by itself: schedules, webhooks, forms, e-mail, changes and chat channels."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from stalwart_agents import Agent, AgentFileError
from stalwart_agents.plugin import Catalogue, Event, Raw, Registry, hookimpl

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
        same,
    )
    from ._handler import Handler, Hold, Start, Work
    from ._http import fetch, web_address
    from ._port import Port
    from ._signatures import check_fresh, sign
    from ._triggers import Failure, Triggers

__all__ = [
    "Arrival",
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
    "check_fresh",
    "credential",
    "fetch",
    "same",
    "sign",
    "web_address",
]
_HOMES = {
    **dict.fromkeys(("Channel", "Choice", "Outgoing", "Pressed", "Said"), "channel"),
    **dict.fromkeys(("Handler", "Hold", "Start", "Work"), "handler"),
    **dict.fromkeys(("Failure", "Triggers"), "triggers"),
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
    return {"triggers": lambda: dict[str, Raw]}


@hookimpl
def stalwart_triggers() -> dict[str, Callable[[], Any]]:
    kinds = {"webhook": "Webhook", "custom": "Custom"}
    return {kind: _from(f"kinds.{kind}", shape) for kind, shape in kinds.items()}


@hookimpl
def stalwart_validate(catalogue: Catalogue) -> Any:
    try:
        if _in_use(catalogue):
            _from("declared", "declared")()(catalogue, Registry())
    except AgentFileError as error:
        return [one for one in error.problems if not one.cause.startswith("no trigger ")]
    return None


@hookimpl
def stalwart_event(event: Event, agent: Agent) -> None:
    if event.kind == "reply":
        _from("triggers", "hear")()(agent, *event.address, event.data, event.seq)


vars(stalwart_event)["wanted"] = _in_use


@hookimpl(optionalhook=True)
def stalwart_routes(agent: Agent, served: Any) -> Iterable[Any]:
    return _from("served", "routes")()(agent, served) if _in_use(agent) else ()


@hookimpl(optionalhook=True)
def stalwart_services(agent: Agent) -> Iterable[Any]:
    return [_from("triggers", "Triggers")()(agent).running()] if _in_use(agent) else ()
