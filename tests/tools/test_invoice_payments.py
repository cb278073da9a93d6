import asyncio
from datetime import timedelta
from decimal import Decimal


async def pay(assistant, invoice, **arguments):
    arguments = {"invoiceId": invoice.number, "paymentAccountId": "Chequing"} | arguments
    return await assistant.attempt("wave_record_invoice_payment", **arguments)


async def test_a_payment_is_recorded_once_when_the_answer_is_lost_and_can_be_undone(assistant, books, sandbox):
    invoice = books.add_invoice(amount="480.00", paid="180.00")
    sandbox.faults.lose_answer("write")

    paid = await pay(assistant, invoice, amount=180, paymentMethod="cheque", memo="No. 12")

    _, payment = invoice.payments
    assert (paid["payment"]["id"], paid["amountDue"]) == (payment.id, "120.00")
    assert (payment.method, payment.memo, payment.date) == ("cheque", "No. 12", books.today)
    await assistant.call("wave_undo_change", changeId=paid["change"]["id"])
    assert books.balance("Chequing") == 180


async def test_the_amount_defaults_to_what_is_due_and_a_retry_repeats_nothing(assistant, books):
    invoice = books.add_invoice(amount="480.00", paid="180.00")

    first, second = await pay(assistant, invoice), await pay(assistant, invoice)

    assert (first["payment"]["amount"], second["repeated"], invoice.amount_paid) == ("300.00", True, 480)


async def test_impossible_payments_are_refused_before_anything_is_sent(assistant, books, sandbox):
    owing, draft, settled = (
        books.add_invoice(amount="100.00"),
        books.add_invoice(draft=True),
        books.add_invoice(paid=True),
    )

    assert "100.00 CAD left to pay" in (await pay(assistant, owing, amount="100.01"))["error"]
    assert "2 decimal places" in (await pay(assistant, owing, amount="10.005"))["error"]
    assert "can't receive" in (await pay(assistant, owing, paymentAccountId="Sales"))["error"]
    assert "doesn't apply" in (await pay(assistant, owing, exchangeRate="1.3"))["error"]
    assert "Which account" in (await pay(assistant, owing, paymentAccountId=None))["error"]
    assert "is a draft" in (await pay(assistant, draft))["error"]
    assert "already paid" in (await pay(assistant, settled, amount=1))["error"]
    assert sandbox.writes == []


async def test_an_overpayment_is_refused_again_when_applied(assistant, books):
    invoice = books.add_invoice(amount="100.00")
    preview = await pay(assistant, invoice, amount=80, dryRun=True)
    books.add_payment(invoice, "30.00")

    assert "would overpay" in await assistant.error("wave_apply_change", changeId=preview["change"]["id"])
    assert invoice.amount_paid == 30


async def test_two_payments_at_once_cant_overpay_together(assistant, books):
    invoice = books.add_invoice(amount="100.00")

    results = await asyncio.gather(pay(assistant, invoice, amount=70), pay(assistant, invoice, amount=60))

    assert sum("would overpay" in result.get("error", "") for result in results) == 1
    assert len(invoice.payments) == 1


async def test_another_currency_needs_a_rate_and_the_only_fitting_account_is_the_default(assistant, books):
    books.add_account("US Chequing", "CASH_AND_BANK", "USD")
    invoice = books.add_invoice(amount="100.00", currency="USD", rate="1.30")

    assert "needs exchangeRate" in (await pay(assistant, invoice, amount=40))["error"]
    await pay(assistant, invoice, amount=40, exchangeRate="1.3525")
    await pay(assistant, invoice, paymentAccountId=None)

    assert (books.balance("Chequing"), books.balance("US Chequing")) == (Decimal("54.10"), 60)


async def test_a_deleted_payment_comes_back_as_it_was(approved, books):
    invoice = books.add_invoice(amount="100.00", paid="10.00")
    payment = books.add_payment(invoice, "25.00", account="Savings", method="cash", memo="Stall")
    old = books.snapshot()["payments"][payment.id]

    assert payment.id in await approved.error("wave_delete_invoice_payment", invoiceId=invoice.id)
    assert "no payment '5'" in await approved.error("wave_delete_invoice_payment", invoiceId=invoice.id, paymentId=5)
    deleted = await approved.call("wave_delete_invoice_payment", invoiceId=invoice.id, paymentId=payment.id)
    assert [deleted[key] for key in ("ok", "invoiceId", "paymentId")] == [True, invoice.id, payment.id]
    assert invoice.amount_paid == 10
    restored = await approved.call("wave_undo_change", changeId=deleted["change"]["id"])

    new = books.snapshot()["payments"][restored["payment"]["id"]]
    assert {name for name in old if old[name] != new[name]} == {"transaction"}


async def test_undoing_a_payment_that_has_been_reconciled_waits_for_a_person(assistant, books):
    invoice = books.add_invoice(amount="100.00")
    paid = await pay(assistant, invoice)
    invoice.payments[0].transaction.anchor.reconciled = True

    undoing = await assistant.call("wave_undo_change", changeId=paid["change"]["id"])

    assert (undoing["change"]["status"], invoice.amount_paid) == ("staged", 100)


async def test_a_payment_that_is_already_a_deposit_waits_for_a_person(assistant, books):
    invoice, other = books.add_invoice(amount="480.00"), books.add_invoice(amount="480.00")
    books.add_transaction("480.00", None, "HARBOUR EFT", date=books.today - timedelta(3), origin="PLAID")

    change = (await pay(assistant, invoice))["change"]
    elsewhere = (await pay(assistant, other, paymentAccountId="Savings"))["change"]

    assert (change["status"], elsewhere["status"], books.balance("Chequing")) == ("staged", "applied", 480)
    assert "wave_match_deposit" in change["preview"][0]["warnings"][0]
