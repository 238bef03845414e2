"""A loan's own download, where its rows are parts of the paying account's entries.

A servicer gives each payment's parts in columns, and a bank lists the payment and its interest as
two rows. To book those beside the paying account's split would count them twice. The file is
therefore taken as a lender's statement is: it says how to split each payment, and what is owed.
"""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ledgertot.identify import loan_columns
from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Instalment, Kind, LedgerIndex, LeftOut, Row, Statement
from ledgertot.proposers.packs.scorer import concept_of

_NEAR, _NIL = dt.timedelta(TRANSIT_DAYS), Decimal()
# Half a year of a loan's instalments, fees and extra repayments shows how it is kept.
_LATEST = 12
# A new rate changes an instalment by less than this share.
_ALIKE = Decimal("0.25")
_REASON = "it is booked from the bank account's row"


class _Pair(NamedTuple):
    payment: Row
    charge: Row

    @property
    def instalment(self) -> Instalment:
        interest = -self.charge.amount
        return Instalment(self.payment.date, self.payment.amount - interest, interest, _NIL, _NIL)


def as_lenders(statement: Statement, run: Sequence[Statement], index: LedgerIndex) -> Statement:
    """Without the rows that the paying account books, or else as it is."""
    is_debt = index.snapshot.kind(statement.account) is Kind.LIABILITY
    if statement.kind or not (is_debt and statement.is_banks):
        return statement
    by_parts = _by_columns if loan_columns.has_parts(statement) else _by_interest_rows
    return by_parts(statement, run, index)


def _by_columns(statement: Statement, run: Sequence[Statement], index: LedgerIndex) -> Statement:
    paid = loan_columns.instalments(statement)
    # The reader's doubts are about a balance that the rows' amounts do not add up to.
    lenders = replace(_without(statement, statement.rows, paid), warnings=())
    if (owed := loan_columns.owed(statement)) is None:
        return lenders
    end = max(statement.oldest_first[-1].date, _booked_by(paid[-1], statement, run, index))
    return replace(lenders, stated_balance=(end, owed))


def _by_interest_rows(
    statement: Statement, run: Sequence[Statement], index: LedgerIndex
) -> Statement:
    """Only where the ledger splits its instalments, and each has its interest beside it."""
    if not (totals := _instalment_totals(statement.account, index)):
        return statement
    rows = statement.oldest_first
    payments = [row for row in rows if any(abs(row.amount / t - 1) <= _ALIKE for t in totals)]
    charges = [row for row in rows if _is_interest(row)]
    if not (pairs := _pairs(payments, charges, totals)):
        return statement
    # The other row of the first or the last instalment may be in another download.
    lag, first, last = pairs[0].payment.date - pairs[0].charge.date, rows[0].date, rows[-1].date
    parts = {row.index for pair in pairs for row in pair}
    parts |= {row.index for row in payments if not first <= row.date - lag <= last}
    parts |= {row.index for row in charges if not first <= row.date + lag <= last}
    if any(row.index not in parts for row in payments):
        return statement  # As with a month's interest and weekly payments, no split is stated.
    paid = [pair.instalment for pair in pairs]
    lenders = _without(statement, [row for row in rows if row.index in parts], paid)
    if (closing := statement.closing_balance) is None or statement.closing_is_unproved:
        return lenders
    start = paid[0].date - _NEAR
    end = max(pairs[-1].charge.date, _booked_by(paid[-1], statement, run, index))
    opening = closing - sum(row.amount for row in rows if row.date >= start)
    owed = closing - sum(row.amount for row in rows if row.date > end)
    return replace(lenders, opening_balance=opening, stated_balance=(end, owed))


def _without(statement: Statement, parts: Sequence[Row], paid: Sequence[Instalment]) -> Statement:
    gone = {row.index for row in parts}
    left_out = (LeftOut(row.line, row.description, _REASON, row.page) for row in parts)
    return replace(
        statement,
        kind="loan",
        rows=tuple(row for row in statement.rows if row.index not in gone),
        left_out=(*statement.left_out, *left_out),
        # A payment of interest alone is no split.
        instalments=tuple(each for each in paid if each.principal),
        opening_balance=None,
        closing_balance=None,
    )


def _instalment_totals(loan: str, index: LedgerIndex) -> set[Decimal]:
    """What was paid in the latest instalments that are split into principal and interest."""
    booked, kind = index.postings(loan)[-_LATEST:], index.snapshot.kind
    costs = [each for each in booked if Kind.EXPENSE in (kind(p.account) for p in each.others)]
    splits = [each for each in costs if each.posting.number > 0 and each.is_split]
    # A loan has a fee a month at most, and a card has its purchases.
    paid = {-min(posting.number for posting in each.others) for each in splits}
    return paid if len(costs) <= 2 * len(splits) + 1 else set()


def _is_interest(row: Row) -> bool:
    clue = concept_of(row.description, row.currency or "", False) if row.amount < 0 else None
    return bool(clue and clue.concept.name == "interest-paid")


def _pairs(
    payments: Sequence[Row], charges: Sequence[Row], usual: Collection[Decimal]
) -> list[_Pair]:
    """Each charge of interest with a payment of those days that covers it."""
    free, found = list(payments), []
    for charge in charges:
        near = (r for r in free if abs(r.date - charge.date) <= _NEAR and r.amount > -charge.amount)
        if payment := max(near, key=lambda row: row.amount in usual, default=None):
            free.remove(payment)
            found.append(_Pair(payment, charge))
    return found


def _booked_by(
    paid: Instalment, loan: Statement, run: Sequence[Statement], index: LedgerIndex
) -> dt.date:
    """The day of the instalment's entry, which is the paying account's and may be later."""
    days = [
        r.date for each in run if each is not loan for r in each.rows if r.amount == -paid.total
    ]
    days += (booked.entry.date for booked in index.postings(loan.account) if booked.is_split)
    return max([paid.date, *(day for day in days if abs(day - paid.date) <= _NEAR)])
