"""Earlier splits of a payee, and the formula by which their parts go with their totals."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ledgertot.candidates.amortisation import ROUNDING_UNITS, unit
from ledgertot.model import Amount, Entry
from ledgertot.model.changes import NewPosting

# A formula is trusted beyond its examples by this many times the range that they span: if their
# largest part never changed, and otherwise, where only their rounding grows with the distance.
_REACH, _FAR_REACH = 2, 50
# What a household uses of water or calls varies by this share from bill to bill.
_USE_VARIES = Decimal("0.15")

Parts = dict[str, Decimal]


@dataclass(frozen=True)
class Example:
    date: dt.date
    parts: Parts
    extras: tuple[NewPosting, ...]
    """Postings in other units that cancel out, such as a pay slip's holiday hours."""
    text: str
    further: tuple[NewPosting, ...] = ()
    """The lines after an account's first, such as a pension's match. They are in `parts` too."""

    @property
    def total(self) -> Decimal:
        return sum(self.parts.values(), Decimal())


def example_of(entry: Entry, accounts: Sequence[str], currency: str) -> Example | None:
    parts: Parts = {}
    extras, further = [], []
    for posting in (p for p in entry.postings if p.account in accounts):
        value = Amount(posting.number, posting.currency)
        if posting.currency != currency and posting.weight:
            value = posting.weight
        if value.currency == currency:
            further += [NewPosting(posting.account, value)] if posting.account in parts else []
            parts[posting.account] = parts.get(posting.account, Decimal()) + value.number
        else:
            extras.append(NewPosting(posting.account, value))
    example = Example(entry.date, parts, tuple(extras), entry.text, tuple(further))
    units = {each.amount.currency for each in extras}
    loose = any(sum(x.amount.number for x in extras if x.amount.currency == u) for u in units)
    complete = {*parts, *(each.account for each in extras)} == set(accounts)
    return example if complete and example.total and not loose else None


def formula_of(examples: Sequence[Example]) -> Callable[[Decimal], Parts] | None:
    """Each part as a fixed amount plus a share of the total, if that fits every example."""
    low, high = (pick(examples, key=lambda example: example.total) for pick in (min, max))
    if low.total == high.total or any(e.parts.keys() != low.parts.keys() for e in examples):
        return None

    def by_share(total: Decimal) -> Parts:
        base = max(low, high, key=lambda example: abs(example.total))
        return {a: _share_of(total, part / base.total) for a, part in base.parts.items()}

    def by_line(total: Decimal) -> Parts:
        along = (total - low.total) / (high.total - low.total)
        return {a: part + along * (high.parts[a] - part) for a, part in low.parts.items()}

    # Any two examples lie on a line, so a line needs a third, or a part that never changes.
    proven = len({e.total for e in examples}) > 2 or any(
        part == high.parts[account] for account, part in low.parts.items()
    )
    for formula in (by_share, by_line) if proven else (by_share,):
        if all(
            abs(part - example.parts[account]) <= ROUNDING_UNITS * unit(example.total)
            for example in examples
            for account, part in formula(example.total).items()
        ):
            return formula
    return None


def is_far_out(total: Decimal, examples: Sequence[Example]) -> bool:
    """Whether the total is far beyond examples that say little of how the parts grow.

    Tax that wavers by pennies is the only part to have changed, and yet a raise is not all tax.
    """
    parts, totals = examples[0].parts, [each.total for each in examples]
    span, beyond = max(totals) - min(totals), max(total - max(totals), min(totals) - total)
    fixed = [account for account in parts if variety(examples, account) == 1]
    if max(parts, key=lambda account: abs(parts[account])) not in fixed:
        return bool(fixed) and beyond > _FAR_REACH * span
    # What is used varies more from bill to bill than what is taken from pay.
    used = sum(part for account, part in parts.items() if account not in fixed and total > 0)
    return beyond > max(_REACH * span, _USE_VARIES * used)


def keeps_signs(parts: Parts, total: Decimal, examples: Sequence[Example]) -> bool:
    """Whether each part goes with or against the total, as it has in some example."""
    return all(
        any(part * total * each.parts[account] * each.total >= 0 for each in examples)
        for account, part in parts.items()
    )


def _share_of(total: Decimal, share: Decimal) -> Decimal:
    """In whole percent, if only the rounding of an earlier part keeps the share from being so."""
    by_percent = round(share, 2) * total
    return by_percent if abs(by_percent - share * total) <= unit(total) else share * total


def differ(one: Parts, other: Parts, total: Decimal) -> bool:
    """By more than rounding, which moves a cent between a pay slip's deductions."""
    return one.keys() != other.keys() or any(
        abs(part - other[account]) > ROUNDING_UNITS * unit(total) for account, part in one.items()
    )


def variety(examples: Sequence[Example], account: str) -> int:
    return len({example.parts.get(account) for example in examples})
