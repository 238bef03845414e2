"""Which of the user's accounts stand for which concept, judging by their names."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ledgertot.model import Account, Kind
from ledgertot.model.metadata import is_placeholder
from ledgertot.proposers.packs.pack_files import Concept, load_concepts
from ledgertot.proposers.packs.phrases import FIRST_UNSPACED, keys_of, words_of

# How surely an account is a concept's, by where the concept's name is in the account's.
_PART_OF_LEAF = 0.85  # Expenses:Bars-And-Restaurants
_UNKNOWN_PARENT = 0.9  # Expenses:Alice:Groceries
_UNRELATED_PARENT = 0.7  # Expenses:Travel:Food is not the everyday food
_UNKNOWN_LEAF = 0.6  # Expenses:Subscriptions:Chess
_OWNER_AS_LEAF = 0.9  # Income:Salary:Acme, Assets:Savings:Ally
_NARROWER = 0.6  # Expenses:Food:Groceries, when only "food" is known
# A concept's second and later broader ones are further from it than its first.
_LATER_BROADER = 1.5
# Coffee is this much dining, and the square of it food.
_KINSHIP_A_STEP = 0.7

_CAMEL_HUMP = re.compile(r"(?<=[a-zà-ÿ])(?=[A-ZÀ-Þ])")
_ANDS = frozenset(keys_of("and, und, et, en, y, e"))
_CATCH_ALLS = frozenset(
    keys_of(
        "other, misc, miscellaneous, general, sonstiges, allgemein, divers, autre, overig, overige,"
        " algemeen, otro, varios, altro, varie, 기타, 일반, その他"
    )
)


class AccountFit(NamedTuple):
    """An account that may stand for a concept, and how well."""

    account: Account
    sureness: float
    distance: float
    """How many steps broader than the concept the account is."""


class ConceptAccounts:
    """A ledger's accounts, indexed by the concepts that their names suggest."""

    def __init__(self, accounts: Iterable[Account]) -> None:
        self._by_concept: dict[str, list[tuple[Account, float]]] = {}
        self._by_leaf: dict[str, list[Account]] = {}
        self._unnamed: list[Account] = []
        for account in accounts:
            if is_placeholder(account.name):
                continue
            path = [words_of(_CAMEL_HUMP.sub(" ", part)) for part in account.name.split(":")[1:]]
            self._by_leaf.setdefault(_stem("".join(path[-1])) if path else "", []).append(account)
            concepts = _concepts_of(path, account.kind)
            for name, sureness in concepts.items():
                self._by_concept.setdefault(name, []).append((account, sureness))
            if not concepts:
                self._unnamed.append(account)

    def fits(self, concept: Concept) -> list[AccountFit]:
        """The accounts of a concept and of its broader ones, else of its narrower ones."""
        fits = [
            AccountFit(account, sureness, distance)
            for name, distance in _lineage(concept.name).items()
            for account, sureness in self._by_concept.get(name, ())
        ]
        if not fits and concept.name in ("checking", "credit-card"):
            # These are often named after the bank alone.
            unnamed = (account for account in self._unnamed if account.kind is concept.kind)
            return [AccountFit(account, _UNKNOWN_LEAF, 0) for account in unnamed]
        return fits or [
            AccountFit(account, sureness * _NARROWER, 0)
            for name, accounts in self._by_concept.items()
            if load_concepts()[name].broader[:1] == (concept.name,)
            for account, sureness in accounts
        ]

    def named(self, key: str) -> list[Account]:
        """The accounts that are named after a merchant, such as Expenses:Netflix."""
        return self._by_leaf.get(_stem(key), [])


def _concepts_of(path: list[list[str]], kind: Kind) -> dict[str, float]:
    if not path:
        return {}
    *parents, words = path
    leaf = "".join(words)
    for parent in map("".join, reversed(parents)):
        if joined := _called(parent + leaf, kind) or _called(leaf + _stem(parent), kind):
            return dict.fromkeys(joined, 1.0)
        if joined := _called(_stem(parent) + leaf, kind):
            return dict.fromkeys(joined, 1.0)

    above = _concepts_of(parents, kind)
    if above and _stem(leaf) in map(_stem, _CATCH_ALLS):
        return above
    own = dict.fromkeys(_called(leaf, kind), 1.0) or _in_words(words, kind)
    if not own:
        inherited = _UNKNOWN_LEAF if kind is Kind.EXPENSE else _OWNER_AS_LEAF
        return {name: sureness * inherited for name, sureness in above.items()}
    if not parents or kind is not Kind.EXPENSE:
        return own
    # The parent tells Car:Gas from Utilities:Gas.
    family = {relative for name in above for relative in _lineage(name)}
    if related := {name: own[name] for name in own if not family.isdisjoint(_lineage(name))}:
        return related
    doubt = _UNRELATED_PARENT if above else _UNKNOWN_PARENT
    return {name: sureness * doubt for name, sureness in own.items()}


def _in_words(words: list[str], kind: Kind) -> dict[str, float]:
    for length in (2, 1):
        runs = ("".join(words[at : at + length]) for at in range(len(words) - length + 1))
        if found := [name for run in runs for name in _called(run, kind)]:
            is_list = not _ANDS.isdisjoint(words)
            return dict.fromkeys(found if is_list else _narrowest(found), _PART_OF_LEAF)
    # Korean and Japanese join their words, as in "임대료및관리비".
    joined = "".join(word for word in words if word >= FIRST_UNSPACED)
    parts = (joined[start:end] for end in range(len(joined) + 1) for start in range(end - 1))
    return dict.fromkeys((name for part in parts for name in _called(part, kind)), _PART_OF_LEAF)


def _narrowest(names: list[str]) -> list[str]:
    """Vehicle-Fuel is not for all that a car costs, nor Purchases-Food for all shopping."""
    broader = {"shopping", *(each for name in names for each in _lineage(name) if each != name)}
    return [name for name in names if name not in broader] or names


def _called(key: str, kind: Kind) -> list[str]:
    return _names().get((kind, _stem(key)), [])


def _stem(key: str) -> str:
    return key.removesuffix("s") if len(key) > 3 else key


@cache
def _names() -> Mapping[tuple[Kind, str], list[str]]:
    names: dict[tuple[Kind, str], list[str]] = {}
    for concept in load_concepts().values():
        for key in keys_of(concept.account_names):
            names.setdefault((concept.kind, _stem(key)), []).append(concept.name)
    return names


@cache
def concept_numbers() -> Mapping[str, int]:
    return {name: number for number, name in enumerate(load_concepts())}


@cache
def kinship() -> NDArray[np.float64]:
    """Concepts by concepts: 1 for the same, about a half for siblings, and 0 for strangers."""
    numbers = concept_numbers()
    vectors = np.zeros((len(numbers), len(numbers)))
    for name, number in numbers.items():
        for broader, distance in _lineage(name).items():
            vectors[number, numbers[broader]] = _KINSHIP_A_STEP**distance
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors @ vectors.T


def are_kin(one: Concept, other: Concept) -> bool:
    """Whether both are kinds of one thing, as coffee and pizza are of dining."""
    return not _lineage(one.name).keys().isdisjoint(_lineage(other.name))


@cache
def _lineage(name: str) -> Mapping[str, float]:
    """A concept and all that are broader, each with its distance."""
    distances = {name: 0.0}
    queue = [name]
    for current in queue:
        for rank, broader in enumerate(load_concepts()[current].broader):
            distance = distances[current] + (_LATER_BROADER if rank else 1)
            if distance < distances.get(broader, distance + 1):
                distances[broader] = distance
                queue.append(broader)
    return distances
