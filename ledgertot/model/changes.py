"""What a result does to a ledger, before any of it is text."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from ledgertot.model import Amount, Assertion, Entry, Pad, Posting

MetaValue = str | bool | Decimal | dt.date


class LotSpec(NamedTuple):
    """What stands between a posting's braces. With nothing, Beancount picks the lots."""

    number: Decimal | None = None
    currency: str = ""
    date: dt.date | None = None
    label: str = ""
    is_total: bool = False
    """Whether `number` is the cost of all the units, which is written in double braces."""


@dataclass(frozen=True, slots=True)
class NewPosting:
    """A posting that is yet to be written."""

    account: str
    amount: Amount
    total_price: Amount | None = None
    """Written with ``@@``; never negative."""
    meta: Mapping[str, MetaValue] = field(default_factory=dict, hash=False)
    lot: LotSpec | None = None
    price: Amount | None = None
    """Of one unit of a lot that is sold."""
    is_derived: bool = False
    """Whether the amount is left for Beancount to work out, as a gain is."""
    needs: tuple["NewOpen | NewCommodity", ...] = field(default=(), compare=False)
    """The declarations that the ledger lacks for it, where a bare `open` would not do."""


@dataclass(frozen=True, slots=True)
class NewTransaction:
    """A transaction that is yet to be written."""

    date: dt.date
    flag: str
    payee: str
    narration: str
    postings: tuple[NewPosting, ...]
    tags: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    meta: Mapping[str, MetaValue] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class NewOpen:
    """An `open` directive for an account that the ledger lacks."""

    date: dt.date
    account: str
    currencies: tuple[str, ...] = ()
    booking: str = ""
    """Empty for the ledger's usual method."""


@dataclass(frozen=True, slots=True)
class NewCommodity:
    """A `commodity` directive for a security that the ledger lacks."""

    date: dt.date
    name: str
    meta: Mapping[str, MetaValue] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class NewBalance:
    """A `balance` directive to add."""

    assertion: Assertion


@dataclass(frozen=True, slots=True)
class NewPad:
    """A `pad` that gives an account its opening balance."""

    date: dt.date
    account: str
    source: str


@dataclass(frozen=True, slots=True)
class RemovePad:
    """Delete a `pad` that has nothing left to fill."""

    pad: Pad


@dataclass(frozen=True, slots=True)
class Annotate:
    """Add lines of metadata below a posting."""

    entry: Entry
    posting: Posting
    meta: Mapping[str, MetaValue]
    overwrites: bool = False
    """Whether a key that the posting has already gets the new value."""


@dataclass(frozen=True, slots=True)
class ChangeAccount:
    """Change a posting's account, and no other word."""

    entry: Entry
    posting: Posting
    account: str
    own_day: dt.date | None = None
    """With this, the money only passes through `account`. It goes on in a transaction of that
    day, which takes over the metadata of the posting's row.
    """

    @property
    def postings(self) -> tuple[NewPosting, ...]:
        """What takes the posting's place."""
        return (NewPosting(self.account, self.posting.amount),)


@dataclass(frozen=True, slots=True)
class ReplacePosting:
    """Put these postings in the place of one, as when it is split."""

    entry: Entry
    posting: Posting
    postings: tuple[NewPosting, ...]


@dataclass(frozen=True, slots=True)
class EditHeader:
    """Change parts of an entry's first line; None keeps a part as it is."""

    entry: Entry
    date: dt.date | None = None
    flag: str | None = None
    payee: str | None = None
    narration: str | None = None


Change = (
    NewTransaction
    | NewCommodity
    | NewOpen
    | NewBalance
    | NewPad
    | RemovePad
    | Annotate
    | ChangeAccount
    | ReplacePosting
    | EditHeader
)
