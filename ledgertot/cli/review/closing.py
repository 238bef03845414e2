"""From the first question to the user's yes: the screen, then the diff on the plain terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path

from rich.console import Console

from ledgertot.cli.lines import say
from ledgertot.cli.review import screen
from ledgertot.cli.review.dialog import Conversation
from ledgertot.cli.terminal import console, print_diff, progress, warn
from ledgertot.engine import Result
from ledgertot.model.candidate import Action
from ledgertot.oracles.balances import Status
from ledgertot.support.errors import LedgertotError
from ledgertot.support.text import plural
from ledgertot.workflows.review import RuleWriter
from ledgertot.workflows.review.effects import objections_to
from ledgertot.workflows.review.review import Review

_YES, _NO, _UNDO = "y", "n", "u"
_REPLIES = {"y": _YES, "yes": _YES, "n": _NO, "no": _NO, "q": _NO}
_UNDO_REPLIES = {"u": _UNDO, "undo": _UNDO, screen.UNDO: _UNDO}


class ReviewRun:
    """One review at a terminal, from the first question to the written diff."""

    def __init__(self, review: Review, rules: RuleWriter, folder: Path, *, is_repair: bool) -> None:
        self.review = review
        self._rules = rules
        self._folder = folder
        self._is_repair = is_repair
        self._conversation = Conversation(review, is_repair=is_repair)
        self._console: Console = console(stderr=True)
        self._may_add_rules = True

    def confirmed(
        self, preview: Callable[[Result], None], *, allow_unexplained: bool
    ) -> Result | None:
        """The verified result that the user wants written, or None. `preview` follows the diff."""
        dialog = self._conversation.begin()
        try:
            while screen.run(dialog):
                with progress() as bar:
                    result = self.review.verified(bar)
                reply = self._confirm(result, preview, allow_unexplained)
                if reply == _YES:
                    return result
                if reply == _NO:
                    break
                self._conversation.undo()
                dialog = self._conversation.carry_on()
        except KeyboardInterrupt:
            self._console.print()
        self._take_leave()
        return None

    def conclude(self, confirmed: Result | None, write: Callable[[Result], None]) -> Result:
        """Write what the user confirmed, if anything, and return the result to report."""
        with progress() as bar:
            if confirmed is None:
                return self.review.verified(bar)
            bar.stage("Verifying and writing")
            write(confirmed)
        self._finish()
        return confirmed

    def _finish(self) -> None:
        """Rules follow the ledger, because one may name an account that is new."""
        self.review.saved.store([])
        try:
            paths = self._rules.write(self.review.new_rules) if self._may_add_rules else []
        except LedgertotError as error:
            warn(f"the ledger was written, but the rules were not: {error}")
            return
        if paths:
            added = plural(len(self.review.new_rules), "rule")
            named = "".join(f", and named it in {path.name}" for path in paths[1:])
            say(self._console, f"Added {added} to {paths[0].name}{named}.", "green")

    def _confirm(
        self, result: Result, preview: Callable[[Result], None], allow_unexplained: bool
    ) -> str:
        assert result.patch
        self._print(result.patch.diff(self._folder))
        preview(result)
        # Last, so that a month of entries does not push it off the screen.
        self._print(rules := self._rule_diff())
        is_change = bool(rules) or not result.patch.is_empty
        may_write = allow_unexplained or not result.objections
        if may_write and not is_change and not self.review.answers:
            return _YES  # There is nothing to ask about, and nothing to write.
        for note in self._conversation.news:
            say(self._console, note.text, note.style, mark=note.mark)
        say(self._console, "; ".join(self._summary(result)) + ".", "bold")
        self._objections(result)
        undo = _UNDO_REPLIES if self.review.answers else {}
        keys = "y yes, n no" + (", u undo" if undo else "")
        if may_write:
            text = "Write this all the same?" if result.objections else "Write this?"
            return _ask(
                f"{text if is_change else 'Nothing changes. Finish?'} ({keys}) ", _REPLIES | undo
            )
        advice = "Put that right, or run again with --allow-unexplained."
        say(self._console, f"While an oracle objects, nothing is written. {advice}")
        stop = {word: reply for word, reply in _REPLIES.items() if reply == _NO}
        return _ask("Undo or quit? (u undo, q quit) ", stop | undo) if undo else _NO

    def _print(self, diff: bytes) -> None:
        if diff:
            with redirect_stdout(sys.stderr):
                print_diff(diff)
            self._console.print()

    def _rule_diff(self) -> bytes:
        try:
            self._may_add_rules = True
            return self._rules.diff(self.review.new_rules, self._folder)
        except LedgertotError as error:
            self._may_add_rules = False
            warn(f"no rule will be added: {error}")
            return b""

    def _summary(self, result: Result) -> Iterator[str]:
        noun = ("entry", "entries") if self._is_repair else ("row", "rows")
        pins = self.review.pins.values()
        flagged = sum(decision.review for decision in result.decisions)
        if pins:
            yield f"You answered for {plural(len(pins), *noun)}"
        if flagged:
            yield f"{plural(flagged, *noun)} left for later"
        if not pins and not flagged:
            yield "Nothing is in doubt"
        if skipped := sum(pin.label.action is Action.SKIPPED for pin in pins):
            yield f"{skipped:,} skipped"
        if opened := self.review.opened:
            yield f"opens {', '.join(opened)}"
        if self.review.new_rules and self._may_add_rules:
            yield f"adds {plural(len(self.review.new_rules), 'rule')}"
        if met := sum(verdict.is_met for verdict in result.verdicts):
            yield plural(met, "assertion holds", "assertions hold")
        if off := sum(verdict.status is Status.INHERITED for verdict in result.verdicts):
            yield f"{plural(off, 'balance is', 'balances are')} off by an older gap"

    def _objections(self, result: Result) -> None:
        for sentence in objections_to(result):
            say(self._console, sentence, "red", mark="✗")
        unexplained = (each for each in result.verdicts if each.status is Status.UNEXPLAINED)
        for cause in dict.fromkeys(note for each in unexplained for note in each.notes):
            say(self._console, cause, indent=2, mark="-")

    def _take_leave(self) -> None:
        if self.review.pins and (problem := self.review.saved.problem):
            say(self._console, f"Your answers are not kept, because {problem}.")
        elif self.review.pins:
            say(self._console, "Your answers will be offered again next time.")


def _ask(prompt: str, replies: dict[str, str]) -> str:
    """A whole line, so that no key which was meant for a question can write the ledger."""
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            print(file=sys.stderr)
            return _NO
        if reply := replies.get(line.decode(errors="replace").strip().lower()):
            return reply
