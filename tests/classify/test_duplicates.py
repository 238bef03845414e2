from decimal import Decimal

import pytest

from ledgertot.statements import ReadOptions
from tests.classify.desk import CARD, CHECKING, actions, entry, reviews, statuses

COFFEE = "2026-01-10,CORNER CAFE,-4.50"
FOOD = "2026-01-04,GREEN GROCER,-61.37"
RENT = "2026-01-02,OAK PROPERTY RENT,-1200.00"
WITH_BALANCE = "Date,Description,Amount,Balance"


def test_an_import_is_recognised_after_its_entry_was_edited(desk):
    rows = desk.statement(FOOD)
    desk.write(rows)
    edited = desk.text.replace('2026-01-04 * "GREEN GROCER"', '2025-11-30 * "Veg" "for the party"')
    assert edited != desk.text
    desk.path.write_text(edited)
    assert desk.classify(rows).patch.is_empty


def test_two_identical_coffees_both_survive(desk):
    assert actions(desk.write(desk.statement(f"{COFFEE}\n{COFFEE}"))) == ["new", "new"]


def test_the_second_coffee_survives_an_earlier_download_of_the_first(desk):
    desk.write(desk.statement(f"{FOOD}\n{COFFEE}"))
    result = desk.write(desk.statement(f"{FOOD}\n{COFFEE}\n{COFFEE}"))
    assert actions(result) == ["duplicate", "duplicate", "new"]
    assert not any(reviews(result))


@pytest.mark.parametrize("row", ["2026-01-11,CORNER CAFE,-4.50", "2026-01-10,CORNER CAFE,4.50"])
def test_the_next_days_coffee_and_a_refund_survive(desk, row):
    desk.write(desk.statement(COFFEE))
    assert actions(desk.classify(desk.statement(row))) == ["new"]


def test_a_hand_typed_entry_is_matched_once_and_remembers_its_row(desk):
    desk.ledger(entry("2026-01-09", "Flat white with Sam", "-4.50", "Expenses:Coffee"))
    assert actions(desk.write(desk.statement(f"{FOOD}\n{COFFEE}"))) == ["new", "duplicate"]
    assert actions(desk.classify(desk.statement("2026-01-11,CORNER CAFE,-4.50"))) == ["new"]


@pytest.mark.parametrize("name", ["Green Grocer", "Veg"])
def test_a_typed_purchase_that_posts_two_weeks_late_is_not_doubled_quietly(desk, name):
    others = (entry("2025-12-22", "Corner Cafe", f"-4.{n}1", "Expenses:Coffee") for n in range(5))
    desk.ledger("".join(others) + entry("2025-12-22", name, "-61.37", "Expenses:Food"))
    # An entry in the bank's very words would count as another importer's, with the bank's date.
    result = desk.classify(desk.statement(f"{RENT}\n2026-01-04,GREEN GROCER PORTLAND OR,-61.37"))
    assert actions(result)[1] == "duplicate" or reviews(result)[1]


def test_an_entry_with_several_legs_is_matched_by_their_sum(desk):
    desk.ledger("""
        2026-01-03 * "Market"
          Assets:Checking  -50.00 USD
          Assets:Checking  -11.37 USD
          Expenses:Food
    """)
    assert actions(desk.write(desk.statement(f"{RENT}\n{FOOD}"))) == ["new", "duplicate"]


def test_overlapping_downloads_in_one_run(desk):
    one = desk.statement(f"{RENT}\n{FOOD}", name="one.csv")
    two = desk.statement(f"2026-01-05,Green Grocer Ltd,-61.37\n{RENT}\n{COFFEE}", name="two.csv")
    assert actions(desk.write(one, two)) == ["new", "new", "duplicate", "duplicate", "new"]
    assert desk.classify(one, two).patch.is_empty


def test_a_reused_bank_id_loses_no_row(desk):
    header = "Date,Description,Amount,Transaction ID"
    desk.write(desk.statement(f"{RENT},7001\n{FOOD},7001", header=header))
    desk.write(desk.statement("2026-02-02,OAK PROPERTY RENT,-1200.00,7001", header=header))
    assert len(desk.booked()) == 3


def test_another_importers_id_is_evidence(desk):
    desk.ledger("""
        2026-01-02 * "Something else entirely"
          ofx_fitid: "20260104-991"
          Assets:Checking  -61.37 USD
          Expenses:Fuel
    """)
    rows = desk.statement(f"{FOOD},20260104-991", header="Date,Description,Amount,Transaction ID")
    result = desk.classify(rows)
    assert (actions(result), reviews(result)) == (["duplicate"], [False])


def test_a_cheque_is_matched_by_its_number_weeks_later(desk):
    desk.ledger(entry("2025-12-01", "Plumber, cheque 1042", "-310.00", "Expenses:Rent"))
    assert actions(desk.classify(desk.statement("2026-01-20,CHECK 1042,-310.00"))) == ["duplicate"]


def test_an_assertion_takes_a_match_back(desk):
    typed = entry("2026-01-03", "Market", "-61.37", "Expenses:Food")
    desk.ledger(typed + "2026-01-10 balance Assets:Checking 8677.26 USD\n")
    result = desk.write(desk.statement(f"{RENT}\n{FOOD}"))
    assert actions(result) == ["new", "new"]
    assert str(result.decisions[1].first_choice) == "duplicate"
    assert reviews(result) == [False, True]


def test_an_entry_on_the_wrong_side_of_an_assertion_is_moved_and_not_doubled(desk):
    typed = entry("2026-01-06", "Market", "-61.37", "Expenses:Food")
    desk.ledger(typed + "2026-01-05 balance Assets:Checking 8738.63 USD\n")
    assert actions(desk.write(desk.statement(f"{RENT}\n{FOOD}"))) == ["new", "duplicate"]
    assert '2026-01-04 * "Market"' in desk.text
    assert desk.errors == []


def test_a_download_at_midday_does_not_break_the_next_import(desk):
    morning = f"{RENT},8800.00\n{FOOD},8738.63\n{COFFEE},8734.13"
    desk.write(desk.statement(morning, header=WITH_BALANCE))
    assert "2026-01-10 balance Assets:Checking" in desk.text
    later = f"{COFFEE},8734.13\n{COFFEE},8729.63\n2026-01-12,GREEN GROCER,-20.00,8709.63"
    result = desk.write(desk.statement(later, header=WITH_BALANCE))
    assert actions(result) == ["duplicate", "new", "new"]
    assert desk.errors == []


def test_a_break_names_the_row_and_the_entries_that_the_statement_lacks(desk):
    desk.ledger(entry("2026-01-03", "Typed twice", "-33.00", "Expenses:Fuel"))
    rows = f"{RENT},8800.00\n{FOOD},8738.63\n{COFFEE},8734.13"
    result = desk.classify(desk.statement(rows, header=WITH_BALANCE))
    assert statuses(result) == {CHECKING: "unexplained"}
    notes = "\n".join(result.verdicts[0].notes)
    assert "checking.csv:3" in notes
    assert 'lacks 2026-01-03 "Typed twice" -33.00 USD' in notes


def test_a_gap_from_before_the_statement_is_inherited_and_not_asserted(desk):
    rows = f"{RENT},8700.00\n{FOOD},8638.63\n{COFFEE},8634.13"
    assert statuses(desk.write(desk.statement(rows, header=WITH_BALANCE))) == {
        CHECKING: "inherited"
    }
    assert " balance " not in desk.text


def test_a_statement_of_one_day_cannot_be_blamed_for_an_older_gap(desk):
    rows = desk.statement(f"{COFFEE},95.50\n{COFFEE},91.00", header=WITH_BALANCE)
    assert actions(desk.write(rows)) == ["new", "new"]


def test_a_month_of_daily_fares_typed_a_day_early_is_matched_one_to_one(desk):
    days = range(2, 28)
    typed = (entry(f"2026-01-{day - 1:02}", "Coffee", "-4.50", "Expenses:Coffee") for day in days)
    desk.ledger("".join(typed))
    rows = "\n".join(f"2026-01-{day:02},CORNER CAFE,-4.50" for day in (*days, 28))
    result = desk.classify(desk.statement(f"2026-01-01,GREEN GROCER,-61.37\n{rows}"))
    assert actions(result) == ["new", *["duplicate"] * 26, "new"]
    assert not any(reviews(result))


def test_a_doubtful_duplicate_leaves_a_trace_but_no_id(desk):
    desk.ledger(entry("2026-01-03", "Present for Oma", "-61.37", "Expenses:Rent"))
    rows = desk.statement(f"{RENT}\n{FOOD}\n{COFFEE}")
    result = desk.write(rows)
    assert (actions(result)[1], reviews(result)[1]) == ("duplicate", True)
    assert "gets no entry" in result.notes[0]
    assert 'ledgertot-doubt: "2026-01-04 GREEN GROCER"' in desk.text
    assert result.decisions[1].id not in desk.text
    assert desk.classify(rows).patch.is_empty


def test_an_entry_with_a_mistyped_amount_is_named_and_its_row_marked(desk):
    desk.ledger(entry("2026-01-04", "Green Grocer", "-63.17", "Expenses:Food"))
    result = desk.classify(desk.statement(f"{RENT}\n{FOOD}\n{COFFEE}"))
    assert (actions(result), reviews(result)) == (["new"] * 3, [False, True, False])
    assert '"Green Grocer" -63.17 USD is in the ledger, but not' in result.warnings[0]


def test_an_opening_balance_is_written_once_and_works(desk):
    desk.ledger(past=False)
    rows = desk.statement(f"{RENT},8800.00\n{FOOD},8738.63\n{COFFEE},8734.13", header=WITH_BALANCE)
    assert "10000.00 USD" in desk.write(rows).notes[0]
    assert statuses(desk.write(rows)) == {CHECKING: "holds"}
    assert desk.text.count(f"pad {CHECKING}") == 1
    assert desk.errors == []


def test_a_cards_available_credit_is_no_opening_balance(desk):
    desk.ledger(past=False)
    rows = desk.statement(f"{FOOD},4938.63\n{COFFEE},4934.13", CARD, header=WITH_BALANCE)
    result = desk.write(rows, read=ReadOptions(sign="keep"))
    assert actions(result) == ["new", "new"]
    assert f"balance {CARD}" not in desk.text
    assert f"pad {CARD}" not in desk.text


@pytest.mark.parametrize("is_one_run", [False, True])
def test_a_twin_that_the_opening_balance_does_not_have_is_new(desk, is_one_run):
    ticket = "2026-01-13,DELTA AIR,-312.40"
    first = desk.statement(f"{RENT},8800.00\n{ticket},8487.60", name="a.csv", header=WITH_BALANCE)
    rows = f"{ticket},8175.20\n2026-01-18,GREEN GROCER,-52.11,8123.09"
    second = desk.statement(rows, name="b.csv", header=WITH_BALANCE)
    for run in [(first, second)] if is_one_run else [(first,), (second,)]:
        desk.write(*run)
    assert (desk.totals()[CHECKING], desk.errors) == (Decimal("8123.09"), [])
    assert desk.classify(second).patch.is_empty


def test_rows_that_cancel_out_are_repeats_though_the_opening_balance_fits(desk):
    both = "2026-01-13,DELTA AIR,-312.40,8487.60\n2026-01-13,DELTA AIR,312.40,8800.00"
    desk.write(desk.statement(f"{RENT},8800.00\n{both}", header=WITH_BALANCE))
    rows = desk.statement(f"{both}\n2026-01-18,GREEN GROCER,-52.11,8747.89", header=WITH_BALANCE)
    assert actions(desk.classify(rows)) == ["duplicate", "duplicate", "new"]


def test_a_round_amount_at_another_shop_weeks_apart_is_not_a_duplicate(desk):
    desk.ledger(entry("2026-01-03", "Dinner with Anna", "-20.00", "Expenses:Food"))
    rows = desk.statement(f"{RENT}\n2026-01-20,ZORVANT 12,-20.00\n2026-01-25,CORNER CAFE,-4.50")
    assert actions(desk.classify(rows)) == ["new"] * 3


def test_a_row_that_was_merged_into_anothers_entry_is_not_booked_again(desk):
    desk.write(desk.statement(f"{RENT}\n{FOOD}"))
    desk.path.write_text(desk.text.replace("61.37", "101.37"))
    rows = desk.statement(f"{RENT}\n{FOOD}\n2026-01-04,GREEN GROCER,-40.00\n{COFFEE}")
    assert actions(desk.write(rows)) == ["duplicate"] * 3 + ["new"]
    assert desk.text.count("101.37") == 2


def test_a_merged_entry_takes_no_row_from_after_the_last_import(desk):
    desk.write(desk.statement(f"{FOOD}\n{COFFEE}"))
    before, _, last = desk.text.rpartition("2026-01-10")
    desk.path.write_text(f"{before}2026-01-10{last.replace('4.50', '9.00')}")
    rows = desk.statement(f"{FOOD}\n{COFFEE}\n2026-01-12,CORNER CAFE,-4.50")
    assert actions(desk.classify(rows)) == ["duplicate", "duplicate", "new"]


def test_a_pending_row_that_settles_with_a_tip_is_asked_about(desk):
    first = f"{RENT},8800.00\n{FOOD},8738.63\n2026-01-09,SHELL,-8.63,8730.00\n{COFFEE},"
    desk.write(desk.statement(first, header=WITH_BALANCE))
    rows = "2026-01-12,CORNER CAFE,-5.40,8724.60\n2026-01-18,GREEN GROCER,-52.11,8672.49"
    result = desk.classify(desk.statement(rows, header=WITH_BALANCE))
    assert reviews(result) == [True, False]
    assert "it may be the entry of 2026-01-10" in result.decisions[0].reason
