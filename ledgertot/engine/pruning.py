"""Ask the booking oracles about each candidate, before any search."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from ledgertot.candidates.source import CandidateSource, Pins
from ledgertot.model import RowKey
from ledgertot.model.candidate import Candidate
from ledgertot.model.changes import EditHeader
from ledgertot.oracles.base import BookingOracle, Refusal


class Pruned:
    """The candidates that the booking oracles allow, and why they refuse the others."""

    def __init__(
        self,
        source: CandidateSource,
        candidates: Iterable[Candidate],
        oracles: Sequence[BookingOracle],
        pins: Pins,
    ) -> None:
        self._oracles = oracles
        self.proposed = list(candidates)
        self.refusals: dict[Candidate, Refusal] = {}
        # The user's answer stands. If an oracle refuses it, the result says so.
        self.allowed = [
            each for each in self.proposed if _is_answered(each, pins) or self._allows(each)
        ]
        refused = list(self.refusals)
        free = {each.rows[0].key for each in self.allowed if each.stands_alone}
        self.allowed += [source.last_resort(row) for row in source.rows if row.key not in free]
        self.overruled = _overruled(refused, self.allowed)
        """For a row, the refused candidates that are likelier than any allowed one, best first."""

    def admit(self, more: Iterable[Candidate]) -> list[Candidate]:
        """Those of `more` that are allowed, and new or likelier than was thought."""
        fresh = {_booking(each): each for each in more}
        for each in self.allowed if fresh else ():
            if (again := fresh.get(key := _booking(each))) and again.weight <= each.weight:
                del fresh[key]
        admitted = list(filter(self._allows, fresh.values()))
        self.allowed += admitted
        return admitted

    def _allows(self, candidate: Candidate) -> bool:
        for oracle in self._oracles:
            if refusal := oracle.refuses(candidate):
                self.refusals[candidate] = refusal
                return False
        return True


def _is_answered(candidate: Candidate, pins: Pins) -> bool:
    """Where the money waits on its way to the account that the user named is not their answer."""
    said = [(pins[row.key].label, row) for row in candidate.rows if row.key in pins]
    return any(not candidate.awaits_arrival or label == candidate.label(row) for label, row in said)


def _booking(candidate: Candidate) -> Hashable:
    """The same for candidates that do the same."""
    rows = tuple(row.key for row in candidate.rows)
    edited = (p for e in candidate.edits if not isinstance(e, EditHeader) for p in e.postings)
    postings = tuple((p.account, p.amount) for p in (*candidate.postings, *edited))
    return rows, candidate.claims, candidate.destination, postings


def _overruled(
    refused: Sequence[Candidate], allowed: Sequence[Candidate]
) -> dict[RowKey, list[Candidate]]:
    heaviest: defaultdict[RowKey, float] = defaultdict(float)
    for each in allowed if refused else ():
        for row in each.rows:
            heaviest[row.key] = max(heaviest[row.key], each.weight)
    found: dict[RowKey, list[Candidate]] = {}
    for each in sorted(refused, key=lambda candidate: -candidate.weight):
        for row in each.rows:
            if each.weight > heaviest[row.key]:
                found.setdefault(row.key, []).append(each)
    return found
