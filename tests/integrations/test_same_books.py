"""The hook gives the books that the command line gives, although it can edit no entry."""

from pathlib import Path

import pytest

from ledgertot.integrations.beangulp import StatementImporter
from tests.classify.desk import CHECKING, SAVINGS, Desk, entry
from tests.integrations.running import Verbatim, append, run

HEADER = "Date,Description,Amount,Balance"
IMPORTERS = [
    StatementImporter(CHECKING, files="checking.csv"),
    StatementImporter(SAVINGS, files="savings.csv"),
]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("BEANCOUNT_DISABLE_LOAD_CACHE", "1")
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path)


def extract(*files, importers=IMPORTERS):
    result = run(importers, "extract", "-e", "main.beancount", *files)
    append(result.stdout)
    return result.stderr


def balances(desk):
    return sorted(line.split() for line in desk.text.split("\n") if line[10:19] == " balance ")


@pytest.mark.parametrize("order", [[[0, 1]], [[0], [1]], [[1], [0]]])
@pytest.mark.parametrize(("left", "arrived"), [(15, 18), (18, 16), (16, 16)])
def test_a_transfer_at_the_end_of_two_downloads(desk, order, left, arrived):
    sent = f"""
        2026-01-04,CORNER CAFE,-4.50,9995.50
        2026-01-{left},TRANSFER TO SAVINGS,-100.00,9895.50
        2026-01-18,CORNER CAFE,-4.50,9891.00
    """
    received = f"""
        2026-01-02,INTEREST PAID,2.00,1226.00
        2026-01-{arrived},TRANSFER FROM CHECKING,100.00,1326.00
        2026-01-18,INTEREST PAID,1.00,1327.00
    """
    files = desk.statement(sent, header=HEADER), desk.statement(received, SAVINGS, header=HEADER)
    runs = [[files[at] for at in each] for each in order]
    for each in runs:
        desk.write(*each)
    books = desk.booked(), balances(desk)
    desk.ledger()
    for each in runs:
        extract(*each)
    assert not desk.errors
    assert (desk.booked(), balances(desk)) == books


@pytest.mark.parametrize(("typed", "posted"), [(15, 18), (18, 16)])
def test_a_typed_entry_of_another_day_is_not_doubled(desk, typed, posted):
    desk.ledger(entry(f"2026-01-{typed}", "Green Grocer", "-61.37", "Expenses:Food"))
    rows = f"""
        2026-01-04,CORNER CAFE,-4.50,9995.50
        2026-01-{posted},GREEN GROCER,-61.37,9934.13
        2026-01-18,CORNER CAFE,-4.50,9929.63
    """
    extract(desk.statement(rows, header=HEADER))
    assert not desk.errors
    assert (len(desk.booked()), len(balances(desk))) == (3, 1)


def test_a_statements_balance_that_fails_is_reported_and_not_added(desk):
    rows = "2026-01-04,CORNER CAFE,-4.50,995.50\n2026-01-18,CORNER CAFE,-4.50,991.00"
    assert "off by 9000.00 USD" in extract(desk.statement(rows, header=HEADER))
    assert not desk.errors


def test_no_row_is_doubled_to_meet_another_importers_balance(desk):
    class Own(Verbatim):
        def account(self, filepath):
            return CHECKING

    desk.ledger(entry("2026-01-19", "CARD AUTOPAY", "-83.17", "Liabilities:Card"))
    Path("bank.txt").write_text(
        f'2026-01-16 * "CARD AUTOPAY"\n  {CHECKING} -83.17 USD\n'
        f"2026-01-18 balance {CHECKING} 9916.83 USD\n"
        f'2026-01-20 * "CORNER CAFE"\n  {CHECKING} -4.50 USD\n'
    )
    assert "is left out" in extract("bank.txt", importers=[Own()])
    assert not desk.errors
    assert len(desk.booked()) == 2


def test_a_purchase_that_posted_after_a_balance_is_dated_so_that_it_holds(desk):
    cafe = entry("2026-01-04", "CORNER CAFE", "-4.50", "Expenses:Coffee")
    desk.ledger(f"{cafe}2026-01-16 balance {CHECKING} 9995.50 USD\n")
    extract(desk.statement("2026-01-14,GREEN GROCER,-61.37\n2026-01-18,CORNER CAFE,-4.50"))
    assert not desk.errors
    assert '2026-01-16 ! "' in desk.text
