"""The reports over accounts. Wave's wording and order are known only in part, and are no contract."""

import datetime as dt
from decimal import Decimal

from .. import chart, ledger
from ..money import ZERO
from ..records import Account
from ..wire import Json
from .layout import Report, column_sums, negated, total

_TYPE_TITLES = {
    "ASSET": "Assets",
    "LIABILITY": "Liabilities",
    "EQUITY": "Equity",
    "INCOME": "Income",
    "EXPENSE": "Expenses",
}
_LONG_TERM = {
    "PROPERTY_PLANT_EQUIPMENT",
    "DEPRECIATION_AND_AMORTIZATION",
    "OTHER_LONG_TERM_ASSETS",
    "LOANS",
    "OTHER_LONG_TERM_LIABILITY",
}
_DAY = dt.timedelta(1)
Amounts = dict[Account, Decimal]


def _split(amounts: Amounts, subtypes: set[str]) -> tuple[Amounts, Amounts]:
    """Those of these subtypes, and the rest."""
    chosen = {account: amount for account, amount in amounts.items() if account.subtype in subtypes}
    return chosen, {account: amount for account, amount in amounts.items() if account not in chosen}


def _profit(report: Report, start: dt.date | None, end: dt.date) -> Decimal:
    return -total(report.nets(start, end, "INCOME", "EXPENSE"))


def _prior_years_profit(report: Report) -> Decimal:
    return _profit(report, None, report.start - _DAY)


def profit_and_loss(report: Report) -> None:
    income = negated(report.nets(report.start, report.end, "INCOME"))
    goods, operating = _split(report.nets(report.start, report.end, "EXPENSE"), {"COST_OF_GOODS_SOLD"})
    earned, gross = total(income), total(income) - total(goods)
    net = gross - total(operating)

    def result(label: str, amount: Decimal, *before: str) -> Json:
        share = f"{amount / earned * 100 if earned else ZERO:.2f}%"
        notes = [*[None] * len(before), "As a percentage of Total Income", share]
        return report.row("Section", *before, label, amount, subtitles=notes)

    figures = {"Income": earned, "Cost of Goods Sold": total(goods), "Operating Expenses": total(operating)}
    report.overview = {
        "comparison_mode": False,
        "summary": [
            {"label": label, "is_positive": None, "subtitle": None, "total": report.figure(amount)}
            for label, amount in {**figures, "Net Profit": net}.items()
        ],
    }
    sales, cost, expenses = (report.row("Data", label, amount) for label, amount in figures.items())
    rows = [sales, cost, result("Gross Profit", gross), expenses, result("Net Profit", net)]
    report.summary = report.tables(["ACCOUNTS", report.period], rows)
    report.detailed = report.tables(
        ["ACCOUNT NUMBER", "ACCOUNTS", report.period],
        report.group("Income", income),
        report.group("Cost of Goods Sold", goods),
        [result("Gross Profit", gross, "")],
        report.group("Operating Expenses", operating),
        [result("Net Profit", net, "")],
    )


def balance_sheet(report: Report) -> None:
    assets = report.nets(None, report.end, "ASSET")
    liabilities = negated(report.nets(None, report.end, "LIABILITY"))
    equity = negated(report.nets(None, report.end, "EQUITY"))
    cash, other_assets = _split(assets, chart.CASH)
    fixed, current = _split(other_assets, _LONG_TERM)
    long_debts, debts = _split(liabilities, _LONG_TERM)
    prior, this_year = _prior_years_profit(report), _profit(report, report.start, report.end)
    retained = [
        report.row("Section", "", "Retained Earnings", None, indent=1),
        report.row("Data", "", "Profit for all prior years", prior, indent=2),
        report.row(
            "Data", "", f"Profit between {report.start:%b %d, %Y} and {report.end:%b %d, %Y}", this_year, indent=2
        ),
        report.row("Subtotal", "", "Total Retained Earnings", prior + this_year, indent=1),
    ]
    parts = {
        "Assets": {"Cash and Bank": cash, "Other Current Assets": current, "Long-term Assets": fixed},
        "Liabilities": {"Current Liabilities": debts, "Long-term Liabilities": long_debts},
        "Equity": {"Other Equity": equity},
    }
    summary, detailed = [], []
    for title, groups in parts.items():
        subtotals = {name: total(amounts) for name, amounts in groups.items()}
        rows = [row for name, amounts in groups.items() for row in report.group(name, amounts, 1)]
        if title == "Equity":
            subtotals["Retained Earnings"] = prior + this_year
            rows += retained
        whole = sum(subtotals.values(), ZERO)
        brief = [report.row("Data", f"Total {name}", amount, indent=1) for name, amount in subtotals.items()]
        summary.append([report.row("Section", title, None), *brief, report.row("Total", f"Total {title}", whole)])
        detailed.append(
            [report.row("Section", "", title, None), *rows, report.row("Total", "", f"Total {title}", whole)]
        )
    as_of = f"{report.end:%b %d, %Y}"
    report.summary = report.tables(["ACCOUNTS", as_of], *summary)
    report.detailed = report.tables(["ACCOUNT NUMBER", "ACCOUNTS", as_of], *detailed)
    report.headline(
        cash_and_bank=("Cash and Bank", total(cash)),
        to_be_received=("To be received", total(current)),
        to_be_paid_out=("To be paid out", total(debts)),
        balance_after_payments=("", total(cash) + total(current) - total(debts)),
    )


def cash_flow(report: Report) -> None:
    """On the cash basis, whatever every other account gave up is what cash gained."""
    report.basis = ledger.CASH
    _, flows = _split(negated(report.nets(report.start, report.end, *_TYPE_TITLES)), chart.CASH)
    groups: dict[str, Amounts] = {
        name: {} for name in ("Sales", "Purchases", "Payroll", "Sales Taxes", "Other", "Investing", "Financing")
    }
    for account, amount in flows.items():
        groups[_activity(account)][account] = amount
    opening = total(_split(report.nets(None, report.start - _DAY, "ASSET"), chart.CASH)[0])
    inflow = sum((amount for amount in flows.values() if amount > 0), ZERO)
    change = total(flows)
    closing = [
        ("Data", "Starting Balance", opening),
        ("Data", "Gross Cash Inflow", inflow),
        ("Data", "Gross Cash Outflow", inflow - change),
        ("Subtotal", "Net Cash Change", change),
        ("Total", "Ending Balance", opening + change),
    ]
    report.summary = report.tables(
        ["CASH INFLOW AND OUTFLOW", report.period],
        [report.row("Data", name, total(amounts)) for name, amounts in groups.items()],
        [report.row(*row) for row in closing],
    )
    report.detailed = report.tables(
        ["ACCOUNT NUMBER", "CASH INFLOW AND OUTFLOW", report.period],
        *(report.group(name, amounts) for name, amounts in groups.items()),
        [report.row(kind, "", label, amount) for kind, label, amount in closing],
    )
    report.headline(
        gross_cash_inflow=("Gross Cash Inflow", inflow),
        gross_cash_outflow=("Gross Cash Outflow", inflow - change),
        net_cash_change=("Net Cash Change", change),
    )


def _activity(account: Account) -> str:
    if account.type == "EQUITY" or (account.type == "LIABILITY" and account.subtype in _LONG_TERM):
        return "Financing"
    if account.subtype in _LONG_TERM:
        return "Investing"
    by_subtype = {"PAYROLL_EXPENSES": "Payroll", "DUE_FOR_PAYROLL": "Payroll", "SALES_TAX": "Sales Taxes"}
    return by_subtype.get(account.subtype) or {"INCOME": "Sales", "EXPENSE": "Purchases"}.get(account.type, "Other")


def trial_balance(report: Report) -> None:
    """Income and expenses are those of the calendar year; earlier ones are one line of equity."""
    sections, sums = [], []
    for kind, title in _TYPE_TITLES.items():
        start = report.start if kind in {"INCOME", "EXPENSE"} else None
        lines = [(a.display_id or "", a.name, net) for a, net in report.nets(start, report.end, kind).items()]
        if kind == "EQUITY":
            lines.append(("", "Profit for all prior years", -_prior_years_profit(report)))
        sides = [(max(net, ZERO), max(-net, ZERO)) for _, _, net in lines]
        sums.append(column_sums(sides, 2))
        rows = [report.row("Data", *line[:2], *pair, indent=1) for line, pair in zip(lines, sides, strict=True)]
        sections.append(
            [report.row("Section", "", title), *rows, report.row("Subtotal", "", f"Total {title}", *sums[-1])]
        )
    whole = [report.row("Total", "", "Total for all accounts", *column_sums(sums, 2))]
    report.detailed = report.tables(["ACCOUNT NUMBER", "ACCOUNTS", "DEBIT", "CREDIT"], *sections, whole)


def account_balances(report: Report) -> None:
    """Balances are on each account's normal side."""
    books, sections, sums = report.books, [], []
    for kind, title in _TYPE_TITLES.items():
        lines = {}
        for account in sorted((a for a in books.all(Account) if a.type == kind), key=lambda a: a.name.casefold()):
            opening = books.ledger.net(account, None, report.start - _DAY) * account.sign
            debit = books.ledger.total(account, ledger.DEBITS, report.start, report.end)
            credit = -books.ledger.total(account, ledger.CREDITS, report.start, report.end)
            moved = (debit - credit) * account.sign
            if opening or debit or credit:
                lines[account] = [opening, debit, credit, moved, opening + moved]
        sums.append(column_sums(list(lines.values()), 5))
        rows = [report.row("Data", a.display_id or "", a.name, *figures, indent=1) for a, figures in lines.items()]
        sections.append([report.row("Section", "", title), *rows, report.row("Total", "", f"Total {title}", *sums[-1])])
    whole = [report.row("Total", "", "Total for all accounts", None, *column_sums(sums, 5)[1:3])]
    header = ["ACCOUNT NUMBER", "ACCOUNT", "STARTING BALANCE", "DEBIT", "CREDIT", "NET MOVEMENT", "ENDING BALANCE"]
    report.detailed = report.tables(header, *sections, whole)
