import pytest

from tests.statements.reading import statement


def texts(content):
    return [row.description for row in statement(content).rows]


def test_a_counterparty_that_is_an_account_number_yields_to_the_name():
    assert texts(
        "Date;Amount;Counterparty;Name;Description\n"
        "2025-03-03;-4,50;;Bakker;Brood\n2025-03-06;-9,00;NL20INGB0001234567;Jan;Huur\n"
    ) == ["Bakker Brood", "Jan Huur"]


def test_the_holders_name_never_stands_in_for_an_empty_counterparty():
    assert texts("Date,Name,Counterparty,Text,Amount\n2025-03-03,SAM LEE,,Fee,-4\n") == ["Fee"]


def test_columns_without_a_header_continue_the_description():
    content = "Date,Amount,Description,,\n2025-03-03,-4,Title: 0042,Place: Bakery,\n"
    assert texts(content) == ["Title: 0042 Place: Bakery"]


def test_small_print_is_no_part_of_the_last_row():
    content = "No,Date,Text,Amount\n1,2025-03-03,Tea,-4\n,,and cake\nLegends used above\n"
    assert texts(content) == ["Tea and cake"]


def test_the_code_after_the_particulars_is_text():
    content = "Details,Particulars,Code,Amount,Date\n4835-1234 Df,,Bakery,-4,2025-03-03\n"
    assert texts(content) == ["4835-1234 Df Bakery"]


def test_all_of_a_new_zealand_payers_fields_are_text_and_no_id():
    header = "Date,Amount,Other Party,Reference,Particulars,Analysis Code\n"
    (row,) = statement(f"{header}2025-03-03,-121.45,AMI,HOM5521964,Policy,Flat\n").rows
    assert (row.description, row.bank_id) == ("AMI Policy Flat HOM5521964", "")


def test_the_words_in_a_reference_column_are_text():
    rows = ["Flat 2 rent", "Bond", "8841-02", "NONREF"]
    content = "".join(f"2025-03-0{n},Ann Lee,{cell},-5\n" for n, cell in enumerate(rows, 1))
    found = statement(f"Date,Counter Party,Reference,Amount\n{content}").rows
    assert [(row.description, row.bank_id) for row in found] == [
        ("Ann Lee Flat 2 rent", ""),
        ("Ann Lee Bond", ""),
        ("Ann Lee", "8841-02"),
        ("Ann Lee", ""),
    ]


@pytest.mark.parametrize("header", ["Amount(in Rs)", "Amount in INR", "Amount (in $)"])
def test_an_amount_in_a_currency_is_not_money_in(header):
    rows = "2025-03-03,Zomato,487.00,\n2025-03-26,BBPS,1445.00,CR\n"
    found = statement(f"Date,Details,{header},BillingAmountSign\n{rows}").rows
    assert [row.amount for row in found] == [-487, 1445]


def test_a_french_wallets_rows_have_their_last_day_and_a_reverted_one_is_left_out():
    found = statement(
        "Type,Date de début,Date de fin,Description,Montant,État,Solde\n"
        "Carte,2026-01-02 12:00:00,2026-01-03 10:00:00,Uber Eats,-20.00,TERMINÉ,189.59\n"
        "Carte,2026-01-03 12:00:00,,Uber Eats,-18.00,RENVOYÉ,\n"
        "Carte,2026-01-14 12:00:00,2026-01-15 12:00:10,SNCF,-30.00,TERMINÉ,159.59\n"
    )
    assert [row.date.day for row in found.rows] == [3, 15] and len(found.left_out) == 1
