"""`ledgertot backtest`: accuracy on the user's own past months."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ledgertot.cli.model_flags import with_model_flags
from ledgertot.config.model import ModelConfig


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


@with_model_flags
def backtest(
    model: ModelConfig,
    show_prompts: bool,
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
      ledgertot backtest --months 6 --model openai/gpt-4o-mini
    """
    from ledgertot.cli.backtest_report import print_json, print_text
    from ledgertot.cli.terminal import print_prompts, progress, warn
    from ledgertot.workflows.backtest import backtest_ledger

    with progress() as bar:
        report, trial = backtest_ledger(
            ledger,
            Path.cwd(),
            account or (),
            threshold=threshold,
            months=months,
            model=model,
            show_prompts=show_prompts,
            progress=bar,
        )
    if trial:
        print_prompts(trial.previews)
        for warning in trial.warnings:
            warn(warning)
    (print_json if output is Format.JSON else print_text)(report, trial.usage if trial else None)
