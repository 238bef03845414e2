"""What an account's kind and past say about a statement's signs, and when they are unsafe."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ledgertot.identify import loan_columns
from ledgertot.identify.activity import STRONG_WITNESSES, AccountActivity, period, sample
from ledgertot.model import Kind, Row, Snapshot, Statement
from ledgertot.payees.names import clean_name
from ledgertot.statements import Doubt, Readings, vocabulary
from ledgertot.statements.trades.wording import account_meanings
from ledgertot.support.errors import StatementError

SIGN = "--sign"

# A merchant has a direction when it has this share of its postings; the rest are refunds.
_USUAL_DIRECTION = 0.8
# A card's rows are mostly charges; a loan's are not, but a loan has few different texts.
_CARD_MERCHANTS = 5
_CARD_CHARGES = 0.75
# One positive row on a card is as likely a repayment; with several the sign is in doubt.
_SEVERAL_ROWS = 2

_PAYMENT = re.compile(r"payment|zahlung|paiement|betaling|\bpago|pagamento|款", re.IGNORECASE)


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


def without_unsafe_default(
    readings: Readings, activity: AccountActivity, bound: Callable[[int], Sequence[Statement]]
) -> Readings:
    """Drop the default sign, so that it is asked for, if it may turn a debt's rows round."""

    def may_be_turned(statement: Statement, sign: str) -> bool:
        if _is_mostly_in_credit(statement, activity.snapshot):
            return not _is_credit_explained(statement, activity)
        return sign == "keep" and _may_be_charges(statement, activity)

    def is_unsafe(doubt: Doubt) -> bool:
        if doubt.question.flag != SIGN or doubt.default is None:
            return False
        answers = [each.answers.get(SIGN) for each in readings.candidates]
        statements = bound(answers.index(doubt.default))
        return any(may_be_turned(each, doubt.default) for each in statements)

    def is_servicers(statement: Statement) -> bool:
        is_debt = activity.snapshot.kind(statement.account) is Kind.LIABILITY
        return is_debt and bool(loan_columns.payments(statement))

    # A loan's payments show which way is which, however the file is read.
    needless = SIGN if all(map(is_servicers, bound(0))) else None
    asked = (each for each in readings.doubts if each.question.flag != needless)
    doubts = (Doubt(each.question) if is_unsafe(each) else each for each in asked)
    return replace(readings, doubts=tuple(doubts))


def with_credit_doubted(
    statement: Statement, activity: AccountActivity, *, is_sign_unasked: bool
) -> Statement:
    """A debt that is still in credit as it was read may have its available credit for a balance.

    `is_sign_unasked` says that only the running balance has given the sign.
    """
    if not _is_mostly_in_credit(statement, activity.snapshot):
        return statement
    note = (
        "The balance is in credit, and may be the credit that is available. It is used only if it "
        "agrees with the ledger."
    )
    notes = (*statement.assumptions, note)
    statement = replace(statement, closing_is_unproved=True, assumptions=notes)
    if not is_sign_unasked or _is_credit_explained(statement, activity):
        return statement
    warning = (
        f"If the balance of {statement.account} counts what is owed, its rows are the wrong way "
        f"round, so all are flagged. Download it alone, or with other debts only."
    )
    rows = tuple(replace(row, is_unproved=True) for row in statement.rows)
    return replace(statement, rows=rows, warnings=(*statement.warnings, warning))


def _is_mostly_in_credit(statement: Statement, snapshot: Snapshot) -> bool:
    """A card or a loan seldom is, but it seems so where the file's balance counts what is owed."""
    balances = statement.opening_balance, *(row.balance for row in sample(statement))
    is_debt = snapshot.kind(statement.account) is Kind.LIABILITY
    return is_debt and sum(each or 0 for each in balances) > 0


def _is_credit_explained(statement: Statement, activity: AccountActivity) -> bool:
    """Whether the rows' amounts or words show their signs right, though the debt is in credit."""
    if usual_amounts([statement], activity) == len(sample(statement)):
        return True
    telling = _repayments(statement, activity) or sample(statement)
    return all(row.amount > 0 and _lessens_debt(row) for row in telling)


def _lessens_debt(row: Row) -> bool:
    """Whether its words say so. "Interest paid" is a charge, and so is "card payment to Tesco"."""
    if "interest" in account_meanings(row.description):
        return False
    return _says_money_in(row) or bool(_PAYMENT.search(clean_name(row.description)))


def _says_money_in(row: Row) -> bool:
    return bool(vocabulary.cells("flow").within(row.description) & {"in", "repayment"})


def _may_be_charges(statement: Statement, activity: AccountActivity) -> bool:
    if activity.snapshot.kind(statement.account) is not Kind.LIABILITY:
        return False
    rows = sample(statement)
    unexplained = sum(row.amount > 0 and not _says_money_in(row) for row in rows)
    positive = sum(row.amount > 0 for row in rows)
    repayments = _repayments(statement, activity)
    if rows and all(row.amount < 0 and row in repayments for row in rows):
        return True
    # Repayments that were booked from the bank's side are no history of the card's own.
    is_known = sum(each.amount < 0 for each in activity.of(statement.account)) >= _CARD_MERCHANTS
    return (
        unexplained >= (STRONG_WITNESSES if is_known else _SEVERAL_ROWS)
        and positive >= _CARD_CHARGES * len(rows)
        and not usual_signs([statement], activity)
        and not repaid([statement], activity)
    )


def opens_as_booked(statement: Statement, snapshot: Snapshot) -> bool:
    """Whether its opening balance is the ledger's."""
    account, opening = statement.account, statement.opening_balance
    # Beginners type what they owe without its minus, so a debt that is in credit proves nothing.
    if not opening or (opening < 0) != (snapshot.kind(account) is Kind.LIABILITY):
        return False
    held = {posting.currency for _, posting in snapshot.index.postings(account)}
    day = period(statement)[0]
    return any(opening == snapshot.index.balance(account, each, day) for each in held)


def usual_signs(statements: Sequence[Statement], activity: AccountActivity) -> int:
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


def repaid(statements: Sequence[Statement], activity: AccountActivity) -> int:
    """How many rows say that they repay a debt, and do."""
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


def usual_amounts(statements: Sequence[Statement], activity: AccountActivity) -> int:
    """How many rows have an amount that their account has had often, and never the other way."""
    agreeing = 0
    for statement in statements:
        past = Counter(each.amount for each in activity.of(statement.account))
        amounts = (row.amount for row in sample(statement))
        agreeing += sum(past[each] >= STRONG_WITNESSES and not past[-each] for each in amounts)
    return agreeing


def _directions(statement: Statement, activity: AccountActivity) -> dict[str, set[bool]]:
    directions = defaultdict(set)
    for name, row in activity.merchants(statement):
        if row.amount and name:
            directions[name].add(row.amount > 0)
    return directions


def is_like_card(statement: Statement, activity: AccountActivity) -> bool:
    """Whether the account is a debt whose rows, and whose past, are mostly charges."""
    directions = list(_directions(statement, activity).values())
    charges = directions.count({False})
    past = [each.amount < 0 for each in activity.of(statement.account)]
    return (
        activity.snapshot.kind(statement.account) is Kind.LIABILITY
        and charges >= max(_CARD_MERCHANTS, _CARD_CHARGES * len(directions))
        and 2 * sum(past) >= len(past)
    )
