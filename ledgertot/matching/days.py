"""How far apart in days two records of one transaction may be, and which days a list covers."""

import datetime as dt
import math
from collections.abc import Sequence

# A card posts within days of the purchase.
NEAR_DAYS = 10
# A shop that is slow to settle takes up to two weeks.
SLOWEST_POSTING_DAYS = 14
# An entry typed by hand can be weeks off.
COVERED_DAYS = 21
# A cheque lies about for months before it is cashed.
REFERENCE_DAYS = 90
# A bank posts a purchase on its day, or up to a long weekend later.
POSTING_DAYS = 4
# A transfer between two banks takes up to a week.
TRANSIT_DAYS = 7
# Most transfers arrive within a working week. Warnings keep to this, so that they stay rare.
USUAL_TRANSIT_DAYS = 5
# Money waits in transit until the other account's statement, which may be a month later.
WAIT_DAYS = 35
# Beyond the days that a list covers, its dates are a twentieth as frequent: charges that posted
# late, instalments that keep the date of their purchase, and entries that were typed ahead.
_STRAGGLERS = 0.05


def per_day(dates: Sequence[dt.date]) -> float:
    """The rate of dates that are in order, forwards or backwards."""
    return len(dates) / (abs(dates[-1] - dates[0]).days + 1)


def steady_from(dates: Sequence[dt.date]) -> dt.date:
    """The likeliest of them from which they come at their usual rate, in the order given."""
    rate = per_day(dates)

    def likelihood(stragglers: int) -> float:
        spared = abs(dates[stragglers] - dates[0]).days * rate * (1 - _STRAGGLERS)
        return spared + stragglers * math.log(_STRAGGLERS)

    return dates[max(range((len(dates) + 1) // 2), key=likelihood)]
