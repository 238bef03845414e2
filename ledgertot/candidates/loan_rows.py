"""Which of the rows that are still open may close a loan's gap, but for a fee or interest.

An import's rows, its earlier guesses and a repair's suspects are all weighed here, so that a loan
ends up the same in whichever run its balance comes.
"""

import datetime as dt
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ledgertot.candidates.near_misses import NearMiss, NearMisses
from ledgertot.model import Kind, LedgerIndex, Posting, Row
from ledgertot.model.changes import NewPosting
from ledgertot.oracles.base import AccountPeriod
from ledgertot.payees.names import kept_text, name_of, names_lender, search_text

# A payment to someone who has just lent money is a repayment more often than not.
_TO_LENDER = 0.6

Key = TypeVar("Key", bound=Hashable)


class OpenRow(NamedTuple):
    """A row whose booking may yet change."""

    row: Row
    chance: Callable[[str], float]
    """Of its belonging in an account."""
    postings: Sequence[Posting | NewPosting]
    """Its counter side, unless an assertion asks for another."""

    def part_in(self, accounts: Sequence[str]) -> Decimal:
        return sum((p.amount.number for p in self.postings if p.account in accounts), Decimal())


class LoanRows(Generic[Key]):
    """The open rows, under whatever keys the caller knows them by."""

    def __init__(self, index: LedgerIndex, costs: NearMisses, rows: Mapping[Key, OpenRow]) -> None:
        self._index = index
        self._costs = costs
        self._rows = rows

    def closing(self, period: AccountPeriod, gap: Decimal) -> Iterator[tuple[Key, float, NearMiss]]:
        """Each split that would close the gap, with the chance of its row's being the loan's."""
        if self._index.snapshot.kind(period.account) is not Kind.LIABILITY:
            return
        loans = self._index.accounts_to_try(period.account)
        inside = {
            key: each
            for key, each in self._rows.items()
            if period.since <= each.row.date < period.date and each.row.currency == period.currency
        }
        # The gap may be what one row has left of the loan, or what all of them have.
        without_any = gap + sum(each.part_in(loans) for each in inside.values())
        for key, each in inside.items():
            for loan in (loan for loan in loans if loan != each.row.account):
                own = each.chance(loan)
                chances = dict.fromkeys([gap + each.part_in(loans), without_any], own)
                # A payment to a lender is the loan's if its payout is, which may yet have to move.
                for payout, day in self._payouts(each.row, loan):
                    due = without_any + (payout if day >= period.since else 0)
                    chances[due] = max(own, _TO_LENDER)
                for whole, chance in chances.items():
                    if found := self._costs.of(each.row, loan, whole, is_likely=chance > 1 / 2):
                        yield key, chance, found

    def _payouts(self, row: Row, loan: str) -> Iterator[tuple[Decimal, dt.date]]:
        """What the row's payee has paid in before, with its day. It is 0 if the loan has it."""
        if row.amount > 0:
            return
        for word in search_text(row.description).split():
            if (each := self._largest_credits.get(word)) and (
                each.date < row.date
                and each.amount > -row.amount
                and names_lender(row.description, each.description)
            ):
                yield each.amount, each.date
        for entry, posting in self._index.postings(loan, before=row.date)[:1]:
            if posting.number < 0 and names_lender(row.description, kept_text(entry) or entry.text):
                yield Decimal(), entry.date

    @cached_property
    def _largest_credits(self) -> dict[str, Row]:
        """By each word of the payer's name."""
        credits = (each.row for each in self._rows.values() if each.row.amount > 0)
        ordered = sorted(credits, key=lambda row: row.amount)
        return {word: row for row in ordered for word in search_text(name_of(row)).split()}
