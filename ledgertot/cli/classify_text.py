"""The report of `classify`, for a person at 80 columns."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console, Group
from rich.text import Text
from rich.tree import Tree

from ledgertot.cli import terminal
from ledgertot.cli.classify_rows import LONG_RUN, show_rows
from ledgertot.cli.lines import say
from ledgertot.cli.running import say_outcome
from ledgertot.cli.terminal import print_diff, print_prompts, warn
from ledgertot.engine import Result, TraceNode
from ledgertot.ledger import Ledger, render
from ledgertot.model.candidate import Action
from ledgertot.oracles.balances import AssertionResult, Status
from ledgertot.reports import report
from ledgertot.support.text import plural, printable

_MARKS = {
    Status.HOLDS: ("✓", "green"),
    Status.REPAIRED: ("✓", "green"),
    Status.AMBIGUOUS: ("?", "yellow"),
    Status.UNEXPLAINED: ("✗", "bold red"),
    Status.PADDED: ("·", "dim"),
    Status.INHERITED: ("·", "yellow"),
    Status.PENDING: ("·", "dim"),
}
_NODES = {
    "fails": ("✗", ""),
    "pruned": ("✂", "dim"),
    "merged": ("=", "dim"),
    "solved": ("○", ""),
    "best": ("✓", "bold green"),
}
# Some ledgers assert every day; past this many, those that hold are counted and not listed.
_LISTED_ASSERTIONS = 12
_QUIET = Status.HOLDS, Status.PADDED


@dataclass(frozen=True)
class ImportPrinter:
    """The `Printer` of `classify`."""

    output: str
    ledger: Ledger | None
    explain: bool

    def show(self, result: Result, *, written: bool) -> None:
        assert result.patch
        if self.output == "json":
            print(json.dumps(report(result, Path.cwd(), written=written), indent=1))
        elif self.output == "beancount":
            sys.stdout.buffer.write(render(result.changes, self.ledger).encode())
        else:
            print_diff(result.patch.diff(Path.cwd()))
        if self.output == "text":
            show(terminal.console(), result, explain=self.explain, written=written)
        elif self.output != "json":
            show_briefly(terminal.console(stderr=True), result, written=written)
        # Last, or a long diff would scroll them away.
        sys.stdout.flush()
        _warn_of(result)

    def preview(self, result: Result) -> None:
        screen = terminal.console(stderr=True)
        show_rows(screen, result, every_reason=False)
        _assertions(screen, [each for each in result.verdicts if each.status is Status.INHERITED])
        _warn_of(result)
        for note in result.notes:
            say(screen, note)

    def confirm(self, result: Result) -> None:
        if self.explain:
            show(terminal.console(), result, explain=True, written=True)
        else:
            show_briefly(terminal.console(), result, written=True)


def _warn_of(result: Result) -> None:
    print_prompts(result.prompts)
    for warning in result.warnings:
        warn(warning)
    files: defaultdict[str, list[str]] = defaultdict(list)
    for statement in result.statements:
        for warning in statement.warnings:
            files[warning].append(statement.name)
    for warning, (name, *others) in files.items():
        warn(f"{name}{f' and {len(others):,} more' if others else ''}: {warning}")


def show(console: Console, result: Result, *, explain: bool, written: bool) -> None:
    if result.patch and not result.patch.is_empty:
        console.print()
    # In a long report, what stops the write must not come after all the rest.
    is_long = len(result.decisions) > LONG_RUN and not explain
    if is_long:
        _assertions(console, result.verdicts)
    show_rows(console, result, every_reason=explain)
    _backtracks(console, result)
    if explain:
        _tree(console, result)
    if not is_long:
        _assertions(console, result.verdicts)
    if not result.tested and any(each.action is Action.NEW for each in result.decisions):
        say(
            console,
            "No assertion could test these choices of account. To give one, add the balance of "
            'a loan, card or savings account with --balance "DATE ACCOUNT AMOUNT CURRENCY", or '
            "import its statement in the same run.",
            "dim",
        )
        console.print()
    _closing(console, result, written=written)


def show_briefly(console: Console, result: Result, *, written: bool) -> None:
    """What must be said even when the output is for a program."""
    for statement in result.statements:
        for line in statement.left_out:
            say(console, f"{statement.name}:{line.place} is left out: {line.reason}")
    _assertions(console, [each for each in result.verdicts if each.status is Status.UNEXPLAINED])
    _closing(console, result, written=written)


def _backtracks(console: Console, result: Result) -> None:
    for backtrack in result.backtracks:
        say(console, f"Backtracked: the {backtrack.oracle} oracle refused a first choice", "bold")
        say(console, f"{backtrack.message}.", indent=2)
        for decision in (result.decisions[row_index] for row_index in backtrack.rows):
            row = decision.row
            say(console, f"{row.date}  {row.description}  {row.amount:,f}", indent=2, mark="↩")
            if decision.first_choice == decision.label:
                say(console, decision.reason, "cyan", indent=4)
            else:
                say(console, f"{decision.first_choice} → {decision.label}", "cyan", indent=4)
        console.print()


def _tree(console: Console, result: Result) -> None:
    def grow(tree: Tree, nodes: Sequence[TraceNode]) -> None:
        for number, node in enumerate(nodes):
            mark, style = _NODES[node.verdict]
            back = "back here, then " if number and tree is not root else ""
            label = Text(printable(f"{mark} {back}{node.text}"), style)
            label.append(f"  [{node.verdict}, cost {node.cost:.1f}]", "dim")
            why = Text(printable(f"{node.oracle} oracle: {node.objection}"), "red")
            grow(tree.add(Group(label, why) if node.objection else label), node.children)

    stats = result.stats
    counts = f"{stats.pruned:,} pruned, {plural(stats.backtracks, 'backtrack')}"
    root = Tree(Text(f"Search: {plural(stats.nodes, 'node')}, {counts}", "bold"))
    grow(root, result.tree)
    console.print(root)
    console.print()


def _assertions(console: Console, verdicts: Sequence[AssertionResult]) -> None:
    if not verdicts:
        return
    say(console, "Assertions", "bold")
    many = len(verdicts) > _LISTED_ASSERTIONS
    listed = [each for each in verdicts if not (many and each.status in _QUIET)]
    for verdict in listed:
        period, (mark, style) = verdict.period, _MARKS[verdict.status]
        amount = f"{period.assertion.amount.number:,f} {period.currency}"
        status = f"{verdict.status}, added" if verdict.is_written else verdict.status
        say(console, f"{period.date} {period.account} {amount}: {status}", style, 2, mark)
        if verdict.status is Status.UNEXPLAINED:
            since = period.since if period.previous else "the ledger's start"
            say(console, f"{_gap(verdict)}. Likely causes, since {since}:", indent=4)
            for note in verdict.notes:
                say(console, note, indent=4, mark="-")
        elif verdict.notes:
            say(console, f"{_gap(verdict)}: {'; '.join(verdict.notes)}.", "dim", indent=4)
    if rest := len(verdicts) - len(listed):
        say(console, f"{rest:,} {'more ' if listed else ''}hold", "green", 2, "✓")
    console.print()


def _gap(verdict: AssertionResult) -> str:
    way = "lower" if verdict.difference > 0 else "higher"
    return f"The ledger's balance is {abs(verdict.difference):,f} {verdict.period.currency} {way}"


def _closing(console: Console, result: Result, *, written: bool) -> None:
    for note in result.notes:
        say(console, note)
    for objection in result.objections:
        if objection.oracle != "balance":
            say(
                console,
                f"The {objection.oracle} oracle objects: {objection.message}",
                "red",
                0,
                "✗",
            )
    actions = Counter(each.action for each in result.decisions)
    counts = [
        (actions[Action.NEW], "new"),
        (actions[Action.TRANSFER], "in transfers"),
        (actions[Action.DUPLICATE], "booked already"),
        (actions[Action.SKIPPED], "skipped"),
    ]
    summary = ", ".join(f"{count:,} {what}" for count, what in counts if count)
    summary = plural(len(result.decisions), "row") + (f": {summary}" if summary else "")
    doubtful = sum(each.review for each in result.decisions)
    if result.statements:  # With only --details there are no rows to count.
        say(
            console,
            f"{summary}; {doubtful:,} to review (!)." if doubtful else f"{summary}.",
            "bold",
        )
    if result.usage:
        say(console, f"Model: {result.usage}.")
    assert result.patch
    say_outcome(console, result.patch, written=written, is_clean=result.is_clean)
