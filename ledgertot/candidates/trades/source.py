"""A run's brokerage rows as the engine needs them: candidates, and positions as assertions."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.source import CandidateSource, Failing, Pins
from ledgertot.candidates.trades.accounts import BrokerAccounts
from ledgertot.candidates.trades.bookings import TradeBookings
from ledgertot.candidates.trades.cash_rows import CashRows
from ledgertot.candidates.trades.commodities import Commodities
from ledgertot.candidates.trades.repeats import TradeRepeats
from ledgertot.ledger import inferred_tolerance
from ledgertot.model import Amount, Assertion, Kind, LedgerIndex, Row, RowKey, Statement
from ledgertot.model.candidate import BalanceChange, Candidate, Pin
from ledgertot.model.causes import Why
from ledgertot.model.trades import Activity

# Funds round units to the thousandth. Beancount would let a position of 142.2 be off by 0.1.
_ROUNDING = Decimal("0.001")


def is_trade(row: Row) -> bool:
    """Whether the row can never be booked as plain cash, so that no proposer is asked about it."""
    return bool(row.trade and (row.trade.units or row.trade.activity is Activity.UNSUPPORTED))


class Portfolios:
    """What the ledger calls the securities and the accounts of a run's brokers."""

    def __init__(self, index: LedgerIndex, statements: Sequence[Statement]) -> None:
        self.index = index
        self.statements = [each for each in statements if each.is_brokers]
        self._rows = [row for each in self.statements for row in each.rows]
        self.commodities = Commodities(index, self.statements)
        # The most fully named go first, so that a symbol alone finds the security again.
        named = [row.trade.security for row in self._rows if row.trade]
        named += (position.security for each in self.statements for position in each.positions)
        for security in sorted(dict.fromkeys(named), key=lambda each: each.count("")):
            if security.label:
                self.commodities.of(security)
        self.brokers = {
            account: BrokerAccounts(index, account, self.commodities)
            for account in {each.account for each in self.statements}
        }

    def holdings(self) -> Iterator[BalanceChange]:
        """What the statements say of each holding: its trades, and with no units, its position."""
        for row in self._rows:
            if row.trade and row.trade.units:
                commodity = self.commodities.of(row.trade.security)
                account = self.brokers[row.account].holding(commodity).account
                yield BalanceChange(account, row.date, row.trade.units, commodity)
        for each in self.positions():
            yield BalanceChange(each.account, each.date, Decimal(), each.amount.currency)

    @cached_property
    def _traded(self) -> set[str]:
        trades = (row.trade for row in self._rows if row.trade and row.trade.units)
        return {self.commodities.of(trade.security) for trade in trades}

    def positions(self) -> Iterator[Assertion]:
        """The list is complete, so what the ledger holds there and the list lacks should be nil."""
        for statement in (each for each in self.statements if each.positions):
            broker, day = self.brokers[statement.account], statement.positions[0].date
            if statement.rows and not (broker.holdings or any(map(is_trade, statement.rows))):
                continue  # The ledger follows only this account's cash.
            held: defaultdict[str, Decimal] = defaultdict(Decimal)
            for security, units, _ in statement.positions:
                held[self.commodities.of(security)] += units
            for commodity in sorted({*held, *broker.holdings}):
                is_untouched = commodity not in self._traded and commodity not in broker.holdings
                if is_untouched and held[commodity] == statement.closing_balance:
                    continue  # It is the money market fund that holds the cash.
                name = broker.holding(commodity).account
                account = self.index.snapshot.accounts.get(name)
                has_any = held[commodity] or self.index.balance(name, commodity, day)
                if has_any and (not account or account.is_open(day)):
                    number = self.index.quantize(held[commodity].normalize() + 0, commodity)
                    tolerance = min(inferred_tolerance(number, self.index.snapshot), _ROUNDING)
                    yield Assertion(name, day, Amount(number, commodity), tolerance)


class Trades:
    """The candidates of the brokers' rows that no id or rule settles."""

    def __init__(
        self,
        portfolios: Portfolios,
        context: ImportContext,
        rows: Sequence[Row],
        facts: Mapping[RowKey, Candidate],
    ) -> None:
        """`rows` has all of the run's."""
        commodities, brokers = portfolios.commodities, portfolios.brokers
        self.index = context.index
        self.cash = CashRows(context, commodities, brokers, [r for r in rows if r.key not in facts])
        self.repeats: dict[RowKey, Candidate] = {}
        repeats = TradeRepeats(context, commodities, facts)
        in_turn: list[Row] = []
        for statement in (each for each in portfolios.statements if each.rows):
            ordered = statement.oldest_first
            own = [row for row in ordered if is_trade(row) and row.key not in facts]
            self.repeats |= repeats.of(statement, own, brokers[statement.account])
            in_turn += own
        bookings = TradeBookings(context.index, commodities)
        self.new: dict[RowKey, Candidate] = {}
        for row in sorted(in_turn, key=lambda row: row.date):
            repeat = self.repeats.get(row.key)
            if repeat and repeat.obstacle:
                self.new[row.key] = self.repeats.pop(row.key)
            else:
                is_new = not repeat or repeat.weight < 1
                self.new[row.key] = bookings.of(row, brokers[row.account], is_new=is_new)
        self.exchanges = list(self.cash.exchanges())


class TradeSource:
    """A `CandidateSource` that adds the trades to the source of a run's other rows."""

    def __init__(self, others: CandidateSource, trades: Trades) -> None:
        self._others, self._trades = others, trades
        self.rows = others.rows
        self.flagged: Collection[RowKey] = {
            *others.flagged,
            *(key for key, new in trades.new.items() if new.obstacle and key not in trades.repeats),
        }
        used = (posting.account for new in trades.new.values() for posting in new.postings)
        suggested = (name for each in trades.cash.suggestions.values() for name in each.accounts)
        self.to_open: Collection[str] = {*others.to_open, *used, *suggested}

    def candidates(self, pins: Pins) -> Iterator[Candidate]:
        yield from map(self._trades.cash.worded, self._others.candidates(pins))
        for pair in self._trades.exchanges:
            if all(
                row.key not in pins or pins[row.key].label == pair.label(row) for row in pair.rows
            ):
                yield pair
        for key, part in self._trades.repeats.items():
            if key not in self._trades.new and key not in pins:
                yield part
        for key, new in self._trades.new.items():
            repeat, pin = self._trades.repeats.get(key), pins.get(key)
            if pin is None:
                yield from filter(None, (new, repeat))
            elif repeat and pin.label == repeat.label(new.rows[0]):
                yield replace(repeat, is_fact=True)
            else:
                yield self._answered(new, pin)

    def slip_of(self, row: Row) -> Candidate | None:
        return self._others.slip_of(row)

    def last_resort(self, row: Row) -> Candidate:
        """A trade stays a trade, so that the objection to it is reported."""
        return self._trades.new.get(row.key) or self._others.last_resort(row)

    def on_demand(self, failing: Failing, settled: Collection[Hashable]) -> Iterable[Candidate]:
        return self._others.on_demand(failing, settled)

    def withdraws(self, chosen: Iterable[Candidate], *, is_first: bool) -> bool:
        return self._others.withdraws(chosen, is_first=is_first)

    def _answered(self, new: Candidate, pin: Pin) -> Candidate:
        """An answer's account is a transfer's other side, or replaces one of its own kind."""
        if not pin.label.accounts:
            return Candidate(new.rows, pin.label.action, 1.0, Why.ANSWERED.value)
        if pin.amounts:
            return replace(new, obstacle=new.obstacle or "the file gives a trade's parts")
        kind, postings = self._trades.index.snapshot.kind, list(new.postings)
        for name in set(pin.label.accounts) - {posting.account for posting in postings}:
            plain = {kind(each.account): at for at, each in enumerate(postings) if not each.lot}
            at = plain.get(Kind.EQUITY, plain.get(kind(name)))
            if at is None:
                why = f"a trade has no part that {name} could take. Accept it, and edit its entry"
                return replace(new, obstacle=new.obstacle or why)
            postings[at] = replace(postings[at], account=name)
        return replace(new, postings=tuple(postings))
