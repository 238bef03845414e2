"""A typed balance that the bank struck on another day than the rows around it have."""

from decimal import Decimal

import pytest

from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.statements import ReadOptions
from ledgertot.workflows.repair import prepare_repair
from tests.classify.desk import CARD, CHECKING, SAVINGS, entry, imported, parts, reviews, statuses

BOTH_DAYS = "Transaction Date,Post Date,Description,Amount"
PURCHASES = """
    2026-01-24,2026-01-26,SHELL OIL,-40.00
    2026-01-30,2026-02-02,SHELL OIL,-18.20
    2026-01-30,2026-01-31,SHELL OIL,-31.07
    2026-01-31,2026-02-03,ZORVANT,-16.15
"""
BALANCE = f"2026-02-01 balance {CARD} -71.07 USD\n"


def repair(desk, assertion, **options):
    desk.path.write_text(desk.text + assertion)
    return prepare_repair(desk.path, desk.folder, **options)


def test_repair_moves_purchases_to_the_days_when_they_posted(desk):
    rows = desk.statement(PURCHASES, CARD, header=BOTH_DAYS)
    desk.write(rows)
    booked, session = desk.booked(), repair(desk, BALANCE)
    assert "which the bank posted later" in desk.classify(rows).verdicts[0].notes[0]
    session.write(session.run())
    assert (desk.errors, desk.booked()) == ([], booked)
    assert '2026-02-02 * "SHELL OIL"' in desk.text
    assert desk.classify(rows).patch.is_empty


@pytest.mark.parametrize("account", ["Expenses:Food", "Expenses:Uncategorized"])
def test_an_answer_about_the_account_keeps_the_new_date(desk, account):
    desk.write(desk.statement(PURCHASES, CARD, header=BOTH_DAYS))
    session = repair(desk, BALANCE, flagged=True)
    session.run()
    (at,) = (at for at, row in enumerate(session.rows) if row.description == "ZORVANT")
    session.write(session.run({at: Pin(Label(Action.NEW, (account,)))}))
    assert desk.errors == []
    assert [(account, "16.15 USD"), (CARD, "-16.15 USD")] in desk.booked("2026-02-03")


def test_purchases_with_one_date_are_named(desk):
    lines = (line.split(",") for line in PURCHASES.split("\n")[1:-1])
    desk.write(desk.statement("\n".join(",".join([a, *rest]) for a, _, *rest in lines), CARD))
    result = repair(desk, BALANCE).run()
    assert result.patch.is_empty
    assert result.verdicts[0].notes[-1] == (
        'or it holds without 2026-01-30 "SHELL OIL", 2026-01-31 "ZORVANT"; '
        "if the bank posted them later, date them 2026-02-01"
    )


UNDER_WAY = f"2026-02-01 balance {SAVINGS} 1224.00 USD\n"
APART = [
    [(CHECKING, "-100.00 USD"), ("Assets:InTransit", "100.00 USD")],
    [("Assets:InTransit", "-100.00 USD"), (SAVINGS, "100.00 USD")],
]


def transferred(desk):
    """The two files of a transfer that is one entry of 30 January, and arrived on 3 February."""
    sent = desk.statement("2026-01-30,TRANSFER TO SAVINGS,-100.00")
    desk.write(sent, saved := desk.statement("2026-02-03,TRANSFER FROM CHECKING,100.00", SAVINGS))
    return sent, saved


@pytest.mark.parametrize("pins", [{}, {0: Pin(Label(Action.NEW, ("Assets:InTransit",)))}])
def test_repair_makes_two_entries_of_a_transfer_that_was_under_way(desk, pins):
    files = transferred(desk)
    desk.path.write_text(desk.text.replace('FROM CHECKING"', 'FROM CHECKING" ; for the roof'))
    session = repair(desk, UNDER_WAY)
    (moved,) = session.run().rebooked
    assert f"was under way: {SAVINGS} has it on 2026-02-03" in str(moved.rebooking.cause)
    session.write(session.run(pins))
    assert (desk.errors, desk.booked()) == ([], APART) and "; for the roof" in desk.text
    assert desk.classify(*files).patch.is_empty


def test_it_is_named_if_the_account_for_transit_is_not_open(desk):
    transferred(desk)
    result = repair(desk, f"{UNDER_WAY}2026-03-01 open Assets:InTransit\n").run()
    assert result.patch.is_empty and "was under way" in result.verdicts[0].notes[0]


def test_the_next_import_does_so_too(desk):
    transferred(desk)
    desk.path.write_text(desk.text + UNDER_WAY)
    rows = "2026-02-03,TRANSFER FROM CHECKING,100.00\n2026-02-20,INTEREST PAID,2.00"
    desk.write(desk.statement(rows, SAVINGS))
    assert (desk.errors, desk.booked()[:2]) == ([], APART)


def test_a_purchase_of_the_closing_day_posts_after_the_cards_balance(desk):
    desk.ledger(f"2026-01-24 balance {CARD} -40.00 USD\n")
    rows = "2026-01-04,SHELL OIL,-40.00\n2026-01-23,SHELL OIL,-35.12\n2026-01-28,SHELL OIL,-38.00"
    result = desk.write(desk.statement(rows, CARD))
    assert (reviews(result), desk.errors) == ([False, True, False], [])


def test_a_balance_weeks_after_a_busy_cards_last_row_waits(desk):
    days = (f"2025-12-{day:02}" for day in range(1, 31))
    past = "".join(entry(day, "METRO", "-2.00", "Expenses:Fuel", CARD) for day in days)
    desk.ledger(f"{past}2026-01-24 balance {CARD} -500.00 USD\n", past=False)
    result = desk.classify(desk.statement("2026-01-04,SHELL OIL,-40.00", CARD))
    assert statuses(result) == {CARD: "pending"}


def test_late_rows_do_not_hide_an_entry_that_the_card_lacks(desk):
    stray = entry("2026-01-14", "Barber", "-35.12", "Expenses:Rent", CARD)
    desk.ledger(f"{stray}2026-01-24 balance {CARD} -75.12 USD\n")
    rows = "2026-01-04,SHELL OIL,-40.00\n2026-01-22,KIOSK,-15.12\n2026-01-23,SHELL OIL,-20.00"
    assert statuses(desk.classify(desk.statement(rows, CARD))) == {CARD: "unexplained"}


def padded_card(desk, first, header):
    desk.ledger(past=False)
    desk.write(desk.statement(first, CARD, header=header), read=ReadOptions(sign="keep"))
    opening = f"2026-01-01 pad {CARD} Equity:Opening\n2026-01-08 balance {CARD} -440.00 USD\n"
    desk.path.write_text(desk.text + opening)


def test_an_opening_balance_swallows_no_purchase_that_posted_after_it(desk):
    padded_card(desk, "2026-01-03,2026-01-05,SHELL OIL,-40.00", BOTH_DAYS)
    rows = desk.statement("2026-01-07,2026-01-09,SHELL OIL,-51.39", CARD, header=BOTH_DAYS)
    assert reviews(desk.write(rows, read=ReadOptions(sign="keep"))) == [True]
    assert desk.totals()[CARD] == Decimal("-491.39")


def test_the_report_says_what_an_opening_balance_swallows(desk):
    padded_card(desk, "2026-01-03,SHELL OIL,-40.00", "Date,Description,Amount")
    result = desk.classify(desk.statement("2026-01-07,SHELL OIL,-51.39", CARD))
    assert "takes up -51.39 USD of these rows" in result.notes[0]


def test_another_accounts_balance_waits_for_the_days_since_its_last_import(desk):
    desk.write(
        desk.statement("\n".join(f"2026-01-{day},CORNER CAFE,-4.50" for day in (11, 12, 14)))
    )
    desk.path.write_text(f"{desk.text}2026-01-17 balance {CHECKING} 9970.11 USD\n")
    result = desk.classify(desk.statement("2026-01-16,SHELL OIL,-40.00", CARD))
    assert statuses(result) == {CHECKING: "pending"}


def test_a_first_balance_of_an_account_that_was_only_fed_asks_for_a_pad(desk):
    fed = imported("2026-01-04", "To savings", "-100.00", SAVINGS)
    desk.ledger(f"{fed}2026-01-08 balance {SAVINGS} 5310.44 USD\n", past=False)
    (verdict,) = desk.classify(desk.statement("2026-01-06,CORNER CAFE,-4.50")).verdicts
    assert f'add "2026-01-03 pad {SAVINGS} Equity:Opening"' in verdict.notes[0]


def test_a_balance_from_midday_moves_and_doubles_no_fare(desk):
    desk.write(desk.statement("2026-01-05,SHELL OIL,-40.00\n2026-01-08,METRO,-5.60", CARD))
    desk.path.write_text(f"{desk.text}2026-01-11 balance {CARD} -51.20 USD\n")
    rows = "2026-01-08,METRO,-5.60\n2026-01-10,METRO,-2.80\n2026-01-11,METRO,-2.80"
    result = desk.classify(desk.statement(rows, CARD))
    assert statuses(result) == {CARD: "unexplained"}
    assert any("date it one day later" in note for note in result.verdicts[0].notes)


def test_a_loan_that_was_paid_out_is_not_told_to_pad_its_gap(desk):
    payout = imported("2026-01-04", "Lender", "5000.00", "Liabilities:Loan")
    desk.ledger(f"{payout}2026-01-08 balance Liabilities:Loan -5021.37 USD\n", past=False)
    (verdict,) = desk.classify(desk.statement("2026-01-06,CORNER CAFE,-4.50")).verdicts
    assert verdict.notes and not any("pad" in note for note in verdict.notes)


def test_a_quiet_accounts_statement_is_awaited_although_this_download_overlaps_the_last(desk):
    days = [f"2025-{number:02}-28" for number in range(1, 13)]
    text = "".join(
        entry(day, "Interest", "1.00", "Income:Interest", "Assets:Bonds") for day in days
    )
    desk.ledger(f"""2025-01-01 open Assets:Bonds\n{text}
2025-12-29 balance Assets:Bonds 12.00 USD\n2026-01-27 balance Assets:Bonds 13.00 USD\n""")
    rows = "2025-12-18,CORNER CAFE,-4.50\n2026-01-04,CORNER CAFE,-4.50\n2026-01-26,GROCER,-9.00"
    assert statuses(desk.classify(desk.statement(rows)))["Assets:Bonds"] == "pending"


def test_a_transfer_that_only_its_sender_has_reported_may_be_under_way(desk):
    desk.write(desk.statement("2026-01-28,TRANSFER TO SAVINGS,-100.00"))
    assert desk.booked() == [[(CHECKING, "-100.00 USD"), (SAVINGS, "100.00 USD")]]
    result = repair(desk, f"2026-02-01 balance {SAVINGS} 1224.00 USD\n").run()
    assert result.patch.is_empty
    assert "may have been under way" in result.verdicts[0].notes[0]


def test_a_purchase_that_is_misfiled_as_a_transfer_is_not_under_way(desk):
    desk.write(desk.statement("2026-01-30,GREEN GROCER,-60.42"))
    head, _, tail = desk.text.rpartition("Expenses:Food")
    desk.path.write_text(head + SAVINGS + tail, encoding="utf-8")
    result = repair(desk, f"2026-02-01 balance {SAVINGS} 1224.00 USD\n").run()
    assert statuses(result) == {SAVINGS: "repaired"}


def rolled_over(desk):
    """A deposit of 10,000.00 that began the books, and has paid 210.00 of interest."""
    text = "2025-01-01 open Assets:CD\n" + entry(
        "2025-01-01", "Opening", "10000.00", "Equity:Opening", "Assets:CD"
    )
    text += entry("2026-01-13", "CD MATURITY", "10210.00", "Assets:CD", flag="!")
    desk.ledger(text + entry("2026-01-13", "NEW CD", "-10000.00", "Assets:CD", flag="!"))


def test_repair_takes_the_interest_out_of_a_deposit_that_is_rolled_over(desk):
    rolled_over(desk)
    (moved,) = repair(desk, "2026-02-01 balance Assets:CD 10000.00 USD\n").run().rebooked
    assert parts(moved) == {"Assets:CD": "-10000.00", "Income:Interest": "-210.00"}


def test_repair_never_makes_an_expense_of_an_opening_balance(desk):
    text = entry("2025-01-01", "Opening", "10000.00", "Equity:Opening", "Assets:CD", flag="!")
    desk.ledger(f"2025-01-01 open Assets:CD\n{text}")
    moved = repair(desk, "2026-02-01 balance Assets:CD 0.00 USD\n").run().rebooked
    assert not any(str(each.label).startswith(("Expenses", "Income")) for each in moved)


def test_a_purchase_in_an_account_for_claims_is_not_called_under_way(desk):
    work = "Assets:Work"
    text = f"2025-01-01 open {work}\n" + entry("2025-11-03", "NS TRAIN", "-20.00", work)
    text += entry("2025-11-20", "Claim paid", "20.00", work)
    desk.ledger(text + imported("2026-01-28", "NS TRAIN", "-37.50", work))
    desk.path.write_text(desk.text.replace('cdef"\n', 'cdef"\n    ledgertot-text: "NS TRAIN"\n'))
    result = repair(desk, f"2026-02-01 balance {work} 0.00 USD\n").run()
    assert "under way" not in " ".join(note for each in result.verdicts for note in each.notes)
