"""How long after its record a row is dated."""

import datetime as dt
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import accumulate

from ledgertot.matching.days import COVERED_DAYS

# In working days: the reach of any match, and that of a cheque.
_LAGS = range(-COVERED_DAYS, 3 * COVERED_DAYS + 1)
_DAY = dt.timedelta(1)
# Now and then any date is weeks off.
_STRAY = 0.0002
# The share of an account's days that are a Saturday or a Sunday, if they are the days on which
# things were bought, and if they are those on which a bank that closes for the weekend posted.
_WEEKENDS_BOUGHT, _WEEKENDS_POSTED = 0.18, 0.002
# Where two sources date things differently, how often both leave out the weekends (a value date and
# a booking date), how often neither does, and how often only the later one does.
_BOTH_POSTED, _BOTH_BOUGHT, _ONE_POSTED = 0.15, 0.25, 0.6
# The weekends may mislead, as when someone has begun to work on them.
_MISLED = 0.005


class Lags:
    """A distribution of a row's date, given its record's."""

    def __init__(self, chances: Mapping[int, float], same_day: float = 0.0) -> None:
        """`chances` go by working days, and share what the chance of the `same_day` leaves."""
        weights = [chances.get(lag, _STRAY * (lag <= COVERED_DAYS)) for lag in _LAGS]
        scale = (1 - same_day) / sum(weights)
        self._same_day = same_day
        self._chances = {lag: weight * scale for lag, weight in zip(_LAGS, weights, strict=True)}
        self._below = [0.0, *accumulate(self._chances.values())]

    def chance(self, recorded: dt.date, day: dt.date) -> float:
        """Per calendar day, as the rates are that it is weighed against."""
        lag = _working_days(recorded, day)
        return self._chances.get(lag, 0.0) * 5 / 7 + self._same_day * (day == recorded)

    def before(self, recorded: dt.date, day: dt.date) -> float:
        """The chance of a date before that day."""
        return self.until(recorded, day - _DAY)

    def until(self, recorded: dt.date, day: dt.date) -> float:
        """The chance of that day or an earlier one."""
        count = min(max(_working_days(recorded, day) + COVERED_DAYS + 1, 0), len(_LAGS))
        return self._below[count] + self._same_day * (day >= recorded)


def _working_days(since: dt.date, day: dt.date) -> int:
    """From Friday to Monday is one day for a bank. An earlier day is always below zero."""
    one, other = (divmod(each.toordinal(), 7) for each in (since, day))
    count = 5 * (other[0] - one[0]) + min(other[1], 5) - min(one[1], 5)
    return min(count, -1) if day < since else count


def weekend_fits(recorded: Iterable[dt.date], listed: Iterable[dt.date]) -> list[float]:
    """How well the weekends of records and rows fit the rows' being dated alike, later or earlier.

    Entries on weekends, beside rows that never are, have the day of the purchase.
    """
    theirs, ours = by_working_days(recorded), by_working_days(listed)
    both, neither = theirs * ours, (1 - theirs) * (1 - ours)
    only_rows, only_records = ours - both, theirs - both
    shifted = _BOTH_POSTED * both + _BOTH_BOUGHT * neither
    fits = (
        (both + neither) / 2,
        shifted + _ONE_POSTED * only_rows,
        shifted + _ONE_POSTED * only_records,
    )
    return [max(fit, _MISLED) for fit in fits]


def by_working_days(days: Iterable[dt.date]) -> float:
    """The probability that these are a bank's posting dates, which leave out the weekends."""
    weekend = math.log(_WEEKENDS_POSTED / _WEEKENDS_BOUGHT)
    weekday = math.log((1 - _WEEKENDS_POSTED) / (1 - _WEEKENDS_BOUGHT))
    log_odds = sum(weekend if day.isoweekday() > 5 else weekday for day in set(days))
    return probability(log_odds)


def probability(log_odds: float) -> float:
    """With `tanh`, which cannot overflow however much evidence there is."""
    return (1 + math.tanh(log_odds / 2)) / 2


# Up to three working days are equally likely, so that a month of fares that were all typed a day
# early pairs off whole, and is not shifted by a day to make each lag smaller. A holiday adds a
# day, a few shops take up to two weeks, and a few people type a purchase under a later day.
_POSTING = {
    **dict.fromkeys(range(-3, 0), 0.02),
    **dict.fromkeys(range(4), 0.22),
    4: 0.025,
    **dict.fromkeys(range(5, 9), 0.005),
    **dict.fromkeys(range(9, 11), 0.002),
}
# Money takes as long between two banks, and a card may credit a payment before it has left.
_ARRIVING = _POSTING | dict.fromkeys(range(-2, 0), 0.06) | dict.fromkeys(range(4, 6), 0.03)

SAME_DAY = Lags({}, same_day=0.992)
"""Two downloads in one format."""
ALIKE = Lags(_POSTING, same_day=0.9)
"""A person's entries that are dated as the statement's rows are, with a slip now and then."""
LATER = Lags(_POSTING)
"""The record has the day of the purchase, and the row the day when the bank posted it."""
EARLIER = Lags({-lag: chance for lag, chance in _POSTING.items()})
EITHER_WAY = Lags({lag: _POSTING[abs(lag)] for lag in range(-8, 9)})
"""A typed transfer may have the date of either of its two banks."""
ARRIVING = Lags(_ARRIVING)
"""The record is the sending bank's, and the row the receiving bank's."""
LEAVING = Lags({-lag: chance for lag, chance in _ARRIVING.items()})
CASHED = Lags({lag: 0.07 * 0.93**lag for lag in range(_LAGS.stop)})
"""The record has the day when a cheque was written. Half are cashed within two weeks."""
SHIPPING = Lags({lag: _POSTING.get(lag, 0.0) + 0.014 * (lag >= 0) for lag in range(-3, 16)})
"""The record has the day of an order, which the shop may charge three weeks later, as it ships."""


def other_half(number: Decimal) -> Lags:
    """When a bank has its half of a transfer, which changes its account by this number."""
    return ARRIVING if number > 0 else LEAVING
