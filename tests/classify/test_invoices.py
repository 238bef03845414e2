"""A client pays an invoice that was typed to a receivable."""

import pytest

from tests.classify.desk import CHECKING, entry, parts, statuses

OWED, FEES = "Assets:Receivable", "Expenses:Fees"


def invoiced(desk, fee, more=""):
    """Seven invoices that were paid less that fee, and an open one of 3,990.00."""
    text = f"2025-01-01 open {OWED}\n2025-01-01 open {FEES}\n"
    for month in range(6, 13):
        amount = 2000 + 115 * month
        text += entry(f"2025-{month:02}-02", "Invoice", amount, "Income:Freelance", OWED)
        text += f'2025-{month:02}-22 * "NORDLYS MEDIA"\n  {CHECKING} {amount - fee} USD\n'
        text += f"  {FEES} {fee} USD\n" * bool(fee) + f"  {OWED}\n"
    desk.ledger(text + entry("2026-01-02", "Invoice", "3990.00", "Income:Freelance", OWED) + more)


def paid(desk, amount):
    return desk.classify(
        desk.statement(f"2026-01-22,NORDLYS MEDIA,{amount}\n2026-01-04,CORNER CAFE,-4.50")
    )


@pytest.mark.parametrize(("amount", "fee"), [("3960.00", {FEES: "30.00"}), ("3990.00", {})])
def test_the_fee_is_what_the_payment_lacks(desk, amount, fee):
    invoiced(desk, 25)
    assert parts(paid(desk, amount).decisions[0]) == {OWED: "-3990.00", **fee}


@pytest.mark.parametrize(("amount", "asks"), [("3965.00", True), ("3990.00", False)])
def test_a_first_fee_is_a_question(desk, amount, asks):
    invoiced(desk, 0)
    assert paid(desk, amount).decisions[0].review == asks


def test_a_receivable_waits_for_no_statement(desk):
    invoiced(desk, 0, f"2026-01-23 balance {OWED} 0.00 USD\n")
    assert statuses(paid(desk, "3965.00")) == {OWED: "unexplained"}


@pytest.mark.parametrize("amount", ["3965.00", "3865.00"])
def test_the_usual_fee_stays_where_it_fits_or_nothing_does(desk, amount):
    invoiced(desk, 25)
    payment = paid(desk, amount).decisions[0]
    assert (parts(payment)[FEES], payment.review) == ("25.00", False)


def test_another_clients_invoice_is_not_settled(desk):
    invoiced(desk, 25, entry("2026-01-03", 'Initech" "', "2010.00", "Income:Freelance", OWED))
    assert parts(paid(desk, "1975.00").decisions[0])[FEES] == "25.00"


def test_a_payment_that_no_invoice_covers_is_a_question(desk):
    invoiced(desk, 0, entry("2026-01-09", "NORDLYS MEDIA", "3990.00", OWED))
    payment = paid(desk, "2650.00").decisions[0]
    assert payment.review and "no open invoice" in payment.reason
