"""What a run decided, and why."""

from dataclasses import dataclass, field

from ledgertot.ledger import Patch
from ledgertot.model import Entry, Row, Statement
from ledgertot.model.candidate import Action, Candidate, EntryCandidate, Label
from ledgertot.model.causes import Cause
from ledgertot.model.changes import Change, NewPosting
from ledgertot.oracles.balances import AssertionPeriod, AssertionResult
from ledgertot.oracles.base import Objection
from ledgertot.proposers.llm import ModelUsage
from ledgertot.search import Stats


@dataclass(frozen=True)
class Alternative:
    """One possible answer for a row, and its probability once the oracles have spoken."""

    label: Label
    probability: float
    reason: str
    other_account: str = ""
    """For a repeat, the account whose import has booked the row as its transfer."""


@dataclass(frozen=True)
class Rebooking:
    """Why an entry of the ledger is booked otherwise."""

    periods: tuple[AssertionPeriod, ...]
    """The failing assertions that it helps to meet."""
    cause: Cause | None
    """How it meets them."""
    rivals: tuple[Cause, ...]
    """What else would meet them, at nearly the same cost."""


@dataclass(frozen=True)
class Decision:
    """How one row is booked. In a repair, the row is an entry of the ledger."""

    row: Row
    id: str
    label: Label
    postings: tuple[NewPosting, ...]
    """The counter side; empty for a duplicate or a skipped row."""
    confidence: float
    review: bool
    first_choice: Label
    """What it would be with no oracles. For an entry, how the ledger has it now."""
    cause: Cause
    payee: str
    narration: str
    alternatives: tuple[Alternative, ...]
    """The likeliest answers, the chosen one first."""
    candidate: Candidate = field(compare=False, repr=False)
    rebooking: Rebooking | None = None
    changes: tuple[Change, ...] = ()
    """What it does to the ledger."""

    @property
    def action(self) -> Action:
        return self.label.action

    @property
    def reason(self) -> str:
        return str(self.cause)

    @property
    def entry(self) -> Entry | None:
        """The ledger entry that is this row, or its other half."""
        return self.candidate.entry

    @property
    def keeps_placeholder(self) -> bool:
        """Whether it leaves an entry of the ledger with its placeholder."""
        chosen = self.candidate
        return isinstance(chosen, EntryCandidate) and chosen.side.is_unbooked and not chosen.edits


@dataclass(frozen=True)
class Backtrack:
    """An oracle refused first choices, and these rows were booked otherwise."""

    oracle: str
    message: str
    rows: tuple[int, ...]
    """Indexes into the result's decisions."""


@dataclass(frozen=True)
class TraceNode:
    """A step of the search in words."""

    text: str
    verdict: str
    """``fails``, ``pruned``, ``merged``, ``solved`` or ``best``."""
    cost: float
    oracle: str = ""
    objection: str = ""
    children: tuple["TraceNode", ...] = ()


@dataclass(frozen=True)
class Result:
    """The outcome of a run, ready to be shown and then written."""

    statements: tuple[Statement, ...]
    decisions: tuple[Decision, ...]
    """One for every row, statement by statement in file order; or for every entry in question."""
    verdicts: tuple[AssertionResult, ...]
    objections: tuple[Objection, ...]
    backtracks: tuple[Backtrack, ...]
    stats: Stats
    changes: tuple[Change, ...]
    tested: bool
    """Whether any assertion could tell one counter-account from another."""
    note_causes: tuple[Cause, ...] = ()
    """What the result does besides booking rows."""
    warning_causes: tuple[Cause, ...] = ()
    tree: tuple[TraceNode, ...] = ()
    patch: Patch | None = None
    """The text edits; None until Beancount has seen them."""
    usage: ModelUsage | None = None
    prompts: tuple[str, ...] = ()
    """What a model would be sent, when that was asked for."""

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, self.note_causes))

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self.warning_causes))

    @property
    def rebooked(self) -> list[Decision]:
        """The decisions that book an entry of the ledger otherwise."""
        return [decision for decision in self.decisions if decision.rebooking]

    @property
    def is_clean(self) -> bool:
        """Whether every oracle is content."""
        return not self.objections
