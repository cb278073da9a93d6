"""Whether each bank and card account agrees with a statement at the end of a period."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Literal

from waveapps_mcp.books.accounts import ACCOUNTS, MONEY_SUBTYPES, Account
from waveapps_mcp.books.closed_periods import Evidence, closings
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.reconciliations import StatementBalance, account_balance, as_printed, statement_balances
from waveapps_mcp.books.report_figures import AccountBalances
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import Ambiguous, InvalidInput
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.views import Json

MUST_BE_PROVED = ("CASH_AND_BANK", "CREDIT_CARD")  # A loan or a clearing account may be, if it is named.
STATEMENT_CYCLE = timedelta(35)  # The statement that includes a period's last day closes within this.

Status = Literal["proved", "attested", "differs", "stale", "partial", "unproved"]


@dataclass(frozen=True, slots=True)
class Proof:
    """Amounts are held with what a card owes negative, and shown as a statement prints them."""

    account: Account
    status: Status
    date: date
    in_books: Money
    stated: Money | None = None
    overruled: Proof | None = None  # The disagreement that attesting set aside.

    @property
    def is_settled(self) -> bool:
        return self.status in ("proved", "attested")

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.account.id, self.account.name, self.date, self.in_books, self.status == "attested")

    @property
    def finding(self) -> str:
        in_books = as_printed(self.account, self.in_books)
        if self.stated is None:
            return f"{self.account.name} has no statement balance (the books have {in_books} on {self.date})"
        if self.stated == self.in_books:
            return f"{self.account.name} is proved only up to {self.date}"
        stated = as_printed(self.account, self.stated)
        source = "the balance noted earlier is" if self.status == "stale" else "the statement has"
        return (
            f"{self.account.name} differs by {abs(stated - in_books)} on {self.date}: {source} {stated} "
            f"and the books have {in_books}{f' ({self._sign_hint})' if self._sign_hint else ''}"
        )

    @property
    def _sign_hint(self) -> str | None:
        if not self.stated or self.stated != -self.in_books:
            return None
        return "only the sign differs: what a card owes is positive, and an overdraft negative"

    def view(self) -> Json:
        in_books = as_printed(self.account, self.in_books)
        stated = None if self.stated is None else as_printed(self.account, self.stated)
        return {
            "id": self.account.id,
            "name": self.account.name,
            "proof": self.status,
            "date": self.date,
            "booksBalance": in_books,
            "statementBalance": stated,
            "difference": None if stated is None else (stated - in_books) or None,
            "note": self._sign_hint,
        }


async def provable_account(books: Books, given: str) -> Account:
    account = await ACCOUNTS.find(books, given)
    if account.subtype not in MONEY_SUBTYPES:
        raise InvalidInput(f"{account.name} is no bank, cash, card or loan account, so it has no proof. Leave it out.")
    return account


async def stated_balance(
    books: Books, period: Period, account_id: str, day: date, printed: Decimal
) -> StatementBalance:
    account = await provable_account(books, account_id)
    if day > books.today:
        raise InvalidInput(f"The balance of {account.name} is dated {day}, after today. Give the statement's date.")
    if day not in _reach(period):
        raise InvalidInput(
            f"A balance of {account.name} on {day} proves nothing about {period}. "
            f"Give one dated from {period.end} to {_reach(period).end}."
        )
    return StatementBalance(account.id, day, as_printed(account, Money.exact(printed, account.currency)))


async def prove_accounts(
    books: Books, balances: AccountBalances, given: Sequence[StatementBalance], attested_ids: Collection[str] = ()
) -> list[Proof]:
    """Every account that was named, or that held or moved money in the period. A given balance outranks a noted one."""
    period = balances.period
    evidence = [each for closing in closings(books).values() for each in closing.evidence]
    noted = [each for each in statement_balances(books) if each.date in _reach(period)]

    async def at_end(account: Account) -> Proof:
        return Proof(account, "unproved", period.end, await in_books(account, period.end))

    async def in_books(account: Account, day: date) -> Money:
        if day == period.end and account.currency == books.currency and _is_active(balances, account) is not None:
            return as_printed(account, balances.of(account).closing)
        return await account_balance(books, account, day)

    async def against(account: Account, stated: StatementBalance, otherwise: Status) -> Proof:
        found = await in_books(account, stated.date)
        agreeing: Status = "proved" if stated.date >= period.end else "partial"
        return Proof(account, agreeing if found == stated.balance else otherwise, stated.date, found, stated.balance)

    async def by_statement(account: Account) -> Proof:
        if stated := _nearest_first(given, account, period):
            proofs = await together(against(account, each, "differs") for each in stated)
            return next((proof for proof in proofs if proof.status == "differs"), proofs[0])
        if stated := _nearest_first(noted, account, period):
            return await against(account, stated[0], "stale")
        return await at_end(account)

    async def prove(account: Account) -> Proof:
        proof = await by_statement(account)
        vouched = [e.balance for e in evidence if e.attested and (e.account_id, e.date) == (account.id, period.end)]
        if proof.status == "proved" or not (vouched or account.id in attested_ids):
            return proof
        end = proof if proof.date == period.end else await at_end(account)
        is_restated = any(each.account_id == account.id for each in given)
        if account.id in attested_ids or (end.in_books in vouched and not is_restated):
            return replace(end, status="attested", overruled=proof if proof.status in ("differs", "stale") else None)
        return proof

    named = {*attested_ids, *(each.account_id for each in given)}
    funded = {each.account_id for each in noted if each.balance}  # Its rows may all be missing from the books.

    def needs_proof(account: Account) -> bool:
        return account.subtype in MUST_BE_PROVED and (
            account.id in funded or _is_active(balances, account) is not False
        )

    return await together(prove(each) for each in await ACCOUNTS.all(books) if each.id in named or needs_proof(each))


def _is_active(balances: AccountBalances, account: Account) -> bool | None:
    """None where the report can't tell it from a namesake."""
    try:
        balance = balances.of(account)
    except Ambiguous:
        return None
    return bool(balance.debits or balance.credits or balance.closing)


def _reach(period: Period) -> Period:
    return Period(period.start, period.end + STATEMENT_CYCLE)


def _nearest_first(known: Sequence[StatementBalance], account: Account, period: Period) -> list[StatementBalance]:
    """Those that cover the period's last day come before those that stop short of it."""
    fitting = dict.fromkeys(each for each in known if each.account_id == account.id)
    return sorted(fitting, key=lambda each: (each.date < period.end, abs(each.date - period.end)))
