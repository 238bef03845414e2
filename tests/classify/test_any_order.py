"""Downloads come in any order, so an assertion may fail only because one is yet to come."""

import datetime as dt

import pytest

from tests.classify.desk import CARD, CHECKING, imported, statuses

LOAN = "Liabilities:Loan"
OWED = f"2026-02-01 balance {LOAN} -3000.00 USD\n"
FUEL = "2026-01-04,SHELL OIL,-40.00\n2026-01-31,SHELL OIL,-41.00"


def days(first, last):
    first, last = map(dt.date.fromisoformat, (first, last))
    return [first + dt.timedelta(n) for n in range(0, (last - first).days + 1, 2)]


def coffees(first, last):
    return "\n".join(f"{day},CORNER CAFE,-4.50" for day in days(first, last))


def busy(last="2025-12-31", account=CHECKING):
    """Enough imported days that a pause of ten is a missing download."""
    fields = "CORNER CAFE", "-4.50", "Expenses:Coffee", account
    return "".join(imported(day, *fields) for day in days("2025-01-03", last))


@pytest.mark.parametrize(
    ("first", "last", "status"),
    [
        ("2026-01-01", "2026-01-15", "pending"),
        ("2026-01-15", "2026-01-31", "pending"),
        ("2026-01-01", "2026-01-31", "unexplained"),
    ],
)
@pytest.mark.parametrize("account", [LOAN, CHECKING])
def test_a_balance_waits_for_the_days_that_the_download_lacks(desk, account, first, last, status):
    desk.ledger(busy() + OWED.replace(LOAN, account))
    assert statuses(desk.classify(desk.statement(coffees(first, last)))) == {account: status}


def test_no_days_are_missing_before_an_opening_balance_that_agrees(desk):
    desk.ledger(busy() + OWED)
    balance, rows = desk.totals()[CHECKING], ""
    for day in days("2026-01-15", "2026-01-31"):
        balance -= 4
        rows += f"{day},CORNER CAFE,-4.00,{balance}\n"
    result = desk.classify(desk.statement(rows, header="Date,Description,Amount,Balance"))
    assert statuses(result)[LOAN] == "unexplained"


def test_a_cards_import_is_not_held_up_by_a_loan_that_is_paid_out_elsewhere(desk):
    desk.ledger(busy("2026-02-10") + OWED)
    result = desk.write(desk.statement(FUEL, CARD))
    assert statuses(result) == {LOAN: "pending"} and CHECKING in result.verdicts[0].notes[0]


def test_it_is_once_a_balance_shows_that_nothing_is_missing_there(desk):
    text = busy("2026-02-10") + OWED
    desk.ledger(text)
    desk.ledger(f"{text}2026-02-11 balance {CHECKING} {desk.totals()[CHECKING]} USD\n")
    assert statuses(desk.classify(desk.statement(FUEL, CARD)))[LOAN] == "unexplained"


def test_a_balance_that_is_given_for_the_run_is_the_runs_business(desk):
    desk.ledger(busy("2026-02-10"))
    given = [f"2026-02-01 {LOAN} -3000.00 USD"]
    assert (
        statuses(desk.classify(desk.statement(FUEL, CARD), balances=given))[LOAN] == "unexplained"
    )


def test_no_days_are_missing_before_a_balance_that_the_rows_meet(desk):
    desk.ledger(busy() + OWED)
    closing = desk.totals()[CHECKING] - 9
    desk.ledger(f"{busy()}{OWED}2026-02-01 balance {CHECKING} {closing} USD\n")
    result = desk.classify(desk.statement(coffees("2026-01-01", "2026-01-03")))
    assert statuses(result)[LOAN] == "unexplained"
