"""The flags that apply to a standard format, which fixes every other choice."""

from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Amount, Row, Statement
from ledgertot.statements.options import ReadOptions


def with_flags(statement: Statement, options: ReadOptions) -> Statement:
    if options.currency:
        rows = (replace(row, currency=row.currency or options.currency) for row in statement.rows)
        currency = statement.currency or options.currency
        statement = replace(statement, rows=tuple(rows), currency=currency)
    if options.sign != "flip":
        return statement
    return replace(
        statement,
        rows=tuple(map(_flipped, statement.rows)),
        opening_balance=_negated(statement.opening_balance),
        closing_balance=_negated(statement.closing_balance),
    )


def _flipped(row: Row) -> Row:
    foreign = row.foreign and Amount(-row.foreign.number, row.foreign.currency)
    return replace(row, amount=-row.amount, balance=_negated(row.balance), foreign=foreign)


def _negated(number: Decimal | None) -> Decimal | None:
    return None if number is None else -number
