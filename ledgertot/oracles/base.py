"""The three kinds of oracle, by how much each has to see: one booking, a sum, or everything."""

import datetime as dt
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

from ledgertot.model import RowKey, Snapshot, Statement
from ledgertot.model.candidate import Candidate
from ledgertot.rules import RuleSet, Ruling
from ledgertot.search import Window

# What giving up on an assertion or a limit costs. No account is less likely than 1e-4, so this
# lets an exact match overturn one confident row (9.2) or several doubtful ones, and not two.
PRICE = 12.0

Span = tuple[int, int]
"""The least and the most that a booking adds to a sum."""


@dataclass(frozen=True)
class RunInput:
    """What an oracle may know before the search."""

    snapshot: Snapshot
    statements: Sequence[Statement]
    """Empty in a repair."""
    rules: RuleSet
    rulings: Mapping[RowKey, Ruling]
    """What the rules say of each row of the statements."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why an oracle will not have a candidate."""

    oracle: str
    message: str


@dataclass(frozen=True)
class Objection:
    """What an oracle still holds against a result."""

    oracle: str
    message: str
    rows: tuple[int, ...] = ()
    """Indexes into the result's decisions."""


@dataclass(frozen=True, eq=False)
class AccountPeriod:
    """Some days of an account and its sub-accounts, over which a sum is taken."""

    account: str
    currency: str
    since: dt.date
    date: dt.date
    """The first day that no longer counts."""
    period_gap: Decimal
    """What the ledger lacks in these days before the run."""


@dataclass(frozen=True)
class Target:
    """What one sum must come to, and the words to talk about it in."""

    name: str
    """Fits "meets ...", such as "the rule's limit"."""
    windows: tuple[Window, ...]
    """The sums that meet it, the best first."""
    describe: Callable[[int], str]
    """A sentence about a sum that lacks this much."""
    price: float = PRICE
    """The cost of giving up on it."""
    price_of: Callable[[int], float] | None = None
    """The price for any other miss than that of the first choices, if that matters."""
    period: AccountPeriod | None = None
    """Where to look for rows and entries that could meet it, when it fails."""
    related: tuple[Hashable, ...] = ()
    """The sums that one missing transaction could break along with this one."""
    short_name: str = ""
    """For the search tree, if `name` is long."""
    vouches: bool = False
    """Whether meeting it is evidence for a booking, as an exact amount is and a limit is not."""
    by_chance: bool = False
    """Whether it can be met by coincidence, so that its price must fall where that is likely."""
    is_doubtful: bool = False
    """Whether it may be mistyped or wait for a statement, so that a row moved for it is a guess."""
    undecided: frozenset[Hashable] = frozenset()
    """The entries that may be yet to post. Meeting the sum is no proof that a row repeats one."""


class BookingOracle(Protocol):
    """An oracle that can judge one candidate alone. What it refuses never enters the search."""

    def refuses(self, candidate: Candidate) -> Refusal | None: ...


class SumOracle(Protocol):
    """An oracle that judges sums over many bookings. It names each sum by a key of its choice."""

    name: str

    def sums(self) -> Sequence[Hashable]:
        """The sums that are judged even if no candidate adds to them."""
        ...

    def effects(self, candidate: Candidate) -> Mapping[Hashable, Span]:
        """What a candidate adds to each sum, in integers."""
        ...

    def targets(self, keys: Sequence[Hashable], first: Sequence[Candidate]) -> Iterable[Target]:
        """One for each key. `first` has the choices that would be made if no sum mattered."""
        ...


class ResultOracle(Protocol):
    """An oracle that has to see all chosen candidates. What it rejects is searched anew."""

    def rejects(self, chosen: Sequence[Candidate]) -> Iterable[tuple[Candidate, Refusal]]: ...
