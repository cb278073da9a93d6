from waveapps_mcp_gateway.cli import main

main()
