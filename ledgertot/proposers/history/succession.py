"""Which account took over from one that was closed."""

import datetime as dt
from collections.abc import Mapping

from ledgertot.model import Account
from ledgertot.proposers.history.texts import account_words

# People reorganise at a month's or a year's end, and take some weeks to finish.
_NEAR = dt.timedelta(45)
# With no likeness of name, only a handover on almost the same day is evidence.
_AT_ONCE = dt.timedelta(3)
_SAME_NAME = 2.0


def successors(accounts: Mapping[str, Account], first_used: Mapping[str, int]) -> dict[str, str]:
    """Each closed account's evident successor. `first_used` holds the ordinals of dates."""
    closed = [old for old in accounts.values() if old.closed and old.name in first_used]
    found: dict[str, str] = {}
    unnamed: dict[str, list[str]] = {}
    for old in closed:
        heirs = [new for new in accounts.values() if _may_follow(old, new, first_used)]
        scored = sorted(((_likeness(old.name, new.name), new.name) for new in heirs), reverse=True)
        if not scored or (len(scored) > 1 and scored[0][0] == scored[1][0] > 0):
            continue
        if scored[0][0] > 0:
            found[old.name] = scored[0][1]
        else:
            unnamed[old.name] = [new.name for new in heirs if _opens_within(old, new, _AT_ONCE)]
    taken = set(found.values())
    free = {old: [new for new in heirs if new not in taken] for old, heirs in unnamed.items()}
    claims = [new for heirs in free.values() for new in heirs]
    sole = {old: heirs[0] for old, heirs in free.items() if len(heirs) == 1}
    return found | {old: new for old, new in sole.items() if claims.count(new) == 1}


def _may_follow(old: Account, new: Account, first_used: Mapping[str, int]) -> bool:
    if old.closed is None or new.kind != old.kind or (new.closed and new.closed <= old.closed):
        return False
    if old.currencies and new.currencies and not set(old.currencies) & set(new.currencies):
        return False
    if new.name in first_used and first_used[new.name] < (old.closed - _AT_ONCE).toordinal():
        return False  # The two were in use side by side.
    return _opens_within(old, new, _NEAR) or (
        new.name not in first_used and _likeness(old.name, new.name) >= _SAME_NAME
    )


def _opens_within(old: Account, new: Account, span: dt.timedelta) -> bool:
    return old.closed is not None and abs(new.opened - old.closed) <= span


def _likeness(old: str, new: str) -> float:
    """The share of words in common below the root, and more when the last parts agree."""
    ours, theirs = (set(account_words(name.partition(":")[2]).split()) for name in (old, new))
    same_leaf = old.rpartition(":")[2].casefold() == new.rpartition(":")[2].casefold()
    return len(ours & theirs) / max(len(ours | theirs), 1) + _SAME_NAME * same_leaf
