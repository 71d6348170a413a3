"""Agent files and their Python spelling, read into an `AgentFile`."""

from .agent_file import AgentFile, RuntimeKeys
from .changes import refreshed, watched
from .files import load
from .python import Spelling, resolve

__all__ = ["AgentFile", "RuntimeKeys", "Spelling", "load", "refreshed", "resolve", "watched"]
