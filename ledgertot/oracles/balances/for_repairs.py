"""The balance oracle of a repair: the ledger's periods that are off, and hints for their gaps."""

import datetime as dt
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from ledgertot.matching.duplicate_entries import is_far_half
from ledgertot.model import Kind, LedgerIndex, TxnPosting, are_swapped
from ledgertot.model.candidate import BalanceChange, Candidate, EntryCandidate
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id
from ledgertot.model.rows import is_round
from ledgertot.oracles import rules
from ledgertot.oracles.balances import prices
from ledgertot.oracles.balances.coverage import Coverage
from ledgertot.oracles.balances.hints import posted_after, unopened
from ledgertot.oracles.balances.oracle import (
    SAMPLE_ENTRIES,
    AssertionResult,
    BalanceOracle,
    Selection,
    Shifts,
    Status,
)
from ledgertot.oracles.balances.pending import FAR_DAYS, PendingStatements
from ledgertot.oracles.balances.periods import (
    AssertionPeriod,
    Gaps,
    assertion_periods,
    fails,
    may_lack_the_same,
)
from ledgertot.oracles.balances.split_parts import other_interest
from ledgertot.oracles.base import Objection, Refusal, Target
from ledgertot.search import Window

# An account with entries this near its assertion may as well have had a quiet week.
_QUIET_DAYS = 14
# More than a handful of hints is a list that nobody reads.
_MOST_NAMED = 4
# The share of an account's transactions that kept books lack.
_MISSED = 0.05
# To move more entries than this costs more than any gap.
_FEW = 3


class RepairBalanceOracle(BalanceOracle):
    """Judges the periods of the ledger that are off, and keeps every other one as it is."""

    def __init__(self, index: LedgerIndex, listed: Collection[str]) -> None:
        """`listed` has the accounts that are known to have statements of their own."""
        periods = assertion_periods(index)[0]
        super().__init__(index, periods, filter(_is_off, periods))
        self._listed = listed
        self._following = {period.previous: period for period in periods if period.previous}
        # Every candidate is looked at several times, and a large ledger has very many.
        self._shifts: dict[Candidate, Shifts] = {}

    def shifts_of(self, candidate: Candidate) -> Shifts:
        if candidate not in self._shifts:
            self._shifts[candidate] = self.shifts(self._supposed_changes(candidate))
        return self._shifts[candidate]

    def _targets(self, keys: Sequence[Hashable], first: Sequence[Candidate]) -> Iterator[Target]:
        for period in keys:
            assert isinstance(period, AssertionPeriod)
            yield replace(
                self._target(period, self._windows(period), period.gap - period.period_gap),
                related=tuple(self._related[period] - {period}),
            )

    def refuses(self, candidate: Candidate) -> Refusal | None:
        """A period that agrees with its assertions is left alone."""
        sound = (period for period in self.shifts_of(candidate) if period not in self.judged)
        broken = next(map(self._breaking, sound), None)
        return broken or self._too_early(candidate) or self._emptying(candidate)

    def _emptying(self, candidate: Candidate) -> Refusal | None:
        """A deposit that came back in part lacks a write-off. To move both ends out always fits."""
        if not (candidate.edits and candidate.entry):
            return None
        for period in self.shifts_of(candidate):
            own = self._unsettled.get(period, {}).get(candidate.entry.key)
            if own is not None and own != -period.period_gap:
                return Refusal(self.name, f"{period.account} would only be emptied")
        return None

    @cached_property
    def _unsettled(self) -> dict[AssertionPeriod, dict[int, Decimal]]:
        """The periods that should end as they began, with their few entries in and out."""
        found = {}
        for period in self.judged:
            booked = self.index.postings(period.account, period.since, period.date)
            ends = {each.entry.key: each.posting.number for each in booked}
            is_two_ways = len({number > 0 for number in ends.values()}) > 1
            if is_two_ways and len(ends) <= _FEW and sum(ends.values()) == -period.period_gap:
                found[period] = ends
        return found

    def _too_early(self, candidate: Candidate) -> Refusal | None:
        """A transfer's half waits for its own statement, if that may close the gap too.

        Whoever pays off a card with a loan has a transfer of the loan's amount.
        """
        if not isinstance(candidate, EntryCandidate) or candidate.error:
            return None
        half = TxnPosting(candidate.side.entry, candidate.side.postings[0])
        for period in self.shifts_of(candidate):
            cause = self._awaited_feeders[period]
            if cause and cause.facts["account"] == half.posting.account and is_far_half(half):
                return Refusal(self.name, str(cause))
        return None

    @cached_property
    def _awaited_feeders(self) -> dict[AssertionPeriod, Cause | None]:
        return {p: self.awaited(p) and self._pending(p).feeder(p) for p in self.judged}

    def rejects(self, chosen: Sequence[Candidate]) -> Iterator[tuple[Candidate, Refusal]]:
        """Where an assertion holds because two gaps cancel, mending only one would break it."""
        gaps = self.periods.remaining(change for c in chosen for change in c.balance_changes())
        for broken in self.periods.all:
            if broken.pad or broken.failed_before or not fails(broken, gaps):
                continue
            cancelling, period = {broken}, broken.previous
            while period and period.failed_before:
                cancelling.add(period)
                period = period.previous
            for each in chosen:
                if each.edits and not cancelling.isdisjoint(self.shifts_of(each)):
                    yield each, self._breaking(broken)

    def awaited(self, period: AssertionPeriod) -> Cause | None:
        later = self._after_the_gaps(period)
        accounts = self.index.snapshot.accounts_under(period.account)
        untouched = not any(self.index.postings(name, period.since) for name in accounts)
        if later and not (later.failed_before and untouched):
            return None
        pending = self._pending(period)
        return self._far(period) or pending.statement(period) or pending.feeder(period)

    def objections(self, result: AssertionResult, selection: Selection) -> Iterator[Objection]:
        yield Objection(self.name, self.sentence(result.period, result.difference))
        gaps = self.periods.remaining(selection.balance_changes)
        for each in self._closing(result.period, gaps, selection):
            if (refusal := selection.refusals.get(each)) and refusal.oracle == rules.NAME:
                conflict = Cause(Why.BUT, cause=each.as_cause(), objection=refusal.message)
                yield Objection(refusal.oracle, str(conflict))
                break

    def _supposed_changes(self, candidate: Candidate) -> Iterable[BalanceChange]:
        """An error counts as if it were mended, or its gap would be closed by a wrong move."""
        if isinstance(candidate, EntryCandidate) and candidate.error:
            return candidate.error.correction
        return candidate.balance_changes()

    def _breaking(self, period: AssertionPeriod) -> Refusal:
        return Refusal(self.name, f"it breaks the balance of {period.account} on {period.date}")

    def _windows(self, period: AssertionPeriod) -> list[Window]:
        sums = [period.period_gap]
        before = period.previous
        if before and not before.failed_before and period.gap != period.period_gap:
            sums.append(period.gap)
        exact = [self.units(each, period.currency) for each in sums]
        windows = [Window(each, each) for each in exact]
        if reach := self._reach(period.tolerance, period.currency):
            windows.append(Window(exact[-1] - reach, exact[-1] + reach, prices.INEXACT_COST))
        return windows

    @cached_property
    def _related(self) -> defaultdict[AssertionPeriod, set[AssertionPeriod]]:
        """One missing or misdated transaction leaves gaps of one size, and they share a price."""
        alike: defaultdict[tuple[Decimal, str], list[AssertionPeriod]] = defaultdict(list)
        for period in self.judged:
            alike[abs(period.period_gap), period.currency].append(period)
        related: defaultdict[AssertionPeriod, set[AssertionPeriod]] = defaultdict(set)
        for periods in alike.values():
            for period in periods:
                related[period] |= {other for other in periods if _touch_or_cancel(period, other)}
        overlapping: list[AssertionPeriod] = []
        for period in sorted(self.judged, key=lambda period: period.since):
            overlapping = [other for other in overlapping if other.date > period.since]
            for other in overlapping:
                if other.currency == period.currency:
                    related[period].add(other)
                    related[other].add(period)
            overlapping.append(period)
        gaps = {period: period.period_gap for period in self.judged}
        for one, others in related.items():
            others -= {other for other in others if not may_lack_the_same(one, other, gaps)}
        return related

    def _missed(self, period: AssertionPeriod) -> float:
        return _MISSED

    def _is_awaited(self, period: AssertionPeriod) -> bool:
        # A later period that agrees shows that the account is at rest, and not behind.
        if self._after_the_gaps(period):
            return False
        accounts = self.index.snapshot.accounts_under(period.account)
        last = max((self._last_own.get(name, dt.date.min) for name in accounts), default=None)
        is_silent = last is None or (period.date - last).days > _QUIET_DAYS
        return bool(self._far(period) or (is_silent and self._pending(period).statement(period)))

    def _far(self, period: AssertionPeriod) -> Cause | None:
        entries = self.index.snapshot.entries
        is_far = entries and (period.date - entries[-1].date).days > FAR_DAYS
        return Cause(Why.LONG_AFTER_ENTRIES, days=FAR_DAYS) if is_far else None

    def _after_the_gaps(self, period: AssertionPeriod) -> AssertionPeriod | None:
        """The account's first later period that agrees, or whose assertion holds."""
        return self._ends.get(period, period)

    @cached_property
    def _ends(self) -> dict[AssertionPeriod, AssertionPeriod | None]:
        ends: dict[AssertionPeriod, AssertionPeriod | None] = {}
        for period in reversed(self.judged):
            if period.failed_before:
                later = self._following.get(period)
                ends[period] = ends.get(later, later) if later else None
        return ends

    def _pending(self, period: AssertionPeriod) -> PendingStatements:
        imported = {name: period.date for name, day in self._last_own.items() if day >= period.date}
        return PendingStatements(self.index, Coverage(self.index, {}, imported, self._listed))

    @cached_property
    def _last_own(self) -> dict[str, dt.date]:
        """For each account, the last entry that only its own statement can have told of."""
        snapshot = self.index.snapshot
        kinds = {name: account.kind for name, account in snapshot.accounts.items()}
        last = {}
        for entry in snapshot.entries:
            held = [
                p for p in entry.postings if kinds.get(p.account) not in (Kind.INCOME, Kind.EXPENSE)
            ]
            for posting in held:
                if len(held) == 1 or stored_id(posting):
                    last[posting.account] = entry.date
        return last

    def _typical_amounts(self, first: Sequence[Candidate]) -> list[int]:
        entries = self.index.snapshot.entries
        last = max(period.date for period in self.judged)
        end = max(bisect_left(entries, last, key=lambda entry: entry.date), SAMPLE_ENTRIES)
        currencies = {period.currency for period in self.judged}
        suspects = {row.key.number for each in first for row in each.rows}
        amounts: dict[Hashable, int] = {}
        for entry in entries[end - SAMPLE_ENTRIES : end]:
            for posting in (p for p in entry.postings[:1] if p.currency in currencies):
                size = abs(self.units(posting.number, posting.currency))
                # Two suspects for one gap must not make its amount look like one that recurs.
                key = (size, entry.date.replace(day=1)) if entry.key in suspects else entry.key
                amounts[key] = size
        return list(amounts.values())

    def _reported(self, gaps: Gaps) -> Iterable[AssertionPeriod]:
        return (p for p in self.periods.all if not p.pad and (p.failed_before or fails(p, gaps)))

    def _is_repaired(self, period: AssertionPeriod, selection: Selection) -> bool:
        return period.failed_before

    def _explained(
        self, period: AssertionPeriod, gaps: Gaps, selection: Selection
    ) -> tuple[Status, Sequence[Cause]]:
        found = [
            c for c in self._considered(period, selection) if c.error and c in selection.chosen
        ]
        closing = self._closing(period, gaps, selection)
        gap = _own_gap(period, gaps)
        late = posted_after(self.index, period, gap)
        if not found and (awaited := self.awaited(period)):
            # The best move that history has seen the like of, though it costs too much to make.
            moves = (c for c in closing if c.edits and c.is_plausible)
            instead = [
                Cause(Why.OR, cause=c.as_cause()) for c in moves if c not in selection.refusals
            ]
            instead += (Cause(Why.OR, cause=each) for each in late)
            return Status.PENDING, [awaited, *instead[:1]]
        if doubled := self._doubled_import(period, gaps, selection):
            return Status.UNEXPLAINED, [doubled]
        hints = {each.side.entry.key: each.error.cause for each in found if each.error}
        for each in closing:
            if hint := _hint(each, selection.refusals.get(each), only_errors=bool(found)):
                hints.setdefault(each.side.entry.key, hint)
        causes = list(hints.values())[: max(_MOST_NAMED, len(found))]
        if not found:
            causes = [*late, *causes, *self._by_payee(period, gap, selection)]
            causes += [
                *other_interest(self.index, period, gap, selection.by_row),
                *unopened(self.index, period),
            ]
        # Half of a round gap is some entry's amount by chance.
        if not found or (is_round(gap) and any(c.kind is Why.ENTRY_SIGNS for c in causes)):
            causes.append(self._guess(period, gaps))
        return Status.UNEXPLAINED, causes

    def _considered(self, period: AssertionPeriod, selection: Selection) -> list[EntryCandidate]:
        """The candidates that would change the period's sum."""
        return [c for c in selection.by_sum.get(period, ()) if isinstance(c, EntryCandidate)]

    def _closing(
        self, period: AssertionPeriod, gaps: Gaps, selection: Selection
    ) -> list[EntryCandidate]:
        """The candidates that would close the period's gap alone: errors first, then by weight."""
        gap = _own_gap(period, gaps)
        closing = (
            c
            for c in self._considered(period, selection)
            if self.shifts_of(c)[period] == (gap, gap)
        )
        return sorted(closing, key=lambda candidate: (not candidate.error, -candidate.weight))

    def _by_payee(
        self, period: AssertionPeriod, gap: Decimal, selection: Selection
    ) -> Iterator[Cause]:
        """The payees whose entries would close the gap together."""
        by_name: defaultdict[str, dict[int, EntryCandidate]] = defaultdict(dict)
        for each in self._considered(period, selection):
            is_plain = each.edits and len(each.postings) == 1 and each.side.entry.name
            if (
                is_plain
                and each not in selection.refusals
                and self.shifts_of(each)[period][0] * gap > 0
            ):
                by_name[each.side.entry.name][each.side.entry.key] = each
        for first, *more in (own.values() for own in by_name.values()):
            if more and sum(self.shifts_of(each)[period][0] for each in (first, *more)) == gap:
                yield Cause(Why.ENTRIES_COINCIDENCE, entry=first.side.entry, count=len(more) + 1)

    def _doubled_import(
        self, period: AssertionPeriod, gaps: Gaps, selection: Selection
    ) -> Cause | None:
        copies = [
            each
            for each in self._considered(period, selection)
            if each.error and each.error.cause.kind is Why.ENTRY_REPEATS
        ]
        surplus = sum(self.shifts_of(each)[period][0] for each in copies)
        if len(copies) < 2 or surplus != _own_gap(period, gaps):
            return None
        first, last = copies[0].side.entry, copies[-1].side.entry
        return Cause(Why.ENTRIES_REPEAT, count=len(copies), first=first, last=last)

    def _guess(self, period: AssertionPeriod, gaps: Gaps) -> Cause:
        """What is left to say when no entry accounts for a gap."""
        gap, asserted = _own_gap(period, gaps), period.assertion.amount.number
        actual = self.index.quantize(asserted - gaps[period], period.currency)
        later = self._following.get(period)
        if are_swapped(asserted, actual):
            return Cause(Why.ASSERTION_DIGITS, number=actual)
        if actual == -asserted:
            return Cause(Why.ASSERTION_SIGN, number=actual)
        if later and not later.pad and not fails(later, gaps):
            return Cause(Why.LATER_ONE_HOLDS, date=later.date)
        return Cause(
            Why.MISSING_ENTRY,
            number=self.index.quantize(abs(gap), period.currency),
            currency=period.currency,
            way="into" if gap > 0 else "out of",
            when=f"from {period.since} on" if period.previous else f"before {period.date}",
        )


def _is_off(period: AssertionPeriod) -> bool:
    if period.pad:
        return False
    if period.previous and period.previous.failed_before:
        return abs(period.period_gap) > period.tolerance
    return period.failed_before


def _touch_or_cancel(one: AssertionPeriod, other: AssertionPeriod) -> bool:
    earlier, later = sorted((one, other), key=lambda period: period.date)
    cancel = one.account == other.account and one.period_gap == -other.period_gap
    return later.since <= earlier.date or cancel


def _own_gap(period: AssertionPeriod, gaps: Gaps) -> Decimal:
    before = period.previous
    return gaps[period] - (gaps[before] if before and fails(before, gaps) else 0)


def _hint(candidate: EntryCandidate, refusal: Refusal | None, *, only_errors: bool) -> Cause | None:
    """What to say of a candidate that would close a gap, and was not taken."""
    if candidate.error:
        return None if refusal else candidate.error.cause
    if only_errors or (refusal and refusal.oracle in ("schema", BalanceOracle.name)):
        return None
    if refusal:
        return Cause(Why.BUT, cause=candidate.as_cause(), objection=refusal.message)
    is_near_miss = len(candidate.postings) > len(candidate.side.postings)
    kind = Why.ENTRY_NEAR_MISS if is_near_miss else Why.ENTRY_COINCIDENCE
    return Cause(kind, entry=candidate.side.entry)
