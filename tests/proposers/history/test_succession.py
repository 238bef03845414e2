import datetime as dt

import pytest

from tests.proposers.history.books import chances, year

CLOSED, OPENED = dt.date(2025, 12, 31), dt.date(2026, 1, 1)
RENT = "DEBIT HILLTOP LETTINGS", -1200


def closed_rent():
    return year().open("Expenses:Rent", closed=CLOSED)


@pytest.mark.parametrize("heir", ["Expenses:Home:Rent", "Expenses:RentAndRates", "Expenses:Miete"])
def test_history_passes_to_the_successor(heir):
    best = closed_rent().open(heir, OPENED).best(*RENT)
    assert best.accounts == (heir,)
    assert best.probability > 0.9
    assert best.needs_review == ("Rent" not in heir)
    assert best.reason.endswith("takes over from Expenses:Rent")
    assert {entry.postings[1].account for entry in best.like} == {heir}


def test_a_name_decides_among_new_accounts():
    book = closed_rent().open("Expenses:Pets", OPENED).open("Expenses:Flat:Rent", OPENED)
    assert book.best(*RENT).accounts == ("Expenses:Flat:Rent",)


@pytest.mark.parametrize(
    "opened",
    [
        {},
        {"Income:Rent": OPENED},
        {"Expenses:Pets": OPENED, "Expenses:Toys": OPENED},
        {"Expenses:Pets": dt.date(2025, 12, 1)},
    ],
)
def test_without_an_evident_successor_the_closed_account_stays(opened):
    book = closed_rent()
    for name, day in opened.items():
        book.open(name, day)
    assert book.best(*RENT).accounts == ("Expenses:Rent",)
    assert "Expenses:Rent" not in chances(book.rank("SOMEONE NEW", -1200))


def test_a_sibling_is_not_surely_a_successor():
    book = year().monthly(5, "AUTOFIN", -300, "Liabilities:Loans:Car")
    book.open("Liabilities:Loans:Car", closed=CLOSED)
    book.open("Liabilities:Loans:Study", dt.date(2025, 12, 1))
    assert book.best("AUTOFIN", -300).accounts == ("Liabilities:Loans:Car",)


def test_a_row_from_before_the_closing_keeps_the_old_account():
    book = closed_rent().open("Expenses:Home:Rent", OPENED)
    assert book.best(*RENT, day=dt.date(2025, 12, 30)).accounts == ("Expenses:Rent",)


def test_a_split_and_a_chain_of_successors():
    book = year().monthly(
        5, "AUTOFIN", -300, "Liabilities:Loan", "Expenses:Interest", months=range(1, 7)
    )
    book.open("Expenses:Interest", closed=dt.date(2025, 6, 30))
    book.open("Expenses:Bank:Interest", dt.date(2025, 7, 1), CLOSED)
    book.monthly(
        5, "AUTOFIN", -300, "Liabilities:Loan", "Expenses:Bank:Interest", months=range(7, 13)
    )
    best = book.open("Expenses:Car:Interest", OPENED).best("AUTOFIN", -300)
    assert best.accounts == ("Expenses:Car:Interest", "Liabilities:Loan")
    assert len(best.like) == 12
