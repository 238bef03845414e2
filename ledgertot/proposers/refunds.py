"""Returns a refund or a reversal to the accounts of its purchase.

`refund_pairs` finds the purchases. This module turns their bookings into the refund's ranking.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Entry, Ranking, Row, Snapshot, Suggestion
from ledgertot.model.metadata import is_placeholder
from ledgertot.payees.bank_noise import BETWEEN_PEOPLE
from ledgertot.payees.wording import REFUND_SOURCE
from ledgertot.proposers.refund_pairs import Movement, Pairing, RefundMatch, pair_refunds

# Most returns are made within two weeks, so a purchase of that age counts half of today's.
_HALF_DAYS = 14
# About this share of the guesses that are left for review are right, in replays of real books.
_UNREVIEWED = 0.6
# A refund that equals one part of a split is that part, unless the amounts agree by chance.
_EQUAL_PART_WEIGHT = 10
# History offers a purchase's account for money back because that is mostly a refund, which is
# counted already. What is no refund may be a share of a bill or a gift, so this much goes there.
_BACK_ANYWAY = 0.5


class Refunds:
    """Gives a refund the booking of its purchase, which is in the ledger or among the rows."""

    def __init__(self, snapshot: Snapshot, placeholder: str = "") -> None:
        self._snapshot = snapshot
        self._placeholder = placeholder
        # A review asks again after every answer, and answers change no pair.
        self._paired: tuple[Sequence[Row], dict[int, Pairing]] = (), {}

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        refunds = self.following(rows, so_far, so_far)
        return [refunds.get(at, ranking) for at, ranking in enumerate(so_far)]

    def following(
        self, rows: Sequence[Row], so_far: Sequence[Ranking], booked: Sequence[Ranking]
    ) -> dict[int, Ranking]:
        """The refunds' new rankings, by index. `booked` has each row's ranking as a purchase."""
        if rows != self._paired[0]:
            self._paired = list(rows), pair_refunds(self._snapshot, rows, self._placeholder)
        return {
            at: self._ranking(rows[at], so_far[at], pairing, booked)
            for at, pairing in self._paired[1].items()
            # A deposit that comes back is as large as the last rent, and undoes none.
            if pairing.match is RefundMatch.EXACT
            or all(best.source != REFUND_SOURCE for best in so_far[at].suggestions[:1])
        }

    def _ranking(
        self, row: Row, ranking: Ranking, pairing: Pairing, booked: Sequence[Ranking]
    ) -> Ranking:
        """The purchases' bookings if the row is a refund, and the earlier ranking if it is not."""
        weights = [1 / (_HALF_DAYS + (row.date - each.date).days) for each in pairing.purchases]
        scale = pairing.probability / sum(weights)
        shares: defaultdict[tuple[str, ...], list[tuple[float, Suggestion]]] = defaultdict(list)
        first_choices = set()
        for purchase, weight in zip(pairing.purchases, weights, strict=True):
            bookings = self._bookings(purchase, booked)
            if bookings and not self._is_usable(row, bookings[0]):
                # History knows which account has taken over from a closed one.
                return ranking
            first_choices.add(bookings[0].accounts if bookings else ())
            for booking in bookings:
                for each in _undone(row, purchase, booking, is_whole=pairing.is_whole):
                    if self._is_usable(row, each) and not self._is_unbooked(each):
                        shares[each.accounts].append((weight * scale * each.probability, each))
        rest = 1 - pairing.probability
        earlier = {each.accounts: each for each in ranking.suggestions}
        # A refund is no surer than its purchase.
        surest = max(
            (each.probability for found in shares.values() for _, each in found), default=0
        )
        raised = []
        for accounts, found in shares.items():
            best, before = max(found, key=lambda each: each[0])[1], earlier.get(accounts)
            probability = sum(share for share, _ in found)
            had = ranking.others.get(accounts[0], 0) if len(accounts) == 1 else 0
            anyway = _BACK_ANYWAY * (before.probability if before else had)
            probability = min(probability + rest * anyway, surest)
            is_doubtful = len(first_choices) > 1 or any(
                each.needs_review or each.amounts != best.amounts for _, each in found
            )
            # No bank sends money back this way, and a tenant's deposit is as large as the rent.
            is_doubtful |= row.amount < 0 and bool(BETWEEN_PEOPLE.search(row.description))
            if len(first_choices) > 1:
                best = replace(best, reason=f"{best.reason}, or of a purchase booked elsewhere")
            raised.append(
                replace(
                    best,
                    probability=probability,
                    # A weak guess stays its proposer's, so that the placeholder may go before it.
                    source=REFUND_SOURCE if probability > 1 / 2 else best.source,
                    needs_review=is_doubtful or bool(before and before.needs_review),
                )
            )
        return ranking.promote(Ranking(tuple(raised)), rest)

    def _bookings(self, purchase: Movement, booked: Sequence[Ranking]) -> Sequence[Suggestion]:
        """How the purchase is booked or may be, best first."""
        if not (entry := purchase.entry):
            return booked[purchase.row_index].suggestions
        accounts = tuple(sorted(purchase.other_accounts))
        probability = _UNREVIEWED if purchase.is_guess else 1.0
        amounts = _parts(entry, accounts, purchase) if len(accounts) > 1 else None
        booking = Suggestion(accounts, probability, "", REFUND_SOURCE, (entry,), amounts)
        return [replace(booking, needs_review=purchase.is_guess)] if accounts else []

    def _is_usable(self, row: Row, booking: Suggestion) -> bool:
        known = filter(None, map(self._snapshot.accounts.get, booking.accounts))
        return row.account not in booking.accounts and all(each.is_open(row.date) for each in known)

    def _is_unbooked(self, booking: Suggestion) -> bool:
        return booking.source == "placeholder" or any(
            name == self._placeholder or is_placeholder(name) for name in booking.accounts
        )


def _parts(entry: Entry, accounts: Sequence[str], purchase: Movement) -> tuple[Decimal, ...] | None:
    """Each account's part of a purchase; None unless they add up to it in its own currency."""
    parts = dict.fromkeys(accounts, Decimal())
    for posting in entry.postings:
        if posting.currency != purchase.currency:
            return None
        if posting.account in parts:
            parts[posting.account] += posting.number
    return tuple(parts.values()) if sum(parts.values()) == -purchase.amount else None


def _undone(
    row: Row, purchase: Movement, booking: Suggestion, *, is_whole: bool
) -> Iterator[Suggestion]:
    """The refund's bookings, given one booking of the purchase."""
    what = "refund" if row.amount > 0 else "reversal"
    if abs(row.amount) < abs(purchase.amount):
        what = f"partial {what}"
    paid = filter(None, [str(purchase.date), *purchase.names[:1], f"{abs(purchase.amount):f}"])
    reason = f"{what} of {' '.join(paid)}"
    if purchase.account != row.account:
        reason += f" on {purchase.account}"
    if purchase.entry and purchase.is_guess:
        reason += ", which awaits review"
    if is_whole or len(booking.accounts) == 1:
        amounts = tuple(-part for part in booking.amounts) if booking.amounts and is_whole else None
        yield replace(booking, reason=reason, amounts=amounts)
        return
    weights = _part_weights(row, booking)
    for account, weight in weights.items():
        yield replace(
            booking,
            accounts=(account,),
            probability=booking.probability * weight / sum(weights.values()),
            reason=f"{reason}, which was split",
            amounts=None,
            needs_review=True,
        )


def _part_weights(row: Row, split: Suggestion) -> dict[str, int]:
    """The accounts of a split whose part is large enough for the refund, or else all of them."""
    parts = zip(split.accounts, split.amounts or (), strict=False)
    weights = {
        account: _EQUAL_PART_WEIGHT if part == row.amount else 1
        for account, part in parts
        if part / row.amount >= 1
    }
    return weights or dict.fromkeys(split.accounts, 1)
