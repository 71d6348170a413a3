"""E-mail: reading a message, the two servers, and the tools."""
