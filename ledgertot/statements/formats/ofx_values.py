"""OFX's dates and amounts, as banks really write them."""

import datetime as dt
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from ledgertot.statements.currencies import has_no_cents, has_thousandths
from ledgertot.statements.formats.assembly import BadValueError, make_date

_MOMENT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ]?(\d\d):?(\d\d)[\d:.]*)?(?!\d).*", re.ASCII)
_SPACING = str.maketrans({"−": "-", "–": "-", " ": None, "'": None, "’": None})
_SIGNED = re.compile(r"([+-]?)(?:R?\$|[€£])?([+-]?)([0-9.,]{1,40})(-?)")
_NUMBERS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})(?:[{mark}](\d*))?"
    )
    for mark, group in (".,", ",.")
}
_LARGEST = Decimal(10) ** 18
# As the standard writes nearly every amount; no other reading of it is possible.
_USUAL = re.compile(r"-?[0-9]{1,15}\.[0-9]{2}")


class Moment(NamedTuple):
    date: dt.date
    time: str
    """HHMM, or empty."""


def day(text: str) -> dt.date | None:
    """The day as the bank wrote it. Applying the time zone would move rows to another day."""
    found = _MOMENT.fullmatch(text)
    return found and make_date(int(found[1]), int(found[2]), int(found[3]))


def moment(text: str) -> Moment | None:
    found, date = _MOMENT.fullmatch(text), day(text)
    return Moment(date, (found[4] or "") + (found[5] or "")) if found and date else None


def decimal_mark(texts: Iterable[str], currency: str | None) -> str | None:
    """The statement's decimal mark, or None when "1,234" is all that there is to go by."""
    votes = {".": 0, ",": 0}
    has_comma = False
    for text in texts:
        if _USUAL.fullmatch(text):
            votes["."] += 1
        elif found := _SIGNED.fullmatch(text.translate(_SPACING)):
            fits = [mark for mark, number in _NUMBERS.items() if number.fullmatch(found[3])]
            has_comma |= "," in text
            if len(fits) == 1:
                votes[fits[0]] += 1
    if any(votes.values()):
        return "," if votes[","] > votes["."] else "."
    if has_no_cents(currency or ""):
        return "." if has_comma else None
    if not has_comma:
        return "."
    return "," if has_thousandths(currency or "") else None


def amount(label: str, text: str, mark: str | None) -> Decimal:
    if _USUAL.fullmatch(text):
        return Decimal(text) + 0  # No "-0.00".
    found = _SIGNED.fullmatch(text.translate(_SPACING))
    signs = found[1] + found[2] + found[4] if found else ""
    if not found or len(signs) > 1 or not found[3].strip(".,"):
        raise BadValueError(label, text, "an amount")
    fits = {
        each: parts for each, number in _NUMBERS.items() if (parts := number.fullmatch(found[3]))
    }
    if mark is None and not found[3].isdigit() and len(fits) > 1:
        raise BadValueError(label, text, "clear about decimals and thousands")
    # Some banks write rows with one mark and balances with the other; "12,50" can only be 12.50.
    parts = fits.get(mark or ".") or next(iter(fits.values()), None)
    if parts is None:
        raise BadValueError(label, text, "an amount")
    whole = parts[1].replace(",", "").replace(".", "") or "0"
    decimals = parts[2] or ""
    number = Decimal(f"{whole}.{decimals[:2]}{decimals[2:].rstrip('0')}")
    if number >= _LARGEST:
        raise BadValueError(label, text, "an amount")
    return -number if signs == "-" else number
