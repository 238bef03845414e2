"""Rows that add up to one typed entry: an order's parcels, or a withdrawal and its fee."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, combinations, islice

from ledgertot.matching.days import POSTING_DAYS
from ledgertot.matching.records import Record
from ledgertot.matching.words import same_name
from ledgertot.model import Row
from ledgertot.proposers.packs.scorer import concept_of

# An entry is sought in so many parts, among so many rows. Of more, some would add up by chance.
_MOST_PARTS, _NEAREST = 3, 6
# Those are among the rows of a busy card's two weeks. The limit keeps the work linear.
_ROWS_OF_A_FORTNIGHT = 40

Parcel = Row | Record
"""A row of the run, or one that an earlier import has booked."""


def parcels_of(
    whole: Record,
    around: Iterable[Parcel],
    is_like: Callable[[Row], bool],
    is_named: Callable[[Row], bool],
) -> Sequence[Parcel]:
    """Oldest first, or none. One row must be like the entry; the others may only be named so."""
    near = [
        each
        for each in sorted(around, key=lambda each: abs(each.date - whole.date))
        if each.currency == whole.currency
        and 0 < each.amount * whole.amount < whole.amount**2
        and (whole.date - each.date).days <= POSTING_DAYS
    ][:_ROWS_OF_A_FORTNIGHT]
    # Comparing names is slow, and nearly always no two or three amounts add up.
    amounts = {each.amount for each in near}
    sums = amounts | {one + other for one in amounts for other in amounts}
    fitting = (each for each in near if whole.amount - each.amount in sums)
    mains = (each for each in fitting if isinstance(each, Row) and is_like(each))
    for main in islice(mains, _NEAREST):
        others = [e for e in near if e is not main and _belongs_with(e, main, is_named)][:_NEAREST]
        for more in chain(*(combinations(others, count) for count in range(1, _MOST_PARTS))):
            if main.amount + sum(each.amount for each in more) == whole.amount:
                return sorted((main, *more), key=lambda each: (each.date, each.id))
    return _equal_parts(whole, near, is_like)


def _equal_parts(
    whole: Record, near: Iterable[Parcel], is_like: Callable[[Row], bool]
) -> list[Row]:
    """More rows than chance would allow for, if they are of one day and amount, as tickets are."""
    equal = defaultdict(list)
    for row in (each for each in near if isinstance(each, Row)):
        equal[row.date, row.amount].append(row)
    fitting = (rows for rows in equal.values() if len(rows) * rows[0].amount == whole.amount)
    return next(
        (rows for rows in fitting if len(rows) > _MOST_PARTS and all(map(is_like, rows))), []
    )


def _belongs_with(part: Parcel, main: Row, is_named: Callable[[Row], bool]) -> bool:
    """Whether it is of the same merchant as the `main` row of an entry, or is that row's fee."""
    if isinstance(part, Record):
        return same_name(main.description, part.text)
    if same_name(main.description, part.description) or is_named(part):
        return True
    is_near = abs(part.date - main.date).days <= POSTING_DAYS
    clue = is_near and concept_of(part.description, part.currency or "", False)
    return bool(clue and clue.concept.name == "bank-fees")
