"""The booking of last resort."""

from collections.abc import Sequence
from dataclasses import replace

from ledgertot.model import Kind, Ranking, Row, Snapshot, Suggestion
from ledgertot.proposers.base import PROBABILITY_FLOOR
from ledgertot.stored import is_placeholder

# Below this, history's best guess is only "the account that you use most", and is seldom right.
SHOT_IN_THE_DARK = 0.1
# A placeholder is never right, so it claims little, and an assertion moves its row cheaply.
_LEAST_PROBABILITY = 0.01
# Just enough to stay first when the suggestions are sorted again.
_LEAD = 1.01
_NEW_NAMES = ("Uncategorized", "Unknown", "FIXME", "TODO")


class Placeholder:
    """Leaves every row a booking, whatever the oracles refuse."""

    def __init__(self, snapshot: Snapshot, configured: str | None = None) -> None:
        self.account = configured or _account_in(snapshot)

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [self._completed(ranking) for ranking in so_far or [Ranking()] * len(rows)]

    def _completed(self, ranking: Ranking) -> Ranking:
        real = tuple(each for each in ranking.suggestions if each.accounts != (self.account,))
        others = {name: p for name, p in ranking.others.items() if name != self.account}
        placeholder = Suggestion(
            (self.account,),
            PROBABILITY_FLOOR,
            "every other account was refused",
            "placeholder",
            needs_review=True,
        )
        if any(each.source != "history" or each.probability >= SHOT_IN_THE_DARK for each in real):
            return Ranking((*real, placeholder), others)
        best = max([*(each.probability for each in real), *others.values()], default=0)
        placeholder = replace(
            placeholder,
            probability=min(1.0, max(best * _LEAD, _LEAST_PROBABILITY)),
            reason="nothing in the ledger or the starter packs is like it",
        )
        return Ranking((placeholder, *real), others)


def _account_in(snapshot: Snapshot) -> str:
    """The ledger's own placeholder, else a name for a new one."""
    usable = [
        account
        for account in snapshot.accounts.values()
        # "Assets:Unknown" holds money that is really there, and may be asserted.
        if is_placeholder(account.name)
        and account.closed is None
        and account.kind in (Kind.EXPENSE, Kind.EQUITY)
        # "Expenses:Travel:Unknown" says that a row is travel.
        and account.name.count(":") == 1
    ]
    if usable:
        return min(usable, key=lambda a: (a.kind != Kind.EXPENSE, bool(a.currencies), a.name)).name
    names = [f"{snapshot.roots[Kind.EXPENSE]}:{name}" for name in _NEW_NAMES]
    return next((name for name in names if name not in snapshot.accounts), names[0])
