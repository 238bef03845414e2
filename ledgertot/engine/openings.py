"""Opening balances: the pad that a statement gives an account, and what later rows do to it."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from ledgertot.engine.job import Job
from ledgertot.matching.days import POSTING_DAYS
from ledgertot.matching.duplicate_entries import is_only_fed
from ledgertot.model import Amount, Assertion, Kind, Pad, Snapshot, is_under
from ledgertot.model.candidate import BalanceChange, Candidate, currency_of
from ledgertot.model.causes import Cause, Why
from ledgertot.model.changes import Change, NewBalance, NewPad, RemovePad
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances import AssertionPeriod, AssertionResult, Selection
from ledgertot.oracles.balances.periods import Origin

_DAY = dt.timedelta(1)


class Opening(NamedTuple):
    """A pad for what an account held before its first row."""

    pad: NewPad
    amount: Amount
    """What the pad adds."""
    assertion: Assertion | None = None
    """The statement's balance that the pad fills."""
    offset: Decimal = Decimal()
    """What other accounts have booked before the statement, which the pad makes up for."""
    moved: Pad | None = None
    """Set instead of `assertion` for the pad that it replaces, since these rows are older."""

    def balance_changes(self) -> Iterator[BalanceChange]:
        """What the pad adds to its account, and takes from its source."""
        number, currency, pad = self.amount.number, self.amount.currency, self.pad
        for day, sign in [(pad.date, 1), *([(self.moved.date, -1)] if self.moved else [])]:
            yield BalanceChange(pad.account, day, sign * number, currency)
            yield BalanceChange(pad.source, day, -sign * number, currency)

    def changes(self) -> Iterator[Change]:
        yield self.pad
        if self.assertion:
            yield NewBalance(self.assertion)
        if self.moved:
            yield RemovePad(self.moved)

    def notes(self) -> Iterator[Cause]:
        if not self.assertion:
            yield Cause(Why.PAD_MOVED, pad=self.pad)
            return
        yield Cause(Why.OPENING_BALANCE_ADDED, opening=self.assertion)
        if self.offset:
            yield Cause(Why.PAD_TAKES_UP, amount=Amount(self.offset, self.amount.currency))


class LatePad(NamedTuple):
    """A pad for an opening balance, which this run has older rows for.

    It belongs before them, or their days would lack it. It stays if they open with another
    amount, since something is then missing or wrong.
    """

    pad: Pad
    day: dt.date
    """The day before those rows."""
    fills: Sequence[Amount]
    lacking: set[Amount]
    """What the rows' own opening balance lacks."""

    def openings(self) -> Iterator[Opening]:
        moved = NewPad(self.day, self.pad.account, self.pad.source)
        if self.lacking <= set(self.fills):
            yield from (Opening(moved, amount, moved=self.pad) for amount in self.fills)

    def notes(self) -> Iterator[Cause]:
        """If it stays. No assertion need fail for that, since it takes up the difference."""
        padded = {each.currency: each.number for each in self.fills}
        unmet = self.lacking - set(self.fills)
        for number, currency in sorted((a.number, a.currency) for a in unmet):
            off = Amount(abs(number - padded.get(currency, 0)), currency)
            yield Cause(Why.PAD_STAYS, pad=self.pad, amount=off)


def new_openings(job: Job, selection: Selection) -> Iterator[Opening]:
    """At most one for each account and currency, and none where nothing can be written."""
    periods, snapshot = job.oracles.balances.periods, job.oracles.given.snapshot
    firsts = [p for p in periods.all if p.origin is Origin.OPENING and not p.previous]
    if not (firsts and job.ledger):
        return
    gaps = periods.remaining(chain(*map(job.oracles.balances.changes_of, selection.chosen)))
    for period in firsts:
        if abs(gaps[period]) <= period.tolerance or not _is_unopened(period, periods.all, snapshot):
            continue
        amount = Amount(gaps[period], period.currency)
        earlier = snapshot.index.postings(period.account, before=period.date)
        under_way = (each.entry.date for each in earlier if each.key in selection.claimed)
        day = min(under_way, default=period.date) - _DAY
        if (
            snapshot.accounts[period.account].is_open(day)
            and (source := _source(snapshot, day, period.currency))
            and (assertion := _first_balance(job, period, amount, selection))
        ):
            offset = period.assertion.amount.number - amount.number
            yield Opening(NewPad(day, period.account, source), amount, assertion, offset)


def _first_balance(
    job: Job, opening: AssertionPeriod, padded: Amount, selection: Selection
) -> Assertion | None:
    """The opening balance, or the statement's first one with no transfer under way."""
    given, account, currency = job.oracles.given, opening.account, opening.currency
    own = (each.oldest_first for each in given.statements if each.account == account and each.rows)
    rows = next((each for each in own if each[0].date == opening.date), [])
    changes = [
        change
        for change in chain(*map(_as_written, selection.chosen))
        if is_under(change.account, account) and change.currency == currency
    ]
    for day in sorted({opening.date, *(row.date for row in rows)}):
        stated = opening.assertion.amount.number + sum(r.amount for r in rows if r.date < day)
        booked = given.snapshot.index.balance(account, currency, day)
        if stated == booked + padded.number + sum(c.number for c in changes if c.date < day):
            return replace(opening.assertion, date=day, amount=Amount(stated, currency))
    return None


def _as_written(chosen: Candidate) -> Iterator[BalanceChange]:
    """Its changes as the ledger will have them, where a transfer has only its sender's date."""
    is_whole = len(chosen.rows) > 1 and not chosen.transit_account
    for change in chosen.balance_changes():
        yield change._replace(date=chosen.rows[0].date) if is_whole else change


def late_pads(
    job: Job, selection: Selection, paddings: Sequence[tuple[Pad, Sequence[Amount]]]
) -> Iterator[LatePad]:
    """`paddings` has the ledger's pads, each with what the result leaves it to fill."""
    snapshot, balances = job.oracles.given.snapshot, job.oracles.balances
    firsts: dict[str, dt.date] = {}
    for row, _ in selection.by_row:
        firsts[row.account] = min(row.date, firsts.get(row.account, row.date))
    for pad, amounts in paddings if job.ledger else ():
        first = firsts.get(pad.account, pad.date)
        if amounts and first < pad.date and _can_move(pad, first - _DAY, snapshot):
            gaps = balances.periods.remaining(chain(*map(balances.changes_of, selection.chosen)))
            own = (p for p in balances.periods.all if (p.account, p.date) == (pad.account, first))
            yield LatePad(pad, first - _DAY, amounts, {Amount(gaps[p], p.currency) for p in own})


def _can_move(pad: Pad, day: dt.date, snapshot: Snapshot) -> bool:
    """Whether it is an opening balance, and nothing is said of its accounts before it."""
    names = pad.account, pad.source
    stated = [each.account for each in snapshot.assertions if each.date <= pad.date]
    stated += (each.account for each in snapshot.pads if each.date < pad.date)
    under = snapshot.accounts_under(pad.account)
    earlier = (each for name in under for each in snapshot.index.postings(name, before=pad.date))
    return (
        snapshot.kind(pad.source) is Kind.EQUITY
        and all(
            name in snapshot.accounts and snapshot.accounts[name].is_open(day) for name in names
        )
        # Other imports' transfers do not count. One of its own first rows has its sender's date.
        and all(any(map(stored_id, each.others)) for each in earlier)
        and not any(is_under(name, each) for each in stated for name in names)
    )


def after_openings(
    verdicts: Sequence[AssertionResult], opened: Sequence[Opening], selection: Selection
) -> list[AssertionResult]:
    """The first import gives an account one balance to confirm, the opening one.

    Its statements' closing balances are checked but not written, also when that import is repeated.
    """
    fresh = {row.account for row, chosen in selection.by_row if not chosen.is_fact}

    def is_first(period: AssertionPeriod) -> bool:
        before = period.previous
        while before and before.origin is not Origin.LEDGER:
            before = before.previous
        is_repeated = before and before.pad and not before.previous and period.account not in fresh
        return bool(is_repeated) or any(each.pad.account == period.account for each in opened)

    return [
        replace(each, is_only_checked=True)
        if each.period.origin is Origin.STATEMENT and is_first(each.period)
        else each
        for each in verdicts
    ]


def swallowed(job: Job, selection: Selection) -> Iterator[Cause]:
    """The new rows that an opening balance absorbs, though they may have posted after it."""
    snapshot, periods = job.oracles.given.snapshot, job.oracles.balances.periods
    totals: defaultdict[tuple[Pad, str], Decimal] = defaultdict(Decimal)
    for row, chosen in (pair for pair in selection.by_row if pair[1].is_plain):
        change = BalanceChange(row.account, chosen.posted or row.date, row.amount, currency_of(row))
        pad = periods.absorbing_pad(change)
        later = change._replace(date=change.date + dt.timedelta(POSTING_DAYS))
        if pad and snapshot.kind(pad.source) is Kind.EQUITY and not periods.absorbing_pad(later):
            earlier = snapshot.index.postings(row.account, pad.date, row.date)
            if any(stored_id(posting) for _, posting in earlier):
                totals[pad, change.currency] += row.amount
    for (pad, currency), total in totals.items():
        yield Cause(Why.PAD_CHANGES, pad=pad, amount=Amount(total, currency))


def without_opening(job: Job) -> list[str]:
    """The statements' accounts that begin in this run, with no balance to say what they held."""
    given, periods = job.oracles.given, job.oracles.balances.periods.all
    accounts = dict.fromkeys(each.account for each in given.statements if each.rows)
    stated = {period.account for period in periods}
    index = given.snapshot.index
    return [n for n in accounts if n not in stated and is_only_fed(index, n, dt.date.max)]


def _is_unopened(
    period: AssertionPeriod, periods: Sequence[AssertionPeriod], snapshot: Snapshot
) -> bool:
    """Whether the user has said nothing of what the account held, then or at any later time."""
    stated = [p.account for p in periods if p.origin in (Origin.LEDGER, Origin.FLAG)]
    stated += (pad.account for pad in snapshot.pads)
    return (
        is_only_fed(snapshot.index, period.account, period.date)
        and not snapshot.index.has_beginning(period.account, period.date)
        and not any(is_under(period.account, name) for name in stated)
    )


def _source(snapshot: Snapshot, day: dt.date, currency: str) -> str | None:
    """The account for opening balances, unless it refuses this one."""
    known = snapshot.accounts.get(snapshot.opening_account)
    return None if known and known.refusal(day, currency) else snapshot.opening_account
