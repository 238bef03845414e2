"""Where the engine gets its candidates from. An import has one source, and a repair another."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Protocol

from ledgertot.model import Row, RowKey
from ledgertot.model.candidate import Candidate, Pin
from ledgertot.oracles.base import AccountPeriod

Pins = Mapping[RowKey, Pin]
"""The user's answers so far."""
Failing = Mapping[AccountPeriod, Decimal]
"""The periods whose sums the choices so far miss. For an assertion's, what it lacks."""

# Under one assertion, more accounts than this are all the same to the search and to the user.
ACCOUNTS_ON_DEMAND = 3
# A review screen shows no more answers than this.
ALTERNATIVES = 6
# What a weight is multiplied by to come just before another.
LEAD = 1.01


class CandidateSource(Protocol):
    """Proposes candidates for some rows. It orders them by weight, and never rules one out."""

    rows: Sequence[Row]
    """What the engine is to decide on."""
    flagged: Collection[RowKey]
    """The rows that need review whatever is decided."""
    to_open: Collection[str]
    """Accounts that it may use although the ledger lacks them."""

    def candidates(self, pins: Pins) -> Iterable[Candidate]:
        """For a pinned row, only those that are the answer."""
        ...

    def slip_of(self, row: Row) -> Candidate | None:
        """A mistyped entry that the row may be. Only the user may choose it, and no search."""
        ...

    def last_resort(self, row: Row) -> Candidate:
        """For a row of which the oracles have refused all."""
        ...

    def on_demand(self, failing: Failing, settled: Collection[Hashable]) -> Iterable[Candidate]:
        """Unlikely ones, which are only worth making because they add to a failing sum.

        The `settled` rows and postings, by their keys, get none.
        """
        ...

    def withdraws(self, chosen: Iterable[Candidate], *, is_first: bool) -> bool:
        """Take back those that turn out unfit, for a new search. False if there is none.

        `is_first` is false for the choices of such a new search.
        """
        ...
