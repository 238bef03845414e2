"""Re-book entries that are in the ledger already: the same search, at the same price."""

from ledgertot.workflows.repair.request import prepare_repair
from ledgertot.workflows.repair.result import Fix, RepairResult
from ledgertot.workflows.repair.session import Repair

__all__ = ["Fix", "Repair", "RepairResult", "prepare_repair"]
