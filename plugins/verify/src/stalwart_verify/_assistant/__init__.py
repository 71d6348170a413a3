"""`stalwart mcp`: verify as an MCP server, for a coding assistant."""
