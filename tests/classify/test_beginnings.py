"""Transfers that are under way when an account's books begin, and older statements."""

import pytest

from ledgertot.model.candidate import Action, Label, Pin
from tests.classify.desk import CARD, CHECKING, SAVINGS, entry, imported, labels, reviews

WITH_BALANCE = "Date,Description,Amount,Balance"
OPENINGS = "Equity:Opening"


def first_january(desk):
    """The deposit of the 2nd left checking in December, before the books begin."""
    desk.ledger(past=False)
    checking = """
        2026-01-02,OAK PROPERTY RENT,-1350.00,3650.00
        2026-01-13,TRANSFER TO SAVINGS,-250.00,3400.00
        2026-01-30,GREEN GROCER,-60.00,3340.00
    """
    savings = "2026-01-02,TRANSFER FROM CHECKING,250.00\n2026-01-15,TRANSFER FROM CHECKING,250.00"
    return desk.statement(checking, header=WITH_BALANCE), desk.statement(savings, SAVINGS)


@pytest.mark.parametrize("is_answered", [False, True])
@pytest.mark.parametrize("is_together", [False, True])
def test_a_transfer_that_left_before_the_books_begin_is_in_the_opening_balance(
    desk, is_together, is_answered
):
    checking, savings = first_january(desk)
    if not is_together:
        desk.write(checking)
    session = desk.session(*([savings, checking] if is_together else [savings]))
    result = session.run({0: Pin(Label(Action.NEW, (CHECKING,)))} if is_answered else {})
    assert labels(result)[0] == OPENINGS and reviews(result)[0] is not is_answered
    session.write(result)
    assert (desk.totals()[CHECKING], desk.totals()[SAVINGS], desk.errors) == (3340, 500, [])


def test_an_older_statement_completes_such_a_transfer(desk):
    session = desk.session(*first_january(desk))
    session.write(session.run({3: Pin(Label(Action.NEW, (OPENINGS,)))}))
    rows = "2025-12-10,GREEN GROCER,-50.00,5250.00\n2025-12-30,TRANSFER TO SAVINGS,-250.00,5000.00"
    desk.write(desk.statement(rows, name="december.csv", header=WITH_BALANCE))
    totals = desk.totals()
    assert (totals[CHECKING], totals[SAVINGS], totals[OPENINGS]) == (3340, 500, -5300)
    assert desk.errors == []


def test_such_a_transfer_teaches_nothing_about_the_next(desk):
    checking, _ = first_january(desk)
    rows = "2026-01-01,INTEREST PAID,2.00\n2026-01-02,WEB XFER 7730,250.00"
    session = desk.session(desk.statement(rows, SAVINGS), checking)
    answers = enumerate(("Income:Interest", OPENINGS))
    session.write(session.run({at: Pin(Label(Action.NEW, (name,))) for at, name in answers}))
    result = desk.classify(desk.statement("2026-02-02,WEB XFER 7730,250.00", SAVINGS))
    assert labels(result) != [OPENINGS]


@pytest.mark.parametrize("obstacle", ["no opening balance", "closed", "rule"])
def test_an_answer_stands_where_no_opening_balance_can_have_the_other_half(desk, obstacle):
    checking, savings = first_january(desk)
    rules = []
    if obstacle == "closed":
        rows = "2026-01-02,OAK PROPERTY RENT,-1350.00\n2026-01-30,GREEN GROCER,-60.00"
        desk.ledger(entry("2026-01-01", "Opening", "5000.00", OPENINGS), past=False)
        desk.path.write_text(f"{desk.text}2026-01-01 close {OPENINGS}\n", encoding="utf-8")
        checking = desk.statement(rows)
    elif obstacle == "rule":
        rules = desk.rules('[[rule]]\ncontains = "TRANSFER FROM"\nforbid = "Equity"\n')
    else:
        checking = desk.statement("2026-01-02,OAK PROPERTY RENT,-13.00\n2026-01-30,GROCER,-6.00")
    desk.write(checking)
    result = desk.session(savings, rules=rules).run({0: Pin(Label(Action.NEW, (CHECKING,)))})
    assert labels(result)[0] == CHECKING


def test_a_confirmed_entry_against_the_opening_account_is_no_other_half(desk):
    old_bank = imported("2026-01-14", "FROM OLD BANK", "100.00", OPENINGS, SAVINGS)
    desk.ledger(old_bank)
    desk.write(desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00"))
    assert desk.totals()[SAVINGS] == 1424


def half_years(desk):
    """Each month's transfer leaves checking on the 30th, and reaches savings two days later."""
    desk.ledger(past=False)
    moves = {CHECKING: [], SAVINGS: [("2025-04-02", "TRANSFER FROM CHECKING", 500)]}
    for month in range(4, 10):
        moves[CHECKING].append((f"2025-{month:02}-01", "OAK PROPERTY RENT", -1200))
        moves[CHECKING].append((f"2025-{month:02}-30", "TRANSFER TO SAVINGS", -500))
        moves[SAVINGS].append((f"2025-{month:02}-20", "INTEREST PAID", month))
        moves[SAVINGS].append((f"2025-{month + 1:02}-02", "TRANSFER FROM CHECKING", 500))
    files = {}
    for account, cut in (CHECKING, "2025-07"), (SAVINGS, "2025-07-10"):
        balance, lines = 20_000, {"old": [], "new": []}
        for day, text, amount in moves[account]:
            balance += amount
            lines["old" if day < cut else "new"].append(f"{day},{text},{amount}.00,{balance}.00")
        for age, own in lines.items():
            name = f"{age} {account[7:].lower()}"
            files[name] = desk.statement("\n".join(own), account, f"{name}.csv", WITH_BALANCE)
    return files


@pytest.mark.parametrize(
    "runs",
    [
        [["old savings"], ["old checking"]],
        [["old checking"], ["old savings"]],
        [["old checking", "old savings"]],
    ],
)
def test_older_statements_give_the_same_books_in_any_order(desk, runs):
    files = half_years(desk)
    for names in [["new checking", "new savings"], *runs]:
        session = desk.session(*(files[name] for name in names))
        flagged = ((at, each) for at, each in enumerate(session.run().decisions) if each.review)
        session.write(session.run({at: Pin(each.label) for at, each in flagged}))
    totals = desk.totals()
    assert (totals[CHECKING], totals[SAVINGS], totals[OPENINGS]) == (9_800, 23_539, -40_500)
    assert "Assets:InTransit" not in totals and desk.errors == []
    assert f"2025-03-31 pad {CHECKING}" in desk.text


def test_a_pad_that_cannot_move_before_older_rows_is_named(desk):
    desk.ledger(past=False)
    july = "2025-07-01,OAK PROPERTY RENT,-1200.00,3800.00\n2025-07-20,GROCER,-50.00,3750.00"
    desk.write(desk.statement(july, header=WITH_BALANCE))
    may = "2025-05-01,OAK PROPERTY RENT,-1200.00,5350.00\n2025-05-20,GROCER,-50.00,5300.00"
    result = desk.classify(desk.statement(may, header=WITH_BALANCE))
    assert any("stays on 2025-06-30" in note and "300.00 USD" in note for note in result.notes)


def test_a_cards_older_download_ends_between_the_two_days_of_a_payment(desk):
    desk.ledger(past=False)
    paid = desk.session(desk.statement("2025-08-05,CARD AUTOPAY,-80.00"))
    paid.write(paid.run({0: Pin(Label(Action.NEW, (CARD,)))}))
    checking = "2025-08-20,GROCER,-50.00,950.00\n2025-09-01,CARD AUTOPAY,-229.39,720.61"
    card = "2025-09-03,PAYMENT THANK YOU,229.39,-100.00\n2025-09-12,SHELL OIL,-40.00,-140.00"
    new = ((checking, CHECKING), (card, CARD))
    desk.write(*(desk.statement(*each, header=WITH_BALANCE) for each in new))
    older = """
        2025-08-02,SHELL OIL,-41.00,-367.39
        2025-08-06,PAYMENT THANK YOU,80.00,-287.39
        2025-09-02,SHELL OIL,-42.00,-329.39
    """
    desk.write(desk.statement(older, CARD, header=WITH_BALANCE))
    assert f"2025-08-01 pad {CARD}" in desk.text
    assert (desk.totals()[CARD], desk.errors) == (-140, [])


def test_an_owners_draw_is_no_transfer_with_an_account_that_is_new(desk):
    draw = imported("2026-01-05", "OWNER DRAW", "-500.00", OPENINGS)
    desk.ledger(f"2025-01-01 open Assets:Reserve\n{draw}")
    desk.write(desk.statement("2026-01-08,TRANSFER FROM CHECKING,500.00", "Assets:Reserve"))
    assert draw in desk.text


def test_a_pad_after_a_typed_opening_stays_without_a_word(desk):
    text = entry("2026-01-01", "Opening", "900.00", OPENINGS)
    pad = f"2026-01-07 pad {CHECKING} {OPENINGS}\n2026-01-08 balance {CHECKING} 800.00 USD\n"
    desk.ledger(text + pad, past=False)
    result = desk.write(desk.statement("2026-01-02,GROCER,-50.00\n2026-01-20,GROCER,-60.00"))
    assert pad in desk.text and not any("The pad" in note for note in result.notes)


ARCHIVED = entry("2025-12-31", "Opening balances", "500.00", "Equity:Opening")
ACROSS_THE_YEARS = """
    2025-12-12,GREEN GROCER,-60.00,510.00
    2025-12-15,CORNER CAFE,-4.50,505.50
    2025-12-30,SHELL OIL,-5.50,500.00
    2026-01-05,GREEN GROCER,-61.00,439.00
    2026-01-09,CORNER CAFE,-4.50,434.50
"""


def test_rows_before_an_opening_entry_are_in_it_already(desk):
    desk.ledger(ARCHIVED, past=False)
    rows = "\n".join(line.rpartition(",")[0] for line in ACROSS_THE_YEARS.splitlines())
    result = desk.classify(desk.statement(rows))
    assert [each.action.value for each in result.decisions] == ["duplicate"] * 2 + ["new"] * 3
    (warning,) = result.warnings
    assert "on 2025-12-31 already has 2 rows of earlier days" in warning
    late = result.decisions[2]
    assert late.review and "in the opening balance of 2025-12-31" in str(late.cause)
    desk.write(desk.statement(rows))
    assert desk.classify(desk.statement(rows)).patch.is_empty


def test_a_balance_shows_that_an_opening_entry_has_its_last_days_too(desk):
    desk.ledger(ARCHIVED, past=False)
    desk.write(desk.statement(ACROSS_THE_YEARS, header="Date,Description,Amount,Balance"))
    assert str(desk.totals()[CHECKING]) == "434.50" and desk.errors == []


def test_the_day_of_an_opening_entry_that_begins_a_month_is_new(desk):
    desk.ledger(ARCHIVED.replace("2025-12-31", "2026-01-01"), past=False)
    (decision,) = desk.classify(desk.statement("2026-01-01,SHELL OIL,-5.50")).decisions
    assert "duplicate" not in [str(each.label) for each in decision.alternatives]


@pytest.mark.parametrize(
    "text",
    [
        f"2025-12-01 pad {CHECKING} {OPENINGS}\n2025-12-02 balance {CHECKING} 9.00 USD\n{ARCHIVED}",
        "2025-01-01 open Equity:Owner\n" + ARCHIVED.replace(OPENINGS, "Equity:Owner"),
        ARCHIVED.replace("USD", "GBP"),
    ],
    ids=["a correction", "a contribution", "another currency"],
)
def test_rows_before_another_entry_against_equity_are_new(desk, text):
    desk.ledger(text, past=False)
    row = desk.statement("2025-12-12,GROCER,-60.00,USD", header="Date,Text,Amount,Currency")
    assert desk.classify(row).decisions[0].action is Action.NEW
