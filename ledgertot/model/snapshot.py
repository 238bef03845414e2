"""A whole ledger as plain data, and the one index that answers questions about it."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property
from itertools import accumulate, chain, islice, takewhile
from typing import Any

from ledgertot.model.entries import (
    Account,
    Assertion,
    BeancountError,
    Cost,
    Entry,
    Kind,
    Lot,
    Pad,
    Price,
    TxnPosting,
    is_under,
)
from ledgertot.model.metadata import stored_id
from ledgertot.model.rows import decimal_places

# A lender charges its fee within so many days of paying out.
_FEE_DAYS = 3
# An import may book rows of so many days before an opening entry, since they may have posted later.
_POSTED_AFTER_OPENING = 14
# For a currency that neither the ledger nor the amount says more about.
_USUAL_PLACES = 2
# Once may be a gift that was passed on.
_FEWEST_INVOICES = 2
# A client takes this long at least. Pay that is passed on to another account leaves sooner.
_TO_PAY = dt.timedelta(5)


@dataclass(frozen=True)
class Snapshot:
    """A ledger as plain data, after its plugins. Every sequence is in date order."""

    accounts: Mapping[str, Account]
    entries: tuple[Entry, ...]
    """Without the transactions that pads made."""
    roots: Mapping[Kind, str]
    assertions: tuple[Assertion, ...] = ()
    pads: tuple[Pad, ...] = ()
    paddings: tuple[Entry, ...] = ()
    """The transactions that pads made; each has its pad's file and line."""
    operating_currencies: tuple[str, ...] = ()
    places: Mapping[str, int] = field(default_factory=dict)
    """The decimal places that each currency is usually written with."""
    tolerance_multiplier: Decimal = Decimal("0.5")
    faults: tuple[BeancountError, ...] = ()
    prices: tuple[Price, ...] = ()
    commodities: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The metadata of each `commodity` directive."""
    booking: str = "STRICT"
    """The booking method of accounts that name none."""

    def kind(self, account: str) -> Kind | None:
        root = account.partition(":")[0]
        return next((kind for kind, name in self.roots.items() if name == root), None)

    def holds_money(self, account: str) -> bool:
        return self.kind(account) in (Kind.ASSET, Kind.LIABILITY)

    @property
    def opening_account(self) -> str:
        """The ledger's own account for opening balances, or else Beancount's usual name for one."""
        equity = [name for name, account in self.accounts.items() if account.kind is Kind.EQUITY]
        named = list(filter(_is_for_openings, equity)) or equity
        return named[0] if len(named) == 1 else f"{self.roots[Kind.EQUITY]}:Opening-Balances"

    def accounts_under(self, parent: str) -> list[str]:
        """The opened accounts of a subtree, the parent among them."""
        return [name for name in self.accounts if is_under(name, parent)]

    @cached_property
    def index(self) -> "LedgerIndex":
        return LedgerIndex(self)


class LedgerIndex:
    """Look-ups that would otherwise each scan the whole ledger. Each is built on first use."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._totals: dict[tuple[str, str], tuple[list[dt.date], list[Decimal]]] = {}
        self.is_loan = cache(self._find_loan)
        self.opening_entry = cache(self._find_opening_entry)
        self.open_invoices = cache(self._find_open_invoices)

    @cached_property
    def _entries(self) -> dict[str, list[Entry]]:
        found: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self.snapshot.entries:
            for posting in entry.postings:
                entries = found[posting.account]
                if not entries or entries[-1] is not entry:
                    entries.append(entry)
        return found

    @cached_property
    def _assertions(self) -> dict[tuple[str, str], list[Assertion]]:
        found: defaultdict[tuple[str, str], list[Assertion]] = defaultdict(list)
        for assertion in self.snapshot.assertions:
            found[assertion.account, assertion.amount.currency].append(assertion)
        return found

    @cached_property
    def activity(self) -> Counter[str]:
        """How many postings each account has."""
        return Counter(p.account for entry in self.snapshot.entries for p in entry.postings)

    def is_used(self, account: str) -> bool:
        return account in self._entries

    def accounts_to_try(self, parent: str) -> list[str]:
        """A subtree's accounts. A leaf with no history is first: it may be a new loan's."""
        names = self.snapshot.accounts_under(parent)
        return sorted(names, key=lambda name: (name == parent, self.is_used(name), name))

    def postings(
        self, account: str, since: dt.date = dt.date.min, before: dt.date = dt.date.max
    ) -> list[TxnPosting]:
        """The postings on exactly this account, oldest first."""
        entries = self._entries.get(account, [])
        start, end = (bisect_left(entries, day, key=lambda e: e.date) for day in (since, before))
        return [
            TxnPosting(entry, posting)
            for entry in entries[start:end]
            for posting in entry.postings
            if posting.account == account
        ]

    def near(self, account: str, day: dt.date, days: int) -> list[TxnPosting]:
        """The postings on exactly this account, at most so many days from `day`."""
        return self.postings(account, day - dt.timedelta(days), day + dt.timedelta(days + 1))

    def _find_loan(self, account: str) -> bool:
        """Whether it is a debt that no expenses go on. A card has its costs among its charges."""
        kind = self.snapshot.kind
        if kind(account) is not Kind.LIABILITY:
            return False
        charges = (
            each
            for each in self.postings(account)
            if each.posting.number < 0 and all(kind(p.account) is Kind.EXPENSE for p in each.others)
        )
        first = list(islice(charges, 2))
        if len(first) != 1:
            return not first
        # A single one may be what a loan was taken for, or its fee, unless the account's own
        # statement had it later on.
        days = (first[0].entry.date - self.postings(account)[0].entry.date).days
        return days <= _FEE_DAYS or not stored_id(first[0].posting)

    def _find_open_invoices(self, account: str) -> list[TxnPosting] | None:
        """None unless it is a receivable, whose income mostly leaves it again item by item."""
        kind = self.snapshot.kind
        waiting: defaultdict[Decimal, list[TxnPosting]] = defaultdict(list)
        settled = others = 0
        for each in self.postings(account) if kind(account) is Kind.ASSET else ():
            number = each.posting.number
            if number > 0 and any(kind(p.account) is Kind.INCOME for p in each.others):
                waiting[number].append(each)
            elif waiting.get(-number):
                settled += each.entry.date - waiting[-number].pop(0).entry.date >= _TO_PAY
            else:
                others += 1
        is_receivable = settled >= max(_FEWEST_INVOICES, others)
        return list(chain(*waiting.values())) if is_receivable else None

    def is_against_equity(self, booked: TxnPosting) -> bool:
        return any(self.snapshot.kind(other.account) is Kind.EQUITY for other in booked.others)

    def _find_opening_entry(self, account: str, currency: str | None) -> Entry | None:
        """The typed entry that gives the account all that it held when its books began.

        An owner's contribution is none, nor is a correction after a pad or a balance.
        """
        snapshot = self.snapshot
        own = (
            each
            for each in self.postings(account)
            if each.posting.currency == currency and not any(map(stored_id, each.others))
        )
        if not (oldest := next(own, None)):
            return None
        last = oldest.entry.date + dt.timedelta(_POSTED_AFTER_OPENING)
        early = takewhile(lambda each: each.entry.date <= last, chain([oldest], own))
        if not (first := next((each for each in early if not stored_id(each.posting)), None)):
            return None
        equity = [p.account for p in first.others if snapshot.kind(p.account) is Kind.EQUITY]
        stated = [each.account for each in snapshot.pads if each.date <= first.entry.date]
        stated += (each.account for each in snapshot.assertions if each.date <= first.entry.date)
        is_begun = any(is_under(account, name) for name in stated)
        return first.entry if any(map(_is_for_openings, equity)) and not is_begun else None

    def has_beginning(self, account: str, before: dt.date) -> bool:
        """Whether it has an opening entry, or is a loan that began at nil with its payout."""
        names = self.snapshot.accounts_under(account)
        is_lent = any(each.posting.number < 0 for each in self.postings(account, before=before))
        return (is_lent and self.is_loan(account)) or any(
            self.is_against_equity(booked) for name in names for booked in self.postings(name)
        )

    def is_reconciled(self, account: str, currency: str, after: dt.date, by: dt.date) -> bool:
        """Whether an assertion that holds is dated later than `after`, and no later than `by`.

        One that a pad fills would hold whatever is booked, and so does not count.
        """
        assertions = self._assertions.get((account, currency), [])
        start, end = (bisect_right(assertions, day, key=lambda a: a.date) for day in (after, by))
        pads = (pad.date for pad in self.snapshot.pads if pad.account == account)
        padded = {bisect_right(assertions, day, key=lambda a: a.date) for day in pads}
        tested = (assertions[at] for at in range(start, end) if at not in padded)
        return any(abs(self.gap(a)) <= a.tolerance for a in tested)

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
        for account in [name for name in self._entries if is_under(name, parent)]:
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

    def lots(self, day: dt.date) -> list[Lot]:
        """What is held at cost at the end of `day`, oldest first."""
        held: defaultdict[tuple[str, str, Cost], Decimal] = defaultdict(Decimal)
        for entry in self.snapshot.entries:
            for posting in entry.postings:
                if posting.cost and entry.date <= day:
                    held[posting.account, posting.currency, posting.cost] += posting.number
        lots = [Lot(name, what, units, cost) for (name, what, cost), units in held.items() if units]
        return sorted(lots, key=lambda lot: lot.cost.date)

    @cached_property
    def _prices(self) -> dict[tuple[str, str], list[Price]]:
        found: defaultdict[tuple[str, str], list[Price]] = defaultdict(list)
        for price in self.snapshot.prices:
            found[price.commodity, price.amount.currency].append(price)
        return found

    def price(self, commodity: str, currency: str, day: dt.date) -> Price | None:
        """The latest price in `currency` that is dated `day` or earlier."""
        prices = self._prices.get((commodity, currency), [])
        count = bisect_right(prices, day, key=lambda price: price.date)
        return prices[count - 1] if count else None

    def places(self, number: Decimal, currency: str) -> int:
        """The decimal places to write a number with: the ledger's habit, unless it needs more."""
        usual = self.snapshot.places.get(currency, min(decimal_places(number), _USUAL_PLACES))
        return max(usual, decimal_places(number.normalize()))

    def quantize(self, number: Decimal, currency: str) -> Decimal:
        """The same number, with the decimal places that it is to be written with."""
        return round(number, self.places(number, currency)) + 0


def _is_for_openings(equity: str) -> bool:
    return "open" in equity.casefold()
