"""Asks for a review where a known payee's row is unlike that payee's entries.

History is sure of the payee, and has seen too few exceptions to know that this may be one.
"""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS
from ledgertot.model import Entry, Kind, Posting, Ranking, Row, Snapshot, Suggestion
from ledgertot.model.metadata import stored_id
from ledgertot.model.rows import is_round
from ledgertot.payees.bank_noise import PAYMENT_WORDS
from ledgertot.payees.names import name_of, names_nobody, party_text, says_transfer, search_text
from ledgertot.payees.wording import LONGER_THAN_A_TRIP, is_months_apart
from ledgertot.proposers.sidelines import new_words

# Half a year of equal bills leaves a payee little else to charge for.
_STEADY = 6
# No trip touches this many months in a row.
_IN_A_ROW = 4
# A purchase of this many times the largest of late is another kind of thing.
_FAR_LARGER = 10
# In the public books, such a row goes where history says about every other time.
_IF_FAR_LARGER = 0.5
# Where three credits or more differ by less than this factor, as pay does, one that is smaller by
# the second is something else, such as a reimbursement.
_FEWEST, _NARROW, _FAR_SMALLER = 3, 2, 3
# A part of such a purchase came out of the till.
_CASH_BACK = re.compile(r"cash ?back\W*\d+[.,]\d\d|bargeldausz\w*\W*\d+,\d\d", re.IGNORECASE)

_Paid = dict[tuple[int, Decimal], list[dt.date]]
"""The days of a run's rows, by their payee's newest entry and their amount."""


class Outliers:
    """A proposer that changes no first choice."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        pairs = list(zip(rows, so_far, strict=True))
        paid: _Paid = defaultdict(list)
        for row, ranking in pairs:
            for best in (each for each in ranking.suggestions[:1] if each.like):
                paid[best.like[0].key, row.amount].append(row.date)
        return [self._checked(row, ranking, paid) for row, ranking in pairs]

    def _checked(self, row: Row, ranking: Ranking, paid: _Paid) -> Ranking:
        best = next(iter(ranking.suggestions), None)
        why = best and best.like and not best.needs_review and self._oddity(row, best, paid)
        if not (best and why):
            return ranking
        is_other_thing = _is_far_larger(row, best.like) and len(best.like) >= _FEWEST
        return (ranking.at_most(_IF_FAR_LARGER) if is_other_thing else ranking).doubted(why)

    def _oddity(self, row: Row, best: Suggestion, paid: _Paid) -> str:
        if row.amount < 0 and _CASH_BACK.search(row.description):
            return "it says cash back"
        if whole := self._whole_of(row, best):
            return f"it is only a part, and the statement of {whole} has the whole"
        if self._has_foreign_part(row, best):
            return "a part of those was in another currency"
        is_transfer = all(map(self._snapshot.holds_money, best.accounts))
        is_loan = all(map(self._snapshot.index.is_loan, best.accounts))
        is_bill = is_loan or not is_transfer
        if is_bill and (why := _unlike_bills(row, best, paid, is_loan=is_loan)):
            return why
        if is_bill and _is_paid_again(row, best, paid):
            return "it names nobody, and another row has its amount on the usual day"
        is_income = Kind.INCOME in map(self._snapshot.kind, best.accounts)
        if is_income and _is_strangers_round_sum(row, best):
            return "only its amount is like those"
        if self._were_on_a_trip(row, best.like):
            return "those were on a trip"
        return self._odd_amount(row, best, is_transfer=is_transfer)

    def _odd_amount(self, row: Row, best: Suggestion, *, is_transfer: bool) -> str:
        sizes = _sizes(row, best.like)
        # After many amounts that all went one way, a new one says nothing.
        is_new = abs(row.amount) not in sizes and len(set(sizes)) < _STEADY
        if is_new and not is_transfer and names_nobody(party_text(row)):
            return "it names nobody, and its amount is new"
        # A landlord's first payment is the deposit, and the second is not. A card's payments vary.
        is_asset = all(self._snapshot.kind(name) is Kind.ASSET for name in best.accounts)
        pays_card = row.amount > 0 and self._snapshot.kind(row.account) is Kind.LIABILITY
        is_second = is_new and len(sizes) == 1 and not pays_card
        if is_second and is_asset and not says_transfer(row.description):
            return "that had another amount"
        is_steady = len(sizes) >= _FEWEST and max(sizes) < _NARROW * min(sizes)
        # A small purchase at a known shop is nothing odd, unless its words are new too.
        is_small = is_steady and 0 < _FAR_SMALLER * abs(row.amount) < min(sizes)
        if is_small and (
            row.amount > 0 or (not is_transfer and _has_new_words(name_of(row), best))
        ):
            return "it is far smaller"
        is_known = is_steady or len(best.like) >= _STEADY
        return "it is far larger" if is_known and _is_far_larger(row, best.like) else ""

    def _whole_of(self, row: Row, best: Suggestion) -> str:
        """The bank account of a split that the row is a small part of, as a pension's row is."""
        entry = best.like[0]
        if len(best.accounts) == 1 or not (own := _sizes(row, [entry])):
            return ""
        # Another bank's statement has had the entry, or will have a typed slip's net.
        banks = (p for p in entry.postings if stored_id(p) or self._is_net(p, row))
        others = (p for p in banks if p.account != row.account)
        return next((p.account for p in others if abs(p.number) > _NARROW * sum(own)), "")

    def _is_net(self, posting: Posting, row: Row) -> bool:
        """Whether it is money into a busier account, which is the one that pay is imported from."""
        uses = self._snapshot.index.activity
        is_in = posting.currency == row.currency and min(posting.number, row.amount) > 0
        is_asset = self._snapshot.kind(posting.account) is Kind.ASSET
        return is_in and is_asset and uses[posting.account] > uses[row.account]

    def _has_foreign_part(self, row: Row, best: Suggestion) -> bool:
        """Whether a split goes to an account of another currency, at a rate that is not known."""
        held = filter(self._snapshot.holds_money, best.accounts if len(best.accounts) > 1 else ())
        parts = [p for entry in best.like for p in entry.postings if p.currency == row.currency]
        return not {part.account for part in parts}.issuperset(held)

    def _were_on_a_trip(self, row: Row, like: Sequence[Entry]) -> bool:
        """Whether the payee is known from a few tagged days only, and those are long past."""
        is_short = like[0].date - like[-1].date < LONGER_THAN_A_TRIP < row.date - like[0].date
        tags = frozenset.intersection(*(entry.tags for entry in like))
        if not (is_short and len(like) > 1 and tags):
            return False
        # A flat's tag is in use month after month, and that of holidays now and then.
        tagged = (entry.date for entry in self._snapshot.entries if tags <= entry.tags)
        months = {12 * day.year + day.month for day in tagged}
        return not any(months.issuperset(range(first, first + _IN_A_ROW)) for first in months)


def _sizes(row: Row, like: Sequence[Entry]) -> list[Decimal]:
    """Of the like rows in which money went the same way."""
    own = (p.number for entry in like for p in entry.postings if p.account == row.account)
    return [abs(number) for number in own if number * row.amount > 0]


def _unlike_bills(row: Row, best: Suggestion, paid: _Paid, *, is_loan: bool) -> str:
    """Why a row of a new amount may be something else, if the payee has a usual one."""
    bills = best.like[:_STEADY]
    own = [p.number for entry in bills for p in entry.postings if p.account == row.account]
    if not own or not own[0] or not 0 < row.amount / own[0] != 1:
        return ""
    days = paid.get((bills[0].key, own[0]), ())
    is_steady = len(own) >= _STEADY and len(set(own)) == 1
    if not (is_steady or days):
        return ""
    is_monthly = _is_monthly(bills)
    # A pub shares a word with "Three", and a relative who has lent money is paid for other things.
    if is_steady and _has_new_words(row.description if is_loan else name_of(row), best):
        return "it has new words, and its amount is not the usual one"
    is_habit = is_monthly and len(own) >= _FEWEST and own[0] == own[1] and row.amount not in own
    if is_habit and any(abs(day - row.date).days <= NEAR_DAYS for day in days):
        return "another row has the usual amount"
    if not is_monthly or _is_on_its_day(row.date, bills):
        return ""
    if is_steady:
        return "" if is_loan else "neither its amount nor its day is the usual one"
    # A shorter habit, or a rent that has risen, takes all the signs together.
    is_new = _has_new_words(row.description, best)
    return "it has new words, and another row has the usual amount" if is_new else ""


def _is_paid_again(row: Row, best: Suggestion, paid: _Paid) -> bool:
    """Whether only its amount makes a row a monthly bill, which another row has paid."""
    bills = best.like[:_STEADY]
    if not _is_monthly(bills) or _is_on_its_day(row.date, bills):
        return False
    near = (
        day for day in paid[bills[0].key, row.amount] if abs(day - row.date).days < COVERED_DAYS
    )
    return any(_is_on_its_day(day, bills) for day in near) and names_nobody(party_text(row))


def _is_strangers_round_sum(row: Row, best: Suggestion) -> bool:
    """A loan from a new payer is as round as a client's usual fee, and may be as large."""
    if row.amount <= 0 or not is_round(row.amount):
        return False
    words = [word for word in search_text(row.description).split() if word not in PAYMENT_WORDS]
    return bool(words) and new_words(words, best.like) == words


def _is_monthly(bills: Sequence[Entry]) -> bool:
    return len(bills) > 1 and all(is_months_apart(a.date, b.date) for a, b in pairwise(bills))


def _is_on_its_day(day: dt.date, bills: Sequence[Entry]) -> bool:
    return any(is_months_apart(entry.date, day) for entry in bills)


def _has_new_words(text: str, best: Suggestion) -> bool:
    words = [word for word in search_text(text).split() if word not in PAYMENT_WORDS]
    return bool(new_words(words, best.like))


def _is_far_larger(row: Row, like: Sequence[Entry]) -> bool:
    largest = max(abs(posting.number) for entry in like for posting in entry.postings)
    return -row.amount > _FAR_LARGER * largest
