"""Equal fares and coffees, where only their number can be known."""

import datetime as dt
from dataclasses import replace

import pytest

from ledgertot import Action, Label, Pin
from ledgertot.matching.habits import AccountHabits
from ledgertot.matching.pairs import Match, best_pairs, doubts, with_like_pairs, with_weak_ends
from ledgertot.matching.records import Record
from ledgertot.model import RowKey, Snapshot
from tests.classify.desk import actions, entry, reviews
from tests.proposers.history.books import row as any_row

COFFEE = "CORNER CAFE,-4.50"
BOOKED, NEW = Pin(Label(Action.DUPLICATE)), Pin(Label(Action.NEW, ("Expenses:Coffee",)))


def typed(*days):
    return "".join(
        entry(f"2026-01-{day:02}", "Corner Cafe", "-4.50", "Expenses:Coffee") for day in days
    )


def two_coffees_and_one_entry(desk):
    desk.ledger(typed(6))
    session = desk.session(desk.statement(f"2026-01-06,{COFFEE}\n2026-01-08,{COFFEE}"))
    assert actions(session.run()) == ["duplicate", "new"]
    return session


def test_a_row_that_the_user_calls_booked_takes_the_entry_from_an_equal_row(desk):
    assert actions(two_coffees_and_one_entry(desk).run({1: BOOKED})) == ["new", "duplicate"]


def test_a_row_that_the_user_books_leaves_its_entry_to_an_equal_row(desk):
    assert actions(two_coffees_and_one_entry(desk).run({0: NEW})) == ["new", "duplicate"]


def test_an_entry_is_the_pending_line_of_its_day_whatever_lines_come_before(desk):
    desk.ledger(typed(9))
    rows = f"""
        2026-01-02,OAK PROPERTY RENT,-1200.00,Posted
        2026-01-09,{COFFEE},Posted
        2026-01-07,{COFFEE},Pending
        2026-01-09,{COFFEE},Pending
    """
    result = desk.classify(desk.statement(rows, header="Date,Description,Amount,Status"))
    assert actions(result)[1] == "new" or reviews(result)[1]


def test_an_entry_that_the_last_download_may_have_had_takes_no_row_without_a_flag(desk):
    """It has no id if its match was a doubt, which the user has since deleted."""
    days = (2, 5, 6, 7, 8, 9, 12, 13, 14, 15)
    desk.write(desk.statement("\n".join(f"2026-01-{day:02},{COFFEE}" for day in days)))
    desk.path.write_text(f"{desk.text}\n{typed(13)}", encoding="utf-8")
    result = desk.classify(desk.statement(f"2026-01-16,{COFFEE}\n2026-01-22,{COFFEE}"))
    assert reviews(result) == [True, False]


def fare(day):
    return replace(any_row("METRO FARE", -2.8), date=dt.date(2026, 1, day), key=RowKey(0, day))


def matches(odds, own_day=False):
    """From the odds of each row's day and record's day."""
    rows = {day: fare(day) for day, _ in odds}
    records = {day: replace(Record.of_row(fare(day)), claims=(day,)) for _, day in odds}
    return [Match(rows[a], records[b], each, own_day and a == b) for (a, b), each in odds.items()]


def paired(found):
    return with_weak_ends(found, with_like_pairs(found, best_pairs(found)))


def by_day(found):
    return {match.row.date.day: round(match.odds, 2) for match in found}


def test_the_last_row_of_a_run_is_no_surer_than_its_first_record():
    """The first row may as well be the second record, and then the last row has none."""
    odds = {(6, 5): 3, (6, 6): 600, (7, 6): 600, (7, 7): 600, (8, 7): 400}
    assert by_day(paired(matches(odds))) == {6: 3, 7: 600, 8: 2}


def test_a_run_of_sure_records_stays_sure():
    odds = {(6, 5): 600, (6, 6): 600, (7, 6): 600, (7, 7): 600, (8, 7): 400}
    assert by_day(paired(matches(odds))) == {6: 600, 7: 600, 8: 400}


def test_rows_that_may_be_their_own_days_record_do_not_make_it_another_days_row():
    found = matches({(5, 5): 0.7, (6, 5): 0.4}, own_day=True)
    assert paired(found) == []
    assert by_day(doubts(found, [])) == {5: 0.7}


def test_a_row_that_may_be_any_of_several_records_has_the_odds_of_them_all():
    found = matches({(9, day): 0.02 for day in (2, 5, 6, 7)})
    assert by_day(doubts(found, [])) == {9: 0.08}


def test_another_downloads_entries_at_the_edge_are_neither_missing_nor_mistyped(desk):
    """The second file has the days of purchase, and only what posted after the first."""
    desk.write(desk.statement(f"2026-01-09,{COFFEE}\n2026-01-13,METRO FARE,-2.90"))
    rows = (
        "2026-01-12,BOOK NOOK,-18.23\n2026-01-14,GREEN GROCER,-61.37\n2026-01-16,METRO FARE,-2.90"
    )
    result = desk.classify(desk.statement(rows))
    assert not result.warnings
    assert not any("it may be the entry" in each.reason for each in result.decisions)


def test_a_doubt_names_the_rows_own_record_besides_the_free_one():
    found = matches({(6, 6): 600, (6, 5): 0.5, (7, 6): 300})
    [doubt] = doubts(found, paired(found))
    assert (doubt.row.date.day, doubt.in_place_of.date.day, doubt.record.date.day) == (7, 6, 5)


def test_a_fare_that_posted_on_the_morning_between_two_downloads_is_not_doubled_quietly(desk):
    """Both have the days of purchase, as their weekends show. The second lacks most of the 13th."""

    def rows(days):
        return "\n".join(
            f"2026-01-{day:02},METRO FARE,-2.90\n2026-01-{day:02},SHOP {day},-1{day}.37"
            for day in days
        )

    desk.write(
        desk.statement(f"{rows(range(2, 14))}\n2026-01-13,KIOSK,-3.15\n2026-01-13,DELI,-8.20")
    )
    result = desk.classify(desk.statement(f"2026-01-13,METRO FARE,-2.90\n{rows(range(14, 28))}"))
    assert (actions(result)[0], reviews(result)[0]) == ("duplicate", True)


def test_a_row_that_the_ledger_lacks_deep_in_a_long_overlap_takes_no_entry_of_another_day(desk):
    def rows(fare_days):
        days = [dt.date(2026, 1, 2) + dt.timedelta(number) for number in range(80)]
        shops = (f"{day},BOOK NOOK,-{10 + number}.37" for number, day in enumerate(days))
        return "\n".join([*shops, *(f"2026-01-{day:02},METRO FARE,-2.90" for day in fare_days)])

    desk.write(desk.statement(rows([5, 6, 7, 8])))
    result = desk.classify(desk.statement(rows([5, 6, 7, 20])))
    assert actions(result)[-4:] == [*["duplicate"] * 3, "new"]


def test_a_pending_line_is_no_entry_that_had_posted_before_the_file_ends(desk):
    """The later download is imported first, and has the pending coffee under the 16th."""
    days = [day for day in range(5, 31) if dt.date(2026, 1, day).isoweekday() < 6]
    rows = [f"2026-01-{day:02},{COFFEE},Posted" for day in days for _ in range(2)]
    header = "Date,Description,Amount,Status"
    desk.write(desk.statement("\n".join(rows[6:]), header=header, name="later.csv"))
    earlier = "\n".join([*rows[:18], f"2026-01-14,{COFFEE},Pending"])
    result = desk.classify(desk.statement(earlier, header=header))
    assert actions(result)[6:] == ["duplicate"] * 12
    assert not any(reviews(result)[10:16])


def test_an_older_downloads_pending_fares_cast_no_doubt_on_a_run_of_repeats(desk):
    def month(first, last):
        days = (day for day in range(first, last + 1) if dt.date(2026, 1, day).isoweekday() < 6)
        kinds = "METRO FARE,-2.80", "GROCER,-2{day}.17"
        return "".join(f"2026-01-{d:02},{k.format(day=d)},Posted\n" for d in days for k in kinds)

    header = "Date,Description,Amount,Status"
    desk.write(desk.statement(month(12, 30), header=header))
    older = month(5, 21) + 3 * "2026-01-20,METRO FARE,-2.80,Pending\n"
    result = desk.classify(desk.statement(older, header=header))
    assert actions(result) == ["new"] * 10 + ["duplicate"] * 16
    assert not any(reviews(result)[10:])


def test_an_amount_comes_at_random_unless_most_of_its_pauses_are_alike():
    def rate(days):
        first = dt.date(2026, 1, 1)
        rows = [replace(any_row("CAFE", "-8.25"), date=first + dt.timedelta(n)) for n in days]
        habits = AccountHabits(Snapshot({}, (), {}).index, rows)
        return habits.random_rate(rows[0].amount)

    assert rate([0, 7, 40, 52, 90, 99, 125, 140]) == pytest.approx(1 / 20)
    assert rate([*range(0, 141, 20), 148]) == 0


@pytest.mark.parametrize(
    ("number", "expected"),
    [(26410098811, "duplicate"), (264100988, "duplicate"), (126417754302, "new")],
)
def test_a_transfer_of_the_same_day_with_another_number_is_another(desk, number, expected):
    transfer = "2026-01-16,TRANSFER TO SAVINGS transaction#: {},-500.00"
    desk.write(desk.statement(f"2026-01-09,{COFFEE}\n{transfer.format(26410098811)}"))
    result = desk.classify(desk.statement(f"{transfer.format(number)}\n2026-01-27,{COFFEE}"))
    assert actions(result)[0] == expected


def test_a_bank_that_renumbers_its_texts_in_every_download_still_repeats_them(desk):
    def download(first):
        lines = (f"2026-01-{n:02},GREEN GROCER REF {first + n},-3{n}.17" for n in range(5, 10))
        return desk.statement("\n".join(lines))

    desk.write(download(10**10))
    assert actions(desk.classify(download(2 * 10**10))) == ["duplicate"] * 5
