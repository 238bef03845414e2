"""A loaded ledger, and all that can be done with one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ledgertot.ledger.edit.patch import Patch
from ledgertot.ledger.edit.planning import Planner, in_order, without_clashes
from ledgertot.ledger.edit.rendering import NewDirective, Renderer
from ledgertot.ledger.load import loader
from ledgertot.ledger.load.conversion import build_snapshot
from ledgertot.ledger.load.diagnostics import (
    faults_of,
    line_naming,
    require_plugins,
    require_readable,
)
from ledgertot.ledger.write import verifying, writer
from ledgertot.model import BeancountError, Entry, Posting, Snapshot
from ledgertot.model.changes import Change
from ledgertot.support.errors import LedgerError
from ledgertot.support.gc_pause import collector_paused
from ledgertot.support.paths import absolute


class Ledger:
    """A ledger as it was when it was loaded; after a write, load it again."""

    def __init__(self, loaded: loader.LoadedLedger, *, exists: bool = True) -> None:
        self._loaded = loaded
        self._planner = Planner(loaded, exists=exists)
        self.path = Path(loaded.root)
        self.faults: tuple[BeancountError, ...] = faults_of(loaded)
        """What ``bean-check`` reports."""
        self.interrupted = writer.is_interrupted(self.path)
        """Whether a write was cut off, so that `recover` has to finish or undo it."""

    @cached_property
    def snapshot(self) -> Snapshot:
        loaded = self._loaded
        return build_snapshot(loaded.entries, loaded.options, loaded.roots, self.faults)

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


def load_ledger(
    path: Path, *, strict: bool = True, given: Mapping[str, bytes] | None = None
) -> Ledger:
    """Load a ledger. Text that cannot be parsed raises if `strict`, and else is in `faults`.

    The files in `given` are taken from there, and not from the disk.
    """
    return Ledger(_load(absolute(path), given or {}, strict=strict))


def ledger_from_text(path: Path, text: str) -> Ledger:
    """A ledger that does not exist yet. Any patch for it creates the file."""
    root = absolute(path)
    return Ledger(_load(root, {root: text.encode()}, strict=True), exists=False)


def _load(root: str, given: Mapping[str, bytes], *, strict: bool) -> loader.LoadedLedger:
    with collector_paused():
        parsed = loader.parse(root, given)
        if strict:
            require_readable(parsed)
        return loader.finish(parsed)


def render(changes: Sequence[Change], ledger: Ledger | None = None) -> str:
    """The text of the new directives alone, in the ledger's style if there is one."""
    new = [change for change in changes if isinstance(change, NewDirective)]
    lines = ledger.render(new) if ledger else Renderer().render(in_order(new))[0]
    return "".join(line + "\n" for line in lines)
