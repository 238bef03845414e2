"""Search all files of one extract together, and hand every entry back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from ledgertot.config import Config, ModelConfig
from ledgertot.engine import Decision, Result
from ledgertot.ledger import importer_entries, to_directives
from ledgertot.ledger.importer_entries import SOURCE, Directive
from ledgertot.matching.duplicate_entries import guessed_half
from ledgertot.model.candidate import Action, Label, Pin
from ledgertot.model.changes import NewOpen, NewTransaction
from ledgertot.rules import load_rules
from ledgertot.workflows.classify import ImportSession
from ledgertot.workflows.extract import notices
from ledgertot.workflows.extract.balances import holds_after, written_for
from ledgertot.workflows.extract.batch import ExtractBatch, File, Spot
from ledgertot.workflows.session import Session
from ledgertot.workflows.settings import Settings, model_settings

_NO_LEDGER = "there is no ledger to learn from, so nothing is classified; name it with -e FILE"


@dataclass(frozen=True)
class CompletedExtract:
    """What goes back to beangulp or Fava."""

    files: list[list[Directive]]
    """Each file's entries, in their order."""
    warnings: list[str]


def complete(
    files: Sequence[File],
    ledger: Sequence[Directive],
    config: Config,
    options: Mapping[str, Any] | None = None,
    said: Sequence[str] = (),
    *,
    for_fava: bool = False,
) -> CompletedExtract:
    """`ledger` and `options` are as Beancount loaded them, and `said` has the host's warnings.

    No argument is changed.
    """
    entries = [list(file.entries) for file in files]
    if not ledger:
        return CompletedExtract(entries, [_NO_LEDGER] if any(entries) else [])
    batch = ExtractBatch(files, ledger, options)
    warnings, opens = [*said, *batch.warnings], []
    for spot, original in batch.repeated.items():
        entry = entries[spot.file][spot.entry]
        entries[spot.file][spot.entry] = importer_entries.as_duplicate(
            entry, original.file, original.line
        )
    if batch.items:
        session = _session(batch, config)
        result = _searched(session, batch)
        opens = [change for change in result.changes if isinstance(change, NewOpen)]
        booked = _booked(batch, session, result, for_fava=for_fava)
        for (spot, _), decision, entry in zip(batch.items, result.decisions, booked, strict=True):
            doubts = list(_may_double(decision, batch))
            entry = importer_entries.with_guess_mark(entry._replace(flag="!") if doubts else entry)
            warnings += doubts
            source = notices.of_row(decision, entry, opens if for_fava else (), doubts)
            entries[spot.file][spot.entry] = importer_entries.with_meta(entry, {SOURCE: source})
        warnings += notices.of_result(result)
        for spot, balance, warning in _balances(batch, result, entries):
            entries[spot.file][spot.entry] = balance
            warnings += filter(None, [warning])
    if for_fava:
        # One `open` among the entries makes Fava refuse to save them all.
        warnings += map(notices.of_missing_open, opens)
        shown = [*notices.of_statements(batch.statements), *warnings]
        entries = [notices.shown_in_fava(each, shown) for each in entries]
    elif opens:
        entries[batch.items[0][0].file][:0] = to_directives(opens)
    return CompletedExtract(entries, warnings)


def _session(batch: ExtractBatch, config: Config) -> Session:
    model = model_settings(config.model, ModelConfig(), preview=False)
    return ImportSession(
        batch.snapshot,
        batch.statements,
        load_rules(config.rules, batch.snapshot),
        replace(Settings.of(config), model=model),
        balances=batch.balances,
    )


def _searched(session: Session, batch: ExtractBatch) -> Result:
    items = [item for _, item in batch.items]
    # These stay among the rows because the ids of equal rows count on each other.
    pins = {
        row_index: Pin(Label(Action.DUPLICATE))
        for row_index, item in enumerate(items)
        if importer_entries.is_duplicate(item.entry)
        and not importer_entries.is_duplicate_by_guess(item.entry)
    }
    while True:
        result = session.run(pins)
        # Part of such a row is booked already, so its whole amount cannot be a transfer's half.
        halves = [
            row_index
            for row_index, decision in enumerate(result.decisions)
            if items[row_index].is_partial
            and decision.action is Action.TRANSFER
            and row_index not in pins
        ]
        if not halves:
            return result
        placeholder = session.settings.fallbacks(session.snapshot, session.rows).placeholder
        pins |= dict.fromkeys(halves, Pin(Label(Action.NEW, (placeholder,))))


def _booked(
    batch: ExtractBatch, session: Session, result: Result, *, for_fava: bool
) -> Iterator[Directive]:
    """The entry of each of the batch's items."""
    placeholder = session.settings.fallbacks(session.snapshot, session.rows).placeholder
    index_of = {decision.row.key: index for index, decision in enumerate(result.decisions)}
    bookings: dict[int, NewTransaction] = {}
    far_halves: dict[int, int] = {}
    for index, decision in enumerate(result.decisions):
        for change in decision.changes:
            if isinstance(change, NewTransaction):
                bookings[index] = change
                rows = decision.candidate.rows
                if len(rows) > 1 and not decision.candidate.transit_account:
                    far_halves[index] = index_of[rows[1].key]
    joined = {far: batch.items[near][1].entry.meta for near, far in far_halves.items()}
    for row_index, (_, item) in enumerate(batch.items):
        decision = result.decisions[row_index]
        if booking := bookings.get(row_index):
            if item.has_own_words:
                ruling, entry = session.rules.ruling(decision.row), item.entry
                payee = entry.payee if ruling.payee is None else ruling.payee
                narration = entry.narration if ruling.narration is None else ruling.narration
                booking = replace(booking, payee=payee or "", narration=narration or "")
            far = batch.items[far_halves[row_index]][1] if row_index in far_halves else None
            entry = item.completed(_fit_for_json(booking) if for_fava else booking, far)
        elif row_index in joined:
            meta = joined[row_index]
            entry = importer_entries.as_duplicate(
                item.entry, meta.get("filename"), meta.get("lineno")
            )
        elif decision.entry:
            entry = importer_entries.as_duplicate(
                item.entry, decision.entry.file, decision.entry.line
            )
        else:
            entry = importer_entries.as_duplicate(item.entry)
        yield importer_entries.with_other_leg(entry, _if_new(decision) or placeholder)


def _may_double(decision: Decision, batch: ExtractBatch) -> Iterator[str]:
    """The command line would correct the guess in a transfer's first half. The hook cannot."""
    row, snapshot = decision.row, batch.snapshot
    if decision.action is Action.NEW and not decision.entry:
        beyond_transit = decision.candidate.destination
        accounts = (beyond_transit,) if beyond_transit else decision.label.accounts
        for account in filter(snapshot.holds_money, accounts):
            if half := guessed_half(snapshot.index, row, account):
                yield notices.of_guessed_half(row, half)


def _if_new(decision: Decision) -> str:
    """The account for a row whose duplicate mark the user takes off, or "" if none is known."""
    own, entry = decision.row.account, decision.entry
    like = [p.account for p in entry.postings if p.account != own] if entry else []
    labels = (each.label for each in decision.alternatives)
    accounts = (label.accounts for label in labels if len(label.accounts) == 1)
    return like[0] if len(like) == 1 else next(accounts, ("",))[0]


def _balances(
    batch: ExtractBatch, result: Result, entries: Sequence[Sequence[Directive]]
) -> Iterator[tuple[Spot, Directive, str]]:
    """The balances that depend on the result. Marked as a duplicate, one is not written."""
    written = {replace(claim, file="", line=0) for claim in batch.balances}
    for spot, statement in batch.closings.items():
        entry = entries[spot.file][spot.entry]
        if found := next((a for a in written_for(statement, result) if a not in written), None):
            written.add(found)
            entry = importer_entries.restated(entry, found)
        else:
            entry = importer_entries.as_duplicate(entry)
        why = notices.of_balance(statement, found)
        yield spot, importer_entries.with_meta(entry, {SOURCE: why}), ""
    for spot, claim in batch.withheld.items():
        if not holds_after(claim, result, batch.snapshot):
            entry = importer_entries.as_duplicate(entries[spot.file][spot.entry])
            yield spot, entry, notices.of_withheld(claim)


def _fit_for_json(booking: NewTransaction) -> NewTransaction:
    """A number comes back from Fava's page as a float, which Beancount cannot print."""
    meta = {k: f"{v:f}" if isinstance(v, Decimal) else v for k, v in booking.meta.items()}
    return replace(booking, meta=meta)
