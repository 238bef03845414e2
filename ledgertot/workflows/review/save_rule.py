"""From an answer of "always" to a rule in a file that later runs load."""

import difflib
import itertools
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ledgertot.config import FILE_NAME, Config, load_config
from ledgertot.config.load import VERSION
from ledgertot.engine import Decision
from ledgertot.ledger import Edit, FilePlan, Patch
from ledgertot.model import Entry, Snapshot
from ledgertot.model.candidate import Action, Label
from ledgertot.model.metadata import bank_text, is_confirmed
from ledgertot.rules import append_rule
from ledgertot.rules.conditions import comparable, fragment
from ledgertot.rules.load import files_at
from ledgertot.support.errors import ConfigError, LedgertotError, RuleError
from ledgertot.support.paths import shown
from ledgertot.support.text import fold
from ledgertot.support.toml.files import TextFile, read_text, replace_file
from ledgertot.support.toml.syntax import parse
from ledgertot.workflows.init import RULES_FILE
from ledgertot.workflows.review.answers import NewRule
from ledgertot.workflows.review.questions import ReviewItem, merchant_of

# A shorter text, like "BP", turns up inside other merchants' names.
_SHORTEST_FRAGMENT = 4


def is_distinctive(text: str) -> bool:
    return len(text.encode(errors="replace")) >= _SHORTEST_FRAGMENT


def all_text(entry: Entry) -> str:
    return " ".join([entry.text, *(bank_text(entry, posting) for posting in entry.postings)])


def text_to_match(question: ReviewItem) -> str:
    """A rule's `contains` for the question's rows. Spaces around it ask for a whole word."""
    text = question.merchant
    word = f" {text} "
    is_word = all(fragment(word) in comparable(row.explained.description) for row in question.rows)
    return word if text and is_word and not is_distinctive(text) else text


def habit_of(question: ReviewItem, label: Label, payee: str | None) -> NewRule:
    if not (text := text_to_match(question)):
        raise RuleError("A row without text cannot be made into a rule.")
    if label.action is Action.SKIPPED:
        # A row that a rule skips is lost without a question, so the rule is kept narrow.
        statements = {row.account for row in question.rows}
        return NewRule(text, None, statements.pop() if len(statements) == 1 else None)
    if label.action is Action.DUPLICATE or len(label.accounts) != 1:
        raise RuleError('"Always" takes one account, or a skip.')
    return NewRule(text, label.accounts[0], payee=payee or None)


def with_exceptions(rules: Sequence[NewRule], decisions: Sequence[Decision]) -> list[NewRule]:
    """A rule for "Kroger" is followed by one for "Kroger Fuel", if the run books that otherwise."""
    booked: defaultdict[str, set[Label]] = defaultdict(set)
    for each in (d for d in decisions if rules and d.action is Action.NEW and not d.review):
        booked[merchant_of(each.row)].add(each.label)
    narrower = {}
    for rule, (name, (label, *others)) in itertools.product(rules, booked.items()):
        is_within = (
            fragment(rule.text) in comparable(name) and fold(name) != fold(rule.text).strip()
        )
        is_plain = rule.account and len(label.accounts) == 1 and not others
        if is_within and is_plain and label.accounts != (rule.account,):
            narrower[name] = NewRule(name, label.accounts[0])
    asked = {rule.text for rule in rules}
    everyone = [*rules, *(rule for name, rule in narrower.items() if name not in asked)]
    # The later rule wins, so each must follow those whose text is a part of its own.
    return sorted(
        everyone, key=lambda r: sum(fragment(o.text) in comparable(r.text) for o in everyone)
    )


def exceptions_to(text: str, account: str | None, snapshot: Snapshot) -> int:
    """How many reviewed entries have this text, and are booked otherwise."""
    wanted = fragment(text)
    return sum(
        is_confirmed(entry)
        and all(posting.account != account for posting in entry.postings)
        and wanted in comparable(all_text(entry))
        for entry in snapshot.entries
    )


class RuleWriter:
    """The preview and the write are the same edits, each made from the files as they are then."""

    def __init__(self, config: Config, home: Path, given: Sequence[Path] = ()) -> None:
        """`home` gets a configuration if there is none. `given` has the ``--rules`` paths."""
        self._config_path = config.path or home.absolute() / FILE_NAME
        self._given = [os.path.realpath(path) for path in given]

    def diff(self, habits: Sequence[NewRule], folder: Path) -> bytes:
        return Patch(tuple(_plan(*pair) for pair in self._edited(habits))).diff(folder)

    def write(self, habits: Sequence[NewRule]) -> list[Path]:
        edited = self._edited(habits)
        for before, after in edited:
            replace_file(before.path, after.data, RuleError)
        return [before.path for before, _ in edited]

    def _edited(self, habits: Sequence[NewRule]) -> list[tuple[TextFile, TextFile]]:
        """The rule file comes first: a configuration must never name a file that is missing."""
        if not habits:
            return []
        has_config = self._config_path.exists()
        if configured := load_config(self._config_path.parent).rules if has_config else ():
            # The later rule wins, so the answer goes in the file that is read last.
            path = configured[-1]
            rules = _read([path / RULES_FILE, *files_at(path)][-1] if path.is_dir() else path)
            return [(rules, _with_rules(rules, habits))]
        rules, config = _read(next(self._free_paths())), _read(self._config_path)
        return [(rules, _with_rules(rules, habits)), (config, _naming(config, rules.path.name))]

    def _free_paths(self) -> Iterator[Path]:
        """Naming a file that this run did not load would switch its other rules on."""
        numbered = (f"rules-{number}.toml" for number in itertools.count(2))
        for name in itertools.chain([RULES_FILE], numbered):
            path = self._config_path.with_name(name)
            if not os.path.lexists(path) or os.path.realpath(path) in self._given:
                yield path


def _read(path: Path) -> TextFile:
    return read_text(path, RuleError) if path.exists() else TextFile(path)


def _with_rules(file: TextFile, habits: Sequence[NewRule]) -> TextFile:
    """Made in a copy, so that it can be shown before anything is written."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, RULES_FILE)
        copy.write_bytes(file.data)
        try:
            for new_rule in habits:
                append_rule(
                    copy,
                    text=new_rule.text,
                    account=new_rule.account,
                    statement_account=new_rule.statement_account,
                    skip=new_rule.account is None,
                    payee=new_rule.payee,
                )
        except LedgertotError as error:
            error.where = shown(file.path)
            raise
        return replace(read_text(copy, RuleError), path=file.path)


def _naming(config: TextFile, rules: str) -> TextFile:
    import tomlkit

    start = replace(config, text=config.text or f"version = {VERSION}\n")
    document = tomlkit.parse(start.text)
    document["rules"] = [rules]
    text = tomlkit.dumps(document)
    after = replace(config, text=text, data=config.mark + config.encode(text))
    if parse(after, ConfigError) != {**parse(start, ConfigError), "rules": [rules]}:
        raise ConfigError(
            "a rule file cannot be named here without changing other settings",
            where=shown(config.path),
            hint=f'Add this line above its first [section]: rules = ["{rules}"]',
        )
    return after


def _plan(before: TextFile, after: TextFile) -> FilePlan:
    old, new = (file.text.encode().splitlines(keepends=True) for file in (before, after))
    edits = tuple(
        Edit(start, end, tuple(new[new_start:new_end]))
        for kind, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, old, new
        ).get_opcodes()
        if kind != "equal"
    )
    return FilePlan(str(before.path), old, edits, exists=before.path.exists())
