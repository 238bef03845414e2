"""What proposers say of a row: a probability for each way to book its other side."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from ledgertot.model.entries import Entry

# No account is ever less likely than this, so that an assertion can reach any of them.
PROBABILITY_FLOOR = 1e-4
# An account with no evidence for it gets this share of what the proposers left unassigned.
_UNASSIGNED_SHARE = 0.02


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A proposer's idea of a row's other side."""

    accounts: tuple[str, ...]
    """One account, or the accounts of a split."""
    probability: float
    reason: str
    source: str
    """``history``, ``pack``, ``refund``, ``placeholder``, ``model``, ``rule`` or ``user``."""
    like: tuple[Entry, ...] = ()
    """The earlier entries with these accounts that are most like the row, newest first."""
    amounts: tuple[Decimal, ...] | None = None
    """Each account's posting, when the proposer knows the parts of a split."""
    needs_review: bool = False
    """Whether a person must look at it however probable it is."""
    items: tuple[str, ...] = ()
    """What each of the `amounts` paid for, when the split is an order's."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """A row's calibrated probabilities. What they leave of 1 is "none of these"."""

    suggestions: tuple[Suggestion, ...] = ()
    """Best first."""
    others: Mapping[str, float] = field(default_factory=dict)
    """The probability of single accounts that are too unlikely to suggest."""

    def probability(self, account: str) -> float:
        """The probability that the row belongs in this one account; never zero."""
        for suggestion in self.suggestions:
            if suggestion.accounts == (account,):
                return max(suggestion.probability, PROBABILITY_FLOOR)
        unassigned = 1 - sum(suggestion.probability for suggestion in self.suggestions)
        guess = 0.0 if self.others else unassigned * _UNASSIGNED_SHARE
        return max(self.others.get(account, guess), PROBABILITY_FLOOR)

    def doubted(self, why: str) -> "Ranking":
        """With the same probabilities, and a flag on the best suggestion."""
        best, *others = self.suggestions
        best = replace(best, reason=f"{best.reason}; but {why}", needs_review=True)
        return replace(self, suggestions=(best, *others))

    def at_most(self, probability: float) -> "Ranking":
        """With the best suggestion no likelier than this. The others share what it loses."""
        best = self.suggestions[0]
        if best.probability <= probability:
            return self
        scale = (1 - probability) / max(1 - best.probability, PROBABILITY_FLOOR)
        return self.promote(Ranking((replace(best, probability=probability),)), scale)

    def promote(self, raised: "Ranking", scale: float) -> "Ranking":
        """Give some bookings a new probability, and multiply all the others by `scale`.

        The bookings of `raised` replace those with the same accounts, and come first among equals.
        """
        taken = {each.accounts for each in raised.suggestions} | {(name,) for name in raised.others}
        shrunk = (
            replace(each, probability=each.probability * scale)
            for each in self.suggestions
            if each.accounts not in taken
        )
        suggestions = sorted([*raised.suggestions, *shrunk], key=lambda each: -each.probability)
        others = {name: p * scale for name, p in self.others.items() if (name,) not in taken}
        return Ranking(tuple(suggestions), {**others, **raised.others})
