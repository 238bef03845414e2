"""Pages that are laid out as banks do, and generated layouts."""

from pathlib import Path

import pytest

from ledgertot.model import Statement
from ledgertot.statements import read_bytes, settle
from ledgertot.support.errors import LedgertotError, cannot_ask
from tests.pdf.layouts import generate
from tests.pdf.paper import typeset
from tests.pdf.survey import loan_verdict, verdict

_CASES = Path(__file__).with_name("pages.txt").read_text("utf-8").split("\n=== ")[1:]


def read_page(page: str) -> tuple[Statement, ...]:
    return settle(read_bytes(typeset(page), "a.pdf"), {}, cannot_ask).statements


@pytest.mark.parametrize("case", _CASES, ids=lambda case: case.partition("\n")[0])
def test_page(case: str) -> None:
    page, _, expected = case.partition("\n")[2].partition("--> ")
    try:
        statements = read_page(page)
    except LedgertotError as error:
        assert expected.startswith("!"), str(error)
        assert expected.strip("! \n") in str(error)
        return
    read = [
        ", ".join(f"{row.date:%m-%d} {row.amount}" for row in each.rows)
        + f" = {each.stated_balance[1] if each.stated_balance else each.closing_balance}"
        for each in statements
    ]
    assert "; ".join(map(str.strip, read)) == expected.strip()


def test_a_years_rows_are_not_after_the_statements_date() -> None:
    (statement,) = read_page("""
Savings statement date 10 April 2026
Opening balance       100.00
Closing balance       106.00
Date      Description       Amount
12 Apr    Interest            1.00
30 Sep    Interest            2.00
31 Mar    Interest            3.00
""")
    assert [row.date.year for row in statement.rows] == [2025, 2025, 2026]


def test_a_row_without_a_date_keeps_its_first_line() -> None:
    (statement,) = read_page("""
Sort code 11-22-33 Account number 70001234
Date         Type   Details               Paid out     Balance
14 May 25           Opening balance                     100.00
15 May 25    DD     WATER                    20.00
             VIS    BAKERY
                    LEEDS                     5.00       75.00
""")
    assert [row.description for row in statement.rows] == ["DD WATER", "VIS BAKERY LEEDS"]
    assert statement.account_number == "70001234"


@pytest.mark.parametrize(
    "activity",
    [
        """
Date          Description            Amount
03/14/2025    Payment received     -$250.00
              Principal             $210.00
              Finance charge         $40.00
""",
        """
Since your last statement         Group A      Group B        Total
Last payment 03/14/2025           $100.00      $150.00      $250.00
Applied to principal               $85.00      $125.00      $210.00
Applied to interest                $15.00       $25.00       $40.00
""",
        """
Date          Description       Amount      Principal     Interest
03/03/2025    Payment           250.00         215.00        35.00
03/06/2025    Returned         -250.00        -215.00       -35.00
03/14/2025    Payment           250.00         210.00        40.00
""",
    ],
    ids=["under the payment", "in a box with groups", "after a returned payment"],
)
def test_a_payments_parts(activity: str) -> None:
    (loan,) = read_page(f"Statement date: 03/20/2025\nPrincipal balance    $5,790.00\n{activity}")
    assert [(p.date.day, p.principal, p.interest) for p in loan.instalments] == [(14, 210, 40)]


@pytest.mark.parametrize("seed", range(8))
def test_generated_layout(seed: int) -> None:
    assert verdict(generate(seed)) == ("right", "")


def test_a_little_space_between_rows_tells_whose_a_line_is() -> None:
    # Only undated rows have two lines here, with their amounts on the second.
    assert verdict(generate(7229)) == ("right", "")


@pytest.mark.parametrize("seed", range(8, 10))
def test_a_lost_row_is_noticed(seed: int) -> None:
    assert verdict(generate(seed, lose_a_row=True))[0] == "refused"


@pytest.mark.parametrize("seed", range(4))
def test_generated_loan(seed: int) -> None:
    assert loan_verdict(seed) == ("right", "")
