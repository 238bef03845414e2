"""`--review`: go through what is doubtful at a terminal. Importing this loads no prompt library."""

import atexit
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ledgertot.cli.terminal import is_interactive, progress
from ledgertot.config import config_for
from ledgertot.errors import ConfigError, LedgertotError
from ledgertot.ledger import Plan, find_ledger
from ledgertot.workflows.review import Review, RuleWriter, Subject
from ledgertot.workflows.review.review import AnyOutcome

if TYPE_CHECKING:
    from ledgertot.cli.review.closing import Sitting


def require_terminal() -> None:
    hint = "Run it at one, or leave out --review: doubtful rows are then flagged with !."
    if not is_interactive():
        raise ConfigError("needs a terminal, to ask its questions", where="--review", hint=hint)
    if os.environ.get("TERM") in ("dumb", "unknown"):
        raise ConfigError("needs a terminal that can move its cursor", where="--review", hint=hint)


def sit_down(
    subject: Subject[AnyOutcome],
    folder: Path,
    named_ledger: Path | None,
    rules: Sequence[Path] = (),
    *,
    is_repair: bool = False,
) -> "Sitting[AnyOutcome]":
    """`named_ledger` and `rules` are what the command line gave."""
    require_terminal()
    from ledgertot.cli.review.closing import Sitting

    config = config_for(named_ledger, folder)
    # Where the same command will look for a configuration next time.
    home = (folder / named_ledger).parent if named_ledger else folder
    with progress() as bar:
        review = Review(subject, "repair" if is_repair else "classify", bar)
    return Sitting(review, RuleWriter(config, home, rules), folder, is_repair=is_repair)


def review_repair(session: Subject[AnyOutcome]) -> AnyOutcome | None:
    """The result that the user confirmed, for the caller to write; None if they did not.

    A ledger under repair may fail already, so the user can confirm over an objection.
    """
    assert session.ledger
    folder, ledger = Path.cwd(), session.ledger.path
    named = None if _is_found_unnamed(ledger, folder) else ledger
    sitting = sit_down(session, folder, named, is_repair=True)
    result = sitting.confirmed(lambda _: None, allow_unexplained=True)
    if result and (plan := result.plan):
        # Rules follow the ledger, which is written after this returns.
        atexit.register(lambda: sitting.finish() if _is_written(plan) else None)
    return result


def _is_found_unnamed(ledger: Path, folder: Path) -> bool:
    try:
        return find_ledger(None, config_for(None, folder).ledger, folder).samefile(ledger)
    except (LedgertotError, OSError):
        return False


def _is_written(plan: Plan) -> bool:
    try:
        return all(Path(file.name).read_bytes() == file.after for file in plan.files)
    except OSError:
        return False
