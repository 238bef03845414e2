"""Each transaction's signed amount, with its fee.

The direction comes from the first of these that the table has: debit and credit columns, CR and DR,
a direction column, the running balance, or the sign convention that `signs` chooses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ledgertot.statements import vocabulary
from ledgertot.statements.payment_words import header_means
from ledgertot.statements.readings import Choices
from ledgertot.statements.table.amount_columns import AmountSource
from ledgertot.statements.table.grid import SAMPLE, Column, TransactionTable
from ledgertot.statements.table.roles import pick
from ledgertot.statements.table.running_balance import RunningBalance
from ledgertot.statements.table.signs import SignClues, choose_sign, sign_question, signed_by_text
from ledgertot.statements.table.wallet_lines import direction_by_kind, funding_cells
from ledgertot.statements.values.amounts import BLANKS, RawAmount
from ledgertot.statements.vocabulary import direction_of
from ledgertot.support.text import fold

_ZERO = Decimal(0)
_BANK_TAGS = ("counter_account", "value_date", "payer", "recipient")

_MAY_DIRECT = frozenset({"direction", "type", "debit", "credit", "ignored", "amount"})
# A type column also has words like "Check"; with more of those it is no direction column.
_KNOWN_SHARE = 0.6
# A bank lists a fee this near to the row that it is for.
_FEE_ROWS = 3


@dataclass
class MoneyCells:
    """The transactions' money cells as numbers, before any has a direction."""

    table: TransactionTable
    rows: Sequence[int]
    source: AmountSource
    values: list[list[Decimal | None]]
    """For each column of the source."""
    raw_amounts: Sequence[RawAmount | None]
    """Of its first column."""
    fees: list[Decimal]
    """Empty when there are none."""
    running: RunningBalance | None
    text_of: Callable[[int], str]
    opening: Decimal | None
    is_plain: bool
    is_card: bool
    has_decimal_comma: bool
    is_east_asian: bool


@dataclass
class SignedAmounts:
    """The transactions' amounts, positive for money in, and how their direction was found."""

    amounts: list[Decimal | None]
    """None for a row that has no direction."""
    sign: str
    """What gave the directions, in words."""
    direction: Column | None = None
    fees: list[Decimal] = field(default_factory=list)
    skipped: frozenset[int] = frozenset()
    """The positions of the rows that are left out for having no direction."""


def find_money(cells: MoneyCells, choices: Choices) -> SignedAmounts:
    """Give every amount its direction, and take off the fees that it does not include."""
    money = _by_sides(cells, choices) if cells.source.sides else _by_column(cells, choices)
    if any(amount is None for amount in money.amounts):
        _direct_the_rest(cells, money, choices)
    if cells.fees:
        _add_fees(cells, money, choices)
    return money


def _by_sides(cells: MoneyCells, choices: Choices) -> SignedAmounts:
    amounts = _from_sides(cells.values, cells.source.sides)
    sign = choices.options.sign
    if not cells.source.is_named:
        first, second = map(usual_sign, cells.values)
        if first != second:  # Signed columns need no header to tell them apart.
            amounts = _from_sides(cells.values, (first, second))
        sign = choose_sign(amounts, _texts(cells), _sign_clues(cells, amounts), choices)
    if sign == "flip":
        return SignedAmounts([-amount for amount in amounts], "by column, flipped")
    return SignedAmounts(list(amounts), "by column")


def _by_column(cells: MoneyCells, choices: Choices) -> SignedAmounts:
    values = [_ZERO if value is None else value for value in cells.values[0]]
    is_signed = any(value < 0 for value in values)
    column = _direction_column(cells.table, cells.rows, choices)
    stated = _directions_in(column, cells.rows, is_signed, choices) if column else []
    marks = [each.direction if each else 0 for each in cells.raw_amounts]
    if any(marks):
        column, stated = None, _with_blanks_opposite(marks)
    shown = cells.running.directions(values) if cells.running and not is_signed else []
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
        return SignedAmounts(_directed(values, stated), how, column)
    if {1, -1} <= set(shown) or (0 in shown and _oldest_may_differ(cells, shown, choices)):
        factor = -1 if choices.options.sign == "flip" else 1
        amounts = _directed(values, [each * factor for each in shown])
        if not choices.options.sign:
            signed = [amount or _ZERO for amount in amounts]
            choices.if_in_debt = sign_question(signed, _texts(cells), choices, taken="keep")
        return SignedAmounts(amounts, "by the running balance")
    is_wallets = funding_cells(cells.table) and not choices.options.sign
    as_wallet = _as_wallet(cells, values) if is_wallets else None
    return as_wallet or _by_convention(cells, values, choices)


def _as_wallet(cells: MoneyCells, values: Sequence[Decimal]) -> SignedAmounts | None:
    if any(value < 0 for value in values):
        # A wallet that names who paid whom holds money, and never writes its payments as debts.
        names_both = cells.table.tagged("payer") and cells.table.tagged("recipient")
        return SignedAmounts(list(values), "positive is money in") if names_both else None
    by_kind = [direction_by_kind(cells.table, i, is_neutral=False) for i in cells.rows]
    if 1 in by_kind and sum(map(bool, by_kind)) >= _KNOWN_SHARE * len(by_kind):
        return SignedAmounts(_directed(values, by_kind), "by the rows' type")
    return None


def _by_convention(cells: MoneyCells, values: Sequence[Decimal], choices: Choices) -> SignedAmounts:
    sign = choose_sign(values, _texts(cells), _sign_clues(cells, values), choices)
    if sign == "by-text":
        texts = [cells.text_of(n) for n in range(len(values))]
        return SignedAmounts(list(signed_by_text(values, texts)), "by the rows' text")
    if sign == "flip":
        return SignedAmounts([-value for value in values], "positive is money out")
    return SignedAmounts(list(values), "positive is money in")


def _with_oldest(cells: MoneyCells, shown: list[int]) -> list[int]:
    """Fill in the oldest row's direction, which no earlier balance shows.

    An opening balance may give it, or a column whose two values go with the other rows' directions.
    """
    oldest = shown.index(0)
    if cells.running and cells.opening is not None:
        moved = (cells.running.balances[oldest] or _ZERO) - cells.opening
        if abs(moved) == cells.values[0][oldest]:
            shown[oldest] = 1 if moved > 0 else -1
    for column in cells.table.columns:
        pairs = {(column.cells[i], way) for i, way in zip(cells.rows, shown, strict=True) if way}
        ways = dict(pairs)
        if len(pairs) == len(ways) == 2 < len(shown) - 1:
            shown[oldest] = shown[oldest] or ways.get(column.cells[cells.rows[oldest]], 0)
    return shown


def _oldest_may_differ(cells: MoneyCells, shown: list[int], choices: Choices) -> bool:
    """Whether the oldest row may go the other way although all later rows go one way.

    For example, a prepaid wallet is filled once and then only spent from.
    """
    if choices.options.sign or cells.is_card or not cells.running:
        return False
    oldest = shown.index(0)
    # Equal rows of one day fit their balances either way up, and go one way.
    if len(set(_texts(cells))) == 1 == len(set(cells.values[0])):
        return False
    flows = vocabulary.cells("flow").within(cells.text_of(oldest))
    if 1 in shown:
        later = (cells.text_of(n) for n in range(min(len(shown), SAMPLE)) if n != oldest)
        return flows == {"out"} and not any(
            "out" in vocabulary.cells("flow").within(t) for t in later
        )
    types = [[c.cells[i] for i in cells.rows] for c in cells.table.tagged("type")]
    return (
        "in" in flows
        or cells.running.balances[oldest] == cells.values[0][oldest]
        or any(kinds.count(kinds[oldest]) == 1 for kinds in types)
    )


def _texts(cells: MoneyCells) -> list[str]:
    return [cells.text_of(n) for n in range(min(len(cells.rows), SAMPLE))]


def _sign_clues(cells: MoneyCells, amounts: Sequence[Decimal]) -> SignClues:
    table, source = cells.table, cells.source
    fits = (
        [cells.running.best_fit(each) for each in _with_fees(cells, amounts)]
        if cells.running
        else []
    )
    fit = max(fits, key=lambda each: each.matched, default=None)
    factor = fit.row_order.factor if fit and fit.convinces else 0
    codes = [c for c in table.columns if c.sample and c.tags <= {"type", "direction", "ignored"}]
    is_debit_card = _has_card_only_on_negatives(cells, amounts)
    return SignClues(
        is_plain=cells.is_plain,
        is_card=cells.is_card and not is_debit_card,
        lists_charges="usage" in source.columns[0].tags,
        is_bank=is_debit_card or bool(table.tagged(*_BANK_TAGS) or (source.balance and not factor)),
        has_plus_signs=any(each.plus for each in cells.raw_amounts[:SAMPLE] if each),
        has_decimal_comma=cells.has_decimal_comma,
        is_east_asian=cells.is_east_asian,
        has_unknown_codes=any(1 <= len(vocabulary.letters(c.sample[0])) <= 2 for c in codes),
        is_net=_is_net(cells, amounts),
        balance_factor=factor,
    )


def _is_net(cells: MoneyCells, amounts: Sequence[Decimal]) -> bool:
    rows = zip(cells.rows[:SAMPLE], amounts, cells.fees, strict=False)
    gross = {i: amount + fee for i, amount, fee in rows if amount > 0 and fee > 0}
    mark = "comma" if cells.has_decimal_comma else "point"
    return bool(gross) and any(
        all((a := column.amounts[i]) and a.fits(mark) and a.value(mark) == gross[i] for i in gross)
        for column in cells.table.tagged("amount")
    )


def _has_card_only_on_negatives(cells: MoneyCells, amounts: Sequence[Decimal]) -> bool:
    """Whether only negative rows name a card, as a bank account's debit card purchases do."""
    rows = list(zip(cells.rows[:SAMPLE], amounts, strict=False))
    with_card = {a > 0 for c in cells.table.tagged("card") for i, a in rows if a and c.cells[i]}
    return with_card == {False} and any(amount > 0 for _, amount in rows)


def _with_fees(cells: MoneyCells, amounts: Sequence[Decimal]) -> list[Sequence[Decimal]]:
    """The amounts as they are, and with the fees taken off under either sign."""
    pairs = list(zip(amounts[:SAMPLE], cells.fees, strict=False))
    return [amounts, [a - fee for a, fee in pairs], [a + fee for a, fee in pairs]]


def _direct_the_rest(cells: MoneyCells, money: SignedAmounts, choices: Choices) -> None:
    """Direct a top-up, a withdrawal or a refund by its type, and the rest by ``--undirected``."""
    for n in (n for n, amount in enumerate(money.amounts) if amount is None):
        if way := direction_by_kind(cells.table, cells.rows[n], is_neutral=True):
            money.amounts[n] = (cells.values[0][n] or _ZERO) * way
    if not (lacking := [n for n, amount in enumerate(money.amounts) if amount is None]):
        return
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


def _add_fees(cells: MoneyCells, money: SignedAmounts, choices: Choices) -> None:
    """Decide whether the amounts include their fees, and subtract the fees if not."""
    amounts = [amount or _ZERO for amount in money.amounts]
    answer = choices.options.fees
    fees = cells.fees if answer else _unbooked_fees(cells, amounts)
    if not any(fees):
        return
    less_fees = [amount - fee for amount, fee in zip(amounts, fees, strict=True)]
    if not answer and cells.running:
        running = cells.running
        included, extra = (
            running.fit(a, running.best_fit(a).row_order) for a in (amounts, less_fees)
        )
        if included.matched != extra.matched and (included.convinces or extra.convinces):
            answer = "included" if included.matched > extra.matched else "extra"
    if not answer and any(
        "principal" in header_means("instalments", column.header) for column in cells.table.columns
    ):
        is_payment = "payment" in header_means("instalments", cells.source.columns[0].header)
        answer = "included" if is_payment else "extra"
    if not answer and "billed" in cells.source.columns[0].tags:
        answer = "included"
    if not answer and not any(a and fee for a, fee in zip(amounts, fees, strict=True)):
        answer = "extra"
    if not answer:
        n = next(n for n, fee in enumerate(fees) if fee and amounts[n])
        options = [
            ("included", f"the account moved by {amounts[n]:f}"),
            ("extra", f"the account moved by {less_fees[n]:f}"),
        ]
        text = f"Does the amount {amounts[n]:f} include its fee of {fees[n]:f}?"
        # What a wallet calls the total is all that was paid.
        is_total = funding_cells(cells.table) and "total" in cells.source.columns[0].header.lower()
        answer = choices.choose("--fees", text, options, "included" if is_total else None)
    money.fees = fees
    if answer == "extra":
        pairs = zip(money.amounts, less_fees, strict=True)
        money.amounts = [None if amount is None else less for amount, less in pairs]


def _unbooked_fees(cells: MoneyCells, amounts: Sequence[Decimal]) -> list[Decimal]:
    """The fees, without those that the file also lists as a row of their own."""
    fees, used = list(cells.fees), set()
    for n in (n for n, fee in enumerate(cells.fees) if fee):
        near = range(max(n - _FEE_ROWS, 0), min(n + _FEE_ROWS + 1, len(fees)))
        for m in (m for m in near if amounts[m] == -cells.fees[n] and (m == n or m not in used)):
            text = cells.text_of(m)
            if "fee" in vocabulary.headers().within(text) or vocabulary.cells("fee").within(text):
                fees[n] = _ZERO
                used |= {m} - {n}
                break
    if cells.running and fees != cells.fees:  # A second fee of the same size would show here.
        both = [[a - f for a, f in zip(amounts, each, strict=True)] for each in (fees, cells.fees)]
        once, twice = (cells.running.best_fit(each).matched for each in both)
        return cells.fees if twice > once else fees
    return fees


def _from_sides(columns: Sequence[Sequence[Decimal | None]], sides: Sequence[int]) -> list[Decimal]:
    """Signed amounts from debit and credit columns.

    Banks write debits with or without a minus, so the sign that most of a column has stands for
    that column's side, and the other sign for a refund.
    """
    amounts = [_ZERO] * len(columns[0])
    for values, side in zip(columns, sides, strict=True):
        factor = side * usual_sign(values)
        amounts = [
            amount + value * factor if value else amount
            for amount, value in zip(amounts, values, strict=True)
        ]
    return amounts


def usual_sign(values: Sequence[Decimal | None]) -> int:
    """-1 if most of the values other than zero are negative, and 1 otherwise."""
    negative = [value.is_signed() for value in values if value]
    return -1 if 2 * sum(negative) > len(negative) else 1


def _direction_column(
    table: TransactionTable, rows: Sequence[int], choices: Choices
) -> Column | None:
    """The column that says whether money went in or out, if there is one."""

    def merit(column: Column) -> tuple[bool, int, int] | None:
        cells = [cell for i in rows[:SAMPLE] if (cell := column.cells[i])]
        known = [cell for cell in cells if _direction(cell, choices)]
        kinds = len({_direction(cell, choices) for cell in known})
        is_named = _is_named(column)
        if is_named and (known or column.holds_text):
            return True, kinds, len(known)
        # One letter throughout may as well mean "cleared", and a dash "empty".
        is_telling = kinds == 2 or any(len(cell) > 1 for cell in known)
        if is_telling and len(known) >= _KNOWN_SHARE * len(cells):
            return False, kinds, len(known)
        return None

    candidates = [c for c in table.columns if c.tags <= _MAY_DIRECT or _is_named(c)]
    merits = {c: found for c in candidates if not c.holds_numbers and (found := merit(c))}
    best = sorted(merits, key=merits.__getitem__, reverse=True)
    if choices.options.money_out and not best:
        best = [c for c in table.columns if any(_is_given(cell, choices) for cell in c.sample)]
    return next(iter(pick(table, choices.options, "direction_column", best)), None)


def _directions_in(
    column: Column, rows: Sequence[int], is_signed: bool, choices: Choices
) -> list[int]:
    """1, -1 or 0 for each row; [] when the column says nothing."""
    cells = [column.cells[i] for i in rows]
    meaning = {cell: _direction(cell, choices) for cell in dict.fromkeys(cells)}
    words = [cell for cell in meaning if cell not in BLANKS]
    if choices.options.money_out:
        meaning = {cell: known or 1 for cell, known in meaning.items()}
    elif not any(meaning.values()) and len(words) == 2 and not is_signed:
        text = f"Which value of column {column.label} means money out?"
        out = choices.choose("--money-out", text, [(w, f"{w} is money out") for w in words])
        meaning |= {word: -1 if word == out else 1 for word in words}
    if not any(meaning.values()):
        return []
    # Wallets leave the cell empty for money that moved between their own pockets.
    if all(meaning[word] and word.isascii() for word in words):
        return _with_blanks_opposite([meaning[cell] for cell in cells])
    return [meaning[cell] for cell in cells]


def _with_blanks_opposite(directions: list[int]) -> list[int]:
    """Where only the credits are marked, the rest are debits."""
    marked = set(directions) - {0}
    return [each or -min(marked) for each in directions] if len(marked) == 1 else directions


def _directed(values: Sequence[Decimal], directions: Sequence[int]) -> list[Decimal | None]:
    """The values signed by their directions; None for a row that nothing gives a direction."""

    def is_mostly_negative(side: int) -> bool:
        pairs = zip(values, directions, strict=True)
        return usual_sign([value for value, direction in pairs if direction == side]) < 0

    # Signed amounts are right even where the type is not: a "credit" may be a payment out.
    if is_mostly_negative(-1):
        return list(values)
    if is_mostly_negative(1):
        return [-value for value in values]
    has_signs = any(value < 0 for value in values)
    return [
        value * direction if direction or not value else value if has_signs and value < 0 else None
        for value, direction in zip(values, directions, strict=True)
    ]


def _is_named(column: Column) -> bool:
    return "direction" in column.tags or {"debit", "credit"} <= column.tags


def _is_given(cell: str, choices: Choices) -> bool:
    return fold(cell) in map(fold, (choices.options.money_out or "").split(","))


def _direction(cell: str, choices: Choices) -> int:
    return -1 if choices.options.money_out and _is_given(cell, choices) else direction_of(cell)
