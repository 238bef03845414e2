"""A card's file with the days of purchase and of posting. The 5th of January 2026 is a Monday."""

import re

from tests.classify.desk import CARD, actions, entry, reviews, statuses
from tests.classify.test_overlap import ofx

HEADER = "Transaction Date,Post Date,Description,Amount"
FIRST = [(day, day + 1) for day in (5, 6, 7, 8, 12, 13, 14)] + [(10, 12), (11, 12), (15, 15)]


def card(desk, days, account=CARD, name="", text="SHELL OIL"):
    rows = (f"2026-01-{made:02},2026-01-{posted:02},{text},-2.80" for made, posted in days)
    return desk.statement("\n".join(rows), account, name, HEADER)


def test_an_equal_fare_of_the_same_day_that_posted_later_is_another(desk):
    desk.write(card(desk, FIRST))
    result = desk.write(card(desk, [(14, 19), (15, 19), (19, 20), (20, 21)]))
    assert actions(result) == ["new"] * 4
    assert not any(reviews(result))


def test_an_overlap_has_the_rows_that_had_posted_and_no_others(desk):
    desk.write(card(desk, FIRST))
    result = desk.classify(card(desk, [(12, 13), (13, 14), (13, 19), (14, 15), (15, 15), (15, 16)]))
    assert actions(result) == ["duplicate", "duplicate", "new", "duplicate", "duplicate", "new"]


def test_entries_without_the_day_of_posting_are_still_recognised(desk):
    desk.write(card(desk, FIRST))
    desk.path.write_text(re.sub(r" +ledgertot-posted:.*\n", "", desk.text))
    later = [(day, day + 1) for day in (19, 20, 21, 22, 26, 27, 28, 29) for _ in range(2)]
    desk.write(card(desk, later))
    assert set(actions(desk.classify(card(desk, FIRST + later)))) == {"duplicate"}


def test_a_switch_to_ofx_and_back_books_each_row_once(desk):
    days = [*FIRST, (15, 16), (17, 19), (19, 20), (20, 21), (20, 22), (22, 23)]
    days.sort(key=lambda each: each[1])
    listed = [(posted, "-2.80", f"TX8812{n:04}") for n, (_, posted) in enumerate(days)]
    desk.write(card(desk, days[:10], "Assets:Checking", text="GREEN GROCER"))
    desk.write(ofx(desk, "second.ofx", *listed[6:13]))
    desk.write(card(desk, days[10:], "Assets:Checking", text="GREEN GROCER"))
    assert len(desk.booked()) == len(days)


def test_a_statements_balance_has_what_posted_before_it(desk):
    desk.ledger(f"2026-01-12 balance {CARD} -155.22 USD")
    rows = """
        2026-01-05,2026-01-06,SHELL OIL,-41.37
        2026-01-07,2026-01-08,SHELL OIL,-39.00
        2026-01-08,2026-01-09,SHELL OIL,-74.85
        2026-01-09,2026-01-12,SHELL OIL,-38.11
        2026-01-10,2026-01-13,SHELL OIL,-40.52
        2026-01-13,2026-01-14,SHELL OIL,-43.90
    """
    result = desk.write(desk.statement(rows, CARD, header=HEADER))
    assert statuses(result) == {CARD: "repaired"} and not any(reviews(result))
    assert re.findall(r"2026-01-(\d\d) \*", desk.text) == ["05", "07", "08", "12", "13", "13"]
    assert desk.errors == []


def test_a_typed_receipt_moves_past_the_balance_that_it_posted_after(desk):
    typed = entry("2026-01-10", "Shell", "-40.52", "Expenses:Fuel", CARD)
    desk.ledger(f"{typed}2026-01-12 balance {CARD} -41.37 USD")
    rows = "2026-01-05,2026-01-06,SHELL OIL,-41.37\n2026-01-10,2026-01-13,SHELL OIL,-40.52"
    assert actions(desk.write(desk.statement(rows, CARD, header=HEADER))) == ["new", "duplicate"]
    assert '2026-01-13 * "Shell"' in desk.text and desk.errors == []


def test_a_rare_charge_that_posted_twice_on_different_days_is_two(desk):
    first = "2026-01-05,2026-01-06,SHELL OIL,-40.00\n2026-01-30,2026-01-31,LUCCA,-1457.13"
    desk.write(desk.statement(first, CARD, header=HEADER))
    second = "2026-01-30,2026-02-02,LUCCA,-1457.13\n2026-02-18,2026-02-19,SHELL OIL,-40.00"
    assert actions(desk.classify(desk.statement(second, CARD, header=HEADER))) == ["new", "new"]


def test_a_purchase_that_posted_before_the_download_is_not_missed_in_it(desk):
    desk.ledger(entry("2026-01-06", "Bookshop", "-23.10", "Expenses:Food", CARD))
    rows = "".join(
        f"2026-01-{d:02},2026-01-{max(d + 1, 9):02},SHOP,-{d}.17\n" for d in range(4, 20)
    )
    listed = desk.statement(rows, CARD, header="Transaction Date,Post Date,Description,Amount")
    assert not desk.classify(listed).warnings
