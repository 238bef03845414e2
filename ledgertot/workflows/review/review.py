"""The state of a review: the answers so far, and the result that follows from them."""

import re
from collections.abc import Sequence

from ledgertot.engine import Result
from ledgertot.model import Entry
from ledgertot.model.candidate import Label, Pin, currency_of
from ledgertot.payees.wording import ReviewNote
from ledgertot.support.errors import LedgertotError, RuleError
from ledgertot.support.progress import SILENT, Progress
from ledgertot.support.text import fold
from ledgertot.workflows.review.accounts import Accounts
from ledgertot.workflows.review.answers import Answer, NewRule
from ledgertot.workflows.review.effects import AnswerEffect, effect_of
from ledgertot.workflows.review.questions import Agenda, ReviewItem
from ledgertot.workflows.review.save_rule import all_text, habit_of, is_distinctive, with_exceptions
from ledgertot.workflows.review.saved import SavedAnswers
from ledgertot.workflows.review.splitting import SplitDraft
from ledgertot.workflows.review.trips import Days, Trips
from ledgertot.workflows.session import Session

_WORD = re.compile(r"\w+")


class Review:
    """The questions that are open, the answers so far, and the result that follows from them."""

    def __init__(
        self,
        session: Session,
        command: str,
        progress: Progress = SILENT,
    ) -> None:
        """`command` keeps an import's saved answers apart from a repair's."""
        self.session = session
        self.result = session.run({}, progress, verify=False)
        rows = [decision.row for decision in self.result.decisions]
        fallbacks = session.settings.fallbacks(session.snapshot, rows)
        self.accounts = Accounts(session.snapshot, fallbacks)
        self.answers: list[Answer] = []
        self.saved = SavedAnswers(session, command, self.result.decisions, self.accounts)
        self._index = session.snapshot.index
        self._agenda = Agenda(self.accounts)
        self._begun: set[int] = set()
        self.questions = self._open_questions()
        """The next one first."""

    @property
    def pins(self) -> dict[int, Pin]:
        return _pins(self.answers)

    @property
    def notes(self) -> dict[int, ReviewNote]:
        return _notes(self.answers)

    @property
    def new_rules(self) -> list[NewRule]:
        asked = dict.fromkeys(answer.new_rule for answer in self.answers if answer.new_rule)
        return with_exceptions(list(asked), self.result.decisions)

    @property
    def opened(self) -> list[str]:
        """The accounts that the answers will open."""
        names = (name for pin in self.pins.values() for name in pin.label.accounts)
        return sorted(set(filter(self.accounts.is_new, names)))

    def answer(
        self, question: ReviewItem, label: Label, payee: str | None = None, *, always: bool = False
    ) -> AnswerEffect:
        """Raises `LedgertotError` if `always` is asked of an answer that no rule can give."""
        if always and self.accounts.is_in_transit(label):
            raise RuleError("Money is in transit for a few days, not always.")
        new_rule = habit_of(question, label, payee) if always else None
        pins = dict.fromkeys(question.row_indexes, Pin(label, payee=payee))
        return self._take([Answer(pins, new_rule=new_rule)])

    def start_split(self, question: ReviewItem) -> SplitDraft:
        """Of the question's first row."""
        row = question.rows[0]
        return SplitDraft(row, self._index.places(row.amount, currency_of(row)))

    def split(
        self, question: ReviewItem, split: SplitDraft, payee: str | None = None
    ) -> AnswerEffect:
        """Shares settle all of the merchant's rows. Amounts are only the first row's."""
        self._begun.update(question.row_indexes)
        rows = zip(question.row_indexes, question.rows, strict=True)
        shared = {row_index: split.shared_with(row) for row_index, row in rows}
        drafts = shared | {question.row_indexes[0]: split}
        return self._take([Answer({at: each.pin(payee) for at, each in drafts.items() if each})])

    def trips(self) -> Trips:
        return Trips(self.result.decisions, self.session.snapshot)

    def annotate(self, question: ReviewItem, note: ReviewNote, days: Days | None) -> int:
        """Note the question's rows, or else the spending of some days. Returns how many rows."""
        row_indexes = self.trips().rows(days) if days else question.row_indexes
        if not row_indexes:
            raise LedgertotError("This run has no spending on those days, regular bills aside.")
        self._begun.update(question.row_indexes)
        self._take([Answer(notes=dict.fromkeys(row_indexes, note))])
        return len(row_indexes)

    def postpone(self, questions: Sequence[ReviewItem]) -> None:
        self._take([Answer(postponed=tuple(p for each in questions for p in each.row_indexes))])

    def leave(self, question: ReviewItem) -> AnswerEffect:
        """Keep entries that are in the ledger as they are booked there, whatever is proposed."""
        decided = zip(question.row_indexes, question.decisions, strict=True)
        pins = {p: Pin(each.first_choice) for p, each in decided if each.label != each.first_choice}
        return self._take([Answer(pins, tuple(p for p in question.row_indexes if p not in pins))])

    def accept_the_rest(self) -> AnswerEffect:
        """Each row as it is booked now. A placeholder is no booking, and so stays flagged."""
        labels = {p: self.result.decisions[p].label for q in self.questions for p in q.row_indexes}
        pins = {
            p: Pin(label) for p, label in labels.items() if not self.accounts.is_placeholder(label)
        }
        return self._take([Answer(pins, tuple(p for p in labels if p not in pins))])

    def precedents(self, question: ReviewItem) -> list[Entry]:
        """For a new merchant even the nearest entries are unlike it, and would only mislead."""
        words = _WORD.findall(fold(question.merchant))
        words = list(filter(is_distinctive, words)) or words
        similar = self.session.similar(question.row_indexes[0])
        return [entry for entry in similar if any(word in fold(all_text(entry)) for word in words)]

    def ask_apart(self, question: ReviewItem) -> None:
        self._agenda.apart.update(question.row_indexes)
        self._begun.update(question.row_indexes)
        self.questions = self._open_questions()

    def restore(self, answers: Sequence[Answer]) -> AnswerEffect:
        return self._take(answers)

    def undo(self) -> None:
        self._become(self.answers[:-1])

    def verified(self, progress: Progress = SILENT) -> Result:
        """The result with its edits, as Beancount judges it."""
        return self.session.run(self.pins, progress, verify=True)

    def _take(self, answers: Sequence[Answer]) -> AnswerEffect:
        before, answered = self.result, {row_index for each in answers for row_index in each.pins}
        self._become([*self.answers, *answers])
        return effect_of(before, self.result, answered)

    def _become(self, answers: list[Answer]) -> None:
        """Answers that the search refuses with an error change nothing."""
        pins, notes = _pins(answers), _notes(answers)
        postponed = {row_index for each in answers for row_index in each.postponed}
        self.session.annotate(notes, postponed | self._agenda.apart | self._agenda.pivotal)
        if (pins, notes) != (self.pins, self.notes):
            try:
                self.result = self.session.run(pins, verify=False)
            except LedgertotError:
                self._become(self.answers)
                raise
            # At once, because a closed terminal gives no time to do it later.
            self.saved.store(answers)
        self.answers = answers
        self.questions = self._open_questions()

    def _open_questions(self) -> list[ReviewItem]:
        settled = {
            row_index for each in self.answers for row_index in (*each.pins, *each.postponed)
        }
        questions = self._agenda.questions(self.result, settled)
        # Who has begun on a merchant's rows expects the rest of them next.
        return sorted(questions, key=lambda question: question.row_indexes[0] not in self._begun)


def _pins(answers: Sequence[Answer]) -> dict[int, Pin]:
    return {row_index: pin for answer in answers for row_index, pin in answer.pins.items()}


def _notes(answers: Sequence[Answer]) -> dict[int, ReviewNote]:
    """Tags add up, and the last narration counts."""
    notes: dict[int, ReviewNote] = {}
    for row_index, note in (pair for answer in answers for pair in answer.notes.items()):
        old = notes.get(row_index, ReviewNote())
        tags = tuple(dict.fromkeys([*old.tags, *note.tags]))
        notes[row_index] = ReviewNote(tags, note.narration or old.narration)
    return notes
