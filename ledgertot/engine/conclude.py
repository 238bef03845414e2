"""From a finished search to a result: decisions, what the oracles say of them, and changes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from ledgertot.engine.changes import changes_for, opens_for, with_arrivals, with_guess_marks
from ledgertot.engine.decide_entries import EntryDecider
from ledgertot.engine.decide_rows import RowDecider
from ledgertot.engine.explain import backtracks, doubling_answers, notes, tree, warnings
from ledgertot.engine.job import Job
from ledgertot.engine.openings import (
    after_openings,
    late_pads,
    new_openings,
    swallowed,
    without_opening,
)
from ledgertot.engine.problem import Search, differences
from ledgertot.engine.result import Decision, Result
from ledgertot.matching.unmatched import unmatched_postings
from ledgertot.model import is_under
from ledgertot.model.candidate import Candidate, EntryCandidate
from ledgertot.model.causes import Cause, Why
from ledgertot.model.changes import NewBalance, RemovePad
from ledgertot.oracles.balances import AssertionResult, Selection, Status
from ledgertot.oracles.base import Objection


def conclude(job: Job, found: Search, without_rules: Callable[[], Search]) -> Result:
    """`without_rules` searches again without the hard rules, to name one that is in the way."""
    given, balances = job.oracles.given, job.oracles.balances
    unmatched = list(unmatched_postings(given.snapshot.index, given.statements, found.chosen))
    decisions, contested = _decisions(job, found)
    optional = [each for each in found.chosen[len(decisions) :] if each.edits]
    selection = Selection(
        by_row=[(decision.row, decision.candidate) for decision in decisions],
        chosen=dict.fromkeys([*(decision.candidate for decision in decisions), *optional]),
        by_sum=_by_sum(found),
        refusals=found.pruned.refusals,
        repaired=_keys(found, found.repaired),
        contested=_keys(found, contested),
    )
    paddings = list(balances.paddings(selection.balance_changes))
    late = list(late_pads(job, selection, paddings))
    opened = [*new_openings(job, selection), *(each for pad in late for each in pad.openings())]
    verdicts = balances.results(selection, [c for each in opened for c in each.balance_changes()])
    verdicts = after_openings(verdicts, opened, selection)
    unexplained = [verdict for verdict in verdicts if verdict.status is Status.UNEXPLAINED]
    objections = [
        each for verdict in unexplained for each in balances.objections(verdict, selection)
    ]
    if unexplained and any(ruling.hard for ruling in given.rulings.values()):
        objections += _rules_in_the_way(job, found, without_rules(), unexplained)
    # Beancount calls a pad that has nothing to fill an error.
    pads = [pad for pad, left in paddings if not left]
    edits = [change for decision in _oldest_first(job, decisions) for change in decision.changes]
    edits += [edit for each in optional for edit in (*with_arrivals(each.edits), *each.annotations)]
    edits = [*with_guess_marks(edits), *dict.fromkeys(c for o in opened for c in o.changes())]
    return Result(
        statements=tuple(given.statements),
        decisions=tuple(decisions),
        verdicts=tuple(verdicts),
        objections=(*objections, *_unmet_sums(job, found)),
        backtracks=tuple(backtracks(found)),
        stats=found.solution.stats,
        changes=(
            # A statement's own account may be one that the user has only just named.
            *opens_for(edits, job.ledger.snapshot if job.ledger else given.snapshot),
            *edits,
            *(NewBalance(verdict.assertion) for verdict in verdicts if verdict.is_written),
            *map(RemovePad, pads),
        ),
        tested=_is_tested(verdicts, {decision.row.account for decision in decisions}),
        note_causes=(
            *{str(note): note for each in opened for note in each.notes()}.values(),
            *(note for pad in late for note in pad.notes()),
            *swallowed(job, selection),
            *(Cause(Why.STARTS_AT_NIL, account=name) for name in without_opening(job)),
            *notes(decisions, optional, pads),
        ),
        # An unexplained assertion lists the unmatched postings among its causes.
        warning_causes=(
            *warnings(job, found, verdicts, [] if unexplained else unmatched),
            *doubling_answers(decisions),
        ),
        tree=tuple(tree(found)) if job.search.trace else (),
    )


def _decisions(job: Job, found: Search) -> tuple[list[Decision], set[int]]:
    """One for each row, and the constraints that a rival meets nearly as cheaply."""
    rows, entries = RowDecider(job, found), EntryDecider(job, found)
    fitted = job.oracles.balances.fitted(list(dict.fromkeys(found.chosen)))
    decided, contested = {}, set[int]()
    for item, row in enumerate(job.source.rows):
        final = fitted.get(found.chosen[item], found.chosen[item])
        if isinstance(final, EntryCandidate):
            decided[row.key], numbers = entries.decide(item, final)
        else:
            decided[row.key], numbers = rows.decide(item, final)
        contested |= numbers
    decisions = [replace(d, changes=tuple(changes_for(job, d, decided))) for d in decided.values()]
    return decisions, contested


def _oldest_first(job: Job, decisions: Sequence[Decision]) -> list[Decision]:
    """Rows of one day keep the order in which they happened."""
    rows = (row for statement in job.oracles.given.statements for row in statement.oldest_first)
    turn = {row.key: at for at, row in enumerate(rows)}
    return sorted(decisions, key=lambda each: (each.row.date, turn.get(each.row.key, 0)))


def _keys(found: Search, numbers: Iterable[int]) -> set[Hashable]:
    return {found.encoding.sums[number][1] for number in numbers}


def _by_sum(found: Search) -> dict[Hashable, list[Candidate]]:
    by_number: defaultdict[int, list[Candidate]] = defaultdict(list)
    for candidate in found.pruned.proposed:
        for effect in found.encoding.effects_of(candidate):
            by_number[effect.constraint].append(candidate)
    return {found.encoding.sums[number][1]: each for number, each in by_number.items()}


def _unmet_sums(job: Job, found: Search) -> Iterator[Objection]:
    """Assertions are left out, because the balance oracle has judged them by the whole balance."""
    encoding = found.encoding
    for number in sorted(found.solution.unmet):
        oracle = encoding.sums[number][0]
        if oracle is not job.oracles.balances:
            counted = tuple(
                item
                for item, chosen in enumerate(found.chosen[: len(encoding.rows)])
                if any(effect.constraint == number for effect in encoding.effects[chosen])
            )
            message = encoding.target(number).describe(found.solution.sums.miss(number))
            yield Objection(oracle.name, message, counted)


def _rules_in_the_way(
    job: Job, found: Search, lenient: Search, unexplained: Sequence[AssertionResult]
) -> Iterator[Objection]:
    """The hard rules without which an unexplained assertion could be met."""
    encoding, failing = lenient.encoding, {verdict.period for verdict in unexplained}
    for item, row in enumerate(encoding.rows):
        other = lenient.chosen[item]
        if refusal := job.oracles.rules.refuses(other):
            changed = differences(encoding.effects[other], encoding.effects_of(found.chosen[item]))
            for target in map(encoding.target, sorted(changed - lenient.solution.unmet)):
                if target.period in failing:
                    would = f"{target.name} holds if {row.where} goes to {other.label(row)}"
                    yield Objection(refusal.oracle, f"{would}, but {refusal.message}", (item,))


def _is_tested(verdicts: Sequence[AssertionResult], accounts: set[str]) -> bool:
    return any(
        verdict.status not in (Status.PADDED, Status.PENDING)
        and any(not is_under(account, verdict.period.account) for account in accounts)
        for verdict in verdicts
    )
