import asyncio
from datetime import timedelta


def overdue(books, customer="Harbour Cafe", days=20, amount="100.00", **fields):
    due = books.today - timedelta(days)
    return books.add_invoice(customer, amount, date=due - timedelta(30), due=due, **fields)


def reminded(sandbox):
    return sorted(email.record.number for email in sandbox.outbox)


async def test_twelve_invoices_are_chased_in_one_call_and_few_requests(approved, books, sandbox):
    invoices = [overdue(books, f"Customer {number % 4}", paid="25.00") for number in range(12)]

    chased = await approved.call("wave_chase_overdue")

    assert reminded(sandbox) == [invoice.number for invoice in invoices]
    assert all(email.to == [email.record.customer.email] and "75.00 CAD" in email.message for email in sandbox.outbox)
    assert chased["change"]["summary"] == "Remind 4 customers of 12 overdue invoices (900.00 CAD)"
    assert (len(chased["customers"]), len(approved.prompts)) == (4, 1)
    assert len(sandbox.requests) <= 12 + 5


async def test_those_with_no_address_or_a_recent_email_are_listed_and_left_alone(approved, books, sandbox):
    books.add_customer("No Mail", email="")
    unreachable = overdue(books, "No Mail")
    just_sent = overdue(books, sent=books.today - timedelta(6))
    just_reminded, sent_last_week = overdue(books), overdue(books, sent=books.today - timedelta(7))
    overdue(books, draft=True)
    overdue(books, paid=True)
    overdue(books, days=0)
    await approved.call("wave_send_invoice_reminder", invoiceId=just_reminded.id)
    sandbox.outbox.clear()

    chased = await approved.call("wave_chase_overdue")
    again = await approved.call("wave_chase_overdue", externalRef="again")

    assert reminded(sandbox) == [sent_last_week.number]
    assert {row["invoiceId"] for row in chased["skipped"]} == {unreachable.id, just_sent.id, just_reminded.id}
    assert (again["changed"], len(again["skipped"])) == (False, 4)


async def test_a_chase_can_be_narrowed_and_worded(approved, books, sandbox):
    wanted = overdue(books, days=30)
    overdue(books, days=29)
    overdue(books, "Quay Books", days=90)

    await approved.call("wave_chase_overdue", customerId="Harbour Cafe", minDaysOverdue=30, subject="A nudge")

    assert [(email.record, email.subject) for email in sandbox.outbox] == [(wanted, "A nudge")]


async def test_an_invoice_paid_or_reminded_since_the_preview_is_not_chased(approved, books, sandbox):
    paid, part_paid, nudged, untouched = (overdue(books) for _ in range(4))
    preview = await approved.call("wave_chase_overdue", dryRun=True)
    books.add_payment(paid)
    books.add_payment(part_paid, "1.00")
    await approved.call("wave_send_invoice_reminder", invoiceId=nudged.id)

    applied = await approved.call("wave_apply_change", changeId=preview["change"]["id"])

    assert reminded(sandbox) == [nudged.number, untouched.number]
    assert applied["change"]["rows"]["failed"]["count"] == 3


async def test_two_chases_at_once_remind_nobody_twice(approved, books, sandbox):
    invoices = [overdue(books) for _ in range(5)]

    await asyncio.gather(*(approved.attempt("wave_chase_overdue", externalRef=ref) for ref in "ab"))

    assert reminded(sandbox) == [invoice.number for invoice in invoices]


async def test_a_reminder_that_wave_refused_can_be_chased_again(approved, books, sandbox):
    invoice = overdue(books)
    sandbox.faults.refuse("invoiceReminderCreate")

    await approved.error("wave_chase_overdue")
    await approved.call("wave_chase_overdue")

    assert reminded(sandbox) == [invoice.number]


async def test_the_prompt_shows_the_words_that_will_be_sent(approved, books):
    overdue(books)

    await approved.call("wave_chase_overdue", subject="New bank details", message="Pay account 0042.")

    assert "“New bank details” and says: Pay account 0042." in approved.prompts[0]
