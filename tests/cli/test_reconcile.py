import os
import subprocess

import pytest

from tests.jobs.statement_files import COFFEE, PAPER, book, csv
from tests.support import COMMAND

HOSTILE = ("2026-03-18", "[red]SHOP[/red] \x1b[2J:smile:", "-1.00")


@pytest.fixture
def command(books, tmp_path):
    book(books, COFFEE)
    (tmp_path / "march.csv").write_text(csv(COFFEE, PAPER, HOSTILE, opening=0))
    return ["reconcile", str(tmp_path / "march.csv"), "--account", "Chequing"]


def test_without_a_terminal_it_reports_and_only_stages(cli, command, sandbox):
    done = cli(*command, stdin="yes\n", COLUMNS="120")

    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert (done.returncode, sandbox.writes) == (0, [])
    assert "2026-03-16 -52.50 MAPLE STATIONERS #12 Uncategorized Expense" in lines
    assert "Balance on 2026-03-18: proved once the missing lines are added" in lines
    assert "waveapps-mcp changes approve c" in lines[-1]
    assert "[red]SHOP[/red]" in done.stdout
    assert "\x1b" not in done.stdout


def test_at_a_terminal_it_shows_progress_and_a_typed_yes_adds_the_lines(env, command, books):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"yes\n")
    with os.fdopen(keyboard, "rb", buffering=0) as screen, os.fdopen(terminal) as line:
        done = subprocess.run(
            [*COMMAND, *command], env=env | {"TERM": "xterm"}, stdin=line, stderr=line, stdout=subprocess.PIPE
        )
        drawn = screen.read(4096).decode(errors="ignore")

    assert (done.returncode, len(books.transactions)) == (0, 3)
    assert b"Added 2 lines as change" in done.stdout
    assert "━" in drawn


def test_an_unclear_file_names_the_flag_and_the_read_level_adds_nothing(cli, command, sandbox, tmp_path):
    (tmp_path / "march.csv").write_text(csv(("02/03/2026", "Shop", "-1.00"), ("04/03/2026", "Shop", "-2.00")))

    asked = cli(*command)
    answered = cli(*command, "--date-order", "dmy", WAVE_MCP_ACCESS="read")

    assert (asked.returncode, "Set --date-order" in asked.stderr) == (1, True)
    assert ("2026-03-04" in answered.stdout, answered.stdout.splitlines()[-1]) == (True, "Nothing was added.")
    assert sandbox.writes == []
