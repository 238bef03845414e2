"""ISO 20022 statements (CAMT.053), reports (052) and notifications (054), in every version.

The XML is read here with the standard library's parser, and not with a CAMT library, for three
reasons. Every row and every error needs its line, which a parsed tree no longer has. The few fields
that a row needs are found alike in every version of the schema, so no version has to be known or
validated. And each entry is dropped once it is read, so that a large file is never held as one
tree.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from ledgertot.model import Amount, LeftOut, Pending, Row
from ledgertot.statements.decoding import peek_ascii
from ledgertot.statements.readers.standards import (
    BadValueError,
    StandardDocument,
    StatedBalance,
    StatedTotal,
    StatementPart,
    describe,
    join_texts,
    read_standard,
)
from ledgertot.statements.readings import Readings
from ledgertot.statements.statement_file import StatementFile
from ledgertot.statements.values.currencies import iso_code
from ledgertot.statements.values.dates import make_date
from ledgertot.statements.values.references import bank_reference
from ledgertot.support.errors import StatementError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element
    from xml.parsers import expat

# The file must start as XML, so that a CSV file which quotes the tag is not taken for CAMT.
_SIGNATURE = r"\A(?=<)(?s:.*?)<([\w.-]+:)?BkToCstmr(Stmt|AcctRpt|DbtCdtNtfctn)[\s>]"
_FORMATS = {"Stmt": "CAMT.053", "Rpt": "CAMT.052", "Ntfctn": "CAMT.054"}
_NOT_BOOKED = {"PDNG": "pending", "FUTR": "pending", "INFO": "for information, not booked"}
_NUMBER = re.compile(r"[+-]?(\d{1,18}(\.\d{0,8})?|\.\d{1,8})", re.ASCII)
_COUNT = re.compile(r"[0-9]{1,15}")
_TOTALS = {"TtlNtries": 0, "TtlCdtNtries": 1, "TtlDbtNtries": -1}
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?!\d)", re.ASCII)
_DETAILED_AMOUNTS = ("TxAmt", "CntrValAmt", "InstdAmt")
_NO_REFERENCE = frozenset({"", "NOTPROVIDED", "NONREF"})

# The deepest path of the standard has under 20 elements.
_MAX_DEPTH = 64
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
# Beside the handled elements, these are the ones that `_line_of` is asked about.
_LOCATED = ("TxDtls", "Bal")
_AGAIN = "Download it again from the bank."

_Handler = Callable[["Element", "Element"], None]
"""Takes an element that has just ended, and its parent."""


def sniff(data: bytes) -> bool:
    head = peek_ascii(data)
    return "BkToCstmr" in head and bool(re.search(_SIGNATURE, head))


def read(file: StatementFile) -> Readings:
    return read_standard(file, _parse)


def _parse(text: str, name: str) -> StandardDocument:
    reader = _CamtHandlers(StandardDocument(name, "CAMT"))
    handlers = {"Ntry": reader.entry, **dict.fromkeys(_FORMATS, reader.statement)}
    _walk(text, reader.document, handlers)
    if reader.part.rows or reader.part.left_out:
        reader.document.bad_rows.add(reader.last_line, "this Ntry is outside any statement")
    return reader.document


class _CamtHandlers:
    """Turns entries into rows, and statements into parts, as the XML parser finishes each."""

    def __init__(self, document: StandardDocument) -> None:
        self.document = document
        self.part = StatementPart(0)
        self.last_line = 0
        self.entry_count = 0

    def entry(self, entry: Element, statement: Element) -> None:
        self.last_line = _line_of(entry)
        self.entry_count += 1
        status = (_text_at(entry, "Sts") or _text_at(entry, "Sts", "Cd")).upper()
        if status in _NOT_BOOKED:
            payee, memo = _texts(entry, _details(entry), _text_at(entry, "CdtDbtInd") == "CRDT")
            text = join_texts([describe(payee, memo), _text_at(entry, "Amt")])
            self.part.left_out.append(LeftOut(_line_of(entry), text, _NOT_BOOKED[status]))
            day = _date(_date_text(entry.find("BookgDt")))
            if status == "PDNG":
                self.part.leave_open(day)
            with suppress(BadValueError):
                amount = _signed(entry.find("Amt"), _text_at(entry, "CdtDbtInd"))
                self.part.unbooked.append(amount)
                self.part.pending += [Pending(day, abs(amount))] if status == "PDNG" else []
            return
        try:
            self.part.rows += self._rows(entry, statement)
        except BadValueError as problem:
            self.document.bad_rows.add(_line_of(entry), str(problem))

    def _rows(self, entry: Element, statement: Element) -> list[Row]:
        date_text = _date_text(entry.find("BookgDt")) or _date_text(entry.find("ValDt"))
        if not (date := _date(date_text)):
            raise BadValueError("BookgDt", date_text, "a date")
        if not _date_text(entry.find("BookgDt")):
            self.part.leave_open(dt.date.min)
        # A reversal's indicator is the way that the money moves now; RvslInd changes no sign.
        total = _signed(entry.find("Amt"), _text_at(entry, "CdtDbtInd"))
        self.part.booked.append(total)
        currency = _currency(entry.find("Amt")) or _text_at(statement, "Acct", "Ccy") or None
        details = _details(entry)
        batch = _batch(entry, details, total, currency)
        pieces = [([each], part) for each, part in batch] or [(details, total)]
        entry_id = self._entry_id(entry, details)
        rows = []
        for position, (own, amount) in enumerate(pieces, 1):
            payee, memo = _texts(entry, own, amount > 0)
            only = own[0] if len(own) == 1 else None
            bank_id = _own_id(only) if batch else entry_id
            if batch and bank_id in ("", entry_id):
                bank_id = entry_id and f"{entry_id}/{position}"
            sources = [each for each in (only, None if batch else entry) if each is not None]
            columns = _columns(entry, only, amount > 0)
            rows.append(
                Row(
                    self.document.name,
                    self.document.next_index(),
                    _line_of(own[0] if batch else entry),
                    date,
                    describe(payee, memo) or _last_resort(only, columns),
                    amount,
                    currency,
                    payee=payee,
                    memo=memo if payee else "",
                    category=_merchant_category(sources),
                    bank_id=bank_id,
                    foreign=_foreign(sources, amount, currency),
                    fee=_fee(sources, currency),
                    columns=columns,
                    batch=(entry_id or f"{date} {total}") if batch else "",
                )
            )
        return rows

    def _entry_id(self, entry: Element, details: list[Element]) -> str:
        only = details[0] if len(details) == 1 else None
        listed = _text_at(entry, "NtryRef")
        # NtryRef comes last, because at many banks it only counts the statement's entries.
        is_position = listed.lstrip("0") == str(self.entry_count)
        return (
            bank_reference(_text_at(entry, "AcctSvcrRef"))
            or _own_id(only)
            or ("" if is_position else bank_reference(listed))
        )

    def statement(self, statement: Element, message: Element) -> None:
        part, self.part, self.entry_count = self.part, StatementPart(0), 0
        self.document.format = _FORMATS[statement.tag]
        self.document.parts.append(part)
        part.line = _line_of(statement)
        part.number = _account(_child(statement, "Acct"))
        stated = [_text_at(statement, "Acct", "Ccy"), _currency(_child(statement, "Bal", "Amt"))]
        part.currency = next(filter(None, [*stated, *(row.currency for row in part.rows)]), None)
        part.totals = _totals(statement, part.booked)
        pages = [_child(message, "GrpHdr", "MsgPgntn"), statement.find(f"{statement.tag}Pgntn")]
        part.is_continued = any(_text_at(each, "LastPgInd") in ("false", "0") for each in pages)
        balances = _balances(statement, part)
        part.opening = next(iter(balances.get("OPBD") or balances.get("PRCD", [])), None)
        part.closing = next(reversed(balances.get("CLBD", [])), None)
        created = _date(_text_at(statement, "CreDtTm") or _text_at(message, "GrpHdr", "CreDtTm"))
        if part.closing and part.closing.date and created:
            # A statement that was made during its last day may be followed by another.
            cuts = filter(None, map(_cut_day, _ends(statement)))
            part.closed_through = min(part.closing.date, min([created, *cuts]) - dt.timedelta(1))
        # Reports, and the pages of a long statement, begin or end with interim balances.
        interim = balances.get("ITBD", [])
        if interim and not part.closing:
            part.closing, part.closing_is_unproved = interim.pop(), True
        if interim and not part.opening:
            part.opening = interim[0]


def _totals(statement: Element, booked: list[Decimal]) -> list[StatedTotal]:
    found = []
    net = abs(sum(booked)) if len({each.is_signed() for each in booked}) > 1 else None
    for tag, side in _TOTALS.items():
        count, size = (_text_at(statement, "TxsSummry", tag, f) for f in ("NbOfNtries", "Sum"))
        entries = int(count) if _COUNT.fullmatch(count) else None
        total = StatedTotal(side, entries, abs(Decimal(size)) if _NUMBER.fullmatch(size) else None)
        # Some banks give the net amount as the sum of all entries.
        found.append(total if side or total.size != net else total._replace(size=None))
    return [total for total in found if (total.entries, total.size) != (None, None)]


def _ends(statement: Element) -> list[str]:
    """The moments that a statement gives for the end of its period and its closing balance."""
    closing = (each for each in statement.findall("Bal") if _balance_code(each) == "CLBD")
    return [_text_at(statement, "FrToDt", "ToDtTm"), *(_date_text(b.find("Dt")) for b in closing)]


def _cut_day(moment: str) -> dt.date | None:
    """The moment's day, if it is before that day's end. Banks write 00:00 for no time at all."""
    return (
        None if moment.partition("T")[2][:5] in ("", "00:00", "23:59", "24:00") else _date(moment)
    )


def _details(entry: Element) -> list[Element]:
    return list(entry.iter("TxDtls"))


def _date_text(element: Element | None) -> str:
    return _text_at(element, "Dt") or _text_at(element, "DtTm") or _text_at(element)


@lru_cache(maxsize=1024)
def _date(text: str) -> dt.date | None:
    """The day as the bank wrote it, whatever the time zone."""
    found = _DATE.match(text)
    return make_date(*map(int, found.groups())) if found else None


def _currency(amount: Element | None) -> str:
    return "" if amount is None else iso_code(amount.get("Ccy", "")) or ""


def _signed(amount: Element | None, indicator: str) -> Decimal:
    if not _NUMBER.fullmatch(text := _text_at(amount)):
        raise BadValueError("Amt", text, "an amount")
    if indicator not in ("CRDT", "DBIT"):
        raise BadValueError("CdtDbtInd", indicator, "CRDT or DBIT")
    if indicator == "CRDT" and Decimal(text) < 0:
        raise BadValueError("Amt", text, "possible for a credit")
    return -abs(Decimal(text)) if indicator == "DBIT" else abs(Decimal(text))


def _amounts(element: Element) -> list[Element]:
    found = [element.find("Amt")]
    if (detailed := element.find("AmtDtls")) is not None:
        found += [_child(detailed, name, "Amt") for name in _DETAILED_AMOUNTS]
    return [each for each in found if each is not None and _NUMBER.fullmatch(_text_at(each))]


def _batch(
    entry: Element, details: list[Element], total: Decimal, currency: str | None
) -> list[tuple[Element, Decimal]]:
    """The payments of a collective entry, if they add up to it; else it stays one row."""
    if len(details) < 2:
        return []
    pieces = []
    for detail in details:
        amounts = [each for each in _amounts(detail) if _currency(each) == currency]
        if not amounts:
            return []
        indicator = _text_at(detail, "CdtDbtInd") or _text_at(entry, "CdtDbtInd")
        pieces.append((detail, _signed(amounts[0], indicator)))
    return pieces if sum(amount for _, amount in pieces) == total else []


def _name(detail: Element | None, role: str) -> str:
    party = _child(detail, "RltdPties", role)
    return _text_at(party, "Nm") or _text_at(party, "Pty", "Nm")


def _other_role(entry: Element, detail: Element | None, incoming: bool) -> str:
    """Whether the other party is the debtor or the creditor."""
    # A returned payment keeps the roles of the payment that it undoes.
    undone = _text_at(entry, "RvslInd") in ("true", "1") or _child(detail, "RtrInf") is not None
    return "Dbtr" if incoming != undone else "Cdtr"


def _texts(entry: Element, details: list[Element], incoming: bool) -> tuple[str, str]:
    """The other party, when there is only one, and the rest of the text."""
    names: list[str] = []
    texts: list[str] = []
    for detail in details:
        role = _other_role(entry, detail, incoming)
        names.append(_name(detail, role) or _name(detail, f"Ultmt{role}"))
        if (remittance := _child(detail, "RmtInf")) is not None:
            for tag in ("Ustrd", "AddtlRmtInf", "Ref", "Nb"):
                texts += map(_text_at, remittance.iter(tag))
        texts += [_text_at(detail, "AddtlTxInf"), _text_at(detail, "RtrInf", "AddtlInf")]
    texts.append(_text_at(entry, "AddtlNtryInf"))
    if len(set(names)) == 1:
        return names[0], join_texts(texts)
    return "", join_texts([*names, *texts])


def _last_resort(detail: Element | None, columns: dict[str, str]) -> str:
    """A description for an entry that has neither another party nor any text."""
    names = join_texts([_name(detail, "Cdtr"), _name(detail, "Dbtr")])
    return names or join_texts(columns.get(key, "") for key in ("BkTxCd", "Acct", "EndToEndId"))


def _reference(element: Element | None, *path: str) -> str:
    text = _text_at(element, *path)
    return "" if text.upper() in _NO_REFERENCE else text


def _own_id(detail: Element | None) -> str:
    found = (bank_reference(_text_at(detail, "Refs", tag)) for tag in ("AcctSvcrRef", "TxId"))
    return next(filter(None, found), "")


def _account(account: Element | None) -> str:
    if account is None:
        return ""
    paths = ("IBAN",), ("Othr", "Id"), ("BBAN",), ("PrtryAcct", "Id")
    return next(filter(None, (_text_at(account, "Id", *path) for path in paths)), "")


def _columns(entry: Element, detail: Element | None, incoming: bool) -> dict[str, str]:
    code = _child(entry, "BkTxCd")
    role = _other_role(entry, detail, incoming)
    columns = {
        "ValDt": _date_text(_child(entry, "ValDt")),
        "BkTxCd": "" if code is None else " ".join(" ".join(code.itertext()).split()),
        "Acct": _account(_child(detail, "RltdPties", f"{role}Acct")),
        "EndToEndId": _reference(detail, "Refs", "EndToEndId"),
        "MndtId": _reference(detail, "Refs", "MndtId"),
        "Purp": _text_at(detail, "Purp", "Cd"),
    }
    return {key: value for key, value in columns.items() if value}


def _merchant_category(sources: list[Element]) -> str:
    for source in sources:
        for code in source.iter("MrchntCtgyCd"):
            return _text_at(code)
    return ""


def _foreign(sources: list[Element], amount: Decimal, currency: str | None) -> Amount | None:
    for source in sources:
        for each in _amounts(source):
            if _currency(each) not in ("", currency) and (number := Decimal(_text_at(each))):
                return Amount(number.copy_sign(amount), _currency(each))
    return None


def _fee(sources: list[Element], currency: str | None) -> Decimal | None:
    """The charges that the file says are a part of the amount."""
    for source in sources:
        if source.find("Chrgs") is None:
            continue
        included = [
            abs(Decimal(_text_at(record, "Amt")))
            for charges in source.findall("Chrgs")
            for record in charges.findall("Rcrd")
            if _text_at(record, "ChrgInclInd") in ("true", "1")
            and _text_at(record, "CdtDbtInd") != "CRDT"
            and _currency(_child(record, "Amt")) == currency
            and _NUMBER.fullmatch(_text_at(record, "Amt"))
        ]
        if any(included):
            return sum(included, Decimal())
    return None


def _balance_code(balance: Element) -> str:
    code = _text_at(balance, "Tp", "CdOrPrtry", "Cd") or _text_at(balance, "Tp", "Cd")
    is_interim = code in ("OPBD", "CLBD") and _text_at(balance, "Tp", "SubTp", "Cd") == "INTM"
    return "ITBD" if is_interim else code


def _balances(statement: Element, part: StatementPart) -> dict[str, list[StatedBalance]]:
    found: dict[str, list[StatedBalance]] = {}
    for balance in statement.findall("Bal"):
        if _currency(_child(balance, "Amt")) not in ("", part.currency):
            continue
        try:
            amount = _signed(_child(balance, "Amt"), _text_at(balance, "CdtDbtInd"))
        except BadValueError as problem:
            part.warnings.append(f"The balance at line {_line_of(balance)} is not used: {problem}.")
        else:
            date = _date(_date_text(_child(balance, "Dt")))
            found.setdefault(_balance_code(balance), []).append(StatedBalance(amount, date))
    return found


def _text_at(element: Element | None, *path: str) -> str:
    for name in path:  # Repeats `_child` for speed: each entry has some twenty lookups.
        if element is None:
            return ""
        element = element.find(name)
    return " ".join(element.text.split()) if element is not None and element.text else ""


def _child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is None:
            break
        element = element.find(name)
    return element


def _line_of(element: Element) -> int:
    return int(element.get("line", 0))


def _parser(name: str, handlers: dict[str, _Handler]) -> expat.XMLParserType:
    """Builds elements without prefixes, and lets go of each one that has been handled."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    parser, builder = expat.ParserCreate(), TreeBuilder()
    open_elements: list[Element] = []
    located = {*handlers, *_LOCATED}

    def start(tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag in located:
            attributes["line"] = str(parser.CurrentLineNumber)
        open_elements.append(builder.start(tag, attributes))
        if len(open_elements) > _MAX_DEPTH:
            raise StatementError(
                f"XML elements are nested more than {_MAX_DEPTH} deep, which no statement needs",
                where=f"{name}:{parser.CurrentLineNumber}",
                hint=_AGAIN,
            )

    def end(_written_tag: str) -> None:
        element = builder.end(tag := open_elements.pop().tag)
        if tag in handlers:
            handlers[tag](element, open_elements[-1])
            del open_elements[-1][-1]

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    return parser


def _walk(text: str, document: StandardDocument, handlers: dict[str, _Handler]) -> None:
    """Parse the XML, and call each handler on the elements with its name."""
    from xml.parsers import expat

    if "<!DOCTYPE" in text or "<!ENTITY" in text:
        raise StatementError(
            "the file defines an XML document type or entities, which no bank does",
            where=document.name,
            hint=_AGAIN,
        )
    # Banks join the documents of several days into one file, so they get a common root.
    # Within a root, XML allows no document type, so no entity can be declared or fetched.
    body = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    try:
        _parser(document.name, handlers).Parse(f"<file>{body}</file>", True)
    except expat.ExpatError as error:
        line, column = error.lineno, error.offset
        rest = "\n".join(f"<file>{body}".split("\n")[line - 1 :])[column:]
        if ">" not in rest:
            raise document.cut_short("it ends in the middle of the XML") from None
        raise StatementError(
            f"the XML is damaged: {expat.ErrorString(error.code)}",
            where=f"{document.name}:{line}",
            hint=_AGAIN,
        ) from None
