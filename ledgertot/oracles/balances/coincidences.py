"""Prices at which a repair is unlikely to be a coincidence.

A repair is false when a missing transaction happens to equal the sum of some moves. Each sum
that moves can make has a cost, and a chance of being a missing transaction's size. Its *score*,
cost + ln(chance), is the log-odds against believing it. Sums are believed in order of score
until their chances add up to the tolerated rate, which loses the fewest true repairs for that
rate. The price at a gap is the cost at which the gap would score like the first sum left out.

This guards against the countless sets of doubtful rows. One row that equals a gap is no set: it
is weighed against a missing transaction at the constraint's own price.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from ledgertot.oracles.balances.amounts import AmountModel, Floats
from ledgertot.oracles.base import PRICE
from ledgertot.search import Neighbourhood, Problem, Window

_FALSE_REPAIRS = 0.003  # With the single rows, this stays under one in two hundred.
_DOUBTFUL = 4.0  # Sets that cost less than this can always move.
_SAMPLE = 1000  # Sets of moves that stand for all of a constraint's.
_CHEAPEST_FAVOURED = 0.7  # How fast a set's chance to be sampled falls with its cost.
_ONE_SIDED = 10**15  # No tolerance is this wide.
_STRICTLY = 1e-3  # Keeps rounding from admitting the first sum that is left out.


def fair_prices(problem: Problem, model: AmountModel) -> list[float]:
    """Each constraint's price, lowered where a repair at that price could well be chance."""
    prices = [constraint.price for constraint in problem.constraints]
    nearby = Neighbourhood(problem)
    gaps = nearby.misses
    if not gaps:
        return prices
    for constraint, children in _children(problem, gaps):
        if prices[constraint] <= _DOUBTFUL:
            continue
        # A parent is priced for what its children do not account for. If that is nothing, it
        # must not lend them a higher price by sharing it.
        gap = gaps[constraint] - sum(gaps[child] for child in children)
        if children and not gap:
            fair = min(prices[child] for child in children)
        else:
            fair = _fair_price(nearby, constraint, gap, model)
        prices[constraint] = min(prices[constraint], max(fair, _DOUBTFUL))
    return prices


def _children(problem: Problem, unmet: Collection[int]) -> list[tuple[int, list[int]]]:
    """Each unmet constraint with the widest ones that it contains, narrow ones first."""
    effects: dict[int, set[tuple[int, int, int]]] = {constraint: set() for constraint in unmet}
    for index, choice in enumerate(problem.choices):
        for effect in choice.effects:
            if effect.constraint in effects:
                effects[effect.constraint].add((index, effect.low, effect.high))
    order = sorted(unmet, key=lambda constraint: len(effects[constraint]))
    family = []
    for position, parent in enumerate(order):
        children: list[int] = []
        for child in reversed(order[:position]):
            if (
                child in problem.constraints[parent].related
                and set() < effects[child] < effects[parent]
                and all(effects[child].isdisjoint(effects[other]) for other in children)
            ):
                children.append(child)
        family.append((parent, children))
    return family


def _fair_price(nearby: Neighbourhood, constraint: int, gap: int, model: AmountModel) -> float:
    windows = nearby.problem.constraints[constraint].windows
    price = nearby.price(constraint)
    # A one-sided limit is met by any sum that is large enough, which is no coincidence.
    if not windows or windows[0].high - windows[0].low > _ONE_SIDED:
        return price
    radius = nearby.width(constraint) // 2
    moves = _moves(nearby, constraint, price)
    for window in windows:
        # A move with a free amount meets many gaps, so it is judged like a set.
        reach = 2 * radius + (window.high - window.low) / 2
        is_equal = (moves[1] == 0) & (np.abs(moves[0] - gap) <= reach)
        if (moves[2, is_equal] + window.cost < price).any():
            return price
    price = min(price, PRICE)
    sets = _sets(moves[:, moves[2] < price], price)
    # The sign of the gap is known, so only the sums on its side can be mistaken for it.
    sets = sets[:, sets[0] * math.copysign(1, gap) > 0]
    surprise = -math.log(model.chance_of(gap, 2 * radius))
    return min(price, _first_doubted(sets, windows, radius, price, model) + surprise)


def _first_doubted(
    sets: Floats,
    windows: Sequence[Window],
    radius: int,
    price: float,
    model: AmountModel,
) -> float:
    """The score below which sums are believed."""
    sums, spreads, costs, counts = sets
    sums = np.round(sums)
    log_chances = np.log(model.chance(sums - radius, sums + radius))
    scores, risks = [], []
    for window in windows:
        reach = np.floor(np.maximum(radius + spreads + (window.high - window.low) / 2, 0))
        affordable = costs + window.cost < price
        scores.append((costs + window.cost + log_chances)[affordable])
        risks.append((model.chance(sums - reach, sums + reach) * counts)[affordable])
    score, risk = np.concatenate(scores), np.concatenate(risks)
    order = score.argsort(kind="stable")
    believed = int(risk[order].cumsum().searchsorted(_FALSE_REPAIRS))
    return math.inf if believed == len(order) else float(score[order[believed]]) - _STRICTLY


def _moves(nearby: Neighbourhood, constraint: int, price: float) -> Floats:
    """A constraint's moves under the price, laid out as `_sets` lays out sets."""
    rows = [
        ((low + high) / 2, (high - low) / 2, cost, 1)
        for low, high, cost in nearby.moves(constraint)
        if cost < price
    ]
    return np.array(rows, dtype=float).reshape(-1, 4).T


def _sets(moves: Floats, price: float) -> Floats:
    """Rows of the sums, half-widths, costs and multiplicities of the sets under the price."""
    is_expensive = 2 * moves[2] >= price
    cheap, expensive = moves[:, ~is_expensive], moves[:, is_expensive]
    sets = np.array([[0.0], [0.0], [0.0], [1.0]])
    for move in cheap[:, cheap[2].argsort(kind="stable")].T:
        grown = sets.compress(sets[2] + move[2] < price, axis=1)
        grown[:3] += move[:3, None]
        sets = np.hstack((sets, grown))
        if sets.shape[1] > 2 * _SAMPLE:
            sets = _thin(_distinct(sets), _SAMPLE)
    sets = _distinct(sets)
    # No set has two expensive moves. Alone they matter most, so they are never sampled.
    beside = sets[:, (sets[2] + expensive[2].min(initial=price) < price) & (sets[0] != 0)]
    beside = _thin(beside, max(4, 4 * _SAMPLE // max(1, expensive.shape[1])))
    both = (expensive[:, :, None] + beside[:, None, :]).reshape(4, -1)
    both[3] -= 1
    return _distinct(np.hstack((sets, expensive, both[:, both[2] < price])))


def _distinct(sets: Floats) -> Floats:
    """Equal sums are one coincidence, at the lowest of their costs."""
    # Sums are halves of integers, so a fraction added for the cost orders the equal ones.
    sets = sets.take((sets[0] + sets[2] / (4 * sets[2].max(initial=0) + 1)).argsort(), axis=1)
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
