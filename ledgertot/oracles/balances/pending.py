"""Which assertions wait for a statement that has not been imported yet."""

import datetime as dt
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache
from itertools import pairwise
from statistics import median

from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS, steady_from
from ledgertot.model import Kind, LedgerIndex, TxnPosting, is_under
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.periods import AssertionPeriod, Origin

# A statement covers a month; an assertion later than this is about the next one.
FAR_DAYS = 35
# Long enough for an account whose only own entries are quarterly interest.
_MEMORY = dt.timedelta(400)
# Fewer entries than this are odd corrections, and no sign of statements.
_OWN_ENTRIES = 3
# Even a busy account rests over a long weekend.
_LEAST_SILENCE = 4
_MONTH, _LONGEST_MONTH = dt.timedelta(30), dt.timedelta(31)
# The ledger does not show where earlier downloads ended. A shorter pause may be within one.
_SHORTEST_MONTH = dt.timedelta(28)


class PendingStatements:
    """Knows which accounts are behind with their statements."""

    def __init__(
        self,
        index: LedgerIndex,
        last_rows: Mapping[str, dt.date],
        first_rows: Mapping[str, dt.date],
        listed: Collection[str],
    ) -> None:
        """`last_rows` has the accounts of this run; `listed` those known to have statements."""
        self._index = index
        self._last_rows = last_rows
        self._first_rows = first_rows
        self._start = min(first_rows.values(), default=dt.date.max)
        self._holes = cache(self._find_holes)
        self._listed = listed
        self._is_behind = cache(self._find_behind)
        self._feeders = cache(self._find_feeders)
        self._own_days = cache(self._find_own_days)

    def own(self, period: AssertionPeriod) -> Cause | None:
        """Why the assertion's own account is not ready for it."""
        if not period.failed_before:
            return None
        here = [day for name, day in self._last_rows.items() if is_under(name, period.account)]
        last = min(here) if here else max(self._last_rows.values(), default=period.date)
        if (period.date - last).days > FAR_DAYS:
            return Cause(Why.LONG_AFTER_ROWS, days=FAR_DAYS)
        if period.since > max(here, default=last):
            return Cause(Why.AFTER_ROWS, date=period.since)
        return self.statement(period)

    def after_imports(self, period: AssertionPeriod) -> Cause | None:
        """That another account's imports end longer before its assertion than it mostly rests."""
        booked = self._index.postings(period.account, period.date - _MEMORY)
        days = sorted({entry.date for entry, posting in booked if stored_id(posting)})
        if len(days) < _OWN_ENTRIES or not period.failed_before:
            return None
        pause = median(_pauses(days))
        is_behind = (period.date - days[-1]).days > pause
        return Cause(Why.STATEMENT_AWAITED, account=period.account) if is_behind else None

    def beside_rows(self, period: AssertionPeriod, proved: Mapping[str, dt.date]) -> Cause | None:
        """That a busy account would have had rows in the period, before or after those given.

        `proved` has the day of each account's last assertion that holds after the run.
        """
        accounts = self._awaited_feeders(period) or {period.account}
        for account in sorted(accounts & self._first_rows.keys()) if period.failed_before else ():
            dates = self._own_days(account, self._last_rows[account])
            longest = max(NEAR_DAYS, 2 * _usual_pause(dates), *_pauses(dates))
            for last, until in self._unlisted(account, period) if len(dates) > 1 else ():
                is_long = (min(until, period.date) - max(last, period.since)).days > longest
                # A balance that is given for a run may be today's, but is meant to fit its rows.
                is_todays = account == period.account and until == period.date
                is_open = period.origin is not Origin.FLAG or is_todays
                if is_long and is_open and proved.get(account, dt.date.min) < until:
                    return Cause(Why.DOWNLOAD_MISSING, account=account, last=last, date=until)
        return None

    def elsewhere(self, period: AssertionPeriod) -> Cause | None:
        """That its money moves through accounts which this run lacks, and which may lack rows."""
        feeders = self._awaited_feeders(period)
        # Where a new receivable is fed from is anybody's guess.
        is_known = self._index.is_loan(period.account) or self._recent(period.account, period.date)
        if period.origin is not Origin.LEDGER or not is_known or feeders & self._last_rows.keys():
            return None
        for account in sorted(self._unproved(feeders, period, dt.date.max)):
            booked = self._index.postings(account, period.since)
            if any(stored_id(each.posting) for each in booked):
                return Cause(Why.STATEMENT_MAY_LACK, account=account)
        return None

    def statement(self, period: AssertionPeriod) -> Cause | None:
        """That a statement of the assertion's own account is yet to come."""
        return self._first_behind(self._index.snapshot.accounts_under(period.account), period)

    def feeder(self, period: AssertionPeriod) -> Cause | None:
        """That a statement is yet to come of an account that pays into or out of this one."""
        feeders = self._awaited_feeders(period)
        for account in sorted(feeders):
            for last, first in self._holes(account):
                is_filled = self._index.is_reconciled(account, period.currency, first, self._start)
                if last < period.date and period.since < first and not is_filled:
                    return Cause(Why.DOWNLOAD_MISSING, account=account, last=last, date=first)
        return self._first_behind(self._unproved(feeders, period, period.date), period)

    def _unproved(self, accounts: Iterable[str], period: AssertionPeriod, by: dt.date) -> list[str]:
        """An account's own assertion that holds shows that its statement is in."""
        day_before = period.date - dt.timedelta(1)
        return [
            name
            for name in accounts
            if not self._index.is_reconciled(name, period.currency, day_before, by)
            or self._index.snapshot.kind(name) is not Kind.ASSET
        ]

    def due_beside_rows(
        self, period: AssertionPeriod, arrivals: Iterable[dt.date]
    ) -> Iterator[tuple[Cause, Decimal]]:
        """The days before and after a feeder's rows, and what came in them a month earlier.

        It is not due if it has come a little early or late, on one of the rows' `arrivals`.
        """
        booked = self._index.postings(period.account, period.since, period.date)
        arrivals = [*arrivals, *(each.entry.date for each in booked)]
        for account in sorted(self._awaited_feeders(period).intersection(self._first_rows)):
            for last, until in self._unlisted(account, period):
                since = max(last, period.since) - _LONGEST_MONTH
                end = min(until, period.date) - _MONTH
                due = (
                    each.posting.number
                    for each in self._index.postings(period.account, since, end)
                    if any(other.account == account for other in each.others)
                    and all(
                        abs(each.entry.date + _MONTH - day).days > NEAR_DAYS for day in arrivals
                    )
                )
                cause = Cause(Why.DOWNLOAD_MISSING, account=account, last=last, date=until)
                yield cause, sum(due, Decimal())

    def _unlisted(self, account: str, period: AssertionPeriod) -> list[tuple[dt.date, dt.date]]:
        """The days from the account's entries to its rows, and from those to the assertion."""
        first = self._first_rows[account]
        before = self._kept_until(account, first) or first, first
        return [before, (self._last_rows[account], period.date)]

    def _kept_until(self, account: str, before: dt.date) -> dt.date | None:
        """A receipt or two that were typed ahead of the statement do not stand in for it."""
        dates = self._own_days(account, before)
        imports = (b.entry.date for b in self._recent(account, before) if stored_id(b.posting))
        return max([steady_from(dates[::-1]), *imports]) if dates else None

    def _find_own_days(self, account: str, before: dt.date) -> list[dt.date]:
        return sorted(
            {b.entry.date for b in self._recent(account, before) if is_own(self._index, b)}
        )

    def start_after_hole(self, account: str) -> dt.date | None:
        """The day of its first row in this run, if a download is missing just before that."""
        first = self._first_rows.get(account)
        return first if any(end == first for _, end in self._holes(account)) else None

    def _find_holes(self, account: str) -> list[tuple[dt.date, dt.date]]:
        """The pauses that a download fits in: before this run's rows, or between two imports."""
        if (first := self._first_rows.get(account)) is None:
            return []
        dates = self._own_days(account, first)
        longest = max(COVERED_DAYS, 2 * _usual_pause(dates))
        imported = {e.date for e, posting in self._recent(account, first) if stored_id(posting)}
        pauses = [
            (last, end)
            for last, end in pairwise([*dates, first])
            if end == first or ({last, end} <= imported and end - last > _SHORTEST_MONTH)
        ]
        return [(last, end) for last, end in pauses if (end - last).days > longest]

    def is_fed_elsewhere(self, period: AssertionPeriod) -> bool:
        """Whether such a statement is awaited, and this run lacks those accounts or those days."""
        cause = self.feeder(period)
        is_here = not self._feeders(period).isdisjoint(self._last_rows)
        return cause is not None and (cause.kind is Why.DOWNLOAD_MISSING or not is_here)

    def feeders_behind(self, period: AssertionPeriod) -> Iterator[Cause]:
        """The statements that may have the gap of an assertion which held before the run."""
        for account in sorted(self._feeders(period)):
            if self._is_behind(account, period.since, period.date):
                yield Cause(Why.STATEMENT_BELONGS_WITH, account=account)

    def feeders_ending_early(self, period: AssertionPeriod) -> Iterator[Cause]:
        """The days between a feeder's last row and the assertion, which may have the gap."""
        for account in sorted(self._feeders(period).intersection(self._last_rows)):
            # A loan has few rows, and they are often due on a month's last day.
            least = 0 if self._index.is_loan(period.account) else NEAR_DAYS
            if (period.date - (last := self._last_rows[account])).days > least:
                yield Cause(Why.FEEDER_ENDS, account=account, date=last)

    def _awaited_feeders(self, period: AssertionPeriod) -> set[str]:
        """An assertion that holds waits for nothing: no import may leave it failing unasked."""
        return self._feeders(period) if period.failed_before else set()

    def _find_feeders(self, period: AssertionPeriod) -> set[str]:
        if any(is_under(a, period.account) for a in self._last_rows):
            return set()
        snapshot = self._index.snapshot
        past = [
            b for a in snapshot.accounts_under(period.account) for b in self._recent(a, period.date)
        ]
        feeders = {
            other.account
            for booked in past
            for other in booked.others
            if snapshot.holds_money(other.account) and not self._index.is_against_equity(booked)
        }
        if feeders:
            return feeders
        # Nothing says where a new loan is paid out, except that it is to the main account.
        banks = [name for name in snapshot.accounts if snapshot.kind(name) is Kind.ASSET]
        return set(sorted(banks, key=lambda name: len(self._recent(name, period.date)))[-1:])

    def _first_behind(self, accounts: Collection[str], period: AssertionPeriod) -> Cause | None:
        behind = (a for a in sorted(accounts) if self._is_behind(a, period.since, period.date))
        return next((Cause(Why.STATEMENT_AWAITED, account=account) for account in behind), None)

    def _recent(self, account: str, day: dt.date) -> list[TxnPosting]:
        return self._index.postings(account, day - _MEMORY, day)

    def _find_behind(self, account: str, since: dt.date, day: dt.date) -> bool:
        if account in self._last_rows or not self._index.snapshot.holds_money(account):
            return False
        own = [booked for booked in self._recent(account, day) if is_own(self._index, booked)]
        is_known = account in self._listed or any(stored_id(booked.posting) for booked in own)
        if not is_known and (len(own) < _OWN_ENTRIES or self._is_receivable(account)):
            return False
        if (last := self._kept_until(account, day)) is None:
            return True
        # This run may overlap the last. Cash may rest for a whole period, but interest does not.
        has_statements = is_known or all(booked.posting.number > 0 for booked in own)
        is_older = last < self._start or (has_statements and last < since)
        is_left_out = is_older and self._start <= day - dt.timedelta(_LEAST_SILENCE)
        usual = _usual_pause(self._own_days(account, day))
        return is_left_out or (day - last).days > max(usual, _LEAST_SILENCE)

    def _is_receivable(self, account: str) -> bool:
        return self._index.open_invoices(account) is not None


def is_own(index: LedgerIndex, booked: TxnPosting) -> bool:
    """Whether only the account's own statement can have told of this entry."""
    kinds = {index.snapshot.kind(other.account) for other in booked.others}
    return bool(stored_id(booked.posting)) or kinds <= {Kind.INCOME, Kind.EXPENSE}


def _pauses(dates: Sequence[dt.date]) -> list[int]:
    return [(later - earlier).days for earlier, later in pairwise(dates)]


def _usual_pause(dates: Sequence[dt.date]) -> int:
    """Nine in ten of an account's pauses are no longer than this."""
    pauses = sorted(_pauses(dates))
    return pauses[len(pauses) * 9 // 10] if pauses else 0
