"""Price the other accounts that a booked posting could be in."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice

from ledgertot.candidates.entry_errors import is_as_imported
from ledgertot.candidates.loan_rows import LoanRows, OpenRow, is_odd
from ledgertot.candidates.near_misses import NearMiss, NearMisses
from ledgertot.candidates.refits import Refit, estimates_in, last_imports_in, refits
from ledgertot.candidates.source import ACCOUNTS_ON_DEMAND, ALTERNATIVES, LEAD
from ledgertot.candidates.splits import Splitter
from ledgertot.candidates.suspects import Suspect
from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import (
    PROBABILITY_FLOOR,
    Ranking,
    Snapshot,
    Suggestion,
    TxnPosting,
    are_swapped,
    is_under,
)
from ledgertot.model.candidate import BalanceChange, EntryCandidate, EntrySide
from ledgertot.model.metadata import is_open_guess, is_placeholder, is_unsettled
from ledgertot.oracles.balances import BalanceOracle
from ledgertot.oracles.balances.prices import is_affordable
from ledgertot.oracles.base import AccountPeriod
from ledgertot.proposers.fallbacks import Fallbacks
from ledgertot.proposers.precedents import Precedents
from ledgertot.proposers.ranker import Ranker

# The odds that a booking is wrong when history likes another account just as well. With higher
# odds, a missing fare would be "repaired" by moving another card's equal fare.
_MISFILED_ODDS = 0.004
_FLAGGED_ODDS = 0.2
# That the user chose an account counts for this much probability, whatever history thinks.
_USERS_CHOICE = 0.01
# An entry moves only for an assertion, so a move always weighs less than leaving it, which is 1.
_MOST_ODDS = 0.8
# Caps a move's cost at 10.8, so that an exact match can overturn one sure entry, and never two.
_LEAST_ODDS = 2e-5
# The least probability of a new account. It keeps a move well under that cap when history knows
# neither account, and so has no reason to prefer the present one.
_LEAST_CHANCE = 4e-4
# For a move that nobody makes by accident: of the bank's own posting, or of an entry's only money.
_UNHEARD_OF = 0.02
# Guesses below this are wrong too often to be worth more than the placeholder.
_WORTH_A_GUESS = 0.1
# Ranking takes a millisecond a row. Every ranked entry is one that history cannot learn from, so
# they are at most this share of the ledger.
_MOST_RANKED, _RANKED_SHARE = 400, 0.25


class Rebookings:
    """Makes the candidates that keep a suspect as it is, or move one of its postings."""

    def __init__(
        self,
        balances: BalanceOracle,
        suspects: Sequence[Suspect],
        fallbacks: Fallbacks,
        make_ranker: Callable[[Snapshot], Ranker],
        threshold: float,
    ) -> None:
        self._balances = balances
        self._index = balances.index
        self._snapshot = balances.index.snapshot
        self._suspects = suspects
        self._fallbacks = fallbacks
        self._make_ranker = make_ranker
        self._threshold = threshold
        self.splitter = Splitter(balances.index)
        self._near_misses = NearMisses(balances.index, fallbacks.placeholder)
        self._under = cache(balances.index.accounts_to_try)
        self._holds_money = cache(self._snapshot.holds_money)
        self._counted = cache(self._count)
        self._refits = cache(self._find_refits)

    @cached_property
    def precedents(self) -> Precedents:
        return Precedents(self._snapshot)

    @cached_property
    def ranker(self) -> Ranker:
        """It has not seen the entries that it ranks."""
        hidden = {side.entry.key for side in self._shortlist}
        rest = tuple(entry for entry in self._snapshot.entries if entry.key not in hidden)
        return self._make_ranker(replace(self._snapshot, entries=rest))

    def candidates(self, suspect: Suspect) -> list[EntryCandidate]:
        """The first leaves the entry as it is."""
        if suspect.main.is_unbooked:
            found = list(self._resolved(suspect))
            best = max(candidate.weight for candidate in found)
            others = (c for side in suspect.sides[1:] for c in self._moved(suspect, side))
            return [*found, *(replace(c, weight=c.weight * best) for c in others)]
        main = suspect.main
        own = self._chances(main).get(main.postings[0].account, 0.0)
        sides = dict.fromkeys([*suspect.sides, *([main] if self._is_reviewed(suspect) else [])])
        moved = (candidate for side in sides for candidate in self._moved(suspect, side))
        kept = EntryCandidate.of(main, 1.0, own, "as it is booked")
        return [kept, *moved, *self._refitted(suspect), *self._other_splits(suspect)]

    def _other_splits(self, suspect: Suspect) -> Iterator[EntryCandidate]:
        """A flagged instalment as that of another loan, whose balance is off."""
        side, asked = suspect.main, {period.account for period in suspect.periods}
        is_guess = self._is_reviewed(suspect) and any(map(self._index.is_loan, side.label.accounts))
        suggested = self._rankings[side].suggestions if is_guess else ()
        own = sum(each.probability for each in suggested if each.accounts == side.label.accounts)
        for each in (each for each in suggested if len(each.accounts) > 1):
            if loans := asked.intersection(each.accounts).difference(side.label.accounts):
                weight = self._weight(side, min(loans), each.probability, own)
                yield from (replace(c, needs_review=True) for c in self._split(side, each, weight))

    def _refitted(self, suspect: Suspect) -> Iterator[EntryCandidate]:
        """An imported instalment, with the interest that the loan's balance leaves."""
        side = suspect.main
        for period in (each for each in suspect.periods if self._index.is_loan(each.account)):
            odds, found = self._refits(period)
            for each in (each for each in found if each.principal.entry is suspect.entry):
                if side.can_be_split and all(edit.posting in side.postings for edit in each.edits):
                    interest = each.interest.number - each.more
                    why = f"interest of {interest:,f}, going by the balance of {period.account}"
                    # The instalments are one mistake, and share its cost.
                    weight = odds ** (1 / len(found))
                    refitted = EntryCandidate.of(side, weight, 1.0, why, each.edits)
                    yield replace(refitted, needs_review=True)

    def _find_refits(self, period: AccountPeriod) -> tuple[float, list[Refit]]:
        """Of the flagged estimates, or else of the last imports, with the odds of that mistake."""
        ways = (
            (_FLAGGED_ODDS, estimates_in(self._index, period)),
            (_MISFILED_ODDS, last_imports_in(self._index, period)),
        )
        for odds, instalments in ways if self._may_be_interest(period) else ():
            if found := refits(self._index, instalments, period.period_gap):
                return odds, found
        return 0.0, []

    def _may_be_interest(self, period: AccountPeriod) -> bool:
        """A free amount fits any gap, so it gives way to an entry of that size, or to a typo."""
        gap, currency = period.period_gap, period.currency
        booked = self._index.balance(period.account, currency, period.date)
        sizes = (abs(p.number) for each in self._suspects for p in each.entry.postings)
        return is_odd(gap) and abs(gap) not in sizes and not are_swapped(booked, booked + gap)

    def _is_reviewed(self, suspect: Suspect) -> bool:
        return suspect.entry.flag == "!" and not suspect.main.is_unbooked

    @cached_property
    def _shortlist(self) -> list[EntrySide]:
        """The sides that the history ranker is asked about."""
        asked = [s.main for s in self._suspects if s.main.is_unbooked or self._is_reviewed(s)]
        sizes = {abs(period.period_gap) for period in self._balances.judged}
        plain = [
            side
            for suspect in self._suspects
            for side in suspect.sides
            if len(side.entry.postings) == 2 and self._holds_money(side.row.account)
        ]
        most = min(_MOST_RANKED, int(_RANKED_SHARE * len(self._snapshot.entries)))
        if len(plain) > most:
            plain.sort(
                key=lambda side: (
                    abs(side.postings[0].number) not in sizes,
                    self._counted(side).get(side.postings[0].account, 0.0),
                )
            )
        return list(dict.fromkeys([*asked, *plain[:most]]))

    @cached_property
    def _rankings(self) -> Mapping[EntrySide, Ranking]:
        rows = {side: side.row for side in self._shortlist}
        return self.ranker.rank(rows) if rows else {}

    @cached_property
    def _is_seen(self) -> Mapping[EntrySide, bool]:
        """Whether history knows each placeholder's payee."""
        sides = [suspect.main for suspect in self._suspects if suspect.main.is_unbooked]
        seen = self.ranker.history.has_seen([side.row for side in sides])
        return dict(zip(sides, seen, strict=True))

    def _count(self, side: EntrySide) -> dict[str, float]:
        return self.precedents.chances(side.entry, side.postings[0])

    def _chances(self, side: EntrySide) -> dict[str, float]:
        counted = self._counted(side) if len(side.postings) == 1 else {}
        if (ranking := self._rankings.get(side)) is None:
            return counted
        single = (s for s in ranking.suggestions if len(s.accounts) == 1)
        ranked = {**ranking.others, **{s.accounts[0]: s.probability for s in single}}
        names = dict.fromkeys([*ranked, *counted])
        return {name: (ranked.get(name, 0.0) + counted.get(name, 0.0)) / 2 for name in names}

    def _moved(self, suspect: Suspect, side: EntrySide) -> Iterator[EntryCandidate]:
        entry, posting = side.entry, side.postings[0]
        chances = self._chances(side)
        own = chances.get(posting.account, 0.0)
        targets = self._asked_for(suspect, side, chances)
        leaves = any(is_under(posting.account, period.account) for period in suspect.periods)
        if leaves or (self._is_reviewed(suspect) and side is suspect.main):
            targets += self._likeliest(side, chances)
        # No assertion asks for the change to a balance that may well be right as it is.
        suits = own > _LEAST_CHANCE
        is_unchecked = suits and not leaves and self._holds_money(posting.account)
        # What the user has corrected since may speak against ledgertot's own guess.
        may_be_outdated = (
            is_open_guess(entry) and not suspect.is_near_a_gap and side is suspect.main
        )
        ranking = self._rankings.get(side, Ranking())
        reasons = {suggestion.accounts: suggestion.reason for suggestion in ranking.suggestions}
        for account in dict.fromkeys(targets):
            probability = chances.get(account, 0.0)
            usual = (
                "as in entries like it" if probability > _LEAST_CHANCE else "by its amount alone"
            )
            is_better = may_be_outdated and probability > max(1 / 2, 2 * own)
            moved = EntryCandidate.of(
                side,
                LEAD if is_better else self._weight(side, account, probability, own),
                max(probability, PROBABILITY_FLOOR),
                reasons.get((account,), usual),
                side.moved_to(account),
            )
            yield replace(moved, needs_review=True) if is_unchecked else moved
        yield from self._nearly(side, partial(self._weight, side, own=own))

    def _nearly(
        self, side: EntrySide, weigh: Callable[[str, float], float]
    ) -> Iterator[EntryCandidate]:
        """`weigh` gives the weight of a plain move to an account with some chance."""
        for chance, found in self._loan_splits.get(side, ()):
            if is_affordable(weight := found.shared(found.share * weigh(found.loan, chance))):
                prior = found.share * max(chance, PROBABILITY_FLOOR)
                edits = side.split_into(found.postings)
                split = EntryCandidate.of(side, weight, prior, found.reason, edits)
                yield replace(split, needs_review=True)

    def _weight(self, side: EntrySide, account: str, chance: float, own: float) -> float:
        """Of a move to an account with that `chance`, from one whose chance is `own`."""
        odds = _FLAGGED_ODDS if is_unsettled(side.entry) else _MISFILED_ODDS
        weight = max(odds / (own + _USERS_CHOICE) * max(chance, _LEAST_CHANCE), _LEAST_ODDS)
        leaves_no_money = not any(map(self._holds_money, (account, side.row.account)))
        weight *= _UNHEARD_OF ** (is_as_imported(side.entry, side.postings[0]) + leaves_no_money)
        return weight / (1 + weight / _MOST_ODDS)

    @cached_property
    def _loan_splits(self) -> Mapping[EntrySide, list[tuple[float, NearMiss]]]:
        """The moves to a loan, with a fee or interest that takes up what its gap does not."""
        rows = {
            side: OpenRow(side.row, partial(self._chance, side), side.postings, _is_settled(side))
            for suspect in self._suspects
            for side in ((suspect.main, *suspect.sides) if len(suspect.entry.postings) == 2 else ())
            if side.can_be_split and not is_as_imported(side.entry, side.postings[0])
            # A loan is paid out to an account, and a rent is no payout less a fee.
            if self._holds_money(side.row.account)
        }
        loans, found = LoanRows(self._index, self._near_misses, rows), defaultdict(list)
        for period in dict.fromkeys(p for suspect in self._suspects for p in suspect.periods):
            for side, chance, split in loans.closing(period, period.period_gap):
                if split.loan == side.postings[0].account or self._can_go(side, split.loan):
                    found[side].append((chance, split))
        return found

    def _chance(self, side: EntrySide, account: str) -> float:
        return self._chances(side).get(account, 0.0)

    def _resolved(self, suspect: Suspect) -> Iterator[EntryCandidate]:
        side = suspect.main
        ranking, posting = self._rankings[side], side.postings[0]
        best = ranking.suggestions[0]
        # "Unknown" is truer than a guess that has only the amount and the date to go by.
        is_blind = best.source == "history" and best.probability < self._threshold
        is_blind = is_blind and not (best.like or self._is_seen[side])
        fits = best.source != "placeholder" and not is_blind
        stay = _WORTH_A_GUESS if fits else max(_WORTH_A_GUESS, best.probability * LEAD)
        if half := self._other_half(side, ranking):
            yield EntryCandidate.of(side, 1.0, 0.0, half)
            return
        yield EntryCandidate.of(side, stay, 0.0, "no account is likely enough")
        # "Expenses:Travel:Unknown" says that the entry is travel.
        group = posting.account.rpartition(":")[0]
        is_narrow = ":" in group and is_placeholder(posting.account)
        for rank, suggestion in enumerate(ranking.suggestions):
            accounts = suggestion.accounts
            if suggestion.source == "placeholder" or posting.account in accounts:
                continue
            if is_narrow and not any(is_under(account, group) for account in accounts):
                continue
            weight = max(suggestion.probability, PROBABILITY_FLOOR)
            if len(accounts) == 1:
                found = EntryCandidate.of(
                    side, weight, weight, suggestion.reason, side.moved_to(accounts[0])
                )
                yield replace(found, needs_review=suggestion.needs_review)
                continue
            yield from self._split(side, suggestion, weight, likeliest=rank == 0)
        suggested = {suggestion.accounts for suggestion in ranking.suggestions}
        for account in dict.fromkeys(self._asked_for(suspect, side, ranking.others)):
            if (account,) not in suggested:
                weight = ranking.probability(account)
                yield EntryCandidate.of(
                    side, weight, weight, "by its amount alone", side.moved_to(account)
                )
        # Without a gap to close, a placeholder would rather stay than take a free amount.
        yield from self._nearly(side, lambda _, chance: min(chance, stay))

    def _split(
        self, side: EntrySide, suggestion: Suggestion, weight: float, *, likeliest: bool = False
    ) -> Iterator[EntryCandidate]:
        split = self.splitter.split(side.row, suggestion, likeliest=likeliest)
        if split and side.can_be_split:
            chance, why = max(suggestion.probability, PROBABILITY_FLOOR), split.reason(suggestion)
            yield replace(
                EntryCandidate.of(side, weight, chance, why, side.split_into(split.postings)),
                amount_ranges=split.amount_ranges,
                needs_review=suggestion.needs_review or split.estimated,
            )

    def _other_half(self, side: EntrySide, ranking: Ranking) -> str:
        """Booking a transfer that the other account has already would move the money twice."""
        account, *more = ranking.suggestions[0].accounts
        if more or not self._holds_money(account):
            return ""
        day, posting = side.entry.date, side.postings[0]
        reach = dt.timedelta(TRANSIT_DAYS)
        for booked in self._index.postings(account, day - reach, day + reach):
            same = booked.posting.amount == posting.amount and booked.entry is not side.entry
            if same and any(is_placeholder(other.account) for other in booked.others):
                where = booked.entry.where
                return f"it looks like one transfer with the entry at {where}: merge the two"
        return ""

    def _asked_for(
        self, suspect: Suspect, side: EntrySide, chances: Mapping[str, float]
    ) -> list[str]:
        """Every open account is a candidate, but is only made when an assertion asks for it."""
        found = []
        for period in suspect.periods:
            if period.currency == side.postings[0].currency:
                names = sorted(self._under(period.account), key=lambda n: -chances.get(n, 0.0))
                found += [name for name in names if self._can_go(side, name)][:ACCOUNTS_ON_DEMAND]
        return found

    def _likeliest(self, side: EntrySide, chances: Mapping[str, float]) -> list[str]:
        """The likeliest accounts; those that no assertion watches get their own share."""
        names = sorted(chances, key=lambda name: (-chances[name], name))
        names = [
            name
            for name in names
            # A wild guess must not put off a balance that no assertion would show to be off.
            if (chances[name] >= _WORTH_A_GUESS or not self._holds_money(name))
            and self._can_go(side, name)
        ]
        free = (name for name in names if not self._is_watched(side, name))
        first_free = list(islice(free, ACCOUNTS_ON_DEMAND))
        nowhere = [] if self._began_account(side) else [self._fallbacks.placeholder]
        return [*names[:ALTERNATIVES], *(first_free or nowhere)]

    def _began_account(self, side: EntrySide) -> bool:
        """Whether it is what an account began with, which was never income or an expense."""
        booked, account = TxnPosting(side.entry, side.postings[0]), side.postings[0].account
        return (
            self._holds_money(account)
            and self._index.is_against_equity(booked)
            and not self._index.postings(account, before=side.entry.date)
        )

    def _is_watched(self, side: EntrySide, account: str) -> bool:
        """Whether an assertion would notice the side's posting in this account."""
        posting = side.postings[0]
        change = BalanceChange(account, side.entry.date, posting.number, posting.currency)
        return bool(self._balances.shifts([change]))

    def _can_go(self, side: EntrySide, name: str) -> bool:
        account, number = self._snapshot.accounts.get(name), side.postings[0].number
        return (
            account is not None
            and account.is_open(side.entry.date)
            and name not in self._fallbacks
            and not (self._began_account(side) and not self._holds_money(name))
            and (len(side.postings) > 1 or name != side.postings[0].account)
            # Money that leaves an account for the same account is no transaction.
            and not any(p.account == name and p.number * number < 0 for p in side.entry.postings)
        )


def _is_settled(side: EntrySide) -> bool:
    return not (side.is_unbooked or is_unsettled(side.entry))
