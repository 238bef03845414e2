"""The accounts that can take a question's rows, and finding one from a few letters."""

import re
import unicodedata
from collections.abc import Sequence

from ledgertot.ledger import is_valid_account
from ledgertot.model import Kind, Row, Snapshot
from ledgertot.model.candidate import Label
from ledgertot.model.metadata import is_placeholder
from ledgertot.proposers.fallbacks import Fallbacks
from ledgertot.support.text import fold

# How well one typed word fits an account; each kind of fit beats all those below it.
_WHOLE, _START, _INSIDE, _MISTYPED, _SCATTERED = 5, 4, 3, 2, 1
# One slip is forgiven in a word of four letters, and one more in every further four.
_LETTERS_PER_SLIP = 4
_SEPARATORS = re.compile(r"[\s:-]+")
_CAPITAL_INSIDE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Accounts:
    """The accounts that an answer may name, and the search among them."""

    def __init__(self, snapshot: Snapshot, fallbacks: Fallbacks) -> None:
        self._snapshot = snapshot
        self._fallbacks = fallbacks
        self._uses = snapshot.index.activity
        self._words: dict[str, list[str]] = {}

    def is_placeholder(self, label: Label) -> bool:
        own = self._fallbacks.placeholder
        return any(name == own or is_placeholder(name) for name in label.accounts)

    def is_in_transit(self, label: Label) -> bool:
        return self._fallbacks.transit in label.accounts

    def hold_money(self, names: Sequence[str]) -> bool:
        return all(map(self._snapshot.holds_money, names))

    def is_new(self, name: str) -> bool:
        return name not in self._snapshot.accounts

    def refusal(self, name: str, rows: Sequence[Row]) -> str:
        """Why the rows cannot go to this account; empty if they can."""
        account = self._snapshot.accounts.get(name)
        if account is None:
            return "" if is_valid_account(name, self._snapshot) else self._misspelling(name)
        for row in rows:
            currencies = {row.currency, row.foreign.currency if row.foreign else None}
            if name == row.account:
                return f"{name} is this row's own account."
            if row.date < account.usable_from:
                return f"{name} is not open until {account.opened}."
            if not account.is_open(row.date):
                return f"{name} was closed on {account.closed}."
            if account.currencies and currencies.isdisjoint(account.currencies):
                return f"{name} takes only {', '.join(account.currencies)}."
        return ""

    def _misspelling(self, name: str) -> str:
        root, _, rest = name.partition(":")
        # Hangul and Chinese have no capitals, so this rule surprises those who write them.
        if is_valid_account(numbered := f"{root}:1{rest}", self._snapshot) and rest:
            return (
                f'Beancount wants a capital or a digit after "{root}:". '
                f"Try {numbered}, or put it under another account."
            )
        example = f"{self._snapshot.roots[Kind.EXPENSE]}:Home:Garden-Tools"
        return f"That is no account name. Use letters, digits and hyphens, as in {example}."

    def search(self, query: str, rows: Sequence[Row], opened: Sequence[str] = ()) -> list[str]:
        """Best fit first, and then the most used. `opened` has accounts of earlier answers."""
        typed = _words(query)
        ranks = {}
        for name in dict.fromkeys([*self._snapshot.accounts, *opened]):
            if name not in self._words:
                self._words[name] = [*_words(name), *_words(_CAPITAL_INSIDE.sub(" ", name))]
            fits = [_fit(word, self._words[name], name) for word in typed]
            if all(fits) and (name in opened or not self.refusal(name, rows)):
                is_leaf = any(word in _plain(name.rpartition(":")[2]) for word in typed)
                is_exact = typed == _words(name)
                ranks[name] = (not is_exact, -sum(fits), not is_leaf, -self._uses[name], name)
        return sorted(ranks, key=ranks.__getitem__)

    def spelled(self, text: str, rows: Sequence[Row], opened: Sequence[str] = ()) -> str:
        """The account that a text stands for: "pet food" may be ``Expenses:Pet-Food``.

        Parents keep the ledger's spelling, so that case alone never makes a second account.
        """
        typed = unicodedata.normalize("NFC", text).split(":")
        parts = ["-".join(w[0].upper() + w[1:] for w in part.split()) for part in typed]
        parts = [part for part in parts if part]
        roots = self._snapshot.roots
        known = {fold(root): root for root in roots.values()}
        for name in (*opened, *self._snapshot.accounts):
            names = name.split(":")
            parents = (":".join(names[: end + 1]) for end in range(len(names)))
            known.update((fold(parent), parent) for parent in parents)
        if parts and fold(parts[0]) not in known:
            parts.insert(0, roots[Kind.INCOME if rows[0].amount > 0 else Kind.EXPENSE])
        name = ""
        for part in parts:
            name = f"{name}:{part}" if name else part
            name = known.get(fold(name), name)
        return name


def _plain(text: str) -> str:
    """Without accents, and with Hangul as letters, so that a half-typed syllable fits."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", fold(text)))


def _words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(_plain(text)) if word]


def _fit(typed: str, words: Sequence[str], name: str) -> int:
    from rapidfuzz.distance import OSA

    if typed in words:
        return _WHOLE
    if any(word.startswith(typed) for word in words):
        return _START
    if any(typed in word for word in words):
        return _INSIDE
    slips = len(typed) // _LETTERS_PER_SLIP
    starts = (word[: len(typed) + more] for word in words for more in (-1, 0, 1))
    if slips and any(OSA.distance(typed, start) <= slips for start in starts):
        return _MISTYPED
    # Letters that are strewn over the root as well would fit nearly every account.
    letters = iter(_plain(name.partition(":")[2]))
    is_abbreviation = any(word[0] == typed[0] for word in words)
    return _SCATTERED if is_abbreviation and all(letter in letters for letter in typed) else 0
