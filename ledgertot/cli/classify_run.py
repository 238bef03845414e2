"""Run `classify` and print its result in the format that was asked for."""

import json
import sys

from ledgertot.cli import classify_text
from ledgertot.cli.asking import TerminalAsk, offer_profile
from ledgertot.cli.terminal import console, print_diff, progress, warn
from ledgertot.ledger import render
from ledgertot.statements import Reading
from ledgertot.text import printable
from ledgertot.workflows.classify import Request, Result, Session, prepare
from ledgertot.workflows.classify.report import report


def run(request: Request, output: str, *, write: bool, allow_unexplained: bool) -> int:
    """Returns the exit code."""
    ask = TerminalAsk()
    with progress() as bar:
        session = prepare(request, ask, bar)
    for statement in session.statements:
        if answers := ask.answers_for(statement.name):
            offer_profile(Reading((statement,)), answers, request.config(), request.folder)
    with progress() as bar:
        result = session.run(progress=bar)
        written = write and (result.is_clean or allow_unexplained)
        if written:
            bar.stage("Verifying and writing")
            session.write(result, allow_unexplained=allow_unexplained)
    show(session, result, request, output, written=written)
    if write and not written:
        print("Nothing was written. Add --allow-unexplained to write anyway.", file=sys.stderr)
    return 0 if result.is_clean else 1


def show(session: Session, result: Result, request: Request, output: str, *, written: bool) -> None:
    assert result.plan
    for prompt in result.prompts:
        print("\n".join(map(printable, prompt.split("\n"))), end="\n\n", file=sys.stderr)
    for warning in result.warnings:
        warn(warning)
    for statement in result.statements:
        for warning in statement.warnings:
            warn(f"{statement.name}: {warning}")
    if output == "json":
        print(json.dumps(report(result, request.folder, written=written), indent=1))
        return
    if output == "beancount":
        sys.stdout.buffer.write(render(result.changes, session.ledger).encode())
    else:
        print_diff(result.plan.diff(request.folder))
    if output == "text":
        classify_text.show(console(), result, explain=request.search.trace, written=written)
    else:
        classify_text.show_briefly(console(stderr=True), result, written=written)
