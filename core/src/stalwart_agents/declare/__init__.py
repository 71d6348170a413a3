"""Agent files and their Python spelling, read into an `AgentFile`."""

from .agent_file import AgentFile, RuntimeKeys, bare
from .changes import refreshed, watched, with_on_unread
from .files import load
from .python import Spelling, resolve

__all__ = [
    "AgentFile",
    "RuntimeKeys",
    "Spelling",
    "bare",
    "load",
    "refreshed",
    "resolve",
    "watched",
    "with_on_unread",
]
