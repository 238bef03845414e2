"""Whether a positive amount is money in, when no cell says so."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from ledgertot.statements import vocabulary
from ledgertot.statements.readings import Choices
from ledgertot.statements.table.grid import SAMPLE
from ledgertot.support.errors import Question

_MEANINGS = {
    "keep": "positive amounts are money in",
    "flip": "positive amounts are money out",
    "by-text": "rows that say refund, repayment or the like are money in, and the rest money out",
}
# One positive row that sounds like spending may be a refund. Several show that the file writes
# spending as positive.
_TELLING_ROWS = 2
# A bank account's export can be all deposits when it is this short.
_SHORT_ROWS = 3
# Enough of a row's text to recognise it by in a question.
_QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class SignClues:
    """What a table's layout says about the kind of account, and so about its signs."""

    is_plain: bool = False
    """A date, text and an amount, as people and programs write them: signed like the ledger."""
    is_card: bool = False
    lists_charges: bool = False
    """The amount's own header says "spent"."""
    is_bank: bool = False
    has_plus_signs: bool = False
    has_decimal_comma: bool = False
    is_east_asian: bool = False
    has_unknown_codes: bool = False
    """A column of letters that may be directions."""
    is_net: bool = False
    """Positive amounts are another column's less a fee, which only money that arrives is."""
    balance_factor: int = 0
    """1 or -1 when a running balance moves with or against the amounts."""


class _SignVotes:
    """Counts the rows whose words, such as "salary", agree or disagree with their sign."""

    def __init__(self, values: Sequence[Decimal], texts: Sequence[str]) -> None:
        self.positive = sum(value > 0 for value in values)
        self.negative = sum(value < 0 for value in values)
        self.keep = self.flip = self.repaid_negative = self.repaid_positive = self.silent = 0
        for value, text in zip(values[:SAMPLE], texts, strict=False):
            flows = vocabulary.cells("flow").within(text)
            if "repayment" in flows:
                self.repaid_negative += value < 0
                self.repaid_positive += value > 0
            elif len(flows) == 1 and value:
                agrees = (value > 0) == ("in" in flows)
                self.keep += agrees
                self.flip += not agrees
            else:
                self.silent += 1
        self.for_keep = self.keep + self.repaid_positive
        self.for_flip = self.flip + self.repaid_negative
        self.negatives_repay = 0 < min(self.negative, SAMPLE) <= 2 * self.repaid_negative


def choose_sign(
    values: Sequence[Decimal], texts: Sequence[str], clues: SignClues, choices: Choices
) -> str:
    """A value of ``--sign``. `texts` are those of the first rows."""
    if choices.options.sign:
        return choices.options.sign
    if not any(values):
        return "keep"
    votes = _SignVotes(values, texts)
    if clues.balance_factor and (proved := _proved(votes, clues)):
        choices.if_in_debt = sign_question(values, texts, choices, taken=proved)
        return proved
    signs = ["keep", "flip"]
    is_mixed = votes.flip or (clues.is_card and votes.silent)
    if not votes.negative and votes.for_keep and is_mixed and not clues.is_plain:
        signs.append("by-text")
        default = None if votes.silent or len(values) > SAMPLE else "by-text"
    else:
        default = _default(votes, clues)
    options = [(sign, _MEANINGS[sign]) for sign in signs]
    return choices.choose("--sign", _about_first_row(values, texts), options, default)


def sign_question(
    values: Sequence[Decimal], texts: Sequence[str], choices: Choices, *, taken: str
) -> Question:
    """Whether the sign is the one `taken` from the running balance, or the other."""
    both = [(sign, _MEANINGS[sign]) for sign in dict.fromkeys((taken, "keep", "flip"))]
    return Question(choices.name, _about_first_row(values, texts), "--sign", both)


def _about_first_row(values: Sequence[Decimal], texts: Sequence[str]) -> str:
    value, text = next((v, t) for v, t in zip(values, [*texts, ""], strict=False) if v or not t)
    quoted = text[:_QUOTED_CHARACTERS].strip() or "the first row"
    return f"Is {value:f} ({quoted}) money in or out?"


def signed_by_text(values: Sequence[Decimal], texts: Sequence[str]) -> list[Decimal]:
    """Make refunds, repayments and other income positive, and every other row negative."""
    flows = map(vocabulary.cells("flow").within, texts)
    return [
        abs(value) if found & {"in", "repayment"} else -abs(value)
        for value, found in zip(values, flows, strict=True)
    ]


def _proved(votes: _SignVotes, clues: SignClues) -> str | None:
    """The sign that the running balance proves, or None.

    A balance proves it only if it is money held; a card's balance may count what is owed.
    """
    mostly_positive = votes.positive > votes.negative
    if clues.balance_factor < 0:
        return "flip" if mostly_positive and votes.for_keep <= votes.for_flip else None
    may_be_debt = (clues.is_card and not clues.is_bank) or votes.negatives_repay
    looks_flipped = votes.flip >= _TELLING_ROWS and not votes.for_keep
    if mostly_positive and (may_be_debt or looks_flipped) and votes.for_keep <= votes.for_flip:
        return None
    return "keep"


def _default(votes: _SignVotes, clues: SignClues) -> str | None:
    """The sign that is safe to assume, or None if the user must be asked."""
    if clues.lists_charges and not clues.is_bank:
        return "flip" if votes.positive >= votes.negative else None
    if clues.is_net:
        return "keep"
    is_card = clues.is_card and not clues.is_bank
    unopposed = votes.for_flip if not votes.for_keep else 0
    if clues.is_plain:
        is_card_like = votes.flip > _TELLING_ROWS or votes.negatives_repay
        return (
            "flip"
            if unopposed and is_card_like and votes.positive >= 2 * votes.negative
            else "keep"
        )
    if votes.negative > votes.positive:
        if is_card and votes.negatives_repay and unopposed and votes.positive:
            return "flip"
        return None if unopposed and votes.flip >= _TELLING_ROWS else "keep"
    if votes.for_flip > 2 * votes.for_keep:
        is_telling = is_card or votes.for_flip >= _TELLING_ROWS
        if not clues.is_bank and (is_telling or (votes.negatives_repay and votes.positive > 1)):
            return "flip"
        return "keep" if clues.is_bank and votes.negative and votes.for_flip == 1 else None
    if votes.for_keep > votes.for_flip and (votes.negative or votes.for_keep >= votes.silent):
        return "keep"
    return _without_words(votes, clues, is_card=is_card)


def _without_words(votes: _SignVotes, clues: SignClues, *, is_card: bool) -> str | None:
    """The same where most amounts are positive, and the rows' words do not say what that means."""
    if is_card:
        # A card's only positive row may be a repayment, so one row is not enough, except in East
        # Asia, where all cards write charges as positive.
        chance = 0 if clues.is_east_asian else 1
        is_clear = votes.positive > max(votes.negative, chance) and not clues.has_plus_signs
        return "flip" if is_clear and not clues.balance_factor else None
    if clues.has_plus_signs:
        return "keep"
    if votes.negative:
        is_usual = votes.positive <= votes.negative * (3 if clues.has_decimal_comma else 1)
        return "keep" if clues.is_bank or is_usual else None
    is_short = votes.positive <= _SHORT_ROWS and not clues.has_unknown_codes
    return "keep" if clues.is_bank and is_short else None
