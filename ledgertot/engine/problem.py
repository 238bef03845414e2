"""Turn candidates and sum oracles into a problem in integers, and its solution back."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from ledgertot import search
from ledgertot.engine.pruning import Pruned
from ledgertot.model import Row
from ledgertot.model.candidate import CONFIDENT, Action, Candidate, EntryCandidate
from ledgertot.oracles.base import PRICE, AccountPeriod, SumOracle, Target
from ledgertot.oracles.panel import Oracles
from ledgertot.search import Choice, Constraint, Effect, Problem, SearchSettings

# No sum is worth this much, so a choice that costs it is no move.
_NEVER = 100.0


class Encoding:
    """Numbers the items and the constraints, and gives each candidate its cost and effects.

    The items are the rows. After them comes one for each ledger posting that a candidate without a
    row would edit, and that may also be left as it is.
    """

    def __init__(self, rows: Sequence[Row], allowed: Sequence[Candidate], oracles: Oracles) -> None:
        self.rows = rows
        self._oracles = oracles
        self._item_of: dict[Hashable, int] = {row.key: item for item, row in enumerate(rows)}
        self.items: dict[Candidate, tuple[int, ...]] = {}
        self.effects: dict[Candidate, tuple[Effect, ...]] = {}
        self.of_item: list[list[Candidate]] = [[] for _ in rows]
        self.sums: list[tuple[SumOracle, Hashable]] = []
        """Each constraint's oracle and key."""
        self._numbers: dict[tuple[SumOracle, Hashable], int] = {}
        self._targets: dict[int, Target] = {}
        self._heaviest: defaultdict[int, float] = defaultdict(float)
        self._best: dict[int, Candidate] = {}
        self._matched: defaultdict[int, float] = defaultdict(float)
        """The weight of an item's duplicates and transfers. Its new bookings weigh 1 together."""
        for oracle in oracles.of_sums:
            for key in oracle.sums():
                self._number(oracle, key)
        self.add(sorted(allowed, key=lambda candidate: bool(candidate.rows)))
        self._first = self._supposed = self._first_choices()
        """The choices whose gaps get candidates and prices."""
        self._moves: set[Candidate] = set()
        self._prices: dict[int, float] = {}
        """Where they allow for coincidences."""

    @property
    def item_count(self) -> int:
        return len(self.of_item)

    @property
    def moved(self) -> set[Hashable]:
        """The rows and the ledger's postings that are supposed to have left their first choices."""
        return {key for each in self._moves for key in (*(r.key for r in each.rows), *each.claims)}

    def suppose(self, chosen: Iterable[Candidate], unmet: Collection[int]) -> bool:
        """Judge anew the `unmet` sums to which these choices leave another gap. False if none."""
        if not unmet:
            return False
        chosen = list(dict.fromkeys(chosen))
        before, after = self._sums_of(self._supposed), self._sums_of(chosen)
        if not (reopened := [n for n in unmet if before.miss(n) != after.miss(n)]):
            return False
        first = {(self.items[each], self.effects[each]) for each in self._first}
        self._supposed = chosen
        self._moves = {c for c in chosen if (self.items[c], self.effects[c]) not in first}
        for number in reopened:
            del self._targets[number]
            self._prices.pop(number, None)
        return True

    def add(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            keys: list[Hashable] = [row.key for row in candidate.rows] or [candidate.claims]
            if keys[0] not in self._item_of:
                self._item_of[keys[0]] = self.item_count
                self.of_item.append([])
                left = Candidate((), Action.SKIPPED, 1.0, "left as it is")
                self._add(left, (self._item_of[keys[0]],))
            self._add(candidate, tuple(self._item_of[key] for key in keys))

    def target(self, number: int) -> Target:
        if number not in self._targets:
            oracle = self.sums[number][0]
            asked = [
                n for n, (o, _) in enumerate(self.sums) if o is oracle and n not in self._targets
            ]
            targets = oracle.targets([self.sums[n][1] for n in asked], self._supposed)
            self._targets.update(zip(asked, targets, strict=True))
        return self._targets[number]

    def failing(self) -> dict[AccountPeriod, Decimal]:
        """Where the sums are that the supposed choices do not meet, and what an assertion lacks."""
        numbers = self._sums_of(self._supposed).failing()
        periods = [period for number in numbers if (period := self.target(number).period)]
        gaps = dict[AccountPeriod, Decimal]()
        if periods:
            gaps.update(self._oracles.balances.gaps_left(self._supposed, stretched=False).items())
        return {period: gaps.get(period, Decimal()) for period in periods}

    def cost(self, candidate: Candidate) -> float:
        """``ln(p_best / p)``, over each of the candidate's rows."""
        best = sum(math.log(self._heaviest[item]) for item in self.items[candidate])
        return max(0.0, best - math.log(candidate.weight))

    def cost_at(self, item: int, weight: float) -> float:
        return math.log(self._heaviest[item] / weight)

    def effects_of(self, candidate: Candidate) -> tuple[Effect, ...]:
        """What any candidate, even one that was never added, does to the constraints."""
        if candidate in self.effects:
            return self.effects[candidate]
        return tuple(
            Effect(self._numbers[oracle, key], *span)
            for oracle in self._oracles.of_sums
            for key, span in oracle.effects(candidate).items()
            if any(span) and (oracle, key) in self._numbers
        )

    def problem(self) -> tuple[Problem, list[Candidate]]:
        """The problem, and the candidate behind each of its choices."""
        groups: defaultdict[Hashable, list[Candidate]] = defaultdict(list)
        for each, items in self.items.items():
            if not self._is_out_of_reach(each):
                effects = frozenset(self.effects[each])
                groups[items, effects, _claims(each), each.is_applied].append(each)
        # Of candidates with the same consequences, the search only needs the likeliest.
        alike = {max(group, key=lambda c: c.weight): group for group in groups.values()}
        surcharges = self._surcharges(alike)
        kept = [candidate for candidate in self.items if candidate in alike]
        choices = tuple(
            Choice(
                self.items[c], self.cost(c) + surcharges.get(c, 0.0), self.effects[c], _claims(c)
            )
            for c in kept
        )
        self._price(choices)
        return Problem(self.item_count, choices, self._constraints()), kept

    def _price(self, choices: Sequence[Choice]) -> None:
        """Lower the new targets' prices for coincidences, among the items that have not moved."""
        held = {item for each in self._moves for item in self.items[each]}
        moves = {(self.items[each], self.effects[each]) for each in self._moves}
        supposed = tuple(
            each
            if held.isdisjoint(each.items)
            else replace(each, cost=0.0 if (each.items, each.effects) in moves else _NEVER)
            for each in choices
        )
        problem = Problem(self.item_count, supposed, self._constraints())
        new = [
            n for n in range(len(self.sums)) if self.target(n).by_chance and n not in self._prices
        ]
        self._prices |= self._oracles.balances.fair_prices(problem, new, self._supposed)

    def _sums_of(self, chosen: Sequence[Candidate]) -> search.Sums:
        choices = tuple(Choice((), 0.0, self.effects[candidate]) for candidate in chosen)
        return search.Sums(Problem(0, choices, self._constraints()), range(len(choices)))

    def _add(self, candidate: Candidate, items: tuple[int, ...]) -> None:
        # A pair's weight is for both rows together.
        weight = candidate.weight ** (1 / len(items))
        for item in items:
            self.of_item[item].append(candidate)
            if weight > self._heaviest[item]:
                self._heaviest[item], self._best[item] = weight, candidate
            if not candidate.stands_alone:
                self._matched[item] += weight
        self.items[candidate] = items
        self.effects[candidate] = tuple(
            Effect(self._number(oracle, key), *span)
            for oracle in self._oracles.of_sums
            for key, span in oracle.effects(candidate).items()
            if any(span)
        )

    def _number(self, oracle: SumOracle, key: Hashable) -> int:
        if (oracle, key) not in self._numbers:
            self._numbers[oracle, key] = len(self.sums)
            self.sums.append((oracle, key))
        return self._numbers[oracle, key]

    def _first_choices(self) -> list[Candidate]:
        """What would be chosen if no sum mattered, each candidate once."""
        likeliest: dict[Hashable, Candidate] = {}
        for each, items in self.items.items():
            if each.weight > likeliest.setdefault((items, _claims(each)), each).weight:
                likeliest[items, _claims(each)] = each
        kept = list(likeliest.values())
        choices = tuple(Choice(self.items[c], self.cost(c), (), _claims(c)) for c in kept)
        first = search.first_choices(Problem(self.item_count, choices, ()))
        return [kept[choice] for choice in dict.fromkeys(first)]

    def _constraints(self) -> tuple[Constraint, ...]:
        constraints = []
        for number, (oracle, _) in enumerate(self.sums):
            target = self.target(number)
            related = frozenset(self._numbers[oracle, key] for key in target.related)
            price = self._prices.get(number, target.price)
            constraints.append(Constraint(target.windows, price, related))
        return tuple(constraints)

    def _is_confident(self, item: int) -> bool:
        return self._heaviest[item] >= CONFIDENT * (1 + self._matched[item])

    def _surcharges(self, alike: dict[Candidate, list[Candidate]]) -> dict[Candidate, float]:
        """An extra cost for moving a doubtful row, because it gives up all its likely accounts.

        An unknown shop is 20% groceries and 2% savings. The odds against savings are not 10 to 1
        but 49 to 1, since every other expense would leave the assertion failing too.
        """
        pools: dict[Candidate, float] = {}
        unproposed = [1.0] * self.item_count
        for kept, group in alike.items():
            item = self.items[kept][0]
            pool = sum(each.weight for each in group if each.is_plain)
            if pool and not self._is_confident(item):
                pools[kept] = pool
                unproposed[item] -= pool
        surcharges, staying = {}, {}
        for kept, pool in pools.items():
            item = self.items[kept][0]
            best = self._best[item]
            if best in pools and kept is not best:
                if item not in staying:
                    # The accounts that nobody proposed are in no sum. If the best account is in
                    # none either, their probability is on its side.
                    in_no_sum = self.effects[best] == self.effects_of(best.elsewhere())
                    staying[item] = pools[best] + (max(0.0, unproposed[item]) if in_no_sum else 0)
                surcharges[kept] = max(0.0, math.log(staying[item] / pool) - self.cost(kept))
        return surcharges

    def _is_out_of_reach(self, candidate: Candidate) -> bool:
        """Whether changing a booked entry so would cost more than any one sum is worth."""
        if not (isinstance(candidate, EntryCandidate) and self.effects[candidate]):
            return False
        prices = (self.target(effect.constraint).price for effect in self.effects[candidate])
        return self.cost(candidate) >= max(PRICE, *prices)


class Search:
    """One finished search, in terms of candidates. Lists go by item, so the rows come first."""

    def __init__(self, encoding: Encoding, pruned: Pruned, settings: SearchSettings) -> None:
        self.encoding = encoding
        self.pruned = pruned
        self.problem, self.candidates = encoding.problem()
        self.solution = search.solve(self.problem, settings)
        if (constraints := self._repriced()) != self.problem.constraints:
            self.problem = replace(self.problem, constraints=constraints)
            self.solution = search.solve(self.problem, settings)
        self.chosen = [self.candidates[choice] for choice in self.solution.chosen]
        self.first = [self.candidates[choice] for choice in self.solution.first]
        self.rivals = {self.candidates[c]: extra for c, extra in self.solution.rivals.items()}
        """How much more the cheapest solution with each of these costs."""

    def _repriced(self) -> tuple[Constraint, ...]:
        """Where several rows moved for one sum, weigh each against a missing transaction too.

        A gap of 400 is rare. If another row accounts for 100 of it, the 500 that remain are not.
        """
        choices, moves = self.problem.choices, defaultdict(list)
        for now, before in set(zip(self.solution.chosen, self.solution.first, strict=True)):
            added = Counter[int]()
            for sign, choice in ((1, choices[now]), (-1, choices[before])):
                added.update({each.constraint: sign * each.low for each in choice.effects})
            for number in (number for number in added if added[number]):
                moves[number].append((added[number], choices[now].cost - choices[before].cost))
        constraints = list(self.problem.constraints)
        for number, own in moves.items():
            if len(own) > 1 and (price_of := self.encoding.target(number).price_of):
                spent = constraints[number].windows[0].cost + sum(cost for _, cost in own)
                price = min(spent - cost + price_of(amount) for amount, cost in own)
                if price < constraints[number].price:
                    constraints[number] = replace(constraints[number], price=price)
        return tuple(constraints)

    def row(self, item: int, candidate: Candidate | None = None) -> Row:
        """The item's row, as a candidate has it. An entry has another row for each side."""
        candidate = candidate or self.chosen[item]
        return candidate.rows[self.encoding.items[candidate].index(item)]

    def overruled(self, item: int) -> Sequence[Candidate]:
        return self.pruned.overruled.get(self.encoding.rows[item].key, ())

    def shifted(self, item: int) -> set[int]:
        """The constraints whose sums changed when the item left its first choice."""
        effects = self.encoding.effects
        return differences(effects[self.first[item]], effects[self.chosen[item]])

    def first_objection(self, number: int) -> str:
        """What the constraint's oracle says of the first choices.

        If it held with those, other moves broke it. It then says what the rows that moved for it
        have made up.
        """
        miss = self.solution.first_sums.miss(number) or sum(
            sign * effect.low
            for item, sake in self.moved_for.items()
            for sign, candidate in ((1, self.chosen[item]), (-1, self.first[item]))
            for effect in self.encoding.effects[candidate]
            if sake == number == effect.constraint
        )
        return self.encoding.target(number).describe(miss)

    @cached_property
    def repaired(self) -> set[int]:
        """The constraints that the chosen candidates meet better than the first choices did."""
        before, after = self.solution.first_sums, self.solution.sums
        costs = ((number, before.cost(number), after.cost(number)) for number in before.failing())
        return {n for n, was, now in costs if now is not None and (was is None or now < was)}

    @cached_property
    def moved_for(self) -> dict[int, int]:
        """For each row that left its first choice, the constraint for whose sake it did."""
        found = {}
        for item in range(len(self.encoding.rows)):
            if shifted := self.shifted(item):
                # The account that the row went to says more than the one that it left.
                entered = {effect.constraint for effect in self.encoding.effects[self.chosen[item]]}
                found[item] = min((n not in self.repaired, n not in entered, n) for n in shifted)[
                    -1
                ]
        return found


def differences(one: Iterable[Effect], other: Iterable[Effect]) -> set[int]:
    """The constraints to which two choices add different amounts."""
    return {effect.constraint for effect in set(one) ^ set(other)}


def _claims(candidate: Candidate) -> tuple[Hashable, ...]:
    """What a fact matches is offered to no other row, so the search need not guard it."""
    return () if candidate.is_fact else candidate.claims
