"""A loan's own download lists payments and interest, and the ledger has them as splits."""

from decimal import Decimal

import pytest

from ledgertot.workflows.repair import prepare_repair
from tests.classify.desk import CHECKING, SAVINGS, entry, parts, statuses

LOAN, INTEREST = "Liabilities:Loan", "Expenses:Interest"
HEADER = "Date,Description,Amount,Balance"
DECEMBER = "2025-12-12,Interest charged,-488.00,-96392.00\n2025-12-12,Repayment,1000.00,-95392.00\n"
JANUARY = "2026-01-12,Interest charged,-480.00,-95872.00\n2026-01-12,Repayment,1000.00,-94872.00\n"
PAID = "2026-01-04,CORNER CAFE,-4.50\n2026-01-12,HOME LOAN REPAY,-1000.00\n"


@pytest.fixture
def desk(desk):
    text = f"2025-01-01 open {INTEREST}\n"
    text += entry("2025-08-01", "Opening", "-97428.00", "Equity:Opening", LOAN)
    for month, interest in ((9, 494), (10, 492), (11, 490), (12, 488)):
        text += f'2025-{month:02}-12 * "HOME LOAN REPAY"\n  {CHECKING} -1000.00 USD\n'
        text += f"  {INTEREST} {interest}.00 USD\n  {LOAN}\n"
    desk.ledger(text)
    return desk


def test_its_rows_split_the_payment_and_are_not_booked_again(desk):
    result = desk.write(
        desk.statement(PAID), desk.statement(DECEMBER + JANUARY, LOAN, header=HEADER)
    )
    assert parts(result.decisions[1]) == {LOAN: "520.00", INTEREST: "480.00"}
    assert statuses(result) == {LOAN: "holds"} and len(desk.booked()) == 2


def test_it_may_come_before_the_paying_accounts_file(desk):
    result = desk.write(desk.statement(JANUARY, LOAN, header=HEADER))
    assert statuses(result) == {LOAN: "pending"} and not desk.booked()


def test_an_extra_repayment_and_a_fee_are_still_rows(desk):
    more = "2026-01-20,Transfer in,2500.00,-92372.00\n2026-01-25,Package fee,-8.00,-92380.00\n"
    paid = desk.statement(f"{PAID}2026-01-20,TRANSFER TO LOAN,-2500.00")
    result = desk.write(paid, desk.statement(JANUARY + more, LOAN, header=HEADER))
    assert desk.totals()[LOAN] == Decimal("-92380.00") and not result.warnings
    again = desk.classify(paid, desk.statement(JANUARY + more, LOAN, header=HEADER))
    assert again.patch.is_empty


@pytest.mark.parametrize(
    "rows",
    [
        "2026-01-12,Repayment,1000.00\n2026-01-31,Interest charged,-480.00",
        "2026-01-12,Interest charged,-480.00\n2026-02-12,Interest charged,-482.00",
        "2026-01-12,Interest charged,-480.00\n2026-01-12,Settlement,95872.00",
        "2026-01-12,Interest,-480.00\n2026-01-12,Repayment,1000.00\n2026-01-26,Repayment,1000.00",
    ],
)
def test_rows_that_are_no_instalment_with_its_interest_all_stay(desk, rows):
    (read,) = desk.classify(desk.statement(rows, LOAN)).statements
    assert len(read.rows) == len(rows.splitlines()) and not read.left_out


def test_an_extra_repayment_does_not_take_the_interest(desk):
    rows = (
        "2026-01-12,Repayment,1000.00\n2026-01-15,Transfer in,5000.00\n2026-01-16,Interest,-480.00"
    )
    paid = desk.statement(f"{PAID}2026-01-15,TRANSFER TO LOAN,-5000.00")
    desk.write(paid, desk.statement(rows, LOAN))
    assert desk.totals()[LOAN] == Decimal("-89872.00")


def test_the_paying_account_may_have_the_instalment_days_later(desk):
    paid = desk.statement(PAID.replace("01-12", "01-15"))
    assert statuses(desk.write(paid, desk.statement(JANUARY, LOAN, header=HEADER))) == {
        LOAN: "holds"
    }


def test_interest_on_the_files_last_day_waits_for_its_payment(desk):
    rows = JANUARY.replace("01-12,Int", "01-11,Int") + "2026-02-11,Interest,-478.00,-95350.00"
    result = desk.write(desk.statement(PAID), desk.statement(rows, LOAN, header=HEADER))
    assert statuses(result) == {LOAN: "holds"} and len(desk.booked()) == 2


def test_a_loan_that_is_kept_by_its_own_rows_has_them_booked(desk):
    desk.ledger(entry("2025-12-31", "Opening", "-95392.00", "Equity:Opening", LOAN))
    desk.write(desk.statement(PAID), desk.statement(JANUARY, LOAN, header=HEADER))
    assert desk.totals()[LOAN] == Decimal("-94872.00") and len(desk.booked()) == 3


WITH_PARTS = "Date,Description,Amount,Principal,Interest,Principal Balance"


@pytest.mark.parametrize("sign", ["", "-"])
def test_a_servicers_columns_give_the_parts_and_the_balance(desk, sign):
    rows = f"""
        2026-01-11,Payment,{sign}1000.00,{sign}520.00,{sign}480.00,94872.00
        2025-12-12,Payment,{sign}1000.00,{sign}512.00,{sign}488.00,95392.00
        2025-11-12,Payment,{sign}1000.00,{sign}510.00,{sign}490.00,95904.00
    """
    result = desk.write(desk.statement(PAID), desk.statement(rows, LOAN, header=WITH_PARTS))
    assert parts(result.decisions[1]) == {LOAN: "520.00", INTEREST: "480.00"}
    assert statuses(result) == {LOAN: "holds"} and not result.statements[1].warnings


def test_a_payment_of_interest_alone_leaves_the_debt_as_it_is(desk):
    rows = desk.statement("2026-01-26,Payment,118.77,0.00,118.77,95392.00", LOAN, header=WITH_PARTS)
    assert statuses(desk.write(rows)) == {LOAN: "holds"} and not desk.booked()


def test_an_investors_repayments_are_rows_though_they_have_parts(desk):
    rows = desk.statement("2026-01-26,Note 7,18.77,15.00,3.77,900.00", SAVINGS, header=WITH_PARTS)
    assert len(desk.classify(rows).decisions) == 1


def test_what_no_account_pays_stays_a_row_of_a_servicers_file(desk):
    rows = """
        2026-01-12,Payment,1000.00,520.00,480.00
        2026-01-15,Capitalized interest,-312.40,-312.40,0.00
        2026-01-20,Employer payment,100.00,60.00,40.00
    """
    loan = desk.statement(rows, LOAN, header="Date,Description,Amount,Principal,Interest")
    others = desk.classify(desk.statement(PAID), loan).decisions[2:]
    assert [(d.row.date.day, d.review) for d in others] == [(15, True), (20, True)]


def test_a_ledger_that_has_changed_to_the_loans_own_rows_keeps_to_them(desk):
    text = entry("2025-12-28", "Interest charged", "-100.00", INTEREST, LOAN)
    desk.path.write_text(desk.text + text + entry("2025-12-28", "Repayment", "-100.00", LOAN))
    (read,) = desk.classify(desk.statement(JANUARY, LOAN, header=HEADER)).statements
    assert len(read.rows) == 2


def test_a_payment_that_is_returned_and_made_again_is_left_to_the_paying_account(desk):
    rows = (
        JANUARY + "2026-01-14,Returned,-1000.00,-95872.00\n2026-01-16,Repayment,1000.00,-94872.00"
    )
    (read,) = desk.classify(desk.statement(rows, LOAN, header=HEADER)).statements
    assert not read.rows and [each.date.day for each in read.instalments] == [16]


NEW_RATE = "2026-01-12,Interest charged,-700.00,-96092.00\n2026-01-12,Repayment,1100.00,-94992.00\n"


@pytest.mark.parametrize(
    ("total", "rows"),
    [("1100.00", NEW_RATE), ("1000.00", JANUARY)],
    ids=["a flagged guess", "a sure estimate"],
)
def test_the_lenders_file_a_run_later_gives_the_same_books(desk, total, rows):
    before = desk.text
    paid = desk.statement(PAID.replace("1000.00", total))
    lenders = desk.statement(rows, LOAN, header=HEADER)
    desk.write(paid, lenders)
    together = desk.booked()
    desk.path.write_text(before, encoding="utf-8")
    desk.write(paid)
    assert desk.booked() != together
    (note,) = desk.write(lenders).notes
    assert "instead of" in note and note.endswith("loan.csv says.")
    assert desk.booked() == together and " ! " not in desk.text and desk.errors == []
    assert desk.classify(paid, lenders).patch.is_empty


def test_an_instalment_that_the_user_typed_is_not_split_anew(desk):
    typed = f'2026-01-12 * "Loan"\n  {CHECKING} -1100.00 USD\n  {INTEREST} 486.00 USD\n  {LOAN}\n'
    desk.path.write_text(desk.text + typed, encoding="utf-8")
    result = desk.classify(desk.statement(NEW_RATE, LOAN, header=HEADER))
    assert statuses(result)[LOAN] != "holds" and result.patch.is_empty


def test_a_payment_that_is_collected_again_after_a_week_is_one_instalment(desk):
    again = "2026-01-14,Payment returned,-1000.00,-95872.00\n2026-01-22,Repayment,1000.00,-94872.00"
    paid = "2026-01-14,RETURNED HOME LOAN REPAY,1000.00\n2026-01-22,HOME LOAN REPAY,-1000.00"
    desk.write(desk.statement(PAID + paid))
    result = desk.write(desk.statement(JANUARY + again, LOAN, header=HEADER))
    assert not result.decisions and desk.totals()[LOAN] == Decimal("-94872.00")


def test_a_row_may_call_itself_loan_interest(desk):
    rows = JANUARY.replace("Interest charged", "Loan Interest")
    result = desk.write(desk.statement(PAID), desk.statement(rows, LOAN, header=HEADER))
    assert statuses(result) == {LOAN: "holds"} and len(desk.booked()) == 2


def test_repair_moves_a_flagged_instalment_whole_to_the_loan_that_lacks_it(desk):
    other, cost = "Liabilities:Flat", "Expenses:Flat"
    text = f"2025-01-01 open {other}\n2025-01-01 open {cost}\n"
    text += entry("2025-08-01", "Opening", "-60000.00", "Equity:Opening", other)
    split = (
        '{} {} "HOME LOAN REPAY"\n  Assets:Checking -1000.00 USD\n  {} {}.00 USD\n  {} {}.00 USD\n'
    )
    for month, interest in ((9, 300), (10, 297), (11, 293), (12, 289)):
        text += split.format(f"2025-{month:02}-12", "*", cost, interest, other, 1000 - interest)
    text += 2 * split.format("2026-01-12", "!", INTEREST, 486, LOAN, 514)
    text += f"2026-02-01 balance {LOAN} -94878.00 USD\n2026-02-01 balance {other} -56465.00 USD\n"
    desk.path.write_text(desk.text + text, encoding="utf-8")
    repair = prepare_repair(None, desk.folder, [])
    repair.write(repair.run())
    assert desk.errors == [] and desk.text.count(" ! ") == 2
    assert desk.totals()[cost] == 300 + 297 + 293 + 289 + 286


def test_a_confirmed_instalment_that_another_entry_corrects_stays(desk):
    desk.write(desk.statement(PAID))
    corrected = entry("2026-01-12", "Interest was lower", "4.52", INTEREST, LOAN)
    desk.path.write_text(f"{desk.text.replace(' ! ', ' * ')}\n{corrected}", encoding="utf-8")
    result = desk.write(desk.statement(JANUARY, LOAN, header=HEADER))
    assert statuses(result) == {LOAN: "holds"} and not result.notes


def test_a_lenders_parts_keep_an_unchanged_escrow_in_its_account(desk):
    bank = '    ledgertot-id: "1:0123456789abcdef"\n'
    text = f'2025-01-01 open Assets:Escrow\n2026-01-12 * "Loan"\n  {CHECKING} -1500.00 USD\n{bank}'
    text += f"  {INTEREST} 486.00 USD\n  Assets:Escrow 500.00 USD\n  {LOAN} 514.00 USD\n"
    desk.path.write_text(desk.text + text, encoding="utf-8")
    header = "Date,Description,Amount,Principal,Interest,Escrow,Principal Balance"
    row = "2026-01-12,Payment,1500.00,504.00,496.00,500.00,94888.00"
    desk.write(desk.statement(row, LOAN, header=header))
    assert desk.totals()["Assets:Escrow"] == 500 and desk.totals()[LOAN] == -94888
