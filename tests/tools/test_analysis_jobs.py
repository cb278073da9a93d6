"""Whole questions on the demo's books, each within its number of calls."""

from decimal import Decimal

import pytest

from waveapps_mcp.core.dates import Period, add_months


@pytest.fixture
def sandbox(demo_sandbox):
    return demo_sandbox


async def test_a_spike_is_explained_in_one_call(assistant, books):
    spike = next(anomaly for anomaly in books.anomalies if anomaly.kind == "one-off")

    result = await assistant.call("wave_explain_variance", accountId=spike.account.name, period=f"{spike.month:%Y-%m}")

    first = result["drivers"][0]
    assert (first["kind"], first["records"][0]["id"]) == ("one-off", spike.transactions[0].id)


async def test_a_quarters_sales_tax_and_all_its_records_take_two_calls(assistant, books):
    quarter = Period.months_from(add_months(books.today, -3 - (books.today.month - 1) % 3), 3)

    first = await assistant.call("wave_get_account_activity", accountId="HST", period=str(quarter))
    second = await assistant.call("wave_get_account_activity", accountId="HST", period=str(quarter), page=2)

    lines, figures = first["lines"] + second["lines"], first["taxReturn"]
    assert "next" not in second and len(lines) == first["pageInfo"]["totalCount"]
    assert sum(Decimal(x["amount"]) for x in lines if "sales" in x) == Decimal(figures["Tax Amount on Sales"])
    assert sum(Decimal(x["amount"]) for x in lines if "purchases" in x) == -Decimal(figures["Tax Amount on Purchases"])
    assert Decimal(first["closingBalance"]) == books.balance("HST", quarter.end)


async def test_three_runways_take_one_call(assistant, sandbox):
    result = await assistant.call("wave_forecast", businessIds=[each.name for each in sandbox.businesses])

    assert len(result["businesses"]) == 3 and "leftOut" not in result
    for business, books in zip(result["businesses"], sandbox.businesses, strict=True):
        cards = sum(books.balance(each) for each in books.accounts if each.subtype == "CREDIT_CARD")
        assert (Decimal(business["cardsOwed"]), len(business["monthEnds"])) == (cards, 12)
