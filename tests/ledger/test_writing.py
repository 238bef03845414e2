"""Writes that meet editors, other runs, full disks and kills."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from ledgertot.ledger import load_ledger, recover
from ledgertot.ledger.write import journal, writer
from ledgertot.model.changes import EditHeader
from ledgertot.support.errors import LedgerError, WriteError
from tests.ledger.books import BOOK, OPENS, commit, contents, load, purchase, save, spend

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
YEARS = {"main.bean": 'include "2025/a.bean"\n' + OPENS, "2025/a.bean": spend("2025-12-05")}
NEW_YEAR = [purchase("2025-12-31"), purchase("2026-01-01")]
SYSTEM_CALLS = ["open", "fsync", "replace", "link", "unlink", "mkdir", "rmdir", "chmod", "utime"]


@pytest.fixture(autouse=True)
def quick_disk(monkeypatch):
    """A killed process loses nothing that fsync would keep, and thousands of them take a while."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def states(tmp_path):
    """The files of `YEARS` before and after `NEW_YEAR`, which edits two and creates one."""
    ledger = load(tmp_path / "model", YEARS)
    old = contents(tmp_path / "model")
    commit(ledger, NEW_YEAR)
    return old, contents(tmp_path / "model")


def at_step(patch, step, action, *, after=False):
    """Run `action` just before or after the numbered system call. Returns the calls so far."""
    calls = []

    def wrap(real):
        def call(*args, **options):
            calls.append(real.__name__)
            now = len(calls) == step + 1
            if now and not after:
                action()
            result = real(*args, **options)
            if now and after:
                action()
            return result

        return call

    for name in SYSTEM_CALLS:
        patch.setattr(os, name, wrap(getattr(os, name)))
    return calls


def visible(folder):
    return {name: text for name, text in contents(folder).items() if "/." not in "/" + name}


def assert_recovers(folder, old, new):
    for name, text in visible(folder).items():
        assert text in (old.get(name), new[name])
    if visible(folder) not in (old, new):
        assert load_ledger(folder / "main.bean").interrupted
    recover(folder / "main.bean")
    assert contents(folder) in (old, new)
    return contents(folder) == new


def in_child(action):
    pid = os.fork()
    if not pid:
        try:
            action()
        finally:
            os._exit(0)
    return pid


def killed_at(step, action):
    """Whether a process that does `action` got as far as the step at which it dies."""

    def run():
        at_step(pytest.MonkeyPatch(), step, lambda: os._exit(9))
        action()

    return os.waitpid(in_child(run), 0)[1] != 0


def planned(folder):
    ledger = load(folder, YEARS)
    plan = ledger.plan(NEW_YEAR)
    return lambda: ledger.write(plan)


@pytest.mark.parametrize(
    ("error", "after"),
    [
        (OSError(errno.ENOSPC, "No space"), False),
        *((KeyboardInterrupt(), x) for x in (False, True)),
    ],
    ids=["full disk", "Ctrl-C before", "Ctrl-C after"],
)
def test_an_error_at_each_step(tmp_path, monkeypatch, states, error, after):
    def fail():
        raise error

    for step in itertools.count():
        folder, outcome = tmp_path / str(step), "written"
        write = planned(folder)
        with monkeypatch.context() as patch:
            calls = at_step(patch, step, fail, after=after)
            try:
                write()
            except WriteError:
                outcome = "refused"
            except KeyboardInterrupt:
                outcome = "stopped"
        if outcome == "refused":
            assert contents(folder) == states[0]
        assert visible(folder) in states
        assert assert_recovers(folder, *states) or outcome != "written"
        if len(calls) <= step:
            break
    assert step > 30


@posix
def test_a_kill_at_each_step(tmp_path, states):
    outcomes = []
    while killed_at(len(outcomes), planned(folder := tmp_path / str(len(outcomes)))):
        outcomes.append(assert_recovers(folder, *states))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {False, True}


@posix
def test_200_random_kills(tmp_path, states):
    rng = random.Random(1)
    write, started = planned(tmp_path / "timed"), time.perf_counter()
    os.waitpid(in_child(write), 0)
    duration = min(time.perf_counter() - started, 0.02)
    for attempt in range(200):
        write = planned(folder := tmp_path / str(attempt))
        first_step, delay = rng.randrange(45), rng.uniform(0, duration / 20)

        def run(write=write, first_step=first_step, delay=delay):
            # The alarm's default action ends the process wherever it is, as a kill does.
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            alarm = lambda: signal.setitimer(signal.ITIMER_REAL, delay)  # noqa: E731
            at_step(pytest.MonkeyPatch(), first_step, alarm)
            write()

        os.waitpid(in_child(run), 0)
        assert_recovers(folder, *states)


@pytest.fixture
def half_written(tmp_path):
    """A folder in which all but the main file have been written."""
    write, replace = planned(tmp_path / "half"), os.replace

    def die_at_the_main_file(source, target):
        if Path(target).name == "main.bean":
            os._exit(9)
        replace(source, target)

    def run():
        os.replace = die_at_the_main_file
        write()

    os.waitpid(in_child(run), 0)
    return tmp_path / "half"


@posix
@pytest.mark.parametrize("edited", [False, True])
def test_a_kill_at_each_step_of_recovery(tmp_path, states, half_written, edited):
    expected, word = states[1], "Finished"
    if edited:
        expected, word = states[0] | {"main.bean": states[0]["main.bean"] + b"; mine\n"}, "Undid"
        save(half_written, expected["main.bean"])
    untouched = contents(half_written)
    for step in itertools.count():
        root = shutil.copytree(half_written, tmp_path / f"copy{step}") / "main.bean"
        was_killed = killed_at(step, lambda root=root: recover(root))
        recover(root)
        assert contents(root.parent) == expected
        if not was_killed:
            break
    assert contents(half_written) == untouched
    assert recover(half_written / "main.bean").startswith(word)
    assert recover(half_written / "main.bean") is None


@posix
def test_recovery_never_overwrites_the_users_edits(half_written):
    ledger = load_ledger(half_written / "main.bean")
    with pytest.raises(WriteError, match="cut off"):
        ledger.write(ledger.plan([purchase("2025-12-30")]))
    save(half_written, {"main.bean": "; mine\n", "2025/a.bean": "; mine too\n"})
    before = contents(half_written)
    with pytest.raises(WriteError, match="Not written"):
        recover(ledger.path)
    assert contents(half_written) == before


def test_a_journal_from_a_newer_release_is_left_alone(tmp_path):
    path = save(tmp_path, {"main.bean": BOOK, ".main.bean.ledgertot-journal": '{"version": 2}'})
    with pytest.raises(WriteError, match="newer"):
        recover(path)


def test_an_editors_save_at_each_step_survives(tmp_path, monkeypatch, states):
    for step in itertools.count():
        write = planned(folder := tmp_path / str(step))

        def edit(folder=folder):
            with (folder / "main.bean").open("ab") as file:
                file.write(b"; mine\n")

        with monkeypatch.context() as patch:
            calls = at_step(patch, step, edit)
            try:
                write()
                expected = states[1]
            except WriteError:
                expected = states[0]
        if len(calls) <= step:
            break
        assert contents(folder) == expected | {"main.bean": expected["main.bean"] + b"; mine\n"}


@pytest.mark.parametrize("name", ["main.bean", "d/other.bean", "d/appeared.bean", "new.bean"])
def test_any_change_since_the_load_stops_the_write(tmp_path, name):
    ledger = load(tmp_path, {"main.bean": 'include "d/*"\n' + BOOK, "d/other.bean": ""})
    plan = ledger.plan([purchase()], tmp_path / "new.bean")
    save(tmp_path, {name: "; saved meanwhile\n"})
    before = contents(tmp_path)
    with pytest.raises(WriteError, match="changed after") as caught:
        ledger.write(plan)
    assert Path(caught.value.where) == tmp_path / name
    assert contents(tmp_path) == before


@pytest.mark.parametrize("folders_lock", [True, False])
def test_of_runs_at_once_one_writes(tmp_path, monkeypatch, states, folders_lock):
    if not folders_lock:
        monkeypatch.setattr(writer, "_lock_folder", lambda *_: False)
        monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    refused = []

    def run(write):
        try:
            write()
        except WriteError as error:
            refused.append(error.problem)

    threads = [threading.Thread(target=run, args=[planned(tmp_path / "a")]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert ["changed after" in problem for problem in refused] == [True] * 3
    assert contents(tmp_path / "a") == states[1]


@pytest.mark.parametrize("folders_lock", [True, False])
def test_a_held_lock_stops_a_run_with_another_cache_folder(tmp_path, monkeypatch, folders_lock):
    if not folders_lock:
        monkeypatch.setattr(writer, "_lock_folder", lambda *_: False)
        monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    write = planned(tmp_path)
    monkeypatch.setattr(writer, "_PATIENCE_SECONDS", 0.05)
    with writer.locked([tmp_path / "main.bean"]):
        monkeypatch.setenv("LEDGERTOT_CACHE_DIR", str(tmp_path / "elsewhere"))
        with pytest.raises(WriteError, match="another"):
            write()


@posix
def test_symlinks_and_permissions_are_kept(tmp_path):
    real = save(tmp_path, {"real/books.bean": BOOK})
    real.chmod(0o640)
    (tmp_path / "main.bean").symlink_to(real)
    ledger = load_ledger(tmp_path / "main.bean")
    assert ledger.plan([purchase()], real).diff(tmp_path).startswith(b"--- a/real/books.bean\n")
    commit(ledger, [purchase()], tmp_path / "new.bean")
    assert ledger.path.is_symlink()
    assert b"new.bean" in real.read_bytes()
    assert {path.stat().st_mode & 0o777 for path in (real, tmp_path / "new.bean")} == {0o640}


def test_a_read_only_file_has_a_preview_and_no_write(tmp_path):
    ledger = load(tmp_path, BOOK)
    ledger.path.chmod(0o444)
    plan = ledger.plan([purchase()])
    with pytest.raises(WriteError, match="read-only"):
        ledger.write(plan)
    assert contents(tmp_path) == {"main.bean": BOOK.encode()}


def test_drives_without_hard_links(tmp_path, monkeypatch, states):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links")

    monkeypatch.setattr(os, "link", refuse)
    planned(tmp_path / "a")()
    assert contents(tmp_path / "a") == states[1]


@pytest.fixture
def encrypt(monkeypatch):
    if not shutil.which("gpg") or not shutil.which("gpg-agent"):
        pytest.skip("needs gpg")
    with tempfile.TemporaryDirectory() as home:  # Short, for the agent's socket.
        monkeypatch.setenv("GNUPGHOME", home)
        settings = "batch\nquiet\npinentry-mode loopback\npassphrase test\ns2k-count 65536\n"
        Path(home, "gpg.conf").write_text(settings)
        yield lambda text: subprocess.check_output(["gpg", "--symmetric"], input=text.encode())
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=False)


def test_encrypted_files_are_read_and_never_written(tmp_path, encrypt):
    secret = encrypt(spend())
    ledger = load(tmp_path, {"main.bean": 'include "a.gpg"\n' + OPENS, "a.gpg": secret})
    (entry,) = ledger.snapshot.entries
    assert not ledger.can_edit(entry)
    with pytest.raises(LedgerError, match="encrypted"):
        ledger.plan([EditHeader(entry, flag="!")])
    plan = ledger.plan([purchase()])
    assert ledger.verify(plan, full=True) == []
    assert b"10.00" not in plan.diff(tmp_path)
    with pytest.raises(WriteError, match="--into"):
        ledger.write(plan)
    assert len(commit(ledger, [purchase()], ledger.path).snapshot.entries) == 2
    assert contents(tmp_path).keys() == {"main.bean", "a.gpg"}
    assert contents(tmp_path)["a.gpg"] == secret
    with pytest.raises(LedgerError, match="cannot decrypt"):
        load(tmp_path, {"b.gpg": b"garbage"})


def test_a_drives_own_cache_is_flushed_where_the_system_can(tmp_path, monkeypatch):
    fcntl, asked = pytest.importorskip("fcntl"), []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    journal.sync_folder(tmp_path)
    assert asked == [51]
