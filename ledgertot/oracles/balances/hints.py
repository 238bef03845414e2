"""Causes of a gap that the ledger alone shows, for an import and a repair alike."""

import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, combinations

from ledgertot.matching.days import NEAR_DAYS, POSTING_DAYS
from ledgertot.model import LedgerIndex
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id, stored_posting_day
from ledgertot.oracles.balances.periods import AssertionPeriod, Origin

# Late postings are sought among so many entries. Of more, some would add up by chance.
_LAST_ENTRIES = 8


def posted_after(index: LedgerIndex, period: AssertionPeriod, gap: Decimal) -> Iterator[Cause]:
    """That the bank struck the balance without some of the last days' entries."""
    since = max(period.since, period.date - dt.timedelta(NEAR_DAYS))
    last = index.postings(period.account, since, period.date)
    days = {b.key: stored_posting_day(b.posting) for b in last}
    late = [b for b in last if (days[b.key] or dt.date.min) >= period.date]
    unknown = [
        b
        for b in last[-_LAST_ENTRIES:]
        if not days[b.key] and (period.date - b.entry.date).days <= POSTING_DAYS
    ]
    for some in chain(*(combinations(unknown, count) for count in range(len(unknown) + 1))):
        found = [b for b in (*late, *some) if b.posting.currency == period.currency]
        if sum(each.posting.number for each in found) == -gap:
            named = ", ".join(f'{entry.date} "{entry.text}"' for entry, _ in found)
            kind = Why.MAY_HAVE_POSTED_AFTER if some else Why.POSTED_AFTER
            them = "them" if len(found) > 1 else "it"
            yield Cause(kind, entries=named, them=them, date=period.date)
            return


def older_gap(index: LedgerIndex, period: AssertionPeriod) -> Cause:
    """Since when an inherited gap has been there."""
    opening = period.previous
    if opening is None or opening.origin is not Origin.OPENING:
        return Cause(Why.OLDER_GAP, date=period.since)
    if opening.previous or index.postings(period.account, before=opening.date):
        return Cause(Why.GAP_AT_OPENING, date=period.since)
    day, source = opening.date - dt.timedelta(1), index.snapshot.opening_account
    return Cause(Why.NO_OPENING_BALANCE, day_before=day, opening=opening.assertion, source=source)


def unopened(index: LedgerIndex, period: AssertionPeriod) -> Iterator[Cause]:
    """That an account which only imports have touched held something before them."""
    account = index.snapshot.accounts.get(period.account)
    booked = index.postings(period.account, before=period.date)
    if period.previous or not (account and booked):
        return
    is_imported = all(any(map(stored_id, entry.postings)) for entry, _ in booked)
    if is_imported and not index.has_beginning(account.name, period.date):
        day = max(booked[0].entry.date - dt.timedelta(1), account.opened)
        yield Cause(
            Why.MAY_LACK_OPENING,
            date=day,
            account=account.name,
            source=index.snapshot.opening_account,
        )
