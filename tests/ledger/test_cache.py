"""A stored load gives what a fresh one would, or is not used."""

import stat
from dataclasses import fields
from pathlib import Path

import pytest
from beancount.scripts.example import main as bean_example
from click.testing import CliRunner

from ledgertot.ledger import load_ledger
from ledgertot.ledger.load import cache, loader
from tests.workflows.homes import run

HOUSEHOLD = Path(__file__).parents[2] / "fixtures" / "household"
MAIN = Path("main.beancount")
BOOK = """2025-01-01 open Assets:Bank
2025-01-01 open Expenses:Food
2025-01-02 * "Shop" #tag ^link
  seen: 2025-01-03
  Assets:Bank  -2.50 USD
    share: 0.5
    worth: 3 EUR
  Expenses:Food
2025-02-01 balance Assets:Bank 1.00 USD
2025-02-01 custom "budget" Expenses:Food "monthly" 10.00 USD
"""


@pytest.fixture(autouse=True)
def loads(tmp_path, monkeypatch):
    """Counts the fresh loads. Every ledger is large enough to be stored."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)
    monkeypatch.setattr(cache, "LEAST_BYTES", 0)
    made, finish = [], loader.finish
    monkeypatch.setattr(loader, "finish", lambda parsed: made.append(1) or finish(parsed))
    return made


def plain(snapshot):
    def own(meta):
        return {k: v for k, v in meta.items() if k not in ("filename", "lineno") and k[0] != "_"}

    entries = [
        e._replace(meta=own(e.meta), postings=[p._replace(meta=own(p.meta)) for p in e.postings])
        for e in snapshot.entries
    ]
    rest = [getattr(snapshot, f.name) for f in fields(snapshot) if f.name != "entries"]
    return entries, rest, [account.meta for account in snapshot.accounts.values()]


@pytest.mark.parametrize("book", ["small", "example"])
def test_a_stored_snapshot_is_the_loaded_one(book, loads):
    words = ["--seed", "1", "--date-begin", "2025-01-01", "--date-end", "2026-01-01", "-o", MAIN]
    MAIN.write_text(BOOK) if book == "small" else CliRunner().invoke(bean_example, map(str, words))
    loads.clear()
    fresh, stored = load_ledger(MAIN).snapshot, load_ledger(MAIN).snapshot
    assert len(loads) == 1 and fresh.entries and plain(stored) == plain(fresh)


@pytest.mark.parametrize("plugin", ["", "auto_accounts", "leafonly", "check_commodity"])
def test_the_output_is_the_same_with_and_without_it(plugin, monkeypatch, loads):
    head = f'plugin "beancount.plugins.{plugin}"\n' if plugin else ""
    MAIN.write_text(head + (HOUSEHOLD / MAIN).read_text())
    words = "classify", *map(str, sorted(HOUSEHOLD.glob("*.csv"))), "--format", "json"
    first, before = run(*words).output, len(loads)
    second = run(*words).output
    assert len(loads) - before < before or plugin == "leafonly"
    monkeypatch.setenv("LEDGERTOT_NO_LEDGER_CACHE", "1")
    assert first == second == run(*words).output and "Liabilities:Loans" in first


def test_a_write_is_still_verified_by_a_full_load(loads):
    MAIN.write_text((HOUSEHOLD / MAIN).read_text())
    words = "classify", str(HOUSEHOLD / "checking.csv")
    assert run(*words).exit_code == run(*words).exit_code == 0 and len(loads) == 1
    assert "Wrote" in run(*words, "--write").output and len(loads) == 2
    assert "Nothing to change" in run(*words).output and len(loads) == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda: Path("years/a.bean").write_text(BOOK.replace("2.50", "2.51")),
        lambda: Path("years/b.bean").write_text(""),
        lambda: Path("scan.pdf").unlink(),
        lambda: Path("papers/2025-01-05.letter.pdf").write_text(""),
    ],
)
def test_any_change_means_a_fresh_load(change, loads):
    for folder in "years", "papers":
        Path(folder).mkdir()
    Path("years/a.bean").write_text(BOOK)
    Path("scan.pdf").write_text("")
    MAIN.write_text(
        'option "documents" "papers"\ninclude "years/*.bean"\n'
        '2025-01-04 document Assets:Bank "scan.pdf"\n'
    )
    load_ledger(MAIN), load_ledger(MAIN)
    change()
    load_ledger(MAIN), load_ledger(MAIN)
    assert len(loads) == 2


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda b: b[: len(b) // 2], lambda b: b.replace(b"2.50", b"9.50")]
)
def test_a_damaged_file_does_no_harm(damage, cache_dir, loads):
    MAIN.write_text(BOOK)
    fresh = load_ledger(MAIN).snapshot
    (stored,) = cache_dir.rglob("*.json")
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    stored.write_bytes(damage(stored.read_bytes()))
    assert plain(load_ledger(MAIN).snapshot) == plain(fresh) and len(loads) == 2


def test_a_folder_that_cannot_be_written_does_no_harm(cache_dir):
    MAIN.write_text(BOOK)
    cache_dir.write_text("a file is in the way")
    assert len(load_ledger(MAIN).snapshot.entries) == 1


def test_nothing_is_kept_with_a_foreign_plugin_or_an_encrypted_file(cache_dir, monkeypatch):
    MAIN.write_text(BOOK)
    load_ledger(MAIN)
    Path("mine.py").write_text("__plugins__ = []\n")
    MAIN.write_text(f'option "insert_pythonpath" "TRUE"\nplugin "mine"\n{BOOK}')
    assert load_ledger(MAIN).faults[0].kind == "BalanceError"
    assert not list(cache_dir.rglob("*.json"))
    monkeypatch.setattr(loader, "_decrypt", lambda _: BOOK)
    Path("secret.gpg").write_bytes(b"cipher")
    MAIN.write_text('include "secret.gpg"\n')
    assert load_ledger(MAIN).snapshot.entries and not list(cache_dir.rglob("*.json"))
