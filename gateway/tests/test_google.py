import pytest

from gateway.tests.visitors import fields_of, gateway_at, listed, query_of
from tests.server.serving import loopback_client


@pytest.fixture
async def google(google_settings):
    async with gateway_at(None, **google_settings) as opened:
        yield opened


async def to_google(gateway, page, scope="wave:edit"):
    return await gateway.web.post("/consent", data=fields_of(page) | {"scope": scope})


async def signed_in(gateway, page, person):
    """The provider's redirect back to the gateway."""
    return await gateway.web.post((await to_google(gateway, page)).headers["location"], data={"sub": person})


@pytest.mark.parametrize("person", ["owner", "partner"])
async def test_a_listed_owner_grants_the_level_that_they_chose(google, person):
    client_id = await google.client_id()
    back = await signed_in(google, await google.consent_page(client_id), person)

    tokens = (await google.redeem(client_id, query_of(await google.follow(back))["code"])).json()

    assert tokens["scope"] == "wave:edit" and await google.accepts(tokens)
    assert listed()[0]["approvedBy"] == {"owner": "owner@example.com", "partner": "kim@example.com"}[person]
    assert (await google.follow(back)).status_code == 404


async def test_anyone_else_is_refused_before_any_token_exists(google):
    for person in ("stranger", "unverified", "unverified-as-text", "silent", "look-alike"):
        refused = await google.follow(await signed_in(google, await google.consent_page(), person))
        assert refused.status_code == 403 and "list of owners" in refused.text
    review = await google.follow(await google.web.get("/review/"))
    assert (await google.follow(await signed_in(google, review, "stranger"))).status_code == 403

    assert listed() == [] and "wave-owner" not in google.web.cookies


async def test_an_id_token_that_is_not_ours_is_refused_though_it_names_the_owner(google):
    for fault in ("other-audience", "other-issuer", "other-nonce", "expired", "other-key"):
        refused = await google.follow(await signed_in(google, await google.consent_page(), fault))
        assert refused.status_code == 502 and "Signing in with Google failed" in refused.text, fault

    assert listed() == []


async def test_consent_comes_from_the_page_itself_and_stays_within_what_was_asked(google):
    page = await google.consent_page(scope="wave:stage")
    form = fields_of(page) | {"scope": "wave:stage"}

    assert 'value="wave:stage" checked' in page.text and "wave:edit" not in page.text
    assert (await to_google(google, page, "wave:edit")).status_code == 403
    assert (await google.web.post("/consent", data=form | {"key": "guess"})).status_code == 403
    assert (await google.web.post("/consent", data=form, headers={"Origin": "https://a.example"})).status_code == 403
    asked = query_of(await google.web.post("/consent", data=form))
    assert (asked["scope"], asked["redirect_uri"]) == ("openid email", f"{google.address}/auth/callback")


async def test_a_strangers_google_link_connects_nothing_when_the_owner_follows_it(google):
    link = (await to_google(google, await google.consent_page())).headers["location"]

    async with loopback_client() as owner:
        back = await owner.post(link, data={"sub": "owner"})
        assert (await owner.get(back.headers["location"])).status_code == 403
    assert listed() == []


async def test_a_sign_in_for_one_request_cannot_answer_another(google):
    stolen = query_of(await signed_in(google, await google.consent_page(), "owner"))["code"]
    state = query_of(await to_google(google, await google.consent_page()))["state"]

    answer = await google.web.get("/auth/callback", params={"code": stolen, "state": state})

    assert answer.status_code == 502 and listed() == []


async def test_taking_an_owner_off_the_list_ends_what_they_approved(google, google_settings):
    client_id = await google.client_id()
    back = await signed_in(google, await google.consent_page(client_id), "partner")
    tokens = (await google.redeem(client_id, query_of(await google.follow(back))["code"])).json()

    for emails, accepted in (("kim@example.com", True), ("owner@example.com", False)):
        async with gateway_at(
            None, **google_settings | {"ALLOWED_EMAILS": emails, "BASE_URL": google.address}
        ) as later:
            assert await later.accepts(tokens) is accepted
    assert [each["access"] for each in listed()] == ["disabled by ALLOWED_EMAILS"]
