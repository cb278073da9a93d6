"""OAuth scopes are the server's access levels."""

from collections.abc import Iterable

from waveapps_mcp.core.settings import Access

DEFAULT_LEVEL = Access.STAGE
SCOPES = {f"wave:{level}": level for level in Access}
MEANINGS = {
    Access.READ: "Reads your books and changes nothing.",
    Access.STAGE: "Reads your books and proposes changes. You approve each one.",
    Access.EDIT: "Makes ordinary edits alone. Emails, deletes and batches wait for you.",
    Access.WRITE: "Does everything alone, emails and deletes included.",
}


def highest(scopes: Iterable[str]) -> Access:
    """Naming none of ours sets no limit, and leaves the choice to the owner."""
    return max((SCOPES[scope] for scope in scopes if scope in SCOPES), default=Access.WRITE)


def scopes_up_to(ceiling: Access) -> list[str]:
    return [scope for scope, level in SCOPES.items() if level <= ceiling]
