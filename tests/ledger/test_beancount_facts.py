"""What the adapter and the oracles take for granted about Beancount, tried on Beancount."""

import pickle
import unicodedata
from decimal import Decimal

import pytest
from beancount import loader
from beancount.core import account, data
from beancount.parser import parser, printer

from tests.ledger.books import BOOK, OPENS, bean_check, save, spend

PAD = "2026-01-01 pad Assets:Bank Equity:Opening\n"
NO_DUPLICATES = 'plugin "beancount.plugins.noduplicates"\n'
CAFE = "Expenses:Café"

FACTS = {
    "a balance is at the start of its day": (BOOK + "2026-01-05 balance Assets:Bank 0 USD", []),
    "it includes sub-accounts and flagged entries": (
        OPENS
        + "2020-01-01 open Assets:Bank:Pot\n2026-02-01 balance Assets:Bank -10 USD\n"
        + spend(account="Assets:Bank:Pot").replace("*", "!"),
        [],
    ),
    "it checks one currency": (
        OPENS + spend(account="Assets:Cash") + "2026-02-01 balance Assets:Cash 0 EUR",
        [],
    ),
    "a failure does not reset the total": (
        BOOK + "2026-02-01 balance Assets:Bank 0 USD\n2026-03-01 balance Assets:Bank 0 USD",
        ["Balance failed", "Balance failed"],
    ),
    "cents allow one cent": (BOOK + "2026-02-01 balance Assets:Bank -10.01 USD", []),
    "not two": (BOOK + "2026-02-01 balance Assets:Bank -10.02 USD", ["Balance failed"]),
    "a whole number is exact": (
        OPENS + spend(number="10.01") + "2026-02-01 balance Assets:Bank -10 USD",
        ["Balance failed"],
    ),
    "so is ~ 0": (BOOK + "2026-02-01 balance Assets:Bank -10.01 ~ 0 USD", ["Balance failed"]),
    "two amounts on one day clash": (
        BOOK
        + "2026-02-01 balance Assets:Bank -10.00 USD\n2026-02-01 balance Assets:Bank -10.01 USD",
        ["Duplicate balance"],
    ),
    "a balance may follow the closing": (
        BOOK + "2026-01-06 close Assets:Bank\n2026-02-01 balance Assets:Bank -10 USD",
        [],
    ),
    "a pad absorbs rows before it, in each currency": (
        OPENS
        + spend("2025-06-01", "Assets:Cash")
        + PAD.replace("Bank", "Cash")
        + "2026-02-01 balance Assets:Cash 7 USD\n2026-02-02 balance Assets:Cash 7 EUR",
        [],
    ),
    "a pad with nothing to fill is an error": (
        BOOK + PAD + "2026-02-01 balance Assets:Bank -10 USD",
        ["Unused Pad"],
    ),
    "an earlier assertion takes the pad over": (
        BOOK + PAD + "2026-01-20 balance Assets:Bank 1 USD\n2026-02-01 balance Assets:Bank 7 USD",
        ["Balance failed"],
    ),
    "open and close dates are inclusive": (
        OPENS + spend("2020-01-01") + spend() + "2026-01-05 close Assets:Bank",
        [],
    ),
    "children inherit neither currencies nor closing": (
        OPENS
        + "2020-01-01 open Assets:Bank:Pot\n2021-01-01 close Assets:Bank\n"
        + spend(account="Assets:Bank:Pot").replace("USD", "EUR"),
        [],
    ),
    "roots are renamed per file": (
        {
            "main.bean": 'option "name_assets" "Aktiva"\ninclude "b.bean"',
            "b.bean": "2020-01-01 open Aktiva:B",
        },
        ["Invalid account name"],
    ),
    "only the first part below the root needs a capital": (
        "2020-01-01 open Expenses:Food:카페\n2020-01-01 open Expenses:식비",
        ["Invalid account name: Expenses:식비"],
    ),
    "NFC and NFD are two accounts": (
        f"2020-01-01 open {CAFE}\n2020-01-01 open {unicodedata.normalize('NFD', CAFE)}",
        [],
    ),
    "a glob loads backups but no dot-files": (
        {
            "main.bean": 'include "d/*"',
            "d/a.bean": "2020-01-01 open Assets:A",
            "d/a.bak": "2020-01-01 open Assets:A",
            "d/.hidden": "not a ledger",
        },
        ["Duplicate open"],
    ),
    "CRLF loads, and so do comments in other encodings": (
        BOOK.replace("\n", "\r\n").encode() + b"; caf\xe9\r\n",
        [],
    ),
    "a byte order mark does not": (b"\xef\xbb\xbf;\n", ["Invalid token"]),
    "a last comment swallows what is appended": (BOOK + "; end" + "2026-02-01 nonsense", []),
    "a missing plugin is only an error": ('plugin "not_installed"\n' + BOOK, ["Error importing"]),
    "auto_accounts accepts anything": ('plugin "beancount.plugins.auto_accounts"' + spend(), []),
    "raw mode checks no balance": (
        'option "plugin_processing_mode" "raw"\n' + BOOK + "2026-02-01 balance Assets:Bank 1 USD",
        [],
    ),
    "noduplicates rejects twins": (NO_DUPLICATES + BOOK + spend(), ["Duplicate entry"]),
    "unless their links differ": (NO_DUPLICATES + BOOK + spend().replace('p"', 'p" ^b'), []),
    "a total price in whole units can miss by a hair": (
        OPENS + '2026-01-05 * ""\n  Assets:Cash -1000 JPY\n  Expenses:Food 3.00 USD @@ 1000 JPY\n',
        ["Transaction does not balance"],
    ),
}


@pytest.mark.parametrize(("files", "expected"), FACTS.values(), ids=FACTS)
def test_fact(tmp_path, files, expected):
    messages = [error["message"] for error in bean_check(save(tmp_path, files))]
    assert len(messages) == len(expected), messages
    assert all(map(str.startswith, messages, expected)), messages


def test_is_valid_rejects_an_account_that_loads():
    assert not account.is_valid("Expenses:Food:카페")


def test_pushes_reach_whatever_is_in_their_range():
    text = f"pushtag #trip\npushmeta who: 1\n{spend()}\npopmeta who:\npoptag #trip\n"
    (entry,), _, _ = parser.parse_string(text)
    assert (entry.tags, entry.meta["who"]) == ({"trip"}, 1)


def test_a_padding_has_the_flag_p_and_its_pads_line():
    entries, _, _ = loader.load_string(PAD + OPENS + "2026-02-01 balance Assets:Bank 5 USD")
    (padding,) = data.filter_txns(entries)
    assert (padding.flag, padding.meta["lineno"]) == ("P", 1)


def test_the_printer_loses_comments_and_total_prices():
    (entry,), _, _ = parser.parse_string('2026-01-05 * ""\n  Assets:A 2 EUR @@ 3 USD ; why\n')
    assert printer.format_entry(entry).split()[-3:] == ["@", "1.5", "USD"]
    assert entry.postings[0].price.number == Decimal("1.5")


def test_load_file_trusts_a_pickle_beside_the_ledger(tmp_path):
    path = save(tmp_path, BOOK)
    options = {"include": [], "input_hash": loader.compute_input_hash([])}
    (tmp_path / ".main.bean.picklecache").write_bytes(pickle.dumps((["stale"], [], options)))
    assert loader.load_file(path)[0] == ["stale"]
