"""A loan's own download, for a ledger that books each instalment as one split.

The bank lists the payment and the interest as two rows of the loan. The ledger has them as parts of
the paying account's entry, so to book those rows too would count both twice. The file is therefore
taken as a lender's statement is: it says how to split each payment, and what is owed.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Instalment, Kind, LedgerIndex, LeftOut, Row, Statement
from ledgertot.proposers.packs.scorer import concept_of

_NEAR, _NIL = dt.timedelta(TRANSIT_DAYS), Decimal()
# Extra repayments carry no interest, so the habit shows in one of the last few.
_LATEST = 4


def as_lenders(statement: Statement, index: LedgerIndex) -> Statement:
    """The statement without its instalments' rows, or as it is if it is of no such loan."""
    totals = _instalment_totals(statement.account, index)
    if not totals or statement.kind or not statement.is_banks:
        return statement
    rows = statement.oldest_first
    charges = [row for row in rows if _is_interest(row)]
    pairs = _pairs([row for row in rows if row.amount > 0], charges)
    totals |= {payment.amount for payment, _ in pairs}
    parts = {row.index: row for row in (*charges, *(r for r in rows if r.amount in totals))}
    if not parts:
        return statement
    reason = "a part of an instalment, which is booked from the account that pays it"
    left_out = (LeftOut(row.line, row.description, reason, row.page) for row in parts.values())
    instalments = (
        Instalment(payment.date, payment.amount + charge.amount, -charge.amount, _NIL, _NIL)
        for payment, charge in pairs
    )
    lenders = replace(
        statement,
        kind="loan",
        rows=tuple(row for row in statement.rows if row.index not in parts),
        left_out=(*statement.left_out, *sorted(left_out, key=lambda each: each.line)),
        instalments=tuple(instalments),
        opening_balance=None,
        closing_balance=None,
    )
    if not pairs or statement.closing_balance is None or statement.closing_is_unproved:
        return lenders
    first, last = pairs[0][0].date - _NEAR, max(row.date for pair in pairs for row in pair)
    # The ledger has no interest before it is paid, and so has another balance meanwhile.
    if sum(first <= row.date <= last for row in charges) > len(pairs):
        return lenders
    opening = statement.closing_balance - sum(row.amount for row in rows if row.date >= first)
    owed = statement.closing_balance - sum(row.amount for row in rows if row.date > last)
    return replace(lenders, opening_balance=opening, stated_balance=(last, owed))


def _instalment_totals(loan: str, index: LedgerIndex) -> set[Decimal]:
    """What was paid in the latest instalments that are split into principal and interest."""
    booked = index.postings(loan) if index.is_loan(loan) else []
    return {
        -min(posting.number for posting in each.others)
        for each in [each for each in booked if each.posting.number > 0][-_LATEST:]
        if each.is_split
        and any(index.snapshot.kind(p.account) is Kind.EXPENSE for p in each.others)
    }


def _is_interest(row: Row) -> bool:
    clue = concept_of(row.description, row.currency or "", False) if row.amount < 0 else None
    return bool(clue and clue.concept.name == "interest-paid")


def _pairs(payments: Sequence[Row], charges: Sequence[Row]) -> list[tuple[Row, Row]]:
    """Each charge of interest with the nearest payment, if that is within days."""
    free, found = list(payments), []
    for charge in charges:
        if near := [row for row in free if abs(row.date - charge.date) <= _NEAR]:
            free.remove(payment := min(near, key=lambda row: abs(row.date - charge.date)))
            found.append((payment, charge))
    return found
