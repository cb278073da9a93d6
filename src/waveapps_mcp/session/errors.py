"""The ways in which a sign-in fails. Callers tell them apart for exit codes and for when to try again."""

from waveapps_mcp.core.errors import ConfigurationError, SignedOut


class BadBrowserPath(ConfigurationError):
    """WAVE_MCP_BROWSER_PATH names no executable."""


class NoPassword(SignedOut):
    """There is no email or no password to sign in with."""


class SignInFailed(SignedOut):
    """A browser was opened, and no session came of it."""


class PasswordRefused(SignInFailed):
    """Sending this password again could lock the account."""


class PersonNeeded(SignInFailed):
    """Only a person can get past the page, and none did."""


class PagesUnreachable(SignInFailed):
    """The browser didn't get as far as Wave, so nothing was typed."""
