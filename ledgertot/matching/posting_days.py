"""Compares a statement and its account's records by the days of posting, where both have them.

A download is cut by when its rows posted. By those days two downloads meet at one edge, while by
the days of purchase they run into each other for a week.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from ledgertot.matching.days import COVERED_DAYS
from ledgertot.matching.lags import by_working_days
from ledgertot.matching.records import Dated, Record
from ledgertot.model import Row, Statement


def by_posting_days(
    statement: Statement, records: Sequence[Record]
) -> tuple[Statement, Sequence[Record]]:
    """Copies with their two dates swapped, or both as they are if one side lacks those days."""
    rows, start = statement.rows, min(row.date for row in statement.rows)
    near = [r for r in records if r.from_bank and (start - r.date).days <= COVERED_DAYS]
    has_two = any(row.second_date for row in rows) or any(record.second_date for record in near)
    if not (has_two and _has_days(rows) and _has_days(near)):
        return statement, records
    # An entry that was imported without its day of posting has that of the row with its id. One
    # from a file of another kind may have that id by chance, since its date means something else.
    of_id = {(row.id, bool(row.bank_id)): row.second_date for row in rows}
    swapped = tuple(_swapped(row, row.second_date) for row in rows)
    return replace(statement, rows=swapped), [
        _swapped(r, r.second_date or of_id.get((r.id, bool(r.reference)))) for r in records
    ]


def _swapped(dated: Dated, posted: dt.date | None) -> Dated:
    return replace(dated, date=posted, second_date=dated.date) if posted else dated


def _has_days(side: Sequence[Row] | Sequence[Record]) -> bool:
    """Whether most have a day of posting beside their date, or their dates look like those days."""
    plain = [each.date for each in side if not each.second_date]
    return 2 * len(plain) < len(side) or by_working_days(plain) > 1 / 2
