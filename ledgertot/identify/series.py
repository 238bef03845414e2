"""Which files are downloads of one account, so that a question is asked once for them all."""

import datetime as dt
import fnmatch
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations
from pathlib import PurePath
from typing import Any

from ledgertot.identify.activity import is_telling, period
from ledgertot.identify.identity import same_number
from ledgertot.identify.pairing import FileStatements, why_apart
from ledgertot.model import Statement
from ledgertot.support.errors import Ask, Question
from ledgertot.support.text import plural

_NUMBER_KEPT = 4
# Two cards may have the same fares and coffees on the same days, but not so many other things.
_SHARED_AMOUNTS = 5
# So many names fit a question, and show the user if two accounts were mixed up.
_NAMED = 4
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# What differs between the names of one account's downloads: dates, and a browser's "(2)". Other
# runs of three to five digits are kept, because they are the end of the account's number.
_DATED = re.compile(
    rf"(?<!\d)(?:\d{{6,}}|(?:19|20)\d\d|\d\d?)(?!\d)"
    rf"|(?<![a-z])(?:{_MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z])",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:19|20)\d\d[01]\d(?:[0-3]\d\d*)?|\d{1,4}|\D+")

_Row = tuple[dt.date, Decimal, str]


def name_pattern(name: str) -> str:
    """A file's name with `*` for its dates: "Chase4471_Activity*.CSV"."""
    path = PurePath(name)
    # A long run of digits that is no date is an account's number.
    stem = _DATED.sub(lambda found: "*" if _DATE.fullmatch(found[0]) else found[0], path.stem)
    stem = re.sub(r"[ _.()-]*\*[* _.()-]*", "*", stem.replace("[", "?"))
    return f"{stem.rstrip('*')}*{path.suffix}"


def series_of(files: Sequence[FileStatements]) -> list[int]:
    """For each file, the position of the first file of its account."""
    single = {at: each for at, file in enumerate(files) if len(file) == 1 for each in file.values()}
    pairs = list(combinations(single, 2))
    apart = {(a, b) for a, b in pairs if why_apart([single[a], single[b]], [False, False])}
    names = {at: _place(each) for at, each in single.items()}
    # A browser gives every download of one bank the same name, whatever its account.
    alike = ((a, b) for a, b in apart if names[a] == names[b])
    shared = {names[a] for a, b in alike if why_apart([single[a], single[b]], [True, True])}
    rows = {at: {(r.date, r.amount, r.description) for r in s.rows} for at, s in single.items()}
    proved = [
        (a, b)
        for a, b in pairs
        if _is_proved_one(single[a], single[b]) or _overlap(rows[a], rows[b])
    ]
    named_alike = [
        (a, b)
        for a, b in pairs
        if names[a] == names[b] and names[a] not in shared and not _breaks(single[a], single[b])
    ]
    firsts = list(range(len(files)))
    for pair in (*proved, *named_alike):
        first, later = sorted(firsts[at] for at in pair)
        if first != later and all({firsts[a], firsts[b]} != {first, later} for a, b in apart):
            firsts = [first if each == later else each for each in firsts]
    return firsts


def once_a_series(ask: Ask, files: Sequence[FileStatements], firsts: Sequence[int]) -> Ask:
    """An `Ask` that gives one answer to all the files of a series."""
    series = {s.name: at for file, at in zip(files, firsts, strict=True) for s in file.values()}
    answers: dict[tuple[int, str], str] = {}

    def asked(question: Question) -> str:
        first = series.get(question.where, -1)
        others = [PurePath(n).name for n in series if series[n] == first and n != question.where]
        if not others:
            return ask(question)
        if (first, question.flag) not in answers:
            listed = ", ".join([*others[:_NAMED], *(["..."] if others[_NAMED:] else [])])
            text = f"{question.text} (and {plural(len(others), 'more file')} like it: {listed})"
            answers[first, question.flag] = ask(replace(question, text=text))
        return answers[first, question.flag]

    return asked


def how_to_recognise(account: str, statements: Sequence[Statement]) -> dict[str, Any] | None:
    """The keys of an ``[accounts]`` section that fit this account's statements and no others."""
    own = [each for each in statements if each.account == account]
    if number := next((each.account_number for each in own if each.account_number), ""):
        # The last digits are enough, and a configuration may be shared.
        digits = re.sub(r"\D", "", number)[-_NUMBER_KEPT:]
        fitting = {s.account for s in statements if same_number(digits, s.account_number)}
        return {"number": digits} if len(digits) == _NUMBER_KEPT and fitting == {account} else None
    patterns = list(dict.fromkeys(name_pattern(each.name) for each in own))
    others = [PurePath(each.name).name.casefold() for each in statements if each.account != account]
    if any(p.startswith("*.") or fnmatch.filter(others, p.casefold()) for p in patterns):
        return None
    return {"files": patterns}


def _place(statement: Statement) -> tuple[PurePath, str]:
    return PurePath(statement.name).parent, name_pattern(statement.name).casefold()


def _is_proved_one(one: Statement, other: Statement) -> bool:
    if one.account_number and other.account_number:
        return same_number(one.account_number, other.account_number)
    return _continues(one, other) or _continues(other, one) or _runs_into(one, other)


def _runs_into(one: Statement, other: Statement) -> bool:
    """Whether one ends and the other begins with a row that has the same running balance.

    Files that begin or end together may be those of two children with equal savings.
    """
    ours, theirs = (
        {(r.date, r.amount, r.balance) for r in each.rows if r.balance and is_telling(r.balance)}
        for each in (one, other)
    )
    if ours.isdisjoint(theirs):
        return False
    earlier, later = sorted(map(period, (one, other)))
    return earlier[0] < later[0] and earlier[1] < later[1]


def _overlap(ours: set[_Row], theirs: set[_Row]) -> bool:
    return len({amount for _, amount, _ in ours & theirs}) >= _SHARED_AMOUNTS


def _breaks(one: Statement, other: Statement) -> bool:
    """Whether they follow each other in time, and their balances do not."""
    if (
        one.closing_balance is None
        or other.closing_balance is None
        or not (one.rows and other.rows)
    ):
        return False
    earlier, later = sorted((one, other), key=period)
    return period(earlier)[1] < period(later)[0] and _opening(later) != earlier.closing_balance


def _continues(earlier: Statement, later: Statement) -> bool:
    """A balance of nothing is any account's."""
    return bool(earlier.closing_balance) and _opening(later) == earlier.closing_balance


def _opening(statement: Statement) -> Decimal | None:
    if statement.closing_balance is None:
        return None
    return statement.closing_balance - sum(row.amount for row in statement.rows)
