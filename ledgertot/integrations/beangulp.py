"""A hook and an importer for beangulp, and so for Fava's import page."""

# Fava raises on a hook whose annotations are evaluated.
from __future__ import annotations

import datetime as dt
import inspect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

try:
    from beangulp import Importer
    from beangulp.exceptions import Error as ImporterError
except ModuleNotFoundError as error:
    if error.name != "beangulp":
        raise
    raise ModuleNotFoundError(
        'this needs beangulp; install it in your clone of ledgertot: pip install ".[beangulp]"',
        name=error.name,
    ) from None

from ledgertot.config import AccountConfig, Config
from ledgertot.integrations import hosts
from ledgertot.ledger import snapshot_from_entries
from ledgertot.ledger.importer_entries import Directive, is_refusal, without_extracted
from ledgertot.statements import ReadOptions
from ledgertot.support.errors import ConfigError, LedgertotError, StatementError
from ledgertot.support.text import did_you_mean
from ledgertot.workflows.extract import File, complete, importing, notices
from ledgertot.workflows.extract.importing import Claim, Reader

__all__ = ["StatementImporter", "hook"]


# Fava passes the account only if the word "Importer" stands in these annotations.
def hook(
    extracted: Sequence[tuple[str, list[Any], str, Importer] | tuple[str, list[Any]]],
    existing: Sequence[Any],
) -> list[Any]:
    """Complete the transactions of all extracted files in one search.

    Returns tuples of the shape that it was given, with every entry in its place.
    """
    host = hosts.current()
    if any(is_refusal(entry) for _, entries, *_ in extracted for entry in entries):
        return list(extracted)
    files = [
        File(path, entries, rest[0] or "" if rest else "") for path, entries, *rest in extracted
    ]
    ledger = without_extracted(existing, (file[:2] for file in files))
    try:
        folders = _folders_of(ledger)
        config = host.config(folders)
        unused = notices.of_unused_rules(host.ledger_path(), folders, config)
        result = complete(files, ledger, config, host.options(), unused, for_fava=host.is_fava)
    except LedgertotError as error:
        if not host.is_fava:
            raise host.refusal(error) from None
        return [
            (old[0], [notices.refusal(error, file.path, file.account)], *old[2:])
            for old, file in zip(extracted, files, strict=True)
        ]
    host.warn(result.warnings)
    return [(old[0], new, *old[2:]) for old, new in zip(extracted, result.files, strict=True)]


def _folders_of(ledger: Iterable[Directive]) -> list[Path]:
    names = dict.fromkeys(entry.meta.get("filename") or "" for entry in ledger)
    return list(dict.fromkeys(path.parent for path in map(Path, names) if path.is_absolute()))


class StatementImporter(Importer):  # type: ignore[misc]
    """Reads one account's statements, in any format that `ledgertot read` takes.

    Its transactions have one leg; `hook` adds the other.

    Args:
        account: The account in the ledger.
        files: Patterns for the names of its files. No other file is then taken.
        number: The account number that its statements give, or its last digits.
        funding: For a wallet, the accounts that pay for its rows, each as "WORDS=ACCOUNT".
        options: The flags of `ledgertot read`, such as ``date_order="dmy"``.
    """

    def __init__(
        self,
        account: str,
        *,
        files: str | Iterable[str] = (),
        number: str = "",
        funding: str | Iterable[str] = (),
        **options: str,
    ) -> None:
        known = [field.name for field in fields(ReadOptions)]
        for name in sorted(options.keys() - known):
            hint = did_you_mean(name, [*known, "files", "number", "funding"])
            raise ConfigError(f"StatementImporter has no option {name}", hint=hint)
        self._own = AccountConfig(account, _listed(files), str(number))
        self._funding = _listed(funding)
        self._options = ReadOptions(**{name: str(value) for name, value in options.items()})
        self._script = _calling_script()

    @property
    def name(self) -> str:
        """Fava refuses two importers of one name."""
        told = [self._own.account, *self._own.files, self._own.number]
        return " ".join(["ledgertot", *filter(None, told)])

    def identify(self, filepath: str) -> bool:
        host = hosts.current()
        try:
            claim = self._reader(host).claim(filepath)
            return claim is Claim.YES or (claim is Claim.MAYBE and self._may_take(filepath, host))
        except Exception as error:  # In Fava, one failure here would take down the whole page.
            return self._takes_to_report(filepath, error, host)

    def account(self, filepath: str) -> str:
        return self._own.account

    def date(self, filepath: str) -> dt.date | None:
        with suppress(LedgertotError):
            return self._reader(hosts.current()).last_day(filepath)
        return None

    def extract(self, filepath: str, existing: Sequence[Any] = ()) -> list[Any]:
        host = hosts.current()
        snapshot = snapshot_from_entries(existing, host.options()) if existing else None
        try:
            statements = self._reader(host).statements(filepath, snapshot)
            entries = importing.entries_of(statements, snapshot, filepath)
        except LedgertotError as error:
            if host.is_fava:
                return [notices.refusal(error, filepath, self._own.account, self._script.name)]
            raise ImporterError(notices.in_importer_terms(str(error), self._script.name)) from None
        host.warn(notices.of_statements(statements))
        return entries

    def sort(self, entries: list[Any], reverse: bool = False) -> None:
        """By date alone: within a day, line numbers run backwards in many banks' files."""
        entries.sort(key=lambda entry: entry.date, reverse=reverse)

    def deduplicate(self, entries: list[Any], existing: Sequence[Any]) -> None:
        importing.mark_duplicates(entries, existing)

    def _reader(self, host: hosts.Host, config: Config | None = None) -> Reader:
        folder = self._script.parent
        config = config or host.config([folder])
        others = [each._own for each in _ours(host) if each is not self]
        ledger = partial(host.snapshot, config, folder)
        return Reader(self._own, self._options, config, ledger, others, self._funding)

    def _may_take(self, filepath: str, host: hosts.Host) -> bool:
        """A statement that nothing ties to an account is ours only if it can be no one else's."""
        others = [each for each in host.importers() if each is not self]
        if any(_takes(other, filepath, host) for other in others):
            return False
        if others and not host.is_fava:  # Fava lets the user choose.
            advice = 'if so, give its importer files="PATTERN" or number="DIGITS"'
            host.warn([f"cannot tell whether {filepath} is of {self._own.account}; {advice}"])
        return host.is_fava or not others

    def _takes_to_report(self, filepath: str, error: Exception, host: hosts.Host) -> bool:
        """A host says nothing of a file that nobody takes, so one importer takes a broken one."""
        claim = self._claim_by_name(filepath, host)
        is_the_files_fault = isinstance(error, StatementError)
        if claim is Claim.YES and (is_the_files_fault or host.is_fava):
            return True
        rivals = takewhile(lambda each: each is not self, _ours(host))
        is_first = claim is Claim.MAYBE and not any(
            each._claim_by_name(filepath, host) is Claim.MAYBE for each in rivals
        )
        is_unclaimed = is_first and not any(
            _takes(other, filepath, host) for other in host.importers() if other is not self
        )
        if is_unclaimed or not is_the_files_fault:
            reason = notices.in_importer_terms(str(error), self._script.name)
            host.warn([f"{filepath} cannot be imported: {reason.removeprefix(f'{filepath}: ')}"])
        return is_unclaimed and host.is_fava

    def _claim_by_name(self, filepath: str, host: hosts.Host) -> Claim:
        try:
            return self._reader(host).claim_by_name(filepath)
        except LedgertotError:  # The configuration is what is broken.
            return self._reader(host, Config()).claim_by_name(filepath)


def _ours(host: hosts.Host) -> list[StatementImporter]:
    return [each for each in host.importers() if isinstance(each, StatementImporter)]


def _takes(importer: Importer, filepath: str, host: hosts.Host) -> bool:
    if not isinstance(importer, StatementImporter):
        return bool(importer.identify(filepath))
    try:
        return importer._reader(host).claim(filepath) is Claim.YES
    except LedgertotError:
        return importer._claim_by_name(filepath, host) is Claim.YES


def _listed(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _calling_script() -> Path:
    """The file that makes an importer. It usually lies beside the ledger."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name in ("_calling_script", "__init__"):
        frame = frame.f_back
    return Path(frame.f_code.co_filename if frame else "script").absolute()
