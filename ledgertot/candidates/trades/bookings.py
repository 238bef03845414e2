"""The postings of a row that moves units."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal

from ledgertot.candidates.trades.accounts import AccountChoice, BrokerAccounts, Role, role_of_income
from ledgertot.candidates.trades.commodities import Commodities
from ledgertot.candidates.trades.lots import Held, Lots, spec_of
from ledgertot.model import Amount, Cost, Kind, LedgerIndex, Row, Suggestion, decimal_places
from ledgertot.model.candidate import Action, Candidate, currency_of
from ledgertot.model.changes import LotSpec, NewCommodity, NewOpen, NewPosting
from ledgertot.model.trades import Activity, Trade

_ZERO = Decimal()
# A printed price within this share of what was paid is the price. Others are in another unit.
_PRICE_MARGIN = Decimal("0.01")
_PRICE_PLACES = 6
_PAID_BY = {
    Activity.DIVIDEND: Role.DIVIDEND,
    Activity.INTEREST: Role.INTEREST,
    Activity.FEE: Role.FEE,
    Activity.TAX: Role.TAX,
}


class _UnbookableError(Exception):
    """Says what a person has to do before the row can be booked."""


@dataclass
class _Draft:
    """One row's booking so far."""

    row: Row
    trade: Trade
    units: Decimal
    commodity: str
    holding: str
    broker: BrokerAccounts
    postings: list[NewPosting] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    lots: list[tuple[str, Cost, Decimal]] = field(default_factory=list)
    """What it adds to each account's lots."""

    @property
    def currency(self) -> str:
        return currency_of(self.row)

    def account(self, choice: AccountChoice) -> str:
        self.doubts.append(choice.doubt)
        return choice.account


def unbookable(row: Row, why: str) -> Candidate:
    """Books nothing. The schema oracle objects to it, which stops the write."""
    return Candidate((row,), Action.SKIPPED, 1.0, why, obstacle=why)


class TradeBookings:
    """Books trades in the order of their days, since each changes the lots for the next."""

    def __init__(self, index: LedgerIndex, commodities: Commodities) -> None:
        self._index, self._snapshot = index, index.snapshot
        self._commodities = commodities
        # Not the placeholder, which `repair` would take for cash that is yet to be booked.
        self._elsewhere = f"{index.snapshot.roots[Kind.EQUITY]}:Transfers"
        self._lots = Lots(index.snapshot)
        self._declared: set[str] = set()

    def of(self, row: Row, broker: BrokerAccounts, *, is_new: bool) -> Candidate:
        """Unless `is_new`, the ledger probably has the trade, and the lots stay as they are."""
        trade = row.trade
        assert trade
        if trade.activity is Activity.UNSUPPORTED or not trade.units:
            return unbookable(
                row,
                "ledgertot does not book options, short sales, mergers and the like. Type this "
                "entry, or leave the row out with a skip rule",
            )
        commodity = self._commodities.of(trade.security)
        holding = broker.holding(commodity)
        draft = _Draft(row, trade, _trimmed(trade.units), commodity, holding.account, broker)
        # Only a new security's first entry is flagged for it.
        if holding.account not in self._declared:
            is_unknown = commodity in self._commodities.new
            draft.doubts.append(f"{commodity} is a new security" if is_unknown else holding.doubt)
        try:
            self._fill(draft)
        except _UnbookableError as obstacle:
            return unbookable(row, str(obstacle))
        if is_new:
            self._declared.add(holding.account)
            for account, cost, number in draft.lots:
                self._lots.add(account, commodity, [(cost, number)])
            if trade.activity is Activity.TRANSFER and trade.units < 0:
                self._lots.depart(commodity, row.date, {cost: -n for _, cost, n in draft.lots})
        return self._candidate(draft)

    def _fill(self, draft: _Draft) -> None:
        row, trade = draft.row, draft.trade
        if trade.activity is Activity.SPLIT:
            self._split(draft)
        elif trade.activity is Activity.TRANSFER:
            self._transfer(draft)
        elif role := _PAID_BY.get(trade.activity):
            if not trade.value:
                raise _UnbookableError(
                    "the file does not say what the units are worth. Type this entry"
                )
            self._move(draft, trade.value)
            self._post(draft, role_of_income(role, row), -trade.value.copy_sign(draft.units))
        else:
            fee, accrued = row.fee or _ZERO, trade.accrued.copy_sign(draft.units)
            gross = -(row.amount + fee + trade.tax + accrued) * (1 if draft.units > 0 else -1)
            if gross < 0:
                raise _UnbookableError("its fees are more than its amount. Type this entry")
            self._move(draft, gross)
            self._post(draft, Role.COMMISSION, fee)
            self._post(draft, Role.TAX, trade.tax)
            self._post(draft, Role.INTEREST, accrued)

    def _move(self, draft: _Draft, gross: Decimal) -> None:
        """Units come or go for this much money."""
        units, money = Amount(draft.units, draft.commodity), self._money(draft, gross)
        if not self._is_at_cost(draft):
            draft.postings.append(NewPosting(draft.holding, units, money))
        elif draft.units > 0:
            self._acquire(draft, gross)
        else:
            price = draft.trade.price
            if not price or abs(price * draft.units + gross) > gross * _PRICE_MARGIN:
                price = round(gross / -draft.units, _PRICE_PLACES)
            lots = self._reduce(draft, draft.holding, Amount(_trimmed(price), draft.currency))
            gain = round(_cost_of(lots) - gross, decimal_places(money.number))
            account = draft.account(
                draft.broker.for_role(Role.GAIN, draft.commodity, draft.currency)
            )
            draft.postings.append(NewPosting(account, self._money(draft, gain), is_derived=True))

    def _acquire(self, draft: _Draft, gross: Decimal) -> None:
        """At the printed price if that balances, and else at the total, so that no cent is lost."""
        total, price = (
            self._money(draft, gross).number,
            draft.trade.price and _trimmed(draft.trade.price),
        )
        places = decimal_places(total)
        tolerance = self._snapshot.tolerance_multiplier.scaleb(-places) if places else _ZERO
        day = draft.trade.acquired if draft.trade.activity is Activity.TRANSFER else None
        if not price or abs(price * draft.units - total) > tolerance:
            price = _exact_share(total, draft.units)
        spec = LotSpec(
            total if price is None else price, draft.currency, day, is_total=price is None
        )
        held = self._lots.held(draft.holding, draft.commodity, draft.row.date)
        if others := {cost.currency for cost in held} - {draft.currency}:
            draft.doubts.append(f"the other lots cost {min(others)}, and this one {draft.currency}")
        draft.postings.append(
            NewPosting(draft.holding, Amount(draft.units, draft.commodity), lot=spec)
        )
        number = total / draft.units if price is None else price
        draft.lots.append(
            (draft.holding, Cost(number, draft.currency, day or draft.row.date), draft.units)
        )

    def _reduce(self, draft: _Draft, account: str, price: Amount | None) -> Held:
        commodity, day, units = draft.commodity, draft.row.date, abs(draft.units)
        held, method = self._held(draft, account, units), self._method(draft, account)
        if method in ("NONE", "AVERAGE"):
            raise _UnbookableError(
                f"{account} is booked by {method}, so it has no lots to sell. Type this entry"
            )
        pick = self._lots.pick(account, commodity, day, draft.trade, method)
        if others := {cost.currency for cost in pick.lots} - {draft.currency}:
            raise _UnbookableError(
                f"its lots cost {min(others)} and it is paid in {draft.currency}, so the gain "
                "needs a rate. Type this entry"
            )
        parts = [(spec_of(cost, held), number) for cost, number in pick.lots.items()]
        for spec, number in [(LotSpec(), units)] if pick.by_method and price else parts:
            draft.postings.append(
                NewPosting(account, Amount(-number, commodity), lot=spec, price=price)
            )
        draft.lots += [(account, cost, -number) for cost, number in pick.lots.items()]
        draft.doubts.append(pick.doubt)
        return pick.lots

    def _held(self, draft: _Draft, account: str, needed: Decimal) -> Held:
        held = self._lots.held(account, draft.commodity, draft.row.date)
        if not held or (total := sum(held.values())) < needed:
            has = f"only {total:f}" if held else "no"
            raise _UnbookableError(
                f"{account} holds {has} {draft.commodity} at cost on {draft.row.date}, so the cost "
                "of these units is not known. Import or type their purchase first"
            )
        return held

    def _split(self, draft: _Draft) -> None:
        """Each lot keeps its date and its total cost."""
        held = self._held(draft, draft.holding, -draft.units)
        before = sum(held.values(), _ZERO)
        left = after = before + draft.units
        if not after:
            raise _UnbookableError("the split leaves no units. Type this entry")
        places = max(_PRICE_PLACES, decimal_places(after))
        for cost, number in held.items():
            units = Amount(-number, draft.commodity)
            draft.postings.append(NewPosting(draft.holding, units, lot=spec_of(cost, held)))
            draft.lots.append((draft.holding, cost, -number))
        for turn, (cost, number) in enumerate(held.items(), 1):
            new = left if turn == len(held) else _trimmed(round(number * after / before, places))
            left -= new
            self._carry(draft, cost, number, new)
        draft.doubts.append(f"a split of {before:f} units into {after:f}; check the ratio")

    def _carry(self, draft: _Draft, cost: Cost, old: Decimal, new: Decimal) -> None:
        """Add `new` units that cost as much as `old` units of a lot did, and have its date."""
        total = cost.number * old
        price = cost.number if old == new else _exact_share(total, new)
        spec = LotSpec(total if price is None else price, *cost[1:], is_total=price is None)
        draft.postings.append(NewPosting(draft.holding, Amount(new, draft.commodity), lot=spec))
        number = total / new if price is None else price
        draft.lots.append((draft.holding, cost._replace(number=number), new))

    def _transfer(self, draft: _Draft) -> None:
        """Units that move in kind keep their cost."""
        trade, other = draft.trade, self._elsewhere
        left: Held = {}
        if draft.units < 0:
            cost = _cost_of(self._reduce(draft, draft.holding, None))
            why = "the file does not say where the units went"
        elif len(sources := list(self._holders(draft))) == 1:
            for lot, number in self._reduce(draft, sources[0], None).items():
                self._carry(draft, lot, number, number)
            draft.doubts.append(f"the units are taken to come from {sources[0]}")
            return
        elif left := self._lots.departed(draft.commodity, draft.units, draft.row.date):
            for lot, number in left.items():
                self._carry(draft, lot, number, number)
            cost, why = -_cost_of(left), "the units are taken for those that left another account"
        elif cost := trade.basis or trade.value or _ZERO:
            self._acquire(draft, cost)
            cost, why = -cost, "the file does not say where the units came from"
            why += "" if trade.basis else ", and their stated value stands for their cost"
            other = draft.broker.funding or other
        else:
            raise _UnbookableError("the file does not say what the units cost. Type this entry")
        is_stated = draft.units > 0 and not left
        draft.postings.append(NewPosting(other, self._money(draft, cost), is_derived=not is_stated))
        draft.doubts.append(why)

    def _holders(self, draft: _Draft) -> Iterator[str]:
        """The other accounts that hold just these units."""
        for name in self._snapshot.accounts.keys() - {draft.holding}:
            if sum(self._lots.held(name, draft.commodity, draft.row.date).values()) == draft.units:
                yield name

    def _post(self, draft: _Draft, role: Role, number: Decimal) -> None:
        if number:
            account = draft.account(draft.broker.for_role(role, draft.commodity, draft.currency))
            draft.postings.append(NewPosting(account, self._money(draft, number)))

    def _money(self, draft: _Draft, number: Decimal) -> Amount:
        return Amount(self._index.quantize(number, draft.currency), draft.currency)

    def _is_at_cost(self, draft: _Draft) -> bool:
        """Unless the ledger has always held this, or all else here, at a price alone."""
        if (known := draft.broker.at_cost.get(draft.commodity)) is not None:
            return known
        return any(draft.broker.at_cost.values()) or not draft.broker.at_cost

    def _method(self, draft: _Draft, account: str) -> str:
        known = self._snapshot.accounts.get(account) or draft.broker.model_holding
        return known.booking if known else self._snapshot.booking

    def _declarations(self, draft: _Draft) -> Iterator[NewOpen | NewCommodity]:
        if (meta := self._commodities.new.get(draft.commodity)) is not None:
            yield NewCommodity(draft.row.date, draft.commodity, meta)
        if draft.holding not in self._snapshot.accounts:
            like = draft.broker.model_holding
            limit = () if like and not like.currencies else (draft.commodity,)
            method = like.booking if like and like.booking != self._snapshot.booking else ""
            yield NewOpen(draft.row.date, draft.holding, limit, method)

    def _candidate(self, draft: _Draft) -> Candidate:
        row, trade, commodity = draft.row, draft.trade, draft.commodity
        # A trade without cash keeps its row's id on the first posting.
        postings = sorted(draft.postings, key=lambda p: (p.account != draft.holding, p.is_derived))
        postings[0] = replace(postings[0], needs=tuple(self._declarations(draft)))
        is_trade = trade.activity in (Activity.BUY, Activity.SELL)
        funding = draft.broker.funding if is_trade else ""
        if funding:
            postings.insert(1, NewPosting(funding, self._money(draft, row.amount)))
            draft.doubts.append("the plan holds no cash for the proceeds" * (draft.units < 0))
        elif row.amount and not is_trade:  # Cash in lieu of a fraction.
            postings.append(NewPosting(self._elsewhere, self._money(draft, -row.amount)))
        # Beancount takes its tolerance from an amount of cash, so a divided cost needs one.
        needs_cash = all(p.lot for p in postings) and any(
            p.lot and p.lot.is_total for p in postings
        )
        doubts = "; ".join(dict.fromkeys(filter(None, draft.doubts)))
        reason = doubts or f"the file's {trade.activity} of {commodity}, booked like the others"
        accounts = tuple(posting.account for posting in postings)
        verb = trade.activity.value.capitalize()
        if trade.activity in _PAID_BY:
            verb += " reinvested in" if draft.units > 0 else " paid with"
        size = "of" if trade.activity is Activity.SPLIT else f"{abs(draft.units):f}"
        plain = f"{verb} {size} {commodity}"
        return Candidate(
            (row,),
            Action.NEW,
            1.0,
            reason,
            tuple(postings),
            Suggestion(accounts, 1.0, reason, "broker", needs_review=bool(doubts)),
            is_cashless=bool(funding) or not (row.amount or needs_cash),
            wording=draft.broker.wording(trade.activity, commodity, plain)
            if is_trade
            else ("", plain),
        )


def _trimmed(number: Decimal) -> Decimal:
    """Without the zeros that a file pads it with. The renderer adds those that the ledger has."""
    return number.normalize() + 0


def _cost_of(lots: Held) -> Decimal:
    return sum((cost.number * number for cost, number in lots.items()), _ZERO)


def _exact_share(total: Decimal, units: Decimal) -> Decimal | None:
    """What one unit costs, if a short number says that exactly."""
    share = total / units
    return _trimmed(share) if round(share, _PRICE_PLACES) * units == total else None
