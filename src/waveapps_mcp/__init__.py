"""Keep a small business's books in Wave through MCP."""

__version__ = "0.1.0"
