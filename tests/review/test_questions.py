import pytest

from ledgertot.statements import ReadOptions
from ledgertot.support.errors import LedgertotError
from ledgertot.workflows.request import Request, prepare
from ledgertot.workflows.review import Review
from tests.review.home import (
    BROKER,
    CHECKING,
    COFFEE,
    FOOD,
    GIFTS,
    SAVINGS,
    SKIP,
    TWINS,
    TWINS_BALANCES,
    entry,
    to,
)


def asked(review):
    return [question.row_indexes for question in review.questions]


def written(home, review):
    review.session.write(review.verified())
    return home.booked()


def test_one_question_covers_a_merchant_and_comes_before_a_lone_row(home):
    review = home.review()
    assert asked(review) == [(0, 3), (2,)]
    review.answer(review.questions[0], to(GIFTS), "Zorbix Ltd")
    assert asked(review) == [(2,)]
    booked = written(home, review)
    assert booked["01-03"] == ("*", "Zorbix Ltd", {GIFTS: "10.00"})
    assert booked["01-12"] == ("*", "Zorbix Ltd", {GIFTS: "20.00"})
    assert booked["01-09"][0] == "!"


def test_money_in_is_not_asked_about_with_money_out(home):
    home.statement("2026-01-03,ZORBIX,-10.00\n2026-01-04,CORNER CAFE,-4.50\n2026-01-19,ZORBIX,7.00")
    assert sorted(asked(home.review())) == [(0,), (2,)]


def test_rows_asked_about_one_by_one_come_next(home):
    review = home.review()
    review.ask_apart(review.questions[0])
    assert sorted(asked(review)[:2]) == [(0,), (3,)]


def test_the_row_that_an_assertion_hangs_on_is_first_and_settles_its_twin(home):
    home.ledger(TWINS_BALANCES)
    home.statement(TWINS)
    review = home.review(threshold=0.8)  # A round 100 may also be missing from both accounts.
    assert asked(review) == [(2,), (3,), (0, 1)]
    for first, second in ((SAVINGS, BROKER), (BROKER, SAVINGS)):
        effect = review.answer(review.questions[0], to(first))
        assert [decision.label for decision in effect.settled] == [to(second)]
        assert not effect.broken
        assert asked(review) == [(0, 1)]
        review.undo()
        assert asked(review) == [(2,), (3,), (0, 1)]


def test_an_answer_that_breaks_an_assertion_says_so(home):
    home.ledger(f"2026-02-01 balance {CHECKING} 6701.50 USD\n")
    review = home.review()
    assert review.answer(review.questions[1], SKIP).broken == (
        f"The balance of {CHECKING} on 2026-02-01 is 90.00 USD higher than the asserted 6,701.50.",
    )
    assert not review.answer(review.questions[0], to(FOOD)).broken, "it is said once"


def test_an_answer_that_breaks_a_hard_rule_says_so(home):
    home.write("hard.toml", f'[[rule]]\ncontains = "zorbix"\nforbid = "{GIFTS}"\n')
    review = home.review(rules=[home.folder / "hard.toml"])
    assert GIFTS in review.answer(review.questions[0], to(GIFTS)).broken[0]


def test_accepting_the_rest_clears_flags_but_not_on_a_placeholder(home):
    home.write(home.path, f"2025-01-01 open {CHECKING} USD\n2025-01-01 open {COFFEE}\n")
    home.statement("2026-01-13,STARBUCKS,-4.00\n2026-01-14,ZORBIX,-10.00")
    review = home.review(threshold=1.0)
    review.accept_the_rest()
    assert not review.questions
    flags = [flag for flag, _, _ in written(home, review).values()]
    assert flags == ["*", "!"]


def test_only_entries_of_the_merchant_are_shown_as_similar(home):
    review = home.review(threshold=1.0)
    similar = {q.row_indexes[0]: {e.text for e in review.precedents(q)} for q in review.questions}
    assert similar == {0: set(), 1: {"CORNER CAFE"}, 2: set()}


def test_a_split_is_of_one_row_and_the_merchants_other_row_is_next(home):
    review = home.review()
    split = review.start_split(review.questions[0])
    for account, typed in ((GIFTS, "33.33%"), (COFFEE, "1,5"), (GIFTS, "$2"), (FOOD, "")):
        assert not split.is_complete
        split.add(account, typed)
    review.split(review.questions[0], split)
    assert asked(review) == [(3,), (2,)]
    assert written(home, review)["01-03"][2] == {GIFTS: "5.33", COFFEE: "1.50", FOOD: "3.17"}


def test_a_negative_part_goes_against_the_row(home):
    home.statement("2026-01-04,CORNER CAFE,-4.50\n2026-01-19,ZORBIX,1000.00")
    review = home.review()
    split = review.start_split(review.questions[0])
    split.add("Income:Pay", "1,250")
    assert split.rest == -250
    split.add(GIFTS, "")
    review.split(review.questions[0], split)
    assert written(home, review)["01-19"][2] == {"Income:Pay": "-1250.00", GIFTS: "250.00"}


@pytest.mark.parametrize("typed", ["abc", "0", "1.2345", "5 EUR", "%", "1e9", "NaN", "9" * 40])
def test_a_part_that_is_no_amount_is_refused(home, typed):
    review = home.review()
    split = review.start_split(review.questions[0])
    with pytest.raises(LedgertotError):
        split.add(GIFTS, typed)
    assert not split.parts


def test_a_repair_groups_placeholders_and_can_leave_an_entry(home):
    home.ledger(
        "2025-01-01 open Expenses:FIXME\n"
        + entry("2026-01-03", "ZORBIX 41", "-10.00", "Expenses:FIXME")
        + entry("2026-01-05", "ZORBIX 77", "-20.00", "Expenses:FIXME")
        + entry("2026-01-09", "QUILLAX", "-90.00", FOOD, "!")
    )
    review = home.repair()
    assert asked(review) == [(0, 1), (2,)]
    review.answer(review.questions[0], to(GIFTS))
    review.leave(review.questions[0])
    assert not review.questions
    assert written(home, review) == {
        "01-03": ("*", None, {GIFTS: "10.00"}),
        "01-05": ("*", None, {GIFTS: "20.00"}),
        "01-09": ("!", None, {FOOD: "90.00"}),
    }


def test_naming_the_other_account_of_a_transfer_keeps_the_pair(home):
    home.statement("2026-01-16,ONLINE TRANSFER,-100.00")
    home.statement("2026-01-16,FROM CHECKING,100.00", "savings.csv")
    names = [str(home.folder / name) for name in ("bank.csv", "savings.csv")]
    request = Request(names, home.folder, accounts=[CHECKING, SAVINGS], threshold=1.0)
    review = Review(prepare(request), "classify")
    question = next(each for each in review.questions if each.row_indexes == (0,))
    assert question.label_for(GIFTS) == to(GIFTS)
    review.answer(question, question.label_for(SAVINGS))
    assert [decision.action for decision in review.result.decisions] == ["transfer"] * 2


def test_rows_that_may_be_booked_already_are_asked_about_one_by_one(home):
    home.ledger(entry("2026-01-02", "Corner Cafe", "-4.50", COFFEE) * 2)
    home.statement("\n".join(f"2026-01-{day},CORNER CAFE,-4.50" for day in (*range(15, 20),) * 2))
    questions = home.review().questions
    assert sum("may be a duplicate" in each.decisions[0].reason for each in questions) > 1
    assert {len(question.rows) for question in questions} == {1}


def test_a_repair_offers_what_the_user_has_taught_since_before_its_own_guess(home):
    def imported(day, flag, account):
        marks = f'    ledgertot-id: "1:{day}"\n    ledgertot-text: "ZORBIX 12"\n'
        return f'2026-01-{day} {flag} "Zorbix"\n  {CHECKING} -{day}.10 USD\n{marks}  {account}\n'

    corrected = [imported(day, "*", GIFTS) for day in (11, 12, 13)]
    home.ledger("".join([*corrected, *(imported(day, "!", COFFEE) for day in (14, 15))]))
    (question,) = home.repair().questions
    assert (len(question.rows), question.choices[0].label) == (2, to(GIFTS))


def test_a_repair_says_that_an_entry_may_be_a_duplicate(home):
    note = '    ledgertot-maybe: "booked on 2026-01-13 as Zorbix"\n'
    home.ledger(f'2026-01-14 ! "Zorbix"\n  {CHECKING} -14.10 USD\n{note}  {GIFTS}\n')
    assert "may be a duplicate" in home.repair().questions[0].choices[0].reason


def two_banks(home, text_out, text_in):
    """A new ledger, and a monthly transfer between its two accounts."""
    opens = (f"2025-01-01 open {name} USD\n" for name in (CHECKING, SAVINGS, FOOD, GIFTS))
    home.write(home.path, "".join(opens))
    for name, number, row in ("a", 12004418, f"{text_out},-300"), ("b", 41882260, f"{text_in},300"):
        rows = (f"2026-{month:02}-26,{number},{row}.00\n" for month in range(1, 5))
        home.write(f"{name}.csv", "Date,Account Number,Description,Amount\n" + "".join(rows))
    names = [str(home.folder / f"{name}.csv") for name in "ab"]
    request = Request(
        names, home.folder, accounts=[CHECKING, SAVINGS], read=ReadOptions(sign="keep")
    )
    return Review(prepare(request), "classify")


def test_one_question_covers_a_standing_transfer(home):
    review = two_banks(home, "E WILSON", "E WILSON")
    question = review.questions[0]
    assert len(question.rows) > 1
    review.answer(question, question.label_for(question.decisions[0].label.accounts[0]))
    assert not review.questions
    assert [each[2] for each in written(home, review).values()] == [{SAVINGS: "300.00"}] * 4


def test_a_row_with_the_other_files_account_number_is_no_question(home):
    assert not two_banks(home, "E WILSON 30963441882260", "E WILSON 30963412004418").questions


def test_wording_that_no_table_knows_does_not_make_two_shops_one_question(home):
    shops = enumerate(("ZORBIX", "WALGREENS", "ZORBIX"), 3)
    home.statement("\n".join(f"2026-01-0{n},KORTBETALING 4471 {s},-1{n}.20" for n, s in shops))
    assert (0, 2) in asked(home.review())


def test_cheques_share_a_question_only_if_their_amounts_are_equal(home):
    amounts = enumerate((350, 45, 350), 3)
    home.statement("\n".join(f"2026-01-0{n},CHECK 100{n},-{amount}.00" for n, amount in amounts))
    assert sorted(asked(home.review())) == [(0, 2), (1,)]


def test_cards_that_book_a_shop_differently_are_asked_about_apart(home):
    habits = {CHECKING: FOOD, SAVINGS: GIFTS}
    home.ledger(
        "".join(
            entry(f"2025-{month}-12", "ZORBIX", f"-{month}.40", other).replace(CHECKING, account)
            for month in (10, 11, 12)
            for account, other in habits.items()
        )
    )
    for name in "a.csv", "b.csv":
        home.statement("2026-01-03,ZORBIX,-10.20\n2026-01-14,ZORBIX,-11.70", name)
    names = [str(home.folder / name) for name in ("a.csv", "b.csv")]
    request = Request(names, home.folder, accounts=[*habits], threshold=1.0)
    assert sorted(asked(Review(prepare(request), "classify"))) == [(0, 1), (2, 3)]
