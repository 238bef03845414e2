"""What the ledger's money accounts did around the time of a statement."""

import datetime as dt
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ledgertot.model import Row, Snapshot, Statement
from ledgertot.model.metadata import bank_text, stored_id
from ledgertot.model.rows import significant_digits
from ledgertot.payees.names import plain_words, strip_accents
from ledgertot.statements.vocabulary import is_unspaced

# Two or three years of a household: enough to know its habits, and a bound on the work.
_RECENT_ENTRIES = 3000
# Evidence stops growing long before this many rows of one statement.
_SAMPLE_ROWS = 400
# Banks put up to three words ("POS DEBIT CARD") before the merchant's own.
_MERCHANT_WORDS = 5
# A shorter payee is an initial or a preposition, and is in texts by chance.
_SHORTEST_PAYEE_BYTES = 3
# A "payee" in more texts than this, and in most, is the bank's own word, such as "Visa".
_BRANCHES = 3
# Two accounts may well both have 0 or 500.00, and seldom both 512.34.
_TELLING_DIGITS = 4
# Evidence is strong with this many witnesses. Fewer might be a few refunds, or a few amounts that
# are equal by chance.
STRONG_WITNESSES = 3


def _opening_words(text: str) -> str:
    """The first words of a text, which is where its merchant is named."""
    return " ".join(plain_words(strip_accents(text)).split()[:_MERCHANT_WORDS])


def _runs(words: Sequence[str]) -> Iterator[str]:
    for start, word in enumerate(words):
        yield from (" ".join(words[start:end]) for end in range(start + 1, len(words) + 1))
        if is_unspaced(word):  # The branch follows the shop's name without a space.
            yield from (word[:end] for end in range(2, len(word)))


def is_telling(amount: Decimal) -> bool:
    """Whether the amount has so many digits that an equal one is hardly a coincidence."""
    return significant_digits(amount) >= _TELLING_DIGITS


def sample(statement: Statement) -> Sequence[Row]:
    """The rows to judge by: both ends, because that is where a statement meets the ledger."""
    rows, half = statement.rows, _SAMPLE_ROWS // 2
    return rows if len(rows) <= _SAMPLE_ROWS else rows[:half] + rows[-half:]


def period(statement: Statement) -> tuple[dt.date, dt.date]:
    """The first and the last date of a statement that has rows."""
    dates = [row.date for row in statement.rows]
    return min(dates), max(dates)


class MoneyPosting(NamedTuple):
    """A posting on an asset or liability, with only what is needed to compare it with rows."""

    date: dt.date
    amount: Decimal
    currency: str
    merchant: str
    stored_id: str


class AccountActivity:
    """The ledger as evidence about some statements. Nothing is computed until it is needed."""

    def __init__(self, snapshot: Snapshot, statements: Sequence[Statement]) -> None:
        self.snapshot = snapshot
        self._statements = statements
        self._names: dict[str, str] = {}

    def of(self, account: str) -> Sequence[MoneyPosting]:
        """The account's postings around the time of the statements, oldest first."""
        return self.postings.get(account, ())

    @cached_property
    def postings(self) -> dict[str, list[MoneyPosting]]:
        """Each money account's recent postings, oldest first."""
        snapshot = self.snapshot
        money = {name for name in snapshot.accounts if snapshot.holds_money(name)}
        found = defaultdict(list)
        for position in self._positions:
            entry = snapshot.entries[position]
            for posting in entry.postings:
                if posting.account in money and posting.number:
                    key = self._known(bank_text(entry, posting) or entry.name)
                    found[posting.account].append(
                        MoneyPosting(
                            entry.date, posting.number, posting.currency, key, stored_id(posting)
                        )
                    )
        return dict(found)

    def merchants(self, statement: Statement) -> list[tuple[str, Row]]:
        """The sample's rows, each with its merchant as `postings` names it."""
        rows = sample(statement)
        known = {row.description: self._known(row.description) for row in rows}
        texts = Counter(
            name for name, _ in {(n, _opening_words(text)) for text, n in known.items()}
        )
        common = {n for n, count in texts.items() if count > max(_BRANCHES, texts.total() / 2)}
        return [
            (
                _opening_words(row.description)
                if (name := known[row.description]) in common
                else name,
                row,
            )
            for row in rows
        ]

    def _known(self, text: str) -> str:
        """People type "Kin Soy" for what the bank calls "POS KIN SOY BOSTON"."""
        if text not in self._names:
            name = _opening_words(text)
            found = (run for run in _runs(name.split()) if run in self._typed_payees)
            self._names[text] = max(found, key=len, default=name) if self._typed_payees else name
        return self._names[text]

    @cached_property
    def _typed_payees(self) -> set[str]:
        entries = map(self.snapshot.entries.__getitem__, self._positions)
        payees = {
            entry.payee
            for entry in entries
            if entry.payee and not any(bank_text(entry, each) for each in entry.postings)
        }
        names = map(_opening_words, payees)
        return {name for name in names if len(name.encode()) >= _SHORTEST_PAYEE_BYTES}

    @cached_property
    def _positions(self) -> list[int]:
        entries, by_date = self.snapshot.entries, attrgetter("date")
        days = {day for each in self._statements if each.rows for day in period(each)}
        positions: set[int] = set()
        for day in days or {dt.date.max}:
            middle = bisect_right(entries, day, key=by_date)
            positions.update(range(max(middle - _RECENT_ENTRIES, 0), middle))
            positions.update(range(middle, min(middle + _RECENT_ENTRIES // 3, len(entries))))
        return sorted(positions)
