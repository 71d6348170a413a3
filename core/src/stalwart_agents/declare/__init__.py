"""Agent files, project folders and their Python spelling, read into an `AgentFile`."""

from .agent_file import AgentFile, RuntimeKeys, bare
from .changes import refreshed, watched, with_on_unread
from .documents import read_dotenv
from .files import load, read, resolve
from .layers import Setting
from .python import Spelling

__all__ = [
    "AgentFile",
    "RuntimeKeys",
    "Setting",
    "Spelling",
    "bare",
    "load",
    "read",
    "read_dotenv",
    "refreshed",
    "resolve",
    "watched",
    "with_on_unread",
]
