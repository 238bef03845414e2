"""Validated answers on disk. A file's name is a hash and its content is only indexes."""

import hashlib
import json

from ledgertot.proposers.llm.prompts import CANDIDATES
from ledgertot.proposers.llm.records import ModelAnswers, Prompt
from ledgertot.support.cache import cache_folder, write_private

FORMAT_VERSION = 1


def content_key(*parts: object) -> str:
    """A stable hash of values that JSON can hold, for use as a file's name."""
    return hashlib.sha256(json.dumps([FORMAT_VERSION, *parts]).encode()).hexdigest()


class ReplyCache:
    """A folder with a file for each answered prompt, so that a second run asks nothing."""

    def __init__(self) -> None:
        self.folder = cache_folder() / "replies"

    def get(self, key: str, prompt: Prompt) -> ModelAnswers | None:
        """None for anything but a sound answer to this prompt."""
        try:
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            answers = {question: tuple(accounts) for question, accounts in stored["answers"]}
            is_sound = stored["version"] == FORMAT_VERSION and all(
                _is_index(question, prompt.question_count)
                and len(set(accounts)) == len(accounts) <= CANDIDATES
                and all(_is_index(account, len(prompt.labels)) for account in accounts)
                for question, accounts in answers.items()
            )
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            return None
        return answers if is_sound else None

    def put(self, key: str, answers: ModelAnswers) -> None:
        """Raises OSError."""
        stored = {"version": FORMAT_VERSION, "answers": list(answers.items())}
        write_private(self.folder / f"{key}.json", json.dumps(stored).encode())


def _is_index(value: object, size: int) -> bool:
    return type(value) is int and 0 <= value < size
