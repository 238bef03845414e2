"""A loan's own download, for a ledger that books each instalment as one split.

The bank lists the payment and its interest as two rows of the loan. The ledger has them as parts of
the paying account's entry, so to book those rows too would count both twice. The file is therefore
taken as a lender's statement is: it says how to split each payment, and what is owed.
"""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Instalment, Kind, LedgerIndex, LeftOut, Row, Statement
from ledgertot.proposers.packs.scorer import concept_of

_NEAR, _NIL = dt.timedelta(TRANSIT_DAYS), Decimal()
# Half a year of a loan's instalments, fees and extra repayments shows how it is kept.
_LATEST = 12
# A new rate changes an instalment by less than this share.
_ALIKE = Decimal("0.25")
_REASON = "a part of an instalment, which is booked from the account that pays it"


class _Pair(NamedTuple):
    payment: Row
    charge: Row

    @property
    def instalment(self) -> Instalment:
        interest = -self.charge.amount
        return Instalment(self.payment.date, self.payment.amount - interest, interest, _NIL, _NIL)


def as_lenders(statement: Statement, run: Sequence[Statement], index: LedgerIndex) -> Statement:
    """Without its instalments' rows, if each of those has its interest beside it."""
    totals = _instalment_totals(statement.account, index)
    if not totals or statement.kind or not statement.is_banks:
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
    left_out = (LeftOut(r.line, r.description, _REASON, r.page) for r in rows if r.index in parts)
    lenders = replace(
        statement,
        kind="loan",
        rows=tuple(row for row in statement.rows if row.index not in parts),
        left_out=(*statement.left_out, *left_out),
        instalments=tuple(pair.instalment for pair in pairs),
        opening_balance=None,
        closing_balance=None,
    )
    if (closing := statement.closing_balance) is None or statement.closing_is_unproved:
        return lenders
    start, end = pairs[0].payment.date - _NEAR, _booked_by(pairs[-1], run, index)
    opening = closing - sum(row.amount for row in rows if row.date >= start)
    owed = closing - sum(row.amount for row in rows if row.date > end)
    return replace(lenders, opening_balance=opening, stated_balance=(end, owed))


def _instalment_totals(loan: str, index: LedgerIndex) -> set[Decimal]:
    """What was paid in the latest instalments that are split into principal and interest."""
    kind = index.snapshot.kind
    booked = index.postings(loan)[-_LATEST:] if kind(loan) is Kind.LIABILITY else []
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


def _booked_by(pair: _Pair, run: Sequence[Statement], index: LedgerIndex) -> dt.date:
    """The instalment's last day. Its entry has the paying account's, which may be later."""
    payment = pair.payment
    days = [row.date for each in run for row in each.rows if row.amount == -payment.amount]
    days += (booked.entry.date for booked in index.postings(payment.account) if booked.is_split)
    near = (day for day in days if abs(day - payment.date) <= _NEAR)
    return max(payment.date, pair.charge.date, *near)
