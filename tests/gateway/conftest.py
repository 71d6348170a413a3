import contextlib

import pytest
import yaml

from support.mcp_gateway import KEY, Running
from support.mcp_servers import running_till, till  # noqa: F401


@pytest.fixture
def file(tmp_path, till, monkeypatch):  # noqa: F811
    """Writes a gateway.yaml for the till, with these keys over its own."""
    monkeypatch.setenv("DESK_TOKEN", "desk-token")
    monkeypatch.setenv("AUDIT_TOKEN", "audit-token")
    monkeypatch.setenv("STALWART_RECEIPT_KEY", KEY)

    def write(**keys):
        own = {
            "upstreams": [{"mcp": till.url}],
            "clients": {
                "desk": {"token_variable": "DESK_TOKEN", "tools": ["*"]},
                "audit": {"token_variable": "AUDIT_TOKEN", "tools": ["get_order"]},
            },
            "rules": [
                {"tool": "refund", "when": "$amount > 100", "effect": "confirm", "by": "operator"},
                {"tool": "refund", "when": "$amount > 1000", "effect": "refuse"},
            ],
            "storage": "sqlite:///gateway.db",
        }
        (tmp_path / "gateway.yaml").write_text(yaml.safe_dump(own | keys))
        return tmp_path / "gateway.yaml"

    return write


@pytest.fixture
def start(file):
    """Starts a gateway. A second one is another worker on the same storage."""
    with contextlib.ExitStack() as stack:
        yield lambda token=None, **keys: stack.enter_context(Running(file(**keys), token))
