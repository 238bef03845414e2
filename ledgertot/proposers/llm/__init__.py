"""A language model as a proposer: what it is asked about, and what becomes of its answers.

litellm is imported only when a call is really made.
"""

import datetime as dt
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from ledgertot.model import Assertion, Entry, Ranking, Row, Snapshot, is_under
from ledgertot.model.metadata import is_placeholder
from ledgertot.payees.names import merchant_key
from ledgertot.proposers.llm.blend import blend, certainty, credibilities, nudge
from ledgertot.proposers.llm.prompts import MOVES_PER_FINDING, PromptWriter
from ledgertot.proposers.llm.records import (
    ModelAnswers,
    ModelSettings,
    ModelUsage,
    OracleFeedback,
    Prompt,
)
from ledgertot.support.progress import SILENT, Progress
from ledgertot.support.text import fold

__all__ = ["REFLECTION_ROUNDS", "ModelProposer", "ModelSettings", "ModelUsage", "OracleFeedback"]

# Enough to share the list of accounts, few enough that a lost reply costs little.
QUESTIONS_PER_CALL = 25
# The tokens that local servers give a request unless they are told otherwise.
_LOCAL_CONTEXT = 4096
# Where the list of accounts alone fills the context, still smaller calls would not help.
_FEWEST_QUESTIONS = 5
# The second round knows what failed in the first; a third would only try more coincidences.
REFLECTION_ROUNDS = 2
# A ledger with more open findings than this lacks a statement, which no model can supply.
_FINDINGS_PER_ROUND = 8
# Earlier entries shown with each row: enough to show a habit, at few tokens.
_EXAMPLES = 3
# The nearest entries are often one monthly bill over and over, so more are looked at.
_NEIGHBOURS = 24


class ModelProposer:
    """Asks about doubtful rows only. A confident row is never sent and never changed.

    `assertions` are all that will judge the result, the ledger's and any others. Without them,
    every asset and liability is taken to have one, so only `reflect` can raise those.
    """

    def __init__(
        self,
        settings: ModelSettings,
        snapshot: Snapshot,
        similar: Callable[[Row, int], Sequence[Entry]],
        threshold: float,
        progress: Progress = SILENT,
        *,
        assertions: Iterable[Assertion] | None = None,
    ) -> None:
        # Imported here, so that a run without a model loads no threads or network code.
        from ledgertot.proposers.llm.calls import ModelCaller

        self._snapshot = snapshot
        self._similar = similar
        self._threshold = threshold
        self._caller = ModelCaller(settings, progress)
        self._context = _LOCAL_CONTEXT if settings.api_base else math.inf
        self._writer = PromptWriter(list(snapshot.accounts))
        self._knows_every_assertion = assertions is not None
        self._last_asserted: dict[str, dt.date] = {}
        for assertion in sorted(chain(snapshot.assertions, assertions or ()), key=lambda a: a.date):
            self._last_asserted[assertion.account] = assertion.date

    @property
    def usage(self) -> ModelUsage:
        return self._caller.usage

    @property
    def warnings(self) -> list[str]:
        return self._caller.warnings

    @property
    def previews(self) -> list[str]:
        return self._caller.previews

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        merchants: dict[tuple[str, bool], list[int]] = defaultdict(list)
        for index, (row, ranking) in enumerate(zip(rows, so_far, strict=True)):
            if self._is_doubtful(ranking):
                # Rows of one merchant share a question, but a refund is asked apart from a
                # purchase.
                name = merchant_key(row.description) or fold(row.description)
                merchants[name, row.amount > 0].append(index)
        groups = list(merchants.values())
        batches = list(self._batches(rows, groups))
        prompts = [prompt for _, _, prompt in batches]
        rankings = list(so_far)
        replies = self._caller.ask(prompts, "Asking the model")
        votes: dict[int, list[list[str]]] = {}
        for (batch, accounts, _), samples in zip(batches, replies, strict=True):
            for question, group in enumerate(batch):
                for index in group:
                    row = rows[index]
                    votes[index] = [self._ballot(row, each, question, accounts) for each in samples]
        asked = [group for group in groups if group[0] in votes]
        records = credibilities([(so_far[group[0]], votes[group[0]]) for group in asked])
        for group, record in zip(asked, records, strict=True):
            for index in group:
                is_watched = partial(self._is_watched, day=rows[index].date)
                rankings[index] = blend(
                    so_far[index], votes[index], is_watched, self._threshold, record
                )
        return rankings

    def reflect(
        self, findings: Sequence[OracleFeedback], rows: Sequence[Row], so_far: Sequence[Ranking]
    ) -> list[Ranking]:
        """Ask which rows explain failing assertions. The rankings stay equal if it names none."""
        cases = []
        for finding in findings:
            doubtful = (index for index in finding.rows if self._is_doubtful(so_far[index]))
            involved = list(dict.fromkeys(doubtful))[:QUESTIONS_PER_CALL]
            if accounts := self._accounts_for([rows[index] for index in involved]):
                cases.append((finding, involved, accounts))
        del cases[_FINDINGS_PER_ROUND:]
        prompts = [
            self._writer.reflection(finding, [(rows[i], so_far[i]) for i in involved], accounts)
            for finding, involved, accounts in cases
        ]
        rankings = list(so_far)
        replies = self._caller.ask(prompts, "Asking the model about balances")
        for (finding, involved, accounts), samples in zip(cases, replies, strict=True):
            moves: Counter[tuple[int, str]] = Counter()
            for answers in samples:
                for question in answers:
                    index = involved[question]
                    if ballot := self._ballot(rows[index], answers, question, accounts):
                        moves[index, ballot[0]] += 1
            why = f"the model suggests it for the balance of {finding.account}"
            for (index, account), votes in moves.most_common(MOVES_PER_FINDING):
                agreement = votes / len(samples)
                rankings[index] = nudge(rankings[index], account, agreement, why, self._threshold)
        return rankings

    def _batches(
        self, rows: Sequence[Row], groups: list[list[int]]
    ) -> Iterator[tuple[list[list[int]], list[str], Prompt]]:
        """Groups of rows that share a call, with the accounts that it offers and its prompt."""
        questions = [self._question(rows[group[0]]) for group in groups]
        start, count = 0, QUESTIONS_PER_CALL
        while batch := groups[start : start + count]:
            accounts = self._accounts_for([rows[index] for index in chain(*batch)])
            prompt = self._writer.classification(questions[start : start + count], accounts)
            if prompt.most_tokens > self._context and len(batch) > _FEWEST_QUESTIONS:
                count = len(batch) - 1
                continue
            if accounts:
                yield batch, accounts, prompt
            start, count = start + count, QUESTIONS_PER_CALL

    def _is_doubtful(self, ranking: Ranking) -> bool:
        is_decided = any(s.source in ("rule", "user") for s in ranking.suggestions[:1])
        return not is_decided and certainty(ranking) < self._threshold

    def _question(self, row: Row) -> tuple[Row, Sequence[Entry]]:
        distinct: dict[tuple[str, frozenset[str]], Entry] = {}
        for entry in self._similar(row, _NEIGHBOURS):
            accounts = frozenset(posting.account for posting in entry.postings)
            distinct.setdefault((merchant_key(entry.text), accounts), entry)
        return row, list(distinct.values())[:_EXAMPLES]

    def _accounts_for(self, rows: Sequence[Row]) -> list[str]:
        names = sorted(self._snapshot.accounts)
        return [name for name in names if any(self._can_book(row, name) for row in rows)]

    def _ballot(
        self, row: Row, answers: ModelAnswers, question: int, accounts: Sequence[str]
    ) -> list[str]:
        """A batch lists the accounts that suit any of its rows; not all suit this one."""
        named = (accounts[index] for index in answers.get(question, ()))
        return [name for name in named if self._can_book(row, name)]

    def _can_book(self, row: Row, name: str) -> bool:
        is_refused = self._snapshot.accounts[name].refusal(row.date, row.currency)
        return not is_refused and name != row.account and not is_placeholder(name)

    def _is_watched(self, account: str, day: dt.date) -> bool:
        """Whether booking a row of that day there could help to meet an assertion."""
        if not self._knows_every_assertion and self._snapshot.holds_money(account):
            return True
        return any(
            day < last and is_under(account, asserted)
            for asserted, last in self._last_asserted.items()
        )
