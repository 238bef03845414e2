"""Searches with one part switched off, to show what that part is worth.

Each is a context manager. The search for rivals stays as it is.
"""

from itertools import islice
from unittest import mock

from ledgertot.oracles.balances import BalanceOracle
from ledgertot.search import solver
from ledgertot.search.tree import Tree


class _Unpruned(Tree):
    def _limit(self):
        return self.task.ceiling

    def _bound(self, node, focus):
        pass


class _FirstChildOnly(Tree):
    def _children(self, node):
        return islice(super()._children(node), 1)


def without_pruning():
    """A node is dropped only when it costs more than the solution that the search started from."""
    return mock.patch.object(solver, "Tree", _Unpruned)


def without_backtracking():
    """Only each node's first child is tried."""
    return mock.patch.object(solver, "Tree", _FirstChildOnly)


def without_giving_up():
    """Every assertion has a price above any repair of a month."""

    def fair(_oracle, problem, *_):
        return dict.fromkeys(range(len(problem.constraints)), 1e3)

    return mock.patch.multiple(
        BalanceOracle, fair_prices=fair, _gap_price=lambda *_: lambda *_: 1e3
    )
