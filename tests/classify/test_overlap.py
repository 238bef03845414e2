"""Downloads that overlap, touch, or differ in their references: no row is lost or doubled."""

import datetime as dt
from decimal import Decimal

import pytest

from ledgertot.matching.odds import MatchOdds
from ledgertot.support.errors import StatementError
from ledgertot.workflows.check import check_files
from tests.classify.desk import CHECKING, SAVINGS, actions, entry, imported, reviews

FARE = "METRO FARE,-2.80"
WITH_ID = "Date,Description,Amount,Transaction ID"


def fares(first, last):
    return "\n".join(f"2026-01-{day:02},{FARE}" for day in range(first, last + 1))


def ofx(desk, name, *rows):
    """Each row is a day, an amount, a reference, and any further tags."""
    body = "".join(
        f"<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>202601{day:02}<TRNAMT>{amount}<FITID>{reference}"
        f"{''.join(more)}<NAME>GREEN GROCER</STMTTRN>"
        for day, amount, reference, *more in rows
    )
    path = desk.folder / name
    path.write_text(
        "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\n\n<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS>"
        "<CURDEF>USD<BANKACCTFROM><BANKID>1<ACCTID>4471<ACCTTYPE>CHECKING</BANKACCTFROM>"
        f"<BANKTRANLIST>{body}</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>"
    )
    desk.accounts[str(path)] = CHECKING
    return str(path)


def test_a_charge_that_posts_late_does_not_take_later_fares_for_earlier_ones(desk):
    desk.write(desk.statement(fares(2, 15)))
    result = desk.write(desk.statement(f"2026-01-09,HARBOUR HOTEL,-212.40\n{fares(16, 25)}"))
    assert set(actions(result)) == {"new"}


def test_a_run_of_equal_fares_is_repeated_as_a_run(desk):
    shop = "2026-01-12,GREEN GROCER,-61.37"
    desk.write(desk.statement(f"{fares(2, 12)}\n{shop}\n{fares(13, 15)}"))
    result = desk.write(desk.statement(f"{fares(10, 12)}\n{shop}\n{fares(13, 20)}"))
    assert actions(result) == ["duplicate"] * 7 + ["new"] * 5


def test_an_edited_date_does_not_cost_the_row_of_that_day(desk):
    desk.write(desk.statement(fares(2, 10)))
    desk.path.write_text(desk.text.replace("2026-01-10 ", "2026-01-12 "))
    assert set(actions(desk.write(desk.statement(fares(11, 15))))) == {"new"}


def test_rows_that_differ_only_in_the_banks_reference_are_two(desk):
    desk.write(desk.statement(f"2026-01-10,{FARE},TX88120041", header=WITH_ID))
    later = desk.statement(f"2026-01-10,{FARE},TX88120077", header=WITH_ID)
    assert actions(desk.write(later)) == ["new"]
    assert desk.classify(later).patch.is_empty
    assert len(desk.booked()) == 2


def test_the_same_reference_is_the_same_row_in_other_words_and_on_another_day(desk):
    desk.write(desk.statement("2026-01-10,PENDING POS 4471,-61.37,TX88120041", header=WITH_ID))
    result = desk.classify(
        desk.statement("2026-01-12,GREEN GROCER,-61.37,TX88120041", header=WITH_ID)
    )
    assert (actions(result), reviews(result)) == (["duplicate"], [False])


def test_an_entry_with_an_id_and_no_reference_still_matches(desk):
    """Format version 1 has entries without `ledgertot-ref`."""
    rows = desk.statement(f"2026-01-10,{FARE},TX88120041", header=WITH_ID)
    desk.write(rows)
    kept = [line for line in desk.text.splitlines(True) if "ledgertot-ref" not in line]
    assert len(kept) < desk.text.count("\n")
    desk.path.write_text("".join(kept))
    result = desk.classify(rows)
    assert (actions(result), reviews(result)) == (["duplicate"], [False])


def test_the_second_half_of_a_transfer_may_open_the_next_statement(desk):
    desk.write(desk.statement("2026-01-30,TRANSFER TO SAVINGS,-100.00"))
    rows = "2026-02-02,TRANSFER TO SAVINGS,100.00\n2026-02-20,INTEREST PAID,2.00"
    assert actions(desk.write(desk.statement(rows, SAVINGS))) == ["duplicate", "new"]


def test_a_correction_changes_the_entry_that_it_names(desk):
    desk.write(ofx(desk, "a.ofx", (4, "-61.37", "A1000001")))
    replaces = "<CORRECTFITID>A1000001<CORRECTACTION>REPLACE"
    corrected = ofx(desk, "b.ofx", (4, "-16.37", "A1000002", replaces))
    desk.write(corrected)
    assert desk.booked() == [[(CHECKING, "-16.37 USD"), ("Expenses:Food", "16.37 USD")]]
    assert desk.classify(corrected).patch.is_empty


def test_a_correction_of_an_exchange_changes_only_its_rate(desk):
    desk.write(ofx(desk, "a.ofx", (4, "-61.37", "A1000001")))
    desk.path.write_text(desk.text.replace(" 61.37 USD", " 52.00 EUR @@ 61.37 USD"))
    replaces = "<CORRECTFITID>A1000001<CORRECTACTION>REPLACE"
    desk.write(ofx(desk, "b.ofx", (4, "-61.73", "A1000002", replaces)))
    assert desk.booked() == [[(CHECKING, "-61.73 USD"), ("Expenses:Food", "52.00 EUR")]]
    assert desk.errors == []


def test_a_deletion_withdraws_a_row_of_the_run_and_names_one_that_is_booked(desk):
    first = ofx(desk, "a.ofx", (4, "-61.37", "A1000001"))
    deletes = "<CORRECTFITID>A1000001<CORRECTACTION>DELETE"
    second = ofx(desk, "b.ofx", (4, "-61.37", "A1000002", deletes), (9, "-8.00", "A1000003"))
    assert actions(desk.classify(first, second)) == ["skipped", "new"]
    desk.write(first)
    with pytest.raises(StatementError, match="the bank deletes a row that is booked at"):
        desk.classify(second)


def test_comparisons_grow_in_step_with_the_typed_entries_of_one_amount(desk, monkeypatch):
    compare, compared = MatchOdds.of, []
    monkeypatch.setattr(MatchOdds, "of", lambda *args: compared.append(1) or compare(*args))
    counts = []
    for size in (60, 240):
        days = [dt.date(2026, 1, 1) + dt.timedelta(n * 30 // size) for n in range(size)]
        desk.ledger("".join(entry(day, "Bus", "-2.80", "Expenses:Fuel") for day in days))
        compared.clear()
        result = desk.classify(desk.statement("\n".join(f"{day},{FARE}" for day in days)))
        assert set(actions(result)) == {"duplicate"}
        counts.append(len(compared))
    assert counts[1] < 5 * counts[0]


def test_a_name_that_is_typed_for_a_merchant_each_time_is_that_merchant(desk):
    days = [f"2026-01-{day:02}" for day in range(2, 28) for _ in range(2)]
    desk.ledger("".join(entry(day, "Bus", "-2.80", "Expenses:Fuel") for day in days))
    result = desk.classify(desk.statement("\n".join(f"{day},{FARE}" for day in days)))
    assert set(actions(result)) == {"duplicate"}


def test_a_balance_shows_that_a_typed_purchase_posted_twelve_days_late(desk):
    typed = entry("2025-12-31", "Green Grocer", "-20.12", "Expenses:Food")
    desk.ledger(f"{typed}2026-01-13 balance {CHECKING} 9974.28 USD\n")
    result = desk.classify(desk.statement(f"{fares(2, 3)}\n2026-01-12,GREEN GROCER,-20.12"))
    assert actions(result) == ["new", "new", "duplicate"]


def test_a_doubt_about_an_equal_fare_stays_until_the_user_settles_it(desk):
    desk.write(desk.statement(fares(2, 16)))
    later = desk.statement(fares(16, 25), name="later.csv")
    for _ in range(2):
        result = desk.write(later)
        assert (actions(result)[0], reviews(result)[0]) == ("duplicate", True)
    (report,) = check_files([], desk.path, desk.folder)
    (finding,) = report.findings
    assert "2026-01-16 METRO FARE" in finding.message


def test_a_late_charge_does_not_make_the_days_since_look_missing(desk):
    desk.write(desk.statement(fares(2, 15)))
    result = desk.classify(desk.statement(f"2026-01-09,HARBOUR HOTEL,-212.40\n{fares(16, 25)}"))
    assert not result.warnings


def test_a_missing_transfer_is_not_made_up_by_booking_another_one_twice(desk):
    desk.ledger(f"2026-02-01 balance {SAVINGS} 1426.00 USD\n")
    sent = desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00")
    rows = "2026-01-16,TRANSFER TO SAVINGS,100.00\n2026-01-31,INTEREST PAID,2.00"
    result = desk.classify(sent, desk.statement(rows, SAVINGS))
    assert actions(result) == ["transfer", "transfer", "new"] and result.objections


def test_a_download_that_fills_the_days_between_two_others_doubles_nothing(desk):
    def month(first, last):
        shops = (f"2026-01-{day:02},GREEN GROCER,-3{day}.17" for day in range(first, last + 1))
        return "\n".join([fares(first, last), fares(first, last), *shops])

    desk.write(desk.statement(month(2, 6)))
    desk.write(desk.statement(month(15, 28)))
    desk.write(desk.statement(month(6, 16)))
    assert len(desk.booked()) == 27 * 3


def test_both_halves_of_a_transfer_on_the_day_that_two_downloads_share_are_repeats(desk):
    sent, received = "2026-01-16,TRANSFER TO SAVINGS,-100.00", "2026-01-16,TO SAVINGS,100.00"
    desk.write(desk.statement(sent), desk.statement(received, SAVINGS))
    result = desk.classify(
        desk.statement(f"{sent}\n2026-01-18,CORNER CAFE,-4.50"),
        desk.statement(f"{received}\n2026-01-20,INTEREST PAID,2.00", SAVINGS),
    )
    assert actions(result) == ["duplicate", "new"] * 2


def test_an_opening_balance_shows_how_many_typed_fares_were_still_to_post(desk):
    days = [f"2025-12-{day}" for day in range(10, 32) for _ in range(2)]
    desk.ledger("".join(entry(day, "Metro", "-2.80", "Expenses:Fuel") for day in days))
    opening = Decimal(10000) - (len(days) - 4) * Decimal("2.80")
    fare = "METRO HOP FARE PORTLAND OR,-2.80"
    rows = (
        f"2026-01-{1 + n // 5:02},{fare},{opening - (n + 1) * Decimal('2.80')}" for n in range(15)
    )
    result = desk.write(desk.statement("\n".join(rows), header="Date,Description,Amount,Balance"))
    assert actions(result).count("duplicate") == 4


def test_a_download_that_thins_out_at_its_start_still_overlaps(desk):
    """Dated by purchase, it has only those rows of its first days that posted late."""
    dinner = "2026-01-14,HARBOUR GRILL,-115.73"
    desk.write(desk.statement("\n".join([fares(2, 14), fares(2, 14), fares(7, 9), dinner])))
    result = desk.classify(desk.statement(f"{fares(7, 25)}\n{fares(12, 25)}\n{dinner}"))
    assert (actions(result)[-1], reviews(result)[-1]) == ("duplicate", False)


def test_a_download_that_opens_inside_another_does_not_part_an_entry_from_its_row(desk):
    desk.ledger(entry("2026-01-06", "Harbour Hotel", "-212.40", "Expenses:Rent"))
    header, shop = "Date,Description,Amount,Balance", "GREEN GROCER"
    shared = "2026-01-08,HARBOUR HOTEL,-212.40,9777.60\n" + f"2026-01-12,{shop},-20.00,9757.60"
    first = desk.statement(
        f"2026-01-02,{shop},-10.00,9990.00\n{shared}", name="a.csv", header=header
    )
    second = desk.statement(
        f"{shared}\n2026-01-20,{shop},-7.60,9750.00", name="b.csv", header=header
    )
    alone, both = desk.classify(first), desk.classify(first, second)
    assert [each.cause for each in both.decisions[:3]] == [each.cause for each in alone.decisions]
    assert [each.period.since for each in both.verdicts] == [dt.date(2026, 1, n) for n in (2, 12)]


def test_a_guess_that_may_double_a_typed_transfer_is_not_confirmed_by_its_other_half(desk):
    guess = imported("2026-01-09", "Transfer", "-500.00", SAVINGS, flag="!")
    desk.ledger(entry("2026-01-08", "Transfer", "-500.00", SAVINGS) + guess)
    desk.write(desk.statement("2026-01-09,TRANSFER FROM CHECKING,500.00", SAVINGS))
    assert '2026-01-09 ! "Transfer"' in desk.text


def test_downloads_that_meet_at_midday_inherit_an_older_gap(desk):
    header = "Date,Description,Amount,Balance"
    morning = "2026-01-05,CORNER CAFE,-4.50,9991.37\n2026-01-14,GREEN GROCER,-41.10,9950.27"
    evening = "2026-01-14,CORNER CAFE,-4.50,9945.77\n2026-01-27,GREEN GROCER,-45.77,9900.00"
    for rows in morning, evening, evening:
        result = desk.write(desk.statement(rows, header=header))
        assert [each.status.value for each in result.verdicts] == ["inherited"]
    assert len(desk.booked()) == 4


def test_a_weekly_transfer_arrives_after_it_has_left(desk):
    arrived = (f"2026-01-{day:02},TRANSFER FROM CHECKING,100.00" for day in (6, 13, 20, 28))
    left = (f"2026-01-{day:02},TRANSFER TO SAVINGS,-100.00" for day in (2, 9, 16, 23, 30))
    desk.write(desk.statement("\n".join(arrived), SAVINGS))
    assert actions(desk.classify(desk.statement("\n".join(left)))) == [*["duplicate"] * 4, "new"]


COFFEE = "CORNER CAFE,-4.50"
SHOPS = {12: "GREEN GROCER,-61.37", 13: "HARBOUR HOTEL,-212.40", 15: "BOOK NOOK,-18.23"}


def daily(days, lag=0):
    """One to three coffees on each day, and the `SHOPS`, dated so many days later."""
    rows = ((day, row) for day in days for row in (*[COFFEE] * (1 + day % 3), SHOPS.get(day)))
    return "\n".join(f"2026-01-{day + lag:02},{row}" for day, row in rows if row)


def test_a_late_charge_in_an_overlap_is_asked_about_since_it_may_have_posted_after_it(desk):
    desk.write(desk.statement(daily(range(2, 17))))
    result = desk.classify(desk.statement(f"2026-01-04,{COFFEE}\n{daily(range(12, 25))}"))
    assert actions(result) == ["duplicate"] * 13 + ["new"] * 16
    assert reviews(result) == [True] + [False] * 28


def test_a_late_charge_is_new_where_two_downloads_only_touch(desk):
    desk.write(desk.statement(daily(range(2, 17))))
    result = desk.classify(desk.statement(f"2026-01-04,{COFFEE}\n{daily(range(17, 25))}"))
    assert set(actions(result)) == {"new"}


def test_no_repeat_is_surely_new_when_two_downloads_date_their_rows_differently(desk):
    """Rows of different purchases then share a date, and with it an id."""
    desk.write(desk.statement(daily(range(2, 17))))
    result = desk.classify(desk.statement(daily(range(11, 25), lag=2)))
    repeats = [each for each in result.decisions if each.row.date.day <= 18]
    assert [each.review for each in repeats if not each.entry] == [True] * 3


def test_a_later_download_does_not_show_how_an_earlier_one_was_dated(desk):
    """The first file has the days of posting, and the other two those of purchase."""
    shopping = "\n".join(f"2026-02-{day:02},GREEN GROCER,-6{day}.17" for day in range(2, 7))
    desk.write(desk.statement(f"{fares(5, 9)}\n{fares(14, 16)}\n2026-01-15,TUNES,-11.99"))
    desk.write(desk.statement(shopping))
    between = f"2026-01-12,{FARE}\n2026-01-13,TUNES,-11.99\n{fares(13, 13)}\n{fares(19, 30)}"
    tunes = desk.classify(desk.statement(f"{between}\n{shopping}")).decisions[1]
    assert "duplicate" in tunes.reason or tunes.action.value == "duplicate"


def test_a_straggler_may_be_the_entry_that_has_its_day_of_posting(desk):
    """January's file has the days of posting, and February's those of purchase."""
    weekdays = (day for day in range(5, 27) if dt.date(2026, 1, day).weekday() < 5)
    january = "\n".join(f"2026-01-{day:02},GREEN GROCER,-{day}.17" for day in weekdays)
    desk.write(desk.statement(f"{january}\n2026-01-26,SHELL OIL,-25.93"))
    days = (dt.date(2026, 1, 24) + dt.timedelta(days) for days in range(30))
    february = "\n".join(f"{day},GREEN GROCER,-{day.day}.4{day.month}" for day in days)
    result = desk.classify(desk.statement(f"2026-01-16,SHELL OIL,-25.93\n{february}"))
    assert "duplicate" in result.decisions[0].reason or actions(result)[0] == "duplicate"


def test_a_lone_basket_that_comes_again_under_its_day_of_purchase_is_a_question(desk):
    days = (f"2026-02-{day:02}" for day in range(1, 28, 2))
    desk.write(desk.statement("\n".join(f"{day},HILL MARKET,-{day[-2:]}.63" for day in days)))
    posted = [f"2026-03-{day},SHOP {name},-{day}.17" for day, name in enumerate("ABCDEF", 23)]
    desk.write(desk.statement("\n".join([*posted, "2026-03-30,HILL MARKET,-29.72"])))
    bought = [f"2026-03-{day},STORE {name},-{day}.41" for day, name in enumerate("GHIJKL", 23)]
    later = [f"2026-04-{day:02},STORE {day},-{day}.03" for day in range(1, 11)]
    rows = "\n".join([*bought, "2026-03-28,HILL MARKET,-29.72", *later])
    basket = desk.classify(desk.statement(rows)).decisions[6]
    assert "booked on 2026-03-30" in basket.reason
