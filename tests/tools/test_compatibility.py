"""The TypeScript connector's 58 tools, called as its users call them: every argument, in its types, with REST ids."""

from datetime import timedelta

from tests.wave.test_manual import rest_calls_listed
from waveapps_mcp.sandbox.records import Statement

FILE = "fileName bytes"
MAIL = {"subject": "Hello", "message": "See below.", "fromAddress": "books@demo.example", "ccMyself": True}
PAGE = {"page": 1, "pageSize": 200}
INVOICE_TEXTS = "memo footer subhead itemTitle quantityTitle priceTitle amountTitle invoiceNumberLabel poSoNumber"
ESTIMATE_TEXTS = "poNumber memo footer subhead title itemTitle unitTitle priceTitle amountTitle"
CUSTOMER_TEXTS = "firstName lastName phone mobile fax tollFree website displayId internalNotes"
WITHOUT_BUSINESS = {
    "wave_list_businesses",
    "wave_convert_estimate_to_invoice",
    "wave_reset_estimate_acceptance",
    "wave_mark_estimate_sent",
    "wave_get_estimate_pdf",
    *(f"wave_{verb}_estimate" for verb in ("delete", "approve", "send", "accept", "duplicate")),
}


def texts(names):
    return {name: f"Our {name}" for name in names.split()}


def business_calls(books):
    report = {"startDate": "2026-01-01", "endDate": "2026-03-31", "basis": "cash", "detail": "detailed"}
    as_of = {"report": "balance_sheet", "asOf": "2026-03-31", "basis": "accrual", "detail": "summary"}
    yield "wave_list_businesses", {"includePersonal": False}, "businesses"
    yield "wave_get_business", {}, "business"
    yield "wave_list_accounts", {"activeOnly": False, "accountType": "income"}, "accounts"
    yield "wave_list_sales_taxes", {"includeArchived": True, "page": 1, "pageSize": 500}, "salesTaxes pageInfo"
    scope = "report startDate endDate basis detail"
    yield "wave_get_report", {"report": "profit_and_loss", **report}, f"{scope} overview sections"
    yield "wave_get_report", as_of, "report asOf basis detail overview sections"
    yield "wave_export_report", {"report": "sales_tax", **report, "format": "csv"}, f"{scope} format mimeType {FILE}"


def invoice_calls(books):
    def new(**fields):
        return {"invoiceId": books.add_invoice(**fields).id}

    def paid():
        invoice = books.add_invoice(paid=True)
        return {"invoiceId": invoice.id, "paymentId": invoice.payments[0].id}

    customer, product, recurring = books.add_customer("Quay"), books.add_product("Box"), books.add_recurring_invoice()
    line = {
        "productId": int(product.id),
        "name": "Box",
        "incomeAccountId": int(books.account("Sales").id),
        "price": "8.50",
    }
    line |= {"quantity": 1.5, "description": "Cloth", "taxes": [int(books.tax("HST").id)]}
    whole = {"customerId": int(customer.id), "items": [line], "status": "saved", **texts(INVOICE_TEXTS)}
    whole |= {"invoiceDate": "2026-03-02", "dueDate": "2026-04-01", "currency": "cad", "exchangeRate": "1.0000000000"}
    mail = {"to": [customer.email], **MAIL}
    payment = {"amount": 12.5, "paymentAccountId": int(books.account("Chequing").id), "paymentMethod": "cheque"}
    payment |= {"paymentDate": str(books.today), "exchangeRate": 1, "memo": None}
    schedules = {"state": "active", "customerId": int(recurring.customer.id), "sort": "-next_invoice_date", **PAGE}

    yield "wave_get_invoice", new() | {"raw": True}, "invoice"
    yield "wave_list_invoices", {"status": "unpaid", "sort": "-amount_due", "raw": True, **PAGE}, "items meta"
    yield "wave_get_invoice_settings", {}, "settings"
    yield "wave_create_invoice", whole | {"invoiceNumber": "A-1"}, "invoice"
    yield "wave_update_invoice", new(draft=True) | whole | {"invoiceNumber": "A-2"}, "invoice"
    yield "wave_approve_invoice", new(draft=True), "invoice"
    yield "wave_mark_invoice_sent", new(), "invoice"
    yield "wave_send_invoice", new() | mail | {"attachPDF": False, "includeAttachments": True}, "sent invoiceId to"
    yield "wave_delete_invoice", new(), "ok invoiceId"
    yield "wave_get_invoice_pdf", new(), f"invoiceId {FILE}"
    yield "wave_duplicate_invoice", new(), "invoiceId invoiceNumber status copiedFrom"
    yield "wave_send_invoice_reminder", new() | mail, "ok invoiceId to"
    yield "wave_send_payment_receipt", paid() | mail | {"attachPdf": True}, "ok invoiceId paymentId to"
    yield "wave_record_invoice_payment", new() | payment, "payment"
    yield "wave_delete_invoice_payment", paid(), "ok invoiceId paymentId"
    yield "wave_list_recurring_invoices", schedules, "items meta"
    yield "wave_get_recurring_invoice", {"recurringInvoiceId": recurring.id}, "recurringInvoice"


def customer_calls(books):
    customer = books.add_customer("Dockside")
    by_id, by_gid = {"customerId": int(customer.id)}, {"customerGlobalId": customer.gid}
    address = texts("addressLine1 addressLine2 city postalCode") | {"provinceCode": "ON", "countryCode": "CA"}
    details = texts(CUSTOMER_TEXTS) | {"email": "ap@dock.example", "currency": "usd", "address": address}
    more = {"name": "Dockside Ltd", "shippingDetails": texts("name phone instructions") | {"address": address}}
    more["additionalContacts"] = [texts("name phone") | {"email": "al@dock.example"}]
    activity = {"type": "account_activity", "fromDate": "2026-01-01", "toDate": "2026-03-31"}
    statement = books.save(Statement(customer=customer, start=None, end=books.today))
    unpaid, made = {"type": "outstanding_invoices"}, "statementId type shareLink"
    mail = {"statementId": statement.id, **unpaid, "to": [customer.email], **MAIL}

    yield "wave_list_customers", {"page": 1, "pageSize": 500}, "customers pageInfo"
    yield "wave_list_customers", {"search": "dock"}, "customers pageInfo matched searchedAllPages"
    yield "wave_get_customer", by_id | by_gid, "customer"
    yield "wave_create_customer", {"name": "Northwind", **details}, "customer"
    yield "wave_update_customer", by_id | by_gid | details | more, "customer"
    yield "wave_create_customer_statement", by_id | activity, f"{made} fromDate toDate"
    yield "wave_create_customer_statement", by_gid | unpaid, f"{made} reportDate"
    yield "wave_send_customer_statement", mail, "ok statementId to fromAddress subject"
    yield "wave_delete_customer", by_id | by_gid, "ok"


def estimate_calls(books):
    def new(status="APPROVED"):
        return {"estimateGlobalId": books.add_estimate(status=status).id}

    customer, product, tax = books.add_customer("Mill"), books.add_product("Album"), books.tax("HST")
    line = {"productId": int(product.id), "name": "Album", "unitPrice": "80", "quantity": "2", "description": None}
    line["incomeAccountClassicId"] = books.account("Sales").id
    days = str(books.today), str(books.today + timedelta(9))
    whole = {"customerId": int(customer.id), "items": [line | {"taxIds": [each]} for each in (int(tax.id), tax.gid)]}
    whole |= {"estimateDate": days[0], "dueDate": days[1], "currency": "CAD", **texts(ESTIMATE_TEXTS)}
    edits = {"estimateNumber": "Q-2", "status": "APPROVED", "exchangeRate": "1", "depositStatus": "ENABLED_OPTIONAL"}
    edits |= {"depositUnit": "PERCENTAGE", "depositValue": "25"}
    edits |= {"disableCreditCardPayments": False, "disableAmexPayments": False}
    wanted = {"sort": "ESTIMATE_NUMBER_ASC", "status": "ALL", "customerId": customer.gid, "estimateNumber": "Q", **PAGE}
    wanted |= {"estimateDateStart": days[0], "estimateDateEnd": days[1]}
    mail = {"to": [customer.email], **MAIL, "attachPDF": False, "includeAttachments": True}

    yield "wave_create_estimate", whole | {"estimateNumber": "Q-1"}, "estimate"
    yield "wave_list_estimates", wanted, "estimates pageInfo"
    yield "wave_get_estimate", new(), "estimate"
    yield "wave_update_estimate", new("DRAFT") | whole | edits, "ok estimateGlobalId"
    yield "wave_delete_estimate", new(), "ok estimateGlobalId"
    yield "wave_approve_estimate", new("DRAFT"), "estimate"
    yield "wave_send_estimate", new() | mail, "ok estimateGlobalId to"
    yield "wave_mark_estimate_sent", new() | {"sendMethod": "GMAIL", "sentAt": "2026-03-02T09:00:00-05:00"}, "estimate"
    yield "wave_accept_estimate", new("SENT"), "estimate"
    yield "wave_reset_estimate_acceptance", new("ACCEPTED"), "estimate"
    yield "wave_duplicate_estimate", new(), "estimate"
    yield "wave_convert_estimate_to_invoice", new(), "invoiceId invoiceGlobalId estimateGlobalId"
    yield "wave_get_estimate_pdf", new(), f"estimateGlobalId {FILE}"


def product_calls(books):
    one = {"productId": int(books.add_product("Sleeve").id)}
    whole = {"price": 19.99, "description": "Card", "isSold": True, "isBought": True}
    whole |= {"incomeAccountId": int(books.account("Sales").id), "expenseAccountId": int(books.account("Materials").id)}
    whole["defaultSalesTaxes"] = [int(books.tax("HST").id)]

    yield "wave_list_products", {"sort": "-name", "activeOnly": False, **PAGE}, "items meta"
    yield "wave_get_product", one, "product"
    yield "wave_create_product", {"name": "Folder", **whole}, "product"
    yield "wave_update_product", {**one, "name": "Slipcase", **whole, "active": True}, "product"
    yield "wave_delete_product", one, "ok productId"


def ledger_calls(books):
    def new():
        row = books.add_expense("10.00", "Meals")
        return {"transactionId": row.id, "sequence": row.sequence}

    tag, bill, _ = books.add_tag("Fair"), books.add_bill("Maple"), books.add_receipt("5.00")
    today = str(books.today)
    whole = {"date": today, "description": "Paper", "amount": "52.5", "notes": "A4", "tagIds": [tag.id]}
    whole |= {"categoryAccountId": books.account("Travel").gid, "customerId": int(books.add_customer("Pier").id)}
    money_out = {"direction": "withdrawal", "accountId": int(books.account("Chequing").id)}
    wanted = {"first": 100, "after": None, "startDate": today, "endDate": today, "description": "paper"}
    bills = {"sort": "DUE_DATE_ASC", "vendorId": bill.vendor.gid, "billDateStart": today, "billDateEnd": today}

    yield "wave_create_transaction", whole | money_out, "transaction"
    yield "wave_list_transactions", wanted | {"tagIds": [tag.id], "sort": "DATE_CREATED_ASC"}, "transactions pageInfo"
    yield "wave_get_transaction", {"transactionId": new()["transactionId"]}, "transaction"
    yield "wave_update_transaction", new() | whole, "transaction"
    yield "wave_delete_transaction", new(), "ok deletedTransactionIds"
    yield "wave_list_tags", PAGE, "tags pageInfo"
    yield "wave_create_tag", texts("name description"), "tag"
    yield "wave_delete_tag", {"tagId": tag.id}, "ok tagId"
    yield "wave_list_bills", bills | PAGE, "bills totalCount"
    yield "wave_list_receipts", {"first": 100, "sort": "DATE_CREATED_ASC"}, "receipts"


async def test_all_58_take_their_arguments_give_their_keys_and_send_only_listed_calls(connect, books, sandbox):
    subjects = (business_calls, invoice_calls, customer_calls, estimate_calls, product_calls, ledger_calls)
    calls = [call for subject in subjects for call in subject(books)]
    problems = {}

    async with connect(WAVE_MCP_ACCESS="write") as assistant:
        for tool, arguments, keys in calls:
            business = {} if tool in WITHOUT_BUSINESS else {"businessId": books.id}
            answer = await assistant.attempt(tool, **arguments, **business)
            status = answer.get("change", {}).get("status", "applied")
            if (empty := [key for key in keys.split() if not answer.get(key)]) or status != "applied":
                problems[tool] = (empty, status, answer.get("error"))
    async with connect(WAVE_MCP_READ_ONLY="1") as reader:
        read_only = {tool.name for tool in (await reader.client.list_tools()).tools}

    names = {tool for tool, _, _ in calls}
    assert problems == {}
    assert (len(names), len(names & read_only)) == (58, 24)
    assert {f"{each.method} {each.route}" for each in sandbox.requests if each.path.startswith("/businesses/")} <= (
        rest_calls_listed()
    )
