"""`ledgertot rules`: check rule files, or suggest rules."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def rules(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH]...", help="Rule files or folders. Default: those in ledgertot.toml."
        ),
    ] = None,
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The ledger to try the rules on.")
    ] = None,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Print rules for the ledger's habits, as TOML.")
    ] = False,
    show_all: Annotated[
        bool, typer.Option("--all", help="List every rule with the entries that it matches.")
    ] = False,
    output: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
) -> None:
    """Check rule files against the ledger, or suggest rules from it.

    Shows rules that match nothing, are overruled by other rules, or disagree with your
    entries. Exits 1 when the ledger breaks a require, forbid or limit, or when two rules
    contradict each other. Changes no file.

    \b
    Examples:
      ledgertot rules
      ledgertot rules rules.toml --ledger main.beancount --all
      ledgertot rules --suggest
    """
    from ledgertot.cli.rules_report import print_audit, print_json, print_suggestions
    from ledgertot.cli.terminal import progress
    from ledgertot.workflows.rule_audit import audit_rules, rules_from_history

    if suggest and output is Format.JSON:
        raise typer.BadParameter("--suggest always prints TOML", param_hint="--format")
    if suggest:
        with progress() as bar:
            suggestions = rules_from_history(paths or [], ledger, Path.cwd(), bar)
        print_suggestions(suggestions)
        return
    with progress() as bar:
        audit = audit_rules(paths or [], ledger, Path.cwd(), bar)
    if output is Format.JSON:
        print_json(audit)
    else:
        print_audit(audit, show_all)
    if any(finding.is_error for finding in audit.findings):
        raise typer.Exit(1)
