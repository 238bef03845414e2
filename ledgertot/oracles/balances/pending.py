"""Which assertions wait for a statement that has not been imported yet.

That is the statement of the assertion's own account, or of a *feeder*: an account that pays into or
out of it, as checking does for a loan. Only an assertion that failed before the run can wait, since
no import may leave one failing unasked.
"""

import datetime as dt
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache

from ledgertot.matching.days import NEAR_DAYS
from ledgertot.model import Kind, LedgerIndex, is_under
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.coverage import Coverage, Pause
from ledgertot.oracles.balances.periods import AssertionPeriod, Gaps, Origin, fails
from ledgertot.oracles.balances.split_parts import is_about_principal

# A statement covers a month; an assertion later than this is about the next one.
FAR_DAYS = 35
_MONTH, _LONGEST_MONTH = dt.timedelta(30), dt.timedelta(31)


class PendingStatements:
    """Gives the reason why an assertion waits, or None."""

    def __init__(self, index: LedgerIndex, coverage: Coverage) -> None:
        self._index = index
        self._coverage = coverage
        self._last_rows = coverage.last_rows
        self._feeders = cache(self._find_feeders)

    def is_in_run(self, period: AssertionPeriod) -> bool:
        """Whether it counts the account of one of the run's statements."""
        return any(is_under(account, period.account) for account in self._last_rows)

    # What is known before the search, whatever the gap turns out to be.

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

    def statement(self, period: AssertionPeriod) -> Cause | None:
        """That a statement of the assertion's own account is yet to come."""
        return self._first_behind(self._index.snapshot.accounts_under(period.account), period)

    def feeder(self, period: AssertionPeriod) -> Cause | None:
        """That a feeder's statement is yet to come, or that one of its downloads was skipped."""
        feeders, start = self._feeders(period) if period.failed_before else [], self._coverage.start
        for account in feeders:
            for last, first in self._coverage.holes(account):
                is_filled = self._index.is_reconciled(account, period.currency, first, start)
                if last < period.date and period.since < first and not is_filled:
                    return _missing(account, (last, first))
        return self._first_behind(self._unproved(feeders, period, period.date), period)

    def is_fed_elsewhere(self, period: AssertionPeriod) -> bool:
        """Whether a feeder is awaited, and this run lacks those accounts or those days."""
        cause = self.feeder(period)
        is_here = self._feeders_in_run(period)
        return cause is not None and (cause.kind is Why.DOWNLOAD_MISSING or not is_here)

    # Weaker reasons, for a gap that the search has left and that no row or entry fits.

    def with_gap(
        self, period: AssertionPeriod, gap: Decimal, gaps: Gaps, arrivals: Sequence[dt.date]
    ) -> Cause | None:
        """`gap` is the period's own, and `arrivals` has the days of the rows that go into it."""
        if not period.failed_before:
            return None
        found = (
            self._due_beside_rows(period, gap, arrivals)
            or self._long_beside_rows(period, gaps)
            or self._off_as_much(period, gap, gaps)
        )
        if found or arrivals or self.is_in_run(period):
            return found
        if self._coverage.has_stopped(period.account, period.date):
            return Cause(Why.STATEMENT_AWAITED, account=period.account)
        return self._fed_from_unproved(period)

    def _due_beside_rows(
        self, period: AssertionPeriod, gap: Decimal, arrivals: Iterable[dt.date]
    ) -> Cause | None:
        """That the gap came a month earlier on days which a feeder's rows leave out.

        It is not due if it has come a little early or late, on one of the rows' `arrivals`.
        """
        booked = self._index.postings(period.account, period.since, period.date)
        arrivals = [*arrivals, *(each.entry.date for each in booked)]
        for account, (last, until) in self._beside_rows(self._feeders(period), period):
            since, end = max(last, period.since) - _LONGEST_MONTH, min(until, period.date) - _MONTH
            numbers = (
                each.posting.number
                for each in self._index.postings(period.account, since, end)
                if any(other.account == account for other in each.others)
                and all(abs(each.entry.date + _MONTH - day).days > NEAR_DAYS for day in arrivals)
            )
            due = sum(numbers, Decimal())
            if due * gap > 0 and is_about_principal(abs(gap), abs(due)):
                return _missing(account, (last, until))
        return None

    def _long_beside_rows(self, period: AssertionPeriod, gaps: Gaps) -> Cause | None:
        """That a busy account would have had rows in the period, before or after those given."""
        proved = {p.account: p.date for p in gaps if not (p.pad or fails(p, gaps))}
        accounts = self._feeders(period) or [period.account]
        for account, (last, until) in self._beside_rows(accounts, period):
            days = (min(until, period.date) - max(last, period.since)).days
            # A balance that is given for a run may be today's, but is meant to fit its rows.
            is_todays = account == period.account and until == period.date
            is_open = period.origin is not Origin.FLAG or is_todays
            is_proved = until <= proved.get(account, dt.date.min)
            if is_open and not is_proved and self._coverage.is_long(account, days):
                return _missing(account, (last, until))
        return None

    def _off_as_much(self, period: AssertionPeriod, gap: Decimal, gaps: Gaps) -> Cause | None:
        """That a bank account whose statement is awaited is off by about the gap, the other way.

        A friend who has always had money from checking may for once have had it from savings.
        """
        if self.is_in_run(period) or period.origin is not Origin.LEDGER:
            return None
        others = (
            each
            for each in gaps
            if self._index.snapshot.kind(each.account) is Kind.ASSET
            and each.failed_before
            and each.overlaps(period)
            and gaps[each] * gap < 0
            and abs(gap) / 2 < abs(gaps[each]) < 2 * abs(gap)
            and self._coverage.is_banks(each.account, each.date)
        )
        return next(filter(None, map(self.statement, others)), None)

    def _fed_from_unproved(self, period: AssertionPeriod) -> Cause | None:
        """That its money moves through accounts which this run lacks, and which may lack rows."""
        feeders, recent = self._feeders(period), self._coverage.recent(period.account, period.date)
        # Where a new receivable is fed from is anybody's guess.
        is_known = self._index.is_loan(period.account) or recent
        if period.origin is not Origin.LEDGER or not is_known or self._feeders_in_run(period):
            return None
        for account in self._unproved(feeders, period, dt.date.max):
            if any(stored_id(each.posting) for each in self._index.postings(account, period.since)):
                return Cause(Why.STATEMENT_MAY_LACK, account=account)
        return None

    # Hints for an assertion that does not wait.

    def feeders_behind(self, period: AssertionPeriod) -> Iterator[Cause]:
        """The statements that may have the gap of an assertion which held before the run."""
        for account in self._feeders(period):
            if self._coverage.is_behind(account, period.since, period.date):
                yield Cause(Why.STATEMENT_BELONGS_WITH, account=account)

    def feeders_ending_early(self, period: AssertionPeriod) -> Iterator[Cause]:
        """The days between a feeder's last row and the assertion, which may have the gap."""
        for account in self._feeders_in_run(period):
            # A loan has few rows, and they are often due on a month's last day.
            least = 0 if self._index.is_loan(period.account) else NEAR_DAYS
            if (period.date - (last := self._last_rows[account])).days > least:
                yield Cause(Why.FEEDER_ENDS, account=account, date=last)

    def _feeders_in_run(self, period: AssertionPeriod) -> list[str]:
        return [name for name in self._feeders(period) if name in self._last_rows]

    def _find_feeders(self, period: AssertionPeriod) -> list[str]:
        """An account whose own statement is in the run needs none."""
        if self.is_in_run(period):
            return []
        snapshot, recent = self._index.snapshot, self._coverage.recent
        past = [b for a in snapshot.accounts_under(period.account) for b in recent(a, period.date)]
        feeders = {
            other.account
            for booked in past
            for other in booked.others
            if snapshot.holds_money(other.account) and not self._index.is_against_equity(booked)
        }
        if any(self._coverage.has_own_entries(name, period.date) for name in feeders):
            return sorted(feeders)
        # Nothing says where a new loan is paid out or repaid, except that it is the main account.
        banks = [name for name in snapshot.accounts if snapshot.kind(name) is Kind.ASSET]
        main = sorted(banks, key=lambda name: len(recent(name, period.date)))[-1:]
        return sorted(feeders.union(main))

    def _beside_rows(
        self, accounts: Iterable[str], period: AssertionPeriod
    ) -> Iterator[tuple[str, Pause]]:
        """For those that are in the run, the days before their rows and up to the assertion."""
        for account in (name for name in accounts if name in self._coverage.first_rows):
            yield from (
                (account, each) for each in self._coverage.around_rows(account, period.date)
            )

    def _unproved(self, accounts: Iterable[str], period: AssertionPeriod, by: dt.date) -> list[str]:
        """An account's own assertion that holds shows that its statement is in."""
        day_before = period.date - dt.timedelta(1)
        return [
            name
            for name in accounts
            if not self._index.is_reconciled(name, period.currency, day_before, by)
            or self._index.snapshot.kind(name) is not Kind.ASSET
        ]

    def _first_behind(self, accounts: Collection[str], period: AssertionPeriod) -> Cause | None:
        days = period.since, period.date
        behind = (name for name in sorted(accounts) if self._coverage.is_behind(name, *days))
        return next((Cause(Why.STATEMENT_AWAITED, account=account) for account in behind), None)


def _missing(account: str, pause: Pause) -> Cause:
    return Cause(Why.DOWNLOAD_MISSING, account=account, last=pause[0], date=pause[1])
