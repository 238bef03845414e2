"""What a user of beangulp or Fava is told, since neither shows a report."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from ledgertot.config import Config
from ledgertot.engine import Decision, Result
from ledgertot.ledger import importer_entries
from ledgertot.ledger.importer_entries import (
    SOURCE,
    Directive,
    is_duplicate,
    is_transaction,
    with_meta,
)
from ledgertot.model import Assertion, Row, Statement, TxnPosting
from ledgertot.model.candidate import Action
from ledgertot.model.causes import Why
from ledgertot.model.changes import NewOpen, RemovePad
from ledgertot.oracles.balances import Origin, Status
from ledgertot.statements.options import ReadOptions, flag_of, name_of
from ledgertot.support.errors import LedgertotError
from ledgertot.support.text import printable

# Fava does not wrap the text, and its dialog holds about 90 characters.
_WIDTH = 88
_ALTERNATIVES = 3
_LEAST_WORTH_SHOWING = 0.01
_FLAG = re.compile(r"(--[a-z-]+)( \d+(?:[,-]\d+)*| [\w-]+)?")
_FUNDING = re.compile(r"--funding (?:'([^']*)'|(\S+=\S+))")
_USUAL_RULES = "rules.toml"
_LEFT_OUT = {Action.DUPLICATE: "Duplicate", Action.SKIPPED: "Skipped"}


def in_importer_terms(message: str, script: str = "import.py") -> str:
    """With an importer's arguments in the place of the command line's flags."""
    values = {flag_of(each.name): each.metadata["values"] for each in fields(ReadOptions)}
    importer = f"the file's StatementImporter in {script}"
    message = message.replace("Run again with", f"Give {importer}")
    message = _FUNDING.sub(lambda found: f'funding="{found[1] or found[2]}"', message)

    def argument(found: re.Match[str]) -> str:
        flag, word = found[1], found[2] or ""
        if flag not in values:
            return found[0]
        if word.strip() in values[flag] or word.isupper() or word[1:2].isdigit():
            return f'{name_of(flag)}="{word.strip()}"'
        return f"{name_of(flag)}={word}"

    said = _FLAG.sub(argument, message)
    is_explained = said == message or importer in said or "\n" not in said
    return (
        said
        if is_explained
        else f"{said}\nSuch an argument goes to {importer}, and holds for all its files."
    )


def refusal(error: LedgertotError, path: str, account: str, script: str = "import.py") -> Directive:
    """Fava shows an exception only for a moment, so the reason comes as the file's one entry."""
    reason = in_importer_terms(str(error).replace(path, Path(path).name), script)
    title = "ledgertot cannot import this file; the reason is below"
    return importer_entries.refusal(title, _wrapped(reason), path, account)


def of_unused_rules(ledger: Path | None, folders: Sequence[Path], config: Config) -> list[str]:
    """A rule file beside the ledger looks as if it were in force, but only a listed one is."""
    listed = {path.resolve() for path in config.rules}
    beside = [folder / _USUAL_RULES for folder in ([ledger.parent] if ledger else folders[:1])]
    return [
        f'{_USUAL_RULES} is not used. To use it, add rules = ["{_USUAL_RULES}"] to ledgertot.toml '
        "beside the ledger"
        for path in beside
        if path.is_file() and listed.isdisjoint({path.resolve(), path.resolve().parent})
    ]


def of_statements(statements: Sequence[Statement]) -> Iterator[str]:
    """What the reader assumed, doubted or left out."""
    for statement in statements:
        name = Path(statement.name).name
        for note in (*statement.assumptions, *statement.warnings):
            yield f"{name}: {in_importer_terms(note)}"
        for each in statement.left_out:
            yield f"{name}:{each.place} is left out ({each.reason}): {each.text}"


def of_result(result: Result) -> Iterator[str]:
    yield from (objection.message for objection in result.objections)
    for verdict in result.verdicts:
        period = verdict.period
        balance = f"the balance of {period.account} on {period.date}"
        if verdict.status is Status.UNEXPLAINED:
            yield from (f"{balance}: {note}" for note in verdict.notes)
        elif period.origin is Origin.FLAG and period.takes_pad:
            yield f"{balance} takes a pad from a later assertion; keep only one of the two"
        elif period.origin is not Origin.LEDGER and verdict.difference and not verdict.is_written:
            gap = f"{abs(verdict.difference):f} {period.currency}"
            yield f"{balance} is off by {gap}: {'; '.join(verdict.notes)}"
    for change in result.changes:
        if isinstance(change, RemovePad):
            pad = change.pad
            yield f"{pad.file}:{pad.line}: this pad will have nothing left to fill; remove it"
    for each in result.decisions:
        if each.action is Action.DUPLICATE and each.review:
            yield (
                f'{each.row.where}: "{each.row.description}" is marked as a duplicate, '
                f"but check it: {each.reason}"
            )
    # An extracted balance is the host's to write, and is reported above.
    yield from (str(c) for c in result.warning_causes if c.kind is not Why.BALANCE_NOT_WRITTEN)


def of_withheld(claim: Assertion) -> str:
    return (
        f"the balance of {claim.account} on {claim.date} is left out, because it does not hold; "
        "the ledger seems to have one of the rows under another date"
    )


def of_guessed_half(row: Row, half: TxnPosting) -> str:
    entry, guess = half
    return (
        f'"{row.description}" may be the other half of the entry of {entry.date} at '
        f"{Path(entry.file).name}:{entry.line}. If so, leave this row out as a duplicate, and "
        f"change {guess.account} to {row.account} in that entry."
    )


def of_missing_open(change: NewOpen) -> str:
    return (
        f"Fava's import cannot open {change.account}. Choose another account, "
        f"or add this line to the ledger:\n  {change.date} open {change.account}"
    )


def of_balance(statement: Statement, claim: Assertion | None) -> str:
    """Why a statement's own balance is added, or with no `claim`, why it is not."""
    name = Path(statement.name).name
    if claim is None:
        return _wrapped(
            f"The balance of {name} is left out: the ledger has it already, or it does not hold, "
            "and then a warning gives the gap."
        )
    return _wrapped(
        f"{name} shows that {claim.account} had {claim.amount} at the start of {claim.date}, and "
        "with this file's entries the ledger agrees. Save it, and Beancount will notice if a row "
        "before that day is ever lost or doubled."
    )


def of_row(
    decision: Decision, entry: Directive, missing: Sequence[NewOpen], doubts: Sequence[str]
) -> str:
    """Why the row is booked so, below whatever its importer had to show.

    `missing` has the accounts that the host cannot open.
    """
    verdict = _LEFT_OUT.get(decision.action, str(decision.label))
    lines = [f"{verdict} ({_percent(decision.confidence)}): {decision.reason}", *doubts]
    others = [
        f"{each.label} ({_percent(each.probability)})"
        for each in decision.alternatives
        if each.label != decision.label and each.probability >= _LEAST_WORTH_SHOWING
    ]
    if decision.review and others:
        lines.append("Or: " + ", ".join(others[:_ALTERNATIVES]))
    used = {posting.account for posting in entry.postings}
    lines += (of_missing_open(each) for each in missing if each.account in used)
    return _after(_wrapped(str(entry.meta.get(SOURCE) or "")), _wrapped("\n".join(lines)))


def shown_in_fava(entries: Sequence[Directive], warnings: Sequence[str]) -> list[Directive]:
    """With a summary on the entry that Fava opens, and on the one that has its Save button."""
    # Fava shows one entry at a time, and nobody should page through all to find the doubtful.
    doubtful = [
        str(number)
        for number, entry in enumerate(entries, 1)
        if is_transaction(entry) and entry.flag == "!" and not is_duplicate(entry)
    ]
    lines = [f"Warning: {warning}" for warning in warnings]
    if doubtful:
        lines.append(
            f"To check (!): {'entries' if doubtful[1:] else 'entry'} {', '.join(doubtful)}"
        )
    text = _wrapped("\n".join(lines or ["Nothing in this file is flagged for review."]))
    return [
        with_meta(entry, {SOURCE: _after(str(entry.meta.get(SOURCE) or ""), text)})
        if index in (0, len(entries) - 1)
        else entry
        for index, entry in enumerate(entries)
    ]


def _percent(probability: float) -> str:
    return f"{min(probability, 0.99):.0%}"


def _after(first: str, second: str) -> str:
    return f"{first}\n\n{second}" if first else second


def _wrapped(text: str) -> str:
    lines = map(printable, text.splitlines())
    return "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)
