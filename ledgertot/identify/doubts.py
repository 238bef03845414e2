"""Let the ledger settle what a file leaves open, such as its signs or its date order."""

import datetime as dt
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from ledgertot.identify.activity import AccountActivity, period, sample
from ledgertot.model import Kind, Row, Snapshot, Statement
from ledgertot.payees.names import clean_name
from ledgertot.statements import Doubt, Readings, vocabulary
from ledgertot.support.errors import StatementError

SIGN = "--sign"
DATE_ORDER = "--date-order"

# Evidence is strong with this many witnesses, and this many times as many as against it.
# Fewer might be a few refunds, or a few amounts that are equal by chance.
_STRONG_WITNESSES = 3
_STRONG_RATIO = 4
# A merchant has a direction when it has this share of its postings; the rest are refunds.
_USUAL_DIRECTION = 0.8
# A card's rows are mostly charges; a loan's are not, but a loan has few different texts.
_CARD_MERCHANTS = 5
_CARD_CHARGES = 0.75
# One positive row on a card is as likely a repayment; with several the sign is in doubt.
_SEVERAL_ROWS = 2
# The next statement lies within a month and a half of the account's last entry.
# Swapping day and month throws rows much further than twice that.
_NEXT_STATEMENT_DAYS = 45
# Banks date a weekend's rows on the next working day, in their own time zone.
_POSTDATED_DAYS = 5

_PAYMENT = re.compile(r"payment|zahlung|paiement|betaling|\bpago|pagamento|款", re.IGNORECASE)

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
            is_proved = readings.candidates[0].if_in_debt is not None
            for found in _evidence(flag, choices, activity, is_proved=is_proved):
                if found and (found.strong or doubt.default in (None, found.answer)):
                    settled[flag] = found
                    break
    return settled


def _says_money_in(row: Row) -> bool:
    return bool(vocabulary.cells("flow").within(row.description) & {"in", "repayment"})


def with_either_sign(
    readings: Readings,
    statements: Collection[Statement],
    snapshot: Snapshot,
    read_with_sign: Callable[[str], Readings],
) -> Readings:
    """The readings both ways round, if the running balance that chose the sign may be a debt.

    `statements` are the first reading's, with their accounts. One sign holds for them all.
    """
    question = readings.candidates[0].if_in_debt
    if (
        not question
        or any(each.if_in_debt != question for each in readings.candidates)
        or not all(_is_mostly_in_credit(each, snapshot) for each in statements if each.rows)
    ):
        return readings
    (taken, _), (other, _) = question.options
    try:
        ways = {taken: readings, other: read_with_sign(other)}
    except StatementError:
        return readings
    candidates = (
        replace(each, answers={**each.answers, SIGN: sign})
        for sign, way in ways.items()
        for each in way.candidates
    )
    doubts = {each.question.flag: each for each in (*ways[other].doubts, *readings.doubts)}
    doubts[SIGN] = Doubt(question, default=taken)
    return Readings(tuple(candidates), tuple(doubts.values()))


def _is_mostly_in_credit(statement: Statement, snapshot: Snapshot) -> bool:
    """A card or a loan seldom is, but it seems so where the file's balance counts what is owed."""
    balances = statement.opening_balance, *(row.balance for row in sample(statement))
    is_debt = snapshot.kind(statement.account) is Kind.LIABILITY
    return is_debt and sum(each or 0 for each in balances) > 0


def without_unsafe_default(
    readings: Readings, activity: AccountActivity, bound: Callable[[int], Sequence[Statement]]
) -> Readings:
    """Drop the default sign, so that it is asked for, if it may turn a debt's rows round."""

    def is_unsafe(doubt: Doubt) -> bool:
        if doubt.question.flag != SIGN or doubt.default is None:
            return False
        answers = [each.answers.get(SIGN) for each in readings.candidates]
        return any(
            not _is_credit_explained(each, activity)
            if _is_mostly_in_credit(each, activity.snapshot)
            else doubt.default == "keep" and _may_be_charges(each, activity)
            for each in bound(answers.index(doubt.default))
        )

    doubts = (Doubt(each.question) if is_unsafe(each) else each for each in readings.doubts)
    return replace(readings, doubts=tuple(doubts))


def _is_credit_explained(statement: Statement, activity: AccountActivity) -> bool:
    """Whether the rows' amounts or words show their signs right, though the debt is in credit."""
    if _usual_amounts([statement], activity) == len(sample(statement)):
        return True
    telling = _repayments(statement, activity) or sample(statement)
    return all(row.amount > 0 and _lessens_debt(row) for row in telling)


def _lessens_debt(row: Row) -> bool:
    """Whether its words say so. "Interest paid" is a charge, and so is "card payment to Tesco"."""
    if "interest" in row.description.lower():
        return False
    return _says_money_in(row) or bool(_PAYMENT.search(clean_name(row.description)))


def _may_be_charges(statement: Statement, activity: AccountActivity) -> bool:
    if activity.snapshot.kind(statement.account) is not Kind.LIABILITY:
        return False
    rows = sample(statement)
    unexplained = sum(row.amount > 0 and not _says_money_in(row) for row in rows)
    positive = sum(row.amount > 0 for row in rows)
    repayments = _repayments(statement, activity)
    if rows and all(row.amount < 0 and row in repayments for row in rows):
        return True
    return (
        unexplained >= _SEVERAL_ROWS
        and positive >= _CARD_CHARGES * len(rows)
        # Repayments that were booked from the bank's side are no history of the card's own.
        and sum(each.amount < 0 for each in activity.of(statement.account)) < _CARD_MERCHANTS
        and not _usual_signs([statement], activity)
        and not _repaid([statement], activity)
    )


def _evidence(
    flag: str, choices: _Choices, activity: AccountActivity, *, is_proved: bool
) -> Iterator[LedgerAnswer | None]:
    if flag == DATE_ORDER:
        reason = "the other way some rows are in the future, by this computer's clock"
        yield _only(choices, _has_happened, reason)
    if flag == SIGN:
        reason = "that way it opens with the ledger's balance"
        yield _only(choices, lambda each: _opens_as_booked(each, activity), reason)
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
    merchants = {answer: _usual_signs(each, activity) for answer, each in choices.items()}
    usual = {answer: merchants[answer] + _repaid(choices[answer], activity) for answer in choices}
    yield _vote(usual, "that way the signs agree with the account's history")
    if not any(merchants.values()):
        yield _card_like(choices, activity)
        regular = {answer: _usual_amounts(each, activity) for answer, each in choices.items()}
        found = _vote(regular, "that way the amounts go as they always have in the account")
        yield found and found._replace(strong=False)


def _vote(witnesses: Mapping[str, int], reason: str) -> LedgerAnswer | None:
    (answer, most), (_, second) = Counter(witnesses).most_common(2)
    if most < 2 or most < _STRONG_RATIO * second:
        return None
    return LedgerAnswer(answer, reason, strong=most >= _STRONG_WITNESSES)


def _only(choices: _Choices, test: Callable[[Statement], bool], reason: str) -> LedgerAnswer | None:
    passing = [answer for answer, statements in choices.items() if all(map(test, statements))]
    return LedgerAnswer(passing[0], reason) if len(passing) == 1 else None


def _has_happened(statement: Statement) -> bool:
    return (period(statement)[1] - _today()).days <= _POSTDATED_DAYS


def _opens_as_booked(statement: Statement, activity: AccountActivity) -> bool:
    account, opening, snapshot = statement.account, statement.opening_balance, activity.snapshot
    # Beginners type what they owe without its minus, so a debt that is in credit proves nothing.
    if not opening or (opening < 0) != (snapshot.kind(account) is Kind.LIABILITY):
        return False
    held = {posting.currency for _, posting in snapshot.index.postings(account)}
    day = period(statement)[0]
    return any(opening == snapshot.index.balance(account, each, day) for each in held)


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


def _usual_signs(statements: Sequence[Statement], activity: AccountActivity) -> int:
    """How many merchants' rows all go the way that they usually do in the account."""
    agreeing = 0
    for statement in statements:
        past: dict[str, list[bool]] = defaultdict(list)
        for posting in activity.of(statement.account):
            past[posting.merchant].append(posting.amount > 0)
        for name, incoming in _directions(statement, activity).items():
            if name in past and len(incoming) == 1:
                agreeing += past[name].count(*incoming) >= _USUAL_DIRECTION * len(past[name])
    return agreeing


def _repaid(statements: Sequence[Statement], activity: AccountActivity) -> int:
    return sum(row.amount > 0 for each in statements for row in _repayments(each, activity))


def _repayments(statement: Statement, activity: AccountActivity) -> list[Row]:
    """The rows of a debt's statement that say that they repay it. "Gracias Madre" does not."""
    if activity.snapshot.kind(statement.account) is not Kind.LIABILITY:
        return []
    flows = vocabulary.cells("flow")
    return [
        row
        for row in sample(statement)
        if flows.within(row.description) == {"repayment"} and _PAYMENT.search(row.description)
    ]


def _usual_amounts(statements: Sequence[Statement], activity: AccountActivity) -> int:
    """How many rows have an amount that their account has had often, and never the other way."""
    agreeing = 0
    for statement in statements:
        past = Counter(each.amount for each in activity.of(statement.account))
        amounts = (row.amount for row in sample(statement))
        agreeing += sum(past[each] >= _STRONG_WITNESSES and not past[-each] for each in amounts)
    return agreeing


def _directions(statement: Statement, activity: AccountActivity) -> dict[str, set[bool]]:
    directions = defaultdict(set)
    for name, row in activity.merchants(statement):
        if row.amount and name:
            directions[name].add(row.amount > 0)
    return directions


def _card_like(choices: _Choices, activity: AccountActivity) -> LedgerAnswer | None:
    def mostly_charges(statement: Statement) -> bool:
        directions = list(_directions(statement, activity).values())
        charges = directions.count({False})
        past = [each.amount < 0 for each in activity.of(statement.account)]
        return (
            activity.snapshot.kind(statement.account) is Kind.LIABILITY
            and charges >= max(_CARD_MERCHANTS, _CARD_CHARGES * len(directions))
            and 2 * sum(past) >= len(past)
        )

    return _only(choices, mostly_charges, "the account is a card, whose rows are mostly charges")
