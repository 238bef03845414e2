"""Which program is calling, and what it knows of the ledger.

Neither beangulp nor Fava passes that to a hook or an importer, so it is read from the call stack.
"""

import inspect
import os
import sys
import traceback
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import click

from ledgertot.config import Config, load_config
from ledgertot.ledger import find_ledger, load_ledger, snapshot_from_entries
from ledgertot.model import Snapshot
from ledgertot.support.errors import LedgertotError
from ledgertot.support.text import printable


class Host:
    """The program that calls the hook or an importer. This base class is a plain script."""

    is_fava = False

    def options(self) -> Mapping[str, Any] | None:
        return None

    def ledger_path(self) -> Path | None:
        return None

    def importers(self) -> Sequence[Any]:
        """All of the import script's importers."""
        return ()

    def refusal(self, error: LedgertotError) -> Exception:
        """The exception that the host shows as a message, with no traceback."""
        return error

    def config(self, folders: Iterable[Path]) -> Config:
        """The configuration beside the ledger, else in `folders`, else in the current folder.

        The current folder comes last because a server may have been started anywhere.
        """
        path = self.ledger_path()
        starts = [*([path.parent] if path else []), *folders, Path.cwd()]
        return next((config for config in map(load_config, starts) if config.path), Config())

    def snapshot(self, config: Config, folder: Path) -> Snapshot | None:
        """The ledger, for an importer that is asked about a file before it is given one."""
        for start in folder, Path.cwd():
            with suppress(LedgertotError):
                path = find_ledger(self.ledger_path(), config.ledger, start)
                return _loaded(path.absolute(), path.stat().st_mtime_ns)
        return None

    def warn(self, messages: Iterable[str]) -> None:
        for message in messages:
            lines = map(printable, message.split("\n"))
            print("ledgertot: warning: " + "\n".join(lines), file=sys.stderr)


class Beangulp(Host):
    """beangulp's command line, whose click context has the ledger's path and the importers."""

    def ledger_path(self) -> Path | None:
        context = click.get_current_context(silent=True)
        named = context and context.params.get("existing")
        return Path(named).absolute() if isinstance(named, str | os.PathLike) else None

    def importers(self) -> Sequence[Any]:
        context = click.get_current_context(silent=True)
        return getattr(context and context.obj, "importers", ())

    def refusal(self, error: LedgertotError) -> Exception:
        return click.ClickException(f"ledgertot: {error}")


class Fava(Host):
    """Fava's import page, which has the ledger loaded already."""

    is_fava = True
    _last: tuple[Sequence[Any], Snapshot] | None = None

    def __init__(self, ledger: Any) -> None:
        self._ledger = ledger

    def options(self) -> Mapping[str, Any] | None:
        return self._ledger.options  # type: ignore[no-any-return]

    def ledger_path(self) -> Path | None:
        return Path(self._ledger.beancount_file_path).absolute()

    def importers(self) -> Sequence[Any]:
        loaded = self._ledger.ingest.loaded_config
        return [each.importer for each in loaded.importers.values()] if loaded else ()

    def snapshot(self, config: Config, folder: Path) -> Snapshot | None:
        # The import page asks every importer about every file.
        entries, last = self._ledger.all_entries, Fava._last
        if last is None or last[0] is not entries:
            last = Fava._last = entries, snapshot_from_entries(entries, self.options())
        return last[1]


def current() -> Host:
    """The host that is calling.

    The shape of a hook's arguments cannot tell, because it changes when users wrap the hook.
    """
    host = Host()
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        module = frame.f_globals.get("__name__")
        if module == "beangulp":
            host = Beangulp()
        elif module == "fava.core.ingest" and hasattr(frame.f_locals.get("self"), "ledger"):
            return Fava(frame.f_locals["self"].ledger)
    return host


@lru_cache(maxsize=1)
def _loaded(path: Path, _modified: int) -> Snapshot:
    return load_ledger(path).snapshot
