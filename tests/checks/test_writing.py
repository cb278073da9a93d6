"""The safety rules of the writes tier."""

import asyncio
import json
import sys

import pytest

from waveapps_mcp.checks.visit import CallFailed
from waveapps_mcp.checks.writing import EXERCISES, writing
from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Settings


@pytest.fixture
def customer(books):
    books.add_product()
    return books.add_customer("Test Customer", email="owner@demo.example")


@pytest.fixture
def tier(env, customer):
    return lambda **variables: writing(
        Settings.from_environ(env | {"WAVE_LIVE_TEST_CUSTOMER_ID": customer.id} | variables)
    )


async def test_the_books_end_as_they_began_and_only_the_test_customer_is_emailed(tier, sandbox, books):
    books.add_invoice("Harbour Cafe")
    before = books.snapshot()

    async with tier() as bench:
        for exercise in EXERCISES:
            await exercise(bench)

    assert books.snapshot() == before
    assert [list(email.to) for email in sandbox.outbox] == [["owner@demo.example"]] * 4


@pytest.mark.parametrize(
    ("fields", "variables", "cause"),
    [
        ({"name": "Contest Supplies"}, {}, "the word 'test'"),
        ({"email": ""}, {}, "an email address"),
        ({}, {"WAVE_LIVE_TEST_CUSTOMER_ID": "Test Customer"}, "all digits"),
        ({}, {"WAVE_BUSINESS_ID": ""}, "never picks a business"),
    ],
)
async def test_it_refuses_books_that_are_not_set_up(tier, sandbox, books, customer, fields, variables, cause):
    books.edit(customer, **fields)

    with pytest.raises(ConfigurationError, match=cause):
        async with tier(**variables):
            pass

    assert sandbox.writes == []


async def test_what_cannot_be_removed_is_listed_and_the_next_run_removes_it(tier, sandbox, books):
    sandbox.faults.refuse("estimateDelete")

    with pytest.raises(CallFailed, match="still in the books"):
        async with tier() as bench:
            await bench.invoice()
            await bench.estimate()
    assert (len(books.invoices), len(books.estimates)) == (0, 1)

    async with tier():
        assert len(books.estimates) == 0


async def test_a_record_is_on_the_list_before_wave_makes_it(tier, sandbox, books):
    listed = []
    async with tier() as bench:
        sandbox.faults.meanwhile(lambda: listed.extend(json.loads(bench.leftovers.path.read_text())), "POST invoices")
        sandbox.faults.lose_answer("POST invoices")
        await bench.invoice()
        assert len(books.invoices) == 1

    assert [entry["tool"] for entry in listed] == ["wave_create_invoice"]
    assert len(books.invoices) == 0


async def test_the_next_run_removes_what_a_killed_one_was_making(tier, env, sandbox, books, customer):
    script = """
import asyncio
from waveapps_mcp.checks.writing import writing
from waveapps_mcp.core.settings import Settings

async def main():
    async with writing(Settings.from_environ()) as bench:
        await bench.estimate()
        await bench.invoice()

asyncio.run(main())
"""
    hang = sandbox.faults.hang_after("POST invoices")
    variables = env | {"WAVE_LIVE_TEST_CUSTOMER_ID": customer.id}
    run = await asyncio.create_subprocess_exec(sys.executable, "-c", script, env=variables)
    try:
        await asyncio.to_thread(hang.wait)
    finally:
        run.kill()
        await run.wait()
    assert (len(books.invoices), len(books.estimates)) == (1, 1)

    async with tier():
        assert (len(books.invoices), len(books.estimates)) == (0, 0)
