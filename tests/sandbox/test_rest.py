from decimal import Decimal

import pytest


def invoice_body(books, **changes):
    product = books.add_product("Menu cover", "80")
    line = {
        "product": {"id": product.pk, "name": product.name, "income_account": {"id": books.account("Sales").pk}},
        "description": "",
        "quantity": 3,
        "price": "80.00",
        "taxes": [{"sales_tax": {"id": books.tax("HST").pk}}],
    }
    texts = "invoice_number_label subhead footer memo po_so_number item_title quantity_title price_title amount_title"
    flags = "hide_item hide_description hide_quantity hide_price hide_amount require_terms_of_service_agreement"
    return {
        "customer": {"id": books.add_customer().pk},
        "status": "draft",
        "invoice_date": "2026-04-02",
        "due_date": "2026-05-01",
        "invoice_currency": {"code": "CAD"},
        "exchange_rate": "1.0000000000",
        "items": [line],
        **dict.fromkeys(texts.split(), ""),
        **dict.fromkeys(flags.split(), False),
        "discounts": [],
        "attachment_ids": [],
        "tag_ids": [],
        **changes,
    }


def payment_body(books, amount, rate=1):
    account = {"id": books.account("Chequing").pk}
    fields = {"payment_date": "2026-04-09", "payment_method": "cash", "exchange_rate": rate, "memo": None}
    return {"amount": amount, "payment_account": account, **fields}


def test_an_invoice_from_draft_to_paid_to_deleted(wire):
    books = wire.books
    created = wire.post("invoices/", json=invoice_body(books))
    path = f"invoices/{created.json()['id']}/"
    assert (created.status_code, created.json()["invoice_total"]) == (201, 271.2)
    assert "items" not in created.json() and "name" not in created.json()["customer"]
    assert wire.post(f"{path}payments/", json=payment_body(books, 100)).status_code == 400
    assert books.profit() == 0

    assert wire.patch(path, json={"status": "saved"}).json()["status"] == "saved"
    assert wire.put(f"{path}mark-sent/", json={"sent_via": "marked_sent"}).status_code == 200
    assert wire.get(path).json()["status"] == "sent"
    payment = wire.post(f"{path}payments/", json=payment_body(books, 100)).json()
    assert wire.get(path).json()["status"] == "partial"
    assert [books.balance(name) for name in ("Sales", "HST", "Accounts Receivable", "Chequing")] == [
        Decimal(amount) for amount in ("240", "31.20", "171.20", "100")
    ]
    assert wire.patch(f"{path}payments/{payment['id']}/", json={"amount": 300}).status_code == 200
    assert wire.get(path).json()["status"] == "overpaid"

    assert wire.delete(f"{path}payments/{payment['id']}/").status_code == 204
    assert wire.delete(path).status_code == 204
    assert wire.get(path).status_code == 404
    assert books.transactions == [] and not any(books.balance(account) for account in books.accounts)
    assert wire.post("invoices/", json=invoice_body(books)).json()["invoice_number"] == "1002"


def test_approval_keeps_what_any_other_patch_erases(wire):
    extras = {"discount": "10%", "tags": ["Fair"], "attachments": ["terms.pdf"], "hide_price": True}
    invoice = wire.books.add_invoice(amount="100", tax="HST", draft=True, **extras)
    wire.patch(f"invoices/{invoice.id}/", json={"status": "saved"})
    read = wire.invoice(invoice.id)
    assert (read["invoice_total"], read["hide_price"], len(read["attachments"])) == (101.7, True, 1)

    echoed = {key: read[key] for key in ("discounts", "tag_ids", "hide_price")}
    before = wire.books.snapshot()
    wire.patch(f"invoices/{invoice.id}/", json={**echoed, "attachment_ids": [read["attachments"][0]["id"]]})
    assert wire.books.snapshot() == before

    wire.patch(f"invoices/{invoice.id}/", json={"memo": "Thanks"})
    assert (invoice.discount, invoice.tags, invoice.attachments, invoice.hide_price) == (None, [], [], False)


def test_sending_the_lines_again_loses_a_hand_set_tax(wire):
    invoice = wire.books.add_invoice(amount="240", tax="HST", tax_amount="30.00")
    assert wire.invoice(invoice.id)["items"][0]["taxes"][0]["override_amount"] == 30
    wire.patch(f"invoices/{invoice.id}/", json=invoice_body(wire.books))
    assert invoice.tax_total == Decimal("31.20")


def test_a_bare_tax_id_is_refused_in_waves_words(wire):
    body = invoice_body(wire.books)
    body["items"][0]["taxes"] = [wire.books.tax("HST").pk]
    response = wire.post("invoices/", json=body)
    message = "Invalid data. Expected a dictionary, but got int."
    assert (response.status_code, response.json()) == (400, {"items": [{"taxes": [{"non_field_errors": [message]}]}]})


@pytest.mark.parametrize(
    "change", [{"invoice_number": ""}, {"status": "paid"}, {"due_date": "01/05/2026"}, {"memo": None}, {"customer": 1}]
)
def test_a_bad_invoice_is_refused_and_not_stored(wire, change):
    response = wire.post("invoices/", json=invoice_body(wire.books, **change))
    assert (response.status_code, list(response.json()), wire.books.invoices) == (400, list(change), [])


def test_a_foreign_invoice_paid_at_another_rate_books_the_difference(wire):
    invoice = wire.books.add_invoice(amount="500", currency="JPY", rate="0.01", date="2026-04-01")
    wire.post(f"invoices/{invoice.id}/payments/", json=payment_body(wire.books, 500, 0.012))
    names = ("Sales", "Chequing", "Gain on Foreign Exchange", "Accounts Receivable")
    assert [wire.books.balance(name) for name in names] == [5, 6, 1, 0]


def test_lists_page_filter_and_count(wire):
    for day in range(1, 6):
        wire.books.add_invoice(date=f"2026-03-0{day}", paid=day > 3)
    response = wire.get("invoices/", params={"status": "overdue", "sort": "invoice_date", "page_size": 2, "page": 2})
    assert [row["invoice_date"] for row in response.json()] == ["2026-03-03"]
    assert response.headers["X-Total-Count"] == "3"
    assert wire.get("invoices/", params={"page": 2}).status_code == 404


def test_recurring_invoices_page_by_page_index_and_cannot_be_deleted(wire):
    first, _ = wire.books.add_recurring_invoice(), wire.books.add_recurring_invoice()
    assert wire.get("recurring-invoices/", params={"page_index": 2, "page_size": 1}).json()[0]["id"] == first.id
    assert wire.get("recurring-invoices/", params={"state": "ACTIVE"}).json() == []
    assert "next_invoice_date" in wire.get("recurring-invoices/", params={"sort": "total"}).text
    assert wire.delete(f"recurring-invoices/{first.id}/").status_code == 405


def test_products_are_patched_by_key_and_deleted_softly(wire):
    body = {"name": "Box", "price": 4.99, "is_sold": True, "default_sales_taxes": [wire.books.tax("HST").pk]}
    assert wire.post("products/", json=body).json() == {"income_account": ["This field is required."]}
    made = wire.post("products/", json={**body, "income_account": {"id": wire.books.account("Sales").pk}}).json()
    path = f"products/{made['id']}/"
    assert wire.patch(path, json={"active": False}).json() == {**made, "active": False}
    assert (len(wire.get("products/").json()), wire.get("products/?active=true").json()) == (1, [])
    wire.delete(path)
    assert (wire.get("products/").json(), wire.get(path).json()["price"]) == ([], 4.99)


def test_routes_are_checked_before_the_session_and_writes_need_the_csrf_token(wire):
    stranger = {"Authorization": "Bearer made-up"}
    assert wire.get("accounts/", headers=stranger).status_code == 401
    assert wire.get("accounts", headers=stranger).status_code == 404
    assert wire.post("reports/general_ledger/", headers=stranger).status_code == 404
    del wire.headers["x-csrftoken"]
    assert wire.get("invoices/settings/").json()["default_payment_terms"] == 30
    assert wire.post("products/", json={}).status_code == 403


def test_personal_books_are_listed_only_on_request(wire):
    wire.sandbox.add_business("Personal", personal=True)
    url = f"{wire.sandbox.url}/businesses/"
    assert [len(wire.get(url, params={"include_personal": flag}).json()) for flag in (False, True)] == [1, 2]


def test_only_a_touch_keeps_a_session_alive_and_not_past_its_absolute_limit(wire):
    def after(hours, action):
        wire.sandbox.sessions.advance(hours * 3600)
        return wire.get(f"{wire.sandbox.url}/oauth2/token/{action}/").status_code

    assert [after(7, "touch"), after(7, "touch"), after(5, "touch")] == [200, 200, 401]
    wire.headers["Authorization"] = f"Bearer {wire.sandbox.issue_session().token}"
    assert [after(7, "expiry"), after(2, "expiry")] == [200, 401]
