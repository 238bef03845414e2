"""Rows that release 0.1.0 read otherwise. Each id is the one that it stored."""

import pytest

from tests.classify.desk import CHECKING, actions, reviews
from tests.statements.readers import samples

FARES = "Details,Date,Description,Amount\n" + "DEBIT,2026-01-15,METRO FARE,-2.80\n" * 2
POLISH = samples.mt940(":61:260105D10,00NTRFNONREF", ":86:Żabka Łódź, opłata za kartę")
EUROS = "<NAME>HOTEL<CURRENCY><CURRATE>1.10<CURSYM>EUR</CURRENCY>"
CASES = {
    "a direction in the text": (
        FARES.encode(),
        [
            ("2026-01-15", "-2.80 USD", "1:9cc3ebc03d272105", "DEBIT METRO FARE"),
            ("2026-01-15", "-2.80 USD", "1:d86e86a34a71b299", "DEBIT METRO FARE"),
        ],
    ),
    "a status in the text": (
        b"Buchungstag;Verwendungszweck;Betrag;Waehrung;Info\n"
        b"15.01.2026;Abo;-19,99;EUR;Umsatz gebucht\n",
        [("2026-01-15", "-19.99 EUR", "1:238699a37cd1f4e3", "Abo Umsatz gebucht")],
    ),
    "no code in the text": (
        b"Details,Particulars,Code,Amount,Date\n4835-1234 Df,,Bakery,-4.00,2026-01-15\n",
        [("2026-01-15", "-4.00 USD", "1:6a7680b29df5b4a7", "4835-1234 Df")],
    ),
    "no payer's fields in the text": (
        b"Date,Amount,Payee,Particulars,Code,Reference\n2026-01-16,-4.00,AMI,Policy,Flat,HOM55\n",
        [("2026-01-16", "-4.00 USD", "1:5d3ecd17ff09f4b0", "AMI Policy")],
    ),
    "no reference in the text": (
        b"Date,Counter Party,Reference,Amount\n2026-01-15,Ann Lee,Bond,-4.00\n",
        [("2026-01-15", "-4.00 USD", "1:99ff8878b18884a4", "Ann Lee")],
    ),
    "garbled text": (
        POLISH.encode("cp852"),
        [("2026-01-05", "-10.00 EUR", "1:6bdc17e6dbe2ab50", "˝abka �˘dŤ, op�ata za kartŠ")],
    ),
    "not converted": (
        samples.ofx(samples.transaction("-50.00", more=EUROS)).encode(),
        [("2026-01-05", "-50.00 EUR", "1:97636fdd8e61a8e6", "HOTEL")],
    ),
}


@pytest.mark.parametrize(("data", "stored"), CASES.values(), ids=CASES)
def test_what_the_release_imported_is_recognised(desk, data, stored):
    desk.ledger(
        "".join(
            f'{day} * "Edited"\n  {CHECKING}  {amount}\n    ledgertot-id: "{id_}"\n'
            f'    ledgertot-text: "{text}"\n  Expenses:Food\n'
            for day, amount, id_, text in stored
        )
    )
    (path := desk.folder / "statement").write_bytes(data)
    desk.accounts[str(path)] = CHECKING
    result = desk.classify(str(path))
    assert actions(result) == ["duplicate"] * len(stored)
    assert not any(reviews(result))
    assert [decision.id for decision in result.decisions] == [each[2] for each in stored]


@pytest.mark.parametrize(("note", "action"), [("Summer trip", "skipped"), ("Hotel booking", "new")])
def test_a_rule_for_the_text_without_its_reference_holds_unless_that_is_excluded(
    desk, note, action
):
    rule = 'version = 1\n[[rule]]\nequals = "Holiday Space"\nexcludes = "hotel"\nskip = true\n'
    header = "Date,Counter Party,Reference,Amount"
    row = desk.statement(f"2026-01-15,Holiday Space,{note},-50.00", header=header)
    assert actions(desk.classify(row, rules=desk.rules(rule))) == [action]
