import re
from decimal import Decimal

import pytest

from ledgertot.model import Amount
from ledgertot.support.errors import StatementError
from tests.statements.readers.samples import (
    amounts,
    balance,
    camt,
    dates,
    details,
    entry,
    only,
    read,
)

PARTIES = "<RltdPties><Dbtr><Nm>Me</Nm></Dbtr><Cdtr><Pty><Nm>Baker</Nm></Pty></Cdtr></RltdPties>"
BALANCES = balance("PRCD", "5.00", "2025-12-31") + balance("CLBD", "5.00", way="DBIT")


def payment(amount, name, more=""):
    return (
        f'<AmtDtls><TxAmt><Amt Ccy="EUR">{amount}</Amt></TxAmt></AmtDtls>{more}'
        f"<RltdPties><Cdtr><Nm>{name}</Nm></Cdtr></RltdPties>"
    )


def test_a_statement_that_adds_up():
    text = "<RmtInf><Ustrd>Bread</Ustrd><Ustrd>and cake</Ustrd></RmtInf>"
    statement = only(
        camt(BALANCES, entry(more="<AcctSvcrRef>R1</AcctSvcrRef>" + details(PARTIES + text)))
    )
    (row,) = statement.rows
    assert (row.line, row.amount, row.currency, row.bank_id) == (4, -10, "EUR", "R1")
    assert (row.payee, row.memo) == ("Baker", "Bread and cake")
    assert (statement.opening_balance, statement.closing_balance) == (5, -5)
    assert str(statement.closed_through) == "2026-01-31"


def test_an_entrys_position_is_no_reference():
    own = details("<Refs><AcctSvcrRef>R2</AcctSvcrRef></Refs>")
    entries = entry(more="<NtryRef>1</NtryRef>"), entry(more=f"<NtryRef>2</NtryRef>{own}")
    assert [row.bank_id for row in only(camt(*entries)).rows] == ["", "R2"]


def test_a_statement_made_during_the_day_of_its_last_row_does_not_close_it():
    statement = only(camt(BALANCES, entry(date="<Dt>2026-01-31</Dt>"), made="2026-01-31"))
    assert (statement.closing_balance, statement.closed_through) == (-5, None)


def test_a_reversal_keeps_its_sign_and_its_other_party():
    (row,) = only(camt(entry(way="CRDT", more="<RvslInd>true</RvslInd>" + details(PARTIES)))).rows
    assert (row.amount, row.payee) == (10, "Baker")


def test_a_batch_is_split_only_when_its_payments_add_up():
    refund = payment("1.00", "C", "<CdtDbtInd>CRDT</CdtDbtInd>")
    batch = "<NtryRef>N</NtryRef>" + details(payment("4.00", "A"), payment("7.00", "B"), refund)
    split = only(camt(entry(more=batch)))
    assert amounts(split) == ["-4.00", "-7.00", "1.00"]
    assert [(row.payee, row.bank_id) for row in split.rows[:2]] == [("A", "N/1"), ("B", "N/2")]
    (whole,) = only(camt(entry("12.00", more=batch))).rows
    assert (whole.amount, whole.description) == (-12, "A B C")


def test_foreign_amount_fee_and_category():
    card = (
        '<AmtDtls><InstdAmt><Amt Ccy="USD">11.00</Amt></InstdAmt></AmtDtls>'
        '<Chrgs><Rcrd><Amt Ccy="EUR">0.30</Amt><ChrgInclInd>true</ChrgInclInd></Rcrd></Chrgs>'
        "<CardTx><MrchntCtgyCd>5462</MrchntCtgyCd></CardTx>"
    )
    (row,) = only(camt(entry(more=details(card)))).rows
    assert (row.amount, row.foreign) == (-10, Amount(Decimal("-11.00"), "USD"))
    assert (row.fee, row.category) == (Decimal("0.30"), "5462")


def test_unbooked_entries_are_left_out():
    statement = only(camt(entry(status="<Cd>PDNG</Cd>", date=""), entry(status="INFO"), entry()))
    assert [(row.index, row.line) for row in statement.rows] == [(0, 6)]
    assert [each.line for each in statement.left_out] == [4, 5]
    assert [each.size for each in statement.pending] == [abs(statement.rows[0].amount)]


def test_dates_are_as_written_and_fall_back_on_the_value_date():
    late = entry(date="<DtTm>2026-01-05T23:30:00-08:00</DtTm>")
    assert dates(only(camt(late, entry(date="")))) == ["2026-01-05", "2026-01-07"]


def test_prefixes_reports_notifications_and_joined_documents():
    text = camt(entry())
    prefixed = re.sub(r"<(/?)(?=[A-Z])", r"<\1c:", text).replace("xmlns=", "xmlns:c=")
    report = text.replace("BkToCstmrStmt", "BkToCstmrAcctRpt").replace("Stmt>", "Rpt>")
    notice = text.replace("BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn").replace("Stmt>", "Ntfctn>")
    for variant in (prefixed, report, notice):
        assert amounts(only(variant)) == ["-10.00"]
    joined = read(text + camt(entry("2"), iban="DE99") + camt(entry("3")))
    assert list(map(amounts, joined)) == [["-10.00", "-3"], ["-2"]]


def test_all_bad_rows_are_reported_together():
    bad = entry("1,5"), entry(way=""), entry(date="<Dt>2026-02-30</Dt>"), entry("-1", "CRDT")
    with pytest.raises(StatementError, match=r"(?s)4 fields.*line 4.*line 5.*line 6.*line 7"):
        read(camt(*bad))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (camt("<a>" * 100 + "</a>" * 100), "nested more than 64"),
        (camt("&a;").replace("?>", '?><!DOCTYPE d [<!ENTITY a "aaaa">]>'), "entities"),
        (camt(entry(), "<Ntry></Amt>"), "file:5: the XML is damaged"),
    ],
)
def test_bad_xml_is_refused(text, message):
    with pytest.raises(StatementError, match=message):
        read(text)
