"""The ledger as numbered examples, and the examples before one day arranged for looking up."""

import datetime as dt
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np

from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Account, Entry, Kind, Posting, Row, Snapshot, metadata
from ledgertot.payees.known import KnownPayees, is_typed_name
from ledgertot.payees.names import (
    SHORTEST_PARTIAL_NAME,
    name_of,
    names_merchant,
    search_text,
    zero_digits,
)
from ledgertot.proposers.history import texts
from ledgertot.proposers.history.arrays import Ints, day_of_month, run_starts
from ledgertot.proposers.history.succession import successors
from ledgertot.proposers.packs.scorer import concept_of

AccountSet = tuple[str, ...]
"""The accounts on the other side of an example, sorted. This package calls it the *label*."""

# Year-end journals move many accounts, and no bank ever words them.
_MAX_SIDES = 8
# After one of these, a word of a narration is a shop's name.
_AT = "at", "from", "bei", "chez", "bij"

_OwnSide = tuple[int, int, tuple[int, ...]]
"""An account's number, the number of its label, and the positions of its postings."""


class Examples:
    """Every confirmed movement of an asset or liability, with its text, amount and label.

    They are parallel arrays in date order, so that any day's past is a prefix of them. Amounts are
    floats because they are only compared, never booked.
    """

    def __init__(self, snapshot: Snapshot, ignore: Collection[str] = ()) -> None:
        self.snapshot = snapshot
        self._ignore = frozenset(ignore)
        self.accounts: dict[str, int] = {}
        self.labels: dict[AccountSet, int] = {}
        self.currencies: dict[str, int] = {}
        self.texts: dict[str, int] = {}
        self.entries: list[Entry] = []
        self.wording: list[str] = []
        self.payees: dict[int, int] = {}
        """Each text that a person typed as a name, with the first example that has it."""
        self.has_narrations = False
        """Whether one of those is a narration, which may say more than a name."""
        self.bank_texts: dict[int, int] = {}
        """Each text that a bank wrote, with the first example that has it."""
        self._shapes: dict[str, int] = {}
        self._moved: set[str] = set()
        self._read()
        self.grams = texts.grams(list(self.texts))
        self._numbers = np.full((len(self.entries), texts.NUMBERS_KEPT), -1, np.int64)

    def is_ignored(self, account: str) -> bool:
        return account in self._ignore or metadata.is_placeholder(account)

    def numbers(self, examples: Ints) -> Ints:
        """The numbers in each example's text, found only when they are first needed."""
        missing = np.flatnonzero(np.bincount(examples[self._numbers[examples, 0] < 0]))
        if len(missing):
            self._numbers[missing] = [texts.numbers(self.wording[at]) for at in missing.tolist()]
        return self._numbers[examples]

    def _read(self) -> None:
        sides_of: dict[tuple[str, ...], list[_OwnSide]] = {}
        facts: list[int] = []
        amounts: list[float] = []
        aliases: list[int] = []
        typed: list[bool] = []
        currencies = self.currencies
        equity, begun = self.snapshot.opening_account, [pad.date for pad in self.snapshot.pads]
        for entry in metadata.with_items(self.snapshot.entries):
            # The rest of `is_confirmed` depends on the accounts alone, so `_sides` asks it only
            # once for each combination of accounts.
            if entry.flag == "!" and metadata.is_unsettled(entry):
                continue
            postings = entry.postings
            names = tuple([posting.account for posting in postings])
            if (sides := sides_of.get(names)) is None:
                is_opening = self._is_opening(names)
                self._moved.update(names)
                if is_opening:
                    begun.append(entry.date)
                    continue
                sides = sides_of[names] = self._sides(entry, names)
            # A transfer that was under way when an account's books began is a part of its opening.
            if equity in names and any(0 <= (entry.date - d).days <= TRANSIT_DAYS for d in begun):
                continue
            written = entry.text
            for account, label, positions in sides:
                posting = postings[positions[0]]
                number = _total(postings, positions) if positions[1:] else posting.number
                if not number:
                    continue
                wording = metadata.bank_text(entry, posting) or written
                text = self._text(wording)
                if wording is not written or (entry.payee and entry.narration):
                    also = {self._text(words) for words in (written, entry.payee) if words}
                    for alias in sorted(also - {text}):
                        aliases += (len(amounts), alias)
                if is_named := is_typed_name(entry.name):
                    self._add_payee(entry, len(amounts))
                if wording is not written:
                    self.bank_texts.setdefault(text, len(amounts))
                typed.append(wording is written and is_named)
                currency = currencies.setdefault(posting.currency, len(currencies))
                facts += (entry.date.toordinal(), account, label, currency, text, len(self.texts))
                amounts.append(float(number))
                self.entries.append(entry)
                self.wording.append(wording)
        columns = np.array(facts, np.int64).reshape(-1, 6).T.copy()
        self.day, self.account, self.label, self.currency, self.text, self.texts_so_far = columns
        self.day_of_month = day_of_month(self.day)
        self.amount = np.array(amounts)
        self.typed = np.array(typed, bool)
        # An example is also found by the user's own words, and by its payee alone.
        self.alias_example, self.alias_text = np.array(aliases, np.int64).reshape(-1, 2).T

    def _add_payee(self, entry: Entry, example: int) -> None:
        self.payees.setdefault(self._text(entry.name), example)
        self.has_narrations |= not entry.payee
        if entry.payee and entry.narration.isalpha():
            # "Costco" "Gas" is the whole name of a row that says "COSTCO GAS".
            self.payees.setdefault(self._text(entry.text), example)

    def _is_opening(self, names: tuple[str, ...]) -> bool:
        """Whether the entry is an opening balance, which says nothing of where rows go."""
        snapshot = self.snapshot
        return any(snapshot.kind(name) is Kind.EQUITY for name in names) and any(
            snapshot.holds_money(name) and name not in self._moved for name in names
        )

    def _sides(self, entry: Entry, names: tuple[str, ...]) -> list[_OwnSide]:
        distinct = sorted(set(names))
        own = [name for name in distinct if self.snapshot.holds_money(name)]
        if (
            len(distinct) < 2
            or len(own) > _MAX_SIDES
            or not metadata.is_confirmed(entry, self._ignore)
        ):
            return []
        return [
            (
                self.accounts.setdefault(name, len(self.accounts)),
                self.labels.setdefault(tuple(a for a in distinct if a != name), len(self.labels)),
                tuple(position for position, other in enumerate(names) if other == name),
            )
            for name in own
        ]

    def _text(self, text: str) -> int:
        shape = zero_digits(text)
        if (number := self._shapes.get(shape)) is None:
            number = self.texts.setdefault(search_text(shape), len(self.texts))
            self._shapes[shape] = number
        return number


def _total(postings: Sequence[Posting], positions: Sequence[int]) -> Decimal:
    """Of one account's postings, in the first one's currency."""
    own = [postings[position] for position in positions]
    return sum((each.number for each in own if each.currency == own[0].currency), Decimal())


KINDS = tuple(Kind)
_LAST_DAY = dt.date.max.toordinal()


class HistoryIndex:
    """The first `count` examples, arranged for finding them by text and by amount.

    A closed account and those that took over from it are a *lineage*, and count as one account
    under the last one's name. The first labels are the single accounts, so an account's number is
    also a label's; the splits follow.
    """

    def __init__(self, examples: Examples, accounts: Mapping[str, Account], count: int) -> None:
        self.examples = examples
        self.accounts = {n: a for n, a in sorted(accounts.items()) if not examples.is_ignored(n)}
        self.count = count
        self.day = examples.day[:count]
        self.day_of_month = examples.day_of_month[:count]
        self.amount = examples.amount[:count]
        self.currency = examples.currency[:count]
        self.text = examples.text[:count]
        self.incoming = self.amount > 0
        self.size = np.log(np.abs(self.amount))
        self._open: tuple[dt.date | None, dict[int, str]] = None, {}
        self._number_labels()
        self._describe_accounts()
        self._group_by_text()
        self.by_amount = np.argsort(np.abs(self.amount), kind="stable")
        self.ordered_amounts = np.abs(self.amount)[self.by_amount]

    def number(self, account: str) -> int:
        """The number of an account's lineage, or -1 if the ledger has no such account."""
        return self._numbers.get((self.successor(account),), -1)

    def label_of(self, accounts: AccountSet) -> int:
        """The number of a label, or -1 for a split that history has not had."""
        return self._numbers.get(tuple(sorted({*map(self.successor, accounts)})), -1)

    def payees_in(self, row: Row, text: str) -> dict[int, float]:
        """The typed texts that name the row's party, each with how telling that is."""
        found = self.payees.find(row.description)
        is_known = self.text_number(text) is not None
        for name in () if is_known or not self.examples.has_narrations else _spoken_names(row):
            if mentions := self.payees.mentioning(name):
                return mentions | found
        return found

    def payee_behind(self, text: int) -> int | None:
        """The typed name under which a bank's text was last booked, if that was booked alike."""
        if self.examples.bank_texts.get(text, self.count) >= self.count:
            return None
        newest = self.newest_of_text[text]
        entry = self.examples.entries[newest]
        name = self.text_number(search_text(zero_digits(entry.name)))
        if name is None or name == text:
            return None
        start, end = self.group_offsets[self.text_groups[name : name + 2]]
        own = self.grouped[start:end]
        is_alike = (self.label[own] == self.label[newest]) & self.examples.typed[own]
        return name if is_alike.any() else None

    def text_number(self, text: str) -> int | None:
        """None for a text that only later examples have, or none."""
        number = self.examples.texts.get(text)
        return number if number is not None and number + 1 < len(self.text_groups) else None

    def latest_day(self, limit: int) -> int:
        """The day of the newest example up to `limit`; entries dated ahead do not set the clock."""
        known = int(np.searchsorted(self.day, limit, "right"))
        return int(self.day[known - 1]) if known else limit

    def successor(self, account: str) -> str:
        """The last account of this account's lineage, which is usually the account itself."""
        while account in self._successors:
            account = self._successors[account]
        return account

    def name_on(self, day: dt.date, account: str) -> str:
        """The name that an account, or its forerunner or successor, goes by on a day."""
        lineage = self.lineages.get(self.successor(account), ())
        return _name_on(day, lineage) or account

    def open_names(self, day: dt.date) -> dict[int, str]:
        """The accounts that can be booked on a day, by number."""
        if self._open[0] != day:
            lineages = ((self._numbers[name,], lineage) for name, lineage in self.lineages.items())
            names = ((at, _name_on(day, lineage)) for at, lineage in lineages)
            self._open = day, {at: name for at, name in names if name}
        return self._open[1]

    def _number_labels(self) -> None:
        examples = self.examples
        raw, own = examples.label[: self.count], examples.account[: self.count]
        known = list(examples.labels)
        used, firsts = np.unique(raw, return_index=True)
        first_used: dict[str, int] = {}
        for first in np.sort(firsts).tolist():
            for posting in examples.entries[first].postings:
                first_used.setdefault(posting.account, int(self.day[first]))
        self._successors, self.unconfirmed = successors(self.accounts, first_used)
        self.lineages: dict[str, list[Account]] = {}
        for account in sorted(self.accounts.values(), key=lambda a: a.opened, reverse=True):
            self.lineages.setdefault(self.successor(account.name), []).append(account)
        self.names = sorted({*self.lineages, *map(self.successor, first_used)})
        self._numbers: dict[AccountSet, int] = {(name,): at for at, name in enumerate(self.names)}
        renumbered = np.zeros(len(known), np.int64)
        for at in used.tolist():
            label = tuple(sorted({self.successor(name) for name in known[at]}))
            renumbered[at] = self._numbers.setdefault(label, len(self._numbers))
        self.labels = list(self._numbers)
        self.label = renumbered[raw]
        self.account = np.array([self.number(name) for name in examples.accounts], np.int64)[own]

    def _describe_accounts(self) -> None:
        """For each label: the days on which it can be booked, and the kinds of its accounts."""
        self.opened = np.zeros(len(self.labels), np.int64)
        self.usable_from = np.full(len(self.labels), _LAST_DAY)
        self.closed = np.full(len(self.labels), _LAST_DAY)
        self.kinds = np.zeros((len(self.labels), len(KINDS)), bool)
        for at, name in enumerate(self.names):
            lineage = self.lineages.get(name)
            self.opened[at] = lineage[-1].opened.toordinal() if lineage else _LAST_DAY
            if lineage:
                self.usable_from[at] = min(each.usable_from for each in lineage).toordinal()
                self.closed[at] = (self.accounts[name].closed or dt.date.max).toordinal()
                self.kinds[at, KINDS.index(lineage[0].kind)] = True
        # A family is the accounts below one parent, with that parent if it is an account too.
        parents = {name.rpartition(":")[0] for name in self.names}
        heads: dict[str, int] = {}
        self.family = np.arange(len(self.labels))
        for at, name in enumerate(self.names):
            head = name if name in parents else name.rpartition(":")[0]
            self.family[at] = heads.setdefault(head, at)
        self.splits_with: dict[int, list[int]] = {}
        for at in range(len(self.names), len(self.labels)):
            parts = [self._numbers[name,] for name in self.labels[at]]
            self.opened[at] = self.opened[parts].max()
            self.usable_from[at] = self.usable_from[parts].max()
            self.closed[at] = self.closed[parts].min()
            self.kinds[at] = self.kinds[parts].any(axis=0)
            for part in parts:
                self.splits_with.setdefault(part, []).append(at)

    def _group_by_text(self) -> None:
        """A group is the examples with one text, label, account and sign, oldest first."""
        examples = self.examples
        known = int(examples.texts_so_far[self.count - 1]) if self.count else 0
        of_banks = [text for text, first in examples.bank_texts.items() if first < self.count]
        self.text_index = texts.TextIndex(examples.grams.first(known), of_banks)
        spelled = list(examples.texts)
        self.payees = KnownPayees(
            {spelled[text]: text for text, first in examples.payees.items() if first < self.count}
        )
        aliases = np.searchsorted(examples.alias_example, self.count)
        example = np.concatenate([np.arange(self.count), examples.alias_example[:aliases]])
        text = np.concatenate([self.text, examples.alias_text[:aliases]])
        booking = (self.label * len(self.names) + self.account) * 2 + self.incoming
        key = text * (len(self.labels) * len(self.names) * 2) + booking[example]
        order = np.lexsort((example, key))
        self.grouped = example[order]
        starts = run_starts(key[order])
        self.group_offsets = np.append(starts, len(order))
        self.text_groups = np.searchsorted(text[order][starts], np.arange(known + 1))
        self.newest_of_text = np.zeros(known, np.int64)
        np.maximum.at(self.newest_of_text, text, example)


def _spoken_names(row: Row) -> Iterator[str]:
    """What a narration may call the row's merchant: a chain's name, or "at" and any shop's."""
    first_word = name_of(row).removeprefix("The ").partition(" ")[0]
    for text in row.description, first_word:
        clue = concept_of(text, row.currency or "", False)
        if not clue or clue.section != "merchants":
            break
        yield clue.key
    if len(first_word) >= SHORTEST_PARTIAL_NAME and names_merchant(first_word):
        yield from (f"{word} {first_word}" for word in _AT)


class Queries:
    """The rows to rank, as parallel arrays that use a `HistoryIndex`'s numbers."""

    def __init__(self, history: HistoryIndex, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.count = len(rows)
        self.day = np.array([row.date.toordinal() for row in rows], np.int64)
        self.day_of_month = day_of_month(self.day)
        self.amount = np.array([float(row.amount) for row in rows])
        self.incoming = self.amount > 0
        self.size = np.log(np.maximum(np.abs(self.amount), 1e-9))
        self.account = np.array([history.number(row.account) for row in rows], np.int64)
        currencies = history.examples.currencies
        self.currency = np.array([currencies.get(row.currency or "", -1) for row in rows], np.int64)
        distinct: dict[str, int] = {}
        cleaned = (search_text(zero_digits(row.description)) for row in rows)
        self.text = np.array([distinct.setdefault(t, len(distinct)) for t in cleaned], np.int64)
        self.texts = list(distinct)
        # Rows that differ only in their numbers have one merchant. The least text stands for them
        # all, so that the rows' order makes no difference.
        raw = sorted(zip(self.text.tolist(), rows, strict=True), key=lambda p: p[1].description)
        first = dict(reversed(raw))
        self.payees = [history.payees_in(first[at], text) for text, at in distinct.items()]
        self.grams = texts.grams(self.texts)
        self.numbers = np.array([texts.numbers(row.description) for row in rows], np.int64)


def _name_on(day: dt.date, lineage: Sequence[Account]) -> str:
    """The newest account that is open on the day, and if possible was in use by then."""
    usable = [account for account in lineage if account.is_open(day)]
    return next(
        (each.name for each in usable if each.opened <= day), usable[-1].name if usable else ""
    )
