"""Which of the rows that are still open may close a loan's gap, but for a fee or interest.

An import's rows, its earlier guesses and a repair's suspects are all weighed here, so that a loan
ends up the same in whichever run its balance comes.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ledgertot.candidates.amortisation import unit
from ledgertot.candidates.near_misses import NearMiss, NearMisses
from ledgertot.candidates.splits import USUAL_INTEREST_RANGE
from ledgertot.matching.days import COVERED_DAYS
from ledgertot.matching.words import cheque_number
from ledgertot.model import Amount, Kind, LedgerIndex, Posting, Row, decimal_places
from ledgertot.model.candidate import currency_of
from ledgertot.model.changes import NewPosting
from ledgertot.oracles.balances import AssertionPeriod
from ledgertot.oracles.balances.split_parts import is_about_principal
from ledgertot.oracles.base import AccountPeriod
from ledgertot.payees.bank_noise import TO_ANYONE
from ledgertot.payees.names import (
    merchant_key,
    name_of,
    names_nobody,
    says_lending,
    says_only_lending,
    search_text,
)
from ledgertot.payees.wording import is_months_apart
from ledgertot.proposers.lenders import collects_for, is_to_lender
from ledgertot.proposers.packs.scorer import concept_of

# A payment to someone who has just lent money is a repayment more often than not. So is a row
# that is taken for a deposit's, and empties it.
_TO_LENDER = 0.6
# A payment of this many times the largest principal so far is no instalment.
_PAYOFF = 2
# Most laws cap a consumer loan's yearly rate at this or less. It takes a usual rate to overturn a
# sure booking.
_HIGHEST_RATE, _USUAL_RATE = Decimal("0.36"), Decimal("0.18")
# Of the loans that cost anything, only about this share costs less than this rate.
_BELOW_LOWEST_RATE, _LOWEST_RATE = 0.01, Decimal("0.005")
# Where the principal is fixed, the falling interest changes a payment by less than this share.
_NEXT_INSTALMENT = Decimal("0.03")
# The search finds fewer rows than this one by one.
_MANY = 4
_MONTH, _YEAR = 31, 365
# In won or yen, which have no cents, fees and loans are multiples of this.
_WHOLE_WITHOUT_CENTS = 500
# Halving so often finds a rate that is right to the cent for any debt.
_HALVINGS = 50

Key = TypeVar("Key", bound=Hashable)


class OpenRow(NamedTuple):
    """A row whose booking may yet change."""

    row: Row
    chance: Callable[[str], float]
    """Of its belonging in an account."""
    postings: Sequence[Posting | NewPosting]
    """Its counter side, unless an assertion asks for another."""
    is_sure: bool = False
    """Whether it is known to be what it is. A lender may issue a card too, or service the car."""

    def part_in(self, accounts: Sequence[str]) -> Decimal:
        return sum((p.amount.number for p in self.postings if p.account in accounts), Decimal())

    def is_all_in(self, loan: str) -> bool:
        return self.part_in([loan]) == -self.row.amount > 0


class LoanRows(Generic[Key]):
    """The open rows, under whatever keys the caller knows them by."""

    def __init__(self, index: LedgerIndex, costs: NearMisses, rows: Mapping[Key, OpenRow]) -> None:
        self._index = index
        self._costs = costs
        self._rows = rows

    def closing(self, period: AccountPeriod, gap: Decimal) -> Iterator[tuple[Key, float, NearMiss]]:
        """Each split that would close the gap, with the chance of its row's being the loan's."""
        if not isinstance(period, AssertionPeriod):
            return
        inside = {
            key: each
            for key, each in self._rows.items()
            if period.since <= each.row.date < period.date and each.row.currency == period.currency
        }
        accounts = self._index.accounts_to_try(period.account)
        if accounts == [period.account] and not period.assertion.amount.number:
            yield from self._in_parts(period, inside, gap)
        if self._index.snapshot.kind(period.account) is Kind.ASSET:
            yield from self._matured(period, inside, gap)
        for loan in filter(self._index.is_loan, accounts):
            others = {key: each for key, each in inside.items() if each.row.account != loan}
            for key, chance, found in self._of_loan(period, loan, others, gap, accounts):
                if likely := self._plausibility(others[key], found, period):
                    yield key, chance, found._replace(share=found.share * likely)

    def _in_parts(
        self, period: AssertionPeriod, rows: Mapping[Key, OpenRow], gap: Decimal
    ) -> Iterator[tuple[Key, float, NearMiss]]:
        """Doubtful rows of one amount that bring a debt to nil, as friends' shares of a trip do.

        They are one mistake. Each on its own, they would cost more than any balance is worth.
        """
        debt, equal = period.account, defaultdict[Decimal, list[Key]](list)
        for key, each in rows.items():
            if not (each.is_sure or each.part_in([debt]) or each.row.account == debt):
                equal[each.row.amount].append(key)
        for amount, keys in equal.items():
            if len(keys) >= _MANY and amount * len(keys) == -gap:
                repaid = Amount(self._index.quantize(-amount, period.currency), period.currency)
                what = f"one of {len(keys)} equal repayments"
                part = NearMiss((NewPosting(debt, repaid),), 1.0, what, len(keys))
                yield from ((key, rows[key].chance(debt), part) for key in keys)

    def _matured(
        self, period: AssertionPeriod, rows: Mapping[Key, OpenRow], gap: Decimal
    ) -> Iterator[tuple[Key, float, NearMiss]]:
        """The rows that probably bring a deposit back, and more than it was."""
        deposit = period.account
        for key, each in rows.items():
            taken = each.part_in([deposit])
            if each.row.account == deposit or taken >= 0:
                continue
            # One that is rolled over is emptied all the same.
            held = self._index.balance(deposit, period.currency, each.row.date)
            is_emptied = not period.assertion.amount.number or held == -(gap + taken)
            if found := self._costs.matured(each.row, deposit, gap + taken, is_emptied=is_emptied):
                yield key, max(each.chance(deposit), _TO_LENDER), found

    def _plausibility(self, each: OpenRow, found: NearMiss, period: AssertionPeriod) -> float:
        """Of a payment's interest. More than a lender could charge is a missing transaction."""
        row, rate = each.row, _USUAL_RATE if each.is_sure else _HIGHEST_RATE
        interest = sum((posting.amount.number for posting in found.postings[1:]), Decimal())
        if row.amount > 0 or not interest or self._costs.usual_interest(found.loan, interest):
            return 1.0
        # An opening balance does not show when the last payment was.
        days = [
            (row.date - booked.entry.date).days
            for booked in self._index.postings(found.loan, before=row.date)[-1:]
            if not self._index.is_against_equity(booked)
        ]
        a_day = (-row.amount * found.rows - period.assertion.amount.number) / _YEAR
        if days and interest < a_day * _LOWEST_RATE * min(*days, _MONTH):
            return _BELOW_LOWEST_RATE
        most = a_day * rate * (max(*days, _MONTH) if days else _YEAR)
        return float(interest <= most or says_lending(row.description))

    def _of_loan(
        self,
        period: AssertionPeriod,
        loan: str,
        rows: Mapping[Key, OpenRow],
        gap: Decimal,
        counted: Sequence[str],
    ) -> Iterator[tuple[Key, float, NearMiss]]:
        """`counted` has all the accounts of the period's assertion."""
        owed = -period.assertion.amount.number
        as_principal = {key: each.row for key, each in rows.items() if each.is_all_in(loan)}
        if is_odd(gap) and not self._costs.usual_interest(loan, -gap):
            due = gap - sum(row.amount for row in as_principal.values())
            # Nothing else is offered, or one payment would take the interest of them all.
            if shared := list(self._together(loan, as_principal, due, owed + due)):
                yield from shared
                return
        # The gap may be what one row has left of the loan, or what all of them have.
        without_any = gap + sum(each.part_in(counted) for each in rows.values())
        yield from self._from_new_payee(period, loan, rows, without_any)
        # By what is due and by the payout's day, or by none for the payments to all lenders.
        to_lender: defaultdict[tuple[Decimal, dt.date | None], list[Key]] = defaultdict(list)
        alone = []
        for key, each in rows.items():
            own, left = each.chance(loan), gap + each.part_in(counted)
            is_loans = (
                self._has_other_interest(each, period, loan, gap)
                or self._is_due(each, loan, gap)
                or self._settles(each, period, left)
            )
            likely = [left] if is_loans else []
            if each.is_sure and key in as_principal and not likely:
                continue
            # A payment to a lender is the loan's if its payout is, which may yet have to move.
            for payout, day in self._payouts(each, loan):
                due = without_any + (payout if day >= period.since else 0)
                for lender in (day, None):
                    to_lender[self._index.quantize(due, period.currency), lender].append(key)
                likely.append(due)
            for principal in dict.fromkeys([left, without_any, *likely]):
                chance = max(own, _TO_LENDER) if principal in likely else own
                if found := self._costs.of(each.row, loan, principal, is_likely=chance > 1 / 2):
                    alone.append((key, chance, found))
        groups = ((due, tuple(dict.fromkeys(keys))) for (due, _), keys in to_lender.items())
        shared = [
            each
            for due, keys in dict.fromkeys(groups)
            for each in self._together(loan, {key: rows[key].row for key in keys}, due, owed + due)
        ]
        # One of several equal instalments would take the principal of them all.
        equal = {key for key, _, found in shared if found.rows > 1}
        yield from (each for each in alone if each[0] not in equal)
        yield from shared

    def _from_new_payee(
        self, period: AssertionPeriod, loan: str, rows: Mapping[Key, OpenRow], due: Decimal
    ) -> Iterator[tuple[Key, float, NearMiss]]:
        """A loan's first instalments, if only one payee's payments leave it a usual interest.

        Whoever types "Bought the car" does not say under what name the lender will collect.
        """
        booked = self._index.postings(loan, before=period.date)
        debt = due - period.assertion.amount.number
        is_new = booked and all(each.posting.number <= 0 for each in booked)
        if not (is_new and 0 < due < debt and is_odd(due)):
            return
        paid = {
            key: each
            for key, each in rows.items()
            if each.row.date > booked[-1].entry.date and self._may_be_new(each)
        }
        # A free amount fits any gap, so it gives way to a row of that size, or of a known lender.
        has_size = any(each.row.amount == -due for each in rows.values())
        if has_size or any(each.chance(loan) > 1 / 2 for each in paid.values()):
            return
        payees: defaultdict[str, dict[Key, Row]] = defaultdict(dict)
        for key, each in paid.items():
            payees[merchant_key(each.row.description)][key] = each.row
        fitting = [own for own in payees.values() if _is_at_usual_rate(own.values(), due, debt)]
        lenders = [own for own in fitting if any(says_lending(r.description) for r in own.values())]
        if len(lenders or fitting) != 1:
            return
        (own,) = lenders or fitting
        # One stranger's payment says little, since its interest is one of so many usual ones.
        one_of_many = float(unit(due) / _months_interest(debt, _USUAL_RATE - _LOWEST_RATE))
        is_telling = lenders or len(own) > 1
        for key, chance, found in self._with_interest(loan, own, due, debt):
            yield key, chance, found if is_telling else found._replace(share=one_of_many)

    def _may_be_new(self, each: OpenRow) -> bool:
        """Whether a bank account pays a firm of which nothing is known, or only that it lends."""
        row, text = each.row, each.row.description
        if row.amount >= 0 or self._index.snapshot.kind(row.account) is not Kind.ASSET:
            return False
        is_no_firm = TO_ANYONE.search(text) or names_nobody(text) or cheque_number(text)
        if (is_no_firm or concept_of(text, currency_of(row), False)) and not says_lending(text):
            return False
        is_loans = any(self._index.is_loan(posting.account) for posting in each.postings)
        return self._is_mere_guess(each) or (is_loans and not each.is_sure)

    def _has_other_interest(
        self, each: OpenRow, period: AssertionPeriod, loan: str, gap: Decimal
    ) -> bool:
        """Whether a payment that is in the loan already probably has the gap in its interest."""
        if each.part_in([loan]) <= 0:
            return False
        if not period.assertion.amount.number and self._pays_off(each, loan):
            return True
        amount, last = each.row.amount, self._last_instalment(each.row, loan)
        if not each.is_all_in(loan):
            # A new rate changes the interest in the same direction as the instalment, and by more.
            return last is not None and amount != last and gap / (amount - last) >= 1
        # Another amount beside the month's instalment is an extra repayment.
        is_months_only = len(self._index.near(loan, each.row.date, COVERED_DAYS)) <= 1
        if last and (is_months_only or abs(amount / last - 1) <= USUAL_INTEREST_RANGE):
            return bool(self._costs.usual_interest(loan, -gap))
        booked = self._index.postings(loan, period.since, period.date)
        # The first interest on a round loan is often round too.
        is_first = not each.is_sure and self._is_just_paid_out(loan, each.row.date)
        return (is_odd(gap) or is_first) and sum(b.posting.number > 0 for b in booked) <= 1

    def _is_due(self, each: OpenRow, loan: str, gap: Decimal) -> bool:
        """Whether a mere guess has the day, the amount and the parts of the loan's instalments."""
        row, last = each.row, self._last_instalment(each.row, loan)
        if not last or abs(row.amount / last - 1) > _NEXT_INSTALMENT:
            return False
        entry, repaid = self._index.postings(loan, before=row.date)[-1]
        return (
            self._is_mere_guess(each)
            and is_months_apart(entry.date, row.date)
            and is_about_principal(gap, repaid.number)
            and bool(self._costs.usual_interest(loan, -row.amount - gap))
        )

    def _settles(self, each: OpenRow, period: AssertionPeriod, debt: Decimal) -> bool:
        """Whether a mere guess is all of a debt that is gone, with at most a month's interest."""
        interest, is_gone = -each.row.amount - debt, not period.assertion.amount.number
        is_usual = 0 < interest <= _months_interest(debt, _USUAL_RATE)
        return is_gone and is_usual and self._is_mere_guess(each)

    def _is_mere_guess(self, each: OpenRow) -> bool:
        names = (p.account for p in each.postings if p.account != self._costs.placeholder)
        return not each.is_sure and all(each.chance(name) <= 1 / 2 for name in names)

    def _is_just_paid_out(self, loan: str, day: dt.date) -> bool:
        earlier = self._index.postings(loan, before=day)
        return len(earlier) == 1 and not self._index.is_against_equity(earlier[0])

    def _last_instalment(self, row: Row, loan: str) -> Decimal | None:
        """What the row's account last paid to the loan with interest."""
        earlier = reversed(self._index.postings(loan, before=row.date))
        parts = (part for booked in earlier if booked.is_split for part in booked.others)
        return next((p.number for p in parts if p.account == row.account and p.number < 0), None)

    def _pays_off(self, each: OpenRow, loan: str) -> bool:
        """Whether it is far more than the loan's instalments, whose interest then says nothing."""
        earlier = self._index.postings(loan, before=each.row.date)
        largest = max((posting.number for _, posting in earlier), default=Decimal())
        return each.part_in([loan]) > _PAYOFF * largest > 0

    def _together(
        self, loan: str, rows: Mapping[Key, Row], due: Decimal, debt: Decimal
    ) -> Iterator[tuple[Key, float, NearMiss]]:
        """Payments to one lender that repay `due` of a `debt` between them."""
        if -sum(row.amount for row in rows.values()) == due:
            for key, row in sorted(rows.items(), key=lambda each: each[1].date):
                whole = NewPosting(loan, Amount(-row.amount, currency_of(row)))
                yield key, _TO_LENDER, NearMiss((whole,), 1.0, "a repayment")
        elif len(rows) > 1:
            yield from self._with_interest(loan, rows, due, debt)

    def _with_interest(
        self, loan: str, rows: Mapping[Key, Row], due: Decimal, debt: Decimal
    ) -> Iterator[tuple[Key, float, NearMiss]]:
        """Equal payments, each with its interest at one rate."""
        ordered = sorted(rows, key=lambda key: rows[key].date)
        paid = [-rows[key].amount for key in ordered]
        if 0 < due < sum(paid) and len(set(paid)) == 1:
            for key, principal in zip(ordered, _principals(paid, due, debt), strict=True):
                if found := self._costs.of(rows[key], loan, principal, is_likely=True):
                    yield key, _TO_LENDER, found._replace(rows=len(paid))

    def _payouts(self, payment: OpenRow, loan: str) -> Iterator[tuple[Decimal, dt.date]]:
        """What the row's payee has paid in before, with its day. It is 0 if the loan has it."""
        row = payment.row
        if row.amount > 0 or (payment.is_sure and not payment.part_in([loan])):
            return
        for word in search_text(row.description).split():
            if (each := self._largest_credits.get(word)) and (
                each.date < row.date
                and each.amount > -row.amount
                and collects_for(row.description, each.description)
            ):
                yield each.amount, each.date
        # The account's own bank does not name itself when it collects a first instalment.
        may_be_first = says_only_lending(row.description) and self._is_just_paid_out(loan, row.date)
        for entry, posting in self._index.postings(loan, before=row.date)[:1]:
            if posting.number < 0 and (may_be_first or is_to_lender(row, entry, loan)):
                yield Decimal(), entry.date

    @cached_property
    def _largest_credits(self) -> dict[str, Row]:
        """By each word of the payer's name."""
        credits = (each.row for each in self._rows.values() if each.row.amount > 0)
        ordered = sorted(credits, key=lambda row: row.amount)
        return {word: row for row in ordered for word in search_text(name_of(row)).split()}


def is_odd(gap: Decimal) -> bool:
    """Whether it looks worked out, as interest is. A fee or a further loan is a whole sum."""
    return bool(gap % (1 if decimal_places(gap) else _WHOLE_WITHOUT_CENTS))


def _is_at_usual_rate(payments: Collection[Row], due: Decimal, debt: Decimal) -> bool:
    """Whether monthly payments that repay `due` of a debt leave a usual interest."""
    interest = (-sum(row.amount for row in payments) - due) / len(payments)
    return _months_interest(debt, _LOWEST_RATE) <= interest <= _months_interest(debt, _USUAL_RATE)


def _months_interest(debt: Decimal, rate: Decimal) -> Decimal:
    return debt * rate * _MONTH / _YEAR


def _principals(paid: Sequence[Decimal], due: Decimal, debt: Decimal) -> list[Decimal]:
    """Of each payment, at the one rate of interest by which they add up to `due`."""

    def at(rate: Decimal) -> list[Decimal]:
        found: list[Decimal] = []
        for payment in paid:
            found.append(payment - ((debt - sum(found)) * rate).quantize(due))
        return found

    low, high = Decimal(), Decimal(1)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(at(middle)) > due else (low, middle)
    *first, _ = at(high)
    return [*first, due - sum(first)]
