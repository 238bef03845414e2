"""Check rule files against a ledger, and suggest rules for merchants that it books steadily."""

import datetime as dt
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ledgertot.config import config_for
from ledgertot.ledger import find_ledger, load_ledger
from ledgertot.model import Kind, Row, Snapshot
from ledgertot.model.metadata import is_confirmed
from ledgertot.payees.names import kept_text, name_of, squash
from ledgertot.proposers.packs.scorer import is_chain
from ledgertot.rules import Rule, RuleSet, load_rules
from ledgertot.rules.audit import Audit, audit
from ledgertot.rules.booked import StatementSides, counter_accounts
from ledgertot.rules.conditions import Conditions, TextTest, comparable, fragment
from ledgertot.rules.ruling import combine
from ledgertot.rules.writing import rule_text
from ledgertot.support.errors import RuleError
from ledgertot.support.progress import Progress
from ledgertot.support.text import fold

# Rows that a rule books are not reviewed, so it takes a steady habit: this many different days,
# at most one exception in twenty, and none among the newest.
_FEWEST_DAYS = 5
_LEAST_AGREEMENT = 0.95
# A merchant not seen for half a year is not worth a rule.
_STALE = dt.timedelta(days=183)
# By then, an account's imports have had each merchant that is worth a rule.
_SEASONED = dt.timedelta(days=60)
# Shorter texts turn up inside other merchants' names. Letters outside ASCII mostly say more.
_SHORTEST_TEXT_BYTES = 4
# A longer name is seldom a part of another word.
_LONGEST_INSIDE_WORDS = 5


@dataclass(frozen=True)
class SuggestedRule:
    """A rule for one merchant, with the count of the entries that speak for it."""

    contains: str
    direction: str | None
    account: str
    agreeing: int
    matched: int
    last_seen: dt.date
    statement: str | None = None
    """The only account whose rows it is for."""

    @property
    def toml(self) -> str:
        direction = {"direction": self.direction} if self.direction else {}
        statement = {"statement": self.statement} if self.statement else {}
        keys = {"contains": self.contains, **statement, **direction, "prefer": self.account}
        evidence = f"# {self.agreeing} of {self.matched} entries, the last on {self.last_seen}\n"
        return evidence + rule_text(keys)


class _PastRow(NamedTuple):
    row: Row
    accounts: tuple[str, ...]
    position: int
    """In the history."""
    is_imported: bool
    """Whether its text is the bank's."""


def audit_rules(
    paths: Sequence[Path], ledger: Path | None, folder: Path, progress: Progress
) -> Audit:
    """Try the rules on the ledger. With no `paths`, they are those of the configuration."""
    if not paths and not config_for(ledger, folder).rules:
        raise RuleError(
            "there are no rule files to check",
            hint="Name one, or list it under rules in ledgertot.toml. `ledgertot init` starts "
            "both files,\nand `ledgertot rules --suggest` finds rules in your ledger.",
        )
    rules, snapshot = _load(paths, ledger, folder, progress)
    progress.stage("Trying the rules on the ledger")
    return audit(rules, snapshot)


def rules_from_history(
    paths: Sequence[Path], ledger: Path | None, folder: Path, progress: Progress
) -> list[SuggestedRule]:
    """Load the ledger and the rules, and suggest further rules."""
    rules, snapshot = _load(paths, ledger, folder, progress)
    progress.stage("Looking for habits")
    return suggest_rules(rules, snapshot)


def _load(
    paths: Sequence[Path], ledger: Path | None, folder: Path, progress: Progress
) -> tuple[RuleSet, Snapshot]:
    config = config_for(ledger, folder)
    progress.stage("Loading the ledger")
    snapshot = load_ledger(find_ledger(ledger, config.ledger, folder)).snapshot
    files = [folder / path for path in paths] or config.rules
    return load_rules(files, snapshot), snapshot


def suggest_rules(existing: RuleSet, snapshot: Snapshot) -> list[SuggestedRule]:
    """Rules for steady habits that `existing` does not cover, the most used first.

    Each is tried on the whole ledger, since its text may also match other merchants.
    """
    history = [
        _PastRow(row, accounts, position, is_imported)
        for position, (row, accounts, is_imported) in enumerate(_booked_rows(snapshot))
    ]
    imported = [booked.row for booked in history if booked.is_imported]
    payees = {fold(row.payee) for row in imported}
    long_imported = {row.account for row in imported if history[-1].row.date - row.date > _SEASONED}
    candidates = RuleSet(
        Rule(name, "", Conditions(TextTest(contains=(fragment(name),)))) for name in _names(history)
    )
    matched: dict[Rule, list[_PastRow]] = {rule: [] for rule in candidates.rules}
    for booked in history:
        for rule in candidates.matching(booked.row):
            matched[rule].append(booked)

    suggestions = []
    covered = {booked.position for booked in history if _is_ruled(booked.row, existing)}
    for rule, rows in sorted(matched.items(), key=lambda item: -len(item[1])):
        for direction, own in _ways(rows):
            is_new = 2 * sum(booked.position in covered for booked in own) < len(own)
            # Once the bank's words for a merchant are known, a name that they lack is no use.
            is_known = fold(rule.name) in payees or all(b.row.account in long_imported for b in own)
            is_idle = is_known and not any(booked.is_imported for booked in own)
            if is_new and not is_idle and (account := _habit(own, history[-1].row.date, snapshot)):
                agreeing = sum(booked.accounts == (account,) for booked in own)
                last_seen, statement = own[-1].row.date, _statement_of(own, account, snapshot)
                if not statement and snapshot.holds_money(account):
                    continue  # "Transfer" is also on a shop's takings, and on a friend's payment.
                suggestions.append(
                    SuggestedRule(
                        _as_word(rule.name, own),
                        direction,
                        account,
                        agreeing,
                        len(own),
                        last_seen,
                        statement,
                    )
                )
                covered.update(booked.position for booked in own)
    return sorted(suggestions, key=lambda each: (-each.matched, each.contains.strip()))


def _as_word(name: str, rows: Sequence[_PastRow]) -> str:
    """With the edges that the rows give it, so that "Chase" finds no "purchase"."""
    if len(name) > _LONGEST_INSIDE_WORDS or not name.isascii():
        return name
    rows = [booked for booked in rows if booked.is_imported] or rows
    texts = [comparable(booked.row.description) for booked in rows]
    edged = (*(f" {name}{end}" for end in " .*"), f" {name}", f"{name} ")
    return next((each for each in edged if all(fragment(each) in text for text in texts)), name)


def _booked_rows(snapshot: Snapshot) -> Iterator[tuple[Row, tuple[str, ...], bool]]:
    """An entry in an account that has been closed since says nothing against today's habit."""
    sides = StatementSides(snapshot)
    closed = {name for name, account in snapshot.accounts.items() if account.closed}
    for entry in filter(is_confirmed, snapshot.entries):
        for row, is_likely in sides.sides(entry):
            accounts = counter_accounts(entry, row)
            if is_likely and accounts and closed.isdisjoint(accounts):
                yield row, tuple(accounts), bool(kept_text(entry))


def _statement_of(rows: Sequence[_PastRow], account: str, snapshot: Snapshot) -> str | None:
    """The one statement to keep a rule to, if any.

    A shop is the same on every card. But a bank's name is on its interest, its fees and its
    transfers alike, and means something else in each account's statement.
    """
    statements = {booked.row.account for booked in rows}
    is_spending = snapshot.kind(account) is Kind.EXPENSE
    name = merchant_text(rows[-1].row)
    names_bank = any(squash(name) in squash(each) for each in statements)
    # Someone who is typed as "Maria" shares that word with shops.
    is_nickname = len(name.encode(errors="replace")) <= _LONGEST_INSIDE_WORDS
    is_shop = (
        is_spending
        and not names_bank
        and not (is_nickname and not is_chain(name, rows[-1].row.currency))
    )
    return statements.pop() if len(statements) == 1 and not is_shop else None


def merchant_text(row: Row) -> str:
    """As much of the merchant's cleaned name as a rule's `contains` would find in the row."""
    description = fold(row.description)
    # The user's payee may be nowhere in the bank's text.
    name = name_of(row if fold(row.payee) in description else replace(row, payee=""))
    found, branches = "", re.findall(r" #?\d+ ", description)
    for word in name.split():
        # The asterisk in "UBER *TRIP" must not leave a rule for all of Uber, nor the number in
        # "KROGER #12 FUEL" one for all of Kroger.
        gaps = (" ", " *", "*", "* ", " * ", *branches) if found else ("",)
        # Banks write "Joe's" as "JOE S" or "JOES".
        longer = (f"{found}{gap}{each}" for each in (word, word.removesuffix("'s")) for gap in gaps)
        if not (text := next((each for each in longer if fold(each) in description), "")):
            break
        found = text
    return found


def _names(history: Sequence[_PastRow]) -> list[str]:
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for booked in history:
        name = merchant_text(booked.row)
        if len(name.encode(errors="replace")) >= _SHORTEST_TEXT_BYTES:
            spellings[fold(name)][name] += 1
    frequent = (names for names in spellings.values() if names.total() >= _FEWEST_DAYS)
    return [names.most_common(1)[0][0] for names in frequent]


def _is_ruled(row: Row, rules: RuleSet) -> bool:
    ruling = combine(rules.matching(row), row.account)
    return bool(ruling.skip or ruling.proposals or ruling.requiring)


def _ways(rows: list[_PastRow]) -> Iterator[tuple[str | None, list[_PastRow]]]:
    """The directions that a rule could be limited to, each with its rows.

    A shop's rule may cover both, since money from it is a refund to the same account. A payer's
    may not, since money sent to a payer is something else.
    """
    paid = [booked for booked in rows if booked.row.amount < 0]
    received = [booked for booked in rows if booked.row.amount > 0]
    if len(paid) > len(received):
        yield None, rows
    yield "out", paid
    yield "in", received


def _habit(rows: Sequence[_PastRow], today: dt.date, snapshot: Snapshot) -> str | None:
    """The one open account that these rows steadily go to, if there is one."""
    if len({booked.row.date for booked in rows}) < _FEWEST_DAYS:
        return None
    accounts = rows[-1].accounts
    account = snapshot.accounts.get(accounts[0])
    agreeing = [booked.accounts == accounts for booked in rows]
    is_habit = (
        len(accounts) == 1
        and today - rows[-1].row.date <= _STALE
        and all(agreeing[-_FEWEST_DAYS:])
        and sum(agreeing) >= _LEAST_AGREEMENT * len(rows)
    )
    return account.name if is_habit and account and not account.closed else None
