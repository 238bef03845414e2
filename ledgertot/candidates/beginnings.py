"""What an account's opening balance has already: older rows, and halves of transfers.

Of a transfer that was under way when the books began, one half is older than that account's first
row. The other half then belongs with the opening balances too.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from ledgertot.matching.days import POSTING_DAYS, TRANSIT_DAYS, USUAL_TRANSIT_DAYS
from ledgertot.matching.duplicate_entries import is_far_half, is_only_fed, unlike_halves
from ledgertot.matching.lags import other_half
from ledgertot.model import Amount, Kind, LedgerIndex, Row, Statement
from ledgertot.model.candidate import CONFIDENT, Action, Candidate
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.prices import MISSED_BY_BANK

_DAY = dt.timedelta(1)
_NO_SPAN = dt.date.max, dt.date.min


class Beginnings:
    """Knows on which day each account's rows begin with an opening balance."""

    def __init__(self, index: LedgerIndex, statements: Sequence[Statement]) -> None:
        self._index = index
        self._statements = [each for each in statements if each.lists_all]
        self._span = cache(self._find_span)
        self.equity = index.snapshot.opening_account

    def holding(self, row: Row) -> Candidate | None:
        """The row as a part of its account's opening entry, if it is no later than that.

        It is a fact unless the row may have posted after the bank struck that balance.
        """
        opening = self._index.opening_entry(row.account, row.currency)
        if not opening or row.date > opening.date:
            return None
        # An opening entry is dated on the last day of the old books, or on the first of the new.
        ends_a_month = (opening.date + _DAY).day == 1
        if row.date == opening.date and not ends_a_month:
            return None
        posted = row.second_date or row.date + POSTING_DAYS * _DAY
        why, is_sure = f"in the opening balance of {opening.date}", posted < opening.date
        return Candidate((row,), Action.DUPLICATE, 1.0, why, entry=opening, is_fact=is_sure)

    def chance(self, account: str, day: dt.date, change: Amount) -> float:
        """That the opening balance has this change, which another bank dates on that day."""
        snapshot, (first, last) = self._index.snapshot, self._span(account)
        if not 0 <= (day - first).days < USUAL_TRANSIT_DAYS or (last - day).days < POSTING_DAYS:
            return 0.0
        # Only a card has money before it has left the bank.
        if change.number > 0 and snapshot.kind(account) is not Kind.LIABILITY:
            return 0.0
        equity = snapshot.accounts.get(self.equity)
        if equity and equity.refusal(day, change.currency):
            return 0.0
        return other_half(change.number).before(day, first)

    def either_way(self, direct: Candidate) -> list[Candidate]:
        """Such a transfer as one that the other bank has left out, and as one that began earlier.

        Nothing for any other booking.
        """
        if len(direct.postings) != 1 or direct.transit_account or not direct.suggestion:
            return []
        row, posting = direct.rows[0], direct.postings[0]
        chance = self.chance(posting.account, row.date, posting.amount)
        if not chance or any(unlike_halves(self._index, row, posting.account)):
            return []
        older = replace(
            direct,
            weight=direct.weight * (1 if direct.weight >= CONFIDENT else chance),
            reason=self.reason(posting.account),
            postings=(replace(posting, account=self.equity),),
            transit_account=self.equity,
            destination=posting.account,
        )
        return [replace(direct, weight=direct.weight * MISSED_BY_BANK), older]

    def is_older_half(self, row: Row, day: dt.date) -> bool:
        """Whether the row is older than its account's books, which began shortly before the day."""
        lags = ((day - opened).days for opened in self._opening_days(row.account))
        is_near = any(0 <= lag <= TRANSIT_DAYS for lag in lags)
        return is_near and is_only_fed(self._index, row.account, row.date)

    @staticmethod
    def reason(account: str) -> str:
        return f"a transfer with {account}, whose opening balance has the other half"

    def _opening_days(self, account: str) -> list[dt.date]:
        """The days of its pads, and of its first entry if that is an opening balance."""
        index = self._index
        own = (each for each in index.postings(account) if not is_far_half(each))
        typed = (each.entry.date for each in islice(own, 1) if index.is_against_equity(each))
        return [*typed, *(pad.date for pad in index.snapshot.pads if pad.account == account)]

    def _find_span(self, account: str) -> tuple[dt.date, dt.date]:
        """The first and last days of an account's rows, if they begin with an opening balance."""
        index = self._index
        booked = index.postings(account) if index.snapshot.holds_money(account) else []
        own = [each for each in self._statements if each.account == account]
        days = [entry.date for entry, posting in booked if stored_id(posting)]
        days += (row.date for each in own for row in each.rows)
        first = min(days, default=dt.date.max)
        before = [b for b in booked if b.entry.date <= first and not is_far_half(b)]
        if not days or not all(index.is_against_equity(b) or b.entry.date == first for b in before):
            return _NO_SPAN
        opened = [day for day in self._opening_days(account) if day <= first]
        # The diff adds the statement's own, or moves a later one before it.
        known = index.snapshot.accounts.get(account)
        may_be_padded = not known or known.is_open(first - _DAY)
        if not opened and may_be_padded and any(_opens_with_money(each, first) for each in own):
            opened = [first]
        is_opened = any((first - day).days < USUAL_TRANSIT_DAYS for day in opened)
        return (first, max(days)) if is_opened else _NO_SPAN


def _opens_with_money(statement: Statement, day: dt.date) -> bool:
    moved = sum(row.amount for row in statement.rows)
    return statement.oldest_first[0].date == day and statement.closing_balance not in (None, moved)
