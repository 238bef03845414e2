"""Which rows a rule is about: tests of their text, amount, date and account."""

import datetime as dt
import re
import time
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from types import ModuleType

from ledgertot.model import Row, is_under
from ledgertot.support.errors import RuleError
from ledgertot.support.text import fold
from ledgertot.support.toml.syntax import BACKSLASH_HINT

# Far longer than a pattern that anyone types, and still quick to compile.
MAX_LENGTH = 2_000
# The library writes counted repeats out when it compiles, with no timeout.
MAX_EXPANDED_LENGTH = 20_000
# A sound pattern takes microseconds on a bank's text. One that is merely slow on every row
# would hang a run too, so each has a reserve of time, and every search adds a little to it.
RESERVE_SECONDS = 1.0
_SECONDS_PER_SEARCH = 0.0005
# Many patterns that each keep within that would too, so those of a run also share a reserve. It
# grows by ten times what a sound pattern takes to compile, or to search.
SHARED_SECONDS = 3.0
_SHARED_PER_PATTERN = 0.005
_SHARED_PER_SEARCH = 0.0001
# A pause that is not the pattern's fault may use up the reserve. Every search gets at least this
# long, which is enough for a sound pattern.
_LEAST_TIMEOUT = 0.002

_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{([\d\s]+)(?:,[\d\s]*)?\}|\S", re.DOTALL)
# The everyday part of the syntax, without flags, fuzzy counts or escapes that spell letters.
_PLAIN_PIECE = re.compile(
    r"\\[bdswBDSW\W]|\[\^?[\w .,*#/-]+\]|\{\d+,?\d*\}|\((?:\?:|(?![?*]))|[^\\[{(]", re.ASCII
)
_PLAIN = re.compile(f"(?=[ -~]*$)(?:{_PLAIN_PIECE.pattern})*+", re.ASCII)

# Out of 100. One wrong letter in seven passes, and one in six does not.
DEFAULT_SIMILARITY = 85

# Editors curl apostrophes and lengthen dashes, and pasted text brings invisible marks along.
_TYPOGRAPHY = str.maketrans("‘’ʼ“”‐–—−", "'''\"\"----", "\u00ad\u200b\u200e\u200f\u2060\ufeff")


class TimeReserve:
    """The CPU seconds that patterns may still take."""

    def __init__(self, seconds: float | None = None) -> None:
        self.left = self._full = SHARED_SECONDS if seconds is None else seconds

    def charge(self, spent: float, allowed: float) -> None:
        self.left = min(self.left + allowed, self._full) - spent


@dataclass(unsafe_hash=True)
class Pattern:
    """A user's regular expression, limited in size and time so that it cannot hang a run."""

    source: str
    where: str = field(compare=False)
    shared: TimeReserve = field(default_factory=TimeReserve, compare=False)

    def __post_init__(self) -> None:
        import regex

        source, where = self.source, self.where
        self._own = TimeReserve(RESERVE_SECONDS)
        self._check_shared()
        if "\b" in source or "\f" in source:
            raise RuleError(
                "a backslash in this pattern was read as a control character",
                where=where,
                hint=BACKSLASH_HINT,
            )
        if len(source) > MAX_LENGTH or _expanded_length(source) > MAX_EXPANDED_LENGTH:
            raise RuleError(
                "this pattern is too long, or repeats too much",
                where=where,
                hint="Use smaller counts in {...}, or a list of shorter patterns.",
            )
        started = time.process_time()
        try:
            self._compiled = regex.compile(_normal(source), regex.IGNORECASE | regex.FULLCASE)
        # The library's parser raises several built-in errors besides its own.
        except Exception as cause:
            raise RuleError(
                f"this is not a valid regular expression: {cause}",
                where=where,
                hint="To look for the text just as it is, use contains instead of matches.",
            ) from None
        self.shared.charge(time.process_time() - started, _SHARED_PER_PATTERN)

    def _check_shared(self) -> None:
        if self.shared.left < 0:
            raise RuleError(
                "the patterns of the rules take too long together",
                where=self.where,
                hint="Simplify them, or use contains instead of matches.",
            )

    def needs_one_of(self) -> tuple[str, ...]:
        """Folded texts of which every ASCII match contains one, or () if that is unclear.

        `RuleIndex` files the pattern under these, to avoid trying it on every row.
        """
        if not _PLAIN.fullmatch(self.source):
            return ()
        branches, depth = [""], 0
        for piece in _PLAIN_PIECE.findall(self.source):
            depth += (piece[0] == "(") - (piece == ")")
            if depth == 0 and piece == "|":
                branches.append("")
            elif depth == 0 and piece.isalnum():
                branches[-1] += piece.lower()
            else:
                is_optional = depth == 0 and piece[0] in "?*{"
                branches[-1] = (branches[-1][:-1] if is_optional else branches[-1]) + " "
        return tuple(max(branch.split(), key=len, default="") for branch in branches)

    def found_in(self, text: str) -> bool:
        text = " ".join(_normal(text).split())
        self._check_shared()
        started = time.process_time()
        try:
            found = self._compiled.search(text, timeout=max(self._own.left, _LEAST_TIMEOUT))
        except (TimeoutError, MemoryError):
            raise RuleError(
                f"the pattern '{self.source[:60]}' takes too long on \"{text[:60]}\"",
                where=self.where,
                hint="Simplify it. A repeat inside a repeat, like (a+)+, is the usual cause.",
            ) from None
        spent = time.process_time() - started
        self._own.charge(spent, _SECONDS_PER_SEARCH)
        self.shared.charge(spent, _SHARED_PER_SEARCH)
        return found is not None


def _normal(text: str) -> str:
    # Not NFKC: that would turn a full-width bracket in a pattern into syntax.
    return unicodedata.normalize("NFC", text)


def _expanded_length(source: str) -> int:
    """Roughly how long the pattern is with its least repeats written out."""
    groups = [0]
    last = 0
    for piece in _PIECE.finditer(source):
        digits = "".join((piece[1] or "").split())
        if digits or piece[0] == "+":
            copies = int(digits or 1)
            groups[-1] += last * copies
            last *= copies + 1
        elif piece[0] == "(":
            groups.append(0)
        else:
            last = groups.pop() if piece[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


def comparable(text: str) -> str:
    """Folded, and with a space at each end, so that " bp " finds a first or last word too."""
    return f" {fold(text if text.isascii() else text.translate(_TYPOGRAPHY))} "


def fragment(text: str) -> str:
    """A text to look for in a comparable one. A space at an end stands for a word's edge."""
    whole = comparable(text)
    return whole[0 if text[0].isspace() else 1 : None if text[-1].isspace() else -1]


@cache
def _fuzz() -> ModuleType:
    from rapidfuzz import fuzz

    return fuzz


@dataclass(frozen=True, slots=True)
class TextTest:
    """The tests of one text. Each kind that is given must pass, for any one of its values."""

    contains: tuple[str, ...] = ()
    equals: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    matches: tuple[Pattern, ...] = ()
    like: tuple[str, ...] = ()
    similarity: int = DEFAULT_SIMILARITY

    def passes(self, text: str, folded: str, shorter: str = "") -> bool:
        """A `shorter` form of the text may pass in its place, unless the whole is excluded."""
        if self.excludes and any(part in folded for part in self.excludes):
            return False
        return self._finds(text, folded) or bool(
            shorter and self._finds(shorter, comparable(shorter))
        )

    def _finds(self, text: str, folded: str) -> bool:
        if self.contains and not any(part in folded for part in self.contains):
            return False
        if self.equals and folded not in self.equals:
            return False
        if self.matches and not any(pattern.found_in(text) for pattern in self.matches):
            return False
        return not self.like or any(self._resembles(part, folded[1:-1]) for part in self.like)

    def _resembles(self, part: str, folded: str) -> bool:
        # partial_ratio looks for the shorter text in the longer: "bar" would be like "barber".
        score = _fuzz().partial_ratio if len(part) <= len(folded) else _fuzz().ratio
        return bool(score(part, folded, score_cutoff=self.similarity))


@dataclass(frozen=True, slots=True)
class Conditions:
    """What a row must be like for a rule to match. Amounts have no sign; ranges are inclusive."""

    text: TextTest | None = None
    columns: tuple[tuple[str, TextTest], ...] = ()
    """By folded header."""
    direction: str | None = None
    min_amount: Decimal | None = None
    max_amount: Decimal | None = None
    first_day: dt.date | None = None
    last_day: dt.date | None = None
    statements: tuple[str, ...] = ()
    currencies: tuple[str, ...] = ()

    def hold_for(self, row: Row, folded: str) -> bool:
        """`folded` is the row's comparable description, which many rules share."""
        if self.direction and not (row.amount > 0 if self.direction == "in" else row.amount < 0):
            return False
        if self.min_amount is not None and abs(row.amount) < self.min_amount:
            return False
        if self.max_amount is not None and abs(row.amount) > self.max_amount:
            return False
        if self.first_day and row.date < self.first_day:
            return False
        if self.last_day and row.date > self.last_day:
            return False
        if self.currencies and row.currency not in self.currencies:
            return False
        if self.statements and not any(is_under(row.account, name) for name in self.statements):
            return False
        for header, test in self.columns:
            cell = _cell(row, header)
            if cell is None or not test.passes(cell, comparable(cell)):
                return False
        return self.text is None or self.text.passes(row.description, folded, row.without_notes)


ALWAYS = Conditions()


def _cell(row: Row, header: str) -> str | None:
    for name, cell in row.columns.items():
        if comparable(name).strip() == header:
            return cell.strip()
    # These are known in formats without headers too, and whatever the bank calls them.
    return {"payee": row.payee, "memo": row.memo, "category": row.category}.get(header) or None
