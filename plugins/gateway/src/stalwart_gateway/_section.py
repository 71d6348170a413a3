"""The key `agent_mcp`."""

from typing import ClassVar

from attrs import frozen


@frozen
class AgentMcp:
    """`{path}`: under `stalwart serve`, the agent as an MCP server with one tool, `chat`."""

    short: ClassVar[str] = "path"
    path: str = "/mcp"

    def __attrs_post_init__(self) -> None:
        from stalwart_server import check_path

        object.__setattr__(self, "path", check_path(self.path))
