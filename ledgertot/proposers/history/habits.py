"""Features that need no text: what an account's money usually goes to, when, and how much."""

import numpy as np

from ledgertot.model import Kind
from ledgertot.proposers.history.arrays import Flags, Floats, Ints, maxima, sums
from ledgertot.proposers.history.candidates import Candidates, Columns
from ledgertot.proposers.history.memory import KINDS, Memory, Queries

# Amounts are compared in steps of the natural logarithm, from a millionth to a million million.
_STEP, _SMALLEST, _STEPS = 0.5, -14, 84
_DAYS = 31


def _log_share(part: Floats, whole: Floats | float) -> Floats:
    """From 0 for none to 1 for all, on a scale that tells rare from never."""
    return np.log1p(1000 * part / (whole + 0.3)) / np.log(1001)


def _step(size: Floats) -> Ints:
    return np.clip((size - _SMALLEST) / _STEP, 0, _STEPS - 1).astype(np.int64)


class Habits:
    """Tables by label, as they stood on the day `now`."""

    def __init__(self, memory: Memory, now: int) -> None:
        self._memory = memory
        self._labels = count = len(memory.labels)
        age = np.abs(now - memory.day)
        self._month, self._year = np.exp(-age / 30), np.exp(-age / 300)
        self._new_payee = np.zeros(memory.count, bool)
        self._new_payee[np.unique(memory.text, return_index=True)[1]] = True
        self._first_use = np.zeros(memory.count, bool)
        self._first_use[np.unique(memory.label, return_index=True)[1]] = True
        uses = np.bincount(memory.label, minlength=count)
        self.unused = uses == 0
        for part in memory.splits_with:
            self.unused[part] = False
        self._general = {
            "unused": self.unused.astype(float),
            "uses": np.log1p(np.minimum(uses, 300)) / 5,
            "last_week": maxima(memory.label, np.exp(-age / 10), count),
            "last_year": maxima(memory.label, self._year, count),
            "young": np.minimum(sums(memory.label, self._first_use * np.exp(-age / 60), count), 1),
            "takes_new_payees": sums(memory.label, self._new_payee, count) / (uses + 1),
            "is_split": (np.arange(count) >= len(memory.names)).astype(float),
        }
        self._flows: dict[tuple[int, bool, int], _Flow] = {}

    def features(self, queries: Queries, cells: Candidates) -> tuple[Columns, Columns]:
        memory, label = self._memory, cells.label
        columns = {name: table[label] for name, table in self._general.items()}
        context: Columns = {}
        flows = list(
            zip(*(a.tolist() for a in (queries.account, queries.incoming, queries.currency)))
        )
        for key in dict.fromkeys(flows):
            if key not in self._flows:
                self._flows[key] = self._flow(*key)
            flow = self._flows[key]
            rows = np.array([other == key for other in flows])
            at = np.flatnonzero(rows[cells.row])
            for name, values in flow.of(queries, cells.row[at], label[at]).items():
                columns.setdefault(name, np.zeros(cells.count))[at] = values
            for name, value in flow.context.items():
                context.setdefault(name, np.zeros(cells.rows))[rows] = value
        incoming = queries.incoming[cells.row]
        for at_kind, kind in enumerate(KINDS):
            columns[f"is_{kind}"] = memory.kinds[label, at_kind].astype(float)
        columns["kind_fits"] = np.where(incoming, columns["is_income"], columns["is_expense"])
        fresh = np.exp(-np.abs(queries.day[cells.row] - memory.opened[label]) / 40)
        # Accounts that were opened with the ledger are no news.
        began = memory.day[0] if memory.count else np.inf
        columns["just_opened"] = fresh * self.unused[label] * (memory.opened[label] > began + 20)
        return columns, context

    def _flow(self, account: int, incoming: bool, currency: int) -> "_Flow":
        memory, count = self._memory, self._labels
        agrees = memory.incoming == incoming
        here = agrees & (memory.account == account)

        def share(chosen: Flags, weights: Floats, groups: Ints | None = None) -> Floats:
            label = memory.label[chosen]
            if groups is None:
                found = sums(label, weights[chosen], count)
            else:
                found = sums(groups[label], weights[chosen], count)[groups]
            return _log_share(found, float(weights[chosen].sum()))

        lasting = self._year + 0.02
        mine = sums(memory.label, agrees, count)
        # Other accounts' habits count a little, for an account that is new.
        borrowed = np.where(here, 1, 0.1) * lasting
        tables = {
            "habit_month": share(here, self._month),
            "habit_year": share(here, lasting),
            "habit_anywhere": share(agrees, lasting),
            "habit_reversed": share(~agrees, lasting),
            "habit_new_payees": share(agrees & self._new_payee, borrowed),
            "habit_new_payees_month": share(agrees & self._new_payee, self._month),
            "family_new_payees": share(agrees & self._new_payee, borrowed, memory.family),
            "family_first_uses": share(agrees & self._first_use, lasting, memory.family),
            "sign_fits": (mine + 0.5) / (np.bincount(memory.label, minlength=count) + 1),
        }
        novel = self._new_payee & here
        context = {
            "flow_size": float(np.log1p(min(here.sum(), 300)) / 5),
            "flow_first_uses": float(
                lasting[novel & self._first_use].sum() / (lasting[novel].sum() + 2)
            ),
            "incoming": float(incoming),
            "own_is_liability": float(
                account >= 0 and memory.kinds[account, KINDS.index(Kind.LIABILITY)]
            ),
        }
        priced = agrees & (memory.currency == currency)
        in_currency = memory.currency == currency
        balances = sums(memory.account[in_currency], memory.amount[in_currency], count)
        return _Flow(memory, priced, borrowed[priced], balances, tables, context)


class _Flow:
    """The habits of one account's money, in one direction and currency."""

    def __init__(
        self,
        memory: Memory,
        chosen: Flags,
        weights: Floats,
        balances: Floats,
        tables: Columns,
        context: dict[str, float],
    ) -> None:
        self._tables, self._balances, self.context = tables, balances, context
        used, place = np.unique(memory.label[chosen], return_inverse=True)
        # Labels that the flow never had share a last line of zeros.
        self._line = np.full(len(memory.labels), len(used))
        self._line[used] = np.arange(len(used))

        def smoothed(column: Ints, distance: Floats) -> Floats:
            width = len(distance)
            grid = sums(place * width + column, weights, (len(used) + 1) * width)
            return np.asarray(grid.reshape(-1, width) @ np.exp(-distance))

        steps, days = np.arange(_STEPS), np.arange(_DAYS)
        days_off = np.abs(days[:, None] - days)
        self._by_size = smoothed(_step(memory.size[chosen]), np.abs(steps[:, None] - steps) / 1.0)
        self._by_day = smoothed(
            memory.day_of_month[chosen], np.minimum(days_off, _DAYS - days_off) / 2
        )
        self._totals = sums(place, weights, len(used) + 1)

    def of(self, queries: Queries, row: Ints, label: Ints) -> Columns:
        line, step, day = self._line[label], _step(queries.size)[row], queries.day_of_month[row]
        sized, total = self._by_size[line, step], self._totals[line]
        balance, amount = self._balances[label], queries.amount[row]
        # The counter posting is minus the amount, so an equal balance is settled by it.
        settles = np.abs(balance - amount) < 1e-7 * np.abs(amount)
        return {name: table[label] for name, table in self._tables.items()} | {
            "habit_size": _log_share(sized, self._by_size.sum(axis=0)[step]),
            "size_fits": (sized + 0.02) / (total + 0.1),
            "day_fits": (self._by_day[line, day] + 0.13) / (total + 1),
            "settles": settles.astype(float),
            "pays_down": np.clip(balance / np.where(amount, amount, 1), -1, 1),
        }
