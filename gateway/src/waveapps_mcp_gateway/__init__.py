"""An OAuth gateway that lets hosted MCP clients reach waveapps-mcp."""
