"""Classify inside another tool, which hands over entries and does the writing itself."""

from ledgertot.workflows.hook.batch import File
from ledgertot.workflows.hook.completing import Outcome, complete

__all__ = ["File", "Outcome", "complete"]
