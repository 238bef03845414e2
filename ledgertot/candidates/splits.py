"""The parts of a split, learned from earlier entries. They always add up to the row."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import chain, pairwise, repeat, zip_longest
from statistics import median
from typing import NamedTuple

from ledgertot.candidates.amortisation import (
    ROUNDING_UNITS,
    Amortisation,
    Paid,
    printed_interest,
    unit,
)
from ledgertot.candidates.split_formulas import (
    Example,
    Parts,
    differ,
    example_of,
    formula_of,
    is_far_out,
    keeps_signs,
    variety,
)
from ledgertot.matching.days import POSTING_DAYS
from ledgertot.model import Amount, Entry, Kind, LedgerIndex, Row, Suggestion
from ledgertot.model.candidate import AmountRange, currency_of
from ledgertot.model.changes import NewPosting
from ledgertot.model.metadata import ITEM_KEY, is_confirmed, is_open_guess, stored_id
from ledgertot.model.rows import is_round
from ledgertot.payees.wording import REFUND_SOURCE, is_months_apart
from ledgertot.proposers.packs.concept_accounts import ConceptAccounts
from ledgertot.proposers.packs.pack_files import load_concepts
from ledgertot.statements.payment_words import text_means

# Half a year of instalments: enough to see a pattern, and soon past a change of rate.
_EXAMPLES = 6
# A short month and a payment some days early change the interest by a quarter; a new rate by more.
INTEREST_RANGE = Decimal("0.35")
# With no formula, the days in a month still change the interest by about this much.
USUAL_INTEREST_RANGE = Decimal("0.15")
# A net that differs by less than this share is a salary, on whatever day it comes.
_RAISE = Decimal("0.15")


@dataclass(frozen=True)
class SplitEstimate:
    """The parts of one split, and how they were found."""

    postings: tuple[NewPosting, ...]
    note: str
    estimated: bool
    amount_ranges: tuple[AmountRange, ...] = ()
    odd_instalment_of: str = ""
    """The loan, when this is an instalment of another size than the usual one."""
    is_beside_instalment: bool = False
    """Whether the usual one was paid in the last three weeks, or comes from another account."""

    def reason(self, suggestion: Suggestion) -> str:
        return f"{suggestion.reason}; {self.note}" if self.note else suggestion.reason


class _LoanAccounts(NamedTuple):
    """What each account of a loan's instalments is for."""

    loan: str
    interest: str
    escrow: str | None
    other_loans: list[str]
    """Those whose parts vary too. The interest is worked out for one, so theirs are guesses."""
    paid_off: list[str]


class Splitter:
    """Works out splits. Give it rows oldest first: each instalment lowers the next one's debt."""

    def __init__(self, index: LedgerIndex, loans: Amortisation | None = None) -> None:
        """`loans` may know already what a search has chosen for some rows."""
        self._index = index
        self._loans = loans or Amortisation(index)
        self._named = cache(self._find_named)
        self._first_in: dict[tuple[str, dt.date, Decimal], str] = {}
        self._latest: dict[tuple[frozenset[str], Decimal], SplitEstimate] = {}

    def split(self, row: Row, suggestion: Suggestion, *, likeliest: bool) -> SplitEstimate | None:
        """None if the suggestion gives no parts, and no earlier entry shows them."""
        accounts = frozenset(suggestion.accounts)
        undone = self._latest.get((accounts, -row.amount))
        if undone and suggestion.source == REFUND_SOURCE and not suggestion.amounts:
            back = (replace(p, amount=_opposite(p.amount)) for p in undone.postings)
            split: SplitEstimate | None = SplitEstimate(tuple(back), "", undone.estimated)
        else:
            split = self._estimate(row, suggestion)
        if split and (loan := split.odd_instalment_of):
            is_beside = _is_on_top(row, suggestion.like) or self._loans.is_just_paid(loan, row)
            split = replace(split, is_beside_instalment=is_beside)
        if split and likeliest and not self._is_listed_again(row):
            self._latest[accounts, row.amount] = split
            extra = NewPosting(split.odd_instalment_of, Amount(-row.amount, currency_of(row)))
            self._loans.assume(row, (extra,) if split.is_beside_instalment else split.postings)
        return split

    def _is_listed_again(self, row: Row) -> bool:
        """A payment that two downloads have, or that is typed already, lowers the debt once."""
        first = self._first_in.setdefault((row.account, row.date, row.amount), row.statement)
        near = self._index.near(row.account, row.date, POSTING_DAYS)
        typed = (each.posting for each in near if each.is_split and not stored_id(each.posting))
        returns = (amount == -row.amount for _, amount in self._latest)
        is_booked = any(posting.number == row.amount for posting in typed) and not any(returns)
        return is_booked or first != row.statement

    def _estimate(self, row: Row, suggestion: Suggestion) -> SplitEstimate | None:
        currency = currency_of(row)
        if suggestion.amounts:
            numbers = (self._index.quantize(number, currency) for number in suggestion.amounts)
            notes = chain(({ITEM_KEY: name} for name in suggestion.items), repeat({}))
            given = (
                NewPosting(account, Amount(number, currency), meta=note)
                for account, number, note in zip(suggestion.accounts, numbers, notes, strict=False)
            )
            return SplitEstimate(tuple(given), "", estimated=False)
        found = (
            example_of(entry, suggestion.accounts, currency)
            for entry in self._like(row, suggestion)
        )
        examples = [example for example in found if example][:_EXAMPLES]
        if not examples:
            return None
        total = self._index.quantize(-row.amount, currency)
        return (
            self._instalment(row, total, examples)
            or self._pay_slip(row, total, examples)
            or self._by_pattern(row, total, examples)
        )

    def _like(self, row: Row, suggestion: Suggestion) -> Sequence[Entry]:
        """A loan's equal instalments count in any wording, and one that bounced does not."""
        like = {entry.key: entry for entry in suggestion.like}
        accounts = {row.account, *suggestion.accounts}
        for loan in filter(self._index.is_loan, suggestion.accounts if row.amount < 0 else ()):
            latest = self._index.postings(loan, before=row.date)[-2 * _EXAMPLES :]
            for booked, later in zip_longest(latest, latest[1:]):
                entry, parts = booked.entry, {p.account: p.number for p in booked.entry.postings}
                is_equal = parts.keys() == accounts and parts[row.account] == row.amount
                if later and later.is_split and later.posting.number == -booked.posting.number:
                    like.pop(entry.key, None)
                elif is_equal and is_confirmed(entry):
                    like.setdefault(entry.key, entry)
        if not like or list(like.values()) == list(suggestion.like):
            return suggestion.like
        return sorted(like.values(), key=lambda entry: entry.date, reverse=True)

    def _loan_accounts(self, row: Row, examples: Sequence[Example]) -> _LoanAccounts | None:
        """None unless the examples pay principal, and interest that changes."""
        paid, kind = examples[0].parts, self._index.snapshot.kind
        loans = [account for account in paid if kind(account) is Kind.LIABILITY]
        costs = [account for account in paid if kind(account) is Kind.EXPENSE]
        if min(paid.values()) <= 0 or not loans or not costs:
            return None
        owed = [a for a in loans if self._index.balance(a, currency_of(row), row.date)] or loans
        # Escrow and insurance stay the same from month to month; principal and interest do not.
        # With too few examples to show that, the account's name does.
        loan = max(owed, key=lambda a: (variety(examples, a), paid[a]))
        named = self._named("interest-paid")
        cost = max(costs, key=lambda a: (variety(examples, a), a in named, paid[a]))
        if len(examples) > 1 and variety(examples, cost) == 1:
            return None
        return _LoanAccounts(
            loan,
            cost,
            max(paid.keys() - {*loans, cost}, key=lambda a: (paid[a], a), default=None),
            other_loans=[a for a in owed if a != loan and variety(examples, a) > 1],
            paid_off=[a for a in loans if a not in owed],
        )

    def _instalment(
        self, row: Row, total: Decimal, examples: Sequence[Example]
    ) -> SplitEstimate | None:
        if total <= 0 or not (accounts := self._loan_accounts(row, examples)):
            return None
        (loan, cost, escrow, others, paid_off), last = accounts, examples[0]
        is_usual = any(example.total == total for example in examples)
        if not is_usual and (payoff := self._payoff(row, total, accounts, last)):
            return payoff
        past = [Paid(each.date, each.total, each.parts[cost]) for each in examples]
        interest, exact = self._loans.interest(row, loan, past)
        parts = {a: part for a, part in last.parts.items() if a not in paid_off}
        both = total - sum(part for a, part in parts.items() if a not in (loan, cost))
        # Nothing tells the parts of an extra repayment apart, since it has no usual interest.
        is_extra = not is_usual and self._loans.is_just_paid(loan, row)
        printed = None if is_extra else printed_interest(row.description, both, interest)
        parts[cost], exact = printed or (interest, exact)
        # A linear loan's instalments fall with their interest, and their principal stays.
        is_linear = variety(examples, loan) == 1 and both - _like(parts[cost], total) == parts[loan]
        is_explained = is_linear or (printed is not None and exact)
        is_usual |= is_explained
        exact = exact and not (others or paid_off)
        change = Decimal() if is_explained else total - last.total
        # People add round sums to the principal. Any other change is likelier the yearly escrow's.
        if escrow and abs(change) < parts[escrow] and not (change > 0 and is_round(change)):
            parts[escrow] += change
        parts = _with_remainder(parts, loan, total)
        if parts[loan] <= 0 or parts[cost] <= 0:
            # It does not even cover the interest.
            return replace(self._by_pattern(row, total, examples), odd_instalment_of=loan)
        # What a balance asks of this payment may be the error of an earlier one that is a guess.
        since = self._index.postings(loan, last.date, row.date)
        is_tight = exact or any(is_open_guess(booked.entry) for booked in since)
        ranges = _interest_ranges(
            parts, accounts if change else accounts._replace(escrow=None), last, is_tight=is_tight
        )
        note = "interest by amortisation" if exact else "interest estimated"
        note = "interest as the row says" if printed else note
        is_guessed = not printed and self._loans.is_guessed(loan, row)
        note += ", after a payment that is a guess" if is_guessed else ""
        estimated = not (exact and is_usual) or len(ranges) > 1 or is_guessed
        return SplitEstimate(
            _postings(parts, row, last), note, estimated, ranges, "" if is_usual else loan
        )

    def _payoff(
        self, row: Row, total: Decimal, accounts: _LoanAccounts, last: Example
    ) -> SplitEstimate | None:
        """No payment repays more than is owed, so a little more than that is its interest."""
        loan, cost = accounts.loan, accounts.interest
        owed = self._loans.owed(row, loan, last.date)
        most = last.parts[cost] * (1 + INTEREST_RANGE)
        if accounts.other_loans or owed <= 0 or not 0 < total - owed <= most:
            return None
        parts = {a: owed if a == loan else total - owed for a in last.parts if a in (loan, cost)}
        postings = (NewPosting(a, Amount(part, currency_of(row))) for a, part in parts.items())
        # A balance may show that a whole month's interest was taken first.
        less, cent = min(_like(most, total) - parts[cost], owed), unit(total)
        free = AmountRange(loan, cost, less, parts[cost] - cent, 2 * ROUNDING_UNITS * cent)
        return SplitEstimate(tuple(postings), "all that is owed, and interest", True, (free,))

    def _find_named(self, concept: str) -> set[str]:
        """The accounts whose own names say that they are for this, such as "interest-paid"."""
        fits = ConceptAccounts(self._index.snapshot.accounts.values()).fits(
            load_concepts()[concept]
        )
        return {fit.account.name for fit in fits if not fit.distance}

    def _pay_slip(
        self, row: Row, total: Decimal, examples: Sequence[Example]
    ) -> SplitEstimate | None:
        """A slip with a new net. None if it is no slip, or if earlier ones show its parts."""
        last, kind = examples[0], self._index.snapshot.kind
        gross = min(last.parts, key=last.parts.__getitem__)
        is_slip = total < 0 and kind(gross) is Kind.INCOME and max(last.parts.values()) > 0
        if not is_slip or row.fee or any(example.total == total for example in examples):
            return None
        is_bonus = _is_bonus(row, total, examples)
        if not is_bonus and formula_of(examples) and not is_far_out(total, examples):
            return None
        fixed = {
            a: part
            for a, part in last.parts.items()
            if a != gross and (_is_fixed(a, gross, examples) or self._is_agreed(a, examples))
        }
        varying = {a: part for a, part in last.parts.items() if a not in fixed}
        if is_bonus:
            # What is taken once for each period has been taken from that period's salary.
            fixed, last = {}, replace(last, extras=())
        scale = (total - sum(fixed.values())) / (sum(varying.values(), Decimal()) or total)
        if scale <= 0:
            return None
        kept = (account for account in last.parts if account in fixed or account in varying)
        parts = {a: fixed[a] if a in fixed else varying[a] * scale for a in kept}
        how = "as a bonus, with no fixed deductions" if is_bonus else "with its fixed parts kept"
        parts, note = _with_remainder(parts, gross, total), f"estimated from {last.date}, {how}"
        ranges = () if fixed.keys() & self._held(parts) else self._amount_ranges(parts)
        # A loan's balance settles its own part, and leaves the others as much in doubt.
        for loan in () if ranges else filter(self._index.is_loan, parts):
            slack = _like(abs(parts[loan]) * USUAL_INTEREST_RANGE, parts[loan])
            ranges += (AmountRange(loan, gross, slack, slack, usual=None),)
        return SplitEstimate(_postings(parts, row, last), f"parts {note}", True, ranges)

    def _is_agreed(self, account: str, examples: Sequence[Example]) -> bool:
        """A loan's round instalment is no share of the pay, though both once rose together."""
        parts = (each.parts.get(account, Decimal()) for each in examples)
        return self._index.is_loan(account) and all(map(is_round, parts))

    def _held(self, parts: Parts) -> list[str]:
        return [account for account in parts if self._index.snapshot.holds_money(account)]

    def _by_pattern(self, row: Row, total: Decimal, examples: Sequence[Example]) -> SplitEstimate:
        largest = max(examples[0].parts, key=lambda account: abs(examples[0].parts[account]))
        same = [example for example in examples if example.total == total]
        fee = [a for a in examples[0].parts if self._index.snapshot.kind(a) is Kind.EXPENSE]
        if row.fee and len(examples[0].parts) == 2 and fee and fee[-1] != largest:
            parts, note, estimated = (
                {**examples[0].parts, fee[-1]: row.fee},
                "the bank's fee",
                False,
            )
        elif same:
            parts, note = same[0].parts, f"split as on {same[0].date}"
            estimated = any(differ(other.parts, parts, total) for other in same[1:2])
            note += f", and not as on {same[1].date}" if estimated else ""
        elif (formula := formula_of(examples)) and keeps_signs(formula(total), total, examples):
            parts, estimated = formula(total), is_far_out(total, examples)
            note = (
                "parts estimated by the usual formula"
                if estimated
                else "split by the usual formula"
            )
        else:
            nearest = min(examples, key=lambda example: abs(abs(example.total) - abs(total)))
            parts = {a: part * total / nearest.total for a, part in nearest.parts.items()}
            note, estimated = f"parts estimated from {nearest.date}", True
        # A sale's other parts, such as its tax, are a guess, but its fee is known.
        if estimated and row.fee and total < 0:
            named = self._named("fees") | self._named("bank-fees")
            parts = {**parts, fee[0]: row.fee} if len(fee) == 1 and fee[0] in named else parts
        parts = _with_remainder(parts, largest, total)
        ranges = self._amount_ranges(parts) if estimated else ()
        if same and estimated and not ranges:
            ranges = self._drifting(parts, same)
        return SplitEstimate(_postings(parts, row, examples[0]), note, estimated, ranges)

    def _drifting(self, parts: Parts, same: Sequence[Example]) -> tuple[AmountRange, ...]:
        """Let an assertion fix the principal of a loan that is repaid from a pay slip."""
        varying = [a for a in parts if variety(same, a) > 1]
        loans = [account for account in varying if self._index.is_loan(account)]
        if len(varying) != 2 or len(loans) != 1:
            return ()
        varying.remove(loans[0])
        slack = _like(abs(parts[loans[0]]) * USUAL_INTEREST_RANGE, parts[loans[0]])
        return (AmountRange(loans[0], varying[0], slack, slack, slack),)

    def _amount_ranges(self, parts: Parts) -> tuple[AmountRange, ...]:
        """Let an assertion fix a guessed share that someone owes or that is put aside."""
        held = self._held(parts)
        spent = [a for a in parts if a not in held]
        if len(held) != 1 or not spent:
            return ()
        balancing = max(spent, key=lambda account: abs(parts[account]))
        smaller = min(abs(parts[held[0]]), abs(parts[balancing]))
        slack = _like(smaller * INTEREST_RANGE, parts[balancing])
        return (AmountRange(held[0], balancing, slack, slack, slack),)


def _interest_ranges(
    parts: Parts, accounts: _LoanAccounts, last: Example, *, is_tight: bool
) -> tuple[AmountRange, ...]:
    """Let an assertion trade interest for principal or escrow; cheaply, unless `is_tight`."""
    interest = parts[accounts.interest]
    # What used to go to a loan that is now paid off may go to any of the others.
    freed = sum(last.parts[account] for account in accounts.paid_off)
    slack = _like(interest * INTEREST_RANGE + freed, interest)
    usual = 2 * ROUNDING_UNITS * unit(interest) if is_tight else interest * USUAL_INTEREST_RANGE
    return tuple(
        AmountRange(free, accounts.interest, min(slack, parts[free]), slack, usual)
        for free in filter(None, (accounts.loan, *accounts.other_loans, accounts.escrow))
    )


def _is_on_top(row: Row, instalments: Sequence[Entry]) -> bool:
    """Whether it is a round sum, from another account and on another day than they are."""
    payers = {posting.account for each in instalments for posting in each.postings}
    is_due = any(is_months_apart(last.date, row.date) for last in instalments[:1])
    return is_round(row.amount) and not (is_due or row.account in payers)


def _is_fixed(account: str, gross: str, examples: Sequence[Example]) -> bool:
    """Whether a part of a pay slip stays as it is when the gross changes."""
    last = examples[0]
    if other := next((e for e in examples if e.parts.get(gross) != last.parts[gross]), None):
        return other.parts.get(account) == last.parts[account]
    # With one gross there is only the account's name to go by, and a sum that someone chose.
    meanings = text_means("pay_slip", account.partition(":")[2])
    return "share" not in meanings and ("fixed" in meanings or is_round(last.parts[account]))


def _is_bonus(row: Row, total: Decimal, examples: Sequence[Example]) -> bool:
    """Whether pay is extra, by its words or by coming between two pay days."""
    if "bonus" in text_means("pay_slip", row.description):
        return "bonus" not in text_means("pay_slip", examples[0].text)
    spans = [(later.date - earlier.date).days for later, earlier in pairwise(examples)]
    # A shop's payouts are income less a fee too, but have no pay day and no further deductions.
    is_regular = spans and min(spans) > 0 and max(spans) - min(spans) <= 2 * POSTING_DAYS
    if not is_regular or len(examples[0].parts) < 3 or abs(total / examples[0].total - 1) < _RAISE:
        return False
    days = (row.date - examples[0].date).days
    off = min(days % median(spans), -days % median(spans))
    return days < median(spans) / 2 or off > POSTING_DAYS


def _opposite(amount: Amount) -> Amount:
    return Amount(Decimal() - amount.number, amount.currency)


def _like(number: Decimal, model: Decimal) -> Decimal:
    return number.quantize(unit(model)) + 0


def _with_remainder(parts: Parts, taker: str, total: Decimal) -> Parts:
    rounded = {account: _like(part, total) for account, part in parts.items()}
    rounded[taker] += total - sum(rounded.values())
    return rounded


def _postings(parts: Parts, row: Row, example: Example) -> tuple[NewPosting, ...]:
    """A part keeps its lines, since its own statement may have a row for each."""
    further = []
    for line in (each for each in example.further if each.account in parts):
        part, old = parts[line.account], example.parts[line.account]
        # A pension's lines grow with the pay, and a round sum on top of a principal does not.
        if old and (part == old or row.amount > 0):
            number = _like(line.amount.number * part / old, part)
            further.append(replace(line, amount=Amount(number, line.amount.currency)))
    first = dict(parts)
    for line in further:
        first[line.account] -= line.amount.number
    postings = (NewPosting(a, Amount(part, currency_of(row))) for a, part in first.items())
    return (*postings, *further, *example.extras)
