"""From file names and flags to an import session."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ledgertot import search
from ledgertot.config import Config, ModelConfig, config_for
from ledgertot.identify import take_in
from ledgertot.identify.payments import as_paid, read_details
from ledgertot.identify.wallets import card_fits
from ledgertot.ledger import (
    Ledger,
    NoLedgerError,
    find_ledger,
    is_plugins,
    ledger_from_text,
    load_ledger,
    parse_balance,
    plugin_advice,
    recover,
    shown,
)
from ledgertot.model import Snapshot, Statement
from ledgertot.proposers.packs import starter_ledger
from ledgertot.rules import load_rules
from ledgertot.statements import ReadOptions, load_bytes, read_bytes
from ledgertot.support.errors import Ask, ConfigError, LedgerError, Question, cannot_ask
from ledgertot.support.progress import SILENT, Progress
from ledgertot.support.text import plural
from ledgertot.workflows.classify import ImportSession
from ledgertot.workflows.first_day import statement_files, with_new_accounts
from ledgertot.workflows.settings import Settings, model_settings

# Before any statement that a new user is likely to have.
_STARTER_OPENS = dt.date(2000, 1, 1)
_STARTER_NAME = "main.beancount"
# A ledger with many old errors must not bury the result.
_OLD_FAULTS_SHOWN = 3


@dataclass(frozen=True)
class Request:
    """What to import, and how. None or an empty value leaves a setting to the configuration."""

    statements: Sequence[str]
    folder: Path = field(default_factory=Path.cwd)
    ledger: Path | None = None
    new_ledger: Path | None = None
    accounts: Sequence[str] = ()
    rules: Sequence[Path] = ()
    balances: Sequence[str] = ()
    into: Path | None = None
    threshold: float | None = None
    search: "search.SearchSettings" = field(default_factory=search.SearchSettings)
    read: ReadOptions = field(default_factory=ReadOptions)
    model: ModelConfig = field(default_factory=ModelConfig)
    show_prompts: bool = False
    details: Sequence[str] = ()
    """Files that explain the statements' rows, and book nothing themselves."""
    funding: Sequence[str] = ()
    """Each is "WORDS=ACCOUNT", for a card or a bank as a wallet's file names it."""

    def config(self) -> Config:
        return config_for(self.ledger, self.folder)


def prepare(request: Request, ask: Ask = cannot_ask, progress: Progress = SILENT) -> ImportSession:
    request = replace(request, statements=list(statement_files(request.statements)))
    config = request.config()
    ask = _interrupting(ask, progress)
    settings = replace(
        Settings.of(config),
        search=request.search,
        model=model_settings(config.model, request.model, preview=request.show_prompts),
    )
    if request.threshold is not None:
        if not 0 <= request.threshold <= 1:
            raise ConfigError("must be from 0 to 1, such as 0.9", where="--threshold")
        settings = replace(settings, threshold=request.threshold)
    progress.stage("Loading the ledger")
    ledger, warnings = _open_ledger(request, config, ask)
    progress.stage("Reading statements")

    def taken_in(snapshot: Snapshot, ask: Ask) -> list[Statement]:
        return take_in(
            request.statements, request.accounts, snapshot, config, request.read, ask, "either"
        )

    snapshot, statements = with_new_accounts(taken_in, ledger.snapshot, ask)
    details = [each for each in statements if each.details]
    details += (read_details(path, request.read, config, ask) for path in request.details)
    statements = [each for each in statements if not each.details]
    return ImportSession(
        snapshot,
        as_paid(statements, snapshot, config, request.funding, ask),
        load_rules(list(dict.fromkeys([*config.rules, *request.rules])), snapshot),
        settings,
        balances=[parse_balance(text, snapshot) for text in request.balances],
        details=details,
        card_fits=partial(card_fits, snapshot, config),
        ledger=ledger,
        into=request.into or config.into,
        warnings=[*warnings, *_old_faults(ledger)],
    )


def _interrupting(ask: Ask, progress: Progress) -> Ask:
    def interrupt(question: Question) -> str:
        progress.hide()
        return ask(question)

    return interrupt


def _open_ledger(request: Request, config: Config, ask: Ask) -> tuple[Ledger, list[str]]:
    if request.new_ledger:
        return _starter(request.new_ledger, request, config, ask), []
    try:
        path = find_ledger(request.ledger, config.ledger, request.folder)
    except NoLedgerError:
        text = "there is no ledger here; name yours with --ledger FILE, or start one"
        option = _STARTER_NAME, "a new ledger with the usual accounts"
        name = ask(Question("", text, "--new-ledger", [option]))
        return _starter(request.folder / name, request, config, ask), []
    recovered = recover(path)
    return load_ledger(path), [recovered] if recovered else []


def _starter(path: Path, request: Request, config: Config, ask: Ask) -> Ledger:
    if path.exists():
        raise LedgerError("the file exists already", where=str(path), hint="Name it with --ledger.")
    rows = (
        row
        for name in request.statements
        if name != "-"  # Standard input can be read only once.
        for statement in read_bytes(load_bytes(name), name, request.read, config.profiles, ask)
        .candidates[0]
        .statements
        for row in statement.rows
    )
    currency = request.read.currency or next((row.currency for row in rows if row.currency), None)
    text = "which currency is the new ledger kept in, such as USD or EUR?"
    currency = currency or ask(Question("", text, "--currency", []))
    text = starter_ledger(currency.upper(), _STARTER_OPENS, *request.accounts)
    return ledger_from_text(path, text)


def _old_faults(ledger: Ledger) -> Iterator[str]:
    # Assertions that fail before an import are normal input, and get their own report.
    faults = [fault for fault in ledger.faults if fault.kind != "BalanceError"]
    for fault in filter(is_plugins, faults):
        yield (
            f"{shown(fault.file, fault.line)}: {fault.message}\nWithout the plugin this result may "
            f"be wrong, and will not be written.\n{plugin_advice(fault)}"
        )
    faults = [fault for fault in faults if not is_plugins(fault)]
    for fault in faults[:_OLD_FAULTS_SHOWN]:
        yield f"{fault.file}:{fault.line}: {fault.message} (before this import)"
    if more := len(faults[_OLD_FAULTS_SHOWN:]):
        yield f"the ledger has {plural(more, 'more error')}; `ledgertot check` lists them"
