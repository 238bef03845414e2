"""Splits a bank's row, or its entry, as the lender's statement says that it was applied."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.near_misses import NearMisses
from ledgertot.candidates.refits import revised_parts
from ledgertot.candidates.source import LEAD
from ledgertot.matching.days import TRANSIT_DAYS
from ledgertot.model import (
    Amount,
    Entry,
    Instalment,
    Ranking,
    Row,
    RowKey,
    Statement,
    Suggestion,
    TxnPosting,
)
from ledgertot.model.candidate import Candidate, EntryEdit, EntrySide
from ledgertot.model.changes import EditHeader, NewPosting
from ledgertot.model.metadata import as_row, is_open_guess, stored_id

# The lender names the amount and about the day, which another payment seldom shares.
_SURE = 0.99
_NEAR = dt.timedelta(TRANSIT_DAYS)


def with_stated_parts(
    rankings: Mapping[RowKey, Ranking], statements: Sequence[Statement], costs: NearMisses
) -> Mapping[RowKey, Ranking]:
    """The rankings, with the lender's split first for each row that is one of its instalments."""
    stated = dict(rankings)
    free = [row for each in statements if not each.kind for row in each.rows if row.key in rankings]
    for loan in statements:
        escrow = _escrow_of(loan, statements)
        for paid, row, is_alone in _with_rows(loan, free):
            ranking = rankings[row.key]
            like = (s.like[0] for s in ranking.suggestions if loan.account in s.accounts and s.like)
            parts = _parts(paid, row, loan.account, escrow, next(like, None), costs)
            first = Suggestion(
                tuple(parts),
                _SURE,
                f"split as {loan.name} says",
                "history",
                amounts=tuple(parts.values()),
                needs_review=not is_alone or costs.placeholder in parts,
            )
            rest = (
                replace(each, probability=each.probability * (1 - _SURE))
                for each in ranking.suggestions
                if set(each.accounts) != set(parts)
            )
            others = {name: chance * (1 - _SURE) for name, chance in ranking.others.items()}
            stated[row.key] = replace(ranking, suggestions=(first, *rest), others=others)
    return stated


def restated(
    context: ImportContext, statements: Sequence[Statement], costs: NearMisses
) -> Iterator[Candidate]:
    """The lender's split for each instalment that an earlier import could only estimate."""
    for loan in (each for each in statements if each.instalments):
        days, escrow = [each.date for each in loan.instalments], _escrow_of(loan, statements)
        rows = [
            (as_row(booked.entry, bank), booked)
            for booked in context.index.postings(loan.account, min(days) - _NEAR, max(days) + _NEAR)
            for bank in booked.others
            if stored_id(bank) and not stored_id(booked.posting)
        ]
        principals = {row.key: booked for row, booked in rows}
        for paid, row, _ in _with_rows(loan, [row for row, _ in rows]):
            booked = principals[row.key]
            parts = _parts(paid, row, loan.account, escrow, booked.entry, costs)
            if edits := _edits(context, booked, row, parts, costs.placeholder):
                # The user may have corrected a confirmed entry with another, so that one
                # changes only for a balance.
                weight = LEAD if is_open_guess(booked.entry) else 1 / LEAD
                more = paid.principal - booked.posting.number
                yield revised_parts(booked, edits, weight, more, f"as {loan.name} says")


def _with_rows(loan: Statement, free: list[Row]) -> Iterator[tuple[Instalment, Row, bool]]:
    """Each instalment with the nearest row of its amount, and whether no other row is near.

    It takes those rows out of `free`.
    """
    for paid in _as_the_bank_has_them(loan.instalments, {-row.amount for row in free}):
        near = [
            row
            for row in free
            if (row.amount, row.currency) == (-paid.total, loan.currency or row.currency)
            and abs(row.date - paid.date) <= _NEAR
        ]
        if near:
            free.remove(row := min(near, key=lambda row: abs(row.date - paid.date)))
            yield paid, row, len(near) == 1


def _edits(
    context: ImportContext,
    principal: TxnPosting,
    row: Row,
    parts: Mapping[str, Decimal],
    placeholder: str,
) -> tuple[EntryEdit, ...]:
    """There are none for an entry that the user has divided further than the lender does."""
    entry, repaid = principal
    side = EntrySide(entry, tuple(p for p in entry.postings if not stored_id(p)), row)
    is_guess = is_open_guess(entry)
    if (
        placeholder in parts
        or not (is_guess or parts.get(repaid.account) != repaid.number)
        or not Counter(p.account for p in side.postings) <= Counter(parts.keys())
        or sum(p.number for p in side.postings) != -row.amount
        or not (side.can_be_split and all(context.can_edit(entry, p) for p in side.postings))
    ):
        return ()
    postings = [NewPosting(name, Amount(part, repaid.currency)) for name, part in parts.items()]
    settled = [EditHeader(entry, flag="*")] if is_guess else []
    return *side.split_into(postings), *settled


def _escrow_of(loan: Statement, statements: Sequence[Statement]) -> str:
    return next((s.account for s in statements if s.kind == "escrow" and s.name == loan.name), "")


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
    paid: Instalment, row: Row, loan: str, escrow: str, entry: Entry | None, costs: NearMisses
) -> dict[str, Decimal]:
    """Each part goes to an account of the earlier `entry`, by its name or else by its amount."""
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
            named = costs.account(concept, row, loan) if concept else costs.placeholder
            account = min(usual, key=lambda n: (n != named, abs(usual[n] - part)), default=named)
            usual.pop(account, None)
            parts[account] = parts.get(account, Decimal()) + part
    return {account: part for account, part in parts.items() if part}
