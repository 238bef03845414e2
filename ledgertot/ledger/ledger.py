"""A loaded ledger, and all that can be done with one."""

from functools import cached_property
from pathlib import Path

from ledgertot.ledger import loading
from ledgertot.ledger.faults import require_readable, to_fault
from ledgertot.ledger.files import absolute
from ledgertot.ledger.roots import roots_in
from ledgertot.ledger.snapshot import build_snapshot
from ledgertot.model import Fault, Snapshot


class Ledger:
    def __init__(self, loaded: loading.Loaded) -> None:
        self._loaded = loaded
        self.path = Path(loaded.root)
        self.faults: tuple[Fault, ...] = tuple(map(to_fault, loaded.errors))
        self.interrupted = False

    @cached_property
    def snapshot(self) -> Snapshot:
        options = self._loaded.options
        return build_snapshot(self._loaded.entries, options, roots_in(options), self.faults)


def load_ledger(path: Path, *, strict: bool = True) -> Ledger:
    with loading.collector_paused():
        parsed = loading.parse(absolute(path), {})
        if strict:
            require_readable(parsed)
        return Ledger(loading.finish(parsed))
