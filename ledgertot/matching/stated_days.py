"""The day of a purchase, where a row has it beside the day on which it posted."""

import datetime as dt
import re
from collections.abc import Iterable
from functools import lru_cache

from ledgertot.matching.days import SLOWEST_POSTING_DAYS
from ledgertot.model import Row
from ledgertot.statements.values.dates import NO_YEAR, ORDERS, parse_date

# Two numbers with one point between them are an amount.
_DATE = re.compile(
    r"""\b(?: \d{1,4}[-/.]\d\d?[-/.]\d{2,4}(?!\d) | \d\d/\d\d\b | \d\d\.\d\d\.
            | \d\d\ ?[a-z]{3}(?:\d\d)?\b )""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=4096)
def day_in(text: str, posted: dt.date) -> dt.date | None:
    """As in "PURCHASE AUTHORIZED ON 11/02". A text with two, such as a hotel's, has none."""
    return _only(_days(_DATE.findall(text), posted))


def bought_on(row: Row) -> dt.date | None:
    """An earlier day in its text, or else in another column, as a value date is."""
    day = day_in(row.description, row.date) or _in_cells(tuple(row.columns.values()), row.date)
    # The row's own date may only be that of its posting, and an instalment keeps an old one.
    return day if day != row.date and not row.part else None


@lru_cache(maxsize=4096)
def _in_cells(cells: tuple[str, ...], posted: dt.date) -> dt.date | None:
    return _only(_days(filter(_DATE.fullmatch, cells), posted) - {posted})


def _days(spelled: Iterable[str], posted: dt.date) -> set[dt.date]:
    """Those of the two weeks up to `posted`, which leave no doubt of what is day and month."""
    dates = (parse_date(each, surely=True) for each in spelled)
    said = {raw.date(order) for raw in dates if raw for order in ORDERS}
    before = (posted - dt.timedelta(days) for days in range(SLOWEST_POSTING_DAYS + 1) if said)
    return {day for day in before if {day, day.replace(year=NO_YEAR)} & said}


def _only(days: set[dt.date]) -> dt.date | None:
    return days.pop() if len(days) == 1 else None
