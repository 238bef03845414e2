"""`ledgertot classify`: book statements into the ledger."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ledgertot.cli.flags import with_model_flags
from ledgertot.cli.read_flags import with_read_flags
from ledgertot.config.model import ModelConfig
from ledgertot.statements import ReadOptions


class ImportFormat(StrEnum):
    """What `classify` can print."""

    TEXT = "text"
    DIFF = "diff"
    BEANCOUNT = "beancount"
    JSON = "json"


# Named here as well as in the search, which `--help` should not have to import.
class StrategyName(StrEnum):
    """The values of `--strategy`."""

    DFS = "dfs"
    BFS = "bfs"
    GREEDY = "greedy"


@with_read_flags
@with_model_flags
def classify(
    options: ReadOptions,
    model: ModelConfig,
    show_prompts: bool,
    statements: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="STATEMENT...", help="Banks' exports, folders of them, or - for stdin."
        ),
    ] = None,
    ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The ledger; found if left out.")
    ] = None,
    account: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Each statement's account, in order; else inferred."),
    ] = None,
    details: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="An order history, or another file that only explains."),
    ] = None,
    funding: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS=ACCOUNT", help="The account of a card that a wallet names."),
    ] = None,
    rules: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="A rule file, or a folder of them.")
    ] = None,
    balance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help='An assertion, "DATE ACCOUNT AMOUNT CURRENCY"; written if it holds.',
        ),
    ] = None,
    review: Annotated[
        bool, typer.Option("--review", help="Ask about doubtful rows, then offer to write.")
    ] = False,
    write: Annotated[bool, typer.Option("--write", help="Apply the diff.")] = False,
    allow_unexplained: Annotated[
        bool, typer.Option("--allow-unexplained", help="Write although an oracle objects.")
    ] = False,
    output: Annotated[
        ImportFormat, typer.Option("--format", help="What to print.")
    ] = ImportFormat.TEXT,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show every row's reason, and the search tree.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="Mark rows less sure than this for review.")
    ] = None,
    into: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Put new entries in this file.")
    ] = None,
    new_ledger: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start a ledger with the usual accounts.")
    ] = None,
    strategy: Annotated[StrategyName, typer.Option(help="How to search.")] = StrategyName.DFS,
    beam: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Nodes that bfs keeps of each level.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop the search after N nodes.")
    ] = None,
) -> None:
    """Book statements into the ledger. Changes nothing without --write or --review.

    Exits 0 with a result, 1 if an oracle still objects to it, and 2 on bad input.

    \b
    Examples:
      ledgertot classify checking.csv
      ledgertot classify checking.csv --review
      ledgertot classify checking.csv card.ofx savings.xlsx --write
      ledgertot classify checking.csv \\
          --balance "2026-02-01 Liabilities:Loans -4000.00 USD"
    """
    from ledgertot.cli.asking import TerminalAsk, offer_accounts, offer_profile
    from ledgertot.cli.classify_text import ImportPrinter
    from ledgertot.cli.running import run, run_review, saying_if_written
    from ledgertot.cli.terminal import progress, require_terminal
    from ledgertot.statements import Reading
    from ledgertot.workflows.request import Request, prepare
    from ledgertot.workflows.settings import search_settings

    if not (statements or details):
        raise typer.BadParameter("name a statement, or a file with --details")
    request = Request(
        statements or (),
        details=details or (),
        funding=funding or (),
        ledger=ledger,
        new_ledger=new_ledger,
        accounts=account or (),
        rules=rules or (),
        balances=balance or (),
        into=into,
        threshold=threshold,
        search=search_settings(strategy, beam, budget, trace=explain),
        read=options,
        model=model,
        show_prompts=show_prompts,
    )
    if review:
        require_terminal()
    ask = TerminalAsk()
    with progress() as bar:
        session = prepare(request, ask, bar)
    for statement in session.statements:
        if answers := ask.answers_for(statement.name):
            offer_profile(Reading((statement,)), answers, request.config(), request.folder)
    printer = ImportPrinter(output, session.ledger, explain)
    with saying_if_written(session):
        if review:
            code = run_review(
                session, printer, ledger, rules or (), allow_unexplained=allow_unexplained
            )
        else:
            code = run(session, printer, write=write, allow_unexplained=allow_unexplained)
        # Only now, since the configuration must not name an account that the ledger lacks.
        if session.has_written:
            answered = [s for s in session.statements if "--account" in ask.answers_for(s.name)]
            offer_accounts(answered, session.statements, request.config(), request.folder)
    raise typer.Exit(code)
