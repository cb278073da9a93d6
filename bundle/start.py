"""The bundle's entry point. The host passes its demo setting as the one argument, true or false."""

import sys

from waveapps_mcp.cli import main

sys.argv[1:] = ["serve", "--demo"] if sys.argv[1:] == ["true"] else ["serve"]
main()
