"""Proposes that money from someone who holds the user's deposit is that deposit coming back.

It also doubts a second deposit, and a repayment from someone who owes nothing any more.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from ledgertot.matching.days import WAIT_DAYS
from ledgertot.model import Entry, Kind, Ranking, Row, Snapshot, Suggestion, TxnPosting
from ledgertot.model.metadata import is_confirmed
from ledgertot.payees.bank_noise import DEPOSITS
from ledgertot.payees.names import alike_names, clean_name, name_of, same_merchant, says_transfer
from ledgertot.payees.wording import REFUND_SOURCE
from ledgertot.proposers.history.texts import account_words

# Likelier than not, and yet a question: a landlord may also return a rent that was paid twice.
_RETURNED = 0.7
# A landlord keeps a part for repairs. Less than this share is as likely some other refund.
_LEAST_SHARE = Decimal("0.25")


class Debtors:
    """History knows a landlord by the rent, and not by the one deposit of years ago."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        pairs = zip(rows, so_far, strict=True)
        return [(self._raised if row.amount > 0 else self._doubted)(row, r) for row, r in pairs]

    def _doubted(self, row: Row, ranking: Ranking) -> Ranking:
        """The first rent may be as large as the deposit, which is all that history has seen."""
        for best in (each for each in ranking.suggestions[:1] if len(each.like) == 1):
            paid = (each for each in self._deposits if each.entry.key == best.like[0].key)
            is_second = any(best.accounts == (each.posting.account,) for each in paid)
            if is_second and not (best.needs_review or says_transfer(row.description)):
                return ranking.doubted("that may have been a deposit")
        return ranking

    def _raised(self, row: Row, ranking: Ranking) -> Ranking:
        best = next(iter(ranking.suggestions), None)
        if best and best.like and not best.needs_review and self._was_repaid(row, best):
            return ranking.doubted("nothing has been owed there for weeks")
        for entry, deposit in (each for each in self._deposits if self._may_return(row, each)):
            accounts, had = (deposit.account,), ranking.probability(deposit.account)
            if best and best.accounts == accounts and had >= _RETURNED:
                return ranking.promote(Ranking((replace(best, source=REFUND_SOURCE),)), 1)
            if not (best and _has_paid_since(row, best, entry.date)):
                why = f"the payee has held {deposit.number:,f} since {entry.date}"
                back = Suggestion(accounts, _RETURNED, why, REFUND_SOURCE, needs_review=True)
                return ranking.promote(Ranking((back,)), (1 - _RETURNED) / (1 - had))
        return ranking

    @cached_property
    def _deposits(self) -> list[TxnPosting]:
        """The payments into an account for deposits, of which nothing has come back."""
        snapshot, found = self._snapshot, []
        for name in (n for n in snapshot.accounts if snapshot.kind(n) is Kind.ASSET):
            if DEPOSITS.intersection(account_words(name.rpartition(":")[2]).split()):
                found += _unreturned(snapshot.index.postings(name))
            elif DEPOSITS.intersection(account_words(name).split()):
                # Under such a parent it may be a bank's, but a landlord is paid rent too.
                paid = _unreturned(snapshot.index.postings(name))
                found += (each for each in paid if each.entry.name in self._suppliers)
        return [each for each in found if is_confirmed(each.entry) and not each.posting.at_cost]

    @cached_property
    def _suppliers(self) -> set[str]:
        kind, entries = self._snapshot.kind, self._snapshot.entries
        return {e.name for e in entries if any(kind(p.account) is Kind.EXPENSE for p in e.postings)}

    def _may_return(self, row: Row, paid: TxnPosting) -> bool:
        entry, deposit = paid
        if deposit.account == row.account or deposit.currency != row.currency:
            return False
        is_its_size = _LEAST_SHARE * deposit.number <= row.amount <= deposit.number
        is_open = self._snapshot.accounts[deposit.account].is_open(row.date)
        is_due = is_its_size and is_open and entry.date < row.date
        return is_due and _is_with(row, entry)

    def _was_repaid(self, row: Row, best: Suggestion) -> bool:
        """Whether money comes in for a claim that was settled long ago."""
        index, account = self._snapshot.index, best.accounts[0]
        if best.accounts != (account,):
            return False
        booked = index.postings(account) if self._snapshot.kind(account) is Kind.ASSET else []
        is_at_rest = booked and (row.date - booked[-1].entry.date).days > WAIT_DAYS
        # An account for claims, or for a shop's takings, is at nil again and again.
        owed = list(accumulate(each.posting.number for each in booked)) if is_at_rest else []
        return owed.count(Decimal()) == 1 and not owed[-1]


def _unreturned(booked: Sequence[TxnPosting]) -> list[TxnPosting]:
    """One account may hold the deposits of several homes, which come back in the order paid."""
    returned = -sum(each.posting.number for each in booked if each.posting.number < 0)
    paid = [each for each in booked if each.posting.number > 0]
    before = accumulate((each.posting.number for each in paid), initial=Decimal())
    return [each for each, earlier in zip(paid, before, strict=False) if earlier >= returned]


def _has_paid_since(row: Row, best: Suggestion, day: dt.date) -> bool:
    """Whether the payee has paid in for something else meanwhile, as an employer does."""
    later = (each for each in best.like if each.date > day and _is_with(row, each))
    return any(p.account == row.account and p.number > 0 for each in later for p in each.postings)


def _is_with(row: Row, entry: Entry) -> bool:
    return same_merchant(row, entry) or alike_names(name_of(row), clean_name(entry.name))
