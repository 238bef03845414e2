"""A bank's own reference for a transaction, told apart from what banks write for lack of one."""

import re
from collections.abc import Sequence

# Each is compared without its spaces and punctuation, so "N/A" and "-" are among them.
_PLACEHOLDER = re.compile(
    r"0*|X+|NONREF|NOREF|NOTPROVIDED|NOTAVAILABLE|NA|NONE|NULL|UNKNOWN|PENDING", re.IGNORECASE
)
_PUNCTUATION = re.compile(r"[\W_]+")


def bank_reference(text: str) -> str:
    """The reference, or "" for a placeholder."""
    return "" if _PLACEHOLDER.fullmatch(_PUNCTUATION.sub("", text)) else text.strip()


def column_references(cells: Sequence[str]) -> list[str]:
    """The references in a table's column, whose header alone does not prove that it has any.

    A column that counts the rows starts anew in each download.
    """
    numbers = [cell.lstrip("0") for cell in cells]
    counted = [str(position) for position in range(1, len(cells) + 1)]
    if counted in (numbers, numbers[::-1]):
        return [""] * len(cells)
    return ["" if is_note(cell) else bank_reference(cell) for cell in cells]


def is_note(cell: str) -> bool:
    """Whether a reference is words that a payer types every month, as "Flat 2 rent" is."""
    is_worded = not any(map(str.isdigit, cell)) or sum(map(str.isalpha, cell.split())) > 1
    return is_worded and bool(bank_reference(cell))
