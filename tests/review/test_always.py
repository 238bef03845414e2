import codecs

import pytest

from ledgertot.config import load_config
from ledgertot.model.candidate import Action, Label
from ledgertot.support.errors import LedgertotError
from ledgertot.workflows.review import NewRule, RuleWriter
from ledgertot.workflows.review.save_rule import exceptions_to
from tests.review.home import CHECKING, COFFEE, GIFTS, SKIP, to

HABIT = NewRule("Zorbix", GIFTS)
RULE = f'[[rule]]\ncontains = "Zorbix"\nprefer = "{GIFTS}"\n'


def writer(home, *given):
    return RuleWriter(load_config(home.folder), home.folder, [home.folder / name for name in given])


def test_the_next_run_books_and_skips_without_asking(home):
    review = home.review()
    review.answer(review.questions[0], to(GIFTS), 'Zorbix "Z"', always=True)
    review.answer(review.questions[0], SKIP, always=True)
    before = home.files()
    diff = writer(home).diff(review.new_rules, home.folder).decode()
    assert home.files() == before
    writer(home).write(review.new_rules)
    added = [line[1:] for line in diff.splitlines() if line[0] == "+" and line[:3] != "+++"]
    assert added == (home.read("rules.toml") + home.read("ledgertot.toml")).splitlines()
    assert f'statement = "{CHECKING}"\nskip = true\n' in home.read("rules.toml")
    again = home.review()
    assert not again.questions
    zorbix, _, quillax, _ = again.result.decisions
    assert (zorbix.label, zorbix.payee, quillax.label) == (to(GIFTS), 'Zorbix "Z"', SKIP)


def test_a_configuration_gains_the_rule_file_and_keeps_its_comments(home):
    home.write("ledgertot.toml", "# Mine\npacks = false  # why\n\n[model]\n# none\n")
    writer(home).write([HABIT])
    assert load_config(home.folder).rules == (home.folder / "rules.toml",)
    lines = [line for line in home.read("ledgertot.toml").splitlines() if line]
    assert lines == [
        "# Mine",
        "packs = false  # why",
        'rules = ["rules.toml"]',
        "[model]",
        "# none",
    ]


@pytest.mark.parametrize(("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_the_file_that_is_read_last_is_added_to_as_it_was_saved(home, mark, encoding):
    home.write("ledgertot.toml", 'rules = ["first.toml", "more"]\n')
    home.write("first.toml", "")
    (home.folder / "more").mkdir()
    home.write("more/a.toml", "")
    last = home.folder / "more" / "b.toml"
    last.write_bytes(mark + "# 규칙\r\nversion = 1".encode(encoding))
    assert writer(home).write([HABIT, NewRule("Quillax", None)]) == [last]
    text = f'# 규칙\nversion = 1\n\n{RULE}\n[[rule]]\ncontains = "Quillax"\nskip = true\n'
    assert last.read_bytes() == mark + text.replace("\n", "\r\n").encode(encoding)


def test_a_rule_file_that_this_run_did_not_load_is_not_switched_on(home):
    home.write("rules.toml", "# Not in use\n")
    assert b"+++ b/rules.toml" in writer(home, "rules.toml").diff([HABIT], home.folder)
    writer(home).write([HABIT])
    assert home.read("rules.toml") == "# Not in use\n"
    assert load_config(home.folder).rules == (home.folder / "rules-2.toml",)


def test_a_file_that_cannot_take_a_rule_is_named(home):
    home.write("ledgertot.toml", 'rules = ["mine.toml"]\n')
    home.write("mine.toml", 'rule = [{ contains = "x", skip = true }]\n')
    with pytest.raises(LedgertotError, match=r"mine\.toml: a rule cannot be added"):
        writer(home).diff([HABIT], home.folder)


def test_a_short_name_is_matched_as_a_whole_word(home):
    home.statement("2026-01-13,ZQ 4471,-10.00")
    review = home.review()
    review.answer(review.questions[0], to(GIFTS), always=True)
    assert review.new_rules[0].text.casefold() == " zq "


def test_always_refuses_what_no_rule_should_say(home):
    review = home.review()
    for label in (Label(Action.DUPLICATE), to(COFFEE, GIFTS), to("Assets:InTransit")):
        with pytest.raises(LedgertotError):
            review.answer(review.questions[0], label, always=True)
    assert not review.answers


def test_past_entries_against_a_rule_are_counted(home):
    snapshot = home.review().session.snapshot
    assert exceptions_to("Corner Cafe", GIFTS, snapshot) == 12
    assert exceptions_to("Corner Cafe", COFFEE, snapshot) == 0


@pytest.mark.parametrize("is_always", [False, True])
def test_a_rule_does_not_take_a_longer_name_that_was_answered_otherwise(home, is_always):
    home.statement("2026-01-05,ZORBIX QUILL 12,-90.00\n2026-01-06,ZORBIX 12,-31.00")
    review = home.review()
    for question in list(review.questions):
        is_shop = question.merchant == "Zorbix"
        review.answer(question, to(GIFTS if is_shop else COFFEE), always=is_shop or is_always)
    assert review.new_rules == [HABIT, NewRule("Zorbix Quill", COFFEE)]


def test_a_shops_pump_is_a_question_of_its_own_and_keeps_its_answer(home):
    home.statement("2026-01-05,ZORBIX #12 FUEL,-90.00\n2026-01-06,ZORBIX #12,-31.00")
    review = home.review()
    for question in list(review.questions):
        is_shop = question.merchant == "Zorbix"
        review.answer(question, to(GIFTS if is_shop else COFFEE), always=is_shop)
    assert review.new_rules == [HABIT, NewRule("Zorbix #12 Fuel", COFFEE)]
