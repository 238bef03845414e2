"""A typed entry whose amount or account is not quite the bank's."""

import pytest
from typer.testing import CliRunner

from ledgertot.cli.app import app
from ledgertot.model.candidate import Action, Label, Pin
from tests.classify.desk import CARD, CHECKING, SAVINGS, actions, entry, reviews, statuses

SAME = Pin(Label(Action.DUPLICATE))
SHOPPING = """
    2026-01-02,OAK PROPERTY RENT,-1200.00
    2026-01-11,GREEN GROCER,-39.21
    2026-01-14,GREEN GROCER,-84.37
    2026-01-18,GREEN GROCER,-68.91
    2026-01-30,CORNER CAFE,-4.50
"""


def answered(desk, rows, place):
    session = desk.session(rows)
    session.write(session.run({place: SAME}))


@pytest.mark.parametrize("name", ["Green Grocer", "Supper with Anna"])
def test_only_the_row_of_the_nearest_amount_is_asked_about_and_nothing_is_overwritten(desk, name):
    desk.ledger(entry("2026-01-14", name, "-84.73", "Expenses:Food"))
    result = desk.write(desk.statement(SHOPPING))
    assert actions(result) == ["new"] * 5
    assert ["may be the entry" in each.reason for each in result.decisions].count(True) == 1
    assert reviews(result)[2]
    assert "-84.73 USD" in desk.text


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [
        ("Expenses:Food", ["Expenses:Food 84.37 USD"]),
        (
            "Expenses:Food 80.00 USD\n  Expenses:Coffee 4.73 USD",
            ["Expenses:Food 79.64 USD", "Expenses:Coffee 4.73 USD"],
        ),
        ("Expenses:Food 72.00 EUR @@ 84.73 USD", ["Expenses:Food 72.00 EUR @@ 84.37 USD"]),
    ],
)
def test_an_answer_gives_the_entry_the_banks_amount(desk, typed, corrected):
    desk.ledger(entry("2026-01-14", "Green Grocer", "-84.73", typed))
    rows = desk.statement(SHOPPING)
    answered(desk, rows, 2)
    lines = [" ".join(line.split()) for line in desk.text.splitlines()]
    assert all(line in lines for line in [f"{CHECKING} -84.37 USD", *corrected])
    assert (len(desk.booked()), desk.errors) == (5, [])
    assert desk.classify(rows).patch.is_empty


def test_a_slip_on_the_last_day_of_a_statement_is_asked_about(desk):
    desk.ledger(entry("2026-01-30", "Corner Cafe", "-4.00", "Expenses:Coffee"))
    assert reviews(desk.classify(desk.statement(SHOPPING)))[-1]


def test_a_balance_rewrites_no_entry_and_one_answer_settles_both_halves(desk):
    desk.ledger(entry("2026-01-19", "Card", "-86.72", CARD))
    checking = desk.statement(
        """
        2026-01-02,OAK PROPERTY RENT,-1200.00,8800.00
        2026-01-19,CARD AUTOPAY,-86.27,8713.73
        2026-01-30,CORNER CAFE,-4.50,8709.23
        """,
        header="Date,Description,Amount,Balance",
    )
    listed = (
        "2026-01-04,SHELL OIL,-40.00\n2026-01-19,CARD AUTOPAY,86.27\n2026-01-28,SHELL OIL,-46.27"
    )
    card = desk.statement(listed, CARD)
    session = desk.session(checking, card)
    assert statuses(session.run()) == {CHECKING: "unexplained"}
    session.write(session.run({4: SAME}))
    assert CARD not in desk.totals()
    assert desk.errors == []
    assert desk.classify(checking, card).patch.is_empty


def test_an_amount_that_beancount_works_out_from_a_price_is_the_banks_in_cents(desk):
    desk.ledger(f'2026-01-14 * "O Manel"\n  Expenses:Food 71.87 EUR @ 1.1739 USD\n  {CHECKING}\n')
    rows = desk.statement(SHOPPING.replace("14,GREEN GROCER", "14,O MANEL"))
    assert actions(desk.write(rows))[2] == "duplicate"


@pytest.mark.parametrize(
    ("name", "amount", "account"),
    [("Supper with Jo", "-4.00", "Coffee"), ("Corner Cafe", "-45.00", "Food")],
)
def test_a_flagged_twin_is_named_in_the_ledger_and_by_check(desk, name, amount, account):
    desk.ledger(entry("2026-01-30", name, amount, f"Expenses:{account}"))
    desk.write(desk.statement(SHOPPING))
    said = CliRunner().invoke(app, ["check", str(desk.path)]).output
    assert f'may be a duplicate: booked on 2026-01-30 as "{name}" with {amount}' in said


def test_an_entry_on_the_wrong_card_is_asked_about_and_moves_with_the_answer(desk):
    desk.ledger(entry("2026-01-14", "Green Grocer", "-84.37", "Expenses:Food", CARD))
    rows = desk.statement(SHOPPING)
    assert f"on {CARD}" in desk.classify(rows).decisions[2].reason
    answered(desk, rows, 2)
    assert (len(desk.booked()), CARD in desk.totals(), desk.errors) == (5, False, [])
    assert desk.classify(rows).patch.is_empty


def test_a_cheques_number_decides_whatever_its_amount(desk):
    desk.ledger(
        entry("2026-01-03", "Gardener, check 2004", "-120.00", "Expenses:Rent")
        + entry("2026-01-03", "Plumber, check 2005", "-354.00", "Expenses:Rent")
    )
    rows = desk.statement("2026-01-09,CHECK 1009,-120.00\n2026-01-26,CHECK 2005,-345.00")
    other, mistyped = desk.classify(rows).decisions
    assert all(each.label.action is Action.NEW for each in other.alternatives)
    assert '"Plumber, check 2005" with -354.00' in mistyped.reason


def test_an_entry_with_the_wrong_sign_is_asked_about_and_turned(desk):
    desk.ledger(entry("2026-01-14", "Green Grocer", "84.37", "Expenses:Food"))
    rows = desk.statement(SHOPPING)
    assert "may be the entry" in desk.classify(rows).decisions[2].reason
    answered(desk, rows, 2)
    assert [(CHECKING, "-84.37 USD"), ("Expenses:Food", "84.37 USD")] in desk.booked()
    assert len(desk.booked()) == 5


def test_no_balance_drops_a_row_for_an_entry_with_another_amount(desk):
    typed = entry("2026-01-16", "Transfer to savings", "-100.00", SAVINGS)
    desk.ledger(f"{typed}2026-02-01 balance {SAVINGS} 1324.00 USD\n")
    rows = desk.statement(f"{SHOPPING.rstrip()}\n    2026-01-16,TRANSFER TO SAVINGS,-120.00")
    result = desk.classify(rows)
    assert (actions(result)[-1], reviews(result)[-1]) == ("new", True)


@pytest.mark.parametrize("words", ["Paid by check 01/14", "Brake check 2026", "Cheque 042"])
def test_other_digits_after_the_word_are_no_other_cheques_number(desk, words):
    desk.ledger(entry("2026-01-14", words, "-184.37", "Expenses:Rent"))
    rows = desk.statement(SHOPPING.replace("14,GREEN GROCER,-84.37", "15,CHECK 1042,-184.37"))
    assert actions(desk.classify(rows))[2] == "duplicate"


@pytest.mark.parametrize(
    ("typed", "other"),
    [
        (f"{CHECKING} -96.50 USD\n  Expenses:Food", "2026-01-16,GREEN GROCER"),
        (f"Expenses:Food 96.50 USD\n  {CHECKING}", "2026-01-14,FOREIGN TRANSACTION FEE"),
    ],
)
@pytest.mark.parametrize("place", [2, 3])
def test_an_entry_that_is_charged_in_parts_is_asked_about_and_split(desk, typed, other, place):
    desk.ledger(f'2026-01-14 * "Green Grocer"\n  {typed}\n')
    rows = desk.statement(SHOPPING.replace("-84.37", f"-84.37\n    {other},-12.13"))
    asked = desk.classify(rows).decisions[2:4]
    assert all(each.review and "with -96.50 for 2 rows" in each.reason for each in asked)
    answered(desk, rows, place)
    parts = [(CHECKING, "-12.13 USD"), (CHECKING, "-84.37 USD"), ("Expenses:Food", "96.50 USD")]
    assert parts in desk.booked()
    assert (len(desk.booked()), desk.errors) == (5, [])
    assert desk.classify(desk.statement(f"{other},-12.13")).patch.is_empty


def test_an_exchange_with_the_wrong_sign_is_left_to_the_user(desk):
    typed = f"{CHECKING} 84.37 USD @@ 72.00 EUR\n  Expenses:Food -72.00 EUR"
    desk.ledger(f'2026-01-14 * "Green Grocer"\n  {typed}\n')
    answered(desk, desk.statement(SHOPPING), 2)
    assert typed in desk.text
    assert desk.errors == []


def test_a_purchase_that_is_typed_in_the_shops_currency_gets_the_banks_amount(desk):
    desk.ledger(f'2026-01-14 * "O Manel"\n  {CHECKING} -72.00 EUR\n  Expenses:Food 72.00 EUR\n')
    rows = desk.statement(SHOPPING.replace("14,GREEN GROCER", "14,O MANEL LISBOA"))
    asked = desk.classify(rows).decisions[2]
    assert asked.review and "with -72.00 EUR" in asked.reason
    answered(desk, rows, 2)
    assert [(CHECKING, "-84.37 USD"), ("Expenses:Food", "72.00 EUR")] in desk.booked()
    assert (len(desk.booked()), desk.errors) == (5, [])
    assert desk.classify(rows).patch.is_empty


def test_a_parcel_in_the_next_statement_is_asked_about_too(desk):
    desk.ledger(entry("2026-01-29", "Zorbix", "-389.98", "Expenses:Food"))
    desk.write(desk.statement(f"{SHOPPING}    2026-01-31,ZORBIX 8812,-249.99"))
    later = desk.statement("2026-02-02,ZORBIX 8812,-139.99\n2026-02-18,CORNER CAFE,-4.50")
    parcel = desk.classify(later).decisions[0]
    assert parcel.review and "with -389.98 for 2 rows" in parcel.reason


def test_a_parcel_is_asked_about_where_the_next_download_repeats_the_first(desk):
    desk.ledger(entry("2026-01-29", "Zorbix", "-389.98", "Expenses:Food"))
    both = "2026-01-30,GREEN GROCER,-17.31\n2026-01-30,ZORBIX 8812,-249.99"
    desk.write(desk.statement(both))
    parcel = desk.classify(desk.statement(f"{both}\n2026-02-04,ZORBIX 8812,-139.99")).decisions[2]
    assert parcel.review and "with -389.98 for 2 rows" in parcel.reason


def test_an_entry_that_an_earlier_import_lacked_still_waits_for_its_row(desk):
    desk.ledger(entry("2026-01-09", "Zorbix", "-389.98", "Expenses:Food"))
    desk.write(desk.statement("2026-01-04,GREEN GROCER,-17.31\n2026-01-12,GREEN GROCER,-21.07"))
    later = desk.statement("2026-01-16,ZORBIX 8812,-139.99\n2026-01-24,ZORBIX 8812,-12.99")
    soon, late = desk.classify(later).decisions
    assert "with -389.98" in soon.reason and "with -389.98" not in late.reason


def test_a_tip_that_posts_after_a_long_weekend_is_asked_about(desk):
    desk.ledger(entry("2026-01-01", "Corner Cafe", "-58.00", "Expenses:Coffee"))
    rows = desk.statement("2026-01-06,CORNER CAFE,-69.60\n2026-01-12,GREEN GROCER,-61.07")
    tipped = desk.classify(rows).decisions[0]
    assert tipped.review and "with -58.00" in tipped.reason


def test_a_tip_on_the_entrys_day_is_likelier_than_two_rows_that_add_up(desk):
    desk.ledger(entry("2026-01-20", "Corner Cafe", "-9.00", "Expenses:Coffee"))
    rows = f"{SHOPPING}    2026-01-17,CORNER CAFE,-4.50\n    2026-01-20,CORNER CAFE,-10.80"
    assert reviews(desk.classify(desk.statement(rows)))[-3:] == [False, False, True]


@pytest.mark.parametrize("place", [5, 6])
def test_one_answer_settles_parcels_in_two_statements_of_a_run(desk, place):
    desk.ledger(entry("2026-01-29", "Zorbix", "-389.98", "Expenses:Food"))
    first = desk.statement(f"{SHOPPING}    2026-01-31,ZORBIX 8812,-249.99", name="a.csv")
    later = desk.statement("2026-02-02,ZORBIX 8812,-139.99\n2026-02-18,CORNER CAFE,-4.50")
    session = desk.session(first, later)
    session.write(session.run({place: SAME}))
    parts = [(CHECKING, "-139.99 USD"), (CHECKING, "-249.99 USD"), ("Expenses:Food", "389.98 USD")]
    assert parts in desk.booked()
    assert (len(desk.booked()), desk.errors) == (7, [])


@pytest.mark.parametrize(
    ("postings", "other"),
    [
        (f"{CHECKING} -72.00 EUR @ 1.15 USD\n  Expenses:Food 82.80 USD", "84.37 USD"),
        (f"{CHECKING} -80.00 USD\n  {SAVINGS} 40.00 USD\n  Expenses:Food 40.00 USD", "44.37 USD"),
    ],
)
def test_an_expense_takes_the_difference(desk, postings, other):
    desk.ledger(f'2026-01-14 * "Green Grocer"\n  {postings}\n')
    answered(desk, desk.statement(SHOPPING), 2)
    assert any({(CHECKING, "-84.37 USD"), ("Expenses:Food", other)} <= {*e} for e in desk.booked())
    assert (len(desk.booked()), desk.errors) == (5, [])


@pytest.mark.parametrize("together", [False, True])
def test_a_payment_that_settles_at_another_amount_under_its_reference_is_asked_about(
    desk, together
):
    header, same = (
        "Transaction ID,Date,Description,Amount",
        "tx_0000B1,2026-01-13,CORNER CAFE,-4.50",
    )
    rows = f"{same}\ntx_0000B2,2026-01-14,GREEN GROCER,-41.00"
    first = desk.statement(rows, name="a.csv", header=header)
    second = desk.statement(rows.replace("41.00", "38.35"), name="b.csv", header=header)
    if not together:
        desk.write(first)
    settled = desk.classify(*[first] * together, second).decisions[-1]
    assert settled.review and "with -41.00" in settled.reason


def test_a_wire_and_its_fee_are_the_typed_entry_that_has_those_parts(desk):
    parts = "  Expenses:Food 1600.00 USD\n  Expenses:Rent 25.00 USD\n"
    desk.ledger(f'2026-01-13 * "Mom" "Wire"\n{parts}  {SAVINGS}\n')
    rows = "2026-01-13,DOMESTIC WIRE JOAN SMITH,-1600.00\n2026-01-13,DOMESTIC WIRE FEE,-25.00"
    answered(desk, desk.statement(rows, SAVINGS), 0)
    assert len(desk.booked()) == 1 and desk.text.count("ledgertot-id") == 2
