"""What a broker's words say: the kind of a row, the security, and units that have no column."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from ledgertot.model.trades import Security, Trade
from ledgertot.statements.values.currencies import code_of
from ledgertot.statements.vocabulary import Vocabulary, data

ISIN = re.compile(r"\b[A-Z]{2}[A-Z0-9]{9}[0-9]\b")
_NUMBER = r"[.,]?[0-9](?:[0-9.,']{0,24}[0-9])?"
# "Bought 1,550 Foo ETF (FOO)", "Koop 1 @ 33,9 USD", "OPEN BUY 3/10 @ 11.75".
_ORDER = re.compile(
    rf"(?P<verb>(?:[^\W\d]+ ){{1,2}})-?(?P<units>{_NUMBER})(?:/{_NUMBER})?(?: (?:shares|units) of)?"
    rf"(?: (?P<name>[^@]{{1,200}}?))??(?: ?(?:@| at | zu je ) ?\D{{0,4}}(?P<price>{_NUMBER}).*)?"
)
_TRAILING_ORDER = re.compile(rf" {_NUMBER} @ .*")
_TICKER = re.compile(r"(.*?) ?\(([A-Z][A-Z0-9.]{0,7})\)")
_LEADING_TICKER = re.compile(r"([A-Z][A-Z.]{0,5}) - (.*)")
_SYMBOL = re.compile(r"[A-Z0-9][A-Z0-9.:/_-]{0,15}")
# A root, an expiry and a strike, in the exchanges' spelling or in words.
_OPTION = re.compile(
    r"\d{6}[CP]\d|\d/\d\d(?:\d\d)? (?:[\d.]+ [CP]\b|(?:Call|Put) )"
    r"|^(?:CALL|PUT) |\$[\d.]+ (?:Call|Put)\b"
)
# A row's kind is in its first words. Later ones may be a security's: "YOU BOUGHT DIVIDEND ETF".
_LEADING_WORDS = 2
_SIDES = frozenset({"buy", "sell"})


class Order(NamedTuple):
    """A trade that is spelled out in a description."""

    units: str
    name: str
    price: str


@cache
def terms(topic: str) -> Vocabulary:
    """One table of ``words/trades.toml``."""
    return Vocabulary(data("trades")[topic])


@lru_cache(maxsize=4096)
def meanings_of(text: str) -> frozenset[str]:
    """What a text says that its row is, as keys of the table "activities"."""
    known = terms("activities")
    said = known.within(text)
    leading = known.within(" ".join(text.split()[:_LEADING_WORDS]))
    if leading and leading <= _SIDES:
        return leading | (said & {"unsupported", "reinvest"})
    return said


@lru_cache(maxsize=4096)
def account_meanings(name: str) -> frozenset[str]:
    """What a ledger account's name says that it is for, as keys of the table "accounts"."""
    return frozenset[str]().union(*map(terms("accounts").within, name.split(":")))


def is_capital_gain(text: str) -> bool:
    """Whether a fund's payout is of gains, which are taxed otherwise than dividends."""
    return bool(terms("payouts").within(text))


def is_cash_name(part: str) -> bool:
    """Whether the last part of an account's name says that it holds a broker's cash."""
    return "cash" in account_meanings(part) or bool(code_of(part))


def order_in(text: str) -> Order | None:
    named, _, rest = text.partition(": ")
    if (
        rest and ": " not in rest and (order := order_in(rest))
    ):  # "ACME - Acme Inc: Bought 2 shares".
        return Order(order.units, named, "")
    found = _ORDER.fullmatch(text)
    if not found or not meanings_of(found["verb"]) & _SIDES:
        return None
    return Order(found["units"], found["name"] or "", found["price"] or "")


def is_option(*texts: str) -> bool:
    return any(map(_OPTION.search, texts))


def security_of(symbol: str, code: str, name: str) -> Security:
    """With a symbol or an ISIN that is inside the name, or that is the name, in its own place."""
    if ISIN.fullmatch(symbol):
        symbol, code = "", symbol
    if found := ISIN.search(name):
        code = code or found[0]
        name = name[: found.start()].removesuffix("ISIN ").strip(" /(:-")
    name = _TRAILING_ORDER.sub("", name)
    if (found := _TICKER.fullmatch(name)) and code_of(found[2]) is None:
        name, symbol = found[1], symbol or found[2]
    elif not (symbol or code) and (found := _LEADING_TICKER.fullmatch(name)):
        symbol, name = found[1], found[2]
    if not (symbol or code) and _SYMBOL.fullmatch(name):
        symbol, name = name, ""
    return Security(symbol, code, name)


def description_of(trade: Trade, text: str) -> str:
    """The broker's text, with the units and the security, so that a row's id depends on them."""
    text, label = text or trade.activity.value.capitalize(), trade.security.label
    if trade.units and not order_in(text):
        return f"{text}: {abs(trade.units).normalize():f} {label}"
    return text if label in text else f"{text}: {label}"
