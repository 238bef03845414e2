"""Lets a row that is only a guess follow a sure row of the same run with the same merchant.

Beside typed entries, the bank's name for a payee may be known only by its usual amount.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from ledgertot.model import Ranking, Row
from ledgertot.model.candidate import CONFIDENT
from ledgertot.payees.names import merchant_key, name_of, names_merchant, share_contract

# Likelier than not, and yet a question: the other row is not confirmed, and may be another thing.
_AS_ITS_NAMESAKE = 0.6


class Namesakes:
    """History knows only the ledger, and would rank such a row as a stranger's."""

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        sure: defaultdict[Hashable, dict[Hashable, tuple[Row, Ranking]]] = defaultdict(dict)
        for row, ranking in zip(rows, so_far, strict=True):
            for best in ranking.suggestions[:1]:
                if best.like and best.probability >= CONFIDENT and not best.needs_review:
                    sure[_payee(row)].setdefault(best.accounts, (row, ranking))
        rankings = list(so_far)
        for at, (row, ranking) in enumerate(zip(rows, so_far, strict=True)):
            if len(ways := sure[_payee(row)]) == 1:
                ((namesake, known),) = ways.values()
                if _is_guess(row, ranking, namesake) and names_merchant(name_of(row)):
                    rankings[at] = _following(ranking, namesake, known)
        return rankings


def _payee(row: Row) -> Hashable:
    return row.account, row.amount > 0, merchant_key(row.description)


def _is_guess(row: Row, ranking: Ranking, namesake: Row) -> bool:
    """A contract's number says more than a word that an account's name has too."""
    most = CONFIDENT if share_contract(row.description, namesake.description) else 1 / 2
    return not any(each.like or each.probability > most for each in ranking.suggestions[:1])


def _following(ranking: Ranking, namesake: Row, known: Ranking) -> Ranking:
    reason = f"like the row of {namesake.date}, which has the same name"
    same = replace(known.suggestions[0], probability=_AS_ITS_NAMESAKE, reason=reason)
    return ranking.promote(Ranking((same,)), 1 - _AS_ITS_NAMESAKE)
