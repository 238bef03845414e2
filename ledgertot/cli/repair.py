"""`ledgertot repair`: re-book entries that are in the ledger already."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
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
    output: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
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
    from ledgertot.cli.repair_run import run, run_review

    if review:
        raise typer.Exit(run_review(ledger, rules or (), output))
    code = run(ledger, rules or (), output, write=write, allow_unexplained=allow_unexplained)
    raise typer.Exit(code)
