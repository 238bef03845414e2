"""What the user is told of a search: backtracks, notes, warnings, and the tree of `--explain`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ledgertot.engine.job import Job
from ledgertot.engine.problem import Search
from ledgertot.engine.result import Backtrack, Decision, TraceNode
from ledgertot.model import LedgerIndex, Pad, Row, TxnPosting
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.causes import Cause, Why
from ledgertot.model.metadata import doubt_disproved_by
from ledgertot.oracles.balances import AssertionResult, Origin
from ledgertot.search import NodeStatus, Step
from ledgertot.support.text import plural

# More than a handful of warnings is a list that nobody reads.
_MOST_NAMED = 5


def backtracks(found: Search) -> list[Backtrack]:
    rows: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for item in range(len(found.encoding.rows)):
        if overruled := found.overruled(item):
            refusal = found.pruned.refusals[overruled[0]]
            rows[refusal.oracle, refusal.message].append(item)
    for item, number in sorted(found.moved_for.items(), key=lambda pair: pair[1]):
        rows[found.encoding.sums[number][0].name, found.first_objection(number)].append(item)
    return [Backtrack(*objection, tuple(items)) for objection, items in rows.items()]


def notes(
    decisions: Sequence[Decision], edited: Sequence[Candidate], pads: Sequence[Pad]
) -> Iterator[Cause]:
    yield from (Cause(Why.PAD_REMOVED, pad=pad) for pad in pads)
    for decision in decisions:
        rows, account = decision.candidate.rows, decision.candidate.transit_account
        if account and decision.row.key != rows[0].key:
            yield Cause(Why.PASSES_THROUGH_TRANSIT, sent=rows[0], received=rows[1], account=account)
        elif decision.candidate.awaits_arrival and not decision.review:
            reason = decision.candidate.reason
            yield Cause(Why.ANSWER_UNDER_WAY, row=decision.row, account=account, reason=reason)
    for each in edited:
        why = Why.PUT_IN_TRANSIT if each.transit_account else Why.GUESS_REVISED
        why = Why.ESTIMATE_REVISED if each.estimated else why
        why = Why.ENTRY_EXPLAINED if each.detail else why
        account = each.transit_account or each.destination
        yield Cause(why, entry=each.entry, account=account, reason=each.reason)
    for decision in decisions:
        if decision.review and decision.action is Action.DUPLICATE:
            yield Cause(Why.DOUBTFUL_DUPLICATE, row=decision.row)
    run = [decision.row for decision in decisions]
    for each in (d.candidate for d in decisions if d.candidate.stores_id and not d.review):
        posting = each.matched_posting
        if posting and (doubt := doubt_disproved_by(each.rows[0], posting, run)):
            yield Cause(Why.DOUBT_DISPROVED, doubt=doubt, entry=each.entry)


def warnings(
    job: Job, found: Search, verdicts: Sequence[AssertionResult], unmatched: Sequence[TxnPosting]
) -> Iterator[Cause]:
    for verdict in verdicts:
        period = verdict.period
        if period.origin is Origin.FLAG and not verdict.is_written:
            why = "a pad is in the way" if period.takes_pad else f"it is {verdict.status}"
            yield Cause(Why.BALANCE_NOT_WRITTEN, account=period.account, date=period.date, why=why)
    if not found.solution.stats.complete:
        # Only the command that reads statements has flags for the search.
        yield Cause(Why.CUT_SHORT_BY_FLAGS if job.oracles.given.statements else Why.CUT_SHORT)
    yield from _older_than_books(job.oracles.given.snapshot.index, found.chosen)
    for entry, posting in unmatched[:_MOST_NAMED]:
        where = f"{entry.file}:{entry.line}: " if entry.file else ""
        yield Cause(Why.NOT_IN_STATEMENT, where=where, entry=entry, posting=posting)
    if more := len(unmatched[_MOST_NAMED:]):
        yield Cause(Why.MORE_NOT_IN_STATEMENTS, more=plural(more, "more entry", "more entries"))


def _older_than_books(index: LedgerIndex, chosen: Iterable[Candidate]) -> Iterator[Cause]:
    held = Counter(
        (row.account, row.currency)
        for each in chosen
        if each.is_fact and each.entry and not each.claims
        for row in each.rows
        if each.entry is index.opening_entry(row.account, row.currency)
    )
    for (account, currency), count in held.items():
        entry = index.opening_entry(account, currency)
        yield Cause(Why.OLDER_THAN_BOOKS, account=account, entry=entry, rows=plural(count, "row"))


def doubling_answers(decisions: Sequence[Decision]) -> Iterator[Cause]:
    """An answer takes the flag away, and with it the only sign that a transfer is booked twice."""
    for each in decisions:
        if each.cause.kind is Why.MAY_BE_HALF and not each.review:
            entry, half = each.cause.facts["entry"], each.cause.facts["half"]
            yield Cause(Why.ANSWER_MAY_DOUBLE, row=each.row, entry=entry, half=half)


def tree(found: Search) -> Iterator[TraceNode]:
    """First the rows whose best booking was refused outright, then the steps of the search."""
    trace = found.solution.trace
    children: defaultdict[int | None, list[int]] = defaultdict(list)
    for index, step in enumerate(trace):
        children[step.parent].append(index)

    def is_on_best_path(index: int) -> bool:
        return trace[index].status is NodeStatus.BEST or any(map(is_on_best_path, children[index]))

    def node(index: int) -> TraceNode:
        step, oracle, objection = trace[index], "", ""
        # A sum within its tolerance is searched for an exact one, but it does not fail.
        for child in children[index]:
            if not trace[child].choices and trace[child].gave_up is None and is_on_best_path(child):
                return replace(node(child), text=_step(step, found))
        if step.violated is not None:
            oracle = found.encoding.sums[step.violated][0].name
            objection = found.encoding.target(step.violated).describe(step.miss)
        below = tuple(map(node, children[index]))
        return TraceNode(_step(step, found), step.status, step.cost, oracle, objection, below)

    for item, row in enumerate(found.encoding.rows):
        if found.overruled(item):
            taken = TraceNode(str(found.first[item].label(row)), NodeStatus.BEST, 0.0)
            below = (*(_refused(each, row, found) for each in found.overruled(item)), taken)
            yield TraceNode(_row(row), NodeStatus.FAILS, 0.0, children=below)
    yield from (root for root in map(node, children[None]) if root.objection)


def _refused(candidate: Candidate, row: Row, found: Search) -> TraceNode:
    refusal, text = found.pruned.refusals[candidate], str(candidate.label(row))
    return TraceNode(text, NodeStatus.PRUNED, 0.0, refusal.oracle, refusal.message)


def _step(step: Step, found: Search) -> str:
    if step.parent is None:
        return "first choices"
    parts = [_booking(found.candidates[choice]) for choice in step.choices]
    if step.gave_up is not None:
        target = found.encoding.target(step.gave_up)
        parts.append(f"give up on {target.short_name or target.name}")
    return "; ".join(parts) or "leave the rest as it is"


def _booking(candidate: Candidate) -> str:
    if candidate.rows:
        return f"{_row(candidate.rows[0])} → {candidate.label(candidate.rows[0])}"
    if entry := candidate.entry:
        return f'{entry.date} "{entry.text}" → {candidate.transit_account or candidate.destination}'
    return candidate.reason


def _row(row: Row) -> str:
    return f"{row.date:%m-%d} {row.description} {row.amount:,f}"
