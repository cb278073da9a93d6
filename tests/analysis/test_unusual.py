from random import Random

import pytest

from tests.analysis.ledgers import cad, line, month, monthly, ordinary_books, totals
from waveapps_mcp.analysis.unusual import check_month, with_records
from waveapps_mcp.core.dates import Period

NOISY = [510, 480, 535, 495, 470, 520, 505, 490, 540, 485, 500]


@pytest.mark.parametrize(
    ("earlier", "amount", "unusual"),
    [
        ([2000] * 12, 2000, False),
        ([2000] * 12, 2200, True),
        ([2000] * 12, 0, True),
        ([2000] * 12 + [0], 0, False),
        (NOISY, 550, False),
        (NOISY, 1400, True),
        ([-amount for amount in NOISY], -1400, True),
        ([*NOISY, 9000, *NOISY[:5]], 1400, True),
        ([*NOISY, 1500, *NOISY], 1450, False),
        ([300, 0, 0] * 4, 300, False),
        ([300, 0, 0] * 4, 0, True),
        ([0, 80, 0, 0, 0, 120, 60, 0, 0, 0, 0, 95], 150, False),
        ([0, 80, 0, 0, 0, 120, 60, 0, 0, 0, 0, 95], 2000, True),
        ([0] * 12, 0, False),
        ([0] * 12, 4000, True),
    ],
)
def test_a_month_is_judged_by_the_accounts_own_habits(earlier, amount, unusual):
    assert check_month([cad(each) for each in earlier], cad(amount)).unusual is unusual


@pytest.mark.parametrize(
    ("payee", "earlier_newcomers", "unusual"),
    [("Quarry", [], True), ("Alder", [], False), ("Quarry", ["Elm", "Fir"], False)],
)
def test_a_doubtful_month_is_unusual_only_for_a_cause_that_is_rare_in_the_account(payee, earlier_newcomers, unusual):
    lines = monthly("Alder", [300, 420, 260, 380, 450, 280, 340, 410, 250, 390, 310, 430, 350, 360])
    for index, name in zip((4, 8), earlier_newcomers, strict=False):
        lines[index] = line(index, name, lines[index].amount.amount)
    lines[13:] = [line(13, payee, 550)] if payee == "Alder" else [lines[13], line(13, payee, 190, day=20)]
    *earlier, last = totals(lines, 14)

    check = check_month(earlier, last)

    assert check.is_doubtful
    assert with_records(check, month(13), lines, [Period(month(0).start, month(13).end)]).unusual is unusual


def test_a_short_history_gives_no_verdict():
    assert check_month([cad(5)] * 4, cad(5000)) is None


def test_ordinary_books_are_rarely_flagged():
    flagged = 0
    for seed in range(2):
        accounts = [totals(lines, 30) for _, lines in ordinary_books(Random(seed), 30)]
        flagged += sum(any(check_month(each[:at], each[at]).unusual for each in accounts) for at in range(24, 30))
    assert flagged <= 1
