import datetime as dt
import shlex
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import pytest

import ledgertot
from ledgertot.integrations.beangulp import StatementImporter, hook
from tests.integrations.running import (
    CARD,
    CHECKING,
    SAVINGS,
    Verbatim,
    append,
    errors,
    legs,
    run,
    transactions,
)
from tests.workflows.homes import run as command

pytestmark = pytest.mark.usefixtures("home")
EXTRACT = "extract", "-e", "main.beancount"
STRANGE = "Date,Text,Amount\n2026-01-13,ZXQV,-2.51\n2026-01-14,QQQQ,-3.17\n"
TWO_ACCOUNTS = """Date,Account Number,Description,Amount
2026-01-13,11112209,COMCAST CABLE,-70.00
2026-01-14,11112209,GEICO AUTO PREM,-104.33
2026-01-30,11117730,INTEREST PAID,46.10
"""


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return str(Path(name).absolute())


def takers(path, *importers):
    return [each.account(path) for each in importers if each.identify(path)]


def everyone():
    return [StatementImporter(account) for account in (CHECKING, SAVINGS, CARD)]


def gist(entry):
    postings = [(p.account, p.units, p.meta.get("ledgertot-id")) for p in entry.postings]
    return str((entry.date, entry.flag, entry.payee, entry.narration, postings))


def test_the_manuals_script_books_a_month_as_the_command_line_does(documented):
    before = Path("main.beancount").read_text()
    Path("rules.toml").unlink()
    command = [sys.executable, *shlex.split(documented["sh"])[1:]]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "warning" not in done.stderr
    ledgertot.classify(sorted(Path("downloads").iterdir()), write=True)
    theirs = transactions(Path("main.beancount").read_text().removeprefix(before))
    assert sorted(map(gist, transactions(done.stdout))) == sorted(map(gist, theirs))
    written("main.beancount", before + done.stdout)
    assert errors() == [] and done.stdout.count(" balance ") == 2
    again = run(everyone(), *EXTRACT, "downloads").stdout
    assert transactions(again) == [] and " balance " not in again


def test_the_ledger_tells_whose_a_file_is():
    importers = everyone()
    for name, account in ("checking", CHECKING), ("savings", SAVINGS), ("card", CARD):
        path = written("export.csv", Path(f"downloads/{name}.csv").read_text())
        assert takers(path, *importers) == [account]


def test_an_unclear_file_goes_to_a_lone_importer_only():
    path = written("export.csv", STRANGE)
    assert CHECKING in run([StatementImporter(CHECKING)], "identify", path).stdout
    result = run(everyone(), "identify", path)
    assert "OK" not in result.stdout and 'files="PATTERN"' in result.stderr


def test_an_unclear_file_is_left_to_the_importer_that_knows_it():
    path = written("card.txt", STRANGE)
    result = run([StatementImporter(CHECKING), Verbatim()], "identify", path)
    assert (result.exit_code, result.stderr) == (0, "") and "Verbatim" in result.stdout


def test_patterns_outrank_the_ledger():
    importer = StatementImporter(CARD, files=["Visa*.csv"])
    assert takers(written("visa-jan.CSV", STRANGE), importer) == [CARD]
    assert takers("downloads/card.csv", importer) == []


def test_the_configuration_tells_whose_a_file_is():
    written("ledgertot.toml", f'[accounts."{SAVINGS}"]\nfiles = ["export*"]\n')
    assert takers(written("export.csv", STRANGE), *everyone()) == [SAVINGS]


def test_a_number_picks_one_account_from_a_file_of_several():
    path = written("all.csv", TWO_ACCOUNTS)
    assert takers(path, StatementImporter(CARD, number="4417")) == []
    result = run([StatementImporter(SAVINGS, number="7730")], *EXTRACT, path)
    assert [legs(entry)[0] for entry in transactions(result.stdout)] == [(SAVINGS, "46.10")]


@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.7", b"PK\x03\x04", bytes(range(256)), b"Dear customer,\n"]
)
def test_other_files_are_passed_over(content):
    Path("other").write_bytes(content)
    assert StatementImporter(CHECKING).identify("other") is False


def test_identify_never_raises(capsys):
    importer = StatementImporter(CHECKING)
    assert not any(map(importer.identify, ["missing.csv", "downloads", "main.beancount", "\0"]))
    written("ledgertot.toml", "version = [")
    assert importer.identify("downloads/checking.csv") is False
    assert "ledgertot.toml" in capsys.readouterr().err


def test_a_broken_file_with_the_right_name_is_reported():
    result = run([StatementImporter(CARD, files="visa*")], *EXTRACT, written("visa.csv", ""))
    assert result.exit_code == 1
    assert "the file is empty" in result.stderr and "Traceback" not in result.stderr


def test_a_question_names_the_argument_that_answers_it():
    path = written("a.csv", "Date,Text,Amount\n03/04/2026,KIOSK,-2.50\n")
    result = run([StatementImporter(CARD, files="a.csv")], "extract", path)
    assert result.exit_code == 1 and 'date_order="dmy"' in result.stderr
    importer = StatementImporter(CARD, files="a.csv", date_order="dmy", currency="USD")
    (entry,) = transactions(run([importer], "extract", path).stdout)
    assert entry.date == importer.date(path) == dt.date(2026, 4, 3)


def test_twins_survive_a_hook_that_copies_each_entry():
    def copying(extracted, existing):
        return [(path, list(map(deepcopy, entries)), *rest) for path, entries, *rest in extracted]

    path = written("a.csv", "Date,Text,Amount\n" + "2026-01-14,COFFEE,-6.50\n" * 2)
    importer = StatementImporter(CHECKING, files="a.csv")
    result = run([importer], *EXTRACT, path, hooks=[copying, hook])
    assert [len(entry.postings) for entry in transactions(result.stdout)] == [2, 2]


def test_a_misspelt_account_is_reported(capsys):
    assert not StatementImporter("Assets:Bank:Cheking").identify("downloads/checking.csv")
    assert f"Did you mean {CHECKING}?" in capsys.readouterr().err


def test_a_misspelt_option_is_refused():
    with pytest.raises(ledgertot.ConfigError, match="Did you mean date_order"):
        StatementImporter(CARD, dateorder="dmy")


def test_without_the_hook_duplicates_are_exact_and_one_to_one():
    for amount in "41.00", "6.50":
        append(f'2026-01-13 * "Shop"\n  {CARD}  -{amount} USD\n  Expenses:Gifts\n')
    rows = "2026-01-13,DENTIST,-42.00\n" + "2026-01-14,COFFEE,-6.50\n" * 2
    path = written("a.csv", "Date,Text,Amount\n" + rows)
    result = run([StatementImporter(CARD, files="a.csv", sign="keep")], *EXTRACT, path, hooks=[])
    assert [legs(entry) for entry in transactions(result.stdout)] == [
        [(CARD, "-42.00")],
        [(CARD, "-6.50")],
    ]


def test_a_file_that_one_importer_names_is_no_others():
    path = written("visa.csv", Path("downloads/checking.csv").read_text())
    result = run(
        [StatementImporter(CHECKING), StatementImporter(CARD, files="visa*")], "identify", path
    )
    assert result.exit_code == 0 and CARD in result.stdout and CHECKING not in result.stdout


def test_an_unreadable_statement_that_nobody_names_gets_one_warning():
    result = run(everyone(), "identify", written("export.csv", ""))
    assert result.stderr.count("the file is empty") == 1


def test_a_wallets_importer_is_told_who_paid():
    append("2025-06-30 open Assets:Venmo\n")
    header = "ID,Datetime,Type,Note,From,To,Amount (total),Funding Source"
    path = written(
        "v.csv", f"{header}\n71,2026-01-17,Payment,tea,Me,Bo Chen,-7.10,Oak Bank *9911\n"
    )
    asked = run([StatementImporter("Assets:Venmo", files="v.csv")], *EXTRACT, path)
    assert f'funding="9911={CHECKING}"' in asked.stderr
    importer = StatementImporter("Assets:Venmo", files="v.csv", funding=f"9911={CHECKING}")
    assert legs(transactions(run([importer], *EXTRACT, path).stdout)[0])[0] == (CHECKING, "-7.10")


@pytest.mark.parametrize(("day", "new"), [("19", ["GEICO"]), ("24", ["GEICO", "VENMO"])])
def test_last_weeks_payment_from_a_wallet_does_not_swallow_this_weeks(day, new):
    append("2025-06-30 open Assets:Venmo\n")
    header = "ID,Datetime,Type,Note,From,To,Amount (total),Funding Source"
    paid = "71,2026-01-17,Payment,cleaning,Me,Bo Chen,-120.00,Oak Bank *9911"
    importer = StatementImporter("Assets:Venmo", files="v.csv", funding=f"9911={CHECKING}")
    append(run([importer], *EXTRACT, written("v.csv", f"{header}\n{paid}\n")).stdout)
    rows = f"2026-01-19,GEICO AUTO PREM,-104.33\n2026-01-{day},VENMO PAYMENT 3279,-120.00"
    path = written("bank.csv", f"Date,Description,Amount\n{rows}\n")
    entries = transactions(run([StatementImporter(CHECKING, sign="keep")], *EXTRACT, path).stdout)
    assert [(each.payee or each.narration)[:5].upper() for each in entries] == new


SHORT_MONTH = """Date,Description,Amount,Balance
01/02/2026,MAPLE COURT APTS WEB PMTS 581264,-1850.00,11292.63
01/06/2026,WEB PMT 88213 SMT FINL,-250.00,11042.63
01/15/2026,CASCADE INSTRUMENTS PAYROLL,1912.64,12955.27
"""


def test_last_months_equal_pay_does_not_cost_the_balance():
    result = run([StatementImporter(CHECKING)], *EXTRACT, written("short.csv", SHORT_MONTH))
    assert f"2026-01-15 balance {CHECKING} 11042.63 USD" in " ".join(result.stdout.split())


@pytest.mark.parametrize("balance_saved", [False, True])
def test_a_transfer_whose_first_half_was_guessed_wrong_is_not_doubled_quietly(balance_saved):
    ledger = Path("main.beancount")
    ledger.write_text(ledger.read_text().replace("2026-02-01 balance", "; "))
    first = run([StatementImporter(CHECKING)], *EXTRACT, written("short.csv", SHORT_MONTH)).stdout
    guess = legs(transactions(first)[1])[1][0]
    append(first if balance_saved else first.replace("2026-01-15 balance", "; "))
    card = "Date,Description,Amount\n2026-01-07,AUTOPAY PAYMENT - THANK YOU,250.00\n"
    second = run([StatementImporter(CARD, sign="keep")], *EXTRACT, written("pay.csv", card))
    assert [entry.flag for entry in transactions(second.stdout)] == ["!"]
    assert f"change {guess} to {CARD} in that entry" in second.stderr


def test_a_transfer_that_was_booked_twice_is_pointed_out_and_not_moved_away():
    ledger = Path("main.beancount")
    ledger.write_text(ledger.read_text().replace("2026-02-01 balance", "; "))
    first = run([StatementImporter(CHECKING)], *EXTRACT, written("short.csv", SHORT_MONTH)).stdout
    append(first.replace("2026-01-15 balance", "; "))
    append(f'2026-01-07 ! "Autopay"\n  {CARD}  250.00 USD\n    ledgertot-id: "1:0"\n  {CHECKING}\n')
    assert "booked from both of its statements" in command("check").output
    before = ledger.read_text()
    assert command("classify", "short.csv", "--account", CHECKING, "--write").exit_code == 1
    assert ledger.read_text() == before
