import asyncio
import json
import re
import signal
import subprocess

import httpx
import pytest

from tests.support import COMMAND, requires
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.review.local import LocalReview
from waveapps_mcp.tools.runtime import Runtime

MARKUP = '<img src=x onerror="document.title=1"><b>Refit</b>'


@pytest.fixture
async def review(env):
    async with Runtime(Settings.from_environ(env)) as runtime:
        local = LocalReview(runtime)
        yield local
        await local.close()


@pytest.fixture
async def http():
    async with httpx.AsyncClient(trust_env=False) as client:
        yield client


@pytest.fixture
async def staged_delete(assistant, books):
    return (await assistant.call("wave_delete_tag", tagId=books.add_tag(MARKUP).id, reason=MARKUP))["change"]


@requires("chromium")
async def test_a_person_approves_some_rows_then_undoes_them_and_rejects_another(
    page, review, assistant, books, staged_delete
):
    rows = [books.add_expense(amount, "Meals", f"Lunch {amount}") for amount in ("10.00", "20.00", "30.00")]
    await assistant.call(
        "wave_update_transactions", transactionIds=[row.id for row in rows], categoryAccountId="Travel"
    )
    await page.set_viewport_size({"width": 340, "height": 700})
    await page.goto(review.url)

    assert MARKUP in await page.inner_text("main")
    assert await page.locator("img, b").count() == 0
    assert await page.evaluate("document.documentElement.scrollWidth") <= 340
    assert "60.00 CAD" in await page.inner_text(".total")

    await page.locator("li", has_text="Lunch 20.00").get_by_role("checkbox").uncheck()
    await page.get_by_role("button", name="Approve ticked rows").click()
    await page.wait_for_selector(".badge.applied")
    assert (books.balance("Travel"), books.balance("Meals")) == (40, 20)

    await page.get_by_role("button", name="Undo").click()
    await page.wait_for_selector(".badge.staged")
    assert books.balance("Travel") == 40
    await page.get_by_role("button", name="Approve").click()
    await page.wait_for_selector(".badge.applied")
    assert (books.balance("Travel"), books.balance("Meals")) == (0, 60)

    await page.get_by_role("link", name="All changes").click()
    await page.get_by_role("button", name="Reject").click()
    await page.wait_for_selector(".badge.discarded")
    assert len(books.tags) == 1


@requires("chromium")
async def test_a_person_settles_an_unknown_write(page, review, approved, books, sandbox):
    sandbox.faults.lose_answer("write")
    await approved.error("wave_send_invoice_reminder", invoiceId=books.add_invoice().id)
    await page.goto(review.url)

    await page.get_by_role("button", name="It happened").click()

    await page.wait_for_selector(".badge.applied")
    assert "according to a person on the review page" in await page.inner_text("main")
    assert len(sandbox.outbox) == 1


async def test_nothing_is_shown_or_approved_without_the_secret_and_the_pages_own_form(
    review, http, books, staged_delete
):
    origin = review.url.rsplit("/", 2)[0]
    shown = await http.get(review.url)
    form = {"id": staged_delete["id"], "key": re.search(r'name="key" value="(.+?)"', shown.text)[1]}

    refused = [
        await http.get(f"{origin}/"),
        await http.get(f"{origin}/open/guess"),
        await http.post(f"{origin}/approve", data=form),
        await http.get(review.url, headers={"Host": "rebound.example"}),
        await http.get(f"{review.url}approve", params=form),
        await http.post(f"{review.url}approve", data={"id": form["id"]}),
        await http.post(f"{review.url}approve", data=form, headers={"Sec-Fetch-Site": "same-site"}),
    ]

    assert [answer.status_code for answer in refused] == [404, 403, 404, 400, 405, 403, 403]
    assert "frame-ancestors 'none'" in shown.headers["content-security-policy"]
    assert len(books.tags) == 1
    assert (await http.post(f"{review.url}approve", data=form)).status_code == 303
    assert books.tags == []


async def test_the_server_opens_the_page_itself_and_the_model_never_sees_its_address(connect, books, http, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o755)
    async with connect(person=False, DISPLAY=":none", BROWSER=str(browser)) as assistant, asyncio.timeout(30):
        answer = await assistant.call("wave_delete_tag", tagId=books.add_tag("Refit").id)
        while not opened.exists():  # noqa: ASYNC110 - written by another process
            await asyncio.sleep(0.02)
        link = opened.read_text().strip()
        shown = await http.get(link, follow_redirects=True)
        reused = await http.get(link)

    assert "Delete the tag Refit" in shown.text
    assert reused.status_code == 403
    assert "open in their browser" in answer["change"]["next"]
    assert "127.0.0.1" not in json.dumps(answer)


def test_the_review_command_serves_the_page_until_interrupted(env):
    with subprocess.Popen([*COMMAND, "review"], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            shown = httpx.get(process.stdout.readline().split()[-1], trust_env=False)
        finally:
            process.send_signal(signal.SIGINT)

    assert "Nothing is waiting" in shown.text
    assert process.returncode == 0


async def test_the_outline_is_shown_and_stays_text(review, http, assistant, books):
    invoice, deposit = books.add_invoice(MARKUP, "100.00"), books.add_transaction("60.00")
    await assistant.call("wave_match_deposit", transactionId=deposit.id, invoiceIds=[invoice.id], fee="0")

    html = (await http.get(review.url)).text

    assert "&lt;b&gt;Refit&lt;/b&gt; is paid 60.00 CAD, which leaves 40.00 CAD owing." in html
