"""What ledgertot keeps in users' ledgers. Every later release must go on reading all of it."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable

from ledgertot.model import Entry, Posting, Row

ID_KEY = "ledgertot-id"
TEXT_KEY = "ledgertot-text"
DOUBT_KEY = "ledgertot-doubt"
ID_VERSION = 1
# 64 bits: two of a million rows share an id about once in forty million ledgers.
_ID_DIGITS = 16

# The second is where other importers keep the bank's text.
_TEXT_KEYS = (TEXT_KEY, "source_desc")
_PLACEHOLDER_NAMES = frozenset({"fixme", "uncategorized", "uncategorised", "unknown", "todo"})


def row_ids(rows: Iterable[Row]) -> list[str]:
    """The id of each row of one statement; equal rows are numbered as they come."""
    seen: Counter[str] = Counter()
    ids = []
    for row in rows:
        # Spelled out here, not shared with `text.fold`, because ids must never change.
        text = " ".join(unicodedata.normalize("NFKC", row.description).casefold().split())
        amount = f"{row.amount.normalize() + 0:f} {row.currency}"
        account = unicodedata.normalize("NFC", row.account)
        key = "\n".join([account, row.date.isoformat(), amount, text])
        digest = hashlib.sha256(f"{key}\n{seen[key]}".encode(errors="replace")).hexdigest()
        seen[key] += 1
        ids.append(f"{ID_VERSION}:{digest[:_ID_DIGITS]}")
    return ids


def stored_id(posting: Posting) -> str:
    return str(posting.meta.get(ID_KEY, ""))


def bank_text(entry: Entry, posting: Posting) -> str:
    """The bank's own words for a posting, or "" when no importer kept them."""
    for key in _TEXT_KEYS:
        if isinstance(text := posting.meta.get(key) or entry.meta.get(key), str):
            return text
    return ""


def is_placeholder(account: str) -> bool:
    """Whether importers use this account for rows that they could not book."""
    return account.rpartition(":")[2].casefold() in _PLACEHOLDER_NAMES
