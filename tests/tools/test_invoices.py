import json
from datetime import timedelta

import anyio
import pytest


@pytest.fixture(params=["with the public API", "without it"])
def either_route(request, sandbox):
    if request.param == "without it":
        sandbox.faults.refuse_public()


def numbers(listed):
    return [row["invoiceNumber"] for row in listed["items"]]


async def test_totals_cover_every_matching_invoice_and_no_draft_is_owed(assistant, books):
    for _ in range(230):
        books.add_invoice("Harbourside Community Cafe Ltd", "10.00")
    books.add_invoice(amount="500.00", draft=True)
    books.add_invoice(amount="70.00", paid=True)

    unpaid = await assistant.call("wave_list_invoices", status="unpaid", pageSize=50)
    everything = await assistant.call("wave_list_invoices")

    assert unpaid["totals"] == [{"currency": "CAD", "count": 230, "total": "2300.00", "amountDue": "2300.00"}]
    assert unpaid["meta"] == {"page": 1, "pageSize": 50, "totalCount": 230, "totalPages": 5}
    assert len(unpaid["items"]) == 50
    assert len(json.dumps(unpaid, separators=(",", ":"))) < 12_000
    assert everything["totals"] == [
        {"currency": "CAD", "count": 232, "total": "2870.00", "amountDue": "2300.00", "totalInDrafts": "500.00"}
    ]
    pages = [await assistant.call("wave_list_invoices", status="unpaid", pageSize=70, page=n) for n in range(1, 6)]
    assert sorted(number for page in pages for number in numbers(page)) == [str(1001 + n) for n in range(230)]


async def test_a_big_book_gives_no_partial_sum_and_finds_a_number_in_two_requests(assistant, books, sandbox):
    for number in range(1, 2101):
        books.add_invoice(amount="10.00", number=str(number))

    listed = await assistant.call("wave_list_invoices")

    assert (listed["totalsComplete"], listed["meta"]["totalCount"], len(listed["items"])) == (False, 2100, 25)
    assert "totals" not in listed
    assert len(sandbox.requests_to("invoices")) == 1
    for number in ("1", "9", "42", "2100"):
        before = len(sandbox.requests)
        assert (await assistant.call("wave_get_invoice", invoiceId=number))["invoice"]["invoiceNumber"] == number
        assert len(sandbox.requests) - before == 2


async def test_filters_give_the_same_rows_by_either_route(assistant, books, either_route):
    today = books.today
    late = {"date": today - timedelta(50), "due": today - timedelta(20)}
    books.add_invoice("Harbour Cafe", "100.00", number="10", paid="40.00", **late)
    books.add_invoice("Harbour Cafe", "200.00", number="100", date=today - timedelta(10), paid="1.00")
    books.add_invoice("Quay Books", "300.00", number="101", date=today - timedelta(9), currency="USD", rate="1.35")
    books.add_invoice("Quay Books", "400.00", number="102", date=today - timedelta(60), paid=True)
    books.add_invoice("Quay Books", "500.00", number="103", date=today - timedelta(70), due=late["due"], draft=True)

    async def found(**filters):
        return numbers(await assistant.call("wave_list_invoices", **filters))

    for span in ({}, {"invoiceDateEnd": str(today)}):
        assert await found(status="unpaid", **span) == ["101", "100", "10"]
        assert await found(status="overdue", **span) == ["10"]
        assert await found(status="partial", **span) == ["100", "10"]
        assert await found(status="paid", **span) == ["102"]
        assert await found(status="draft", **span) == ["103"]
        assert await found(customerId="quay books", sort="invoice_date", **span) == ["103", "102", "101"]
    assert await found(invoiceNumber="10") == ["10"]
    assert await found(invoiceNumber="1") == []
    ranged = await assistant.call(
        "wave_list_invoices", invoiceDateStart=str(late["date"]), invoiceDateEnd=str(today - timedelta(9))
    )
    assert ranged["totals"] == [
        {"currency": "CAD", "count": 2, "total": "300.00", "amountDue": "259.00", "overdue": "60.00"},
        {"currency": "USD", "count": 1, "total": "300.00", "amountDue": "300.00"},
    ]
    assert "Swap" in await assistant.error(
        "wave_list_invoices", invoiceDateStart="2026-02-01", invoiceDateEnd="2026-01-01"
    )


async def test_a_customer_filter_that_wave_refuses_is_applied_here(assistant, books, sandbox):
    books.add_invoice("Harbour Cafe")
    wanted = books.add_invoice("Quay Books")
    sandbox.faults.refuse(lambda request: "customer.id" in request.params, times=None)

    assert numbers(await assistant.call("wave_list_invoices", customerId="Quay Books")) == [wanted.number]


async def test_a_deleted_customers_invoices_are_listed_by_id(assistant, books):
    invoice = books.add_invoice()
    books.delete(invoice.customer)

    assert numbers(await assistant.call("wave_list_invoices", customerId=invoice.customer.id)) == [invoice.number]


async def test_a_number_must_be_whole_and_name_one_invoice(assistant, books, either_route):
    padded, plain = books.add_invoice(number="0042"), books.add_invoice(number="42")
    lettered = books.add_invoice(number="INV/2026-7")
    twins = [books.add_invoice(number="777") for _ in range(2)]

    for wanted, invoice in [("0042", padded), (42, plain), ("#42", plain), ("INV/2026-7", lettered)]:
        assert (await assistant.call("wave_get_invoice", invoiceId=wanted))["invoice"]["id"] == invoice.id
    for wanted in (plain.id, plain.gid):
        assert (await assistant.call("wave_get_invoice", invoiceId=wanted))["invoice"]["id"] == plain.id
    for near_miss in ("004", "INV", "7" * 19, "../settings", "settings"):
        assert "No invoice has" in await assistant.error("wave_get_invoice", invoiceId=near_miss)
    ambiguous = await assistant.error("wave_get_invoice", invoiceId="777")
    assert all(twin.id in ambiguous for twin in twins)


async def test_an_invoice_is_read_whole_or_raw(assistant, books):
    stored = books.add_invoice(items=[{"price": "80.00", "quantity": 3, "tax": "HST"}], paid="100.00", memo="Cloth")

    invoice = (await assistant.call("wave_get_invoice", invoiceId=stored.id))["invoice"]
    raw = (await assistant.call("wave_get_invoice", invoiceId=stored.id, raw=True))["invoice"]
    raw_rows = (await assistant.call("wave_list_invoices", raw=True))["items"]

    assert [invoice[key] for key in ("total", "taxTotal", "amountDue", "memo")] == [
        "271.20",
        "31.20",
        "171.20",
        "Cloth",
    ]
    assert (invoice["items"][0]["amount"], invoice["items"][0]["taxes"][0]["name"]) == ("240.00", "HST")
    assert invoice["payments"][0]["id"] == stored.payments[0].id
    assert (raw["invoice_number"], raw["last_sent"], raw["tag_ids"]) == (stored.number, None, [])
    assert raw_rows[0]["invoice_currency"]["code"] == "CAD"


async def test_a_missing_amount_is_an_error_and_not_a_zero(assistant, books, sandbox):
    books.add_invoice()
    sandbox.faults.drop_field("invoice_amount_due")

    assert "invoice_amount_due is missing" in await assistant.error("wave_list_invoices")


async def test_a_term_of_no_days_is_a_setting(assistant, books):
    books.settings["default_payment_terms"] = 0

    assert (await assistant.call("wave_get_invoice_settings"))["settings"]["defaultPaymentTerms"] == 0


async def test_a_pdf_is_saved_without_credentials_even_when_read_only(connect, books, sandbox):
    books.add_invoice(number="../A 1")

    async with connect(WAVE_MCP_ACCESS="read") as assistant:
        first, second = [await assistant.call("wave_get_invoice_pdf", invoiceId="../A 1") for _ in range(2)]

    assert (await anyio.Path(first["path"]).read_bytes()).startswith(b"%PDF-")
    assert (first["fileName"], second["fileName"]) == ("invoice--A-1.pdf", "invoice--A-1-2.pdf")
    assert "http" not in json.dumps(first)
    assert len(sandbox.downloads) == 2
    assert not any({"authorization", "cookie", "x-csrftoken"} & set(each.headers) for each in sandbox.downloads)


async def test_recurring_invoices_are_listed_and_read(assistant, books):
    active = books.add_recurring_invoice("Harbour Cafe", "40.00", tax="HST")
    books.add_recurring_invoice("Quay Books", "15.00", state="draft")

    everything = await assistant.call("wave_list_recurring_invoices")
    listed = await assistant.call("wave_list_recurring_invoices", state="active", customerId="Harbour Cafe")
    one = (await assistant.call("wave_get_recurring_invoice", recurringInvoiceId=active.id))["recurringInvoice"]

    assert everything["meta"]["totalCount"] == 2
    assert [(row["id"], row["customer"]["name"], row["total"]) for row in listed["items"]] == [
        (active.id, "Harbour Cafe", "45.20")
    ]
    assert (one["repeats"], one["items"][0]["price"]) == ("every month", "40.00")
    assert "No recurring invoice" in await assistant.error("wave_get_recurring_invoice", recurringInvoiceId="1")
