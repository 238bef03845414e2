"""Entries that look like a second copy of another. The hook runs this on every commit."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise, permutations
from typing import Any, NamedTuple

from ledgertot.matching.days import USUAL_TRANSIT_DAYS
from ledgertot.model import Entry, LedgerIndex, Row, Snapshot, TxnPosting, is_under
from ledgertot.model.metadata import (
    GUESS_KEY,
    ID_KEY,
    POSTED_KEY,
    REFERENCE_KEY,
    TEXT_KEY,
    as_row,
    is_open_guess,
    stored_id,
)
from ledgertot.support.text import fold

# This many different entries, each doubled, with no undoubled one between, are a doubled import.
_RUN = 3
# A payee that is usually paid once in this many days is paid twice on some.
_FREQUENT_DAYS = 14
# Fewer visits than this show no habit.
_FREQUENT_ENTRIES = 4
# Keeps the work linear when a day has thousands of equal fees.
_MOST_COMPARED = 50
# Wires and instant transfers cost a few percent of what they move.
_MOST_TRANSFER_FEE = Decimal("0.05")
_FROM_BOTH = "one transfer may have been booked from both of its statements"
_NOT_THE_USERS = frozenset(
    {"filename", "lineno", ID_KEY, TEXT_KEY, REFERENCE_KEY, POSTED_KEY, GUESS_KEY}
)


class Double(NamedTuple):
    """Two entries that look like one transaction."""

    first: Entry
    second: Entry
    why: str
    is_certain: bool = False


def likely_doubles(snapshot: Snapshot) -> list[Double]:
    """The repeats worth a warning: real twins are common, and a warning comes on every commit."""
    found = list(repeats(snapshot))
    if not found:
        return []
    index = snapshot.index
    suspects = [d for d in found if d.is_certain or not _is_reconciled(d.second, index)]
    in_runs = _in_runs(suspects, snapshot.entries)
    days: defaultdict[str, list[dt.date]] = defaultdict(list)
    for entry in snapshot.entries if suspects else ():
        days[entry.name].append(entry.date)
    return [
        double
        for double in suspects
        if double.is_certain
        or double.second.key in in_runs
        or not _is_habit(days[double.second.name])
    ]


def repeats(snapshot: Snapshot) -> Iterator[Double]:
    """Every entry that repeats an earlier one, unless something in them tells the two apart."""
    money = {name for name in snapshot.accounts if snapshot.holds_money(name)}
    imported: dict[str, Entry] = {}
    latest: dict[Hashable, list[Entry]] = {}
    for entry in snapshot.entries:
        original, held = entry, []
        for posting in entry.postings:
            if ID_KEY in posting.meta and original is entry:
                original = imported.setdefault(stored_id(posting), entry)
            # The money alone, as a second import may have been booked to other categories.
            if posting.account in money:
                held.append(posting[:3])
        # A plugin that spreads one entry over several days copies its id too.
        if original is not entry and _place(original) != _place(entry):
            why = "both have the same stored id"
            if original.date != entry.date:
                why += "; if this is another transaction, delete its ledgertot- lines"
            yield Double(original, entry, why, is_certain=True)
        elif held:
            near = latest.setdefault(held[0] if len(held) == 1 else frozenset(held), [])
            is_transfer = len(held) == len(entry.postings)
            if near and (double := _among(near, entry, is_transfer=is_transfer)):
                yield double
            near.append(entry)
            if is_transfer and len(held) == 2:
                yield from _from_both_banks(snapshot.index, entry)


def _among(earlier: Sequence[Entry], entry: Entry, *, is_transfer: bool) -> Double | None:
    """The latest of the `earlier` entries with its amounts that it may repeat."""
    for each in earlier[: -_MOST_COMPARED - 1 : -1]:
        if (entry.date - each.date).days > (USUAL_TRANSIT_DAYS if is_transfer else 0):
            break
        if why := _likeness(each, entry, is_transfer=is_transfer):
            return Double(each, entry, why)
    return None


def _from_both_banks(index: LedgerIndex, transfer: Entry) -> Iterator[Double]:
    for own, far in permutations(transfer.postings):
        if is_far_half(TxnPosting(transfer, far)) and (
            half := guessed_half(index, as_row(transfer, own), far.account)
        ):
            yield Double(half.entry, transfer, _FROM_BOTH)


def is_far_half(booked: TxnPosting) -> bool:
    """Whether the posting is the unconfirmed side of a row imported from another account."""
    entry, posting = booked
    return (
        len(entry.postings) == 2
        and not stored_id(posting)
        and posting.weight is None
        and any(map(stored_id, booked.others))
    )


def is_only_fed(index: LedgerIndex, account: str, before: dt.date) -> bool:
    """Whether it has no earlier entries but the transfers that other accounts' imports booked."""
    names = index.snapshot.accounts_under(account)
    return all(is_far_half(each) for name in names for each in index.postings(name, before=before))


def guessed_half(index: LedgerIndex, row: Row, source: str) -> TxnPosting | None:
    """The wrong guess with which `source`'s own import has this row's transfer already."""
    halves = unlike_halves(index, row, source)
    guessed = (h for h in halves if h.posting.account != row.account and is_open_guess(h.entry))
    return next(guessed, None)


def has_other_half(index: LedgerIndex, row: Row, source: str) -> bool:
    """Whether `source`'s own import has this row's transfer already, rightly or as a guess."""
    return any(
        posting.number == row.amount and (posting.account == row.account or is_open_guess(entry))
        for entry, posting in _far_halves(index, row, source)
    )


def unlike_halves(index: LedgerIndex, row: Row, source: str) -> Iterator[TxnPosting]:
    """The far halves of `source`'s rows that may be this row, but for their account or a fee."""
    for half in _far_halves(index, row, source):
        fee = half.posting.number - row.amount
        if half.posting.account == row.account:
            if 0 < fee <= abs(row.amount) * _MOST_TRANSFER_FEE:
                yield half
        elif not fee:
            yield half


def _far_halves(index: LedgerIndex, row: Row, source: str) -> Iterator[TxnPosting]:
    """Nearest first."""
    near = index.near(source, row.date, USUAL_TRANSIT_DAYS)
    for booked in sorted(near, key=lambda each: abs(each.entry.date - row.date)):
        for half in (TxnPosting(booked.entry, other) for other in booked.others):
            if half.posting.currency == row.currency and is_far_half(half):
                yield half


def _place(entry: Entry) -> tuple[str, int]:
    return entry.file, entry.line


def _likeness(first: Entry, second: Entry, *, is_transfer: bool) -> str:
    if _place(first) == _place(second) or _are_told_apart(first, second):
        return ""
    ours, theirs = ({p.account for p in e.postings if stored_id(p)} for e in (first, second))
    if ours & theirs:
        return ""  # One account's statement had both.
    same_text = fold(first.text) == fold(second.text)
    if first.date == second.date and same_text:
        return "date, text and amount are the same"
    if is_transfer and not same_text:
        return _FROM_BOTH
    accounts = ({posting.account for posting in e.postings} for e in (first, second))
    if (
        first.date == second.date
        and bool(ours) != bool(theirs)
        and next(accounts) == next(accounts)
    ):
        return "one was typed and one imported, with the same date, accounts and amount"
    return ""


def _are_told_apart(first: Entry, second: Entry) -> bool:
    """By links, or by a key of metadata that both have, such as another importer's id."""
    if first.links != second.links:
        return True
    ours, theirs = _notes(first), _notes(second)
    return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys())


def _notes(entry: Entry) -> dict[str, Any]:
    metas: list[Mapping[str, Any]] = [entry.meta, *(posting.meta for posting in entry.postings)]
    return {
        key: value
        for meta in metas
        for key, value in meta.items()
        if key not in _NOT_THE_USERS and not key.startswith("__")
    }


def _is_reconciled(entry: Entry, index: LedgerIndex) -> bool:
    """Whether an assertion that counts the entry holds, with no pad to help it."""
    for posting in entry.postings:
        parts, currency = posting.account.split(":"), posting.currency
        for account in (":".join(parts[:end]) for end in range(len(parts), 1, -1)):
            pads = [pad.date for pad in index.snapshot.pads if is_under(pad.account, account)]
            # A pad is spent by the first assertion after it.
            before = max((day for day in pads if day <= entry.date), default=None)
            is_spent = not before or index.is_reconciled(account, currency, before, entry.date)
            until = min((day for day in pads if day > entry.date), default=dt.date.max)
            if is_spent and index.is_reconciled(account, currency, entry.date, until):
                return True
    return False


def _in_runs(doubles: Sequence[Double], entries: Sequence[Entry]) -> set[int]:
    """The second copies among several different entries that are all doubled."""
    copies = {entry.key: double for double in doubles for entry in double[:2]}
    runs: defaultdict[str, list[Double]] = defaultdict(list)
    ended: list[list[Double]] = []
    for entry in entries if doubles else ():
        for posting in entry.postings:
            if double := copies.get(entry.key):
                runs[posting.account].append(double)
            elif posting.account in runs:
                ended.append(runs.pop(posting.account))
    return {
        double.second.key
        for run in (*ended, *runs.values())
        if len({(double.second.date, double.second.text) for double in run}) >= _RUN
        and len({double.second.text for double in run}) > 1
        for double in run
    }


def _is_habit(days: Sequence[dt.date]) -> bool:
    """Whether a payee comes so often, or in twos so often, that twins are no surprise."""
    counts = Counter(days)
    if sum(count > 1 for count in counts.values()) > 1:
        return True
    pauses = sorted((later - earlier).days for earlier, later in pairwise(counts))
    return len(counts) >= _FREQUENT_ENTRIES and pauses[len(pauses) // 2] <= _FREQUENT_DAYS
