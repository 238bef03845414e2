"""A servicer's download, which has each payment's principal and interest in columns."""

from collections import Counter
from decimal import Decimal
from itertools import pairwise

from ledgertot.model import Instalment, Row, Statement
from ledgertot.statements.pdf.loan_figures import PARTS, role_of
from ledgertot.statements.values.amounts import parse_amount

_NIL = Decimal()


def has_parts(statement: Statement) -> bool:
    """Whether it has columns for both, and its payments are the sum of their parts."""
    roles = {role_of(header) for row in statement.rows[:1] for header in row.columns}
    return {"principal", "interest"} <= roles and bool(instalments(statement))


def instalments(statement: Statement) -> list[Instalment]:
    """The payments, oldest first. Payouts go the other way."""
    stated = [(row, _figures(row, statement)) for row in statement.oldest_first]
    paid = [(row, own) for row, own in stated if "interest" in own and _adds_up(row, own)]
    ways = Counter(row.amount > 0 for row, own in paid if own["interest"])
    return [
        Instalment(row.date, *(own.get(part, _NIL) for part in PARTS))
        for row, own in paid
        if ways and (row.amount > 0) == ways.most_common(1)[0][0]
    ]


def owed(statement: Statement) -> Decimal | None:
    """The debt after the last row, if a column has it and moves by each row's principal."""
    stated = [_figures(row, statement) for row in statement.oldest_first]
    if not all("loan balance" in own for own in stated):
        return None
    is_proved = all(
        abs(later["loan balance"] - earlier["loan balance"]) == later.get("principal", _NIL)
        for earlier, later in pairwise(stated)
    )
    return -stated[-1]["loan balance"] if is_proved else None


def _figures(row: Row, statement: Statement) -> dict[str, Decimal]:
    """By their roles, and without their signs, on which servicers do not agree."""
    mark = statement.layout.get("decimal", "point")
    cells = ((role_of(header), parse_amount(cell)) for header, cell in row.columns.items())
    return {role: abs(raw.value(mark)) for role, raw in cells if role and raw and raw.fits(mark)}


def _adds_up(row: Row, figures: dict[str, Decimal]) -> bool:
    return sum(figures.get(part, _NIL) for part in PARTS) == abs(row.amount)
