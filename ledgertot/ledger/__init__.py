"""The Beancount adapter: the only code that imports Beancount."""

from ledgertot.ledger import importer_entries
from ledgertot.ledger.edit.patch import Edit, FilePlan, Patch
from ledgertot.ledger.edit.rendering import to_directives
from ledgertot.ledger.ledger import Ledger, ledger_from_text, load_ledger, load_to_check, render
from ledgertot.ledger.load.conversion import snapshot_from_entries
from ledgertot.ledger.load.diagnostics import is_plugins, plugin_advice
from ledgertot.ledger.load.finding import (
    SUFFIXES,
    NoLedgerError,
    find_ledger,
    roots_including,
    roots_of,
)
from ledgertot.ledger.user_input import inferred_tolerance, is_valid_account, parse_balance
from ledgertot.ledger.write.writer import recover
from ledgertot.support.paths import shown

__all__ = [
    "SUFFIXES",
    "Edit",
    "FilePlan",
    "Ledger",
    "NoLedgerError",
    "Patch",
    "find_ledger",
    "importer_entries",
    "inferred_tolerance",
    "is_plugins",
    "is_valid_account",
    "ledger_from_text",
    "load_ledger",
    "load_to_check",
    "parse_balance",
    "plugin_advice",
    "recover",
    "render",
    "roots_including",
    "roots_of",
    "shown",
    "snapshot_from_entries",
    "to_directives",
]
