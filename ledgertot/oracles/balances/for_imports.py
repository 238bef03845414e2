"""The balance oracle of an import: the assertions near the rows, and hints for their gaps."""

import datetime as dt
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.matching.days import (
    COVERED_DAYS,
    NEAR_DAYS,
    POSTING_DAYS,
    SLOWEST_POSTING_DAYS,
    TRANSIT_DAYS,
    USUAL_TRANSIT_DAYS,
)
from ledgertot.matching.unmatched import unmatched_postings
from ledgertot.model import Amount, Kind, LedgerIndex, Row, Statement, is_under
from ledgertot.model.candidate import Action, BalanceChange, Candidate, currency_of
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances import prices
from ledgertot.oracles.balances.coverage import Coverage
from ledgertot.oracles.balances.hints import posted_after, unopened
from ledgertot.oracles.balances.oracle import (
    SAMPLE_ENTRIES,
    AssertionResult,
    BalanceOracle,
    GapPrice,
    Selection,
    Status,
)
from ledgertot.oracles.balances.pending import FAR_DAYS, PendingStatements
from ledgertot.oracles.balances.periods import AssertionPeriod, Gaps, Origin, may_lack_the_same
from ledgertot.oracles.balances.prices import MISSED_BY_BANK
from ledgertot.oracles.balances.row_hints import (
    against_statement,
    by_payee,
    fitting_rows,
    is_into,
    row_afterwards,
)
from ledgertot.oracles.balances.split_parts import (
    lacks_an_instalment,
    other_interest,
)
from ledgertot.oracles.balances.unposted import UnpostedEntries
from ledgertot.oracles.base import Objection, Target
from ledgertot.search import Window
from ledgertot.support.errors import ConfigError

# A year of daily assertions on eight accounts.
MOST_ASSERTIONS = 3000
# A statement that ends this long before an assertion may simply be too short.
_SHORT_DAYS = 3
# The share of an account's transactions that go unrecorded if it is only seen from other accounts.
_MISSED = 0.3


class ImportBalanceOracle(BalanceOracle):
    """Judges every assertion that the rows of some statements can affect."""

    def __init__(
        self,
        index: LedgerIndex,
        periods: Sequence[AssertionPeriod],
        statements: Sequence[Statement],
        listed: Collection[str],
        holdings: Sequence[BalanceChange] = (),
    ) -> None:
        """`listed` has the accounts that are known to have statements of their own.

        A broker's statement is also that of its `holdings`.
        """
        self._statements = statements
        rows = [row for statement in statements for row in statement.rows]
        self._last_rows: dict[str, dt.date] = {}
        for account, day in [*((r.account, r.date) for r in rows), *(h[:2] for h in holdings)]:
            self._last_rows[account] = max(day, self._last_rows.get(account, day))
        first_rows = {r.account: r.date for r in sorted(rows, key=lambda r: r.date, reverse=True)}
        self._coverage = Coverage(index, first_rows, self._last_rows, listed)
        self._pending = PendingStatements(index, self._coverage)
        judged = []
        # A lender's statement may have no row, and still correct an entry.
        days = [each.stated_balance[0] for each in statements if each.stated_balance]
        days += (*first_rows.values(), *self._last_rows.values())
        if days:
            # No candidate edits an entry that is farther than this from the rows.
            reach = dt.timedelta(FAR_DAYS)
            first, last = min(days) - reach, max(days) + reach
            judged = [p for p in periods if p.date > first and p.since <= last and not p.pad]
        if len(judged) > MOST_ASSERTIONS:
            raise ConfigError(
                f"{len(judged):,} assertions fall in the time of these rows; "
                f"the limit is {MOST_ASSERTIONS:,}",
                hint="Import a shorter period at a time.",
            )
        cash = (Amount(row.amount, currency_of(row)) for row in rows)
        units = (Amount(each.number, each.currency) for each in holdings)
        super().__init__(index, periods, judged, [*cash, *units])
        self._unposted = UnpostedEntries(index, statements)

    def _targets(self, keys: Sequence[Hashable], first: Sequence[Candidate]) -> Iterator[Target]:
        gaps = self.periods.remaining(change for c in first for change in self.changes_of(c))
        related: defaultdict[Hashable, dict[Hashable, None]] = defaultdict(dict)
        # Sharing a price matters only beside a period that fails, and there are few of those.
        own = {p: gaps[p] - (gaps[p.previous] if p.previous else 0) for p in self.judged}
        for one in (period for period in self.judged if own[period]):
            for other in (each for each in self.judged if _are_related(one, each, own)):
                related[one][other] = related[other][one] = None
        matched = set(self._opened_by_a_match(first, gaps))
        for period in keys:
            assert isinstance(period, AssertionPeriod)
            windows = self._windows(period, gaps, matched)
            before = period.previous
            older = gaps[before] if before and not self._is_listed(before) else Decimal()
            # Keeping every row out always meets an assertion that holds: no coincidence.
            by_chance = bool(period.period_gap) or self._pending.is_in_run(period)
            yield replace(
                self._target(period, windows, older),
                related=tuple(related[period]),
                by_chance=by_chance and not self._is_paid_in_parts(period, gaps[period], first),
                is_doubtful=self._pending.is_fed_elsewhere(period) or self._lacks_minus(period),
                undecided=frozenset(each.key for each in self._unposted.undecided(period)),
            )

    def _opened_by_a_match(
        self, first: Sequence[Candidate], gaps: Gaps
    ) -> Iterator[AssertionPeriod]:
        """The opening balances that would hold, but for one entry that is taken to post later."""
        openings = {p for p in self.judged if p.origin is Origin.OPENING and gaps[p]}
        for each in (each for each in first if openings and each.claims):
            shifts = self.shifts_of(each)
            yield from (p for p in openings & shifts.keys() if shifts[p][0] == -gaps[p])

    def _is_paid_in_parts(
        self, period: AssertionPeriod, gap: Decimal, first: Sequence[Candidate]
    ) -> bool:
        """Whether one payee's credits are what a debt lacks. They count as one row would."""
        if gap >= 0 or self.index.snapshot.kind(period.account) is not Kind.LIABILITY:
            return False
        return any(by_payee(period, gap, ((row, each) for each in first for row in each.rows)))

    def changes_of(self, candidate: Candidate) -> Iterable[BalanceChange]:
        changes, entry = list(candidate.balance_changes()), candidate.entry
        earlier = entry or candidate.duplicate_of
        is_repeat = candidate.action is Action.DUPLICATE and not changes
        is_second_half = candidate.action is Action.TRANSFER and candidate.matched_posting
        if not (earlier and (is_repeat or is_second_half)):
            return changes
        row, day = candidate.rows[0], earlier.date
        # An opening balance counts what was imported on its day, until a row repeats that.
        if entry and any(p.account == row.account and stored_id(p) for p in entry.postings):
            day -= dt.timedelta(1)
        booked = BalanceChange(row.account, day, row.amount, currency_of(row))
        return [*changes, *self.periods.across_openings(booked, row.date)]

    def may_be_under_way(self, account: str, row: Row) -> bool:
        """Whether an assertion on the account may not have seen the row's money yet."""
        # What has arrived has left its source, unless a bank takes some days to collect it.
        days = dt.timedelta(TRANSIT_DAYS if row.amount < 0 else POSTING_DAYS)
        if self.periods.straddles(account, row.date, row.date + days):
            return True
        if self.may_have_left_before(account, row):
            return True
        # A card that is paid in full is at nil every month, but only once both sides are in.
        periods = self.periods.of(BalanceChange(account, row.date, row.amount, currency_of(row)))
        return any(not p.failed_before and self._pending.statement(p) for p in periods if not p.pad)

    def may_have_left_before(self, account: str, row: Row) -> bool:
        """Whether the row's money may have left the account in a download that is missing."""
        first = self._coverage.start_after_hole(account)
        return bool(first and row.amount > 0 and (row.date - first).days < USUAL_TRANSIT_DAYS)

    def closed_soon_after(self, row: Row, gaps: Gaps) -> dt.date | None:
        """The day of a balance of the row's account that the bank may have struck without it.

        That is one which holds without the run, or a card's that has too much with it (`gaps`).
        """
        own = BalanceChange(row.account, row.date, row.amount, currency_of(row))
        is_card = self.index.snapshot.kind(row.account) is Kind.LIABILITY
        for period in self.periods.of(own):
            days = (period.date - row.date).days
            if period.account != row.account or period.pad:
                continue
            older = gaps.get(period.previous, 0) if period.previous else 0
            is_surplus = period in gaps and (older - gaps[period]) / (row.amount or 1) >= 1
            if period.gap and is_surplus and is_card and days <= POSTING_DAYS:
                return period.date
            if not period.gap and days <= SLOWEST_POSTING_DAYS:
                # An opening balance holds without the rows before it too, but it has their money.
                earlier = self.index.postings(row.account, period.since, period.date)
                kinds = (self.index.snapshot.kind(p.account) for b in earlier for p in b.others)
                if any(kind is not Kind.EQUITY for kind in kinds):
                    return period.date
        return None

    def awaited(self, period: AssertionPeriod) -> Cause | None:
        return self._pending.own(period) or self._pending.feeder(period)

    def objections(self, result: AssertionResult, selection: Selection) -> Iterator[Objection]:
        period = result.period
        inside = tuple(
            row_index
            for row_index, (row, candidate) in enumerate(selection.by_row)
            if period.since <= row.date < period.date and is_into(candidate, period)
        )
        yield Objection(self.name, self.sentence(period, result.difference), inside)

    def _is_listed(self, period: AssertionPeriod) -> bool:
        """Whether the assertion is this run's business, and not just its background."""
        return period.origin is not Origin.OPENING and (
            period.date > self._coverage.start or period.origin is not Origin.LEDGER
        )

    def _lacks_minus(self, period: AssertionPeriod) -> bool:
        """Whether a debt seems to be typed as the lender prints it. Beancount's is negative."""
        is_debt = self.index.snapshot.kind(period.account) is Kind.LIABILITY
        is_typed = period.origin is not Origin.STATEMENT
        return is_debt and is_typed and period.assertion.amount.number > 0

    def _windows(
        self, period: AssertionPeriod, first_gaps: Gaps, matched: Collection[AssertionPeriod]
    ) -> list[Window]:
        """The period's own gap, that and an older gap together, and each within the tolerance.

        A `matched` opening is for the search to mend, so no later period makes up for it.
        """
        before, earliest = period.previous, period.previous
        while earliest and self._is_listed(earliest) and not earliest.pad:
            earliest = earliest.previous
        older = first_gaps[earliest] if earliest and earliest not in matched else Decimal()
        own = self.units(period.period_gap, period.currency)
        leaves_older = older and before and earliest and before.gap == earliest.gap
        windows = [Window(own, own, prices.OLD_GAP_COST if leaves_older else 0.0)]
        if older:
            whole = self.units(period.period_gap + older, period.currency)
            windows.append(Window(whole, whole))
        if uncashed := sum(each.posting.number for each in self._unposted.cheques(period)):
            without = self.units(period.period_gap + uncashed, period.currency)
            windows.append(Window(without, without))
        tolerated = abs(first_gaps[period]) <= period.tolerance
        slack = period.tolerance + (before.tolerance if tolerated and before else 0)
        if reach := self._reach(slack, period.currency):
            inexact = prices.TOLERATED_COST if tolerated else prices.INEXACT_COST
            windows += [Window(w.low - reach, w.high + reach, w.cost + inexact) for w in windows]
        return windows

    # A false repair hides an error, while a row that is not moved is still named and flagged.
    # Entries need no margin, since moving one already costs the odds of its being misfiled.
    _caution = 3.0

    def _gap_price(self, first: Sequence[Candidate]) -> GapPrice:
        usual = super()._gap_price(first)
        estimated = self.gaps_left(first, stretched=False)

        def price(period: AssertionPeriod, gap: int) -> float:
            if lacks_an_instalment(self.index, period, estimated.get(period, Decimal())):
                return prices.LOWEST_PRICE
            is_elsewhere = self._pending.is_fed_elsewhere(period)
            return min(usual(period, gap), prices.AWAITED_PRICE if is_elsewhere else math.inf)

        return price

    def _missed(self, period: AssertionPeriod) -> float:
        if not self._pending.is_in_run(period):
            return _MISSED
        if period.origin is Origin.STATEMENT:
            return MISSED_BY_BANK
        # A statement may go on for some days after its last row. Beyond those, its account is
        # only seen from other accounts.
        unlisted = (period.date - self._last_row(period)).days - NEAR_DAYS
        return max(MISSED_BY_BANK, _MISSED * min(1.0, unlisted / FAR_DAYS))

    def _last_row(self, period: AssertionPeriod) -> dt.date:
        """The day of the account's last row, or the assertion's if it has no statement."""
        days = (day for name, day in self._last_rows.items() if is_under(name, period.account))
        return max(days, default=period.date)

    def _is_awaited(self, period: AssertionPeriod) -> bool:
        return bool(self.awaited(period) or self._pending.statement(period))

    def _typical_amounts(self, first: Sequence[Candidate]) -> list[int]:
        currencies = {period.currency for period in self.judged}
        # A transaction counts once, however many statements have it.
        rows = [each.rows[0] for each in first if each.rows and not each.duplicate_of]
        entries = self.index.snapshot.entries
        # Entries near the rows may be the rows themselves, and would make their amounts look usual.
        end = bisect_left(
            entries, self._coverage.start - dt.timedelta(NEAR_DAYS), key=lambda e: e.date
        )
        firsts = (e.postings[0] for e in entries[max(0, end - SAMPLE_ENTRIES) : end] if e.postings)
        return [
            *(self.units(row.amount, currency_of(row)) for row in rows),
            *(self.units(p.number, p.currency) for p in firsts if p.currency in currencies),
        ]

    def _reported(self, gaps: Gaps) -> Iterable[AssertionPeriod]:
        return filter(self._is_listed, self.periods.all)

    def _explained(
        self, period: AssertionPeriod, gaps: Gaps, selection: Selection
    ) -> tuple[Status, Sequence[Cause]]:
        if awaited := self.awaited(period):
            return Status.PENDING, [awaited]
        ahead = list(self._unposted.left_by(selection, period))
        parts = list(self._unposted.parts_left_by(selection, period))
        numbers = [*(each.posting.number for each in ahead), *(part.number for _, part in parts)]
        if numbers and sum(numbers) == -gaps[period]:
            causes = [Cause(Why.YET_TO_POST, entry=e, posting=p) for e, p in ahead]
            causes += (Cause(Why.PART_YET_TO_POST, row=row, part=part) for row, part in parts)
            return Status.PENDING, causes
        older = gaps[period.previous] if period.previous else Decimal()
        own = self.index.quantize(gaps[period] - older or gaps[period], period.currency)
        if missing := self._missing_days(period, own, gaps, selection):
            return Status.PENDING, [missing]
        causes = list(self._hints(period, own, selection))
        if own != gaps[period]:
            causes.append(Cause(Why.PARTLY_OLDER_GAP, date=period.since))
        return Status.UNEXPLAINED, causes

    def _missing_days(
        self, period: AssertionPeriod, gap: Decimal, gaps: Gaps, selection: Selection
    ) -> Cause | None:
        """That the gap is in days which the rows leave out, if no row or entry may be behind it."""
        own = (each for each in self._statements if is_under(each.account, period.account))
        lacking = unmatched_postings(self.index, own, selection.chosen)
        is_late = any(posted_after(self.index, period, gap))
        if any(lacking) or fitting_rows(period, gap, selection) or is_late:
            return None
        arrivals = [row.date for row, chosen in selection.by_row if is_into(chosen, period)]
        return self._pending.with_gap(period, gap, gaps, arrivals)

    def _older_gap(self, period: AssertionPeriod, gap: Decimal) -> Cause:
        cause, account = super()._older_gap(period, gap), period.account
        if cause.kind is not Why.GAP_AT_OPENING:
            return cause
        if cheques := self._unposted.cheques_for(period, gap):
            named = " and ".join(f'{entry.date} "{entry.text}"' for entry, _ in cheques)
            return Cause(Why.OLDER_CHEQUES, cheques=named)
        listed = [r.date for s in self._statements if s.account == account for r in s.rows]
        booked = self.index.postings(account, before=period.since)
        imported = [entry.date for entry, posting in booked if stored_id(posting)]
        last = max(
            (day for day in (*listed, *imported) if day < period.since), default=period.since
        )
        if (period.since - last).days > COVERED_DAYS:
            return Cause(Why.DOWNLOAD_MISSING, account=account, last=last, date=period.since)
        return cause

    def _hints(
        self, period: AssertionPeriod, gap: Decimal, selection: Selection
    ) -> Iterator[Cause]:
        """The likely causes of the period's own gap. They are for a person; none is acted on."""
        if period.origin is not Origin.STATEMENT:
            yield from posted_after(self.index, period, gap)
        yield from (fitting := fitting_rows(period, gap, selection))
        own = [s for s in self._statements if is_under(s.account, period.account) and s.rows]
        for statement in own:
            yield from against_statement(self.index, period, statement, selection)
        last = self._last_row(period)
        if (period.date - last).days > _SHORT_DAYS:
            yield Cause(Why.STATEMENT_ENDS, date=last)
        yield from row_afterwards(period, gap, selection)
        if self._lacks_minus(period):
            yield Cause(Why.DEBT_WITHOUT_MINUS)
        yield from other_interest(self.index, period, gap, selection.by_row)
        yield from unopened(self.index, period)
        yield from self._pending.feeders_behind(period)
        yield from () if fitting else self._pending.feeders_ending_early(period)
        way = "into" if gap > 0 else "out of"
        yield Cause(Why.MISSING_ROW, number=abs(gap), currency=period.currency, way=way)


def _are_related(one: AssertionPeriod, other: AssertionPeriod, own: Gaps) -> bool:
    """Whether one missing or misdated transaction could break both. `own` has their gaps."""
    if one.overlaps(other):
        return one is not other and may_lack_the_same(one, other, own)
    # The same mistake made every month is many mistakes; only a gap that closes again is one.
    return (one.previous is other or other.previous is one) and own[one] == -own[other]
