"""Customer statements."""

from dataclasses import replace

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customer_statements import (
    CreateStatement,
    SendStatement,
    Statement,
    StatementType,
    remembered_statements,
)
from waveapps_mcp.books.customers import Customer, read_customer
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.errors import Ambiguous, InvalidInput, NotFound
from waveapps_mcp.core.records import MAX_CANDIDATES
from waveapps_mcp.core.text import folded
from waveapps_mcp.tools.arguments import Creating, Day, Id, described
from waveapps_mcp.tools.customers import OneCustomer
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.mailing import Mailing


class NewStatement(OneCustomer, Creating):
    type: StatementType | None = described("Default: account_activity if a date is given", None)
    from_date: Day | None = described("Default 1 January", None)
    to_date: Day | None = None


@tool("customers", Effect.CREATE, undo=Undo.NONE)
async def wave_create_customer_statement(books: Books, args: NewStatement) -> Plan:
    """Publish a customer's statement at a public link that can't be revoked. Emails nobody."""
    period = None
    if args.type == "outstanding_invoices":
        args.refuse("from_date", "to_date", because="for outstanding invoices, which are as of today")
    elif args.type or args.from_date or args.to_date:
        end = args.to_date or books.today
        period = Period(args.from_date or end.replace(month=1, day=1), end)
    step = CreateStatement(await args.customer(books), period)
    return Plan(step.preview()["action"], [step])


class MailStatement(Mailing):
    statement_id: Id
    type: StatementType | None = None


@tool("customers", Effect.SEND, undo=Undo.NONE)
async def wave_send_customer_statement(books: Books, args: MailStatement) -> Plan:
    """Email a statement from wave_create_customer_statement. Only statementId is needed."""
    statement = _statement(books, args)
    customer = await read_customer(books, statement.customer_id) if statement.customer_id else None
    subject = f"{statement.title.capitalize()} from {books.business.name}"
    body = f"Here is your {statement.title}."
    mail = args.mail(
        books, customer or Customer("", statement.customer_name or "customer"), subject, body, needs_sender=True
    )
    if customer is None:
        warnings = (f"Can't check that {address} belongs to this statement's customer." for address in mail.to)
        mail = replace(mail, warnings=tuple(warnings))
    step = SendStatement(statement, mail)
    return Plan(step.preview()["action"], [step])


def _statement(books: Books, args: MailStatement) -> Statement:
    """By its id or, where that leaves no doubt, by its customer."""
    known, wanted = remembered_statements(books), args.statement_id
    if statement := next((each for each in known if each.id == wanted), None):
        if args.type not in (None, statement.type):
            raise InvalidInput(f"That is a {statement.title}, so its type is {statement.type}. Leave type out.")
        return statement
    theirs = [each for each in known if folded(each.customer_name or "") == folded(wanted)]
    fitting = [each for each in theirs if args.type in (None, each.type)]
    if len(fitting) == 1:
        return fitting[0]
    if theirs:
        listed = "; ".join(f"{each.title} (id {each.id})" for each in theirs[-MAX_CANDIDATES:])
        raise Ambiguous(f"The statements made for {wanted!r} are: {listed}. Give the id of one, or make a new one.")
    if args.type and args.to:
        return Statement(wanted, args.type)
    raise NotFound(
        f"No statement {wanted!r} was made through this server. Make one with wave_create_customer_statement or, "
        "for one made elsewhere, pass its type and to."
    )
