"""The record of a write in progress, from which it is finished or undone after a crash.

The journal is first saved under a *staging* name: the ledger is untouched, and the hidden files
that it lists may be deleted. Once they are all on disk it takes its real name, and only then does
any ledger file change. It goes back to the staging name before those files are cleared away.
"""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ledgertot.support.errors import WriteError
from ledgertot.support.paths import shown

_VERSION = 1


def digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def digest_of(path: Path) -> str | None:
    try:
        return digest(path.read_bytes())
    except FileNotFoundError:
        return None


def _hidden(path: Path, purpose: str) -> Path:
    # Includes skip dot-files. A file name has 255 bytes at most.
    stem = path.name if len(os.fsencode(path.name)) < 200 else digest(os.fsencode(path.name))
    return path.with_name(f".{stem}.ledgertot-{purpose}")


def journal_path(root: Path) -> Path:
    return _hidden(root, "journal")


def staging_path(root: Path) -> Path:
    return _hidden(root, "staging")


def save(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Create a file, and wait until its content is on the disk."""
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        _sync(file.fileno())


def _sync(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache, where a power cut loses it."""
    with suppress(ImportError, AttributeError, OSError):  # Other systems, and some file systems.
        fcntl = import_module("fcntl")
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def move(source: Path, target: Path) -> None:
    """Rename a file atomically, and wait until the new name is on the disk."""
    source.replace(target)
    sync_folder(target.parent)


@dataclass(frozen=True)
class Swap:
    """The replacement of one file's content, with the hidden files for its old and new bytes."""

    path: Path
    old: str | None
    """The digest of the content; None for a file that is created."""
    new: str | None

    @property
    def staged(self) -> Path:
        return _hidden(self.path, "new")

    @property
    def backup(self) -> Path:
        return _hidden(self.path, "old")

    @property
    def is_done(self) -> bool:
        """Whether the file was replaced, even if the user has edited it since."""
        now = digest_of(self.path)
        return now == self.new or (now != self.old and not self.staged.exists())

    @property
    def can_be_done(self) -> bool:
        return digest_of(self.path) == self.old and digest_of(self.staged) == self.new

    @property
    def can_be_undone(self) -> bool:
        return digest_of(self.path) == self.new and (self.old is None or self.backup.exists())

    def undo(self) -> None:
        if self.old is None:
            self.path.unlink()
            sync_folder(self.path.parent)
        else:
            move(self.backup, self.path)


@dataclass(frozen=True)
class Journal:
    """The list of files that one write replaces, kept on disk until the write is complete."""

    root: Path
    swaps: tuple[Swap, ...]
    folders: tuple[Path, ...] = ()
    """Those that the write creates, outermost first."""

    def begin(self) -> None:
        """Save the journal under its staging name, before any other file is made."""
        # Relative names, so that a copy of the ledger's folder recovers itself, not the original.
        record = {
            "version": _VERSION,
            "files": [[self._name(swap.path), swap.old, swap.new] for swap in self.swaps],
            "folders": [self._name(folder) for folder in self.folders],
        }
        save(staging_path(self.root), json.dumps(record).encode(), 0o666)

    def commit(self) -> None:
        """Give the journal its real name. From now on the ledger's files may change."""
        for folder in {swap.path.parent for swap in self.swaps} - {self.root.parent}:
            sync_folder(folder)
        move(staging_path(self.root), journal_path(self.root))

    def clear(self) -> None:
        """Delete the hidden files, and the journal last."""
        if journal_path(self.root).exists():
            move(journal_path(self.root), staging_path(self.root))
        for swap in self.swaps:
            with suppress(FileNotFoundError, NotADirectoryError):
                swap.staged.unlink(missing_ok=True)
                swap.backup.unlink()
        for folder in reversed(self.folders):
            with suppress(OSError):  # It holds the new file.
                folder.rmdir()
        staging_path(self.root).unlink(missing_ok=True)

    def roll_back(self) -> None:
        """Restore the files that were replaced, unless one of them has been edited since."""
        done = [swap for swap in self.swaps if swap.is_done]
        if not all(swap.can_be_undone for swap in done):
            written = ", ".join(shown(swap.path) for swap in done)
            rest = ", ".join(shown(swap.path) for swap in self.swaps if swap not in done)
            raise WriteError(
                "a write was cut off, and its files were edited before it could be finished",
                where=shown(self.root),
                hint=f"Written: {written}\nNot written: {rest or 'none'}\n"
                "Beside each is its old or its new text, in a hidden .ledgertot-old or "
                ".ledgertot-new file.\nKeep what you want of them, then delete them and "
                f"{shown(journal_path(self.root))}.",
            )
        for swap in reversed(done):
            swap.undo()

    def _name(self, path: Path) -> str:
        try:
            return os.path.relpath(path, self.root.parent)
        except ValueError:  # On another Windows drive.
            return str(path)


def read_journal(root: Path, path: Path) -> Journal:
    """The journal that an earlier write of the ledger `root` left at `path`."""

    def resolved(name: str) -> Path:
        return Path(os.path.normpath(root.parent / name))

    try:
        record = json.loads(path.read_bytes())
        if record["version"] != _VERSION:
            raise ValueError(record["version"])
        swaps = tuple(Swap(resolved(name), old, new) for name, old, new in record["files"])
        return Journal(root, swaps, tuple(map(resolved, record["folders"])))
    except (ValueError, KeyError, TypeError) as error:
        if path == staging_path(root):
            return Journal(root, ())  # Cut off while it was saved, before anything else was.
        raise WriteError(
            "a write was cut off, and its journal is damaged or from a newer ledgertot",
            where=shown(path),
            hint="Upgrade ledgertot, or check the ledger's newest entries and delete this file.",
        ) from error
