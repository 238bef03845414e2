"""From changes to a `Patch`: the edits that make them, in the right files."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from beancount.core import data
from beancount.parser import parser

from ledgertot.ledger.edit.layout import Lines, learn_style
from ledgertot.ledger.edit.patch import Edit, FilePlan, Patch, arranged
from ledgertot.ledger.edit.placing import Destination, Placer, date_of
from ledgertot.ledger.edit.rendering import NewDirective, Renderer, quote, storable, to_directive
from ledgertot.ledger.edit.source_entry import EntryChange, SourceEntry, not_editable, remove_pad
from ledgertot.ledger.load.loaded import LoadedLedger
from ledgertot.ledger.load.loader import (
    ROOT_OPTIONS,
    SourceFile,
    read_file,
    root_option_lines,
    roots_in,
    would_match,
)
from ledgertot.model import Entry, Posting
from ledgertot.model.changes import (
    Change,
    NewBalance,
    NewCommodity,
    NewOpen,
    NewPad,
    NewTransaction,
    RemovePad,
)
from ledgertot.model.metadata import ID_KEY
from ledgertot.support.errors import LedgerError
from ledgertot.support.paths import absolute, shown
from ledgertot.support.text import printable

# Beancount's own order within a day.
_DAY_ORDER = {NewCommodity: -1, NewOpen: 0, NewBalance: 1, NewPad: 2, NewTransaction: 2}

_REJECT_DUPLICATES = ("beancount.plugins.noduplicates", "beancount.plugins.pedantic")


def in_order(changes: Sequence[NewDirective]) -> list[NewDirective]:
    """By date, and within a day as Beancount sorts: opens, assertions, transactions."""
    return sorted(changes, key=lambda change: (date_of(change), _DAY_ORDER[type(change)]))


class Planner:
    """Makes patches for one loaded ledger, and caches the lines and the style of its files."""

    def __init__(self, loaded: LoadedLedger, *, exists: bool) -> None:
        self.loaded = loaded
        self.exists = exists
        self.placer = Placer(loaded)
        self._lines: dict[str, Lines] = {}
        self._renderers: dict[str, Renderer] = {}

    def plan(self, changes: Sequence[Change], into: Path | None) -> Patch:
        draft = _PatchBuilder(self)
        by_entry: defaultdict[tuple[str, int], list[EntryChange]] = defaultdict(list)
        for change in changes:
            if isinstance(change, EntryChange):
                by_entry[change.entry.file, change.entry.line].append(change)
        for own in by_entry.values():
            draft.edit_entry(own)
        for change in dict.fromkeys(each for each in changes if isinstance(each, RemovePad)):
            draft.remove_pad(change)
        new = without_clashes(
            (change for change in changes if isinstance(change, NewDirective)), self.loaded
        )
        draft.add(new, Destination(absolute(os.path.expanduser(into))) if into else None)  # noqa: PTH111
        return draft.finish()

    def source_entry(self, entry: Entry, posting: Posting | None = None) -> SourceEntry:
        """The text of an entry. Raises unless it, and this posting of it, can be edited."""
        lines = self.editable_lines(entry.file, entry.line)
        if self._made_from[entry.file, entry.line] != 1:
            raise not_editable(entry.file, entry.line, "a plugin made or rewrote it")
        source = SourceEntry(entry, lines, self.renderer(entry.file))
        if posting is not None:
            source.require_posting(posting)
        return source

    def editable_lines(self, file: str, line: int) -> Lines:
        """The lines of a directive's file. Raises if there is no such file, or it is encrypted."""
        if file not in self.loaded.sources:
            raise not_editable(file, line, "a plugin made it")
        if self.loaded.sources[file].encrypted:
            raise not_editable(file, line, "its file is encrypted")
        return self.lines(file)

    def lines(self, file: str) -> Lines:
        if file not in self._lines:
            self._lines[file] = Lines(self.loaded.sources[file].content)
        return self._lines[file]

    def renderer(self, file: str) -> Renderer:
        if file not in self._renderers:
            snapshot = self.loaded.snapshot
            self._renderers[file] = Renderer(
                learn_style(self._style_samples(file)),
                snapshot.roots,
                snapshot.places,
                snapshot.tolerance_multiplier,
            )
        return self._renderers[file]

    def _style_samples(self, file: str) -> Iterator[bytes]:
        sources = self.loaded.sources
        if file in sources:
            yield sources[file].content
        for name in sorted(sources, reverse=True):  # Later years first.
            yield sources[name].content

    @cached_property
    def _made_from(self) -> Counter[tuple[str, int]]:
        """How many transactions the plugins have made of the one at each file and line."""
        return Counter((entry.file, entry.line) for entry in self.loaded.snapshot.entries)


class _PatchBuilder:
    """Collects the edits of one patch, and the files and includes that they need."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._loaded = planner.loaded
        self._sources = dict(planner.loaded.sources)
        self._absent = set() if planner.exists else {planner.loaded.root}
        self._edits: defaultdict[str, list[Edit]] = defaultdict(list)
        self._added: list[Any] = []
        self._removed: set[tuple[str, int]] = set()
        self._originals: list[Any] = []
        self._only_directives = True

    def edit_entry(self, changes: Sequence[EntryChange]) -> None:
        entry = changes[0].entry
        source = self._planner.source_entry(entry)
        edits, edited = source.edit(changes)
        if edits:
            self._edits[entry.file] += edits
            self._removed.add((entry.file, entry.line))
            self._added.append(edited)
            self._originals.append(source.written)
            self._name_roots(entry.file, [edited])

    def remove_pad(self, change: RemovePad) -> None:
        pad = change.pad
        lines = self._planner.editable_lines(pad.file, pad.line)
        self._edits[pad.file].append(remove_pad(pad, lines, self._planner.renderer(pad.file)))
        self._removed.add((pad.file, pad.line))

    def add(self, changes: Sequence[NewDirective], into: Destination | None) -> None:
        lines_of: dict[Destination, tuple[str, int]] = {}
        groups: defaultdict[tuple[str, int], list[NewDirective]] = defaultdict(list)
        for change in in_order(changes):
            destination = into or self._planner.placer.destination_of(change)
            if destination not in lines_of:
                lines_of[destination] = self._locate(destination)
            groups[lines_of[destination]].append(change)
        for (file, at), group in groups.items():
            text, entries = self._planner.renderer(file).render(group)
            for entry in entries:
                entry.meta["filename"], entry.meta["lineno"] = file, 0
            self._added += entries
            self._name_roots(file, entries)
            self._insert(file, at, text, apart=not all(isinstance(c, NewOpen) for c in group))

    def finish(self) -> Patch:
        files = []
        # New files first, so that no include ever names a file that is not there.
        for name in sorted({*self._edits, *self._absent}, key=self._writing_order):
            lines, newline = self._lines(name), self._planner.renderer(name).style.newline
            edits = arranged(name, lines, self._edits[name], newline.encode())
            if name in self._absent:
                whole = Lines(FilePlan(name, lines, edits).after)
                files.append(FilePlan(name, (), (Edit(0, 0, tuple(whole)),), exists=False))
            else:
                files.append(FilePlan(name, lines, edits, encrypted=self._sources[name].encrypted))
        if len({os.path.realpath(file.name) for file in files}) < len(files):
            raise LedgerError(
                "the ledger includes one file under two names",
                where=shown(self._loaded.root),
                hint="Remove one of the includes: the file's entries count twice.",
            )
        complete = self._only_directives and self._planner.exists
        return Patch(
            tuple(files),
            tuple(self._added),
            frozenset(self._removed),
            complete,
            tuple(self._originals),
        )

    def _writing_order(self, name: str) -> tuple[bool, bool, str]:
        return name in self._loaded.sources, name == self._loaded.root, name

    def _lines(self, file: str) -> Lines:
        known = file in self._loaded.sources
        return self._planner.lines(file) if known else Lines(self._sources[file].content)

    def _locate(self, destination: Destination) -> tuple[str, int]:
        file = self._part_of_ledger(destination)
        lines = self._lines(file)
        if destination.below:
            return file, lines.outside_pushes(lines.directive_end(destination.below - 1))
        return file, lines.outside_pushes(
            destination.above - 1 if destination.above else lines.end()
        )

    def _insert(self, file: str, at: int, text: Sequence[str], *, apart: bool) -> None:
        """Insert lines; `apart` puts a blank line between them and their neighbours."""
        lines, newline = self._lines(file), self._planner.renderer(file).style.newline
        above = [edit.lines[-1] for edit in self._edits[file] if edit.end == at and edit.lines]
        if apart and b"".join(above[-1:] or lines[max(0, at - 1) : at]).strip():
            text = ["", *text]
        if apart and at < len(lines) and lines[at].strip():
            text = [*text, ""]
        self._edits[file].append(Edit(at, at, tuple((line + newline).encode() for line in text)))

    def _part_of_ledger(self, destination: Destination) -> str:
        """The ledger's name for a file, which is created and included if need be."""
        if destination.file in self._sources:
            return destination.file
        real = os.path.realpath(destination.file)
        if known := next((name for name in self._sources if os.path.realpath(name) == real), ""):
            return known
        self._sources[destination.file] = self._new_source(destination.file)
        includes = self._loaded.includes
        if not any(would_match(include.pattern, destination.file) for include in includes):
            includers = (
                include.file for include in includes if destination.sibling in include.matches
            )
            self._include(destination.file, next(includers, self._loaded.root))
        elif not Path(destination.file).parent.is_dir():
            self._only_directives = False  # A pattern may match the new folder too.
        return destination.file

    def _new_source(self, file: str) -> SourceFile:
        if file.endswith((".gpg", ".asc")):
            raise LedgerError(
                "ledgertot does not write encrypted files",
                where=shown(file),
                hint="Give --into a plain .beancount file.",
            )
        content = b""
        if os.path.lexists(file):
            content = read_file(file)
        else:
            self._absent.add(file)
        entries, errors, options = parser.parse_string(content, file)
        if entries or errors or options["include"]:
            raise LedgerError(
                "this file is not empty, and the ledger does not include it",
                where=shown(file),
                hint="Include it in the ledger first, or give --into another file.",
            )
        return SourceFile(file, content, options)

    def _include(self, file: str, includer: str) -> None:
        try:
            written = Path(os.path.relpath(file, Path(includer).parent)).as_posix()
        except ValueError:  # On another Windows drive.
            written = Path(file).as_posix()
        if written != printable(written):
            raise LedgerError(
                "an include cannot name this file",
                where=shown(file),
                hint="Give --into a name without control characters.",
            )
        lines = self._lines(includer)
        last = lines.last_include()
        at = lines.end() if last is None else lines.statement_end(last)
        self._insert(includer, at, [f"include {quote(glob.escape(written))}"], apart=last is None)

    def _name_roots(self, file: str, entries: Sequence[Any]) -> None:
        """Give a file the ledger's renamed roots if it needs them: Beancount reads each alone."""
        source, wanted = self._sources[file], self._loaded.snapshot.roots
        present = roots_in(source.options)
        parts = (part for entry in entries for part in getattr(entry, "postings", [entry]))
        roots = {part.account.partition(":")[0] for part in parts if hasattr(part, "account")}
        if roots <= set(present.values()):
            return
        newline = self._planner.renderer(file).style.newline
        text = [*root_option_lines(wanted, present), ""]
        self._edits[file].insert(0, Edit(0, 0, tuple((line + newline).encode() for line in text)))
        self._sources[file] = replace(source, options={ROOT_OPTIONS[k]: wanted[k] for k in wanted})
        self._only_directives = False


def without_clashes(changes: Iterable[NewDirective], loaded: LoadedLedger) -> list[NewDirective]:
    """The new directives, changed so that Beancount does not reject them as duplicates.

    Assertions that the ledger already has are left out. Where a plugin forbids identical
    transactions, the second of two gets a link that tells it from the first.
    """
    new = list(changes)
    if any(isinstance(change, NewBalance) for change in new):
        multiplier = loaded.options["tolerance_multiplier"]
        stated = {entry[1:5] for entry in loaded.directives if isinstance(entry, data.Balance)}
        new = [
            change
            for change in new
            if not isinstance(change, NewBalance)
            or _is_first(to_directive(change, multiplier)[1:5], stated)
        ]
    if not loaded.plugins.intersection(_REJECT_DUPLICATES):
        return new
    days = {change.date for change in new if isinstance(change, NewTransaction)}
    seen = {_identity(entry) for entry in loaded.snapshot.entries if entry.date in days}
    return [_distinct(each, seen) if isinstance(each, NewTransaction) else each for each in new]


def _is_first(key: Any, seen: set[Any]) -> bool:
    first = key not in seen
    seen.add(key)
    return first


def _identity(entry: Entry | NewTransaction) -> tuple[Any, ...]:
    postings = frozenset((posting.account, posting.amount) for posting in entry.postings)
    words = storable(entry.payee), storable(entry.narration)
    return entry.date, *words, frozenset(entry.links), postings


def _distinct(change: NewTransaction, seen: set[Any]) -> NewTransaction:
    ids = (str(posting.meta[ID_KEY]) for posting in change.postings if ID_KEY in posting.meta)
    stem = "ledgertot-" + re.sub(r"[^A-Za-z0-9]", "-", next(ids, "twin"))
    candidate, attempt = change, 0
    while not _is_first(_identity(candidate), seen):
        attempt += 1
        link = stem if attempt == 1 else f"{stem}-{attempt}"
        candidate = replace(change, links=(*change.links, link))
    return candidate
