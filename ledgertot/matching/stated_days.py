"""The day of a purchase, where a row has it beside the day on which it posted."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ledgertot.matching.days import POSTING_DAYS, SLOWEST_POSTING_DAYS
from ledgertot.matching.records import Record
from ledgertot.model import Row
from ledgertot.payees.bank_noise import MONTH
from ledgertot.payees.names import plain_words
from ledgertot.statements.values.dates import NO_YEAR, ORDERS, parse_date

# A bank that states the day of a purchase does so for every card payment, and a shop only now and
# then. Card payments are well over this share of an account's rows.
_POSTED_SHARE = 0.25
# Two numbers with one point between them are an amount.
_DATE = re.compile(
    rf"""\b(?: \d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}(?!\d) | \d\d/\d\d\b | \d\d\.\d\d\.
             | \d\d\ ?{MONTH}(?:\d\d)?\b | {MONTH}\ ?\d\d\b )""",
    re.IGNORECASE | re.VERBOSE,
)


def bought_on(row: Row) -> dt.date | None:
    """A day shortly before its own, in its text or else in another column, as a value date is."""
    day = day_in(row.description, row.date) or _in_cells(tuple(row.columns.values()), row.date)
    # An older day is an invoice's or a period's, and an instalment keeps that of its purchase.
    return day if day and 0 < (row.date - day).days <= POSTING_DAYS and not row.part else None


def are_posting_days(rows: Sequence[Row]) -> bool:
    """Whether so many rows state an earlier day that their own dates are those of posting."""
    return sum(bool(bought_on(row)) for row in rows) > max(1, _POSTED_SHARE * len(rows))


def differ_in_day(row: Row, record: Record) -> bool:
    """Whether both have one bank's words, in whatever order, and another day in them."""
    ours, theirs = day_in(row.description, row.date), day_in(record.text, record.date)
    if not (ours and theirs) or ours == theirs:
        return False
    return set(plain_words(row.description).split()) == set(plain_words(record.text).split())


@lru_cache(maxsize=4096)
def day_in(text: str, posted: dt.date) -> dt.date | None:
    """As in "PURCHASE AUTHORIZED ON 11/02". A text with two, such as a hotel's, has none."""
    return _only(_days(_DATE.findall(text), posted))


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
