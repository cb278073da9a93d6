import asyncio
import json

import pytest

from waveapps_mcp.wave import connection

READS = [("wave_list_businesses", "businesses"), ("wave_list_tags", "accountingTags")]


@pytest.mark.parametrize(("tool", "target"), READS)
@pytest.mark.parametrize("fault", ["lose_request", "lose_answer", "error_before", "rate_limit", "html_page", "cut_off"])
async def test_a_read_survives_a_passing_fault(assistant, sandbox, tool, target, fault):
    armed = getattr(sandbox.faults, fault)(target, times=2)

    await assistant.call(tool)

    assert armed.hits == 2


@pytest.mark.parametrize(("tool", "target"), READS)
@pytest.mark.parametrize(
    ("fault", "options", "cause"),
    [
        ("html_page", {}, "HTML page"),
        ("html_page", {"status": 200}, "HTML page"),
        ("cut_off", {}, "cut off"),
        ("error_before", {}, "HTTP 500"),
        ("rate_limit", {}, "429"),
        ("rate_limit", {"retry_after": 3600}, "429"),
    ],
)
async def test_a_lasting_fault_is_named_and_the_server_goes_on(assistant, sandbox, tool, target, fault, options, cause):
    getattr(sandbox.faults, fault)(target, times=None, **options)

    error = await assistant.error(tool)

    assert cause in error
    assert "again" in error
    sandbox.faults.clear()
    await assistant.call(tool)


async def test_an_answer_past_the_size_limit_is_dropped(assistant, sandbox, monkeypatch):
    monkeypatch.setattr(connection, "MAX_ANSWER_BYTES", 1_000_000)
    armed = sandbox.faults.oversize(size=3_000_000, times=None)

    assert "over 1 MB" in await assistant.error("wave_list_businesses")
    assert armed.hits == 1


async def test_a_request_has_a_time_limit(assistant, sandbox, monkeypatch):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", 0.05)
    sandbox.faults.hang_before(times=None)

    assert "didn't answer" in await assistant.error("wave_list_businesses")


@pytest.mark.parametrize(
    ("tool", "field"), [("wave_list_businesses", "company_name"), ("wave_list_tags", "description")]
)
async def test_a_vanished_field_is_named_and_never_read_as_empty(assistant, sandbox, books, tool, field):
    books.add_tag("Refit")
    sandbox.faults.drop_field(field)

    error = await assistant.error(tool)

    assert "seems to have changed" in error
    assert f"{field} is missing" in error


async def test_at_most_two_requests_are_in_flight(assistant, sandbox):
    hanging = sandbox.faults.hang_before(times=None)

    calls = asyncio.gather(*(assistant.call("wave_list_businesses") for _ in range(8)))
    while hanging.hits < 2:  # noqa: ASYNC110 - counted in the sandbox's thread
        await asyncio.sleep(0.01)
    hanging.release()
    await calls

    assert sandbox.peak_in_flight == 2


@pytest.mark.parametrize("tool", ["wave_list_businesses", "wave_list_tags"])
async def test_an_expired_session_says_how_to_sign_in(assistant, sandbox, tool):
    await assistant.call(tool)
    sandbox.expire_session()

    assert "login" in await assistant.error(tool)


async def test_an_error_that_quotes_the_token_does_not_pass_it_on(assistant, sandbox):
    sandbox.faults.refuse(message=f"Bad header Bearer {sandbox.session.token}")

    answer = await assistant.attempt("wave_create_tag", name="Refit")

    assert "Bad header" in answer["error"]
    assert sandbox.session.token not in json.dumps(answer)


async def test_a_403_is_an_expiry_only_if_the_expiry_route_agrees(assistant, sandbox):
    sandbox.faults.error_before("businesses", status=403, times=None)

    assert "The session is alive" in await assistant.error("wave_list_businesses")
    sandbox.expire_session()
    assert "login" in await assistant.error("wave_list_businesses")


async def test_without_a_csrf_token_requests_still_go_and_a_refusal_names_it(connect, books):
    async with connect(WAVE_CSRF_TOKEN="") as assistant:
        await assistant.call("wave_create_tag", name="Refit")
        refusal = await assistant.error("wave_get_report", report="trial_balance")

    assert [tag.name for tag in books.tags] == ["Refit"]
    assert "missing CSRF token" in refusal
