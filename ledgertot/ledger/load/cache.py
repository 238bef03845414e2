"""Keeps a large ledger's load for the next run.

A stored load is used only if every file has the same content, every include matches the same
files, and Beancount and this code are the same. Any doubt means a fresh load.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import beancount
from beancount.core import data

from ledgertot import model
from ledgertot.ledger.load import encoding
from ledgertot.ledger.load.encoding import decode, encode
from ledgertot.ledger.load.loaded import BUNDLED_PLUGINS, LoadedLedger
from ledgertot.ledger.load.loader import SourceFile, expand, read_file
from ledgertot.model import Snapshot
from ledgertot.support.cache import cache_folder, write_private

# About 2,000 transactions. A smaller ledger loads in a tenth of a second, and gets no copy.
LEAST_BYTES = 200_000
# Copies of ledgers that have been moved or deleted must not pile up.
_MOST_KEPT = 8
_BY_COLUMNS = ("entries", "prices")


def recall(root: str) -> LoadedLedger | None:
    """The stored load of this ledger, if it is still true."""
    if _is_off():
        return None
    try:
        with _path(root).open("rb") as file:
            if hasattr(os, "getuid") and os.fstat(file.fileno()).st_uid != os.getuid():
                return None
            checksum, head, body = (file.readline().rstrip() for _ in range(3))
        if checksum.decode() != _checksum(head, body):
            return None
        return _restored(root, json.loads(head), body)
    except Exception:  # Whatever is wrong with a cache, the ledger itself is still there.
        return None


def remember(loaded: LoadedLedger) -> None:
    """Store the load, if that is worth it and safe. A failure only costs the next run time."""
    sources, snapshot = loaded.sources.values(), loaded.snapshot
    if _is_off() or sum(len(source.content) for source in sources) < LEAST_BYTES:
        return
    with suppress(OSError, TypeError, ValueError):
        # Other plugins may read files, the clock or the network, or have been updated.
        is_pure = all(name.startswith(BUNDLED_PLUGINS) for name in loaded.plugins)
        if not is_pure or any(source.encrypted for source in sources):
            _path(loaded.root).unlink(missing_ok=True)
            return
        documents = [e.filename for e in loaded.directives if isinstance(e, data.Document)]
        head = {
            "sources": [(s.name, _digest(s.content), _encode_options(s.options)) for s in sources],
            "includes": encode(loaded.includes),
            "options": _encode_options(loaded.options),
            "documents": documents,
            "found": _digest(*_documents(loaded.root, loaded.options, documents)),
        }
        body = {
            "entries": encoding.encode_entries(snapshot.entries),
            "prices": encoding.encode_prices(snapshot.prices),
            "snapshot": encode(
                {
                    f.name: getattr(snapshot, f.name)
                    for f in fields(snapshot)
                    if f.name not in _BY_COLUMNS
                }
            ),
            "rest": encode((loaded.directives, loaded.errors, loaded.is_booking_independent)),
        }
        lines = [json.dumps(each, separators=(",", ":")).encode() for each in (head, body)]
        write_private(path := _path(loaded.root), b"\n".join([_checksum(*lines).encode(), *lines]))
        newest_first = sorted(path.parent.glob("*.json"), key=lambda each: -each.stat().st_mtime)
        for old in newest_first[_MOST_KEPT:]:
            old.unlink()


def _restored(root: str, head: Mapping[str, Any], body: bytes) -> LoadedLedger | None:
    sources = {}
    for name, digest, own in head["sources"]:
        sources[name] = SourceFile(name, read_file(name), decode(own))
        if _digest(sources[name].content) != digest:
            return None
    includes, options = decode(head["includes"]), decode(head["options"])
    if any(expand(include.pattern) != include.matches for include in includes):
        return None
    if _digest(*_documents(root, options, head["documents"])) != head["found"]:
        return None
    stored = json.loads(body)
    snapshot = Snapshot(
        entries=encoding.decode_entries(stored["entries"]),
        prices=encoding.decode_prices(stored["prices"]),
        **decode(stored["snapshot"]),
    )
    return LoadedLedger(sources, includes, options, snapshot, *decode(stored["rest"]))


def _encode_options(options: Mapping[str, Any]) -> Any:
    """The snapshot has all that is needed of the display context."""
    return encode({**options, "dcontext": None})


def _documents(root: str, options: Mapping[str, Any], named: Iterable[str]) -> Iterator[bytes]:
    """The files that Beancount looks for, since each that comes or goes can change its errors."""
    yield from (os.fsencode(name) for name in named if Path(name).exists())
    for folder in options["documents"]:
        for parent, _, names in sorted(os.walk(Path(root).parent / folder)):
            yield from map(os.fsencode, (parent, *sorted(names)))


def _is_off() -> bool:
    return os.environ.get("LEDGERTOT_NO_LEDGER_CACHE", "0") not in ("", "0")


def _path(root: str) -> Path:
    return cache_folder() / "ledgers" / f"{_digest(os.fsencode(root))}.json"


def _checksum(*parts: bytes) -> str:
    """Of the parts and of the code that made them, which may change within one version."""
    folders = (Path(module).parent for module in (__file__, model.__file__))
    code = (path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    return _digest(f"{sys.version} {beancount.__version__}".encode(), *code, *parts)


def _digest(*parts: bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(b"%d:" % len(part))
        whole.update(part)
    return whole.hexdigest()
