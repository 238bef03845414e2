"""Joins a bank's rows with what other files say of them, so that each payment is booked once.

A detail comes from an order history, from a wallet's rows, or from the payments of a batch. It
explains a row of this run or an entry of the ledger, and the rows that it was made of then need no
entries of their own.
"""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ledgertot.candidates.context import CanEdit, ImportContext
from ledgertot.candidates.events import events
from ledgertot.candidates.known import KnownRows
from ledgertot.candidates.new import NewBookings
from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS, POSTING_DAYS, REFERENCE_DAYS
from ledgertot.matching.details import CardFits, copies, match_details
from ledgertot.matching.words import names_source, same_name
from ledgertot.model import (
    Entry,
    LedgerIndex,
    Ranking,
    Row,
    RowKey,
    Statement,
    Suggestion,
    TxnPosting,
)
from ledgertot.model import metadata as meta
from ledgertot.model.candidate import Action, Candidate, EntryEdit, EntrySide, currency_of
from ledgertot.model.causes import Cause, Why
from ledgertot.model.changes import Annotate, EditHeader
from ledgertot.model.details import Detail, Item
from ledgertot.oracles.balances.statement_balances import last_proved_day
from ledgertot.payees.wording import Wording
from ledgertot.statements.payment_words import is_wallets, note_of, without_instalment_words
from ledgertot.support.text import plural, printable

# An explained entry is revised unless a balance speaks against it. Leaving it weighs 1.
_REVISION_WEIGHT = 10.0
# So many stored pairs show how a bank names the shop, and which card is which.
_EARLIER_PAIRS = 200
_NEAR, _COVERED = dt.timedelta(NEAR_DAYS), dt.timedelta(COVERED_DAYS)

_fact = partial(Candidate, weight=1.0, is_fact=True)
Rank = Callable[[Mapping[RowKey, Row]], Mapping[RowKey, Ranking]]


class Explanations:
    """Finds each detail's row or entry. Its `statements` have the details on their rows."""

    def __init__(
        self,
        index: LedgerIndex,
        known: KnownRows,
        files: Sequence[Statement],
        fits: CardFits,
        can_edit: CanEdit,
    ) -> None:
        """`files` are those that only explain."""
        self._index, self._files, self._can_edit = index, files, can_edit
        self.statements = list(known.statements)
        self.facts: dict[RowKey, Candidate] = {}
        """For the rows whose money another row or an entry has."""
        self.flagged: set[RowKey] = set()
        self.warnings: list[Cause] = []
        self._entries: list[tuple[TxnPosting, Detail]] = []
        self._explained: dict[RowKey, Detail] = {}
        stored = [
            (str(posting.meta[meta.DETAIL_KEY]), TxnPosting(entry, posting))
            for entry in index.snapshot.entries
            for posting in entry.postings
            if meta.DETAIL_KEY in posting.meta
        ]
        self._stored = dict(stored)
        self._banks = [each for each in known.statements if each.is_banks]
        self._repeats = known.repeats
        self._members = {
            detail: rows
            for statement in known.statements
            for detail, rows in events(statement, index, self._stored)
            if not any(row.key in known.repeats for row in rows)
        }
        details = [*self._members, *(detail for file in files for detail in file.details)]
        if self._banks or details:
            self._join(details, list(self._waiting(stored)), fits)

    def _join(self, details: Sequence[Detail], waiting: Sequence[Detail], fits: CardFits) -> None:
        fresh = self._fresh(details)
        members = {row.key for rows in self._members.values() for row in rows}
        rows = [
            row
            for statement in self._banks
            for row in statement.rows
            if row.key not in self._repeats and row.key not in members
        ]
        if not (fresh or waiting):
            return
        booked = {each.key: each for each in self._postings([*fresh, *waiting])}
        banked: list[Row] = []
        typed: list[Row] = []
        for each in booked.values():
            is_banked = meta.stored_id(each.posting) or meta.bank_text(*each)
            (banked if is_banked else typed).append(meta.as_row(*each))
        earlier = [
            (meta.as_row(*stored), detail)
            for detail in details
            if (stored := self._stored.get(detail.id)) and meta.stored_id(stored.posting)
        ][-_EARLIER_PAIRS:]
        self._explained = match_details([*waiting, *fresh], [*banked, *rows], fits, earlier)
        # A typed entry may be the same payment as a row, so the two are not each other's rivals.
        found = {detail.id for detail in self._explained.values()}
        left = [detail for detail in fresh if detail in self._members and detail.id not in found]
        self._explained |= match_details(left, typed, fits)
        members_of = {detail.id: self._members.get(detail, ()) for detail in fresh}
        by_key, awaited = {row.key: row for row in rows}, {detail.id for detail in waiting}
        for key, detail in self._explained.items():
            own = members_of.get(detail.id, ())
            if detail.id in awaited and key in by_key:
                # The entry exists, so it changes nothing which of the wallet's equal rows it is.
                row = by_key[key]
                is_named = (
                    names_source(row.description, detail.source) and row.date - detail.date <= _NEAR
                )
                self._explained[key] = detail = replace(detail, is_sure=detail.is_sure or is_named)
            if key in by_key:
                why = f"explains {by_key[key].where}, which has the money"
                self._settle(own, why, duplicate_of=by_key[key])
                self.flagged |= set() if detail.is_sure else {key}
            elif detail.id not in awaited:
                entry = booked[key].entry
                self._settle(own, f'booked on {entry.date} as "{entry.text}"', entry=entry)
                self._entries.append((booked[key], detail))
                self.flagged |= set() if detail.is_sure else {row.key for row in own}
        self._explained |= copies(self._explained, rows)
        self.statements = [
            replace(each, rows=tuple(map(self._joined, each.rows))) for each in self.statements
        ]

    def _waiting(self, stored: Iterable[tuple[str, TxnPosting]]) -> Iterator[Detail]:
        """The wallets' payments in the ledger that wait for the bank's row."""
        for id_, booked in stored:
            entry, posting = booked
            if (said := meta.stored_wallet(posting)) and self._waits(booked):
                yield Detail(
                    *(entry.file, entry.line, entry.date, posting.number, posting.currency),
                    (Item(entry.narration, posting.number),),
                    claims=(booked.key,),
                    id=id_,
                    payee=entry.payee,
                    source=said[0].partition(":")[2],
                    paid_with=said[1],
                    account=posting.account,
                    wallet=said[0],
                )

    def _waits(self, booked: TxnPosting) -> bool:
        """Whether a wallet's payment is known to lack its bank's row.

        An entry that cannot be edited, as under beangulp, never gets the row's id. If it is older
        than the statement, the one before has probably had it, unless a row follows it closely.
        """
        entry, posting = booked
        if meta.stored_id(posting):
            return False
        own = (each for each in self._banks if each.account == posting.account)
        return self._can_edit(entry, posting) or any(
            row.date <= entry.date
            or (row.amount == posting.number and (row.date - entry.date).days <= POSTING_DAYS)
            for each in own
            for row in each.rows
        )

    def _fresh(self, details: Sequence[Detail]) -> list[Detail]:
        """Without those that the ledger or an earlier file has already."""
        firsts: dict[str, Detail] = {}
        for detail in details:
            rows, first = self._members.get(detail, ()), firsts.setdefault(detail.id, detail)
            if booked := self._stored.get(detail.id):
                self._settle(rows, "imported before", entry=booked.entry)
            elif first is not detail and first in self._members:
                self._settle(
                    rows, f"the same as {first.where}", duplicate_of=self._members[first][0]
                )
        taken = {c for detail in details if detail.id in self._stored for c in detail.claims}
        return [
            detail
            for detail in details
            if taken.isdisjoint(detail.claims) and firsts[detail.id].statement == detail.statement
        ]

    def _settle(self, rows: Iterable[Row], why: str, **match: object) -> None:
        for row in rows:
            self.facts.setdefault(row.key, _fact((row,), Action.DUPLICATE, reason=why, **match))  # type: ignore[arg-type]

    def _postings(self, details: Sequence[Detail]) -> Iterator[TxnPosting]:
        """The postings that a detail may explain, with the others of their days as rivals."""
        snapshot = self._index.snapshot
        days = [row.date for each in self.statements for row in each.rows]
        if self._files:
            days += (e.date for e in snapshot.entries if e.flag == "!" and meta.is_open_guess(e))
        if not days:
            return
        since, before = min(days) - dt.timedelta(REFERENCE_DAYS), max(days) + _COVERED
        accounts = {detail.account for detail in details}
        for name in filter(snapshot.holds_money, snapshot.accounts) if "" in accounts else accounts:
            for booked in self._index.postings(name, since, before):
                if meta.DETAIL_KEY not in booked.posting.meta and not any(
                    map(meta.stored_id, booked.others)
                ):
                    yield booked

    def _joined(self, row: Row) -> Row:
        if row.key in self._explained:
            return replace(row, detail=self._explained[row.key])
        return self._ahead_of_its_bank(row) if row.wallet and row.key not in self.facts else row

    def _ahead_of_its_bank(self, row: Row) -> Row:
        """A wallet's payment that no row of its bank has yet, dated where the bank can have it."""
        index, day = self._index, row.date
        own = [each for each in self._banks if each.account == row.account]
        banked = [
            entry.date
            for entry, posting in index.postings(row.account, day - _NEAR, day + _COVERED + _NEAR)
            if meta.stored_id(posting)
        ] + [other.date for each in own for other in each.rows]
        has_its_day = any(day - _NEAR <= d <= day for d in banked)
        if has_its_day and any(day + _NEAR < d <= day + _COVERED + _NEAR for d in banked):
            why = Cause(Why.BANK_LACKS_PAYMENT, row=row)
            self.warnings.append(why)
            reason = f"left to the statement of {row.account}"
            self.facts[row.key] = _fact((row,), Action.SKIPPED, reason=reason)
            return row
        if all(day < d for d in banked) and not any(map(self._opens_as_booked, own)):
            # It may be in a download before the bank's rows begin.
            own, banked = [], []
        is_listed = any(abs(d - day) <= _NEAR for d in banked)
        closed = [
            each.date
            for each in index.snapshot.assertions
            if each.account == row.account and (is_listed or abs(index.gap(each)) <= each.tolerance)
        ] + [last_proved_day(each) for each in own if each.closing_balance is not None]
        return replace(row, date=max((d for d in closed if day < d <= day + _NEAR), default=day))

    def _opens_as_booked(self, statement: Statement) -> bool:
        first = statement.oldest_first[0]
        held = self._index.balance(first.account, currency_of(first), first.date)
        return statement.opening_balance == held

    def revisions(
        self, context: ImportContext, rank: Rank, wording: Wording, threshold: float
    ) -> list[Candidate]:
        """What becomes of the ledger's entries that are explained now."""
        editable = [
            (booked, replace(meta.as_row(*booked), detail=detail))
            for booked, detail in self._entries
            if all(context.can_edit(booked.entry, each) for each in booked.entry.postings)
            and booked.others
            and (_is_open(booked, detail) or (detail.wallet and detail.is_sure))
        ]
        rankings = rank({row.key: row.explained for _, row in editable}) if editable else {}
        return [
            self._revision(NewBookings(context), booked, row, rankings[row.key], wording, threshold)
            for booked, row in editable
        ]

    def _revision(
        self,
        bookings: NewBookings,
        booked: TxnPosting,
        row: Row,
        ranking: Ranking,
        wording: Wording,
        threshold: float,
    ) -> Candidate:
        (entry, posting), detail = booked, row.detail
        assert detail
        side = EntrySide(entry, tuple(booked.others), row)
        best = next((s for s in ranking.suggestions if s.amounts or len(s.accounts) == 1), None)
        is_sure = bool(best and best.probability >= threshold and not best.needs_review)
        payee, narration = worded(wording, row, best)
        edits: tuple[EntryEdit, ...] = (EditHeader(entry),)
        accounts = side.label.accounts
        if _is_open(booked, detail):
            flag = "*" if is_sure and detail.is_sure else "!"
            edits = (EditHeader(entry, flag=flag, payee=payee, narration=narration),)
            if best and side.can_be_split and (best.source != "placeholder" or detail.wallet):
                edits += side.split_into(next(bookings.suggested(row, best)).postings)
                accounts = best.accounts
        else:
            # Its accounts are the user's, and so are its words unless they only name the wallet.
            if meta.stored_id(posting) and names_source(entry.text, detail.source):
                edits = (EditHeader(entry, payee=payee, narration=narration),)
            if best and is_sure and best.accounts != accounts:
                facts = {"to": " + ".join(best.accounts), "said": row.explained.description}
                self.warnings.append(
                    Cause(Why.DETAIL_DISAGREES, entry=entry, detail=detail, **facts)
                )
            elif _is_anothers(entry, detail):
                said = row.explained.description
                self.warnings.append(Cause(Why.OTHER_PAYEE, entry=entry, detail=detail, said=said))
        notes = meta.detail_metadata(detail)
        return Candidate(
            (),
            Action.NEW,
            _REVISION_WEIGHT,
            f"{'explained' if detail.is_sure else 'perhaps explained'} by {detail.where}",
            entry=entry,
            destination=" + ".join(accounts),
            edits=edits,
            annotations=(Annotate(entry, posting, notes),) if notes else (),
            claims=(TxnPosting(entry, booked.others[0]).key,),
            detail=detail,
        )

    def notes(self) -> Iterator[Cause]:
        """For each file that only explains, how much of it was used."""
        rows = Counter(d.statement for key, d in self._explained.items() if key.statement >= 0)
        used = {claim for detail in self._explained.values() for claim in detail.claims}
        for file in self._files:
            every = {claim for detail in file.details for claim in detail.claims}
            stored = {c for d in file.details if d.id in self._stored for c in d.claims}
            entries = sum(detail.statement == file.name for _, detail in self._entries)
            entries += sum(detail.id in self._stored for detail in file.details)
            yield Cause(
                Why.ONLY_EXPLAINS,
                name=file.name,
                items=plural(len(every), "item"),
                rows=plural(rows[file.name], "new row"),
                entries=plural(entries, "entry", "entries"),
                unused=len(every - used - stored),
            )
            for said in (*file.assumptions, *file.warnings):
                yield Cause(Why.PASSED_ON, warning=f"{file.name}: {said}")


def _is_open(booked: TxnPosting, detail: Detail) -> bool:
    """Whether the entry is a guess, or puts money into a wallet that says it never came."""
    entry, posting = booked
    is_top_up = detail.is_sure and [p.account for p in booked.others] == [detail.wallet]
    is_unbooked = any(meta.is_placeholder(other.account) for other in booked.others)
    return meta.is_open_guess(entry) or bool(meta.stored_id(posting) and (is_top_up or is_unbooked))


def _is_anothers(entry: Entry, detail: Detail) -> bool:
    """Whether the entry names another payee than the wallet does, and not just the wallet."""
    is_named = entry.payee and detail.payee and not names_source(entry.text, detail.source)
    return bool(is_named) and not same_name(detail.payee, entry.text)


def worded(wording: Wording, row: Row, suggestion: Suggestion | None) -> tuple[str, str]:
    """A row's payee and narration, with what its detail or its instalment adds."""
    detail = row.detail
    payee, narration = wording.of(row.explained if detail and detail.payee else row, suggestion)
    note = detail.narration if detail else note_of(row) if row.payee and is_wallets(row) else ""
    if said := " ".join(printable(note).split()):
        # In a ledger without payees, the narration has to name the merchant too.
        named = "" if payee else narration
        narration = named if said in named else f"{named}: {said}" if named else said
    if row.part and payee != row.description:
        payee = without_instalment_words(payee)
    if row.part and row.part.number and str(row.part.number) + "/" not in narration:
        narration = f"{narration} {row.part}".strip()
    return payee, narration
