"""Editing the lines of one transaction, or of many at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from waveapps_mcp.books.closed_periods import closed_periods
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.steps import Step
from waveapps_mcp.books.taxes import TAXES, SalesTax
from waveapps_mcp.books.transaction_drafts import resized, taxed
from waveapps_mcp.books.transaction_filter import Filter
from waveapps_mcp.books.transaction_reads import serial_of, stream_transactions
from waveapps_mcp.books.transaction_writes import steps_to_change
from waveapps_mcp.books.transactions import Line, Transaction
from waveapps_mcp.changes.plan import Plan, Row
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.records import Ref
from waveapps_mcp.core.text import counted

MAX_ROWS = 2_000
SKIPPED_SHOWN = 50
ALREADY = "Already as wanted."


@dataclass(frozen=True)
class LineEdit:
    """What to change on a line. Whatever isn't mentioned stays."""

    sets: Mapping[str, Any] = field(default_factory=dict)  # Fields of `Line`.
    amount: Decimal | None = None
    taxes: Sequence[SalesTax] | None = None
    tax_amount: Decimal | None = None
    recalculates_tax: bool = False  # Drops a figure that was set by hand.
    add_tags: Sequence[Ref] = ()
    remove_tags: Sequence[Ref] = ()

    @property
    def is_for_one_line(self) -> bool:
        """Unlike a tag or a vendor, these would wreck a split if every line got them."""
        figures = self.amount is not None or self.taxes or self.tax_amount is not None
        return bool(figures or "account" in self.sets)

    async def applied(self, books: Books, line: Line, day: date) -> tuple[Line, list[str]]:
        """Also gives any reason why a person should see the result first."""
        currency, cautions = line.amount.currency, list[str]()
        if self.amount is not None:
            line, cautions = await resized(books, line, Money.exact(self.amount, currency), day)
        if self.taxes is not None or self.tax_amount is not None or self.recalculates_tax:
            taxes = [await TAXES.find(books, tax.id) for tax in line.taxes] if self.taxes is None else self.taxes
            by_hand = None if self.tax_amount is None else Money.exact(self.tax_amount, currency)
            keeps = by_hand is None and not self.recalculates_tax
            kept = {tax.id: tax for tax in line.taxes if keeps and tax.by_hand is not None}
            line = await taxed(books, line, taxes, day, by_hand)
            line = replace(line, taxes=tuple(kept.get(tax.id, tax) for tax in line.taxes))
            cautions = cautions if any(tax.id in kept for tax in line.taxes) else []
        line = replace(line, **self.sets)
        tags = {*line.tags, *self.add_tags} - {*self.remove_tags}
        return replace(line, tags=tuple(sorted(tags, key=lambda tag: tag.id))), cautions


def stood_for(stored: Sequence[Line], edits: Sequence[LineEdit]) -> list[Line | None]:
    """The stored line that each new one replaces, by category and amount. All parts of a new split share one."""
    accounts = [edit.sets.get("account") for edit in edits]
    if len(stored) == 1 and len(edits) > 1:
        whole = stored[0]
        # Tax on a purchase doesn't follow a part that is of another nature, such as a fee in a sale or a drawing.
        return [
            whole if account is None or account.account_type == whole.account_type else replace(whole, taxes=())
            for account in accounts
        ]
    free, paired = dict(enumerate(stored)), dict[int, Line]()
    tests: list[Callable[[int, Line], bool]] = [
        lambda at, line: line.account == accounts[at] and line.amount.amount == edits[at].amount,
        lambda at, line: line.account == accounts[at],
        lambda at, line: line.amount.amount == edits[at].amount,
        lambda at, line: len(stored) == len(edits),
    ]
    for fits in tests:
        for at in range(len(edits)):
            if at not in paired and (key := next((k for k, line in free.items() if fits(at, line)), None)) is not None:
                paired[at] = free.pop(key)
    return [paired.get(at) for at in range(len(edits))]


@dataclass(frozen=True)
class BulkEdit:
    lines: LineEdit
    among: Filter  # Says which lines of a split are meant.
    reviewed: bool | None = None
    own: Mapping[str, LineEdit] = field(default_factory=dict)  # A row's own category and taxes, by its id.


async def rows_matching(books: Books, wanted: Filter) -> list[Transaction]:
    rows: list[Transaction] = []

    def take(more: list[Transaction]) -> None:
        rows.extend(more)
        if len(rows) > MAX_ROWS:
            raise InvalidInput(f"More than {MAX_ROWS:,} transactions match. Narrow the filter, such as by dates.")

    await stream_transactions(books, wanted, take, for_editing=True)
    return sorted(rows, key=lambda row: (row.date, serial_of(row)))


async def plan_bulk_edit(
    books: Books, found: Sequence[Transaction], edit: BulkEdit, absent: Sequence[str] = ()
) -> Plan:
    """A row that can't be changed, or needn't be, is skipped with its reason. `absent` are ids that weren't found."""
    closed = closed_periods(books)
    changed = []
    skipped = [{"id": each, "reason": "Deleted, unknown or outside the filter."} for each in absent]
    for before in found:
        try:
            after = await _edited(books, before, edit)
            steps = steps_to_change(books, before, after)
            days = [day for step in steps for day in step.posting_days()]
            if period := next((period for period in closed if any(day in period for day in days)), None):
                raise InvalidInput(f"{before.label} is in {period}, which is closed.")
        except InvalidInput as error:
            skipped.append({"id": before.id, "reason": str(error)})
            continue
        if steps:
            changed.append((before, after, steps))
        else:
            skipped.append({"id": before.id, "reason": ALREADY})
    days_changed, rows = [before.date for before, _, _ in changed], _rows(changed)
    skipped.sort(key=lambda entry: entry["reason"] == ALREADY)
    result = {
        "matched": len(found),
        "skippedCount": len(skipped) or None,
        "alreadyAsWanted": sum(entry["reason"] == ALREADY for entry in skipped) or None,
        "skipped": skipped[:SKIPPED_SHOWN],
    }
    nothing = "None of the matching transactions can or need be changed." if found else "No transaction matches."
    return Plan(_summary(days_changed, edit) if rows else nothing, rows=rows, result=result)


def _rows(changed: Sequence[tuple[Transaction, Transaction, list[Step]]]) -> list[Row]:
    """Where money in and money out are mixed, money out is negative, so that neither hides in the other's total."""
    is_mixed = {"DEPOSIT", "WITHDRAWAL"} <= {before.direction for before, _, _ in changed}
    rows = []
    for before, after, steps in changed:
        way = {"DEPOSIT": " in", "WITHDRAWAL": " out"}.get(before.direction or "", "") if is_mixed else ""
        amount = _touched(before, after) * (-1 if way == " out" else 1)
        rows.append(Row(f"{before.label}{way}: {'; '.join(_differences(before, after))}", steps, amount))
    return rows


def _summary(days: Sequence[date], edit: BulkEdit) -> str:
    """A filter without dates can reach back years, and the journal must tell one batch from another."""
    first, last = min(days), max(days)
    when = f"of {first}" if first == last else f"from {first} to {last}"
    category = None if edit.own else edit.lines.sets.get("account")
    return f"Change {counted(len(days), 'transaction')} {when}" + (f": category {category.name}" if category else "")


def _differences(before: Transaction, after: Transaction) -> Iterator[str]:
    def names(mentioned: Any) -> str:
        each = mentioned if isinstance(mentioned, tuple) else filter(None, [mentioned])
        return ", ".join(one.name for one in each) or "none"

    for old, new in zip(before.lines, after.lines, strict=True):
        which = f"line of {old.amount.text}: " if len(before.lines) > 1 else ""
        for name, word in {"account": "", "taxes": "tax ", "tags": "tags ", "vendor": "vendor "}.items():
            if getattr(old, name) != getattr(new, name):
                yield f"{which}{word}{names(getattr(old, name))} → {names(getattr(new, name))}"
    if before.reviewed != after.reviewed:
        yield "reviewed" if after.reviewed else "no longer reviewed"


async def _edited(books: Books, row: Transaction, edit: BulkEdit) -> Transaction:
    line_edit = edit.lines
    if own := edit.own.get(row.id):
        line_edit = replace(line_edit, sets={**line_edit.sets, **own.sets}, taxes=own.taxes or line_edit.taxes)
    meant = _lines_meant(row, edit.among, only_one=line_edit.is_for_one_line)
    lines = [
        (await line_edit.applied(books, line, row.date))[0] if at in meant else line
        for at, line in enumerate(row.lines)
    ]
    return replace(row, lines=tuple(lines), reviewed=row.reviewed if edit.reviewed is None else edit.reviewed)


def _lines_meant(row: Transaction, among: Filter, *, only_one: bool) -> set[int]:
    lines = {at: line for at, line in enumerate(row.lines) if among.takes_line(line)}
    text = (among.description or "").casefold()
    if text not in (row.description or "").casefold():  # Then it was a line's own description that matched.
        return {at for at, line in lines.items() if text in (line.description or "").casefold()}
    if len(lines) == 1 or not only_one or among.categories or among.uncategorized:
        return set(lines)
    if uncategorized := {at for at, line in lines.items() if line.is_uncategorized}:
        return uncategorized
    if len(lines) < len(row.lines) or len({line.account for line in lines.values()}) == 1:
        return set(lines)
    raise InvalidInput(f"{row.label} has several lines. Say which with filter.categoryAccountId.")


def _touched(before: Transaction, after: Transaction) -> Money:
    changed = [old.amount for old, new in zip(before.lines, after.lines, strict=True) if old != new]
    return total(changed, before.currency) if 0 < len(changed) < len(before.lines) else before.amount
