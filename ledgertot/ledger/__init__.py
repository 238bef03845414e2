"""The Beancount adapter: the only code that imports Beancount."""

from ledgertot.ledger.balances import inferred_tolerance, is_valid_account, parse_balance
from ledgertot.ledger.finding import NoLedgerError, find_ledger, roots_of
from ledgertot.ledger.ledger import Ledger, load_ledger
from ledgertot.ledger.snapshot import snapshot_from_entries

__all__ = [
    "Ledger",
    "NoLedgerError",
    "find_ledger",
    "inferred_tolerance",
    "is_valid_account",
    "load_ledger",
    "parse_balance",
    "roots_of",
    "snapshot_from_entries",
]
