import copy
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from beancount import loader

import ledgertot
from ledgertot.integrations.beangulp import hook
from tests.integrations.running import (
    CARD,
    CHECKING,
    SAVINGS,
    Verbatim,
    append,
    errors,
    extract,
    legs,
    run,
    transactions,
)

GROCERIES = f'2026-01-06 * "POS TRADER JOE S #146 PORTLAND OR"\n  {CHECKING}  -87.42 USD\n'
LOAN = f'2026-01-09 * "ACH CREDIT LARKSPUR GROUP 4471"\n  {CHECKING}  4000.00 USD\n'
SENT = f'2026-01-16 * "ONLINE TRANSFER TO SAVINGS 7730"\n  {CHECKING}  -1500.00 USD\n'
RECEIVED = f'2026-01-17 * "ONLINE TRANSFER FROM CHECKING 2209"\n  {SAVINGS}  1500.00 USD\n'
LOAN_BALANCE = "2026-02-01 balance Liabilities:Loans         -4000.00 USD\n"


@pytest.fixture(autouse=True)
def without_the_loan_balance(home):
    (home / "rules.toml").unlink()
    ledger = home / "main.beancount"
    ledger.write_text(ledger.read_text().replace(LOAN_BALANCE, ""))


def configure(rules="", settings=""):
    Path("ledgertot.toml").write_text(f'version = 1\nrules = ["mine.toml"]\n{settings}')
    Path("mine.toml").write_text(f"version = 1\n{rules}")


def test_keeps_what_the_importer_said():
    result = extract(
        checking=f"""
2026-01-06 * "POS TRADER JOE S" "#146 PORTLAND OR" #trip ^ref-1
  receipt: "none"
  ! {CHECKING}  -87.42 USD
    teller: "4"
2026-01-07 note {CHECKING} "Called the bank"
2026-01-07 price EUR 1.10 USD
"""
    )
    (entry,) = transactions(result.stdout)
    assert (entry.flag, entry.payee, entry.narration) == (
        "*",
        "POS TRADER JOE S",
        "#146 PORTLAND OR",
    )
    assert (entry.tags, entry.links, entry.meta["receipt"]) == ({"trip"}, {"ref-1"}, "none")
    assert (entry.postings[0].flag, entry.postings[0].meta["teller"]) == ("!", "4")
    assert legs(entry) == [(CHECKING, "-87.42"), ("Expenses:Food:Groceries", "87.42")]
    assert "Called the bank" in result.stdout and "price EUR" in result.stdout
    assert "warning" not in result.stderr


@pytest.mark.parametrize("leg", ["Expenses:FIXME", "Expenses:Unknown  87.42 USD"])
def test_a_placeholder_counts_as_missing(leg):
    (entry,) = transactions(extract(checking=f"{GROCERIES}  {leg}\n").stdout)
    assert legs(entry)[1:] == [("Expenses:Food:Groceries", "87.42")]


def test_a_placeholder_keeps_its_foreign_amount():
    text = GROCERIES + "  Expenses:FIXME  43.71 EUR @ 2 USD\n"
    (entry,) = transactions(extract(checking=text).stdout)
    assert legs(entry)[1:] == [("Expenses:Food:Groceries", "43.71")]
    assert str(entry.postings[1].price) == "2 USD"


def test_a_fee_stays_and_one_account_takes_the_rest():
    (entry,) = transactions(extract(checking=GROCERIES + "  Expenses:Interest  2.00 USD\n").stdout)
    assert legs(entry)[1:] == [("Expenses:Interest", "2.00"), ("Expenses:Food:Groceries", "85.42")]
    assert entry.flag == "!"


def test_a_row_with_a_fee_is_no_half_of_a_transfer():
    result = extract(checking=SENT + "  Expenses:Interest  2.00 USD\n", savings=RECEIVED)
    assert len(transactions(result.stdout)) == 2
    append(result.stdout)
    assert errors() == []


def test_complete_entries_are_left_alone_and_count_in_balances():
    complete = f'2026-01-05 * "Gift"\n  {CHECKING}  -10.00 USD\n  Expenses:Gifts\n'
    result = extract(checking=f"{complete}{GROCERIES}2026-01-07 balance {CHECKING} 13045.21 USD\n")
    assert "ledgertot-id" not in transactions(result.stdout)[0].postings[0].meta
    assert "warning" not in result.stderr
    append(result.stdout)
    assert errors() == []


def test_equal_rows_of_one_file_all_survive():
    text = GROCERIES + "  Expenses:Gifts\n" + GROCERIES * 2
    assert len(transactions(extract(checking=text).stdout)) == 3


def test_an_extracted_balance_makes_the_search_backtrack():
    assert legs(transactions(extract(checking=LOAN).stdout)[0])[1][0] == "Income:Freelance"
    result = extract(checking=LOAN + LOAN_BALANCE)
    assert legs(transactions(result.stdout)[0])[1] == ("Liabilities:Loans", "-4000.00")
    assert result.stdout.count("balance Liabilities:Loans") == 1


def test_an_unexplained_balance_is_reported_and_kept():
    result = extract(checking=f"{GROCERIES}2026-01-07 balance {CHECKING} 13000.00 USD\n")
    assert f"warning: {CHECKING} should be 13,000.00 USD" in result.stderr
    assert "--balance" not in result.stderr
    assert f"\n2026-01-07 balance {CHECKING}" in result.stdout


def test_balances_that_the_ledger_has():
    result = extract(
        checking=f"{GROCERIES}2026-01-01 balance {CHECKING} 13142.63 USD\n"
        f"2026-01-01 balance {SAVINGS} 1.00 USD\n"
    )
    assert f"\n; 2026-01-01 balance {CHECKING}" in result.stdout
    assert f"\n2026-01-01 balance {SAVINGS}" in result.stdout
    assert "says 17843.27 USD" in result.stderr


def test_a_transfer_between_files_becomes_one_transaction():
    received = RECEIVED.replace('2209"\n', '2209" ^b\n  ref: "S1"\n')
    result = extract(checking=SENT, savings=received)
    (entry,) = transactions(result.stdout)
    assert legs(entry) == [(CHECKING, "-1500.00"), (SAVINGS, "1500.00")]
    assert (entry.links, entry.postings[1].meta["ref"]) == ({"b"}, "S1")
    assert "checking.txt:1\n; 2026-01-17 *" in result.stdout
    append(result.stdout)
    assert transactions(extract(checking=SENT, savings=received).stdout) == []


def test_overrules_beangulps_loose_duplicates():
    append(f'2026-01-20 * "Fred Meyer"\n  {CARD}  -41.00 USD\n  Expenses:Food:Groceries\n')
    dentist = f'2026-01-21 * "LAURELHURST FAMILY DENTAL"\n  {CARD}  -42.00 USD\n'
    assert transactions(extract(card=dentist, hooks=[]).stdout) == []
    assert len(transactions(extract(card=dentist).stdout)) == 1


def test_finds_the_duplicates_that_beangulp_misses():
    append(f'2026-01-03 * "Trader Joe\'s"\n  {CHECKING}  -87.42 USD\n  Expenses:Food:Groceries\n')
    assert len(transactions(extract(checking=GROCERIES, hooks=[]).stdout)) == 1
    result = extract(checking=GROCERIES)
    assert transactions(result.stdout) == [] and "main.beancount:" in result.stdout


def test_an_importers_own_mark_stands_and_its_twin_is_booked():
    append(extract(checking=GROCERIES).stdout)
    seen = GROCERIES.replace('OR"\n', 'OR"\n  seen: TRUE\n')
    marked = LOAN.replace('4471"\n', '4471"\n  seen: TRUE\n')
    (entry,) = transactions(extract(checking=seen + GROCERIES + marked).stdout)
    assert legs(entry)[0] == (CHECKING, "-87.42")


def test_overlapping_downloads_book_each_row_once():
    result = extract(checking1=GROCERIES, checking2=GROCERIES + LOAN)
    assert [legs(entry)[0][1] for entry in transactions(result.stdout)] == ["-87.42", "4000.00"]


def test_stores_the_ids_of_the_command_line():
    (entry,) = transactions(extract(checking=GROCERIES).stdout)
    decision = ledgertot.classify("downloads/checking.csv").decisions[2]
    assert entry.postings[0].meta["ledgertot-id"] == decision.id


def test_a_doubtful_row_is_flagged_and_its_placeholder_opened():
    Path("main.beancount").write_text(f"2026-01-01 open {CHECKING}\n")
    result = extract(checking=f'2026-01-06 * "ZXQV 1"\n  {CHECKING}  -1.00 USD\n')
    assert transactions(result.stdout)[0].flag == "!"
    append(result.stdout)
    assert errors() == [] and "open Expenses:Uncategorized" in result.stdout


def test_honours_the_configuration_by_the_ledger(home, monkeypatch):
    configure(
        '[[rule]]\ncontains = "trader"\nrequire = "Expenses:Gifts"\npayee = "Joe"\ntags = ["x"]\n'
        '[[rule]]\ncontains = "larkspur"\nskip = true\n'
    )
    Path("checking.txt").write_text(GROCERIES + LOAN)
    monkeypatch.chdir(home.parent)
    result = run([Verbatim()], "extract", "-e", "home/main.beancount", "home/checking.txt")
    (entry,) = transactions(result.stdout)
    assert (entry.payee, entry.tags, legs(entry)[1][0]) == ("Joe", {"x"}, "Expenses:Gifts")
    assert '; 2026-01-09 * "ACH CREDIT LARKSPUR' in result.stdout


def test_a_broken_rule_stops_the_extract_with_its_place():
    configure('[[rule]]\ncontains = "trader"\nrequire = "Expenses:Gifs"\n')
    result = extract(checking=GROCERIES)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "mine.toml:4" in result.stderr and "Expenses:Gifts" in result.stderr


@pytest.mark.parametrize(
    ("posting", "warning"),
    [
        ("Assets:Bank:Other  -1.00 USD", "has no account Assets:Bank:Other"),
        (f"{CHECKING}  -1.00 EUR", "only takes USD"),
        (f"{CHECKING}  -1.00 EUR @ 2 USD", "left unfinished"),
    ],
)
def test_what_cannot_be_booked_comes_back_with_a_warning(posting, warning):
    result = extract(checking=f'2026-01-06 * "Odd"\n  {posting}\n', savings=LOAN)
    assert sorted(len(entry.postings) for entry in transactions(result.stdout)) == [1, 2]
    assert warning in result.stderr


def test_without_a_ledger_entries_pass_through():
    Path("checking.txt").write_text(GROCERIES)
    result = run([Verbatim()], "extract", "checking.txt")
    assert legs(transactions(result.stdout)[0]) == [(CHECKING, "-87.42")]
    assert "-e FILE" in result.stderr


def test_entries_that_an_earlier_hook_copied_count_once():
    def copying(extracted, existing):
        return [(path, copy.deepcopy(entries), *rest) for path, entries, *rest in extracted]

    text = f"{GROCERIES}  Expenses:FIXME  87.42 USD\n2026-01-07 balance {CHECKING} 13055.21 USD\n"
    result = extract(checking=text, hooks=[copying, hook])
    assert len(transactions(result.stdout)) == 1 and "\n2026-01-07 balance" in result.stdout
    assert "warning" not in result.stderr


def test_takes_pairs_and_changes_no_argument():
    Path("checking.txt").write_text(GROCERIES)
    entries = Verbatim().extract("checking.txt", [])
    existing = loader.load_string(Path("main.beancount").read_text())[0]
    before = repr((entries, existing))
    ((path, (entry,)),) = hook([("checking.txt", entries)], existing=existing)
    assert (path, legs(entry)[1][0]) == ("checking.txt", "Expenses:Food:Groceries")
    assert repr((entries, existing)) == before
    assert hook([], existing) == []


def test_a_transfer_between_currencies_balances():
    append("2025-06-30 open Assets:Bank:Euro EUR\n")
    rate = f'2025-12-16 * "ONLINE TRANSFER TO EURO"\n  {CHECKING}  -110.00 USD\n'
    append(f"{rate}  Assets:Bank:Euro  100.00 EUR @@ 110.00 USD\n")
    append(f'2025-12-16 * "Found"\n  {CHECKING}  110.00 USD\n  Income:Interest\n')
    result = extract(
        checking=f'2026-01-16 * "ONLINE TRANSFER TO EURO"\n  {CHECKING}  -333.33 USD\n',
        savings='2026-01-16 * "TRANSFER FROM CHECKING"\n  Assets:Bank:Euro  301.07 EUR\n',
    )
    (entry,) = transactions(result.stdout)
    assert legs(entry) == [(CHECKING, "-333.33"), ("Assets:Bank:Euro", "301.07")]
    append(result.stdout)
    assert errors() == []


def test_halves_on_both_sides_of_a_balance_meet_in_transit():
    result = extract(
        checking=SENT, savings=f"2026-01-17 balance {SAVINGS} 17843.27 USD\n{RECEIVED}"
    )
    assert [legs(each)[1][0] for each in transactions(result.stdout)] == ["Assets:InTransit"] * 2
    append(result.stdout)
    assert errors() == []


@pytest.mark.parametrize("seed", range(3))
def test_every_row_is_booked_once_and_a_second_run_adds_nothing(seed):
    chance = random.Random(seed)
    texts = "ONLINE TRANSFER", "SUMMIT VISA AUTOPAY", "FRED-MEYER", "김밥천국", 'A \\"B\\"', ""
    files, rows = {}, Counter()
    for name, account in ("checking", CHECKING), ("savings", SAVINGS), ("card", CARD):
        files[name] = ""
        for _ in range(15):
            amount = chance.choice(["6.50", "-6.50", "500.00", "-500.00", "0.00"])
            files[name] += (
                f'2026-01-{chance.randint(20, 23)} * "{chance.choice(texts)}"\n'
                f"  {account}  {amount} USD\n{chance.choice(['', '  Expenses:FIXME'])}\n"
            )
            rows[account, amount] += 1
    output = extract(**files).stdout
    postings = (posting for entry in transactions(output) for posting in entry.postings)
    stored = Counter((p.account, str(p.units.number)) for p in postings if "ledgertot-id" in p.meta)
    assert stored == rows
    append(output)
    assert errors() == [] and transactions(extract(**files).stdout) == []


def test_without_beangulp_the_import_names_the_extra():
    code = "import sys; sys.modules['beangulp'] = None; import ledgertot.integrations.beangulp"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[beangulp]"' in done.stderr.splitlines()[-1]


def test_a_typed_transfer_that_the_hook_could_not_mark_takes_no_later_row():
    append(f'2026-01-12 * "Move to savings"\n  {CHECKING}  -1500.00 USD\n  {SAVINGS}\n')
    first = SENT.replace("01-16", "01-13") + GROCERIES.replace("01-06", "01-20")
    append(extract(checking=first).stdout)
    (entry,) = transactions(extract(checking=SENT.replace("01-16", "01-22")).stdout)
    assert legs(entry) == [(CHECKING, "-1500.00"), (SAVINGS, "1500.00")]


def test_an_exchange_of_a_currency_without_decimals_balances():
    append("2025-06-30 open Assets:Yen JPY\n2025-06-30 open Assets:Euro EUR\n")
    result = extract(
        checking='2026-01-16 * "TRANSFER TO EURO ACCOUNT"\n  Assets:Yen  -100000 JPY\n',
        savings='2026-01-16 * "TRANSFER FROM YEN ACCOUNT"\n  Assets:Euro  623.19 EUR\n',
    )
    append(result.stdout)
    assert " @ " in result.stdout and errors() == []


def test_a_rule_file_that_nothing_lists_gets_a_warning():
    Path("rules.toml").write_text("version = 1\n")
    assert "rules.toml is not used" in extract(checking=GROCERIES).stderr
    Path("ledgertot.toml").write_text('rules = ["rules.toml"]\n')
    assert "warning" not in extract(checking=GROCERIES).stderr


def test_learns_from_a_guess_that_was_corrected_and_still_has_its_flag():
    def extracted(day):
        return extract(checking=f'{day} * "QORVEX 4471"\n  {CHECKING}  -13.13 USD\n').stdout

    guess = extracted("2026-01-06")
    (entry,) = transactions(guess)
    assert entry.flag == "!"
    corrected = guess.replace(f"  {legs(entry)[1][0]} ", "  Expenses:Mine ")
    append(f"2020-01-01 open Expenses:Mine\n{corrected}")
    assert legs(transactions(extracted("2026-01-20"))[0])[1][0] == "Expenses:Mine"
