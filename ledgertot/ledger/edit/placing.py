"""Which file a new directive goes to, and where in it."""

import datetime as dt
import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from beancount.core import data

from ledgertot.ledger.edit.rendering import NewDirective
from ledgertot.ledger.load.loaded import LoadedLedger
from ledgertot.model import Assertion, Entry, Kind
from ledgertot.model.changes import NewBalance, NewCommodity, NewOpen, NewPad
from ledgertot.model.metadata import ID_KEY
from ledgertot.support.paths import absolute

# An account's usual file is the one with most of this many recent entries. That is enough to
# outnumber its transfers, which may be in other accounts' files.
_RECENT_ENTRIES = 15

_PERIOD = re.compile(
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?:(?P<joint>[-_./\\]?)(?P<month>0[1-9]|1[0-2]))?(?!\d)"
)
_DAY = re.compile(r"(?<!\d)(?:19|20)\d\d[-_./\\]?[01]\d[-_./\\]?[0-3]\d(?!\d)")
# A file is named for a period when its entries are in it; a few from the days around are usual.
_MIN_SHARE = 0.8


class Destination(NamedTuple):
    """The file that a new directive goes to, and the directive that it goes next to."""

    file: str
    above: int = 0
    """The line of the directive to go above, from 1. With neither line, the end of the file."""
    below: int = 0
    sibling: str = ""
    """For a file that is not there yet, the one that it follows in a series."""


@dataclass(frozen=True)
class DatedFiles:
    """Files whose names differ only in a year or month, such as 2025.bean and 2026.bean."""

    folder: str
    name: str
    """The rest of the path: a year in the ledger's own folder says nothing about one file."""
    year: str

    def file_for(self, date: dt.date) -> str:
        def moved(found: re.Match[str]) -> str:
            if found["year"] != self.year:
                return found[0]
            return (
                f"{date.year}{found['joint']}{date.month:02}" if found["month"] else f"{date.year}"
            )

        return self.folder + _PERIOD.sub(moved, self.name)


def series_of(file: str, folder: str, dates: list[dt.date]) -> DatedFiles | None:
    """The series that `file` belongs to, given the dates of its entries."""
    folder = folder if file.startswith(folder) else ""
    name = file.removeprefix(folder)
    if not _DAY.search(name):
        for found in _PERIOD.finditer(name):
            series = DatedFiles(folder, name, found["year"])
            months = [date.replace(day=1) for date in dates]
            own = {month for month in set(months) if series.file_for(month) == file}
            if sum(month in own for month in months) >= _MIN_SHARE * len(dates):
                return series
    return None


def date_of(change: NewDirective) -> dt.date:
    return change.assertion.date if isinstance(change, NewBalance) else change.date


def _accounts(change: NewDirective) -> list[str]:
    if isinstance(change, NewBalance):
        return [change.assertion.account]
    if isinstance(change, NewOpen | NewPad):
        return [change.account]
    if isinstance(change, NewCommodity):
        return [""]
    return [posting.account for posting in change.postings]


class Placer:
    """Chooses each new directive's destination: by Fava's options, or else as earlier ones went."""

    def __init__(self, loaded: LoadedLedger) -> None:
        self._loaded = loaded
        self._series: dict[str, DatedFiles | None] = {}
        self._history: dict[str, list[Entry]] = {}

    def destination_of(self, change: NewDirective) -> Destination:
        if isinstance(change, NewOpen) and (destination := self._among_opens(change.account)):
            return destination
        if isinstance(change, NewCommodity) and (destination := self._among_commodities()):
            return destination
        if destination := self._by_fava(change):
            return destination
        if len(self._loaded.sources) == 1:
            return Destination(self._loaded.root)
        return self._by_habit(change)

    @cached_property
    def _by_type(self) -> defaultdict[type, list[Any]]:
        found, sources = defaultdict(list), self._loaded.sources
        for entry in self._loaded.directives:
            if entry.meta.get("filename") in sources:
                found[type(entry)].append(entry)
        return found

    @cached_property
    def _transactions(self) -> list[Entry]:
        return [
            entry for entry in self._loaded.snapshot.entries if entry.file in self._loaded.sources
        ]

    @cached_property
    def _assertions(self) -> list[Assertion]:
        return [
            each for each in self._loaded.snapshot.assertions if each.file in self._loaded.sources
        ]

    def _among_opens(self, account: str) -> Destination | None:
        def closeness(entry: Any) -> tuple[int, str, int]:
            pairs = zip(entry.account.split(":"), account.split(":"), strict=False)
            shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
            return len(shared), entry.meta["filename"], entry.meta["lineno"]

        opens = [entry for entry in self._by_type[data.Open] if self._is_plain(entry)]
        if not opens:
            return None
        _, file, line = max(map(closeness, opens))
        # An account opened in a year's file belongs to the year of its first use.
        return (
            None
            if file != self._loaded.root and self._series_of(file)
            else Destination(file, 0, line)
        )

    def _among_commodities(self) -> Destination | None:
        declared = filter(self._is_plain, self._by_type[data.Commodity])
        last = max(((e.meta["filename"], e.meta["lineno"]) for e in declared), default=None)
        if last:
            return Destination(last[0], below=last[1])
        opens = (e.meta for e in self._by_type[data.Open] if self._is_plain(e))
        first = min(((meta["filename"], meta["lineno"]) for meta in opens), default=None)
        return Destination(first[0], above=first[1]) if first else None

    def _is_plain(self, entry: Any) -> bool:
        return not self._loaded.sources[entry.meta["filename"]].encrypted

    @cached_property
    def _fava(self) -> tuple[list[tuple[dt.date, re.Pattern[str], Destination]], str]:
        """The `insert-entry` options, latest first, and the `default-file`."""
        markers, default = [], ""
        for entry in self._by_type[data.Custom]:
            if entry.type != "fava-option" or not entry.values:
                continue
            key, value, *_ = [*(str(each.value) for each in entry.values), ""]
            file = entry.meta["filename"]
            if key.replace("_", "-") == "default-file":
                default = absolute(Path(file).parent / value) if value else file
            elif key.replace("_", "-") == "insert-entry":
                try:
                    destination = Destination(file, above=entry.meta["lineno"])
                    markers.append((entry.date, re.compile(value), destination))
                except re.error:
                    continue  # Fava reports it, and ignores it too.
        return sorted(markers, key=lambda marker: marker[0], reverse=True), default

    def _by_fava(self, change: NewDirective) -> Destination | None:
        markers, default = self._fava
        for account in reversed(_accounts(change)):
            for date, pattern, destination in markers:
                if date < date_of(change) and pattern.match(account):
                    return destination
        return Destination(default) if default else None

    def _by_habit(self, change: NewDirective) -> Destination:
        date, account = date_of(change), self._own_account(change)
        if isinstance(change, NewBalance):
            asserted = [each for each in self._assertions if each.account == account]
            # A single assertion is the opening balance, whose file says nothing about later ones.
            if len(asserted) > 1:
                return self._in_period(_usual_file(asserted, date), date)
        if history := self._history_of(account):
            return self._in_period(_usual_file(history, date), date)
        if self._history_of("") and not self._is_divided_by_account:
            return self._in_period(_usual_file(self._history_of(""), date), date)
        return Destination(self._loaded.root)

    @cached_property
    def _is_divided_by_account(self) -> bool:
        """Whether transactions are in several files that are not just one period after another."""
        any_day = dt.date(2000, 1, 1)
        files = {entry.file for entry in self._history_of("")}
        series = {s.file_for(any_day) if (s := self._series_of(file)) else file for file in files}
        return len(series) > 1

    @staticmethod
    def _own_account(change: NewDirective) -> str:
        """The statement's account, which is the one with the stored id."""
        postings = getattr(change, "postings", ())
        return next((p.account for p in postings if ID_KEY in p.meta), _accounts(change)[0])

    def _history_of(self, account: str) -> list[Entry]:
        """An account's transactions, or with "" all, without opening balances."""
        if not self._history:
            equity = self._loaded.snapshot.roots[Kind.EQUITY] + ":"
            history: dict[str, list[Entry]] = defaultdict(list, {"": []})
            for entry in self._transactions:
                accounts = [posting.account for posting in entry.postings]
                if not any(name.startswith(equity) for name in accounts):
                    for name in ("", *accounts):
                        history[name].append(entry)
            self._history = history
        return self._history.get(account, [])

    @cached_property
    def _dates(self) -> defaultdict[str, list[dt.date]]:
        dates = defaultdict(list)
        dated: list[Entry | Assertion] = [*self._transactions, *self._assertions]
        for entry in dated:
            dates[entry.file].append(entry.date)
        return dates

    def _series_of(self, file: str) -> DatedFiles | None:
        if file not in self._series:
            folder = os.path.join(Path(self._loaded.root).parent, "")  # noqa: PTH118
            dates = self._dates[file]
            self._series[file] = series_of(file, folder, dates) if dates else None
        return self._series[file]

    def _in_period(self, file: str, date: dt.date) -> Destination:
        series, sources = self._series_of(file), self._loaded.sources
        wanted = series.file_for(date) if series else file
        if wanted in sources:
            return Destination(wanted)
        # A file that is there and not included was left out on purpose.
        if os.path.lexists(wanted) or file == self._loaded.root:
            return Destination(self._loaded.root)
        return Destination(file) if sources[file].encrypted else Destination(wanted, sibling=file)


def _usual_file(entries: Sequence[Entry | Assertion], date: dt.date) -> str:
    """The file with most of the entries that lead up to `date`; in a tie, the latest one's."""
    end = max(bisect_right(entries, date, key=lambda entry: entry.date), 1)
    recent = reversed(entries[max(0, end - _RECENT_ENTRIES) : end])
    return str(Counter(entry.file for entry in recent).most_common(1)[0][0])
