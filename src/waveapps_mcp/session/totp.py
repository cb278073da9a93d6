"""The secret behind an authenticator app's six-digit codes."""

import re
import warnings
from urllib.parse import parse_qs

lazy import pyotp

from waveapps_mcp.core.errors import InvalidInput

STEP_SECONDS = 30


def totp_secret(given: str) -> str:
    """The base32 key, however it was cased, spaced or padded, or out of the `otpauth://` link in a QR code."""
    if given.strip().lower().startswith("otpauth://"):
        given = parse_qs(given.partition("?")[2]).get("secret", [""])[0]
    secret = re.sub(r"[\s=-]", "", given).upper()
    # Base32 can't end on 1, 3 or 6 spare characters, so such a key has lost or gained one.
    if not re.fullmatch(r"[A-Z2-7]{16,256}", secret) or len(secret) % 8 in (1, 3, 6):
        raise InvalidInput(
            "That is not a TOTP secret. Give the setup key that Wave shows beside its QR code "
            "(16 or more of A-Z and 2-7), not a six-digit code."
        )
    return secret


def totp_code(secret: str, now: float) -> str:
    with warnings.catch_warnings(action="ignore"):  # It warns about a short secret, but Wave chooses the length.
        return pyotp.TOTP(secret).generate_otp(int(now // STEP_SECONDS))
