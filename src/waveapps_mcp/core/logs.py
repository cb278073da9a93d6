"""Logging to stderr, which leaves stdout to the protocol."""

import logging


def configure_logging(level: str) -> None:
    # Libraries stay at WARNING whatever is asked for: below it they log signed URLs, headers and whole messages.
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("waveapps_mcp").setLevel("WARNING" if level == "warn" else level.upper())
