"""Pair rows with records of one amount, one to one, by the best total score."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple

from ledgertot.matching.records import Record
from ledgertot.matching.words import same_name
from ledgertot.model import Row, RowKey
from ledgertot.model.candidate import CONFIDENT
from ledgertot.search import Choice, Problem, first_choices

# Of equally good pairings, the one with the smallest lags wins, which keeps like rows in order.
_PER_SQUARED_DAY = 1e-4
# A match that the pairing leaves out is less likely than none, and one that it has is likelier.
_UNDER_EVEN, _OVER_EVEN = 0.9, 1.1
# No match is surer than this, so that a balance can always take it back.
MOST_ODDS = 1000.0
# A pair with higher odds is not asked about.
SURE_ODDS = CONFIDENT / (1 - CONFIDENT)
# No edge of a download has more equal amounts in doubt. The limit keeps the work linear.
_MOST_DOUBTS = 40


class Match(NamedTuple):
    """A row, a record that it may repeat, and the odds of that."""

    row: Row
    record: Record
    odds: float
    is_of_its_day: bool = False
    """Whether the bank gave both one date. The odds then go by how many equal rows that day has."""
    in_place_of: Record | None = None
    """The record that the row itself would be, if the equal rows between move up to `record`."""


def best_pairs(matches: Iterable[Match]) -> list[Match]:
    likely = [match for match in matches if match.odds > 1]
    items = {key: item for item, key in enumerate(dict.fromkeys(m.row.key for m in likely))}
    unpaired = math.log(max((match.odds for match in likely), default=1))
    choices = [
        Choice(
            (items[row.key],),
            unpaired - math.log(odds) + _PER_SQUARED_DAY * (row.date - record.date).days ** 2,
            (),
            record.claims,
        )
        for row, record, odds, *_ in likely
    ]
    choices += (Choice((item,), unpaired, ()) for item in items.values())
    chosen = first_choices(Problem(len(items), tuple(choices), ()))
    return [likely[choice] for choice in chosen if choice < len(likely)]


def with_like_pairs(matches: Sequence[Match], best: Sequence[Match]) -> list[Match]:
    """The `best` pairs and any further ones, each with the odds of all that could stand in for it.

    Which of several like purchases an entry is changes nothing in the books. So a fare that may be
    any of four rows is booked already, although it is probably not the first of them.
    """
    of: defaultdict[Hashable, list[Match]] = defaultdict(list)
    for match in matches:
        of[match.row.key].append(match)
        of[match.record].append(match)
    taken = {each for pair in best for each in _uses(pair)}

    def pooled(match: Match) -> float:
        # The odds within a day have counted its equal rows already, and say nothing of other days.
        if match.is_of_its_day:
            return match.odds
        own = _uses(match)
        return sum(
            other.odds
            for other in (
                *of[match.row.key],
                *(m for m in of[match.record] if m.row is not match.row),
            )
            if taken.isdisjoint(_uses(other) - own)
            and not other.is_of_its_day
            and _is_like(other.row, match.row)
            and same_name(other.record.text, match.record.text)
        )

    pairs = list(best)
    for match in sorted(matches, key=lambda match: -match.odds):
        if taken.isdisjoint(_uses(match)) and pooled(match) > 1:
            pairs.append(match)
            taken |= _uses(match)
    return [pair._replace(odds=min(max(pooled(pair), _OVER_EVEN), MOST_ODDS)) for pair in pairs]


def _uses(match: Match) -> set[Hashable]:
    return {match.row.key, match.record, *match.record.claims}


def with_weak_ends(matches: Sequence[Match], pairs: Sequence[Match]) -> list[Match]:
    """The `pairs`, less sure where they hold only as long as a weak pair does.

    If the record at one end of a run of equal rows is none of them, they all move up by one, and a
    row at the other end is new. One such record casts doubt on one row.
    """
    by_record: defaultdict[Record, list[Match]] = defaultdict(list)
    for match in matches:
        by_record[match.record].append(match)
    paired = {pair.row.key: pair for pair in pairs}
    held = {m.row.key: m for p in pairs for m in by_record[p.record] if m.row is p.row}
    # A row's odds are those of its pair times this, which `with_like_pairs` has added.
    pooled = {key: paired[key].odds / match.odds for key, match in held.items()}
    for _ in range(min(len(pairs), _MOST_DOUBTS)):
        odds, key, moves = min(
            (
                (held[key].odds * pooled[key] / gain, key, moves)
                for is_backwards in (False, True)
                for key, (gain, moves) in _moves_up(held, by_record, is_backwards).items()
            ),
            key=lambda option: option[0],
        )
        if odds > SURE_ODDS:
            break
        paired[key] = paired[key]._replace(odds=max(min(odds, paired[key].odds), _OVER_EVEN))
        del held[key]
        held |= {move.row.key: move for move in moves}
    return list(paired.values())


def _moves_up(
    held: Mapping[RowKey, Match], by_record: Mapping[Record, Sequence[Match]], is_backwards: bool
) -> dict[RowKey, tuple[float, tuple[Match, ...]]]:
    """For each row, what the rows before it would gain by moving up if its record were free."""
    found: dict[RowKey, tuple[float, tuple[Match, ...]]] = {}
    for pair in sorted(held.values(), key=lambda pair: pair.record.date, reverse=is_backwards):
        gain, best = 1.0, None
        for move in (each for each in by_record[pair.record] if each.row.key in found):
            total = found[move.row.key][0] * move.odds / held[move.row.key].odds
            if total > gain:
                gain, best = total, move
        found[pair.row.key] = gain, (best, *found[best.row.key][1]) if best else ()
    return found


def doubts(matches: Sequence[Match], pairs: Sequence[Match]) -> Iterator[Match]:
    """For the rows that are left over, the likeliest ways in which they are repeats after all.

    Like purchases are not each other's rivals. What counts is whether one more of them could be
    paired, if the others moved up.
    """
    by_row: defaultdict[RowKey, list[Match]] = defaultdict(list)
    for match in matches:
        by_row[match.row.key].append(match)
    paired = {pair.row.key: pair.record for pair in pairs}
    holders = {m.record: m for m in matches if paired.get(m.row.key) is m.record}
    left = {key: own for key, own in by_row.items() if key not in paired}
    for own in left.values():
        rivals = (m for m in own if m.odds > 1 and m.record in holders)
        unlike = (m for m in rivals if not _is_like(m.row, holders[m.record].row))
        yield from islice(unlike, 1)
    # One record that is left over casts doubt on one row.
    for _ in range(_MOST_DOUBTS):
        chains = _chains(left.values(), by_row, holders)
        odds, chain = next(chains, (0.0, ()))
        if not chain:
            return
        if not chain[-1].is_of_its_day:
            # Any like record would do, so their odds add up.
            text, others = chain[-1].record.text, islice(chains, _MOST_DOUBTS)
            odds += sum(more for more, other in others if same_name(other[-1].record.text, text))
        own_record = chain[0].record if len(chain) > 1 else None
        yield Match(chain[0].row, chain[-1].record, min(odds, _UNDER_EVEN), in_place_of=own_record)
        holders |= {link.record: link for link in chain}
        del left[chain[0].row.key]


def _chains(
    starts: Iterable[Sequence[Match]],
    by_row: Mapping[RowKey, Sequence[Match]],
    holders: Mapping[Record, Match],
) -> Iterator[tuple[float, tuple[Match, ...]]]:
    """From a row without a record to each record without a row, the likeliest first.

    Each link displaces a holder.
    """
    order, seen = count(), set()
    queue: list[tuple[float, int, tuple[Match, ...]]] = []
    # The likeliest chain is found first only if no link adds to its odds, and a last link can.
    ends = (link for own in by_row.values() for link in own if link.record not in holders)
    most = max((link.odds for link in ends), default=1.0)

    def offer(links: Iterable[Match], so_far: float, chain: tuple[Match, ...]) -> None:
        for link in (each for each in links if each.record not in seen):
            holder = holders.get(link.record)
            gain = min(link.odds / holder.odds, 1.0) if holder else link.odds / most
            heappush(queue, (-so_far * gain, next(order), (*chain, link)))

    offer((link for own in starts for link in own), 1.0, ())
    while queue:
        odds, _, chain = heappop(queue)
        if (record := chain[-1].record) not in seen:
            seen.add(record)
            if record in holders:
                offer(by_row[holders[record].row.key], -odds, chain)
            else:
                yield -odds * most, chain


def _is_like(one: Row, other: Row) -> bool:
    return same_name(one.description, other.description)
