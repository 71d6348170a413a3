import pytest

from stalwart_agents.testing import SourceContract
from support.mcp_servers import definition


class TestContract(SourceContract):
    @pytest.fixture
    def entry(self, till):
        text = {"type": "string"}
        echo = definition("echo", {"readOnlyHint": True}, text=text, amount={"type": "number"})
        echo["inputSchema"]["required"] = ["text", "amount"]
        till.set(
            tools=[echo, definition("save", text=text), definition("decline")],
            results={
                "decline": {"content": [{"type": "text", "text": "Declined"}], "isError": True}
            },
        )
        return {"mcp": till.url}
