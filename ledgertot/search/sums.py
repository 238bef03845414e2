"""Lower bounds on the cost of reaching a sum with the moves after a given one.

The search branches on the large moves and looks the small ones up here: they meet in the middle.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ledgertot.search.costs import NEVER, Span

Ints = NDArray[np.int64]

# Sums in one table, and in all of one constraint's: a few milliseconds' work, a few megabytes.
_TABLE_SIZE = 4096
_ALL_TABLES_SIZE = 250_000
_SUM_BITS = 44  # Larger sums are rounded, to leave room for a table's number in 64 bits.
_SLOPES = 8


def cheapest_by_sum(sums: Ints, costs: Ints) -> tuple[Ints, Ints]:
    """The distinct sums in order, each with its lowest cost."""
    order = sums.argsort(kind="stable")
    sums = sums[order]
    is_new = np.ones(len(sums), dtype=bool)
    is_new[1:] = sums[1:] != sums[:-1]
    starts = is_new.nonzero()[0]
    return sums[starts], np.minimum.reduceat(costs[order], starts)


class SumTables:
    """One table for each tail of the moves from `front` on: its sums, and their lowest costs.

    A table holds every sum that costs less than its ceiling. The moves before `front` are in no
    table, so the bound only knows that using one costs its weight.
    """

    def __init__(
        self,
        shifts: Sequence[Span],
        weights: Sequence[int],
        repeats: Sequence[bool],
        front: int,
        limit: int,
    ) -> None:
        """`repeats` marks a move that excludes the next one, and is no better than it."""
        total = sum(max(abs(low), abs(high)) for low, high in shifts)
        self._scale = (total >> _SUM_BITS) + 1
        self._rounding = 0 if self._scale == 1 else len(shifts) + 1
        self._reach = total // self._scale + 2 * self._rounding + 1
        self._lows = np.array([low // self._scale for low, _ in shifts], dtype=np.int64)
        self._highs = np.array([high // self._scale for _, high in shifts], dtype=np.int64)
        self.weights = np.array(weights, dtype=np.int64)
        self._front = front
        self._table = np.maximum(np.arange(1, len(shifts) + 1) - front, 0)
        self._by_front = np.full(len(shifts), NEVER)
        backwards = self.weights[:front][::-1]
        later = np.minimum.accumulate(backwards)[::-1][1:]
        self._by_front[: len(later)] = later
        self._cheapest_front = min(weights[:front], default=NEVER)
        self._fill(repeats, limit)
        self._slopes = None
        if self._ceilings[0] < NEVER:
            self._fit_slopes(repeats)

    def _fill(self, repeats: Sequence[bool], limit: int) -> None:
        count = len(self.weights) - self._front
        size = max(64, min(_TABLE_SIZE, _ALL_TABLES_SIZE // (count + 1)))
        sums = costs = np.zeros(1, dtype=np.int64)
        ceiling = NEVER
        tables = [(sums, costs, ceiling)]
        for position in reversed(range(self._front, len(self.weights))):
            weight = int(self.weights[position])
            if not repeats[position] and weight < ceiling:
                fits = costs < min(ceiling, limit) - weight
                if ceiling > limit and not fits.all():
                    ceiling = limit
                sums, costs = cheapest_by_sum(
                    np.concatenate((sums, sums[fits] + self._lows[position])),
                    np.concatenate((costs, costs[fits] + weight)),
                )
                if len(sums) > size:
                    ceiling = max(1, int(np.partition(costs, size)[size]))
                    fits = costs < ceiling
                    sums, costs = sums[fits], costs[fits]
            tables.append((sums, costs, ceiling))
        tables.reverse()
        self._keys = np.concatenate([t[0] + n * 8 * self._reach for n, t in enumerate(tables)])
        self._costs = np.concatenate([*(t[1] for t in tables), np.array([NEVER])])
        self._ceilings = np.array([t[2] for t in tables], dtype=np.int64)

    def _fit_slopes(self, repeats: Sequence[bool]) -> None:
        """Prepare a bound from size alone, for the sums above a table's ceiling.

        At any slope, going a distance costs at least slope * distance, less what the moves that
        are cheaper than the slope save (the dual of the fractional knapsack).
        """
        amounts = np.where(repeats[self._front :], 0.0, self._lows[self._front :])
        weights = self.weights[self._front :]
        ratios = np.sort(weights / np.maximum(np.abs(self._lows[self._front :]), 1))
        ranks = np.geomspace(1, len(ratios), _SLOPES - 1).round().astype(int) - 1
        slopes = np.append(ratios[ranks], ratios[-1] * 1000)
        self._slopes = np.concatenate((slopes, -slopes))
        savings = np.maximum(np.outer(amounts, self._slopes) - weights[:, None], 0)
        savings = np.vstack((savings, np.zeros(2 * _SLOPES)))
        # The margin keeps rounding errors from lifting the bound above the truth.
        self._savings = np.ascontiguousarray(savings[::-1].cumsum(axis=0)[::-1].T) * (1 + 1e-9)

    def after(self, positions: Ints, low: int, high: int) -> Ints:
        """For some moves: with each, what the later ones cost to add from low to high."""
        rest = self._look_up(positions, low, high, self._table[positions])
        bounds: Ints = np.minimum(rest, self._by_front[positions])
        return bounds

    def beside(self, low: int, high: int) -> Ints:
        """For every move: with it, what any of the others cost to add from low to high."""
        positions = np.arange(len(self.weights))
        rest = self._look_up(positions, low, high, np.zeros_like(positions))
        return np.minimum(rest, self._cheapest_front)

    def _look_up(self, positions: Ints, low: int, high: int, table: Ints) -> Ints:
        edge = 2 * self._reach
        lows = max(-edge, min(edge, low // self._scale - self._rounding)) - self._highs[positions]
        highs = max(-edge, min(edge, high // self._scale + self._rounding)) - self._lows[positions]
        offsets = table * (8 * self._reach)
        begins = self._keys.searchsorted(lows + offsets)
        ends = self._keys.searchsorted(highs + offsets, side="right")
        bounds = self._ceilings[table]
        if self._slopes is not None:
            distance = np.maximum(lows, 0) + np.minimum(highs, 0)
            by_size = (self._slopes[:, None] * distance - self._savings.take(table, axis=1)).max(
                axis=0
            )
            bounds = np.maximum(bounds, np.minimum(by_size, NEVER).astype(np.int64))
        found = (ends > begins).nonzero()[0]
        if len(found):
            begins, ends = begins[found], ends[found]
            bounds[found] = self._costs[begins]
            for index in (ends - begins > 1).nonzero()[0].tolist():
                bounds[found[index]] = self._costs[begins[index] : ends[index]].min()
        return bounds
