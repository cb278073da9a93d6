from datetime import datetime
from zoneinfo import ZoneInfo

import pytest


async def test_whoami_works_signed_out_and_says_how_to_sign_in(connect, sandbox):
    async with connect(WAVE_AUTH_TOKEN="") as assistant:
        answer = await assistant.call("wave_whoami")
        error = await assistant.error("wave_list_tags")

    assert answer["signedIn"] is False
    assert "login" in answer["next"]
    assert "login" in error
    assert list(sandbox.requests) == []


async def test_whoami_asks_wave_each_time(assistant, sandbox, books):
    answer = await assistant.call("wave_whoami")
    assert (answer["signedIn"], answer["access"], answer["businessName"]) == (True, "edit", books.name)

    sandbox.expire_session()

    assert (await assistant.call("wave_whoami"))["signedIn"] is False


async def test_with_several_businesses_and_no_default_the_caller_must_choose(connect, sandbox):
    sandbox.add_business("Personal", personal=True)
    async with connect(WAVE_BUSINESS_ID="") as assistant:
        assert (await assistant.call("wave_get_business"))["businessName"] == sandbox.business.name

    other = sandbox.add_business("Second Shop", country="US")
    async with connect(WAVE_BUSINESS_ID="") as assistant:
        assert other.id in await assistant.error("wave_get_business")
        chosen = await assistant.call("wave_get_business", businessId="second shop")
        listed = await assistant.call("wave_list_businesses", includePersonal=False)

    assert (chosen["business"]["id"], chosen["business"]["currency"]) == (other.id, "USD")
    assert [each["name"] for each in listed["businesses"]] == [sandbox.business.name, "Second Shop"]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])  # Never on the same day.
async def test_today_is_the_businesss_own_day(assistant, sandbox, zone):
    sandbox.add_business("Far Away", timezone=zone)
    before = datetime.now(ZoneInfo(zone)).date()

    answer = await assistant.call("wave_get_business", businessId="Far Away")

    assert answer["today"] in (str(before), str(datetime.now(ZoneInfo(zone)).date()))


@pytest.mark.parametrize(("route", "display", "reason"), [("stdio", "", "display"), ("cli", ":77", "login")])
async def test_sign_in_opens_no_window_where_nobody_would_see_it(connect, cli, route, display, reason):
    signed_out = {"WAVE_AUTH_TOKEN": "", "WAVE_MCP_SECRET_STORE": "file", "DISPLAY": display}
    if route == "cli":
        refusal = cli("call", "wave_whoami", '{"signIn": true}', **signed_out).stdout
    else:
        async with connect(**signed_out) as assistant:
            refusal = await assistant.error("wave_whoami", signIn=True)

    assert reason in refusal
