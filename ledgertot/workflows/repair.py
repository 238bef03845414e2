"""Re-book entries that are in the ledger already: find the suspects, and run the engine."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ledgertot.candidates.for_entries import EntrySource
from ledgertot.candidates.rebook import Rebookings
from ledgertot.candidates.suspects import find_suspects
from ledgertot.config import config_for
from ledgertot.engine import Result
from ledgertot.ledger import Ledger, find_ledger, load_ledger, recover
from ledgertot.model import Entry, Snapshot
from ledgertot.model.candidate import EntryCandidate, Pin
from ledgertot.oracles.balances import RepairBalanceOracle
from ledgertot.oracles.base import RunInput
from ledgertot.oracles.panel import Oracles
from ledgertot.rules import RuleSet, load_rules
from ledgertot.support.progress import SILENT, Progress
from ledgertot.support.text import plural
from ledgertot.workflows.session import SIMILAR_ENTRIES, Session
from ledgertot.workflows.settings import Settings


class RepairSession(Session):
    """The session of `repair` and `check`. Its rows are the entries in question."""

    def __init__(
        self,
        snapshot: Snapshot,
        rules: RuleSet,
        settings: Settings,
        *,
        ledger: Ledger | None = None,
        flagged: bool = False,
        placeholders: bool = True,
        warnings: Sequence[str] = (),
    ) -> None:
        """Without `placeholders`, one is only resolved for an assertion's sake."""
        index = snapshot.index
        balances = RepairBalanceOracle(index, settings.statement_accounts)
        oracles = Oracles(RunInput(snapshot, (), rules, {}), balances)
        super().__init__(oracles, settings, ledger, warnings)
        found = find_suspects(
            index, oracles.failing_periods(), settings.placeholder, flagged=flagged
        )
        suspects = [suspect for suspect in found if placeholders or suspect.is_near_a_gap]
        fallbacks = settings.fallbacks(snapshot)
        self._rebookings = Rebookings(
            balances,
            suspects,
            fallbacks,
            lambda history: settings.ranker(history, rules, fallbacks),
            settings.threshold,
        )
        can_edit = ledger.can_edit if ledger else lambda *_: True
        self._source = EntrySource(
            index, suspects, self._rebookings, can_edit, fallbacks, flagged=flagged
        )
        self.rows = self._source.rows

    def run(
        self,
        pins: Mapping[int, Pin] | None = None,
        progress: Progress = SILENT,
        *,
        verify: bool = True,
    ) -> Result:
        result = self._run(self._source, pins or {}, progress, verify=verify)
        # An entry has several sides, and the next answers are about the ones in this result.
        self.rows = [decision.row for decision in result.decisions]
        for decision in result.decisions:
            assert isinstance(decision.candidate, EntryCandidate)
            self._source.shown[decision.row.key] = decision.candidate.side
        return result

    def similar(self, row_index: int) -> list[Entry]:
        side = self._source.shown[self.rows[row_index].key]
        found = self._rebookings.ranker.history.similar(side.row, SIMILAR_ENTRIES + 1)
        return [entry for entry in found if entry is not side.entry][:SIMILAR_ENTRIES]


def prepare_repair(
    ledger: Path | None,
    folder: Path,
    rules: Sequence[Path] = (),
    *,
    flagged: bool = False,
    progress: Progress = SILENT,
) -> RepairSession:
    """With `flagged`, the entries flagged `!` are in question too."""
    config = config_for(ledger, folder)
    progress.stage("Loading the ledger")
    path = find_ledger(ledger, config.ledger, folder)
    warnings = [recovered] if (recovered := recover(path)) else []
    loaded = load_ledger(path)
    rule_set = load_rules([*config.rules, *(folder / each for each in rules)], loaded.snapshot)
    others = sum(fault.kind != "BalanceError" for fault in loaded.faults)
    if others := others + len(rule_set.breaches(loaded.snapshot)):
        count = plural(others, "error")
        warnings.append(f"assertions aside, the ledger has {count}; see `ledgertot check`")
    return RepairSession(
        loaded.snapshot,
        rule_set,
        Settings.of(config),
        ledger=loaded,
        flagged=flagged,
        warnings=warnings,
    )
