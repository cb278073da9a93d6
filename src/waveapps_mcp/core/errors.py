"""The one exception tree. Every message names the cause and the next step, and is safe to show."""


class ConnectorError(Exception):
    """Anything that a user or a model should be told about."""


class ConfigurationError(ConnectorError):
    """A setting is wrong, or something that the machine should provide is missing."""


class NotAllowed(ConnectorError):
    """The access level, a closed period or a file rule forbids this."""


class InvalidInput(ConnectorError):
    """An argument or a file can't be used as it is."""


class NotFound(InvalidInput):
    """No record answers to this id or name."""


class Ambiguous(InvalidInput):
    """Several records or readings fit, and choosing would be a guess."""


class Stale(ConnectorError):
    """A record is no longer as it was when the change was planned."""


class WaveError(ConnectorError):
    """Talking to Wave went wrong."""


class WaveRefused(WaveError):
    """Wave understood the request and declined it, so nothing was written."""


class WaveChanged(WaveError):
    """A request or an answer no longer fits what is known of Wave's API."""

    def __init__(self, detail: str) -> None:
        super().__init__(
            f"Wave's API seems to have changed: {detail}. Run `waveapps-mcp doctor` and report what it prints."
        )
        self.detail = detail


class FieldChanged(WaveChanged):
    """A field is missing or of another type. The detail names it and quotes no value, so it can go in a bug report."""


class RequestOutdated(WaveChanged):
    """Wave rejected the route or the document itself, before acting on it."""


class NotDelivered(WaveError):
    """Wave certainly did not act on the request, so it is safe to send later."""


class SignedOut(NotDelivered):
    """There is no session, or Wave no longer accepts it."""


class NoAnswer(WaveError):
    """The request may have reached Wave, but no usable answer came back."""
