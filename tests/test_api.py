import doctest
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ledgertot
from ledgertot import api
from ledgertot.cli.app import app

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "docs/api.md"


@pytest.fixture(autouse=True)
def household(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "fixtures/household", tmp_path, dirs_exist_ok=True)
    monkeypatch.delenv("BEANCOUNT_FILE", raising=False)
    monkeypatch.chdir(tmp_path)


def test_the_manuals_examples():
    failed, tried = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert tried and not failed


def test_every_public_name_exists_and_is_in_the_manual():
    assert ledgertot.__all__ == api.__all__
    manual = MANUAL.read_text(encoding="utf-8")
    for name in ledgertot.__all__:
        assert getattr(ledgertot, name) is getattr(api, name)
        assert f"`{name}" in manual and name in dir(ledgertot)
    assert not hasattr(ledgertot, "Snapshot")


def test_importing_the_package_loads_nothing_else():
    code = "import sys, ledgertot; print(*(m for m in sys.modules if m.startswith('ledgertot')))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["ledgertot"]


def test_the_report_is_what_the_command_line_prints():
    balance = "2026-02-01 Expenses:Haircuts 1.00 USD"
    flags = "--rules", "rules.toml", "--balance", balance, "--format", "json"
    printed = CliRunner().invoke(app, ["classify", "checking.csv", "card.csv", *flags]).stdout
    result = ledgertot.classify(
        [Path("checking.csv"), "card.csv"], rules=Path("rules.toml"), balances=balance
    )
    assert json.loads(json.dumps(ledgertot.report(result, Path.cwd()))) == json.loads(printed)


def test_nothing_is_written_while_an_oracle_objects():
    before = Path("main.beancount").read_bytes()
    with pytest.raises(ledgertot.WriteError):
        balance = "2026-01-20 Assets:Bank:Checking 1.23 USD"
        ledgertot.classify("checking.csv", balances=balance, write=True)
    assert Path("main.beancount").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"statements": []}, ledgertot.ConfigError),
        ({"statements": "missing.csv"}, ledgertot.StatementError),
        ({"statements": "card.csv", "ledger": "missing.bean"}, ledgertot.LedgerError),
        ({"statements": "card.csv", "rules": "missing.toml"}, ledgertot.RuleError),
    ],
)
def test_bad_input_raises_its_own_error(arguments, error):
    with pytest.raises(error):
        ledgertot.classify(**arguments)
