"""Whether two texts are about one transaction."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from ledgertot.model import Entry
from ledgertot.payees.bank_noise import BETWEEN_PEOPLE
from ledgertot.payees.names import clean_name, merchant_key, names_merchant, search_text, squash
from ledgertot.statements.payment_words import CHEQUE_WORDS, name_one_wallet, text_means
from ledgertot.support.text import fold

# Two formats of one row share most of a name; two rows of one bank differ in numbers only.
_SHARED_NAME = 0.7
_SAME_STYLE = 0.88
# Shorter names begin too many others. Past the length compared come only terms and references.
_SHORTEST_NAME, _COMPARED = 4, 120
_NUMBERED = re.compile(r"\w*\d\w*")
# Shorter numbers are dates, times and the last digits of a card, which may have been replaced.
REFERENCE = re.compile(r"\d{9,}")
_DATE = re.compile(r"\d+[-/.]\d[-/.\d]*")
# The day may come before the number. British banks give a cheque's six digits and nothing else.
_CHEQUE = re.compile(rf"(?:{CHEQUE_WORDS}(?:\d\d?/[\d/]+\W+)?|^(?=\d{{6}}$))0*(\d{{2,}})(?!\d|/\d)")
_PAID_IN = re.compile(r"(?:(?:remote|mobile|online|atm|branch|counter|check|cheque) )*e?deposit")


def same_words(one: str, other: str) -> bool:
    return one == other or fold(one) == fold(other)


@lru_cache(maxsize=4096)
def same_name(one: str, other: str) -> bool:
    """Whether both name one merchant, though one may be cut short."""
    if same_words(one, other):
        return True
    short, long = sorted((merchant_key(one), merchant_key(other)), key=len)
    is_cut_short = len(short) >= _SHORTEST_NAME and long.startswith(short)
    return bool(short) and (is_cut_short or _are_alike(short, long, _SHARED_NAME))


def differ_in_reference(one: str, other: str) -> bool:
    """Whether they are the same words with another long number, such as a transfer's own."""
    if one == other or REFERENCE.sub("#", one) != REFERENCE.sub("#", other):
        return False
    pairs = zip(REFERENCE.findall(one), REFERENCE.findall(other), strict=False)
    # A number that is within the other was cut short, or the other is padded.
    return any(ours not in theirs and theirs not in ours for ours, theirs in pairs)


def is_named_in(name: str, text: str) -> bool:
    """Whether the text has the whole name somewhere, as in "WALLET *SEED SHOP"."""
    key = merchant_key(name)
    # Two syllables are a name in the scripts that write one character for each.
    return len(key) >= (_SHORTEST_NAME if key.isascii() else 2) and key in squash(text)


@lru_cache(maxsize=4096)
def names_source(text: str, source: str) -> bool:
    """Whether a bank's text names a shop or a wallet. `source` has a name for it on each line."""
    names = source.replace(":", "\n").splitlines()
    if any(name_one_wallet(text, name) for name in names):
        return True
    return any(is_named_in(name, text) for name in names if not text_means("no_names", name))


@lru_cache(maxsize=4096)
def same_style(one: str, other: str) -> bool:
    """Whether both could be one bank's words for one merchant."""
    return _are_alike(_NUMBERED.sub("", fold(one)), _NUMBERED.sub("", fold(other)), _SAME_STYLE)


@lru_cache(maxsize=4096)
def cheque_pattern(text: str) -> re.Pattern[str] | None:
    """Finds, in other texts, the number of the cheque that this one names."""
    number = cheque_number(text)
    return re.compile(rf"\b0*{number}\b") if number else None


def cheque_number(*texts: str) -> str:
    """The first that the texts give, or an empty string. A longer one beside it is the bank's."""
    found: Iterator[list[str]] = (_CHEQUE.findall(fold(text)) for text in texts)
    return next((min(numbers, key=len) for numbers in found if numbers), "")


def cheque_of(entry: Entry) -> str:
    """The number that a person's entry gives its cheque, in its words or its metadata."""
    notes = (f"{key} {value}" for key, value in entry.meta.items() if key != "filename")
    number = cheque_number(*(_DATE.sub("", text) for text in (entry.text, *notes, *entry.links)))
    # "Brake check 2026" is no cheque, and two digits may be the end of any.
    return number if len(number) > 2 and abs(int(number) - entry.date.year) > 1 else ""


def says_cheque(text: str) -> bool:
    """Whether a person's words say so without a number. "Check" alone means much else."""
    return bool(re.search(r"\b(?:cheque|scheck|by check)\b", fold(text)))


@lru_cache(maxsize=4096)
def is_paid_in(text: str) -> bool:
    """Whether it only says that the user has brought money to the bank, as a cheque is."""
    return _PAID_IN.fullmatch(search_text(text)) is not None


def has_words_of(text: str, name: str) -> bool:
    """Whether the text has each word of a name, however short: "TST* OX RESTAURANT" has "Ox"."""
    return bool(name) and set(search_text(name).split()) <= set(search_text(text).split())


def surname(payee: str) -> str:
    """Its last word, which a bank keeps where it shortens the others to initials."""
    return search_text(payee).rpartition(" ")[2]


def names_stranger(text: str, names: str, way: re.Pattern[str] = BETWEEN_PEOPLE) -> bool:
    """Whether a payment between people names somebody, and with no word that begins as a name."""
    if not way.search(text):
        return False
    words = search_text(text).split()
    is_named = any(word.startswith(tuple(search_text(names).split())) for word in words)
    return names_merchant(clean_name(text)) and not is_named


# With difflib, because so few texts are compared that loading rapidfuzz would cost more.
def _are_alike(one: str, other: str, least: float) -> bool:
    if one == other:
        return True
    matcher = SequenceMatcher(None, one[:_COMPARED], other[:_COMPARED], autojunk=False)
    return matcher.quick_ratio() >= least and matcher.ratio() >= least
