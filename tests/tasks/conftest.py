import functools

import pytest

from stalwart_agents.plugin import MemoryStore
from support.tasks_rig import Rig
from support.triggers_chat import SECRET, OwnChat


@pytest.fixture
def chat(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with OwnChat() as running:
        yield running


@pytest.fixture
def rig(shop, chat):
    """In memory, which a restart keeps."""
    shop.storage = MemoryStore()
    return functools.partial(Rig, shop, chat)
