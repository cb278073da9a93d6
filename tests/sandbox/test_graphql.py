import httpx
import pytest
from graphql import get_named_type, graphql_sync, is_abstract_type, is_leaf_type, is_required_argument

from waveapps_mcp.sandbox.gql import queries
from waveapps_mcp.sandbox.gql.schema import schema_of
from waveapps_mcp.sandbox.wire import decode, encode


def code(response):
    return response.json()["errors"][0]["extensions"]["code"]


@pytest.mark.parametrize(
    ("endpoint", "query", "status"),
    [
        ("internal", "{ business { invented } }", 400),
        ("internal", '{ business(id: "abc") { id } }', 400),
        ("internal", "{ __schema { types { name } } }", 400),
        ("internal", "{ business { invoices { edges { node { id } } } } }", 400),
        ("internal", "{ business { accounts { edges { node { balance } } } } }", 400),
        ("internal", "{ business { accounts(types: [ASSET]) { edges { node { id } } } } }", 400),
        ("internal", "{ business { customers(sort: [NAME_DESC]) { edges { node { id } } } } }", 400),
        ("internal", "{ business { estimates { edges { node { hideName } } } } }", 400),
        ("internal", "{ business { bills { ... on XBillConnection { edges { node { id } } } } } }", 400),
        ("public", "{ business { transactions { edges { cursor } } } }", 200),
        ("public", "{ business { customers { edges { node { additionalContacts { id } } } } } }", 200),
    ],
)
def test_a_bad_document_fails_before_the_session_is_looked_at(wire, endpoint, query, status):
    wire.sandbox.expire_session()
    response = wire.graphql(query, endpoint)
    assert (response.status_code, code(response)) == (status, "GRAPHQL_VALIDATION_FAILED")


def test_variables_are_checked_next_and_a_dead_session_answers_200(wire):
    wire.sandbox.expire_session()
    query = "mutation($in: CustomerDeleteInput!) { customerDelete(input: $in) { didSucceed } }"
    assert code(wire.graphql(query, **{"in": {"id": "a", "invented": 1}})) == "VARIABLE_VALUE"
    response = wire.graphql(query, **{"in": {"id": "a"}})
    assert (response.status_code, code(response)) == (200, "UNAUTHENTICATED")


# What the sandbox leaves out of the types that it does serve.
NOT_SIMULATED = {"business", "invoiceReminders", "nameWithArticle", "provinces", "archivable", "systemCreated"}
NOT_SIMULATED_ON = {"Country.currency", "AccountSubtype.description", "Invoice.payments", "AREstimate.payments"}


def everything(schema, kind):
    if is_abstract_type(kind):
        return " ".join(f"... on {each} {{ {everything(schema, each)} }}" for each in schema.get_possible_types(kind))
    selections = ["__typename"]
    for name, field in kind.fields.items():
        inner = get_named_type(field.type)
        if name in NOT_SIMULATED or f"{kind}.{name}" in NOT_SIMULATED_ON:
            continue
        if not any(map(is_required_argument, field.args.values())):
            selections.append(name if is_leaf_type(inner) else f"{name} {{ {everything(schema, inner)} }}")
    return " ".join(selections)


@pytest.mark.parametrize("endpoint", ["internal", "public"])
def test_every_field_is_answered_as_graphql_core_would_answer_it(wire, endpoint):
    books = wire.books
    place = {"line1": "9 Quay Lane", "province": "CA-ON", "country": "CA"}
    books.add_customer(address=place, shipping={"address": place}, contacts=[{"name": "Ada"}], currency="USD")
    books.add_invoice(tax="HST", paid="10", discount="5.00", attachments=["a.pdf"], sent=True)
    books.add_estimate(tax="HST", discount="5%", deposit="25%", sent=True)
    books.add_bill(tax="HST", paid=True)
    books.add_receipt("113", "Rent", tax="HST", tags=["Fair"], vendor="Landlord", reconciled=True)
    books.add_journal_entry({"Rent": "9"}, {"Visa": "9"})
    schema = schema_of(endpoint)
    selection = everything(schema, schema.type_map["Business"])

    def resolve(source, info, **arguments):
        value = source[info.field_name]
        return value(**arguments) if callable(value) else value

    query, root = f"query($id: ID!) {{ business(id: $id) {{ {selection} }} }}", queries.root(wire.sandbox)
    expected = graphql_sync(schema, query, root, variable_values={"id": books.gid}, field_resolver=resolve)
    assert expected.errors is None
    assert wire.business(selection, endpoint=endpoint) == decode(encode(expected.data["business"]))


def test_aliases_fragments_and_directives(wire):
    query = """query($no: Boolean!) { me: user { ...Name lastName @include(if: $no) } me: user { id @skip(if: true) } }
        fragment Name on User { given: firstName }"""
    assert wire.graphql(query, no=False).json() == {"data": {"me": {"given": "Demo"}}}


def test_a_customer_patch_erases_addresses_and_edits_contacts(wire):
    contacts = [{"name": "Ada"}, {"name": "Bo"}]
    customer = wire.books.add_customer(address={"city": "Portwick"}, shipping={"name": "Dock"}, contacts=contacts)
    refused = wire.mutate("customerPatch", {"id": customer.gid, "address": {"provinceCode": "ON"}})
    assert refused["inputErrors"][0]["path"] == ["input", "address", "provinceCode"]
    edits = [{"id": customer.contacts[0].gid}, {"name": "Cy"}]
    wire.mutate("customerPatch", {"id": customer.gid, "additionalContacts": edits})
    assert (customer.address, customer.shipping, [c.name for c in customer.contacts]) == (None, None, ["Bo", "Cy"])
    assert customer.email == "accounts@harbour-cafe.example"


def test_an_estimate_from_draft_to_invoice(wire):
    books = wire.books
    item = {"productId": books.add_product(tax="HST").gid, "unitPrice": "1250"}
    input = {"businessId": books.gid, "customerId": books.add_customer().gid, "items": [item]}
    made = wire.mutate("estimateCreate", input, "estimate { id total { value minorUnitValue } }")["estimate"]
    assert made["total"] == {"value": "1,412.50", "minorUnitValue": "141250"}
    [estimate], target = books.estimates, {"estimateId": made["id"]}
    assert not wire.mutate("estimateSend", {**target, "to": ["a@b.example"]})["didSucceed"]
    statuses = []
    for name, more in [
        ("Approve", {}),
        ("Send", {"to": ["a@b.example"]}),
        ("MarkAccepted", {}),
        ("ResetAcceptance", {}),
    ]:
        wire.mutate(f"estimate{name}", {**target, **more})
        statuses.append(estimate.status)
    assert statuses == ["APPROVED", "SENT", "ACCEPTED", "APPROVED"]
    assert wire.mutate("convertEstimateToInvoice", target, "invoiceId")["invoiceId"] == books.invoices[0].gid
    assert (books.invoices[0].total, estimate.status, len(wire.sandbox.outbox)) == (estimate.total, "CONVERTED", 1)
    assert "errors" in wire.attempt("convertEstimateToInvoice", target)


def test_an_estimate_patch_takes_the_status_sent_and_empty_lists_erase(wire):
    estimate = wire.books.add_estimate(status="ACCEPTED", discount="10%", attachments=["a.pdf"], memo="Kept")
    required = {"id": estimate.id, "customerId": estimate.customer.gid, "status": "DRAFT", "title": "Quote"}
    required |= {"estimateDate": "2026-04-01", "dueDate": "2026-05-01", "currency": "CAD", "exchangeRate": "1"}
    wire.mutate("estimatePatch", {**required, "discounts": []})
    assert (estimate.status, estimate.total, len(estimate.attachments), estimate.memo) == ("DRAFT", 100, 1, "Kept")


def test_emails_need_a_verified_sender_and_reach_the_outbox(wire):
    invoice = wire.books.add_invoice(paid="10")
    mail = {"to": ["a@b.example"], "subject": "Hello"}
    target = {"invoiceId": invoice.gid, **mail}
    assert not wire.mutate("invoiceSend", {**target, "fromAddress": "me@else.example"})["didSucceed"]
    wire.mutate("invoiceSend", target)
    wire.mutate("invoiceReminderCreate", target)
    wire.mutate("invoicePaymentReceiptSend", {**target, "invoicePaymentId": invoice.payments[0].gid})
    key = "outstandingInvoicesStatement"
    statement = wire.mutate(f"{key}Create", {"customerId": invoice.customer.gid}, key + " { id shareLink }")[key]
    mail |= {"id": statement["id"], "message": "", "fromAddress": "books@demo.example", "ccMyself": False}
    assert "errors" in wire.attempt("accountActivityStatementSend", mail)
    wire.mutate(f"{key}Send", mail)
    assert [email.kind for email in wire.sandbox.outbox] == ["invoice", "reminder", "receipt", "statement"]
    assert "Harbour Cafe" in httpx.get(statement["shareLink"], verify=False, trust_env=False).text


def test_a_pdf_link_is_signed_and_records_its_headers(wire):
    link = wire.mutate("invoiceGeneratePdf", {"invoiceId": wire.books.add_invoice().gid}, "pdfUrl")["pdfUrl"]
    assert wire.get(link).status_code == 400
    del wire.headers["Authorization"]
    assert wire.get(link).content.startswith(b"%PDF-") and wire.get(link[:-1]).status_code == 403
    assert ["authorization" in download.headers for download in wire.sandbox.downloads] == [True, False, False]
    assert wire.sandbox.writes == []


def test_accounts_are_written_on_the_public_endpoint(wire):
    input = {"businessId": wire.books.gid, "subtype": "EXPENSE", "name": "Postage"}
    made = wire.mutate("accountCreate", input, "account { id sequence }", "public")["account"]
    assert wire.mutate("accountPatch", {**made, "name": "Post"}, endpoint="public")["didSucceed"]
    assert not wire.mutate("accountPatch", {**made, "name": "Stale"}, endpoint="public")["didSucceed"]
    wire.mutate("accountArchive", {"id": made["id"]}, endpoint="public")
    listed = wire.business("accounts(isArchived: true) { edges { node { name } } }")["accounts"]["edges"]
    assert listed == [{"node": {"name": "Post"}}]
