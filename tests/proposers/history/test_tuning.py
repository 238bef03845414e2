"""A ledger's own last months adjust the ranker."""

import datetime as dt
import random
import string

from ledgertot.proposers.history import HistoryProposer, tuning
from ledgertot.workflows.backtest import backtest
from tests.proposers.history.books import SHOPS, START, Book, row


def shopping(slips):
    """Two purchases a day for a year, of which this share are booked to a project instead."""
    rng, book = random.Random(2), Book()
    for half_days in range(730):
        shop = rng.choice(list(SHOPS))
        account, usual = SHOPS[shop]
        account = "Expenses:Project" if rng.random() < slips else account
        amount = round(-usual * rng.uniform(0.5, 1.5), 2)
        book.add(START + dt.timedelta(half_days // 2), shop, amount, account)
    return book


def mean_confidence(book):
    rows = [row(shop, -usual) for shop, (_, usual) in SHOPS.items()]
    best = [each.suggestions[0] for each in HistoryProposer(book.snapshot).propose(rows)]
    assert [each.accounts for each in best] == [(account,) for account, _ in SHOPS.values()]
    return sum(each.probability for each in best) / len(best)


def test_a_ledger_that_often_slips_is_told_how_sure_it_can_be(monkeypatch):
    snapshot = shopping(slips=0.2).snapshot
    tuned = backtest(snapshot, months=3)
    monkeypatch.setattr(tuning, "_MOST_ROWS", 0)
    untuned = backtest(snapshot, months=3)
    assert tuned.calibration_error < untuned.calibration_error
    assert tuned.overall.accuracy >= untuned.overall.accuracy


def test_a_ledger_that_never_slips_stays_sure():
    assert mean_confidence(shopping(slips=0)) > 0.98


def test_the_past_is_tuned_without_its_future():
    snapshot, day = shopping(slips=0.15).snapshot, dt.date(2025, 10, 1)
    past = Book()
    past.accounts, past.entries = snapshot.accounts, [e for e in snapshot.entries if e.date < day]
    rows = [row("PETROVIA", -40)]
    earlier = HistoryProposer(snapshot).before(day, snapshot.accounts)
    assert earlier.propose(rows) == HistoryProposer(past.snapshot).propose(rows)


def test_a_word_that_many_payees_share_says_where_a_new_one_goes():
    rng, book = random.Random(3), Book()

    def name():
        return "".join(rng.choices(string.ascii_uppercase, k=7))

    for week in range(40):
        day = START + dt.timedelta(7 * week)
        book.add(day, f"{name()} KENNELS {name()}", -rng.randint(20, 60), "Expenses:Rex")
        book.add(day, f"{name()} {name()}", -rng.randint(20, 60), "Expenses:Sundries")
    assert book.best("ZORNAVIG KENNELS TULLIMORE", -41.3).accounts == ("Expenses:Rex",)
    assert book.best("ZORNAVIG TULLIMORE", -41.3).accounts == ("Expenses:Sundries",)


def test_a_bill_that_another_row_names_does_not_claim_an_equal_amount():
    book = shopping(slips=0).monthly(15, "", -50, "Expenses:Charity", payee="Food Bank")
    day = dt.date(2026, 1, 15)
    gift, bill = (
        row("ZELLE TO MAYA CHEN 4282", -50, day=day),
        row("FOOD BANK DONATION", -50, day=day),
    )
    history = HistoryProposer(book.snapshot)
    alone, beside = (history.propose(rows)[0] for rows in ([gift], [gift, bill]))
    assert beside.probability("Expenses:Charity") < alone.probability("Expenses:Charity")
    assert [each.suggestions[0].needs_review for each in (alone, beside)] == [False, True]


def test_one_payees_move_to_a_new_account_leaves_the_others_sure():
    book = shopping(slips=0)
    book.entries = book.entries[-400:]
    for at, entry in enumerate(book.entries):
        if entry.narration == "BEAN THERE" and entry.date >= dt.date(2025, 12, 1):
            book.entries[at] = entry.renamed({"Expenses:Coffee": "Expenses:Treats"})
    assert book.open("Expenses:Treats").best("PETROVIA", -40).probability > 0.97
