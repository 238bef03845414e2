"""Let the ledger settle what a file leaves open, such as its signs or its date order."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from ledgertot.identify.activity import STRONG_WITNESSES, AccountActivity, period, sample
from ledgertot.identify.signs import (
    SIGN,
    is_like_card,
    opens_as_booked,
    repaid,
    usual_amounts,
    usual_signs,
)
from ledgertot.model import Statement
from ledgertot.statements import Readings

DATE_ORDER = "--date-order"

# An answer needs this many times as many witnesses as there are against it.
_STRONG_RATIO = 4
# The next statement lies within a month and a half of the account's last entry.
# Swapping day and month throws rows much further than twice that.
_NEXT_STATEMENT_DAYS = 45
# Banks date a weekend's rows on the next working day, in their own time zone.
_POSTDATED_DAYS = 5

_today = dt.date.today

_Choices = Mapping[str, Sequence[Statement]]
"""The file's statements, with their accounts, under each answer to one doubt."""


class LedgerAnswer(NamedTuple):
    """The answer that the ledger gives to one of a reader's doubts, and why."""

    answer: str
    reason: str
    strong: bool = True
    """Only strong evidence overturns the reader's default."""


def judge(
    readings: Readings, activity: AccountActivity, bound: Callable[[int], Sequence[Statement]]
) -> dict[str, LedgerAnswer]:
    """The doubts that the ledger settles, by flag. `bound(n)` is candidate n with its accounts."""
    settled: dict[str, LedgerAnswer] = {}
    is_proved = readings.candidates[0].if_in_debt is not None
    # Dates go first: they can be judged whatever the signs are, and signs need them.
    for doubt in sorted(readings.doubts, key=lambda each: each.question.flag != DATE_ORDER):
        flag = doubt.question.flag
        choices: dict[str, Sequence[Statement]] = {}
        for position, reading in enumerate(readings.candidates):
            answers = reading.answers
            agrees = all(answers.get(f, v.answer) == v.answer for f, v in settled.items())
            if agrees and flag in answers and answers[flag] not in choices:
                choices[answers[flag]] = [each for each in bound(position) if each.rows]
        if len(choices) > 1 and all(choices.values()):
            for found in _evidence(flag, choices, activity, is_proved=is_proved):
                if found and (found.strong or doubt.default in (None, found.answer)):
                    settled[flag] = found
                    break
    return settled


def _evidence(
    flag: str, choices: _Choices, activity: AccountActivity, *, is_proved: bool
) -> Iterator[LedgerAnswer | None]:
    if flag == DATE_ORDER:
        reason = "the other way some rows are in the future, by this computer's clock"
        yield _only(choices, _has_happened, reason)
    if flag == SIGN:
        reason = "that way it opens with the ledger's balance"
        yield _only(choices, lambda each: opens_as_booked(each, activity.snapshot), reason)
    booked = {a: _booked(each, activity, signed=flag == SIGN) for a, each in choices.items()}
    if (found := _vote(booked, "that way rows match entries of the ledger")) and found.strong:
        yield found
    if flag == DATE_ORDER:
        yield _continuing(choices, activity)
    if flag == SIGN:
        # Refunds, and a friend's turn to pay, go against habit. So habit may confirm the sign
        # that a running balance gave, but does not overturn it.
        for found in filter(None, _habits(choices, activity)):
            yield found._replace(strong=found.strong and not is_proved)


def _habits(choices: _Choices, activity: AccountActivity) -> Iterator[LedgerAnswer | None]:
    merchants = {answer: usual_signs(each, activity) for answer, each in choices.items()}
    usual = {answer: merchants[answer] + repaid(choices[answer], activity) for answer in choices}
    is_known = any(merchants.values())
    why = (
        "the signs agree with the account's history"
        if is_known
        else "its repayments lessen the debt"
    )
    yield _vote(usual, f"that way {why}")
    reason = "the account is a card, whose rows are mostly charges"
    as_card = _only(choices, lambda each: is_like_card(each, activity), reason)
    if as_card and merchants[as_card.answer] == max(merchants.values()):
        yield as_card
    if not is_known:
        regular = {answer: usual_amounts(each, activity) for answer, each in choices.items()}
        found = _vote(regular, "that way the amounts go as they always have in the account")
        yield found and found._replace(strong=False)


def _vote(witnesses: Mapping[str, int], reason: str) -> LedgerAnswer | None:
    (answer, most), (_, second) = Counter(witnesses).most_common(2)
    if most < 2 or most < _STRONG_RATIO * second:
        return None
    return LedgerAnswer(answer, reason, strong=most >= STRONG_WITNESSES)


def _only(choices: _Choices, test: Callable[[Statement], bool], reason: str) -> LedgerAnswer | None:
    passing = [answer for answer, statements in choices.items() if all(map(test, statements))]
    return LedgerAnswer(passing[0], reason) if len(passing) == 1 else None


def _has_happened(statement: Statement) -> bool:
    return (period(statement)[1] - _today()).days <= _POSTDATED_DAYS


def _booked(statements: Sequence[Statement], activity: AccountActivity, *, signed: bool) -> int:
    """How many different dates and amounts of the rows the account has already."""

    def key(day: dt.date, amount: Decimal) -> tuple[dt.date, Decimal]:
        return day, amount if signed else abs(amount)

    return sum(
        len(
            {key(row.date, row.amount) for row in sample(statement)}
            & {key(each.date, each.amount) for each in activity.of(statement.account)}
        )
        for statement in statements
    )


def _continuing(choices: _Choices, activity: AccountActivity) -> LedgerAnswer | None:
    def distance(statement: Statement) -> int:
        last = activity.snapshot.index.postings(statement.account)[-1:]
        days = (abs((day - entry.date).days) for entry, _ in last for day in period(statement))
        return max(days, default=0)

    def length(statement: Statement) -> dt.timedelta:
        first, last = period(statement)
        return last - first

    near, *others = sorted(choices, key=lambda answer: max(map(distance, choices[answer])))
    if max(map(distance, choices[near])) > _NEXT_STATEMENT_DAYS:
        return None
    for other in others:
        far = max(map(distance, choices[other])) > 2 * _NEXT_STATEMENT_DAYS
        if not far or max(map(length, choices[other])) < max(map(length, choices[near])):
            return None
    return LedgerAnswer(near, "that way the rows follow the account's last entry")
