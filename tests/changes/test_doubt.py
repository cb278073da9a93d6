"""Writes whose outcome reading back can't settle at once."""

import pytest

from waveapps_mcp.changes import gate, run
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime


@pytest.fixture
async def person(env):
    async with Runtime(Settings.from_environ(env)) as runtime:
        yield runtime.engine


def cut_off_after_writing(sandbox, fault):
    """The write meets the fault, and nothing can be read back."""
    getattr(sandbox.faults, fault)("write")
    sandbox.faults.error_before(lambda request: bool(sandbox.writes) and not request.is_write, times=None)


async def test_a_reminder_that_a_person_finds_was_sent_is_applied(approved, person, sandbox, books):
    sandbox.faults.lose_answer("write")
    lost = (await approved.attempt("wave_send_invoice_reminder", invoiceId=books.add_invoice().id))["change"]
    assert f"changes settle {lost['id']}" in lost["next"]

    assert person.settle(lost["id"], 0, True, "the owner").status == "applied"

    assert (await approved.call("wave_apply_change", changeId=lost["id"]))["change"]["status"] == "applied"
    assert len(sandbox.outbox) == 1
    with pytest.raises(InvalidInput, match="not in doubt"):
        person.settle(lost["id"], 0, False, "the owner")


async def test_one_that_was_not_can_be_asked_for_again(approved, person, sandbox, books, monkeypatch):
    invoice = books.add_invoice()
    sandbox.faults.lose_request("write")
    lost = (await approved.attempt("wave_send_invoice_reminder", invoiceId=invoice.id))["change"]
    with pytest.raises(InvalidInput, match="still be on its way"):
        person.settle(lost["id"], 0, False, "the owner")
    monkeypatch.setattr(run, "LATE_ARRIVAL_SECONDS", 0)

    assert person.settle(lost["id"], 0, False, "the owner").status == "failed"

    assert "repeated" not in await approved.call("wave_send_invoice_reminder", invoiceId=invoice.id)
    assert len(sandbox.outbox) == 1


async def test_nothing_is_sent_about_a_record_whose_id_is_not_known(assistant, person, sandbox, books):
    cut_off_after_writing(sandbox, "lose_answer")
    paper = {"description": "Paper", "amount": "113.00", "direction": "withdrawal", "accountId": "Chequing"}
    lost = (await assistant.attempt("wave_create_transaction", **paper, taxIds=["HST"]))["change"]
    sandbox.faults.clear()

    person.settle(lost["id"], 0, True, "the owner")

    assert "id isn't known" in await assistant.error("wave_apply_change", changeId=lost["id"])
    assert "which record" in await assistant.error("wave_undo_change", changeId=lost["id"])
    assert (len(books.transactions), len(sandbox.writes)) == (1, 1)


async def test_the_owners_edit_is_not_taken_for_our_lost_one(assistant, sandbox, books):
    row = books.add_expense("10.00", "Meals")
    cut_off_after_writing(sandbox, "lose_request")
    lost = await assistant.attempt("wave_update_transaction", transactionId=row.id, categoryAccountId="Travel")
    sandbox.faults.clear()
    books.edit(row, category="Rent")

    await assistant.error("wave_undo_change", changeId=lost["change"]["id"])

    assert (await assistant.call("wave_list_changes"))["changes"][0]["status"] == "unknown"
    assert books.balance("Rent") == 10


async def test_a_missed_row_that_has_changed_since_is_not_resent(approved, sandbox, books):
    row = books.add_expense("10.00", "Meals")
    cut_off_after_writing(sandbox, "lose_request")
    lost = await approved.attempt("wave_update_transactions", transactionIds=[row.id], categoryAccountId="Travel")
    sandbox.faults.clear()
    books.edit(row, description="Really was a meal")

    assert "changed since the preview" in await approved.error("wave_apply_change", changeId=lost["change"]["id"])
    assert books.balance("Meals") == 10


@pytest.mark.parametrize(("edit", "ends_in"), [({"notes": "The owner's"}, "Meals"), ({"category": "Rent"}, "Rent")])
async def test_undo_spares_an_edit_made_before_we_could_read_back(assistant, sandbox, books, edit, ends_in):
    row = books.add_expense("10.00", "Meals")
    sandbox.faults.error_before(lambda request: bool(sandbox.writes) and not request.is_write, times=None)
    unread = await assistant.call("wave_update_transaction", transactionId=row.id, categoryAccountId="Travel")
    sandbox.faults.clear()
    books.edit(row, **edit)

    await assistant.attempt("wave_undo_change", changeId=unread["change"]["id"])

    assert (books.balance(ends_in), row.notes) == (10, edit.get("notes", ""))


async def test_an_undo_that_was_not_read_back_is_never_made_twice(approved, sandbox, books, monkeypatch):
    monkeypatch.setattr(gate, "WINDOW_SECONDS", 0)
    deleted = (await approved.call("wave_delete_tag", tagId=books.add_tag("Refit").id))["change"]
    sandbox.faults.error_before(lambda request: len(sandbox.writes) > 1 and not request.is_write, times=None)
    await approved.call("wave_undo_change", changeId=deleted["id"])
    sandbox.faults.clear()

    assert "already written" in await approved.error("wave_undo_change", changeId=deleted["id"])
    assert len(books.tags) == 1


async def test_a_later_email_is_not_taken_for_one_that_was_lost(approved, sandbox, books):
    invoice = books.add_invoice()
    sandbox.faults.lose_request("write")
    lost = await approved.attempt("wave_send_invoice", invoiceId=invoice.id, message="First")
    await approved.call("wave_send_invoice", invoiceId=invoice.id, message="Second")

    again = await approved.attempt("wave_apply_change", changeId=lost["change"]["id"])

    assert (again["change"]["status"], [email.message for email in sandbox.outbox]) == ("unknown", ["Second"])
