"""A card's instalments: the purchase is booked once, or else each instalment is.

A bill lists an instalment under the date of its purchase, and often with the full price. Taken as
it stands, the second month's row would be the first month's again.
"""

import calendar
import datetime as dt
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.matching.days import NEAR_DAYS, POSTING_DAYS, WAIT_DAYS
from ledgertot.matching.words import has_words_of, same_name, same_style
from ledgertot.model import LedgerIndex, LeftOut, Row, Statement, TxnPosting
from ledgertot.model.details import Part
from ledgertot.model.metadata import bank_text, row_id, stored_id, stored_part
from ledgertot.statements import vocabulary
from ledgertot.statements.payment_words import cells_of, header_means, part_in, text_means
from ledgertot.statements.values.amounts import parse_amount

# A bill covers a month, so an instalment that is dated earlier than this has its purchase's date.
_BILL = dt.timedelta(WAIT_DAYS)
_NEAR = dt.timedelta(NEAR_DAYS)

_Purchase = tuple[dt.date, Decimal, str]
"""Its day, its amount and its merchant's text."""


def with_instalments(statements: Sequence[Statement], index: LedgerIndex) -> list[Statement]:
    """The statements, with each instalment as the row or rows that are to be booked."""
    parts = [_parts(each) | dict(_continued(each, index)) for each in statements]
    plans = _Plans(index, [*zip(statements, parts, strict=True)])
    return [
        plans.billed(statement, own) if own else statement
        for statement, own in zip(statements, parts, strict=True)
    ]


def without_instalments(statement: Statement) -> Statement:
    parts = _parts(statement)
    return replace(statement, rows=tuple(row for row in statement.rows if row.index not in parts))


def _parts(statement: Statement) -> dict[int, Part]:
    """The statement's instalments by the index of their rows."""
    if statement.kind or not statement.rows:
        return {}
    headers = statement.rows[0].columns
    has_column = any(header_means("instalments", h) & {"part", "number"} for h in headers)
    found = ((row, _part(row, has_column=has_column)) for row in statement.rows)
    return {row.index: part._replace(printed=row.date) for row, part in found if part}


def _continued(statement: Statement, index: LedgerIndex) -> Iterator[tuple[int, Part]]:
    """Two bare numbers may be a date, unless the ledger has that day's row with a lower one."""
    for row in statement.rows:
        if (part := part_in(row.description)) and part.number > 1 and not row.wallet:
            for entry, posting in index.postings(row.account, row.date, row.date + dt.timedelta(1)):
                before = part_in(text := bank_text(entry, posting))
                is_earlier = before and before.out_of == part.out_of and before.number < part.number
                if (
                    is_earlier
                    and posting.number == row.amount
                    and same_style(text, row.description)
                ):
                    yield row.index, part._replace(printed=row.date)


def _part(row: Row, *, has_column: bool) -> Part | None:
    if row.amount >= 0 or row.wallet:
        return None
    if has_column:
        if part := next(filter(None, map(part_in, cells_of(row, "instalments", "part"))), None):
            return part
        number, out_of = (_count(cells_of(row, "instalments", m)) for m in ("number", "out_of"))
        if number > 1 or (number and out_of > 1):
            return Part(number, out_of if out_of >= number else 0)
    part = part_in(row.description)
    return part if part and text_means("instalment_text", row.description) else None


def _count(cells: Sequence[str]) -> int:
    digits = "".join(filter(str.isdecimal, unicodedata.normalize("NFKC", "".join(cells[:1]))))
    return int(digits) if 0 < len(digits) <= 2 else 0


class _Plans:
    """Knows which purchases are booked whole, in the ledger or in this run."""

    def __init__(
        self, index: LedgerIndex, bills: Sequence[tuple[Statement, dict[int, Part]]]
    ) -> None:
        self._index = index
        self._bills = bills
        self._habits: dict[str, bool] = {}

    def billed(self, statement: Statement, parts: dict[int, Part]) -> Statement:
        plain = [row.date for row in statement.rows if row.index not in parts]
        rows, left_out, is_same_sum = [], [], True
        for row in statement.rows:
            if (part := parts.get(row.index)) is None:
                rows.append(row)
                continue
            price, due, fee = _amounts(row, statement)
            bought = self._purchase(row, part, price, due)
            dated = replace(row, date=self._billed_on(row, part, due, plain), part=part)
            own = [replace(dated, amount=-due, fee=None)]
            is_whole = price == due or (
                price and part.number == 1 and self._books_whole(row.account)
            )
            if bought and not (is_whole and part.number == 1):
                reason = f"instalment {part} of the purchase of {bought}, which is booked whole"
                left_out.append(LeftOut(row.line, row.description, reason, row.page))
                own = []
            elif is_whole:
                whole = replace(row, amount=-price, fee=None, part=part._replace(number=0))
                # An older purchase may be in the account's opening balance.
                own = [replace(whole, is_unproved=row.is_unproved or part.number > 1)]
            own += [dated.fee_row(fee, _fee_name(row))] if fee else []
            if stored := self._as_released(row, part, statement):
                own = stored
            rows += own
            is_same_sum &= sum(each.amount for each in own) == row.amount
        statement = replace(statement, rows=tuple(rows), left_out=(*statement.left_out, *left_out))
        if is_same_sum:
            return statement
        # The bill's balance counts other amounts than the ledger is to have.
        return replace(statement, opening_balance=None, closing_balance=None)

    def _billed_on(
        self, row: Row, part: Part, amount: Decimal, plain: Sequence[dt.date]
    ) -> dt.date:
        """A later instalment is dated in its bill's month, which no old assertion has closed."""
        printed, due = row.date, _months_later(row.date, part.number - 1)
        if self._has_own_dates(row, part, amount):
            return printed
        if not plain:
            # The purchase's date has the start of the plan; a bill's date has not.
            known = self._index.postings(row.account, printed, printed + dt.timedelta(1))
            starts = [stored_part(posting) for _, posting in known] + [
                each for _, own in self._bills for each in own.values() if each.printed == printed
            ]
            return due if any(each and each.number < part.number for each in starts) else printed
        first, last = min(plain), max(plain)
        # Some bills date an instalment by their own first day, which is just before the other rows.
        is_kept = printed < first - _NEAR or (printed < first and due <= last + _NEAR)
        return (
            min(max(due, first), last)
            if is_kept and due <= last + _BILL and part.number > 1
            else printed
        )

    def _has_own_dates(self, row: Row, part: Part, due: Decimal) -> bool:
        """Whether the ledger shows that the row's date is not the purchase's.

        It does if the plan began before that day, or if this very instalment is booked near it.
        """
        found = False
        for booked, number in self._of_plan(row, part, due):
            # A person may date the purchase a few days before the bank does.
            slack = 0 if stored_id(booked.posting) else POSTING_DAYS
            lead = (row.date - booked.entry.date).days
            if number == 1 and 0 <= lead <= slack:
                # The plan began on this very day, so the others are like plans at the same shop.
                return False
            found |= (number == part.number - 1 and lead > slack) or (
                number == part.number and lead <= NEAR_DAYS
            )
        return found

    def _of_plan(self, row: Row, part: Part, due: Decimal) -> Iterator[tuple[TxnPosting, int]]:
        """The plan's booked instalments since the bill before the row's, with their numbers."""
        for booked in self._index.postings(row.account, row.date - _BILL - _NEAR, row.date + _NEAR):
            entry, posting = booked
            is_typed = not stored_id(posting) and abs(posting.number + due) <= _slack(due, part)
            other = part_in(entry.text) if is_typed else stored_part(posting)
            is_alike = other and other.number and other.out_of == part.out_of
            if other and is_alike and _names(row, bank_text(entry, posting) or entry.name):
                yield booked, other.number

    def _as_released(self, row: Row, part: Part, statement: Statement) -> list[Row]:
        """The row as it stands, if a release that knew no instalments has booked it so."""
        near = self._index.postings(row.account, row.date - _BILL, row.date + _BILL)
        if not any(stored_id(p) == row_id(row) and not stored_part(p) for _, p in near):
            return []
        if part.number == 1 or row.fee or part_in(row.description):
            return [row]
        # Every month's row had that id. If this bill was imported then, the entry may be this one.
        plain = (each for each in statement.rows if each.date > row.date)
        ids = {stored_id(p) for _, p in self._index.postings(row.account, row.date)}
        if any(row_id(each) in ids for each in plain):
            return [row]
        return []

    def _purchase(self, row: Row, part: Part, price: Decimal, due: Decimal) -> dt.date | None:
        """The day of the purchase, if its whole price is booked."""
        slack, whole = (0, price) if price else (_slack(due, part), due * part.out_of)
        first_bill = _months_later(row.date, 1 - part.number)
        known = [*self._whole_near(row, row.date), *self._whole_near(row, first_bill)]
        for date, number, text in known if price else [*known, *self._typed(row, part, due)]:
            # An amount that is only worked out needs its merchant's name too.
            if whole and abs(number + whole) <= slack and (price or _names(row, text)):
                return date
        return None

    def _whole_near(self, row: Row, day: dt.date) -> Iterator[_Purchase]:
        for entry, posting in self._index.postings(row.account, day - _NEAR, day + _NEAR):
            if not (stored := stored_part(posting)) or not stored.number:
                yield entry.date, posting.number, bank_text(entry, posting) or entry.name
        yield from (each for each in self._whole_in_run(row) if abs(each[0] - day) <= _NEAR)

    def _typed(self, row: Row, part: Part, due: Decimal) -> list[_Purchase]:
        """The typed purchases of the first bill's month, unless the plan is booked part by part.

        A bill that dates an instalment by its own first day had the purchase on any day. It had no
        row with the whole price, so an imported one is another purchase.
        """
        first_bill = _months_later(row.date, 1 - part.number)
        booked = self._index.postings(row.account, first_bill - _NEAR, row.date + _NEAR)
        if any(
            abs(posting.number + due) <= _slack(due, part)
            and _names(row, bank_text(entry, posting) or entry.name)
            for entry, posting in booked
        ):
            return []
        return [
            (entry.date, posting.number, entry.name)
            for entry, posting in booked
            if entry.date < first_bill + _BILL and not stored_id(posting)
        ]

    def _whole_in_run(self, row: Row) -> Iterator[_Purchase]:
        for statement, parts in self._bills:
            for other in (r for r in statement.rows if statement.account == row.account):
                if (part := parts.get(other.index)) is None:
                    yield other.date, other.amount, other.description
                elif part.number == 1 and self._books_whole(row.account):
                    yield other.date, -_amounts(other, statement)[0], other.description

    def _books_whole(self, account: str) -> bool:
        """Whether the account's latest plan was booked as one purchase. True with no history."""
        if account not in self._habits:
            self._habits[account] = next(self._examples(account), True)
        return self._habits[account]

    def _examples(self, account: str) -> Iterator[bool]:
        for entry, posting in reversed(self._index.postings(account)):
            if part := stored_part(posting):
                # A plan that began before the ledger did had no choice but instalments.
                if part.number <= 1 and not _is_fee(bank_text(entry, posting)):
                    yield not part.number
            elif posting.number < 0 and not _is_fee(entry.narration):
                typed = part_in(entry.text)
                if typed and (
                    text_means("instalment_text", entry.text)
                    or self._has_part_before(account, entry.date, posting.number, typed)
                ):
                    yield False

    def _has_part_before(self, account: str, day: dt.date, number: Decimal, part: Part) -> bool:
        """Two numbers may be a date, unless the month before has the same amount one lower."""
        before = part._replace(number=part.number - 1)
        earlier = self._index.postings(account, day - _BILL - _NEAR, day)
        return any(p.number == number and part_in(entry.text) == before for entry, p in earlier)


def _slack(due: Decimal, part: Part) -> Decimal:
    """Each instalment is rounded, and the first or the last makes up for that."""
    return part.out_of * Decimal(1).scaleb(int(due.as_tuple().exponent))


def _names(row: Row, name: str) -> bool:
    """A person types "Renner" for what the bill calls "Lojas Renner - Parcela 2/4"."""
    return same_name(row.description, name) or has_words_of(row.description, name)


def _amounts(row: Row, statement: Statement) -> tuple[Decimal, Decimal, Decimal]:
    """The full price or else 0, this month's part of it, and this month's fee."""

    def stated(meaning: str) -> Decimal:
        mark = statement.layout.get("decimal", "point")
        amounts = filter(None, map(parse_amount, cells_of(row, "instalments", meaning)))
        return next((abs(each.value(mark)) for each in amounts if each.fits(mark)), Decimal())

    fee = row.fee or Decimal()
    if principal := stated("principal"):
        price = stated("price") or -row.amount - fee
        return price if price > principal else Decimal(), principal, fee
    # Where the month's fee is not given apart, only the payments add up to what is owed.
    if payment := stated("payment"):
        return Decimal(), payment, Decimal()
    if (price := stated("price")) and price == -row.amount - fee:
        # Only the price is given, so a later month's row has nothing of its own but the fee.
        return price, price, fee
    return price, -row.amount - fee, fee


def _is_fee(text: str) -> bool:
    return "fee" in vocabulary.headers().within(text)


def _fee_name(row: Row) -> str:
    return next(filter(_is_fee, row.columns), "Fee")


def _months_later(day: dt.date, months: int) -> dt.date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
