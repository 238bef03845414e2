"""What the packs alone make of a row, in the user's accounts."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from ledgertot.model import Account, Kind, Row, Snapshot
from ledgertot.payees.names import name_of, says_refund
from ledgertot.proposers.packs.concept_accounts import AccountFit, ConceptAccounts
from ledgertot.proposers.packs.concept_matcher import Clue, ConceptMatcher, matcher_for
from ledgertot.proposers.packs.pack_files import Concept, load_concepts

# These numbers only order the evidence. The ranker's fit says what it is worth.
# For each step to a broader concept, an account's fit is multiplied by the first number, and its
# share among the accounts that fit by the second.
_FIT_A_STEP = 0.8
_PREFERENCE_A_STEP = 0.06
_SURENESS_POWER = 6
# A clue's weight, when a more telling one names another concept.
_LESSER_CLUE = 0.2
# Money from a shop is a refund on a card. In a bank account it may be wages or a payout.
_CARD_REFUND = 0.9
_BANK_REFUND = 0.5
# An instalment is partly interest, which only history or an assertion can split off.
_INSTALMENT = 0.8


class NamedAccounts(NamedTuple):
    """The accounts whose names suit a row, each with a number from 0 to 1."""

    share: dict[str, float]
    """Which of them suits the text best."""
    fit: dict[str, float]
    """How well each suits the text, whatever the others do."""
    by_category: dict[str, float]
    """Which suits the bank's category best."""


class PackEvidence(NamedTuple):
    """What the packs know of one row."""

    concepts: dict[str, float]
    accounts: NamedAccounts
    section: str
    """Where the most telling clue is listed."""
    reason: str


class PackScorer:
    """Turns a row's clues into concepts, and into the accounts that are named for them."""

    def __init__(self, snapshot: Snapshot, accounts: Mapping[str, Account]) -> None:
        self._snapshot = snapshot
        self._concepts = load_concepts()
        self._concept_accounts = ConceptAccounts(accounts.values())

    def of(self, row: Row) -> PackEvidence | None:
        found: PackEvidence | None = None
        for clue in _matcher(row).clues(row.description, row.category, row.amount > 0):
            concept, factor = self._directed(clue, row)
            if not factor:
                continue
            agrees = found is None or concept.name == next(iter(found.concepts))
            weight = clue.strength * factor * (1 if agrees else _LESSER_CLUE)
            found = found or PackEvidence(
                {}, NamedAccounts({}, {}, {}), clue.section, pack_reason(clue, concept, row)
            )
            found.concepts.setdefault(concept.name, weight)
            named, fits = found.accounts, self._fits(concept, clue, row)
            shares = named.by_category if clue.section == "category" else named.share
            for name, share in _shares(fits).items():
                shares[name] = max(shares.get(name, 0), weight * share)
            for account, sureness, distance in fits:
                fit = weight * sureness * _FIT_A_STEP**distance
                named.fit[account.name] = max(named.fit.get(account.name, 0), fit)
        return found

    def _directed(self, clue: Clue, row: Row) -> tuple[Concept, float]:
        """The concept as seen from the row's account, and how well the direction suits it."""
        concept, incoming = clue.concept, row.amount > 0
        on_card = self._snapshot.kind(row.account) is Kind.LIABILITY
        checking = self._concepts["checking"]
        if concept.kind is Kind.EXPENSE and incoming:
            if on_card or says_refund(row.description):
                return concept, _CARD_REFUND
            return concept, _BANK_REFUND if clue.section == "merchants" else 0
        if concept.kind is Kind.LIABILITY:
            if incoming and (on_card or concept.name == "credit-card"):
                return checking, 1 if on_card else 0
            if concept.name == "credit-card":
                return concept, 0 if on_card else 1
            return concept, 1 if incoming else _INSTALMENT
        if concept.kind is Kind.INCOME and on_card and concept.name != "cashback":
            return concept, 0
        if concept.name == "savings" and any(
            fit.account.name == row.account for fit in self._concept_accounts.fits(concept)
        ):
            return checking, 1
        return concept, 1

    def _fits(self, concept: Concept, clue: Clue, row: Row) -> list[AccountFit]:
        """The accounts that are named for the merchant, or else for its concept."""
        namesakes = self._concept_accounts.named(clue.key) if clue.section == "merchants" else []
        own = [AccountFit(account, 1, 0) for account in namesakes if account.kind is concept.kind]
        for fits in own, self._concept_accounts.fits(concept):
            if usable := [fit for fit in fits if _takes(fit.account, row)]:
                return usable
        return []


@lru_cache(maxsize=8192)
def concept_of(text: str, currency: str, incoming: bool, category: str = "") -> Clue | None:
    """The most telling clue in a text and a bank's category, unless they are a refund's."""
    clue = next(iter(matcher_for(text, currency).clues(text, category, incoming)), None)
    return None if clue and incoming and clue.concept.kind is Kind.EXPENSE else clue


def is_chain(text: str, currency: str | None) -> bool:
    """Whether it names a merchant that the packs list."""
    clue = concept_of(text, currency or "", False)
    return bool(clue and clue.section == "merchants")


def _shares(fits: list[AccountFit]) -> dict[str, float]:
    liking: dict[str, float] = {}
    for account, sureness, distance in fits:
        value = sureness**_SURENESS_POWER * _PREFERENCE_A_STEP**distance
        liking[account.name] = max(value, liking.get(account.name, 0))
    best = max((fit.sureness for fit in fits), default=0)
    return {name: best * value / sum(liking.values()) for name, value in liking.items()}


def _takes(account: Account, row: Row) -> bool:
    return account.name != row.account and not account.refusal(row.date, row.currency)


def _matcher(row: Row) -> ConceptMatcher:
    if row.currency and row.foreign:
        return matcher_for(row.description, row.currency, row.foreign.currency)
    return matcher_for(row.description, row.currency)


def pack_reason(clue: Clue, concept: Concept, row: Row) -> str:
    what = concept.label
    if concept.kind is Kind.EXPENSE and row.amount > 0:
        what = f"a refund of {what}"
    if clue.section == "merchants":
        return f"starter pack: {name_of(row)} is usually {what}"
    if clue.section == "code":
        return f"starter pack: merchant code {clue.key} is {what}"
    if clue.section == "category":
        return f"starter pack: the bank's category is {clue.key}"
    return f"starter pack: the wording suggests {what}"
