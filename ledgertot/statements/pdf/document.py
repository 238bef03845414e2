"""Everything that is found in a PDF before any choice is made, and the choice of its dates."""

import datetime as dt
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from ledgertot.model import LeftOut, Row
from ledgertot.statements import vocabulary
from ledgertot.statements.loan_terms import loan_terms
from ledgertot.statements.pdf import facts
from ledgertot.statements.pdf.headers import tags
from ledgertot.statements.pdf.labels import Figure, figures_in
from ledgertot.statements.pdf.lines import TextLine
from ledgertot.statements.pdf.tables import Table, TableRow, find_tables
from ledgertot.statements.pdf.tokens import Line, in_columns, notation_of, tokenize
from ledgertot.statements.readings import Choices
from ledgertot.statements.statement_file import StatementFile
from ledgertot.statements.table.date_order import DateClues, choose_order, resolve
from ledgertot.statements.values import currencies
from ledgertot.statements.values.dates import NO_YEAR, ORDERS, RawDate
from ledgertot.support.errors import StatementError

# Banks date a weekend's rows on the next working day, which may be after the period.
_LATE = dt.timedelta(7)
# A monthly statement's rows are this close to its date.
_RECENT = dt.timedelta(45)
# Rows of up to a quarter of a year leave a gap in the calendar that shows which is the newest.
_QUARTER_DAYS = 92
# A card's instalments keep their purchase's date, for up to five years.
_OLDEST = dt.timedelta(5 * 366)


class Dating(NamedTuple):
    """The dates of some entries, and the printed period that they are in."""

    days: Mapping[TableRow, dt.date]
    period: tuple[dt.date, dt.date] | None


class Document:
    """A PDF's lines, tables and labelled amounts."""

    def __init__(self, file: StatementFile, lines: Sequence[TextLine]) -> None:
        self.name, self.options = file.name, file.options
        self.layout = {"format": "pdf", "pages": lines[-1].page}
        self._currency = file.options.currency or facts.currency_named(lines)
        self.notation = notation_of(lines, file.options.decimal, self._currency)
        skipped = file.options.skipped_lines
        self.lines = [tokenize(line, self.notation) for line in lines if line.number not in skipped]
        self.skipped = [
            LeftOut(line.number, line.text, "--skip-lines", line.page)
            for line in lines
            if line.number in skipped
        ]
        self.tables = find_tables(self.lines)
        if not any(table.is_aligned for table in self.tables):
            self.lines = [*map(in_columns, self.lines)]
            self.tables = find_tables(self.lines)
        # A row's text may name any account, date or currency, so facts are not taken from there.
        in_rows = {
            line.source.number
            for table in self.tables
            if table.is_dated and (table.header or len(table.entries) > 1)
            for line in table.lines
            if table.start <= line.source.number and not line.source.is_margin
        } - {e.line.source.number for t in self.tables for e in t.entries if not e.is_row}
        self.prose = [line for line in self.lines if line.source.number not in in_rows]
        self.calendar = facts.Calendar(self.prose)
        self.figures = self._figures()
        self.kinds = self._kinds()
        # Only cards charge interest and fees on lines without a date.
        self.tables = [t for t in self.tables if t.is_dated or self.kinds[t] == "card"]

    def _figures(self) -> list[Figure]:
        headers = (table.header for table in self.tables if table.header)
        labels = {line.source.text for header in headers for line in header.lines}
        rows = {e.line for t in self.tables if t.is_dated for e in t.entries if e.is_row}
        found = figures_in([line for line in self.lines if line.source.text not in labels])
        # A lender's balance may stand beside its date, and then looks like a row.
        found = [
            figure
            for figure in found
            if figure.line not in rows or figure.label.is_exact or loan_terms(figure.text)
        ]
        debits = [
            (table, label)
            for table in self.tables
            for label in (table.header.labels if table.header else ())
            if "debit" in tags(label.text)
        ]
        return [
            figure._replace(may_be_owed=any(figure.token.overlap(label) > 0 for _, label in debits))
            for figure in found
        ]

    def _kinds(self) -> dict[Table, str]:
        """For each table "card", "loan" or "bank", or nothing if the text does not say."""
        kinds, kind, after = {}, self.kind, 0
        openings = [each.line.source.number for each in self.figures if each.kind == "opening"]
        for table in self.tables:
            if len(openings) > 1 and any(after < line <= table.start for line in openings):
                above = facts.kinds_in(self.prose_between(after, table.start))
                kind = max(above, key=above.__getitem__, default=kind)
            kinds[table], after = kind, table.end
        return kinds

    @property
    def kind(self) -> str:
        """What kind of account most titles and labels speak of."""
        votes = facts.kinds_in(self.prose)
        return max(votes, key=lambda kind: (votes[kind], kind == "bank"), default="")

    def is_debt(self, table: Table) -> bool:
        return self.kinds[table] in ("card", "loan")

    def row(
        self, entry: TableRow, index: int, day: dt.date, amount: Decimal, currency: str | None
    ) -> Row:
        page, line, *_ = entry.line.source
        return Row(self.name, index, line, day, entry.text, amount + 0, currency, page=page)

    def prose_between(self, after: int, before: int) -> list[Line]:
        return [line for line in self.prose if after < line.source.number < before]

    def currency(self, tables: Sequence[Table], figures: Sequence[Figure]) -> str | None:
        """The one that the balances, the columns' labels or most amounts name, or else the text."""
        entries = [entry for table in tables for entry in table.entries]
        printed = Counter(
            money.currency for entry in entries for money in [*entry.amounts.values()][-1:]
        )
        named = [
            *(figure.money.currency for figure in figures),
            *(currencies.split_off(table.columns[-1].text)[1] for table in tables),
            *(code for code, count in printed.items() if 2 * count > len(entries)),
            self._currency,
        ]
        return next(filter(None, named), None)

    def date_order(self, choices: Choices) -> str:
        raw = [entry.date for table in self.tables for entry in table.entries if entry.date]
        fitting = [order for order in ORDERS if self._is_in_a_period(raw, order)]
        if len(fitting) == 1 and not self.options.date_order:
            return fitting[0]
        text = "".join(line.source.text for line in self.prose[:20])
        clues = DateClues(
            self.calendar.dates, self.notation.mark == "comma", vocabulary.is_unspaced(text)
        )
        return choose_order(raw or self.calendar.dates, clues, choices)

    def _is_in_a_period(self, raw: Sequence[RawDate], order: str) -> bool:
        days = [day for each in raw if (day := each.date(order))]
        if not raw or len(days) < len(raw):
            return False
        if self.calendar.periods:
            return bool(self.calendar.period_of(days, 0, order))
        issued = next((each.date(order) for each in self.calendar.issued), None)
        if not issued:
            return len(set(days)) > 1 and self.calendar.is_one_month(days)
        dated = (facts.in_year_up_to(day, issued) if day.year == NO_YEAR else day for day in days)
        return all(day and issued - _RECENT < day <= issued for day in dated)

    def _latest_by_issue(self, days: Sequence[dt.date], order: str) -> dt.date | None:
        """The statement's own date, if its rows are spread too far to show where they end."""
        numbers = sorted(day.timetuple().tm_yday for day in days)
        gaps = (b - a for a, b in pairwise([*numbers, *(n + 366 for n in numbers[:1])]))
        openings = {figure.date for figure in self.figures if figure.kind == "opening"}
        issued = {raw.date(order) for raw in self.calendar.issued if raw not in openings}
        is_spread = 366 - max(gaps, default=366) > _QUARTER_DAYS
        return issued.pop() if is_spread and len(issued) == 1 else None

    def dating(
        self, entries: Sequence[TableRow], closing: Figure | None, order: str, choices: Choices
    ) -> Dating:
        """Entries that have no date, such as a card's interest, get the statement's last."""
        raw = [entry.date for entry in entries if entry.date]
        days = {each: each.date(order) for each in raw}
        line = entries[0].line.source.number if entries else 0
        period = self.calendar.period_of([*filter(None, days.values())], line, order)
        closed = closing.date.date(order) if closing and closing.date else None
        end = period[1] if period else closed if closed and closed.year != NO_YEAR else None
        late = end and end + _LATE * (not period or period[1] - period[0] < dt.timedelta(300))
        if not late and closing:
            late = self._latest_by_issue([*filter(None, days.values())], order)
        if late and not self.options.year:
            for each, day in days.items():
                days[each] = facts.in_year_up_to(day, late) if day and day.year == NO_YEAR else day
        else:
            dated = (day for day in days.values() if day and day.year != NO_YEAR)
            days = resolve(raw, order, max(dated, default=self.calendar.about(order)), choices)
        known = sorted(filter(None, days.values()))
        last = end or (known[-1] if known else dt.date.max - _LATE)
        middle = known[len(known) // 2] if known else last
        found = {entry: days[entry.date] if entry.date else last for entry in entries}
        if odd := [e for e, day in found.items() if not day or abs(day - middle) > _OLDEST]:
            raise StatementError(
                f"the date on {odd[0].line.where} cannot be read: {odd[0].line.source.text}",
                where=self.name,
                hint="Give the --date-order, or download the statement as CSV or OFX.",
            )
        return Dating({entry: day for entry, day in found.items() if day}, period)


def left_out(entry: TableRow, reason: str) -> LeftOut:
    source = entry.line.source
    return LeftOut(source.number, source.text, reason, source.page)
