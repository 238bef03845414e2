"""Finds the tables of dated amounts, and puts each row together from its lines.

A table ends at anything that may change what its amounts mean: a heading, another header, a
closing balance. Whether it lists transactions at all is for `proof` to find.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ledgertot.statements.pdf.headers import AMOUNT_TAGS, NUMBER_TAGS, Header, header_at, tags
from ledgertot.statements.pdf.labels import FigureLabel, label_of, terms
from ledgertot.statements.pdf.tokens import Line, Money, Token
from ledgertot.statements.table.grid import DATE_TAGS
from ledgertot.statements.values.amounts import BLANKS
from ledgertot.statements.values.dates import RawDate

# In points: what is aligned differs by no more than this.
_ALIGNED = 2.5
# In font sizes: a description's next line is no further down than this, and a heading is further.
_NEXT_LINE = 2.3
_TIGHT = 1.5
# A line goes with the row below it only if it is clearly nearer to that than to the one above.
# Rows are often only a fifth further apart than the lines of one row.
_NEARER = 0.9
# A heading may have a few lines of explanation between it and its table.
_HEADING_LINES = 3
_HEADING_WORDS = 10
# In font sizes: no row is taller than this.
_ROW_HEIGHT = 8
_NO_TEXT = (frozenset({"account"}), frozenset({"currency"}))
_TEXT_TAGS = frozenset({"description", "payee", "id", "counter_account", "type"})


@dataclass(eq=False)
class TableRow:
    """A line of a table that has an amount, with the text of the lines that belong to it."""

    line: Line
    amounts: dict[int, Money]
    """By column."""
    date: RawDate | None
    is_dated: bool
    """False if its date is that of a line above."""
    texts: list[str]
    label: FigureLabel
    is_row: bool = True
    """Whether it is likelier a transaction than a balance or a total."""

    @property
    def text(self) -> str:
        return " ".join(self.texts)


@dataclass(eq=False)
class Table:
    """A run of lines with amounts in the same columns, over one page or several."""

    header: Header | None
    section: str
    """What its heading says: "in", "out", "payments", "balances", "pending" or nothing."""
    inherits_section: bool
    """Whether that is from an earlier page, with other text between."""
    lines: list[Line] = field(default_factory=list)
    columns: list[Token] = field(default_factory=list)
    """The stretch of the page that each column of amounts takes, with its label as the text."""
    entries: list[TableRow] = field(default_factory=list)
    dates: dict[Line, RawDate] = field(default_factory=dict)
    """Those in the column that dates the rows."""
    date_tags: frozenset[str] = frozenset()
    has_other_booking_date: bool = False
    ends_rows_with_amounts: bool = False
    """Whether a row of several lines has its amount on the last."""

    @property
    def start(self) -> int:
        return self.entries[0].line.source.number

    @property
    def end(self) -> int:
        return self.entries[-1].line.source.number

    @property
    def is_dated(self) -> bool:
        return any(entry.date and not entry.label.is_exact for entry in self.entries)

    @property
    def is_aligned(self) -> bool:
        """Whether it has dates, and most rows have each of their amounts in a column of its own."""
        dated = [entry for entry in self.entries if entry.is_dated and entry.is_row]
        crowded = sum(sum(t.is_amount for t in e.line.tokens) > len(e.amounts) for e in dated)
        return 2 * crowded < len(dated)

    @property
    def dates_once_a_day(self) -> bool:
        return any(
            entry.date and not (entry.is_dated or entry.label.kind) for entry in self.entries
        )


def find_tables(lines: Sequence[Line]) -> list[Table]:
    """The tables that have dates, and the lists of fees or interest that have none."""
    found: list[Table] = []
    tables = _Scanner().scan(lines)
    for table in tables:
        table.columns = _columns(table)
        table.dates = _dates(table)
    # One page may have no row that shows where the amount stands, but all pages are set alike.
    ending = [table for table in tables if _ends_rows_with_amounts(table)]
    headers = {tuple(table.header.texts) for table in ending if table.header}
    for table in tables:
        is_alike = table.header is not None and tuple(table.header.texts) in headers
        table.ends_rows_with_amounts = is_alike or table in ending
        _fill(table, found[-1].entries[-1].date if found and _goes_on(found[-1], table) else None)
        if not table.is_dated:
            table.entries = [entry for entry in table.entries if _is_charge(entry)]
        if table.entries:
            found.append(table)
    return found


def _goes_on(before: Table, table: Table) -> bool:
    """Whether the table's first rows may be of the day that the one before ends with."""
    places = (*before.columns, *(column for column in table.columns if column.text))
    is_aligned = all(any(each.overlap(place) > 0 for place in places) for each in table.columns)
    is_summary = any(_label(line).kind == "opening" for line in table.lines if line.has_amount)
    return before.dates_once_a_day and table.inherits_section and is_aligned and not is_summary


def _is_charge(entry: TableRow) -> bool:
    has_amount = any(money.number for money in entry.amounts.values())
    return has_amount and not entry.label.kind and bool(terms("undated").within(entry.text))


def _text_of(line: Line) -> str:
    return " ".join(token.text for token in line.tokens if token.is_text)


def _label(line: Line) -> FigureLabel:
    """The label of the line's first amount. Text to the right of that is another box's."""
    first = next((at for at, token in enumerate(line.tokens) if token.is_amount), None)
    texts = [token.text for token in line.tokens[:first] if token.is_text]
    return label_of(" ".join(texts))


class _Scanner:
    """Walks down the file, and decides for each line whether a table goes on."""

    def __init__(self) -> None:
        self._tables: list[Table] = []
        self._open: Table | None = None
        self._header: Header | None = None
        self._section = ""
        self._waiting: list[Line] = []
        """The lines since the last one with an amount."""
        self._above_header: list[Line] = []
        self._last: Line | None = None
        self._date: Token | None = None
        self._text_left = 0.0

    def scan(self, lines: Sequence[Line]) -> list[Table]:
        at = 0
        while at < len(lines):
            if header := header_at(lines, at):
                self._take_header(header)
                at += len(header.lines)
                continue
            for line in self._header.panels(lines[at]) if self._header else [lines[at]]:
                if line.has_amount or self._has_loose_amount(line):
                    self._take_amounts(line)
                else:
                    self._waiting.append(line)
            at += 1
        self._close()
        return self._tables

    def _has_loose_amount(self, line: Line) -> bool:
        header, last = self._header, self._last if self._open else None
        for token in (token for token in line.tokens if token.money):
            is_under = header and header.tags_over(token) & AMOUNT_TAGS
            if is_under and line.dates:
                return True
            above = [each for each in last.tokens if each.money] if last else []
            is_aligned = any(abs(token.right - each.right) < _ALIGNED for each in above)
            if is_aligned and (is_under or not header) and not line.source.is_margin:
                return True
        return False

    def _take_header(self, header: Header) -> None:
        on_same_page = self._last and self._last.source.page == header.lines[0].source.page
        if on_same_page or not header.is_like(self._header) or self._headings():
            self._close()
        elif self._open:
            self._open.lines += self._continuing()
        self._above_header += self._waiting
        self._header, self._waiting = header, []

    def _take_amounts(self, line: Line) -> None:
        label, date = _label(line), next(iter(line.dates), None)
        above = next((w.dates[0] for w in self._waiting[::-1] if w.tokens[0].date), None)
        moved = date and self._date and all(self._date.overlap(each) <= 0 for each in line.dates)
        if self._open and (moved or self._headings() or label == ("opening", True)):
            self._close()
        if not self._open:
            self._start(line)
        assert self._open
        self._open.lines += [*self._waiting, line]
        self._waiting, self._above_header, self._last = [], [], line
        is_ordinary = not label.kind or (not label.is_exact and bool(date or above))
        if is_ordinary:
            self._date = self._date or date or (above if self._open.header else None)
            if text := next((t for t in line.tokens if t.is_text and t.text not in BLANKS), None):
                self._text_left = min(self._text_left or text.left, text.left)
        stands_out = self._date and line.tokens[0].left < min(self._date.right, self._text_left)
        if label.kind in ("closing", "total") and not date and (label.is_exact or stands_out):
            self._close()

    def _start(self, line: Line) -> None:
        near = [w for w in self._above_header + self._waiting if not w.source.is_margin]
        headings = [w for w in near if w.source.page == line.source.page and not w.dates]
        said = [section for w in headings[-_HEADING_LINES:] if (section := _section(w))]
        is_new_page = bool(self._last and self._last.source.page != line.source.page)
        earlier = self._tables[-1].header if self._tables else None
        is_same = not self._header or not earlier or self._header.texts == earlier.texts
        inherits = not said and is_same and (is_new_page or not headings)
        self._section = said[-1] if said else self._section if inherits else ""
        header = self._header
        # A header holds for later tables too, but not for dates in other places than it names.
        if header and line.dates and header.lines[0].source.number < self._last_number():
            header = _moved_to(header, line, is_new_page)
        self._open = Table(header, self._section, inherits)
        self._date, self._text_left = None, 0.0
        self._waiting = [w for w in self._waiting if w.source.page == line.source.page]

    def _last_number(self) -> int:
        return self._last.source.number if self._last else 0

    def _close(self) -> None:
        if self._open:
            continuing = self._continuing()
            self._open.lines += continuing
            self._waiting = self._waiting[len(continuing) :]
            self._tables.append(self._open)
        self._open = None

    def _continuing(self) -> list[Line]:
        """The waiting lines that follow the last row closely, and are no heading."""
        headings, found, above = self._headings(), [], self._last
        for line in self._waiting:
            is_far = not above or line.below(above) > _NEXT_LINE
            if is_far or line in headings or (line.tokens[0].date and line is self._waiting[-1]):
                break
            found.append(above := line)
        return found

    def _headings(self) -> list[Line]:
        """The waiting lines that begin left of the descriptions, or that name a section."""
        if not self._last:
            return []
        edge = self._text_left or (self._date.right if self._date else self._last.tokens[0].left)
        margin = min(edge, self._date.right) if self._date else edge
        found = []
        for above, line in pairwise([self._last, *self._waiting]):
            first = line.tokens[0]
            stands_out = first.is_text and first.left < margin - _ALIGNED
            is_apart = line.below(above) > _TIGHT or abs(first.left - edge) > _ALIGNED
            is_named = is_apart and terms("sections").whole(_text_of(line))
            if is_named or (stands_out and not line.source.is_margin and not line.dates):
                found.append(line)
        return found


def _section(line: Line) -> str:
    text = next((token.text for token in line.tokens if token.is_text), "")
    found = terms("sections").within(text) if len(text.split()) <= _HEADING_WORDS else frozenset()
    if {"in", "out"} <= found:
        return ""
    return next((s for s in ("pending", "balances", "in", "out", "payments") if s in found), "")


def _moved_to(header: Header, line: Line, is_new_page: bool) -> Header | None:
    """The header if it fits the line, also on a page whose margin is another."""
    dated = [label for label in header.labels if tags(label.text) & DATE_TAGS]
    shift = line.dates[0].left - dated[0].left if dated else 0
    if abs(shift) < _ALIGNED or not is_new_page:
        return header if any(line.dates[0].overlap(label) > 0 for label in dated) else None
    if not any(abs(t.left - u.left) < _ALIGNED for t in line.dates for u in dated):
        moved = [t._replace(left=t.left + shift, right=t.right + shift) for t in header.labels]
        fits = [
            sum(t.overlap(u) > 0 for t in line.tokens if t.is_amount for u in labels)
            for labels in (header.labels, moved)
        ]
        if fits[1] > fits[0]:
            return Header(moved, header.lines)
    return header


def _clusters(tokens: Sequence[Token]) -> list[Token]:
    """The stretches of the page's width that the tokens cover."""
    found: list[Token] = []
    for token in sorted(tokens, key=lambda token: token.left):
        if found and found[-1].overlap(token) > 0:
            found[-1] = found[-1]._replace(right=max(found[-1].right, token.right))
        else:
            found.append(Token("", token.left, token.right))
    return found


def _columns(table: Table) -> list[Token]:
    header = table.header
    lines = [line for line in table.lines if not _label(line).is_exact] or table.lines
    tokens = [
        token
        for line in lines
        for token in line.tokens
        if token.is_amount or (token.money and header and _is_under_amounts(token, line, header))
    ]
    columns = header.name(_clusters(tokens)) if header else _clusters(tokens)
    return [c for c in columns if tags(c.text) & NUMBER_TAGS or not tags(c.text) & _TEXT_TAGS]


def _is_under_amounts(token: Token, line: Line, header: Header) -> bool:
    label = header.over(token)
    is_row = line.dates or line.has_amount
    return bool(is_row and label and label.overlap(token) > 0 and tags(label.text) & AMOUNT_TAGS)


def _date_column(table: Table) -> Token | None:
    """As in any table: the booking date if there is a running balance, else the purchase's."""
    lines = [line for line in table.lines if not line.source.is_margin or line.has_amount]
    rows = [line for line in lines if line.has_amount and line.dates and not _label(line).is_exact]
    tokens = [token for line in rows or lines for token in line.dates]
    filled = {c: sum(c.overlap(token) > 0 for token in tokens) for c in _clusters(tokens)}
    # A date that begins a few descriptions is no column.
    columns = [column for column, count in filled.items() if 2 * count > max(filled.values())]
    meanings = {c: table.header.tags_over(c) if table.header else frozenset() for c in columns}
    has_balance = any("balance" in tags(column.text) for column in table.columns)

    def rank(column: Token) -> tuple[bool, bool]:
        found = meanings[column]
        is_other = bool(found & {"value_date", "other_date"}) or not found & DATE_TAGS
        return is_other, ("booked" in found) != has_balance

    best = min(columns, key=rank, default=None)
    if best:
        table.date_tags = meanings[best]
        table.has_other_booking_date = any("booked" in meanings[c] for c in columns if c != best)
    return best


def _dates(table: Table) -> dict[Line, RawDate]:
    column = _date_column(table)
    return {
        line: token.date
        for line in table.lines
        for token in reversed(line.dates)
        if column and token.date and column.overlap(token) > 0
    }


def _ends_rows_with_amounts(table: Table) -> bool:
    """Whether a row begins on a line with its date, and has its amount on a later one."""
    is_begun = False
    for line in table.lines:
        if _amounts(line, table.columns):
            if is_begun and line not in table.dates and not _label(line).kind:
                return True
            is_begun = False
        elif line in table.dates:
            is_begun = bool(_text_of(line)) and not line.source.is_margin
    return False


def _fill(table: Table, date: RawDate | None) -> None:
    """Make the table's entries. `date` is the day that an earlier page left off at."""
    dates = table.dates
    amounts = {line: found for line in table.lines if (found := _amounts(line, table.columns))}
    # A date in a page's header is spelled otherwise than those of the rows.
    spellings = Counter((d.separator, d.has_year) for line, d in dates.items() if line in amounts)
    between: list[Line] = []
    dated_line: Line | None = None
    for line in table.lines:
        own = dates.get(line)
        if line not in amounts:
            if table.entries and not between and _take_mark(line, table):
                continue
            is_alike = own and (not spellings or (own.separator, own.has_year) in spellings)
            begins_line = line.tokens[0].date or table.header
            if is_alike and begins_line and not (line.source.is_margin and spellings):
                dated_line = line
            between.append(line)
            continue
        opener = dated_line if not own else None
        date = own or (dates[opener] if opener else date)
        starts_above = opener in between and bool(opener and _text_of(opener))
        entry = TableRow(line, amounts[line], date, bool(own or starts_above), [], _label(line))
        _share_out(between, table, entry, opener if starts_above else None)
        entry.texts += _texts(line, table)
        table.entries.append(entry)
        between, dated_line = [], None
        if entry.label.is_exact and not table.is_dated and entry.label.kind != "carry":
            date = date if table.header and "balance" in _all_tags(table) else None
    _share_out(between, table, None, None)
    _mark_rows(table)


def _take_mark(line: Line, table: Table) -> bool:
    """Gives the last entry a "CR" that is printed under its amount. True if that is the line."""
    mark, amounts = line.tokens[-1], table.entries[-1].amounts
    under = [
        at for at in amounts if mark.text in ("CR", "DR") and mark.overlap(table.columns[at]) > 0
    ]
    for at in under:
        amounts[at] = amounts[at]._replace(direction=1 if mark.text == "CR" else -1)
    return bool(under) and len(line.tokens) == 1


def _mark_rows(table: Table) -> None:
    """A shop may be called "Total" or "New Balance". Where a line stands tells which it is."""
    entries, once_a_day, is_dated = table.entries, table.dates_once_a_day, table.is_dated
    plain = [at for at, entry in enumerate(entries) if not entry.label.kind or entry.is_dated]
    for at, entry in enumerate(entries):
        kind, is_exact = entry.label
        has_balance = len(set(entry.amounts.values())) > 1 and "balance" in _all_tags(table)
        if is_exact or kind in ("opening", "carry") or (is_dated and not entry.date):
            entry.is_row = False
        elif kind and entry.is_dated:
            entry.is_row = kind != "closing" or entry is not entries[-1] or has_balance
        elif kind:
            is_inside = bool(plain) and at < plain[-1]
            entry.is_row = once_a_day and (is_inside or (has_balance and len(entry.amounts) == 2))


def _all_tags(table: Table) -> set[str]:
    return {tag for column in table.columns for tag in tags(column.text)}


def _amounts(line: Line, columns: Sequence[Token]) -> dict[int, Money]:
    found = {}
    for token in line.tokens:
        for at, column in enumerate(columns):
            edges = abs(token.right - column.right), abs(token.left - column.left)
            is_in = token.overlap(column) > 0 and (token.is_amount or min(edges) < _ALIGNED)
            is_centred = column.left <= token.left and token.right <= column.right
            if token.money and (is_in or is_centred):
                found[at] = token.money
                break
    is_page_number = line.source.is_margin and not (line.has_amount or line.dates)
    return {} if is_page_number else found


def _texts(line: Line, table: Table) -> Iterator[str]:
    """The line's words, without its dates and amounts, and without a box beside the table."""
    labels = table.header.labels if table.header else ()
    named = [column for column in table.columns if column.text]
    edge = max(token.right for token in (*named, *labels)) if named else float("inf")
    for before, token in zip([None, *line.tokens], line.tokens, strict=False):
        is_amount = token.money and any(token.overlap(column) > 0 for column in table.columns)
        is_date = token.date and (not before or before.date or _under_date(token, table))
        is_aside = token.left > edge or (table.header and table.header.tags_over(token) in _NO_TEXT)
        if not (is_amount or is_date or is_aside or token.text in BLANKS):
            yield token.text


def _under_date(token: Token, table: Table) -> bool:
    """A label that is not known may be a date's, in another language."""
    label = table.header.over(token) if table.header else None
    is_unknown = label and not tags(label.text)
    return not table.header or bool(is_unknown or table.header.tags_over(token) & DATE_TAGS)


def _outdented(lines: Sequence[Line], below: TableRow, table: Table) -> Line | None:
    """The line that an entry begins on, if its own is indented as a row's later lines are."""

    def left(line: Line) -> float:
        return next((token.left for token in line.tokens if token.is_text), float("inf"))

    dated = next((e.line for e in reversed(table.entries) if e.line in table.dates), None)
    if not dated or below.label.kind or left(below.line) < left(dated) + _ALIGNED:
        return None
    return next((line for line in lines[::-1] if abs(left(line) - left(dated)) < _ALIGNED), None)


def _share_out(
    lines: list[Line], table: Table, below: TableRow | None, opener: Line | None
) -> None:
    """Give the lines between two entries to the one that they belong to.

    `opener` is the line with the date of the lower entry, if its amount is on its last line.
    """
    above = table.entries[-1] if table.entries else None
    chain = [above.line if above else None, *lines, below.line if below else None]
    gaps = [b.below(a) if a and b else float("inf") for a, b in pairwise(chain)]
    if opener:
        cut = lines.index(opener)
    elif below and not below.is_dated and (first := _outdented(lines, below, table)):
        cut = lines.index(first)
    elif table.ends_rows_with_amounts and below and not below.is_dated:
        cut = max((at for at, gap in enumerate(gaps) if _NEXT_LINE < gap < float("inf")), default=0)
    elif gaps[-1] < _NEARER * max(gaps) and gaps[-1] < _TIGHT and (above or gaps[-1] < 1):
        cut = max(at for at, gap in enumerate(gaps) if gap >= _NEARER * max(gaps))
    else:
        cut = len(lines)
    for line, gap in zip(lines[:cut], gaps, strict=False):
        if gap > _NEXT_LINE or not above or above.label.is_exact:
            break
        above.texts += _texts(line, table)
    for line in lines[cut:] if below else ():
        if below and (line is opener or below.line.below(line) < _ROW_HEIGHT):
            below.texts += _texts(line, table)
