"""Trades as entries: their lots, their accounts, and what stops them."""

import pytest

from ledgertot import Action, Label, LedgertotError, Pin
from ledgertot.integrations.beangulp import StatementImporter
from tests.brokers.books import BANK, CASH, HEADER, ofx, record
from tests.classify.desk import actions, reviews, statuses
from tests.life.importing import command

ACME, GAINS = "Assets:Broker:ACME", "Income:Broker:Gains"
DIVIDENDS = "Income:Broker:ACME:Dividends"
BUY = "2026-01-05,Buy,ACME,4,130.00,5.00,-525.00"
SELL = "2026-01-09,Sell,ACME,15,150.00,5.00,2245.00"


def objections(books, *files):
    return " ".join(each.message for each in books.session(*files).run().objections)


@pytest.mark.parametrize(("method", "gain"), [("FIFO", 650), ("LIFO", 410), ("HIFO", 410)])
def test_beancount_picks_the_lots_and_the_gain(books, method, gain):
    books.ledger(method=f'"{method}"')
    result = books.write(books.csv(f"{BUY}\n{SELL}"))
    assert reviews(result) == [False, False]
    assert books.totals(ACME, GAINS) == ["19 ACME", f"-{gain}.00 USD"]
    assert str(result.decisions[1].postings[-1].amount) == f"-{gain}.00 USD"
    assert '* "Harbor" "Bought ACME"\nAssets:Broker:Cash -525.00 USD' in books.text
    assert f"-15 ACME {{}} @ 150.00 USD\nExpenses:Commissions 5.00 USD\n{GAINS}" in books.text


def test_the_report_has_costs_and_prices(books):
    report = command(books.folder, "classify", books.csv(f"{BUY}\n{SELL}"), "--account", CASH)
    bought, sold = (row["postings"][0] for row in report["rows"])
    assert bought["cost"] == {"amount": "130", "currency": "USD"}
    assert (sold["amount"], sold["cost"], sold["price"]["amount"]) == ("-15", {}, "150")


def test_a_rounded_price_gives_way_to_the_cash_and_its_lot_can_be_sold(books):
    books.ledger(method="")
    books.write(books.csv("2026-01-05,Buy,ACME,7,14.2811,,-100.00"))
    assert "7 ACME {{100.00 USD}}" in books.text
    books.write(books.csv("2026-02-05,Sell,ACME,7,20.00,,140.00"))
    assert "-7 ACME {2026-01-05} @ 20.00 USD" in books.text
    assert books.totals(GAINS) == ["-40.00 USD"]


def test_strict_lots_follow_the_habit_and_are_flagged(books):
    books.ledger(
        """
        2025-06-02 * "Sold"
          Assets:Broker:ACME  -2 ACME {120.00 USD} @ 120.00 USD
          Assets:Broker:Cash  240.00 USD
        """,
        method="",
    )
    (decision,) = books.write(books.csv(SELL)).decisions
    assert decision.review
    assert "the newest, as in earlier sales; also held: 10 of 2025-02-03" in decision.reason
    assert "-15 ACME {120.00 USD, 2025-03-03} @" in books.text


def test_the_files_word_on_the_lot_needs_no_review(books):
    books.ledger(method="")
    result = books.write(books.csv(f"{SELL},2025-03-03", f"{HEADER},Date Acquired"))
    assert (reviews(result), books.totals(GAINS)) == ([False], ["-450.00 USD"])


def test_a_lot_that_a_later_entry_sells_is_left_for_it(books):
    books.ledger(
        """
        2026-06-01 * "Sold"
          Assets:Broker:ACME  -10 ACME {100.00 USD} @ 100.00 USD
          Assets:Broker:Cash  1000.00 USD
        """,
        method="",
    )
    books.write(books.csv("2026-01-09,Sell,ACME,10,150.00,,1500.00"))
    assert books.totals(GAINS) == ["-300.00 USD"]


def test_a_new_security_is_declared_like_the_others(books):
    rows = """
        2026-01-05,Buy,BRK/B,2,400.00,,-800.00,US0000000026,Brick Inc
        2026-01-06,Buy,BRK/B,1,400.00,,-400.00,US0000000026,Brick Inc
        2026-01-20,Dividend,BRK/B,3,1.00,,3.00,US0000000026,Brick Inc
    """
    header = f"{HEADER},ISIN,Name"
    assert reviews(books.write(books.csv(rows, header))) == [True, False, True]
    assert 'commodity BRK-B\nname: "Brick Inc"\nisin: "US0000000026"' in books.text
    assert 'open Assets:Broker:BRK-B BRK-B "FIFO"' in books.text
    assert books.totals("Income:Broker:BRK-B:Dividends") == ["-3.00 USD"]
    books.write(books.csv("2026-02-05,Buy,BRKB,1,400.00,,-400.00,US0000000026,", header))
    assert books.totals("Assets:Broker:BRK-B") == ["4 BRK-B"]


def test_a_symbol_with_another_isin_is_another_security(books):
    books.write(books.csv(f"{BUY},GB0000000033", f"{HEADER},ISIN"))
    assert books.totals(ACME, "Assets:Broker:GB0000000033") == ["30 ACME", "4 GB0000000033"]


def test_a_name_is_learned_from_a_typed_trade(books):
    rows = """
        2025-03-03,Buy,Acme Holdings,20,120.00,5.00,-2405.00
        2026-01-05,Buy,Acme Holdings,4,130.00,5.00,-525.00
    """
    header = HEADER.replace("Symbol", "Security")
    assert actions(books.write(books.csv(rows, header))) == ["duplicate", "new"]
    books.write(books.csv("2026-02-05,Buy,Acme Holdings,1,130.00,,-130.00", header))
    assert books.totals(ACME) == ["35 ACME"]


def test_a_dividend_is_booked_gross_with_its_tax(books):
    header = "Date,Action,Symbol,Quantity,Withholding tax,Net amount"
    assert reviews(books.write(books.csv("2026-01-20,Dividend,ACME,30,4.50,25.50", header))) == [
        False
    ]
    assert books.totals(DIVIDENDS, "Expenses:Taxes:Withholding") == ["-30.00 USD", "4.50 USD"]


def test_units_without_cash(books):
    file = books.file(
        ofx(
            record("REINVEST", "<INCOMETYPE>DIV<TOTAL>-26.00<UNITS>0.2<UNITPRICE>130"),
            record("TRANSFER", "<UNITS>0.1<TFERACTION>OUT<UNITPRICE>130", "20260112", memo="Fee"),
            record("SPLIT", "<OLDUNITS>30.1<NEWUNITS>90.3", "20260119"),
            held={"000000001": "90.3"},
        )
    )
    result = books.write(file)
    assert (reviews(result), statuses(result)) == ([False, False, True], {ACME: "holds"})
    assert books.totals(CASH, ACME, DIVIDENDS) == ["6590.00 USD", "90.3 ACME", "-26.00 USD"]
    assert "60 ACME {40.00 USD, 2025-03-03}" in books.text
    assert not books.write(file).changes


def test_units_that_come_from_another_broker_keep_their_cost(books):
    books.ledger("2025-01-01 open Assets:Other:Cash USD\n")
    file = books.file(ofx(record("TRANSFER", "<UNITS>30<TFERACTION>IN<UNITPRICE>150")))
    assert reviews(books.write(file, accounts=["Assets:Other:Cash"])) == [True]
    assert "Assets:Other:ACME 20 ACME {120.00 USD, 2025-03-03}" in books.text
    leaving = books.file(ofx(record("TRANSFER", "<UNITS>30<TFERACTION>OUT", "20260102")))
    assert actions(books.write(leaving)) == ["duplicate"]


def test_units_that_left_earlier_arrive_with_their_cost(books):
    books.ledger("2025-01-01 open Assets:Other:Cash USD\n")
    books.write(books.csv("2026-01-02,Transfer out,ACME,12,,,"))
    assert books.totals("Equity:Transfers") == ["1240.00 USD"]
    books.write(
        books.csv("2026-01-09,Transfer in,ACME,12,150.00,,"), accounts=["Assets:Other:Cash"]
    )
    assert "Assets:Other:ACME 2 ACME {120.00 USD, 2025-03-03}" in books.text
    assert books.totals("Equity:Transfers") == [""]


def test_cash_of_unknown_origin_goes_to_no_holding(books):
    (decision,) = books.write(books.csv("2026-01-02,Deposit,,,,,200.00")).decisions
    assert decision.review
    assert not {ACME, "Assets:InTransit"} & set(decision.label.accounts)


def test_a_plan_without_cash_is_paid_as_before(books):
    books.ledger(
        """
        2025-01-01 open Assets:Plan
        2025-01-01 open Income:Salary
        2025-12-05 * "Contribution"
          Assets:Plan  2 ACME {100.00 USD}
          Income:Salary
        """
    )
    file = books.file(ofx(record("BUYMF", "<UNITS>2<UNITPRICE>110<TOTAL>-220.00")))
    books.write(file, accounts=["Assets:Plan"])
    assert books.totals("Assets:Plan", "Income:Salary") == ["4 ACME", "-420.00 USD"]
    assert not books.write(file, accounts=["Assets:Plan"]).changes


def test_a_ledger_that_keeps_no_lots_gets_none(books):
    books.ledger(
        """
        2025-01-01 open Assets:Plain:Cash
        2025-01-01 open Assets:Plain:Funds
        2025-12-05 * "Bought"
          Assets:Plain:Funds  20 FUND @ 100.00 USD
          Assets:Plain:Cash
        """
    )
    books.write(books.csv(SELL.replace("ACME", "FUND")), accounts=["Assets:Plain:Cash"])
    assert "Assets:Plain:Funds -15 FUND @@ 2250.00 USD" in books.text


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("2026-01-09,Sell,ACME,35,150.00,,5250.00", "holds only 34 ACME at cost on 2026-01-09"),
        ("2026-01-09,Sell,GONE,1,150.00,,150.00", "holds no GONE"),
        ("2026-01-09,Buy to Open,ACME 01/16/2026 150.00 C,1,2.00,,-200.00", "options"),
        ("2026-01-09,Sell Short,ACME,1,150.00,,150.00", "short sales"),
        ("2026-01-09,Transfer in,GIFT,5,,,", "does not say what the units cost"),
    ],
)
def test_what_cannot_be_booked_is_named_and_stops_the_write(books, row, why):
    session = books.session(books.csv(f"{BUY}\n{row}"))
    result, before = session.run(), books.text
    (objection,) = result.objections
    assert "broker.csv:3: " in objection.message
    assert why in objection.message
    with pytest.raises(LedgertotError):
        session.write(result)
    assert books.text == before
    session.write(result, allow_unexplained=True)
    assert books.totals(CASH) == ["6065.00 USD"]


def test_an_option_that_was_typed_no_longer_stops_the_write(books):
    books.ledger(
        """
        2025-01-01 open Assets:Broker:Options
        2026-01-09 * "A call"
          Assets:Broker:Options  100 ACME-CALL {2.00 USD}
          Assets:Broker:Cash
        """
    )
    file = books.csv("2026-01-09,Buy to Open,ACME 01/16/2026 150.00 C,1,2.00,,-200.00")
    assert actions(books.write(file)) == ["duplicate"]


def test_a_position_that_the_ledger_cannot_reach_objects(books):
    reinvested = record("REINVEST", "<TOTAL>-26.00<UNITS>0.2<UNITPRICE>130")
    books.write(books.file(ofx(reinvested)))
    file = books.file(ofx(held={"000000001": "35"}))
    assert f"{ACME} should be 35" in objections(books, file)
    assert f"{ACME} should be 0" in objections(books, books.file(ofx(held={"000000002": "0"})))
    assert not objections(books, books.file(ofx(held={"000000001": "35"}, as_of="20260301")))


def test_positions_and_cash_are_asserted(books):
    bought = record("BUYSTOCK", "<UNITS>4<UNITPRICE>130<COMMISSION>5<TOTAL>-525.00")
    books.write(books.file(ofx(bought, held={"000000001": "34"}, cash="6065.00")))
    assert f"2026-02-01 balance {ACME} 34 ACME" in books.text
    assert f"2026-02-01 balance {CASH} 6065.00 USD" in books.text


@pytest.mark.parametrize(
    ("day", "units", "cash", "action", "review"),
    [
        ("2026-01-03", 4, "-525.00", "duplicate", False),
        ("2026-01-05", 4, "-520.00", "duplicate", True),
        ("2025-12-29", 4, "-525.00", "new", True),
        ("2026-01-05", 3, "-390.00", "new", False),
    ],
)
def test_a_typed_trade_is_matched(books, day, units, cash, action, review):
    books.ledger(
        f'{day} * "Typed"\n  {ACME}  {units} ACME {{{{{cash[1:]} USD}}}}\n  {CASH}  {cash} USD\n'
    )
    result = books.write(books.csv(BUY))
    assert (actions(result), reviews(result)) == ([action], [review])
    assert actions(books.write(books.csv(BUY))) == ["duplicate"]


@pytest.mark.parametrize(
    ("postings", "rows"),
    [
        (f"{ACME}  0.2 ACME {{130.00 USD}}\n  {DIVIDENDS}", "Reinvest,ACME,0.2,130.00,,-26.00"),
        (
            f"{CASH}  22.10 USD\n  Expenses:Taxes:Withholding  3.90 USD\n  {DIVIDENDS}",
            "Tax,ACME,,,,-3.90",
        ),
    ],
)
def test_rows_that_were_typed_as_one_entry_are_matched(books, postings, rows):
    books.ledger(f'2026-01-19 * "Typed"\n  {postings}\n')
    result = books.write(books.csv(f"2026-01-20,Dividend,ACME,,,,26.00\n2026-01-20,{rows}"))
    assert (actions(result), reviews(result)) == (["duplicate"] * 2, [False] * 2)
    assert not result.changes


@pytest.mark.parametrize("name", ["V", "7203", "삼성전자", "TRUE", 'A "B"; C'])
def test_any_name_makes_a_commodity_that_is_found_again(books, name):
    cell, header = name.replace('"', '""'), HEADER.replace("Symbol", "Security")
    books.write(books.csv(f'2026-01-05,Buy,"{cell}",4,10.00,,-40.00', header))
    result = books.write(books.csv(f'2026-02-05,Sell,"{cell}",4,11.00,,44.00', header))
    assert (reviews(result), books.totals(GAINS)) == ([False], ["-4.00 USD"])


def test_equal_fills_are_each_booked_once_in_any_format(books):
    books.write(books.csv(BUY))
    assert actions(books.write(books.csv(f"{BUY}\n{BUY}"))) == ["duplicate", "new"]
    bought = record("BUYSTOCK", "<UNITS>4<UNITPRICE>130<COMMISSION>5<TOTAL>-525.00")
    books.write(books.file(ofx(bought)), books.csv(f"{BUY}\n{BUY}"), accounts=[CASH, CASH])
    assert books.totals(ACME) == ["38 ACME"]


def test_a_trade_that_was_imported_as_cash_is_not_paid_twice(books):
    books.write(books.csv("2026-01-05,YOU BOUGHT ACME,-525.00", "Date,Description,Amount"))
    assert "has this trade as plain cash" in objections(books, books.csv(BUY))


@pytest.mark.parametrize("together", [True, False])
def test_a_deposit_pairs_with_its_bank_row(books, together):
    bank = books.csv("2026-01-02,ACH DEBIT 4471,-500.00", "Date,Description,Amount", "bank.csv")
    broker = books.csv(f"2026-01-04,Deposit,,,,,500.00\n{BUY}")
    if together:
        books.write(bank, broker, accounts=[BANK, CASH])
    else:
        books.write(bank, accounts=[BANK])
        books.write(broker)
    assert books.totals(BANK, CASH) == ["4500.00 USD", "6565.00 USD"]
    assert books.text.count("\n2026-") == 2


def test_an_exchange_is_one_entry_between_the_cash_accounts(books):
    books.ledger("2025-01-01 open Assets:Broker:EUR EUR\n")
    rows = "2026-01-05,Forex credit,,1,,,90.00,EUR\n2026-01-05,Forex debit,,1,,,-100.00,USD"
    file = books.csv(rows, f"{HEADER},Currency")
    books.write(file)
    assert "Assets:Broker:EUR 90.00 EUR @@ 100.00 USD" in books.text
    assert not books.write(file).changes


def test_answers_leave_a_trade_a_trade(books):
    session = books.session(books.csv(f"{SELL}\n2026-01-12,Sell,GONE,1,150.00,,150.00"))
    pins = {0: Pin(Label(Action.NEW, ("Income:Other",))), 1: Pin(Label(Action.SKIPPED))}
    session.write(session.run(pins))
    assert books.totals(ACME, "Income:Other") == ["15 ACME", "-650.00 USD"]


def test_the_beangulp_importer_does_not_take_trades_for_cash(books):
    with pytest.raises(Exception, match="ledgertot classify"):
        StatementImporter(CASH, currency="USD").extract(books.csv(BUY), [])


REINVESTED = "<INCOMETYPE>DIV<TOTAL>-26.00<UNITS>0.2<UNITPRICE>130"


@pytest.mark.parametrize("order", [1, -1])
def test_a_reinvestment_is_the_same_in_one_row_and_in_two(books, order):
    two = books.csv(
        "2026-01-05,Dividend,ACME,,,,26.00\n2026-01-05,Reinvest,ACME,0.2,130.00,,-26.00"
    )
    first, second = [two, books.file(ofx(record("REINVEST", REINVESTED)))][::order]
    books.write(first)
    assert set(actions(books.write(second))) == {"duplicate"}
    assert books.totals(ACME, DIVIDENDS) == ["30.2 ACME", "-26.00 USD"]


@pytest.mark.parametrize(
    ("tag", "fields", "account"),
    [
        ("MARGININTEREST", "<TOTAL>-3.12", "Expenses:Interest"),
        ("INCOME", "<INCOMETYPE>CGLONG<TOTAL>26.00", GAINS),
        ("REINVEST", REINVESTED.replace("DIV", "CGSHORT"), GAINS),
    ],
)
def test_unusual_income_and_costs_are_flagged_until_one_is_confirmed(books, tag, fields, account):
    books.ledger("2025-01-01 open Expenses:Interest")
    (decision,) = books.write(books.file(ofx(record(tag, fields)))).decisions
    assert decision.review and account in decision.label.accounts
    books.path.write_text(books.path.read_text().replace(" ! ", " * "))
    (decision,) = books.write(books.file(ofx(record(tag, fields, "20260126")))).decisions
    assert not decision.review and account in decision.label.accounts


@pytest.mark.parametrize("is_taken", [False, True])
def test_units_that_are_sold_for_a_fee_leave_no_cash(books, is_taken):
    sold = record("SELLMF", "<UNITS>-0.1<UNITPRICE>130<TOTAL>13.00", memo="RECORDKEEPING FEE")
    books.write(books.file(ofx(sold, *[record("INVEXPENSE", "<TOTAL>13.00")] * is_taken)))
    assert books.totals(CASH, ACME) == ["6590.00 USD", "29.9 ACME"]


def test_a_fund_that_is_the_cash_is_no_position(books):
    held = {"000000001": "30", "922906300": "6616.00"}
    books.write(books.file(ofx(record("INCOME", "<TOTAL>26.00"), held=held, cash="6616.00")))
    assert books.text.count(" balance ") == 2


def test_income_that_the_balance_shows_to_stay_in_the_cash_buys_nothing(books):
    rows = """
        2026-01-05,Buy,ACME,4,130.00,5.00,-525.00,6065.00
        2026-01-30,Dividend,CORE,,,,9.12,6074.12
        2026-01-30,Reinvestment,CORE,9.12,1,,-9.12,6074.12
        2026-01-31,Change in Market Value,ACME,0,,,25.00,
    """
    books.write(books.csv(rows, f"{HEADER},Cash Balance"))
    assert books.totals(CASH) == ["6074.12 USD"]


def test_a_deposit_is_guessed_to_come_from_where_the_last_one_did(books):
    books.ledger(f'2025-04-01 * "To the broker"\n  {BANK}  -300.00 USD\n  {CASH}\n')
    deposit = books.write(books.csv(f"{BUY}\n2026-01-06,Deposit,,,,,2000.00")).decisions[1]
    assert deposit.review and deposit.label.accounts == (BANK,)
