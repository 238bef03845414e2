"""Beancount's load, stage by stage, on bytes that need not be on disk yet.

Its own loader would read and write a pickle beside the ledger, and would not say which bytes it
parsed. The tests hold this one to what ``bean-check`` reports.
"""

import fnmatch
import glob
import os
import stat
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from beancount import loader
from beancount.core import data
from beancount.core.number import MISSING
from beancount.ops import validation
from beancount.parser import booking, parser
from beancount.parser.options import OPTIONS_DEFAULTS
from beancount.utils import encryption

from ledgertot.model import Kind
from ledgertot.support.errors import LedgerError
from ledgertot.support.paths import absolute, shown

# About two million transactions, which Beancount would need over 6 GB to load.
MAX_FILE_BYTES = 256 * 2**20

ROOT_OPTIONS = {
    Kind.ASSET: "name_assets",
    Kind.LIABILITY: "name_liabilities",
    Kind.EQUITY: "name_equity",
    Kind.INCOME: "name_income",
    Kind.EXPENSE: "name_expenses",
}

# Beancount appends a caller's extra validations to its global list, so that may hold repeats.
_VALIDATIONS: tuple[Any, ...] = tuple(
    dict.fromkeys(validation.BASIC_VALIDATIONS + validation.HARDCORE_VALIDATIONS)
)


@dataclass(frozen=True)
class SourceFile:
    """A file as it was when the ledger was loaded."""

    name: str
    content: bytes
    """The bytes that Beancount parsed: for an encrypted file, the decrypted ones."""
    options: Mapping[str, Any]
    """The file's own options. Renamed roots, for one, do not pass to included files."""
    ciphertext: bytes | None = None

    @property
    def encrypted(self) -> bool:
        return self.ciphertext is not None


@dataclass(frozen=True)
class Include:
    """An `include` line: the file that has it, its pattern as written, and the files it loads."""

    file: str
    written: str
    matches: tuple[str, ...]

    @property
    def pattern(self) -> str:
        return include_pattern(self.file, self.written)


def read_file(name: str) -> bytes:
    """The bytes of a ledger file, or a `LedgerError` that says why they cannot be had."""
    path = Path(name)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise LedgerError(
                "this is a folder or a device, not a ledger file",
                where=shown(name),
                hint='If an include matches it, narrow the pattern, as in "2026/*.beancount".',
            )
        if status.st_size > MAX_FILE_BYTES:
            raise LedgerError(
                f"the file is larger than {MAX_FILE_BYTES // 2**20} MB, the limit for a ledger",
                where=shown(name),
                hint="Check that this is the ledger, or move closed years to another one.",
            )
        return path.read_bytes()
    except OSError as error:
        raise LedgerError(
            f"cannot read the ledger: {error.strerror}",
            where=shown(name),
            hint="Check the file's name and permissions.",
        ) from error


def include_pattern(file: str, written: str) -> str:
    return str(Path(file).parent / written)


def expand(pattern: str, unwritten: Iterable[str] = ()) -> tuple[str, ...]:
    """The files that an include loads, were the `unwritten` ones there too."""
    found = [absolute(name) for name in glob.glob(pattern, recursive=True)]  # noqa: PTH207
    found += [name for name in unwritten if name not in found and would_match(pattern, name)]
    return tuple(sorted(found))


def would_match(pattern: str, name: str) -> bool:
    """Whether `glob` would find a file that need not exist."""
    return _parts_match(PurePath(os.path.normpath(pattern)).parts, PurePath(name).parts)


def _parts_match(pattern: Sequence[str], name: Sequence[str]) -> bool:
    if not pattern or not name:
        return not pattern and not name
    hidden = name[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        return _parts_match(pattern[1:], name) or (
            not hidden and (_parts_match(pattern, name[1:]) or len(pattern) == len(name) == 1)
        )
    return (
        not hidden and fnmatch.fnmatch(name[0], pattern[0]) and _parts_match(pattern[1:], name[1:])
    )


def roots_in(options: Mapping[str, Any]) -> dict[Kind, str]:
    """The names of the five root accounts under these options."""
    return {kind: options.get(key, OPTIONS_DEFAULTS[key]) for kind, key in ROOT_OPTIONS.items()}


def root_option_lines(wanted: Mapping[Kind, str], present: Mapping[Kind, str]) -> list[str]:
    """The options that give a file the `wanted` roots."""
    return [
        f'option "{ROOT_OPTIONS[kind]}" "{name}"'
        for kind, name in wanted.items()
        if name != present[kind]
    ]


@dataclass
class ParsedLedger:
    """A ledger's files, read and parsed but not yet booked."""

    sources: dict[str, SourceFile] = field(default_factory=dict)
    """The root comes first."""
    includes: list[Include] = field(default_factory=list)
    entries: list[Any] = field(default_factory=list)
    errors: list[Any] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class BookedLedger:
    """Beancount's entries after booking, plugins and validation."""

    booked: list[Any]
    """Before the plugins, though a plugin may have changed these in place."""
    entries: list[Any]
    errors: list[Any]
    is_booking_independent: bool
    """Whether adding a cash entry cannot change how the others are booked.

    That holds when all were parsed and booked, and none took a currency from earlier entries.
    """


def roots_of_files(sources: Iterable[SourceFile]) -> dict[Kind, str]:
    """The names of the root accounts, as the first file that renames each has them."""
    defaults = roots_in({})
    renamed = (roots_in(source.options) for source in reversed(list(sources)))
    return defaults | {
        kind: name for own in renamed for kind, name in own.items() if name != defaults[kind]
    }


def parse(root: str, given: Mapping[str, bytes]) -> ParsedLedger:
    """Parse a ledger and its includes, taking the files in `given` from there and not from disk."""
    parsed = ParsedLedger()
    unwritten = [name for name in given if not Path(name).exists()]
    queue = deque([root])
    while queue:
        name = queue.popleft()
        if name in parsed.sources:
            parsed.errors.append(_load_error(f'Duplicate filename parsed: "{name}"'))
        elif name != root and name not in given and not Path(name).exists():
            parsed.errors.append(_load_error(f'File "{name}" does not exist'))
        else:
            source = _parse_file(name, given.get(name), parsed)
            for written in source.options["include"]:
                matches = expand(include_pattern(name, written), unwritten)
                parsed.includes.append(Include(name, written, matches))
                queue.extend(matches)
                if not matches:
                    message = f'File glob "{written}" does not match any files'
                    parsed.errors.append(_load_error(message))
    top, *others = (dict(source.options) for source in parsed.sources.values())
    parsed.options = loader.aggregate_options_map(top, others)
    parsed.options["include"] = sorted(
        source.name for source in parsed.sources.values() if not source.encrypted
    )
    return parsed


def _parse_file(name: str, given: bytes | None, parsed: ParsedLedger) -> SourceFile:
    content, ciphertext = read_file(name) if given is None else given, None
    if given is None and encryption.is_encrypted_file(name):
        content, ciphertext = _decrypt(name).encode(), content
    entries, errors, options = parser.parse_string(content, name)
    parsed.entries += entries
    parsed.errors += errors
    parsed.sources[name] = SourceFile(name, content, options, ciphertext)
    return parsed.sources[name]


def _decrypt(name: str) -> str:
    try:
        return encryption.read_encrypted_file(name)
    except (OSError, UnicodeDecodeError) as error:
        raise LedgerError(
            f"cannot decrypt the file: {' '.join(str(error).split())}",
            where=shown(name),
            hint="Check that `gpg --batch --decrypt` can read it.",
        ) from error


def _load_error(message: str) -> Any:
    return loader.LoadError(data.new_metadata("<load>", 0), message)


def finish(parsed: ParsedLedger) -> BookedLedger:
    """Book, transform and validate. Empties `parsed.entries`, which would double the memory."""
    parsed.entries.sort(key=data.entry_sortkey)
    infers_currencies = lacks_a_currency(parsed.entries)
    root = next(iter(parsed.sources))
    with foreign_code(root):
        booked, booking_errors = booking.book(parsed.entries, parsed.options)
        parsed.entries.clear()
        entries, errors = transform(booked, parsed.options)
        errors = parsed.errors + booking_errors + errors + validate(entries, parsed.options)
    is_booking_independent = not (parsed.errors or booking_errors or infers_currencies)
    return BookedLedger(booked, entries, errors, is_booking_independent)


def lacks_a_currency(unbooked: list[Any]) -> bool:
    """Whether some posting has a number and leaves its currency for Beancount to infer."""
    return any(
        posting.units is not MISSING and posting.units.currency is MISSING
        for entry in transactions_in(unbooked)
        for posting in entry.postings
    )


def transactions_in(entries: Iterable[Any]) -> list[Any]:
    return [entry for entry in entries if isinstance(entry, data.Transaction)]


def transform(booked: list[Any], options: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    """Run the plugins, pads and balance assertions."""
    saved = sys.path[:], sys.dont_write_bytecode
    if options["pythonpath"]:
        sys.path[:0] = options["pythonpath"]
        sys.dont_write_bytecode = True  # No __pycache__ beside the ledger.
    try:
        return loader.run_transformations(list(booked), [], options, None)
    finally:
        sys.path[:], sys.dont_write_bytecode = saved


def validate(entries: list[Any], options: dict[str, Any]) -> list[Any]:
    return [error for check in _VALIDATIONS for error in check(entries, options)]


@contextmanager
def foreign_code(root: str) -> Iterator[None]:
    """Guard against plugins that print to stdout, change the working folder, or crash."""
    here = Path.cwd()
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise LedgerError(
            f"Beancount or one of the ledger's plugins stopped: {type(error).__name__}: {error}",
            where=shown(root),
            hint="Run bean-check on the ledger to see where.",
        ) from error
    finally:
        os.chdir(here)
