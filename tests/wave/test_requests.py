"""Requests, exactly as they are on record. The sandbox accepts more than that, such as a number for a string."""

import json
import re

import httpx
import pytest

from waveapps_mcp import __version__
from waveapps_mcp.tools import publish
from waveapps_mcp.wave.operations import Operation

SPAN = {"start_date": "2026-01-01", "end_date": "2026-03-31"}
DAY = {"report_date": "2026-03-31"}
CASH = {"report_type": "2"}


@pytest.fixture
async def writer(connect):
    async with connect(WAVE_MCP_ACCESS="write") as opened:
        yield opened


def bodies(sandbox, target):
    return [json.loads(request.body) for request in sandbox.requests_to(target)]


def inputs(sandbox, field):
    return [body["variables"]["input"] for body in bodies(sandbox, field)]


async def test_each_kind_of_request_has_its_headers_and_no_others(writer, books, sandbox, monkeypatch):
    sent, send = {}, httpx.AsyncClient.send

    async def noting(client, request, **options):
        kind = request.url.path if "graphql" in request.url.path else request.method
        sent[kind if request.url.path.startswith(("/businesses", "/graphql")) else "PDF"] = request.headers
        return await send(client, request, **options)

    monkeypatch.setattr(httpx.AsyncClient, "send", noting)
    number = books.add_invoice().number
    for tool in ("wave_get_invoice_pdf", "wave_mark_invoice_sent", "wave_delete_invoice"):
        await writer.call(tool, invoiceId=number)

    anyone = {"user-agent": f"waveapps-mcp/{__version__}"}
    signed = anyone | {"authorization": f"Bearer {sandbox.session.token}", "accept": "application/json"}
    csrf, body = {"x-csrftoken": sandbox.session.csrf_token}, {"content-type": "application/json"}
    plumbing = ("host", "accept-encoding", "content-length")
    assert {kind: {k: v for k, v in headers.items() if k not in plumbing} for kind, headers in sent.items()} == {
        "GET": signed,
        "PUT": signed | csrf | body,
        "DELETE": signed | csrf,
        "/graphql/internal": signed | csrf | body,
        "/graphql/public": signed | body,
        "PDF": anyone,
    }


async def test_an_invoice_is_created_approved_paid_and_marked_sent(writer, books, sandbox):
    customer, product, tax = books.add_customer(), books.add_product("Menu cover", "80.00", tax="HST"), books.tax("HST")
    dates = {"invoiceDate": "2026-03-02", "dueDate": "2026-04-01", "clear": ["memo", "footer"]}
    lines = [{"productId": "Menu cover", "quantity": 3, "description": "Cloth"}]

    made = await writer.call("wave_create_invoice", customerId=customer.id, items=lines, **dates)
    invoice = {"invoiceId": made["invoice"]["id"]}
    await writer.call("wave_mark_invoice_sent", **invoice)
    await writer.call("wave_record_invoice_payment", **invoice, amount="100.10", paymentAccountId="Chequing")

    currency = {"code": "CAD", "symbol": "$", "name": "Canadian dollar", "plural": None}
    assert bodies(sandbox, "POST invoices") == [
        {
            "customer": {"id": customer.pk},
            "status": "draft",
            "invoice_date": "2026-03-02",
            "due_date": "2026-04-01",
            "invoice_currency": {"url": "https://api.waveapps.com/currencies/CAD/", **currency},
            "exchange_rate": "1.0000000000",
            "items": [
                {
                    "product": {
                        "id": product.pk,
                        "name": "Menu cover",
                        "income_account": {"id": books.account("Sales").pk},
                    },
                    "description": "Cloth",
                    "quantity": 3,
                    "price": "80.00",
                    "taxes": [{"sales_tax": {"id": tax.pk}}],
                }
            ],
            "invoice_number_label": "Invoice",
            **dict.fromkeys(("subhead", "footer", "memo", "po_so_number"), ""),
            "item_title": "Items",
            "quantity_title": "Quantity",
            "price_title": "Price",
            "amount_title": "Amount",
            **{f"hide_{column}": False for column in ("item", "description", "quantity", "price", "amount")},
            "require_terms_of_service_agreement": False,
            **{name: [] for name in ("discounts", "attachment_ids", "tag_ids")},
        }
    ]
    assert bodies(sandbox, "PATCH invoices/*") == [{"status": "saved"}]
    assert bodies(sandbox, "PUT invoices/*/mark-sent") == [{"sent_via": "marked_sent"}]
    assert bodies(sandbox, "POST invoices/*/payments") == [
        {
            "amount": 100.1,
            "payment_date": str(books.today),
            "payment_method": "bank_transfer",
            "payment_account": {"id": books.account("Chequing").pk},
            "exchange_rate": 1,
            "memo": None,
        }
    ]
    embeds = ("customer", "items", "products", "sales_taxes", "accounts", "payments", "discounts", "attachments")
    assert sandbox.requests_to("GET invoices/*")[0].params == {f"embed_{name}": "true" for name in embeds}


async def test_a_product_is_created_whole_and_patched_by_key(writer, books, sandbox):
    await writer.call("wave_create_product", name="Box", price="8.50", incomeAccountId="Sales", defaultSalesTaxes="HST")
    await writer.call("wave_update_product", productId="Box", price="9")

    whole = {"name": "Box", "price": 8.5, "description": "", "is_sold": True, "is_bought": False}
    references = {"income_account": {"id": books.account("Sales").pk}, "default_sales_taxes": [books.tax("HST").pk]}
    assert bodies(sandbox, "POST products") == [whole | references]
    assert bodies(sandbox, "PATCH products/*") == [{"price": 9}]


async def test_each_report_has_its_version_and_its_form_of_dates(assistant, books, sandbox):
    forms = {
        "profit_and_loss": (2, {"date_periods": [SPAN], **CASH}),
        "cash_flow": (2, {"date_periods": [SPAN], **CASH}),
        "balance_sheet": (2, DAY | CASH),
        "trial_balance": (2, DAY | CASH),
        "sales_tax": (1, SPAN | CASH),
        "income_by_customer": (1, SPAN),
        "purchases_by_vendor": (1, SPAN),
        "account_balances": (1, SPAN),
        "aged_receivables": (1, DAY),
        "aged_payables": (1, DAY),
    }
    for name, (version, filters) in forms.items():
        when = {"asOf" if "report_date" in filters else "endDate": "2026-03-31"}
        await assistant.call("wave_get_report", report=name, **when, basis="cash" if "report_type" in filters else None)

        wanted = {"filters": filters, "version": version, "client_request_date": str(books.today)}
        assert bodies(sandbox, f"POST reports/{name}") == [wanted]


async def test_a_split_is_created_with_one_line_and_patched_with_all(writer, books, sandbox):
    def on(name):
        return {"category": {"type": "ACCOUNT_ID", "accountId": books.account(name).gid}}

    tag = books.add_tag("Fair")
    lines = [
        {"categoryAccountId": "Meals", "amount": "31.5", "tagIds": ["Fair"]},
        {"categoryAccountId": "Travel", "amount": "21", "taxIds": ["HST"]},
    ]

    made = await writer.call(
        "wave_create_transaction", date="2026-03-09", description="Trip", accountId="Visa", lines=lines
    )

    debit = {"itemType": "DEBIT", "vendorId": None, "customerId": None}
    assert inputs(sandbox, "transactionCreate") == [
        {
            "businessId": books.gid,
            "date": "2026-03-09",
            "description": "Trip",
            "anchorLineItem": on("Visa") | {"amount": "52.50", "itemType": "CREDIT"},
            "lineItems": [on("Meals") | {"amount": "52.50", "itemType": "DEBIT"}],
        }
    ]
    (patch,) = inputs(sandbox, "transactionPatch")
    taxed = {"taxAction": "PAYMENT", "taxLiabilities": [{"accountId": books.tax("HST").account.gid}]}
    assert patch == {
        "id": made["transaction"]["id"],
        "sequence": 1,
        "lineItems": [
            debit | {"order": 1, "amount": "31.50", "tagIds": [tag.id], "taxAction": None},
            debit | on("Travel") | {"amount": "21.00", "tagIds": [], **taxed},
        ],
    }


def test_a_variable_that_is_always_sent_is_declared_so_on_the_internal_endpoint():
    publish.all_tools()
    always_sent = r"\$(?:businessId|id|input|page|pageSize|pagination|first|\w*[sS]ort|\w*[fF]ilters): [\w\[\]!]+"

    declared = {each for one in Operation.declared if not one.public for each in re.findall(always_sent, one.text)}

    assert "$first: Int!" in declared
    assert [each for each in declared if not each.endswith("!")] == []
