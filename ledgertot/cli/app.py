"""The `ledgertot` command, and how each kind of failure ends it.

`--help` imports every command's module. So those modules import rich, numpy and Beancount, and
whatever needs them, only inside their functions.
"""

import gc
import os
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

import ledgertot
from ledgertot.cli import streams
from ledgertot.cli.backtest import backtest
from ledgertot.cli.check import check
from ledgertot.cli.classify import classify
from ledgertot.cli.init import init
from ledgertot.cli.plan import plan
from ledgertot.cli.read import read
from ledgertot.cli.repair import repair
from ledgertot.cli.rules import rules
from ledgertot.support.errors import LedgertotError
from ledgertot.support.gc_pause import whole_process
from ledgertot.support.text import printable

# Exit 1 means that an oracle objects, so no failure may use it.
_NO_RESULT = 2
# As a shell reports SIGINT and SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141
# A run makes millions of objects and hardly a cycle; Python's 700 has it search them for nothing.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print("ledgertot", ledgertot.__version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Book bank statements into a Beancount ledger.

    \b
    Examples:
      ledgertot classify checking.csv            preview the new entries
      ledgertot classify checking.csv --write    add them to the ledger
      ledgertot read export.ofx                  see how a file is understood
      ledgertot classify --help                  a command's flags and examples
    """


for command in classify, read, check, repair, backtest, rules, plan, init:
    app.command()(command)


def main() -> None:
    """Run the command line, and exit with its code."""
    # numpy would start a thread for each core as it loads, for arrays too small to share out.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    streams.make_tolerant()
    try:
        with whole_process():
            code = _run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = _INTERRUPTED
    except Exception as error:
        code = _PIPE_CLOSED if streams.is_closed_pipe(error) else _fail(error)
    streams.drop_unwritable()
    sys.exit(code)


def _run() -> int | str | None:
    try:
        return app(prog_name="ledgertot")  # type: ignore[no-any-return]
    except SystemExit as leaving:
        # Typer and rich answer these with exit 1.
        cause = leaving.__context__
        if streams.is_closed_pipe(cause):
            return _PIPE_CLOSED
        if isinstance(cause, typer.Abort):
            return _INTERRUPTED if _is_interrupt(cause) else _NO_RESULT
        return leaving.code


def _is_interrupt(error: BaseException | None) -> bool:
    """A library that is interrupted while it loads may raise another error instead."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__)
    )


def _fail(error: Exception) -> int:
    if not isinstance(error, LedgertotError) and _is_interrupt(error):
        return _INTERRUPTED
    message = "error: " + _explained(error)
    if os.environ.get("LEDGERTOT_DEBUG", "0") not in ("", "0"):
        message = "".join(traceback.format_exception(error)) + message
    with suppress(OSError):
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return _NO_RESULT


def _explained(error: Exception) -> str:
    if isinstance(error, LedgertotError):
        return str(error)
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return (
            f"{where}{error.strerror or error}\n"
            "Check that the files and the current folder exist, their permissions, "
            "and the free space."
        )
    if isinstance(error, MemoryError):
        return "out of memory\nTry fewer statements at a time, or a smaller --budget."
    summary = f"{type(error).__name__}: {error}".partition("\n")[0]
    return (
        f"this is a bug in ledgertot ({summary})\n"
        "Run again with LEDGERTOT_DEBUG=1 to see the traceback, and please report it."
    )
