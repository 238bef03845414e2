import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

from ledgertot.ledger import load_ledger
from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.support.errors import LedgerError, WriteError
from ledgertot.workflows.repair import prepare_repair
from tests.workflows.homes import (
    BANK,
    CARD,
    FIXME,
    FOOD,
    FUEL,
    LOANS,
    RENT,
    SALARY,
    Home,
    entry,
    line_of,
    run,
    swapped,
)

MAIN = Path("main.beancount")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)


def session(text, rules="", **options):
    MAIN.write_bytes(text.encode())
    Path("rules.toml").write_text("version = 1\n" + rules)
    return prepare_repair(None, Path.cwd(), [Path("rules.toml")], **options)


def repaired(text, rules=""):
    repair = session(text, rules)
    result = repair.run()
    repair.write(result, allow_unexplained=True)
    return result, MAIN.read_bytes().decode()


def causes(result):
    return [note for v in result.verdicts if v.status == "unexplained" for note in v.notes]


def left(result):
    return [decision for decision in result.decisions if decision.keeps_placeholder]


def with_loan():
    home = Home()
    loan = home.add("2025-03-10", "Upstart 4471", BANK, "5000.00", LOANS)
    return home.text(), swapped(home.text(), loan, LOANS, SALARY)


def test_a_sound_ledger_is_left_alone():
    result, after = repaired(Home().text())
    assert (result.is_clean, result.decisions, result.verdicts) == (True, (), ())
    assert after == Home().text()


def test_a_loan_booked_as_salary_is_moved_and_every_later_assertion_holds():
    good, bad = with_loan()
    result, after = repaired(bad)
    assert after == good
    assert [str(verdict.status) for verdict in result.verdicts] == ["repaired"] * 4


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("Green Grocer", FOOD, LOANS),  # Into an asserted account.
        ("Green Grocer", FOOD, CARD),  # Both legs in one account.
        ("Green Grocer", CARD, BANK),  # The statement's own leg, between two asserted accounts.
        ("Green Grocer", CARD, RENT),  # No leg is left that holds money.
        ("Shell Station", BANK, "Assets:Savings"),
    ],
)
def test_either_leg_may_be_the_wrong_one(text, right, wrong):
    home = Home()
    bad = swapped(home.text(), home.find("2025-04-13", text), right, wrong)
    assert repaired(bad)[1] == home.text()


def test_three_faults_in_one_month():
    home = Home()
    bad = swapped(home.text(), home.find("2025-04-13", "Green Grocer"), CARD, RENT)
    bad = swapped(bad, home.find("2025-04-20", "Card payment"), CARD, FOOD)
    bad = swapped(bad, home.find("2025-04-06", "Shell Station"), FUEL, CARD)
    assert repaired(bad)[1] == home.text()


def test_a_parent_assertion_finds_the_sub_account():
    home = Home(asserted=("Liabilities:Debts",))
    loan = home.add("2025-03-10", "Upstart 4471", BANK, "5000.00", "Liabilities:Debts:Upstart")
    good = "2025-01-01 open Liabilities:Debts\n2025-03-01 open Liabilities:Debts:Upstart\n"
    good += home.text()
    assert repaired(swapped(good, loan, "Liabilities:Debts:Upstart", SALARY))[1] == good


def test_only_the_account_changes():
    home = Home()
    plain = home.add("2025-03-10", "Upstart", BANK, "5000.00", LOANS)
    fancy = (
        '2025-03-10 * "Upstart" "Loan" #studio ^deal ; paid out\n  note: "keep"\n'
        "  Assets:Savings        4600.00 EUR @@ 5000.00 USD\n"
        "  ; between\n  {}  -(4000 + 1000.00) USD ; why\n    ref: 7\n"
    )
    text = Home(asserted=()).text() + "\n" + home.balance(LOANS, "2025-04-01") + "\n" + plain
    good, bad = (
        text.replace(plain, fancy.format(name)).replace("\n", "\r\n") for name in (LOANS, SALARY)
    )
    assert repaired(bad)[1] == good


def test_an_old_gap_does_not_spoil_a_later_period():
    home = Home()
    gapped = home.text().replace(home.find("2025-02-13", "Green Grocer"), "")
    bad = swapped(gapped, home.find("2025-05-20", "Card payment"), CARD, RENT)
    repair = session(bad)
    result = repair.run()
    with pytest.raises(WriteError):
        repair.write(result)
    statuses = [str(verdict.status) for verdict in result.verdicts]
    assert statuses == ["unexplained"] + ["inherited"] * 4
    assert repaired(bad)[1] == gapped


def test_a_deleted_entry_is_not_made_up_for():
    home = Home()
    bad = home.text().replace(home.find("2025-03-02", "Oak Street Homes"), "")
    result, after = repaired(bad)
    assert after == bad and not result.is_clean
    assert "950.00 USD out of the account is missing from 2025-03-01 on" in causes(result)[-1]


def test_a_move_that_a_missing_transfer_would_explain_is_flagged():
    home = Home(asserted=(BANK, LOANS))
    home.add("2025-03-10", "Xyzzy", LOANS, "-77.31", FOOD)
    refund = home.add("2025-03-12", "Paid back", BANK, "-77.31", LOANS)
    result, after = repaired(home.text().replace(refund, ""))
    (fix,) = result.rebooked
    assert (
        str(*fix.rebooking.rivals) == f"a transfer of 77.31 USD from {BANK} to {LOANS} is missing"
    )
    assert '2025-03-10 ! "Xyzzy"' in after


def test_rivals_are_named_and_the_guess_is_flagged():
    home = Home()
    loan = home.add("2025-03-10", "Wire 1", BANK, "5000.00", LOANS)
    home.add("2025-03-11", "Wire 2", BANK, "5000.00", SALARY)
    result, after = repaired(swapped(home.text(), loan, LOANS, SALARY))
    (fix,) = result.rebooked
    assert len(fix.rebooking.rivals) == 1 and result.verdicts[0].status == "ambiguous"
    assert fix.confidence < 0.7
    assert after.count(' ! "Wire') == 1


def test_a_guessed_destination_is_flagged():
    home = Home()
    odd = home.add("2025-03-10", "Xyzzy", BANK, "-77.31", RENT)
    result, after = repaired(swapped(home.text(), odd, RENT, LOANS))
    assert result.is_clean and '2025-03-10 ! "Xyzzy"' in after


@pytest.mark.parametrize(("spent", "is_moved"), [(0, True), (3, False)])
def test_an_exact_misbooking_is_named_although_a_statement_may_be_missing(spent, is_moved):
    home, savings = Home(), "Assets:Savings"
    for month in range(1, 5):
        home.add(f"2025-{month:02}-03", "Interest", savings, f"1.0{month}", SALARY)
        home.add(f"2025-{month:02}-11", "Put by", BANK, f"-3{month}0.00", savings)
    for day in range(1, spent + 1):
        home.add(f"2025-05-0{day}", "Put by", BANK, f"-3{day}5.00", RENT)
    last = home.add("2025-05-11", "Put by", BANK, "-360.00", savings)
    good = home.text() + "\n" + home.balance(savings, "2025-09-01")
    bad = swapped(good, last, savings, RENT)
    result, after = repaired(bad)
    # With a statement awaited, the gap may as well be its rows, so the move is flagged.
    assert after == (good.replace("05-11 *", "05-11 !") if is_moved else bad)
    if not is_moved:
        (verdict,) = result.verdicts
        assert verdict.status == "pending"
        assert f"main.beancount:{line_of(good, last)} is in {RENT}" in verdict.notes[1]


def test_an_assertion_that_awaits_its_statement_gets_no_repair():
    home = Home()
    text = home.text() + "\n" + entry("2025-07-09", "Shell Station", BANK, "-44.10", FUEL)
    owed = home.balance(CARD, "2025-08-01").split()
    text += f"\n2025-08-01 balance {CARD} {Decimal(owed[3]) - Decimal('44.10')} USD\n"
    result, after = repaired(text)
    assert after == text and result.is_clean
    (verdict,) = result.verdicts
    assert (verdict.status, verdict.notes) == (
        "pending",
        (f"the statement of {CARD} is not imported yet",),
    )


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("-83.55", "83.55"), "signs flipped"),
        (("-83.55", "-38.55"), "swapped digits; with 83.55 for 38.55 USD"),
        (("2025-03-29", "2025-04-01"), "dated before 2025-04-01 the balance holds (an assertion"),
        (('29 * "Shell', '29 * "Shell Station"\n  Assets:Bank  -83.55 USD\n  Expenses:Fuel\n'
          '2025-03-29 * "Shell'), "repeats the one at main.beancount:"),
    ],
)  # fmt: skip
def test_slips_are_pointed_out_and_not_applied(words, said):
    home = Home()
    fuel = home.add("2025-03-29", "Shell Station", BANK, "-83.55", FUEL)
    bad = swapped(home.text(), fuel, *words)
    result, after = repaired(bad)
    assert after == bad and not result.is_clean
    assert said in causes(result)[0]


def test_a_transfer_booked_from_both_statements_is_not_made_an_expense():
    home = Home(asserted=(CARD,))
    bad = home.text() + "\n" + entry("2025-03-22", "THANK YOU", CARD, "203.00", BANK)
    result, after = repaired(bad)
    assert after == bad and "repeats the one at" in causes(result)[0]


def test_a_purchase_from_two_exports_is_pointed_out():
    home = Home()
    home.add("2025-03-08", "Green Grocer", CARD, "-17.45", FOOD)
    bad = home.text() + "\n" + entry("2025-03-10", "POS 0193 GRN GROC", CARD, "-17.45", FOOD)
    result, after = repaired(bad)
    assert after == bad and "may repeat the one at" in causes(result)[0]


def test_a_month_imported_twice_is_told_as_one_cause():
    home = Home(asserted=(BANK,))
    again = [entry(*row) for row in home.rows if row[0].startswith("2025-03") and row[2] == BANK]
    bad = "\n".join([home.text(), *again])
    result, after = repaired(bad)
    (cause,) = causes(result)
    assert after == bad and cause.startswith("7 entries from") and "imported twice" in cause


def test_an_entry_dated_too_early_is_pointed_out():
    home = Home()
    rent = home.find("2025-04-02", "Oak Street Homes")
    result, _ = repaired(swapped(home.text(), rent, "2025-04-02", "2025-03-31"))
    assert "dated on or after 2025-04-01" in causes(result)[0] and not result.changes


def test_a_mistyped_assertion_is_pointed_out():
    home = Home()
    home.add("2025-03-10", "Upstart", BANK, "5100.00", LOANS)
    bad = swapped(home.text(), home.balance(LOANS, "2025-05-01"), "5100", "1500")
    result, after = repaired(bad)
    assert after == bad
    assert causes(result) == ["the assertion may have swapped digits: the ledger has -5100.00"]


def test_half_of_two_gaps_that_cancel_is_not_repaired():
    home = Home()
    payment = home.find("2025-03-20", "Card payment")
    bad = swapped(home.text(), payment, CARD, RENT)
    for day, number in ("2025-04-11", "100.00"), ("2025-05-11", "103.00"):
        bad += "\n" + entry(day, "Green Grocer refund", CARD, number, FOOD)
    repair = session(bad)
    result = repair.run()
    before = {fault.line for fault in repair.ledger.faults}
    repair.write(result, allow_unexplained=True)
    assert {fault.line for fault in load_ledger(MAIN).faults} <= before


def test_a_hard_rule_wins_and_the_conflict_is_named():
    _, bad = with_loan()
    result, after = repaired(bad, '[[rule]]\ncontains = "upstart"\nforbid = "Liabilities"\n')
    assert after == bad
    assert [objection.oracle for objection in result.objections] == ["balance", "rule"]
    assert f"in {LOANS} the balance holds, but" in result.objections[1].message


def test_a_closed_or_foreign_account_is_not_used():
    home = Home(asserted=())
    text = home.text() + "\n" + entry("2025-07-02", "Oak Street Homes", BANK, "-950.00", FIXME)
    assert RENT not in repaired(text + f"2025-06-30 close {RENT}\n")[1].split("2025-07-02")[1][:80]


def test_placeholders_are_resolved_or_left():
    home = Home()
    known = home.add("2025-03-15", "Green Grocer", CARD, "-41.07", FOOD)
    home.add("2025-03-16", "Qwxz 88", CARD, "-7777.13", FIXME)
    result, after = repaired(swapped(home.text(), known, FOOD, FIXME))
    assert known in after and result.is_clean
    assert after == home.text() and len(left(result)) == 1


def test_a_nearly_empty_ledger_gives_no_blind_guess():
    text = "".join(f"2025-01-01 open {name}\n" for name in (BANK, CARD, FIXME, FOOD))
    text += entry("2025-03-05", "ZELLE TO JOHN SMITH", BANK, "-900.00", FIXME)
    text += entry("2025-03-13", "CHASE CREDIT CRD AUTOPAY", BANK, "-310.00", CARD)
    result, after = repaired(text)
    assert after == text and len(left(result)) == 1


def test_an_assertion_resolves_a_placeholder():
    good, bad = with_loan()
    assert repaired(bad.replace(f"5000.00 USD\n  {SALARY}", f"5000.00 USD\n  {FIXME}"))[1] == good


def test_a_placeholder_stays_out_of_an_account_whose_assertion_holds():
    home = Home()
    home.add("2025-03-21", "Card payment", BANK, "-210.00", FIXME)
    result, after = repaired(home.text())
    assert after == home.text()
    assert f"it looks like {CARD}, but it breaks" in left(result)[0].reason


def test_both_halves_of_a_transfer_are_not_booked_twice():
    home = Home(asserted=())
    home.add("2025-07-20", "Card payment", BANK, "-210.00", FIXME)
    home.add("2025-07-21", "THANK YOU", CARD, "210.00", FIXME)
    result, after = repaired(home.text())
    assert after == home.text()
    assert all("one transfer" in decision.reason for decision in left(result))


def test_a_placeholder_becomes_a_split_whose_principal_the_assertion_gives():
    text = Home(asserted=()).text()
    for month in range(1, 7):
        text += f'\n2025-0{month}-15 * "Auto Finance"\n  {BANK}  -300.00 USD\n'
        text += f"  {LOANS}  {250 + month}.10 USD\n  Expenses:Interest  {49 - month}.90 USD\n"
    text += "\n" + entry("2025-07-15", "Auto Finance", BANK, "-300.00", FIXME)
    result, after = repaired(text + f"\n2025-07-16 balance {LOANS} 1778.93 USD\n")
    assert result.is_clean and not load_ledger(MAIN).faults
    assert "257.33 USD" in after and "42.67 USD" in after


def test_a_limit_keeps_a_placeholder_out():
    home = Home()
    home.add("2025-03-03", "Oak Street Homes", BANK, "-950.00", FIXME)
    rule = f'[[rule]]\nlimit = {{ account = "{RENT}", count = 1, per = "month" }}\n'
    result, after = repaired(home.text(), rule)
    assert after == home.text() and result.is_clean
    assert "allows" in left(result)[0].reason


def test_a_plugins_objection_is_heeded():
    home = Home(asserted=())
    home.add("2025-07-02", "Oak Street Homes", BANK, "-950.00", FIXME)
    Path("no_july_rent.py").write_text(
        "from collections import namedtuple\n__plugins__ = ['go']\n"
        "Error = namedtuple('Error', 'source message entry')\n"
        "def go(entries, options):\n"
        "    return entries, [Error(e.meta, 'no rent in July', e) for e in entries\n"
        f"        if e.date.month == 7 and e.postings[1].account == '{RENT}']\n"
    )
    text = 'option "insert_pythonpath" "TRUE"\nplugin "no_july_rent"\n' + home.text()
    result, after = repaired(text)
    assert after == text and "no rent in July" in result.decisions[0].reason


def test_an_entry_that_a_plugin_rewrote_is_left_to_the_user():
    Path("renames_wages.py").write_text(
        "__plugins__ = ['go']\n"
        "def go(entries, options):\n"
        "    for entry in entries:\n"
        "        for at, posting in enumerate(getattr(entry, 'postings', ())):\n"
        "            if posting.account == 'Income:Wages':\n"
        f"                entry.postings[at] = posting._replace(account='{SALARY}')\n"
        "    return entries, []\n"
    )
    bad = with_loan()[1].replace(f"5000.00 USD\n  {SALARY}", "5000.00 USD\n  Income:Wages")
    bad = 'option "insert_pythonpath" "TRUE"\nplugin "renames_wages"\n' + bad
    result, after = repaired(bad)
    assert after == bad and "must be edited by hand" in causes(result)[0]


def answered(text, pin):
    repair = session(Home(asserted=()).text() + "\n" + text, flagged=True)
    (decision,) = repair.run(verify=False).decisions
    assert decision.review and decision.row == repair.rows[0] and repair.similar(0)
    result = repair.run({0: pin})
    repair.write(result)
    assert not result.decisions[0].review and not load_ledger(MAIN).faults
    return " ".join(MAIN.read_text().split("2025-07-09")[1].split())


@pytest.mark.parametrize(
    ("pin", "expected"),
    [
        (Pin(Label(Action.NEW, (FOOD,))), f'* "Shell Station" {BANK} -50.00 USD {FOOD}'),
        (Pin(Label(Action.NEW, (FUEL,))), f'* "Shell Station" {BANK} -50.00 USD {FUEL}'),
        (
            Pin(Label(Action.NEW, ("Expenses:Car",)), payee="Shell"),
            f'* "Shell" "Shell Station" {BANK} -50.00 USD Expenses:Car',
        ),
        (
            Pin(Label(Action.NEW, (FUEL, FOOD)), (Decimal(42), Decimal(8))),
            f'* "Shell Station" {BANK} -50.00 USD {FOOD} 8.00 USD {FUEL} 42.00 USD',
        ),
    ],
)
def test_an_answer_rewrites_a_flagged_entry(pin, expected):
    assert (
        answered(entry("2025-07-09", "Shell Station", BANK, "-50.00", FOOD, "!"), pin) == expected
    )


def test_an_answer_with_fewer_parts_keeps_every_line():
    text = f'2025-07-09 ! "Shell Station"\n  {BANK}  -50.00 USD\n  {FUEL}  30.00 USD\n'
    text += f"  {FOOD}  15.00 USD\n  {RENT}  5.00 USD\n"
    pin = Pin(Label(Action.NEW, (FUEL, FOOD)), (Decimal(10), Decimal(40)))
    assert answered(text, pin).endswith(f"{FUEL} 10.00 USD {FOOD} 35.00 USD {FOOD} 5.00 USD")


def test_an_answer_cannot_remove_an_entry():
    with pytest.raises(LedgerError, match="never removes"):
        answered(
            entry("2025-07-09", "Shell Station", BANK, "-50.00", FOOD, "!"),
            Pin(Label(Action.SKIPPED)),
        )


def test_an_answer_that_breaks_an_assertion_is_objected_to():
    home = Home()
    fuel = home.find("2025-04-13", "Shell Station")
    repair = session(swapped(home.text(), fuel, "*", "!"), flagged=True)
    result = repair.run({0: Pin(Label(Action.NEW, (LOANS,)))})
    assert [objection.oracle for objection in result.objections] == ["balance"]


def test_the_command_previews_then_writes_then_has_nothing_to_do():
    good, bad = with_loan()
    MAIN.write_text(bad)
    dry = run("repair")
    assert dry.exit_code == 0 and f"{SALARY} → {LOANS}" in dry.stdout
    assert run("repair", "--format", "diff").stdout.endswith(
        dry.stdout.split("\n\n")[0][-20:] + "\n"
    )
    report = json.loads(run("repair", "--format", "json").stdout)
    assert [(r["line"], r["booked"], r["postings"][0]["account"]) for r in report["repairs"]] == [
        (line_of(bad, '2025-03-10 * "Upstart'), [SALARY], LOANS)
    ]
    assert MAIN.read_text() == bad
    assert run("repair", "--write").exit_code == 0 and MAIN.read_text() == good
    assert run("repair").stdout == "Nothing to repair.\n"


def test_the_command_writes_past_an_objection_only_when_told_to():
    good, bad = with_loan()
    lost = Home().find("2025-02-13", "Green Grocer")
    MAIN.write_text(bad.replace(lost, ""))
    assert run("repair", "--write").exit_code == 1 and MAIN.read_text() == bad.replace(lost, "")
    assert run("repair", "--write", "--allow-unexplained").exit_code == 1
    assert MAIN.read_text() == good.replace(lost, "")


def test_a_deposit_that_came_back_in_part_is_not_moved_out_of_its_account():
    home, deposit = Home(), "Assets:Deposit"
    home.add("2025-02-03", "Greystar deposit", BANK, "-1500.00", deposit)
    home.add("2025-05-18", "Greystar deposit refund", BANK, "1350.00", deposit)
    text = f"{home.text()}\n2025-01-01 open {deposit}\n2025-06-01 balance {deposit} 0.00 USD\n"
    result, after = repaired(text)
    assert after == text
    assert "a transaction of 150.00 USD" in causes(result)[-1]


def test_an_instalment_that_was_booked_as_all_principal_gets_its_interest():
    text = Home().text() + "\n2025-01-01 open Expenses:Interest\n2025-01-01 open Assets:Old\n"
    text += "\n" + entry("2025-01-02", "Upstart", "Assets:Old", "5000.00", "Liabilities:Car")
    text += "\n2025-01-01 open Liabilities:Car\n2025-05-01 balance Liabilities:Car -4550.00 USD\n"
    for month, interest in (2, "52.00"), (3, "50.00"):
        text += f'2025-0{month}-05 * "Upstart"\n  Assets:Old -200.00 USD\n'
        text += f"  Expenses:Interest {interest} USD\n  Liabilities:Car\n"
    text += "\n" + entry("2025-04-05", "Upstart", "Assets:Old", "-200.00", "Liabilities:Car")
    result, after = repaired(text + "\n2025-05-01 balance Assets:Old 4400.00 USD\n")
    assert not causes(result)
    assert re.search(r"Expenses:Interest +48.00 USD", after)


def all_principal(months, owed, lent=8000):
    text = "".join(f"2025-01-01 open {name}\n" for name in (BANK, LOANS, "Expenses:Interest"))
    text += entry("2025-01-09", "Upstart", BANK, f"{lent}.00", LOANS)
    text += "".join(entry(f"2025-0{m}-09", "Upstart", BANK, "-350.00", LOANS) for m in months)
    day = f"2025-0{months[-1] + 1}-01"
    text += f"{day} balance {BANK} {lent - 350 * len(months)}.00 USD\n"
    return text + f"{day} balance {LOANS} -{owed} USD\n"


def test_a_first_instalment_that_was_booked_as_all_principal_gets_its_interest():
    _, after = repaired(all_principal([2], "7716.67"))
    assert '2025-02-09 ! "Upstart"' in after
    assert re.search(r"Expenses:Interest +66.67 USD", after)


def test_the_interest_of_several_payments_is_only_named():
    text = all_principal([2, 3, 4], "7142.90")
    result, after = repaired(text)
    assert after == text
    assert any("since 2025-02-09 are booked as all principal" in c for c in causes(result))


def test_a_gap_beyond_all_that_was_paid_is_not_named_as_interest():
    result, _ = repaired(all_principal([2, 3, 4], "8142.90"))
    assert causes(result)
    assert not any("all principal" in cause for cause in causes(result))


@pytest.mark.parametrize(("lent", "owed"), [(8000, "7750.00"), (8000, "7659.00"), (800, "543.20")])
def test_a_gap_that_is_whole_or_too_large_is_no_interest(lent, owed):
    text = all_principal([2], owed, lent)
    assert repaired(text)[1] == text


def test_a_balance_waits_for_no_statement_whose_own_balance_of_that_day_holds():
    text = "".join(f"2025-01-01 open {name}\n" for name in (BANK, FOOD, LOANS))
    text += entry("2025-01-02", "Upstart", BANK, "5000.00", LOANS)
    text += "".join(entry(f"2025-03-{d}", "Grocer", BANK, "-10.00", FOOD) for d in range(10, 20))
    text += f"2025-04-01 balance {BANK} 4900.00 USD\n2025-04-01 balance {LOANS} -5067.11 USD\n"
    assert "67.11 USD" in causes(session(text).run())[-1]


def test_an_entry_that_leaves_a_friends_account_goes_to_no_card_on_a_wild_guess():
    home = Home()
    home.add("2025-05-20", "Tom", BANK, "-42.00", "Assets:Tom")
    text = home.text().replace('2025-05-20 * "Tom"', '2025-05-20 ! "Tom"')
    text += "\n2025-01-01 open Assets:Tom\n2025-06-01 balance Assets:Tom 0.00 USD\n"
    result, _ = repaired(text)
    (moved,) = (each for each in result.decisions if each.rebooking)
    assert moved.label.accounts[0].startswith("Expenses:")
