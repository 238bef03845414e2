"""Books a client's payment so that it settles the open invoice, with the bank's fee apart."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.model import Kind, Ranking, Row, Snapshot, Suggestion, TxnPosting

# Banks keep up to this share of a payment. One that has had a fixed fee may double it.
_MOST_FEE, _MOST_RISE = Decimal("0.05"), 2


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
        if self._is_not_owed(row, best):
            return ranking.doubted("no open invoice of this client is as large")
        costs = [name for name in best.accounts if self._snapshot.kind(name) is Kind.EXPENSE]
        fees = {p.number for entry in best.like for p in entry.postings if p.account in costs}
        # A fee that varies follows a formula, which the splitter knows.
        if len(best.accounts) != len(costs) + 1 or len(costs) > 1 or len(fees) > 1:
            return ranking
        usual = max(fees, default=Decimal())
        most = usual * _MOST_RISE or row.amount * _MOST_FEE
        by_fee = {each.posting.number - row.amount: each for each in self._owed(row, best)}
        fee = min((fee for fee in by_fee if 0 <= fee <= most), default=None)
        if fee is None or usual in by_fee:
            return ranking
        entry, invoice = by_fee[fee]
        if costs:
            parts = {invoice.account: -invoice.number, **({costs[0]: fee} if fee else {})}
            best = replace(best, accounts=tuple(parts), amounts=tuple(parts.values()))
            rest = replace(ranking, suggestions=ranking.suggestions[1:])
            ranking = rest.promote(Ranking((best,)), 1)
        return ranking.doubted(f"the invoice of {entry.date} is for {invoice.number:,f}")

    def _is_not_owed(self, row: Row, best: Suggestion) -> bool:
        """Whether it would take more from a receivable than the client's invoices have put in."""
        open_invoices = self._snapshot.index.open_invoices
        settled = [p for p in best.like[0].postings if open_invoices(p.account) is not None]
        if best.needs_review or not settled or settled[0].account not in best.accounts:
            return False
        # The client's name may be typed otherwise this time.
        if any(b.posting.number == row.amount for b in open_invoices(settled[0].account) or ()):
            return False
        owed = sum(each.posting.number for each in self._owed(row, best))
        return settled[0].currency == row.currency and owed < row.amount

    def _owed(self, row: Row, best: Suggestion) -> list[TxnPosting]:
        """The open invoices with the payee of those that the like entries have settled."""
        index, found = self._snapshot.index, []
        for account in best.accounts:
            if not (waiting := index.open_invoices(account)):
                continue
            paid = {
                -p.number for entry in best.like for p in entry.postings if p.account == account
            }
            clients = {entry.payee for entry, p in index.postings(account) if p.number in paid}
            clients |= {entry.payee for entry in best.like if entry.payee}
            found += [
                each
                for each in waiting
                if each.entry.payee in clients
                and each.entry.date <= row.date
                and each.posting.currency == row.currency
            ]
        return found
