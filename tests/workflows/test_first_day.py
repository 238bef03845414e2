"""A folder of downloads and a new ledger."""

import datetime as dt
from itertools import product

import pytest
from beancount import loader
from typer.testing import CliRunner

from ledgertot.cli.app import app
from ledgertot.identify.series import name_pattern
from ledgertot.support.errors import AmbiguityError, LedgertotError, StatementError
from ledgertot.workflows.request import Request, prepare

CHECKING, CARD = "Assets:Bank:Checking", "Liabilities:CreditCard"


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Two accounts of one bank, with three months each. The first begins with 5,000.00."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / ".DS_Store").write_bytes(b"\0")
    for number, balance, shop in ("4471", 5000, "ZORBIX"), ("9982", -300, "QUILLAX"):
        for month in 1, 2, 3:
            lines = ["Date,Description,Amount,Balance"]
            for turn in range(40):
                balance -= (amount := turn + int(number[0]) * 10)
                lines.append(
                    f"{dt.date(2026, month, 2 + turn // 2)},{shop},-{amount}.00,{balance}.00"
                )
            (tmp_path / "in" / f"Bank{number}_2026{month:02}28.csv").write_text(
                "\n".join(lines) + "\n"
            )
    run("init", "--currency", "USD")
    return tmp_path


def test_each_account_is_one_flag_and_gets_one_opening_balance(folder):
    with pytest.raises(AmbiguityError) as asked:
        prepare(Request(["in"]))
    assert "--account ACCOUNT1 --account ACCOUNT2\n" in asked.value.hint
    words = "classify", "in", "--account", CHECKING, "--account", CARD, "--write"
    starter = (folder / "main.beancount").read_text(encoding="utf-8")
    first = prepare(Request(["in"], accounts=[CHECKING, CARD])).run()
    assert [verdict.status for verdict in first.verdicts] == ["holds"] * 6
    report = run(*words).stdout.rpartition("\n+")[2]
    text = (folder / "main.beancount").read_text(encoding="utf-8")
    assert not loader.load_string(text)[1]
    assert (text.count(" pad "), text.count("5000.00 USD"), text.count("-300.00 USD")) == (2, 1, 1)
    assert text.count(" balance ") - starter.count(" balance ") == 2
    assert report.count("Zorbix") == 1 and report.index("To review") < report.index("3 statements")
    assert len(report.splitlines()) < 40
    assert run(*words).exit_code == 0
    assert (folder / "main.beancount").read_text(encoding="utf-8") == text
    rows = "2026-04-02,ZORBIX,-1.00,-2141.00\n2026-04-03,ZORBIX,-2.00,-2143.00"
    (folder / "april.csv").write_text(f"Date,Description,Amount,Balance\n{rows}\n")
    april = run("classify", "april.csv", "--account", CHECKING).stdout
    assert f"2026-04-03 balance {CHECKING} -2141.00 USD" in " ".join(april.split())


def test_an_older_statement_after_a_newer_one_adds_no_second_opening(folder):
    for name in "Bank4471_20260228.csv", "Bank4471_20260128.csv":
        assert run("classify", f"in/{name}", "--account", CHECKING, "--write").exit_code == 0
    text = (folder / "main.beancount").read_text(encoding="utf-8")
    january = f"2026-01-02 balance {CHECKING} 5000.00 USD\n"
    assert (text.count(" pad "), loader.load_string(text + january)[1]) == (1, [])


def test_a_folder_without_statements_is_named(folder):
    (folder / "empty").mkdir()
    with pytest.raises(StatementError, match="no statements"):
        prepare(Request(["empty"]))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("Chase4471_Activity_20260201.CSV", "Chase4471_Activity*.CSV"),
        ("activity (2).csv", "activity*.csv"),
        ("March 2026 visa.csv", "*visa*.csv"),
        ("12345678_2026-03.csv", "12345678*.csv"),
    ],
)
def test_a_files_name_without_its_dates(name, pattern):
    assert name_pattern(name) == pattern


@pytest.mark.parametrize("order", [(0, 3, 1, 4, 2, 5), (3, 1, 0, 5, 4, 2)])
def test_files_with_a_browsers_names_are_grouped_by_their_balances(folder, order):
    paths = sorted((folder / "in").glob("Bank*"))
    for number, at in enumerate(order, 1):
        paths[at].rename(folder / "in" / f"stmt ({number}).csv")
    accounts = [CHECKING, CARD] if order[0] == 0 else [CARD, CHECKING]
    result = prepare(Request(["in"], folder, accounts=accounts)).run()
    assert {(each.row.description, each.row.account) for each in result.decisions} == {
        ("ZORBIX", CHECKING),
        ("QUILLAX", CARD),
    }


def test_like_names_do_not_join_files_whose_balances_do_not_continue(folder):
    paths = sorted((folder / "in").glob("Bank*"))
    first, second = (paths[at].rename(folder / f"stmt ({at}).csv") for at in (0, 4))
    with pytest.raises(AmbiguityError, match="ACCOUNT2"):
        prepare(Request([str(first), str(second)], folder))


def test_equal_fares_join_no_cards_and_one_new_column_parts_no_series(folder):
    for card, month in product(("1111", "2222"), (1, 2, 3)):
        more = ",x" if (card, month) == ("2222", 3) else ""
        fares = "".join(f"2026-0{month}-1{day},SUBWAY,-2.90{more}\n" for day in range(4))
        header = f"Date,Description,Amount{more and ',Note'}"
        (folder / f"card{card}-2026-0{month}.csv").write_text(f"{header}\n{fares}")
    with pytest.raises(AmbiguityError, match=r"ACCOUNT3\n"):
        prepare(Request(sorted(map(str, folder.glob("card*"))), folder))


def test_an_opening_balance_does_not_swallow_a_transfer_that_was_under_way(folder):
    savings, header = "Assets:Bank:Savings", "Date,Description,Amount,Balance"
    out = "2026-06-01,ZORBIX,-20.00,980.00\n2026-06-16,TRANSFER TO SAVINGS,-300.00,680.00"
    into = "2026-06-17,TRANSFER FROM CHECKING,300.00,800.00\n2026-06-28,INTEREST PAID,2.00,802.00"
    for name, rows in ("a.csv", out), ("b.csv", into):
        (folder / name).write_text(f"{header}\n{rows}\n")
    run("classify", "a.csv", "b.csv", "--account", CHECKING, "--account", savings, "--write")
    text = (folder / "main.beancount").read_text(encoding="utf-8")
    assert not loader.load_string(f"{text}\n2026-07-01 balance {savings} 802.00 USD\n")[1]


def after_checking(folder, rows, header):
    """Two transfers that checking's import booked, and then the first statement of savings."""
    path = folder / "main.beancount"
    for day in "05-16", "06-16":
        with path.open("a", encoding="utf-8") as ledger:
            ledger.write(f'2026-{day} * "To savings"\n  {CHECKING} -300.00 USD\n')
            ledger.write(f'    ledgertot-id: "1:{day}"\n  Assets:Bank:Savings\n')
    (folder / "b.csv").write_text(f"{header}\n{rows}\n")
    report = run("classify", "b.csv", "--account", "Assets:Bank:Savings", "--write").stdout
    return " ".join(report.split()), path.read_text(encoding="utf-8")


def test_an_account_that_only_transfers_have_touched_gets_its_opening_balance(folder):
    rows = "2026-06-17,TRANSFER FROM CHECKING,300.00,1800.00\n2026-06-28,INTEREST PAID,2.00,1802.00"
    report, text = after_checking(folder, rows, "Date,Description,Amount,Balance")
    assert "Its pad also offsets the 300.00 USD" in report
    assert not loader.load_string(f"{text}2026-07-01 balance Assets:Bank:Savings 1802.00 USD\n")[1]


def test_an_account_that_only_transfers_have_touched_is_said_to_start_at_nil(folder):
    report, _ = after_checking(folder, "2026-06-28,INTEREST PAID,2.00", "Date,Description,Amount")
    assert "Assets:Bank:Savings starts at 0" in report


def test_a_pad_stays_if_the_older_statement_opens_with_another_amount(folder):
    run("classify", "in/Bank4471_20260328.csv", "--account", CHECKING, "--write")
    january = run("classify", "in/Bank4471_20260128.csv", "--account", CHECKING).stdout
    assert "moves to" not in january
    assert "has no opening balance" in " ".join(january.split())


def test_the_opening_balance_of_a_fed_account_swallows_no_transfer_of_its_run(folder):
    savings, header = "Assets:Bank:Savings", "Date,Description,Amount,Balance"
    with (folder / "main.beancount").open("a", encoding="utf-8") as ledger:
        ledger.write(f'2026-05-16 * "To savings"\n  {CHECKING} -300.00 USD\n')
        ledger.write(f'    ledgertot-id: "1:05"\n  {savings}\n')
    (folder / "a.csv").write_text(
        "Date,Description,Amount\n2026-06-16,TRANSFER TO SAVINGS,-300.00\n"
    )
    into = "2026-06-17,TRANSFER FROM CHECKING,300.00,1800.00\n2026-06-28,INTEREST PAID,2.00,1802.00"
    (folder / "b.csv").write_text(f"{header}\n{into}\n")
    run("classify", "a.csv", "b.csv", "--account", CHECKING, "--account", savings, "--write")
    text = (folder / "main.beancount").read_text(encoding="utf-8")
    assert not loader.load_string(f"{text}\n2026-07-01 balance {savings} 1802.00 USD\n")[1]


def test_a_pad_moves_before_older_rows_that_are_all_booked_already(folder):
    header = "Date,Description,Amount,Balance"
    rows = "2026-06-16,TRANSFER FROM CHECKING,300.00,1800.00\n2026-06-28,INTEREST PAID,2.00,1802.00"
    after_checking(folder, rows, header)
    (folder / "a.csv").write_text(f"{header}\n2026-05-16,TRANSFER FROM CHECKING,300.00,1500.00\n")
    older = run("classify", "a.csv", "--account", "Assets:Bank:Savings").stdout
    assert "moves to 2026-05-15" in older


def test_a_row_with_its_balance_joins_two_downloads_unless_they_begin_together(folder):
    shared, later = "2026-01-28,INTEREST,4.17,5204.17", "2026-02-27,INTEREST,4.20,5208.37"
    files = {
        1: "2026-01-05,GROCER,-20.11,979.89\n2026-02-20,BAKERY,-3.10,976.79",
        2: f"2026-01-02,DEPOSIT,200.00,5200.00\n{shared}",
        3: f"{shared}\n{later}",
    }
    for number, rows in files.items():
        path = folder / f"activity ({number}).csv"
        path.write_text(f"Date,Description,Amount,Balance\n{rows}\n")
    names, accounts = sorted(map(str, folder.glob("activity*"))), [CHECKING, "Assets:Bank:Savings"]
    result = prepare(Request(names, folder, accounts=accounts)).run()
    assert [each.account for each in result.statements] == [*accounts, accounts[1]]
    (folder / "activity (3).csv").write_text((folder / "activity (2).csv").read_text() + later)
    with pytest.raises(LedgertotError, match="2 times for 3 statements"):
        prepare(Request(names, folder, accounts=accounts))
