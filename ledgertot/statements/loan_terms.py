"""What a lender's labels and column headers mean, in a PDF as in a download."""

from functools import cache

from ledgertot.statements import vocabulary
from ledgertot.statements.table.grid import tags_of

PARTS = ("principal", "interest", "escrow", "fees")


def loan_terms(label: str) -> frozenset[str]:
    """The label's meanings, as ``words/loans.toml`` lists them."""
    return _terms().within(label)


def role_of(label: str) -> str:
    """What a column or a figure is: one of the parts, the "total", or a balance."""
    meanings = loan_terms(label)
    if "balance" in tags_of(label) or meanings & {"loan balance", "escrow balance"}:
        return "escrow balance" if meanings & {"escrow", "escrow balance"} else "loan balance"
    return next((role for role in (*PARTS, "total") if role in meanings), "")


@cache
def _terms() -> vocabulary.Vocabulary:
    return vocabulary.Vocabulary(vocabulary.data("loans"))
