"""Account activity, variance and profit by product, customer or tag."""

import json
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest

from waveapps_mcp.books import sales
from waveapps_mcp.core.dates import add_months
from waveapps_mcp.sandbox.records import Item


def added(rows, key="amount"):
    return sum((Decimal(row[key]) for row in rows), Decimal(0))


def remainder(result):
    assert result["remainder"]["derived"] is True
    return Decimal(result["remainder"]["amount"])


async def activity(assistant, account, period="2025-03", **more):
    return await assistant.call("wave_get_account_activity", accountId=account, period=period, **more)


async def variance(assistant, account=None, period="2025-03", **more):
    return await assistant.call("wave_explain_variance", accountId=account, period=period, **more)


def monthly(books, amount, category, payee, last=date(2025, 2, 5), months=14):
    return [books.add_expense(amount, category, payee, date=add_months(last, -back)) for back in range(months)]


def random_books(books, seed):
    """Every kind of record, in February and March."""
    rng = Random(seed)
    books.add_account("US Dollar Account", "CASH_AND_BANK", "USD")
    books.add_tax("PST", "0.07", recoverable=False)
    books.add_customer("Cascade Books", currency="USD")
    for _ in range(45):
        day, amount = date(2025, 2, 1) + timedelta(rng.randrange(59)), Decimal(rng.randint(500, 90_000)) / 100
        cost, tax = rng.choice(["Rent", "Meals", "Materials"]), rng.choice([None, "HST", "PST", ["HST", "PST"]])
        bank, tags = rng.choice(["Chequing", "Visa", "US Dollar Account"]), rng.sample(["A", "B"], rng.randint(0, 2))
        match rng.randrange(7):
            case 0:
                books.add_expense(amount, cost, date=day, account=bank, tax=tax, tags=tags, customer="Lantern Inn")
            case 1:
                splits = [{"category": cost, "amount": amount, "tax": tax}, ("Meals", "9.99"), ("Rent", "-1.00")]
                books.add_expense(amount + Decimal("8.99"), date=day, account=bank, splits=splits)
            case 2:
                books.add_transaction(amount, rng.choice(["Sales", cost]), date=day, account=bank, tax=tax, tags=tags)
            case 3:
                books.add_transfer(amount, "Chequing", rng.choice(["Savings", "Visa"]), date=day)
            case 4:
                items = [{"price": amount, "quantity": 3, "tax": tax}, {"product": "Foil", "price": "4.99"}]
                books.add_invoice(
                    rng.choice(["Lantern Inn", "Cascade Books"]),
                    items=items,
                    date=day,
                    tags=tags,
                    discount=rng.choice([None, "10%"]),
                    paid=rng.random() < 0.5,
                )
            case 5:
                books.add_bill(rng.choice(["Mill", "Cloth"]), amount, cost, date=day, tax=tax, paid=rng.random() < 0.5)
            case 6:
                books.add_journal_entry({cost: amount}, {"Owner Investment / Drawings": amount}, date=day)
    books.add_invoice("Lantern Inn", "777.00", date="2025-03-03", draft=True)


@pytest.mark.parametrize("seed", range(3))
async def test_cited_amounts_and_the_remainder_equal_the_report_in_any_books(assistant, books, seed):
    random_books(books, seed)
    never_billed = ["Chequing", "Visa", "US Dollar Account", "Sales", "Sales Discounts", "Owner Investment / Drawings"]
    for name in [*never_billed, "Rent", "Materials", "HST", "Accounts Receivable", "Accounts Payable"]:
        march, february = (books.movement(name, f"2025-{m}-01", f"2025-{m}-{d}") for m, d in (("03", 31), ("02", 28)))
        ledger, moved = await activity(assistant, name), await variance(assistant, name)

        assert added(ledger["lines"]) + remainder(ledger) == march, name
        assert Decimal(ledger["closingBalance"]) - Decimal(ledger["openingBalance"]) == march, name
        assert added(moved["drivers"]) + remainder(moved) == Decimal(moved["variance"]) == march - february, name
        assert name not in never_billed or remainder(ledger) == remainder(moved) == 0, name

    whole = await variance(assistant)
    effects = added(whole["movements"], "profitEffect") + Decimal(whole["otherAccounts"]["profitEffect"])
    march = books.profit("2025-03-01", "2025-03-31")
    assert effects + remainder(whole) == march - books.profit("2025-02-01", "2025-02-28")
    for by in ("product", "customer", "tag"):
        result = await assistant.call("wave_get_profit_by", by=by, period="2025-03")
        rest = {key: Decimal(value) for key, value in result["unattributed"].items()}
        assert (
            added(result["rows"], "contribution") + rest["revenue"] - rest["directCosts"] - rest["overheads"] == march
        )


async def test_transfers_and_card_payments_are_not_spending(assistant, books):
    rent = books.add_expense("300.00", "Rent", "Landlord", date="2025-03-01")
    books.add_transfer("5000.00", "Chequing", "Savings", date="2025-03-02")
    books.add_transfer("900.00", "Chequing", "Visa", date="2025-03-03")

    whole = await variance(assistant)
    by_tag = await assistant.call("wave_get_profit_by", by="tag", period="2025-03")

    (movement,) = whole["movements"]
    assert (whole["profit"], movement["total"], by_tag["expenses"]) == ("-300.00", "300.00", "300.00")
    assert [record["id"] for record in movement["drivers"][0]["records"]] == [rent.id]


async def test_a_split_counts_by_line_net_of_recoverable_tax(assistant, books):
    books.add_tax("PST", "0.07", recoverable=False)
    books.add_expense("40.00", "Meals", date="2025-02-01")
    splits = [{"category": "Meals", "amount": "120.00", "tax": ["HST", "PST"]}, ("Travel", "80.00")]
    row = books.add_expense("200.00", None, "Conference", date="2025-03-09", splits=splits)

    result = await activity(assistant, "Meals")

    assert result["lines"] == [
        {"id": row.id, "date": "2025-03-09", "amount": "107.00", "description": "Conference", "balance": "147.00"}
    ]
    assert (result["openingBalance"], result["closingBalance"], result["currency"]) == ("40.00", "147.00", "CAD")


async def test_a_sales_tax_gives_the_return_and_the_records_behind_it(assistant, books):
    books.add_tax("GST", "0.05", name="Goods and Services Tax")
    invoice = books.add_invoice("Harbour Cafe", "1000.00", tax="GST", date="2025-01-10")
    purchase = books.add_expense("105.00", "Software", tax="GST", date="2025-02-10")
    bill = books.add_bill("Mill", "400.00", "Materials", tax="GST", date="2025-03-10")
    books.add_bill("Cloth", "70.00", "Materials", tax="HST", date="2025-03-11")
    payment = books.add_expense("10.00", "Goods and Services Tax", "Instalment", date="2025-03-20")

    result = await activity(assistant, "GST", "2025-Q1")

    assert (result["taxReturn"]["Net Tax Owing"], result["closingBalance"], remainder(result)) == ("25.00", "15.00", 0)
    assert [(x["id"], x["amount"], x.get("sales"), x.get("purchases")) for x in result["lines"]] == [
        (invoice.id, "50.00", "1000.00", None),
        (purchase.id, "-5.00", None, "100.00"),
        (bill.id, "-20.00", None, "400.00"),
        (payment.id, "-10.00", None, None),
    ]


async def test_a_bill_is_cited_only_when_no_other_would_fit(assistant, books):
    paper = books.add_bill("Mill", "431.17", "Materials", date="2025-03-10", tax="HST")
    lease = books.add_bill("Landlord", "500.25", "Rent", date="2025-03-11")
    advert = books.add_bill("Agency", "500.25", "Advertising", date="2025-03-12")

    materials, rent = await activity(assistant, "Materials"), await activity(assistant, "Rent")

    assert [(line["id"], line["amount"], line["inferred"]) for line in materials["lines"]] == [
        (paper.id, "431.17", True)
    ]
    assert (rent["lines"], remainder(rent)) == ([], Decimal("500.25"))
    assert {bill["id"] for bill in rent["remainder"]["possibleBills"]} == {lease.id, advert.id}


@pytest.mark.parametrize("true_source", ["a line of a larger bill", "a foreign bill"])
async def test_a_bill_that_fits_by_chance_is_not_given_as_the_source(assistant, books, true_source):
    advert = books.add_bill("Agency", "500.00", "Advertising", date="2025-03-12")
    if true_source == "a foreign bill":
        books.add_bill("Landlord", "400.00", "Rent", date="2025-03-11", currency="USD", rate="1.25")
    else:
        bill = books.add_bill("Landlord", "500.00", "Rent", date="2025-03-11")
        bill.items.append(Item(books.account("Utilities"), Decimal("131.40")))
        books.save(bill)

    ledger, moved = await activity(assistant, "Rent"), await variance(assistant, "Rent")

    assert (ledger["lines"], remainder(ledger), moved["drivers"], remainder(moved)) == ([], 500, [], 500)
    assert [bill["id"] for bill in moved["remainder"]["possibleBills"]] == [advert.id]


async def test_a_long_ledger_pages_and_every_page_has_the_whole_figures(assistant, books):
    rows = [books.add_expense("10.00", "Meals", "x" * 200, date=f"2025-03-{1 + n % 28:02}") for n in range(230)]
    seen, position = [], {}
    while True:
        result = await activity(assistant, "Meals", **position)
        assert (result["closingBalance"], result["cited"], remainder(result)) == ("2300.00", "2300.00", 0)
        seen += result["lines"]
        if "next" not in result:
            break
        position = {"page": result["pageInfo"]["currentPage"] + 1, "pageSize": result["pageInfo"]["pageSize"]}
    assert sorted(line["id"] for line in seen) == sorted(row.id for row in rows)
    assert position and seen[-1]["balance"] == "2300.00"


async def test_invoices_are_read_one_by_one_when_the_public_api_refuses(assistant, books, sandbox, monkeypatch):
    invoices = [books.add_invoice("Harbour Cafe", "100.00", date="2025-03-02") for _ in range(3)]
    sandbox.faults.refuse_public()

    assert [line["id"] for line in (await activity(assistant, "Sales"))["lines"]] == [each.id for each in invoices]

    monkeypatch.setattr(sales, "MOST_READ_SINGLY", 2)
    result = await activity(assistant, "Sales")
    assert (result["lines"], remainder(result)) == ([], 300) and "too many" in result["warnings"][0]


async def test_each_driver_is_named_and_cited(assistant, books):
    monthly(books, "50.00", "Software", "Quillsoft")
    monthly(books, "20.00", "Software", "Cloudloft")
    raised = books.add_expense("80.00", "Software", "QUILLSOFT PORTWICK", date="2025-03-05")
    once = books.add_expense("900.00", "Software", "Data Rescue", date="2025-03-09")
    monthly(books, "12.00", "Software", "Mailbird", last=date(2025, 4, 7), months=2)

    result = await variance(assistant, "Software")

    assert [(driver["kind"], driver["amount"]) for driver in result["drivers"]] == [
        ("one-off", "900.00"),
        ("price step", "30.00"),
        ("missing recurring charge", "-20.00"),
        ("new payee", "12.00"),
    ]
    assert [driver["records"][0]["id"] for driver in result["drivers"][:2]] == [once.id, raised.id]
    assert (result["variance"], result["unusual"]) == ("922.00", True)


async def test_a_small_unusual_account_is_ranked_above_a_large_ordinary_one(assistant, books):
    monthly(books, "20.00", "Software", "Cloudloft")
    for back in range(15):
        books.add_transaction(3000 + 1100 * (back * 7 % 5), "Sales", "Till", date=add_months(date(2025, 3, 9), -back))

    first, second = (await variance(assistant))["movements"]

    assert (first["account"]["name"], first["unusual"], second["unusual"]) == ("Software", True, False)
    assert first["drivers"][0]["kind"] == "missing recurring charge"


@pytest.mark.parametrize(
    ("against", "period", "change"), [("prior_year", "2024-03", "70.00"), ("2024-Q4", "2024-Q4", "95.00")]
)
async def test_other_comparisons(assistant, books, against, period, change):
    for amount, day in (("100.00", "2025-03-02"), ("30.00", "2024-03-02"), ("5.00", "2024-11-02")):
        books.add_expense(amount, "Travel", date=day)
    result = await variance(assistant, "Travel", compareTo=against)
    assert (result["comparedTo"], result["variance"], remainder(result)) == (period, change, 0)


async def test_an_unfinished_month_is_compared_with_as_many_days(assistant, sandbox):
    today = sandbox.today
    result = await variance(assistant, "Rent", str(today.year))
    if (today.month, today.day) != (12, 31):
        assert result["period"] != str(today.year) != result["comparedTo"] and "isn't over" in result["note"]
    assert "hasn't begun" in await assistant.error("wave_explain_variance", period=str(today.year + 1))
    assert "prior_year" in await assistant.error("wave_explain_variance", compareTo="last year")


async def test_a_busy_account_stays_within_its_requests_and_bytes(assistant, books, sandbox):
    rng = Random(1)
    for number in range(1500):
        day = date(2024, 2, 1) + timedelta(number * 455 // 1500)
        books.add_expense(
            Decimal(rng.randint(500, 9000)) / 100, "Meals", f"Diner {'abcdefghijkl'[number % 12]}", date=day
        )
    books.add_bill("Caterer", "431.17", "Meals", date="2025-03-10")
    compared = [row for row in books.transactions if f"{row.date:%Y-%m}" in ("2025-03", "2025-02", "2024-03")]

    result = await variance(assistant, "Meals")

    assert len(sandbox.requests_to("any")) <= 10 + len(compared) // 100 + 1
    assert len(json.dumps(result)) < 6000 and remainder(result) == 0


async def test_twin_accounts_are_refused_alone_and_counted_together_in_the_profit(assistant, books):
    twin = books.add_account("Rent")
    books.add_expense("300.00", twin, date="2025-03-01")
    assert "Rename one" in await assistant.error("wave_explain_variance", accountId=twin.id, period="2025-03")
    assert (await variance(assistant))["movements"][0]["profitEffect"] == "-300.00"


async def test_profit_by_product_customer_and_tag(assistant, books):
    books.add_account("Leather", "COST_OF_GOODS_SOLD")
    books.add_product("Album", "400.00", expense_account="Leather")
    items = [{"product": "Album", "quantity": 2}, {"product": "Foil", "price": "200.00"}]
    invoice = books.add_invoice("Lantern Inn", items=items, discount="10%", tax="HST", tags=["Fair"], date="2025-03-02")
    books.add_transaction("50.00", "Sales", "Till", date="2025-03-03")
    books.add_expense("113.00", "Leather", tax="HST", customer="Lantern Inn", tags=["Fair"], date="2025-03-04")
    books.add_expense("30.00", "Travel", tags=["Fair", "Library"], date="2025-03-05")
    books.add_expense("300.00", "Rent", date="2025-03-06")

    async def profit_by(by):
        result = await assistant.call("wave_get_profit_by", by=by, period="2025-03")
        assert result["rows"][0]["largestRecords"][0] == {"id": invoice.id, "source": "invoice"}
        rows = {row["name"]: (row["revenue"], row["directCosts"], row["contribution"]) for row in result["rows"]}
        return rows, (result["unattributed"]["revenue"], result["unattributed"]["overheads"])

    assert await profit_by("product") == (
        {"Album": ("720.00", "100.00", "620.00"), "Foil": ("180.00", "0.00", "180.00")},
        ("50.00", "330.00"),
    )
    assert await profit_by("customer") == ({"Lantern Inn": ("900.00", "100.00", "800.00")}, ("50.00", "330.00"))
    assert await profit_by("tag") == (
        {"Fair": ("900.00", "100.00", "800.00"), "Fair + Library": ("0.00", "30.00", "-30.00")},
        ("50.00", "300.00"),
    )


async def test_a_discount_is_shared_by_a_negative_line_too(assistant, books):
    items = [{"product": "Album", "price": "600.00"}, {"product": "Trade-in", "price": "-200.00"}]
    books.add_invoice(items=items, discount="10%", tax="HST", date="2025-03-02")

    rows = (await assistant.call("wave_get_profit_by", by="product", period="2025-03"))["rows"]

    assert [row["revenue"] for row in rows] == ["540.00", "-180.00"]


async def test_one_account_and_the_ranking_agree_on_what_is_unusual(assistant, books):
    for back, amount in enumerate([360, 350, 430, 310, 390, 250, 410, 340, 280, 450, 380, 260, 420, 300]):
        books.add_expense(amount, "Meals", "Diner", date=add_months(date(2025, 3, 5), -back))
    books.add_expense("190.00", "Meals", "Caterer", date="2025-03-20")
    books.add_expense("400.00", "Travel", "Airline", date="2025-03-20")

    ranked = (await variance(assistant))["movements"]
    alone = [await variance(assistant, name) for name in ("Travel", "Meals")]

    assert [each["unusual"] for each in (*ranked, *alone)] == [True] * 4
    assert Decimal(alone[1]["usualRange"][1]) < Decimal(alone[1]["total"])


async def test_a_record_of_another_payee_is_not_passed_off_as_the_leading_ones(assistant, books):
    for month, parcels in ((1, 4), (2, 4), (3, 9)):
        for day in range(1, parcels + 1):
            books.add_expense("40.00", "Travel", "Dominion Cabs", date=date(2025, month, day * day % 27 + 1))
        for day in (2, 3, 9, 26):
            books.add_expense("45.00", "Travel", "Swiftfoot", date=date(2025, month, day))

    (driver,) = (await variance(assistant, "Travel"))["drivers"]

    payees = {row.id: row.description for row in books.transactions}
    named = {record["id"]: record.get("payee", driver["payee"]) for record in driver["records"]}
    assert driver["payee"] == "Dominion Cabs" and "Swiftfoot" in named.values()
    assert named.items() <= payees.items()


@pytest.mark.parametrize(("amount", "kind"), [("70.00", "new payee"), ("900.00", "one-off")])
async def test_a_first_charge_too_recent_to_have_recurred(assistant, books, amount, kind):
    month = books.today.replace(day=1)
    monthly(books, "50.00", "Software", "Quillsoft", last=month)
    books.add_expense(amount, "Software", "Mailbird", date=month)

    result = await variance(assistant, "Software", f"{month:%Y-%m}")

    assert [(driver["kind"], driver["amount"]) for driver in result["drivers"]] == [(kind, amount)]
