"""Edits to whole lines of files: the one thing that is previewed, verified and written."""

import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ledgertot.support.errors import LedgerError
from ledgertot.support.paths import shown

_CONTEXT_LINES = 3


class Edit(NamedTuple):
    """Put `lines` in the place of the lines from `start` up to `end`, counted from 0."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def apply(lines: Sequence[bytes], edits: Iterable[Edit], start: int, end: int) -> list[bytes]:
    """What sorted edits make of the lines from `start` up to `end`."""
    result: list[bytes] = []
    for edit in edits:
        result += lines[start : edit.start]
        result += edit.lines
        start = edit.end
    return [*result, *lines[start:end]]


def arranged(
    name: str, lines: Sequence[bytes], edits: Iterable[Edit], newline: bytes
) -> tuple[Edit, ...]:
    """The edits in order, checked not to overlap.

    A last line that has no line end gets one only when an edit adds lines after it.
    """
    ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
    for one, other in pairwise(ordered):
        if other.start < one.end:
            raise LedgerError(
                "two changes rewrite the same line",
                where=shown(name, other.start + 1),
                hint="Edit this entry by hand.",
            )
    last = len(lines)
    if ordered and ordered[-1].start == last and lines and not lines[-1].endswith(b"\n"):
        if not any(edit.start < last == edit.end for edit in ordered):
            ordered.append(Edit(last - 1, last, (lines[-1],)))
            ordered.sort(key=lambda edit: (edit.start, edit.end))
        ordered = [
            edit._replace(
                lines=tuple(line if line.endswith(b"\n") else line + newline for line in edit.lines)
            )
            for edit in ordered
        ]
    return tuple(ordered)


@dataclass(frozen=True)
class FilePlan:
    """The edits to one file, with the lines that they apply to."""

    name: str
    lines: Sequence[bytes]
    edits: tuple[Edit, ...]
    exists: bool = True
    encrypted: bool = False

    @property
    def before(self) -> bytes | None:
        return b"".join(self.lines) if self.exists else None

    @property
    def after(self) -> bytes:
        return b"".join(apply(self.lines, self.edits, 0, len(self.lines)))

    @cached_property
    def _new_starts(self) -> list[int]:
        starts, shift = [], 0
        for edit in self.edits:
            starts.append(edit.start + shift)
            shift += len(edit.lines) - (edit.end - edit.start)
        return starts

    def old_line(self, line: int) -> int:
        """The number before the edits of a line after them, counted from 1; 0 when it is new."""
        index = bisect_right(self._new_starts, line - 1) - 1
        if index < 0:
            return line
        edit, offset = self.edits[index], line - 1 - self._new_starts[index]
        if offset >= len(edit.lines):
            return edit.end + offset - len(edit.lines) + 1
        return edit.start + offset + 1 if edit.start + offset < edit.end else 0

    def diff(self, folder: Path) -> Iterator[bytes]:
        # No `diff --git` line: with one, git takes paths from the repository's top, not from here.
        name = _relative(self.name, folder)
        yield b"--- %b\n" % (_header_name("a/" + name) if self.exists else b"/dev/null")
        yield b"+++ %b\n" % _header_name("b/" + name)
        context = 0 if self.encrypted else _CONTEXT_LINES
        first = 0
        for index, edit in enumerate(self.edits, 1):
            if index == len(self.edits) or self.edits[index].start - edit.end > 2 * context:
                yield from self._hunk(self.edits[first:index], self._new_starts[first], context)
                first = index

    def _hunk(self, edits: Sequence[Edit], new_start: int, context: int) -> Iterator[bytes]:
        start = at = max(0, edits[0].start - context)
        end = min(len(self.lines), edits[-1].end + context)
        body: list[bytes] = []
        added: list[bytes] = []  # Held back, so that neighbouring edits read as one.
        for edit in edits:
            if at < edit.start:
                body += [*added, *(b" " + line for line in self.lines[at : edit.start])]
                added = []
            body += (b"-" + line for line in self.lines[edit.start : edit.end])
            added += (b"+" + line for line in edit.lines)
            at = edit.end
        body += [*added, *(b" " + line for line in self.lines[at:end])]
        new_count = sum(not line.startswith(b"-") for line in body)
        new_range = _range(new_start - (edits[0].start - start), new_count)
        yield b"@@ -%b +%b @@\n" % (_range(start, end - start), new_range)
        for line in body:
            yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _range(start: int, count: int) -> bytes:
    return b"%d,%d" % (start + 1 if count else start, count)


def _relative(name: str, folder: Path) -> str:
    real = os.path.realpath(name)  # git does not patch through a symlink.
    try:
        return Path(os.path.relpath(real, os.path.realpath(folder))).as_posix()
    except ValueError:  # On another Windows drive.
        return Path(real).as_posix()


def _header_name(name: str) -> bytes:
    raw = os.fsencode(name)
    if any(byte < 0x20 or byte in b'"\\\x7f' for byte in raw):
        plain = bytes(range(0x20, 0x7F)).translate(None, b'"\\')
        return b'"%b"' % b"".join(b"%c" % c if c in plain else b"\\%03o" % c for c in raw)
    return raw + b"\t" if b" " in raw else raw


@dataclass(frozen=True)
class Patch:
    """The edits to all files: what is shown as a diff, verified and written."""

    files: tuple[FilePlan, ...] = ()
    added: tuple[Any, ...] = ()
    """The new and the edited directives, as Beancount parsed their text."""
    removed: frozenset[tuple[str, int]] = frozenset()
    """The file and line of each directive that is edited or removed."""
    only_directives: bool = True
    """Whether `added` and `removed` say all that the edits do."""
    originals: tuple[Any, ...] = ()
    """The edited transactions, as Beancount parsed their text before."""

    @property
    def is_empty(self) -> bool:
        return not self.files

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(Path(file.name) for file in self.files)

    def diff(self, folder: Path) -> bytes:
        """A unified diff for ``git apply`` in `applies_in(folder)`."""
        base = self.applies_in(folder)
        return b"".join(line for file in self.files for line in file.diff(base))

    def applies_in(self, folder: Path) -> Path:
        """`folder` if the files are below it, since git takes no path that leads upwards.

        Otherwise the top of their repository, or the nearest folder that has them all.
        """
        parents = [path.resolve().parent for path in self.paths]
        if all(parent.is_relative_to(folder.resolve()) for parent in parents):
            return folder
        above = [parents[0], *parents[0].parents]
        shared = [each for each in above if all(p.is_relative_to(each) for p in parents)]
        tops = [each for each in shared if os.path.lexists(each / ".git")]
        return [*tops, *shared, folder][0]
