"""Turn a row's ranking into candidates for a new transaction."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

from ledgertot.candidates.amortisation import Amortisation
from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.near_misses import NearMiss
from ledgertot.candidates.splits import Splitter
from ledgertot.matching.lags import LATER
from ledgertot.model import PROBABILITY_FLOOR, Amount, Ranking, Row, Suggestion
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.changes import NewPosting
from ledgertot.oracles.balances.periods import Gaps
from ledgertot.oracles.balances.prices import is_affordable
from ledgertot.proposers.packs.scorer import concept_of

# How often money sent just before has not arrived by an assertion.
TRANSIT_SHARE = 0.15
# A row that is dated before a card's balance was at least this often only made then.
_POSTED_LATER = 0.2
# If the file says that it was, only a balance that the user has worked out would have it.
AS_POSTED = 0.95
# Below this an account is not a likely enough destination to call money in transit to it.
_LIKELY = 0.2
# How often a payment to a lender, of another size than the usual one, carries no interest.
_EXTRA_REPAYMENT = 0.4
# The same, if the month's instalment is paid already. It is too little to go without review.
_BESIDE_INSTALMENT = 0.8


class NewBookings:
    """Makes the candidates that give a row a transaction of its own."""

    def __init__(self, context: ImportContext, loans: Amortisation | None = None) -> None:
        self._context = context
        self._index = context.index
        self._splitter = Splitter(context.index, loans)

    def ranked(self, row: Row, ranking: Ranking) -> Iterator[Candidate]:
        for rank, suggestion in enumerate(ranking.suggestions):
            if len(suggestion.accounts) > 1:
                yield from self.suggested(row, suggestion, likeliest=rank == 0)
                continue
            candidate, account = next(self.suggested(row, suggestion)), suggestion.accounts[0]
            if not self._index.snapshot.holds_money(account) or suggestion.probability < _LIKELY:
                yield candidate
            elif not self._takes(account, candidate.postings[0].amount.currency):
                why = f"on its way to {account}, whose statement will give the rate"
                yield self._in_transit(candidate, candidate.weight, why)
            else:
                yield candidate
                yield from self.under_way(candidate)

    def under_way(self, direct: Candidate) -> Iterator[Candidate]:
        """The same money in transit, if an assertion of its account may not have seen it yet."""
        if len(direct.postings) == 1 and not direct.transit_account:
            account, row = direct.postings[0].account, direct.rows[0]
            is_own = self._index.snapshot.holds_money(account)
            may_wait = is_own and self._context.balances.may_be_under_way(account, row)
            if may_wait and not _is_in_notes(row):
                why = f"in transit: not in the balance of {account} yet"
                yield self._in_transit(direct, direct.weight * TRANSIT_SHARE, why)

    def suggested(
        self, row: Row, suggestion: Suggestion, *, likeliest: bool = False
    ) -> Iterator[Candidate]:
        """Nothing for a split whose parts no earlier entry shows."""
        weight = max(suggestion.probability, PROBABILITY_FLOOR)
        postings = (self._posting(row, suggestion.accounts[0]),)
        whole = Candidate((row,), Action.NEW, weight, suggestion.reason, postings, suggestion)
        if len(suggestion.accounts) == 1 and not suggestion.amounts:
            yield whole
        elif split := self._splitter.split(row, suggestion, likeliest=likeliest):
            share = _BESIDE_INSTALMENT if split.is_beside_instalment else _EXTRA_REPAYMENT
            extra = weight * share if split.odd_instalment_of else 0.0
            yield replace(
                whole,
                weight=weight - extra,
                reason=split.reason(suggestion),
                postings=split.postings,
                amount_ranges=split.amount_ranges,
                estimated=split.estimated,
            )
            if extra:
                postings = (self._posting(row, split.odd_instalment_of),)
                yield replace(whole, weight=extra, reason="an extra repayment", postings=postings)

    def unsuggested(self, row: Row, account: str, weight: float) -> Candidate:
        why = "no history speaks for it"
        return Candidate((row,), Action.NEW, weight, why, (self._posting(row, account),))

    def near_miss(self, row: Row, weight: float, found: NearMiss) -> Iterator[Candidate]:
        """`weight` is the loan's for the row. Nothing if no assertion could pay for the split."""
        if is_affordable(weight := found.shared(weight * found.share)):
            yield Candidate(
                (row,), Action.NEW, weight, found.reason, found.postings, estimated=True
            )

    def _posting(self, row: Row, account: str) -> NewPosting:
        own, foreign = self._context.counter_amount(row), row.foreign
        if not foreign or foreign.currency == own.currency or not foreign.number or not row.amount:
            return NewPosting(account, own)
        # A balance that is kept in the row's currency must not gain a second one.
        keeps_own = self._index.snapshot.holds_money(account) and self._takes(account, own.currency)
        if keeps_own or not self._takes(account, foreign.currency):
            return NewPosting(account, own)
        paid = Amount(self._index.quantize(-foreign.number, foreign.currency), foreign.currency)
        return NewPosting(account, paid, Amount(abs(own.number), own.currency))

    def _takes(self, name: str, currency: str) -> bool:
        account = self._index.snapshot.accounts.get(name)
        return not account or account.takes(currency)

    def _in_transit(self, direct: Candidate, weight: float, why: str) -> Candidate:
        return replace(
            direct,
            weight=weight,
            reason=why,
            postings=(self._context.in_transit(direct.rows[0]),),
            transit_account=self._context.transit,
            destination=direct.postings[0].account,
        )


def posted_later(context: ImportContext, candidate: Candidate, gaps: Gaps) -> Iterator[Candidate]:
    """The same new entry after a balance that the bank may have struck without the row.

    Cards date a row by its purchase, and count it in their balance once it is posted. `gaps` has
    what the assertions would lack with the run's rows, where that may be for late postings.
    """
    row, day, why = candidate.rows[0], None, ""
    if row.second_date:
        if context.straddles(row.account, row.date, row.second_date):
            day, why = row.second_date, "when the bank posted it"
    elif row.key in context.by_purchase:
        day = context.balances.closed_soon_after(row, gaps)
        why = "because that day's balance holds without it"
    if day:
        share, reason = posted_later_share(row, day), f"{candidate.reason}; dated {day}, {why}"
        late = replace(candidate, weight=candidate.weight * share, reason=reason, posted=day)
        if row.second_date and context.is_swallowed(row, row.date, day):
            # A pad fits either day, so only the user knows whether their balance had the row.
            reason += "; if your padded balance has it already, date it back"
            late = replace(late, weight=candidate.weight / share, reason=reason, estimated=True)
        yield late


def posted_later_share(row: Row, day: dt.date) -> float:
    """How likely a balance of that day is to lack the row."""
    return AS_POSTED if row.second_date else max(1 - LATER.before(row.date, day), _POSTED_LATER)


def _is_in_notes(row: Row) -> bool:
    """Whether it is cash from a machine or a counter, which is in hand before the bank lists it."""
    clue = concept_of(row.description, row.currency or "", row.amount > 0, row.category)
    return clue is not None and clue.concept.name == "cash"
