"""Instalments on a card's bill, and pay slips."""

import pytest

from tests.classify.desk import CARD, CHECKING, actions, entry, parts
from tests.wallets.conftest import GADGETS, SHOPPING, past, typed

PARTS = "Date,Description,Parcela,Amount"
PRICED = "이용일,이용가맹점,이용금액,할부/회차,결제원금,수수료"


def bill(desk, month, number, header=PARTS):
    """A phone of 900.00 that was bought on 14 January, in three instalments."""
    cafe = f"2026-{month:02}-03,CORNER CAFE", f"2026-{month:02}-26,CORNER CAFE"
    if header == PARTS:
        rows = [f"{each},,-4.50" for each in cafe] + [f"2026-01-14,PHONE SHOP,{number}/3,-300.00"]
    else:
        rows = [f"{each},4.50,,4.50,0" for each in cafe]
        rows.append(f"2026-01-14,PHONE SHOP,900.00,3/{number},300.00,{8 - number}.25")
    return desk.statement("\n".join(rows), CARD, f"bill{month}.csv", header)


def charges(desk):
    """The card's postings of this year that are no coffee, by month."""
    return [
        (each.date.month, str(-posting.units.number))
        for each in desk.load()[0]
        for posting in getattr(each, "postings", ())
        if each.date.year == 2026 and posting.account == CARD and posting.units.number != -4.5
    ]


@pytest.mark.parametrize("together", [False, True])
def test_each_instalment_is_booked_once_in_its_own_month(desk, together):
    bills = [bill(desk, month, month) for month in (1, 2, 3)]
    for run in [bills] if together else [[each] for each in bills]:
        desk.write(*run)
    assert charges(desk) == [(1, "300.00"), (2, "300.00"), (3, "300.00")]
    assert set(actions(desk.classify(*bills))) == {"duplicate"}


@pytest.mark.parametrize("together", [False, True])
def test_a_repeated_price_is_booked_once_and_every_fee_is(desk, together):
    bills = [bill(desk, month, month, PRICED) for month in (1, 2, 3)]
    for run in [bills] if together else [[each] for each in bills]:
        desk.write(*run)
    assert charges(desk) == [(1, "900.00"), (1, "7.25"), (2, "6.25"), (3, "5.25")]
    assert not desk.classify(*bills).changes


def test_bare_numbers_are_instalments_once_the_ledger_has_the_first(desk):
    for month in 1, 2, 3:
        rows = f"2026-01-14,PHONE SHOP 0{month}/03,-300.00\n2026-0{month}-20,CORNER CAFE,-4.50"
        file = desk.statement(rows, CARD)
        desk.write(file)
    assert charges(desk) == [(1, "300.00"), (2, "300.00"), (3, "300.00")]
    assert not desk.classify(file).changes


def test_whoever_books_instalments_gets_instalments(desk):
    sofa = (typed(f"2025-0{n + 3}-10", "Sofa", f"{n}/3", "-50.00", GADGETS) for n in (1, 2, 3))
    desk.ledger(past() + "".join(sofa))
    desk.write(bill(desk, 1, 1, PRICED))
    desk.write(bill(desk, 2, 2, PRICED))
    assert charges(desk) == [(1, "300.00"), (1, "7.25"), (2, "300.00"), (2, "6.25")]


def test_a_plan_that_began_before_the_ledger_is_booked_by_instalments(desk):
    desk.write(bill(desk, 2, 2, PRICED))
    assert charges(desk) == [(2, "300.00"), (2, "6.25")]


def test_a_purchase_that_was_typed_whole_gets_no_instalments(desk):
    desk.ledger(past() + typed("2026-01-14", "Phone Shop", "", "-900.00", GADGETS))
    result = desk.write(bill(desk, 1, 1), bill(desk, 2, 2))
    assert charges(desk) == [(1, "900.00")]
    assert "booked whole" in result.statements[1].left_out[0].reason


def slips(desk, grosses):
    names = "Income:Salary", "Expenses:Tax", "Expenses:Dental"
    text = "".join(f"2025-01-01 open {name}\n" for name in names)
    for month, gross in enumerate(grosses, 13 - len(grosses)):
        tax = gross * gross / 20_000
        legs = f"Income:Salary -{gross}.00 USD\n  Expenses:Tax {tax:.2f} USD\n  Expenses:Dental"
        text += entry(f"2025-{month}-25", "NORTHWIND PAYROLL", f"{gross - tax - 41.5:.2f}", legs)
    desk.ledger(text)


@pytest.mark.parametrize("grosses", [(4000, 4000, 4000), (3600, 3800, 4000)])
def test_a_pay_slip_keeps_its_fixed_parts_and_a_bonus_has_none(desk, grosses):
    slips(desk, grosses)
    rows = """
        2026-01-09,NORTHWIND PAYROLL,1600.00
        2026-01-25,NORTHWIND PAYROLL,3318.50
        2026-01-25,NORTHWIND PAYROLL BONUS,800.00
    """
    extra, salary, bonus = desk.classify(desk.statement(rows, CHECKING)).decisions
    assert parts(salary) == {
        "Income:Salary": "-4200.00",
        "Expenses:Tax": "840.00",
        "Expenses:Dental": "41.50",
    }
    assert parts(bonus) == {"Income:Salary": "-1000.00", "Expenses:Tax": "200.00"}
    assert "Expenses:Dental" not in parts(extra)
    assert salary.review and bonus.review and extra.review


def test_an_instalment_that_its_bill_dates_anew_keeps_that_date(desk):
    desk.write(desk.statement("2026-01-08,Loja Azul - Parcela 1/3,-100.00", CARD))
    rows = "2026-02-02,Loja Azul - Parcela 2/3,-100.00\n2026-02-05,SHELL OIL,-13.50"
    desk.write(desk.statement(f"{rows}\n2026-02-20,SHELL OIL,-25.10", CARD))
    assert '2026-02-02 ! "Loja Azul - Parcela 2/3"' in desk.text


def test_the_payee_of_an_instalment_is_its_shop(desk):
    desk.ledger(past=False)
    desk.write(desk.statement("2026-01-08,Loja Azul - Parcela 1/3,-100.00", CARD))
    assert '"Loja Azul" "1/3"' in desk.text


def test_an_instalment_that_two_downloads_of_a_run_have_is_booked_once(desk):
    desk.write(desk.statement("2026-01-12,OAK SOFAS INSTALLMENT 1/6,-210.59", CARD))
    files = [
        desk.statement(
            f"2026-01-12,OAK SOFAS INSTALLMENT 2/6,-210.59\n2026-02-{first},SHELL OIL,-13.{first}\n"
            f"2026-02-{last},SHELL OIL,-25.{last}",
            CARD,
            f"{last}.csv",
        )
        for first, last in (("02", "16"), ("15", "27"))
    ]
    desk.write(*files)
    assert desk.text.count('ledgertot-instalment: "2/6"') == 1


SECOND = "2026-02-03,Lojas Azul - Parcela 2/4,-99.97"
FUEL = "2026-02-20,SHELL OIL,-13.50\n2026-03-02,SHELL OIL,-25.10"


@pytest.mark.parametrize("bought", ["01-08", "01-22"])
def test_an_instalment_keeps_its_bills_date_after_a_typed_first_one(desk, bought):
    desk.ledger(past() + typed(f"2026-{bought}", "Azul", "Parcela 1/4", "-99.97", SHOPPING))
    result = desk.classify(desk.statement(f"{SECOND}\n{FUEL}", CARD))
    assert (str(result.decisions[0].row.date), actions(result)[0]) == ("2026-02-03", "new")


def test_a_typed_instalment_is_booked_already(desk):
    desk.ledger(past() + typed("2026-02-03", "Azul", "Parcela 2/4", "-99.97", SHOPPING))
    assert actions(desk.classify(desk.statement(f"{SECOND}\n{FUEL}", CARD)))[0] == "duplicate"


@pytest.mark.parametrize(("has_first", "rows"), [(False, 2), (True, 3)])
def test_a_typed_whole_price_is_found_from_the_date_of_a_later_bill(desk, has_first, rows):
    """Beside the plan's first instalment, that price is another purchase."""
    first = typed("2026-01-08", "Azul", "Parcela 1/4", "-99.97", SHOPPING) * has_first
    desk.ledger(past() + first + typed("2026-01-22", "Azul", "coat", "-399.88", SHOPPING))
    assert len(desk.classify(desk.statement(f"{SECOND}\n{FUEL}", CARD)).decisions) == rows


def test_a_whole_price_is_another_purchase_than_a_plan_that_began_on_the_rows_day(desk):
    first = typed("2026-02-03", "Azul", "Parcela 1/4", "-99.97", SHOPPING)
    desk.ledger(past() + first + typed("2026-01-22", "Azul", "coat", "-399.88", SHOPPING))
    assert len(desk.classify(desk.statement(f"{SECOND}\n{FUEL}", CARD)).decisions) == 3


@pytest.mark.parametrize("other", ["-45.50", "-99.97"])
def test_two_plans_at_one_shop_are_each_dated_in_their_bills_month(desk, other):
    plans = f"2026-01-10,Azul Parcela #/4,{other}\n2026-01-12,Azul Parcela #/4,-99.97"
    first = plans.replace("#", "1").removesuffix("99.97") + "100.87"
    desk.write(desk.statement(f"{first}\n2026-01-20,SHELL OIL,-9.50", CARD))
    fuel = "2026-02-03,SHELL OIL,-13.50\n2026-02-25,SHELL OIL,-25.10"
    result = desk.classify(desk.statement(f"{plans.replace('#', '2')}\n{fuel}", CARD))
    assert [str(each.row.date) for each in result.decisions[:2]] == ["2026-02-10", "2026-02-12"]


def test_a_purchase_that_a_bill_lists_whole_is_not_a_later_plans(desk):
    january = "2026-01-14,Azul,-100.00\n2026-01-25,Azul - Parcela 1/2,-50.00"
    february = f"2026-02-03,Azul - Parcela 2/2,-50.00\n{FUEL}"
    bills = desk.statement(january, CARD, "a.csv"), desk.statement(february, CARD, "b.csv")
    assert actions(desk.classify(*bills)) == ["new"] * 5


def test_a_first_instalment_may_be_larger(desk):
    desk.write(desk.statement("2026-01-22,Lojas Azul - Parcela 1/4,-119.87", CARD))
    result = desk.classify(desk.statement(f"{SECOND}\n{FUEL}", CARD))
    assert str(result.decisions[0].row.date) == "2026-02-03"
