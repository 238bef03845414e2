"""Tells a statement's format by its content, and hands it to the reader for that format."""

from dataclasses import replace
from decimal import Decimal

from ledgertot.errors import ConfigError, StatementError
from ledgertot.memory import collector_paused
from ledgertot.model import Amount, Row, Statement
from ledgertot.statements import delimited, limits, markup, qif, workbooks
from ledgertot.statements.base import Reading, Readings
from ledgertot.statements.choices import explore
from ledgertot.statements.decoding import decode
from ledgertot.statements.formats import read_structured
from ledgertot.statements.grid import Grid
from ledgertot.statements.options import ReadOptions
from ledgertot.statements.profiles import Profiles, checked, comparable
from ledgertot.statements.tables.finding import find_table, is_transaction_like
from ledgertot.statements.tables.interpreter import Interpreter
from ledgertot.statements.tables.table import SAMPLE

# The PDF standard lets anything precede its mark within this many bytes.
_PDF_MARK_BYTES = 1024
_DELIMITER_WORDS = {"\t": "tab"}


@collector_paused()
def read(data: bytes, name: str, options: ReadOptions, profiles: Profiles) -> Readings:
    limits.check_bytes(name, len(data))
    known = checked(profiles)
    if data[:_PDF_MARK_BYTES].lstrip().startswith(b"%PDF-"):
        raise StatementError(
            "PDF is not supported", where=name, hint="Download CSV or OFX from the bank instead."
        )
    if workbooks.is_workbook(data):
        grids = workbooks.read_sheets(data, name)
    elif (statements := read_structured(data, name)) is not None:
        return Readings((Reading(tuple(_adjusted(each, options) for each in statements)),))
    else:
        text, encoding, warnings = decode(data, name, options.encoding)
        grid = Grid(name, [], {"format": "qif", "encoding": encoding}, warnings)
        if qif.is_qif(text):
            return qif.read_qif(text, grid, options)
        grids = [_text_grid(text, grid, options)]

    for profile, (header, choices) in known.items():
        merged = options.merged(choices)
        tried = grids
        if merged.encoding != options.encoding or merged.delimiter != options.delimiter:
            tried = grids if workbooks.is_workbook(data) else _as_profile_says(data, name, merged)
        if any(comparable(line.cells) == header for g in tried for line in g.lines[:SAMPLE]):
            grid = _chosen_sheet(tried, name, merged)
            layout = {**grid.layout, "profile": profile, "profile_choices": choices}
            return _read_table(replace(grid, layout=layout), merged, header)
    return _read_table(_chosen_sheet(grids, name, options), options, None)


def _text_grid(text: str, grid: Grid, options: ReadOptions) -> Grid:
    if markup.is_markup(text):
        lines = markup.read_tables(text, grid.name)
        return replace(grid, lines=lines, layout={**grid.layout, "format": "html"})
    lines, delimiter = delimited.split(text, grid.name, options.delimiter)
    layout = {"format": "csv", "delimiter": _DELIMITER_WORDS.get(delimiter, delimiter)}
    return replace(grid, lines=lines, layout={**grid.layout, **layout})


def _as_profile_says(data: bytes, name: str, options: ReadOptions) -> list[Grid]:
    try:
        text, encoding, warnings = decode(data, name, options.encoding)
        return [_text_grid(text, Grid(name, [], {"encoding": encoding}, warnings), options)]
    except StatementError:  # Then the profile is another bank's.
        return []


def _chosen_sheet(grids: list[Grid], name: str, options: ReadOptions) -> Grid:
    if not grids:
        return Grid(name, [])
    if "sheet" not in grids[0].layout:
        return grids[0]
    titles = [str(grid.layout["sheet"]) for grid in grids]
    if options.sheet:
        by_name = {str(number): grid for number, grid in enumerate(grids, 1)}
        by_name |= dict(zip(titles, grids, strict=True))
        if options.sheet not in by_name:
            hint = f"The sheets are: {', '.join(titles)}."
            raise ConfigError(f"there is no sheet {options.sheet}", where=name, hint=hint)
        return by_name[options.sheet]
    counts = [sum(is_transaction_like(line.cells) for line in g.lines[:SAMPLE]) for g in grids]
    best = max(range(len(grids)), key=lambda n: (counts[n], bool(grids[n].lines)))
    others = [
        f"{name}: only sheet {titles[best]} is read, but {title} has dated rows too; see --sheet"
        for n, title in enumerate(titles)
        if counts[n] and n != best
    ]
    return replace(grids[best], warnings=tuple(others))


def _read_table(grid: Grid, options: ReadOptions, header: list[str] | None) -> Readings:
    if not grid.lines:
        raise StatementError("the file is empty", where=grid.name, hint="Download it again.")
    if "sheet" in grid.layout and not any(any(line.cells[1:]) for line in grid.lines):
        grid = replace(grid, lines=(delimited.unpack([*grid.lines], grid.name) or [grid.lines])[0])
    table = find_table(grid, options.header_line, [header] if header else [])
    if table is None:
        raise StatementError(
            "no transactions found: no line has both a date and an amount",
            where=grid.name,
            hint="If this is a statement, name its --delimiter, --encoding or --header-line.",
        )
    return explore(grid.name, options, Interpreter(table, options))


def _adjusted(statement: Statement, options: ReadOptions) -> Statement:
    """With ``--currency`` and ``--sign``; the format fixes every other choice."""
    if options.currency:
        rows = (replace(row, currency=row.currency or options.currency) for row in statement.rows)
        currency = statement.currency or options.currency
        statement = replace(statement, rows=tuple(rows), currency=currency)
    if options.sign != "flip":
        return statement
    return replace(
        statement,
        rows=tuple(map(_flipped, statement.rows)),
        opening_balance=_negated(statement.opening_balance),
        closing_balance=_negated(statement.closing_balance),
    )


def _flipped(row: Row) -> Row:
    foreign = row.foreign and Amount(-row.foreign.number, row.foreign.currency)
    return replace(row, amount=-row.amount, balance=_negated(row.balance), foreign=foreign)


def _negated(number: Decimal | None) -> Decimal | None:
    return None if number is None else -number
