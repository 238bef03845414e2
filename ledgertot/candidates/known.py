"""Rows that need no search: an id, a correction, a `skip` rule or an opening entry settles them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.corrections import corrections
from ledgertot.candidates.earlier_readings import with_stored_ids
from ledgertot.matching.odds import MatchOdds
from ledgertot.matching.posting_days import by_posting_days
from ledgertot.matching.records import EarlierRecords, LedgerRecords, Record
from ledgertot.model import LedgerIndex, Row, RowKey, Statement
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.metadata import is_in_doubt, row_id, row_ids
from ledgertot.rules import Ruling

# An equal id or reference settles a row from these odds on. Below them it is left to the search:
# the evening's fare has the id of the morning's, if a download ended between the two.
_SETTLED_ODDS = 50.0

_fact = partial(Candidate, weight=1.0, is_fact=True)


class KnownRows:
    """Gives the rows their keys and ids, and recognises those that were imported before."""

    def __init__(self, index: LedgerIndex, statements: Sequence[Statement]) -> None:
        self._index = index
        keyed = [_with_keys(statement, number) for number, statement in enumerate(statements)]
        keyed = [with_stored_ids(index, statement) for statement in keyed]
        self.ledger = LedgerRecords(index, (row for each in keyed for row in each.rows))
        self.repeats: dict[RowKey, Record] = {}
        """The record of each row that is surely a repeat."""
        earlier = EarlierRecords(self.ledger)
        for statement in (each for each in keyed if each.is_banks):
            self.repeats |= self._recognised(statement, earlier.before(statement.rows))
            for row in statement.rows:
                earlier.add(row, self.repeats.get(row.key))
        self.statements = list(self._with_free_ids(keyed))

    def facts(
        self, context: ImportContext, rulings: Mapping[RowKey, Ruling]
    ) -> dict[RowKey, Candidate]:
        """The only candidate of each row that is settled."""
        facts = {}
        for row in (row for statement in self.statements for row in statement.rows):
            if record := self.repeats.get(row.key):
                fact = _fact(
                    (row,), Action.DUPLICATE, reason="imported before", claims=record.claims
                )
                if record.booked:
                    facts[row.key] = replace(fact, entry=record.booked.entry)
                elif record.row and (first := facts.get(record.row.key)) and first.entry:
                    facts[row.key] = replace(fact, entry=first.entry)
                else:
                    why = "the same row as in an earlier statement"
                    facts[row.key] = replace(fact, reason=why, duplicate_of=record.row)
            elif rule := rulings[row.key].skip:
                facts[row.key] = _fact((row,), Action.SKIPPED, reason=f"by {rule.label}")
            elif (older := context.beginnings.holding(row)) and older.is_fact:
                facts[row.key] = older
        return facts | corrections(context, self.statements, facts)

    def _recognised(self, statement: Statement, records: Sequence[Record]) -> dict[RowKey, Record]:
        given = {row.key: row for row in statement.rows}
        statement, records = by_posting_days(statement, records)
        rows = statement.rows
        by_reference, by_id = defaultdict(list), defaultdict(list)
        for record in records:
            by_reference[record.reference, record.amount].append(record)
            by_id[record.id].append(record)
        referred = [
            (row, r) for row in rows if row.bank_id for r in by_reference[row.bank_id, row.amount]
        ]
        same_id = [(row, record) for row in rows for record in by_id[row.id]]
        if not (referred or same_id):
            return {}
        odds = MatchOdds(self._index, statement, records)
        agreeing = {
            r.key
            for r, record in same_id
            if odds.overlap.same_reference(r, record) is not False and r.date == record.date
        }
        is_same_download = len(agreeing) == len(rows)
        referred = [pair for pair in referred if odds.overlap.same_reference(*pair)]
        found: dict[RowKey, Record] = {}
        taken = set()
        for row, record in (*referred, *same_id):
            is_again = is_same_download and row.id == record.id
            is_free = row.key not in found and record not in taken
            if record.booked and is_in_doubt(given[row.key], record.booked.posting):
                continue
            if is_free and (is_again or _is_settled(odds, row, record)):
                found[row.key] = record
                taken.add(record)
        return found

    def _with_free_ids(self, statements: Sequence[Statement]) -> Iterator[Statement]:
        """A row that may be new is numbered on from the equal rows that have its id."""
        natural = {row.id for statement in statements for row in statement.rows}
        used = set(self.ledger.by_id)
        for statement in statements:
            rows = []
            for row in statement.rows:
                free = row.id
                if free in used and row.key not in self.repeats:
                    ids = (row_id(row, number) for number in count())
                    free = next(each for each in ids if each not in used and each not in natural)
                used.add(free)
                rows.append(row if free == row.id else replace(row, id=free))
            yield replace(statement, rows=tuple(rows))


def _is_settled(odds: MatchOdds, row: Row, record: Record) -> bool:
    return odds.of(row, record) >= _SETTLED_ODDS and not odds.may_be_neighbour(row, record)


def _with_keys(statement: Statement, number: int) -> Statement:
    rows = zip(statement.rows, row_ids(statement.rows), strict=True)
    keyed = (replace(row, key=RowKey(number, at), id=id_) for at, (row, id_) in enumerate(rows))
    return replace(statement, rows=tuple(keyed))
