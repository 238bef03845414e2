"""A loaded ledger, and all that can be done with one."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ledgertot.ledger.edit.patch import Patch
from ledgertot.ledger.edit.planning import Planner, in_order, without_clashes
from ledgertot.ledger.edit.rendering import NewDirective, Renderer
from ledgertot.ledger.load import cache, loader
from ledgertot.ledger.load.diagnostics import (
    line_naming,
    require_plugins,
    require_readable,
)
from ledgertot.ledger.load.loaded import LoadedLedger
from ledgertot.ledger.write import verifying, writer
from ledgertot.model import BeancountError, Entry, Posting
from ledgertot.model.changes import Change
from ledgertot.support.errors import LedgerError
from ledgertot.support.gc_pause import collector_paused
from ledgertot.support.paths import absolute


class Ledger:
    """A ledger as it was when it was loaded; after a write, load it again."""

    def __init__(self, loaded: LoadedLedger, *, exists: bool = True) -> None:
        self._loaded = loaded
        self._planner = Planner(loaded, exists=exists)
        self.path = Path(loaded.root)
        self.snapshot = loaded.snapshot
        self.faults = loaded.snapshot.faults
        """What ``bean-check`` reports."""
        self.interrupted = writer.is_interrupted(self.path)
        """Whether a write was cut off, so that `recover` has to finish or undo it."""

    @property
    def plain_files(self) -> list[str]:
        """Those that are not encrypted."""
        return [name for name, source in self._loaded.sources.items() if not source.encrypted]

    def included(self) -> Iterator[tuple[str, int, str]]:
        """The file and the line of each `include`, with each file that it loads."""
        for include in self._loaded.includes:
            line = line_naming("include", include.written, self._loaded.sources[include.file])
            yield from ((include.file, line, name) for name in include.matches)

    def can_edit(self, entry: Entry, posting: Posting | None = None) -> bool:
        """Whether the entry, and this posting of it, stand in the text as they were loaded."""
        try:
            self._planner.source_entry(entry, posting)
        except LedgerError:
            return False
        return True

    def plan(self, changes: Sequence[Change], into: Path | None = None) -> Patch:
        """The text edits that make these changes. With `into`, all new directives go there."""
        return self._planner.plan(changes, into)

    def verify(self, patch: Patch, *, full: bool) -> list[BeancountError]:
        """The errors that the patch would add, each at its present line, or 0 in new text.

        With `full` the edited ledger is always loaded anew; without, only when that is needed.
        """
        return verifying.added_faults(self._loaded, patch, full=full)

    def require_writable(self) -> None:
        """Raise what `write` would for any patch, so that nobody answers questions in vain."""
        require_plugins(self.faults)

    def write(self, patch: Patch) -> None:
        """Write all of the patch or none of it. Refuses if a file changed after the load."""
        self.require_writable()
        writer.write(self._loaded, patch)

    def render(self, changes: Sequence[NewDirective]) -> list[str]:
        """The lines of new directives, in the style of the root file."""
        new = in_order(without_clashes(changes, self._loaded))
        return self._planner.renderer(self._loaded.root).render(new)[0]


def load_ledger(path: Path) -> Ledger:
    """Load a ledger, from the cache if that is up to date. Text that cannot be parsed raises."""
    root = absolute(path)
    with collector_paused():
        if not (loaded := cache.recall(root)):
            cache.remember(loaded := _load(root, {}, strict=True))
    return Ledger(loaded)


def load_to_check(path: Path, given: Mapping[str, bytes] | None = None) -> Ledger:
    """Load a ledger anew, with all its errors in `faults`. `given` replaces files on the disk."""
    return Ledger(_load(absolute(path), given or {}, strict=False))


def ledger_from_text(path: Path, text: str) -> Ledger:
    """A ledger that does not exist yet. Any patch for it creates the file."""
    root = absolute(path)
    return Ledger(_load(root, {root: text.encode()}, strict=True), exists=False)


def _load(root: str, given: Mapping[str, bytes], *, strict: bool) -> LoadedLedger:
    with collector_paused():
        parsed = loader.parse(root, given)
        if strict:
            require_readable(parsed)
        return LoadedLedger.of(parsed, loader.finish(parsed))


def render(changes: Sequence[Change], ledger: Ledger | None = None) -> str:
    """The text of the new directives alone, in the ledger's style if there is one."""
    new = [change for change in changes if isinstance(change, NewDirective)]
    lines = ledger.render(new) if ledger else Renderer().render(in_order(new))[0]
    return "".join(line + "\n" for line in lines)
