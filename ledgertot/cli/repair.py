"""`ledgertot repair`: re-book entries that are in the ledger already."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class RepairFormat(StrEnum):
    """What `repair` can print."""

    TEXT = "text"
    DIFF = "diff"
    JSON = "json"


def repair(
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The ledger; found if left out.")
    ] = None,
    rules: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A rule file, or a folder of them.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Apply the diff.")] = False,
    allow_unexplained: Annotated[
        bool, typer.Option("--allow-unexplained", help="Write although an oracle objects.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Go through the guesses and the entries flagged !.")
    ] = False,
    output: Annotated[
        RepairFormat, typer.Option("--format", help="What to print.")
    ] = RepairFormat.TEXT,
) -> None:
    """Re-book misfiled entries and placeholders. Changes nothing without --write.

    Finds the entries that make balance assertions fail. A doubled entry, a flipped sign, swapped
    digits or a wrong date is pointed out and left to you. Exits 0 with a result, 1 if an
    assertion stays unexplained, and 2 on bad input.

    \b
    Examples:
      ledgertot repair
      ledgertot repair --ledger books/main.beancount --write
      ledgertot repair --review
    """
    from ledgertot.cli.repair_text import RepairPrinter
    from ledgertot.cli.running import run, run_review, saying_if_written
    from ledgertot.cli.terminal import progress, require_terminal
    from ledgertot.workflows.repair import prepare_repair

    if review:
        require_terminal()
    with progress() as bar:
        session = prepare_repair(ledger, Path.cwd(), rules or (), flagged=review, progress=bar)
    printer = RepairPrinter(output)
    with saying_if_written(session):
        if review:
            # A ledger under repair may fail already, so the user can confirm over an objection.
            code = run_review(
                session, printer, ledger, rules or (), allow_unexplained=True, is_repair=True
            )
        else:
            code = run(session, printer, write=write, allow_unexplained=allow_unexplained)
    raise typer.Exit(code)
