"""The tour that `demo` shows: an MCP client asking `serve --demo` a few of a bookkeeper's questions."""

import json
import sys
from datetime import date, timedelta
from decimal import Decimal
from textwrap import indent
from typing import Any

import typer
from mcp import Client, StdioServerParameters, types

from waveapps_mcp.core.errors import ConnectorError
from waveapps_mcp.core.text import counted

CUSTOMER, PRODUCT = "Harbour Cafe", "Private workshop"
REVIEW_FINDINGS = {
    "uncategorized": "uncategorised transactions",
    "duplicates": "suspected duplicates",
    "missingReceipts": "missing receipts",
    "draftInvoices": "draft invoices",
}

Answer = dict[str, Any]


async def show_tour() -> None:
    try:
        await _tour()
    except ExceptionGroup as group:
        # The client's task groups wrap whatever is raised inside them, even a closed pipe or a tool's error.
        cause: Exception = group
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        raise cause from None


async def _tour() -> None:
    server = StdioServerParameters(command=sys.executable, args=["-P", "-m", "waveapps_mcp", "serve", "--demo"])
    async with Client(server, elicitation_callback=_approve) as client:
        session = await _call(client, "wave_whoami", quietly=True)
        last_month = f"{date.fromisoformat(session['today']).replace(day=1) - timedelta(days=1):%Y-%m}"
        typer.echo(f"These are the made-up books of {session['businessName']}, read through a real MCP client.")
        await _overdue(client)
        await _profit(client, last_month)
        await _runway(client)
        await _month_end(client, last_month)
        await _invoice(client)
    typer.echo("\nTo try these books with your own assistant: waveapps-mcp install claude-desktop --demo")


async def _overdue(client: Client) -> None:
    _ask("Who is late paying us?")
    overdue = await _call(client, "wave_list_invoices", status="overdue", pageSize=3)
    owed = ", ".join(f"{total['amountDue']} {total['currency']}" for total in overdue["totals"])
    _say(f"{counted(overdue['count'], 'invoice')}, for {owed}. The newest:")
    for each in overdue["items"]:
        _say(f"  {each['customer']}, {each['amountDue']} {each['currency']}, due {each['dueDate']}")


async def _profit(client: Client, month: str) -> None:
    _ask("Why did profit move last month?")
    moved = await _call(client, "wave_explain_variance", period=month)
    _say(f"From {moved['comparedProfit']} to {moved['profit']} {moved['currency']}. The largest effects:")
    for each in sorted(moved["movements"], key=lambda each: -abs(Decimal(each["profitEffect"])))[:3]:
        kinds = ", ".join(dict.fromkeys(driver["kind"] for driver in each.get("drivers", [])))
        _say(f"  {each['account']['name']}: {each['profitEffect']}" + (f" ({kinds})" if kinds else ""))


async def _runway(client: Client) -> None:
    _ask("How long will our cash last?")
    (outlook,) = (await _call(client, "wave_forecast"))["businesses"]
    _say(f"{outlook['netCash']} {outlook['currency']} after cards. {outlook['summary']}")


async def _month_end(client: Client, month: str) -> None:
    _ask("What needs a look before we close last month?")
    review = await _call(client, "wave_review_period", period=month)
    for key, name in REVIEW_FINDINGS.items():
        _say(f"{name.capitalize()}: {review.get(key, {}).get('count', 0)}")


async def _invoice(client: Client) -> None:
    _ask(f"Invoice {CUSTOMER} for two workshops, and send it.")
    order: dict[str, Any] = {"customerId": CUSTOMER, "items": [{"productId": PRODUCT, "quantity": 2}]}
    created = await _call(client, "wave_create_invoice", **order)
    _say(f"{created['change']['summary']}: {created['change']['status']}.")
    sent = await _call(client, "wave_send_invoice", invoiceId=created["invoice"]["invoiceNumber"])
    _say(f"The tour said yes: {sent['change']['status']}. The email went no further than the sandbox.")

    _ask("What if the assistant repeats itself?")
    again = await _call(client, "wave_create_invoice", **order)
    numbers = {each["invoice"]["invoiceNumber"] for each in (created, again)}
    _say(f"Two calls made {counted(len(numbers), 'invoice')}: {', '.join(sorted(numbers))}.")


async def _approve(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    _say("Only a person can approve this. Your client would ask:")
    typer.echo(indent(params.message, "  > ", lambda line: True))
    return types.ElicitResult(action="accept", content={"approve": True})


async def _call(client: Client, tool: str, *, quietly: bool = False, **arguments: Any) -> Answer:
    if not quietly:
        typer.secho(f"  {tool} {json.dumps(arguments)}", dim=True)
    (block,) = (await client.call_tool(tool, arguments)).content
    assert isinstance(block, types.TextContent)
    answer: Answer = json.loads(block.text)
    if "error" in answer:
        raise ConnectorError(answer["error"])
    return answer


def _ask(question: str) -> None:
    typer.secho(f"\n{question}", bold=True)


def _say(line: str) -> None:
    typer.echo(f"  {line}")
