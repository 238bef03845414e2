"""What a balance says of the parts of splits, such as a loan's principal and interest."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Kind, LedgerIndex, Row, decimal_places, is_under
from ledgertot.model.candidate import AmountRange, BalanceChange, Candidate
from ledgertot.model.causes import Cause, Why
from ledgertot.model.rows import is_round
from ledgertot.oracles.balances.periods import AssertionPeriod, Periods

# In a month or two, an instalment's principal grows by no more than this share.
_PRINCIPAL_DRIFT = Decimal("0.03")


def fitted_splits(
    index: LedgerIndex,
    periods: Periods,
    free: Mapping[AssertionPeriod, Sequence[Candidate]],
    chosen: Iterable[BalanceChange],
    derived: Container[AssertionPeriod],
) -> dict[Candidate, Candidate]:
    """Each period's `free` splits, with the parts that close the gap which the `chosen` leave.

    In the `derived` periods, some other booking has its amounts from the balance already.
    """
    fitted: dict[Candidate, Candidate] = {}
    changes = list(chosen)
    # An account's own assertion knows more than its parent's.
    for period in sorted(free, key=lambda p: (-p.account.count(":"), p.date)):
        ranges = {
            split: each
            for split in free[period]
            for each in fitted.get(split, split).amount_ranges
            if is_under(each.account, period.account)
        }
        gaps = periods.remaining(changes)
        older = gaps[period.previous] if period.previous else Decimal()
        if lacks_an_instalment(index, period, gaps[period] - older):
            continue  # Several estimates could take that up between them, and hide it.
        whole = [] if lacks_an_instalment(index, period, older) else _shares(gaps[period], ranges)
        shares = whole or _shares(gaps[period] - older, ranges)
        for split, share in zip(ranges, shares, strict=False):
            now = fitted.get(split, split)
            fitted[split] = now.fitted(ranges[split], share, period.account, period.date)
            changes += (old._replace(number=-old.number) for old in now.balance_changes())
            changes += fitted[split].balance_changes()
        # Beside one part that is in doubt, the balance confirms no other guess. And a split that
        # was spared its share may have been off too.
        settled = [split for split in ranges if split in fitted]
        is_in_doubt = period in derived or any(fitted[split].estimated for split in settled)
        is_one_sided = any(shares) and not all(shares)
        for split in settled:
            if is_one_sided or (is_in_doubt and split.estimated):
                fitted[split] = replace(fitted[split], estimated=True)
    return fitted


def _shares(gap: Decimal, ranges: Mapping[Candidate, AmountRange]) -> list[Decimal]:
    """Divide `gap` by each split's room to move; nothing if they have not enough.

    Those that are worked out exactly stay so, if the estimated ones have room for it all.
    """
    rooms = [each.more if gap > 0 else each.less for each in ranges.values()]
    guessed = [room * split.estimated for split, room in zip(ranges, rooms, strict=True)]
    rooms = guessed if 0 < abs(gap) <= sum(guessed) else rooms
    room = sum(rooms, Decimal())
    if not ranges or abs(gap) > room:
        return []
    shares = []
    for own in rooms:
        share = round(gap * own / room, decimal_places(own)) if own != room else gap
        shares.append(share)
        gap, room = gap - share, room - own
    return shares


def other_interest(
    index: LedgerIndex,
    period: AssertionPeriod,
    gap: Decimal,
    by_row: Iterable[tuple[Row, Candidate]],
) -> Iterator[Cause]:
    """That a loan's gap may be in the interest of the period's payments."""
    loan = period.account
    if is_round(gap) or not index.is_loan(loan):
        return
    booked = index.postings(loan, period.since, period.date)
    paid = [(each.entry.date, each.posting.number, each.is_split) for each in booked]
    paid += (
        (row.date, posting.amount.number, len(chosen.postings) > 1)
        for row, chosen in by_row
        if not chosen.entry and period.since <= row.date < period.date
        for posting in chosen.postings
        if posting.account == loan
    )
    paid = [(day, principal, is_split) for day, principal, is_split in paid if principal > 0]
    if not abs(gap) < sum(each[1] for each in paid):
        return
    if any(is_split for *_, is_split in paid):
        if not lacks_an_instalment(index, period, gap):
            yield Cause(Why.OTHER_INTEREST, date=min(paid)[0])
    elif gap < 0:
        yield Cause(Why.MISSING_INTEREST, date=min(paid)[0])


def lacks_an_instalment(index: LedgerIndex, period: AssertionPeriod, gap: Decimal) -> bool:
    """Whether a loan or its balance lacks about the principal of its last instalment."""
    if not gap or index.snapshot.kind(period.account) is not Kind.LIABILITY:
        return False
    return any(
        last.is_split and is_about_principal(abs(gap), last.posting.number)
        for last in index.postings(period.account, before=period.date)[-1:]
    )


def is_about_principal(number: Decimal, principal: Decimal) -> bool:
    """Whether it may be the principal of a neighbouring instalment."""
    return abs(number - principal) <= principal * _PRINCIPAL_DRIFT
