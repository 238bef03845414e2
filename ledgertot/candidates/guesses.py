"""Candidates that revise an earlier import's guess, when an assertion of this one asks for it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.near_misses import NearMiss
from ledgertot.candidates.refits import estimates_in, refits, revised_parts
from ledgertot.candidates.source import ACCOUNTS_ON_DEMAND, ALTERNATIVES, Failing
from ledgertot.matching.duplicate_entries import has_other_half, unlike_halves
from ledgertot.model import Ranking, Row, RowKey, TxnPosting, is_under
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.changes import ChangeAccount, ReplacePosting
from ledgertot.model.metadata import (
    MOST_GUESSES,
    as_row,
    latest_guesses,
    possible_twin,
    stored_id,
)
from ledgertot.oracles.balances.prices import is_affordable
from ledgertot.oracles.base import AccountPeriod
from ledgertot.support.text import plural

# A guess moves only for an assertion, so a revision always weighs less than leaving it, which is 1.
_MOST_ODDS = 0.5

Rank = Callable[[Mapping[RowKey, Row]], Mapping[RowKey, Ranking]]


class Guess(NamedTuple):
    """A flagged entry as the row that it was, ranked anew."""

    booked: TxnPosting
    """The posting whose account was guessed."""
    row: Row
    ranking: Ranking


class Guesses:
    """The entries that ledgertot flagged, and that the user has not touched."""

    def __init__(self, context: ImportContext, rank: Rank, placeholder: str) -> None:
        self._placeholder = placeholder
        self._context = context
        self._index = context.index
        self._rank = rank
        self._rankings: dict[RowKey, Ranking] = {}

    def near(self, failing: Failing) -> dict[RowKey, Guess]:
        """Those in the time of the failing periods."""
        near = {booked.key: (booked, row) for booked, row in self._within(failing)}
        if unranked := {key: row for key, (_, row) in near.items() if key not in self._rankings}:
            self._rankings |= self._rank(unranked)
        return {key: Guess(*each, self._rankings[key]) for key, each in near.items()}

    def revisions(self, near: Iterable[Guess], failing: Failing) -> Iterator[Candidate]:
        moves = (
            self._revision(guess, chance, ChangeAccount(*guess.booked, account))
            for guess in near
            for account, chance in self._accounts(guess.booked, guess.ranking, failing).items()
            if account != guess.row.account
        )
        estimates = (each for pair in failing.items() for each in self._estimates(*pair))
        return filter(self._is_judged, (*moves, *estimates))

    def near_miss(self, guess: Guess, chance: float, found: NearMiss) -> Iterator[Candidate]:
        """`chance` is that of the guess's being the loan's."""
        edit = ReplacePosting(*guess.booked, found.postings)
        split = self._revision(guess, chance * found.share, edit)
        split = replace(split, weight=found.shared(split.weight))
        if is_affordable(split.weight) and self._is_judged(split):
            yield replace(split, reason=f"{split.reason}, but is {found.what}")

    def _is_judged(self, revision: Candidate) -> bool:
        """An assertion that this run does not judge must stay as it is."""
        balances = self._context.balances
        return all(period in balances.judged for period in balances.shifts_of(revision))

    def _revision(
        self, guess: Guess, chance: float, edit: ChangeAccount | ReplacePosting
    ) -> Candidate:
        entry, posting = guess.booked
        # Money was put in transit on its way to the row's likeliest account.
        best = guess.ranking.suggestions[0].probability
        is_waiting = posting.account == self._context.transit
        odds = chance / (best if is_waiting else guess.ranking.probability(posting.account))
        return Candidate(
            (),
            Action.NEW,
            odds / (1 + odds / _MOST_ODDS),
            f"guessed as {posting.account}",
            entry=entry,
            destination=edit.postings[0].account,
            edits=(edit,),
            claims=(guess.booked.key,),
        )

    def _estimates(self, period: AccountPeriod, gap: Decimal) -> Iterator[Candidate]:
        """The period's estimated instalments, with the principals that close its gap.

        A free amount fits any gap, so it gives way to a row or an entry of that size.
        """
        context = self._context
        found = refits(self._index, estimates_in(self._index, period), gap)
        edits = [edit for each in found for edit in each.edits]
        if not found or not all(context.can_edit(edit.entry, edit.posting) for edit in edits):
            return
        entries = (e for e in self._index.snapshot.entries if period.since <= e.date < period.date)
        rows = (row for statement in context.statements for row in statement.rows)
        sizes = {abs(row.amount) for row in rows if period.since <= row.date < period.date}
        if abs(gap) not in sizes.union(abs(p.number) for each in entries for p in each.postings):
            *others, last = found
            why = "which meets its balance"
            if others:
                why += f" with a like change to {plural(len(others), 'earlier instalment')}"
            revised = revised_parts(last.principal, edits, _MOST_ODDS, last.more, why)
            yield replace(revised, claims=tuple(each.principal.key for each in found))

    def _within(self, failing: Collection[AccountPeriod]) -> list[tuple[TxnPosting, Row]]:
        """Each guessed posting in the time of a failing period, with its entry's row."""
        found: list[tuple[TxnPosting, Row]] = []
        entries = self._index.snapshot.entries if failing else ()
        for (entry, guess), bank in latest_guesses(entries):
            if (
                not (stored_id(guess) or guess.weight)
                and any(
                    p.since <= entry.date < p.date and p.currency == guess.currency for p in failing
                )
                and self._context.can_edit(entry, guess)
                # What is booked twice has one entry too many, in whatever account.
                and not possible_twin(entry)
                and not has_other_half(self._index, row := as_row(entry, bank), guess.account)
                and not any(unlike_halves(self._index, row, guess.account))
            ):
                found.append((TxnPosting(entry, guess), row))
            if len(found) == MOST_GUESSES:
                break
        return found[::-1]

    def _accounts(
        self, guess: TxnPosting, ranking: Ranking, failing: Collection[AccountPeriod]
    ) -> dict[str, float]:
        """The accounts of the failing periods, and if the guess is in one, its likeliest others.

        Each comes with its chance.
        """
        entry, posting = guess
        names, others = [], []
        for period in (period for period in failing if period.since <= entry.date < period.date):
            under = sorted(
                self._index.accounts_to_try(period.account), key=ranking.probability, reverse=True
            )
            names += under[:ACCOUNTS_ON_DEMAND]
            if is_under(posting.account, period.account):
                single = (each.accounts for each in ranking.suggestions if len(each.accounts) == 1)
                others = [accounts[0] for accounts in single][:ALTERNATIVES]
        chances = {n: ranking.probability(n) for n in (*names, *others) if n != posting.account}
        # To leave its account, the guess need only be wrong. The best other stands for them all.
        holds_money = self._index.snapshot.holds_money
        best = next((n for n in others if n in chances and not holds_money(n)), self._placeholder)
        if others and best != posting.account:
            chances[best] = max(chances.get(best, 0), 1 - ranking.probability(posting.account))
        return chances
