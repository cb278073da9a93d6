from waveapps_mcp.cli import main

main()
