"""How often an account has the same amount twice by chance, as its own past shows."""

import datetime as dt
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache, cached_property
from itertools import pairwise
from statistics import median

from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS
from ledgertot.matching.words import (
    cheque_number,
    cheque_of,
    has_words_of,
    names_stranger,
    same_name,
    says_cheque,
    surname,
)
from ledgertot.model import Entry, LedgerIndex, Row, TxnPosting
from ledgertot.model.metadata import bank_text
from ledgertot.model.rows import is_round
from ledgertot.payees.bank_noise import BETWEEN_PEOPLE, TO_ANYONE
from ledgertot.payees.known import KnownPayees
from ledgertot.payees.names import clean_name, merchant_key, names_merchant, search_text
from ledgertot.statements.payment_words import text_means

# A year and a bit of postings shows what is usual, and a busy account shows it sooner.
_SPAN, _MOST_POSTINGS = dt.timedelta(400), 500
# The chance per day that a small odd amount comes again at its merchant, before any history.
_REPEATS = 0.01
# A round amount, or one that the account has had before, comes again this much more often.
_COMMON = 10
# An odd amount comes again this much less often at another merchant.
_ELSEWHERE = 0.1
# So many different amounts, if they are nearly all that a payee has had, are no list of prices.
_FEWEST_BASKETS, _UNLIKE_SHARE = 8, 0.9
# What has gone one way this often is expected to go so again.
_A_HABIT = 3
# Weekends move a standing order by less than this share of its interval. Pauses between purchases
# at random differ by 0.7 of the usual one.
_JITTER = 0.25
# However rare its amount, a transaction is now and then made twice on one day.
_CHARGED_TWICE = 0.003
# Days between two equal amounts, in the bands by which they are counted. The first has the usual
# lags, of up to three working days and a weekend, and not the week of a standing order.
_SOON = 5
_BANDS = ((1, _SOON), (_SOON + 1, NEAR_DAYS), (NEAR_DAYS + 1, COVERED_DAYS))


class AccountHabits:
    """What is usual on an account, by its latest postings and a statement's rows."""

    def __init__(self, index: LedgerIndex, rows: Sequence[Row]) -> None:
        dates = [row.date for row in rows]
        booked = index.postings(rows[0].account, min(dates) - _SPAN, max(dates) + dt.timedelta(1))
        self._start = min(dates)
        self._booked = booked[-_MOST_POSTINGS:]
        # The two are counted apart, or a row and its own entry would look like a repeat.
        self._series = (
            _days_by_amount((b.posting.number, b.entry.date) for b in self._booked),
            _days_by_amount((row.amount, row.date) for row in rows),
        )
        sizes = [*(abs(b.posting.number) for b in self._booked), *(abs(r.amount) for r in rows)]
        self._usual_size = median(sizes) or Decimal(1)
        self._seen_in_band = cache(self._count_in_band)
        self.random_rate = cache(self._find_random_rate)
        self._days_with = cache(self._count_days_with)

    @cached_property
    def merchants(self) -> Counter[str]:
        """How often each was named before the statement."""
        before = (each for each in self._booked if each.entry.date < self._start)
        return Counter(merchant_key(bank_text(*each) or each.entry.text) for each in before)

    def has_no_prices(self, entry: Entry) -> bool:
        """Whether its payee's amounts hardly ever come again, as with a grocer's baskets."""
        return entry.name in self._without_prices

    @cached_property
    def _without_prices(self) -> set[str]:
        return {
            payee
            for payee, amounts in self._amounts_of.items()
            if len(set(amounts)) >= max(_FEWEST_BASKETS, _UNLIKE_SHARE * len(amounts))
        }

    def is_monthly(self, payee: str, amount: Decimal) -> bool:
        """Whether the payee has had the amount again and again, and never twice in three weeks."""
        days = [e.date for e, p in self._booked if p.number == amount and e.name == payee]
        return len(days) >= _A_HABIT and all((b - a).days > COVERED_DAYS for a, b in pairwise(days))

    def is_anothers(self, row: Row, typed: TxnPosting) -> bool:
        """Whether several payees have the row's amount for one thing, and it names another.

        It does if its text has another of the account's payees or a stranger, or if this one has
        always come in other words. A wallet's text may be anybody's, and a cheque's that of
        anybody who gets cheques.
        """
        text, payee = row.description, typed.entry.payee
        if cheque_number(text):
            return self._is_paid_otherwise(typed.entry)
        alike = self._entries_with[row.amount, _main_account(typed)]
        others = {each.payee for each in alike if each is not typed.entry}
        if not payee or len(others - {""}) < 2:
            return False
        if not names_merchant(clean_name(text)) or text_means("names", text):
            return False
        usual = self._texts_of[payee] - {""}
        if has_words_of(text, payee) or any(same_name(text, each) for each in usual):
            return False
        named = {self._booked[at].entry.payee for at in self._payees.find(text)}
        words = set(search_text(text).split())
        named |= {each for each in (payee, *others) if " " in each and surname(each) in words}
        return bool(named or usual or names_stranger(text, payee)) and payee not in named

    def is_other_transfer(self, row: Row, typed: TxnPosting) -> bool:
        """Whether the row goes to a stranger: this payee has another name at the bank, or this
        transfer has never gone that way.
        """
        account, text = _main_account(typed), row.description
        names = f"{typed.entry.text} {account.replace(':', ' ')}"
        own = self._texts_of[typed.entry.payee] if typed.entry.payee else ()
        # A wallet's text may have only its own name.
        named = [t for t in own if TO_ANYONE.search(t) and not text_means("names", clean_name(t))]
        if named and names_stranger(text, names, TO_ANYONE):
            return not any(same_name(text, each) for each in own)
        if not names_stranger(text, names):
            return False
        usual = {bank_text(*each) for each in self._booked if _main_account(each) == account} - {""}
        return bool(usual) and not any(map(BETWEEN_PEOPLE.search, usual))

    def _is_paid_otherwise(self, entry: Entry) -> bool:
        """Whether its words, or the bank's for its payee, show another way than by cheque."""
        earlier = (each for each in self._booked if entry.payee and each.entry.payee == entry.payee)
        usual = [text for each in earlier if (text := bank_text(*each))]
        if says_cheque(entry.text) or cheque_of(entry) or cheque_number(*usual):
            return False
        return len(usual) >= _A_HABIT or BETWEEN_PEOPLE.search(entry.text) is not None

    @cached_property
    def _entries_with(self) -> defaultdict[tuple[Decimal, str], list[Entry]]:
        found = defaultdict(list)
        for each in self._booked:
            found[each.posting.number, _main_account(each)].append(each.entry)
        return found

    @cached_property
    def _texts_of(self) -> defaultdict[str, set[str]]:
        found = defaultdict(set)
        for each in self._booked:
            found[each.entry.payee].add(bank_text(*each))
        return found

    @cached_property
    def _payees(self) -> KnownPayees:
        payees = (each.entry.payee for each in self._booked)
        return KnownPayees({search_text(name): at for at, name in enumerate(payees) if name})

    @cached_property
    def _amounts_of(self) -> defaultdict[str, list[Decimal]]:
        found = defaultdict(list)
        for entry, posting in self._booked:
            found[entry.name].append(posting.number)
        return found

    def chance_apart(self, amount: Decimal, days: int, *, same_name: bool) -> float:
        """That a transaction has another of its amount just so many days away."""
        band = next((band for band in _BANDS if days <= band[1]), _BANDS[-1])
        assumed = self._assumed(amount, same_name=same_name)
        if days <= _SOON:
            assumed /= self._largeness(amount)
        pairs, count = self._seen_in_band(amount, band)
        # What is assumed fades as the amount is seen more often.
        return min(1.0, (pairs / (band[1] - band[0] + 1) + assumed) / max(count, 1))

    def chance_together(self, amount: Decimal, known: int, rows: int, *, same_name: bool) -> float:
        """That a day has the `known` transactions of an amount, and as many `rows` besides."""
        # The day in question has the larger of the two counts either way.
        seen = self._days_with(amount, known + rows) / max(
            1, self._days_with(amount, max(known, rows))
        )
        assumed = self._assumed(amount, same_name=same_name) / self._largeness(amount)
        on_any_day = self.chance_apart(amount, 1, same_name=same_name)
        return max(min(assumed, on_any_day), seen, _CHARGED_TWICE)

    def _assumed(self, amount: Decimal, *, same_name: bool) -> float:
        if is_round(amount) or any(len(series.get(amount, ())) > 1 for series in self._series):
            return _REPEATS * _COMMON
        return _REPEATS if same_name else _REPEATS * _ELSEWHERE

    def _largeness(self, amount: Decimal) -> float:
        """Coffee comes on the next day too; pay and rent only after weeks."""
        return 1 + float(abs(amount) / self._usual_size)

    def _find_random_rate(self, amount: Decimal) -> float:
        """How often a day has an amount that keeps to no interval, and 0 for any other.

        If such an amount has never come twice within a few days, that was luck.
        """
        days = max((series.get(amount, []) for series in self._series), key=len)
        gaps = [later - day for day, later in pairwise(days)]
        if len(gaps) < _A_HABIT:
            return 0.0
        usual = median(gaps)
        is_irregular = median(abs(gap - usual) for gap in gaps) > _JITTER * usual
        return min(1.0, len(gaps) / sum(gaps)) if is_irregular else 0.0

    def _count_in_band(self, amount: Decimal, band: tuple[int, int]) -> tuple[int, int]:
        """How many pairs of the amount are so far apart, and how often it came."""
        (nearest, farthest), pairs, count = band, 0, 0
        for days in (series.get(amount, []) for series in self._series):
            count += len(days)
            for day in days:
                pairs += bisect_left(days, day + farthest + 1) - bisect_left(days, day + nearest)
        return pairs, count

    def _count_days_with(self, amount: Decimal, least: int) -> int:
        counts = (Counter(series.get(amount, ())).values() for series in self._series)
        return sum(count >= least for each in counts for count in each)


def _main_account(booked: TxnPosting) -> str:
    return max(booked.others, key=lambda each: abs(each.number), default=booked.posting).account


def _days_by_amount(dated: Iterable[tuple[Decimal, dt.date]]) -> dict[Decimal, list[int]]:
    days = defaultdict(list)
    for amount, date in sorted(dated, key=lambda pair: pair[1]):
        days[amount].append(date.toordinal())
    return dict(days)
