"""Fit the ranker's weights on Beancount books and made-up households.

usage: python -m tests.training.fit_weights BOOK... [--out FILE]

Every account of every ledger is replayed month by month, so each row is described by its past
alone. Leave a book out to measure on it: `tests.benchmarks.accuracy` does that."""

import argparse
import datetime as dt
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.misc.optimizers import adam

from ledgertot.ledger import load_ledger
from ledgertot.model import Row, Snapshot
from ledgertot.payees.names import clean_name
from ledgertot.proposers.history import network
from ledgertot.proposers.history.features import FeatureBatch, describe
from ledgertot.proposers.history.index import Examples, HistoryIndex
from ledgertot.workflows.backtest.replay import (
    LabelledRow,
    before,
    monthly_statements,
    with_statements,
)
from tests.benchmarks.households import CARD_WORDING, CHECKING, ROW_CATEGORY, ROW_TEXT, household
from tests.training.ledgers import (
    backwards,
    known_household,
    narrowed,
    opened_at_once,
    restarted,
    tidied,
)

HOUSEHOLDS = 60
# A row keeps its likeliest candidates, and a random few that stand for all the rest.
LIKELY, RANDOM = 14, 5
WIDTH = LIKELY + RANDOM + 1
NONE = WIDTH
# The books together count for this share of the fit, and each the same.
BOOKS_SHARE = 0.5
# Several small networks, averaged, carry over to other books better than one large one.
NETWORKS, HIDDEN = 5, 24
STEPS, ROWS_A_STEP, DECAY = 4000, 128, 5e-5
RATES = (0.01, 0.01, 0.005, 0.002, 0.0005)

# More of these can never make a candidate less likely, whatever quirks a book has.
RISING = (
    *("text", "share", "votes", "odds", "habit", "name", "used", "refund", "part_refund"),
    *("equal", "opposite", "settles", "nearly", "size", "day", "season", "ending", "sign"),
    *(
        "keeps",
        "burst",
        "category",
        "just",
        "kind_fits",
        "pack",
        "own_worded",
        "own_unnamed_out",
        "own_few",
    ),
    *("family_share", "family_first"),
)


class Lessons(NamedTuple):
    """Rows to learn from, each with `WIDTH` candidates. The right one, if any, is the first."""

    names: tuple[list[str], list[str]]
    columns: np.ndarray
    context: np.ndarray
    offsets: np.ndarray
    """The logarithm of how many candidates each stands for."""
    answers: np.ndarray


Described = tuple[FeatureBatch, np.ndarray]


def as_sent(booked: LabelledRow) -> Row:
    """A made-up household knows the bank's row even where its ledger does not keep it."""
    row, meta = booked.row, booked.entry.meta
    if ROW_TEXT not in meta:
        return row
    text = meta.get(f"{ROW_TEXT} {row.account}", meta[ROW_TEXT])
    return replace(row, description=text, payee="", memo="", category=meta[ROW_CATEGORY])


def from_another_bank(booked: LabelledRow) -> Row:
    """A purchase in other wording than its history has, and in some months on a new card."""
    row = as_sent(booked)
    if not all(name.startswith("Expenses:") for name in booked.accounts):
        return row
    rng = random.Random(f"{row.date:%Y%m}{row.account}")
    wording, account = rng.choice(CARD_WORDING), rng.choice((row.account, "Liabilities:New"))
    name, store = clean_name(row.description).upper(), row.date.toordinal() % 900 + 100
    facts = {"town": rng.choice(("DOVER", "ESSEN")), "date": f"{row.date:%m/%d}", "ref": store**3}
    text = wording.format(name=name, store=store, **facts)
    return replace(row, description=text, payee="", memo="", account=account)


def described(
    snapshot: Snapshot,
    notice: int = 0,
    every: int = 1,
    taught: Snapshot | None = None,
    sent: Callable[[LabelledRow], Row] = as_sent,
) -> Iterator[Described]:
    """Each batch of the replay, with its rows' true labels (-1 for one never seen).

    Accounts that open within `notice` days of a month's start are known when it is booked. The
    history and the accounts are those of `taught`, if it is given.
    """
    taught = taught or snapshot
    examples = Examples(taught)
    own = {name for name in snapshot.accounts if snapshot.holds_money(name)}
    if ROW_TEXT in snapshot.entries[0].meta and CHECKING in own:
        # A made-up loan has no statement, whose rows would send strangers to the bank account.
        own = with_statements(snapshot, own)
    months = list(monthly_statements(snapshot, own, warm_up=0).items())
    for start, statements in months[len(snapshot.entries) % every :: every]:
        known = before(taught, start + dt.timedelta(notice)).accounts
        history = HistoryIndex(
            examples, known, int(np.searchsorted(examples.day, start.toordinal()))
        )
        numbers = {frozenset(label): at for at, label in enumerate(history.labels)}
        booked = [each for statement in statements.values() for each in statement]
        truths = np.array([numbers.get(b.accounts, -1) for b in booked])
        for batch in describe(history, list(map(sent, booked))):
            yield batch, truths[batch.row_indexes]


def lessons(batches: Iterable[Described]) -> Lessons:
    rng, names, found = np.random.default_rng(0), None, []
    for batch, truths in batches:
        names = names or (list(batch.columns), [*batch.context, network.BIAS])
        columns, context = network.matrices(batch, *names)
        named = batch.columns
        promise = 2 * named["text"] + named["text_opposite"] + named["name"] + named["habit_size"]
        promise += named["share_all"] + named["habit_new_payees"] + named["just_opened"]
        promise += named["pack_fit"] + named["pack_share_related"] + named["equal_amount"]
        bounds = np.searchsorted(batch.cells.row, np.arange(len(truths) + 1))
        for row, truth in enumerate(truths):
            cells = np.arange(bounds[row], bounds[row + 1])
            cells = cells[np.argsort(-promise[cells], kind="stable")]
            right = cells[batch.cells.label[cells] == truth]
            wrong = cells[batch.cells.label[cells] != truth]
            rest = wrong[LIKELY:]
            drawn = rng.choice(rest, min(RANDOM, len(rest)), replace=False)
            kept = np.concatenate([right, wrong[:LIKELY], drawn])
            x, offsets = np.zeros((WIDTH, len(names[0])), "f"), np.full(WIDTH, -1e4, "f")
            x[: len(kept)], offsets[: len(kept)] = columns[kept], 0
            if len(drawn):
                offsets[len(kept) - len(drawn) : len(kept)] = np.log(len(rest) / len(drawn))
            found.append((x, context[row], offsets, 0 if len(right) else NONE))
    return Lessons(names, *map(np.array, zip(*found, strict=True)))


def joined(parts: Sequence[Lessons]) -> Lessons:
    return Lessons(parts[0].names, *map(np.concatenate, list(zip(*parts, strict=True))[1:]))


def book_lessons(snapshot: Snapshot) -> Lessons:
    """Accounts opened in advance, or when first needed, and a history that was typed by hand."""
    at_once = opened_at_once(snapshot)
    replays = [described(each) for each in (at_once, backwards(snapshot), *restarted(snapshot))]
    replays += described(snapshot, every=2), described(tidied(at_once), every=2)
    replays.append(described(at_once, every=4, sent=from_another_bank))
    return lessons(batch for replay in replays for batch in replay)


def household_lessons() -> Lessons:
    replays = [described(household(seed), 31, 3) for seed in range(HOUSEHOLDS)]
    for seed in range(HOUSEHOLDS, HOUSEHOLDS * 3 // 2):
        replays.append(described(household(seed), 31, 5, sent=from_another_bank))
    for seed in range(2 * HOUSEHOLDS):
        home = known_household(seed)
        replays.append(described(home, 31, 2))
        if seed % 2:
            replays.append(described(home, 31, 4, narrowed(home, seed)))
        else:
            replays.append(described(home, 31, 5, sent=from_another_bank))
    return lessons(batch for replay in replays for batch in replay)


def train(data: Lessons, chances: np.ndarray, seed: int) -> list[np.ndarray]:
    """One network's weights, by Adam on the cross-entropy. `chances` weighs the rows."""
    rng = np.random.default_rng(seed)
    width, depth = data.columns.shape[2], data.context.shape[1]
    shapes = (width, HIDDEN + 1), (depth, HIDDEN + 1), (HIDDEN,), (depth,)
    free = [rng.normal(0, 0.15, shape) for shape in shapes]
    # Half of the units can only add and half only subtract, so signs alone make a feature rise.
    signs = np.append(np.resize([1, -1], HIDDEN), 1)
    rising = np.array([name.startswith(RISING) for name in data.names[0]])[:, None]
    free[0] *= np.where(rising, 0.4, 1)
    free[1][-1] = (signs < 0) * 1.0
    # Routine rows teach little, so they are drawn less often and count for more when they are.
    share, text = (data.columns[:, 0, data.names[0].index(n)] for n in ("share_all", "text"))
    often = np.where((data.answers == 0) & (share > 0.93) & (text > 0.8), 0.25, 1)
    worth = (chances @ often / often).astype("f")
    shape = STEPS, ROWS_A_STEP
    draws = iter(rng.choice(len(chances), shape, p=chances * often / (chances @ often)))

    def signed(free: list[np.ndarray]) -> list[np.ndarray]:
        from_columns = anp.where(rising, anp.abs(free[0]) * signs, free[0])
        weights = from_columns, free[1], anp.abs(free[2]) * signs[:-1], free[3]
        return [each.astype("f") for each in weights]

    def loss(free: list[np.ndarray], step: int) -> float:
        rows = next(draws)
        losses = cross_entropy(signed(free), *(array[rows] for array in data[1:]))
        return anp.mean(losses * worth[rows]) + DECAY / 2 * sum(anp.sum(w * w) for w in free)

    for rate in RATES:
        free = adam(grad(loss), free, num_iters=STEPS // len(RATES), step_size=rate, b2=0.99)
    return signed(free)


def cross_entropy(
    weights: list[np.ndarray],
    columns: np.ndarray,
    context: np.ndarray,
    offsets: np.ndarray,
    answers: np.ndarray,
) -> np.ndarray:
    """Minus the logarithm of each right answer's probability, as `Network` would give it."""
    from_columns, from_context, output, none = weights
    count, flat = len(answers), columns.reshape(-1, columns.shape[2])
    of_rows = context @ from_context
    hidden = (flat @ from_columns[:, :-1]).reshape(count, WIDTH, -1) + of_rows[:, None, :-1]
    scores = (hidden * (hidden > 0)).reshape(len(flat), -1) @ output + flat @ from_columns[:, -1]
    scores = scores.reshape(count, WIDTH) + of_rows[:, -1:] + offsets
    scores = anp.concatenate([scores, (context @ none)[:, None]], axis=1)
    scores = scores - anp.max(scores, axis=1, keepdims=True)
    # The bound keeps subnormal floats out, which are very slow.
    total = anp.sum(anp.exp(anp.maximum(scores, -30)), axis=1)
    return anp.log(total) - anp.where(answers == NONE, scores[:, NONE], scores[:, 0])


def fit(books: Sequence[Lessons], households: Lessons) -> network.Network:
    """One network whose scores are the mean of several."""
    parts = [*books, households]
    shares = [BOOKS_SHARE / max(len(books), 1)] * len(books) + [1 - BOOKS_SHARE]
    sizes = [len(part.answers) for part in parts]
    chances = np.repeat(np.divide(shares, sizes), sizes)
    data = joined(parts)
    fits = [train(data, chances / chances.sum(), seed) for seed in range(NETWORKS)]
    from_columns, from_context, outputs, nones = zip(*fits, strict=True)

    def side_by_side(layers: Sequence[np.ndarray]) -> np.ndarray:
        linear = np.mean([layer[:, -1] for layer in layers], axis=0)
        return np.column_stack([*(layer[:, :-1] for layer in layers), linear])

    return network.Network(
        *data.names,
        side_by_side(from_columns),
        side_by_side(from_context),
        np.concatenate(outputs) / NETWORKS,
        np.mean(nones, axis=0),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("books", type=Path, nargs="*")
    parser.add_argument(
        "--out", type=Path, default=Path(network.__file__).with_name("weights.json")
    )
    args = parser.parse_args()
    books = [book_lessons(load_ledger(path).snapshot) for path in args.books]
    args.out.write_text(fit(books, household_lessons()).to_json(), encoding="utf-8")
    print(f"wrote {args.out}", file=sys.stderr)


if __name__ == "__main__":
    main()
