"""The hook, installed by the real pre-commit from a repository of this source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ledgertot.workflows.init import Stanza
from tests.workflows.homes import BANK, LOANS, SALARY, Home, swapped

PROJECT = Path(__file__).parent.parent
PACKAGED = ".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"


def test_a_bad_commit_is_refused_with_the_cause_and_accepted_after_repair(tmp_path):
    # The user's git settings could sign commits or move the hooks.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "BEANCOUNT_"))}
    environment |= {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
        # Compiling numpy and the rest ahead would double the time of the install.
        # pip reads this as the value of `compile`, so 0 turns it off.
        "PIP_NO_COMPILE": "0",
    }

    def call(folder, *command, check=True):
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert not (check and done.returncode), done.stdout
        return done

    def commit(folder, check=True):
        call(folder, "git", "add", "--all")
        author = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
        return call(folder, "git", *author, "commit", "-m", "Change", check=check)

    source, books = tmp_path / "ledgertot", tmp_path / "books"
    for name in ("ledgertot", "rules"):
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in PACKAGED:
        shutil.copy(PROJECT / name, source)
    call(source, "git", "init")
    commit(source)
    stanza = Stanza(source.as_posix(), call(source, "git", "rev-parse", "HEAD").stdout.strip())

    books.mkdir()
    call(books, "git", "init")
    (books / ".pre-commit-config.yaml").write_text(f"{stanza}\n")
    (books / "main.beancount").write_text('include "2025.bean"\n')
    home, year = Home(), books / "2025.bean"
    year.write_text(home.text())
    commit(books)
    call(books, sys.executable, "-m", "pre_commit", "install")

    loan = home.add("2025-06-10", "Upstart 4471", BANK, "5000.00", LOANS)
    year.write_text(swapped(home.text(), loan, LOANS, SALARY))
    refused = commit(books, check=False)
    assert refused.returncode == 1
    assert f"is in {SALARY}; in {LOANS} the balance holds" in refused.stdout
    assert f"+  {LOANS}" in refused.stdout

    call(books, sys.executable, "-m", "ledgertot", "repair", "--write")
    assert year.read_text() == home.text()
    assert "Passed" in commit(books).stdout
    assert call(books, "git", "rev-list", "--count", "HEAD").stdout == "2\n"
    assert call(books, "git", "status", "--porcelain").stdout == ""

    year.unlink()
    refused = commit(books, check=False)
    assert refused.returncode == 1 and "2025.bean" in refused.stdout
