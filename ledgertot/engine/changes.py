"""The changes to the ledger that follow from the decisions."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ledgertot.engine.job import Job
from ledgertot.engine.result import Decision
from ledgertot.model import Amount, Row, RowKey, Snapshot
from ledgertot.model.candidate import (
    Candidate,
    EntryCandidate,
    EntryEdit,
    Pin,
    currency_of,
    replacements,
)
from ledgertot.model.causes import Why
from ledgertot.model.changes import (
    Annotate,
    Change,
    ChangeAccount,
    EditHeader,
    NewCommodity,
    NewOpen,
    NewPad,
    NewPosting,
    NewTransaction,
    ReplacePosting,
)
from ledgertot.model.metadata import (
    DOUBT_KEY,
    GUESS_KEY,
    TWIN_KEY,
    doubt_mark,
    guess_mark,
    is_placeholder,
    kept_doubt,
    marked_posting,
    row_metadata,
    stored_id,
    stored_row_metadata,
)


def changes_for(job: Job, decision: Decision, all_: Mapping[RowKey, Decision]) -> Iterator[Change]:
    """What one decision does. A transfer's two halves look each other up in `all_`."""
    chosen = decision.candidate
    if isinstance(chosen, EntryCandidate):
        yield from with_arrivals(chosen.edits)
        yield from _header_edit(chosen, job.pins.get(decision.row.key), review=decision.review)
    elif len(chosen.rows) > 1:
        yield from _transfer(job, decision, *(all_[row.key] for row in chosen.rows))
    else:
        yield from _match_edits(chosen, job.source.rows, doubtful=decision.review)
        if chosen.postings:
            yield _transaction(job, [decision], *chosen.postings)


def with_arrivals(edits: Sequence[EntryEdit]) -> Iterator[Change]:
    """The edits, and the transaction of each posting that gets a day of its own."""
    for edit in edits:
        yield edit
        if isinstance(edit, ChangeAccount) and edit.own_day:
            entry, old = edit.entry, edit.posting
            postings = (
                NewPosting(old.account, old.amount, meta=stored_row_metadata(old)),
                NewPosting(edit.account, Amount(-old.number, old.currency)),
            )
            marks = tuple(sorted(entry.tags)), tuple(sorted(entry.links))
            yield NewTransaction(edit.own_day, "*", entry.payee, entry.narration, postings, *marks)


def with_guess_marks(changes: Sequence[Change]) -> Iterator[Change]:
    """Mark each flagged entry as ledgertot leaves it, so that a user's correction will show."""
    edits: defaultdict[int, list[EntryEdit]] = defaultdict(list)
    for change in changes:
        # Beancount works out a trade's postings, so no mark could be sure to fit them.
        if isinstance(change, NewTransaction) and change.flag == "!" and not _has_lots(change):
            bank, *others = change.postings
            mark = guess_mark((each.account, each.amount.number) for each in change.postings)
            bank = replace(bank, meta={**bank.meta, GUESS_KEY: mark})
            yield replace(change, postings=(bank, *others))
            continue
        yield change
        if isinstance(change, EntryEdit):
            edits[change.entry.key].append(change)
    for own in edits.values():
        entry = own[0].entry
        flags = [entry.flag, *(e.flag for e in own if isinstance(e, EditHeader) and e.flag)]
        if flags[-1] == "!" and (marked := marked_posting(entry)):
            postings = (new for old in entry.postings for new in replacements(old, own))
            mark = guess_mark((each.account, each.amount.number) for each in postings)
            yield Annotate(entry, marked, {GUESS_KEY: mark}, overwrites=True)


def _has_lots(transaction: NewTransaction) -> bool:
    return any(posting.lot is not None for posting in transaction.postings)


def opens_for(changes: Sequence[Change], snapshot: Snapshot) -> list[NewOpen | NewCommodity]:
    """A declaration for each account or security that the changes use and the ledger lacks."""
    needed: dict[str, NewOpen | NewCommodity] = {}
    used: list[tuple[str, dt.date]] = []
    for change in changes:
        if isinstance(change, NewTransaction):
            used += [(posting.account, change.date) for posting in change.postings]
            for each in (each for posting in change.postings for each in posting.needs):
                needed[each.account if isinstance(each, NewOpen) else each.name] = each
        elif isinstance(change, NewPad):
            used += [(change.account, change.date), (change.source, change.date)]
        elif isinstance(change, ChangeAccount | ReplacePosting):
            used += [(posting.account, change.entry.date) for posting in change.postings]
    accounts = snapshot.accounts
    # From the ledger's first day, so that an older statement can use the account too.
    days = [*(account.opened for account in accounts.values()), *(day for _, day in used)]
    names = sorted({*needed, *(name for name, _ in used)} - accounts.keys())
    first = min(days, default=dt.date.min)
    return [replace(needed.get(name, NewOpen(first, name)), date=first) for name in names]


def _header_edit(chosen: EntryCandidate, pin: Pin | None, *, review: bool) -> Iterator[Change]:
    entry = chosen.side.entry
    if pin:
        # A placeholder is no answer, so it keeps its flag.
        answered = entry.flag == "!" and not any(map(is_placeholder, pin.label.accounts))
        payee = None if pin.payee == entry.payee else pin.payee
        if answered or payee is not None:
            yield EditHeader(entry, flag="*" if answered else None, payee=payee)
    elif chosen.edits and review and entry.flag != "!":
        yield EditHeader(entry, flag="!")


def _match_edits(chosen: Candidate, run: Sequence[Row], *, doubtful: bool) -> Iterator[Change]:
    """What happens to the entry that a row is matched with."""
    edits = [e for e in chosen.edits if not (doubtful and isinstance(e, EditHeader) and e.flag)]
    yield from edits
    if not (chosen.entry and (posting := chosen.matched_posting)):
        return
    row = chosen.rows[0]
    if doubtful and not edits:
        # A stored id is a fact for every later import, so a doubtful match must not leave one.
        # Yet the row gets no entry to flag, and must not vanish without a trace.
        yield Annotate(chosen.entry, posting, {DOUBT_KEY: doubt_mark(row, posting)})
    elif chosen.stores_id:
        # An entry that was typed by copying an imported one has that one's metadata.
        stale = dict.fromkeys(stored_row_metadata(posting) if stored_id(posting) else (), "")
        own = row_metadata(row) | kept_doubt(row, posting, run)
        yield Annotate(chosen.entry, posting, stale | own, overwrites=True)


def _transfer(job: Job, half: Decision, out: Decision, into: Decision) -> Iterator[Change]:
    sent, received = _bank_posting(job, out.row), _bank_posting(job, into.row)
    exchanged = sent.amount.currency != received.amount.currency
    held = Amount(-sent.amount.number, sent.amount.currency)
    if via := half.candidate.transit_account:
        arrival = NewPosting(via, sent.amount, received.amount if exchanged else None)
        yield _transaction(job, [half], NewPosting(via, held) if half is out else arrival)
    elif half is out:
        price = held if exchanged else None
        yield _transaction(job, [out, into], replace(received, total_price=price))


def _transaction(job: Job, decisions: Sequence[Decision], *counter: NewPosting) -> NewTransaction:
    first = decisions[0]
    own = _bank_posting(job, first.row)
    if twin := next(filter(None, map(_twin_note, decisions)), ""):
        own = replace(own, meta={**own.meta, TWIN_KEY: twin})
    if first.candidate.is_cashless:
        own, counter = replace(counter[0], meta=own.meta), counter[1:]
    rulings = [job.oracles.given.rulings[decision.row.key] for decision in decisions]
    # Only the first half of a transfer words the entry.
    tags, meta = job.wording.marks(first.row, first.candidate.suggestion)
    ruled = {key: value for ruling in rulings[::-1] for key, value in ruling.meta.items()}
    return NewTransaction(
        first.candidate.posted or first.row.date,
        "!" if any(decision.review for decision in decisions) else "*",
        first.payee,
        first.narration,
        (own, *counter),
        tags=tuple(dict.fromkeys([*(tag for ruling in rulings for tag in ruling.tags), *tags])),
        meta={**meta, **ruled},
    )


def _twin_note(decision: Decision) -> str:
    """A flag alone reads as a doubt about the account, which the user would then confirm."""
    facts = decision.cause.facts
    if decision.cause.kind is Why.LOOKS_MISTYPED:
        return f'booked on {facts["entry"].date} as "{facts["entry"].text}" {facts["slip"]}'
    return str(facts["twin"]) if decision.cause.kind is Why.MAY_BE_BOOKED else ""


def _bank_posting(job: Job, row: Row) -> NewPosting:
    number = job.oracles.balances.index.quantize(row.amount, currency_of(row))
    return NewPosting(row.account, Amount(number, currency_of(row)), meta=row_metadata(row))
