import httpx
import pytest

from waveapps_mcp.sandbox import Sandbox

EMBEDS = ("customer", "items", "products", "sales_taxes", "accounts", "payments", "discounts", "attachments")


class Wire(httpx.Client):
    """Plain HTTP to a sandbox, signed in, with paths relative to the main business."""

    def __init__(self, sandbox):
        self.sandbox, self.books = sandbox, sandbox.business
        headers = {"Authorization": f"Bearer {sandbox.session.token}", "x-csrftoken": sandbox.session.csrf_token}
        super().__init__(
            base_url=f"{sandbox.url}/businesses/{self.books.id}/", headers=headers, verify=False, trust_env=False
        )

    def graphql(self, query, endpoint="internal", **variables):
        return self.post(f"{self.sandbox.url}/graphql/{endpoint}", json={"query": query, "variables": variables})

    def business(self, selection, declarations="", endpoint="internal", **variables):
        query = f"query($id: ID! {declarations}) {{ business(id: $id) {{ {selection} }} }}"
        body = self.graphql(query, endpoint, id=self.books.gid, **variables).json()
        assert "errors" not in body, body
        return body["data"]["business"]

    def attempt(self, name, input, selection="inputErrors { path message }", endpoint="internal"):
        kind = f"{name[0].upper()}{name[1:]}Input"
        query = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ didSucceed {selection} }} }}"
        return self.graphql(query, endpoint, input=input).json()

    def mutate(self, name, *details, **more):
        body = self.attempt(name, *details, **more)
        assert "errors" not in body, body
        return body["data"][name]

    def invoice(self, invoice_id):
        return self.get(f"invoices/{invoice_id}/", params={f"embed_{name}": "true" for name in EMBEDS}).json()


@pytest.fixture
def connect():
    return Wire


@pytest.fixture
def wire():
    with Sandbox.blank(today="2026-04-15").serve() as sandbox, Wire(sandbox) as client:
        yield client
