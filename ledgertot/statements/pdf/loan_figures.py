"""What a lender's labels and columns mean, and which of its tables are of one loan."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ledgertot.statements.loan_terms import loan_terms, role_of
from ledgertot.statements.pdf import facts
from ledgertot.statements.pdf.document import Document
from ledgertot.statements.pdf.headers import tags
from ledgertot.statements.pdf.labels import LABEL_WORDS, Figure
from ledgertot.statements.pdf.tables import Table, TableRow
from ledgertot.statements.table.grid import MONEY_TAGS


def balances(document: Document, of: str = "loan", *, earlier: bool = False) -> list[Figure]:
    """The figures that are the balance of the "loan" or of "escrow", now or `earlier`."""
    found = []
    for figure in dict.fromkeys([*document.figures, *_listed(document)]):
        meanings = loan_terms(figure.text)
        is_label = len(figure.text.split()) <= LABEL_WORDS and not meanings & {"other", "original"}
        if f"{of} balance" in meanings and is_label and ("earlier" in meanings) == earlier:
            found.append(figure)
    # "Loan balance (principal and interest)" gives way to the principal alone.
    return [each for each in found if "interest" not in loan_terms(each.text)] or found


def _listed(document: Document) -> Iterator[Figure]:
    for table in filter(lists_loans, document.tables):
        for entry in table.entries:
            for at, money in entry.amounts.items():
                column = table.columns[at]
                yield Figure(column.text, money, entry.line, column, None)


def lists_loans(table: Table) -> bool:
    """Whether each line is a loan, as on a student's statement, and not a payment."""
    labels = table.header.texts if table.header else []
    said = {meaning for label in labels for meaning in loan_terms(label)}
    has_payments = any(
        role_of(label) in ("principal", "escrow", "total")
        or (not role_of(label) and tags(label) & MONEY_TAGS)
        for label in labels
    )
    return "loan balance" in said and ("original" in said or not has_payments)


def has_parts(table: Table) -> bool:
    """Whether the table has columns for a payment's principal and interest."""
    labels = table.header.labels if table.header else ()
    return {"principal", "interest"} <= {role_of(label.text) for label in labels}


def by_role(entry: TableRow, table: Table) -> dict[str, Decimal]:
    return {role_of(table.columns[at].text): money.number for at, money in entry.amounts.items()}


def total_among(numbers: Sequence[Decimal]) -> Decimal | None:
    """The number that is the sum of two or more others. It may be printed several times."""
    most = max(numbers, key=abs, default=None)
    rest = [number for number in numbers if number != most]
    return most if len(rest) > 1 and sum(rest) == most else None


def by_loan(document: Document, tables: Sequence[Table]) -> list[tuple[str, list[Table]]]:
    """Each loan's tables, with the number above them. Another number or opening begins a loan."""
    found: list[tuple[str, list[Table]]] = []
    owed: Decimal | None = None
    for table in (each for each in tables if each.is_dated and each.header):
        after = max((each.end for each in document.tables if each.end < table.start), default=0)
        numbers = list(facts.account_numbers(document.prose_between(after, table.start)))
        printed = [by_role(entry, table).get("loan balance") for entry in table.entries]
        running = [abs(number) for number in printed if number is not None]
        opens = table.entries[0].label.kind == "opening" and running and running[0] != owed
        is_renamed = found and found[-1][0] and numbers and found[-1][0] not in numbers
        if not found or (owed is not None and running and (opens or is_renamed)):
            found.append((numbers[-1] if numbers else "", []))
        found[-1][1].append(table)
        owed = running[-1] if running else owed
    return found
