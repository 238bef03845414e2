"""What every kind of candidate for a statement's row needs to know of the ledger."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ledgertot.candidates.beginnings import Beginnings
from ledgertot.matching.stated_days import are_posting_days
from ledgertot.model import Amount, Entry, LedgerIndex, Posting, Row, RowKey, Statement
from ledgertot.model.candidate import BalanceChange, currency_of
from ledgertot.model.changes import NewPosting
from ledgertot.oracles.balances import ImportBalanceOracle

CanEdit = Callable[[Entry, Posting | None], bool]
"""Whether the entry, or that posting of it, is text in a file that may be changed."""


@dataclass(frozen=True)
class ImportContext:
    """The ledger, its assertions, and the account for money in transit."""

    index: LedgerIndex
    balances: ImportBalanceOracle
    transit: str
    can_edit: CanEdit
    statements: Sequence[Statement]

    @cached_property
    def by_purchase(self) -> set[RowKey]:
        """The rows that may have the day of their purchase.

        A file that gives a balance dates its rows as that balance counts them.
        """
        plain = (s for s in self.statements if s.closing_balance is None and not s.is_brokers)
        return {row.key for each in plain if not are_posting_days(each.rows) for row in each.rows}

    @cached_property
    def beginnings(self) -> Beginnings:
        return Beginnings(self.index, self.statements)

    def straddles(self, account: str, one: dt.date, other: dt.date) -> bool:
        """Whether an assertion on the account tells the two dates apart."""
        return self.balances.periods.straddles(account, one, other)

    def is_swallowed(self, row: Row, booked: dt.date, posted: dt.date) -> bool:
        """Whether a pad would take the row up without a trace, unless it is dated as it posted.

        No assertion would then ask for the later day.
        """
        pad_of = self.balances.periods.absorbing_pad
        change = BalanceChange(row.account, posted, row.amount, currency_of(row))
        return bool(pad_of(change._replace(date=booked))) and not pad_of(change)

    def counter_amount(self, row: Row) -> Amount:
        currency = currency_of(row)
        return Amount(self.index.quantize(-row.amount, currency), currency)

    def in_transit(self, row: Row) -> NewPosting:
        return NewPosting(self.transit, self.counter_amount(row))
