"""What a person's own entries on an account show of how they relate to a statement's rows."""

import datetime as dt
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from ledgertot.matching.days import COVERED_DAYS, NEAR_DAYS, POSTING_DAYS
from ledgertot.matching.habits import AccountHabits
from ledgertot.matching.lags import (
    ALIKE,
    CASHED,
    EITHER_WAY,
    LATER,
    Lags,
    other_half,
    probability,
    weekend_fits,
)
from ledgertot.matching.overlap import NO_CHANCE, Overlap, within
from ledgertot.matching.records import Record
from ledgertot.matching.stated_days import bought_on, day_in
from ledgertot.matching.words import cheque_pattern
from ledgertot.model import Row
from ledgertot.payees.names import merchant_key

# Someone who types everything still forgets this share, and someone who does not types as much.
_FORGOTTEN = 0.05
# Entries that come at this share of the statement's rate are all that there was. Fewer than
# `_FEWEST` show no rate, and say less than `_FORGOTTEN` does.
_ALL_TYPED, _FEWEST = 0.6, 8
# It takes about three rare amounts on their own day to be this sure of how entries are dated.
_SURELY_ALIKE = 0.99
# Half of the working days, as a share of all days.
_DAILY = 0.5 * 5 / 7
# So many neighbours show a share well enough.
_SAMPLE = 30


class TypedEntries:
    """The records that did not come from the account's bank, beside one statement."""

    def __init__(
        self,
        rows: Sequence[Row],
        records: Sequence[Record],
        overlap: Overlap,
        habits: AccountHabits,
    ) -> None:
        self._overlap, self._cover = overlap, overlap.cover
        self._records = sorted((r for r in records if not r.from_bank), key=lambda r: r.date)
        self._own = own = [each for each in self._records if not each.from_other_bank]
        self._purchases = {(merchant_key(row.description), row.amount, row.date) for row in rows}
        self._by_text: defaultdict[str, list[Record]] = defaultdict(list)
        for record in (each for each in self._records if each.date in self._cover):
            self._by_text[record.text].append(record)
        self._habits = habits
        since = self._cover.first - dt.timedelta(COVERED_DAYS)
        self._lead_up = any(0 < (self._cover.first - each.date).days <= NEAR_DAYS for each in own)
        self._all_until = _typed_until(own, since, self._cover.rate)

    def datings(self, row: Row, record: Record) -> list[tuple[Lags, float]]:
        """How the row may be dated if it is the record, and how probably."""
        if record.from_other_bank:
            return [(other_half(row.amount), 1.0)]
        if record.is_transfer:
            return [(EITHER_WAY, 1.0)]
        if cheque_pattern(row.description):
            return [(CASHED, 1.0)]
        # Further in, the entry is some row either way. To prefer its own day there on a guess would
        # add up over a month of fares, and leave the first and the last without a partner. For
        # fares it is always a guess, since they may post late on a card whose shops do not.
        is_at_start = self._lead_up and (record.date - self._cover.first).days < POSTING_DAYS
        if is_at_start or (record.amount not in self._daily and self._alike > _SURELY_ALIKE):
            return [(ALIKE, self._alike), (LATER, 1 - self._alike)]
        return [(LATER, 1.0)]

    def chance_of_day(self, row: Row, record: Record, lags: Lags) -> float:
        """That the row is dated as it is, if it is the record. It may state a second date."""
        chance = lags.chance(record.date, row.date)
        if lags is LATER and (bought := bought_on(row)) and not day_in(record.text, record.date):
            # Whoever types from the bank's list has its dates, whatever else a row says.
            stated = self._alike * chance + (1 - self._alike) * ALIKE.chance(record.date, bought)
            # The stated day may mean something else, so it only ever speaks for a match.
            return max(chance, stated)
        return chance

    def untyped(self, day: dt.date, lags: Lags) -> float:
        """The share of a day's rows that are expected to have no entry."""
        if self._all_until is None:
            return 1.0
        return max(self._forgotten, lags.before(self._all_until, day))

    def absent_share(self, record: Record) -> float:
        """The share of the entries around this one that the statement has no row for."""
        near = within(self._records, record.date, POSTING_DAYS)
        others = [each for each in near[:_SAMPLE] if each is not record]
        absent = sum(not self._overlap.rows_near(each, NEAR_DAYS) for each in others)
        return absent / (len(others) + 1)

    def untyped_rate(self, record: Record) -> float:
        """How often a day has its amount, if that comes now and then and mostly has no entry."""
        key, overlap = (record.amount, record.currency), self._overlap
        typed = sum(not r.from_bank and r.date in self._cover for r in overlap.records_of[key])
        if len(overlap.rows_of[key]) < 2 * max(typed, 1) or record.amount in self._daily:
            return 0.0
        return self._habits.random_rate(record.amount)

    def alias_share(self, text: str, merchant: str) -> float:
        """The share of the other entries typed as `text` that have a row of this merchant.

        Whoever types "Bus" each time that the bank says "METRO FARE" shows that they are one.
        """
        typed = self._by_text.get(text, [])
        days = [dt.timedelta(lag) for lag in range(-POSTING_DAYS, POSTING_DAYS + 1)]
        found = sum(
            any((merchant, each.amount, each.date + lag) in self._purchases for lag in days)
            for each in typed
        )
        return max(found - 1, 0) / (len(typed) + 1)

    @cached_property
    def _daily(self) -> set[Decimal]:
        """The amounts whose entries mostly have a row on their day, however late they post."""
        most = _DAILY * (self._cover.last - self._cover.first).days
        by_amount = self._overlap.rows_of.items()
        return {amount for (amount, _), rows in by_amount if len({r.date for r in rows}) > most}

    @cached_property
    def _forgotten(self) -> float:
        """The share of rows without an entry while all was typed, by the amounts that came once."""
        since, until = min(each.date for each in self._own), self._all_until or dt.date.min
        single = (rows[0] for rows in self._overlap.rows_of.values() if len(rows) == 1)
        due = [row for row in single if since <= row.date <= until]
        lacking = sum(not self._overlap.records_near(row, NEAR_DAYS) for row in due)
        return (lacking + _FORGOTTEN * _FEWEST) / (len(due) + _FEWEST)

    @cached_property
    def _alike(self) -> float:
        """The probability that the entries are dated as the rows are.

        It goes by the weekends, and by the pairs whose amounts are too rare for chance.
        """
        alike, later, _ = weekend_fits((each.date for each in self._own), self._overlap.days)
        log_odds = math.log(alike / later)
        for record in (each for each in self._own if not each.is_transfer):
            if len(rows := self._overlap.rows_near(record, NEAR_DAYS)) == 1:
                dates = record.date, rows[0].date
                if self._habits.chance_apart(record.amount, 1, same_name=True) < NO_CHANCE:
                    log_odds += math.log(ALIKE.chance(*dates) / LATER.chance(*dates))
        return probability(log_odds)


def _typed_until(records: Sequence[Record], since: dt.date, rate: float) -> dt.date | None:
    """The day up to which everything was typed, if the entries have come at the rows' `rate`."""
    best, until, count = 0.0, None, 0
    by_day = sorted(Counter(r.date for r in records if r.date >= since).items())
    for day, entries in by_day:
        count += entries
        expected = rate * ((day - by_day[0][0]).days + 1)
        # The log-likelihood of everything being typed so far, against next to nothing (Poisson).
        fit = -count * math.log(_FORGOTTEN) - expected * (1 - _FORGOTTEN)
        if fit > best and count >= max(_FEWEST, _ALL_TYPED * expected):
            best, until = fit, day
    return until
