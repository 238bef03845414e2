"""ledgertot adds no assertion that a statement does not support."""

import datetime as dt
from dataclasses import replace

import pytest
from beancount.core.data import Balance

from ledgertot.ledger import load_ledger
from ledgertot.oracles.balances import Origin, assertion_periods
from ledgertot.proposers.fallbacks import fallbacks_for
from tests.classify.desk import CARD, CHECKING, SAVINGS, entry, labels, statuses
from tests.statements.readers import samples
from tests.statements.readers.samples import camt, mt940, ofx_file, ofx_statement, only, transaction

WITH_BALANCE = "Date,Description,Amount,Balance"
PAD = f"2025-12-31 pad {CHECKING} Equity:Opening\n"


def file(desk, name, text):
    path = desk.folder / name
    path.write_text(text.replace("EUR", "USD"), encoding="utf-8")
    desk.accounts[str(path)] = CHECKING
    return str(path)


def asserted(desk):
    assert not desk.errors
    return [f"{e.date} {e.amount.number}" for e in desk.load()[0] if isinstance(e, Balance)]


def proved_days(desk, text):
    statement = only(text.replace("EUR", "USD"))
    statement = replace(statement, account=CHECKING, currency="USD")
    statement = replace(statement, rows=tuple(replace(r, currency="USD") for r in statement.rows))
    periods, _ = assertion_periods(load_ledger(desk.path).snapshot.index, (), [statement])
    return [str(each.date) for each in periods if each.origin is Origin.STATEMENT]


@pytest.mark.parametrize(
    ("first", "closed", "second", "balances"),
    [
        ("2601120112", "260112", "2601120112", ["2026-01-12 10000.00"]),
        ("2601090109", "260112", "2601120112", ["2026-01-12 9990.00"]),
        ("260109", "260112", "260107", []),
        ("260114", "260109", "260112", []),
    ],
    ids=["two in a day", "one in the morning", "valued back", "valued ahead"],
)
def test_mt940_statements_that_join_can_be_imported_in_turn(desk, first, closed, second, balances):
    between = f"C{closed}EUR9990,00"
    one = mt940(f":61:{first}D10,00NTRF", ":86:A", opening="C260108EUR10000,", closing=between)
    two = mt940(f":61:{second}D5,00NTRF", ":86:B", opening=between, closing="C260112EUR9985,00")
    desk.write(file(desk, "one.sta", one))
    desk.write(file(desk, "two.sta", two))
    assert asserted(desk) == balances
    assert desk.totals()[CHECKING] == 9985


def test_a_missing_daily_statement_is_an_older_gap(desk):
    text = mt940(":61:2601120112D5,NTRF", opening="C260111EUR9000,", closing="C260112EUR8995,")
    result = desk.write(file(desk, "day.sta", text))
    assert [verdict.status for verdict in result.verdicts] == ["inherited"]


@pytest.mark.parametrize(
    ("end", "as_of", "is_proved"),
    [
        ("20260131235959", "20260131235959", True),
        ("20260131235959", "20260201000000", True),
        ("20260131150000", "20260131150000", True),
        ("20260105", "20260105150000", True),
        ("20260131235959", "20260201150000", False),
        ("20260131", "20260201", False),
        ("20260201", "20260201150000", False),
        ("20260131120000", "20260131180000", False),
        ("20260131", "20260105060000", False),
    ],
)
def test_an_ofx_balance_is_proved_only_at_the_end_of_the_list(end, as_of, is_proved):
    part = ofx_statement(transaction(date="20260105120000"), end=end, balance=("50.00", as_of))
    assert only(ofx_file(part)).closing_is_unproved != is_proved


@pytest.mark.parametrize(
    ("more", "balance", "balances"),
    [("", "9991.00", ["2026-01-20 9995.50"]), ("", "8791.00", []), (PAD, "8791.00", [])],
)
def test_an_unproved_balance_is_used_if_the_ledger_agrees(desk, more, balance, balances):
    desk.ledger(more)
    rows = transaction(), transaction(date="20260120")
    part = ofx_statement(*rows, end="20260131235959", balance=(balance, "20260201150000"))
    desk.write(file(desk, "month.ofx", ofx_file(part)))
    written = [e for e in desk.load()[0] if isinstance(e, Balance)]
    assert [f"{e.date} {e.amount.number}" for e in written] == balances


CAMT_BALANCES = samples.balance("OPBD", "20", "2026-01-01") + samples.balance("CLBD", "10")
MIDDAY = "<FrToDt><ToDtTm>2026-01-31T12:00:00</ToDtTm></FrToDt>"
HOLD = transaction(date="20260112", kind="HOLD")
ROWS = "2026-01-05,A,-1.00,9.00\n2026-01-20,B,-2.00,7.00\n"


@pytest.mark.parametrize(
    ("text", "days"),
    [
        (camt(CAMT_BALANCES, samples.entry()), ["2026-02-01"]),
        (camt(MIDDAY, CAMT_BALANCES, samples.entry()), ["2026-01-31"]),
        (camt(CAMT_BALANCES, samples.entry(date="")), []),
        (camt(CAMT_BALANCES, samples.entry(date="<Dt>2026-02-02</Dt>")), []),
        (samples.ofx(transaction(), HOLD, balance=("5.00", "20260131")), ["2026-01-12"]),
        (f"{WITH_BALANCE}\n{ROWS}", ["2026-01-20"]),
        (f"Value {WITH_BALANCE}\n{ROWS}", []),
        (f"{WITH_BALANCE}\n{ROWS}2026-01-18,C,-3.00,4.00\n2026-01-22,D,-1.50,2.50\n", []),
        (
            f"{WITH_BALANCE},Status\n2026-01-05,A,-1.00,9.00,Posted\n"
            "2026-01-20,B,-2.00,7.00,Posted\n2026-01-18,C,-3.00,,Pending\n",
            ["2026-01-18"],
        ),
    ],
    ids=[
        *("camt", "camt cut at midday", "camt value date", "camt row after its end", "ofx hold"),
        *("csv", "csv value dates", "csv purchase dates", "csv pending"),
    ],
)
def test_no_day_is_asserted_that_a_later_download_may_add_to(desk, text, days):
    assert proved_days(desk, text) == days


@pytest.mark.parametrize("order", ["together", "checking first", "card first"])
@pytest.mark.parametrize(("left", "arrived"), [(17, 20), (20, 18)])
def test_a_statements_own_balance_puts_no_payment_in_transit(desk, order, left, arrived):
    rows = f"2026-01-04,CORNER CAFE,-4.50,9995.50\n2026-01-{left},CARD AUTOPAY,-80.00,9915.50"
    checking = desk.statement(f"{rows}\n2026-01-20,CORNER CAFE,-4.50,9911.00", header=WITH_BALANCE)
    rows = f"2026-01-04,SHELL OIL,-80.00\n2026-01-{arrived},PAYMENT THANK YOU,80.00"
    card = desk.statement(rows, CARD)
    runs = {"together": [[checking, card]], "checking first": [[checking], [card]]}
    for files in runs.get(order, [[card], [checking]]):
        desk.write(*files)
    assert [(CHECKING, "-80.00 USD"), (CARD, "80.00 USD")] in desk.booked()
    assert len(asserted(desk)) == 1
    assert not desk.classify(checking, card).changes


def test_a_transfer_that_the_bank_has_yet_to_show_stays_as_it_is(desk):
    desk.write(desk.statement("2026-01-16,TRANSFER TO SAVINGS,-100.00"))
    rows = "2026-01-02,INTEREST PAID,2.00,1226.00\n2026-01-18,INTEREST PAID,1.00,1227.00"
    desk.write(desk.statement(rows, SAVINGS, header=WITH_BALANCE))
    assert asserted(desk) == ["2026-01-16 1226.00"]
    assert "Transit" not in desk.text


@pytest.mark.parametrize(
    ("name", "more", "is_taken"),
    [
        ("Assets:Transit", "", True),
        ("Expenses:Transit", "", False),
        (
            "Assets:Transit",
            entry("2025-06-01", "Bus", -2, "Expenses:Fuel", "Assets:Transit"),
            False,
        ),
    ],
)
def test_an_account_for_fares_is_no_in_transit_account(desk, name, more, is_taken):
    desk.ledger(f"2025-01-01 open {name}\n{more}")
    transit = fallbacks_for(load_ledger(desk.path).snapshot, [], None, None).transit
    assert transit == (name if is_taken else "Assets:InTransit")


@pytest.mark.parametrize("plugin", ["auto_accounts", "auto"])
def test_an_account_that_opens_at_first_use_takes_an_earlier_row(desk, plugin):
    later = entry("2026-02-20", "HILL BOOKS", "-3.00", "Expenses:Books")
    desk.ledger(later, head=f'plugin "beancount.plugins.{plugin}"\n')
    assert labels(desk.write(desk.statement("2026-01-05,HILL BOOKS,-10.00"))) == ["Expenses:Books"]
    assert not desk.errors


@pytest.mark.parametrize(("bought", "is_late"), [("2026-01-29", True), ("2026-01-10", False)])
def test_a_purchase_that_posted_after_a_balance_gets_that_balances_day(desk, bought, is_late):
    desk.ledger("2026-02-01 balance Liabilities:Card 0.00 USD")
    card = desk.statement(f"{bought},SHELL OIL,-41.37\n2026-02-04,SHELL OIL,-39.00", CARD)
    assert bool(desk.classify(card).objections) != is_late
    if is_late:
        desk.write(card)
        assert '2026-02-01 ! "Shell Oil"' in desk.text.replace("SHELL OIL", "Shell Oil")
        assert desk.errors == []
        assert not desk.classify(card).changes


def test_a_whole_weekends_purchases_may_post_after_a_balance(desk):
    desk.ledger("2026-02-02 balance Liabilities:Card 0.00 USD")
    bought = (f"2026-01-3{n % 2},SHELL OIL,-4{n}.37" for n in range(9))
    card = desk.statement("\n".join([*bought, "2026-02-04,SHELL OIL,-39.00"]), CARD)
    desk.write(card)
    assert desk.errors == []


def test_a_payment_in_transit_may_reach_the_card_after_its_balance(desk):
    sent = entry("2026-01-29", "CARD AUTOPAY", "-80.00", "Assets:InTransit")
    desk.ledger(f"2025-01-01 open Assets:InTransit\n{sent}2026-01-31 balance {CARD} 0.00 USD")
    desk.write(desk.statement("2026-01-29,THANK YOU,80.00\n2026-02-04,SHELL OIL,-39.00", CARD))
    assert "Assets:InTransit" not in desk.totals()
    assert desk.errors == []


def test_a_receipt_that_was_typed_ahead_does_not_stand_in_for_a_statement(desk):
    daily = (dt.date(2025, 10, 1) + dt.timedelta(days) for days in (*range(92), 121))
    typed = "".join(entry(day, "Bakery", "-3.00", "Expenses:Food") for day in daily)
    desk.ledger(f"{typed}2026-02-01 balance Liabilities:Loan 100.00 USD")
    result = desk.classify(desk.statement("2026-01-04,SHELL OIL,-39.00", CARD))
    assert statuses(result)["Liabilities:Loan"] == "pending"


def test_a_month_that_no_file_covers_is_named(desk):
    header = "Date,Description,Amount,Balance"
    january = "2026-01-02,OAK PROPERTY RENT,-1200.00,8800.00\n2026-01-28,CORNER CAFE,-4.50,8795.50"
    march = "2026-03-02,OAK PROPERTY RENT,-1200.00,6395.50\n2026-03-28,CORNER CAFE,-4.50,6391.00"
    files = (
        desk.statement(rows, name=f"{rows[:7]}.csv", header=header) for rows in (january, march)
    )
    (note,) = desk.classify(*files).verdicts[-1].notes
    assert "between 2026-01-28 and 2026-03-02" in note


def test_an_older_gap_that_is_an_uncashed_cheque_names_it(desk):
    desk.ledger(entry("2025-12-22", "Christmas cheque 2135", "-75.00", "Expenses:Food"))
    rows = "2026-01-04,CORNER CAFE,-4.50,9995.50\n2026-01-09,GREEN GROCER,-60.00,9935.50"
    result = desk.classify(desk.statement(rows, header="Date,Description,Amount,Balance"))
    assert "Christmas cheque 2135" in result.verdicts[0].notes[0]


def test_money_that_came_and_went_in_a_day_gives_no_opening_balance(desk):
    desk.ledger(past=False)
    rows = "2026-01-07,RENT,-500.00,0.00\n2026-01-07,TOP UP,500.00,500.00"
    desk.write(desk.statement(rows, header="Date,Description,Amount,Balance"))
    assert CHECKING not in desk.totals() and desk.errors == []
