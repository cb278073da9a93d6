"""What Wave would refuse of a transaction, or might book wrongly, found out before anything is sent."""

from collections.abc import Iterator
from typing import Any

from waveapps_mcp.books.accounts import ANCHOR_SUBTYPES, MONEY_SUBTYPES
from waveapps_mcp.books.transactions import PAYMENT_SUBTYPES, Line, Transaction
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.money import total

_WORDS = {
    "lineItems": "set of lines",
    "split": "set of lines",
    "lineItemAmount": "line amounts",
    "salesTax": "sales tax",
    "verificationStatus": "reviewed mark",
    "attachment": "receipt",
}


def check_new(wanted: Transaction, home_currency: str) -> None:
    _require_home_currency(wanted, home_currency, "record a transaction")
    _check_accounts(None, wanted)
    _check_figures(wanted)
    _check_review(wanted)


def check_edit(before: Transaction, wanted: Transaction, home_currency: str) -> None:
    for action in _actions(before, wanted):
        require_allowed(before, action)
    if before.direction != wanted.direction:
        raise InvalidInput("Money in can't be turned into money out, or back. Delete it and create it again.")
    if (before.account, _figures(before)) != (wanted.account, _figures(wanted)):
        if before.anchor is None and not before.is_journal_entry:
            raise InvalidInput(f"{before.label} has no payment account yet. Finish it in Wave first.")
        for each in (before, wanted):
            _require_home_currency(each, home_currency, "change the amounts or the account of a transaction")
        _check_figures(wanted)
    known = {line.account for line in before.lines}
    for line in wanted.lines:
        if line.account and line.account not in known and line.account.currency != home_currency:
            raise _foreign(f"move a line to {line.account.name}", line.account.currency)
    _check_accounts(before, wanted)
    if not before.reviewed or before.lines != wanted.lines:
        _check_review(wanted)


def require_allowed(row: Transaction, action: str) -> None:
    if row.allows(action):
        return
    what = "be deleted" if action == "canDelete" else f"have its {_WORDS.get(action, action)} changed"
    if row.is_payment:
        advice = (
            "It is the payment of an invoice or bill: remove that (wave_delete_invoice_payment) and record it anew."
        )
    else:
        advice = "Bank feeds, transfers and payroll lock some fields. Leave that as it is, or look at it in Wave."
    raise InvalidInput(f"Wave doesn't allow {row.label} to {what}. {advice}")


def _actions(before: Transaction, wanted: Transaction) -> Iterator[str]:
    """The `detailActions` that an edit needs."""
    header = {name: name for name in ("date", "description", "notes", "amount", "account")}
    for name, action in (header | {"reviewed": "verificationStatus"}).items():
        if getattr(before, name) != getattr(wanted, name):
            yield action
    if len(before.lines) != len(wanted.lines):
        yield from ("lineItems", "split")
    elif len(before.lines) > 1 and _each(before, "signed") != _each(wanted, "signed"):
        yield "lineItemAmount"
    for name, action in {
        "account": "category",
        "taxes": "salesTax",
        "vendor": "vendor",
        "customer": "customer",
    }.items():
        old, new = _each(before, name), _each(wanted, name)
        if old != new if len(old) == len(new) else set(filter(None, old)) != set(filter(None, new)):
            yield action


def _each(row: Transaction, name: str) -> list[Any]:
    return [getattr(line, name) for line in row.lines]


def _figures(row: Transaction) -> object:
    """Every amount that a patch would have to state."""
    return row.amount, [(line.signed, [tax for tax in line.taxes if tax.by_hand is not None]) for line in row.lines]


def _check_figures(row: Transaction) -> None:
    if not row.lines or not row.amount or (row.is_journal_entry and len(row.lines) < 2):
        raise InvalidInput("A transaction needs an amount above 0, and a journal entry a debit line and a credit line.")
    if row.is_journal_entry:
        if difference := total(_each(row, "signed"), row.currency):
            raise InvalidInput(
                f"The entry is out of balance by {abs(difference)}: its debits are {row.amount} "
                f"and its credits {row.amount - difference}. Make them equal."
            )
    elif difference := row.signed + total(_each(row, "signed"), row.currency):
        explained = abs(row.signed - difference)
        raise InvalidInput(
            f"The lines come to {explained}, but the transaction is {row.amount}: out of balance by {abs(difference)}. "
            "Line amounts include tax, and a line on the account's own side, such as a fee in a deposit, subtracts."
        )
    for line in row.lines:
        if line.amount < (tax := total((each.amount for each in line.taxes), row.currency)):
            raise InvalidInput(f"Tax of {tax} can't be inside a line of {line.amount}. Line amounts include tax.")


def _check_accounts(before: Transaction | None, wanted: Transaction) -> None:
    account, known = wanted.account, _each(before, "account") if before else []
    moved = account != (before.account if before else None)
    if account and moved and account.subtype not in ANCHOR_SUBTYPES:
        raise InvalidInput(
            f"Money can't move through {account.name}. accountId is the bank, cash or card account, "
            "and categoryAccountId says what the money was for."
        )
    for line in wanted.lines:
        if account and line.account == account and (moved or line.account not in known):
            raise InvalidInput(f"{account.name} can't be both the account and the category. Choose another category.")
        if line.account not in known:
            _check_category(line, in_journal=wanted.is_journal_entry)
    if before and (before.is_payment or before.is_transfer) and known != _each(wanted, "account"):
        raise InvalidInput(f"{before.label} is a payment or a transfer, so its category is Wave's. Change it in Wave.")


def _check_category(line: Line, *, in_journal: bool) -> None:
    if line.subtype in PAYMENT_SUBTYPES:
        raise InvalidInput(
            f"Only invoices, bills and their payments post to {line.account_name}. "
            "Use wave_match_deposit or wave_record_invoice_payment, or pay the bill in Wave."
        )
    if line.subtype == "TRANSFERS" or (line.subtype in MONEY_SUBTYPES and not in_journal):
        raise InvalidInput(
            f"With {line.account_name} as its category this would be a transfer, which only Wave itself can link. "
            "Make it in Wave, or record a journal entry, which counts twice if a bank feed brings the same movement."
        )


def _check_review(row: Transaction) -> None:
    if row.reviewed and row.is_uncategorized:
        raise InvalidInput(f"{row.label} can't be marked reviewed while it is uncategorized. Give it a category.")


def _require_home_currency(row: Transaction, home_currency: str, doing: str) -> None:
    accounts = filter(None, (row.account, *_each(row, "account")))
    for currency in (row.currency, *(account.currency for account in accounts)):
        if currency != home_currency:
            raise _foreign(doing, currency)


def _foreign(doing: str, currency: str) -> InvalidInput:
    return InvalidInput(
        f"There is no known way to {doing} in a foreign currency ({currency}): how Wave takes the exchange rate is "
        "unknown, and a guess could book a wrong figure. Do it in Wave."
    )
