"""A rule as its file gave it, and the index that finds the rules for a row."""

import calendar
import datetime as dt
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_DOWN, Decimal

from ledgertot.model import Row, is_under
from ledgertot.model.changes import MetaValue
from ledgertot.rules.conditions import Conditions, TextTest, comparable
from ledgertot.support.text import plural

VERSION = 1
PERIODS = ("day", "week", "month", "quarter", "year")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

Period = tuple[dt.date, dt.date]
"""The first and the last day."""

# Three letters tell most merchants apart, and few rules look for a shorter text.
_KEY_LENGTH = 3


@dataclass(frozen=True, slots=True)
class SplitPart:
    """A part of a split. With neither an amount nor a percentage it takes the rest."""

    account: str
    amount: Decimal | None = None
    percent: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Split:
    """A rule's division of a row's amount between accounts."""

    parts: tuple[SplitPart, ...]

    @property
    def accounts(self) -> tuple[str, ...]:
        return tuple(part.account for part in self.parts)

    def postings(self, row_amount: Decimal, places: int) -> tuple[Decimal, ...] | None:
        """Each part's posting, or None when the parts do not fit a row of this size."""
        size = abs(row_amount)
        unit = Decimal(1).scaleb(min(-places, int(size.as_tuple().exponent)))
        exact = [
            size * part.percent / 100 if part.percent else part.amount or Decimal(0)
            for part in self.parts
        ]
        left = size - sum(exact)
        rests = [i for i, part in enumerate(self.parts) if not part.amount and not part.percent]
        if left < 0 or (left and not rests):
            return None
        for index in rests:
            exact[index] = left
        sizes = [number.quantize(unit, ROUND_DOWN) for number in exact]
        # The units that rounding down left over go to the parts that lost most by it.
        neediest = sorted(range(len(sizes)), key=lambda index: sizes[index] - exact[index])
        for index in neediest[: int((size - sum(sizes)) / unit)]:
            sizes[index] += unit
        return tuple(-number if row_amount > 0 else number for number in sizes)


@dataclass(frozen=True, eq=False)
class Rule:
    """One ``[[rule]]`` table. Its accounts are spelled as the ledger spells them."""

    name: str
    """Empty when the file gives none."""
    where: str
    conditions: Conditions
    prefer: str | None = None
    prefers_subtree: bool = False
    require: tuple[str, ...] = ()
    """Any one of these subtrees will do."""
    forbid: tuple[str, ...] = ()
    split: Split | None = None
    payee: str | None = None
    narration: str | None = None
    tags: tuple[str, ...] = ()
    meta: Mapping[str, MetaValue] = field(default_factory=dict)
    skip: bool | None = None
    limits: list["Limit"] = field(default_factory=list, repr=False)
    """A list, because each limit points back at the finished rule."""

    @property
    def label(self) -> str:
        """How a message refers to the rule."""
        return f'rule "{self.name}" ({self.where})' if self.name else f"rule at {self.where}"

    @property
    def title(self) -> str:
        """The name, or else the text that the rule looks for."""
        test = self.conditions.text or TextTest()
        texts = [*test.contains, *test.equals, *test.like, *(p.source for p in test.matches)]
        return self.name or (f'"{texts[0].strip()}"' if texts else "")

    @property
    def proposed(self) -> tuple[str, ...]:
        """The accounts of `prefer` or `split`."""
        return self.split.accounts if self.split else (self.prefer,) if self.prefer else ()

    def objection(self, accounts: Sequence[str], statement_account: str) -> str | None:
        """Why a row that matches may not be booked to these counter accounts."""
        for account in accounts:
            for forbidden in self.forbid:
                if is_under(account, forbidden):
                    inside = "" if account == forbidden else f", which includes {account}"
                    return f"{self.label} forbids {forbidden}{inside}"
        if self.requires_of(statement_account) and not any(
            is_under(account, required) for account in accounts for required in self.require
        ):
            return f"{self.label} requires {' or '.join(self.require)}, not {', '.join(accounts)}"
        return None

    def requires_of(self, statement_account: str) -> bool:
        """Whether `require` applies to the rows of this account's statement.

        A rule that requires card payments to go to the card is already met on the card's own
        statement, where the other account is the bank.
        """
        return bool(self.require) and statement_account not in self.require


@dataclass(frozen=True, slots=True)
class Limit:
    """A cap on the rows that match a rule and are booked under an account."""

    rule: Rule
    account: str
    per: str
    max_count: int | None = None
    max_total: Decimal | None = None
    currency: str | None = None
    """Of `max_total`."""

    def period_of(self, day: dt.date) -> Period:
        """The calendar day, week, month, quarter or year of the limit that `day` is in."""
        if self.per == "day":
            return day, day
        if self.per == "week":
            monday = day - dt.timedelta(days=day.weekday())
            return monday, monday + min(dt.timedelta(days=6), dt.date.max - monday)
        months = _MONTHS_IN[self.per]
        first = day.month - (day.month - 1) % months
        last = first + months - 1
        last_day = calendar.monthrange(day.year, last)[1]
        return dt.date(day.year, first, 1), dt.date(day.year, last, last_day)

    def describe(self) -> str:
        caps = [] if self.max_count is None else [plural(self.max_count, "transaction")]
        if self.max_total is not None:
            caps.append(f"{self.max_total:f} {self.currency}")
        return f"at most {' and '.join(caps)} a {self.per} in {self.account}"


def _keys(text: str) -> list[str]:
    return [text[start : start + _KEY_LENGTH] for start in range(len(text) - _KEY_LENGTH + 1)]


class RuleIndex:
    """Finds the rules that match a row, without trying each of them.

    A rule that needs some text is filed under three consecutive letters of it, and is tried only on
    rows that have those. With 1,000 rules, that makes checking a ledger 30 times faster.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)
        self._unfiled: list[int] = []
        self._patterns: list[int] = []
        for position, rule in enumerate(rules):
            test = rule.conditions.text or TextTest()
            needed = test.contains or test.equals
            if not needed and test.matches:
                needed = tuple(t for p in test.matches for t in p.needs_one_of() or ("",))
                self._patterns.append(position)
            if not needed or min(map(len, needed)) < _KEY_LENGTH:
                self._unfiled.append(position)
                continue
            for text in needed:
                emptiest = min(_keys(text), key=lambda key: len(self._by_key.get(key, ())))
                self._by_key[emptiest].append(position)

    def matching(self, row: Row) -> list[Rule]:
        """The rules that match the row, in the order of the files."""
        if not self._rules:
            return []
        folded = comparable(row.description)
        positions = set(self._unfiled)
        if "ı" in row.description or "İ" in row.description:
            # Patterns take these for an i, and folding does not.
            positions.update(self._patterns)
        if self._by_key:
            for key in self._by_key.keys() & _keys(f"{folded}{comparable(row.without_notes)}"):
                positions.update(self._by_key[key])
        rules = (self._rules[position] for position in sorted(positions))
        return [rule for rule in rules if rule.conditions.hold_for(row, folded)]
