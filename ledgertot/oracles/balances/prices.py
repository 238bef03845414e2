"""What it costs to meet an assertion badly, or to give up on it.

A cost is the logarithm of the odds against something, so 2.3 more is ten times less likely.
Giving up on a gap says that a transaction of just that amount is missing, so its price is

    -ln( odds that something is missing in the account  x  chance that it has this amount )

The search weighs that against the cost of moving a row, and the two give the row its confidence.
"""

import datetime as dt
import math
from collections.abc import Sequence

# Banks are exact, so a repair that is only within the tolerance is likelier a coincidence.
INEXACT_COST = 4.0
# First choices within the tolerance stand; this only makes an estimate settle on the exact sum.
TOLERATED_COST = 0.01
# Closing an older gap to the cent is evidence too, so leaving it open has a cost.
OLD_GAP_COST = 6.0
# However usual the gap, a row that is a tenth as likely in the account, or in transit, can move.
LOWEST_PRICE = 2.5
# However rare the gap, the asserted amount may be mistyped. This is less than it costs to overturn
# two confident rows (9.2 each).
HIGHEST_PRICE = 14.0
# Borrowed money is often passed on whole, so a row of the gap's amount proves little while the
# statement that should have it is awaited. This moves a stranger's credit, even less a fee (5.8),
# and is too little for a row of a known payee.
AWAITED_PRICE = 6.0
# The share of an account's transactions that its own statement lacks.
MISSED_BY_BANK = 0.002

# However long a statement is awaited, the account may simply have gone quiet.
_MOST_ODDS_OF_MISSING = 5
# What is expected in a month of an account that has never moved, such as a loan not yet paid out.
_DORMANT = 0.01
# One or two entries say little of a monthly rate, so they are spread over this many months.
_FEWEST_MONTHS, _MONTH = 3, 30
# Unless a statement is awaited, no more transactions than this are expected to be missing.
_MOST_MISSING = 0.4
# An account's own amounts never account for more than this of the chance of the next one.
_MOST_FAMILIAR = 0.7


def gap_price(missing: float, chance: float) -> float:
    """`missing` is how many transactions the period is expected to lack; `chance` is the gap's."""
    # A moved row explains the gap only if nothing at all is missing, and each expected
    # transaction makes that less likely (Poisson).
    odds = math.expm1(min(missing, math.log1p(_MOST_ODDS_OF_MISSING)))
    return min(max(-math.log(odds * chance), LOWEST_PRICE), HIGHEST_PRICE)


def is_affordable(weight: float) -> bool:
    """Whether any assertion could pay for a candidate that weighs so little."""
    return weight > math.exp(-HIGHEST_PRICE)


def expected_missing(dates: Sequence[dt.date], day: dt.date, missed: float | None) -> float:
    """How many transactions an account with entries on these dates lacks on `day`.

    `missed` is the share that goes unrecorded, or None if a statement is yet to bring them all.
    """
    first, last = min(dates, default=day), max(dates, default=day)
    a_month = _DORMANT + len(dates) / max((last - first).days / _MONTH + 1, _FEWEST_MONTHS)
    if missed is None:
        return a_month * max(1, (day - last).days / _MONTH)
    return min(a_month * missed, _MOST_MISSING)


def gap_chance(size: int, own: Sequence[int], anywhere: float) -> float:
    """That the account's next amount is this size, which has the chance `anywhere` in the books."""
    if not own:
        return anywhere
    familiar = min(1 - len(set(own)) / len(own), _MOST_FAMILIAR)
    return max(anywhere, familiar * own.count(size) / len(own) + (1 - familiar) * anywhere)
