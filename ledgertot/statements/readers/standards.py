"""What OFX, CAMT and MT940 share: from a parser's findings to one statement for each account.

These standards label every field, so a file has one reading and no doubts.
"""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ledgertot.model import Check, LeftOut, Pending, Row, Statement
from ledgertot.model.trades import Position
from ledgertot.statements import limits
from ledgertot.statements.bad_rows import BadRows
from ledgertot.statements.decoding import decode_declared
from ledgertot.statements.options import ReadOptions
from ledgertot.statements.readings import NOT_BOOKING_DATES, Reading, Readings
from ledgertot.statements.statement_file import StatementFile
from ledgertot.statements.values.dates import trend_of
from ledgertot.support.errors import StatementError
from ledgertot.support.text import fold, plural, printable

_EXCERPT_CHARACTERS = 40


class BadValueError(ValueError):
    """One field cannot be read. Parsers collect these, to report them together."""

    def __init__(self, label: str, text: str, kind: str) -> None:
        shown = printable(text[:_EXCERPT_CHARACTERS])
        super().__init__(f"{label} is not {kind}: '{shown}'" if text else f"{label} is missing")


class StatedBalance(NamedTuple):
    """An opening or closing balance that the file states, with its date if it has one."""

    amount: Decimal
    date: dt.date | None


class StatedTotal(NamedTuple):
    """How many entries the file says that it has, and their sum without signs, if it says so."""

    side: int
    """-1 for the debits, 1 for the credits, 0 for all."""
    entries: int | None
    size: Decimal | None

    def fits(self, amounts: Iterable[Decimal]) -> bool:
        sizes = [abs(a) for a in amounts if self.side in (0, -1 if a.is_signed() else 1)]
        return self.entries in (None, len(sizes)) and self.size in (None, sum(sizes))

    def __str__(self) -> str:
        kind = ("debits", "entries", "credits")[self.side + 1]
        words = [self.entries, kind, None if self.size is None else f"of {self.size:f} in all"]
        return " ".join(str(word) for word in words if word is not None)


@dataclass
class StatementPart:
    """One statement as the bank cut it; a file may hold many of one account."""

    line: int
    number: str = ""
    currency: str | None = None
    rows: list[Row] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    pending: list[Pending] = field(default_factory=list)
    deletions: list[Row] = field(default_factory=list)
    opening: StatedBalance | None = None
    closing: StatedBalance | None = None
    closed_through: dt.date | None = None
    open_from: dt.date | None = None
    closing_is_unproved: bool = False
    positions: list[Position] = field(default_factory=list)
    totals: list[StatedTotal] = field(default_factory=list)
    booked: list[Decimal] = field(default_factory=list)
    unbooked: list[Decimal] = field(default_factory=list)
    """The amounts that `totals` are about: of whole batches, and of pending entries."""
    is_continued: bool = False
    """Whether it says that another page follows."""
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def leave_open(self, day: dt.date | None) -> None:
        """Note that a later download may add rows from this day on."""
        self.open_from = min(filter(None, [self.open_from, day]), default=None)


class StandardDocument:
    """What a parser has found in a file so far."""

    def __init__(self, name: str, format: str) -> None:
        self.name, self.format = name, format
        self.parts: list[StatementPart] = []
        self.bad_rows = BadRows(name)
        self.row_count = 0

    def next_index(self) -> int:
        """The index of the next row, counted through the whole file."""
        self.row_count += 1
        if self.row_count > limits.MAX_ROWS:
            limits.check_shape(self.name, self.row_count, 1)
        return self.row_count - 1

    def cut_short(self, sign: str) -> StatementError:
        """The error for a download that broke off; `sign` says what shows it."""
        return StatementError(
            f"the file is incomplete: {sign}",
            where=self.name,
            hint="Download it again; rows may be missing from this copy.",
        )


def one_line(text: str) -> str:
    return " ".join(text.split())


def join_texts(texts: Iterable[str]) -> str:
    """The texts in order, each once, on one line."""
    return one_line(" ".join(dict.fromkeys(texts)))


def describe(payee: str, memo: str) -> str:
    """The payee, then the rest. Banks often repeat the payee, cut short, in the memo."""
    if not payee or not memo:
        return payee or memo
    if payee[0].lower() != memo[0].lower() and (payee[0] + memo[0]).isascii():
        return f"{payee} {memo}"  # The usual case, without the cost of folding.
    return memo if fold(memo).startswith(fold(payee)) else f"{payee} {memo}"


def read_standard(file: StatementFile, parse: Callable[[str, str], StandardDocument]) -> Readings:
    """The only reading of a file. `parse` takes the file's text and its name."""
    text, encoding, warnings = decode_declared(file.data, file.name, file.options.encoding)
    statements = _assemble(parse(text, file.name), encoding, warnings)
    return Readings((Reading(tuple(_with_flags(each, file.options) for each in statements)),))


def _assemble(
    document: StandardDocument, encoding: str, warnings: Iterable[str]
) -> tuple[Statement, ...]:
    for row in (row for part in document.parts for row in part.rows):
        if len(row.description) > limits.MAX_FIELD_CHARACTERS:
            problem = f"the text has more than {limits.MAX_FIELD_CHARACTERS:,} characters"
            document.bad_rows.add(row.line, problem)
    document.bad_rows.raise_for_fields()
    if not document.parts:
        raise StatementError(
            f"this {document.format} file holds no statement",
            where=document.name,
            hint="Download the account's transactions again.",
        )
    document.parts[0].warnings += warnings
    accounts: dict[tuple[str, str | None], list[StatementPart]] = {}
    for part in document.parts:
        accounts.setdefault((part.number.replace(" ", ""), part.currency), []).append(part)
    layout = {"format": document.format, "encoding": encoding}
    return tuple(_join(parts, document.name, layout) for parts in accounts.values())


def _join(parts: list[StatementPart], name: str, layout: dict[str, str]) -> Statement:
    """One account's parts as one statement, with the balances only if nothing contradicts them."""
    rows = tuple(row for part in parts for row in part.rows)
    in_time = _in_time_order(parts)
    last = in_time[-1]
    doubts = [*_repeats(parts), *_balance_faults(in_time)]
    trusted = not doubts and all(row.currency == last.currency for row in rows)
    totalled, total_faults = _check_totals(parts)
    if parts[-1].is_continued and last.is_continued:
        total_faults.append("The last page of the statement is not in the file.")
    newest = max((row.date for row in rows), default=dt.date.min)
    opening, closing, through = _ends(in_time, newest) if trusted else (None, None, None)
    open_from = min(filter(None, map(_open_from, parts)), default=None)
    assumptions = [each for part in parts for each in part.assumptions]
    if closing and open_from == dt.date.min:
        assumptions.append(NOT_BOOKING_DATES)
    is_falling = len(parts) == 1 and bool(rows) and rows[0].date > rows[-1].date
    currencies = {row.currency for row in rows} or {last.currency}
    return Statement(
        name,
        rows,
        newest_first=is_falling and trend_of([row.date for row in rows]) < 0,
        account_number=parts[0].number,
        currency=currencies.pop() if len(currencies) == 1 else None,
        opening_balance=opening.amount if opening else None,
        closing_balance=closing.amount if closing else None,
        closed_through=through,
        left_out=tuple(each for part in parts for each in part.left_out),
        pending=tuple(each for part in parts for each in part.pending),
        deletions=tuple(each for part in parts for each in part.deletions),
        opening_date=opening.date if opening else None,
        open_from=open_from,
        closing_is_unproved=last.closing_is_unproved and not opening,
        checks=(Check.BALANCES,) * bool(opening and closing) + totalled,
        positions=tuple(last.positions),
        layout=layout,
        assumptions=tuple(dict.fromkeys(assumptions)),
        warnings=(
            *dict.fromkeys(each for part in parts for each in part.warnings),
            *doubts,
            *total_faults,
        ),
    )


def _ends(
    in_time: list[StatementPart], newest: dt.date
) -> tuple[StatedBalance | None, StatedBalance | None, dt.date | None]:
    """The opening and the closing balance, and the last day that the latter has whole."""
    opening, last = in_time[0].opening, in_time[-1]
    # Without an opening balance to prove it, only its date puts a balance after the last row.
    if not last.closing or not (opening or (last.closing.date and last.closing.date >= newest)):
        return opening, None, None
    through = None if last.is_continued else last.closed_through
    if through and _splits_days(in_time):
        through -= dt.timedelta(1)
    return opening, last.closing, through if through and through >= newest else None


def _check_totals(parts: list[StatementPart]) -> tuple[tuple[Check, ...], list[str]]:
    """What the stated totals prove of all the parts, and a warning for the first that is off."""
    whole = [amount for part in parts for amount in part.booked]
    fits_whole = cache(lambda total: total.fits(whole))
    for part in parts:
        # Banks differ on whether pending entries count, and a page may state the totals of all.
        counted = part.booked, part.booked + part.unbooked
        for total in part.totals:
            if not (any(map(total.fits, counted)) or fits_whole(total)):
                return (), [
                    f"The statement at line {part.line} says that it has {total}, but its rows do "
                    "not come to that. Some may be missing."
                ]

    def cover(field: str) -> bool:
        for part in parts:
            sides = {total.side for total in part.totals if getattr(total, field) is not None}
            if 0 not in sides and not sides >= {-1 if a < 0 else 1 for a in part.booked if a}:
                return False
        return any(part.totals for part in parts)

    return (Check.TOTALS,) * cover("size") + (Check.COUNT,) * cover("entries"), []


def _open_from(part: StatementPart) -> dt.date | None:
    """A row that is dated outside its statement shows that the next one's may be too."""
    first = (part.opening and part.opening.date) or dt.date.min
    # Only an opening balance proves that the closing one counts such a row.
    last = (part.opening and part.closing and part.closing.date) or dt.date.max
    return part.open_from if all(first <= row.date <= last for row in part.rows) else dt.date.min


def _in_time_order(parts: list[StatementPart]) -> list[StatementPart]:
    def end(part: StatementPart) -> dt.date:
        stated = part.closing.date if part.closing else None
        return stated or max((row.date for row in part.rows), default=dt.date.min)

    return sorted(parts, key=end)


def _splits_days(parts: list[StatementPart]) -> bool:
    """Whether this bank goes on booking on a day after it has closed a statement on it."""
    return any(
        before.closed_through and any(row.date <= before.closed_through for row in after.rows)
        for before, after in pairwise(parts)
    )


def _repeats(parts: list[StatementPart]) -> list[str]:
    """A warning if the parts list the same row more than once."""
    if len(parts) == 1:
        return []
    seen: Counter[tuple[object, ...]] = Counter()
    for part in parts:
        seen.update({(r.bank_id, r.date, r.amount, r.description) for r in part.rows if r.bank_id})
    repeated = sum(times > 1 for times in seen.values())
    message = f"Statements in this file overlap: it has {plural(repeated, 'row')} more than once."
    return [message] if repeated else []


def _balance_faults(parts: list[StatementPart]) -> list[str]:
    """A warning for the first balance that does not follow from the rows before it."""
    running: Decimal | None = None
    for part in parts:
        if part.opening and running is not None and running != part.opening.amount:
            return [
                f"The statement at line {part.line} opens with {part.opening.amount:f}, but the "
                f"one before closes with {running:f}. One may be missing; balances are not used."
            ]
        running = part.opening.amount if part.opening else running
        if running is not None:
            running += sum(row.amount for row in part.rows)
            if part.closing and running != part.closing.amount:
                return [
                    f"The rows of the statement at line {part.line} lead to {running:f}, but it "
                    f"closes with {part.closing.amount:f}. Some may be missing; "
                    "balances are not used."
                ]
        running = part.closing.amount if part.closing else running
    return []


def _with_flags(statement: Statement, options: ReadOptions) -> Statement:
    """Apply ``--currency`` and ``--sign flip``; the standard fixes every other choice."""
    if options.currency:
        rows = (replace(row, currency=row.currency or options.currency) for row in statement.rows)
        currency = statement.currency or options.currency
        statement = replace(statement, rows=tuple(rows), currency=currency)
    return statement.flipped() if options.sign == "flip" else statement
