"""The two streams: results on stdout, everything else on stderr."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, SpinnerColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Display

from ledgertot.progress import Progress
from ledgertot.text import printable

# A bar that flashes up for a quick job is only noise.
_QUIET_SECONDS = 0.7


def console(*, stderr: bool = False) -> Console:
    """Strings are never read as markup: style them with `rich.text.Text`."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def warn(message: str) -> None:
    print("warning: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


class _Bar(Progress):
    def __init__(self, display: Display) -> None:
        self._display = display
        self._task = display.add_task("", total=None)

    def stage(self, label: str, total: int | None = None) -> None:
        self._display.remove_task(self._task)
        self._task = self._display.add_task(printable(label), total=total)

    def advance(self, parts: int = 1) -> None:
        self._display.advance(self._task, parts)


@contextmanager
def progress() -> Iterator[Progress]:
    """Show a bar on stderr once a job has taken a moment. Do not prompt inside it."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False)
    display = Display(
        *columns, BarColumn(), TaskProgressColumn(), console=console(stderr=True), transient=True
    )
    timer = threading.Timer(_QUIET_SECONDS, display.start)
    timer.start()
    try:
        yield _Bar(display)
    finally:
        timer.cancel()
        timer.join()
        if display.live.is_started:
            display.stop()
