"""The trades and positions of an OFX investment statement, from its records' fields."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Row
from ledgertot.model.trades import Activity, Position, Security, Trade
from ledgertot.statements.readers.standards import BadValueError, StatedBalance, StatementPart
from ledgertot.statements.trades.wording import description_of, is_capital_gain, meanings_of

Fields = Mapping[str, str]
"""A record's fields by tag. One that is absent reads as empty."""

_ZERO = Decimal()
_DAY = dt.timedelta(1)
_KINDS = ("DEBT", "MF", "OTHER", "STOCK")
ACTIVITIES = {
    **{f"BUY{kind}": Activity.BUY for kind in _KINDS},
    **{f"SELL{kind}": Activity.SELL for kind in _KINDS},
    **dict.fromkeys(("BUYOPT", "SELLOPT", "CLOSUREOPT", "RETOFCAP"), Activity.UNSUPPORTED),
    **dict.fromkeys(("INCOME", "REINVEST"), Activity.DIVIDEND),
    **dict.fromkeys(("TRANSFER", "JRNLFUND", "JRNLSEC"), Activity.TRANSFER),
    "INVEXPENSE": Activity.FEE,
    "MARGININTEREST": Activity.INTEREST,
    "SPLIT": Activity.SPLIT,
}
"""By the tag that starts a record."""
JOURNALS = frozenset({"JRNLFUND", "JRNLSEC"})
"""Moves between one account's own parts, such as cash and margin."""
_OF_BANK_ROWS = {
    "INT": Activity.INTEREST,
    "DIV": Activity.DIVIDEND,
    "FEE": Activity.FEE,
    "SRVCHG": Activity.FEE,
}


class Investments:
    """Reads the records of one statement, with the file's list of securities."""

    def __init__(
        self,
        securities: Iterable[Fields],
        amount: Callable[[str, str], Decimal],
        day: Callable[[str], dt.date | None],
    ) -> None:
        """`amount` takes a tag and its text."""
        self._amount, self._day = amount, day
        self._listed: defaultdict[str, list[Fields]] = defaultdict(list)
        for each in securities:
            self._listed[each["UNIQUEID"]].append(each)

    def completed(self, row: Row, kind: str, record: Fields) -> Row:
        """The row with the record's cash and trade. Raises `BadValueError`."""
        activity, units = self._activity(kind, record), self._units(kind, record)
        price, total = self._number(record, "UNITPRICE"), self._number(record, "TOTAL")
        fee = self._sum(record, "COMMISSION", "FEES", "LOAD", "PENALTY")
        tax = self._sum(record, "TAXES", "WITHHOLDING", "STATEWITHHOLDING")
        value = None
        if kind in ("REINVEST", "TRANSFER", "SPLIT", "CLOSUREOPT"):
            # A reinvestment's total is what the units cost; it never reaches the cash.
            worth = round(price * units, 2) if price and units else None
            value = abs(total or worth or _ZERO) or None
            total = self._number(record, "FRACCASH") or _ZERO
        elif total is None:
            raise BadValueError("TOTAL", "", "an amount")
        elif units and units * total > 0 and not (units < 0 and fee > abs(total)):
            total = -total  # Some plans write no signs. Only a fee makes a sale cost money.
        elif kind == "INVEXPENSE":
            total = -abs(total)
        trade = Trade(
            activity,
            self._security(record),
            units,
            price or None,
            value,
            tax,
            self._sum(record, "ACCRDINT"),
            self._day(record["DTPURCHASE"]),
            _basis(self._sum(record, "AVGCOSTBASIS"), units, price),
        )
        memo = record["MEMO"]
        if record["INCOMETYPE"] in ("CGLONG", "CGSHORT") and not is_capital_gain(memo):
            memo = f"{memo} Capital gain".strip()
        text = description_of(trade, memo)
        return replace(row, description=text, amount=total, fee=fee or None, trade=trade)

    def close(self, part: StatementPart, statement: Fields, held: Sequence[Fields]) -> None:
        """Set the positions and the cash, if the rows reach the day that those are of."""
        day, end = self._day(statement["DTASOF"]), self._day(statement["DTEND"])
        if not day or not (held or statement["INVBAL.AVAILCASH"]):
            return
        if end and day > end + _DAY:
            note = (
                f"Positions and cash are not used: they are from {day}, and the rows end on {end}."
            )
            part.assumptions.append(note)
            return
        try:
            part.positions = self._positions(held, part.rows, day)
            cash = self._number(statement, "INVBAL.AVAILCASH")
            borrowed = self._sum(statement, "INVBAL.MARGINBALANCE", "INVBAL.SHORTBALANCE")
        except BadValueError as problem:
            part.warnings.append(f"Not all positions and cash are used: {problem}.")
            return
        if cash is not None:
            part.closing, part.closed_through = StatedBalance(cash, day), day - _DAY
            # Brokers differ on whether the cash counts a margin loan, and a money market fund
            # that is listed as a position too.
            twice = any(cash and cash == position.units for position in part.positions)
            part.closing_is_unproved = bool(borrowed) or twice

    def _positions(
        self, records: Iterable[Fields], rows: Sequence[Row], day: dt.date
    ) -> list[Position]:
        """At the start of the statement's day, since later trades of that day may be to come."""
        held: defaultdict[Security, Decimal] = defaultdict(Decimal)
        for record in records:
            units = self._amount("UNITS", record["UNITS"])
            held[self._security(record)] += -abs(units) if record["POSTYPE"] == "SHORT" else units
        for row in rows if held else ():
            if row.trade and row.trade.units:
                held[row.trade.security] -= row.trade.units if row.date >= day else 0
        return [Position(security, units, day) for security, units in held.items()]

    def _activity(self, kind: str, record: Fields) -> Activity:
        activity, said = ACTIVITIES[kind], meanings_of(record["MEMO"])
        if record["BUYTYPE"] == "BUYTOCOVER" or record["SELLTYPE"] == "SELLSHORT":
            return Activity.UNSUPPORTED
        if kind == "TRANSFER" and ("unsupported" in said or record["POSTYPE"] == "SHORT"):
            return Activity.UNSUPPORTED
        if activity is Activity.DIVIDEND and record["INCOMETYPE"] == "INTEREST":
            return Activity.INTEREST
        if kind in ("INCOME", "INVEXPENSE") and "tax" in said and not self._is_income(kind, record):
            return Activity.TAX
        named = (each for each in (Activity.SPLIT, Activity.FEE) if each.value in said)
        return next(named, activity) if kind == "TRANSFER" else activity

    def _is_income(self, kind: str, record: Fields) -> bool:
        return kind == "INCOME" and (self._number(record, "TOTAL") or 0) > 0

    def _units(self, kind: str, record: Fields) -> Decimal | None:
        if kind == "SPLIT":
            new, old = (self._amount(tag, record[tag]) for tag in ("NEWUNITS", "OLDUNITS"))
            return new - old or None
        if not kind.startswith(("BUY", "SELL", "REINVEST", "TRANSFER", "CLOSUREOPT")):
            return None
        units = self._amount("UNITS", record["UNITS"])
        leaves = kind.startswith("SELL") or record["TFERACTION"] == "OUT"
        return (-abs(units) if leaves else units) or None

    def _security(self, record: Fields) -> Security:
        code, listed = record["UNIQUEID"], self._listed[record["UNIQUEID"]]
        # Two classes of a fund may share a number, and then neither symbol is surely this one's.
        if len({each["TICKER"] for each in listed}) != 1:
            return Security(code=code)
        symbol = listed[0]["TICKER"]
        return Security(symbol, "" if code == symbol else code, listed[0]["SECNAME"])

    def _number(self, record: Fields, tag: str) -> Decimal | None:
        return self._amount(tag, record[tag]) if record[tag] else None

    def _sum(self, record: Fields, *tags: str) -> Decimal:
        return sum((abs(self._number(record, tag) or _ZERO) for tag in tags), _ZERO)


def _basis(stated: Decimal, units: Decimal | None, price: Decimal | None) -> Decimal | None:
    """Brokers state the cost of one unit or of all, so the price has to show which it is."""
    if not (stated and units and price):
        return None
    totals = stated, stated * abs(units)
    return min(totals, key=lambda total: abs((total / abs(units * price)).ln()))


def with_fees_in_units(rows: Sequence[Row]) -> list[Row]:
    """A sale that is called a fee pays that fee, unless another row takes its cash."""
    taken = {(row.date, -row.amount) for row in rows}

    def settled(row: Row) -> Row:
        trade, said = row.trade, meanings_of(row.description)
        is_fee = trade and trade.activity is Activity.SELL and "fee" in said and "sell" not in said
        if not (trade and is_fee) or row.fee or (row.date, row.amount) in taken:
            return row
        paid = replace(trade, activity=Activity.FEE, value=row.amount)
        return replace(row, amount=_ZERO, trade=paid)

    return [*map(settled, rows)]


def as_brokers_row(row: Row) -> Row:
    """A bank row inside an investment statement, with what its type or its words say it is."""
    said = meanings_of(row.description)
    by_words = (each for each in (Activity.TAX, Activity.FEE, Activity.INTEREST) if each in said)
    activity = _OF_BANK_ROWS.get(row.columns.get("TRNTYPE", "")) or next(by_words, None)
    return replace(row, trade=Trade(activity or Activity.TRANSFER))
