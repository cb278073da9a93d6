"""Emails to customers. None can be recalled, so each waits for a person and is sent at most once."""

from collections.abc import Sequence
from dataclasses import dataclass

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import Customer
from waveapps_mcp.books.steps import Action
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.records import Record
from waveapps_mcp.core.views import Json


@dataclass(frozen=True, slots=True)
class Mail:
    to: tuple[str, ...]
    sender: str | None  # None leaves it to Wave.
    subject: str
    message: str
    cc_myself: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def recipients(self) -> str:
        return ", ".join(self.to)

    def wire(self) -> Json:
        """The fields that all of Wave's sending mutations share."""
        sender = {"fromAddress": self.sender} if self.sender else {}
        return {"to": self.to, "subject": self.subject, "message": self.message, "ccMyself": self.cc_myself, **sender}

    def view(self) -> Json:
        return {
            "to": self.to,
            "from": self.sender,
            "subject": self.subject,
            "message": self.message,
            "ccMyself": self.cc_myself or None,
        }


def compose(
    books: Books,
    customer: Customer,
    subject: str,
    message: str,
    *,
    to: Sequence[str] = (),
    from_address: str | None = None,
    cc_myself: bool = False,
    needs_sender: bool = False,
) -> Mail:
    """`needs_sender` is for the mutations that aren't known to work without `fromAddress`."""
    known = customer.emails
    if not to and not known:
        raise InvalidInput(
            f"{customer.name} has no email address. Give one as to, or add it with wave_update_customer."
        )
    recipients = tuple({address.casefold(): address for address in to or known[:1]}.values())
    strangers = [address for address in recipients if address.casefold() not in map(str.casefold, known)]
    return Mail(
        to=recipients,
        sender=_sender(books, from_address, needs_sender),
        subject=" ".join(subject.split()),  # A header is one line.
        message=message,
        cc_myself=cc_myself,
        warnings=tuple(f"{address} is not one of the contacts of {customer.name}." for address in strangers),
    )


def letter(books: Books, customer: Customer, body: str) -> str:
    return f"Hello {customer.name},\n\n{body}\n\nThank you,\n{books.business.name}"


def _sender(books: Books, wanted: str | None, needed: bool) -> str | None:
    senders = sorted(books.business.senders, key=lambda sender: not sender.is_default)
    verified = [sender.email for sender in senders if sender.is_verified]
    fitting = [address for address in verified if not wanted or address.casefold() == wanted.casefold()]
    if fitting or not (wanted or needed):
        return next(iter(fitting), None)
    if verified:
        raise InvalidInput(f"Wave can't send from {wanted}, which isn't verified. Use one of: {', '.join(verified)}.")
    raise InvalidInput(f"{books.business.name} has no verified sending address. Verify one in Wave's settings.")


@dataclass(frozen=True)
class Email[R: Record](Action[R]):
    """An email about one record. A subclass has a `name`, a `send` and a `report`."""

    mail: Mail

    @property
    def what(self) -> str:
        """What is sent, as in `a reminder about invoice 1042 for Harbour Cafe`."""
        return self.label

    @property
    def extras(self) -> Json:
        """Whatever else the person should see before approving, such as what is attached."""
        return {}

    def preview(self) -> Json:
        return {
            "action": f"Email {self.what} to {self.mail.recipients}",
            "after": self.mail.view() | self.extras,
            "warnings": self.mail.warnings,
        }

    def cautions(self) -> list[str]:
        strangers = ["emails someone who is not one of the customer's contacts"] if self.mail.warnings else []
        return ["sends an email", *strangers]
