"""Where a statement repeats an earlier download, and how the two differ.

Overlap is a claim about a run of rows. A record is likely to be repeated if its neighbours are,
and unlikely if either side has their days and not them. The pairs that cannot be chance are
*witnesses*: they also show whether the two downloads agree on dates, names and references. No
pair is a witness for itself.
"""

import datetime as dt
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from ledgertot.matching.days import (
    COVERED_DAYS,
    NEAR_DAYS,
    POSTING_DAYS,
    SLOWEST_POSTING_DAYS,
    per_day,
    steady_from,
)
from ledgertot.matching.habits import AccountHabits
from ledgertot.matching.lags import (
    ALIKE,
    EARLIER,
    LATER,
    SAME_DAY,
    Lags,
    by_working_days,
    probability,
    weekend_fits,
)
from ledgertot.matching.records import Dated, Record
from ledgertot.matching.stated_days import differ_in_day
from ledgertot.matching.words import differ_in_reference, same_name, same_words
from ledgertot.model import Pending, Row, RowKey
from ledgertot.model.candidate import CONFIDENT, currency_of

# A pair is a witness if its amount would come again so soon less often than this.
NO_CHANCE = 0.015
# The odds that a statement repeats a record near its first or last day, and one well inside.
_AT_THE_EDGE, _INSIDE = 0.5, 20.0
# By how much a neighbour changes those odds. Even a daily fare is seldom split between two
# downloads, so a twin of any amount counts for something.
_WITNESS, _TWIN, _ABSENT = 30.0, 2.0, 0.1
# However long the run, a record may have been dropped by the bank, or repeated alone.
_LEAST_ODDS, _MOST_ODDS = 0.01, 200.0
# However old a day is, the ledger may lack this share of its rows: they were skipped or deleted.
_ALWAYS_UNLISTED = 0.02
# About half of a day's purchases have posted by the next day, and half have not.
_CUT_THROUGH = 0.5
# How often a bank gives a row another reference in the next download.
_RENUMBERS = 0.002
# The chance that a record was dated in another way than the row: if both look like one format,
# if nothing shows who wrote the record, and if they look like two formats.
_ONE_FORMAT, _UNKNOWN_FORMAT, _TWO_FORMATS = 0.03, 0.1, 0.5

# So many witnesses within two weeks show how a download is dated, and are seldom another one's.
_NEAREST = 5

_DATINGS = (SAME_DAY, LATER, EARLIER)


@dataclass(frozen=True)
class CoveredDays:
    """The days that a statement accounts for."""

    first: dt.date
    last: dt.date
    rate: float
    """Rows a day."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "CoveredDays":
        """From the likeliest day on which the rows begin to come at their usual rate."""
        dates = sorted(row.date for row in rows)
        return cls(steady_from(dates), dates[-1], per_day(dates))

    def __contains__(self, day: dt.date) -> bool:
        return self.first <= day <= self.last

    def margin(self, day: dt.date) -> int:
        """How many days lie between this one and the nearer end; negative outside."""
        return min(day - self.first, self.last - day).days


# A column "Reference" may have the shop's or the payer's own words, such as "ALDI 77".
_WORDS = re.compile(r"[^\W\d_]{3,}(?: (?:[^\s\d]+|\d{1,5}))*")


class _Witness(NamedTuple):
    """What a pair shows. Added up, what several show."""

    pairs: float = 0
    same_format: float = 0
    other_name: float = 0
    both_references: float = 0
    other_reference: float = 0
    other_number: float = 0
    same_day: float = 0
    later: float = 0
    earlier: float = 0
    """The last three are the log-likelihoods of `_DATINGS`."""


class Overlap:
    """One statement beside the records of its account."""

    def __init__(
        self, rows: Sequence[Row], records: Sequence[Record], habits: AccountHabits
    ) -> None:
        self.cover = CoveredDays.of(rows)
        self.days = {row.date for row in rows}
        self.dates_by_purchase = 1 - by_working_days(self.days)
        self._weekend_fits = cache(self._find_weekend_fits)
        self._datings = cache(self._find_datings)
        self._habits = habits
        self._records = sorted(records, key=_date)
        self.rows_of: defaultdict[tuple[Decimal, str], list[Row]] = defaultdict(list)
        self.records_of: defaultdict[tuple[Decimal, str], list[Record]] = defaultdict(list)
        """Both by amount and currency, oldest first."""
        for row in sorted(rows, key=_date):
            self.rows_of[row.amount, currency_of(row)].append(row)
        for record in self._records:
            self.records_of[record.amount, record.currency].append(record)
        self._references = _trusted_references(rows, records)
        self._witness_of: dict[RowKey, Record] = {}
        self._witnesses = dict(self._find_witnesses())
        self._all = _total(self._witnesses.values())
        self._by_source: defaultdict[Hashable, list[Record]] = defaultdict(list)
        for record in sorted(self._witnesses, key=_date):
            source = _source(record, same=bool(self._witnesses[record].same_format))
            self._by_source[source].append(record)
        self._repeats_until = self._find_opening_run(rows)
        evidence = list(self._find_evidence(rows))
        self._evidence = {each: ratio for each, ratio in evidence if isinstance(each, Record)}
        self._for: defaultdict[dt.date, float] = defaultdict(float)
        self._against: defaultdict[dt.date, float] = defaultdict(float)
        for each, ratio in evidence:
            (self._for if ratio > 0 else self._against)[each.date] += ratio

    def same_reference(self, row: Row, record: Record) -> bool | None:
        """None if the references say nothing.

        An equal running balance serves as one, and another second date as another, also one
        in the texts.
        """
        if record.row and row.balance is not None and row.balance == record.row.balance:
            return True
        if row.bank_id in self._references:
            if row.bank_id == record.reference or row.bank_id in record.marks:
                return True
            if record.reference in self._references:
                return False
        days = (row.date, row.second_date), (record.date, record.second_date)
        if row.second_date and record.second_date and days[0] != days[1]:
            return False
        return False if differ_in_day(row, record) else None

    def repeats(self, record: Record) -> float:
        """The probability that the statement has the record, if it has its days."""
        run, cover = -self._evidence.get(record, 0.0), self.cover
        outwards = -1 if record.date - cover.first <= cover.last - record.date else 1
        for days in range(-NEAR_DAYS, NEAR_DAYS + 1):
            day = record.date + dt.timedelta(days * outwards)
            # A download that dates rows by their purchase thins out towards its ends. So what it
            # lacks some days further out says little of this record.
            fading = min(1.0, max(0.0, 1 - days / (POSTING_DAYS + 1)))
            run += self._for.get(day, 0.0) + fading * self._against.get(day, 0.0)
        prior = _INSIDE if self.cover.margin(record.date) > NEAR_DAYS else _AT_THE_EDGE
        log_odds = min(max(math.log(prior) + run, math.log(_LEAST_ODDS)), math.log(_MOST_ODDS))
        # A download that is dated by purchase is still cut by when its rows posted. So whatever the
        # neighbours do, a purchase of its first days may have posted before the cut or after it.
        inside = max((record.date - cover.first).days, 0) / (POSTING_DAYS + 1)
        alone = self.dates_by_purchase * _CUT_THROUGH * max(0.0, 1 - inside)
        with_the_run = probability(log_odds)
        either = (1 - alone) * with_the_run + alone * _AT_THE_EDGE / (1 + _AT_THE_EDGE)
        # A run that is repeated shows that the cut came by its first day.
        return max(either, with_the_run) if inside else either

    def unlisted(self, day: dt.date) -> float:
        """The share of the statement's rows of that day that the earlier download may lack.

        If the statement opens with a run of repeats, that download has whatever had posted by the
        end of the run. A straggler is known to have posted late, and so may be later than that.
        """
        if day >= self._repeats_until:
            return 1.0
        return max(1 - LATER.until(day, self._repeats_until), _ALWAYS_UNLISTED) / self.listed(day)

    def listed(self, day: dt.date) -> float:
        """The share of that day's purchases that posted late enough to be in the statement."""
        return max(1 - LATER.before(day, self.cover.first), _ALWAYS_UNLISTED)

    def datings(self, row: Row, record: Record) -> Mapping[Lags, float]:
        """How the statement may date the record if it is this row, and how probably."""
        return self._datings(record, same=same_format(row, record))

    def _find_datings(self, record: Record, *, same: bool) -> Mapping[Lags, float]:
        other_format = _UNKNOWN_FORMAT
        if record.from_bank:
            other_format = _ONE_FORMAT if same else _TWO_FORMATS
        # The records may come from several downloads, each with its own way of dating.
        alike = self._by_source.get(_source(record, same=same), [])
        at = bisect_left(alike, record.date, key=_date)
        start, end = days_around(alike, record.date, SLOWEST_POSTING_DAYS)
        near = (
            r for r in alike[max(start, at - _NEAREST) : min(end, at + _NEAREST)] if r is not record
        )
        nearest = sorted(near, key=lambda each: abs(each.date - record.date))[:_NEAREST]
        others = _total(self._witnesses[each] for each in nearest)
        logs = others.same_day, others.later, others.earlier
        priors = 1 - other_format, other_format / 2, other_format / 2
        terms = zip(priors, self._weekend_fits(record.date), logs, strict=True)
        weights = [prior * fit * math.exp(log - max(logs)) for prior, fit, log in terms]
        return {lags: w / sum(weights) for lags, w in zip(_DATINGS, weights, strict=True)}

    def renames(self, record: Record) -> float:
        """The share of repeated records that the statement names otherwise."""
        others = self._others(record)
        return others.other_name / (others.pairs + 1)

    def renumbers(self, record: Record) -> float:
        """The share of repeated records that have another reference in the statement."""
        others = self._others(record)
        return (others.other_reference + _RENUMBERS) / (others.both_references + 1)

    def has_other_number(self, row: Row, record: Record) -> bool:
        """Whether a long number in their texts differs, as it does in no other repeat."""
        differs = differ_in_reference(row.description, record.text)
        return differs and not self._others(record).other_number

    def _others(self, record: Record) -> _Witness:
        """What the witnesses show without the record's own."""
        own = self._witnesses.get(record, _Witness())
        return _Witness(*(total - part for total, part in zip(self._all, own, strict=True)))

    def rows_near(self, record: Record, days: int) -> list[Row]:
        """The rows of the record's amount that are at most so many days from it."""
        rows = self.rows_of.get((record.amount, record.currency), [])
        return within(rows, record.date, days)

    def pending(self, lines: Iterable[Pending]) -> dict[Record, float]:
        """The record that each pending line may be, with the chance of its being dated so."""
        pairs: list[tuple[float, int, Record]] = []
        for line, (date, size) in enumerate(lines):
            near = within(self._records, date or self.cover.last, POSTING_DAYS)
            pairs += ((self._as_pending(r, date), line, r) for r in near if abs(r.amount) == size)
        found: dict[Record, float] = {}
        used = set()
        # The best pairs come first, or a line would take the record of the one after it.
        for chance, line, record in sorted(pairs, key=lambda pair: -pair[0]):
            if line not in used and record not in found:
                found[record] = chance
                used.add(line)
        return found

    def _as_pending(self, record: Record, made: dt.date | None) -> float:
        day, last = record.date, self.cover.last
        as_made = ALIKE.chance(day, made) if made else LATER.chance(day, last)
        if not record.from_bank:
            return as_made
        # A later download has it by now. If that is dated by posting, it is after all these rows.
        as_posted = LATER.chance(made or last, day) * (day >= last)
        # A row like it would then be one that the later download lacks, so the two do not overlap.
        as_posted *= 1 - self.repeats(record)
        by_posting = by_working_days(self._bank_days(day))
        return by_posting * as_posted + (1 - by_posting) * as_made

    def _find_weekend_fits(self, day: dt.date) -> list[float]:
        return weekend_fits(self._bank_days(day), self.days)

    def _bank_days(self, around: dt.date) -> Iterator[dt.date]:
        return (each.date for each in within(self._records, around, COVERED_DAYS) if each.from_bank)

    def _find_witnesses(self) -> Iterator[tuple[Record, _Witness]]:
        for key in self.rows_of.keys() & self.records_of.keys():
            for record in (each for each in self.records_of[key] if each.from_bank):
                rows = self.rows_near(record, POSTING_DAYS)
                referred = [row for row in rows if self.same_reference(row, record)]
                if not referred and len(rows) != 1:
                    continue
                row = (referred or rows)[0]
                lag, named = (row.date - record.date).days, same_name(row.description, record.text)
                chance = self._habits.chance_apart(row.amount, abs(lag), same_name=named)
                if referred or chance < NO_CHANCE:
                    reference = self.same_reference(row, record)
                    logs = (math.log(lags.chance(record.date, row.date)) for lags in _DATINGS)
                    same = same_format(row, record)
                    number = differ_in_reference(row.description, record.text)
                    shown = same, not named, reference is not None, reference is False, number
                    self._witness_of[row.key] = record
                    yield record, _Witness(1, *shown, *logs)

    def _find_opening_run(self, rows: Sequence[Row]) -> dt.date:
        """The day when the last witness posted that comes before the rows that are surely new.

        One new row does not end the run, since it may have posted late.
        """
        covered = (row for row in rows if row.date in self.cover)
        new = sorted(row.date for row in covered if not self.records_near(row))
        end = min(new[1:], default=dt.date.max)
        pairs = ((row.date, self._witness_of.get(row.key)) for row in rows if row.date <= end)
        return max((max(day, record.date) for day, record in pairs if record), default=dt.date.min)

    def records_near(self, row: Row, days: int = POSTING_DAYS) -> list[Record]:
        equal = self.records_of.get((row.amount, currency_of(row)), [])
        return within(equal, row.date, days)

    def _find_evidence(self, rows: Sequence[Row]) -> Iterator[tuple[Row | Record, float]]:
        """What each record and row says, as a log-ratio, of its neighbours being repeated."""
        paired = set(self._witness_of)
        for record in (each for each in self._records if each.date in self.cover):
            twins = (
                row
                for row in self.rows_near(record, 0)
                if row.key not in paired
                and (self._all.other_name or same_name(row.description, record.text))
                and (self._all.other_reference or self.same_reference(row, record) is not False)
            )
            if record in self._witnesses:
                yield record, math.log(_WITNESS)
            elif twin := next(twins, None):
                paired.add(twin.key)
                yield record, math.log(_TWIN)
            elif record.from_bank and not any(
                self._may_be_shifted(row, record)
                for row in self.rows_near(record, POSTING_DAYS)[:1]
            ):
                yield record, math.log(_ABSENT)
        banked = [record for record in self._records if record.from_bank]
        for row in (row for row in rows if row.key not in paired):
            # Days between two downloads have no records, and a download's last day and first
            # few may have only some.
            start, end = days_around(banked, row.date, 0)
            since, until = days_around(banked, row.date, POSTING_DAYS)
            has_its_day = (
                days_around(banked, row.date, NEAR_DAYS)[0] < since and start < end < until
            )
            near = self.records_near(row)
            if has_its_day and not any(self._may_be_shifted(row, record) for record in near):
                yield row, math.log(_ABSENT)

    def _may_be_shifted(self, row: Row, record: Record) -> bool:
        """Whether the two may be one although their dates differ."""
        return not record.from_bank or self.datings(row, record)[SAME_DAY] < CONFIDENT


def same_format(row: Row, record: Record) -> bool:
    """Whether the two look like downloads of one kind."""
    both_or_neither = bool(row.bank_id) == bool(record.reference)
    return both_or_neither and same_words(row.description, record.text)


def _source(record: Record, *, same: bool) -> Hashable:
    """Equal for records that may be from one download. `same` is their `same_format`."""
    return same, record.row and record.row.key.statement


def _total(witnesses: Iterable[_Witness]) -> _Witness:
    return _Witness(*map(sum, zip(*witnesses, strict=True)))


def days_around(dated: Sequence[Row | Record], day: dt.date, days: int) -> tuple[int, int]:
    """Where those begin and end, in a list by date, that are at most so many days from `day`."""
    reach = dt.timedelta(days)
    return bisect_left(dated, day - reach, key=_date), bisect_right(dated, day + reach, key=_date)


def within(dated: list[Dated], day: dt.date, days: int) -> list[Dated]:
    """Those of a list by date that are at most so many days from `day`."""
    return dated[slice(*days_around(dated, day, days))]


def _trusted_references(rows: Sequence[Row], records: Sequence[Record]) -> set[str]:
    """Some banks give several rows one reference, or count from 1 in every download."""
    ours = Counter(row.bank_id for row in rows)
    theirs = Counter(record.reference for record in records if len(record.claims) == 1)
    amounts = {row.bank_id: row.amount for row in rows if row.bank_id}
    agree = Counter(amounts[r.reference] == r.amount for r in records if r.reference in amounts)
    if agree[False] > max(1, agree[True]):
        return set()
    once = (each for each in ours + theirs if each and max(ours[each], theirs[each]) == 1)
    return {each for each in once if not _WORDS.fullmatch(each)}


def _date(dated: Row | Record) -> dt.date:
    return dated.date
