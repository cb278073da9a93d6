"""Why Wave turns a request down. Each API puts these into its own format."""


class Refused(Exception):
    """The request breaks a rule. `path` names the input at fault."""

    def __init__(self, message: str, *path: str) -> None:
        super().__init__(message)
        self.message = message
        self.path = path


class NotFound(LookupError):
    """No such record."""
