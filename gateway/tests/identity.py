"""A local OpenID Connect provider, standing in for Google. It checks the client's secret, redirect and verifier."""

import base64
import secrets
import time

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import ECKey
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.routing import Route

CLIENT_ID, CLIENT_SECRET = "gateway", "google-secret-for-tests"
OWNER = {"email": "Owner@Example.com", "email_verified": True}
# The claims of each account's ID token.
PEOPLE = {
    "owner": OWNER,
    "partner": {"email": "kim@example.com", "email_verified": "true"},
    "stranger": {"email": "stranger@example.com", "email_verified": True},
    "unverified": OWNER | {"email_verified": False},
    "unverified-as-text": OWNER | {"email_verified": "false"},
    "silent": {"email": "owner@example.com"},
    "look-alike": {"email": "\N{KELVIN SIGN}im@example.com", "email_verified": True},
    "other-audience": OWNER | {"aud": "another-app", "azp": CLIENT_ID},
    "other-issuer": OWNER | {"iss": "https://issuer.example"},
    "other-nonce": OWNER | {"nonce": "replayed"},
    "expired": OWNER | {"exp": 1_700_000_000},
    "other-key": OWNER,
}


def identity_provider(issuer):
    key, other_key = (ECKey.generate_key("P-256", {"kid": "current"}) for _ in range(2))
    credentials = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
    codes = {}

    async def authorize(request):
        if request.method == "GET":
            buttons = "".join(f'<button name="sub" value="{name}">{name}</button>' for name in PEOPLE)
            return HTMLResponse(f'<form method="post">{buttons}</form>')
        asked, code = request.query_params, secrets.token_hex(8)
        codes[code] = dict(asked) | dict(await request.form())
        return RedirectResponse(f"{asked['redirect_uri']}?code={code}&state={asked['state']}", 303)

    async def token(request):
        form = await request.form()
        asked = codes.pop(form["code"], {})
        given = (
            request.headers["authorization"],
            form["redirect_uri"],
            create_s256_code_challenge(form["code_verifier"]),
        )
        if given != (credentials, asked.get("redirect_uri"), asked.get("code_challenge")):
            return JSONResponse({"error": "invalid_grant"}, 400)
        person, now = asked["sub"], int(time.time())
        claims = {"iss": issuer, "sub": person, "aud": CLIENT_ID, "iat": now, "exp": now + 600, "nonce": asked["nonce"]}
        signer = other_key if person == "other-key" else key
        signed = jwt.encode({"alg": "ES256", "kid": "current"}, claims | PEOPLE[person], signer)
        return JSONResponse({"access_token": "unused", "token_type": "Bearer", "id_token": signed})

    metadata = {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/authorize",
        "token_endpoint": f"{issuer}/token",
        "jwks_uri": f"{issuer}/keys",
        "id_token_signing_alg_values_supported": ["ES256"],
    }
    return Starlette(
        routes=[
            Route("/.well-known/openid-configuration", JSONResponse(metadata)),
            Route("/keys", JSONResponse({"keys": [key.as_dict(private=False)]})),
            Route("/authorize", authorize, methods=["GET", "POST"]),
            Route("/token", token, methods=["POST"]),
        ]
    )
