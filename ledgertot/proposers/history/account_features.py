"""Features that need no text: which accounts are in use, and what money usually goes to.

As in `features`, the names are keys of `weights.json` and the numbers are scales, not thresholds.
"""

from typing import NamedTuple

import numpy as np

from ledgertot.model import Kind
from ledgertot.proposers.history.arrays import Flags, Floats, Ints, maxima, run_starts, spans, sums
from ledgertot.proposers.history.index import KINDS, HistoryIndex, Queries
from ledgertot.proposers.history.neighbours import Columns, LabelCells

# Amounts are compared in steps of the natural logarithm, from a millionth to a million million.
_STEP, _SMALLEST, _STEPS = 0.5, -14, 84
_DAYS, _WEEKS, _YEAR = 31, 52, 365.25
_ENDINGS = 3


class ExampleWeights(NamedTuple):
    """Several ways to weigh the examples, each with one value for each example."""

    month: Floats
    year: Floats
    by_payee: Floats
    """Near 1 for a payee's first row, and less for each one after it."""
    standing: Floats
    """Small for one of many rows in a burst, and for a label that has fallen out of use."""
    new_payee: Flags
    first_use: Flags
    long_ago: Flags


def _log_share(part: Floats, whole: Floats | float) -> Floats:
    """From 0 for none to 1 for all, on a scale that tells rare from never."""
    return np.asarray(np.log1p(1000 * part / (whole + 0.3)) / np.log(1001))


def _step(size: Floats) -> Ints:
    return np.asarray(np.clip((size - _SMALLEST) / _STEP, 0, _STEPS - 1), np.int64)


def _week(day: Ints) -> Ints:
    return (day % _YEAR * (_WEEKS / _YEAR)).astype(np.int64)


def _ending(amount: Floats) -> Ints:
    """0 for an odd amount, 1 for a whole one or a price like 9.99, 2 for a multiple of ten."""
    amount = np.abs(amount)
    hundredths = np.round(amount % 1 * 100)
    return np.asarray(
        ((hundredths == 0) | (hundredths == 95) | (hundredths == 99)) * 1 + (amount % 10 == 0)
    )


def _nearness(count: int, scale: float, *, circular: bool) -> Floats:
    apart = np.abs(np.arange(count)[:, None] - np.arange(count))
    return np.asarray(np.exp(-(np.minimum(apart, count - apart) if circular else apart) / scale))


_NEAR_SIZE = _nearness(_STEPS, 1, circular=False)
_NEAR_DAY = _nearness(_DAYS, 2, circular=True)
_NEAR_WEEK = _nearness(_WEEKS, 2, circular=True)


class FlowFeatures:
    """How often, how much and when one account pays each label, or is paid by it."""

    def __init__(
        self,
        history: HistoryIndex,
        weights: ExampleWeights,
        account: int,
        incoming: bool,
        currency: int,
    ) -> None:
        self._history = history
        agrees = history.incoming == incoming
        here = agrees & (history.account == account)
        lasting = weights.year + 0.02
        # Other accounts' habits count a little, for an account that is new.
        borrowed = np.where(here, 1, 0.1) * lasting
        novel, count = agrees & weights.new_payee, len(history.labels)
        newest = np.flatnonzero(novel & here)[::-1]
        latest = 0.9 ** np.arange(len(newest))
        self._tables = {
            "habit_month": self._share(here, weights.month),
            "habit_year": self._share(here, lasting),
            "habit_standing": self._share(agrees, borrowed * weights.standing * weights.by_payee),
            "habit_anywhere": self._share(agrees, lasting),
            "habit_reversed": self._share(~agrees, lasting),
            "habit_new_payees": self._share(novel, borrowed),
            "habit_last_new_payees": sums(history.label[newest], latest, count)
            / (latest.sum() + 1),
            "habit_rare_payees": self._share(agrees, lasting * weights.by_payee),
            "habit_rare_payees_month": self._share(agrees, weights.month * weights.by_payee),
            "family_first_uses": self._share(agrees & weights.first_use, lasting, history.family),
            "few_payees": np.exp(-((sums(history.label, novel, count) / 5) ** 2))
            * (np.bincount(history.label, minlength=count) > 0),
            "sign_fits": (sums(history.label, agrees, count) + 0.5)
            / (np.bincount(history.label, minlength=count) + 1),
        }
        rare = lasting * weights.by_payee * here
        self.context = {
            "flow_size": float(np.log1p(min(here.sum(), 300)) / 5),
            "flow_first_uses": float(rare[weights.first_use].sum() / (rare.sum() + 2)),
            "incoming": float(incoming),
            "own_is_liability": float(
                account >= 0 and history.kinds[account, KINDS.index(Kind.LIABILITY)]
            ),
        }
        in_currency = history.currency == currency
        self._balances = sums(history.account[in_currency], history.amount[in_currency], count)
        self._spread(np.flatnonzero(agrees & in_currency), borrowed, lasting, weights)

    def _share(self, chosen: Flags, weights: Floats, groups: Ints | None = None) -> Floats:
        label, weights = self._history.label[chosen], weights[chosen]
        found = sums(label, weights, len(self._history.labels))
        if groups is not None:
            found = sums(groups, found, 0)[groups]
        return _log_share(found, float(weights.sum()))

    def _spread(self, at: Ints, borrowed: Floats, lasting: Floats, weights: ExampleWeights) -> None:
        """Smoothed histograms by label. Labels that the flow never had share a line of zeros."""
        history = self._history
        used = np.bincount(history.label[at], minlength=len(history.labels)) > 0
        self._line = np.where(used, np.cumsum(used), 0)
        line, lines = self._line[history.label[at]], int(used.sum()) + 1

        def histogram(column: Ints, values: Floats, nearness: Floats) -> Floats:
            width = len(nearness)
            return sums(line * width + column, values, lines * width).reshape(-1, width) @ nearness

        step, own, rare = _step(history.size[at]), borrowed[at], (lasting * weights.by_payee)[at]
        self._by_size = histogram(step, own, _NEAR_SIZE)
        self._rare_by_size = histogram(step, rare, _NEAR_SIZE)
        self._by_day = histogram(history.day_of_month[at], own, _NEAR_DAY)
        self._by_week = histogram(_week(history.day[at]), own * weights.long_ago[at], _NEAR_WEEK)
        self._by_ending = histogram(_ending(history.amount[at]), rare, np.eye(_ENDINGS))
        self._totals = sums(line, own, lines)

    def of(self, queries: Queries, row: Ints, label: Ints) -> Columns:
        """The features of the cells with these rows and labels."""
        line, step = self._line[label], _step(queries.size)[row]
        sized, rare = self._by_size[line, step], self._rare_by_size[line, step]
        total, rare_total = self._totals[line], self._by_ending.sum(axis=1)[line]
        ending = _ending(queries.amount)[row]
        usual_ending = (self._by_ending.sum(axis=0) + 0.3) / (self._by_ending.sum() + 0.9)
        ending_fits = (self._by_ending[line, ending] / usual_ending[ending] + 1) / (rare_total + 1)
        balance, amount = self._balances[label], queries.amount[row]
        # The counter posting is minus the amount, so an equal balance is settled by it.
        settled = balance / np.where(amount, amount, np.inf)
        return {name: table[label] for name, table in self._tables.items()} | {
            "habit_size": _log_share(sized, self._by_size.sum(axis=0)[step]),
            "habit_rare_size": _log_share(rare, self._rare_by_size.sum(axis=0)[step]),
            "size_fits": np.sqrt((rare + 0.02) / (rare_total + 0.1)),
            "day_fits": (self._by_day[line, queries.day_of_month[row]] + 0.13) / (total + 1),
            "season_fits": np.sqrt(self._by_week[line, _week(queries.day)[row]] / (total + 0.3)),
            "ending_fits": np.log(ending_fits) / 2,
            "settles": (np.abs(settled - 1) < 1e-7).astype(float),
            "nearly_settles": np.exp(-np.abs(np.log(np.maximum(settled, 1e-9)))),
        }


# An account that was opened this soon after the first entry was part of setting up the ledger, so
# its opening does not suggest that a row for it is about to come.
_SETTING_UP_DAYS = 20


def _earlier(values: Ints) -> Ints:
    """How often each value has come before."""
    order = np.argsort(values, kind="stable")
    starts = run_starts(values[order])
    found = np.empty_like(order)
    found[order] = spans(np.zeros_like(starts), np.diff(starts, append=len(order)))[0]
    return found


class UsageFeatures:
    """How much, how lately and how steadily each label was in use on the day `now`."""

    def __init__(self, history: HistoryIndex, now: int) -> None:
        self._history, self._now = history, now
        count, label = len(history.labels), history.label
        age, repeats = np.abs(now - history.day), _earlier(history.text)
        first, last = np.full(count, now), np.full(count, -1)
        np.minimum.at(first, label, history.day)
        np.maximum.at(last, label, np.minimum(history.day, now))
        # The longer an account has been in use, the longer a pause it takes to doubt it.
        lifetime = np.maximum(last - first, 0)
        alive = (lifetime + 30) / (lifetime + 30 + 2 * (now - last))
        self._in_month = _earlier(history.day // 30 * count + label)
        self.weights = weights = ExampleWeights(
            month=np.exp(-age / 30),
            year=np.exp(-age / 300),
            by_payee=1 / (1 + _earlier(history.text * count + label)),
            standing=alive[label] ** 2 / np.sqrt(1 + self._in_month),
            new_payee=repeats == 0,
            first_use=_earlier(label) == 0,
            long_ago=age > 270,
        )
        uses = np.bincount(label, minlength=count)
        unused = uses == 0
        unused[list(history.splits_with)] = False
        # An account is in use when it has rows of its own, too.
        self._fresh = np.maximum(
            *(maxima(a, weights.year, count) for a in (label, history.account))
        )
        self._tables: Columns = {
            "unused": unused.astype(float),
            "used_still": alive * (uses > 0),
            "uses": np.log1p(np.minimum(uses, 300)) / 5,
            "young": sums(label, weights.first_use * np.exp(-age / 60), count),
            "lifetime": sums(label, weights.first_use * (1 - weights.year), count)
            - (1 - self._fresh) * (uses > 0),
            "takes_new_payees": sums(label, weights.new_payee, count) / (uses + 1),
            "is_split": (np.arange(count) >= len(history.names)).astype(float),
        }
        self._tables |= {
            f"is_{kind}": history.kinds[:, at] * 1.0
            for at, kind in enumerate(KINDS)
            if kind is not Kind.EQUITY
        }
        self._tables |= self._steadiness(uses > 0)
        self._flows: dict[tuple[int, bool, int], FlowFeatures] = {}

    def _steadiness(self, used: Flags) -> Columns:
        """Standing accounts against one-off ones, and how often a payee's account changes."""
        history, count = self._history, len(used)
        label, family = history.label, history.family
        months = sums(label, self._in_month == 0, count)
        standing = np.log1p(np.minimum(months, 24)) / 3
        key = history.text * 2 + history.incoming
        order = np.argsort(key, kind="stable")
        again = key[order[1:]] == key[order[:-1]]
        last, this = order[:-1][again], order[1:][again]
        changed = label[last] != label[this]
        # Every payee counts alike, or one busy payee would speak for the ledger.
        busy = np.sqrt(_earlier(key)[this])
        weight = (self.weights.year[this] + 0.02) / busy
        self._changing = (weight @ changed + 0.15) / (weight.sum() + 1.5)
        left = sums(label[last], weight * changed, count) + self._changing
        # How often a payee that has just been booked alike twice running is then booked otherwise.
        steady = np.zeros(len(this), bool)
        steady[1:] = (last[1:] == this[:-1]) & ~changed[:-1]
        recent = (self.weights.year[this] + 0.02) * steady
        self._surprises = (recent @ changed + 0.1) / (recent.sum() + 4)
        broken = sums(label[last], recent * changed, count) + 5 * self._surprises
        # A new project or a new bookkeeper draws known payees over to another account.
        lately = self.weights.year[this] ** 3 / busy
        return {
            "standing": standing,
            "habit_takes_over": np.sqrt(
                sums(label[this], lately * changed, count) / (lately.sum() + 2)
            ),
            "family_standing": ((sums(family, standing, 0) + 0.5) / (sums(family, used, 0) + 1))[
                family
            ],
            "keeps_steady": -np.log(broken / (sums(label[last], recent, count) + 5) + 0.003) / 4,
            "keeps_payees": 1 - left / (sums(label[last], weight, count) + 1),
        }

    def features(self, queries: Queries, cells: LabelCells) -> tuple[Columns, Columns]:
        """Features of each candidate, and of each row."""
        history, label = self._history, cells.label
        columns = {name: table[label] for name, table in self._tables.items()}
        context: Columns = {"changing": np.full(cells.rows, 2 * np.sqrt(self._changing) - 0.7)}
        context["surprises"] = np.full(cells.rows, np.log(self._surprises + 0.003) / 2 + 1.8)
        parts = queries.account.tolist(), queries.incoming.tolist(), queries.currency.tolist()
        keys = list(zip(*parts, strict=True))
        for key in dict.fromkeys(keys):
            if key not in self._flows:
                self._flows[key] = FlowFeatures(history, self.weights, *key)
            rows = np.array([other == key for other in keys])
            at = np.flatnonzero(rows[cells.row])
            for name, values in self._flows[key].of(queries, cells.row[at], label[at]).items():
                _filled(columns, name, cells.count)[at] = values
            for name, value in self._flows[key].context.items():
                _filled(context, name, cells.rows)[rows] = value
        fresh = self._fresh[label]
        wait = np.exp(-np.clip(queries.day - self._now, 0, 35) / 300)[cells.row]
        incoming, opened = queries.incoming[cells.row], history.opened[label]
        began = history.day[0] + _SETTING_UP_DAYS if history.count else np.inf
        news = np.exp(-np.abs(queries.day[cells.row] - opened) / 40) * (opened > began)
        return columns | {
            "used_this_year": fresh,
            "used_this_season": fresh**4,
            "used_this_month": (fresh * wait) ** 12,
            "kind_fits": np.where(incoming, columns["is_income"], columns["is_expense"]),
            "just_opened": news * columns["unused"],
        }, context


def _filled(columns: Columns, name: str, count: int) -> Floats:
    if name not in columns:
        columns[name] = np.zeros(count)
    return columns[name]
