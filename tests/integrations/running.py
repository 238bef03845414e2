"""Drive the real beangulp."""

from pathlib import Path

import beangulp
from beancount import loader
from beancount.core import data
from beancount.parser import parser
from click.testing import CliRunner

from ledgertot.integrations.beangulp import hook

CHECKING, SAVINGS, CARD = "Assets:Bank:Checking", "Assets:Bank:Savings", "Liabilities:CreditCard"


class Verbatim(beangulp.Importer):
    """Someone's own importer: its files say, in Beancount's syntax, what it extracts."""

    def identify(self, filepath):
        return filepath.endswith(".txt")

    def account(self, filepath):
        return {"checking": CHECKING, "savings": SAVINGS, "card": CARD}[Path(filepath).stem[:8]]

    def extract(self, filepath, existing):
        entries, errors, _ = parser.parse_file(filepath)
        assert not errors
        return [_as_importers_do(entry) for entry in entries]


def _as_importers_do(entry):
    if not isinstance(entry, data.Transaction):
        return entry
    if entry.meta.pop("seen", False):
        entry.meta["__duplicate__"] = True
    postings = [p if hasattr(p.units, "number") else p._replace(units=None) for p in entry.postings]
    return entry._replace(postings=postings)


def run(importers, *arguments, hooks=(hook,)):
    ingest = beangulp.Ingest(importers, hooks)
    return CliRunner().invoke(ingest.cli, arguments, catch_exceptions=False)


def extract(*, hooks=(hook,), **files):
    """Extract files that are given as text, by their names."""
    for name, text in files.items():
        Path(f"{name}.txt").write_text(text, encoding="utf-8")
    names = [f"{name}.txt" for name in files]
    return run([Verbatim()], "extract", "-e", "main.beancount", *names, hooks=hooks)


def transactions(text):
    entries, errors, _ = parser.parse_string(text)
    assert not errors
    return [entry for entry in entries if isinstance(entry, data.Transaction)]


def legs(entry):
    return [(posting.account, str(posting.units.number)) for posting in entry.postings]


def append(text):
    with Path("main.beancount").open("a", encoding="utf-8") as ledger:
        ledger.write(text)


def errors():
    text = Path("main.beancount").read_text(encoding="utf-8")
    return [error.message for error in loader.load_string(text)[1]]
