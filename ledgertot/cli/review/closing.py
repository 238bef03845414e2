"""From the first question to the user's yes: the screen, then the diff on the plain terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Generic

from rich.console import Console

from ledgertot.candidate import Action
from ledgertot.cli.lines import say
from ledgertot.cli.review import screen
from ledgertot.cli.review.dialog import Conversation
from ledgertot.cli.terminal import console, print_diff, progress, warn
from ledgertot.errors import LedgertotError
from ledgertot.oracles.balances import Status
from ledgertot.text import plural
from ledgertot.workflows.review import RuleWriter
from ledgertot.workflows.review.effects import objections_to
from ledgertot.workflows.review.review import AnyOutcome, Review

_YES, _NO, _UNDO = "y", "n", "u"
_REPLIES = {"y": _YES, "yes": _YES, "n": _NO, "no": _NO, "q": _NO}
_UNDO_REPLIES = {"u": _UNDO, "undo": _UNDO, screen.UNDO: _UNDO}


class Sitting(Generic[AnyOutcome]):
    def __init__(
        self, review: Review[AnyOutcome], rules: RuleWriter, folder: Path, *, is_repair: bool
    ) -> None:
        self.review = review
        self._rules = rules
        self._folder = folder
        self._is_repair = is_repair
        self._conversation = Conversation(review, is_repair=is_repair)
        self._console: Console = console(stderr=True)
        self._may_add_rules = True

    def confirmed(
        self, preview: Callable[[AnyOutcome], None], *, allow_unexplained: bool
    ) -> AnyOutcome | None:
        """The verified result that the user wants written, or None. `preview` follows the diff."""
        dialog = self._conversation.begin()
        try:
            while screen.run(dialog):
                with progress() as bar:
                    outcome = self.review.verified(bar)
                reply = self._confirm(outcome, preview, allow_unexplained)
                if reply == _YES:
                    return outcome
                if reply == _NO:
                    break
                self._conversation.undo()
                dialog = self._conversation.carry_on()
        except KeyboardInterrupt:
            self._console.print()
        self._take_leave()
        return None

    def finish(self) -> None:
        """Call this once the ledger is written: a rule may name an account that is new."""
        self.review.saved.store([])
        try:
            paths = self._rules.write(self.review.habits) if self._may_add_rules else []
        except LedgertotError as error:
            warn(f"the ledger was written, but the rules were not: {error}")
            return
        if paths:
            added = plural(len(self.review.habits), "rule")
            named = "".join(f", and named it in {path.name}" for path in paths[1:])
            say(self._console, f"Added {added} to {paths[0].name}{named}.", "green")

    def _confirm(
        self, outcome: AnyOutcome, preview: Callable[[AnyOutcome], None], allow_unexplained: bool
    ) -> str:
        assert outcome.plan
        diff = outcome.plan.diff(self._folder) + self._rule_diff()
        if diff:
            with redirect_stdout(sys.stderr):
                print_diff(diff)
            self._console.print()
        preview(outcome)
        if not diff and not self.review.answers and not outcome.objections:
            return _YES  # There is nothing to ask about, and nothing to write.
        for note in self._conversation.news:
            say(self._console, note.text, note.style, mark=note.mark)
        say(self._console, "; ".join(self._summary(outcome)) + ".", "bold")
        self._objections(outcome)
        undo = _UNDO_REPLIES if self.review.answers else {}
        keys = "y yes, n no" + (", u undo" if undo else "")
        if not outcome.objections or allow_unexplained:
            text = "Write this?" if diff else "Nothing changes. Finish?"
            return _ask(f"{text} ({keys}) ", _REPLIES | undo)
        advice = "Put that right, or run again with --allow-unexplained."
        say(self._console, f"While an oracle objects, nothing is written. {advice}")
        stop = {word: reply for word, reply in _REPLIES.items() if reply == _NO}
        return _ask("Undo or quit? (u undo, q quit) ", stop | undo) if undo else _NO

    def _rule_diff(self) -> bytes:
        try:
            self._may_add_rules = True
            return self._rules.diff(self.review.habits, self._folder)
        except LedgertotError as error:
            self._may_add_rules = False
            warn(f"no rule will be added: {error}")
            return b""

    def _summary(self, outcome: AnyOutcome) -> Iterator[str]:
        noun = ("entry", "entries") if self._is_repair else ("row", "rows")
        pins = self.review.pins.values()
        flagged = sum(decision.review for decision in outcome.decisions)
        if pins or flagged:
            yield f"You answered for {plural(len(pins), *noun)}"
        else:
            yield "Nothing is in doubt"
        if flagged:
            yield f"{flagged:,} left flagged (!)"
        if skipped := sum(pin.label.action is Action.SKIPPED for pin in pins):
            yield f"{skipped:,} {'left alone' if self._is_repair else 'skipped'}"
        if opened := self.review.opened:
            yield f"opens {', '.join(opened)}"
        if self.review.habits and self._may_add_rules:
            yield f"adds {plural(len(self.review.habits), 'rule')}"
        if met := sum(verdict.is_met for verdict in outcome.verdicts):
            yield plural(met, "assertion holds", "assertions hold")

    def _objections(self, outcome: AnyOutcome) -> None:
        for sentence in objections_to(outcome):
            say(self._console, sentence, "red", mark="✗")
        unexplained = (each for each in outcome.verdicts if each.status is Status.UNEXPLAINED)
        for cause in dict.fromkeys(note for each in unexplained for note in each.notes):
            say(self._console, cause, indent=2, mark="-")

    def _take_leave(self) -> None:
        saved, kept = self.review.saved, ""
        if self.review.pins and saved.problem:
            kept = f" Your answers are not kept, because {saved.problem}."
        elif self.review.pins:
            kept = " Your answers will be offered again next time."
        say(self._console, f"Nothing was written.{kept}")


def _ask(prompt: str, replies: dict[str, str]) -> str:
    """A whole line, so that no key which was meant for a question can write the ledger."""
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            print(file=sys.stderr)
            return _NO
        if reply := replies.get(line.decode(errors="replace").strip().lower()):
            return reply
