"""What the layers hand each other: statements, the ledger's snapshot, and rankings."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple


@dataclass(frozen=True, slots=True)
class Amount:
    number: Decimal
    currency: str

    def __str__(self) -> str:
        return f"{self.number:f} {self.currency}"


@dataclass(frozen=True, slots=True)
class Row:
    """One transaction of a statement."""

    statement: str
    """The file's name, as the user gave it."""
    index: int
    """Counts the file's transactions from 0, in file order."""
    line: int
    date: dt.date
    description: str
    """All of the bank's text: the payee, then the rest."""
    amount: Decimal
    """Positive for money coming into the account; any fee is included."""
    currency: str | None = None
    payee: str = ""
    """The other party, when the file has a field for it."""
    memo: str = ""
    """The description without the payee, when the file has a field for the payee."""
    category: str = ""
    """The bank's own category, or a merchant category code."""
    bank_id: str = ""
    balance: Decimal | None = None
    """The running balance after this row, only when it adds up within the file."""
    foreign: Amount | None = None
    """What was paid in another currency, with the sign of `amount`."""
    fee: Decimal | None = None
    """The part of `amount` that the bank kept, as a positive number."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Every cell by its header, for rules."""
    account: str = ""
    """The statement's account in the ledger; empty until the workflow has settled it."""

    @property
    def where(self) -> str:
        return f"{self.statement}:{self.line}"


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A line that looks like a transaction and is none, such as a pending charge."""

    line: int
    text: str
    reason: str


@dataclass(frozen=True)
class Statement:
    """The rows of one account in one file. Balances are signed as the ledger signs them."""

    name: str
    rows: tuple[Row, ...]
    """In file order."""
    newest_first: bool = False
    account_number: str = ""
    currency: str | None = None
    opening_balance: Decimal | None = None
    """Before the oldest row."""
    closing_balance: Decimal | None = None
    """After the newest row."""
    closed_through: dt.date | None = None
    """The last day that the file itself says is complete and in the closing balance."""
    left_out: tuple[LeftOut, ...] = ()
    layout: Mapping[str, Any] = field(default_factory=dict)
    """How the file was understood, fit for JSON."""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    account: str = ""
    """The account in the ledger; empty until the workflow has settled it."""

    @property
    def oldest_first(self) -> list[Row]:
        rows = reversed(self.rows) if self.newest_first else self.rows
        return sorted(rows, key=lambda row: row.date)


class Kind(StrEnum):
    """An account's root, whatever the ledger calls it."""

    ASSET = "asset"
    LIABILITY = "liability"
    EQUITY = "equity"
    INCOME = "income"
    EXPENSE = "expense"


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    kind: Kind
    opened: dt.date
    closed: dt.date | None = None
    currencies: tuple[str, ...] = ()
    """Empty when any currency is allowed."""
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def is_open(self, day: dt.date) -> bool:
        return self.opened <= day and (self.closed is None or day <= self.closed)


def is_under(account: str, parent: str) -> bool:
    """Whether `account` is `parent` or one of its sub-accounts."""
    return account == parent or account.startswith(parent + ":")


# Postings and entries are tuples because a ledger has hundreds of thousands of them,
# and a frozen dataclass takes several times as long to make.
class Posting(NamedTuple):
    account: str
    number: Decimal
    currency: str
    meta: Mapping[str, Any]
    line: int = 0
    """0 when a plugin made the posting."""
    weight: Amount | None = None
    """What it counts for in its transaction, when it has a price or a cost."""
    at_cost: bool = False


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

    @property
    def text(self) -> str:
        return f"{self.payee} {self.narration}".strip()

    def renamed(self, accounts: Mapping[str, str]) -> "Entry":
        """The entry as it would be under the accounts' new names."""
        postings = (p._replace(account=accounts.get(p.account, p.account)) for p in self.postings)
        return self._replace(postings=tuple(postings))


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
    account: str
    source: str
    date: dt.date
    file: str = ""
    line: int = 0


@dataclass(frozen=True, slots=True)
class Fault:
    """An error that Beancount or a plugin reports."""

    kind: str
    """The error's class, such as ``BalanceError``."""
    message: str
    file: str = ""
    line: int = 0
    row_ids: tuple[str, ...] = ()
    """The stored ids on the transaction that it is about."""


@dataclass(frozen=True)
class Snapshot:
    """A ledger as plain data, after its plugins. Every sequence is in date order."""

    accounts: Mapping[str, Account]
    entries: tuple[Entry, ...]
    """Without the transactions that pads made."""
    roots: Mapping[Kind, str]
    assertions: tuple[Assertion, ...] = ()
    pads: tuple[Pad, ...] = ()
    paddings: tuple[Entry, ...] = ()
    """The transactions that pads made; each has its pad's file and line."""
    operating_currencies: tuple[str, ...] = ()
    places: Mapping[str, int] = field(default_factory=dict)
    """The decimal places that each currency is usually written with."""
    tolerance_multiplier: Decimal = Decimal("0.5")
    faults: tuple[Fault, ...] = ()

    def kind(self, account: str) -> Kind | None:
        root = account.partition(":")[0]
        return next((kind for kind, name in self.roots.items() if name == root), None)

    def holds_money(self, account: str) -> bool:
        return self.kind(account) in (Kind.ASSET, Kind.LIABILITY)


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A proposer's idea of a row's other side."""

    accounts: tuple[str, ...]
    """One account, or the accounts of a split."""
    probability: float
    reason: str
    source: str
    """``history``, ``pack``, ``placeholder``, ``model``, ``rule`` or ``user``."""
    like: tuple[Entry, ...] = ()
    """The earlier entries with these accounts that are most like the row, newest first."""
    amounts: tuple[Decimal, ...] | None = None
    """Each account's posting, when the proposer knows the parts of a split."""
    needs_review: bool = False
    """Whether a person must look at it however probable it is."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """A row's calibrated probabilities. What they leave of 1 is "none of these"."""

    suggestions: tuple[Suggestion, ...] = ()
    """Best first."""
    others: Mapping[str, float] = field(default_factory=dict)
    """The probability of single accounts that are too unlikely to suggest."""
