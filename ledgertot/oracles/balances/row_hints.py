"""Causes of a gap that an import's rows show. They are for a person, and none is acted on."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import LedgerIndex, Row, Statement, TxnPosting, is_under
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import stored_id
from ledgertot.oracles.balances.oracle import Selection
from ledgertot.oracles.balances.periods import AssertionPeriod
from ledgertot.oracles.balances.split_parts import is_about_principal
from ledgertot.payees.names import merchant_key

# More than a handful of hints is a list that nobody reads.
_MOST_NAMED = 5


def fitting_rows(period: AssertionPeriod, gap: Decimal, selection: Selection) -> list[Cause]:
    """The rows that have the gap's amount, alone or with the others of their payee."""
    alone = (_by_amount(period, gap, *pair) for pair in selection.by_row)
    return [*filter(None, alone), *by_payee(period, gap, selection.by_row)][:_MOST_NAMED]


def row_afterwards(period: AssertionPeriod, gap: Decimal, selection: Selection) -> Iterator[Cause]:
    """That the assertion may count a row of its own day, or of the next few."""
    equal = (row for row, _ in selection.by_row if abs(row.amount) == abs(gap))
    for row in sorted(equal, key=lambda row: row.date):
        if 0 <= (days := (row.date - period.date).days) <= TRANSIT_DAYS:
            yield Cause(Why.ROW_AFTERWARDS, row=row) if days else Cause(Why.START_OF_DAY)
            return


def against_statement(
    index: LedgerIndex, period: AssertionPeriod, statement: Statement, selection: Selection
) -> Iterator[Cause]:
    """Where the ledger parts from a statement of the account, and the entries that it lacks."""
    ordered = statement.oldest_first
    since = max(ordered[0].date, period.since)
    unmatched = [
        booked
        for booked in index.postings(statement.account, since, period.date)
        if booked.posting.currency == period.currency
        and booked.key not in selection.claimed
        # A later download has had it.
        and not (stored_id(booked.posting) and booked.entry.date > ordered[-1].date)
    ]
    skipped = [
        row
        for row, candidate in selection.by_row
        if candidate.action is Action.SKIPPED and row.account == statement.account
    ]
    if parting := _first_unreachable(ordered, unmatched, skipped):
        yield Cause(Why.BALANCES_PART, row=parting)
    for entry, posting in unmatched[:_MOST_NAMED]:
        where = f"{entry.file}:{entry.line}" if entry.file else "the ledger"
        yield Cause(Why.STATEMENT_LACKS, entry=entry, posting=posting, where=where)
    if more := len(unmatched[_MOST_NAMED:]):
        yield Cause(Why.STATEMENT_LACKS_MORE, count=more)


def is_into(candidate: Candidate, period: AssertionPeriod) -> bool:
    return any(is_under(posting.account, period.account) for posting in candidate.postings)


def _by_amount(period: AssertionPeriod, gap: Decimal, row: Row, chosen: Candidate) -> Cause | None:
    """How a row whose amount fits the gap may be behind it."""
    if not _is_within(period, row):
        return None
    enters, action = is_into(chosen, period), chosen.action
    if is_under(row.account, period.account):
        tests = {
            Why.ROW_SKIPPED: action is Action.SKIPPED and row.amount == gap,
            Why.ROW_STORED: chosen.is_fact and chosen.entry and row.amount == gap,
            Why.ROW_DROPPED: action is Action.DUPLICATE and row.amount == gap,
            Why.ROW_DOUBLED: chosen.postings and row.amount == -gap,
            Why.ROW_SIGN: chosen.postings and 2 * row.amount == -gap,
        }
    else:
        tests = {
            Why.ROW_NOT_ARRIVED: enters and row.amount == gap,
            Why.PAYMENT_NOT_COUNTED: _is_uncounted(period, gap, row, chosen),
            Why.ROW_COINCIDENCE: not enters and row.amount == -gap and action is Action.NEW,
        }
    return next((Cause(kind, row=row) for kind, holds in tests.items() if holds), None)


def _is_uncounted(period: AssertionPeriod, gap: Decimal, row: Row, chosen: Candidate) -> bool:
    """Whether the gap is about the principal of an instalment that was paid just before."""
    parts = (p.amount.number for p in chosen.postings if is_under(p.account, period.account))
    is_late = (period.date - row.date).days <= TRANSIT_DAYS
    return is_late and any(is_about_principal(-gap, part) for part in parts)


def by_payee(
    period: AssertionPeriod, gap: Decimal, booked: Iterable[tuple[Row, Candidate]]
) -> Iterator[Cause]:
    """The payees whose rows fit the gap together, as those of a loan paid out in parts do."""
    payees: defaultdict[str, list[Row]] = defaultdict(list)
    for row, chosen in booked:
        if (
            _is_within(period, row)
            and chosen.action is Action.NEW
            and not (is_into(chosen, period) or is_under(row.account, period.account))
        ):
            payees[merchant_key(row.description)].append(row)
    for rows in payees.values():
        if len(rows) > 1 and sum(row.amount for row in rows) == -gap:
            yield Cause(Why.PAYEE_COINCIDENCE, row=rows[0], count=len(rows))


def _is_within(period: AssertionPeriod, row: Row) -> bool:
    return row.currency == period.currency and period.since <= row.date < period.date


def _first_unreachable(
    ordered: Sequence[Row], unmatched: Sequence[TxnPosting], skipped: Sequence[Row]
) -> Row | None:
    """The first row whose running balance the ledger cannot reach."""
    drift: defaultdict[dt.date, Decimal] = defaultdict(Decimal)
    for entry, posting in unmatched:
        drift[entry.date] += posting.number
    for row in skipped:
        drift[row.date] -= row.amount
    day = min((day for day, amount in drift.items() if amount), default=dt.date.max)
    return next((row for row in ordered if row.date >= day and row.balance is not None), None)
