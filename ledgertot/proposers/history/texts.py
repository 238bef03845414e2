"""Finds the texts that are most like a row's, by TF-IDF over runs of characters."""

import re
import zlib
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ledgertot.payees.names import search_text
from ledgertot.proposers.history.arrays import Floats, Ints, run_starts, spans, sums

_NUMBER = re.compile(r"\d{3,}")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

# From here on a character is a syllable or a word (Chinese, Japanese, Korean), so two say a lot.
_FIRST_WIDE = 0x2E80
_HASH_BITS = 31
_MIX = np.uint64(0x9E3779B97F4A7C15)
# A run that more texts share says little, so it brings in only the newest of them.
_MAX_POSTINGS = 200
# How many texts of a query get an exact score after the rough one.
_SHORTLIST = 48
# So many texts with a run show where such texts are booked.
_HOLDERS = 40
NUMBERS_KEPT = 3
NUMBER_RANGE = 2**32


@lru_cache(maxsize=8192)
def account_words(account: str) -> str:
    """An account's name as words to search for: "EatingOut" gives "eating out"."""
    return search_text(_CAMEL_HUMP.sub(" ", account))


def numbers(text: str) -> list[int]:
    """Hashes of a text's first numbers, padded with 0. One may be an account's or a contract's."""
    found = [zlib.crc32(number.encode()) for number in _NUMBER.findall(text)[:NUMBERS_KEPT]]
    return found + [0] * (NUMBERS_KEPT - len(found))


class Grams(NamedTuple):
    """The distinct hashed runs of characters in some texts, text by text."""

    gram: Ints
    offsets: Ints
    """Text `i` has `gram[offsets[i]:offsets[i + 1]]`."""

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def owner(self) -> Ints:
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.offsets))

    def first(self, count: int) -> "Grams":
        return Grams(self.gram[: self.offsets[count]], self.offsets[: count + 1])


def grams(texts: Sequence[str]) -> Grams:
    """Each text's runs of three and four characters, and of two in Chinese, Japanese and Korean."""
    step = 4096  # Bounds the temporary arrays.
    parts = [_grams(texts[at : at + step]) for at in range(0, max(len(texts), 1), step)]
    lengths = np.concatenate([[0], *(length for _, length in parts)])
    return Grams(np.concatenate([gram for gram, _ in parts]), np.cumsum(lengths))


def _grams(texts: Sequence[str]) -> tuple[Ints, Ints]:
    joined = "".join(f" {text} \0" for text in texts) + "\0\0\0"
    code = np.frombuffer(joined.encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    owner = np.repeat(np.arange(len(texts)), [len(text) + 3 for text in texts])
    count = len(owner)
    rolling, whole, keys = code[:count] * _MIX, code[:count] != 0, []
    for length in (2, 3, 4):
        last = code[length - 1 : length - 1 + count]
        rolling = (rolling + last) * _MIX
        whole &= last != 0
        wanted = whole if length > 2 else (code[:count] >= _FIRST_WIDE) & (last >= _FIRST_WIDE)
        hashed = (rolling[wanted] >> np.uint64(64 - _HASH_BITS)).astype(np.int64)
        keys.append(owner[wanted] << _HASH_BITS | hashed)
    ordered = np.sort(np.concatenate(keys))
    distinct = ordered[run_starts(ordered)]
    lengths = np.bincount(distinct >> _HASH_BITS, minlength=len(texts))
    return (distinct & ((1 << _HASH_BITS) - 1)).astype(np.int32), lengths


class TextMatches(NamedTuple):
    """Pairs of a query and an indexed text, query by query."""

    query: Ints
    text: Ints
    cosine: Floats
    covered: Floats
    """How much of the indexed text is in the query."""
    covering: Floats
    """How much of the query is in the indexed text, as when the bank cut a name short."""


class TextIndex:
    """An inverted index from runs of characters to the texts that hold them."""

    def __init__(self, texts: Grams, of_banks: Collection[int] = ()) -> None:
        """`of_banks` has the numbers of the texts that a bank wrote, if others were typed."""
        self._offsets = texts.offsets
        keys = texts.gram.astype(np.int64)
        keys <<= 32
        keys |= np.arange(len(keys), dtype=np.uint32)
        keys.sort()
        order = keys.astype(np.uint32)
        keys >>= 32
        starts = run_starts(keys)
        # A last run that no text has stands for all those that are unknown.
        self._vocabulary = np.append(keys[starts], 1 << _HASH_BITS)
        del keys
        self._counts = np.append(np.diff(starts, append=len(order)), 0)
        self._ends = np.cumsum(self._counts)
        self._runs = np.empty(len(order), np.int32)
        self._runs[order] = np.repeat(np.arange(len(self._counts), dtype=np.int32), self._counts)
        owner = texts.owner
        # A bank's set phrases are rare among years of typed entries, and still tell nothing.
        is_banks = np.isin(np.arange(texts.size), list(of_banks))
        again = np.bincount(self._runs[is_banks[owner]], minlength=len(self._counts)) - 1
        share = np.maximum((self._counts + 1) / (texts.size + 2), again / (is_banks.sum() + 2))
        # The squared inverse document frequency, which is a shared run's part of a dot product.
        self._weights = (0.5 - np.log(share)) ** 2
        self._mass = sums(owner, self._weights[self._runs], texts.size)
        self._postings = owner[order]

    def search(self, queries: Grams, limit: int) -> TextMatches:
        """The `limit` nearest texts of each query, nearest first."""
        runs = self._runs_of(queries)
        query_mass = sums(queries.owner, self._weights[runs], queries.size)
        scratch = np.zeros(len(self._vocabulary))
        texts: list[Ints] = [np.zeros(0, np.int64)]
        overlaps: list[Floats] = [np.zeros(0)]
        for start, end in pairwise(queries.offsets.tolist()):
            own = runs[start:end]
            found, overlap = self._shortlist(own, max(limit, _SHORTLIST))
            if self._counts[own].max(initial=0) > _MAX_POSTINGS:
                scratch[own] = self._weights[own]
                starts = self._offsets[found]
                at, owner = spans(starts, self._offsets[found + 1] - starts)
                overlap = sums(owner, scratch[self._runs[at]], len(found))
                scratch[own] = 0
            best = np.lexsort((-found, -overlap / np.sqrt(self._mass[found])))[:limit]
            texts.append(found[best])
            overlaps.append(overlap[best])
        asker = np.repeat(np.arange(queries.size), [len(found) for found in texts[1:]])
        text, shared = np.concatenate(texts), np.concatenate(overlaps)
        covered, covering = shared / self._mass[text], shared / query_mass[asker]
        return TextMatches(asker, text, np.sqrt(covered * covering), covered, covering)

    def holders(self, queries: Grams) -> tuple[Ints, Ints]:
        """The newest texts that have each of the queries' runs, and where in `queries` that is."""
        return self._newest_with(self._runs_of(queries), _HOLDERS)

    def _newest_with(self, runs: Ints, most: int) -> tuple[Ints, Ints]:
        lengths = np.minimum(self._counts[runs], most)
        at, run = spans(self._ends[runs] - lengths, lengths)
        return self._postings[at], run

    def _runs_of(self, queries: Grams) -> Ints:
        runs = np.searchsorted(self._vocabulary, queries.gram)
        runs[self._vocabulary[runs] != queries.gram] = len(self._vocabulary) - 1
        return runs

    def _shortlist(self, runs: Ints, limit: int) -> tuple[Ints, Floats]:
        """Promising texts and their overlaps, in which very common runs may be missing."""
        texts, run = self._newest_with(runs, _MAX_POSTINGS)
        overlap = sums(texts, self._weights[runs][run], 0)
        found = np.flatnonzero(overlap > 0)
        if len(found) > limit:
            score = overlap[found] / np.sqrt(self._mass[found])
            found = found[score >= np.partition(score, -limit)[-limit]][-2 * limit :]
        return found, overlap[found]
