"""Other interest for an instalment that is booked already, where its loan's balance asks for it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ledgertot.candidates.splits import USUAL_INTEREST_RANGE
from ledgertot.model import Amount, Kind, LedgerIndex, Posting, TxnPosting
from ledgertot.model.candidate import Action, Candidate, EntryEdit
from ledgertot.model.changes import NewPosting, ReplacePosting


class Refit(NamedTuple):
    """The edits to an instalment's two postings."""

    principal: ReplacePosting
    interest: ReplacePosting


def refit(index: LedgerIndex, principal: TxnPosting, gap: Decimal) -> Refit | None:
    """The instalment with `gap` more of principal, and as much less of interest.

    A gap that is larger than an estimate's usual error is a missing payment, and gives none.
    """
    entry, repaid = principal
    interest = _interest(index, principal)
    if not interest or abs(gap) > interest.number * USUAL_INTEREST_RANGE or repaid.number <= -gap:
        return None

    def shifted(posting: Posting, by: Decimal) -> ReplacePosting:
        amount = Amount(posting.number + by, posting.currency)
        return ReplacePosting(entry, posting, (NewPosting(posting.account, amount),))

    return Refit(shifted(repaid, gap), shifted(interest, -gap))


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
    costs = (p for p in principal.others if kind(p.account) is Kind.EXPENSE and not p.weight)
    earlier = [p for each in index.postings(repaid.account) for p in each.others]

    def variety(cost: Posting) -> tuple[int, Decimal]:
        return len({p.number for p in earlier if p.account == cost.account}), cost.number

    return max((p for p in costs if p.currency == repaid.currency), key=variety, default=None)
