"""Rows whose status says that a purchase was paid back, wholly or in part.

Some cards put that status on the purchase. Others add a row for the refund, with no sign.
"""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

from ledgertot.statements import vocabulary
from ledgertot.statements.numbers import BLANKS, marks_shown
from ledgertot.statements.tables.roles import Roles
from ledgertot.statements.tables.sources import Source
from ledgertot.statements.tables.table import Column, Table


def unsigned_refunds(
    table: Table, roles: Roles, source: Source, rows: Sequence[int]
) -> tuple[set[int], list[str]]:
    """The refunds that are written like purchases, and warnings about rows that may be."""
    money, words = source.columns[0], vocabulary.cells("refund")
    if source.sides or source.balance or table.tagged("direction"):
        return set(), []
    marked: dict[int, str] = {}
    unknown = [c for c in table.columns if not c.tags and c.holds_text]
    for column in (*roles.statuses, *unknown):
        meanings = words.within if column in roles.statuses else words.whole
        telling = {cell for cell in set(column.cells) if meanings(cell)}
        if telling:
            marked |= {i: column.cells[i] for i in rows if column.cells[i] in telling}
    # Where one refund has a sign, all have.
    if not marked or any(a.negative or a.direction for i in marked if (a := money.amounts[i])):
        return set(), []
    purchases, proved = _sharing_ids(roles.bank_id, money, rows, marked)
    # A status that is on one refund's own row is on the others' too, unless purchases have it.
    meaning_refund = {marked[i] for i in proved} - {marked.get(i) for i in purchases}
    refunds = proved | {i for i, status in marked.items() if status in meaning_refund}
    warnings = [
        f"line {table.lines[i].number}: the status is {status}, and the row is read as a purchase "
        "of its whole amount; if it is the refund, put a minus before the amount"
        for i, status in sorted(marked.items())
        if "usage" in money.tags and "part" in words.within(status)
        if i not in refunds and i not in purchases
    ]
    return refunds, warnings


def _sharing_ids(
    ids: Column | None, money: Column, rows: Sequence[int], marked: dict[int, str]
) -> tuple[set[int], set[int]]:
    """The purchases and the refunds among the rows that repeat an approval number."""
    groups = defaultdict(list)
    for i in rows:
        if ids and ids.cells[i] not in BLANKS and (amount := money.amounts[i]):
            groups[ids.cells[i]].append((i, amount))
    purchases, refunds = set(), set()
    for group in groups.values():
        if len(group) < 2 or not any(i in marked for i, _ in group):
            continue
        mark = marks_shown([amount for _, amount in group])[0]
        sizes = {i: a.value(mark) if a.fits(mark) else Decimal() for i, a in group}
        purchase = max(sizes, key=lambda i: (i not in marked, sizes[i]))
        if sizes[purchase] > 0:
            purchases.add(purchase)
            refunds |= {i for i in sizes if i in marked and i != purchase}
    return purchases, refunds
