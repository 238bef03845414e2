"""What ledgertot keeps in users' ledgers, and what an entry says of the row that it came from.

Every later release must go on reading all of it.
"""

import datetime as dt
import hashlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from ledgertot.model.details import Detail, Part
from ledgertot.model.entries import Entry, Posting, TxnPosting
from ledgertot.model.rows import Row

# An import looks at so many of the latest guesses, which bounds its work. `repair` has the rest.
MOST_GUESSES = 400

ID_KEY = "ledgertot-id"
TEXT_KEY = "ledgertot-text"
REFERENCE_KEY = "ledgertot-ref"
DOUBT_KEY = "ledgertot-doubt"
TWIN_KEY = "ledgertot-maybe"
GUESS_KEY = "ledgertot-guess"
DETAIL_KEY = "ledgertot-detail"
WALLET_KEY = "ledgertot-wallet"
ITEM_KEY = "ledgertot-item"
BATCH_KEY = "ledgertot-batch"
PART_KEY = "ledgertot-instalment"
POSTED_KEY = "ledgertot-posted"
ID_VERSION = 1
# 64 bits: two of a million rows share an id about once in forty million ledgers.
_ID_DIGITS = 16
# A correction goes unnoticed about once in sixteen million.
_GUESS_DIGITS = 6

# The second is where other importers keep the bank's text.
_TEXT_KEYS = (TEXT_KEY, "source_desc")
_PLACEHOLDER_NAMES = frozenset({"fixme", "uncategorized", "uncategorised", "unknown", "todo"})


def row_id(row: Row, number: int = 0, day: dt.date | None = None) -> str:
    """`number` counts equal rows from 0. With `day`, the id that the row would have on that day."""
    # Spelled out here, not shared with `text.fold`, because ids must never change.
    text = " ".join(unicodedata.normalize("NFKC", row.description).casefold().split())
    amount = f"{row.amount.normalize() + 0:f} {row.currency}"
    account = unicodedata.normalize("NFC", row.account)
    day = day or (row.part and row.part.printed) or row.date
    key = "\n".join([account, day.isoformat(), amount, text, str(number)])
    if row.part and row.part.number > 1:
        key += f"\n{row.part.number}"
    return f"{ID_VERSION}:{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:_ID_DIGITS]}"


def row_ids(rows: Iterable[Row]) -> list[str]:
    """The id of each row of one statement; equal rows are numbered as they come."""
    seen: Counter[str] = Counter()
    ids = []
    for row in rows:
        first = row_id(row)
        ids.append(row_id(row, seen[first]) if seen[first] else first)
        seen[first] += 1
    return ids


def row_metadata(row: Row) -> dict[str, str]:
    """What a posting keeps of its row."""
    detail = detail_metadata(row.detail) if row.detail else {}
    if row.wallet:
        # The id and the text are left for the bank's own row.
        return detail
    more = {
        REFERENCE_KEY: row.bank_id,
        POSTED_KEY: row.second_date,
        BATCH_KEY: row.batch,
        PART_KEY: row.part,
    }
    said = {key: str(value) for key, value in more.items() if value}
    return {ID_KEY: row.id, TEXT_KEY: row.description, **said, **detail}


def stored_row_metadata(posting: Posting) -> dict[str, str]:
    """What `row_metadata` has left in a posting."""
    keys = ID_KEY, TEXT_KEY, REFERENCE_KEY, POSTED_KEY, BATCH_KEY, PART_KEY, DETAIL_KEY, WALLET_KEY
    return {key: str(value) for key, value in posting.meta.items() if key in keys}


def detail_metadata(detail: Detail) -> dict[str, str]:
    """What a posting keeps of its detail. A doubtful one must stay free for another row."""
    wallet = {WALLET_KEY: f"{detail.wallet} {detail.paid_with}".strip()} if detail.wallet else {}
    return {DETAIL_KEY: detail.id, **wallet} if detail.is_sure else {}


def stored_wallet(posting: Posting) -> tuple[str, str] | None:
    """The wallet that the posting was paid through, and that wallet's words for its account."""
    wallet, _, paid_with = str(posting.meta.get(WALLET_KEY, "")).partition(" ")
    return (wallet, paid_with) if wallet else None


def stored_part(posting: Posting) -> Part | None:
    if not posting.meta.get(PART_KEY):
        return None
    number, _, out_of = str(posting.meta[PART_KEY]).partition("/")
    return Part(int(number) if number.isdecimal() else 0, int(out_of) if out_of.isdecimal() else 0)


def with_items(entries: Iterable[Entry]) -> Iterator[Entry]:
    """After each order that was split comes an entry for each part, for history to learn from."""
    for entry in entries:
        yield entry
        for posting in entry.postings[1:] if len(entry.postings) > 2 else ():
            if (name := posting.meta.get(ITEM_KEY)) and is_confirmed(entry):
                paid = Posting(entry.postings[0].account, -posting.number, posting.currency, {})
                yield entry._replace(
                    flag="*", payee="", narration=str(name), postings=(paid, posting)
                )


def stored_id(posting: Posting) -> str:
    return str(posting.meta.get(ID_KEY, ""))


def stored_reference(posting: Posting) -> str:
    return str(posting.meta.get(REFERENCE_KEY, ""))


def stored_posting_day(posting: Posting) -> dt.date | None:
    try:
        return dt.date.fromisoformat(str(posting.meta[POSTED_KEY]))
    except (KeyError, ValueError):
        return None


_AGAIN, _NOT_THIS = ", again", ", not this one"


def doubt_mark(row: Row, posting: Posting) -> str:
    """What a posting keeps of a row that was taken for it, but not surely."""
    # A posting that came from an equal row must not look as if it had settled this one.
    return _mark(row) + (_AGAIN if stored_id(posting) else "")


def open_doubt(posting: Posting) -> str:
    """The posting's `doubt_mark`, unless a later import has stored that row's id in it."""
    doubt = str(posting.meta.get(DOUBT_KEY, ""))
    is_settled = stored_id(posting) and _text_of(doubt) == posting.meta.get(TEXT_KEY)
    return "" if is_settled else doubt.removesuffix(_NOT_THIS)


def disproved_doubt(posting: Posting) -> str:
    """The posting's `open_doubt`, if another row has since been found to be the posting."""
    doubt = open_doubt(posting)
    return doubt if stored_id(posting) and not doubt.endswith(_AGAIN) else ""


def doubt_disproved_by(row: Row, posting: Posting, run: Sequence[Row]) -> str:
    """The same before `row` is stored in the posting, unless the `run` has the doubt's row too."""
    doubt = open_doubt(posting)
    is_other = doubt and (_text_of(doubt) != row.description or kept_doubt(row, posting, run))
    return doubt if is_other and doubt not in map(_mark, run) else ""


def kept_doubt(row: Row, posting: Posting, run: Iterable[Row]) -> dict[str, str]:
    """The mark that keeps a doubt open when a row with its words is stored in the posting.

    Fares and transfers have one text day after day. Only a run that has the doubt's day shows that
    the row is the same one, under another date.
    """
    doubt = open_doubt(posting)
    days = (str(each.date) for each in run if each.account == row.account)
    is_later = _text_of(doubt) == row.description and all(day > doubt[: len(day)] for day in days)
    return {DOUBT_KEY: doubt + _NOT_THIS} if doubt and is_later else {}


def _mark(row: Row) -> str:
    return f"{row.date} {row.description}"


def _text_of(mark: str) -> str:
    return mark.partition(" ")[2]


def possible_twin(entry: Entry) -> str:
    """What a flagged entry may repeat, as its import noted."""
    notes = (posting.meta.get(TWIN_KEY) for posting in entry.postings if entry.flag == "!")
    return str(next(filter(None, notes), ""))


def is_in_doubt(row: Row, posting: Posting) -> bool:
    return open_doubt(posting) == doubt_mark(row, posting)


def bank_text(entry: Entry, posting: Posting) -> str:
    """The bank's own words for a posting, or "" when no importer kept them."""
    for key in _TEXT_KEYS:
        if isinstance(text := posting.meta.get(key) or entry.meta.get(key), str):
            return text
    return ""


@lru_cache(maxsize=4096)
def is_placeholder(account: str) -> bool:
    """Whether importers use this account for rows that they could not book."""
    return account.rpartition(":")[2].casefold() in _PLACEHOLDER_NAMES


def guess_mark(postings: Iterable[tuple[str, Decimal]]) -> str:
    """What a flagged entry keeps of its accounts and numbers, to show if the user changes them.

    It is a hash, so that replacing an account's name throughout the entry leaves it as it is.
    """
    lines = sorted(f"{account} {number.normalize() + 0:f}" for account, number in postings)
    key = unicodedata.normalize("NFC", "\n".join(lines))
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:_GUESS_DIGITS]


def marked_posting(entry: Entry) -> Posting | None:
    return next((posting for posting in entry.postings if GUESS_KEY in posting.meta), None)


def is_unsettled(entry: Entry) -> bool:
    """Whether the entry is flagged, and is not a guess that the user has corrected since."""
    if entry.flag != "!":
        return False
    marked = marked_posting(entry)
    now = ((posting.account, posting.number) for posting in entry.postings)
    return marked is None or marked.meta[GUESS_KEY] == guess_mark(now)


def is_open_guess(entry: Entry) -> bool:
    """Whether an import flagged the entry, so that a later one may revise it."""
    return is_unsettled(entry) and any(map(stored_id, entry.postings))


def latest_guesses(entries: Sequence[Entry]) -> Iterator[tuple[TxnPosting, Posting]]:
    """The guessed postings of open guesses that are no splits, newest first, and the bank's."""
    flagged = (each for each in reversed(entries) if each.flag == "!" and len(each.postings) == 2)
    for entry in filter(is_open_guess, flagged):
        guess, bank = sorted(entry.postings, key=lambda posting: bool(stored_id(posting)))
        yield TxnPosting(entry, guess), bank


def is_confirmed(entry: Entry, placeholders: Collection[str] = ()) -> bool:
    """Whether the entry shows what the user wants, and is not a guess that awaits review.

    `placeholders` has further accounts that mean "not booked yet", such as the configured one.
    """
    return not is_unsettled(entry) and not any(
        posting.account in placeholders or is_placeholder(posting.account)
        for posting in entry.postings
    )


def as_row(entry: Entry, posting: Posting) -> Row:
    """A posting as the row that its account's statement would have for it."""
    return Row(
        statement=entry.file,
        index=0,
        line=entry.line,
        date=entry.date,
        description=bank_text(entry, posting) or entry.text,
        amount=posting.number,
        currency=posting.currency,
        payee=entry.payee,
        memo=entry.narration if entry.payee else "",
        account=posting.account,
        key=TxnPosting(entry, posting).key,
        id=stored_id(posting),
    )
