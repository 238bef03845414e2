"""Find a statement's account when no flag names it: by clear evidence, or by asking."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePath

from ledgertot.config.model import Config
from ledgertot.identify import identity
from ledgertot.identify.account_scores import AccountScore, AccountScorer, may_have_moved
from ledgertot.identify.activity import AccountActivity, period
from ledgertot.identify.lenders import lenders_account
from ledgertot.model import Account, Kind, Statement
from ledgertot.model.metadata import is_placeholder
from ledgertot.payees.names import name_of
from ledgertot.statements.payment_words import is_wallets, name_one_wallet
from ledgertot.statements.values.currencies import code_of
from ledgertot.support.errors import Ask, LedgerError, Question

# A wrong account spoils every row, so likeness must give odds of a hundred to one.
_CLEAR_MARGIN = math.log(100)
# However it compares with the others, the account must know most of the rows.
_FAMILIAR_SHARE = 0.6
# The reader's first reading is right about nineteen times in twenty.
_OTHER_READING = math.log(20)
# Rows are unlike an account that has seen no more than this share, if there are this many.
_FOREIGN_SHARE = 0.2
_TELLING_ROWS = 4
_CHOICES = 6
# A question names the commonest merchants among a file's first rows.
_NAMED, _SAMPLED = 3, 100


def infer_account(
    readings: Sequence[Statement],
    activity: AccountActivity,
    config: Config,
    taken: Collection[str],
    ask: Ask,
) -> tuple[str, str]:
    """The account and the evidence for it, which is empty when the user chose.

    `readings` are the ways to read one statement, likeliest first. `taken` are the accounts
    of statements that have another account number.
    """
    statement, snapshot = readings[0], activity.snapshot
    money = [
        account
        for name, account in sorted(snapshot.accounts.items())
        if snapshot.holds_money(name) and not is_placeholder(name)
    ]
    if not money:
        raise LedgerError(
            "the ledger has no asset or liability account for this statement",
            where=statement.name,
            hint=f"Add a line such as `{_first_day(statement)} open Assets:Checking`.",
        )
    number = statement.account_number
    free = [account for account in money if account.name not in taken]
    possible = [each for each in free if not identity.has_other_number(each, number, config)]
    # A file that counts what is owed was imported with its signs turned.
    either_way = [*readings, statement.flipped()]
    facts: tuple[tuple[str, Callable[[Account], bool]], ...] = (
        ("its number is the file's", lambda a: identity.has_number(a, number, config)),
        ("it has these rows already", lambda a: identity.holds_rows(a.name, either_way, activity)),
        (
            "the file's balance continues its own",
            lambda a: identity.continues_balance(a.name, readings, activity),
        ),
    )
    for reason, holds in facts:
        found = [account for account in possible if holds(account)]
        if len(found) > 1:
            # A closed account may have its successor's number.
            found = [account for account in found if _can_take(account, readings)] or found
        if len(found) == 1:
            return found[0].name, reason
        possible = found or possible
    named = [each for each in possible if name_one_wallet(PurePath(statement.name).stem, each.name)]
    if len(named) == 1 and any(map(is_wallets, statement.rows[:1])):
        return named[0].name, "the file and the account have that wallet's name"
    if statement.kind and (lenders := lenders_account(statement, possible, snapshot)):
        return lenders
    if statement.kind == "loan":
        possible = [each for each in possible if snapshot.kind(each.name) is Kind.LIABILITY]
    if len(money) == 1 and possible:
        return money[0].name, "it is the ledger's only asset or liability"

    # A card that is replaced has a new number and the rows of the old one, so it stays in the
    # running if it knows those.
    ranked = _ranked(readings, free if possible else money, activity)
    if possible:
        ranked = [p for p in ranked if p[0] in possible or p[1].familiar >= _FAMILIAR_SHARE]
    ranked = list(_plausible(ranked, statement, activity))
    fitting = [(account, like) for account, like in ranked if _can_take(account, readings)]
    rivals = [pair for pair in ranked if pair[0] in possible]
    for account, like in [pair for pair in fitting if pair[0] in possible][:1]:
        is_outdone = fitting[0][1].score - like.score >= _CLEAR_MARGIN
        if not is_outdone and _is_clear(account, like, rivals, readings, activity):
            return account.name, "the rows are like its history"
    offered = fitting or [pair for pair in ranked if pair[0].takes(statement.currency)] or ranked
    return ask(_question(readings, offered, activity)), ""


def compare(
    readings: Sequence[Statement], account: Account, activity: AccountActivity
) -> tuple[bool, str]:
    """Whether the rows are like the account's history, and else whose they are clearly like."""
    statement, snapshot = readings[0], activity.snapshot
    others = [
        snapshot.accounts[name]
        for name in sorted(activity.postings)
        if name != account.name and not is_placeholder(name)
    ]
    ranked = _ranked(readings, [account, *others], activity)
    own = next(like for each, like in ranked if each is account)
    likelier = (
        other.name
        for other, like in ranked
        if like.familiar >= _FAMILIAR_SHARE
        and like.score - own.score >= _CLEAR_MARGIN
        and _can_take(other, readings)
    )
    is_foreign = own.familiar <= _FOREIGN_SHARE and len(statement.rows) >= _TELLING_ROWS
    return own.familiar >= _FAMILIAR_SHARE, next(likelier, "") if is_foreign else ""


def _plausible(
    ranked: Sequence[tuple[Account, AccountScore]], statement: Statement, activity: AccountActivity
) -> Sequence[tuple[Account, AccountScore]]:
    """Without the accounts of shares, hours or points, unless the rows are most like one's."""
    operating = activity.snapshot.operating_currencies

    def is_for_money(account: Account) -> bool:
        held = account.currencies or {each.currency for each in activity.of(account.name)}
        named = {*operating, statement.currency}
        return not held or any(each in named or code_of(each) for each in held)

    best, like = ranked[0]
    kept = [p for p in ranked if is_for_money(p[0]) or (p[0] is best and like.familiar)]
    return kept or ranked


def _is_clear(
    best: Account,
    like: AccountScore,
    ranked: Sequence[tuple[Account, AccountScore]],
    readings: Sequence[Statement],
    activity: AccountActivity,
) -> bool:
    def rivals(account: Account, other: AccountScore) -> bool:
        if not _can_take(account, readings):
            # When such an account fits best, its dates are wrong; the runner-up is no answer.
            return other.score > like.score and account.takes(readings[0].currency)
        close = like.score - other.score < _CLEAR_MARGIN
        return close or may_have_moved(readings[0], best, account, activity)

    others = (pair for pair in ranked if pair[0] is not best)
    return like.familiar >= _FAMILIAR_SHARE and not any(rivals(*pair) for pair in others)


def _first_day(statement: Statement) -> str:
    return str(period(statement)[0]) if statement.rows else "DATE"


def _can_take(account: Account, readings: Sequence[Statement]) -> bool:
    return account.takes(readings[0].currency) and any(
        not each.rows or all(account.is_open(day) for day in period(each)) for each in readings
    )


def _ranked(
    readings: Sequence[Statement], accounts: Sequence[Account], activity: AccountActivity
) -> list[tuple[Account, AccountScore]]:
    """Each account under the reading that suits it best, likeliest first."""
    if not readings[0].rows:
        return [(account, AccountScore(0, 0)) for account in accounts]
    scorer = AccountScorer(activity)
    best = scorer.of(readings[0], accounts)
    for other in readings[1:]:
        best = [
            max(old, new._replace(score=new.score - _OTHER_READING))
            for old, new in zip(best, scorer.of(other, accounts), strict=True)
        ]
    return sorted(zip(accounts, best, strict=True), key=lambda pair: -pair[1].score)


def _question(
    readings: Sequence[Statement],
    ranked: Sequence[tuple[Account, AccountScore]],
    activity: AccountActivity,
) -> Question:
    statement = readings[0]
    oldest = min((account for account, _ in ranked), key=lambda account: account.opened)

    def merit(pair: tuple[Account, AccountScore]) -> tuple[bool, bool, bool, bool, int]:
        """Whether it knows the rows well, is new, or knows some; else, if imported and busy."""
        account, like = pair
        is_new = bool(statement.rows) and may_have_moved(statement, oldest, account, activity)
        past = () if like.familiar else activity.of(account.name)
        imported = any(each.stored_id for each in past)
        return like.familiar >= _FAMILIAR_SHARE, is_new, like.familiar > 0, imported, len(past)

    number = statement.account_number
    subject = f"the statement of account number {number}" if number else "this statement"
    options = [
        (account.name, f"has seen {like.familiar:.0%} of such rows" if like.familiar else "")
        for account, like in sorted(ranked, key=merit, reverse=True)[:_CHOICES]
    ]
    if statement.kind:
        subject = f"the {statement.kind} balance of {subject}"
    lead = "" if statement.rows or statement.kind else "there are no transactions in it; "
    text = f"{lead}which account is {subject} from?{_sample(readings)}"
    return Question(statement.name, text, "--account", options)


def _sample(readings: Sequence[Statement]) -> str:
    """A browser's name for a file does not tell two cards apart, and their merchants do."""
    names = Counter(name_of(row) for row in readings[0].rows[:_SAMPLED])
    if not names:
        return ""
    # The account has yet to settle whether the day or the month comes first.
    (first, last), *others = {period(each) for each in readings if each.rows}
    days = "rows with " if others else f"{first} to {last}, with "
    return f" It has {days}{', '.join(name for name, _ in names.most_common(_NAMED))}."
