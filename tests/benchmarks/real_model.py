"""Whether a real model helps with payees that a book has never had.

usage: python -m tests.benchmarks.real_model BOOK ACCOUNT --model NAME [--api-base URL]

The book is cut where 100 new payees are still to come. Their first rows are ranked without the
model, by the model alone, and by both. Replies are cached, so a second run makes no call.
"""

import argparse
import time
from pathlib import Path

from ledgertot.ledger import load_ledger
from ledgertot.model import Ranking
from ledgertot.payees.names import merchant_key
from ledgertot.proposers.history import HistoryProposer
from ledgertot.proposers.history.network import from_json
from ledgertot.proposers.llm import ModelProposer, ModelSettings
from ledgertot.workflows.backtest.replay import before, monthly_statements
from tests.training.ledgers import opened_at_once

PAYEES = 100
MOST_SECONDS = 1800


def new_payees(snapshot, account, history):
    """The last day from which there are enough new payees, and the first row of each."""
    later = []
    for start, statements in reversed(monthly_statements(snapshot, {account}).items()):
        later = statements[account] + later
        seen = history.before(start, snapshot.accounts).has_seen([each.row for each in later])
        firsts = {}
        for each, is_seen in zip(later, seen, strict=True):
            if not is_seen:
                firsts.setdefault(merchant_key(each.row.description), each)
        if len(firsts) >= PAYEES:
            break
    return start, list(firsts.values())[:PAYEES]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("account")
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base")
    parser.add_argument("--weights", type=Path, help="the ranker's, fitted without this book")
    args = parser.parse_args()
    snapshot = opened_at_once(load_ledger(args.book).snapshot)
    network = args.weights and from_json(args.weights.read_text(encoding="utf-8"))
    whole = HistoryProposer(snapshot, network=network)
    start, booked = new_payees(snapshot, args.account, whole)
    history, rows = whole.before(start, snapshot.accounts), [each.row for each in booked]
    # A local server answers in turn, so a call may wait for most of the run.
    settings = ModelSettings(args.model, args.api_base, max_calls=12, timeout=MOST_SECONDS)
    # With a threshold of 1 every row is asked about, whatever the weights are.
    model = ModelProposer(settings, before(snapshot, start), history.similar, 1.0, assertions=())
    began, ranked = time.monotonic(), history.propose(rows)
    ways = {
        "without the model": ranked,
        "the model alone": model.propose(rows, [Ranking()] * len(rows)),
        "both": model.propose(rows, ranked),
    }
    for name, rankings in ways.items():
        firsts = [set(r.suggestions[0].accounts) if r.suggestions else None for r in rankings]
        right = sum(first == each.accounts for first, each in zip(firsts, booked, strict=True))
        print(f"{name}: {right} of {len(rows)} right, {firsts.count(None)} unanswered")
    print(f"{model.usage}; {time.monotonic() - began:.0f} s", *model.warnings, sep="\n")


if __name__ == "__main__":
    main()
