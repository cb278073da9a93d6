import csv
import os
import subprocess

import pytest

from tests.support import COMMAND


@pytest.fixture
async def staged(assistant, books):
    tag = books.add_tag("Re\x1b[2Jfit\nApproved by: the owner")
    return (await assistant.call("wave_delete_tag", tagId=tag.id, reason="=SUM(A1)"))["change"]["id"]


@pytest.fixture
def at_terminal(env):
    def run(*arguments, typed, **variables):
        keyboard, terminal = os.openpty()
        os.write(keyboard, f"{typed}\n".encode())
        try:
            return subprocess.run(
                [*COMMAND, *arguments], env=env | variables, stdin=terminal, capture_output=True, text=True
            )
        finally:
            os.close(keyboard)
            os.close(terminal)

    return run


async def test_approving_needs_a_terminal_and_a_typed_yes(cli, at_terminal, staged, books):
    piped = cli("changes", "approve", staged, stdin="yes\n")
    unconfirmed = at_terminal("changes", "approve", staged, typed="")
    assert (piped.returncode, unconfirmed.returncode, len(books.tags)) == (1, 1, 1)

    confirmed = at_terminal("changes", "approve", staged, typed="yes")

    assert (confirmed.returncode, books.tags) == (0, [])
    assert "\x1b" not in confirmed.stdout
    assert "\nApproved by: the owner" not in confirmed.stdout


async def test_an_approval_given_out_of_reach_of_the_books_is_finished_by_the_assistant(
    at_terminal, assistant, staged, books
):
    done = at_terminal("changes", "approve", staged, typed="yes", WAVE_AUTH_TOKEN="")
    assert ("Approved, but not applied" in done.stdout, len(books.tags)) == (True, 1)

    answer = await assistant.call("wave_apply_change", changeId=staged)

    assert (answer["change"]["status"], books.tags) == ("applied", [])


async def test_settling_an_unknown_write_needs_a_terminal(cli, at_terminal, approved, books, sandbox):
    sandbox.faults.lose_answer("write")
    lost = (await approved.attempt("wave_send_invoice_reminder", invoiceId=books.add_invoice().id))["change"]["id"]
    assert "needs a person" in cli("changes", "settle", lost, stdin="yes\n").stderr

    settled = at_terminal("changes", "settle", lost, typed="yes")

    assert "Email a reminder" in settled.stdout
    assert (await approved.call("wave_list_changes"))["changes"][0]["status"] == "applied"


async def test_list_reject_and_export(cli, assistant, staged, sandbox):
    await assistant.call("wave_list_tags")
    assert staged in cli("changes", "list", "--waiting").stdout
    assert "discarded" in cli("changes", "reject", staged).stdout

    exported = cli("changes", "export").stdout
    change, read = csv.DictReader(exported.splitlines(keepends=True))

    assert (change["change"], change["status"], change["reason"]) == (staged, "discarded", "'=SUM(A1)")
    assert "fit" in change["before"]
    assert (read["tool"], read["client"], read["outcome"]) == ("wave_list_tags", "mcp", "ok")
    assert sandbox.session.token not in exported
    assert sandbox.writes == []
