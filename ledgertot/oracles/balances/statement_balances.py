"""Which assertions a statement's own balances support, and for which day."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from ledgertot.ledger import inferred_tolerance
from ledgertot.matching.days import COVERED_DAYS, TRANSIT_DAYS
from ledgertot.matching.records import bank_date
from ledgertot.model import Amount, Assertion, LedgerIndex, Row, Statement, TxnPosting
from ledgertot.model.metadata import row_ids, stored_id

_DAY = dt.timedelta(1)
_TRANSIT = dt.timedelta(TRANSIT_DAYS)


class StatementBalances(NamedTuple):
    """The balance that a statement starts from, and the latest one that it proves."""

    opening: Assertion | None = None
    closing: Assertion | None = None
    """The same object as `opening`, if the statement proves nothing later."""

    def spans(self, other: Assertion) -> bool:
        """Whether another balance of the same account and currency lies between the two."""
        opening, closing = self
        return (
            opening is not None
            and closing is not None
            and (opening.account, opening.amount.currency) == (other.account, other.amount.currency)
            and opening.date < other.date <= closing.date
        )


class DateGap(NamedTuple):
    """The two dates of one transaction: the bank's, and the ledger's or another bank's."""

    first: dt.date
    last: dt.date

    def has(self, day: dt.date) -> bool:
        """Whether an assertion on that day counts the transaction by one date only."""
        return self.first < day <= self.last


class _Record(NamedTuple):
    """What a row may be paired with."""

    date: dt.date
    amount: Amount


def balances_of(
    index: LedgerIndex, statement: Statement, gaps: Iterable[DateGap]
) -> StatementBalances:
    """`gaps` are days for which the closing balance is not asserted; it moves to before them."""
    rows, closing, currency = statement.oldest_first, statement.closing_balance, statement.currency
    if not rows or closing is None or not currency or any(r.currency != currency for r in rows):
        return StatementBalances()
    first = rows[0].date
    if statement.open_from and statement.open_from < first:
        return StatementBalances()
    starts: dict[dt.date, Decimal] = {}
    balance = closing
    for row in reversed(rows):
        starts[row.date] = balance = balance - row.amount
    # A balance that may count rows which the file lacks is believed once the ledger agrees with it.
    if statement.closing_is_unproved and not any(
        index.balance(statement.account, currency, day) == start for day, start in starts.items()
    ):
        return StatementBalances()

    def at_start_of(day: dt.date) -> Assertion:
        number = index.quantize(closing - sum(r.amount for r in rows if r.date >= day), currency)
        tolerance = inferred_tolerance(number, index.snapshot)
        return Assertion(statement.account, day, Amount(number, currency), tolerance)

    opening = at_start_of(first)
    latest = last_proved_day(statement)
    day = before_gaps(latest, gaps)
    # An assertion that the ledger has for one of the days passed over makes another needless.
    own = (a for a in index.snapshot.assertions if a.account == statement.account)
    dates = (a.date for a in own if a.amount.currency == currency and day < a.date <= latest)
    day = max(dates, default=day)
    account = index.snapshot.accounts.get(statement.account)
    if not account or not account.is_open(day) or day < first:
        return StatementBalances(opening)
    if day > first:
        return StatementBalances(opening, at_start_of(day))
    # A download can begin at midday too, so its first day needs a balance from the day before.
    starts_whole = statement.opening_date is not None and statement.opening_date < first
    return StatementBalances(opening, opening if starts_whole else None)


def stated_balances(index: LedgerIndex, statement: Statement) -> StatementBalances:
    """A lender's balance for the end of a day, and the one before its first payment."""
    account, currency = index.snapshot.accounts.get(statement.account), statement.currency
    if not (statement.stated_balance and currency and account):
        return StatementBalances()

    def at_start_of(day: dt.date, number: Decimal) -> Assertion | None:
        amount = Amount(index.quantize(number, currency), currency)
        tolerance = inferred_tolerance(amount.number, index.snapshot)
        return Assertion(account.name, day, amount, tolerance) if account.is_open(day) else None

    closed, owed = statement.stated_balance
    # The bank may date a payment some days before the lender does.
    days = [each.date - _TRANSIT for each in statement.instalments]
    opening = None
    # With nothing booked before it, the loan's payout is yet to be found, and is no older gap.
    if days and statement.opening_balance and index.postings(account.name, before=min(days)):
        opening = at_start_of(min(days), statement.opening_balance)
    return StatementBalances(opening, at_start_of(closed + _DAY, owed))


def last_proved_day(statement: Statement) -> dt.date:
    """The last day before which a statement with rows is known to have them all."""
    # A download made at midday lacks the rest of its last day, unless the file says otherwise.
    last, closed = max(row.date for row in statement.rows), statement.closed_through
    day = closed + _DAY if closed and closed >= last else last
    return min(day, statement.open_from or day)


def before_gaps(day: dt.date, gaps: Iterable[DateGap]) -> dt.date:
    """The latest day up to `day` that is in none of the gaps."""
    for gap in sorted(gaps, reverse=True):
        if gap.has(day):
            day = gap.first
    return day


def transfer_gaps(
    index: LedgerIndex, account: str, statements: Sequence[Statement]
) -> list[DateGap]:
    """The days on which a transfer of the account may have been under way.

    A transfer is one transaction with one date. An assertion on such a day would force it through
    the in-transit account, which only an assertion of the user's is reason enough for.
    """
    if not (rows := _rows_of(account, statements)):
        return []
    other_halves = [
        _Record(row.date, Amount(-row.amount, row.currency or ""))
        for other in sorted({each.account for each in statements} - {account})
        for row in _rows_of(other, statements).values()
    ]
    booked = [
        each
        for each in _postings_near(index, account, rows.values(), _TRANSIT)
        if any(index.snapshot.holds_money(other.account) for other in each.others)
    ]
    gaps, unpaired = _against_ledger(rows, booked, _TRANSIT)
    # Another account's import booked these, and this bank has yet to show them.
    awaited = [each.entry.date for each in unpaired if any(map(stored_id, each.others))]
    gaps += [DateGap(day, day + _TRANSIT) for day in awaited]
    return gaps + _paired(list(rows.values()), other_halves, _TRANSIT)[0]


def entry_gaps(index: LedgerIndex, account: str, statements: Sequence[Statement]) -> list[DateGap]:
    """The days between each row and an entry that may be the same, transfer or not."""
    if not (rows := _rows_of(account, statements)):
        return []
    reach, first = dt.timedelta(COVERED_DAYS), min(row.date for row in rows.values())
    # What an assertion before the first row counts, such as last month's pay, the bank has had.
    awaited = [
        TxnPosting(entry, posting)
        for entry, posting in _postings_near(index, account, rows.values(), reach)
        if stored_id(posting)
        or not index.is_reconciled(account, posting.currency, entry.date, first)
    ]
    return _against_ledger(rows, awaited, reach)[0]


def _rows_of(account: str, statements: Sequence[Statement]) -> dict[str, Row]:
    """The account's rows by id, so that overlapping downloads count each once."""
    own = [each.rows for each in statements if each.account == account]
    return {id_: row for rows in own for id_, row in zip(row_ids(rows), rows, strict=True)}


def _postings_near(
    index: LedgerIndex, account: str, rows: Iterable[Row], reach: dt.timedelta
) -> list[TxnPosting]:
    days = [row.date for row in rows]
    return index.postings(account, min(days) - reach, max(days) + reach + _DAY)


def _against_ledger(
    rows: dict[str, Row], booked: Sequence[TxnPosting], reach: dt.timedelta
) -> tuple[list[DateGap], list[TxnPosting]]:
    """The gaps between rows and their postings, and the postings with neither an id nor a row."""
    gaps, free = [], dict(rows)
    for each in booked:
        entry, posting = each
        if row := free.pop(stored_id(posting), None):
            gaps.append(DateGap(*sorted((row.date, entry.date))))
        elif stored_id(posting) and any(map(stored_id, each.others)):
            # A transfer has its sender's date, and another download has had this bank's.
            gaps.append(DateGap(*sorted((bank_date(each), entry.date))))
    without_id = [each for each in booked if not stored_id(each.posting)]
    records = [_Record(entry.date, posting.amount) for entry, posting in without_id]
    more, taken = _paired(list(free.values()), records, reach)
    return gaps + more, [each for at, each in enumerate(without_id) if at not in taken]


def _paired(
    rows: Sequence[Row], records: Sequence[_Record], reach: dt.timedelta
) -> tuple[list[DateGap], set[int]]:
    """Pair equal amounts one to one, nearest first. Also gives the paired records' positions."""
    by_amount: defaultdict[Amount, list[tuple[dt.date, int]]] = defaultdict(list)
    for at, record in sorted(enumerate(records), key=lambda pair: pair[1].date):
        by_amount[record.amount].append((record.date, at))
    offers = []
    for position, row in enumerate(rows):
        equal = by_amount.get(Amount(row.amount, row.currency or ""), [])
        start = bisect_left(equal, (row.date - reach, 0))
        end = bisect_right(equal, (row.date + reach, len(records)))
        offers += [(abs(day - row.date), position, at) for day, at in equal[start:end]]
    gaps, paired_rows, taken = [], set(), set()
    for _, position, at in sorted(offers):
        if position not in paired_rows and at not in taken:
            paired_rows.add(position)
            taken.add(at)
            gaps.append(DateGap(*sorted((rows[position].date, records[at].date))))
    return gaps, taken
