"""Run a session of `classify` or `repair`, with or without a review, and give the exit code."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from rich.console import Console

from ledgertot.cli.lines import say
from ledgertot.cli.terminal import progress
from ledgertot.config import config_for
from ledgertot.engine import Result
from ledgertot.ledger import Patch, shown
from ledgertot.support.text import printable
from ledgertot.workflows.session import Session


class Printer(Protocol):
    """Prints one command's results, in the format that was asked for."""

    @property
    def output(self) -> str: ...

    def show(self, result: Result, *, written: bool) -> None: ...

    def preview(self, result: Result) -> None:
        """In a review, what the user should know besides the diff before saying yes."""

    def confirm(self, result: Result) -> None:
        """After a review, what was written. The user has seen the diff already."""


@contextmanager
def saying_if_written(session: Session) -> Iterator[None]:
    """Whatever fails after a write, such as printing the report, must not hide that write."""
    try:
        yield
        sys.stdout.flush()
    except BaseException:
        if session.written:
            with suppress(OSError):
                names = printable(_names(session.written))
                print(f"Wrote {names}. Only what follows the write is cut short.", file=sys.stderr)
        raise


def _names(paths: Iterable[Path]) -> str:
    return ", ".join(map(shown, paths))


def run(session: Session, printer: Printer, *, write: bool, allow_unexplained: bool) -> int:
    if write and session.ledger:
        session.ledger.require_writable()
    with progress() as bar:
        result = session.run(progress=bar)
        if written := write and (result.is_clean or allow_unexplained):
            bar.stage("Verifying and writing")
            session.write(result, allow_unexplained=allow_unexplained)
    printer.show(result, written=written)
    if printer.output == "diff" and result.patch and not written:
        _say_where_it_applies(result.patch)
    if write and not written and result.changes:
        is_open = any(decision.review for decision in result.decisions)
        ask = "--review to answer the rows in doubt, or " if is_open else ""
        print(
            f"Nothing was written. Add {ask}--allow-unexplained to write anyway.", file=sys.stderr
        )
    return 0 if result.is_clean else 1


def _say_where_it_applies(patch: Patch) -> None:
    if (base := patch.applies_in(Path.cwd())) != Path.cwd():
        print(printable(f"The diff's paths start at {base}; apply it there."), file=sys.stderr)


def run_review(
    session: Session,
    printer: Printer,
    ledger: Path | None,
    rules: Sequence[Path],
    *,
    allow_unexplained: bool,
    is_repair: bool = False,
) -> int:
    """The review is on stderr, so stdout can still take any format."""
    # Imported here, so that a run with no review loads no prompt library.
    from ledgertot.cli.review.closing import ReviewRun
    from ledgertot.workflows.review import Review, RuleWriter

    if session.ledger:
        session.ledger.require_writable()
    folder = Path.cwd()
    # Where the same command will look for a configuration next time.
    home = (folder / ledger).parent if ledger else folder
    rule_writer = RuleWriter(config_for(ledger, folder), home, rules)
    with progress() as bar:
        questions = Review(session, "repair" if is_repair else "classify", bar)
    review = ReviewRun(questions, rule_writer, folder, is_repair=is_repair)
    confirmed = review.confirmed(printer.preview, allow_unexplained=allow_unexplained)
    if not confirmed and printer.output == "text":
        print("Nothing was written.", file=sys.stderr)
        return 0 if questions.result.is_clean else 1
    result = review.conclude(confirmed, partial(session.write, allow_unexplained=allow_unexplained))
    if printer.output == "text":
        printer.confirm(result)
    else:
        printer.show(result, written=bool(confirmed))
    return 0 if result.is_clean else 1


def say_outcome(console: Console, patch: Patch, *, written: bool, is_clean: bool) -> None:
    """The last line of a report: what became of the diff."""
    if patch.is_empty:
        say(console, "Nothing to change.")
    elif written:
        say(console, f"Wrote {_names(patch.paths)}.", "green")
    elif is_clean:
        say(console, "Dry run: nothing was changed. Add --write to apply the diff.")
    else:
        say(console, "Nothing was changed. While an oracle objects, --write writes nothing.")
