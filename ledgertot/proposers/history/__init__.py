"""Proposes accounts from the ledger's own past."""

from ledgertot.proposers.history.ranker import REVIEW_THRESHOLD, History

__all__ = ["REVIEW_THRESHOLD", "History"]
