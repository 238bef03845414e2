"""Finds the earlier examples with a like text or an equal amount, and the labels a row may get."""

from typing import NamedTuple

import numpy as np

from ledgertot.payees.known import START, WHOLE
from ledgertot.proposers.history import texts
from ledgertot.proposers.history.arrays import Flags, Floats, Ints, maxima, run_starts, spans, sums
from ledgertot.proposers.history.index import HistoryIndex, Queries
from ledgertot.proposers.history.texts import TextMatches

# How many of the nearest distinct texts a row is compared with; it bounds the work for a row.
_TEXTS = 20
# Below this cosine two texts share no more than a syllable.
_MIN_COSINE = 0.04
# A group is the examples with one text and one booking, and only its newest are taken. A text whose
# cosine is at least this share of the best one gives a year of a monthly bill; others give two.
_NEAR, _FROM_NEAR_GROUP, _FROM_FAR_GROUP = 0.7, 13, 2
# The newest examples with the row's amount that are taken: a year of a monthly bill.
_EQUAL_AMOUNTS = 12
# From this cosine on, two texts differ in no more than a branch or a town.
_SAME_TEXT = 0.85
# From this cosine on, two texts are usually one payee's.
SAME_PAYEE = 0.55
# So many rows of a payee on each of two cards, with no account in common, are two habits.
_HABIT = 3
# So many rows in the bank's very words would have shown most of the accounts that they go to.
_USUAL_WORDS = 8
# A number with one account on so many days is a contract's. With fewer, a shop's branch may be so.
_CONTRACT = 3


class Neighbours(NamedTuple):
    """Pairs of a row and an example, ordered by row and then oldest first."""

    row: Ints
    example: Ints
    cosine: Floats
    """0 for an example that was found only by its amount."""
    covered: Floats
    covering: Floats
    named: Floats
    """How surely the row's text holds the example's payee; see `payees.known`."""
    stands_for: Floats
    """How many examples of its group this one represents."""
    group_size: Floats
    group: Ints
    """-1 for an example that was found only by its amount."""


def neighbours(history: HistoryIndex, queries: Queries) -> Neighbours:
    """Each row's neighbours. One that is found in several ways is kept with its best cosine."""
    both = zip(_by_text(history, queries), _by_amount(history, queries), strict=True)
    found = Neighbours._make(map(np.concatenate, both))
    row, example, cosine = found.row, found.example, found.cosine
    key = row * history.count + example
    order = np.lexsort((-cosine, key))
    keep = order[run_starts(key[order])]
    # The other half of a transfer has the row's own account as its label, and a row cannot be
    # booked against its own account.
    label, own = history.label[example[keep]], queries.account[row[keep]]
    circular = label == own
    for account in sorted(set(queries.account.tolist()) & history.splits_with.keys()):
        circular |= (own == account) & np.isin(label, history.splits_with[account])
    near = Neighbours(*(column[keep[~circular]] for column in found))
    is_payee = _is_payees(history, queries, near)
    is_kept = ~(
        _of_other_books(history, queries, near, is_payee)
        | _of_other_contracts(history, queries, near, is_payee)
        | _worded_otherwise(history, queries, near)
    )
    return Neighbours._make(column[is_kept] for column in near)


def _is_payees(history: HistoryIndex, queries: Queries, near: Neighbours) -> Flags:
    """Whether a neighbour is with the row's own payee, and its money went the same way."""
    agreeing = near.cosine * (history.incoming[near.example] == queries.incoming[near.row])
    nearest = maxima(near.row, agreeing, queries.count)[near.row]
    return np.asarray(agreeing >= np.maximum(_NEAR * nearest, SAME_PAYEE))


def _of_other_books(
    history: HistoryIndex, queries: Queries, near: Neighbours, is_payee: Flags
) -> Flags:
    """The neighbours on a card that books the row's payee in ways that its own card never has.

    So it is with a firm's card beside a private one.
    """
    row, cards = near.row, len(history.names)
    card, label = history.account[near.example], history.label[near.example]
    is_own = card == queries.account[row]
    booking = row * len(history.labels) + label
    is_shared = np.isin(booking, booking[is_payee & is_own])
    side = np.unique(row * cards + card, return_inverse=True)[1]
    counts, shared = (sums(side, each, 0)[side] for each in (is_payee, is_payee & is_shared))
    own = sums(row, is_payee & is_own, queries.count)[row]
    # If the other card's rows all came later, the habit has changed along with the card.
    day = history.day[near.example]
    last_own = maxima(row, day * 1.0 * (is_payee & is_own), queries.count)[row]
    before_own = is_payee & (day <= last_own)
    are_habits = (np.minimum(counts, own) >= _HABIT) & (sums(side, before_own, 0)[side] > 0)
    return np.asarray(~is_own & (shared == 0) & are_habits)


def _worded_otherwise(history: HistoryIndex, queries: Queries, near: Neighbours) -> Flags:
    """The payee's entries in an account for which its bank has other words than the row's.

    "Tesco" is typed for food and for petrol, and the bank says "TESCO STORES" only for the food.
    """
    numbers = [-1 if (at := history.text_number(text)) is None else at for text in queries.texts]
    text = history.text[near.example]
    is_banks = np.isin(text, list(history.examples.bank_texts))
    is_same = is_banks & (text == np.array(numbers)[queries.text[near.row]])
    booking = near.row * len(history.labels) + history.label[near.example]
    is_payee = near.named > 0
    is_apart = np.isin(booking, booking[is_payee & is_banks]) & ~np.isin(booking, booking[is_same])
    is_usual = sums(near.row, is_same, queries.count) >= _USUAL_WORDS
    return np.asarray(is_payee & is_apart & is_usual[near.row])


def _of_other_contracts(
    history: HistoryIndex, queries: Queries, near: Neighbours, is_payee: Flags
) -> Flags:
    """The payee's entries in other accounts, where a number in the text tells its contracts apart.

    The row's number must have gone to one account each time, and another number to another account.
    """
    row = near.row
    numbers = history.examples.numbers(near.example[is_payee])
    at, place = np.nonzero(numbers)
    at, number = np.flatnonzero(is_payee)[at], numbers[at, place]
    booking = row * len(history.labels) + history.label[near.example]
    contract = np.unique(row[at] * texts.NUMBER_RANGE + number, return_inverse=True)[1]
    days = _distinct(contract, history.day[near.example[at]])
    is_fixed = (days >= _CONTRACT) & (_distinct(contract, booking[at]) == 1)
    is_rows = (queries.numbers[row[at]] == number[:, None]).any(axis=1)
    is_own = np.isin(booking, booking[at[is_fixed & is_rows]])
    is_other = np.isin(booking, booking[at[is_fixed & ~is_rows]]) & ~is_own
    # An account that began only when the row's had ended is a change of habit.
    day = history.day[near.example]
    is_beside = day <= maxima(row, day * 1.0 * is_own, queries.count)[row]
    return np.isin(booking, booking[is_other & is_beside])


def _distinct(group: Ints, values: Ints) -> Ints:
    """For each value, how many different ones its group has."""
    pairs = np.unique(group * (values.max(initial=0) + 1) + values, return_index=True)[1]
    return np.bincount(group[pairs])[group]


def _with_payees(
    history: HistoryIndex, matches: TextMatches, queries: Queries
) -> tuple[TextMatches, Floats]:
    """Count a known payee in a text as a near text, whatever surrounds it."""
    payees = [dict(each) for each in queries.payees]
    for at in run_starts(matches.query).tolist():
        own, cosine = payees[matches.query[at]], matches.cosine[at]
        if cosine >= _SAME_TEXT:
            # Where the bank's own text is known, a part of it adds nothing: see "UBER EATS".
            own |= {text: 0 for text, named in own.items() if named < WHOLE}
        # But a merchant's first import must not hide the years that were typed under its payee.
        is_open = cosine >= SAME_PAYEE and WHOLE not in own.values()
        if is_open and (linked := history.payee_behind(int(matches.text[at]))) is not None:
            own[linked] = max(own.get(linked, 0), min(START, 2 * cosine - 1))
    found = [(q, *pair) for q, own in enumerate(payees) for pair in own.items()]
    if not found:
        return matches, np.zeros(len(matches.text))
    query, text, named = map(np.array, zip(*found, strict=True))
    added = TextMatches(query, text, (1 + named) / 2 * (named > 0), named, named)
    both = [np.concatenate(pair) for pair in zip(matches, added, strict=True)]
    named = np.concatenate([np.zeros(len(matches.text)), named])
    key = both[0] * (both[1].max() + 1) + both[1]
    order = np.argsort(key, kind="stable")
    starts = run_starts(key[order])
    *merged, named = (np.maximum.reduceat(column[order], starts) for column in (*both, named))
    return TextMatches(*merged), named


def _by_text(history: HistoryIndex, queries: Queries) -> Neighbours:
    matches = history.text_index.search(queries.grams, _TEXTS)
    matches, named = _with_payees(history, matches, queries)
    nearest = maxima(matches.query, matches.cosine, queries.grams.size)
    starts = history.text_groups[matches.text]
    lengths = (history.text_groups[matches.text + 1] - starts) * (matches.cosine >= _MIN_COSINE)
    group, match = spans(starts, lengths)
    ends = history.group_offsets[group + 1]
    sizes = ends - history.group_offsets[group]
    near = (matches.cosine >= _NEAR * nearest[matches.query])[match]
    taken = np.minimum(sizes, np.where(near, _FROM_NEAR_GROUP, _FROM_FAR_GROUP))
    at, source = spans(ends - taken, taken)
    # The search ran once for each distinct text. Copy its results to every row with that text.
    offsets = np.searchsorted(matches.query[match[source]], np.arange(queries.grams.size + 1))
    pair, row = spans(offsets[queries.text], np.diff(offsets)[queries.text])
    source = source[pair]
    match = match[source]
    return Neighbours(
        row,
        history.grouped[at[pair]],
        np.minimum(matches.cosine[match], 1),
        matches.covered[match],
        matches.covering[match],
        named[match],
        (sizes / taken)[source],
        sizes[source].astype(float),
        group[source],
    )


def _by_amount(history: HistoryIndex, queries: Queries) -> Neighbours:
    wanted = np.abs(queries.amount)
    ends = np.searchsorted(history.ordered_amounts, wanted, "right")
    taken = np.minimum(ends - np.searchsorted(history.ordered_amounts, wanted), _EQUAL_AMOUNTS)
    at, row = spans(ends - taken, taken)
    none, one = np.zeros(len(at)), np.ones(len(at))
    no_group = np.full(len(at), -1)
    return Neighbours(row, history.by_amount[at], none, none, none, none, one, one, no_group)


Columns = dict[str, Floats]
"""Features by name, with a value for each candidate or for each row."""

# A split is a candidate only where some earlier row like this one, or of its amount, had it.
_SPLIT_COSINE = 0.15
# An account that cannot be booked on the row's day is proposed only for its own payees. The schema
# oracle then refuses it, and the user learns why the row did not go where it always went.
_CLOSED_COSINE = 0.6


class LabelCells:
    """The pairs of a row and a label that are to be scored, ordered by row. Each pair is a *cell*.

    A row has a cell for every open account, and for each split that one of its neighbours had.
    """

    def __init__(self, history: HistoryIndex, queries: Queries, near: Neighbours) -> None:
        singles = len(history.names)
        label = history.label[near.example]
        is_split = label >= singles
        # Not `np.union1d`, which imports all of `numpy.ma` on its first call.
        splits = np.sort(label[is_split])
        in_play = np.concatenate([np.arange(singles), splits[run_starts(splits)]])
        column = np.searchsorted(in_play, label)
        day = queries.day[:, None]
        is_open = (history.usable_from[in_play] <= day) & (day <= history.closed[in_play])
        allowed = is_open & (in_play < singles) & (in_play != queries.account[:, None])
        is_equal = np.abs(history.amount[near.example]) == np.abs(queries.amount[near.row])
        wanted = np.where(
            is_open[near.row, column],
            is_split & ((near.cosine >= _SPLIT_COSINE) | is_equal),
            near.cosine >= _CLOSED_COSINE,
        )
        allowed[near.row[wanted], column[wanted]] = True
        self.row, chosen = np.nonzero(allowed)
        self.label = in_play[chosen]
        self.count = len(self.row)
        self.rows = queries.count
        number = np.cumsum(allowed).reshape(allowed.shape) - 1
        counted = allowed[near.row, column]
        self.near = Neighbours(*(values[counted] for values in near))
        self.of_neighbour = number[near.row, column][counted]

    def row_sums(self, values: Floats) -> Floats:
        return sums(self.row, values, self.rows)

    def row_maxima(self, values: Floats) -> Floats:
        return maxima(self.row, values, self.rows)
