"""A row that misses a loan's gap by a cost: a payout less a fee, or a payment with interest."""

import datetime as dt
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from ledgertot.candidates.amortisation import unit
from ledgertot.candidates.splits import USUAL_INTEREST_RANGE
from ledgertot.model import Amount, Kind, LedgerIndex, Row, TxnPosting
from ledgertot.model.candidate import currency_of
from ledgertot.model.changes import NewPosting
from ledgertot.model.metadata import is_confirmed
from ledgertot.payees.bank_noise import TO_ANYONE
from ledgertot.proposers.history.texts import account_words
from ledgertot.proposers.packs.concept_accounts import AccountFit, ConceptAccounts
from ledgertot.proposers.packs.pack_files import load_concepts

# Lenders keep up to a tenth of a loan as their fee.
_MOST_FEE = Decimal("0.1")
# The most that a deposit earns in a day, at 10% a year. More is a missing transaction.
_MOST_EARNED = Decimal("0.1") / 365
# How often a loan's row has such a cost in it.
_WITH_A_COST = 0.2
# A fee is quoted in quarters of a percent, and a loan that is chosen freely is in hundreds.
_FEE_STEP, _LOAN_STEP = Decimal("0.0025"), 100
# Other fees are many, so each is less likely than a quoted one, and one with cents less again.
_ODD_FEE = 0.1
# One or two repayments without interest may have been booked so by mistake.
_HABIT = 3


class NearMiss(NamedTuple):
    """The postings that make a row meet a gap: the loan's, and as a rule one for a cost."""

    postings: tuple[NewPosting, ...]
    share: float
    """How likely it is, beside the whole row's being in the loan."""
    what: str
    """As in "a payment with interest of 50.00"."""
    rows: int = 1
    """How many rows must change together. They are one mistake, and share its cost."""

    def shared(self, weight: float) -> float:
        return math.pow(weight, 1 / self.rows)

    @property
    def loan(self) -> str:
        return self.postings[0].account

    @property
    def reason(self) -> str:
        return f"{self.what}, going by the balance of {self.loan}"


class NearMisses:
    """Splits a row into what a loan's balance asks for and a cost."""

    def __init__(self, index: LedgerIndex, placeholder: str) -> None:
        self._index = index
        self.placeholder = placeholder
        self._is_free = cache(self._is_without_interest)

    def of(self, row: Row, loan: str, gap: Decimal, *, is_likely: bool = False) -> NearMiss | None:
        """`gap` is what the loan lacks. None if no fee or interest accounts for the difference.

        `is_likely` says that the row is probably the loan's, whatever the gap.
        """
        currency = currency_of(row)
        gap = self._index.quantize(gap, currency)
        cost = self._index.quantize(-row.amount, currency) - gap
        if cost <= 0 or gap * row.amount >= 0 or not self._index.is_loan(loan):
            return None
        is_payout = row.amount > 0
        most = -gap * _MOST_FEE if is_payout else -row.amount
        may_be_a_firms = is_payout and not TO_ANYONE.search(row.description)
        if cost > most or (self._is_free(loan) and not may_be_a_firms):
            return None
        share = _WITH_A_COST
        is_chosen = gap % _LOAN_STEP == 0
        # A quoted fee is seldom met to the cent by chance, be the loan round or odd.
        is_expected = _is_quoted(cost, -gap) if is_payout else is_likely
        if is_payout and is_chosen and not is_expected:
            share *= _ODD_FEE if cost % 1 == 0 else _ODD_FEE**2
        elif not is_expected:
            # A free amount fits any gap, so it is no sign that this row is the loan's. Each of its
            # values is only one among many, though a fee on top of a round payout has fewer.
            is_on_top = is_payout and row.amount % _LOAN_STEP == 0 and _is_quoted(cost, row.amount)
            share *= float((row.amount * _FEE_STEP if is_on_top else unit(cost)) / most)
        usual = "" if is_payout else self.usual_interest(loan, cost)
        account = usual or self.account("bank-fees" if is_payout else "interest-paid", row, loan)
        postings = (
            NewPosting(loan, Amount(gap, currency)),
            NewPosting(account, Amount(cost, currency)),
        )
        what = "paid out less a fee" if is_payout else "a payment with interest"
        return NearMiss(postings, share, f"{what} of {cost:,f}")

    def matured(self, row: Row, deposit: str, gap: Decimal, *, is_emptied: bool) -> NearMiss | None:
        """A deposit that comes back with interest. `gap` is what it has to give back.

        That is one of the account's deposits, or all of them if it `is_emptied`.
        """
        currency = currency_of(row)
        gap = self._index.quantize(gap, currency)
        earned = self._index.quantize(row.amount, currency) + gap
        held = _deposits_left(self._index.postings(deposit, before=row.date))
        since = next((day for day, number in held if is_emptied or number == -gap), row.date)
        if not 0 < earned <= -gap * (row.date - since).days * _MOST_EARNED:
            return None
        postings = (
            NewPosting(deposit, Amount(gap, currency)),
            NewPosting(self.account("interest-earned", row, deposit), Amount(-earned, currency)),
        )
        return NearMiss(postings, _WITH_A_COST, f"paid back with interest of {earned:,f}")

    def usual_interest(self, loan: str, cost: Decimal) -> str:
        """The account in which an instalment of the loan has had about this cost, if one has."""
        repaid = (each for each in reversed(self._index.postings(loan)) if each.posting.number > 0)
        parts = (part for each in repaid for part in each.others)
        alike = (p for p in parts if abs(p.number - cost) <= cost * USUAL_INTEREST_RANGE)
        return next(
            (p.account for p in alike if self._index.snapshot.kind(p.account) is Kind.EXPENSE), ""
        )

    def _is_without_interest(self, loan: str) -> bool:
        """Whether it has been repaid again and again with no cost, as a loan from family is."""
        repaid = [each for each in self._index.postings(loan) if each.posting.number > 0]
        plain = (each for each in repaid if len(each.others) == 1 and is_confirmed(each.entry))
        return sum(1 for _ in plain) == len(repaid) >= _HABIT

    @cached_property
    def _concepts(self) -> ConceptAccounts:
        return ConceptAccounts(self._index.snapshot.accounts.values())

    def account(self, concept: str, row: Row, loan: str = "") -> str:
        """The ledger's account for a cost such as "interest-paid", or else the placeholder."""
        fits = self._concepts.fits(load_concepts()[concept])
        words = set(account_words(loan.rpartition(":")[2]).split())

        def merit(fit: AccountFit) -> tuple[float, int, float]:
            """Expenses:Interest:Car is for the car loan, and any interest is nearer than fees."""
            shared = words.intersection(account_words(fit.account.name).split())
            return fit.distance, -len(shared), -fit.sureness

        fits.sort(key=merit)
        usable = (f.account for f in fits if not f.account.refusal(row.date, currency_of(row)))
        return next((account.name for account in usable), self.placeholder)


def _is_quoted(fee: Decimal, amount: Decimal) -> bool:
    step = amount * _FEE_STEP
    return abs(fee - round(fee / step) * step) <= unit(fee) / 2


def _deposits_left(booked: Sequence[TxnPosting]) -> list[tuple[dt.date, Decimal]]:
    """Oldest first. There are none where money comes and goes freely, as in a savings account."""
    left: list[tuple[dt.date, Decimal]] = []
    # One that is rolled over comes back on the same day.
    for day, own in groupby(booked, key=lambda each: each.entry.date):
        if (moved := sum((each.posting.number for each in own), Decimal())) >= 0:
            left.append((day, moved))
        elif whole := next((each for each in left if each[1] == -moved), None):
            left.remove(whole)
        else:
            return []
    return left
