"""The report of `repair`, for a person at 80 columns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from ledgertot.cli import terminal
from ledgertot.cli.lines import say
from ledgertot.cli.running import say_outcome
from ledgertot.cli.terminal import print_diff, warn
from ledgertot.engine import Decision, Result
from ledgertot.oracles.balances import AssertionResult, Status
from ledgertot.reports import repair_report
from ledgertot.support.text import plural

_MARKS = {
    Status.REPAIRED: ("✓", "green"),
    Status.AMBIGUOUS: ("?", "yellow"),
    Status.UNEXPLAINED: ("✗", "bold red"),
    Status.PENDING: ("·", "dim"),
}
# Past this many, the placeholders that stay are counted and not listed.
_LISTED = 20


@dataclass(frozen=True)
class RepairPrinter:
    """The `Printer` of `repair`."""

    output: str

    def show(self, result: Result, *, written: bool) -> None:
        assert result.patch
        _warn_of(result)
        if self.output == "json":
            print(json.dumps(repair_report(result, Path.cwd(), written=written), indent=1))
            return
        print_diff(result.patch.diff(Path.cwd()))
        screen = terminal.console(stderr=self.output == "diff")
        if self.output == "text" and not result.patch.is_empty:
            screen.print()
        _show(screen, result, written=written)

    def preview(self, result: Result) -> None:
        """The reasons for the diff. A review lists the objections itself."""
        screen = terminal.console(stderr=True)
        _rebooked(screen, result)
        for note in result.notes:
            say(screen, note)
        _warn_of(result)

    def confirm(self, result: Result) -> None:
        _show_briefly(terminal.console(), result, written=True)


def _warn_of(result: Result) -> None:
    for warning in result.warnings:
        warn(warning)


def _show(console: Console, result: Result, *, written: bool) -> None:
    _rebooked(console, result)
    _placeholders(console, [each for each in result.decisions if each.keeps_placeholder])
    _assertions(console, result)
    for note in result.notes:
        say(console, note)
    for objection in result.objections:
        if objection.oracle != "balance":
            text = f"The {objection.oracle} oracle objects: {objection.message}"
            say(console, text, "red", mark="✗")
    _show_briefly(console, result, written=written)


def _title(decision: Decision) -> str:
    assert decision.entry
    row = decision.row
    amount = f"{abs(row.amount):,f} {row.currency}"
    if len(decision.postings) == 1:
        only = decision.postings[0].amount
        amount = f"{abs(only.number):,f} {only.currency}"
    return f"{decision.entry.where}  {row.date}  {decision.entry.text}  {amount}"


def _rebooked(console: Console, result: Result) -> None:
    for decision in result.rebooked:
        rivals = decision.rebooking.rivals if decision.rebooking else ()
        say(console, _title(decision), "bold", mark="!" if decision.review else "*")
        moved, day = f"{decision.first_choice} → {decision.label}", decision.candidate.posted
        is_redated = day and not decision.candidate.transit_account
        say(console, f"{decision.row.date} → {day}" if is_redated else moved, "cyan", indent=2)
        say(console, decision.reason, indent=2)
        for rival in rivals:
            say(console, str(rival), "yellow", indent=2, mark="or:")
        if decision.review and not (rivals or day):
            say(console, "the new account is a guess, so the entry is flagged", "yellow", indent=2)
    if result.rebooked:
        console.print()


def _placeholders(console: Console, left: Sequence[Decision]) -> None:
    if not left:
        return
    say(console, "Placeholders that stay", "bold")
    for decision in left[:_LISTED]:
        say(console, _title(decision), indent=2, mark="·")
        say(console, decision.reason, "dim", indent=4)
    if more := len(left[_LISTED:]):
        say(console, f"and {more:,} more", indent=2, mark="·")
    console.print()


def _assertions(console: Console, result: Result) -> None:
    if not result.verdicts:
        return
    say(console, "Assertions that failed", "bold")
    # One fault fails every later assertion of its account, and is told once.
    causes = {period for d in result.decisions if d.rebooking for period in d.rebooking.periods}
    rest: list[AssertionResult] = []
    for verdict in result.verdicts:
        period = verdict.period
        if verdict.status is Status.INHERITED or (verdict.is_met and period not in causes):
            rest.append(verdict)
            continue
        mark, style = _MARKS[verdict.status]
        amount = f"{period.assertion.amount.number:,f} {period.currency}"
        say(console, f"{period.date} {period.account} {amount}: {verdict.status}", style, 2, mark)
        way = "lower" if verdict.difference > 0 else "higher"
        gap = f"The ledger's balance is {abs(verdict.difference):,f} {period.currency} {way}"
        if verdict.status is Status.PENDING:
            say(console, f"{gap}: {'; '.join(verdict.notes)}.", "dim", indent=4)
        elif verdict.status is Status.UNEXPLAINED:
            say(console, f"{gap}. Likely causes, for you to mend:", indent=4)
            for note in verdict.notes:
                say(console, note, indent=4, mark="-")
    if met := sum(verdict.is_met for verdict in rest):
        say(console, f"{plural(met, 'later assertion')}: repaired too", "green", 2, "✓")
    if inherited := len(rest) - met:
        say(console, f"{plural(inherited, 'later assertion')}: the same gap, inherited", "", 2, "·")
    console.print()


def _show_briefly(console: Console, result: Result, *, written: bool) -> None:
    assert result.patch
    if result.rebooked:
        count = plural(len(result.rebooked), "entry", "entries")
        doubtful = sum(decision.review for decision in result.rebooked)
        review = f"; {doubtful:,} to review (!)" if doubtful else ""
        say(console, f"{count} {'re-booked' if written else 'to re-book'}{review}.", "bold")
    has_placeholders = any(decision.keeps_placeholder for decision in result.decisions)
    if result.patch.is_empty and not (result.verdicts or has_placeholders):
        say(console, "Nothing to repair.")
    else:
        say_outcome(console, result.patch, written=written, is_clean=result.is_clean)
