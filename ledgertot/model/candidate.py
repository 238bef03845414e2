"""Candidate bookings: the thoughts of the tree search."""

import datetime as dt
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple, Self

from ledgertot.model import Amount, Entry, Posting, Row, Suggestion
from ledgertot.model.causes import Cause, Why
from ledgertot.model.changes import Annotate, ChangeAccount, EditHeader, NewPosting, ReplacePosting
from ledgertot.model.details import Detail

# Odds of 19 to 1. Fixed, so that the user's review threshold never changes what is booked.
CONFIDENT = 0.95
# Below this probability, nothing but its amount speaks for moving an entry.
_PLAUSIBLE = 0.1

EntryEdit = ChangeAccount | ReplacePosting | EditHeader


class Action(StrEnum):
    """What is done with a row."""

    NEW = "new"
    DUPLICATE = "duplicate"
    TRANSFER = "transfer"
    SKIPPED = "skipped"


class Label(NamedTuple):
    """What a booking means for a row. Candidates with one label are the same answer."""

    action: Action
    accounts: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " + ".join(self.accounts) or self.action.value


@dataclass(frozen=True)
class Pin:
    """The user's answer for a row. An account that the ledger lacks is opened."""

    label: Label
    amounts: tuple[Decimal, ...] | None = None
    """The posting of each account, for a split that the user made."""
    payee: str | None = None


@dataclass(frozen=True, slots=True)
class AmountRange:
    """How far one account's part of a split may be from its estimate."""

    account: str
    balancing_account: str
    """The account whose part takes up the difference."""
    less: Decimal
    more: Decimal
    usual: Decimal | None
    """How far it can be for the split to be one that history knows. None if it never is."""

    def is_usual(self, shift: Decimal) -> bool:
        return self.usual is not None and abs(shift) <= self.usual


class BalanceChange(NamedTuple):
    """A change to an account's balance, which may be up to `less` lower or `more` higher."""

    account: str
    date: dt.date
    number: Decimal
    currency: str
    less: Decimal = Decimal()
    more: Decimal = Decimal()


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """One way to book a row, or a transfer's two rows. The search takes one for every row."""

    rows: tuple[Row, ...]
    """One, a transfer's two (the sender first), or none if it only edits an entry."""
    action: Action
    weight: float
    """Proportional to its probability; a row's new bookings weigh 1 together."""
    reason: str
    postings: tuple[NewPosting, ...] = ()
    """The counter side of the row, if it gets a transaction of its own."""
    suggestion: Suggestion | None = None
    amount_ranges: tuple[AmountRange, ...] = ()
    estimated: bool = False
    """Whether the parts of a split are a guess."""
    transit_account: str = ""
    """The in-transit account, when the money passes through it.

    It is the opening account, if the money was under way when the other account's books began.
    """
    destination: str = ""
    """The account at the far end of money in transit, or that a revised guess goes to."""
    entry: Entry | None = None
    """The ledger entry that is this row already, or its other half."""
    matched_posting: Posting | None = None
    """The entry's posting that is this row, if it can be edited."""
    stores_id: bool = False
    """Whether that posting needs the row's id to be recognised by a later import."""
    slip: str = ""
    """What that entry has wrong if it is this row, as in "with -84.73"."""
    duplicate_of: Row | None = None
    """The row of an earlier statement that this one repeats."""
    edits: tuple[EntryEdit, ...] = ()
    claims: tuple[Hashable, ...] = ()
    """The postings or rows that it matches. No two chosen candidates claim the same one."""
    is_fact: bool = False
    """Whether a stored id or a `skip` rule settles the row, which then has no other candidate."""
    detail: Detail | None = None
    """What explains the entry that it edits."""
    annotations: tuple[Annotate, ...] = ()
    is_cashless: bool = False
    """Whether it is a trade whose transaction has no posting on the row's own account."""
    wording: tuple[str, str] | None = None
    """A trade's payee and narration."""
    obstacle: str = ""
    """What keeps the row from being booked at all. The schema oracle objects with it."""
    posted: dt.date | None = None
    """The entry's date, if the bank posted the row later than the statement dates it."""

    @property
    def has_derived_parts(self) -> bool:
        """Whether it is an estimated split, or gives an entry of the ledger other amounts."""
        return self.estimated or any(isinstance(each, ReplacePosting) for each in self.edits)

    @property
    def awaits_arrival(self) -> bool:
        """Whether it leaves money in transit that no statement has shown to arrive."""
        return bool(self.transit_account and self.suggestion) and len(self.rows) == 1

    @property
    def is_plain(self) -> bool:
        """Whether it is a new transaction that owes nothing to any other row or entry."""
        return self.action is Action.NEW and not self.claims

    @property
    def stands_alone(self) -> bool:
        """Whether it can be taken for its row whatever is taken for the others."""
        return len(self.rows) == 1 and (self.is_fact or not self.claims)

    @property
    def is_applied(self) -> bool:
        """False for what is only pointed out to the user, and never written."""
        return True

    @property
    def edited_entry(self) -> Entry:
        """Its `entry` with the postings as its edits leave them."""
        entry = self.entry
        assert entry
        postings = (
            old._replace(
                account=new.account, number=new.amount.number, currency=new.amount.currency
            )
            for old in entry.postings
            for new in replacements(old, self.edits)
        )
        return entry._replace(postings=tuple(postings))

    def label(self, row: Row) -> Label:
        if len(self.rows) > 1:
            return Label(self.action, tuple(r.account for r in self.rows if r.key != row.key))
        if self.action is Action.TRANSFER:
            return Label(self.action, (self.destination,))
        if self.action is Action.NEW:
            return Label(self.action, tuple(sorted({p.account for p in self.postings})))
        return Label(self.action)

    def elsewhere(self) -> Self:
        """The same row in some account that no assertion or limit counts."""
        return replace(self, postings=(replace(self.postings[0], account=""),), amount_ranges=())

    def balance_changes(self) -> Iterator[BalanceChange]:
        """What it does to each account. A transfer moves each account on its own row's date."""
        if (self.postings and not self.is_cashless) or len(self.rows) > 1:
            for row in self.rows:
                day = self.posted or row.date
                yield BalanceChange(row.account, day, row.amount, currency_of(row))
        if self.postings:
            yield from self._added(self.postings, self.posted or self.rows[0].date)
        if self.transit_account and len(self.rows) > 1:
            sent, received = self.rows
            yield BalanceChange(self.transit_account, sent.date, -sent.amount, currency_of(sent))
            yield BalanceChange(self.transit_account, received.date, sent.amount, currency_of(sent))
        yield from self._edited()

    def fitted(self, free: AmountRange, shift: Decimal, account: str, day: dt.date) -> Self:
        """With one estimated posting changed by `shift`, as an assertion on `account` asks."""
        reason = self.reason
        if (shift or self.estimated) and self.suggestion:
            history = self.suggestion.reason
            reason = str(Cause(Why.PARTS_DERIVED, history=history, account=account, date=day))
        left = tuple(each for each in self.amount_ranges if each is not free)
        return replace(
            self,
            postings=self._shifted(free, shift),
            amount_ranges=left,
            # A free amount absorbs any small gap, so only a usual one counts as confirmed.
            estimated=bool(left) or not free.is_usual(shift),
            reason=reason,
        )

    def _shifted(self, free: AmountRange, shift: Decimal) -> tuple[NewPosting, ...]:
        """An account with several lines has its first one changed."""
        shifts = {free.account: shift, free.balancing_account: -shift}
        return tuple(
            replace(each, amount=Amount(each.amount.number + by, each.amount.currency))
            if (by := shifts.pop(each.account, None)) is not None
            else each
            for each in self.postings
        )

    def _added(self, postings: Sequence[NewPosting], day: dt.date) -> Iterator[BalanceChange]:
        slacks = {free.account: (free.less, free.more) for free in self.amount_ranges}
        for posting in postings:
            amount, slack = posting.amount, slacks.pop(posting.account, ())
            yield BalanceChange(posting.account, day, amount.number, amount.currency, *slack)

    def _edited(self) -> Iterator[BalanceChange]:
        for edit in self.edits:
            day = edit.entry.date
            if not isinstance(edit, EditHeader):
                old = edit.posting
                yield BalanceChange(old.account, day, -old.number, old.currency)
                yield from self._added(edit.postings, day)
                if isinstance(edit, ChangeAccount) and edit.own_day:
                    yield BalanceChange(edit.account, edit.own_day, -old.number, old.currency)
                    yield BalanceChange(old.account, edit.own_day, old.number, old.currency)
            elif edit.date:
                for old in edit.entry.postings:
                    yield BalanceChange(old.account, day, -old.number, old.currency)
                    yield BalanceChange(old.account, edit.date, old.number, old.currency)


@dataclass(frozen=True, slots=True, eq=False)
class EntrySide:
    """Postings of a ledger entry that may be in the wrong account, and the rest of it as a row."""

    entry: Entry
    postings: tuple[Posting, ...]
    row: Row
    """All sides of one entry in question have the same key."""
    is_unbooked: bool = False
    """Whether the entry is in question for having a placeholder."""

    @property
    def label(self) -> Label:
        return Label(Action.NEW, tuple(sorted({posting.account for posting in self.postings})))

    @property
    def can_be_split(self) -> bool:
        """A posting with a price or a cost has no plain parts."""
        return not any(p.weight or p.currency != self.row.currency for p in self.postings)

    def moved_to(self, account: str) -> tuple[EntryEdit, ...]:
        return tuple(
            ChangeAccount(self.entry, p, account) for p in self.postings if p.account != account
        )

    def split_into(self, parts: Sequence[NewPosting]) -> tuple[EntryEdit, ...]:
        """Edits that turn the side into these parts. No line is deleted: it may have a comment."""
        new = list(parts)
        pairs: list[tuple[Posting, list[NewPosting]]] = []
        spare = []
        for old in self.postings:
            if same := [each for each in new if each.account == old.account][:1]:
                new.remove(same[0])
                pairs.append((old, same))
            else:
                spare.append(old)
        for old in spare:
            if new:
                pairs.append((old, [new.pop(0)]))
            else:
                # There are more lines than parts, so this line becomes a piece of the last part.
                last = pairs[-1][1].pop()
                rest = Amount(last.amount.number - old.number, old.currency)
                pairs[-1][1].append(NewPosting(last.account, rest))
                pairs.insert(0, (old, [NewPosting(last.account, old.amount)]))
        pairs[-1][1].extend(new)
        edits: list[EntryEdit] = []
        for old, pieces in pairs:
            if [piece.amount for piece in pieces] != [old.amount]:
                edits.append(ReplacePosting(self.entry, old, tuple(pieces)))
            elif pieces[0].account != old.account:
                edits.append(ChangeAccount(self.entry, old, pieces[0].account))
        return tuple(edits)


@dataclass(frozen=True, slots=True)
class EntryError:
    """A fault in an entry that is only pointed out, for a person to mend."""

    cause: Cause
    correction: tuple[BalanceChange, ...]
    """What mending it would do to the balances."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class EntryCandidate(Candidate):
    """What may become of an entry that is in the ledger: it is kept, re-booked or pointed out.

    Its `weight` takes into account that someone booked the entry as it is, and its `postings`
    are the side as it would be.
    """

    side: EntrySide
    prior: float
    """Its probability for someone who has not seen how the side is booked."""
    needs_review: bool = False
    error: EntryError | None = None

    @classmethod
    def of(
        cls,
        side: EntrySide,
        weight: float,
        prior: float,
        reason: str,
        edits: tuple[EntryEdit, ...] = (),
    ) -> Self:
        """With no `edits` the entry stays as it is."""
        postings = tuple(new for old in side.postings for new in replacements(old, edits))
        return cls(
            (side.row,),
            Action.NEW,
            weight,
            reason,
            postings,
            entry=side.entry,
            edits=edits,
            side=side,
            prior=prior,
        )

    @property
    def is_plain(self) -> bool:
        return False

    @property
    def is_applied(self) -> bool:
        return self.error is None

    @property
    def is_plausible(self) -> bool:
        """Whether history has seen the like of it."""
        return self.prior >= _PLAUSIBLE

    @property
    def new_label(self) -> Label:
        return self.label(self.side.row)

    def balance_changes(self) -> Iterator[BalanceChange]:
        return self._edited()

    def fitted(self, free: AmountRange, shift: Decimal, account: str, day: dt.date) -> Self:
        reason = str(Cause(Why.ENTRY_PARTS_DERIVED, account=account))
        edits = self.side.split_into(self._shifted(free, shift))
        settled = self.of(self.side, self.weight, self.prior, reason, edits)
        return replace(settled, estimated=len(self.amount_ranges) > 1 or not free.is_usual(shift))

    def as_cause(self, *, alone: bool = True) -> Cause:
        """That the entry is misfiled. Unless `alone`, other entries have to move with it."""
        if self.transit_account:
            account = self.side.postings[0].account
            return Cause(Why.ENTRY_UNDER_WAY, entry=self.entry, account=account, date=self.posted)
        if self.posted:
            return Cause(Why.ENTRY_POSTED_LATER, entry=self.side.entry, date=self.posted)
        kind = Why.MISFILED if alone else Why.MISFILED_WITH_OTHERS
        return Cause(kind, entry=self.side.entry, old=self.side.label, new=self.new_label)


def replacements(old: Posting, edits: Sequence[EntryEdit]) -> tuple[NewPosting, ...]:
    """What the edits put in a posting's place."""
    for edit in edits:
        if not isinstance(edit, EditHeader) and edit.posting is old:
            return edit.postings
    return (NewPosting(old.account, old.amount),)


def currency_of(row: Row) -> str:
    assert row.currency is not None, "rows get their currency when the statement is identified"
    return row.currency
