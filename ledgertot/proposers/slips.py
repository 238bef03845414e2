"""Chooses among a payee's like splits by their totals, as when a pay slip gains a line.

History counts each set of accounts apart, so years of the old slip outweigh a month of the new.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Ranking, Row, Suggestion
from ledgertot.model.rows import is_round

# Two splits are forms of one if they share this many accounts: a gross and two deductions.
_SHARED = 3
# Each deduction is rounded, so a net wavers by a few cents.
_ROUNDING = Decimal("0.03")
# The share of its probability that the usual form keeps, in case the totals agree by chance.
_KEPT = 0.02


class Slips:
    """Prefers a split's newest form, if only that has had the row's total."""

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [_by_total(row, ranking) for row, ranking in zip(rows, so_far, strict=True)]


def _by_total(row: Row, ranking: Ranking) -> Ranking:
    if not ranking.suggestions or is_round(row.amount):
        return ranking
    best = ranking.suggestions[0]
    forms = [
        s
        for s in ranking.suggestions
        if s.like and len({*s.accounts} & {*best.accounts}) >= _SHARED
    ]
    fitting = [each for each in forms if _has_total(each, row)]
    # An older form may have had the total too, before a deduction moved to another account.
    if len(fitting) != 1 or fitting[0] is not max(forms, key=lambda each: each.like[0].date):
        return ranking
    others = [each for each in forms if each is not fitting[0]]
    gained = (1 - _KEPT) * sum(each.probability for each in others)
    raised = [replace(fitting[0], probability=fitting[0].probability + gained)]
    raised += (replace(each, probability=_KEPT * each.probability) for each in others)
    return ranking.promote(Ranking(tuple(raised)), 1.0)


def _has_total(suggestion: Suggestion, row: Row) -> bool:
    own = (p for entry in suggestion.like for p in entry.postings if p.account == row.account)
    return any(abs(posting.number - row.amount) <= _ROUNDING for posting in own)
