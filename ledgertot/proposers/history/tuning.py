"""Tunes the network to one ledger, by replaying its last months.

The shipped weights are an average over many books. In one ledger a shop's last booking decides,
and in another the card that paid. A replay shows which, and moves each feature's weight a little.
Nothing is stored, so the same ledger always gives the same weights.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ledgertot.model import Account
from ledgertot.model.metadata import as_row
from ledgertot.proposers.history.arrays import Floats, Ints, run_starts
from ledgertot.proposers.history.features import describe
from ledgertot.proposers.history.index import Examples, HistoryIndex
from ledgertot.proposers.history.network import LARGEST_SCORE, Network

# Each period is ranked from the examples before it, which have to be indexed anew. These two keep
# all that to a fraction of a second, so a large ledger gets fewer periods, or none.
_MOST_ROWS, _MOST_INDEXED = 600, 15_000
# A period is a month, as an import is, or longer if that has few rows.
_MONTH, _FEWEST_ROWS = 30, 30
# A ledger's first rows are ranked from next to nothing, unlike those that are to come.
_FIRST_ROWS = 300
# A change of 1 in a weight must make the replay e^(15/2) times likelier. On the public books,
# anything from 10 to 30 does about as well.
_STIFFNESS = 15.0
# The scores span about three times the range of a feature.
_SCORE_UNIT = 3.0
# A cell whose log-odds are this far behind its row's best adds nothing to the fit.
_NEGLIGIBLE = 9.0
# Newton's method has settled by then.
_STEPS = 4


class _Replay(NamedTuple):
    """Rows of the ledger as the network saw them from their past, with a line for each cell."""

    row: Ints
    score: Floats
    features: Floats
    """The score itself, a constant, and then the network's columns."""
    is_right: Floats
    worth: Floats
    """How much the cell's row counts."""


def tuned(
    network: Network,
    examples: Examples,
    accounts: Mapping[str, Account],
    count: int,
    *,
    packs: bool,
) -> Network:
    """The network that would have done best on the last of the first `count` examples."""
    parts = [
        part
        for start, end in _periods(examples.day[:count])
        for part in _replayed(network, HistoryIndex(examples, accounts, start), end, packs=packs)
    ]
    if not parts:
        return network
    change = _fitted(_Replay(*map(np.concatenate, zip(*parts, strict=True))))
    return network.adjusted(1 + change[0] / _SCORE_UNIT, change[1], change[2:])


def _periods(days: Ints) -> Iterator[tuple[int, int]]:
    """Where each period's examples begin and end, newest first."""
    if 2 * len(days) > _MOST_INDEXED:
        return  # One period would cost a large ledger more time than it is worth.
    end, indexed, earliest = len(days), 0, max(len(days) - _MOST_ROWS, _FIRST_ROWS)
    while end - _FEWEST_ROWS >= earliest:
        first = max(min(days[end - 1] - _MONTH + 1, days[end - _FEWEST_ROWS]), days[earliest])
        start = max(int(np.searchsorted(days, first)), earliest)
        if (indexed := indexed + start) > _MOST_INDEXED:
            return
        yield start, end
        end = start


def _replayed(
    network: Network, history: HistoryIndex, end: int, *, packs: bool
) -> Iterator[_Replay]:
    """The examples from the end of `history` on, ranked as rows."""
    examples, start = history.examples, history.count
    names, labels = list(examples.accounts), list(examples.labels)
    rows = [
        as_row(entry, next(p for p in entry.postings if p.account == names[account]))
        for entry, account in zip(
            examples.entries[start:end], examples.account[start:], strict=False
        )
    ]
    truths = np.array([history.label_of(labels[label]) for label in examples.label[start:end]])
    # A payee's move to a new account is one decision, however many of the month's rows it takes.
    moves = examples.text[start:end] * len(labels) + examples.label[start:end]
    _, move, counts = np.unique(moves, return_inverse=True, return_counts=True)
    worth = np.where(np.isin(truths, history.label), 1, 1 / counts[move]).astype(np.float32)
    for batch in describe(history, rows, packs=packs):
        cells, scores = batch.cells, network.scores(batch)
        row = np.array(batch.row_indexes)[cells.row]
        right = cells.label == truths[row]
        kept = right | (scores > cells.row_maxima(scores)[cells.row] - _NEGLIGIBLE)
        own = scores[kept] / _SCORE_UNIT, np.ones(kept.sum())
        features = np.array([*own, *(batch.columns[n][kept] for n in network.columns)], np.float32)
        yield _Replay(start + row[kept], scores[kept], features.T, right[kept], worth[row[kept]])


def _fitted(replay: _Replay) -> Floats:
    """A logistic regression on top of the scores, by Newton's method."""
    _, scores, features, right, worth = replay
    starts = run_starts(replay.row)
    sizes = np.diff(starts, append=len(scores))

    def judged(change: Floats) -> tuple[float, Floats]:
        """The loss with these changes, and the cells' probabilities."""
        changed = scores + features @ change
        odds = np.exp(np.minimum(changed, LARGEST_SCORE, dtype=np.float64))
        totals = 1 + np.add.reduceat(odds, starts)
        loss = worth[starts] @ np.log(totals) - (worth * right) @ changed
        loss += _STIFFNESS / 2 * change @ change
        return float(loss), (odds / np.repeat(totals, sizes)).astype(np.float32)

    change = np.zeros(features.shape[1], np.float32)
    loss, chances = judged(change)
    for _ in range(_STEPS):
        weighed = features * chances[:, None]
        means = np.add.reduceat(weighed, starts)
        slope = (worth * (chances - right)) @ features + _STIFFNESS * change
        spread = (weighed.T * worth) @ features - (means.T * worth[starts]) @ means
        curvature = spread + _STIFFNESS * np.eye(len(change))
        step = np.linalg.solve(curvature, slope).astype(np.float32)
        # A confident error makes a whole step overshoot.
        while (after := judged(change - step))[0] > loss:
            step /= 2
        change, (loss, chances) = change - step, after
    return change
