"""OFX and QFX, versions 1 and 2: rows and balances from the records that `ofx_records` reads."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal
from functools import partial
from typing import NamedTuple

from ledgertot.model import Amount, LeftOut, Pending, Row
from ledgertot.statements.decoding import peek_ascii
from ledgertot.statements.readers.ofx_records import OfxRecord, read_records
from ledgertot.statements.readers.standards import (
    BadValueError,
    StandardDocument,
    StatedBalance,
    StatementPart,
    describe,
    join_texts,
    read_standard,
)
from ledgertot.statements.readings import Readings
from ledgertot.statements.statement_file import StatementFile
from ledgertot.statements.trades import ofx as investing
from ledgertot.statements.values.amounts import RawAmount, parse_amount
from ledgertot.statements.values.currencies import has_no_cents, has_thousandths, iso_code
from ledgertot.statements.values.dates import make_date
from ledgertot.statements.values.references import bank_reference
from ledgertot.support.errors import StatementError
from ledgertot.support.text import printable

# It must start a line or be in XML, so that a CSV file which quotes it is not taken for OFX.
_SIGNATURE = r"(?im:^[ \t]*(OFXHEADER[ \t]*:|<\?OFX\s|<OFX>)|\A<(?s:.*?)<(\?|\w+:)?OFX[\s>])"
_CARDS = frozenset({"CCSTMTRS", "CCACCTFROM"})
_OUTGOING = frozenset({"DEBIT", "CHECK", "FEE", "SRVCHG", "DIRECTDEBIT", "CASH"})
_USUALLY_OUTGOING = _OUTGOING | {"POS", "ATM", "REPEATPMT"}
_INCOMING = frozenset({"CREDIT", "DEP", "DIRECTDEP", "DIV"})
_BALANCE_ROW = re.compile(
    r"s ?a ?l ?d ?o( (anterior|do dia|final|inicial|total dispon.vel dia))?"
    r"|(opening|closing|beginning|ending) balance",
    re.IGNORECASE,
)
# No real exchange rate is smaller, and dividing by a smaller one would give an absurd amount.
_LEAST_RATE = Decimal("1e-6")
_MIDNIGHT, _END_OF_DAY = "0000", "2359"
_DAY = dt.timedelta(1)

_MOMENT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ]?(\d\d):?(\d\d)[\d:.]*)?(?!\d).*", re.ASCII)
_SPACING = str.maketrans({"−": "-", "–": "-", " ": None, "'": None, "’": None})
_SIGNED = re.compile(r"([+-]?)(?:R?\$|[€£])?([+-]?)([0-9.,]{1,40})(-?)")
# Some banks pad amounts with more zeros than an amount may have digits.
_PADDING = re.compile(r"^0+(?=[0-9]{18})")
# As the standard writes nearly every amount; no other reading of it is possible.
_USUAL = re.compile(r"-?[0-9]{1,15}\.[0-9]{2}")


class _OfxMoment(NamedTuple):
    """A date with its time of day, as OFX writes them in one field."""

    date: dt.date
    time: str
    """HHMM, or empty."""

    @property
    def has_time(self) -> bool:
        """Many banks write midnight where they mean only the day."""
        return self.time not in ("", _MIDNIGHT)


def sniff(data: bytes) -> bool:
    head = peek_ascii(data)
    return "OFX" in head.upper() and bool(re.search(_SIGNATURE, head))


def read(file: StatementFile) -> Readings:
    return read_standard(file, _parse)


def _parse(text: str, name: str) -> StandardDocument:
    document = StandardDocument(name, "OFX")
    if re.search(r"<!(?:ENTITY\s|DOCTYPE[^<>\[]*\[)", text):
        raise StatementError(
            "the file defines XML entities, which no bank does",
            where=name,
            hint="Download it again from the bank.",
        )
    envelope, statements = read_records(text, document)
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


def _part(statement: OfxRecord, envelope: OfxRecord, document: StandardDocument) -> StatementPart:
    part = StatementPart(statement.line, statement["ACCTID"] or statement["LOANACCTID"])
    part.currency = iso_code(statement["CURDEF"])
    texts = [statement["LEDGERBAL.BALAMT"], *(each["TRNAMT"] for each in statement.transactions)]
    texts += filter(None, (each["TOTAL"] for each in statement.transactions))
    mark = _decimal_mark(texts, part.currency)
    broker = investing.Investments(envelope.listed, partial(_amount, mark=mark or "point"), _day)
    corrected = {bank_reference(each["CORRECTFITID"]) for each in statement.transactions} - {""}
    for record in statement.transactions:
        if reason := _why_left_out(record, corrected):
            text = join_texts([record["NAME"], record["MEMO"], record["TRNAMT"]])
            part.left_out.append(LeftOut(record.line, text, reason))
            if reason == "pending":
                day = _day(record["DTTRAN"] or record["DTPOSTED"] or record["DTUSER"])
                part.leave_open(day)
                with suppress(BadValueError):
                    part.pending.append(Pending(day, abs(_amount("", record["TRNAMT"], mark))))
            elif bank_reference(record["CORRECTFITID"]):
                # A correction that is itself corrected still does away with the row that it names.
                part.deletions += _deletion(record, part.currency, mark, document.name)
        elif record.kind in investing.ACTIVITIES:
            part.rows += _trade(record, broker, part.currency, document)
        elif row := _row(record, part.currency, mark, document):
            part.rows.append(
                investing.as_brokers_row(row) if statement.kind == "INVSTMTRS" else row
            )
            if "DTPOSTED" not in record:
                part.leave_open(dt.date.min)
    if part.currency is None and len(currencies := {row.currency for row in part.rows}) == 1:
        part.currency = currencies.pop()
    _check_signs(part, statement, document)
    _note_currencies(part)
    _close(part, statement, mark, _moment(envelope["DTSERVER"]))
    if statement.kind == "INVSTMTRS":
        part.rows[:] = investing.with_fees_in_units(part.rows)
        broker.close(part, statement, statement.listed)
    return part


def _trade(
    record: OfxRecord,
    broker: investing.Investments,
    currency: str | None,
    document: StandardDocument,
) -> Iterator[Row]:
    if "ORIGCURRENCY" not in record:
        currency = iso_code(record["CURSYM"]) or currency
    try:
        if not (day := _day(record["DTTRADE"])):
            raise BadValueError("DTTRADE", record["DTTRADE"], "a date")
        row = Row(document.name, document.next_index(), record.line, day, "", Decimal(), currency)
        row = replace(row, bank_id=bank_reference(record["FITID"]), columns=dict(record))
        yield broker.completed(row, record.kind, record)
    except BadValueError as problem:
        document.bad_rows.add(record.line, str(problem))


def _why_left_out(record: OfxRecord, corrected: set[str]) -> str:
    if record.kind == "STMTTRNP" or record["TRNTYPE"].upper() == "HOLD":
        return "pending"
    if record.kind in investing.JOURNALS:
        return "a move within the account"
    if "CORRECTACTION" in record and record["CORRECTACTION"].upper() == "DELETE":
        return f"withdraws the transaction {record['CORRECTFITID']}"
    if record["FITID"] in corrected and record["FITID"] != record["CORRECTFITID"]:
        return "corrected by another row"
    if _BALANCE_ROW.fullmatch(join_texts([record["NAME"], record["MEMO"]])):
        # A new account's first deposit can have that name too, but then it has an id.
        is_deposit = record["FITID"] and "balance" in (record["NAME"] + record["MEMO"]).lower()
        return "" if is_deposit else "a balance, not a transaction"
    return ""


def _row(
    record: OfxRecord, currency: str | None, mark: str | None, document: StandardDocument
) -> Row | None:
    date_tag = "DTUSER" if "DTPOSTED" not in record and "DTUSER" in record else "DTPOSTED"
    if not (posted := _day(record[date_tag])):
        problem = BadValueError(date_tag, record[date_tag], "a date")
        document.bad_rows.add(record.lines.get(date_tag, record.line), str(problem))
    try:
        amount = _amount("TRNAMT", record["TRNAMT"], mark)
    except BadValueError as problem:
        document.bad_rows.add(record.lines.get("TRNAMT", record.line), str(problem))
        return None
    if not posted:
        return None
    payee, memo = record["NAME"], record["MEMO"]
    if "EXTDNAME" in record:
        payee = describe(payee, record["EXTDNAME"])
    other = iso_code(record["CURSYM"]) if "CURSYM" in record else None
    # ORIGCURRENCY says that the bank converted the amount; CURRENCY says that it did not.
    converted = "ORIGCURRENCY" in record
    foreign = _foreign(record, amount, other) if converted and other != currency else None
    if currency and other and other != currency and not converted:
        if rate := _rate(record):
            foreign, amount = Amount(amount, other), _rounded(amount * rate, currency)
        else:
            currency = other
    return Row(
        document.name,
        document.next_index(),
        record.line,
        posted,
        describe(payee, memo) or _last_resort(record),
        amount,
        currency if converted else currency or other,
        payee=payee,
        memo=memo if payee and memo != payee else "",
        category=record["CATEGORY"] or (record["SIC"] if record["SIC"].strip("0") else ""),
        bank_id=bank_reference(record["FITID"]),
        corrects=bank_reference(record["CORRECTFITID"]),
        foreign=foreign,
        columns=dict(record),
    )


def _deletion(record: OfxRecord, currency: str | None, mark: str | None, name: str) -> list[Row]:
    """The row that withdraws another, if it can be read. It takes no index and raises no error."""
    row = _row(record, currency, mark, StandardDocument(name, "OFX"))
    return [replace(row, deletes=True)] if row else []


def _last_resort(record: OfxRecord) -> str:
    """A description for a transaction that has neither a name nor a memo."""
    return f"CHECK {record['CHECKNUM']}" if record["CHECKNUM"].strip("0") else record["TRNTYPE"]


def _foreign(record: OfxRecord, amount: Decimal, currency: str | None) -> Amount | None:
    """The amount before conversion, computed from the rate since OFX does not state it."""
    rate = _rate(record)
    return Amount(_rounded(amount / rate, currency), currency) if currency and rate else None


def _rate(record: OfxRecord) -> Decimal | None:
    """What one unit of the row's other currency is in the statement's. Banks write 1 for none."""
    text = record["CURRATE"].replace(",", ".")
    if not re.fullmatch(r"[0-9]{0,6}\.[0-9]{1,20}|[0-9]{1,6}", text):
        return None
    return rate if (rate := Decimal(text)) != 1 and rate >= _LEAST_RATE else None


def _rounded(number: Decimal, currency: str) -> Decimal:
    places = 0 if has_no_cents(currency) else 3 if has_thousandths(currency) else 2
    return number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _note_currencies(part: StatementPart) -> None:
    """Warn of the rows that the bank did not convert, since their true amounts are not known."""
    for row in part.rows:
        if row.foreign and "ORIGCURRENCY" not in row.columns:
            part.warnings.append(
                f"line {row.line}: the file gives only {row.foreign} and a rate, so "
                f"{row.amount:f} {row.currency} is computed; compare it with the bank's figure"
            )
        elif part.currency and row.currency != part.currency:
            part.warnings.append(
                f"line {row.line}: the amount is in {row.currency}, and no rate says what that "
                f"is in the account's {part.currency}"
            )


def _check_signs(part: StatementPart, statement: OfxRecord, document: StandardDocument) -> None:
    """Take the directions from TRNTYPE if the bank wrote no signs; otherwise the signs hold."""
    kinds = [row.columns.get("TRNTYPE", "").upper() for row in part.rows]
    debits = [row.amount for row, kind in zip(part.rows, kinds, strict=True) if kind in _OUTGOING]
    if not any(debits) or min(debits) < 0:
        return
    if any(row.amount < 0 for row in part.rows) or not _INCOMING.intersection(kinds):
        part.warnings.append(
            "Every debit has a positive amount. If that is wrong, use --sign flip."
        )
        return
    outgoing = _USUALLY_OUTGOING | ({"PAYMENT"} if statement.kind not in _CARDS else set())
    for position, (row, kind) in enumerate(zip(part.rows, kinds, strict=True)):
        if kind in outgoing:
            part.rows[position] = row.flipped()
        elif kind not in _INCOMING and kind != "INT" and row.amount:
            problem = "the file's amounts have no signs, and this TRNTYPE gives no direction"
            document.bad_rows.add(row.line, problem)
    part.assumptions.append("Amounts have no signs, so TRNTYPE gives their direction.")


def _close(
    part: StatementPart, statement: OfxRecord, mark: str | None, made: _OfxMoment | None
) -> None:
    """Set the closing balance from LEDGERBAL, if it is the balance at the end of the rows.

    Banks often give the balance on the day of the download instead, whatever the period.
    """
    as_of = _moment(statement["LEDGERBAL.DTASOF"])
    try:
        balance = _amount("BALAMT", statement["LEDGERBAL.BALAMT"], mark)
    except BadValueError as problem:
        if statement["LEDGERBAL.BALAMT"]:
            part.warnings.append(f"The balance is not used: {problem}.")
        return
    end = _moment(statement["DTEND"])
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
    elif balance > 0 and statement.kind in _CARDS:
        part.assumptions.append(
            f"The balance of {balance:f} is not used: issuers differ on whether that is owed."
        )
    else:
        part.closing = StatedBalance(balance, as_of.date)
        if not _is_at_end_of_rows(as_of, end, made, part.rows):
            part.closing_is_unproved = True
            part.assumptions.append(
                f"The balance of {balance:f} may be from another time than the end of the rows, "
                "so it is used only if the ledger agrees with it."
            )
        if end and made and as_of.date <= end.date:
            # The standard excludes the day of DTEND, and many banks include it.
            whole_day = end.time == _END_OF_DAY or (not end.time and newest == end.date)
            last_day = end.date if whole_day else end.date - _DAY
            part.closed_through = min(as_of.date, last_day, made.date - _DAY)


def _is_at_end_of_rows(
    as_of: _OfxMoment, end: _OfxMoment | None, made: _OfxMoment | None, rows: list[Row]
) -> bool:
    """Whether the balance is from after the last row, and from no later than the list reaches."""
    posted = filter(None, (_moment(row.columns.get("DTPOSTED", "")) for row in rows))
    newest = max(posted, default=None)
    if as_of.has_time and newest and as_of < newest:
        return False
    if not end or (newest and newest.date > end.date):
        return not newest or as_of.date <= newest.date
    if as_of.date != end.date:
        is_midnight = as_of == (end.date + _DAY, _MIDNIGHT) and end.time == _END_OF_DAY
        return as_of.date < end.date or is_midnight
    if not end.has_time:
        # The standard excludes the day of DTEND. A row of that day shows that this bank does not.
        return not as_of.has_time or bool(newest and newest.date == end.date)
    latest = as_of if as_of.has_time else _OfxMoment(as_of.date, _END_OF_DAY)
    return min(latest, made if made and made.has_time else latest) <= end


def _day(text: str) -> dt.date | None:
    """The day as the bank wrote it. Applying the time zone would move rows to another day."""
    found = _MOMENT.fullmatch(text)
    return found and make_date(int(found[1]), int(found[2]), int(found[3]))


def _moment(text: str) -> _OfxMoment | None:
    found, date = _MOMENT.fullmatch(text), _day(text)
    return _OfxMoment(date, (found[4] or "") + (found[5] or "")) if found and date else None


def _decimal_mark(texts: Iterable[str], currency: str | None) -> str | None:
    """The statement's decimal mark, or None when "1,234" is all that there is to go by."""
    votes: Counter[tuple[str, ...]] = Counter()
    has_comma = False
    for text in texts:
        if _USUAL.fullmatch(text):
            votes["point",] += 1
        elif raw := _raw_amount(text):
            votes[raw.marks] += 1
            has_comma |= "," in text
    if votes["point",] or votes["comma",]:
        return "comma" if votes["comma",] > votes["point",] else "point"
    if has_no_cents(currency or ""):
        return "point" if has_comma else None
    if not has_comma:
        return "point"
    return "comma" if has_thousandths(currency or "") else None


def _raw_amount(text: str) -> RawAmount | None:
    """Stricter than a table's cell: one sign at most, and no brackets, exponent, CR or DR."""
    if not (found := _SIGNED.fullmatch(text.translate(_SPACING))):
        return None
    signs = found[1] + found[2] + found[4]
    raw = parse_amount(_PADDING.sub("", found[3]))
    return raw._replace(negative=signs == "-") if raw and len(signs) < 2 else None


def _amount(label: str, text: str, mark: str | None) -> Decimal:
    if _USUAL.fullmatch(text):
        return Decimal(text) + 0  # Adding zero turns "-0.00" into "0.00".
    if not (raw := _raw_amount(text)):
        raise BadValueError(label, text, "an amount")
    if mark is None and not raw.digits.isdigit() and len(raw.marks) > 1:
        raise BadValueError(label, text, "clear about decimals and thousands")
    # Some banks write rows with one mark and balances with the other; "12,50" can only be 12.50.
    number = raw.value(mark if mark and raw.fits(mark) else raw.marks[0])
    # Zeros beyond the cents are padding, and would become decimal places in the ledger.
    whole, _, decimals = f"{number:f}".partition(".")
    return Decimal(f"{whole}.{decimals[:2]}{decimals[2:].rstrip('0')}")
