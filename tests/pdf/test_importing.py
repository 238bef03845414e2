"""PDFs through the command, the API and beangulp."""

import csv
import datetime as dt
import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest
from typer.testing import CliRunner

import ledgertot
from ledgertot.cli.app import app
from ledgertot.integrations.beangulp import StatementImporter
from ledgertot.model import Instalment
from ledgertot.support.errors import StatementError
from tests.integrations.running import CHECKING, errors, run, transactions
from tests.pdf import lenders
from tests.pdf.paper import Paper, typeset

LEDGER = Path("main.beancount")
PAGE = """Checking statement 03/01/2026 - 03/31/2026
Date     Description        Amount
03/14    COMCAST CABLE      -70.00
<page>
03/20    GEICO AUTO PREM   -104.33
"""
MORTGAGE = """option "operating_currency" "USD"
2025-01-01 open Assets:Checking
2025-01-01 open Liabilities:Card
2025-01-01 open Liabilities:House
2025-01-01 open Expenses:Interest
2025-01-01 open Expenses:Taxes:Property
2025-01-01 open Equity:Opening
2025-12-31 * "Opening"
  Assets:Checking   5123.45 USD
  Liabilities:House  -200412.17 USD
  Equity:Opening
"""
ESCROW = """2025-01-01 open Assets:Escrow
2025-12-31 * "Opening"
  Assets:Escrow  1531.20 USD
  Equity:Opening
"""
PAID = Instalment(dt.date(2026, 1, 5), *map(Decimal, ("301.12", "834.55", "255.20", "0")))
LOAN = lenders.Loan(Decimal("200412.17"), Decimal("1531.20"), PAID, Decimal("1210.40"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The demo household, without the balance of the loan that its owner typed."""
    shutil.copytree(lenders.DEMO.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BEANCOUNT_DISABLE_LOAD_CACHE", "1")
    monkeypatch.delenv("LEDGERTOT_PASSWORD", raising=False)
    lines = LEDGER.read_text().splitlines(keepends=True)
    LEDGER.write_text("".join(each for each in lines if "balance Liabilities:Loans" not in each))


def read(content: bytes, *flags: str):
    Path("a.pdf").write_bytes(content)
    return CliRunner().invoke(app, ["read", "a.pdf", "--format", "json", *flags])


def complaint(content: bytes) -> str:
    done = read(content)
    assert isinstance(done.exception, StatementError)
    return str(done.exception)


def postings(decision):
    return {each.account: str(each.amount.number) for each in decision.postings}


def checking_as_pdf() -> bytes:
    """The demo's CSV, with the bank's other wording of each row."""
    rows = list(csv.reader(Path("checking.csv").read_text().splitlines()))[1:]
    lines = [f"{day[:5]}    {text.title():40}{amount:>12}" for day, text, amount, _ in rows]
    title = "Checking, January 1, 2026 through January 31, 2026"
    ends = ["Beginning balance    13,142.63", "Ending balance       17,024.69"]
    return typeset("\n".join([title, *ends, f"Date     {'Description':46}Amount", *lines]))


def test_the_demos_pdf_is_what_its_script_prints():
    assert read(lenders.demo()).stdout == read(lenders.DEMO.read_bytes()).stdout


def test_a_lenders_statement_moves_the_loan_out_of_income():
    assert str(ledgertot.classify("checking.csv").decisions[4].label) == "Income:Freelance"
    result = ledgertot.classify(["checking.csv", "loan.pdf"], write=True)
    assert str(result.decisions[4].label) == "Liabilities:Loans"
    assert "2026-02-01 balance Liabilities:Loans" in LEDGER.read_text() and errors() == []
    assert not ledgertot.classify(["checking.csv", "loan.pdf"]).changes


def mortgage(ledger: str, **layout):
    LEDGER.write_text(ledger)
    Path("rules.toml").unlink()
    Path("bank.csv").write_text(
        "Date,Description,Amount,Balance\n2026-01-02,HOMELEND ACH,-1390.87,3732.58\n"
        "2026-01-30,COFFEE,-2.58,3730.00\n"
    )
    Path("loan.pdf").write_bytes(lenders.print_loan(LOAN, **layout))
    return ledgertot.classify(["bank.csv", "loan.pdf"], write=True)


@pytest.mark.parametrize("boxes", [False, True])
def test_a_first_instalment_is_split_and_escrow_pays_the_tax(boxes):
    result = mortgage(MORTGAGE + ESCROW, boxes=boxes)
    payment, _, tax = result.decisions
    assert postings(payment) == {
        "Liabilities:House": "301.12",
        "Assets:Escrow": "255.20",
        "Expenses:Interest": "834.55",
    }
    assert (tax.row.account, tax.row.amount) == ("Assets:Escrow", Decimal("-1210.40"))
    written = " ".join(LEDGER.read_text().split())
    assert "2026-01-29 balance Liabilities:House -200111.05 USD" in written
    assert "2026-01-29 balance Assets:Escrow 576.00 USD" in written
    assert errors() == [] and not ledgertot.classify(["bank.csv", "loan.pdf"]).changes


def test_a_ledger_without_escrow_is_told_so():
    result = mortgage(MORTGAGE)
    assert "no escrow account" in result.statements[1].warnings[0]
    assert postings(result.decisions[0])["Liabilities:House"] == "301.12"
    assert result.decisions[0].review and errors() == []


def test_a_lenders_statement_that_does_not_add_up():
    assert "a gap of -3.00" in complaint(lenders.print_loan(LOAN, error=3))


@pytest.mark.parametrize("order", [("checking.csv", "a.pdf"), ("a.pdf", "checking.csv")])
def test_the_same_month_as_csv_and_as_pdf(order):
    Path("a.pdf").write_bytes(checking_as_pdf())
    together = ledgertot.classify(order).decisions
    assert [each.action.value for each in together] == ["new"] * 14 + ["duplicate"] * 14
    ledgertot.classify(order[0], write=True)
    again = ledgertot.classify(order[1], write=True).decisions
    assert [each.action.value for each in again] == ["duplicate"] * 14 and errors() == []


def test_beangulp_takes_a_banks_and_a_lenders_pdf():
    Path("downloads").mkdir()
    Path("downloads/bank.pdf").write_bytes(checking_as_pdf())
    Path("loan.pdf").rename("downloads/loan.pdf")
    importers = [StatementImporter(CHECKING), StatementImporter("Liabilities:Loans")]
    printed = run(importers, "extract", "-e", "main.beancount", "downloads").stdout
    assert transactions(printed)[4].postings[1].account == "Liabilities:Loans"
    LEDGER.write_text(LEDGER.read_text() + printed)
    assert "balance Liabilities:Loans" in printed and errors() == []


def test_rows_that_nothing_checks_are_flagged_and_name_their_page():
    report = json.loads(read(typeset(PAGE)).stdout)
    assert [row["page"] for row in report["rows"]] == [1, 2]
    assert "each row is flagged" in report["warnings"][0]
    result = ledgertot.classify("a.pdf", accounts=CHECKING)
    assert [each.review for each in result.decisions] == [True, True]
    assert result.decisions[1].row.where == "a.pdf:4 (page 2)"
    assert ledgertot.report(result, Path.cwd())["rows"][1]["page"] == 2


def test_a_refusal_names_the_line_that_can_be_skipped():
    content = typeset(
        "Opening balance  200.00\nClosing balance  130.00\n" + PAGE.replace("<page>\n", "")
    )
    assert "page 1, line 6, this row would explain the gap" in complaint(content)
    report = json.loads(read(content, "--skip-lines", "6").stdout)
    assert report["closing_balance"] == "130.00" and report["left_out"][0]["line"] == 6


def test_a_password(monkeypatch):
    content = typeset(PAGE, password="s3cret")
    assert "the file has a password" in complaint(content)
    monkeypatch.setenv("LEDGERTOT_PASSWORD", "s3cret")
    assert len(json.loads(read(content).stdout)["rows"]) == 2


def test_a_scan_and_a_letter():
    assert "OCRmyPDF" in complaint(Paper().pdf())
    assert "no transactions found" in complaint(typeset("Dear customer,\nour fee is now $5.00"))


def test_a_download_that_broke_off():
    assert "damaged" in complaint(typeset(PAGE)[:900])


def test_too_many_pages():
    assert "more than 500 pages" in complaint(typeset("<page>\n" * 500))


EXTRA_PRINCIPAL = """Mortgage statement 02/01/2026 - 02/16/2026
Previous Principal Balance    $200,111.05
Outstanding Principal         $199,608.68

Date         Description               Total      Principal     Interest
02/05/2026   Payment received       1,135.67         302.37       833.30
02/05/2026   Additional principal     200.00         200.00
"""


def test_a_month_that_is_skipped_changes_no_part_that_the_lender_states():
    earlier = "Assets:Checking -1135.67 USD\n  Liabilities:House 299.87 USD\n  Expenses:Interest"
    LEDGER.write_text(
        MORTGAGE.replace("200412.17", "200712.04") + f'2025-12-31 * "HOMELEND ACH"\n  {earlier}\n'
    )
    Path("bank.csv").write_text("Date,Description,Amount\n2026-02-04,HOMELEND ACH,-1335.67\n")
    Path("loan.pdf").write_bytes(typeset(EXTRA_PRINCIPAL))
    accounts = ["Assets:Checking", "Liabilities:House"]
    result = ledgertot.classify(["bank.csv", "loan.pdf"], accounts=accounts)
    assert postings(result.decisions[0]) == {accounts[1]: "502.37", "Expenses:Interest": "833.30"}
    assert [verdict.status.value for verdict in result.verdicts] == ["inherited"]
