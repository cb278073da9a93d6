from collections import Counter

import pytest

from tests.processes import kill_at, start_call
from waveapps_mcp.core import progress

ROWS = 150
EDIT = {"filter": {"categoryAccountId": "Meals"}, "categoryAccountId": "Travel"}


@pytest.fixture
def lunches(books):
    return [books.add_expense("10.00", "Meals", f"Lunch {number}") for number in range(ROWS)]


def counts(answer):
    return {state: rows["count"] for state, rows in answer["change"]["rows"].items()}


def assert_each_row_was_written_once(books, lunches):
    assert books.balance("Travel") == 10 * len(lunches)
    assert Counter(row.sequence for row in lunches) == {2: len(lunches)}


@pytest.mark.parametrize(("fault", "after"), [("rate_limit", 98), ("expire_session", 39)])
async def test_a_batch_that_is_cut_short_lists_its_rows_and_resumes_without_repeats(
    connect, sandbox, books, lunches, fault, after
):
    getattr(sandbox.faults, fault)("write", after=after, times=None)
    async with connect(person=True) as assistant:
        cut = await assistant.call("wave_update_transactions", **EDIT)
    assert (cut["change"]["status"], counts(cut)) == ("partial", {"done": after, "waiting": ROWS - after})
    assert books.balance("Travel") == 10 * after

    sandbox.faults.clear()
    sandbox.session = sandbox.issue_session()
    async with connect(**sandbox.env) as assistant:  # Resuming needs no second approval.
        resumed = await assistant.call("wave_apply_change", changeId=cut["change"]["id"])

    assert (resumed["change"]["status"], counts(resumed)) == ("applied", {"done": ROWS})
    assert_each_row_was_written_once(books, lunches)


@pytest.mark.parametrize("fault", ["hang_before", "hang_after"])
async def test_a_killed_batch_resumes_without_repeats(assistant, env, sandbox, books, lunches, fault):
    hanging = getattr(sandbox.faults, fault)("write", after=60, times=2)
    await kill_at(hanging, sandbox, start_call(env, "wave_update_transactions", EDIT))
    (change,) = (await assistant.call("wave_list_changes"))["changes"]
    listed = await assistant.call("wave_list_changes", changeId=change["id"])
    assert (change["status"], counts(listed)) == ("unknown", {"done": 60, "unknown": 2, "waiting": 88})

    resumed = await assistant.call("wave_apply_change", changeId=change["id"])

    assert counts(resumed) == {"done": ROWS}
    assert_each_row_was_written_once(books, lunches)


async def test_a_batch_goes_on_after_its_call_has_answered(approved, sandbox, books, lunches, monkeypatch):
    change = (await approved.call("wave_update_transactions", **EDIT, dryRun=True))["change"]
    hanging = sandbox.faults.hang_before("write", after=5, times=2)
    with monkeypatch.context() as short:
        short.setattr(progress, "CALL_SECONDS", 2.5)
        early = await approved.call("wave_apply_change", changeId=change["id"])
    assert (early["change"]["status"], early["change"]["running"]) == ("partial", True)

    hanging.release()
    followed = await approved.call("wave_apply_change", changeId=change["id"])

    assert followed["change"]["status"] == "applied"
    assert_each_row_was_written_once(books, lunches)


async def test_rows_left_out_stay_and_a_stale_row_stops_alone(connect, assistant, books):
    rows = [books.add_expense("10.00", "Meals", f"Lunch {number}") for number in range(5)]
    staged = await assistant.call("wave_update_transactions", **EDIT)
    listed = await assistant.call("wave_list_changes", changeId=staged["change"]["id"])
    in_order = [next(row for row in rows if row.id == each["recordId"]) for each in listed["rows"]]
    assert staged["change"]["totals"][0]["amount"].lstrip("-") == "50.00"
    books.edit(in_order[0], amount="11.00")

    async with connect(person={"approve": True, "leaveOut": "4-5"}) as person:
        answer = await person.call("wave_apply_change", changeId=staged["change"]["id"])

    assert counts(answer) == {"failed": 1, "done": 2, "leftOut": 2}
    assert "has changed since the preview" in answer["change"]["problems"][0]["note"]
    assert (books.balance("Travel"), books.balance("Meals")) == (20, 31)


async def test_undoing_a_batch_spares_a_row_that_has_changed_since(approved, books):
    rows = [books.add_expense("10.00", "Meals", f"Lunch {number}") for number in range(3)]
    applied = await approved.call("wave_update_transactions", **EDIT)
    books.edit(rows[0], category="Rent")
    books.edit(rows[1], notes="Kept: we never touched the notes")

    undone = await approved.call("wave_undo_change", changeId=applied["change"]["id"])

    assert (counts(undone), len(undone["notUndone"])) == ({"done": 2}, 1)
    assert undone["change"]["totals"][0]["amount"].lstrip("-") == "20.00"
    assert (books.balance("Meals"), books.balance("Rent"), rows[1].notes) == (
        20,
        10,
        "Kept: we never touched the notes",
    )
