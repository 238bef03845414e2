"""Rows of one file as what they say of another file's row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import PurePath

from ledgertot.model import Row
from ledgertot.model.details import Detail, Item
from ledgertot.statements.payment_words import note_of


def as_detail(row: Row, *, wallet: str = "", paid_with: str = "", account: str = "") -> Detail:
    """A row of a wallet or of a plain table, as what it says of a bank's row."""
    return Detail(
        row.statement,
        row.line,
        row.date,
        row.amount,
        row.currency,
        (Item(note_of(row), row.amount, row.category),),
        claims=((row.statement, row.index),),
        id=f"{row.date} {row.amount:f} {row.bank_id or row.description}",
        payee=row.payee,
        source=f"{wallet.partition(':')[2]}\n{PurePath(row.statement).stem}",
        paid_with=paid_with,
        account=account,
        wallet=wallet,
    )


def batches(rows: Sequence[Row]) -> list[tuple[Row, ...]]:
    """The rows of each collective entry."""
    found = defaultdict(list)
    for row in (row for row in rows if row.batch):
        found[row.batch, row.date].append(row)
    return [*map(tuple, found.values())]


def batch_detail(rows: Sequence[Row]) -> Detail:
    """The payments of a collective entry, as the items of the one row that it is elsewhere."""
    first, total = rows[0], sum((row.amount for row in rows), Decimal())
    return replace(
        as_detail(first, account=first.account),
        amount=total,
        items=tuple(Item(row.payee or row.description, row.amount) for row in rows),
        claims=tuple((row.statement, row.index) for row in rows),
        id=f"{first.date} {total:f} {first.batch}",
        reference=first.batch,
        payee="",
    )
