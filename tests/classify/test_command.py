"""The command as users run it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from ledgertot.support.installation import how_to_add

HOUSEHOLD = Path(__file__).parents[2] / "fixtures" / "household"


@pytest.fixture
def home(tmp_path):
    return Path(shutil.copytree(HOUSEHOLD, tmp_path / "home"))


def classify(folder, *args, stdin=b"", **env):
    environment = {k: v for k, v in os.environ.items() if k != "BEANCOUNT_FILE"}
    done = subprocess.run(
        [sys.executable, "-m", "ledgertot", "classify", *args],
        cwd=folder,
        input=stdin,
        capture_output=True,
        env=environment | {"COLUMNS": "80", "PYTHONUTF8": "1"} | env,
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_the_demo_backtracks_the_loan_and_changes_nothing(home):
    before = (home / "main.beancount").read_bytes()
    code, out, err = classify(home, "checking.csv", "--explain")
    assert (code, err) == (0, "")
    report = out[out.index("checking.csv →") :]
    assert "Income:Freelance → Liabilities:Loans" in report
    assert "balance oracle: Liabilities:Loans should be -4,000.00 USD" in report
    assert max(map(cell_len, report.splitlines())) <= 80
    assert (home / "main.beancount").read_bytes() == before


def test_the_json_report_keeps_its_contract_whatever_the_hash_seed(home):
    code, out, _ = classify(home, "checking.csv", "--format", "json", PYTHONHASHSEED="1")
    assert classify(home, "checking.csv", "--format", "json", PYTHONHASHSEED="2")[1] == out
    report = json.loads(out)
    assert (code, report["schema"], report["objections"]) == (0, 1, [])
    assert (
        report["rows"][4].items()
        >= {
            "statement": "checking.csv",
            "index": 4,
            "line": 6,
            "date": "2026-01-09",
            "description": "ACH CREDIT LARKSPUR GROUP 4471",
            "amount": "4000.00",
            "currency": "USD",
            "action": "new",
            "postings": [{"account": "Liabilities:Loans", "amount": "-4000.00", "currency": "USD"}],
            "review": False,
            "first_choice": "Income:Freelance",
            "reason": "the only row that meets the balance of Liabilities:Loans on 2026-02-01",
        }.items()
    )
    loan = {"account": "Liabilities:Loans", "status": "repaired", "difference": "0.00"}
    assert report["assertions"][-1].items() >= loan.items()
    assert report["search"].keys() == {"nodes", "pruned", "backtracks", "complete"}


def test_git_applies_the_diff_to_what_write_writes_and_a_rerun_adds_nothing(home, tmp_path):
    files = "checking.csv", "card.csv", "savings.csv"
    copy = Path(shutil.copytree(home, tmp_path / "copy"))
    diff = classify(copy, *files, "--format", "diff")[1]
    subprocess.run(["git", "apply"], cwd=copy, input=diff.encode(), check=True)
    assert classify(home, *files, "--write")[0] == 0
    written = (home / "main.beancount").read_bytes()
    assert written == (copy / "main.beancount").read_bytes()
    assert "Nothing to change." in classify(home, *files, "--write")[1]
    assert (home / "main.beancount").read_bytes() == written


def test_an_objection_exits_1_and_writes_nothing(home):
    before = (home / "main.beancount").read_bytes()
    balance = "2026-02-01 Liabilities:CarLoan -100.00 USD"
    code, out, err = classify(home, "checking.csv", "--balance", balance, "--write")
    assert code == 1
    assert "unexplained" in out and "Likely causes" in " ".join(out.split())
    assert "--allow-unexplained" in err
    assert (home / "main.beancount").read_bytes() == before


def test_a_statements_text_cannot_steer_the_terminal(home):
    rows = b"Date,Description,Amount\n2026-01-03,[red]\x1b[2JSHOP \xec\x8b\x9d\xeb\x8b\xb9,-3.00\n"
    _, out, _ = classify(home, "-", "--account", "Assets:Bank:Checking", stdin=rows)
    assert "\x1b" not in out
    assert "[red]" in out


def test_with_no_ledger_a_starter_is_offered(tmp_path):
    shutil.copy(HOUSEHOLD / "checking.csv", tmp_path)
    code, _, err = classify(tmp_path, "checking.csv")
    assert code == 2 and "--new-ledger main.beancount" in err
    flags = "--new-ledger", "main.beancount", "--currency", "USD", "--account", "Assets:Checking"
    code, out, _ = classify(tmp_path, "checking.csv", *flags, "--write")
    assert code == 0
    assert "No assertion could test" in out
    assert (tmp_path / "main.beancount").read_text().count("ledgertot-id") == 14


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["nothing.csv"], "nothing.csv"),
        (["checking.csv", "--account", "Assets:Bank:Chequing"], "Assets:Bank:Checking"),
        (["checking.csv", "--balance", "tomorrow"], '--balance "tomorrow"'),
        (["checking.csv", "--ledger", "broken.bean"], "broken.bean:1"),
        (["bad.csv", "--account", "Assets:Bank:Checking"], "bad.csv"),
    ],
)
def test_bad_input_exits_2_and_says_where(home, args, said):
    (home / "bad.csv").write_text("Date,Text,Amount\n2026-01-02,A,-1.00\n2026-01-03,B,lots\n")
    if "broken.bean" in args:
        (home / "broken.bean").write_text("2026-01-01 opne Assets:Cash\n")
    before = (home / "main.beancount").read_bytes()
    code, out, err = classify(home, *args, "--write")
    assert (code, out) == (2, "")
    assert said in err and "Traceback" not in err
    assert (home / "main.beancount").read_bytes() == before


@pytest.mark.parametrize("plugin", ["absent_plugin", "crashing"])
def test_nothing_is_written_while_a_plugin_does_not_run(home, plugin):
    (home / "crashing.py").write_text("__plugins__ = ['run']\ndef run(*_): raise TypeError('no')\n")
    ledger = home / "main.beancount"
    ledger.write_text(text := f'plugin "{plugin}"\n{ledger.read_text()}')
    code, _, err = classify(home, "checking.csv")
    assert code == 0 and "will not be written" in " ".join(err.split())
    code, _, err = classify(home, "checking.csv", "--write", "--allow-unexplained")
    assert code == 2 and "main.beancount:1" in err and ledger.read_text() == text
    assert ("pip install" in err) == (plugin == "absent_plugin")


def test_a_uv_tool_is_told_how_to_add_a_package_and_keep_the_others(tmp_path, monkeypatch):
    listed = '{ name = "first", extras = ["llm"] }, { name = "second" }'
    (tmp_path / "uv-receipt.toml").write_text(f"[tool]\nrequirements = [{listed}]\n")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    assert how_to_add("third") == "run: uv tool install 'first[llm]' --with second --with third"


@pytest.mark.parametrize("in_repository", [False, True])
def test_a_diff_from_another_folder_says_where_it_applies(home, in_repository):
    (here := home / "downloads").mkdir()
    if in_repository:
        subprocess.run(["git", "init", "-q", home.parent], check=True)
    top = home.parent if in_repository else home
    _, out, err = classify(here, "../checking.csv", "--ledger", "..", "--format", "diff")
    assert f"start at {top.resolve()};" in err
    subprocess.run(["git", "apply"], cwd=top, input=out.encode(), check=True)
    assert "Nothing to change" in classify(home, "checking.csv")[1]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("output", ["text", "json"])
def test_a_report_that_cannot_be_printed_does_not_hide_the_write(home, output):
    command = [sys.executable, "-m", "ledgertot", "classify", "checking.csv", "--write"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*command, "--format", output], cwd=home, stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 2 and b"Wrote main.beancount" in done.stderr
