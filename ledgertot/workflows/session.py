"""What an import and a repair have in common: run the engine, with answers, and write."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ledgertot import engine
from ledgertot.candidates.source import CandidateSource
from ledgertot.engine import Job, Result
from ledgertot.ledger import Ledger
from ledgertot.model import Entry, Row, RowKey
from ledgertot.model.candidate import Pin
from ledgertot.model.causes import Cause, Why
from ledgertot.oracles.panel import Oracles
from ledgertot.payees.wording import ReviewNote, Wording
from ledgertot.support.progress import SILENT, Progress
from ledgertot.workflows.settings import Settings

# Enough entries to show what a row is like, and few enough for a review screen.
SIMILAR_ENTRIES = 3


class Session(ABC):
    """Some rows to decide on. It can be run again and again, each time with more answers."""

    rows: Sequence[Row]
    """In the order of a result's decisions."""

    def __init__(
        self,
        oracles: Oracles,
        settings: Settings,
        ledger: Ledger | None,
        warnings: Sequence[str],
        into: Path | None = None,
    ) -> None:
        self.snapshot = oracles.given.snapshot
        self.statements = tuple(oracles.given.statements)
        self.rules = oracles.given.rules
        self.settings = settings
        self.ledger = ledger
        self._oracles = oracles
        self._into = into
        self._wording = Wording(self.snapshot)
        self._held: frozenset[RowKey] = frozenset()
        self.has_written = False
        self.written: tuple[Path, ...] = ()
        """The files that `write` has changed."""
        self._warnings = [Cause(Why.PASSED_ON, warning=warning) for warning in warnings]

    @abstractmethod
    def run(
        self,
        pins: Mapping[int, Pin] | None = None,
        progress: Progress = SILENT,
        *,
        verify: bool = True,
    ) -> Result:
        """Nothing is written. `pins` has the user's answers, by the row's index."""

    def annotate(self, notes: Mapping[int, ReviewNote], held: Collection[int] = ()) -> None:
        """From now on, add these notes to the rows. The `held` rows learn from no answer."""
        self._wording = self._wording.with_notes({self.rows[i].key: n for i, n in notes.items()})
        self._held = frozenset(self.rows[i].key for i in held)

    def write(self, result: Result, *, allow_unexplained: bool = False) -> None:
        """Write the previewed edits, unless an oracle or Beancount objects."""
        assert self.ledger, "only a session with a ledger has files to write"
        engine.write(self.ledger, result, allow_unexplained=allow_unexplained)
        self.has_written = True
        self.written = result.patch.paths if result.patch else ()

    @abstractmethod
    def similar(self, row_index: int) -> list[Entry]:
        """The entries of the ledger that are most like a row."""

    def _run(
        self,
        source: CandidateSource,
        pins: Mapping[int, Pin],
        progress: Progress = SILENT,
        *,
        verify: bool = False,
    ) -> Result:
        job = Job(
            source,
            self._oracles,
            self._wording,
            self.settings.search,
            self.settings.threshold,
            pins={self.rows[row_index].key: pin for row_index, pin in pins.items()},
            ledger=self.ledger if verify else None,
            into=self._into,
        )
        result = engine.run(job, progress)
        return replace(result, warning_causes=(*self._warnings, *result.warning_causes))
