"""The decision on a statement's row: its booking, its reason, and whether it needs review."""

from collections import Counter
from dataclasses import replace

from ledgertot.candidates.explanations import worded
from ledgertot.candidates.source import ALTERNATIVES
from ledgertot.engine.confidence import Confidence, Confidences, other_account
from ledgertot.engine.job import Job
from ledgertot.engine.problem import Search
from ledgertot.engine.result import Alternative, Decision
from ledgertot.matching.duplicate_entries import unlike_halves
from ledgertot.model import Amount, Row, Suggestion, TxnPosting
from ledgertot.model.candidate import CONFIDENT, Action, Candidate, Label, currency_of
from ledgertot.model.causes import Cause, Why
from ledgertot.model.changes import NewPosting
from ledgertot.model.metadata import is_in_doubt, is_placeholder
from ledgertot.oracles.balances import AssertionPeriod
from ledgertot.oracles.base import Target
from ledgertot.support.text import plural


class RowDecider:
    """Decides on the statement rows of one finished search."""

    def __init__(self, job: Job, found: Search) -> None:
        self._job = job
        self._found = found
        self._confidences = Confidences(found)
        self._suspects = _suspects(found)
        self._claimed = {claim for each in found.chosen for claim in each.claims}
        self._movers = Counter(number for item in found.moved_for for number in found.shifted(item))
        effects = (effect for each in found.chosen for effect in found.encoding.effects[each])
        self._loose = {effect.constraint for effect in effects if effect.low != effect.high}
        """The sums that a free amount helps to meet, and that therefore confirm nothing."""

    def decide(self, item: int, chosen: Candidate) -> tuple[Decision, frozenset[int]]:
        """`chosen` has its split's parts settled. Also returns the contested constraints."""
        row, confidence = self._found.row(item), self._confidences.of(item)
        pin, ruling = self._job.pins.get(row.key), self._job.oracles.given.rulings[row.key]
        payee, narration = "", ""
        if chosen.postings or len(chosen.rows) > 1:
            booking = _as_suggestion(row, chosen)
            payee, narration = chosen.wording or worded(self._job.wording, row, booking)
        payee = payee if ruling.payee is None else ruling.payee
        narration = narration if ruling.narration is None else ruling.narration
        noted = self._job.wording.note(row).narration
        cause = Cause(Why.ANSWERED) if pin else self._cause(item, chosen, confidence)
        if not pin and (alike := self._mistyped(row, chosen)):
            confidence = _beside(confidence, alike)
            reason = chosen.reason if cause.kind is Why.MAY_BE_BOOKED else cause
            cause = Cause(Why.LOOKS_MISTYPED, entry=alike.entry, slip=alike.slip, reason=reason)
        elif half := self._unlike_half(row, chosen):
            cause = Cause(Why.MAY_BE_HALF, entry=half.entry, half=half.posting, reason=cause)
        if not pin and row.detail and not row.detail.is_sure:
            cause = Cause(Why.DOUBTFUL_DETAIL, reason=cause, detail=row.detail)
        decision = Decision(
            row=row,
            id=row.id,
            label=chosen.label(row),
            postings=self._postings(row, chosen),
            confidence=1.0 if pin else confidence.alternatives[0].probability,
            review=not pin and self._needs_review(item, chosen, confidence, cause),
            first_choice=self._first(item).label(row),
            cause=cause,
            payee=pin.payee if pin and pin.payee is not None else payee,
            narration=narration if noted is None else noted,
            alternatives=confidence.alternatives,
            candidate=chosen,
        )
        return decision, confidence.contested

    def _needs_review(
        self, item: int, chosen: Candidate, confidence: Confidence, cause: Cause
    ) -> bool:
        row, first = self._found.row(item), self._first(item)
        number = self._found.moved_for.get(item)
        moved_in_doubt = (
            number is not None
            and (
                first.weight >= CONFIDENT
                or number in self._loose
                or self._found.encoding.target(number).is_doubtful
            )
            and first.label(row) != chosen.label(row)
        )
        return (
            confidence.alternatives[0].probability < self._job.threshold
            or _may_be_lost_or_doubled(confidence)
            # A row that gets no entry because a balance says so may be lost to a coincidence.
            or (chosen.action is Action.DUPLICATE and first.action is Action.NEW)
            or bool(chosen.matched_posting and is_in_doubt(row, chosen.matched_posting))
            or cause.kind is Why.WOULD_MEET
            or bool(confidence.contested)
            or moved_in_doubt
            or chosen.awaits_arrival
            or chosen.estimated
            # A balance may confirm a split's amounts, though one of them has no account yet.
            or (
                len(chosen.postings) > 1 and any(is_placeholder(p.account) for p in chosen.postings)
            )
            or chosen.posted not in (None, row.second_date)
            or bool(chosen.suggestion and chosen.suggestion.needs_review)
            or cause.kind in (Why.LOOKS_MISTYPED, Why.MAY_BE_HALF)
            or row.key in self._job.source.flagged
        )

    def _cause(self, item: int, chosen: Candidate, confidence: Confidence) -> Cause:
        found, reason = self._found, chosen.reason
        if confidence.contested:
            return Cause(
                Why.CONTESTED_ROW, target=found.encoding.target(min(confidence.contested)).name
            )
        number = found.moved_for.get(item)
        if number is None and item in self._suspects:
            rival, target = self._suspects[item]
            # A statement that is still to come explains the gap, unless the odds say otherwise.
            is_sure = confidence.alternatives[0].probability >= self._job.threshold
            if not (is_sure and _is_awaited(self._job, target)):
                label = rival.label(found.row(item))
                return Cause(Why.WOULD_MEET, reason=reason, label=label, target=target.name)
        if number is None or chosen.transit_account or chosen.edits:
            if overruled := found.overruled(item):
                objection = found.pruned.refusals[overruled[0]].message
                return Cause(Why.AFTER_OBJECTION, objection=objection, reason=reason)
            twin = _likeliest_repeat(confidence)
            if twin and chosen.action is Action.NEW and _may_be_lost_or_doubled(confidence):
                return Cause(Why.MAY_BE_BOOKED, reason=reason, twin=twin.reason)
            return Cause(Why.PROPOSED, reason=reason)
        target = found.encoding.target(number)
        if not target.vouches:
            return Cause(
                Why.AFTER_OBJECTION, objection=found.first_objection(number), reason=reason
            )
        effects = found.encoding.effects[found.chosen[item]]
        if chosen.action is not Action.NEW or all(e.constraint != number for e in effects):
            return Cause(Why.FIRST_CHOICE_BREAKS, reason=reason, target=target.name)
        if found.chosen[item].amount_ranges or chosen.estimated:
            return Cause(Why.PROPOSED, reason=reason)
        if others := self._movers[number] - 1:
            return Cause(
                Why.WITH_OTHER_ROWS, target=target.name, others=plural(others, "other row")
            )
        return Cause(Why.ONLY_ROW, target=target.name)

    def _first(self, item: int) -> Candidate:
        return next(iter(self._found.overruled(item)), self._found.first[item])

    def _mistyped(self, row: Row, chosen: Candidate) -> Candidate | None:
        """The entry that no row has, and that may be this one but for a slip."""
        slip = None if chosen.action is Action.DUPLICATE else self._job.source.slip_of(row)
        return slip if slip and self._claimed.isdisjoint(slip.claims) else None

    def _unlike_half(self, row: Row, chosen: Candidate) -> TxnPosting | None:
        """A transfer that the other account's import has booked otherwise, and no row confirms."""
        if chosen.action is not Action.NEW or chosen.entry:
            return None
        snapshot = self._job.oracles.given.snapshot
        # Where a balance has refused the transfer, an equal expense is no longer likely chance.
        refused = [chosen.destination] if chosen.awaits_arrival else []
        sources = refused or filter(snapshot.holds_money, chosen.label(row).accounts)
        for half in (h for source in sources for h in unlike_halves(snapshot.index, row, source)):
            is_telling = refused or snapshot.holds_money(half.posting.account)
            if is_telling and half.key not in self._claimed:
                return half
        return None

    def _postings(self, row: Row, chosen: Candidate) -> tuple[NewPosting, ...]:
        if chosen.action is not Action.TRANSFER:
            return chosen.postings if chosen.action is Action.NEW else ()
        other = next((each for each in chosen.rows if each.key != row.key), None)
        number, currency = other.amount if other else -row.amount, currency_of(other or row)
        amount = Amount(self._job.oracles.balances.index.quantize(number, currency), currency)
        return (NewPosting(chosen.label(row).accounts[0], amount),)


def _as_suggestion(row: Row, chosen: Candidate) -> Suggestion | None:
    """What the row is worded for. A transfer may have been found without a suggestion."""
    if chosen.suggestion and row.key == chosen.rows[0].key:
        return chosen.suggestion
    other = next((each.account for each in chosen.rows if each.key != row.key), chosen.destination)
    return Suggestion((other,), 1.0, chosen.reason, "transfer") if other else None


def _suspects(found: Search) -> dict[int, tuple[Candidate, Target]]:
    """For each assertion that fails, the row likeliest to meet it alone, with that candidate."""
    encoding, sums, likeliest = found.encoding, found.solution.sums, {}
    failing = {
        number
        for number in found.solution.unmet
        if isinstance(encoding.target(number).period, AssertionPeriod)
    }
    for each in sorted(encoding.items if failing else (), key=encoding.cost, reverse=True):
        if not (each.is_plain or (each.action is Action.DUPLICATE and not each.edits)):
            continue
        item = encoding.items[each][0]
        undone = {e.constraint: (-e.low, -e.high) for e in encoding.effects[found.chosen[item]]}
        then = {e.constraint: (e.low, e.high) for e in encoding.effects[each]}
        # The row may enter the account or leave it.
        for number in failing & (undone.keys() ^ then.keys()):
            low, high = then[number] if number in then else undone[number]
            if sums.cost(number, low, high) is not None:
                likeliest[number] = item, each
    return {item: (each, encoding.target(number)) for number, (item, each) in likeliest.items()}


def _is_awaited(job: Job, target: Target) -> bool:
    period = target.period
    return isinstance(period, AssertionPeriod) and bool(job.oracles.balances.awaited(period))


def _beside(confidence: Confidence, slip: Candidate) -> Confidence:
    """With one more answer, which the search has not weighed."""
    total, label = 1 + slip.weight, Label(Action.DUPLICATE)
    first, *others = (
        replace(a, probability=a.probability / total) for a in confidence.alternatives
    )
    repeat = Alternative(label, slip.weight / total, slip.reason, other_account(slip))
    rest = (each for each in others if each.label != label)
    return replace(confidence, alternatives=(first, repeat, *rest)[:ALTERNATIVES])


def _likeliest_repeat(confidence: Confidence) -> Alternative | None:
    return next((a for a in confidence.alternatives if a.label.action is Action.DUPLICATE), None)


def _may_be_lost_or_doubled(confidence: Confidence) -> bool:
    """Whether it is in doubt if the row is a repeat, which no review threshold can waive."""
    repeat = sum(
        a.probability for a in confidence.alternatives if a.label.action is Action.DUPLICATE
    )
    return 1 - CONFIDENT < repeat < CONFIDENT
