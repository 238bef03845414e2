"""Which lines of a table are transactions. Every other line is accounted for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import compress, count

from ledgertot.model import LeftOut
from ledgertot.statements import vocabulary
from ledgertot.statements.bad_rows import BadRows, excerpt
from ledgertot.statements.options import ReadOptions
from ledgertot.statements.table.amount_columns import AmountSource
from ledgertot.statements.table.damage import LineDamage
from ledgertot.statements.table.grid import SAMPLE, Column, GridLine, TransactionTable
from ledgertot.statements.table.header import is_transaction_like
from ledgertot.statements.table.roles import ColumnRoles, reserved_lines, status_of, unbooked_lines
from ledgertot.statements.table.wallet_lines import NO_PAYMENT, WalletLines
from ledgertot.statements.values.amounts import BLANKS, MARKS, RawAmount, marks_shown, parse_amount
from ledgertot.statements.values.dates import RawDate, may_mean_date
from ledgertot.support.text import plural

_REASONS = {
    "opening": "an opening balance",
    "closing": "a closing balance",
    "daily": "a day's balance",
    "interim": "a total",
    "total": "a total",
}
_HAS_CENTS = re.compile(r"[1-9].*[.,]\d\d\b|[.,]\d?[1-9]")
# Looking up only a text's first characters shows cheaply, for nearly every row, that it is not the
# label of a summary.
_TELLING_CHARACTERS = 3


@dataclass
class LineKinds:
    """A table's lines, divided into transactions, their further text, balances and the rest."""

    rows: list[int] = field(default_factory=list)
    """The transactions, as positions among the table's lines."""
    raw_dates: list[RawDate] = field(default_factory=list)
    """Their dates."""
    undated: list[int] = field(default_factory=list)
    """Those that took the date above them, which only a running balance can justify."""
    reversals: set[int] = field(default_factory=set)
    """The rows that take back a card's charge, whatever their sign."""
    more_text: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    balances: dict[str, RawAmount] = field(default_factory=dict)
    """By "opening" and "closing"."""
    daily_balances: list[tuple[RawDate, RawAmount]] = field(default_factory=list)
    totals: list[GridLine] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class LineClassifier:
    """Decides what each line of a table is, and reports those that cannot be read."""

    def __init__(
        self,
        table: TransactionTable,
        roles: ColumnRoles,
        source: AmountSource,
        options: ReadOptions,
        bad_rows: BadRows,
    ) -> None:
        self._table, self._roles, self._source, self._bad_rows = table, roles, source, bad_rows
        self._skipped = options.skipped_lines
        self._money = [*source.columns, *filter(None, [roles.fee])]
        self._labelled = [column.cells for column in (*roles.payees, *roles.descriptions)]
        self._labelled = self._labelled or [column.cells for column in roles.spare_texts]
        self._sums = cache(self._add_up)
        self._status = cache(status_of)
        self._label = cache(vocabulary.cells("summary").whole)
        self._may_be_label = cache(vocabulary.cells("summary").has_term_starting)
        money = zip(*(column.cells for column in self._money), strict=True)
        self._is_blank = [*map(BLANKS.issuperset, money)]
        self.wallet = WalletLines(table, roles, source)
        self._stating = balance_columns(table)
        self._kinds = LineKinds()
        self._continued = -1
        self._in_summary = False
        self._unread: list[int] = []

    def classify(self) -> LineKinds:
        """Each line's kind, and then what only the lines together can show."""
        table, result = self._table, self._kinds
        cancelled = self._classify_lines(self._raw_dates())
        self._drop_dated_total()
        self._classify_cancelled(cancelled)
        self._account_for_the_rest()
        refunds, warnings = _unsigned_refunds(table, self._roles, self._source, result.rows)
        result.reversals |= refunds
        result.warnings += warnings + _unknown_statuses(table, self._source, result.rows)
        result.left_out.sort(key=lambda line: line.line)
        return result

    def _raw_dates(self) -> list[RawDate | None]:
        """Each line's date, from another column of dates if the first is blank."""
        first, *others = self._roles.dates
        raw_dates = list(first.raw_dates)
        for i, cell in enumerate(first.cells):
            if cell in BLANKS:
                raw_dates[i] = next(filter(None, (other.raw_dates[i] for other in others)), None)
        return raw_dates

    def _classify_lines(self, raw_dates: list[RawDate | None]) -> list[tuple[int, RawDate]]:
        """Go through the lines in file order. The cancelled ones are returned, to judge later."""
        table = self._table
        last = max((i for i, raw_date in enumerate(raw_dates) if raw_date), default=-1)
        width = len(table.header.cells) if table.header else len(table.columns)
        cancelled = []
        pending = table.pending | unbooked_lines(table, self._source.balance)
        pending |= reserved_lines(table, self._source.balance)
        unusual = self._unusual(width, self._skipped | table.summaries | pending)
        authorisations, counted = self.wallet.authorisations(), self.wallet.counted()
        unusual |= authorisations
        for i, ((number, cells), raw_date) in enumerate(zip(table.lines, raw_dates, strict=True)):
            if raw_date and i not in unusual:
                self._take(i, raw_date)
            elif number in self._skipped:
                self._leave_out(i, "named by --skip-lines")
            elif number in table.summaries:
                self._leave_out(i, "a summary of the account", warn=True)
            elif i in authorisations:
                self._leave_out(i, NO_PAYMENT)
            elif i in counted and raw_date:
                self._classify_dated(i, raw_date)
            elif number in pending or (status := self._status_of(i, raw_date)) == "pending":
                self._leave_out(i, "pending")
            elif status and raw_date:
                cancelled.append((i, raw_date))
            elif raw_date:
                if len(cells) > width:
                    self._check_overflow(i, width)
                self._classify_dated(i, raw_date)
            elif any(column.amounts[i] for column in self._money):
                self._classify_undated_amount(i, is_footer=i > last)
            else:
                self._classify_text_only(i, is_footer=i > last)
        return cancelled

    def _account_for_the_rest(self) -> None:
        """Report the damaged rows, and the lines that look like rows and were not read as any."""
        table, result = self._table, self._kinds
        damage = LineDamage(table, self._source, result.rows)
        for number, problem in damage.faults():
            self._bad_rows.add(number, problem)
        result.warnings += damage.warnings()
        if len(self._unread) > len(result.rows):
            for i in self._unread:
                problem = "the date and the amount are not under their headers"
                self._bad_rows.add(table.lines[i].number, problem)
        date, places = self._roles.dates[0].position, [c.position for c in self._source.columns]
        for line in table.title[-SAMPLE:]:
            own = [cell for p in (date, *places) for cell in line.cells[p : p + 1]]
            is_labelled = any(map(vocabulary.cells("summary").within, line.cells))
            if len(line.cells) >= table.width and is_transaction_like(own) and not is_labelled:
                self._note_left_out(line, "above the header", warn=True)

    def _unusual(self, width: int, named: set[int]) -> set[int]:
        """The lines that need a closer look even if they have a date.

        They are found a column at a time, which is much faster than testing each line in full.
        """
        table = self._table
        found = {i for i, (n, cells) in enumerate(table.lines) if len(cells) > width or n in named}
        found.update(compress(count(), self._is_blank))
        for column in self._roles.statuses:
            telling = {cell for cell in set(column.cells) if self._status(column, cell)}
            found.update(compress(count(), map(telling.__contains__, column.cells)))
        for cells in self._labelled[:1]:
            starts = [cell[:_TELLING_CHARACTERS] for cell in cells]
            found.update(compress(count(), map(self._may_be_label, starts)))
        return found

    def _status_of(self, i: int, raw_date: RawDate | None) -> str:
        for column in (
            self._roles.statuses if raw_date else [*self._roles.statuses, *self._roles.dates]
        ):
            if meanings := self._status(column, column.cells[i]):
                return "" if raw_date and self._is_in_balance(i) else min(meanings)
        return ""

    def _is_in_balance(self, i: int) -> bool:
        """Whatever its status, a row is real if the balances of booked rows include it."""
        return self._moves_balance(i) and not any(
            self._status(column, column.cells[i + 1]) for column in self._roles.statuses
        )

    def _moves_balance(self, i: int) -> bool:
        balance = self._source.balance
        if not balance or not self._kinds.rows or not 0 < i < len(balance.cells) - 1:
            return False
        before, own, after = balance.cells[i - 1 : i + 2]
        return all((before, own, after)) and own not in (before, after)

    def _classify_dated(self, i: int, raw_date: RawDate) -> None:
        if self._is_blank[i]:
            self._classify_date_only(i)
        elif kind := self._named_summary(i):
            self._summary(i, kind)
        else:
            self._take(i, raw_date)

    def _classify_date_only(self, i: int) -> None:
        is_short = len(self._table.lines[i].cells) <= self._source.columns[0].position
        # "Total" may as well be a shop whose amount is lost.
        if (kind := self._mentioned_summary(i)) and not (kind == "total" and is_short):
            self._summary(i, kind, warn=kind == "total")
        elif is_short:
            self._fault(i, self._source.columns[0], "the line ends before the amount")
        elif any(column.amounts[i] for column in self._table.tagged("held")):
            self._leave_out(i, "pending")
        elif other := self._stray_amount(i):
            problem = f"the amount is empty, but column {other.label} has {other.cells[i]}"
            self._fault(i, self._source.columns[0], problem)
        elif len(self._source.columns) == 1 and not self._source.balance:
            self._fault(i, self._source.columns[0], "the amount is empty")
        elif self._moves_balance(i):
            self._fault(i, self._source.columns[0], "the amount is empty, but the balance moves")
        else:
            self._leave_out(i, "no amount", warn=True)

    def _classify_text_only(self, i: int, *, is_footer: bool) -> None:
        """A line with neither date nor amount: more text for the row above, a summary or a note."""
        date, kinds, cells = self._roles.dates[0], self._kinds, self._table.lines[i].cells
        label = self._mentioned_summary(i)
        may_be_date = may_mean_date(date.cells[i]) and not is_footer
        follows_row = kinds.rows and self._continued == i - 1 and self._is_adjacent(i)
        # Below the last row, a line outside the columns of text is the bank's small print.
        is_row_text = date.cells[i] in BLANKS and (not is_footer or self._has_text(i))
        has_cents = any(parse_amount(cell) and _HAS_CENTS.search(cell) for cell in cells)
        if not label and has_cents and is_transaction_like(cells):
            self._unread.append(i)
            self._leave_out(i, "its date and amount are in other columns", warn=True)
        elif follows_row and is_row_text and not (label and any(map(parse_amount, cells))):
            kinds.more_text[kinds.rows[-1]] += filter(None, cells)
            self._continued = i
        elif label:
            self._summary(i, label)
        elif stated := self._stated_balance(i):
            self._leave_out(i, _REASONS[stated])
        elif may_be_date and not self._is_blank[i]:
            self._fault(i, date, f"{excerpt(date.cells[i])} is not a date")
        else:
            has_figures = bool(may_mean_date(date.cells[i]) and any(map(parse_amount, cells[1:])))
            self._unread += [i] * has_figures
            self._leave_out(i, "a note", warn=may_be_date or has_figures)

    def _classify_undated_amount(self, i: int, *, is_footer: bool) -> None:
        """A line with an amount and no readable date. The first case that fits decides."""
        date, kinds = self._roles.dates[0], self._kinds
        cell, label = date.cells[i], self._mentioned_summary(i)
        # A further line of figures in the summary below the table.
        if is_footer and self._in_summary and parse_amount(cell):
            self._leave_out(i, "a total")
        # A transaction whose date is damaged.
        elif may_mean_date(cell) and not vocabulary.cells("summary").within(cell):
            self._fault(i, date, f"{excerpt(cell)} is not a date")
        # A labelled balance or total, unless the label may be part of a shop's name.
        elif label and (is_footer or not kinds.rows or cell or self._named_summary(i)):
            self._summary(i, label)
        # A total without a label, below the table.
        elif is_footer and (self._is_sum(i, len(kinds.rows)) or not self._has_text(i)):
            is_known = self._is_sum(i, len(kinds.rows)) or self._stated_balance(i)
            self._leave_out(i, "a total", warn=not is_known)
        # A transaction in a file that writes each day's date only once.
        elif cell in BLANKS and self._source.balance and kinds.rows:
            kinds.undated.append(len(kinds.rows))
            self._take(i, kinds.raw_dates[-1])
        # A subtotal between the rows.
        elif label == "total" and self._label(" ".join(cells[i] for cells in self._labelled)):
            self._summary(i, label)
        else:
            self._fault(i, date, f"{excerpt(cell)} is not a date" if cell else "the date is empty")

    def _take(self, i: int, raw_date: RawDate) -> None:
        self._kinds.rows.append(i)
        self._kinds.raw_dates.append(raw_date)
        self._continued, self._in_summary = i, False

    def _stated_balance(self, i: int) -> str:
        """Which balance the line has in a column of its own, "opening" or "closing", if any."""
        return next((kind for kind, column in self._stating.items() if column.amounts[i]), "")

    def _has_text(self, i: int) -> bool:
        return any(cells[i] for cells in self._labelled)

    def _is_adjacent(self, i: int) -> bool:
        return self._table.lines[i].number == self._table.lines[i - 1].number + 1

    def _named_summary(self, i: int) -> str:
        """The kind of summary, if the row's whole text is a phrase such as "Opening balance".

        "Total" does not count, since it is also the name of a shop.
        """
        kind = ""
        for cells in self._labelled:
            if cell := cells[i]:
                kinds = self._may_be_label(cell[:_TELLING_CHARACTERS]) and self._label(cell)
                if not kinds or "total" in kinds:
                    return ""
                kind = min(kinds)
        return kind

    def _mentioned_summary(self, i: int) -> str:
        """The kind of summary that any cell of the line mentions, or ""."""
        summary = vocabulary.cells("summary")
        kinds = {kind for cell in self._table.lines[i].cells for kind in summary.within(cell)}
        return next((kind for kind in _REASONS if kind in kinds), "")

    def _summary(self, i: int, kind: str, *, warn: bool = False) -> None:
        """Leave out a total or a balance, and remember an opening or closing balance's amount."""
        columns = [*filter(None, [self._source.balance]), *self._source.columns]
        cells = [column.cells[i] for column in columns] + self._table.lines[i].cells[::-1]
        amount = next(filter(None, map(parse_amount, cells)), None)
        if amount and kind in ("opening", "closing"):
            self._kinds.balances.setdefault(kind, amount)
        elif amount and kind == "daily" and (day := self._roles.dates[0].raw_dates[i]):
            self._kinds.daily_balances.append((day, amount))
        self._leave_out(i, _REASONS[kind], warn=warn)
        self._in_summary = True

    def _stray_amount(self, i: int) -> Column | None:
        """A column where the line has what looks like its amount, if the cells have shifted."""
        for column in self._table.columns:
            cell = column.cells[i]
            is_other = column is self._source.balance or column.tags & {"balance", "other_number"}
            if not is_other and parse_amount(cell) and _HAS_CENTS.search(cell):
                return column
        return None

    def _is_sum(self, i: int, count: int) -> bool:
        """Whether the line has the sum of the first `count` rows in a column of amounts."""
        for column in self._source.columns:
            if count > 1 and (amount := column.amounts[i]):
                marks, sums = self._sums(column, count)
                mark = (amount.marks if len(marks) > 1 else marks)[0]
                if amount.fits(mark) and 0 < abs(amount.value(mark)) == sums[mark]:
                    return True
        return False

    def _add_up(self, column: Column, count: int) -> tuple[tuple[str, ...], dict[str, Decimal]]:
        """The decimal marks that the rows show, and their sum under each."""
        amounts = [*filter(None, (column.amounts[i] for i in self._kinds.rows[:count]))]
        sums = {m: abs(sum((a.value(m) for a in amounts if a.fits(m)), Decimal())) for m in MARKS}
        return marks_shown(amounts), sums

    def _drop_dated_total(self) -> None:
        """Leave out a last row called "Total" if it is the sum of the others.

        Otherwise it is a purchase, since Total is also a chain of petrol stations.
        """
        result = self._kinds
        if not result.rows:
            return
        last = result.rows[-1]
        is_called_total = self._label(" ".join(cells[last] for cells in self._labelled))
        if is_called_total and self._is_sum(last, len(result.rows) - 1):
            self._leave_out(result.rows.pop(), "a total", warn=True)
            result.raw_dates.pop()
            result.undated = [n for n in result.undated if n < len(result.rows)]

    def _classify_cancelled(self, cancelled: list[tuple[int, RawDate]]) -> None:
        """Leave out cancelled purchases, but keep a row that undoes a booked purchase."""
        if not cancelled:
            return
        result, ids, amounts = self._kinds, self._roles.bank_id, self._source.columns[0].amounts
        lists_charges = "usage" in self._source.columns[0].tags
        booked = {ids.cells[i] for i in result.rows} - {""} if ids else set()
        charges = self._charges(result.rows)
        voided = self._charges([i for i, _ in cancelled]) - charges
        are_positive = bool(self._table.tagged("card")) and 2 * len(charges) > len(result.rows)
        for i, raw_date in cancelled:
            back = amount.digits if (amount := amounts[i]) and amount.negative else ""
            # A card's list has a cancellation on a line of its own. If it marks the purchase as
            # cancelled too, neither counts.
            is_listed = lists_charges and (back or (ids and ids.cells[i] in booked))
            if back not in voided and (is_listed or (are_positive and back in charges)):
                self._take(i, raw_date)
                result.reversals.add(i)
            else:
                # It may undo a purchase of an earlier statement.
                is_doubtful = bool(back) and back not in voided and are_positive
                self._leave_out(i, "cancelled or declined", warn=is_doubtful)
        undated = {result.rows[n] for n in result.undated}
        ordered = sorted(zip(result.rows, result.raw_dates, strict=True))
        result.rows, result.raw_dates = (
            [i for i, _ in ordered],
            [raw_date for _, raw_date in ordered],
        )
        result.undated = [n for n, i in enumerate(result.rows) if i in undated]

    def _charges(self, lines: Sequence[int]) -> set[str]:
        """The digits of those lines that have no minus."""
        amounts = (self._source.columns[0].amounts[i] for i in lines)
        return {amount.digits for amount in amounts if amount and not amount.negative}

    def _check_overflow(self, i: int, width: int) -> None:
        """A delimiter in an unquoted cell moves every later cell, and may move the amount."""
        cells = self._table.lines[i].cells
        if not any(cells[width:]):
            return
        is_usual = len(self._table.columns[width].sample) == min(len(self._table.lines), SAMPLE)
        if any(map(parse_amount, cells[width:])) and not is_usual:
            problem = f"{len(cells)} cells under {width} headers; a cell needs quotes around it"
            self._bad_rows.add(self._table.lines[i].number, problem)
        else:
            self._kinds.more_text[i] += [c for c in cells[width:] if vocabulary.letters(c)]

    def _leave_out(self, i: int, reason: str, *, warn: bool = False) -> None:
        self._note_left_out(self._table.lines[i], reason, warn=warn)

    def _note_left_out(self, line: GridLine, reason: str, *, warn: bool) -> None:
        if reason == _REASONS["total"]:
            self._kinds.totals.append(line)
        self._kinds.left_out.append(LeftOut(line.number, line.text, reason))
        if warn:
            self._kinds.warnings.append(f"line {line.number}: left out ({reason}): {line.text}")

    def _fault(self, i: int, column: Column, problem: str) -> None:
        self._bad_rows.add(self._table.lines[i].number, problem, column=column.label)


def balance_columns(table: TransactionTable) -> dict[str, Column]:
    """The columns that have one "opening" or "closing" balance for the whole statement."""
    return {
        min(kinds): column
        for column in table.tagged("balance")
        if (kinds := vocabulary.cells("summary").within(column.header) & {"opening", "closing"})
        if len(set(column.cells) - BLANKS) == 1
    }


def _unsigned_refunds(
    table: TransactionTable, roles: ColumnRoles, source: AmountSource, rows: Sequence[int]
) -> tuple[set[int], list[str]]:
    """The refunds that are written like purchases, and warnings about rows that may be.

    Some cards put a status such as "refunded" on the purchase itself. Others add a row with that
    status for the refund, and give it no sign.
    """
    money, words = source.columns[0], vocabulary.cells("refund")
    if source.sides or source.balance or table.tagged("direction"):
        return set(), []
    marked: dict[int, str] = {}
    unknown = [c for c in table.columns if not c.tags and c.holds_text]
    for column in (*roles.statuses, *unknown):
        meanings = words.within if column in roles.statuses else words.whole
        telling = {cell for cell in set(column.cells) if meanings(cell)}
        if telling:
            marked |= {i: column.cells[i] for i in rows if column.cells[i] in telling}
    # Where one refund has a sign, all have.
    if not marked or any(a.negative or a.direction for i in marked if (a := money.amounts[i])):
        return set(), []
    purchases, proved = _sharing_ids(roles.bank_id, money, rows, marked)
    # If a repeated id proves that a status marks a refund, other rows with that status are refunds
    # too, unless a purchase also has it.
    meaning_refund = {marked[i] for i in proved} - {marked.get(i) for i in purchases}
    refunds = proved | {i for i, status in marked.items() if status in meaning_refund}
    warnings = [
        f"line {table.lines[i].number}: the status is {status}, and the row is read as a purchase "
        "of its whole amount; if it is the refund, put a minus before the amount"
        for i, status in sorted(marked.items())
        if "usage" in money.tags and "part" in words.within(status)
        if i not in refunds and i not in purchases
    ]
    return refunds, warnings


def _unknown_statuses(
    table: TransactionTable, source: AmountSource, rows: Sequence[int]
) -> list[str]:
    """A warning if some rows say that they are booked, and others have a word that is not known."""
    is_booked, is_refund = vocabulary.cells("plain_status").whole, vocabulary.cells("refund").within
    for column in (c for c in table.columns if c.tags == {"status"}):
        cells = set(column.cells) - BLANKS
        if not any("booked" in is_booked(cell) for cell in cells):
            continue
        unknown = {cell for cell in cells if not (is_booked(cell) or is_refund(cell))}
        # A row that has a balance is booked, whatever it says.
        found = [i for i in rows if column.cells[i] in unknown]
        if found := [i for i in found if not (source.balance and source.balance.amounts[i])]:
            return [
                f"line {table.lines[found[0]].number}: the status "
                f"{excerpt(column.cells[found[0]])} is not known, and {plural(len(found), 'row')} "
                "with an unknown status will be booked; leave out with --skip-lines any that "
                "moved no money"
            ]
    return []


def _sharing_ids(
    ids: Column | None, money: Column, rows: Sequence[int], marked: dict[int, str]
) -> tuple[set[int], set[int]]:
    """The purchases and the refunds among the rows that repeat an approval number."""
    groups = defaultdict(list)
    for i in rows:
        if ids and ids.cells[i] not in BLANKS and (amount := money.amounts[i]):
            groups[ids.cells[i]].append((i, amount))
    purchases, refunds = set(), set()
    for group in groups.values():
        if len(group) < 2 or not any(i in marked for i, _ in group):
            continue
        mark = marks_shown([amount for _, amount in group])[0]
        sizes = {i: a.value(mark) if a.fits(mark) else Decimal() for i, a in group}
        purchase = max(sizes, key=lambda i: (i not in marked, sizes[i]))
        if sizes[purchase] > 0:
            purchases.add(purchase)
            refunds |= {i for i in sizes if i in marked and i != purchase}
    return purchases, refunds
