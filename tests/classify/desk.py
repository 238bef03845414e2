"""A folder with a ledger and statements, and `classify` run on it."""

from collections import defaultdict
from decimal import Decimal
from textwrap import dedent

from beancount import loader
from beancount.core.data import filter_txns

from ledgertot.workflows.request import Request, prepare

CHECKING, SAVINGS, CARD = "Assets:Checking", "Assets:Savings", "Liabilities:Card"
ACCOUNTS = (
    *(CHECKING, SAVINGS, CARD, "Liabilities:Loan", "Equity:Opening", "Income:Freelance"),
    *("Income:Interest", "Expenses:Food", "Expenses:Coffee", "Expenses:Rent", "Expenses:Fuel"),
)


def entry(day, text, amount, other, account=CHECKING, flag="*"):
    return f'{day} {flag} "{text}"\n  {account}  {amount} USD\n  {other}\n\n'


def imported(*fields, **named):
    """An `entry` whose first posting has come from a statement."""
    return entry(*fields, **named).replace(
        " USD\n", ' USD\n    ledgertot-id: "1:0123456789abcdef"\n'
    )


def history():
    """A year after which checking holds 10,000.00, savings 1,224.00 and the card nothing."""
    text = entry("2025-01-01", "Opening", "10000.00", "Equity:Opening")
    for month in (f"2025-{number:02}" for number in range(1, 13)):
        cents = int(month[-2:]) * 7
        text += entry(f"{month}-02", "OAK PROPERTY RENT", "-1200.00", "Expenses:Rent")
        for day in ("04", "18"):
            text += entry(f"{month}-{day}", "CORNER CAFE", "-4.50", "Expenses:Coffee")
            text += entry(f"{month}-{day}", "GREEN GROCER", f"-60.{cents:02}", "Expenses:Food")
            text += entry(f"{month}-{day}", "SHELL OIL", "-40.00", "Expenses:Fuel", CARD)
        income = Decimal("1509.00") + Decimal(2 * cents) / 100
        text += entry(f"{month}-10", "ACH CREDIT ACME STUDIO", f"{income:.2f}", "Income:Freelance")
        text += entry(f"{month}-16", "TRANSFER TO SAVINGS", "-100.00", SAVINGS)
        text += entry(f"{month}-19", "CARD AUTOPAY", "-80.00", CARD)
        text += entry(f"{month}-20", "INTEREST PAID", "2.00", "Income:Interest", SAVINGS)
    return text


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "main.beancount"
        self.accounts = {}
        self.ledger()

    def ledger(self, more="", *, head="", past=True):
        opens = "".join(f"2025-01-01 open {name}\n" for name in ACCOUNTS)
        text = f'{head}option "operating_currency" "USD"\n{opens}\n{history() if past else ""}'
        self.path.write_text(text + dedent(more), encoding="utf-8")

    def statement(self, rows, account=CHECKING, name="", header="Date,Description,Amount"):
        path = self.folder / (name or f"{account.rpartition(':')[2].lower()}.csv")
        path.write_text(f"{header}\n{dedent(rows).strip()}\n", encoding="utf-8")
        self.accounts[str(path)] = account
        return str(path)

    def rules(self, text):
        path = self.folder / "rules.toml"
        path.write_text(dedent(text), encoding="utf-8")
        return [path]

    def session(self, *statements, **settings):
        accounts = [self.accounts[name] for name in statements]
        return prepare(Request(statements, self.folder, accounts=accounts, **settings))

    def classify(self, *statements, **settings):
        return self.session(*statements, **settings).run()

    def write(self, *statements, **settings):
        session = self.session(*statements, **settings)
        result = session.run()
        assert not result.objections, result.objections
        session.write(result)
        return result

    def load(self):
        return loader.load_string(self.text)

    @property
    def text(self):
        return self.path.read_text(encoding="utf-8")

    @property
    def errors(self):
        return [error.message for error in self.load()[1]]

    def booked(self, since="2026"):
        """The postings of each transaction from a date on, in a form that can be compared."""
        return sorted(
            sorted((p.account, str(p.units)) for p in txn.postings)
            for txn in filter_txns(self.load()[0])
            if str(txn.date) >= since
        )

    def totals(self):
        sums = defaultdict(Decimal)
        for txn in filter_txns(self.load()[0]):
            for posting in txn.postings:
                sums[posting.account] += posting.units.number
        return {account: number for account, number in sums.items() if number}


def labels(result):
    return [str(decision.label) for decision in result.decisions]


def actions(result):
    return [decision.action.value for decision in result.decisions]


def reviews(result):
    return [decision.review for decision in result.decisions]


def statuses(result):
    return {verdict.period.account: verdict.status.value for verdict in result.verdicts}


def parts(decision):
    return {leg.account: str(leg.amount.number) for leg in decision.postings}
