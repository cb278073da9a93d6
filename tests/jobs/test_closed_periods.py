"""No write crosses a closed period. The sandbox's own ledger says what counts as a posting."""

from datetime import timedelta
from pathlib import Path

import pytest

from tests.periods import close, notebook
from tests.write_cases import all_cases
from waveapps_mcp.books.closed_periods import TOPIC
from waveapps_mcp.core.dates import Period

CASES = {name: case for name, case in all_cases().items() if name != "wave_set_period_status"}
POSTING = {
    *("wave_create_invoice", "wave_update_invoice", "wave_approve_invoice", "wave_delete_invoice"),
    *("wave_record_invoice_payment", "wave_delete_invoice_payment", "wave_convert_estimate_to_invoice"),
    *("wave_create_transaction", "wave_update_transaction", "wave_update_transactions", "wave_delete_transaction"),
    *("wave_reconcile_statement", "wave_match_deposit"),
}
MARCH = Period.parse("2025-03")


def ledger(books, period):
    return {
        (account.id, basis): moved
        for account in books.accounts
        for basis in ("accrual", "cash")
        if (moved := books.movement(account, period.start, period.end, basis))
    }


def is_refused(answer):
    """A batch skips such rows, or fails each of them, and says why."""
    return "is closed" in str(answer) and answer.get("change", {}).get("status") != "applied"


@pytest.fixture
async def owner(connect):
    async with connect(WAVE_MCP_ACCESS="write") as opened:
        yield opened


@pytest.mark.parametrize("tool", sorted(CASES))
async def test_every_write_is_refused_exactly_when_it_posts(tool, connect, owner, books, env):
    arguments = CASES[tool](books)
    # The cases are dated about today, and only the notebook can close a period that hasn't ended.
    period = Period(books.today - timedelta(4000), books.today + timedelta(1))

    async def set_closed(is_closed):
        async with notebook(env, books) as notes:
            notes.write(TOPIC, {str(period): {"status": "closed"} if is_closed else None})

    async with connect(WAVE_MCP_ACCESS="stage") as assistant:
        staged = (await assistant.call(tool, **arguments))["change"]
    await set_closed(True)
    before, snapshot = ledger(books, period), books.snapshot()

    answer = await owner.attempt("wave_apply_change", changeId=staged["id"])

    if tool not in POSTING:
        assert answer["change"]["status"] == "applied"
        assert ledger(books, period) == before
        assert not is_refused(await owner.attempt("wave_undo_change", changeId=staged["id"]))
        assert ledger(books, period) == before
        return
    assert is_refused(answer), answer
    assert is_refused(await owner.attempt(tool, **arguments))
    assert books.snapshot() == snapshot

    await set_closed(False)
    applied = (await owner.call(tool, **arguments))["change"]
    await set_closed(True)
    snapshot = books.snapshot()
    undo = await owner.attempt("wave_undo_change", changeId=applied["id"])

    assert applied["status"] == "applied"
    assert is_refused(undo) or applied["undo"] == "none", undo
    assert books.snapshot() == snapshot


def _row(books, day="2025-03-10", **more):
    return {"transactionId": books.add_expense("113.00", "Meals", date=day, **more).id}


def _invoice(books, day="2025-03-10", **more):
    return {"invoiceId": books.add_invoice(date=day, due="2025-06-01", **more).id}


def _prepaid(books, **more):
    """An invoice of April that was paid in March."""
    invoice = books.add_invoice(date="2025-04-10", due="2025-06-01", **more)
    books.add_payment(invoice, "50.00", date="2025-03-20")
    return {"invoiceId": invoice.id}


def _transfer(books, other_day):
    out, into = books.add_transfer("500.00", date="2025-04-01")
    books.edit(into, date=other_day)
    books.add_transfer("500.00", date="2025-03-25")
    return {"transactionId": out.id}


def _paid(books):
    invoice = books.add_invoice(date="2025-03-01")
    return {"invoiceId": invoice.id, "paymentId": books.add_payment(invoice, date="2025-04-02").id}


def _receipt(books):
    path = Path.home() / "Downloads" / "lunch.pdf"
    path.write_bytes(b"%PDF-1.4 lunch")
    return _row(books) | {"path": str(path)}


def _moved_product(books):
    """Its product has been given another account since."""
    invoice = books.add_invoice(date="2025-03-10", tax="HST")
    books.edit(invoice.items[0].product, income_account=books.account("Interest Income"))
    return {"invoiceId": invoice.id}


_ENTRY = [
    {"categoryAccountId": "Rent", "amount": "5", "itemType": "debit"},
    {"categoryAccountId": "Meals", "amount": "5", "itemType": "credit"},
]
_HALVES = [{"categoryAccountId": name, "amount": "56.50"} for name in ("Meals", "Travel")]
_ITEMS = [{"productId": "Consulting", "quantity": 3, "taxes": ["HST"]}]

REFUSED = {
    "move a row out": ("update_transaction", lambda b: _row(b) | {"date": "2025-04-01"}),
    "move a row in": ("update_transaction", lambda b: _row(b, "2025-04-01") | {"date": "2025-03-31"}),
    "move a row within": ("update_transaction", lambda b: _row(b) | {"date": "2025-03-11"}),
    "change its account": ("update_transaction", lambda b: _row(b) | {"accountId": "Visa"}),
    "add tax": ("update_transaction", lambda b: _row(b) | {"taxIds": ["HST"]}),
    "set tax by hand": ("update_transaction", lambda b: _row(b, tax="HST") | {"taxAmount": "12.00"}),
    "split": ("update_transaction", lambda b: _row(b) | {"lines": _HALVES}),
    "journal entry": ("create_transaction", lambda b: {"description": "Fix", "date": "2025-03-01", "lines": _ENTRY}),
    "delete the open half of a transfer": ("delete_transaction", lambda b: _transfer(b, "2025-03-31")),
    "move an invoice out": ("update_invoice", lambda b: _invoice(b) | {"invoiceDate": "2025-04-01"}),
    "move an invoice in": ("update_invoice", lambda b: _invoice(b, "2025-04-01") | {"invoiceDate": "2025-03-31"}),
    "back to draft": ("update_invoice", lambda b: _invoice(b) | {"status": "draft"}),
    "a memo that loses a hand-set tax": (
        "update_invoice",
        lambda b: _invoice(b, tax="HST", tax_amount="1.00") | {"memo": "Thanks"},
    ),
    "send a draft": ("send_invoice", lambda b: _invoice(b, draft=True)),
    "mark a draft sent": ("mark_invoice_sent", lambda b: _invoice(b, draft=True)),
    "tax a prepaid invoice": ("update_invoice", lambda b: _prepaid(b) | {"items": _ITEMS}),
    "the rate of a prepaid invoice": (
        "update_invoice",
        lambda b: _prepaid(b, currency="USD", rate="1.30") | {"exchangeRate": "1.45"},
    ),
    "backdate a payment": (
        "record_invoice_payment",
        lambda b: _invoice(b, "2025-02-01") | {"paymentDate": "2025-03-31", "paymentAccountId": "Chequing"},
    ),
}
ALLOWED = {
    "a later payment": (
        "record_invoice_payment",
        lambda b: _invoice(b) | {"paymentDate": "2025-04-01", "paymentAccountId": "Chequing"},
    ),
    "delete a later payment": ("delete_invoice_payment", _paid),
    "a reminder": ("send_invoice_reminder", _invoice),
    "an invoice's memo and due date": (
        "update_invoice",
        lambda b: _invoice(b) | {"memo": "Hi", "dueDate": "2025-07-01"},
    ),
    "a memo after its product moved": ("update_invoice", lambda b: _moved_product(b) | {"memo": "Hi"}),
    "move a prepaid invoice": ("update_invoice", lambda b: _prepaid(b) | {"invoiceDate": "2025-04-11"}),
    "edit a draft": ("update_invoice", lambda b: _invoice(b, draft=True) | {"items": _ITEMS}),
    "delete a draft": ("delete_invoice", lambda b: _invoice(b, draft=True)),
    "notes": ("update_transaction", lambda b: _row(b) | {"notes": "Ana", "description": "Lunch", "reviewed": True}),
    "a tag": ("update_transaction", lambda b: _row(b, tax="HST", tax_amount="9.00") | {"tagIds": [b.add_tag("A").id]}),
    "a receipt": ("attach_receipt", _receipt),
    "move a row over it": ("update_transaction", lambda b: _row(b, "2025-02-28") | {"date": "2025-04-01"}),
    "delete a transfer that is wholly open": ("delete_transaction", lambda b: _transfer(b, "2025-04-02")),
}


@pytest.mark.parametrize("case", [*REFUSED, *ALLOWED])
async def test_at_the_edges_of_a_closed_month(case, owner, books, sandbox):
    tool, arrange = (REFUSED | ALLOWED)[case]
    tool, arguments = f"wave_{tool}", arrange(books)
    planned = (await owner.call(tool, dryRun=True, **arguments))["change"]
    await close(owner, attestAccountIds=["Chequing", "Savings"])
    before = ledger(books, MARCH)

    answer = await owner.attempt("wave_apply_change", changeId=planned["id"])

    if case in REFUSED:
        assert is_refused(answer), answer
        assert "2025-03 is closed" in await owner.error(tool, dryRun=True, **arguments)
        assert (sandbox.writes, sandbox.outbox) == ([], [])
    else:
        assert answer["change"]["status"] == "applied", answer
    assert ledger(books, MARCH) == before


async def test_a_batch_staged_before_the_close_changes_only_its_open_rows(assistant, owner, books):
    rows = [books.add_expense("10.00", "Meals", date=day) for day in ("2025-03-31", "2025-04-01")]
    staged = await assistant.call(
        "wave_update_transactions", transactionIds=[row.id for row in rows], categoryAccountId="Travel"
    )
    await close(owner, attestAccountIds=["Chequing"])

    change = (await owner.attempt("wave_apply_change", changeId=staged["change"]["id"]))["change"]

    assert "2025-03 is closed" in change["problems"][0]["note"]
    assert [row.lines[0].account.name for row in rows] == ["Meals", "Travel"]
