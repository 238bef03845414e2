"""Which days of an account its own statements have had, as the ledger and a run's rows show.

The ledger does not say where a download began or ended. So a pause counts as missing days only if
it is long for that account.
"""

import datetime as dt
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import pairwise
from statistics import median

from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS, steady_from
from ledgertot.model import Kind, LedgerIndex, TxnPosting
from ledgertot.model.metadata import stored_id

# Long enough for an account whose only own entries are quarterly interest.
_MEMORY = dt.timedelta(400)
# Fewer entries than this are odd corrections, and no sign of statements.
_OWN_ENTRIES = 3
# Even a busy account rests over a long weekend.
_LEAST_SILENCE = 4
# A shorter pause between two imported rows may be within one download.
_SHORTEST_MONTH = dt.timedelta(28)

Pause = tuple[dt.date, dt.date]
"""The last day with an entry or a row, and the next."""


class Coverage:
    """Answers for one account at a time, and knows nothing of assertions."""

    def __init__(
        self,
        index: LedgerIndex,
        first_rows: Mapping[str, dt.date],
        last_rows: Mapping[str, dt.date],
        listed: Collection[str],
    ) -> None:
        """The rows are this run's, by account. `listed` has those known to have statements."""
        self._index = index
        self.first_rows = first_rows
        self.last_rows = last_rows
        self.start = min(first_rows.values(), default=dt.date.max)
        self._listed = listed
        self.holes = cache(self._find_holes)
        self.is_behind = cache(self._find_behind)
        self._own = cache(self._find_own)
        self._own_days = cache(self._find_own_days)

    def recent(self, account: str, day: dt.date) -> list[TxnPosting]:
        return self._index.postings(account, day - _MEMORY, day)

    def around_rows(self, account: str, until: dt.date) -> list[Pause]:
        """From the account's entries to its rows of this run, and from those to a later day."""
        first = self.first_rows[account]
        return [
            (self._kept_until(account, first) or first, first),
            (self.last_rows[account], until),
        ]

    def is_long(self, account: str, days: int) -> bool:
        """Whether an account of the run has never rested so long, and mostly not half as long."""
        dates = self._own_days(account, self.last_rows[account])
        return len(dates) > 1 and days > max(NEAR_DAYS, 2 * _usual_pause(dates), *_pauses(dates))

    def start_after_hole(self, account: str) -> dt.date | None:
        """The day of its first row in this run, if a download is missing just before that."""
        first = self.first_rows.get(account)
        return first if any(end == first for _, end in self.holes(account)) else None

    def has_stopped(self, account: str, day: dt.date) -> bool:
        """Whether its imports end longer before that day than it mostly rests."""
        booked = self._index.postings(account, day - _MEMORY)
        days = sorted({entry.date for entry, posting in booked if stored_id(posting)})
        return len(days) >= _OWN_ENTRIES and (day - days[-1]).days > median(_pauses(days))

    def has_own_entries(self, account: str, day: dt.date) -> bool:
        """Whether it is spent from or earns, unlike a house."""
        return bool(self._own(account, day))

    def is_banks(self, account: str, day: dt.date) -> bool:
        """Whether it is known to have statements, or only ever earns. Cash does neither."""
        own = self._own(account, day)
        return self._is_known(account, day) or all(booked.posting.number > 0 for booked in own)

    def _is_known(self, account: str, day: dt.date) -> bool:
        own = self._own(account, day)
        return account in self._listed or any(stored_id(booked.posting) for booked in own)

    def _find_holes(self, account: str) -> list[Pause]:
        """The pauses that a download fits in: before this run's rows, or between two imports."""
        if (first := self.first_rows.get(account)) is None:
            return []
        dates = self._own_days(account, first)
        longest = max(COVERED_DAYS, 2 * _usual_pause(dates))
        imported = {e.date for e, posting in self.recent(account, first) if stored_id(posting)}
        pauses = [
            (last, end)
            for last, end in pairwise([*dates, first])
            if end == first or ({last, end} <= imported and end - last > _SHORTEST_MONTH)
        ]
        return [(last, end) for last, end in pauses if (end - last).days > longest]

    def _find_behind(self, account: str, since: dt.date, day: dt.date) -> bool:
        """Whether an account that the run lacks has a statement to come for these days."""
        if account in self.last_rows or not self._index.snapshot.holds_money(account):
            return False
        own, is_known = self._own(account, day), self._is_known(account, day)
        if not is_known and (len(own) < _OWN_ENTRIES or self._is_receivable(account)):
            return False
        if (last := self._kept_until(account, day)) is None:
            return True
        # This run may overlap the last. Cash may rest for a whole period, but interest does not.
        is_older = last < self.start or (last < since and self.is_banks(account, day))
        is_left_out = is_older and self.start <= day - dt.timedelta(_LEAST_SILENCE)
        usual = _usual_pause(self._own_days(account, day))
        return is_left_out or (day - last).days > max(usual, _LEAST_SILENCE)

    def _is_receivable(self, account: str) -> bool:
        return self._index.open_invoices(account) is not None

    def _kept_until(self, account: str, before: dt.date) -> dt.date | None:
        """A receipt or two that were typed ahead of the statement do not stand in for it."""
        dates = self._own_days(account, before)
        imports = (b.entry.date for b in self.recent(account, before) if stored_id(b.posting))
        return max([steady_from(dates[::-1]), *imports]) if dates else None

    def _find_own_days(self, account: str, before: dt.date) -> list[dt.date]:
        return sorted({booked.entry.date for booked in self._own(account, before)})

    def _find_own(self, account: str, before: dt.date) -> list[TxnPosting]:
        """The recent entries that only the account's own statement can have told of."""
        kind = self._index.snapshot.kind
        return [
            booked
            for booked in self.recent(account, before)
            if stored_id(booked.posting)
            or all(kind(other.account) in (Kind.INCOME, Kind.EXPENSE) for other in booked.others)
        ]


def _pauses(dates: Sequence[dt.date]) -> list[int]:
    return [(later - earlier).days for earlier, later in pairwise(dates)]


def _usual_pause(dates: Sequence[dt.date]) -> int:
    """Nine in ten of an account's pauses are no longer than this."""
    pauses = sorted(_pauses(dates))
    return pauses[len(pauses) * 9 // 10] if pauses else 0
