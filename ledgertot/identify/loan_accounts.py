"""A loan's own download, where its rows are parts of the paying account's entries.

A servicer gives each payment's parts in columns, and a bank lists the payment and its interest as
two rows. To book those beside the paying account's split would count them twice. The file is
therefore taken as a lender's statement is: it says how to split each payment, and what is owed.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise, takewhile
from typing import NamedTuple

from ledgertot.identify import loan_columns
from ledgertot.matching.days import COVERED_DAYS, TRANSIT_DAYS
from ledgertot.model import Instalment, Kind, LedgerIndex, LeftOut, Row, Statement
from ledgertot.proposers.packs.scorer import concept_of
from ledgertot.statements.loan_terms import role_of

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
    paid = loan_columns.payments(statement)
    if any(row.amount < 0 for row in paid):
        statement = statement.flipped()
    if _is_kept_by_rows(statement.account, index):
        return statement
    return (_by_columns if paid else _by_interest_rows)(statement, run, index)


def _by_columns(statement: Statement, run: Sequence[Statement], index: LedgerIndex) -> Statement:
    """A payment is left out only if some account has it, or is in the habit of paying it."""
    stated, totals = loan_columns.payments(statement), _instalment_totals(statement.account, index)
    of_day: defaultdict[dt.date, Decimal] = defaultdict(Decimal)
    for each in stated.values():
        of_day[each.date] += each.total

    def is_paid_elsewhere(paid: Instalment) -> bool:
        return not paid.principal or any(
            _is_like(total, totals) or _paid_on(paid.date, total, statement, run, index)
            for total in (paid.total, of_day[paid.date])
        )

    stated = {row: paid for row, paid in stated.items() if is_paid_elsewhere(paid)}
    if not stated:
        return statement
    # The file does not say which account each of several loans has.
    is_one_loan = len(_loans_beside(statement.account, index)) <= 1
    lenders = _without(statement, list(stated), list(stated.values()) if is_one_loan else [])
    # The reader's doubts are about a balance that whole payments do not add up to. The other rows
    # may have no sign.
    rest = tuple(replace(row, is_unproved=True) for row in lenders.rows)
    lenders = replace(lenders, rows=rest, warnings=())
    if (owed := loan_columns.owed(statement)) is None or not is_one_loan:
        return lenders
    *_, last = stated.values()
    days = _paid_on(last.date, last.total, statement, run, index)
    end = max([*days, statement.oldest_first[-1].date])
    return replace(lenders, stated_balance=(end, owed))


def _by_interest_rows(
    statement: Statement, run: Sequence[Statement], index: LedgerIndex
) -> Statement:
    """Only where the ledger splits its instalments, and each has its interest beside it."""
    if not (totals := _instalment_totals(statement.account, index)):
        return statement
    rows = statement.oldest_first
    bounced = _bounced([row for row in rows if abs(row.amount) in totals])
    payments = [r for r in rows if _is_like(r.amount, totals) and r.index not in bounced]
    charges = [
        row for row in rows if row.amount < 0 and _says_interest(row.description, row.currency)
    ]
    # A returned payment is collected again, well after its interest was charged.
    reach = dt.timedelta(COVERED_DAYS) if bounced else _NEAR
    if not (pairs := _pairs(payments, charges, totals, reach)):
        return statement
    # The other row of the first or the last instalment may be in another download.
    lag, first, last = pairs[0].payment.date - pairs[0].charge.date, rows[0].date, rows[-1].date
    parts = bounced | {row.index for pair in pairs for row in pair}
    parts |= {row.index for row in payments if not first <= row.date - lag <= last}
    parts |= {row.index for row in charges if not first <= row.date + lag <= last}
    if any(row.index not in parts for row in payments):
        return statement  # As with a month's interest and weekly payments, no split is stated.
    paid = [pair.instalment for pair in pairs]
    lenders = _without(statement, [row for row in rows if row.index in parts], paid)
    if (closing := statement.closing_balance) is None or statement.closing_is_unproved:
        return lenders
    start = min(row.date for row in pairs[0]) - _NEAR
    days = _paid_on(paid[-1].date, paid[-1].total, statement, run, index)
    end = max(*days, *(row.date for row in pairs[-1]))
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


def _is_kept_by_rows(loan: str, index: LedgerIndex) -> bool:
    """Whether it has had charges of interest and whole payments since its last split."""
    latest = list(takewhile(lambda each: not each.is_split, reversed(index.postings(loan))))
    charges = (each for each in latest[:_LATEST] if each.posting.number < 0)
    is_charged = any(_says_interest(each.entry.text, each.posting.currency) for each in charges)
    return is_charged and any(each.posting.number > 0 for each in latest)


def _loans_beside(loan: str, index: LedgerIndex) -> set[str]:
    """The loans of its last split, itself among them."""
    splits = [each.entry for each in index.postings(loan) if each.is_split]
    repaid = (p.account for entry in splits[-1:] for p in entry.postings if p.number > 0)
    return set(filter(index.is_loan, repaid))


def _is_like(amount: Decimal, totals: Collection[Decimal]) -> bool:
    return any(abs(amount / total - 1) <= _ALIKE for total in totals)


def _says_interest(text: str, currency: str | None) -> bool:
    clue = concept_of(text, currency or "", False)
    return bool(clue and clue.concept.name == "interest-paid") or role_of(text) == "interest"


def _bounced(rows: Sequence[Row]) -> set[int]:
    """The indexes of payments that are returned within days, and of their returns."""
    return {
        row.index
        for paid, back in pairwise(rows)
        if paid.amount == -back.amount > 0 and back.date - paid.date <= _NEAR
        for row in (paid, back)
    }


def _pairs(
    payments: Sequence[Row], charges: Sequence[Row], usual: Collection[Decimal], reach: dt.timedelta
) -> list[_Pair]:
    """Each charge of interest with a payment of those days that covers it."""
    free, found = list(payments), []
    for charge in charges:
        near = (r for r in free if abs(r.date - charge.date) <= reach and r.amount > -charge.amount)
        if payment := max(near, key=lambda row: row.amount in usual, default=None):
            free.remove(payment)
            found.append(_Pair(payment, charge))
    return found


def _paid_on(
    day: dt.date, total: Decimal, loan: Statement, run: Sequence[Statement], index: LedgerIndex
) -> list[dt.date]:
    """The paying account's days for a payment, which are its entry's too."""
    days = [r.date for s in run if s.account != loan.account for r in s.rows if r.amount == -total]
    booked = index.near(loan.account, day, TRANSIT_DAYS)
    days += (each.entry.date for each in booked if -total in (p.number for p in each.others))
    return [each for each in days if abs(each - day) <= _NEAR]
