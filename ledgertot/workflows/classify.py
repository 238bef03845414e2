"""Book the rows of statements: rank them, perhaps with a model's help, and run the engine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.corrections import without_target
from ledgertot.candidates.explanations import Explanations
from ledgertot.candidates.for_rows import RowSource
from ledgertot.candidates.guesses import Guesses
from ledgertot.candidates.known import KnownRows
from ledgertot.candidates.source import CandidateSource
from ledgertot.candidates.trades.source import Portfolios, Trades, TradeSource, is_trade
from ledgertot.engine import Result
from ledgertot.ledger import Ledger
from ledgertot.matching.details import CardFits
from ledgertot.model import (
    Amount,
    Assertion,
    Entry,
    Ranking,
    RowKey,
    Snapshot,
    Statement,
    Suggestion,
)
from ledgertot.model.candidate import Action, Candidate, Pin
from ledgertot.model.causes import Cause, Why
from ledgertot.oracles.balances import ImportBalanceOracle, Status, assertion_periods
from ledgertot.oracles.base import RunInput
from ledgertot.oracles.panel import Oracles
from ledgertot.proposers.llm import REFLECTION_ROUNDS, OracleFeedback
from ledgertot.proposers.ranker import Ranker
from ledgertot.rules import RuleSet
from ledgertot.support.errors import StatementError
from ledgertot.support.progress import SILENT, Progress
from ledgertot.workflows.session import SIMILAR_ENTRIES, Session
from ledgertot.workflows.settings import Settings

# Several years of a busy household, and about a minute of work.
MOST_ROWS = 25_000


class ImportSession(Session):
    """The session of `classify` and of the beangulp hook."""

    def __init__(
        self,
        snapshot: Snapshot,
        statements: Sequence[Statement],
        rules: RuleSet,
        settings: Settings,
        *,
        balances: Sequence[Assertion] = (),
        details: Sequence[Statement] = (),
        card_fits: CardFits = lambda *_: None,
        ledger: Ledger | None = None,
        into: Path | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        """Without a `ledger` nothing is verified, and no entry is edited."""
        if (count := sum(len(statement.rows) for statement in statements)) > MOST_ROWS:
            raise StatementError(
                f"{count:,} rows are more than one run takes; the limit is {MOST_ROWS:,}",
                hint="Import a year at a time: each import also teaches the next.",
            )
        self._known = KnownRows(snapshot.index, statements)
        can_edit = ledger.can_edit if ledger else lambda *_: False
        self._explanations = Explanations(snapshot.index, self._known, details, card_fits, can_edit)
        statements = self._known.statements = self._explanations.statements
        self.rows = [row for statement in statements for row in statement.rows]
        rulings = {row.key: rules.ruling(row.explained) for row in self.rows}
        self._fallbacks = settings.fallbacks(snapshot, self.rows)
        brokers = Portfolios(snapshot.index, statements)
        banks = [each for each in statements if not each.wallet]
        periods, clashes = assertion_periods(
            snapshot.index, balances, banks, [*brokers.positions()]
        )
        oracle = ImportBalanceOracle(
            snapshot.index, periods, banks, settings.statement_accounts, [*brokers.holdings()]
        )
        oracles = Oracles(RunInput(snapshot, statements, rules, rulings), oracle)
        super().__init__(oracles, settings, ledger, warnings, into)
        self._warnings += clashes
        self._context = ImportContext(
            snapshot.index, oracle, self._fallbacks.transit, can_edit, statements
        )
        self._facts = self._known.facts(self._context, rulings) | self._explanations.facts
        orphans = without_target(snapshot.index, statements)
        orphans = [row for row in orphans if row.deletes or row.key not in self._facts]
        self._warnings += (Cause(Why.CORRECTS_UNKNOWN, row=row) for row in orphans)
        self._flagged = {row.key for row in orphans if not row.deletes}
        self._flagged |= {r.key for r in self.rows if r.is_unproved and r.key not in self._facts}
        self._flagged |= self._explanations.flagged
        self._revisions: list[Candidate] = []
        self._guesses = Guesses(
            self._context, lambda rows: self._ranker.rank_apart(rows), self._fallbacks.placeholder
        )
        self._trades = Trades(brokers, self._context, self.rows, self._facts)
        self._proposed: tuple[Ranker, CandidateSource] | None = None

    def run(
        self,
        pins: Mapping[int, Pin] | None = None,
        progress: Progress = SILENT,
        *,
        verify: bool = True,
    ) -> Result:
        ranker, source = self._proposed = self._proposed or self._propose(progress)
        pins = {i: pin for i, pin in (pins or {}).items() if self.rows[i].key not in self._facts}
        # The doubtful rows learn from the answers, and a refund follows its purchase.
        answers = {
            self.rows[i].key: Suggestion(pin.label.accounts, 1.0, "", "user", amounts=pin.amounts)
            for i, pin in pins.items()
            if pin.label.action is Action.NEW and pin.label.accounts and not is_trade(self.rows[i])
        }
        if answers:
            source = self._source(ranker.with_answers(answers, self._held))
        result = self._run(source, pins, progress, verify=verify)
        result = replace(result, note_causes=(*self._explanations.notes(), *result.note_causes))
        if not (model := ranker.model):
            return result
        said = (Cause(Why.PASSED_ON, warning=warning) for warning in model.warnings)
        warnings = (*result.warning_causes, *said)
        prompts = tuple(model.previews)
        return replace(result, warning_causes=warnings, usage=model.usage, prompts=prompts)

    def similar(self, row_index: int) -> list[Entry]:
        assert self._proposed, "call `run` first"
        return self._proposed[0].history.similar(self.rows[row_index].explained, SIMILAR_ENTRIES)

    def _propose(self, progress: Progress) -> tuple[Ranker, CandidateSource]:
        progress.stage("Learning from the ledger")
        assertions = [period.assertion for period in self._oracles.balances.periods.all]
        ranker = self._ranker = self.settings.ranker(
            self.snapshot, self.rules, self._fallbacks, progress, assertions
        )
        self._revisions = self._explanations.revisions(
            self._context, ranker.rank_apart, self._wording, self.settings.threshold
        )
        self._warnings += self._explanations.warnings
        open_rows = (row for row in self.rows if row.key not in self._facts and not is_trade(row))
        rows = {row.key: row.explained for row in open_rows}
        source = self._source(ranker.rank(rows))
        if not ranker.model:
            return ranker, source
        decisions = [d for d in self._run(source, {}).decisions if d.row.key in rows]
        # Nothing that a model says takes a row out of review.
        self._flagged |= {decision.row.key for decision in decisions if decision.review}
        # A duplicate or a transfer needs no account, and so is not sent anywhere.
        new = [decision.row.key for decision in decisions if decision.action is Action.NEW]
        source = self._source(ranker.ask_model(new))
        for _ in range(REFLECTION_ROUNDS):
            if not (feedback := list(self._feedback(self._run(source, {}), ranker.unruled))):
                break
            source = self._source(ranker.reflect(feedback))
        return ranker, source

    def _source(self, rankings: Mapping[RowKey, Ranking]) -> CandidateSource:
        placeholder, flagged = self._fallbacks.placeholder, frozenset(self._flagged)
        rankings = self._trades.cash.improved(rankings)
        others = RowSource(
            self._context,
            self._known,
            self._facts,
            rankings,
            self._guesses,
            placeholder,
            flagged,
            self._revisions,
        )
        return TradeSource(others, self._trades)

    def _feedback(self, result: Result, asked: Sequence[RowKey]) -> Iterator[OracleFeedback]:
        """What a model is told of the assertions left open. Its rows are indexes into `asked`."""
        by_key = {decision.row.key: decision for decision in result.decisions}
        decisions = [by_key[key] for key in asked]
        tried = tuple(each.message for each in result.backtracks)
        for verdict in result.verdicts:
            period = verdict.period
            if verdict.status is Status.AMBIGUOUS:
                message = f"several bookings meet the balance of {period.account} on {period.date}"
            elif verdict.status is Status.UNEXPLAINED:
                message = self._oracles.balances.sentence(period, verdict.difference)
            else:
                continue
            near = [i for i, d in enumerate(decisions) if period.since <= d.row.date < period.date]
            near.sort(key=lambda index: decisions[index].confidence)
            if near:
                gap = Amount(verdict.difference, period.currency)
                yield OracleFeedback(message, period.account, gap, tuple(near), tried)
