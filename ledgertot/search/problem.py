"""A search problem: cover every item with one choice, as cheaply as the constraints allow.

The cost of a solution is the cost of its choices plus that of each constraint. A constraint
costs as much as the cheapest window that its sum reaches, or its price if it reaches none.
Related constraints that miss by the same distance share one price, the highest of theirs.
The search moves items to meet constraints, never only to make two misses equal.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Effect:
    """A choice adds any amount from `low` to `high` to a constraint's sum."""

    constraint: int
    low: int
    high: int


@dataclass(frozen=True, slots=True)
class Choice:
    items: tuple[int, ...]
    cost: float
    """Never negative."""
    effects: tuple[Effect, ...] = ()
    """At most one for each constraint."""
    claims: tuple[Hashable, ...] = ()
    """No two choices of a solution claim the same thing."""


@dataclass(frozen=True, slots=True)
class Window:
    """Sums from `low` to `high` meet a constraint."""

    low: int
    high: int
    cost: float = 0.0


@dataclass(frozen=True, slots=True)
class Constraint:
    windows: tuple[Window, ...]
    """A miss is measured to the first."""
    price: float
    """Of giving up on it. A repair must be cheaper."""
    related: frozenset[int] = frozenset()
    """The constraints that one unknown event could break along with this one; symmetric."""


@dataclass(frozen=True)
class Problem:
    """Every item has at least one choice that covers only it and claims nothing."""

    item_count: int
    choices: tuple[Choice, ...]
    constraints: tuple[Constraint, ...]


class Strategy(StrEnum):
    DFS = "dfs"
    BFS = "bfs"
    GREEDY = "greedy"
