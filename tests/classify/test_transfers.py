import datetime as dt
from decimal import Decimal
from itertools import permutations

import pytest

from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.statements import ReadOptions
from tests.classify.desk import (
    CARD,
    CHECKING,
    SAVINGS,
    Desk,
    actions,
    entry,
    imported,
    labels,
    parts,
    reviews,
    statuses,
)
from tests.workflows.test_repair import repaired


def month(desk, *, straddling):
    paid, credited = ("2026-01-31", "2026-02-02") if straddling else ("2026-01-19", "2026-01-21")
    desk.ledger(f"""
        2026-02-01 balance Assets:Checking 13738.63 USD
        2026-02-01 balance Assets:Savings 1326.00 USD
        2026-02-01 balance Liabilities:Card {"-80.00" if straddling else "0.00"} USD
        2026-02-01 balance Liabilities:Loan -5180.00 USD
    """)
    checking = f"""
        2026-01-02,OAK PROPERTY RENT,-1200.00
        2026-01-04,GREEN GROCER,-61.37
        2026-01-09,ACH CREDIT ZEPHYR LENDING,5180.00
        2026-01-16,TRANSFER TO SAVINGS,-100.00
        {paid},CARD AUTOPAY,-80.00
    """
    card = f"2026-01-04,SHELL OIL,-41.00\n2026-01-18,SHELL OIL,-39.00\n{credited},THANK YOU,80.00"
    savings = "2026-01-17,DEPOSIT 7730,100.00\n2026-01-20,INTEREST PAID,2.00"
    return desk.statement(checking), desk.statement(card, CARD), desk.statement(savings, SAVINGS)


def test_both_halves_become_one_transaction_that_remembers_both(desk):
    files = month(desk, straddling=False)
    assert actions(desk.write(*files)).count("transfer") == 4
    assert len(desk.booked()) == 8
    assert desk.text.count("ledgertot-id") == 10
    assert desk.errors == []


@pytest.mark.parametrize("straddling", [False, True])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_one_at_a_time_ends_in_the_same_books(desk, tmp_path_factory, order, straddling):
    together = Desk(tmp_path_factory.mktemp("together"))
    together.write(*month(together, straddling=straddling))
    files = month(desk, straddling=straddling)
    for index in order:
        desk.write(files[index])
    assert desk.errors == together.errors == []
    assert desk.booked() == together.booked()
    assert "Assets:InTransit" not in desk.totals()
    assert straddling or " ! " not in desk.text
    assert desk.classify(*files).patch.is_empty


def test_a_booked_payment_goes_into_transit_when_the_card_closes_without_it(desk):
    desk.write(desk.statement("2026-01-30,CARD AUTOPAY,-80.00"))
    january = desk.statement("2026-01-04,SHELL OIL,-41.00", CARD)
    result = desk.write(january, balances=["2026-02-01 Liabilities:Card -41.00 USD"])
    assert statuses(result) == {CARD: "repaired"}
    assert desk.totals()["Assets:InTransit"] == 80
    desk.write(desk.statement("2026-02-02,THANK YOU,80.00", CARD))
    assert "Assets:InTransit" not in desk.totals()
    assert desk.errors == []


def test_a_purchase_and_a_refund_of_one_amount_are_no_transfer(desk):
    card = desk.statement("2026-01-03,SHELL OIL,-45.00\n2026-01-04,SHELL OIL,40.00", CARD)
    result = desk.classify(desk.statement("2026-01-04,GREEN GROCER,-40.00"), card)
    assert labels(result) == ["Expenses:Food", "Expenses:Fuel", "Expenses:Fuel"]


EUROS = "Assets:Euros"
ABROAD = f"""
2025-01-01 open {EUROS} EUR
2025-11-03 * "WIRE ABROAD"
  {CHECKING}  -220.00 USD
  {EUROS}  200.00 EUR @@ 220.00 USD
2025-12-03 * "WIRE ABROAD"
  {CHECKING}  -110.00 USD
  {EUROS}  100.00 EUR @@ 110.00 USD
"""


@pytest.mark.parametrize("together", [True, False])
def test_a_transfer_between_currencies_has_a_total_price(desk, together):
    desk.ledger(ABROAD)
    sent = desk.statement("2026-01-05,WIRE ABROAD,-545.00")
    received = desk.statement("2026-01-06,GUTSCHRIFT,500.00", EUROS)
    for files in [(sent, received)] if together else [(sent,), (received,)]:
        desk.write(*files)
    assert "@@" in desk.text.split("2026-01-05")[1]
    assert desk.totals()[EUROS] == 800
    assert not {name for name in desk.totals() if "Transit" in name or "Uncat" in name}
    assert desk.errors == []


def test_a_foreign_amount_on_a_card_has_a_total_price(desk):
    header = "Date,Description,Amount,Currency,Original Amount,Original Currency"
    rows = desk.statement("2026-01-04,SHELL OIL,-43.70,USD,-40.00,EUR", CARD, header=header)
    assert parts(desk.write(rows).decisions[0]) == {"Expenses:Fuel": "40.00"}
    assert "40.00 EUR @@ 43.70 USD" in desk.text
    assert desk.errors == []


def test_an_answered_payment_can_still_be_in_transit(desk):
    desk.ledger("2026-02-01 balance Liabilities:Card -41.00 USD")
    card = desk.statement("2026-01-04,SHELL OIL,-41.00", CARD)
    session = desk.session(desk.statement("2026-01-30,BILL PAY 7731,-80.00"), card)
    result = session.run({0: Pin(Label(Action.NEW, (CARD,)))})
    assert not result.objections
    session.write(result)
    assert desk.totals()["Assets:InTransit"] == 80
    assert desk.errors == []


def test_a_row_in_two_downloads_is_not_the_half_of_two_transfers(desk):
    sent = "\n".join(f"2026-01-{day},TRANSFER TO SAVINGS,-100.00" for day in (13, 20, 30))
    first = "2026-01-05,INTEREST PAID,2.00\n2026-01-16,TRANSFER FROM CHECKING,100.00"
    second = "2026-01-16,TRANSFER FROM CHECKING,100.00\n2026-01-23,TRANSFER FROM CHECKING,100.00"
    second += "\n2026-01-30,INTEREST PAID,2.01"
    files = [desk.statement(rows, SAVINGS, f"{n}.csv") for n, rows in enumerate((first, second))]
    assert actions(desk.classify(desk.statement(sent), *files)).count("duplicate") == 1


def test_two_rows_that_repeat_different_typed_transfers_are_no_new_one(desk):
    desk.ledger(
        "".join(entry(f"2026-01-{day}", "Transfer", "-500.00", SAVINGS) for day in (22, 24))
    )
    received = "\n".join(f"2026-01-{day},TRANSFER FROM CHECKING,500.00" for day in (26, 28))
    sent = "2026-01-26,TRANSFER TO SAVINGS,-500.00"
    result = desk.classify(desk.statement(sent), desk.statement(received, SAVINGS))
    assert actions(result) == ["duplicate"] * 3


def test_a_transfer_at_the_edge_of_both_accounts_downloads_is_booked_once(desk):
    files = [
        desk.statement(f"{rows}\n2026-01-13,{half}", account, f"{name}-{account[-3:]}.csv")
        for account, half in ((CHECKING, "TRANSFER TO SAVINGS,-100"), (SAVINGS, "DEPOSIT,100"))
        for name, rows in (("a", "2026-01-02,INTEREST PAID,2.00"), ("b", "2026-01-28,FEE,-1.00"))
    ]
    result = desk.classify(*files)
    assert actions(result).count("transfer") == 2


def test_a_transfer_that_arrives_less_a_fee_is_not_doubled_quietly(desk):
    desk.write(desk.statement("2026-01-16,TRANSFER TO SAVINGS,-1025.00"))
    rows = "2026-01-17,TRANSFER TO SAVINGS,1000.00\n2026-01-20,INTEREST PAID,2.00"
    arrival = desk.classify(desk.statement(rows, SAVINGS)).decisions[0]
    assert arrival.review and "2026-01-16, which has 1,025.00 in Assets:Savings" in arrival.reason


def test_a_card_that_is_for_once_paid_from_savings_is_not_paid_twice_quietly(desk):
    card = desk.statement("2026-01-18,SHELL OIL,-40.00\n2026-01-19,CARD AUTOPAY,80.00", CARD)
    assert not desk.write(card).decisions[1].review
    rows = "2026-01-19,CARD AUTOPAY,-80.00\n2026-01-20,INTEREST PAID,2.00"
    payment = desk.classify(desk.statement(rows, SAVINGS)).decisions[0]
    assert payment.review and '"CARD AUTOPAY" on Assets:Checking' in payment.reason


def test_two_halves_are_not_booked_twice_to_close_a_gap(desk):
    received = (f"2025-{month:02}-17" for month in range(1, 13))
    past = "".join(entry(day, "FROM CHECKING", "100.00", CHECKING, SAVINGS) for day in received)
    desk.ledger(f"{past}2026-02-01 balance Assets:Checking 7338.63 USD")
    rows = """
        2026-01-02,OAK PROPERTY RENT,-1200.00
        2026-01-16,TRANSFER TO SAVINGS,-100.00
        2026-01-30,GREEN GROCER,-61.37
    """
    savings = desk.statement("2026-01-17,FROM CHECKING,100.00", SAVINGS)
    result = desk.classify(desk.statement(rows), savings)
    assert actions(result).count("transfer") == 2
    assert result.objections and not any(reviews(result)[3:])


def test_a_known_payees_row_is_not_the_half_of_a_transfer_of_its_amount(desk):
    gifts = (f"2025-{month:02}-11" for month in range(1, 13))
    desk.ledger("".join(entry(day, "FOOD BANK", "-100.00", "Expenses:Food") for day in gifts))
    savings = desk.statement("2026-01-13,TRANSFER FROM CHECKING,100.00", SAVINGS)
    result = desk.classify(desk.statement("2026-01-11,FOOD BANK,-100.00"), savings)
    assert labels(result)[0] == "Expenses:Food"


def test_cash_from_a_machine_is_never_in_transit(desk):
    drawn = (f"2025-{month:02}-27" for month in range(1, 13))
    past = "".join(entry(day, "ATM WITHDRAWAL", "-50.00", "Assets:Cash") for day in drawn)
    desk.ledger(f"2025-01-01 open Assets:Cash\n{past}2026-02-01 balance Assets:Cash 600.00 USD")
    result = desk.classify(desk.statement("2026-01-28,ATM WITHDRAWAL,-50.00"))
    assert labels(result) == ["Assets:Cash"]
    assert result.objections


def test_a_known_payees_row_is_not_dropped_for_a_guess_of_its_amount(desk):
    paid = (f"2025-{month:02}-16" for month in range(1, 13))
    cleaner = "".join(entry(day, "MARIA LOPEZ", "-70.00", "Expenses:Food") for day in paid)
    marks = '\n    ledgertot-id: "1:00f0613c02c5c8d9"\n    ledgertot-text: "ECHECK DEPOSIT"'
    guess = entry("2026-01-18", "ECHECK DEPOSIT", "70.00", CHECKING, SAVINGS, "!")
    desk.ledger(cleaner + guess.replace(" USD", f" USD{marks}"))
    rows = """
        2026-01-02,OAK PROPERTY RENT,-1200.00,7960.00
        2026-01-16,MARIA LOPEZ,-70.00,7890.00
        2026-01-30,CORNER CAFE,-4.50,7885.50
    """
    result = desk.write(desk.statement(rows, header="Date,Description,Amount,Balance"))
    assert actions(result) == ["new"] * 3
    assert desk.totals()[CHECKING] == Decimal("7885.50") and desk.errors == []


def test_money_is_not_in_transit_to_an_account_whose_statement_goes_on_without_it(desk):
    desk.ledger("2026-01-20 balance Assets:Savings 1224.00 USD")
    savings = desk.statement("2026-01-02,INTEREST PAID,2.00\n2026-01-30,FEE,-2.00", SAVINGS)
    result = desk.classify(desk.statement("2026-01-16,QORVEX 4471,-100.00"), savings)
    assert "Assets:InTransit" not in labels(result)[0]


def test_two_rows_that_are_answered_with_each_others_account_are_one_transfer(desk):
    sent = desk.statement("2026-01-08,ZORVANT 12,-1500.00")
    session = desk.session(sent, desk.statement("2026-01-20,QUILL 7,1500.00", CARD))
    pins = {0: Pin(Label(Action.NEW, (CARD,))), 1: Pin(Label(Action.NEW, (CHECKING,)))}
    session.write(session.run(pins))
    assert desk.booked() == [[(CHECKING, "-1500.00 USD"), (CARD, "1500.00 USD")]]


def test_a_transfer_that_left_in_a_month_which_is_imported_later_waits_in_transit(desk):
    header = "Date,Description,Amount,Balance"
    desk.write(desk.statement("2026-02-02,TRANSFER TO SAVINGS,100.00", SAVINGS))
    february = "2026-02-01,CORNER CAFE,-4.50,8695.50\n2026-02-27,CORNER CAFE,-4.50,8691.00"
    desk.write(desk.statement(february, header=header))
    january = "2026-01-02,OAK PROPERTY RENT,-1200.00\n2026-01-30,TRANSFER TO SAVINGS,-100.00"
    desk.write(desk.statement(january))
    totals = desk.totals()
    assert (totals[CHECKING], totals[SAVINGS], "Assets:InTransit" in totals) == (8691, 1324, False)


def test_the_two_copies_of_a_doubled_transfer_do_not_become_spending_and_income(desk):
    def half(day, account, amount, other):
        marks = f'    ledgertot-id: "1:{day}"\n    ledgertot-text: "ONLINE TRANSFER"\n'
        return f'2026-01-{day} ! "Transfer"\n  {account} {amount} USD\n{marks}  {other}\n\n'

    desk.ledger(
        half(13, SAVINGS, "-700.00", CHECKING)
        + half(14, CHECKING, "700.00", SAVINGS)
        + f"2026-02-01 balance {CHECKING} 10695.50 USD\n2026-02-01 balance {SAVINGS} 526.00 USD\n"
    )
    savings = desk.statement("2026-01-20,INTEREST PAID,2.00", SAVINGS)
    result = desk.classify(desk.statement("2026-01-04,CORNER CAFE,-4.50"), savings)
    assert set(statuses(result).values()) == {"unexplained"}


def test_the_second_half_of_a_transfer_is_not_booked_again_for_one_that_is_missing(desk):
    desk.write(
        desk.statement("2026-01-04,CORNER CAFE,-4.50\n2026-01-30,TRANSFER TO SAVINGS,-100.00")
    )
    desk.path.write_text(
        f"{desk.text}\n2026-03-01 balance {SAVINGS} 1426.00 USD\n", encoding="utf-8"
    )
    checking = desk.statement("2026-02-02,OAK PROPERTY RENT,-1200.00\n2026-02-27,CORNER CAFE,-4.50")
    listed = "2026-02-02,TRANSFER TO SAVINGS,100.00\n2026-02-20,INTEREST PAID,2.00"
    result = desk.classify(checking, desk.statement(listed, SAVINGS))
    assert (actions(result)[2], statuses(result)) == ("duplicate", {SAVINGS: "unexplained"})


def test_a_half_that_left_in_a_skipped_month_is_in_transit_also_with_both_statements(desk):
    header = "Date,Description,Amount,Balance"
    march = "2026-03-02,CORNER CAFE,-4.50,7495.50\n2026-03-27,CORNER CAFE,-4.50,7491.00"
    arrived = desk.statement("2026-03-02,TRANSFER TO SAVINGS,100.00", SAVINGS)
    desk.write(desk.statement(march, header=header), arrived)
    assert desk.totals()["Assets:InTransit"] == -100


def test_a_transfer_from_another_account_number_is_a_question_and_breaks_no_balance(desk):
    own = "".join(
        entry(f"2025-{month}-07", "TRANSFER FROM CHK 4471", "300.00", CHECKING, SAVINGS)
        for month in (10, 11, 12)
    )
    rows = "2026-01-07,TRANSFER FROM CHK 8830,300.00\n2026-01-20,INTEREST PAID,2.00"
    desk.ledger(own)
    theirs = desk.classify(desk.statement(rows, SAVINGS)).decisions[0]
    assert theirs.review and "the number 4471" in theirs.reason
    listed = "2025-12-29,CORNER CAFE,-4.50,9095.50\n2026-01-22,CORNER CAFE,-4.50,9091.00"
    desk.write(desk.statement(listed, header="Date,Description,Amount,Balance"))
    result = desk.write(desk.statement(rows, SAVINGS))
    assert (labels(result)[0], desk.errors) == ("Expenses:Uncategorized", [])


def test_a_card_that_is_paid_from_savings_for_once_is_paid_once(desk):
    desk.write(desk.statement("2026-01-08,CARD EPAYMENT,-400.00", SAVINGS))
    rows = (
        "2026-01-04,SHELL OIL,-40.00\n2026-01-08,CARD AUTOPAY,400.00\n2026-01-18,SHELL OIL,-40.00"
    )
    desk.write(desk.statement(rows, CARD))
    assert desk.totals()[CARD] == 320


def test_a_balance_transfer_stays_paired_beside_the_statement_that_usually_pays(desk):
    desk.ledger("2025-01-01 open Liabilities:Other\n")
    checking = desk.statement("2026-01-02,OAK PROPERTY RENT,-1200.00\n2026-01-30,CORNER CAFE,-4.50")
    old = desk.statement("2026-01-16,BALANCE TRANSFER,-2340.00", "Liabilities:Other")
    new = desk.statement("2026-01-18,PAYMENT RECEIVED - THANK YOU,2340.00", CARD)
    assert (
        actions(desk.classify(checking, old, new, read=ReadOptions(sign="keep")))[2:]
        == ["transfer"] * 2
    )


def test_a_usual_payment_is_not_taken_for_another_transfer_of_its_amount(desk):
    desk.write(
        desk.statement("2026-01-20,TRANSFER FROM CHECKING,80.00", SAVINGS, "a.csv"),
        read=ReadOptions(sign="keep"),
    )
    result = desk.classify(
        desk.statement("2026-01-04,CORNER CAFE,-4.50\n2026-01-19,CARD AUTOPAY,-80.00")
    )
    assert labels(result)[1] == CARD or reviews(result)[1]


@pytest.mark.parametrize("runs", [[(0, 1)], [(0,), (1,)], [(1,), (0,)]])
def test_a_pad_does_not_swallow_a_transfer_that_was_under_way(desk, runs):
    desk.ledger(f"2026-01-01 pad {SAVINGS} Equity:Opening\n2026-01-17 balance {SAVINGS} 500 USD\n")
    out = desk.statement("2026-01-04,CORNER CAFE,-4.50\n2026-01-16,TRANSFER TO SAVINGS,-100.00")
    into = "2026-01-17,TRANSFER TO SAVINGS,100.00\n2026-01-20,INTEREST PAID,2.00"
    files = out, desk.statement(into, SAVINGS)
    for run in runs:
        desk.write(*(files[at] for at in run))
    assert (desk.totals()[SAVINGS], desk.totals()[CHECKING]) == (602, Decimal("9895.50"))


def test_an_unused_account_of_a_better_name_does_not_take_a_cards_payment(desk):
    opens = "2025-01-01 open Liabilities:CreditCard\n2025-01-01 open Liabilities:Chase\n"
    desk.ledger(opens, past=False)
    desk.write(desk.statement("2026-01-21,Payment Thank You-Mobile,500.00", "Liabilities:Chase"))
    paid = desk.classify(desk.statement("2026-01-22,Payment to Chase card ending in 4471,-500.00"))
    assert actions(paid) == ["duplicate"]


def test_a_first_withdrawal_is_not_taken_for_an_equal_transfer_without_a_flag(desk):
    desk.ledger("2025-01-01 open Assets:Cash\n", past=False)
    desk.write(desk.statement("2026-01-30,TRANSFER FROM CHECKING,200.00", SAVINGS))
    (cash,) = desk.classify(desk.statement("2026-01-29,ATM WITHDRAWAL 12 MAIN,-200.00")).decisions
    assert cash.review or cash.action.value == "new"


def test_an_exchange_whose_currencies_have_their_own_files_is_one_entry(desk):
    header = "Type,Date,Description,Amount,Currency"
    spent = (
        "EXCHANGE,2026-01-10,Exchanged to EUR,-100.00,USD\nCARD,2026-01-14,CORNER CAFE,-4.50,USD"
    )
    files = (
        desk.statement(rows, SAVINGS, f"{at}.csv", header)
        for at, rows in enumerate([spent, "EXCHANGE,2026-01-10,Exchanged to EUR,91.20,EUR"])
    )
    result = desk.classify(*files, read=ReadOptions(sign="keep"))
    assert actions(result) == ["transfer", "new", "transfer"]


def test_a_price_rules_out_an_exchange_at_another_rate(desk):
    desk.ledger("2026-01-01 price EUR 1.10 USD\n")
    header = "Date,Description,Amount,Currency"
    sent = desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00,USD", header=header)
    received = desk.statement("2026-01-16,TRANSFER TO SAVINGS,55.00,EUR", SAVINGS, header=header)
    assert "transfer" not in actions(desk.classify(sent, received))


def test_a_payment_that_names_one_card_is_not_quietly_taken_for_anothers(desk):
    other = "Liabilities:Discover"
    bought = entry("2025-12-05", "Shop", "-80.00", "Expenses:Food", other)
    paid = entry("2026-01-19", "Card payment", "-80.00", CARD)
    desk.ledger(f"2025-01-01 open {other}\n{bought}{paid}")
    rows = "2026-01-04,CORNER CAFE,-4.50\n2026-01-20,DISCOVER E-PAYMENT 1234,-80.00"
    assert reviews(desk.classify(desk.statement(rows)))[1]
    result = desk.classify(desk.statement(f"{rows}\n2026-01-21,CARD AUTOPAY,-80.00"))
    assert labels(result)[1:] == [other, "duplicate"]


def guessed(day, text, amount, other):
    """As an import leaves a flagged row that the user has not touched."""
    header = f'{day} ! "{text}"\n  {CHECKING}  {amount} USD\n'
    return f'{header}    ledgertot-id: "1:{day}"\n    ledgertot-text: "{text}"\n  {other}\n'


def test_a_guess_is_not_confirmed_by_a_row_of_two_weeks_later(desk):
    desk.ledger(guessed("2026-01-03", "SEND E-TFR ***9AK", "-100.00", SAVINGS))
    rows = "2026-01-01,INTEREST PAID,2.00\n2026-01-16,TRANSFER TO SAVINGS,100.00\n2026-01-30,FEE,-2"
    assert reviews(desk.write(desk.statement(rows, SAVINGS)))[1]
    assert '2026-01-03 ! "SEND E-TFR' in desk.text


def test_a_flagged_transfer_shows_whose_number_a_row_has(desk):
    earlier = guessed("2026-01-05", "RW507 TFR-TO 4410987", "-100.00", "Liabilities:Loan")
    earlier += entry("2025-12-16", "WA112 TFR-TO 7127710", "-100.00", SAVINGS)
    desk.ledger(f"{earlier}2026-02-01 balance Liabilities:Loan 100.00 USD\n")
    result = desk.classify(desk.statement("2026-02-16,R8539 TFR-TO 4410987,-100.00"))
    assert (labels(result), reviews(result)) == (["Liabilities:Loan"], [True])


def with_a_brother(desk, more=""):
    """Every account of money has a balance, so none can take a row in."""
    lent = "".join(entry(f"2025-{m:02}-09", "VIR HUGO", "-300.00", "Assets:Hugo") for m in (2, 7))
    held = {"Assets:Hugo": 600, SAVINGS: 1224, CARD: 0, "Liabilities:Loan": 0}
    balances = "".join(f"2026-02-01 balance {name} {n}.00 USD\n" for name, n in held.items())
    desk.ledger(f"2025-01-01 open Assets:Hugo\n{lent}{more}{balances}")


def test_a_gift_to_a_borrower_leaves_the_loan_that_a_balance_keeps_it_out_of(desk):
    with_a_brother(desk)
    result = desk.write(desk.statement("2026-01-12,VIR HUGO,-60.00\n2026-01-31,CORNER CAFE,-4.50"))
    assert labels(result)[0].startswith("Expenses:") and reviews(result)[0]


EXCHANGE = """2025-{:02}-26 * "Wise" "Home"
  Assets:Checking -600.00 USD
  Expenses:Fuel 2.70 USD
  Assets:Euro 540.00 EUR @@ 597.30 USD
"""


def test_an_exchange_that_was_typed_with_its_fee_waits_for_its_other_half(desk):
    desk.ledger("2025-01-01 open Assets:Euro EUR\n" + "".join(map(EXCHANGE.format, (10, 11, 12))))
    result = desk.classify(desk.statement("2026-01-26,WISE,-800.00"))
    assert result.decisions[0].candidate.destination == "Assets:Euro"


def test_a_sure_transfer_is_not_taken_for_about_its_amount_in_another_currency(desk):
    waiting = guessed("2026-01-16", "Converted", "90.00", "Assets:InTransit")
    waiting = waiting.replace(CHECKING, "Assets:Euro").replace("USD", "EUR")
    opens = "2025-01-01 open Assets:Euro EUR\n2025-01-01 open Assets:InTransit\n"
    desk.ledger(f"{opens}2026-01-01 price EUR 1.11 USD\n{waiting}")
    assert labels(desk.classify(desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00"))) == [
        SAVINGS
    ]


def test_a_payment_to_a_known_issuer_stays_with_its_card_whatever_network_it_names(desk):
    paid = (entry(f"2025-{m:02}-03", "CHASE CRD AUTOPAY", "-341.20", CARD) for m in range(1, 13))
    desk.ledger("2025-01-01 open Liabilities:Visa\n" + "".join(paid))
    assert labels(desk.classify(desk.statement("2026-01-03,CHASE VISA AUTOPAY,-341.20"))) == [CARD]


def test_an_arrival_that_is_usually_from_another_account_still_ends_a_transit(desk):
    usual = f'2025-{{:02}}-10 * "WISE"\n  Assets:Euro 900.00 EUR @@ 1000.00 USD\n  {SAVINGS}\n'
    waiting = guessed("2026-01-08", "WISE US", "-1000.00", "Assets:InTransit").replace("!", "*")
    opens = "2025-01-01 open Assets:Euro EUR\n2025-01-01 open Assets:InTransit\n"
    past = "".join(map(usual.format, range(1, 13)))
    desk.ledger(f"{opens}{past}2026-01-01 price EUR 1.11 USD\n{waiting}")
    desk.write(desk.statement("2026-01-10,WISE,902.10", "Assets:Euro"))
    assert "Assets:InTransit" not in desk.totals()


def test_an_arrival_through_the_service_that_also_pays_wages_still_ends_a_transit(desk):
    wages = (
        entry(f"2025-{m:02}-13", "WISE", f"1{m:03}.60", "Income:Freelance") for m in range(1, 13)
    )
    sent = '2026-01-10 * "WISE"\n  Assets:Euro -1000.00 EUR\n    ledgertot-id: "1:0"\n'
    opens = "2025-01-01 open Assets:Euro EUR\n2025-01-01 open Assets:InTransit\n"
    desk.ledger(f"{opens}{''.join(wages)}2026-01-01 price EUR 1.10 USD\n{sent}  Assets:InTransit\n")
    (row,) = desk.classify(desk.statement("2026-01-13,WISE,1094.20")).decisions
    assert row.review


def test_a_round_sum_that_arrived_before_it_left_is_asked_about(desk):
    desk.write(desk.statement("2026-01-11,T WALSH THANKS,100.00"))
    result = desk.classify(desk.statement("2026-01-13,TRANSFER TO CHECKING,-100.00", SAVINGS))
    assert reviews(result) == [True]


def test_a_transfer_that_a_balance_refuses_names_the_equal_expense(desk):
    spent = imported("2026-01-16", "A MORGAN", "-100.00", "Expenses:Food")
    desk.ledger(f"{spent}2026-01-17 balance {CHECKING} 9900.00 USD\n")
    result = desk.classify(desk.statement("2026-01-16,TRANSFER FROM CHECKING,100.00", SAVINGS))
    assert "which has 100.00 in Expenses:Food" in result.decisions[0].reason


def test_an_answer_moves_a_card_payment_that_was_taken_to_be_from_the_usual_account(desk):
    paid = imported("2026-01-16", "PAYMENT RECEIVED", "400.00", CHECKING, CARD)
    desk.ledger(entry("2025-12-14", "PAY OFF CARD", "-150.00", CARD, SAVINGS) + paid)
    session = desk.session(desk.statement("2026-01-14,PAY OFF CARD,-400.00", SAVINGS))
    assert reviews(session.run()) == [True]
    doubled = session.run({0: Pin(Label(Action.NEW, (CARD,)))})
    assert "other half of the entry of 2026-01-16" in doubled.warnings[0]
    session.write(session.run({0: Pin(Label(Action.DUPLICATE))}))
    assert desk.booked() == [[(SAVINGS, "-400.00 USD"), (CARD, "400.00 USD")]]


@pytest.mark.parametrize(
    ("paid", "pending", "may_be_late"),
    [
        ("2026-01-28", "", True),
        ("2026-01-22", "2026-01-23,PAYMENT - THANK YOU,93.17,Pending", True),
        ("2026-01-06", "", False),
    ],
)
def test_a_payment_may_be_yet_to_post_only_at_the_end_of_the_cards_statement(
    desk, paid, pending, may_be_late
):
    checking = desk.statement(f"{paid},BANKCARD CENTER EPAYMENT 9518,-93.17")
    fuel = [f"2026-01-{day:02},SHELL OIL,-40.00,Posted" for day in (4, 18, 29)]
    card = desk.statement("\n".join([*fuel, pending]), CARD, header="Date,Text,Amount,Status")
    assert (labels(desk.classify(checking, card))[0] == CARD) is may_be_late


WITH_BALANCE = "Date,Description,Amount,Balance"


def test_a_transfer_that_arrived_in_the_next_downloads_days_is_booked_already(desk):
    desk.write(desk.statement("2026-02-03,TRANSFER FROM CHECKING,100.00", SAVINGS))
    january = (
        "2026-01-05,GREEN GROCER,-60.00,9940.00\n2026-01-30,TRANSFER TO SAVINGS,-100.00,9840.00"
    )
    february = "2026-02-02,GREEN GROCER,-40.00,9800.00\n2026-02-20,GREEN GROCER,-50.00,9750.00"
    files = [
        desk.statement(rows, name=f"{number}.csv", header=WITH_BALANCE)
        for number, rows in enumerate((january, february))
    ]
    transfer = desk.classify(*files).decisions[1]
    assert (transfer.action, transfer.review) == (Action.DUPLICATE, False)


def test_like_words_do_not_make_one_partners_transfer_surely_the_others(desk):
    sam, text = "Assets:Sam", "2025-01-01 open Assets:Sam\n"
    for number in range(6, 13):
        text += entry(f"2025-{number:02}-08", "S PATEL TOP UP", "200.00", sam)
    text += imported("2026-01-14", "Alex top up", "-200.00", CHECKING, SAVINGS)
    desk.ledger(text)
    rows = "2026-01-04,GREEN GROCER,-60.00\n2026-01-13,S PATEL TOP UP,200.00"
    assert reviews(desk.classify(desk.statement(rows)))[1]


def test_an_answer_moves_a_transfer_that_was_taken_to_be_from_the_usual_account(desk):
    other = "Assets:Other"
    days = (f"2025-{number:02}-09" for number in range(6, 13))
    text = "".join(entry(day, "ALLY TRANSFER", "-35.00", SAVINGS, other) for day in days)
    usual = imported("2026-01-17", "Transfer", "100.00", CHECKING, SAVINGS)
    text += usual
    desk.ledger(f"2025-01-01 open {other}\n{text}")
    session = desk.session(desk.statement("2026-01-15,ALLY TRANSFER,-100.00", other))
    assert SAVINGS in (each.other_account for each in session.run().decisions[0].alternatives)
    session.write(session.run({0: Pin(Label(Action.DUPLICATE))}))
    assert desk.booked() == [[(other, "-100.00 USD"), (SAVINGS, "100.00 USD")]]


@pytest.mark.parametrize(("name", "is_own"), [("Geldtransit", True), ("Ford-Transit", False)])
def test_the_transit_account_is_known_by_its_whole_name(desk, name, is_own):
    desk.ledger(f"2025-01-01 open Assets:{name}\n2026-02-01 balance {SAVINGS} 1224.00 USD\n")
    result = desk.classify(desk.statement("2026-01-30,TRANSFER TO SAVINGS,-100.00"))
    assert labels(result) == [f"Assets:{name}" if is_own else "Assets:InTransit"]


def test_a_sure_transfer_is_flagged_if_the_other_statement_lacks_its_half(desk):
    sent = desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00")
    saved = desk.statement("2026-01-02,INTEREST PAID,2.00\n2026-01-30,INTEREST PAID,2.00", SAVINGS)
    transfer = desk.classify(sent, saved).decisions[0]
    assert transfer.review and "savings.csv has no other half" in transfer.reason


def test_a_row_that_an_answer_takes_its_entry_from_is_asked_about(desk):
    saved = (f"2026-01-{day},TRANSFER FROM CHECKING,100.00" for day in (10, 20, 23))
    desk.write(desk.statement("\n".join(saved), SAVINGS))
    sent = [f"2026-01-{day},TRANSFER TO SAVINGS,-100.00,Posted" for day in ("09", 19, 22)]
    sent.append("2026-01-23,TRANSFER FROM SAVINGS,100.00,Pending")
    session = desk.session(desk.statement("\n".join(sent), header="Date,Description,Amount,Status"))
    second = session.run({2: Pin(Label(Action.DUPLICATE))}).decisions[1]
    assert second.action is Action.DUPLICATE or second.review


def test_a_standing_order_is_paired_when_it_comes_from_a_new_bank(desk):
    usual = (f"2025-{n:02}-28" for n in range(1, 13))
    text = "".join(
        entry(day, "TRANSFER FROM J SMITH", "500.00", CHECKING, SAVINGS) for day in usual
    )
    desk.ledger(f"2025-01-01 open Assets:New\n{text}")
    sent = desk.statement("2026-01-28,ALLY BANK TRANSFER,-500.00", "Assets:New")
    saved = desk.statement("2026-01-28,TRANSFER FROM J SMITH,500.00", SAVINGS)
    assert labels(desk.classify(sent, saved)) == [SAVINGS, "Assets:New"]


def test_a_row_in_unknown_words_is_the_half_that_the_other_import_has_guessed(desk):
    desk.ledger(imported("2026-01-23", "Oranje", "500.00", SAVINGS, flag="!"))
    rows = "2026-01-20,INTEREST PAID,2.00\n2026-01-23,ZORVANT 7731,-500.00"
    assert desk.classify(desk.statement(rows, SAVINGS)).decisions[1].action is Action.DUPLICATE


def test_a_payment_that_a_balance_refuses_is_not_surely_another_cards(desk):
    other = "Liabilities:Amex"
    paid = [
        ("11", "VISA", CARD),
        ("12", "VISA", CARD),
        ("11", "AMEX", other),
        ("12", "AMEX", other),
    ]
    past = (entry(f"2025-{m}-28", f"{x} EPAYMENT ACH", f"-3{m}.00", card) for m, x, card in paid)
    desk.ledger(f"2025-01-01 open {other}\n{''.join(past)}2026-01-29 balance {CARD} 623.00 USD")
    (decision,) = desk.classify(desk.statement("2026-01-28,VISA EPAYMENT ACH,-311.00")).decisions
    assert decision.review
    assert {str(each.label) for each in decision.alternatives[:2]} == {CARD, other}


def test_a_payment_to_a_card_that_has_been_replaced_follows_the_new_cards_statement(desk):
    new, past = (
        "Liabilities:NewCard",
        entry("2025-12-28", "SHELL OIL", "-80.00", "Expenses:Fuel", CARD),
    )
    moved = entry("2026-01-01", "Card replaced", "80.00", new, CARD)
    desk.ledger(f"2026-01-01 open {new}\n{past}{moved}")
    (paid,) = desk.write(desk.statement("2026-01-19,CARD AUTOPAY,-80.00")).decisions
    assert paid.review and f"its debt has gone to {new}" in str(paid.cause)
    desk.write(desk.statement("2026-01-19,AUTOMATIC PAYMENT - THANK YOU,80.00", new))
    assert not {CARD, new} & desk.totals().keys()


def test_payments_with_two_other_people_are_no_sure_transfer(desk):
    paid = desk.statement("2026-01-16,ZELLE TO NEHA GUPTA,-100.00")
    received = desk.statement("2026-01-16,ZELLE FROM VIKRAM SHAH,100.00", SAVINGS)
    assert all(each.review for each in desk.classify(paid, received).decisions)


def test_a_second_half_is_in_its_statements_opening_balance_by_its_own_day(desk):
    """The ledger is 25.00 short, so no assertion stands between the two halves."""
    desk.ledger("2025-01-01 open Assets:InTransit\n")
    credited = imported("2026-01-29", "THANK YOU", "702.25", "Assets:InTransit", CARD, flag="!")
    desk.path.write_text(desk.text + credited)
    rows = "2026-02-02,CARD AUTOPAY,-702.25,9322.75\n2026-02-20,CORNER CAFE,-4.50,9318.25"
    result = desk.classify(desk.statement(rows, header="Date,Description,Amount,Balance"))
    assert (actions(result)[0], reviews(result)[0]) == ("transfer", False)


def shared_rent(desk):
    """Two flatmates' shares of the rent are owed for a few days each month."""
    text = "2025-01-01 open Assets:Flatmate\n"
    for month in range(7, 13):
        text += entry(f"2025-{month:02}-01", "ELM FLATS", "-1150.00", "Assets:Flatmate")
        text += entry(f"2025-{month:02}-02", "PRIYA SHAH", "550.00", "Assets:Flatmate")
        text += entry(f"2025-{month:02}-03", "JORDAN KIM", "600.00", "Assets:Flatmate", SAVINGS)
    desk.ledger(f"{text}2026-01-06 balance Assets:Flatmate 0.00 USD\n")
    paid = desk.statement("2026-01-01,ELM FLATS,-1150.00\n2026-01-02,PRIYA SHAH,550.00")
    return paid, desk.statement("2026-01-03,JORDAN KIM,600.00", SAVINGS)


def test_a_guess_in_transit_goes_on_when_a_balance_asks_for_it(desk):
    paid, repaid = shared_rent(desk)
    assert labels(desk.write(repaid)) == ["Assets:InTransit"]
    desk.write(paid)
    assert desk.errors == [] and "Assets:InTransit" not in desk.totals()


def test_a_balance_that_needs_two_statements_names_the_other(desk):
    _, repaid = shared_rent(desk)
    desk.path.write_text(desk.text.replace("01-06 balance", "01-20 balance"))
    notes = desk.classify(repaid).verdicts[0].notes
    assert f"the statement of {CHECKING} may have it: import it in the same run" in notes


def test_a_file_of_transfers_is_not_taken_for_the_other_accounts(desk):
    desk.write(desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00"))
    rows, header = "16.01.2026,TRANSFER TO SAVINGS,100.00,1324.00", "Datum,Text,Belopp,Saldo"
    result = desk.classify(desk.statement(rows, SAVINGS, header=header))
    assert (actions(result), result.statements[0].warnings) == (["duplicate"], ())


def test_a_gift_does_not_stand_in_for_a_transfers_pending_half(desk):
    desk.ledger(
        "".join(
            entry(f"2025-{n:02}-27", "TRANSFER TO CHECKING", "-50.00", CHECKING, SAVINGS)
            for n in range(7, 13)
        )
    )
    sent = desk.statement("2026-01-27,TRANSFER TO CHECKING,-50.00", SAVINGS)
    rows = """
        2026-01-04,CORNER CAFE,-4.50,Posted
        2026-01-27,ZELLE FROM ANA SILVA,50.00,Posted
        2026-01-27,TRANSFER FROM SAVINGS,50.00,Pending
    """
    result = desk.classify(sent, desk.statement(rows, header="Date,Description,Amount,Status"))
    assert result.decisions[2].review


def test_repair_takes_no_half_of_a_whole_transfer_for_a_missing_withdrawal(desk):
    text = "2025-01-01 open Assets:InTransit\n"
    text += imported("2025-12-30", "TRANSFER TO SAVINGS", "-100.00", "Assets:InTransit")
    text += imported("2026-01-02", "TRANSFER TO SAVINGS", "100.00", "Assets:InTransit", SAVINGS)
    text += entry("2026-01-18", "CORNER CAFE", "-4.50", "Expenses:Coffee")
    text += f"2026-01-01 balance {CHECKING} 9900.00 USD\n"
    desk.ledger(f"{text}2026-01-20 balance {CHECKING} 9795.50 USD\n")
    before = desk.text
    assert repaired(before)[1] == before


@pytest.mark.parametrize("with_the_card", [False, True])
@pytest.mark.parametrize("payments_before", [0, 2])
def test_a_cards_payment_is_not_named_after_another_card(desk, payments_before, with_the_card):
    def paid(month, payee, card):
        return (
            f'2025-{month}-27 * "{payee}" ""\n  {card}  3{month}.00 USD\n'
            f'    ledgertot-text: "PAYMENT - THANK YOU"\n  {CHECKING}\n'
        )

    visa, amex = "Liabilities:Visa", "Liabilities:Amex"
    past = [paid(month, "Amex payment", amex) for month in ("08", "09")[:payments_before]]
    past += [paid(month, "Visa payment", visa) for month in ("10", "11", "12")]
    desk.ledger(f"2025-01-01 open {visa}\n2025-01-01 open {amex}\n{''.join(past)}")
    files = [desk.statement("2026-01-27,PAYMENT - THANK YOU,287.13", amex)]
    if with_the_card:
        files.append(desk.statement("2026-01-27,PAYMENT - THANK YOU,-287.13"))
    wanted = "Amex payment" if payments_before else "PAYMENT - THANK YOU"
    decision = desk.classify(*files).decisions[-1]
    assert (decision.payee or decision.narration) == wanted


def typed_monthly(day, words, amount, account):
    lines = f"{words}\n  {CHECKING} {amount} USD\n  {account}\n"
    return "".join(f"2025-{month}-{day} * {lines}" for month in ("10", "11", "12"))


def test_a_monthly_transfer_keeps_its_typed_words_in_the_banks_own(desk):
    desk.ledger(typed_monthly("05", '"Banco" "Tarjeta"', "-412.54", CARD))
    paid = desk.statement("2026-01-06,LIQUIDACION DE LAS TARJETAS 0001122,-758.12")
    result = desk.classify(paid, desk.statement("2026-01-06,ABONO,758.12", CARD))
    assert {(each.payee, each.narration) for each in result.decisions} == {("Banco", "Tarjeta")}


def test_a_sure_payment_that_the_cards_earlier_import_lacks_is_flagged(desk):
    autopay = "2026-01-19,CARD AUTOPAY,-80.00"
    assert not desk.classify(desk.statement(autopay)).decisions[0].review
    desk.write(desk.statement("2026-01-04,SHELL OIL,-40.00\n2026-02-04,SHELL OIL,-40.00", CARD))
    (paid,) = desk.classify(desk.statement(autopay)).decisions
    assert paid.review and f"imported of {CARD} has no other half" in paid.reason


def test_of_two_equal_payments_to_another_card_the_nearer_is_named(desk):
    amex = "Liabilities:Amex"
    paid = (imported(f"2026-01-{day}", f"Paid on {day}", "-500.00", CARD) for day in (18, 23))
    desk.ledger(f"2025-01-01 open {amex}\n{''.join(paid)}")
    (half,) = desk.classify(desk.statement("2026-01-22,PAYMENT THANK YOU,500.00", amex)).decisions
    assert half.review and "Paid on 23" in half.reason


def test_another_sum_to_savings_does_not_take_the_monthly_transfers_words(desk):
    desk.ledger(typed_monthly("02", '"Emma" "Pocket money"', "-20.00", SAVINGS))
    sent = desk.statement("2026-01-03,ONLINE TRANSFER HOUSE DEPOSIT,-9000.00")
    result = desk.classify(sent, desk.statement("2026-01-03,DEPOSIT,9000.00", SAVINGS))
    assert result.decisions[0].payee != "Emma"


@pytest.mark.parametrize(
    ("sent", "received"),
    [
        ([12] * 4, [13] * 4),
        ([12] * 20, [13] * 20),
        (range(5, 10), [12] * 5),
        (range(1, 26), range(3, 28)),
    ],
)
def test_many_equal_transfers_each_find_a_half(desk, sent, received):
    out = "".join(f"2026-01-{day:02},TRANSFER TO SAVINGS,-100.00\n" for day in sent)
    into = "".join(f"2026-01-{day:02},TRANSFER FROM CHECKING,100.00\n" for day in received)
    assert not any(reviews(desk.write(desk.statement(out), desk.statement(into, SAVINGS))))
    assert len(desk.booked()) == len(sent)


def test_daily_transfers_pair_off_whole_however_their_lags_differ(desk):
    days = [dt.date(2026, 1, 2) + dt.timedelta(n) for n in range(30)]
    arrivals = [day + dt.timedelta(2) for day in days if day + dt.timedelta(2) <= days[-1]]
    out = "".join(f"{day},TRANSFER TO SAVINGS,-100.00\n" for day in days)
    into = "".join(f"{day},TRANSFER FROM CHECKING,100.00\n" for day in arrivals)
    result = desk.classify(desk.statement(out), desk.statement(into, SAVINGS))
    unpaired = [each.row.date.day for each in result.decisions if each.action.value == "new"]
    assert len(unpaired) == 2 and min(unpaired) > 26
