"""The candidates for entries that are in the ledger: keep, re-book, or point out an error."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ledgertot.candidates.arrivals import is_from_two_banks, on_its_own_day
from ledgertot.candidates.context import CanEdit
from ledgertot.candidates.entry_errors import entry_errors
from ledgertot.candidates.new import AS_POSTED
from ledgertot.candidates.rebook import Rebookings
from ledgertot.candidates.source import Failing, Pins
from ledgertot.candidates.suspects import Suspect
from ledgertot.matching.duplicate_entries import repeats
from ledgertot.model import Entry, LedgerIndex, Row, RowKey, Suggestion, TxnPosting, is_under
from ledgertot.model.candidate import Action, Candidate, EntryCandidate, EntryError, EntrySide, Pin
from ledgertot.model.causes import Cause, Why
from ledgertot.model.changes import EditHeader
from ledgertot.model.metadata import stored_posting_day
from ledgertot.proposers.fallbacks import Fallbacks
from ledgertot.support.errors import LedgerError

_NOT_EDITABLE = "a plugin rewrote it or its file is encrypted, so it must be edited by hand"


class EntrySource:
    """The `CandidateSource` of a repair."""

    def __init__(
        self,
        index: LedgerIndex,
        suspects: Sequence[Suspect],
        rebookings: Rebookings,
        can_edit: CanEdit,
        fallbacks: Fallbacks,
        *,
        flagged: bool,
    ) -> None:
        """With `flagged`, the entries flagged `!` need review."""
        self.rows: Sequence[Row] = [suspect.main.row for suspect in suspects]
        self.flagged: Collection[RowKey] = {
            suspect.main.row.key for suspect in suspects if flagged and suspect.entry.flag == "!"
        }
        self.to_open: Collection[str] = fallbacks.placeholder, fallbacks.transit
        self._transit = fallbacks.transit
        self.shown = {suspect.main.row.key: suspect.main for suspect in suspects}
        """The side of each entry that the user last saw, and that an answer is about."""
        self._index = index
        self._suspects = {suspect.main.row.key: suspect for suspect in suspects}
        self._rebookings = rebookings
        self._can_edit = can_edit
        self._settled: set[Candidate] = set()
        """Those that are known to be editable, or are the user's own."""

    def candidates(self, pins: Pins) -> Iterator[Candidate]:
        for key, proposed in self._proposed.items():
            if key in pins:
                answer = self._answer(self.shown[key], pins[key], proposed)
                self._settled.add(answer)
                yield answer
                # An answer is about the account, and leaves the date open.
                for late in (each for each in proposed if each.posted and not each.transit_account):
                    edits = (*answer.edits, *late.edits)
                    yield replace(answer, weight=AS_POSTED, edits=edits, posted=late.posted)
            else:
                yield from proposed

    def slip_of(self, row: Row) -> None:
        return None

    def last_resort(self, row: Row) -> Candidate:
        return self._proposed[row.key][0]

    def on_demand(self, failing: Failing, settled: Collection[Hashable]) -> Iterable[Candidate]:
        """The failing periods chose the suspects, so their accounts are proposed already."""
        return ()

    def withdraws(self, chosen: Iterable[Candidate], *, is_first: bool) -> bool:
        """Turn the edits of an entry whose text cannot be edited into errors to point out.

        Asking costs a parse, so only the chosen are asked. They stay in the search, because they
        explain a gap all the same.
        """
        found = False
        for each in chosen:
            if not (isinstance(each, EntryCandidate) and each.edits) or each in self._settled:
                continue
            edited = (edit.posting for edit in each.edits if not isinstance(edit, EditHeader))
            if all(self._can_edit(each.side.entry, posting) for posting in edited):
                self._settled.add(each)
                continue
            found = True
            keep, *others = self._proposed[each.side.row.key]
            self._proposed[each.side.row.key] = [
                replace(keep, weight=max(keep.weight, each.weight), reason=_NOT_EDITABLE),
                *(_by_hand(o) if o.edits and o.side is each.side else o for o in others),
            ]
        return found

    @cached_property
    def _proposed(self) -> dict[RowKey, list[EntryCandidate]]:
        """The first of each list leaves the entry as it is."""
        return {key: self._of_suspect(suspect) for key, suspect in self._suspects.items()}

    @cached_property
    def _originals(self) -> dict[int, Entry]:
        return {double.second.key: double.first for double in repeats(self._index.snapshot)}

    def _of_suspect(self, suspect: Suspect) -> list[EntryCandidate]:
        proposed = self._rebookings.candidates(suspect)
        found = [each for each in proposed if not (each.edits and self._has_arrived(each.side))]
        if suspect.is_near_a_gap:
            best = max(candidate.weight for candidate in found)
            precedents, original = (
                self._rebookings.precedents,
                self._originals.get(suspect.entry.key),
            )
            for error, cost in entry_errors(suspect, self._index, precedents, original):
                kept = EntryCandidate.of(
                    suspect.main, math.exp(-cost) * best, 0.0, str(error.cause)
                )
                found.append(replace(kept, error=error))
            if is_from_two_banks(suspect.entry):
                found += map(self._if_open, _under_way(suspect, best * AS_POSTED, self._transit))
            else:
                found += _posted_later(suspect, best * AS_POSTED)
        return found

    def _has_arrived(self, side: EntrySide) -> bool:
        """Whether its other half is in transit too, where moving this one would strand it."""
        posting = side.postings[0]
        if posting.account != self._transit:
            return False
        numbers = (each.posting.number for each in self._index.postings(self._transit))
        return not sum(number for number in numbers if abs(number) == abs(posting.number))

    def _if_open(self, apart: EntryCandidate) -> EntryCandidate:
        """A transfer that the in-transit account cannot take explains its gap all the same."""
        account, row = self._index.snapshot.accounts.get(self._transit), apart.side.row
        refusal = account and account.refusal(row.date, apart.side.postings[0].currency)
        return _by_hand(apart, refusal) if refusal else apart

    def _answer(self, side: EntrySide, pin: Pin, proposed: Sequence[EntryCandidate]) -> Candidate:
        accounts, why = pin.label.accounts, Why.ANSWERED.value
        if pin.label.action not in (Action.NEW, Action.TRANSFER) or not accounts:
            raise _refusal(side, "repair never removes an entry")
        if pin.amounts is None and set(accounts) == set(side.label.accounts):
            return EntryCandidate.of(side, 1.0, 1.0, why)
        # A proposed split knows its parts, and money in transit the day on which it goes on.
        for each in proposed if pin.amounts is None else ():
            if each.side is side and set(each.new_label.accounts) == set(accounts):
                return replace(each, weight=1.0, prior=1.0, reason=why, needs_review=False)
        if len(accounts) == 1:
            return EntryCandidate.of(side, 1.0, 1.0, why, side.moved_to(accounts[0]))
        if not side.can_be_split:
            raise _refusal(side, "a posting with a price or a cost cannot be split")
        suggestion = Suggestion(accounts, 1.0, why, "user", amounts=pin.amounts)
        split = self._rebookings.splitter.split(side.row, suggestion, likeliest=False)
        if split is None:
            raise _refusal(side, "the parts of this split are not known")
        return EntryCandidate.of(side, 1.0, 1.0, why, side.split_into(split.postings))


def _posted_later(suspect: Suspect, weight: float) -> Iterator[EntryCandidate]:
    """The entry on its day of posting, where an import that saw the balance would have put it."""
    entry = suspect.entry
    for posting in entry.postings:
        day = stored_posting_day(posting)
        if day and any(
            p.date <= day and is_under(posting.account, p.account) for p in suspect.periods
        ):
            why, edits = f"dated {day}, when the bank posted it", (EditHeader(entry, day),)
            yield replace(EntryCandidate.of(suspect.main, weight, 1.0, why, edits), posted=day)


def _under_way(suspect: Suspect, weight: float, transit: str) -> Iterator[EntryCandidate]:
    """The transfer in two entries, as an import that saw the balance would have written it."""
    entry = suspect.entry
    for posting in entry.postings:
        edit = on_its_own_day(TxnPosting(entry, posting), transit)
        if (
            edit
            and (day := edit.own_day)
            and any(
                (day < p.date) != (entry.date < p.date) and is_under(posting.account, p.account)
                for p in (*suspect.periods, *suspect.just_ended)
            )
        ):
            side, why = replace(suspect.main, postings=(posting,)), f"in transit until {day}"
            found = EntryCandidate.of(side, weight, 1.0, why, (edit,))
            yield replace(found, posted=day, transit_account=transit)


def _by_hand(candidate: EntryCandidate, objection: str = _NOT_EDITABLE) -> EntryCandidate:
    cause = Cause(Why.BUT, cause=candidate.as_cause(), objection=objection)
    kept = EntryCandidate.of(candidate.side, candidate.weight, candidate.prior, candidate.reason)
    return replace(kept, error=EntryError(cause, tuple(candidate.balance_changes())))


def _refusal(side: EntrySide, why: str) -> LedgerError:
    return LedgerError(why, where=side.entry.where, hint="Edit the entry by hand.")
