"""Tags and narrations that the user types, and the days away from home that they may be for."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Sequence

from ledgertot.engine import Decision
from ledgertot.model import Kind, Snapshot
from ledgertot.model.candidate import Action
from ledgertot.payees.names import merchant_key
from ledgertot.payees.wording import ReviewNote, is_months_apart
from ledgertot.support.errors import LedgertotError
from ledgertot.support.text import printable

# What Beancount allows in a tag.
_TAG = re.compile(r"#[A-Za-z0-9_/.-]+")
_DAYS = re.compile(r"(\d{4}-\d\d-\d\d)(?:\s*(?:to|\.\.|\s)\s*(\d{4}-\d\d-\d\d))?")
# Away from home nearly every day has an unknown merchant; at home few days in a row have.
_PAUSE = dt.timedelta(2)
_FEWEST_MERCHANTS = 3
# A merchant is a bill if the nearest of its other rows, this many, are on the same day of a month.
_OTHER_BILLS = 2
# So is one that has had the same amount so many times running, as a cleaner has.
_STANDING = 6

Days = tuple[dt.date, dt.date]


def parse_note(text: str) -> ReviewNote:
    """Words that start with # are tags, and the others are the narration."""
    words = printable(text).split()
    tags = tuple(word for word in words if word.startswith("#"))
    for tag in tags:
        if not _TAG.fullmatch(tag):
            raise LedgertotError(f'"{tag}" is no tag. Beancount takes A-Z, a-z, digits and -_/.')
    narration = " ".join(word for word in words if word not in tags)
    return ReviewNote(tuple(tag[1:] for tag in tags), narration or None)


def parse_days(text: str) -> Days:
    try:
        if found := _DAYS.fullmatch(text.strip()):
            first, last = sorted(dt.date.fromisoformat(day or found[1]) for day in found.groups())
            return first, last
    except ValueError:
        pass
    raise LedgertotError(f'"{text}" is no run of days. Type one like 2026-03-02 to 2026-03-09.')


class Trips:
    """Finds the spending of some days, without the bills that come wherever the user is."""

    def __init__(self, decisions: Sequence[Decision], snapshot: Snapshot) -> None:
        self._days: defaultdict[str, set[dt.date]] = defaultdict(set)
        self._spending: dict[int, Decision] = {}
        for row_index, decision in enumerate(decisions):
            kinds = {snapshot.kind(name) for name in decision.label.accounts}
            if decision.action is Action.NEW and Kind.EXPENSE in kinds and Kind.INCOME not in kinds:
                self._spending[row_index] = decision
                self._days[merchant_key(decision.row.description)].add(decision.row.date)

    def around(self, day: dt.date) -> Days | None:
        """The run of days with unknown merchants that this day is in, if it is like a trip."""
        unknown = [d.row for d in self._spending.values() if not self._other_days(d)]
        first = last = day
        for date in sorted(row.date for row in unknown):
            last = date if last < date <= last + _PAUSE else last
        for date in sorted((row.date for row in unknown), reverse=True):
            first = date if first - _PAUSE <= date < first else first
        merchants = {merchant_key(row.description) for row in unknown if first <= row.date <= last}
        return (first, last) if len(merchants) >= _FEWEST_MERCHANTS else None

    def rows(self, days: Days) -> list[int]:
        return [
            row_index
            for row_index, decision in self._spending.items()
            if days[0] <= decision.row.date <= days[1] and not self._is_bill(decision)
        ]

    def _is_bill(self, decision: Decision) -> bool:
        day, suggestion = decision.row.date, decision.candidate.suggestion
        last = suggestion.like[:_STANDING] if suggestion and not decision.review else ()
        equal = [e for e in last if any(p.number == decision.row.amount for p in e.postings)]
        if len(equal) == _STANDING:
            return True
        others = sorted(self._other_days(decision), key=lambda other: abs(other - day))
        return len(others) >= _OTHER_BILLS and all(
            is_months_apart(day, other) for other in others[:_OTHER_BILLS]
        )

    def _other_days(self, decision: Decision) -> set[dt.date]:
        """When else the merchant was paid, by this run and by a ledger that knows it well."""
        row, suggestion = decision.row, decision.candidate.suggestion
        like = suggestion.like if suggestion and not decision.review else ()
        days = {*self._days[merchant_key(row.description)], *(entry.date for entry in like)}
        return {day for day in days if abs(day - row.date) > _PAUSE}
