"""What the words of wallets, orders, instalments and cheques mean: ``words/payments.toml``."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from ledgertot.model import Row
from ledgertot.model.details import Part
from ledgertot.statements import vocabulary
from ledgertot.statements.values import currencies

_TWO_NUMBERS = re.compile(
    r"(?<![\d/.-])(\d\d?)\s*(?:/|of|de|von)\s*(\d\d?)(?![\d/]|[.-]\d)", re.IGNORECASE
)
# East Asian bills count so: "12回払い(2回目)", "6개월 2회차".
_ORDINAL = re.compile(r"(\d\d?)\s*(?:回目|회차|\.\s*taksit)", re.IGNORECASE)
_COUNT = re.compile(r"(\d\d?)\s*(?:回(?!目)|개월)")
_LAST_DIGITS = re.compile(r"(\d{4})\D*$")
# What a bank writes before a cheque's number. A credit union's cheques are share drafts.
CHEQUE_WORDS = r"\b(?:che(?:ck|que)|ch[kq]|scheck|share draft)\W*(?:(?:no|paid|withdrawal)\W*)?"
_ENDS_IN_CHEQUE = re.compile(rf"{CHEQUE_WORDS}$", re.IGNORECASE)
_KIND_TAGS = ("type", "category", "description", "status")


@cache
def terms(topic: str) -> vocabulary.Vocabulary:
    return vocabulary.Vocabulary(vocabulary.data("payments")[topic])


@lru_cache(maxsize=1024)
def header_means(topic: str, header: str) -> frozenset[str]:
    return terms(topic).whole(header) or terms(topic).whole(currencies.split_off(header)[0])


@lru_cache(maxsize=4096)
def text_means(topic: str, text: str) -> frozenset[str]:
    return terms(topic).within(text)


def name_one_wallet(one: str, other: str) -> bool:
    return bool(text_means("names", one) & text_means("names", other))


@lru_cache(maxsize=1024)
def _rank_as_kind(header: str) -> int:
    """How well a column says what a row is: 0 for a type, and `len(_KIND_TAGS)` for not at all."""
    tags = frozenset() if header_means("funding", header) else vocabulary.headers().within(header)
    return next((at for at, tag in enumerate(_KIND_TAGS) if tag in tags), len(_KIND_TAGS))


def kinds_of(cells: Iterable[tuple[str, str]]) -> frozenset[str]:
    """What a wallet's row is, such as "top_up", by the best of its cells that says anything.

    `cells` are pairs of a header and a cell.
    """
    ranked = sorted((_rank_as_kind(header), cell) for header, cell in cells if cell)
    kinds = (text_means("kind", cell) for rank, cell in ranked if rank < len(_KIND_TAGS))
    return next(filter(None, kinds), frozenset())


def is_transfer(row: Row) -> bool:
    """Whether a wallet calls its row a top-up or a withdrawal, as the row's direction allows."""
    return ("top_up" if row.amount > 0 else "withdrawal") in kinds_of(row.columns.items())


def last_digits(cell: str) -> str:
    return found[1] if (found := _LAST_DIGITS.search(cell)) else ""


def is_outside(cell: str) -> bool:
    """Whether a cell names a card or a bank, and not the wallet's balance, points or coupons."""
    meanings = text_means("source", cell)
    return "balance" not in meanings and bool(meanings or last_digits(cell))


def bypasses_wallet(row: Row) -> bool:
    """Whether a card or a bank paid for a wallet's row, or got its refund."""
    cells = [*cells_of(row, "funding", "wallet"), *cells_of(row, "funding", "destination")]
    return any(map(is_outside, cells[:1])) and not is_transfer(row)


def is_wallets(row: Row) -> bool:
    """Whether a row is from a wallet's file, whose notes are a person's words and not a bank's."""
    if any("wallet" in header_means("funding", header) for header in row.columns):
        return True
    has_items = any("item" in header_means("orders", header) for header in row.columns)
    return has_items and bool(text_means("names", row.account))


def note_of(row: Row) -> str:
    """What a wallet's row says that a payment was for."""
    return next(iter(cells_of(row, "orders", "item")), row.memo) if row.payee else row.description


def without_instalment_words(name: str) -> str:
    """A merchant's name without the word that numbers its instalment, as in "Shop - Parcela"."""
    words = [word for word in name.split() if not terms("instalment_text").whole(word)]
    return " ".join(words).strip(" -") or name


def cells_of(row: Row, topic: str, meaning: str) -> list[str]:
    """The row's filled cells whose headers have this meaning."""
    cells = row.columns.items()
    return [cell for header, cell in cells if cell and meaning in header_means(topic, header)]


def with_cheque_numbers(rows: Sequence[Row]) -> tuple[Row, ...]:
    """A row that says only "Check" gets the number that it has in a column of its own."""
    cheques = {
        row.index for row in rows if row.amount < 0 and _ENDS_IN_CHEQUE.search(row.description)
    }
    if not cheques:
        return tuple(rows)
    # A column that has a number for every other row too only counts the rows.
    others = [_numbers(row).keys() for row in rows if row.index not in cheques]
    counters = set(others[0]).intersection(*others) if others else set()

    def numbered(row: Row) -> Row:
        for header, number in _numbers(row).items():
            if header not in counters:
                before = row.without_notes or row.description
                return replace(row, description=f"{row.description} {number}", without_notes=before)
        return row

    return tuple(numbered(row) if row.index in cheques else row for row in rows)


def _numbers(row: Row) -> dict[str, str]:
    """The row's cells that may be a cheque's number, by their headers."""
    return {
        header: cell
        for header, cell in row.columns.items()
        if cell.isdecimal() and cell.strip("0") and "number" in header_means("cheque", header)
    }


@lru_cache(maxsize=4096)
def part_in(text: str) -> Part | None:
    """The instalment that a text would be, if it is about one. Some bills put the count first."""
    text = unicodedata.normalize("NFKC", text)
    if found := _TWO_NUMBERS.search(text):
        number, out_of = sorted(map(int, found.groups()))
        return Part(number, out_of) if number and out_of > 1 else None
    if ordinal := _ORDINAL.search(text):
        count = _COUNT.search(text)
        return Part(int(ordinal[1]), int(count[1]) if count else 0)
    return None
