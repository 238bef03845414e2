"""The amounts that a statement prints about itself: balances and totals, found by their labels."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from ledgertot.statements import vocabulary
from ledgertot.statements.loan_terms import loan_terms
from ledgertot.statements.pdf.tokens import Line, Money, Token, dates_in
from ledgertot.statements.values import currencies
from ledgertot.statements.values.dates import RawDate
from ledgertot.statements.vocabulary import Vocabulary

# More words make a sentence.
LABEL_WORDS = 9
# In font sizes: an amount in a box stands this near to the label above it.
_BOX_HEIGHT = 3.5
_BOX_WIDTH = 8


@cache
def terms(topic: str) -> Vocabulary:
    """The terms of one table of ``words.toml``."""
    own = dict(_word_lists()[topic])
    if topic == "labels":
        for kind in ("opening", "closing"):
            own[kind] += vocabulary.data("cells")["summary"][kind]
    return Vocabulary(own)


@cache
def _word_lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


class FigureLabel(NamedTuple):
    """What the text beside an amount calls it."""

    kind: str
    """One of "opening", "closing", "carry", "balance" or "total"; empty for any other text."""
    is_exact: bool = False
    """Whether it says nothing else. "NEW BALANCE ATHLETICS" may well be a shop."""


class Figure(NamedTuple):
    """An amount with the text that stands before or above it."""

    text: str
    money: Money
    line: Line
    token: Token
    date: RawDate | None
    may_be_owed: bool = False
    """Whether it stands in a table's column of debits, as an overdraft does at some banks."""

    @property
    def label(self) -> FigureLabel:
        return label_of(self.text)

    @property
    def kind(self) -> str:
        return self.label.kind


@lru_cache(maxsize=4096)
def label_of(text: str) -> FigureLabel:
    if not terms("labels").within(text):
        return FigureLabel("")
    words = text.split()
    for _, start, end in reversed(list(dates_in(text))):
        del words[start:end]
    plain = [
        word
        for word in vocabulary.words(" ".join(words))
        if "filler" not in terms("label_words").whole(word) and currencies.code_of(word) is None
    ]
    exact = terms("labels").whole(" ".join(plain)) or terms("labels").whole(" ".join(words))
    found = exact or terms("labels").within(" ".join(words))
    if "other" in found or len(words) > LABEL_WORDS:
        return FigureLabel("")
    # "Saldo" is a closing balance in an export's last line, but in print it may be of any day.
    is_vague = {"balance", "closing"} <= found and not (terms("labels").within(text) - found)
    kinds = ("carry", "opening", "balance" if is_vague else "closing", "total", "balance")
    return FigureLabel(next((kind for kind in kinds if kind in found), ""), bool(exact))


def figures_in(lines: Sequence[Line]) -> list[Figure]:
    """Every amount that has a label, whatever the label means."""
    return [
        figure for at, line in enumerate(lines) for figure in (*_beside(line), *_under(lines, at))
    ]


def _figure(text: str, line: Line, token: Token, date: RawDate | None) -> Figure:
    assert token.money
    money = token.money
    if "owed" in terms("label_words").within(text):
        money = money._replace(direction=-1)
    return Figure(text, money, line, token, next((d for d, *_ in dates_in(text)), date))


def _beside(line: Line) -> Iterator[Figure]:
    text, date, has_figure = "", None, False
    for token in line.tokens:
        if token.money:
            if text and (token.is_amount or _is_figure(token, line)):
                yield _figure(text, line, token, date)
                has_figure = True
        elif token.date:
            date = token.date
        elif len(vocabulary.letters(token.text)) > 1 and currencies.code_of(token.text) is None:
            text, date, has_figure = token.text, None if has_figure else date, False


def _is_figure(token: Token, line: Line) -> bool:
    """A loose amount counts if it has more than digits, or if it ends the line."""
    return not token.text.isdecimal() or token is line.tokens[-1]


def _under(lines: Sequence[Line], at: int) -> Iterator[Figure]:
    """The amounts under the labels of a line, as in a row of boxes or a list of accounts."""
    line = lines[at]
    for label, after in zip(line.tokens, [*line.tokens[1:], None], strict=True):
        is_known = label_of(label.text).kind or loan_terms(label.text)
        if not label.is_text or (after and after.money) or not is_known:
            continue
        above, text = line, label.text
        for below in (lines[n] for n in range(at + 1, len(lines))):
            under = [token for token in below.tokens if token.overlap(label) > 0]
            # A label may be set flush left in its box, and the amount flush right.
            edge = after.left if after else label.right + _BOX_WIDTH * line.source.size
            beside = [
                t for t in below.tokens if t.is_amount and label.left < t.left < t.right < edge
            ]
            under = under or beside[:1] * (len(line.tokens) > 1)
            if below.below(above) > _BOX_HEIGHT:
                break
            if not under:
                continue
            if under[-1].money and (under[-1].is_amount or under[-1].text == "0"):
                yield _figure(text, below, under[-1], None)
                above = below
            elif above is line and text == label.text and not label_of(under[0].text).is_exact:
                text = f"{text} {under[0].text}"  # The label's second line, such as its date.
            else:
                break
