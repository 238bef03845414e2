"""Deals out equal rows that come together, as two savings plans with one collector do.

History ranks each row alone, and would send them all to one account.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from ledgertot.matching.days import COVERED_DAYS, POSTING_DAYS, WAIT_DAYS
from ledgertot.model import Ranking, Row, Suggestion
from ledgertot.payees.names import kept_text, search_text


class Twins:
    """Gives each such row one of the accounts that had one of them the last time."""

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        together: defaultdict[Hashable, list[int]] = defaultdict(list)
        for at, row in enumerate(rows):
            key = row.statement, row.account, row.date, row.amount, search_text(row.description)
            together[key].append(at)
        rankings = list(so_far)
        for places in (each for each in together.values() if len(each) > 1):
            firsts = {best.accounts for at in places for best in so_far[at].suggestions[:1]}
            due = _due(rows[places[0]], so_far[places[0]])
            if len(due) > len(places):
                due = [each for each in due if not each.needs_review]
            if due and firsts == {due[0].accounts} and len(due) == len(places):
                for at, own in zip(places, due, strict=True):
                    rankings[at] = _dealt(so_far[at], own, due)
        return rankings


def _due(row: Row, ranking: Ranking) -> list[Suggestion]:
    """The monthly ones that last had the row's amount on one day."""
    due = [
        each
        for each in ranking.suggestions
        for last in each.like[:1]
        if POSTING_DAYS < (row.date - last.date).days <= WAIT_DAYS
        and all((last.date - before.date).days > COVERED_DAYS for before in each.like[1:2])
        and any((p.account, p.number) == (row.account, row.amount) for p in last.postings)
    ]
    return [each for each in due if each.like[0].date == due[0].like[0].date]


def _dealt(ranking: Ranking, own: Suggestion, due: Sequence[Suggestion]) -> Ranking:
    """Whichever row gets which account, the books are the same."""
    # One time may be chance. And history learns from the first import which number in the bank's
    # text is which account's.
    before = {each.like[1].date if each.like[1:] else None for each in due}
    is_habit = len(before) == 1 and all(before) and all(kept_text(each.like[0]) for each in due)
    first = replace(
        own,
        probability=sum(each.probability for each in due),
        reason=f"{own.reason}; one of {len(due)} equal rows, which go to an account each",
        needs_review=not is_habit or any(each.needs_review for each in due),
    )
    dealt = {each.accounts for each in due}
    rest = (each for each in ranking.suggestions if each.accounts not in dealt)
    return replace(ranking, suggestions=(first, *rest))
