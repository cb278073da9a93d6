import pytest

from benchmarks.fuzz_paste import run_case
from tests.session.copied import BUSINESS, FORMS, copied
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.session.pasted import Pasted, business_id_in, parse_csrf_token, parse_paste

TOKEN, CSRF = "EXAMPLE_session.token+/~0001==", "EXAMPLE_csrf_token_0001"


@pytest.mark.parametrize("form", FORMS)
def test_every_copied_form_gives_its_tokens(form):
    text = copied(form, TOKEN, CSRF)
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n") + "\r\n", f"  {text}\n\n"):
        pasted = parse_paste(saved)
        assert (pasted.token, pasted.csrf_token) == (TOKEN, CSRF if CSRF in text else None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Pasted()),
        (" \n\n", Pasted()),
        (f"\n\n{TOKEN}\n", Pasted(TOKEN)),
        (f"{TOKEN}\n\n{BUSINESS}\n", Pasted(TOKEN, None, BUSINESS)),
        (f"\n{CSRF}\n{BUSINESS}", Pasted(None, CSRF, BUSINESS)),
        (f"identity-csrftoken={CSRF}", Pasted(None, CSRF)),
        (f"waveapps={TOKEN}\n{CSRF}", Pasted(TOKEN, CSRF)),
        (f"“{TOKEN}\u200b”", Pasted(TOKEN)),
        (f"authorization: Bearer {TOKEN}\ncookie: waveapps=invalidated", Pasted(TOKEN)),
        (f"authorization: Bearer {TOKEN}\nx-csrftoken: \ncontent-type: application/json", Pasted(TOKEN)),
        (f"authorization: Bearer {TOKEN}\nx-csrftoken:\ncontent-type: application/json", Pasted(TOKEN)),
    ],
)
def test_answers_and_partial_pastes(text, expected):
    assert parse_paste(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (copied("curl", TOKEN, CSRF) + "\n" + copied("curl", "EXAMPLE_other_token", CSRF), "2 different session"),
        (f"curl 'https://api.example.com/' -H 'authorization: Bearer {TOKEN}'", "another site"),
        (f"fetch('https://notwaveapps.com/', {{headers: {{authorization: 'Bearer {TOKEN}'}}}})", "another site"),
        ("curl 'https://gql.waveapps.com/graphql/internal' -X OPTIONS", "no session token"),
        ("Authorization: Bearer EXAMPLE_sess…0001", "cut short"),
        ("EXAMPLE_sessión_token", "stray characters"),
        ("invalidated", "signed out"),
        ("waveapps=invalidated-17", "signed out"),
        ("EXAMPLE" * 1000, "wrong length"),
        ("EXAMPLE" * 200_000, "over 1 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_paste_is_refused_without_being_quoted(text, cause):
    with pytest.raises(InvalidInput, match=cause) as raised:
        parse_paste(text)
    assert "EXAMPLE" not in str(raised.value)


@pytest.mark.parametrize("text", [CSRF, f' "{CSRF}"\n', f"identity-csrftoken={CSRF}", copied("curl", TOKEN, CSRF)])
def test_the_csrf_prompt_takes_a_value_or_a_request(text):
    assert parse_csrf_token(text) == CSRF


def test_a_business_is_given_by_its_id_or_its_address():
    assert business_id_in(f"https://next.waveapps.com/{BUSINESS.upper()}/dashboard/") == BUSINESS
    assert business_id_in(BUSINESS + "0") is None


def test_seeded_fuzz_cases():
    assert [failure for seed in range(1500) if (failure := run_case(seed))] == []
