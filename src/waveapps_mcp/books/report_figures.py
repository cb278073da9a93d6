"""Accounts' figures, as Wave's reports give them: in the business's currency, and on each account's normal side.

So income, a cost, money in the bank and what a card owes are all positive. Report rows carry no account ids. A row
is found by its exact name within its section, and only once the section's rows are seen to add up to its total.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from waveapps_mcp.books.accounts import ACCOUNTS, Account
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.report_tables import DASHES, Row
from waveapps_mcp.books.reports import Basis, Report, get_report
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import Ambiguous, WaveChanged
from waveapps_mcp.core.money import Money, total
from waveapps_mcp.core.text import folded

DIRECT_COSTS = "COST_OF_GOODS_SOLD"

# In this order, since "Cost of Sales" is no income.
_HEADING_WORDS = {
    "expense": "expense|cost of",
    "income": "income|revenue",
    "asset": "asset",
    "liability": "liabilit",
    "equity": "equity",
}
_BALANCE_COLUMNS = ("start|open", "debit", "credit", "ending|clos")


def debit_sign(account_type: str) -> int:
    """1 where a debit increases the account, and -1 where a credit does."""
    return 1 if account_type in ("asset", "expense") else -1


@dataclass(frozen=True, slots=True)
class AccountRow:
    """`accounts` are those of the chart that the row may stand for: none for a row that Wave computes."""

    name: str
    account_type: str
    is_direct_cost: bool
    accounts: tuple[Account, ...]
    figures: tuple[Money, ...]

    @property
    def amount(self) -> Money:
        """In a profit and loss, the one figure."""
        return self.figures[0]


@dataclass(frozen=True, slots=True)
class ProfitAndLoss:
    period: Period
    currency: str
    rows: tuple[AccountRow, ...]

    def of(self, account: Account) -> Money:
        row = _row_of(account, self.rows)
        return row.amount if row else Money.zero(self.currency)

    @property
    def income(self) -> Money:
        return total((row.amount for row in self.rows if row.account_type == "income"), self.currency)

    @property
    def expenses(self) -> Money:
        """Direct costs included."""
        return total((row.amount for row in self.rows if row.account_type == "expense"), self.currency)

    @property
    def direct_costs(self) -> Money:
        return total((row.amount for row in self.rows if row.is_direct_cost), self.currency)

    @property
    def profit(self) -> Money:
        return self.income - self.expenses


@dataclass(frozen=True, slots=True)
class Balance:
    opening: Money
    debits: Money
    credits: Money
    closing: Money

    @property
    def movement(self) -> Money:
        return self.closing - self.opening


@dataclass(frozen=True, slots=True)
class AccountBalances:
    """Always on the accrual basis."""

    period: Period
    currency: str
    rows: tuple[AccountRow, ...]

    def of(self, account: Account) -> Balance:
        row = _row_of(account, self.rows)
        return self._added([row] if row else [])

    def of_subtypes(self, *subtypes: str) -> Balance:
        """Accounts of one side together. Twins among them do no harm."""
        rows = [row for row in self.rows if any(account.subtype in subtypes for account in row.accounts)]
        for row in rows:
            if any(account.subtype not in subtypes for account in row.accounts):
                raise _ambiguous(row)
        return self._added(rows)

    def _added(self, rows: Sequence[AccountRow]) -> Balance:
        return Balance(*(total((row.figures[at] for row in rows), self.currency) for at in range(4)))


async def balance_on(books: Books, account: Account, day: date) -> Money:
    """At the end of that day."""
    return (await account_balances(books, Period(day, day))).of(account).closing


async def movement_in(books: Books, account: Account, period: Period) -> Money:
    if account.account_type in ("income", "expense"):
        return (await profit_and_loss(books, period)).of(account)
    return (await account_balances(books, period)).of(account).movement


async def profit_and_loss(books: Books, period: Period, basis: Basis = "accrual") -> ProfitAndLoss:
    report = await get_report(books, "profit_and_loss", period, basis)
    everything = [row for section in report.sections for row in section.rows]
    columns = sorted({column for row in everything for column in row.amounts})
    if len(columns) > 1:
        raise WaveChanged("the profit and loss has several columns of amounts")
    statement = ProfitAndLoss(period, books.currency, await _account_rows(books, report, columns))
    stated = [each.value for each in report.overview] + [each for row in everything for each in row.amounts.values()]
    if statement.profit not in stated or (not statement.rows and any(stated)):
        raise WaveChanged(f"the accounts in the profit and loss for {period} don't add up to its net profit")
    return statement


async def account_balances(books: Books, period: Period) -> AccountBalances:
    """Every account's opening balance, debits, credits and closing balance, in one request."""
    report = await get_report(books, "account_balances", period)
    titles = next((section.columns for section in report.sections if section.columns), ())
    columns = [_column(titles, words) for words in _BALANCE_COLUMNS] if report.sections else []
    rows = await _account_rows(books, report, columns)
    return AccountBalances(period, books.currency, tuple(_on_normal_sides(rows)))


async def tax_return(books: Books, names: Collection[str], period: Period) -> dict[str, Money]:
    """The sales tax report's figures for the tax with one of these names, under the titles of their columns."""
    report = await get_report(books, "sales_tax", period)
    figures: dict[str, Money] = {}
    titles: Sequence[str] = ()
    for section in report.sections:
        titles = section.columns or titles
        taxes = [row for row in section.rows if row.type == "data" and row.amounts and row.wording]
        # Wave's screen adds the rate to a tax's name, in brackets.
        found = [row for row in taxes if _label(row) in names or _label(row).rpartition(" (")[0] in names]
        if len(found) > 1:
            raise Ambiguous(f"Several sales taxes are named {_label(found[0])!r}. Rename one in Wave.")
        for row in found:
            figures |= {titles[column]: amount for column, amount in row.amounts.items() if column < len(titles)}
    return figures


def _column(titles: Sequence[str], words: str) -> int:
    found = [column for column, title in enumerate(titles) if re.search(words, title, re.IGNORECASE)]
    if len(found) != 1:
        raise WaveChanged(f"the account balances report has the columns {', '.join(titles) or '(none)'}")
    return found[0]


def _on_normal_sides(rows: Sequence[AccountRow]) -> Iterator[AccountRow]:
    """Which way up Wave shows a balance is not on record, so the debits and credits beside it decide."""
    ways: dict[str, set[int]] = {}
    for row in rows:
        opening, debits, credits, closing = row.figures
        increase = (debits - credits) * debit_sign(row.account_type)
        if increase and abs(closing - opening) == abs(increase):
            ways.setdefault(row.account_type, set()).add(1 if closing - opening == increase else -1)
    for row in rows:
        opening, debits, credits, closing = row.figures
        way = -1 if ways.get(row.account_type) == {-1} else 1
        if row.accounts and (closing - opening) * way != (debits - credits) * debit_sign(row.account_type):
            raise WaveChanged(f"the balances of {row.name!r} don't agree with its debits and credits")
        figures = (opening * way, debits, credits, closing * way)
        yield AccountRow(row.name, row.account_type, row.is_direct_cost, row.accounts, figures)


def _row_of(account: Account, rows: Sequence[AccountRow]) -> AccountRow | None:
    """None where Wave left the account out, as it does when there is nothing to show."""
    found = [row for row in rows if any(each.id == account.id for each in row.accounts)]
    if len(found) > 1 or (found and len(found[0].accounts) > 1):
        if any(figure for row in found for figure in row.figures):
            raise _ambiguous(found[0])
        return None
    if found:
        return found[0]
    for row in rows:
        if not row.accounts and folded(account.name) in folded(row.name) and row.account_type == account.account_type:
            raise Ambiguous(
                f"The report has no row named {account.name!r}, but has {row.name!r}, which is no account's name. "
                "Read it with wave_get_report."
            )
    return None


def _ambiguous(row: AccountRow) -> Ambiguous:
    ids = ", ".join(account.id for account in row.accounts)
    return Ambiguous(
        f"Several {row.account_type} accounts or report rows are named {row.name!r} (ids {ids}), and Wave's reports "
        "tell accounts apart only by name. Rename one with wave_save_account."
    )


@dataclass
class _Group:
    """A heading of the report, down to its total."""

    heading: str
    rows: list[tuple[Row, tuple[Money, ...]]] = field(default_factory=list)


async def _account_rows(books: Books, report: Report, columns: Sequence[int]) -> tuple[AccountRow, ...]:
    if report.detail != "detailed" and report.name == "profit_and_loss":
        raise WaveChanged("the profit and loss came without its accounts")
    rows = _matched(report, columns, await ACCOUNTS.all(books))
    if any(not row.accounts and row.account_type != "equity" for row in rows):
        # An account may have been added or renamed since the chart was read.
        rows = _matched(report, columns, await ACCOUNTS.fresh(books))
        if not any(row.accounts for row in rows):
            raise WaveChanged(f"no row of the {report.title} is named as an account is")
    return rows


def _matched(report: Report, columns: Sequence[int], chart: Sequence[Account]) -> tuple[AccountRow, ...]:
    named: dict[str, list[Account]] = {}
    for account in chart:
        named.setdefault(account.name.strip(), []).append(account)
    rows = []
    for group in _groups(report, columns):
        account_type = _type_of(group, named)
        is_direct = "cost of" in group.heading.lower()
        for row, figures in group.rows:
            name = _label(row)
            fitting = [account for account in named.get(name, []) if account.account_type == account_type]
            if report.name == "profit_and_loss":  # It has two sections of expenses.
                fitting = [each for each in fitting if (each.subtype == DIRECT_COSTS) == is_direct] or fitting
            rows.append(AccountRow(name, account_type, is_direct, tuple(fitting), figures))
    return tuple(rows)


def _type_of(group: _Group, named: dict[str, list[Account]]) -> str:
    for account_type, words in _HEADING_WORDS.items():
        if re.search(words, group.heading, re.IGNORECASE):
            return account_type
    types = {account.account_type for row, _ in group.rows for account in named.get(_label(row), [])}
    if len(types) != 1:
        raise WaveChanged(f"the report's section {group.heading!r} is of no known kind")
    return types.pop()


def _groups(report: Report, columns: Sequence[int]) -> Iterator[_Group]:
    """The outermost groups that have rows, each checked against its total, as are the groups inside them."""
    opened: list[_Group] = []
    for row in (row for section in report.sections for row in section.rows):
        if not row.wording:
            if row.type == "data" and any(row.amounts.values()):
                raise WaveChanged(f"a row of the {report.title} has no name")
        elif row.type != "data" and not any(cell.text for at, cell in enumerate(row.cells) if at in columns):
            opened.append(_Group(_label(row)))
        elif (depth := _closes(row, opened)) is not None:
            group = opened[depth]
            del opened[depth:]
            _check_total(report, group, row, columns)
            if not opened and group.rows:
                yield group
        elif row.type == "data":
            figures = tuple(_figure(report, row, column) for column in columns)
            if not opened and any(figures):
                raise WaveChanged(f"{_label(row)!r} is under no heading of the {report.title}")
            for group in opened:
                group.rows.append((row, figures))
    if unchecked := next((group for group in opened if group.rows), None):
        raise WaveChanged(f"the section {unchecked.heading!r} of the {report.title} has no total")


def _closes(row: Row, opened: Sequence[_Group]) -> int | None:
    """The depth of the open group that this row totals."""
    if row.type == "data":
        return None
    label = _label(row).lower()
    for depth, group in reversed(list(enumerate(opened))):
        if re.fullmatch(rf"total (for )?{re.escape(group.heading.lower())}s?", label):
            return depth
    return len(opened) - 1 if opened and ("total" in row.type or label.startswith("total")) else None


def _check_total(report: Report, group: _Group, row: Row, columns: Sequence[int]) -> None:
    stated = [(at, row.amounts[column]) for at, column in enumerate(columns) if column in row.amounts]
    if not stated and any(figure for _, figures in group.rows for figure in figures):
        raise WaveChanged(f"{_label(row)!r} in the {report.title} has no amount")
    for at, amount in stated:
        added = total((figures[at] for _, figures in group.rows), report.currency)
        if added != amount:
            raise WaveChanged(f"the rows under {group.heading!r} in the {report.title} add up to {added}, not {amount}")


def _figure(report: Report, row: Row, column: int) -> Money:
    if column in row.amounts:
        return row.amounts[column]
    text = row.cells[column].text if column < len(row.cells) else ""
    if text in DASHES:  # The section's total will bear this out, or not.
        return Money.zero(report.currency)
    raise WaveChanged(f"the {report.title} has {text!r} where an amount of {_label(row)!r} should be")


def _label(row: Row) -> str:
    return row.wording[-1]
