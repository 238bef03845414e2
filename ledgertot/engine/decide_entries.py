"""The decision on an entry of the ledger: its booking, its reason, and whether it needs review."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

from ledgertot.candidates.source import ALTERNATIVES
from ledgertot.engine.confidence import Confidences
from ledgertot.engine.job import Job
from ledgertot.engine.problem import Search
from ledgertot.engine.result import Alternative, Decision, Rebooking
from ledgertot.model import is_under
from ledgertot.model.candidate import Candidate, EntryCandidate
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import possible_twin, stored_id
from ledgertot.oracles.balances import AssertionPeriod
from ledgertot.search import Effect

# More than a handful of rivals is a list that nobody reads.
_RIVALS_NAMED = 4


class EntryDecider:
    """Decides on the entries of one finished search."""

    def __init__(self, job: Job, found: Search) -> None:
        self._job = job
        self._found = found
        self._confidences = Confidences(found)
        self._target = found.encoding.target
        self._own_rivals: defaultdict[int, dict[Candidate, float]] = defaultdict(dict)
        """By item, each rival with its odds against the chosen candidate."""
        self._rivals: defaultdict[int, list[EntryCandidate]] = defaultdict(list)
        """By constraint, the rivals that meet it."""
        for rival in _entries(sorted(found.rivals, key=found.rivals.__getitem__)):
            self._own_rivals[found.encoding.items[rival][0]][rival] = math.exp(-found.rivals[rival])
            for number in self._meets(rival):
                self._rivals[number].append(rival)
        errors = (each for each in found.chosen if not each.is_applied)
        self._unmended = {number for error in errors for number in self._meets(error)}
        """The constraints that are only met if a person mends an error."""

    def decide(self, item: int, final: EntryCandidate) -> tuple[Decision, frozenset[int]]:
        """`final` has its split's parts settled. Also returns the contested constraints."""
        (chosen,), side = _entries([self._found.chosen[item]]), final.side
        pin, entry = self._job.pins.get(side.row.key), side.entry
        contested = frozenset(self._meets(chosen) if self._own_rivals.get(item) else ())
        transfer = None if pin else self._missing_transfer(chosen)
        alternatives = self._alternatives(item, chosen, final)
        confidence = 1.0 if pin else alternatives[0].probability
        review = side.is_unbooked
        if final.edits:
            is_guess = confidence < self._job.threshold or bool(contested or transfer)
            review = is_guess or final.estimated or self._is_unsettled(chosen)
        decision = Decision(
            row=side.row,
            id=next(filter(None, map(stored_id, entry.postings)), ""),
            label=final.new_label,
            postings=final.postings,
            confidence=confidence,
            review=not pin and (review or side.row.key in self._job.source.flagged),
            first_choice=side.label,
            cause=self._cause(item, chosen, final, is_contested=bool(contested)),
            payee=pin.payee if pin and pin.payee is not None else entry.payee,
            narration=entry.narration,
            alternatives=alternatives,
            candidate=final,
            rebooking=self._rebooking(chosen, contested, transfer) if final.edits else None,
        )
        return decision, contested

    def _meets(self, candidate: Candidate) -> dict[int, Effect]:
        """Its effects on the constraints that are met."""
        effects, unmet = self._found.encoding.effects[candidate], self._found.solution.unmet
        return {effect.constraint: effect for effect in effects if effect.constraint not in unmet}

    def _assertions(self, numbers: Iterable[int]) -> list[AssertionPeriod]:
        periods = (self._target(number).period for number in numbers)
        return [period for period in periods if isinstance(period, AssertionPeriod)]

    def _enters(self, candidate: EntryCandidate, number: int) -> bool:
        """Whether it puts the entry in the account that the constraint is about."""
        period = self._target(number).period
        return bool(period and any(is_under(p.account, period.account) for p in candidate.postings))

    def _is_enough(self, candidate: Candidate) -> bool:
        """Whether it meets its constraints with no other entry moved."""
        return all(
            any(w.low <= effect.high and effect.low <= w.high for w in self._target(number).windows)
            for number, effect in self._meets(candidate).items()
        )

    def _is_unsettled(self, chosen: EntryCandidate) -> bool:
        """Whether its parts are a guess, or it touches a sum that still fails unexplained."""
        met = self._meets(chosen)
        touched = {effect.constraint for effect in self._found.encoding.effects[chosen]}
        unmet = touched - met.keys()
        awaited = list(filter(self._job.oracles.balances.awaited, self._assertions(unmet)))
        return (
            (chosen.needs_review and not (chosen.amount_ranges and met))
            or not self._unmended.isdisjoint(touched)
            or len(awaited) < len(unmet)
        )

    def _missing_transfer(self, chosen: EntryCandidate) -> Cause | None:
        """A move between two asserted accounts closes the gaps that a lost transfer leaves.

        An equal amount is little evidence then: a transfer often pays back one entry exactly.
        """
        if chosen.is_plausible or not self._is_enough(chosen):
            return None
        # The narrowest accounts come first, as a parent's gap is only its child's.
        periods = sorted(self._assertions(self._meets(chosen)), key=lambda p: -p.account.count(":"))
        for source, target in permutations(periods, 2):
            if target.period_gap == -source.period_gap > 0 and source.account != target.account:
                return Cause(
                    Why.MISSING_TRANSFER,
                    number=target.period_gap,
                    currency=target.currency,
                    source=source.account,
                    target=target.account,
                )
        return None

    def _rebooking(
        self, chosen: EntryCandidate, contested: frozenset[int], transfer: Cause | None
    ) -> Rebooking:
        met = self._meets(chosen)
        rivals = dict.fromkeys(
            rival.error.cause if rival.error else rival.as_cause(alone=self._is_enough(rival))
            for number in (met if contested else ())
            for rival in self._rivals[number]
        )
        named = (*list(rivals)[:_RIVALS_NAMED], *([transfer] if transfer else []))
        periods = tuple(self._assertions(met))
        cause = chosen.as_cause(alone=self._is_enough(chosen)) if periods else None
        return Rebooking(periods, cause, named)

    def _cause(
        self, item: int, chosen: EntryCandidate, final: EntryCandidate, *, is_contested: bool
    ) -> Cause:
        met = self._meets(chosen)
        if final.side.row.key in self._job.pins or not (met and final.edits):
            return self._own_cause(item, final)
        number = min(met, key=lambda number: not self._enters(final, number))
        target, reason = self._target(number), final.reason
        if is_contested:
            return Cause(Why.CONTESTED_ENTRY, target=target.name)
        if not target.vouches:
            objection = self._found.first_objection(number)
            return Cause(Why.AFTER_OBJECTION, objection=objection, reason=reason)
        verb = "meets" if self._is_enough(chosen) else "helps to meet"
        # What history thought of the account is beside the point once an assertion vouches for it.
        if self._enters(final, number) and len(final.postings) == 1:
            return Cause(Why.MEETS, verb=verb, target=target.name)
        return Cause(Why.MEETS_AS_PROPOSED, verb=verb, target=target.name, reason=reason)

    def _own_cause(self, item: int, candidate: EntryCandidate) -> Cause:
        """The proposer's reason, or what keeps an entry from moving to a likelier account."""
        if not (candidate.edits or candidate.error):
            for likelier in _entries(self._found.overruled(item))[:1]:
                objection = self._found.pruned.refusals[likelier].message
                return Cause(Why.REFUSED_ACCOUNT, label=likelier.new_label, objection=objection)
        if twin := possible_twin(candidate.side.entry):
            return Cause(Why.MAY_BE_BOOKED, reason=candidate.reason, twin=twin)
        return Cause(Why.PROPOSED, reason=candidate.reason)

    def _alternatives(
        self, item: int, chosen: EntryCandidate, final: EntryCandidate
    ) -> tuple[Alternative, ...]:
        allowed = _entries(self._found.encoding.of_item[item])
        own = [each for each in allowed if each.side is chosen.side and not each.error]
        own = [each for each in own if not each.posted or each is chosen]
        if chosen.edits or chosen.side.is_unbooked:
            weights, total = self._weights(item, chosen, own)
        else:
            weights = {each: each.weight for each in (*own, chosen)}
            total = sum(weights.values())
        others = sorted((c for c in own if c is not chosen), key=lambda c: -weights.get(c, 0.0))
        return tuple(
            Alternative(
                shown.new_label, weights.get(each, 0.0) / total, str(self._own_cause(item, shown))
            )
            for each, shown in [(chosen, final), *zip(others, others, strict=True)][:ALTERNATIVES]
        )

    def _weights(
        self, item: int, chosen: EntryCandidate, own: Sequence[EntryCandidate]
    ) -> tuple[dict[Candidate, float], float]:
        """The sums vouch for what a candidate does to them, and history for the rest."""
        met = self._meets(chosen)
        priors: dict[Candidate, float] = {c: c.prior for c in own if self._meets(c) == met}
        mass = sum(priors.values())
        if not any(self._enters(chosen, number) for number in met):
            # Any account that is in no sum would do as well, proposed or not.
            mass = max(mass, 1 - sum(each.prior for each in own if each not in priors))
        rivals = self._own_rivals.get(item, {}) if met else {}
        if met and chosen.edits and not chosen.side.is_unbooked:
            # The entry may also be right as it is, and a transaction missing.
            kept = self._found.first[item]
            rivals = {
                **rivals,
                kept: max(rivals.get(kept, 0.0), self._confidences.odds_of(item, kept)),
            }
        weights = {each: prior / (mass or 1) for each, prior in priors.items()} | rivals
        return weights, 1 + sum(rivals.values())


def _entries(candidates: Iterable[Candidate]) -> list[EntryCandidate]:
    return [each for each in candidates if isinstance(each, EntryCandidate)]
