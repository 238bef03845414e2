"""What a statement's row may repeat: a ledger posting, or a row of an earlier statement."""

import datetime as dt
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import TypeVar

from ledgertot.matching.days import COVERED_DAYS, POSTING_DAYS, REFERENCE_DAYS, WAIT_DAYS
from ledgertot.matching.words import cheque_of, has_words_of, same_name
from ledgertot.model import LedgerIndex, Posting, Row, TxnPosting
from ledgertot.model.candidate import currency_of
from ledgertot.model.details import Part
from ledgertot.model.metadata import (
    BATCH_KEY,
    DETAIL_KEY,
    ID_KEY,
    as_row,
    bank_text,
    is_open_guess,
    row_id,
    stored_id,
    stored_part,
    stored_posting_day,
    stored_reference,
)

# An id hides its row's date, and its number among that day's equal rows. This many numbers are
# tried to get the date back.
_EQUAL_ROWS = 4
_NEAREST_FIRST = sorted(range(-WAIT_DAYS, WAIT_DAYS + 1), key=abs)


@dataclass(frozen=True, eq=False)
class Record:
    """One transaction of an account, as it was known before a statement."""

    date: dt.date
    """The bank's date where that is known, whatever the entry's has become."""
    amount: Decimal
    currency: str
    text: str
    from_bank: bool
    """Whether an importer took its date and words from this account's bank."""
    claims: tuple[Hashable, ...]
    id: str = ""
    reference: str = ""
    """The bank's own id for it."""
    marks: frozenset[str] = frozenset()
    """Metadata values and links, among which other importers keep the bank's id."""
    accounts: tuple[str, ...] = ()
    is_transfer: bool = False
    from_other_bank: bool = False
    """Whether it comes from the statement of its other account, as an entry or a row's split."""
    is_guess: bool = False
    """Whether that import only guessed that the entry is this account's."""
    booked: TxnPosting | None = None
    row: Row | None = None
    """Set instead of `booked` for a row of an earlier statement."""
    part: Part | None = None
    detail: str = ""
    """The id of the detail that explains it."""
    second_date: dt.date | None = None
    """As a row has it."""
    is_shared: bool = False
    """Whether `booked` is not all its own: it is one of several entries, or has another row too."""

    @cached_property
    def cheque(self) -> str:
        """Its number, if it is a typed cheque. "To CHK 4471" names an account."""
        is_typed = not (self.from_bank or self.is_transfer)
        return cheque_of(self.booked.entry) if self.booked and is_typed else ""

    @classmethod
    def of_row(cls, row: Row) -> "Record":
        return cls(
            row.date,
            row.amount,
            currency_of(row),
            row.description,
            from_bank=True,
            claims=(),
            id=row.id,
            reference=row.bank_id,
            row=row,
            part=row.part,
            second_date=row.second_date,
        )


Dated = TypeVar("Dated", Row, Record)


class LedgerRecords:
    """Finds the ledger's postings that the rows of a run may repeat."""

    def __init__(self, index: LedgerIndex, rows: Iterable[Row]) -> None:
        self._index = index
        self._rows = {row.id: row for row in rows}
        self._records: dict[Hashable, list[Record]] = {}
        self.by_id: defaultdict[str, list[TxnPosting]] = defaultdict(list)
        """Every posting of the ledger that has an id, since users edit dates and accounts."""
        for entry in index.snapshot.entries:
            for posting in entry.postings:
                if ID_KEY in posting.meta:
                    self.by_id[stored_id(posting)].append(TxnPosting(entry, posting))

    def near(self, rows: Sequence[Row]) -> list[Record]:
        """Those of the account and the time of one statement's rows, and those with their ids."""
        since = min(row.date for row in rows) - dt.timedelta(REFERENCE_DAYS)
        before = max(row.date for row in rows) + dt.timedelta(COVERED_DAYS + 1)
        found = {each.key: each for each in self._index.postings(rows[0].account, since, before)}
        found |= {each.key: each for row in rows for each in self.by_id.get(row.id, ())}
        for key, booked in found.items():
            if key not in self._records:
                records = self._of_copy(booked) if self._is_copy(booked) else self._of(booked)
                self._records[key] = list(records)
        return [record for key in found for record in self._records[key]]

    def _is_copy(self, booked: TxnPosting) -> bool:
        """Whether the user has typed it by copying an imported entry of another day, id and all."""
        alike = self.by_id.get(stored_id(booked.posting), ())
        if len(alike) < 2:
            return False
        original = min(alike, key=lambda each: abs(bank_date(each) - each.entry.date))
        return original.entry.date != booked.entry.date

    def _of_copy(self, booked: TxnPosting) -> Iterator[Record]:
        return (replace(record, booked=booked) for record in self._of(_without_marks(booked)))

    def _of(self, booked: TxnPosting) -> Iterator[Record]:
        entry, posting = booked
        accounts = tuple(other.account for other in booked.others)
        meta = (*entry.meta.items(), *posting.meta.items())
        marks = (str(value) for key, value in meta if _may_be_an_id(key))
        # A row with the posting's id shows what the bank said, whatever the user has edited.
        row = self._rows.get(stored_id(posting))
        record = Record(
            row.date if row else bank_date(booked),
            row.amount if row else self._as_charged(booked),
            currency_of(row) if row else posting.currency,
            row.description if row else bank_text(entry, posting) or entry.text,
            from_bank=bool(bank_text(entry, posting) or stored_id(posting)),
            claims=(booked.key,),
            id=stored_id(posting),
            reference=stored_reference(posting),
            marks=frozenset([*marks, *entry.links]),
            accounts=accounts,
            is_transfer=any(map(self._index.snapshot.holds_money, accounts)),
            from_other_bank=any(map(stored_id, booked.others)),
            is_guess=not stored_id(posting) and is_open_guess(entry),
            booked=booked,
            part=stored_part(posting),
            second_date=stored_posting_day(posting),
            detail=str(posting.meta.get(DETAIL_KEY, "")),
        )
        yield record
        if row and (other := self._merged_with(row, posting)):
            yield replace(
                Record.of_row(other),
                id="",
                row=None,
                is_shared=True,
                booked=booked,
                claims=((booked.key, row.id),),
                accounts=accounts,
            )
        # People also type one row as several postings on its account.
        own = posting.account, posting.currency
        parts = [each for each in entry.postings if (each.account, each.currency) == own]
        if len(parts) > 1 and parts[0] is posting and not row:
            total = sum((part.number for part in parts), Decimal())
            claims = tuple(TxnPosting(entry, part).key for part in parts)
            yield replace(record, amount=total, claims=claims)

    def _merged_with(self, row: Row, posting: Posting) -> Row | None:
        """The row that the user has added to this one's posting, which can keep only one id."""
        rest = posting.number - row.amount
        for other in self._rows.values() if rest * row.amount > 0 else ():
            if (
                (other.account, other.amount, other.currency) == (row.account, rest, row.currency)
                and other.id not in self.by_id
                and abs(other.date - row.date).days <= POSTING_DAYS
                and same_name(other.description, row.description)
                # A row from after the last import has never had an entry.
                and any(stored_id(p) for _, p in self._index.postings(row.account, other.date))
            ):
                return other
        return None

    def _as_charged(self, booked: TxnPosting) -> Decimal:
        """An amount that Beancount works out from a price has more places than a bank's."""
        posting = booked.posting
        places = self._index.snapshot.places.get(posting.currency)
        if places is None or not any(other.weight for other in booked.others):
            return posting.number
        return round(posting.number, places)


class EarlierRecords:
    """The records before each statement of a run: the ledger's, and earlier statements' rows.

    Each transaction is there once. A row that repeats a ledger posting takes that posting's place.
    """

    def __init__(self, ledger: LedgerRecords) -> None:
        self._ledger = ledger
        self._of_rows: list[Record] = []
        self._replaced: set[Hashable] = set()

    def before(self, rows: Sequence[Row]) -> list[Record]:
        """For one statement's rows."""
        records = [r for r in self._ledger.near(rows) if self._replaced.isdisjoint(r.claims)]
        for record in self._of_rows:
            if record.row and record.row.account == rows[0].account:
                # Every later statement may repeat the row once.
                records.append(replace(record, claims=((record.row.key, rows[0].key.statement),)))
        return [*records, *_batches(records), *_netted(records, rows)]

    def add(self, row: Row, repeats: Record | None) -> None:
        # The payments of a batch stay as they are, for a later file that lists them one by one.
        if repeats and (repeats.row or (repeats.from_bank and len(repeats.claims) > 1)):
            return
        record = Record.of_row(row)
        if repeats:
            self._replaced.update(repeats.claims)
            record = replace(record, reference=row.bank_id or repeats.reference)
        self._of_rows.append(record)


def _batches(records: Iterable[Record]) -> Iterator[Record]:
    """The payments of a collective entry together, as another statement may have them."""
    batches = defaultdict(list)
    for record in records:
        stored = record.booked and record.booked.posting.meta.get(BATCH_KEY)
        if batch := record.row.batch if record.row else stored:
            batches[str(batch), record.date].append(record)
    for (batch, _), own in batches.items():
        total = sum((record.amount for record in own), Decimal())
        claims = tuple(claim for record in own for claim in record.claims)
        if len(own) > 1:
            yield replace(own[0], amount=total, claims=claims, id="", reference=batch)


def _netted(records: Iterable[Record], rows: Sequence[Row]) -> Iterator[Record]:
    """What was typed for one payee on one day and paid in one sum, as rent less a fee is."""
    texts, typed = defaultdict(list), defaultdict(list)
    for row in rows:
        texts[row.amount].append(row.description)
    for record in (r for r in records if len(r.claims) == 1 and not r.from_bank):
        if record.booked and record.booked.entry.payee:
            typed[record.booked.entry.payee, record.date, record.currency].append(record)
    for (payee, _, _), own in typed.items():
        total = sum((record.amount for record in own), Decimal())
        # A sum is met by chance too often for a row that does not name the payee.
        is_paid = any(has_words_of(text, payee) for text in texts.get(total, ()))
        if is_paid and not any(record.amount in texts for record in own):
            claims = tuple(claim for record in own for claim in record.claims)
            largest = max(own, key=lambda record: abs(record.amount))
            yield replace(largest, amount=total, claims=claims, is_shared=True)


def _without_marks(booked: TxnPosting) -> TxnPosting:
    entry, posting = booked
    postings = tuple(p._replace(meta={}) for p in entry.postings)
    return TxnPosting(entry._replace(postings=postings), postings[entry.postings.index(posting)])


def _may_be_an_id(key: str) -> bool:
    return key not in ("filename", "lineno") and not key.startswith(("__", "ledgertot-"))


def bank_date(booked: TxnPosting) -> dt.date:
    """The day that the posting's own row had, as far as the ledger shows it."""
    entry, posting = booked
    if stored_id(posting):
        row = as_row(entry, posting)
        for day in (entry.date + dt.timedelta(days) for days in _NEAREST_FIRST):
            if any(row_id(row, number, day) == row.id for number in range(_EQUAL_ROWS)):
                return day
    # Some importers keep the bank's own date on the posting.
    kept = posting.meta.get("date")
    return kept if isinstance(kept, dt.date) else entry.date
