"""Reads CSV with ISO dates and one signed amount."""

import csv
import datetime as dt
import io
from dataclasses import replace
from decimal import Decimal

from ledgertot.errors import Question, StatementError
from ledgertot.model import Row, Statement
from ledgertot.statements.base import Doubt, Reading, Readings
from ledgertot.statements.options import ReadOptions
from ledgertot.statements.profiles import Profiles


def read(data: bytes, name: str, options: ReadOptions, profiles: Profiles) -> Readings:
    rows = []
    try:
        for index, cells in enumerate(csv.DictReader(io.StringIO(data.decode("utf-8-sig")))):
            payee, memo = cells.get("Payee", ""), cells["Description"]
            day, amount = dt.date.fromisoformat(cells["Date"]), Decimal(cells["Amount"])
            text = f"{payee} {memo}".strip()
            row = Row(name, index, index + 2, day, text, amount, options.currency, columns=cells)
            rows.append(replace(row, payee=payee, memo=memo if payee else ""))
    except (KeyError, ValueError, ArithmeticError) as error:
        raise StatementError(f"cannot read the file ({error})", where=name) from None
    signs = {"keep": rows, "flip": [replace(row, amount=-row.amount) for row in rows]}
    meanings = [("keep", "positive is money in"), ("flip", "positive is money out")]
    return Readings(
        tuple(
            Reading((Statement(name, tuple(signed), currency=options.currency),), {"--sign": sign})
            for sign, signed in signs.items()
            if options.sign in (None, sign)
        ),
        (Doubt(Question(name, "What is a positive amount?", "--sign", meanings), "keep"),),
    )
