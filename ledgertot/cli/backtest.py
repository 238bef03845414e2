"""`ledgertot backtest`: accuracy on the user's own past months."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def backtest(
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The ledger to replay.")
    ] = None,
    account: Annotated[
        list[str] | None,
        typer.Option(
            "--account",
            metavar="ACCOUNT",
            help="Replay this account, or those under it. Default: every bank account and card.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="Count rows less confident than this as needing review."),
    ] = None,
    months: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Replay only the last N months.")
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.TEXT,
) -> None:
    """Measure how well ledgertot would have booked your past months.

    Each month's rows are classified from the ledger as it was before that month, and compared
    with what you booked. Rules and balance assertions take no part. Changes no file.

    \b
    Examples:
      ledgertot backtest
      ledgertot backtest --account Assets:Bank:Checking --months 12
      ledgertot backtest --threshold 0.95 --format json
    """
    from ledgertot.cli.backtest_report import print_json, print_text
    from ledgertot.cli.terminal import progress
    from ledgertot.workflows.backtest import backtest_ledger

    with progress() as bar:
        report = backtest_ledger(
            ledger, Path.cwd(), account or (), threshold=threshold, months=months, progress=bar
        )
    if output is Format.JSON:
        print_json(report)
    else:
        print_text(report)
