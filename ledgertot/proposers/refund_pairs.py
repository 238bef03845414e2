"""Finds the purchases that a row may be the refund of, and how likely it is to be a refund at all.

"Purchase" stands for whatever is undone, so it may also be a fee, a direct debit or a deposit.

The ledger's recent entries and the run's rows are gone through once, oldest first. The entries show
which purchases are refunded already, and whether this user returns such money to their accounts.
"""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import NamedTuple

from ledgertot.matching.words import REFERENCE
from ledgertot.model import Entry, Kind, Row, Snapshot
from ledgertot.model.metadata import bank_text, is_confirmed
from ledgertot.model.rows import significant_digits
from ledgertot.payees.bank_noise import PURPOSES, SMALL_WORDS
from ledgertot.payees.names import (
    SHORTEST_PARTIAL_NAME,
    alike_names,
    clean_name,
    merchant_key,
    names_merchant,
    party_text,
    says_refund,
    search_text,
    without_refund_words,
    zero_digits,
)

# Card schemes allow a dispute for 120 days, and settling it takes up to two months more.
_WHOLE_DAYS = 180
# The longest usual term for returns. Without an equal amount, an older purchase is a mere guess.
_PART_DAYS = 90
# A bank that does not name the merchant is undoing something of this statement or the last.
_UNNAMED_DAYS = 45
# Two records of one payment, or the two sides of a transfer, are at most this far apart.
_SAME_PAYMENT_DAYS = 5
# Refunds are rare. In a real household's books, one year had too few to show where they go.
_HABIT_DAYS = 3 * 365
# Three years of a busy household. It bounds the time that a larger ledger takes.
_MOST_ENTRIES = 6_000
# Only the newest purchases of a name or an amount are examined, which keeps the work linear.
_EXAMINED = 60
# A year of monthly pay, and soon past a change of habit.
_REMEMBERED = 12
# The usual habit counts as this many merchants of the ledger's own, and the ledger's chance as this
# many of a merchant's own rows. So two that were booked otherwise outweigh the surest sign.
_USUAL_WEIGHT = _LEDGER_WEIGHT = 2
# Many payees have amounts such as 50, 75 or 1,200, and few have 1,850.
_COMMON_DIGITS = 2
# Only money that was this likely a refund shows where the user books refunds.
_PLAIN_REFUND = 0.9


class RefundMatch(Enum):
    """What a row has in common with a purchase."""

    REFERENCE = auto()
    """The amount, and a long number that no other such purchase has."""
    EXACT = auto()
    """The merchant, and an amount with cents."""
    ROUND = auto()
    """The merchant, and an amount that people also choose freely, such as 50.00."""
    PART = auto()
    """The merchant, and the row is smaller."""
    MORE = auto()
    """The merchant, and the row is larger: several purchases at once, or another exchange rate."""
    UNNAMED = auto()
    """The amount, and the row names nobody else, as in "FEE REVERSAL"."""
    AMOUNT = auto()
    """An amount with cents under another name, or a rare one without and a word of the name."""


class Sign(Enum):
    """What suggests a refund in the row itself."""

    WORD = auto()
    CARD = auto()
    """Money comes to a card, where merchants pay nothing but refunds."""
    NONE = auto()


# The chance of a refund before the ledger's own habits are known; other pairs are no refund. They
# are estimates: the public books have too few refunds for a fit. docs/accuracy.md has the results.
_USUAL_CHANCE = {
    RefundMatch.REFERENCE: {Sign.WORD: 0.99, Sign.CARD: 0.99},
    RefundMatch.EXACT: {Sign.WORD: 0.99, Sign.CARD: 0.99, Sign.NONE: 0.95},
    RefundMatch.ROUND: {Sign.WORD: 0.99, Sign.CARD: 0.97, Sign.NONE: 0.7},
    RefundMatch.PART: {Sign.WORD: 0.95, Sign.CARD: 0.93, Sign.NONE: 0.6},
    RefundMatch.MORE: {Sign.WORD: 0.8, Sign.CARD: 0.7},
    RefundMatch.UNNAMED: {Sign.WORD: 0.93},
    RefundMatch.AMOUNT: {Sign.WORD: 0.8},
}


@dataclass(eq=False)
class Movement:
    """Money into or out of one asset or liability: a row of the run, or a part of an entry."""

    date: dt.date
    account: str
    amount: Decimal
    currency: str | None
    texts: tuple[str, ...]
    """The text that best names the other party is first."""
    statement: str = ""
    row_index: int = -1
    entry: Entry | None = None
    is_guess: bool = True
    """False for an entry that the user has confirmed."""
    refunds: list["Movement"] = field(default_factory=list)

    @cached_property
    def other_accounts(self) -> set[str]:
        return {p.account for p in self.entry.postings} - {self.account} if self.entry else set()

    @cached_property
    def names(self) -> list[str]:
        # Cleaning is slow, so it waits until the movement is compared with another.
        return [clean_name(without_refund_words(text)) for text in self.texts]

    @cached_property
    def words(self) -> set[str]:
        return {word for name in self.names for word in search_text(name).split()} - SMALL_WORDS

    @cached_property
    def purposes(self) -> set[str]:
        return {word for text in self.texts for word in search_text(text).split()} & PURPOSES

    @cached_property
    def references(self) -> set[str]:
        return {number for text in self.texts for number in REFERENCE.findall(text)}

    @cached_property
    def merchants(self) -> dict[str, str]:
        """Its names by their `merchant_key`, without those that only say how money moved."""
        return {merchant_key(name): name for name in self.names if names_merchant(name)}

    def is_near(self, other: "Movement") -> bool:
        return abs((self.date - other.date).days) <= _SAME_PAYMENT_DAYS

    def may_repeat(self, other: "Movement") -> bool:
        """Whether the two may be one payment, seen in two files or in a file and the ledger."""
        return (
            self.statement != other.statement
            and (self.account, self.amount) == (other.account, other.amount)
            and self.is_near(other)
        )

    def left_for(self, refund: "Movement") -> Decimal:
        """How much of this purchase other refunds have not taken.

        Either of two files' copies of a refund may be the one that is booked, so neither counts
        against the other.
        """
        taken = (abs(r.amount) for r in self.refunds if r.entry or not r.may_repeat(refund))
        return abs(self.amount) - sum(taken, Decimal())


class Pairing(NamedTuple):
    """The purchases that fit a row equally well, newest first."""

    purchases: list[Movement]
    match: RefundMatch
    sign: Sign
    probability: float = 0.0
    """That the row goes back to the accounts of one of them."""

    @property
    def is_whole(self) -> bool:
        return self.match not in (RefundMatch.PART, RefundMatch.MORE)


def pair_refunds(snapshot: Snapshot, rows: Sequence[Row], placeholder: str) -> dict[int, Pairing]:
    """The rows that are more likely refunds than not, by their index."""
    own = [_of_row(row, at) for at, row in enumerate(rows) if snapshot.holds_money(row.account)]
    asked = [each for each in own if _sign(each, snapshot)]
    if not asked:
        return {}
    days = [each.date.toordinal() for each in asked]
    entries, since = _recent_entries(snapshot.entries, min(days), max(days))
    booked = list(_of_ledger(snapshot, entries, placeholder))
    purchases, habits = _Purchases(snapshot, [*booked, *own]), _Habits()
    accounts = {each.account for each in own}
    # The far side of a transfer, such as the savings account's, is on no statement of this run.
    earlier = [
        each
        for each in booked
        if each.date.toordinal() >= since
        and (each.account in accounts or not any(map(snapshot.holds_money, each.other_accounts)))
    ]
    found = {}
    for movement in sorted([*earlier, *asked], key=_date):
        if not (sign := _sign(movement, snapshot)):
            continue
        pairing = purchases.pairing(movement, sign)
        if movement.entry:
            others = movement.other_accounts
            undone = [p for p in pairing.purchases if others & p.other_accounts] if pairing else []
            if not movement.is_guess and not (pairing and pairing.purchases[0].is_guess):
                habits.learn(movement, sign, pairing, went_back=bool(undone))
        elif pairing and (chance := habits.chance(movement, pairing)) > 1 / 2:
            found[movement.row_index] = pairing._replace(probability=chance)
            undone = pairing.purchases
        else:
            continue
        # A part is taken off a purchase only if it can be from no other.
        if pairing and undone and (pairing.is_whole or len(undone) == 1):
            undone[0].refunds.append(movement)
            del undone[0].refunds[:-_EXAMINED]
    return found


_date = attrgetter("date")


def _of_row(row: Row, index: int) -> Movement:
    texts = tuple(dict.fromkeys([party_text(row), row.description]))
    return Movement(row.date, row.account, row.amount, row.currency, texts, row.statement, index)


def _recent_entries(entries: Sequence[Entry], first: int, last: int) -> tuple[Sequence[Entry], int]:
    """The entries that bear on rows of these days, and the day from which habits are learned.

    Days are ordinals. The entries start earlier than the habits, to include the first purchases.
    """

    def position(day: int) -> int:
        return bisect_left(entries, day, key=lambda entry: entry.date.toordinal())

    since = first - _HABIT_DAYS
    if (oldest := position(first) - _MOST_ENTRIES) > 0:
        since = min(max(since, entries[oldest].date.toordinal()), first - _WHOLE_DAYS)
    return entries[position(since - _WHOLE_DAYS) : position(last + 1)], since


def _of_ledger(
    snapshot: Snapshot, entries: Sequence[Entry], placeholder: str
) -> Iterator[Movement]:
    holding = {name for name in snapshot.accounts if snapshot.holds_money(name)}
    for entry in entries:
        # Selling shares does not undo buying them.
        if any(posting.at_cost for posting in entry.postings):
            continue
        is_guess = not is_confirmed(entry, [placeholder])
        for posting in entry.postings:
            if posting.account in holding:
                named = entry.name, bank_text(entry, posting)
                texts = tuple(dict.fromkeys(filter(None, named)))
                moved = posting.account, posting.number, posting.currency
                yield Movement(entry.date, *moved, texts, entry=entry, is_guess=is_guess)


def _sign(movement: Movement, snapshot: Snapshot) -> Sign | None:
    """None for money out, unless it calls itself a reversal."""
    if movement.amount and any(map(says_refund, movement.texts)):
        return Sign.WORD
    if movement.amount <= 0:
        return None
    return Sign.CARD if snapshot.kind(movement.account) is Kind.LIABILITY else Sign.NONE


@lru_cache(maxsize=4096)
def _word_starts(text: str) -> list[str]:
    return [word[:SHORTEST_PARTIAL_NAME] for word in search_text(text).removeprefix("the ").split()]


class _Purchases:
    """Looks movements up by amount and by the starts of their words."""

    def __init__(self, snapshot: Snapshot, movements: Sequence[Movement]) -> None:
        self._snapshot = snapshot
        self._listed: defaultdict[Hashable, list[Movement]] = defaultdict(list)
        for each in sorted(movements, key=_date):
            self._listed[each.currency, each.amount].append(each)
            for start in {
                start for text in each.texts for start in _word_starts(zero_digits(text))
            }:
                self._listed[each.currency, each.amount > 0, start].append(each)

    def pairing(self, refund: Movement, sign: Sign) -> Pairing | None:
        for match, purchases in self._matches(refund, sign):
            if purchases and sign in _USUAL_CHANCE[match]:
                # The account that was paid from is the one that a refund usually comes to.
                own = [each for each in purchases if each.account == refund.account]
                return Pairing(_without_repeats(own or purchases), match, sign)
        return None

    def _matches(
        self, refund: Movement, sign: Sign
    ) -> Iterator[tuple[RefundMatch, list[Movement]]]:
        """The purchases of each kind of match, the most telling kind first."""
        size = abs(refund.amount)
        is_round = size == size.to_integral_value()
        equal = self._open(refund, sign, [(refund.currency, -refund.amount)], _WHOLE_DAYS)
        equal = [each for each in equal if each.left_for(refund) == size]
        # A failed payment comes back within days. Later, a shared number may be a telephone's.
        near = filter(refund.is_near, equal)
        referred = _without_repeats([each for each in near if each.references & refund.references])
        yield RefundMatch.REFERENCE, referred if len(referred) == 1 else []
        yield RefundMatch.ROUND if is_round else RefundMatch.EXACT, _of_merchant(refund, equal)

        starts = {start for name in refund.merchants.values() for start in _word_starts(name)[:1]}
        keys = [(refund.currency, refund.amount < 0, start) for start in sorted(starts)]
        named = _of_merchant(refund, self._open(refund, sign, keys, _PART_DAYS))
        yield RefundMatch.PART, [each for each in named if each.left_for(refund) >= size]

        recent = [each for each in equal if (refund.date - each.date).days <= _UNNAMED_DAYS]
        recent = [each for each in recent if each.account == refund.account]
        yield RefundMatch.UNNAMED, [each for each in recent if _has_most_words(each, refund)]
        yield RefundMatch.UNNAMED, [] if refund.merchants else recent
        is_rare = significant_digits(size) > _COMMON_DIGITS
        alike = [each for each in recent if is_rare and each.words & refund.words]
        yield RefundMatch.AMOUNT, alike if is_round else recent
        yield RefundMatch.MORE, [each for each in named if each.left_for(refund) > 0]

    def _open(
        self, refund: Movement, sign: Sign, keys: Sequence[Hashable], days: int
    ) -> list[Movement]:
        """The movements under these keys that the refund could undo, newest first."""
        found: dict[Movement, None] = {}
        for key in keys:
            listed = self._listed.get(key, [])
            end = bisect_right(listed, refund.date, key=_date)
            for each in reversed(listed[max(0, end - _EXAMINED) : end]):
                if (refund.date - each.date).days > days:
                    break
                if self._can_undo(refund, sign, each):
                    found[each] = None
        return sorted(found, key=_date, reverse=True)

    def _can_undo(self, refund: Movement, sign: Sign, purchase: Movement) -> bool:
        others = purchase.other_accounts
        if refund.account in others or (purchase.entry and purchase.entry is refund.entry):
            return False
        # A shop's payroll, or a payment to the shop's own card, undoes no purchase there.
        if sign is not Sign.WORD and refund.purposes - purchase.purposes:
            return False
        if purchase.account == refund.account:
            if sign is not Sign.NONE:
                return True
        elif refund.amount < 0:
            return False
        elif purchase.is_guess and sign is not Sign.WORD and purchase.amount == -refund.amount:
            # These may be the two sides of a card payment or a transfer.
            return not purchase.is_near(refund)
        # Money back from savings or from a borrower is no refund.
        return not others or not all(map(self._snapshot.holds_money, others))


def _of_merchant(refund: Movement, purchases: Sequence[Movement]) -> list[Movement]:
    """Those with the refund's merchant, or else those with a longer or shorter form of its name."""
    same = [each for each in purchases if each.merchants.keys() & refund.merchants.keys()]
    return same or [
        each
        for each in purchases
        if any(
            alike_names(a, b) for a in each.merchants.values() for b in refund.merchants.values()
        )
    ]


def _has_most_words(purchase: Movement, refund: Movement) -> bool:
    """As "MONTHLY SERVICE FEE" has of "MONTHLY FEE REVERSAL"."""
    return len(purchase.words & refund.words) * 2 > len(refund.words)


def _without_repeats(purchases: Sequence[Movement]) -> list[Movement]:
    """Drops a row that the ledger or another file has too."""
    kept: defaultdict[Decimal, list[Movement]] = defaultdict(list)
    for each in sorted(purchases, key=lambda each: each.row_index):
        if not any(map(each.may_repeat, kept[each.amount])):
            kept[each.amount].append(each)
    return [each for each in purchases if each in kept[each.amount]]


class _Outcome(NamedTuple):
    """How the user booked some money that could have been a refund."""

    match: RefundMatch | None
    went_back: bool
    accounts: set[str]


class _Habits:
    """Adjusts the usual chance of a refund to the ledger, and then to the merchant.

    Some users keep refunds in an income account, and some merchants are also employers or friends.
    """

    def __init__(self) -> None:
        self._of_merchant: defaultdict[Hashable, list[_Outcome]] = defaultdict(list)
        self._names: dict[str, str] = {}
        # Each merchant has one vote, its latest, so that one shop does not speak for all.
        self._latest: dict[str, bool] = {}
        self._votes: Counter[bool] = Counter()

    def learn(
        self, refund: Movement, sign: Sign, pairing: Pairing | None, *, went_back: bool
    ) -> None:
        match = pairing.match if pairing else None
        self._names |= refund.merchants
        for merchant in refund.merchants:
            outcome = _Outcome(match, went_back, refund.other_accounts)
            self._of_merchant[merchant, refund.account, sign].append(outcome)
        if match and _USUAL_CHANCE[match][sign] >= _PLAIN_REFUND:
            voter = min(refund.merchants, default="")
            if voter in self._latest:
                self._votes[self._latest[voter]] -= 1
            self._latest[voter] = went_back
            self._votes[went_back] += 1

    def chance(self, refund: Movement, pairing: Pairing) -> float:
        _, match, sign, _ = pairing
        habit = (self._votes[True] + _USUAL_WEIGHT) / (self._votes.total() + _USUAL_WEIGHT)
        outcomes = self._outcomes(refund, sign)[-_REMEMBERED:]
        if match is RefundMatch.EXACT:
            # Pay from a shop says nothing of money that equals a purchase there to the cent.
            outcomes = [each for each in outcomes if each.match is match or each.went_back]
        accounts = {name for each in pairing.purchases for name in each.other_accounts}
        back = sum(each.went_back or bool(each.accounts & accounts) for each in outcomes)
        expected = _USUAL_CHANCE[match][sign] * habit
        return (back + expected * _LEDGER_WEIGHT) / (len(outcomes) + _LEDGER_WEIGHT)

    def _outcomes(self, refund: Movement, sign: Sign) -> list[_Outcome]:
        """Under its name, or else a shorter or longer one, as "Bupa" is of "BUPA AUSTRALIA"."""
        own = refund.merchants
        alike = (
            k for k, name in self._names.items() if any(alike_names(name, n) for n in own.values())
        )
        for keys in (own, alike):
            known = (self._of_merchant[key, refund.account, sign] for key in keys)
            if outcomes := max(known, key=len, default=None):
                return outcomes
        return []
