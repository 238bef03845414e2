"""Rows by which a bank replaces or deletes an earlier one (CORRECTFITID in OFX)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ledgertot.candidates.context import ImportContext
from ledgertot.model import Amount, LedgerIndex, Row, RowKey, Statement, TxnPosting, decimal_places
from ledgertot.model.candidate import Action, Candidate, EntryEdit, currency_of
from ledgertot.model.changes import NewPosting, ReplacePosting
from ledgertot.model.metadata import stored_id, stored_reference
from ledgertot.support.errors import StatementError


def corrections(
    context: ImportContext, statements: Sequence[Statement], facts: Mapping[RowKey, Candidate]
) -> dict[RowKey, Candidate]:
    """The only candidate of each row that is corrected, or that corrects a ledger entry."""
    found = {}
    for correction, rows, booked in _targets(context.index, statements):
        for row in (row for row in rows if row.key not in facts):
            why = f"the bank withdraws it in {correction.where}"
            found[row.key] = Candidate((row,), Action.SKIPPED, 1.0, why, is_fact=True)
        if booked and correction.deletes:
            raise _by_hand(correction, booked, "deletes", "Delete that entry")
        if booked and correction.key not in facts:
            found[correction.key] = _corrected(context, correction, booked)
    return found


def without_target(index: LedgerIndex, statements: Sequence[Statement]) -> list[Row]:
    """The corrections of rows that are not known by their reference, and may yet be booked."""
    return [row for row, rows, booked in _targets(index, statements) if not (rows or booked)]


def _targets(
    index: LedgerIndex, statements: Sequence[Statement]
) -> Iterator[tuple[Row, list[Row], TxnPosting | None]]:
    """Each correction, with the rows and the posting that have the reference that it names."""
    rows = [row for statement in statements for row in statement.rows]
    deletions = [row for statement in statements for row in statement.deletions]
    for correction in (row for row in (*rows, *deletions) if row.corrects):
        named = correction.account, correction.corrects
        earlier = [r for r in rows if (r.account, r.bank_id) == named and r.corrects != r.bank_id]
        postings = reversed(index.postings(correction.account))
        booked = (
            each for each in postings if stored_reference(each.posting) == correction.corrects
        )
        yield correction, earlier, next(booked, None)


def _corrected(context: ImportContext, row: Row, booked: TxnPosting) -> Candidate:
    entry, own = booked
    why = f"the bank's correction of the entry of {entry.date}"
    match = Candidate(
        (row,), Action.DUPLICATE, 1.0, why, entry=entry, claims=(booked.key,), is_fact=True
    )
    if own.number == row.amount:
        return match
    # Which part of a split has changed would be a guess, and nobody is asked about a fact.
    if booked.is_split or not (edits := with_amount_of(context, row, booked)):
        raise _by_hand(row, booked, "corrects", f"Change that amount to {row.amount:f}")
    return replace(match, reason=f"{why}, which had {own.number:,f}", edits=edits)


def with_amount_of(context: ImportContext, row: Row, booked: TxnPosting) -> tuple[EntryEdit, ...]:
    """Edits that give a posting the row's amount, and the entry's largest cost the difference.

    There are none if that part is a lot or another bank's word, or if an exchange changes sign.
    """
    entry, own = booked
    paid = Amount(context.index.quantize(row.amount, currency_of(row)), currency_of(row))
    is_same_way = own.number * row.amount > 0
    if (worth := own.weight or own.amount).currency != paid.currency:
        # What was exchanged for it stays the same, at another rate.
        sent = Amount(abs(worth.number), worth.currency)
        edit = ReplacePosting(entry, own, (NewPosting(own.account, paid, sent),))
        return (edit,) if is_same_way and not own.at_cost and context.can_edit(entry, own) else ()
    # A tip is no part of what a friend owes.
    spent = [p for p in booked.others if not context.index.snapshot.holds_money(p.account)]
    parts = spent or booked.others
    part = max(parts, key=lambda p: abs((p.weight or p.amount).number), default=own)
    share = part.weight or part.amount
    number = context.index.quantize(share.number + worth.number - row.amount, paid.currency)
    if (
        part is own
        or own.at_cost
        or part.at_cost
        or stored_id(part)
        or share.currency != paid.currency
        or (number * share.number <= 0 and (booked.others[1:] or part.weight or not number))
        or not (context.can_edit(entry, own) and context.can_edit(entry, part))
    ):
        return ()
    if part.weight:
        cost = Amount(abs(round(number, decimal_places(paid.number))), paid.currency)
        changed = NewPosting(part.account, part.amount, total_price=cost)
    else:
        changed = NewPosting(part.account, Amount(number, paid.currency))
    return (
        ReplacePosting(entry, own, (NewPosting(own.account, paid),)),
        ReplacePosting(entry, part, (changed,)),
    )


def _by_hand(row: Row, booked: TxnPosting, verb: str, step: str) -> StatementError:
    entry, posting = booked
    return StatementError(
        f"{row.where}: the bank {verb} a row that is booked at {entry.where}, "
        f'{entry.date} "{entry.text}" {posting.amount}',
        hint=f"{step}, and import this file again. Nothing was changed.",
    )
