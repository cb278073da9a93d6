"""Every REST route, with the handlers that are too small for a module of their own."""

import datetime as dt
from functools import partial

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..errors import NotFound
from ..records import Account, Customer, RecurringInvoice, Upload
from ..reports.endpoint import REPORTS, run_report
from ..wire import Json, json_response
from ..world import World
from . import invoices, products, views
from .calls import Call, denial_of, route


def _businesses(call: Call) -> list[Json]:
    shown = [books for books in call.world.businesses if call.flag("include_personal") or not books.personal]
    return [views.business(books) for books in shown]


def _accounts(call: Call) -> list[Json]:
    accounts = call.business.all(Account)
    return [views.account(account) for account in accounts if not (account.archived and call.flag("active_only"))]


def _recurring_invoices(call: Call) -> Response:
    rows = [
        record
        for record in call.business.all(RecurringInvoice)
        # Observed: an unknown state is no error, and matches nothing.
        if call.param("state") in {None, record.state} and call.param("customer_id") in {None, record.customer.id}
    ]
    rows = call.sort(
        rows,
        {
            "state": lambda record: record.state,
            "previous_invoice_date": lambda record: record.previous_date or dt.date.min,
            "next_invoice_date": lambda record: record.next_date or dt.date.max,
            "date_added": lambda record: record.created,
        },
        "-date_added",
    )
    return call.page(rows, views.recurring_invoice, "page_index")


def _token_expiry(call: Call) -> Json:
    return {"placeholder": True}  # The real body is unknown, so nothing may depend on one.


def _token_touch(call: Call) -> Json:
    if session := call.world.sessions.of(call.request.headers.get("authorization")):
        call.world.sessions.touch(session)
    return _token_expiry(call)


async def _upload(request: Request) -> Response:
    if denial := denial_of(request, needs_csrf_token=False):
        return denial
    world: World = request.scope["world"]
    books = world.business_by_id(request.path_params["business"])
    async with request.form() as form:
        file = form.get("file")
        if not isinstance(file, UploadFile) or not file.filename or not file.size:
            return json_response({"file": ["No file was submitted."]}, 400)
        upload = Upload(
            name=file.filename,
            content=await file.read(),
            content_type=file.content_type or "",
            polls_until_ready=world.upload_polls + 1,
            attaches_until_found=world.upload_not_founds,
        )
    return json_response({"uuid": books.save(upload).uuid, "upload_status": "pending"}, 201)


def _upload_status(call: Call) -> Json:
    """One client believes that this call starts the processing, so an upload is not ready until it is polled."""
    upload = next((upload for upload in call.business.all(Upload) if upload.uuid == call.param("uuid")), None)
    if upload is None or call.param("type") != "RECEIPT":
        raise NotFound("Attachment could not be found.")
    upload.polls_until_ready = max(0, upload.polls_until_ready - 1)
    return {"uuid": upload.uuid, "upload_status": "pending" if upload.polls_until_ready else "success"}


_B = "/businesses/{business}"
_INVOICE = _B + "/invoices/{id:int}"

ROUTES = [
    route("/oauth2/token/expiry/", GET=_token_expiry),
    route("/oauth2/token/touch/", GET=_token_touch),
    route("/businesses/", GET=_businesses),
    route(f"{_B}/", GET=lambda call: views.business(call.business)),
    route(f"{_B}/accounts/", GET=_accounts),
    route(f"{_B}/customers/", GET=lambda call: [views.customer(record) for record in call.business.all(Customer)]),
    route(_B + "/customers/{id:int}/", GET=lambda call: views.customer(call.record(Customer, even_deleted=True))),
    route(f"{_B}/invoices/", GET=invoices.list_invoices, POST=invoices.create_invoice),
    route(f"{_B}/invoices/settings/", GET=lambda call: call.business.settings),
    route(f"{_INVOICE}/", GET=invoices.get_invoice, PATCH=invoices.patch_invoice, DELETE=invoices.delete_invoice),
    route(f"{_INVOICE}/mark-sent/", PUT=invoices.mark_sent),
    route(f"{_INVOICE}/payments/", GET=invoices.list_payments, POST=invoices.create_payment),
    route(_INVOICE + "/payments/{payment:int}/", PATCH=invoices.patch_payment, DELETE=invoices.delete_payment),
    route(f"{_B}/products/", GET=products.list_products, POST=products.create_product),
    route(
        _B + "/products/{id:int}/",
        GET=products.get_product,
        PATCH=products.patch_product,
        DELETE=products.delete_product,
    ),
    route(f"{_B}/recurring-invoices/", GET=_recurring_invoices),
    route(_B + "/recurring-invoices/{id}/", GET=lambda call: views.recurring_invoice(call.record(RecurringInvoice))),
    route(f"{_B}/attachments/", GET=_upload_status),
    Route(f"{_B}/attachments/", _upload, methods=["POST"]),
    *(route(f"{_B}/reports/{name}/", POST=partial(run_report, name)) for name in REPORTS),
]
