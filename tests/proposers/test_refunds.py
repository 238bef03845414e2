"""Refunds and reversals return to the accounts of their purchases."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal

import pytest

import ledgertot
from ledgertot.model import Posting, Suggestion
from ledgertot.proposers import refund_pairs
from ledgertot.proposers.fallbacks import Fallbacks
from ledgertot.proposers.history import REVIEW_THRESHOLD
from ledgertot.proposers.ranker import Ranker
from ledgertot.rules import RuleSet
from tests.proposers.history.books import BANK, CARD, START, TODAY, row, year

GEAR, GIFTS, SAVINGS = "Expenses:Gear", "Expenses:Gifts", "Assets:Savings"
FALLBACKS = Fallbacks("Expenses:Uncategorized", "Assets:InTransit")


def ago(days):
    return TODAY - dt.timedelta(days)


def household():
    return year().monthly(21, "PAYMENT RECEIVED", 300, BANK, own=CARD).open(GEAR).open(GIFTS)


def bought(text="FELLWAY OUTDOOR #12", amount="-84.20", own=CARD):
    return household().add(ago(9), text, amount, GEAR, own=own)


def ranker_for(book):
    return Ranker(book.snapshot, RuleSet(), FALLBACKS, packs=False, threshold=REVIEW_THRESHOLD)


def firsts(book, *rows):
    rankings = ranker_for(book).rank(dict(enumerate(rows))).values()
    for ranking in rankings:
        real = [each.probability for each in ranking.suggestions if each.source != "placeholder"]
        assert sum(real) + sum(ranking.others.values()) < 1.01
    return [ranking.suggestions[0] for ranking in rankings]


def first(book, text, amount, account=CARD):
    return firsts(book, row(text, amount, account=account))[0]


def is_sure(suggestion):
    return suggestion.probability >= REVIEW_THRESHOLD and not suggestion.needs_review


def is_paired(suggestion):
    return "refund of" in suggestion.reason or "reversal of" in suggestion.reason


@pytest.mark.parametrize("account", [CARD, BANK])
@pytest.mark.parametrize(
    "text",
    [
        "FELLWAY OUTDOOR #12",
        "REFUND FELLWAY OUTDOOR #977",
        "RETURN: FELLWAY OUTDOOR 0042 DENVER CO",
        "CREDIT FELLWAY OUTDOOR",
        "FELLWAY OUTDOOR - REFUND",
        "PURCHASE RETURN AUTHORIZED ON 01/09 FELLWAY OUTDOOR",
        "REFUND FELLWAY OUT",
        "DISPUTE CREDIT FELLWAY OUTDOOR",
        "Rückerstattung von Fellway Outdoor GmbH",
        "AVOIR CB FELLWAY OUTDOOR",
        "DEVOLUCION COMPRA FELLWAY OUTDOOR",
    ],
)
def test_a_whole_refund_returns_whatever_its_wording(text, account):
    best = first(bought(own=account), text, "84.20", account)
    assert (best.accounts, best.reason) == ((GEAR,), "refund of 2026-01-01 Fellway Outdoor 84.20")
    assert is_sure(best)


def test_a_korean_cancellation_is_joined_to_the_name():
    best = first(bought("한빛등산 강남점", -84000, BANK), "승인취소한빛등산", 84000, BANK)
    assert best.accounts == (GEAR,)
    assert is_sure(best)


def test_a_partial_refund_returns():
    best = first(bought(), "REFUND FELLWAY OUTDOOR", 20)
    assert best.reason == "partial refund of 2026-01-01 Fellway Outdoor 84.20"
    assert is_sure(best)


def test_a_refund_may_come_to_another_card():
    best = first(bought(own=BANK), "REFUND FELLWAY OUTDOOR", "84.20")
    assert best.accounts == (GEAR,)
    assert best.reason.endswith(f"on {BANK}")


@pytest.mark.parametrize(
    ("earlier", "amount", "account", "text"),
    [
        ("OVERDRAFT FEE", -35, "Expenses:Fees", "FEE REVERSAL"),
        ("MONTHLY SERVICE FEE", -12, "Expenses:Fees", "MONTHLY FEE WAIVED"),
        ("DIRECT DEBIT BRIGHTWATT", -61, "Expenses:Power", "RETURNED DIRECT DEBIT"),
        ("MOBILE DEPOSIT", 410, "Income:Sales", "DEPOSITED ITEM RETURNED"),
        ("PAYMENT TO CARD", -777, CARD, "RETURNED PAYMENT"),
    ],
)
def test_a_reversal_needs_no_name(earlier, amount, account, text):
    best = first(household().add(ago(3), earlier, amount, account), text, -amount, BANK)
    assert best.accounts == (account,)
    assert is_paired(best)
    assert is_sure(best)


def test_a_round_amount_under_another_name_is_a_coincidence():
    assert not is_paired(first(bought(amount=-20), "REFUND QUILLON BOOKS", 20))


def split_purchase():
    book = household().add(ago(9), "FELLWAY OUTDOOR", -90, GEAR, GIFTS, own=CARD)
    entry = book.entries.pop()
    parts = (Posting(name, Decimal(n), "USD", {}) for name, n in ((GIFTS, 25), (GEAR, 65)))
    book.entries.append(entry._replace(postings=(entry.postings[0], *parts)))
    return book


def test_a_whole_refund_of_a_split_returns_each_part():
    best = first(split_purchase(), "REFUND FELLWAY OUTDOOR", 90)
    assert dict(zip(best.accounts, best.amounts, strict=True)) == {GEAR: -65, GIFTS: -25}
    assert is_sure(best)


@pytest.mark.parametrize(("amount", "account"), [(25, GIFTS), (40, GEAR)])
def test_a_partial_refund_of_a_split_is_a_question(amount, account):
    best = first(split_purchase(), "REFUND FELLWAY OUTDOOR", amount)
    assert best.accounts == (account,)
    assert best.needs_review


def test_among_several_purchases_the_equal_amount_decides_or_else_the_user():
    book = bought().add(ago(2), "FELLWAY OUTDOOR", "-120.10", GIFTS, own=CARD)
    equal = first(book, "REFUND FELLWAY OUTDOOR", "84.20")
    assert equal.accounts == (GEAR,)
    assert is_sure(equal)
    assert first(book, "REFUND FELLWAY OUTDOOR", 30).needs_review


def test_a_purchase_is_refunded_only_once():
    book = bought().add(ago(5), "REFUND FELLWAY OUTDOOR", "84.20", GEAR, own=CARD)
    book.add(ago(40), "FELLWAY OUTDOOR", "-84.20", GIFTS, own=CARD)
    refund = row("REFUND FELLWAY OUTDOOR", "84.20", account=CARD)
    second, third = firsts(book, refund, refund)
    assert second.accounts == (GIFTS,)
    assert not is_paired(third)


def test_a_refund_in_two_downloads_is_paired_in_both():
    refund = row("REFUND FELLWAY OUTDOOR", "84.20", account=CARD)
    assert all(map(is_sure, firsts(bought(), refund, replace(refund, statement="again.csv"))))


def test_a_purchase_that_was_typed_by_hand_outranks_its_row():
    rows = row("FELLWAY OUTDOOR", "-84.20", ago(8), CARD), row("FELLWAY", "84.20", account=CARD)
    assert is_sure(firsts(bought(), *rows)[1])


def test_a_refund_is_no_surer_than_its_purchase_and_follows_its_answer():
    rows = {
        "purchase": row("QUILLON", "-31.45", ago(4), CARD),
        "refund": row("REFUND QUILLON", "31.45", account=CARD),
    }
    ranker = ranker_for(household())
    purchase, refund = (each.suggestions[0] for each in ranker.rank(rows).values())
    assert refund.accounts == purchase.accounts
    assert refund.probability <= purchase.probability < REVIEW_THRESHOLD

    answers = {"purchase": Suggestion((GIFTS,), 1.0, "", "user")}
    refund = ranker.with_answers(answers)["refund"].suggestions[0]
    assert refund.accounts == (GIFTS,)
    assert is_sure(refund)


def test_the_refund_of_a_flagged_entry_is_flagged():
    book = household().add(ago(9), "FELLWAY OUTDOOR", "-84.20", GEAR, own=CARD, flag="!")
    best = first(book, "REFUND FELLWAY OUTDOOR", "84.20")
    assert best.accounts == (GEAR,)
    assert best.needs_review


def test_a_closed_account_takes_no_refund():
    book = bought().open(GEAR, START, closed=ago(5))
    assert not is_paired(first(book, "REFUND FELLWAY OUTDOOR", "84.20"))


def test_a_user_who_keeps_refunds_as_income_is_followed():
    book = bought()
    for days, shop in ((300, "QUILLON"), (200, "MARROW AND CO"), (100, "TESSEL")):
        book.add(ago(days), shop, "-19.99", GIFTS, own=CARD)
        book.add(ago(days - 5), f"REFUND {shop}", "19.99", "Income:Refunds", own=CARD)
    assert not is_paired(first(book, "REFUND FELLWAY OUTDOOR", "84.20"))


def test_pay_from_a_shop_is_no_refund_but_an_equal_amount_is():
    book = bought(amount="-484.20", own=BANK).monthly(28, "FELLWAY OUTDOOR", 310, "Income:Wages")
    assert first(book, "FELLWAY OUTDOOR", 305, BANK).accounts == ("Income:Wages",)
    assert first(book, "FELLWAY OUTDOOR", "484.20", BANK).accounts == (GEAR,)


@pytest.mark.parametrize("text", ["FELLWAY OUTDOOR PAYROLL", "FELLWAY OUTDOOR CARD PAYMENT"])
def test_money_with_another_purpose_is_no_refund(text):
    assert not is_paired(first(bought(), text, 50))


def test_a_friend_who_also_gives_money_refunds_nothing():
    book = household().add(ago(60), "ZELLE FROM ROBIN ASH", 30, "Income:Gifts")
    book.add(ago(6), "ZELLE TO ROBIN ASH", -50, GIFTS)
    assert not is_paired(first(book, "ZELLE FROM ROBIN ASH", 50, BANK))


def test_money_back_from_savings_is_no_refund():
    book = household().add(ago(6), "HARBOUR SAVER", "-250.50", SAVINGS)
    assert not is_paired(first(book, "HARBOUR SAVER", "250.50", BANK))


def test_the_two_sides_of_a_card_payment_are_no_refund():
    rows = row("HARBOUR BANK", "-412.33", ago(2)), row("HARBOUR BANK", "412.33", account=CARD)
    assert not any(map(is_paired, firsts(household(), *rows)))


def test_the_work_grows_in_step_with_the_rows(monkeypatch):
    compared, can_undo = [], refund_pairs._Purchases._can_undo
    monkeypatch.setattr(
        refund_pairs._Purchases, "_can_undo", lambda *a: compared.append(1) or can_undo(*a)
    )

    def work(count):
        compared.clear()
        rows = [row("CITY TRAM", "-2.80"), row("CITY TRAM REFUND", "2.80")] * count
        refund_pairs.pair_refunds(household().snapshot, rows, "")
        return len(compared)

    assert work(400) <= 2.2 * work(200)


LEDGER = """
2026-01-01 open Liabilities:Card USD
2026-01-01 open Expenses:Gear
2026-01-01 open Expenses:Gifts
"""
STATEMENT = """Date,Description,Amount
2026-03-05,QUILLON,-31.45
2026-03-06,TESSEL,-12.00
2026-03-11,REFUND QUILLON,31.45
"""
RULES = """version = 1
[[rule]]
equals = "QUILLON"
prefer = "Expenses:Gifts"
"""
REFUND_RULE = """[[rule]]
contains = "REFUND"
prefer = "Expenses:Gear"
"""


@pytest.mark.parametrize(("more", "account"), [("", GIFTS), (REFUND_RULE, GEAR)])
def test_a_refund_follows_the_rule_of_its_purchase_unless_it_has_its_own(
    tmp_path, monkeypatch, more, account
):
    monkeypatch.chdir(tmp_path)
    for name, text in {"main.bean": LEDGER, "card.csv": STATEMENT, "my.toml": RULES + more}.items():
        (tmp_path / name).write_text(text)
    result = ledgertot.classify("card.csv", ledger="main.bean", accounts=CARD, rules=["my.toml"])
    refund = result.decisions[-1]
    assert (str(refund.label), refund.review) == (account, False)
    assert more or refund.payee == "Quillon"


def test_money_from_a_friend_who_has_only_been_paid_so_far_is_a_question():
    book = household()
    for days in (200, 140, 75, 20):
        book.add(ago(days), "ZELLE TO ROBIN ASH", -100, GIFTS)
    assert not is_sure(first(book, "ZELLE FROM ROBIN ASH", 100, BANK))
