"""The interest in a loan's next instalment: as its row says, or at the earlier ones' rate."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from ledgertot.matching.days import COVERED_DAYS, POSTING_DAYS
from ledgertot.model import LedgerIndex, Row
from ledgertot.model.candidate import currency_of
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
# of that estimate and of the distance to the other amount.
_NEAR = Decimal("0.25")
_WITH_CENTS = re.compile(r"(?<![\d.,])\d+(?:[.,']\d{3})*[.,]\d\d(?![.,]?\d)")


class Paid(NamedTuple):
    """An earlier instalment."""

    date: dt.date
    total: Decimal
    interest: Decimal


class Amortisation:
    """Follows the debts through a run. Give it rows oldest first: each lowers the next one's."""

    def __init__(self, index: LedgerIndex) -> None:
        self._index = index
        self._repaid: defaultdict[str, list[tuple[dt.date, Decimal]]] = defaultdict(list)
        self._extra: defaultdict[str, list[tuple[dt.date, Decimal]]] = defaultdict(list)

    def add_instalment(self, row: Row, parts: Iterable[NewPosting]) -> None:
        for part in (each for each in parts if each.amount.currency == row.currency):
            self._repaid[part.account].append((row.date, part.amount.number))

    def add_extra(self, loan: str, row: Row) -> None:
        """A row that is probably all principal."""
        self._extra[loan].append((row.date, -row.amount))

    def is_just_paid(self, loan: str, day: dt.date) -> bool:
        """Whether the loan has had an instalment less than three weeks before."""
        since = day - dt.timedelta(COVERED_DAYS)
        is_booked = any(each.is_split for each in self._index.postings(loan, since, day))
        return is_booked or any(paid >= since and part > 0 for paid, part in self._repaid[loan])

    def interest(self, row: Row, loan: str, examples: Sequence[Paid]) -> tuple[Decimal, bool]:
        """The next interest, by the month or by the day, whichever fits the past better.

        Also whether that is exact. `examples` are newest first.
        """
        currency = currency_of(row)
        repaid = [(day, part) for day, part in self._repaid[loan] if day > examples[0].date]
        owed = -self._index.balance(loan, currency, row.date)
        owed -= sum(part for _, part in (*repaid, *self._extra[loan]))
        debts = [-self._index.balance(loan, currency, example.date) for example in examples]
        # An instalment on the day of the opening balance has no debt before it to show a rate.
        debts = list(takewhile(lambda debt: debt > 0, debts))
        if owed <= 0 or not debts:
            return examples[0].interest, False
        examples = examples[: len(debts)]
        paid = [example.interest for example in examples]
        dates = [example.date for example in examples]
        spans = [(later - earlier).days for later, earlier in pairwise(dates)]
        since = self._paid_since(loan, dates[0], row.date, repaid)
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
        self, loan: str, known: dt.date, day: dt.date, repaid: Sequence[tuple[dt.date, Decimal]]
    ) -> list[dt.date]:
        """The days of the last example and of later instalments. Interest runs from the last."""
        # A payment that is still flagged is no example, but interest runs from it all the same.
        booked = self._index.postings(loan, known, day)
        since = (each for each in booked if each.is_split or is_open_guess(each.entry))
        payments = [*((each.entry.date, each.posting.number) for each in since), *repaid]
        # One that bounced has paid none.
        returned = {-part: on for on, part in payments if part < 0}
        kept = (on for on, part in payments if part > 0 and on > returned.get(part, dt.date.min))
        return sorted({known, *kept})

    def _debt_days(self, loan: str, owed: Decimal, since: dt.date, until: dt.date) -> Decimal:
        """The sum of each day's debt. What was repaid on top bore interest until its day."""
        booked = self._index.postings(loan, since, until)
        extra = [*((b.entry.date, b.posting.number) for b in booked), *self._extra[loan]]
        before = (part * (day - since).days for day, part in extra if since < day < until)
        return sum(before, owed * (until - since).days)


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
