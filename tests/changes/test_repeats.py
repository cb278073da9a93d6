import asyncio

from waveapps_mcp.changes import gate, run


async def test_an_identical_call_returns_the_first_result(assistant, sandbox):
    first = await assistant.call("wave_create_tag", name="Refit")
    second = await assistant.call("wave_create_tag", name="Refit", reason="again", description=None)

    assert (second["repeated"], second["tag"], second["change"]["id"]) == (True, first["tag"], first["change"]["id"])
    assert "nothing was written" in second["note"]
    assert "externalRef" in second["note"]
    assert len(sandbox.writes) == 1


async def test_identical_calls_at_once_write_once(assistant, approved, sandbox):
    answers = await asyncio.gather(*(each.call("wave_create_tag", name="Refit") for each in (assistant, approved) * 3))

    assert len({answer["change"]["id"] for answer in answers}) == 1
    assert len(sandbox.writes) == 1


async def test_a_reference_holds_across_restarts_and_past_ten_minutes(connect, sandbox, monkeypatch):
    monkeypatch.setattr(gate, "WINDOW_SECONDS", 0)
    async with connect() as assistant:
        first = await assistant.call("wave_create_tag", name="Refit", externalRef="job-7")
    async with connect() as assistant:
        second = await assistant.call("wave_create_tag", name="Refit", externalRef="job-7")
        clash = await assistant.error("wave_create_tag", name="Other", externalRef="job-7")

    assert (second["repeated"], second["tag"]) == (True, first["tag"])
    assert "other arguments" in clash
    assert len(sandbox.writes) == 1


async def test_a_reference_belongs_to_one_business(assistant, sandbox):
    other = sandbox.add_business("Second Shop")
    await assistant.call("wave_create_tag", name="Refit", externalRef="job-7")
    await assistant.call("wave_create_tag", name="Refit", externalRef="job-7", businessId=other.id)

    assert (len(sandbox.business.tags), len(other.tags)) == (1, 1)


async def test_two_previews_of_one_creation_apply_once(assistant, sandbox):
    previews = [(await assistant.call("wave_create_tag", name="Refit", dryRun=True))["change"] for _ in range(2)]
    answers = [await assistant.call("wave_apply_change", changeId=change["id"]) for change in previews]

    assert (answers[1]["repeated"], len(sandbox.writes)) == (True, 1)


async def test_a_failed_or_undone_change_does_not_stand_in_the_way(assistant, sandbox, books):
    sandbox.faults.refuse(message="Tags need a paid plan.")
    assert "paid plan" in await assistant.error("wave_create_tag", name="Refit")
    created = await assistant.call("wave_create_tag", name="Refit")
    await assistant.call("wave_undo_change", changeId=created["change"]["id"])

    assert "repeated" not in await assistant.call("wave_create_tag", name="Refit")
    assert len(books.tags) == 1


async def test_a_batch_that_ended_with_a_failed_row_does_not_block_the_next_for_ever(
    approved, sandbox, books, monkeypatch
):
    for customer in ("Harbour Cafe", "Northwind"):
        books.add_invoice(customer, date="2020-01-01")
    sandbox.faults.refuse()
    assert (await approved.call("wave_chase_overdue"))["change"]["status"] == "partial"
    monkeypatch.setattr(gate, "WINDOW_SECONDS", 0)

    again = await approved.call("wave_chase_overdue")

    assert (again["change"]["status"], again["skipped"] != [], len(sandbox.outbox)) == ("applied", True, 2)


async def test_a_list_in_a_plans_result_is_there_even_when_empty(assistant, books):
    books.add_invoice(date="2020-01-01")

    assert (await assistant.call("wave_chase_overdue"))["skipped"] == []


async def test_a_lost_request_stays_unknown_until_it_can_no_longer_arrive(assistant, sandbox, books, monkeypatch):
    sandbox.faults.lose_request("write")
    lost = await assistant.attempt("wave_create_tag", name="Refit")
    repeat = await assistant.attempt("wave_create_tag", name="Refit")
    assert (lost["change"]["status"], repeat["repeated"]) == ("unknown", True)
    assert "Check in Wave" in lost["change"]["next"]

    monkeypatch.setattr(run, "LATE_ARRIVAL_SECONDS", 0)
    settled = await assistant.attempt("wave_apply_change", changeId=lost["change"]["id"])

    assert (settled["change"]["status"], books.tags, len(sandbox.writes)) == ("failed", [], 1)


async def test_a_request_that_arrives_late_is_recognised(assistant, sandbox, books):
    sandbox.faults.lose_request("write")
    lost = await assistant.attempt("wave_create_tag", name="Refit")
    late = books.add_tag("Refit")

    settled = await assistant.call("wave_apply_change", changeId=lost["change"]["id"])

    assert (settled["change"]["status"], settled["tag"]["id"]) == ("applied", late.id)
