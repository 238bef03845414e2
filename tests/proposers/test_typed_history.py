"""A bank's raw rows against a ledger of tidy, typed entries."""

import calendar
import datetime as dt

import pytest

import ledgertot
from ledgertot.model import Ranking, Suggestion
from ledgertot.payees.names import clean_name
from ledgertot.proposers.lenders import Lenders
from tests.classify.desk import CARD, CHECKING, SAVINGS, Desk, entry
from tests.proposers.history import books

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
    assert (shop.review, pump.review) == (False, True) and str(pump.label) == FUEL


@pytest.mark.parametrize(
    ("text", "payee", "said"),
    [
        ("TESCO BANK CREDIT CARD DD", "Tesco", "bank"),
        ("LNK SAINSBURYS BANK CD 1234", "Sainsbury's", "bank"),
        ("TARGET CARD SRVC PAYMENT", "Target", "card"),
        ("KING SOOPERS #0729 FUEL", "King Soopers", "fuel"),
        ("PAYMENT TO AMAZON VISA", "Amazon", "visa"),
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
        ("TARGET #0412 DENVER CO", "Target"),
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


def bills(payee, account, amount="-185.00"):
    months = (f"2025-{month:02}-06" for month in range(1, 13))
    return "".join(entry(day, f'{payee}" "Monthly', amount, account) for day in months)


@pytest.mark.parametrize("account", [FUEL, "Liabilities:Loan"])
def test_a_typed_bill_on_its_day_is_routine_whatever_the_bank_calls_it(tmp_path, account):
    (desk := Desk(tmp_path)).ledger(bills("Garage", account))
    (bill,) = desk.classify(desk.statement("2026-01-06,H NGUYEN 7731,-185.00")).decisions
    assert (str(bill.label), bill.payee, bill.review) == (account, "Garage", False)


def test_a_charge_beside_a_payees_one_bill_is_a_question_and_a_new_price_is_not(tmp_path):
    (desk := Desk(tmp_path)).ledger(bills("Zorvant", FUEL))
    rows = desk.statement("2026-01-06,ZORVANT 1,-191.00\n2026-01-20,ZORVANT 2,-158.40")
    assert [each.review for each in desk.classify(rows).decisions] == [False, True]


def test_a_shops_own_trade_shows_its_sideline_where_no_account_has_a_telling_name(tmp_path):
    rows = "2026-01-12,TARGET STORE 12,-44.10\n2026-01-15,TARGET OPTICAL 12,-44.20"
    assert [each.review for each in booked(tmp_path, rows, ("Target", "", POWER))] == [False, True]


def test_a_word_for_the_shops_own_trade_is_no_sideline(tmp_path):
    rows = "2026-01-12,NEW SEASONS MARKET 82,-44.10"
    assert not booked(tmp_path, rows, ("New Seasons", "", POWER))[0].review


def test_a_payee_with_an_umlaut_is_found_in_the_banks_spelling(tmp_path):
    (row,) = booked(
        tmp_path, "2026-01-12,POS BAECKER MUELLER 82,-44.10", ("Bäcker Müller", "", FOOD)
    )
    assert (row.payee, row.review) == ("Bäcker Müller", False)


def test_the_shop_that_paypal_names_is_the_other_party(tmp_path):
    (desk := Desk(tmp_path)).ledger("2025-01-01 open Expenses:Einkauf\n", past=False)
    row = '2026-01-12,PayPal Europe,"1051411/PP.44.PP/. Zorvant, Ihr Einkauf bei Zorvant",-24.74'
    (found,) = desk.classify(desk.statement(row, header="Date,Payee,Memo,Amount")).decisions
    assert found.payee == "Zorvant"
    assert "names this account" not in found.reason


def test_a_split_in_fixed_shares_stays_routine_after_its_first_import(tmp_path):
    typed = (
        f'2025-{month:02}-20 * "Zorvant" "Phone"\n  Assets:Checking -{10 * month + 100}.00 USD\n'
        f"  {POWER} {6 * month + 60}.00 USD\n  {FUEL}\n"
        for month in range(1, 13)
    )
    (desk := Desk(tmp_path)).ledger("".join(typed))
    for day, amount in ("01-20", "-145.00"), ("02-20", "-155.50"):
        rows = desk.statement(f"2026-{day},ZORVANT WIRELESS PAYMENTS PPD,{amount}")
        assert not desk.write(rows).decisions[0].review


def narrated(text, account, amount=40):
    days = (f"2025-{month:02}-{day}" for month in range(1, 13) for day in (11, 23))
    return "".join(entry(d, text, f"-{amount + n}.17", account, CARD) for n, d in enumerate(days))


def test_a_narration_that_mentions_a_chain_is_that_chains(tmp_path):
    (desk := Desk(tmp_path)).ledger(narrated("Lunch at Chipotle", POWER), past=False)
    (row,) = desk.classify(
        desk.statement("2026-01-12,CHIPOTLE 1490 AUSTIN TX,-44.10", CARD)
    ).decisions
    assert (str(row.label), row.narration, row.review) == (POWER, "Lunch at Chipotle", False)


def test_a_banks_set_phrases_make_no_two_shops_alike(tmp_path):
    shops = (
        a + b for a in ("Zor", "Quil", "Mab", "Tren", "Fisk") for b in ("vant", "lo", "ix", "ey")
    )
    typed = "".join(entry("2025-03-03", f"{n} {w}", "-9.00", POWER) for n in shops for w in "ABCDE")
    text = "KARTENZAHLUNG GIROCARD KONTAKTLOS TERMINAL {} DEBITKARTE"
    imported = (
        f'2025-12-0{day} * "{name}"\n  {CARD} -3{day}.00 USD\n'
        f'    ledgertot-text: "{text.format(name.upper())}"\n  {FOOD}\n'
        for day, name in enumerate(["Ulm", "Wex", "Jon", "Pyg", "Kef"], 1)
    )
    (desk := Desk(tmp_path)).ledger(typed + "".join(imported), past=False)
    rows = desk.statement(f"2026-01-12,{text.format('BOZ')},-34.10", CARD)
    assert "earlier row" not in desk.classify(rows).decisions[0].reason


def test_a_purchase_with_cash_back_is_a_question(tmp_path):
    rows = "2026-01-12,SAFEWAY #1490 PURCHASE 24.12 CASH BACK 20.00,-44.12"
    assert "it says cash back" in booked(tmp_path, rows, ("Safeway", "", FOOD))[0].reason


def test_a_purchase_of_ten_times_the_usual_is_a_question(tmp_path):
    (row,) = booked(tmp_path, "2026-01-12,ZORVANT 82,-689.00", ("Zorvant", "", FOOD))
    assert "far larger" in row.reason


def test_a_shop_that_is_known_from_a_trip_is_a_question_at_home(tmp_path):
    trip = (entry(f"2025-02-1{day}", "Zorvant", "-21.00", FUEL) for day in range(3))
    (desk := Desk(tmp_path)).ledger("".join(trip).replace('"Zorvant"', '"Zorvant" #ski'))
    (row,) = desk.classify(desk.statement("2026-01-12,ZORVANT,-23.00")).decisions
    assert "on a trip" in row.reason


def test_a_korean_payee_is_found_inside_a_longer_word(tmp_path):
    (row,) = booked(tmp_path, "2026-01-12,(주)아성조르반,-44.10", ("조르반", "", FOOD))
    assert row.payee == "조르반"


def test_last_years_tax_account_is_a_question_while_this_years_is_open(tmp_path):
    opens = "".join(f"2025-01-01 open Expenses:Taxes:{year}\n" for year in (2025, 2026))
    days = "2025-06-15", "2025-09-15", "2026-01-15"
    paid = (entry(day, "IRS USATAXPYMT", "-3400.00", "Expenses:Taxes:2025") for day in days)
    (desk := Desk(tmp_path)).ledger(opens + "".join(paid))
    (row,) = desk.classify(desk.statement("2026-04-15,IRS USATAXPYMT,-3400.00")).decisions
    assert "Expenses:Taxes:2026 is open too" in row.reason


def test_a_trade_that_is_joined_to_a_korean_name_is_a_sideline(tmp_path):
    (row,) = booked(tmp_path, "2026-01-12,스타벅스주차,-44.10", ("스타벅스", "", FOOD))
    assert "it says parking" in row.reason


def test_a_syllable_in_common_does_not_hide_a_bills_split(tmp_path):
    desk, shared = Desk(tmp_path), f"{POWER} 900.00 USD\n  Assets:Savings"
    months = enumerate(calendar.month_name[1:], 1)
    desk.ledger(
        "".join(
            entry(f"2025-{n:02}-06", f'Landlord" "Rent {m}', "-1600", shared) for n, m in months
        )
    )
    (rent,) = desk.classify(desk.statement("2026-01-06,MR D PATEL LANDING,-1600.00")).decisions
    assert rent.label.accounts == ("Assets:Savings", POWER)


def test_a_narration_of_one_word_tells_a_shops_two_trades_apart(tmp_path):
    habits = ("Costco", "Gas", FUEL), ("Costco", "", FOOD)
    (pump,) = booked(tmp_path, "2026-01-12,COSTCO GAS #0439 DENVER CO,-47.31", *habits)
    assert (pump.label.accounts, pump.review) == ((FUEL,), False)


def test_a_bank_drops_some_of_a_long_names_vowels(tmp_path):
    (shop,) = booked(tmp_path, "2026-01-12,WHOLEFDS CHK 10095,-47.31", ("Whole Foods", "", FOOD))
    assert (shop.payee, shop.review) == ("Whole Foods", False)


def test_a_transfer_between_two_statements_is_worded_as_the_typed_ones(tmp_path):
    desk, savings = Desk(tmp_path), "Assets:Savings"
    desk.ledger(
        bills("Ally", savings, "-500.00")
        + "".join(
            entry(f"2025-{month:02}-27", 'Ally" "Interest', "9.10", "Income:Interest", savings)
            for month in range(1, 13)
        )
    )
    out = desk.statement("2026-01-06,ALLY BANK $TRANSFER 3810747963,-500.00")
    desk.write(out, desk.statement("2026-01-07,ONLINE DEPOSIT,500.00", savings))
    assert '2026-01-06 * "Ally" "Monthly"' in desk.text


def test_a_banks_set_phrase_is_no_payee(tmp_path):
    rows = "2026-01-12,Internet Banking E-TRANSFER 104829174411 Paul Tremblay,-47.31"
    (paid,) = booked(tmp_path, rows, ("Internet", "", POWER))
    assert paid.review and not paid.reason.startswith("like")


def test_a_shop_is_known_from_a_narration_that_says_at(tmp_path):
    rows = "2026-01-12,ZORBS 0584 CARLTON VI AUS Card xx5441 Value Date: 10/01/2026,-47.31"
    (shop,) = booked(tmp_path, rows, ("", "Weekly shop at Zorbs", POWER))
    assert (shop.label.accounts, shop.narration) == ((POWER,), "Weekly shop at Zorbs")
    assert shop.reason.startswith("like 12 earlier rows")


def test_a_payees_words_may_be_scattered_over_the_banks_text(tmp_path):
    rows = "2026-01-12,VIR PERM POUR: ASSOCIATION LES PETITS LOUPS MOTIF: CRECHE LEO,-47.31"
    (paid,) = booked(tmp_path, rows, ("Crèche Les Petits Loups", "", POWER))
    assert paid.payee == "Crèche Les Petits Loups"


def test_january_pays_last_years_tax_if_it_did_so_before(tmp_path):
    desk = Desk(tmp_path)
    days = {"2025-01-15": 2024, "2025-04-15": 2025, "2025-06-16": 2025, "2025-09-15": 2025}
    desk.ledger(
        "".join(f"2025-01-01 open Expenses:Tax:Y{year}\n" for year in (2024, 2025, 2026))
        + "".join(entry(day, "IRS", "-2400.00", f"Expenses:Tax:Y{y}") for day, y in days.items())
    )
    (paid,) = desk.classify(desk.statement("2026-01-15,IRS USATAXPYMT,-2400.00")).decisions
    assert paid.label.accounts == ("Expenses:Tax:Y2025",)


def test_a_share_in_whole_percent_is_rounded_anew(tmp_path):
    desk = Desk(tmp_path)
    shares = {"10": ("-81.14", "48.68"), "11": ("-92.59", "55.55"), "12": ("-75.00", "45.00")}
    desk.ledger(
        "".join(
            entry(f"2025-{month}-06", "Zorbix", total, f"{POWER} {part} USD\n  Assets:Savings")
            for month, (total, part) in shares.items()
        )
    )
    (bill,) = desk.classify(desk.statement("2026-01-06,ZORBIX,-127.66")).decisions
    assert [str(each.amount.number) for each in bill.postings] == ["76.60", "51.06"]


def test_a_fortnightly_bill_is_known_by_its_amount_and_its_weekday(tmp_path):
    desk = Desk(tmp_path)
    days = (dt.date(2025, 12, 24) - dt.timedelta(14 * n) for n in range(20))
    desk.ledger("".join(entry(day, 'Gym" "Dues', "-35.90", POWER) for day in days))
    (paid,) = desk.classify(desk.statement("2026-01-07,EZI*ZORBIX 99819241,-35.90")).decisions
    assert (paid.payee, paid.label.accounts, paid.review) == ("Gym", (POWER,), False)


def test_the_card_that_paid_tells_a_shops_two_accounts_apart(tmp_path):
    desk, cards = Desk(tmp_path), {"Assets:Checking": FOOD, CARD: POWER}
    desk.ledger(
        "".join(
            entry(f"2025-{month:02}-{day}", shop, f"-{day + month}.{month:02}", account, card)
            for month in range(1, 13)
            for day, shop in enumerate(("Zorbix", "Quellan", "Mirtow"), 11)
            for card, account in cards.items()
        )
    )
    for card, account in cards.items():
        (row,) = desk.classify(desk.statement("2026-01-12,QUELLAN #41,-19.55", card)).decisions
        assert (row.label.accounts, row.review) == ((account,), False)


def test_a_merchants_first_import_does_not_hide_its_typed_entries(tmp_path):
    desk, text = Desk(tmp_path), "AplPay ZORBIX STOAUSTIN TX"
    days = (f"2025-{month:02}-{9 + month}" for month in range(1, 13))
    desk.ledger("".join(entry(day, 'Zorbix" "', f"-{day[-2:]}.17", POWER, CARD) for day in days))
    desk.write(desk.statement(f"2026-01-12,{text},-14.31", CARD))
    (second,) = desk.classify(desk.statement(f"2026-02-03,{text},-17.02", CARD)).decisions
    assert second.reason.startswith("like 13 earlier rows")


def test_wording_that_no_table_knows_lends_no_other_shops_payee(tmp_path):
    desk, wording = Desk(tmp_path), "KORTBETALING BUTIKK 4471 {} OSLO"
    desk.ledger(
        "".join(
            entry(f"2025-{month:02}-09", f'{shop}" "', f"-{40 + month}.17", FOOD, CARD)
            for month in range(1, 13)
            for shop in ("Zorbix", "Quellan")
        )
    )
    desk.write(desk.statement(f"2026-01-12,{wording.format('ZORBIX')},-44.31", CARD))
    later = desk.statement(f"2026-02-03,{wording.format('QUELLAN')},-47.02", CARD)
    assert desk.classify(later).decisions[0].payee == "Quellan"


def test_a_habit_that_changed_with_the_card_is_the_newer_one(tmp_path):
    desk = Desk(tmp_path)
    old = (entry(f"2025-0{n}-11", "ZORBIX 12", f"-3{n}.40", POWER) for n in (1, 2, 3))
    new = (entry(f"2025-{n:02}-11", "ZORBIX 12", f"-3{n % 7}.10", FOOD, CARD) for n in range(4, 13))
    desk.ledger("".join([*old, *new]))
    (paid,) = desk.classify(desk.statement("2026-01-11,ZORBIX 12,-33.40")).decisions
    assert paid.label.accounts == (FOOD,)


def imported(payee, text, account, *amounts):
    return "".join(
        f'2025-{month:02}-06 * "{payee}"  ""\n  {CHECKING} {amount} USD\n'
        f'    ledgertot-text: "{text}"\n  {account}\n'
        for month, amount in enumerate(amounts, 13 - len(amounts))
    )


def decided(folder, ledger, rows):
    (desk := Desk(folder)).ledger(ledger)
    return desk.classify(desk.statement(rows)).decisions


def test_a_small_sum_from_an_employer_is_a_question(tmp_path):
    pay = imported("Initech", "INITECH INC PAYROLL", "Income:Freelance", *range(2500, 2510))
    rows = "2026-01-06,INITECH INC PAYROLL,2511.00\n2026-01-08,INITECH INC EXP REIMB,212.40"
    pay, other = decided(tmp_path, pay, rows)
    assert not pay.review and other.review and "far smaller" in other.reason


def test_another_person_of_a_typed_first_name_is_a_question(tmp_path):
    known = imported("Maria", "Zelle payment to Maria Lopez", FUEL, *range(-120, -110))
    rows = "\n".join(f"2026-01-06,Zelle payment to Maria {n},-115.00" for n in ("Lopez", "Chen"))
    same, other = decided(tmp_path, known, rows)
    assert not same.review and other.review and "those were with Maria Lopez" in other.reason


def test_a_cheque_of_a_new_amount_is_a_question(tmp_path):
    known = imported("Check", "CHECK 1004", FUEL, *[-350, -45, -60] * 3)
    rows = "2026-01-06,CHECK 1010,-350.00\n2026-01-06,CHECK 1011,-212.00"
    same, other = decided(tmp_path, known, rows)
    assert not same.review and other.review and "names nobody" in other.reason


def test_a_sister_brand_leaves_an_account_that_is_only_broadly_right(tmp_path):
    typed = (
        entry(f"2025-{month:02}-{9 + month}", 'Amazon" "', f"-4{month}.17", "Expenses:Household")
        for month in range(1, 13)
    )
    opens = "2025-01-01 open Expenses:Household\n2025-01-01 open Expenses:Groceries\n"
    (row,) = decided(tmp_path, opens + "".join(typed), "2026-01-04,AMAZON FRESH*RT4KL19Q0,-71.20")
    assert (str(row.label), row.review) == ("Expenses:Groceries", True)


@pytest.mark.parametrize(
    ("typed", "text", "payee"),
    [
        ("PGE", "PORTLAND GENERAL BILLPAY", "PGE"),
        ("Verizon", "VZ WIRELESS VW", "Verizon"),
        ("BT", "BRITISH GAS", ""),
        ("Pacific Power", "PORTLAND GENERAL BILLPAY", ""),
    ],
)
def test_a_bill_that_is_due_keeps_a_name_that_the_bank_only_hints_at(tmp_path, typed, text, payee):
    months = (
        entry(f"2025-{month:02}-12", f'{typed}" "Bill', f"-{80 + month}.17", "Expenses:Utilities")
        for month in range(1, 13)
    )
    ledger = "2025-01-01 open Expenses:Utilities\n" + "".join(months)
    (row,) = decided(tmp_path, ledger, f"2026-01-13,{text},-114.87")
    assert (str(row.label), row.payee) == ("Expenses:Utilities", payee)


def test_a_transfer_to_another_banks_account_is_a_question(tmp_path):
    draws = imported("Draw", "Online Transfer to Bank of America ...3318", SAVINGS, *[-300] * 9)
    (row,) = decided(tmp_path, draws, "2026-01-06,Online Transfer to Ally Bank ...7720,-300.00")
    assert row.review


def test_a_month_before_a_korean_name_is_no_part_of_the_payee():
    assert {clean_name(f"{month}월관리비") for month in ("06", "11")} == {"관리비"}


@pytest.mark.parametrize(
    ("note", "is_asked"), [("coffee", True), ("rent", False), ("thanks", False)]
)
def test_a_persons_note_that_names_another_account_is_a_question(tmp_path, note, is_asked):
    desk = Desk(tmp_path)
    months = (f"2025-{month:02}-07" for month in range(1, 13))
    desk.ledger("".join(entry(day, 'Ana Ruiz" "', "-60.00", "Expenses:Rent") for day in months))
    (row,) = desk.classify(
        desk.statement(f'2026-01-07,Zelle payment to ANA RUIZ for "{note}",-60.00')
    ).decisions
    assert (row.review, f"it says {note}" in row.reason) == (is_asked, is_asked)


def after_payments(folder, text, amount, account, row):
    desk = Desk(folder)
    desk.ledger("".join(entry(f"2025-{m:02}-07", text, amount, account) for m in range(8, 13)))
    return desk.classify(desk.statement(row)).decisions[0]


@pytest.mark.parametrize(
    ("usual", "other", "amount"),
    [
        ("ZELLE TO MILLER EMMA", "ZELLE TO MILLER SUSAN", "-40.00"),
        ("Transfer To Maria Santos PayID Phone", "Transfer To Tom Wells PayID Phone", "-40.00"),
        ("SEND E-TFR ***K1D", "SEND E-TFR ***N4N", "-130.00"),
        ("SPARKLE CLEANING", "SPARKLE CLEANING", "-2900.00"),
    ],
)
def test_another_person_or_a_far_larger_sum_is_a_question(tmp_path, usual, other, amount):
    row = after_payments(tmp_path, usual, "-40.00", POWER, f"2026-01-07,{other},{amount}")
    assert row.review


def test_a_nameless_deposit_of_a_new_amount_is_a_question(tmp_path):
    listed = "2026-01-07,MOBILE DEPOSIT,3550.00"
    assert after_payments(tmp_path, "MOBILE DEPOSIT", "1900.00", "Income:Freelance", listed).review


def test_money_sent_back_to_a_tenant_is_not_surely_rent(tmp_path):
    listed = "2025-12-20,ZELLE TO GONZALEZ MARIA DEPOSIT RETURN,-1650.00"
    usual = "ZELLE FROM GONZALEZ MARIA"
    assert after_payments(tmp_path, usual, "1650.00", "Income:Freelance", listed).review


def test_a_person_is_known_with_the_surname_first(tmp_path):
    listed = "2026-01-07,ZELLE FROM GONZALEZ MARIA ON 01/07 REF # PP01 JANUARY,1725.00"
    row = after_payments(tmp_path, 'Maria Gonzalez" "', "1650.00", "Income:Freelance", listed)
    assert row.payee == "Maria Gonzalez"


def test_one_deposit_does_not_make_the_rent_a_sure_one(tmp_path):
    desk = Desk(tmp_path)
    paid = entry("2025-12-14", "DEXTERS LONDON LTD", "-1673.00", "Assets:Deposit")
    desk.ledger(f"2025-01-01 open Assets:Deposit\n{paid}")
    (row,) = desk.classify(desk.statement("2026-01-03,DEXTERS LONDON LTD,-1450.00")).decisions
    assert "that had another amount" in row.reason


def test_a_cards_second_payment_may_have_any_amount(tmp_path):
    desk = Desk(tmp_path)
    desk.ledger(entry("2025-12-20", "AUTOMATIC PAYMENT - THANK", "310.40", CHECKING, CARD))
    listed = desk.statement("2026-01-20,AUTOMATIC PAYMENT - THANK,122.15", CARD)
    assert "another amount" not in desk.classify(listed).decisions[0].reason


def test_a_tag_that_every_holiday_has_is_still_a_trips(tmp_path):
    away = [(f"2025-{month:02}-20", "HOTEL") for month in (1, 3, 5, 8, 10, 12)]
    away += [(f"2025-06-0{day}", "STARBUCKS") for day in (1, 2, 3)]
    past = "".join(entry(*each, "-11.00", POWER).replace('"\n', '" #away\n') for each in away)
    desk = Desk(tmp_path)
    desk.ledger(past)
    assert (
        "on a trip"
        in desk.classify(desk.statement("2026-01-03,STARBUCKS,-11.00")).decisions[0].reason
    )


def test_a_new_reference_beside_the_same_masked_number_is_no_other_account(tmp_path):
    desk = Desk(tmp_path)
    desk.ledger(entry("2025-12-03", "TO X1234 REF 7781", "-500.00", SAVINGS))
    (row,) = desk.classify(desk.statement("2026-01-03,TO X1234 REF 9912,-500.00")).decisions
    assert "the number" not in row.reason


def test_the_banks_word_for_a_payment_is_no_note_about_a_car_payment(tmp_path):
    desk = Desk(tmp_path)
    rents = (entry(f"2025-{m:02}-05", 'Jo Wu" "', "-900.00", "Expenses:Rent") for m in range(1, 13))
    desk.ledger("2025-01-01 open Expenses:Car:Payment\n" + "".join(rents))
    (row,) = desk.classify(desk.statement("2026-01-05,Zelle payment to JO WU,-900.00")).decisions
    assert not row.review


def test_the_banks_own_words_tell_a_payees_two_trades_apart(tmp_path):
    def bought(day, words, account):
        kept = f'    ledgertot-text: "{words}"\n' if words else ""
        return f'{day} * "Tesco" ""\n  {CARD} -{30 + day.day}.17 USD\n{kept}  {account}\n'

    days = [dt.date(2025, 1, 3) + dt.timedelta(3 * turn) for turn in range(120)]
    text = "".join(bought(day, "", FOOD if day.day % 3 else FUEL) for day in days[:-11])
    text += bought(days[-11], "TESCO PAY AT PUMP 3877", FUEL)
    text += "".join(bought(day, "TESCO STORES 3297", FOOD) for day in days[-10:])
    desk = Desk(tmp_path)
    desk.ledger(text)
    (row,) = desk.classify(desk.statement("2026-01-06,TESCO STORES 6102,-45.10", CARD)).decisions
    assert (str(row.label), row.review) == (FOOD, False)


@pytest.mark.parametrize(
    ("text", "amount", "is_asked"),
    [("THREE HORSESHOES", "18.40", True), ("THREE", "16.00", False), ("THREE UK", "15.00", False)],
)
def test_a_namesake_of_a_payee_with_one_price_is_a_question(tmp_path, text, amount, is_asked):
    desk = Desk(tmp_path)
    days = (f"2025-{month:02}-10" for month in range(1, 13))
    desk.ledger("".join(entry(day, 'Three" "Mobile', "-15.00", POWER) for day in days))
    (row,) = desk.classify(desk.statement(f"2026-01-10,{text},-{amount}")).decisions
    assert row.review == is_asked


@pytest.mark.parametrize(
    ("account", "text"), [("Liabilities:Loan", "GRANNY GROCERIES BACK"), (POWER, "GRANNY")]
)
def test_a_second_payment_beside_the_usual_one_is_a_question(tmp_path, account, text):
    desk = Desk(tmp_path)
    days = (f"2025-{month:02}-03" for month in range(1, 13))
    desk.ledger("".join(entry(day, 'Granny" "Monthly', "-200.00", account) for day in days))
    rows = desk.statement(f"2026-01-03,GRANNY MONTHLY,-200.00\n2026-01-04,{text},-180.00")
    assert [each.review for each in desk.classify(rows).decisions] == [False, True]


def test_a_friend_who_has_paid_all_back_is_asked_about_when_more_comes(tmp_path):
    desk, owed = Desk(tmp_path), "Assets:Tom"
    text = f"2025-01-01 open {owed}\n" + entry("2025-08-10", "TOM WALSH", "-300.00", owed)
    desk.ledger(
        text + "".join(entry(f"2025-{n}-20", "TOM WALSH", "100.00", owed) for n in ("09", 10, 11))
    )
    (row,) = desk.classify(desk.statement("2026-01-20,TOM WALSH,100.00")).decisions
    assert row.review and "nothing has been owed" in row.reason


def test_one_purchase_on_this_card_gives_a_shop_no_usual_amount(tmp_path):
    desk = Desk(tmp_path)
    text = "".join(entry(f"2025-{n:02}-10", "Luca", f"-4{n}.10", FOOD) for n in range(1, 10))
    desk.ledger(text + entry("2025-12-13", "Luca", "-44.30", FOOD, CARD))
    (row,) = desk.classify(desk.statement("2026-01-12,LUCA TRATTORIA,-45.87", CARD)).decisions
    assert "usual one" not in row.reason


@pytest.mark.parametrize(("number", "is_doubted"), [(6512345, False), (6799001, True)])
def test_a_transfer_to_another_long_account_number_is_doubted(tmp_path, number, is_doubted):
    desk = Desk(tmp_path)
    usual = ((f"2025-{n:02}-28", f"R{chr(65 + n)}1{n:02} TFR-TO 6512345") for n in range(3, 13))
    desk.ledger("".join(entry(*each, "-250.00", SAVINGS) for each in usual))
    (row,) = desk.classify(desk.statement(f"2026-01-28,HX412 TFR-TO {number},-250.00")).decisions
    assert ("those had the number 6512345" in row.reason) == is_doubted


def test_expenses_beside_a_new_employers_pay_are_a_question(tmp_path):
    desk = Desk(tmp_path)
    pay = "CALDER HEALTH LTD 004417", "3050.44"
    desk.ledger("".join(entry(f"2025-{n}-26", *pay, "Income:Freelance") for n in (11, 12)))
    listed = f"2026-01-07,CALDER HEALTH LTD EXPENSES,84.20\n2026-01-26,{','.join(pay)}"
    expenses, salary = desk.classify(desk.statement(listed)).decisions
    assert "it has new words" in expenses.reason and "but" not in salary.reason
    listed = f"2026-01-26,{','.join(pay)}\n2026-02-26,CALDER HEALTH LTD FEB,3150.44"
    assert "but" not in desk.classify(desk.statement(listed)).decisions[1].reason


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [("TFR-TO C/C", True), ("TFR-TO SAVINGS", False), ("DIRECT DEBIT TFR-TO", False)],
)
def test_a_transfer_that_has_other_words_for_its_number_is_doubted(tmp_path, text, is_doubted):
    desk = Desk(tmp_path)
    usual = (f"2025-{n:02}-28" for n in range(3, 13))
    desk.ledger("".join(entry(day, "TFR-TO 6512345", "-250.00", SAVINGS) for day in usual))
    (row,) = desk.classify(desk.statement(f"2026-01-28,{text},-250.00")).decisions
    assert ("those had the number 6512345" in row.reason) == is_doubted


def test_a_deposit_beside_a_rent_that_has_risen_is_a_question(tmp_path):
    desk, rents = Desk(tmp_path), {"08": 950, "09": 950, "10": 950, "11": 1010, "12": 1010}
    paid = ((f"2025-{n}-01", "HARTLEY LETTINGS", f"-{rent}.00") for n, rent in rents.items())
    desk.ledger("".join(entry(*each, "Expenses:Rent") for each in paid))
    listed = "2026-01-01,HARTLEY LETTINGS,-1010.00\n2026-01-03,HARTLEY LETTINGS DEPOSIT,-1300.00"
    rent, deposit = desk.classify(desk.statement(listed)).decisions
    assert not rent.review and "another row has the usual amount" in deposit.reason


def test_a_nameless_payment_of_the_rents_amount_is_a_question_on_another_day(tmp_path):
    desk = Desk(tmp_path)
    days = (f"2025-{n:02}-01" for n in range(3, 13))
    desk.ledger("".join(entry(day, "CHECK 1004", "-950.00", "Expenses:Rent") for day in days))
    listed = "2026-01-02,CHECK 1011,-950.00\n2026-01-14,CHECK 1012,-950.00"
    rent, other = desk.classify(desk.statement(listed)).decisions
    assert not rent.review and "another row has its amount" in other.reason


def test_two_visits_a_month_apart_make_no_monthly_bill(tmp_path):
    desk = Desk(tmp_path)
    visits = ("2025-11-10", "-6.10"), ("2025-12-11", "-5.45")
    desk.ledger("".join(entry(day, "STARBUCKS", paid, "Expenses:Coffee") for day, paid in visits))
    listed = "2026-01-08,STARBUCKS,-5.45\n2026-01-12,STARBUCKS,-6.10\n2026-01-14,STARBUCKS,-4.95"
    assert not any(
        "usual" in each.reason for each in desk.classify(desk.statement(listed)).decisions
    )


def rented(folder, more=""):
    """A deposit of 1,200.00 with the landlord whom the desk's history pays that much rent."""
    desk, text = Desk(folder), "2025-01-01 open Assets:Deposit\n"
    paid = entry("2025-01-01", 'Oak Property" "Deposit', "-1200.00", "Assets:Deposit")
    desk.ledger(text + paid + more)
    return desk


@pytest.mark.parametrize(
    ("amount", "account"),
    [("1200.00", "Assets:Deposit"), ("950.00", "Assets:Deposit"), ("40.00", "Expenses:Rent")],
)
def test_money_back_from_a_landlord_is_the_deposit_unless_it_is_little(tmp_path, amount, account):
    desk = rented(tmp_path)
    (row,) = desk.classify(desk.statement(f"2026-01-20,OAK PROPERTY REFUND,{amount}")).decisions
    assert str(row.label) == account


def test_a_deposit_comes_back_once(tmp_path):
    desk = rented(tmp_path, entry("2025-11-20", "Oak Property", "1200.00", "Assets:Deposit"))
    (row,) = desk.classify(desk.statement("2025-12-20,OAK PROPERTY REFUND,950.00")).decisions
    assert str(row.label) == "Expenses:Rent"


def test_a_first_rent_that_equals_the_deposit_is_a_question(tmp_path):
    desk = rented(tmp_path, entry("2025-12-14", "Greg Olsen", "-2400.00", "Assets:Deposit"))
    (row,) = desk.classify(desk.statement("2026-01-03,GREG OLSEN,-2400.00")).decisions
    assert row.review and "may have been a deposit" in row.reason


def test_an_insurers_claims_go_where_they_went_under_its_short_name(tmp_path):
    desk = Desk(tmp_path)
    text = "".join(entry(f"2025-{n:02}-03", "Bupa", "-326.15", POWER) for n in range(1, 13))
    claims = (entry(f"2025-{n:02}-12", "Bupa", f"15{n}.00", FOOD) for n in range(2, 10, 2))
    desk.ledger(text + "".join(claims))
    rows = "2026-01-03,BUPA AUSTRALIA 1018,-326.15\n2026-01-21,BUPA AUSTRALIA 7731,174.00"
    assert str(desk.classify(desk.statement(rows)).decisions[1].label) == FOOD


def test_a_strangers_round_sum_is_a_question_though_a_client_pays_as_much(tmp_path):
    listed = "2026-01-07,MARGARET LEBLANC,3000.00"
    row = after_payments(tmp_path, 'Northwind" "', "3000.00", "Income:Freelance", listed)
    assert row.review and "only its amount" in row.reason


def test_a_purchase_for_an_asset_is_no_deposit(tmp_path):
    desk = Desk(tmp_path)
    text = "2025-01-01 open Assets:Equipment\n"
    text += entry("2025-03-01", "Amazon", "-240.00", "Assets:Equipment")
    desk.ledger(text + entry("2025-12-28", "Amazon", "-90.00", FOOD))
    (row,) = desk.classify(desk.statement("2026-01-03,AMAZON REFUND,90.00")).decisions
    assert str(row.label) == FOOD


def test_a_row_of_a_new_amount_follows_a_sure_row_of_its_name(tmp_path):
    desk = Desk(tmp_path)
    months = (f"2025-{month:02}-15" for month in range(1, 13))
    paid = "".join(entry(day, 'Fidelity" "', "912.34", "Income:Pension") for day in months)
    desk.ledger(f"2025-01-01 open Income:Pension\n{paid}")
    rows = "2026-01-15,FID BKG SVC MONEYLINE,912.34\n2026-01-23,FID BKG SVC MONEYLINE,4517.80"
    usual, larger = desk.classify(desk.statement(rows)).decisions
    assert str(usual.label) == str(larger.label) == "Income:Pension"
    assert (usual.review, larger.review) == (False, True)
    assert larger.reason.startswith("like the row of 2026-01-15")


def test_a_phone_number_tells_one_friend_from_another(tmp_path):
    desk, known = Desk(tmp_path), "Swish skickad +46701234567"
    paid = (entry(f"2025-{n:02}-1{n % 7}", 'Erik" "', f"-{n}0.00", FOOD) for n in range(1, 13))
    desk.ledger("".join(paid).replace("USD\n", f'USD\n    ledgertot-text: "{known}"\n'))
    rows = f"2026-01-12,{known},-60.00\n2026-01-13,Swish skickad +46708881122,-50.00"
    decided = desk.classify(desk.statement(rows)).decisions
    assert [(d.payee, d.review) for d in decided] == [("Erik", False), ("", True)]


@pytest.mark.parametrize(("note", "is_asked"), [("Padel", True), ("Cena", False), ("Hola", False)])
def test_a_note_that_is_another_accounts_narration_is_a_question(tmp_path, note, is_asked):
    row = f"2026-01-12,BIZUM A FAVOR DE LUCIA GARCIA CONCEPTO: {note},-44.10"
    (paid,) = booked(tmp_path, row, ("Lucia Garcia", "Cena", FOOD), ("Pablo Diaz", "Padel", FUEL))
    assert ("it says" in paid.reason) == is_asked


def test_an_amount_that_only_another_account_has_had_is_never_enough(tmp_path):
    desk = Desk(tmp_path)
    gifts = (
        entry(f"2025-{month:02}-24", "Grandma", "100.00", "Income:Gifts", "Assets:Cash")
        for month in range(1, 13)
    )
    desk.ledger("2025-01-01 open Income:Gifts\n2025-01-01 open Assets:Cash\n" + "".join(gifts))
    (credit,) = desk.classify(desk.statement("2026-01-24,XFR 8820 QZ,100.00")).decisions
    assert credit.review and "its text does not say so" in credit.reason


def test_a_lenders_repayment_is_no_gift_for_having_the_amount_of_one():
    book = books.year().add(dt.date(2025, 12, 8), "Ruth Okafor", 2000, "Liabilities:Loan")
    gifts = book.monthly(8, "Food bank", -50, "Expenses:Gifts").entries[-3:]
    by_amount = Suggestion(
        ("Expenses:Gifts",), 0.96, "", "history", tuple(gifts), needs_review=True
    )
    paid = books.row("ZELLE TO RUTH OKAFOR", -50)
    (ranking,) = Lenders(book.snapshot).propose([paid], [Ranking((by_amount,))])
    assert ranking.suggestions[0].accounts == ("Liabilities:Loan",)


def test_a_deposit_comes_back_to_an_account_that_only_its_parent_calls_so(tmp_path):
    desk, held = Desk(tmp_path), "Assets:Deposits:Rental"
    desk.ledger(
        f"2025-01-01 open {held}\n{entry('2025-01-01', 'OAK PROPERTY RENT', '-1200.00', held)}"
    )
    (back,) = desk.classify(desk.statement("2026-01-18,OAK PROPERTY RENT REFUND,1025.00")).decisions
    assert back.review and back.label.accounts == (held,)


def test_a_banks_tidy_payee_does_not_hide_the_other_business_in_its_text(tmp_path):
    desk = Desk(tmp_path)
    desk.ledger(
        "".join(entry(f"2025-{m:02}-09", 'Tesco" "', f"-4{m}.17", FOOD) for m in range(1, 10))
    )
    rows = "2026-01-12,Tesco,TESCO STORES 6412,-44.10\n2026-01-15,Tesco,TESCO PETROL 3812,-44.20"
    shop, pump = desk.classify(
        desk.statement(rows, header="Date,Name,Description,Amount")
    ).decisions
    assert (shop.review, pump.review) == (False, True)


def test_a_transfer_from_savings_is_no_friends_usual_repayment(tmp_path):
    desk, dan = Desk(tmp_path), "Assets:Receivable:Dan"
    text = f"2025-01-01 open {dan}\n" + entry("2025-01-05", 'Dan" "Loan', "-3000.00", dan)
    desk.ledger(
        text + "".join(entry(f"2025-{m:02}-09", 'Dan" "', "150.00", dan) for m in range(2, 13))
    )
    rows = desk.statement("2026-01-10,Online Transfer from SAV ...8830,150.00")
    assert desk.classify(rows).decisions[0].review


@pytest.mark.parametrize(("changed", "text"), [(0, "A MANGER"), (1, "A MANGER"), (0, "CATERING")])
def test_an_amount_that_has_always_told_a_payees_accounts_apart_is_no_question(
    tmp_path, changed, text
):
    desk, typed = Desk(tmp_path), []
    for at in range(240):
        day, lunch = dt.date(2025, 5, 1) + dt.timedelta(at), f"-{6 + at % 4}.{at * 7 % 90 + 10}"
        spent = ("-3.65", "Expenses:Coffee") if at % 3 else (lunch, FOOD)
        typed.append(entry(day, 'Pret" "', *spent, CARD))
    typed.append(entry("2025-12-29", 'Pret" "', "-6.40", "Expenses:Coffee", CARD) * changed)
    kept = ' USD\n    ledgertot-text: "PRET A MANGER LONDON"\n'
    desk.ledger("".join([*typed[:210], *(each.replace(" USD\n", kept) for each in typed[210:])]))
    (lunch,) = desk.classify(desk.statement(f"2026-01-15,PRET {text} LONDON,-6.58", CARD)).decisions
    assert lunch.review == bool(changed or text == "CATERING")


def test_a_transfer_to_savings_may_go_to_an_account_of_any_name(tmp_path):
    desk, fund = Desk(tmp_path), "Assets:Ally:Vacation"
    saved = (entry(f"2025-{m:02}-09", 'Holidays" "', "-150.00", fund) for m in range(1, 13))
    desk.ledger(f"2025-01-01 open {fund}\n{''.join(saved)}")
    rows = desk.statement("2026-01-09,Online Transfer to SAV ...8830,-150.00")
    assert "says savings" not in desk.classify(rows).decisions[0].reason
