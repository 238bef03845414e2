"""Finished rows to one statement for each account, with the balances that add up."""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Row, Statement
from ledgertot.statements.tables.balances import Walk


def split(whole: Statement, numbers: Sequence[str]) -> list[Statement]:
    """`numbers` has each row's account, or is empty."""
    by_number: dict[str, list[Row]] = defaultdict(list)
    for number, row in zip(numbers, whole.rows, strict=False):
        by_number[number].append(row)
    parts = [
        replace(
            whole,
            rows=tuple(rows),
            account_number=number or whole.account_number,
            left_out=() if position else whole.left_out,
        )
        for position, (number, rows) in enumerate(by_number.items())
    ]
    return [replace(part, currency=_currency(part)) for part in parts or [whole]]


def _currency(statement: Statement) -> str | None:
    found = {row.currency for row in statement.rows} or {statement.currency}
    return found.pop() if len(found) == 1 else None


def with_running_balance(statement: Statement, walk: Walk) -> Statement:
    rows = statement.rows
    if len({row.currency for row in rows}) > 1:
        return statement
    moved, opening = Decimal(0), None
    for i in walk.order(len(rows), [row.date for row in rows]):
        moved += rows[i].amount
        if opening is None and (balance := rows[i].balance) is not None:
            opening = balance - moved
    if opening is None:
        return statement
    return replace(statement, opening_balance=opening, closing_balance=opening + moved)


def with_stated_balances(statement: Statement, stated: Mapping[str, Decimal]) -> Statement:
    """Opening and closing rows count only as a pair that the transactions join."""
    if len(stated) < 2 or len({row.currency for row in statement.rows}) > 1:
        return statement
    opening, closing = stated["opening"], stated["closing"]
    moved = sum(row.amount for row in statement.rows)
    # A debt is written as positive, or marked in a cell of its own.
    for first, last in ((1, 1), (-1, -1), (-1, 1), (1, -1)):
        if first * opening + moved == last * closing:
            return replace(
                statement, opening_balance=first * opening, closing_balance=last * closing
            )
    warning = (
        f"the rows add up to {moved:f}, but the balance goes from {opening:f} to "
        f"{closing:f}; rows may be missing, so the balances are not used"
    )
    return replace(statement, warnings=(*statement.warnings, warning))


def with_period(statement: Statement, end: dt.date | None, exported: dt.date | None) -> Statement:
    """A period's last day is complete only if the file was made after it."""
    if not (end and exported and end < exported) or statement.closing_balance is None:
        return statement
    if any(row.date > end for row in statement.rows):
        return statement
    return replace(statement, closed_through=end)
