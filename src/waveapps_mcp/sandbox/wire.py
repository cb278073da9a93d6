"""JSON in which amounts stay exact."""

import datetime as dt
from decimal import Decimal
from typing import Any

import msgspec
from starlette.responses import Response

Json = dict[str, Any]

encode = msgspec.json.Encoder(decimal_format="number").encode
decode = msgspec.json.Decoder(float_hook=Decimal).decode


def json_response(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(encode(content), status, headers, "application/json")


def timestamp(moment: dt.datetime | None, precision: str = "seconds") -> str | None:
    return moment.astimezone(dt.UTC).isoformat(timespec=precision).replace("+00:00", "Z") if moment else None
