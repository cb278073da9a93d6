import asyncio
import time

import pytest
from waveapps_mcp_gateway import approvals, limits, provider

from gateway.tests.visitors import REDIRECT, code_on, command, fields_of, gateway_at, listed, query_of
from tests.server.serving import loopback_client
from waveapps_mcp.core.errors import InvalidInput, NotAllowed, NotFound


def refusal(response):
    return response.status_code, response.json().get("error")


async def test_a_client_can_discover_everything_from_the_401():
    async with gateway_at(None, BASE_URL="https://Books.example.com:443/") as gateway:
        challenge = await gateway.web.post("/mcp", json={})
        resource = (await gateway.web.get("/.well-known/oauth-protected-resource/mcp")).json()
        server = (await gateway.web.get("/.well-known/oauth-authorization-server")).json()
        bare = (await gateway.web.get("/.well-known/oauth-protected-resource")).json()
        cookie = (await gateway.consent_page()).headers["set-cookie"]

    assert challenge.status_code == 401
    assert challenge.headers["www-authenticate"] == (
        'Bearer resource_metadata="https://books.example.com/.well-known/oauth-protected-resource/mcp", '
        'scope="wave:read wave:stage wave:edit wave:write"'
    )
    assert (resource["resource"], bare) == ("https://books.example.com/mcp", resource)
    assert resource["authorization_servers"] == [server["issuer"]] == ["https://books.example.com"]
    assert server["registration_endpoint"] == "https://books.example.com/register"
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert cookie.startswith("__Host-") and "Secure" in cookie and "HttpOnly" in cookie


async def test_pairing_shows_the_owner_who_asks_and_grants_stage_by_default(alone):
    client_id = await alone.client_id(
        client_name="<b>Books\x1b[2J\nbot", redirect_uris=["https://bücher.example/back?app=1"]
    )
    back = {"redirect_uri": "https://bücher.example/back?app=1"}
    page = await alone.consent_page(
        client_id, scope="wave:write offline_access", resource=f"{alone.address}/mcp", **back
    )
    assert "&lt;b&gt;Books" in page.text and "xn--bcher-kva.example" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert (await alone.web.get(page.url)).status_code == 200

    shown = command("approve", code_on(page).lower().replace("-", " "), typed="y\n")
    answer = query_of(await alone.web.get(page.url))
    tokens = (await alone.redeem(client_id, answer["code"], **back)).json()

    assert "<b>Books[2J bot" in shown and "xn--bcher-kva.example" in shown and "Any site could claim" in shown
    assert (answer["app"], answer["state"], answer["iss"]) == ("1", "kept", alone.address)
    assert tokens["scope"] == "wave:stage" and await alone.accepts(tokens)
    assert (await alone.web.get(page.url)).status_code == 404
    with pytest.raises(NotFound):
        command("approve", code_on(page), "--yes")


async def test_the_level_is_never_higher_than_was_asked_for_or_registered(alone):
    for metadata, asked in (({}, "wave:read"), ({"scope": "wave:read"}, "wave:write"), ({"scope": "wave:read"}, None)):
        client_id = await alone.client_id(**metadata)
        page = await alone.consent_page(client_id, scope=asked)
        with pytest.raises(NotAllowed, match="no more than read"):
            command("approve", code_on(page), "--yes", "--access", "stage")

        redeemed = await alone.redeem(client_id, query_of(await alone.paired(page))["code"])

        assert redeemed.json()["scope"] == "wave:read"


async def test_nothing_but_the_owners_yes_gives_a_code(alone):
    page = await alone.consent_page()
    assert (await alone.web.post("/consent", data=fields_of(page) | {"scope": "wave:write"})).status_code == 403
    with pytest.raises(InvalidInput, match="still waiting"):
        command("approve", code_on(page))
    command("approve", code_on(page), typed="n\n")
    refused = query_of(await alone.web.get(page.url))
    cancelled = query_of(await alone.web.post("/consent", data=fields_of(await alone.consent_page()) | {"cancel": "1"}))

    assert refused == cancelled == {"error": "access_denied", "state": "kept", "iss": alone.address}
    assert listed() == []


async def test_only_the_browser_that_opened_a_request_can_collect_it(alone):
    page = await alone.consent_page()
    command("approve", code_on(page), "--yes")

    async with loopback_client() as stranger:
        assert (await stranger.get(page.url)).status_code == 403
    assert "code" in query_of(await alone.web.get(page.url))


async def test_a_code_needs_its_own_client_verifier_redirect_and_resource(alone):
    client_id = await alone.client_id()
    code = await alone.code(client_id)

    assert refusal(await alone.redeem(client_id, code, code_verifier="w" * 64)) == (400, "invalid_grant")
    assert refusal(await alone.redeem(client_id, code, code_verifier=None)) == (400, "invalid_request")
    assert refusal(await alone.redeem(client_id, code, redirect_uri=f"{REDIRECT}2")) == (400, "invalid_request")
    assert refusal(await alone.redeem(client_id, code, resource="https://x.example/mcp")) == (400, "invalid_target")
    assert refusal(await alone.redeem(await alone.client_id(), code)) == (400, "invalid_grant")
    assert refusal(await alone.redeem("unknown", code)) == (401, "invalid_client")
    assert not await alone.accepts({"access_token": code})
    assert (await alone.redeem(client_id, code, resource=f"{alone.address}/mcp")).status_code == 200


async def test_a_code_used_twice_ends_the_connection(alone):
    client_id = await alone.client_id()
    code = await alone.code(client_id)

    won, lost = sorted(
        await asyncio.gather(alone.redeem(client_id, code), alone.redeem(client_id, code)), key=lambda r: r.status_code
    )

    assert (won.status_code, refusal(lost)) == (200, (400, "invalid_grant"))
    assert not await alone.accepts(won.json())


async def test_refresh_tokens_rotate_and_a_reused_one_ends_the_connection(alone):
    first, bystander = await alone.tokens("edit"), await alone.tokens()
    assert refusal(await alone.refresh(first, scope="wave:write")) == (400, "invalid_scope")
    assert refusal(await alone.refresh(first, client_id=bystander["client_id"])) == (400, "invalid_grant")
    assert not await alone.accepts({"access_token": first["refresh_token"]})

    second = first | (await alone.refresh(first, scope="wave:read")).json()
    third = first | (await alone.refresh(second)).json()
    assert (second["scope"], third["scope"]) == ("wave:read", "wave:edit") and await alone.accepts(third)

    assert refusal(await alone.refresh(first)) == (400, "invalid_grant")
    assert refusal(await alone.refresh(third)) == (400, "invalid_grant")
    assert not await alone.accepts(third) and await alone.accepts(bystander)


async def test_everything_expires(alone, monkeypatch):
    tokens, client_id, page = await alone.tokens(), await alone.client_id(), await alone.consent_page()
    code, unapproved, now = await alone.code(client_id), await alone.client_id(), time.time()

    monkeypatch.setattr(time, "time", lambda: now + approvals.WAIT_SECONDS + 1)
    assert refusal(await alone.redeem(client_id, code)) == (400, "invalid_grant")
    with pytest.raises(NotFound):
        command("approve", code_on(page), "--yes")
    assert await alone.accepts(tokens)

    monkeypatch.setattr(time, "time", lambda: now + provider.ACCESS_SECONDS + 1)
    assert 'error="invalid_token"' in (await alone.post(tokens)).headers["www-authenticate"]

    monkeypatch.setattr(time, "time", lambda: now + provider.REFRESH_SECONDS + 1)
    assert refusal(await alone.refresh(tokens)) == (400, "invalid_grant")
    assert listed() == []
    assert [(await alone.authorize(each)).status_code for each in (unapproved, client_id)] == [400, 302]


async def test_a_redirect_matches_exactly_but_for_a_loopback_port(alone):
    client_id = await alone.client_id(redirect_uris=[REDIRECT, "http://localhost/callback"])
    expected = {
        "https://evil.example/api/mcp/auth_callback": 400,
        f"{REDIRECT}/more": 400,
        f"{REDIRECT}?next=1": 400,
        "https://claude.ai:8443/api/mcp/auth_callback": 400,
        "http://localhost:5555/other": 400,
        "http://x@localhost:5555/callback": 400,
        "http://localhost:5555/callback": 302,
    }

    assert {uri: (await alone.authorize(client_id, redirect_uri=uri)).status_code for uri in expected} == expected


async def test_unsafe_and_unlisted_redirects_cannot_be_registered(alone):
    unsafe = ("http://a.example/", "javascript:alert(1)", "file:///etc", "https://a.example/#x", "https://u@a.example/")
    for uri in unsafe:
        assert refusal(await alone.register(redirect_uris=[REDIRECT, uri])) == (400, "invalid_redirect_uri")
    earlier = await alone.client_id(redirect_uris=["https://a.example/"])

    async with gateway_at(None, WAVE_GATEWAY_REDIRECT_HOSTS="claude.ai") as strict:
        assert refusal(await strict.register(redirect_uris=["https://a.example/"])) == (400, "invalid_redirect_uri")
        assert (await strict.authorize(earlier, redirect_uri="https://a.example/")).status_code == 400
        assert (await strict.register()).status_code == 201


async def test_a_bad_request_is_sent_back_only_to_a_place_that_we_know(alone):
    client_id = await alone.client_id(redirect_uris=[REDIRECT, "https://a.example/"])
    for changes, error in (
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"scope": "wave:admin"}, "invalid_scope"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ):
        answer = query_of(await alone.authorize(client_id, **changes))
        assert (answer["error"], answer["iss"]) == (error, alone.address)
        shown = await alone.authorize(client_id, redirect_uri="https://a.example/", **changes)
        assert shown.status_code == 400 and error in shown.text


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
async def test_a_confidential_client_needs_its_secret(alone, method):
    client = (await alone.register(token_endpoint_auth_method=method)).json()
    client_id, code = client["client_id"], await alone.code(client["client_id"])

    def using(secret):
        return {"client_secret": secret} if method.endswith("post") else {"auth": (client_id, secret)}

    assert refusal(await alone.redeem(client_id, code)) == (401, "invalid_client")
    assert refusal(await alone.redeem(client_id, code, **using("wrong"))) == (401, "invalid_client")
    assert (await alone.redeem(client_id, code, **using(client["client_secret"]))).status_code == 200


async def test_a_client_can_give_up_its_own_tokens_and_no_others(alone):
    mine, theirs = await alone.tokens(), await alone.tokens()

    for token in (theirs["access_token"], theirs["refresh_token"], mine["refresh_token"]):
        assert (await alone.web.post("/revoke", data={"client_id": mine["client_id"], "token": token})).is_success

    assert not await alone.accepts(mine) and await alone.accepts(theirs)


async def test_registrations_and_pairing_attempts_are_limited_for_one_caller_and_for_all(alone, monkeypatch):
    monkeypatch.setattr(limits, "MOST_FROM_ONE", 2)
    monkeypatch.setattr(limits, "MOST_FROM_ALL", 4)
    client_id = await alone.client_id()
    await alone.authorize(client_id)

    for attempt, accepted in ((alone.register, 201), (lambda: alone.authorize(client_id), 302)):
        statuses = []
        for caller in ("first", "forged, first", "first", "second", "third"):
            alone.web.headers["x-forwarded-for"] = caller
            statuses.append((await attempt()).status_code)
        assert statuses == [accepted, accepted, 429, accepted, 429]
    assert (await alone.web.get("/review/")).status_code == 429
    assert (await alone.register(client_name="x" * 20_000)).status_code == 413
