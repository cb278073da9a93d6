"""Bills as postings. Wave lists a bill's totals, but not its lines, its accounts or its exchange rate.

So apart from what is payable, a bill is cited only on the evidence of the amounts: when exactly one choice of the
period's bills makes up, to the cent, what the other records leave of the report's figure, and that is no coincidence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from waveapps_mcp.analysis.subsets import subsets_adding_to
from waveapps_mcp.books.accounts import MONEY_SUBTYPES, Account
from waveapps_mcp.books.bills import Bill
from waveapps_mcp.books.report_figures import debit_sign
from waveapps_mcp.books.taxes import SalesTax
from waveapps_mcp.core.money import Money, decimal_places
from waveapps_mcp.jobs.postings import Posting

_NEVER_BILLED = {*MONEY_SUBTYPES, "RECEIVABLE_INVOICES", "TRANSFERS", "LOSS_ON_FOREIGN_EXCHANGE"}

Valuation = Callable[[Bill], Money]


@dataclass(frozen=True, slots=True)
class Fit:
    """Unless it `is_sure`, these are only candidates, and count towards no figure."""

    postings: list[Posting]
    is_sure: bool


def may_be_billed(account: Account) -> bool:
    return account.account_type not in ("income", "equity") and account.subtype not in _NEVER_BILLED


def bills_behind(account: Account, gap: Money, bills: Sequence[Bill], tax: SalesTax | None = None) -> Fit:
    """`gap` is what is unexplained in the period of these bills. `tax` is that of a sales-tax account."""
    has_foreign = any(bill.total.currency != gap.currency for bill in bills)
    bills = [bill for bill in bills if bill.total.currency == gap.currency]
    if account.subtype == "PAYABLE_BILLS":
        return Fit([bill_posting(bill, account, bill.total) for bill in bills], is_sure=True)
    if not gap:
        return Fit([], is_sure=True)
    valuations = _valuations(account, tax)
    choices: set[frozenset[tuple[Bill, Money]]] = set()
    for value in valuations:
        valued = [(bill, amount) for bill in bills if (amount := value(bill))]
        vendors: dict[str | None, list[tuple[Bill, Money]]] = {}
        for bill, amount in valued:
            vendors.setdefault(bill.vendor_id, []).append((bill, amount))
        for groups in (list(vendors.values()), [[each] for each in valued]):
            sums = [sum((amount.amount for _, amount in group), Decimal(0)) for group in groups]
            for chosen in subsets_adding_to(sums, gap.amount):
                choices.add(frozenset(each for at in chosen for each in groups[at]))
    fitting = {bill: amount for choice in choices for bill, amount in choice}
    # A round amount may as well be one line of a larger bill, or a foreign bill at its rate.
    is_round = gap.amount.scaleb(decimal_places(gap.currency)) % 100 == 0
    has_larger = any(abs(gap) <= abs(value(bill)) for bill in bills if bill not in fitting for value in valuations)
    postings = [bill_posting(bill, account, fitting[bill]) for bill in bills if bill in fitting]
    return Fit(postings, is_sure=len(choices) == 1 and not (is_round and (has_larger or has_foreign)))


def bill_posting(bill: Bill, account: Account, amount: Money) -> Posting:
    vendor = bill.vendor_name or "a vendor"
    is_tax = account.subtype == "SALES_TAX"
    return Posting(
        id=bill.id,
        source="bill",
        date=bill.bill_date,
        account_id=account.id,
        amount=amount,
        payee=bill.vendor_name or "Bills",
        description=f"Bill {bill.bill_number} from {vendor}" if bill.bill_number else f"Bill from {vendor}",
        tax_on="purchases" if is_tax else None,
        taxed=bill.subtotal if is_tax else None,
        is_inferred=account.subtype != "PAYABLE_BILLS",
    )


def _valuations(account: Account, tax: SalesTax | None) -> list[Valuation]:
    """What a bill may have put on the account."""
    sign = debit_sign(account.account_type)
    if account.subtype != "SALES_TAX":
        return [lambda bill: bill.subtotal * sign, lambda bill: bill.total * sign]  # Tax was recoverable, or wasn't.

    def at_its_rate(bill: Bill) -> Money:
        charged = bill.total - bill.subtotal
        share = (bill.subtotal * tax.rate_on(bill.bill_date)).rounded() if tax else charged
        return share * (sign if share <= charged else 0)

    return [lambda bill: (bill.total - bill.subtotal) * sign, at_its_rate]
