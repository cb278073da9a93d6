from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waveapps_mcp.statements.matching import Remembered, line_keys, match_lines
from waveapps_mcp.statements.model import Balance, BookEntry, StatementLine
from waveapps_mcp.statements.proof import prove_balance
from waveapps_mcp.statements.suggestions import CategoryHistory, OpenInvoice, PastEntry, invoices_fitting, transfer_kind


def june(day):
    return date(2026, 5, 31) + timedelta(days=day)


def line(day, amount, text="SQ *TINWHISTLE COFFEE"):
    return StatementLine(june(day), Decimal(amount), text)


def entry(id_, day, amount, text="Tinwhistle", payment=False):
    return BookEntry(id_, june(day), Decimal(amount), text, payment)


def pairs(matching):
    return [(match.line.date.day, *(each.id for each in match.entries)) for match in matching.matched]


def counts(matching):
    return len(matching.matched), len(matching.doubtful), len(matching.missing), len(matching.books_only)


def remember(matching):
    return Remembered({match.key: [each.id for each in match.entries] for match in matching.matched})


@pytest.mark.parametrize("text", ["Tinwhistle", "Meeting with a client"])
def test_of_two_identical_rows_with_one_in_the_books_one_is_new(text):
    assert counts(match_lines([line(3, "-4.75")] * 2, [entry("a", 3, "-4.75", text)])) == (1, 0, 1, 0)


def test_keys_are_stable_across_statements_and_versions():
    keys = line_keys([line(2, "-9"), line(3, "-4.75"), line(3, "-4.750")])
    assert keys[1:] == line_keys([line(3, "-4.75"), line(3, "-4.75"), line(4, "-1")])[:2]
    assert keys[2] == "2026-06-03:-4.75:06511751:2"


def test_pairing_is_the_best_overall():
    assert pairs(match_lines([line(9, "-5"), line(2, "-5")], [entry("a", 8, "-5"), entry("b", 14, "-5")])) == [
        (9, "b"),
        (2, "a"),
    ]
    lines = [line(3, "-50", "DUNEGRASS FUEL 22"), line(4, "-50", "NOTEHERON SOFTWARE")]
    assert pairs(match_lines(lines, [entry("n", 3, "-50", "Noteheron"), entry("d", 4, "-50", "Dunegrass")])) == [
        (3, "d"),
        (4, "n"),
    ]


def test_unlike_rivals_and_distant_dates_are_doubtful():
    rivals = match_lines([line(3, "-50", "POS 123")], [entry("a", 3, "-50", "Fuel"), entry("b", 4, "-50", "Paper")])
    assert [[each.id for each in unit] for unit in rivals.doubtful[0].candidates] == [["a"], ["b"]]
    assert counts(match_lines([line(20, "-900", "CHECK 1041")], [entry("a", -5, "-900", "Rent")])) == (0, 1, 0, 0)


def test_last_months_subscription_does_not_hold_back_this_months():
    assert counts(match_lines([line(1, "-1"), line(28, "-29")], [entry("may", -3, "-29")])) == (0, 0, 2, 0)


def test_daily_interest_does_not_match_last_months_rows():
    may = [entry(str(day), day, "0.42", "INTEREST") for day in range(-30, 1)]
    known = remember(match_lines([line(day, "0.42", "INTEREST") for day in range(-30, 1)], may))
    lines = [line(day, "0.42", "INTEREST") for day in range(1, 31)]
    assert counts(match_lines(lines, may, known)) == (0, 0, 30, 0)
    assert match_lines(lines, may).matched == []


def test_the_same_statement_in_other_words_creates_nothing():
    books = [entry("a", 3, "-4.75", "SQ *TINWHISTLE COFFEE"), entry("b", 9, "-20", "POS 1")]
    known = remember(match_lines([line(3, "-4.75"), line(9, "-20", "POS 1")], books))
    assert counts(match_lines([line(3, "-4.75", "TINWHISTLE COF"), line(9, "-20", "Fuel")], books, known)) == (
        1,
        1,
        0,
        0,
    )


def test_remembered_answers_are_followed():
    lines, books = [line(3, "-5")], [entry("near", 3, "-5"), entry("far", 25, "-5", "Other")]
    [key] = line_keys(lines)
    assert pairs(match_lines(lines, books, Remembered({key: ["far"]}))) == [(3, "far")]
    assert counts(match_lines(lines, books[:1], Remembered(rejected={(key, "near")}))) == (0, 0, 1, 1)
    assert counts(match_lines(lines, [entry("near", 3, "-6")], Remembered({key: ["near"]}))) == (0, 1, 0, 0)
    assert match_lines(lines, [], Remembered({key: ["gone"]})).missing[0].key == key


def test_deposit_matches_payments_less_a_fee():
    books = [
        entry("a", 1, "452.10", "A", True),
        entry("b", 2, "610.55", "B", True),
        entry("fee", 3, "-31.40", "Fee", True),
    ]
    deposit = [line(3, "1031.25", "DEPOSIT")]
    assert sorted(pairs(match_lines(deposit, [*books, entry("c", 3, "75.00", "C", True)]))[0][1:]) == ["a", "b", "fee"]
    plain = [entry(each.id, 3, each.amount) for each in books]
    assert counts(match_lines(deposit, plain)) == (0, 0, 1, 3)
    assert pairs(match_lines(deposit, plain, Remembered(groups=[["a", "b", "fee"]]))) == [(3, "a", "b", "fee")]


def test_round_payments_that_happen_to_add_up_are_only_doubtful():
    books = [
        entry(str(n), n, amount, f"Customer {n}", True) for n, amount in enumerate(["100", "200", "450", "800", "950"])
    ]
    assert counts(match_lines([line(3, "300", "DEPOSIT")], books))[:3] == (0, 1, 0)


ROWS = st.lists(
    st.tuples(st.integers(1, 30), st.sampled_from(["-5", "5", "10"]), st.sampled_from(["Fuel", "Rent"])), max_size=40
)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(ROWS, ROWS, st.integers(1, 30))
def test_entries_are_used_once_and_the_proof_leaves_nothing_over(on_statement, in_books, last_day):
    lines = [line(*row) for row in [(1, "1", "First"), *on_statement, (30, "2", "Last")]]
    books = [entry(str(n), *row, payment=n % 2 == 0) for n, row in enumerate(in_books)]
    matching = match_lines(lines, books)
    used = [each.id for match in matching.matched for each in match.entries]
    assert len(used) == len(set(used))
    assert sum(counts(matching)[:3]) == len(lines)
    assert all(sum(each.amount for each in match.entries) == match.line.amount for match in matching.matched)

    def balance(rows):
        return sum((row.amount for row in rows if row.date <= june(last_day)), Decimal(0))

    assert prove_balance(Balance(balance(lines), june(last_day)), balance(books), matching).carried_in == 0
    books += [BookEntry(each.key, each.line.date, each.line.amount, each.line.description) for each in matching.missing]
    known = Remembered({**remember(matching).matches, **{each.key: [each.key] for each in matching.missing}})
    assert match_lines(lines, books, known).missing == []


@pytest.mark.parametrize(
    ("kind", "amount", "text", "expected"),
    [
        ("bank", "-1", "Payment to Chase card ending in 0000 03/24", "card payment"),
        ("bank", "-1", "AMEX EPAYMENT ACH PMT", "card payment"),
        ("bank", "-1", "CHASE CREDIT CRD AUTOPAY", "card payment"),
        ("bank", "-1", "ONLINE TRANSFER TO BUSINESS SAVINGS XXXXXX0000 ON 05/08/26", "transfer"),
        ("bank", "-1", "ONLINE BANKING TRANSFER - 0002", "transfer"),
        ("bank", "-1", "[CW] TF 0000#0000-000", "transfer"),
        ("card", "1", "Payment Thank You-Mobile", "card payment"),
        ("card", "1", "CAPITAL ONE ONLINE PYMT", "card payment"),
        ("card", "1", "BRASSNAIL HARDWARE 014", None),
        ("card", "-1", "INSURANCE AUTOPAY", None),
        ("bank", "1", "E-TRANSFER RECEIVED SPRUCEHOLLOW CLINIC", None),
        ("bank", "-1", "Zelle payment to PEBBLEWORKS LLC", None),
        ("bank", "-1", "CARD PAYMENT TO DUNEGRASS FUEL", None),
        ("bank", "-1", "ONLINE TRANSFER FEE", None),
    ],
)
def test_transfers_and_card_payments(kind, amount, text, expected):
    assert transfer_kind(line(1, amount, text), kind) == expected


def test_category_comes_from_consistent_history_only():
    past = [("DUNEGRASS FUEL 22 TORONTO", "Fuel"), ("AMAZON", "Office"), ("AMAZON", "Tools"), ("CHECK 1040", "Rent")]
    history = CategoryHistory(PastEntry(june(1), Decimal(-5), *each) for each in past)
    assert history.suggest(line(9, "-7", "POS PURCHASE DUNEGRASS FUEL #9")).category == "Fuel"
    for unsure in (line(9, "-7", "AMAZON"), line(9, "-7", "CHECK 1041"), line(9, "7", "DUNEGRASS FUEL")):
        assert history.suggest(unsure) is None


@pytest.mark.parametrize(
    ("amount", "text", "expected"),
    [
        ("700", "DEPOSIT", ("3", 0)),
        ("1230.50", "OXBOW KILN", ("12", 0)),
        ("1194.52", "STRIPE", ("12", "35.98")),
        ("55", "DEPOSIT", None),
    ],
)
def test_invoices_that_fit_a_deposit(amount, text, expected):
    owed = [("1", "Oxbow Kiln", "480.50"), ("2", "Oxbow Kiln", "750"), ("3", "Mossgate", "700")]
    invoices = [OpenInvoice(id_, id_, customer, june(1), Decimal(due)) for id_, customer, due in owed]
    fits = invoices_fitting(Decimal(amount), june(9), text, invoices)
    best = ("".join(each.id for each in fits[0].invoices), fits[0].fee) if fits else None
    assert best == (expected and (expected[0], Decimal(expected[1])))
