"""Where Wave's behaviour is unknown, the answer is right under the reading that the sandbox doesn't take too."""

from datetime import timedelta

import pytest

from waveapps_mcp.sandbox.gql import queries
from waveapps_mcp.sandbox.records import Invoice
from waveapps_mcp.wave.connection import Connection
from waveapps_mcp.wave.credentials import FixedCredentials, Session


@pytest.mark.parametrize("one_is_plainly_unpaid", [True, False])
async def test_what_is_owed_is_whole_if_each_status_filter_means_only_that_label(
    assistant, books, monkeypatch, one_is_plainly_unpaid
):
    def label(invoice, today):
        if invoice.amount_due <= 0:
            return "paid"
        return "partial" if invoice.payments else "overdue" if invoice.due < today else "unpaid"

    monkeypatch.setattr(Invoice, "status_on", label)
    monkeypatch.setattr(Invoice, "has_status", lambda invoice, status, today: label(invoice, today) == status)
    late = {"date": books.today - timedelta(50), "due": books.today - timedelta(20)}
    books.add_invoice(amount="100.00", **late)
    books.add_invoice(amount="50.00", paid="30.00", **late)
    books.add_invoice(amount="3.00", paid=not one_is_plainly_unpaid)

    for span in ({}, {"invoiceDateEnd": str(books.today)}):
        owed = [
            (await assistant.call("wave_list_invoices", status=status, **span))["totals"][0]["amountDue"]
            for status in ("unpaid", "overdue", "partial")
        ]
        assert owed == ["123.00" if one_is_plainly_unpaid else "120.00", "120.00", "20.00"]


@pytest.mark.parametrize("inclusive", [True, False])
async def test_bills_on_the_first_and_last_day_count_whatever_waves_bounds_mean(
    assistant, books, monkeypatch, inclusive
):
    if not inclusive:
        monkeypatch.setitem(queries._FILTERS, "billDateStart", lambda bill, day: bill.date > day)
        monkeypatch.setitem(queries._FILTERS, "billDateEnd", lambda bill, day: bill.date < day)
    for day in ("2026-02-28", "2026-03-01", "2026-03-31", "2026-04-01"):
        books.add_bill("Maple", "10.00", date=day)

    march = await assistant.call("wave_list_bills", billDateStart="2026-03-01", billDateEnd="2026-03-31")

    assert [bill["billDate"] for bill in march["bills"]] == ["2026-03-31", "2026-03-01"]
    assert (march["totalCount"], march["totals"][0]["total"]) == (2, "20.00")


async def test_lines_are_patched_by_their_numbers_in_whatever_order_they_come(assistant, books, sandbox):
    def reverse_lines(body):
        if row := body["data"]["business"].get("transaction"):
            row["lineItems"].reverse()
        return body

    splits = [{"category": name, "amount": "20.00"} for name in ("Meals", "Travel", "Rent")]
    row = books.add_transaction("-60.00", splits=splits)
    sandbox.faults.rewrite(reverse_lines, "transaction")
    lines = [{"categoryAccountId": "Meals", "amount": "15.00"}, {"categoryAccountId": "Travel", "amount": "45.00"}]

    answer = await assistant.call("wave_update_transaction", transactionId=row.id, lines=lines)

    (patch,) = sandbox.writes
    assert [line["order"] for line in patch.variables["input"]["lineItems"]] == [1, 2]
    assert answer["change"]["status"] == "applied"
    assert [books.balance(name) for name in ("Meals", "Travel", "Rent")] == [15, 45, 0]


@pytest.mark.parametrize("code", ["FAILED_PRECONDITION", "INTERNAL_SERVER_ERROR"])
async def test_a_stale_sequence_is_known_by_its_message_whatever_its_code(assistant, books, sandbox, code):
    def recode(body):
        body["errors"][0]["extensions"] = {"code": code}
        return body

    row = books.add_expense("10.00", "Meals")
    sandbox.faults.meanwhile(lambda: books.edit(row, notes="Theirs"), "transactionPatch")
    sandbox.faults.rewrite(recode, "transactionPatch")

    answer = await assistant.attempt("wave_update_transaction", transactionId=row.id, description="Ours")

    assert answer["change"]["status"] == "failed"
    assert "changed in Wave meanwhile" in answer["error"]


@pytest.mark.parametrize("check", ["expiry", "touch"])
async def test_only_the_status_of_a_session_check_counts(sandbox, check):
    session = Session(sandbox.session.token)
    connection = Connection(FixedCredentials(session), sandbox.env["WAVE_MCP_SANDBOX_URL"])
    sandbox.faults.html_page(status=200, times=None)

    assert await connection.accepts(session, check)
    await connection.close()


async def test_an_upload_is_polled_past_an_answer_that_is_no_object(assistant, books, sandbox, downloads):
    (downloads / "lunch.pdf").write_bytes(b"%PDF-1.4 lunch")
    row = books.add_expense("10.00", "Meals")
    early = sandbox.faults.rewrite(lambda body: [], "GET attachments", times=2)

    answer = await assistant.call("wave_attach_receipt", transactionId=row.id, path="lunch.pdf")

    assert (answer["change"]["status"], early.hits, row.receipt.name) == ("applied", 2, "lunch.pdf")


async def test_only_an_empty_list_may_have_no_page_count(assistant, books, sandbox):
    def uncounted(body):
        body["data"]["accountingTags"]["pageInfo"]["totalPages"] = None
        return body

    sandbox.faults.rewrite(uncounted, "accountingTags")

    assert (await assistant.call("wave_list_tags"))["tags"] == []
    books.add_tag("Refit")
    assert "totalPages is null" in await assistant.error("wave_list_tags")


async def test_a_developers_token_is_told_from_a_web_session(assistant, sandbox):
    refusal = {"message": "API Application not approved for access.", "extensions": {"code": "FORBIDDEN"}}
    sandbox.faults.rewrite(lambda body: {"errors": [refusal]}, "graphql/internal")

    assert "needs a web session" in await assistant.error("wave_list_tags")


@pytest.mark.parametrize("number", ["INV-0042", "Spring"])
async def test_a_number_is_found_in_any_case_though_waves_filter_may_mind(assistant, books, number):
    invoice, estimate = books.add_invoice(number=number), books.add_estimate(number=number)
    books.add_invoice(number="OLD-0042")

    got = await assistant.call("wave_get_invoice", invoiceId=number.lower())
    listed = await assistant.call("wave_list_invoices", invoiceNumber=number.lower())
    quoted = await assistant.call("wave_get_estimate", estimateGlobalId=number.lower())

    assert [row["id"] for row in (got["invoice"], *listed["items"])] == [invoice.id] * 2
    assert quoted["estimate"]["id"] == estimate.id
