"""`ledgertot check`: the pre-commit hook."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledgertot.support.text import printable

if TYPE_CHECKING:
    from ledgertot.workflows.check import CheckReport


def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Ledgers, or files that a ledger includes."),
    ] = None,
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this ledger, whatever the files.")
    ] = None,
    rules: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A rule file, or a folder of them.")
    ] = None,
    fail_on_flagged: Annotated[
        bool, typer.Option("--fail-on-flagged", help="An entry flagged ! is an error.")
    ] = False,
    fail_on_placeholders: Annotated[
        bool,
        typer.Option("--fail-on-placeholders", help="So is one in Expenses:FIXME or the like."),
    ] = False,
    staged: Annotated[
        bool, typer.Option("--staged", help="Check the ledgers as git is about to commit them.")
    ] = False,
) -> None:
    """Check ledgers, and name the likely cause of a failing assertion. Never writes.

    Reports all that bean-check does, breaches of your hard rules and limits, and, as warnings,
    likely doubled imports. Exits 0 without errors, 1 with errors, and 2 on bad input.

    \b
    Examples:
      ledgertot check
      ledgertot check 2026.bean accounts.bean
      ledgertot check --ledger main.beancount --fail-on-flagged
    """
    from ledgertot.workflows.check import Strictness, check_files
    from ledgertot.workflows.commit import Commit

    strictness = Strictness(fail_on_flagged, fail_on_placeholders)
    failed = False
    commit = Commit(Path.cwd()) if staged else None
    for report in check_files(files or (), ledger, Path.cwd(), rules or (), strictness, commit):
        _print_report(report)
        failed |= report.fails
    raise typer.Exit(int(failed))


def _print_report(report: CheckReport) -> None:
    """Plain lines that editors and CI can follow to their file, then the repair as a diff."""
    from ledgertot.ledger import shown

    for finding in report.findings:
        print(printable(str(finding)))
    if not report.diff:
        return
    # Read by a person, through pre-commit's pipe as often as at a terminal.
    lines = report.diff.decode(errors="replace").replace("\r\n", "\n").split("\n")
    print("\n" + "\n".join(printable(line.expandtabs()) for line in lines))
    command = f"ledgertot repair --ledger {shlex.quote(shown(report.ledger))} --write"
    if not report.is_repairable:
        command += " --allow-unexplained"
    print(printable(f"To apply this, run: {command}"))
    if report.has_placeholders:
        print("That resolves placeholders too; leave out --write to see all that it changes.")
