"""Small ledgers and changes for the adapter's tests."""

import datetime as dt
import json
from decimal import Decimal

from beancount import loader
from beancount.ops import validation
from beancount.scripts import check
from click.testing import CliRunner

from ledgertot.ledger import load_ledger, load_to_check, parse_balance
from ledgertot.model import Amount
from ledgertot.model.changes import NewBalance, NewPosting, NewTransaction
from ledgertot.model.metadata import ID_KEY

OPENS = """\
2020-01-01 open Assets:Bank USD
2020-01-01 open Assets:Cash
2020-01-01 open Liabilities:Card
2020-01-01 open Equity:Opening
2020-01-01 open Income:Pay
2020-01-01 open Expenses:Food
2020-01-01 open Expenses:Rent
"""


def spend(date="2026-01-05", account="Assets:Bank", number="10.00"):
    return f"""
{date} * "Shop"
  {account:<22}{"-" + number:>10} USD
  Expenses:Food         {number:>10} USD
"""


BOOK = OPENS + spend()


def day(text):
    return dt.date.fromisoformat(text)


def money(number, currency="USD"):
    return Amount(Decimal(number), currency)


def purchase(
    date="2026-02-01",
    number="4.75",
    account="Assets:Bank",
    to="Expenses:Food",
    text="Coffee",
    row_id="1:a",
    currency="USD",
):
    paid = NewPosting(account, money(-Decimal(number), currency), meta={ID_KEY: row_id})
    return NewTransaction(day(date), "*", "", text, (paid, NewPosting(to, money(number, currency))))


def balance(ledger, text):
    return NewBalance(parse_balance(text, ledger.snapshot))


def save(folder, files):
    """Save a ledger's files, or just its text. Returns the first file."""
    files = files if isinstance(files, dict) else {"main.bean": files}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def load(folder, files, strict=True):
    return (load_ledger if strict else load_to_check)(save(folder, files))


def contents(folder):
    """Every file below a folder, hidden ones too."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def commit(ledger, changes, into=None):
    """Write changes that add no error, and load the result."""
    plan = ledger.plan(changes, into)
    assert ledger.verify(plan, full=False) == ledger.verify(plan, full=True) == []
    ledger.write(plan)
    return load_ledger(ledger.path)


def bean_check(path):
    """The errors that the real ``bean-check`` command prints."""
    validations, load_file = validation.VALIDATIONS[:], loader._load_file
    validation.VALIDATIONS[:] = [
        each for each in validations if each not in validation.HARDCORE_VALIDATIONS
    ]
    try:
        result = CliRunner().invoke(check.main, ["--json", "--no-cache", str(path)])
    finally:
        validation.VALIDATIONS[:], loader._load_file = validations, load_file
    return json.loads(result.stdout.splitlines()[-1])["errors"]
