"""Runs the proposers in turn, each refining the rankings of those before it.

The order is: history with the starter packs, the `REFINERS`, the language model if there is
one, refunds, the placeholder, and the user's rules.
"""

import copy
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

from ledgertot.model import Assertion, Entry, Posting, Ranking, Row, Snapshot, Suggestion
from ledgertot.model.metadata import TEXT_KEY
from ledgertot.payees.names import name_of
from ledgertot.proposers.debtors import Debtors
from ledgertot.proposers.fallbacks import Fallbacks, Placeholder
from ledgertot.proposers.history import HistoryProposer
from ledgertot.proposers.invoices import Invoices
from ledgertot.proposers.items import by_items
from ledgertot.proposers.lenders import Lenders
from ledgertot.proposers.llm import ModelProposer, ModelSettings, OracleFeedback
from ledgertot.proposers.llm.blend import SOURCE as MODEL
from ledgertot.proposers.namesakes import Namesakes
from ledgertot.proposers.outliers import Outliers
from ledgertot.proposers.own_accounts import OwnAccounts
from ledgertot.proposers.price_bands import PriceBands
from ledgertot.proposers.refunds import Refunds
from ledgertot.proposers.rules import RuleProposer
from ledgertot.proposers.shared_accounts import SharedAccountPrior
from ledgertot.proposers.sidelines import Sidelines
from ledgertot.proposers.slips import Slips
from ledgertot.proposers.twins import Twins
from ledgertot.proposers.years import Years
from ledgertot.rules import RuleSet
from ledgertot.support.progress import SILENT, Progress

Key = TypeVar("Key", bound=Hashable)
"""Whatever the caller names its rows by, such as a `RowKey`."""


class Proposer(Protocol):
    """Says how probable each account is for some rows. It never rules an account out."""

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        """One ranking a row, which takes the earlier proposers' into account."""
        ...


# The proposers that improve on history with no model and no rules, in the order that they run.
# Add a new proposer here; `classify`, `repair` and `backtest` then all use it.
REFINERS: list[Callable[[Snapshot], Proposer]] = [
    Years,
    lambda _: Slips(),
    PriceBands,
    Lenders,
    SharedAccountPrior,
    OwnAccounts,
    Sidelines,
    Outliers,
    Debtors,
    Invoices,
    lambda _: Twins(),
    lambda _: Namesakes(),
]


def refiners(snapshot: Snapshot) -> list[Proposer]:
    return [make(snapshot) for make in REFINERS]


class Ranker:
    """Ranks the rows of one run. Call `rank` first; `ask_model` and `reflect` then improve on it.

    Each of the three returns a ranking for every row, under the keys that `rank` was given. So
    does `with_answers`.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        rules: RuleSet,
        fallbacks: Fallbacks,
        *,
        packs: bool,
        threshold: float,
        model: ModelSettings | None = None,
        progress: Progress = SILENT,
        assertions: Sequence[Assertion] = (),
    ) -> None:
        self._snapshot = snapshot
        self._rules = rules
        self._fallbacks = fallbacks
        self._packs = packs
        self._threshold = threshold
        self._last: list[Proposer] = [
            Placeholder(snapshot, fallbacks.placeholder),
            RuleProposer(rules, snapshot),
        ]
        self._refunds = Refunds(snapshot, fallbacks.placeholder)
        self._rows: Mapping[Any, Row] = {}
        self._so_far: dict[Any, Ranking] = {}
        self._unpaired: list[Ranking] = []
        """Every row's finished ranking, as it would be if no row were a refund."""
        self.unruled: list[Any] = []
        """The rows that no rule books, and so the only ones that a model may see."""
        self.model: ModelProposer | None = None
        if model:
            self.model = ModelProposer(
                model,
                snapshot,
                lambda row, limit: self.history.similar(row, limit),
                threshold,
                progress,
                assertions=assertions,
            )

    @cached_property
    def history(self) -> HistoryProposer:
        return HistoryProposer(self._snapshot, self._fallbacks, packs=self._packs)

    def rank(self, rows: Mapping[Key, Row]) -> dict[Key, Ranking]:
        """Rank the rows without asking a language model."""
        self._rows, self._so_far = rows, self._ranked(self.history, rows) if rows else {}
        return self._finished()

    def rank_apart(self, rows: Mapping[Key, Row]) -> dict[Key, Ranking]:
        """Rank other rows by the same history, and leave the run's rankings as they are."""
        other = copy.copy(self)
        other.history = self.history
        return other.rank(rows)

    def ask_model(self, keys: Sequence[Key]) -> dict[Key, Ranking]:
        """Ask the model about those of these rows that are doubtful and that no rule books."""
        assert self.model
        rulings = {key: self._rules.ruling(self._rows[key]) for key in keys}
        self.unruled = [
            key for key, rule in rulings.items() if not (rule.proposals or rule.requiring)
        ]
        self._so_far |= self._run(self.model, self.unruled)
        return self._finished()

    def reflect(self, findings: Sequence[OracleFeedback]) -> dict[Any, Ranking]:
        """Let the model propose again. The findings' rows are indexes into `unruled`."""
        assert self.model
        rows = [self._rows[key] for key in self.unruled]
        again = self.model.reflect(findings, rows, [self._so_far[key] for key in self.unruled])
        self._so_far |= dict(zip(self.unruled, again, strict=True))
        return self._finished()

    def with_answers(
        self, answers: Mapping[Key, Suggestion], held: Collection[Key] = ()
    ) -> dict[Key, Ranking]:
        """The rankings in which doubtful rows learn from the user's answers, and refunds follow
        their purchases. The `held` rows learn nothing, so that they stay in doubt.
        """
        learned = self._learned(answers, held)
        rows, so_far = list(self._rows.values()), list((self._so_far | learned).values())
        unpaired = dict(zip(self._rows, self._unpaired, strict=True))
        relearned = self._ruled([self._rows[key] for key in learned], list(learned.values()))
        unpaired |= dict(zip(learned, relearned, strict=True))
        booked = [
            Ranking((answers[key],)) if key in answers else ranking
            for key, ranking in unpaired.items()
        ]
        refunds = self._refunds.following(rows, so_far, booked)
        ruled = self._ruled([rows[at] for at in refunds], list(refunds.values()))
        changed = dict(zip(refunds, ruled, strict=True))
        return {key: changed.get(at, unpaired[key]) for at, key in enumerate(self._rows)}

    def _learned(
        self, answers: Mapping[Key, Suggestion], held: Collection[Key]
    ) -> dict[Key, Ranking]:
        """The doubtful rows, ranked again as if the answered ones were in the ledger."""
        doubtful = {
            key: self._rows[key]
            for key, ranking in (self._so_far.items() if answers else ())
            if key not in answers and key not in held and self._may_learn(ranking)
        }
        if not doubtful:
            return {}
        snapshot = self._snapshot
        taught = (
            _as_entry(self._rows[key], answer, -number)
            for number, (key, answer) in enumerate(answers.items(), 1)
            if all(name in snapshot.accounts for name in answer.accounts)
            and (answer.amounts or len(answer.accounts) == 1)
        )
        entries = sorted([*snapshot.entries, *taught], key=lambda entry: entry.date)
        later = replace(snapshot, entries=tuple(entries))
        return self._ranked(self.history.taught(later), doubtful)

    def _may_learn(self, ranking: Ranking) -> bool:
        """A model is not asked again, so its word would be lost."""
        suggestions = ranking.suggestions
        return all(s.probability < self._threshold and s.source != MODEL for s in suggestions)

    def _ranked(self, history: HistoryProposer, rows: Mapping[Key, Row]) -> dict[Key, Ranking]:
        listed, rankings = list(rows.values()), [Ranking()] * len(rows)
        for proposer in (history, *refiners(self._snapshot)):
            rankings = proposer.propose(listed, rankings)

        def rank_items(items: list[Row]) -> list[Ranking]:
            ranked = self._ranked(history, dict(enumerate(items)))
            return self._ruled(items, list(ranked.values()))

        return dict(zip(rows, by_items(listed, rankings, rank_items), strict=True))

    def _run(self, proposer: Proposer, keys: Sequence[Key]) -> dict[Key, Ranking]:
        rows, so_far = [self._rows[key] for key in keys], [self._so_far[key] for key in keys]
        return dict(zip(keys, proposer.propose(rows, so_far), strict=True))

    def _finished(self) -> dict[Any, Ranking]:
        """Refunds come after the rules of their purchases, and before their own."""
        self._unpaired = self._ruled(list(self._rows.values()), list(self._so_far.values()))
        return self.with_answers({})

    def _ruled(self, rows: Sequence[Row], rankings: list[Ranking]) -> list[Ranking]:
        """Apply the placeholder and the rules last, so that no model can override a rule."""
        for proposer in self._last:
            rankings = proposer.propose(rows, rankings)
        return rankings


def _as_entry(row: Row, answer: Suggestion, key: int) -> Entry:
    """An answered row as an import would write it."""
    currency = row.currency or ""
    parts = zip(answer.accounts, answer.amounts or (-row.amount,), strict=True)
    postings = (
        Posting(row.account, row.amount, currency, {TEXT_KEY: row.description}),
        *(Posting(account, number, currency, {}) for account, number in parts),
    )
    return Entry(row.date, "*", name_of(row), "", postings, {}, key=key)
