"""The files that `init` writes. Their examples use the ledger's own accounts.

Lines that start with "# " can be switched on as they are; prose starts with "## ".
"""

from collections import Counter

from ledgertot.model import Kind, Snapshot
from ledgertot.rules.writing import toml_string

_CONFIG = """\
## Settings for ledgertot. Paths are relative to this file.
## To switch a setting on, remove the # before it.
version = 1

ledger = {ledger}

## Rule files, or folders of them.
rules = [{rules}]

## The file that new entries go to. The ledger must include it.
# into = {ledger}

## A row that is less certain than this is flagged with ! for you to review.
# review_threshold = 0.9

## Starter packs guess accounts for well-known merchants that you have not booked yet.
# packs = false

## How to tell whose statement a file is, so that you need no --account.
## Repeat this for each account. Either line is enough.
# [accounts.{bank}]
# files = ["checking*.csv"]
# number = "1234"

## A language model can suggest accounts for doubtful rows. Without this section,
## nothing leaves your computer.
# [model]
# name = "openai/my-model"
# api_base = "http://localhost:8080/v1"
"""

_RULES = """\
## Your rules. ledgertot learns from your ledger, so you need them only for what
## it cannot know. `ledgertot rules` checks this file, and `ledgertot rules --suggest`
## prints rules for your habits. Where two rules disagree, the later one wins.
##
## To use an example, remove the # before each of its lines.
version = 1

## Book a merchant to an account. A balance assertion can still overrule this;
## write require instead of prefer, and nothing can.
# [[rule]]
# contains = "corner shop"
# prefer = {expense}
# payee = "Corner Shop"

## Never book these rows to an account, or to any account under it.
# [[rule]]
# contains = ["loan", "refund"]
# direction = "in"
# forbid = {income}

## Split a row. The part with no amount or percent takes the rest.
# [[rule]]
# contains = "wholesale club"
# split = [
#   {{ account = {other_expense}, percent = 30 }},
#   {{ account = {expense} }},
# ]

## Expect no more than one a month.
# [[rule]]
# contains = "landlord"
# limit = {{ account = {expenses}, count = 1, per = "month" }}

## Leave rows out of the ledger.
# [[rule]]
# contains = "card check"
# amount = 0
# skip = true
"""


def config_text(ledger: str, rules: str, snapshot: Snapshot) -> str:
    bank = [*_busiest(snapshot, Kind.ASSET), "Assets:Bank:Checking"][0]
    return _CONFIG.format(
        ledger=toml_string(ledger), rules=toml_string(rules), bank=toml_string(bank)
    )


def rules_text(snapshot: Snapshot) -> str:
    expenses = [*_busiest(snapshot, Kind.EXPENSE), "Expenses:Groceries", "Expenses:Household"]
    names = {
        "expense": expenses[0],
        "other_expense": expenses[1],
        "expenses": snapshot.roots[Kind.EXPENSE],
        "income": snapshot.roots[Kind.INCOME],
    }
    return _RULES.format_map({key: toml_string(name) for key, name in names.items()})


def _busiest(snapshot: Snapshot, kind: Kind) -> list[str]:
    uses = Counter(posting.account for entry in snapshot.entries for posting in entry.postings)
    names = [a.name for a in snapshot.accounts.values() if a.kind is kind and not a.closed]
    return sorted(names, key=lambda name: -uses[name])
