import datetime as dt
from dataclasses import asdict
from decimal import Decimal

import pytest

from ledgertot.model import Amount, Row
from ledgertot.statements import settle
from ledgertot.support.errors import AmbiguityError, ConfigError, StatementError, cannot_ask
from tests.statements.reading import amounts, days, readings, statement, statements

PLAIN = "Date,Description,Amount\n"
WITH_BALANCE = "Date,Description,Amount,Balance\n"


def refusal(text, **options):
    with pytest.raises(StatementError) as error:
        statement(text, **options)
    return str(error.value)


def test_an_unproved_sign_gives_both_readings_and_a_stated_default():
    found = readings(PLAIN + "2024-03-14,Dues,40.00\n")
    assert [each.statements[0].rows[0].amount for each in found.candidates] == [40, -40]
    assert [(doubt.question.flag, doubt.default) for doubt in found.doubts] == [("--sign", "keep")]
    assert "--sign flip" in settle(found, {}, cannot_ask).statements[0].assumptions[0]
    settled = settle(found, {"--sign": "flip"}, cannot_ask).statements[0]
    assert (settled.rows[0].amount, settled.assumptions) == (-40, ())


def test_a_running_balance_leaves_no_doubt():
    found = readings(WITH_BALANCE + "2024-03-14,A,5.00,95.00\n2024-03-15,B,7.00,88.00\n")
    assert found.doubts == ()
    only = found.candidates[0].statements[0]
    assert [row.amount for row in only.rows] == [-5, -7]
    assert (only.opening_balance, only.closing_balance) == (100, 88)


def test_a_cards_debt_is_a_negative_balance():
    card = statement(
        "Date,Description,Debit,Credit,Balance\n"
        "2024-03-14,A,5.00,,105.00\n2024-03-15,B,,100.00,5.00\n"
    )
    assert [row.balance for row in card.rows] == [-105, -5]
    assert (card.opening_balance, card.closing_balance) == (-100, -5)


def test_a_balance_that_does_not_add_up_is_not_used():
    broken = statement(WITH_BALANCE + "2024-03-14,A,-5.00,95.00\n2024-03-15,B,-7.00,80.00\n")
    assert broken.closing_balance is None
    assert [row.balance for row in broken.rows] == [None, None]
    assert broken.warnings[0].startswith("line 3: the running balance does not add up")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("balances", [("95", "88", "", "76"), ("105", "112", "", "124")])
def test_a_gap_in_the_balance_has_an_amount_and_dates(step, balances):
    rows = ["2024-03-11,A,-5.00", "2024-03-14,B,-7.00", "2024-03-15,C,-1.00", "2024-03-19,D,-3.00"]
    lines = [f"{row},{balance}\n" for row, balance in zip(rows, balances, strict=True)]
    (warning,) = statement(WITH_BALANCE + "".join(lines[::step]), sign="keep").warnings
    assert "a row of -8.00 may be missing between 2024-03-14 and 2024-03-19" in warning


@pytest.mark.parametrize(("status", "warns"), [("부분취소", True), ("정상", False)])
def test_a_partly_cancelled_row_on_its_own_is_a_purchase_with_a_warning(status, warns):
    found = statement(f"이용일,가맹점명,이용금액,상태\n2025.03.15,책방,9000,{status}\n")
    assert found.rows[0].amount == -9000
    assert any("if it is the refund" in each for each in found.warnings) == warns


@pytest.mark.parametrize("order", ["CBA", "CAB", "ABC", "BAC"])
def test_the_balance_orders_the_rows_within_a_day(order):
    lines = {
        "A": "2024-03-14,A,-1.00,99.00\n",
        "B": "2024-03-14,B,-2.00,97.00\n",
        "C": "2024-03-15,C,-4.00,93.00\n",
    }
    found = statement(WITH_BALANCE + "".join(map(lines.get, order)))
    assert [row.description for row in found.oldest_first] == ["A", "B", "C"]
    assert found.closing_balance == 93


def test_times_order_the_rows_of_a_single_day():
    text = PLAIN + "2024-03-14 01:00 PM,Lunch,-9.00\n2024-03-14 09:00 AM,Coffee,-3.00\n"
    assert statement(text).newest_first


@pytest.mark.parametrize(
    ("exported", "closed"), [("2026.09.02", dt.date(2026, 8, 31)), ("2026.08.31", None)]
)
def test_a_period_is_closed_only_if_the_file_was_made_after_it(exported, closed):
    found = statement(
        f"계좌번호,123-456-789\n조회기간,2026.08.01 ~ 2026.08.31\n조회일시,{exported} 10:00\n"
        '거래일,적요,출금액,입금액,잔액\n2026.08.01,커피,"4,500",0,"5,500"\n'
    )
    assert (found.account_number, found.closed_through) == ("123-456-789", closed)


def test_a_row_carries_its_fee_foreign_amount_and_cells():
    first, second = statement(
        "Date,Payee,Memo,Category,Id,Amount,Currency,Fee,Orig amount,Orig currency,Balance\n"
        "2024-03-14,Cafe,Table 4,Food,t1,-11.00,USD,0.50,10.00,EUR,88.50\n"
        "2024-03-15,Kiosk,,,t2,-2.00,USD,0.10,,,86.40\n"
    ).rows
    assert (first.description, first.payee, first.memo) == ("Cafe Table 4", "Cafe", "Table 4")
    assert (first.category, first.bank_id, first.currency) == ("Food", "t1", "USD")
    assert (first.amount, first.fee) == (Decimal("-11.50"), Decimal("0.50"))
    assert (first.foreign, second.foreign) == (Amount(Decimal(-10), "EUR"), None)
    assert first.columns["Orig currency"] == "EUR"


def test_each_account_of_a_file_is_a_statement():
    first, second = statements(
        "Account,Date,Text,Debit,Credit\n"
        "11-1,2024-03-14,A,1.00,\n22-2,2024-03-14,B,2.00,\n11-1,2024-03-15,C,,3.00\n"
    )
    assert (first.account_number, [row.index for row in first.rows]) == ("11-1", [0, 2])
    assert (second.account_number, [row.index for row in second.rows]) == ("22-2", [1])


def test_every_line_that_is_left_out_is_listed():
    found = statement(
        "Date,Text,Amount,Status\n2024-03-14,A,-1.00,Pending\n2024-03-14,B,-2.00,Declined\n"
        "2024-03-14,C,-3.00,Posted\nTotal,,-3.00,\n"
    )
    assert [(line.line, line.reason) for line in found.left_out] == [
        (2, "pending"),
        (3, "cancelled or declined"),
        (5, "a total"),
    ]


def test_a_refund_is_a_negative_debit():
    text = "Date,Text,Debit,Credit\n2024-03-14,A,5.00,\n2024-03-15,A,-5.00,\n2024-03-16,B,1.00,\n"
    assert amounts(text) == ["-5.00", "5.00", "-1.00"]


def test_one_cell_decides_a_columns_decimal_mark_and_date_order():
    text = 'Date,Text,Amount\n01/02/2024,A,-3.000\n13/02/2024,B,"-110,7"\n'
    assert (amounts(text), days(text)) == (["-3000", "-110.7"], ["2024-02-01", "2024-02-13"])
    assert amounts(PLAIN + "2024-03-14,A,-3.000\n2024-03-15,B,-110.7\n") == ["-3.000", "-110.7"]


def test_an_undecided_date_order_is_asked_with_an_example():
    text = PLAIN + "01/02/2024,A,-3.00\n"
    with pytest.raises(AmbiguityError, match="01/02/2024 is 1 February 2024"):
        statement(text)
    assert days(text, date_order="mdy") == ["2024-01-02"]


def test_dates_without_a_year_need_one():
    text = PLAIN + "12/30,A,-3.00\n01/02,B,-4.00\n"
    assert "--year" in refusal(text)
    assert days(text, year="2024") == ["2023-12-30", "2024-01-02"]


def test_all_bad_rows_are_reported_together():
    text = PLAIN + (
        "2024-03-14,A,-1.00\n2024-02-30,B,-2.00\n2024-03-15,C,1.2.3\nsoon,D,-4.00\n2024-03-16,E,\n"
    )
    message = refusal(text)
    assert "line 3, column Date: '2024-02-30' is not a date" in message
    assert "line 4, column Amount: '1.2.3' is not an amount" in message
    assert "line 5, column Date" in message
    assert "line 6, column Amount: the amount is empty" in message
    assert amounts(text, skip_lines="3,4,5,6") == ["-1.00"]


@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ("2024-03-14,A,-1,234.00\n2024-03-15,B,-2.00\n", "needs quotes"),
        ("2024-03-14,A,-4,50\n2024-03-15,B,-2,00\n", "needs quotes"),
        ("2024-03-14,Shop, 12,-4.50\n2024-03-15,B,-2.00\n", "needs quotes"),
        ('2024-03-14,"A,-1.00\n2024-03-15,B",-2.00\n', "not closed"),
        ("2024-03-14,A,-1.00\n,B,-2.00\n", "the date is empty"),
        ("2024-03-14,A,-1.00\n2024-03-15,B", "ends before the amount"),
        ('2024-03-14,A,-1.50\n2024-03-15,B,"-2,50"\n', "one decimal mark"),
        ("13/03/2024,A,-1.50\n03/14/2024,B,-2.50\n", "one order of day and month"),
    ],
)
def test_a_damaged_table_is_refused(rows, complaint):
    assert complaint in refusal(PLAIN + rows)


def test_a_header_alone_is_a_statement_without_rows():
    assert statement(PLAIN).rows == ()


def test_flags_name_columns_by_header_or_number():
    text = "Pryd,Beth,Faint,Arall\n2024-03-14,Becws,1.50,9.99\n"
    found = statement(text, amount_column="Arall", payee_column="2", sign="flip", currency="gbp")
    assert (found.rows[0].amount, found.rows[0].payee) == (Decimal("-9.99"), "Becws")
    assert found.currency == "GBP"
    with pytest.raises(ConfigError, match="Did you mean Faint"):
        statement(text, amount_column="Fiant")


def test_a_saved_flip_does_not_undo_a_direction_column():
    text = "Date,Text,Amount,\n2024-03-14,A,5.00,\n2024-03-15,B,7.00,CR\n"
    assert amounts(text, sign="flip") == ["-5.00", "7.00"]


@pytest.mark.parametrize(("answer", "expected"), [("skip", ["-5.00"]), ("in", ["-5.00", "7.00"])])
def test_rows_without_a_direction_are_as_the_user_says(answer, expected):
    text = "交易时间,商品,收/支,金额\n2024-03-14,A,支出,5.00\n2024-03-15,B,不计收支,7.00\n"
    assert amounts(text, undirected=answer) == expected


@pytest.mark.parametrize(
    ("header", "row", "currency"),
    [
        ("Currency,Gross,Fee,Net", "USD,-10.00,-0.50,-10.50", "USD"),
        ("Amount,Currency,Billing amount", "-10.00,USD,-9.10", None),
        ("Amount,Currency,Amount (EUR)", "-10.00,USD,-9.10", "EUR"),
    ],
)
def test_a_currency_column_belongs_to_its_own_amount(header, row, currency):
    assert statement(f"Date,Text,{header}\n2024-03-14,A,{row}\n").currency == currency


def test_an_exponent_is_read_with_a_warning():
    found = statement("Date;Text;Amount\n2025-03-03;Rent;-1,8E+02\n2025-03-04;Tea;-4,50\n")
    assert [f"{row.amount:f}" for row in found.rows] == ["-180", "-4.50"]
    assert "line 2: -1,8E+02 has an exponent" in found.warnings[0]


def test_a_doubled_minus_beside_both_signs_is_an_error():
    with pytest.raises(StatementError, match="'--7' is not an amount"):
        statement("Date,Text,Amount\n2025-03-03,A,-5\n2025-03-04,B,6\n2025-03-05,C,--7\n")


def test_a_currency_column_that_explains_another_amount_is_not_the_accounts():
    found = statement(
        "Date,Text,Currency Amount,Rate,Currency,Amount\n"
        "2025-03-14,Books,-10,11.05,USD,-110.5\n2025-03-17,Tea,-50,1,NOK,-50\n"
    )
    assert (found.rows[0].currency, str(found.rows[0].foreign)) == (None, "-10 USD")


def test_a_tables_row_is_as_its_class_would_make_it():
    (row,) = statement("Date,Text,Amount\n2025-03-03,Tea,-5\n").rows
    cells = {"Date": "2025-03-03", "Text": "Tea", "Amount": "-5"}
    assert asdict(row) == asdict(Row("bank.csv", 0, 2, row.date, "Tea", -5, columns=cells))


def test_an_empty_amount_that_moves_the_balance_is_an_error():
    with pytest.raises(StatementError, match="line 3, column Amount: the amount is empty, but"):
        statement(
            "Date,Text,Amount,Balance\n2025-03-03,A,-5,95\n2025-03-04,B,,80\n2025-03-05,C,-7,73\n"
        )


@pytest.mark.parametrize("header", ["금액", "이용금액"])
def test_a_cards_cancellation_with_a_minus_is_a_refund(header):
    rows = "2026.08.03,책방,9000,전표매입\n2026.08.06,옷집,79000,전표매입\n"
    found = statement(f"거래일,가맹점명,{header},매입구분\n{rows}2026.08.10,옷집,-79000,승인취소\n")
    assert found.rows[2].amount == -found.rows[1].amount


@pytest.mark.parametrize(
    ("last", "warns"),
    [
        ("2026.08.10,AUTOPAY,-80000,실패\n", True),
        ("2026.08.09,꽃집,3000,취소\n2026.08.10,꽃집,-3000,취소\n", False),
    ],
)
def test_a_cancelled_row_that_undoes_no_booked_one_is_left_out(last, warns):
    rows = "2026.08.03,책방,9000,정상\n2026.08.06,옷집,79000,정상\n"
    found = statement(f"거래일,가맹점명,금액,상태\n{rows}{last}")
    assert len(found.rows) == 2 and any("left out" in each for each in found.warnings) == warns


@pytest.mark.parametrize("balances", [(300, 200), (200, 300), (400, 300, 200)])
def test_equal_deposits_of_one_day_are_money_in_whichever_way_up(balances):
    rows = "".join(f"2026-10-27,TRANSFER FROM CHECKING,100.00,{each}.00\n" for each in balances)
    assert amounts(f"Date,Description,Amount,Balance\n{rows}") == ["100.00"] * len(balances)


def test_a_deposit_and_an_equal_payment_of_one_day_go_by_the_opening_balance():
    rows = (
        ",Opening balance,,500.00\n2026-03-02,DEPOSIT,900.00,1400.00\n2026-03-02,OAK,900.00,500.00"
    )
    assert amounts(f"Date,Description,Amount,Balance\n{rows}\n") == ["900.00", "-900.00"]
