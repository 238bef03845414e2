"""The first day: starter packs, a starter ledger, and a placeholder for when nothing fits."""

from ledgertot.proposers.packs.placeholder import Placeholder
from ledgertot.proposers.packs.proposer import Packs
from ledgertot.proposers.packs.starter import starter_ledger

__all__ = ["Packs", "Placeholder", "starter_ledger"]
