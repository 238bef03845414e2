"""Which column holds what, apart from the amount and its direction."""

import datetime as dt
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ledgertot.statements import vocabulary
from ledgertot.statements.options import ReadOptions
from ledgertot.statements.table.grid import MONEY_TAGS, Column, TransactionTable
from ledgertot.statements.table.titles import IBAN
from ledgertot.statements.values.amounts import BLANKS
from ledgertot.statements.values.currencies import code_of
from ledgertot.statements.values.dates import ORDERS
from ledgertot.support.errors import StatementError

_TEXT_TAGS = frozenset({"description", "payee", "recipient", "payer", "name"})
# "Merchant category" and "Beneficiary account" are no payees.
_NOT_TEXT_TAGS = frozenset({"category", "account", "counter_account", "currency", "direction"})
# More words for "booked" than a bank has.
_MAX_STATUSES = 2
# No charge stays pending for longer.
_PENDING = dt.timedelta(14)


@dataclass(frozen=True, eq=False)
class ColumnRoles:
    """The columns that hold a row's date, texts, id, status, fee and account."""

    dates: list[Column]
    """The date, then the columns that stand in where it is empty."""
    time: Column | None
    payees: list[Column]
    descriptions: list[Column]
    spare_texts: list[Column]
    """For rows with neither payee nor description."""
    category: Column | None
    bank_id: Column | None
    notes: list[Column]
    """A payer's code and reference."""
    notes_are_words: bool
    """Otherwise a cell may be words or an id, and the column may be `bank_id` too."""
    statuses: list[Column]
    fee: Column | None
    account: Column | None

    @property
    def texts(self) -> list[Column]:
        return [*self.payees, *self.descriptions, *self.spare_texts]


def pick(
    table: TransactionTable, options: ReadOptions, option: str, detected: Iterable[Column]
) -> list[Column]:
    """The columns that an option names, or else the `detected` ones."""
    value: str | None = getattr(options, option)
    if value is None:
        return list(detected)
    is_header = any(column.header == value for column in table.columns)
    names = [value] if is_header else value.split("+")
    return [column for name in names if (column := table.named(option, name.strip()))]


def find_roles(table: TransactionTable, options: ReadOptions) -> ColumnRoles:
    """Each role's columns, as a flag names them or else as headers and cells suggest."""

    def first(option: str, tag: str, fits: Callable[[Column], object] = bool) -> Column | None:
        detected = sorted(filter(fits, table.tagged(tag)), key=lambda column: len(column.tags))
        return next(iter(pick(table, options, option, detected)), None)

    dates = pick(table, options, "date_column", _date_columns(table))
    if not dates:
        raise StatementError(
            "no column holds dates",
            where=table.name,
            hint="Name it with --date-column, or the header with --header-line.",
        )
    texts = [column for column in table.columns if _may_be_text(column) and column not in dates]
    payees = pick(table, options, "payee_column", _payees(texts))
    named = [c for c in texts if "description" in c.tags and c not in payees]
    spare = [c for c in texts if c.tags <= {"type", "id", "name", "direction", "product"}]
    spare = [c for c in spare if c not in payees and _holds_words(c)]
    if not (named or payees or spare):
        spare = [column for column in table.columns if _holds_words(column)]
    unnamed = [] if named or payees else [c for c in spare if c.tags <= {"product"}]
    detected = _continued(named, spare) or unnamed
    told = [c for c in detected if not (_only_directs(c) or _is_status(c))]
    descriptions = pick(table, options, "description_column", told if told or payees else detected)
    notes = [] if options.description_column else _notes(table, [*descriptions, *payees])
    are_words = any("id" not in column.tags for column in notes)
    texts = [*descriptions, *(notes if are_words else ())]
    bank_id = first("id_column", "id", lambda c: c not in texts and not c.holds_dates)
    return ColumnRoles(
        dates=dates,
        time=next((c for c in table.tagged("time") if not c.holds_dates), None),
        payees=payees,
        descriptions=descriptions,
        spare_texts=[column for column in spare if column not in descriptions],
        category=first("category_column", "category"),
        bank_id=bank_id,
        notes=[column for column in notes if not (options.id_column and column is bank_id)],
        notes_are_words=are_words,
        statuses=pick(
            table, options, "status_column", _status_columns(table, descriptions, payees)
        ),
        fee=first("fee_column", "fee", _is_fee),
        account=first("account_column", "account", _is_own_account),
    )


def _date_columns(table: TransactionTable) -> list[Column]:
    found = [column for column in table.columns if column.holds_dates]
    named = [
        c for c in found if (c.is_named_date and "other_date" not in c.tags) or c.tags == {"time"}
    ]
    unnamed = [c for c in found if not c.tags]
    candidates = named or unnamed or found or table.tagged("date", "booked", "value_date")
    # A running balance moves on the day of booking, so that day must be the row's.
    best = "booked" if table.tagged("balance") else "date"
    filled = {c: sum(map(bool, c.cells)) for c in candidates}

    def rank(column: Column) -> tuple[bool, ...]:
        is_number = not column.is_named_date and column.holds_numbers
        is_value_date = "value_date" in column.tags
        is_complete = filled[column] == max(filled.values())
        tags = {"date"} if column.tags == {"time"} else column.tags
        # Of two alike, one that is the same on many rows is the statement's date.
        is_fixed = column.is_constant and len(column.sample) > 2
        return is_value_date, is_number, best not in tags, not is_complete, is_fixed

    return sorted(candidates, key=rank)


def _may_be_text(column: Column) -> bool:
    if column.tags and column.tags <= _TEXT_TAGS:
        return True
    is_amount = column.tags & (MONEY_TAGS | {"balance", "fee"}) and not column.holds_text
    return not (is_amount or column.tags & _NOT_TEXT_TAGS or column.holds_dates)


def _continued(named: list[Column], spare: list[Column]) -> list[Column]:
    """The `named` columns, and those without a header that directly follow one of them."""
    found = list(named)
    for column in spare:
        if not column.header and any(c.position == column.position - 1 for c in found):
            found.append(column)
    return found


def _notes(table: TransactionTable, taken: list[Column]) -> list[Column]:
    """A Reference column. In New Zealand a payer fills in "Particulars, Code, Reference"."""
    headers = [vocabulary.letters(column.header) for column in table.columns]
    wanted = ("code", "analysiscode", "reference") if "particulars" in headers else ("reference",)
    found = (table.columns[headers.index(each)] for each in wanted if each in headers)
    return [column for column in found if column not in taken and not column.holds_dates]


def _payees(texts: list[Column]) -> list[Column]:
    parties = [c for c in texts if c.tags & {"payee", "recipient", "payer"}]
    parties = [c for c in parties if not c.tags & {"ignored", "type", "id"}]
    names = [column for column in texts if "name" in column.tags]
    if names:  # Then a "Counterparty" may be the other party's account.
        parties = [c for c in parties if not (c.sample and all(map(IBAN.fullmatch, c.sample)))]
    if any("payee" in column.tags for column in parties):
        return sorted(parties, key=lambda column: "payee" not in column.tags)
    return [*parties, *names]


def _holds_words(column: Column) -> bool:
    """Whether it could describe a row, unlike directions, statuses, currencies or numbers."""

    def is_code(cell: str) -> bool:
        shortest_word = 2 if vocabulary.is_unspaced(cell) else 3
        is_short = len(vocabulary.letters(cell)) < shortest_word
        return is_short or bool(vocabulary.direction_of(cell) or code_of(cell))

    return column.holds_text and not (all(map(is_code, column.sample)) or _holds_statuses(column))


def _is_status(column: Column) -> bool:
    """A header such as "Info" may stand over a text, or over "booked" and "pending"."""
    return "status" in column.tags and bool(column.sample) and _holds_statuses(column)


def _only_directs(column: Column) -> bool:
    """Whether it mostly says DEBIT or CREDIT, which the amount's sign says too."""
    bare = sum(bool(vocabulary.cells("bare_direction").whole(cell)) for cell in column.sample)
    return 2 * bare >= len(column.sample) > 0


def _is_fee(column: Column) -> bool:
    other = column.tags & {"foreign", "other_number", "currency", "description", "billed"}
    return column.holds_numbers and not other


def _is_own_account(column: Column) -> bool:
    """Whether an account column is the statement's own account, and not the other party's.

    Both are often headed just "Account", but only one's own is among the first two columns.
    """
    has_digits = all(any(map(str.isdigit, cell)) for cell in column.sample)
    is_alone = column.tags <= {"account", "ignored", "card"}
    return is_alone and has_digits and column.position < 2 and bool(column.sample)


def _status_columns(
    table: TransactionTable, descriptions: list[Column], payees: list[Column]
) -> list[Column]:
    # A type column may say "cancelled" too, but beside a balance that is a booked reversal.
    named = table.tagged("status") if table.tagged("balance") else table.tagged("status", "type")
    unknown = [c for c in table.columns if c.tags <= {"held"} and c not in descriptions]
    found = named + [c for c in unknown if any(status_of(c, cell) for cell in set(c.sample))]
    return [c for c in found if c not in payees and not _is_varied(c)]


def _is_varied(column: Column) -> bool:
    """Whether it has many values that are no status, as a column of names has."""
    others = [cell for cell in column.sample if not status_of(column, cell)]
    kinds = len(set(others))
    return not column.tags and kinds > _MAX_STATUSES and 2 * kinds > len(others)


def unbooked_lines(table: TransactionTable, balance: Column | None) -> set[int]:
    """The numbers of the lines that have a day of purchase, but no booking day or balance yet."""
    dated = [column for column in table.tagged("date", "booked") if column.holds_dates]
    booked = [column for column in dated if "booked" in column.tags]
    bought = [column for column in dated if column not in booked]
    if not (booked and bought):
        return set()
    rows = [at for at, raw_date in enumerate(bought[0].raw_dates) if raw_date]
    found = [at for at in rows if booked[0].cells[at] in BLANKS]
    if balance:
        found = [at for at in found if balance.cells[at] in BLANKS]
    elif table.tagged("status") or not _are_the_newest(found, rows, bought[0]):
        return set()
    return {table.lines[at].number for at in found}


def _are_the_newest(some: list[int], rows: list[int], dates: Column) -> bool:
    """Whether they are a few at the file's newer end. Other gaps show a half-used column."""
    if not some or 2 * len(some) > len(rows) or some not in (rows[: len(some)], rows[-len(some) :]):
        return False
    raw_dates = {at: raw for at in rows if (raw := dates.raw_dates[at])}
    readings = ({at: raw.date(order) for at, raw in raw_dates.items()} for order in ORDERS)
    # The order of day and month is not known yet, so any that fits will do.
    verdicts = [
        max(filter(None, days.values())) - min(filter(None, map(days.get, some))) <= _PENDING
        for days in readings
        if all(days.values())
    ]
    return any(verdicts)


def reserved_lines(table: TransactionTable, balance: Column | None) -> set[int]:
    """The numbers of the lines whose text says that they are pending, and that have no balance."""
    phrases = vocabulary.data("cells")["row_text"]["pending"].split(", ")
    found = set()
    for column in table.tagged("description"):
        whole = "\n".join(column.cells).lower()
        for phrase in filter(whole.__contains__, phrases):
            found |= {i for i, cell in enumerate(column.cells) if phrase in cell.lower()}
    return {table.lines[i].number for i in found if not balance or balance.cells[i] in BLANKS}


def _holds_statuses(column: Column) -> bool:
    return all(map(vocabulary.cells("plain_status").whole, column.sample))


def status_of(column: Column, cell: str) -> frozenset[str]:
    """Whether a cell says "pending" or "reverted".

    The more clearly the header marks a status column, the looser the wording that is accepted.
    """
    plain = vocabulary.cells("plain_status")
    meanings = plain.whole(cell)
    if "yes" in meanings:
        meanings = plain.within(column.header)
    elif column.tags and not meanings:
        meanings = vocabulary.cells("status").whole(cell)
        if not meanings and column.tags == {"status"}:
            meanings = plain.within(cell)
    return meanings & {"pending", "reverted"}
