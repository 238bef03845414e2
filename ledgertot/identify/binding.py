"""Tie a statement to an account and a currency of the ledger."""

import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import islice

from ledgertot.model import Account, Row, Snapshot, Statement
from ledgertot.statements.trades.wording import is_cash_name
from ledgertot.support.errors import Ask, ConfigError, Question, StatementError
from ledgertot.support.text import CURRENCY, did_you_mean, plural

_ROWS_TO_NAME = 5
# An account's latest postings say what it is kept in today.
_POSTINGS_FOR_CURRENCY = 200


def bind(statement: Statement, account: str, snapshot: Snapshot, ask: Ask) -> Statement:
    """The statement with `account` and a currency on itself and on each of its rows."""
    found = find_account(account, snapshot, statement.name)
    if statement.is_brokers:
        found = _cash_account(found, statement.currency, snapshot)
    _check_open(statement, found)
    currency, assumptions = statement.currency, statement.assumptions
    needs_one = statement.stated_balance or any(row.currency is None for row in statement.rows)
    if currency is None and needs_one:
        currency, reason = _currency(statement, found, snapshot, ask)
        assumptions += (f"Amounts are in {currency}, {reason}.",) if reason else ()
    rows, deletions = (
        tuple(replace(row, account=found.name, currency=row.currency or currency) for row in each)
        for each in (statement.rows, statement.deletions)
    )
    _check_currencies(statement.name, rows, found)
    currencies = {row.currency for row in rows} or {currency}
    return replace(
        statement,
        rows=rows,
        deletions=deletions,
        account=found.name,
        currency=currencies.pop() if len(currencies) == 1 else None,
        assumptions=assumptions,
    )


def find_account(name: str, snapshot: Snapshot, where: str) -> Account:
    """The money account of this name, however its letters are composed."""
    wanted = unicodedata.normalize("NFC", name.strip())
    account = snapshot.accounts.get(name) or next(
        (a for a in snapshot.accounts.values() if unicodedata.normalize("NFC", a.name) == wanted),
        None,
    )
    if account and snapshot.holds_money(account.name):
        return account
    money = [each for each in snapshot.accounts if snapshot.holds_money(each)]
    if account:
        raise ConfigError(
            f"{name} is not an asset or a liability, so it cannot be a statement's account",
            where=where,
            hint="Give --account the bank account or card that the statement is from.",
        )
    raise ConfigError(
        f"the ledger has no account {name}",
        where=where,
        hint=did_you_mean(name, money) or f"If it is new, add a line `DATE open {name}` first.",
    )


def _cash_account(named: Account, currency: str | None, snapshot: Snapshot) -> Account:
    """A broker's cash may be in a sub-account of the one named, or in one for each currency."""
    if named.takes(currency) and snapshot.index.is_used(named.name):
        return named
    parent = named.name if named.takes(currency) else named.name.rpartition(":")[0]
    for root in (named.name, parent) if ":" in parent else ():
        under = (snapshot.accounts[name] for name in snapshot.accounts_under(root) if name != root)
        cash = [a for a in under if is_cash_name(a.name.rpartition(":")[2]) and not a.closed]
        cash = [account for account in cash if account.takes(currency)]
        cash = [a for a in cash if a.name.endswith(f":{currency}")] or cash
        if len(cash) == 1:
            return cash[0]
    return named


def _check_open(statement: Statement, account: Account) -> None:
    outside = [row for row in statement.rows if not account.is_open(row.date)]
    if not outside:
        return
    span = f"from {account.opened}" + (f" to {account.closed}" if account.closed else "")
    raise StatementError(
        f"{account.name} is only open {span}, which leaves out "
        f"{plural(len(outside), 'row')}:\n{_listed(outside)}",
        where=statement.name,
        hint="Change the date of its open or close line, or name another account with --account.\n"
        "If the account had another name then, cut these rows from the file instead.",
    )


def _check_currencies(name: str, rows: tuple[Row, ...], account: Account) -> None:
    refused = [row for row in rows if not account.takes(row.currency)]
    if not refused:
        return
    currencies = ", ".join(sorted({str(row.currency) for row in refused}))
    raise StatementError(
        f"{account.name} only takes {', '.join(account.currencies)}, but the statement has "
        f"{plural(len(refused), 'row')} in {currencies}:\n{_listed(refused)}",
        where=name,
        hint=f"Name another account with --account, or add {currencies} to its open line.",
    )


def _listed(rows: list[Row]) -> str:
    lines = [
        f"  line {row.line}: {row.date} {row.amount:f} {row.description[:40]}".rstrip()
        for row in rows[:_ROWS_TO_NAME]
    ]
    if len(rows) > _ROWS_TO_NAME:
        lines.append(f"  and {len(rows) - _ROWS_TO_NAME:,} more")
    return "\n".join(lines)


def _likely_currencies(account: Account, snapshot: Snapshot) -> tuple[list[str], str]:
    """The currencies that rows without one may be in, likeliest first, and why."""
    if len(account.currencies) == 1:
        return list(account.currencies), ""
    recent = (
        posting.currency
        for entry in reversed(snapshot.entries)
        for posting in entry.postings
        if posting.account == account.name and not posting.at_cost
    )
    used = [name for name, _ in Counter(islice(recent, _POSTINGS_FOR_CURRENCY)).most_common()]
    if len(used) == 1:
        return used, "" if used == [*snapshot.operating_currencies] else "like the account's past"
    possible = used or account.currencies
    operating = [name for name in snapshot.operating_currencies if not possible or name in possible]
    if len(operating) == 1:
        return operating, "the ledger's operating currency"
    if not possible and not operating and len(snapshot.places) == 1:
        return list(snapshot.places), "the only currency in the ledger"
    return list(dict.fromkeys([*used, *operating, *account.currencies])), ""


def _currency(
    statement: Statement, account: Account, snapshot: Snapshot, ask: Ask
) -> tuple[str, str]:
    likely, reason = _likely_currencies(account, snapshot)
    if len(likely) == 1:
        return likely[0], reason
    text = f"the file names no currency, and the ledger does not settle it for {account.name}"
    answer = ask(Question(statement.name, text, "--currency", [(name, "") for name in likely]))
    if not CURRENCY.fullmatch(answer := answer.strip().upper()):
        raise ConfigError(
            f"{answer!r} is not a currency", where=statement.name, hint="Give a code such as USD."
        )
    return answer, ""
