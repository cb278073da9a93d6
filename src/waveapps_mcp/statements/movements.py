"""How much each row moved and which way: the columns to use, and their signs."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import combinations, pairwise

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.statements.amounts import BLANKS, Printed, is_sign_word, read_amount
from waveapps_mcp.statements.balances import Chain, follow, time_orders
from waveapps_mcp.statements.columns import Column, Columns
from waveapps_mcp.statements.model import AccountKind, DecimalMark, NoTable, Question, ReadOptions, Row, quoted
from waveapps_mcp.statements.vocabulary import Role, directions_of, is_in_cents, likely_direction, wording_direction

ZERO = Decimal(0)
_MOST_UNNAMED = 6


@dataclass(frozen=True)
class Recipe:
    """One way to get a row's amount: a single column, or money in less money out; then less any fees."""

    single: Column | None = None
    out: Column | None = None
    into: Column | None = None
    fees: tuple[Column, ...] = ()
    guessed: bool = False  # No header says which of the pair is which.

    @property
    def columns(self) -> list[Column]:
        return [column for column in (self.single, self.out, self.into) if column]


def possible_recipes(columns: Columns, options: ReadOptions) -> list[Recipe]:
    def filled(*roles: Role) -> list[Column]:
        named = columns.having(*roles)
        return [column for column in named if column.sample] or named[:1]

    if nets := [column for column in filled(Role.NET) if column.sample]:
        # With no fee in sight, net may mean before tax, which is not what the bank moved.
        rivals = [] if columns.having(Role.FEE) else [each for each in filled(Role.AMOUNT, Role.GROSS) if each.sample]
        after_fees = [net for net in nets if len(nets) > 1 and _is_after_fee(net, columns)]
        return [Recipe(column) for column in (after_fees or nets) + rivals]
    outs, ins = filled(Role.OUT), filled(Role.IN)
    singles = [column for column in filled(Role.AMOUNT) or filled(Role.GROSS) if column.sample or not (outs or ins)]
    partner = _partner((outs or ins)[0], singles, columns) if bool(outs) != bool(ins) else None
    if outs and ins:
        recipes = [Recipe(out=out, into=into) for out in outs for into in ins if out.currency == into.currency]
        recipes = recipes or [Recipe(out=outs[0], into=ins[0])]
    elif singles and not partner:
        recipes = [Recipe(single) for single in singles]
    elif outs or ins:
        named = (outs or ins)[0]
        recipes = [Recipe(out=named, into=partner) if outs else Recipe(out=partner, into=named)]
    else:
        return _unnamed_recipes(columns)
    fees = tuple(
        fee
        for fee in columns.having(Role.FEE)
        if any((printed := read_amount(cell)) and printed.point for cell in fee.sample)
    )
    with_fees = [replace(recipe, fees=fees) for recipe in recipes] if fees else []
    if with_fees and (options.fees == "separate" or (not options.fees and singles and singles[0].role is Role.GROSS)):
        return with_fees
    return recipes if options.fees else recipes + with_fees


def _is_after_fee(net: Column, columns: Columns) -> bool:
    """Whether it differs from some other column by just the fee."""

    def values(column: Column) -> list[Decimal]:
        return [each.point if (each := read_amount(cell)) else ZERO for cell in column.cells(columns.sampled)]

    fees, nets = [list(map(abs, values(fee))) for fee in columns.having(Role.FEE)], values(net)
    others = (values(other) for other in columns.all if other is not net and other.holds_numbers)
    return any([gross - each for gross, each in zip(other, nets, strict=True)] in fees for other in others)


def _partner(named: Column, singles: list[Column], columns: Columns) -> Column | None:
    """The other half of a pair of columns for money out and in, where only one has a header that says so."""
    spare = [column for column in columns.unnamed_numbers if column.looks_like_money or not named.looks_like_money]
    if singles:  # "Amount in" is money in beside "Amount out", and otherwise the start of "Amount in EUR".
        spare = [each for each in singles if re.search(r"\bin\b", each.header, re.I) and "out" in named.header.lower()]
    beside = (column for column in spare if abs(column.index - named.index) == 1)
    return next((column for column in beside if _alternate(column, named, columns)), None)


def _unnamed_recipes(columns: Columns) -> list[Recipe]:
    numbers = columns.unnamed_numbers
    numbers = ([column for column in numbers if column.looks_like_money] or numbers)[:_MOST_UNNAMED]
    if not numbers:
        raise NoTable
    pairs = [pair for pair in combinations(numbers, 2) if _alternate(*pair, columns)]
    fullest = max(len(column.sample) for column in numbers)
    # Cheque numbers fill few rows, and have no cents even where a spreadsheet has dressed them as figures.
    singles = [
        column
        for column in numbers
        if len(column.sample) * 2 > fullest or re.search(r"[.,]\d\d\b", " ".join(column.sample))
    ]
    paired = {column for pair in pairs for column in pair}
    return [Recipe(out=out, into=into, guessed=True) for out, into in pairs] + [
        Recipe(column) for column in singles if column not in paired
    ]


def _alternate(one: Column, other: Column, columns: Columns) -> bool:
    """Whether no row has a figure in both."""
    return not any(
        all((printed := read_amount(row.cells[column.index])) and printed.point for column in (one, other))
        for row in columns.sampled
    )


@dataclass(frozen=True)
class Reading:
    recipe: Recipe
    amounts: list[Decimal]
    is_directed: bool  # The file says which way money went, in more than a bare sign.
    balance: Column | None = None
    chain: Chain | None = None
    sense: int = 1  # -1 where the balance moves against the amounts.


class Movements:
    """The rows that are lines, and the evidence about their amounts."""

    def __init__(
        self,
        rows: list[Row],
        days: list[date],
        columns: Columns,
        kind: AccountKind,
        mark: DecimalMark,
        options: ReadOptions,
    ) -> None:
        self._rows, self._days, self._columns = rows, days, columns
        self.signs_assumed = False  # Known once `orientation` has answered.
        self._kind, self._mark, self._options = kind, mark, options
        self._printed: dict[Column, list[Printed | None]] = {}

    def printed(self, column: Column) -> list[Printed | None]:
        if column not in self._printed:
            self._printed[column] = [None if cell in BLANKS else read_amount(cell) for cell in column.cells(self._rows)]
        return self._printed[column]

    def _values(self, column: Column | None) -> list[Decimal]:
        if column is None:
            return [ZERO] * len(self._rows)
        return [printed.value(self._mark) if printed else ZERO for printed in self.printed(column)]

    def best_reading(self, recipes: list[Recipe], opening: Decimal | None) -> Reading:
        readings = [self._check(self._read(recipe), opening) for recipe in recipes]
        proved = [reading for reading in readings if reading.chain and reading.chain.holds]
        if not proved and len(readings) > 1:
            # A chain that mostly holds still tells the columns apart; its break is reported later.
            proved = [
                reading for reading in readings if reading.chain and reading.chain.links > len(reading.chain.breaks)
            ]
        readings = proved or readings
        best = readings[0]
        if rivals := [reading.recipe for reading in readings if reading.amounts != best.amounts]:
            if rivals[0].columns == best.recipe.columns:
                cause = f"The amounts may or may not include the fees in column {rivals[0].fees[0]}"
                raise Question(cause, "fees", ("included", "separate"))
            if best.recipe.out:
                outs = dict.fromkeys(str(column) for recipe in (best.recipe, *rivals) for column in recipe.columns)
                raise Question("Several columns could hold the money going out", "out_column", outs)
            names = dict.fromkeys(str(recipe.columns[0]) for recipe in (best.recipe, *rivals))
            raise Question("Several columns could hold the amount", "amount_column", names)
        for column in (*best.recipe.columns, *best.recipe.fees):
            if is_in_cents(column.header):
                raise InvalidInput(f"Column {column} counts cents. Export it in whole units, such as 12.50.")
            for row, printed in zip(self._rows, self.printed(column), strict=True):
                if printed is None and row.cells[column.index] not in BLANKS:
                    raise row.unreadable(f"{quoted(row.cells[column.index])} is not an amount")
        return best

    def _read(self, recipe: Recipe) -> Reading:
        if recipe.single:
            amounts, is_directed = self._signed(recipe.single)
        else:
            ins, outs = self._values(recipe.into), _mostly_positive(self._values(recipe.out))
            ins = _mostly_positive(ins) if self._kind == "card" or recipe.guessed else ins
            amounts = [into - out for into, out in zip(ins, outs, strict=True)]
            is_directed = not recipe.guessed
        for column in recipe.fees:
            fees = self._values(column)
            # A fee on money received is never a gain, whichever sign the column gives it.
            charged = [fee for fee, amount in zip(fees, amounts, strict=True) if fee and amount > 0] or fees
            sign = -1 if sum(fee < 0 for fee in charged) > sum(fee > 0 for fee in charged) else 1
            amounts = [amount - sign * fee for amount, fee in zip(amounts, fees, strict=True)]
        return Reading(recipe, amounts, is_directed)

    def _signed(self, column: Column) -> tuple[list[Decimal], bool]:
        values = self._values(column)
        signs = [printed.sign if printed else "" for printed in self.printed(column)]
        used = {sign for sign, value in zip(signs, values, strict=True) if value}
        if used & {"credit", "debit"} or used == {"+", ""}:
            # Where only one direction is marked, the unmarked rows went the other way.
            bare = -1 if not used & {"debit", "-"} else 1
            return [value if sign else value * bare for value, sign in zip(values, signs, strict=True)], True
        if directions := self._directions(is_signed="-" in used):
            if "-" not in used:
                return [value * direction for value, direction in zip(values, directions, strict=True)], True
            votes = Counter(
                (direction, value > 0) for value, direction in zip(values, directions, strict=True) if value
            )
            outs_are_positive = votes[-1, True] > votes[-1, False]
            if outs_are_positive and votes[1, True] > votes[1, False]:  # A minus then marks a reversal.
                return [value * direction for value, direction in zip(values, directions, strict=True)], True
            if outs_are_positive or (not votes[-1, False] and votes[1, False] > votes[1, True]):
                return [-value for value in values], True
            return values, True
        return values, False

    def _directions(self, *, is_signed: bool) -> list[int] | None:
        """From a column that says debit or credit on every row."""
        named = self._columns.having(Role.DIRECTION)
        for column in named + self._columns.having(Role.UNKNOWN, Role.DETAIL, Role.IMPACT, Role.OTHER):
            if len(set(column.sample)) > 12:
                continue
            cells = column.cells(self._rows)
            meanings = directions_of(set(cells), self._kind, is_signed=is_signed)
            known = sum(bool(meanings[cell]) for cell in cells)
            # One word on every row, under no telling header, may be about something else: "Credit" for the card.
            said = set(meanings.values()) - {0}
            is_telling = column in named or len(said) == 2 or (said == {-1} and not is_signed)
            if is_telling and known == len(cells):
                return [meanings[cell] for cell in cells]
            is_mark = set(map(str.upper, meanings)) in ({"", "CR"}, {"", "DR"})
            if (column in named or is_mark) and not is_signed and known:
                if len(meanings) == 2 and "" in meanings:
                    return [meanings[cell] or -sum(meanings.values()) for cell in cells]
                row = next(row for row, cell in zip(self._rows, cells, strict=True) if not meanings[cell])
                raise row.unreadable(f"{quoted(row.cells[column.index])} says neither money in nor money out")
        return None

    def _check(self, reading: Reading, opening: Decimal | None) -> Reading:
        """The reading with the balance column that follows it best."""
        if self._options.balance_column == "none":
            return reading
        named = [column for column in self._columns.having(Role.BALANCE) if self._varies(column)]
        others = self._columns.having(Role.AVAILABLE) + self._columns.unnamed_numbers[:_MOST_UNNAMED]
        tried = []
        candidates = named or [column for column in others if column not in reading.recipe.columns]
        columns = [(column, self._balances(printed)) for column in candidates for printed in self._markings(column)]
        for sense in (1, -1):
            for column, balances in columns:
                chain = follow(self._days, [amount * sense for amount in reading.amounts], balances)
                tried.append(replace(reading, balance=column, chain=chain, sense=sense))
                if chain.holds:
                    return tried[-1]
        for column, balances in columns:
            if (
                not reading.is_directed
                and reading.recipe.single
                and min(reading.amounts) >= 0
                and (amounts := self._signs_from(balances, reading.amounts, opening))
            ):
                return replace(reading, amounts=amounts, balance=column, chain=follow(self._days, amounts, balances))
        if not named:
            tried = [each for each in tried if each.chain and each.chain.links > len(each.chain.breaks)]
        return max(tried, key=lambda each: each.chain.score if each.chain else (0, 0), default=reading)

    def _varies(self, column: Column) -> bool:
        """One figure on many rows, or zero throughout, is no running balance."""
        printed = [each for each in self.printed(column) if each]
        return any(each.point for each in printed) and (
            len(printed) < 3 or self._days[0] == self._days[-1] or any(each != printed[0] for each in printed)
        )

    def _markings(self, column: Column) -> list[list[Printed | None]]:
        """A column of CR and DR after the balances may give their signs, or those of the amounts."""
        for marks in self._columns.all[column.index + 1 :][:1]:
            if marks.sample and all(map(is_sign_word, marks.sample)):
                pairs = zip(column.cells(self._rows), marks.cells(self._rows), strict=True)
                return [self.printed(column), [read_amount(f"{cell} {mark}") for cell, mark in pairs]]
        return [self.printed(column)]

    def _balances(self, printed: list[Printed | None]) -> list[Decimal | None]:
        signs = {each.sign for each in printed if each}
        # On a card, a balance is owed unless it is marked as a credit.
        bare = -1 if self._kind == "card" and signs & {"credit", "debit"} else 1
        return [each.value(self._mark) * (1 if each.sign else bare) if each else None for each in printed]

    def _signs_from(
        self, balances: list[Decimal | None], sizes: list[Decimal], opening: Decimal | None
    ) -> list[Decimal] | None:
        """Unsigned amounts take the sign of the balance's step."""
        for order in time_orders(self._days):
            amounts = list(sizes)
            for earlier, index in pairwise(order):
                before, after = balances[earlier], balances[index]
                if before is None or after is None or abs(after - before) != sizes[index]:
                    break
                amounts[index] = after - before
            else:
                first = order[0]
                if len(order) > 1 and (after := balances[first]) is not None:
                    is_stated = opening is not None and abs(after - opening) == sizes[first]
                    amounts[first] = (
                        after - (opening or ZERO) if is_stated else sizes[first] * self._first_sign(first, amounts)
                    )
                    return amounts
        return None

    def _first_sign(self, first: int, amounts: list[Decimal]) -> int:
        """The oldest row has no balance before it, but a column may mark it like later rows of one direction."""
        for column in self._columns.words:
            cells = column.cells(self._rows)
            marks = {
                (cell, amount > 0)
                for index, (cell, amount) in enumerate(zip(cells, amounts, strict=True))
                if amount and index != first
            }
            if len(marks) == len(dict(marks)) == 2 == len({rose for _, rose in marks}) and cells[first] in dict(marks):
                return 1 if dict(marks)[cells[first]] else -1
        if self._options.positive_is:
            return 1 if (self._options.positive_is == "in") == (self._kind == "bank") else -1
        row = self._rows[first]
        raise Question(
            f"The balance shows which way each amount went, except on {row.place} ({quoted(row.text)})",
            "positive_is",
            ("in", "out"),
        )

    def orientation(self, reading: Reading, descriptions: list[str], stated_sense: int) -> int:
        """1 if the reading's positive amounts are money in, -1 if they are money out."""
        options, recipe = self._options, reading.recipe
        sense = reading.sense if reading.chain and reading.chain.links > len(reading.chain.breaks) else stated_sense
        if options.out_column or options.in_column:
            return 1
        if recipe.single and not reading.is_directed and not sense and min(reading.amounts) >= 0:
            self._refuse_partly_directed()
        if (
            options.positive_is
            and recipe.single
            and not reading.is_directed
            and not self._took_signs_from_balance(reading)
        ):
            return 1 if options.positive_is == "in" else -1
        if reading.is_directed:
            if self._kind == "bank" and sense < 0 and recipe.out and recipe.into:
                cause = f"The balance rises with column {recipe.out}, so it is a debt or else that column is money in"
                raise Question(cause, "out_column", map(str, recipe.columns))
            return 1
        if self._kind == "bank" and sense:
            return sense
        if guess := self._usual_orientation(reading, descriptions):
            self.signs_assumed = recipe.single is not None and not sense
            return guess
        if recipe.single is None:
            raise Question(
                "Nothing says which column is money out and which is money in", "out_column", map(str, recipe.columns)
            )
        index = next((index for index, amount in enumerate(reading.amounts) if amount > 0), 0)
        row = self._rows[index]
        cause = f"Nothing says whether a positive amount is money in or money out; see {row.place} ({quoted(row.text)})"
        raise Question(cause, "positive_is", ("in", "out"))

    def _refuse_partly_directed(self) -> None:
        """Unsigned amounts don't all go one way if a column calls some debits and others credits."""
        for column in self._columns.having(Role.UNKNOWN, Role.DETAIL):
            cells = column.cells(self._rows)
            meanings = directions_of(set(cells), self._kind, is_signed=False) if len(set(cells)) <= 12 else {}
            if len(set(meanings.values())) == 3:
                row = next(row for row, cell in zip(self._rows, cells, strict=True) if not meanings[cell])
                raise row.unreadable(f"{quoted(row.cells[column.index])} says neither money in nor money out")

    def _took_signs_from_balance(self, reading: Reading) -> bool:
        return not reading.recipe.fees and reading.amounts != self._values(reading.recipe.single)

    def _usual_orientation(self, reading: Reading, descriptions: list[str]) -> int:
        worded: Counter[int] = Counter()
        plain: Counter[int] = Counter()
        for amount, description in zip(reading.amounts[:2000], descriptions, strict=False):
            if amount:
                sign = 1 if amount > 0 else -1
                if direction := wording_direction(description, self._kind):
                    worded[sign * direction] += 1
                else:
                    plain[sign] += 1
        by_wording = _clear_winner(worded, 1)
        if self._kind == "card":
            by_count = -_clear_winner(plain, 3)  # Most rows on a card are purchases.
            return 0 if by_wording * by_count < 0 else by_wording or by_count
        if reading.recipe.single is None:
            return by_wording if worded.total() > 1 else 0
        if min(reading.amounts) < 0:
            agreement = sum(
                likely_direction(description, self._kind) * amount.compare(0)
                for amount, description in zip(reading.amounts[:2000], descriptions, strict=False)
            )
            return int(agreement >= 0)
        return by_wording if not plain and len(worded) == 1 else int(not any(reading.amounts))


def _clear_winner(votes: Counter[int], at_least: int) -> int:
    return next((side for side in (1, -1) if votes[side] >= max(at_least, 3 * votes[-side])), 0)


def _mostly_positive(values: list[Decimal]) -> list[Decimal]:
    """Some banks print a column of withdrawals with minus signs. The odd one out is a reversal."""
    if sum(value < 0 for value in values) > sum(value > 0 for value in values):
        return [-value for value in values]
    return values
