"""A misbooked row is weighed against a missing transaction, also when it is a near miss."""

from decimal import Decimal

import pytest
from typer.testing import CliRunner

from ledgertot.candidates.near_misses import NearMisses
from ledgertot.cli.app import app
from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.search import SearchSettings
from tests.classify.desk import (
    CARD,
    CHECKING,
    SAVINGS,
    actions,
    entry,
    imported,
    labels,
    parts,
    reviews,
    statuses,
)
from tests.proposers.history.books import row
from tests.workflows.test_repair import causes, repaired

LOAN = "Liabilities:Loan"
FOOD = "2026-01-04,GREEN GROCER,-61.37"
PAYOUT = "2026-01-09,ACH CREDIT ZEPHYR LENDING,5000.00"
OWED = f"2026-02-01 balance {LOAN} -5000.00 USD\n"


def test_a_loan_is_found_in_two_downloads_that_overlap(desk):
    desk.ledger(OWED)
    first = desk.statement(f"{FOOD}\n{PAYOUT}", name="a.csv")
    second = desk.statement(f"{PAYOUT}\n2026-01-18,CORNER CAFE,-4.50", name="b.csv")
    assert statuses(desk.write(first, second))[LOAN] == "repaired"
    assert desk.totals()[LOAN] == -5000


def test_a_loan_that_is_paid_out_less_a_fee_is_split(desk):
    desk.ledger(f"2025-01-01 open Expenses:Bank:Fees\n{OWED}")
    result = desk.write(desk.statement(PAYOUT.replace("5000.00", "4850.00")))
    assert parts(result.decisions[0]) == {LOAN: "-5000.00", "Expenses:Bank:Fees": "150.00"}


def test_a_row_that_is_far_short_of_the_loan_is_no_near_miss(desk):
    desk.ledger(OWED)
    result = desk.classify(desk.statement(PAYOUT.replace("5000.00", "3100.00")))
    assert statuses(result)[LOAN] == "unexplained" and LOAN not in labels(result)[0]


def test_a_usual_amount_that_is_missing_moves_no_row_without_a_flag(desk):
    savings = "Assets:Savings"
    gifts = "".join(
        entry(f"2025-{month:02}-07", "ZELLE TO ROBIN", "-100.00", "Expenses:Food")
        for month in range(1, 13)
    )
    desk.ledger(f"{gifts}2026-01-10 balance {savings} 1324.00 USD\n")
    result = desk.classify(desk.statement(f"{FOOD}\n2026-01-07,ZELLE TO ROBIN,-100.00"))
    assert labels(result)[1] != savings or reviews(result)[1]


def test_a_statement_that_ends_early_does_not_vouch_for_the_days_after_it(desk):
    earlier = entry("2025-12-29", "ZELLE TO MAYA CHEN", "-100.00", "Expenses:Food")
    desk.ledger(f"{earlier}2026-01-31 balance Assets:Savings 1326.00 USD\n")
    gift = desk.statement(f"{FOOD}\n2026-01-12,ZELLE TO ANA SILVA,-100.00")
    result = desk.classify(gift, desk.statement("2026-01-02,INTEREST PAID,2.00", "Assets:Savings"))
    assert labels(result)[1] != "Assets:Savings" or reviews(result)[1]


@pytest.mark.parametrize("amount", ["5000.00", "4700.00"])
def test_a_card_that_is_paid_off_with_a_loan_waits_for_the_payout(desk, amount):
    desk.ledger(OWED)
    card = desk.write(desk.statement(f"2026-01-12,CARD AUTOPAY,{amount}", CARD))
    assert (labels(card), statuses(card)) == ([CHECKING], {LOAN: "pending"})
    before = desk.text
    assert repaired(before)[1] == before
    bank = desk.write(desk.statement(f"{PAYOUT}\n2026-01-12,CARD AUTOPAY,-{amount}"))
    assert (labels(bank)[0], actions(bank), desk.errors) == (LOAN, ["new", "duplicate"], [])


def test_a_loan_that_is_paid_into_another_account_than_the_main_one_is_found(desk):
    desk.ledger(OWED)
    savings = desk.write(desk.statement(f"{PAYOUT}\n2026-01-20,INTEREST PAID,2.00", SAVINGS))
    assert (labels(savings)[0], statuses(savings)) == (LOAN, {LOAN: "repaired"})


def test_a_loan_that_is_passed_on_to_savings_is_not_misbooked_quietly(desk):
    desk.ledger(OWED)
    rows = "2026-01-12,DEPOSIT,5000.00\n2026-01-20,INTEREST PAID,2.00"
    assert reviews(desk.write(desk.statement(rows, SAVINGS)))[0]
    bank = desk.classify(desk.statement(f"{PAYOUT}\n2026-01-12,TRANSFER TO SAVINGS,-5000.00"))
    assert (reviews(bank), statuses(bank)) == ([True, True], {LOAN: "ambiguous"})


def test_a_loan_that_is_paid_out_in_parts_is_found(desk):
    pay = (entry(f"2025-{n:02}-28", "PAYROLL", "3000.00", "Income:Freelance") for n in range(1, 13))
    desk.ledger("".join(pay) + OWED)
    rows = "2026-01-09,ZEPHYR,2000.00\n2026-01-19,ZEPHYR,3000.00\n2026-01-28,PAYROLL,3000.00"
    assert labels(desk.classify(desk.statement(rows))) == [LOAN, LOAN, "Income:Freelance"]


def test_a_known_payers_rows_that_add_up_to_a_loan_are_only_named(desk):
    desk.ledger(OWED)
    rows = "2026-01-10,ACH CREDIT ACME STUDIO,1510.00\n2026-01-19,ACH CREDIT ACME STUDIO,3490.00"
    result = desk.classify(desk.statement(rows))
    assert LOAN not in labels(result)
    assert 'the 2 rows of "ACH CREDIT ACME STUDIO" add up' in " ".join(result.verdicts[0].notes)


def test_a_payout_that_arrives_after_the_lenders_balance_is_named(desk):
    desk.ledger(OWED.replace("02-01", "01-08"))
    result = desk.classify(desk.statement(f"{FOOD}\n{PAYOUT}"))
    assert (
        '"ACH CREDIT ZEPHYR LENDING" has this amount on 2026-01-09' in result.verdicts[0].notes[0]
    )


def test_a_debt_that_is_asserted_without_its_minus_moves_no_row_quietly(desk):
    desk.ledger(OWED.replace("-5000", "5000"))
    assert "may lack its minus" in desk.classify(desk.statement(PAYOUT)).verdicts[0].notes[0]
    spent = desk.classify(desk.statement(f"{PAYOUT}\n2026-01-20,CAR DEALER,-5000.00"))
    assert labels(spent)[1] != LOAN or reviews(spent)[1]


def test_money_that_goes_back_to_a_lender_is_proposed_as_a_repayment(desk):
    desk.ledger(entry("2025-12-05", "ZELLE FROM RUTH OKAFOR", "2000.00", LOAN))
    result = desk.classify(desk.statement("2026-01-08,ZELLE TO RUTH OKAFOR,-250.00"))
    assert (labels(result), reviews(result)) == ([LOAN], [True])


def test_a_later_assertion_revises_an_untouched_guess(desk):
    assert reviews(desk.write(desk.statement(PAYOUT))) == [True]
    desk.path.write_text(desk.text + OWED)
    desk.write(desk.statement("2026-01-18,CORNER CAFE,-4.50"))
    assert desk.totals()[LOAN] == -5000 and not desk.errors


def test_a_guess_that_the_user_corrected_stays_and_is_learned(desk):
    (guess,) = labels(desk.write(desk.statement("2026-01-09,KWIK WASH 0042,-18.00")))
    before, _, last = desk.text.rpartition(guess)
    right = "Expenses:Rent" if guess != "Expenses:Rent" else "Expenses:Fuel"
    desk.path.write_text(before + right + last)
    result = desk.write(desk.statement("2026-01-23,KWIK WASH 0042,-18.00"))
    assert labels(result) == [right]
    assert desk.booked() == [[(CHECKING, "-18.00 USD"), (right, "18.00 USD")]] * 2


def test_first_choices_do_not_fail_an_assertion_that_holds_within_its_tolerance(desk):
    desk.ledger(f"2026-01-11 balance {CHECKING} 9938.64 USD\n{OWED}")
    traced = SearchSettings(trace=True)
    result = desk.classify(desk.statement(FOOD), search=traced)
    assert statuses(result) == {CHECKING: "holds", LOAN: "unexplained"}
    assert [node.objection.split()[0] for node in result.tree] == [LOAN]


def test_no_row_moves_into_an_account_whose_statement_lacks_it(desk):
    savings = "Assets:Savings"
    gifts = "".join(
        entry(f"2025-{month:02}-20", "ZELLE TO ROBIN", "-100.00", "Expenses:Food")
        for month in (9, 11, 12)
    )
    desk.ledger(f"{gifts}2026-02-01 balance {savings} 1326.00 USD\n")
    checking = desk.statement("2026-01-20,ZELLE TO ROBIN 4410,-100.00")
    result = desk.classify(checking, desk.statement("2026-01-31,INTEREST PAID,2.00", savings))
    assert statuses(result) == {savings: "unexplained"}


def test_a_round_amount_that_happens_to_fit_does_not_make_a_guess_sure(desk):
    rows = desk.statement("2026-01-16,CHECK 1043,-100.00")
    result = desk.classify(rows, balances=["2026-02-01 Assets:Savings 1324.00 USD"])
    assert labels(result) == ["Assets:Savings"] and result.decisions[0].confidence < 0.999


def test_an_unknown_shop_is_weighed_against_all_the_expenses_that_it_could_be(desk):
    desk.ledger("2026-01-12 balance Assets:Savings 1244.00 USD\n")
    result = desk.classify(desk.statement("2026-01-07,ZORVANT 12,-20.00"))
    assert labels(result)[0].startswith("Expenses:")


def test_repair_leaves_the_posting_that_the_bank_reported(desk):
    desk.write(desk.statement(FOOD))
    text = desk.text + "2026-01-05 balance Assets:Savings 1162.63 USD\n"
    assert repaired(text)[1] == text


def test_the_usual_pay_is_no_loan_less_a_fee_with_odd_cents(desk):
    pay = "".join(
        entry(f"2025-{month:02}-28", "NORTHWIND PAYROLL", "4850.37", "Income:Freelance")
        for month in range(1, 13)
    )
    desk.ledger(f"2025-01-01 open Expenses:Bank:Fees\n{pay}{OWED}")
    result = desk.classify(desk.statement("2026-01-28,NORTHWIND PAYROLL,4850.37"))
    assert labels(result) == ["Income:Freelance"]


def test_a_purchase_that_a_card_lacks_is_no_interest_in_its_payment(desk):
    near_misses = NearMisses(desk.session(desk.statement(FOOD)).snapshot.index, "Expenses:Unknown")
    payment = row("CARD AUTOPAY", -80)
    assert near_misses.of(payment, LOAN, Decimal("68.01"))
    assert not near_misses.of(payment, CARD, Decimal("68.01"))


@pytest.mark.parametrize(
    ("payout", "payment"),
    [
        ("ACH CREDIT ZEPHYR LENDING", "ACH DEBIT ZEPHYR LENDING"),
        ("DEPOSIT ZEPHYR CCU", "ZEPHYR CCU LOAN PMT 7672"),
        ("WIRE IN ZEPHYR SVCS", "ZEPHYR SVCS PAYMENT"),
        ("ZEPHYR BANK PL DISB", "ZEPHYR BANK PL PYMT"),
    ],
)
def test_the_first_payment_to_a_lender_has_the_interest_that_the_balance_leaves(
    desk, payout, payment
):
    lent = entry("2025-12-09", payout, "4900.00", f"Expenses:Food  100.00 USD\n  {LOAN}")
    owed = f"2026-02-01 balance {LOAN} -4880.33 USD"
    desk.ledger(f"2025-01-01 open Expenses:Interest\n{lent}{owed}")
    (paid,) = desk.write(desk.statement(f"2026-01-09,{payment},-161.34")).decisions
    assert parts(paid) == {LOAN: "119.67", "Expenses:Interest": "41.67"}
    assert paid.review and "interest of 41.67" in paid.reason


def test_a_loan_less_a_fee_is_found_while_another_row_is_guessed_to_be_it(desk):
    desk.ledger(f"2025-01-01 open Expenses:Bank:Fees\n{OWED}")
    rules = desk.rules(f'[[rule]]\ncontains = "sloan"\nprefer = "{LOAN}"')
    rows = f"2026-01-07,SLOAN MEDIA,579.73\n{PAYOUT.replace('5000.00', '4850.00')}"
    result = desk.classify(desk.statement(rows), rules=rules)
    assert parts(result.decisions[1]) == {LOAN: "-5000.00", "Expenses:Bank:Fees": "150.00"}


@pytest.mark.parametrize(
    "again",
    ["", entry("2025-12-20", "ZELLE FROM LINDA CARTER", "500.00", LOAN)],
    ids=["repaid last", "lent again"],
)
def test_more_money_from_a_lender_who_is_being_repaid_is_a_question(desk, again):
    lent = entry("2025-06-09", "ZELLE FROM LINDA CARTER", "2000.00", LOAN)
    desk.ledger(lent + entry("2025-12-09", "ZELLE TO LINDA CARTER", "-200.00", LOAN) + again)
    (gift,) = desk.classify(desk.statement("2026-01-09,ZELLE FROM LINDA CARTER,200.00")).decisions
    assert gift.review and "has had repayments" in gift.reason


@pytest.mark.parametrize(
    "text", ["ZEPHYR CU LOAN PROCEEDS,3000.00", "ZEPHYR LOAN PMT 4471,-137.05"]
)
def test_a_row_that_calls_itself_a_loans_goes_there_without_a_balance(desk, text):
    assert labels(desk.classify(desk.statement(f"2026-01-09,{text}"))) == [LOAN]


def test_repair_finds_an_odd_loan_less_a_quoted_fee(desk):
    lent = entry("2026-01-09", "WIRE IN ZEPHYR", "5173.23", "Income:Freelance")
    owed = f"2025-01-01 open Expenses:Bank:Fees\n2026-02-01 balance {LOAN} -5225.48 USD\n"
    desk.ledger(lent + owed)
    assert "Expenses:Bank:Fees 52.25" in " ".join(repaired(desk.text)[1].split())


def test_repair_flags_a_move_out_of_an_account_that_nothing_asserts(desk):
    amounts = ("-31.07", "-44.19", "-38.81", "-29.55", "-41.12", "-36.03")
    typed = "".join(
        entry(f"2025-0{month}-14", "SHELL OIL", amount, "Expenses:Fuel")
        for month, amount in enumerate(amounts, 4)
    )
    desk.ledger(f"{typed}2026-02-01 balance {CARD} -38.81 USD\n")
    assert '2025-06-14 ! "SHELL OIL"' in repaired(desk.text)[1]


def test_a_charge_on_one_card_is_no_payout_of_another(desk):
    near_misses = NearMisses(desk.session(desk.statement(FOOD)).snapshot.index, "Expenses:Unknown")
    assert not near_misses.of(row("GREEN GROCER", 99), CARD, Decimal("-100.00"))


PAYMENTS = "2026-02-09,ZEPHYR LENDING PYMT,-166.07", "2026-03-09,ZEPHYR LENDING PYMT,-166.07"
COSTS = "2025-01-01 open Expenses:Bank:Fees\n2025-01-01 open Expenses:Interest\n"
MARCH = "2026-03-04,GREEN GROCER,-58.12"


def test_a_later_balance_takes_a_fee_out_of_a_guess(desk):
    desk.ledger(COSTS)
    desk.write(desk.statement(PAYOUT.replace("5000.00", "4750.00")))
    result = desk.write(desk.statement(MARCH), balances=[f"2026-03-05 {LOAN} -5000.00 USD"])
    assert (desk.totals()[LOAN], desk.totals()["Expenses:Bank:Fees"]) == (-5000, 250)
    assert "paid out less a fee of 250.00" in " ".join(result.notes)


@pytest.mark.parametrize("earlier", [1, 2])
def test_a_first_payment_has_its_interest_in_whichever_run_the_balance_comes(desk, earlier):
    desk.ledger(COSTS)
    rows = PAYOUT, PAYMENTS[0], MARCH
    desk.write(desk.statement("\n".join(rows[:earlier])))
    later = desk.statement("\n".join(rows[earlier:]))
    desk.write(later, balances=[f"2026-03-05 {LOAN} -4883.93 USD"])
    assert (desk.totals()["Expenses:Interest"], desk.errors) == (50, [])


def test_repair_finds_a_payout_and_the_interest_in_its_payments(desk):
    desk.ledger(COSTS)
    desk.write(desk.statement("\n".join([PAYOUT, *PAYMENTS])))
    owed = f"2026-03-01 balance {LOAN} -4883.93 USD\n2026-04-01 balance {LOAN} -4766.70 USD\n"
    desk.path.write_text(f"{desk.text}\n{OWED}{owed}")
    assert CliRunner().invoke(app, ["repair", "--ledger", str(desk.path), "--write"]).exit_code == 0
    assert (desk.totals()["Expenses:Interest"], desk.errors) == (Decimal("98.84"), [])


def test_a_rule_keeps_a_guess_out_of_an_account(desk):
    desk.write(desk.statement(PAYOUT))
    rules = desk.rules(f'[[rule]]\ncontains = "ZEPHYR"\nforbid = "{LOAN}"\n')
    owed = [f"2026-03-05 {LOAN} -5000.00 USD"]
    result = desk.classify(desk.statement(MARCH), balances=owed, rules=rules)
    assert statuses(result)[LOAN] in ("pending", "unexplained")


def test_equal_payments_between_two_balances_share_the_interest_at_one_rate(desk):
    desk.ledger(f"{COSTS}2026-04-01 balance {LOAN} -4766.70 USD\n")
    _, *payments = desk.write(desk.statement("\n".join([PAYOUT, *PAYMENTS]))).decisions
    assert [parts(each)["Expenses:Interest"] for each in payments] == ["50.00", "48.84"]


def test_a_loan_that_is_partly_paid_back_without_interest_is_found(desk):
    desk.ledger(f"2026-04-01 balance {LOAN} -2500.00 USD\n")
    rows = """
        2026-01-05,ZELLE FROM ROBERT MILLER,3000.00
        2026-02-06,ZELLE TO ROBERT MILLER,-250.00
        2026-03-05,ZELLE TO ROBERT MILLER,-250.00
    """
    assert labels(desk.write(desk.statement(rows))) == [LOAN] * 3


def test_a_cars_first_instalment_is_known_by_the_name_of_the_loans_account(desk):
    loan = "Liabilities:HondaLoan"
    desk.ledger(
        f"{COSTS}2025-01-01 open {loan}\n2025-01-01 open Assets:Car\n"
        + entry("2025-12-06", "Salem Motors", "21350.00", loan, "Assets:Car")
        + f"2026-02-01 balance {loan} -21051.01 USD\n"
    )
    (paid,) = desk.write(desk.statement("2026-01-06,AMERICAN HONDA FIN PMT,-421.75")).decisions
    assert parts(paid) == {loan: "298.99", "Expenses:Interest": "122.76"}


def test_a_payoff_has_the_interest_that_a_balance_of_nil_leaves(desk):
    split = f"{LOAN} 275.00 USD\n  Expenses:Interest"
    desk.ledger(
        COSTS
        + entry("2025-09-01", "Car", "10000.00", LOAN, "Equity:Opening")
        + "".join(entry(f"2025-{n}-12", "TOYOTA FINANCIAL", "-325.00", split) for n in (10, 11, 12))
        + f"2026-02-01 balance {LOAN} 0.00 USD\n"
    )
    (paid,) = desk.write(desk.statement("2026-01-02,TOYOTA FINANCIAL,-9187.48")).decisions
    assert parts(paid) == {LOAN: "9175.00", "Expenses:Interest": "12.48"}


def test_repair_takes_no_confirmed_bill_of_a_lender_for_a_missing_instalment(desk):
    desk.ledger(
        COSTS
        + entry("2025-11-09", "Zephyr Motors", "5000.00", LOAN)
        + entry("2025-12-20", "Zephyr Motors", "-412.35", "Expenses:Fuel")
        + f"2026-01-01 balance {LOAN} -4700.00 USD\n"
    )
    before = desk.text
    CliRunner().invoke(app, ["repair", "--ledger", str(desk.path), "--write"])
    assert desk.text == before


def test_a_stranger_does_not_stand_in_for_a_missing_instalment(desk):
    months = {10: "271.00", 11: "272.36", 12: "273.72"}
    desk.ledger(
        COSTS
        + entry("2025-09-01", "Car", "10800.00", LOAN, "Equity:Opening")
        + "".join(
            entry(f"2025-{n}-12", "TOYOTA FIN", "-325", f"{LOAN} {part} USD\n  Expenses:Interest")
            for n, part in months.items()
        )
    )
    desk.write(desk.statement("2026-01-20,JOES PLUMBING,-280.00"))
    later = desk.statement("2026-02-12,TOYOTA FIN,-325.00")
    result = desk.classify(later, balances=[f"2026-02-20 {LOAN} -9431.37 USD"])
    assert statuses(result)[LOAN] == "unexplained"


def test_a_friends_money_that_has_arrived_is_not_in_transit(desk):
    tom = "Assets:Tom"
    text = f"2025-01-01 open {tom}\n2026-01-31 balance {tom} 0.00 USD\n"
    text += entry("2025-09-20", "ZELLE TO TOM BAKER", "-105.00", tom)
    text += "".join(entry(f"2025-1{m}-25", "ZELLE FROM TOM BAKER", "35.00", tom) for m in range(3))
    desk.ledger(text)
    result = desk.classify(desk.statement("2026-01-25,ZELLE FROM TOM BAKER,35.00"))
    assert "InTransit" not in labels(result)[0] and reviews(result) == [True]


def car_loan(desk):
    opens = "2025-01-01 open Expenses:Interest\n"
    text = opens + entry("2025-12-31", "Opening", "-14250.33", "Equity:Opening", LOAN)
    desk.ledger(text, past=False)


@pytest.mark.parametrize("months", [3, 12])
def test_guessed_instalments_share_the_interest_that_a_later_balance_shows(desk, months):
    car_loan(desk)
    owed, interests = Decimal("14250.33"), []
    for month in range(1, months + 1):
        interests.append(round(owed * Decimal("0.005"), 2))
        owed -= Decimal("385.20") - interests[-1]
        rows = desk.statement(f"2026-{month:02}-15,ZEPHYR LOAN PAYMENT,-385.20")
        desk.write(rows, balances=[f"2026-{month:02}-20 {LOAN} -{owed} USD"] * (month == months))
    found = [part for each in desk.booked() for name, part in each if name == "Expenses:Interest"]
    assert sorted(found) == sorted(f"{each} USD" for each in interests)


def test_the_first_instalment_of_an_older_loan_has_the_interest_that_its_balance_leaves(desk):
    car_loan(desk)
    rows = desk.statement("2026-01-28,ZEPHYR LOAN PAYMENT,-385.20")
    (paid,) = desk.write(rows, balances=[f"2026-02-01 {LOAN} -13936.38 USD"]).decisions
    assert paid.review and parts(paid)["Expenses:Interest"] == "71.25"


def test_an_instalment_that_is_answered_as_all_principal_is_named(desk):
    car_loan(desk)
    rows = desk.statement("2026-01-28,ZORBIX,-385.20")
    session = desk.session(rows, balances=[f"2026-02-01 {LOAN} -13936.38 USD"])
    (verdict,) = session.run({0: Pin(Label(Action.NEW, (LOAN,)))}).verdicts
    assert "booked as all principal" in verdict.notes[0]


def test_repair_names_a_payees_entries_that_add_up_to_a_loans_gap(desk):
    text = entry("2025-12-31", "Opening", "-6000.00", "Equity:Opening", LOAN)
    text += "".join(entry(f"2026-0{m}-05", "Helga", "-200.00", "Expenses:Food") for m in (1, 2, 3))
    text += f"2026-03-06 balance {LOAN} -5400.00 USD\n"
    desk.ledger(f"{text}2026-03-06 balance {CHECKING} -600.00 USD\n", past=False)
    assert any('the 3 entries of "Helga"' in c for c in causes(repaired(desk.text)[0]))


def test_the_interest_on_a_line_of_credit_stays_interest_after_a_draw(desk):
    text = "2025-01-01 open Expenses:Interest\n" + "".join(
        entry(f"2025-{month:02}-20", "ZEPHYR LINE", f"-{100 + month}.12", "Expenses:Interest")
        for month in range(1, 13)
    )
    desk.ledger(text + entry("2025-12-09", "ZEPHYR LINE", "4000.00", LOAN))
    rows = desk.statement("2026-01-20,ZEPHYR LINE,-128.88\n2026-01-22,ZEPHYR LINE,-3000.00")
    assert labels(desk.classify(rows)) == ["Expenses:Interest", LOAN]


def test_a_lender_is_known_whatever_code_follows_its_name(desk):
    loan = "Liabilities:Deck"
    text = f"2025-01-01 open Expenses:Interest\n2025-01-01 open {loan}\n"
    text += entry("2025-12-10", "FAIRSTONE FIN MSP", "10000.00", loan)
    desk.ledger(f"{text}2026-02-01 balance {loan} -9769.73 USD")
    result = desk.classify(desk.statement("2026-01-10,FAIRSTONE FIN LOAN,-332.10"))
    assert parts(result.decisions[0]) == {loan: "230.27", "Expenses:Interest": "101.83"}


def test_a_line_of_credit_that_charges_its_own_interest_has_none_in_a_payment(desk):
    desk.ledger(
        "2025-01-01 open Expenses:Interest\n" + entry("2025-12-10", "Draw", "3000.00", LOAN)
    )
    desk.write(desk.statement("2025-12-31,INTEREST CHARGE,-17.06", LOAN))
    desk.path.write_text(f"{desk.text}\n2026-02-01 balance {LOAN} -2734.12 USD\n")
    result = desk.classify(desk.statement("2026-01-20,LOAN PAYMENT,-300.00"))
    assert labels(result) == [LOAN]


def by_the_day(desk, more=""):
    """Instalments about every two weeks, at a yearly 7.3% of each day's debt."""
    text, owed = entry("2025-09-26", "House", "100000.00", LOAN), Decimal(100000)
    for day, days in ("10-10", 14), ("10-27", 17), ("11-07", 11), ("12-05", 28), ("12-19", 14):
        interest = round(owed * days / 5000, 2)
        owed -= 700 - interest
        text += f'2025-{day} * "TD MORTGAGE"\n  {CHECKING} -700.00 USD\n'
        text += f"  Expenses:Interest {interest} USD\n  {LOAN}\n"
    desk.ledger(f"2025-01-01 open Expenses:Interest\n{text}{more}")
    return owed


@pytest.mark.parametrize("is_booked", [False, True])
def test_an_extra_repayment_does_not_stop_the_interest_from_running(desk, is_booked):
    owed = by_the_day(desk, entry("2025-12-29", "Extra", "-3000.00", LOAN) * is_booked)
    extra = "2025-12-29,TD MORTGAGE,-3000.00\n" * (not is_booked)
    result = desk.classify(desk.statement(f"{extra}2026-01-02,TD MORTGAGE,-700.00"))
    interest = Decimal(parts(result.decisions[-1])["Expenses:Interest"])
    assert interest == round((owed * 10 + (owed - 3000) * 4) / 5000, 2)


def test_an_instalment_that_bounced_has_paid_no_interest(desk):
    owed = by_the_day(desk)
    rows = """
        2026-01-02,TD MORTGAGE,-700.00
        2026-01-05,RETURNED ITEM TD MORTGAGE,700.00
        2026-01-08,TD MORTGAGE,-700.00
    """
    interest = parts(desk.classify(desk.statement(rows)).decisions[-1])["Expenses:Interest"]
    assert Decimal(interest) == round(owed * 20 / 5000, 2)


def test_typed_instalments_still_show_the_rate_once_one_has_the_banks_words(desk):
    owed = by_the_day(desk)
    desk.path.write_text(desk.text.replace("TD MORTGAGE", "Home loan", 4))
    result = desk.classify(desk.statement("2026-01-20,TD MORTGAGE,-700.00"))
    assert Decimal(parts(result.decisions[0])["Expenses:Interest"]) == round(owed * 32 / 5000, 2)


def test_an_instalment_follows_a_loan_that_was_sold(desk):
    owed = by_the_day(desk)
    sold = entry("2025-12-28", "Sold", owed, "Liabilities:Cooper", LOAN)
    desk.path.write_text(f"{desk.text}\n2025-01-01 open Liabilities:Cooper\n{sold}")
    result = desk.classify(desk.statement("2026-01-02,TD MORTGAGE,-700.00"))
    assert (labels(result), reviews(result)) == (["Expenses:Interest + Liabilities:Cooper"], [True])


def test_no_purchase_fills_up_what_an_estimate_leaves_of_a_loans_gap(desk):
    owed = by_the_day(desk)
    principal = 700 - round(owed * 14 / 5000, 2)
    desk.path.write_text(f"{desk.text}\n2026-02-01 balance {LOAN} {principal + 130 - owed} USD\n")
    rows = "2026-01-02,TD MORTGAGE,-700.00\n2026-01-09,ZORBIX,-81.17\n2026-01-31,CORNER CAFE,-4.50"
    assert LOAN not in labels(desk.classify(desk.statement(rows)))[1]


def test_a_deposit_that_matures_comes_back_with_its_interest(desk):
    put_aside = entry("2025-01-15", "CD 1234", "-5000.00", "Assets:CD")
    desk.ledger(f"2025-01-01 open Assets:CD\n{put_aside}2026-02-01 balance Assets:CD 0.00 USD\n")
    result = desk.write(desk.statement("2026-01-15,TRANSFER FROM CD 1234,5231.17"))
    assert parts(result.decisions[0]) == {"Assets:CD": "-5000.00", "Income:Interest": "-231.17"}


@pytest.mark.parametrize("since", ["2025-01-15", "2025-12-20"])
def test_more_than_a_deposit_can_have_earned_is_not_its_interest(desk, since):
    put_aside = entry(since, "CD 1234", "-800.00", "Assets:CD")
    desk.ledger(f"2025-01-01 open Assets:CD\n{put_aside}2026-02-01 balance Assets:CD 0.00 USD\n")
    result = desk.classify(desk.statement("2026-01-15,TRANSFER FROM CD 1234,950.00"))
    assert "Income:Interest" not in parts(result.decisions[0])


def test_a_loan_is_still_one_when_its_own_statement_has_charged_a_fee_at_the_start(desk):
    fee = imported("2025-12-10", "FEE", "-80.00", "Expenses:Rent", LOAN)
    lent = entry("2025-12-10", "Car", "8000.00", LOAN)
    desk.ledger(f"2025-01-01 open Expenses:Interest\n{lent}{fee}")
    desk.path.write_text(f"{desk.text}\n2026-02-01 balance {LOAN} -7770.40 USD\n")
    result = desk.classify(desk.statement("2026-01-10,LOAN PAYMENT,-350.00"))
    assert parts(result.decisions[0]) == {LOAN: "309.60", "Expenses:Interest": "40.40"}


def test_a_payment_that_two_downloads_probably_share_lowers_the_debt_once(desk):
    by_the_day(desk)
    paid = ("02", 700), ("06", 200), ("16", 700)
    rows = [f"2026-01-{day},TD MORTGAGE,-{amount}.00\n" for day, amount in paid]
    whole = desk.classify(desk.statement("".join(rows)))
    later = desk.statement("".join(rows[1:]), name="later.csv")
    result = desk.classify(desk.statement("".join(rows[:2])), later)
    assert parts(result.decisions[-1]) == parts(whole.decisions[-1])


def test_one_of_several_fixed_deposits_matures_with_interest(desk):
    fixed = "Assets:Fixed"
    made = ("2025-01-10", "-1000.00"), ("2025-02-10", "-500.00"), ("2025-06-10", "-2000.00")
    text = "".join(entry(day, "FIXED DEPOSIT", amount, fixed) for day, amount in made)
    text += entry("2025-08-10", "FIXED DEPOSIT", "500.00", fixed)
    desk.ledger(f"2025-01-01 open {fixed}\n{text}2026-02-01 balance {fixed} 2000.00 USD")
    (decision,) = desk.write(desk.statement("2026-01-10,FIXED DEPOSIT,1067.65")).decisions
    assert parts(decision) == {fixed: "-1000.00", "Income:Interest": "-67.65"}


@pytest.mark.parametrize("text", ["LOAN INSTALMENT 01/12", "CREDIARIO AUTOM 01/12"])
def test_a_first_instalment_may_name_no_lender_and_have_round_interest(desk, text):
    desk.ledger(COSTS + entry("2025-12-16", "Oak Bank", "8000.00", LOAN))
    paid = desk.statement(f"{FOOD}\n2026-01-16,{text},-779.90")
    result = desk.classify(paid, balances=[f"2026-02-01 {LOAN} -7420.10 USD"])
    assert parts(result.decisions[1]) == {LOAN: "579.90", "Expenses:Interest": "200.00"}
    assert reviews(result) == [False, True]


def test_a_cheque_far_larger_than_all_before_is_within_an_assertions_reach(desk):
    gifts = (
        entry(f"2025-12-{n:02}", f"Check 21{n:02}", "-50.00", "Expenses:Food") for n in (1, 8, 15)
    )
    lent = entry("2025-04-06", "Emily", "-1000.00", "Assets:Emily")
    desk.ledger(f"2025-01-01 open Assets:Emily\n{lent}{''.join(gifts)}")
    rows = desk.statement("2026-01-09,Check 2169,-2500.00\n2026-01-30,CORNER CAFE,-4.50")
    assert desk.classify(rows).decisions[0].confidence <= 0.5
    result = desk.classify(rows, balances=["2026-02-01 Assets:Emily 3500.00 USD"])
    assert labels(result)[0] == "Assets:Emily"


def test_a_loans_balance_still_waits_for_a_download_that_was_skipped_before_the_last(desk):
    desk.ledger(entry("2025-12-01", "Car", "9000.00", LOAN))
    for day in "01-02", "03-20":
        desk.write(desk.statement(f"2026-{day},CORNER CAFE,-4.50"))
    desk.path.write_text(f"{desk.text}\n2026-04-01 balance {LOAN} -8123.45 USD\n")
    result = desk.classify(desk.statement("2026-03-24,CORNER CAFE,-4.50\n2026-03-31,ZORBIX,-9.00"))
    assert statuses(result) == {LOAN: "pending"}
    assert "between 2026-01-02 and 2026-03-20" in result.verdicts[0].notes[0]


@pytest.mark.parametrize("text", ["CITI CREDIT CARD PAYMENT", "ZORBIX FINANCE"])
def test_another_lenders_payment_is_no_first_instalment(desk, text):
    desk.ledger(COSTS + entry("2025-12-16", "Oak Bank", "8000.00", LOAN))
    paid = desk.statement(f"{FOOD}\n2026-01-16,{text},-779.90")
    result = desk.classify(paid, balances=[f"2026-02-01 {LOAN} -7420.10 USD"])
    assert LOAN not in parts(result.decisions[1])


def linear_mortgage(desk, balance):
    text = COSTS + entry("2025-01-01", "Opening", "-240000.00", "Equity:Opening", LOAN)
    for month in range(7, 13):
        paid = entry(
            f"2025-{month:02}-28", 'Oak Mortgage" "', f"-{972 - month}.00", "Expenses:Interest"
        )
        text += paid.replace("  Expenses", f"  {LOAN}  400.00 USD\n  Expenses")
    desk.ledger(
        f"{text}2026-01-01 balance {LOAN} -237600.00 USD\n{balance} balance {LOAN} -237200.00 USD"
    )


@pytest.mark.parametrize(
    ("paid", "is_instalment"),
    [("27,ZORBIX,-959.00", True), ("14,ZORBIX,-959.00", False), ("27,ZORBIX,-915.00", False)],
)
def test_an_unknown_row_with_a_loans_day_and_parts_is_its_instalment(desk, paid, is_instalment):
    linear_mortgage(desk, "2026-02-01")
    rows = f"2026-01-{paid}\n2026-02-02,CORNER CAFE,-4.50"
    decision = desk.classify(desk.statement(f"{FOOD}\n{rows}")).decisions[1]
    assert (parts(decision).get(LOAN) == "400.00", decision.review) == (is_instalment, True)


def test_an_instalment_may_come_after_a_download_that_ends_at_midday(desk):
    linear_mortgage(desk, "2026-01-31")
    result = desk.classify(desk.statement(f"{FOOD}\n2026-01-30,CORNER CAFE,-4.50"))
    assert f"the statement of {CHECKING} ends on 2026-01-30" in result.verdicts[-1].notes[0]


def test_a_pause_within_an_earlier_download_excuses_no_gap(desk):
    desk.ledger(entry("2025-12-01", "Car", "9000.00", LOAN), past=False)
    days = [*(f"2025-12-{day:02}" for day in range(2, 32)), "2026-01-26", "2026-01-29"]
    desk.write(desk.statement("\n".join(f"{day},CORNER CAFE,-4.50" for day in days)))
    desk.path.write_text(f"{desk.text}\n2026-02-09 balance {LOAN} -8123.45 USD\n")
    result = desk.classify(desk.statement("2026-02-02,CORNER CAFE,-4.50\n2026-02-10,ZORBIX,-9.00"))
    assert statuses(result) == {LOAN: "unexplained"}


def test_a_clients_capital_is_found_as_a_loan_less_a_fee(desk):
    desk.ledger(COSTS + OWED)
    rows = desk.statement("2026-01-10,ACH CREDIT ACME STUDIO CAPITAL,4750.00")
    assert parts(desk.classify(rows).decisions[0])[LOAN] == "-5000.00"
    desk.ledger(COSTS)
    assert desk.classify(rows).decisions[0].confidence <= 0.5


def test_a_fee_may_come_on_top_of_a_round_payout(desk):
    desk.ledger(COSTS + OWED.replace("5000", "5450"))
    (decision,) = desk.classify(desk.statement(PAYOUT)).decisions
    assert (parts(decision)[LOAN], decision.review) == ("-5450.00", True)


def test_an_instalment_whose_interest_has_no_account_stays_flagged(desk):
    desk.ledger(entry("2025-12-16", "Zephyr Lending", "8000.00", LOAN))
    for month, owed in (1, "7423.33"), (2, "6843.06"):
        paid = desk.statement(f"2026-0{month}-16,ZEPHYR LENDING,-626.67")
        result = desk.write(paid, balances=[f"2026-0{month + 1}-01 {LOAN} -{owed} USD"])
        assert "Expenses:Uncategorized" in parts(result.decisions[0]) and reviews(result) == [True]


def test_any_whole_sum_is_no_fee_on_top_of_a_strangers_payment(desk):
    desk.ledger(COSTS + OWED.replace("5000", "2137"))
    result = desk.classify(desk.statement(f"{FOOD}\n2026-01-29,MARA QUILBY,2000.00"))
    assert statuses(result) == {LOAN: "unexplained"}


def test_a_payers_loan_is_told_from_its_pay_by_the_words_that_are_typed_for_it(desk):
    text = "2025-01-01 open Income:Stipend\n"
    for month in range(1, 13):
        text += entry(
            f"2025-{month:02}-25", 'Elm University" "Stipend', "2350.00", "Income:Stipend"
        )
    for day in "01-07", "08-27":
        text += entry(f"2025-{day}", 'Elm University" "Bursar refund', "4200.00", LOAN)
    desk.ledger(text)
    rows = (
        "2026-01-25,ELM UNIVERSITY BURSAR REFUND,2410.00\n2026-02-25,ELM UNIVERSITY DIR DEP,2350.00"
    )
    result = desk.classify(desk.statement(rows))
    assert (labels(result), reviews(result)) == ([LOAN, "Income:Stipend"], [True, False])


def test_a_payment_to_someone_who_has_lent_in_the_same_run_is_a_question(desk):
    friend = 'Priya Nair" "'
    text = "".join(
        entry(f"2025-{n:02}-11", friend, f"-6{n % 10}.75", "Expenses:Fuel") for n in range(1, 13)
    )
    desk.ledger(
        text
        + entry("2025-02-17", friend, "80.00", LOAN)
        + entry("2025-03-01", friend, "-80.00", LOAN)
    )
    paid = "2026-01-11,ZELLE TO PRIYA NAIR,-60.00"
    assert reviews(desk.classify(desk.statement(paid))) == [False]
    result = desk.classify(desk.statement(f"2026-01-06,ZELLE FROM PRIYA NAIR,60.00\n{paid}"))
    assert result.decisions[1].review and "lent 60.00" in result.decisions[1].reason
    result = desk.classify(desk.statement(f"2026-01-06,ZELLE FROM PRIYA NAIR,900.00\n{paid}"))
    assert not result.decisions[1].review


def test_flipped_signs_are_not_the_only_cause_of_a_round_gap(desk):
    lent = entry("2025-12-01", "Mum", "650.00", LOAN) + entry("2026-01-20", "Mum", "-200.00", LOAN)
    desk.ledger(f"{lent}2026-02-01 balance {LOAN} -850.00 USD\n")
    said = CliRunner().invoke(app, ["check", str(desk.path)]).output
    assert "signs flipped" in said and "400.00 USD out of the account is missing" in said


def test_two_new_lenders_each_get_their_own_repayments(desk):
    dad, union = "Liabilities:Loans:Dad", "Liabilities:Loans:Union"
    desk.ledger(f"""
        2025-01-01 open {dad}
        2025-01-01 open {union}
        2025-01-01 open Expenses:Interest
        2026-02-01 balance {union} -5000.00 USD
        2026-02-01 balance {dad} -2000.00 USD
        2026-04-01 balance {union} -4613.56 USD
        2026-04-01 balance {dad} -1500.00 USD
    """)
    rows = """
        2026-01-05,ZELLE FROM ROBERT MILLER,2000.00
        2026-01-07,LAKESIDE FCU ACH CREDIT,5000.00
        2026-02-09,LAKESIDE FCU LOAN PMT,-230.00
        2026-03-09,LAKESIDE FCU LOAN PMT,-230.00
        2026-03-11,ZELLE TO ROBERT MILLER,-500.00
    """
    result = desk.write(desk.statement(rows))
    assert [parts(each).get(union) for each in result.decisions[2:4]] == ["192.50", "193.94"]
    assert parts(result.decisions[4]) == {dad: "500.00"}


def test_repair_takes_no_rent_for_a_loan_less_a_fee(desk):
    months = [f"2025-{month:02}" for month in range(3, 9)]
    past = [entry(f"{month}-02", "Oak", "-1800.00", "Expenses:Rent") for month in months]
    past += [
        entry(f"{m}-{d}", "Acme", "2650.00", "Income:Freelance") for m in months for d in (11, 25)
    ]
    desk.ledger(f"{''.join(past)}2025-11-01 balance {LOAN} -2000.00 USD\n", past=False)
    result, after = repaired(desk.text)
    assert after == desk.text and statuses(result) == {LOAN: "pending"}


def test_a_shop_in_the_lenders_town_is_not_the_lender(desk):
    shops = (entry(f"2025-{m:02}-06", "Woodies", "-85.00", "Expenses:Food") for m in range(1, 13))
    desk.ledger("".join(shops) + entry("2025-12-11", "NAAS CREDIT UNION LTD", "7500.00", LOAN))
    (bought,) = desk.classify(desk.statement("2026-01-13,WOODIES NAAS,-10.54")).decisions
    assert bought.label.accounts == ("Expenses:Food",) and "lent" not in bought.reason


def bought_car(desk, owed, day="2026-02-01"):
    desk.ledger(
        f"{COSTS}2025-01-01 open Assets:Car\n"
        + entry("2025-12-12", "Bought the car", "18000.00", LOAN, "Assets:Car")
        + f"{day} balance {LOAN} -{owed} USD\n"
    )


@pytest.mark.parametrize("text", ["ZORBIX PAYMT 0042117", "ACH DEBIT WESTLAKE"])
def test_a_first_instalment_is_the_only_new_payees_row_that_leaves_a_usual_interest(desk, text):
    bought_car(desk, "17743.52")
    rows = f"2026-01-14,{text},-356.42\n2026-01-20,IKEA PORTLAND,-289.10\n2026-01-22,QUUX,-80.00"
    paid = desk.write(desk.statement(rows)).decisions[0]
    assert paid.review and parts(paid) == {LOAN: "256.48", "Expenses:Interest": "99.94"}


def test_two_first_instalments_of_a_new_payee_share_their_interest(desk):
    bought_car(desk, "17485.62", "2026-02-20")
    result = desk.write(desk.statement("2026-01-14,ZORBIX,-356.42\n2026-02-14,ZORBIX,-356.42"))
    assert [parts(each)["Expenses:Interest"] for each in result.decisions] == ["99.94", "98.52"]


@pytest.mark.parametrize(
    "rows",
    [
        "ZORBIX,-356.42\n2026-01-20,QUUX,-301.00",
        "ZORBIX,-700.00",
        "ZELLE TO J KOWALSKI,-450.00",
        "CHECK 1043,-450.00",
    ],
)
def test_no_first_instalment_is_one_of_two_or_no_firms_or_at_an_unusual_rate(desk, rows):
    bought_car(desk, "17743.52")
    result = desk.classify(desk.statement(f"2026-01-14,{rows}\n2026-01-31,CORNER CAFE,-4.50"))
    assert statuses(result) == {LOAN: "unexplained"}


@pytest.mark.parametrize("balances", [[], [f"2026-02-01 {LOAN} 0.00 USD"]])
def test_a_payoff_soon_after_an_instalment_repays_no_more_than_is_owed(desk, balances):
    owed = by_the_day(desk)
    interest = round(owed * 14 / 5000, 2)
    left = owed - 700 + interest
    rows = f"2026-01-02,TD MORTGAGE,-700.00\n2026-01-06,TD MORTGAGE,-{left + Decimal('14.90')}"
    usual, payoff = desk.write(desk.statement(rows), balances=balances).decisions
    assert parts(usual)["Expenses:Interest"] == str(interest)
    assert parts(payoff) == {LOAN: str(left), "Expenses:Interest": "14.90"}
    assert payoff.review or balances


def test_a_round_sum_from_another_account_is_an_extra_repayment(desk):
    by_the_day(desk)
    (paid,) = desk.classify(desk.statement("2026-01-10,TD MORTGAGE,-500.00", SAVINGS)).decisions
    assert paid.review and parts(paid) == {LOAN: "500.00"}


def test_a_row_in_the_other_direction_does_not_vouch_for_a_near_miss(desk):
    owed = by_the_day(desk)
    principal = 700 - round(owed * 14 / 5000, 2)
    rows = "2026-01-02,TD MORTGAGE,-700.00\n2026-01-19,CARD AUTOPAY,-488.46\n2026-01-31,QUUX,500.00"
    balance = f"2026-02-01 {LOAN} {principal + 500 - owed} USD"
    assert labels(desk.classify(desk.statement(rows), balances=[balance]))[1] == CARD


def test_a_lender_who_takes_no_interest_keeps_no_fee(desk):
    text = COSTS + entry("2025-03-01", "ZELLE FROM LINDA MILLER", "900.00", LOAN)
    text += "".join(entry(f"2025-1{m}-20", "ZELLE TO LINDA MILLER", "-100.00", LOAN) for m in "012")
    desk.ledger(f"{text}2026-02-01 balance {LOAN} -2100.00 USD\n")
    rows = "2026-01-03,ZELLE FROM LINDA MILLER,1500.00\n2026-01-11,ZELLE TO LINDA MILLER,-100.00"
    assert parts(desk.classify(desk.statement(rows)).decisions[0]) == {LOAN: "-1500.00"}


@pytest.mark.parametrize(("balances", "repaid"), [([], "180.00"), (["-1120.00"], "190.00")])
def test_a_pay_slips_loan_part_is_kept_or_taken_from_its_balance(desk, balances, repaid):
    text = "".join(f"2025-01-01 open {name}\n" for name in ("Expenses:Tax", "Assets:Pension"))
    text += entry("2025-08-01", "Season ticket", "2010.00", LOAN)
    for month, gross, part in ((9, 5800, 170), (10, 5800, 170), (11, 6000, 180), (12, 6000, 180)):
        slip = f"Income:Freelance -{gross}.00 USD\n  Assets:Pension {gross // 20}.00 USD\n  "
        slip += f"{LOAN} {part}.00 USD\n  Expenses:Tax"
        text += entry(f"2025-{month:02}-25", "OAK LTD SALARY", f"{gross * 2 // 3}.38", slip)
    desk.ledger(text)
    balances = [f"2026-02-01 {LOAN} {each} USD" for each in balances]
    (pay,) = desk.write(
        desk.statement("2026-01-25,OAK LTD SALARY,4011.38"), balances=balances
    ).decisions
    assert pay.review and parts(pay)[LOAN] == repaid


def test_a_balance_may_show_that_a_near_payoff_left_a_months_interest(desk):
    owed = by_the_day(desk)
    paid, interest = round(owed) + 1, round(owed * 14 / 5000, 2)
    rows = desk.statement(f"2026-01-02,TD MORTGAGE,-{paid}.00")
    (row,) = desk.write(
        rows, balances=[f"2026-01-05 {LOAN} {paid - interest - owed} USD"]
    ).decisions
    assert parts(row)["Expenses:Interest"] == str(interest)


def test_an_instalment_that_is_rounded_up_from_another_account_keeps_its_interest(desk):
    linear_mortgage(desk, "2026-06-01")
    (paid,) = desk.classify(desk.statement("2026-01-28,Oak Mortgage,-1000.00", SAVINGS)).decisions
    assert "Expenses:Interest" in parts(paid)


def test_a_firm_may_keep_a_fee_on_a_loan_that_has_had_no_interest(desk):
    text = COSTS + entry("2025-03-01", "Mom", "300.00", LOAN)
    text += "".join(entry(f"2025-1{m}-20", "Mom", "-100.00", LOAN) for m in "012")
    desk.ledger(text + OWED)
    (paid,) = desk.write(desk.statement("2026-01-09,ACH CREDIT ZEPHYR LENDING,4750.00")).decisions
    assert parts(paid)[LOAN] == "-5000.00"


def test_a_row_of_the_gaps_amount_comes_before_a_first_instalment_with_interest(desk):
    bought_car(desk, "17666.67")
    rows = desk.statement("2026-01-14,ZORBIX,-333.33\n2026-01-20,QUUX,-400.00")
    assert parts(desk.write(rows).decisions[0]) == {LOAN: "333.33"}


def bought_flat(desk, more=""):
    paid_out = entry("2025-12-12", 'Sparkasse Nürnberg" "', "280000.00", LOAN, "Assets:Flat")
    desk.ledger(f"{COSTS}2025-01-01 open Assets:Flat\n{paid_out}{more}")


def test_a_lender_is_known_however_its_umlaut_is_written(desk):
    bought_flat(desk, entry("2025-12-29", 'Sparkasse Nuernberg" "', "-504.00", "Expenses:Interest"))
    rows = desk.statement("2026-01-29,Sparkasse Nuernberg Leistung 01/2026,-1306.67")
    assert reviews(desk.classify(rows)) == [True]
    (paid,) = desk.write(rows, balances=[f"2026-02-01 {LOAN} -279533.33 USD"]).decisions
    assert parts(paid) == {LOAN: "466.67", "Expenses:Interest": "840.00"}


@pytest.mark.parametrize("texts", [("ZORBIX", "QUUX"), ("SPARKASSE NURNBERG",) * 2])
def test_a_mortgage_seldom_has_next_to_no_interest(desk, texts):
    bought_flat(desk, f"2026-02-01 balance {LOAN} -279533.33 USD\n")
    rows = "2026-01-12,{},-504.00\n2026-01-29,{},-1306.67".format(*texts)
    assert parts(desk.classify(desk.statement(rows)).decisions[0]).get(LOAN) != "466.67"


def test_a_mortgage_that_has_only_bought_a_flat_waits_for_the_main_account(desk):
    bought_flat(desk, f"2026-02-01 balance {LOAN} -279533.33 USD\n")
    rows = desk.statement("2026-01-20,INTEREST PAID,2.00", SAVINGS)
    assert statuses(desk.classify(rows)) == {LOAN: "pending"}


def test_two_guesses_share_a_principal_that_one_of_them_could_take(desk):
    bought_flat(desk)
    guess = 'Sparkasse Nuernberg" "', "-1306.67", "Expenses:Rent"
    text = "".join(imported(f"2026-0{month}-27", *guess, flag="!") for month in (1, 2))
    desk.path.write_text(f"{desk.text}{text}2026-03-01 balance {LOAN} -279065.26 USD\n", "utf-8")
    desk.write(desk.statement("2026-03-04,CORNER CAFE,-4.50"))
    assert "466.67 USD" in desk.text and "468.07 USD" in desk.text
