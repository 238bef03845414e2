"""The command as a process: its streams, its signals and its exit codes."""

import errno
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pexpect
import pytest
import typer
from typer.testing import CliRunner

import ledgertot
from ledgertot.cli.app import app, main

HOUSEHOLD = Path(__file__).parents[1] / "fixtures/household"
COMMAND = [sys.executable, "-m", "ledgertot"]
COMMANDS = "classify", "read", "check", "repair", "backtest", "rules", "plan", "init"
COLOUR = re.compile(r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])(;\d+)*m")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or a pseudo-terminal")


def environment(**changes):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    unwanted = "NO_COLOR", "FORCE_COLOR", "BEANCOUNT_FILE", "LEDGERTOT_DEBUG"
    kept = {name: value for name, value in os.environ.items() if name not in unwanted}
    return {**kept, "PATH": path, "TERM": "xterm", **changes}


def run(*arguments, stdout=subprocess.PIPE, **changes):
    command, env = [*COMMAND, *arguments], environment(**changes)
    return subprocess.run(command, cwd=HOUSEHOLD, env=env, stdout=stdout, stderr=subprocess.PIPE)


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"ledgertot {ledgertot.__version__}\n"


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_has_examples_and_fits_the_screen(command):
    result = CliRunner().invoke(app, [*command, "-h"], terminal_width=78)
    assert result.exit_code == 0 and "Example" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_help_imports_nothing_heavy():
    imported = run("--help", PYTHONPROFILEIMPORTTIME="1").stderr.decode().split()
    assert "typer" in imported
    assert not {"numpy", "beancount", "rich", "prompt_toolkit", "litellm", "regex"} & {*imported}


def test_an_encoding_that_lacks_a_character_gets_a_stand_in(tmp_path):
    statement = tmp_path / "a.csv"
    statement.write_text("Date,Text,Amount\n2026-01-13,Café 김밥,-2.51\n", encoding="utf-8")
    done = run("classify", statement, "--account", "Assets:Cash", PYTHONIOENCODING="ascii")
    assert done.returncode in (0, 1) and b"Cafe ????" in done.stdout
    assert "Café 김밥".encode() in done.stdout, "the diff stays byte for byte"
    done = run("read", "김.csv", PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr[:15]) == (2, b"error: ??.csv: ")


@pytest.mark.parametrize(
    "arguments", [["--help"], ["read", "card.csv"], ["read", "card.csv", "--format", "json"]]
)
def test_a_closed_pipe_ends_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(*arguments, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_no_result():
    with Path("/dev/full").open("wb") as full:
        done = run("read", "card.csv", "--format", "json", stdout=full)
    assert done.returncode == 2 and done.stderr.startswith(b"error: No space left")


@posix
def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(fifo := tmp_path / "slow.csv")
    # A shell's background job inherits an ignored SIGINT.
    code = "import signal as s; s.signal(2, s.default_int_handler)\n"
    code += "from ledgertot.__main__ import main; main()"
    command = [sys.executable, "-c", code, "read", fifo]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process, fifo.open("wb"):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


@pytest.fixture
def fail_with(monkeypatch, capsys):
    def fail_with(error):
        def load_bytes(path):
            raise error

        monkeypatch.setattr("ledgertot.cli.read.load_bytes", load_bytes)
        monkeypatch.setattr(sys, "argv", ["ledgertot", "read", "a.csv"])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code, capsys.readouterr().err

    monkeypatch.delenv("LEDGERTOT_DEBUG", raising=False)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    return fail_with


def test_a_crash_does_not_pass_for_an_objection(fail_with, monkeypatch):
    code, message = fail_with(KeyError("x"))
    assert code == 2 and "a bug" in message and "LEDGERTOT_DEBUG=1" in message
    assert "Traceback" not in message
    monkeypatch.setenv("LEDGERTOT_DEBUG", "1")
    code, message = fail_with(KeyError("x"))
    assert code == 2 and "Traceback" in message


def test_a_system_error_names_its_file(fail_with):
    code, message = fail_with(PermissionError(errno.EACCES, "Permission denied", "books"))
    assert code == 2 and message.startswith("error: books: Permission denied\n")


def test_an_abandoned_prompt_does_not_pass_for_an_objection(fail_with):
    assert fail_with(EOFError())[0] == 2
    interrupted = typer.Abort()
    interrupted.__context__ = KeyboardInterrupt()
    assert fail_with(interrupted)[0] == 130


@posix
@pytest.mark.parametrize(("changes", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_no_color(changes, coloured):
    arguments = [*COMMAND[1:], "classify", "checking.csv"]
    env = environment(**changes)
    screen = pexpect.spawn(COMMAND[0], arguments, cwd=HOUSEHOLD, env=env, timeout=60).read()
    assert b"Liabilities:Loans" in screen
    assert bool(COLOUR.search(screen.decode())) is coloured


@posix
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_completion_in_a_real_shell(tmp_path):
    (tmp_path / "statement.csv").touch()
    env = environment(HOME=str(tmp_path), PS1="ready> ")
    shell = pexpect.spawn("bash", ["--norc"], cwd=tmp_path, env=env, encoding="utf-8", timeout=60)
    with shell:
        shell.sendline("ledgertot --install-completion && source ~/.bashrc; echo done$?")
        shell.expect_exact("done0")
        for typed, completed in [
            ("ledgertot cla", "ssify"),
            ("--stra", "tegy"),
            ("gr", "eedy"),
            ("stat", "ement.csv"),
        ]:
            shell.send(typed + "\t")
            shell.expect_exact(completed)


@posix
@pytest.mark.parametrize("module", ["typer", "beancount", "numpy._core._multiarray_umath"])
def test_ctrl_c_while_a_library_loads_prints_nothing(module, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.addaudithook(lambda event, args: event == 'import' "
        f"and args[0] == {module!r} and signal.raise_signal(signal.SIGINT))\n"
    )
    done = run("classify", "checking.csv", PYTHONPATH=str(tmp_path))
    assert (done.returncode, done.stderr.strip()) == (130, b"")
