"""Proposes accounts from the ledger's own past, and from the starter packs.

1. `index` reads the ledger as *examples*: a movement of a bank account or card, with its *label*,
   which is the account or accounts on its other side.
2. `neighbours` finds the examples that are like each row (with `texts` and `payees.known`), and
   lists the *cells*: each pair of a row and a label that it might get.
3. `features`, `account_features` and `pack_features` describe each cell in numbers.
4. `network` turns the numbers into probabilities, and `suggestion_reasons` into words.
5. `tuning` first adjusts the network to the ledger, by ranking its last months from their past.

A change to a feature needs a new fit of the weights.
"""

import copy
import datetime as dt
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from ledgertot.model import PROBABILITY_FLOOR, Account, Entry, Ranking, Row, Snapshot, Suggestion
from ledgertot.payees.known import START
from ledgertot.payees.names import says_refund
from ledgertot.proposers.history.arrays import Flags
from ledgertot.proposers.history.features import FeatureBatch, claimed_by_others, describe
from ledgertot.proposers.history.index import Examples, HistoryIndex, Queries
from ledgertot.proposers.history.neighbours import SAME_PAYEE, neighbours
from ledgertot.proposers.history.network import A_BILL, Network, shipped, with_floors
from ledgertot.proposers.history.suggestion_reasons import SuggestionReasons
from ledgertot.proposers.history.tuning import tuned

# Chosen from the precision that docs/benchmarks.md shows at this threshold.
REVIEW_THRESHOLD = 0.9
# Less likely accounts go into `Ranking.others`, which saves finding a reason for each.
_SUGGESTIONS = 8
# In `similar`, each further entry with the same text and accounts is worth this much of the last.
_REPEAT_DISCOUNT = 0.8
# At this value of the feature, a row shares less than a word with an account and its entries.
_UNNAMED = 0.5
_BY_WORDS = ("text", "text_opposite", "name", "name_category", "pack_fit", "pack_name")


class HistoryProposer:
    """Ranks a row's counter accounts by how the ledger's earlier rows were booked.

    Entries flagged `!`, and entries with a placeholder or an account in `ignore`, teach it nothing.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        ignore: Collection[str] = (),
        *,
        packs: bool = True,
        network: Network | None = None,
    ) -> None:
        self._ignore, self._packs = ignore, packs
        self._examples = Examples(snapshot, ignore)
        self._accounts = snapshot.accounts
        self._known = len(self._examples.entries)
        self._network = network

    @cached_property
    def _history(self) -> HistoryIndex:
        return HistoryIndex(self._examples, self._accounts, self._known)

    @cached_property
    def _tuned(self) -> Network:
        network = self._network or shipped()
        return tuned(network, self._examples, self._accounts, self._known, packs=self._packs)

    def taught(self, snapshot: Snapshot) -> "HistoryProposer":
        """The history of the same ledger with a few more entries, which need no tuning anew."""
        later = HistoryProposer(snapshot, self._ignore, packs=self._packs)
        later._tuned = self._tuned
        return later

    def before(self, day: dt.date, accounts: Mapping[str, Account]) -> "HistoryProposer":
        """The history of the ledger as it was at the start of a day, without reading it again."""
        earlier = copy.copy(self)
        for worked_out in ("_history", "_tuned"):
            vars(earlier).pop(worked_out, None)
        earlier._accounts = accounts
        earlier._known = min(self._known, int(np.searchsorted(self._examples.day, day.toordinal())))
        return earlier

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking] = ()) -> list[Ranking]:
        rankings = [Ranking()] * len(rows)
        for batch in describe(self._history, rows, packs=self._packs):
            for row_index, ranking in zip(batch.row_indexes, self._rank(batch), strict=True):
                rankings[row_index] = ranking
        return rankings

    def has_seen(self, rows: Sequence[Row]) -> list[bool]:
        """Whether each row's payee is in the history."""
        queries = Queries(self._history, rows)
        nearest = self._history.text_index.search(queries.grams, 1)
        seen = set(nearest.query[nearest.cosine >= SAME_PAYEE].tolist())
        seen |= {
            at for at, found in enumerate(queries.payees) if max([0, *found.values()]) >= START
        }
        return [text in seen for text in queries.text.tolist()]

    def similar(self, row: Row, limit: int) -> list[Entry]:
        """The earlier entries most like the row, with different bookings before repeats."""
        history = self._history
        near = neighbours(history, Queries(history, [row]))
        agrees = history.incoming[near.example] == (row.amount > 0)
        order = np.lexsort((-near.example, ~agrees, -near.cosine.round(2)))
        seen: dict[int, int] = {}
        scored: dict[int, tuple[float, Entry]] = {}
        for at in order[near.cosine[order] > 0].tolist():
            repeats = seen[near.group[at]] = seen.get(near.group[at], -1) + 1
            entry = self._examples.entries[near.example[at]]
            scored.setdefault(entry.key, (near.cosine[at] * _REPEAT_DISCOUNT**repeats, entry))
        return [entry for _, entry in sorted(scored.values(), key=lambda s: -s[0])[:limit]]

    def _rank(self, batch: FeatureBatch) -> Iterator[Ranking]:
        history, cells = self._history, batch.cells
        chances = with_floors(batch, self._tuned.probabilities(batch))
        order = np.flatnonzero(chances > PROBABILITY_FLOOR)
        order = order[np.lexsort((-chances[order], cells.row[order]))]
        bounds = np.searchsorted(cells.row[order], np.arange(cells.rows + 1))
        suggested = np.zeros(cells.count, bool)
        suggested[order] = np.arange(len(order)) - bounds[cells.row[order]] < _SUGGESTIONS
        reasons = SuggestionReasons(history, batch, suggested)
        blind = _blind_cells(batch).tolist()
        for at, row in enumerate(batch.queries.rows):
            own = order[bounds[at] : bounds[at + 1]]
            found = list(
                zip(own.tolist(), cells.label[own].tolist(), chances[own].tolist(), strict=True)
            )
            suggestions = tuple(
                self._suggestion(row, label, chance, *reasons.of(cell), is_blind=blind[cell])
                for cell, label, chance in found[:_SUGGESTIONS]
            )
            names = history.open_names(row.date)
            others = {
                names[label]: chance for _, label, chance in found[_SUGGESTIONS:] if label in names
            }
            yield Ranking(suggestions, others)

    def _suggestion(
        self,
        row: Row,
        label: int,
        chance: float,
        source: str,
        reason: str,
        like: list[Entry],
        *,
        is_blind: bool,
    ) -> Suggestion:
        """`is_blind` is for one that only its amount or day speaks for."""
        history = self._history
        accounts = history.labels[label]
        guessed = False
        if any(len(history.lineages.get(name, ())) > 1 for name in accounts):
            today = {name: history.name_on(row.date, name) for name in accounts}
            accounts = tuple(sorted(today.values()))
            renamed = {
                p.account: today[history.successor(p.account)]
                for entry in like
                for p in entry.postings
                if today.get(history.successor(p.account), p.account) != p.account
            }
            if renamed:
                reason += f"; takes over from {', '.join(sorted(renamed))}"
                guessed = not history.unconfirmed.isdisjoint(renamed.values())
                like = [entry.renamed(renamed) for entry in like]
        # A returned payment names nobody, and is known by the one that it undoes.
        if is_blind and not says_refund(row.description):
            guessed, reason = True, reason + "; but its text does not say so" * bool(like)
        return Suggestion(accounts, chance, reason, source, tuple(like), needs_review=guessed)


def _blind_cells(batch: FeatureBatch) -> Flags:
    """Those that the text does not speak for, where an amount or a day is not enough either.

    That is a transfer which is no monthly one, a bill that another row has paid, and an amount
    that the row's own account has never had in a typed entry.
    """
    columns = batch.columns
    transfer = columns["own_unnamed_used"] * (columns["equal_typed_due"] < A_BILL)
    paid = claimed_by_others(batch.queries, batch.cells, columns["text"])
    named = np.max([columns[name] for name in _BY_WORDS], axis=0)
    is_equal = (columns["equal_amount"] > 0) & (columns["equal_typed_regular"] == 0)
    is_own = columns["is_asset"] + columns["is_liability"] > 0
    by_amount = (1 - named) ** 2 * (is_equal & ~is_own)
    return np.asarray(np.max([transfer, paid, by_amount], axis=0) >= _UNNAMED)
