"""Creating, changing and deleting estimates, and moving them from one status to another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.estimates import TEXT_FIELDS, Estimate, all_estimates, deposit_scale, read_estimate
from waveapps_mcp.books.kinds import Kind, new_id
from waveapps_mcp.books.pricing import LineTax, SalesLine, in_currency, totals_of
from waveapps_mcp.books.steps import Create, Outcome, Receipt, Seen, Step, Update
from waveapps_mcp.core.errors import NotFound, Stale, WaveError
from waveapps_mcp.core.money import Money, decimal_places, plain, total
from waveapps_mcp.core.records import differing_fields
from waveapps_mcp.core.tasks import together
from waveapps_mcp.core.text import camel_case
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.ids import gid
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation

_CAN_EXPIRE = ("APPROVED", "SENT", "VIEWED")
_HIDE_FLAGS = ("hideName", "hideDescription", "hideUnit", "hidePrice", "hideAmount")
_PAYMENT_FLAGS = ("disable_credit_card_payments", "disable_amex_payments")


def estimate_mutation(field: str, selected: str = "", *, harmless: bool = False) -> Operation:
    """Each of these mutations takes an input type that is named after it."""
    name = field[0].upper() + field[1:]
    payload = f"didSucceed inputErrors {{ path message }} {selected}"
    text = f"mutation {name}($input: {name}Input!) {{ {field}(input: $input) {{ {payload} }} }}"
    return Operation(text, harmless=harmless)


_CREATE = estimate_mutation("estimateCreate", "estimate { id }")
_PATCH = estimate_mutation("estimatePatch")
_DELETE = estimate_mutation("estimateDelete")
_APPROVE = estimate_mutation("estimateApprove")
_ACCEPT = estimate_mutation("estimateMarkAccepted")
_RESET = estimate_mutation("estimateResetAcceptance")
_PUBLIC_TERMS = Operation(
    """
query EstimateTerms($businessId: ID!, $id: ID!) {
  business(id: $businessId) {
    estimate(id: $id) {
      depositTotal { minorUnitValue currency { code exponent } }
      discounts { ... on PercentageEstimateDiscount { percentage } ... on FixedEstimateDiscount { amount } }
    }
  }
}""",
    public=True,
)


@dataclass(frozen=True)
class PublicTerms:
    deposit_total: Money
    discount_percentage: Decimal | None


async def public_terms(books: Books, estimate: Estimate) -> PublicTerms | None:
    """What only the public API tells. It is an extra, so any failure is None."""
    try:
        data = await books.wave.query(_PUBLIC_TERMS, businessId=books.gid, id=estimate.id)
        node = data.child("business").child("estimate")
        discounts = node.nullable("discounts", Node.children) or []
        return PublicTerms(
            node.money("depositTotal"), next((d.get("percentage", Node.decimal) for d in discounts), None)
        )
    except WaveError, NotFound:
        return None


class EstimateKind(Kind[Estimate]):
    name = "estimate"
    record = Estimate
    watched = ("status", "subtotal", "discount_total", "tax_total", "total", "amount_paid", "last_sent_at")
    assigned = ("estimate_number", *_PAYMENT_FLAGS)

    def label(self, record: Estimate) -> str:
        return record.label

    async def read(self, books: Books, known: Sequence[Estimate]) -> list[Estimate]:
        return [each for each in await together(read_estimate(books, each.id) for each in known) if each]

    async def lookalikes(self, books: Books, drafts: Sequence[Estimate]) -> list[list[str]]:
        async def like(draft: Estimate) -> list[str]:
            rows = await all_estimates(books, customerId=gid(books.id, "Customer", draft.customer.id))
            return [row.id for row in rows if is_about(row.subtotal, draft.subtotal)]

        return await together(map(like, drafts))

    async def create(self, books: Books, draft: Estimate) -> str:
        """A deposit and the payment flags are known to be accepted only by a patch, so a draft has neither."""
        given = {
            "businessId": books.gid,
            **_heading(books, draft),
            "items": [_item(books, line) for line in draft.items],
            **dict.fromkeys(_HIDE_FLAGS, False),
            "discounts": [],
            "attachmentIds": [],
        }
        return (await books.wave.mutate(_CREATE, given)).child("estimate").id()

    async def update(self, books: Books, current: Estimate, wanted: Estimate) -> None:
        await _patch(books, current, wanted)

    async def delete(self, books: Books, current: Estimate) -> None:
        await books.wave.mutate(_DELETE, {"estimateId": current.id})

    def recreate(self, record: Estimate) -> Sequence[Step]:
        whole = replace(
            as_new_draft(record), estimate_number=record.estimate_number, discount_total=None, has_discount=False
        )
        bare = replace(
            whole,
            deposit_status="DISABLED",
            deposit_unit=None,
            deposit_value=None,
            disable_credit_card_payments=None,
            disable_amex_payments=None,
        )
        if record.discount_total:
            warning = f"The discount of {record.discount_total} is gone, so the totals will be higher than shown."
            return [
                CreateEstimate(bare, (f"{warning} It stays a draft until you add that in Wave.",)),
                Update(bare, whole),
            ]
        status = "APPROVED" if record.status in ("EXPIRED", "CONVERTED", "REJECTED") else record.status
        return [Create(bare), Update(bare, whole), *moving(whole, status)]

    def losses(self, before: Estimate, after: Estimate | None) -> list[str]:
        if after is None:
            return [
                "its link for the customer, its history, and any attachments and hidden columns",
                *([f"its discount of {before.discount_total}"] if before.discount_total else []),
                *([f"the deposit of {before.amount_paid} that was paid on it"] if before.amount_paid else []),
                *([f"its status {before.status}"] if before.status in ("CONVERTED", "REJECTED") else []),
            ]
        if not _lines_differ(before, after):
            return []
        accounts = {line.product.id: line.income_account_id for line in after.items}
        return [
            *(
                f"the hand-set {tax.name} of {tax.amount}"
                for line in before.items
                for tax in line.taxes
                if tax.set_by_hand
            ),
            *(
                f"the income account of the line for {line.product.name}, since Wave takes the product's"
                for line in before.items
                if accounts.get(line.product.id, line.income_account_id) != line.income_account_id
            ),
        ]


@dataclass(frozen=True)
class CreateEstimate(Create[Estimate]):
    name = "create_estimate"
    warnings: tuple[str, ...] = ()

    def preview(self) -> Json:
        return super().preview() | {"warnings": self.warnings}


@dataclass(frozen=True)
class UpdateEstimate(Update[Estimate]):
    """Sources disagree on whether a deposit's amount is in cents, so the deposit that Wave works out is checked."""

    name = "update_estimate"
    warnings: tuple[str, ...] = ()

    def preview(self) -> Json:
        preview = super().preview()
        return preview | {"warnings": [*preview["warnings"], *self.warnings]}

    async def send(self, books: Books, current: Any) -> Receipt:
        await super().send(books, current)
        if self.after.deposit_unit != "AMOUNT" or not {"deposit_unit", "deposit_value"} & self.edits.keys():
            return Receipt()
        if terms := await public_terms(books, current):
            return Receipt(facts={"depositTotal": terms.deposit_total.text})
        return Receipt(facts={"note": "Wave wouldn't confirm the deposit's amount. Check it in Wave before sending."})

    def surprises(self, outcome: Outcome) -> list[str]:
        asked_for = outcome.receipt.facts.get("depositTotal")
        misread = asked_for is not None and Decimal(asked_for) != self.after.deposit_value
        return [*super().surprises(outcome), *(["deposit_total"] if misread else [])]

    def report(self, outcome: Outcome) -> Json:
        return {"ok": not outcome.after or not self.surprises(outcome), **super().report(outcome)}


@dataclass(frozen=True)
class MoveEstimate(Update[Estimate]):
    """From the status of `before` to that of `after`: by the mutation for that move or, if it has none, a patch."""

    name = "move_estimate"

    def preview(self) -> Json:
        resets = self.before.status == "ACCEPTED"
        return {
            "action": f"Mark {self.label} as {self.after.status.lower()}",
            "before": {"status": self.before.status},
            "after": {"status": self.after.status},
            "warnings": ["If the customer accepted it online, only they can do so again."] if resets else [],
        }

    async def send(self, books: Books, current: Any) -> Receipt:
        match current.status, self.after.status:
            case "DRAFT", "APPROVED":
                await books.wave.mutate(_APPROVE, {"estimateId": current.id})
            case "ACCEPTED", ("APPROVED" | "EXPIRED"):
                await books.wave.mutate(_RESET, {"estimateId": current.id})
            case _, "ACCEPTED":
                await books.wave.mutate(_ACCEPT, {"estimateId": current.id})
            case _, status:
                await _patch(books, current, replace(current, status=status))
        return Receipt()

    def seen(self, books: Books, outcome: Outcome) -> Seen:
        if outcome.after is None:
            return Seen.CANT_TELL
        if outcome.after.status == self.after.status:
            return Seen.DONE
        if outcome.after.status != outcome.before.status:
            return Seen.DONE  # Elsewhere than planned, which `surprises` judges.
        return Seen.CANT_TELL if self._has_expired(outcome) else Seen.NOTHING

    def surprises(self, outcome: Outcome) -> list[str]:
        astray = outcome.after.status != self.after.status and not self._has_expired(outcome)
        return [*differing_fields(outcome.before, outcome.after), *(["status"] if astray else [])]

    def report(self, outcome: Outcome) -> Json:
        return {"estimate": outcome.after.brief() if outcome.after else {"id": self.before.id}}

    def undo(self, outcome: Outcome, current: Any) -> Sequence[Step]:
        if current is None or outcome.after is None:
            raise Stale(f"The {self.label} has been deleted since.")
        if current.status != outcome.after.status:
            raise Stale(f"The {self.label} has become {current.status} since.")
        return moving(current, outcome.before.status)

    def _has_expired(self, outcome: Outcome) -> bool:
        return bool(outcome.after.status == "EXPIRED" and self.after.status in _CAN_EXPIRE)


async def repriced(books: Books, before: Estimate, after: Estimate, warnings: list[str]) -> tuple[Estimate, Estimate]:
    """Both sides of an edit: `before` with its hand-set taxes marked, and `after` with the totals to expect."""
    if (before.items, before.estimate_date) == (after.items, after.estimate_date):
        return before, after
    usual = await totals_of(books, before.items, before.estimate_date, before.currency, before.discount_total)
    before = replace(before, items=tuple(map(_with_hand_set_marked, before.items, usual.lines, strict=True)))
    discount = before.discount_total and Money(before.discount_total.amount, after.currency)
    subtotal = total((line.amount for line in after.items), after.currency)
    if discount and subtotal.amount != before.subtotal.amount:
        terms = await public_terms(books, before)
        if terms is None:
            warnings.append("The discount is kept. If it is a percentage, the totals will differ from the preview's.")
        elif terms.discount_percentage is not None:
            discount = (subtotal * (terms.discount_percentage / 100)).rounded()
    totals = await totals_of(books, after.items, after.estimate_date, after.currency, discount)
    if before.items == after.items and totals.tax == usual.tax:
        return before, after
    return before, replace(
        after,
        items=totals.lines,
        subtotal=subtotal,
        discount_total=totals.discount or None,
        has_discount=bool(totals.discount),
        tax_total=totals.tax,
        total=totals.total,
    )


def _with_hand_set_marked(stored: SalesLine, usual: SalesLine) -> SalesLine:
    """Wave doesn't flag them on an estimate, so they are the taxes that rounding can't explain."""
    slack = Decimal(2).scaleb(-decimal_places(stored.price.currency))

    def marked(tax: LineTax, expected: LineTax) -> LineTax:
        by_hand = (
            tax.amount is not None and expected.amount is not None and abs(tax.amount - expected.amount).amount > slack
        )
        return replace(tax, set_by_hand=by_hand or None)

    return replace(stored, taxes=tuple(map(marked, stored.taxes, usual.taxes, strict=True)))


def moving(estimate: Estimate, status: str) -> list[Step]:
    """A draft is approved on its way to any other status, and an acceptance is reset on the way back."""
    if estimate.status == status:
        return []
    if estimate.status in ("DRAFT", "ACCEPTED") and status not in ("APPROVED", "EXPIRED"):
        approved = replace(estimate, status="APPROVED")
        return [MoveEstimate(estimate, approved), *moving(approved, status)]
    return [MoveEstimate(estimate, replace(estimate, status=status))]


def as_new_draft(estimate: Estimate) -> Estimate:
    history: Json = dict.fromkeys(("amount_paid", "last_sent_at", "last_sent_via", "last_viewed_at", "view_url"))
    return replace(estimate, id=new_id(), estimate_number=None, status="DRAFT", **history)


def is_about(one: Money, other: Money) -> bool:
    """Close enough to be the same document, whatever Wave's rounding is."""
    return one.currency == other.currency and abs(one.amount - other.amount) <= 1


async def _patch(books: Books, current: Estimate, wanted: Estimate) -> None:
    """Everything that can be read is sent back, in case Wave erases what is left out.

    The lines go only when they change, since resending recomputes their taxes and accounts. Discounts, attachments
    and hidden columns can't be read here, and are documented to stay.
    """
    scale, value = deposit_scale(wanted.deposit_unit, wanted.currency), wanted.deposit_value
    given = {
        "id": current.id,
        "status": wanted.status,
        **_heading(books, wanted),
        "depositStatus": wanted.deposit_status,
        "depositUnit": wanted.deposit_unit,
        "depositValue": None if value is None else plain(value.scaleb(scale)),
        **{camel_case(name): getattr(wanted, name) for name in _PAYMENT_FLAGS},
    }
    if _lines_differ(current, wanted):
        given["items"] = [_item(books, line) for line in wanted.items]
    await books.wave.mutate(_PATCH, given)


def _lines_differ(one: Estimate, other: Estimate) -> bool:
    return in_currency(one.items, other.currency) != other.items


def _heading(books: Books, estimate: Estimate) -> Json:
    return {
        "customerId": gid(books.id, "Customer", estimate.customer.id),
        **({"estimateNumber": estimate.estimate_number} if estimate.estimate_number else {}),
        "estimateDate": estimate.estimate_date,
        "dueDate": estimate.due_date,
        "currency": estimate.currency,
        "exchangeRate": plain(estimate.exchange_rate),
        **{camel_case(name): getattr(estimate, name) or "" for name in TEXT_FIELDS},
    }


def _item(books: Books, line: SalesLine) -> Json:
    """Taxes and description are always stated, or Wave would put in the product's."""
    return {
        "productId": gid(books.id, "Product", line.product.id),
        "name": line.product.name,
        "description": line.description or "",
        "quantity": plain(line.quantity),
        "unitPrice": plain(line.price.amount),
        "taxes": [{"salesTaxId": gid(books.id, "SalesTax", tax.id)} for tax in line.taxes],
        "incomeAccountClassicId": line.income_account_id,
    }
