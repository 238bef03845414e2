"""The statement reader as an importer: whose a file is, and its rows as entries."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress
from pathlib import Path

from ledgertot.candidates.trades.source import is_trade
from ledgertot.config import AccountConfig, Config
from ledgertot.identify import bind, identity, take_in
from ledgertot.identify.activity import AccountActivity
from ledgertot.identify.binding import find_account
from ledgertot.identify.inference import infer_account
from ledgertot.identify.payments import as_paid
from ledgertot.ledger import importer_entries
from ledgertot.ledger.importer_entries import DUPLICATE, Directive
from ledgertot.model import Assertion, Snapshot, Statement
from ledgertot.model.metadata import ID_KEY, row_ids
from ledgertot.oracles.balances import Origin, assertion_periods
from ledgertot.statements import Readings, ReadOptions, load_bytes, read_bytes, settle
from ledgertot.support.errors import ConfigError, LedgertotError, StatementError, cannot_ask
from ledgertot.workflows.extract.balances import for_unedited

# The window of beangulp's own duplicate test.
_NEAR = dt.timedelta(2)
# A file with one of these is meant to be imported, so the user is told why it cannot be.
_STATEMENT_SUFFIXES = frozenset(
    {".csv", ".tsv", ".xls", ".xlsx", ".ofx", ".qfx", ".qbo", ".qif", ".sta", ".xml", ".pdf"}
)


class Claim(Enum):
    """Whether a statement is an account's."""

    NO = auto()
    MAYBE = auto()
    YES = auto()


@dataclass(frozen=True)
class Reader:
    """Reads the statements of one account."""

    own: AccountConfig
    """What the importer was told; the configuration may know more."""
    options: ReadOptions
    config: Config
    ledger: Callable[[], Snapshot | None]
    """Called only when nothing cheaper settles whose a file is."""
    others: Sequence[AccountConfig] = ()
    """What the script's other importers were told."""
    funding: Sequence[str] = ()

    def claim(self, path: str) -> Claim:
        """Raises for a file that cannot be read."""
        readings = self._read(path)
        return max(self._claims(readings), key=lambda claim: claim.value, default=Claim.NO)

    def claim_by_name(self, path: str) -> Claim:
        """For a file that cannot be read."""
        if names := identity.configured(Statement(path, ()), self._merged()):
            return Claim.YES if self.own.account in names else Claim.NO
        looks_like_one = Path(path).suffix.lower() in _STATEMENT_SUFFIXES
        return Claim.MAYBE if looks_like_one and not self.own.files else Claim.NO

    def last_day(self, path: str) -> dt.date | None:
        """None when the readings of the file disagree on it."""
        days = {
            max((row.date for each in reading.statements for row in each.rows), default=None)
            for reading in self._read(path).candidates
        }
        return days.pop() if len(days) == 1 else None

    def statements(self, path: str, snapshot: Snapshot | None) -> list[Statement]:
        """This account's part of the file."""
        readings = self._read(path)
        every = readings.candidates[0].statements
        active = (each for each in every if each.rows or each.stated_balance)
        numbers = list(dict.fromkeys(each.account_number or each.kind for each in active))
        account = self.own.account
        if len(numbers) > 1:
            ours = [claim is Claim.YES for claim in self._claims(readings)]
        elif snapshot:
            config = self._merged()
            taken = take_in([path], [account], snapshot, config, self.options, cannot_ask)
            return as_paid(taken, snapshot, config, self.funding, cannot_ask)
        else:
            ours = [True] * len(every)
        if not any(ours):
            raise ConfigError(
                f"the file holds several accounts: {', '.join(numbers)}",
                where=path,
                hint=f'Give the importer of {account} its number="DIGITS".',
            )
        return [
            bind(each, account, snapshot, cannot_ask) if snapshot else self._without_ledger(each)
            for each in compress(settle(readings, {}, cannot_ask).statements, ours)
        ]

    def _read(self, path: str) -> Readings:
        return read_bytes(load_bytes(path), path, self.options, self.config.profiles)

    def _merged(self) -> Config:
        told = [each for each in (self.own, *self.others) if each.files or each.number]
        return replace(self.config, accounts=(*told, *self.config.accounts))

    def _is_named(self, statement: Statement, config: Config) -> bool:
        return identity.configured(statement, config) == [self.own.account]

    def _claims(self, readings: Readings) -> list[Claim]:
        count = len(readings.candidates[0].statements)
        alike = [each.statements for each in readings.candidates if len(each.statements) == count]
        return [self._claim([each[position] for each in alike]) for position in range(count)]

    def _claim(self, versions: Sequence[Statement]) -> Claim:
        statement, account, config = versions[0], self.own.account, self._merged()
        told = replace(config, accounts=(self.own,))
        if self.own.files or (self.own.number and statement.account_number):
            return Claim.YES if self._is_named(statement, told) else Claim.NO
        if names := identity.configured(statement, config):
            return Claim.NO if account not in names else Claim.MAYBE if names[1:] else Claim.YES
        listed = [each for each in config.accounts if each.account == account]
        if statement.account_number and any(each.number for each in listed):
            return Claim.NO
        # A file that the account's patterns leave out is taken only on clear evidence.
        unsure = Claim.NO if any(each.files for each in listed) else Claim.MAYBE
        snapshot = self.ledger()
        if snapshot is None:
            return unsure
        known = find_account(account, snapshot, "")
        if identity.has_other_number(known, statement.account_number, config):
            return Claim.NO
        try:
            found, _ = infer_account(
                versions, AccountActivity(snapshot, versions), config, (), cannot_ask
            )
        except LedgertotError:
            return unsure
        return Claim.YES if found == known.name else Claim.NO

    def _without_ledger(self, statement: Statement) -> Statement:
        account = self.own.account
        rows = tuple(
            replace(row, account=account, currency=row.currency or statement.currency)
            for row in statement.rows
        )
        if not all(row.currency for row in rows):
            raise ConfigError(
                "the file names no currency, and there is no ledger to take it from",
                where=statement.name,
                hint='Name the ledger with -e FILE, or give the importer currency="USD".',
            )
        return replace(statement, rows=rows, account=account)


def entries_of(
    statements: Sequence[Statement], snapshot: Snapshot | None, path: str
) -> list[Directive]:
    """A transaction with one leg for each row, and the closing balance if the ledger lacks it."""
    entries = []
    for statement in statements:
        if trade := next(filter(is_trade, statement.rows), None):
            raise StatementError(
                "the file has trades, which the importer cannot book",
                where=trade.where,
                hint="Import it with `ledgertot classify`, which follows the ledger's lots.",
            )
        ids = dict(zip(map(id, statement.rows), row_ids(statement.rows), strict=True))
        entries += [
            importer_entries.one_legged(row, ids[id(row)], statement, path)
            for row in statement.oldest_first
        ]
    balances = [
        importer_entries.closing_balance(assertion, statement, path)
        for statement in statements
        for assertion in (_closing(statement, snapshot) if snapshot else ())
    ]
    # A balance is for the start of its day.
    return sorted([*balances, *entries], key=lambda entry: entry.date)


def _closing(statement: Statement, snapshot: Snapshot) -> list[Assertion]:
    periods, _ = assertion_periods(snapshot.index, (), [for_unedited(statement, snapshot)])
    return [p.assertion for p in periods if p.origin is Origin.STATEMENT and not p.takes_pad]


def mark_duplicates(entries: Sequence[Directive], existing: Sequence[Directive]) -> None:
    """For use without the hook: by stored id, or one to one by the exact amount on a near day."""
    by_id: dict[str, Directive] = {}
    by_amount: defaultdict[tuple[object, ...], list[Directive]] = defaultdict(list)
    for old in filter(importer_entries.is_transaction, existing):
        for posting in old.postings:
            if stored := (posting.meta or {}).get(ID_KEY):
                by_id[str(stored)] = old
            else:
                by_amount[posting.account, posting.units].append(old)
    for entry in filter(importer_entries.is_transaction, entries):
        own = entry.postings[0]
        original = by_id.get((own.meta or {}).get(ID_KEY, ""))
        pool = by_amount[own.account, own.units]
        near = [old for old in pool if abs(old.date - entry.date) <= _NEAR]
        if original is None and near:
            original = min(near, key=lambda old: abs(old.date - entry.date))
            pool.remove(original)
        if original:
            entry.meta[DUPLICATE] = original
