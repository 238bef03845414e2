"""What a balance shows of one account is found whatever happens on the others that month."""

import random
from decimal import Decimal
from typing import NamedTuple

import pytest

from ledgertot.workflows.repair import prepare_repair
from tests.classify.desk import CHECKING, SAVINGS, entry, imported, statuses

HOME, CAR, BANK = (f"Liabilities:Loans:{name}" for name in ("Home", "Car", "Personal"))
DAD = "Liabilities:Loans:Dad"
MIKE, PRIYA, SAM = (f"Assets:Receivable:{name}" for name in ("Mike", "Priya", "Sam"))
NEW_ACCOUNTS = (HOME, CAR, BANK, DAD, MIKE, PRIYA, SAM, "Expenses:Interest", "Expenses:Fees")
OPENS = "".join(f"2025-01-01 open {name}\n" for name in NEW_ACCOUNTS)
INSTALMENT, RATE = Decimal("689.42"), Decimal("0.0025")
ROUTINE = """
2026-01-02,OAK PROPERTY RENT,-1200.00
2026-01-04,CORNER CAFE,-4.50
2026-01-10,ACH CREDIT ACME STUDIO,1510.82
2026-01-18,GREEN GROCER,-60.91
2026-01-30,CORNER CAFE,-4.50
"""


class Event(NamedTuple):
    """Rows of checking as (day, text, amount, the account's part), and its balance before them."""

    account: str
    before: Decimal
    rows: tuple


def cents(number):
    return Decimal(number).quantize(Decimal("0.01"))


def past():
    """The entries of a mortgage, a car loan that is just paid out and two friends; and the debt."""
    debt = Decimal("130000.00")
    text = entry("2025-01-01", "Opening", -debt, "Equity:Opening", HOME)
    for month in range(2, 13):
        interest = cents(debt * RATE)
        debt -= INSTALMENT - interest
        parts = f"{HOME}  {INSTALMENT - interest} USD\n  Expenses:Interest"
        text += entry(f"2025-{month:02}-03", "FIRST BANK LOAN PMT 4411", -INSTALMENT, parts)
    text += entry("2025-12-12", "FIRST BANK LOAN ADVANCE 7788", "8000.00", CAR)
    text += entry("2025-03-05", "Loan to Mike", "-2400.00", MIKE)
    text += entry("2025-09-05", "Loan to Priya", "-600.00", PRIYA)
    for month in (10, 11):
        text += entry(f"2025-{month}-22", "Priya repays", "300.00", PRIYA)
    return text, debt


def events(rng, debt):
    """One for each account."""

    def whole(account, before, *rows):
        days = sorted(rng.sample(range(5, 28), len(rows)))
        rows = ((day, text, cents(n), cents(-n)) for day, (text, n) in zip(days, rows, strict=True))
        return Event(account, cents(before), tuple(rows))

    lent, back, loan = rng.randrange(650, 2500, 50), rng.choice((150, 300)), rng.randrange(3, 8)
    lower, cut = cents(rng.uniform(25, 35)), cents(rng.uniform(45, 55))
    principal = INSTALMENT - cents(debt * RATE)
    mortgage = rng.choice(
        [
            [(3, "FIRST BANK LOAN PMT 4411", -INSTALMENT, principal)],
            [(3, "FIRST BANK LOAN PMT 4411", lower - INSTALMENT, principal + cut - lower)],
        ]
    )
    repaid = ("ZELLE FROM MICHAEL DONOVAN", back)
    car = cents(rng.uniform(240, 260))
    return [
        Event(HOME, -debt, tuple(mortgage)),
        Event(CAR, cents(-8000), ((12, "FIRST BANK LOAN PMT 7788", -car, car - cents("48.33")),)),
        Event(BANK, cents(0), ((9, "LIGHTSTREAM DEP", cents(loan * 980), cents(loan * -1000)),)),
        whole(DAD, 0, ("ZELLE FROM ROBERT MILLER", rng.randrange(2500, 4000, 100))),
        whole(MIKE, 2400, *rng.choice([[repaid], [("ZELLE TO MICHAEL DONOVAN", -725), repaid]])),
        whole(PRIYA, 0, ("CHECK 1043", -lent)),
        whole(SAM, 0, ("VENMO PAYMENT S OKAFOR", -rng.randrange(415, 600, 10))),
    ]


def at_once(desk, lines, balances):
    desk.path.write_text(desk.text + balances)
    return [written(desk, desk.session(desk.statement("\n".join(lines))))]


def in_two_downloads(desk, lines, balances):
    """The balances are typed once the month is over."""
    first = written(desk, desk.session(desk.statement("\n".join(lines[: len(lines) // 2]))))
    return [first, *at_once(desk, lines[len(lines) // 2 - 1 :], balances)]


def by_repair(desk, lines, balances):
    first = at_once(desk, lines, "")
    desk.path.write_text(desk.text + balances)
    return [*first, written(desk, prepare_repair(desk.path, desk.folder))]


def written(desk, session):
    result = session.run()
    if not result.objections:
        session.write(result)
    return not result.objections


def is_found(desk, route, history, happened):
    """Whether each account's balance holds by just its own rows."""
    desk.ledger(OPENS + history)
    balances = "".join(
        f"2026-02-01 balance {each.account} {each.before + sum(r[-1] for r in each.rows)} USD\n"
        for each in happened
    )
    rows = [(each.account, *row) for each in happened for row in each.rows]
    lines = [f"2026-01-{day:02},{text},{amount}" for _, day, text, amount, _ in rows]
    is_written = all(route(desk, sorted([*ROUTINE.strip().splitlines(), *lines]), balances))
    booked = [set(postings) for postings in desk.booked()]
    wanted = ({(CHECKING, f"{n} USD"), (account, f"{part} USD")} for account, *_, n, part in rows)
    return is_written and all(any(pair <= each for each in booked) for pair in wanted)


@pytest.mark.parametrize("route", [at_once, in_two_downloads, by_repair])
def test_seven_accounts_get_their_own_rows(desk, route):
    history, debt = past()
    assert is_found(desk, route, history, events(random.Random(route.__name__), debt))


def test_a_gap_is_priced_as_another_accounts_repair_leaves_it(desk):
    """With Mike's 300.00 taken for Priya's, her account seems to lack just a rent."""
    happened = [
        Event(MIKE, cents(2400), ((20, "ZELLE FROM MICHAEL DONOVAN", cents(300), cents(-300)),)),
        Event(PRIYA, cents(0), ((17, "CHECK 1043", cents(-900), cents(900)),)),
    ]
    assert is_found(desk, at_once, past()[0], happened)


def test_a_guess_is_revised_for_the_gap_that_another_accounts_repair_leaves(desk):
    """The car's first instalment is taken for the mortgage's, whose rate has just changed."""
    history, debt = past()
    desk.ledger(OPENS + history.replace("FIRST BANK LOAN ADVANCE", "Advance"))
    desk.write(desk.statement("2026-01-03,FIRST BANK LOAN PMT 4411,-658.17"))
    owed = debt - (Decimal("658.17") - cents(debt * RATE) + Decimal("48.75"))
    balances = f"2026-02-01 balance {HOME} -{owed} USD\n2026-02-01 balance {CAR} -7800.40 USD\n"
    assert at_once(desk, ["2026-01-12,FIRST BANK LOAN PMT 7788,-247.93"], balances) == [True]
    assert not desk.errors and len(desk.booked()) == 2


@pytest.mark.parametrize("route", [at_once, by_repair])
def test_two_debts_that_are_off_in_one_direction_do_not_lack_one_transaction(desk, route):
    happened = [
        Event(PRIYA, cents(0), ((6, "ZELLE TO P NAIR", cents(-100), cents(100)),)),
        Event(MIKE, cents(2400), ((20, "CHECK 1043", cents(-100), cents(100)),)),
    ]
    assert is_found(desk, route, past()[0], happened)


def test_a_deposit_is_no_transfer_from_an_account_that_is_imported_and_adds_up(desk):
    days = "2025-10-17", "2025-11-17", "2025-12-17", "2026-01-16"
    moved = "".join(imported(day, "Savings", "-400.00", SAVINGS) for day in days)
    moved += imported("2026-01-02", "RENT", "-1200.00", "Expenses:Rent")
    moved += imported("2026-01-24", "CORNER CAFE", "-4.50", "Expenses:Coffee")
    balances = f"2026-02-01 balance {CHECKING} {{}} USD\n"
    desk.ledger(OPENS + past()[0] + moved)
    desk.path.write_text(desk.text + balances.format(desk.totals()[CHECKING]))
    rows = "2026-01-16,TRANSFER FROM CHECKING,400.00\n2026-01-22,REMOTE DEPOSIT # 1,400.00"
    deposit = desk.write(desk.statement(rows, SAVINGS)).decisions[1]
    assert CHECKING not in (str(deposit.first_choice), str(deposit.label))


@pytest.mark.parametrize(
    ("saved", "status"),
    [("226.00", "pending"), ("1226.00", "unexplained"), ("-4000.00", "unexplained")],
)
def test_a_debt_waits_for_an_account_that_is_off_by_as_much(desk, saved, status):
    """Priya has had 1,000.00 from savings this time, or else her balance is mistyped."""
    balances = f"2026-02-01 balance {SAVINGS} {saved} USD\n2026-02-01 balance {PRIYA} 700.00 USD\n"
    desk.ledger(OPENS + past()[0] + balances)
    result = desk.classify(desk.statement(f"{ROUTINE}2026-01-19,Priya repays,300.00"))
    assert statuses(result)[PRIYA] == status


@pytest.mark.parametrize("route", [at_once, in_two_downloads, by_repair])
def test_eight_friends_equal_shares_are_one_mistake(desk, route):
    names = ["ANA", "BOB", "CYD", "DEE", "ELI", "FAY", "GUS", "HAL"]
    rows = (
        (5 + n, f"ZELLE FROM {name} {name}SON", cents(185), cents(-185))
        for n, name in enumerate(names)
    )
    trip = entry("2025-12-20", "Cabin", "-1000.00", SAM) + entry(
        "2025-12-21", "Ski", "-480.00", SAM
    )
    assert is_found(desk, route, past()[0] + trip, [Event(SAM, cents(1480), tuple(rows))])
