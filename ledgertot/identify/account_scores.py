"""How much a statement's rows look like each account's own past.

Scores are log-likelihoods, so a difference of 4.6 means odds of a hundred to one.
"""

import datetime as dt
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from ledgertot.identify.activity import (
    AccountActivity,
    MoneyPosting,
    is_telling,
    period,
    sample,
)
from ledgertot.identify.identity import holds_rows
from ledgertot.identify.lenders import is_named
from ledgertot.model import Account, Kind, Statement
from ledgertot.support.text import fold

_Key = tuple[str, bool]
"""A merchant, and whether the money comes in: that tells the two ends of a transfer apart."""

# The chance of one particular merchant that the ledger has never seen.
_UNSEEN = 1e-4
# The weight of income, or of a regular payment, that was seen only in another account. People shop
# with any card, but a salary or a standing order stays with its account.
_MOVED_HABIT = 0.05
# A habit is something seen this often, never more than a month and a few days apart.
_HABIT_TIMES = 4
_HABIT_GAP_DAYS = 35
# A due habit fails to appear about one time in seven. Habits end together, hence the cap.
_MISSED_HABIT = 2.0
_MOST_MISSED = 3
# A download that begins on the last one's final day repeats a row: no proof, but telling.
_OVERLAP = 3.0
# An account that has been idle for a quarter seldom has the next statement. A new one may well.
_IDLE_DAYS = 92
_IDLE = 3.0
# A card's payment is often in the ledger already, booked from the other side days earlier.
_BOOKED_ROW = 3.0
_BOOKED_DAYS = 4
# A file is named after its account on purpose, but "card" or "bank" may fit several.
_NAMED_FILE = 3.0
# Below this many postings an account has no character of its own yet.
_FEW_POSTINGS = 3
# People move their payments over bit by bit; with this many merchants the move is visible.
_SETTLED_IN = 10


class AccountScore(NamedTuple):
    """How well a statement's rows fit one account. A higher score is a better fit."""

    score: float
    familiar: float
    """The share of the rows whose merchant and direction the account has seen."""


class AccountScorer:
    """Scores accounts for a statement by their merchants, habits, amounts and names."""

    def __init__(self, activity: AccountActivity) -> None:
        self._history = activity
        self._counts = {
            account: Counter(_key(each) for each in postings if each.merchant)
            for account, postings in activity.postings.items()
        }
        self._everywhere: Counter[_Key] = Counter()
        for counts in self._counts.values():
            self._everywhere.update(counts)
        self._total = self._everywhere.total()
        self._habits = {name: _habits(each) for name, each in activity.postings.items()}
        self._habitual = {key for habits in self._habits.values() for key in habits}

    def of(self, statement: Statement, accounts: Sequence[Account]) -> list[AccountScore]:
        rows = Counter((name, row.amount > 0) for name, row in self._history.merchants(statement))
        first, last = period(statement)
        found = []
        for account in accounts:
            counts = self._counts.get(account.name, Counter())
            score = self._fit(rows, counts) - self._missed(account.name, rows, first, last)
            score += _BOOKED_ROW * self._booked(statement, account.name)
            score += _OVERLAP * holds_rows(account.name, [statement], self._history, at_least=1)
            score -= _IDLE * self._is_idle(account, first)
            score += _NAMED_FILE * _is_named_after(statement, account)
            familiar = sum(times for key, times in rows.items() if key in counts) / rows.total()
            found.append(AccountScore(score, familiar))
        return found

    def _fit(self, rows: Counter[_Key], counts: Counter[_Key]) -> float:
        # Witten-Bell: an account meets new merchants as often as it has met them so far.
        total, novel = counts.total(), max(len(counts), _FEW_POSTINGS)
        score = 0.0
        for key, times in rows.items():
            if key not in self._everywhere:
                continue
            elsewhere = self._everywhere[key] / self._total
            if key[1] or key in self._habitual:
                elsewhere *= _MOVED_HABIT
            chance = (counts[key] + novel * max(elsewhere, _UNSEEN)) / (total + novel)
            # Ten visits to one shop are not ten independent witnesses.
            score += (1 + math.log(times)) * math.log(chance / _UNSEEN)
        return score

    def _booked(self, statement: Statement, account: str) -> int:
        """How many of the rows' telling amounts the account has at about their date."""
        dates = defaultdict(list)
        for posting in self._history.of(account):
            dates[posting.amount].append(posting.date)
        return len(
            {
                row.amount
                for row in sample(statement)
                if is_telling(row.amount)
                and any(abs((row.date - day).days) <= _BOOKED_DAYS for day in dates[row.amount])
            }
        )

    def _missed(self, account: str, rows: Counter[_Key], first: dt.date, last: dt.date) -> float:
        missed = sum(
            key not in rows and _is_due(dates, first, last)
            for key, dates in self._habits.get(account, {}).items()
        )
        return _MISSED_HABIT * min(missed, _MOST_MISSED)

    def _is_idle(self, account: Account, day: dt.date) -> bool:
        dates = [account.opened, *(each.date for each in self._history.of(account.name))]
        return all(abs((day - each).days) > _IDLE_DAYS for each in dates)


def may_have_moved(
    statement: Statement, old: Account, new: Account, activity: AccountActivity
) -> bool:
    """Whether rows like `old`'s may be the first of `new`: people switch banks and cards."""
    first, last = period(statement)
    if new.opened <= old.opened or (first - new.opened).days > _IDLE_DAYS:
        return False
    if is_named(new, "loan"):
        return False
    if len({each.merchant for each in activity.of(new.name) if each.date < first}) > _SETTLED_IN:
        return False
    if _is_named_after(statement, old) and not _is_named_after(statement, new):
        return False
    # A salary does not move to a card.
    incomes = {key for key in _habits(activity.of(old.name)) if key[1]}
    earns = any((name, row.amount > 0) in incomes for name, row in activity.merchants(statement))
    return new.opened <= last and not (
        earns and old.kind is Kind.ASSET and new.kind is not old.kind
    )


def _is_named_after(statement: Statement, account: Account) -> bool:
    return bool(_words(PurePath(statement.name).stem) & _words(account.name.partition(":")[2]))


def _key(posting: MoneyPosting) -> _Key:
    return posting.merchant, posting.amount > 0


def _words(name: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[a-z]{3,}|[^\W\x00-\x7f]{2,}|\d{4,}", fold(spaced)))


def _habits(postings: Sequence[MoneyPosting]) -> dict[_Key, list[dt.date]]:
    """The latest dates of what recurs at least monthly, with one amount or as income."""
    groups: dict[_Key, list[MoneyPosting]] = defaultdict(list)
    for posting in postings:
        if posting.merchant:
            groups[_key(posting)].append(posting)
    habits = {}
    for key, group in groups.items():
        latest = group[-_HABIT_TIMES:]
        dates = [each.date for each in latest]
        steady = key[1] or len({each.amount for each in latest}) == 1
        regular = all(0 < (b - a).days <= _HABIT_GAP_DAYS for a, b in pairwise(dates))
        if len(latest) == _HABIT_TIMES and steady and regular:
            habits[key] = dates
    return habits


def _is_due(dates: list[dt.date], first: dt.date, last: dt.date) -> bool:
    longest = max((b - a).days for a, b in pairwise(dates))
    alive = abs((first - dates[-1]).days) <= 2 * _HABIT_GAP_DAYS
    return alive and (last - first).days >= longest
