"""Runs the steps that turn a table into statements, once for each of its readings."""

import datetime as dt
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from decimal import Decimal
from functools import cached_property
from itertools import count, repeat
from typing import Any

from ledgertot.model import Amount, LeftOut, Pending, Row, Statement
from ledgertot.statements import vocabulary
from ledgertot.statements.bad_rows import BadRows, excerpt
from ledgertot.statements.options import ReadOptions
from ledgertot.statements.readings import NOT_BOOKING_DATES, Choices
from ledgertot.statements.table import accounts, checks, date_order
from ledgertot.statements.table.amount_columns import AmountSource, AmountSourceFinder
from ledgertot.statements.table.currency_columns import CurrencyColumns
from ledgertot.statements.table.decimal_mark import ColumnDecimals
from ledgertot.statements.table.grid import SAMPLE, Column, TransactionTable
from ledgertot.statements.table.line_kinds import LineClassifier, balance_columns
from ledgertot.statements.table.roles import ColumnRoles, find_roles
from ledgertot.statements.table.row_texts import RowTexts
from ledgertot.statements.table.running_balance import BalanceFit, RunningBalance
from ledgertot.statements.table.signed_amounts import (
    MoneyCells,
    SignedAmounts,
    find_money,
    usual_sign,
)
from ledgertot.statements.table.titles import read_title
from ledgertot.statements.values.amounts import RawAmount
from ledgertot.statements.values.dates import RawDate, time_of, trend_of
from ledgertot.statements.values.references import column_references
from ledgertot.support.text import plural

_ZERO = Decimal(0)
_PLAIN_TAGS = frozenset({"date", "payee", "description", "amount", "category", "currency"})


class TableInterpreter:
    """Turns a table into statements, for one set of answers to its doubts at a time.

    It keeps the work that does not depend on the answers, so a second reading is cheap.
    """

    def __init__(self, table: TransactionTable, options: ReadOptions) -> None:
        self._table, self._options = table, options
        self._roles = find_roles(table, options)
        self._sources = AmountSourceFinder(table, self._roles)
        self._bodies: dict[AmountSource, _TableBody] = {}

    def __call__(self, choices: Choices) -> tuple[Statement, ...]:
        source = self._sources.choose(choices)
        if source not in self._bodies:
            self._bodies[source] = _TableBody(self._table, self._roles, source, self._options)
        return self._bodies[source].read(choices)


class _TableBody:
    """The transactions of a table, given which columns hold their amounts."""

    def __init__(
        self,
        table: TransactionTable,
        roles: ColumnRoles,
        source: AmountSource,
        options: ReadOptions,
    ) -> None:
        texts = [column for column in roles.descriptions if column not in source.columns]
        roles = replace(roles, descriptions=texts)
        self.table, self.roles, self.source = table, roles, source
        self.bad_rows = BadRows(table.name)
        self.title = read_title(table.title)
        classifier = LineClassifier(table, roles, source, options, self.bad_rows)
        self.lines, self.wallet = classifier.classify(), classifier.wallet
        self.rows = self.lines.rows
        self.texts = RowTexts(roles, self.lines)
        money = [*source.columns, *filter(None, [source.balance, roles.fee])]
        self.decimals = ColumnDecimals(table, self.rows, money)
        self.currency_columns = CurrencyColumns(table, source, options)
        of_balance = source.balance.currency if source.balance else ""
        self.currency = options.currency or self.currency_columns.named or of_balance
        self.currency = self.currency or self.title.currency
        stated = self.currency_columns.of_rows(self.rows)
        self.currencies = [code or self.currency or None for code in stated]
        self.foreign = self.currency_columns.foreign(self.rows, self.currencies)
        self.account = roles.account
        is_open = not (roles.account or options.account_column)
        self.groupings = accounts.possible_accounts(table, roles, self.rows) if is_open else {}
        first_lines = [*filter(None, [table.header]), *table.lines[:3]]
        self.is_east_asian = any(vocabulary.is_unspaced(line.text) for line in first_lines)
        self.is_card = self.title.is_card or bool(table.tagged("card", "usage"))

    def read(self, choices: Choices) -> tuple[Statement, ...]:
        """One statement for each account in the table."""
        currency = next(filter(None, self.currencies), "")
        mark = self.decimals.choose_mark(currency, self.is_east_asian, choices)
        values = [
            self.decimals.values(c, mark, choices, self.bad_rows) for c in self.source.columns
        ]
        choices.warnings += [
            f"column {column.label} seems to be in cents, but is read as whole units; "
            "divide it by 100 in a spreadsheet and rename it"
            for column in self.source.columns
            if vocabulary.cells("cents").within(column.header)
        ]
        fees = self._fees(mark, choices)
        order, days = self._days(mark, choices)
        self.bad_rows.raise_for_rows()
        running = self._running_balance(mark, days, values, fees, choices)
        first = self.decimals.cells(self.source.columns[0])
        if reversals := self.lines.reversals:
            pairs = zip(self.rows, values[0], strict=True)
            values[0] = [-abs(value) if value and i in reversals else value for i, value in pairs]
        raw_balances = self._last_days_balance(order, days) | self._balance_columns()
        raw_balances |= self.title.balances | self.lines.balances
        stated = {kind: each.value(mark) for kind, each in raw_balances.items() if each.fits(mark)}
        cells = MoneyCells(
            *(self.table, self.rows, self.source, values, first, fees, running, self.texts.clues),
            opening=stated.get("opening"),
            is_plain=self._is_plain(order),
            is_card=self.is_card,
            has_decimal_comma=mark == "comma",
            is_east_asian=self.is_east_asian,
        )
        money = find_money(cells, choices)
        running = running and running.after_rows([amount or _ZERO for amount in money.amounts])
        fit = self._check_balance(running, money, choices)
        balances: Sequence[Decimal | None] = [None] * len(self.rows)
        if running and fit:
            balances = running.balances
            if fit.row_order.factor < 0:
                balances = [each and -each for each in balances]
        whole = Statement(
            self.table.name,
            self._rows(days, self._posting_days(days, order), money, balances),
            newest_first=self._is_newest_first(days, fit, choices),
            account_number=self.title.account_number,
            currency=self.currency or None,
            left_out=self._left_out(money),
            layout=self._layout(order, mark, money),
            assumptions=tuple(choices.assumptions),
            warnings=(*self.table.grid.warnings, *self.lines.warnings, *choices.warnings),
        )
        named = self._cells(self.account) if self.account else []
        numbers = [number for n, number in enumerate(named) if n not in money.skipped]
        parts = accounts.split_by_account(whole, numbers)
        if fit:
            parts = [checks.with_running_balance(part, fit) for part in parts]
        if len(parts) == 1:
            title, totals = self.table.title[-SAMPLE:], self.lines.totals
            only = checks.with_stated_balances(parts[0], stated)
            by_column = dict(zip(self.source.columns, values, strict=True))
            only = checks.with_totals(only, title, totals, by_column, mark)
            below = self.table.lines[self.rows[-1] + 1 :][:SAMPLE] if self.rows else []
            parts = [checks.with_count(only, [*title, *below])]
        parts = [*map(self.wallet.without_released_holds, parts)]
        pending = tuple(self._pending(order, mark))
        parts = [self._with_open_days(part, pending, fit) for part in parts]
        of_title = self._title_order(order)
        ends = self.title.period_end, self.title.exported
        end, exported = (each.date(of_title) if each and of_title else None for each in ends)
        return tuple(_with_period(part, end, exported) for part in parts)

    def _title_order(self, order: str) -> str | None:
        """Rows like "Dec 28" do not show how the title writes its dates in numbers."""
        is_shown = any(not each.order for each in self.lines.raw_dates[:SAMPLE])
        return self.title.order(order if is_shown else "")

    def _last_days_balance(self, order: str, days: Sequence[dt.date]) -> dict[str, RawAmount]:
        """The closing balance, if the newest row's day has lines with one and the same balance."""
        last, daily = max(days, default=None), self.lines.daily_balances
        found = {amount for day, amount in daily if last and day.date(order) == last}
        return {"closing": found.pop()} if len(found) == 1 else {}

    def _balance_columns(self) -> dict[str, RawAmount]:
        """The opening and closing balances in columns: on every row, or on a line of their own."""
        return {
            kind: amount
            for kind, column in balance_columns(self.table).items()
            if column.is_constant or not any(column.cells[i] for i in self.rows)
            if (amount := next(filter(None, column.amounts), None))
        }

    def _pending(self, order: str, mark: str) -> Iterator[Pending]:
        numbers = {each.line for each in self.lines.left_out if each.reason == "pending"}
        for i in (i for i, line in enumerate(self.table.lines) if line.number in numbers):
            raw_date = self.roles.dates[0].raw_dates[i]
            amounts = filter(None, (column.amounts[i] for column in self.source.columns))
            sizes = (abs(each.value(mark)) for each in amounts if each.fits(mark))
            yield Pending(raw_date.date(order) if raw_date else None, max(sizes, default=_ZERO))

    def _with_open_days(
        self, statement: Statement, pending: tuple[Pending, ...], fit: BalanceFit | None
    ) -> Statement:
        """With the first day that a later download may add rows to."""
        statement = replace(statement, pending=pending)
        if statement.closing_balance is None or self._has_booking_dates(statement.rows, fit):
            # Many banks keep a pending row's date when they book it.
            days = (each.date for each in pending if each.date)
            return replace(statement, open_from=min(days, default=None))
        assumptions = (*statement.assumptions, NOT_BOOKING_DATES)
        return replace(statement, open_from=dt.date.min, assumptions=assumptions)

    def _has_booking_dates(self, rows: Sequence[Row], fit: BalanceFit | None) -> bool:
        """Whether neither the headers nor the order of the balances show another kind of date."""
        own = self.roles.dates[0]
        if booked := self._booking_column:
            if any(booked.raw_dates[i] != own.raw_dates[i] for i in self.rows):
                return False
        elif "value_date" in own.tags and "booked" not in own.tags:
            return False
        days = [row.date for row in rows]
        in_turn = [days[i] for i in fit.row_order.indices(len(days), days)] if fit else []
        return in_turn == sorted(in_turn)

    @cached_property
    def _booking_column(self) -> Column | None:
        """The column with the days of booking, if the rows have their dates from another."""
        booked = (each for each in self.table.tagged("booked") if each.holds_dates)
        return None if "booked" in self.roles.dates[0].tags else next(booked, None)

    def _posting_days(self, days: Sequence[dt.date], order: str) -> Iterable[dt.date | None]:
        if not (column := self._booking_column):
            return repeat(None)
        raw_dates = (column.raw_dates[i] for i in self.rows)
        pairs = zip(days, (each and each.date(order) for each in raw_dates), strict=True)
        # A date without its year is far in the past, and is left out here.
        posted = [booked if booked and booked >= day else None for day, booked in pairs]
        return repeat(None) if posted == days else posted

    def _cells(self, column: Column | None) -> list[str]:
        return [column.cells[i] for i in self.rows] if column else [""] * len(self.rows)

    def _is_plain(self, order: str) -> bool:
        """Whether it is a simple English table with ISO dates, as people and scripts write."""
        columns = [column for column in self.table.columns if column.header or column.sample]
        has_plain_tags = all(column.tags and column.tags <= _PLAIN_TAGS for column in columns)
        is_english = self.source.columns[0].header.lower().startswith("amount")
        return has_plain_tags and is_english and order == "ymd" and not self.is_card

    def _fees(self, mark: str, choices: Choices) -> list[Decimal]:
        if not self.roles.fee or self.roles.fee in self.source.columns:
            return []
        fees = self.decimals.values(self.roles.fee, mark, choices, self.bad_rows)
        sign = usual_sign(fees)
        return [fee * sign if fee else _ZERO for fee in fees] if any(fees) else []

    @cached_property
    def _other_dates(self) -> set[RawDate]:
        columns = [c for c in self.roles.dates if c.is_named_date or not c.holds_numbers]
        return {
            *self.title.dates,
            *(raw_date for c in columns for raw_date in set(c.raw_dates) if raw_date),
        }

    def _days(self, mark: str, choices: Choices) -> tuple[str, list[dt.date]]:
        raw_dates, title = self.lines.raw_dates, self.title
        clues = date_order.DateClues(self._other_dates, mark == "comma", self.is_east_asian)
        order = date_order.choose_order(raw_dates, clues, choices)
        near = title.last_day(self._title_order(order))
        days = [*map(date_order.resolve(raw_dates, order, near, choices).get, raw_dates)]
        for i, raw_date, day in zip(self.rows, raw_dates, days, strict=True):
            if day is None:
                column = next((c for c in self.roles.dates if c.cells[i]), self.roles.dates[0])
                problem, hint = f"{excerpt(column.cells[i])} is not a date", ""
                if not raw_date.order:
                    problem += f" in the order {order}"
                    hint = "A file has one order of day and month; --date-order says which."
                self.bad_rows.add(
                    self.table.lines[i].number, problem, column=column.label, hint=hint
                )
        return order, [*filter(None, days)]

    def _running_balance(
        self,
        mark: str,
        days: list[dt.date],
        values: list[list[Decimal | None]],
        fees: list[Decimal],
        choices: Choices,
    ) -> RunningBalance | None:
        """The balances, in a run for each account. They may show which column names those."""
        if not (column := self.source.balance):
            choices.warnings += [
                f"column {each.label} has several values, and all are read as one account; "
                "if they are several, name it with --account-column"
                for each in self.groupings
                if "product" in each.tags
            ]
            return None
        balances = self.decimals.values(column, mark, choices)
        marks = [each.direction if each else 0 for each in self.decimals.cells(column)]
        if -1 in marks:
            balances = [
                b and -abs(b) if way < 0 else b for b, way in zip(balances, marks, strict=True)
            ]
        running = RunningBalance(balances, days, self.currencies)
        if self.groupings:
            sizes = [max(abs(value or _ZERO) for value in row) for row in zip(*values, strict=True)]
            pairs = zip(sizes, fees or repeat(_ZERO), strict=False)
            moves = [{size, size + fee, abs(size - fee)} for size, fee in pairs]
            self.account = accounts.proved_accounts(self.groupings, running, moves)
        if not self.account:
            return running
        groups = zip(self._cells(self.account), self.currencies, strict=True)
        return running._replace(groups=list(groups))

    def _check_balance(
        self, running: RunningBalance | None, money: SignedAmounts, choices: Choices
    ) -> BalanceFit | None:
        """The running balance's fit, if it adds up."""
        if running:
            amounts = [amount or _ZERO for amount in money.amounts]
            fit = running.fit(amounts, running.best_fit(amounts).row_order)
            # A single row cannot contradict its balance, so the balance is used, except on a card,
            # where nothing would show whether it is a debt.
            if fit.adds_up or (len(amounts) == 1 and not self.is_card):
                return fit
            if fit.broken:
                choices.warnings.append(self._gap_warning(running, amounts, fit))
        for n in self.lines.undated:
            line = self.table.lines[self.rows[n]].number
            self.bad_rows.add(line, "the date is empty", column=self.roles.dates[0].label)
        self.bad_rows.raise_for_rows()
        return None

    def _gap_warning(
        self, running: RunningBalance, amounts: Sequence[Decimal], fit: BalanceFit
    ) -> str:
        broken, (before, gap) = fit.broken[0], running.first_gap(amounts, fit)
        first, last = sorted((running.days[before], running.days[broken]))
        when = f"on {first}" if first == last else f"between {first} and {last}"
        more = f", nor on {plural(len(fit.broken) - 1, 'other line')}" if fit.broken[1:] else ""
        return (
            f"line {self.table.lines[self.rows[broken]].number}: the running balance does not add "
            f"up here{more}; a row of {gap:+f} may be missing {when}, or rows are out of order, "
            "so the balances are not used"
        )

    def _is_newest_first(
        self, days: list[dt.date], fit: BalanceFit | None, choices: Choices
    ) -> bool:
        if choices.options.row_order:
            return choices.options.row_order == "newest-first"
        if fit:
            return fit.row_order.backward
        clock = self.roles.time or self.roles.dates[0]
        times = [time_of(clock.cells[i]) or (0, 0, 0) for i in self.rows[:SAMPLE]]
        within_days = sum(
            trend_of(times[n - 1 : n + 1]) for n in range(1, len(times)) if days[n - 1] == days[n]
        )
        return (within_days or trend_of(days)) < 0

    @cached_property
    def _by_header(self) -> list[dict[str, str]]:
        keys: list[str] = []
        for column in self.table.columns:
            is_taken = column.label in keys
            keys.append(f"{column.label} {column.position + 1}" if is_taken else column.label)
        rows = [*zip(*(column.cells for column in self.table.columns), strict=True)]
        return [*map(dict, map(zip, repeat(keys), map(rows.__getitem__, self.rows)))]

    @cached_property
    def _references(self) -> list[str]:
        cells = self._cells(self.roles.bank_id)
        return column_references(cells) if self.roles.bank_id else cells

    def _rows(
        self,
        days: list[dt.date],
        posted: Iterable[dt.date | None],
        money: SignedAmounts,
        balances: Sequence[Decimal | None],
    ) -> tuple[Row, ...]:
        amounts = [_ZERO if a is None else a or abs(a) for a in money.amounts]  # No "-0.00".
        descriptions, payees, memos, without_notes = self.texts.of_rows(amounts)
        foreign = {
            n: Amount(each.number.copy_sign(amounts[n]), each.currency)
            for n, each in self.foreign.items()
        }
        lines = self.table.lines
        rows = _build_rows(
            len(self.rows),
            statement=repeat(self.table.name),
            index=count(),
            line=[lines[i].number for i in self.rows],
            date=days,
            second_date=posted,
            description=descriptions,
            amount=amounts,
            currency=self.currencies,
            payee=payees,
            memo=memos,
            category=self._cells(self.roles.category),
            bank_id=self._references,
            balance=balances,
            foreign=map(foreign.get, count()),
            fee=[fee if fee > 0 else None for fee in money.fees] or repeat(None),
            columns=self._by_header,
            without_notes=without_notes,
        )
        if money.skipped:
            kept = (row for row in rows if row.index not in money.skipped)
            rows = [replace(row, index=index) for index, row in enumerate(kept)]
        return tuple(rows)

    def _left_out(self, money: SignedAmounts) -> tuple[LeftOut, ...]:
        skipped = [self.table.lines[self.rows[n]] for n in money.skipped]
        lines = [LeftOut(line.number, line.text, "no direction") for line in skipped]
        return tuple(sorted([*self.lines.left_out, *lines], key=lambda line: line.line))

    def _layout(self, order: str, mark: str, money: SignedAmounts) -> dict[str, Any]:
        roles, source, header = self.roles, self.source, self.table.own_header or self.table.header
        sides = [{-1: "debit", 1: "credit"}[side] for side in source.sides] or ["amount"]
        columns: dict[str, Sequence[Column | None]] = {
            "date": roles.dates[:1],
            **{side: [column] for side, column in zip(sides, source.columns, strict=True)},
            "direction": [money.direction],
            "fee": [roles.fee],
            "balance": [source.balance],
            "currency": [self.currency_columns.column],
            "payee": roles.payees,
            "description": roles.descriptions,
            "category": [roles.category],
            "id": [roles.bank_id],
            "status": [column for column in roles.statuses if "type" not in column.tags],
            "account": [self.account],
        }
        labels = {role: "+".join(c.label for c in found if c) for role, found in columns.items()}
        return {
            **self.table.grid.layout,
            "header_line": header and header.number,
            "header": header and [cell for cell in header.cells if cell],
            **({} if header else {"width": self.table.width}),
            "columns": {role: label for role, label in labels.items() if label},
            "date_order": order,
            "decimal": mark,
            "sign": money.sign,
        }


def _with_period(statement: Statement, end: dt.date | None, exported: dt.date | None) -> Statement:
    """Mark the statement complete through `end`, if the file was made after that day."""
    if not (end and exported and end < exported) or statement.closing_balance is None:
        return statement
    if any(row.date > end for row in statement.rows):
        return statement
    return replace(statement, closed_through=end)


def _build_rows(count: int, **values: Iterable[object]) -> list[Row]:
    """Make rows a field at a time. Each keyword is a field of `Row`, with a value for every row.

    This sets the slots directly, because the constructor of a frozen dataclass is slow enough to
    take a third of the time that reading a file takes.
    """
    rows = [*map(object.__new__, repeat(Row, count))]
    for field in fields(Row):
        column = values.get(field.name, repeat(field.default))
        deque(map(getattr(Row, field.name).__set__, rows, column), maxlen=0)
    return rows
