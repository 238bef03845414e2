"""Goes by the amount where that has always told a payee's accounts apart.

A cafe's coffees cost 3 or 4 and its lunches 6 to 10. History weighs amounts only softly, and would
ask about each lunch for ever.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import islice

from ledgertot.model import Entry, Ranking, Row, Snapshot
from ledgertot.model.metadata import is_confirmed
from ledgertot.payees.names import kept_text, merchant_key

# Amounts within this factor of each other are one kind of purchase.
_BAND = Decimal("1.25")
# After so many in a row have gone one way, the next goes another once in 22 times (Laplace's rule).
_IN_A_ROW = 20


class PriceBands:
    """A proposer that changes no first choice."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [self._by_amount(*pair) for pair in zip(rows, so_far, strict=True)]

    def _by_amount(self, row: Row, ranking: Ranking) -> Ranking:
        liked = [each for each in ranking.suggestions if each.like]
        if not (row.amount and liked and liked[0] is ranking.suggestions[0]):
            return ranking
        best, payee = liked[0], liked[0].like[0].name
        rivals = [each for each in liked[1:] if each.like[0].name == payee]
        doubt, most = sum(each.probability for each in rivals), 1 / (_IN_A_ROW + 2)
        if doubt <= most:
            return ranking
        alike = list(islice((e for e in self._entries[payee] if _is_in_band(row, e)), _IN_A_ROW))
        ways = [{posting.account for posting in each.postings} for each in alike]
        # One payee may be typed for rides and for meals, which the bank words differently.
        worded = {merchant_key(kept_text(each) or each.text) for each in alike}
        is_one_way = ways.count({row.account, *best.accounts}) == _IN_A_ROW
        if not (is_one_way and merchant_key(row.description) in worded):
            return ranking
        raised = replace(best, probability=best.probability + doubt - most)
        lowered = (replace(each, probability=each.probability * most / doubt) for each in rivals)
        return ranking.promote(Ranking((raised, *lowered)), 1)

    @cached_property
    def _entries(self) -> defaultdict[str, list[Entry]]:
        """By payee, newest first."""
        found = defaultdict(list)
        for entry in filter(is_confirmed, reversed(self._snapshot.entries)):
            found[entry.name].append(entry)
        return found


def _is_in_band(row: Row, entry: Entry) -> bool:
    paid = (
        p.number for p in entry.postings if (p.account, p.currency) == (row.account, row.currency)
    )
    return any(1 / _BAND <= number / row.amount <= _BAND for number in paid)
