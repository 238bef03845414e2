"""Which of a wallet's rows a card or a bank paid for, and which account of the ledger that is."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import cache, cached_property

from ledgertot.config.model import Config
from ledgertot.identify.binding import bind, find_account
from ledgertot.identify.identity import has_number, has_other_number
from ledgertot.matching.days import NEAR_DAYS, POSTING_DAYS
from ledgertot.matching.words import names_source
from ledgertot.model import Account, Check, Kind, Row, Snapshot, Statement
from ledgertot.model.metadata import bank_text, row_ids, stored_id, stored_wallet
from ledgertot.payees.names import same_merchant, squash
from ledgertot.statements import vocabulary
from ledgertot.statements.payment_words import (
    cells_of,
    header_means,
    is_outside,
    is_transfer,
    last_digits,
    text_means,
)
from ledgertot.statements.row_details import as_detail
from ledgertot.support.errors import Ask, ConfigError, Question
from ledgertot.support.text import fold, plural

FLAG = "--funding"
_FEE_IN_NOTE = re.compile(r"(\D+?)[^\w\s]?\s?(\d+(?:\.\d+)?)")
# Words that are in the names of many accounts, and so find none.
_ANY_ACCOUNT = frozenset({"bank", "card", "credit", "debit", "creditcard", "银行", "은행", "카드"})
# A question offers no more accounts than can be chosen with one key.
_OFFERED = 9


def card_fits(snapshot: Snapshot, config: Config, cell: str, name: str) -> bool | None:
    """Whether the last digits in a cell are the account's. None if that is not known."""
    digits, account = last_digits(cell), snapshot.accounts.get(name)
    if not (digits and account):
        return None
    if has_number(account, digits, config):
        return True
    is_anothers = any(has_number(each, digits, config) for each in snapshot.accounts.values())
    return False if is_anothers or has_other_number(account, digits, config) else None


class Funding:
    """Moves the rows that a card or a bank paid for out of their wallet's statement."""

    def __init__(
        self,
        statements: Sequence[Statement],
        snapshot: Snapshot,
        config: Config,
        given: Sequence[str],
        ask: Ask,
    ) -> None:
        """`given` has the values of `--funding`."""
        self._statements, self._snapshot, self._config, self._ask = (
            statements,
            snapshot,
            config,
            ask,
        )
        self._given = [self._parsed(text) for text in given]
        self._splits_withdrawals = cache(self._find_split_withdrawal)
        self._found: dict[tuple[str, str], tuple[str, str]] = {}

    def statements(self) -> Iterator[Statement]:
        """After each wallet's statement comes one for every account that paid for some rows."""
        for statement in self._statements:
            if cells := self._cells(statement):
                yield from self._split(statement, cells)
            elif text_means("names", statement.account):
                rows = (part for row in statement.rows for part in self._withdrawn(row))
                yield replace(statement, rows=tuple(rows))
            else:
                yield statement

    def _withdrawn(self, row: Row) -> list[Row]:
        """A withdrawal and its fee, unless the ledger has this one, or its like, as one sum."""
        if not (row.fee and row.amount < 0 and is_transfer(row)):
            return [row]
        index = self._snapshot.index
        near = {posting.number for _, posting in index.near(row.account, row.date, NEAR_DAYS)}
        is_apart = {row.amount + row.fee, -row.fee} <= near
        is_whole = row.amount in near or self._splits_withdrawals(row.account)
        return [row] if is_whole and not is_apart else _with_fee_apart(replace(row, balance=None))

    def _find_split_withdrawal(self, wallet: str) -> bool:
        """Whether the ledger has one entry for a withdrawal and its fee."""
        kind = self._snapshot.kind
        return any(
            booked.posting.number < 0
            and {kind(other.account) for other in booked.others} == {Kind.ASSET, Kind.EXPENSE}
            for booked in self._snapshot.index.postings(wallet)
        )

    def _cells(self, statement: Statement) -> list[str]:
        """What each row was paid with. Empty unless the statement is a wallet's."""
        rows = statement.rows
        meanings = {m for r in rows[:1] for h in r.columns for m in header_means("funding", h)}
        # A running balance that adds up has counted every row.
        if not meanings & {"wallet", "any"} or Check.RUNNING_BALANCE in statement.checks:
            return []
        meaning = "wallet" if "wallet" in meanings else "any"
        cells = [
            [*cells_of(row, "funding", meaning), *cells_of(row, "funding", "destination"), ""][0]
            for row in rows
        ]
        has_balance = any("balance" in text_means("source", cell) for cell in set(cells))
        is_wallet = meaning == "wallet" and self._snapshot.kind(statement.account) is Kind.ASSET
        # What follows "&" is a coupon or a red packet, which the amount does not include.
        return (
            [cell.partition("&")[0].strip() for cell in cells] if has_balance or is_wallet else []
        )

    def _split(self, statement: Statement, cells: Sequence[str]) -> Iterator[Statement]:
        wallet, own = statement.account, []
        funded: defaultdict[str, list[Row]] = defaultdict(list)
        notes: defaultdict[str, dict[str, None]] = defaultdict(dict)
        seen: Counter[str] = Counter()
        for row, cell, id_ in zip(statement.rows, cells, row_ids(statement.rows), strict=True):
            if self._is_booked_in_wallet(row, id_):
                own.append(row)
                continue
            rows = (r for r, other in zip(statement.rows, cells, strict=True) if other == cell)
            account, reason = self._account(statement, cell, rows, may_ask=not is_transfer(row))
            if is_transfer(row):
                own += _with_fee_apart(
                    replace(row, counterpart="" if account == wallet else account)
                )
            elif account in ("", wallet):
                own.append(row)
            else:
                detail = as_detail(row, wallet=wallet, paid_with=cell, account=account)
                seen[detail.id] += 1
                if seen[detail.id] > 1:
                    detail = replace(detail, id=f"{detail.id} #{seen[detail.id]}")
                funded[account].append(replace(row, wallet=wallet, detail=detail))
                notes[account][f'"{cell}" is {account}, because {reason}.'] = None
        statement = _without(statement, own)
        yield replace(statement, rows=tuple(own))
        for account, paid in funded.items():
            said = f"{plural(len(paid), 'row')} of {wallet}, paid from this account."
            part = Statement(
                statement.name,
                tuple(paid),
                statement.newest_first,
                currency=statement.currency,
                layout=statement.layout,
                assumptions=(said, *notes[account]),
                checks=statement.checks,
            )
            yield bind(part, account, self._snapshot, self._ask)

    def _is_booked_in_wallet(self, row: Row, id_: str) -> bool:
        """Some people pass such payments through the wallet's account, as earlier releases did."""
        reach = timedelta(POSTING_DAYS)
        near = self._snapshot.index.postings(row.account, row.date - reach, row.date + reach)
        return any(
            stored_id(posting) == id_
            or (
                posting.number == row.amount
                and not stored_id(posting)
                and same_merchant(row, entry)
            )
            for entry, posting in near
        )

    def _account(
        self, statement: Statement, cell: str, rows: Iterator[Row], *, may_ask: bool
    ) -> tuple[str, str]:
        """The account that a cell names and why, or "" for the wallet's own money."""
        key = statement.account, cell
        if key not in self._found:
            self._found[key] = self._looked_up(statement.account, cell, rows)
        if self._found[key][0] or not may_ask or not is_outside(cell):
            return self._found[key]
        short = last_digits(cell) or cell
        offered = [a.name for a in self._money if a.name != statement.account and not a.closed]
        offered.sort(key=lambda name: -self._snapshot.index.activity[name])
        options = [(name, name) for name in offered[: _OFFERED - 1]]
        options.append((statement.account, "the wallet's own money"))
        text = f'which account is "{cell}"? It paid for some of these rows'
        options = [(shlex.quote(f"{short}={name}"), meaning) for name, meaning in options]
        answer = self._ask(Question(statement.name, text, FLAG, options))
        name = answer.strip("'").rpartition("=")[2]
        self._found[key] = find_account(name, self._snapshot, FLAG).name, "you said so"
        return self._found[key]

    def _looked_up(self, wallet: str, cell: str, rows: Iterator[Row]) -> tuple[str, str]:
        if given := [name for words, name in self._given if words in fold(cell)]:
            return given[-1], f"{FLAG} says so"
        if remembered := self._remembered.get((wallet, cell)):
            return remembered, "earlier entries have it so"
        others = [account for account in self._money if account.name != wallet]
        if not is_outside(cell):
            # A savings pocket of the wallet may have an account of its own.
            pockets = [a.name for a in others if squash(a.name.rpartition(":")[2]) == squash(cell)]
            is_pocket = len(pockets) == 1 and not cell.isascii()
            return (pockets[0], "it has that name") if is_pocket else ("", "")
        digits, config = last_digits(cell), self._config
        numbered = [a.name for a in self._money if digits and has_number(a, digits, config)]
        if len(numbered) == 1:
            return numbered[0], "it has that number"
        paying = self._paying(wallet, list(rows))
        if paying and self._may_be(paying, cell):
            return paying, "its rows have these payments"
        named = [
            account.name
            for account in others
            if _is_named(account.name, cell) and self._may_be(account.name, cell)
            if not (digits and re.search(r"\d{4}", account.name))
            if not self._may_be_another(account.name, cell)
        ]
        return (named[0], "of its name") if len(named) == 1 else ("", "")

    def _may_be(self, name: str, cell: str) -> bool:
        """False for an account with another number, and for a debt if the cell names a bank's."""
        account = self._snapshot.accounts[name]
        if "debit" in text_means("card", cell) and self._snapshot.kind(name) is not Kind.ASSET:
            return False
        return not has_other_number(account, last_digits(cell), self._config)

    def _may_be_another(self, account: str, cell: str) -> bool:
        """Whether the name is too little, as "Visa" is for one of two cards."""
        cells = {each for statement in self._statements for each in self._cells(statement)}
        cells |= {each for (_, each), name in self._remembered.items() if name == account}
        return len({last_digits(each) for each in cells if _is_named(account, each)} - {""}) > 1

    def _paying(self, wallet: str, rows: Sequence[Row]) -> str:
        """The one account whose bank has these amounts on these days, in the wallet's name."""
        reach, source = timedelta(NEAR_DAYS), as_detail(rows[0], wallet=wallet).source
        since, before = min(r.date for r in rows), max(r.date for r in rows) + reach
        banked = [
            (row.account, row.date, row.amount, row.description)
            for statement in self._statements
            for row in statement.rows
        ] + [
            (account.name, entry.date, posting.number, bank_text(entry, posting))
            for account in self._money
            for entry, posting in self._snapshot.index.postings(account.name, since, before)
            if not stored_wallet(posting)
        ]
        days = defaultdict(list)
        for row in rows:
            days[row.amount].append(row.date)
        found = {
            account
            for account, day, amount, text in banked
            if account != wallet
            and any(each <= day <= each + reach for each in days.get(amount, ()))
            and names_source(text, source)
        }
        return found.pop() if len(found) == 1 else ""

    @cached_property
    def _money(self) -> list[Account]:
        snapshot = self._snapshot
        return [each for each in snapshot.accounts.values() if snapshot.holds_money(each.name)]

    @cached_property
    def _remembered(self) -> dict[tuple[str, str], str]:
        """By wallet and cell. Entries keep both, so that an answer is needed only once."""
        return {
            said: posting.account
            for entry in self._snapshot.entries
            for posting in entry.postings
            if (said := stored_wallet(posting)) and said[1]
        }

    def _parsed(self, text: str) -> tuple[str, str]:
        words, _, name = text.rpartition("=")
        if not words.strip():
            raise ConfigError(
                f"{text!r} is not a value of {FLAG}",
                hint=f"Give words or digits of the wallet's cell and an account: {FLAG} "
                "4471=Assets:Checking",
            )
        return fold(words), find_account(name, self._snapshot, FLAG).name


def _is_named(account: str, cell: str) -> bool:
    leaf, words = vocabulary.letters(account.rpartition(":")[2]), vocabulary.words(cell)
    if leaf in _ANY_ACCOUNT or len(leaf) < 2:
        return False
    if vocabulary.is_unspaced(leaf):
        return leaf in "".join(words)
    return any(leaf == "".join(words[at : at + n]) for at in range(len(words)) for n in (1, 2, 3))


def _without(statement: Statement, own: Sequence[Row]) -> Statement:
    """The wallet's balances stay only if its own rows lead from one to the other."""
    opening, closing = statement.opening_balance, statement.closing_balance
    if opening is None:
        is_proved = len(own) == len(statement.rows)
    else:
        is_proved = opening + sum(row.amount for row in own) == closing
    if is_proved:
        return statement
    return replace(statement, opening_balance=None, closing_balance=None)


def _with_fee_apart(row: Row) -> list[Row]:
    """The bank gets a withdrawal less its fee, so only that part is the transfer."""
    fee, name = row.fee, "Fee"
    for cell in row.columns.values() if not fee else ():
        found = _FEE_IN_NOTE.fullmatch(cell)
        if found and vocabulary.headers().whole(found[1]) == {"fee"}:
            fee, name = Decimal(found[2]), found[1].strip()
    if not fee or not 0 < fee < -row.amount:
        return [row]
    return [replace(row, amount=row.amount + fee, fee=None), row.fee_row(fee, name)]
