"""OFX and QFX, versions 1 and 2."""

import datetime as dt
import re
from dataclasses import dataclass, field, replace
from decimal import Decimal

from ledgertot.errors import StatementError
from ledgertot.model import Amount, LeftOut, Row
from ledgertot.statements.formats import ofx_values as values
from ledgertot.statements.formats.assembly import (
    BadValueError,
    Balance,
    Document,
    Part,
    describe,
    join_texts,
)
from ledgertot.statements.formats.ofx_markup import Tag, tags
from ledgertot.text import printable

_STATEMENTS = frozenset({"STMTRS", "CCSTMTRS", "INVSTMTRS", "LOANSTMTRS"})
_CARDS = frozenset({"CCSTMTRS", "CCACCTFROM"})
_TRANSACTIONS = frozenset({"STMTTRN", "CCSTMTTRN", "LOANSTMTTRN", "STMTTRNP"})
_ACCOUNTS = frozenset({"BANKACCTFROM", "CCACCTFROM"})
_BALANCES = frozenset({"LEDGERBAL", "AVAILBAL", "BALLIST", "INVBAL"})
_ENDS_TRANSACTION = _BALANCES | {
    f"/{name}" for name in (*_TRANSACTIONS, "BANKTRANLIST", "BANKTRANLISTP", "INVBANKTRAN")
}
_OUTGOING = frozenset({"DEBIT", "CHECK", "FEE", "SRVCHG", "DIRECTDEBIT", "CASH"})
_USUALLY_OUTGOING = _OUTGOING | {"POS", "ATM", "REPEATPMT"}
_INCOMING = frozenset({"CREDIT", "DEP", "DIRECTDEP", "DIV"})
_BALANCE_ROW = re.compile(
    r"s ?a ?l ?d ?o( (anterior|do dia|final|inicial|total dispon.vel dia))?"
    r"|(opening|closing|beginning|ending) balance",
    re.IGNORECASE,
)
_CURRENCY = re.compile(r"[A-Z]{3}")
_END_OF_DAY = "2359"
_DAY = dt.timedelta(1)


@dataclass
class _Record:
    """The fields of a statement or a transaction. Empty tags count as absent."""

    start: Tag
    fields: dict[str, Tag] = field(default_factory=dict)
    transactions: list["_Record"] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.fields[name].text if name in self.fields else ""

    def line_of(self, name: str) -> int:
        return self.fields.get(name, self.start).line


def parse(text: str, name: str) -> Document:
    document = Document(name, "OFX")
    if re.search(r"<!(?:ENTITY\s|DOCTYPE[^<>\[]*\[)", text):
        raise StatementError(
            "the file defines XML entities, which no bank does",
            where=name,
            hint="Download it again from the bank.",
        )
    envelope, statements = _records(text, document)
    if not statements and envelope["ERROR"]:
        reason = printable(envelope["MESSAGE"] or f"code {envelope['CODE']}")
        raise StatementError(
            f"the bank sent an error and no statement: {reason}",
            where=name,
            hint="Download it again.",
        )
    document.parts = [_part(each, envelope, document) for each in statements]
    if envelope["ERROR"]:
        document.parts[0].warnings.append("The bank reports an error: an account may be missing.")
    return document


def _records(text: str, document: Document) -> tuple[_Record, list[_Record]]:
    envelope = _Record(Tag("OFX", "", 1))
    statements: list[_Record] = []
    statement = transaction = None
    unclosed, section = 0, ""
    for tag in tags(text):
        name = tag.name
        if name in _TRANSACTIONS:
            if statement is None:
                statements.append(statement := _Record(tag))
            statement.transactions.append(transaction := _Record(tag))
        elif name in _ENDS_TRANSACTION:
            transaction, section = None, name if name in _BALANCES else ""
        elif name in _STATEMENTS:
            statements.append(statement := _Record(tag))
            transaction, section = None, ""
        elif name in ("OFX", "/OFX"):
            if name == "OFX" and unclosed:
                break
            unclosed, statement, transaction = name == "OFX", None, None
            envelope.fields[name] = tag
        elif name in _ACCOUNTS and statement and statement.transactions and not transaction:
            # Some banks put all accounts in one STMTRS.
            shared = {key: each for key, each in statement.fields.items() if key == "CURDEF"}
            statements.append(statement := _Record(tag, shared))
            section = ""
        elif name[0] == "/":
            section = "" if name[1:] == section else section
            if name[1:] in _STATEMENTS:
                statement = transaction = None
        elif name == "INVTRAN":
            raise StatementError(
                "the file holds trades or income of securities, which ledgertot does not book",
                where=f"{document.name}:{tag.line}",
                hint="Download the account's cash transactions as CSV.",
            )
        elif name == "TRNAMT" and (statement and (not transaction or name in transaction.fields)):
            document.problems.append((tag.line, "this TRNAMT has no STMTTRN of its own"))
        elif transaction:
            if tag.text or name == "ORIGCURRENCY":
                transaction.fields.setdefault(name, tag)
        elif tag.text and statement:
            statement.fields.setdefault(f"{section}.{name}" if section else name, tag)
        elif tag.text:
            failed = name == "SEVERITY" and tag.text.upper() == "ERROR"
            envelope.fields["ERROR" if failed else name] = tag
    if unclosed or "/OFX" not in envelope.fields or statement:
        raise document.cut_short("it does not end with </OFX>")
    return envelope, statements


def _part(statement: _Record, envelope: _Record, document: Document) -> Part:
    part = Part(statement.start.line, statement["ACCTID"] or statement["LOANACCTID"])
    part.currency = _currency(statement["CURDEF"])
    texts = [statement["LEDGERBAL.BALAMT"], *(each["TRNAMT"] for each in statement.transactions)]
    mark = values.decimal_mark(texts, part.currency)
    corrected = {each["CORRECTFITID"] for each in statement.transactions} - {""}
    for record in statement.transactions:
        if reason := _why_left_out(record, corrected):
            text = join_texts([record["NAME"], record["MEMO"], record["TRNAMT"]])
            part.left_out.append(LeftOut(record.start.line, text, reason))
        elif row := _row(record, part.currency, mark, document):
            part.rows.append(row)
    if part.currency is None and len(currencies := {row.currency for row in part.rows}) == 1:
        part.currency = currencies.pop()
    _check_signs(part, statement, document)
    _close(part, statement, mark, values.moment(envelope["DTSERVER"]))
    return part


def _currency(text: str) -> str | None:
    return text.upper() if _CURRENCY.fullmatch(text.upper()) else None


def _why_left_out(record: _Record, corrected: set[str]) -> str:
    if record.start.name == "STMTTRNP" or record["TRNTYPE"].upper() == "HOLD":
        return "pending"
    if record["CORRECTACTION"].upper() == "DELETE":
        return f"withdraws the transaction {record['CORRECTFITID']}"
    if record["FITID"] in corrected and record["FITID"] != record["CORRECTFITID"]:
        return "corrected by another row"
    if _BALANCE_ROW.fullmatch(join_texts([record["NAME"], record["MEMO"]])):
        # A new account's first deposit can have that name too, but then it has an id.
        is_deposit = record["FITID"] and "balance" in (record["NAME"] + record["MEMO"]).lower()
        return "" if is_deposit else "a balance, not a transaction"
    return ""


def _row(record: _Record, currency: str | None, mark: str | None, document: Document) -> Row | None:
    date_tag = "DTUSER" if record["DTUSER"] and not record["DTPOSTED"] else "DTPOSTED"
    if not (posted := values.moment(record[date_tag])):
        problem = BadValueError(date_tag, record[date_tag], "a date")
        document.problems.append((record.line_of(date_tag), str(problem)))
    try:
        amount = values.amount("TRNAMT", record["TRNAMT"], mark)
    except BadValueError as problem:
        document.problems.append((record.line_of("TRNAMT"), str(problem)))
        return None
    if not posted:
        return None
    payee, memo = record["NAME"], record["MEMO"]
    if record["EXTDNAME"]:
        payee = describe(payee, record["EXTDNAME"])
    check = record["CHECKNUM"].strip("0") and f"CHECK {record['CHECKNUM']}"
    other = _currency(record["CURSYM"])
    # ORIGCURRENCY says that the bank converted the amount; CURRENCY says that it did not.
    converted = "ORIGCURRENCY" in record.fields
    return Row(
        document.name,
        document.next_index(),
        record.start.line,
        posted.date,
        describe(payee, memo) or check or record["TRNTYPE"],
        amount,
        currency if converted else other or currency,
        payee=payee,
        memo=memo if payee and memo != payee else "",
        category=record["CATEGORY"] or (record["SIC"] if record["SIC"].strip("0") else ""),
        bank_id=record["FITID"],
        foreign=_foreign(record, amount, other) if converted and other != currency else None,
        columns={name: tag.text for name, tag in record.fields.items()},
    )


def _foreign(record: _Record, amount: Decimal, currency: str | None) -> Amount | None:
    text = record["CURRATE"].replace(",", ".")
    if not currency or not re.fullmatch(r"[0-9]{0,6}\.?[0-9]{1,20}", text):
        return None
    if (rate := Decimal(text)) == 1 or rate < Decimal("1e-6"):
        return None
    places = 0 if currency in values.WHOLE_CURRENCIES else 2
    return Amount(round(amount / rate, places), currency)


def _check_signs(part: Part, statement: _Record, document: Document) -> None:
    """The amount's sign rules, unless the bank plainly wrote none."""
    kinds = [row.columns.get("TRNTYPE", "").upper() for row in part.rows]
    debits = [row.amount for row, kind in zip(part.rows, kinds, strict=True) if kind in _OUTGOING]
    if not any(debits) or min(debits) < 0:
        return
    if any(row.amount < 0 for row in part.rows) or not _INCOMING.intersection(kinds):
        part.warnings.append(
            "Every debit has a positive amount. If that is wrong, use --sign flip."
        )
        return
    outgoing = _USUALLY_OUTGOING | ({"PAYMENT"} if statement.start.name not in _CARDS else set())
    for position, (row, kind) in enumerate(zip(part.rows, kinds, strict=True)):
        if kind in outgoing:
            foreign = row.foreign and Amount(-row.foreign.number, row.foreign.currency)
            part.rows[position] = replace(row, amount=-row.amount, foreign=foreign)
        elif kind not in _INCOMING and kind != "INT" and row.amount:
            problem = "the file's amounts have no signs, and this TRNTYPE gives no direction"
            document.problems.append((row.line, problem))
    part.assumptions.append("Amounts have no signs, so TRNTYPE gives their direction.")


def _close(part: Part, statement: _Record, mark: str | None, made: values.Moment | None) -> None:
    """LEDGERBAL is often the balance on the day of the download, whatever the period."""
    as_of = values.moment(statement["LEDGERBAL.DTASOF"])
    try:
        balance = values.amount("BALAMT", statement["LEDGERBAL.BALAMT"], mark)
    except BadValueError as problem:
        if statement["LEDGERBAL.BALAMT"]:
            part.warnings.append(f"The balance is not used: {problem}.")
        return
    end = values.moment(statement["DTEND"])
    newest = max((row.date for row in part.rows), default=None)
    listed_to = max(filter(None, [end and end.date, newest]), default=None)
    if not as_of or not listed_to:
        return
    # A download "up to yesterday" has today's balance, and banks post overnight.
    if as_of.date > listed_to + _DAY:
        part.assumptions.append(
            f"The balance of {balance:f} is not used: it is from {as_of.date}, "
            f"and the rows end on {listed_to}."
        )
    elif balance > 0 and statement.start.name in _CARDS:
        part.assumptions.append(
            f"The balance of {balance:f} is not used: issuers differ on whether that is owed."
        )
    else:
        part.closing = Balance(balance, as_of.date)
        if end and made and as_of.date <= end.date:
            # The standard excludes the day of DTEND, and many banks include it.
            whole_day = end.time == _END_OF_DAY or (not end.time and newest == end.date)
            last_day = end.date if whole_day else end.date - _DAY
            part.closed_through = min(as_of.date, last_day, made.date - _DAY)
