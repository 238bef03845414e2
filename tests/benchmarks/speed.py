"""`ledgertot classify` beside a cold `bean-check` and smart_importer, as whole processes.

usage: python -m tests.benchmarks.speed [TRANSACTIONS ...] [--rows N] [--peer] [--keep FOLDER]

The ledger has ten years on 60 accounts with 1,400 merchants. The statement has one loan that
only an assertion can place. Times are wall time, the best of --repeats runs.
"""

import argparse
import csv
import datetime as dt
import os
import random
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

BANK, LOAN = "Assets:Bank", "Liabilities:Loan"
START, MONTH = dt.date(2016, 1, 1), dt.date(2026, 1, 1)
MERCHANTS = 1400
EXPENSES = [f"Expenses:Kind{index}" for index in range(57)]
HOUSEHOLD = Path(__file__).parents[2] / "fixtures" / "household"

PEER = """
import csv, datetime
from beancount import loader
from beancount.core import data
from beancount.core.amount import A
from smart_importer import PredictPostings

loader.initialize(use_cache=False)
entries = [
    data.Transaction(
        data.new_metadata("", 0), datetime.date.fromisoformat(day), "*", None, text, set(), set(),
        [data.Posting("Assets:Bank", A(f"{amount} USD"), None, None, None, None)],
    )
    for day, text, amount in list(csv.reader(open("statement.csv")))[1:]
]
existing = loader.load_file("main.beancount")[0]
PredictPostings().hook([("statement.csv", entries, "Assets:Bank", None)], existing)
"""


def purchases(rng):
    """Endless rows, in which a few merchants are frequent and most are rare."""

    def word():
        return "".join(rng.choice("BDFGKLMNPRSTV") + rng.choice("AEIOU") for _ in range(3))

    shops = [(f"{word()} {word()}", rng.choice(EXPENSES)) for _ in range(MERCHANTS)]
    weights = [1 / (rank + 20) for rank in range(MERCHANTS)]
    while True:
        for name, account in rng.choices(shops, weights, k=1000):
            if rng.random() < 0.02:
                yield (
                    f"ACH CREDIT CLIENT {rng.randrange(10**8)}",
                    rng.randint(900, 4000),
                    "Income:Work",
                )
            else:
                spent = Decimal(rng.randint(100, 20_000)).scaleb(-2)
                yield f"POS DEBIT {name} #{rng.randrange(1000)}", -spent, account


def build(folder, transactions, rows):
    source, days = purchases(random.Random(0)), (MONTH - START).days
    lines = [f"{START} open {name}" for name in (BANK, LOAN, "Income:Work", *EXPENSES)]
    total, month = Decimal(0), START.month
    for index in range(transactions):
        day = START + dt.timedelta(index * days // transactions)
        if day.month != month:
            lines.append(f"\n{day} balance {BANK} {total:.2f} USD")
        text, amount, account = next(source)
        total, month = total + amount, day.month
        lines.append(
            f'\n{day} * "{text}"\n  {BANK}  {amount:.2f} USD\n  {account}  {-amount:.2f} USD'
        )
    lines.append(f"\n2026-02-01 balance {LOAN} -5150.00 USD\n")
    (folder / "main.beancount").write_text("\n".join(lines))
    table = [("Date", "Description", "Amount"), (MONTH, "ACH CREDIT ZEPHYR 4471", "5150.00")]
    for index in range(1, rows):
        text, amount, _ = next(source)
        table.append((MONTH + dt.timedelta(index * 31 // rows), text, f"{amount:.2f}"))
    with (folder / "statement.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)


def cost(command, folder, expected=0):
    """Seconds and peak megabytes of one process."""
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *command], cwd=folder, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == expected, command
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def compare(folder, repeats, peer):
    classify = ["-m", "ledgertot", "classify", "statement.csv", "--account", BANK]
    # The loan's assertion fails until the import.
    commands = {
        "bean-check": (["-m", "beancount.scripts.check", "--no-cache", "main.beancount"], 1),
        "classify": (classify, 0),
        "a second time": (classify, 0),
        **({"smart_importer": (["-c", PEER], 0)} if peer else {}),
    }
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as os.environ["LEDGERTOT_CACHE_DIR"]:
            runs.append({name: cost(c, folder, code) for name, (c, code) in commands.items()})
    base = min(run["bean-check"] for run in runs)
    for name in commands:
        seconds, memory = min(run[name] for run in runs)
        print(
            f"  {name:<15}{seconds:7.2f} s {seconds / base[0]:5.2f}x"
            f"{memory:7.0f} MB {memory / base[1]:5.2f}x",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transactions", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", action="store_true", help="needs smart_importer")
    parser.add_argument("--keep", type=Path, help="build the files here, to profile with")
    args = parser.parse_args()
    for name, words in (("--help", ["--help"]), ("demo", ["classify", "checking.csv"])):
        seconds = min(cost(["-m", "ledgertot", *words], HOUSEHOLD)[0] for _ in range(args.repeats))
        print(f"{name}: {seconds:.2f} s")
    for transactions in args.transactions:
        print(f"{transactions:,} transactions, {args.rows:,} rows")
        with tempfile.TemporaryDirectory() as scratch:
            folder = args.keep or Path(scratch)
            folder.mkdir(exist_ok=True)
            build(folder, transactions, args.rows)
            compare(folder, args.repeats, args.peer)


if __name__ == "__main__":
    main()
