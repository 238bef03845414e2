"""The first months of a few lives. `tests/benchmarks/life.py` plays whole years of many."""

from decimal import Decimal
from itertools import count, islice

import pytest

from tests.life import trials
from tests.life.downloads import Presentation
from tests.life.habits import banks, loans, make_life
from tests.life.middlemen import WITH_MIDDLEMEN
from tests.life.play import play
from tests.life.truth import FIRST_IMPORT
from tests.life.user import User

# Between them, these have each way to cut, to format, to order and to import.
LIVES = [
    (0, "month,csv,apart,write"),
    (1, "overlap,purchased,together,write"),
    (2, "midday,balance,together,hook"),
    (3, "since,ofx,together,review"),
    (4, "midday,mixed,apart,review"),
]


def first_month(seed, folder):
    return next(play(make_life(seed), Presentation(route="write"), folder))


def seed_with_a_first_loan(kind):
    """The first life that takes such a loan in its first imported month."""
    for seed in count():
        for each in make_life(seed, [banks, loans]).transactions:
            is_first = each.kind == "loan" and each.date.replace(day=1) == FIRST_IMPORT
            if is_first and trials.loan_kind(each) == kind:
                return seed
    return None


@pytest.mark.parametrize(("seed", "words"), LIVES)
def test_no_row_is_lost_or_doubled_without_a_flag(seed, words, tmp_path):
    for month in islice(play(make_life(seed), Presentation(*words.split(",")), tmp_path), 2):
        # Which account a row belongs in is a matter of odds, which the benchmark measures.
        certain = ("lost", "doubled", "assertion", "error")
        assert not [str(fault) for fault in month.wrong if fault.kind in certain]


@pytest.mark.parametrize(("seed", "words"), [(4, "month,ofx,apart,write"), LIVES[2]])
def test_wallets_orders_and_instalments_leave_the_books_true(seed, words, tmp_path):
    life = make_life(seed, WITH_MIDDLEMEN)
    for month in islice(play(life, Presentation(*words.split(",")), tmp_path), 2):
        assert not [str(fault) for fault in month.wrong if fault.kind != "category"]
        joins = month.joins()
        assert not joins["wrong"] and joins["found"] >= 3 * joins["missed"]


@pytest.mark.parametrize("kind", ["round", "not round", "less a fee"])
def test_the_loan_is_found_by_classify_and_by_repair(kind, tmp_path):
    month = first_month(seed_with_a_first_loan(kind), tmp_path)
    (loan,) = trials.loans_of(month)
    tried = [trial(month, loan, tmp_path) for trial in (trials.classify_loan, trials.repair_loan)]
    assert not [trial.group for trial in tried if trial.failed]


def test_a_missing_transaction_is_never_repaired_without_a_flag(tmp_path):
    month = first_month(5, tmp_path)
    for is_round in False, True:
        missing, account = trials.pick_missing(month, is_round)
        for trial in trials.classify_missing, trials.repair_missing:
            outcome = trial(month, missing, account, tmp_path)
            assert not outcome.unflagged, outcome.text


def test_an_old_error_in_the_ledger_costs_no_row_where_downloads_meet(tmp_path, monkeypatch):
    def start_ledger(user, start=User.start_ledger):
        ledger = start(user)
        for entry in (each for each in ledger.entries if "Opening balance" in each.words):
            if entry.postings[0].account in user.life.banks:
                entry.postings[0].amount += Decimal("5.37")
                entry.postings[1].amount -= Decimal("5.37")
        return ledger

    monkeypatch.setattr(User, "start_ledger", start_ledger)
    months = play(make_life(12211), Presentation("since", "balance", "together", "write"), tmp_path)
    for month in islice(months, 3):
        assert not [str(fault) for fault in month.wrong if fault.kind in ("lost", "doubled")]
