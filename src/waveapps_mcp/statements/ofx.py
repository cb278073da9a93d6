"""OFX in SGML or XML, which QFX and QBO files also are.

The libraries for it move postings to UTC, which changes their day, so the few fields needed are read here.
"""

import re
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.amounts import currency_of, read_amount
from waveapps_mcp.statements.days import Calendar
from waveapps_mcp.statements.model import (
    MAX_LINES,
    AccountKind,
    Balance,
    Question,
    ReadOptions,
    Row,
    Statement,
    StatementLine,
    choose,
    quoted,
    too_many_lines,
)
from waveapps_mcp.statements.table import clean
from waveapps_mcp.statements.vocabulary import Label, label_of, may_be_payment

_TAG = re.compile(r"<(/?)(?:\w+:)?([A-Za-z][\w.]*)\s*/?>((?:[^<]+|<(?![/\w!?]))*+)")
_CDATA = re.compile(r"<!\[CDATA\[(.{0,2000}?)\]\]>", re.DOTALL)
_RECORDS = ("STMTTRN", "STMTTRNP", "LEDGERBAL")
_ALWAYS_OUT = frozenset({"DEBIT", "CHECK", "FEE", "SRVCHG", "DIRECTDEBIT", "POS"})
_ALWAYS_IN = frozenset({"CREDIT", "DEP", "DIRECTDEP", "DIV"})


@dataclass
class _Record:
    tag: str
    line: int
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def row(self) -> Row:
        return Row(self.line, list(self.fields.values()))

    def day(self, name: str) -> date:
        text = self.fields.get(name, "")
        if not re.match(r"(?:19|20)\d{6}", digits := text.replace("-", "", 2)) or not (
            day := Calendar("ymd", None).read(digits[:8])
        ):
            raise self.row.unreadable(f"its {name} is {quoted(text)}, not a date")
        return day

    def amount(self, name: str) -> Decimal:
        text = self.fields.get(name, "")
        if not (printed := read_amount(text)):
            raise self.row.unreadable(f"its {name} is {quoted(text)}, not an amount")
        return printed.point if "." in text else printed.comma  # OFX has no thousands separators.


@dataclass
class _Account:
    name: str = ""
    currency: str = ""
    records: list[_Record] = field(default_factory=list)


def is_ofx(text: str) -> bool:
    return bool(re.search(r"<OFX[\s>]|^\s*OFXHEADER", text[:4000], re.IGNORECASE))


def read_ofx(text: str, kind: AccountKind, options: ReadOptions) -> Statement:
    if text.count("<STMTTRN>") > MAX_LINES:
        raise too_many_lines()
    accounts = _accounts(_CDATA.sub(lambda found: found[1].replace("<", "&lt;"), text))
    if not accounts:
        raise InvalidInput("The OFX file holds no bank or card statement. Download the account's activity again.")
    if not re.search(r"</(?:\w+:)?(?:OFX|BANKTRANLIST)>", text, re.IGNORECASE):
        raise InvalidInput("The OFX file is cut short, so transactions may be missing. Download it again.")
    fitting = [
        each for each in accounts if each.currency == (options.currency or "").upper() and not options.account
    ] or accounts
    if options.account != "all":
        name = choose((each.name for each in fitting), options.account, "account", "accounts")
        fitting = [each for each in fitting if each.name == name]
    if len({each.currency for each in fitting}) > 1:
        raise Question("The file holds several currencies", "currency", {each.currency: None for each in fitting})
    chosen = set(map(id, fitting))
    skipped = [
        record.row.skipped("another account")
        for each in accounts
        if id(each) not in chosen
        for record in each.records
        if record.tag != "LEDGERBAL"
    ]
    records = [record for each in fitting for record in each.records]
    skipped += [record.row.skipped("pending") for record in records if record.tag == "STMTTRNP"]
    posted = []
    for record in (record for record in records if record.tag == "STMTTRN"):
        # Some banks write their balances as transactions.
        label = label_of(name := _describe(record))
        if label and label is not Label.TOTAL and not may_be_payment(name):
            skipped.append(record.row.skipped(label.value))
        else:
            posted.append(record)
    amounts, is_inverted = _signed(posted, options)
    lines = []
    for record, amount in zip(posted, amounts, strict=True):
        if amount:
            lines.append(
                StatementLine(
                    record.day("DTPOSTED"), amount, _describe(record), record.line, None, record.fields.get("FITID")
                )
            )
        else:
            skipped.append(record.row.skipped("moves no money"))
    sign = -1 if is_inverted and kind == "card" else 1
    balances = [
        Balance(
            record.amount("BALAMT") * sign + 0,
            record.day("DTASOF") if "DTASOF" in record.fields else max(line.date for line in lines),
        )
        for record in records
        if record.tag == "LEDGERBAL" and "BALAMT" in record.fields and (lines or "DTASOF" in record.fields)
    ]
    is_one_balance = options.balance_column != "none" and len({each.name for each in fitting}) == 1
    closing = max(balances, key=lambda balance: balance.date) if balances and is_one_balance else None
    return Statement(lines, sorted(skipped, key=lambda row: row.row), None, closing, fitting[0].currency or None)


def _accounts(text: str) -> list[_Account]:
    accounts: list[_Account] = []
    record = None
    line, position = 1, 0
    for found in _TAG.finditer(text):
        closes, tag, value = found[1], found[2].upper(), found[3].strip()
        if closes:
            record = None if tag in (*_RECORDS, "BANKTRANLIST") else record
        elif tag in ("STMTRS", "CCSTMTRS", "INVSTMTRS"):
            accounts.append(_Account())
            record = None
        elif tag in _RECORDS:
            line, position = line + text.count("\n", position, found.start()), found.start()
            record = _Record(tag, line)
            accounts = accounts or [_Account()]
            accounts[-1].records.append(record)
        elif tag == "AVAILBAL":
            record = None
        elif tag == "TRNAMT" and (record is None or tag in record.fields):
            place = Row(text.count("\n", 0, found.start()) + 1, [found[0]])
            raise place.unreadable("this amount is outside any transaction")
        elif record and value:
            record.fields.setdefault(tag, value)
        elif accounts and tag == "CURDEF":
            accounts[-1].currency = currency_of(value)
        elif accounts and tag == "ACCTID":
            accounts[-1].name = value
    return accounts


def _signed(records: list[_Record], options: ReadOptions) -> tuple[list[Decimal], bool]:
    """OFX signs amounts our way, but some banks invert them or leave them unsigned."""
    amounts = [record.amount("TRNAMT") for record in records]
    if options.positive_is:
        return (amounts, False) if options.positive_is == "in" else ([-amount for amount in amounts], True)
    types = [record.fields.get("TRNTYPE", "").upper() for record in records]
    directions = [(name in _ALWAYS_IN) - (name in _ALWAYS_OUT) for name in types]
    votes = [
        direction * amount > 0 for direction, amount in zip(directions, amounts, strict=True) if direction and amount
    ]
    if all(votes) or (min(amounts) < 0 and sum(votes) * 2 >= len(votes)):
        return amounts, False
    if min(amounts) >= 0 and all(directions):
        return [amount * direction for amount, direction in zip(amounts, directions, strict=True)], False
    if not any(votes) and {1, -1} <= set(directions):
        return [-amount for amount in amounts], True
    raise Question("The signs of the amounts contradict the transactions' types", "positive_is", ("in", "out"))


def _describe(record: _Record) -> str:
    name, memo = (clean(record.fields.get(tag, "")) for tag in ("NAME", "MEMO"))
    if memo.startswith(name):  # NAME is cut to 32 characters, and MEMO often has the whole.
        return memo or clean(f"{record.fields.get('TRNTYPE', '')} {record.fields.get('CHECKNUM', '')}")
    return name if memo in name else f"{name} {memo}"
