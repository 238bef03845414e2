"""A servicer's download, which has each payment's principal and interest in columns."""

from collections import Counter
from decimal import Decimal
from itertools import pairwise

from ledgertot.model import Instalment, Row, Statement
from ledgertot.statements.loan_terms import PARTS, loan_terms, role_of
from ledgertot.statements.values.amounts import parse_amount

_NIL, _BALANCE = Decimal(), "loan balance"


def payments(statement: Statement) -> dict[Row, Instalment]:
    """The rows that pay interest, oldest first. Nothing unless the file has such columns."""
    roles = {role_of(header) for row in statement.rows[:1] for header in row.columns}
    found = {}
    for row in statement.oldest_first if {"principal", "interest"} <= roles else ():
        figures = _figures(row, statement)
        paid = Instalment(row.date, *(figures.get(part, _NIL) for part in PARTS))
        # The reader takes the principal for the amount where the running balance moves by that.
        is_whole = abs(row.amount) in (paid.total, paid.principal)
        if paid.interest and is_whole and figures.get("total", paid.total) == paid.total:
            found[row] = paid
    # A charge of interest, or a payment that is returned, goes the other way.
    ways = Counter(row.amount < 0 for row, paid in found.items() if paid.principal)
    is_negative = max(ways, key=ways.__getitem__, default=any(row.amount < 0 for row in found))
    return {row: paid for row, paid in found.items() if (row.amount < 0) == is_negative}


def owed(statement: Statement) -> Decimal | None:
    """The debt after the last row, if a column has it and moves by each row's principal."""
    stated = [_figures(row, statement) for row in statement.oldest_first]
    if not all(_BALANCE in own for own in stated):
        return None
    is_proved = all(
        abs(later[_BALANCE] - earlier[_BALANCE]) == later.get("principal", _NIL)
        for earlier, later in pairwise(stated)
    )
    return -stated[-1][_BALANCE] if is_proved else None


def _figures(row: Row, statement: Statement) -> dict[str, Decimal]:
    """By their roles, and without their signs, on which servicers do not agree."""
    mark = statement.layout.get("decimal", "point")
    cells = ((_role(header), parse_amount(cell)) for header, cell in row.columns.items())
    return {role: abs(raw.value(mark)) for role, raw in cells if role and raw and raw.fits(mark)}


def _role(header: str) -> str:
    """An "Interest Balance" is not the debt."""
    role = role_of(header)
    return "" if role == _BALANCE and "interest" in loan_terms(header) else role
