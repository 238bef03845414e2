"""Whose a lender's statement is. It has few rows or none to go by, so its balance must tell."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Account, Kind, Snapshot, Statement
from ledgertot.statements import Readings, vocabulary

_NAMES = vocabulary.Vocabulary(
    {
        "loan": "*loan, loans, *mortgage, *darlehen, *hypothek, =kredit, pret, emprunt, 대출",
        "escrow": "escrow, impound",
    }
)
# A loan's balance moves by less than this share between two statements.
_NEAR = Decimal("0.1")


def is_named(account: Account, kind: str) -> bool:
    """Whether its name says that it is of the `kind` "loan" or "escrow"."""
    said = {word for part in account.name.split(":") for word in _NAMES.within(part)}
    return kind in said and (kind == "escrow" or "escrow" not in said)


def lenders_account(
    statement: Statement, accounts: Sequence[Account], snapshot: Snapshot
) -> tuple[str, str] | None:
    """The one account that fits a loan's or an escrow's statement, and why."""
    days = [row.date for row in statement.rows]
    day, closing = statement.stated_balance or (max(days, default=None), statement.closing_balance)
    if day is None or closing is None:
        return None
    index, after = snapshot.index, day + dt.timedelta(1)

    def balances(account: Account) -> set[Decimal]:
        currencies = {each.posting.currency for each in index.postings(account.name)}
        return {index.balance(account.name, currency, after) for currency in currencies}

    kinds = (Kind.LIABILITY,) if statement.kind == "loan" else (Kind.ASSET, Kind.LIABILITY)
    possible = [a for a in accounts if a.is_open(day) and snapshot.kind(a.name) in kinds]
    named = [account for account in possible if is_named(account, statement.kind)]
    printed = {closing, statement.opening_balance} - {None, Decimal()}
    # A ledger that has no balance for a loan is right only if the loan is new.
    may_be_new = not statement.opening_balance
    tests = {
        "the file's balance continues its own": [a for a in possible if balances(a) & printed],
        "its balance is near the file's": [
            account
            for account in named
            if any(abs(each - closing) <= abs(closing) * _NEAR for each in balances(account))
            and statement.opening_balance != 0
        ],
        f"it is the only {statement.kind} account without a balance": [
            account for account in named if may_be_new and not any(balances(account))
        ],
        f"it is the ledger's only {statement.kind} account": named,
    }
    reason, found = next(((why, found) for why, found in tests.items() if found), ("", []))
    return (found[0].name, reason) if len(found) == 1 else None


def without_untracked_escrow(readings: Readings, snapshot: Snapshot) -> Readings:
    """Many people book escrow as an expense when they pay it, and have no account for it."""
    money = [each for each in snapshot.accounts.values() if snapshot.holds_money(each.name)]
    has_escrow = any(each.kind == "escrow" for each in readings.candidates[0].statements)
    if not has_escrow or any(is_named(account, "escrow") for account in money):
        return readings
    note = (
        "The ledger has no escrow account, so the escrow balance and what was paid out of it are "
        'not imported. To import them, open an asset with "Escrow" in its name.'
    )

    def kept(statements: Sequence[Statement]) -> tuple[Statement, ...]:
        escrow = next((each for each in statements if each.kind == "escrow"), None)
        if not escrow or lenders_account(escrow, money, snapshot):
            return tuple(statements)
        return tuple(
            replace(each, warnings=(*each.warnings, note)) if each.kind == "loan" else each
            for each in statements
            if each is not escrow
        )

    candidates = (replace(each, statements=kept(each.statements)) for each in readings.candidates)
    return replace(readings, candidates=tuple(candidates))
