"""Candidates that make a row a repeat, weighted by its odds so that the search can undo them."""

import datetime as dt
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.known import KnownRows
from ledgertot.candidates.mistyped import Leftovers, MistypedEntries
from ledgertot.candidates.source import Pins
from ledgertot.matching.days import POSTING_DAYS
from ledgertot.matching.duplicate_entries import is_far_half
from ledgertot.matching.odds import MatchOdds
from ledgertot.matching.overlap import CoveredDays
from ledgertot.matching.pairs import (
    MOST_ODDS,
    SURE_ODDS,
    Match,
    best_pairs,
    doubts,
    with_like_pairs,
    with_weak_ends,
)
from ledgertot.matching.posting_days import by_posting_days
from ledgertot.matching.records import EarlierRecords, Record
from ledgertot.matching.words import same_words
from ledgertot.model import Amount, Ranking, Row, RowKey, Statement, TxnPosting
from ledgertot.model.candidate import CONFIDENT, Action, Candidate
from ledgertot.model.changes import ChangeAccount, EditHeader
from ledgertot.model.metadata import ID_KEY, TEXT_KEY, stored_id

# Odds below this cost more than giving up on an assertion, so they could never be chosen.
_HOPELESS = 1e-5
# Editing an entry is a little less likely than leaving it, so only an assertion brings it about.
_EDIT_SHARE = 0.5
# A match that is less likely than none stays this far behind the row's best account.
_BEHIND = 0.9


class Duplicates:
    """Finds the ledger postings, and the rows of earlier statements, that a row may repeat."""

    def __init__(
        self,
        context: ImportContext,
        known: KnownRows,
        rankings: Mapping[RowKey, Ranking],
        splits: Sequence[Candidate],
        pins: Pins,
    ) -> None:
        """`rankings` has the rows that are still open, and `splits` their likely splits.

        The answers take part in the pairing. A row that the user calls a repeat takes its record
        from an equal row, and one that they book leaves its record to another.
        """
        self._context = context
        self._known = known
        actions = {key: pin.label.action for key, pin in pins.items()}
        booked = {key for key in actions if actions[key] in (Action.NEW, Action.TRANSFER)}
        self._rankings = {key: ranking for key, ranking in rankings.items() if key not in booked}
        self._confirmed = {key for key in actions if actions[key] is Action.DUPLICATE}
        self._splits = [
            each
            for each in splits
            if not (pin := pins.get(each.rows[0].key)) or pin.label == each.label(each.rows[0])
        ]
        self._taken = {claim for record in known.repeats.values() for claim in record.claims}

    def candidates(self) -> Iterator[Candidate]:
        earlier = EarlierRecords(self._known.ledger)
        left, taken = [], set(self._taken)
        for statement in (each for each in self._known.statements if each.is_banks):
            records = [*earlier.before(statement.rows), *self._parts_for(statement.rows[0])]
            pairs = yield from self._of_statement(statement, records)
            repeats = self._known.repeats | {pair.row.key: pair.record for pair in pairs}
            taken.update(*(pair.record.claims for pair in pairs))
            rows = [r for r in statement.rows if r.key in self._rankings and r.key not in repeats]
            left.append(
                Leftovers(rows, records, CoveredDays.of(statement.rows), statement.opening_balance)
            )
            for row in statement.rows:
                earlier.add(row, repeats.get(row.key))
        mistyped = MistypedEntries(self._context, self._rankings, self._confirmed)
        yield from mistyped.candidates(left, taken)

    def _parts_for(self, first: Row) -> Iterable[Record]:
        """What other rows' splits put in a statement's account, as a pay slip does in a pension.

        They count as they would if those rows had been imported before.
        """
        found = {}
        for split in self._splits:
            row, accounts = split.rows[0], {each.account for each in split.postings}
            lines = [each.amount for each in split.postings if each.account == first.account]
            near = self._context.index.near(first.account, row.date, POSTING_DAYS) if lines else []
            for part, places in _alone_and_together(lines):
                # Only the larger row has the entry, or each would be taken for the other's repeat.
                is_part = abs(part.number) < abs(row.amount)
                if is_part and all(each.posting.amount != part for each in near):
                    # Two downloads may have one pay slip, and two slips may have one part.
                    found[row.date, row.amount, part, places] = Record(
                        row.date,
                        part.number,
                        part.currency,
                        row.description,
                        from_bank=False,
                        claims=tuple((row.key, first.key.statement, at) for at in places),
                        accounts=(row.account, *sorted(accounts - {first.account})),
                        is_transfer=True,
                        from_other_bank=True,
                        is_guess=split.weight < CONFIDENT,
                        row=row,
                    )
        return found.values()

    def _of_statement(
        self, statement: Statement, records: Sequence[Record]
    ) -> Generator[Candidate, None, list[Match]]:
        """Returns the likeliest pairing."""
        given = {row.key: row for row in statement.rows}
        statement, records = by_posting_days(statement, records)
        free = {record for record in records if self._taken.isdisjoint(record.claims)}
        amounts = {row.amount for row in statement.rows if row.key in self._rankings}
        if not any(record.amount in amounts for record in free):
            return []
        odds = MatchOdds(self._context.index, statement, records, self._can_edit)
        pairs: list[Match] = []
        last = max(row.date for row in statement.rows)
        for key, equal in odds.overlap.rows_of.items():
            left = [row for row in equal if row.key in self._rankings]
            theirs = [record for record in odds.overlap.records_of.get(key, ()) if record in free]
            if left and theirs:
                matches, best = self._paired(odds, left, theirs)
                paired = with_weak_ends(matches, with_like_pairs(matches, best))
                pairs += paired
                held = {pair.record for pair in paired}
                torn = {m.row.key for m in matches if m.odds > 1 and m.record not in held}
                for match in (*paired, *doubts(matches, paired)):
                    row = given[match.row.key]
                    yield from self._candidates(
                        match._replace(row=row),
                        has_other=row.key in torn,
                        may_recur=len(theirs) > 1 and (last - row.date).days <= POSTING_DAYS,
                    )
        return pairs

    def _can_edit(self, record: Record) -> bool:
        booked = None if record.is_shared else record.booked
        return booked is not None and self._context.can_edit(*booked)

    def _paired(
        self, odds: MatchOdds, rows: Sequence[Row], records: Sequence[Record]
    ) -> tuple[list[Match], list[Match]]:
        """The matches that were weighed, and the best pairing. All have one amount."""
        weighed: dict[tuple[RowKey, Record], Match] = {}
        pairs: list[Match] = []
        # A row is compared with its neighbours only, so those left over may have new neighbours.
        while rows and records:
            matches = [
                Match(
                    row,
                    record,
                    odds.of(row, record, self._rankings[row.key])
                    * (MOST_ODDS if row.key in self._confirmed else 1),
                    odds.is_of_its_day(row, record),
                )
                for row, record in odds.neighbours(rows, records)
            ]
            weighed |= {(m.row.key, m.record): m for m in matches if m.odds > _HOPELESS}
            if not (found := best_pairs(matches)):
                break
            pairs += found
            keys, taken = {pair.row.key for pair in found}, {pair.record for pair in found}
            rows = [row for row in rows if row.key not in keys]
            records = [record for record in records if record not in taken]
        return list(weighed.values()), pairs

    def _candidates(self, match: Match, *, has_other: bool, may_recur: bool) -> Iterator[Candidate]:
        """`has_other` says that the row may as well be a record that no row has, and `may_recur`
        that the next download may begin with an equal row.
        """
        row, record, weight, *_ = match
        if weight < 1:
            # New is likelier, even if no one account is: a lost row is the worst error.
            weight = min(weight, _BEHIND * self._rankings[row.key].suggestions[0].probability)
        if weight <= _HOPELESS:
            return
        repeat = Candidate((row,), Action.DUPLICATE, weight, "", claims=record.claims)
        if record.row:
            why = f"{'a part of' if record.from_other_bank else 'the same as'} {record.row.where}"
            yield replace(repeat, reason=why, duplicate_of=record.row)
            return
        assert record.booked
        entry, posting = record.booked
        editable = self._can_edit(record)
        # An entry with the row's day and words needs no id to be recognised again, but without one
        # it would be taken for the next such row too.
        evident = entry.date == row.date and same_words(row.description, record.text)
        is_marked = record.from_bank and bool({ID_KEY, TEXT_KEY} & posting.meta.keys())
        plain = replace(
            repeat,
            reason=f'booked {_when(match, entry.date)} as "{entry.text}"',
            entry=entry,
            matched_posting=posting if editable else None,
            stores_id=(may_recur or not evident) and not is_marked,
        )
        # The row confirms what was only a guess when the other half was imported, unless the
        # match is in doubt, or that guess may have doubled the other record.
        is_sure = weight >= SURE_ODDS and not has_other
        confirms = editable and entry.flag == "!" and is_far_half(record.booked) and is_sure
        yield replace(plain, edits=(EditHeader(entry, flag="*"),)) if confirms else plain
        # A transfer is put in transit by its row's own date, so only a purchase can move further.
        day = row.date if record.is_transfer else row.second_date or row.date
        if editable and self._context.straddles(row.account, entry.date, day):
            yield from self._retimed(plain, day, record.booked, record)

    def _retimed(
        self, plain: Candidate, day: dt.date, booked: TxnPosting, record: Record
    ) -> Iterable[Candidate]:
        """The entry is on one side of an assertion, and the bank has it on the other."""
        (entry, posting), (row,) = booked, plain.rows
        weight = plain.weight * _EDIT_SHARE
        if not record.is_transfer:
            why = f"{plain.reason}; moved to the bank's date"
            return [replace(plain, weight=weight, reason=why, edits=(EditHeader(entry, day),))]
        if len(record.claims) > 1 or stored_id(posting):
            return []
        if self._context.is_swallowed(row, entry.date, day) and is_far_half(booked):
            weight = plain.weight / _EDIT_SHARE
        return [
            replace(
                plain,
                weight=weight,
                reason=f"{plain.reason}; in transit between the two dates",
                postings=(self._context.in_transit(row),),
                transit_account=self._context.transit,
                matched_posting=None,
                edits=(ChangeAccount(entry, posting, self._context.transit),),
            )
        ]


def _alone_and_together(lines: Sequence[Amount]) -> Iterator[tuple[Amount, range]]:
    """Each with its places. A plan may list a deferral and its match as two rows, or as one."""
    yield from ((line, range(at, at + 1)) for at, line in enumerate(lines))
    if len(lines) > 1 and len({line.currency for line in lines}) == 1:
        total = sum((line.number for line in lines), Decimal())
        yield Amount(total, lines[0].currency), range(len(lines))


def _when(match: Match, day: dt.date) -> str:
    """`day` is that of the match's entry, which may be at the far end of a run of equal ones."""
    own = match.in_place_of
    if not own or own.date == day:
        return f"on {day}"
    return f"among the equal entries of {min(day, own.date)} to {max(day, own.date)},"
