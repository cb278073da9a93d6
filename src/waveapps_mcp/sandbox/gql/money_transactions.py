"""Creating transactions on the public endpoint."""

from .. import chart
from ..business import Business
from ..errors import Refused
from ..money import market_rate
from ..records import Account, Customer, Line, Tax, TaxAmount, Transaction
from ..wire import Json
from ..world import World
from .execution import FieldError
from .inputs import not_blank, referred
from .transactions import check

LARGEST_BATCH = 50


def _create_one(world: World, input: Json) -> Json:
    books = world.business_of(input["businessId"])
    _refuse_repeats(books, [input])
    return {"transaction": {"id": books.save(_transaction(books, input)).gid}}


def _create_many(world: World, input: Json) -> Json:
    """All or nothing."""
    books, entries = world.business_of(input["businessId"]), input["transactions"]
    if not 1 <= len(entries) <= LARGEST_BATCH:
        raise Refused(f"Give between 1 and {LARGEST_BATCH} transactions.", "transactions")
    _refuse_repeats(books, entries)
    try:
        rows = [_transaction(books, entry) for entry in entries]
    except Refused:  # Observed: one bad entry fails the call, without saying which.
        raise FieldError("An internal error occurred.", "INTERNAL_SERVER_ERROR") from None
    return {"transactions": [{"id": books.save(row).gid} for row in rows]}


def _refuse_repeats(books: Business, entries: list[Json]) -> None:
    ids = [not_blank(entry["externalId"], "externalId") for entry in entries]
    if len(set(ids)) < len(ids) or any(map(books.index.has_external_id, ids)):
        raise Refused("A transaction with the same externalId already exists.", "externalId")


def _transaction(books: Business, input: Json) -> Transaction:
    account = referred(books, Account, input["anchor"]["accountId"], "anchor", "accountId")
    amount, incoming = input["anchor"]["amount"], input["anchor"]["direction"] == "DEPOSIT"
    uncategorized = books.system("UNCATEGORIZED_INCOME" if incoming else "UNCATEGORIZED_EXPENSE")
    lines = [_line(books, line) for line in input["lineItems"]]
    row = Transaction(
        date=input["date"],
        description=not_blank(input["description"], "description"),
        notes=input.get("notes") or "",
        anchor=Line(account, amount, "DEBIT" if incoming else "CREDIT"),
        lines=lines or [Line(uncategorized, amount, "CREDIT" if incoming else "DEBIT")],
        origin="GENERIC_EXTERNAL_API",
        external_id=input["externalId"],
        rate=market_rate(account.currency, books.currency),
    )
    if any(line.account is account for line in lines):
        raise Refused("This value is invalid", "lineItems", "accountId")
    check(books, row)
    return row


def _line(books: Business, input: Json) -> Line:
    account = referred(books, Account, input["accountId"], "lineItems", "accountId")
    side = input["balance"]
    if side in {"INCREASE", "DECREASE"}:
        grows_by_debit = (account.sign > 0) != (account.subtype in chart.CONTRA)
        side = "DEBIT" if grows_by_debit == (side == "INCREASE") else "CREDIT"
    line = Line(account, input["amount"], side, input.get("description") or "")
    for entry in input.get("taxes") or []:  # Tax sent this way counts as set by hand.
        line.taxes.append(TaxAmount(referred(books, Tax, entry["salesTaxId"], "lineItems"), entry["amount"], True))
        line.tax_action = "COLLECTION" if account.type == "INCOME" else "PAYMENT"
    if input.get("customerId"):
        line.customer = referred(books, Customer, input["customerId"], "lineItems", "customerId")
    return line


MUTATIONS = {"moneyTransactionCreate": _create_one, "moneyTransactionsCreate": _create_many}
