import datetime as dt
import io
import unicodedata
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from ledgertot.config.model import AccountConfig, Config
from ledgertot.identify import bind, take_in
from ledgertot.ledger import load_ledger
from ledgertot.model import Row, Statement
from ledgertot.model.metadata import row_ids
from ledgertot.statements import ReadOptions
from ledgertot.support.errors import AmbiguityError, ConfigError, StatementError, cannot_ask
from tests.statements.readers.samples import ofx, ofx_file, ofx_statement, transaction
from tests.statements.test_containers import workbook

CHECKING, SAVINGS, CARD = "Assets:Checking", "Assets:Savings", "Liabilities:Card"
OPENS = "".join(f"2020-01-01 open {a} USD\n" for a in (CHECKING, SAVINGS, CARD, "Expenses:All"))
SHOPS = ["GROCER", "BAKERY", "PHARMACY", "FUEL STOP", "BOOKSHOP", "CINEMA"]
TWO_ACCOUNTS = ofx_file(
    ofx_statement(transaction(), number="11114471"), ofx_statement(transaction(), number="22229902")
)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ledger(text):
    Path("main.beancount").write_text(text, encoding="utf-8")
    return load_ledger(Path("main.beancount")).snapshot


def booked(date, text, amount, account, other="Expenses:All", meta=""):
    return f'{date} * "{text}"\n  {account}  {amount} USD\n{meta}  {other}\n'


def shopping(month, cents=11, sign="-"):
    return [
        (f"{month}-{13 + n}", f"{shop} #{n}", f"{sign}2{n}.{cents}") for n, shop in enumerate(SHOPS)
    ]


def salary_and_rent(month):
    return [(f"{month}-01", "ACME PAYROLL", "3000.00"), (f"{month}-28", "OAK RENT", "-900.00")]


def household():
    text = OPENS
    for month in (f"2024-{n:02}" for n in range(7, 13)):
        text += "".join(booked(*row, CHECKING) for row in salary_and_rent(month) + shopping(month))
        text += "".join(booked(*row, CARD) for row in shopping(month, 37))
        text += booked(f"{month}-20", "TRANSFER", "-100.00", CHECKING, SAVINGS)
        text += booked(f"{month}-28", "INTEREST", "1.10", SAVINGS)
    return text


def csv(rows, header="Date,Description,Amount"):
    return "\n".join([header, *map(",".join, rows)]) + "\n"


def take(text, *files, accounts=(), config=None, ask=cannot_ask, name="export", **options):
    paths = [f"{name}{'_' * n}.csv" for n in range(len(files))]
    for path, content in zip(paths, files, strict=True):
        Path(path).write_text(content, encoding="utf-8")
    return take_in(paths, accounts, ledger(text), config or Config(), ReadOptions(**options), ask)


def accounts_of(*args, **keywords):
    return [statement.account for statement in take(*args, **keywords)]


def question(*args, **keywords):
    with pytest.raises(AmbiguityError) as caught:
        take(*args, **keywords)
    return caught.value.question


SHOPPING = csv(shopping("2025-01", 52))
ONE_ROW = Statement("s.csv", (Row("s.csv", 0, 2, dt.date(2025, 1, 13), "GROCER", Decimal(-5)),))


def test_flags_pair_with_statements_in_order():
    order = [SAVINGS, CHECKING, CARD]
    statements = take(OPENS, TWO_ACCOUNTS, SHOPPING, accounts=order)
    assert [{(row.account, row.currency) for row in each.rows} for each in statements] == [
        {(name, "USD")} for name in order
    ]
    assert accounts_of(OPENS, SHOPPING, SHOPPING, accounts=[CARD]) == [CARD, CARD]


@pytest.mark.parametrize("accounts", [[CARD], [CARD] * 3])
def test_the_wrong_number_of_flags_lists_the_statements(accounts):
    with pytest.raises(ConfigError, match=r"(?s)for 2 statements.*11114471.*22229902"):
        take(OPENS, TWO_ACCOUNTS, accounts=accounts)


def test_an_idle_account_in_a_download_needs_no_flag():
    text = ofx_file(ofx_statement(number="1"), ofx_statement(transaction()))
    assert accounts_of(OPENS, text, accounts=[CARD]) == [CARD]


@pytest.mark.parametrize(
    ("account", "message"),
    [("Assets:Chekcing", "Did you mean Assets:Checking"), ("Expenses:All", "not an asset")],
)
def test_a_wrong_account(account, message):
    with pytest.raises(ConfigError, match=message):
        bind(ONE_ROW, account, ledger(OPENS), cannot_ask)


def test_the_ledgers_spelling_wins():
    snapshot = ledger("2020-01-01 open Assets:Bank:Café USD\n")
    typed = unicodedata.normalize("NFD", "Assets:Bank:Café")
    assert bind(ONE_ROW, typed, snapshot, cannot_ask).rows[0].account == "Assets:Bank:Café"


def test_rows_outside_the_accounts_life_are_named():
    with pytest.raises(StatementError, match=r"(?s)to 2025-01-16.*2 rows.*line 6.*line 7"):
        take(f"{OPENS}2025-01-16 close {CARD}\n", SHOPPING, accounts=[CARD])


def test_an_automatically_opened_account_takes_older_rows():
    text = 'plugin "beancount.plugins.auto_accounts"\n' + booked("2025-06-01", "x", "-1", CARD)
    assert accounts_of(text, SHOPPING) == [CARD]


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        (f'option "operating_currency" "EUR"\n2020-01-01 open {CARD} KRW\n', "KRW"),
        (f'option "operating_currency" "EUR"\n2020-01-01 open {CARD}\n', "EUR"),
        (
            f'option "operating_currency" "EUR"\n2020-01-01 open {CARD}\n'
            + booked("2024-01-01", "x", "-1", CARD),
            "USD",
        ),
        (f'option "operating_currency" "EUR"\n2020-01-01 open {CARD} CHF,GBP\n', "GBP"),
    ],
)
def test_the_currency_comes_from_the_ledger_or_a_question(text, currency):
    statement = bind(ONE_ROW, CARD, ledger(text), lambda asked: asked.options[-1][0])
    assert statement.currency == statement.rows[0].currency == currency


def test_the_currency_flag_and_a_currency_that_the_account_refuses():
    (statement,) = take(f"2020-01-01 open {CARD}\n", SHOPPING, currency="CHF")
    assert statement.currency == "CHF"
    with pytest.raises(StatementError, match=r"only takes USD.*1 row in EUR"):
        take(OPENS, ofx(transaction(), currency="EUR"), accounts=[CARD])


def test_the_config_goes_by_number_and_then_by_file_name():
    known = AccountConfig(SAVINGS, number="9902"), AccountConfig(CARD, files=("EXP*.csv",))
    found = accounts_of(OPENS, TWO_ACCOUNTS, SHOPPING, config=Config(accounts=known))
    assert found == [CARD, SAVINGS, CARD]


def test_numbers_in_metadata_and_names():
    text = (
        f'{OPENS}2020-01-01 open Assets:X9902\n2020-01-01 open Assets:B\n  iban: "DE00 1111 4471"\n'
    )
    assert accounts_of(text, TWO_ACCOUNTS) == ["Assets:B", "Assets:X9902"]
    (statement,) = take(text, ofx(transaction()), accounts=["Assets:B"])
    assert "not that of Assets:B" in statement.warnings[0]


def test_two_account_numbers_are_not_inferred_to_be_one_account():
    assert "22229902" in question(f"2020-01-01 open {CARD}\n", TWO_ACCOUNTS).text


def test_stored_ids_name_the_account_after_the_user_edited_the_entries():
    (statement,) = take(OPENS, SHOPPING, accounts=[SAVINGS])
    text = household() + "".join(
        booked(row.date, "edited", "-1", SAVINGS, meta=f'    ledgertot-id: "{id_}"\n')
        for row, id_ in zip(statement.rows[:3], row_ids(statement.rows), strict=False)
    )
    assert accounts_of(text, SHOPPING) == [SAVINGS]
    assert not take(text, SHOPPING, accounts=[SAVINGS])[0].warnings
    (again,) = take(text, SHOPPING, accounts=[CARD])
    assert f"imported into {SAVINGS} already" in again.warnings[0]


def test_a_balance_that_continues_the_ledgers():
    text = OPENS + booked("2025-12-01", "x", "512.34", SAVINGS)
    assert accounts_of(text, ofx(transaction("-2.34"), balance=("510.00", "20260131"))) == [SAVINGS]
    assert question(text, ofx(transaction("-2.34"), balance=("-2.34", "20260131")))


MONTH = csv(sorted(salary_and_rent("2025-01") + shopping("2025-01", 52)))


def test_habits_tell_accounts_apart_and_shared_merchants_do_not():
    (statement,) = take(household(), MONTH)
    assert statement.account == CHECKING
    assert any("like its history" in note for note in statement.assumptions)
    asked = question(household(), SHOPPING)
    assert asked.flag == "--account"
    assert {name for name, _ in asked.options[:2]} == {CARD, CHECKING}
    assert accounts_of(household(), SHOPPING, ask=lambda _: CARD) == [CARD]


def test_the_two_ends_of_a_transfer_differ_by_sign():
    rows = [("2025-01-20", "TRANSFER", "100.00"), ("2025-01-28", "INTEREST", "1.20")]
    assert accounts_of(household(), csv(rows)) == [SAVINGS]


def test_a_new_bank_account_may_have_taken_over_but_a_new_loan_has_not():
    assert question(household() + "2024-12-30 open Assets:NewBank\n", MONTH).flag == "--account"
    assert accounts_of(household() + "2024-12-30 open Liabilities:Loan\n", MONTH) == [CHECKING]


def test_a_card_does_not_move_to_a_new_loan():
    names = ["METRO FARE", "KIOSK", "FERRY", "LAUNDRY", "CANTEEN", "NEWSSTAND"]
    past = "".join(
        f'2024-12-{day} * "{name}"\n  {CARD} -2.80 USD\n  Expenses:All\n'
        for name in names
        for day in range(10, 20)
    )
    ledger = f"{household()}{past}2024-12-30 open Liabilities:Loans:Ally\n"
    assert accounts_of(ledger, csv([("2025-01-02", name, "-2.80") for name in names])) == [CARD]


def test_a_closed_accounts_rows_do_not_fall_to_the_runner_up():
    assert question(f"{household()}2024-12-31 close {CHECKING}\n", MONTH).flag == "--account"


@pytest.mark.parametrize("text", [household(), OPENS])
def test_a_card_that_writes_charges_as_positive(text):
    (statement,) = take(text, csv(shopping("2025-01", 52, sign="")), accounts=[CARD])
    assert all(row.amount < 0 for row in statement.rows)
    assert any("--sign flip" in note for note in statement.assumptions)


def test_the_sign_flag_outranks_history():
    (statement,) = take(
        household(), csv(shopping("2025-01", sign="")), accounts=[CARD], sign="keep"
    )
    assert all(row.amount > 0 for row in statement.rows)


def test_two_refunds_flip_nothing():
    (statement,) = take(household(), csv(shopping("2025-01", sign="")[:2]), accounts=[CARD])
    assert all(row.amount > 0 for row in statement.rows)


def test_booked_rows_settle_the_sign():
    rows = shopping("2025-01", 52)
    text = OPENS + "".join(booked(day, "edited", amount, SAVINGS) for day, _, amount in rows)
    (statement,) = take(text, csv(shopping("2025-01", 52, sign="")), accounts=[SAVINGS])
    assert all(row.amount < 0 for row in statement.rows)


@pytest.mark.parametrize(
    ("last_entry", "meant"), [("2024-02-27", "2024-03-10"), ("2024-09-30", "2024-10-03")]
)
def test_the_date_order_continues_the_ledger(last_entry, meant):
    text = OPENS + booked(last_entry, "x", "-1", CARD)
    (statement,) = take(text, csv([("03/10/2024", "GROCER", "-5.00")]), accounts=[CARD])
    assert str(statement.rows[0].date) == meant
    assert any("--date-order" in note for note in statement.assumptions)


def test_a_distant_ledger_leaves_the_date_order_open():
    text = OPENS + booked("2023-01-05", "x", "-1", CARD)
    rows = csv([("03/10/2024", "GROCER", "-5.00")])
    assert question(text, rows, accounts=[CARD]).flag == "--date-order"


def test_booked_rows_settle_the_date_order():
    days = ["2022-01-02", "2022-03-04", "2022-05-06"]
    text = household() + "".join(booked(day, "x", "-7.25", CARD) for day in days)
    rows = csv([(f"{day[8:]}/{day[5:7]}/2022", "GROCER", "-7.25") for day in days])
    (statement,) = take(text, rows, accounts=[CARD])
    assert [str(row.date) for row in statement.rows] == days


def test_rows_are_not_in_the_future(monkeypatch):
    monkeypatch.setattr("ledgertot.identify.doubts._today", lambda: dt.date(2024, 4, 1))
    (statement,) = take(OPENS, csv([("10/03/2024", "GROCER", "-5.00")]), accounts=[CARD])
    assert statement.rows[0].date == dt.date(2024, 3, 10)


def test_a_statement_in_several_currencies_keeps_each_rows():
    rows = replace(ONE_ROW.rows[0], currency="EUR"), replace(ONE_ROW.rows[0], currency="CHF")
    statement = bind(Statement("s", rows), CARD, ledger(f"2020-01-01 open {CARD}\n"), cannot_ask)
    assert (statement.currency, [row.currency for row in statement.rows]) == (None, ["EUR", "CHF"])


def typed_books():
    """Payees and narrations as people type them, beside accounts that get no statements."""
    text = OPENS + "2020-01-01 open Assets:Shares VEA\n2020-01-01 open Assets:Unused USD\n"
    for month in (f"2024-{n:02}" for n in range(7, 13)):
        text += "".join(booked(*row, CHECKING) for row in salary_and_rent(month))
        text += "".join(booked(f"{month}-05", f"BILL {n}", "-9", CHECKING) for n in "ABCDEFGH")
        for day, shop, amount in shopping(month, month[-2:]):
            text += booked(day, f'{shop[:-3].title()}" "With Bill', amount, CARD)
    return text


BANK_MONTH = csv([*salary_and_rent("2025-01"), ("2025-01-05", "BILL A", "-9.00")])
STRANGERS = [(f"2025-02-1{n}", f"STRANGER {name}", "-5.00") for n, name in enumerate("ABCD", 3)]


@pytest.mark.parametrize("form", ["{}", "POS DEBIT {} SPRINGFIELD"])
def test_a_typed_payee_is_found_in_the_banks_text(form):
    rows = [(day, form.format(shop), amount) for day, shop, amount in shopping("2025-01", 52)]
    assert accounts_of(typed_books(), csv(rows)) == [CARD]


def test_a_payee_that_is_the_banks_word_for_every_row_names_no_account():
    text = OPENS + "".join(booked(f"2025-01-0{n}", 'Visa" "', "-9", CHECKING) for n in range(1, 9))
    rows = [(day, f"VISA {shop}", amount) for day, shop, amount in shopping("2025-01", 52)]
    assert question(text, csv(rows)).flag == "--account"


def test_accounts_are_offered_by_their_rows_and_never_for_shares():
    asked = question(typed_books(), csv([("2025-01-13", "GROCER", "-5.00"), *STRANGERS]))
    offered = [name for name, _ in asked.options]
    assert offered[:2] == [CARD, CHECKING]
    assert "Assets:Shares" not in offered


def test_one_overlapping_row_and_familiar_merchants_name_the_account():
    rows = [*salary_and_rent("2025-01")[:1], *shopping("2025-01")]
    (first,) = take(OPENS, csv(rows), accounts=[CHECKING])
    text = OPENS + "".join(
        booked(row.date, row.description, row.amount, CHECKING, meta=f'    ledgertot-id: "{id_}"\n')
        for row, id_ in zip(first.rows, row_ids(first.rows), strict=True)
    )
    later = [*salary_and_rent("2025-02")[:1], shopping("2025-02", 52)[0]]
    assert accounts_of(text, csv([rows[-1], *later])) == [CHECKING]


def test_the_advice_for_several_statements_has_every_flag():
    with pytest.raises(AmbiguityError) as caught:
        take(typed_books(), BANK_MONTH, csv(STRANGERS), SHOPPING)
    assert f"--account {CHECKING} --account ACCOUNT2 --account {CARD}\n" in caught.value.hint
    assert "ACCOUNT2 is for export_.csv (4 rows)" in caught.value.hint


def test_one_flag_is_refused_for_a_file_of_another_account():
    with pytest.raises(ConfigError, match=f"export_.csv seems to be from {CARD}") as caught:
        take(typed_books(), BANK_MONTH, SHOPPING, accounts=[CHECKING])
    assert f"--account {CHECKING} --account {CARD}\n" in caught.value.hint


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ((BANK_MONTH, csv(STRANGERS, "Date,Payee,Amount")), "laid out differently"),
        ((BANK_MONTH, MONTH.replace(".00", ".50")), "different rows for the same days"),
        ([ofx_file(ofx_statement(transaction(), number=n * 8)) for n in "12"], "account numbers"),
    ],
)
def test_one_flag_is_refused_for_files_that_differ(files, reason):
    with pytest.raises(ConfigError, match=f"(?s){reason}.*--account ACCOUNT1 --account ACCOUNT2"):
        take(OPENS, *files, accounts=[CHECKING])
    assert accounts_of(OPENS, *files, accounts=[CHECKING] * 2) == [CHECKING] * 2


def test_one_flag_serves_files_of_one_layout_or_one_history():
    assert accounts_of(OPENS, SHOPPING, csv(STRANGERS), accounts=[CARD]) == [CARD] * 2
    later = csv(shopping("2025-02"), "Date,Payee,Amount")
    assert accounts_of(typed_books(), SHOPPING, later, accounts=[CARD]) == [CARD] * 2


@pytest.mark.parametrize(("named", "warns"), [(CHECKING, True), (CARD, False), (SAVINGS, False)])
def test_a_named_account_whose_history_is_unlike_the_rows(named, warns):
    (statement,) = take(typed_books(), SHOPPING, accounts=[named])
    assert any(f"like the history of {CARD}" in each for each in statement.warnings) == warns


@pytest.mark.parametrize(
    ("text", "count"),
    [(OPENS, 2), (OPENS, 4), (OPENS + booked("2025-01-02", "AUTOPAY", "310", CARD, CHECKING), 6)],
)
def test_positive_rows_on_a_card_without_history_are_asked_about(text, count):
    rows = csv([(f"2025-01-1{n}", f"SHOP {'ABCDEF'[n]}", "5.00") for n in range(count)])
    assert question(text, rows, accounts=[CARD]).flag == "--sign"
    (statement,) = take(text, rows, accounts=[SAVINGS])
    assert all(row.amount > 0 for row in statement.rows)


def test_a_loans_known_payments_are_not_asked_about():
    text = OPENS + booked("2024-12-01", "INSTALMENT", "200", CARD, CHECKING)
    rows = csv([(f"2025-0{n}-01", "INSTALMENT", "200.00") for n in (1, 2, 3)])
    assert take(text, rows, accounts=[CARD])[0].rows[0].amount == 200


def test_a_balance_that_only_grows_is_asked_about_on_a_debt():
    rows = "01/25/2025,TFR-TO 6331204,3000.00,,3000.00\n01/31/2025,INTEREST,3.89,,3003.89\n"
    assert question(OPENS, rows, accounts=[CARD]).flag == "--sign"
    (statement,) = take(OPENS, rows, accounts=[SAVINGS])
    assert all(row.amount > 0 for row in statement.rows)


def test_a_cards_payments_are_not_read_as_charges():
    text = OPENS + booked("2024-12-01", "SHELL OIL", "-20", CARD, CHECKING)
    paid = [(f"2025-01-0{n}", "INTERNET PAYMENT - THANK YOU", "-27.82") for n in (1, 2, 3)]
    assert all(row.amount > 0 for row in take(text, csv(paid), accounts=[CARD])[0].rows)
    assert question(text, csv(paid[:1]), accounts=[CARD]).flag == "--sign"


@pytest.mark.parametrize("count", [1, 4])
def test_a_restaurant_that_is_called_thanks_does_not_turn_a_cards_signs(count):
    text = OPENS + booked("2024-12-01", "SHELL OIL", "-20", CARD, CHECKING)
    meals = [(f"2025-01-0{n + 1}", "GRACIAS MADRE", "-22.50") for n in range(count)]
    assert all(row.amount < 0 for row in take(text, csv(meals), accounts=[CARD])[0].rows)


def test_rows_that_bring_a_negative_balance_nearer_to_zero_repay_a_debt():
    rows = "2025-01-05,PRINCIPAL,306.50,-4693.50\n2025-02-05,PRINCIPAL,307.50,-4386.00\n"
    (statement,) = take(OPENS, f"Date,Description,Amount,Balance\n{rows}", accounts=[CARD])
    assert all(row.amount > 0 for row in statement.rows)


def test_history_does_not_turn_deposits_that_a_running_balance_proves():
    friends = ("ANNA", "BRUNO", "CARLA")
    text = OPENS + "".join(booked("2024-12-01", name, "-45", SAVINGS, CHECKING) for name in friends)
    rows = (f"2025-01-0{n},{name},45.00,{600 + 45 * n}.00\n" for n, name in enumerate(friends, 1))
    (statement,) = take(
        text, f"Date,Description,Amount,Balance\n{''.join(rows)}", accounts=[SAVINGS]
    )
    assert all(row.amount > 0 for row in statement.rows) and not statement.assumptions


OWING = OPENS + booked("2024-12-01", "LOAN", "-5000", CARD, CHECKING)
WITH_BALANCE = "Date,Description,Amount,Balance\n"


@pytest.mark.parametrize(
    "rows",
    [
        "2025-01-15,DIRECT DEBIT,300,4700\n2025-02-15,DIRECT DEBIT,310,4390\n"
        "2025-03-15,DIRECT DEBIT,320,4070\n",
        "2025-01-15,RECEIVED,-300,4700\n2025-01-31,INTEREST,20,4720\n"
        "2025-02-15,RECEIVED,-650,4070\n",
    ],
)
def test_a_loan_whose_balance_is_what_is_owed_is_read_by_the_ledgers_balance(rows):
    (statement,) = take(OWING, WITH_BALANCE + rows, accounts=[CARD])
    assert (statement.rows[0].amount, statement.closing_balance) == (300, -4070)
    assert question(OPENS, WITH_BALANCE + rows, accounts=[CARD]).flag == "--sign"


def test_returns_on_a_card_that_was_paid_off_are_not_read_as_charges():
    shops = ("AMAZON", "TARGET", "REI")
    text = OPENS + "".join(booked("2024-12-01", name, "-30", CARD, CHECKING) for name in shops)
    returns = "".join(f"2025-01-1{n},{name},20,{20 * n}\n" for n, name in enumerate(shops, 1))
    (statement,) = take(text, f"{WITH_BALANCE}2025-01-03,AUTOPAY,90,0\n{returns}", accounts=[CARD])
    assert all(row.amount > 0 for row in statement.rows)


@pytest.mark.parametrize(("text", "has_past"), [("ACME", True), ("LOAN REPAYMENT", False)])
def test_a_loans_plain_instalments_are_not_asked_about(text, has_past):
    past = "".join(booked(f"2024-{n}-15", "ACME", "300", CARD, CHECKING) for n in (10, 11, 12))
    rows = f"2025-01-15,{text},300,3850\n2025-02-15,{text},300,3550\n"
    (statement,) = take(OWING + has_past * past, WITH_BALANCE + rows, accounts=[CARD])
    assert [row.amount for row in statement.rows] == [300, 300]


PAID_OFF = (
    OPENS
    + "".join(booked("2024-12-01", shop, "-30", CARD) for shop in SHOPS)
    + booked("2024-12-28", "AUTOPAY", "180", CARD, CHECKING)
)


def counting_what_is_owed(owed, *amounts):
    rows = []
    for day, shop, amount in zip(range(13, 20), [*SHOPS[:3], "AUTOPAY"], amounts, strict=False):
        owed += amount
        rows.append(f"2025-01-{day},{shop},{amount},{owed}\n")
    return WITH_BALANCE + "".join(rows)


def test_a_cards_charges_are_charges_though_it_closes_in_credit():
    text = PAID_OFF + booked("2024-12-30", "GROCER", "-100", CARD)
    (statement,) = take(text, counting_what_is_owed(100, 45, 6, 24, -200), accounts=[CARD])
    assert [row.amount for row in statement.rows] == [-45, -6, -24, 200]


@pytest.mark.parametrize("rows", [(0, 37, 92), (0, 37, 92, 15), (0, 45, 6, 24, -75), (-20, 45, 6)])
def test_rows_that_may_be_returns_or_charges_are_asked_about(rows):
    assert question(PAID_OFF, counting_what_is_owed(*rows), accounts=[CARD]).flag == "--sign"


def test_a_debt_that_was_typed_without_its_minus_turns_no_row_round():
    text = OPENS + booked("2024-12-01", "OPENING", "300", CARD)
    rows = "2025-01-13,GROCER,-45,-255\n2025-01-14,BAKERY,-6,-261\n"
    rows = f"2025-01-12,AUTOPAY,90,-210\n{rows}"
    (statement,) = take(text, f"Date,Card Member,Amount,Balance\n{rows}", accounts=[CARD])
    assert [row.amount for row in statement.rows] == [90, -45, -6]


def test_a_debts_balance_turns_no_other_account_of_its_file():
    rows = "1111,2025-01-14,PAYROLL,2000,3000\n1111,2025-01-15,WATER,-45,2955\n"
    rows += "1111,2025-01-16,RENT,-900,2055\n2222,2025-01-16,GROCER,37,37\n"
    bank, card = take(PAID_OFF, f"Account,{WITH_BALANCE}{rows}", accounts=[CHECKING, CARD])
    assert (bank.rows[0].amount, bank.rows[0].is_unproved) == (2000, False)
    assert card.rows[0].is_unproved
    assert "the wrong way round" in card.warnings[0]


def test_a_file_that_counts_what_is_owed_is_known_again():
    file = WITH_BALANCE + "2025-01-15,RECEIVED,-300,4700\n2025-01-31,INTEREST,20,4720\n"
    (statement,) = take(OWING, file, accounts=[CARD])
    text = OWING + "".join(
        booked(row.date, row.description, row.amount, CARD, meta=f'    ledgertot-id: "{id_}"\n')
        for row, id_ in zip(statement.rows, row_ids(statement.rows), strict=True)
    )
    assert accounts_of(text, file) == [CARD]


def test_one_repayment_leaves_a_card_of_new_merchants_a_card():
    shops = "TAILOR", "FLORIST", "BUTCHER", "BARBER", "GARAGE", "DENTIST", "MUSEUM", "OPTICIAN"
    rows = [(f"2025-01-{13 + n}", shop, f"1{n}.50") for n, shop in enumerate((*shops, "VET"))]
    rows += [("2025-01-25", "PAYMENT - THANK YOU", "-90.00")]
    rows += [("2025-01-26", "HATTER", "-5.00"), ("2025-01-27", "COBBLER", "-7.00")]
    (statement,) = take(PAID_OFF, csv(rows), accounts=[CARD])
    assert statement.rows[0].amount < 0


def test_a_question_about_one_files_sign_says_that_the_flag_is_for_all():
    files = csv(shopping("2025-01")), counting_what_is_owed(0, 37, 92)
    with pytest.raises(AmbiguityError) as raised:
        take(PAID_OFF, *files, accounts=[CHECKING, CARD])
    assert "import this one alone" in raised.value.hint


def test_a_loans_amounts_without_signs_go_as_the_user_says_of_the_oldest():
    rows = "2025-01-15,REPAYMENT,300,4700\n2025-01-31,INTEREST,20,4720\n2025-02-15,PAID,650,4070\n"
    (statement,) = take(OWING, WITH_BALANCE + rows, accounts=[CARD], undirected="in")
    assert [row.amount for row in statement.rows] == [300, -20, 650]


def test_a_file_that_is_read_both_ways_needs_its_password_once():
    lines = counting_what_is_owed(5000, 45, 6, 24, -75).splitlines()
    with Path("card.xlsx").open("wb") as locked:
        OOXMLFile(io.BytesIO(workbook(Sheet=[n.split(",") for n in lines]))).encrypt("pw", locked)
    typed = iter(["mistyped", "pw"])
    (statement,) = take_in(
        ["card.xlsx"], [CARD], ledger(OWING), Config(), ReadOptions(), lambda _: next(typed)
    )
    assert statement.rows[0].amount == -45


def test_the_question_puts_the_likelier_account_before_one_that_has_been_imported():
    imported = booked("2024-12-29", "CINEMA", "-9.00", CARD, meta='    ledgertot-id: "1:ab"\n')
    strangers = [(f"2025-01-2{n}", name, "-5.00") for n, name in enumerate(("ZED", "YAK", "XIS"))]
    rows = sorted([*salary_and_rent("2025-01"), *shopping("2025-01")[:1], *strangers])
    asked = question(household() + imported, csv(rows))
    assert [name for name, _ in asked.options[:2]] == [CHECKING, CARD]


def test_a_card_that_was_just_opened_is_offered_before_idle_accounts():
    idle = (f"Assets:Pot{n}" for n in range(6))
    text = "".join(f"2020-01-01 open {a}\n{booked('2024-08-01', 'x', '5', a)}" for a in idle)
    asked = question(f"{household()}{text}2025-01-09 open Liabilities:New\n", csv(STRANGERS))
    assert asked.options[0][0] == "Liabilities:New"


def test_the_question_gives_no_dates_that_can_be_read_in_two_ways():
    assert "2025-" not in question(household(), csv([("02/06/2025", "KIOSK", "-5.00")])).text


def test_a_card_with_a_new_number_is_asked_about_for_rows_that_only_it_has():
    text = OPENS.replace(f"open {CARD} USD\n", f'open {CARD} USD\n  last4: "1001"\n')
    for month in (f"2024-{n:02}" for n in range(7, 13)):
        text += "".join(booked(*row, CHECKING) for row in salary_and_rent(month))
        text += "".join(booked(*row, CARD) for row in shopping(month, 37))
    rows = [("379912345672003", *row) for row in shopping("2025-01", 37)]
    assert question(text, csv(rows, "Account,Date,Description,Amount")).options[0][0] == CARD
