"""Candidates that make a row one half of a transfer."""

import datetime as dt
import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import chain, permutations

from ledgertot.candidates.arrivals import on_its_own_day
from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.events import conversions
from ledgertot.candidates.new import AS_POSTED, TRANSIT_SHARE, posted_later
from ledgertot.matching.days import (
    COVERED_DAYS,
    POSTING_DAYS,
    TRANSIT_DAYS,
    USUAL_TRANSIT_DAYS,
    WAIT_DAYS,
)
from ledgertot.matching.duplicate_entries import is_far_half
from ledgertot.matching.words import REFERENCE, names_stranger
from ledgertot.model import Amount, Kind, Ranking, Row, RowKey, Suggestion, TxnPosting
from ledgertot.model.candidate import CONFIDENT, Action, Candidate, currency_of
from ledgertot.model.changes import ChangeAccount, EditHeader, NewPosting
from ledgertot.model.metadata import is_placeholder, is_unsettled, stored_id
from ledgertot.model.rows import is_round
from ledgertot.oracles.balances.prices import MISSED_BY_BANK
from ledgertot.payees.bank_noise import TO_ANYONE
from ledgertot.payees.names import name_of, same_merchant
from ledgertot.statements.payment_words import is_transfer, name_one_wallet, text_means

# How much likelier opposite amounts on one day are for a transfer than for unrelated rows.
_SAME_AMOUNT_ODDS = 3000.0
_ROUND_AMOUNT_ODDS = 500.0
_AT_KNOWN_RATE_ODDS = 100.0
_AT_UNKNOWN_RATE_ODDS = 10.0
# Two neighbouring rows that call themselves a conversion are one, whatever history says.
_CONVERSION_ODDS = 1e6
# A card may credit a payment a long weekend before the bank takes it. Any earlier is this rare.
_ARRIVES_FIRST = 0.1
# A balance transfer or a cheque can take three weeks. Over a week, each day is this much rarer.
_SLOW = 0.01
# Two payments between people that name different people are this seldom one, as between spouses.
_WITH_OTHERS = 0.01
# Above this, a row is likelier in an account than anywhere else.
_LIKELY = 0.5
# Rates drift between transfers, and banks add a margin.
_RATE_MARGIN = Decimal("0.1")
# One side that reads like a transfer is enough, so the other's doubt counts only this far.
_WEAKER_SIDE_FLOOR = 0.01
# A row that is surely something else counts for this share of the doubt that is left of that.
_OF_THE_REST = 0.1
# The chance that a guess made for the other half, before this statement was known, is wrong.
_GUESS_WRONG = 0.1
# A row has this many partners, since farther ones only slow the search. Equal transfers compete for
# the nearest, so a likely one has as many as a daily transfer has within a week either way.
_NEAREST, _MOST_EQUAL = 3, 15
# Among daily transfers any usual lag is as likely as another, or a month of them would be shifted
# by one to make each lag shorter. This much only keeps them in order.
_IN_ORDER = 0.001
# An exchange rate older than two years says little about today's.
_RATE_MEMORY = dt.timedelta(730)


class Transfers:
    """Finds a row's other half: among the run's rows, in transit, or in the ledger."""

    def __init__(
        self, context: ImportContext, rows: Sequence[Row], rankings: Mapping[RowKey, Ranking]
    ) -> None:
        """`rankings` has the rows that are still open."""
        self._context = context
        self._index = context.index
        self._transit = context.transit
        self._rows = rows
        self._open = [row for row in rows if row.key in rankings]
        self._rankings = rankings
        self._by_currency: defaultdict[str, list[Row]] = defaultdict(list)
        self._by_amount: defaultdict[Amount, list[Row]] = defaultdict(list)
        for row in sorted(self._open, key=_date):
            self._by_currency[currency_of(row)].append(row)
            self._by_amount[Amount(row.amount, currency_of(row))].append(row)

    def beside(self, duplicates: Iterable[Candidate]) -> Iterator[Candidate]:
        """The transfers, after the rows' `duplicates` as they weigh against them.

        A sure transfer with a likely half in the run is booked alone only if the other bank has
        left a row out. So whatever else accounts for it gains those odds.
        """
        pairs = list(self._pairs())
        unlikely = {p for p in pairs if min(self._sides(*p.rows)) < _LIKELY or _is_slow(*p.rows)}
        # Any two amounts may be an exchange, which must not gain on a pair of equal ones.
        equal = {p for p in pairs if p.rows[0].currency == p.rows[1].currency}
        paired = {row.key for pair in equal for row in pair.rows}
        unlikely |= {p for p in pairs if p not in equal and any(r.key in paired for r in p.rows)}
        due = {
            row.key
            for pair in pairs
            for row, other in permutations(pair.rows)
            if pair not in unlikely and self._is_due(row, other.account)
        }
        for each in (*_sharing(list(duplicates), pairs), *pairs, *self._others()):
            count = 0 if each in unlikely else sum(row.key in due for row in each.rows)
            yield replace(each, weight=each.weight / MISSED_BY_BANK**count) if count else each

    def _is_due(self, row: Row, account: str) -> bool:
        """Whether it is surely a transfer, and that account's rows span its other half's days."""
        first, last = self._spans[account]
        wait = dt.timedelta(POSTING_DAYS)
        spans = row.date + wait <= last if row.amount < 0 else first + wait <= row.date <= last
        return spans and self._chance(row, account) >= CONFIDENT

    @cached_property
    def _spans(self) -> dict[str, tuple[dt.date, dt.date]]:
        """The first and the last day of each account's rows."""
        spans: dict[str, tuple[dt.date, dt.date]] = {}
        for row in sorted(self._rows, key=_date):
            spans[row.account] = spans.get(row.account, (row.date,))[0], row.date
        return spans

    def _others(self) -> Iterator[Candidate]:
        for sent, received in conversions(self._open):
            why = f"{sent.where} and {received.where} are two halves of one conversion"
            yield Candidate((sent, received), Action.TRANSFER, _CONVERSION_ODDS, why)
        if self._open:
            yield from self._arrivals()
            yield from self._guessed_halves()
        if self._rows:
            yield from self._in_transit_edits()
            yield from self._halves_apart()

    def _in_transit_edits(self) -> Iterator[Candidate]:
        """Edits that put a booked transfer in transit.

        It may have arrived after an assertion, or have left before its account's statement begins.
        """
        first, last = (pick(row.date for row in self._rows) for pick in (min, max))
        for account in sorted({row.account for row in self._rows}):
            for booked in self._index.postings(account, first, last + dt.timedelta(WAIT_DAYS)):
                entry, posting = booked
                # Money takes longer to arrive than to leave an account that has paid it already.
                days = TRANSIT_DAYS if posting.number > 0 else USUAL_TRANSIT_DAYS
                due = entry.date + dt.timedelta(days)
                wait = (entry.date - self._spans[account][0]).days
                has_left = posting.number < 0 and 0 <= wait < USUAL_TRANSIT_DAYS
                if (
                    is_far_half(booked)
                    and (has_left or self._context.straddles(account, entry.date, due))
                    and self._context.can_edit(entry, posting)
                ):
                    yield self._under_way(booked)

    def _halves_apart(self) -> Iterator[Candidate]:
        """Edits that make two entries of a transfer whose rows an assertion has come between."""
        for account, (first, last) in sorted(self._spans.items()):
            for booked in self._index.postings(account, first - dt.timedelta(WAIT_DAYS), last):
                edit, entry = on_its_own_day(booked, self._transit), booked.entry
                if (
                    edit
                    and (day := edit.own_day)
                    and self._context.straddles(account, entry.date, day)
                    and self._context.can_edit(*booked)
                ):
                    why = f"in transit: {account} has it on {day}"
                    apart = Candidate(
                        (), Action.TRANSFER, AS_POSTED, why, entry=entry, edits=(edit,)
                    )
                    # The half's row may come again, and still be booked already.
                    yield replace(apart, transit_account=self._transit, claims=((booked.key, day),))

    def _under_way(self, booked: TxnPosting) -> Candidate:
        (entry, posting), beginnings = booked, self._context.beginnings
        via, why = self._transit, f"in transit: not in the balance of {posting.account} yet"
        if beginnings.chance(posting.account, entry.date, posting.amount):
            via, why = beginnings.equity, beginnings.reason(posting.account)
        edits = (ChangeAccount(entry, posting, via),)
        edit = Candidate((), Action.TRANSFER, TRANSIT_SHARE, why, entry=entry, edits=edits)
        return replace(edit, transit_account=via, claims=(booked.key,))

    def _pairs(self) -> Iterator[Candidate]:
        """Both halves are rows of this run."""
        if len({row.account for row in self._open}) < 2:
            return
        for sent in (row for row in self._open if row.amount < 0):
            amount = Amount(-sent.amount, currency_of(sent))
            pairs = []
            halves = self._meeting(amount, sent.foreign, sent.account, sent.date, COVERED_DAYS)
            for received, odds in halves:
                sides = self._sides(sent, received)
                weaker = sent if sides[0] <= sides[1] else received
                is_stand_in = min(sides) <= _LIKELY and self._has_pending_twin(weaker)
                if with_others := is_stand_in or _are_with_others(sent, received):
                    odds *= _WITH_OTHERS
                if _is_slow(sent, received):
                    if received.date < sent.date or received.currency != sent.currency:
                        continue
                    odds *= _SLOW
                weight = odds * max(sides) * max(min(sides), self._least_chance(weaker))
                why = f"{sent.where} and {received.where} are two halves of one transfer"
                via = self._transit if self._apart(sent.account, sent.date, received) else ""
                pair = Candidate(
                    (sent, received), Action.TRANSFER, weight, why, transit_account=via
                )
                is_odd = with_others and min(sides) < CONFIDENT
                habit = self._habit(sent, received.account)
                pairs.append(replace(pair, suggestion=habit, estimated=is_odd))
            yield from self._nearest(pairs)

    def _nearest(self, pairs: Iterable[Candidate]) -> list[Candidate]:
        """Of one row's pairs. Among a day's equal rows, the third goes with the third."""
        turn = self._turns
        ordered = sorted(
            pairs, key=lambda p: (-p.weight, abs(turn[p.rows[0].key] - turn[p.rows[1].key]))
        )
        farther = ordered[_NEAREST:_MOST_EQUAL]
        return ordered[:_NEAREST] + [pair for pair in farther if self._is_likely(*pair.rows)]

    def _is_likely(self, sent: Row, received: Row) -> bool:
        is_prompt = sent.currency == received.currency and not _is_slow(sent, received)
        return is_prompt and max(self._sides(sent, received)) >= _LIKELY

    @cached_property
    def _turns(self) -> dict[RowKey, int]:
        """Each row's place among those of its statement, day and amount."""
        seen, turns = Counter[Hashable](), {}
        for row in self._open:
            alike = row.statement, row.date, row.amount
            turns[row.key] = seen[alike]
            seen[alike] += 1
        return turns

    def _has_pending_twin(self, row: Row) -> bool:
        """Whether a pending line of its account has its amount, and may be the half instead."""
        own = (each for each in self._context.statements if each.account == row.account)
        lines = (line for statement in own for line in statement.pending)
        return any(line.may_be(row.amount, row.date, TRANSIT_DAYS) for line in lines)

    def _least_chance(self, row: Row) -> float:
        """Of its being the half of a transfer. A credit seldom says which account has sent it."""
        best = self._rankings[row.key].suggestions[0]
        if row.amount > 0 and all(map(self._index.snapshot.holds_money, best.accounts)):
            return _WEAKER_SIDE_FLOOR
        return min(_WEAKER_SIDE_FLOOR, (1 - best.probability) * _OF_THE_REST)

    def _habit(self, row: Row, account: str) -> Suggestion | None:
        """History's word on such a transfer, for its wording. The other half settles its doubts."""
        found = (s for s in self._rankings[row.key].suggestions if s.accounts == (account,))
        return next((replace(each, probability=1.0, needs_review=False) for each in found), None)

    def _arrivals(self) -> Iterator[Candidate]:
        """The other half is in the ledger, and left the money in transit."""
        for booked in self._waiting():
            entry, posting = booked
            source = booked.others[0].account
            for row, odds in self._meeting(posting.amount, None, source, entry.date, WAIT_DAYS):
                weight = odds * max(self._chance(row, source), self._doubt(row, booked))
                why = f"completes the transfer with {source} of {entry.date}"
                yield from self._completions(row, booked, weight, why)

    def _doubt(self, row: Row, waiting: TxnPosting) -> float:
        """The least chance that a row is money in transit, whatever its ranking says."""
        best = self._rankings[row.key].suggestions[0]
        usual = {row.currency, *(p.currency for entry in best.like for p in entry.postings)}
        # About the right amount in a currency that such rows never have says little, unless
        # one service carried both halves.
        fits = waiting.posting.currency in usual or same_merchant(row, waiting.entry, loosely=True)
        return _GUESS_WRONG if fits else min(_GUESS_WRONG, 1 - best.probability)

    def _guessed_halves(self) -> Iterator[Candidate]:
        """The other half is in the ledger, where its counter-account is still a guess."""
        dates = [row.date for row in self._open]
        reach = dt.timedelta(TRANSIT_DAYS + 1)
        for source in filter(self._index.snapshot.holds_money, self._index.snapshot.accounts):
            for entry, own in self._index.postings(source, min(dates) - reach, max(dates) + reach):
                guess = next((p for p in entry.postings if p is not own), own)
                booked = TxnPosting(entry, guess)
                if stored_id(own) and is_far_half(booked) and guess.account != self._transit:
                    yield from self._corrections(booked, source)

    def _corrections(self, booked: TxnPosting, source: str) -> Iterator[Candidate]:
        """A confirmed posting is only open if it stands for an account before that was opened."""
        (entry, guess), beginnings = booked, self._context.beginnings
        is_guess = is_unsettled(entry) or is_placeholder(guess.account)
        if not is_guess and guess.account != beginnings.equity:
            return
        for row, odds in self._meeting(guess.amount, None, source, entry.date):
            is_open = is_guess or beginnings.is_older_half(row, entry.date)
            if is_open and row.account != guess.account and self._context.can_edit(entry, guess):
                weight = odds * self._chance(row, source) * _GUESS_WRONG
                why = f"the other half of the entry of {entry.date}, guessed as {guess.account}"
                # A round sum that arrives before it has left may as well be somebody else's.
                is_early = (row.date - entry.date).days * row.amount < 0
                kinds = map(self._index.snapshot.kind, (row.account, source))
                is_odd = is_early and is_round(row.amount) and Kind.LIABILITY not in kinds
                for each in self._completions(row, booked, weight, why):
                    yield replace(each, estimated=is_odd)

    def _completions(
        self, row: Row, booked: TxnPosting, weight: float, why: str
    ) -> Iterator[Candidate]:
        """Make one transaction of both halves if that can be, or else meet it in transit."""
        (entry, posting), source = booked, booked.others[0].account
        editable = is_far_half(booked) and self._context.can_edit(entry, posting)
        settled = (EditHeader(entry, flag="*"),) if editable and entry.flag == "!" else ()
        claims = (booked.key,)
        half = Candidate(
            (row,), Action.TRANSFER, weight, why, destination=source, entry=entry, claims=claims
        )
        same_currency = row.currency == posting.currency
        counter = self._context.in_transit(row)
        if not same_currency:
            price = Amount(abs(counter.amount.number), counter.amount.currency)
            counter = NewPosting(self._transit, Amount(-posting.number, posting.currency), price)
        is_in_transit = posting.account == self._transit
        moved = () if is_in_transit else (ChangeAccount(entry, posting, self._transit),)
        # The row gets a transaction of its own, and such a row is always reported as new.
        apart = replace(
            half,
            action=Action.NEW,
            postings=(counter,),
            transit_account=self._transit,
            edits=(*moved, *settled),
        )
        if editable and same_currency and not self._apart(source, entry.date, row):
            edits = (ChangeAccount(entry, posting, row.account), *settled)
            yield replace(half, matched_posting=posting, stores_id=True, edits=edits)
        else:
            yield apart
        yield from posted_later(self._context, apart, {})

    def _sides(self, one: Row, other: Row) -> tuple[float, float]:
        """The chance of each row's being a transfer with the other's account."""
        return self._chance(one, other.account), self._chance(other, one.account)

    def _chance(self, row: Row, account: str) -> float:
        chance = self._rankings[row.key].probability(account)
        # A bank names the wallet that it funds, whatever the money was spent on there.
        return max(chance, _LIKELY) if name_one_wallet(row.description, account) else chance

    def _apart(self, account: str, day: dt.date, row: Row) -> bool:
        """Whether no one date suits both halves."""
        other = self._index.snapshot.accounts.get(row.account)
        closed = other is not None and not other.is_open(day)
        return closed or any(
            self._context.straddles(a, day, row.date) for a in (account, row.account)
        )

    def _meeting(
        self,
        amount: Amount,
        converted: Amount | None,
        source: str,
        day: dt.date,
        days: int = TRANSIT_DAYS,
    ) -> Iterator[tuple[Row, float]]:
        """The rows of other accounts that could be this amount, each with the odds of that."""
        for currency, everyone in self._by_currency.items():
            rows = self._by_amount.get(amount, []) if currency == amount.currency else everyone
            start = bisect_left(rows, day - dt.timedelta(days), key=_date)
            end = bisect_right(rows, day + dt.timedelta(days), key=_date)
            is_daily = currency == amount.currency and end - start > _MOST_EQUAL
            for row in rows[start:end]:
                if row.account != source and (odds := self._odds(amount, converted, row)):
                    on_its_way = (row.date - day if row.amount > 0 else day - row.date).days
                    odds *= _ARRIVES_FIRST if on_its_way < -POSTING_DAYS else 1
                    is_usual = is_daily and 0 <= on_its_way <= POSTING_DAYS
                    lag = _IN_ORDER * on_its_way**2 if is_usual else abs(on_its_way)
                    yield row, odds / (1 + lag)

    def _odds(self, amount: Amount, converted: Amount | None, row: Row) -> float:
        if row.amount * amount.number <= 0:
            return 0.0
        if row.currency == amount.currency:
            return _ROUND_AMOUNT_ODDS if is_round(row.amount) else _SAME_AMOUNT_ODDS
        if row.foreign == amount or converted == Amount(-row.amount, currency_of(row)):
            return _SAME_AMOUNT_ODDS
        rate = self._rates.get((amount.currency, currency_of(row)))
        if rate is None:
            return _AT_UNKNOWN_RATE_ODDS
        near = abs(row.amount / (amount.number * rate) - 1) <= _RATE_MARGIN
        return _AT_KNOWN_RATE_ODDS if near else 0.0

    @cached_property
    def _rates(self) -> dict[tuple[str, str], Decimal]:
        """The latest rate at which the ledger exchanged each pair of currencies, or its price."""
        since = min(row.date for row in self._rows) - _RATE_MEMORY
        entries = self._index.snapshot.entries
        rates: dict[tuple[str, str], Decimal] = {}
        for date, commodity, price in self._index.snapshot.prices:
            if date >= since and price.number:
                rates[commodity, price.currency] = price.number
                rates[price.currency, commodity] = 1 / price.number
        for entry in entries[bisect_left(entries, since, key=lambda entry: entry.date) :]:
            for posting in entry.postings:
                if posting.weight and posting.weight.number and posting.number:
                    rate = posting.weight.number / posting.number
                    rates[posting.currency, posting.weight.currency] = rate
                    rates[posting.weight.currency, posting.currency] = 1 / rate
        return rates

    def _waiting(self) -> list[TxnPosting]:
        """The postings on the in-transit account that no opposite one has cleared."""
        waiting: defaultdict[Amount, list[TxnPosting]] = defaultdict(list)
        for booked in self._index.postings(self._transit):
            number, currency = booked.posting.number, booked.posting.currency
            if opposite := waiting[Amount(-number, currency)]:
                opposite.pop()
            elif booked.others:
                waiting[Amount(number, currency)].append(booked)
        return [booked for group in waiting.values() for booked in group]


def _sharing(duplicates: Sequence[Candidate], pairs: Sequence[Candidate]) -> Iterator[Candidate]:
    """The `duplicates`, with a share of the weight of a transfer whose rows may both be repeats.

    That two rows are opposite speaks for a transfer, but not for its being a new one.
    """
    of_row: defaultdict[RowKey, list[int]] = defaultdict(list)
    for at, each in enumerate(duplicates):
        of_row[each.rows[0].key].append(at)
    shares: dict[int, float] = {}
    for pair in sorted((p for p in pairs if p.weight > 1), key=lambda pair: pair.weight):
        halves = [
            [at for at in of_row[row.key] if _may_be_half_of(duplicates[at], pair)]
            for row in pair.rows
        ]
        if all(halves):
            shares |= dict.fromkeys(chain(*halves), math.sqrt(pair.weight))
    for at, each in enumerate(duplicates):
        yield replace(each, weight=each.weight * shares[at]) if at in shares else each


def _may_be_half_of(duplicate: Candidate, pair: Candidate) -> bool:
    """Whether it repeats an entry between the pair's accounts, or an earlier statement's row."""
    entry = duplicate.entry
    return not entry or {row.account for row in pair.rows} <= {p.account for p in entry.postings}


def _are_with_others(one: Row, other: Row) -> bool:
    """Whether each names somebody else, and they share no reference.

    Beside a wallet's row one name is enough, since the bank would name the wallet.
    """
    if set(REFERENCE.findall(one.description)) & set(REFERENCE.findall(other.description)):
        return False
    pairs = list(permutations((one, other)))
    return all(names_stranger(a.description, name_of(b), TO_ANYONE) for a, b in pairs) or any(
        is_transfer(b)
        and text_means("names", b.account)
        and names_stranger(a.description, b.account.replace(":", " "))
        for a, b in pairs
    )


def _is_slow(sent: Row, received: Row) -> bool:
    return abs(received.date - sent.date).days > TRANSIT_DAYS


def _date(row: Row) -> dt.date:
    return row.date
