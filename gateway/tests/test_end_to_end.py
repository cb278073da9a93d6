"""The SDK's OAuth client and real Chromium, with the gateway, the server and the sandbox each in a process."""

import asyncio
import json
import os
import subprocess

import pytest
from mcp.client.oauth import BrowserAuth

from gateway.tests.identity import CLIENT_SECRET
from gateway.tests.visitors import GATEWAY, dead_address
from tests.server.serving import started, transport
from tests.support import COMMAND, connected, requires


def run_gateway(*arguments, **variables):
    return subprocess.run(
        [*GATEWAY, *arguments], env=os.environ | variables, input="y\n", capture_output=True, text=True
    )


@pytest.fixture
def environ():
    """With a server running. Its token is generated, and the gateway is left to find it."""
    shared = os.environ | {"WAVE_MCP_SECRET_STORE": "file", "WAVE_MCP_LOG_LEVEL": "debug"}
    with started([*COMMAND, "sandbox", "--transactions", "10", "--invoices", "2"], shared) as sandbox:
        wave = json.loads(sandbox.wait_for(r"\{.*\}\n")[0])["env"]
        with started([*COMMAND, "serve", "--http"], shared | wave | {"WAVE_MCP_PORT": "0"}) as server:
            yield shared | {"WAVE_GATEWAY_UPSTREAM_URL": f"{server.address}/mcp"}


async def pair(page):
    approved = await asyncio.to_thread(run_gateway, "approve", await page.inner_text("#code"))
    assert approved.returncode == 0, approved.stderr


async def sign_in_with_google(page):
    await page.get_by_role("button", name="Continue with Google").click()
    await page.locator("button[value=owner]").first.click()


async def connect_and_approve(environ, phone, prove, mode):
    visits = []

    async def visit(url):
        await phone.goto(url)
        await prove(phone)

    async def open_url(url):
        visits.append(asyncio.create_task(visit(url)))

    with dead_address() as address:
        environ = environ | {"BASE_URL": address}
    with started(GATEWAY, environ) as gateway:
        auth = BrowserAuth("Test assistant", open_url=open_url)
        async with connected(transport(gateway.address, auth=auth), person=True, mode=mode) as assistant:
            await asyncio.gather(*visits)
            change = (await assistant.call("wave_create_tag", name=prove.__name__))["change"]
            assert change["status"] == "staged"

            await visit(change["reviewUrl"])
            await phone.get_by_role("button", name="Approve", exact=True).click()
            await phone.locator(".badge.applied").first.wait_for()

            assert prove.__name__ in [tag["name"] for tag in (await assistant.call("wave_list_tags"))["tags"]]
        gateway.popen.terminate()
        assert gateway.popen.wait(30) == 0
        cookies = [cookie["value"] for cookie in await phone.context.cookies(address)]
        assert "Connected 'Test assistant'" in gateway.output
        assert not [text for text in (*cookies, CLIENT_SECRET, "Traceback") if text in gateway.output], gateway.output


@requires("chromium")
async def test_from_a_bare_address_to_a_change_approved_on_a_phone(environ, page, google_settings):
    await page.set_viewport_size({"width": 390, "height": 750})

    await connect_and_approve(environ, page, pair, "auto")
    await connect_and_approve(environ | google_settings, page, sign_in_with_google, "legacy")


def test_every_configuration_problem_is_listed_together(tmp_path):
    (tmp_path / "key").write_text("too-short")
    ran = run_gateway(
        BASE_URL="http://books.example.com",
        WAVE_GATEWAY_PORT="0",
        ALLOWED_EMAILS=" , ",
        JWT_SIGNING_KEY_FILE=str(tmp_path / "key"),
        WAVE_MCP_HTTP_TOKEN_FILE=str(tmp_path / "missing"),
    )

    named = {line.split()[1].rstrip(":") for line in ran.stderr.splitlines() if line.startswith("- ")}
    assert ran.returncode == 2 and "too-short" not in ran.stderr
    assert named == {
        *("BASE_URL", "WAVE_GATEWAY_PORT", "JWT_SIGNING_KEY_FILE", "WAVE_MCP_HTTP_TOKEN_FILE"),
        *("ALLOWED_EMAILS", "GOOGLE_OAUTH_CLIENT_ID", "GOOGLE_OAUTH_CLIENT_SECRET_FILE"),
    }
