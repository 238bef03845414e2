"""What an answer did, in words."""

from collections.abc import Iterator, Sequence

from ledgertot.cli.review.drawing import Note, subject_of, words_for
from ledgertot.engine import Decision
from ledgertot.support.text import plural
from ledgertot.workflows.review import AnswerEffect


def consequences(effect: AnswerEffect) -> Iterator[Note]:
    for verdict in effect.mended:
        period = verdict.period
        yield Note(f"The balance of {period.account} on {period.date} holds now.", "green", "✓")
    if effect.settled:
        yield Note(f"That settled {_bookings(effect.settled)}.", "green", "✓")
    if effect.unsettled:
        yield Note(f"That puts in doubt {_bookings(effect.unsettled)}.", "yellow", "!")
    if effect.moved:
        yield Note(f"That moved {_bookings(effect.moved)}.", "cyan", "↩")


def booking(decisions: Sequence[Decision]) -> str:
    labels = {decision.label for decision in decisions}
    return f"{subject_of(decisions)} → {'as proposed' if len(labels) > 1 else words_for(*labels)}"


def _bookings(decisions: Sequence[Decision]) -> str:
    if len(decisions) == 1:
        return f"the row of {decisions[0].row.date:%m-%d}: {booking(decisions)}"
    return plural(len(decisions), "other row")
