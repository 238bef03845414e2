"""Describes every cell in numbers that mean the same in any ledger.

The names of the features are the keys of `weights.json`. The numbers in the formulas are not
thresholds: they give the network several views of the same facts, at scales that books have (a
month, a season, a year; the same price, a similar one), and the fit says what each is worth.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ledgertot.model import Kind, Row
from ledgertot.model.rows import significant_digits
from ledgertot.payees.names import says_transfer
from ledgertot.proposers.history import texts
from ledgertot.proposers.history.account_features import UsageFeatures
from ledgertot.proposers.history.arrays import Floats, Ints, maxima, sums
from ledgertot.proposers.history.index import KINDS, HistoryIndex, Queries
from ledgertot.proposers.history.neighbours import Columns, LabelCells, neighbours
from ledgertot.proposers.history.pack_features import PackFeatures

# Rows are described in batches of neighbouring dates, which bounds memory.
_MAX_ROWS, _MAX_CANDIDATES = 256, 40_000
# The packs are not asked about a text that history has nearly letter for letter, and three times or
# more (on the scale of `_gentle_log`).
_SAME_TEXT, _A_FEW = 0.9, 0.37


class FeatureBatch(NamedTuple):
    """Some rows of neighbouring dates, with their cells and all their features."""

    row_indexes: list[int]
    """The positions of its rows among all the rows that were described."""
    queries: Queries
    cells: LabelCells
    columns: Columns
    """The features that have a value for each cell."""
    context: Columns
    """The features that have a value for each row."""
    clues: dict[int, str]
    """What the starter packs make of each row that they know, in words."""
    windfall: Floats
    """For each row, from 0 for the largest income before to 1 for twice that."""


def describe(
    history: HistoryIndex, rows: Sequence[Row], *, packs: bool = True
) -> Iterator[FeatureBatch]:
    """The features of the rows, a batch at a time."""
    if not rows:
        return
    order = sorted(
        range(len(rows)), key=lambda at: (rows[at].date, rows[at].description, rows[at].amount)
    )
    now = history.latest_day(rows[order[-1]].date.toordinal())
    usage, names = UsageFeatures(history, now), NameFeatures(history)
    known = PackFeatures(history, history.examples.snapshot, now)
    size = max(1, min(_MAX_ROWS, _MAX_CANDIDATES // (len(history.names) + 1)))
    for part in np.array_split(order, -(-len(rows) // size)):
        row_indexes = part.tolist()
        queries = Queries(history, [rows[at] for at in row_indexes])
        cells = LabelCells(history, queries, neighbours(history, queries))
        columns, context = _neighbour_features(history, queries, cells, now, usage.weights.standing)
        usual, flow = usage.features(queries, cells)
        columns |= usual | names.features(queries, cells)
        columns |= _word_features(history, queries, cells)
        columns |= _sibling_features(history, cells, columns)
        is_routine = (context["nearest_agreeing"] > _SAME_TEXT) & (context["voters_all"] > _A_FEW)
        asked = ~is_routine & (queries.amount != 0) & packs
        by_packs, clue, clues = known.features(queries, cells, asked)
        columns |= by_packs
        # A bank's categories are broad, so they count for less where the merchant is known.
        columns["name_category"] *= 1 - 0.8 * clue["top_pack_name"][cells.row]
        columns |= _own_account_features(queries, cells, columns, flow)
        borrowed, shared = _statement_features(queries, cells, columns)
        context |= flow | clue | shared
        columns |= borrowed
        windfall = _windfall(history, queries)
        yield FeatureBatch(row_indexes, queries, cells, columns, context, clues, windfall)


def _windfall(history: HistoryIndex, queries: Queries) -> Floats:
    """It goes by income alone, so that one earlier loan does not make the next look usual."""
    earned = history.kinds[history.label, KINDS.index(Kind.INCOME)]
    count = len(history.examples.currencies) + 1
    largest = maxima(history.currency, history.amount * earned, count)[queries.currency]
    return np.asarray(np.clip(queries.amount / np.where(largest, largest, np.inf) - 1, 0, 1))


# Rows later than this after the ledger's end are aged as if it were up to date: what was routine
# when the user last booked is still the best guess.
_USUAL_DELAY = 35
# So many equal amounts on one weekday, for each on another, are no chance.
_WEEKLY = 4
# People round a small sum to fives and a large one to fifties: 60 is round, and 1,180 is not.
_LARGE, _ROUND_STEPS = 200, (5, 50)


def _neighbour_features(
    history: HistoryIndex, queries: Queries, cells: LabelCells, now: int, standing: Floats
) -> tuple[Columns, Columns]:
    """How the examples like each row were booked: features of each cell, and of each row."""
    near, cell = cells.near, cells.of_neighbour
    row, example, cosine = near.row, near.example, near.cosine
    day = history.day[example]
    age = np.abs(np.minimum(queries.day, now + _USUAL_DELAY)[row] - day)
    month, season, year = (np.exp(-age / days) for days in (25, 100, 400))
    same_sign = history.incoming[example] == queries.incoming[row]
    same_account = history.account[example] == queries.account[row]
    comparable = history.currency[example] == queries.currency[row]
    apart = np.where(comparable, np.abs(history.size[example] - queries.size[row]), 9)
    equal, close, alike = apart < 1e-9, np.exp(-apart / 0.08), np.exp(-apart / 0.5)
    # A name inside a text may be a namesake's, if the amount is nothing like the payee's.
    partly_named = (near.named > 0) & (near.named < 1)
    doubt = partly_named * (1 - np.exp(-((apart / np.where(same_account, 3, 2)) ** 2))) * comparable
    cosine, named = cosine * (1 - 0.6 * doubt), near.named * (1 - doubt)
    days_off = np.abs(history.day_of_month[example] - queries.day_of_month[row])
    on_time = np.exp(-np.minimum(days_off, 31 - days_off) / 2)
    agreeing, opposing = cosine * same_sign, cosine * ~same_sign

    nearest = maxima(row, cosine, cells.rows)
    nearest_agreeing = maxima(row, agreeing, cells.rows)
    loose = (agreeing / np.maximum(nearest_agreeing, 1e-9)[row]) ** 3
    tight = loose**3
    # Neighbours are in date order, so this counts the like rows that came after each.
    running = np.cumsum(np.round(tight * 1024).astype(np.int64))
    later = (running[np.searchsorted(row, row, "right") - 1] - running) / 1024

    ours, theirs = queries.numbers[row], history.examples.numbers(example)
    same_number = np.zeros(len(row), bool)
    for one in range(ours.shape[1]):
        for other in range(ours.shape[1]):
            same_number |= (ours[:, one] == theirs[:, other]) & (ours[:, one] > 0)

    # Where the user typed the entry, the bank may word the same bill in any way.
    # An entry of the last weeks is no earlier bill, and may be this very row.
    typed = history.examples.typed[example] * (age > 20)
    regular = equal * same_sign * same_account * year
    # Rent and dues may be weekly or fortnightly, and then always fall on one day of the week.
    on_weekday = (queries.day[row] - day) % 7 == 0
    weekly, irregular = (
        sums(row, (regular > 0) * each, cells.rows) for each in (on_weekday, ~on_weekday)
    )
    # One day in seven is that day by chance, which is too often for a round sum.
    is_round = queries.amount % np.where(np.abs(queries.amount) < _LARGE, *_ROUND_STEPS) == 0
    is_weekly = (weekly >= _WEEKLY * (1 + irregular)) & ~is_round
    on_time = np.maximum(on_time, is_weekly[row] * on_weekday * equal)

    best = {
        "text_named": named * same_sign,
        "text_named_alike": named * same_sign * alike * np.sqrt(year),
        "text": agreeing,
        "text_cubed": agreeing**3,
        "text_here": agreeing * same_account,
        "text_opposite": opposing,
        "text_covered": near.covered * same_sign,
        "text_covering": near.covering * same_sign,
        "text_month": agreeing * month,
        "text_season": agreeing * season,
        "text_year": agreeing * year,
        "text_equal": agreeing * equal * np.sqrt(year),
        "text_alike": agreeing * alike,
        "text_due": agreeing * on_time * season * alike,
        "text_number": agreeing * same_number,
        "refund": opposing * equal * season,
        "part_refund": opposing * month * (queries.size[row] <= history.size[example]),
        "equal_amount": equal * same_sign * year,
        "equal_due": equal * same_sign * on_time * season,
        "opposite_amount": equal * ~same_sign * season,
    }
    votes = {
        "all": tight * near.stands_for,
        "season": tight * season,
        "latest": tight * 0.4**later,
        "lately": tight * 0.8**later,
        "payees": agreeing**2 * near.stands_for / near.group_size**0.75 * np.sqrt(year),
        "standing": loose * cosine * standing[example] * np.sqrt(near.stands_for * year),
        "equal": loose * equal * year,
        "close": loose * close * year,
        "alike": loose * alike * near.stands_for * year,
        "due_alike": loose * on_time * alike * year,
        "number": loose * same_number,
    }
    columns = {name: maxima(cell, values, cells.count) for name, values in best.items()}
    context = {"nearest": nearest, "nearest_agreeing": nearest_agreeing}
    for name, values in ("regular", regular), ("due", regular * on_time):
        own = sums(cell, values * typed, cells.count)
        columns[f"equal_typed_{name}"] = _gentle_log(own, 0.2) * (
            own / (sums(row, values, cells.rows) + 0.2)[cells.row]
        )
    for name, values in votes.items():
        own = sums(cell, values, cells.count)
        total = sums(row, values, cells.rows)
        columns[f"share_{name}"] = own / (total + 0.05)[cells.row]
        if name in ("alike", "standing"):
            columns[f"votes_{name}"] = _gentle_log(own, 0.05)
        if name in ("alike", "payees"):
            columns[f"odds_{name}"] = np.log1p(100 * columns[f"share_{name}"]) / 4.6
        if name in ("all", "season", "equal", "close", "number"):
            context[f"voters_{name}"] = _gentle_log(total, 0.5)
    unclaimed = 1 - claimed_by_others(queries, cells, columns["text"])
    columns |= {name: columns[name] * unclaimed for name in columns if name.startswith("equal")}
    columns["text_behind"] = columns["text"] - nearest_agreeing[cells.row]
    for name in (
        "share_all",
        "share_lately",
        "share_payees",
        "votes_standing",
        "text_equal",
        "text_named",
        "equal_typed_due",
        "refund",
    ):
        context[f"top_{name}"] = cells.row_maxima(columns[name])
    return columns, context


def claimed_by_others(queries: Queries, cells: LabelCells, text: Floats) -> Floats:
    """How much better another row of the same amount names a cell's payees. A bill comes once."""
    amount = np.unique(queries.amount, return_inverse=True)[1][cells.row]
    bill = np.unique(cells.label * queries.count + amount, return_inverse=True)[1]
    return np.asarray(maxima(bill, text, cells.count)[bill] - text)


def _gentle_log(values: Floats, unit: float) -> Floats:
    """0 for none, and capped so that a huge ledger looks like the large ones of the fit."""
    return np.log1p(np.minimum(values, 100) / unit) / 5


_NAMES_A_TEXT = 12
# With this many runs, about twelve letters, a name is not in a text by chance as "UPS" may be.
_LONG_NAME = 24
_MONEY = [KINDS.index(Kind.ASSET), KINDS.index(Kind.LIABILITY)]


class NameFeatures:
    """Features from accounts' names, which are all that an account without history has."""

    def __init__(self, history: HistoryIndex) -> None:
        self._history = history
        leaves = [texts.account_words(name.rpartition(":")[2]) for name in history.names]
        paths = [texts.account_words(name.partition(":")[2]) for name in history.names]
        grams = texts.grams(leaves + paths)
        self._index = texts.TextIndex(grams)
        runs = np.append(np.diff(grams.offsets)[: len(leaves)], 0)
        # "Car" begins too many other words.
        self._must_be_whole = np.array([len(n) == 3 and n.isascii() for n in leaves] + [False])
        self._length = np.minimum(runs / _LONG_NAME, 1)

    def features(self, queries: Queries, cells: LabelCells) -> Columns:
        categories: dict[str, int] = {}
        category = [categories.setdefault(row.category, len(categories)) for row in queries.rows]
        leaf, path = self._found(queries.grams)
        leaf *= ~self._must_be_whole | np.isclose(leaf, 1)
        by_category = self._found(texts.grams(list(map(texts.account_words, categories))))
        # A split has no name: it reads the last column, which is empty.
        label = np.minimum(cells.label, len(self._history.names))
        text = queries.text[cells.row]
        named = leaf[text, label]
        holds_money = self._history.kinds[:, _MONEY][cells.label].any(axis=1)
        return {
            "name": named,
            "name_squared": named**2,
            "name_long": named**2 * self._length[label],
            "name_path": path[text, label],
            # A row that names its own account is usually a transfer.
            "name_own": leaf[queries.text, queries.account][cells.row] * holds_money,
            "name_category": by_category.max(axis=0)[np.array(category)[cells.row], label],
        }

    def _found(self, queries: texts.Grams) -> Floats:
        """Two tables of texts by accounts: how much of the name's last part is in the text, and
        how much of the whole name is.
        """
        count = len(self._history.names)
        matches = self._index.search(queries, _NAMES_A_TEXT)
        found = np.zeros((2, queries.size, count + 1))
        whole, account = np.divmod(matches.text, max(count, 1))
        found[whole, matches.query, account] = matches.covered
        return found


def _word_features(history: HistoryIndex, queries: Queries, cells: LabelCells) -> Columns:
    """Where the other payees went that share a word with the row, or a part of one.

    "PARKING" is too common to make two texts alike, and says more than the town that does.
    """
    count, label_of = len(history.labels), history.label[history.newest_of_text]
    # Each text that has a run of characters votes once, for the label that it had last.
    text, run = history.text_index.holders(queries.grams)
    keys, votes = np.unique(run * count + label_of[text], return_counts=True)
    run, label = np.divmod(keys, count)
    usual = (np.bincount(label_of, minlength=count) / max(len(label_of), 1))[label]
    share = (votes + 2 * usual) / (sums(run, votes * 1.0, 0)[run] + 2)
    surplus = np.maximum(share - usual, 0)

    query = queries.grams.owner[run]
    pairs, pair = np.unique(query * count + label, return_inverse=True)
    wanted = queries.text[cells.row] * count + cells.label
    # A cell that no run votes for reads one place past the end, which is empty.
    at, size = np.searchsorted(pairs, wanted), len(pairs) + 1
    at[np.append(pairs, -1)[at] != wanted] = len(pairs)
    runs = np.diff(queries.grams.offsets)[query]
    return {
        "text_word": maxima(pair, surplus / (1 - 0.9 * usual), size)[at],
        "text_words": np.sqrt(sums(pair, surplus**2 / np.sqrt(runs), size))[at],
    }


def _sibling_features(history: HistoryIndex, cells: LabelCells, columns: Columns) -> Columns:
    """What an account's siblings say: a shop's rows may go to a new account under one parent."""
    family = cells.row * len(history.labels) + history.family[cells.label]
    family = np.unique(family, return_inverse=True)[1]
    unused = columns["unused"]
    return {
        "family_share": sums(family, columns["share_lately"], 0)[family],
        "family_unused": unused * np.log1p(sums(family, unused, 0)[family]) / 4,
        "kind_unused": unused
        * np.log1p(cells.row_sums(unused * columns["kind_fits"]))[cells.row]
        / 4,
    }


def _own_account_features(
    queries: Queries, cells: LabelCells, columns: Columns, context: Columns
) -> Columns:
    """Money goes to the user's own accounts under their own words, and not to an outside payee."""
    own = np.maximum(columns["is_asset"], columns["is_liability"]) * (1 - columns["is_split"])
    worded = np.array([says_transfer(row.description) for row in queries.rows])[cells.row]
    named = np.max([columns[n] for n in ("text", "text_opposite", "name", "pack_fit")], axis=0)
    unnamed = own * (1 - named) ** 2 * ~worded
    # A card's payment comes in any words. Otherwise, that an account is busy says nothing for a
    # stranger, unless the account often takes strangers, as one for costs to be claimed does.
    may_be_payment = (queries.incoming * context["own_is_liability"])[cells.row]
    closed = unnamed * columns["few_payees"] * (1 - may_be_payment)
    # Nor does its usual amount, since strangers are paid round sums too.
    damped = ("habit", "used", "size_fits", "ending_fits", "equal_amount")
    habits = {n: columns[n] * (1 - closed) for n in columns if n.startswith(damped)}
    return habits | {
        "own_worded": own * worded,
        "own_unnamed_out": -unnamed * ~queries.incoming[cells.row],
        "own_few_payees": -2 * closed,
        "own_unnamed_used": unnamed * (1 - columns["unused"]),
        # Such an account was probably opened for this very lender or friend.
        "name_own_unused": own * columns["unused"] * columns["name"] ** 4 * columns["name_long"],
    }


# A trip or an event lasts a few days.
_BURST_DAYS = 2


def _statement_features(
    queries: Queries, cells: LabelCells, columns: Columns
) -> tuple[Columns, Columns]:
    """Features from the statement's other rows, for each cell and for each row.

    An unknown payee probably goes where the known payees of the same days or bank category go.
    """
    rough = columns["share_lately"] * columns["text_cubed"]
    voted, column = np.unique(cells.label[rough > 0], return_inverse=True)
    guesses = np.zeros((cells.rows, len(voted) + 1))
    guesses[cells.row[rough > 0], column] = rough[rough > 0]
    column_of = np.full(int(cells.label.max(initial=0)) + 1, len(voted))
    column_of[voted] = np.arange(len(voted))

    def same(values: Ints) -> Floats:
        return np.asarray(values[:, None] == values, np.float32)

    def borrowed(weights: Floats) -> Floats:
        shares = weights @ guesses / (weights @ guesses.sum(axis=1) + 0.5)[:, None]
        return np.asarray(shares[cells.row, column_of[cells.label]])

    categories = {"": 0}
    category = np.array([categories.setdefault(r.category, len(categories)) for r in queries.rows])
    peers = same(queries.account * 2 + queries.incoming) * (1 - same(queries.text))
    days_off = np.abs(queries.day[:, None] - queries.day).astype(np.float32)
    found = {
        "burst": borrowed(peers * np.exp(-days_off / _BURST_DAYS)),
        "category_share": borrowed(peers * same(category) * (category > 0)),
    }
    moves = [
        (r.account, t, r.amount) for r, t in zip(queries.rows, queries.text.tolist(), strict=True)
    ]
    made = set(moves)
    undone = [(account, text, -amount) in made for account, text, amount in moves]
    digits = [significant_digits(row.amount) for row in queries.rows]
    context = {
        "undone": np.array(undone, float),
        "digits": np.minimum(digits, 5) / 5,
        "top_name": cells.row_maxima(columns["name_squared"]),
        "top_category": cells.row_maxima(found["category_share"] + columns["name_category"]),
    }
    return found, context
