"""From statements as they were read to the rows that are to be booked, and their details."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ledgertot.config.model import Config
from ledgertot.identify.instalments import with_instalments
from ledgertot.identify.loan_accounts import as_lenders
from ledgertot.identify.wallets import Funding
from ledgertot.model import Snapshot, Statement
from ledgertot.model.details import Detail
from ledgertot.statements import ReadOptions, load_bytes, read_bytes, settle
from ledgertot.statements.payment_words import cells_of, with_cheque_numbers
from ledgertot.statements.row_details import as_detail, batch_detail, batches
from ledgertot.support.errors import Ask, StatementError


def as_paid(
    statements: Sequence[Statement],
    snapshot: Snapshot,
    config: Config,
    funding: Sequence[str],
    ask: Ask,
) -> list[Statement]:
    """Each row under the account that paid for it, and each instalment as it is to be booked."""
    numbered = [replace(each, rows=with_cheque_numbers(each.rows)) for each in statements]
    funded = list(Funding(numbered, snapshot, config, funding, ask).statements())
    billed = with_instalments(funded, snapshot.index)
    return [as_lenders(each, billed, snapshot.index) for each in billed]


def read_details(path: str, options: ReadOptions, config: Config, ask: Ask) -> Statement:
    """A file that only explains: an order history, or any table of dated amounts."""
    own = ReadOptions(sign="keep", undirected="skip", fees="included")
    readings = read_bytes(load_bytes(path), path, own, config.profiles, ask, "details")
    # The flags are for the statements, so they only answer what this file leaves open.
    flags = {"--date-order": options.date_order, "--decimal": options.decimal}
    answers = {flag: value for flag, value in flags.items() if value}
    statements = settle(readings, answers, ask).statements
    details = [detail for each in statements for detail in (*each.details, *_of_rows(each))]
    if not details:
        raise StatementError(
            "no line has a date, a text and an amount",
            where=path,
            hint="Give --details an order history, or another table of dated items.",
        )
    first = statements[0]
    return Statement(
        path, (), assumptions=first.assumptions, warnings=first.warnings, details=tuple(details)
    )


def _of_rows(statement: Statement) -> Iterator[Detail]:
    rows = statement.rows
    # A list of what was bought has no signs, and a bank's own format always has.
    is_list = "columns" in statement.layout and all(row.amount >= 0 for row in rows)
    is_list &= "direction" not in statement.layout.get("columns", {})
    yield from map(batch_detail, batches(rows))
    for row in (row for row in rows if not row.batch):
        paid_with = [*cells_of(row, "funding", "wallet"), *cells_of(row, "funding", "any"), ""][0]
        yield as_detail(replace(row, amount=-row.amount) if is_list else row, paid_with=paid_with)
