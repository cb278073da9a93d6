"""How tools declare their arguments, and the types that they share."""

import hashlib
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.dates import Period, parse_day
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import camel_case


def _day(value: Any) -> date:
    try:
        return parse_day(str(value))
    except ValueError:
        raise ValueError("must be a real date from 1900 to 2999, written YYYY-MM-DD") from None


def _number(value: Any) -> Decimal:
    # A float from JSON prints as the shortest text that reads back the same, which is what the caller wrote.
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value).strip()
    if not re.fullmatch(r"[+-]?(\d{1,13}(\.\d{0,12})?|\.\d{1,12})", text, re.ASCII):
        raise ValueError("must be a plain decimal such as 1234.50, with no separators or currency sign")
    return Decimal(text)


def _requiring(holds: Callable[[Any], object], complaint: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(complaint)
        return value

    return AfterValidator(check)


_AS_TEXT = WithJsonSchema({"type": "string"})
_TRIMMED = AfterValidator(str.strip)
_EMAIL = re.compile(r"[^@\s,;<>]+@[^@\s,;<>]+\.[^@\s,;<>.]+")

Id = Annotated[str, _TRIMMED]  # Or a name, or an invoice number.
Name = Annotated[str, _TRIMMED]
Day = Annotated[date, BeforeValidator(_day), WithJsonSchema({"type": "string", "format": "date"})]
Span = Annotated[Period, BeforeValidator(lambda value: Period.parse(str(value))), _AS_TEXT]
Number = Annotated[Decimal, BeforeValidator(_number), _AS_TEXT]
Positive = Annotated[Number, _requiring(lambda number: number > 0, "must be above 0")]
NonNegative = Annotated[Number, _requiring(lambda number: number >= 0, "can't be negative")]
Currency = Annotated[
    str,
    AfterValidator(lambda code: code.strip().upper()),
    _requiring(re.compile("[A-Z]{3}").fullmatch, "must be a three-letter currency code"),
]
Email = Annotated[str, _TRIMMED, _requiring(_EMAIL.fullmatch, "must be one email address")]
PageNumber = Annotated[int, Field(ge=1, le=1_000_000), WithJsonSchema({"type": "integer"})]


def described(description: str, default: Any = ..., **constraints: Any) -> Any:
    """Only for what a name doesn't say: every byte of a description is in the model's context on every turn."""
    return Field(default, description=description, **constraints)


def page_size(default: int, most: int) -> Any:
    return Field(default, ge=1, le=most)


def require_in_order(start: date | None, end: date | None) -> None:
    if start and end:
        Period(start, end)  # Which refuses dates that are the wrong way round.


class Arguments(BaseModel):
    """Fields are snake_case here and camelCase on the wire. A model with a `clear` list gets its rules for free."""

    model_config = ConfigDict(
        alias_generator=camel_case, frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    def edits(self, *names: str) -> dict[str, Any]:
        """Of these fields, those that were given, and None for those that `clear` names."""
        cleared = getattr(self, "clear", ())
        wanted = [name for name in names if name in self.model_fields_set or self._alias(name) in cleared]
        return {name: getattr(self, name) if name in self.model_fields_set else None for name in wanted}

    def refuse(self, *names: str, because: str) -> None:
        """An argument that doesn't apply is refused, never ignored."""
        if given := [self._alias(name) for name in names if name in self.model_fields_set]:
            raise InvalidInput(f"{', '.join(given)} can't be used {because}. Leave it out.")

    @model_validator(mode="after")
    def _not_both_given_and_cleared(self) -> Self:
        for name in self.model_fields_set:
            if self._alias(name) in getattr(self, "clear", ()):
                raise InvalidInput(f"{self._alias(name)} is both given and named in clear. Choose one.")
        return self

    def _alias(self, name: str) -> str:
        return type(self).model_fields[name].alias or name


class InBusiness(Arguments):
    business_id: Id | None = None


class Writing(InBusiness):
    dry_run: bool = False
    reason: str | None = None

    def fingerprint(self, tool: str, books: Books) -> str:
        """Equal for two calls that ask for the same thing. A tool that reads a file adds that file's content."""
        asked = {
            name: value for name, value in self if name not in ("business_id", "dry_run", "reason", "external_ref")
        }
        return hashlib.sha256(repr((tool, books.id, _comparable(asked))).encode()).hexdigest()


class Creating(Writing):
    """For tools that create or email, whose repeats are caught."""

    external_ref: Id | None = None


def _comparable(value: Any) -> Any:
    if isinstance(value, BaseModel | dict):
        return sorted((name, _comparable(each)) for name, each in dict(value).items() if each not in (None, []))
    if isinstance(value, list):
        return [_comparable(each) for each in value]
    return value.normalize() if isinstance(value, Decimal) else value
