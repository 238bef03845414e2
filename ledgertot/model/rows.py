"""Statements and their rows: what a bank says."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

from ledgertot.model.details import Detail, Part
from ledgertot.model.trades import Position, Trade


@dataclass(frozen=True, slots=True)
class Amount:
    """A number of units of one currency."""

    number: Decimal
    currency: str

    def __str__(self) -> str:
        return f"{self.number:f} {self.currency}"


def decimal_places(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def significant_digits(number: Decimal) -> int:
    return len(number.normalize().as_tuple().digits)


def is_round(number: Decimal) -> bool:
    return number % 5 == 0


def _negated(number: Decimal | None) -> Decimal | None:
    return None if number is None else -number


def are_swapped(one: Decimal, other: Decimal) -> bool:
    """Whether two neighbouring digits of one number are the other way round in the other."""
    places = -min(int(one.as_tuple().exponent), int(other.normalize().as_tuple().exponent), 0)
    ours, theirs = (str(abs(int(number.scaleb(places)))) for number in (one, other))
    if one * other <= 0 or len(ours) != len(theirs):
        return False
    at = next((at for at, digit in enumerate(ours) if digit != theirs[at]), len(ours))
    return ours != theirs and theirs == ours[:at] + ours[at : at + 2][::-1] + ours[at + 2 :]


class RowKey(NamedTuple):
    """Names a row throughout a run, even where two statements hold the same transaction."""

    statement: int
    """Counts the run's statements from 0; -1 for a ledger posting that is seen as a row."""
    number: int
    """Counts the statement's rows from 0; for a ledger posting, the key of its entry."""
    posting: int = 0
    """For a ledger posting, its position in the entry."""


@dataclass(frozen=True, slots=True)
class Row:
    """One transaction of a statement, or a ledger posting seen as one."""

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
    """The bank's own reference for the row; empty if the file has none, or only a placeholder."""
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
    key: RowKey = field(default=RowKey(0, 0), compare=False)
    """Given when the row enters a run."""
    id: str = field(default="", compare=False)
    """What the ledger stores to recognise the row in a later import; given with the key."""
    corrects: str = ""
    """The bank id of an earlier row that this one replaces or deletes."""
    deletes: bool = False
    """Whether it only withdraws that row. It is then in `Statement.deletions`, not in `rows`."""
    page: int = 0
    """Counts a PDF's pages from 1; 0 in any other format. `line` counts through all pages."""
    is_unproved: bool = False
    """Whether it may be misread, since nothing in the file checks it. Its entry is flagged."""
    trade: Trade | None = None
    """Every row of a broker's statement has one. `amount` is still the cash that moved."""
    detail: Detail | None = None
    """What another file says of the row."""
    wallet: str = ""
    """The wallet whose file lists the row, if `account` paid for it. The bank has yet to."""
    counterpart: str = ""
    """The account that a wallet's top-up comes from, or that its withdrawal goes to."""
    batch: str = ""
    """The bank's reference for the collective entry that the row is a payment of."""
    part: Part | None = None
    """Which instalment it is."""
    second_date: dt.date | None = None
    """If the file has two dates: the day of posting, beside that of the purchase in `date`."""
    without_notes: str = field(default="", compare=False)
    """The description without a payer's code and reference or a cheque's number, if other columns
    gave it those. Version 1 of rules and of ids was written for that text."""

    @property
    def explained(self) -> "Row":
        """The row as history and rules see it: in a wallet's words, or with its only item's."""
        detail = self.detail
        if not detail or len(detail.items) > 1:
            return self
        note, category = detail.narration, detail.items[0].category or self.category
        if detail.payee or detail.wallet:
            text = f"{detail.payee} {note}".strip()
            return replace(self, description=text, payee=detail.payee, memo=note, category=category)
        return replace(self, description=f"{self.description} {note}", category=category)

    @property
    def summary(self) -> str:
        """The text to show: what its detail says, then the bank's own."""
        if not self.detail or self.wallet:
            return self.description
        return f"{self.detail.payee} {self.detail.narration} ({self.description})".strip()

    def flipped(self) -> "Row":
        """The row with money in and money out swapped."""
        foreign = self.foreign and Amount(-self.foreign.number, self.foreign.currency)
        return replace(self, amount=-self.amount, balance=_negated(self.balance), foreign=foreign)

    def fee_row(self, fee: Decimal, name: str) -> "Row":
        """The row's fee as a row of its own."""
        reference = self.bank_id and f"{self.bank_id}/fee"
        kept = self.statement, self.index, self.line, self.date, name, -fee, self.currency
        return Row(*kept, bank_id=reference, account=self.account, page=self.page, part=self.part)

    @property
    def where(self) -> str:
        return f"{self.statement}:{self.line}{_on_page(self.page)}"

    @property
    def position(self) -> dict[str, int]:
        return _position(self.line, self.page)


def _position(line: int, page: int) -> dict[str, int]:
    """For JSON, which has a page only if the file has pages."""
    return {"line": line, "page": page} if page else {"line": line}


def _on_page(page: int) -> str:
    return f" (page {page})" if page else ""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A line that looks like a transaction and is none, such as a pending charge."""

    line: int
    text: str
    reason: str
    page: int = 0

    @property
    def place(self) -> str:
        """The line's number, with its page in a PDF."""
        return f"{self.line}{_on_page(self.page)}"

    @property
    def position(self) -> dict[str, int]:
        return _position(self.line, self.page)


class Pending(NamedTuple):
    """A transaction that the bank has yet to book. Its sign is not read, and its date may lack."""

    date: dt.date | None
    size: Decimal

    def may_be(self, number: Decimal, day: dt.date, days: int) -> bool:
        """Whether it has that size, and no date that is more than so many days from `day`."""
        return self.size == abs(number) and abs((self.date or day) - day).days <= days


class Instalment(NamedTuple):
    """A payment to a lender in its parts, as the lender states them."""

    date: dt.date
    principal: Decimal
    interest: Decimal
    escrow: Decimal
    fees: Decimal

    @property
    def total(self) -> Decimal:
        return self.principal + self.interest + self.escrow + self.fees


class Check(Enum):
    """A figure that a file prints, and that the rows read from it agree with."""

    RUNNING_BALANCE = "running balance"
    BALANCES = "opening and closing balance"
    TOTALS = "printed totals"
    COUNT = "printed count"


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
    pending: tuple[Pending, ...] = ()
    """What could be read of the pending lines among `left_out`."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    """How the file was understood, fit for JSON."""
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    account: str = ""
    """The account in the ledger; empty until the workflow has settled it."""
    deletions: tuple[Row, ...] = ()
    """Rows that withdraw an earlier one. They move no money, so they are in `left_out` too."""
    opening_date: dt.date | None = None
    """The day that the file gives for its opening balance."""
    open_from: dt.date | None = None
    """The first day that a later download may add rows to, such as a pending row's.

    It is `date.min` if the rows are not dated by when the bank booked them.
    """
    closing_is_unproved: bool = False
    """Whether the closing balance may be from another moment than the end of the rows."""
    checks: tuple[Check, ...] = ()
    """What proves that the rows were read right, strongest first; empty if nothing does."""
    kind: str = ""
    """It is "loan" or "escrow" in a lender's statement, and otherwise empty."""
    stated_balance: tuple[dt.date, Decimal] | None = None
    """A day and the balance at its end, if the rows are not all that moved the account.

    A lender's statement has this for a closing balance, since its payments are a bank's rows.
    """
    instalments: tuple[Instalment, ...] = ()
    positions: tuple[Position, ...] = ()
    """All that a broker says is held."""
    details: tuple[Detail, ...] = ()
    """The payments of a file that only explains the rows of others. It has no rows itself."""

    @property
    def wallet(self) -> str:
        """The wallet that lists these rows, if they are not their account's own statement."""
        return self.rows[0].wallet if self.rows else ""

    @property
    def is_banks(self) -> bool:
        """Whether it has rows, and they come from their account's own bank."""
        return bool(self.rows) and not self.wallet

    @property
    def lists_all(self) -> bool:
        """Whether its rows are all that moved its account, as a lender's are not."""
        return self.is_banks and not self.stated_balance and self.kind != "loan"

    @property
    def is_brokers(self) -> bool:
        return bool(self.positions) or any(row.trade for row in self.rows)

    @property
    def checked(self) -> str:
        """How the reading was checked, in words that follow "checked"."""
        if not self.checks:
            return "not at all; no balance or total in the file proves the rows"
        return "by " + ", ".join(check.value for check in self.checks)

    @property
    def oldest_first(self) -> list[Row]:
        rows = reversed(self.rows) if self.newest_first else self.rows
        return sorted(rows, key=lambda row: row.date)

    def flipped(self) -> "Statement":
        return replace(
            self,
            rows=tuple(row.flipped() for row in self.rows),
            deletions=tuple(row.flipped() for row in self.deletions),
            opening_balance=_negated(self.opening_balance),
            closing_balance=_negated(self.closing_balance),
        )
