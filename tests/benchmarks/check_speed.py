"""What `check` costs beside a cold ``bean-check``, as whole processes.

python -m tests.benchmarks.check_speed [TRANSACTIONS ...]
"""

import datetime as dt
import os
import random
import re
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

REPEATS = 5
START = dt.date(2016, 1, 1)
DAYS = 3650


def ledger_text(count):
    """Ten years on 60 accounts, with a balance assertion each month."""
    rng = random.Random(0)
    accounts = [f"Expenses:Kind{index}" for index in range(59)]
    lines = [f"{START} open {name}" for name in ["Assets:Bank", *accounts]]
    total, month = Decimal(0), START.month
    for index in range(count):
        date = START + dt.timedelta(index * DAYS // count)
        if date.month != month:
            lines.append(f"\n{date} balance Assets:Bank {total} USD")
            month = date.month
        number = Decimal(rng.randint(100, 20_000)).scaleb(-2)
        total -= number
        lines.append(f'\n{date} * "Merchant {rng.randrange(1400)}" "Purchase"')
        lines.append(f"  Assets:Bank  {-number} USD\n  {rng.choice(accounts)}  {number} USD")
    return "\n".join(lines) + "\n"


def cpu_seconds(arguments, folder, expected):
    # Both programs run from compiled modules, as they do once pip has installed them.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode"))}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, *arguments]
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == expected
    return usage.ru_utime + usage.ru_stime


def ledgers(count):
    """Each ledger's name, text and the exit code of `check`."""
    sound = ledger_text(count)
    head, _, tail = sound.rpartition(" balance ")
    before, _, after = head.rpartition("  Assets:Bank  ")
    misfiled = f"{before}  Expenses:Kind0  {after} balance {tail}"
    once = re.sub(r"(?m)^\S+ balance .*\n", "", misfiled, count=misfiled.count(" balance ") - 1)
    return [("sound", sound, 0), ("misfiled", misfiled, 1), ("one-assertion", once, 1)]


def main(counts):
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            jobs = {}
            for name, text, code in ledgers(count):
                Path(folder, f"{name}.bean").write_text(text)
                jobs[f"check, {name}"] = ["-m", "ledgertot", "check", f"{name}.bean"], code
            jobs = {"bean-check": (["-m", "beancount.scripts.check", "-C", "sound.bean"], 0)} | jobs
            times = {name: [] for name in jobs}
            # In turns, so that a busy spell of the machine slows both alike.
            for repeat in range(REPEATS):
                for name, (arguments, code) in jobs.items():
                    if repeat < 2 or not code:
                        times[name].append(cpu_seconds(arguments, folder, code))
        for name, seconds in times.items():
            ratio = min(seconds) / min(times["bean-check"])
            print(f"{count:>8,} {name:<22} {min(seconds):6.2f} s {ratio:5.2f}x", flush=True)


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [10_000])
