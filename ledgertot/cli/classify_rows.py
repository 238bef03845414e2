"""The table of rows and their bookings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ledgertot.cli.lines import fit, fit_account, say
from ledgertot.engine import Decision, Result
from ledgertot.model import Statement
from ledgertot.model.candidate import Action
from ledgertot.model.metadata import is_placeholder
from ledgertot.payees.names import name_of, without_set_phrases
from ledgertot.support.text import plural

# The mark, the date, the confidence and the gaps between columns.
_FIXED_CELLS = 2 + 5 + 4 + 4 * 2
_LEAST_TEXT_CELLS = 24
_REASON_INDENT = 9
# Enough for a mortgage payment; the diff has all of a pay slip.
_ACCOUNTS_SHOWN = 3
# More rows than a busy month has are not read one by one.
LONG_RUN = 200
# One screen of them.
_MERCHANTS_SHOWN = 20
_FLOAT_NOISE = 1e-12


def show_rows(console: Console, result: Result, *, every_reason: bool) -> None:
    if len(result.decisions) > LONG_RUN and not every_reason:
        _doubts_by_merchant(console, result)
        _accounts(console, result.statements)
        return
    moved = {row_index for backtrack in result.backtracks for row_index in backtrack.rows}
    decided = enumerate(result.decisions)
    for statement in result.statements:
        _heading(console, statement.name, [statement])
        if rows := list(islice(decided, len(statement.rows))):
            _table(console, rows, moved, every_reason)
        for line in statement.left_out:
            say(console, f"line {line.place} is left out ({line.reason}): {line.text}", "dim", 2)
        console.print()


def _heading(console: Console, name: str, statements: Sequence[Statement]) -> None:
    dates = [row.date for statement in statements for row in statement.rows]
    span = f", {min(dates)} to {max(dates)}" if dates else ""
    say(console, f"{name} → {statements[0].account} ({plural(len(dates), 'row')}{span})", "bold")
    if dates:
        say(console, _checked([each for each in statements if each.rows]), "dim", indent=2)
    for assumption in dict.fromkeys(each for s in statements for each in s.assumptions):
        say(console, assumption, "dim", indent=2)


def _checked(statements: Sequence[Statement]) -> str:
    """How the statements' readings were checked, with counts if they differ."""
    ways = Counter(each.checked if each.checks else "not at all" for each in statements)
    if len(ways) > 1:
        counted = (f"{way} in {plural(count, 'statement')}" for way, count in ways.items())
        return f"The reading is checked {'; '.join(counted)}."
    if statements[0].checks:
        return f"The reading is checked {statements[0].checked}."
    return "The reading is unchecked: no balance or total in the file proves the rows."


def _doubts_by_merchant(console: Console, result: Result) -> None:
    """Each merchant's doubtful rows as one line, those with most rows first."""
    groups: defaultdict[tuple[str, str], list[Decision]] = defaultdict(list)
    for each in result.decisions:
        if each.review:
            groups[name_of(each.row), " + ".join(_booking(each, whole=False))].append(each)
    if not groups:
        return
    say(console, "To review (!); --review asks about them, and --explain lists every row", "bold")
    largest = sorted(groups.items(), key=lambda item: -len(item[1]))
    cells = max(_LEAST_TEXT_CELLS, console.width - len("! 1,000 rows    ")) // 2
    for (name, booking), own in largest[:_MERCHANTS_SHOWN]:
        what = plural(len(own), "row") if own[1:] else str(own[0].row.date)
        line = f"! {what:>10}  {fit(name, cells)}  {fit_account(booking, cells)}"
        console.print(Text(line.rstrip(), "bold yellow"), soft_wrap=True)
    if rest := [own for _, own in largest[_MERCHANTS_SHOWN:]]:
        say(console, f"and {plural(sum(map(len, rest)), 'row')} of other merchants", indent=2)
    console.print()


def _accounts(console: Console, statements: Sequence[Statement]) -> None:
    """Each account's files as one, with what was assumed of them said once."""
    for account in dict.fromkeys(each.account for each in statements):
        own = [each for each in statements if each.account == account]
        _heading(console, plural(len(own), "statement") if own[1:] else own[0].name, own)
        for statement in own:
            for line in statement.left_out:
                where = f"{statement.name}:{line.place}"
                say(console, f"{where} is left out ({line.reason}): {line.text}", "dim", 2)
    console.print()


def _table(
    console: Console, rows: Sequence[tuple[int, Decision]], moved: Collection[int], explain: bool
) -> None:
    mixed = len({decision.row.currency for _, decision in rows}) > 1
    amounts = [f"{d.row.amount:,f}" + (f" {d.row.currency}" if mixed else "") for _, d in rows]
    amount_cells = max(len("Amount"), *map(len, amounts))
    room = max(_LEAST_TEXT_CELLS, console.width - _FIXED_CELLS - amount_cells)
    bookings = [_booking(decision, whole=explain) for _, decision in rows]
    widest = max(len("Booked to"), *(cell_len(line) for lines in bookings for line in lines))
    longest = max(len("Description"), *(cell_len(decision.row.summary) for _, decision in rows))
    account_cells = min(widest, max(room - longest, room // 2))
    text_cells = min(longest, room - account_cells)

    def line(mark: str, day: str, text: str, amount: str, account: str, sure: str) -> str:
        cells = (
            fit(text, text_cells),
            amount.rjust(amount_cells),
            fit_account(account, account_cells),
        )
        return f"{mark:1} {day:5}  {'  '.join(cells)}  {sure:>4}".rstrip()

    block = [Text(line("", "Date", "Description", "Amount", "Booked to", "Sure"), "dim")]
    for (row_index, decision), amount, accounts in zip(rows, amounts, bookings, strict=True):
        row = decision.row
        mark, style = _emphasis(decision, row_index in moved)
        # Rounded down, so that only a fact reads as 100%. The margin keeps an exact 0.88 from
        # reading as 87% on one machine and 88% on the next.
        sure = f"{int(decision.confidence * 100 + _FLOAT_NOISE)}%"
        sure = "-" if any(map(is_placeholder, decision.label.accounts)) else sure
        # A bank's set phrase would leave no room for the name.
        is_cut = cell_len(row.summary) > text_cells
        text = without_set_phrases(row.summary) if is_cut else row.summary
        block.append(Text(line(mark, f"{row.date:%m-%d}", text, amount, accounts[0], sure), style))
        block += (Text(line("", "", "", "", account, ""), style) for account in accounts[1:])
        if explain or decision.review:
            console.print(Text("\n").join(block), soft_wrap=True)
            say(console, decision.reason, "dim", _REASON_INDENT)
            block = []
    if block:
        console.print(Text("\n").join(block), soft_wrap=True)


def _booking(decision: Decision, *, whole: bool) -> list[str]:
    if decision.action is Action.DUPLICATE:
        return ["(booked already)"]
    if decision.action is Action.SKIPPED:
        return ["(skipped)"]
    if decision.action is Action.TRANSFER:
        return [f"⇄ {decision.label}"]
    accounts = [leg.account for leg in decision.postings]
    if whole or len(accounts) <= _ACCOUNTS_SHOWN:
        return accounts
    return [*accounts[: _ACCOUNTS_SHOWN - 1], f"and {len(accounts) - _ACCOUNTS_SHOWN + 1} more"]


def _emphasis(decision: Decision, moved: bool) -> tuple[str, str]:
    if decision.review:
        return "!", "bold yellow"
    if moved:
        return "↩", "bold cyan"
    return "", "" if decision.postings else "dim"
