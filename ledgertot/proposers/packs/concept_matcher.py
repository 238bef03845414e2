"""What a row's text and category say about its concept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ledgertot.model import Kind
from ledgertot.payees.names import clean_name, without_channel
from ledgertot.proposers.packs import pack_files
from ledgertot.proposers.packs.pack_files import Concept
from ledgertot.proposers.packs.phrases import PhraseIndex, PhraseMatch, keys_of, plain, words_of

# How often each kind of clue names the concept that a person would choose, by judgement:
# a chain sells other things too, and a word such as "grill" may be in any name.
_STRENGTH = {"bank": 0.9, "merchants": 0.9, "words": 0.78, "code": 0.8, "category": 0.7}
# The bank's own wording comes first: "WALMART PAYROLL" is no shopping.
_PRECEDENCE = ("bank", "merchants", "code", "words", "category")
# A name that is also an ordinary word, found at the start of a longer name.
_AMBIGUOUS_NAME = 0.85
# In a currency that has no pack, another region's chain may be a namesake.
_ABROAD = 0.85
# Abroad, shorter names are mostly namesakes.
_SHORTEST_ABROAD = 5
# So many letters turn up by chance inside a reference or an abbreviation, as H&M does in
# "JPM99hm3k" and C&A in "S.C.A.".
_CHANCE_LETTERS = 3
_CODE = re.compile(r"(?:mcc\W*)?(\d{3,4})(?:\.0)?(?:\W+\D.*)?", re.IGNORECASE)
_CATEGORY_LEVELS = re.compile(r"\s*[:>/|]\s*|\s+-\s+|(?<=[a-z])-(?=[A-Z])")


class PhraseMeaning(NamedTuple):
    """What a pack says of a phrase: its concept, and the pack's section that lists it."""

    concept: Concept
    section: str
    abroad: bool
    """Whether its pack is for other currencies than the row's."""


@dataclass(frozen=True, slots=True)
class Clue:
    """One sign of a row's concept. Its strength is how often such a sign is right."""

    concept: Concept
    section: str
    strength: float
    key: str
    """The phrase, code or category that was recognised."""


class ConceptMatcher:
    """Finds the concepts that a text or a bank's category suggests, using some packs."""

    def __init__(self, packs: tuple[tuple[Path, bool], ...]) -> None:
        """`packs` are files, each with whether it is abroad."""
        self.concepts = pack_files.load_concepts()
        self._phrases: PhraseIndex[PhraseMeaning] = PhraseIndex()
        for path, abroad in packs:
            pack = pack_files.read(path)
            for section in ("bank", "merchants", "words"):
                for name, listing in pack.get(section, {}).items():
                    meaning = PhraseMeaning(self.concepts[name], section, abroad)
                    self._phrases.add(listing, meaning, may_be_cut=section == "merchants")

    def clues(self, text: str, category: str, incoming: bool) -> list[Clue]:
        """The clues that suit the money's direction, the most telling first."""
        text = without_channel(text)
        found = [
            each
            for each in self._phrases.find(text)
            if _suits(each.value.concept, incoming) and _is_placed(each, text)
        ]
        # "UBER EATS" hides "UBER", and "SHELL ENERGY" hides "SHELL".
        found = [each for each in found if not any(_hides(other, each) for other in found)]
        found.sort(key=lambda each: (each.start, each.key))
        clues = [_clue(each, text) for each in found]
        clues += [clue for clue in self._of_category(category) if _suits(clue.concept, incoming)]
        return sorted(
            dict.fromkeys(clues),
            key=lambda clue: (
                incoming and clue.concept.kind is Kind.EXPENSE,
                _PRECEDENCE.index(clue.section),
            ),
        )

    def _of_category(self, category: str) -> Iterator[Clue]:
        if not category:
            return
        codes, names = _categories()
        if code := _CODE.fullmatch(category.strip()):
            for first, last, name in codes:
                if first <= int(code[1]) <= last:
                    yield Clue(self.concepts[name], "code", _STRENGTH["code"], code[1])
            return
        # The whole name, else its last known level: "Food & Drink > Coffee".
        for part in [category, *reversed(_CATEGORY_LEVELS.split(category))]:
            if known := names.get(_category_key("".join(words_of(part)))):
                for name in known:
                    yield Clue(self.concepts[name], "category", _STRENGTH["category"], category)
                return


def matcher_for(text: str, *currencies: str | None) -> ConceptMatcher:
    """The packs for these currencies and this script. Loading the others would only cost time."""
    is_korean = not text.isascii() and any("가" <= letter <= "힣" for letter in plain(text))
    return _matcher_in(frozenset(filter(None, [*currencies, "KRW" if is_korean else None])))


@cache
def _matcher_in(currencies: frozenset[str]) -> ConceptMatcher:
    regions = pack_files.regions()
    has_home = any(currencies & home for home in regions.values())
    return _matcher_of(
        tuple(
            (path, bool(home and currencies and not has_home))
            for path, home in regions.items()
            if not home or not has_home or currencies & home
        )
    )


_matcher_of = cache(ConceptMatcher)


@cache
def _categories() -> tuple[list[tuple[int, int, str]], dict[str, list[str]]]:
    """Ranges of merchant category codes, and category names, with their concepts."""
    data = pack_files.load_categories()
    codes = [
        (int(span[:4]), int(span[-4:]), name)
        for name, spans in data["codes"].items()
        for span in spans.split()
    ]
    names: dict[str, list[str]] = {}
    for name, listing in data["names"].items():
        for key in keys_of(listing):
            names.setdefault(_category_key(key), []).append(name)
    by_account_name: dict[str, list[str]] = {}
    for concept in pack_files.load_concepts().values():
        # A bank's "Other" or "Card" says nothing about the other side.
        if concept.kind in (Kind.EXPENSE, Kind.INCOME) and concept.name != "other-income":
            for key in keys_of(concept.account_names):
                by_account_name.setdefault(_category_key(key), []).append(concept.name)
    return codes, by_account_name | names


def _category_key(key: str) -> str:
    return key.replace("and", "").removesuffix("s")


def _suits(concept: Concept, incoming: bool) -> bool:
    return incoming or concept.kind is not Kind.INCOME


def _is_placed(found: PhraseMatch[PhraseMeaning], text: str) -> bool:
    """Whether a short or ambiguous phrase stands where it means what the pack says."""
    if found.value.abroad and (found.anchor or len(found.key) < _SHORTEST_ABROAD):
        return False
    if len(found.key) <= _CHANCE_LETTERS:
        inside = rf"[a-z]\d+{found.key}|\b[a-z]\.{'[.]'.join(found.key)}\b"
        if re.search(inside, plain(text)):
            return False
    if not found.anchor:
        return True
    name = _name_key(text)
    return name.startswith(found.key) if found.anchor == "^" else _is_whole(found, text)


def _is_whole(found: PhraseMatch[PhraseMeaning], text: str) -> bool:
    return _name_key(text) in (found.key, found.key + "s")


def _name_key(text: str) -> str:
    return "".join(words_of(clean_name(text).removeprefix("The ")))


def _hides(longer: PhraseMatch[PhraseMeaning], found: PhraseMatch[PhraseMeaning]) -> bool:
    overlaps = longer.start < found.end and found.start < longer.end
    return (overlaps or longer.key.startswith(found.key)) and len(longer.key) > len(found.key)


def _clue(found: PhraseMatch[PhraseMeaning], text: str) -> Clue:
    concept, section, abroad = found.value
    strength = _STRENGTH[section]
    if found.anchor and not _is_whole(found, text):
        strength *= _AMBIGUOUS_NAME
        # No better than a word, so that "SHELL BEACH CAFE" may be either.
        section = "words" if section == "bank" else section
    if abroad:
        strength *= _ABROAD
    return Clue(concept, section, strength, found.key)
