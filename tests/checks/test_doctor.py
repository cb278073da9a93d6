import re
import socket

import pytest
from typer.testing import CliRunner

from waveapps_mcp.cli import app, doctor

PRIVATE = "Zebulon"


@pytest.fixture
def examine(rehearsal, env, monkeypatch):
    async def already_rehearsed():
        return rehearsal

    monkeypatch.setattr(doctor, "rehearse_privately", already_rehearsed)

    def run(**variables):
        result = CliRunner().invoke(app, ["doctor"], env=env | variables, catch_exceptions=False)
        return result.exit_code, result.output

    return run


def test_it_passes_on_new_books_and_changes_nothing(examine, sandbox, books, tmp_path):
    before = books.snapshot()

    code, output = examine()

    assert code == 0, output
    assert re.findall(r"^ok +(\w+)", output, re.MULTILINE)[-3:] == ["Requests", "Session", "Answers"]
    assert books.snapshot() == before and not sandbox.outbox
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_it_names_what_changed_and_nothing_from_the_books(examine, sandbox, books, env, tmp_path, caplog):
    invoice = books.add_invoice(f"{PRIVATE} Cafe", "7319.47", number=f"{PRIVATE}-1")
    books.add_expense("7319.47", "Meals", f"{PRIVATE} lunch", vendor=f"{PRIVATE} Ltd", tags=[PRIVATE])
    sandbox.faults.rename_field("invoice_number", "number")
    sandbox.faults.drop_field("timezone_id")  # The tools take this one for empty.
    sandbox.faults.rewrite(lambda body: body | {"data": {"business": PRIVATE}}, "bills")
    sandbox.faults.refuse("GET products", message=f"Not for {PRIVATE}", times=None)
    no_value = {"summary": [{"rows": [{"cells": [{PRIVATE: 1}]}]}], PRIVATE: 1}
    sandbox.faults.rewrite(lambda body: {"reports": no_value, PRIVATE: 1}, "reports/cash_flow")

    code, output = examine(WAVE_MCP_LOG_LEVEL="debug", WAVE_MCP_BROWSER_PATH=f"/home/{PRIVATE}/chrome")

    assert code == 1
    assert "invoices/[].invoice_number is missing; new beside it: number (text)" in output
    assert ".timezone_id is missing" in output
    assert ".business is text, not an object" in output
    assert "GET products/ got HTTP 400" in output
    assert "WaveChanged in _cell (books/report_tables.py:" in output
    private = [PRIVATE, "7319", books.name, books.id, invoice.id, env["WAVE_AUTH_TOKEN"], str(tmp_path)]
    assert [text for text in private if text in output + caplog.text] == []


def test_an_ended_session_is_one_line_and_no_sign_in(examine, sandbox, tmp_path):
    (password := tmp_path / "password").write_text("anything")
    sandbox.expire_session()

    code, output = examine(WAVE_EMAIL="owner@demo.example", WAVE_PASSWORD_FILE=str(password))

    assert code == 1
    assert re.findall(r"^FAIL +(.*?),", output, re.MULTILINE) == ["Session   There is no live session"]
    assert all(request.is_api for request in sandbox.requests)


def test_a_wave_that_takes_no_request_is_one_line(examine, sandbox):
    sandbox.faults.rate_limit(times=None)

    code, output = examine()

    assert code == 1
    assert re.findall(r"^FAIL +(\w+)", output, re.MULTILINE) == ["Network"]


def test_a_sandbox_that_has_stopped_is_named_rather_than_the_network(examine):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        code, output = examine(WAVE_MCP_SANDBOX_URL=address)

    assert code == 1
    assert f"Can't connect to the sandbox at {address}." in output
