"""The interest in a loan's next instalment: as its row says, or at the earlier ones' rate."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from ledgertot.matching.days import COVERED_DAYS, POSTING_DAYS
from ledgertot.model import LedgerIndex, Row, RowKey
from ledgertot.model.candidate import CONFIDENT, Action, Candidate, currency_of
from ledgertot.model.changes import NewPosting
from ledgertot.model.metadata import is_open_guess

# Rounding in two earlier entries can put an exact formula off by a unit of the last place.
ROUNDING_UNITS = 1
# Lenders quote yearly rates in percent, with at most this many decimals.
_RATE_DECIMALS = 3
# An instalment that comes this many usual periods after the last is nearer to the next but one.
_LATE = 1.5
# Holidays move an instalment by days, and not by a third of its period.
_EARLY = 2 / 3
# A printed amount is clearly the interest if it misses the estimate by less than this share, both
# of that estimate and of the distance to the other amount. So near is a payment to an instalment.
_NEAR = Decimal("0.25")
_WITH_CENTS = re.compile(r"(?<![\d.,])\d+(?:[.,']\d{3})*[.,]\d\d(?![.,]?\d)")


class Paid(NamedTuple):
    """An earlier instalment."""

    date: dt.date
    total: Decimal
    interest: Decimal


class _Repayment(NamedTuple):
    """What a row of the run takes off a debt."""

    date: dt.date
    principal: Decimal
    is_extra: bool
    """Whether that is all of the row, which then pays no interest."""
    is_guess: bool


class Amortisation:
    """Follows the debts through a run, in which each payment lowers the next one's interest."""

    def __init__(self, index: LedgerIndex) -> None:
        self._index = index
        self._repayments: defaultdict[str, dict[RowKey, _Repayment]] = defaultdict(dict)
        self._followed: set[RowKey] = set()

    def assume(self, row: Row, postings: Sequence[NewPosting]) -> None:
        """Count a row's likeliest booking, unless a search has chosen one."""
        for account in {posting.account for posting in postings}:
            guess = _repayment(row, postings, account, is_sure=False)
            self._repayments[account].setdefault(row.key, guess)

    def follow(self, chosen: Iterable[Candidate]) -> bool:
        """Count what a search has chosen instead. True if that changes a later row's interest."""
        booked = [(row, each) for each in chosen for row in each.rows]
        loans = filter(self._index.is_loan, self._repayments)
        changes = {loan: dict(self._changes(loan, booked)) for loan in loans}
        if not any(changes.values()):
            return False
        for loan, changed in changes.items():
            self._followed |= changed.keys()
            # What was only assumed is worked out again, on the new debt.
            kept = (each for each in self._repayments[loan].items() if each[0] in self._followed)
            self._repayments[loan] = dict(kept) | changed
        return True

    def _changes(
        self, loan: str, booked: Iterable[tuple[Row, Candidate]]
    ) -> Iterator[tuple[RowKey, _Repayment]]:
        """The rows before the loan's last that take something else off it than was counted."""
        own = self._repayments[loan]
        last = max(((each.date, key) for key, each in own.items()), default=None)
        for row, chosen in booked:
            if last and (row.date, row.key) < last:
                new = _as_chosen(row, chosen, loan)
                if (new.principal or row.key in own) and new != own.get(row.key):
                    yield row.key, new

    def _before(self, loan: str, row: Row) -> list[_Repayment]:
        own = self._repayments.get(loan, {}).items()
        return [each for key, each in own if (each.date, key) < (row.date, row.key)]

    def is_just_paid(self, loan: str, row: Row) -> bool:
        """Whether the loan has had an instalment less than three weeks before."""
        since = row.date - dt.timedelta(COVERED_DAYS)
        is_booked = any(each.is_split for each in self._index.postings(loan, since, row.date))
        paid = (each for each in self._before(loan, row) if each.date >= since)
        return is_booked or any(each.principal > 0 and not each.is_extra for each in paid)

    def is_guessed(self, loan: str, row: Row) -> bool:
        """Whether the debt before the row rests on one that may be no repayment at all."""
        return any(each.is_guess for each in self._before(loan, row))

    def owed(self, row: Row, loan: str, known: dt.date) -> Decimal:
        """The debt before the row. The ledger has the instalments up to the `known` one."""
        counted = (each for each in self._before(loan, row) if each.is_extra or each.date > known)
        booked = self._index.balance(loan, currency_of(row), row.date)
        return -booked - sum(each.principal for each in counted)

    def interest(self, row: Row, loan: str, examples: Sequence[Paid]) -> tuple[Decimal, bool]:
        """The next interest, by the month or by the day, whichever fits the past better.

        Also whether that is exact. `examples` are newest first.
        """
        currency = currency_of(row)
        later = (each for each in self._before(loan, row) if each.date > examples[0].date)
        repaid = [(each.date, each.principal) for each in later if not each.is_extra]
        owed = self.owed(row, loan, examples[0].date)
        debts = [-self._index.balance(loan, currency, example.date) for example in examples]
        # An instalment on the day of the opening balance has no debt before it to show a rate.
        debts = list(takewhile(lambda debt: debt > 0, debts))
        if owed <= 0 or not debts:
            return examples[0].interest, False
        examples = examples[: len(debts)]
        paid = [example.interest for example in examples]
        dates = [example.date for example in examples]
        spans = [(later - earlier).days for later, earlier in pairwise(dates)]
        since = self._paid_since(loan, examples[0], row.date, repaid)
        last, days = since[-1], (row.date - since[-1]).days
        models = [(owed, debts, 12)]
        if len(spans) > 1 and min(*spans, days) > 0:
            periods = zip(debts, dates[1:], dates, strict=False)
            by_day = [self._debt_days(loan, *each) for each in periods]
            for until in dict.fromkeys([row.date, _due_day(dates, row.date)]):
                models.append((self._debt_days(loan, owed, last, until), by_day, 365))
        fits = []
        for base, bases, a_year in models:
            rate = _rate(paid, bases, a_year)
            error = max(abs(rate * past - part) for part, past in zip(paid, bases, strict=False))
            fits.append((error, rate * base))
        rounding = ROUNDING_UNITS * unit(paid[0])
        exact = [interest for error, interest in fits if error <= rounding]
        # A late fee in the last one would have changed its total too.
        is_like_last = -row.amount == examples[0].total
        if not exact and is_like_last and (since_change := _at_newest_rate(paid, debts)):
            return self.interest(row, loan, examples[:since_change])
        if not exact or len(examples) == 1 or _is_out_of_turn([*since, row.date], median(spans)):
            return min(fits)[1], False
        # Months of equal length fit both, and the next may not. By the month is the commoner.
        return exact[0], max(exact) - min(exact) <= rounding

    def _paid_since(
        self, loan: str, known: Paid, day: dt.date, repaid: Sequence[tuple[dt.date, Decimal]]
    ) -> list[dt.date]:
        """The days of the last example and of later instalments. Interest runs from the last."""
        # A flagged payment of about the usual size is no example, but interest runs from it.
        since = (
            each
            for each in self._index.postings(loan, known.date, day)
            if each.is_split or (is_open_guess(each.entry) and _is_near(each.posting.number, known))
        )
        payments = [*((each.entry.date, each.posting.number) for each in since), *repaid]
        # One that bounced has paid none.
        returned = {-part: on for on, part in payments if part < 0}
        kept = (on for on, part in payments if part > 0 and on > returned.get(part, dt.date.min))
        return sorted({known.date, *kept})

    def _debt_days(self, loan: str, owed: Decimal, since: dt.date, until: dt.date) -> Decimal:
        """The sum of each day's debt. What was repaid on top bore interest until its day."""
        booked = self._index.postings(loan, since, until)
        extra = [(b.entry.date, b.posting.number) for b in booked]
        own = self._repayments.get(loan, {}).values()
        extra += ((each.date, each.principal) for each in own if each.is_extra)
        before = (part * (day - since).days for day, part in extra if since < day < until)
        return sum(before, owed * (until - since).days)


def _repayment(row: Row, postings: Sequence[NewPosting], loan: str, *, is_sure: bool) -> _Repayment:
    parts = (p.amount for p in postings if p.account == loan and p.amount.currency == row.currency)
    principal = sum((part.number for part in parts), Decimal())
    is_extra = len(postings) == 1 and bool(principal)
    return _Repayment(row.date, principal, is_extra, is_extra and not is_sure)


def _as_chosen(row: Row, chosen: Candidate, loan: str) -> _Repayment:
    # An answer weighs 1, and settles whatever doubt its suggestion had.
    is_doubted = chosen.weight < 1 and bool(chosen.suggestion and chosen.suggestion.needs_review)
    is_sure = chosen.weight >= CONFIDENT and not is_doubted
    if chosen.action is Action.TRANSFER and chosen.label(row).accounts == (loan,):
        return _Repayment(row.date, -row.amount, is_extra=True, is_guess=not is_sure)
    return _repayment(row, chosen.postings, loan, is_sure=is_sure)


def _is_near(number: Decimal, instalment: Paid) -> bool:
    return abs(abs(number) - instalment.total) < instalment.total * _NEAR


def _due_day(earlier: Sequence[dt.date], paid: dt.date) -> dt.date:
    """Entries on one day of the month may have the lender's dates, which the bank posts later."""
    late = paid.day - earlier[0].day
    is_due = len({day.day for day in earlier}) == 1 and 0 < late <= POSTING_DAYS
    return paid - dt.timedelta(late) if is_due else paid


def _is_out_of_turn(days: Sequence[dt.date], period: float) -> bool:
    """Whether the last payment is so early that it may be an extra one, or follows a gap.

    After a gap a statement may be missing, so the debt is not known until a payment makes it up.
    """
    pauses = [(later - earlier).days for earlier, later in pairwise(days)]
    is_behind = sum(pauses) > (len(pauses) - 1 + _LATE) * period and max(pauses) > _LATE * period
    return is_behind or not _EARLY * period <= pauses[-1] <= _LATE * period


def printed_interest(text: str, paid: Decimal, estimate: Decimal) -> tuple[Decimal, bool] | None:
    """The interest, if the text has two amounts that add up to it and the principal (`paid`).

    The estimate tells which is which, in any language. Also returns whether that is clear.
    """
    numbers = {Decimal(re.sub(r"\D", "", each)).scaleb(-2) for each in _WITH_CENTS.findall(text)}
    pair = sorted((n for n in numbers if paid - n in numbers), key=lambda n: abs(n - estimate))
    if len(pair) != 2:
        return None
    return pair[0], abs(pair[0] - estimate) < _NEAR * min(estimate, abs(pair[1] - pair[0]))


def _rate(paid: Sequence[Decimal], debts: Sequence[Decimal], a_year: int) -> Decimal:
    """The roundest yearly rate that gives each interest to the cent, else the median."""
    # The result is the rate for one of the year's `a_year` periods.
    pairs = list(zip(paid, debts, strict=False))
    middle = median(part / debt for part, debt in pairs)
    for decimals in range(_RATE_DECIMALS + 1):
        rate = round(middle * a_year * 100, decimals) / a_year / 100
        if all(2 * abs(rate * debt - part) <= unit(part) for part, debt in pairs):
            return rate
    return middle


def _at_newest_rate(paid: Sequence[Decimal], debts: Sequence[Decimal]) -> int:
    """How many of the newest instalments came after a change of a steady rate, or else 0."""
    pairs = pairwise(zip(paid, debts, strict=True))
    are_equal = [
        abs(part - earlier * debt / earlier_debt) <= 2 * ROUNDING_UNITS * unit(part)
        for (part, debt), (earlier, earlier_debt) in pairs
    ]
    is_one_change = are_equal.count(False) == 1 and any(are_equal)
    return are_equal.index(False) + 1 if is_one_change else 0


def unit(number: Decimal) -> Decimal:
    """One in its last decimal place."""
    return Decimal(1).scaleb(min(0, int(number.as_tuple().exponent)))
