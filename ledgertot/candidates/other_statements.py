"""How well a row's booking fits the statements of the accounts that it posts to.

Had such a statement the row, the two would be a transfer. So to book the row there by itself needs
that bank to have left a row out, just as giving up on the account's balance does.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ledgertot.candidates.context import ImportContext
from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS, TRANSIT_DAYS
from ledgertot.matching.lags import other_half
from ledgertot.model import Row, Statement
from ledgertot.model.candidate import BalanceChange, Candidate, currency_of
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.prices import MISSED_BY_BANK

_REACH, _TRANSIT = dt.timedelta(COVERED_DAYS), dt.timedelta(TRANSIT_DAYS)
# The files of one run were mostly downloaded together, and a quiet account's only looks shorter.
_ENDS_SOONER = 0.1


class _Listing(NamedTuple):
    """A statement, and the days of its first and last rows."""

    statement: Statement
    first: dt.date
    last: dt.date


class OtherStatements:
    """Lowers the weight of a booking whose other half a statement should have had."""

    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._listings: defaultdict[str, list[_Listing]] = defaultdict(list)
        for each in (each for each in context.statements if each.lists_all):
            dates = [row.date for row in each.rows]
            self._listings[each.account].append(_Listing(each, min(dates), max(dates)))
        lasts = (each.last for own in self._listings.values() for each in own)
        self._end = max(lasts, default=dt.date.min)
        self._is_between_imports = cache(self._find_between_imports)

    def weighed(self, candidate: Candidate) -> Candidate:
        chance = min(self._chances(candidate), default=1.0)
        return replace(candidate, weight=candidate.weight * chance) if chance < 1 else candidate

    def doubted(self, sure: Candidate) -> Candidate:
        """With a flag, if it is a transfer and the other statement has all of its days."""
        said, is_whole = sure.suggestion, len(sure.postings) == 1
        if said and is_whole and (listing := self._around(sure.postings[0].account, sure.rows[0])):
            why = f"{sure.reason}; but {listing} has no other half for it"
            return replace(sure, reason=why, suggestion=replace(said, needs_review=True))
        return sure

    def _around(self, account: str, row: Row) -> str:
        """What has the account's rows of a week before and after, in this run or an earlier one."""
        for statement, first, last in self._listings[account]:
            if first + _TRANSIT <= row.date <= last - _TRANSIT:
                return statement.name
        is_imported = self._is_between_imports(account, row.date, row.date + _TRANSIT)
        return f"what is imported of {account}" if is_imported else ""

    def _chances(self, candidate: Candidate) -> Iterator[float]:
        """For each other account, the chance that its statements do not show the booking."""
        if candidate.awaits_arrival:
            row, account = candidate.rows[0], candidate.destination
            if self._context.balances.may_have_left_before(account, row):
                return
            # Money in transit would be there by then.
            yield self._unlisted(account, row.date + _TRANSIT, currency_of(row))
        accounts = candidate.destination, *(each.account for each in candidate.postings)
        for half in (each for each in candidate.balance_changes() if each.account in accounts):
            yield max(self._unlisted(half.account, half.date, half.currency), self._late(half))

    def _unlisted(self, account: str, day: dt.date, currency: str) -> float:
        """The chance that no statement has a transaction that posted on that day."""
        own = self._listings[account]
        # A statement of a quiet account begins well before its first row.
        is_listed = any(each.first - _REACH <= day <= each.last for each in own)
        if is_listed or self._was_imported(account, day, currency):
            return MISSED_BY_BANK
        is_near = any(0 < (day - each.last).days <= NEAR_DAYS for each in own)
        return _ENDS_SOONER if is_near and day <= self._end else 1.0

    def _late(self, half: BalanceChange) -> float:
        """The chance that it posts after the account's statements in this run end.

        Before an assertion that is another candidate, which puts the money in transit.
        """
        own = self._listings[half.account]
        if not own or self._context.straddles(half.account, half.date, half.date + _TRANSIT):
            return 0.0
        statement, _, last = max(own, key=lambda each: each.last)
        pending = [line._replace(date=line.date or last) for line in statement.pending]
        if any(line.may_be(half.number, half.date, TRANSIT_DAYS) for line in pending):
            return 1.0
        # A pending line shows how far the download goes, and so do the run's other files.
        last = max([last, *(line.date for line in pending if line.date)])
        longer = max(last, min(self._end, last + dt.timedelta(NEAR_DAYS)))
        return _ENDS_SOONER * _after(half, last) + (1 - _ENDS_SOONER) * _after(half, longer)

    def _was_imported(self, account: str, day: dt.date, currency: str) -> bool:
        """Whether an earlier import had the days around it, and a balance shows it was whole."""
        span = day + _TRANSIT, day + 2 * _REACH
        # The balance vouches for the days after the last row.
        is_imported = self._is_between_imports(account, day, day)
        return is_imported and self._context.index.is_reconciled(account, currency, *span)

    def _find_between_imports(self, account: str, day: dt.date, later: dt.date) -> bool:
        """Whether the account has imported rows a week or more before, and from `later` on."""
        index = self._context.index
        sides = (day - _REACH, day - _TRANSIT), (later, day + _REACH)
        return index.snapshot.holds_money(account) and all(
            any(stored_id(posting) for _, posting in index.postings(account, *side))
            for side in sides
        )


def _after(half: BalanceChange, day: dt.date) -> float:
    """The chance that a bank has this half of a transfer only after that day."""
    return 1 - other_half(half.number).until(half.date, day) if day - half.date < _TRANSIT else 0.0
