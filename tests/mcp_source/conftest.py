import contextlib

import pytest

from stalwart_agents import Agent
from support.mcp_servers import Till


@pytest.fixture(scope="session")
def _running_till(tmp_path_factory):
    till = Till(tmp_path_factory.mktemp("till"))
    with till.over_http():
        yield till


@pytest.fixture
def till(_running_till):
    _running_till.reset()
    return _running_till


@pytest.fixture
def desk():
    """Makes an agent with every tool of one `mcp:` entry. Writes need no approval by default."""
    with contextlib.ExitStack() as stack:

        def make(mcp, keys=None, **entry):
            keys = {"rules": [{"tool": "*", "effect": "allow"}], **(keys or {})}
            agent = Agent("desk", tools=["*", {"mcp": mcp, **entry}], selector="none", **keys)
            stack.enter_context(agent).catalogue_digest()
            return agent

        yield make
