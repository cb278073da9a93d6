"""What the titles in a PDF say of the rows below them."""

import re

from waveapps_mcp.statements.model import AccountKind
from waveapps_mcp.statements.payees import fold
from waveapps_mcp.statements.pdf_cells import Line
from waveapps_mcp.statements.pdf_lines import SECTION_GAP
from waveapps_mcp.statements.vocabulary import ACCOUNT_TITLE, PENDING_TITLE, section_direction, simplify

_DAILY_BALANCES = re.compile(r"daily (?:\w+ )?balances?(?: summary)?|balance summary")


class Section:
    """The part of the statement that the reading has reached."""

    def __init__(self, kind: AccountKind) -> None:
        self.account = ""
        self.direction = 0
        self.skipped_as: str | None = None  # Why its rows are not lines.
        self._kind = kind
        self._has_rows = False
        self._unknown_title: Line | None = None

    def note_text(self, line: Line, *, has_figure: bool) -> None:
        text = line.row.text
        if found := ACCOUNT_TITLE.match(fold(text[:100])):
            self.account = found[1].upper()
        title = simplify(text).removesuffix(" continued")
        if has_figure or len(title.split()) > 6 or re.search(r"\d", title):
            return
        direction = section_direction(title, self._kind)
        skipped_as = (
            "pending"
            if PENDING_TITLE.fullmatch(title)
            else "daily balance"
            if _DAILY_BALANCES.fullmatch(title)
            else None
        )
        if direction or skipped_as or re.search("transactions|activity|posted", title):
            self.direction, self.skipped_as, self._has_rows = direction, skipped_as, False
        elif "continued" not in text.lower():
            self._unknown_title = line

    def note_row(self) -> None:
        self._has_rows = True

    def note_headings(self, line: Line) -> None:
        """A title that we don't know, over new headings, must not inherit the last section's direction."""
        if self._has_rows and self._unknown_title and line.below(self._unknown_title) < SECTION_GAP:
            self.direction = 0
