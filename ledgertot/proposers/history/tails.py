"""Keeps unlikely accounts within the search's reach when history knows little about a row.

The search prices a move at ln(best / p), so these small probabilities decide which rows a failing
assertion may move. Books have too few new loans for a fit to learn what they look like.
"""

import numpy as np

from ledgertot.proposers.history.arrays import Floats
from ledgertot.proposers.history.features import Batch

# For an unseen payee, every account of a plausible kind gets this share of the best one's chance,
_LEAST = 0.015
# as long as accounts that assertions watch, and the others, each take no more than this in all.
_MOST_ADDED = 0.08
# A payee is unseen when no earlier text is this near, and seen from the higher cosine on.
_UNSEEN, _SEEN = 0.45, 0.75


def with_tails(batch: Batch, chances: Floats) -> Floats:
    cells, columns = batch.cells, batch.columns
    unseen = np.clip((_SEEN - batch.context["nearest"]) / (_SEEN - _UNSEEN), 0, 1) ** 2
    least = _LEAST * unseen * cells.row_maxima(chances)
    lacking = np.maximum(least[cells.row] - chances, 0) * (1 - columns["is_split"])
    added = np.zeros(cells.count)
    for plausible in (columns["is_asset"] + columns["is_liability"], columns["kind_fits"]):
        wanted = lacking * plausible
        added += wanted * (_MOST_ADDED / np.maximum(cells.row_sums(wanted), _MOST_ADDED))[cells.row]
    return (chances + added) / (1 + cells.row_sums(added))[cells.row]
