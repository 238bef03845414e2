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
        columns, context = matrices(batch, self.columns, self.context)
        hidden = columns @ self.from_columns
        hidden += (context @ self.from_context)[cells.row]
        linear = hidden[:, -1].copy()
        scores = linear + np.maximum(hidden, 0, out=hidden)[:, :-1] @ self.output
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
