"""Forecasts and cash runway."""

from datetime import timedelta
from decimal import Decimal
from functools import partial

import pytest

from waveapps_mcp.core.dates import add_months
from waveapps_mcp.jobs import cash_history


def past_months(books, count):
    """The first day of each, with this month's last."""
    return [add_months(books.today.replace(day=1), -back) for back in range(count, -1, -1)]


def burning(books, opening="20000.00"):
    """1000.00 a month, part of it by card, amid transfers that are no spending."""
    months = past_months(books, 12)
    books.add_transaction(opening, "Owner Investment / Drawings", "Capital", date=add_months(months[0], -20))
    for day in [add_months(months[0], -back) for back in range(12, 0, -1)]:
        books.add_expense("700.00", "Rent", "Landlord", date=day)
        books.add_expense("300.00", "Software", "Quillsoft", date=day)
    books.add_transaction("12000.00", "Owner Investment / Drawings", "Capital", date=add_months(months[0], -20))
    for day in months:
        books.add_expense("700.00", "Rent", "Landlord", date=day)
        books.add_expense("300.00", "Software", "Quillsoft", date=day, account="Visa")
        books.add_transfer("500.00", "Chequing", "Savings", date=day)
        if day != months[-1]:
            books.add_transfer("300.00", "Chequing", "Visa", date=day + timedelta(20))


@pytest.mark.parametrize("book", ["transaction", "bill"])
async def test_a_forecast_leaves_out_a_one_off_and_the_unfinished_month(assistant, books, sandbox, book):
    months = past_months(books, 14)
    for day in months:
        amount = "9000.00" if day in (months[-1], months[-5]) else "300.00"
        if book == "bill":
            books.add_bill("Landlord", amount, "Rent", date=day)
        else:
            books.add_expense(amount, "Rent", "Landlord", date=day)

    result = await assistant.call("wave_forecast", accountId="Rent")

    assert [round(Decimal(month["expected"])) for month in result["months"]] == [300] * 3
    assert result["months"][0]["period"] == f"{months[-1]:%Y-%m}" and result["history"].startswith(str(months[0]))
    assert any("one-off" in note for note in result["assumptions"]) and "error" in result["backtest"]
    assert "9000.00 CAD booked so far" in result["assumptions"][-1] and "already above" in result["assumptions"][-1]
    # Transactions that add up to the report spare the monthly ones, and months before the books began aren't read.
    assert len(sandbox.requests_to("reports")) == (21 if book == "bill" else 2)


async def test_too_little_history_is_said_not_guessed(assistant, books):
    for day in past_months(books, 3):
        books.add_transaction("300.00", "Sales", date=day)

    results = [
        await assistant.call("wave_forecast", **asked) for asked in ({"accountId": "Sales"}, {"total": "profit"})
    ]
    (business,) = (await assistant.call("wave_forecast"))["businesses"]

    assert all(each["enoughHistory"] is False and "there are 3" in each["note"] for each in (*results, business))
    assert business["cash"] == "1200.00" and "monthEnds" not in business


@pytest.mark.parametrize("from_reports", [False, True])
async def test_runway_counts_neither_transfers_nor_card_payments(assistant, books, monkeypatch, from_reports):
    burning(books)
    if from_reports:
        monkeypatch.setattr(cash_history, "SPARE_PAGES", 1)
        for number in range(50):
            books.add_transfer("1.00", date=books.today - timedelta(number * 3))

    (business,) = (await assistant.call("wave_forecast"))["businesses"]

    assert (business["cash"], business["cardsOwed"], business["netCash"]) == ("7300.00", "300.00", "7000.00")
    assert [round(Decimal(month["expected"])) for month in business["monthEnds"][:3]] == [7000, 6000, 5000]
    assert business["runsOut"] and 6.9 <= float(business["runwayMonths"]["expected"]) <= 8.1


async def test_open_invoices_and_bills_count_and_a_foreign_bill_is_named(assistant, books):
    burning(books)
    books.add_invoice("Harbour Cafe", "4000.00", date=books.today - timedelta(40), due=books.today - timedelta(10))
    books.add_invoice("Lantern Inn", "900.00", date=books.today - timedelta(200), due=books.today - timedelta(170))
    books.add_invoice("Lantern Inn", "5000.00", draft=True)
    books.add_bill("Mill", "1500.00")
    books.add_bill("Abroad", "80.00", currency="USD")

    (business,) = (await assistant.call("wave_forecast"))["businesses"]

    assert business["receivable"] == {"1-30 days": "4000.00", "over 90 days": "900.00"}
    assert sum(Decimal(month["openItems"]) for month in business["monthEnds"]) == 2500
    assert "80.00 USD are not counted" in business["currencyNotes"][0]


def flows(business, name):
    return [round(Decimal(month[name])) for month in business["monthEnds"]]


@pytest.mark.parametrize("from_reports", [False, True])
async def test_runway_does_not_count_on_more_loans_or_owners_money(assistant, books, monkeypatch, from_reports):
    months = past_months(books, 9)
    for name, subtype in (("Loan", "LOANS"), ("Credit Line", "LOANS"), ("Van", "PROPERTY_PLANT_EQUIPMENT")):
        books.add_account(name, subtype)
    books.add_transfer("5000.00", "Loan", "Chequing", date=months[2])
    books.add_journal_entry({"Van": "30000.00"}, {"Loan": "30000.00"}, date=months[3])
    for day in months:
        books.add_expense("1000.00", "Rent", "Landlord", date=day)
        books.add_transaction("800.00", "Owner Investment / Drawings", "Top-up", date=day)
    for number, day in enumerate(months[:6:2], 1):
        books.add_transfer(700 * number, "Credit Line", "Chequing", date=day)
        books.add_transfer(700 * number, "Chequing", "Credit Line", date=day + timedelta(30 + 3 * number))
    if from_reports:
        monkeypatch.setattr(cash_history, "SPARE_PAGES", 1)
        for number in range(50):
            books.add_transfer("1.00", date=books.today - timedelta(number * 3))

    (business,) = (await assistant.call("wave_forecast", months=5))["businesses"]

    assert flows(business, "expected") == [3000, 2000, 1000, 0, -1000]
    assert any(note.startswith("13000.00 CAD that came from lenders") for note in business["assumptions"])


async def test_a_shrinking_surplus_goes_on_to_become_a_loss(assistant, books):
    for number, day in enumerate(past_months(books, 8)[:-1]):
        books.add_transaction(9000 - 500 * number, "Sales", "Till", date=day)
        books.add_expense(5000 + 300 * (number % 2), "Materials", "Mill", date=day)

    profit = await assistant.call("wave_forecast", total="profit")
    (business,) = (await assistant.call("wave_forecast", months=3))["businesses"]

    assert Decimal(profit["months"][2]["expected"]) < -800
    assert flows(business, "usual")[2] == pytest.approx(-1150, abs=250)


@pytest.mark.parametrize(("paid_by_bill", "beyond"), [(False, -250), (True, 0)])
async def test_an_open_bill_is_part_of_the_usual_flows_only_if_bills_are_usual(assistant, books, paid_by_bill, beyond):
    for number, day in enumerate(past_months(books, 7)[:-1]):
        book = partial(books.add_bill, "Mill", paid=True) if paid_by_bill else books.add_expense
        book(400 + 90 * (number % 3), "Materials", date=day)
    books.add_bill("Mill", "250.00", "Materials")

    (business,) = (await assistant.call("wave_forecast"))["businesses"]

    assert sum(flows(business, "openItems")) == beyond


@pytest.mark.parametrize("others_are_booked", [True, False])
async def test_a_customer_who_stopped_paying_is_not_counted_on(assistant, books, others_are_booked):
    months = past_months(books, 12)
    for day in months[:-2]:
        books.add_transaction("3200.00", "Sales", "Big Client", date=day - timedelta(10))
    for day in months if others_are_booked else months[:-3]:
        books.add_expense("3000.00", "Rent", "Landlord", date=day)

    (business,) = (await assistant.call("wave_forecast", months=3))["businesses"]

    notes = " ".join(business["assumptions"])
    assert ("Big Client" in notes, "books are behind" in notes) == (others_are_booked, not others_are_booked)
    assert not others_are_booked or (flows(business, "usual"), flows(business, "recurring")) == (
        [0] * 3,
        [0, -3000, -3000],
    )


async def test_a_postdated_payment_counts_once(assistant, books):
    burning(books)
    next_month = add_months(books.today.replace(day=1), 1)
    books.add_expense("700.00", "Rent", "Landlord", date=next_month)
    books.add_expense("2500.00", "Travel", "Airline", date=next_month)

    (business,) = (await assistant.call("wave_forecast", months=3))["businesses"]

    assert flows(business, "expected") == [7000, 3500, 2500]


async def test_foreign_amounts_are_named_even_with_no_history(assistant, books):
    books.add_invoice("Cascade Books", "100.00", currency="USD", rate="1.30")
    books.add_bill("Abroad", "80.00", currency="EUR", rate="1.50")

    (business,) = (await assistant.call("wave_forecast"))["businesses"]

    assert (business["receivable"], business["payable"]) == ({"not overdue": "130.00"}, "0.00")
    assert "100.00 USD" in business["currencyNotes"][0] and "80.00 EUR" in business["currencyNotes"][1]


async def test_several_businesses_in_one_call_and_currencies_apart(assistant, sandbox, books):
    others = [sandbox.add_business("Shop"), sandbox.add_business("Studio", country="US")]
    for each in (books, *others):
        burning(each)

    result = await assistant.call("wave_forecast", businessIds=["all"])

    (combined,) = result["combined"]
    assert [(each["netCash"], each["currency"]) for each in result["businesses"]][1:] == [
        ("7000.00", "CAD"),
        ("7000.00", "USD"),
    ]
    assert (combined["businesses"], combined["netCash"]) == ([books.name, "Shop"], "14000.00")
    assert "not added together" in result["note"] and "businessName" not in result


@pytest.mark.parametrize(
    "arguments",
    [
        {"accountId": "Rent", "total": "profit"},
        {"accountId": "Rent", "businessIds": ["all"]},
        {"businessId": "x", "businessIds": ["all"]},
    ],
)
async def test_arguments_that_do_not_go_together_are_refused(assistant, arguments):
    assert "can't be used" in await assistant.error("wave_forecast", **arguments)
