"""Rows that an earlier release read otherwise, and so stored under another id."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from ledgertot.matching.days import WAIT_DAYS
from ledgertot.model import LedgerIndex, Row, Statement
from ledgertot.model.metadata import bank_text, row_id, stored_id
from ledgertot.statements import vocabulary
from ledgertot.statements.decoding import garbled_forms


def with_stored_ids(index: LedgerIndex, statement: Statement) -> Statement:
    """With the ledger's id on each row that it holds as that row was once read."""
    if not (rows := statement.rows):
        return statement
    days, reach = [row.date for row in rows], timedelta(WAIT_DAYS)
    near = list(index.postings(rows[0].account, min(days) - reach, max(days) + reach))
    stored = {stored_id(posting) for _, posting in near} - {""}
    unclaimed = stored - {row.id for row in rows}
    texts: defaultdict[Decimal, set[str]] = defaultdict(set)
    for entry, posting in near:
        if stored_id(posting) in unclaimed:
            texts[posting.number].add(bank_text(entry, posting))
    seen: Counter[str] = Counter()

    def as_stored(row: Row) -> Row:
        forms = {row_id(each): each for each in _earlier_forms(row, texts.get(row.amount, set()))}
        seen.update(forms.keys())
        ids = (row_id(each, seen[first] - 1) for first, each in forms.items())
        found = next((each for each in ids if each in unclaimed), None)
        return replace(row, id=found) if found and row.id not in stored else row

    return replace(statement, rows=tuple(map(as_stored, rows))) if unclaimed else statement


def _earlier_forms(row: Row, texts: set[str]) -> Iterator[Row]:
    """`texts` are those that the ledger has for the row's amount."""
    if row.foreign:  # OFX rows that the bank had not converted were left so.
        yield replace(row, amount=row.foreign.number, currency=row.foreign.currency)
    if row.without_notes:
        yield replace(row, description=row.without_notes)
    if not all(map(str.isascii, texts)):
        yield from (replace(row, description=text) for text in garbled_forms(row.description))
    words = Counter(row.description.split())
    for text in texts:
        # A column such as DEBIT or CREDIT was a part of the text.
        if len(text) > len(row.description) and words < (had := Counter(text.split())):
            more = " ".join((had - words).elements())
            if vocabulary.cells("bare_direction").whole(more) or more in row.columns.values():
                yield replace(row, description=text)
