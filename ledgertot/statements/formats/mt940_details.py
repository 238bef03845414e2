"""The other party and the purpose in MT940's free field :86:, which each country structures."""

import re
from typing import NamedTuple

from ledgertot.statements.formats.assembly import join_texts, one_line

# SWIFT wraps at 65 characters, in the middle of a word if need be.
_FULL_LINE = 65
_NUMBERED = re.compile(r"(?:\d{3})?\s*([?~<>^])\d\d")
_SUBFIELDS = {mark: re.compile(rf"\{mark}(\d\d)") for mark in "?~<>^"}
_SUBFIELD_WIDTH = 27
_PURPOSE = frozenset(map(str, (*range(20, 30), *range(60, 66))))
_NAME = ("32", "33")
_SEPA_KEY = re.compile(r"(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|IBAN|BIC|COAM|OAMT|PURP)\+")
_SLASHED = re.compile(
    r"/(ADDR|BBAN|BENM|BIC|CHGS|CNTP|CREF|CSID|EREF|EXCH|IBAN|ID|IREF|ISDT|MARF|NAME|OCMT|ORDP"
    r"|PREF|PURP|REMI|RTRN|SVCL|TRCD|TRTP|ULTB|ULTC|ULTD)/"
)
_REMITTANCE_KIND = re.compile(r"^(USTD//|STRD/(CUR|ISO)/)")


class Details(NamedTuple):
    payee: str
    memo: str
    columns: dict[str, str]


def read_details(lines: list[str]) -> Details:
    unbroken = "".join(lines).strip()
    if found := _NUMBERED.match(unbroken):
        payee, memo = _numbered(unbroken, found[1])
    elif _SLASHED.match(unbroken):
        payee, memo = _slashed(unbroken)
    else:
        payee, memo = "", ""
    # The first line's tag counts towards its width at some banks.
    widths = (_FULL_LINE, _FULL_LINE - len(":86:"))
    flowing = one_line("".join([line if len(line) in widths else line + " " for line in lines]))
    payee, memo = one_line(payee), one_line(memo)
    return Details(payee, memo if payee or memo else flowing, {"details": flowing})


def _numbered(text: str, separator: str) -> tuple[str, str]:
    """The German and Polish form: ``166?00GUTSCHRIFT?20purpose?32name``."""
    pieces = _SUBFIELDS[separator].split(text)
    fields: dict[str, str] = {}
    for key, value in zip(pieces[1::2], pieces[2::2], strict=True):
        fields[key] = fields.get(key, "") + value
    purpose = name = ""
    for key, value in sorted(fields.items()):
        spaced = value if len(value) >= _SUBFIELD_WIDTH else value + " "
        if key in _PURPOSE:
            purpose += spaced
        elif key in _NAME:
            name += spaced
    start, *rest = _SEPA_KEY.split(purpose)
    sepa = dict(zip(rest[::2], rest[1::2], strict=True))
    if "SVWZ" in sepa:
        purpose = join_texts([start, sepa["SVWZ"], sepa.get("ABWA", ""), sepa.get("ABWE", "")])
    return name, join_texts([purpose, fields.get("00", "")])


def _slashed(text: str) -> tuple[str, str]:
    """The Dutch and SWIFT form: ``/NAME/name/REMI/purpose``."""
    pieces = _SLASHED.split(text)
    fields: dict[str, str] = {}
    for key, value in zip(pieces[1::2], pieces[2::2], strict=True):
        fields.setdefault(key, value)
    # CNTP is account/BIC/name/city.
    party = "".join(fields.get("CNTP", "").split("/")[2:3])
    names = (fields.get("NAME"), party, fields.get("BENM"), fields.get("ORDP"))
    payee = next((name.strip("/") for name in names if name and name.strip("/ ")), "")
    return payee, _REMITTANCE_KIND.sub("", fields.get("REMI", "")).strip("/")
