"""Splits a bank's row as the lender's statement says that it was applied."""

import datetime as dt
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from ledgertot.candidates.near_misses import NearMisses
from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import Instalment, Ranking, Row, RowKey, Statement, Suggestion

# The lender names the amount and about the day, which another payment seldom shares.
_SURE = 0.99


def with_stated_parts(
    rankings: Mapping[RowKey, Ranking], statements: Sequence[Statement], costs: NearMisses
) -> Mapping[RowKey, Ranking]:
    """The rankings, with the lender's split first for each row that is one of its instalments."""
    stated = dict(rankings)
    free = [row for each in statements if not each.kind for row in each.rows if row.key in rankings]
    for loan in statements:
        escrows = (s.account for s in statements if s.kind == "escrow" and s.name == loan.name)
        escrow = next(escrows, "")
        amounts = {-row.amount for row in free}
        for paid in _as_the_bank_has_them(loan.instalments, amounts):
            near = [
                row
                for row in free
                if (row.amount, row.currency) == (-paid.total, loan.currency or row.currency)
                and abs(row.date - paid.date) <= dt.timedelta(TRANSIT_DAYS)
            ]
            if not near:
                continue
            free.remove(row := min(near, key=lambda row: abs(row.date - paid.date)))
            ranking = rankings[row.key]
            parts = _parts(paid, row, loan.account, escrow, ranking, costs)
            first = Suggestion(
                tuple(parts),
                _SURE,
                f"split as {loan.name} says",
                "history",
                amounts=tuple(parts.values()),
                needs_review=len(near) > 1 or costs.placeholder in parts,
            )
            rest = (
                replace(each, probability=each.probability * (1 - _SURE))
                for each in ranking.suggestions
                if set(each.accounts) != set(parts)
            )
            others = {name: chance * (1 - _SURE) for name, chance in ranking.others.items()}
            stated[row.key] = replace(ranking, suggestions=(first, *rest), others=others)
    return stated


def _as_the_bank_has_them(
    instalments: Sequence[Instalment], amounts: Collection[Decimal]
) -> Iterator[Instalment]:
    """A lender lists extra principal on a line of its own, though it was paid in one sum."""
    for day, group in groupby(instalments, key=lambda each: each.date):
        own = list(group)
        parts = zip(*(each[1:] for each in own), strict=True)
        together = Instalment(day, *(sum(part, Decimal()) for part in parts))
        yield from [together] if together.total in amounts else own


def _parts(
    paid: Instalment, row: Row, loan: str, escrow: str, ranking: Ranking, costs: NearMisses
) -> dict[str, Decimal]:
    """Each part goes where the last instalment had about that amount, or else by its name."""
    earlier = (each.like[0] for each in ranking.suggestions if loan in each.accounts and each.like)
    entry = next(earlier, None)
    usual = {
        posting.account: posting.number
        for posting in (entry.postings if entry else ())
        if posting.number > 0 and posting.account not in (loan, escrow)
    }
    parts = {loan: paid.principal, **({escrow: paid.escrow} if escrow else {})}
    for concept, part in (
        ("interest-paid", paid.interest),
        ("", Decimal() if escrow else paid.escrow),
        ("bank-fees", paid.fees),
    ):
        if part:
            account = min(usual, key=lambda name: abs(usual[name] - part), default="")
            usual.pop(account, None)
            account = account or (
                costs.account(concept, row, loan) if concept else costs.placeholder
            )
            parts[account] = parts.get(account, Decimal()) + part
    return {account: part for account, part in parts.items() if part}
