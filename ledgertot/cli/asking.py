"""Questions at a terminal, and saving their answers."""

import getpass
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ledgertot.cli.terminal import is_interactive
from ledgertot.config.model import Config
from ledgertot.model import Statement
from ledgertot.statements import Reading, profile_for
from ledgertot.support.errors import AmbiguityError, Question
from ledgertot.support.text import printable


class TerminalAsk:
    """An `Ask` that prompts on stderr at a terminal, and otherwise raises `AmbiguityError`."""

    def __init__(self) -> None:
        self.answers: dict[str, str] = {}
        """The latest answer to each flag."""
        self._asked: list[tuple[Question, str]] = []

    def __call__(self, question: Question) -> str:
        if not is_interactive():
            raise AmbiguityError(question)
        if question.is_secret:
            return _prompt_secretly(question)
        values = [value for value, _ in question.options]
        _say(f"{question.where}: {question.text}" if question.where else question.text)
        for number, (value, meaning) in enumerate(question.options, 1):
            _say(f"  {number}. {f'{meaning}  ({question.flag} {value})' if meaning else value}")
        if question.flag == "--account":
            _say("  Or type an account's whole name. One that the ledger lacks will be opened.")
        by_reply = {value: value for value in values}
        by_reply |= {str(number): value for number, value in enumerate(values, 1)}
        answer = ""
        while not answer:
            reply = _prompt(f"Choose 1-{len(values)}: " if values else f"{question.flag}: ")
            if reply is None:
                raise AmbiguityError(question)
            # Only the likeliest accounts are listed, so any other may be typed.
            is_free = not values or (question.flag in ("--account", "--funding") and ":" in reply)
            answer = by_reply.get(reply, reply if is_free else "")
        self.answers[question.flag] = answer
        self._asked.append((question, answer))
        return answer

    def answers_for(self, statement: str) -> dict[str, str]:
        """The answers about one file, by flag."""
        return {asked.flag: answer for asked, answer in self._asked if asked.where == statement}


def offer_profile(
    reading: Reading, answers: Mapping[str, str], config: Config, folder: Path
) -> Path | None:
    """Offer to save answers for files like this one; `folder` gets a new ledgertot.toml."""
    from ledgertot.config import save_profile

    if not is_interactive() or (profile := profile_for(reading, answers)) is None:
        return None
    name, table = profile
    if reading.statements[0].layout.get("profile") != name:
        stem, number = name, 1
        while name in config.profiles:
            number += 1
            name = f"{stem}-{number}"
    scope = "with this header" if "header" in table else f"like it named {printable(table['file'])}"
    reply = _prompt(f"Use these answers for every file {scope}? [y/N] ")
    if (reply or "").lower() not in ("y", "yes"):
        return None
    path = save_profile(config, folder, name, table)
    _say(f"Saved as [profiles.{name}] in {path}")
    return path


def offer_accounts(
    answered: Sequence[Statement], every: Sequence[Statement], config: Config, folder: Path
) -> None:
    """Offer to remember whose the files are that the user was asked about."""
    from ledgertot.config import save_account
    from ledgertot.identify.series import how_to_recognise

    known = {each.account for each in config.accounts}
    tables = {
        name: table
        for name in dict.fromkeys(each.account for each in answered)
        if name not in known and (table := how_to_recognise(name, every))
    }
    if not tables:
        return
    for name, table in tables.items():
        _say(f"  {name}: {table.get('number') or ', '.join(table['files'])}")
    if (_prompt("Remember these accounts for files like those? [y/N] ") or "").lower() in (
        "y",
        "yes",
    ):
        for name, table in tables.items():
            path = save_account(config, folder, name, table)
        _say(f"Saved under [accounts] in {path}")


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _prompt_secretly(question: Question) -> str:
    try:
        return getpass.getpass(printable(f"{question.where}: {question.text} "), sys.stderr)
    except EOFError:
        raise AmbiguityError(question) from None


def _prompt(text: str) -> str | None:
    """None when the input has ended."""
    print(text, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line:
        print(file=sys.stderr)
    return line.strip() if line else None
