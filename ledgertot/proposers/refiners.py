"""The proposers that refine history's ranking with no model and no rules."""

from ledgertot.model import Snapshot
from ledgertot.proposers.base import Proposer
from ledgertot.proposers.kindred import Kindred
from ledgertot.proposers.packs import Packs
from ledgertot.proposers.years import Years


def refiners(snapshot: Snapshot, *, packs: bool) -> list[Proposer]:
    return [Years(snapshot), *([Packs(snapshot)] if packs else []), Kindred(snapshot)]
