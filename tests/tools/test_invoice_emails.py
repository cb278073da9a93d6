async def test_a_customer_is_invoiced_by_name_and_emailed_in_two_calls(approved, books, sandbox):
    customer = books.add_customer("Harbour Cafe")
    books.add_product("Menu cover", "100.00", tax="HST")

    created = await approved.call("wave_create_invoice", customerId="Harbour Cafe", items=[{"productId": "Menu cover"}])
    sent = await approved.call("wave_send_invoice", invoiceId=created["invoice"]["invoiceNumber"])

    (email,) = sandbox.outbox
    assert (sent["sent"], sent["to"], sent["invoice"]["status"]) == (True, [customer.email], "sent")
    assert (email.to, email.attach_pdf, email.cc_myself) == ([customer.email], True, True)
    assert email.subject == "Invoice 1001 from Juniper Bindery (Demo)"
    assert "113.00 CAD" in email.message
    assert (books.balance("Accounts Receivable"), len(approved.prompts)) == (113, 1)


async def test_nothing_is_approved_or_sent_without_a_person_and_strangers_are_marked(assistant, books, sandbox):
    books.add_customer("Harbour Cafe", contacts=[{"name": "Ana", "email": "ana@harbour.example"}])
    invoice = books.add_invoice(draft=True)

    staged = await assistant.call(
        "wave_send_invoice", invoiceId=invoice.id, to=["ANA@harbour.example", "x@else.example"]
    )

    assert (staged["change"]["status"], "sent" in staged, sandbox.writes) == ("staged", False, [])
    approval, email = staged["change"]["preview"]
    assert approval["action"].startswith("Approve invoice 1001")
    assert email["warnings"] == ["x@else.example is not one of the contacts of Harbour Cafe."]


async def test_a_send_whose_answer_is_lost_is_settled_by_reading_back(approved, books, sandbox):
    sandbox.faults.lose_answer("invoiceSend")

    sent = await approved.call("wave_send_invoice", invoiceId=books.add_invoice().id)

    assert (sent["change"]["status"], len(sandbox.outbox)) == ("applied", 1)


async def test_a_reminder_whose_answer_is_lost_stays_unknown_and_is_not_resent(approved, books, sandbox):
    invoice = books.add_invoice()
    sandbox.faults.lose_answer("invoiceReminderCreate")

    first, second = [await approved.attempt("wave_send_invoice_reminder", invoiceId=invoice.id) for _ in range(2)]

    assert (first["change"]["status"], "ok" in first, second["repeated"]) == ("unknown", False, True)
    assert len(sandbox.outbox) == 1


async def test_emails_that_make_no_sense_are_refused(approved, books, sandbox):
    books.add_customer("No Mail", email="")
    unreachable, draft, paid = books.add_invoice("No Mail"), books.add_invoice(draft=True), books.add_invoice(paid=True)

    assert "has no email address" in await approved.error("wave_send_invoice", invoiceId=unreachable.id)
    assert "isn't verified" in await approved.error("wave_send_invoice", invoiceId=draft.id, fromAddress="a@b.example")
    assert "is a draft" in await approved.error("wave_send_invoice_reminder", invoiceId=draft.id)
    assert "Nothing is owed" in await approved.error("wave_send_invoice_reminder", invoiceId=paid.id)
    assert "has no payments" in await approved.error("wave_send_payment_receipt", invoiceId=draft.id)
    assert sandbox.writes == []


async def test_a_receipt_goes_out_for_the_only_payment_in_the_callers_words(approved, books, sandbox):
    invoice = books.add_invoice(paid="40.00")

    sent = await approved.call(
        "wave_send_payment_receipt", invoiceId=invoice.number, subject="Paid,\nthanks", message="Merci", attachPdf=True
    )

    (email,) = sandbox.outbox
    assert (sent["paymentId"], email.record) == (invoice.payments[0].id, invoice.payments[0])
    assert (email.subject, email.message, email.attach_pdf) == ("Paid, thanks", "Merci", True)


async def test_a_reminder_makes_later_changes_of_amount_wait_for_a_person(approved, assistant, books):
    invoice = books.add_invoice(amount="100.00")
    await approved.call("wave_send_invoice_reminder", invoiceId=invoice.id)

    edited = await assistant.call(
        "wave_update_invoice", invoiceId=invoice.id, items=[{"productId": "Consulting", "price": 150}]
    )

    assert (edited["change"]["status"], invoice.total) == ("staged", 100)


async def test_a_send_that_leaves_no_trace_on_the_invoice_is_not_called_sent(approved, books, sandbox):
    sandbox.faults.ignore_write("invoiceSend")

    unseen = await approved.attempt("wave_send_invoice", invoiceId=books.add_invoice().id)

    assert (unseen["change"]["status"], "sent" in unseen) == ("unknown", False)
    assert "no trace" in unseen["error"]


async def test_a_send_that_shows_a_moment_later_is_applied(approved, books, sandbox):
    invoice = books.add_invoice()
    sent = books.add_invoice(sent=True).last_sent
    sandbox.faults.ignore_write("invoiceSend")
    sandbox.faults.meanwhile(
        lambda: books.edit(invoice, last_sent=sent, last_sent_via="email"),
        lambda request: bool(sandbox.writes) and request.matches("GET invoices/*"),
        after=1,
    )

    assert (await approved.call("wave_send_invoice", invoiceId=invoice.id))["change"]["status"] == "applied"
