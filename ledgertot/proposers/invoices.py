"""Books a client's payment so that it settles the open invoice, with the bank's fee apart."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Kind, Ranking, Row, Snapshot, Suggestion, TxnPosting

# Banks and card processors keep up to this share of a payment.
_MOST_FEE = Decimal("0.05")


class Invoices:
    """History knows the client and the usual fee, and not what the client owes today."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return [self._checked(row, ranking) for row, ranking in zip(rows, so_far, strict=True)]

    def _checked(self, row: Row, ranking: Ranking) -> Ranking:
        best = next(iter(ranking.suggestions), None)
        if not (best and best.like and row.amount > 0) or best.amounts:
            return ranking
        if not (invoice := self._invoice(row, best)):
            return ranking
        account, owed = invoice.posting.account, invoice.posting.number
        costs = [name for name in best.accounts if name != account]
        fee, paid = owed - row.amount, f"the invoice of {invoice.entry.date}"
        if not costs:
            return ranking.doubted(f"{paid} is for {owed:,f}") if fee else ranking
        if len(costs) > 1 or self._snapshot.kind(costs[0]) is not Kind.EXPENSE:
            return ranking
        parts = {account: -owed, **({costs[0]: fee} if fee else {})}
        settled = replace(
            best,
            accounts=tuple(parts),
            amounts=tuple(parts.values()),
            reason=f"{best.reason}; settles {paid}",
        )
        return replace(ranking, suggestions=ranking.suggestions[1:]).promote(Ranking((settled,)), 1)

    def _invoice(self, row: Row, best: Suggestion) -> TxnPosting | None:
        """The smallest open one that the row pays, in whole or but for a fee."""
        fitting = (
            each
            for account in best.accounts
            for each in self._snapshot.index.open_invoices(account) or ()
            if each.entry.date <= row.date
            and each.posting.currency == row.currency
            and 0 <= each.posting.number - row.amount <= each.posting.number * _MOST_FEE
        )
        return min(fitting, key=lambda each: each.posting.number, default=None)
