"""Every tool, run in a private sandbox, to learn what the connector sends and which fields it reads.

With no session a tool stops at its first request. Its later ones can be checked only by recording them here.
"""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from waveapps_mcp.books.account_writes import TYPE_OF
from waveapps_mcp.checks.reading import read_everything
from waveapps_mcp.checks.shapes import Shapes
from waveapps_mcp.checks.visit import Called, CallFailed, visiting
from waveapps_mcp.checks.writing import EXERCISES, Bench, marked, set_up
from waveapps_mcp.core.settings import Access, Settings


@dataclass(frozen=True)
class Rehearsal:
    business_id: str
    calls: list[Called]
    shapes: Shapes  # Of the answers to the reading tools.


async def rehearse(settings: Settings) -> Rehearsal:
    """`settings` point at demo books that nobody else uses."""
    assert settings.sandbox_url
    async with visiting(settings, Access.READ) as reader:
        await read_everything(reader)
    if failed := next((called for called in reader.calls if called.answer.is_error), None):
        raise CallFailed(f"{failed.tool} failed in the demo books: {failed.answer.result['error']}")
    async with visiting(settings, Access.WRITE) as writer:
        customer = await writer.call("wave_create_customer", name="Test Customer", email="test@example.com")
        bench = await set_up(writer, customer["customer"]["id"])
        for exercise in (*EXERCISES, _undoing):
            await exercise(bench)
            await bench.leftovers.remove_all()
        for exercise in (_lasting_sales, _lasting_ledger, _bookkeeping):
            await exercise(bench)
    return Rehearsal(reader.business.id, reader.calls + writer.calls, reader.shapes)


async def _undoing(bench: Bench) -> None:
    """Taking back a creation first asks whether the record is in use."""
    sold = {"price": "1", "incomeAccountId": bench.product["incomeAccount"]["id"]}
    for tool, more in (("wave_create_tag", {}), ("wave_create_customer", {}), ("wave_create_product", sold)):
        made = await bench.visit.call(tool, name=marked(), **more)
        await bench.visit.call("wave_undo_change", changeId=made["change"]["id"])


async def _lasting_sales(bench: Bench) -> None:
    """What real books can't take back, or shouldn't be put through."""
    call, customer, today = bench.visit.call, bench.customer["id"], bench.visit.business.today
    long_ago = str(today - timedelta(60))
    await bench.invoice(status="saved", invoiceNumber="TEST-1", invoiceDate=long_ago, dueDate=long_ago)
    await call("wave_chase_overdue", customerId=customer)
    for kind in ({"type": "outstanding_invoices"}, {"type": "account_activity", "fromDate": long_ago}):
        made = await call("wave_create_customer_statement", customerId=customer, **kind)
        await call("wave_send_customer_statement", statementId=made["statementId"], **bench.mail)

    abroad = (await call("wave_create_customer", name=marked()))["customer"]["id"]
    await call("wave_update_customer", customerId=abroad, currency="USD")
    in_dollars = {"estimateNumber": "TEST-1", "estimateDate": long_ago, "currency": "USD", "exchangeRate": "1.3"}
    estimate = {"estimateGlobalId": await bench.estimate(**in_dollars)}
    edits = {"customerId": abroad, "estimateNumber": "TEST-2", "estimateDate": str(today), "exchangeRate": "1.4"}
    await call("wave_update_estimate", **estimate, **edits, status="APPROVED")
    options = bench.visit.options("wave_update_estimate")
    for status, unit in zip(options["depositStatus"]["enum"][1:], options["depositUnit"]["enum"], strict=True):
        deposit = {"depositStatus": status, "depositUnit": unit, "depositValue": "1"}
        await call("wave_update_estimate", **estimate, **deposit, disableCreditCardPayments=True)
    await call("wave_update_estimate", **estimate, depositStatus="DISABLED", disableAmexPayments=True)
    for method in bench.visit.options("wave_mark_estimate_sent")["sendMethod"]["enum"]:
        estimate = {"estimateGlobalId": await bench.estimate()}
        await call("wave_approve_estimate", **estimate)
        await call("wave_mark_estimate_sent", **estimate, sendMethod=method, sentAt=f"{today}T00:00:00Z")


async def _lasting_ledger(bench: Bench) -> None:
    call = bench.visit.call
    account = (await call("wave_save_account", name=marked(), accountType="expense"))["account"]["id"]
    await call("wave_save_account", accountId=account, name=marked())
    await call("wave_save_account", accountId=account, archive=True)
    for subtype in TYPE_OF:
        await call("wave_save_account", name=marked(), subtype=subtype)

    vendor = (await call("wave_list_vendors"))["vendors"][0]["id"]
    paid = {"accountId": bench.bank_id, "direction": "withdrawal", "amount": "113"}
    line = {"categoryAccountId": "Office Supplies", "taxIds": ["HST"], "vendorId": vendor}
    purchase = await bench.leftovers.make("wave_create_transaction", description=marked(), **paid, **line)
    yesterday = str(bench.visit.business.today - timedelta(1))
    await call("wave_update_transaction", transactionId=purchase, date=yesterday, taxAmount="12", reviewed=True)
    split = [line | {"amount": "100", "taxAmount": "10"}, {"categoryAccountId": "Travel", "amount": "13"}]
    await call("wave_update_transaction", transactionId=purchase, lines=split, accountId="Savings")
    (receipt := bench.visit.folder / "receipt.pdf").write_bytes(b"%PDF-1.4")
    await call("wave_attach_receipt", transactionId=purchase, path=str(receipt))
    sides = [
        {"categoryAccountId": category, "amount": "1", "itemType": side}
        for category, side in (("Travel", "debit"), ("Office Supplies", "credit"))
    ]
    await call("wave_create_transaction", description=marked(), lines=sides)


async def _bookkeeping(bench: Bench) -> None:
    call, today = bench.visit.call, bench.visit.business.today
    invoice = await bench.invoice(status="saved", items=[{"productId": bench.product["id"], "price": "1000"}])
    deposit = await bench.deposit("990")
    fee = Decimal((await call("wave_get_invoice", invoiceId=invoice))["invoice"]["total"]) - 990
    await call(
        "wave_match_deposit", transactionId=deposit, invoiceIds=[invoice], fee=str(fee), feeAccountId="Bank Fees"
    )
    statement = f"Date,Description,Amount\n{today},Test stationers,-12.34\n"
    await call("wave_reconcile_statement", accountId="Cash on Hand", text=statement)
    await call("wave_set_period_status", period=f"{today.year - 5}-01", status="closed")
