"""Statements for the reconciling tests."""

from decimal import Decimal

TOOL = "wave_reconcile_statement"
COFFEE = ("2026-03-14", "TINWHISTLE COFFEE", "-4.75")
PAPER = ("2026-03-16", "MAPLE STATIONERS #12", "-52.50")
RENT = ("2026-03-20", "LAKESIDE PROPERTIES", "-900.00")


def book(books, line, category="Meals", **fields):
    day, text, amount = line
    return books.add_transaction(amount, category, text, **{"date": day} | fields)


def csv(*lines, opening=None):
    """Each line is `date, description, amount`. With `opening`, the file has a running balance."""
    if opening is None:
        return "Date,Description,Amount\n" + "".join(f"{day},{text},{amount}\n" for day, text, amount in lines)
    balance, rows = Decimal(opening), []
    for day, text, amount in lines:
        balance += Decimal(amount)
        rows.append(f"{day},{text},{amount},{balance}\n")
    return "Date,Description,Amount,Balance\n" + "".join(rows)


async def reconcile(assistant, *lines, opening=None, account="Chequing", **more):
    return await assistant.attempt(TOOL, accountId=account, text=csv(*lines, opening=opening), **more)


def counts(answer):
    assert "counts" in answer, answer
    return {name: count for name, count in answer["counts"].items() if count and name != "lines"}


def row_states(answer):
    return {state: rows["count"] for state, rows in answer["change"]["rows"].items()}


def descriptions(books):
    return sorted(row.description for row in books.transactions)
