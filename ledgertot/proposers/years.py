"""Moves a year in an account's name on, as in Expenses:Taxes:Y2025."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ledgertot.model import Entry, Ranking, Row, Snapshot, Suggestion

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
# Taxes are paid in their own year or the next. Any other number is a name, such as a car's.
_YEARS_BEHIND = (0, 1)
# A yearly payment falls within so many days of its date.
_ABOUT = dt.timedelta(10)


class Years:
    """Suggests this year's account where history suggests one that is named for an earlier year."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._accounts = snapshot.accounts

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [self._ranking(row, ranking) for row, ranking in zip(rows, so_far, strict=True)]

    def _ranking(self, row: Row, ranking: Ranking) -> Ranking:
        merged: dict[tuple[str, ...], Suggestion] = {}
        for each in (self._moved_on(row, suggestion) for suggestion in ranking.suggestions):
            if other := merged.get(each.accounts):
                like = sorted(other.like + each.like, key=lambda entry: entry.date, reverse=True)
                total = other.probability + each.probability
                each = replace(other, probability=total, like=tuple(like))
            merged[each.accounts] = each
        suggestions = sorted(merged.values(), key=lambda each: -each.probability)
        others = {name: p for name, p in ranking.others.items() if (name,) not in merged}
        moved = Ranking(tuple(suggestions), others)
        is_as_it_was = suggestions and suggestions[0] in ranking.suggestions
        newer = is_as_it_was and next(self._newer(row, suggestions[0]), "")
        return moved.doubted(f"{newer} is open too") if newer else moved

    def _newer(self, row: Row, best: Suggestion) -> Iterator[str]:
        """One payee takes last year's tax and this year's, and only the payer knows which it is."""
        year, last = str(row.date.year), str(row.date.year - 1)
        names = (name.replace(last, year) for name in best.accounts if last in name)
        return (name for name in names if name in self._accounts)

    def _moved_on(self, row: Row, suggestion: Suggestion) -> Suggestion:
        then = suggestion.like[0].date.year if suggestion.like else row.date.year
        if then == row.date.year:
            return suggestion
        # An account that is used year after year is not named for the year of its entries.
        if any(entry.date.year != then for entry in suggestion.like):
            return suggestion

        def later(year: re.Match[str]) -> str:
            is_dated = then - int(year[0]) in _YEARS_BEHIND
            return str(int(year[0]) + row.date.year - then) if is_dated else year[0]

        names = {old: new for old in suggestion.accounts if (new := _YEAR.sub(later, old)) != old}
        if not names:
            return suggestion
        older = [_YEAR.sub(lambda year: str(int(year[0]) - 1), name) for name in names]
        if self._had_a_year_ago(row, suggestion.like[0], older):
            reason = f"{suggestion.reason}; a year ago it went to the year before"
            suggestion = replace(suggestion, reason=reason, needs_review=True)
            if not self._had_a_year_ago(row, suggestion.like[0], names):
                return suggestion
        if not all(name in self._accounts for name in names.values()):
            reason = f"{suggestion.reason}; the account is named for an earlier year"
            return replace(suggestion, reason=reason, needs_review=True)
        return replace(
            suggestion,
            accounts=tuple(sorted(names.get(name, name) for name in suggestion.accounts)),
            reason=f"{suggestion.reason}; moved on to the accounts of the row's year",
            like=tuple(entry.renamed(names) for entry in suggestion.like),
        )

    def _had_a_year_ago(self, row: Row, like: Entry, accounts: Iterable[str]) -> bool:
        """Whether one of the accounts had an entry of that payee, about a year before the row."""
        then = row.date - dt.timedelta(365)
        return any(
            (entry.date.year, entry.name) == (like.date.year, like.name)
            for account in accounts
            for entry, _ in self._snapshot.index.postings(account, then - _ABOUT, then + _ABOUT)
        )
