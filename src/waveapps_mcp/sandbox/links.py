"""Addresses that open without a session: signed PDF links and shared statements."""

import hashlib
import io
import secrets

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
lazy from reportlab.pdfgen.canvas import Canvas

from .money import rounded
from .records import SalesDocument, Statement
from .world import Download, World


def pdf_link(world: World, document: SalesDocument) -> str:
    key = secrets.token_hex(16)
    world.pdf_links[key] = document
    return f"{world.url}/pdfs/{key}.pdf?X-Amz-Expires=300&X-Amz-Signature={_signature(key)}"


def share_link(world: World, statement: Statement) -> str:
    return f"{world.url}/statements/{statement.business_id}/{statement.pk}"


def _signature(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


async def _pdf(request: Request) -> Response:
    world: World = request.scope["world"]
    key = request.path_params["key"]
    world.downloads.append(Download(request.url.path, dict(request.headers)))
    if key not in world.pdf_links or request.query_params.get("X-Amz-Signature") != _signature(key):
        return Response("<Error><Code>AccessDenied</Code></Error>", 403, media_type="application/xml")
    if "authorization" in request.headers:  # S3 allows one way of signing at a time.
        return Response("<Error><Code>InvalidArgument</Code></Error>", 400, media_type="application/xml")
    return Response(_draw(world.pdf_links[key]), media_type="application/pdf")


def _draw(document: SalesDocument) -> bytes:
    output = io.BytesIO()
    canvas = Canvas(output)
    text = canvas.beginText(72, 760)
    text.textLines(
        [
            f"{document.title} {document.number} (sandbox)",
            document.customer.name,
            f"Dated {document.date}, due {document.due}",
            f"Total {rounded(document.total, document.currency)} {document.currency}",
        ]
    )
    canvas.drawText(text)
    canvas.save()
    return output.getvalue()


async def _statement(request: Request) -> Response:
    world: World = request.scope["world"]
    statement = world.business_by_id(request.path_params["business"]).require(Statement, request.path_params["id"])
    return PlainTextResponse(f"Sandbox statement for {statement.customer.name}, to {statement.end}")


ROUTES = [Route("/pdfs/{key}.pdf", _pdf), Route("/statements/{business}/{id}", _statement)]
