"""A payment that a wallet and a bank both list is booked once."""

from decimal import Decimal
from itertools import permutations

import pytest

from ledgertot import AmbiguityError, Request, prepare
from tests.classify.desk import CARD, CHECKING, actions, entry, imported, labels, parts, reviews
from tests.wallets.conftest import CLEANING, FEES, GADGETS, PAYPAL, WALLET, past, typed

HEADER = "ID,Datetime,Type,Status,Note,From,To,Amount (total),Funding Source,Destination"
BANK = "Oak Bank Checking *4471"
CLEANER = f"701,2026-01-17T18:22:05,Payment,Complete,cleaning,Me,Maria Santos,- $120.00,{BANK},"
DEBIT = "2026-01-19,VENMO PAYMENT 7064411913855,-120.00"
PAYPAL_HEADER = "Date,Name,Type,Status,Currency,Amount,Transaction ID,Balance"
FUNDED = """
    2026-01-14,Green Grocer,Express Checkout Payment,Completed,USD,-31.40,A1,-31.40
    2026-01-14,,Bank Deposit to PP Account,Pending,USD,31.40,A2,0.00
"""
CONVERTED = """
    2026-01-14,Green Grocer,Express Checkout Payment,Completed,EUR,-28.00,A1,-28.00
    2026-01-14,,Bank Deposit to PP Account,Pending,USD,31.40,A2,31.40
    2026-01-14,,General Currency Conversion,Completed,USD,-31.40,A3,0.00
    2026-01-14,,General Currency Conversion,Completed,EUR,28.00,A4,0.00
"""
CHINESE = "交易时间,交易类型,交易对方,商品,收/支,金额(元),支付方式,当前状态,交易单号,备注"


def wallet(desk, rows=CLEANER, header=HEADER):
    return desk.statement(rows, WALLET, header=header)


def ways(*files):
    return [[files], *([[file] for file in order] for order in permutations(files))]


def moved(desk, before):
    now = desk.totals()
    changes = {name: now.get(name, 0) - before.get(name, 0) for name in {*now, *before}}
    return {name: str(number) for name, number in changes.items() if number}


@pytest.mark.parametrize("way", range(3))
def test_a_funded_payment_is_one_transaction_in_any_order(desk, way):
    before, files = desk.totals(), (wallet(desk), desk.statement(DEBIT))
    for run in ways(*files)[way]:
        desk.write(*run)
    assert moved(desk, before) == {CHECKING: "-120.00", CLEANING: "120.00"}
    assert len(desk.booked()) == 1 and desk.text.count('* "Maria Santos" "cleaning"') == 7
    assert not desk.classify(*files).changes


@pytest.mark.parametrize("way", range(3))
@pytest.mark.parametrize("rows", [FUNDED, CONVERTED], ids=["funded", "converted"])
def test_a_payment_with_a_funding_row_leaves_the_wallet_empty(desk, rows, way):
    before = desk.totals()
    files = (
        desk.statement(rows, PAYPAL, header=PAYPAL_HEADER),
        desk.statement("2026-01-16,PAYPAL INST XFER GREENGROCER,-31.40"),
    )
    for run in ways(*files)[way]:
        desk.write(*run)
    changes = moved(desk, before)
    assert changes.pop(CHECKING) == "-31.40" and list(changes) == ["Expenses:Food"]
    assert not desk.classify(*files).changes


def test_the_halves_of_a_conversion_are_one_entry(desk):
    desk.write(desk.statement(CONVERTED, PAYPAL, header=PAYPAL_HEADER))
    assert desk.text.count("28.00 EUR @@ 31.40 USD") == 1 and not desk.errors


def test_an_unknown_card_is_asked_about_once(desk):
    file = wallet(desk, CLEANER.replace(BANK, "Visa *9090"))
    with pytest.raises(AmbiguityError, match="--funding 9090=Liabilities:Card"):
        desk.classify(file)
    desk.write(file, funding=["9090=Liabilities:Card"])
    later = CLEANER.replace(BANK, "Visa *9090").replace("701,2026-01", "702,2026-02")
    assert [d.row.account for d in desk.classify(wallet(desk, later)).decisions] == [CARD]


def test_a_payment_on_the_last_day_waits_for_the_banks_next_statement(desk):
    held = desk.totals()[CHECKING]
    desk.ledger(past() + f"2026-02-01 balance {CHECKING} {held} USD\n")
    desk.write(wallet(desk, CLEANER.replace("01-17", "01-31")))
    assert actions(desk.write(desk.statement(DEBIT.replace("01-19", "02-02")))) == ["duplicate"]
    assert len(desk.booked()) == 1 and not desk.errors


def test_a_payment_that_its_bank_lacks_is_not_booked_beside_the_banks_own_row(desk):
    rows = "2026-01-16,CORNER CAFE,-4.50\n2026-01-19,VENMO,-123.60\n2026-01-30,CORNER CAFE,-4.50"
    result = desk.classify(desk.statement(rows), wallet(desk))
    assert actions(result) == ["new", "new", "new", "skipped"]
    assert "no row of -120.00" in result.warnings[0]


def test_equal_payments_to_different_people_are_flagged(desk):
    other = CLEANER.replace("701", "702").replace("Maria Santos", "Kim Poe")
    rows = f"{DEBIT}\n{DEBIT.replace('01-19', '01-20')}"
    result = desk.classify(desk.statement(rows), wallet(desk, f"{CLEANER}\n{other}"))
    assert actions(result) == ["new", "new", "duplicate", "duplicate"]
    assert reviews(result)[:2] == [True, True]


def test_a_typed_payment_is_not_booked_again(desk):
    desk.ledger(past() + entry("2026-01-17", "Maria Santos", "-120.00", CLEANING))
    result = desk.classify(wallet(desk), desk.statement(DEBIT))
    assert actions(result) == ["duplicate", "duplicate"]


def test_a_payment_that_was_passed_through_the_wallet_stays_there(desk):
    desk.ledger(past() + entry("2026-01-17", "Maria Santos", "-120.00", CLEANING, WALLET))
    (decision,) = desk.classify(wallet(desk)).decisions
    assert (decision.row.account, decision.action.value) == (WALLET, "duplicate")


def test_top_ups_and_withdrawals_go_their_own_ways_to_the_bank_that_is_named(desk):
    desk.ledger(past().replace("open Assets:PayPal", "open Assets:Bank1111"))
    rows = """
        2026-01-21 09:00,零钱提现,某银行(1111),/,/,300.30,某银行(1111),提现已到账,5005,服务费¥0.30
        2026-01-20 09:00:00,零钱充值,某银行(1111),/,/,500.00,某银行(1111),充值完成,5004,/
        2026-01-18 09:00:00,商户消费,青山书店,字典,支出,60.00,零钱,支付成功,5002,/
    """
    result = desk.classify(wallet(desk, rows, CHINESE.replace("(元)", "")))
    amounts = [str(decision.row.amount) for decision in result.decisions]
    assert amounts == ["-300.00", "-0.30", "500.00", "-60.00"]
    assert labels(result)[0] == labels(result)[2] == "Assets:Bank1111"


def test_an_unsigned_korean_wallet_is_directed_by_its_types(desk):
    rows = """
        2026-01-14 09:00:00,충전,,50000,하나은행 4471
        2026-01-15 09:00:00,결제,푸른서점,12000,페이머니
        2026-01-16 09:00:00,결제,바다식당,9000,하나카드 9090
        2026-01-17 09:00:00,환불,푸른서점,12000,페이머니
    """
    file = wallet(desk, rows, "거래일시,거래구분,사용처,금액,결제수단")
    result = desk.classify(file, funding=[f"하나카드={CARD}"])
    assert [(d.row.account, d.row.amount) for d in result.decisions] == [
        *((WALLET, amount) for amount in (50000, -12000, 12000)),
        (CARD, -9000),
    ]


def test_holds_and_authorisations_are_no_payments(desk):
    rows = """
        2026-01-13,Kim Buyer,General Payment,Completed,USD,100.00,A1,100.00
        2026-01-14,Ride Co,General Authorization,Completed,USD,-18.00,A2,100.00
        2026-01-14,PayPal,Account Hold for Open Authorization,Completed,USD,-18.00,A3,82.00
        2026-01-15,PayPal,Reversal of General Account Hold,Completed,USD,18.00,A4,100.00
        2026-01-15,Ride Co,PreApproved Payment Bill User Payment,Completed,USD,-18.00,A5,82.00
    """
    for lines in rows.split("\n"), rows.split("\n")[::-1]:
        file = desk.statement("\n".join(lines), PAYPAL, header=PAYPAL_HEADER)
        (statement,) = desk.session(file).statements
        assert sorted(row.amount for row in statement.rows) == [-18, 100]
        assert len(statement.left_out) == 3 and statement.closing_balance == 82


def test_a_closed_purchase_counts_only_if_it_was_paid(desk):
    rows = """
        2026-01-20 09:00:00,退款,青山书店,字典,不计收支,60.00,余额,退款成功,801_1,
        2026-01-19 12:00:00,购物,小河杂货,毛巾,支出,25.00,,交易关闭,802,
        2026-01-18 10:00:00,购物,青山书店,字典,支出,60.00,余额,交易关闭,801,
    """
    (statement,) = desk.session(wallet(desk, rows, CHINESE.replace("(元)", ""))).statements
    assert [row.amount for row in statement.rows] == [Decimal(60), Decimal(-60)]


def test_a_banks_column_of_payment_methods_is_no_funding(desk):
    header = "Date,Description,Amount,Payment Method"
    file = desk.statement("2026-01-19,CORNER CAFE,-4.50,Debit card 9090", header=header)
    assert labels(desk.classify(file)) == ["Expenses:Coffee"]


@pytest.mark.parametrize("way", range(3))
@pytest.mark.parametrize(
    ("kind", "amount"), [("User Initiated Withdrawal", -60), ("Bank Deposit to PP Account", 60)]
)
def test_a_transfer_that_names_no_bank_is_booked_once(desk, kind, amount, way):
    before = desk.totals()
    rows = f"2026-01-14,,{kind},Completed,USD,{amount}.00,A1,"
    files = (
        desk.statement(rows, PAYPAL, header=PAYPAL_HEADER),
        desk.statement(f"2026-01-15,PAYPAL TRANSFER PPD ID: PAYPALSD11,{-amount}.00"),
    )
    for run in ways(*files)[way]:
        desk.write(*run)
    assert moved(desk, before) == {PAYPAL: f"{amount}.00", CHECKING: f"{-amount}.00"}


@pytest.mark.parametrize("cells", [["Visa Debit *1188"], ["Visa *1188", "Visa *9902"]])
def test_a_cards_brand_alone_does_not_settle_its_account(desk, cells):
    desk.ledger(past() + "2025-01-01 open Liabilities:Visa\n")
    rows = (CLEANER.replace(BANK, cell).replace("701", f"70{n}") for n, cell in enumerate(cells))
    with pytest.raises(AmbiguityError, match="--funding 1188="):
        desk.classify(wallet(desk, "\n".join(rows)))


def test_the_payee_of_a_charge_is_the_other_person(desk):
    rows = """
        702,2026-01-17T18:22:05,Charge,Complete,pizza,Kim Poe,Me,- $15.00,Venmo balance,
        703,2026-01-18T18:22:05,Charge,Complete,taxi,Me,Sam Roe,+ $9.00,,Venmo balance
        704,2026-01-19T18:22:05,Payment,Complete,tea,Me,Sam Roe,- $4.00,Venmo balance,
    """
    (statement,) = desk.session(wallet(desk, rows)).statements
    assert [row.payee for row in statement.rows] == ["Kim Poe", "Sam Roe", "Sam Roe"]


def test_a_buyers_payment_is_no_sure_transfer_from_another_wallet(desk):
    cashed = (entry(f"2025-12-{n}", "Kim", "67.42", WALLET, PAYPAL) for n in range(10, 20))
    desk.ledger(past() + "".join(cashed))
    rows = f"2026-01-13,Kim Buyer,General Payment,Completed,USD,67.42,A0,0.00{FUNDED}"
    assert reviews(desk.classify(desk.statement(rows, PAYPAL, header=PAYPAL_HEADER)))[0]


WITH_BALANCES = f"""
    ,,,,,,,,,,$0.00,
    700,2026-01-03T10:00:00,Payment,Complete,tickets,Ana Ruiz,Me,+ $180.00,,Venmo balance,,
    {CLEANER},,
    702,2026-01-20T10:00:00,Payment,Complete,pizza,Me,Bo Chen,- $22.00,Venmo balance,,,
    ,,,,,,,,,,,$158.00
"""


@pytest.mark.parametrize(("closing", "is_proved"), [("158.00", True), ("150.00", False)])
def test_a_wallets_balances_prove_the_rows_that_no_bank_paid_for(desk, closing, is_proved):
    header = f"{HEADER},Beginning Balance,Ending Balance"
    file = wallet(desk, WITH_BALANCES.replace("158.00", closing), header)
    desk.write(file, funding=[f"4471={CHECKING}"])
    assert (f"2026-01-20 balance {WALLET} 180.00 USD" in " ".join(desk.text.split())) == is_proved
    statement = desk.session(file).statements[0]
    assert any("may be missing" in each for each in statement.warnings) != is_proved
    assert [each.reason for each in statement.left_out] == [
        "an opening balance",
        "a closing balance",
    ]
    assert desk.errors == []


def test_a_sale_has_its_items_title_and_is_no_transfer_from_the_bank(desk):
    sale = "2026-01-14,Kim Buyer,General Payment,Completed,USD,97.16,A1,97.16,Old lamp"
    result = desk.write(desk.statement(sale, PAYPAL, header=f"{PAYPAL_HEADER},Item Title"))
    assert labels(result)[0] not in (CHECKING, CARD)
    assert 'Old lamp"' in desk.text


def test_a_bank_account_is_not_taken_for_a_card_that_has_the_same_amount(desk):
    desk.write(desk.statement(DEBIT, CARD))
    desk.write(wallet(desk))
    assert [(CHECKING, "-120.00 USD"), (CLEANING, "120.00 USD")] in desk.booked()


def test_a_wallet_that_names_both_parties_leaves_no_doubt_of_its_signs(desk):
    assert desk.session(wallet(desk)).statements[0].assumptions[0].startswith("Amounts are in")


def test_an_entry_that_names_another_payee_than_the_wallet_gets_a_warning(desk):
    desk.ledger(past() + typed("2026-01-07", "Maria Santos", "", "-120.00", CLEANING, CHECKING))
    desk.write(desk.statement(DEBIT.replace("01-19", "01-08")))
    other = CLEANER.replace("01-17", "01-06").replace("cleaning,Me,Maria Santos", "dog,Me,Ben Cho")
    assert any('is "Ben Cho dog"' in each for each in desk.classify(wallet(desk, other)).warnings)


def test_a_file_that_has_its_wallets_name_needs_no_account(desk):
    file = desk.statement(CLEANER, WALLET, "VenmoStatement_January.csv", HEADER)
    assert prepare(Request([file], desk.folder)).statements[0].account == WALLET


RECEIVED = "702,2026-01-15T10:00:00,Payment,Complete,rent,Ana Ruiz,Me,+ $300.00,,Venmo balance"
CASHED_OUT = f"703,2026-01-15T19:00:00,Standard Transfer,Issued,,,,- $300.00,,{BANK}"


def test_money_that_is_cashed_out_on_its_day_has_been_in_the_wallet(desk):
    bank = desk.statement("2026-01-16,VENMO CASHOUT,300.00")
    result = desk.classify(wallet(desk, f"{RECEIVED}\n{CASHED_OUT}"), bank)
    assert actions(result) == ["new", "transfer", "transfer"]


def test_a_persons_payment_is_not_the_other_half_of_a_cash_out(desk):
    shares = (f"2025-{month:02}-15" for month in range(7, 13))
    text = "ZELLE FROM PRIYA SHAH"
    desk.ledger(past() + "".join(entry(day, text, "300.00", "Assets:Savings") for day in shares))
    result = desk.classify(wallet(desk, CASHED_OUT), desk.statement(f"2026-01-15,{text},300.00"))
    assert actions(result) == ["new", "new"]


def test_a_payment_from_before_the_banks_download_keeps_its_day(desk):
    rows = "2026-01-22,CORNER CAFE,-4.50,9875.50\n2026-01-24,CORNER CAFE,-4.50,9871.00"
    desk.ledger(past() + entry("2025-12-30", "Refund", "720.00", "Equity:Opening"))
    desk.write(wallet(desk), desk.statement(rows, header="Date,Description,Amount,Balance"))
    assert '2026-01-17 * "Maria Santos"' in desk.text
    assert actions(desk.classify(desk.statement(DEBIT))) == ["duplicate"]


def test_a_sale_and_its_withdrawal_that_are_booked_as_one_stay_one(desk):
    sale = entry("2026-01-15", "Ana Ruiz", "300.00", "Income:Freelance")
    desk.ledger(
        past() + sale.replace("USD\n", 'USD\n    ledgertot-detail: "2026-01-15 300.00 702"\n')
    )
    result = desk.classify(wallet(desk, f"{RECEIVED}\n{CASHED_OUT}"))
    assert actions(result) == ["duplicate", "duplicate"]


def test_a_sale_is_not_booked_again_when_the_bank_has_had_its_withdrawal_as_income(desk):
    desk.ledger(past() + imported("2026-01-16", "VENMO CASHOUT", "300.00", "Income:Freelance"))
    result = desk.classify(wallet(desk, f"{RECEIVED}\n{CASHED_OUT}"))
    assert actions(result) == ["duplicate", "duplicate"]


GROSS_HEADER = "Date,Name,Type,Status,Currency,Gross,Fee,Net,Transaction ID,Balance"
WITH_FEE = """
    2026-01-12,Ana Ruiz,Express Checkout Payment,Completed,USD,140.70,-4.91,135.79,B1,135.79
    2026-01-14,,General Withdrawal,Completed,USD,-98.25,-1.75,-100.00,B2,35.79
"""


def test_a_withdrawals_fee_is_apart_in_a_file_with_a_running_balance(desk):
    files = (
        desk.statement(WITH_FEE, PAYPAL, header=GROSS_HEADER),
        desk.statement("2026-01-15,PAYPAL TRANSFER,98.25"),
    )
    assert actions(desk.write(*files)) == ["new", "transfer", "new", "transfer"]
    assert set(actions(desk.classify(*files))) == {"duplicate"}


def test_a_withdrawal_that_is_booked_with_its_fee_stays_one_row(desk):
    desk.ledger(past() + entry("2026-01-14", "Withdrawal", "-100.00", CHECKING, PAYPAL))
    result = desk.classify(desk.statement(WITH_FEE, PAYPAL, header=GROSS_HEADER))
    assert actions(result) == ["new", "duplicate"]


@pytest.mark.parametrize("cost", [FEES, GADGETS])
def test_a_sale_with_tax_has_the_fee_that_its_row_gives(desk, cost):
    text = "2025-01-01 open Liabilities:Tax\n"
    for month, net, fee, tax in (10, 50, "2.20", "3.10"), (11, 80, "3.05", "0.90"):
        sale = entry(f"2025-{month}-12", "Ana Ruiz", f"{net}.00", "Income:Freelance", PAYPAL)
        text += sale.replace(
            "  Income", f"  {cost}  {fee} USD\n  Liabilities:Tax  -{tax} USD\n  Income"
        )
    desk.ledger(past() + text)
    result = desk.classify(desk.statement(WITH_FEE, PAYPAL, header=GROSS_HEADER))
    assert (parts(result.decisions[0])[cost] == "4.91") == (cost == FEES)


def test_a_quiet_banks_closing_balance_still_precedes_a_payment_that_it_lacks(desk):
    rows = "2026-01-02,CORNER CAFE,-4.50,9875.50\n2026-01-19,CORNER CAFE,-4.50,9871.00"
    desk.ledger(past() + entry("2025-12-30", "Refund", "7.00", "Equity:Opening"))
    result = desk.classify(
        wallet(desk), desk.statement(rows, header="Date,Description,Amount,Balance")
    )
    assert str(result.decisions[0].row.date) == "2026-01-19"


def test_a_withdrawal_is_split_as_earlier_ones_are(desk):
    earlier = entry("2025-12-14", "General Withdrawal", "-200.00", CHECKING, PAYPAL)
    desk.ledger(past() + earlier.replace(f"  {CHECKING}", f"  {FEES}  3.50 USD\n  {CHECKING}"))
    result = desk.classify(desk.statement(WITH_FEE, PAYPAL, header=GROSS_HEADER))
    assert [parts(each) for each in result.decisions[1:]] == [{CHECKING: "98.25", FEES: "1.75"}]
