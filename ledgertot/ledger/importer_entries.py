"""The entries that an importer extracts: what they lack, and how they are completed."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from decimal import Decimal
from typing import Any

from beancount.core import amount, convert, data

from ledgertot.ledger.edit.rendering import (
    LOCATION_KEYS,
    storable,
    to_directive,
    to_directives,
    to_meta,
)
from ledgertot.ledger.load.conversion import is_amount
from ledgertot.model import Assertion, Row, Statement, decimal_places
from ledgertot.model.changes import NewBalance, NewTransaction
from ledgertot.model.metadata import (
    GUESS_KEY,
    ID_KEY,
    TEXT_KEY,
    guess_mark,
    is_placeholder,
    row_metadata,
)

Directive = Any
"""One of Beancount's entries. Other layers pass it on without looking inside."""

DUPLICATE = "__duplicate__"
SOURCE = "__source__"
"""Fava shows this below the entry. Neither Fava nor beangulp writes it."""

_TEXT_KEYS = (TEXT_KEY, "source_desc")
_BANK_ID_KEY = re.compile(r"(^|[-_])(fit|txn|tx|transaction)?id$", re.I)


class _RowText(str):
    """A row's text, with the row attached. It is a string since Fava turns metadata into JSON."""

    row: Row
    statement: Statement

    def __deepcopy__(self, memo: object) -> "_RowText":
        """Never copied, since rows are grouped by the identity of their statement."""
        return self


class _BalanceText(str):
    """Marks a balance that ledgertot took from a statement, and has that statement attached."""

    statement: Statement

    def __deepcopy__(self, memo: object) -> "_BalanceText":
        return self


class _RefusalText(str):
    """Marks a note that only carries the reason why a file cannot be imported."""


def is_transaction(entry: Directive) -> bool:
    return isinstance(entry, data.Transaction)


def is_balance(entry: Directive) -> bool:
    return isinstance(entry, data.Balance)


def is_duplicate(entry: Directive) -> bool:
    return bool(entry.meta.get(DUPLICATE))


def is_duplicate_by_guess(entry: Directive) -> bool:
    """Whether beangulp marked it: its mark is the similar entry, and an importer's is True."""
    return is_transaction(entry.meta.get(DUPLICATE))


def with_meta(entry: Directive, meta: Mapping[str, Any]) -> Directive:
    return entry._replace(meta={**entry.meta, **meta})


def as_duplicate(entry: Directive, file: str = "", line: int = 0) -> Directive:
    """Mark an entry so that beangulp comments it out, naming its original's file and line."""
    original = entry._replace(meta=data.new_metadata(file, line)) if file and line else True
    return with_meta(entry, {DUPLICATE: original})


def refusal(title: str, reason: str, path: str, account: str) -> Directive:
    """An entry that shows the reason. As a duplicate, it is not saved."""
    meta = data.new_metadata(path, 1, {SOURCE: _RefusalText(reason), DUPLICATE: True})
    return data.Note(meta, dt.date.today(), account, title, None, None)


def is_refusal(entry: Directive) -> bool:
    return isinstance(entry.meta.get(SOURCE), _RefusalText)


def with_other_leg(entry: Directive, account: str) -> Directive:
    """A transaction of one posting with its counterpart, so that it can be saved as it is."""
    if len(entry.postings) > 1:
        return entry
    other = data.Posting(account, -entry.postings[0].units, None, None, None, None)
    return entry._replace(postings=[*entry.postings, other])


def with_guess_mark(entry: Directive) -> Directive:
    """A flagged entry as it is handed back, marked so that the user's correction will show."""
    # Where Beancount has yet to work out an amount, no mark could be sure to fit it.
    if entry.flag != "!" or is_duplicate(entry) or not all(map(_has_weight, entry.postings)):
        return entry
    own, *others = entry.postings
    mark = guess_mark((each.account, each.units.number) for each in entry.postings)
    return entry._replace(postings=[own._replace(meta={**own.meta, GUESS_KEY: mark}), *others])


def one_legged(row: Row, row_id: str, statement: Statement, path: str) -> Directive:
    """A statement's row as an importer's entry."""
    assert row.currency
    cells = " | ".join(filter(None, row.columns.values()))
    source = _RowText(storable(cells or row.description))
    source.row, source.statement = row, statement
    memory = to_meta(row_metadata(replace(row, id=row_id)))
    units = amount.Amount(row.amount, row.currency)
    return data.Transaction(
        data.new_metadata(path, row.line, {SOURCE: source}),
        row.date,
        "*",
        *_plain_words(row),
        frozenset(),
        frozenset(),
        [data.Posting(row.account, units, None, None, None, memory)],
    )


def closing_balance(assertion: Assertion, statement: Statement, path: str) -> Directive:
    """A statement's own balance as an importer's entry."""
    source = _BalanceText("The statement's balance")
    source.statement = statement
    return with_meta(to_directives([NewBalance(assertion)])[0], {"filename": path, SOURCE: source})


def statement_of_balance(entry: Directive) -> Statement | None:
    """What `closing_balance` made the entry from."""
    source = entry.meta.get(SOURCE)
    return source.statement if isinstance(source, _BalanceText) else None


def restated(entry: Directive, assertion: Assertion) -> Directive:
    """The importer's balance with another date and amount."""
    return entry._replace(date=assertion.date, amount=amount.Amount(*astuple(assertion.amount)))


def _plain_words(row: Row) -> tuple[str | None, str]:
    return storable(row.payee) or None, storable(row.memo if row.payee else row.description)


@dataclass(frozen=True)
class PartialTransaction:
    """A transaction that says how an account moved, and not where the money went."""

    entry: Directive
    own: Any
    """The posting on the statement's account."""
    known: tuple[Any, ...]
    """The importer's other real postings, such as a fee."""
    placeholders: tuple[Any, ...]

    @property
    def is_partial(self) -> bool:
        """Whether the importer has divided the amount, so that one account must take the rest."""
        return bool(self.known) or len(self.placeholders) > 1

    @property
    def statement(self) -> Statement | None:
        """What `one_legged` made it from, unless another hook has changed the facts since."""
        source = self.entry.meta.get(SOURCE)
        if not isinstance(source, _RowText):
            return None
        row, own = source.row, self.own
        same = (row.date, row.account, row.amount, row.currency)
        return source.statement if same == (self.entry.date, own.account, *own.units) else None

    @property
    def has_own_words(self) -> bool:
        """Whether an importer or a hook chose its payee and narration."""
        words = self.entry.payee, self.entry.narration
        return not self.statement or words != _plain_words(self.entry.meta[SOURCE].row)

    def row(self, name: str, index: int) -> Row:
        """The transaction as row `index` of the statement `name`."""
        entry, own = self.entry, self.own
        if self.statement:
            return entry.meta[SOURCE].row  # type: ignore[no-any-return]
        cells = {
            key: str(value)
            for key, value in {**entry.meta, **(own.meta or {})}.items()
            if isinstance(value, str | Decimal | dt.date) and _is_written(key)
        }
        payee, narration = entry.payee or "", entry.narration or ""
        text = next((cells[key] for key in _TEXT_KEYS if key in cells), f"{payee} {narration}")
        ids = (value for key, value in cells.items() if key != ID_KEY and _BANK_ID_KEY.search(key))
        return Row(
            name,
            index,
            entry.meta.get("lineno") or 0,
            entry.date,
            " ".join(text.split()),
            own.units.number,
            own.units.currency,
            payee=payee,
            memo=narration if payee else "",
            category=cells.get("category", ""),
            bank_id=next(ids, ""),
            columns=cells,
            account=own.account,
        )

    def completed(
        self, booking: NewTransaction, other: "PartialTransaction | None" = None
    ) -> Directive:
        """The importer's entry with the booking's postings; `other` is a transfer's far half."""
        entry, new = self.entry, to_directive(booking)
        own, *counter = new.postings
        tags, links = {*(entry.tags or ()), *new.tags}, set(entry.links or ())
        if other:
            # Its entry is left out, so its metadata has nowhere else to go.
            said = {key: value for key, value in other.entry.meta.items() if _is_written(key)}
            counter = [_merged(counter[0], other.own, said)]
            tags.update(other.entry.tags or ())
            links.update(other.entry.links or ())
        else:
            counter = self._counter(counter)
        meta = {**new.meta, **entry.meta}
        meta.pop(DUPLICATE, None)
        return entry._replace(
            meta=meta,
            date=new.date,
            flag="!" if new.flag == "!" or self.is_partial else entry.flag,
            payee=new.payee,
            narration=new.narration,
            tags=frozenset(tags),
            links=frozenset(links),
            postings=[_merged(own, self.own), *self.known, *counter],
        )

    def _counter(self, legs: list[Any]) -> list[Any]:
        if not self.is_partial and not any(each.price for each in self.placeholders):
            meta = {k: v for each in self.placeholders for k, v in (each.meta or {}).items()}
            return [legs[0]._replace(meta=meta), *legs[1:]]
        taken = {posting.account for posting in self.known}
        main = max(legs, key=lambda leg: (leg.account not in taken, abs(leg.units.number)))
        if self.placeholders:
            return [each._replace(account=main.account, flag=None) for each in self.placeholders]
        return _filling(main, _residual([self.own, *self.known]))


def _merged(new: Any, old: Any, more: Mapping[str, Any] | None = None) -> Any:
    return new._replace(flag=old.flag, meta={**(more or {}), **(old.meta or {}), **new.meta})


def _is_written(key: str) -> bool:
    return key not in LOCATION_KEYS and not key.startswith("__")


def lacks_account(entry: Directive, account: str) -> bool:
    """Whether it is a transaction with one leg, with a placeholder, or out of balance."""
    if not is_transaction(entry):
        return False
    postings = entry.postings
    if len(postings) < 2 or any(_stands_in(posting, account) for posting in postings):
        return True
    return all(map(_has_weight, postings)) and bool(_residual(postings))


def unfinished(entry: Directive, account: str) -> PartialTransaction | None:
    """The entry as a `PartialTransaction`, or None if it is not a plain cash transaction.

    `account` is the importer's account, or "" if that is not known.
    """
    real = [posting for posting in entry.postings if not _stands_in(posting, account)]
    if not real or any(not _has_weight(posting) or posting.cost for posting in real):
        return None
    own = next((posting for posting in real if posting.account == account), real[0])
    if own.price:
        return None
    known = tuple(posting for posting in real if posting is not own)
    placeholders = tuple(each for each in entry.postings if _stands_in(each, account))
    return PartialTransaction(entry, own, known, placeholders)


def _stands_in(posting: Any, account: str) -> bool:
    return posting.account != account and is_placeholder(posting.account)


def _has_units(posting: Any) -> bool:
    return is_amount(posting.units)


def _has_weight(posting: Any) -> bool:
    parts = (part for part in (posting.cost, posting.price) if part is not None)
    return _has_units(posting) and all(map(is_amount, parts))


def _residual(postings: Sequence[Any]) -> dict[str, Decimal]:
    """What the postings are out of balance by, beyond the rounding that Beancount allows."""
    sums: defaultdict[str, Decimal] = defaultdict(Decimal)
    slack: defaultdict[str, Decimal] = defaultdict(Decimal)
    for posting in postings:
        number, currency = convert.get_weight(posting)
        assert number is not None
        sums[currency] += number
        if locations := decimal_places(posting.units.number):
            half = Decimal("0.5").scaleb(-locations)
            slack[posting.units.currency] = max(slack[posting.units.currency], half)
    return {currency: total for currency, total in sums.items() if abs(total) > slack[currency]}


def _filling(posting: Any, residual: Mapping[str, Decimal]) -> list[Any]:
    units = (amount.Amount(-number, currency) for currency, number in residual.items())
    return [posting._replace(units=each, cost=None, price=None) for each in units]


def interpolated(entry: Directive) -> Directive:
    """With numbers where an importer left them to Beancount, so that balances can count it."""
    if not is_transaction(entry):
        return entry
    postings = list(filter(_has_units, entry.postings))
    blank = next((posting for posting in entry.postings if not _has_units(posting)), None)
    if blank and all(map(_has_weight, postings)):
        postings += _filling(blank, _residual(postings))
    if len(postings) == 1:  # A snapshot takes no transaction with one leg.
        postings += _filling(postings[0], {postings[0].units.currency: Decimal()})
    return entry._replace(postings=postings)


def without_extracted(
    existing: Iterable[Directive], files: Iterable[tuple[str, Sequence[Directive]]]
) -> list[Directive]:
    """The ledger alone. Beangulp appends the new entries, and a hook may have copied them since."""
    # Beancount's entries have no key and cannot be hashed. One made by `_replace` shares its
    # metadata with the original, so the identity of the metadata recognises it.
    names: set[str] = set()
    locations: set[object] = set()
    for name, entries in files:
        names.add(name)
        locations.update(id(entry.meta) for entry in entries)
        locations.update(map(_location, entries))
    return [
        entry
        for entry in existing
        if id(entry.meta) not in locations
        and entry.meta.get("filename") not in names
        and _location(entry) not in locations
    ]


def _location(entry: Directive) -> Any:
    return entry.meta.get("filename"), entry.meta.get("lineno"), entry.date, type(entry)
