"""A bank's raw rows against a ledger of tidy, typed entries."""

import pytest

import ledgertot
from tests.classify.desk import CARD, Desk, entry

FOOD, FUEL, POWER = "Expenses:Food", "Expenses:Fuel", "Expenses:Rent"


def booked(folder, rows, *habits):
    """Each habit is a payee, a narration and an account, typed once a month in turn."""
    desk = Desk(folder)
    typed = (
        entry(
            f"2025-{month:02}-{9 + month}", f'{payee}" "{note}', f"-{40 + month}.17", account, CARD
        )
        for month in range(1, 13)
        for payee, note, account in [habits[month % len(habits)]]
    )
    desk.ledger("".join(typed))
    return ledgertot.classify(desk.statement(rows, CARD), ledger=desk.path, accounts=CARD).decisions


def test_a_known_shops_other_business_is_a_question(tmp_path):
    rows = "2026-01-12,SAFEWAY #1490,-44.10\n2026-01-15,SAFEWAY FUEL1490,-44.20"
    shop, pump = booked(tmp_path, rows, ("Safeway", "", FOOD))
    assert (shop.review, pump.review) == (False, True) and "it says fuel" in pump.reason


@pytest.mark.parametrize(
    ("text", "payee", "said"),
    [
        ("TESCO BANK CREDIT CARD DD", "Tesco", "bank"),
        ("LNK SAINSBURYS BANK CD 1234", "Sainsbury's", "bank"),
        ("TARGET CARD SRVC PAYMENT", "Target", "card"),
        ("ZELLE TO MCDONALD SARAH", "McDonald's", "zelle"),
    ],
)
def test_a_shops_name_on_a_lender_or_a_person_is_a_question(tmp_path, text, payee, said):
    (row,) = booked(tmp_path, f"2026-01-12,{text},-44.10", (payee, "", FOOD))
    assert row.review and f"it says {said}" in row.reason


@pytest.mark.parametrize(
    ("text", "payee"),
    [
        ("TARGET CARD 4471", "Target"),
        ("CARD PAYMENT TO TESCO STORES 2231", "Tesco"),
        ("ZELLE TO MAYA CHEN 4471", "Maya Chen"),
    ],
)
def test_how_a_known_payee_was_paid_is_no_question(tmp_path, text, payee):
    (row,) = booked(tmp_path, f"2026-01-12,{text},-44.10", (payee, "", FOOD))
    assert "it says" not in row.reason


def test_a_bank_spells_an_ampersand_out(tmp_path):
    (bill,) = booked(tmp_path, "2026-01-12,PGANDE DES:WEB ONLINE,-97.31", ("PG&E", "", POWER))
    assert (bill.payee, bill.label.accounts) == ("PG&E", (POWER,))


def test_a_shop_of_many_things_lends_no_narration(tmp_path):
    things = [("Soap", FOOD), ("Soap", FOOD), ("Cable", POWER), ("Novel", POWER), ("Oil", FUEL)]
    things += [("Tea", FOOD), ("Lamp", POWER), ("Wax", FUEL)]
    habits = [("Amazon", *thing) for thing in things]
    (order,) = booked(tmp_path, "2026-01-12,AMAZON MKTPL,-47.31", *habits)
    assert (order.payee, order.narration) == ("Amazon", "")


def test_a_payee_of_three_letters_is_found_within_a_name(tmp_path):
    (fare,) = booked(tmp_path, "2026-01-12,VENTRA ACCOUNT CTA,-47.31", ("CTA", "", POWER))
    assert (fare.payee, fare.label.accounts) == ("CTA", (POWER,))


def test_a_payment_to_a_person_is_no_sure_transfer_for_its_amount(tmp_path):
    desk = Desk(tmp_path)
    days = (f"2025-{month:02}-03" for month in range(1, 13))
    desk.ledger("".join(entry(day, "Rainy day", "-500.00", "Assets:Savings") for day in days))
    (paid,) = desk.classify(desk.statement("2026-01-03,ZELLE TO BEN CARTER,-500.00")).decisions
    assert paid.review and "it says zelle" in paid.reason
