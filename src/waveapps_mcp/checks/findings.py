"""What a tier of checks found."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from waveapps_mcp.wave.connection import Reply


@dataclass
class Findings:
    """Problems are fit for a public bug report: they hold names and types, and nothing from the books."""

    tools: set[str] = field(default_factory=set)  # Those that were checked.
    requests: int = 0
    problems: dict[str, set[str]] = field(default_factory=dict)  # Each with the tools that it affects.

    def add(self, problem: str, tools: Iterable[str] = ()) -> None:
        self.problems.setdefault(problem, set()).update(tools)

    def about(self, tool: str) -> list[str]:
        return [problem for problem, tools in self.problems.items() if tool in tools]


def verdict(reply: Reply) -> str:
    """The status and the error codes, which say how Wave answered and quote nothing."""
    codes = sorted(code for code in reply.error_codes if re.fullmatch(r"[A-Z_]+", str(code)) and code)
    return " ".join([f"HTTP {reply.status}", *codes])
