"""The candidates for the rows of statements: new, duplicate or transfer."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import attrgetter

from ledgertot.candidates.amortisation import Amortisation
from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.duplicates import Duplicates
from ledgertot.candidates.events import with_counterparts, with_exchanges, with_numbered_accounts
from ledgertot.candidates.guesses import Guess, Guesses
from ledgertot.candidates.instalments import restated, with_stated_parts
from ledgertot.candidates.known import KnownRows
from ledgertot.candidates.loan_rows import LoanRows, OpenRow
from ledgertot.candidates.mistyped import with_other_halves
from ledgertot.candidates.near_misses import NearMisses
from ledgertot.candidates.new import NewBookings, posted_later
from ledgertot.candidates.other_statements import OtherStatements
from ledgertot.candidates.source import ACCOUNTS_ON_DEMAND, LEAD, Failing, Pins
from ledgertot.candidates.transfers import Transfers
from ledgertot.matching.duplicate_entries import unlike_halves
from ledgertot.matching.pairs import SURE_ODDS
from ledgertot.matching.unmatched import unmatched_postings
from ledgertot.model import PROBABILITY_FLOOR, Ranking, Row, RowKey, Suggestion
from ledgertot.model.candidate import (
    CONFIDENT,
    Action,
    BalanceChange,
    Candidate,
    Label,
    Pin,
    currency_of,
)
from ledgertot.model.causes import Why
from ledgertot.oracles.balances.prices import MISSED_BY_BANK
from ledgertot.oracles.base import AccountPeriod
from ledgertot.proposers.fallbacks import LEAST_USEFUL_GUESS

_date, _weight = attrgetter("date"), attrgetter("weight")


class RowSource:
    """The `CandidateSource` of an import, for one set of rankings."""

    def __init__(
        self,
        context: ImportContext,
        known: KnownRows,
        facts: Mapping[RowKey, Candidate],
        rankings: Mapping[RowKey, Ranking],
        guesses: Guesses,
        placeholder: str,
        flagged: Collection[RowKey] = (),
        revisions: Sequence[Candidate] = (),
    ) -> None:
        """`facts` has the rows that are settled; `rankings` the rest."""
        self.rows: Sequence[Row] = [row for statement in known.statements for row in statement.rows]
        self.flagged = flagged
        self.to_open: Collection[str] = {
            placeholder,
            context.transit,
            context.beginnings.equity,
        }
        self._context = context
        self._index = context.index
        self._placeholder = placeholder
        self._guesses = guesses
        self._near_misses = NearMisses(context.index, placeholder)
        rankings = with_stated_parts(rankings, known.statements, self._near_misses)
        rankings = with_exchanges(rankings, self.rows, context.index)
        rankings = with_numbered_accounts(rankings, known.statements)
        self._rankings = rankings = with_counterparts(rankings, self.rows, context.index)
        self._undecided = sorted((row for row in self.rows if row.key in rankings), key=_date)
        self._others = OtherStatements(context)
        self._settled = [
            *facts.values(),
            *revisions,
            *restated(context, known.statements, self._near_misses),
        ]
        self._transfers = Transfers(context, self.rows, rankings)
        self._known = known
        self._slips: dict[RowKey, Candidate] = {}
        self._repeated: set[RowKey] = set()
        self._loans = Amortisation(context.index)
        self._propose_new()

    def _propose_new(self) -> None:
        self._bookings = NewBookings(self._context, self._loans)
        self._new = {row.key: self._ranked(row) for row in self._undecided}
        firsts = filter(None, map(self._first, self._undecided))
        splits = [each for each in firsts if len(each.postings) > 1 and each.weight > 1 / 2]
        self._duplicates = partial(Duplicates, self._context, self._known, self._rankings, splits)

    def candidates(self, pins: Pins) -> list[Candidate]:
        kept = []
        repeats = with_other_halves(list(self._duplicates(pins).candidates()))
        doubts = (c for c in repeats if c.slip and not c.stores_id)
        self._slips = {c.rows[0].key: c for c in doubts if c.rows[0].key not in pins}
        self._repeated = {each.rows[0].key for each in repeats if each.weight > 1}
        open_repeats = (c for c in repeats if self._slips.get(c.rows[0].key) is not c)
        paired = self._transfers.beside(map(self._surer, open_repeats))
        for candidate in chain(self._settled, *self._new.values(), paired):
            pinned = [row for row in candidate.rows if row.key in pins]
            if not pinned:
                kept.append(candidate)
            elif all(_is_answer(candidate, row, pins[row.key]) for row in pinned):
                kept.append(replace(candidate, weight=max(candidate.weight, 1.0), estimated=False))
            elif len(pinned) > 1 and all(_names_half(candidate, r, pins[r.key]) for r in pinned):
                # Two rows that are booked to each other's account would move the money twice.
                kept.append(replace(candidate, weight=max(candidate.weight, 1 / MISSED_BY_BANK)))
        free = {candidate.rows[0].key for candidate in kept if candidate.stands_alone}
        answered = {row.key for candidate in kept for row in candidate.rows}
        for row in self._undecided:
            if row.key in pins and row.key not in free:
                weight = PROBABILITY_FLOOR if row.key in answered else 1.0
                kept.append(replace(self._answer(row, pins[row.key]), weight=weight))
        # An answer names an account. When the money got there is still for the balances to say.
        for at, each in enumerate(kept[:]):
            if each.is_plain and each.rows and each.rows[0].key in pins:
                kept[at], *older = self._context.beginnings.either_way(each) or [each]
                kept += [*older, *self._bookings.under_way(kept[at])]
        return [*kept, *self._posted_later(kept)]

    def _posted_later(self, kept: Sequence[Candidate]) -> Iterator[Candidate]:
        """Some late rows add up to any gap, so they must not hide an entry that is doubled."""
        likely = [each for each in kept if each.claims and (each.is_fact or each.weight >= 1)]
        repeated = {row.key for each in likely for row in each.rows}
        lacking = unmatched_postings(self._context.index, self._context.statements, likely)
        untidy = {booked.posting.account for booked in lacking}
        fresh = (row for row in self._undecided if row.key not in repeated)
        changes = (BalanceChange(r.account, r.date, r.amount, currency_of(r)) for r in fresh)
        gaps = self._context.balances.periods.remaining(changes)
        for each in (c for c in kept if c.is_plain and c.rows and c.rows[0].key in self._rankings):
            is_tidy = each.rows[0].account not in untidy and each.rows[0].key not in repeated
            yield from posted_later(self._context, each, gaps if is_tidy else {})

    def slip_of(self, row: Row) -> Candidate | None:
        return self._slips.get(row.key)

    def last_resort(self, row: Row) -> Candidate:
        return self._unbooked(row, 0.0, "the oracles refuse every other account")

    def on_demand(self, failing: Failing, settled: Collection[Hashable]) -> Iterator[Candidate]:
        """Every open account is a candidate, but is only made when a sum asks for it."""
        weighed = self._others.weighed
        asked: defaultdict[str, dict[RowKey, Row]] = defaultdict(dict)
        for period in failing:
            asked[period.account] |= {r.key: r for r in self._within(period)}
        for parent, rows in sorted(asked.items()):
            names = self._index.accounts_to_try(parent)
            for key, row in sorted(each for each in rows.items() if each[0] not in settled):
                made = {candidate.label(row).accounts for candidate in self._new[key]}
                chances = {
                    name: self._rankings[key].probability(name)
                    for name in names
                    if name != row.account
                    and (name,) not in made
                    and self._index.snapshot.accounts[name].is_open(row.date)
                }
                for name in sorted(chances, key=lambda name: -chances[name])[:ACCOUNTS_ON_DEMAND]:
                    yield weighed(self._bookings.unsuggested(row, name, chances[name]))
                yield from self._way_out(row, names)
        guesses = {k: each for k, each in self._guesses.near(failing).items() if k not in settled}
        yield from map(weighed, self._nearly(failing, guesses, settled))
        yield from map(weighed, self._guesses.revisions(guesses.values(), failing))

    def withdraws(self, chosen: Iterable[Candidate], *, is_first: bool) -> bool:
        """Work out the interest again on a debt that the search has changed by an earlier row.

        It is done only once, since the second search might change the debt back.
        """
        if has_changed := is_first and self._loans.follow(chosen):
            self._propose_new()
        return has_changed

    def _unbooked(self, row: Row, chance: float, why: str) -> Candidate:
        nowhere = Suggestion((self._placeholder,), chance, why, "placeholder", needs_review=True)
        return next(self._bookings.suggested(row, nowhere))

    def _way_out(self, row: Row, accounts: Collection[str]) -> Iterator[Candidate]:
        """To leave an account, a row need only be some expense or income, if none stands out."""
        first, holds_money = self._first(row), self._index.snapshot.holds_money
        if first and len(first.postings) == 1 and first.postings[0].account in accounts:
            if any(unlike_halves(self._index, row, first.postings[0].account)):
                return  # It is booked twice, and would be in whatever account.
            ranked = self._rankings[row.key].suggestions
            held = [each for each in ranked if any(map(holds_money, each.accounts))]
            left = 1 - sum(each.probability for each in held)
            best = max((each.probability for each in ranked if each not in held), default=0)
            if max(best, PROBABILITY_FLOOR) < left / 2:
                yield self._unbooked(row, min(left, first.weight / 2), "no other account is likely")

    def _nearly(
        self, failing: Failing, guesses: Mapping[RowKey, Guess], settled: Collection[Hashable]
    ) -> Iterator[Candidate]:
        """The rows and the guesses that would close a loan's gap but for a fee or interest."""
        if not failing:
            return
        rows = {
            key: OpenRow(row, ranking.probability, (booked.posting,))
            for key, (booked, row, ranking) in guesses.items()
        }
        # A row that is probably booked already would be counted twice.
        left_out = self._repeated.union(settled)
        for row in (row for row in self._undecided if row.key not in left_out):
            first = self._first(row)
            postings = first.postings if first else ()
            is_sure = bool(first and first.weight >= CONFIDENT)
            rows[row.key] = OpenRow(row, self._rankings[row.key].probability, postings, is_sure)
        loans = LoanRows(self._index, self._near_misses, rows)
        for period, gap in failing.items():
            for key, chance, found in loans.closing(period, gap):
                if key in self._new:
                    yield from self._bookings.near_miss(rows[key].row, chance, found)
                else:
                    yield from self._guesses.near_miss(guesses[key], chance, found)

    def _first(self, row: Row) -> Candidate | None:
        """The likeliest of the row's new bookings."""
        return max(self._new[row.key], key=_weight, default=None)

    def _within(self, period: AccountPeriod) -> Iterator[Row]:
        """The open rows that could add to a period."""
        start, end = (
            bisect_left(self._undecided, d, key=_date) for d in (period.since, period.date)
        )
        for row in self._undecided[start:end]:
            if period.currency in (row.currency, row.foreign and row.foreign.currency):
                yield row

    def _ranked(self, row: Row) -> list[Candidate]:
        found = list(self._bookings.ranked(row, self._rankings[row.key]))
        kept = []
        for each in found:
            # A row that is surely a transfer stays one, even if its other half is late or differs.
            checked = self._others.doubted if each.weight >= CONFIDENT else self._others.weighed
            kept += self._context.beginnings.either_way(each) or [checked(each)]
        if found and kept[0].weight < found[0].weight:
            # The first guess is wrong, and the others may all be mere guesses.
            why = f"the statement of {found[0].label(row)} has no other half for it"
            if (best := max(map(_weight, kept))) < LEAST_USEFUL_GUESS:
                kept.append(self._unbooked(row, best * LEAD, why))
        if kept and (older := self._context.beginnings.holding(row)):
            # Only a balance or the user can tell, and a lost row is the worse error.
            kept.append(replace(older, weight=max(map(_weight, kept)) / LEAD))
        return kept

    def _surer(self, repeat: Candidate) -> Candidate:
        """A sure transfer that is booked already is new only if the other bank has left it out."""
        first = self._first(repeat.rows[0])
        if repeat.weight < SURE_ODDS or not first or first.weight < CONFIDENT:
            return repeat
        left_out = self._others.weighed(first).weight / first.weight
        return replace(repeat, weight=repeat.weight / left_out)

    def _answer(self, row: Row, pin: Pin) -> Candidate:
        why = Why.ANSWERED.value
        if not pin.label.accounts:
            return Candidate((row,), pin.label.action, 1.0, why)
        suggestion = Suggestion(pin.label.accounts, 1.0, why, "user", amounts=pin.amounts)
        return next(self._bookings.suggested(row, suggestion), None) or self.last_resort(row)


def _is_answer(candidate: Candidate, row: Row, pin: Pin) -> bool:
    # A transfer's second half is one also when it is met in transit.
    as_half = candidate.claims and Label(Action.TRANSFER, (candidate.destination,))
    return pin.amounts is None and pin.label in (candidate.label(row), as_half)


def _names_half(pair: Candidate, row: Row, pin: Pin) -> bool:
    return pin.amounts is None and pin.label.accounts == pair.label(row).accounts
