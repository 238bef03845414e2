"""What shows that a row is pending, or was cancelled."""

from ledgertot.statements import vocabulary
from ledgertot.statements.numbers import BLANKS
from ledgertot.statements.tables.table import Column, Table


def status_columns(table: Table, descriptions: list[Column]) -> list[Column]:
    # A type column may say "cancelled" too, but beside a balance that is a booked reversal.
    named = table.tagged("status") if table.tagged("balance") else table.tagged("status", "type")
    unknown = [c for c in table.columns if c.tags <= {"held"} and c not in descriptions]
    return named + [c for c in unknown if any(status_of(c, cell) for cell in set(c.sample))]


def unbooked_lines(table: Table, balance: Column | None) -> set[int]:
    """The numbers of the lines that have a day of purchase, but no booking day or balance yet."""
    dated = [column for column in table.tagged("date", "booked") if column.holds_dates]
    booked = [column for column in dated if "booked" in column.tags]
    bought = [column for column in dated if column not in booked]
    if not (balance and booked and bought):
        return set()
    rows = zip(table.lines, booked[0].cells, balance.cells, bought[0].shapes, strict=True)
    return {line.number for line, day, held, shape in rows if shape and {day, held} <= BLANKS}


def holds_statuses(column: Column) -> bool:
    return all(map(vocabulary.cells("plain_status").whole, column.sample))


def status_of(column: Column, cell: str) -> frozenset[str]:
    """Whether a cell says "pending" or "reverted"; the surer the header, the more spellings do."""
    plain = vocabulary.cells("plain_status")
    meanings = plain.whole(cell)
    if "yes" in meanings:
        meanings = plain.within(column.header)
    elif column.tags and not meanings:
        meanings = vocabulary.cells("status").whole(cell)
        if not meanings and column.tags == {"status"}:
            meanings = plain.within(cell)
    return meanings & {"pending", "reverted"}
