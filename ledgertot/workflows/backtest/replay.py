"""Turns a ledger back into the statements that it was booked from, a month at a time."""

import datetime as dt
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ledgertot.model import Entry, Row, Snapshot, metadata
from ledgertot.payees.known import is_typed_name
from ledgertot.payees.names import is_shouted, kept_text

# An account's first months are its history; they would only measure an empty ledger.
WARM_UP_MONTHS = 3
# An account is taken to have statements if it is the only asset or liability in this share of its
# entries. A lone opening balance stays below it.
_ALONE_SHARE = 0.2


class LabelledRow(NamedTuple):
    """A row, and what the user made of it."""

    row: Row
    accounts: frozenset[str]
    entry: Entry


def monthly_statements(
    snapshot: Snapshot,
    accounts: Collection[str],
    ignore: Collection[str] = (),
    warm_up: int = WARM_UP_MONTHS,
) -> dict[dt.date, dict[str, list[LabelledRow]]]:
    """Each account's rows by the first day of their month, in order, after the warm-up."""
    by_account: dict[str, dict[dt.date, list[LabelledRow]]] = defaultdict(lambda: defaultdict(list))
    for entry in snapshot.entries:
        if not metadata.is_confirmed(entry, ignore):
            continue
        names = frozenset(posting.account for posting in entry.postings)
        for account in names:
            if account in accounts and len(names) > 1 and (row := _row(entry, account)):
                booked = LabelledRow(row, names - {account}, entry)
                by_account[account][entry.date.replace(day=1)].append(booked)
    months: dict[dt.date, dict[str, list[LabelledRow]]] = defaultdict(dict)
    for account, statements in sorted(by_account.items()):
        for start in sorted(statements)[warm_up:]:
            months[start][account] = statements[start]
    return dict(sorted(months.items()))


def _row(entry: Entry, account: str) -> Row | None:
    own = [posting for posting in entry.postings if posting.account == account]
    currency = own[0].currency
    amount = sum((posting.number for posting in own if posting.currency == currency), Decimal())
    if not amount or own[0].at_cost:
        return None
    row = replace(metadata.as_row(entry, own[0]), amount=amount)
    # Where the bank's text was kept, the user's own wording would give the answer away.
    return replace(row, payee="", memo="") if metadata.bank_text(entry, own[0]) else row


def is_typed(booked: LabelledRow) -> bool:
    """Whether the row has the user's own words, because the ledger has not kept the bank's."""
    entry = booked.entry
    has_banks = kept_text(entry) or is_shouted(entry.narration)
    return not has_banks and is_typed_name(entry.name)


def before(snapshot: Snapshot, day: dt.date) -> Snapshot:
    """The ledger as it was at the start of a day: no later entry, opening or closing."""
    accounts = {
        name: replace(account, closed=None) if account.closed and account.closed >= day else account
        for name, account in snapshot.accounts.items()
        if account.opened <= day
    }
    return replace(
        snapshot,
        accounts=accounts,
        entries=snapshot.entries[: bisect_left(snapshot.entries, day, key=lambda e: e.date)],
        assertions=tuple(a for a in snapshot.assertions if a.date <= day),
        pads=tuple(pad for pad in snapshot.pads if pad.date < day),
        paddings=tuple(entry for entry in snapshot.paddings if entry.date < day),
        faults=(),
    )


def with_statements(snapshot: Snapshot, accounts: Collection[str]) -> set[str]:
    """The accounts that things are paid from or into, unlike a loan or a pension.

    Such an account has imported rows, or in some entries it alone pays for what is spent, or
    receives what is earned. Others are only ever the far side of a transfer or a part of a split,
    and would count the same entries twice.
    """
    alone: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    imported = set()
    for entry in snapshot.entries:
        own = {posting.account for posting in entry.postings if posting.account in accounts}
        uses.update(own)
        if len(own) == 1:
            alone.update(own)
        elif own and any(posting.account not in own for posting in entry.postings):
            # A shared purchase: the card pays it all, and a friend owes a part.
            largest = max(entry.postings, key=lambda posting: abs(posting.number))
            alone.update(own & {largest.account} if largest.number < 0 else ())
        imported |= {p.account for p in entry.postings if metadata.ID_KEY in p.meta} & own
    return imported | {name for name, count in alone.items() if count >= _ALONE_SHARE * uses[name]}
