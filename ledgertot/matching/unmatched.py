"""The entries that a statement should have had a row for."""

import datetime as dt
from collections.abc import Iterable, Iterator

from ledgertot.matching.days import POSTING_DAYS
from ledgertot.matching.overlap import CoveredDays
from ledgertot.model import LedgerIndex, Statement, TxnPosting
from ledgertot.model.candidate import Candidate
from ledgertot.model.metadata import stored_id


def unmatched_postings(
    index: LedgerIndex, statements: Iterable[Statement], chosen: Iterable[Candidate]
) -> Iterator[TxnPosting]:
    """The ledger's postings that a statement covers and does not have."""
    seen = {claim for candidate in chosen for claim in candidate.claims}
    for statement in statements:
        if statement.lists_all:
            # The first and last days may be covered only in part.
            cover = CoveredDays.of(statement.rows)
            # Whatever was bought before the first row posted may be in the download before.
            posted = min(row.second_date or cover.first for row in statement.rows)
            since, before = max(cover.first, posted) + dt.timedelta(1), cover.last
            opening = index.opening_entry(statement.account, statement.rows[0].currency)
            for booked in index.postings(statement.account, since, before):
                # A file that dates its rows by their purchase is cut by when they posted, so
                # another download may rightly have rows of its first and last days.
                is_at_edge = cover.margin(booked.entry.date) <= POSTING_DAYS
                if (is_at_edge and stored_id(booked.posting)) or booked.entry is opening:
                    continue
                if booked.posting.number and booked.key not in seen:
                    seen.add(booked.key)
                    yield booked
