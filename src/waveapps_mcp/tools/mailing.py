"""The arguments of every tool that emails a customer."""

from pydantic import Field

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.customers import Customer
from waveapps_mcp.books.mail import Mail, compose, letter
from waveapps_mcp.tools.arguments import Creating, Email

MAX_RECIPIENTS = 10


class Wording(Creating):
    subject: str | None = None
    message: str | None = None
    from_address: Email | None = None
    cc_myself: bool = False

    @property
    def recipients(self) -> list[str]:
        return []

    def mail(self, books: Books, customer: Customer, subject: str, body: str, *, needs_sender: bool = False) -> Mail:
        """`subject` and `body` are the defaults. The body is put between a greeting and the business's name."""
        return compose(
            books,
            customer,
            self.subject or subject,
            self.message or letter(books, customer, body),
            to=self.recipients,
            from_address=self.from_address,
            cc_myself=self.cc_myself,
            needs_sender=needs_sender,
        )


class Mailing(Wording):
    to: list[Email] = Field([], max_length=MAX_RECIPIENTS)

    @property
    def recipients(self) -> list[str]:
        return self.to
