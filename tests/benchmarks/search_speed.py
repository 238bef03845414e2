"""The search alone, on simulated statements: its speed, and how often a repair is false.

python -m tests.benchmarks.search_speed [speed|false|true] [TRIALS]
"""

import sys
import time

from ledgertot.search import solve
from tests.search import months


def speed(trials):
    print("rows  asserted  doubts  missing  worst CPU s (prices)  most nodes  complete  rows wrong")
    for periods, accounts, rows in ((1, 12, 484), (12, 9, 401)):
        for doubts, missing in ((2, None), (2, 0), (2, 2), (12, 2)):
            runs = [
                _timed(seed, periods, accounts, rows, doubts, missing) for seed in range(trials)
            ]
            seconds, pricing, nodes, complete, wrong = zip(*runs, strict=True)
            print(
                f"{periods * (rows + 16):4}  {periods * accounts:8}  {doubts:6}  {missing!s:>7}"
                f"  {max(seconds):13.2f} ({max(pricing):.2f})  {max(nodes):10}"
                f"  {sum(complete):6}/{trials}  {sum(wrong) / trials:10.1f}"
            )


def _timed(seed, periods, accounts, rows, doubts, missing):
    """`missing` transactions in each period, besides the repairs; None for nothing wrong at all."""
    books = months.Books(seed)
    for _ in range(periods):
        asserted = books.period(accounts)
        books.routine(rows + 16 * (missing is None), doubts=doubts)
        if missing is not None:
            months.everything(books, asserted)
            for account in asserted[7 : 7 + missing]:
                books.miss(account, months.amount(books.rng))
    start = time.process_time()
    problem = books.priced()
    pricing = time.process_time() - start
    outcome = solve(problem)
    wrong = sum(a != b for a, b in zip(outcome.chosen, books.truth, strict=True))
    return time.process_time() - start, pricing, outcome.stats.nodes, outcome.stats.complete, wrong


def false(trials):
    print("false repairs when a transaction is missing, % (of those, costing under the floor)")
    for style in ("cents", "round", "repeated", "won", "nested"):
        cells = []
        for rows in (20, 100, 500):
            wrong = cheap = 0
            for seed in range(trials):
                books = months.Books(seed, style)
                asserted = books.period(3)
                if style == "nested":
                    books.parents[asserted[1]] = asserted[2]
                books.routine(rows, doubtful=min(0.15, 6 / rows))
                books.miss(asserted[1], months.amount(books.rng, style))
                outcome = solve(books.priced())
                wrong += asserted[1] not in outcome.unmet
                cheap += asserted[1] not in outcome.unmet and outcome.cost < 4
            cells.append(f"{rows} rows {100 * wrong / trials:.1f} ({100 * cheap / trials:.1f})")
        print(f"{style:9}", *cells, sep="   ")


def true(trials):
    print("months wholly right, %")
    kinds = {
        "loan": lambda books, asserted: months.misbooked_loan(books, asserted[1]),
        "transfers": lambda books, asserted: months.shared_transfers(books, *asserted[1:3]),
        "three of nine": lambda books, asserted: months.reimbursables(books, asserted[1]),
        "confident row": lambda books, asserted: months.confident_mistake(books, asserted[1]),
        "all at once": months.everything,
    }
    for name, add in kinds.items():
        cells = []
        for rows in (40, 355):
            right = 0
            for seed in range(trials):
                books = months.Books(seed)
                asserted = books.period(7)
                books.routine(rows, doubtful=min(0.15, 12 / rows))
                add(books, asserted)
                right += list(solve(books.priced()).chosen) == books.truth
            cells.append(f"{rows} rows {100 * right / trials:.1f}")
        print(f"{name:14}", *cells, sep="   ")


if __name__ == "__main__":
    measure = {"speed": speed, "false": false, "true": true}[(sys.argv[1:] or ["speed"])[0]]
    measure(int(sys.argv[2]) if sys.argv[2:] else 3 if measure is speed else 300)
