"""The two accounts that a run may open by itself, and the proposer of the placeholder."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ledgertot.ledger import is_valid_account
from ledgertot.model import PROBABILITY_FLOOR, Kind, Ranking, Row, Snapshot, Suggestion
from ledgertot.model.metadata import is_confirmed, is_placeholder
from ledgertot.payees.names import says_transfer, squash
from ledgertot.support.errors import ConfigError
from ledgertot.support.text import fold

_TRANSIT_NAMES = ("intransit", "transit", "inflight", "cashintransit", "geldtransit")


class Fallbacks(NamedTuple):
    """The accounts that take a posting when no other account does."""

    placeholder: str
    """For a row that nothing fits."""
    transit: str
    """For money that has left one account and not reached the other."""


def fallbacks_for(
    snapshot: Snapshot, rows: Sequence[Row], placeholder: str | None, transit: str | None
) -> Fallbacks:
    """The configured accounts, else the ledger's own, else new ones; all rows can be booked to
    them.
    """
    for key, name in (("placeholder", placeholder), ("transit_account", transit)):
        if name and name not in snapshot.accounts and not is_valid_account(name, snapshot):
            roots = ", ".join(snapshot.roots.values())
            raise ConfigError(
                f"{key} = {name!r} is not an account name that this ledger can have",
                where="ledgertot.toml",
                hint=f"Begin it with one of {roots}, and each part with a capital.",
            )
    with_statements = {row.account for row in rows}
    own = (n for n in snapshot.accounts if n not in with_statements and _is_transit(n, snapshot))
    transit = transit or next(own, f"{snapshot.roots[Kind.ASSET]}:InTransit")
    placeholder = Placeholder(snapshot, placeholder).account
    return Fallbacks(
        _usable(placeholder, "Unknown", snapshot, rows), _usable(transit, "Open", snapshot, rows)
    )


def _is_transit(name: str, snapshot: Snapshot) -> bool:
    """Whether it holds money between two accounts. "Transit" also means buses and trains."""
    if fold(name).rpartition(":")[2].replace("-", "") not in _TRANSIT_NAMES:
        return False
    # Fares are an expense, or are paid from a prepaid card.
    return snapshot.kind(name) not in (Kind.EXPENSE, Kind.INCOME) and not any(
        {snapshot.kind(other.account) for other in booked.others} == {Kind.EXPENSE}
        for booked in snapshot.index.postings(name)
    )


def _usable(name: str, child: str, snapshot: Snapshot, rows: Sequence[Row]) -> str:
    """The account, or a sub-account if it is closed or limited: children inherit neither."""
    while (account := snapshot.accounts.get(name)) and any(
        account.refusal(row.date, row.currency) for row in rows
    ):
        name = f"{name}:{child}"
    return name


# In replays of real books, no guess under this was right, and some just above it were.
LEAST_USEFUL_GUESS = 0.05
# Below this, history's choice needs some support: a like entry, or an account that is in use or
# that the row names.
_BLIND_GUESS = 0.5
# In bytes: four Latin letters, or two Korean syllables.
_SHORTEST_TELLING_WORD = 4
# A placeholder is never the right account, so its probability is kept low. That makes it cheap for
# an assertion to move the row elsewhere.
_LEAST_PROBABILITY = 0.01
_NEW_NAMES = ("Uncategorized", "Unknown", "FIXME", "TODO")


class Placeholder:
    """Adds the placeholder account to every ranking, so that a row always has a booking.

    It goes last, unless the best suggestion is a mere guess; then it goes first.
    """

    def __init__(self, snapshot: Snapshot, configured: str | None = None) -> None:
        self._snapshot = snapshot
        self.account = configured or _account_in(snapshot)

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        rankings = so_far or [Ranking()] * len(rows)
        return [self._completed(row, ranking) for row, ranking in zip(rows, rankings, strict=True)]

    def _completed(self, row: Row, ranking: Ranking) -> Ranking:
        real = tuple(each for each in ranking.suggestions if each.accounts != (self.account,))
        others = {name: p for name, p in ranking.others.items() if name != self.account}
        placeholder = Suggestion(
            (self.account,),
            PROBABILITY_FLOOR,
            "every other account was refused",
            "placeholder",
            needs_review=True,
        )
        if real and self._fits(row, real[0]):
            return Ranking((*real, placeholder), others)
        best = max([*(each.probability for each in real), *others.values()], default=0)
        placeholder = replace(
            placeholder,
            probability=max(best, _LEAST_PROBABILITY),
            reason="nothing in the ledger or the starter packs is like it",
        )
        return ranking.promote(Ranking((placeholder,)), scale=1)

    def _fits(self, row: Row, best: Suggestion) -> bool:
        """Whether the best suggestion has enough evidence to go before the placeholder."""
        if best.source != "history" or best.probability >= _BLIND_GUESS:
            return True
        is_own = all(map(self._snapshot.holds_money, best.accounts))
        if is_own and row.amount < 0 and not (best.like or says_transfer(row.description)):
            # A wrong expense only misleads a report, but a wrong transfer spoils a balance.
            return any(_is_named(name, row) for name in best.accounts)
        return best.probability >= LEAST_USEFUL_GUESS and (
            bool(best.like)
            # Where most accounts are in use, a new one was opened for a row that is to come.
            or len(self._used) * 2 > len(self._snapshot.accounts)
            or any(name in self._used or _is_named(name, row) for name in best.accounts)
        )

    @cached_property
    def _used(self) -> set[str]:
        """The accounts that a person has booked to, opening balances aside."""
        used: set[str] = set()
        for entry in self._snapshot.entries:
            names = [posting.account for posting in entry.postings]
            if not used.issuperset(names) and is_confirmed(entry, [self.account]):
                is_opening = any(self._snapshot.kind(name) is Kind.EQUITY for name in names)
                used.update(() if is_opening else names)
        return used


def _is_named(account: str, row: Row) -> bool:
    text = squash(f"{row.description} {row.category}")
    words = [squash(word).removesuffix("s") for word in account.rpartition(":")[2].split("-")]
    return any(word in text for word in words if len(word.encode()) >= _SHORTEST_TELLING_WORD)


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
