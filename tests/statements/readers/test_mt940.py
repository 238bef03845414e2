import random
from decimal import Decimal

import mt940 as library
import pytest

from ledgertot.model import Amount
from ledgertot.support.errors import StatementError
from tests.statements.readers.samples import amounts, dates, mt940, only, read

ROW = ":61:2601050105D10,00NTRFNONREF//B77"


def test_a_statement_that_adds_up():
    statement = only(mt940(ROW, ":86:Rent"))
    (row,) = statement.rows
    assert (row.line, row.amount, row.currency, row.bank_id) == (5, -10, "EUR", "B77")
    assert (statement.opening_balance, statement.closing_balance) == (100, 90)
    assert str(statement.closed_through) == "2026-01-30"
    assert statement.account_number == "10020030/1234567"


@pytest.mark.parametrize(
    ("field", "date", "amount"),
    [
        ("2512310102D9,N192NONREF", "2026-01-02", "-9"),
        ("2601021231CR300,NTRFX", "2025-12-31", "300"),
        ("2602300302DR6,00N024", "2026-03-02", "-6.00"),
        ("240230D6,00N024", "2024-02-29", "-6.00"),
        ("260105    DD212,39NMSCNONREF//", "2026-01-05", "-212.39"),
        ("2601050105RCR204,88NRTINONREF", "2026-01-05", "-204.88"),
        ("2601050105RD1,5NRTI", "2026-01-05", "1.5"),
        ("260105C500NTRF29-07-2014 10:05", "2026-01-05", "500"),
        ("260105D000000001213,28N0440121470966", "2026-01-05", "-1213.28"),
        ("260105DF2402,00S   X", "2026-01-05", "-2402.00"),
        ("260105C\n12.50FTRF", "2026-01-05", "12.50"),
        ("991231C1,00NTRF", "1999-12-31", "1.00"),
    ],
)
def test_statement_lines(field, date, amount):
    statement = only(mt940(f":61:{field}"))
    assert (dates(statement), amounts(statement)) == ([date], [amount])


@pytest.mark.parametrize(
    ("details", "payee", "description"),
    [
        (
            "105?00LASTSCHRIFT?20EREF+77?21SVWZ+Strom Jan\nuar?32Stadtwerke Beispielstadt Gm?33bH",
            "Stadtwerke Beispielstadt GmbH",
            "Stadtwerke Beispielstadt GmbH Strom Januar LASTSCHRIFT",
        ),
        ("020~00VE02~20Czynsz~32JAN KOWAL", "JAN KOWAL", "JAN KOWAL Czynsz VE02"),
        (
            "/EREF/1//CNTP/NL01/BANKNL2A/De Bakker/Ede//REMI/USTD//Brood/",
            "De Bakker",
            "De Bakker Brood",
        ),
        ("/TRTP/SEPA/NAME/De Bak\nker/REMI/Brood", "De Bakker", "De Bakker Brood"),
        ("first\n\nsecond\n:86:third", "", "first second third"),
        ("paid at 12\n:20:15 in town", "", "paid at 12 :20:15 in town"),
        ("x" * 63 + " w\nrapped", "", "x" * 63 + " wrapped"),
    ],
)
def test_details(details, payee, description):
    (row,) = only(mt940(ROW, f":86:{details}")).rows
    assert (row.payee, row.description) == (payee, description)


def test_envelopes_and_a_note_after_the_balance():
    body = mt940(ROW, ":86:Rent").replace("\n-\n", "\n:86:Thank you\n-}{5:{CHK:1}}")
    for text in ("{1:F01BANK}{2:O940}{4:" + body, "BANK\n940\n" + body, body.replace("\n", "@@")):
        assert [row.description for row in only(text).rows] == ["Rent"]


def test_an_original_amount():
    (row,) = only(mt940(ROW, "/OCMT/USD11,20/")).rows
    assert row.foreign == Amount(Decimal("-11.20"), "USD")


def test_statements_of_one_account_join_in_either_order():
    later = mt940(":61:260203D5,NTRF", opening="C260131EUR90,", closing="C260228EUR85,")
    for text in (mt940(ROW) + later, later + mt940(ROW)):
        mine, other = read(text + mt940(ROW, number="555EUR"))
        assert (mine.opening_balance, mine.closing_balance, len(mine.rows)) == (100, 85, 2)
        assert (other.account_number, other.rows[0].index) == ("555", 2)


def test_the_day_of_the_closing_balance_is_not_closed():
    later = mt940(":61:260131D5,NTRF", opening="C260131EUR90,", closing="C260228EUR85,")
    assert str(only(mt940(ROW) + later).closed_through) == "2026-02-27"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (mt940(ROW, ROW), "lead to 80.00"),
        (mt940(ROW) + mt940(opening="C260301EUR7,", closing="C260331EUR7,"), "may be missing"),
        (mt940(ROW) * 2, "overlap"),
    ],
)
def test_balances_that_do_not_add_up_are_no_evidence(text, warning):
    statement = only(text)
    assert statement.opening_balance is statement.closing_balance is None
    assert statement.closed_through is None
    assert warning in statement.warnings[0]


def test_an_interim_report_lists_expected_rows():
    statement = only(f":20:X\n:25:1\n:34F:PLN0\n:13D:2601051200+0100\n{ROW}\n:61:260106EC3,NTRF\n")
    assert (amounts(statement), statement.currency) == (["-10.00"], "PLN")
    assert [each.line for each in statement.left_out] == [6]
    assert [(str(each.date), each.size) for each in statement.pending] == [("2026-01-06", 3)]


def test_all_bad_rows_are_reported_together():
    with pytest.raises(StatementError, match=r"(?s)3 fields.*line 5.*line 7.*line 8"):
        read(mt940(":61:261305D1,NTRF", ROW, ":61:260105D1.234,00NTRF", ":61:260105DNTRF"))


def test_agrees_with_the_mt940_library():
    rng = random.Random(1)
    lines = [
        f":61:26{rng.randint(1, 12):02}{rng.randint(1, 28):02}{rng.choice(['C', 'D', 'CR', 'DR'])}"
        f"{rng.randrange(10**6)},{rng.choice(['', '5', '07'])}NTRFREF//B{n}\n:86:row {n}"
        for n in range(200)
    ]
    text = mt940(*lines)
    theirs = [each.data for each in library.parse(text)]
    assert [(row.date, row.amount, row.bank_id) for row in only(text).rows] == [
        (each["date"], each["amount"].amount, each["bank_reference"]) for each in theirs
    ]
