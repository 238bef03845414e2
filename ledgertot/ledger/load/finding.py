"""Which file is the ledger, found by reading includes and loading nothing."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ledgertot.ledger.load.loader import expand, include_pattern, read_file, would_match
from ledgertot.support.errors import LedgerError
from ledgertot.support.paths import absolute, shown
from ledgertot.support.text import did_you_mean

SUFFIXES = (".beancount", ".bean")
_INCLUDE = re.compile(rb'\n(?:\xef\xbb\xbf)?include[ \t]*"([^"\n]*)"')
_NOT_THE_PROJECT = frozenset({"node_modules", "site-packages", "__pycache__", "venv"})


class NoLedgerError(LedgerError):
    """Nothing names a ledger, and the folder holds none."""


def find_ledger(explicit: Path | None, configured: Path | None, folder: Path) -> Path:
    """The ledger named by the flag, the configuration or BEANCOUNT_FILE, or else the folder's."""
    from_environment = os.environ.get("BEANCOUNT_FILE", "").strip()
    for path, origin in (
        (explicit, "--ledger"),
        (configured, "the configuration"),
        (Path(from_environment) if from_environment else None, "BEANCOUNT_FILE"),
    ):
        if path is not None:
            return _named(folder / os.path.expanduser(path), origin)  # noqa: PTH111
    if root := _only_root(folder):
        return root
    raise NoLedgerError(
        "no ledger found: there is no .beancount or .bean file here",
        where=shown(folder),
        hint="Name one with --ledger FILE, in ledgertot.toml, or in BEANCOUNT_FILE.",
    )


def _named(path: Path, origin: str) -> Path:
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path's, it never raises)
        if root := _only_root(path):
            return root
        problem, near = f"{origin} names a folder with no ledger in it", ""
    elif os.path.exists(path):  # noqa: PTH110
        return path
    else:
        problem = f"the ledger that {origin} names does not exist"
        near = did_you_mean(path.name, (other.name for other in _ledgers_in(path.parent)))
    raise LedgerError(
        problem, where=shown(path), hint=near or "Give the path of the ledger's main file."
    )


def _only_root(folder: Path) -> Path | None:
    candidates = _ledgers_in(folder)
    includes = _Includes(candidates)
    roots = list(dict.fromkeys(root for path in candidates for root in includes.roots_of(path)))
    if len(roots) > 1:
        choices = [f"  --ledger {shown(root)}" for root in roots]
        raise LedgerError(
            f"{len(roots)} files here could be the ledger",
            where=shown(folder),
            hint="\n".join(["Run again with one of:", *choices]),
        )
    return roots[0] if roots else None


def roots_of(files: Sequence[Path], folder: Path) -> list[Path]:
    """The ledgers that these files are part of, each once. A file that none includes is its own."""
    paths = [Path(absolute(folder / file)) for file in files]
    above = dict.fromkeys(parent for path in paths for parent in _folders_above(path))
    candidates = [path for parent in above for path in _ledgers_in(parent)]
    includes = _Includes([*candidates, *_ledgers_below(folder), *paths])
    return list(dict.fromkeys(root for path in paths for root in includes.roots_of(path)))


def roots_including(files: Sequence[Path], folder: Path) -> list[Path]:
    """The ledgers below `folder` that include one of these files, or would if it were there."""
    includes = _Includes(_ledgers_below(Path(os.path.realpath(folder))))
    includers = (
        path
        for path, pattern in includes.patterns
        if any(would_match(pattern, str(file)) for file in files)
    )
    return list(dict.fromkeys(root for path in includers for root in includes.roots_of(path)))


def _folders_above(path: Path) -> Iterator[Path]:
    for parent in path.parents:
        yield parent
        if os.path.exists(parent / ".git"):  # noqa: PTH110
            return


def _is_ledger_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def _ledgers_in(folder: Path) -> list[Path]:
    try:
        return sorted(p for p in folder.iterdir() if _is_ledger_name(p.name) and p.is_file())
    except OSError:
        return []


def _ledgers_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(absolute(folder)):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_THE_PROJECT)
        yield from (Path(parent, name) for name in sorted(names) if _is_ledger_name(name))


class _Includes:
    """Which files include which. A file with several names, through symlinks, counts once."""

    def __init__(self, candidates: Iterable[Path]) -> None:
        self._names: dict[str, Path] = {}
        self._includers: defaultdict[str, list[str]] = defaultdict(list)
        self.patterns: list[tuple[Path, str]] = []
        """Each include, after the file that has it."""
        # Includes are relative to the name that a file is loaded by, so real names come first.
        queue = sorted(candidates, key=os.path.islink)
        for path in queue:
            real = os.path.realpath(path)
            if real not in self._names:
                self._names[real] = path
                for pattern in _patterns_in(path):
                    self.patterns.append((path, pattern))
                    for included in expand(pattern):
                        self._includers[os.path.realpath(included)].append(real)
                        queue.append(Path(included))

    def roots_of(self, path: Path) -> list[Path]:
        """The includers that nothing else includes; files that include each other count once."""
        above = self._above(os.path.realpath(path))
        tops = {min(own) for real in above if self._is_top(real, own := self._above(real))}
        return [self._names[real] for real in sorted(tops)]

    def _is_top(self, real: str, above: set[str]) -> bool:
        return all(real in self._above(other) for other in above)

    def _above(self, real: str) -> set[str]:
        found, queue = {real}, [real]
        for each in queue:
            new = set(self._includers[each]) - found
            found |= new
            queue += new
        return found


def _patterns_in(path: Path) -> list[str]:
    try:
        content = b"\n" + read_file(str(path))
    except LedgerError:
        return []  # Loading it will say why.
    return [
        include_pattern(absolute(path), written.decode(errors="replace"))
        for written in _INCLUDE.findall(content)
        if b"\0" not in written
    ]
