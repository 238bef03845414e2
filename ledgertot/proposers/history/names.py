"""Features from accounts' names, which are all that an account without history has."""

import numpy as np

from ledgertot.proposers.history import texts
from ledgertot.proposers.history.arrays import Floats, sums
from ledgertot.proposers.history.candidates import Candidates, Columns
from ledgertot.proposers.history.memory import Memory, Queries

_NAMES_A_TEXT = 12


class Names:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        leaves = [texts.account_words(name.rpartition(":")[2]) for name in memory.names]
        paths = [texts.account_words(name.partition(":")[2]) for name in memory.names]
        self._index = texts.TextIndex(texts.grams(leaves + paths))

    def features(self, queries: Queries, cells: Candidates) -> Columns:
        categories: dict[str, int] = {}
        category = [categories.setdefault(row.category, len(categories)) for row in queries.rows]
        leaf, path = self._covered(queries.grams)
        named = np.maximum(*self._covered(texts.grams(list(map(texts.account_words, categories)))))
        # A split has no name: it reads the last column, which is empty.
        label = np.minimum(cells.label, len(self._memory.names))
        text = queries.text[cells.row]
        holds_money = self._memory.kinds[cells.label, :2].any(axis=1)
        return {
            "name": leaf[text, label],
            "name_squared": leaf[text, label] ** 2,
            "name_path": path[text, label],
            "name_own": leaf[queries.text, queries.account][cells.row] * holds_money,
            "name_category": named[np.array(category)[cells.row], label],
        }

    def _covered(self, queries: texts.Grams) -> tuple[Floats, Floats]:
        """How much of each account's last part, and of its whole name, is in each text."""
        count = len(self._memory.names)
        matches = self._index.search(queries, _NAMES_A_TEXT)
        found = np.zeros((2, queries.size, count + 1))
        whole, account = np.divmod(matches.text, max(count, 1))
        found[whole, matches.query, account] = matches.covered
        return found[0], found[1]


def relatives(memory: Memory, cells: Candidates, columns: Columns) -> Columns:
    """What an account's siblings say: a shop's rows may go to a new account under one parent."""
    family = cells.row * len(memory.labels) + memory.family[cells.label]
    family = np.unique(family, return_inverse=True)[1]
    unused = columns["unused"]
    return {
        "family_share": sums(family, columns["share_lately"], 0)[family],
        "family_unused": unused * np.log1p(sums(family, unused, 0)[family]) / 4,
        "kind_unused": unused
        * np.log1p(cells.row_sums(unused * columns["kind_fits"]))[cells.row]
        / 4,
    }
