"""Prompts: jobs that a person can pick from their client's menu."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from mcp import MCPError, types

from waveapps_mcp.core.text import visible

_STAGED = (
    'A change with the status "staged" has written nothing: tell me how to approve it, and wait. '
    "Quote figures from the results, and don't work any out yourself."
)


@dataclass(frozen=True)
class Blank:
    description: str
    otherwise: str  # What the text says when the person leaves it empty.


@dataclass(frozen=True)
class Prompt:
    name: str
    title: str
    description: str
    tools: frozenset[str]
    blanks: Mapping[str, Blank]
    text: str

    def listing(self) -> types.Prompt:
        arguments = [
            types.PromptArgument(name=name, description=blank.description, required=False)
            for name, blank in self.blanks.items()
        ]
        return types.Prompt(name=self.name, title=self.title, description=self.description, arguments=arguments)

    def filled(self, given: Mapping[str, str]) -> types.GetPromptResult:
        if unknown := [name for name in given if name not in self.blanks]:
            raise MCPError(
                types.INVALID_PARAMS, f"{self.name} has no {unknown[0][:40]!r}. It takes: {', '.join(self.blanks)}."
            )
        values = {name: visible(given.get(name, "")).strip() or blank.otherwise for name, blank in self.blanks.items()}
        content = types.TextContent(text=f"{self.text.format_map(values)}\n\n{_STAGED}")
        return types.GetPromptResult(
            description=self.description, messages=[types.PromptMessage(role="user", content=content)]
        )


_BUSINESS = Blank("The business, if you have several.", "my business")

PROMPTS = (
    Prompt(
        "month_end_close",
        "Close the month",
        "Check a month's books, fix what is wrong, and close it.",
        frozenset({"wave_review_period", "wave_update_transactions", "wave_set_period_status"}),
        {"period": Blank("Such as 2026-10. Last month if left empty.", "last month"), "business": _BUSINESS},
        """\
Close {period} for {business} in Wave.

1. Call wave_review_period, and tell me what it found, the largest amounts first.
2. Propose a category for each uncategorised row, starting from the review's advice, and ask me about those you aren't \
sure of. Make all the fixes in one wave_update_transactions call.
3. Show me suspected duplicates side by side. Delete nothing unless I say so.
4. For each account that isn't proved, ask me for its statement's closing balance and date. Never copy one from the \
books. Put an account in attestAccountIds only if I vouch for it.
5. Call wave_set_period_status with those statementBalances to close the period. If one disagrees with the books, \
leave the period open and show me the difference.""",
    ),
    Prompt(
        "chase_overdue",
        "Chase overdue invoices",
        "See who is late paying, and send them reminders.",
        frozenset({"wave_chase_overdue"}),
        {"customer": Blank("One customer. Everyone if left empty.", "every customer"), "business": _BUSINESS},
        """\
Chase the overdue invoices of {customer} for {business} in Wave.

1. Call wave_chase_overdue with dryRun. Show me who owes what and how late it is, and who is skipped and why.
2. Ask me whether to leave anyone out. An email can't be taken back.
3. Call wave_chase_overdue once for the rest, and tell me which reminders went.""",
    ),
    Prompt(
        "reconcile_statement",
        "Reconcile a bank statement",
        "Match a bank or card statement to the books, and add what is missing.",
        frozenset({"wave_reconcile_statement"}),
        {
            "file": Blank("The statement's path. Leave empty to attach or paste it.", "the statement that I give you"),
            "account": Blank("The bank or card account in Wave.", "the account that it is for (ask me if unsure)"),
            "business": _BUSINESS,
        },
        """\
Reconcile {file} against {account}, for {business} in Wave.

1. Call wave_reconcile_statement with the file's path or, for a file attached to this chat, with its whole text \
unaltered. If it asks how to read the file, pass the question to me.
2. Tell me whether the closing balance is proved, and if not, what makes up the difference. If the file has none, \
ask me for it, and pass it as closingBalance.
3. Show me the lines missing from the books, with their suggested categories. They are added as one change: never \
add them one by one, and never add those that are held back or await the bank feed unless I say so.
4. Go through the doubtful lines, and the deposits that fit open invoices, with me. The result names the call that \
settles each. Then reconcile once more, to prove the balance.""",
    ),
)


def offered(tools: Collection[str]) -> list[Prompt]:
    """Only those whose every step the caller could take."""
    return [prompt for prompt in PROMPTS if prompt.tools.issubset(tools)]


def find(name: str, tools: Collection[str]) -> Prompt:
    for prompt in offered(tools):
        if prompt.name == name:
            return prompt
    raise MCPError(types.INVALID_PARAMS, f"There is no prompt {name[:80]!r} at this access level. List the prompts.")
