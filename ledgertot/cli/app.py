"""The `ledgertot` command."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from ledgertot.errors import LedgertotError
from ledgertot.text import printable

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def options() -> None:
    """Book bank statements into a Beancount ledger."""


for name in ("classify", "read", "check", "repair", "backtest", "rules", "init"):
    if find_spec(f"ledgertot.cli.{name}"):
        app.command(name)(getattr(import_module(f"ledgertot.cli.{name}"), name))


def main() -> None:
    try:
        app()
    except LedgertotError as error:
        print("error: " + "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
        sys.exit(2)
