"""Compares the rows that were read with the balances, totals and counts that a table prints."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Check, Statement
from ledgertot.statements import vocabulary
from ledgertot.statements.payment_words import bypasses_wallet
from ledgertot.statements.table.grid import SAMPLE, Column, GridLine, tags_of
from ledgertot.statements.table.running_balance import BalanceFit
from ledgertot.statements.values.amounts import parse_amount

_WHOLE_NUMBER = re.compile(r"(?<![\d./-])\d{1,3}(?:,?\d{3}){0,2}(?![\d.,/-])")
_SUMMED_REASONS = (
    "a total",
    "a note",
    "an opening balance",
    "a closing balance",
    "a day's balance",
)


def with_running_balance(statement: Statement, fit: BalanceFit) -> Statement:
    """With the opening and closing balances that follow from the rows' own balances."""
    rows = statement.rows
    order = fit.row_order.indices(len(rows), [row.date for row in rows])
    known = [n for n, i in enumerate(order) if rows[i].balance is not None]
    # A balance proves the rows since the one before it. Only the oldest row may go without.
    if fit.adds_up and len(known) > 1 and known[-1] == len(rows) - 1:
        statement = _checked(statement, Check.RUNNING_BALANCE)
    # Many banks list pending rows without a balance. Others give one only now and then.
    elif fit.adds_up and 0 < len(known) == known[-1] + 1 < len(rows):
        first_line = min(rows[i].line for i in order[len(known) :])
        newest = f"{unproved} rows" if (unproved := len(rows) - len(known)) > 1 else "row"
        statement = _warned(
            statement,
            f"line {first_line}: the running balance proves all but the newest {newest}, which may "
            "be pending; if so, use --skip-lines, or download the file again later",
        )
    if not known or len({row.currency for row in rows}) > 1:
        return statement
    first = rows[order[known[0]]].balance or Decimal(0)
    opening = first - sum(rows[i].amount for i in order[: known[0] + 1])
    closing = opening + sum(row.amount for row in rows)
    # Money that came and went on one day adds up in either order, with another balance in each.
    if opening == closing and len({row.date for row in rows}) == 1:
        statement = replace(statement, closing_is_unproved=True)
    return replace(statement, opening_balance=opening, closing_balance=closing)


def with_stated_balances(statement: Statement, stated: Mapping[str, Decimal]) -> Statement:
    """With the stated opening and closing balances, if the rows lead from one to the other."""
    if len(stated) < 2 or len({row.currency for row in statement.rows}) > 1:
        return statement
    opening, closing = stated["opening"], stated["closing"]
    moved = sum(row.amount for row in statement.rows)
    # A wallet lists the payments that a card made too, and they leave its balance alone.
    within = sum(row.amount for row in statement.rows if not bypasses_wallet(row))
    has_own = statement.closing_balance is not None
    # Either balance may be a debt that is written without its minus, so try each sign.
    for first, last in ((1, 1), (-1, -1), (-1, 1), (1, -1)):
        if last * closing - first * opening in (moved, within):
            if not has_own:
                statement = replace(
                    statement, opening_balance=first * opening, closing_balance=last * closing
                )
            return _checked(statement, Check.BALANCES)
    return _warned(
        statement,
        f"the rows add up to {moved:f}, but the balance goes from {opening:f} to {closing:f}; "
        f"rows may be missing{'' if has_own else ', so the balances are not used'}",
    )


def with_totals(
    statement: Statement,
    title: Sequence[GridLine],
    totals: Sequence[GridLine],
    values: Mapping[Column, Sequence[Decimal | None]],
    mark: str,
) -> Statement:
    """Checked by the sums in the `title` and in the lines of `totals`, or with a warning.

    `values` has the numbers in the amounts' columns, as they are written.
    """
    rows = statement.rows
    above = [line for line in title[-SAMPLE:] if _is_total(line)]
    if not (above or totals) or len({row.currency for row in rows}) != 1:
        return statement

    def figures(cells: Iterable[str]) -> set[Decimal]:
        return {abs(a.value(mark)) for a in map(parse_amount, cells) if a and a.fits(mark)} - {0}

    printed = figures(cell for line in (*above, *totals) for cell in line.cells)
    amounts = [row.amount for row in rows]
    by_column = {abs(sum(filter(None, column), Decimal(0))) for column in values.values()}
    ways = [{abs(sum(amounts, Decimal(0)))}, _by_side(amounts), by_column]
    if any(any(sums) and sums - {0} <= printed for sums in ways):
        return _checked(statement, Check.TOTALS)
    below = [line for line in totals if line.number > rows[-1].line and _is_total(line)]
    # Subtotals are of some rows only, and a total may count rows that are left out.
    if totals and totals[0].number < rows[-1].line:
        return statement
    if any(each.reason not in _SUMMED_REASONS for each in statement.left_out):
        return statement
    for number, cells in below:
        own = (cell for column in values for cell in cells[column.position :][:1])
        if off := figures(own).difference(*ways):
            text = f"line {number}: the rows do not add up to the total of {min(off):f}"
            return _warned(statement, f"{text}; some may be missing")
    return statement


def with_count(statement: Statement, lines: Iterable[GridLine]) -> Statement:
    """Checked by a number of transactions that one of the `lines` states, or with a warning."""
    rows = len(statement.rows)
    unbooked = sum(each.reason not in _SUMMED_REASONS for each in statement.left_out)
    counts = {}
    for number, cells in lines:
        at = next((n for n, c in enumerate(cells) if vocabulary.cells("count").within(c)), None)
        if at is not None and (found := _WHOLE_NUMBER.search(" ".join(cells[at:]))):
            counts[int(found[0].replace(",", ""))] = number
    if counts.keys() & {rows, rows + unbooked}:
        return _checked(statement, Check.COUNT)
    if counts and (most := max(counts)) > rows + unbooked:
        text = f"line {counts[most]}: the file says that it has {most:,} rows, but has {rows:,}"
        return _warned(statement, f"{text}; some may be missing")
    return statement


def _is_total(line: GridLine) -> bool:
    labels = [cell for cell in line.cells if vocabulary.cells("summary").within(cell)]
    return bool(labels) and not any("balance" in tags_of(label) for label in labels)


def _by_side(amounts: Sequence[Decimal]) -> set[Decimal]:
    zero = Decimal(0)
    return {sum((a for a in amounts if a > 0), zero), sum((-a for a in amounts if a < 0), zero)}


def _checked(statement: Statement, check: Check) -> Statement:
    return replace(statement, checks=(*statement.checks, check))


def _warned(statement: Statement, warning: str) -> Statement:
    return replace(statement, warnings=(*statement.warnings, warning))
