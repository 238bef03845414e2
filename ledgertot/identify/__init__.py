"""From the files that a user names to statements with an account and a currency."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from ledgertot.config.model import Config
from ledgertot.identify import pairing
from ledgertot.identify.activity import AccountActivity
from ledgertot.identify.binding import bind, find_account
from ledgertot.identify.doubts import judge
from ledgertot.identify.identity import (
    configured,
    has_number,
    has_other_number,
    holds_rows,
    same_number,
)
from ledgertot.identify.inference import compare, infer_account
from ledgertot.identify.lenders import without_untracked_escrow
from ledgertot.identify.series import once_a_series, series_of
from ledgertot.identify.signs import (
    SIGN,
    with_credit_doubted,
    with_either_sign,
    without_unsafe_default,
)
from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Account, Row, Snapshot, Statement
from ledgertot.statements import Readings, ReadOptions, limits, load_bytes, read_bytes, settle
from ledgertot.support.errors import AmbiguityError, Ask, ConfigError, Question, cannot_ask
from ledgertot.support.text import plural

__all__ = ["bind", "take_in"]


def take_in(
    paths: Sequence[str],
    accounts: Sequence[str],
    snapshot: Snapshot,
    config: Config,
    options: ReadOptions,
    ask: Ask,
    role: Literal["statement", "either"] = "statement",
) -> list[Statement]:
    """Read each file, and settle its accounts, its currency and its doubts with the ledger.

    `accounts` pairs with the statements in order; one may also serve all the files of an account.
    With the `role` "either", an order history comes last, as a statement that has only details.
    """
    # An --account more than there are files may be the escrow's.
    has_spare_account = len(accounts) > len(paths)

    def read(path: str, data: bytes, ask: Ask, sign: str | None) -> Readings:
        readings = read_bytes(data, path, replace(options, sign=sign), config.profiles, ask, role)
        return readings if has_spare_account else without_untracked_escrow(readings, snapshot)

    files, rows, orders = [], 0, {}
    for at, path in enumerate(paths):
        read_with_sign = partial(read, path, load_bytes(path), _typed_once(ask))
        readings = read_with_sign(options.sign)
        if readings.candidates[0].statements[0].details:
            orders[at] = settle(readings, {}, ask).statements[0]
            continue
        rows += sum(len(each.rows) for each in readings.candidates[0].statements)
        limits.check_run(path, rows)
        files.append(_File(readings, snapshot, read_with_sign))
    if len(accounts) == len(paths):
        accounts = [name for at, name in enumerate(accounts) if at not in orders]
    firsts = series_of([file.active for file in files])
    paired = _paired(files, firsts, accounts, config)
    if len(accounts) == 1 < len(files):
        _check_one_account(files, find_account(accounts[0], snapshot, paths[0]), config)
    done: list[Statement] = []
    ask = once_a_series(ask, [file.active for file in files], firsts)
    try:
        for file, named in zip(files, paired, strict=True):
            done += _take_file(file, named, config, done, ask)
    except AmbiguityError as error:
        if hint := _hint_for_run(error, files, firsts, sum(map(len, paired)), config):
            raise AmbiguityError(error.question, hint) from None
        raise
    return [*done, *orders.values()]


def _typed_once(ask: Ask) -> Ask:
    """Asks for a file's password, and gives the last one again when the file is read anew."""
    asked: list[tuple[Question, str]] = []

    def answer(question: Question) -> str:
        if not asked or question != asked[0][0]:
            asked.append((question, ask(question)))
        return asked[-1][1]

    return answer


class _File:
    """One file's possible readings, with the ledger's activity around their dates."""

    def __init__(
        self, readings: Readings, snapshot: Snapshot, read_with_sign: Callable[[str], Readings]
    ) -> None:
        self.readings, self.read_with_sign = readings, read_with_sign
        self.statements = dict(enumerate(readings.candidates[0].statements))
        self.active = pairing.active(self.statements)
        every = (each.statements for each in readings.candidates)
        self._alike = [each for each in every if len(each) == len(self.statements)]
        self.activity = AccountActivity(snapshot, [each for alike in self._alike for each in alike])

    def versions(self, position: int) -> list[Statement]:
        """One statement under every reading, likeliest first."""
        return [statements[position] for statements in self._alike]


def _paired(
    files: Sequence[_File], firsts: Sequence[int], accounts: Sequence[str], config: Config
) -> list[dict[int, str]]:
    """Each file's statements with their named accounts. `firsts` begin each file's series."""
    paired = pairing.pair([file.statements for file in files], accounts)
    series = list(dict.fromkeys(firsts))
    if paired is None and len(accounts) == len(series):
        each_file = [accounts[series.index(first)] for first in firsts]
        paired = pairing.pair([file.active for file in files], each_file)
    if paired is None:
        count = sum(len(file.active) for file in files)
        raise ConfigError(
            f"--account is given {plural(len(accounts), 'time')} for {plural(count, 'statement')}",
            hint=_advice(files, _guesses(files, config)),
        )
    return paired


def _hint_for_run(
    error: AmbiguityError, files: Sequence[_File], firsts: Sequence[int], count: int, config: Config
) -> str:
    """Other advice than a question's own, where its flag would reach all `count` statements."""
    series = [files[first] for first in dict.fromkeys(firsts)]
    if error.question.flag != "--account":
        alone = "The flag holds for every file of a run, so import this one alone."
        return f"{error.hint}\n{alone}" if len(series) > 1 else ""
    named = series if all(len(file.active) == 1 for file in files) else files
    return _advice(named, _guesses(named, config)) if count > 1 else ""


def _guesses(files: Sequence[_File], config: Config) -> list[str | Question]:
    """Each active statement's account without any flag, or the question about it."""
    found: list[str | Question] = []
    known: list[Statement] = []
    for file in files:
        for position in file.active:
            try:
                known.append(
                    _owned(file.versions(position), "", file.activity, config, known, cannot_ask)
                )
                found.append(known[-1].account)
            except AmbiguityError as error:
                found.append(error.question)
    return found


def _advice(files: Sequence[_File], guesses: Sequence[str | Question]) -> str:
    return pairing.advice([each for file in files for each in file.active.values()], guesses)


def _check_one_account(files: Sequence[_File], account: Account, config: Config) -> None:
    """Refuse a single --account for several files that seem to be of different accounts."""
    statements = [each for file in files for each in file.active.values()]
    compared = [compare(f.versions(n), account, f.activity) for f in files for n in f.active]
    guesses = _guesses(files, config)
    reason, familiar = "", []
    for statement, guess, (is_like, likelier) in zip(statements, guesses, compared, strict=True):
        owner = guess if isinstance(guess, str) else likelier
        if owner not in ("", account.name):
            reason = reason or f"{statement.name} seems to be from {owner}"
        familiar.append(is_like or owner == account.name)
    if reason := reason or pairing.why_apart(statements, familiar):
        raise ConfigError(
            f"--account is given once for {len(files)} files, but {reason}",
            hint=_advice(files, guesses),
        )


def _take_file(
    file: _File, named: dict[int, str], config: Config, earlier: Sequence[Statement], ask: Ask
) -> list[Statement]:
    readings, activity, count = file.readings, file.activity, len(file.statements)
    owners: dict[int, Statement] = {}
    for position, name in named.items():
        others = [*earlier, *owners.values()]
        owners[position] = _owned(file.versions(position), name, activity, config, others, ask)

    readings = with_either_sign(readings, owners.values(), activity.snapshot, file.read_with_sign)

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

    def bound(candidate: int) -> list[Statement]:
        return with_accounts(readings.candidates[candidate].statements)

    settled = judge(readings, activity, bound)
    answers = {flag: each.answer for flag, each in settled.items()}
    reading = settle(without_unsafe_default(readings, activity, bound), answers, ask)
    notes = tuple(
        f"Read with {flag} {each.answer}, because {each.reason}." for flag, each in settled.items()
    )
    is_sign_unasked = reading.if_in_debt is not None and SIGN not in reading.answers

    def finished(statement: Statement) -> Statement:
        statement = replace(statement, assumptions=statement.assumptions + notes)
        statement = with_credit_doubted(statement, activity, is_sign_unasked=is_sign_unasked)
        return bind(statement, statement.account, activity.snapshot, ask)

    return [*map(finished, with_accounts(reading.statements))]


def _owned(
    versions: Sequence[Statement],
    name: str,
    activity: AccountActivity,
    config: Config,
    others: Sequence[Statement],
    ask: Ask,
) -> Statement:
    """The first version with its account, and with no notes but those about that choice."""
    statement, snapshot = versions[0], activity.snapshot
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
        name, reason = infer_account(versions, activity, config, taken, ask)
    account = find_account(name, snapshot, where)
    warning = "" if reason else _mismatch(versions, account, activity, config)
    return replace(
        statement,
        account=account.name,
        assumptions=(f"The account is {account.name}, because {reason}.",) if reason else (),
        warnings=(warning,) if warning else (),
    )


def _mismatch(
    versions: Sequence[Statement], account: Account, activity: AccountActivity, config: Config
) -> str:
    """What speaks against an account that the user named."""
    number = versions[0].account_number
    if has_other_number(account, number, config):
        return f"The file is of account number {number}, which is not that of {account.name}."
    holders = [name for name in sorted(activity.postings) if holds_rows(name, versions, activity)]
    if account.name in holders:
        return ""
    # With its signs turned, a file of transfers from another account is like that one's rows.
    if holders and not all(
        _is_half(row, account.name, holders[0], activity) for row in versions[0].rows
    ):
        return (
            f"These rows were imported into {holders[0]} already, and would be booked again in "
            f"{account.name}. Is the account right?"
        )
    # A new account is unlike nothing: it may have taken over from the other.
    if has_number(account, number, config) or not activity.of(account.name):
        return ""
    _, likelier = compare(versions, account, activity)
    return likelier and (
        f"The rows are like the history of {likelier}, and unlike that of {account.name}. "
        "Is the account right?"
    )


def _is_half(row: Row, account: str, far: str, activity: AccountActivity) -> bool:
    """Whether the ledger has the row as a transfer between the two accounts."""
    near = activity.snapshot.index.near(account, row.date, TRANSIT_DAYS)
    own = (booked for booked in near if booked.posting.number == row.amount)
    return any(other.account == far for booked in own for other in booked.others)
