import unicodedata

import pytest

from ledgertot.cli.review.picking import Picker
from tests.review.home import CHECKING, COFFEE, GIFTS

CLOSED = "2025-01-01 open Expenses:Giftshop\n2025-06-01 close Expenses:Giftshop\n"
EUROS = "2025-01-01 open Expenses:Gifts:Abroad EUR\n"


@pytest.fixture
def asking(home):
    home.ledger(CLOSED + EUROS)
    review = home.review()
    return review.accounts, review.questions[0].rows


def test_search_forgives_slips_gaps_accents_and_half_a_syllable(asking):
    accounts, rows = asking
    wanted = {
        "cof": COFFEE,
        "COFFEE": COFFEE,
        "cofefe": COFFEE,
        "gfts": GIFTS,
        "e:h:r": "Expenses:Home:Rent",
        "rent home": "Expenses:Home:Rent",
        "cafe b": "Expenses:Café-Beans",
        "시": "Expenses:Home:식비",
        "ㅅㅂ": "Expenses:Home:식비",
        unicodedata.normalize("NFD", "식비"): "Expenses:Home:식비",
    }
    assert {query: accounts.search(query, rows)[0] for query in wanted} == wanted
    assert accounts.search("xylophone", rows) == []


def test_search_offers_only_what_can_take_the_rows(asking):
    accounts, rows = asking
    assert accounts.search("gift", rows, ["Expenses:Gift-Wrap"]) == ["Expenses:Gift-Wrap", GIFTS]
    assert CHECKING not in accounts.search("", rows)
    assert "closed on 2025-06-01" in accounts.refusal("Expenses:Giftshop", rows)
    assert "takes only EUR" in accounts.refusal("Expenses:Gifts:Abroad", rows)


def test_a_typed_name_is_spelled_as_the_ledger_would(asking):
    accounts, rows = asking
    wanted = {
        "pet food": "Expenses:Pet-Food",
        "HOME:garden": "Expenses:Home:Garden",
        "assets:cash:": "Assets:Cash",
        "expenses:COFFEE": COFFEE,
    }
    assert {text: accounts.spelled(text, rows) for text in wanted} == wanted


def test_a_whole_new_name_comes_before_accounts_that_only_have_its_letters(asking):
    options = Picker(*asking, ["Expenses:Personal-Treats"]).options
    assert options("Expenses:Pets")[:2] == ["Expenses:Pets", "Expenses:Personal-Treats"]
    assert options("Expenses:Rent")[0] == "Expenses:Home:Rent"


def test_a_bad_name_is_explained(asking):
    accounts, rows = asking
    assert accounts.refusal("Expenses:Home:외식", rows) == ""
    assert "Try Expenses:1외식" in accounts.refusal("Expenses:외식", rows)
    assert "no account name" in accounts.refusal('Expenses:A"b', rows)
