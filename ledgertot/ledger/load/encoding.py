"""A ledger's plain data as JSON, and back. Decoding makes only the types that are listed here."""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from itertools import accumulate, compress, count, repeat, starmap
from operator import itemgetter
from types import MappingProxyType
from typing import Any

from beancount.core import amount, data
from beancount.parser.grammar import ValueType

from ledgertot import model
from ledgertot.ledger.load.loader import Include
from ledgertot.model import Amount, Entry, Posting, Price

_RECORDS: tuple[type, ...] = (
    *(model.Account, Amount, model.Assertion, model.BeancountError, model.Cost, Entry, Posting),
    *(model.Pad, model.Kind, Include, amount.Amount, data.Booking, *data.ALL_DIRECTIVES),
)
_NAMES = {kind: f"{kind.__module__}.{kind.__name__}" for kind in _RECORDS}
_COLLECTIONS = (list, tuple, set, frozenset)
_MAKERS: dict[str, Callable[..., Any]] = {
    **{name: kind for kind, name in _NAMES.items()},
    **{kind.__name__: lambda *items, kind=kind: kind(items) for kind in _COLLECTIONS},
    "dict": lambda *pairs: dict(pairs),
    "number": Decimal,
    "date": dt.date.fromordinal,
    "value": lambda value: ValueType(value, type(value)),
}
# Beancount's own metadata, which nothing reads from a snapshot's transactions.
_OWN_KEYS = frozenset({"filename", "lineno", "__tolerances__", "__automatic__"})
_NO_META: Mapping[str, Any] = MappingProxyType({})
_NO_TAGS: frozenset[str] = frozenset()


def encode(value: Any) -> Any:
    """A plain value as it is, and any other as a list of its type's name and its parts.

    Raises `TypeError` for a type that is not listed.
    """
    kind = type(value)
    if value is None or kind in (str, int, bool):
        return value
    if kind is Decimal:
        return ["number", str(value)]
    if kind is dt.date:
        return ["date", value.toordinal()]
    if kind in _COLLECTIONS:
        return [kind.__name__, *map(encode, value)]
    if isinstance(value, Mapping):
        return ["dict", *map(encode, value.items())]
    if kind is ValueType:
        return ["value", encode(value.value)]
    if kind not in _NAMES:
        raise TypeError(f"cannot store a {kind.__name__}")
    if isinstance(value, Enum):
        return [_NAMES[kind], value.value]
    parts = (getattr(value, each.name) for each in fields(value)) if is_dataclass(value) else value
    return [_NAMES[kind], *map(encode, parts)]


def decode(stored: Any) -> Any:
    return _MAKERS[stored[0]](*map(decode, stored[1:])) if type(stored) is list else stored


# Transactions and prices are too many for that. They are stored a field at a time, which lets
# `map` and `zip` do the work.


def encode_entries(entries: Sequence[Entry]) -> dict[str, Any]:
    postings = [posting for entry in entries for posting in entry.postings]
    dates, flags, payees, narrations, legs, metas, files, lines, tags, links, keys = _columns(
        entries, len(Entry._fields)
    )
    accounts, numbers, currencies, own, own_lines, weights, at_cost, costs, prices = _columns(
        postings, len(Posting._fields)
    )
    return {
        "heads": [[*map(dt.date.toordinal, dates)], flags, payees, narrations, lines, keys],
        "names": [*map(_numbered, (files, accounts, currencies))],
        "postings": [[*map(len, legs)], [*map(str, numbers)], own_lines],
        "metas": [*map(_encode_metas, (metas, own))],
        "rare": [*map(_encode_rare, (tags, links, weights, at_cost, costs, prices))],
    }


def decode_entries(stored: Mapping[str, Any]) -> tuple[Entry, ...]:
    days, flags, payees, narrations, lines, keys = stored["heads"]
    files, accounts, currencies = (map(names.__getitem__, at) for names, at in stored["names"])
    sizes, numbers, own_lines = stored["postings"]
    metas, own = map(_decode_rare, stored["metas"], (len(days), len(numbers)), repeat(_NO_META))
    tags, links = (_decode_rare(each, len(days), _NO_TAGS) for each in stored["rare"][:2])
    priced = map(_decode_rare, stored["rare"][2:], repeat(len(numbers)), (None, False, None, None))
    columns = accounts, map(Decimal, numbers), currencies, own, own_lines, *priced
    postings = _records(Posting, columns)
    ends = [*accumulate(sizes)]
    legs = map(postings.__getitem__, map(slice, [0, *ends], ends))
    dates = map(dt.date.fromordinal, days)
    return _records(
        Entry, (dates, flags, payees, narrations, legs, metas, files, lines, tags, links, keys)
    )


def encode_prices(prices: Sequence[Price]) -> list[Any]:
    return [
        (p.date.toordinal(), p.commodity, str(p.amount.number), p.amount.currency) for p in prices
    ]


def decode_prices(stored: Iterable[Any]) -> tuple[Price, ...]:
    def price(day: int, commodity: str, number: str, currency: str) -> Price:
        return Price(dt.date.fromordinal(day), commodity, Amount(Decimal(number), currency))

    return tuple(starmap(price, stored))


def _columns(records: Sequence[Any], width: int) -> list[list[Any]]:
    return [[*map(itemgetter(at), records)] for at in range(width)]


def _records(kind: Any, columns: Iterable[Iterable[Any]]) -> tuple[Any, ...]:
    return tuple(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def _numbered(names: Sequence[str]) -> tuple[list[str], list[int]]:
    """The distinct names, and which of them each is."""
    numbers = dict(zip(dict.fromkeys(names), count()))
    return [*numbers], [*map(numbers.__getitem__, names)]


def _encode_rare(values: Sequence[Any]) -> list[Any]:
    """Only those that are not empty, each after its position."""
    return [(at, encode(values[at])) for at in compress(count(), values)]


def _decode_rare(stored: Iterable[Any], size: int, usual: Any) -> list[Any]:
    values = [usual] * size
    for at, value in stored:
        values[at] = decode(value)
    return values


def _encode_metas(metas: Sequence[Mapping[str, Any]]) -> list[Any]:
    """Text, as in ledgertot's own metadata, needs no decoding."""
    stored = []
    for at, is_beancounts in enumerate(map(_OWN_KEYS.issuperset, metas)):
        if not is_beancounts:
            own = {key: value for key, value in metas[at].items() if key not in _OWN_KEYS}
            stored.append((at, own if {*map(type, own.values())} == {str} else encode(own)))
    return stored
