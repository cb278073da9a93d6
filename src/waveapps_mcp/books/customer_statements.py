"""Customer statements. Wave can't list, read or revoke one, so what we know of each is in our own notebook."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import msgspec

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import Customer
from waveapps_mcp.books.mail import Mail
from waveapps_mcp.books.steps import Action, Outcome, Receipt, Step
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation

TOPIC = "statements"

StatementType = Literal["outstanding_invoices", "account_activity"]

_CREATE_OUTSTANDING = Operation("""
mutation CreateOutstandingStatement($input: OutstandingInvoicesStatementCreateInput!) {
  outstandingInvoicesStatementCreate(input: $input) {
    didSucceed inputErrors { path message } statement: outstandingInvoicesStatement { id reportDate shareLink }
  }
}""")
_CREATE_ACTIVITY = Operation("""
mutation CreateActivityStatement($input: AccountActivityStatementCreateInput!) {
  accountActivityStatementCreate(input: $input) {
    didSucceed inputErrors { path message } statement: accountActivityStatement { id shareLink }
  }
}""")
_SEND = {
    "outstanding_invoices": Operation("""
mutation SendOutstandingStatement($input: OutstandingInvoicesStatementSendInput!) {
  outstandingInvoicesStatementSend(input: $input) { didSucceed inputErrors { path message } }
}"""),
    "account_activity": Operation("""
mutation SendActivityStatement($input: AccountActivityStatementSendInput!) {
  accountActivityStatementSend(input: $input) { didSucceed inputErrors { path message } }
}"""),
}


@dataclass(frozen=True, slots=True)
class Statement:
    id: str
    type: StatementType
    customer_id: str | None = None  # None, like the rest, for one that was not made through this server.
    customer_name: str | None = None
    from_date: date | None = None
    to_date: date | None = None

    @property
    def title(self) -> str:
        if self.type == "outstanding_invoices":
            return "statement of outstanding invoices" + (f" as of {self.to_date}" if self.to_date else "")
        return "statement of account activity" + (f" from {self.from_date} to {self.to_date}" if self.to_date else "")


def remembered_statements(books: Books) -> list[Statement]:
    return [msgspec.convert(entry, Statement) for entry in books.notebook.read(TOPIC).values()]


@dataclass(frozen=True)
class CreateStatement(Action[Customer]):
    name = "create_statement"
    period: Period | None  # None for the invoices that are outstanding now.

    def preview(self) -> Json:
        what = f"account activity from {self.period.start} to {self.period.end}" if self.period else "unpaid invoices"
        return {
            "action": f"Publish a statement of {what} for {self.before.name}",
            "warnings": ["Anyone with the statement's link can open it without signing in, and it can't be revoked."],
        }

    def cautions(self) -> list[str]:
        return ["makes a public link that can't be revoked"]

    async def send(self, books: Books, current: Any) -> Receipt:
        who = {"customerId": current.gid}
        dates: Json
        if self.period:
            start, end = self.period.start, self.period.end
            dates = {"fromDate": start, "toDate": end}
            made = (await books.wave.mutate(_CREATE_ACTIVITY, who | dates)).child("statement")
            statement = Statement(made.id(), "account_activity", current.id, current.name, start, end)
        else:
            made = (await books.wave.mutate(_CREATE_OUTSTANDING, who)).child("statement")
            end = made.nullable("reportDate", Node.day) or books.today
            dates = {"reportDate": end}
            statement = Statement(made.id(), "outstanding_invoices", current.id, current.name, None, end)
        books.notebook.write(TOPIC, {statement.id: msgspec.to_builtins(statement)})
        facts = {"statementId": statement.id, "type": statement.type, "shareLink": made.text("shareLink"), **dates}
        return Receipt(facts=msgspec.to_builtins(facts))

    def report(self, outcome: Outcome) -> Json:
        return {**outcome.receipt.facts, "customer": self.before.ref}


@dataclass(frozen=True)
class SendStatement(Step):
    name = "send_statement"
    statement: Statement
    mail: Mail

    def preview(self) -> Json:
        whose = self.statement.customer_name or "an unknown customer"
        return {
            "action": f"Email the {self.statement.title} for {whose} to {self.mail.recipients}",
            "after": self.mail.view(),
            "warnings": self.mail.warnings,
        }

    def cautions(self) -> list[str]:
        return ["sends an email", *(["emails someone who is not a known contact"] if self.mail.warnings else [])]

    async def send(self, books: Books, current: Any) -> None:
        await books.wave.mutate(_SEND[self.statement.type], {"id": self.statement.id, **self.mail.wire()})

    def report(self, outcome: Outcome) -> Json:
        mail = self.mail
        return {
            "ok": True,
            "statementId": self.statement.id,
            "to": mail.to,
            "fromAddress": mail.sender,
            "subject": mail.subject,
        }
