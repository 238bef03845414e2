import datetime as dt
import itertools
import unicodedata
from dataclasses import replace
from decimal import Decimal

import pytest

from ledgertot.ledger import load_ledger
from ledgertot.model import (
    PROBABILITY_FLOOR,
    Account,
    Entry,
    Kind,
    Posting,
    Ranking,
    Row,
    Snapshot,
    Suggestion,
)
from ledgertot.proposers.fallbacks import Placeholder
from ledgertot.proposers.history import REVIEW_THRESHOLD, HistoryProposer
from ledgertot.proposers.packs import pack_files, starter_ledger
from ledgertot.proposers.packs.phrases import keys_of
from ledgertot.support.errors import ConfigError, RuleError

OPENED, TODAY = dt.date(2025, 1, 1), dt.date(2026, 1, 9)
BANK, CARD = "Assets:Bank:Checking", "Liabilities:CreditCard"
ROOTS = dict(zip(Kind, ["Assets", "Liabilities", "Equity", "Income", "Expenses"], strict=True))
KEYS = itertools.count()


def ledger(names, entries=(), roots=ROOTS):
    kinds = {root: kind for kind, root in roots.items()}
    accounts = {name: Account(name, kinds[name.split(":")[0]], OPENED) for name in names.split()}
    return Snapshot(accounts, tuple(entries), roots)


def row(text, amount=-10, currency="USD", account=BANK, **fields):
    return Row("s.csv", 0, 2, TODAY, text, Decimal(amount), currency, account=account, **fields)


def entry(payee, account):
    postings = (Posting(BANK, Decimal(-5), "USD", {}), Posting(account, Decimal(5), "USD", {}))
    return Entry(OPENED, "*", payee, "", postings, {}, key=next(KEYS))


def history(account, probability, like=()):
    return Ranking((Suggestion((account,), probability, "", "history", tuple(like)),))


def first(snapshot, asked, **options):
    suggestions = HistoryProposer(snapshot, **options).propose([asked])[0].suggestions
    return next(iter(suggestions), None)


def best(snapshot, asked):
    """The first choice, if the packs are its reason."""
    found = first(snapshot, asked)
    return found.accounts[0] if found and found.source == "pack" else None


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    path = tmp_path_factory.mktemp("starter") / "main.beancount"
    path.write_text(starter_ledger("USD", OPENED), encoding="utf-8")
    return load_ledger(path).snapshot


@pytest.mark.parametrize(
    ("asked", "account"),
    [
        (row("POS WAL-MART #1234"), "Expenses:Shopping"),
        (row("TRADER JOE S #552"), "Expenses:Food:Groceries"),
        (row("UBER *EATS HELP.UBER.COM"), "Expenses:Food:Dining"),
        (row("UBER *TRIP"), "Expenses:Transport:Taxi"),
        (row("COSTCO GAS #0123"), "Expenses:Transport:Fuel"),
        (row("CHEESECAKE FACTO"), "Expenses:Food:Dining"),
        (row("STARBUCKSSTORE123"), "Expenses:Food:Coffee"),
        (row("STARBUCKS FOREIGN TRANSACTION FEE"), "Expenses:Fees"),
        (row("ATM WITHDRAWAL 0012"), "Assets:Cash"),
        (row("WALMART PAYROLL", 900), "Income:Salary"),
        (row("INTEREST", 1), "Income:Interest"),
        (row("INTEREST CHARGE"), "Expenses:Fees"),
        (row("OLD NAVY 123", 20, account=CARD), "Expenses:Clothing"),
        (row("CHASE CREDIT CRD AUTOPAY"), CARD),
        (row("PAYMENT - THANK YOU", 99, account=CARD), BANK),
        (row("BOOTS 1132", currency="GBP"), "Expenses:Health"),
        (row("LOEWENAPOTHEKE", currency="EUR"), "Expenses:Health"),
        (row("BAECKEREI KURZ", currency="EUR"), "Expenses:Food:Coffee"),
        (row("CB INTERMARCHE 03/01", currency="EUR"), "Expenses:Food:Groceries"),
        (row("Albert Heijn 1234", currency="EUR"), "Expenses:Food:Groceries"),
        (row("NOMINA ENERO", 900, "EUR"), "Income:Salary"),
        (row("TRENITALIA", currency="EUR"), "Expenses:Transport:Transit"),
        (row("MERCADONA", currency="SEK"), "Expenses:Food:Groceries"),
        (row("GS25역삼점", currency="KRW"), "Expenses:Food:Groceries"),
        (row("메가MGC커피강남점", currency="KRW"), "Expenses:Food:Coffee"),
        (row(unicodedata.normalize("NFD", "온누리약국")), "Expenses:Health"),
        (row("ZZYX", category="5411"), "Expenses:Food:Groceries"),
        (row("ZZYX", category="Food & Drink > Coffee Shops"), "Expenses:Food:Coffee"),
        (row("ZZYX", category="Gas/Automotive"), "Expenses:Transport:Fuel"),
        (row("ZZYX", 5, category="Other"), None),
        (row("SHELLY SMITH"), None),
        (row("ON TARGET CONSULTING"), None),
        (row("BOOTS AND SADDLES"), None),
        (row("CURRENT PARENT"), None),
        (row("스마트폰수리", currency="KRW"), None),
        (row("RENT FROM LODGER", 500), None),
        (row("DIVIDEND"), None),
        (row("PAYMENT TO A SILVA JPM99hm3k"), None),
        (row("ZORBIX EUROPE S.C.A.", currency="EUR"), None),
        (row("H&M0412 PORTLAND"), "Expenses:Clothing"),
    ],
    ids=lambda value: getattr(value, "description", ""),
)
def test_the_first_day(starter, asked, account):
    assert best(starter, asked) == account


@pytest.mark.parametrize(
    ("names", "text", "account"),
    [
        ("Expenses:Food Expenses:Rent", "STARBUCKS", "Expenses:Food"),
        ("Expenses:Food Expenses:Food:EatingOut", "STARBUCKS", "Expenses:Food:EatingOut"),
        ("Expenses:Food:식료품 Expenses:Food:외식", "이마트 성수점", "Expenses:Food:식료품"),
        ("Expenses:Auto:Gas Expenses:Utilities:Gas", "CHEVRON", "Expenses:Auto:Gas"),
        ("Expenses:Auto:Gas Expenses:Utilities:Gas", "SOCALGAS", "Expenses:Utilities:Gas"),
        ("Expenses:Car:Insurance Expenses:Health:Insurance", "GEICO", "Expenses:Car:Insurance"),
        ("Expenses:Food Expenses:Travel:Food", "CHIPOTLE", "Expenses:Food"),
        ("Expenses:Subscriptions Expenses:Netflix", "NETFLIX.COM", "Expenses:Netflix"),
        ("Expenses:Purchases-Food Expenses:Rent", "ETSY", None),
        ("Expenses:Purchases-Food Expenses:Rent", "SAFEWAY", "Expenses:Purchases-Food"),
        ("Expenses:Car Expenses:Vehicle-Fuel", "PARKMOBILE", "Expenses:Car"),
        ("Expenses:Bars-And-Restaurants", "OLIVE GARDEN", "Expenses:Bars-And-Restaurants"),
        ("Expenses:Rent Expenses:Storage", "CUBESMART 812", "Expenses:Storage"),
        ("Income:Groceries Expenses:Rent", "SAFEWAY", None),
    ],
)
def test_concepts_find_the_users_accounts(names, text, account):
    assert best(ledger(names), row(text)) == account


def test_renamed_roots():
    roots = dict(zip(Kind, ["Aktiva", "Passiva", "Kapital", "Ertrag", "Aufwand"], strict=True))
    books = ledger("Aufwand:Lebensmittel Ertrag:Gehalt:Muster", roots=roots)
    assert best(books, row("REWE", -5, "EUR", "Aktiva:Giro")) == "Aufwand:Lebensmittel"
    assert best(books, row("LOHN/GEHALT", 5, "EUR", "Aktiva:Giro")) == "Ertrag:Gehalt:Muster"
    assert Placeholder(books).account == "Aufwand:Uncategorized"


@pytest.mark.parametrize("change", [{"closed": OPENED}, {"currencies": ("EUR",)}])
def test_an_account_that_cannot_take_the_row_gives_way(change):
    books = ledger("Expenses:Coffee Expenses:Food")
    books.accounts["Expenses:Coffee"] = replace(books.accounts["Expenses:Coffee"], **change)
    assert best(books, row("STARBUCKS")) == "Expenses:Food"


def test_a_concept_goes_where_the_user_put_its_other_merchants():
    entries = [entry(payee, "Expenses:Vices") for payee in ("Starbucks", "Dunkin", "Philz")]
    assert best(ledger("Expenses:Vices Expenses:Coffee", entries), row("PEETS")) == "Expenses:Vices"


@pytest.mark.parametrize("earlier", ["Starbucks", "N12 STARBUCKS RESERVE"])
def test_history_outranks_packs_on_a_merchant_that_it_knows(starter, earlier):
    books = replace(starter, entries=tuple(entry(earlier, "Expenses:Travel") for _ in range(3)))
    assert first(books, row("STARBUCKS #12")).accounts == ("Expenses:Travel",)


def test_routine_rows_load_no_pack(starter, monkeypatch):
    monkeypatch.setattr("ledgertot.proposers.history.pack_features.PackScorer", None)
    books = replace(starter, entries=tuple(entry("SHELL", "Expenses:Travel") for _ in range(4)))
    assert first(books, row("SHELL")).probability > REVIEW_THRESHOLD


def test_the_packs_can_be_turned_off(starter):
    found = first(starter, row("SAFEWAY"), packs=False)
    assert (found.source, found.probability < 0.2) == ("history", True)


def test_a_restaurant_goes_to_the_account_in_use_and_not_the_best_named():
    eateries = ("Chipotle", "Olive Garden", "Luigi Pizza", "Thai Palace", "Kiku Sushi") * 6
    entries = [entry(name, "Expenses:Out") for name in eateries]
    books = ledger(
        "Expenses:Out Expenses:Restaurants", [*entries, entry("Z", "Expenses:Restaurants")]
    )
    assert best(books, row("HARBOUR GRILL")) == "Expenses:Out"


@pytest.mark.parametrize(
    ("text", "category", "account"),
    [
        ("VERIZON WIRELESS", "Bills & Utilities", "Expenses:Home:Phone"),
        ("LYFT RIDE", "Travel", "Expenses:Transport:Taxi"),
        ("SPOTIFY USA", "Entertainment", "Expenses:Subscriptions"),
    ],
)
def test_a_known_merchant_outranks_the_banks_category(starter, text, category, account):
    assert best(starter, row(text, account=CARD, category=category)) == account


def test_the_placeholder_leads_when_history_only_guesses_by_kind(starter):
    rows = [row("ZZYX", 210), row("ZZYX"), row("SAFEWAY")]
    rankings = []
    for proposer in (HistoryProposer(starter), Placeholder(starter)):
        rankings = proposer.propose(rows, rankings)
    firsts = [ranking.suggestions[0] for ranking in rankings]
    assert [first.source for first in firsts] == ["placeholder", "placeholder", "pack"]
    assert firsts[0].needs_review
    assert firsts[2].reason == "starter pack: Safeway is usually groceries"


def test_the_placeholder_comes_last_after_a_doubtful_guess():
    books = ledger("Expenses:Food Expenses:FIXME", [entry("Aldi", "Expenses:Food")])
    rankings = [history("Expenses:Food", 0.15), history("Expenses:Food", 0.02), Ranking()]
    guess, dark, empty = Placeholder(books).propose([row("ZZYX")] * 3, rankings)
    assert guess.suggestions[-1].accounts == ("Expenses:FIXME",)
    assert guess.suggestions[-1].probability == PROBABILITY_FLOOR
    assert [each.source for each in dark.suggestions] == ["placeholder", "history"]
    assert [each.source for each in empty.suggestions] == ["placeholder"]


def test_the_placeholders_account():
    assert Placeholder(ledger("Expenses:FIXME"), "Expenses:Ask").account == "Expenses:Ask"
    assert Placeholder(ledger("Assets:Unknown")).account == "Expenses:Uncategorized"
    books = ledger("Expenses:Uncategorized")
    name = "Expenses:Uncategorized"
    books.accounts[name] = replace(books.accounts[name], closed=OPENED)
    assert Placeholder(books).account == "Expenses:Unknown"


@pytest.mark.parametrize("account", [None, "Assets:Cash", "Liabilities:Visa"])
def test_the_starter_ledger_loads(tmp_path, account):
    path = tmp_path / "main.beancount"
    path.write_text(starter_ledger("KRW", OPENED, *filter(None, [account])), encoding="utf-8")
    snapshot = load_ledger(path).snapshot
    assert snapshot.faults == ()
    assert snapshot.operating_currencies == ("KRW",)
    assert {account or BANK, Placeholder(snapshot).account} <= set(snapshot.accounts)


def test_a_starter_ledger_refuses_an_expense_as_the_statements_account():
    with pytest.raises(ConfigError, match="Assets:Bank:Checking"):
        starter_ledger("USD", OPENED, "Expenses:Food")


def test_the_packs_name_only_known_concepts():
    concepts = pack_files.load_concepts()
    tables = [pack_files.load_categories()[name] for name in ("codes", "names")]
    merchants = set()
    for pack in map(pack_files.read, pack_files.regions()):
        tables += [pack["bank"], pack["merchants"], pack["words"]]
        merchants.update(key for names in pack["merchants"].values() for key in keys_of(names))
    assert {name for table in tables for name in table} <= set(concepts)
    assert {name for concept in concepts.values() for name in concept.broader} <= set(concepts)
    assert len(merchants) > 2000
    assert not any(key.strip("^=*").isdigit() for key in merchants)  # It would match dates.


@pytest.mark.parametrize("text", ["version = 2", "version = "])
def test_a_damaged_pack_is_named(tmp_path, text):
    (tmp_path / "pack.toml").write_text(text)
    with pytest.raises(RuleError, match=r"pack\.toml"):
        pack_files.read(tmp_path / "pack.toml")
