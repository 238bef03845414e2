"""The two accounts that a run may open by itself."""

from collections.abc import Sequence
from typing import NamedTuple

from ledgertot.errors import ConfigError
from ledgertot.ledger import is_valid_account
from ledgertot.model import Kind, Row, Snapshot
from ledgertot.proposers.packs import Placeholder
from ledgertot.text import fold
from ledgertot.workflows.classify.settings import Settings

_TRANSIT_NAMES = ("intransit", "transit", "inflight")


class Fallbacks(NamedTuple):
    placeholder: str
    """For a row that nothing fits."""
    transit: str
    """For money that has left one account and not reached the other."""


def fallbacks_for(snapshot: Snapshot, rows: Sequence[Row], settings: Settings) -> Fallbacks:
    for key in ("placeholder", "transit_account"):
        name = getattr(settings, key)
        if name and name not in snapshot.accounts and not is_valid_account(name, snapshot):
            roots = ", ".join(snapshot.roots.values())
            raise ConfigError(
                f"{key} = {name!r} is not an account name that this ledger can have",
                where="ledgertot.toml",
                hint=f"Begin it with one of {roots}, and each part with a capital.",
            )
    own = (
        n for n in snapshot.accounts if fold(n).split(":")[-1].replace("-", "") in _TRANSIT_NAMES
    )
    transit = settings.transit_account or next(own, f"{snapshot.roots[Kind.ASSET]}:InTransit")
    placeholder = Placeholder(snapshot, settings.placeholder).account
    return Fallbacks(
        _usable(placeholder, "Unknown", snapshot, rows), _usable(transit, "Open", snapshot, rows)
    )


def _usable(name: str, child: str, snapshot: Snapshot, rows: Sequence[Row]) -> str:
    """The account, or a sub-account if it is closed or limited: children inherit neither."""
    while (account := snapshot.accounts.get(name)) and not all(
        account.is_open(row.date) and (not account.currencies or row.currency in account.currencies)
        for row in rows
    ):
        name = f"{name}:{child}"
    return name
