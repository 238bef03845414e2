"""A bank's raw rows against a ledger of tidy, typed entries."""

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


def test_a_bank_spells_an_ampersand_out(tmp_path):
    (bill,) = booked(tmp_path, "2026-01-12,PGANDE DES:WEB ONLINE,-97.31", ("PG&E", "", POWER))
    assert (bill.payee, bill.label.accounts) == ("PG&E", (POWER,))


def test_a_shop_of_many_things_lends_no_narration(tmp_path):
    things = [("Soap", FOOD), ("Soap", FOOD), ("Cable", POWER), ("Novel", POWER), ("Oil", FUEL)]
    things += [("Tea", FOOD), ("Lamp", POWER), ("Wax", FUEL)]
    habits = [("Amazon", *thing) for thing in things]
    (order,) = booked(tmp_path, "2026-01-12,AMAZON MKTPL,-47.31", *habits)
    assert (order.payee, order.narration) == ("Amazon", "")
