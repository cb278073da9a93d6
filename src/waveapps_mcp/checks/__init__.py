"""Whether Wave still fits this connector: the checks behind `waveapps-mcp doctor` and `live_tests/`."""
