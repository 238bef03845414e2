"""The search's trace in words, for `--explain`."""

from collections import defaultdict
from collections.abc import Sequence

from ledgertot.candidate import Candidate
from ledgertot.model import Row
from ledgertot.oracles.balances import Check
from ledgertot.search import Step, Verdict
from ledgertot.workflows.classify.result import Node
from ledgertot.workflows.classify.solving import Solution


def tree_of(solution: Solution, rows: Sequence[Row]) -> tuple[Node, ...]:
    trace = solution.outcome.trace
    children: defaultdict[int | None, list[int]] = defaultdict(list)
    for index, step in enumerate(trace):
        children[step.parent].append(index)

    def node(index: int) -> Node:
        step, oracle, objection = trace[index], "", ""
        if step.objector is not None:
            tally, key = solution.encoding.sums[step.objector]
            oracle, objection = tally.name, tally.describe(key, step.miss)
        below = tuple(map(node, children[index]))
        return Node(_text(step, solution, rows), step.verdict, step.cost, oracle, objection, below)

    gated = (_gated(place, solution, rows) for place in sorted(solution.refused))
    return (*gated, *map(node, children[None]))


def _gated(place: int, solution: Solution, rows: Sequence[Row]) -> Node:
    refused = [
        Node(str(each.label(place, rows)), Verdict.PRUNED, 0.0, refusal.oracle, refusal.message)
        for each, refusal in solution.refused[place]
    ]
    taken = solution.candidate(solution.outcome.first[place]).label(place, rows)
    below = (*refused, Node(str(taken), Verdict.BEST, 0.0))
    return Node(_row(rows[place]), Verdict.FAILS, 0.0, children=below)


def _text(step: Step, solution: Solution, rows: Sequence[Row]) -> str:
    if step.parent is None:
        return "first choices"
    parts = [_booking(solution.candidate(choice), rows) for choice in step.choices]
    if step.gave_up is not None:
        key = solution.encoding.sums[step.gave_up][1]
        name = f"{key.account} on {key.date}" if isinstance(key, Check) else "the rule's limit"
        parts.append(f"give up on {name}")
    return "; ".join(parts) or "leave the rest as it is"


def _booking(candidate: Candidate, rows: Sequence[Row]) -> str:
    if not candidate.rows:
        entry = candidate.entry
        return f'{entry.date} "{entry.text}" → {candidate.via}' if entry else candidate.reason
    place = candidate.rows[0]
    return f"{_row(rows[place])} → {candidate.label(place, rows)}"


def _row(row: Row) -> str:
    return f"{row.date:%m-%d} {row.description} {row.amount:,f}"
