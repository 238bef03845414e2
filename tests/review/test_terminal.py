import json
import re
import subprocess
import sys

import pytest

from tests.review.home import (
    BROKER,
    CHECKING,
    FOOD,
    GIFTS,
    SAVINGS,
    TWINS,
    TWINS_BALANCES,
    entry,
)
from tests.review.terminal import CTRL_C, CTRL_D, CTRL_U, DOWN, ENTER, ESCAPE, Terminal

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

CLASSIFY = "classify", "bank.csv", "--account", CHECKING, "--review"
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-8]|9[0-7])(?:;\d+)*m")


@pytest.fixture(autouse=True)
def compiled_once(monkeypatch, tmp_path_factory):
    """Where bytecode is switched off, compiling would take most of each command's time."""
    if sys.dont_write_bytecode:
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))


@pytest.fixture
def start(home):
    started = []

    def start(*arguments, **settings):
        started.append(Terminal(home.folder, *arguments, **settings))
        return started[-1]

    yield start
    for terminal in started:
        terminal.close()


def test_a_month_with_a_rule_a_payee_a_split_and_a_new_account(home, start):
    before = home.files()
    user = start(*CLASSIFY).sees("Question 1 of 2", "2 rows of one merchant", "ZORBIX 0077")
    assert COLOUR.search(user.raw)
    user.press("?").sees("Take back your last answer").press(ENTER)
    user.press(f"@{CTRL_U}Zorbix Ltd{ENTER}*").sees("Payee: Zorbix Ltd", 'a rule for "Zorbix"')
    user.press("dental").sees("Expenses:Dental (new account)").press(ESCAPE).sees("q quit")
    user.press("gfts").sees(f"> {GIFTS}").press(ENTER).sees("Question 2 of 2", f"{GIFTS}, always")
    user.press(f"+food{ENTER}lots{ENTER}").sees('"lots" is no amount')
    user.press(f"{CTRL_U}30%{ENTER}").sees("Left to book 63.00 USD")
    user.press(f"pet food{ENTER}").sees("New account: Expenses:Pet-Food").press(ENTER * 2)
    user.sees('+contains = "Zorbix"', "opens Expenses:Pet-Food", "Write this?")
    assert '+2026-01-03 * "Zorbix Ltd"' in user.raw
    user.press(ENTER).sees("u undo) Write this?")
    assert home.files() == before
    assert user.press("y" + ENTER).exit_code() == 0
    booked = home.booked()
    assert booked["01-12"] == ("*", "Zorbix Ltd", {GIFTS: "20.00"})
    assert booked["01-09"][::2] == ("*", {FOOD: "27.00", "Expenses:Pet-Food": "63.00"})
    assert f'prefer = "{GIFTS}"' in home.read("rules.toml")
    assert not list(home.cache.glob("reviews/*"))


def test_quitting_writes_nothing_and_the_answers_are_offered_again(home, start):
    before = home.files()
    user = start(*CLASSIFY).sees("Question 1 of 2").press(f"*gifts{ENTER}q")
    assert user.exit_code() == 0
    user.sees("offered again next time", "Nothing was written")
    for key in (CTRL_C, CTRL_D):
        user = start(*CLASSIFY).sees(f"Zorbix (2 rows) → {GIFTS}, always").press(ENTER)
        assert user.sees("Question 2 of 2", "QUILLAX").press(key).exit_code() == 0
    assert home.files() == before
    user = start(*CLASSIFY).sees("start afresh").press("n").sees("Question 1 of 2")
    user.press(".").sees("3 rows left for later", "Write this?").press(CTRL_D)
    assert user.exit_code() == 0
    assert home.files() == before
    assert not list(home.cache.glob("reviews/*"))


def test_one_answer_settles_another_and_a_breach_is_told_at_once(home, start):
    home.ledger(TWINS_BALANCES)
    home.statement(TWINS)
    flags = "--threshold", "0.8", "--format", "json"
    user = start(*CLASSIFY, *flags, stdout="../report.json").sees("Question 1 of 3")
    user.sees("Similar entries", "is met as well").press(f"gifts{ENTER}")
    user.sees("does not fit the books", "on 2026-02-01 is 100.00 USD lower")
    user.press(ENTER + "k").sees("Question 2").press(".").sees(
        "nothing is written", "Undo or quit?"
    )
    user.press("u" + ENTER).sees("Question 2").press("<").sees("Question 1 of 3", "Took back")
    second = next(line for line in user.lines if line.startswith("  2 ")).split()[1]
    user.press(DOWN + ENTER).sees("That settled the row of 01-17", "Question 2 of 2")
    user.press("-").sees("does not remember a skipped row", "2 skipped", "Write this?")
    assert user.press("y" + ENTER).exit_code() == 0
    other = BROKER if second == SAVINGS else SAVINGS
    assert [each[::2] for each in home.booked().values()] == [
        ("*", {second: "100.00"}),
        ("*", {other: "100.00"}),
    ]
    rows = json.loads(home.read("../report.json"))["rows"]
    assert [row["action"] for row in rows] == ["skipped", "skipped", "new", "new"]


def test_korean_aligns_and_a_statement_cannot_steer_the_terminal(home, start):
    shop = "조르빅스 " + "강남역" * 12
    home.statement(
        f"2026-01-13,{shop},-10.00\n2026-01-14,{shop},-1200.00\n"
        "2026-01-15,EVIL \x1b]0;title\x07\x1b[2J\u202e [red] <b>,-3.00"
    )
    user = start(*CLASSIFY, NO_COLOR="1", size=(16, 80)).sees("2 rows of one", "q quit")
    for y in (y for y, line in enumerate(user.lines) if "조르빅스" in line):
        assert "".join(user.screen.buffer[y][x].data for x in range(74, 80)) == "00 USD"
    assert sum("조르빅스" in line for line in user.lines) == 2
    user.press("식").sees("> Expenses:Home:식비").press(ENTER).sees("EVIL", "[red] <b>")
    user.press("=").sees("will not remember", "Write this?").press("y" + ENTER)
    assert user.exit_code() == 0
    assert not re.search("\x1b]|\u202e", user.raw)
    assert not COLOUR.search(user.raw)
    assert [each[2] for each in home.booked().values()] == [
        {"Expenses:Home:식비": "10.00"},
        {"Expenses:Home:식비": "1200.00"},
    ]


def test_with_nothing_doubtful_only_the_confirmation_is_asked(home, start):
    home.statement("2026-01-04,CORNER CAFE,-4.50\n2026-01-14,CORNER CAFE,-4.50")
    user = start(*CLASSIFY).sees("Nothing is in doubt", "Write this? (y yes, n no)")
    assert user.press("y" + ENTER).exit_code() == 0
    assert "Question" not in user.raw
    assert len(home.booked()) == 2


def test_a_ledger_edited_meanwhile_gets_no_entries_and_no_rule(home, start):
    user = start(*CLASSIFY).sees("Question 1").press(f"*gifts{ENTER}>").sees("Write this?")
    home.ledger("; an edit\n")
    before = home.files()
    assert user.press("y" + ENTER).exit_code() == 2
    assert home.files() == before
    assert len(home.review().saved.load()) >= 1


def test_repair_reviews_flags_and_placeholders(home, start):
    home.ledger(
        "2025-01-01 open Expenses:FIXME\n"
        + entry("2026-01-03", "ZORBIX", "-10.00", "Expenses:FIXME")
        + entry("2026-01-05", "ZORBIX", "-20.00", "Expenses:FIXME")
        + entry("2026-01-09", "QUILLAX", "-90.00", FOOD, "!")
        + entry("2026-01-10", "WUMBO", "-9.00", FOOD, "!")
    )
    user = start("repair", "--review").sees("Question 1 of 3", "Now in Expenses:FIXME")
    user.press(f"*pets{ENTER}{ENTER}").sees("Question 2 of 3")
    assert "booked otherwise" not in user.text
    for _ in range(2):
        is_left = "WUMBO -9.00" in user.text
        user.press("-" if is_left else f"food{ENTER}").sees(
            "Left as booked" if is_left else f"→ {FOOD}"
        )
    user.sees("Write this?")
    assert user.press("y" + ENTER).exit_code() == 0
    assert [each[::2] for each in home.booked().values()] == [
        ("*", {"Expenses:Pets": "10.00"}),
        ("*", {"Expenses:Pets": "20.00"}),
        ("*", {FOOD: "90.00"}),
        ("!", {FOOD: "9.00"}),
    ]
    assert 'prefer = "Expenses:Pets"' in home.read("rules.toml")
    assert not list(home.cache.glob("reviews/*"))


def test_a_repairs_rule_goes_to_the_given_file_and_its_diff_is_shown_once(home, start):
    home.ledger(
        "2025-01-01 open Expenses:FIXME\n"
        + entry("2026-01-03", "ZORBIX", "-10.00", "Expenses:FIXME")
    )
    (home.folder / "rules.toml").write_text("version = 1\n")
    user = start("repair", "--review", "--rules", "rules.toml").sees("Question 1 of 1")
    user.press(f"*pets{ENTER}{ENTER}").sees("Write this?")
    assert user.press("y" + ENTER).exit_code() == 0
    assert user.raw.count("+++ b/main.beancount") == 1
    assert 'prefer = "Expenses:Pets"' in home.read("rules.toml")
    assert not (home.folder / "rules-2.toml").exists()


@pytest.mark.parametrize("arguments", [CLASSIFY, ("repair", "--review")], ids=lambda a: a[0])
def test_without_a_terminal_it_says_so_and_loads_no_prompt_library(home, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ledgertot", *arguments]
    done = subprocess.run(command, cwd=home.folder, input="", capture_output=True, text=True)
    assert done.returncode == 2
    assert "error: --review: needs a terminal" in done.stderr
    assert "prompt_toolkit" not in done.stderr


def test_a_tag_is_typed_before_the_answer(home, start):
    user = start(*CLASSIFY).sees("Question 1 of 2")
    user.press("#").sees("Note:").press(f"#party Balloons{ENTER}").sees("Days:").press(ENTER)
    user.sees("#party Balloons for 2 rows", "Question 1 of 2").press(f"gifts{ENTER}")
    user.sees("Question 2").press(".").sees("Write this?")
    assert user.press("y" + ENTER).exit_code() == 0
    assert home.read(home.path).count('"Balloons" #party') == 2


def test_a_new_account_is_asked_for_once_opened_and_remembered(home, start):
    (home.folder / "in").mkdir()
    for month in "01", "02":
        home.statement(f"2026-{month}-03,ZORBIX,-10.00", f"in/visa-2026-{month}.csv")
    user = start("classify", "in", "--write").sees("1 more file like it")
    user.press(f"Liabilities:Visa{ENTER}").sees("Liabilities:Visa: visa*.csv", "Remember")
    assert user.press("y" + ENTER).exit_code() == 0
    assert "open Liabilities:Visa" in home.read(home.path) and len(home.booked()) == 2
    assert 'files = ["visa*.csv"]' in home.read("ledgertot.toml")


@pytest.mark.parametrize(("key", "saved"), [("=", 0), ("k", 1)])
def test_naming_the_account_that_has_booked_such_a_transfer_asks_which_is_meant(
    home, start, key, saved
):
    sent = entry("2026-01-08", "Top up", "100.00", SAVINGS)
    home.ledger(
        sent.replace(f"{SAVINGS}\n", f'{SAVINGS}\n    ledgertot-id: "1:0123456789abcdef"\n')
    )
    home.statement("2026-01-16,A MORGAN,100.00")
    user = start(*CLASSIFY).sees("Question 1 of 1", "booked already")
    user.press(f"savings{ENTER}").sees(
        "booked on 2026-01-08", "= it is that one", "k it is another"
    )
    user.press(ESCAPE).sees("Tab complete").press(ENTER).sees("it is that one")
    user.press(key).sees("Write this?").press(f"y{ENTER}")
    assert user.exit_code() == 0
    assert len(home.booked()) == 1 + saved
