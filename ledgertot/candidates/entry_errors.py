"""Faults other than a wrong account: a doubled entry, a sign, swapped digits, a date.

They are never mended here, as each changes what happened and not where it is filed. They take
part in the search all the same: otherwise a doubled entry would be "repaired" by moving a copy.
"""

import datetime as dt
import math
from collections.abc import Iterator
from decimal import Decimal

from ledgertot.candidates.suspects import Suspect
from ledgertot.matching.days import NEAR_DAYS, TRANSIT_DAYS, USUAL_TRANSIT_DAYS
from ledgertot.matching.duplicate_entries import is_far_half
from ledgertot.matching.words import same_name
from ledgertot.model import (
    Entry,
    Kind,
    LedgerIndex,
    Posting,
    Row,
    TxnPosting,
    are_swapped,
    is_under,
)
from ledgertot.model.candidate import BalanceChange, EntryError
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import bank_text, row_ids, stored_id
from ledgertot.oracles.balances import AssertionPeriod
from ledgertot.oracles.base import AccountPeriod
from ledgertot.payees.names import kept_text, says_transfer
from ledgertot.proposers.precedents import Precedents

# Costs are on the scale of a move's: 1 for an entry that is plainly misfiled, 11 for a sure one.
_UNDER_WAY_COST = 1.0
_DOUBLE_COST = 2.0
_TWIN_COST = 5.0
_SIGN_COST = 6.0
_DIGITS_COST = 7.0
_DATE_COST = 3.0
# A card payment is booked some days after the purchase, so each further day counts against it.
_COST_PER_DAY = 0.3
_DAY = dt.timedelta(1)


def is_as_imported(entry: Entry, posting: Posting) -> bool:
    """Whether the stored id shows that account, date and amount are still the bank's."""
    if not (known := stored_id(posting)):
        return False
    text, account = bank_text(entry, posting), posting.account
    row = Row("", 0, 0, entry.date, text, posting.number, posting.currency, account=account)
    return known in row_ids([row, row])


def entry_errors(
    suspect: Suspect, index: LedgerIndex, precedents: Precedents, original: Entry | None
) -> Iterator[tuple[EntryError, float]]:
    """Each with its cost. `original` is the entry that the suspect looks like a copy of.

    Any other error is only considered if mending it closes a gap alone.
    """
    entry = suspect.entry
    removal = _scaled(entry, -1)
    if original and suspect.periods:
        repeats = Cause(Why.ENTRY_REPEATS, entry=entry, first=original)
        yield EntryError(repeats, removal), _DOUBLE_COST
    is_exact = any(is_as_imported(entry, posting) for posting in entry.postings)
    for period in (*suspect.periods, *suspect.just_ended):
        inside = [
            p
            for p in entry.postings
            if p.currency == period.currency and is_under(p.account, period.account)
        ]
        total, gap = sum((posting.number for posting in inside), Decimal()), period.period_gap
        if not total or not isinstance(period, AssertionPeriod):
            continue
        is_counted = entry.date < period.date
        is_surplus = is_counted and gap == -total
        if is_surplus and not original and (twin := _twin(entry, inside[0], index)):
            repeats = Cause(Why.ENTRY_MAY_REPEAT, entry=entry, first=twin)
            yield EntryError(repeats, removal), _TWIN_COST
        if is_surplus:
            yield from _yet_to_arrive(TxnPosting(entry, inside[0]), period, index)
        if is_exact:
            continue
        if day := _other_day(entry, period, total):
            kind = Why.ENTRY_ON_THE_DAY if entry.date == period.date else Why.ENTRY_DATE
            way = "on or after" if is_counted else "before"
            moved = (*removal, *(change._replace(date=day) for change in _scaled(entry, 1)))
            cost = _DATE_COST + _COST_PER_DAY * abs((day - entry.date).days)
            yield EntryError(Cause(kind, entry=entry, way=way, date=period.date), moved), cost
        if is_counted and gap == -2 * total:
            cost = max(_SIGN_COST + _habit(entry, inside[0], precedents), 1.0)
            yield EntryError(Cause(Why.ENTRY_SIGNS, entry=entry), _scaled(entry, -2)), cost
        if is_counted and len(inside) == 1 and are_swapped(inside[0].number, total + gap):
            numbers = {"right": abs(total + gap), "wrong": abs(total)}
            digits = Cause(Why.ENTRY_DIGITS, entry=entry, currency=period.currency, **numbers)
            yield EntryError(digits, _corrected(entry, inside[0], gap)), _DIGITS_COST


def _yet_to_arrive(
    booked: TxnPosting, period: AccountPeriod, index: LedgerIndex
) -> Iterator[tuple[EntryError, float]]:
    """A transfer of the last days, which only the sender's bank has reported."""
    (entry, posting), days = booked, (period.date - booked.entry.date).days
    if days > TRANSIT_DAYS or posting.number < 0 or not is_far_half(booked):
        return
    text = kept_text(entry)
    earlier = index.postings(posting.account, before=entry.date)
    is_usual = any(same_name(text, kept_text(each.entry) or each.entry.text) for each in earlier)
    if says_transfer(text) or (is_usual and not _is_claim(posting.account, earlier, index)):
        arrival = BalanceChange(posting.account, period.date, posting.number, posting.currency)
        moved = arrival._replace(date=entry.date, number=-posting.number), arrival
        cause = Cause(Why.ENTRY_YET_TO_ARRIVE, entry=entry, account=posting.account)
        yield EntryError(cause, moved), _UNDER_WAY_COST + _COST_PER_DAY * days


def _is_claim(account: str, booked: list[TxnPosting], index: LedgerIndex) -> bool:
    """Whether it is an asset that no bank keeps: it has no rows or income, and is paid back."""
    kind = index.snapshot.kind
    has_own = any(
        stored_id(each.posting) or any(kind(p.account) is Kind.INCOME for p in each.others)
        for each in booked
    )
    is_repaid = any(each.posting.number < 0 for each in booked)
    return kind(account) is Kind.ASSET and is_repaid and not has_own


def _twin(entry: Entry, posting: Posting, index: LedgerIndex) -> Entry | None:
    """An entry just before with the same accounts and amounts, however it is worded."""
    parts = sorted(p[:3] for p in entry.postings)
    imported = {p.account for p in entry.postings if stored_id(p)}
    since = entry.date - USUAL_TRANSIT_DAYS * _DAY
    for other, _ in index.postings(posting.account, since, entry.date + _DAY):
        if other is entry:
            break
        on_one_statement = any(stored_id(p) and p.account in imported for p in other.postings)
        if not on_one_statement and sorted(p[:3] for p in other.postings) == parts:
            return other
    return None


def _habit(entry: Entry, posting: Posting, precedents: Precedents) -> float:
    """The log-odds that this payee's money goes the way that it is booked."""
    turned = posting._replace(number=-posting.number)
    same, other = (precedents.support(entry, each) for each in (posting, turned))
    return 2 * math.log((1 + same) / (1 + other))


def _other_day(entry: Entry, period: AccountPeriod, total: Decimal) -> dt.date | None:
    """The nearest day on the assertion's other side, if moving there closes its gap."""
    if abs((period.date - entry.date).days) > NEAR_DAYS:
        return None
    if entry.date < period.date:
        return period.date if period.period_gap == -total else None
    return period.date - _DAY if period.period_gap == total else None


def _scaled(entry: Entry, factor: int) -> tuple[BalanceChange, ...]:
    return tuple(
        BalanceChange(p.account, entry.date, p.number * factor, p.currency) for p in entry.postings
    )


def _corrected(entry: Entry, posting: Posting, change: Decimal) -> tuple[BalanceChange, ...]:
    """The largest other posting takes up the difference."""
    other = max((p for p in entry.postings if p is not posting), key=lambda p: abs(p.number))
    return (
        BalanceChange(posting.account, entry.date, change, posting.currency),
        BalanceChange(other.account, entry.date, -change, posting.currency),
    )
