"""The history proposer."""

from collections.abc import Collection, Sequence

import numpy as np

from ledgertot.model import Entry, Ranking, Row, Snapshot, Suggestion
from ledgertot.proposers.history.examples import Examples
from ledgertot.proposers.history.memory import Memory, Queries
from ledgertot.proposers.history.neighbours import neighbours
from ledgertot.text import plural

REVIEW_THRESHOLD = 0.9


class History:
    def __init__(self, snapshot: Snapshot, ignore: Collection[str] = ()) -> None:
        examples = Examples(snapshot, ignore)
        self._memory = Memory(examples, snapshot.accounts, len(examples.entries))

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking] = ()) -> list[Ranking]:
        return [self._rank(row) for row in rows]

    def similar(self, row: Row, limit: int) -> list[Entry]:
        near = neighbours(self._memory, Queries(self._memory, [row]))
        order = np.lexsort((-near.example, -near.cosine))[:limit]
        return [self._memory.examples.entries[at] for at in near.example[order].tolist()]

    def _rank(self, row: Row) -> Ranking:
        memory = self._memory
        queries = Queries(memory, [row])
        near = neighbours(memory, queries)
        label = memory.label[near.example]
        agrees = memory.incoming[near.example] == (row.amount > 0)
        votes = near.cosine**6 * near.stands_for * np.where(agrees, 1, 0.1)
        alike = (memory.account == queries.account[0]) & (memory.incoming == (row.amount > 0))
        usual = np.bincount(memory.label[alike], minlength=len(memory.labels))
        score = 0.05 * usual / (usual.sum() + 1) + np.bincount(label, votes, len(usual))
        for at, name in enumerate(memory.names):
            if name in memory.accounts and memory.accounts[name].is_open(row.date):
                score[at] += 0.001 * (at != queries.account[0])
        score /= score.sum() + 0.002
        suggestions = []
        for at in np.argsort(-score, kind="stable")[:8].tolist():
            if score[at] > 0:
                own = (label == at) & (votes >= 0.3 * votes[label == at].max(initial=0))
                like = tuple(memory.examples.entries[e] for e in near.example[own][::-1][:12])
                reason = f"like {plural(len(like), 'earlier row')}"
                accounts = tuple(memory.name_on(row.date, name) for name in memory.labels[at])
                suggestions.append(Suggestion(accounts, float(score[at]), reason, "history", like))
                score[at] = 0
        others = {name: float(score[at]) for at, name in enumerate(memory.names) if score[at] > 1e-4}
        return Ranking(tuple(suggestions), others)
