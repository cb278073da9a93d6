"""MCP: the catalogue on the wire, and its transports."""
