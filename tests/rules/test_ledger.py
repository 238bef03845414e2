from decimal import Decimal

import pytest

from ledgertot.model.metadata import ID_KEY, TEXT_KEY
from ledgertot.rules import RuleSet, rows_of
from ledgertot.rules.audit import audit
from ledgertot.support.errors import RuleError
from ledgertot.workflows.rules import suggest_rules
from tests.rules.books import (
    BANK,
    CARD,
    COFFEE,
    FEES,
    GROCERIES,
    LOANS,
    OLD,
    RENT,
    SALARY,
    day,
    entry,
    row,
    snapshot,
)

SHOP = 'contains = "shop"; '
FOOD_LIMIT = 'limit = { account = "Expenses:Food", total = 100, per = "month" }'


def monthly(text, accounts, amount="-10", **fields):
    return [
        entry(f"2026-{month:02}-01", text, amount, account, **fields)
        for month, account in enumerate(accounts, start=1)
    ]


@pytest.mark.parametrize(
    ("per", "first", "last"),
    [
        ("day", "2024-02-29", "2024-02-29"),
        ("week", "2024-02-26", "2024-03-03"),
        ("month", "2024-02-01", "2024-02-29"),
        ("quarter", "2024-01-01", "2024-03-31"),
        ("year", "2024-01-01", "2024-12-31"),
    ],
)
def test_periods(rules, per, first, last):
    loaded = rules(SHOP + f'prefer = "{RENT}"; limit = {{ count = 1, per = "{per}" }}')
    [limit] = loaded.ruling(row()).limits
    assert limit.period_of(day("2024-02-29")) == (day(first), day(last))
    assert limit.describe() == f"at most 1 transaction a {per} in {RENT}"


def test_use_counts_matching_entries_under_the_account_and_nets_refunds(rules):
    books = snapshot(
        entry("2026-02-28", "shop", "-1", COFFEE),
        entry("2026-03-01", "shop", "-60", COFFEE),
        entry("2026-03-02", "shop", "-7", FEES),
        entry("2026-03-03", "market", "-9", GROCERIES),
        entry("2026-03-04", "correction", "-2", GROCERIES, own=FEES),
        entry("2026-03-31", "shop", "15", GROCERIES),
    )
    loaded = rules(SHOP + FOOD_LIMIT, FOOD_LIMIT)
    used = [
        loaded.used(limit, limit.period_of(day("2026-03-09")), books)
        for limit in loaded.ruling(row()).limits
    ]
    assert used == [(2, Decimal(45)), (4, Decimal(56))]


def test_a_total_needs_a_currency_when_the_ledger_has_several(rules):
    with pytest.raises(RuleError, match="needs a currency"):
        rules(FOOD_LIMIT, books=snapshot(currencies=("USD", "EUR")))


def test_the_entries_past_a_limit_are_blamed(rules):
    loaded = rules(f'limit = {{ account = "{RENT}", count = 1, per = "month" }}', FOOD_LIMIT)
    books = snapshot(
        entry("2026-01-01", "rent", "-900", RENT),
        entry("2026-01-31", "rent", "-900", RENT),
        entry("2026-02-01", "rent", "-900", RENT),
        entry("2026-02-02", "refunded later", "-150", COFFEE),
        entry("2026-02-03", "refund", "50", COFFEE),
        entry("2026-03-01", "fine", "-100", COFFEE),
        entry("2026-03-02", "over", "-5", GROCERIES),
    )
    second_rent, over = loaded.breaches(books)
    assert (second_rent.entry.line, over.entry.line) == (2, 7)
    assert "this makes 105 USD from 2026-03-01 to 2026-03-31" in over.message


def test_an_imported_entry_is_judged_by_the_banks_text(rules):
    kept = {ID_KEY: "1:ab", TEXT_KEY: "ACH UPSTART"}
    books = snapshot(
        entry("2026-01-01", "reworded", "5000", SALARY, meta=kept),
        entry("2026-01-02", "reworded", "5000", LOANS, meta=kept),
    )
    [seen] = rows_of(books.entries[1], books)
    assert (seen.description, seen.account, seen.amount) == ("ACH UPSTART", BANK, 5000)
    breaches = rules('contains = "upstart"; forbid = "Income"').breaches(books)
    assert [breach.entry.line for breach in breaches] == [1]


def test_a_typed_transfer_is_seen_from_the_busier_account(rules):
    books = snapshot(entry("2026-01-01", "x", "-1", FEES), entry("2026-01-02", "shop", "-9", CARD))
    assert not rules(SHOP + 'require = "Liabilities"').breaches(books)
    assert rules(f'statement = "{CARD}"; forbid = "Assets"').breaches(books)


@pytest.mark.parametrize(
    ("bodies", "verdicts"),
    [
        ([SHOP + f'prefer = "{COFFEE}"'], []),
        ([SHOP + 'prefer = "Expenses:Food"'], []),
        ([SHOP + f'prefer = "{FEES}"'], [(1, "disagrees")]),
        ([SHOP + f'require = "{COFFEE}"'], [(1, "broken")]),
        (['contains = "gone"; payee = "G"'], [(1, "unused")]),
        (['contains = "gone"; skip = true', 'column.a = "b"; payee = "B"'], []),
        ([SHOP + f'prefer = "{FEES}"', f'amount = 10; prefer = "{COFFEE}"'], [(1, "shadowed")]),
        ([SHOP + f'prefer = "{FEES}"; payee = "S"', f'amount = 10; prefer = "{COFFEE}"'], []),
        ([SHOP + f'prefer = "{SALARY}"', 'forbid = "Income"'], [(1, "shadowed")]),
        (['amount = 1; payee = "A"', 'amount = 1; payee = "B"'], [(1, "shadowed"), (4, "unused")]),
        (
            [f'amount = 1; require = "{FEES}"', f'amount = 1; require = "{RENT}"'],
            [(1, "unused"), (4, "conflict")],
        ),
        ([f'amount = 1; prefer = "{OLD}"'], [(1, "unused"), (1, "closed")]),
        ([f'until = 2024-12-31; prefer = "{OLD}"'], [(1, "unused")]),
    ],
)
def test_audit(rules, bodies, verdicts):
    books = snapshot(*monthly("shop", [GROCERIES] + [COFFEE] * 9))
    findings = audit(rules(*bodies), books).findings
    assert [(int(f.rule.where.split(":")[1]), f.verdict) for f in findings] == verdicts


def test_only_steady_habits_without_a_rule_are_suggested(rules):
    entries = [
        *monthly("SQ *BLUE BOTTLE #12", [COFFEE] * 8),
        *monthly("ACME PAYROLL", [SALARY] * 7, amount="900"),
        *monthly("CHANGED MIND", [FEES] * 7 + [RENT]),
        *monthly("UBER *TRIP", [FEES] * 6),
        *monthly("SELDOM SEEN", [FEES] * 4),
        *monthly("NOT REVIEWED", [FEES] * 8, flag="!"),
        *monthly("HAS A RULE", [FEES] * 8),
        *monthly("SHELL", [FEES] * 6),
        *monthly("SHELLFISH SHACK", [GROCERIES] * 2),
    ]
    books = snapshot(*sorted(entries, key=lambda each: each.date))
    suggested = suggest_rules(rules(f'contains = "has a"; prefer = "{FEES}"'), books)
    assert [(s.contains.lower(), s.direction, s.account) for s in suggested] == [
        ("blue bottle", None, COFFEE),
        (" acme ", "in", SALARY),
        ("uber *trip", None, FEES),
    ]


def test_a_suggested_rule_for_income_is_kept_to_its_statement():
    entries = [*monthly("ALLY", [SALARY] * 7, amount="70"), *monthly("SHELL", [FEES] * 6)]
    books = snapshot(*sorted(entries, key=lambda each: each.date))
    income, shop = suggest_rules(RuleSet(), books)
    assert f'statement = "{entries[0].postings[0].account}"' in income.toml
    assert "statement" not in shop.toml


def test_a_suggested_rule_for_a_short_name_finds_no_namesake():
    entries = [*monthly("APPLE.COM/BILL", [FEES] * 7), *monthly("Maria", [RENT] * 6)]
    books = snapshot(*sorted(entries, key=lambda each: each.date))
    chain, person = suggest_rules(RuleSet(), books)
    assert chain.contains.lower() == " apple."
    assert (person.contains, person.statement) == (" Maria ", BANK)


def test_a_suggested_rule_has_all_of_a_name_that_the_bank_spells_without_its_apostrophe():
    (rule,) = suggest_rules(RuleSet(), snapshot(*monthly("TRADER JOE S #123", [FEES] * 6)))
    assert rule.contains == "Trader Joe"


def test_no_rule_is_suggested_in_words_that_the_bank_does_not_use():
    typed = monthly("Monthly savings", [FEES] * 10)
    meta = {"ledgertot-text": "ALLY BANK TRANSFER"}
    imported = (
        each._replace(postings=(each.postings[0]._replace(meta=meta), *each.postings[1:]))
        for each in typed[6:]
    )
    (rule,) = suggest_rules(RuleSet(), snapshot(*typed))
    assert rule.contains == "Monthly savings"
    assert not suggest_rules(RuleSet(), snapshot(*typed[:6], *imported))


def test_no_rule_is_suggested_for_a_transfer_that_comes_in_two_statements():
    habits = ("Sweep", LOANS), ("SHELL", FEES)
    entries = [e for own in (BANK, CARD) for t, a in habits for e in monthly(t, [a] * 6, own=own)]
    books = snapshot(*sorted(entries, key=lambda each: each.date))
    assert [each.account for each in suggest_rules(RuleSet(), books)] == [FEES]
