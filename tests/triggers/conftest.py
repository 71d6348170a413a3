import pytest

from support.triggers_chat import SECRET
from support.triggers_office import Clerk


@pytest.fixture(autouse=True)
def _secret(monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)


@pytest.fixture
def clerk():
    return Clerk()
