"""What a column of running balances proves: the amounts, their signs and the rows' order."""

import datetime as dt
from collections.abc import Hashable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from ledgertot.statements.table.grid import SAMPLE
from ledgertot.statements.values.dates import trend_of

# Two steps of a balance never match their amounts by chance; a few may fail from missing rows.
CONVINCING_STEPS = 2
_CONVINCING_SHARE = 0.6


class RowOrder(NamedTuple):
    """A guess at how to go through the rows oldest first, and which way the balance moves."""

    backward: bool = False
    by_date: bool = False
    """For files that order the days one way and each day's rows the other."""
    factor: int = 1
    """-1 when the balance moves against the amounts, as a debt does."""

    def indices(self, count: int, days: Sequence[dt.date]) -> Sequence[int]:
        """The positions of `count` rows, oldest first."""
        positions = range(count)[:: -1 if self.backward else 1]
        return sorted(positions, key=days.__getitem__) if self.by_date else positions


class BalanceFit(NamedTuple):
    """How well the amounts explain the running balance when the rows are taken in one order."""

    row_order: RowOrder
    matched: int
    broken: tuple[int, ...]
    """The rows whose balance does not follow from the one before."""

    @property
    def adds_up(self) -> bool:
        """Whether every balance follows from the one before."""
        return self.matched > 0 and not self.broken

    @property
    def convinces(self) -> bool:
        """Whether enough balances follow that chance is ruled out, even if rows are missing."""
        steps = self.matched + len(self.broken)
        return self.adds_up or self.matched >= max(CONVINCING_STEPS, _CONVINCING_SHARE * steps)


class RunningBalance(NamedTuple):
    """The balance cells of some rows. Each group, an account or a currency, has its own run."""

    balances: Sequence[Decimal | None]
    days: Sequence[dt.date] = ()
    groups: Sequence[Hashable] = ()

    def best_fit(self, amounts: Sequence[Decimal]) -> BalanceFit:
        """The fit in the row order that explains most of the first rows."""
        fits = (self.fit(amounts[:SAMPLE], row_order) for row_order in self.row_orders())
        return max(fits, key=lambda fit: fit.matched)

    def fit(self, amounts: Sequence[Decimal], row_order: RowOrder) -> BalanceFit:
        """Compare each balance with the one before it plus the amounts between them."""
        expected: dict[Hashable, Decimal] = {}
        balances, groups = self.balances, self.groups or [None] * len(amounts)
        matched, broken = 0, []
        for i in row_order.indices(len(amounts), self.days):
            group, balance = groups[i], balances[i]
            if group in expected:
                expected[group] += amounts[i] if row_order.factor > 0 else -amounts[i]
                if balance == expected[group]:
                    matched += bool(amounts[i])
                elif balance is not None:
                    broken.append(i)
            if balance is not None:
                expected[group] = balance
        return BalanceFit(row_order, matched, tuple(broken))

    def after_rows(self, amounts: Sequence[Decimal]) -> "RunningBalance":
        """The balance after each row, even if the column gives the one before it."""
        # Without the dates' direction, that cannot be told from a debt that is listed backwards.
        trend = trend_of(self.days[:SAMPLE])
        if not trend or self.best_fit(amounts).matched >= CONVINCING_STEPS:
            return self
        pairs = zip(self.balances, amounts, strict=True)
        moved = self._replace(balances=[None if b is None else b + a for b, a in pairs])
        fit = moved.fit(amounts, RowOrder(backward=trend < 0))
        return moved if fit.adds_up and fit.matched >= CONVINCING_STEPS else self

    def first_gap(self, amounts: Sequence[Decimal], fit: BalanceFit) -> tuple[int, Decimal]:
        """The last row with a balance before the first broken one, and the missing amount."""
        broken, groups = fit.broken[0], self.groups or [None] * len(amounts)
        order = [
            i for i in fit.row_order.indices(len(amounts), self.days) if groups[i] == groups[broken]
        ]
        end = order.index(broken)
        start = next(n for n in reversed(range(end)) if self.balances[order[n]] is not None)
        old, new = (self.balances[order[n]] or Decimal() for n in (start, end))
        moved = sum(amounts[i] for i in order[start + 1 : end + 1])
        return order[start], (new - old) * fit.row_order.factor - moved

    def row_orders(self) -> Iterator[RowOrder]:
        """The orders to try, likeliest first, since the first one wins a tie."""
        trend = trend_of(self.days[:SAMPLE])
        directions = (True, False) if trend < 0 else (False, True)
        yield from (RowOrder(backward) for backward in directions)
        if trend:
            yield from (RowOrder(backward, by_date=True) for backward in directions)
        # A balance that moves against the amounts is tried only in the direction of the dates. In
        # the other direction it would also fit a column that gives the balance before each row.
        yield from (RowOrder(backward, factor=-1) for backward in directions[: 1 if trend else 2])

    def directions(self, sizes: Sequence[Decimal]) -> list[int]:
        """Each unsigned amount's direction, 0 for the oldest; [] unless all move the balance."""
        for row_order in self.row_orders():
            found = [0] * len(sizes)
            for before, i in pairwise(row_order.indices(len(sizes), self.days)):
                old, new = self.balances[before], self.balances[i]
                if old is None or new is None or abs(new - old) != sizes[i]:
                    break
                found[i] = 1 if new >= old else -1
            else:
                # A balance that stands still agrees with a column of zeros, and proves nothing.
                return (
                    found
                    if any(way and size for way, size in zip(found, sizes, strict=True))
                    else []
                )
        return []
