"""Which columns hold the amount, and which the running balance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import combinations, groupby, islice, pairwise, product

from ledgertot.statements import vocabulary
from ledgertot.statements.bad_rows import excerpt
from ledgertot.statements.readings import Choices
from ledgertot.statements.table.grid import MONEY_TAGS, SAMPLE, Column, TransactionTable, tags_of
from ledgertot.statements.table.roles import ColumnRoles, pick
from ledgertot.statements.table.running_balance import CONVINCING_STEPS, RunningBalance
from ledgertot.statements.table.titles import read_title
from ledgertot.statements.values.amounts import marks_shown, parse_amount
from ledgertot.statements.values.currencies import code_of, split_off
from ledgertot.statements.values.dates import may_mean_date
from ledgertot.support.errors import StatementError

_NOT_AMOUNT_TAGS = frozenset(
    {"balance", "fee", "other_number", "held", "id", "date", "booked", "time"}
)
# A leading zero, or more bare digits than an amount has.
_IDENTIFIER = re.compile(r"'?(?:0\d+|\d{10,})")
# Every pair of columns is tried against every other; real files have under ten of numbers.
_MAX_CANDIDATES = 12


@dataclass(frozen=True)
class AmountSource:
    """Where the amounts are: one column, or two for money out and money in."""

    columns: tuple[Column, ...]
    sides: tuple[int, ...] = ()
    """-1 or 1 for each column, if they have sides."""
    is_named: bool = True
    """Whether headers or flags say what the columns are."""
    balance: Column | None = None


class AmountSourceFinder:
    """Finds the columns that could hold the amount, and judges them by the first dated rows."""

    def __init__(self, table: TransactionTable, roles: ColumnRoles) -> None:
        self._table, self._roles = table, roles
        dates = roles.dates[0]
        found = (i for i, raw_date in enumerate(dates.raw_dates) if raw_date)
        dated = [
            *islice((i for i in found if table.lines[i].number not in table.summaries), SAMPLE)
        ]
        # A row whose date is damaged still moves the balance, and is reported later.
        between = range(dated[0], dated[-1]) if dated else ()
        self._rows = sorted({*dated, *(i for i in between if may_mean_date(dates.cells[i]))})
        self._values: dict[Column, list[Decimal | None]] = {}
        self._proof = cache(self._weigh)

    def choose(self, choices: Choices) -> AmountSource:
        """The source that a running balance proves, or else the best ranked; a tie is a doubt."""
        table, options = self._table, choices.options
        given = self._given(choices)
        ranked = given or self._by_header(options.currency) or self._by_content()
        named = [c for c in table.tagged("balance") if c.holds_numbers and not c.holds_dates]
        named = [c for c in named if not c.tags & {"other_number", "usage"}]
        if len(self._rows) > 1:
            named = [c for c in named if not (c.is_constant and all(self._numbers(c)))]
        balances = pick(table, options, "balance_column", named or self._unnamed_numbers())
        proved = self._proved([source for _, source in ranked], balances)
        # A balance outweighs the headers, if it is known to be the account's and not of points.
        if not (proved or given) and (named or options.balance_column or not ranked):
            least = CONVINCING_STEPS if ranked else 1
            proved = self._proved(self._whatever_the_header(), balances, least)
        if proved:
            return proved
        if not ranked:
            hint = "Name it with --amount-column, or use --debit-column and --credit-column."
            if numeric := [column.label for column in table.columns if column.holds_numbers]:
                hint += f"\nThese hold numbers: {', '.join(numeric)}."
            raise StatementError("no column is known to hold amounts", where=table.name, hint=hint)
        rivals = self._distinct([source for rank, source in ranked if rank == ranked[0][0]])
        source = rivals[0] if len(rivals) == 1 else self._ask(rivals, choices)
        is_known = named or options.balance_column
        return replace(source, balance=balances[0] if balances and is_known else None)

    def _proved(
        self, sources: Sequence[AmountSource], balances: Sequence[Column], least: int = 1
    ) -> AmountSource | None:
        """The source and balance that agree in the most steps, if that is at `least` so many."""
        proofs = (
            (self._proof(source, balance), replace(source, balance=balance))
            for source, balance in product(sources, balances)
            if balance not in source.columns
        )
        strength, proved = max(proofs, key=lambda pair: pair[0], default=((0, 0), None))
        return proved if strength[0] >= least else None

    def _whatever_the_header(self) -> list[AmountSource]:
        columns = [
            column
            for column in self._table.columns
            if column.holds_numbers and column not in self._roles.dates[:1]
            if "other_number" not in column.tags and any(self._numbers(column))
        ][:_MAX_CANDIDATES]
        singles = [AmountSource((column,), is_named=False) for column in columns]
        return singles + self._pairs(columns)

    def _pairs(self, columns: Sequence[Column]) -> list[AmountSource]:
        pairs = (pair for pair in combinations(columns, 2) if self._alternate(*pair))
        return [AmountSource(pair, (-1, 1), is_named=False) for pair in pairs]

    def _given(self, choices: Choices) -> list[tuple[object, AmountSource]]:
        def given(option: str) -> list[Column]:
            return pick(self._table, choices.options, option, ())[:1]

        if amount := given("amount_column"):
            return [(0, AmountSource(tuple(amount)))]
        debit, credit = given("debit_column"), given("credit_column")
        if debit and choices.options.credit_column is None:
            credit = [c for c in self._sided("credit") if c not in debit][:1]
        if credit and choices.options.debit_column is None:
            debit = [c for c in self._sided("debit") if c not in credit][:1]
        sides = (-1,) * len(debit) + (1,) * len(credit)
        return [(0, AmountSource((*debit, *credit), sides))] if sides else []

    def _named(self) -> list[Column]:
        found = [
            column
            for column in self._table.tagged(*MONEY_TAGS)
            if column not in self._roles.dates and not column.tags & _NOT_AMOUNT_TAGS
        ]
        # A column of unreadable amounts must be reported, unless it is really one of words.
        return [
            column
            for column in found
            if column.holds_numbers
            or (
                column.tags <= MONEY_TAGS | {"foreign"}
                and (not column.sample or any(map(str.isdigit, "".join(column.sample))))
            )
        ][:_MAX_CANDIDATES]

    def _sided(self, side: str) -> list[Column]:
        return [c for c in self._named() if c.tags & {"debit", "credit"} == {side}]

    def _by_header(self, currency: str | None) -> list[tuple[object, AmountSource]]:
        debits, credits = self._sided("debit"), self._sided("credit")
        payments = [column for column in self._named() if "payment" in column.tags]
        if not (debits or payments):
            credits = [column for column in credits if not _is_amount_in_currency(column)]
        if debits or credits:
            debits, credits = debits or payments, credits or payments
        singles = [c for c in self._named() if c not in debits and c not in credits]
        singles = [column for column in singles if column.sample] or singles
        sources = [AmountSource(pair, (-1, 1)) for pair in product(debits, credits)]
        sources += [AmountSource((column,)) for column in singles]
        if not (debits and credits):
            sources += [self._with_other_side(column) for column in (*debits, *credits)]
        if not any(column.sample for source in sources for column in source.columns):
            return [(0, source) for source in sources[:1]] if not self._unnamed_numbers() else []
        fullest = max(map(self._filled, sources))
        liveliest = max(map(self._changes, sources))
        of_balance = (column.currency for column in self._table.tagged("balance"))
        home = currency or next(filter(None, of_balance), read_title(self._table.title).currency)
        ranks = {source: self._rank(source, fullest, liveliest, home) for source in sources}
        return [(ranks[source], source) for source in sorted(sources, key=ranks.__getitem__)]

    def _with_other_side(self, column: Column) -> AmountSource:
        """The source for a lone debit or credit column, paired with an unnamed one if any fits."""
        side = -1 if "debit" in column.tags else 1
        for other in self._unnamed_numbers():
            if self._alternate(column, other):
                return AmountSource((column, other)[::-side], (-1, 1))
        has_both_signs = len({value > 0 for value in self._numbers(column) if value}) > 1
        # No card's export lists only money in. A lone credit column there is the amount to be paid
        # to the issuer, which is what was spent.
        is_due = side > 0 and self._table.tagged("card", "usage")
        return AmountSource((column,), () if has_both_signs or is_due else (side,))

    def _rank(
        self, source: AmountSource, fullest: int, liveliest: int, home: str
    ) -> tuple[bool, ...]:
        """A sort key, best first: each entry is a flaw, and an earlier one outweighs all later
        ones.
        """
        first = source.columns[0]
        tags = [column.tags for column in source.columns]
        is_signed = any(value and value < 0 for value in self._numbers(first))
        is_pair = len(source.columns) == 2
        return (
            2 * self._filled(source) <= fullest,
            any("foreign" in each for each in tags),
            # Some files repeat the statement's totals on every row.
            2 * self._changes(source) <= liveliest or (is_pair and self._fills_both(source)),
            bool(home) and first.currency not in ("", home),
            self._filled(source) < fullest,
            "usage" not in tags[0],
            not (is_pair or is_signed),
            not all("billed" in each for each in tags),
            not first.currency,
            self._mixes_currencies(first),
            not is_pair,
            len(tags[0] - {"usage"}) > 1 or "amount" not in tags[0],
            len({each - {"debit", "credit"} for each in tags}) > 1,
            is_pair and not all(vocabulary.headers().whole(c.header) for c in source.columns),
        )

    def _unnamed_numbers(self) -> list[Column]:
        return [
            column
            for column in self._table.columns
            if column.tags <= {"currency"}
            and column.holds_numbers
            and not column.holds_dates
            and not any(map(_IDENTIFIER.fullmatch, column.sample))
            and any(self._numbers(column))
        ][:_MAX_CANDIDATES]

    def _by_content(self) -> list[tuple[object, AmountSource]]:
        columns = self._unnamed_numbers()
        columns = [column for column in columns if _looks_like_money(column)] or [
            column for column in columns if not self._counts(column)
        ]
        sources = self._pairs(columns)
        paired = {column for source in sources for column in source.columns}
        sources += [AmountSource((c,), is_named=False) for c in columns if c not in paired]
        fullest = max(map(self._filled, sources), default=0)

        def rank(source: AmountSource) -> tuple[bool, bool, bool]:
            # Beside a pair or a column with both signs, a column of one sign is the balance.
            signs = {value > 0 for value in self._numbers(source.columns[0]) if value}
            is_first = source.columns[0] is columns[0]
            is_likely = len(source.columns) == 2 or (is_first and False in signs)
            return 2 * self._filled(source) <= fullest, not is_likely, len(source.columns) == 1

        return [(rank(source), source) for source in sorted(sources, key=rank)]

    def _numbers(self, column: Column) -> list[Decimal | None]:
        if column not in self._values:
            amounts = [parse_amount(column.cells[i]) for i in self._rows]
            mark = marks_shown(filter(None, amounts))[0]
            self._values[column] = [
                each.value(mark) * (each.direction or 1) if each and each.fits(mark) else None
                for each in amounts
            ]
        return self._values[column]

    def _filled(self, source: AmountSource) -> int:
        """The number of sampled rows in which the source has an amount."""
        rows = zip(*map(self._numbers, source.columns), strict=True)
        return sum(map(any, rows))

    def _changes(self, source: AmountSource) -> int:
        """The number of runs of equal amounts in the sampled rows."""
        return len(list(groupby(zip(*map(self._numbers, source.columns), strict=True))))

    def _fills_both(self, source: AmountSource) -> bool:
        """Whether one of two columns mostly has its amounts beside the other's."""
        both = sum(map(all, zip(*map(self._numbers, source.columns), strict=True)))
        return 2 * both > min(sum(map(bool, self._numbers(c))) for c in source.columns)

    def _mixes_currencies(self, column: Column) -> bool:
        """Whether its cells or the next column's name several, as an account's own seldom do."""
        beside = self._table.columns[column.position + 1 :][:1]
        codes = {code_of(cell) for other in beside for cell in other.sample}
        codes |= {amount.currency for amount in map(parse_amount, column.sample) if amount}
        return len(codes - {None}) > 1

    def _alternate(self, one: Column, other: Column) -> bool:
        """Whether no row has an amount in both columns, as with debits and credits."""
        if len({c.currency or code_of(c.header) for c in (one, other)} - {None, ""}) > 1:
            return False
        rows = zip(self._numbers(one), self._numbers(other), strict=True)
        return not any(left and right for left, right in rows)

    def _counts(self, column: Column) -> bool:
        """Whether it is a constant, such as "1 instalment", or numbers the rows."""
        values = [value for value in self._numbers(column) if value is not None]
        steps = {after - before for before, after in pairwise(values)}
        is_one = set(values) == {1} and len(self._unnamed_numbers()) > 1
        return is_one or (steps in ({0}, {1}, {-1}) and len(values) > 2)

    def _amounts(self, source: AmountSource) -> list[Decimal]:
        columns = [[value or Decimal(0) for value in self._numbers(c)] for c in source.columns]
        if not source.sides:
            return columns[0]
        return [
            sum(
                (abs(value) * side for value, side in zip(row, source.sides, strict=True)),
                Decimal(),
            )
            for row in zip(*columns, strict=True)
        ]

    def _weigh(self, source: AmountSource, balance: Column) -> tuple[int, int]:
        """How well `balance` proves the source: the steps that match, then a tie-breaker.

        A balance that moves with the amounts beats one that moves against them, and both beat one
        that matches only their sizes.
        """
        running, amounts = RunningBalance(self._numbers(balance)), self._amounts(source)
        fit = running.best_fit(amounts)
        if fit.convinces:
            return fit.matched, fit.row_order.factor
        return sum(map(abs, running.directions([abs(amount) for amount in amounts]))), -2

    def _distinct(self, sources: Sequence[AmountSource]) -> list[AmountSource]:
        """Without the sources whose amounts are the same as an earlier one's."""
        by_amounts = {tuple(self._amounts(source)): source for source in reversed(sources)}
        return [source for source in sources if source in by_amounts.values()]

    def _ask(self, rivals: list[AmountSource], choices: Choices) -> AmountSource:
        if any(len(source.columns) > 1 for source in rivals):
            raise StatementError(
                "several pairs of columns could be money out and money in",
                where=self._table.name,
                hint="Name them with --debit-column and --credit-column.",
            )
        by_value = {str(source.columns[0].position + 1): source for source in rivals}
        meanings = [
            (
                value,
                f"column {source.columns[0].label}, as in {excerpt(source.columns[0].sample[0])}",
            )
            for value, source in by_value.items()
        ]
        return by_value[choices.choose("--amount-column", "Which column is the amount?", meanings)]


def _looks_like_money(column: Column) -> bool:
    return any(not cell.strip("'").isdecimal() for cell in column.sample if parse_amount(cell))


def _is_amount_in_currency(column: Column) -> bool:
    """Whether "in" may only lead to a currency, as in "Amount in USD"."""
    rest = split_off(column.header)[0]
    *name, last = vocabulary.words(rest) or [""]
    return rest != column.header and last == "in" and "amount" in tags_of(" ".join(name))
