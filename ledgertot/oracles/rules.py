"""The user's rules as oracles: `require` and `forbid` are hard, and limits have a price."""

import datetime as dt
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial
from typing import NamedTuple

from ledgertot.model import Entry, is_under
from ledgertot.model.candidate import Action, Candidate, EntryCandidate
from ledgertot.oracles.base import Refusal, RunInput, Span, Target
from ledgertot.rules import Limit, RuleSet
from ledgertot.rules.booked import StatementSides, counter_accounts
from ledgertot.search import Window

NAME = "rule"
# Finer than any currency's smallest coin.
_UNITS = 10**8
_NO_BOUND = 10**30


class RuleOracle:
    """Refuses what breaks a `require` or `forbid`.

    An edited entry is judged as `ledgertot check` would judge it afterwards, limits included,
    because an edit can change which rules match it.
    """

    def __init__(self, given: RunInput) -> None:
        self._given = given
        self._sides = StatementSides(given.snapshot)
        self._hard = RuleSet(rule for rule in given.rules.rules if rule.require or rule.forbid)
        self._matching = cache(self._hard.matching)

    def refuses(self, candidate: Candidate) -> Refusal | None:
        if not self._hard.rules or candidate.action not in (Action.NEW, Action.TRANSFER):
            return None
        is_revised_guess = not candidate.rows and candidate.destination and not candidate.detail
        if isinstance(candidate, EntryCandidate) or is_revised_guess:
            return self._breach(candidate.edited_entry) if candidate.edits else None
        for row in candidate.rows:
            # Money in transit is judged by where it is going, unless it stays in equity.
            is_opening = candidate.transit_account == self._given.snapshot.opening_account
            to = "" if is_opening else candidate.destination
            accounts = (to,) if to else candidate.label(row).accounts
            if refused := self._given.rulings[row.key].refuses(accounts):
                return Refusal(NAME, refused[1])
        return None

    def rejects(self, chosen: Sequence[Candidate]) -> Iterator[tuple[Candidate, Refusal]]:
        """The re-booked entries that take an account over its limit."""
        rules, snapshot = self._given.rules, self._given.snapshot
        edited = {c.side.entry.key: c for c in chosen if isinstance(c, EntryCandidate) and c.edits}
        if not (edited and any(rule.limits for rule in rules.rules)):
            return
        entries = (edited[e.key].edited_entry if e.key in edited else e for e in snapshot.entries)
        known = {(breach.entry.key, breach.rule) for breach in rules.breaches(snapshot)}
        for breach in rules.breaches(replace(snapshot, entries=tuple(entries))):
            if (breach.entry.key, breach.rule) in known:
                continue
            # The excess may be blamed on a later entry that was there all along.
            for limit in breach.rule.limits:
                period = limit.period_of(breach.entry.date)
                for each in edited.values():
                    inside = any(is_under(p.account, limit.account) for p in each.postings)
                    if inside and limit.period_of(each.side.entry.date) == period:
                        yield each, Refusal(NAME, breach.message)

    def _breach(self, entry: Entry) -> Refusal | None:
        for row, rules in self._sides.matches(entry, self._matching):
            accounts = counter_accounts(entry, row)
            for rule in rules if accounts else ():
                if reason := rule.objection(accounts, row.account):
                    return Refusal(NAME, reason)
        return None


class _Quota(NamedTuple):
    limit: Limit
    period: tuple[dt.date, dt.date]
    counts: bool
    """Whether this is the limit's count, or else its total."""


class LimitOracle:
    """Keeps the statements' rows within each rule's `limit`, as a sum for every period."""

    name = NAME

    def __init__(self, given: RunInput) -> None:
        self._given = given

    def sums(self) -> Sequence[Hashable]:
        return ()

    def effects(self, candidate: Candidate) -> Mapping[Hashable, Span]:
        found: dict[Hashable, Span] = {}
        for row in candidate.rows:
            ruling = self._given.rulings.get(row.key)
            for limit in ruling.limits if ruling else ():
                parts = [
                    change.number
                    for change in candidate.balance_changes()
                    if change.account != row.account
                    and is_under(change.account, limit.account)
                    and limit.currency in (None, change.currency)
                ]
                period = limit.period_of(row.date)
                if parts and limit.max_count is not None:
                    found[_Quota(limit, period, True)] = 1, 1
                if parts and limit.max_total is not None:
                    total = int(sum(parts) * _UNITS)
                    found[_Quota(limit, period, False)] = total, total
        return found

    def targets(self, keys: Sequence[Hashable], first: Sequence[Candidate]) -> Iterator[Target]:
        for key in keys:
            assert isinstance(key, _Quota)
            yield Target("the rule's limit", (self._room(key),), partial(_excess, key))

    def _room(self, quota: _Quota) -> Window:
        """What the ledger has exceeded already is not this import's doing, so nil always fits."""
        limit = quota.limit
        count, total = self._given.rules.used_signed(limit, quota.period, self._given.snapshot)
        if quota.counts:
            return Window(-_NO_BOUND, max(0, (limit.max_count or 0) - count))
        most, used = int((limit.max_total or 0) * _UNITS), int(total * _UNITS)
        return Window(min(0, -most - used), max(0, most - used))


def _excess(quota: _Quota, miss: int) -> str:
    excess = abs(miss) if quota.counts else f"{(Decimal(abs(miss)) / _UNITS).normalize():f}"
    first, last = quota.period
    limit = quota.limit
    return f"{limit.rule.label} allows {limit.describe()}; {first} to {last} is over by {excess}"
