"""OFX markup as records of fields.

Version 1 leaves out end tags, and banks mix both versions and escape nothing, so no XML parser can
read it. The file is scanned as a flat stream of tags, which are gathered into statements and
transactions. Nothing nests or expands, so the work stays in proportion to the file's size.
"""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from ledgertot.statements import limits
from ledgertot.statements.readers.standards import StandardDocument
from ledgertot.statements.trades import ofx as investing

_STATEMENTS = frozenset({"STMTRS", "CCSTMTRS", "INVSTMTRS", "LOANSTMTRS"})
_TRANSACTIONS = frozenset(
    {"STMTTRN", "CCSTMTTRN", "LOANSTMTTRN", "STMTTRNP", *investing.ACTIVITIES}
)
_LISTED = frozenset({"INVPOS", "SECINFO"})
_ACCOUNTS = frozenset({"BANKACCTFROM", "CCACCTFROM"})
_RECORDS = _STATEMENTS | _TRANSACTIONS | _ACCOUNTS | _LISTED
_BALANCES = frozenset({"LEDGERBAL", "AVAILBAL", "BALLIST", "INVBAL"})
_ENDS_TRANSACTION = _BALANCES | {
    f"/{name}"
    for name in (
        *_TRANSACTIONS,
        *_LISTED,
        "INVTRANLIST",
        "BANKTRANLIST",
        "BANKTRANLISTP",
        "INVBANKTRAN",
    )
}
# Most of a file's tags, which need none of the tests that the others go through.
_USUAL_FIELDS = frozenset({"TRNTYPE", "DTPOSTED", "DTUSER", "FITID", "NAME", "MEMO"})

# A tag, CDATA, a comment or a stray "<", and then the text up to the next of these.
_MARKUP = re.compile(
    r"(<(?:(/?)(?:\w{1,20}+:)?([A-Za-z][\w.]{0,40}+)(?:>|(?:\s+(?:xmlns|xsi:)[^<>]*|\s*)/?>)"
    r"|!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z))?)([^<]*)",
    re.DOTALL,
)
# Only with their semicolon: in "B&Q" and "R&regards" the ampersand is text.
_ENTITY = re.compile(r"&(?:(amp|lt|gt|quot|apos|nbsp)|#([0-9]{1,7})|#x([0-9a-f]{1,6}));", re.I)
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'", "nbsp": " "}
_FREE_TEXT = frozenset({"NAME", "MEMO", "EXTDNAME"})
_AFTER_TEXT = re.compile(
    r"NAME|MEMO|EXTDNAME|FITID|SIC|SRVRTID|PAYEE\w*|ADDR\d|CITY|CATEGORY|IMAGEDATA|INV401KSOURCE"
    r"|(TRN|DT|CORRECT|LOAN)\w+|\w+(NUM|ACCTTO|BAL)|\w*(CURRENCY|STMTTRNP?)|\w+\.\w+"
    r"|SECID|UNIQUEID|UNITS|TOTAL|SUBACCT\w+|REINV\w+|INVTRAN"
)


class OfxRecord(dict[str, str]):
    """The fields of a statement or a transaction. One that is absent reads as empty."""

    __slots__ = ("kind", "line", "lines", "listed", "transactions")

    def __init__(self, kind: str, line: int) -> None:
        self.kind, self.line = kind, line
        self.lines: dict[str, int] = {}
        """The line of each field, in a transaction."""
        self.transactions: list[OfxRecord] = []
        self.listed: list[OfxRecord] = []
        """A statement's positions, or the envelope's securities."""

    def __missing__(self, name: str) -> str:
        return ""


def read_records(source: str, document: StandardDocument) -> tuple[OfxRecord, list[OfxRecord]]:
    """The fields outside any statement, and the statements."""
    found = _Records(document)
    is_open = was_closed = False
    for name, text, line in _tags(source):
        if name in _USUAL_FIELDS and (transaction := found.transaction) is not None:
            if text and name not in transaction:
                transaction[name], transaction.lines[name] = text, line
        elif name not in ("OFX", "/OFX"):
            found.add(name, text, line)
        elif name == "OFX" and is_open:
            break
        else:
            is_open, was_closed = name == "OFX", name == "/OFX"
            found.statement = found.transaction = None
    if not was_closed or found.statement is not None:
        raise document.cut_short("it does not end with </OFX>")
    return found.envelope, found.statements


class _Records:
    """The records so far, and those that the next tag belongs to."""

    def __init__(self, document: StandardDocument) -> None:
        self.envelope = OfxRecord("OFX", 1)
        self.statements: list[OfxRecord] = []
        self.statement: OfxRecord | None = None
        self.transaction: OfxRecord | None = None
        self._document = document
        self._section = ""
        self._count = 0

    def add(self, name: str, text: str, line: int) -> None:
        if name in _RECORDS:
            self._count += 1
            limits.check_shape(self._document.name, self._count, 1)
        if name in _TRANSACTIONS or name in _LISTED:
            self._begin_transaction(name, line)
        elif name in _STATEMENTS:
            self._begin_statement(name, line)
            self.transaction, self._section = None, ""
        elif name in _ENDS_TRANSACTION:
            self.transaction, self._section = None, name if name in _BALANCES else ""
        elif name[0] == "/":
            self._end(name[1:])
        elif self.transaction is not None and not (name == "TRNAMT" and name in self.transaction):
            if (text or name == "ORIGCURRENCY") and name not in self.transaction:
                self.transaction[name], self.transaction.lines[name] = text, line
        else:
            self._add_outside_transaction(name, text, line)

    def _begin_statement(self, name: str, line: int) -> OfxRecord:
        self.statement = OfxRecord(name, line)
        self.statements.append(self.statement)
        return self.statement

    def _begin_transaction(self, name: str, line: int) -> None:
        """A position or a security has its fields as a transaction has."""
        self.transaction, owner = OfxRecord(name, line), self.statement
        if name in _TRANSACTIONS:
            owner = self._begin_statement(name, line) if owner is None else owner
            owner.transactions.append(self.transaction)
        else:
            owner = owner if name == "INVPOS" and owner is not None else self.envelope
            owner.listed.append(self.transaction)

    def _end(self, name: str) -> None:
        if name == self._section:
            self._section = ""
        if name in _STATEMENTS:
            self.statement = self.transaction = None

    def _add_outside_transaction(self, name: str, text: str, line: int) -> None:
        if name == "INVTRAN":
            self._document.bad_rows.add(line, "this INVTRAN is of no known kind")
        elif self.statement is None:
            if text:
                is_error = name == "SEVERITY" and text.upper() == "ERROR"
                self.envelope["ERROR" if is_error else name] = text
        elif name == "TRNAMT":
            self._document.bad_rows.add(line, "this TRNAMT has no STMTTRN of its own")
        elif name in _ACCOUNTS and self.statement.transactions:
            # Some banks put all accounts in one STMTRS.
            currency, self._section = self.statement["CURDEF"], ""
            self._begin_statement(name, line).update({"CURDEF": currency} if currency else {})
        elif text:
            self.statement.setdefault(f"{self._section}.{name}" if self._section else name, text)


def _tags(source: str) -> Iterator[tuple[str, str, int]]:
    """Each tag's name in capitals, its text and its line. An end tag's name starts with a slash."""
    name, text, tag_line = "", "", 1
    start = max(source.find("<"), 0)
    line = 1 + source.count("\n", 0, start)
    for found in _MARKUP.finditer(source, start):
        markup, closes, word, verbatim, after = found.groups()
        if "&" in after:
            after = _ENTITY.sub(_character, after)
        if word is None:
            text += (markup if markup == "<" else verbatim or "") + after
        elif line == tag_line and name in _FREE_TEXT and not closes and _is_prose(word):
            text += markup + after
        else:
            if name:
                yield name, " ".join(text.split()), tag_line
            name, text, tag_line = closes + word.upper(), after, line
        line += found[0].count("\n")
    if name:
        yield name, " ".join(text.split()), tag_line


@lru_cache(maxsize=256)
def _is_prose(word: str) -> bool:
    """Whether a word in angle brackets, inside a name or a memo, is a part of that text."""
    return not _AFTER_TEXT.fullmatch(word.upper())


def _character(found: re.Match[str]) -> str:
    if found[1]:
        return _NAMED[found[1].lower()]
    code = int(found[2]) if found[2] else int(found[3], 16)
    return chr(code) if code <= sys.maxunicode and chr(code).isprintable() else " "
