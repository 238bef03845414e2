"""From a broker's table to statements, one for each account and currency."""

import datetime as dt
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Check, LeftOut, Row, Statement
from ledgertot.model.trades import Activity, Security
from ledgertot.statements import vocabulary
from ledgertot.statements.bad_rows import BadRows, excerpt
from ledgertot.statements.options import NO_COLUMN, ReadOptions
from ledgertot.statements.readings import Choices, Readings, explore
from ledgertot.statements.table import date_order
from ledgertot.statements.table.decimal_mark import ColumnDecimals
from ledgertot.statements.table.grid import Column, Grid, TransactionTable
from ledgertot.statements.table.header import is_transaction_like
from ledgertot.statements.table.running_balance import RunningBalance
from ledgertot.statements.table.titles import read_title
from ledgertot.statements.trades.columns import (
    TradeColumns,
    date_in,
    is_quoted,
    tables_in,
    unnamed_trade,
)
from ledgertot.statements.trades.directions import Directions, TradeLine, UnclearLineError
from ledgertot.statements.trades.wording import (
    description_of,
    is_option,
    meanings_of,
    order_in,
    security_of,
)
from ledgertot.statements.values.amounts import BLANKS, RawAmount, marks_shown, parse_amount
from ledgertot.statements.values.currencies import code_of
from ledgertot.statements.values.dates import RawDate, time_of, trend_of
from ledgertot.support.errors import StatementError

_ZERO = Decimal()
_PAIR = re.compile(r"([A-Z]{3})[./]([A-Z]{3})")
# A text no longer than "Dividend" may be the kind again, and not a name.
_SHORT = 8
# It may come after a long name, where no other word is looked for.
_REINVESTED = re.compile(r"\brein(?:vest|v? ?@)", re.IGNORECASE)
# In a split or a merger, "10S" is ten units that leave.
_SURRENDERED = re.compile(r"[\d.,]+S")
_PLAIN_HEADER = "Date, Action, Symbol, Quantity, Price, Fee, Amount"
_AS_CASH = "To read the file as plain cash, use --units-column none."


def read_trades(grid: Grid, options: ReadOptions) -> Readings | None:
    """Every plausible reading of a broker's grid; None if it is not a broker's."""
    if (options.units_column or "").lower() == NO_COLUMN:
        return None
    tables = tables_in(grid, options)
    first = next((each for each in tables if TradeColumns(each, options).is_brokers), None)
    if first is None or first.header is None:
        if not options.amount_column and (line := unnamed_trade(grid)):
            raise StatementError(
                "this is a trade, but no header shows which columns hold its units and security",
                where=f"{grid.name}:{line.number}",
                hint=f"Give the file a first line with headers like {_PLAIN_HEADER}. {_AS_CASH}",
            )
        return None
    alike = [each for each in tables if each.header and each.header.cells == first.header.cells]
    whole = replace(first, lines=[line for each in alike for line in each.lines])
    whole = TradeColumns(whole, options).with_exchanges()
    others = [each for each in tables if each not in alike]
    return explore(grid.name, options, lambda choices: _Reading(whole, choices).statements(others))


class _Reading:
    """A broker's table, under one set of answers to its doubts."""

    def __init__(self, table: TransactionTable, choices: Choices) -> None:
        self._table, self._choices, self._options = table, choices, choices.options
        self._columns = columns = TradeColumns(table, choices.options)
        self._bad = BadRows(table.name)
        self._left_out: list[LeftOut] = []
        self._foreign_fees: set[int] = set()
        self._title = read_title(table.title)
        self._dated = dict(self._transactions())
        """Each transaction's date, by its position in the table."""
        roles = ("amount", "debit", "credit", "price", "balance", "units", "fee")
        money = self._money = [column for role in roles for column in columns.all(role)]
        self._mark = ColumnDecimals(table, [*self._dated], money).choose_mark("", False, choices)
        raw_dates = [*self._dated.values()]
        others = {d for c in columns.all("date") for d in c.raw_dates if d} | {*self._title.dates}
        clues = date_order.DateClues(others, self._mark == "comma")
        self._order = date_order.choose_order(raw_dates, clues, choices)
        self._days = date_order.resolve(raw_dates, self._order, None, choices)
        self._currencies = self._cash_currencies()
        self._refunds: set[tuple[Column, int]] = set()
        self._odd_charges: set[int] = set()
        for column in (*columns.all("fee"), *columns.all("tax")):
            self._find_refunds(column)

    def statements(self, others: Sequence[TransactionTable]) -> tuple[Statement, ...]:
        lines = {at: line for at in self._dated if (line := self._line(at))}
        lines = self._without_core_fund(lines)
        directions = Directions([*lines.values()], self._columns.amount_role, self._options.fees)
        rows: dict[int, Row] = {}
        for at, line in lines.items():
            if row := self._row(at, line, directions, len(rows)):
                rows[at] = row
        rows = self._with_whole_splits(rows)
        self._account_for(others, [*rows.values()])
        for at in self._foreign_fees if directions.adds_fees else ():
            self._bad.add(self._table.lines[at].number, "its fee is paid in another currency")
        self._bad.raise_for_rows()
        if directions.adds_fees and any(line.fee for line in lines.values()):
            note = "the amounts do not include the fees (if they do, use --fees included)"
            self._choices.assumptions.append(note)
        groups: defaultdict[tuple[str, str | None], dict[int, Row]] = defaultdict(dict)
        for at, row in rows.items():
            groups[self._cell("account", at), row.currency][at] = row
        newest_first = self._is_newest_first(rows)
        parts = [self._statement(*key, own, newest_first) for key, own in groups.items()]
        first, *rest = parts or [self._statement("", None, {}, newest_first)]
        return replace(first, left_out=tuple(sorted(self._left_out, key=lambda e: e.line))), *rest

    def _without_core_fund(self, lines: dict[int, TradeLine]) -> dict[int, TradeLine]:
        """Income that buys units at 1 stays in the cash, if only so the balances add up."""
        column = self._columns.first("balance")
        kept = {
            at: each for at, each in lines.items() if each.kind != "reinvest" or each.price != 1
        }

        def is_broken(own: dict[int, TradeLine]) -> bool:
            balances = [self._number(column, at, strict=False) for at in own]
            running = RunningBalance(balances, [each.date for each in own.values()])
            return bool(running.best_fit([each.amount or _ZERO for each in own.values()]).broken)

        if not column or len(kept) in (0, len(lines)) or is_broken(kept) or not is_broken(lines):
            return lines
        for at in lines.keys() - kept.keys():
            self._leave_out(at, "a cash sweep")
        return kept

    def _transactions(self) -> Iterator[tuple[int, RawDate]]:
        for at, line in enumerate(self._table.lines):
            cells = (column.cells[at] for column in self._columns.all("date"))
            raw_date = next(filter(None, map(date_in, cells)), None)
            status = vocabulary.cells("status").whole(self._cell("status", at))
            figures = ("amount", "units", "debit", "credit")
            if line.number in self._options.skipped_lines:
                self._leave_out(at, "--skip-lines")
            elif raw_date and (reasons := status & {"pending", "reverted"}):
                self._leave_out(at, min(reasons))
            elif raw_date and (problem := self._damage(at)):
                self._bad.add(line.number, problem)
            elif raw_date:
                yield at, raw_date
            elif any(parse_amount(self._cell(role, at)) for role in figures):
                if any(vocabulary.cells("summary").within(cell) for cell in line.cells):
                    self._leave_out(at, "a total")
                else:
                    self._bad.add(line.number, "it has an amount or units, and no date")

    def _damage(self, at: int) -> str:
        table = self._table
        line, width = table.lines[at], len(table.header.cells if table.header else ())
        if any(line.cells[width:]):
            return "it has more cells than the header; is a delimiter inside one of them?"
        is_last = table.grid.ends_in_line and line is table.grid.lines[-1]
        return "it is cut off" if is_last and len(line.cells) < min(width, table.width) else ""

    def _cash_currencies(self) -> dict[int, str | None]:
        amount, column = self._columns.first("amount"), self._columns.cash_currency
        named = self._options.currency or (amount and amount.currency) or self._title.currency
        stated = {at: code_of(column.cells[at]) for at in self._dated} if column else {}
        if amount and amount.currency:
            stated = {}
        elif (
            amount
            and not self._columns.currency_of(amount)
            and len(self._columns.all("currency")) == 1
        ):
            # On a line that was converted, the table's one currency is the price's.
            stated = {at: code for at, code in stated.items() if not self._is_converted(at)}
        printed = {at: raw.currency for at in self._dated if amount and (raw := amount.amounts[at])}
        found = {at: printed.get(at) or stated.get(at) for at in self._dated}
        seen = set(filter(None, found.values()))
        usual = named or (seen.pop() if len(seen) == 1 else None)
        return {at: code or usual for at, code in found.items()}

    def _is_converted(self, at: int) -> bool:
        amount, units, price, rate = (
            abs(self._number(self._columns.first(role), at, strict=False) or _ZERO)
            for role in ("amount", "units", "price", "rate")
        )
        if not (rate and units * price):
            column = self._columns.cash_currency
            return rate not in (0, 1) and bool(column and is_quoted(column))
        nearest = min(abs(units * price * each - amount) for each in (rate, 1 / rate))
        return nearest < abs(units * price - amount)

    def _line(self, at: int) -> TradeLine | None:
        columns, number = self._columns, self._table.lines[at].number
        if not (day := self._days[self._dated[at]]):
            self._bad.add(number, f"its date is none in the order {self._order}")
            return None
        amount, units, price = (
            self._number(columns.first(role), at, strict=role != "price")
            for role in ("amount", "units", "price")
        )
        if units and _SURRENDERED.fullmatch(self._cell("units", at)):
            units = -abs(units)
        if amount is None and (columns.first("debit") or columns.first("credit")):
            amount = self._charges("credit", at) - self._charges("debit", at)
        texts = self._texts(at, "text")
        orders = map(order_in, [*texts, *self._texts(at, "kind")])
        if order := None if units else next(filter(None, orders), None):
            units, price = (
                self._value(parse_amount(each), at) for each in (order.units, order.price)
            )
        security = self._security(at, order.name if order else "", units, price)
        words = self._words(at, security)
        if units and is_option(security.symbol, security.name, *texts):
            words |= {"unsupported"}
        fee, tax, accrued = (self._charges(role, at) for role in ("fee", "tax", "accrued"))
        line = TradeLine(
            day, words, security, amount, units or None, price or None, fee, tax, accrued
        )
        if amount and units and not line.is_worth(abs(amount)):
            line = self._with_other_units(line, at, abs(amount))
        if line.is_sweep or not (units or ((amount or fee or tax) and "valuation" not in words)):
            self._leave_out(at, "a cash sweep" if line.is_sweep else "moves nothing")
            return None
        return line

    def _security(
        self, at: int, ordered: str, units: Decimal | None, price: Decimal | None
    ) -> Security:
        """`ordered` is the name in the line's text, if its units and price are only there."""
        columns, symbol, code = self._columns, self._cell("symbol", at), self._cell("code", at)
        name = self._cell("security", at) or ("" if symbol or code else ordered)
        if not name and (symbol or code or (units and price and not columns.first("symbol"))):
            name = self._cell("name", at)
        is_about_one = units or "dividend" in meanings_of(self._cell("kind", at))
        if not name and is_about_one and not columns.names_securities:
            name = next(iter(self._texts(at, "text")), "").partition(": ")[0]
        security = security_of(symbol, code, name)
        is_cash = security.symbol in ("CASH", self._currencies[at]) and not security.code
        pair = _PAIR.fullmatch(security.symbol)
        return Security() if is_cash or (pair and all(map(code_of, pair.groups()))) else security

    def _with_other_units(self, line: TradeLine, at: int, gross: Decimal) -> TradeLine:
        """Whether 1.300 units are many or few is shown by what they cost."""
        column = self._columns.first("units")
        raw = column.amounts[at] if column and not self._options.decimal else None
        others = (replace(line, units=raw.value(mark)) for mark in raw.marks) if raw else ()
        return next((other for other in others if other.is_worth(gross)), line)

    def _words(self, at: int, security: Security) -> frozenset[str]:
        """The kind columns' meanings. The text counts only where those say too little."""
        kinds, texts = self._texts(at, "kind"), self._texts(at, "text")
        # A sentence may repeat the security's name, whose words say nothing of the row.
        names = [security.name, *(text for text in texts if security.label and len(text) > _SHORT)]
        for name in filter(None, names):
            kinds = [kind if kind == name else kind.replace(name, " ") for kind in kinds]
        said = frozenset[str]().union(*map(meanings_of, kinds))
        others = (text.replace(security.name or "\0", " ") for text in texts)
        more = next(filter(None, map(meanings_of, others)), frozenset())
        if said == {"vague"}:
            return more & {"dividend", "split"} or frozenset({"unsupported"})
        if said - {"in", "out", "transfer"}:
            is_reinvested = "dividend" in said and any(map(_REINVESTED.search, texts))
            return said | {"reinvest"} if is_reinvested else said
        # Beside a kind, the text of a line with units is often just the security's name.
        said |= more if not (said and security.label) else set()
        return said - {"in", "out"} | {"transfer"} if {"in", "out"} <= said else said

    def _row(self, at: int, line: TradeLine, directions: Directions, index: int) -> Row | None:
        number = self._table.lines[at].number
        try:
            cash, trade = directions.of(line)
        except UnclearLineError as problem:
            self._bad.add(number, str(problem), hint=_AS_CASH)
            return None
        acquired = date_in(self._cell("acquired", at))
        basis = self._number(self._columns.first("basis"), at, strict=False)
        if trade.units and (acquired or basis):
            day = acquired.date(self._order) if acquired else None
            trade = replace(trade, acquired=day, basis=abs(basis) if basis else None)
        kinds = self._texts(at, "kind")
        # A long kind is a sentence, which the other kind columns add nothing to.
        kinds = kinds[:1] if kinds and " " in kinds[0] else kinds[:2]
        texts = [*filter(None, [" ".join(kinds), self._cell("text", at)])]
        if len(texts) > 1 and (texts[1] in texts[0] or texts[0] in texts[1]):
            texts = [max(texts, key=len)]
        if not trade.security.label:
            names = (self._cell(role, at) for role in ("name", "security"))
            texts += [name for name in names if name and name not in texts]
        fee = line.fee if cash and trade.activity not in (Activity.FEE, Activity.TAX) else None
        gross = abs(cash + line.fee + line.tax) - line.accrued
        is_off = (
            trade.activity in (Activity.BUY, Activity.SELL)
            and bool(line.price and not self._columns.first("rate"))
            and not line.is_worth(gross)
        )
        if is_off:
            self._choices.warnings.append(f"line {number}: units times price is not its amount")
        if may_be_refund := directions.adds_fees and at in self._odd_charges:
            doubt = "its fee or tax is taken as paid, but its sign may mean a refund"
            self._choices.warnings.append(f"line {number}: {doubt}")
        return Row(
            self._table.name,
            index,
            number,
            line.date,
            description_of(trade, " ".join(texts)),
            (-cash if self._options.sign == "flip" else cash) + 0,
            self._currencies[at],
            fee=fee or None,
            columns={column.label: column.cells[at] for column in self._table.columns},
            is_unproved=is_off or may_be_refund,
            trade=trade,
        )

    def _with_whole_splits(self, rows: dict[int, Row]) -> dict[int, Row]:
        """A split may take two lines: one for the units that go, and one for those that come."""
        kept: dict[int, Row] = {}
        halves: dict[tuple[dt.date, Security], int] = {}
        for at, row in rows.items():
            trade, first = row.trade, at
            if trade and trade.units and trade.activity is Activity.SPLIT:
                first = halves.setdefault((row.date, trade.security), at)
            if first != at and trade and (other := kept[first].trade):
                units = (other.units or _ZERO) + (trade.units or _ZERO)
                kept[first] = replace(kept[first], trade=replace(other, units=units or None))
                self._leave_out(at, f"part of the split on line {kept[first].line}")
            else:
                kept[at] = replace(row, index=len(kept)) if row.index != len(kept) else row
        return kept

    def _account_for(self, others: Sequence[TransactionTable], rows: Sequence[Row]) -> None:
        """Another table may list the trades again. Any other dated line in it must not be lost."""
        listed = Counter(abs(row.trade.units) for row in rows if row.trade and row.trade.units)
        for table in others:
            units = TradeColumns(table, ReadOptions()).first("units")
            for at, line in enumerate(table.lines):
                size = abs(self._value(units.amounts[at], None) or _ZERO) if units else _ZERO
                if not is_transaction_like(line.cells):
                    continue
                if line.number in self._options.skipped_lines:
                    self._left_out.append(LeftOut(line.number, line.text, "--skip-lines"))
                elif listed[size] > 0:
                    listed[size] -= 1
                    self._left_out.append(LeftOut(line.number, line.text, "listed twice"))
                else:
                    hint = "Export the activity as one table, or as OFX."
                    self._bad.add(line.number, "it is in a table with other columns", hint=hint)

    def _is_newest_first(self, rows: dict[int, Row]) -> bool:
        if self._options.row_order:
            return self._options.row_order == "newest-first"
        times = [time_of(self._cell("date", at)) or (0, 0, 0) for at in rows]
        if trend := trend_of([row.date for row in rows.values()]) or trend_of(times):
            return trend < 0
        # Within one day, units are bought before they are sold.
        units = [row.trade.units for row in rows.values() if row.trade and row.trade.units]
        return bool(units) and units[0] < 0 < units[-1]

    def _statement(
        self, number: str, currency: str | None, rows: dict[int, Row], newest_first: bool
    ) -> Statement:
        header = self._table.header
        layout = {
            **self._table.grid.layout,
            "header_line": header and header.number,
            "header": header and [cell for cell in header.cells if cell],
            "columns": self._columns.layout,
            "date_order": self._order,
            "decimal": self._mark,
        }
        statement = Statement(
            self._table.name,
            tuple(rows.values()),
            newest_first,
            number or self._title.account_number,
            currency,
            layout=layout,
            assumptions=tuple(self._choices.assumptions),
            warnings=(*self._table.grid.warnings, *self._choices.warnings),
        )
        column = self._columns.first("balance")
        balances = [self._number(column, at, strict=False) for at in rows]
        return _with_balances(statement, balances) if any(balances) else statement

    def _leave_out(self, at: int, reason: str) -> None:
        line = self._table.lines[at]
        self._left_out.append(LeftOut(line.number, line.text, reason))

    def _texts(self, at: int, role: str) -> list[str]:
        cells = (" ".join(column.cells[at].split()) for column in self._columns.all(role))
        return [cell for cell in cells if cell not in BLANKS]

    def _cell(self, role: str, at: int) -> str:
        return next(iter(self._texts(at, role)), "")

    def _charges(self, role: str, at: int) -> Decimal:
        """The sum of a role's columns. One in another currency is no part of the cash."""
        total = _ZERO
        for column in self._columns.all(role):
            beside = self._columns.currency_of(column)
            currency = column.currency or (beside and code_of(beside.cells[at]))
            # What is withheld from a foreign dividend is stated in the security's currency.
            is_foreign = role == "tax" and not currency and self._has_foreign_security(at)
            if not is_foreign and (not currency or self._currencies[at] in (currency, None)):
                charge = abs(self._number(column, at) or _ZERO)
                total += -charge if (column, at) in self._refunds else charge
            elif role == "fee" and self._number(column, at):
                self._foreign_fees.add(at)
        return total

    def _find_refunds(self, column: Column) -> None:
        """A charge of the rarer sign is a refund, if a like line has the usual sign.

        With no such line, the sign may only follow the kind of line or the way that its cash goes.
        """
        charges = {at: n for at in self._dated if (n := self._number(column, at, strict=False))}
        lead = sum(1 if charge > 0 else -1 for charge in charges.values())
        odd = {at for at, charge in charges.items() if (charge > 0) != (lead >= 0)}

        def likeness(at: int) -> tuple[str, bool]:
            amount = self._number(self._columns.first("amount"), at, strict=False)
            return self._cell("kind", at), (amount or _ZERO) < 0

        usual = {likeness(at) for at in charges if at not in odd} if odd and lead else set()
        self._refunds |= {(column, at) for at in odd if likeness(at) in usual}
        self._odd_charges |= {at for at in odd if likeness(at) not in usual}

    def _has_foreign_security(self, at: int) -> bool:
        is_priced_in_cash = self._cell("price", at) and not self._is_converted(at)
        return not is_priced_in_cash and len(set(map(code_of, self._texts(at, "currency")))) > 1

    def _number(self, column: Column | None, at: int, *, strict: bool = True) -> Decimal | None:
        if column is None or column.cells[at] in BLANKS:
            return None
        if (value := self._value(column.amounts[at], at)) is None and strict:
            problem = f"{excerpt(column.cells[at])} is not a number"
            self._bad.add(self._table.lines[at].number, problem, column=column.label)
        return value

    def _value(self, raw: RawAmount | None, at: int | None) -> Decimal | None:
        """A history may change its decimal mark midway, so a line's own numbers speak first."""
        if raw is None or len(raw.marks) == 1 or raw.digits.isdecimal():
            return raw and raw.value(raw.marks[0])
        is_free = at is not None and not self._options.decimal
        own = marks_shown(filter(None, (c.amounts[at or 0] for c in self._money if is_free)))
        return raw.value(own[0] if len(own) == 1 else self._mark)


def _with_balances(statement: Statement, balances: Sequence[Decimal | None]) -> Statement:
    """With the running balance, if it adds up."""
    rows = statement.rows
    amounts, days = [row.amount for row in rows], [row.date for row in rows]
    running = RunningBalance(balances, days)
    fit = running.fit(amounts, running.best_fit(amounts).row_order)
    if fit.broken or fit.row_order.factor < 0:
        line = rows[fit.broken[0] if fit.broken else 0].line
        warning = f"line {line}: the running balance does not add up, so it is not used"
        return replace(statement, warnings=(*statement.warnings, warning))
    order = list(fit.row_order.indices(len(rows), days))
    last = max(turn for turn, at in enumerate(order) if balances[at] is not None)
    closing = (balances[order[last]] or _ZERO) + sum(amounts[at] for at in order[last + 1 :])
    in_turn = [days[at] for at in order]
    return replace(
        statement,
        rows=tuple(replace(row, balance=each) for row, each in zip(rows, balances, strict=True)),
        newest_first=fit.row_order.backward,
        opening_balance=closing - sum(amounts),
        closing_balance=closing,
        open_from=None if in_turn == sorted(in_turn) else dt.date.min,
        checks=(Check.RUNNING_BALANCE,) if fit.adds_up else (),
    )
