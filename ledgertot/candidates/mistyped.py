"""A row that may be a ledger entry with another amount: a slip, a tip, or another exchange rate.

Nobody's amount is overwritten on a guess. The row is booked beside the entry and flagged, until a
balance or an answer says that the two are one.
"""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.corrections import with_amount_of
from ledgertot.matching.days import POSTING_DAYS
from ledgertot.matching.overlap import CoveredDays, within
from ledgertot.matching.pairs import Match, best_pairs
from ledgertot.matching.records import Record
from ledgertot.model import Ranking, Row, RowKey, TxnPosting
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.rows import are_swapped
from ledgertot.payees.names import same_merchant

# A card's exchange rate takes a few percent off a bill at most, and a generous tip adds 30%.
_LEAST, _MOST = Decimal("0.95"), Decimal("1.3")
# Its weight beside the row's best account, if the statement should have the entry and the amounts
# are near, and if only one of these holds.
_LIKELY, _POSSIBLE = 0.9, 0.2


class MistypedEntries:
    """Pairs the entries that no row has with the rows that no entry has."""

    def __init__(self, context: ImportContext, rankings: Mapping[RowKey, Ranking]) -> None:
        self._context = context
        self._rankings = rankings
        self._corrected: set[int] = set()

    def candidates(
        self, rows: Sequence[Row], records: Sequence[Record], cover: CoveredDays
    ) -> Iterator[Candidate]:
        """`rows` and `records` are what the pairing of one statement has left."""
        rows = sorted(rows, key=lambda row: row.date)
        shares = {
            (row.key, record): (row, share)
            for record in records
            for row in within(rows, record.date, POSTING_DAYS)
            if (share := self._share(row, record, cover))
        }
        # The pairing takes odds above 1, and each entry should get the row of the nearest amount.
        matches = (
            Match(row, record, 1 + share * _nearness(row.amount, record.amount))
            for (_, record), (row, share) in shares.items()
        )
        for row, record, *_ in best_pairs(matches):
            assert record.booked
            yield self._candidate(row, record.booked, shares[row.key, record][1])

    def _share(self, row: Row, record: Record, cover: CoveredDays) -> float:
        if (
            not record.booked
            or len(record.claims) > 1
            or (record.from_other_bank and not record.from_bank)
            or row.currency != record.currency
            or row.amount == record.amount
            or row.amount * record.amount <= 0
        ):
            return 0.0
        is_near = _is_near(row.amount, record.amount)
        # Another download may rightly have rows of this one's first and last days.
        is_due = cover.margin(record.date) > (POSTING_DAYS if record.id else 0)
        if not (is_due or (is_near and self._may_have_posted(row, record))):
            return 0.0
        # "Dinner with Anna" names no merchant, so its account has to stand for one.
        chance = sum(map(self._rankings[row.key].probability, record.accounts))
        fits = is_near and chance > 1 / 2 and not record.id and (is_due or record.is_transfer)
        if not (fits or same_merchant(row, record.booked.entry, loosely=True)):
            return 0.0
        return _LIKELY if is_due and is_near else _POSSIBLE

    def _may_have_posted(self, row: Row, record: Record) -> bool:
        """Whether the row comes after a typed entry that no assertion has seen go through."""
        index = self._context.index
        is_cleared = index.is_reconciled(row.account, record.currency, record.date, row.date)
        return not record.id and record.date <= row.date and not is_cleared

    def _candidate(self, row: Row, booked: TxnPosting, share: float) -> Candidate:
        entry, posting = booked
        edits = with_amount_of(self._context, row, booked)
        effect = f"to be changed to {row.amount:,f}" if edits else "for you to change"
        is_marked = bool(edits)
        # A transfer has a row in each of two statements, and is corrected once.
        if entry.key in self._corrected:
            edits = ()
        self._corrected.add(entry.key)
        return Candidate(
            (row,),
            Action.DUPLICATE,
            share * self._rankings[row.key].suggestions[0].probability,
            f'booked on {entry.date} as "{entry.text}" with {posting.number:,f}, {effect}',
            entry=entry,
            matched_posting=posting if is_marked else None,
            stores_id=is_marked,
            edits=edits,
            claims=(booked.key,),
            mistyped=posting,
        )


def _is_near(amount: Decimal, typed: Decimal) -> bool:
    return _LEAST <= amount / typed <= _MOST or are_swapped(amount, typed)


def _nearness(amount: Decimal, typed: Decimal) -> float:
    return float(min(amount / typed, typed / amount))
