"""How a reading is checked, and what is said of one that does not hold."""

import pytest

from ledgertot.model import Check
from ledgertot.support.errors import StatementError
from tests.statements.readers import samples
from tests.statements.reading import amounts, statement, statements

ROWS = "Date,Text,Debit,Credit\n2026-03-01,Kiosk,10.00,\n2026-03-02,Wages,,50.00\n"
RUNNING = "Date,Text,Amount,Balance\n2026-03-01,Kiosk,-10.00,90.00\n2026-03-02,Wages,50.00,140.00\n"
STATUSES = "Date,Text,Amount,Status\n2026-03-01,Kiosk,-10.00,Posted\n"
REPORT = ":20:A\n:25:1\n:34F:EUR0,\n:61:260105D10,00NTRFNONREF\n:86:Kiosk\n"


def summary(count, size):
    debits = f"<TtlDbtNtries><NbOfNtries>{count}</NbOfNtries><Sum>{size}</Sum></TtlDbtNtries>"
    return samples.camt(f"<TxsSummry>{debits}</TxsSummry>", samples.entry("10.00"))


def page(is_last):
    mark = f"<StmtPgntn><LastPgInd>{is_last}</LastPgInd></StmtPgntn>"
    return samples.camt(mark, samples.entry())


@pytest.mark.parametrize(
    ("text", "checks"),
    [
        (ROWS, []),
        (RUNNING, [Check.RUNNING_BALANCE]),
        ("Opening balance,100.00\nClosing balance,140.00\n" + ROWS, [Check.BALANCES]),
        (ROWS + "Total,,10.00,50.00\n", [Check.TOTALS]),
        ("Total debits,10.00\n" + ROWS, []),
        ("Number of transactions: 2\n" + ROWS, [Check.COUNT]),
        (REPORT + ":90D:1EUR10,\n:90C:0EUR0,\n", [Check.TOTALS, Check.COUNT]),
        (summary(1, "10.00"), [Check.TOTALS, Check.COUNT]),
        (page("false") + page("true"), []),
    ],
)
def test_a_reading_says_what_proves_it(text, checks):
    found = statement(text)
    assert (list(found.checks), found.warnings) == (checks, ())


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (ROWS + "Total,,12.00,50.00\n", "total of 12.00"),
        ("Number of transactions: 3\n" + ROWS, "has 3 rows"),
        ("Opening balance,100.00\nClosing balance,150.00\n" + RUNNING, "rows may be missing"),
        (REPORT + ":90D:2EUR15,\n", "2 debits of 15 in all"),
        (summary(1, "11.00"), "1 debits of 11.00"),
        (page("false"), "last page"),
        (ROWS + "2026-03-03,Rent,,11", "line 4: the file may be cut off"),
        (ROWS + '2026-03-03,Rent,,"1,100.00', "cut off inside a quoted cell"),
        ("!Type:Bank\nD2026-03-01\nT-4.50\n^\nD2026-03-02\nT-1", "line 5: the file may be cut off"),
        (RUNNING + "2026-03-03,Kiosk,-1.00,\n", "line 4: the running balance proves all but"),
        ("Date,Text,Amount (cents)\n2026-03-01,Kiosk,-450\n", "seems to be in cents"),
        (STATUSES + "2026-03-02,Rent,-9.00,Queued\n", "line 3: the status 'Queued' is not known"),
        (ROWS + "2026-0", "line 4: the file may be cut off"),
        (ROWS + "2026-03-03,Wages,9.00\n", "line 4: 3 cells"),
        (ROWS + ",,,,2026-03-03,Rent,9.10\n", "in other columns"),
        ("2026-02-28,Diner,4.00,\n" + ROWS, "above the header"),
        ("Date,Product,Amount\n" + "2026-03-01,Current,-1\n2026-03-01,Savings,-1\n" * 2, "Product"),
    ],
)
def test_what_does_not_hold_is_warned_of(text, warning):
    assert warning in "\n".join(statement(text).warnings)


@pytest.mark.parametrize(
    "text",
    [
        ROWS + "2026-03-03,Rent,1,250.00,\n",
        ROWS + "2026-03-03,Rent,1,250.00\n",
        ROWS + "2026-03-03,Cheque,1042,80.00,\n",
        ROWS + "2026-03-03,Rent,,80.00,\n",
        RUNNING + "2026-03-03,-5.00,135.00\n",
        ROWS + "2026-03-03,Total\n",
        "Date,Text,Amount,Note\n\n\n2026-03-03,Kiosk,-18,40,\n2026-03-04,Diner,-7,90,\n",
    ],
)
def test_a_line_whose_cells_have_moved_is_refused(text):
    with pytest.raises(StatementError, match="line 4"):
        statement(text)


def test_rows_that_are_all_outside_their_columns_are_no_empty_statement():
    with pytest.raises(StatementError, match="not under their headers"):
        statement(ROWS + ",,,,2026-03-03,Kiosk,9.10\n" * 3)


def test_each_product_with_a_balance_of_its_own_is_an_account():
    savings, current = statements(
        "Product,Date,Text,Amount,Balance\nSavings,2026-03-02,Saved,100.00,100.00\n"
        "Current,2026-03-01,Wages,500.00,500.00\nCurrent,2026-03-02,Saved,-100.00,400.00\n"
    )
    assert (savings.account_number, savings.closing_balance, savings.checks) == ("Savings", 100, ())
    assert (current.closing_balance, current.checks) == (400, (Check.RUNNING_BALANCE,))


def test_a_balance_before_each_row_proves_the_rows_too():
    found = statement(
        "Date,Text,Balance,Amount\n2026-03-01,Kiosk,100.00,-10.00\n"
        "2026-03-02,Wages,90.00,50.00\n2026-03-03,Diner,140.00,-5.00\n"
    )
    assert (found.opening_balance, found.closing_balance) == (100, 135)
    assert (found.checks, found.warnings) == ((Check.RUNNING_BALANCE,), ())


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("CAD$,USD$", ["-10.00,", ",-3.00", "-5.00,"]),
        ("Amount (CAD),Amount (USD)", ["-10.00,0.00", "0.00,-3.00", "-5.00,0.00"]),
        ("Debit CAD,Credit CAD,Debit USD,Credit USD", ["10.00,,,", ",,3.00,", "5.00,,,"]),
    ],
)
def test_a_row_has_the_currency_of_the_column_that_it_fills(header, cells):
    lines = (f"2026-03-0{day},Kiosk,{each}\n" for day, each in enumerate(cells, 1))
    rows = statement(f"Date,Text,{header}\n{''.join(lines)}Total,,-15.00,-3.00\n").rows
    assert [(row.amount, row.currency) for row in rows] == [(-10, "CAD"), (-3, "USD"), (-5, "CAD")]


@pytest.mark.parametrize("header", ["Date,Text,CAD$", "Tarehe,Maelezo,Kiasi"])
def test_a_damaged_first_row_under_unknown_headers_is_reported(header):
    with pytest.raises(StatementError, match="line 2"):
        statement(f"{header}\n2026-03-01,Kiosk,oops\n" + "2026-03-02,Diner,-4.00\n" * 3)


def test_each_section_has_the_account_and_currency_of_its_title():
    first, second = statements(
        f"Account,11112222\nCurrency,EUR\n{RUNNING}\nAccount,33334444\nCurrency,USD\n{RUNNING}"
        "Date,Text,Amount,Balance\n2026-03-03,Diner,-5.00,135.00\n"
    )
    assert (first.account_number, first.currency, first.closing_balance) == ("11112222", "EUR", 140)
    assert (second.account_number, second.currency) == ("33334444", "USD")
    assert (second.closing_balance, second.warnings) == (135, ())


def test_a_missing_row_is_no_second_account():
    found = statement(
        "Branch,Date,Text,Amount,Balance\nNorth,2026-03-01,Kiosk,-1.00,99.00\n"
        "South,2026-03-03,Diner,-2.00,90.00\nSouth,2026-03-04,Diner,-3.00,87.00\n"
    )
    assert "may be missing" in found.warnings[0]


@pytest.mark.parametrize(("closing", "amount"), [("110,00", "10.00"), ("90,00", "-10.00")])
def test_the_balances_say_what_a_minus_in_mt940_means(closing, amount):
    entry = ":61:260105D-10,00NTRFNONREF"
    assert amounts(samples.mt940(entry, closing=f"C260131EUR{closing}")) == [amount]
    with pytest.raises(StatementError, match="do not show which way"):
        statement(samples.mt940(entry, closing="C260131EUR1,00"))


def test_a_declared_code_page_outweighs_bytes_that_are_utf8_by_chance():
    text = samples.ofx(samples.transaction(more="<NAME>CAFÉ’S"))
    assert statement(text.encode("cp1252")).rows[0].description == "CAFÉ’S"
    assert statement(text.encode()).rows[0].description == "CAFÉ’S"


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp852", "Opłata za kartę, Łódź"), ("cp1254", "Şişli Yapı Market")]
)
def test_an_encoding_that_is_guessed_is_warned_of(encoding, name):
    found = statement(samples.mt940(":61:260105D10,00NTRFNONREF", f":86:{name}").encode(encoding))
    assert found.rows[0].description == name
    assert f"{encoding} is a guess" in found.warnings[0]


@pytest.mark.parametrize("unclosed", ["<a ", '<a b="', "<!--", "<![", "</", "<script>"])
def test_unclosed_tags_are_scanned_once(unclosed):
    rows = "<table><tr><td>Date<td>Amount<tr><td>2026-03-01<td>-5</table>"
    assert amounts(rows + unclosed * 50_000) == ["-5"]


def test_a_line_of_too_many_cells_is_refused_before_it_is_split():
    with pytest.raises(StatementError, match="10,000,000 cells"):
        statement(ROWS + "," * 10**7)


DAILY = """data;lançamento;valor;saldo
31/08/2026;SALDO ANTERIOR;;1.000,00
14/09/2026;TARIFA;-39,90;
14/09/2026;SALDO DO DIA;;960,10
15/09/2026;SALARIO;500,00;
15/09/2026;ALUGUEL;-200,00;
15/09/2026;SDO CTA/APL AUTOMATICAS;;1.260,10
"""


def test_the_last_days_balance_closes_a_statement():
    found = statement(DAILY)
    assert (found.checks, str(found.closing_balance)) == ((Check.BALANCES,), "1260.10")
    assert "rows may be missing" in statement(DAILY.replace("-200,00", "-20,00")).warnings[0]


def test_a_days_balance_says_nothing_of_later_rows():
    found = statement(f"{DAILY}16/09/2026;FARMACIA;-12,00;\n")
    assert (found.checks, found.closing_balance, found.warnings) == ((), None, ())


def test_a_footer_with_the_closing_balance_is_no_cause_for_a_warning():
    text = (
        "Date,Note,Amount,Fee,Beginning Balance,Ending Balance\n,,,,5.00,\n"
        "2026-03-01,Kiosk,-2.00,0.00,,\n,,,0.00,,3.00\n"
    )
    assert (statement(text).checks, statement(text).warnings) == ((Check.BALANCES,), ())


def test_two_balances_of_one_day_close_nothing():
    found = statement(f"{DAILY}15/09/2026;SALDO DO DIA;;1,00\n")
    assert (found.closing_balance, found.warnings) == (None, ())
