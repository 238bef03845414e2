"""Turns features into probabilities: one hidden layer, then a softmax over a row's cells.

`weights.json` is written by `tests/training/fit_weights.py`. `tuning` adjusts it to a ledger.
"""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ledgertot.proposers.history.arrays import Floats
from ledgertot.proposers.history.features import FeatureBatch

BIAS = "bias"
# Candidates scored in one product; all at once would take a fifth of a run's memory.
_AT_A_TIME = 1024
# Keeps `exp` in range.
LARGEST_SCORE = 300


class Network(NamedTuple):
    """The fitted weights, with the names of the cell features and row features that they take."""

    columns: list[str]
    context: list[str]
    from_columns: Floats
    """Features by hidden units. The last unit is linear, the others are rectified."""
    from_context: Floats
    output: Floats
    none: Floats
    """From a row's context to the score of "none of these"."""

    def probabilities(self, batch: FeatureBatch) -> Floats:
        cells = batch.cells
        odds = np.exp(np.minimum(self.scores(batch), LARGEST_SCORE, dtype=np.float64))
        return np.asarray(odds / (1 + cells.row_sums(odds))[cells.row])

    def scores(self, batch: FeatureBatch) -> Floats:
        """Each cell's log-odds against "none of these"."""
        cells = batch.cells
        context = matrices(batch, [], self.context)[1]
        of_rows, scores = context @ self.from_context, np.empty(cells.count, np.float32)
        for start in range(0, cells.count, _AT_A_TIME):
            part = slice(start, start + _AT_A_TIME)
            columns = np.array([batch.columns[name][part] for name in self.columns], np.float32)
            hidden = columns.T @ self.from_columns + of_rows[cells.row[part]]
            scores[part] = hidden[:, -1] + np.maximum(hidden[:, :-1], 0) @ self.output
        return np.asarray(scores - (context @ self.none)[cells.row])

    def adjusted(self, scale: float, shift: float, by_column: Floats) -> "Network":
        """Its scores times `scale`, plus `shift`, plus the cells' features times `by_column`."""
        from_columns, from_context = self.from_columns.copy(), self.from_context.copy()
        from_columns[:, -1] = from_columns[:, -1] * scale + by_column
        from_context[:, -1] *= scale
        from_context[self.context.index(BIAS), -1] += shift
        layers = from_columns, from_context, self.output * scale, self.none * scale
        return Network(self.columns, self.context, *layers)

    def to_json(self) -> str:
        """One feature a line, so that a new fit makes a readable diff."""

        def line(name: str, values: Floats) -> str:
            return f'"{name}":' + json.dumps(values.astype(float).round(4).tolist()).replace(
                " ", ""
            )

        def table(names: list[str], matrix: Floats) -> str:
            return "{\n" + ",\n".join(map(line, names, matrix)) + "\n}"

        parts = [
            '"columns":' + table(self.columns, self.from_columns),
            '"context":' + table(self.context, self.from_context),
            line("output", self.output),
            line("none", self.none),
        ]
        return "{\n" + ",\n".join(parts) + "\n}\n"


def matrices(batch: FeatureBatch, columns: list[str], context: list[str]) -> tuple[Floats, Floats]:
    """The named features as two matrices: cells by features, and rows by features."""
    of_rows = batch.context | {BIAS: np.ones(batch.cells.rows)}
    return (
        np.array([batch.columns[name] for name in columns], np.float32).T,
        np.array([of_rows[name] for name in context], np.float32).T,
    )


def from_json(text: str) -> Network:
    data = json.loads(text)
    columns, context = data["columns"], data["context"]
    tables = [*columns.values()], [*context.values()], data["output"], data["none"]
    return Network([*columns], [*context], *(np.array(table, np.float32) for table in tables))


@cache
def shipped() -> Network:
    """The network in `weights.json`."""
    return from_json(files(__package__).joinpath("weights.json").read_text(encoding="utf-8"))


# For an unseen payee, every account of a plausible kind gets this share of the best probability.
_LEAST = 0.015
# The most that this may add in all: once for assets and liabilities, and once for other accounts.
_MOST_ADDED = 0.08
# The least chance that an unseen payee who pays in far more than anyone before is a lender.
_BORROWED = 0.2
# A payee is unseen when no earlier text is this near, and seen from the higher cosine on.
_UNSEEN, _SEEN = 0.45, 0.75
# Nor is a typed bill unseen, whatever the bank calls it. These are the values of its feature after
# one month with the same amount on the same day, and after four.
_ONCE, A_BILL = 0.3, 0.5
# When a payee's rows have gone to several accounts, each account keeps at least this much of its
# share of them (the smallest in these features), unless an equal amount tells the rows apart.
_KEPT_SHARE = 0.7
_VIEWS = ("share_all", "share_lately", "share_alike", "share_standing")


def with_floors(batch: FeatureBatch, chances: Floats) -> Floats:
    """Raise some small probabilities to a least value, and shrink the row's others to make room.

    The search prices a move at ln(best / p), so these small probabilities decide which rows a
    failing assertion may move. Books have too few new loans and refundable costs for a fit to learn
    them.
    """
    added = _for_split_payees(batch, chances) + _for_unseen_payees(batch, chances)
    return (chances + added) / (1 + batch.cells.row_sums(added))[batch.cells.row]


def _for_split_payees(batch: FeatureBatch, chances: Floats) -> Floats:
    share = np.min([batch.columns[view] for view in _VIEWS], axis=0)
    undecided = (1 - batch.context["top_text_equal"])[batch.cells.row]
    least = _KEPT_SHARE * share * batch.columns["text_cubed"] * undecided
    return np.asarray(np.maximum(least - chances, 0))


def _for_unseen_payees(batch: FeatureBatch, chances: Floats) -> Floats:
    cells, columns = batch.cells, batch.columns
    unseen = np.clip((_SEEN - batch.context["nearest"]) / (_SEEN - _UNSEEN), 0, 1) ** 2
    due = batch.context["top_equal_typed_due"]
    unseen *= np.clip((A_BILL - due) / (A_BILL - _ONCE), 0, 1)
    least = _LEAST * unseen * cells.row_maxima(chances)
    lacking = np.maximum(least[cells.row] - chances, 0) * (1 - columns["is_split"])
    holds_money = columns["is_asset"] + columns["is_liability"]
    added = np.zeros(cells.count)
    for plausible in (holds_money, columns["kind_fits"]):
        wanted = lacking * plausible
        added += wanted * (_MOST_ADDED / np.maximum(cells.row_sums(wanted), _MOST_ADDED))[cells.row]
    lender = columns["is_liability"] * (1 - columns["is_split"])
    borrowed = (_BORROWED * unseen * batch.windfall / np.maximum(cells.row_sums(lender), 1))[
        cells.row
    ]
    return np.asarray(np.maximum(added, borrowed * lender - chances))
