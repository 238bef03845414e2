"""New changes as Beancount's directives, and as text that is checked to parse back to them.

Beancount's printer is not used, because it rounds numbers and leaves escapes out.
"""

import datetime as dt
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from beancount.core import amount, data, interpolate
from beancount.core.number import MISSING
from beancount.core.position import CostSpec
from beancount.parser import parser

from ledgertot.ledger.edit.layout import Style
from ledgertot.ledger.load.loader import root_option_lines, roots_in
from ledgertot.model import Amount, Kind, decimal_places
from ledgertot.model.changes import (
    Change,
    LotSpec,
    MetaValue,
    NewBalance,
    NewCommodity,
    NewOpen,
    NewPad,
    NewPosting,
    NewTransaction,
)
from ledgertot.support.errors import LedgerError
from ledgertot.support.text import printable

NewDirective = NewTransaction | NewCommodity | NewOpen | NewBalance | NewPad
LOCATION_KEYS = ("filename", "lineno")
ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\b": r"\b", "\f": r"\f"}
_WITHOUT_ESCAPE = re.compile(f"[^{''.join(ESCAPES)}]+")
_DEFAULT_MULTIPLIER = Decimal("0.5")

_QUOTING = str.maketrans({"\\": "\\\\", '"': '\\"', **ESCAPES})
# No currency has more decimal places than this. Where a ledger mostly writes more, those numbers
# are prices, and cash amounts are not padded to match them.
_MAX_CASH_PLACES = 3
# What dividing a total price by its units can leave over, and nothing a person would type.
_DIVISION_NOISE = Decimal("1e-12")


def storable(text: str) -> str:
    """Text without the control characters that Beancount has no escape for."""
    return _WITHOUT_ESCAPE.sub(lambda found: printable(found[0]), text)


def to_directives(changes: Sequence[Change]) -> list[Any]:
    """The directives of the changes that add one, in their order."""
    return [to_directive(change) for change in changes if isinstance(change, NewDirective)]


def to_directive(change: NewDirective, multiplier: Decimal = _DEFAULT_MULTIPLIER) -> Any:
    """The directive that the change's text must parse back to."""
    meta = data.new_metadata("<ledgertot>", 0)
    if isinstance(change, NewOpen):
        currencies: Any = list(change.currencies) or None
        booking = data.Booking[change.booking] if change.booking else None
        return data.Open(meta, change.date, change.account, currencies, booking)
    if isinstance(change, NewCommodity):
        return data.Commodity(meta | to_meta(change.meta), change.date, change.name)
    if isinstance(change, NewPad):
        return data.Pad(meta, change.date, change.account, change.source)
    if isinstance(change, NewBalance):
        claim = change.assertion
        inferred = tolerance_of(claim.amount.number, multiplier)
        tolerance = None if claim.tolerance == inferred else claim.tolerance
        return data.Balance(meta, claim.date, claim.account, _amount(claim.amount), tolerance, None)
    return data.Transaction(
        meta | to_meta(change.meta),
        change.date,
        change.flag,
        storable(change.payee) or None,
        storable(change.narration),
        frozenset(change.tags),
        frozenset(change.links),
        [to_posting(posting) for posting in _with_tolerance(change.postings)],
    )


def to_posting(posting: NewPosting) -> Any:
    price, units = None, posting.amount.number
    if total := posting.total_price:
        price = amount.Amount(total.number / abs(units) if units else Decimal(0), total.currency)
    elif posting.price:
        price = _amount(posting.price)
    written: Any = MISSING if posting.is_derived else _amount(posting.amount)
    cost = None if posting.lot is None else _cost(posting.lot)
    return data.Posting(posting.account, written, cost, price, None, to_meta(posting.meta))


def _cost(lot: LotSpec) -> Any:
    missing: Any = MISSING
    number = missing if lot.number is None else lot.number
    each, total = (Decimal(0), number) if lot.is_total else (number, None)
    return CostSpec(each, total, lot.currency or missing, lot.date, lot.label or None, False)


def to_meta(meta: Mapping[str, MetaValue]) -> dict[str, Any]:
    return {key: storable(v) if isinstance(v, str) else v for key, v in meta.items()}


def _amount(value: Amount) -> Any:
    return amount.Amount(value.number, value.currency)


def without_location(directive: Any) -> Any:
    """A directive or posting without its file and line, so that two can be compared."""
    meta = {k: v for k, v in (directive.meta or {}).items() if k not in LOCATION_KEYS}
    if isinstance(directive, data.Transaction):
        directive = directive._replace(postings=list(map(without_location, directive.postings)))
    return directive._replace(meta=meta)


def tolerance_of(number: Decimal, multiplier: Decimal) -> Decimal:
    """The tolerance that Beancount infers for an assertion from its number's decimal places."""
    places = decimal_places(number)
    return Decimal(1).scaleb(-places) * (multiplier * 2) if places else Decimal(0)


def quote(text: str) -> str:
    """A Beancount string literal."""
    return f'"{storable(text).translate(_QUOTING)}"'


@dataclass(frozen=True)
class Renderer:
    """Writes directives in one file's style, and parses the text again to check it."""

    style: Style = field(default_factory=Style)
    roots: Mapping[Kind, str] | None = None
    """None when there is no ledger to say, and so any root will do."""
    places: Mapping[str, int] = field(default_factory=dict)
    tolerance_multiplier: Decimal = Decimal("0.5")

    def render(self, changes: Sequence[NewDirective]) -> tuple[list[str], list[Any]]:
        """The changes' lines, and the directives that Beancount reads in them."""
        lines: list[str] = []
        for index, change in enumerate(changes):
            if index and NewTransaction in (type(change), type(changes[index - 1])):
                lines.append("")
            lines += self._directive(change)
        entries, problem = self.parse("".join(line + "\n" for line in lines).encode(), "")
        meant = [to_directive(change, self.tolerance_multiplier) for change in changes]
        if problem or list(map(without_location, entries)) != list(map(without_location, meant)):
            for change in changes if len(changes) > 1 else ():
                self.render([change])  # Alone, the faulty change raises with its own text.
            raise unwritable(lines, problem)
        return lines, entries

    def parse(self, text: bytes, file: str, line: int = 1) -> tuple[list[Any], str]:
        """The directives in a piece of a file, in its order, and the first error."""
        options = root_option_lines(self.roots, roots_in({})) if self.roots else []
        head = "".join(option + "\n" for option in options).encode()
        entries, errors, _ = parser.parse_string(head + text + b"\n", file)
        problems = [
            error.message
            for error in errors
            if self.roots or not error.message.startswith("Invalid account name")
        ]
        for entry in entries:
            for part in (entry, *getattr(entry, "postings", ())):
                if not isinstance(part.meta["lineno"], int):
                    return [], "lineno is Beancount's own metadata"
                part.meta["lineno"] += line - 1 - len(options)
        return sorted(entries, key=lambda entry: entry.meta["lineno"]), next(iter(problems), "")

    def date(self, date: dt.date) -> str:
        return date.isoformat().replace("-", self.style.date_separator)

    def posting(self, posting: NewPosting, left: str) -> str:
        """A posting's line; `left` is what comes before its account."""
        if posting.is_derived:
            return left + posting.account
        units = posting.amount
        number = self._number(units.number, self._places(units.currency))
        line = f"{self.style.join(left + posting.account, number)} {units.currency}"
        if posting.lot is not None:
            line += f" {self._lot(posting.lot)}"
        if each := posting.price:
            line += f" @ {self._number(each.number, self._places(each.currency))} {each.currency}"
        if total := posting.total_price:
            price = self._number(total.number, self._places(total.currency))
            line += f" @@ {price} {total.currency}"
        return line

    def meta(self, meta: Mapping[str, MetaValue], indent: str) -> list[str]:
        lines = [f"{indent}{key}: {self._value(value)}" for key, value in meta.items()]
        if any(key in meta for key in LOCATION_KEYS):
            raise unwritable(lines, "filename and lineno are Beancount's own metadata")
        return lines

    def _directive(self, change: NewDirective) -> list[str]:
        if isinstance(change, NewOpen):
            line = f"{self.date(change.date)} open {change.account} {','.join(change.currencies)}"
            return [line.rstrip() + (f' "{change.booking}"' if change.booking else "")]
        if isinstance(change, NewCommodity):
            line = f"{self.date(change.date)} commodity {change.name}"
            return [line, *self.meta(change.meta, self.style.indent)]
        if isinstance(change, NewPad):
            return [f"{self.date(change.date)} pad {change.account} {change.source}"]
        if isinstance(change, NewBalance):
            claim = change.assertion
            left = f"{self.date(claim.date)} balance {claim.account}"
            line = self.style.join(left, self._number(claim.amount.number))
            if to_directive(change, self.tolerance_multiplier).tolerance is not None:
                line += f" ~ {claim.tolerance:f}"
            return [f"{line} {claim.amount.currency}"]
        head = [self.date(change.date), change.flag]
        head += [quote(change.payee)] if change.payee else []
        head += [quote(change.narration)]
        head += [f"#{tag}" for tag in change.tags] + [f"^{link}" for link in change.links]
        lines = [" ".join(head), *self.meta(change.meta, self.style.indent)]
        for posting in _with_tolerance(change.postings):
            lines.append(self.posting(posting, self.style.indent))
            lines += self.meta(posting.meta, self.style.meta_indent)
        return lines

    def _lot(self, lot: LotSpec) -> str:
        parts = [self.date(lot.date) if lot.date else "", quote(lot.label) if lot.label else ""]
        if lot.number is not None:
            parts.insert(
                0, f"{self._number(lot.number, self._places(lot.currency))} {lot.currency}"
            )
        text = ", ".join(filter(None, parts))
        return "{{" + text + "}}" if lot.is_total else "{" + text + "}"

    def _places(self, currency: str) -> int:
        places = self.places.get(currency, 0)
        return places if places <= _MAX_CASH_PLACES else 0

    def _number(self, number: Decimal, min_places: int = 0) -> str:
        places = max(decimal_places(number), min_places)
        return format(number or abs(number), f"{',' * self.style.commas}.{places}f")

    def _value(self, value: MetaValue) -> str:
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        if isinstance(value, dt.date):
            return self.date(value)
        return quote(value) if isinstance(value, str) else f"{Decimal(value):f}"


def _with_tolerance(postings: Sequence[NewPosting]) -> Iterator[NewPosting]:
    """With a decimal place where the transaction needs one to balance.

    Beancount infers no tolerance from whole numbers.
    """
    noisy = _noisy_currencies(postings)
    for posting in postings:
        number, currency = posting.amount.number, posting.amount.currency
        is_bare = currency in noisy and not decimal_places(number)
        yield replace(posting, amount=Amount(round(number, 1), currency)) if is_bare else posting


def _noisy_currencies(postings: Sequence[NewPosting]) -> set[str]:
    """The currencies in which dividing an `@@` price or a total cost leaves a tiny residual."""
    if lots := [posting.lot for posting in postings if posting.lot is not None]:
        return {lot.currency for lot in lots if lot.is_total}
    if not any(posting.total_price for posting in postings):
        return set()
    residual = interpolate.compute_residual([to_posting(posting) for posting in postings])
    return {left.units.currency for left in residual if abs(left.units.number) < _DIVISION_NOISE}


def unwritable(lines: Sequence[str], problem: str) -> LedgerError:
    """The error for text that does not parse back to what it was made from."""
    excerpt = [f"  {printable(line.rstrip())[:100]}" for line in lines[:12]]
    why = f": {printable(problem)}" if problem else ""
    return LedgerError(
        f"Beancount would not read this as it is meant{why}",
        hint="\n".join(
            [*excerpt, "Check the accounts, currencies, tags and metadata keys that it was given."]
        ),
    )
