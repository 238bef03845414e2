"""The opening balance that a statement gives an account which has none."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from ledgertot.engine.job import Job
from ledgertot.model import Assertion, Kind, Snapshot, is_under
from ledgertot.model.candidate import BalanceChange
from ledgertot.model.changes import NewPad
from ledgertot.oracles.balances import AssertionPeriod, AssertionResult, Selection
from ledgertot.oracles.balances.periods import Origin


class Opening(NamedTuple):
    """A pad and the assertion that it fills. A pad still fits if older statements come later."""

    pad: NewPad
    assertion: Assertion
    gap: Decimal

    def balance_changes(self) -> Iterator[BalanceChange]:
        """What the pad adds to its account, and takes from its source."""
        pad, currency = self.pad, self.assertion.amount.currency
        yield BalanceChange(pad.account, pad.date, self.gap, currency)
        yield BalanceChange(pad.source, pad.date, -self.gap, currency)


def openings(job: Job, selection: Selection) -> Iterator[Opening]:
    """At most one for each account and currency, and none where nothing can be written."""
    periods, snapshot = job.oracles.balances.periods, job.oracles.given.snapshot
    firsts = [p for p in periods.all if p.origin is Origin.OPENING and not p.previous]
    if not (job.ledger and firsts):
        return
    gaps = periods.remaining(chain(*map(job.oracles.balances.changes_of, selection.chosen)))
    for period in firsts:
        day = period.date - dt.timedelta(1)
        if (
            abs(gaps[period]) > period.tolerance
            and snapshot.accounts[period.account].is_open(day)
            and _is_unopened(period, periods.all, snapshot)
            and (source := _source(snapshot, day, period.currency))
        ):
            yield Opening(NewPad(day, period.account, source), period.assertion, gaps[period])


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


def without_opening(job: Job) -> list[str]:
    """The statements' accounts that begin in this run, with no balance to say what they held."""
    given, periods = job.oracles.given, job.oracles.balances.periods.all
    accounts = dict.fromkeys(each.account for each in given.statements if each.rows)
    stated = {period.account for period in periods}
    return [
        name for name in accounts if not given.snapshot.index.is_used(name) and name not in stated
    ]


def _is_unopened(
    period: AssertionPeriod, periods: Sequence[AssertionPeriod], snapshot: Snapshot
) -> bool:
    """Whether the user has said nothing of what the account held, then or at any later time."""
    stated = [p.account for p in periods if p.origin in (Origin.LEDGER, Origin.FLAG)]
    stated += (pad.account for pad in snapshot.pads)
    return not any(is_under(period.account, name) for name in stated) and not any(
        booked.entry.date < period.date
        or any(snapshot.kind(other.account) is Kind.EQUITY for other in booked.others)
        for name in snapshot.accounts_under(period.account)
        for booked in snapshot.index.postings(name)
    )


def _source(snapshot: Snapshot, day: dt.date, currency: str) -> str | None:
    """The ledger's own account for opening balances, or else Beancount's usual name for one."""
    equity = {name: a for name, a in snapshot.accounts.items() if a.kind is Kind.EQUITY}
    named = [name for name in equity if "open" in name.casefold()] or [*equity]
    name = named[0] if len(named) == 1 else f"{snapshot.roots[Kind.EQUITY]}:Opening-Balances"
    return None if name in equity and equity[name].refusal(day, currency) else name
