"""A small ledger whose assertions are right, to be spoiled by each test in its own way."""

import datetime as dt
from dataclasses import dataclass, field
from decimal import Decimal

from typer.testing import CliRunner

from ledgertot.cli.app import app

BANK, CARD, LOANS = "Assets:Bank", "Liabilities:Card", "Liabilities:Loans"
FOOD, RENT, FUEL, SALARY = "Expenses:Food", "Expenses:Rent", "Expenses:Fuel", "Income:Salary"
FIXME = "Expenses:FIXME"
ACCOUNTS = BANK, CARD, LOANS, FOOD, RENT, FUEL, SALARY, FIXME, "Assets:Savings", "Expenses:Interest"
MONTHS = range(1, 7)


def entry(day, text, account, number, other, flag="*"):
    return f'{day} {flag} "{text}"\n  {account}  {number} USD\n  {other}\n'


@dataclass
class Home:
    rows: list = field(default_factory=list)
    asserted: tuple = (BANK, CARD, LOANS)

    def __post_init__(self):
        for month in MONTHS:
            self.add(f"2025-{month:02}-02", "Oak Street Homes", BANK, "-950.00", RENT)
            self.add(f"2025-{month:02}-25", "Acme Payroll", BANK, "2400.00", SALARY)
            self.add(f"2025-{month:02}-20", "Card payment", BANK, f"-{200 + month}.00", CARD)
            for week in range(4):
                day, cents = f"2025-{month:02}-{6 + 7 * week:02}", 1307 * month + 419 * week
                self.add(day, "Green Grocer", CARD, Decimal(-2011 - cents).scaleb(-2), FOOD)
                self.add(day, "Shell Station", BANK, Decimal(-3170 - cents).scaleb(-2), FUEL)

    def add(self, day, text, account, number, other):
        """Returns the entry's text."""
        self.rows.append((day, text, account, Decimal(number), other))
        return entry(*self.rows[-1])

    def find(self, day, text):
        return next(entry(*row) for row in self.rows if row[:2] == (day, text))

    def balance(self, name, day):
        past = [row for row in self.rows if row[0] < str(day)]
        signs = (row[3] * (row[2].startswith(name) - row[4].startswith(name)) for row in past)
        return f"{day} balance {name} {sum(signs, Decimal('0.00'))} USD\n"

    def text(self):
        parts = [entry(*row) for row in self.rows]
        days = [dt.date(2025, month + 1, 1) for month in MONTHS]
        parts += [self.balance(name, day) for day in days for name in self.asserted]
        opens = "".join(f"2025-01-01 open {name}\n" for name in ACCOUNTS)
        return "\n".join([opens, *sorted(parts)])


def swapped(text, old, *words):
    """The text with some words of one entry replaced: old word, new word, and so on."""
    new = old
    for before, after in zip(words[::2], words[1::2], strict=True):
        new = new.replace(before, after)
    assert old in text and new != old
    return text.replace(old, new, 1)


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)
