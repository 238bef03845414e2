"""Trades that the ledger, or an earlier statement of the run, has already.

Their units tell trades apart far better than their cash does: a plan pays the same sum into
several funds on one day, and a reinvestment moves no cash at all.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple, cast

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.trades.accounts import BrokerAccounts
from ledgertot.candidates.trades.bookings import unbookable
from ledgertot.candidates.trades.commodities import Commodities, is_units
from ledgertot.matching.days import NEAR_DAYS, POSTING_DAYS
from ledgertot.model import Entry, Posting, Row, RowKey, Statement, TxnPosting
from ledgertot.model.candidate import Action, Candidate
from ledgertot.model.metadata import bank_text, stored_id
from ledgertot.model.trades import Activity
from ledgertot.statements.trades.wording import meanings_of

# The odds of a repeat, by how well it fits. Even a sure one is no fact, so that a position can
# take it back. The other two are flagged: the likely row gets no entry, and the possible one does.
_SURE, _LIKELY, _POSSIBLE = 1000.0, 5.0, 0.3
# People leave out a commission, or round a fund's units.
_TYPING_MARGIN = Decimal("0.02")


class _Known(NamedTuple):
    """One commodity's movement in an entry, or in an earlier row."""

    date: dt.date
    units: Decimal
    cash: Decimal | None
    """None if the entry does not show this trade's own."""
    from_broker: bool
    claims: tuple[Hashable, ...]
    booked: TxnPosting | None = None
    row: Row | None = None


class TradeRepeats:
    """Pairs the rows of one statement after another with what is known, one to one."""

    def __init__(
        self, context: ImportContext, commodities: Commodities, facts: Mapping[RowKey, Candidate]
    ) -> None:
        self._context, self._index, self._commodities = context, context.index, commodities
        self._facts = facts
        self._claims: dict[RowKey, tuple[Hashable, ...]] = {}
        """What each row so far was matched with."""
        self._settled: set[Hashable] = set()
        """What the ids of the present statement's rows have matched."""
        self._earlier: defaultdict[tuple[str, str, Decimal], list[Row]] = defaultdict(list)

    def of(
        self, statement: Statement, rows: Sequence[Row], broker: BrokerAccounts
    ) -> dict[RowKey, Candidate]:
        """`rows` has those of its trades that no fact settles."""
        earlier = {claim for claims in self._claims.values() for claim in claims}
        facts = [self._facts[row.key] for row in statement.rows if row.key in self._facts]
        self._claims |= {fact.rows[0].key: fact.claims for fact in facts}
        self._settled = {claim for fact in facts for claim in fact.claims}
        for claim in list(self._settled):
            if not isinstance(claim, RowKey):  # It is an earlier row's, which may be an entry too.
                self._settled.update(self._claims.get(cast("tuple[RowKey, int]", claim)[0], ()))
        taken, days = set(self._settled), [row.date for row in statement.rows]
        span = min(days), max(days)
        offers = [
            (odds, abs(row.date - known.date), row, known)
            for row in rows
            for known in self._near(row, broker)
            if (odds := _odds(row, known, span))
        ]
        found = dict(self._typed_together(statement, broker, taken))
        for odds, _, row, known in sorted(offers, key=lambda offer: (-offer[0], offer[1])):
            if row.key not in found and known.claims[0] not in taken:
                taken.add(known.claims[0])
                self._claims[row.key] = known.claims
                # Every statement may repeat an entry once.
                own = tuple((c, row.key.statement) if c in earlier else c for c in known.claims)
                found[row.key] = self._candidate(row, known._replace(claims=own), odds)
        for row in rows:
            repeat = found.get(row.key)
            if not repeat or repeat.weight < 1:
                self._earlier[self._key(row)].append(row)
            if not repeat and (entry := self._as_plain_cash(row)):
                why = f"the entry at {entry.where} has this trade as plain cash. Delete it first"
                found[row.key] = unbookable(row, why)
        return found

    def _typed_together(
        self, statement: Statement, broker: BrokerAccounts, taken: set[Hashable]
    ) -> Iterator[tuple[RowKey, Candidate]]:
        """One entry is typed for a dividend and its tax or reinvestment, or for several fills.

        A reinvestment may also have been imported from a file that has it in one row.
        """
        groups: defaultdict[tuple[dt.date, str], list[Row]] = defaultdict(list)
        for row in statement.rows:
            if row.trade and row.trade.security.label and row.key not in self._facts:
                groups[row.date, self._commodities.of(row.trade.security)].append(row)
        for (day, commodity), rows in groups.items():
            units = sum(row.trade.units or 0 for row in rows if row.trade)
            cash = sum(row.amount for row in rows)
            account = broker.holding(commodity).account if units else statement.account
            for entry, _ in self._index.near(account, day, POSTING_DAYS) if rows[1:] else ():
                own = [p for p in entry.postings if is_units(p) and p.currency == commodity]
                known = self._in_entry(entry, own, rows[0], is_whole=True)
                is_about = own or any(commodity in p.account.split(":") for p in entry.postings)
                if (
                    known
                    and (is_about or commodity in entry.text.split() or entry.date == day)
                    and (known.units, known.cash or 0) == (units, cash)
                    and not (known.from_broker and known.cash)
                    and taken.isdisjoint(known.claims)
                ):
                    taken.update(known.claims)
                    for row in rows:
                        claims = known.claims if row is rows[0] else ((row.key, entry.key),)
                        part = known._replace(cash=None, claims=claims)
                        yield row.key, replace(self._candidate(row, part, _SURE), stores_id=False)
                    break

    def _key(self, row: Row) -> tuple[str, str, Decimal]:
        assert row.trade
        return row.account, self._commodities.of(row.trade.security), row.trade.units or row.amount

    def _near(self, row: Row, broker: BrokerAccounts) -> Iterator[_Known]:
        assert row.trade
        key = self._key(row)
        for other in self._earlier[key]:
            assert other.trade
            claims = ((other.key, row.key.statement),)
            yield _Known(
                other.date, other.trade.units or Decimal(), other.amount, True, claims, row=other
            )
        is_typed = row.trade.activity is Activity.UNSUPPORTED
        # What ledgertot cannot book, a person may have put in any account under any name.
        accounts = (
            {row.account, *broker.holdings.values()}
            if is_typed
            else {broker.holding(key[1]).account}
        )
        near = (
            each.entry for name in accounts for each in self._index.near(name, row.date, NEAR_DAYS)
        )
        for entry in {entry.key: entry for entry in near}.values():
            moved = [p for p in entry.postings if is_units(p) and p.account in accounts]
            for commodity in ({p.currency for p in moved} or {""}) if is_typed else (key[1],):
                own = [p for p in moved if p.currency == commodity]
                if known := self._in_entry(entry, own, row, is_whole=own == moved):
                    yield known

    def _in_entry(
        self, entry: Entry, own: list[Posting], row: Row, *, is_whole: bool
    ) -> _Known | None:
        cash = [p for p in entry.postings if (p.account, p.currency) == (row.account, row.currency)]
        is_alone = is_whole and len({p.currency for p in entry.postings if is_units(p)}) < 2
        cash = cash if is_alone else [p for p in cash if p.number == row.amount][:1]
        claims = tuple(TxnPosting(entry, posting).key for posting in (*own, *cash))
        if not claims or not self._settled.isdisjoint(claims):
            return None
        return _Known(
            entry.date,
            sum((posting.number for posting in own), Decimal()),
            sum((posting.number for posting in cash), Decimal()) if cash else None,
            any(map(stored_id, (*own, *cash))),
            claims,
            TxnPosting(entry, (*cash, *own)[0]),
        )

    def _as_plain_cash(self, row: Row) -> Entry | None:
        """An earlier import may have taken the broker's file for a bank's."""
        for booked in self._index.near(row.account, row.date, POSTING_DAYS):
            entry, posting = booked
            if (
                posting.number == row.amount
                and booked.key not in self._settled
                and not any(map(is_units, entry.postings))
                and meanings_of(bank_text(entry, posting)) & {"buy", "sell"}
            ):
                return entry
        return None

    def _candidate(self, row: Row, known: _Known, odds: float) -> Candidate:
        repeat = Candidate((row,), Action.DUPLICATE, odds, "", claims=known.claims)
        if known.row:
            return replace(repeat, reason=f"the same as {known.row.where}", duplicate_of=known.row)
        assert known.booked
        entry, posting = known.booked
        reason = f'booked on {entry.date} as "{entry.text}"'
        if row.amount and known.cash not in (None, row.amount):
            reason += f", with {known.cash:,f} {row.currency}"
        editable = self._context.can_edit(entry, posting)
        return replace(
            repeat,
            reason=reason,
            entry=entry,
            matched_posting=posting if editable else None,
            stores_id=not known.from_broker and entry.date != row.date,
        )


def _odds(row: Row, known: _Known, span: tuple[dt.date, dt.date]) -> float:
    assert row.trade
    lag, units = abs(row.date - known.date).days, row.trade.units or Decimal()
    # Another file may have a reinvestment as a dividend and a purchase.
    spent = -row.trade.value if row.trade.value and units > 0 else None
    same_cash = known.cash in (None, row.amount, spent)
    # The statement has every trade of these days, so one that no other row claims is this one.
    is_covered = span[0] < known.date < span[1]
    is_due = not lag or is_covered or (lag <= POSTING_DAYS and not known.from_broker)
    if lag > NEAR_DAYS:
        return 0.0
    if row.trade.activity is Activity.UNSUPPORTED:
        fits = known.cash == row.amount if row.amount else known.units == units
        return _SURE if fits and is_due else 0.0
    if known.units == units and same_cash:
        return _SURE if is_due else _POSSIBLE * (lag <= POSTING_DAYS or not known.from_broker)
    if known.from_broker or not is_due:
        return 0.0
    near_cash = (
        known.cash is not None and abs(known.cash - row.amount) <= abs(row.amount) * _TYPING_MARGIN
    )
    if known.units == units:
        return _LIKELY if near_cash or not lag else _POSSIBLE
    return _LIKELY if known.cash == row.amount and known.units * units > 0 else 0.0
