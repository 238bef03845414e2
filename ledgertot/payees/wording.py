"""The payee, narration, tags and metadata of a new entry, as the user writes them."""

import copy
import datetime as dt
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, islice, pairwise, takewhile
from operator import attrgetter
from typing import NamedTuple

from ledgertot.model import Entry, Kind, Row, RowKey, Snapshot, Suggestion
from ledgertot.model.candidate import CONFIDENT
from ledgertot.model.changes import MetaValue
from ledgertot.model.rows import is_round
from ledgertot.payees.bank_noise import TO_ANYONE
from ledgertot.payees.known import KnownPayees, abbreviates, is_typed_name
from ledgertot.payees.names import (
    SHORTEST_PARTIAL_NAME,
    clean_name,
    is_shouted,
    kept_text,
    merchant_key,
    name_of,
    names_merchant,
    names_nobody,
    party_text,
    same_merchant,
    search_text,
    squash,
    without_refund_words,
)
from ledgertot.support.text import fold, printable

REFUND_SOURCE = "refund"
"""The source of a suggestion that returns a row to its purchase's accounts."""
# Years of a busy household. Older entries are still found through a suggestion's `like`.
_ENTRIES_SEARCHED = 20_000
# Bounds the work for a name that starts like thousands of others.
_HITS_EXAMINED = 120
# Enough of a merchant's entries to see a habit, and few enough to follow a change in it.
_RECENT = 6
# Twice as many are collected, since half of a merchant's entries may be booked otherwise.
_ENOUGH = 2 * _RECENT
# How many of an account's newest entries show the style for a merchant that has none.
_STYLE_SAMPLE = 100
# This many entries make a habit: of a tag, or of a bill with one amount on one day of the month.
_HABIT = 3
# A bill that is due at a weekend is paid some days later.
_DAYS_OFF = 4
# It holds the last three of a monthly bill, and not the fourth.
_BILLS = dt.timedelta(105)
# A merchant of one holiday has that holiday's tag on all its entries, and it must not come back.
LONGER_THAN_A_TRIP = dt.timedelta(28)
# Words are out of date after a pause so many times as long as they were in use.
_LAPSED = 2
# Beancount's, plugins' and importers' keys say where an entry came from, and not what it is.
_BOOKKEEPING_KEY = re.compile(r"filename$|lineno$|_|ledgertot-|source|import|document|statement")
_date = attrgetter("date")
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")


class ReviewNote(NamedTuple):
    """What the user adds to a row in a review, besides its accounts."""

    tags: tuple[str, ...] = ()
    narration: str | None = None

    def __str__(self) -> str:
        return " ".join([*(f"#{tag}" for tag in self.tags), self.narration or ""]).strip()


class Marks(NamedTuple):
    """The tags and metadata of a new entry."""

    tags: tuple[str, ...]
    meta: Mapping[str, MetaValue]


class Wording:
    """Chooses a new entry's payee and narration from the user's earlier entries.

    It follows the entries with the same merchant, or else the style of the account's newest ones.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._entries = snapshot.entries[-_ENTRIES_SEARCHED:]
        self._holds_money, self._kind = snapshot.holds_money, snapshot.kind
        self._index = snapshot.index
        self._hits: dict[str, list[Entry]] = {}
        # A review searches again after every answer, and most rows keep their accounts.
        self._worded: dict[tuple[Row, tuple[str, ...], bool], tuple[str, str, Marks]] = {}
        self._notes: Mapping[RowKey, ReviewNote] = {}
        self._styles: dict[str, Sequence[Entry]] = {}

    def of(self, row: Row, suggestion: Suggestion | None) -> tuple[str, str]:
        """The payee, which may be empty, and the narration."""
        payee, narration, _ = self._habits(row, suggestion)
        return payee, narration

    def marks(self, row: Row, suggestion: Suggestion | None) -> Marks:
        """What the merchant's entries always carry, and the tags that the user gave the row."""
        tags, meta = self._habits(row, suggestion)[2]
        return Marks((*tags, *self.note(row).tags), meta)

    def note(self, row: Row) -> ReviewNote:
        return self._notes.get(row.key, ReviewNote())

    def with_notes(self, notes: Mapping[RowKey, ReviewNote]) -> "Wording":
        noted = copy.copy(self)
        noted._notes = notes
        return noted

    def _habits(self, row: Row, suggestion: Suggestion | None) -> tuple[str, str, Marks]:
        is_sure = not suggestion or suggestion.probability >= CONFIDENT
        key = row, suggestion.accounts if suggestion else (), is_sure
        if key not in self._worded:
            raw = " ".join(printable(row.description).split())
            if suggestion and suggestion.source == REFUND_SOURCE:
                row = _as_purchase(row)
            earlier = self._earlier(row, suggestion)
            everyone = [entry for entry in earlier if _booked_alike(entry, row, suggestion)]
            if suggestion and all(map(self._holds_money, suggestion.accounts)):
                # A bank's name is on its interest too, which is no transfer.
                everyone = [entry for entry in everyone if _posts_to(entry, row.account)]
                # Two cards are paid in the same words, and the user may name each.
                others = (e for e in earlier if not self._names_another(e, row, suggestion))
                earlier = everyone or list(others)
            alike, is_over = everyone[:_RECENT], self._is_over(everyone, row)
            narration = "" if is_over else _habitual_narration(alike, row.date)
            if narration and (
                _come_in_turns(everyone[:_ENOUGH], row.date)
                or self._is_one_of_many_things(alike, row, suggestion)
                # A later statement may move a guess to another card.
                or (suggestion and not is_sure and self._names_any(narration, suggestion.accounts))
                or _is_for_another_month(row, narration, alike[0].payee)
            ):
                narration = ""
            if alike and alike[0].date == earlier[0].date:
                # One collector's rows of a day may each be for another payee.
                earlier = sorted(earlier, key=lambda entry: entry is not alike[0])
            words = self._words(row, raw, earlier, narration)
            if is_over:
                # The event's tag goes with it, and one that all of the payee's entries have stays.
                alike = list(islice(self._named(alike[0].name), _HITS_EXAMINED))
            self._worded[key] = *words, _habitual_marks(alike, row.date)
        return self._worded[key]

    def _names_any(self, text: str, accounts: Iterable[str]) -> bool:
        """Whether it names one of the user's own accounts, as "Visa payment" does."""
        own = filter(self._holds_money, accounts)
        return any(squash(name.rpartition(":")[2]) in squash(text) for name in own)

    def _names_another(self, entry: Entry, row: Row, suggestion: Suggestion) -> bool:
        """Whether it is named for an account that neither the row's booking nor its text has."""
        others = {each.account for each in entry.postings} - {row.account, *suggestion.accounts}
        return self._names_any(entry.name, others) and not self._names_any(row.description, others)

    def _is_over(self, alike: Sequence[Entry], row: Row) -> bool:
        """Whether the payee's words change with each event, and the last one is long past."""
        if not alike or row.date - alike[0].date < _LAPSED * LONGER_THAN_A_TRIP:
            return False
        newest = alike[0]
        own = list(islice(self._named(newest.name), _HITS_EXAMINED))
        words = newest.narration, newest.tags
        event = list(takewhile(lambda e: not e.narration or (e.narration, e.tags) == words, own))
        if not 0 < len(event) < len(own):
            return False
        lasted = newest.date - min(entry.date for entry in event)
        return dt.timedelta() < _LAPSED * lasted < row.date - newest.date

    def _is_one_of_many_things(
        self, alike: Sequence[Entry], row: Row, suggestion: Suggestion | None
    ) -> bool:
        """Whether the payee mostly sells something else, and not even this is always the same."""
        payee, said = alike[0].payee, {each.narration for each in alike}
        if not payee or (len(alike) >= _HABIT and len(said) == 1):
            return False
        return _mostly(
            entry.narration not in said and not _booked_alike(entry, row, suggestion)
            for entry in islice(self._named(payee), _ENOUGH)
        )

    def _named(self, name: str) -> Iterator[Entry]:
        return (entry for entry in self._holding(squash(name)) if entry.name == name)

    def _words(self, row: Row, raw: str, earlier: list[Entry], narration: str) -> tuple[str, str]:
        models = earlier[:_RECENT] or self._style_sample(row.account)
        if _mostly(_is_raw(entry.narration, entry) for entry in models):
            if not _mostly(bool(entry.payee) for entry in models):
                return "", raw
            return _payee(row, earlier), " ".join(printable(row.memo).split()) or raw
        if _mostly(_is_raw(entry.payee, entry) for entry in models):
            return raw, narration
        if _mostly(not entry.payee for entry in models):
            return "", narration or _name_in_narration(row, earlier)
        return _payee(row, earlier), narration

    def _earlier(self, row: Row, suggestion: Suggestion | None) -> list[Entry]:
        """The merchant's entries, newest first. Flagged ones count only if there are no others."""
        candidates = [*self._search(row), *(suggestion.like if suggestion else ())]
        unique = list({entry.key: entry for entry in candidates}.values())
        if names_nobody(party_text(row)):
            unique = [e for e in unique if any(p.number == row.amount for p in e.postings)]
        # Cleaning names is slow, so only as many are compared as can count.
        unique.sort(key=lambda entry: (entry.flag != "!", entry.date), reverse=True)
        exactly = (entry for entry in unique if same_merchant(row, entry))
        loosely = (
            entry
            for entry in unique
            if suggestion
            and _booked_alike(entry, row, suggestion)
            and same_merchant(row, entry, loosely=True)
        )
        found = list(islice(exactly, _ENOUGH)) or list(islice(loosely, _ENOUGH))
        if suggestion and all(entry.flag == "!" for entry in found):
            found = _in_other_words(row, suggestion) or self._due(row, suggestion) or found
        if suggestion and 0 < len(found) < _ENOUGH and kept_text(found[0]):
            # An import has linked the bank's words to a name, whose typed entries count too.
            typed = (e for e in self._named(found[0].name) if not kept_text(e))
            more = (e for e in typed if _booked_alike(e, row, suggestion) and e not in found)
            found = sorted([*found, *islice(more, _ENOUGH)], key=_date, reverse=True)
        return [entry for entry in found if entry.flag != "!"] or found

    def _due(self, row: Row, suggestion: Suggestion) -> list[Entry]:
        """The typed monthly bill that is due, if its name and the bank's abbreviate each other.

        A sure transfer needs no like name, if its two accounts have had only that one on that day.
        """
        by_name: dict[str, list[Entry]] = {}
        account = suggestion.accounts[0]
        for entry, _ in self._index.postings(account, row.date - _BILLS, row.date):
            is_typed = is_typed_name(entry.name) and not kept_text(entry)
            # A bill may move to another card, but a transfer from elsewhere is somebody else's.
            is_own = not self._holds_money(account) or _posts_to(entry, row.account)
            if is_typed and is_own and is_months_apart(entry.date, row.date):
                by_name.setdefault(entry.name, []).insert(0, entry)
        bills = [own for own in by_name.values() if len(own) == _HABIT]
        is_sure = suggestion.probability >= CONFIDENT and not suggestion.needs_review
        is_transfer = self._holds_money(account) and not TO_ANYONE.search(row.description)
        if is_sure and is_transfer and len(bills) == len(by_name) == 1:
            # A card's payments vary, but another sum to savings is for something else.
            is_debt = Kind.LIABILITY in map(self._kind, (account, row.account))
            is_usual = is_debt or any(p.number == row.amount for p in bills[0][0].postings)
            if is_usual and _booked_alike(bills[0][0], row, suggestion):
                return bills[0]
        return next((own for own in bills if abbreviates(own[0].name, name_of(row))), [])

    def _search(self, row: Row) -> list[Entry]:
        """Entries that hold the row's name or its first word: a scan is cheaper than an index."""
        name = name_of(row)
        first_word = squash(name.removeprefix("The ").partition(" ")[0])
        found = self._found(first_word) if len(first_word) >= SHORTEST_PARTIAL_NAME else None
        # Whatever holds the whole name holds its first word too, so one scan often does.
        is_all = found is not None and len(found) < _HITS_EXAMINED
        keys = dict.fromkeys([merchant_key(party_text(row)), merchant_key(row.description)])
        others = (key for key in keys if not (is_all and first_word in key))
        return [*(entry for key in others for entry in self._found(key)), *(found or ())]

    def _found(self, needle: str) -> list[Entry]:
        if needle not in self._hits:
            self._hits[needle] = list(islice(self._holding(needle), _HITS_EXAMINED))
        return self._hits[needle]

    def _holding(self, needle: str) -> Iterator[Entry]:
        text, starts = self._haystack
        end = len(text)
        while needle and (at := text.rfind(needle, 0, end)) >= 0:
            index = bisect_right(starts, at) - 1
            yield self._entries[index]
            end = starts[index]

    @cached_property
    def _haystack(self) -> tuple[str, list[int]]:
        """Every entry's text on a line of its own, and where each line starts."""
        lines = (f"{entry.name} {kept_text(entry)}".replace("\n", " ") for entry in self._entries)
        text = squash("\n".join(lines))
        return text, [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def _style_sample(self, account: str) -> Sequence[Entry]:
        """The newest entries of this account, else of the ledger."""
        if account not in self._styles:
            own = (entry for entry in reversed(self._entries) if _posts_to(entry, account))
            sample = list(islice(own, _STYLE_SAMPLE))
            if len(sample) < _RECENT:
                sample = list(self._entries[-_STYLE_SAMPLE:])
            self._styles[account] = sample if len(sample) >= _RECENT else []
        return self._styles[account]


def _posts_to(entry: Entry, account: str) -> bool:
    return any(posting.account == account for posting in entry.postings)


def _in_other_words(row: Row, suggestion: Suggestion) -> list[Entry]:
    """The like entries whose payee the row names, or that name its merchant, or are this bill."""
    by_name: dict[str, list[Entry]] = {}
    for entry in suggestion.like:
        if _booked_alike(entry, row, suggestion) and not _is_raw(entry.text, entry):
            by_name.setdefault(search_text(entry.name), []).append(entry)
    groups = list(by_name.values())
    if found := KnownPayees({name: at for at, name in enumerate(by_name)}).find(row.description):
        return groups[min(found)]
    # A name of several words may be scattered over the text, or be cut short.
    words, cut = set(search_text(row.description).split()), search_text(name_of(row))
    for name in sorted((name for name in by_name if " " in name), key=len, reverse=True):
        is_scattered = len(words & set(name.split())) == len(name.split()) > 2
        if is_scattered or (" " in cut and name.startswith(cut)):
            return by_name[name]
    first_word = search_text(name_of(row)).removeprefix("the ").partition(" ")[0]
    narrations = (e for name, own in by_name.items() if first_word in name.split() for e in own)
    mentions = [entry for entry in narrations if not entry.payee]
    if mentions and len(first_word) >= SHORTEST_PARTIAL_NAME and names_merchant(first_word):
        return sorted(mentions, key=_date, reverse=True)
    bills = [group for group in groups if _is_bill(row, group)]
    return bills[0] if len(bills) == 1 and suggestion.probability >= CONFIDENT else []


def _is_bill(row: Row, entries: Sequence[Entry]) -> bool:
    """Whether the newest entries were typed, with the row's amount, and on a day like its own."""
    newest = entries[:_HABIT]
    are_equal = all(
        not kept_text(entry)
        and any(p.account == row.account and p.number == row.amount for p in entry.postings)
        for entry in newest
    )
    # One day in seven is a given weekday by chance, which is too often for a round sum.
    periods = [is_months_apart, *([] if is_round(row.amount) else [_is_weeks_apart])]
    is_due = any(all(is_apart(entry.date, row.date) for entry in newest) for is_apart in periods)
    return len(newest) == _HABIT and are_equal and is_due


def _is_weeks_apart(one: dt.date, other: dt.date) -> bool:
    return one != other and one.weekday() == other.weekday()


def is_months_apart(one: dt.date, other: dt.date) -> bool:
    """Whether the dates are on about the same day of different months."""
    days_off = abs(one.day - other.day)
    return abs((one - other).days) > 2 * _DAYS_OFF and min(days_off, 31 - days_off) <= _DAYS_OFF


def _habitual_marks(entries: Sequence[Entry], day: dt.date) -> Marks:
    """What all of a merchant's entries (newest first) carry, unless it names another year."""
    if len(entries) < _HABIT or entries[0].date - entries[-1].date < LONGER_THAN_A_TRIP:
        return Marks((), {})

    def is_current(text: object) -> bool:
        return all(int(year) == day.year for year in _YEAR.findall(str(text)))

    tags = frozenset.intersection(*(entry.tags for entry in entries))
    meta = {
        key: value
        for key, value in entries[0].meta.items()
        if isinstance(value, str | bool | Decimal)
        and not _BOOKKEEPING_KEY.match(key)
        and is_current(value)
        and all(entry.meta.get(key) == value for entry in entries)
    }
    return Marks(tuple(sorted(filter(is_current, tags))), meta)


def _as_purchase(refund: Row) -> Row:
    """The row with its merchant's name alone, if it has one: the payee is not "Refund REI"."""
    payee, description = map(without_refund_words, (refund.payee, refund.description))
    bare = replace(refund, payee=payee, description=description)
    return bare if names_merchant(name_of(bare)) else refund


def _booked_alike(entry: Entry, row: Row, suggestion: Suggestion | None) -> bool:
    """Whether money went the same way, to the same account: "Groceries" suits no refund."""
    if suggestion is None:
        return not any(
            posting.account == row.account and posting.number * row.amount < 0
            for posting in entry.postings
        )
    return any(
        posting.account in suggestion.accounts and posting.number * row.amount <= 0
        for posting in entry.postings
    )


def _is_raw(text: str, entry: Entry) -> bool:
    """Whether a payee or narration is the bank's text as it came."""
    if not text or fold(clean_name(text)) == fold(text):
        return text.isupper() and " " in text and text.isascii()
    if kept := kept_text(entry):
        return fold(text) in fold(kept)
    return is_shouted(text)


def _mostly(votes: Iterable[bool]) -> bool:
    return sum(1 if vote else -1 for vote in votes) > 0


def _payee(row: Row, earlier: Sequence[Entry]) -> str:
    """The payee that the merchant usually got; the newest among equals."""
    payees = [entry.payee for entry in earlier[:_RECENT] if entry.payee]
    if len(payees) > 1 and payees[0] == payees[1]:
        return payees[0]
    name = name_of(row)
    usual = max(payees, key=payees.count, default=name)
    # ledgertot itself wrote the cleaned name, so a payee that the user typed last outweighs it.
    return payees[0] if payees and usual == name else usual


def _name_in_narration(row: Row, earlier: Sequence[Entry]) -> str:
    """For ledgers without payees: the user's own spelling of the name, else the cleaned one."""
    name = name_of(row)
    spellings = (entry.narration for entry in earlier if squash(entry.narration) == squash(name))
    return next(spellings, name)


_CALENDARS = [
    names.split()
    for names in (
        "january february march april may june july august september october november december",
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "januari februari maart april mei juni juli augustus september oktober november december",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre"
        " dicembre",
        " ".join(f"{month}월" for month in range(1, 13)),
        " ".join(f"{month}月" for month in range(1, 13)),
    )
]
MONTHS = frozenset(name for calendar in _CALENDARS for name in calendar)
_WORD = re.compile(r"\d\d?[월月]|[^\W\d_]+")
# The month in "ON 29 APR" is that of the payment, and not what it is for.
_DAY = re.compile(r"(?<![\w/])\d\d?\.? ?[^\W\d_]{3,}")
# Years, dates, quarters, instalments and invoice numbers.
_DATED = re.compile(r"\d{4}|\d[-/.]\d|#\s?\d|\bq[1-4]\b|\d of \d", re.IGNORECASE)


def _habitual_narration(entries: Sequence[Entry], day: dt.date) -> str:
    """What most of a merchant's entries (newest first) say, as it would read on `day`."""
    said = [_as_of(entry, entries, day) for entry in entries]
    if len(said) > 1 and said[0] and said[0] == said[1] and entries[0].date != entries[1].date:
        # The last two agree, so this is the new habit, unless most older entries say otherwise.
        return said[0] if said.count(said[0]) * 3 > len(said) else _majority(said, entries)
    return _majority(said, entries)


def _come_in_turns(entries: Sequence[Entry], day: dt.date) -> bool:
    """Whether the narration changes at every other entry, so that a short run is mere chance."""
    said = [text for entry in entries if (text := _as_of(entry, entries, day))]
    changes = sum(one != other for one, other in pairwise(said))
    return changes > _HABIT and 2 * changes >= len(said) - 1


def _majority(said: list[str], entries: Sequence[Entry]) -> str:
    best = max(said, key=said.count, default="")
    days = {entry.date for entry, text in zip(entries, said, strict=True) if text == best}
    return best if len(days) > 1 and said.count(best) * 2 > len(said) else ""


def _as_of(entry: Entry, entries: Sequence[Entry], day: dt.date) -> str:
    """The narration with its month moved on, or "" when it cannot be true again."""
    text = entry.narration
    months = _months_in(text)
    year = _YEAR.match(text, months[0].end() + 1) if len(months) == 1 else None
    if _DATED.search(text.replace(year[0], "", 1) if year else text):
        # A number that has stood for months is a name, such as a policy's.
        same = [other.date for other in entries if other.narration == text]
        is_fixed = (max(same) - min(same)).days > 45 and not re.search(r"\b20\d\d\b", text)
        return text if is_fixed else ""
    if not months:
        return text
    used = {found[0].lower() for other in entries for found in _months_in(other.narration)}
    calendar = next((names for names in _CALENDARS if used <= set(names)), None)
    # One month's name alone shows no pattern.
    if calendar is None or len(months) > 1 or len(used) < 2:
        return ""
    found = months[0]
    # Rounded, so that rent paid on 31 March follows rent paid on 1 March by a month.
    passed = round((day - entry.date).days / 30.44)
    if passed > 1 and not is_months_apart(entry.date, day):
        return ""  # It may be one month's paid late, or the next one's paid early.
    years, number = divmod(calendar.index(found[0].lower()) + passed, 12)
    month = calendar[number].capitalize() if found[0][0].isupper() else calendar[number]
    if year:
        text = f"{text[: year.start()]}{int(year[0]) + years}{text[year.end() :]}"
    return text[: found.start()] + month + text[found.end() :]


def _months_in(text: str) -> list[re.Match[str]]:
    return [found for found in _WORD.finditer(text) if found[0].lower() in MONTHS]


def _is_for_another_month(row: Row, narration: str, payee: str) -> bool:
    """Whether a late payment's text says "March rent" where the habit would say "Rent April"."""
    # A payee may be called April.
    text = _DAY.sub("", f"{row.description} {row.memo}".lower().replace(payee.lower(), "", 1))
    ours, theirs = (
        {names.index(word) for word in words for names in _CALENDARS if word in names}
        for words in map(_WORD.findall, (narration.lower(), text))
    )
    return bool(ours and theirs) and ours.isdisjoint(theirs)
