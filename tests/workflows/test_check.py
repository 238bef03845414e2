import subprocess
import sys
from pathlib import Path

import pytest

from ledgertot.support.errors import LedgerError
from tests.workflows.homes import (
    BANK,
    CARD,
    FIXME,
    FOOD,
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
    (tmp_path / ".git").mkdir()


def checked(text, *arguments):
    MAIN.write_text(text)
    result = run("check", *arguments)
    assert MAIN.read_text() == text
    return result.exit_code, result.output.splitlines()


def test_a_sound_ledger_is_passed_quietly_and_without_the_search():
    MAIN.write_text(Home().text())
    script = (
        "import sys\nfrom ledgertot.cli.app import app\n"
        "assert not app(['check', 'main.beancount'], standalone_mode=False)\n"
        "print([m for m in sys.modules if m.startswith(('numpy', 'ledgertot.proposers'))])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert sorted(path.name for path in Path().iterdir()) == [".git", "main.beancount"]


def test_fragments_lead_to_their_root_once_and_the_cause_is_named():
    home = Home()
    loan = home.add("2025-06-10", "Upstart 4471", BANK, "5000.00", LOANS)
    bad = swapped(home.text(), loan, LOANS, SALARY)
    Path("years").mkdir()
    Path("years/2025.bean").write_text(bad)
    Path("years/2026.bean").write_text("")
    code, lines = checked('include "years/*.bean"\n', "years/2025.bean", "years/2026.bean")
    at = f"years/2025.bean:{line_of(bad, f'2025-07-01 balance {LOANS}')}"
    culprit = f"years/2025.bean:{line_of(bad, loan[:22])}"
    assert code == 1 and lines[0].startswith(f"{at}: Balance failed for '{LOANS}'")
    assert lines[1:3] == [
        f"{at}: note: the entry at {culprit} is in {SALARY}; in {LOANS} the balance holds",
        "",
    ]
    assert f"+  {LOANS}" in lines
    assert lines[-1] == "To apply this, run: ledgertot repair --ledger main.beancount --write"


def test_the_diff_leaves_out_placeholders_that_are_not_the_cause():
    home = Home()
    loan = home.add("2025-06-10", "Upstart 4471", BANK, "5000.00", LOANS)
    home.add("2025-06-22", "Green Grocer", CARD, "-12.00", FIXME)
    _, lines = checked(swapped(home.text(), loan, LOANS, SALARY))
    assert [line for line in lines if line.startswith("+ ")] == [f"+  {LOANS}"]


def test_it_reports_what_bean_check_does():
    text = Home().text() + "\n" + entry("2025-07-03", "Typo", BANK, "-1.00", "Expenses:Fod")
    text += f'\n2025-07-04 * "Uneven"\n  {BANK}  -1.00 USD\n  {FOOD}  2.00 USD\n'
    text += f"\n2025-07-05 balance {LOANS} -3.00 USD\n"
    code, lines = checked(text)
    command = [sys.executable, "-m", "beancount.scripts.check", "--no-cache", MAIN]
    theirs = subprocess.run(command, capture_output=True, text=True)
    expected = [
        " ".join(line[line.index(MAIN.name) :].split())
        for line in (theirs.stdout + theirs.stderr).splitlines()
        if MAIN.name in line
    ]
    assert code == 1 and len(expected) == 3
    assert sorted(line for line in lines if ": note: " not in line) == sorted(expected)


def test_a_syntax_error_is_a_line_and_starts_no_search():
    home = Home()
    bad = swapped(home.text(), home.find("2025-06-13", "Green Grocer"), " USD", " $$")
    code, lines = checked(bad)
    assert code == 1 and all(line.startswith("main.beancount:") for line in lines)
    assert not any("note" in line for line in lines)


def test_a_missing_plugin_points_to_additional_dependencies(monkeypatch):
    monkeypatch.setenv("PRE_COMMIT", "1")
    code, lines = checked('plugin "no_such_plugin_here"\n' + Home().text())
    assert code == 1 and lines[0].startswith("main.beancount:1: Error importing")
    assert "insert_pythonpath" in lines[1] and "additional_dependencies" in lines[2]


def test_a_waiting_assertion_fails_and_says_why():
    code, lines = checked(Home().text() + f"\n2025-08-01 balance {CARD} -1.00 USD\n")
    assert code == 1 and len(lines) == 2
    assert lines[1].endswith(f"note: pending: the statement of {CARD} is not imported yet")


def test_hard_rules_come_from_the_configuration_of_their_own_ledger():
    Path("rules.toml").write_text(f'version = 1\n[[rule]]\ncontains = "oak"\nforbid = "{RENT}"\n')
    Path("other.bean").write_text("")
    assert checked(Home().text(), "main.beancount") == (0, [])
    assert len(checked(Home().text(), "main.beancount", "--rules", "rules.toml")[1]) == 6
    Path("ledgertot.toml").write_text(
        'version = 1\nledger = "main.beancount"\nrules = ["rules.toml"]\n'
    )
    code, lines = checked(Home().text(), "other.bean", "main.beancount")
    assert code == 1 and len(lines) == 6 and all(RENT in line for line in lines)


def test_flags_and_placeholders_fail_only_when_asked():
    text = Home().text() + "\n" + entry("2025-07-03", "Odd", BANK, "-1.00", FIXME, "!")
    at = f"main.beancount:{line_of(text, '2025-07-03')}"
    assert checked(text) == (0, [])
    assert checked(text, "--fail-on-flagged") == (1, [f"{at}: the entry is still flagged !"])
    assert checked(text, "--fail-on-placeholders") == (1, [f"{at}: the entry is still in {FIXME}"])


def test_a_file_that_does_not_exist_is_bad_input():
    with pytest.raises(LedgerError, match="no such file"):
        run("check", "nothing.bean")


def test_a_ledgers_text_cannot_steer_the_terminal():
    home = Home()
    loan = home.add("2025-06-10", "Up\x1b[2Jstart", BANK, "5000.00", LOANS)
    _, lines = checked(swapped(home.text(), loan, LOANS, SALARY))
    assert any("[2Jstart" in line for line in lines) and "\x1b" not in "".join(lines)


def noted(text, note):
    return text.replace(" USD\n", f" USD\n    {note}\n")


DENTIST = entry("2025-07-03", "Dentist", BANK, "-80.00", FOOD)
GROCER = entry("2025-07-04", "Green Grocer", CARD, "-4.50", FOOD)
SENT = entry("2025-07-03", "To savings", BANK, "-500.00", "Assets:Savings")
RECEIVED = entry("2025-07-05", "From checking", "Assets:Savings", "500.00", BANK)
ID_A, ID_B = 'ledgertot-id: "1:a"', 'ledgertot-id: "1:b"'
WEEK = [
    entry("2025-07-06", "Green Grocer", CARD, "-31.00", FOOD),
    entry("2025-07-07", "Shell Station", CARD, "-32.00", FOOD),
    entry("2025-07-08", "Green Grocer", CARD, "-33.00", FOOD),
]


@pytest.mark.parametrize(
    ("entries", "warnings"),
    [
        ([DENTIST, DENTIST], 1),
        ([DENTIST, DENTIST.replace(FOOD, FIXME)], 1),
        ([noted(GROCER, ID_A), noted(GROCER.replace("07-04", "07-20"), ID_A)], 1),
        ([DENTIST, noted(DENTIST.replace("Dentist", "DR SMILE 0193"), ID_A)], 1),
        ([noted(SENT, ID_A), noted(RECEIVED, ID_B)], 1),
        (WEEK + WEEK, 3),
        ([noted(DENTIST, ID_A), noted(DENTIST, ID_B)], 0),
        ([noted(DENTIST, 'fitid: "1"'), noted(DENTIST, 'fitid: "2"')], 0),
        ([DENTIST, DENTIST.replace('"Dentist"', '"Dentist" ^second')], 0),
        ([GROCER, GROCER], 0),
        ([SENT, SENT.replace("07-03", "07-05")], 0),
        ([DENTIST, DENTIST, "RECONCILED"], 0),
    ],
)
def test_doubled_imports_are_warnings_and_real_twins_are_not(entries, warnings):
    home = Home()
    text = "\n".join([home.text(), *entries])
    for _ in range(2):
        home.add("2025-07-03", "Dentist", BANK, "-80.00", FOOD)
    code, lines = checked(text.replace("RECONCILED", home.balance(BANK, "2025-07-04")))
    assert code == 0 and len(lines) == warnings
    assert all(": warning: this may double the entry at main.beancount:" in line for line in lines)


def test_a_doubtful_match_is_pointed_out_until_it_is_settled():
    doubt = f'  {BANK}  0.00 USD\n    ledgertot-doubt: "2025-06-11 ATM"\n'
    text = f'{Home().text()}\n2025-06-10 * "Gift"\n{doubt}'
    code, lines = checked(text)
    assert code == 0 and 'warning: the row "2025-06-11 ATM" was taken' in lines[0]
    assert checked(text, "--fail-on-flagged")[0] == 1
