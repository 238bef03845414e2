"""`check --staged` judges what git is about to commit."""

import os
import subprocess
from pathlib import Path

import pytest

from ledgertot.support.errors import ConfigError
from tests.workflows.homes import Home, run

MAIN, YEAR, NEXT = Path("books/main.beancount"), Path("books/2025.bean"), Path("books/2026.bean")
BROKEN = "2025-12-01 balance Assets:Bank 1.00 USD\n"


def git(*words):
    author = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    subprocess.run(["git", *author, *words], check=True, capture_output=True)


def staged(*arguments):
    result = run("check", "--staged", *arguments)
    return result.exit_code, result.output


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("GIT_", "BEANC", "PRE_COMMIT"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    MAIN.parent.mkdir()
    MAIN.write_text('include "2025.bean"\n')
    YEAR.write_text(Home().text())
    git("init")
    git("add", "--all")
    git("commit", "-m", "Start")


@pytest.mark.parametrize("include", ["2026.bean", "*6.bean"])
@pytest.mark.parametrize("announced", [False, True])
def test_an_included_file_must_be_in_the_commit(include, announced):
    NEXT.write_text("")
    MAIN.write_text(f'include "2025.bean"\ninclude "{include}"\n')
    git("add", MAIN)
    if announced:
        git("add", "--intent-to-add", NEXT)
    assert staged() == (1, f"{MAIN}:2: the commit lacks this included file; run: git add {NEXT}\n")
    git("add", NEXT)
    assert staged() == (0, "")


def test_a_file_that_git_ignores_stays_behind_on_purpose():
    NEXT.write_text("")
    Path(".gitignore").write_text("2026.bean\n")
    MAIN.write_text('include "2025.bean"\ninclude "2026.bean"\n')
    git("add", MAIN)
    assert staged() == (0, "")


@pytest.mark.parametrize(
    "words", [("rm", YEAR), ("rm", "--cached", YEAR), ("mv", YEAR, "books/old.txt")]
)
def test_an_included_file_cannot_leave(words):
    git(*words)
    code, output = staged()
    assert code == 1 and "2025.bean" in output


def test_the_staged_text_counts_and_not_the_one_on_the_disk(monkeypatch):
    YEAR.write_text(Home().text() + BROKEN)
    git("add", YEAR)
    YEAR.write_text(Home().text())
    assert staged()[0] == 1
    monkeypatch.setenv("PRE_COMMIT", "1")
    assert staged(str(YEAR)) == (0, ""), "`pre-commit run --all-files` is about the disk"


def test_a_commit_that_touches_no_ledger_checks_none():
    YEAR.write_text(Home().text() + BROKEN)
    git("commit", "-am", "Break")
    Path("notes.txt").write_text("")
    git("add", "notes.txt")
    assert staged() == staged("--ledger", str(MAIN)) == (0, "")


def test_a_commit_of_the_configuration_or_a_rule_alone_is_judged():
    config, rules = Path("books/ledgertot.toml"), Path("books/rules.toml")
    config.write_text("bogus = 1\n")
    git("add", config)
    with pytest.raises(ConfigError, match="bogus"):
        staged()
    config.write_text('rules = ["rules.toml"]\n')
    rules.write_text("version = 1\n")
    git("add", "--all")
    assert staged() == (0, "")
    git("commit", "-m", "Configure")
    rules.write_text('version = 1\n[[rule]]\nforbid = "Expenses"\n')
    git("add", rules)
    code, output = staged()
    assert code == 1 and "2025.bean" in output
