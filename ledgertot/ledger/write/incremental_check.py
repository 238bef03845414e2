"""A patch's errors without a second load, in the cases where they are bound to be the same.

Booking is most of a load, and a cash entry is booked without a look at any other. So the
ledger's booked entries stand, and only the later stages run again. Without plugins that read
every transaction, those stages need just the sums between one assertion and the next.
"""

import copy
import datetime as dt
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from itertools import combinations, pairwise
from typing import Any

from beancount.core import amount, data, getters, position
from beancount.core.number import MISSING
from beancount.parser import booking

from ledgertot.ledger.edit.patch import Patch
from ledgertot.ledger.load import loader
from ledgertot.ledger.load.diagnostics import location_of
from ledgertot.ledger.load.loaded import BUNDLED_PLUGINS, LoadedLedger
from ledgertot.model import Cost, Entry, is_under

# These report nothing, and no error depends on what they make of single transactions.
_NEED_ONLY_SUMS = {BUNDLED_PLUGINS + name for name in ("auto", "auto_accounts", "implicit_prices")}
# These leave the booked entries as they are. Any other plugin may do anything.
_READ_ONLY = _NEED_ONLY_SUMS | {
    BUNDLED_PLUGINS + name for name in ("close_tree", "leafonly", "noduplicates", "nounused")
}
_SUMS = "<sums>"


def errors_before_and_after(
    loaded: LoadedLedger, patch: Patch
) -> tuple[list[Any], list[Any]] | None:
    """Two lists that differ as those of full loads would, or None if only a load can tell."""
    plugins, removed = loaded.plugins, patch.removed
    if not plugins <= _READ_ONLY or not patch.only_directives or not loaded.is_booking_independent:
        return None
    needs_all = bool(plugins - _NEED_ONLY_SUMS)
    if _order_matters(patch.added, loaded.directives) or not _is_plain_cash(patch, loaded):
        return None
    if needs_all and (removed or loaded.booked is None):
        return None
    with loader.foreign_code(loaded.root):
        added, errors = _booked(patch.added, loaded)
        originals, old_errors = _booked(patch.originals, loaded)
        if errors or old_errors:
            return None
        if needs_all:
            # Which entry such a plugin blames can depend on the order of the text.
            return None if _errors([*(loaded.booked or ()), *added], loaded) else ([], [])
        entries: Sequence[Entry] = loaded.snapshot.entries
        entries = [e for e in entries if (e.file, e.line) not in removed] if removed else entries
        sums = _sums(entries, [*loaded.directives, *added])
        kept = [e for e in loaded.directives if location_of(e.meta) not in removed]
        before = _errors([*loaded.directives, *sums, *originals], loaded)
        return before, _errors([*kept, *sums, *added], loaded)


def _booked(parsed: Sequence[Any], loaded: LoadedLedger) -> tuple[list[Any], list[Any]]:
    # Booking writes to the metadata, and a patch may be verified again.
    copies = [entry._replace(meta=dict(entry.meta)) for entry in parsed]
    return booking.book(copies, loaded.options)  # type: ignore[no-any-return]


def _is_plain_cash(patch: Patch, loaded: LoadedLedger) -> bool:
    """Whether the change leaves the booking and the validity of all other entries alone."""
    changed = [
        p for entry in (*patch.added, *patch.originals) for p in getattr(entry, "postings", ())
    ]
    if any(p.cost is not None for p in changed) or loader.lacks_a_currency(list(patch.added)):
        return False
    snapshot, touched = loaded.snapshot, {posting.account for posting in changed}
    opened = {entry.account for entry in patch.added if isinstance(entry, data.Open)}
    if any(map(snapshot.index.is_used, opened)) or opened & getters.get_accounts(
        [*loaded.directives]
    ):
        return False
    # Cash beside lots of the same commodity can turn a later purchase into a sale.
    in_lots = {
        posting.currency
        for entry in snapshot.entries
        for posting in entry.postings
        if posting.at_cost and posting.account in touched
    }
    return in_lots.isdisjoint(p.units.currency for p in changed if p.units is not MISSING)


def _order_matters(added: Sequence[Any], directives: Sequence[Any]) -> bool:
    """Whether a result hangs on the order within a day, which goes by line even across files.

    Of a day's assertions the first takes a pad and the second is the duplicate; of its pads, the
    last counts.
    """
    pads: defaultdict[tuple[dt.date, str], set[str]] = defaultdict(set)
    days: defaultdict[tuple[dt.date, str], list[Any]] = defaultdict(list)
    for entry in (*directives, *added):
        if isinstance(entry, data.Balance):
            days[entry.date, entry.amount.currency].append(entry)
        elif isinstance(entry, data.Pad):
            pads[entry.date, entry.account].add(entry.meta["filename"])
    padded = {account for _, account in pads}
    return any(len(files) > 1 for files in pads.values()) or any(
        one.account == other.account
        or any(is_under(one.account, pad) and is_under(other.account, pad) for pad in padded)
        for balances in days.values()
        for one, other in combinations(balances, 2)
        if one.meta["filename"] != other.meta["filename"] or not other.meta["lineno"]
    )


def _sums(entries: Sequence[Entry], directives: Sequence[Any]) -> list[Any]:
    """One transaction for all those between two assertions."""
    days = sorted({each.date for each in directives if isinstance(each, data.Balance)})
    # A pad answers a sub-account's assertion too, and from all of its own account's postings.
    tracked = {each.account for each in directives if isinstance(each, data.Balance | data.Pad)}
    is_watched = cache(lambda name: any(is_under(name, each) for each in tracked))
    cuts = [bisect_left(entries, day, key=lambda entry: entry.date) for day in days]
    found = []
    for start, end in pairwise([0, *cuts]):
        sums: defaultdict[tuple[str, str, Cost | None], Decimal] = defaultdict(Decimal)
        for entry in entries[start:end]:
            for each in entry.postings:
                if is_watched(each.account):
                    sums[each.account, each.currency, each.cost] += each.number
        postings = [
            data.Posting(
                account,
                amount.Amount(number, currency),
                cost and _as_beancounts(cost),
                None,
                None,
                None,
            )
            for (account, currency, cost), number in sums.items()
        ]
        if postings:
            meta, none, day = data.new_metadata(_SUMS, 0), data.EMPTY_SET, entries[start].date
            found.append(data.Transaction(meta, day, "*", None, "", none, none, postings))
    return found


def _as_beancounts(cost: Cost) -> Any:
    return position.Cost(cost.number, cost.currency, cost.date, cost.label or None)


def _errors(entries: list[Any], loaded: LoadedLedger) -> list[Any]:
    options = copy.copy(loaded.options)
    entries, errors = loader.transform(sorted(entries, key=data.entry_sortkey), options)
    real = [entry for entry in entries if entry.meta["filename"] != _SUMS]
    return errors + loader.validate(real, options)
