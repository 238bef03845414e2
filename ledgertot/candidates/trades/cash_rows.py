"""The accounts for a broker's rows that move only cash: income, costs, deposits and exchanges."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.trades.accounts import BrokerAccounts, Role, role_of_income
from ledgertot.candidates.trades.commodities import Commodities
from ledgertot.matching.days import POSTING_DAYS, TRANSIT_DAYS
from ledgertot.model import Ranking, Row, RowKey, Suggestion
from ledgertot.model.candidate import CONFIDENT, Action, Candidate, currency_of
from ledgertot.model.metadata import is_confirmed, stored_id
from ledgertot.model.trades import Activity
from ledgertot.statements.trades.wording import meanings_of

_ROLES = {
    Activity.DIVIDEND: Role.DIVIDEND,
    Activity.INTEREST: Role.INTEREST,
    Activity.TAX: Role.TAX,
    Activity.FEE: Role.FEE,
}
# The file says what the row is, so what is left is the chance that the user books it unusually.
_STATED = 0.99
# That another account has the opposite amount in the same week. `Transfers` then weighs the pair.
_OPPOSITE = 0.6
# Most people move money between a broker and one bank.
_USUAL_BANK = 0.7
# Two opposite sides of an exchange in one account and day are one, unless a balance says otherwise.
_EXCHANGE_ODDS = 1000.0


class CashRows:
    """Improves the rankings of such rows with what the broker says that each is."""

    def __init__(
        self,
        context: ImportContext,
        commodities: Commodities,
        brokers: Mapping[str, BrokerAccounts],
        rows: Sequence[Row],
    ) -> None:
        """`rows` has all of the run's rows that are still open, banks' too."""
        self._context, self._index = context, context.index
        self._commodities, self._brokers = commodities, brokers
        self._rows = [row for row in rows if row.trade and not row.trade.units and row.amount]
        self._by_amount: defaultdict[tuple[Decimal, str | None], list[Row]] = defaultdict(list)
        for row in rows:
            self._by_amount[row.amount, row.currency].append(row)
        self.suggestions = {row.key: each for row in self._rows if (each := self._suggestion(row))}

    def improved(self, rankings: Mapping[RowKey, Ranking]) -> dict[RowKey, Ranking]:
        """A rule stands. So does history, unless the account depends on the security."""
        improved = dict(rankings)
        for row in (row for row in self._rows if row.key in rankings):
            ranking = improved[row.key] = self._without_holdings(row, rankings[row.key])
            if row.trade and (own := self.suggestions.get(row.key)):
                best = ranking.suggestions[0]
                is_plain = not row.trade.security.label and not own.amounts
                is_known = best.like and best.probability >= CONFIDENT and is_plain
                if best.source != "rule" and not is_known:
                    improved[row.key] = ranking.promote(Ranking((own,)), 1 - own.probability)
        return improved

    def _without_holdings(self, row: Row, ranking: Ranking) -> Ranking:
        """History sees that this account's cash mostly buys units, but this row moves none."""
        holdings = set(self._brokers[row.account].holdings.values()) - {row.account}
        kept = [each for each in ranking.suggestions if holdings.isdisjoint(each.accounts)]
        if not kept or kept[0] is ranking.suggestions[0]:
            return replace(ranking, suggestions=tuple(kept)) if kept else ranking
        # What is left was a poor second, so the placeholder takes the lead.
        lead = ranking.suggestions[0].probability
        why = "the file does not say what it is for"
        first = [
            replace(s, probability=lead, reason=why) for s in kept if s.source == "placeholder"
        ]
        return replace(
            ranking, suggestions=(*first, *(s for s in kept if s.source != "placeholder"))
        )

    def worded(self, candidate: Candidate) -> Candidate:
        """With the security in its narration, where a merchant's name would otherwise be sought."""
        trade = candidate.rows[0].trade if candidate.rows and candidate.is_plain else None
        if not (trade and trade.security.label and trade.activity in _ROLES):
            return candidate
        commodity, broker = (
            self._commodities.of(trade.security),
            self._brokers[candidate.rows[0].account],
        )
        plain = f"{trade.activity.value.capitalize()} on {commodity}"
        return replace(candidate, wording=broker.wording(trade.activity, commodity, plain))

    def exchanges(self) -> Iterator[Candidate]:
        """Each side of a currency exchange with the nearest line that can be its other side."""
        days = defaultdict(list)
        for row in self._rows:
            if row.trade and row.trade.activity is Activity.EXCHANGE and not self._is_booked(row):
                days[row.statement, row.date].append(row)
        for sides in days.values():
            sides.sort(key=lambda row: row.line)
            while sides:
                one = sides.pop(0)
                opposite = (
                    r for r in sides if r.currency != one.currency and r.amount * one.amount < 0
                )
                if other := next(opposite, None):
                    sides.remove(other)
                    sent, received = sorted((one, other), key=lambda row: row.amount)
                    why = f"{sent.where} and {received.where} are two sides of one exchange"
                    yield Candidate(
                        (sent, received),
                        Action.TRANSFER,
                        _EXCHANGE_ODDS,
                        why,
                        wording=("", f"Exchange {sent.currency} for {received.currency}"),
                    )

    def _is_booked(self, row: Row) -> bool:
        """Whether the ledger or another statement may have it, which `Duplicates` then judges."""
        near = self._index.near(row.account, row.date, POSTING_DAYS)
        equal = self._by_amount[row.amount, row.currency]
        return any(each.posting.number == row.amount for each in near) or any(
            other.date == row.date and other.key.statement < row.key.statement for other in equal
        )

    def _suggestion(self, row: Row) -> Suggestion | None:
        trade = row.trade
        assert trade
        if trade.activity is Activity.TRANSFER:
            if other := next(self._other_sides(row), ""):
                return Suggestion((other,), _OPPOSITE, f"{other} has the opposite amount", "broker")
            bank, why = self._brokers[row.account].bank, "where the last deposit or withdrawal was"
            is_plain = bank and meanings_of(row.description) & {"in", "out", "transfer"}
            return Suggestion((bank,), _USUAL_BANK, why, "broker") if is_plain else None
        if not (role := _ROLES.get(trade.activity)):
            return None
        role = role_of_income(role, row)
        commodity = self._commodities.of(trade.security) if trade.security.label else ""
        fee = row.fee or Decimal()
        parts = [(role, -row.amount - trade.tax - fee), (Role.TAX, trade.tax), (Role.FEE, fee)]
        broker = self._brokers[row.account]
        chosen = [(broker.for_role(r, commodity, currency_of(row)), n) for r, n in parts if n]
        doubts = "; ".join(choice.doubt for choice, _ in chosen if choice.doubt)
        return Suggestion(
            tuple(choice.account for choice, _ in chosen),
            _STATED,
            doubts or f"the file calls it {trade.activity}, which the ledger books so",
            "broker",
            amounts=tuple(number for _, number in chosen) if chosen[1:] else None,
            needs_review=bool(doubts),
        )

    def _other_sides(self, row: Row) -> Iterator[str]:
        """The accounts with the opposite amount: in this run, or in a guess of an earlier one."""
        for other in self._by_amount[-row.amount, row.currency]:
            is_cash = not other.trade or other.trade.activity is Activity.TRANSFER
            is_near = abs(other.date - row.date).days <= TRANSIT_DAYS
            if is_cash and is_near and other.account != row.account:
                yield other.account
        for name in filter(self._index.snapshot.holds_money, self._index.snapshot.accounts):
            for entry, posting in self._index.near(name, row.date, TRANSIT_DAYS):
                # `Transfers` cannot turn a split into a transfer, so its row would count twice.
                is_guess = stored_id(posting) and not (is_confirmed(entry) or entry.postings[2:])
                if is_guess and posting.number == -row.amount and name != row.account:
                    yield name
