"""Turns features into probabilities: one hidden layer, then a softmax over a row's candidates.

`weights.json` is written by `tests/benchmarks/fit_weights.py`. Nothing is trained at run time.
"""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ledgertot.proposers.history.arrays import Floats
from ledgertot.proposers.history.features import Batch

BIAS = "bias"
# Candidates scored in one product; all at once would take a fifth of a run's memory.
_AT_A_TIME = 1024


class Network(NamedTuple):
    columns: list[str]
    context: list[str]
    from_columns: Floats
    """Features by hidden units. The last unit is linear, the others are rectified."""
    from_context: Floats
    output: Floats
    none: Floats
    """From a row's context to the score of "none of these"."""

    def probabilities(self, batch: Batch) -> Floats:
        cells = batch.cells
        context = matrices(batch, [], self.context)[1]
        of_rows, scores = context @ self.from_context, np.empty(cells.count, np.float32)
        for start in range(0, cells.count, _AT_A_TIME):
            part = slice(start, start + _AT_A_TIME)
            columns = np.array([batch.columns[name][part] for name in self.columns], np.float32)
            hidden = columns.T @ self.from_columns + of_rows[cells.row[part]]
            scores[part] = hidden[:, -1] + np.maximum(hidden[:, :-1], 0) @ self.output
        odds = np.exp(np.minimum(scores - (context @ self.none)[cells.row], 300, dtype=np.float64))
        return np.asarray(odds / (1 + cells.row_sums(odds))[cells.row])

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


def matrices(batch: Batch, columns: list[str], context: list[str]) -> tuple[Floats, Floats]:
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
    return from_json(files(__package__).joinpath("weights.json").read_text(encoding="utf-8"))
