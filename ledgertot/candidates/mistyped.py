"""A row that may be a typed entry with a slip: in its amount, sign or currency, or in the card.

An order that was typed whole and charged in parts is one too, and so is a payment that an earlier
download had before it settled.

Nobody's entry is rewritten on a guess. A balance shows only that the bank lacks the entry, and not
which row it is. So the row is booked beside it and flagged, until the user says that they are one.
"""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from decimal import Decimal
from functools import cache, partial
from itertools import accumulate
from typing import NamedTuple

from ledgertot.candidates.context import ImportContext
from ledgertot.candidates.corrections import with_amount_of
from ledgertot.candidates.parcels import Parcel, parcels_of
from ledgertot.matching.days import NEAR_DAYS, POSTING_DAYS, REFERENCE_DAYS, SLOWEST_POSTING_DAYS
from ledgertot.matching.duplicate_entries import unlike_halves
from ledgertot.matching.overlap import CoveredDays, within
from ledgertot.matching.pairs import MOST_ODDS, Match, best_pairs
from ledgertot.matching.records import Record
from ledgertot.matching.words import cheque_number, has_words_of, same_name, same_words
from ledgertot.model import Amount, Entry, Ranking, Row, RowKey, TxnPosting
from ledgertot.model.candidate import Action, Candidate, EntryEdit, currency_of
from ledgertot.model.changes import ChangeAccount, NewPosting, ReplacePosting
from ledgertot.model.metadata import is_unsettled, row_metadata, stored_id
from ledgertot.model.rows import are_swapped, is_round
from ledgertot.payees.known import KnownPayees
from ledgertot.payees.names import clean_name, kept_text, same_merchant, search_text, zero_digits
from ledgertot.proposers.packs.scorer import is_chain

# A card's exchange rate moves a bill by a few percent, and a generous tip adds three tenths.
_RATE, _TIP = Decimal("0.05"), Decimal("0.3")
# A bill with a tip posts up to three working days later, and a weekend may lie between.
_WITH_A_TIP = 5
# Its weight beside the row's best account, if all signs speak for it, and if only some do.
_LIKELY, _POSSIBLE = 0.9, 0.2


class Leftovers(NamedTuple):
    """The rows of one statement that repeat nothing, and the records of their account."""

    rows: Sequence[Row]
    records: Sequence[Record]
    cover: CoveredDays
    opening: Decimal | None


class MistypedEntries:
    """Pairs the entries that no row has with the rows that no entry has."""

    def __init__(
        self,
        context: ImportContext,
        rankings: Mapping[RowKey, Ranking],
        confirmed: Collection[RowKey],
    ) -> None:
        """`confirmed` has the rows that the user calls booked already."""
        self._context, self._index = context, context.index
        self._rankings = rankings
        self._confirmed = confirmed
        self._corrected: set[int] = set()
        self._unposted: set[Hashable] = set()
        self._named: dict[tuple[str, ...], bool] = {}
        self._was_left_out = cache(self._find_left_out)

    def candidates(self, left: Sequence[Leftovers], taken: Set[Hashable]) -> list[Candidate]:
        """`taken` has the claims of the records that some row repeats."""
        found: list[Candidate] = []
        self._unposted = {key for each in left for key in self._after_opening(each)}

        def free(rows: Iterable[Row], records: Iterable[Record]) -> tuple[list[Row], list[Record]]:
            placed = {each.rows[0].key for each in found}
            claimed = {*taken, *(claim for each in found for claim in each.claims)}
            rows = sorted((row for row in rows if row.key not in placed), key=lambda row: row.date)
            own = (record for record in records if record.booked and not record.is_shared)
            return rows, [record for record in own if claimed.isdisjoint(record.claims)]

        for each in left:
            found += self._on_other_accounts(free(each.rows, ())[0])
            found += self._as_other_halves(free(each.rows, ())[0], taken)
        # An order's parcels may be in two statements.
        by_account: defaultdict[str, list[Leftovers]] = defaultdict(list)
        for each in (each for each in left if each.rows):
            by_account[each.rows[0].account].append(each)
        for own in by_account.values():
            records = dict.fromkeys(record for each in own for record in each.records)
            found += self._in_parts(*free((r for each in own for r in each.rows), records), own)
        for each in left:
            found += self._with_other_amounts(*free(each.rows, each.records), each.cover)
            found += self._settled_anew(each, taken)
        return found

    def _after_opening(self, left: Leftovers) -> Iterator[Hashable]:
        """The postings around a statement's first day that its opening balance does not have yet.

        An earlier download may have listed them while they were pending.
        """
        if left.opening is None or not left.rows:
            return
        row, reach = left.rows[0], dt.timedelta(POSTING_DAYS)
        since, until = left.cover.first - reach, left.cover.first + reach
        booked = self._index.postings(row.account, since, until)
        start = self._index.balance(row.account, currency_of(row), since)
        totals = list(accumulate((each.posting.number for each in booked), initial=start))
        if totals.count(left.opening) == 1:
            yield from (each.key for each in booked[totals.index(left.opening) :])

    def _settled_anew(self, left: Leftovers, taken: Set[Hashable]) -> Iterator[Candidate]:
        """The rows that an earlier statement of the run has with another amount."""
        earlier = {r.reference: r for r in left.records if r.row and taken.isdisjoint(r.claims)}
        for row in left.rows:
            record = earlier.get(row.bank_id)
            if record and record.row and _is_settled_anew(row, record):
                weight = _POSSIBLE * self._rankings[row.key].suggestions[0].probability
                why = f"{record.row.where} has its reference, with {record.amount:,f}"
                repeat = Candidate((row,), Action.DUPLICATE, weight, why, claims=record.claims)
                yield replace(repeat, duplicate_of=record.row)

    def _in_parts(
        self, rows: list[Row], records: Sequence[Record], statements: Sequence[Leftovers]
    ) -> Iterator[Candidate]:
        # A parcel of an earlier import may be booked beside the entry already.
        banked = {r: None for each in statements for r in each.records if r.from_bank and r.booked}
        earlier = sorted(banked, key=lambda record: record.date)
        for record in records:
            if record.from_bank or len(record.claims) > 1 or not (booked := record.booked):
                continue
            cover = max((each.cover for each in statements), key=lambda c: c.margin(record.date))
            near = [
                row
                for row in within(rows, record.date, SLOWEST_POSTING_DAYS)
                if record.date in cover or self._may_have_posted(row, record)
            ]
            around: list[Parcel] = [*near, *within(earlier, record.date, SLOWEST_POSTING_DAYS)]
            tests = partial(self._is_like, record=record), partial(self._names, entry=booked.entry)
            if not (parts := parcels_of(record, around, *tests)):
                continue
            own = [part for part in parts if isinstance(part, Row)]
            reach = max(abs(part.date - record.date) for part in parts)
            rivals = (r for r in near if abs(r.date - record.date) < reach and r not in own)
            if any(self._share(row, record, cover) == _LIKELY for row in rivals):
                continue  # A nearer row that has a tip on top is likelier.
            rows = [row for row in rows if all(row is not part for part in own)]
            edits = self._split(booked, own) if len(own) == len(parts) else ()
            typed = f"with {record.amount:,f} for {len(parts)} rows"
            true = " and ".join(f"{row.amount:,f}" for row in own)
            for row in own:
                found = self._candidate(row, booked, _LIKELY, edits, typed, true)
                # The new postings have the ids, and the rows do not compete for the entry.
                claims = found.claims if row is own[0] else ((booked.key, row.key),)
                posting = None if edits else found.matched_posting
                yield replace(found, matched_posting=posting, claims=claims)

    def _split(self, booked: TxnPosting, rows: Sequence[Row]) -> tuple[EntryEdit, ...]:
        entry, own = booked
        amounts = (Amount(self._index.quantize(r.amount, own.currency), own.currency) for r in rows)
        postings = tuple(
            NewPosting(own.account, amount, meta=row_metadata(row))
            for row, amount in zip(rows, amounts, strict=True)
        )
        can_split = self._context.can_edit(entry, own) and not own.weight
        return (ReplacePosting(entry, own, postings),) if can_split else ()

    def _is_like(self, row: Row, record: Record) -> bool:
        """Whether the row names the entry's merchant, is likely in its account, or is its part."""
        assert record.booked
        chance = sum(map(self._rankings[row.key].probability, record.accounts))
        is_part = any(part.number == -row.amount for part in record.booked.others)
        return self._may_name(row, record.booked.entry, fits=is_part or chance > 1 / 2)

    def _with_other_amounts(
        self, rows: list[Row], records: Sequence[Record], cover: CoveredDays
    ) -> Iterator[Candidate]:
        shares = {
            (row.key, record): (row, share)
            for record in records
            for row in self._within_reach(rows, record, cover)
            if (share := self._share(row, record, cover))
        }
        # The pairing takes odds above 1, and each entry should get the row of the nearest amount.
        matches = (
            Match(row, record, 1 + share * _nearness(row, record))
            for (_, record), (row, share) in shares.items()
        )
        for row, record, *_ in best_pairs(matches):
            assert record.booked
            edits = with_amount_of(self._context, row, record.booked)
            unit = "" if row.currency == record.currency else f" {record.currency}"
            slip = f"with {record.amount:,f}{unit}", f"{row.amount:,f}"
            yield self._candidate(row, record.booked, shares[row.key, record][1], edits, *slip)

    def _within_reach(self, rows: list[Row], record: Record, cover: CoveredDays) -> Iterator[Row]:
        """A row that is more than a few days late has to name the typed entry's merchant."""
        for row in within(rows, record.date, REFERENCE_DAYS if record.cheque else NEAR_DAYS):
            lag = (row.date - record.date).days
            if record.cheque or abs(lag) <= POSTING_DAYS:
                yield row
            elif lag > 0 and record.booked and not record.id:
                is_awaited = lag <= _WITH_A_TIP or self._is_due(row, record, cover)
                if is_awaited and self._names(row, record.booked.entry):
                    yield row

    def _is_due(self, row: Row, record: Record, cover: CoveredDays) -> bool:
        """Whether the statement, or else an earlier import, has the record's day and lacks it."""
        if record.id and record.date <= row.date and record.claims[0] in self._unposted:
            return True
        # Another download may rightly have rows of this one's first and last days.
        if cover.margin(record.date) > (POSTING_DAYS if record.id else 0):
            return True
        is_left_out = record.date <= cover.first and self._was_left_out(record)
        # An entry in the bank's own words may have had its row, since it then gets no id.
        return is_left_out and not same_words(row.description, record.text)

    def _find_left_out(self, record: Record) -> bool:
        """Whether a typed entry lies between imported ones, of which none may be its row."""
        booked = record.booked
        if not booked or record.from_bank or record.from_other_bank:
            return False
        around = self._index.near(booked.posting.account, record.date, NEAR_DAYS)
        imported = [each for each in around if stored_id(each.posting)]
        alike = (each for each in imported if each.entry.name == booked.entry.name)
        return (
            len({each.entry.date > record.date for each in imported}) == 2
            and not any(_is_near(each.posting.number, record.amount) for each in alike)
            and self._context.can_edit(*booked)
        )

    def _share(self, row: Row, record: Record, cover: CoveredDays) -> float:
        if (
            not record.booked
            or len(record.claims) > 1
            or _is_other_banks_word(record, record.booked)
            or (row.amount, row.currency) == (record.amount, record.currency)
            or (row.amount * record.amount <= 0 and (record.id or row.amount != -record.amount))
        ):
            return 0.0
        if _is_settled_anew(row, record):
            return _LIKELY
        if row.currency != record.currency:
            return _LIKELY if self._is_as_paid_abroad(row, record) else 0.0
        if record.cheque:
            return _LIKELY if record.cheque == cheque_number(row.description) else 0.0
        is_near = _is_near(row.amount, record.amount)
        is_due = self._is_due(row, record, cover)
        if not (is_due or (is_near and self._may_have_posted(row, record))):
            return 0.0
        # "Dinner with Anna" names no merchant, so its account or its amount has to stand for one.
        chance = sum(map(self._rankings[row.key].probability, record.accounts))
        is_close = is_due and abs(row.amount / record.amount - 1) <= _RATE
        fits = is_near and not record.id and (chance > 1 / 2 or (is_close and record.is_transfer))
        entry = record.booked.entry
        # A chain's purchase from before the statement is not another shop's row of some days later.
        if record.date < cover.first and is_chain(entry.name, row.currency):
            fits = False
        if not self._may_name(row, entry, fits=fits):
            return 0.0
        return _LIKELY if is_due and is_near else _POSSIBLE

    def _is_as_paid_abroad(self, row: Row, record: Record) -> bool:
        """Whether the entry has the shop's currency, which the card has turned into its own."""
        if record.from_bank or record.is_transfer or not record.booked:
            return False
        if row.foreign:
            return row.foreign == Amount(record.amount, record.currency)
        return self._names(row, record.booked.entry)

    def _may_name(self, row: Row, entry: Entry, *, fits: bool) -> bool:
        """Where all else `fits`, the names may differ, unless they are those of two chains."""
        are_chains = fits and all(is_chain(t, row.currency) for t in (row.description, entry.name))
        return (fits and not are_chains) or self._names(row, entry)

    def _names(self, row: Row, entry: Entry) -> bool:
        # Comparing names is slow, and a shop's rows mostly differ only in their digits.
        key = zero_digits(row.description), row.payee, entry.text, kept_text(entry)
        if key not in self._named:
            self._named[key] = (
                same_merchant(row, entry, loosely=True)
                or has_words_of(row.description, entry.payee)
                or (bool(entry.payee) and _is_short_for(row.description, entry.payee))
            )
        return self._named[key]

    def _may_have_posted(self, row: Row, record: Record) -> bool:
        """Whether the row comes after a typed entry that no assertion has seen go through."""
        is_cleared = self._index.is_reconciled(row.account, record.currency, record.date, row.date)
        return not record.id and record.date <= row.date and not is_cleared

    def _on_other_accounts(self, rows: Sequence[Row]) -> Iterator[Candidate]:
        """Only an amount that is rare on both accounts is no coincidence."""
        counts = Counter(row.amount for row in rows)
        rare = {r.amount: r for r in rows if counts[r.amount] == 1 and not is_round(r.amount)}
        snapshot, reach = self._index.snapshot, dt.timedelta(REFERENCE_DAYS)
        for account in filter(snapshot.holds_money, snapshot.accounts if rare else ()):
            equal: defaultdict[Decimal, list[TxnPosting]] = defaultdict(list)
            for booked in self._index.postings(
                account, rows[0].date - reach, rows[-1].date + reach
            ):
                if booked.posting.number in rare:
                    equal[booked.posting.number].append(booked)
            for amount, (booked, *more) in equal.items():
                if not more and self._may_be_misplaced(row := rare[amount], booked):
                    yield self._moved(row, booked)

    def _as_other_halves(self, rows: Sequence[Row], taken: Set[Hashable]) -> Iterator[Candidate]:
        """A row seldom says who paid, so the other half's import may have taken the usual one."""
        claimed, holds_money = set(taken), self._index.snapshot.holds_money
        for row in rows:
            others = filter(holds_money, self._rankings[row.key].suggestions[0].accounts)
            halves = (half for other in others for half in unlike_halves(self._index, row, other))
            free = (half for half in halves if half.key not in claimed)
            if half := next((half for half in free if self._may_move(row, half)), None):
                claimed.add(half.key)
                yield self._moved(row, half)

    def _may_move(self, row: Row, half: TxnPosting) -> bool:
        """The search itself completes a transfer that is in transit, or still a guess."""
        entry, posting = half
        return (
            posting.account not in (row.account, self._context.transit)
            and self._index.snapshot.holds_money(posting.account)
            and not (is_unsettled(entry) or self._is_reconciled(half))
        )

    def _is_reconciled(self, booked: TxnPosting) -> bool:
        entry, posting = booked
        return self._index.is_reconciled(posting.account, posting.currency, entry.date, dt.date.max)

    def _moved(self, row: Row, booked: TxnPosting) -> Candidate:
        edits = (ChangeAccount(*booked, row.account),) if self._context.can_edit(*booked) else ()
        where = f"on {booked.posting.account}"
        return self._candidate(row, booked, _LIKELY, edits, where, row.account)

    def _may_be_misplaced(self, row: Row, booked: TxnPosting) -> bool:
        entry, posting = booked
        return (
            posting.currency == row.currency
            and abs(row.date - entry.date).days <= POSTING_DAYS
            and not any(stored_id(p) or p.account == row.account for p in entry.postings)
            and (self._names(row, entry) or self._is_transfer_with(row, booked))
            and not self._is_reconciled(booked)
        )

    def _is_transfer_with(self, row: Row, booked: TxnPosting) -> bool:
        """Whether the row is likely from the account that the entry is from."""
        sources = filter(self._index.snapshot.holds_money, (p.account for p in booked.others))
        return sum(map(self._rankings[row.key].probability, sources)) > 1 / 2

    def _candidate(
        self,
        row: Row,
        booked: TxnPosting,
        share: float,
        edits: tuple[EntryEdit, ...],
        typed: str,
        true: str,
    ) -> Candidate:
        entry, posting = booked
        effect = f"to be changed to {true}" if edits else "for you to change"
        guess = Candidate(
            (row,),
            Action.DUPLICATE,
            share * self._rankings[row.key].suggestions[0].probability,
            f'booked on {entry.date} as "{entry.text}" {typed}, {effect}',
            entry=entry,
            matched_posting=posting if self._context.can_edit(entry, posting) else None,
            claims=(booked.key,),
            slip=typed,
        )
        if row.key not in self._confirmed or not edits:
            return guess
        # A transfer has a row in each of two statements, and is corrected once.
        is_first = entry.key not in self._corrected
        self._corrected.add(entry.key)
        return replace(guess, edits=edits if is_first else (), stores_id=True)


def with_other_halves(repeats: Sequence[Candidate]) -> list[Candidate]:
    """An answer that corrects an entry settles its other rows too: a transfer's, or an order's."""
    corrected = {each.entry.key for each in repeats if each.slip and each.edits and each.entry}
    return [
        replace(each, weight=MOST_ODDS, stores_id=True)
        if each.slip and each.entry and each.entry.key in corrected
        else each
        for each in repeats
    ]


def _is_other_banks_word(record: Record, booked: TxnPosting) -> bool:
    """Whether its amount is a transfer's that was imported. A rate or a split is only estimated."""
    is_estimate = booked.posting.weight or booked.is_split
    return record.from_other_bank and not (record.from_bank or is_estimate)


def _is_settled_anew(row: Row, record: Record) -> bool:
    """Whether a later download has the record's payment with the amount that it settled at."""
    return (
        bool(row.bank_id)
        and row.bank_id == record.reference
        and row.amount != record.amount
        and row.amount * record.amount > 0
        and abs(row.date - record.date).days <= POSTING_DAYS
        and same_name(row.description, record.text)
    )


def _is_short_for(text: str, payee: str) -> bool:
    """A bank may shorten a name, as in "AMZN"."""
    has_initial = search_text(payee)[:1] == search_text(clean_name(text))[:1]
    return has_initial and bool(KnownPayees({search_text(payee): 0}).find(text))


def _is_near(amount: Decimal, typed: Decimal) -> bool:
    """Whether a rate, a tip, the sign, the point or two swapped digits can be the difference."""
    is_shifted = amount in (typed.scaleb(1), typed.scaleb(-1), -typed)
    return -_RATE <= amount / typed - 1 <= _TIP or is_shifted or are_swapped(amount, typed)


def _nearness(row: Row, record: Record) -> float:
    """From 0 to 1, by their amounts. Those of two currencies say nothing, so their days count."""
    if row.currency != record.currency:
        return 1 / (1 + abs(row.date - record.date).days)
    return float(min(abs(row.amount / record.amount), abs(record.amount / row.amount)))
