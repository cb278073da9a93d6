"""A local Wave: a real HTTP server with state, as unforgiving as Wave is known or feared to be.

    sandbox = Sandbox.blank()                       # or Sandbox.seeded(seed=0), with 30 months of history
    books = sandbox.business                        # builders and inspection: see `Business`
    invoice = books.add_invoice("Harbour Cafe", "100.00", tax="HST")
    books.add_expense("52.50", "Office Supplies", "Maple Stationers", date="2026-03-09")
    sandbox.faults.lose_answer("write")             # failures on demand: see `Faults`

    with sandbox.serve():
        ...                                         # point a client at `sandbox.env`

    assert books.balance("Accounts Receivable") == invoice.total
    assert sandbox.outbox == [] and len(sandbox.writes) == 0

A record's `id` is its REST id as text, or its GraphQL id where REST lacks the kind (transactions, estimates, tags,
vendors, bills); `gid` is always the GraphQL id. `books.edit(record, field=value)` is an edit made in Wave meanwhile,
and `books.snapshot()` is everything stored, as plain data. docs/sandbox.md has the rest.
"""

from .business import Business
from .faults import Fault, Faults
from .sandbox import Sandbox

__all__ = ["Business", "Fault", "Faults", "Sandbox"]
