"""Two changes at one record."""

import asyncio

from tests.processes import ended, kill_at, start_call, until


async def test_two_processes_cant_overpay_an_invoice_together(assistant, env, sandbox, books):
    invoice = books.add_invoice(amount="100.00")
    payment = {"invoiceId": invoice.id, "paymentAccountId": "Chequing"}
    sandbox.max_in_flight = 4
    slow = sandbox.faults.hang_before("write")
    process = start_call(env, "wave_record_invoice_payment", payment | {"amount": "70.00"})
    await until(slow.reached.is_set)

    second = asyncio.create_task(assistant.attempt("wave_record_invoice_payment", **payment, amount="60.00"))
    await asyncio.wait([second], timeout=0.5)
    slow.release()

    assert await ended(process) == 0
    assert "would overpay" in (await second)["error"]
    assert invoice.amount_due == 30


async def test_two_edits_at_once_never_lose_one_that_was_called_applied(assistant, books):
    invoice = books.add_invoice()
    edits = {"memo": "New memo", "footer": "New footer"}

    answers = await asyncio.gather(
        *(assistant.attempt("wave_update_invoice", invoiceId=invoice.id, **{name: edits[name]}) for name in edits)
    )

    applied = [answer["change"]["status"] == "applied" for answer in answers]
    assert any(applied)
    assert applied == [getattr(invoice, name) == text for name, text in edits.items()]


async def test_a_killed_process_does_not_keep_its_turn(assistant, env, sandbox, books):
    invoice = books.add_invoice()
    hang = sandbox.faults.hang_before("write")
    await kill_at(hang, sandbox, start_call(env, "wave_update_invoice", {"invoiceId": invoice.id, "memo": "Lost"}))

    await assistant.call("wave_update_invoice", invoiceId=invoice.id, memo="Kept")

    assert invoice.memo == "Kept"
