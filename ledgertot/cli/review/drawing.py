"""The parts of the review's pages."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ledgertot.cli.lines import fit, fit_account, say
from ledgertot.cli.review.screen import View
from ledgertot.engine import Decision
from ledgertot.model import Entry, Row
from ledgertot.model.candidate import Action, Label
from ledgertot.support.text import plural, printable
from ledgertot.workflows.review import ReviewItem, SplitDraft
from ledgertot.workflows.review.questions import merchant_of

# How many of a list's lines are shown at each level of a page.
_ROWS = (8, 4, 3, 2)
_MATCHES = (10, 8, 6, 4)
_SIMILAR = (3, 3, 2, 0)
_NOTES = (6, 6, 4, 3)
# From this level on, only the chosen candidate has its reason.
_TERSE = 2
_DATE_CELLS = len("2026-01-31")
# Further apart than this, the eye loses the line between its two ends.
_WIDEST = 100


class Note(NamedTuple):
    """A line of news or warning above a question."""

    text: str
    style: str = ""
    mark: str = "·"


def title(view: View, left: str, right: str = "") -> None:
    room = _width(view.console) - cell_len(right) - 2
    _line(view.console, Text(f" {fit(left, room)}{right} ", "reverse"))


def notes(view: View, said: Sequence[Note]) -> None:
    for note in said[: _NOTES[view.level]]:
        say(view.console, note.text, note.style, mark=note.mark)
    view.console.print()


def rows(view: View, listed: Sequence[Row]) -> None:
    shown = listed if len(listed) <= _ROWS[view.level] else listed[: _ROWS[view.level] - 1]
    amounts = [f"{row.amount:,f} {row.currency}" for row in shown]
    amount_cells = max(map(len, amounts))
    room = _width(view.console) - _DATE_CELLS - amount_cells - 6
    for row, amount in zip(shown, amounts, strict=True):
        # The end of a long text may be what tells the user most, so a lone row has all of it.
        lines = Text(printable(row.summary)).wrap(view.console, max(room, 1), overflow="fold")
        is_whole = len(listed) == 1 and len(lines) <= _ROWS[view.level]
        first, *more = [line.plain for line in lines] if is_whole else [row.summary]
        _line(
            view.console,
            Text(f"  {row.date}  {fit(first, room)}  {amount:>{amount_cells}}", "bold"),
        )
        for line in more:
            _line(view.console, Text(" " * (_DATE_CELLS + 4) + line, "bold"))
    if len(shown) < len(listed):
        say(view.console, f"and {len(listed) - len(shown):,} more", indent=2)
    facts = [", ".join(dict.fromkeys(row.account for row in listed))]
    if len(listed) == 1:
        row = listed[0]
        facts += [f"paid as {row.foreign}"] if row.foreign else []
        facts += [row.category] if row.category else []
        facts.append(row.where.replace("\\", "/").rpartition("/")[2])
    _cut(view.console, "  " + " · ".join(facts), "dim")


def choices(view: View, question: ReviewItem, names: Sequence[str]) -> None:
    """`names` has the words for each choice."""
    room = _width(view.console) - 10
    for index, (choice, name) in enumerate(zip(question.choices, names, strict=True)):
        # Rounded down, so that only a fact reads as 100%.
        percent = f"{int(choice.probability * 100) or '<1'}%"
        _option(view, index, f"{index + 1} {_fit_booking(name, room)}  {percent:>4}")
        if index == 0 and len(question.decisions[0].postings) > 1:
            _parts(view, question.decisions[0])
        if index == view.selected and view.level < len(_ROWS) - 1:
            say(view.console, choice.reason, "dim", indent=6)
        elif index == view.selected or view.level < _TERSE:
            _cut(view.console, " " * 6 + choice.reason, "dim")


def matches(view: View, names: Sequence[str]) -> None:
    most = _MATCHES[view.level]
    start = max(0, view.selected - most + 1)
    for index, name in list(enumerate(names))[start : start + most]:
        _option(view, index, fit_account(name, _width(view.console) - 2).rstrip())
    if more := len(names[start + most :]):
        say(view.console, f"and {more:,} more", "dim", indent=2)


def entries(view: View, heading: str, listed: Sequence[Entry], row: Row) -> None:
    if not _SIMILAR[view.level] or (view.level and not listed):
        return
    view.console.print()
    if not (listed := listed[: _SIMILAR[view.level]]):
        say(view.console, "The ledger has no entry like it.", "dim", indent=2)
        return
    say(view.console, heading, "dim", indent=2)
    sides = [_sides(entry, row) for entry in listed]
    amount_cells = max(len(amount) for amount, _ in sides)
    room = max(2, _width(view.console) - _DATE_CELLS - amount_cells - 8)
    account_cells = min(max(cell_len(accounts) for _, accounts in sides), room * 3 // 5)
    text_cells = min(max(cell_len(entry.text) for entry in listed), room - account_cells)
    for entry, (amount, accounts) in zip(listed, sides, strict=True):
        text, booked = fit(entry.text, max(text_cells, 1)), _fit_booking(accounts, account_cells)
        _line(view.console, Text(f"  {entry.date}  {text}  {amount:>{amount_cells}}  {booked}"))


def split(view: View, made: SplitDraft) -> None:
    lines = [*made.parts, ("Left to book", made.rest)]
    amount_cells = max(len(f"{part:,f}") for _, part in lines)
    room = _width(view.console) - amount_cells - len(f" {made.row.currency}") - 4
    for name, part in lines:
        text = f"  {fit_account(name, room)}  {part:>{amount_cells},f} {made.row.currency}"
        _line(view.console, Text(text, "yellow" if name == lines[-1][0] else "green"))


def words_for(label: Label) -> str:
    if label.action is Action.TRANSFER:
        return f"a transfer with {label}"
    return {Action.DUPLICATE: "booked already", Action.SKIPPED: "skipped"}.get(
        label.action, str(label)
    )


def subject_of(decisions: Sequence[Decision]) -> str:
    """A few words that bring rows to mind."""
    names = {decision.payee or merchant_of(decision.row) for decision in decisions}
    if len(names) > 1:
        return plural(len(decisions), "row")
    name = fit(names.pop() or str(decisions[0].row.date), 30).rstrip()
    return name if len(decisions) == 1 else f"{name} ({len(decisions):,} rows)"


def _fit_booking(text: str, width: int) -> str:
    """A split that is too long keeps the last part of each account."""
    names = text.split(" + ")
    if len(names) == 1:
        return fit_account(text, width)
    leaves = " + ".join(name.rpartition(":")[2] for name in names)
    return fit(text if cell_len(text) <= width else leaves, width)


def _parts(view: View, decision: Decision) -> None:
    for leg in decision.postings:
        _cut(view.console, f"      {leg.amount.number:>12,f} {leg.amount.currency}  {leg.account}")


def _sides(entry: Entry, row: Row) -> tuple[str, str]:
    """An entry's amount as the row's statement would show it, and its other accounts."""
    like_row = [p for p in entry.postings if (p.number > 0) == (row.amount > 0)]
    own = [p for p in entry.postings if p.account == row.account] or like_row or entry.postings
    others = dict.fromkeys(p.account for p in entry.postings if p.account != own[0].account)
    return f"{own[0].number:,f}" if own else "", " + ".join(others)


def _option(view: View, index: int, text: str) -> None:
    is_selected = index == view.selected
    _line(view.console, Text(f"> {text}", "bold cyan") if is_selected else Text(f"  {text}"))


def _cut(console: Console, text: str, style: str = "") -> None:
    _line(console, Text(fit(text, _width(console)).rstrip(), style))


def _line(console: Console, text: Text) -> None:
    console.print(text, no_wrap=True, overflow="crop")


def _width(console: Console) -> int:
    return min(console.width, _WIDEST)
