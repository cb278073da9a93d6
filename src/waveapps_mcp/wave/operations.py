"""GraphQL documents, declared once at module level so that a test can validate every one."""

import re
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Operation:
    """Strings and ids must be variables: Wave refuses them inline.

    Which arguments may be null is mostly inferred, so a variable that is always sent is declared with `!`, which
    fits either kind.
    """

    text: str
    public: bool = False  # For fields that are known only from Wave's public schema.
    harmless: bool = False  # A mutation in form only, such as making a PDF, and so safe to retry.

    declared: ClassVar[list[Operation]] = []

    def __post_init__(self) -> None:
        self.declared.append(self)

    @property
    def name(self) -> str:
        return str(re.findall(r"(?:query|mutation)\s+(\w+)", self.text)[0])

    @property
    def writes(self) -> bool:
        return not self.harmless and re.search(r"\bmutation\s", self.text) is not None
