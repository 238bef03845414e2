"""Amounts as banks write them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from ledgertot.statements.currencies import code_of
from ledgertot.statements.grid import Exact
from ledgertot.statements.vocabulary import direction_of

MARKS = ("point", "comma")
BLANKS = frozenset({"", "-", "--", "---", "–", "—", "/", "N/A", "n/a", "null", "NULL"})

_BARE = re.compile(r"(-?)([0-9]{1,18}(?:[.,][0-9]{1,18})?)")
_PARTS = re.compile(r"([^0-9]*?)([.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:[.,](?:--?|$))?)([^0-9]*)")
_AFFIX = re.compile(r"[-+()]|[^-+()\s]+")
_TIDY = str.maketrans(
    dict.fromkeys("−–—‐‑‒△▲", "-")
    | dict.fromkeys("’‘`´ʼ", "'")
    | dict.fromkeys("\u200b\u200e\u200f\u202a\u202b\u202c\ufeff", "")
    # Japanese and Korean code pages show a backslash as their currency's sign.
    | {"\\": "¥", "٫": ".", "٬": ","}
)
# No amount is longer, and Decimal's arithmetic is exact only up to 28 digits.
_MAX_CHARACTERS = 48
_MAX_WHOLE_DIGITS = 18


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<by>[{other}' ])[0-9]{{3}}(?:(?P=by)[0-9]{{3}}){{0,4}}"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2}){1,6},[0-9]{3}" if other == "," else ""
    return re.compile(
        rf"(?:0*[0-9]{{0,{_MAX_WHOLE_DIGITS}}}|{thousands}{lakhs})(?:[{mark}][0-9]*)?"
    )


_GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}
_TO_PLAIN = {"point": str.maketrans("", "", ",' "), "comma": str.maketrans(",", ".", ".' ")}


class Written(NamedTuple):
    """An amount whose decimal mark is not decided yet."""

    digits: str
    negative: bool = False
    currency: str | None = None
    """"" for a sign that several currencies share."""
    direction: int = 0
    """1 for CR and -1 for DR."""
    plus: bool = False
    exact: bool = False

    def fits(self, mark: str) -> bool:
        return self.exact or bool(_GRAMMARS[mark].fullmatch(self.digits))

    def value(self, mark: str) -> Decimal:
        """Signed by its minus or parentheses; CR and DR are the caller's to apply."""
        number = Decimal(self.digits if self.exact else self.digits.translate(_TO_PLAIN[mark]))
        return -number if self.negative else number


def written(cell: str) -> Written | None:
    """The parts of an amount, or None if the cell is none."""
    if bare := _BARE.fullmatch(cell):
        return Written(bare[2], bool(bare[1]), None, 0, False, type(cell) is Exact)
    if len(cell) > _MAX_CHARACTERS:
        cell = " ".join(cell.split())
    if not cell.isascii() or "\\" in cell:
        cell = unicodedata.normalize("NFKC", cell.translate(_TIDY))
    if len(cell) > _MAX_CHARACTERS or not (parts := _PARTS.fullmatch(cell.lstrip("'"))):
        return None
    before, digits, after = parts.groups()
    if digits[0] == "." and before[-1:].isalpha():  # "Rs.500" is not half a rupee.
        digits = digits[1:]
    signs, currency, direction = "", None, 0
    for token in _AFFIX.findall(f"{before} {after}"):
        if token in "-+()":
            signs += token
        elif (code := code_of(token)) is not None:
            currency = code or currency or ""
        elif not direction and len(token) <= len("debit.") and direction_of(token):
            direction = direction_of(token)
        else:
            return None
    enclosed = "(" in before and ")" in after
    if signs.count("(") != signs.count(")") or ("+" in signs and "-" in signs):
        return None
    # Spreadsheet guards double a minus, and no bank means a plus by that.
    negative = "-" in signs or enclosed
    amount = Written(digits.rstrip("-"), negative, currency, direction, "+" in signs)
    return amount if amount.fits("point") or amount.fits("comma") else None


def marks_shown(amounts: Iterable[Written]) -> tuple[str, ...]:
    """The marks that read most of a column; both when its cells do not tell."""
    texts = {amount.digits for amount in amounts if not amount.exact}
    read = {mark: sum(map(bool, map(_GRAMMARS[mark].fullmatch, texts))) for mark in MARKS}
    return tuple(mark for mark in MARKS if read[mark] == max(read.values()))
