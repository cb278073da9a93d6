from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest


def write(wire):
    query = "mutation($in: CreateAccountingTagInput!) { createAccountingTag(input: $in) { didSucceed } }"
    return wire.graphql(query, **{"in": {"businessId": wire.books.gid, "name": "Fair"}})


@pytest.mark.parametrize(("fault", "effects"), [("lose_request", 0), ("lose_answer", 1), ("cut_off", 1)])
def test_a_dropped_connection(wire, fault, effects):
    getattr(wire.sandbox.faults, fault)("write")
    assert wire.get("accounts/").status_code == 200
    with pytest.raises(httpx.RemoteProtocolError):
        write(wire)
    assert (len(wire.books.tags), wire.sandbox.writes[0].status) == (effects, None)
    assert write(wire).status_code == 200


@pytest.mark.parametrize(
    ("fault", "status", "text", "effects"),
    [
        ("error_before", 500, "server error", 0),
        ("error_after", 500, "server error", 1),
        ("rate_limit", 429, "throttled", 0),
        ("html_page", 502, "<html>", 0),
        ("expire_session", 200, "UNAUTHENTICATED", 0),
        ("refuse", 200, '"didSucceed":false', 0),
        ("ignore_write", 200, '"didSucceed":true', 0),
    ],
)
def test_a_failed_write(wire, fault, status, text, effects):
    getattr(wire.sandbox.faults, fault)("createAccountingTag")
    response = write(wire)
    assert (response.status_code, text in response.text, len(wire.books.tags)) == (status, True, effects)


def test_a_fault_waits_its_turn_and_keeps_to_its_route(wire):
    fault = wire.sandbox.faults.rate_limit("GET invoices/*", after=1, times=2, retry_after=7)
    path = f"invoices/{wire.books.add_invoice().id}/"
    responses = [wire.get(each) for each in (path, "invoices/", path, path, path)]
    assert [response.status_code for response in responses] == [200, 200, 429, 429, 200]
    assert (responses[2].headers["Retry-After"], fault.hits) == ("7", 2)


def test_answers_can_change_shape_or_swell(wire):
    wire.sandbox.faults.rename_field("name", "title", "accounts")
    wire.sandbox.faults.drop_field("active")
    assert {"title", "name", "active"} & wire.get("accounts/").json()[0].keys() == {"title"}
    wire.sandbox.faults.clear()
    wire.sandbox.faults.oversize(size=3 << 20)
    response = wire.get("accounts/")
    assert len(response.content) > 3 << 20 and response.json()[0]["name"] == "Chequing"


def test_the_public_endpoint_can_refuse_a_live_session(wire):
    wire.sandbox.faults.refuse_public()
    assert "FORBIDDEN" in wire.graphql("{ user { id } }", "public").text
    assert "errors" not in wire.graphql("{ user { id } }").json()


@pytest.mark.parametrize(("fault", "effects"), [("hang_before", 0), ("hang_after", 1)])
def test_a_hanging_request_carries_on_when_released(wire, fault, effects):
    hang = getattr(wire.sandbox.faults, fault)("write")
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(write, wire)
        hang.wait()
        assert len(wire.books.tags) == effects
        hang.release()
        assert (pending.result().status_code, len(wire.books.tags)) == (200, 1)


def test_a_write_whose_client_dies_while_it_hangs_has_no_effect(wire, connect):
    hang = wire.sandbox.faults.hang_before("write")
    with connect(wire.sandbox) as doomed, pytest.raises(httpx.ReadTimeout):
        doomed.timeout = httpx.Timeout(5, read=0.05)
        write(doomed)
    hang.wait()
    while wire.sandbox.in_flight:
        wire.get("accounts/")
    hang.release()
    assert wire.books.tags == []


def test_a_third_request_at_once_gets_429(wire):
    hangs = [wire.sandbox.faults.hang_after(route) for route in ("accounts", "products")]
    with ThreadPoolExecutor() as pool:
        pending = [pool.submit(wire.get, path) for path in ("accounts/", "products/")]
        for hang in hangs:
            hang.wait()
        assert wire.get("invoices/").status_code == 429
        wire.sandbox.faults.clear()
        assert [each.result().status_code for each in pending] == [200, 200]
    assert wire.sandbox.peak_in_flight == 3


def test_the_log_names_each_request(wire):
    wire.business("salesTaxes { edges { node { id } } }")
    write(wire)
    del wire.headers["Authorization"]
    wire.post("reports/cash_flow/")
    assert [(r.route, r.fields, r.is_write, r.has_credentials, r.status) for r in wire.sandbox.requests] == [
        ("graphql/internal", ("business", "salesTaxes"), False, True, 200),
        ("graphql/internal", ("createAccountingTag",), True, True, 200),
        ("reports/cash_flow", (), False, False, 401),
    ]


@pytest.mark.parametrize("target", ["transactionUpdate", "POST invoice/*/payments", "writes"])
def test_a_misspelt_target_is_refused(wire, target):
    with pytest.raises(ValueError, match="nearest"):
        wire.sandbox.faults.lose_answer(target)
