import datetime as dt
from decimal import Decimal
from itertools import pairwise

import pytest

from ledgertot import Action, Label, Pin
from ledgertot.workflows.repair import prepare_repair
from tests.classify.desk import CARD, CHECKING, entry, parts, reviews, statuses
from tests.workflows.test_repair import causes, repaired

LOAN, INTEREST = "Liabilities:Loan", "Expenses:Interest"


def split(day, text, amount, legs):
    postings = "".join(f"  {name}  {number} USD\n" for name, number in legs.items())
    return f'{day} * "{text}"\n  Assets:Checking  {amount} USD\n{postings}\n'


def loan(wobble="0"):
    """Six instalments of 500 at half a percent a month, and what is owed after them."""
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-06-01", "Loan", "9000.00", {LOAN: -9000})
    owed = Decimal(9000)
    for month in range(7, 13):
        interest = round(owed * Decimal("0.005"), 2) + Decimal(wobble) * (month % 3)
        legs = {LOAN: 500 - interest, INTEREST: interest}
        text += split(f"2025-{month:02}-05", "LENDER PAYMENT", "-500.00", legs)
        owed -= 500 - interest
    return text, owed


def test_instalments_are_amortised_one_after_another(desk):
    text, owed = loan()
    desk.ledger(text)
    rows = "2026-01-05,LENDER PAYMENT,-500.00\n2026-02-05,LENDER PAYMENT,-500.00"
    for decision in desk.write(desk.statement(rows)).decisions:
        interest = round(owed * Decimal("0.005"), 2)
        assert parts(decision) == {LOAN: str(500 - interest), INTEREST: str(interest)}
        owed -= 500 - interest


def test_an_estimate_that_no_assertion_fixes_is_marked(desk):
    desk.ledger(loan(wobble="1.10")[0])
    assert reviews(desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00"))) == [True]


def test_one_assertion_fixes_several_instalments(desk):
    text, owed = loan(wobble="1.10")
    desk.ledger(f"{text}2026-03-01 balance {LOAN} {Decimal('936.13') - owed} USD\n")
    rows = "2026-01-05,LENDER PAYMENT,-500.00\n2026-02-05,LENDER PAYMENT,-500.00"
    result = desk.write(desk.statement(rows))
    assert sum(Decimal(parts(each)[LOAN]) for each in result.decisions) == Decimal("936.13")
    assert all("derived from the balance" in each.reason for each in result.decisions)
    assert desk.errors == []


def test_a_principal_cannot_absorb_a_large_gap(desk):
    text, owed = loan()
    desk.ledger(f"{text}2026-02-01 balance {LOAN} {300 - owed} USD\n")
    result = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00"))
    assert statuses(result) == {LOAN: "unexplained"}


def test_an_instalment_whose_like_are_all_flagged_is_split_as_they_are(desk):
    text, owed = loan()
    desk.ledger(text.replace('* "', '! "'))
    (paid,) = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00")).decisions
    assert paid.review and parts(paid)[INTEREST] == str(round(owed * Decimal("0.005"), 2))


def test_two_instalments_do_not_hide_a_balance_that_lacks_the_second(desk):
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-06-01", "Loan", "90000", {LOAN: -90000})
    owed = Decimal(90000)
    for month in range(7, 14):
        interest = round(owed * Decimal("0.005"), 2)
        legs = {LOAN: 600 - interest, INTEREST: interest}
        text += split(f"2025-{month:02}-05", "LENDER PAYMENT", "-600.00", legs) * (month < 13)
        owed -= 600 - interest
    desk.ledger(f"{text}2026-02-06 balance {LOAN} {-owed} USD\n")
    rows = "2026-01-05,LENDER PAYMENT,-600.00\n2026-02-05,LENDER PAYMENT,-600.00"
    result = desk.classify(desk.statement(rows))
    assert statuses(result) == {LOAN: "unexplained"}
    assert "then date it 2026-02-05" in result.verdicts[0].notes[0]


def test_a_new_rate_is_taken_from_the_balance_and_kept(desk):
    text, owed = loan()
    interest = round(owed * Decimal("0.01"), 2)
    owed -= 520 - interest
    desk.ledger(f"{text}2026-02-01 balance {LOAN} {-owed} USD\n")
    (first,) = desk.write(desk.statement("2026-01-05,LENDER PAYMENT,-520.00")).decisions
    assert first.review and parts(first)[INTEREST] == str(interest)
    desk.path.write_text(desk.text.replace("2026-01-05 !", "2026-01-05 *"))
    (second,) = desk.classify(desk.statement("2026-02-05,LENDER PAYMENT,-520.00")).decisions
    assert parts(second)[INTEREST] == str(round(owed * Decimal("0.01"), 2))


def test_repair_puts_no_interest_into_an_extra_repayment_beside_instalments(desk):
    text, owed = loan()
    text += entry("2025-12-09", "LENDER EXTRA", "-2000.00", LOAN)
    desk.ledger(f"{text}2025-12-21 balance {LOAN} {Decimal('1959.87') - owed} USD\n")
    result, after = repaired(desk.text)
    assert after == desk.text and any("change of rate" in each for each in causes(result))


def test_thirds_add_up_to_the_cent(desk):
    names = "Expenses:Food", "Expenses:Rent", "Expenses:Fuel"
    desk.ledger(
        "".join(
            split(f"2025-{n:02}-07", "CO-OP DUES", -30 * n, dict.fromkeys(names, f"{10 * n}.00"))
            for n in range(8, 13)
        )
    )
    result = desk.write(desk.statement("2026-01-07,CO-OP DUES,-100.00"))
    assert sorted(parts(result.decisions[0]).values()) == ["33.33", "33.33", "33.34"]
    assert desk.errors == []


def pay_slips(*years):
    opens = "".join(f"2025-01-01 open Expenses:Tax:Y{year}\n" for year in years)
    legs = {"Income:Freelance": "-3000.00", "Expenses:Tax:Y2025": "600.00"}
    return opens + "".join(
        split(f"2025-{n:02}-25", "PAYROLL", "2400.00", legs) for n in range(1, 13)
    )


@pytest.mark.parametrize(
    ("net", "is_flagged"), [(2900, True), (2250, True), (Decimal("2400.40"), False)]
)
def test_a_raise_is_not_taken_out_of_a_tax_that_wavers_by_pennies(desk, net, is_flagged):
    text = "2025-01-01 open Expenses:Tax\n"
    for month in range(1, 13):
        waver = Decimal("0.20") * (month % 2)
        legs = {"Income:Freelance": "-3000.00", "Expenses:Tax": 600 - waver}
        text += split(f"2025-{month:02}-25", "PAYROLL", 2400 + waver, legs)
    desk.ledger(text)
    (slip,) = desk.classify(desk.statement(f"2026-01-25,PAYROLL,{net:.2f}")).decisions
    assert slip.review == is_flagged
    assert abs(Decimal(parts(slip)["Expenses:Tax"]) - Decimal(net) / 4) < 1


def test_a_year_in_an_accounts_name_moves_on(desk):
    desk.ledger(pay_slips(2025, 2026))
    (slip,) = desk.classify(desk.statement("2026-01-25,PAYROLL,2400.00")).decisions
    assert parts(slip) == {"Income:Freelance": "-3000.00", "Expenses:Tax:Y2026": "600.00"}


def test_last_years_account_is_marked_when_this_year_has_none(desk):
    desk.ledger(pay_slips(2025))
    assert reviews(desk.classify(desk.statement("2026-01-25,PAYROLL,2400.00"))) == [True]


def test_an_extra_repayment_carries_no_interest(desk):
    text, owed = loan(wobble="1.10")
    desk.ledger(f"{text}2026-02-01 balance {LOAN} {Decimal('1467.00') - owed} USD\n")
    rows = "2026-01-05,LENDER PAYMENT,-500.00\n2026-01-28,LENDER PAYMENT EXTRA,-1000.00"
    result = desk.write(desk.statement(rows))
    assert parts(result.decisions[1]) == {LOAN: "1000.00"}


def test_an_instalment_on_the_day_of_the_opening_balance_hides_no_rate(desk):
    text, owed = loan()
    desk.ledger(text.replace('2025-06-01 * "Loan"', '2025-07-05 * "Loan"'))
    (decision,) = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00")).decisions
    assert parts(decision)[INTEREST] == str(round(owed * Decimal("0.005"), 2))
    assert not decision.review


def by_the_day(last_flag="*"):
    """Seven instalments of 500 at 7.3% a year, and what is owed after them."""
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-05-05", "Loan", "9000.00", {LOAN: -9000})
    owed, before = Decimal(9000), dt.date(2025, 5, 5)
    for month in range(6, 13):
        day = dt.date(2025, month, 3 + month % 4)
        interest = round(owed * Decimal("0.0002") * (day - before).days, 2)
        paid = split(day, "LENDER PAYMENT", "-500.00", {LOAN: 500 - interest, INTEREST: interest})
        text += paid.replace("*", last_flag) if month == 12 else paid
        owed, before = owed - 500 + interest, day
    return text, owed


def test_interest_runs_from_a_payment_that_is_still_flagged(desk):
    text, owed = by_the_day("!")
    desk.ledger(text)
    (decision,) = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00")).decisions
    assert parts(decision)[INTEREST] == str(round(owed * Decimal("0.0002") * 33, 2))


def test_a_row_that_meets_a_balance_only_with_an_estimate_is_flagged(desk):
    text, owed = loan(wobble="1.10")
    for name in ("Books", "Games", "Garden", "Gifts", "Health", "Pets", "Sport", "Tools"):
        text += f"2025-01-01 open Expenses:{name}\n"
        text += entry("2025-12-09", f"{name} shop", "-31.00", f"Expenses:{name}", CARD)
    desk.ledger(f"{text}2026-02-01 balance {LOAN} {Decimal('502.00') - owed} USD\n")
    paid = desk.statement("2026-01-05,LENDER PAYMENT,-500.00")
    bought = desk.statement("2026-01-19,LOANE MARKET,-35.27", CARD)
    moved = desk.classify(paid, bought, threshold=0.5).decisions[1]
    assert (list(parts(moved)), moved.review) == ([LOAN], True)


def test_a_cards_payment_is_not_given_interest_to_make_up_for_a_missing_row(desk):
    bought = split("2025-12-20", "HOTEL", "0.00", {CARD: "-53.61", "Expenses:Rent": "53.61"})
    desk.ledger(f"2025-01-01 open {INTEREST}\n{bought}2026-02-01 balance {CARD} -97.43 USD\n")
    card = "2026-01-04,SHELL OIL,-40.00\n2026-01-31,SHELL OIL,-40.00"
    paid = desk.statement("2026-01-29,CARD AUTOPAY,-53.61")
    result = desk.classify(paid, desk.statement(card, CARD))
    assert statuses(result) == {CARD: "unexplained"}


def test_interest_is_marked_while_months_and_days_fit_the_past_alike(desk):
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-07-01", "Loan", "9000.00", {LOAN: -9000})
    owed = Decimal(9000)
    for day in "2025-10-06", "2025-11-05", "2025-12-05":
        interest = round(owed * Decimal("0.005"), 2)
        text += split(day, "LENDER PAYMENT", "-500.00", {LOAN: 500 - interest, INTEREST: interest})
        owed -= 500 - interest
    desk.ledger(text)
    (decision,) = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00")).decisions
    assert parts(decision)[INTEREST] == str(round(owed * Decimal("0.005"), 2))
    assert decision.review


def test_an_escrow_that_is_larger_than_the_interest_is_not_taken_for_it(desk):
    opens = "2025-01-01 open Expenses:Home:Interest\n2025-01-01 open Expenses:Home:Escrow\n"
    past = "".join(
        f'{day} * "CASCADE MTG"\n  Assets:Checking\n  Liabilities:Loan  {principal} USD\n'
        f"  Expenses:Home:Interest  {interest} USD\n  Expenses:Home:Escrow  {escrow} USD\n"
        for day, principal, interest, escrow in (
            ("2025-11-01", "430.87", "473.62", "546.84"),
            ("2025-12-01", "431.95", "472.54", "590.59"),
        )
    )
    owed = '2025-10-01 * "Owed"\n  Liabilities:Loan  -189448.80 USD\n  Equity:Opening\n'
    desk.ledger(opens + owed + past)
    (paid,) = desk.classify(desk.statement("2026-01-01,CASCADE MTG,-1495.08")).decisions
    assert parts(paid)["Expenses:Home:Escrow"] == "590.59"
    assert parts(paid)["Expenses:Home:Interest"] == "471.46"


def test_a_payment_that_makes_up_for_an_earlier_guess_is_marked(desk):
    text, owed = loan(wobble="1.10")
    desk.ledger(text)
    assert reviews(desk.write(desk.statement("2026-01-05,LENDER PAYMENT,-500.00"))) == [True]
    desk.path.write_text(f"{desk.text}\n2026-03-01 balance {LOAN} {Decimal('936.13') - owed} USD\n")
    assert reviews(desk.classify(desk.statement("2026-02-05,LENDER PAYMENT,-500.00"))) == [True]


def test_a_returned_instalment_undoes_its_parts_and_the_next_try_has_them_again(desk):
    desk.ledger(loan()[0])
    rows = """
        2026-01-05,LENDER PAYMENT,-500.00
        2026-01-07,RETURNED ITEM LENDER PAYMENT,500.00
        2026-01-12,LENDER PAYMENT,-500.00
    """
    paid, returned, again = map(parts, desk.classify(desk.statement(rows)).decisions)
    assert returned == {account: f"-{number}" for account, number in paid.items()}
    assert again == paid


def test_an_instalment_after_months_that_are_not_imported_is_an_estimate(desk):
    desk.ledger(loan()[0])
    assert reviews(desk.classify(desk.statement("2026-03-05,LENDER PAYMENT,-500.00"))) == [True]


def test_a_small_payment_beside_the_months_instalment_is_all_principal(desk):
    desk.ledger(loan()[0])
    rows = desk.statement("2026-01-05,LENDER PAYMENT,-500.00\n2026-01-19,LENDER PAYMENT,-20.00")
    extra = desk.classify(rows).decisions[1]
    assert (parts(extra), extra.review) == ({LOAN: "20.00"}, True)


def test_two_loans_in_one_payment_are_each_settled_by_their_own_balance(desk):
    other, owed = "Liabilities:Second", [Decimal(8200), Decimal(14100)]
    text = f"2025-01-01 open {INTEREST}\n2025-01-01 open {other}\n"
    text += split("2025-06-01", "Loans", "22300.00", {LOAN: -owed[0], other: -owed[1]})
    for month in range(7, 14):
        costs = round(owed[0] * Decimal("0.00375"), 2), round(owed[1] * Decimal("0.0057"), 2)
        legs = {LOAN: 110 - costs[0], other: 180 - costs[1], INTEREST: sum(costs)}
        text += split(f"2025-{month:02}-05", "LENDER PAYMENT", "-290.00", legs) * (month < 13)
        owed = [owed[0] - legs[LOAN], owed[1] - legs[other]]
    text += f"2026-02-01 balance {LOAN} -{owed[0]} USD\n"
    desk.ledger(f"{text}2026-02-01 balance {other} -{owed[1]} USD\n")
    (paid,) = desk.write(desk.statement("2026-01-05,LENDER PAYMENT,-290.00")).decisions
    assert parts(paid) == {account: str(number) for account, number in legs.items()}


def test_a_loans_balance_waits_for_a_month_that_was_skipped(desk):
    text, owed = loan()
    desk.ledger(f"{text}2026-03-01 balance {LOAN} {930 - owed} USD\n")
    result = desk.classify(desk.statement("2026-02-05,LENDER PAYMENT,-500.00"))
    assert statuses(result) == {LOAN: "pending"}
    assert "no row between 2025-12-18 and 2026-02-05" in result.verdicts[-1].notes[0]


def test_a_payout_and_its_first_payment_are_found_by_one_balance(desk):
    desk.ledger(f"2025-01-01 open {INTEREST}:Loan\n2026-02-01 balance {LOAN} -9767.86 USD\n")
    rows = "2026-01-04,ZORVANT PL DISB 5521,10000.00\n2026-01-29,ZORVANT PL PYMT 5521,-332.14"
    assert list(map(parts, desk.write(desk.statement(rows)).decisions)) == [
        {LOAN: "-10000.00"},
        {LOAN: "232.14", f"{INTEREST}:Loan": "100.00"},
    ]


def test_a_loan_from_family_is_given_no_interest(desk):
    repaid = (entry(f"2025-{m}-05", "ZELLE TO MARY JONES", "-250.00", LOAN) for m in (10, 11, 12))
    lent = entry("2025-09-05", "ZELLE FROM MARY JONES", "3000.00", LOAN)
    desk.ledger(f"{lent}{''.join(repaid)}2026-02-01 balance {LOAN} -2000.00 USD\n")
    rows = "2026-01-05,ZELLE TO MARY JONES,-250.00\n2026-01-16,ZELLE TO MARY JONES,-40.00"
    usual, gift = desk.classify(desk.statement(rows)).decisions
    assert (parts(usual), gift.review) == ({LOAN: "250.00"}, True)


def test_an_estimate_is_revised_when_the_skipped_month_and_a_balance_come(desk):
    text, owed = loan()
    desk.ledger(text)
    february = desk.statement("2026-02-05,LENDER PAYMENT,-500.00", name="february.csv")
    desk.write(february)
    desk.write(desk.statement("2026-01-05,LENDER PAYMENT,-500.00"))
    for _ in range(2):
        owed -= 500 - round(owed * Decimal("0.005"), 2)
    desk.path.write_text(f"{desk.text}\n2026-03-01 balance {LOAN} {-owed} USD\n", encoding="utf-8")
    assert "which meets its balance" in desk.write(february).notes[0]
    assert desk.errors == []


@pytest.mark.parametrize(("more", "status"), [(5, "repaired"), (30, "unexplained")])
def test_a_small_guessed_principal_is_revised_only_by_a_share_of_itself(desk, more, status):
    """The interest is so large that it could absorb either gap."""
    owed, text = Decimal(90000), f"2025-01-01 open {INTEREST}\n"
    text += split("2025-06-01", "Loan", owed, {LOAN: -owed})
    for month in range(7, 13):
        interest = round(owed * Decimal("0.005"), 2)
        legs = {LOAN: 500 - interest, INTEREST: interest}
        text += split(f"2025-{month:02}-05", "LENDER PAYMENT", "-500.00", legs)
        owed -= 500 - interest
    desk.ledger(text)
    march = desk.statement("2026-03-05,LENDER PAYMENT,-500.00")
    owed -= Decimal(parts(desk.write(march).decisions[0])[LOAN]) + more
    desk.path.write_text(f"{desk.text}\n2026-03-09 balance {LOAN} {-owed} USD\n", encoding="utf-8")
    later = desk.statement("2026-03-08,CORNER CAFE,-4.50", name="later.csv")
    assert statuses(desk.classify(later)) == {LOAN: status}


HSA = "Assets:HSA"


def with_pay_slips(desk):
    slip = f"  {CHECKING} 2899.83 USD\n  {HSA} 75.00 USD\n  Expenses:Rent 1125.17 USD\n"
    days = (f"2025-{month:02}-{day}" for month in (9, 10, 11, 12) for day in ("05", "19"))
    slips = "".join(f'{day} * "Acme Corp" ""\n{slip}  Income:Freelance\n' for day in days)
    desk.ledger(f"2025-01-01 open {HSA}\n{slips}")
    pay = "".join(f"2026-01-{day},ACME CORP PAYROLL,2899.83\n" for day in ("05", "19"))
    put_aside = "".join(f"2026-01-{day},Employee Contribution,75.00\n" for day in ("07", "21"))
    return desk.statement(pay), desk.statement(put_aside, HSA)


@pytest.mark.parametrize("runs", [[(0, 1)], [(1, 0)], [(0,), (1,)], [(0, 1), (0, 1)]])
def test_a_pay_slips_part_is_booked_once_though_its_account_lists_it_too(desk, runs):
    files = with_pay_slips(desk)
    for run in runs:
        result = desk.write(*(files[at] for at in run))
    assert len(desk.booked()) == 2 and desk.totals()[HSA] == 750
    assert not any(reviews(result))


def test_a_small_part_does_not_surely_stand_for_a_whole_pay_slip(desk):
    for each in with_pay_slips(desk):
        desk.write(each)
    later = desk.statement("2026-02-07,Employee Contribution,75.00", HSA)
    assert reviews(desk.classify(later)) == [True]


def test_a_balance_gives_the_principal_of_a_loan_on_a_pay_slip(desk):
    text = f"2025-01-01 open {HSA}\n" + entry("2025-09-01", "Loan", "6000.00", LOAN)
    for month, principal in (10, Decimal("65.12")), (11, Decimal("65.33")), (12, Decimal("65.54")):
        legs = {LOAN: principal, HSA: 100 - principal, "Income:Freelance": "-3000.00"}
        text += split(f"2025-{month}-05", "Acme Corp", "2900.00", legs)
    desk.ledger(f"{text}2026-02-01 balance {LOAN} -5738.26 USD\n")
    result = desk.write(desk.statement("2026-01-05,ACME CORP PAYROLL,2900.00"))
    assert parts(result.decisions[0])[LOAN] == "65.75"


def test_a_loan_that_is_paid_off_gets_no_part_of_a_payment_for_several(desk):
    other = "Liabilities:Other"
    text = f"2025-01-01 open {other}\n2025-01-01 open {INTEREST}\n"
    text += entry("2025-09-01", "Loan", "9000.00", LOAN) + entry("2025-09-01", "B", "123.00", other)
    for month, more in (10, 0), (11, 1), (12, 2):
        legs = {LOAN: 100 + more, other: 40 + more, INTEREST: 60 - 2 * more}
        text += split(f"2025-{month}-20", "NELNET", "-200.00", legs)
    desk.ledger(text)
    (row,) = desk.classify(desk.statement("2026-01-20,NELNET,-200.00")).decisions
    assert parts(row).keys() == {LOAN, INTEREST} and row.review


def test_two_pay_slips_of_one_day_each_have_their_part_in_savings(desk):
    slips, pay = "", ""
    for name, net, gross in ("ACME", "2800.00", "-3000.00"), ("GLOBEX", "1900.00", "-2100.00"):
        legs = {HSA: "200.00", "Income:Freelance": gross}
        slips += "".join(split(f"2025-{month:02}-05", name, net, legs) for month in range(7, 13))
        pay += f"2026-01-05,{name},{net}\n"
    desk.ledger(f"2025-01-01 open {HSA}\n{slips}")
    saved = "2026-01-05,ACME,200.00\n2026-01-05,GLOBEX,200.00"
    desk.write(desk.statement(pay), desk.statement(saved, HSA))
    assert len(desk.booked()) == 2


def test_pay_of_which_most_goes_to_another_account_is_routine(desk):
    legs = {HSA: "2400.00", "Income:Freelance": "-3000.00"}
    slips = "".join(
        split(f"2025-{month:02}-05", "GLOBEX", "600.00", legs) for month in range(1, 13)
    )
    desk.ledger(f"2025-01-01 open {HSA}\n{slips}")
    assert reviews(desk.classify(desk.statement("2026-01-05,GLOBEX,600.00"))) == [False]


def test_pay_with_a_part_in_another_currency_is_no_exchange_and_is_asked_about(desk):
    legs = f"  {CHECKING} 3000.00 USD\n  Assets:Euro 450.00 EUR @@ 500.00 USD\n  Income:Freelance\n"
    slips = "".join(f'2025-{month:02}-05 * "GLOBEX"\n{legs}' for month in range(7, 13))
    desk.ledger(f"2025-01-01 open Assets:Euro\n{slips}")
    (row,) = desk.classify(desk.statement("2026-01-05,GLOBEX,3000.00")).decisions
    assert parts(row)["Income:Freelance"] == "-3500.00" and row.review


def test_a_transfer_of_a_pay_slips_amount_is_not_lost_to_the_slip(desk):
    pay, _ = with_pay_slips(desk)
    days = (f"2025-{month:02}-06" for month in range(7, 13))
    earlier = (entry(day, "TRANSFER FROM CHECKING", "75.00", CHECKING, HSA) for day in days)
    desk.path.write_text(desk.text + "".join(earlier))
    moved = desk.statement("2026-01-06,TRANSFER FROM CHECKING,75.00", HSA)
    row = desk.classify(pay, moved).decisions[-1]
    assert row.action.value == "new"


@pytest.mark.parametrize(
    ("first", "last", "status"),
    [
        ("01-01", "01-02", "pending"),
        ("01-09", "01-30", "pending"),
        ("01-01", "01-30", "unexplained"),
    ],
)
def test_a_loan_waits_for_the_days_of_its_instalment(desk, first, last, status):
    text, owed = loan()
    after = owed - 500 + round(owed * Decimal("0.005"), 2)
    text += entry("2025-12-31", "CORNER CAFE", "-4.50", "Expenses:Coffee")
    desk.ledger(f"{text}2026-02-01 balance {LOAN} -{after} USD\n")
    rows = f"2026-{first},OAK PROPERTY RENT,-1200.00\n2026-{last},GREEN GROCER,-61.37"
    assert statuses(desk.classify(desk.statement(rows))) == {LOAN: status}


@pytest.mark.parametrize(
    ("days", "expected"),
    [(("02-05", "03-05"), [True, True]), (("01-05", "01-19"), [False, True])],
    ids=["after a skipped month", "twice in a month"],
)
def test_instalments_out_of_turn_are_estimates(desk, days, expected):
    desk.ledger(loan()[0])
    rows = "\n".join(f"2026-{day},LENDER PAYMENT,-500.00" for day in days)
    assert reviews(desk.classify(desk.statement(rows))) == expected


@pytest.mark.parametrize("said", ["Tilgung 471,40 Zinsen 28,60", "INT 28.60 PRIN 471.40 05.02.26"])
def test_the_parts_that_a_row_prints_are_its_split(desk, said):
    desk.ledger(loan(wobble="1.10")[0])
    (paid,) = desk.classify(desk.statement(f'2026-02-05,"LENDER PAYMENT {said}",-500.00')).decisions
    assert (parts(paid), paid.review) == ({LOAN: "471.40", INTEREST: "28.60"}, False)


def test_a_linear_loans_falling_instalment_is_routine(desk):
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-06-01", "Loan", "9000.00", {LOAN: -9000})
    for turn in range(6):
        legs = {LOAN: "400.00", INTEREST: f"{45 - 2 * turn}.00"}
        text += split(f"2025-{7 + turn:02}-05", "LENDER PAYMENT", f"-{445 - 2 * turn}.00", legs)
    desk.ledger(text)
    (paid,) = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-433.00")).decisions
    assert (parts(paid), paid.review) == ({LOAN: "400.00", INTEREST: "33.00"}, False)


def test_a_loan_whose_instalment_has_come_does_not_wait_for_it(desk):
    text, owed = loan()
    after = owed - 2 * (500 - round(owed * Decimal("0.005"), 2))
    text += entry("2025-12-31", "CORNER CAFE", "-4.50", "Expenses:Coffee")
    desk.ledger(f"{text}2026-02-01 balance {LOAN} -{after} USD\n")
    rows = "2026-01-07,LENDER PAYMENT,-500.00\n2026-01-30,GREEN GROCER,-61.37"
    assert statuses(desk.classify(desk.statement(rows))) == {LOAN: "unexplained"}


@pytest.mark.parametrize(("total", "is_flagged"), [("73.20", False), ("95.00", True)])
def test_a_bill_with_a_fixed_part_may_vary_a_little_more_than_it_has(desk, total, is_flagged):
    text = ""
    for month in range(1, 13):
        used = Decimal("25.30") + Decimal("0.10") * (month % 4)
        legs = {"Expenses:Rent": "45.00", "Expenses:Fuel": used}
        text += split(f"2025-{month:02}-12", "VERIZON", -45 - used, legs)
    desk.ledger(text)
    (bill,) = desk.classify(desk.statement(f"2026-01-12,VERIZON,-{total}")).decisions
    assert (parts(bill)["Expenses:Rent"], bill.review) == ("45.00", is_flagged)


@pytest.mark.parametrize(
    "said", ["PRINCIPAL 2000.00 INTEREST 0.00", "PRINCIPAL 1970.00 INTEREST 30.00"]
)
def test_an_extra_repayment_is_asked_about_whatever_it_prints(desk, said):
    desk.ledger(loan()[0])
    assert reviews(desk.classify(desk.statement(f"2025-12-08,LENDER PAYMENT {said},-2000.00"))) == [
        True
    ]


def test_instalments_are_routine_again_once_a_late_one_is_made_up(desk):
    desk.ledger(loan()[0])
    rows = "\n".join(f"2026-{day},LENDER PAYMENT,-500.00" for day in ("01-22", "02-05", "03-05"))
    assert not reviews(desk.classify(desk.statement(rows)))[-1]


def test_an_instalment_takes_up_no_principal_of_a_month_that_is_missing(desk):
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-06-01", "Loan", "90000.00", {LOAN: -90000})
    owed = Decimal(90000)
    for turn in range(8):
        day, interest = dt.date(2025 + turn // 6, (6 + turn) % 12 + 1, 5), round(owed / 200, 2)
        owed -= 550 - interest
        if day.year == 2025:
            text += split(day, "LENDER", "-550.00", {LOAN: 550 - interest, INTEREST: interest})
        else:
            text += f"{day.replace(month=day.month + 1, day=1)} balance {LOAN} -{owed} USD\n"
    desk.ledger(text)
    (paid,) = desk.classify(desk.statement("2026-02-05,LENDER,-550.00")).decisions
    assert parts(paid)[INTEREST] == str(interest)


def fortnightly_slips(*nets_and_legs):
    text = "".join(f"2025-01-01 open Expenses:{name}\n" for name in ("Tax", "Health", "Care"))
    for turn, (net, legs) in enumerate(nets_and_legs):
        day = dt.date(2026, 1, 23) - dt.timedelta(14 * (len(nets_and_legs) - 1 - turn))
        legs = {f"Expenses:{name}": number for name, number in legs.items()}
        text += split(day, "PAYROLL", net, {"Income:Freelance": "-3000.00", **legs})
    return text


def test_a_slip_that_has_gained_a_line_keeps_it(desk):
    old = "2299.69", {"Tax": "600.11", "Health": "100.20"}
    new = "2259.69", {"Tax": "600.11", "Health": "100.20", "Care": "40.00"}
    desk.ledger(fortnightly_slips(*[old] * 24, new, new))
    (slip,) = desk.classify(desk.statement("2026-02-06,PAYROLL,2259.69")).decisions
    assert (parts(slip)["Expenses:Care"], slip.review) == ("40.00", False)


def test_a_cent_that_moves_between_deductions_is_no_question(desk):
    one = "2299.69", {"Tax": "600.11", "Health": "100.20"}
    other = "2299.69", {"Tax": "600.12", "Health": "100.19"}
    desk.ledger(fortnightly_slips(*[one, other] * 12))
    assert reviews(desk.classify(desk.statement("2026-02-06,PAYROLL,2299.69"))) == [False]


def test_printed_interest_far_from_the_estimate_is_taken_with_a_flag(desk):
    desk.ledger(loan()[0])
    rows = desk.statement("2026-01-05,LENDER PAYMENT PRINCIPAL 450.00 INTEREST 50.00,-500.00")
    (paid,) = desk.classify(rows).decisions
    assert (parts(paid)[INTEREST], paid.review) == ("50.00", True)


def test_a_slip_that_has_been_replaced_does_not_come_back_with_its_total(desk):
    def slip(net, name):
        return net, {"Tax": 2900 - Decimal(net), "Fuel": "50.00", name: "50.00"}

    nets = "2299.69", "2412.34", "2188.07"
    old = [slip(nets[turn % 3], "Health") for turn in range(12)]
    desk.ledger(fortnightly_slips(*old, *(slip(nets[1 + turn % 2], "Care") for turn in range(8))))
    assert reviews(desk.classify(desk.statement("2026-02-06,PAYROLL,2299.69"))) == [True]


def with_a_match(desk):
    """Slips with two lines for one account, and the next one's row."""
    lines = f"  {CHECKING} 2899.83 USD\n  {HSA} 75.00 USD\n  {HSA} 75.00 USD\n  Income:Freelance\n"
    dates = (f"2025-{month:02}-{day}" for month in (9, 10, 11, 12) for day in ("05", "19"))
    slips = "".join(f'{day} * "Acme Corp" ""\n{lines}' for day in dates)
    desk.ledger(f"2025-01-01 open {HSA}\n{slips}")
    return desk.statement("2026-01-05,ACME CORP PAYROLL,2899.83")


@pytest.mark.parametrize("rows", [["Deferral,75.00", "Match,75.00"], ["Contribution,150.00"]])
@pytest.mark.parametrize("is_together", [True, False])
def test_a_slips_two_lines_for_one_plan_are_its_rows_or_its_one_row(desk, rows, is_together):
    pay = with_a_match(desk)
    plan = desk.statement("\n".join(f"2026-01-07,{row}" for row in rows), HSA)
    for run in [(pay, plan)] if is_together else [(pay,), (plan,)]:
        desk.write(*run)
    (slip,) = desk.booked()
    assert slip.count((HSA, "75.00 USD")) == 2


def test_the_net_corrects_a_slip_that_was_guessed_from_a_small_part(desk):
    _, put_aside = with_pay_slips(desk)
    assert all(reviews(desk.write(put_aside)))
    rows = "2026-01-05,ACME CORP PAYROLL,2879.49\n2026-01-10,CORNER CAFE,-4.50"
    session = desk.session(desk.statement(rows))
    assert "it may be the entry" in session.run().decisions[0].reason
    session.write(session.run({0: Pin(Label(Action.DUPLICATE))}))
    assert len(desk.booked()) == 3 and "2879.49" in desk.text


def test_a_plans_balance_waits_for_the_part_of_the_last_pay_day(desk):
    pay, _ = with_pay_slips(desk)
    rows = "2026-01-07,Employee Contribution,75.00,675.00\n2026-01-20,INTEREST PAID,0.61,675.61"
    plan = desk.statement(rows, HSA, header="Date,Description,Amount,Balance")
    assert statuses(desk.write(pay, plan)) == {HSA: "pending"}


def typed_on_due_days():
    """Instalments that are typed on their due days, and what is owed after them."""
    text = f"2025-01-01 open {INTEREST}\n" + split("2025-05-15", "Loan", "9000.00", {LOAN: -9000})
    owed, days = Decimal(9000), [dt.date(2025, month, 15) for month in range(5, 13)]
    for last, day in pairwise(days):
        interest = round(owed * Decimal("0.06") * (day - last).days / 365, 2)
        text += split(day, "LENDER PAYMENT", "-500.00", {LOAN: 500 - interest, INTEREST: interest})
        owed -= 500 - interest
    return text, owed


def test_a_day_after_the_due_day_is_an_estimate_and_a_typed_instalment_counts_once(desk):
    text, owed = typed_on_due_days()
    desk.ledger(text)
    rows = desk.statement("2025-12-16,LENDER PAYMENT,-500.00\n2026-01-16,LENDER PAYMENT,-500.00")
    paid = desk.classify(rows).decisions[1]
    assert paid.review and parts(paid)[INTEREST] == str(round(owed * Decimal("0.06") * 32 / 365, 2))


@pytest.mark.parametrize(("gap", "is_mended"), [("2.05", True), ("2.00", False), ("20.05", False)])
def test_repair_fits_an_imported_instalments_interest_to_a_later_balance(desk, gap, is_mended):
    desk.ledger(loan()[0])
    desk.write(desk.statement("2026-01-05,LENDER PAYMENT,-500.00"))
    owed = desk.totals()[LOAN] - Decimal(gap)
    desk.path.write_text(f"{desk.text}2026-02-01 balance {LOAN} {owed} USD\n")
    result = prepare_repair(desk.path, desk.folder).run()
    assert [each.review for each in result.rebooked] == [True] * is_mended
    assert (statuses(result)[LOAN] == "repaired") == is_mended


def test_an_entry_of_the_gaps_size_comes_before_other_interest(desk):
    desk.ledger(loan()[0] + entry("2026-01-09", "Extra principal", "-2.05", INTEREST, flag="!"))
    desk.write(desk.statement("2026-01-05,LENDER PAYMENT,-500.00"))
    owed = desk.totals()[LOAN] + Decimal("2.05")
    desk.path.write_text(f"{desk.text}2026-02-01 balance {LOAN} {owed} USD\n")
    (moved,) = prepare_repair(desk.path, desk.folder).run().rebooked
    assert moved.entry.text == "Extra principal"


def test_a_raise_keeps_a_plans_two_lines(desk):
    with_a_match(desk)
    (slip,) = desk.classify(desk.statement("2026-01-05,ACME CORP PAYROLL,3044.82")).decisions
    assert [each.account for each in slip.postings].count(HSA) == 2


def test_two_equal_plans_with_one_collector_get_a_row_each(desk):
    funds = "Assets:Bonds", "Assets:Shares"
    said = '-50.00 USD\n    ledgertot-text: "ACH CLEARING CORP"'
    paid = (entry(f"2025-{m}-05", "Plan", "-50.00", fund) for m in (10, 11, 12) for fund in funds)
    opens = "".join(f"2025-01-01 open {fund}\n" for fund in funds)
    desk.ledger(opens + "".join(paid).replace("-50.00 USD", said))
    result = desk.classify(desk.statement("2026-01-05,ACH CLEARING CORP,-50.00\n" * 2))
    assert sorted(str(each.label) for each in result.decisions) == list(funds)
    assert not any(each.review for each in result.decisions)


def test_a_tax_that_is_paid_by_card_has_not_moved_to_the_card(desk):
    tax = "Liabilities:Tax"
    wages = '2025-{}-25 * "NANNY"\n  Assets:Checking -800.00 USD\n  Expenses:Rent 900.00 USD\n'
    text = "".join(f"{wages.format(m)}  {tax} -100.00 USD\n" for m in (10, 11, 12))
    desk.ledger(f"2025-01-01 open {tax}\n{text}" + entry("2026-01-10", "IRS", "-300.00", tax, CARD))
    (decision,) = desk.classify(desk.statement("2026-01-25,NANNY,-800.00")).decisions
    assert tax in decision.label.accounts


def test_a_reversal_goes_back_to_the_payment_that_has_its_number(desk):
    rows = """
        2026-01-08,UPI-GREEN GROCER-510704210777,-20.00
        2026-01-08,UPI-CORNER CAFE-510704210999,-20.00
        2026-01-09,UPIRET-20260108-510704210777,20.00
    """
    assert str(desk.classify(desk.statement(rows)).decisions[2].label) == "Expenses:Food"


def test_one_balance_confirms_no_guess_beside_a_part_that_it_leaves_in_doubt(desk):
    text = f"2025-01-01 open {INTEREST}\n2025-01-01 open Expenses:Fees\n"
    text += split(
        "2025-08-12", "FUNDLINE FUNDING", "11640.00", {LOAN: -12000, "Expenses:Fees": 360}
    )
    owed = Decimal(12000)
    for month in range(9, 13):
        interest = round(owed * Decimal("0.0125"), 2)
        text += split(
            f"2025-{month:02}-14",
            "ACH DEBIT 77",
            "-1083.10",
            {LOAN: Decimal("1083.10") - interest, INTEREST: interest},
        )
        owed -= Decimal("1083.10") - interest
    desk.ledger(text)
    rows = desk.statement("2026-01-14,ACH DEBIT 77,-1083.10\n2026-01-22,FUNDLINE FUNDING,4850.00")
    result = desk.classify(rows, balances=[f"2026-02-01 {LOAN} -12166.40 USD"])
    assert reviews(result) == [True, True]
    assert [parts(each)[LOAN] for each in result.decisions] == ["980.64", "-4950.00"]


AROUND_AN_EXTRA = """
    2026-01-05,LENDER PAYMENT,-500.00
    2026-01-16,LENDER PAYMENT,-247.93
    2026-02-05,LENDER PAYMENT,-500.00
"""


def after_january(owed):
    return owed - 500 + round(owed * Decimal("0.005"), 2)


def interest_on(owed):
    return str(round(owed * Decimal("0.005"), 2))


def test_interest_that_rests_on_a_guessed_repayment_is_flagged(desk):
    text, owed = loan()
    desk.ledger(text)
    *_, extra, last = desk.classify(desk.statement(AROUND_AN_EXTRA)).decisions
    assert extra.review and parts(extra) == {LOAN: "247.93"}
    assert last.review and parts(last)[INTEREST] == interest_on(
        after_january(owed) - Decimal("247.93")
    )


def test_interest_forgets_a_repayment_that_a_balance_refuses(desk):
    text, owed = loan()
    desk.ledger(f"{text}2026-02-01 balance {LOAN} {-after_january(owed)} USD\n")
    *_, extra, last = desk.classify(desk.statement(AROUND_AN_EXTRA)).decisions
    assert LOAN not in parts(extra)
    assert not last.review and parts(last)[INTEREST] == interest_on(after_january(owed))


def test_interest_follows_each_answer_about_an_earlier_row(desk):
    text, owed = loan()
    desk.ledger(text)
    session = desk.session(desk.statement(AROUND_AN_EXTRA))
    for account, repaid in (("Expenses:Food", "0"), (LOAN, "247.93"), ("Expenses:Rent", "0")):
        last = session.run({1: Pin(Label(Action.NEW, (account,)))}).decisions[-1]
        assert parts(last)[INTEREST] == interest_on(after_january(owed) - Decimal(repaid))
        assert not last.review


def test_interest_counts_a_routine_extra_repayment_of_the_same_run(desk):
    text, owed = loan()
    rules = desk.rules(f'[[rule]]\nname = "extra"\ncontains = "EXTRA"\nrequire = "{LOAN}"')
    desk.ledger(text)
    rows = AROUND_AN_EXTRA.replace("LENDER PAYMENT,-247.93", "EXTRA PRINCIPAL,-1000.00")
    last = desk.classify(desk.statement(rows), rules=rules).decisions[-1]
    assert not last.review and parts(last)[INTEREST] == interest_on(after_january(owed) - 1000)


def test_a_contracts_number_finds_a_second_loans_first_instalment(desk):
    second, text = "Liabilities:Prestamo", loan()[0]
    desk.ledger(f"2025-01-01 open {second}\n{text}2026-02-20 balance {second} -7800.40 USD\n")
    paid_out = "2026-01-16,ABONO FORMALIZACION PRESTAMO 143 0007788,8000.00"
    desk.write(desk.statement(paid_out), balances=[f"2026-01-17 {second} -8000.00 USD"])
    rows = "2026-02-16,LIQUIDACION PERIODICA PRESTAMO 143 0007788,-247.93"
    (paid,) = desk.classify(desk.statement(rows)).decisions
    assert parts(paid) == {second: "199.60", INTEREST: "48.33"}


def test_a_contracts_number_keeps_a_changed_instalment_with_its_loan(desk):
    desk.ledger(
        "2025-01-01 open Liabilities:Prestamo\n" + loan()[0].replace("LENDER PAYMENT", "Casa")
    )
    text = "LIQUIDACION PERIODICA PRESTAMO 103 0004411"
    result = desk.classify(desk.statement(f"2026-01-05,{text},-500.00\n2026-02-05,{text},-481.17"))
    assert [set(parts(each)) for each in result.decisions] == [{LOAN, INTEREST}] * 2


def after_a_rate_review(owed):
    """The interests of three instalments at a quarter more, the rows, and the balance after."""
    interests, rows = [], ""
    for month in (1, 2, 3):
        interests.append(round(owed * Decimal("0.00625"), 2))
        owed -= 510 - interests[-1]
        rows += f"2026-{month:02}-05,LENDER PAYMENT,-510.00\n"
    return interests, rows, f"2026-03-20 balance {LOAN} {-owed} USD\n"


@pytest.mark.parametrize("route", ["same run", "later run", "repair"])
def test_estimates_share_a_new_rate_whenever_its_balance_comes(desk, route):
    text, owed = loan()
    interests, rows, balance = after_a_rate_review(owed)
    desk.ledger(text + balance * (route == "same run"))
    desk.write(desk.statement(rows))
    if route == "later run":
        desk.path.write_text(desk.text + balance)
        desk.write(desk.statement("2026-03-18,CORNER CAFE,-4.50"))
    elif route == "repair":
        desk.path.write_text(repaired(desk.text + balance)[1])
    booked = [dict(each)[INTEREST] for each in desk.booked() if INTEREST in dict(each)]
    found = sorted((Decimal(each.split()[0]) for each in booked), reverse=True)
    assert desk.errors == []
    assert all(abs(one - other) < 1 for one, other in zip(found, interests, strict=True))


def test_an_exact_instalment_keeps_its_interest_before_a_rate_review(desk):
    text, owed = loan()
    later = after_january(owed)
    interest = round(later * Decimal("0.006"), 2)
    desk.ledger(f"{text}2026-02-20 balance {LOAN} {510 - interest - later} USD\n")
    rows = "2026-01-05,LENDER PAYMENT,-500.00\n2026-02-05,LENDER PAYMENT,-510.00"
    result = desk.write(desk.statement(rows))
    assert [parts(each)[INTEREST] for each in result.decisions] == [
        interest_on(owed),
        str(interest),
    ]


def test_a_second_instalment_of_one_day_is_flagged(desk):
    desk.ledger(loan()[0])
    rows = "2026-01-05,LENDER PAYMENT,-500.00\n" * 2
    assert reviews(desk.classify(desk.statement(rows))) == [False, True]


def test_interest_runs_past_a_flagged_overpayment_of_an_earlier_import(desk):
    text, owed = loan()
    desk.ledger(text)
    desk.write(desk.statement("2025-12-22,LENDER PAYMENT,-2500.00"))
    (paid,) = desk.classify(desk.statement("2026-01-05,LENDER PAYMENT,-500.00")).decisions
    assert parts(paid)[INTEREST] == interest_on(owed - 2500) and "by amortisation" in paid.reason


def test_a_payoff_that_an_earlier_import_could_not_place_is_found_by_a_balance_of_nil(desk):
    text, owed = loan()
    desk.ledger(text)
    desk.write(desk.statement(f"2025-12-22,INET SETTLEMENT QZ,{-owed - Decimal('14.17')}"))
    desk.path.write_text(f"{desk.text}2026-01-10 balance {LOAN} 0.00 USD\n")
    desk.write(desk.statement("2026-01-04,CORNER CAFE,-4.50"))
    assert LOAN not in desk.totals() and desk.errors == []


@pytest.mark.parametrize("row", ["2026-03-18,CORNER CAFE,-4.50", "2026-03-18,PMT 88213,{paid}"])
def test_estimates_take_up_no_extra_repayment(desk, row):
    text, owed = loan()
    desk.ledger(text)
    desk.write(desk.statement(after_a_rate_review(owed)[1]))
    before, balance = desk.booked(), desk.totals()[LOAN] + Decimal("22.45")
    desk.path.write_text(f"{desk.text}2026-03-20 balance {LOAN} {balance} USD\n")
    session = desk.session(desk.statement(row.format(paid="-22.45")))
    session.write(session.run(), allow_unexplained=True)
    assert all(each in desk.booked() for each in before)


def test_every_later_instalment_follows_an_answer_to_the_cent(desk):
    text, owed = loan()
    desk.ledger(text)
    rows = AROUND_AN_EXTRA.replace("247.93", "3000.00") + "    2026-03-05,LENDER PAYMENT,-500.00"
    result = desk.session(desk.statement(rows)).run({1: Pin(Label(Action.NEW, ("Expenses:Food",)))})
    assert parts(result.decisions[-1])[INTEREST] == interest_on(after_january(after_january(owed)))


def test_repair_gives_a_new_rate_to_all_the_instalments_of_its_size(desk):
    text, owed = loan()
    _, rows, balance = after_a_rate_review(owed)
    desk.ledger(text)
    desk.write(desk.statement(rows))
    after = repaired(desk.text.replace(' ! "', ' * "') + balance)[1]
    desk.path.write_text(after)
    assert desk.errors == [] and after.count(' ! "') == 3
