import datetime as dt
import gc
import os
import sys
from decimal import Decimal

import pytest
from beancount import loader
from beancount.parser import parser

from ledgertot.ledger import (
    inferred_tolerance,
    is_valid_account,
    load_ledger,
    load_to_check,
    parse_balance,
    snapshot_from_entries,
    to_directives,
)
from ledgertot.ledger.load import loader as own_loader
from ledgertot.model import Kind
from ledgertot.support.errors import ConfigError, LedgerError
from tests.ledger.books import (
    BOOK,
    OPENS,
    bean_check,
    contents,
    day,
    load,
    money,
    purchase,
    save,
    spend,
)
from tests.ledger.test_beancount_facts import FACTS


@pytest.mark.parametrize("text", [text for text, _ in FACTS.values()], ids=FACTS)
def test_faults_are_what_bean_check_reports(tmp_path, text):
    ledger = load(tmp_path, text, strict=False)
    theirs = bean_check(ledger.path)
    assert sorted(fault.message[:30] for fault in ledger.faults) == sorted(
        error["message"][:30] for error in theirs
    )
    assert {error["lineno"] for error in theirs} - {0} <= {fault.line for fault in ledger.faults}


def test_loading_leaves_the_folder_the_pickle_and_the_collector_alone(tmp_path):
    path = save(tmp_path, {"main.bean": BOOK, ".main.bean.picklecache": b"not a pickle"})
    before = contents(tmp_path)
    assert len(load_ledger(path).snapshot.entries) == 1
    assert contents(tmp_path) == before
    assert gc.isenabled()


def test_a_program_that_goes_on_can_free_a_large_ledger(tmp_path):
    lines = '2025-06-01 * "Tea"\n  Assets:A 1 USD\n  Expenses:B\n' * 8000
    path = save(tmp_path, {"main.bean": f'plugin "beancount.plugins.auto_accounts"\n{lines}'})
    frozen = gc.get_freeze_count()
    assert len(load_ledger(path).snapshot.entries) == 8000
    assert gc.get_freeze_count() <= frozen


@pytest.mark.parametrize(
    ("content", "where", "words"),
    [
        (BOOK + "\n2026-01-06 opne Assets:X\n", "main.bean:13", "13 | 2026-01-06 opne"),
        (BOOK + "2026-02-30 open Assets:X\n", "main.bean:12", "syntax error"),
        (BOOK + 'include "gone.bean"\n', "main.bean:12", '"gone.bean" does not exist'),
        ({"main.bean": 'include "a.bean"', "a.bean": "\n\x1b[2J\n"}, "a.bean:2", "\ufffd[2J"),
        ({"main.bean": 'include "d/*"', "d/e/a.bean": ""}, "e", "a folder"),
        (BOOK.encode("utf-8-sig"), "main.bean:1", "byte order mark"),
        (BOOK.encode("utf-16"), "main.bean:1", "UTF-16"),
        (BOOK.replace("Shop", "Café").encode("cp1252"), "main.bean:9", "not UTF-8"),
        (BOOK.replace("Shop", "Café").replace("Food", "Café").encode("cp1252"), ":6", "not UTF-8"),
        (BOOK.replace("\n", "\r"), "main.bean:1", "carriage return"),
        (b"\x00\x01\x02", "main.bean:1", "syntax error"),
    ],
)
def test_unreadable_ledgers_say_where_and_what(tmp_path, content, where, words):
    with pytest.raises(LedgerError) as caught:
        load(tmp_path, content)
    assert caught.value.where.endswith(where)
    assert words in str(caught.value)
    assert caught.value.hint


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(LedgerError, match="cannot read"):
        load_to_check(tmp_path / "gone.bean")
    monkeypatch.setattr(own_loader, "MAX_FILE_BYTES", 10)
    with pytest.raises(LedgerError, match="the limit"):
        load(tmp_path, BOOK)


def test_a_missing_include_and_a_missing_plugin_have_their_lines(tmp_path):
    ledger = load(tmp_path, '\nplugin "not_installed"\ninclude "gone.bean"\n', strict=False)
    assert [(fault.kind, fault.file, fault.line) for fault in ledger.faults] == [
        ("LoadError", str(ledger.path), 3),
        ("MissingPlugin", str(ledger.path), 2),
    ]


def with_plugin(name, code):
    head = f'option "insert_pythonpath" "TRUE"\nplugin "{name}"\n'
    return {"main.bean": head + BOOK, f"{name}.py": code}


def test_plugins_neither_print_to_stdout_nor_leave_bytecode(tmp_path, capsys):
    code = "print('hello')\n__plugins__ = ()\n"
    path = sys.path[:]
    assert load(tmp_path, with_plugin("chatty_plugin", code)).faults == ()
    assert capsys.readouterr() == ("", "hello\n")
    assert sorted(os.listdir(tmp_path)) == ["chatty_plugin.py", "main.bean"]  # noqa: PTH208
    assert sys.path == path


@pytest.mark.parametrize("code", ["1 / 0", "raise SystemExit(3)", "def ("])
def test_a_plugin_that_crashes_gives_a_message(tmp_path, code):
    with pytest.raises(LedgerError, match="plugins stopped"):
        load(tmp_path, with_plugin("crashing_plugin", code))


def test_snapshot(tmp_path):
    snapshot = load(
        tmp_path,
        """\
plugin "beancount.plugins.auto_accounts"
option "name_assets" "Aktiva"
option "operating_currency" "USD"
2020-01-01 open Aktiva:Bank USD,HOOL
  number: "42"
2026-01-01 pad Aktiva:Bank Equity:Opening
2026-01-02 balance Aktiva:Bank 100.00 USD
2026-01-03 ! "Cafe" "Lunch" #trip
  Expenses:Food 3.00 EUR @@ 10.00 USD
  Aktiva:Bank
2026-01-04 P "Mine"
  Aktiva:Bank 2 HOOL {5.00 USD}
  Aktiva:Bank -10.00 USD
2026-12-31 close Aktiva:Bank
""",
    ).snapshot
    bank = snapshot.accounts["Aktiva:Bank"]
    assert (bank.kind, bank.closed, bank.meta["number"]) == (Kind.ASSET, day("2026-12-31"), "42")
    assert snapshot.accounts["Expenses:Food"].kind is Kind.EXPENSE
    lunch, shares = snapshot.entries
    assert (lunch.text, lunch.line, lunch.tags) == ("Cafe Lunch", 8, {"trip"})
    postings = {posting.line: posting for posting in lunch.postings}
    assert (str(postings[9].weight), postings[10].number) == ("10.00 USD", -10)
    assert [p.weight for p in shares.postings if p.at_cost] == [money("10")]
    assert [(p.line, p.postings[0].number) for p in snapshot.paddings] == [(6, 100)]
    assert [a.tolerance for a in snapshot.assertions] == [Decimal("0.01")]
    assert (snapshot.places["USD"], snapshot.operating_currencies) == (2, ("USD",))


def test_accounts_of_an_included_file_with_other_roots_are_kept(tmp_path):
    ledger = load(
        tmp_path,
        {
            "main.bean": 'include "a.bean"',
            "a.bean": 'option "name_assets" "Aktiva"\n2020-01-01 open Aktiva:Bank',
        },
    )
    assert ledger.snapshot.accounts["Aktiva:Bank"].kind is Kind.ASSET


@pytest.mark.parametrize("names", [("Aktiva", "Einnahmen", "Ausgaben"), ("Have", "In", "Out")])
def test_entries_alone_give_roots_and_lose_unfinished_imports(names):
    pay = '2026-01-01 * "Pay"\n  Assets:Bank 50.00 USD\n  Income:Pay -50.00 USD\n'
    text = BOOK + pay + spend() + '2026-02-01 * "New"\n  Assets:Bank -1.00 USD\n'
    text += '2026-02-02 * "Elided"\n  Assets:Bank -1.00 USD\n  Expenses:Food\n'
    for old, new in zip(("Assets", "Income", "Expenses"), names, strict=True):
        text = text.replace(old, new)
    snapshot = snapshot_from_entries(parser.parse_string(text)[0][::-1])
    assert tuple(snapshot.roots[kind] for kind in (Kind.ASSET, Kind.INCOME, Kind.EXPENSE)) == names
    assert [entry.narration for entry in snapshot.entries] == ["Pay", "Shop", "Shop"]
    assert snapshot.places == {"USD": 2}


def test_directives_of_changes_make_a_snapshot_too():
    entries, _, options = loader.load_string(BOOK)
    snapshot = snapshot_from_entries(entries + to_directives([purchase()]), options)
    assert snapshot.entries[-1].postings[0][:3] == ("Assets:Bank", Decimal("-4.75"), "USD")


@pytest.fixture
def snapshot(tmp_path):
    return load(tmp_path, OPENS + "2020-01-01 open Assets:Cafe\u0301\n").snapshot


@pytest.mark.parametrize(
    ("text", "account", "number", "tolerance"),
    [
        ("2026-02-01 Assets:Bank -1,234.50 USD", "Assets:Bank", "-1234.50", "0.01"),
        (" 2026/2/1  balance assets:bank +10 usd ; typed", "Assets:Bank", "10", "0"),
        ("2026-02-01 Assets:Bank 10.00 ~ 0.5 USD", "Assets:Bank", "10.00", "0.5"),
        ("2026-02-01 Assets:Bank \N{MINUS SIGN}10.00USD ~0", "Assets:Bank", "-10.00", "0"),
        ("2026-02-01 Assets:Caf\xe9 1,00,000 USD", "Assets:Cafe\u0301", "100000", "0"),
    ],
)
def test_balances_as_typed(snapshot, text, account, number, tolerance):
    found = parse_balance(text, snapshot)
    assert (found.date, found.account) == (day("2026-02-01"), account)
    assert (str(found.amount), found.tolerance) == (f"{number} USD", Decimal(tolerance))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Assets:Bank 10 USD", "expected a date"),
        ("2026-02-01 Assets:Bank 100", "expected a date"),
        ("01/02/2026 Assets:Bank 10 USD", "YYYY-MM-DD"),
        ("2026-02-30 Assets:Bank 10 USD", "YYYY-MM-DD"),
        ("2026-02-01 Assets:Bnak 10 USD", "Did you mean Assets:Bank"),
        ("2019-02-01 Assets:Bank 10 USD", "opens on 2020-01-01"),
        ("2026-02-01 Assets:Bank 10 EUR", "USD only"),
        ("2026-02-01 Assets:Bank 10,50 USD", "a point for decimals"),
        ("2026-02-01 Assets:Bank 1.234,50 USD", "a point for decimals"),
        ("2026-02-01 Assets:Bank 1 ~ -1 USD", "negative"),
        ("2026-02-01 Assets:Cash 1e3 USD", "expected a date"),
    ],
)
def test_bad_balances(snapshot, text, words):
    with pytest.raises(ConfigError, match=words) as caught:
        parse_balance(text, snapshot)
    assert caught.value.where == f'--balance "{text}"'


def test_tolerance_follows_the_ledgers_multiplier(tmp_path):
    text = 'option "tolerance_multiplier" "1.2"\n' + BOOK + "2026-02-01 balance Assets:Bank 1.0 USD"
    snapshot = load(tmp_path, text).snapshot
    tolerance = inferred_tolerance(Decimal("1.0"), snapshot)
    assert tolerance == snapshot.assertions[0].tolerance == Decimal("0.24")


def test_valid_accounts_are_those_that_load(snapshot):
    good = ["Expenses:Food:카페", "Assets:1st"]
    bad = ["Expenses:식비", "Expenses", "Aktiva:A", "Assets:a", "Assets:A USD", "Assets:A;", ""]
    assert [name for name in good + bad if is_valid_account(name, snapshot)] == good


def test_lots_and_prices_are_as_of_a_day(tmp_path):
    (tmp_path / "main.beancount").write_text(
        """
2025-01-01 open Assets:Broker
2025-01-01 open Assets:Bank
2025-01-01 open Income:Gains
2025-02-03 * "Buy"
  Assets:Broker  10 ACME {20 USD, "first"}
  Assets:Bank
2025-06-02 price ACME 30 USD
2025-09-01 price ACME 35 USD
2025-09-01 * "Sell"
  Assets:Broker  -4 ACME {} @@ 140 USD
  Assets:Bank  140 USD
  Income:Gains
"""
    )
    snapshot = load_ledger(tmp_path / "main.beancount").snapshot
    index, sold = snapshot.index, dt.date(2025, 9, 1)
    before, cost = dt.date(2025, 8, 31), (20, "USD", dt.date(2025, 2, 3), "first")
    assert index.lots(before) == [("Assets:Broker", "ACME", 10, cost)]
    assert index.lots(sold) == [("Assets:Broker", "ACME", 6, cost)]
    assert [index.price("ACME", "USD", day).amount.number for day in (before, sold)] == [30, 35]
    assert index.price("ACME", "USD", dt.date(2025, 6, 1)) is None
    assert snapshot.entries[-1].postings[0].price == money("35")
