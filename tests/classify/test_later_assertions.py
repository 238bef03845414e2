"""A typed balance that the bank struck on another day than the rows around it have."""

import pytest

from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.workflows.repair import prepare_repair
from tests.classify.desk import CARD, SAVINGS, entry, reviews, statuses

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


def test_a_transfer_that_was_under_way_is_named(desk):
    sent = desk.statement("2026-01-30,TRANSFER TO SAVINGS,-100.00")
    desk.write(sent, desk.statement("2026-02-03,TRANSFER FROM CHECKING,100.00", SAVINGS))
    result = repair(desk, f"2026-02-01 balance {SAVINGS} 1224.00 USD\n").run()
    assert result.patch.is_empty
    (note,) = result.verdicts[0].notes
    assert f"was under way: {SAVINGS} has it on 2026-02-03" in note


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
