"""A tool is declared once. Its schema, annotations, access rule, CLI call and reference page all follow."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, get_type_hints

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.steps import Undo
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Arguments
from waveapps_mcp.tools.parsing import flat_schema

Toolset = Literal[
    "businesses",
    "invoices",
    "estimates",
    "customers",
    "products",
    "accounts",
    "transactions",
    "purchases",
    "reports",
    "bookkeeping",
    "analysis",
    "changes",
]


class Effect(Enum):
    READ = "Reads"
    CREATE = "Creates"
    EDIT = "Edits"
    DELETE = "Deletes"
    SEND = "Emails"

    @property
    def annotations(self) -> Json:
        """An edit overwrites, so only creating is merely additive. Every tool is open-world, which is the default."""
        if self is Effect.READ:
            return {"readOnlyHint": True}
        idempotent = {"idempotentHint": True} if self in (Effect.EDIT, Effect.DELETE) else {}
        return {"readOnlyHint": False, "destructiveHint": self is not Effect.CREATE, **idempotent}


@dataclass(frozen=True)
class Tool:
    name: str
    toolset: Toolset
    effect: Effect
    undo: Undo | None
    essential: bool
    function: Callable[..., Awaitable[Any]]
    arguments: type[Arguments]
    takes_books: bool

    @property
    def definition(self) -> Json:
        """As `tools/list` gives it."""
        return {
            "name": self.name,
            "description": " ".join(inspect.cleandoc(self.function.__doc__ or "").split()),
            "inputSchema": flat_schema(self.arguments),
            "annotations": self.effect.annotations,
        }


declared: dict[str, Tool] = {}


def tool[F: Callable[..., Awaitable[Any]]](
    toolset: Toolset, effect: Effect, *, undo: Undo | None = None, essential: bool = False
) -> Callable[[F], F]:
    """Declares `async def wave_name(books: Books, args: SomeArguments)`; the docstring is the description.

    A reading tool returns its result. A writing tool sends nothing itself: it returns a `Plan`. A tool that isn't
    about one business takes `call: Call` in place of `books`.
    """

    def declare(function: F) -> F:
        hints = get_type_hints(function)
        name = function.__name__
        declared[name] = Tool(
            name, toolset, effect, undo, essential, function, hints["args"], hints.get("books") is Books
        )
        return function

    return declare
