"""Asks for a review where a known merchant's row names another line of business.

"SAFEWAY FUEL" has the payee of fifty entries for groceries, and is still no groceries. Nor is a
payment to "TESCO BANK", or one by Zelle to Sarah McDonald. And what goes to a person is no
transfer to savings, although it has the usual amount of one.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from ledgertot.model import Kind, Ranking, Row, Snapshot, Suggestion
from ledgertot.model.metadata import bank_text
from ledgertot.payees.names import name_of, search_text
from ledgertot.proposers.packs.concept_accounts import ConceptAccounts, are_kin
from ledgertot.proposers.packs.phrases import FIRST_UNSPACED
from ledgertot.proposers.packs.scorer import concept_of

# Shops lend money and issue cards under their own names. "Card 4471" is only how a row was paid.
_LENDING = re.compile(
    r"\b(?:bank|loan|mortgage|financ(?:e|ial)|card(?!\W*(?:x|\d|ending|no\b)))\b", re.IGNORECASE
)
_TO_A_PERSON = re.compile(r"\b(?:zelle|venmo|cash ?app|faster payment|bizum)", re.IGNORECASE)


class Sidelines:
    """Flags such rows, and gives those that the packs know by name their trade's account."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [self._checked(row, ranking) for row, ranking in zip(rows, so_far, strict=True)]

    def _checked(self, row: Row, ranking: Ranking) -> Ranking:
        best = next(iter(ranking.suggestions), None)
        if not (best and best.like and (other := self._other_business(row, best))):
            return ranking
        return self._by_name(row, ranking, other) or ranking.doubted(f"it says {other}")

    def _by_name(self, row: Row, ranking: Ranking, trade: str) -> Ranking | None:
        """Only a merchant that the packs list counts. A mere word is wrong as often as not."""
        clue = concept_of(row.description, row.currency or "", False)
        if not clue or clue.section != "merchants" or clue.concept.label != trade:
            return None
        fits = (fit for fit in self._accounts.fits(clue.concept) if not fit.distance)
        usable = [fit for fit in fits if not fit.account.refusal(row.date, row.currency)]
        if len(usable) != 1:
            return None
        chance = clue.strength * usable[0].sureness
        why = f"starter pack: {name_of(row)} is usually {trade}"
        own = Suggestion((usable[0].account.name,), chance, why, "pack", needs_review=True)
        return ranking.promote(Ranking((own,)), 1 - chance) if chance > 1 / 2 else None

    def _other_business(self, row: Row, best: Suggestion) -> str:
        """What the name's new words suggest: a lender, a person, or another account's trade."""
        kinds = {self._snapshot.kind(name) for name in best.accounts}
        way = _TO_A_PERSON.search(row.description)
        if kinds != {Kind.EXPENSE} and not (way and kinds == {Kind.ASSET}):
            return ""
        new = words = search_text(name_of(row)).split()
        for entry in best.like:
            said = " ".join([entry.text, *(bank_text(entry, p) for p in entry.postings)])
            known = search_text(said).split()
            if not (new := [rest for word in new if (rest := _without(word, known))]):
                return ""
        if way and Kind.ASSET in kinds:
            # Only its amount is like the user's own transfers.
            return way[0].lower() if new == words else ""
        if way and _is_chain(best.like[0].text, row):
            return way[0].lower()
        if new == words:
            return ""
        lending = (word.lower() for word in _LENDING.findall(row.description))
        if word := next((word for word in lending if word in new), ""):
            return word
        clue = concept_of(" ".join(new), row.currency or "", False)
        if not clue or clue.concept.kind is not Kind.EXPENSE:
            return ""
        # The shop's own trade tells where the accounts' names do not.
        usual = concept_of(best.like[0].payee or best.like[0].text, row.currency or "", False)
        if usual and usual.concept == clue.concept:
            return ""
        fitting = {fit.account.name for fit in self._accounts.fits(clue.concept)}
        is_other = bool(fitting) or bool(usual and not are_kin(usual.concept, clue.concept))
        return clue.concept.label if is_other and fitting.isdisjoint(best.accounts) else ""

    @cached_property
    def _accounts(self) -> ConceptAccounts:
        return ConceptAccounts(self._snapshot.accounts.values())


def _without(word: str, known: Sequence[str]) -> str:
    """What is new in a word. Korean and Japanese join a shop's trade to its name."""
    joined = (each for each in known if each in word and max(each) >= FIRST_UNSPACED)
    return "" if word in known else word.replace(max(joined, key=len, default=""), "")


def _is_chain(payee: str, row: Row) -> bool:
    clue = concept_of(payee, row.currency or "", False)
    return bool(clue and clue.section == "merchants")
