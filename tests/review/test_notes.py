"""Tags, trips, shared splits, and what one answer teaches."""

import datetime as dt

import pytest
from beancount import loader
from beancount.core.data import filter_txns

from ledgertot.support.errors import LedgertotError
from ledgertot.workflows.review.trips import parse_days, parse_note
from tests.review.home import FOOD, GIFTS, entry, to

TRIP = """
    2026-01-03,ZORBIX,-10.00
    2026-01-04,CORNER CAFE,-4.50
    2026-01-04,QUILLAX,-90.00
    2026-01-06,VANTOR,-20.00
    2026-01-20,ORMOLU,-7.00
"""


def entries(home, review):
    review.session.write(review.verified())
    loaded, errors, _ = loader.load_string(home.read(home.path))
    assert not errors
    return {txn.payee or txn.narration: txn for txn in filter_txns(loaded) if txn.date.year == 2026}


def test_a_trip_is_tagged_without_its_bills_and_settles_nothing(home):
    home.statement(TRIP)
    review = home.review()
    days, count = review.trips().around(dt.date(2026, 1, 4)), len(review.questions)
    assert days == parse_days("2026-01-03 to 2026-01-06")
    assert review.annotate(review.questions[0], parse_note("#lisbon"), days) == 3
    assert len(review.questions) == count
    assert home.review().saved.load() == review.answers
    tagged = [txn.date.day for txn in entries(home, review).values() if txn.tags == {"lisbon"}]
    assert tagged == [3, 4, 6]


def test_a_trip_leaves_out_a_cleaner_who_comes_twice_a_month(home):
    days = (f"2025-{month:02}-{day}" for month in range(7, 13) for day in ("05", "20"))
    home.ledger("".join(entry(day, "MARIA LOPEZ", "-120.00", GIFTS) for day in days))
    home.statement(f"{TRIP}2026-01-05,MARIA LOPEZ,-120.00")
    review = home.review()
    tagged = review.trips().rows(parse_days("2026-01-05"))
    assert not tagged and review.trips().rows(parse_days("2026-01-06"))


def test_a_narration_is_written_and_can_be_undone(home):
    review = home.review()
    review.annotate(review.questions[0], parse_note('For "Oma" #gift'), None)
    assert review.result.decisions[0].narration == 'For "Oma"'
    assert '"For \\"Oma\\"" #gift' in review.verified().patch.diff(home.folder).decode()
    review.undo()
    assert "Oma" not in review.verified().patch.diff(home.folder).decode()


@pytest.mark.parametrize(("parse", "text"), [(parse_note, "#여행"), (parse_days, "2026-02-30")])
def test_what_beancount_would_refuse_is_asked_again(parse, text):
    with pytest.raises(LedgertotError, match=text):
        parse(text)


def test_shares_split_all_of_a_merchants_rows(home):
    review = home.review()
    split = review.start_split(question := review.questions[0])
    split.add(FOOD, "30%")
    split.add(GIFTS, "")
    review.split(question, split)
    entries(home, review)
    assert home.booked()["01-12"][::2] == ("*", {FOOD: "6.00", GIFTS: "14.00"})


def test_a_split_by_amounts_is_offered_for_the_merchants_other_rows_at_once(home):
    home.statement("\n".join(f"2026-0{month}-03,ZORBIX,-10.00" for month in (1, 2, 3)))
    review = home.review(threshold=1.0)
    split = review.start_split(question := review.questions[0])
    split.add(FOOD, "3")
    split.add(GIFTS, "")
    review.split(question, split)
    [rest] = review.questions
    assert (rest.row_indexes, rest.choices[0].label) == ((1, 2), to(FOOD, GIFTS))


def test_an_answer_teaches_like_merchants_but_not_a_postponed_one(home):
    home.statement("2026-01-03,ZORBIX NORTH,-10.00\n2026-01-09,ZORBIX SOUTH,-11.00")
    review = home.review()
    first, second = sorted(review.questions, key=lambda question: question.row_indexes)
    review.answer(first, to(GIFTS))
    assert review.result.decisions[1].label == to(GIFTS)
    review.undo()
    review.postpone([second])
    review.answer(first, to(GIFTS))
    assert review.result.decisions[1].review and review.result.decisions[1].label != to(GIFTS)
