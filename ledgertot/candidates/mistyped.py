"""A row that may be a typed entry with a slip: in its amount or sign, or in the card that paid.

Nobody's entry is rewritten on a guess. A balance shows only that the bank lacks the entry, and not
which row it is. So the row is booked beside it and flagged, until the user says that they are one.
"""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.corrections import with_amount_of
from ledgertot.matching.days import POSTING_DAYS, REFERENCE_DAYS
from ledgertot.matching.habits import is_round
from ledgertot.matching.overlap import CoveredDays, within
from ledgertot.matching.pairs import MOST_ODDS, Match, best_pairs
from ledgertot.matching.records import Record
from ledgertot.matching.words import cheque_number, has_words_of
from ledgertot.model import Entry, Ranking, Row, RowKey, TxnPosting
from ledgertot.model.candidate import Action, Candidate, EntryEdit
from ledgertot.model.changes import ChangeAccount
from ledgertot.model.metadata import stored_id
from ledgertot.model.rows import are_swapped
from ledgertot.payees.names import same_merchant
from ledgertot.proposers.packs.scorer import concept_of

# A card's exchange rate moves a bill by a few percent, and a generous tip adds three tenths.
_RATE, _TIP = Decimal("0.05"), Decimal("0.3")
# Its weight beside the row's best account, if all signs speak for it, and if only some do.
_LIKELY, _POSSIBLE = 0.9, 0.2


class MistypedEntries:
    """Pairs the entries that no row has with the rows that no entry has."""

    def __init__(
        self,
        context: ImportContext,
        rankings: Mapping[RowKey, Ranking],
        confirmed: Collection[RowKey],
    ) -> None:
        """`confirmed` has the rows that the user calls booked already."""
        self._context, self._index = context, context.index
        self._rankings = rankings
        self._confirmed = confirmed
        self._corrected: set[int] = set()

    def candidates(
        self, rows: Sequence[Row], records: Sequence[Record], cover: CoveredDays
    ) -> Iterator[Candidate]:
        """`rows` and `records` are what the pairing of one statement has left."""
        rows = sorted(rows, key=lambda row: row.date)
        elsewhere = list(self._on_other_accounts(rows))
        yield from elsewhere
        placed = {each.rows[0].key for each in elsewhere}
        yield from self._with_other_amounts(
            [r for r in rows if r.key not in placed], records, cover
        )

    def _with_other_amounts(
        self, rows: list[Row], records: Sequence[Record], cover: CoveredDays
    ) -> Iterator[Candidate]:
        shares = {
            (row.key, record): (row, share)
            for record in records
            for row in within(rows, record.date, REFERENCE_DAYS if record.cheque else POSTING_DAYS)
            if (share := self._share(row, record, cover))
        }
        # The pairing takes odds above 1, and each entry should get the row of the nearest amount.
        matches = (
            Match(row, record, 1 + share * _nearness(row.amount, record.amount))
            for (_, record), (row, share) in shares.items()
        )
        for row, record, *_ in best_pairs(matches):
            assert record.booked
            edits = with_amount_of(self._context, row, record.booked)
            slip = f"with {record.amount:,f}", f"{row.amount:,f}"
            yield self._candidate(row, record.booked, shares[row.key, record][1], edits, *slip)

    def _share(self, row: Row, record: Record, cover: CoveredDays) -> float:
        if (
            not record.booked
            or len(record.claims) > 1
            or (record.from_other_bank and not (record.from_bank or record.booked.posting.weight))
            or row.currency != record.currency
            or row.amount == record.amount
            or (row.amount * record.amount <= 0 and (record.id or row.amount != -record.amount))
        ):
            return 0.0
        if record.cheque:
            return _LIKELY if record.cheque == cheque_number(row.description) else 0.0
        is_near = _is_near(row.amount, record.amount)
        # Another download may rightly have rows of this one's first and last days.
        is_due = cover.margin(record.date) > (POSTING_DAYS if record.id else 0)
        if not (is_due or (is_near and self._may_have_posted(row, record))):
            return 0.0
        # "Dinner with Anna" names no merchant, so its account or its amount has to stand for one.
        chance = sum(map(self._rankings[row.key].probability, record.accounts))
        is_close = is_due and abs(row.amount / record.amount - 1) <= _RATE
        fits = is_near and not record.id and (chance > 1 / 2 or (is_close and record.is_transfer))
        entry = record.booked.entry
        if not (_names(row, entry) or (fits and not _are_two_chains(row, entry))):
            return 0.0
        return _LIKELY if is_due and is_near else _POSSIBLE

    def _may_have_posted(self, row: Row, record: Record) -> bool:
        """Whether the row comes after a typed entry that no assertion has seen go through."""
        is_cleared = self._index.is_reconciled(row.account, record.currency, record.date, row.date)
        return not record.id and record.date <= row.date and not is_cleared

    def _on_other_accounts(self, rows: Sequence[Row]) -> Iterator[Candidate]:
        """Only an amount that is rare on both accounts is no coincidence."""
        counts = Counter(row.amount for row in rows)
        rare = {r.amount: r for r in rows if counts[r.amount] == 1 and not is_round(r.amount)}
        snapshot, reach = self._index.snapshot, dt.timedelta(REFERENCE_DAYS)
        for account in filter(snapshot.holds_money, snapshot.accounts if rare else ()):
            equal: defaultdict[Decimal, list[TxnPosting]] = defaultdict(list)
            for booked in self._index.postings(
                account, rows[0].date - reach, rows[-1].date + reach
            ):
                if booked.posting.number in rare:
                    equal[booked.posting.number].append(booked)
            for amount, (booked, *more) in equal.items():
                if not more and self._may_be_misplaced(row := rare[amount], booked):
                    can_edit = self._context.can_edit(*booked)
                    edits = (ChangeAccount(*booked, row.account),) if can_edit else ()
                    yield self._candidate(row, booked, _LIKELY, edits, f"on {account}", row.account)

    def _may_be_misplaced(self, row: Row, booked: TxnPosting) -> bool:
        entry, posting = booked
        return (
            posting.currency == row.currency
            and abs(row.date - entry.date).days <= POSTING_DAYS
            and not any(stored_id(p) or p.account == row.account for p in entry.postings)
            and (_names(row, entry) or self._is_transfer_with(row, booked))
            and not self._index.is_reconciled(
                posting.account, posting.currency, entry.date, dt.date.max
            )
        )

    def _is_transfer_with(self, row: Row, booked: TxnPosting) -> bool:
        """Whether the row is likely from the account that the entry is from."""
        sources = filter(self._index.snapshot.holds_money, (p.account for p in booked.others))
        return sum(map(self._rankings[row.key].probability, sources)) > 1 / 2

    def _candidate(
        self,
        row: Row,
        booked: TxnPosting,
        share: float,
        edits: tuple[EntryEdit, ...],
        typed: str,
        true: str,
    ) -> Candidate:
        entry, posting = booked
        effect = f"to be changed to {true}" if edits else "for you to change"
        guess = Candidate(
            (row,),
            Action.DUPLICATE,
            share * self._rankings[row.key].suggestions[0].probability,
            f'booked on {entry.date} as "{entry.text}" {typed}, {effect}',
            entry=entry,
            matched_posting=posting if self._context.can_edit(entry, posting) else None,
            claims=(booked.key,),
            slip=typed,
        )
        if row.key not in self._confirmed or not edits:
            return guess
        # A transfer has a row in each of two statements, and is corrected once.
        is_first = entry.key not in self._corrected
        self._corrected.add(entry.key)
        return replace(guess, edits=edits if is_first else (), stores_id=True)


def with_other_halves(repeats: Sequence[Candidate]) -> list[Candidate]:
    """An answer that corrects a transfer settles its row in the other statement too."""
    corrected = {each.entry.key for each in repeats if each.slip and each.edits and each.entry}
    return [
        replace(each, weight=MOST_ODDS, stores_id=True)
        if each.slip and each.entry and each.entry.key in corrected
        else each
        for each in repeats
    ]


def _names(row: Row, entry: Entry) -> bool:
    return same_merchant(row, entry, loosely=True) or has_words_of(row.description, entry.payee)


def _are_two_chains(row: Row, entry: Entry) -> bool:
    clues = [concept_of(text, row.currency or "", False) for text in (row.description, entry.text)]
    return len({clue.key for clue in clues if clue and clue.section == "merchants"}) > 1


def _is_near(amount: Decimal, typed: Decimal) -> bool:
    """Whether a rate, a tip, the sign, the point or two swapped digits can be the difference."""
    is_shifted = amount in (typed.scaleb(1), typed.scaleb(-1), -typed)
    return -_RATE <= amount / typed - 1 <= _TIP or is_shifted or are_swapped(amount, typed)


def _nearness(amount: Decimal, typed: Decimal) -> float:
    return float(min(abs(amount / typed), abs(typed / amount)))
