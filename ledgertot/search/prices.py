"""Prices at which a repair is unlikely to be a coincidence.

A repair is false when a missing transaction happens to equal the sum of some moves. Each sum
that moves can make has a cost, and a chance of being a missing transaction's size. Its *score*,
cost + ln(chance), is the log-odds against believing it. Sums are believed in order of score
until their chances add up to the tolerated rate, which loses the fewest true repairs for that
rate. The price at a gap is the cost at which the gap would score like the first sum left out.
"""

import math
from collections.abc import Sequence

import numpy as np

from ledgertot.search.amounts import AmountModel, Floats
from ledgertot.search.costs import NEVER, as_float
from ledgertot.search.problem import Problem
from ledgertot.search.space import Space

FALSE_REPAIR_RATE = 0.005
LOWEST_PRICE = 4.0
"""Doubtful rows can always move."""
_SAMPLE = 1000  # Sets of moves that stand for all of a constraint's.
_CHEAPEST_FAVOURED = 0.7  # How fast a set's chance to be sampled falls with its cost.
_STRICTLY = 1e-3  # Keeps rounding from admitting the first sum that is left out.


def fair_prices(problem: Problem, amounts: Sequence[int]) -> list[float]:
    """Each constraint's price, lowered where a repair at that price could well be chance.

    `amounts` are typical sizes of transactions, which tell what a missing one may look like.
    """
    prices = [constraint.price for constraint in problem.constraints]
    space = Space(problem)
    model = AmountModel(amounts) if space.kin else None
    for constraint in space.kin:
        if model and prices[constraint] > LOWEST_PRICE:
            fair = _fair_price(space, constraint, model)
            prices[constraint] = min(prices[constraint], max(fair, LOWEST_PRICE))
    return prices


def _fair_price(space: Space, constraint: int, model: AmountModel) -> float:
    windows = space.problem.constraints[constraint].windows
    price = as_float(space.tariff.prices[constraint])
    gap = space.tariff.miss(constraint, space.sums[constraint])
    # A one-sided limit is met by any sum that is large enough, which is no coincidence.
    if not windows or windows[0].high - windows[0].low > 10**15:
        return price
    width = space.sums[constraint][1] - space.sums[constraint][0]
    moves = _moves(space, constraint, price)
    sets = _sets(moves, price)
    # The sign of the gap is known, so only the sums on its side can be mistaken for it.
    sets = sets[:, sets[0] * math.copysign(1, gap) > 0]
    sums, spreads, costs, counts = sets
    scores, risks = [], []
    for window in windows:
        radius = (width + window.high - window.low) / 2
        reach = np.floor(np.maximum(radius + spreads, 0))
        chances = model.chance(np.round(sums) - reach, np.round(sums) + reach)
        affordable = costs + window.cost < price
        at_sum = model.chance(np.round(sums) - width // 2, np.round(sums) + width // 2)
        scores.append((costs + window.cost + np.log(at_sum))[affordable])
        risks.append((chances * counts)[affordable])
    score, risk = np.concatenate(scores), np.concatenate(risks)
    order = score.argsort(kind="stable")
    believed = int(risk[order].cumsum().searchsorted(FALSE_REPAIR_RATE))
    if believed == len(order):
        return price
    size = np.array([float(abs(gap))])
    chance = model.chance(size, size + 2 * (width // 2))[0]
    return float(score[order[believed]] - math.log(chance) - _STRICTLY)


def _moves(space: Space, constraint: int, price: float) -> Floats:
    """Rows of the middles, half-widths and costs of what moves add to a constraint."""
    cheapest: dict[tuple[tuple[int, ...], int, int], float] = {}
    for index in space.touching[constraint]:
        move = space.moves[index]
        cost = move.cost
        for other, (low, high) in move.shifts.items():
            if other not in space.failing:
                span = space.sums[other]
                broken = space.tariff.reached(other, (span[0] + low, span[1] + high))
                cost += space.tariff.prices[other] if broken == NEVER else broken
        key = (move.elements, *move.shifts[constraint])
        cheapest[key] = min(as_float(cost), cheapest.get(key, price))
    rows = [
        ((low + high) / 2, (high - low) / 2, cost)
        for (_, low, high), cost in cheapest.items()
        if cost < price
    ]
    return np.array(rows, dtype=float).reshape(-1, 3).T


def _sets(moves: Floats, price: float) -> Floats:
    """Rows of the sums, half-widths, costs and multiplicities of the sets under the price."""
    moves = np.vstack((moves, np.ones(moves.shape[1])))
    is_dear = 2 * moves[2] >= price
    cheap, dear = moves[:, ~is_dear], moves[:, is_dear]
    sets = np.array([[0.0], [0.0], [0.0], [1.0]])
    for move in cheap[:, cheap[2].argsort(kind="stable")].T:
        grown = sets.compress(sets[2] + move[2] < price, axis=1)
        grown[:3] += move[:3, None]
        sets = np.hstack((sets, grown))
        if sets.shape[1] > 2 * _SAMPLE:
            sets = _thin(_distinct(sets), _SAMPLE)
    sets = _distinct(sets)
    # No set has two dear moves. Alone they matter most, so they are never sampled.
    beside = sets[:, (sets[2] + dear[2].min(initial=price) < price) & (sets[0] != 0)]
    beside = _thin(beside, max(4, 4 * _SAMPLE // max(1, dear.shape[1])))
    both = (dear[:, :, None] + beside[:, None, :]).reshape(4, -1)
    both[3] -= 1
    return _distinct(np.hstack((sets, dear, both[:, both[2] < price])))


def _distinct(sets: Floats) -> Floats:
    """Equal sums are one coincidence, at the lowest of their costs."""
    # Sums are halves of integers, so a fraction added for the cost orders the equal ones.
    sets = sets.take((sets[0] + sets[2] / (4 * sets[2].max() + 1)).argsort(), axis=1)
    is_new = np.ones(sets.shape[1], dtype=bool)
    is_new[1:] = (sets[:2, 1:] != sets[:2, :-1]).any(axis=0)
    distinct: Floats = sets.compress(is_new, axis=1)
    return distinct


def _thin(sets: Floats, size: int) -> Floats:
    """An evenly spaced sample that favours cheap sets; each stands for those left out."""
    if sets.shape[1] <= size:
        return sets
    importance = sets[3] * np.exp(-_CHEAPEST_FAVOURED * sets[2])
    # Half of the sample goes by importance, and half keeps the few cheapest sets, whose number
    # is too small to weigh, from being lost.
    kept = np.minimum(importance * (size / 2 / importance.sum()), 1)
    kept[sets[2].argpartition(size // 2)[: size // 2]] = 1
    marks = np.floor(np.append(0, kept.cumsum()) + 0.5)
    chosen = marks[1:] > marks[:-1]
    sample = sets.compress(chosen, axis=1)
    sample[3] /= kept[chosen]
    return sample
