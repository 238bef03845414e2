"""The day of a purchase, where a row has it beside the day on which it posted."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from ledgertot.matching.days import POSTING_DAYS, SLOWEST_POSTING_DAYS
from ledgertot.matching.records import Record
from ledgertot.model import Row, RowKey, Statement
from ledgertot.payees.bank_noise import MONTH
from ledgertot.payees.names import plain_words
from ledgertot.statements.values.dates import NO_YEAR, ORDERS, parse_date

# A bank that states the day of a purchase does so for every card payment, and a shop only now and
# then. Card payments are well over this share of an account's rows.
_POSTED_SHARE = 0.25
# A deferred-debit card closes its month up to two weeks before the bank collects it.
_DEFERRED_DAYS = 45
_SIX_DIGITS = re.compile(r"\b(\d\d)(\d\d)(\d\d)\b")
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


def with_purchase_days(statement: Statement) -> Statement:
    """A deferred-debit card's rows under the days in their texts, as if the file had two dates.

    Its bank dates a month of purchases on the one day when it collects them. A balance goes by
    that day, so a file that has one stays as it is.
    """
    if statement.closing_balance is not None:
        return statement
    of_day = defaultdict(list)
    for row in statement.rows:
        of_day[row.date].append(row)
    bought: dict[RowKey, dt.date] = {}
    for day, rows in of_day.items():
        open_rows = (row for row in rows if len(rows) > 2 and not (row.second_date or row.part))
        stated = {row.key: said for row in open_rows if (said := _deferred_from(row))}
        is_deferred = any((day - said).days > SLOWEST_POSTING_DAYS for said in stated.values())
        if is_deferred and 2 * len(stated) > len(rows) and len(set(stated.values())) > 1:
            bought |= stated
    if not bought:
        return statement
    moved = (
        replace(row, date=bought[row.key], second_date=row.date) if row.key in bought else row
        for row in statement.rows
    )
    return replace(statement, rows=tuple(moved))


def _deferred_from(row: Row) -> dt.date | None:
    """France also writes "DU 201225" for 20 December 2025."""
    text = _SIX_DIGITS.sub(r"\1/\2/\3", row.description)
    return _only(_days(_DATE.findall(text), row.date, _DEFERRED_DAYS) - {row.date})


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


def _days(
    spelled: Iterable[str], posted: dt.date, reach: int = SLOWEST_POSTING_DAYS
) -> set[dt.date]:
    """Those of the days up to `posted`. Two weeks leave no doubt of what is day and month."""
    dates = (parse_date(each, surely=True) for each in spelled)
    said = {raw.date(order) for raw in dates if raw for order in ORDERS}
    before = (posted - dt.timedelta(days) for days in range(reach + 1) if said)
    return {day for day in before if {day, day.replace(year=NO_YEAR)} & said}


def _only(days: set[dt.date]) -> dt.date | None:
    return days.pop() if len(days) == 1 else None
