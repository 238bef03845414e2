"""How probable each answer for a statement's row is, once the oracles have spoken.

An answer's probability falls with how much more the solution would cost with it.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ledgertot.candidates.new import posted_later_share
from ledgertot.candidates.source import ALTERNATIVES
from ledgertot.engine.problem import Search
from ledgertot.engine.result import Alternative
from ledgertot.model.candidate import Action, Candidate, Label
from ledgertot.model.metadata import stored_id
from ledgertot.search import Effect

# Keeps `exp` in range when an answer costs far more or far less than the chosen one.
_EXTREME = 50.0
# An answer that costs this much more takes under 0.04% of the confidence, whatever it would break.
_NEGLIGIBLE = 8.0


@dataclass(frozen=True)
class Confidence:
    """A row's answers with their probabilities, the chosen one first."""

    alternatives: tuple[Alternative, ...]
    contested: frozenset[int]
    """The constraints that a rival solution meets with this row booked otherwise."""


class Confidences:
    """Works out what it would cost to swap one row's booking in a finished search."""

    def __init__(self, found: Search) -> None:
        self._found = found
        self._encoding = encoding = found.encoding
        self._holders = {claim: each for each in found.chosen for claim in each.claims}
        # Giving up on a constraint would also save what was spent on meeting it.
        self._spent: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for item, (chosen, first) in enumerate(zip(found.chosen, found.first, strict=True)):
            for number in found.shifted(item):
                extra = encoding.cost(chosen) - encoding.cost(first)
                self._spent[number][item] = extra / len(encoding.items[chosen])

    def of(self, item: int) -> Confidence:
        encoding, chosen, row = self._encoding, self._found.chosen[item], self._found.row(item)
        label = chosen.label(row)
        weights: defaultdict[Label, float] = defaultdict(float)
        examples = {label: chosen}
        contested: set[int] = set()
        paid = encoding.cost(chosen)
        is_routine = not paid and chosen.is_plain and not self._found.solution.unmet
        for each in encoding.of_item[item]:
            other = each.label(row)
            if each.awaits_arrival and each is not chosen:
                # Money under way speaks for its account, although a balance may refuse that one.
                other = Label(Action.NEW, (each.destination,))
                if other.accounts == label.accounts:
                    continue
            extra, shifted = encoding.cost(each) - paid, set[int]()
            if each is not chosen and not (is_routine and extra > _NEGLIGIBLE and each.is_plain):
                items, effects = encoding.items[each], encoding.effects[each]
                extra, shifted = self._swap(items, each.claims, effects, encoding.cost(each))
            if each in self._found.rivals and other != label:
                extra = min(extra, self._found.rivals[each])
                contested |= shifted
            weights[other] += _weight(extra)
            examples.setdefault(other, each)
        total = sum(weights.values()) + self._elsewhere(item)
        ranked = sorted(weights, key=lambda each: (each != label, -weights[each]))[:ALTERNATIVES]
        alternatives = (
            Alternative(
                each, weights[each] / total, examples[each].reason, other_account(examples[each])
            )
            for each in ranked
        )
        return Confidence(tuple(alternatives), frozenset(contested - self._found.solution.unmet))

    def odds_of(self, item: int, candidate: Candidate) -> float:
        """The odds of the solution with this one other candidate, against the one found."""
        encoding = self._encoding
        effects, cost = encoding.effects[candidate], encoding.cost(candidate)
        return _weight(self._swap((item,), candidate.claims, effects, cost)[0])

    def _fallback(self, item: int) -> Candidate:
        """The item's likeliest candidate that needs nothing of the other items."""
        own = self._encoding.of_item[item]
        free = (c for c in own if c.stands_alone or not (c.rows or c.claims))
        return max(free, key=lambda candidate: candidate.weight)

    def _elsewhere(self, item: int) -> float:
        """The weight of the accounts that nobody proposed."""
        chosen = self._found.chosen[item]
        offered = (c for c in self._encoding.of_item[item] if c.is_plain and not c.posted)
        probability = 1 - sum(c.weight for c in offered if c is chosen or not c.awaits_arrival)
        if probability <= 0 or not (plain := self._fallback(item)).postings:
            return 0.0
        effects = self._encoding.effects_of(replace(plain.elsewhere(), posted=chosen.posted))
        share = posted_later_share(chosen.rows[0], chosen.posted) if chosen.posted else 1
        cost = self._encoding.cost_at(item, probability * share)
        return _weight(self._swap((item,), (), effects, cost)[0])

    def _swap(
        self,
        items: tuple[int, ...],
        claims: Sequence[Hashable],
        effects: Sequence[Effect],
        cost: float,
    ) -> tuple[float, set[int]]:
        """How much more the solution costs with this one choice, and whose sums it shifts."""
        encoding = self._encoding
        ousted = dict.fromkeys(self._found.chosen[item] for item in items)
        ousted |= dict.fromkeys(self._holders[claim] for claim in claims if claim in self._holders)
        stand_ins = [self._fallback(i) for c in ousted for i in encoding.items[c] if i not in items]
        cost += sum(map(encoding.cost, stand_ins)) - sum(map(encoding.cost, ousted))
        shifts: defaultdict[int, list[int]] = defaultdict(lambda: [0, 0])
        added = [effects, *(encoding.effects[each] for each in stand_ins)]
        for sign, groups in ((1, added), (-1, [encoding.effects[each] for each in ousted])):
            for effect in (effect for group in groups for effect in group):
                shifts[effect.constraint][0] += sign * effect.low
                shifts[effect.constraint][1] += sign * effect.high
        shifted = {number for number, shift in shifts.items() if any(shift)}
        repeated = {claim for item in items for claim in self._found.first[item].claims}
        telling = (n for n in shifted if encoding.target(n).undecided.isdisjoint(repeated))
        # One wrong row breaks all of these at once, so they share a price.
        losses = [0.0, *(self._loss(n, shifts[n][0], shifts[n][1], items) for n in telling)]
        return cost + max(losses) + min(losses), shifted

    def _loss(self, number: int, low: int, high: int, items: tuple[int, ...]) -> float:
        sums = self._found.solution.sums
        now, then = sums.cost(number), sums.cost(number, low, high)
        if now is None:
            # To close a gap saves the price that the solution pays for it.
            return 0.0 if then is None else then - self._found.problem.constraints[number].price
        if then is not None:
            return max(0.0, then - now)
        price_of = self._encoding.target(number).price_of
        if (
            price_of
            and not self._spent[number]
            and self._found.solution.first_sums.cost(number) == 0
        ):
            # The first choices left no gap, so the price is for the one that this swap would open.
            return price_of(-low)
        saved = sum(cost for item, cost in self._spent[number].items() if item not in items)
        return max(0.0, self._found.problem.constraints[number].price - now - saved)


def other_account(candidate: Candidate) -> str:
    """For a repeat, the account whose import has booked the row as its transfer."""
    entry = candidate.entry if candidate.action is Action.DUPLICATE else None
    imported = [each.account for each in entry.postings if stored_id(each)] if entry else []
    return imported[0] if len(imported) == 1 and imported[0] != candidate.rows[0].account else ""


def _weight(extra_cost: float) -> float:
    return math.exp(-max(-_EXTREME, min(_EXTREME, extra_cost)))
