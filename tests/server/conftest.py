import contextlib

import pytest
from starlette.testclient import TestClient

from stalwart_server import create_app
from support.server_clients import API_TOKEN, OPERATOR_TOKEN


@pytest.fixture(autouse=True)
def _tokens(monkeypatch):
    monkeypatch.setenv("API_TOKEN", API_TOKEN)
    monkeypatch.setenv("OPERATOR_TOKEN", OPERATOR_TOKEN)
    monkeypatch.delenv("STALWART_COOKIE_SECRET", raising=False)


@pytest.fixture
def serve(shop):
    """Starts an app for an agent, or for the shop with these keys."""
    with contextlib.ExitStack() as stack:

        def start(agent=None, options=None, **keys):
            options = {"operator_token": "OPERATOR_TOKEN", **(options or {})}
            return stack.enter_context(
                TestClient(create_app(agent or shop.desk(**keys), **options))
            )

        yield start
