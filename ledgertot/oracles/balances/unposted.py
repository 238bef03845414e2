"""The typed entries that a statement's own balance may lack: cheques, and the last days'."""

import datetime as dt
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import chain, combinations

from ledgertot.matching.days import POSTING_DAYS, REFERENCE_DAYS
from ledgertot.matching.words import cheque_number, cheque_of, says_cheque
from ledgertot.model import Amount, LedgerIndex, Row, Statement, TxnPosting
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.oracle import Selection
from ledgertot.oracles.balances.periods import AssertionPeriod, Origin
from ledgertot.payees.names import same_merchant

# An older gap is sought in so many of so many last cheques. Of more, some would add up by chance.
_MOST_UNCASHED, _OPEN_CHEQUES = 3, 12


class UnpostedEntries:
    """Finds them for the periods of one run. Other assertions than a statement's have none."""

    def __init__(self, index: LedgerIndex, statements: Sequence[Statement]) -> None:
        self._index = index
        self._statements = statements

    @cached_property
    def _cashed(self) -> set[str]:
        return {cheque_number(r.description) for s in self._statements for r in s.rows} - {""}

    def cheques(self, period: AssertionPeriod) -> list[TxnPosting]:
        """Those of the period that none of the rows cashes."""
        return self._cheques(period, min((period.date - period.since).days, REFERENCE_DAYS))

    def cheques_for(self, period: AssertionPeriod, gap: Decimal) -> Sequence[TxnPosting]:
        """The newest cheques that add up to a gap, of this period or an earlier one."""
        cheques = self._cheques(period, REFERENCE_DAYS)[-_OPEN_CHEQUES:]
        sets = chain(*(combinations(cheques, count) for count in range(1, _MOST_UNCASHED + 1)))
        fitting = (some for some in sets if sum(each.posting.number for each in some) == -gap)
        return max(fitting, key=lambda some: some[0].entry.date, default=())

    def undecided(self, period: AssertionPeriod) -> list[TxnPosting]:
        """The entries of the last days. The balance is the same whether they are rows or not."""
        last = self._typed(period, POSTING_DAYS)
        return [each for each in last if not any(map(stored_id, each.others))]

    def left_by(self, selection: Selection, period: AssertionPeriod) -> Iterator[TxnPosting]:
        """The cheques and the entries of the last days that no row of the period was taken for."""
        since = period.date - dt.timedelta(POSTING_DAYS)
        new = [row for row, chosen in selection.by_row if chosen.is_plain and row.date >= since]
        after = (c for row, c in selection.by_row if row.date >= period.date and not c.edits)
        posted = selection.claimed - {claim for each in after for claim in each.claims}
        typed = (*self.cheques(period), *self._typed(period, POSTING_DAYS))
        for booked in {each.key: each for each in typed}.values():
            entry, posting = booked
            # An entry with a wrong amount leaves the same gap, once its row is booked beside it.
            later = (row for row in new if row.account == period.account and row.date >= entry.date)
            unequal = (row for row in later if row.amount != posting.number)
            has_row = any(same_merchant(row, entry, loosely=True) for row in unequal)
            if booked.key not in posted and not has_row:
                yield booked

    def parts_left_by(
        self, selection: Selection, period: AssertionPeriod
    ) -> Iterator[tuple[Row, Amount]]:
        """The same for the parts of the run's own splits, such as a pay slip's for a pension."""
        if period.origin is not Origin.STATEMENT:
            return
        since = period.date - dt.timedelta(POSTING_DAYS)
        last = [
            (row, chosen) for row, chosen in selection.by_row if since <= row.date < period.date
        ]
        own = (chosen for row, chosen in last if row.account == period.account)
        posted = {chosen.duplicate_of.key for chosen in own if chosen.duplicate_of}
        for row, chosen in last:
            if len(chosen.postings) > 1 and row.key not in posted:
                yield from ((row, p.amount) for p in chosen.postings if p.account == period.account)

    def _cheques(self, period: AssertionPeriod, days: int) -> list[TxnPosting]:
        typed = self._typed(period, days)
        return [each for each in typed if cheque_of(each.entry) or says_cheque(each.entry.text)]

    def _typed(self, period: AssertionPeriod, days: int) -> list[TxnPosting]:
        """Those of so many last days that no import has had a row for."""
        if period.origin is not Origin.STATEMENT:
            return []
        since = period.date - dt.timedelta(days)
        return [
            TxnPosting(entry, posting)
            for entry, posting in self._index.postings(period.account, since, period.date)
            if posting.currency == period.currency
            and not stored_id(posting)
            and cheque_of(entry) not in self._cashed
        ]
