import datetime as dt
import random
from dataclasses import replace

import pytest

from ledgertot.model import PROBABILITY_FLOOR, Snapshot, metadata
from ledgertot.proposers.history import REVIEW_THRESHOLD, HistoryProposer
from ledgertot.workflows.backtest.replay import before
from tests.benchmarks.households import household
from tests.proposers.history.books import BANK, CARD, ROOTS, START, Book, chances, row, year


def test_a_routine_row_is_sure_and_says_why():
    ranking = year().rank("DEBIT HILLTOP LETTINGS 88123", -1200)
    best = ranking.suggestions[0]
    assert (best.accounts, best.source) == (("Expenses:Rent",), "history")
    assert best.probability > 0.99
    assert best.reason == "like 12 earlier rows, last on 2025-12-03"
    assert [entry.date.month for entry in best.like] == list(range(12, 0, -1))
    assert chances(ranking).get(CARD, 0) < 1e-3


def test_the_reason_counts_every_row_once():
    book = Book()
    for day in range(40):
        meta = {metadata.TEXT_KEY: "BEAN THERE 42"}
        day = START + dt.timedelta(day)
        book.add(day, "tea", -4, "Expenses:Coffee", payee="Bean There", meta=meta)
    best = book.best("BEAN THERE 77", -4)
    assert best.reason == "like 40 earlier rows, last on 2025-02-09"
    assert len(best.like) == 12


@pytest.mark.parametrize(
    "text",
    [
        "CARD PAYMENT GREENLEAF MARKET 1",
        "SQ *GREENLEAF MARKET",
        "GREENLEAF MAR",
        "greenleaf market*A1B2C3D4 01/09",
        "ＧＲＥＥＮＬＥＡＦ ＭＡＲＫＥＴ",
        "Gréenleaf Märket",
        "GREENLEAFMARKET.COM",
    ],
)
def test_a_payee_is_known_however_the_bank_writes_it(text):
    assert year().best(text, -52.10).accounts == ("Expenses:Groceries",)


@pytest.mark.parametrize(
    ("earlier", "other", "now"),
    [
        ("스타벅스강남점", "이마트성수점", "스타벅스판교역점"),
        ("美团外卖订单", "中国石化加油站", "美团外卖"),
        ("ｾﾌﾞﾝｲﾚﾌﾞﾝ新宿店", "東京電力", "セブンイレブン渋谷店"),
        ("ร้านกาแฟอเมซอน", "การไฟฟ้านครหลวง", "กาแฟอเมซอนสาขาสยาม"),
        ("ПЯТЁРОЧКА 1234", "ЛУКОЙЛ АЗС", "Пятерочка 77"),
    ],
)
def test_any_script(earlier, other, now):
    book = Book().monthly(5, earlier, -9, "Expenses:A").monthly(5, other, -9, "Expenses:B")
    best = book.best(now, -9)
    assert best.accounts == ("Expenses:A",)
    assert best.probability > 0.7


def test_hand_written_payees_and_kept_bank_text_both_teach():
    book = year().monthly(9, "lessons for Mia", -30, "Expenses:Music", payee="Allegro")
    book.monthly(9, "gym", -30, "Expenses:Sport", meta={metadata.TEXT_KEY: "FITWELL LTD 0042"})
    assert book.best("CARD PAYMENT ALLEGRO SCHOOL 1", -35).accounts == ("Expenses:Music",)
    assert book.best("FITWELL LTD 0057", -35).accounts == ("Expenses:Sport",)


def test_a_new_account_learns_from_the_others():
    best = year().open("Assets:New").best("PETROVIA 12", -41, account="Assets:New")
    assert best.accounts == ("Expenses:Fuel",)
    assert best.probability > 0.8


def test_guesses_and_placeholders_teach_nothing():
    book = year().open("Expenses:Pets").open("Expenses:FIXME").open("Assets:Limbo")
    asked = [row("ZOOLAND", -20)]
    untaught = HistoryProposer(book.snapshot, ["Assets:Limbo"]).propose(asked, [])
    book.monthly(4, "ZOOLAND", -20, "Expenses:Pets", flag="!")
    book.monthly(5, "ZOOLAND", -20, "Expenses:FIXME").monthly(6, "ZOOLAND", -20, "Assets:Limbo")
    assert HistoryProposer(book.snapshot, ["Assets:Limbo"]).propose(asked, []) == untaught
    assert not {"Expenses:FIXME", "Assets:Limbo"} & chances(untaught[0]).keys()


def test_a_split_is_one_suggestion():
    book = year().monthly(11, "DEBIT AUTOFIN", -400, "Liabilities:Loan", "Expenses:Interest")
    best = book.best("DEBIT AUTOFIN", -400)
    assert best.accounts == ("Expenses:Interest", "Liabilities:Loan")
    assert best.probability > REVIEW_THRESHOLD
    assert (len(best.like), best.amounts) == (12, None)


def test_amounts_and_numbers_tell_one_payees_contracts_apart():
    book = (
        year()
        .monthly(7, "SAFEHOLD", -18.4, "Expenses:Pet")
        .monthly(7, "SAFEHOLD", -71, "Expenses:Car")
    )
    assert book.best("SAFEHOLD", -18.4).accounts == ("Expenses:Pet",)
    assert book.best("SAFEHOLD", -71).accounts == ("Expenses:Car",)
    book.monthly(8, "MOVE TO ..4410", -100, "Assets:A").monthly(
        8, "MOVE TO ..9023", -100, "Assets:B"
    )
    assert book.best("MOVE TO ..4410", -100).accounts == ("Assets:A",)
    assert book.best("MOVE TO ..9023", -100).accounts == ("Assets:B",)


def test_a_changed_habit_wins():
    book = year().monthly(9, "STREAMLY", -12, "Expenses:Home", months=range(1, 10))
    book.monthly(9, "STREAMLY", -12, "Expenses:Fun", months=range(10, 13))
    assert book.best("STREAMLY", -12).accounts == ("Expenses:Fun",)


def test_a_refund_goes_back_to_the_purchase():
    book = year().add(dt.date(2025, 12, 28), "CARD PAYMENT VELOSHOP", -184.37, "Expenses:Bike")
    best = book.best("REFUND VELOSHOP", 184.37)
    assert best.accounts == ("Expenses:Bike",)
    assert best.like[0].date == dt.date(2025, 12, 28)


def test_a_text_that_history_splits_splits_its_probability():
    rng, book = random.Random(2), year()
    for day in range(0, 360, 9):
        account = "Assets:Broker" if day % 36 == 9 else "Assets:Savings"
        book.add(START + dt.timedelta(day), "TRANSFER", -rng.randrange(50, 900), account)
    found = chances(book.rank("TRANSFER", -333))
    assert REVIEW_THRESHOLD > found["Assets:Savings"] > found["Assets:Broker"] > 0.05


def test_an_unseen_payer_leaves_a_new_loan_in_reach():
    book = year().open("Liabilities:Loan").monthly(17, "CREDIT ACME LLC", 900, "Income:Clients")
    unseen, known = (chances(book.rank(t, 2500)) for t in ("CREDIT LENDWISE", "CREDIT ACME LLC"))
    assert max(unseen.values()) < REVIEW_THRESHOLD
    assert unseen["Liabilities:Loan"] >= 0.01 * max(unseen.values())
    assert unseen["Liabilities:Loan"] > 3 * known.get("Liabilities:Loan", PROBABILITY_FLOOR)


def test_a_card_payment_is_known_without_its_words():
    book = year().monthly(27, "DEBIT CARDCO AUTOPAY", -430, CARD)
    assert book.best("THANK YOU", 388.2, account=CARD).accounts == (BANK,)


def test_names_and_categories_reach_accounts_without_history():
    book = year().open("Expenses:Parking").open("Expenses:Pets").open("Liabilities:IrisOkoye")
    assert book.best("CITY PARKING 4", -6).accounts == ("Expenses:Parking",)
    assert book.best("TO IRIS OKOYE", -60).accounts == ("Liabilities:IrisOkoye",)
    book.open("Liabilities:Loans:Lendwise")
    assert book.best("CREDIT LENDWISE 4471", 5000).accounts == ("Liabilities:Loans:Lendwise",)
    assert book.best("ZOOLAND", -26, category="Pets").accounts == ("Expenses:Pets",)


def test_rows_in_one_bank_category_inform_each_other():
    rows = [row(text, -44.1, category="K7") for text in ("QUIKFILL", "PETROVIA", "PETROVIA")]
    history = HistoryProposer(year().snapshot)
    alone, together = (chances(history.propose(some, [])[0]) for some in (rows[:1], rows))
    assert together["Expenses:Fuel"] > alone["Expenses:Fuel"] + 0.1


def test_an_opening_balance_is_no_habit():
    book = Book().add(START, "Opening balance", 900, "Equity:Opening").open("Income:Salary")
    assert book.best("CREDIT ORBITAL", 900).accounts == ("Income:Salary",)
    book.add(dt.date(2025, 12, 1), "TO THE OWNER", -300, "Equity:Opening")
    assert book.best("TO THE OWNER", -300).accounts == ("Equity:Opening",)


def test_no_history_is_no_confidence():
    assert HistoryProposer(Snapshot({}, (), ROOTS)).propose([row("X", -1)], [])[0].suggestions == ()
    assert HistoryProposer(year().snapshot).propose([], []) == []
    book = Book().open("Expenses:A").open("Expenses:B").open("Income:C")
    assert book.best("ANYTHING", -5).probability < 0.6


@pytest.mark.parametrize("text", ["", " ", "12345", "\x00\ud800", "***", "x" * 100_000])
@pytest.mark.parametrize("amount", [0, "1e-30", "-1e30"])
def test_odd_rows_get_a_doubtful_ranking(text, amount):
    book = year().add(dt.date(9999, 12, 31), text, 1, "Income:Salary")
    assert 0 < sum(chances(book.rank(text, amount, account="Assets:Unopened")).values()) <= 1


def test_an_entry_dated_far_ahead_does_not_age_the_rest():
    book = year().add(dt.date(2099, 1, 1), "REMINDER", -1, "Expenses:Home")
    assert book.best("CARD PAYMENT PETROVIA 5", -38).probability > REVIEW_THRESHOLD


def test_a_ledger_left_for_years_still_knows_its_routine():
    best = year().best("CARD PAYMENT PETROVIA 5", -38, day=dt.date(2029, 5, 5))
    assert best.probability > REVIEW_THRESHOLD


def test_similar_shows_each_way_of_booking():
    book = year().monthly(2, "MEGAMART", -20, "Expenses:Home")
    book.add(START, "MEGAMART", -20, "Expenses:Gifts")
    found = HistoryProposer(book.snapshot).similar(row("MEGAMART 7", -20), 3)
    assert [entry.postings[1].account for entry in found] == [
        "Expenses:Home",
        "Expenses:Gifts",
        "Expenses:Home",
    ]


@pytest.mark.parametrize("seed", [1001, 1002, 1003])
def test_rankings_are_well_formed_and_see_only_the_past(seed):
    snapshot = household(seed)
    day = snapshot.entries[len(snapshot.entries) // 2].date
    past = before(snapshot, day)
    rows = [
        replace(
            row(e.text, e.postings[0].number, e.date, e.postings[0].account),
            currency=e.postings[0].currency,
        )
        for e in snapshot.entries[len(past.entries) :][:60]
    ]
    rankings = HistoryProposer(past).propose(rows, [])
    assert HistoryProposer(snapshot).before(day, past.accounts).propose(rows, []) == rankings
    assert HistoryProposer(past).propose(rows[::-1], [])[::-1] == rankings
    for asked, ranking in zip(rows, rankings, strict=True):
        found = list(chances(ranking).values())
        assert found == sorted(found, reverse=True)
        assert found[-1] > PROBABILITY_FLOOR
        assert sum(found) < 1
        assert asked.account not in ranking.others
        for each in ranking.suggestions:
            assert asked.account not in each.accounts
            for entry in each.like:
                assert len({p.account for p in entry.postings} - {*each.accounts}) == 1


@pytest.mark.parametrize(
    ("payee", "text"),
    [
        ("Quillon", "PURCHASE AUTHORIZED ON 01/03 QUILLON STORE #1472 PORTLAND OR CARD 4417"),
        ("Vesna's", "TST* VESNAS TRATTORIA PORTLAND OR"),
        ("Brindlewood", "BRNDLWD MKTP US*2K4243"),
        ("NRW", "NORTHERN RIVER WORKS BILLPAY"),
        ("Mr. Harker", "NSM DBAMR.HARKER NSM 8624043"),
    ],
)
def test_a_typed_payee_is_known_in_the_banks_text(payee, text):
    book = year()
    for day in range(0, 360, 9):
        book.add(START + dt.timedelta(day), "", -30 - day / 8, "Expenses:Odd", payee=payee)
    best = book.best(text, -47.13)
    assert (best.accounts, best.probability > REVIEW_THRESHOLD) == (("Expenses:Odd",), True)


def test_the_longer_of_two_typed_payees_wins():
    book = Book().monthly(3, "", -20, "Expenses:Rides", payee="Zoomo")
    book.monthly(9, "", -20, "Expenses:Meals", payee="Zoomo Bites", months=range(9, 13))
    assert book.best("ZOOMO *BITES PENDING", -20).accounts == ("Expenses:Meals",)


@pytest.mark.parametrize("text", ["ZELLE TO JOHN PLUMBER", "CHECK 1043", "VELLUM AND QUILL"])
def test_a_round_sum_to_a_stranger_is_no_transfer(text):
    book = year().monthly(5, "ONLINE TRANSFER TO SAV", -100, "Assets:Savings")
    book.monthly(20, "ATM WITHDRAWAL", -60, "Assets:Cash")
    found = chances(book.rank(text, -100, day=dt.date(2026, 1, 14)))
    assert max(found, key=found.get).startswith("Expenses:")
    assert PROBABILITY_FLOOR < found["Assets:Savings"] + found["Assets:Cash"] < 0.15


@pytest.mark.parametrize("amount", [-500, 500])
@pytest.mark.parametrize(("text", "asks"), [("ZELLE MAYA CHEN", True), ("XFER SAV", False)])
def test_a_transfer_that_only_its_amount_and_day_speak_for_is_asked_about(text, asks, amount):
    book = year().monthly(5, "ONLINE TRANSFER SAV", amount, "Assets:Savings")
    ranking = book.rank(text, amount, day=dt.date(2026, 1, 5))
    savings = next(each for each in ranking.suggestions if each.accounts == ("Assets:Savings",))
    assert savings.needs_review is asks


def test_a_policys_number_tells_its_account_whatever_the_amount():
    book = year()
    for number, premium, flat in (("HOM5521870", -134, "A"), ("HOM5521964", -121, "B")):
        text = f"AMI INSURANCE {number}"
        book.monthly(8, text, premium, f"Expenses:{flat}", months=range(9, 13))
    best = book.best("AMI INSURANCE HOM5521964", -134)
    assert best.accounts == ("Expenses:B",)
    assert book.best("AMI INSURANCE HOM7700123", -128).probability < 0.9


def test_an_old_number_in_the_text_does_not_bring_back_an_old_habit():
    book = year().monthly(8, "ADOBE 4085366000", -55, "Expenses:Hobby", months=range(1, 6))
    book.monthly(8, "ADOBE 8008336687", -55, "Expenses:Business", months=range(6, 13))
    assert book.best("ADOBE 4085366000", -55).accounts == ("Expenses:Business",)
