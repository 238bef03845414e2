"""The course of a review: one question after another, until none is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ledgertot.cli.lines import say
from ledgertot.cli.review import drawing, keys
from ledgertot.cli.review.drawing import Note
from ledgertot.cli.review.news import booking, consequences
from ledgertot.cli.review.picking import SEARCH_KEYS, Draw, Picker, ask_split, ask_text
from ledgertot.cli.review.screen import ENTER, ESCAPE, UNDO, Dialog, Page, Reply, View
from ledgertot.model.candidate import Action, Label
from ledgertot.support.errors import LedgertotError
from ledgertot.support.text import plural
from ledgertot.workflows.review import Answer, AnswerEffect, Review, ReviewItem
from ledgertot.workflows.review.effects import objections_to
from ledgertot.workflows.review.save_rule import exceptions_to, text_to_match
from ledgertot.workflows.review.trips import parse_days, parse_note

_SKIP, _DUPLICATE = Label(Action.SKIPPED), Label(Action.DUPLICATE)
# Enough of the saved answers to recognise them by.
_SAVED_SHOWN = 8


@dataclass
class _Draft:
    """What has been said about a question short of answering it."""

    question: ReviewItem
    payee: str | None = None
    always: bool = False
    text: str = ""


class Conversation:
    """The pages of a review, and what each reply does."""

    def __init__(self, review: Review, *, is_repair: bool) -> None:
        self._review: Review = review
        self._is_repair = is_repair
        self.news: list[Note] = []
        """What the last key did."""

    def begin(self) -> Dialog[bool]:
        """Like `carry_on`, after offering the answers of an earlier review."""
        if saved := self._review.saved.load():
            reply = yield from self._offer(saved)
            if reply == keys.QUIT:
                return False
            if reply == ENTER:
                self._restore(saved)
            else:
                self._review.saved.store([])
        return (yield from self.carry_on())

    def carry_on(self) -> Dialog[bool]:
        """False when the user quits."""
        draft = None
        while self._review.questions:
            question = self._review.questions[0]
            if draft is None or draft.question.row_indexes != question.row_indexes:
                draft = _Draft(question)
            draft.question = question
            picker = Picker(self._review.accounts, draft.question.rows, self._review.opened)
            reply = yield self._page(draft, picker)
            if reply.key == keys.QUIT:
                return False
            self.news, draft.text = [], ""
            try:
                yield from self._act(reply, draft, picker)
            except LedgertotError as error:
                self.news = [Note(f"{error.problem[:1].upper()}{error.problem[1:]}", "red", "✗")]
        return True

    def undo(self) -> None:
        if not self._review.answers:
            self.news = [Note("There is nothing to undo.")]
            return
        last = self._review.answers[-1]
        decisions = [self._review.result.decisions[p] for p in last.row_indexes]
        self._review.undo()
        self.news = [Note(f"Took back your answer for {drawing.subject_of(decisions)}", "", "↩")]

    def _restore(self, saved: Sequence[Answer]) -> None:
        try:
            effect = self._review.restore(saved)
        except LedgertotError as error:
            self.news = [Note(f"The earlier answers no longer fit: {error.problem}", "red", "✗")]
        else:
            done = Note(f"Took up {plural(len(saved), 'earlier answer')}.", "green", "✓")
            self.news = [done, *consequences(effect)]

    def _act(self, reply: Reply, draft: _Draft, picker: Picker) -> Dialog[None]:
        review, question, key = self._review, draft.question, reply.key

        def head(view: View) -> None:
            self._head(view, draft)

        if key == keys.SEARCH or (key == ENTER and reply.text):
            asked = picker.chosen(reply, head) if reply.text else picker.ask(head, "Account: ")
            account = yield from asked
            if account and (label := (yield from self._meaning(draft, account))):
                yield from self._book(draft, label)
            else:
                draft.text = reply.text
        elif key == ENTER or key.isdigit():
            label = question.choices[reply.selected if key == ENTER else int(key) - 1].label
            if review.accounts.is_placeholder(label):
                self._postpone([question])
            else:
                yield from self._book(draft, label)
        elif key in (keys.SKIP, keys.DUPLICATE) and self._is_repair:
            said = Note(f"Left as booked: {drawing.subject_of(question.decisions)}")
            yield from self._report([said], review.leave(question))
        elif key in (keys.SKIP, keys.DUPLICATE):
            yield from self._book(draft, _SKIP if key == keys.SKIP else _DUPLICATE)
        elif key == keys.SPLIT:
            yield from self._split(draft)
        elif key == keys.ACCEPT_REST:
            yield from self._report([], review.accept_the_rest())
        else:
            yield from self._act_short_of_answering(key, draft, head)

    def _act_short_of_answering(self, key: str, draft: _Draft, head: Draw) -> Dialog[None]:
        review, question = self._review, draft.question
        if key == keys.PAYEE:
            now = question.decisions[0].payee if draft.payee is None else draft.payee
            payee = yield from ask_text(head, "Who is the other party?", "Payee: ", now)
            draft.payee = draft.payee if payee is None else payee
        elif key == keys.NOTE and not self._is_repair:
            yield from self._annotate(question, head)
        elif key == keys.ALWAYS:
            draft.always = not draft.always
        elif key == keys.APART:
            review.ask_apart(question)
        elif key in (keys.LATER, keys.FINISH):
            self._postpone([question] if key == keys.LATER else review.questions)
        elif key == UNDO:
            self.undo()
        elif key == keys.HELP:
            yield keys.help_page(is_repair=self._is_repair)

    def _meaning(self, draft: _Draft, account: str) -> Dialog[Label | None]:
        """An account that has booked such a transfer may be named for that one, or for another."""
        label, repeat = draft.question.label_for(account), draft.question.repeat_from(account)
        if not repeat or label.action is Action.TRANSFER:
            return label

        def draw(view: View) -> None:
            self._head(view, draft)
            say(view.console, f"A transfer of this amount with {account} is {repeat.reason}.")

        answers = {keys.DUPLICATE: repeat.label, keys.KEEP: label}
        legend = (keys.DUPLICATE, "it is that one"), (keys.KEEP, "it is another"), ("Esc", "back")
        while True:
            reply = yield Page(draw, lambda _: legend, "".join(answers))
            if reply.key in answers or reply.key == ESCAPE:
                return answers.get(reply.key)

    def _book(self, draft: _Draft, label: Label) -> Dialog[None]:
        review, question = self._review, draft.question
        effect = review.answer(question, label, draft.payee, always=draft.always)
        decisions = [review.result.decisions[row_index] for row_index in question.row_indexes]
        said = [Note(booking(decisions), "green", "✓")]
        if new_rule := review.answers[-1].new_rule:
            said = [said[0]._replace(text=f"{said[0].text}, always")]
            if count := exceptions_to(new_rule.text, new_rule.account, review.session.snapshot):
                past = plural(count, "past entry is", "past entries are")
                said.append(
                    Note(f'With "{new_rule.text}", {past} booked otherwise.', "yellow", "!")
                )
        elif label == _SKIP:
            again = "The ledger does not remember a skipped row, so it will come up again. "
            said.append(Note(again + f"For a rule, undo and press {keys.ALWAYS} first."))
        elif label == _DUPLICATE and not all(decision.entry for decision in decisions):
            said.append(Note("No entry matches, so the ledger will not remember this answer."))
        yield from self._report(said, effect)

    def _annotate(self, question: ReviewItem, head: Draw) -> Dialog[None]:
        hint = "Type #tags, a narration, or both."
        if not (text := (yield from ask_text(head, hint, "Note: ", "", _as_note))):
            return
        trip = self._review.trips().around(question.rows[0].date)
        hint = (
            "For all spending of which days, regular bills aside? Type days like "
            "2026-03-02 to 2026-03-09, or nothing for only this question's rows."
        )
        offered = f"{trip[0]} to {trip[1]}" if trip else ""
        if (days := (yield from ask_text(head, hint, "Days: ", offered, _as_days))) is not None:
            count = self._review.annotate(
                question, parse_note(text), parse_days(days) if days else None
            )
            self.news = [Note(f"{text} for {plural(count, 'row')}", "green", "✓")]

    def _split(self, draft: _Draft) -> Dialog[None]:
        review, question = self._review, draft.question
        if draft.always:
            raise LedgertotError(f'"Always" takes one account. Press {keys.ALWAYS} to drop it.')
        split = review.start_split(question)

        def head(view: View) -> None:
            drawing.title(view, "Split")
            view.console.print()
            drawing.rows(view, [split.row])
            view.console.print()

        labels = [
            each.label
            for each in question.choices
            if not review.accounts.is_placeholder(each.label)
        ]
        names = [name for label in labels if label.action is Action.NEW for name in label.accounts]
        picker = Picker(review.accounts, [split.row], review.opened)
        if (yield from ask_split(split, picker, head, names)):
            effect = review.split(question, split, draft.payee)
            decisions = [review.result.decisions[at] for at in review.answers[-1].pins]
            yield from self._report([Note(booking(decisions), "green", "✓")], effect)

    def _postpone(self, questions: Sequence[ReviewItem]) -> None:
        decisions = [decision for each in questions for decision in each.decisions]
        self._review.postpone(questions)
        self.news = [Note(f"Left flagged: {drawing.subject_of(decisions)}", "yellow", "!")]

    def _report(self, said: Sequence[Note], effect: AnswerEffect) -> Dialog[None]:
        self.news = [*said, *consequences(effect)]
        if not effect.broken:
            return

        def draw(view: View) -> None:
            drawing.title(view, "That answer does not fit the books")
            drawing.notes(view, [Note(each.text) for each in said[:1]])
            for sentence in effect.broken:
                say(view.console, sentence, "bold red", mark="✗")

        # Not Enter, which the user may be pressing once for each question.
        legend = (UNDO, "undo it"), (keys.KEEP, "keep it all the same")
        while True:
            reply = yield Page(draw, lambda _: legend, UNDO + keys.KEEP)
            if reply.key in (UNDO, ESCAPE):
                return self.undo()
            if reply.key == keys.KEEP:
                return None

    def _page(self, draft: _Draft, picker: Picker) -> Page:
        question = draft.question
        similar = self._review.precedents(question)
        names = [self._name(choice.label) for choice in question.choices]
        for index, (action, accounts) in enumerate(each.label for each in question.choices):
            if action is Action.NEW and (
                question.label_for(accounts[0]).action is Action.TRANSFER
                or question.repeat_from(accounts[0])
            ):
                names[index] += ", apart from that transfer"
        completions = ["".join(choice.label.accounts[:1]) for choice in question.choices]
        match = None if self._is_repair else question.decisions[0].entry

        def draw(view: View) -> None:
            self._head(view, draft)
            if view.text:
                picker.draw(view)
            else:
                drawing.choices(view, question, names)
            if match:
                drawing.entries(view, "The entry that it may be", [match], question.rows[0])
            else:
                drawing.entries(view, "Similar entries", similar, question.rows[0])
            view.console.print()

        commands = keys.legend(question, is_repair=self._is_repair)
        digits = "".join(str(number + 1) for number in range(len(names)))
        return Page(
            draw,
            lambda text: SEARCH_KEYS if text else commands,
            keys.COMMANDS + digits,
            "Type to find or open an account: ",
            draft.text,
            lambda text: picker.options(text) if text else completions,
        )

    def _name(self, label: Label) -> str:
        if self._review.accounts.is_placeholder(label):
            return f"{label} (stays flagged)"
        return drawing.words_for(label)

    def _head(self, view: View, draft: _Draft) -> None:
        review, rows = self._review, draft.question.rows
        number = sum(not answer.notes for answer in review.answers) + 1
        together = f"{len(rows):,} rows of one merchant" if len(rows) > 1 else ""
        total = number + len(review.questions) - 1
        drawing.title(view, f"Question {min(number, total)} of {total}", together)
        drawing.notes(view, [*self.news, *self._standing()])
        drawing.rows(view, rows)
        if self._is_repair:
            now = dict.fromkeys(str(each.first_choice) for each in draft.question.decisions)
            say(view.console, f"Now in {', '.join(now)}", indent=2)
        if draft.payee is not None:
            say(view.console, f"Payee: {draft.payee or '(none)'}", "cyan", indent=2)
        if note := review.notes.get(draft.question.row_indexes[0]):
            say(view.console, f"Note: {note}", "cyan", indent=2)
        if draft.always:
            rule = f'Always: your answer becomes a rule for "{text_to_match(draft.question)}".'
            say(view.console, rule, "cyan", indent=2)
        view.console.print()

    def _standing(self) -> Iterator[Note]:
        if objections := objections_to(self._review.result):
            more = f" (and {len(objections) - 1:,} more)" if objections[1:] else ""
            yield Note(objections[0] + more, "red", "✗")

    def _offer(self, saved: Sequence[Answer]) -> Dialog[str]:
        decisions = self._review.result.decisions

        def draw(view: View) -> None:
            drawing.title(view, "You have answered some of this before")
            view.console.print()
            for answer in saved[:_SAVED_SHOWN]:
                labels = {pin.label for pin in answer.pins.values()}
                said = self._name(*labels) if len(labels) == 1 else "as proposed"
                said = str(next(iter(answer.notes.values()), said))
                session = drawing.subject_of([decisions[at] for at in answer.row_indexes])
                say(
                    view.console,
                    f"{session} → {said}{', always' * bool(answer.new_rule)}",
                    indent=2,
                )
            if more := len(saved[_SAVED_SHOWN:]):
                say(view.console, f"and {more:,} more", indent=2)

        legend = ("Enter", "use these answers"), ("n", "start afresh"), (keys.QUIT, "quit")
        while (reply := (yield Page(draw, lambda _: legend, "n" + keys.QUIT))).key == ESCAPE:
            pass
        return reply.key


def _as_note(text: str) -> str:
    return str(parse_note(text))


def _as_days(text: str) -> str:
    return "{} to {}".format(*parse_days(text)) if text.strip() else ""
