"""Says why a label is suggested, and which earlier entries speak for it."""

import numpy as np

from ledgertot.model import Entry
from ledgertot.proposers.history.arrays import Flags, maxima, run_starts
from ledgertot.proposers.history.features import FeatureBatch
from ledgertot.proposers.history.index import HistoryIndex
from ledgertot.proposers.history.neighbours import SAME_PAYEE
from ledgertot.support.text import plural

# A year of a monthly payment, which is enough to work out a loan's rate.
_LIKE = 12
# From this cosine on, two texts share a word.
_SHARED_WORD = 0.25
# A neighbour is shown as like the row when it has this share of its label's best likeness.
_NEARLY_NEAREST = 0.8
# An equal amount alone is as good a likeness as this cosine.
_EQUAL_AMOUNT = 0.26
# A refund is less like a purchase than another purchase is.
_OTHER_SIGN = 0.6
# The share of an account's name that a text must hold to be said to name it.
_NAMED = 0.5
# From here on the packs speak for an account. A clue that a better one overrules stays below it.
_PACKS_SPEAK = 0.25
_PACK_VIEWS = ("pack_name", "pack_fit", "pack_share_same")


class SuggestionReasons:
    """Finds the sentence and the supporting entries for each suggested cell of a batch."""

    def __init__(self, history: HistoryIndex, batch: FeatureBatch, wanted: Flags) -> None:
        """`wanted` marks the candidates that will be asked about."""
        self._history, self._batch = history, batch
        cells, near = batch.cells, batch.cells.near
        at = np.flatnonzero(wanted[cells.of_neighbour])
        cell, example, row = cells.of_neighbour[at], near.example[at], near.row[at]
        equal = np.abs(history.amount[example]) == np.abs(batch.queries.amount[row])
        agrees = history.incoming[example] == batch.queries.incoming[row]
        likeness = np.maximum(near.cosine[at], _EQUAL_AMOUNT * equal)
        # A split needs some earlier entry to take its parts from, however unlike.
        telling = (likeness >= _SHARED_WORD) | (cells.label[cell] >= len(history.names))
        likeness *= np.where(agrees, 1, _OTHER_SIGN)
        best = maxima(cell, likeness, cells.count)
        kept = at[telling & (likeness >= _NEARLY_NEAREST * best[cell])]
        self._pairs = kept[np.lexsort((-near.example[kept], cells.of_neighbour[kept]))]
        ordered = cells.of_neighbour[self._pairs]
        starts = run_starts(ordered)
        spans = map(slice, starts.tolist(), [*starts[1:].tolist(), len(ordered)])
        self._spans = dict(zip(ordered[starts].tolist(), spans, strict=False))
        self._counts: dict[frozenset[int], int] = {}

    def of(self, cell: int) -> tuple[str, str, list[Entry]]:
        """A cell's source and reason, and the earlier entries most like its row, newest first."""
        reason, like = self._by_history(cell)
        columns = self._batch.columns
        by_packs = max(columns[name][cell] for name in _PACK_VIEWS)
        is_known = max(columns["text"][cell], columns["text_opposite"][cell]) >= SAME_PAYEE
        if by_packs >= _PACKS_SPEAK and not is_known:
            return "pack", self._batch.clues[int(self._batch.cells.row[cell])], like
        return "history", reason, like

    def _by_history(self, cell: int) -> tuple[str, list[Entry]]:
        if cell not in self._spans:
            return self._without_likeness(cell), []
        history, near = self._history, self._batch.cells.near
        pairs = self._pairs[self._spans[cell]]
        examples = near.example[pairs[:_LIKE]].tolist()
        newest, cosine = history.examples.entries[examples[0]], float(near.cosine[pairs[0]])
        like = [history.examples.entries[at] for at in examples]
        agrees = history.incoming[examples[0]] == self._batch.queries.incoming[near.row[pairs[0]]]
        if cosine >= SAME_PAYEE:
            count = self._count(frozenset(near.group[pairs].tolist()) - {-1})
            rows = plural(count, "earlier row") + ("" if agrees else " of the opposite sign")
            return f"like {rows}, {'last ' if count > 1 else ''}on {newest.date}", like
        if self._batch.columns["name"][cell] >= _NAMED:
            return self._without_likeness(cell), like
        if cosine >= _SHARED_WORD:
            return f"somewhat like the row of {newest.date}", like
        if abs(history.amount[examples[0]]) == abs(self._batch.queries.amount[near.row[pairs[0]]]):
            return f"the {'same' if agrees else 'opposite'} amount on {newest.date}", like
        return self._without_likeness(cell), like

    def _count(self, groups: frozenset[int]) -> int:
        """An example may be in several groups, once for each of its texts."""
        if groups not in self._counts:
            grouped, offsets = self._history.grouped, self._history.group_offsets
            members = [grouped[offsets[group] : offsets[group + 1]] for group in groups]
            distinct = (
                members[0] if len(members) == 1 else run_starts(np.sort(np.concatenate(members)))
            )
            self._counts[groups] = len(distinct)
        return self._counts[groups]

    def _without_likeness(self, cell: int) -> str:
        columns = self._batch.columns
        if columns["name"][cell] >= _NAMED:
            return "the text names this account"
        if columns["name_category"][cell] >= _NAMED:
            return "the bank's category names this account"
        if columns["settles"][cell]:
            return "the amount settles this account's balance"
        if columns["category_share"][cell] >= _NAMED:
            return "like other rows in the bank's category"
        if columns["unused"][cell]:
            return "a guess: an open account with no history"
        if columns["habit_year"][cell]:
            way = "in" if self._batch.queries.incoming[self._batch.cells.row[cell]] else "out"
            return f"a guess from earlier money {way}, by amount and date"
        return "a guess: no earlier row is like this one"
