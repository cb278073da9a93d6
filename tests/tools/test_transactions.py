from datetime import date, timedelta
from decimal import Decimal

import pytest

DAY = date(2025, 3, 10)


async def every_page(assistant, tool="wave_list_transactions", key="transactions", **arguments):
    pages = [await assistant.call(tool, **arguments)]
    while pages[-1]["pageInfo"]["hasNextPage"]:
        pages.append(await assistant.call(tool, **arguments, after=pages[-1]["pageInfo"]["endCursor"]))
    return [row for page in pages for row in page[key]], pages


def flows(result):
    return {each["currency"]: (each["moneyIn"], each["moneyOut"]) for each in result["totals"]}


@pytest.fixture
def mixed(books):
    books.add_account("US Chequing", "CASH_AND_BANK", "USD")
    books.add_account("Director's loan", "DUE_TO_YOU_AND_OTHER_OWNERS")
    parts = [{"category": "Meals", "amount": "30.00", "tags": ["Fair"]}, {"category": "Travel", "amount": "70.00"}]
    books.add_expense("100.00", None, "split", splits=parts, date="2025-03-01", reviewed=True)
    books.add_expense("20.00", "Meals", "card", account="Visa", vendor="Maple", tags=["Move"], date="2025-03-02")
    books.add_transaction("500.00", "Sales", "sale", customer="Harbour Cafe", date="2025-03-03")
    books.add_expense("7.00", None, "mystery", date="2025-03-04")
    books.add_journal_entry({"Savings": "40.00"}, {"Chequing": "40.00"}, "journal", date="2025-03-05")
    books.add_expense("9.00", "Software", "dollars", account="US Chequing", date="2025-03-06")
    books.add_expense("11.00", "Rent", "lent", account="Director's loan", date="2025-03-07")
    books.add_expense("5.00", "Director's loan", "repaid", date="2025-03-08")


FILTERS = [
    ({"accountId": "Chequing"}, "split sale mystery journal repaid", {"CAD": ("500.00", "152.00")}),
    ({"accountId": "Savings"}, "journal", {"CAD": ("40.00", "0.00")}),
    ({"accountId": "Meals"}, "split card", {"CAD": ("0.00", "50.00")}),
    ({"accountId": "Director's loan"}, "lent repaid", {"CAD": ("5.00", "11.00")}),
    ({"categoryAccountId": "Meals"}, "split card", {"CAD": ("0.00", "50.00")}),
    ({"categoryAccountId": "Meals", "accountId": "Visa"}, "card", {"CAD": ("0.00", "20.00")}),
    ({"tagIds": ["Fair"]}, "split", {"CAD": ("0.00", "30.00")}),
    ({"tagIds": ["Fair", "Move"]}, "split card", {"CAD": ("0.00", "50.00")}),
    ({"uncategorized": True}, "mystery", {"CAD": ("0.00", "7.00")}),
    ({"uncategorized": False, "maxAmount": "9"}, "dollars repaid", {"CAD": ("0.00", "5.00"), "USD": ("0.00", "9.00")}),
    ({"reviewed": True}, "split", {"CAD": ("0.00", "100.00")}),
    ({"amount": "20"}, "card", {"CAD": ("0.00", "20.00")}),
    ({"minAmount": "100", "reviewed": False}, "sale", {"CAD": ("500.00", "0.00")}),
    ({"direction": "DEPOSIT", "accountId": "Chequing"}, "sale", {"CAD": ("500.00", "0.00")}),
    ({"vendorId": "maple"}, "card", {"CAD": ("0.00", "20.00")}),
    ({"customerId": "Harbour Cafe"}, "sale", {"CAD": ("500.00", "0.00")}),
    ({"description": "MYST"}, "mystery", {"CAD": ("0.00", "7.00")}),
    ({"startDate": "2025-03-04", "endDate": "2025-03-05"}, "mystery journal", {"CAD": ("40.00", "47.00")}),
    ({"amount": "1234"}, "", {}),
]


async def test_each_filter_finds_its_rows_and_totals_only_the_matching_lines(assistant, mixed):
    for arguments, descriptions, totals in FILTERS:
        result = await assistant.call("wave_list_transactions", sort="DATE_ASC", **arguments)

        assert [row["description"] for row in result["transactions"]] == descriptions.split(), arguments
        assert (flows(result), result["count"]) == (totals, len(descriptions.split())), arguments


async def test_filters_that_wave_has_are_sent_to_it(assistant, mixed, sandbox):
    await assistant.call(
        "wave_list_transactions", accountId="Visa", uncategorized=True, tagIds=["Fair"], description="a"
    )

    (request,) = sandbox.requests_to("transactions")
    assert request.variables["filters"].keys() == {"anchorId", "categoryIds", "tagIds", "description"}


async def test_filters_that_make_no_sense_are_refused(assistant):
    for arguments, advice in [
        ({"categoryAccountId": "Chequing"}, "as accountId"),
        ({"startDate": "2025-02-01", "endDate": "2025-01-01"}, "Swap"),
        ({"minAmount": "5", "maxAmount": "4"}, "above maxAmount"),
        ({"amount": "5", "minAmount": "4"}, "with amount"),
        ({"after": "created 2025"}, "another sort"),
    ]:
        assert advice in await assistant.error("wave_list_transactions", **arguments)


async def test_every_listed_id_can_be_got_and_a_deleted_one_cannot(assistant, mixed, books):
    for row in (await assistant.call("wave_list_transactions"))["transactions"]:
        whole = (await assistant.call("wave_get_transaction", transactionId=row["id"]))["transaction"]
        assert (whole["amount"], whole["sequence"]) == (row["amount"], 1)
    gone = books.transactions[0]
    books.delete(gone)

    for transaction_id in (gone.id, "nonsense"):
        assert "wave_list_transactions" in await assistant.error("wave_get_transaction", transactionId=transaction_id)


async def test_a_plain_row_says_nothing_usual(assistant, books):
    books.add_expense("2.50", "Meals", "Tea", date=DAY)

    (row,) = (await assistant.call("wave_list_transactions"))["transactions"]

    assert row.keys() == {"id", "date", "description", "amount", "direction", "account", "lines", "currency"}
    assert row["lines"] == [{"account": {"id": books.account("Meals").id, "name": "Meals"}, "amount": "2.50"}]


async def test_a_local_filter_scans_a_bounded_stretch_and_never_skips_or_repeats(assistant, books, sandbox):
    rows = [books.add_expense(99 if number in (0, 1, 2, 1050) else 1, date=DAY) for number in range(1100)]

    found, pages = await every_page(assistant, amount="99", first=2)

    assert [row["id"] for row in found] == [rows[number].id for number in (1050, 2, 1, 0)]
    assert [len(page["transactions"]) for page in pages] == [1, 2, 1]
    assert (pages[0]["totalsComplete"], "totals" in pages[0]) == (False, False)
    assert len(sandbox.requests_to("transactions")) <= 14


async def test_a_thousand_rows_in_two_bursts_are_totalled_in_ten_requests(assistant, books, sandbox):
    for number in range(1000):
        books.add_expense("1.01", date=DAY + timedelta(number % 2 * 400))

    result = await assistant.call("wave_list_transactions")

    assert (result["count"], flows(result), len(result["transactions"])) == (1000, {"CAD": ("0.00", "1010.00")}, 25)
    assert len(sandbox.requests_to("transactions")) == 10


async def test_totals_that_are_out_of_reach_are_given_up_early(assistant, books, sandbox):
    for number in range(2000):
        books.add_expense("1.00", date=DAY - timedelta(number // 4))

    result = await assistant.call("wave_list_transactions")

    assert (result["totalsComplete"], "totals" in result) == (False, False)
    assert len(sandbox.requests_to("transactions")) == 3
    by_creation = await assistant.call("wave_list_transactions", sort="DATE_CREATED_DESC")
    assert by_creation["pageInfo"] == {"hasNextPage": True}
    assert "DATE_DESC" in by_creation["next"]


@pytest.mark.parametrize("sort", ["DATE_CREATED_DESC", "DATE_CREATED_ASC", "DATE_DESC"])
async def test_receipts_page_under_every_sort(assistant, books, sort):
    made = [books.add_receipt("2.00", date=DAY) for _ in range(130)]
    books.add_expense("5.00", receipt="attached.pdf")

    found, pages = await every_page(assistant, "wave_list_receipts", "receipts", sort=sort, first=60)

    assert [row["id"] for row in found] == [row.id for row in (made if sort.endswith("ASC") else reversed(made))]
    assert pages[0]["totals"] == [{"currency": "CAD", "count": 130, "amount": "260.00"}]
    assert found[0]["attachment"]["thumbnailUrl"]


async def test_a_receipt_that_is_still_being_read_shows_no_amount(assistant, books, sandbox):
    books.add_receipt()

    def unread(body):
        body["data"]["business"]["transactions"]["edges"][0]["node"].update(
            amount=None, anchorLineItem=None, lineItems=None, date=None, description=None
        )
        return body

    sandbox.faults.rewrite(unread, on="transactions")

    (receipt,) = (await assistant.call("wave_list_receipts"))["receipts"]
    assert "amount" not in receipt
    assert "amount" in receipt["missingFields"]


async def test_a_field_that_vanished_is_an_error_and_not_a_zero(assistant, books, sandbox):
    books.add_expense("5.00")
    sandbox.faults.drop_field("amount", on="transactions")

    assert "seems to have changed" in await assistant.error("wave_list_transactions")


async def test_an_account_newer_than_the_cached_chart_has_its_usual_id(assistant, books):
    await assistant.call("wave_list_transactions")
    postage = books.add_account("Postage")
    books.add_expense("5.00", postage)

    (row,) = (await assistant.call("wave_list_transactions"))["transactions"]

    assert row["lines"][0]["account"]["id"] == postage.id


async def test_a_vendor_can_be_named_when_the_public_api_refuses(assistant, mixed, sandbox):
    sandbox.faults.refuse_public()

    assert (await assistant.call("wave_list_transactions", vendorId="Maple"))["count"] == 1


class TestTheDemoBusiness:
    @pytest.fixture
    def sandbox(self, demo_sandbox):
        return demo_sandbox

    async def test_each_bank_balance_rebuilt_from_the_pages_is_the_reports(self, assistant, books):
        today = str(books.today)
        report = await assistant.call("wave_get_report", report="balance_sheet", asOf=today, detail="detailed")
        reported = {
            row["cells"][-2]: row["cells"][-1]
            for each in report["sections"]
            for row in each["rows"]
            if row["type"] == "data"
        }
        for account in [each for each in books.accounts if each.subtype in ("CASH_AND_BANK", "CREDIT_CARD")]:
            rows, _ = await every_page(assistant, accountId=account.id, first=100)
            debits = Decimal(0)
            for row in rows:
                if "direction" in row:
                    debits += Decimal(row["amount"]) * (1 if row["direction"] == "DEPOSIT" else -1)
                for line in row["lines"]:
                    if line["account"]["id"] == account.id:
                        debits += Decimal(line["amount"]) * (1 if line["itemType"] == "DEBIT" else -1)

            assert len({row["id"] for row in rows}) == len(rows)
            assert debits * account.sign == books.balance(account), account.name
            if account.currency == books.currency:  # The report converts the others.
                assert debits * account.sign == Decimal(reported[account.name]), account.name
