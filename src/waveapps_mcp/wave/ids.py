"""Wave's GraphQL ids: base64 of text such as `Business:<uuid>;Customer:<REST id>`."""

import base64
import re
from typing import Literal

from waveapps_mcp.core.errors import FieldChanged, InvalidInput

# Only these are known to be composable. Every other id is opaque, and must come from Wave.
Composable = Literal["Customer", "Product", "SalesTax", "Invoice", "InvoicePayment", "Receipt"]


def business_gid(business_id: str) -> str:
    return _encode(f"Business:{business_id}")


def gid(business_id: str, entity: Composable, rest_id: str) -> str:
    return _encode(f"Business:{business_id};{entity}:{rest_id}")


def parts(text: str) -> dict[str, str]:
    """`{"Business": uuid, "Customer": "5001"}`, or nothing if the text is not a GraphQL id."""
    try:
        decoded = base64.b64decode(text, validate=True).decode()
    except ValueError:
        return {}
    if not re.fullmatch(r"[A-Za-z]+:[\w-]+(;[A-Za-z]+:[\w-]+)*", decoded):
        return {}
    return dict(part.split(":") for part in decoded.split(";"))


def rest_id(wave_gid: str, entity: Composable) -> str:
    """The REST id inside an id that Wave sent."""
    try:
        return parts(wave_gid)[entity]
    except KeyError:
        raise FieldChanged(f"a {entity} id is no longer in its known form") from None


def unwrapped(given: str, business_id: str, entity: Composable) -> str:
    """The REST id, if a caller gave the GraphQL one. Anything else, such as a name, comes back as it is."""
    found = parts(given)
    if entity not in found:
        return given
    if found.get("Business") != business_id:
        raise InvalidInput(f"That {entity} id belongs to another business. Pass that business as businessId.")
    return found[entity]


def _encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
