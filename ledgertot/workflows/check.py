"""Check ledgers before a commit. It never writes, and a sound ledger costs only its load."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from ledgertot.config import Config, config_for, load_config
from ledgertot.ledger import (
    SUFFIXES,
    Ledger,
    find_ledger,
    is_plugins,
    load_to_check,
    plugin_advice,
    roots_including,
    roots_of,
    shown,
)
from ledgertot.matching.duplicate_entries import likely_doubles
from ledgertot.model import BeancountError
from ledgertot.model.changes import NewOpen
from ledgertot.model.metadata import (
    DOUBT_KEY,
    disproved_doubt,
    is_placeholder,
    open_doubt,
    possible_twin,
)
from ledgertot.support.errors import LedgerError, LedgertotError
from ledgertot.workflows.commit import Commit

if TYPE_CHECKING:
    from ledgertot.rules import RuleSet

# After these, entries or accounts may be missing, and any further finding could be false.
_INCOMPLETE = frozenset({"LexerError", "ParserSyntaxError", "LoadError"})


class Level(StrEnum):
    """How serious a finding is."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"
    """Explains the error before it."""


@dataclass(frozen=True)
class Finding:
    """One line of `check`'s report, at a place in a file."""

    file: str
    line: int
    message: str
    level: Level = Level.ERROR

    def __str__(self) -> str:
        level = "" if self.level is Level.ERROR else f"{self.level}: "
        return f"{shown(self.file)}:{self.line}: {level}{self.message}"


@dataclass
class CheckReport:
    """All that `check` found in one ledger."""

    ledger: Path
    findings: list[Finding] = field(default_factory=list)
    diff: bytes = b""
    """What `repair` would change for the failing assertions."""
    is_repairable: bool = False
    """Whether that leaves no assertion unexplained."""
    has_placeholders: bool = False
    """Whether `repair` may change more than the diff shows."""

    @property
    def fails(self) -> bool:
        return any(finding.level is Level.ERROR for finding in self.findings)


@dataclass(frozen=True)
class Strictness:
    """What else counts as an error, besides what Beancount and the rules refuse."""

    flagged: bool = False
    """Whether an entry flagged `!` is an error."""
    placeholders: bool = False


def check_files(
    files: Sequence[Path],
    ledger: Path | None,
    folder: Path,
    rules: Sequence[Path] = (),
    strictness: Strictness = Strictness(),
    commit: Commit | None = None,
) -> Iterator[CheckReport]:
    """One report for each ledger that the files are part of. A named `ledger` is the only one.

    With a `commit`, the ledgers are judged as it has them, and those that it touches count too.
    """
    roots = _touched(commit, files, ledger, folder) if commit else _roots(files, ledger, folder)
    for root in roots:
        config = _config_of(root, folder)
        paths = [*config.rules, *(folder / path for path in rules)]
        loaded = load_to_check(root)
        if commit and (staged := commit.contents(loaded.plain_files)):
            loaded = load_to_check(root, staged)
        report = _check(loaded, config, paths, strictness, folder)
        report.findings[:0] = _left_behind(commit, loaded) if commit else ()
        yield report


def _touched(
    commit: Commit, files: Sequence[Path], ledger: Path | None, folder: Path
) -> list[Path]:
    """pre-commit names no deleted file, and a hook of one's own may name none at all."""
    files = files or [p for p in commit.changed if p.suffix.lower() in SUFFIXES and p.exists()]
    including = [*roots_including(commit.changed, folder), *_reconfigured(commit.changed)]
    if ledger:
        return _roots((), ledger, folder) if files or including or not commit.changed else []
    if not (files or commit.changed):
        with suppress(LedgerError):  # A repository need not have just one ledger at its top.
            return _roots((), None, folder)
    roots = [*(_roots(files, None, folder) if files else ()), *including]
    return list({root.resolve(): root for root in roots}.values())


def _reconfigured(changed: Sequence[Path]) -> Iterator[Path]:
    """The ledgers whose configuration or rules are among these files."""
    for path in (path for path in changed if path.suffix.lower() == ".toml"):
        config = load_config(path.parent)
        own = {each.resolve() for each in (config.path, *config.rules) if each}
        if config.path and own & {path.resolve(), path.resolve().parent}:
            with suppress(LedgerError):
                yield find_ledger(None, config.ledger, config.path.parent)


def _left_behind(commit: Commit, ledger: Ledger) -> Iterator[Finding]:
    for file, line, name in ledger.included():
        if commit.lacks(name) and not commit.lacks(file):
            add = f"git add {shlex.quote(shown(name))}"
            yield Finding(file, line, f"the commit lacks this included file; run: {add}")


def _roots(files: Sequence[Path], ledger: Path | None, folder: Path) -> list[Path]:
    configured = config_for(ledger, folder).ledger
    if ledger or not files:
        return [find_ledger(ledger, configured, folder)]
    paths = []
    for file in files:
        if os.path.isdir(folder / file):  # noqa: PTH112 (unlike Path's, it never raises)
            file = find_ledger(None, None, folder / file)
        elif not os.path.lexists(folder / file):
            raise LedgerError("no such file", where=str(file), hint="Check the name.")
        paths.append(file)
    roots = roots_of(paths, folder)
    if configured and configured.suffix.lower() not in SUFFIXES:
        # Only its name in the configuration tells that such a file is a ledger.
        wider = roots_of([*paths, configured], folder)
        return roots if set(roots) <= set(wider) else wider
    return roots


def _config_of(root: Path, folder: Path) -> Config:
    """A repository may hold several ledgers, and one's rules say nothing about another."""
    for config in (load_config(root.parent), load_config(folder)):
        named = config.ledger and os.path.realpath(config.ledger)
        here = os.path.realpath(root)
        if config.path and named in (None, here, os.path.dirname(here)):  # noqa: PTH120
            return config
    return Config()


def _check(
    ledger: Ledger, config: Config, rule_paths: Sequence[Path], strict: Strictness, folder: Path
) -> CheckReport:
    report = CheckReport(ledger.path)
    if ledger.interrupted:
        message = "a write was cut off; run `ledgertot repair` to finish or undo it"
        report.findings.append(Finding(str(ledger.path), 0, message))
    if ledger.interrupted or any(f.kind in _INCOMPLETE or is_plugins(f) for f in ledger.faults):
        report.findings += (each for fault in ledger.faults for each in _told(fault, ledger))
        return report
    rules = _rules(rule_paths, ledger) if rule_paths else None
    notes: dict[tuple[str, int], list[Finding]] = {}
    if any(fault.kind == "BalanceError" for fault in ledger.faults):
        try:
            notes = _search(ledger, config, rules, folder, report)
        except LedgertotError as error:
            # The ledger's own errors are worth more than the reason why none can be explained.
            message = f"no cause was sought: {' '.join(str(error).split())}"
            report.findings.append(Finding(str(ledger.path), 0, message, Level.WARNING))
    for fault in ledger.faults:
        report.findings += _told(fault, ledger)
        if fault.kind == "BalanceError":
            report.findings += notes.pop((fault.file, fault.line), ())
    for breach in rules.breaches(ledger.snapshot) if rules else ():
        report.findings.append(Finding(breach.entry.file, breach.entry.line, breach.message))
    report.findings += _leftovers(ledger, config, strict)
    report.findings += _doubts(ledger, strict)
    for first, second, why, _ in likely_doubles(ledger.snapshot):
        message = f"this may double the entry at {shown(first.file, first.line)}: {why}"
        report.findings.append(Finding(second.file, second.line, message, Level.WARNING))
    return report


def _told(fault: BeancountError, ledger: Ledger) -> Iterator[Finding]:
    file = fault.file or str(ledger.path)
    yield Finding(file, fault.line, " ".join(fault.message.split()))
    for line in plugin_advice(fault).splitlines() if is_plugins(fault) else ():
        yield Finding(file, fault.line, line, Level.NOTE)


def _rules(paths: Sequence[Path], ledger: Ledger) -> "RuleSet":
    from ledgertot.rules import load_rules

    return load_rules(paths, ledger.snapshot)


def _leftovers(ledger: Ledger, config: Config, strict: Strictness) -> Iterator[Finding]:
    for entry in ledger.snapshot.entries if strict.flagged or strict.placeholders else ():
        if strict.flagged and entry.flag == "!":
            yield Finding(entry.file, entry.line, "the entry is still flagged !")
        for name in dict.fromkeys(p.account for p in entry.postings) if strict.placeholders else ():
            if name == config.placeholder or is_placeholder(name):
                yield Finding(entry.file, entry.line, f"the entry is still in {name}")


def _doubts(ledger: Ledger, strict: Strictness) -> Iterator[Finding]:
    level = Level.ERROR if strict.flagged else Level.WARNING
    for entry in ledger.snapshot.entries:
        for posting in entry.postings:
            if doubt := disproved_doubt(posting):
                message = (
                    f'the row "{doubt}" was taken for this entry, which is another row; import '
                    f"its statement again, and delete the {DOUBT_KEY} line"
                )
                yield Finding(entry.file, entry.line, message, level)
            elif doubt := open_doubt(posting):
                message = (
                    f'the row "{doubt}" was taken for this entry; delete the '
                    f"{DOUBT_KEY} line if that is right, or import it again with --review"
                )
                yield Finding(entry.file, entry.line, message, level)
        if entry.flag == "!" and (twin := possible_twin(entry)):
            message = f"this entry may be a duplicate: {twin}; if it is not, flag it *"
            yield Finding(entry.file, entry.line, message, level)


def _search(
    ledger: Ledger, config: Config, rules: "RuleSet | None", folder: Path, report: CheckReport
) -> dict[tuple[str, int], list[Finding]]:
    """The likely causes, by the place of their assertion. Gives the report its diff."""
    # These load numpy and the proposers, which take longer than a sound ledger's whole check.
    from ledgertot.rules import RuleSet
    from ledgertot.workflows.repair import RepairSession
    from ledgertot.workflows.settings import Settings

    session = RepairSession(
        ledger.snapshot, rules or RuleSet(), Settings.of(config), ledger=ledger, placeholders=False
    )
    result = session.run()
    repairs = [(d, d.rebooking) for d in result.decisions if d.rebooking and d.rebooking.periods]
    notes: dict[tuple[str, int], list[Finding]] = {}
    for verdict in result.verdicts:
        where = verdict.assertion.file, verdict.assertion.line
        said = [f"{verdict.status}: {note}" for note in verdict.notes]
        for why in (why for _, why in repairs if verdict.period is why.periods[0]):
            said += [str(why.cause), *(f"or: {rival}" for rival in why.rivals)]
        notes[where] = [Finding(*where, text, Level.NOTE) for text in said]
    used = {name for decision, _ in repairs for name in decision.label.accounts}
    opens = [c for c in result.changes if isinstance(c, NewOpen) and c.account in used]
    edits = (change for decision, _ in repairs for change in decision.changes)
    report.diff = ledger.plan([*opens, *edits]).diff(folder)
    report.is_repairable = result.is_clean
    report.has_placeholders = any(_leftovers(ledger, config, Strictness(placeholders=True)))
    return notes
