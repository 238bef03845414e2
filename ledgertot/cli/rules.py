"""`ledgertot rules`: check rule files, or suggest rules."""

from __future__ import annotations

import io
import json
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledgertot.cli.flags import ReportFormat
from ledgertot.support.text import plural, printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from ledgertot.rules import Rule
    from ledgertot.rules.audit import Audit, RuleFinding
    from ledgertot.workflows.rules import SuggestedRule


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
    output: Annotated[
        ReportFormat, typer.Option("--format", help="What to print.")
    ] = ReportFormat.TEXT,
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
    from ledgertot.cli.terminal import progress
    from ledgertot.workflows.rules import audit_rules, rules_from_history

    if suggest and output is ReportFormat.JSON:
        raise typer.BadParameter("--suggest always prints TOML", param_hint="--format")
    if suggest:
        with progress() as bar:
            suggestions = rules_from_history(paths or [], ledger, Path.cwd(), bar)
        print_suggestions(suggestions)
        return
    with progress() as bar:
        audit = audit_rules(paths or [], ledger, Path.cwd(), bar)
    if output is ReportFormat.JSON:
        print_json(audit)
    else:
        print_audit(audit, show_all)
    if any(finding.is_error for finding in audit.findings):
        raise typer.Exit(1)


def print_suggestions(suggestions: Sequence[SuggestedRule]) -> None:
    """Only TOML goes to stdout, so that it can be added to a rule file as it is."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # A rule file is UTF-8, whatever the system's code page.
        sys.stdout.reconfigure(encoding="utf-8")
    for suggestion in suggestions:
        print(f"\n{suggestion.toml}", end="")
    sys.stdout.flush()
    if suggestions:
        count = plural(len(suggestions), "rule")
        advice = (
            f"\n{count} suggested. Copy those that you want into a rule file.\n"
            "A rule books every row with its text unasked, a grocer's fuel and pharmacy too."
        )
    else:
        advice = "No merchant without a rule is booked often and steadily enough for one."
    print(advice, file=sys.stderr)


def print_json(audit: Audit) -> None:
    rules = [
        {
            "where": rule.where,
            "name": rule.name,
            "matches": count,
            "tried": rule not in audit.untested,
        }
        for rule, count in audit.matches.items()
    ]
    findings = [
        {
            "rule": finding.rule.where,
            "verdict": finding.verdict,
            "level": "error" if finding.is_error else "warning",
            "message": finding.message,
            "examples": [
                {"file": entry.file, "line": entry.line, "message": detail}
                for entry, detail in finding.examples
            ],
        }
        for finding in audit.findings
    ]
    print(json.dumps({"schema": 1, "rules": rules, "findings": findings}, indent=2))


def print_audit(audit: Audit, show_all: bool) -> None:
    from rich.text import Text

    from ledgertot.cli.lines import say
    from ledgertot.cli.terminal import console
    from ledgertot.rules.audit import FindingKind

    out = console()
    if show_all and audit.matches:
        out.print("entries  rule", style="bold")
        for rule, count in audit.matches.items():
            tally = "?" if rule in audit.untested else f"{count:,}"
            out.print(Text(f"{tally:>7}  ").append(_heading(rule)), soft_wrap=True)
        out.print()
    unused = [finding.rule for finding in audit.findings if finding.verdict is FindingKind.UNUSED]
    others = [finding for finding in audit.findings if finding.verdict is not FindingKind.UNUSED]
    for rule, findings in groupby(others, lambda finding: finding.rule):
        out.print(_heading(rule), soft_wrap=True)
        for finding in findings:
            _print_finding(out, finding)
        out.print()
    if unused:
        out.print(Text.assemble(("warning:", "yellow"), " no entry of the ledger matches"))
        for rule in unused:
            out.print(Text("  ").append(_heading(rule)), soft_wrap=True)
        say(out, "Entries typed by hand lack the bank's text, so a sound rule may match none.")
        out.print()
    if audit.untested:
        untested = plural(len(audit.untested), "rule")
        say(out, f"{untested} not tried: a ledger keeps no skipped rows and no columns.")
    errors = sum(finding.is_error for finding in audit.findings)
    counts = {"error": errors, "warning": len(audit.findings) - errors}
    found = " and ".join(plural(count, noun) for noun, count in counts.items() if count)
    out.print(f"{plural(len(audit.matches), 'rule')}: {found or 'nothing to fix'}.", style="bold")


def _heading(rule: Rule) -> Text:
    from rich.text import Text

    title = printable(f"  {rule.title}".rstrip())
    return Text.assemble((printable(rule.where), "bold"), title)


def _print_finding(out: Console, finding: RuleFinding) -> None:
    from rich.text import Text

    from ledgertot.cli.lines import say
    from ledgertot.support.paths import shown

    level, colour = ("error", "red") if finding.is_error else ("warning", "yellow")
    say(out, f"{finding.message}.", colour, indent=2, mark=f"{level}:")
    for entry, detail in finding.examples:
        where = f"{shown(Path(entry.file))}:{entry.line}"
        line = Text(printable(f"    {where}  {entry.date}  {entry.text}"))
        line.truncate(max(out.width, len(where) + 20), overflow="ellipsis")
        out.print(line, soft_wrap=True)
        if detail:
            say(out, detail, "dim", indent=6)
