from decimal import Decimal

import pytest

from waveapps_mcp.core.errors import Ambiguous, NotFound
from waveapps_mcp.core.money import Money
from waveapps_mcp.core.records import Ref, pick
from waveapps_mcp.core.views import shown

CAFES = [Ref("1", "Harbour Café"), Ref("2", "Harbour Bakery"), Ref("3", "Twin"), Ref("4", "twin"), Ref("5", "1")]


def choose(wanted, **options):
    return pick("customer", wanted, CAFES, lambda each: [each.name], **options).id


def test_a_whole_name_matches_whatever_its_case_spacing_or_composition():
    assert choose("  harbour  CAFE\u0301\u200b") == "1"


def test_an_id_wins_over_a_name():
    assert choose("1") == "1"


@pytest.mark.parametrize("near_miss", ["Harbour Bak", "Harbor Bakery"])
def test_a_near_miss_is_suggested_and_never_chosen(near_miss):
    with pytest.raises(NotFound, match=r"Harbour Bakery \(id 2\)"):
        choose(near_miss)


def test_a_shared_name_lists_the_candidates_unless_only_one_is_live():
    with pytest.raises(Ambiguous, match=r"id 3.*id 4"):
        choose("Twin")
    assert choose("Twin", is_live=lambda each: each.id != "3") == "4"


def test_every_shown_amount_has_its_currency_and_empty_fields_go():
    cad, jpy = Money(Decimal("2.5"), "CAD"), Money(Decimal(500), "JPY")
    record = {"total": cad, "foreign": jpy, "lines": [{"amount": cad}, {"amount": jpy}], "memo": "", "paid": False}

    assert shown(record | {"count": 0, "tags": ()}) == {
        "total": "2.50",
        "foreign": {"amount": "500", "currency": "JPY"},
        "lines": [{"amount": "2.50"}, {"amount": "500", "currency": "JPY"}],
        "paid": False,
        "count": 0,
        "currency": "CAD",
    }
