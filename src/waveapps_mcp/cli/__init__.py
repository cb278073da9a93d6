"""The `waveapps-mcp` command."""
