"""SWIFT MT940 statements and MT942 interim reports.

The mt-940 library keeps no line numbers, stops at the first bad row and runs a file's accounts
together, so the fields are read here. The tests compare the two.
"""

import calendar
import datetime as dt
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ledgertot.model import Amount, LeftOut, Pending, Row
from ledgertot.statements import limits
from ledgertot.statements.decoding import peek_ascii
from ledgertot.statements.readers.standards import (
    BadValueError,
    StandardDocument,
    StatedBalance,
    StatedTotal,
    StatementPart,
    describe,
    join_texts,
    one_line,
    read_standard,
)
from ledgertot.statements.readings import Readings
from ledgertot.statements.statement_file import StatementFile
from ledgertot.statements.values.dates import make_date
from ledgertot.statements.values.references import bank_reference

# A reference or an account, and a balance or an entry. Each must start a line, so that a CSV file
# which quotes them is not taken for MT940.
_SIGNATURE = (
    r"(?m)\A(?=(?s:.*?)(^[ \t\x01]*|\{4:|@@):(20|25):)(?s:.*?)(^[ \t]*|@@):(60[FM]?|61|34F):"
)
# Only known tags start a field: wrapped text may begin a line with the ":12:" of a time.
_TAG = re.compile(
    r"(?:.*\{4:)?[ \t]*:(13D?|20|21|25P?|28[CD]?|34F|6[02][FM]?|61|64|65|86|90[CD]|NS):(.*)"
)
_END_OF_MESSAGE = re.compile(r"-(XXX|\}.*)?\s*|\{[15]:.*")
_WRAPPED_TIME = re.compile(r"(?<![\d,])[0-2]\d:\d\d:[0-5]\d(?!\d)")
_AMOUNT = r"(?P<amount>\d{1,18}(?:[,.]\d{0,6})?|,\d{1,6})(?![\d,.])"
_BALANCE = re.compile(rf"([CD]) ?(\d{{6}}) ?([A-Z]{{3}})? *{_AMOUNT}", re.ASCII)
_ENTRY = re.compile(
    r"(?P<value>\d{6})(?:(?P<booked>\d{4}|\d{6})| {4})?(?P<mark>[RE]?[CD])[A-Z]?\s*(?P<minus>-)?"
    rf"{_AMOUNT}(?! \d)(?P<code>[A-Z][^\n]{{0,3}})?(?P<references>[^\n]*)(?P<extra>.*)",
    re.ASCII | re.DOTALL,
)
_TOTAL = re.compile(rf"(\d{{1,9}}) ?[A-Z]{{3}} *{_AMOUNT}", re.ASCII)
_ORIGINAL = re.compile(rf"/OCMT/([A-Z]{{3}}) ?{_AMOUNT}", re.ASCII)
# Two-digit years: SWIFT statements began in the late 1970s.
_FIRST_YEAR = 1976

# The entry and its text.
_FIELDS_OF_A_ROW = 2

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


class _Mt940Details(NamedTuple):
    """What the free-text field :86: says about a transaction."""

    payee: str
    memo: str
    columns: dict[str, str]


class _Mt940Field(NamedTuple):
    """One tagged field, such as :61:, with its continuation lines."""

    tag: str
    lines: list[str]
    line: int

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip()


def sniff(data: bytes) -> bool:
    head = peek_ascii(data)
    return (":20:" in head or ":25:" in head) and bool(re.search(_SIGNATURE, head))


def read(file: StatementFile) -> Readings:
    return read_standard(file, _parse)


def _parse(text: str, name: str) -> StandardDocument:
    document = StandardDocument(name, "MT940")
    messages = list(_messages(_fields(text, name)))
    for message in messages:
        tags = {field.tag[:2] for field in message}
        is_interim = "60" not in tags and tags & {"34", "13", "90"}
        if "62" not in tags and not is_interim:
            raise document.cut_short(
                f"the statement at line {message[0].line} has no closing balance (:62F:)"
            )
        document.parts.append(_part(message, document))
        document.format = "MT942" if is_interim else "MT940"
    return document


def _fields(text: str, name: str) -> list[_Mt940Field]:
    fields: list[_Mt940Field] = []
    lines: list[str] = []
    for number, whole in enumerate(text.split("\n"), 1):
        # German home banking once wrote "@@" for a line break.
        for line in whole.split("@@") if "@@:" in whole else (whole,):
            if (found := _TAG.match(line)) and not _is_wrapped_time(found, fields, lines):
                fields.append(_Mt940Field(found[1], lines := [found[2]], number))
                limits.check_shape(name, len(fields) // _FIELDS_OF_A_ROW, 1)
            elif _END_OF_MESSAGE.fullmatch(line):
                lines = []
            elif lines:
                lines.append(line)
    return fields


def _is_wrapped_time(found: re.Match[str], fields: list[_Mt940Field], lines: list[str]) -> bool:
    """Whether this is the ":20:15" of a time that the line above begins."""
    if not lines or fields[-1].tag != "86" or found[1][:2] > "59":
        return False
    return bool(_WRAPPED_TIME.search(f"{lines[-1][-3:]}:{found[1]}:{found[2][:3]}"))


def _messages(fields: list[_Mt940Field]) -> Iterator[list[_Mt940Field]]:
    """The fields of each statement. One that names no account of its own keeps the last one."""
    message: list[_Mt940Field] = []
    has_body = False
    for field in fields:
        tag = field.tag[:2]
        if has_body and tag in ("20", "25", "60"):
            yield message
            account = [each for each in message if each.tag[:2] == "25" and tag == "60"]
            message, has_body = account, False
        message.append(field)
        has_body |= tag in ("60", "61", "62", "34")
    if message:
        yield message


def _part(message: list[_Mt940Field], document: StandardDocument) -> StatementPart:
    part = StatementPart(message[0].line)
    entries: list[tuple[_Mt940Field, list[_Mt940Field]]] = []
    notes: list[_Mt940Field] = []
    for field in message:
        tag = field.tag[:2]
        if tag == "61":
            entries.append((field, notes := []))
        elif tag in ("86", "NS"):
            notes.append(field)
        elif tag == "25":
            part.number = re.sub(r"(?<=\d)[ /]?[A-Z]{3}$", "", field.lines[0].strip().lstrip("/"))
        elif tag == "34" and re.match(r"[A-Z]{3}", field.text):
            part.currency = field.text[:3]
        else:
            # What follows a balance or a total is about the statement, not about the last row.
            notes = []
            if tag in ("60", "62"):
                _read_balance(field, part, document)
            elif tag == "90" and (found := _TOTAL.match(field.text)):
                side = -1 if field.tag == "90D" else 1
                part.totals.append(StatedTotal(side, int(found[1]), _number(found["amount"])))
    negative: list[int] = []
    for field, notes in entries:
        try:
            _read_entry(field, notes, part, document, negative)
        except BadValueError as problem:
            document.bad_rows.add(field.line, str(problem))
    if negative:
        _settle_signs(part, negative, document)
    return part


def _settle_signs(part: StatementPart, negative: list[int], document: StandardDocument) -> None:
    """The standard has no minus. It may undo an entry or repeat its D; the balances say which."""
    gap = None
    if part.opening and part.closing:
        gap = part.closing.amount - part.opening.amount - sum(row.amount for row in part.rows)
    in_doubt = sum(part.rows[n].amount for n in negative)
    for n in negative:
        if not in_doubt or gap not in (0, -2 * in_doubt):
            problem = "the amount has a minus, and the balances do not show which way it went"
            document.bad_rows.add(part.rows[n].line, problem)
        elif gap:
            part.rows[n], part.booked[n] = part.rows[n].flipped(), -part.booked[n]


def _read_balance(field: _Mt940Field, part: StatementPart, document: StandardDocument) -> None:
    if not (found := _BALANCE.match(field.text)):
        problem = BadValueError(f":{field.tag}:", field.text, "a balance")
        document.bad_rows.add(field.line, str(problem))
        return
    amount = _number(found["amount"])
    # A new account's first opening balance is dated 000000.
    balance = StatedBalance(-amount if found[1] == "D" else amount, _date(found[2]))
    part.currency = part.currency or found[3]
    if field.tag.startswith("60"):
        part.opening = balance
    else:
        part.closing, part.is_continued = balance, field.tag == "62M"
        if field.tag == "62F" and balance.date:
            # The field has no time of day, and a bank may issue another statement on that day.
            part.closed_through = balance.date - dt.timedelta(1)


def _read_entry(
    field: _Mt940Field,
    notes: list[_Mt940Field],
    part: StatementPart,
    document: StandardDocument,
    negative: list[int],
) -> None:
    """Add a row to `part`, and its position to `negative` if its amount has a minus."""
    if not (found := _ENTRY.fullmatch(field.text)):
        raise BadValueError(":61:", field.text, "a date, C or D, and an amount")
    if not (date := _booking_date(found["value"], found["booked"])):
        raise BadValueError("the start of :61:", found["value"] + (found["booked"] or ""), "a date")
    # RC reverses a credit, so the money goes out.
    sign = -1 if found["mark"] in ("D", "RC", "ED") else 1
    amount = _number(found["amount"]) * sign + 0
    reference, _, bank_id = found["references"].partition("//")
    reference, bank_id = _reference(reference), bank_reference(_reference(bank_id))
    lines = [line for each in notes if each.tag == "86" for line in each.lines]
    if not lines:
        lines = [line[2:] + " " for each in notes for line in each.lines]
    details = _read_details(lines)
    extra = one_line(found["extra"])
    payee = details.payee or _padded_name(found["references"])
    description = describe(payee, details.memo) or extra or reference or found["code"] or ""
    if found["mark"].startswith("E"):
        part.left_out.append(LeftOut(field.line, f"{description} {amount:f}", "pending"))
        part.unbooked.append(amount)
        part.pending.append(Pending(date, abs(amount)))
        return
    if found["minus"] and amount:
        negative.append(len(part.rows))
    part.booked.append(_number(found["amount"]).copy_sign(sign))
    if not int(found["booked"] or 0):
        part.leave_open(dt.date.min)
    original = _ORIGINAL.search(extra + "".join(lines))
    foreign = original and Amount(_number(original["amount"]) * sign, original[1])
    columns = {"code": found["code"] or "", "reference": reference, "supplement": extra}
    part.rows.append(
        Row(
            document.name,
            document.next_index(),
            field.line,
            date,
            description.strip(),
            amount,
            part.currency,
            payee=payee,
            memo=details.memo if payee else "",
            bank_id=bank_id,
            foreign=foreign if foreign and foreign.currency != part.currency else None,
            columns=columns | details.columns,
        )
    )


def _reference(text: str) -> str:
    return text.strip().removeprefix("NONREF").strip()


def _padded_name(references: str) -> str:
    """Dutch banks pad the reference to its 16 characters, and put the other party after it."""
    reference, name = references[:16], references[16:]
    return one_line(name) if reference.endswith("  ") and "//" not in references else ""


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def _date(digits: str) -> dt.date | None:
    year = _FIRST_YEAR + (int(digits[:2]) - _FIRST_YEAR) % 100
    return _day_of(year, digits[2:])


def _day_of(year: int, digits: str) -> dt.date | None:
    month, day = int(digits[:2]), int(digits[2:])
    # Interest is reckoned in months of 30 days, so banks do write 30 February.
    if month == 2 and day <= 30:
        day = min(day, 28 + calendar.isleap(year))
    return make_date(year, month, day)


@lru_cache(maxsize=1024)
def _booking_date(value: str, booked: str | None) -> dt.date | None:
    if not (value_date := _date(value)) or not booked or not int(booked):
        return value_date
    if len(booked) == len(value):
        return _date(booked)
    # The booking date has no year, and around New Year it is not the value date's.
    near = filter(None, (_day_of(value_date.year + step, booked) for step in (0, -1, 1)))
    return min(near, key=lambda day: abs(day - value_date), default=None)


def _read_details(lines: list[str]) -> _Mt940Details:
    """The other party and the purpose in field :86:, which each country structures differently."""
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
    return _Mt940Details(payee, memo if payee or memo else flowing, {"details": flowing})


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
