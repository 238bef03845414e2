"""Where typed entries end and a statement begins. The 5th of January 2026 is a Monday."""

import datetime as dt
import random
from decimal import Decimal
from itertools import pairwise
from string import ascii_lowercase

import pytest
from typer.testing import CliRunner

from ledgertot import Action, Label, Pin
from ledgertot.cli.app import app
from tests.classify.desk import CARD, CHECKING, SAVINGS, actions, entry, labels, reviews, statuses

WITH_STATUS = "Date,Description,Amount,Status"


def days(first, last, weekends=False):
    first, last = map(dt.date.fromisoformat, (first, last))
    every = (first + dt.timedelta(n) for n in range((last - first).days + 1))
    return [day for day in every if weekends or day.isoweekday() < 6]


def typed(dates, name="Metro", amount="-2.80"):
    return "".join(entry(day, name, amount, "Expenses:Fuel", CARD) for day in dates)


def typed_shopping(dates):
    return "".join(typed([day], "Grocer", f"-2{day.day}.{day.month:02}") for day in dates)


def rows(dates, text="METRO FARE,-2.80"):
    return "".join(f"{day},{text}\n" for day in dates)


def shopping(dates, lag=0):
    return "".join(f"{d + dt.timedelta(lag)},GROCER,-2{d.day}.{d.month:02}\n" for d in dates)


def repeats(result, amount="-2.80"):
    own = (each for each in result.decisions if each.row.amount == Decimal(amount))
    return [str(each.row.date) for each in own if each.action.value == "duplicate"]


def test_fridays_fares_post_on_monday_if_the_bank_skips_the_weekends(desk):
    twice = sorted(2 * days("2025-12-01", "2026-01-02"))
    desk.ledger(typed(twice) + typed_shopping(days("2025-12-01", "2025-12-28", weekends=True)))
    result = desk.classify(desk.statement(rows(sorted(2 * days("2026-01-05", "2026-01-30"))), CARD))
    assert repeats(result)[:2] == ["2026-01-05"] * 2
    assert not any(each.review for each in result.decisions[12:])


def test_rows_that_are_dated_as_the_entries_are_repeat_only_their_own_day(desk):
    past, month = days("2025-12-01", "2026-01-01"), days("2026-01-02", "2026-01-30")
    bought = days("2025-12-01", "2026-01-01", weekends=True)
    desk.ledger(typed(sorted(2 * past)) + typed_shopping(bought))
    # Of the last typed days, the statement has only what posted late.
    listed = rows(past[-1:]) + shopping(bought[-3:]) + rows(sorted(2 * month))
    listed += shopping(days("2026-01-02", "2026-01-30", weekends=True))
    assert repeats(desk.classify(desk.statement(listed, CARD))) == ["2026-01-01"]


def test_a_fare_that_may_be_any_of_several_rows_is_one_of_them(desk):
    desk.ledger(typed([*sorted(3 * days("2025-10-01", "2025-11-28")), "2026-01-28"]))
    result = desk.classify(desk.statement(rows(sorted(3 * days("2026-01-01", "2026-01-30"))), CARD))
    (repeat,) = (each for each in result.decisions if each.action.value == "duplicate")
    assert repeat.confidence > 0.99
    assert not any(reviews(result))


@pytest.mark.parametrize(("pending", "expected"), [("4.75", "new"), ("9.10", "duplicate")])
def test_an_entry_that_is_still_pending_is_not_the_row_of_the_next_day(desk, pending, expected):
    coffee = "CORNER CAFE,-4.75,Posted"
    desk.ledger(typed(["2026-01-28"], "Corner Cafe", "-4.75"))
    listed = rows(days("2026-01-05", "2026-01-22")[::2], coffee) + rows(["2026-01-29"], coffee)
    listed += f"2026-01-28,CORNER CAFE,-{pending},Pending"
    assert actions(desk.classify(desk.statement(listed, CARD, header=WITH_STATUS)))[-1] == expected


def test_an_entry_from_before_the_statement_may_be_in_a_download_that_is_still_to_come(desk):
    desk.write(desk.statement(rows(days("2025-12-01", "2025-12-31")), CARD))
    desk.path.write_text(desk.text + "\n" + typed(["2026-01-16"]))
    result = desk.classify(desk.statement(rows(days("2026-01-19", "2026-02-10")), CARD))
    assert not any(
        each.action.value == "duplicate" and not each.review for each in result.decisions
    )


@pytest.mark.parametrize("name", ["Harbour Hotel", "Two nights at the harbour"])
@pytest.mark.parametrize(("older", "status"), [("0.00", "holds"), ("5.37", "inherited")])
def test_an_entry_may_post_after_the_opening_balance_beside_an_older_gap(desk, name, older, status):
    desk.ledger(entry("2025-12-30", name, "-212.40", "Expenses:Rent"))
    balance, listed = Decimal("10000.00") - Decimal(older), ""
    for day, text, size in (
        (2, "CORNER CAFE", "4.50"),
        (2, "HARBOUR HOTEL", "212.40"),
        (20, "SHELL", "9"),
    ):
        balance -= Decimal(size)
        listed += f"2026-01-{day:02},{text},-{size},{balance}\n"
    result = desk.classify(desk.statement(listed, header="Date,Description,Amount,Balance"))
    assert actions(result) == ["new", "duplicate", "new"]
    assert statuses(result) == {CHECKING: status}


def test_fares_that_all_post_two_days_late_leave_a_doubt_where_the_entries_end(desk):
    made = days("2025-12-01", "2026-01-30")
    desk.ledger(typed(day for day in made if str(day) <= "2026-01-15"))
    result = desk.classify(desk.statement(rows(days("2026-01-02", "2026-01-30")), CARD))
    (after,) = (each for each in result.decisions if str(each.row.date) == "2026-01-16")
    assert after.review or after.action.value == "duplicate"


def test_a_meal_that_was_typed_without_its_tip_before_the_statement_is_named(desk):
    desk.ledger(entry("2025-12-30", "Green Grocer", "-60.00", "Expenses:Food"))
    (decision,) = desk.classify(desk.statement("2026-01-02,GREEN GROCER,-72.00")).decisions
    assert decision.review
    assert 'the entry of 2025-12-30 "Green Grocer"' in decision.reason


def test_a_cheque_without_a_name_may_be_a_payment_that_was_typed_weeks_ago(desk):
    desk.ledger(entry("2025-12-22", "Plumber", "-340.00", "Expenses:Rent"))
    listed = "2026-01-02,CORNER CAFE,-4.50\n2026-01-12,CHECK 1042,-340.00"
    decision = desk.classify(desk.statement(listed)).decisions[1]
    assert decision.review
    assert 'booked on 2025-12-22 as "Plumber"' in decision.reason


def test_an_opening_balance_that_is_one_fare_off_names_the_row_that_may_repeat_it(desk):
    desk.ledger(entry("2025-12-17", "Metro", "-2.80", "Expenses:Fuel"))
    fares = enumerate(days("2026-01-02", "2026-01-30"), 1)
    listed = "".join(f"{day},METRO FARE,-2.80,{10000 - n * Decimal('2.80')}\n" for n, day in fares)
    result = desk.classify(desk.statement(listed, header="Date,Description,Amount,Balance"))
    assert sum("balance of" in each.reason and each.review for each in result.decisions) == 1


def test_whoever_typed_every_other_row_of_those_days_typed_the_fares_too(desk):
    all_days, listed = days("2025-12-01", "2026-01-16"), days("2026-01-05", "2026-01-30")

    def least_confidence(shopped):
        desk.ledger(typed(all_days) + typed_shopping(shopped))
        result = desk.classify(desk.statement(rows(listed) + shopping(listed), CARD))
        return min(each.confidence for each in result.decisions[:5])

    forgetful = [day for day in all_days if day.year == 2025 or day.day % 2]
    assert least_confidence(all_days) > least_confidence(forgetful) + 0.02


@pytest.mark.parametrize(
    ("day", "name", "status"),
    [
        (28, "Hill Books", "pending"),
        (12, "Hill Books", "unexplained"),
        (27, "Zed's", "unexplained"),
    ],
)
def test_a_receipt_of_the_last_days_may_be_missing_from_the_banks_balance(desk, day, name, status):
    desk.ledger(entry(f"2026-01-{day}", name, "-23.10", "Expenses:Food"))
    listed = """
        2026-01-02,OAK PROPERTY RENT,-1200.00,8800.00
        2026-01-27,ZED'S,-32.10,8767.90
        2026-01-30,CORNER CAFE,-4.50,8763.40
    """
    result = desk.classify(desk.statement(listed, header="Date,Description,Amount,Balance"))
    assert result.verdicts[-1].status.value == status
    assert not any(verdict.is_written for verdict in result.verdicts)


@pytest.mark.parametrize(
    "cheque", ['"Plumber, paid by cheque"', '"Plumber, cheque 1042"', '"Plumber"\n  check: "1042"']
)
def test_a_cheque_that_is_not_cashed_yet_keeps_no_statement_out(desk, cheque):
    desk.ledger(f"2026-01-05 * {cheque}\n  {CHECKING} -640.00 USD\n  Expenses:Rent\n")
    header = "Date,Description,Amount,Balance"
    listed = "2026-01-02,OAK PROPERTY RENT,-1200.00,8800.00\n2026-01-30,CORNER CAFE,-4.50,8795.50"
    assert statuses(desk.write(desk.statement(listed, header=header))) == {CHECKING: "pending"}
    listed = "2026-02-10,CHECK 1042,-640.00,8155.50\n2026-02-27,CORNER CAFE,-4.50,8151.00"
    assert actions(desk.write(desk.statement(listed, header=header))) == ["duplicate", "new"]
    assert desk.errors == []


def test_a_cheque_is_moved_to_the_day_it_was_cashed_while_another_is_not_cashed(desk):
    desk.ledger(
        entry("2026-01-05", "Plumber, check 2001", "-485.00", "Expenses:Rent")
        + entry("2026-01-26", "School, check 2003", "-75.00", "Expenses:Rent")
    )
    listed = "2026-01-02,OAK PROPERTY RENT,-1200.00,8800.00\n2026-01-30,CHECK 2003,-75.00,8725.00"
    result = desk.classify(desk.statement(listed, header="Date,Description,Amount,Balance"))
    assert statuses(result) == {CHECKING: "pending"}


def test_a_doubtful_match_is_disowned_when_the_entrys_own_row_comes(desk):
    doubt = '    ledgertot-doubt: "2026-01-29 SHELL OIL"'
    desk.ledger(f'2026-01-29 * "Barber Joe"\n  {CHECKING} -43.00 USD\n{doubt}\n  Expenses:Food\n')
    rows = "2026-01-20,CORNER CAFE,-4.50\n2026-01-30,BARBER JOE,-43.00\n2026-02-18,SHELL OIL,-40.00"
    result = desk.write(desk.statement(rows))
    assert '"2026-01-29 SHELL OIL" was taken' in " ".join(result.notes)
    assert "which is another row" in CliRunner().invoke(app, ["check", str(desk.path)]).output


def test_a_basket_that_is_typed_weeks_late_is_not_doubled_quietly(desk):
    earlier = (
        entry(f"2025-{n:02}-11", "Zorbix", f"-{40 + n}.17", "Expenses:Food") for n in range(1, 13)
    )
    desk.ledger("".join(earlier) + entry("2026-02-02", "Zorbix", "-68.91", "Expenses:Food"))
    rows = """
        2026-01-04,CORNER CAFE,-4.50
        2026-01-19,POS PURCHASE ZORBIX #12 SALEM OR,-68.91
        2026-01-30,SHELL OIL,-40.00
    """
    assert reviews(desk.classify(desk.statement(rows)))[1]


def dues(day, member):
    return f'{day} * "{member}" "Dues"\n  {CHECKING} 60.00 USD\n  Income:Freelance\n'


MEMBERS = "".join(
    dues(f"2025-{month:02}-{day:02}", member)
    for month in (1, 4, 7, 10)
    for day, member in ((5, "Tom Baker"), (9, "David Chen"), (21, "Ana Ruiz"))
)


def after_dues(desk, typed_as, text, day="2026-01-15"):
    desk.ledger(MEMBERS + dues("2026-01-14", typed_as))
    listed = f"2026-01-04,CORNER CAFE,-4.50\n{day},{text},60.00\n2026-01-30,SHELL OIL,-40.00"
    result = desk.classify(desk.statement(listed))
    return actions(result)[1], reviews(result)[1]


@pytest.mark.parametrize("day", ["2026-01-14", "2026-01-15", "2026-01-17"])
def test_one_payers_row_is_not_quietly_taken_for_anothers_typed_entry(desk, day):
    assert after_dues(desk, "Tom Baker", "Zelle from DAVID CHEN", day) != ("duplicate", False)


def test_a_new_payers_row_is_not_quietly_taken_for_anothers_typed_entry(desk):
    assert after_dues(desk, "Tom Baker", "Zelle from PAT QUINN") == ("new", True)
    assert after_dues(desk, "Rob", "Zelle from ROBERT QUINN") == ("duplicate", False)


@pytest.mark.parametrize("text", ["Zelle from THOMAS BAKER", "MOBILE DEPOSIT", "VENMO CASHOUT"])
def test_a_row_that_names_no_other_payer_is_the_typed_entry(desk, text):
    assert after_dues(desk, "Tom Baker", text) == ("duplicate", False)


@pytest.mark.parametrize(
    ("text", "is_asked"), [("Zelle from PAT QUINN", True), ("Zelle from B T HOLDINGS", False)]
)
def test_a_payer_who_has_always_come_in_other_words_is_asked_about(desk, text, is_asked):
    kept = '60.00 USD\n    ledgertot-text: "Zelle from B T HOLDINGS"'
    earlier = "".join(dues(f"2025-{month:02}-05", "Tom Baker") for month in (4, 7, 10))
    others = dues("2025-10-09", "David Chen")
    desk.ledger(earlier.replace("60.00 USD", kept) + others + dues("2026-01-14", "Tom Baker"))
    listed = f"2026-01-04,CORNER CAFE,-4.50\n2026-01-15,{text},60.00\n2026-01-30,SHELL OIL,-40.00"
    assert reviews(desk.classify(desk.statement(listed)))[1] == is_asked


def test_a_rent_and_its_fee_that_were_typed_apart_are_one_row(desk):
    typed = entry("2026-01-10", 'Bayside" "Rent', "1900.00", "Income:Freelance")
    desk.ledger(typed + entry("2026-01-10", 'Bayside" "Fee', "-152.00", "Expenses:Rent"))
    listed = "2026-01-04,CORNER CAFE,-4.50\n2026-01-12,BAYSIDE,1748.00\n2026-01-30,SHELL,-41.37"
    for _ in range(2):
        result = desk.write(desk.statement(listed))
        assert (actions(result)[1], reviews(result)[1], result.notes) == ("duplicate", False, ())


def test_coffees_are_not_paired_one_off_where_rare_amounts_show_the_dating(desk):
    shopping = days("2026-01-05", "2026-01-29", weekends=True)
    coffees = [dt.date(2026, 1, day) for day in (15, 16, 21, 23, 26, 27, 29)]
    desk.ledger(typed_shopping(shopping) + typed(coffees, "Campos", "-4.75"))
    listed = "".join(f"{day},GROCER,-2{day.day}.01\n" for day in shopping[13:])
    # The coffee of the 16th had posted before the download begins.
    listed += rows([coffees[0], *coffees[2:], "2026-02-02"], "CAMPOS,-4.75")
    listed += rows(days("2026-01-30", "2026-02-20"))
    result = desk.classify(desk.statement(listed, CARD))
    own = [each.action.value for each in result.decisions if each.row.description == "CAMPOS"]
    assert own == ["duplicate"] * 6 + ["new"]


@pytest.mark.parametrize(("payee", "text"), [("Comcast", "XFINITY"), ("Taxi", "UBER TRIP")])
def test_an_amount_that_no_other_payee_has_had_is_the_typed_entry_in_any_words(desk, payee, text):
    bill = entry("2025-12-14", 'Comcast" "', "-70.00", "Expenses:Rent")
    past = bill.replace("USD", 'USD\n    ledgertot-text: "COMCAST CABLE"')
    past += entry("2025-12-15", 'Uber" "', "-17.31", "Expenses:Rent")
    amount = "-70.00" if payee == "Comcast" else "-21.40"
    desk.ledger(past + entry("2026-01-14", f'{payee}" "', amount, "Expenses:Rent"))
    listed = f"2026-01-04,CORNER CAFE,-4.50\n2026-01-15,{text},{amount}\n2026-01-30,SHELL,-41.37"
    assert actions(desk.classify(desk.statement(listed)))[1] == "duplicate"


def test_a_sum_of_typed_entries_is_no_row_that_names_somebody_else(desk):
    desk.ledger(2 * entry("2026-01-10", 'Lincoln School" "', "-50.00", "Expenses:Food"))
    listed = "2026-01-04,CORNER CAFE,-4.50\n2026-01-12,CHECK 1043,-100.00\n2026-01-30,SHELL,-41.37"
    assert actions(desk.classify(desk.statement(listed)))[1] == "new"


def test_a_rent_that_was_typed_under_another_name_once_is_booked_already(desk):
    rents = (entry(f"2025-{m:02}-14", 'Oak" "', "-1500.00", "Expenses:Rent") for m in range(7, 13))
    desk.ledger("".join(rents) + entry("2026-01-14", 'Landlord" "', "-1500.00", "Expenses:Rent"))
    listed = "2026-01-04,CORNER CAFE,-4.50\n2026-01-15,OAK,-1500.00\n2026-01-30,SHELL,-41.37"
    assert actions(desk.classify(desk.statement(listed)))[1] == "duplicate"


@pytest.mark.parametrize("lag", [1, 2])
def test_fares_that_post_late_beside_shops_that_do_not_are_not_doubled_quietly(desk, lag):
    shopping = days("2025-12-01", "2026-01-29", weekends=True)
    fares = sorted(2 * days("2025-12-01", "2026-02-13"))
    last, start = shopping[-1], dt.date(2026, 1, 13)
    desk.ledger(typed_shopping(shopping) + typed(day for day in fares if day <= last))
    listed = "".join(f"{day},GROCER,-2{day.day}.01\n" for day in shopping if day >= start)
    posted = (day + dt.timedelta(lag) for day in fares)
    result = desk.classify(desk.statement(listed + rows(d for d in posted if d >= start), CARD))
    own = (each for each in result.decisions if each.row.description == "METRO FARE")
    quiet = sum(each.action.value == "new" and not each.review for each in own)
    assert quiet <= sum(day > last for day in fares)


def test_payees_of_other_accounts_that_share_an_amount_put_no_entry_in_doubt(desk):
    past = entry("2025-12-03", 'Gym" "', "-50.00", "Expenses:Fuel")
    lesson = entry("2025-12-14", 'Maria" "', "-50.00", "Expenses:Rent")
    past += lesson.replace("USD", 'USD\n    ledgertot-text: "CHECK 1012"')
    desk.ledger(past + entry("2026-01-14", 'Maria" "', "-50.00", "Expenses:Rent"))
    listed = "2026-01-04,CORNER CAFE,-4.50\n2026-01-15,ML PIANO,-50.00\n2026-01-30,SHELL,-41.37"
    assert actions(desk.classify(desk.statement(listed)))[1] == "duplicate"


@pytest.mark.parametrize(
    ("text", "other"), [("TRANSFER FROM CD", "-5000.00"), ("PAYROLL TRANSFER", "300.00")]
)
def test_a_transfer_that_is_typed_with_income_is_booked_already(desk, text, other):
    postings = f"  {CHECKING} 5212.37 USD\n  {SAVINGS} {other} USD\n  Income:Freelance\n"
    desk.ledger(f'2026-01-15 * "Acme"\n{postings}')
    listed = f"2026-01-04,CORNER CAFE,-4.50\n2026-01-15,{text},5212.37\n2026-01-30,SHELL,-41.37"
    assert actions(desk.classify(desk.statement(listed)))[1] == "duplicate"


def test_dues_that_were_typed_with_a_gift_take_no_other_members_row(desk):
    with_gift = dues("2026-01-14", "Tom Baker") + "  Expenses:Fuel -10.00 USD\n"
    desk.ledger(MEMBERS + with_gift)
    listed = "2026-01-04,CAFE,-4.50\n2026-01-15,Zelle from DAVID CHEN,60.00\n2026-01-30,SHELL,-4.00"
    assert actions(desk.classify(desk.statement(listed)))[1] == "new"


@pytest.mark.parametrize(
    ("text", "repaid"),
    [
        ("DEPOSIT TRANSFER FROM CHECKING", ""),
        ("TRANSFER FROM CHECKING", "  Expenses:Fuel -45 USD\n"),
    ],
)
def test_a_transfer_is_not_lost_to_what_a_pay_slip_puts_aside(desk, text, repaid):
    postings = f"  {SAVINGS} 200.00 USD\n  Income:Freelance -3000.00 USD\n{repaid}  {CHECKING}\n"
    days = ("2025-11-14", "2025-12-15", "2026-01-15")
    desk.ledger("".join(f'{day} * "Acme"\n{postings}' for day in days))
    result = desk.classify(desk.statement(f"2026-01-13,{text},200.00", SAVINGS))
    assert (actions(result), reviews(result)) == (["new"], [True])


@pytest.mark.parametrize(
    ("usual", "expected"),
    [("TRANSFER TO SAVINGS", ("new", True)), ("ZELLE TO J DOE", ("duplicate", False))],
)
def test_a_typed_transfer_takes_no_payment_to_a_person_unless_it_goes_so(desk, usual, expected):
    earlier = entry("2025-12-17", "Savings", "-100.00", SAVINGS)
    earlier = earlier.replace("USD", f'USD\n    ledgertot-text: "{usual}"')
    desk.ledger(earlier + entry("2026-01-16", "Savings", "-100.00", SAVINGS))
    listed = "2026-01-04,CORNER CAFE,-4.50\n2026-01-16,ZELLE TO JO DOE,-100.00"
    result = desk.classify(desk.statement(listed))
    assert (actions(result)[1], reviews(result)[1]) == expected


def test_a_pay_slip_that_is_typed_under_the_months_last_day_is_its_row(desk):
    ends = (dt.date(2025 + n // 12, 1 + n % 12, 1) - dt.timedelta(1) for n in range(2, 14))
    desk.ledger("".join(entry(day, "Initech", "2840.00", "Income:Freelance") for day in ends))
    result = desk.classify(desk.statement("2026-01-23,INITECH PAYROLL,2840.00"))
    assert (actions(result), reviews(result)) == (["duplicate"], [False])


@pytest.mark.parametrize(("note", "expected"), [("by Zelle", "new"), ("Cleaning", "duplicate")])
def test_a_cheque_is_not_a_payment_that_was_typed_as_made_otherwise(desk, note, expected):
    desk.ledger(entry("2026-01-14", f'Maria" "{note}', "-120.00", "Expenses:Rent"))
    listed = "2026-01-04,CORNER CAFE,-4.50\n2026-01-16,CHECK 1043,-120.00\n2026-01-30,SHELL,-4.00"
    assert actions(desk.classify(desk.statement(listed)))[1] == expected


def test_a_sum_that_is_monthly_for_another_payee_takes_no_later_entry(desk):
    desk.ledger(entry("2026-01-20", "SHELL OIL", "-80.00", "Expenses:Fuel"))
    assert actions(desk.classify(desk.statement("2026-01-11,SHELL OIL,-80.00"))) == ["new"]


def test_the_banks_balance_does_not_say_whether_a_receipt_of_the_last_days_has_posted(desk):
    desk.ledger(entry("2026-01-28", "Hill Books", "-20.00", "Expenses:Rent"))
    listed = {
        "2026-01-02,OAK PROPERTY RENT,-1200.00": "8800.00",
        "2026-01-28,GREEN GROCER,-20.00": "8780.00",
        "2026-01-29,CORNER CAFE,-4.50": "8775.50",
    }
    plain = desk.classify(desk.statement("\n".join(listed))).decisions[1]
    lines = "\n".join(map(",".join, listed.items()))
    session = desk.session(desk.statement(lines, header="Date,Description,Amount,Balance"))
    proved = session.run().decisions[1]
    assert (proved.action, proved.review) == (plain.action, True)
    assert proved.confidence == pytest.approx(plain.confidence)
    answered = session.run({1: Pin(Label(Action.NEW, ("Expenses:Food",)))})
    assert statuses(answered) == {CHECKING: "pending"}


# Never twice within a week, and at no fixed interval.
NOW_AND_THEN = ["2025-09-02", "2025-09-10", "2025-10-20", "2025-11-04", "2025-12-10", "2025-12-18"]


def test_a_usual_coffee_of_the_last_day_may_be_yet_to_post(desk):
    desk.ledger(typed([*NOW_AND_THEN, "2026-01-29"], "Corner Cafe", "-8.25"))
    listed = shopping(days("2026-01-05", "2026-01-30"))
    listed += rows(["2026-01-13", "2026-01-29"], "CORNER CAFE,-8.25")
    coffee = desk.classify(desk.statement(listed, CARD)).decisions[-1]
    assert (coffee.action, coffee.review) == (Action.DUPLICATE, True)


@pytest.mark.parametrize(("day", "expected"), [(5, "new"), (6, "duplicate")])
def test_only_a_row_after_the_day_of_a_return_is_a_retry(desk, day, expected):
    desk.ledger(entry("2026-01-04", "British Gas", "-84.00", "Expenses:Rent"))
    back = f"2026-01-0{day},RETURNED DD REFER TO PAYER,84.00"
    listed = f"2026-01-02,CORNER CAFE,-4.50\n{back}\n2026-01-06,BRITISH GAS,-84.00"
    assert actions(desk.classify(desk.statement(listed)))[-1] == expected


def test_a_typed_debit_that_is_returned_and_collected_again_is_not_its_retry(desk):
    desk.ledger(entry("2026-01-02", 'Oak Apartments" "', "-1250.00", "Expenses:Rent"))
    listed = "2026-01-05,RETURNED ITEM OAK PROP MGT,1250.00\n2026-01-06,OAK PROP MGT RETRY,-1250.00"
    result = desk.classify(desk.statement(f"{listed}\n2026-01-20,CORNER CAFE,-4.50"))
    assert labels(result)[:2] == ["Expenses:Rent"] * 2
    assert reviews(result)[1]


def test_a_balance_says_how_to_undo_a_match_that_has_been_stored(desk):
    desk.ledger(entry("2026-01-05", "Green Grocer", "-61.37", "Expenses:Food"))
    listed = desk.statement("2026-01-02,CORNER CAFE,-4.50\n2026-01-06,GREEN GROCER,-61.37")
    desk.write(listed)
    desk.path.write_text(f"{desk.text}\n2026-01-07 balance {CHECKING} 9872.76 USD\n")
    (verdict,) = desk.classify(listed).verdicts
    assert "delete its ledgertot- lines" in str(verdict.causes[0])


def test_an_entry_of_a_downloads_first_days_may_have_been_in_the_one_before(desk):
    december, january = (
        days("2025-12-01", "2025-12-29", True),
        days("2026-01-01", "2026-01-30", True),
    )
    desk.write(desk.statement(shopping(december), CARD))
    desk.path.write_text(desk.text + "\n" + typed(["2025-12-31"], "Corner Cafe", "-4.75"))
    # The file is dated by purchase, so it begins with one of December that posted late.
    listed = shopping([dt.date(2025, 12, 30), *january]) + rows(january[5::5], "CORNER CAFE,-4.75")
    coffees = desk.classify(desk.statement(listed, CARD)).decisions[-5:]
    assert all(each.review for each in coffees if each.action is Action.DUPLICATE)
    assert coffees[0].review


@pytest.mark.parametrize(
    "text",
    [
        "5521 {:%d%b%y} C METRO FARE",
        "PURCHASE AUTHORIZED ON {:%m/%d} METRO FARE",
        "CARD PAYMENT TO METRO FARE ON {:%d-%m-%Y}",
        "CARTE {:%d/%m/%y} METRO FARE",
        "METRO FARE LTD {:%d %b}",
        "VISA DEBIT PURCHASE {:%b%d} METRO FARE",
    ],
)
def test_the_day_of_purchase_in_a_rows_text_shows_which_fare_was_typed(desk, text):
    shops = days("2026-01-05", "2026-01-11", weekends=True)
    desk.ledger(typed(["2026-01-13"]) + typed_shopping(shops))
    fares = ("2026-01-13", dt.date(2026, 1, 12)), ("2026-01-16", dt.date(2026, 1, 13))
    listed = "".join(f"{posted},{text.format(bought)},-2.80\n" for posted, bought in fares)
    result = desk.classify(desk.statement(shopping(shops, 2) + listed, CARD))
    assert repeats(result) == ["2026-01-16"]


@pytest.mark.parametrize("text", ["CARTE 31/01/26 METRO FARE", "METRO FARE 01/26/26 TO 01/31/26"])
def test_no_other_day_is_read_into_a_rows_text(desk, text):
    shops = days("2026-01-19", "2026-01-25", weekends=True)
    desk.ledger(typed(["2026-01-31"]) + typed_shopping(shops))
    listed = f"{shopping(shops, 2)}2026-02-02,{text},-2.80\n2026-02-03,METRO FARE,-2.80\n"
    result = desk.classify(desk.statement(f"{listed}2026-02-20,GROCER,-9.10", CARD))
    assert repeats(result) == ["2026-02-02"]


def test_a_value_date_shows_which_fare_was_typed(desk):
    shops = days("2026-01-05", "2026-01-11", weekends=True)
    desk.ledger(typed(["2026-01-13"]) + typed_shopping(shops))
    listed = "".join(f"{d + dt.timedelta(2)},{d},GROCER,-2{d.day}.01\n" for d in shops)
    listed += "2026-01-13,2026-01-12,METRO FARE,-2.80\n2026-01-16,2026-01-13,METRO FARE,-2.80"
    header = "Booking date,Value date,Description,Amount"
    assert repeats(desk.classify(desk.statement(listed, CARD, header=header))) == ["2026-01-16"]


def test_entries_in_a_banks_words_are_told_apart_by_the_days_in_them(desk):
    bought = days("2026-01-05", "2026-01-16")
    desk.ledger("".join(typed([b], f"CARD METRO FARE {a}") for a, b in pairwise(bought[:5])))
    listed = "".join(f"{b},METRO FARE CARD {a},-2.80\n" for a, b in pairwise(bought[2:]))
    result = desk.classify(desk.statement(listed, CARD))
    assert repeats(result) == ["2026-01-08", "2026-01-09"]
    assert not any("duplicate" in each.reason for each in result.decisions)


def test_an_invoices_date_is_no_day_of_purchase(desk):
    mondays = days("2026-01-12", "2026-02-02")[::5]
    shops = days("2026-01-05", "2026-01-11", weekends=True)
    desk.ledger(typed(mondays, "Maria Lopez", "-60.00") + typed_shopping(shops))
    invoiced = (f"{d},MARIA LOPEZ INVOICE {d - dt.timedelta(7):%d.%m.%Y},-60.00\n" for d in mondays)
    result = desk.classify(desk.statement(shopping(shops, 2) + "".join(invoiced), CARD))
    assert repeats(result, "-60.00") == list(map(str, mondays))


def test_a_date_in_the_users_own_words_is_no_other_reference(desk):
    desk.ledger(typed(["2026-01-20"], "Ana Silva babysitting 17 Jan", "-45.00"))
    listed = "2026-01-05,SHOP,-9.10\n2026-01-20,ANA SILVA ON 01/20,-45.00\n2026-01-30,SHOP,-8.20"
    result = desk.classify(desk.statement(listed, CARD))
    assert (actions(result)[1], reviews(result)[1]) == ("duplicate", False)


@pytest.mark.parametrize(("stating", "status"), [(1, "repaired"), (3, "unexplained")])
def test_only_a_file_without_days_of_purchase_may_have_a_row_that_posted_later(
    desk, stating, status
):
    desk.ledger("2026-01-01 balance Liabilities:Card 0.00 USD\n")
    dated = ("2025-12-30", "12/29"), ("2026-01-06", "01/05"), ("2026-01-08", "01/07")
    listed = (
        f"{day},HOTEL {bought if at < stating else 'BAR'},-7{at}.13"
        for at, (day, bought) in enumerate(dated)
    )
    assert statuses(desk.classify(desk.statement("\n".join(listed), CARD)))[CARD] == status


def test_a_closing_balance_waits_for_one_entry_while_another_posts_on_its_day(desk):
    desk.ledger(
        "".join(entry(f"2026-01-{n}", "Tim Hortons", "-2.19", "Expenses:Coffee") for n in (27, 29))
    )
    listed = "2026-01-02,OAK PROPERTY RENT,-1200.00,8800.00\n2026-01-30,TIM HORTONS,-2.19,8797.81"
    result = desk.classify(desk.statement(listed, header="Date,Description,Amount,Balance"))
    assert statuses(result) == {CHECKING: "pending"}


def test_a_typed_balance_may_count_a_purchase_that_was_still_pending(desk):
    desk.ledger(typed(["2026-01-29"], "Tim Hortons") + f"2026-02-01 balance {CARD} -2.80 USD\n")
    listed = rows(["2026-02-02"], "VISA DEBIT PURCHASE JAN29 TIM HORTONS,-2.80")
    assert actions(desk.classify(desk.statement(listed, CARD))) == ["duplicate"]


def test_a_cheque_whose_row_has_only_its_number_is_the_typed_one(desk):
    desk.ledger(entry("2025-12-10", 'Dan Foster" "Cheque 000434', "-120.00", "Expenses:Rent"))
    assert actions(desk.classify(desk.statement("2026-01-18,000434,-120.00"))) == ["duplicate"]


def test_thirty_members_equal_dues_are_each_their_own_entry(desk):
    rng = random.Random(1)
    names = ["".join(rng.sample(ascii_lowercase, 8)).title() for _ in range(30)]
    dues = (
        entry("2026-01-05", f'Pat {name}" "Subs', "20.00", "Income:Freelance") for name in names
    )
    desk.ledger("".join(dues))
    listed = "".join(f"2026-01-05,P {name.upper()} SUBS,20.00\n" for name in reversed(names))
    for each in desk.classify(desk.statement(listed)).decisions:
        assert each.candidate.entry.payee.upper()[4:] in each.row.description


def test_a_shops_words_in_the_reference_column_are_no_id(desk):
    header = "Date,Counter Party,Reference,Amount,Balance"
    earlier = "2026-01-01,Tesco,TESCO 3021,-19.54,9980.46\n2026-01-29,Aldi,ALDI 77,-10.00,9970.46"
    later = "2026-01-31,Aldi,ALDI 77,-10.00,9960.46\n2026-02-08,Tesco,TESCO 3021,-19.54,9940.92"
    for name, listed in (("a.csv", earlier), ("b.csv", later)):
        desk.write(desk.statement(listed, name=name, header=header))
    assert len(desk.booked()) == 4


def test_an_entry_that_is_typed_by_copying_an_imported_one_is_matched(desk):
    header = "Date,Description,Amount,Transaction ID"
    january = desk.statement("2026-01-28,SPOTIFY USA,-11.99,7001", CARD, "january.csv", header)
    desk.write(january)
    copy = desk.text[desk.text.index("2026-01-28 ") :].replace("2026-01-28", "2026-02-27")
    desk.path.write_text(f"{desk.text}\n{copy}", encoding="utf-8")
    result = desk.write(january, desk.statement("2026-02-27,SPOTIFY USA,-11.99", CARD))
    assert actions(result) == ["duplicate"] * 2 and desk.errors == []
    assert desk.text.count('ledgertot-ref: "7001"') == 1


def test_a_typed_entry_in_the_banks_words_is_not_taken_for_the_next_downloads_row_too(desk):
    days = "2026-01-28", "2026-02-27"
    desk.ledger("".join(entry(day, "METRO PARKING", "-12.00", "Expenses:Fuel") for day in days))
    february = """
        2026-02-03,GREEN GROCER,-3.00
        2026-02-27,METRO PARKING,-12.00
        2026-03-01,GREEN GROCER,-4.00
    """
    assert not desk.write(desk.statement(february)).decisions[1].review
    march = desk.statement("2026-03-02,METRO PARKING,-12.00\n2026-03-20,GREEN GROCER,-5.00")
    assert actions(desk.classify(march)) == ["new", "new"]


def test_a_loan_to_one_friend_is_not_surely_a_payment_to_another(desk):
    friend, said = "Assets:Rahul", '\n    ledgertot-text: "ZELLE TO RAHUL SHARMA"'
    lent = '{} * "Rahul" "loan"\n  Assets:Checking -100.00 USD{}\n  Assets:Rahul\n'
    past = "".join(lent.format(f"2025-{month}-10", said) for month in (10, 11, 12))
    desk.ledger(f"2025-01-01 open {friend}\n{past}{lent.format('2026-01-15', '')}")
    result = desk.classify(desk.statement("2026-01-15,ZELLE TO NEHA GUPTA,-100.00"))
    assert (actions(result), reviews(result)) == (["new"], [True])


@pytest.mark.parametrize("text", ["Check", "CHECK PAID", "Share Draft"])
@pytest.mark.parametrize(("number", "action"), [(2164, "duplicate"), (2165, "new")])
def test_a_cheques_number_may_have_a_column_of_its_own(desk, text, number, action):
    day = "2026-01-06" if action == "new" else "2026-02-09"
    desk.ledger(entry("2026-01-05", "Birthday, check 2164", "-100.00", "Expenses:Food"))
    rows = desk.statement(f"{day},{number},{text},-100.00", header="Date,Check,Description,Amount")
    assert actions(desk.classify(rows)) == [action]


def test_a_cheque_that_was_imported_without_its_number_is_known_by_its_id(desk):
    desk.write(desk.statement("2026-01-06,Check,-100.00"))
    rows = desk.statement("2026-01-06,2165,Check,-100.00", header="Date,Check,Description,Amount")
    assert desk.classify(rows).decisions[0].confidence == 1


def test_a_cards_charges_are_not_taken_for_refunds_where_few_payees_are_known(desk):
    desk.ledger(entry("2025-12-05", 'Aldo" "', "-31.00", "Expenses:Food", CARD))
    names = "Aldo", "Bruna", "SHELL OIL", "Zorvant", "Quilby"
    rows = "\n".join(f"2026-01-1{n},{name},2{n}.40" for n, name in enumerate(names))
    assert all(each.row.amount < 0 for each in desk.classify(desk.statement(rows, CARD)).decisions)


def test_payees_show_a_files_sign_whatever_their_accents(desk):
    typed = {"Pão de Açúcar": "PAO DE ACUCAR", "Farmácia": "FARMACIA", "Metrô": "METRO"}
    desk.ledger("".join(entry("2025-12-05", f'{n}" "', "-31.00", "Expenses:Food") for n in typed))
    rows = "\n".join(f"2026-01-1{n},{name},2{n}.40" for n, name in enumerate(typed.values()))
    assert all(each.row.amount < 0 for each in desk.classify(desk.statement(rows)).decisions)


@pytest.mark.parametrize(
    "text", ["CHECK PAID 01/14 #1041", "CHECK 01/14/26 1041", "Share Draft 000123456789 Check 1041"]
)
def test_a_day_or_a_trace_number_is_not_the_cheques_number(desk, text):
    desk.ledger(entry("2026-01-05", "Birthday, check 1041", "-100.00", "Expenses:Food"))
    result = desk.classify(desk.statement(f"2026-01-14,{text},-100.00"))
    assert (actions(result), reviews(result)) == (["duplicate"], [False])


def test_a_column_that_counts_the_rows_has_no_cheques_number(desk):
    desk.ledger(entry("2026-01-05", "Birthday, check 1041", "-100.00", "Expenses:Food"))
    rows = "17,2026-01-06,Check,-100.00\n18,2026-01-07,CORNER CAFE,-4.50"
    file = desk.statement(rows, header="Serial Number,Date,Description,Amount")
    assert actions(desk.classify(file)) == ["duplicate", "new"]


def test_refunds_of_strangers_do_not_turn_round_a_known_charge(desk):
    names = "Aldo", "Bruna", "Zorvant", "Quilby", "Wexler"
    rows = "".join(f"2026-01-1{n},{name},2{n}.40\n" for n, name in enumerate(names))
    file = desk.statement(f"{rows}2026-01-18,SHELL OIL,-40.00", CARD)
    assert desk.classify(file).decisions[-1].row.amount < 0


def test_a_coffee_that_the_opening_balance_has_already_is_given_up_once(desk):
    coffees = [*days("2025-11-03", "2025-12-19"), *days("2025-12-26", "2025-12-26")]
    coffees += days("2025-12-29", "2025-12-29")
    shopping = entry("2025-12-27", "Mercadona", "-44.61", "Expenses:Food")
    typed = (entry(day, "Bar Manolo", "-1.60", "Expenses:Coffee") for day in coffees)
    desk.ledger("".join(typed) + shopping)
    balance = 10000 - (len(coffees) - 1) * Decimal("1.60") - Decimal("44.61")
    listed = f"2025-12-29,MERCADONA MADRID,-44.61,{balance}\n"
    for day in ("2025-12-29", "2025-12-31", "2026-01-05", "2026-01-06"):
        balance -= Decimal("1.60")
        listed += f"{day},BAR MANOLO MADRID,-1.60,{balance}\n"
    result = desk.classify(desk.statement(listed, header="Date,Description,Amount,Balance"))
    assert actions(result) == ["duplicate"] * 2 + ["new"] * 3 and not result.objections


def test_a_cheque_that_was_typed_when_it_came_may_be_deposited_weeks_later(desk):
    def repaid(day, amount, text=""):
        kept = f'    ledgertot-text: "{text}"\n' * bool(text)
        return f'{day} * "Mike" ""\n  {CHECKING} {amount} USD\n{kept}  Assets:Mike\n'

    text = "REMOTE ONLINE DEPOSIT # 1"
    earlier = "".join(repaid(f"2025-{month}-11", f"1{month}.00", text) for month in (10, 11, 12))
    desk.ledger(f"2025-01-01 open Assets:Mike\n{earlier}{repaid('2026-01-03', '200.00')}")
    rows = f"2026-01-09,CORNER CAFE,-4.50\n2026-01-21,{text},200.00"
    deposit = desk.classify(desk.statement(rows)).decisions[1]
    assert 'booked on 2026-01-03 as "Mike"' in deposit.reason


@pytest.mark.parametrize("typed_on", ["2026-01-10", "2026-01-11"])
def test_a_round_deposit_that_is_typed_on_its_day_or_the_next_is_matched(desk, typed_on):
    desk.ledger(entry(typed_on, "Grandma", "150.00", "Income:Freelance"))
    rows = "2026-01-04,CORNER CAFE,-4.50\n2026-01-10,MOBILE DEPOSIT,150.00\n2026-01-28,SHELL,-9.00"
    assert actions(desk.classify(desk.statement(rows)))[1] == "duplicate"


def test_another_merchants_row_of_the_last_day_does_not_take_a_round_entry_for_good(desk):
    opens = "2025-01-01 open Expenses:Furniture\n2025-01-01 open Expenses:Hotel\n"
    days = {"2025-11-09": "-268.00", "2025-12-09": "-305.00", "2026-01-27": "-250.00"}
    typed = (entry(day, 'John Lewis" "', n, "Expenses:Furniture", CARD) for day, n in days.items())
    desk.ledger(opens + "".join(typed))
    rows = "2026-01-18,SHELL OIL,-40.00\n2026-01-27,PREMIER INN YORK,-250.00"
    assert desk.write(desk.statement(rows, CARD)).decisions[1].review
    later = desk.classify(desk.statement(f"{rows}\n2026-01-29,JOHNLEWIS.COM LONDON,-250.00", CARD))
    assert [each.action.value for each in later.decisions[1:]] == ["new", "duplicate"]


@pytest.mark.parametrize(
    ("day", "since", "is_missing"), [("14", "14", False), ("15", "10", False), ("19", "17", True)]
)
def test_a_doubt_is_settled_by_its_own_row_and_not_by_one_with_its_words(
    desk, day, since, is_missing
):
    doubt = ' USD\n    ledgertot-doubt: "2026-01-14 ZORBIX TOOLS"\n'
    desk.ledger(entry("2026-01-15", "Zorbix", "-83.17", "Expenses:Food").replace(" USD\n", doubt))
    session = desk.session(
        desk.statement(f"2026-01-{day},ZORBIX TOOLS,-83.17\n2026-01-{since},CORNER CAFE,-4.50")
    )
    session.write(session.run({0: Pin(Label(Action.DUPLICATE))}))
    said = CliRunner().invoke(app, ["check", str(desk.path)]).output
    assert ("which is another row" in said, "ZORBIX" in said) == (is_missing, is_missing)


def test_five_tickets_that_were_typed_as_one_entry_are_all_questions(desk):
    desk.ledger(entry("2026-01-18", 'Ticketmaster" "5 tickets', "-447.50", "Expenses:Food", CARD))
    rows = "2026-01-19,TM *TICKETMASTER,-89.50\n" * 5 + "2026-01-29,SHELL OIL,-40.00"
    decisions = desk.classify(desk.statement(rows, CARD)).decisions[:5]
    assert all(each.review and "5 tickets" in each.reason for each in decisions)
