"""The one way in which a ledger changes on disk, and the way back from a crash in it."""

import errno
import hashlib
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ledgertot.ledger.edit.patch import FilePlan, Patch
from ledgertot.ledger.load.loaded import LoadedLedger
from ledgertot.ledger.load.loader import expand
from ledgertot.ledger.write.journal import (
    Journal,
    Swap,
    digest,
    digest_of,
    journal_path,
    move,
    read_journal,
    save,
    staging_path,
)
from ledgertot.support.cache import default_cache_folder
from ledgertot.support.errors import WriteError
from ledgertot.support.paths import shown

_ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH

# A write holds the lock for a fraction of a second; a longer wait means a stopped process.
_PATIENCE_SECONDS = 20.0
_POLL_SECONDS = 0.02


def _real(path: str | Path) -> Path:
    """The file behind any symlinks, so that they stay symlinks."""
    return Path(os.path.realpath(path))


def is_interrupted(path: Path) -> bool:
    """Whether a write of this ledger was cut off and has left its journal."""
    return os.path.lexists(journal_path(_real(path)))


def write(loaded: LoadedLedger, patch: Patch) -> None:
    """Under a lock, check that nothing changed since the load, and replace the patch's files."""
    if patch.is_empty:
        return
    root = _real(loaded.root)
    swaps = [
        Swap(_real(file.name), digest(file.before), digest(file.after)) for file in patch.files
    ]
    try:
        with locked([root, *(swap.path for swap in swaps)]):
            if is_interrupted(root):
                raise WriteError(
                    "an earlier write to this ledger was cut off; nothing was written",
                    where=shown(loaded.root),
                    hint="Run again: ledgertot will first finish or undo it.",
                )
            _recover(root)
            _require_unchanged(loaded, patch)
            for file in patch.files:
                _require_writable(file)
            root.parent.mkdir(parents=True, exist_ok=True)  # A new ledger's journal needs it.
            folders = {p for swap in swaps for p in swap.path.parents if not os.path.lexists(p)}
            _carry_out(Journal(root, tuple(swaps), tuple(sorted(folders))), patch.files)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, getattr(errno, "EDQUOT", errno.ENOSPC))
        state = "the next run will finish or undo it" if is_interrupted(root) else "it is unchanged"
        raise WriteError(
            f"cannot write the ledger ({error.strerror or error}); {state}",
            where=shown(patch.files[0].name),
            hint="Free some space and run again."
            if full
            else "Check that you may create files in its folder, and run again.",
        ) from error


def _carry_out(journal: Journal, files: Sequence[FilePlan]) -> None:
    try:
        journal.begin()
        for folder in journal.folders:
            folder.mkdir()
        for swap, file in zip(journal.swaps, files, strict=True):
            _stage(swap, file.after, like=swap.path if file.exists else journal.root)
        journal.commit()
        for swap in journal.swaps:
            if digest_of(swap.path) != swap.old:
                raise _changed(swap.path)
            move(swap.staged, swap.path)
            # The backup is a hard link to the old file, so it reveals an editor that saved in place
            # between the check above and the move.
            if swap.old is not None and digest_of(swap.backup) != swap.old:
                raise _changed(swap.path)
    except BaseException:
        if is_interrupted(journal.root):
            journal.roll_back()
        journal.clear()
        raise
    with suppress(OSError):  # The ledger is written; the next run clears what is left.
        journal.clear()


def _stage(swap: Swap, content: bytes, like: Path) -> None:
    """Put the new content beside the file, as private as `like` is, and keep the old."""
    if like.exists():
        save(swap.staged, content)
        status = like.stat()
        if hasattr(os, "chown"):
            for owner in (status.st_uid, -1):  # Only root may give a file away.
                with suppress(OSError):
                    os.chown(swap.staged, owner, status.st_gid)
                    break
        with suppress(OSError):  # Some drives have no permissions.
            shutil.copystat(like, swap.staged)  # Extended attributes too, and so ACLs.
            swap.staged.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR * (swap.old is None))
        os.utime(swap.staged)
    else:
        save(swap.staged, content, 0o666)
    if swap.old is not None:
        swap.backup.unlink(missing_ok=True)
        try:
            os.link(swap.path, swap.backup)
        except OSError:  # Some drives have no hard links.
            save(swap.backup, swap.path.read_bytes())
            with suppress(OSError):
                shutil.copystat(swap.path, swap.backup)


def _require_unchanged(loaded: LoadedLedger, patch: Patch) -> None:
    """Raise if any file differs from the bytes for which the patch was made and verified."""
    expected: dict[str, bytes | None] = {
        name: source.ciphertext if source.encrypted else source.content
        for name, source in loaded.sources.items()
    }
    expected |= {file.name: file.before for file in patch.files if not file.encrypted}
    for name, content in expected.items():
        if digest_of(Path(name)) != digest(content):
            raise _changed(name)
    for include in loaded.includes:
        if appeared := set(expand(include.pattern)) - set(include.matches):
            raise _changed(min(appeared))


def _changed(path: str | Path) -> WriteError:
    return WriteError(
        "this file changed after the ledger was read; nothing was written",
        where=shown(path),
        hint="Run the command again. Rows that are in the ledger by then will not be added twice.",
    )


def _require_writable(file: FilePlan) -> None:
    if file.encrypted:
        raise WriteError(
            "ledgertot does not write encrypted files; nothing was written",
            where=shown(file.name),
            hint="Name a plain file of the ledger with --into FILE, "
            "or paste the output of --format beancount.",
        )
    # A rename would replace a read-only file without complaint, and root may write anything.
    if file.exists and not (
        Path(file.name).stat().st_mode & _ANYONE_WRITES and os.access(file.name, os.W_OK)
    ):
        raise WriteError(
            "this file is read-only; nothing was written",
            where=shown(file.name),
            hint="Make it writable, or send new entries to another file with --into FILE.",
        )


def recover(path: Path) -> str | None:
    """Finish or undo a write that was cut off, and say which; None if the ledger needed neither."""
    root = _real(path)
    if not is_interrupted(root) and not os.path.lexists(staging_path(root)):
        return None
    try:
        with locked([root]):
            return _recover(root)
    except OSError as error:
        if not is_interrupted(root):
            return None  # Only hidden files are left, and they can wait.
        raise WriteError(
            f"a write was cut off, and cannot be finished or undone ({error.strerror or error})",
            where=shown(path),
            hint="Check the free space and the folder's permissions, and run again.",
        ) from error


def _recover(root: Path) -> str | None:
    if not is_interrupted(root):
        if os.path.lexists(staging_path(root)):
            read_journal(root, staging_path(root)).clear()
        return None
    journal = read_journal(root, journal_path(root))
    waiting = [swap for swap in journal.swaps if not swap.is_done]
    if len(waiting) < len(journal.swaps) and all(swap.can_be_done for swap in waiting):
        for swap in waiting:
            move(swap.staged, swap.path)
        outcome = "Finished"
    else:
        journal.roll_back()
        outcome = "Undid"
    journal.clear()
    names = ", ".join(shown(swap.path) for swap in journal.swaps)
    return f"{outcome} an earlier write that was cut off: {names}."


@contextmanager
def locked(files: Iterable[Path]) -> Iterator[None]:
    """Lock the folders of these files. The system frees the locks of a process that dies."""
    folders = {next(p for p in file.parents if p.is_dir()) for file in files}
    with ExitStack() as stack:
        # All runs lock in the same order, so that none deadlock. A folder with two names is locked
        # once, or this run would wait for itself.
        by_identity = {(status.st_dev, status.st_ino): f for f in folders for status in [f.stat()]}
        for _, folder in sorted(by_identity.items()):
            try:
                if not _lock_folder(folder, stack):
                    _lock_in_cache(folder, stack)
            except TimeoutError:
                raise WriteError(
                    "another ledgertot is writing to this ledger; nothing was written",
                    where=shown(folder),
                    hint="Run again when it has finished.",
                ) from None
        yield


def _lock_folder(folder: Path, stack: ExitStack) -> bool:
    """Lock the folder itself. False where that cannot be done: Windows, some network drives.

    This excludes every other run, whatever its user or its cache folder, and leaves no file beside
    the ledger. `filelock` cannot do it, since it needs a file that it may write to.
    """
    if sys.platform == "win32":
        return False
    import fcntl

    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:
        return False
    stack.callback(os.close, descriptor)
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_POLL_SECONDS)
        except OSError:
            return False
        else:
            return True
    raise TimeoutError


def _lock_in_cache(folder: Path, stack: ExitStack) -> None:
    """Lock a file that stands for the folder.

    LEDGERTOT_CACHE_DIR is ignored on purpose: two runs that set it differently must still meet at
    the same lock, or both could write the ledger at once.
    """
    import filelock

    locks = default_cache_folder() / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    name = hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()
    stack.enter_context(filelock.FileLock(locks / name, timeout=_PATIENCE_SECONDS))
