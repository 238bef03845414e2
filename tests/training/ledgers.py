"""Ledgers to learn from, besides the books as they are: tidied books, and made-up households.

`tests/life` is no part of this, so that it can measure the result.
"""

import datetime as dt
import random
import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from itertools import groupby

from ledgertot.model import Kind, Snapshot
from ledgertot.payees.names import clean_name, merchant_key
from ledgertot.proposers.packs import pack_files
from tests.benchmarks.households import (
    CARD,
    CHECKING,
    LATIN,
    ROOTS,
    ROW_CATEGORY,
    ROW_TEXT,
    Household,
    Payee,
)

# The share of merchants that a person calls something else than the bank does: "Gym", "Landlord".
NICKNAMED = 0.15
# The same for moves between one's own accounts: "Card payment", "Rainy day".
TRANSFERS_NICKNAMED = 0.7
# A ledger of less than a year, with enough entries to replay.
YOUNG_DAYS, FEWEST_ENTRIES = 300, 30


def opened_at_once(snapshot: Snapshot) -> Snapshot:
    """The ledger with every account open from the start, so that dates give nothing away."""
    start = snapshot.entries[0].date
    accounts = {name: replace(a, opened=start) for name, a in snapshot.accounts.items()}
    return replace(snapshot, accounts=accounts)


def tidied(snapshot: Snapshot) -> Snapshot:
    """The ledger as a person would have typed it. The bank's text moves to the metadata."""

    @cache
    def payee(text: str, is_transfer: bool) -> str:
        rng = random.Random(merchant_key(text))
        if rng.random() < (TRANSFERS_NICKNAMED if is_transfer else NICKNAMED):
            return "".join(rng.choices(LATIN, k=3)).capitalize()
        return " ".join(clean_name(text).split()[: rng.choice((1, 2, 2, 3, 9))])

    entries = (
        entry._replace(
            payee=payee(entry.name, all(snapshot.holds_money(p.account) for p in entry.postings)),
            narration="",
            meta={ROW_TEXT: entry.text, ROW_CATEGORY: "", **entry.meta},
        )
        for entry in snapshot.entries
    )
    return replace(snapshot, entries=tuple(entries))


def narrowed(snapshot: Snapshot, seed: int) -> Snapshot:
    """The ledger of someone who has so far booked only a few kinds of thing.

    Many rows then belong in none of the accounts, however few those are.
    """
    rng = random.Random(seed)
    share = rng.choice((0, 0.15, 0.3, 0.6))
    idle = rng.choice((0, 0, 0.2, 0.7))
    accounts = {
        name: account
        for name, account in snapshot.accounts.items()
        if name in (CHECKING, CARD) or rng.random() < share + 0.3 * (account.kind is Kind.INCOME)
    }
    entries = (e for e in snapshot.entries if all(p.account in accounts for p in e.postings))
    unused = {name: account for name, account in snapshot.accounts.items() if rng.random() < idle}
    return replace(snapshot, accounts=accounts | unused, entries=tuple(entries))


def backwards(snapshot: Snapshot) -> Snapshot:
    """The ledger with time reversed, in which other rows are a payee's first."""
    first, last = snapshot.entries[0].date, snapshot.entries[-1].date
    accounts = {
        name: replace(a, opened=first, closed=None) for name, a in snapshot.accounts.items()
    }
    entries = (e._replace(date=first + (last - e.date)) for e in reversed(snapshot.entries))
    return replace(snapshot, accounts=accounts, entries=tuple(entries))


def restarted(snapshot: Snapshot) -> Iterator[Snapshot]:
    """The young ledgers of someone who began later, each with only the accounts that it uses."""
    first = snapshot.entries[0].date
    for later, group in groupby(snapshot.entries, lambda e: (e.date - first).days // YOUNG_DAYS):
        entries = tuple(group)
        if later and len(entries) > FEWEST_ENTRIES:
            used = {posting.account for entry in entries for posting in entry.postings}
            accounts = {name: a for name, a in snapshot.accounts.items() if name in used}
            yield opened_at_once(replace(snapshot, accounts=accounts, entries=entries))


@cache
def _listed(region: str, section: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in ("global", region):
        pack = pack_files.read(pack_files.folder() / "merchants" / f"{name}.toml")
        for concept, listing in pack[section].items():
            phrases = (each.strip(" ^=*") for each in re.split("[,\n]", listing))
            found.setdefault(concept, []).extend(filter(None, phrases))
    return found


class KnownHousehold(Household):
    """A young ledger whose merchants, bank wording and account names are partly the packs'."""

    region = ""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        rng, self.concepts = self.rng, pack_files.load_concepts()
        regions = [("us", "USD"), ("us", "USD"), ("uk", "GBP"), ("de", "EUR"), ("fr", "EUR")]
        self.region, self.currency = ("kr", "KRW") if self.hangul else rng.choice(regions)
        self.days, self.daily = rng.choice((60, 120, 240, 400)), rng.choice((0.3, 1, 1.6))
        self.style = rng.choices(("bank", "kept", "own"), (2, 2, 3))[0]
        self.has_categories, self.width = rng.random() < 0.4, rng.choice((22, 99))
        self.slips, self.drift = rng.choice((0, 0, 0.005)), 0.002
        self.doubt, self.novelty = rng.choice((0, 0.04, 0.12)), rng.choice((0.05, 0.15, 0.3))
        # How many merchants go elsewhere than their concept says, and accounts have odd names.
        self.contrary, odd = rng.choice((0.04, 0.1, 0.2)), rng.choice((0, 0.1, 0.4))
        self.accounts = {name: self.accounts[name] for name in (CHECKING, CARD, self.owed)}
        self.homes: dict[str, str] = {}
        standard = rng.choice((1, 0.8, 0.5))
        for name, concept in self.concepts.items():
            is_kept = rng.random() < (standard if concept.starter else 0.3 * (1 - standard))
            if is_kept and concept.kind is Kind.EXPENSE:
                usual = concept.starter or f"Expenses:{name.title()}"
                self.homes[name] = self.open(
                    f"Expenses:{self.word()}" if rng.random() < odd else usual
                )
        self.trades = {
            account: ([self.word()] * 3, rng.lognormvariate(3.3, 0.7), rng.paretovariate(1.5))
            for account in self.homes.values()
        }
        listed = _listed(self.region, "merchants")
        self.sold = {
            name: len(merchants) * rng.paretovariate(2) * (4 if "food" in self.line(name) else 1)
            for name, merchants in listed.items()
            if self.concepts[name].kind is Kind.EXPENSE
        }
        self.shops = [self.shop() for _ in range(rng.randint(12, 30))]

    def line(self, concept: str) -> list[str]:
        """A concept and its broader ones, nearest first."""
        line = [concept]
        for name in line:
            line += [each for each in self.concepts[name].broader if each not in line]
        return line

    def shop(self, account: str | None = None) -> Payee:
        if not self.region:
            return super().shop(account)
        rng = self.rng
        concept = rng.choices(list(self.sold), list(self.sold.values()))[0]
        line = self.line(concept)
        homes = [self.homes[name] for name in line if name in self.homes]
        if not homes:
            homes = [self.homes.setdefault(concept, rng.choice(list(self.trades)))]
        if rng.random() < self.contrary:
            homes = [rng.choice([*homes[1:] * 8, *self.trades])]
        shop = super().shop(homes[0])
        way, words = rng.random(), _listed(self.region, "words").get(concept)
        if way < 0.55:
            shop.name = rng.choice(_listed(self.region, "merchants")[concept])
        elif way < 0.75 and words:
            shop.name = f"{self.word()} {rng.choice(words)}"
        # A bank's category is broad, and at times beside the point.
        filed = rng.choices((concept, line[-1], rng.choice(list(self.homes))), (4, 4, 2))[0]
        shop.category = filed.replace("-", " ").title()
        return shop

    def worded(self, concept: str, account: str, typical: float, spread: float) -> Payee:
        """What the bank writes for a salary or a withdrawal, if not words of its own."""
        rng, phrases = self.rng, _listed(self.region, "bank").get(concept)
        name = rng.choice(phrases) if phrases and rng.random() < 0.85 else self.word()
        return Payee(name, self.open(account), typical, spread)

    def own_money(self) -> None:
        """Pay, bills, and moves between the household's own accounts."""
        rng, first = self.rng, len(self.entries)
        pay = self.worded("salary", "Income:Salary", 3000, rng.choice((0, 0.03)))
        pay.name = f"{self.word()} {pay.name}"
        slip = {pay.account: 1.3, self.open("Expenses:Taxes"): -0.3}
        self.monthly(pay, 1, slip if rng.random() < 0.3 else None)
        interest = self.worded("interest-earned", "Income:Interest", rng.choice((3, 40)), 0.2)
        interest.name = rng.choice((interest.name, f"{self.word()} {interest.name}"))
        self.monthly(interest, 1, own=rng.choice((CHECKING, self.open("Assets:Bank:Savings"))))
        if rng.random() < 0.6:
            loan = self.worded("mortgage", "Liabilities:Mortgage", rng.uniform(800, 2000), 0)
            loan.name = f"{self.word()} {loan.name}"
            self.monthly(loan, -1, {loan.account: 0.4, self.open("Expenses:Interest"): 0.6})
        for _ in range(rng.randint(3, 8)):
            bill = self.shop()
            bill.spread, bill.typical = rng.choice((0, 0, 0.2)), rng.lognormvariate(3.7, 1)
            bill.typical = round(bill.typical) if rng.random() < 0.3 else bill.typical
            self.monthly(bill, -1, own=rng.choice((CHECKING, CARD)))
        self.monthly(self.worded("credit-card", CARD, 700, 0.4), -1)
        saving = self.worded("savings", "Assets:Bank:Savings", 0, 0)
        saving.name = rng.choice(("Transfer {}", "Online Transfer {}", "{}")).format(saving.name)
        cash = self.worded("cash", "Assets:Cash", 0, 0)
        for day in range(self.days):
            for payee, sums in (saving, (50, 100, 200, 500, -200)), (cash, (20, 50, 60, 100)):
                if rng.random() < 0.06:
                    amount = -Decimal(rng.choice(sums) * self.scale)
                    self.book(day, CHECKING, amount, {payee.account: 1}, payee, "{name} {ref}")
        other_side = {
            CARD: rng.choice(("PAYMENT THANK YOU", "PAYMENT RECEIVED", self.word().upper())),
            saving.account: rng.choice(("TRANSFER FROM CHECKING", f"TRANSFER {self.word()}")),
        }
        for entry in self.entries[first:]:
            entry.meta.update({f"{ROW_TEXT} {name}": text for name, text in other_side.items()})

    def outsiders(self) -> None:
        """People and tradesmen, who are paid round sums just as the savings account is."""
        rng, pace = self.rng, self.rng.choice((0.02, 0.06, 0.12))
        wordings = ["ZELLE TO {name} {ref}", "CHECK {store}", "VENMO {name}", self.debit]
        spent = rng.sample(list(self.trades), 3)
        earned = [self.open(name) for name in ("Income:Other", f"Income:{self.word()}")]
        people: list[Payee] = []
        for day in range(self.days):
            if rng.random() >= pace:
                continue
            if not people or rng.random() < 0.6:
                account = rng.choice([*spent * 3, *earned, rng.choice(list(self.trades))])
                people.append(Payee(f"{self.word()} {self.word()}", account, 0, 0))
            person = rng.choice([people[-1], people[-1], *people[-4:]])
            amount = Decimal(rng.choice((20, 40, 50, 60, 100, 100, 150, 200, 500)) * self.scale)
            sign, wording = (1, self.credit) if person.account in earned else (-1, "")
            wording = wording or (self.debit if self.hangul else rng.choice(wordings))
            self.book(day, CHECKING, sign * amount, {person.account: 1}, person, wording)

    def windfalls(self) -> None:
        """Large credits from strangers. A loan's account may or may not be named for its lender."""
        rng = self.rng
        for _ in range(rng.randint(2, 9)):
            name = self.word()
            loans = [f"Liabilities:Loans:{each}" for each in (name, name, self.word())]
            account = self.open(rng.choice([*loans, "Income:Other", "Income:Freelance"]))
            payer = Payee(f"{name} {rng.choice(('', self.word()))}".strip(), account, 0, 0)
            amount = self.money(round(rng.lognormvariate(7.7, 0.8), rng.choice((-2, -2, 2))))
            self.book(rng.randrange(self.days), CHECKING, amount, {account: 1}, payer, self.credit)

    def lookalikes(self) -> None:
        """Rows that begin with a known payee's name and are something else, as a bank's may be."""
        rng = self.rng
        by_name = {clean_name(each.meta[ROW_TEXT]).split()[0]: each for each in self.entries}
        for name, entry in by_name.items():
            is_credit = entry.postings[0].number > 0
            if rng.random() < (0.5 if is_credit else 0.04):
                others = ("Assets:Bank:Savings", "Income:Other") if is_credit else list(self.trades)
                payee = Payee(f"{name} {self.word()} {self.word()}", rng.choice(others), 0, 0)
                amount = self.money(rng.lognormvariate(5.5, 1.5)) * (1 if is_credit else -1)
                day = rng.randrange(self.days)
                self.book(day, CHECKING, amount, {payee.account: 1}, payee, "{name} {ref}")


def known_household(seed: int) -> Snapshot:
    home = KnownHousehold(seed)
    home.shopping()
    home.own_money()
    home.outsiders()
    home.windfalls()
    home.lookalikes()
    if home.rng.random() < 0.5:
        home.namesakes()
    # Some ledgers begin late in a month, and so have next to no history for the next one.
    start = home.entries[0].date.replace(day=1) + dt.timedelta(home.rng.choice((0, 0, 27)))
    entries = sorted((e for e in home.entries if e.date >= start), key=lambda e: e.date)
    snapshot = Snapshot(home.accounts, tuple(entries), ROOTS)
    return tidied(snapshot) if home.style == "own" else snapshot
