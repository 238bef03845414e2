from decimal import Decimal

import pytest

from ledgertot.model import Amount
from ledgertot.support.errors import StatementError
from tests.statements.readers.samples import (
    amounts,
    dates,
    ofx,
    ofx_file,
    ofx_statement,
    only,
    read,
    transaction,
)


def test_a_row_keeps_its_fields_and_line():
    more = "<FITID>A1\n<SIC>5814\n<NAME>CAFE\n<MEMO>table 4\n<BANKACCTTO><ACCTID>9</BANKACCTTO>"
    statement = only(ofx(transaction(more=more)))
    (row,) = statement.rows
    assert (row.line, row.currency, row.bank_id, row.category) == (8, "USD", "A1", "5814")
    assert (row.payee, row.memo, row.description) == ("CAFE", "table 4", "CAFE table 4")
    assert statement.account_number == "12345678"


def test_version_2_with_a_prefix_comments_and_empty_tags():
    statement = only(
        '<?xml version="1.0"?><!-- <STMTTRN> --><ofx:OFX xmlns:ofx="urn:x"><CCSTMTRS><CURDEF/>'
        "<STMTTRN><DTPOSTED>20260105</DTPOSTED><TRNAMT>-1</TRNAMT><FITID></FITID>"
        "<PAYEE><NAME><![CDATA[A &amp; <B>]]></NAME></PAYEE></STMTTRN></CCSTMTRS></ofx:OFX>"
    )
    assert [(row.description, row.currency) for row in statement.rows] == [("A &amp; <B>", None)]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("B&Q &regards", "B&Q &regards"),
        ("AT&amp;T &#233;&#x20AC;", "AT&T é€"),
        ("1 < 2 <ann@example.com> <Rent> May", "1 < 2 <ann@example.com> <Rent> May"),
        ("bell&#7;&#9999999;", "bell"),
    ],
)
def test_text_stays_text(written, meant):
    assert only(ofx(transaction(more=f"<NAME>{written}"))).rows[0].description == meant


@pytest.mark.parametrize(
    "written",
    ["20260131235959.000[-8:PST]", "20260131000000[+13:NZDT]", "20260131093914:014", "2026-01-31"],
)
def test_the_time_zone_moves_no_date(written):
    assert dates(only(ofx(transaction(date=written)))) == ["2026-01-31"]


@pytest.mark.parametrize(
    ("currency", "written", "meant"),
    [
        ("USD", ["+1,006.60", "-1,200", "-.5"], ["1006.60", "-1200", "-0.5"]),
        ("EUR", ["1.006,60", "-1.200", "1 025,53"], ["1006.60", "-1200", "1025.53"]),
        ("USD", ["-00000001500.0000", "12.50-", "-0.00"], ["-1500.00", "-12.50", "0.00"]),
        ("KRW", ["-4,500"], ["-4500"]),
        ("KWD", ["-4,500"], ["-4.50"]),
    ],
)
def test_the_decimal_mark_is_decided_once(currency, written, meant):
    assert amounts(only(ofx(*map(transaction, written), currency=currency))) == meant


@pytest.mark.parametrize(("currency", "written"), [("EUR", "-1,200"), ("CLP", "-1.200")])
def test_an_amount_that_may_be_a_thousand_times_more_is_refused(currency, written):
    with pytest.raises(StatementError, match="decimals and thousands"):
        read(ofx(transaction(written), currency=currency))


def test_all_bad_rows_are_reported_together():
    with pytest.raises(StatementError) as caught:
        read(ofx(transaction("null"), transaction(), transaction("", date="20260231")))
    assert caught.value.problem.splitlines()[1:] == [
        "  line 11: TRNAMT is not an amount: 'null'",
        "  line 20: TRNAMT is missing",
        "  line 22: DTPOSTED is not a date: '20260231'",
    ]


def test_repeated_ids_and_missing_end_tags_lose_no_row():
    text = ofx(*[transaction(more="<FITID>1")] * 3).replace("</STMTTRN>", "")
    assert len(only(text).rows) == 3


def test_a_lost_start_tag_is_an_error():
    with pytest.raises(StatementError, match="no STMTTRN of its own"):
        read(ofx(transaction(), transaction().removeprefix("<STMTTRN>")))


def test_accounts_are_told_apart_and_joined():
    january, february = transaction("-1"), transaction("-3", "20260205")
    text = ofx_file(
        ofx_statement(january),
        ofx_statement(transaction("-2"), number="9"),
        ofx_statement(february),
    )
    for variant in (text, text.replace("</STMTRS>\n<STMTRS>", "")):
        first, second = read(variant)
        assert [(row.index, row.amount) for row in first.rows] == [(0, -1), (2, -3)]
        assert (second.account_number, second.rows[0].index) == ("9", 1)


def test_pending_corrected_and_balance_rows_are_left_out():
    statement = only(
        ofx(
            transaction("-1", more="<FITID>1"),
            transaction("-2", more="<FITID>2<CORRECTFITID>1<CORRECTACTION>REPLACE"),
            transaction("-3", kind="HOLD"),
            transaction("900", "00021130", "<MEMO>Saldo do dia"),
            "<STMTTRNP><DTTRAN>20260131<TRNAMT>-4<NAME>HOTEL</STMTTRNP>",
        )
    )
    assert amounts(statement) == ["-2"]
    assert statement.rows[0].index == 0
    assert [each.reason.split()[0] for each in statement.left_out] == [
        "corrected",
        "pending",
        "a",
        "pending",
    ]
    assert [each.size for each in statement.pending] == [3, 4]


def test_corrections_name_the_row_that_they_replace_or_delete():
    statement = only(
        ofx(
            transaction("-2", more="<FITID>B<CORRECTFITID>A<CORRECTACTION>REPLACE"),
            transaction("-3", more="<FITID>D<CORRECTFITID>C<CORRECTACTION>DELETE"),
            transaction("-4", more="<FITID>F<CORRECTFITID>E<CORRECTACTION>REPLACE"),
            transaction("-5", more="<FITID>G<CORRECTFITID>F<CORRECTACTION>REPLACE"),
        )
    )
    assert [(row.index, row.corrects, row.deletes) for row in statement.rows] == [
        (0, "A", False),
        (1, "F", False),
    ]
    assert [(row.corrects, row.deletes) for row in statement.deletions] == [
        ("C", True),
        ("E", True),
    ]


def test_a_placeholder_is_no_id_and_corrects_nothing():
    rows = only(ofx(*[transaction("-1", more=f"<FITID>{id_}<CORRECTFITID>0") for id_ in "07"])).rows
    assert [(row.bank_id, row.corrects) for row in rows] == [("", ""), ("7", "")]


def test_types_give_the_direction_only_when_there_are_no_signs():
    debit, credit = transaction("5", kind="DEBIT"), transaction("7", kind="CREDIT")
    unsigned = only(ofx(debit, credit))
    assert amounts(unsigned) == ["-5", "7"]
    assert unsigned.assumptions
    assert amounts(only(ofx(debit, credit, transaction("-1", kind="DEBIT")))) == ["5", "7", "-1"]
    assert only(ofx(debit)).warnings
    with pytest.raises(StatementError, match="no direction"):
        read(ofx(debit, credit, transaction("9", kind="XFER")))


def test_foreign_amounts():
    rate = "<CURRATE>1.25<CURSYM>GBP"
    converted, unconverted = only(
        ofx(
            transaction("-12.50", more=f"<ORIGCURRENCY>{rate}</ORIGCURRENCY>"),
            transaction("-10.00", more=f"<CURRENCY>{rate}</CURRENCY>"),
        )
    ).rows
    assert (converted.currency, converted.foreign) == ("USD", Amount(Decimal("-10.00"), "GBP"))
    assert (unconverted.amount, unconverted.currency) == (Decimal("-12.50"), "USD")
    assert unconverted.foreign == converted.foreign


@pytest.mark.parametrize(("rate", "warning"), [("1.25", "is computed"), ("1", "no rate")])
def test_a_row_that_the_bank_did_not_convert_gets_a_warning(rate, warning):
    found = only(ofx(transaction(more=f"<CURRENCY><CURRATE>{rate}<CURSYM>GBP</CURRENCY>")))
    assert warning in found.warnings[0]


@pytest.mark.parametrize(
    ("end", "as_of", "made", "closing", "through"),
    [
        ("20260131235959", "20260131235959", "20260210", 50, "2026-01-31"),
        ("20260201", "20260201", "20260210", 50, "2026-01-31"),
        ("20260105", "20260105", "20260105", 50, None),
        ("20260131", "20260201", "20260201", 50, None),
        ("20260131", "20260210", "20260210", None, None),
        ("20260131", "20260102", "20260210", None, None),
        ("20260131", "", "20260210", None, None),
    ],
)
def test_the_ledger_balance_counts_only_at_the_end_of_the_rows(end, as_of, made, closing, through):
    part = ofx_statement(transaction(), end=end, balance=("50.00", as_of))
    statement = only(ofx_file(part, made=made))
    assert statement.closing_balance == closing
    assert str(statement.closed_through) == str(through)


def test_a_positive_card_balance_is_no_evidence():
    statement = only(ofx(transaction(), balance=("50.00", "20260131"), tag="CCSTMTRS"))
    assert statement.closing_balance is None


def test_newest_first():
    assert only(ofx(transaction(date="20260109"), transaction())).newest_first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<OFX><STATUS><CODE>15500<SEVERITY>ERROR<MESSAGE>Bad login</STATUS></OFX>", "Bad login"),
        ("<OFX><ACCTINFORS></ACCTINFORS></OFX>", "holds no statement"),
        (ofx("<BUYSTOCK><INVTRAN><FITID>1</INVTRAN></BUYSTOCK>", tag="INVSTMTRS"), "DTTRADE"),
        ('<!DOCTYPE OFX [<!ENTITY a "b">]><OFX>&a;</OFX>', "entities"),
    ],
)
def test_files_without_bank_rows_say_why(text, message):
    with pytest.raises(StatementError, match=message):
        read(text)
