from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from waveapps_mcp.books import estimates


@pytest.fixture
def quote(books):
    return books.add_estimate("Harbour Cafe", "400.00", tax="HST", number="0042")


async def test_the_first_page_totals_every_estimate_per_currency(assistant, books):
    for _ in range(230):
        books.add_estimate("Harbour Cafe", "10.00")
    books.add_estimate("Tokyo Paper", "500", currency="JPY")

    first = await assistant.call("wave_list_estimates", sort="ESTIMATE_NUMBER_ASC")
    second = await assistant.call("wave_list_estimates", sort="ESTIMATE_NUMBER_ASC", page=2)

    assert first["totals"] == [
        {"currency": "CAD", "count": 230, "total": "2300.00"},
        {"currency": "JPY", "count": 1, "total": "500"},
    ]
    numbers = [row["estimateNumber"] for row in first["estimates"] + second["estimates"]]
    assert numbers == [str(number) for number in range(1001, 1051)]


async def test_too_many_estimates_get_no_partial_sum(assistant, books, monkeypatch):
    monkeypatch.setattr(estimates.estimate_page, "__defaults__", (2,))
    for _ in range(21):
        books.add_estimate()

    listed = await assistant.call("wave_list_estimates", pageSize=2)

    assert (listed["totalsComplete"], "totals" in listed, listed["pageInfo"]["totalPages"]) == (False, False, 11)


async def test_filters_take_a_customers_name(assistant, books):
    wanted = books.add_estimate("Northwind", date="2025-03-10", status="ACCEPTED")
    books.add_estimate("Northwind", date="2025-03-10")
    books.add_estimate("Northwind", date="2025-04-10", status="ACCEPTED")
    books.add_estimate("Harbour Cafe", date="2025-03-10", status="ACCEPTED")

    listed = await assistant.call(
        "wave_list_estimates",
        customerId="northwind",
        status="ACCEPTED",
        estimateDateStart="2025-03-01",
        estimateDateEnd="2025-03-31",
    )

    assert [row["id"] for row in listed["estimates"]] == [wanted.id]


async def test_a_number_must_match_whole_and_once(assistant, books, quote):
    books.add_estimate(number="00421")
    books.add_estimate(number="7")
    books.add_estimate(number="7")

    for wanted in (quote.id, "0042", "#0042"):
        estimate = (await assistant.call("wave_get_estimate", estimateGlobalId=wanted))["estimate"]
        assert (estimate["id"], estimate["total"], estimate["items"][0]["amount"]) == (quote.id, "452.00", "400.00")
    assert "No estimate has" in await assistant.error("wave_get_estimate", estimateGlobalId="42")
    assert "2 estimates have" in await assistant.error("wave_get_estimate", estimateGlobalId="7")


async def test_an_id_leads_to_its_own_business(assistant, books, sandbox):
    other = sandbox.add_business("Second (Demo)").add_estimate()

    found = await assistant.call("wave_get_estimate", estimateGlobalId=other.id)

    assert found["businessName"] == "Second (Demo)"
    assert "another business" in await assistant.error(
        "wave_get_estimate", estimateGlobalId=other.id, businessId=books.id
    )


async def test_the_pdf_is_saved_at_the_read_level(connect, quote):
    async with connect(WAVE_MCP_ACCESS="read") as reader:
        saved = await reader.call("wave_get_estimate_pdf", estimateGlobalId="0042")

    assert saved["fileName"] == "estimate-0042-Harbour-Cafe.pdf"
    assert Path(saved["path"]).read_bytes().startswith(b"%PDF-")  # noqa: ASYNC240


async def test_sending_a_draft_approves_it_only_once_a_person_agrees(assistant, approved, sandbox, quote):
    staged = await assistant.call("wave_send_estimate", estimateGlobalId="0042", to=["x@else.example"])

    assert (staged["change"]["status"], quote.status, sandbox.outbox) == ("staged", "DRAFT", [])
    assert "x@else.example is not one of the contacts" in staged["change"]["preview"][1]["warnings"][0]

    sent = await approved.call("wave_send_estimate", estimateGlobalId="0042")

    (email,) = sandbox.outbox
    assert (sent["ok"], sent["estimate"]["status"], email.to, email.attach_pdf) == (
        True,
        "SENT",
        [quote.customer.email],
        True,
    )
    assert "0042" in email.subject and "452.00 CAD" in email.message


async def test_marking_a_draft_sent_approves_it_and_emails_nobody(assistant, sandbox, quote):
    asked = {"estimateGlobalId": "0042", "sendMethod": "GMAIL", "sentAt": "2026-03-02T09:30:00-05:00"}

    await assistant.call("wave_mark_estimate_sent", **asked)
    again = await assistant.call("wave_mark_estimate_sent", **asked)

    assert (quote.status, quote.last_sent_via, sandbox.outbox) == ("SENT", "GMAIL", [])
    assert (quote.last_sent, again["changed"]) == (datetime(2026, 3, 2, 14, 30, tzinfo=UTC), False)
    assert "with its zone" in await assistant.error("wave_mark_estimate_sent", **asked | {"sentAt": "2026-03-02"})


@pytest.mark.parametrize("lapsed", [False, True])
@pytest.mark.parametrize(
    ("tool", "start", "end"),
    [
        ("wave_approve_estimate", "DRAFT", "APPROVED"),
        ("wave_accept_estimate", "DRAFT", "ACCEPTED"),
        ("wave_accept_estimate", "APPROVED", "ACCEPTED"),
        ("wave_reset_estimate_acceptance", "ACCEPTED", "APPROVED"),
    ],
)
async def test_a_move_changes_only_the_status_and_is_undone(assistant, books, tool, start, end, lapsed):
    day = books.today - timedelta(90 if lapsed else 0)
    estimate = books.add_estimate(status=start, date=day, deposit="50.00", discount="10%", attachments=["plan.pdf"])
    before = books.snapshot()

    moved = await assistant.call(tool, estimateGlobalId=estimate.id)

    assert books.snapshot()["estimates"][estimate.id] == before["estimates"][estimate.id] | {"status": end}
    await assistant.call("wave_undo_change", changeId=moved["change"]["id"])
    assert books.snapshot() == before


async def test_undoing_an_acceptance_goes_back_to_sent(assistant, books):
    estimate = books.add_estimate(status="SENT", sent=True)

    accepted = await assistant.call("wave_accept_estimate", estimateGlobalId=estimate.id)
    await assistant.call("wave_undo_change", changeId=accepted["change"]["id"])

    assert estimate.status == "SENT"


async def test_an_approval_is_not_undone_once_the_estimate_has_moved_on(assistant, books, quote):
    approval = await assistant.call("wave_approve_estimate", estimateGlobalId="0042")
    books.edit(quote, status="ACCEPTED")

    assert "has become ACCEPTED" in await assistant.error("wave_undo_change", changeId=approval["change"]["id"])


async def test_a_lost_copy_is_found_and_undone(assistant, books, sandbox, quote):
    sandbox.faults.lose_answer("write")

    copied = await assistant.call("wave_duplicate_estimate", estimateGlobalId="0042")

    assert [each.id for each in books.estimates] == [quote.id, copied["estimate"]["id"]]
    await assistant.call("wave_undo_change", changeId=copied["change"]["id"])
    assert books.estimates == [quote]


@pytest.mark.parametrize("lost", [False, True])
async def test_conversion_makes_one_invoice_and_names_it(assistant, books, sandbox, quote, lost):
    books.add_invoice("Harbour Cafe", "400.00", tax="HST")
    if lost:
        sandbox.faults.lose_answer("convertEstimateToInvoice")

    converted = await assistant.call("wave_convert_estimate_to_invoice", estimateGlobalId="0042")

    (invoice,) = (each for each in books.invoices if each.estimate is quote)
    assert (converted["invoiceId"], converted["invoiceGlobalId"]) == (invoice.id, invoice.gid)
    assert (converted["invoice"]["total"], converted["change"]["undo"]) == ("452.00", "none")
    assert converted["estimate"]["status"] == "CONVERTED"
    again = await assistant.error("wave_convert_estimate_to_invoice", estimateGlobalId="0042", externalRef="again")
    assert "already become an invoice" in again


async def test_a_deleted_estimate_is_recreated_with_its_number_deposit_and_status(approved, books):
    estimate = books.add_estimate(tax="HST", status="ACCEPTED", deposit="50.00", memo="[1]", disable_amex_payments=True)
    before = books.snapshot()["estimates"][estimate.id]

    deleted = await approved.call("wave_delete_estimate", estimateGlobalId=estimate.number)

    assert (deleted["ok"], deleted["estimateGlobalId"], books.estimates) == (True, estimate.id, [])
    await approved.call("wave_undo_change", changeId=deleted["change"]["id"])
    assert list(books.snapshot()["estimates"].values()) == [before]


async def test_an_estimate_that_comes_back_without_its_discount_stays_a_draft(approved, books):
    estimate = books.add_estimate(status="APPROVED", discount="10%")

    deleted = await approved.call("wave_delete_estimate", estimateGlobalId=estimate.id)
    undone = await approved.call("wave_undo_change", changeId=deleted["change"]["id"])

    assert "its discount of 10.00 CAD" in approved.prompts[0]
    assert "discount of 10.00 CAD is gone" in undone["change"]["warnings"][0]
    assert [each.status for each in books.estimates] == ["DRAFT"]
