"""The odds that a row repeats a record of its amount, against its being another transaction.

It is a record-linkage score (Fellegi and Sunter), a product of five terms:

    expected  how sure it is that the record is some row of this statement
    lag       how likely so many days are between the two, if they are one
    name      how likely their names and accounts are, if they are one
    reference the same for the bank's references
    1/chance  how often the account has this amount twice at that distance anyway

A record that was typed is yet to come from the bank, so it is expected (`typed`). One that came
from the bank is expected only where the statement overlaps that download (`overlap`).
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import accumulate, chain
from typing import NamedTuple

from ledgertot.matching.days import (
    COVERED_DAYS,
    NEAR_DAYS,
    POSTING_DAYS,
    REFERENCE_DAYS,
    SLOWEST_POSTING_DAYS,
    WAIT_DAYS,
)
from ledgertot.matching.habits import AccountHabits
from ledgertot.matching.lags import ALIKE, EARLIER, LATER, SAME_DAY, Lags
from ledgertot.matching.overlap import Overlap, days_around, within
from ledgertot.matching.pairs import MOST_ODDS
from ledgertot.matching.records import Record
from ledgertot.matching.stated_days import bought_on
from ledgertot.matching.typed import TypedEntries
from ledgertot.matching.words import (
    cheque_number,
    cheque_pattern,
    has_words_of,
    is_paid_in,
    same_name,
    same_style,
    same_words,
    surname,
)
from ledgertot.model import Kind, LedgerIndex, Ranking, Row, Statement
from ledgertot.model.candidate import CONFIDENT, currency_of
from ledgertot.payees.bank_noise import EARNINGS
from ledgertot.payees.names import merchant_key, says_refund, says_transfer, search_text
from ledgertot.statements.payment_words import is_transfer, name_one_wallet, part_in, text_means

# How often a typed entry is on no statement of its account at all. The second counts where the
# row does not fit the entry, which may then have been typed on the wrong account.
_NEVER_POSTED, _WRONG_ACCOUNT = 0.002, 0.02
# The same, where the account is only a guess of an earlier import.
_GUESS_NEVER_POSTED, _WRONG_GUESS = 0.05, 0.5
# For a row that may be a wallet's payment: likelier than not, and far from sure. For another row
# of that amount: too little for a flag, and enough for a balance to bring it about.
_DOUBTFUL_DETAIL, _OTHER_DETAIL = 4.0, 0.02
# An assertion that holds has seen the entry go through the bank before this row did.
_CLEARED = 0.001
# How often a person's words for a row do not name its merchant, and how often a bank's.
_TYPED_UNNAMED, _BANK_UNNAMED = 0.5, 0.03
# A row has at most these odds, so it is booked and asked about, if a sign says that it is another
# transaction. The sign may mislead: a spouse may pay, the ledger may be off, a bank may renumber.
_ANOTHER = 0.5
# A payment that bounces is tried once more. More equal rows are fares, and any may be refunded.
_TRIES = 2
# The odds for a monthly sum that is typed under its due day, as a pay slip is, and is paid earlier.
_ON_ITS_DUE_DAY = 30.0
# The chance that an entry in the bank's own words was typed, and not another importer's work.
_TYPED_ALIKE = 0.25
# People book things where no ranker expects them, so disagreement counts only this far.
_LEAST_FIT = 0.001
# How often a card is paid from another account than usual. Its own row never says from which.
_OTHER_SOURCE = 0.1
# What an equal reference multiplies the odds by. One that is short may be a
# counter, and one that comes again after days may be a mandate's.
_REFERENCE, _WEAK_REFERENCE, _SHORT_REFERENCE = 1e5, 100.0, 5
# An import marks the typed entries that it matches. This share has no mark all the same, because
# the match was only a doubt, or the user typed the entry afterwards.
_UNMARKED = 0.05
# A row is early for its record if only this share of rows are dated as early.
_EARLY = 0.1
# A pause between two downloads that would have had more rows than this is a download to come.
_MISSED_ROWS = 3
# A row is compared with this many records on either side of its place among equal amounts, which
# keeps the work linear.
_NEIGHBOURS = 12


class _Terms(NamedTuple):
    """The terms of the score, but for the reference."""

    name: float
    at_lag: float
    absent: float
    """The chance that the record is no row of the statement: the less, the more it is expected."""
    chance: float


class MatchOdds:
    """Compares the rows of one statement with the records of their account."""

    def __init__(
        self,
        index: LedgerIndex,
        statement: Statement,
        records: Sequence[Record],
        is_marked_when_matched: Callable[[Record], bool] = lambda _: True,
    ) -> None:
        """A typed entry gets its row's id, unless it cannot be edited, as under beangulp."""
        self._index = index
        self._is_marked_when_matched = is_marked_when_matched
        self._habits = AccountHabits(index, statement.rows)
        self.overlap = Overlap(statement.rows, records, self._habits)
        self._cover = cover = self.overlap.cover
        self._typed = TypedEntries(statement.rows, records, self.overlap, self._habits)
        self._pending = self.overlap.pending(statement.pending)
        self._counted_until = _counted_until(index, statement, records)
        self._is_monthly = cache(self._habits.is_monthly)
        self._absent_share = cache(self._typed.absent_share)
        self._untyped_rate = cache(self._typed.untyped_rate)
        self._alias_share = cache(self._typed.alias_share)
        imported = [r.date for r in records if r.id and (r.date - cover.first).days <= POSTING_DAYS]
        self._imported_until = max(imported, default=dt.date.min)
        before = (day for day in imported if day <= cover.first)
        pause = (cover.first - max(before, default=dt.date.min)).days
        self._follows_import = pause <= WAIT_DAYS
        self._joins_import = pause <= min(POSTING_DAYS + _MISSED_ROWS / cover.rate, WAIT_DAYS)

    def of(self, row: Row, record: Record, ranking: Ranking | None = None) -> float:
        """Without a `ranking`, nothing is known of the accounts that the row is likely in."""
        if (numbered := self._by_numbers(row, record)) is not None:
            return numbered
        odds = self._by_terms(row, record, ranking)
        is_doubt = odds < _ANOTHER and (
            self._may_be_paid_in_late(row, record) or self._may_be_redated(row, record)
        )
        return _ANOTHER if is_doubt else odds

    def _may_be_redated(self, row: Row, record: Record) -> bool:
        """Whatever the rows around say, a shop whose bills all differ seldom repeats one."""
        is_near = 0 < abs(row.date - record.date).days <= POSTING_DAYS
        if not (is_near and record.from_bank and record.booked):
            return False
        return (
            self.overlap.same_reference(row, record) is None
            and record.date > self._counted_until
            and same_name(row.description, record.text)
            and self._habits.has_no_prices(record.booked.entry)
        )

    def _may_be_paid_in_late(self, row: Row, record: Record) -> bool:
        """A cheque may be typed when it comes, and taken to the bank weeks later."""
        if record.from_bank or record.from_other_bank or not is_paid_in(row.description):
            return False
        equal = self.overlap.records_of[record.amount, record.currency]
        is_one_off = len(within(equal, record.date, COVERED_DAYS)) == 1
        is_due = 0 < (row.date - record.date).days <= COVERED_DAYS
        return row.amount > 0 and is_one_off and is_due and not self._is_cleared(row, record)

    def _by_terms(self, row: Row, record: Record, ranking: Ranking | None) -> float:
        days = abs(row.date - record.date).days
        reference = self.overlap.same_reference(row, record)
        named = bool(reference) or self._is_named(row, record, ranking)
        reach = COVERED_DAYS if named or record.date in self._cover else SLOWEST_POSTING_DAYS
        if days > reach and not _may_be_its_cheque(row, record):
            return 0.0
        is_reported = record.from_bank or self._may_be_from_bank(row, record)
        terms = self._terms_of_reported if is_reported else self._terms_of_typed
        fit = self._fit(row, record, ranking, named=named)
        name, at_lag, absent, chance = terms(row, record, fit, named=named)
        # The record is no row of the statement if it is one of its pending lines.
        odds = name * at_lag / (absent + self._pending.get(record, 0.0) / chance)
        if named and self._is_typed_for_its_due_day(row, record):
            odds = max(odds, _ON_ITS_DUE_DAY * chance)
        if reference:
            is_weak = len(row.bank_id) <= _SHORT_REFERENCE or days > POSTING_DAYS
            odds *= _WEAK_REFERENCE if is_weak else _REFERENCE
        elif reference is False:
            odds *= self.overlap.renumbers(record)
        most = _ANOTHER if self._seems_another(row, record, ranking, named=named) else MOST_ODDS
        # A soft cap, which keeps the order of the best matches.
        return odds / (chance + odds / most)

    def _by_numbers(self, row: Row, record: Record) -> float | None:
        """The odds, where the number of a cheque, an instalment or a wallet's payment decides."""
        # A later instalment is dated by its bill, so two downloads may date it differently.
        is_same_instalment = row.part and row.part.number > 1 and row.id == record.id
        if is_same_instalment or self._is_same_cheque(row, record):
            return MOST_ODDS
        if record.detail and not record.from_bank:
            # A wallet listed the payment first, and `details` has chosen its row.
            if row.detail and row.detail.id == record.detail:
                return MOST_ODDS if row.detail.is_sure else _DOUBTFUL_DETAIL
            # An earlier statement may have had one that cannot be marked, as with a typed entry.
            if record.date >= self._cover.first or self._is_marked_when_matched(record):
                return _OTHER_DETAIL if abs(row.date - record.date).days <= NEAR_DAYS else 0.0
        return 0.0 if _is_other_instalment(row, record) or _is_other_cheque(row, record) else None

    def _fit(self, row: Row, record: Record, ranking: Ranking | None, *, named: bool) -> float:
        """The chance that the row is in the record's accounts."""
        if named or _may_be_its_cheque(row, record) or _is_wallets_transfer(row, record):
            return 1.0
        if ranking is None:
            return _LEAST_FIT
        accounts = set(record.accounts)
        fitting = sum(s.probability for s in ranking.suggestions if accounts & set(s.accounts))
        if _is_only_by_amount(ranking, record):
            return min(fitting, 1 / 2)
        least = 0.0 if record.is_guess else _LEAST_FIT
        if record.is_transfer and record.from_other_bank:
            least = max(least, self._as_other_half(row, record, ranking))
        return min(1.0, max(least, fitting, *map(ranking.probability, accounts)))

    def _terms_of_reported(self, row: Row, record: Record, fit: float, *, named: bool) -> _Terms:
        """For a record that came from the account's bank, or may have."""
        name = 1.0 if named else max(_BANK_UNNAMED * fit, self.overlap.renames(record))
        at_lag, absent = self._repeated(row, record)
        if not record.from_bank:
            ways = zip((at_lag, absent), self._posted(row, record, fit), strict=True)
            at_lag, absent = ((1 - _TYPED_ALIKE) * a + _TYPED_ALIKE * b for a, b in ways)
        return _Terms(name, at_lag, absent, self._chance(row, record, named=named))

    def _terms_of_typed(self, row: Row, record: Record, fit: float, *, named: bool) -> _Terms:
        """For a record that a person has typed, or another account's import has booked."""
        name = fit
        if not (named or record.is_transfer):
            alias = self._alias_share(record.text, merchant_key(row.description))
            name, fit = max(alias, _TYPED_UNNAMED * fit), max(alias, fit)
        # Where every bill differs, an equal one is as rare as it is at another merchant.
        is_basket = record.booked and self._habits.has_no_prices(record.booked.entry)
        days = abs(row.date - record.date).days
        seen = self._habits.chance_apart(row.amount, days, same_name=named and not is_basket)
        return _Terms(name, *self._posted(row, record, fit), max(seen, self._untyped_rate(record)))

    def _seems_another(
        self, row: Row, record: Record, ranking: Ranking | None, *, named: bool
    ) -> bool:
        """Whether a sign says that the row is another transaction, however well the terms fit."""
        if record.from_bank:
            is_counted = record.date <= self._counted_until
            is_other = is_counted or self.overlap.has_other_number(row, record)
            return is_other and not self.overlap.same_reference(row, record)
        says_whose = named or _is_wallets_transfer(row, record)
        is_open = _may_be_its_cheque(row, record) or not says_whose
        return (is_open and self._is_anothers(row, record, ranking)) or self._is_retry(row, record)

    def _is_named(self, row: Row, record: Record, ranking: Ranking | None) -> bool:
        """Transfers all read alike, so like words do not overrule history on whose it is."""
        if ranking and record.is_transfer and record.from_other_bank:
            best, holds_money = ranking.suggestions[0], self._index.snapshot.holds_money
            others = (n for n in best.accounts if holds_money(n) and n not in record.accounts)
            if best.like and best.probability > 1 / 2 and any(others):
                return same_words(row.description, record.text)
        return same_name(row.description, record.text)

    def _is_retry(self, row: Row, record: Record) -> bool:
        """Whether the statement returns a typed payment, and the row then collects it again."""
        rows_of = self.overlap.rows_of
        if len(rows_of[record.amount, record.currency]) > _TRIES:
            return False
        opposite = rows_of.get((-record.amount, record.currency), ())
        between = (each for each in opposite if record.date < each.date < row.date)
        return any(says_refund(each.description) for each in between)

    def _is_typed_for_its_due_day(self, row: Row, record: Record) -> bool:
        if record.from_bank or not record.booked or record in self._pending:
            return False
        is_ahead = 0 < (record.date - row.date).days <= NEAR_DAYS
        return is_ahead and self._is_monthly(record.booked.entry.name, record.amount)

    def _is_anothers(self, row: Row, record: Record, ranking: Ranking | None) -> bool:
        """Whether the row's words are somebody else's, though its amount and its accounts fit."""
        if record.is_transfer:
            typed = None if record.from_other_bank else record.booked
            is_strange = typed is not None and self._habits.is_other_transfer(row, typed)
            return is_strange or self._is_standing_order(row, record, ranking)
        if not record.booked or self._alias_share(record.text, merchant_key(row.description)):
            return False
        return self._habits.is_anothers(row, record.booked)

    def _is_standing_order(self, row: Row, record: Record, ranking: Ranking | None) -> bool:
        """Whether the row is from another account, and only equals what a pay slip puts aside."""
        kind = self._index.snapshot.kind
        sources = record.accounts
        if record.booked:
            # A transfer that is typed with its interest or its gain is mostly from an account.
            sources = (min(record.booked.others, key=lambda each: each.number).account,)
        if row.amount < 0 or Kind.INCOME not in map(kind, sources):
            return False
        if not says_transfer(row.description):
            return False
        says_pay = EARNINGS.intersection(search_text(row.description).split())
        splits = (s for s in (ranking.suggestions if ranking else ()) if len(s.accounts) > 1)
        return not (says_pay or any(each.probability >= CONFIDENT for each in splits))

    def _as_other_half(self, row: Row, record: Record, ranking: Ranking) -> float:
        """The chance that the row is the record's transfer, though other accounts are likelier."""
        kind, holds_money = self._index.snapshot.kind, self._index.snapshot.holds_money
        own = [s for s in ranking.suggestions if all(map(holds_money, s.accounts))]
        if row.amount > 0 and kind(row.account) is Kind.LIABILITY:
            return _OTHER_SOURCE * sum(each.probability for each in own)
        # A starter's unused "CreditCard" is proposed for its name, where the row says "Chase card".
        leaves = (name.rpartition(":")[2] for name in record.accounts)
        if not any(has_words_of(row.description, leaf) for leaf in leaves):
            # Where nothing is known of a row, the other bank's half is the best that there is.
            return _OTHER_SOURCE * max(1 - 2 * ranking.suggestions[0].probability, 0.0)
        return sum(
            each.probability
            for each in own
            if kind(each.accounts[0]) in map(kind, record.accounts)
            and not self._index.is_used(each.accounts[0])
        )

    def is_of_its_day(self, row: Row, record: Record) -> bool:
        """Whether the two have one date from the bank, and probably mean the same by it."""
        if not record.from_bank or row.date != record.date:
            return False
        return self.overlap.datings(row, record)[SAME_DAY] > 1 / 2

    def may_be_neighbour(self, row: Row, record: Record) -> bool:
        """Whether the row may as well be an equal record of another day.

        Where one download has the days of purchase and the other those of posting, Tuesday's fare
        in the one has the date and so the id of Monday's in the other.
        """
        near = self.overlap.records_near(row)
        if self.overlap.same_reference(row, record) or all(r.date == record.date for r in near):
            return False
        return not self.is_of_its_day(row, record)

    def neighbours(
        self, rows: Sequence[Row], records: Sequence[Record]
    ) -> Iterator[tuple[Row, Record]]:
        """The pairs that are worth comparing, of rows and records of one amount, both by date."""
        by_surname = defaultdict(list)
        for record in records:
            if record.booked and not record.from_bank:
                by_surname[surname(record.booked.entry.payee)].append(record)
        for at, row in enumerate(rows):
            is_cheque = cheque_pattern(row.description) is not None
            start, end = days_around(
                records, row.date, REFERENCE_DAYS if is_cheque else COVERED_DAYS
            )
            if not is_cheque:
                turn = at - days_around(rows, row.date, 0)[0]
                place = min(days_around(records, row.date, 0)[0] + turn, end)
                start, end = max(start, place - _NEIGHBOURS), min(end, place + _NEIGHBOURS)
            # Forty members may pay equal dues on one day, in any order.
            words = search_text(row.description).split() if len(by_surname) > _NEIGHBOURS else ()
            named = (within(by_surname.get(word, []), row.date, NEAR_DAYS) for word in words)
            near = chain(records[start:end], *(each[:_NEIGHBOURS] for each in named))
            yield from ((row, record) for record in dict.fromkeys(near))

    def _repeated(self, row: Row, record: Record) -> tuple[float, float]:
        """The chances that a record from the bank is a row of that day, and that it is no row."""
        day, cover = record.date, self._cover
        at_lag = covered = 0.0
        for lags, share in self.overlap.datings(row, record).items():
            # A straggler posted late whichever purchase it is, so a long lag is no sign against
            # a record that has a day of posting within the statement.
            given = self.overlap.listed(row.date) if lags is EARLIER and day in cover else 1.0
            at_lag += share * lags.chance(day, row.date) / given
            covered += share * (lags.until(day, cover.last) - lags.before(day, cover.first))
        repeats = self.overlap.repeats(record)
        return repeats * at_lag, 1 - repeats * covered

    def _posted(self, row: Row, record: Record, fit: float) -> tuple[float, float]:
        """The same for a record that no statement of this account has had."""
        at_lag = absent = 0.0
        for lags, share in self._typed.datings(row, record):
            at_lag += share * self._typed.chance_of_day(row, record, lags)
            # The row is then another purchase, and one that was not typed.
            untyped = self._typed.untyped(row.date, lags)
            absent += share * self._absent(row, record, fit, lags) * untyped
        # A typed balance may count what is pending, so it does not outweigh the row's own word.
        is_earlier = record.date < self._cover.first and bought_on(row) != record.date
        if is_earlier and self._is_cleared(row, record):
            at_lag *= _CLEARED
        return at_lag, absent

    def _absent(self, row: Row, record: Record, fit: float, lags: Lags) -> float:
        """The chance that a typed entry is in an earlier statement, in a later one, or in none."""
        day, start, past = record.date, self._cover.first, 0.0
        if lags is ALIKE or (self._follows_import and self.overlap.dates_by_purchase > 1 / 2):
            # A download that dates its rows by their purchase is still cut by when they posted,
            # and its first rows are those that took longest.
            lags, start = LATER, start + dt.timedelta(POSTING_DAYS)
        if day < start:
            past = lags.before(day, start)
        if day <= self._imported_until:
            # The earlier download may have days of this one, and still other rows of them.
            had = lags.until(day, self._imported_until)
            past = max(past, had * (1 - self.overlap.repeats(record)))
        if self._joins_import and self._is_marked_when_matched(record):
            past *= _UNMARKED
        if (day - self._cover.first).days <= POSTING_DAYS:
            # Whoever typed everything until now has left neighbours that the statement lacks too.
            past = max(past, self._absent_share(record))
        future = 1 - lags.until(day, self._cover.last)
        if self._may_stand_in(row, record, lags):
            future *= 1 - fit
        never = _GUESS_NEVER_POSTED if record.is_guess else _NEVER_POSTED
        wrong = _WRONG_GUESS if record.is_guess else _WRONG_ACCOUNT
        return min(1.0, never + wrong * (1 - fit) + past + future)

    def _may_stand_in(self, row: Row, record: Record, lags: Lags) -> bool:
        """Whether to take a like row for an entry that may be yet to post, without a question.

        The next statement puts that right, but for a date. So it is asked about only where an
        untyped twin is to be expected, and not for every daily fare.
        """
        is_early = lags.until(record.date, row.date) < _EARLY
        return not (is_early or self._untyped_rate(record))

    def _chance(self, row: Row, record: Record, *, named: bool) -> float:
        lag = abs(row.date - record.date).days
        seen = self._habits.chance_apart(row.amount, lag, same_name=named)
        apart = max(seen, self._habits.random_rate(row.amount))
        alike = self.overlap.datings(row, record)[SAME_DAY]
        unlisted = self.overlap.unlisted(row.date)
        if lag:
            # Where both are dated alike, a row with no entry on its day is unlisted for sure.
            return apart * (alike + (1 - alike) * unlisted)
        key = row.amount, currency_of(row)
        spans = (
            days_around(each[key], row.date, 0)
            for each in (self.overlap.records_of, self.overlap.rows_of)
        )
        known, rows = (end - start for start, end in spans)
        together = self._habits.chance_together(row.amount, known, rows, same_name=named)
        # Where the two are dated in different ways, an equal date is one lag among others.
        return (alike * together + (1 - alike) * apart) * unlisted

    def _may_be_from_bank(self, row: Row, record: Record) -> bool:
        """Whether an entry without metadata, at the statement's edge, is worded as rows are."""
        # Where ledgertot does the importing, an entry without an id was typed.
        if self._cover.margin(record.date) > 0 or record.from_other_bank or self._follows_import:
            return False
        if same_style(row.description, record.text):
            return True
        if record.is_transfer or same_name(row.description, record.text):
            return False
        seen = self._habits.merchants
        return seen[merchant_key(row.description)] > 0 and seen[merchant_key(record.text)] > 1

    def _is_same_cheque(self, row: Row, record: Record) -> bool:
        cheque = cheque_pattern(row.description)
        # "To CHK 4471" names an account, and a cheque that a bank has reported is cashed.
        if record.from_bank or record.is_transfer:
            return False
        if not (cheque and cheque.search(" ".join([record.text, *record.marks]))):
            return False
        return not self._is_cleared(row, record)

    def _is_cleared(self, row: Row, record: Record) -> bool:
        return record.booked is not None and self._index.is_reconciled(
            row.account, record.currency, record.date, row.date
        )


def _counted_until(index: LedgerIndex, statement: Statement, records: Sequence[Record]) -> dt.date:
    """The last day whose records are in the statement's opening balance, and so are not its rows.

    A row of that day is then a twin, which posted after the earlier download was made.
    """
    opening, rows = statement.opening_balance, statement.oldest_first
    if opening is None:
        return dt.date.min

    def balance_after(record: Record) -> Decimal | None:
        if record.row:
            return record.row.balance
        return index.balance(statement.account, record.currency, record.date + dt.timedelta(1))

    # Rows that cancel out bring the balance back to the opening one, and may be repeats.
    totals = zip(rows, accumulate(row.amount for row in rows), strict=True)
    back = next((row.date for row, total in totals if not total), dt.date.max)
    first = rows[0].date
    near = (r for r in records if r.from_bank and (r.date - first).days <= POSTING_DAYS)
    days = [r.date for r in near if r.date < back and balance_after(r) == opening]
    # A card that is paid off has one balance again and again, so the start of the day comes first.
    if index.balance(statement.account, currency_of(rows[0]), first) == opening:
        days = [day for day in days if day < first]
    return max((day for day in days if day < first), default=min(days, default=dt.date.min))


def _is_only_by_amount(ranking: Ranking, record: Record) -> bool:
    """Whether the ranker has only this entry's amount to go by, which must not count twice."""
    if not record.booked or record.is_transfer:
        return False
    doubted = (each for each in ranking.suggestions[:1] if each.needs_review and each.like)
    return any(each.like[0].key == record.booked.entry.key for each in doubted)


def _is_other_instalment(row: Row, record: Record) -> bool:
    """Instalments share their date, their amount and often their reference."""
    ours, theirs = row.part or part_in(row.description), record.part or part_in(record.text)
    if not (ours and theirs) or ours.number == theirs.number:
        return False
    # Two bare numbers may be a date, which tells two rows apart only if one bank wrote both.
    is_alike = record.from_bank and same_style(row.description, record.text)
    return ours.out_of == theirs.out_of and bool(row.part or is_alike)


def _is_other_cheque(row: Row, record: Record) -> bool:
    number = cheque_number(row.description)
    return bool(number) and not number.endswith(record.cheque)


def _may_be_its_cheque(row: Row, record: Record) -> bool:
    """A cheque's row names nobody, so it fits any typed payment that names no other cheque."""
    is_typed = not (record.from_bank or record.is_transfer or cheque_pattern(record.text))
    return is_typed and cheque_pattern(row.description) is not None


def _is_wallets_transfer(row: Row, record: Record) -> bool:
    """Whether both are a top-up or a withdrawal. A bank names the wallet, but not the reverse."""
    if not record.is_transfer:
        return False
    if text_means("names", f"{row.account} {row.statement}") and is_transfer(row):
        return True
    return record.from_other_bank and name_one_wallet(" ".join(record.accounts), row.description)
