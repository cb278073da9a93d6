import json
import subprocess
import sys
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "statements" / "samples"


def statement(*arguments):
    command = [sys.executable, "-c", "from waveapps_mcp.cli import main; main()", "statement", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_json_has_the_lines_and_the_closing_balance():
    result = json.loads(statement(SAMPLES / "checking-sgml.ofx", "--kind", "bank", "--json").stdout)
    assert result["lines"][1] == {"date": "2026-01-08", "amount": "2640.00", "description": "HARROW & VETCH LLP"}
    assert (result["closingBalance"], result["currency"]) == ("5853.99", "USD")


def test_ambiguous_file_names_the_flag_that_settles_it():
    asked = statement(SAMPLES / "plain-three-column.csv", "--kind", "bank", "--json")
    assert (asked.returncode, asked.stdout) == (1, "")
    assert "Set --date-order to dmy or mdy" in asked.stderr
    answered = statement(SAMPLES / "plain-three-column.csv", "--kind", "bank", "--date-order", "dmy", "--json")
    assert json.loads(answered.stdout)["lines"][1]["date"] == "2026-03-02"


def test_table_shows_file_text_as_text(tmp_path):
    file = tmp_path / "march.csv"
    file.write_text("Date,Description,Amount\n2026-03-02,\x1b[2J[bold]Rent\u202e,-900\nTotal,,-900\n")
    table = statement(file, "--kind", "bank").stdout
    assert "2026-03-02  -900.00  " in table
    assert "[bold]Rent" in table
    assert "\x1b" not in table
    assert "\u202e" not in table
    assert "row 3 (total)" in table
