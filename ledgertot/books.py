"""Look-ups in a snapshot that would otherwise each scan the whole ledger."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections import defaultdict
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from ledgertot.model import Assertion, Entry, Posting, Snapshot, is_under

# For a currency that neither the ledger nor the amount says more about.
_USUAL_PLACES = 2


class Booked(NamedTuple):
    entry: Entry
    posting: Posting

    @property
    def others(self) -> list[Posting]:
        """The entry's postings on other accounts."""
        return [p for p in self.entry.postings if p.account != self.posting.account]


class Books:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in snapshot.entries:
            for posting in entry.postings:
                entries = self._entries[posting.account]
                if not entries or entries[-1] is not entry:
                    entries.append(entry)
        self._assertions: defaultdict[tuple[str, str], list[Assertion]] = defaultdict(list)
        for assertion in snapshot.assertions:
            self._assertions[assertion.account, assertion.amount.currency].append(assertion)
        self._totals: dict[tuple[str, str], tuple[list[dt.date], list[Decimal]]] = {}

    def is_used(self, account: str) -> bool:
        return account in self._entries

    def accounts_under(self, parent: str) -> list[str]:
        return [account for account in self._entries if is_under(account, parent)]

    def postings(
        self, account: str, since: dt.date = dt.date.min, before: dt.date = dt.date.max
    ) -> list[Booked]:
        """The postings on exactly this account, oldest first."""
        entries = self._entries.get(account, [])
        start, end = (bisect_left(entries, day, key=lambda e: e.date) for day in (since, before))
        return [
            Booked(entry, posting)
            for entry in entries[start:end]
            for posting in entry.postings
            if posting.account == account
        ]

    def is_reconciled(self, account: str, currency: str, after: dt.date, by: dt.date) -> bool:
        """Whether an assertion that holds is dated later than `after`, and no later than `by`."""
        assertions = self._assertions.get((account, currency), [])
        start, end = (bisect_right(assertions, day, key=lambda a: a.date) for day in (after, by))
        return any(abs(self.gap(a)) <= a.tolerance for a in assertions[start:end])

    def gap(self, assertion: Assertion) -> Decimal:
        """What the ledger lacks for the assertion to be exact."""
        amount = assertion.amount
        return amount.number - self.balance(assertion.account, amount.currency, assertion.date)

    def balance(self, account: str, currency: str, day: dt.date) -> Decimal:
        """What an assertion at the start of `day` would see: sub-accounts and pads included."""
        if (account, currency) not in self._totals:
            self._totals[account, currency] = self._running_totals(account, currency)
        dates, totals = self._totals[account, currency]
        return totals[bisect_left(dates, day)]

    def _running_totals(self, parent: str, currency: str) -> tuple[list[dt.date], list[Decimal]]:
        by_day: defaultdict[dt.date, Decimal] = defaultdict(Decimal)
        for account in self.accounts_under(parent):
            for entry in self._entries[account]:
                for posting in entry.postings:
                    if posting.account == account and posting.currency == currency:
                        by_day[entry.date] += posting.number
        for entry in self.snapshot.paddings:
            for posting in entry.postings:
                if posting.currency == currency and is_under(posting.account, parent):
                    by_day[entry.date] += posting.number
        dates = sorted(by_day)
        return dates, list(accumulate((by_day[day] for day in dates), initial=Decimal()))

    def places(self, number: Decimal, currency: str) -> int:
        """The decimal places to write a number with: the ledger's habit, unless it needs more."""
        usual = self.snapshot.places.get(currency, min(decimal_places(number), _USUAL_PLACES))
        return max(usual, decimal_places(number.normalize()))

    def written(self, number: Decimal, currency: str) -> Decimal:
        return round(number, self.places(number, currency)) + 0


def decimal_places(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))
