import contextlib

import pytest

from support.channels_base import Desk


@pytest.fixture
def start(monkeypatch):
    """Starts a stand-in, with its credentials in the environment."""
    with contextlib.ExitStack() as stack:

        def started(platform):
            for name, value in platform.environment.items():
                monkeypatch.setenv(name, value)
            return stack.enter_context(platform)

        yield started


@pytest.fixture
def platform(request, start):
    """The `STAND_IN` of the test's class, or of its module."""
    return start((getattr(request.cls, "STAND_IN", None) or request.module.STAND_IN)())


@pytest.fixture
def desk(shop, platform):
    return Desk(shop, platform).open()
