"""From the files that a user names to statements with an account and a currency."""

from collections.abc import Sequence
from dataclasses import replace

from ledgertot.config.model import Config
from ledgertot.errors import Ask, ConfigError, Question
from ledgertot.model import Snapshot, Statement
from ledgertot.statements import ReadOptions, load_bytes, read_bytes, settle
from ledgertot.statements.base import Readings
from ledgertot.text import plural
from ledgertot.workflows.intake.binding import bind, find_account
from ledgertot.workflows.intake.doubts import judge
from ledgertot.workflows.intake.history import History
from ledgertot.workflows.intake.identity import configured, has_other_number, same_number
from ledgertot.workflows.intake.inference import infer_account

__all__ = ["bind", "take_in"]


def take_in(
    paths: Sequence[str],
    accounts: Sequence[str],
    snapshot: Snapshot,
    config: Config,
    options: ReadOptions,
    ask: Ask,
) -> list[Statement]:
    """Read each file, and settle its accounts, its currency and its doubts with the ledger.

    `accounts` pairs with the statements in order; a single one serves every file.
    """
    files = [read_bytes(load_bytes(path), path, options, config.profiles) for path in paths]
    done: list[Statement] = []
    for readings, named in zip(files, _pair(files, accounts), strict=True):
        done += _take_file(readings, named, snapshot, config, done, ask)
    return done


def _statements(readings: Readings) -> list[Statement]:
    return list(readings.candidates[0].statements)


def _pair(files: Sequence[Readings], accounts: Sequence[str]) -> list[dict[int, str]]:
    """For each file, the account given to each statement to take in; "" leaves it to be found."""
    every = [dict(enumerate(_statements(readings))) for readings in files]
    # Banks put all of a customer's accounts in one download, the idle ones too.
    active = [{n: each for n, each in file.items() if each.rows} or file for file in every]
    for chosen in (every, active):
        if len(accounts) == sum(map(len, chosen)):
            names = iter(accounts)
            return [{position: next(names) for position in file} for file in chosen]
    one_each = all(len({each.account_number for each in file.values()}) <= 1 for file in active)
    if not accounts or (len(accounts) == 1 and one_each):
        return [dict.fromkeys(file, accounts[0] if accounts else "") for file in active]
    if len(accounts) == len(files) and one_each:
        return [dict.fromkeys(file, name) for file, name in zip(active, accounts, strict=True)]
    listed = [f"  {_label(each)}" for file in active for each in file.values()]
    raise ConfigError(
        f"--account is given {plural(len(accounts), 'time')} "
        f"for {plural(len(listed), 'statement')}:\n" + "\n".join(listed),
        hint="Give one --account for each statement, in this order.",
    )


def _label(statement: Statement) -> str:
    number = f"account {statement.account_number}" if statement.account_number else ""
    parts = statement.name, number, statement.currency, plural(len(statement.rows), "row")
    return ", ".join(filter(None, parts))


def _take_file(
    readings: Readings,
    named: dict[int, str],
    snapshot: Snapshot,
    config: Config,
    earlier: Sequence[Statement],
    ask: Ask,
) -> list[Statement]:
    count = len(_statements(readings))
    alike = [each.statements for each in readings.candidates if len(each.statements) == count]
    history = History(snapshot, [each for statements in alike for each in statements])
    owners: dict[int, Statement] = {}
    for position, name in named.items():
        versions = [statements[position] for statements in alike]
        others = [*earlier, *owners.values()]
        owners[position] = _owned(versions, name, history, config, others, ask)

    def with_accounts(statements: Sequence[Statement]) -> list[Statement]:
        if len(statements) != count:
            raise ConfigError(
                "how many accounts the file holds depends on how it is read",
                where=statements[0].name,
                hint="See `ledgertot read`, and give the flags that it asks for.",
            )
        return [
            replace(
                statements[position],
                account=owner.account,
                assumptions=statements[position].assumptions + owner.assumptions,
                warnings=statements[position].warnings + owner.warnings,
            )
            for position, owner in owners.items()
        ]

    verdicts = judge(readings, history, lambda n: with_accounts(readings.candidates[n].statements))
    reading = settle(readings, {flag: each.answer for flag, each in verdicts.items()}, ask)
    notes = tuple(
        f"Read with {flag} {each.answer}, because {each.reason}." for flag, each in verdicts.items()
    )
    return [
        bind(replace(each, assumptions=each.assumptions + notes), each.account, snapshot, ask)
        for each in with_accounts(reading.statements)
    ]


def _owned(
    versions: Sequence[Statement],
    name: str,
    history: History,
    config: Config,
    others: Sequence[Statement],
    ask: Ask,
) -> Statement:
    """The first version with its account, and with no notes but those about that choice."""
    statement, snapshot = versions[0], history.snapshot
    number, where, reason = statement.account_number, statement.name, ""
    if not name and (names := configured(statement, config)):
        where = str(config.path or where)
        question = Question(
            statement.name,
            "several accounts of the configuration fit this statement; which is it from?",
            "--account",
            [(each, "") for each in names],
        )
        name = names[0] if len(names) == 1 else ask(question)
    if not name:
        taken = {
            each.account
            for each in others
            if number and each.account_number and not same_number(number, each.account_number)
        }
        name, reason = infer_account(versions, history, config, taken, ask)
    account = find_account(name, snapshot, where)
    warning = f"The file is of account number {number}, which is not that of {account.name}."
    return replace(
        statement,
        account=account.name,
        assumptions=(f"The account is {account.name}, because {reason}.",) if reason else (),
        warnings=(warning,) if has_other_number(account, number, config) else (),
    )
