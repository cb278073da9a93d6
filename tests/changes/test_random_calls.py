"""Random tool calls under random faults. `STEPS=10000 SEED=7 uv run pytest THIS_FILE` runs longer, and otherwise.

Every write carries a mark of its own, such as `m17`, so Wave's books alone show what was written and how often.
Statement lines have marks such as `s17`, and each deposit has a day of its own in an account that nothing else uses.
"""

import asyncio
import itertools
import os
import random
import re
from collections import Counter
from contextlib import AsyncExitStack
from datetime import date, timedelta
from decimal import Decimal

import pytest

from tests.jobs.statement_files import csv
from tests.processes import ended, start_call, until
from waveapps_mcp.books import closed_periods, deposits, statement_imports
from waveapps_mcp.changes import engine, run
from waveapps_mcp.changes.model import WRITTEN, State, Status
from waveapps_mcp.core.dates import Period
from waveapps_mcp.core.settings import Settings
from waveapps_mcp.tools.runtime import Runtime

EPISODE_STEPS = 100  # Each episode has fresh books, so that a failure is quick to replay from its seed.
FIRST_SEED = int(os.environ.get("SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + max(1, int(os.environ.get("STEPS", "200")) // EPISODE_STEPS))

FAULTS = ("lose_request", "lose_answer", "error_before", "error_after", "cut_off", "rate_limit", "expire_session")
OWNERS_FIELD = {"transactions": "description", "invoices": "po_number", "customers": "phone"}
IN_DOUBT = {State.SENDING, State.SENT}
FIRST_DAY, DAYS, MONTHS = date(2025, 1, 1), 59, ("2025-01", "2025-02")  # The months that get closed.
TILL = "Cash on Hand"  # Where deposits wait to be matched.
RECONCILE, MATCH, SET_STATUS = "wave_reconcile_statement", "wave_match_deposit", "wave_set_period_status"


class Episode:
    def __init__(self, seed, sandbox, env, connect, person, patch, tools):
        self.tools = tools
        self.random = random.Random(seed)
        self.sandbox, self.books, self.env, self.connect, self.patch = sandbox, sandbox.business, env, connect, patch
        self.person, self.journal = person, person.journal
        self.connections, self.clients = AsyncExitStack(), {}
        self.numbers = itertools.count()
        self.calls = []  # Each as (tool, arguments).
        self.approved = set()  # The changes that the person said yes to.
        self.born_of = {}  # By record id, the change during which it appeared.
        self.ever_seen = set()  # Each mark, with the id of a record or the number of an email that has carried it.
        self.owners_edits = {}
        self.bank_lines = []  # What really went through Savings.
        self.deposits = {}  # By the mark of the call that matches it.
        self.free_days = self.random.sample(range(DAYS), DAYS)
        sandbox.max_in_flight = 4
        for number in range(4):
            self.books.add_invoice(f"Customer {number}", "100.00", tax="HST", draft=number == 0, due="2020-01-01")
            self.books.add_expense("10.00", "Meals", f"Lunch {number}", date=self.some_day())

    async def play(self, steps):
        moves = {self.call: 14, self.follow_up: 7, self.repeat: 3, self.race: 1, self.edit_in_wave: 2, self.restart: 1}
        try:
            for _ in range(steps):
                self.patch.setattr(run, "LATE_ARRIVAL_SECONDS", self.random.choice([0, 90]))
                await self.random.choices(list(moves), list(moves.values()))[0]()
                self.check_books()
            await self.finish_everything()
            self.check_journal()
        finally:
            await self.restart()

    # Moves

    async def call(self):
        await self.under_faults(*self.new_call(self.random.choice(self.tools)))

    async def repeat(self):
        if self.calls:
            tool, arguments = self.random.choice(self.calls[-4:])
            if tool in (RECONCILE, MATCH):  # Even forced, these may double nothing.
                await self.under_faults(tool, arguments | {"dryRun": False, "externalRef": next(self.numbers)})
            elif "create" in tool or "send" in tool or "record" in tool:
                await self.under_faults(tool, arguments | {"dryRun": False})

    async def follow_up(self):
        if changes := self.journal.changes(limit=self.random.choice([1, 3, 30])):
            tool = self.random.choice(["wave_apply_change", "wave_undo_change"])
            preview = {"dryRun": True} if tool == "wave_undo_change" and self.random.random() < 0.2 else {}
            await self.under_faults(tool, {"changeId": self.random.choice(changes).id, **preview})

    async def race(self):
        """Two servers at one invoice."""
        invoice = self.pick("invoices")
        if self.random.random() < 0.5:
            calls = [self.new_call("wave_update_invoice", invoiceId=invoice.id, memo=None) for _ in range(2)]
            calls[0][1]["footer"], calls[1][1]["subhead"] = (arguments["reason"] for _, arguments in calls)
        else:
            most = str(max(invoice.amount_due, 1))
            calls = [self.new_call("wave_record_invoice_payment", invoiceId=invoice.id, amount=most) for _ in range(2)]
        clients = [await self.client(watched) for watched in (False, True)]
        attempts = (each.attempt(tool, **given) for each, (tool, given) in zip(clients, calls, strict=True))
        for answer in await asyncio.gather(*attempts):
            if "payment" in answer:
                self.born_of[answer["payment"]["id"]] = answer["change"]["id"]

    async def edit_in_wave(self):
        kind = self.random.choice(list(OWNERS_FIELD))
        self.owner_edits(kind, self.pick(kind))

    async def restart(self):
        await self.connections.aclose()
        self.clients = {}

    async def under_faults(self, tool, arguments):
        faults, chance, watched = self.sandbox.faults, self.random.random(), self.random.random() < 0.5
        if chance < 0.04:
            await self.observed(self.killed(tool, arguments))
            return
        expiries = []
        for on in ["write"] * (chance < 0.5) + ["read"] * (0.35 < chance < 0.6):
            name = self.random.choice(FAULTS + ("refuse",) * (on == "write"))
            timing = {"after": self.random.choice([0, 0, 1, 2] if on == "write" else range(8))}
            armed = getattr(faults, name)(on, times=self.random.choice([1, 1, None]), **timing)
            expiries += [armed] * (name == "expire_session")
        if chance > 0.9:  # Only a transaction has a version by which Wave can refuse an outdated write.
            row = next((each for each in self.books.transactions if each.id == arguments.get("transactionId")), None)
            row = row or self.pick("transactions")
            faults.meanwhile(lambda: self.owner_edits("transactions", row), after=self.random.randrange(4))
        await self.observed(self.attempt(tool, arguments, watched))
        if any(fault.hits for fault in expiries):
            self.sandbox.session = self.sandbox.issue_session()
            await self.restart()

    async def attempt(self, tool, arguments, watched):
        """Gives the change's id, and whether a person approved it."""
        client = await self.client(watched)
        asked = len(client.prompts)
        answer = await client.attempt(tool, **arguments)
        assert "internal error" not in str(answer).lower(), answer
        return answer.get("change", {}).get("id"), len(client.prompts) > asked

    async def killed(self, tool, arguments):
        known = self.journal.count()
        hang = self.random.choice([self.sandbox.faults.hang_before, self.sandbox.faults.hang_after])("write")
        process = start_call(self.env | self.sandbox.env, tool, arguments)
        await until(lambda: hang.reached.is_set() or not process.is_alive())
        process.kill()
        await ended(process)
        await until(lambda: not self.sandbox.in_flight)
        self.person.engine.notice_deaths()
        change = max(self.journal.changes(), key=lambda each: each.finished_at or 0, default=None)
        if self.journal.count() > known:
            (change,) = self.journal.changes(limit=1)
        return (change.id, bool(change.approver)) if change else (None, False)

    async def finish_everything(self):
        """With Wave well again, and a person who looks there for what is still unknown."""
        self.patch.setattr(run, "LATE_ARRIVAL_SECONDS", 0)
        for change in self.journal.changes(statuses=[Status.UNKNOWN, Status.PARTIAL, Status.APPLIED]):
            if any(step.state in IN_DOUBT for step in self.journal.steps(change.id)):
                await self.observed(self.attempt("wave_apply_change", {"changeId": change.id}, watched=False))
                self.check_books()
            for step in self.journal.steps(change.id):
                if step.state is State.SENDING:
                    assert step.record_id, "Reading back settles every creation."
                    self.person.engine.settle(change.id, step.position, self.shows(change, step), "the owner")
        assert self.journal.count(statuses=[Status.UNKNOWN]) == 0

    # Checks

    async def observed(self, work):
        before, emails, closed = self.record_ids(), len(self.sandbox.outbox), self.closed_books()
        change_id, said_yes = await work
        self.sandbox.faults.clear()
        now = self.record_ids()
        if said_yes:
            self.approved.add(change_id)
        for record_id in now - before:
            self.born_of[record_id] = change_id
        change = self.journal.change(change_id) if change_id else None
        if now != before or len(self.sandbox.outbox) > emails:
            assert change and change.status in ("applied", "partial", "unknown"), f"Written but denied: {change}"
        still_closed = self.closed_books()
        assert all(still_closed.get(period, was) == was for period, was in closed.items()), f"Closed books: {change}"
        if change and change.tool == RECONCILE:
            lines = {row.id: re.findall(r"\bs\d+\b", row.description) for row in self.books.transactions}
            assert all(list(lines.values()).count(lines[each]) == 1 for each in now - before), (
                f"Imported twice: {change}"
            )
        if change_id not in self.approved:
            assert closed.keys() == still_closed.keys(), f"Closed or reopened without approval: {change}"
            assert len(self.sandbox.outbox) == emails, f"Emailed without approval: {change}"
            for gone in before - now:
                assert change.undoes and self.born_of.get(gone) == change.undoes, f"Deleted without approval: {change}"

    def check_books(self):
        books, carriers = self.books, self.marks_in_wave()
        self.ever_seen |= set(carriers)
        for mark, count in Counter(mark for mark, _ in carriers).items():
            if count > 1:
                (tool, arguments), changes = self.calls[int(mark[1:])], self.journal.changes()
                # A creation that was undone may be made again, and its undo be undone too.
                again = sum(change.reason == mark and change.status == "undone" for change in changes)
                assert count <= len(arguments.get("transactionIds", "1")) + again, f"Duplicated: {tool} {arguments}"
        assert sum(books.ledger.net(account, None, None) for account in books.accounts) == 0
        assert all(invoice.amount_due >= 0 for invoice in books.invoices), "Overpaid"
        assert books.balance("Accounts Receivable") == sum(each.amount_due for each in books.invoices if not each.draft)
        for (record, name), value in self.owners_edits.items():
            assert getattr(record, name) == value, "Lost the owner's edit"
        self.check_deposits()

    def check_deposits(self):
        """Unless its match is part-way, or an undo has been undone, which may bring back such a state."""
        changes = self.journal.changes() if self.deposits else []
        for mark, (day, amount) in self.deposits.items():
            matches = {each.id: each for each in changes if each.reason == mark}
            undos = {each.id: each for each in changes if each.undoes in matches}
            at_rest = all(each.status not in ("partial", "unknown") for each in (matches | undos).values())
            if at_rest and not any(each.undoes in undos and each.decided_at for each in changes):
                assert self.books.movement(TILL, day, day) == amount, f"Matching moved the balance: {matches} {undos}"

    def check_journal(self):
        claimed = set()
        for change in self.journal.changes():
            steps = self.journal.steps(change.id)
            if change.tool in (RECONCILE, MATCH):
                made = {step.made_id for step in steps if step.made_id and step.name != "open clearing account"}
                born = [record_id for record_id, born_of in self.born_of.items() if born_of == change.id]
                assert len(made) == len(born), f"The journal and Wave disagree on what was made: {change}"
            for step in steps:
                if step.state in WRITTEN | {State.UNDONE} and self.carries_mark(change, step):
                    assert self.shows(change, step), f"Journalled but not in Wave: {change} {step}"
                    claimed |= {(change.reason, step.record_id), (change.reason, None)}
                if step.state is State.DONE and step.name.startswith("delete"):
                    assert step.record_id not in self.record_ids(), f"Journalled but not in Wave: {change}"
        for mark, record_id in self.ever_seen:
            listed = self.calls[int(mark[1:])][1].get("transactionIds", ())
            assert (mark, record_id if record_id in listed else None) in claimed, f"In Wave but not journalled: {mark}"

    def carries_mark(self, change, step):
        return bool(change.reason) and re.search(rf"\b{change.reason}\b", str(step.preview.get("after")))

    def shows(self, change, step):
        return any(
            mark == change.reason and (not change.is_batch or carrier == step.record_id)
            for mark, carrier in self.ever_seen
        )

    def marks_in_wave(self):
        books = self.books
        texts = {number: email.message for number, email in enumerate(self.sandbox.outbox)}
        texts |= {each.id: f"{each.name} {each.website}" for each in books.customers}
        texts |= {each.id: f"{each.memo} {each.footer} {each.subhead}" for each in books.invoices}
        texts |= {each.id: each.memo for each in self.live("payments")}
        for row in self.live("transactions"):
            texts[row.id] = " ".join([row.description, row.notes, *(t.name for line in row.lines for t in line.tags)])
        return [(mark, carrier) for carrier, text in texts.items() for mark in re.findall(r"\bm\d+\b", text or "")]

    # Parts

    def new_call(self, tool, **given):
        mark = f"m{len(self.calls)}"
        arguments = CALLS[tool](self, mark) | {"reason": mark} | given
        if not given and self.random.random() < 0.1:
            arguments["dryRun"] = True
        if re.search("create|send|record|reconcile|match", tool) and self.random.random() < 0.4:
            arguments["externalRef"] = mark
        self.calls.append((tool, arguments))
        return tool, arguments

    async def client(self, watched):
        if watched not in self.clients:
            opening = self.connect(person=watched or None, **self.sandbox.env)
            self.clients[watched] = await self.connections.enter_async_context(opening)
        return self.clients[watched]

    def live(self, kind):
        payments = [payment for invoice in self.books.invoices for payment in invoice.payments]
        if kind == "transactions":
            return [row for row in self.books.transactions if row not in {each.transaction for each in payments}]
        return payments if kind == "payments" else getattr(self.books, kind)

    def some_day(self):
        return str(FIRST_DAY + timedelta(self.random.randrange(DAYS)))

    def closed_books(self):
        """For each closed period, what each account did on each day."""
        found = {key: Counter() for key in self.person.shelf.notebook_for(self.books.id).read(closed_periods.TOPIC)}
        for key, postings in found.items():
            period = Period.parse(key)
            postings.update(
                (row.id, row.date, line.account.name, line.amount)
                for row in self.books.transactions
                if row.date in period
                for line in row.all_lines
            )
            postings.update((each.id, each.total) for each in self.books.invoices if each.date in period)
        return found

    def record_ids(self):
        return {each.id for kind in (*OWNERS_FIELD, "payments") for each in self.live(kind)}

    def pick(self, kind):
        """Never a record whose creation is in doubt: once that is altered, nothing could recognise it.

        Nor one in the till, whose balance only matching may touch.
        """

        def is_settled(record):
            row = getattr(record, "transaction", record)
            if kind in ("transactions", "payments") and row.anchor.account.name == TILL:
                return False
            born_of = self.born_of.get(record.id)
            return not born_of or not any(step.state in IN_DOUBT for step in self.journal.steps(born_of))

        self.random.shuffle(records := list(self.live(kind)))
        return next(filter(is_settled, records), None) or SPARES[kind](self.books)

    def owner_edits(self, kind, record):
        if not record.deleted:
            name = OWNERS_FIELD[kind]
            value = f"{getattr(record, name) or ''} {next(self.numbers)}".strip()
            self.books.edit(record, **{name: value})
            self.owners_edits[record, name] = value


SPARES = {
    "customers": lambda books: books.add_customer(f"Spare {len(books.customers)}"),
    "invoices": lambda books: books.add_invoice(),
    "payments": lambda books: books.add_invoice(paid="10.00").payments[0],
    "transactions": lambda books: books.add_expense("10.00", "Meals"),
}


def _some_payment(episode, mark):
    payment = episode.pick("payments")
    return {"invoiceId": payment.document.id, "paymentId": payment.id}


def _statement(episode, mark):
    """It overlaps earlier ones, and many of its lines share an amount."""
    lines, choose = episode.bank_lines, episode.random.choice
    for _ in range(3):
        payee = choose(["TINWHISTLE COFFEE", "MAPLE STATIONERS", "TRANSFER TO CHEQUING"])
        lines.append((episode.some_day(), f"{payee} s{len(lines)}", choose(["-4.75", f"-{50 + len(lines)}.00"])))
    return {"accountId": "Savings", "text": csv(*sorted(lines[-choose([3, 6, 12]) :]), opening=choose([None, "0"]))}


def _deposit(episode, mark):
    books, day = episode.books, FIRST_DAY + timedelta(episode.free_days.pop())
    invoices = [books.add_invoice("Northwind", "100.00") for _ in range(episode.random.randint(1, 2))]
    amount = Decimal(100 * len(invoices) - episode.random.choice([0, 3]))
    deposit = books.add_transaction(amount, "Sales", "PAYOUT", date=day, account=TILL)
    episode.deposits[mark] = day, amount
    return {"transactionId": deposit.id, "invoiceIds": [invoice.id for invoice in invoices]}


def _period_status(episode, mark):
    status = episode.random.choice(["closed", "closed", "lodged", "open"])
    attested = {} if status == "open" else {"attestAccountIds": ["Chequing", "Savings", TILL]}
    return {"period": episode.random.choice(MONTHS), "status": status, **attested}


CALLS = {
    RECONCILE: _statement,
    MATCH: _deposit,
    SET_STATUS: _period_status,
    "wave_create_customer": lambda at, mark: {"name": mark, "email": "ap@northwind.example"},
    "wave_update_customer": lambda at, mark: {"customerId": at.pick("customers").id, "website": f"{mark}.example"},
    "wave_create_invoice": lambda at, mark: {
        "customerId": at.pick("customers").id,
        "items": [{"productId": "Consulting", "quantity": len(at.calls) + 1}],
        "status": at.random.choice(["draft", "saved"]),
        "subhead": mark,
    },
    "wave_update_invoice": lambda at, mark: {"invoiceId": at.pick("invoices").id, "memo": mark},
    "wave_send_invoice": lambda at, mark: {"invoiceId": at.pick("invoices").id, "message": mark},
    "wave_send_invoice_reminder": lambda at, mark: {"invoiceId": at.pick("invoices").id, "message": mark},
    "wave_delete_invoice": lambda at, mark: {"invoiceId": at.pick("invoices").id},
    "wave_record_invoice_payment": lambda at, mark: {
        "invoiceId": at.pick("invoices").id,
        "amount": f"{20 + len(at.calls) / 100:.2f}",
        "paymentAccountId": "Chequing",
        "paymentDate": at.some_day(),
        "memo": mark,
    },
    "wave_delete_invoice_payment": _some_payment,
    "wave_create_transaction": lambda at, mark: {
        "description": mark,
        "date": at.some_day(),
        "amount": "113.00",
        "direction": "withdrawal",
        "accountId": "Chequing",
        "categoryAccountId": "Meals",
        "taxIds": at.random.choice([[], ["HST"]]),
    },
    "wave_update_transaction": lambda at, mark: {"transactionId": at.pick("transactions").id, "notes": mark},
    "wave_delete_transaction": lambda at, mark: {"transactionId": at.pick("transactions").id},
    "wave_update_transactions": lambda at, mark: {
        "transactionIds": list(dict.fromkeys(at.pick("transactions").id for _ in range(4))),
        "addTagIds": [at.books.add_tag(mark).name],
    },
}


@pytest.fixture
def play(sandbox, env, connect, monkeypatch):
    async def episode(seed, tools=CALLS):
        async with Runtime(Settings.from_environ(env)) as person:
            await Episode(seed, sandbox, env, connect, person, monkeypatch, list(tools)).play(EPISODE_STEPS)

    return episode


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_books_and_the_journal_survive(play, seed):
    await play(seed)


@pytest.mark.parametrize(
    ("where", "name", "broken", "found"),
    [
        (engine, "earlier_change", lambda *_: None, "Duplicated"),
        (engine, "reasons_to_wait", lambda *_: [], "without approval"),
        (run, "_NOTHING_WRITTEN", (*run._NOTHING_WRITTEN, run.WaveError), "Written but denied"),
    ],
    ids=["no repeat is recognised", "nothing waits for a person", "a lost answer counts as a refusal"],
)
async def test_a_broken_engine_is_noticed(play, monkeypatch, where, name, broken, found):
    monkeypatch.setattr(where, name, broken)

    with pytest.raises(AssertionError, match=found):
        await play(0)


async def _no_obstacles(books, steps, made_ids):
    return [None] * len(steps)


@pytest.mark.parametrize(
    ("tools", "broken", "found", "seed"),  # With a seed that meets the fault early.
    [
        ([SET_STATUS, "wave_create_transaction"], (closed_periods, "closed_periods", lambda _: []), "Closed books", 1),
        ([RECONCILE], (statement_imports.ImportLine, "obstacles", _no_obstacles), "Imported twice", 2),
        ([MATCH], (deposits.BookDepositFee, "undo", lambda *_: []), "Matching moved the balance", 2),
    ],
    ids=["closed periods are open", "an import trusts its preview", "undoing a match leaves its fee"],
)
async def test_a_broken_job_is_noticed(play, monkeypatch, tools, broken, found, seed):
    monkeypatch.setattr(*broken)

    with pytest.raises(AssertionError, match=found):
        await play(seed, tools)
