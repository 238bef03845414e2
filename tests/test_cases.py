"""Golden cases: all that a user sees of a run, compared with a recording.

Each folder of `cases/` with a `command` file is a case. Its lines run in order, in a copy:

    # A comment                      what the case shows
    base tests/cases/_small          start from this folder's files; NAME.more is appended to NAME
    columns 500                      the terminal's width, in place of 80
    ledgertot ARGUMENT...            may end in `< FILE`, or in `>> FILE`
    python import.py ARGUMENT...     likewise

`expected.txt` has each command's stdout, stderr, changes to files and exit code. To record it anew:

    LEDGERTOT_RECORD=1 pytest tests/test_cases.py

Only the command is imported, so that the cases hold however the modules are arranged.
"""

import difflib
import gc
import hashlib
import io
import json
import os
import re
import runpy
import shlex
import shutil
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

import ledgertot
from ledgertot.cli.app import main
from tests.review.terminal import ENTER, Terminal

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
UNSET = "BEANCOUNT_FILE", "LEDGERTOT_DEBUG", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"
PYTHONS_OWN = "__pycache__", "*.pyc", "*.picklecache"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The current folder, in surroundings that are the same everywhere."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in UNSET:
        monkeypatch.delenv(name, raising=False)
    for name, value in {"COLUMNS": "80", "NO_COLOR": "1", "OPENBLAS_NUM_THREADS": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("LEDGERTOT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    thresholds = gc.get_threshold()
    yield folder
    gc.set_threshold(*thresholds)


def copy_in(folder):
    ignore = shutil.ignore_patterns("command", "expected.txt", "*.more", *PYTHONS_OWN)
    shutil.copytree(folder, Path.cwd(), ignore=ignore, dirs_exist_ok=True)
    for more in folder.glob("*.more"):
        append(more.stem, more.read_bytes())


def append(name, content):
    with Path(name).open("ab") as file:
        file.write(content)


def files():
    paths = (p for p in Path().rglob("*") if p.is_file() and not any(map(p.match, PYTHONS_OWN)))
    return {path.as_posix(): path.read_bytes() for path in paths}


def changes(before, after):
    for name in sorted(before.keys() | after.keys()):
        if name not in after:
            yield f"[deleted {name}]\n"
        elif name not in before:
            yield section(f"created {name}", after[name].decode())
        elif before[name] != after[name]:
            old, new = (each[name].decode().splitlines(keepends=True) for each in (before, after))
            lines = list(difflib.unified_diff(old, new, n=1))[2:]
            yield section(f"changed {name}", "".join(lines))


def section(title, text):
    ending = "" if text.endswith("\n") else "\n[no line end]\n"
    return f"[{title}]\n{text}{ending}"


def run(line):
    words = shlex.split(line)
    sign, name = words[-2:] if words[-2:-1] in (["<"], [">>"]) else (None, None)
    program, *arguments = words[:-2] if sign else words
    stdin = io.TextIOWrapper(io.BytesIO(Path(name).read_bytes() if sign == "<" else b""), "utf-8")
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2)]
    argv = {"ledgertot": [program, *arguments], "python": arguments}[program]
    before = files()
    with (
        patch.multiple(sys, argv=argv, stdin=stdin),
        redirect_stdout(streams[0]),
        redirect_stderr(streams[1]),
        pytest.raises(SystemExit) as leaving,
    ):
        main() if program == "ledgertot" else runpy.run_path(argv[0], run_name="__main__")
    out, err = (stream.detach().getvalue() for stream in streams)
    parts = [f"$ {line}\n"]
    parts += [section(n, text.decode()) for n, text in (("stdout", out), ("stderr", err)) if text]
    parts += [*changes(before, files()), f"[exit {leaving.value.code or 0}]\n"]
    if sign == ">>":
        append(name, out)
    return "".join(parts)


def compare(text, recording):
    text = text.replace(str(Path.cwd()), "<folder>")
    # `init` names the repository and the commit that this copy was installed from.
    text = re.sub(r"^(  - repo|    rev): .*", r"\1: <origin>", text, flags=re.MULTILINE)
    if os.environ.get("LEDGERTOT_RECORD") == "1":
        recording.write_bytes(text.encode())
    expected = recording.read_bytes().decode()
    if text != expected:
        lines = (each.splitlines(keepends=True) for each in (expected, text))
        pytest.fail("".join(difflib.unified_diff(*lines, str(recording), "now")), pytrace=False)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("*/command")))
def test_case(name, monkeypatch):
    commands = []
    for line in (CASES / name / "command").read_text("utf-8").splitlines():
        if line.startswith("base "):
            copy_in(ROOT / line.removeprefix("base "))
        elif line.startswith("columns "):
            monkeypatch.setenv("COLUMNS", line.removeprefix("columns "))
        elif line and not line.startswith("#"):
            commands.append(line)
    copy_in(CASES / name)
    compare("\n".join(map(run, commands)), CASES / name / "expected.txt")


def restore_review(stored, command, home):
    """Put the answers that the release saved where it would have left them."""
    # The file is named for the command and the ledger, and its answers expire.
    key = hashlib.sha256(
        json.dumps([1, command, str(home / "main.beancount")]).encode()
    ).hexdigest()
    saved = Path(os.environ["LEDGERTOT_CACHE_DIR"], "reviews", f"{key}.json")
    saved.parent.mkdir(parents=True)
    answers = stored.read_text("utf-8")
    saved.write_text(re.sub(r'"saved": \d+', f'"saved": {int(time.time())}', answers), "utf-8")
    return saved


def test_a_household_that_the_release_kept_goes_on_unchanged(home, request):
    """The first release made the ledger's January, the settings, the rule and the saved answer."""
    copy_in(CASES / "stored-review" / "household")
    restore_review(CASES / "stored-review" / "household.json", "classify", home)
    before = {path.name: path.read_text("utf-8") for path in home.iterdir()}
    terminal = Terminal(home, "classify", "feb.csv", "--review")
    request.addfinalizer(terminal.close)
    terminal.sees("afresh").press(ENTER).sees("MARLOW DELI", "Question").press(".")
    terminal.sees("Write this?").press("y" + ENTER)
    assert terminal.exit_code() == 0
    after = {path.name: path.read_text("utf-8") for path in home.iterdir()}
    old, new = before.pop("main.beancount"), after.pop("main.beancount")
    assert after == before and new.startswith(old)
    added = re.findall(r'^(\S+) [*!] "(.*)"\n(?: .*\n)*?  (Expenses:\w+)', new[len(old) :], re.M)
    assert len(added) == 4 and added[:3] == [
        ("2026-02-02", "OAK PROPERTY RENT", "Expenses:Rent"),
        ("2026-02-03", "KIPPER BOOKS", "Expenses:Food"),
        ("2026-02-05", "WOLD TYRES", "Expenses:Fuel"),
    ]
    assert new[len(old) :].count(" ! ") == 1 and "exit 0" in run("ledgertot check")


@pytest.mark.parametrize("command", ["classify checking.csv", "repair"])
def test_a_review_that_the_release_saved_is_taken_up(command, home, request):
    """The saved answers are a fixture in a stored format: recording leaves them as they are."""
    case, (name, *arguments) = CASES / "stored-review", command.split()
    copy_in(CASES / "_small")
    copy_in(case / name)
    saved = restore_review(case / f"{name}.json", name, home)

    before, source = files(), str(Path(ledgertot.__file__).parents[1])
    terminal = Terminal(home, name, *arguments, "--review", PYTHONPATH=source)
    request.addfinalizer(terminal.close)
    offer = section("screen", "\n".join(terminal.sees("afresh").lines) + "\n")
    terminal.press(ENTER).sees("Write this?").press("y" + ENTER)
    assert terminal.exit_code() == 0
    assert not saved.exists()
    compare("".join([offer, *changes(before, files())]), case / name / "expected.txt")
