"""Each oracle refuses a first choice, and the search recovers."""

import pytest

from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.support.errors import ConfigError, WriteError
from tests.classify.desk import CARD, SAVINGS, entry, labels, parts, reviews, statuses

LOAN = "2026-01-09,ACH CREDIT ZEPHYR LENDING,5000.00"
FOOD = "2026-01-04,GREEN GROCER,-61.37"
RENT = "2026-01-02,OAK PROPERTY RENT,-1200.00"


def refusals(result):
    return [(each.oracle, each.rows) for each in result.backtracks]


def test_a_balance_moves_a_loan_out_of_income(desk):
    desk.ledger("2026-02-01 balance Liabilities:Loan -5000.00 USD\n")
    result = desk.write(desk.statement(f"{FOOD}\n{LOAN}"))
    assert labels(result) == ["Expenses:Food", "Liabilities:Loan"]
    assert str(result.decisions[1].first_choice) == "Income:Freelance"
    assert refusals(result) == [("balance", (1,))]
    assert "should be -5,000.00 USD on 2026-02-01, not 0.00" in result.backtracks[0].message
    assert statuses(result) == {"Liabilities:Loan": "repaired"}
    assert desk.errors == []


def test_a_given_balance_is_written_once_if_it_holds(desk):
    flags = {"balances": ["2026-02-01 Liabilities:Loan -5000.00 USD"]}
    desk.write(desk.statement(LOAN), **flags)
    once = desk.text
    assert once.count("balance Liabilities:Loan") == 1
    assert desk.write(desk.statement(LOAN), **flags).patch.is_empty
    assert desk.text == once


def test_a_given_balance_cannot_contradict_the_ledger(desk):
    desk.ledger("2026-02-01 balance Liabilities:Loan -5000.00 USD\n")
    with pytest.raises(ConfigError, match=r"main\.beancount:\d+"):
        desk.classify(desk.statement(LOAN), balances=["2026-02-01 Liabilities:Loan -1.00 USD"])


def test_a_confident_row_that_is_overturned_is_marked(desk):
    desk.ledger("2026-02-01 balance Liabilities:Loan 61.37 USD\n")
    result = desk.classify(desk.statement(f"{RENT}\n{FOOD}"))
    assert labels(result) == ["Expenses:Rent", "Liabilities:Loan"]
    assert reviews(result) == [False, True]


def test_an_unexplained_assertion_blocks_the_write_unless_allowed(desk):
    desk.ledger("2026-02-01 balance Liabilities:Loan -77.10 USD\n")
    before, session = desk.text, desk.session(desk.statement(FOOD))
    result = session.run()
    assert [each.oracle for each in result.objections] == ["balance"]
    assert "77.10 USD out of the account" in result.verdicts[0].notes[-1]
    with pytest.raises(WriteError):
        session.write(result)
    assert desk.text == before
    session.write(result, allow_unexplained=True)
    assert len(desk.booked()) == 1


def test_a_payment_that_has_not_arrived_is_never_an_expense(desk):
    used = entry("2026-01-30", "SHELL OIL", "-40.00", "Expenses:Fuel", CARD)
    desk.ledger(used + "2026-02-01 balance Liabilities:Card -40.00 USD\n")
    early = desk.classify(desk.statement(f"{FOOD}\n2026-01-12,CARD AUTOPAY,-80.00"))
    assert (labels(early), statuses(early)) == (["Expenses:Food", CARD], {CARD: "unexplained"})
    late = desk.write(desk.statement(f"{FOOD}\n2026-01-30,CARD AUTOPAY,-80.00"))
    assert labels(late) == ["Expenses:Food", "Assets:InTransit"]
    assert desk.errors == []


def test_an_assertion_that_waits_for_a_statement_overturns_nothing(desk):
    desk.ledger("2026-02-01 balance Liabilities:Card 61.37 USD\n")
    result = desk.write(desk.statement(FOOD))
    assert (labels(result), statuses(result)) == (["Expenses:Food"], {CARD: "pending"})


def test_a_far_assertion_is_pending(desk):
    desk.ledger("2026-04-01 balance Liabilities:Loan -9.00 USD\n")
    assert statuses(desk.write(desk.statement(FOOD))) == {"Liabilities:Loan": "pending"}


def test_a_mistyped_old_assertion_does_not_spoil_a_right_one(desk):
    desk.ledger("""
        2026-01-01 balance Liabilities:Loan -10.00 USD
        2026-02-01 balance Liabilities:Loan -5000.00 USD
    """)
    assert statuses(desk.classify(desk.statement(LOAN))) == {"Liabilities:Loan": "repaired"}


def test_a_pad_with_nothing_left_to_fill_is_removed(desk):
    desk.ledger("""
        2026-01-01 pad Assets:Savings Equity:Opening
        2026-02-01 balance Assets:Savings 1324.00 USD
    """)
    result = desk.write(desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00"))
    assert statuses(result) == {SAVINGS: "padded"}
    assert "nothing left to fill" in result.notes[0]
    assert " pad " not in desk.text
    assert desk.errors == []


def test_a_new_assertion_does_not_take_a_pad_over(desk):
    desk.ledger("""
        2026-01-01 pad Assets:Savings Equity:Opening
        2026-03-01 balance Assets:Savings 2000.00 USD
    """)
    result = desk.write(desk.statement(FOOD), balances=["2026-02-01 Assets:Savings 1500.00 USD"])
    assert any("a pad is in the way" in warning for warning in result.warnings)
    assert desk.errors == []


def test_the_schema_refuses_a_closed_account(desk):
    desk.ledger("2025-12-31 close Expenses:Rent\n")
    result = desk.write(desk.statement(RENT))
    assert refusals(result) == [("schema", (0,))]
    assert "closed on 2025-12-31" in result.backtracks[0].message
    assert reviews(result) == [True]
    assert desk.errors == []


def test_the_schema_refuses_a_currency(desk):
    desk.path.write_text(desk.text.replace("open Expenses:Food", "open Expenses:Food USD"))
    rows = desk.statement(f"{FOOD},EUR", header="Date,Description,Amount,Currency")
    result = desk.write(rows)
    assert "takes only USD" in result.backtracks[0].message
    assert desk.errors == []


def test_a_rule_refuses_an_account(desk):
    rules = desk.rules('[[rule]]\ncontains = "grocer"\nforbid = "Expenses:Food"')
    result = desk.classify(desk.statement(FOOD), rules=rules)
    assert refusals(result) == [("rule", (0,))]
    assert labels(result) != ["Expenses:Food"]
    assert result.is_clean


def test_a_limit_refuses_a_second_rent(desk):
    rules = desk.rules('[[rule]]\nlimit = { account = "Expenses:Rent", count = 1, per = "month" }')
    result = desk.classify(desk.statement(f"{RENT}\n{RENT.replace('-02', '-20')}"), rules=rules)
    assert labels(result).count("Expenses:Rent") == 1
    assert [each.oracle for each in result.backtracks] == ["rule"]
    assert reviews(result) == [True, True]


def test_a_limit_is_violated_rather_than_overturn_many_rows(desk):
    rules = desk.rules('[[rule]]\nlimit = { account = "Expenses:Food", count = 1, per = "month" }')
    rows = "\n".join(f"2026-01-0{day},GREEN GROCER,-6{day}.10" for day in range(1, 8))
    result = desk.classify(desk.statement(rows), rules=rules)
    assert set(labels(result)) == {"Expenses:Food"}
    assert [(each.oracle, len(each.rows)) for each in result.objections] == [("rule", 7)]


def test_a_rule_that_stands_against_an_assertion_is_named_with_it(desk):
    desk.ledger("2026-02-01 balance Liabilities:Loan -5000.00 USD\n")
    rules = desk.rules('[[rule]]\nname = "no debts"\nforbid = "Liabilities"')
    result = desk.classify(desk.statement(LOAN), rules=rules)
    assert [each.oracle for each in result.objections] == ["balance", "rule"]
    assert "Liabilities:Loan on 2026-02-01" in result.objections[1].message
    assert "no debts" in result.objections[1].message


def test_rules_skip_and_word_rows(desk):
    rules = desk.rules("""
        [[rule]]
        contains = "rent"
        skip = true
        [[rule]]
        contains = "grocer"
        payee = "Greens"
        tags = ["weekly"]
    """)
    result = desk.write(desk.statement(f"{RENT}\n{FOOD}"), rules=rules)
    assert labels(result) == ["skipped", "Expenses:Food"]
    assert '"Greens"' in desk.text and "#weekly" in desk.text
    assert len(desk.booked()) == 1


PLUGIN = """
from collections import namedtuple
from beancount.core.data import filter_txns
__plugins__ = ["refuse"]
Error = namedtuple("Error", "source message entry")
def refuse(entries, options):
    return entries, [
        Error(t.meta, "not this year", t)
        for t in filter_txns(entries)
        if t.date.year == 2026 and any(p.account.startswith({!r}) for p in t.postings)
    ]
"""


def with_plugin(desk, name, prefix, more=""):
    (desk.folder / f"{name}.py").write_text(PLUGIN.format(prefix))
    desk.ledger(more, head=f'option "insert_pythonpath" "TRUE"\nplugin "{name}"\n')


def test_a_plugin_refuses_a_first_choice(desk):
    more = "2025-01-01 open Expenses:Market\n" + "".join(
        entry(f"2025-0{month}-07", "GREEN GROCER", "-9.00", "Expenses:Market") for month in (1, 2)
    )
    with_plugin(desk, "no_food", "Expenses:Food", more)
    result = desk.write(desk.statement(f"{RENT}\n{FOOD}"))
    assert labels(result) == ["Expenses:Rent", "Expenses:Market"]
    assert refusals(result) == [("beancount", (1,))]


def test_a_plugin_that_nothing_satisfies_leaves_the_first_choice_and_objects(desk):
    with_plugin(desk, "no_checking", "Assets:Checking")
    result = desk.classify(desk.statement(FOOD))
    assert labels(result) == ["Expenses:Food"]
    assert [(each.oracle, each.rows) for each in result.objections] == [("beancount", (0,))]


def test_an_answer_stands_and_its_consequence_is_said(desk):
    desk.ledger("2026-02-01 balance Liabilities:Loan -5000.00 USD\n")
    session = desk.session(desk.statement(LOAN))
    result = session.run({0: Pin(Label(Action.NEW, ("Income:Prize",)))})
    assert parts(result.decisions[0]) == {"Income:Prize": "-5000.00"}
    assert statuses(result) == {"Liabilities:Loan": "unexplained"}
    assert b"open Income:Prize" in result.patch.diff(desk.folder)


@pytest.mark.parametrize("text", ["TRANSFER TO SAVINGS", "CARD AUTOPAY", "OAK PROPERTY RENT"])
@pytest.mark.parametrize("earlier", ["", "TRANSFER TO BOB", "CARD AUTOPAY BOB", "OAK LOAN"])
def test_an_earlier_entry_never_puts_an_account_out_of_an_assertions_reach(desk, text, earlier):
    used = entry("2025-03-03", earlier, "-50.00", "Assets:Lent") if earlier else ""
    total = "481.17" if earlier else "431.17"
    desk.ledger(f"2025-01-01 open Assets:Lent\n{used}2026-02-01 balance Assets:Lent {total} USD\n")
    result = desk.classify(desk.statement(f"2026-01-16,{text},-431.17"))
    assert labels(result) == ["Assets:Lent"]


LATE_PLUGIN = """
from pathlib import Path
from beancount.parser.grammar import ParserError
__plugins__ = ["run"]
def run(entries, options):
    is_armed = Path(__file__).with_name("armed").exists()
    new = [t for t in entries if is_armed and getattr(t, "narration", "") and t.date.year == 2026]
    return entries, [ParserError(t.meta, "not today", t) for t in new]
"""


def test_an_error_that_was_not_shown_stops_a_write_over_an_objection(desk):
    (desk.folder / "late.py").write_text(LATE_PLUGIN)
    head = 'option "insert_pythonpath" "TRUE"\nplugin "late"\n'
    desk.ledger("2026-02-01 balance Liabilities:Loan -77.77 USD\n", head=head)
    session, before = desk.session(desk.statement(FOOD)), desk.text
    result = session.run()
    assert [objection.oracle for objection in result.objections] == ["balance"]
    (desk.folder / "armed").touch()
    with pytest.raises(WriteError, match="not today"):
        session.write(result, allow_unexplained=True)
    assert desk.text == before


def test_a_balance_that_only_another_move_breaks_is_reported_with_that_gap(desk):
    habits = {
        "ORBIT PLAN": ["Assets:Savings", "Assets:Savings", "Liabilities:Loan"],
        "QORVEX": ["Expenses:Food", "Expenses:Food", "Assets:Savings"],
    }
    past = "".join(
        entry(f"2025-{month:02}-08", name, "-10.00", accounts[-month % 3])
        for name, accounts in habits.items()
        for month in range(1, 13)
    )
    desk.ledger(f"""{past}
2026-02-01 balance Assets:Savings 1757.19 USD
2026-02-01 balance Liabilities:Loan 453.19 USD
""")
    rows = "2026-01-16,ORBIT PLAN,-413.19\n2026-01-20,QORVEX,-413.19"
    result = desk.classify(desk.statement(rows))
    assert labels(result) == ["Liabilities:Loan", "Assets:Savings"]
    assert any("1,757.19 USD on 2026-02-01, not 1,344.00" in b.message for b in result.backtracks)


def test_next_months_assertion_does_not_block_this_months_rows(desk):
    desk.ledger(
        "2026-01-10 balance Assets:Checking 9938.63 USD\n"
        "2026-02-01 balance Assets:Checking 8738.63 USD\n"
    )
    assert [verdict.status for verdict in desk.write(desk.statement(FOOD)).verdicts] == [
        "holds",
        "pending",
    ]
