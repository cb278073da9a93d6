from datetime import date

import pytest

from waveapps_mcp.sandbox.records import Statement


@pytest.fixture
def cafe(books):
    contacts = [{"name": "Zed", "email": "zed@harbour.example"}]
    return books.add_customer("Harbour Cafe", email="owner@harbour.example", contacts=contacts)


async def test_a_public_link_waits_for_a_person_and_says_that_it_is_for_good(assistant, books, cafe):
    staged = await assistant.call("wave_create_customer_statement", customerId="Harbour Cafe")

    change = staged["change"]
    assert (change["status"], change["undo"], books.all(Statement)) == ("staged", "none", [])
    assert "can't be revoked" in change["preview"][0]["warnings"][0]
    assert "shareLink" not in staged


@pytest.mark.parametrize(
    ("arguments", "kind", "start", "end"),
    [
        ({"type": "account_activity", "toDate": "2025-06-30"}, "account_activity", "2025-01-01", "2025-06-30"),
        ({"fromDate": "2025-03-01", "toDate": "2025-03-31"}, "account_activity", "2025-03-01", "2025-03-31"),
        ({}, "outstanding_invoices", None, None),
    ],
)
async def test_a_statement_is_sent_knowing_only_its_id(connect, books, sandbox, cafe, arguments, kind, start, end):
    async with connect(person=True) as first:
        made = await first.call("wave_create_customer_statement", customerId=cafe.id, **arguments)
    async with connect(person=True) as later:
        sent = await later.call("wave_send_customer_statement", statementId=made["statementId"])

    (statement,), (email,) = books.all(Statement), sandbox.outbox
    assert (made["type"], made.get("fromDate"), made.get("toDate")) == (kind, start, end)
    assert statement.start == (start and date.fromisoformat(start))
    assert made["shareLink"].startswith("http")
    assert (email.record, email.to, email.sender) == (statement, ["owner@harbour.example"], sent["fromAddress"])
    assert email.subject == sent["subject"] and books.name in email.subject


async def test_dates_are_refused_where_they_do_not_apply(assistant, cafe):
    outstanding = {"customerId": cafe.id, "type": "outstanding_invoices", "toDate": "2025-06-30"}
    backwards = {"customerId": cafe.id, "fromDate": "2025-07-01", "toDate": "2025-06-30"}

    assert "toDate can't be used" in await assistant.error("wave_create_customer_statement", **outstanding)
    assert "Swap the dates" in await assistant.error("wave_create_customer_statement", **backwards)


async def test_only_strangers_are_marked_and_a_wrong_type_is_refused(approved, assistant, sandbox, cafe):
    made = await approved.call("wave_create_customer_statement", customerId=cafe.id)
    asked = {"statementId": made["statementId"]}

    staged = await assistant.call("wave_send_customer_statement", **asked, to=["ZED@harbour.example", "x@else.example"])

    assert staged["change"]["preview"][0]["warnings"] == ["x@else.example is not one of the contacts of Harbour Cafe."]
    assert ("ok" in staged, sandbox.outbox) == (False, [])
    assert "Leave type out" in await assistant.error("wave_send_customer_statement", **asked, type="account_activity")


async def test_a_customers_name_stands_for_their_only_statement(approved, sandbox, cafe):
    made = await approved.call("wave_create_customer_statement", customerId=cafe.id)
    await approved.call("wave_send_customer_statement", statementId="harbour cafe")
    await approved.call("wave_create_customer_statement", customerId=cafe.id, type="account_activity")

    assert [email.record.id for email in sandbox.outbox] == [made["statementId"]]
    assert "Give the id of one" in await approved.error("wave_send_customer_statement", statementId="Harbour Cafe")


async def test_a_statement_from_elsewhere_needs_its_type_and_recipient(approved, books, sandbox, cafe):
    asked = {"statementId": books.save(Statement(customer=cafe, start=None, end=books.today)).id}

    assert "pass its type and to" in await approved.error("wave_send_customer_statement", **asked)
    await approved.call("wave_send_customer_statement", **asked, type="outstanding_invoices", to=[cafe.email])

    assert "Can't check that owner@harbour.example belongs" in approved.prompts[0]
    assert [email.to for email in sandbox.outbox] == [[cafe.email]]


async def test_a_lost_answer_stays_unknown_and_is_never_sent_again(approved, sandbox, cafe):
    made = await approved.call("wave_create_customer_statement", customerId=cafe.id)
    sandbox.faults.lose_answer("write")

    first = await approved.attempt("wave_send_customer_statement", statementId=made["statementId"])
    again = await approved.attempt("wave_send_customer_statement", statementId=made["statementId"])

    assert (first["change"]["status"], again["repeated"], len(sandbox.outbox)) == ("unknown", True, 1)
