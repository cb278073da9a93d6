"""Planning to close, lodge or reopen a period."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal
from uuid import uuid4

from waveapps_mcp.books.accounts import ACCOUNTS, UNCATEGORIZED_SUBTYPES
from waveapps_mcp.books.closed_periods import Closing, closings
from waveapps_mcp.books.context import Books
from waveapps_mcp.books.period_fingerprints import Figures, figures_of, moved_figures, stored_fingerprint
from waveapps_mcp.books.period_steps import SetPeriodStatus
from waveapps_mcp.books.reconciliations import StatementBalance, clearing_account
from waveapps_mcp.books.report_figures import account_balances
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.views import Json, shown
from waveapps_mcp.jobs.period_proofs import Proof, prove_accounts


def status_of(period: Period, closed: dict[Period, Closing]) -> Json:
    """A period takes the status of one that covers it, and lodged outranks closed."""
    covering = sorted(
        (each for each in closed if each.covers(period)),
        key=lambda each: (closed[each].status != "lodged", each.end - each.start),
    )
    if not covering:
        parts = [each for each in closed if each.overlap(period)]
        return {"period": period, "status": "open", "closedParts": parts or None}
    closing = closed[covering[0]]
    within = None if covering[0] == period else covering[0]
    return {"period": period, "status": closing.status, "closedOn": closing.closed_on, "asPartOf": within}


async def plan_closing(
    books: Books,
    period: Period,
    status: Literal["closed", "lodged"],
    given: Sequence[StatementBalance],
    attested_ids: Collection[str],
) -> Plan:
    closed = closings(books)
    now = status_of(period, closed)
    if now["status"] in (status, "lodged"):
        return Plan(f"{period} is already {now['status']}. To prove it afresh, reopen it first.", result=now)
    if period.end >= books.today:
        raise InvalidInput(f"{period} runs to {period.end}, so it hasn't ended. Close it after that day.")
    balances = await account_balances(books, period)
    figures = figures_of(balances)
    proofs = await prove_accounts(books, balances, given, attested_ids)
    if before := closed.get(period):
        _require_settled(period, [proof for proof in proofs if proof.status == "differs"], "closed")
        moved = moved_figures(stored_fingerprint(books, before.fingerprint_id).figures, figures)
        warnings = [f"{each['name']} has changed since {period} was closed." for each in moved[:10]]
        step = SetPeriodStatus(period, before, replace(before, status=status), warnings=tuple(warnings))
        return _plan(step)
    _require_settled(period, proofs, now["status"])
    closing = Closing(status, books.today, uuid4().hex, tuple(proof.evidence for proof in proofs))
    warnings = [_attesting(proof) for proof in proofs if proof.status == "attested"]
    warnings += await _loose_ends(books, figures)
    return _plan(SetPeriodStatus(period, None, closing, figures, tuple(shown(proofs)), tuple(warnings)))


def plan_reopening(books: Books, period: Period) -> Plan:
    closed = closings(books)
    others = [each for each in closed if each != period and each.overlap(period)]
    if outer := [each for each in others if each.covers(period)]:
        raise InvalidInput(f"{period} is part of {outer[0]}, which is {closed[outer[0]].status}. Reopen that first.")
    names = ", ".join(map(str, others))
    if period not in closed:
        if others:
            raise InvalidInput(f"{period} wasn't closed as a whole. Reopen whichever of these you need: {names}.")
        return Plan(f"{period} is already open.", result=status_of(period, closed))
    warnings = [f"These stay closed: {names}."] if others else []
    if closed[period].status == "lodged":
        warnings.append(f"{period} is lodged, so a change to it may mean amending what was filed.")
    return _plan(SetPeriodStatus(period, closed[period], None, warnings=tuple(warnings)))


def _plan(step: SetPeriodStatus) -> Plan:
    outline = []
    if not step.after:
        outline = [f"Postings dated in {step.period} can be changed through this server again."]
    elif not step.before:
        outline = [
            f"No posting dated in {step.period} can then be changed through this server. Wave itself has no such lock.",
            "Proved means that the books agree with a balance that the assistant gave or read from a file, so check "
            "each against your statement. What a card owes is positive.",
        ]
    return Plan(step.action, [step], result={"period": step.period}, outline=outline)


def _require_settled(period: Period, proofs: Sequence[Proof], status: str) -> None:
    if findings := [proof.finding for proof in proofs if not proof.is_settled]:
        raise InvalidInput(
            f"{period} stays {status}. {'. '.join(findings)}. Ask the person for each statement's closing balance, on "
            f"or soon after {period.end}, as statementBalances; find a difference with wave_reconcile_statement; or "
            "put an account that they vouch for in attestAccountIds."
        )


def _attesting(proof: Proof) -> str:
    if proof.overruled:
        return f"Attested, although {proof.overruled.finding}."
    return f"{proof.account.name} is attested, with no statement to prove it."


async def _loose_ends(books: Books, figures: Figures) -> list[str]:
    chart = await ACCOUNTS.all(books)
    uncategorized = [figures[e.id] for e in chart if e.subtype in UNCATEGORIZED_SUBTYPES and e.id in figures]
    found = [f"{each.movement} is still in {each.name}." for each in uncategorized]
    if (clearing := clearing_account(chart)) and (left := figures.get(clearing.id)) and left.closing:
        found.append(f"{left.closing} is left in {left.name}.")
    return found
