"""Rows of one statement that are one event: a funded payment, a conversion, or a batch."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Entry, Kind, LedgerIndex, Ranking, Row, RowKey, Statement, Suggestion
from ledgertot.model.candidate import CONFIDENT
from ledgertot.model.details import Detail
from ledgertot.payees.bank_noise import ACCOUNT_ENDING
from ledgertot.payees.names import says_transfer
from ledgertot.statements.payment_words import kinds_of, text_means
from ledgertot.statements.row_details import as_detail, batch_detail, batches

# A payment, its funding and the halves of a conversion are listed together.
_ONE_EVENT = 3
# How far a wallet is believed when it names a row's bank, or calls a row a payment to someone.
_NAMED = 0.99
# A number of so many digits is in no text by chance.
_WHOLE_NUMBER = 8
_LAST_DIGITS = re.compile(r"\d{4,}$")


def events(
    statement: Statement, index: LedgerIndex, stored: Container[str]
) -> Iterator[tuple[Detail, tuple[Row, ...]]]:
    """Each payment that another statement may have as one row, with its rows in this one.

    Rows that the ledger has as one payment stay one. `stored` has the ids of those payments.
    """
    rows = statement.rows
    if statement.wallet:
        yield from ((row.detail, (row,)) for row in rows if row.detail)
        return
    yield from ((batch_detail(own), own) for own in batches(rows))
    for detail, own in _funded(rows):
        # Where the ledger has the funding as a transfer, the payment is booked from the wallet.
        reach = dt.timedelta(TRANSIT_DAYS)
        near = index.postings(statement.account, detail.date - reach, detail.date + reach)
        is_funded = any(posting.number == -detail.amount for _, posting in near)
        if not is_funded and (
            _is_passed_on(own[0]) or detail.id in stored or _is_banked(detail, index)
        ):
            yield detail, own


def _is_banked(detail: Detail, index: LedgerIndex) -> bool:
    """Whether a bank's account has the sum already, booked as if there were no wallet."""
    banks = (name for name in index.activity if index.snapshot.holds_money(name))
    near = (index.near(name, detail.date, TRANSIT_DAYS) for name in banks if name != detail.wallet)
    return any(posting.number == detail.amount for booked in near for _, posting in booked)


def conversions(rows: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    """The halves of each exchange within an account, the one that is spent first."""
    by_day: defaultdict[tuple[str, dt.date], list[Row]] = defaultdict(list)
    for row in rows:
        by_day[row.account, row.date].append(row)
    for own in (own for own in by_day.values() if len({row.currency for row in own}) > 1):
        halves = [row for row in own if "conversion" in _kinds(row)]
        # They are neighbours, or a day's only two if each currency has a file of its own.
        taken = None
        for one, other in pairwise(halves if len(halves) == 2 else own):
            is_pair = one.currency != other.currency and one.amount * other.amount < 0
            if is_pair and one is not taken and one in halves and other in halves:
                taken = other
                yield (one, other) if one.amount < 0 else (other, one)


def with_counterparts(
    rankings: Mapping[RowKey, Ranking], rows: Sequence[Row], index: LedgerIndex
) -> Mapping[RowKey, Ranking]:
    """The rankings, with what a wallet says of which rows are transfers, and from where."""
    known = dict(rankings)
    rows = [row for row in rows if row.key in rankings]
    for row in (row for row in rows if row.counterpart):
        first = Suggestion((row.counterpart,), _NAMED, "the wallet names this account", "history")
        if all(each.source != "rule" for each in rankings[row.key].suggestions):
            known[row.key] = rankings[row.key].promote(Ranking((first,)), 1 - _NAMED)
    kinds = {row: _kinds(row) for row in rows if text_means("names", row.account)}
    banks = {
        each.accounts
        for row in kinds
        if kinds[row] & {"top_up", "withdrawal"}
        for each in known[row.key].suggestions[:1]
    }
    if kinds:
        banks |= {(name,) for name in index.snapshot.accounts if _is_spent_from(index, name)}
    for row in (row for row in kinds if row.payee and "payment" in kinds[row]):
        lowered = [
            replace(each, probability=each.probability * (1 - _NAMED))
            for each in known[row.key].suggestions
            if (each.accounts in banks and each.probability < CONFIDENT)
            or _is_unnamed_wallet(each, row)
        ]
        known[row.key] = known[row.key].promote(Ranking(tuple(lowered)), 1)
    return known


def with_exchanges(
    rankings: Mapping[RowKey, Ranking], rows: Sequence[Row], index: LedgerIndex
) -> Mapping[RowKey, Ranking]:
    """The rankings, with a transfer for each split that is an exchange and its fee.

    One bank's row gives neither the other currency's amount nor the fee, which is in the rate.
    """
    known = dict(rankings)
    for row in (row for row in rows if row.key in rankings):
        best, *others = rankings[row.key].suggestions
        if best.like and len(best.accounts) == 2 and not best.amounts:
            far = {_exchanged_into(entry, row, index) for entry in best.like}
            if len(far) == 1 and (account := far.pop()):
                transfer = replace(best, accounts=(account,))
                rest = (each for each in others if each.accounts != transfer.accounts)
                known[row.key] = replace(rankings[row.key], suggestions=(transfer, *rest))
    return known


def _exchanged_into(entry: Entry, row: Row, index: LedgerIndex) -> str:
    """The account in another currency, if the entry is an exchange and a fee."""
    kind = index.snapshot.kind
    by_kind = {kind(p.account): p for p in entry.postings if p.account != row.account}
    if by_kind.keys() != {Kind.ASSET, Kind.EXPENSE}:
        return ""
    far = by_kind[Kind.ASSET]
    return far.account if far.currency != row.currency and not far.at_cost else ""


def with_numbered_accounts(
    rankings: Mapping[RowKey, Ranking], statements: Sequence[Statement]
) -> Mapping[RowKey, Ranking]:
    """The rankings, with a transfer first for a row that has its other half's account number."""
    known = dict(rankings)
    halves: defaultdict[Decimal, list[tuple[Row, str]]] = defaultdict(list)
    for statement in statements:
        if number := _LAST_DIGITS.search(statement.account_number):
            for row in statement.rows:
                halves[-row.amount].append((row, number[0]))
    for row in (row for each in statements for row in each.rows if row.key in rankings):
        named = {
            half.account
            for half, number in halves.get(row.amount, ())
            if half.account != row.account
            and abs(half.date - row.date).days <= TRANSIT_DAYS
            and _has_number(row, number)
        }
        ranking = rankings[row.key]
        best = next(iter(ranking.suggestions), None)
        # A loan's instalment has its number too, and history knows the parts.
        is_known = best and (best.probability >= CONFIDENT or best.accounts[1:])
        if len(named) == 1 and not is_known:
            first = Suggestion((*named,), _NAMED, "it has that account's number", "history")
            known[row.key] = ranking.promote(Ranking((first,)), 1 - _NAMED)
    return known


def _has_number(row: Row, number: str) -> bool:
    """The last digits alone may be a shop's number, unless the row calls itself a transfer."""
    if len(number) >= _WHOLE_NUMBER and number in row.description:
        return True
    endings = ACCOUNT_ENDING.findall(row.description)
    return says_transfer(row.description) and any(map(number.endswith, endings))


def _is_spent_from(index: LedgerIndex, account: str) -> bool:
    """Whether it pays for things, as a bank account or a card does and a friend's debt does not."""
    snapshot = index.snapshot
    return snapshot.holds_money(account) and any(
        {snapshot.kind(other.account) for other in booked.others} == {Kind.EXPENSE}
        for booked in index.postings(account)
    )


def _is_unnamed_wallet(suggestion: Suggestion, row: Row) -> bool:
    """Whether it takes a payment with someone else for a transfer with another wallet."""
    root = row.account.partition(":")[0]
    held = " ".join(name for name in suggestion.accounts if name.startswith(f"{root}:"))
    unnamed = text_means("names", held) - text_means("names", f"{row.account} {row.description}")
    return bool(unnamed) and suggestion.source != "rule"


def _kinds(row: Row) -> frozenset[str]:
    return kinds_of(row.columns.items()) or text_means("kind", row.description)


def _funded(rows: Sequence[Row]) -> Iterator[tuple[Detail, tuple[Row, ...]]]:
    """Each payment whose whole amount the wallet fetches from a bank, or each refund sent there."""
    exchanges = {half.key: pair for pair in conversions(rows) for half in pair}
    taken = set()
    for at, funding in enumerate(rows):
        around = rows[max(0, at - _ONE_EVENT) : at + _ONE_EVENT + 1]
        near = [row for row in around if row.date == funding.date and row.key not in taken]
        payment = _opposite(funding, near)
        if not payment or ("top_up" if funding.amount > 0 else "withdrawal") not in _kinds(funding):
            continue
        halves = exchanges.get(payment.key, ())
        if halves:
            other = next(half for half in halves if half is not payment)
            payment = _opposite(other, [row for row in near if row.key not in exchanges])
        if payment and payment.payee and not _kinds(payment) & {"top_up", "withdrawal"}:
            paid = replace(payment, amount=-funding.amount, currency=funding.currency)
            own = (payment, funding, *halves)
            taken |= {row.key for row in own}
            yield as_detail(paid, wallet=funding.account), own


def _is_passed_on(payment: Row) -> bool:
    """Money that has come in stays in the wallet until it is fetched, unless it is a refund."""
    return payment.amount < 0 or "refund" in _kinds(payment)


def _opposite(row: Row, near: Sequence[Row]) -> Row | None:
    found = (r for r in near if (r.amount, r.currency) == (-row.amount, row.currency))
    return min(found, key=lambda other: abs(other.index - row.index), default=None)
