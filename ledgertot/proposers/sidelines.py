"""Asks for a review where a known merchant's row names another line of business.

"SAFEWAY FUEL" has the payee of fifty entries for groceries, and is still no groceries. Nor is a
payment to "TESCO BANK", or one by Zelle to Sarah McDonald. And what goes to a person is no
transfer to savings, although it has the usual amount of one.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import filterfalse

from ledgertot.model import Entry, Kind, Ranking, Row, Snapshot, Suggestion
from ledgertot.model.metadata import bank_text
from ledgertot.payees.bank_noise import BETWEEN_PEOPLE, PAYMENT_WORDS, PHONE, SHOPS_BANK, TO_ANYONE
from ledgertot.payees.names import (
    SHORTEST_PARTIAL_NAME,
    alike_names,
    clean_name,
    kept_text,
    name_of,
    says_transfer,
    search_text,
    squash,
)
from ledgertot.payees.wording import MONTHS
from ledgertot.proposers.history.texts import account_words
from ledgertot.proposers.packs.concept_accounts import AccountFit, ConceptAccounts, are_kin
from ledgertot.proposers.packs.concept_matcher import Clue
from ledgertot.proposers.packs.phrases import FIRST_UNSPACED
from ledgertot.proposers.packs.scorer import concept_of, is_chain, pack_reason

# A shop's cash machine is named before it.
_BESIDE_NAME = re.compile(r"^lnk\b", re.IGNORECASE)
# A person whom no transfer has named before is no likelier to be the user than somebody else.
_AS_OWN_TRANSFER = 0.5
# So many phone numbers in one account are customers or members, and a new one is another.
_CUSTOMERS = 6


class Sidelines:
    """Flags such rows, and gives those that the packs know by name their trade's account."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._notes = cache(self._find_notes)
        self._purposes = cache(self._find_purposes)

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [self._checked(*pair) for pair in zip(rows, so_far, strict=True)]

    def _checked(self, row: Row, ranking: Ranking) -> Ranking:
        best = next(iter(ranking.suggestions), None)
        if not (best and best.like):
            return ranking
        if word := self._other_purpose(row, best):
            return ranking.doubted(f"it says {word}")
        if PHONE.fullmatch(name := name_of(row)):
            known = {n for e in best.like for n in PHONE.findall(f"{e.text} {kept_text(e)}")}
            is_known = name in known or len(known) >= _CUSTOMERS
            return ranking if is_known else ranking.doubted("none of those has its number")
        return self._by_new_words(row, ranking, best)

    def _other_purpose(self, row: Row, best: Suggestion) -> str:
        """A new word in a person's note that names another account, as "donation" on dues does."""
        if not BETWEEN_PEOPLE.search(row.description):
            return ""
        said = search_text(f"{row.description} {row.memo}").split()
        usual = _stems(" ".join(best.accounts)).union(*map(self._notes, best.accounts))
        if usual & _stems(" ".join(said)):
            return ""
        others = (
            self._purposes(self._snapshot.kind(best.accounts[0])) - usual - _stems(name_of(row))
        )
        note = [word for word in said if word.removesuffix("s") in others]
        return next(iter(new_words(note, best.like)), "")

    def _find_purposes(self, kind: Kind | None) -> set[str]:
        """The accounts' names, and the notes of one kind: a tenant's "rent" is not the user's."""
        snapshot = self._snapshot
        names = [name for name in snapshot.accounts if not snapshot.holds_money(name)]
        notes = (self._notes(name) for name in names if snapshot.kind(name) is kind)
        leaves = _stems(" ".join(name.rpartition(":")[2] for name in names))
        return leaves.union(*notes) - PAYMENT_WORDS

    def _find_notes(self, account: str) -> set[str]:
        """The one-word narrations that an account has had more than once."""
        entries = (each.entry for each in self._snapshot.index.postings(account))
        counts = Counter(entry.narration.lower() for entry in entries if entry.payee)
        notes = {note for note, count in counts.items() if count > 1 and " " not in note} - MONTHS
        return _stems(" ".join(filterfalse(TO_ANYONE.search, notes))) - PAYMENT_WORDS

    def _by_new_words(self, row: Row, ranking: Ranking, best: Suggestion) -> Ranking:
        """The words that the payee's entries lack may be a person's, a lender's or a trade's."""
        kinds = {self._snapshot.kind(name) for name in best.accounts}
        way = (TO_ANYONE if Kind.ASSET in kinds else BETWEEN_PEOPLE).search(row.description)
        if kinds != {Kind.EXPENSE} and not way:
            return self._by_own_account(row, ranking, best)
        name = search_text(_trading_name(row)).split()
        beside = (word.lower() for word in _BESIDE_NAME.findall(row.description))
        words = list(dict.fromkeys([*name, *beside]))
        if not (new := new_words(words, best.like)):
            return ranking
        if new != words and (known := _full_name(best.like, row)):
            return ranking.doubted(f"those were with {known}")
        if way and Kind.ASSET in kinds:
            # Only its amount is like the user's own transfers.
            if new != words:
                return ranking
            return ranking.at_most(_AS_OWN_TRANSFER).doubted(f"it says {way[0].lower()}")
        if way and is_chain(best.like[0].text, row.currency):
            return ranking.doubted(f"it says {way[0].lower()}")
        # One family's members share a surname.
        if way and set(name[:2]) & set(new) and _are_to_people(best.like):
            return ranking.doubted("those were with someone else")
        if new == words or kinds != {Kind.EXPENSE}:
            return ranking
        lending = (word.lower() for word in SHOPS_BANK.findall(row.description))
        if word := next((word for word in lending if word in new and word in name), ""):
            return ranking.doubted(f"it says {word}")
        if not (clue := self._other_trade(row, best, new)):
            return ranking
        return self._by_name(row, ranking, clue) or ranking.doubted(f"it says {clue.concept.label}")

    def _by_own_account(self, row: Row, ranking: Ranking, best: Suggestion) -> Ranking:
        """A transfer "from SAV" is no friend's repayment, although it has the amount of one."""
        debt = Kind.ASSET if row.amount > 0 else Kind.LIABILITY
        is_repayment = all(self._snapshot.kind(name) is debt for name in best.accounts)
        if not (is_repayment and says_transfer(row.description)):
            return ranking
        clue = concept_of(row.description, row.currency or "", row.amount > 0)
        words = search_text(name_of(row)).split()
        if not (clue and clue.concept.kind is Kind.ASSET and new_words(words, best.like) == words):
            return ranking
        named = {fit.account.name for fit in self._accounts.fits(clue.concept)} - {row.account}
        if not named.isdisjoint(best.accounts) or not any(map(self._snapshot.index.is_used, named)):
            return ranking
        return ranking.at_most(_AS_OWN_TRANSFER).doubted(f"it says {clue.concept.label}")

    def _by_name(self, row: Row, ranking: Ranking, clue: Clue) -> Ranking | None:
        """Only a listed merchant counts, or a cash machine's whole sum. A word is often wrong."""
        counts = row.amount % 1 == 0 if clue.concept.name == "cash" else clue.section != "words"
        if not counts:
            return None
        fits = self._accounts.fits(clue.concept)
        usable = _nearest([f for f in fits if not f.account.refusal(row.date, row.currency)])
        if len(usable) != 1:
            return None
        chance = clue.strength * usable[0].sureness
        why = pack_reason(clue, clue.concept, row)
        own = Suggestion((usable[0].account.name,), chance, why, "pack", needs_review=True)
        return ranking.promote(Ranking((own,)), 1 - chance) if chance > 1 / 2 else None

    def _other_trade(self, row: Row, best: Suggestion, new: Sequence[str]) -> Clue | None:
        currency = row.currency or ""
        # "Uber Eats" is a merchant of its own, and "Safeway Fuel" only has a telling word.
        clue = concept_of(row.description, currency, False)
        if not (clue and any(squash(word) in clue.key for word in new)):
            clue = concept_of(" ".join(new), currency, False)
            clue = clue and replace(clue, section="words")
        if not clue or not (clue.concept.kind is Kind.EXPENSE or clue.concept.name == "cash"):
            return None
        # The shop's own trade tells where the accounts' names do not.
        usual = concept_of(best.like[0].payee or best.like[0].text, currency, False)
        if usual and usual.concept == clue.concept:
            return None
        fitting = {fit.account.name for fit in _nearest(self._accounts.fits(clue.concept))}
        is_other = bool(fitting) or bool(usual and not are_kin(usual.concept, clue.concept))
        return clue if is_other and fitting.isdisjoint(best.accounts) else None

    @cached_property
    def _accounts(self) -> ConceptAccounts:
        return ConceptAccounts(self._snapshot.accounts.values())


def _trading_name(row: Row) -> str:
    """A bank may tidy the payee to "Tesco", and keep "TESCO PETROL" for the text."""
    tidy, raw = name_of(row), clean_name(row.description.removeprefix(row.payee))
    return max(tidy, raw, key=len) if alike_names(tidy, raw) else tidy


def _are_to_people(like: Sequence[Entry]) -> bool:
    """Whether the bank's own words for them are known, and so is that they went to a person."""
    return any(BETWEEN_PEOPLE.search(kept_text(entry) or entry.narration) for entry in like)


def _stems(names: str) -> set[str]:
    words = account_words(names).split()
    return {word.removesuffix("s") for word in words if len(word) >= SHORTEST_PARTIAL_NAME}


def _nearest(fits: Sequence[AccountFit]) -> list[AccountFit]:
    least = min((fit.distance for fit in fits), default=0)
    return [fit for fit in fits if fit.distance == least]


def _full_name(like: Sequence[Entry], row: Row) -> str:
    """What the bank has always called a payee who is typed by a first name, as "Maria" is."""
    names = {clean_name(text) for text in map(kept_text, like) if text}
    payee = like[0].payee
    if len(names) != 1 or len(payee.split()) != 1 or is_chain(payee, row.currency):
        return ""
    name = names.pop()
    first, surname = name.partition(" ")[0], name.rpartition(" ")[2]
    is_shortened = squash(first) == squash(payee) != squash(surname)
    is_another = squash(surname) not in squash(row.description)
    return name if is_shortened and is_another and not alike_names(name, name_of(row)) else ""


def new_words(words: list[str], like: Sequence[Entry]) -> list[str]:
    """Those that neither the user nor the bank has had in any of the entries."""
    for entry in like:
        said = " ".join([entry.text, *(bank_text(entry, p) for p in entry.postings)])
        known = search_text(said).split()
        if not (words := [rest for word in words if (rest := _without(word, known))]):
            break
    return words


def _without(word: str, known: Sequence[str]) -> str:
    """What is new in a word. Korean and Japanese join a shop's trade to its name."""
    joined = (each for each in known if each in word and max(each) >= FIRST_UNSPACED)
    return "" if word in known else word.replace(max(joined, key=len, default=""), "")
