"""Balance assertions as sums that the search must meet, or pay to give up on."""

import datetime as dt
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from functools import cache, cached_property, partial
from itertools import chain

from ledgertot.model import (
    Amount,
    Assertion,
    LedgerIndex,
    Pad,
    Row,
    TxnPosting,
    decimal_places,
)
from ledgertot.model.candidate import BalanceChange, Candidate
from ledgertot.model.causes import Cause
from ledgertot.oracles.balances import prices
from ledgertot.oracles.balances.amounts import AmountModel
from ledgertot.oracles.balances.coincidences import fair_prices
from ledgertot.oracles.balances.hints import older_gap
from ledgertot.oracles.balances.periods import AssertionPeriod, Gaps, Origin, Periods, fails
from ledgertot.oracles.balances.split_parts import fitted_splits
from ledgertot.oracles.base import PRICE, Objection, Refusal, Span, Target
from ledgertot.search import Constraint, Problem, Window

# Enough entries to show what a missing transaction may look like.
SAMPLE_ENTRIES = 500
# An account's habits are those of the last year.
_HABITS = dt.timedelta(365)
# A household's month, for which the floors of the proposers' probabilities are meant.
_USUAL_ROWS = 100

Shifts = Mapping[AssertionPeriod, tuple[Decimal, Decimal]]
"""The least and the most that some changes add to each period."""
GapPrice = Callable[[AssertionPeriod, int], float]
"""What it costs to say that a transaction of some amount is missing from a period."""


class Status(StrEnum):
    """What became of an assertion."""

    HOLDS = "holds"
    REPAIRED = "repaired"
    AMBIGUOUS = "ambiguous"
    UNEXPLAINED = "unexplained"
    PADDED = "padded"
    INHERITED = "inherited"
    PENDING = "pending"


@dataclass(frozen=True)
class AssertionResult:
    """An assertion as it stands once a result is written."""

    period: AssertionPeriod
    status: Status
    difference: Decimal
    """The asserted balance less the ledger's."""
    causes: tuple[Cause, ...] = ()
    """Why it is pending, or what may be behind a gap."""
    is_only_checked: bool = False
    """Whether it stays out of the ledger even if it holds."""

    @property
    def assertion(self) -> Assertion:
        return self.period.assertion

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, self.causes))

    @property
    def is_met(self) -> bool:
        return self.status in (Status.HOLDS, Status.REPAIRED, Status.AMBIGUOUS)

    @property
    def is_written(self) -> bool:
        """Whether the result adds the assertion to the ledger."""
        fills_pad = self.period.pad is not None
        is_new = self.period.origin is not Origin.LEDGER and not self.period.takes_pad
        return is_new and not self.is_only_checked and (self.is_met or fills_pad)


@dataclass(frozen=True)
class Selection:
    """What a search chose, and out of what."""

    by_row: Sequence[tuple[Row, Candidate]]
    chosen: Collection[Candidate]
    """Each once, with those that have no row."""
    by_sum: Mapping[Hashable, Sequence[Candidate]]
    """The candidates that add to each sum, the refused ones among them."""
    refusals: Mapping[Candidate, Refusal]
    repaired: Collection[Hashable]
    """The sums that the first choices missed, and these meet."""
    contested: Collection[Hashable]
    """The sums that other candidates meet nearly as cheaply."""

    @cached_property
    def claimed(self) -> set[Hashable]:
        return {claim for each in self.chosen for claim in each.claims}

    @cached_property
    def balance_changes(self) -> list[BalanceChange]:
        return [change for each in self.chosen for change in each.balance_changes()]


class BalanceOracle(ABC):
    """Judges each assertion's period by its own sum, so that an old gap spoils no later one.

    A subclass says which periods matter, what each is worth, and what may be behind a gap.
    """

    name = "balance"

    def __init__(
        self,
        index: LedgerIndex,
        periods: Sequence[AssertionPeriod],
        judged: Iterable[AssertionPeriod],
        amounts: Iterable[Amount] = (),
    ) -> None:
        """`amounts` may have more decimal places than the ledger's own."""
        self.index = index
        self.periods = Periods(periods)
        self.judged = dict.fromkeys(judged)
        """The periods that the search is to meet, in date order."""
        self._places: defaultdict[str, int] = defaultdict(int, index.snapshot.places)
        for amount in (*amounts, *(Amount(p.period_gap, p.currency) for p in self.judged)):
            places = decimal_places(amount.number.normalize())
            self._places[amount.currency] = max(self._places[amount.currency], places)

    def sums(self) -> Sequence[Hashable]:
        return list(self.judged)

    def effects(self, candidate: Candidate) -> Mapping[Hashable, Span]:
        return {
            period: (self.units(low, period.currency), self.units(high, period.currency))
            for period, (low, high) in self.shifts_of(candidate).items()
            if period in self.judged
        }

    def targets(self, keys: Sequence[Hashable], first: Sequence[Candidate]) -> Iterator[Target]:
        gaps, price_of = self.gaps_left(first), self._gap_price(first)
        for target in self._targets(keys, first):
            period = target.period
            assert isinstance(period, AssertionPeriod)
            gap = self.units(gaps.get(period, Decimal()), period.currency)
            price = target.windows[0].cost + (price_of(period, gap) if gap else PRICE)
            yield replace(target, price=price, price_of=partial(price_of, period))

    def refuses(self, candidate: Candidate) -> Refusal | None:
        return None

    def rejects(self, chosen: Sequence[Candidate]) -> Iterable[tuple[Candidate, Refusal]]:
        return ()

    def units(self, number: Decimal, currency: str) -> int:
        """An amount as the integer that the search counts with."""
        return round(number.scaleb(self._places[currency]))

    def shifts_of(self, candidate: Candidate) -> Shifts:
        return self.shifts(self.changes_of(candidate))

    def shifts(self, changes: Iterable[BalanceChange]) -> Shifts:
        found: dict[AssertionPeriod, tuple[Decimal, Decimal]] = {}
        for change in self.periods.with_padding(changes):
            for period in self.periods.of(change):
                low, high = found.get(period, (0, 0))
                found[period] = (
                    low + change.number - change.less,
                    high + change.number + change.more,
                )
        return {period: span for period, span in found.items() if any(span) and not period.pad}

    def gaps_left(
        self, chosen: Sequence[Candidate], *, stretched: bool = True
    ) -> dict[AssertionPeriod, Decimal]:
        """What each period still lacks with these candidates, if anything.

        Unless `stretched`, the estimated parts of splits stay as they were estimated.
        """
        changes = (change for each in chosen for change in self._supposed_changes(each))
        if not stretched:
            changes = (each._replace(less=Decimal(), more=Decimal()) for each in changes)
        shifts = self.shifts(changes)
        gaps = {period: period.period_gap for period in self.judged}
        for period in gaps.keys() & shifts.keys():
            low, high = shifts[period]
            gaps[period] -= min(max(gaps[period], low), high)
        return {period: gap for period, gap in gaps.items() if abs(gap) > period.tolerance}

    def fair_prices(
        self, problem: Problem, by_chance: Collection[int], first: Sequence[Candidate]
    ) -> dict[int, float]:
        """These constraints' prices, lowered to where a coincidence is unlikely."""
        if not by_chance:
            return {}
        # Subtract the cost that all of a constraint's windows share, since only differences
        # between the ways to meet it affect its price.
        bases = [constraint.windows[0].cost for constraint in problem.constraints]
        relative = tuple(map(_less, problem.constraints, bases))
        fair = fair_prices(
            replace(problem, constraints=relative), AmountModel(self._typical_amounts(first))
        )
        return {number: bases[number] + fair[number] for number in by_chance}

    def fitted(self, chosen: Sequence[Candidate]) -> dict[Candidate, Candidate]:
        """The estimated splits among `chosen`, with the parts that their assertions call for."""
        free: defaultdict[AssertionPeriod, list[Candidate]] = defaultdict(list)
        for candidate in chosen:
            shifts = self.shifts_of(candidate) if candidate.amount_ranges else {}
            for period, (low, high) in shifts.items():
                if low != high and period in self.judged:
                    free[period].append(candidate)
        if not free:
            return {}
        changes = (change for each in chosen for change in self._supposed_changes(each))
        parts = (c for c in chosen if not c.amount_ranges and c.has_derived_parts)
        derived = {period for each in parts for period in self.shifts_of(each)}
        return fitted_splits(self.index, self.periods, free, changes, derived)

    def results(
        self, selection: Selection, opened: Iterable[BalanceChange] = ()
    ) -> list[AssertionResult]:
        """Judge by the whole balance, as Beancount does, whatever the search made of it.

        `opened` has the opening balances that the result adds.
        """
        gaps = self.periods.remaining([*chain(*map(self.changes_of, selection.chosen)), *opened])
        results = []
        for period in self._reported(gaps):
            difference = self.index.quantize(gaps[period], period.currency)
            causes: Sequence[Cause] = ()
            if period.pad:
                status, difference = Status.PADDED, self.index.quantize(Decimal(), period.currency)
            elif not fails(period, gaps):
                status = Status.REPAIRED if self._is_repaired(period, selection) else Status.HOLDS
                status = Status.AMBIGUOUS if period in selection.contested else status
            elif _only_inherits(period, gaps):
                status, causes = Status.INHERITED, [self._older_gap(period, gaps[period])]
            else:
                status, causes = self._explained(period, gaps, selection)
            results.append(AssertionResult(period, status, difference, tuple(causes)))
        return results

    @abstractmethod
    def objections(self, result: AssertionResult, selection: Selection) -> Iterator[Objection]:
        """What is held against a selection that leaves this assertion unexplained."""

    def paddings(self, changes: Iterable[BalanceChange]) -> Iterator[tuple[Pad, list[Amount]]]:
        """Each pad that is in use, with what the changes leave it to fill."""
        absorbed: defaultdict[tuple[Pad | None, str], Decimal] = defaultdict(Decimal)
        for change in changes:
            absorbed[self.periods.absorbing_pad(change), change.currency] += change.number
        for pad in self.index.snapshot.pads:
            filled = {
                posting.currency: posting.number
                for entry in self.index.snapshot.paddings
                if (entry.file, entry.line, entry.date) == (pad.file, pad.line, pad.date)
                for posting in entry.postings
                if posting.account == pad.account
            }
            left = {
                p.currency: number
                for p in self.periods.all
                if p.pad is pad and not p.takes_pad
                if abs(number := filled.get(p.currency, 0) - absorbed[pad, p.currency])
                > p.tolerance
            }
            if filled:
                yield pad, [Amount(number, currency) for currency, number in left.items()]

    def sentence(self, period: AssertionPeriod, gap: Decimal) -> str:
        expected = period.assertion.amount
        actual = self.index.quantize(expected.number - gap, period.currency)
        return (
            f"{period.account} should be {expected.number:,f} {period.currency} on {period.date}, "
            f"not {actual:,f}"
        )

    @abstractmethod
    def awaited(self, period: AssertionPeriod) -> Cause | None:
        """Why the assertion cannot be expected to hold yet."""

    @abstractmethod
    def _targets(self, keys: Sequence[Hashable], first: Sequence[Candidate]) -> Iterable[Target]:
        """The targets, but for their prices."""

    def _target(self, period: AssertionPeriod, windows: Iterable[Window], older: Decimal) -> Target:
        """`older` is the part of the assertion's gap that is not this period's sum to close."""
        return Target(
            f"the balance of {period.account} on {period.date}",
            tuple(windows),
            partial(self._describe, period, older),
            period=period,
            short_name=f"{period.account} on {period.date}",
            vouches=True,
            by_chance=True,
        )

    _caution = 1.0
    """How many times likelier than a missing transaction a repair must be."""

    def _gap_price(self, first: Sequence[Candidate]) -> GapPrice:
        model = cache(lambda: AmountModel(self._typical_amounts(first)))
        # The more rows there are, the less likely it is of each that it is the misbooked one.
        crowd = max(1.0, len(first) / _USUAL_ROWS)
        widths = cache(lambda: self._free_widths(first))

        def price(period: AssertionPeriod, gap: int) -> float:
            recent = self._recent(period)
            own = [abs(self.units(each.posting.number, period.currency)) for each in recent]
            chance = prices.gap_chance(abs(gap), own, model().chance_of(gap))
            chance = min(1.0, chance * widths().get(period, 1))
            dates = [each.entry.date for each in recent]
            missed = None if self._is_awaited(period) else self._missed(period)
            missing = prices.expected_missing(dates, period.date, missed)
            return prices.gap_price(missing, chance * crowd * self._caution)

        return price

    def _free_widths(self, first: Sequence[Candidate]) -> dict[AssertionPeriod, int]:
        """How many amounts would fit each gap as well as the nearest row does.

        Where a split's estimate takes up the rest, a row may be one of thousands that would do.
        """
        splits = (each for each in first if each.amount_ranges)
        free = self.shifts(change for each in splits for change in self.changes_of(each))
        gaps = {p: gap for p, gap in self.gaps_left(first, stretched=False).items() if p in free}
        entering = {-row.amount for each in first for row in each.rows}
        booked = [self.shifts_of(each) for each in first if gaps and len(each.postings) < 2]
        widths = {}
        for period, gap in gaps.items():
            shifts = entering.union(-each[period][0] for each in booked if period in each)
            (low, high), off = free[period], min(abs(shift - gap) for shift in shifts)
            widths[period] = 1 + self.units(min(high - low, 2 * off), period.currency)
        return widths

    def _recent(self, period: AssertionPeriod) -> list[TxnPosting]:
        """The account's latest postings before the assertion."""
        return [
            booked
            for name in self.index.snapshot.accounts_under(period.account)
            for booked in self.index.postings(name, period.date - _HABITS, period.date)[
                -SAMPLE_ENTRIES:
            ]
            if booked.posting.currency == period.currency
        ]

    @abstractmethod
    def _missed(self, period: AssertionPeriod) -> float:
        """The share of the account's transactions that are in no statement and no entry."""

    @abstractmethod
    def _is_awaited(self, period: AssertionPeriod) -> bool:
        """Whether the account's transactions are yet to come with a statement."""

    def _describe(self, period: AssertionPeriod, older: Decimal, miss: int) -> str:
        return self.sentence(period, Decimal(miss).scaleb(-self._places[period.currency]) + older)

    def _reach(self, tolerance: Decimal, currency: str) -> int:
        return int(tolerance.scaleb(self._places[currency]))

    def changes_of(self, candidate: Candidate) -> Iterable[BalanceChange]:
        """What a candidate does to the balances, as the assertions count them."""
        return candidate.balance_changes()

    def _supposed_changes(self, candidate: Candidate) -> Iterable[BalanceChange]:
        """What the search counts for a candidate."""
        return self.changes_of(candidate)

    @abstractmethod
    def _typical_amounts(self, first: Sequence[Candidate]) -> list[int]:
        """A sample that shows what the amount of a missing transaction may be."""

    @abstractmethod
    def _reported(self, gaps: Gaps) -> Iterable[AssertionPeriod]:
        """The assertions that get a result."""

    def _is_repaired(self, period: AssertionPeriod, selection: Selection) -> bool:
        return period in selection.repaired

    @abstractmethod
    def _explained(
        self, period: AssertionPeriod, gaps: Gaps, selection: Selection
    ) -> tuple[Status, Sequence[Cause]]:
        """Whether a failing assertion is pending or unexplained, and why."""

    def _older_gap(self, period: AssertionPeriod, gap: Decimal) -> Cause:
        return older_gap(self.index, period)


def _only_inherits(period: AssertionPeriod, gaps: Gaps) -> bool:
    before = period.previous
    if before is None or not fails(before, gaps):
        return False
    # An assertion of the ledger that held in spite of an older gap is broken by the changes.
    if period.origin is Origin.LEDGER and before.failed_before and not period.failed_before:
        return False
    return abs(gaps[period] - gaps[before]) <= period.tolerance


def _less(constraint: Constraint, cost: float) -> Constraint:
    windows = tuple(replace(w, cost=max(0.0, w.cost - cost)) for w in constraint.windows)
    return replace(constraint, windows=windows, price=constraint.price - cost)
