"""Entries that look like a second copy of another. The hook runs this on every commit."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ledgertot.books import Books
from ledgertot.model import Entry, Snapshot, is_under
from ledgertot.stored import ID_KEY, TEXT_KEY, stored_id
from ledgertot.text import fold

# The two banks of a transfer date it up to this many days apart.
_TRANSFER_DAYS = 5
# This many different entries, each doubled, with no undoubled one between, are a doubled import.
_RUN = 3
# A payee that is paid on average once in this many days is paid twice on some.
_FREQUENT_DAYS = 14
_FREQUENT_ENTRIES = 4
_NOT_THE_USERS = frozenset({"filename", "lineno", ID_KEY, TEXT_KEY})


class Double(NamedTuple):
    first: Entry
    second: Entry
    why: str
    is_certain: bool = False


def likely_doubles(snapshot: Snapshot) -> list[Double]:
    """The repeats worth a warning: real twins are common, and a warning comes on every commit."""
    found = list(repeats(snapshot))
    if not found:
        return []
    books = Books(snapshot)
    open_ = [d for d in found if d.is_certain or not _is_reconciled(d, books)]
    in_runs = _in_runs(open_, snapshot.entries)
    days: defaultdict[str, list[dt.date]] = defaultdict(list)
    for entry in snapshot.entries if open_ else ():
        days[entry.payee or entry.narration].append(entry.date)
    return [
        double
        for double in open_
        if double.is_certain
        or id(double.second) in in_runs
        or not _is_habit(days[double.second.payee or double.second.narration])
    ]


def repeats(snapshot: Snapshot) -> Iterator[Double]:
    """Every entry that repeats an earlier one, unless something in them tells the two apart."""
    imported: dict[str, Entry] = {}
    latest: dict[Hashable, list[Entry]] = {}
    for entry in snapshot.entries:
        known = None
        for posting in entry.postings:
            if ID_KEY in posting.meta:
                first = imported.setdefault(stored_id(posting), entry)
                known = known if first is entry else first
        # A plugin that spreads one entry over several days copies its id too.
        if known and (known.file, known.line) != (entry.file, entry.line):
            yield Double(known, entry, "both have the same stored id", is_certain=True)
            continue
        # The money alone, as a second import may have been booked to other categories.
        held = [p[:3] for p in entry.postings if snapshot.holds_money(p.account)]
        if not held:
            continue
        near = latest.setdefault(frozenset(held), [])
        if near:
            near[:] = [e for e in near[-_RUN * 8 :] if (entry.date - e.date).days <= _TRANSFER_DAYS]
            is_transfer = len(held) == len(entry.postings)
            for earlier in reversed(near):
                if why := _likeness(earlier, entry, is_transfer=is_transfer):
                    yield Double(earlier, entry, why)
                    break
        near.append(entry)


def _likeness(first: Entry, second: Entry, *, is_transfer: bool) -> str:
    if not (is_transfer or first.date == second.date):
        return ""
    if (first.file, first.line) == (second.file, second.line) or _are_told_apart(first, second):
        return ""
    ours, theirs = ({p.account for p in e.postings if stored_id(p)} for e in (first, second))
    if ours & theirs:
        return ""  # One account's statement had both.
    same_text = fold(first.text) == fold(second.text)
    if first.date == second.date and same_text:
        return "date, text and amount are the same"
    if is_transfer and not same_text:
        return "one transfer may have been booked from both of its statements"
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


def _is_reconciled(double: Double, books: Books) -> bool:
    """Whether an assertion that counts both entries holds, with no pad to help it."""
    snapshot, entry = books.snapshot, double.second
    for posting in entry.postings:
        parts = posting.account.split(":")
        for account in (":".join(parts[:end]) for end in range(len(parts), 1, -1)):
            pads = (pad for pad in snapshot.pads if is_under(pad.account, account))
            later = [pad.date for pad in pads]
            if not later and books.is_reconciled(
                account, posting.currency, entry.date, dt.date.max
            ):
                return True
            if later and _is_asserted_without_pad(books, account, posting.currency, entry, later):
                return True
    return False


def _is_asserted_without_pad(
    books: Books, account: str, currency: str, entry: Entry, pads: Sequence[dt.date]
) -> bool:
    """A pad is spent by the first assertion after it."""
    before = max((day for day in pads if day <= entry.date), default=None)
    if before and not books.is_reconciled(account, currency, before, entry.date):
        return False
    until = min((day for day in pads if day > entry.date), default=dt.date.max)
    return books.is_reconciled(account, currency, entry.date, until)


def _in_runs(doubles: Sequence[Double], entries: Sequence[Entry]) -> set[int]:
    """The second copies among several different entries that are all doubled."""
    copies = {id(entry): double for double in doubles for entry in double[:2]}
    runs: defaultdict[str, list[Double]] = defaultdict(list)
    ended: list[list[Double]] = []
    for entry in entries if doubles else ():
        for posting in entry.postings:
            if double := copies.get(id(entry)):
                runs[posting.account].append(double)
            elif posting.account in runs:
                ended.append(runs.pop(posting.account))
    return {
        id(double.second)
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
