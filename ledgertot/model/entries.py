"""A ledger's directives as plain data: accounts, transactions, assertions and pads."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from ledgertot.model.rows import Amount, RowKey
from ledgertot.support.paths import shown


class Kind(StrEnum):
    """An account's root, whatever the ledger calls it."""

    ASSET = "asset"
    LIABILITY = "liability"
    EQUITY = "equity"
    INCOME = "income"
    EXPENSE = "expense"


@dataclass(frozen=True, slots=True)
class Account:
    """An account, as its `open` and `close` directives describe it."""

    name: str
    kind: Kind
    opened: dt.date
    closed: dt.date | None = None
    currencies: tuple[str, ...] = ()
    """Empty when any currency is allowed."""
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False)
    booking: str = "STRICT"
    """How Beancount picks the lots of a sale: the account's own method, or else the ledger's."""

    @property
    def usable_from(self) -> dt.date:
        """The auto_accounts plugin opens an account at its first use, however early that is."""
        return dt.date.min if self.meta.get("filename") == "<auto_accounts>" else self.opened

    def is_open(self, day: dt.date) -> bool:
        return self.usable_from <= day and (self.closed is None or day <= self.closed)

    def takes(self, currency: str | None) -> bool:
        """Whether it may hold the currency. One that is not known yet may be any."""
        return not self.currencies or currency is None or currency in self.currencies

    def refusal(self, day: dt.date, currency: str | None = None) -> str:
        """Why Beancount would refuse a posting to this account; empty if it would not."""
        if day < self.usable_from:
            return f"{self.name} is not open until {self.opened}"
        if not self.is_open(day):
            return f"{self.name} was closed on {self.closed}"
        if not self.takes(currency):
            return f"{self.name} takes only {', '.join(self.currencies)}, not {currency}"
        return ""


def is_under(account: str, parent: str) -> bool:
    """Whether `account` is `parent` or one of its sub-accounts."""
    return account == parent or account.startswith(parent + ":")


class Cost(NamedTuple):
    """What one unit of a lot cost, and when it was bought."""

    number: Decimal
    currency: str
    date: dt.date
    label: str = ""


class Lot(NamedTuple):
    """The units of a commodity that an account holds at one cost."""

    account: str
    commodity: str
    units: Decimal
    cost: Cost


class Price(NamedTuple):
    """A `price` directive."""

    date: dt.date
    commodity: str
    amount: Amount


# Postings and entries are tuples because a ledger has hundreds of thousands of them,
# and a frozen dataclass takes several times as long to make.
class Posting(NamedTuple):
    """One line of a transaction that is in the ledger."""

    account: str
    number: Decimal
    currency: str
    meta: Mapping[str, Any]
    line: int = 0
    """0 when a plugin made the posting."""
    weight: Amount | None = None
    """What it counts for in its transaction, when it has a price or a cost."""
    at_cost: bool = False
    cost: Cost | None = None
    """The lot that it adds to or takes from, once Beancount has booked it."""
    price: Amount | None = None
    """Of one unit."""

    @property
    def amount(self) -> Amount:
        return Amount(self.number, self.currency)


class Entry(NamedTuple):
    """A transaction that is in the ledger."""

    date: dt.date
    flag: str
    payee: str
    narration: str
    postings: tuple[Posting, ...]
    meta: Mapping[str, Any]
    file: str = ""
    line: int = 0
    tags: frozenset[str] = frozenset()
    links: frozenset[str] = frozenset()
    key: int = 0
    """Tells the entry from every other in its snapshot, even from an identical one."""

    @property
    def text(self) -> str:
        return f"{self.payee} {self.narration}".strip()

    @property
    def name(self) -> str:
        """Its payee. A ledger without payees names the other party in the narration."""
        return self.payee or self.narration

    @property
    def where(self) -> str:
        """Its file and line, or its date if a plugin made it."""
        return shown(self.file, self.line) if self.line else self.date.isoformat()

    def renamed(self, accounts: Mapping[str, str]) -> "Entry":
        """The entry as it would be under the accounts' new names."""
        postings = (p._replace(account=accounts.get(p.account, p.account)) for p in self.postings)
        return self._replace(postings=tuple(postings))


class TxnPosting(NamedTuple):
    """A posting together with its transaction."""

    entry: Entry
    posting: Posting

    @property
    def key(self) -> RowKey:
        entry, posting = self
        at = next(at for at, each in enumerate(entry.postings) if each is posting)
        return RowKey(-1, entry.key, at)

    @property
    def others(self) -> list[Posting]:
        """The entry's postings on other accounts."""
        return [p for p in self.entry.postings if p.account != self.posting.account]

    @property
    def is_split(self) -> bool:
        """Whether its entry has several other postings, as an instalment with interest has."""
        return len(self.others) > 1


@dataclass(frozen=True, slots=True)
class Assertion:
    """A balance at the start of `date`, sub-accounts included."""

    account: str
    date: dt.date
    amount: Amount
    tolerance: Decimal
    file: str = ""
    """Empty when the assertion is not in the ledger."""
    line: int = 0


@dataclass(frozen=True, slots=True)
class Pad:
    """A `pad` directive: `source` makes up what the account's next assertion lacks."""

    account: str
    source: str
    date: dt.date
    file: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True)
class BeancountError:
    """An error that Beancount or a plugin reports."""

    kind: str
    """The error's class, such as ``BalanceError``."""
    message: str
    file: str = ""
    line: int = 0
    row_ids: tuple[str, ...] = ()
    """The stored ids on the transaction that it is about."""
    asserted_account: str = ""
    """The account, if the error is a failing assertion."""
