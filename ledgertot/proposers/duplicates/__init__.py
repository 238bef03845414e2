"""Rows that are in the ledger, or in an earlier statement of the run, already."""

from ledgertot.proposers.duplicates.facts import known_rows
from ledgertot.proposers.duplicates.matches import Duplicates

__all__ = ["Duplicates", "known_rows"]
