"""A language model as a proposer. litellm is imported only when a call is really made."""

from ledgertot.proposers.llm.proposer import REFLECTION_ROUNDS, ModelProposer
from ledgertot.proposers.llm.records import Finding, ModelSettings, Usage

__all__ = ["REFLECTION_ROUNDS", "Finding", "ModelProposer", "ModelSettings", "Usage"]
