"""Who is the merchant? Every form in which a bank's text is compared is made here.

For "SQ *BLUE BOTTLE #12 OAKLAND CA":

    clean_name     "Blue Bottle"                 what a person would write as the payee
    merchant_key   "bluebottle"                  whether two texts are one merchant's
    plain_words    "sq blue bottle oakland ca"   counting like texts over a whole ledger
    search_text    "sq blue bottle oakland ca"   the history proposer's search for like texts

The first two drop what `bank_noise` lists. That takes dozens of patterns a text, which is too slow
for a whole ledger, so the last two drop little but numbers and punctuation. They differ in that
`search_text` also drops accents and a bank's set phrases, and keeps the letters of "AMAZON123".

Cached model replies depend on `merchant_key`, and the fitted weights on `search_text`. A row's id
uses none of these, because ids must never change.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile

from ledgertot.model import Entry, Row, metadata
from ledgertot.payees import bank_noise as noise
from ledgertot.support.text import fold, printable

# No bank sends a longer name, and the bound keeps every pattern's cost small.
_LONGEST_TEXT = 240
# The merchant comes early; the rest of a very long text is terms and references.
_LONGEST_SEARCH_TEXT = 160
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_ALPHANUMERIC = re.compile(r"[^\w\n]+|_")
_LATIN_WORD = re.compile(r"[A-Za-zÀ-ÿ]+(?:['’][A-Za-zÀ-ÿ]+)?")
_WHOLE_WORD = re.compile(r"\b[^\W\d_]+\b")
_LONG_NUMBER = re.compile(r"(?<![0-9./-])[0-9]{3,}(?![0-9./-])")
# Shorter numbers are a bank's or a branch's, and are the same for all of its contracts.
_CONTRACT = re.compile(r"\d{6,}")
_UMLAUT = re.compile(r"(?<=[aou])e")
_ZEROS = str.maketrans("123456789", "000000000")
# Letters and digits in turns, as in "QG2OQ5IG3". "AMAZON123" and "7ELEVEN" keep their letters.
# British banks' "ON 29 APR" goes too, or a shop would have another text each month.
_REFERENCE = re.compile(
    r"(?<![a-z\d])(?:(?:[a-z]*\d+[a-z]+\d|[a-z]{1,8}\d+[a-z]|[a-z]\d)[a-z\d]*"
    r"|on \d\d (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b)"
)
# Digits and punctuation. Not `\W`, which would take the vowel signs of Thai and Hindi.
_SEPARATORS = re.compile(r"[\d\x00-\x60\x7b-\xbf\u2000-\u206f\u3000-\u3004\u3008-\u3020\u30fb]+")
_TOKEN = re.compile(r"\S+")
_EDGES = " -–*#/\\,;:.|_+'\""
_WORDING = noise.PAYMENT_WORDS | noise.LINKING_WORDS
# Shorter names are the start of too many unrelated ones.
SHORTEST_PARTIAL_NAME = 4
# Banks cut a text at 18 characters or more, which leaves this many letters after "REFUND ".
_SHORTEST_CUT_NAME = 9


def strip_accents(text: str) -> str:
    """The text without accents, and with full-width letters and ligatures as ordinary ones."""
    if text.isascii():
        return text
    # Composing again restores Korean syllables and Japanese voiced kana.
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def squash(text: str) -> str:
    """Only the letters and digits of each line, in one case and without accents."""
    return _NOT_ALPHANUMERIC.sub("", strip_accents(text).casefold())


def without_umlauts(words: str) -> str:
    """The same for the `search_text` of "Ärzte" and of "AERZTE", as banks write it."""
    return _UMLAUT.sub("", words)


def plain_words(text: str) -> str:
    """The words that have no digit, in one case: dates and references change every time."""
    return " ".join(_WHOLE_WORD.findall(fold(text)))


def search_text(text: str) -> str:
    """The words of a text, without case, accents, punctuation, dates and reference numbers."""
    text = strip_accents(fold(text[: 2 * _LONGEST_SEARCH_TEXT]))
    # All that comes before it is the wallet's, and would make its shops look alike.
    text = (_is_by_wallet(text) and text.rpartition(noise.BOUGHT_AT)[2]) or text
    text = without_set_phrases(text)
    # These are no cash, and must not name its account.
    text = text.replace("cash app", "cshapp").replace("cashout", "cshout")
    words = _SEPARATORS.sub(" ", _REFERENCE.sub(" ", text).replace("'", "")).strip()
    return (words or zero_digits(text))[:_LONGEST_SEARCH_TEXT]


def zero_digits(text: str) -> str:
    """A cheap key that is equal for texts which differ only in their digits."""
    return text.translate(_ZEROS)


@lru_cache(maxsize=4096)
def merchant_key(text: str) -> str:
    """A key that is equal for rows of the same merchant."""
    # Cleaning a name is slow, and a merchant's rows mostly differ only in a reference number.
    key = _merchant_key(_LONG_NUMBER.sub(lambda number: "1" * len(number[0]), text))
    # If the stand-in is still in the key, the number was part of the name.
    return _merchant_key(text) if "111" in key else key


@lru_cache(maxsize=4096)
def _merchant_key(text: str) -> str:
    name = clean_name(text).casefold().removeprefix("the ")
    return squash(noise.LEGAL_FORM.sub("", name) or name)


def names_nobody(text: str) -> bool:
    """Whether rows with this text go to all sorts of people, as cheques do."""
    return merchant_key(text) in noise.ANONYMOUS


@lru_cache(maxsize=4096)
def names_merchant(name: str) -> bool:
    """Whether a cleaned name says more than how money moved, unlike "Direct Debit" or "Fee"."""
    return any(map(str.isalpha, "".join(_telling_words(name)))) and not names_nobody(name)


def names_lender(other: str, text: str) -> bool:
    """Whether `other` names who paid out in `text`, as "ACME PMT" does in "ACME LOAN PROCEEDS"."""
    name = " ".join(
        word for word in search_text(clean_name(text)).split() if word not in noise.PAYOUT
    )
    # What follows two words of a name is mostly the bank's code, or the kind of loan.
    start = " ".join(name.split()[:2])
    named, said = (set(map(without_umlauts, _telling_words(each))) for each in (start, other))
    return names_merchant(start) and named <= said


def share_contract(one: str, other: str) -> bool:
    """Whether both have a number that may be a contract's."""
    return not set(_CONTRACT.findall(one)).isdisjoint(_CONTRACT.findall(other))


def _telling_words(text: str) -> set[str]:
    return set(search_text(text).split()) - noise.PAYMENT_WORDS


@lru_cache(maxsize=4096)
def clean_name(text: str) -> str:
    """The other party's name, without what banks and card processors add to it."""
    whole = unicodedata.normalize("NFKC", printable(text[:_LONGEST_TEXT])).strip()
    if not whole.isascii():
        whole = unicodedata.normalize("NFC", noise.LOOSE_VOICING.sub("", whole))
        whole = noise.KANA_HYPHEN.sub("ー", whole)
    name = _without_prefixes(without_set_phrases(_labelled_party(whole)))
    name = _without_town(_before_references(_without_region(name)))
    name = noise.DOMAIN.sub(r"\1", _without_branch(name)).strip(_EDGES)
    name = (noise.LEGAL_FORM.sub("", name) or name).strip(_EDGES)
    if not any(map(str.isalpha, name)):
        if phone := noise.PHONE.search(whole):
            return phone[0]
        # Nothing but wording and numbers, as in "CHECK 1042": the wording is the best name.
        words = [word for word in whole.split() if not any(map(str.isdigit, word))]
        name = " ".join(words).strip(_EDGES) or whole
    if name.count('"') % 2:
        # Its partner stood at an edge, or in a part that was cut off.
        name = name.replace('"', "").strip() or name
    return _cased(" ".join(name.split()))


def says_refund(text: str) -> bool:
    """Whether the text calls itself a refund, a return or a reversal."""
    return bool(noise.REFUND.search(text[:_LONGEST_TEXT]))


def says_lending(text: str) -> bool:
    """Whether the text has a word for a lender or its instalment."""
    return bool(noise.LENDER.search(text[:_LONGEST_TEXT]))


def says_only_lending(text: str) -> bool:
    """Whether it says so and names no lender, as "LOAN INSTALMENT" does."""
    if not says_lending(text):
        return False
    others = search_text(noise.LENDER.sub("", clean_name(text))).split()
    return {w for w in others if w.isalpha()} <= noise.COLLECTING


def says_transfer(text: str) -> bool:
    """Whether the text has a word that banks use for moves between a customer's own accounts."""
    return bool(noise.TRANSFER.search(without_channel(text[:_LONGEST_TEXT])))


def without_refund_words(text: str) -> str:
    """The text as the purchase might have had it: "REI #12" for "REFUND: REI #12"."""
    return noise.REFUND_WORDING.sub("", text[:_LONGEST_TEXT]).strip(_EDGES)


def alike_names(one: str, other: str) -> bool:
    """Whether one cleaned name is the start of the other, in whole words or cut short."""
    shorter, longer = sorted((squash(one), squash(other)), key=len)
    is_cut = len(shorter) >= _SHORTEST_CUT_NAME and longer.startswith(shorter)
    return is_cut or _starts_with(one, other) or _starts_with(other, one)


def name_of(row: Row) -> str:
    """The cleaned name of a row's other party."""
    return clean_name(party_text(row))


def same_merchant(row: Row, entry: Entry, *, loosely: bool = False) -> bool:
    """Whether an entry is with the row's merchant.

    `loosely` also accepts "Safeway" for "SAFEWAY FUEL", for callers with other evidence.
    """
    keys = {merchant_key(row.description), merchant_key(party_text(row))} - {""}
    kept = kept_text(entry)
    if kept and _is_named_beside(entry.payee, kept) and not _has_name(row.description, entry.payee):
        # What the two texts begin with is a bank's wording that `bank_noise` does not know.
        return False
    if kept and merchant_key(kept) in keys:
        return True
    written = merchant_key(entry.name)
    # Other importers keep the bank's text as the narration.
    if written in keys or (is_shouted(entry.narration) and merchant_key(entry.narration) in keys):
        return True
    if not loosely:
        return False
    names = [name_of(row), clean_name(entry.name)]
    if _starts_with(*names) or _starts_with(*reversed(names)):
        return True
    return bool(kept) and _begins_alike(kept, row.description, entry.payee)


def _begins_alike(kept: str, text: str, payee: str) -> bool:
    """Whether two texts share their first words, unless those only lead up to different names."""
    names = clean_name(kept), clean_name(text)
    is_another = _has_name(kept, payee) and not _has_name(text, payee.partition(" ")[0])
    return _starts_with(*names, cut=True) and (not is_another or alike_names(*names))


def _is_named_beside(payee: str, text: str) -> bool:
    """Whether the text has the payee, but not in what is taken for its name."""
    return _has_name(text, payee) and not _has_name(clean_name(text), payee)


def _has_name(text: str, name: str) -> bool:
    return bool(name) and squash(name) in squash(text)


def is_shouted(text: str) -> bool:
    """Whether it has more capitals than a person would write."""
    capitals = sum(map(str.isupper, text))
    return capitals > sum(map(str.islower, text)) and capitals >= SHORTEST_PARTIAL_NAME


def party_text(row: Row) -> str:
    """The text that names the other party: the bank's payee field, or else the description."""
    is_named = any(map(str.isalpha, row.payee)) and not _is_by_wallet(row.description.lower())
    return row.payee if is_named else row.description


def _is_by_wallet(folded: str) -> bool:
    return noise.BOUGHT_AT in folded and "paypal" in folded


def kept_text(entry: Entry) -> str:
    """The bank's text on any of an entry's postings."""
    for posting in entry.postings:
        if text := metadata.bank_text(entry, posting):
            return text
    return ""


def _starts_with(name: str, start: str, *, cut: bool = False) -> bool:
    """Whether `name` begins with all of `start`; with `cut`, with its name's first two words."""
    words, parts = name.split(), start.split()
    # "Transfer to" begins the payments to all sorts of people.
    wording = list(takewhile(lambda word: word.lower() in _WORDING, parts))
    wanted = squash("".join(parts[: len(wording) + 2]) if cut else start)
    return len(wanted) >= SHORTEST_PARTIAL_NAME and any(
        squash("".join(words[:count])) in (wanted, wanted + "s")
        for count in range(1, len(words) + 1)
    )


def _labelled_party(text: str) -> str:
    for pattern in noise.LABELLED_PARTY:
        if found := pattern.search(text):
            return found[1]
    return text


def without_channel(text: str) -> str:
    """The text without "Internet Banking" and the like."""
    return noise.CHANNEL.sub("", text).strip(" -") or text


def without_set_phrases(text: str) -> str:
    """The text without the long ways in which banks say how a row was paid."""
    text = without_channel(text)
    end, count, has_way, before = 0, 0, False, ""
    for at, token in enumerate(_TOKEN.finditer(text)):
        word = strip_accents(token[0]).lower()
        is_pair = f"{before} {word}" in noise.PAYING_PAIRS
        is_way = is_pair or word.strip(_EDGES) in noise.PAYING_WORDS
        has_way |= is_way
        is_link = not noise.LINKING_WORDS.isdisjoint((word, word.rstrip(":")))
        if is_way or is_link or noise.PHRASE_NUMBER.match(word):
            end, count = token.end(), at + 1
        elif word not in noise.WITHIN_PHRASE:
            break
        before = word
    rest = text[end:].lstrip(" -:,")
    first = next(iter(plain_words(rest).split()), "") if has_way else ""
    # One such word alone may be a name's first.
    return rest if count > 1 and first and first not in noise.NO_NAME else text


def _without_prefixes(text: str) -> str:
    text = noise.COMPANY_MARK.sub(" ", text).strip()
    if (found := noise.TOWN_FIRST.match(text)) and squash(found[1]) in noise.TOWNS:
        text = text[found.end() :]
    while (found := noise.PREFIX.match(text)) and found.end():
        text = text[found.end() :].lstrip(" -:,/*")
    return text


def _without_region(text: str) -> str:
    """Drops "PORTLAND OR" and "LONDON GB", and whatever follows a name's padding."""
    for ending in (noise.SUFFIX, noise.WEEKDAY_AND_HOUR, noise.STATE_OF_AUSTRALIA):
        text = ending.sub("", text)
    text = noise.FOREIGN_AMOUNT.sub("", text).rstrip()
    if (bare := noise.AFTER_REGION.sub("", text))[-2:] in noise.REGIONS:
        text = bare
    head = noise.FIELD_BREAK.split(text, maxsplit=1)[0]
    if head != text and sum(map(str.isalpha, head)) >= 3:
        text = head
    words = text.split()
    has_region = len(words) > 2 and words[-1] in noise.REGIONS
    # These regions also end names: "ACME TRADING CO".
    if has_region and words[-1] in noise.WORDLIKE_REGIONS and not _town_length(words[:-1]):
        return text
    if has_region:
        words.pop()
        if len(words) == 2 and not _town_length(words) and not noise.REFERENCE.match(words[1]):
            # "HOME DEPOT IL" has no town to drop.
            return " ".join(words)
        return " ".join(words[: -(_town_length(words) or 1)])
    return text


def _without_town(name: str) -> str:
    """Drops a well-known town from "LIDL BERLIN", and not from "CITY OF CHICAGO"."""
    words = name.split()
    length = _known_town_length(words) if name.isupper() else 0
    if length and words[-length - 1].casefold() not in noise.SMALL_WORDS:
        return " ".join(words[:-length])
    return name


def _known_town_length(words: list[str]) -> int:
    """How many of the last words name a town. At least one word is left for the merchant."""
    for length in (3, 2, 1):
        if len(words) > length and squash("".join(words[-length:])) in noise.TOWNS:
            return length
    return 0


def _town_length(words: list[str]) -> int:
    opens_a_town = len(words) > 2 and words[-2].casefold() in noise.TOWN_OPENERS
    return _known_town_length(words) or (2 if opens_a_town else 0)


def _before_references(text: str) -> str:
    """A name ends at its first store number, date or reference; only noise comes after."""
    kept: list[str] = []
    text = noise.SIDELINE.sub(r"\2\1", text)
    for word in noise.GLUED_REFERENCE.sub(" #", text).replace("*", " ").split():
        if kept and noise.REFERENCE.match(word):
            break
        if kept or not noise.LEADING_REFERENCE.match(word):
            kept.append(word)
    while len(kept) > 1 and kept[-1].casefold().strip(_EDGES) in noise.DANGLING:
        kept.pop()
    return " ".join(kept)


def _without_branch(name: str) -> str:
    return noise.BRANCH.sub("", name) or name


def _cased(name: str) -> str:
    """Keeps a name's own mixed case; shouted and all-lower names get capitals."""
    if not (name.isupper() or name.islower()):
        return name

    def cased(found: re.Match[str]) -> str:
        word = found[0].lower()
        if found.start() and word in noise.SMALL_WORDS:
            return word
        if word in noise.ACRONYMS or not (noise.VOWEL.search(word) or word in noise.ABBREVIATIONS):
            return word.upper()
        if prefixed := re.match(r"(mc|[odl]['’])(\w{3}.*)", word):
            return prefixed[1].capitalize() + prefixed[2].capitalize()
        return word.capitalize()

    if not _LATIN_WORD.search(name):
        return name.title()
    return re.sub(r"(?<=[a-z][a-rt-z]) S(?= |$)", "'s", _LATIN_WORD.sub(cased, name))
