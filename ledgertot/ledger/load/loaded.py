"""What is kept of a load: enough to plan and check edits without Beancount's own transactions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from beancount.core import data

from ledgertot.ledger.load.conversion import build_snapshot
from ledgertot.ledger.load.diagnostics import KeyedFault, faults_of, keyed
from ledgertot.ledger.load.loader import (
    BookedLedger,
    Include,
    ParsedLedger,
    SourceFile,
    roots_of_files,
)
from ledgertot.model import Snapshot

BUNDLED_PLUGINS = "beancount.plugins."


@dataclass(frozen=True)
class LoadedLedger:
    """A ledger after booking, plugins and validation, with the bytes that it came from."""

    sources: Mapping[str, SourceFile]
    includes: Sequence[Include]
    options: dict[str, Any]
    snapshot: Snapshot
    directives: Sequence[Any]
    """Beancount's entries before the plugins, without transactions and prices."""
    errors: Sequence[KeyedFault]
    is_booking_independent: bool
    """See `BookedLedger`."""
    booked: Sequence[Any] | None = None
    """All entries before the plugins; None if the ledger came from the cache."""

    @classmethod
    def of(cls, parsed: ParsedLedger, finished: BookedLedger) -> "LoadedLedger":
        sources = parsed.sources.values()
        faults = faults_of(finished.errors, sources)
        return cls(
            parsed.sources,
            parsed.includes,
            parsed.options,
            build_snapshot(finished.entries, parsed.options, roots_of_files(sources), faults),
            [e for e in finished.booked if not isinstance(e, (data.Transaction, data.Price))],
            list(keyed(finished.errors)),
            finished.is_booking_independent,
            finished.booked,
        )

    @property
    def root(self) -> str:
        return next(iter(self.sources))

    @property
    def plugins(self) -> set[str]:
        return {name for name, _ in self.options["plugin"]}
