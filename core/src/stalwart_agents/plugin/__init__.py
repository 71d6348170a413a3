"""All that a plugin author imports, beside the names of `stalwart_agents` itself."""

import importlib
from typing import TYPE_CHECKING, Any

from ..catalogue import (
    AgentSpec,
    Case,
    Catalogue,
    Condition,
    Fact,
    Job,
    Names,
    Node,
    Rule,
    Rulebook,
    Source,
    Undecided,
    matching,
    place_in_code,
    words_on,
)
from ..errors import Place, Problem, suggest
from ..journal import (
    Address,
    Changes,
    Commit,
    Contended,
    Event,
    Head,
    KeyState,
    Lock,
    Locks,
    MemoryStore,
    Row,
    Share,
    StorageSettings,
    Store,
    Ticket,
)
from ..policy import check
from ..shapes import Count, Env, Raw, Reader, Seconds, expand, place_of, seconds, untyped
from ..types import Answer, ModelRequest, ModelSettings, Offer, Reason, State, is_context
from ..values import (
    as_text,
    canonical,
    digest,
    from_json,
    jsonable,
    number,
    plain,
    scrubbed,
    to_json,
)
from .documents import read_text, read_yaml
from .hooks import hookimpl, hookspec
from .protocols import (
    Clock,
    Composed,
    Composer,
    Draft,
    Fallback,
    Model,
    Replies,
    RuleFormat,
    Selector,
    Setup,
    SourceEntry,
    ToolSource,
    Turn,
)
from .registry import Registry
from .terminal import echo

if TYPE_CHECKING:
    from ..journal.sql import SqlStore
    from .providers import (
        ExactBodies,
        Provider,
        clean_schema,
        conversation,
        function_call,
        function_tools,
        in_order,
        read_call,
    )

__all__ = [
    "Address",
    "AgentSpec",
    "Answer",
    "Case",
    "Catalogue",
    "Changes",
    "Clock",
    "Commit",
    "Composed",
    "Composer",
    "Condition",
    "Contended",
    "Count",
    "Draft",
    "Env",
    "Event",
    "ExactBodies",
    "Fact",
    "Fallback",
    "Head",
    "Job",
    "KeyState",
    "Lock",
    "Locks",
    "MemoryStore",
    "Model",
    "ModelRequest",
    "ModelSettings",
    "Names",
    "Node",
    "Offer",
    "Place",
    "Problem",
    "Provider",
    "Raw",
    "Reader",
    "Reason",
    "Registry",
    "Replies",
    "Row",
    "Rule",
    "RuleFormat",
    "Rulebook",
    "Seconds",
    "Selector",
    "Setup",
    "Share",
    "Source",
    "SourceEntry",
    "SqlStore",
    "State",
    "StorageSettings",
    "Store",
    "Ticket",
    "ToolSource",
    "Turn",
    "Undecided",
    "as_text",
    "canonical",
    "check",
    "clean_schema",
    "conversation",
    "digest",
    "echo",
    "expand",
    "from_json",
    "function_call",
    "function_tools",
    "hookimpl",
    "hookspec",
    "in_order",
    "is_context",
    "jsonable",
    "matching",
    "number",
    "place_in_code",
    "place_of",
    "plain",
    "read_call",
    "read_text",
    "read_yaml",
    "scrubbed",
    "seconds",
    "suggest",
    "to_json",
    "untyped",
    "words_on",
]


def __getattr__(name: str) -> Any:
    """SQLAlchemy, and what providers share, are imported only by the plugins that name them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "..journal.sql" if name == "SqlStore" else ".providers"
    return getattr(importlib.import_module(module, __name__), name)
