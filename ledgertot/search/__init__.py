"""The tree search. It knows choices, costs and constraints; no files, accounts or printing."""

from ledgertot.search.outcome import Outcome, Stats, Step, Verdict
from ledgertot.search.prices import fair_prices
from ledgertot.search.problem import Choice, Constraint, Effect, Problem, Strategy, Window
from ledgertot.search.settings import RIVAL_MARGIN, Settings
from ledgertot.search.solver import solve

__all__ = [
    "RIVAL_MARGIN",
    "Choice",
    "Constraint",
    "Effect",
    "Outcome",
    "Problem",
    "Settings",
    "Stats",
    "Step",
    "Strategy",
    "Verdict",
    "Window",
    "fair_prices",
    "solve",
]
