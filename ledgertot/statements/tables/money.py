"""Each transaction's signed amount, with its fee."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ledgertot.statements import vocabulary
from ledgertot.statements.choices import Choices
from ledgertot.statements.numbers import Written
from ledgertot.statements.tables import directions
from ledgertot.statements.tables.balances import Chain
from ledgertot.statements.tables.signs import Setting, choose_sign, signed_by_text
from ledgertot.statements.tables.sources import Source
from ledgertot.statements.tables.table import SAMPLE, Column, Table

_ZERO = Decimal(0)
_BANK_TAGS = ("counter_account", "value_date", "payer", "recipient")


@dataclass
class Cells:
    """The transactions' money cells as numbers, before any has a direction."""

    table: Table
    rows: Sequence[int]
    source: Source
    values: list[list[Decimal | None]]
    """For each column of the source."""
    written: Sequence[Written | None]
    """Of its first column."""
    fees: list[Decimal]
    """Empty when there are none."""
    chain: Chain | None
    text_of: Callable[[int], str]
    opening: Decimal | None
    is_plain: bool
    is_card: bool
    has_decimal_comma: bool
    is_east_asian: bool


@dataclass
class Money:
    amounts: list[Decimal | None]
    """None for a row that has no direction."""
    sign: str
    """What gave the directions, in words."""
    direction: Column | None = None
    fees: list[Decimal] = field(default_factory=list)
    skipped: frozenset[int] = frozenset()
    """The positions of the rows that are left out for having no direction."""


def find_money(cells: Cells, choices: Choices) -> Money:
    money = _by_sides(cells, choices) if cells.source.sides else _by_column(cells, choices)
    if any(amount is None for amount in money.amounts):
        _direct_the_rest(cells, money, choices)
    if cells.fees:
        _add_fees(cells, money, choices)
    return money


def _by_sides(cells: Cells, choices: Choices) -> Money:
    amounts = directions.from_sides(cells.values, cells.source.sides)
    sign = choices.options.sign
    if not cells.source.is_named:
        first, second = map(directions.usual_sign, cells.values)
        if first != second:  # Signed columns need no header to tell them apart.
            amounts = directions.from_sides(cells.values, (first, second))
        sign = choose_sign(amounts, _texts(cells), _setting(cells, amounts), choices)
    if sign == "flip":
        return Money([-amount for amount in amounts], "by column, flipped")
    return Money(list(amounts), "by column")


def _by_column(cells: Cells, choices: Choices) -> Money:
    values = [_ZERO if value is None else value for value in cells.values[0]]
    is_signed = any(value < 0 for value in values)
    column = directions.find_column(cells.table, cells.rows, choices)
    stated = directions.in_column(column, cells.rows, is_signed, choices) if column else []
    marks = [each.direction if each else 0 for each in cells.written]
    if any(marks):
        column, stated = None, directions.with_blanks_opposite(marks)
    shown = cells.chain.directions(values) if cells.chain and not is_signed else []
    shown = shown and _with_oldest(cells, shown)
    if stated:
        if choices.options.sign == "flip" and column:
            choices.warnings.append(
                f"column {column.label} gives the directions, so --sign is not "
                "used; --direction-column none would ignore it"
            )
        if shown and 0 in stated and all(a * b >= 0 for a, b in zip(stated, shown, strict=True)):
            stated = [a or b for a, b in zip(stated, shown, strict=True)]
        how = f"by column {column.label}" if column else "by CR and DR"
        return Money(directions.applied(values, stated), how, column)
    if {1, -1} <= set(shown) or (0 in shown and _oldest_may_differ(cells, shown, choices)):
        factor = -1 if choices.options.sign == "flip" else 1
        found = [each * factor for each in shown]
        return Money(directions.applied(values, found), "by the running balance")
    sign = choose_sign(values, _texts(cells), _setting(cells, values), choices)
    if sign == "by-text":
        texts = [cells.text_of(n) for n in range(len(values))]
        return Money(list(signed_by_text(values, texts)), "by the rows' text")
    if sign == "flip":
        return Money([-value for value in values], "positive is money out")
    return Money(list(values), "positive is money in")


def _with_oldest(cells: Cells, shown: list[int]) -> list[int]:
    """No balance comes before the oldest row, but an opening row or a column may tell."""
    oldest = shown.index(0)
    if cells.chain and cells.opening is not None:
        moved = (cells.chain.balances[oldest] or _ZERO) - cells.opening
        if abs(moved) == cells.values[0][oldest]:
            shown[oldest] = 1 if moved > 0 else -1
    for column in cells.table.columns:
        pairs = {(column.cells[i], way) for i, way in zip(cells.rows, shown, strict=True) if way}
        ways = dict(pairs)
        if len(pairs) == len(ways) == 2 < len(shown) - 1:
            shown[oldest] = shown[oldest] or ways.get(column.cells[cells.rows[oldest]], 0)
    return shown


def _oldest_may_differ(cells: Cells, shown: list[int], choices: Choices) -> bool:
    """Rows that all go one way prove nothing of the oldest: a wallet is filled, then spent."""
    if choices.options.sign or cells.is_card or not cells.chain:
        return False
    oldest = shown.index(0)
    flows = vocabulary.cells("flow").within(cells.text_of(oldest))
    if 1 in shown:
        later = (cells.text_of(n) for n in range(min(len(shown), SAMPLE)) if n != oldest)
        return flows == {"out"} and not any(
            "out" in vocabulary.cells("flow").within(t) for t in later
        )
    types = [[c.cells[i] for i in cells.rows] for c in cells.table.tagged("type")]
    return (
        "in" in flows
        or cells.chain.balances[oldest] == cells.values[0][oldest]
        or any(kinds.count(kinds[oldest]) == 1 for kinds in types)
    )


def _texts(cells: Cells) -> list[str]:
    return [cells.text_of(n) for n in range(min(len(cells.rows), SAMPLE))]


def _setting(cells: Cells, amounts: Sequence[Decimal]) -> Setting:
    table, source = cells.table, cells.source
    fits = (
        [cells.chain.best_fit(each) for each in _with_fees(cells, amounts)] if cells.chain else []
    )
    fit = max(fits, key=lambda each: each.matched, default=None)
    factor = fit.walk.factor if fit and fit.convinces else 0
    codes = [c for c in table.columns if c.sample and c.tags <= {"type", "direction", "ignored"}]
    is_debit_card = _has_card_only_on_negatives(cells, amounts)
    return Setting(
        is_plain=cells.is_plain,
        is_card=cells.is_card and not is_debit_card,
        lists_charges="usage" in source.columns[0].tags,
        is_bank=is_debit_card or bool(table.tagged(*_BANK_TAGS) or (source.balance and not factor)),
        has_plus_signs=any(each.plus for each in cells.written[:SAMPLE] if each),
        has_decimal_comma=cells.has_decimal_comma,
        is_east_asian=cells.is_east_asian,
        has_unknown_codes=any(1 <= len(vocabulary.letters(c.sample[0])) <= 2 for c in codes),
        balance_factor=factor,
    )


def _has_card_only_on_negatives(cells: Cells, amounts: Sequence[Decimal]) -> bool:
    """Then the negative rows are the purchases, as on an account with a debit card."""
    rows = list(zip(cells.rows[:SAMPLE], amounts, strict=False))
    with_card = {a > 0 for c in cells.table.tagged("card") for i, a in rows if a and c.cells[i]}
    return with_card == {False} and any(amount > 0 for _, amount in rows)


def _with_fees(cells: Cells, amounts: Sequence[Decimal]) -> list[Sequence[Decimal]]:
    """The amounts as they are, and with the fees taken off under either sign."""
    pairs = list(zip(amounts[:SAMPLE], cells.fees, strict=False))
    return [amounts, [a - fee for a, fee in pairs], [a + fee for a, fee in pairs]]


def _direct_the_rest(cells: Cells, money: Money, choices: Choices) -> None:
    lacking = [n for n, amount in enumerate(money.amounts) if amount is None]
    line = cells.table.lines[cells.rows[lacking[0]]].number
    others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
    options = [("skip", "leave such rows out"), ("in", "money in"), ("out", "money out")]
    question = f"Nothing says which way the money went on line {line}{others}. What is it?"
    answer = choices.options.undirected or choices.choose("--undirected", question, options)
    if answer == "skip":
        money.skipped = frozenset(lacking)
    else:
        for n in lacking:
            money.amounts[n] = (cells.values[0][n] or _ZERO) * (1 if answer == "in" else -1)


def _add_fees(cells: Cells, money: Money, choices: Choices) -> None:
    amounts = [amount or _ZERO for amount in money.amounts]
    less_fees = [amount - fee for amount, fee in zip(amounts, cells.fees, strict=True)]
    answer = choices.options.fees
    if not answer and cells.chain:
        chain = cells.chain
        included, extra = (chain.fit(a, chain.best_fit(a).walk) for a in (amounts, less_fees))
        if included.matched != extra.matched and (included.convinces or extra.convinces):
            answer = "included" if included.matched > extra.matched else "extra"
    if not answer and "billed" in cells.source.columns[0].tags:
        answer = "included"
    if not answer and not any(a and fee for a, fee in zip(amounts, cells.fees, strict=True)):
        answer = "extra"
    if not answer:
        n = next(n for n, fee in enumerate(cells.fees) if fee and amounts[n])
        options = [
            ("included", f"the account moved by {amounts[n]:f}"),
            ("extra", f"the account moved by {less_fees[n]:f}"),
        ]
        text = f"Does the amount {amounts[n]:f} include its fee of {cells.fees[n]:f}?"
        answer = choices.choose("--fees", text, options)
    money.fees = cells.fees
    if answer == "extra":
        pairs = zip(money.amounts, less_fees, strict=True)
        money.amounts = [None if amount is None else less for amount, less in pairs]
