import json
from decimal import Decimal
from pathlib import Path

import pytest

from waveapps_mcp.core.errors import Ambiguous
from waveapps_mcp.statements.model import ReadOptions
from waveapps_mcp.statements.reader import read_statement

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
READABLE = [name for name, expected in EXPECTED.items() if "lines" in expected]


def assert_reads_as(name, source):
    expected = EXPECTED[name]
    statement = read_statement(source, expected["account_kind"])
    assert [(str(line.date), line.amount) for line in statement.lines] == [
        (line["date"], Decimal(line["amount"])) for line in expected["lines"]
    ]
    closing = expected["closing_balance"]
    assert (statement.closing and statement.closing.amount) == (closing and Decimal(closing))
    assert all(line.description for line in statement.lines)


@pytest.mark.parametrize("name", READABLE)
def test_sample_gives_its_expected_lines(name):
    assert_reads_as(name, (SAMPLES / name).read_bytes())


def test_day_and_month_that_both_fit_are_asked_about():
    data = (SAMPLES / "plain-three-column.csv").read_bytes()
    with pytest.raises(Ambiguous, match=r"'02/03/2026' could be 2 March or 3 February\. Set dateOrder to dmy or mdy"):
        read_statement(data, "bank")
    assert str(read_statement(data, "bank", ReadOptions(date_order="dmy")).lines[1].date) == "2026-03-02"
    assert str(read_statement(data, "bank", ReadOptions(date_order="mdy")).lines[1].date) == "2026-02-03"
