"""The dialogs inside a question: finding an account, opening one, and splitting a row."""

from collections.abc import Callable, Sequence
from functools import cache

from ledgertot.cli.lines import say
from ledgertot.cli.review import drawing
from ledgertot.cli.review.screen import ENTER, Dialog, Page, Reply, View
from ledgertot.model import Row
from ledgertot.support.errors import LedgertotError
from ledgertot.support.text import fold
from ledgertot.workflows.review import Accounts, SplitDraft

Draw = Callable[[View], None]
SEARCH_KEYS = ("Enter", "choose"), ("↑↓", "move"), ("Tab", "complete"), ("Esc", "back")


class Picker:
    """The accounts that fit what is typed, and the one that it would open."""

    def __init__(self, accounts: Accounts, rows: Sequence[Row], opened: Sequence[str]) -> None:
        self._accounts = accounts
        self._rows = rows
        self._opened = opened
        self.options = cache(self._options)

    def draw(self, view: View) -> None:
        names = self.options(view.text)
        drawing.matches(view, [f"{n} (new account)" if self._is_unknown(n) else n for n in names])
        spelled = self._spelled(view.text)
        if not self._is_unknown(spelled) and spelled not in names:
            say(view.console, self._accounts.refusal(spelled, self._rows), "yellow", indent=2)
        elif not names:
            say(view.console, "No account fits.", "yellow", indent=2)

    def chosen(self, reply: Reply, head: Draw) -> Dialog[str | None]:
        """A new account's name is asked for once more, since a typing slip would open one."""
        if not (names := self.options(reply.text)):
            return None
        name = names[reply.selected]
        if not self._is_unknown(name):
            return name

        def checked(text: str) -> str:
            spelled = self._spelled(text)
            if problem := self._accounts.refusal(spelled, self._rows):
                raise LedgertotError(problem)
            return spelled

        hint = "The ledger has no such account yet. Correct the name if need be."
        return (yield from ask_text(head, hint, "New account: ", name, checked))

    def ask(self, head: Draw, prompt: str, first: Sequence[str] = ()) -> Dialog[str | None]:
        """`first` has the accounts to list before anything is typed."""

        def options(text: str) -> Sequence[str]:
            return self.options(text) if text else list(dict.fromkeys([*first, *self.options("")]))

        def draw(view: View) -> None:
            head(view)
            if view.text:
                self.draw(view)
            else:
                drawing.matches(view, options(""))
            view.console.print()

        text = ""
        while True:
            reply = yield Page(draw, lambda _: SEARCH_KEYS, "", prompt, text, options)
            if reply.key != ENTER:
                return None
            if not (text := reply.text) and options(""):
                return options("")[reply.selected]
            if name := (yield from self.chosen(reply, head)):
                return name

    def _options(self, text: str) -> Sequence[str]:
        found = self._accounts.search(text, self._rows, self._opened)
        name = self._spelled(text)
        if ":" not in name or not self._is_unknown(name):
            return found
        if ":" not in text:
            return [*found, name]
        # Whoever types a whole name means it, unless an account has that very word in it.
        leaf = fold(name.rpartition(":")[2])
        holding = [each for each in found if leaf in fold(each)]
        return list(dict.fromkeys([*holding, name, *found]))

    def _spelled(self, text: str) -> str:
        return self._accounts.spelled(text, self._rows, self._opened)

    def _is_unknown(self, name: str) -> bool:
        return self._accounts.is_new(name) and name not in self._opened


def ask_text(
    head: Draw, hint: str, prompt: str, text: str, check: Callable[[str], str] = str.strip
) -> Dialog[str | None]:
    """What `check` makes of a line; it raises `LedgertotError` to have it typed again."""
    problem = ""

    def draw(view: View) -> None:
        head(view)
        say(view.console, problem or hint, "red" if problem else "", indent=2)
        view.console.print()

    keys = ("Enter", "done"), ("Ctrl-U", "clear"), ("Esc", "back")
    while (reply := (yield Page(draw, lambda _: keys, "", prompt, text))).key == ENTER:
        try:
            return check(text := reply.text)
        except LedgertotError as error:
            problem = error.problem
    return None


def ask_split(split: SplitDraft, picker: Picker, head: Draw, likely: Sequence[str]) -> Dialog[bool]:
    """Add parts until nothing is left. Esc takes back the last one, and in the end gives up."""

    def draw(view: View) -> None:
        head(view)
        drawing.split(view, split)
        view.console.print()

    while not split.is_complete:
        unused = [name for name in likely if name not in dict(split.parts)]
        account = yield from picker.ask(draw, f"Account of part {len(split.parts) + 1}: ", unused)
        if account:
            yield from _ask_part(split, account, draw)
        elif split.parts:
            split.parts.pop()
        else:
            return False
    return True


def _ask_part(split: SplitDraft, account: str, head: Draw) -> Dialog[None]:
    def add(text: str) -> str:
        split.add(account, text)
        return text

    hint = (
        f"How much goes to {account}? An amount like 12.50, a share like 30%, or Enter for all "
        "that is left. A minus goes the other way."
    )
    yield from ask_text(head, hint, "Amount: ", "", add)
