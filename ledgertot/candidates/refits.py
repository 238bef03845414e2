"""Other interest for an instalment that is booked already, where its loan's balance asks for it."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from ledgertot.candidates.amortisation import unit
from ledgertot.candidates.loan_rows import is_odd
from ledgertot.candidates.splits import INTEREST_RANGE, USUAL_INTEREST_RANGE
from ledgertot.model import Amount, Kind, LedgerIndex, Posting, TxnPosting
from ledgertot.model.candidate import Action, Candidate, EntryEdit
from ledgertot.model.changes import NewPosting, ReplacePosting
from ledgertot.model.metadata import is_confirmed, is_open_guess, stored_id
from ledgertot.oracles.balances.split_parts import is_about_principal
from ledgertot.oracles.base import AccountPeriod

# A new rate changes the interest by up to twice as much as the instalment. Long months add to that.
_INTEREST_FOR_PAYMENT = 3


class Refit(NamedTuple):
    """An instalment with `more` of principal, and as much less of interest."""

    principal: TxnPosting
    interest: Posting
    more: Decimal

    @property
    def edits(self) -> tuple[ReplacePosting, ...]:
        entry, repaid = self.principal
        return tuple(
            ReplacePosting(entry, old, (NewPosting(old.account, Amount(number, old.currency)),))
            for old, number in (
                (repaid, repaid.number + self.more),
                (self.interest, self.interest.number - self.more),
            )
        )


def estimates_in(index: LedgerIndex, period: AccountPeriod) -> list[TxnPosting]:
    """A debt's instalments of the period that an import has flagged, and the user has left."""
    own = _instalments(index, period.account, period.since, period.date)
    return [b for b in own if b.posting.currency == period.currency and is_open_guess(b.entry)]


def last_imports_in(index: LedgerIndex, period: AccountPeriod) -> list[TxnPosting]:
    """The period's instalments since their size changed, or else its last. None may be typed."""
    every = _instalments(index, period.account, dt.date.min, period.date)
    runs = [list(run) for _, run in groupby(every, _paid)]
    last = runs[-1] if runs else []
    is_new = len(runs) > 1 and last[0].entry.date >= period.since
    own = last if is_new else [each for each in last[-1:] if each.entry.date >= period.since]
    return own if all(any(map(stored_id, each.entry.postings)) for each in own) else []


def _instalments(index: LedgerIndex, debt: str, since: dt.date, until: dt.date) -> list[TxnPosting]:
    if index.snapshot.kind(debt) is not Kind.LIABILITY:
        return []
    return [b for b in index.postings(debt, since, until) if b.is_split and b.posting.number > 0]


def refits(index: LedgerIndex, instalments: Sequence[TxnPosting], gap: Decimal) -> list[Refit]:
    """The instalments share a gap by their interest, as they would a change of rate.

    A gap that is larger than their estimates may be off by is a missing payment, and gives none.
    """
    found = [(each, interest) for each in instalments if (interest := _interest(index, each))]
    if not found or any(is_about_principal(abs(gap), b.posting.number) for b, _ in found):
        return []
    (last, last_interest), total = found[-1], sum((cost.number for _, cost in found), Decimal())
    most = last_interest.number * USUAL_INTEREST_RANGE
    if is_odd(gap):
        most = max(most, min(total * INTEREST_RANGE, _by_new_rate(index, instalments, gap)))
    else:
        most = min(most, last.posting.number * USUAL_INTEREST_RANGE)
    if not 0 < abs(gap) <= most:
        return []
    shares = [(gap * interest.number / total).quantize(unit(gap)) for _, interest in found[:-1]]
    shares.append(gap - sum(shares))
    made = [Refit(*each, more) for each, more in zip(found, shares, strict=True)]
    is_possible = all(each.principal.posting.number + each.more > 0 for each in made)
    return [each for each in made if each.more] if is_possible else []


def _by_new_rate(index: LedgerIndex, instalments: Sequence[TxnPosting], gap: Decimal) -> Decimal:
    """How much of a gap in that direction a rate explains which no confirmed instalment has had."""
    first = instalments[0]
    earlier = _instalments(index, first.posting.account, dt.date.min, first.entry.date)
    known = [each for each in earlier if is_confirmed(each.entry)]
    if not known:
        return abs(gap)
    less = sum((_paid(known[-1]) - _paid(each) for each in instalments), Decimal())
    return abs(less) * _INTEREST_FOR_PAYMENT if less * gap > 0 else Decimal()


def _paid(instalment: TxnPosting) -> Decimal:
    return -min(posting.number for posting in instalment.entry.postings)


def revised_parts(
    principal: TxnPosting, edits: Sequence[EntryEdit], weight: float, more: Decimal, why: str
) -> Candidate:
    """An import's candidate for edits that give an instalment so much `more` of principal."""
    entry, repaid = principal
    instead = f" instead of {repaid.number:,f}" if more else ""
    return Candidate(
        (),
        Action.NEW,
        weight,
        f"{repaid.number + more:,f}{instead}, {why}",
        entry=entry,
        destination=repaid.account,
        edits=tuple(edits),
        claims=(principal.key,),
        estimated=True,
    )


def _interest(index: LedgerIndex, principal: TxnPosting) -> Posting | None:
    """The cost that varies most, since insurance and escrow stay the same from month to month."""
    kind, repaid = index.snapshot.kind, principal.posting
    if any(kind(p.account) is Kind.INCOME for p in principal.others):
        return None  # A pay slip's costs are taxes.
    costs = (p for p in principal.others if kind(p.account) is Kind.EXPENSE and not p.weight)
    costs = (p for p in costs if p.number > 0)
    earlier = [p for each in index.postings(repaid.account) for p in each.others]

    def variety(cost: Posting) -> tuple[int, Decimal]:
        return len({p.number for p in earlier if p.account == cost.account}), cost.number

    return max((p for p in costs if p.currency == repaid.currency), key=variety, default=None)
