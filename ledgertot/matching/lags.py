"""How many days after its record a row is dated."""

from collections.abc import Mapping
from itertools import accumulate

from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS, POSTING_DAYS, SLOWEST_POSTING_DAYS

_LAGS = range(-COVERED_DAYS, COVERED_DAYS + 1)
# Now and then any date is weeks off.
_STRAY = 0.0002


class Lags:
    """A distribution of a row's date less its record's."""

    def __init__(self, chances: Mapping[int, float]) -> None:
        weights = [chances.get(lag, _STRAY) for lag in _LAGS]
        self._chances = {lag: w / sum(weights) for lag, w in zip(_LAGS, weights, strict=True)}
        self._below = [0.0, *accumulate(self._chances.values())]

    def chance(self, lag: int) -> float:
        return self._chances.get(lag, 0.0)

    def below(self, lag: int) -> float:
        """The chance of a smaller lag."""
        return self._below[min(max(lag + COVERED_DAYS, 0), len(_LAGS))]


# The usual lags are equally likely, so that a month of fares that were all typed a day early pairs
# off whole, and is not shifted by a day to make each lag smaller.
_POSTING = {
    **dict.fromkeys(range(-POSTING_DAYS, 0), 0.02),
    **dict.fromkeys(range(POSTING_DAYS + 1), 0.16),
    **dict.fromkeys(range(POSTING_DAYS + 1, NEAR_DAYS + 1), 0.015),
    **dict.fromkeys(range(NEAR_DAYS + 1, SLOWEST_POSTING_DAYS + 1), 0.002),
}

SAME_DAY = Lags({0: 1.0})
"""Two downloads in one format."""
LATER = Lags(_POSTING)
"""The record has the day of the purchase, and the row the day when the bank posted it."""
EARLIER = Lags({-lag: chance for lag, chance in _POSTING.items()})
EITHER_WAY = Lags({lag: _POSTING[abs(lag)] for lag in range(-NEAR_DAYS, NEAR_DAYS + 1)})
"""A transfer is dated by whichever of its two banks was imported first."""
SHIPPING = Lags(
    {
        lag: _POSTING.get(lag, 0.0) + 0.01 * (lag >= 0)
        for lag in range(-POSTING_DAYS, COVERED_DAYS + 1)
    }
)
"""The record has the day of an order, which the shop may charge weeks later, when it ships."""
