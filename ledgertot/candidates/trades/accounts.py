"""Where a ledger books the holdings, income and costs of one brokerage account."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from ledgertot.candidates.trades.commodities import Commodities, is_units
from ledgertot.model import Account, Entry, Kind, LedgerIndex, Posting, Row, is_under
from ledgertot.model.metadata import bank_text, is_confirmed
from ledgertot.statements.trades.wording import (
    account_meanings,
    is_capital_gain,
    is_cash_name,
    meanings_of,
)

# Stands for the commodity in an account's name or a narration.
_SLOT = "\0"
_WORD = re.compile(r"[\w.'-]+")
# A habit that the latest entries keep to this often needs no review.
_SURE_SHARE = 0.8
_LATEST = 10


class Role(StrEnum):
    """What a posting of a broker's entry is for."""

    GAIN = "gain"
    DIVIDEND = "dividend"
    INTEREST = "interest"
    DISTRIBUTION = "distribution of capital gains"
    MARGIN_INTEREST = "charge of margin interest"
    COMMISSION = "commission"
    FEE = "fee"
    TAX = "tax"
    FUNDING = "funding"
    """What pays for units in a plan that holds no cash."""


_NEW_NAMES = {
    Role.GAIN: (Kind.INCOME, "Gains"),
    Role.DIVIDEND: (Kind.INCOME, "Dividends"),
    Role.INTEREST: (Kind.INCOME, "Interest"),
    Role.DISTRIBUTION: (Kind.INCOME, "Gains"),
    Role.MARGIN_INTEREST: (Kind.EXPENSE, "Interest"),
    Role.COMMISSION: (Kind.EXPENSE, "Fees"),
    Role.FEE: (Kind.EXPENSE, "Fees"),
    Role.TAX: (Kind.EXPENSE, "Taxes"),
}
# The word that an account for a role has in its name, where that is not the role's own.
_WORDS = {Role.COMMISSION: "fee", Role.DISTRIBUTION: "gain", Role.MARGIN_INTEREST: "interest"}
# People book these in many ways, so a fitting name is no more than a guess.
_UNUSUAL = frozenset({Role.DISTRIBUTION, Role.MARGIN_INTEREST})


def role_of_income(role: Role, row: Row) -> Role:
    """What a row that is called a dividend or interest is, by its words and its direction."""
    if role is Role.DIVIDEND and is_capital_gain(row.description):
        return Role.DISTRIBUTION
    return Role.MARGIN_INTEREST if role is Role.INTEREST and row.amount < 0 else role


class AccountChoice(NamedTuple):
    """An account, and why a person should look at it, if one should."""

    account: str
    doubt: str = ""


class BrokerAccounts:
    """Learns from the entries of a cash account and its holdings, and else from accounts' names."""

    def __init__(self, index: LedgerIndex, cash: str, commodities: Commodities) -> None:
        self._index, self._snapshot, self._commodities = index, index.snapshot, commodities
        self.cash = cash
        parent, _, leaf = cash.rpartition(":")
        self.root = parent if ":" in parent and is_cash_name(leaf) else cash
        under = self._snapshot.accounts_under(self.root)
        entries = {each.entry.key: each.entry for name in under for each in index.postings(name)}
        self.holdings: dict[str, str] = {}
        """The account of each commodity that has been held here."""
        self.at_cost: dict[str, bool] = {}
        """Whether each of them is held in lots."""
        self._used: defaultdict[Role, list[tuple[str, str]]] = defaultdict(list)
        """The commodity and the account of each posting, oldest first."""
        self._worded: dict[tuple[str, str], tuple[str, str]] = {}
        """The latest payee and narration by activity and commodity, or by activity alone."""
        self.bank = ""
        """Where the latest deposit came from, or the latest withdrawal went."""
        for key in sorted(entries):
            self._learn(entries[key])
        self.for_role = cache(self._for_role)
        self.holding = cache(self._holding)

    def wording(self, activity: str, commodity: str, otherwise: str) -> tuple[str, str]:
        """The payee and narration of the latest like entry, or `otherwise` for a narration."""
        like = self._worded.get((activity, commodity)) or self._worded.get((activity, ""), ("", ""))
        payee, narration = (text.replace(_SLOT, commodity) for text in like)
        return payee, narration or otherwise

    @cached_property
    def model_holding(self) -> Account | None:
        """The account that a new holding's `open` is patterned on."""
        accounts = self._snapshot.accounts
        unused = (n for n in self._snapshot.accounts_under(self.root) if any(self._named(n)))
        return next(filter(None, map(accounts.get, [*self.holdings.values(), *unused])), None)

    @cached_property
    def funding(self) -> str:
        """What has paid for units, if the account itself has never held cash."""
        has_cash = any(not is_units(each.posting) for each in self._index.postings(self.cash))
        return "" if has_cash or not self._used[Role.FUNDING] else self._used[Role.FUNDING][-1][1]

    def _learn(self, entry: Entry) -> None:
        is_own = any(posting.account == self.cash for posting in entry.postings)
        moved = [p for p in entry.postings if is_units(p) and self._snapshot.holds_money(p.account)]
        inside = [p for p in moved if is_under(p.account, self.root)]
        if not (is_own or inside):
            return
        self.holdings |= {posting.currency: posting.account for posting in inside or moved}
        self.at_cost |= {posting.currency: posting.at_cost for posting in inside or moved}
        if not is_confirmed(entry):
            return
        texts = " ".join([entry.text, *(bank_text(entry, p) for p in entry.postings)])
        outside = [p.account for p in entry.postings if not is_under(p.account, self.root)]
        if len(entry.postings) == 2 and not moved and any(map(self._snapshot.holds_money, outside)):
            self.bank = outside[0]
        is_sale = any(posting.number < 0 for posting in moved)
        if moved and is_own:
            self._note_wording(entry, "sell" if is_sale else "buy", moved[0].currency)
        for posting in entry.postings:
            if posting not in moved and (role := self._role(posting, texts, moved, is_sale)):
                named = (p.currency for p in moved) if moved else self._named(texts)
                commodity = next(self._named(posting.account), "") or next(iter(named), "")
                self._used[role].append((commodity, posting.account))
                if commodity and not moved and len(entry.postings) == 2:
                    self._note_wording(entry, role, commodity)

    def _note_wording(self, entry: Entry, activity: str, commodity: str) -> None:
        """Numbers are one entry's own, and so may be words that do not name the commodity."""
        payee, narration = (_slotted(text, commodity) for text in (entry.payee, entry.narration))
        narration = "" if any(map(str.isdigit, narration)) else narration
        self._worded[activity, commodity] = payee, narration
        is_general = _SLOT in payee + narration or not narration
        self._worded[activity, ""] = (payee, narration) if is_general else ("", "")

    def _role(
        self, posting: Posting, text: str, moved: list[Posting], is_sale: bool
    ) -> Role | None:
        kind, named = self._snapshot.kind(posting.account), account_meanings(posting.account)
        said = meanings_of(text)
        if "withholding" in named and posting.number > 0:
            return Role.TAX
        if kind is Kind.INCOME:
            if is_sale and not named & {"dividend", "interest"}:
                return Role.GAIN
            if is_capital_gain(text):
                return Role.DISTRIBUTION
            own = named & {"dividend", "interest"} or said & {"dividend", "interest"}
            if own:
                return Role(min(own))
        if kind is Kind.EXPENSE:
            if "tax" in named or ("tax" in said and "fee" not in named):
                return Role.TAX
            if moved:
                return Role.GAIN if named & {"gain", "loss"} else Role.COMMISSION
            if "interest" in named | said:
                return Role.MARGIN_INTEREST
            return Role.FEE if "fee" in named | said else None
        is_paid = moved and not is_sale and posting.number < 0 and kind is not Kind.EQUITY
        return Role.FUNDING if is_paid and posting.account != self.cash else None

    def _named(self, text: str) -> Iterator[str]:
        """The commodities that are words of a text, or parts of an account's name."""
        return (word for word in _WORD.findall(text) if word in self._commodities.known)

    def _holding(self, commodity: str) -> AccountChoice:
        accounts = self._snapshot.accounts
        live = [a for a in accounts.values() if is_under(a.name, self.root) and not a.closed]
        meant = [a.name for a in live if commodity in (*a.currencies, *a.name.split(":"))]
        held = accounts.get(self.holdings.get(commodity, ""))
        if names := [held.name] if held and not held.closed else meant:
            return AccountChoice(names[0])
        others = self.holdings or {c: a.name for a in live for c in self._named(a.name)}
        patterns = Counter(_slotted(name, other) for other, name in others.items())
        for pattern, count in patterns.most_common():
            name = _filled(pattern, commodity)
            is_shared = name in accounts and not accounts[name].currencies and count == len(others)
            if (is_shared or _SLOT in pattern) and not (name in accounts and accounts[name].closed):
                return self._checked(name)
        return self._checked(_filled(f"{self.root}:{_SLOT}", commodity))

    def _for_role(self, role: Role, commodity: str, currency: str) -> AccountChoice:
        accounts = self._snapshot.accounts

        def is_usable(name: str) -> bool:
            return name not in accounts or (
                accounts[name].takes(currency) and not accounts[name].closed
            )

        used = [(other, name) for other, name in self._used[role] if is_usable(name)]
        own = [name for other, name in used if commodity and other == commodity]
        patterns = [_slotted(name, other) for other, name in used]
        like = [_filled(each, commodity) for each in patterns if commodity or _SLOT not in each]
        if latest := (own if own and role is Role.DIVIDEND else [*filter(is_usable, like)])[
            -_LATEST:
        ]:
            name, count = Counter(reversed(latest)).most_common(1)[0]
            if count < _SURE_SHARE * len(latest):
                return AccountChoice(name, f"the ledger has several accounts for a {role}")
            return self._checked(name)
        found = self._by_name(role, commodity, [*filter(is_usable, accounts)], is_usable)
        is_guess = role in _UNUSUAL and not found.doubt
        return found._replace(doubt=f"the ledger has no earlier {role}") if is_guess else found

    def _by_name(
        self, role: Role, commodity: str, names: list[str], is_usable: Callable[[str], bool]
    ) -> AccountChoice:
        kind, leaf = _NEW_NAMES[role]
        path = self.root.split(":")[1:]
        # A part of another asset's name is another bank's or broker's.
        foreign = {
            part
            for name in self._snapshot.accounts
            if self._snapshot.holds_money(name) and not is_under(name, self.root)
            for part in name.split(":")[1:]
            if not account_meanings(part) and part not in self._commodities.known
        } - set(path)
        merits = {}
        for name in names:
            parts, named = set(name.split(":")), account_meanings(name)
            word = _WORDS.get(role, role.value)
            if self._snapshot.kind(name) is not kind or word not in named or parts & foreign:
                continue
            if role is Role.TAX and not (path[-1] in parts or named & {"withholding", "dividend"}):
                continue
            if other := next(self._named(name), ""):
                if not commodity:
                    continue
                name = _filled(_slotted(name, other), commodity)
            fits = ("commission" in named) == (role is Role.COMMISSION)
            merits[name] = len(parts.intersection(path)), bool(other), fits
        best = [name for name, merit in merits.items() if merit == max(merits.values())]
        if best and is_usable(best[0]):
            several = AccountChoice(best[0], f"the ledger has several accounts for a {role}")
            return several if best[1:] else self._checked(best[0])
        name = ":".join([self._snapshot.roots[kind], *path, leaf])
        while not is_usable(name):
            name += ":Other"
        return self._checked(name)

    def _checked(self, name: str) -> AccountChoice:
        return AccountChoice(name, "" if name in self._snapshot.accounts else f"{name} is new")


def _slotted(text: str, commodity: str) -> str:
    """With a slot where it names the commodity."""
    spellings = (commodity, _as_part(commodity))
    return _WORD.sub(lambda word: _SLOT if word[0] in spellings else word[0], text)


def _filled(pattern: str, commodity: str) -> str:
    return pattern.replace(_SLOT, _as_part(commodity))


def _as_part(commodity: str) -> str:
    """An account's name allows fewer characters than a commodity's."""
    return re.sub(r"[._']", "-", commodity)
