"""Run `repair` and print its result in the format that was asked for."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from ledgertot.cli import repair_text
from ledgertot.cli.terminal import console, print_diff, progress, warn
from ledgertot.workflows.repair import RepairResult, prepare_repair
from ledgertot.workflows.repair.report import report


def run(
    ledger: Path | None,
    rules: Sequence[Path],
    output: str,
    *,
    write: bool,
    allow_unexplained: bool,
    review: bool,
) -> int:
    """Returns the exit code."""
    folder = Path.cwd()
    with progress() as bar:
        session = prepare_repair(ledger, folder, rules, flagged=review, progress=bar)
        result = None if review else session.run(progress=bar)
    if result is None:
        from ledgertot.cli.review import review_repair

        if (result := review_repair(session)) is None:
            print("Nothing was written.", file=sys.stderr)
            return 0
        # The user has seen the objections, and said yes.
        write = allow_unexplained = True
    if written := write and (result.is_clean or allow_unexplained):
        with progress() as bar:
            bar.stage("Verifying and writing")
            session.write(result, allow_unexplained=allow_unexplained)
    _show(result, folder, output, written=written)
    if write and not written and result.changes:
        print("Nothing was written. Add --allow-unexplained to write anyway.", file=sys.stderr)
    return 0 if result.is_clean else 1


def _show(result: RepairResult, folder: Path, output: str, *, written: bool) -> None:
    assert result.plan
    for warning in result.warnings:
        warn(warning)
    if output == "json":
        print(json.dumps(report(result, folder, written=written), indent=1))
        return
    print_diff(result.plan.diff(folder))
    screen = console(stderr=output == "diff")
    if output == "text" and not result.plan.is_empty:
        screen.print()
    repair_text.show(screen, result, written=written)
