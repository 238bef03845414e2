"""The assertions of a run, and the period that each one judges, with Beancount's semantics.

Assertions come from the ledger, from `--balance`, and from the statements' own balances.
"""

import datetime as dt
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from functools import cache

from ledgertot.model import Assertion, LedgerIndex, Pad, Statement, is_under
from ledgertot.model.candidate import BalanceChange
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.statement_balances import (
    balances_of,
    stated_balances,
    transfer_gaps,
)
from ledgertot.oracles.base import AccountPeriod
from ledgertot.support.errors import ConfigError


class Origin(StrEnum):
    """Where an assertion comes from."""

    LEDGER = "ledger"
    FLAG = "flag"
    STATEMENT = "statement"
    OPENING = "opening"
    """A statement's opening balance. It tells older gaps from new ones, and is never written."""


@dataclass(frozen=True, eq=False, repr=False)
class AssertionPeriod(AccountPeriod):
    """An assertion, and with it the days since the one before on its account."""

    assertion: Assertion
    origin: Origin
    gap: Decimal
    """What the ledger lacks for it before the run, the gaps of earlier periods included."""
    previous: "AssertionPeriod | None"
    pad: Pad | None
    """The pad that absorbs any difference."""
    takes_pad: bool
    """Whether writing it would use up a pad that is not its own: a parent's, or a later one's."""

    @property
    def tolerance(self) -> Decimal:
        return self.assertion.tolerance

    @property
    def failed_before(self) -> bool:
        return abs(self.gap) > self.tolerance

    @property
    def opens_account(self) -> bool:
        """Whether it is the first that the ledger hears of the money, and so gets a pad."""
        return not self.previous and self.gap == self.assertion.amount.number != 0

    def overlaps(self, other: AccountPeriod) -> bool:
        """Whether the two have days in common, and count one currency."""
        return (
            self.currency == other.currency and self.since < other.date and other.since < self.date
        )

    def __repr__(self) -> str:
        return f"AssertionPeriod({self.date} {self.account} {self.assertion.amount})"


Gaps = Mapping[AssertionPeriod, Decimal]
"""What the ledger lacks for each assertion."""


def fails(period: AssertionPeriod, gaps: Gaps) -> bool:
    return abs(gaps[period]) > period.tolerance


def may_lack_the_same(one: AssertionPeriod, other: AssertionPeriod, own: Gaps) -> bool:
    """Whether one transaction could be what two periods lack. `own` has each one's gap.

    Its money leaves one account and enters the other, so it is not what a third one lacks too.
    """
    if _are_nested(one, other):
        return True
    if not own[one] or own[one] != -own[other]:
        return own[one] * own[other] <= 0
    alike = (each for each in own if abs(own[each]) == abs(own[one]) and each.overlaps(one))
    return all(_are_nested(each, one) or _are_nested(each, other) for each in alike)


def _are_nested(one: AssertionPeriod, other: AssertionPeriod) -> bool:
    return is_under(one.account, other.account) or is_under(other.account, one.account)


class Periods:
    """Finds the periods that a change of balance falls in."""

    def __init__(self, periods: Sequence[AssertionPeriod]) -> None:
        """`periods` are in date order."""
        self.all = periods
        self._chains: defaultdict[tuple[str, str], list[AssertionPeriod]] = defaultdict(list)
        for period in periods:
            self._chains[period.account, period.currency].append(period)
        self._above = cache(self._find_above)

    def of(self, change: BalanceChange) -> Iterator[AssertionPeriod]:
        """For the account and each parent, the first assertion that counts the change."""
        for chain, dates, _ in self._above(change.account, change.currency):
            if (at := bisect_right(dates, change.date)) < len(chain):
                yield chain[at]

    def straddles(self, account: str, one: dt.date, other: dt.date) -> bool:
        """Whether an assertion that is or will be in the ledger tells the two dates apart."""
        first, last = sorted((one, other))
        return any(
            period.origin is not Origin.OPENING or period.opens_account
            for chain, dates, _ in self._above(account, None)
            for period in chain[bisect_right(dates, first) : bisect_right(dates, last)]
        )

    def across_openings(self, change: BalanceChange, posted: dt.date) -> list[BalanceChange]:
        """What it means that the ledger has a change on its date, and the bank on another one.

        A statement's opening balance between the two goes by the bank's. Nothing else changes.
        """
        first, last = sorted((change.date, posted))
        chains = (chain for chain, _, _ in self._above(change.account, change.currency))
        between = [p for chain in chains for p in chain if first < p.date <= last]
        asserted = {p.date for p in between if p.origin is not Origin.OPENING}
        days = {p.date for p in between} - asserted
        moved = change.number if posted == last else -change.number
        return [
            change._replace(date=day - dt.timedelta(back), number=number)
            for day in sorted(days)
            for back, number in ((1, -moved), (0, moved))
        ]

    def with_padding(self, changes: Iterable[BalanceChange]) -> Iterator[BalanceChange]:
        """The changes, each followed by the opposite change of the pad that absorbs it."""
        for change in changes:
            yield change
            if pad := self.absorbing_pad(change):
                yield BalanceChange(pad.account, pad.date, -change.number, change.currency)
                yield BalanceChange(pad.source, pad.date, change.number, change.currency)

    def absorbing_pad(self, change: BalanceChange) -> Pad | None:
        for _, _, padded in self._above(change.account, change.currency):
            for period in padded:
                if period.date > change.date:
                    return period.pad
        return None

    def remaining(self, changes: Iterable[BalanceChange]) -> dict[AssertionPeriod, Decimal]:
        """What the ledger still lacks for each assertion after these changes."""
        added: defaultdict[AssertionPeriod | None, Decimal] = defaultdict(Decimal)
        for change in self.with_padding(changes):
            for period in self.of(change):
                added[period] += change.number
        for period in self.all:
            added[period] += added[period.previous]
        return {period: period.gap - added[period] for period in self.all}

    def _find_above(
        self, account: str, currency: str | None
    ) -> list[tuple[list[AssertionPeriod], list[dt.date], list[AssertionPeriod]]]:
        """Each chain that counts the account, nearest first, with its dates and padded periods."""
        return [
            (chain, [p.date for p in chain], [p for p in chain if p.pad and not p.takes_pad])
            for (parent, unit), chain in sorted(self._chains.items(), reverse=True)
            if is_under(account, parent) and currency in (None, unit)
        ]


def assertion_periods(
    index: LedgerIndex,
    given: Sequence[Assertion] = (),
    statements: Sequence[Statement] = (),
    positions: Sequence[Assertion] = (),
) -> tuple[list[AssertionPeriod], list[Cause]]:
    """All periods in date order, and warnings about statements' balances that cannot be used."""
    found = [(assertion, Origin.LEDGER) for assertion in index.snapshot.assertions]
    taken = {_identity(assertion): assertion for assertion, _ in found}
    own = sorted(_statement_balances(index, statements), key=lambda pair: pair[1] is Origin.OPENING)
    own += [(assertion, Origin.STATEMENT) for assertion in positions]
    warnings = []
    for assertion, origin in [*((assertion, Origin.FLAG) for assertion in given), *own]:
        rival = taken.setdefault(_identity(assertion), assertion)
        if rival is assertion:
            found.append((assertion, origin))
        elif rival.amount != assertion.amount and origin is not Origin.OPENING:
            clash = (
                f"{assertion.account} cannot be both {rival.amount} and {assertion.amount} "
                f"on {assertion.date}"
            )
            where = f"{rival.file}:{rival.line}" if rival.file else "another balance"
            if origin is Origin.FLAG:
                raise ConfigError(clash, where="--balance", hint=f"Correct this or {where}.")
            warnings.append(Cause(Why.BALANCES_CLASH, clash=clash, where=where))
    found.sort(key=_order)
    users = _pad_users(index.snapshot.pads, found)
    for (pad, currency), user in users.items():
        if user.account != pad.account:
            # Beancount then fills the parent up to the amount that is asserted for the child.
            users[pad, currency] = replace(user, account=pad.account)
            found.insert(0, (users[pad, currency], Origin.LEDGER))
    chains: defaultdict[tuple[str, str], list[tuple[Assertion, Origin]]] = defaultdict(list)
    for assertion, origin in sorted(found, key=_order):
        chains[assertion.account, assertion.amount.currency].append((assertion, origin))
    periods = [period for chain in chains.values() for period in _chained(index, chain, users)]
    return sorted(periods, key=lambda period: period.date), warnings


def _order(pair: tuple[Assertion, Origin]) -> tuple[dt.date, bool]:
    return pair[0].date, pair[1] is not Origin.OPENING


def _identity(assertion: Assertion) -> tuple[str, str, dt.date]:
    return assertion.account, assertion.amount.currency, assertion.date


def _pad_users(
    pads: Sequence[Pad], assertions: Sequence[tuple[Assertion, Origin]]
) -> dict[tuple[Pad, str], Assertion]:
    """The assertion that uses up each pad, for each currency.

    That is the first one after the pad on its account or, in Beancount, on any sub-account. A new
    assertion only gets a pad that the ledger's own leave unused, and only on the pad's account.
    """
    users: dict[tuple[Pad, str], Assertion] = {}
    for assertion, origin in sorted(assertions, key=lambda pair: pair[1] is not Origin.LEDGER):
        for pad in _latest_pads(pads, assertion) if origin is not Origin.OPENING else ():
            if origin is Origin.LEDGER or pad.account == assertion.account:
                users.setdefault((pad, assertion.amount.currency), assertion)
    return users


def _latest_pads(pads: Sequence[Pad], assertion: Assertion) -> Iterable[Pad]:
    """The last pad before the assertion, of its account and of each parent."""
    return {
        pad.account: pad
        for pad in pads
        if pad.date < assertion.date and is_under(assertion.account, pad.account)
    }.values()


def _chained(
    index: LedgerIndex,
    chain: Sequence[tuple[Assertion, Origin]],
    users: Mapping[tuple[Pad, str], Assertion],
) -> Iterator[AssertionPeriod]:
    previous: AssertionPeriod | None = None
    for assertion, origin in chain:
        pad, takes_pad = None, False
        for each in _latest_pads(index.snapshot.pads, assertion):
            user = users.get((each, assertion.amount.currency))
            is_user = user is assertion
            # On one day the order goes by line, so a new assertion may come first.
            is_ahead = origin is not Origin.LEDGER and (user is None or assertion.date <= user.date)
            takes_pad |= is_ahead and not is_user
            if each.account == assertion.account and (is_user or is_ahead):
                pad = each
        if pad and origin is Origin.OPENING:
            continue
        gap = Decimal() if pad and origin is not Origin.LEDGER else index.gap(assertion)
        if origin is Origin.OPENING:
            gap -= _imported_on(index, assertion)
        previous = AssertionPeriod(
            account=assertion.account,
            currency=assertion.amount.currency,
            since=previous.date if previous else dt.date.min,
            date=assertion.date,
            period_gap=gap - (previous.gap if previous else 0),
            assertion=assertion,
            origin=origin,
            gap=gap,
            previous=previous,
            pad=pad,
            takes_pad=takes_pad,
        )
        yield previous


def _imported_on(index: LedgerIndex, opening: Assertion) -> Decimal:
    """What earlier downloads had of a statement's first day. A download may begin at midday."""
    day = index.postings(opening.account, opening.date, opening.date + dt.timedelta(1))
    own = (p for _, p in day if stored_id(p) and p.currency == opening.amount.currency)
    return sum((posting.number for posting in own), Decimal())


def _statement_balances(
    index: LedgerIndex, statements: Sequence[Statement]
) -> Iterator[tuple[Assertion, Origin]]:
    gaps = cache(lambda account: transfer_gaps(index, account, statements))
    found = []
    for statement in statements:
        found.append(stated_balances(index, statement))
        if statement.closing_balance is not None:
            found.append(balances_of(index, statement, gaps(statement.account)))

    def is_within_books(balance: Assertion) -> bool:
        first = index.opening_entry(balance.account, balance.amount.currency)
        return not first or first.date <= balance.date

    for opening, closing in found:
        if closing and is_within_books(closing):
            yield closing, Origin.STATEMENT
        # Inside another download it marks no older gap, and would cut a typed entry off its row.
        if (
            opening
            and is_within_books(opening)
            and not any(other.spans(opening) for other in found)
        ):
            yield opening, Origin.OPENING
