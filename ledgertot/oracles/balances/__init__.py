"""Balance assertions as an oracle."""

from ledgertot.oracles.balances.checks import Check, Origin, gather_checks
from ledgertot.oracles.balances.oracle import BalanceOracle
from ledgertot.oracles.balances.verdicts import Status, Verdict, judge

__all__ = ["BalanceOracle", "Check", "Origin", "Status", "Verdict", "gather_checks", "judge"]
