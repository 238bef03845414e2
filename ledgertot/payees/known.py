"""Finds the payees that the user has typed, such as "Safeway", in a bank's raw text."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from ledgertot.payees.names import (
    SHORTEST_PARTIAL_NAME,
    clean_name,
    names_merchant,
    search_text,
    squash,
    without_umlauts,
)

# How much it says that a payee is the text's whole cleaned name, is its start, is a short form of
# it ("AMZN", "PGE"), or stands elsewhere in the text; and that a narration mentions the name.
# The fit says what each is worth.
WHOLE, START, SHORT_FORM, ELSEWHERE, MENTIONED = 1.0, 0.85, 0.7, 0.6, 0.8
# A longer text is a sentence about the purchase, and no name.
_MOST_WORDS = 5
_SHORTEST_INITIALS = 3
# Shorter names are inside other words by chance.
_SHORTEST_GLUED, _LONGEST_GLUED = 8, 20
# In Korean, Japanese and Chinese, so many characters say as much.
_FEWEST_SYLLABLES = 3
_LONG_NUMBER = re.compile(r"\d{3}")
_VOWELS = re.compile(r"(?<=.)[aeiou]")


class KnownPayees:
    """Typed payees by their letters, so that spaces, punctuation and a final "s" do not matter."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        """`numbers` has each payee's `search_text`, with the number that `find` returns for it."""
        self._whole: dict[str, list[int]] = {}
        self._short: dict[str, list[tuple[str, int]]] = {}
        self._numbers = numbers
        for text, number in numbers.items():
            key = _key(text.removeprefix("the ").split())
            self._whole.setdefault(key, []).append(number)
            self._short.setdefault(_VOWELS.sub("", key), []).append((key, number))
            if len(words := text.split()) == 2 and len(words[1]) == 1:
                # Banks spell the "&" of "PG&E" out, which `search_text` has made a space.
                self._whole.setdefault(_key(["and".join(words)]), []).append(number)

    def find(self, text: str) -> dict[int, float]:
        """The payees in a text, each with how telling its place is."""
        if not self._whole:
            return {}
        name = search_text(clean_name(text)).removeprefix("the ").split()
        # The longest name wins, since "Uber Eats" is not "Uber".
        for length in range(min(len(name), _MOST_WORDS), 0, -1):
            if found := self._whole.get(_key(name[:length])):
                if length == len(name):
                    return dict.fromkeys(found, WHOLE)
                if names_merchant(" ".join(name[:length])):
                    return dict.fromkeys(found, START)
        # Banks put a person's surname first.
        if len(name) == 2 and (found := self._whole.get(_key(name[::-1]))):
            return dict.fromkeys(found, START)
        for run in _runs(search_text(text).split()):
            if (found := self._whole.get(_key(run))) and _is_telling(run, name):
                return dict.fromkeys(found, ELSEWHERE)
        if found := self._shortened(name):
            return dict.fromkeys(found, SHORT_FORM)
        return dict.fromkeys(self._glued(_key(search_text(text).split())), ELSEWHERE)

    def mentioning(self, name: str) -> dict[int, float]:
        """The typed texts that have a merchant's name among their words, as "Lunch at Pret" has."""
        return dict.fromkeys(self._by_run.get(_key(search_text(name).split()), ()), MENTIONED)

    @cached_property
    def _by_run(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for text, number in self._numbers.items():
            for key in dict.fromkeys(map(_key, _runs(text.split()))):
                found.setdefault(key, []).append(number)
        return found

    def _glued(self, letters: str) -> list[int]:
        """Banks also run words together, as in "DBAMR.COOPER"."""
        shortest = _SHORTEST_GLUED if letters.isascii() else _FEWEST_SYLLABLES
        for length in range(min(len(letters), _LONGEST_GLUED), shortest - 1, -1):
            for start in range(len(letters) - length + 1):
                name = letters[start : start + length]
                is_long = len(name.encode(errors="replace")) >= _SHORTEST_GLUED
                if name in self._whole and is_long and names_merchant(name):
                    return self._whole[name]
        return []

    def _shortened(self, name: list[str]) -> list[int]:
        for length in range(min(len(name), _MOST_WORDS), 0, -1):
            key = _key(name[:length])
            consonants, initials = _VOWELS.sub("", key), "".join(w[0] for w in name[:length])
            # Banks leave vowels out. A word that has most of its own is another word.
            is_shortened = SHORTEST_PARTIAL_NAME <= len(consonants) >= 0.8 * len(key)
            found = [
                number
                for whole, number in self._short.get(consonants, ())
                if is_shortened or _drops_vowels(key, whole)
            ]
            if found:
                return found
            if length >= _SHORTEST_INITIALS and initials in self._whole:
                return self._whole[initials]
        return []


@lru_cache(maxsize=4096)
def is_typed_name(name: str) -> bool:
    """Whether it reads like a name that a person wrote, and not like a bank's text."""
    words = name.split()
    is_shouted = name.isupper() and len(words) > 1
    return 0 < len(words) <= _MOST_WORDS and not is_shouted and not _LONG_NUMBER.search(name)


def abbreviates(typed: str, name: str) -> bool:
    """Whether "PGE" may be "Portland General", or "Verizon" "VZ Wireless". It is weak evidence."""
    letters, words = squash(typed), search_text(name).split()
    if not words or letters[:1] != words[0][:1]:
        return False
    initials = "".join(word[0] for word in words)
    has_initials = len(words) > 1 and letters[:-1] == initials
    return has_initials or _has_in_order(letters, words[0])


def _has_in_order(whole: str, short: str) -> bool:
    letters = iter(whole)
    return all(each in letters for each in short)


def _key(words: list[str]) -> str:
    joined = without_umlauts("".join(words))
    return joined.removesuffix("s") if len(joined) > SHORTEST_PARTIAL_NAME else joined


def _drops_vowels(short: str, whole: str) -> bool:
    """Whether a long name lacks several of its letters, as "Whole Foods" does in "WHOLEFDS"."""
    is_long = len(whole) >= _SHORTEST_GLUED
    return is_long and len(short) < len(whole) - 1 and _has_in_order(whole, short)


def _runs(words: list[str]) -> Iterator[list[str]]:
    """Runs of words, longest first."""
    for length in range(_MOST_WORDS, 0, -1):
        yield from (words[at : at + length] for at in range(len(words) - length + 1))


def _is_telling(run: list[str], name: list[str]) -> bool:
    """Three letters count within the party's `name`. Around it they are a code or a place."""
    words = " ".join(run)
    shortest = _SHORTEST_INITIALS if words in name else SHORTEST_PARTIAL_NAME
    return len(words.encode(errors="replace")) >= shortest and names_merchant(words)
