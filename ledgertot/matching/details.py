"""Which of a bank's rows an order or a wallet's payment is.

The odds have the terms of `odds.py`: lag, name and card, over the chance of the amount. The pairs
are chosen by `best_pairs`. A pair is sure only if no other pairing comes near it.
"""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from ledgertot.matching.days import COVERED_DAYS, POSTING_DAYS
from ledgertot.matching.lags import LATER, SHIPPING
from ledgertot.matching.pairs import SURE_ODDS, Match, best_pairs
from ledgertot.matching.records import Record
from ledgertot.matching.words import is_named_in, names_source, same_name
from ledgertot.model import Row, RowKey
from ledgertot.model.details import Detail
from ledgertot.model.rows import is_round
from ledgertot.payees.names import merchant_key

# The odds for each unit of a lag's chance, when the row names the shop or the wallet. At the usual
# lags that is 300 to 1.
_NAMED = 2000.0
# The least chance of a lag, so that a charge which posts weeks late is still joined, with a flag.
_LATE = 0.006
# The order's number in the row's text leaves no doubt. A payee's name tells apart the equal
# payments of one wallet.
_REFERENCE, _PAYEE, _SHORTEST_REFERENCE = 1000.0, 50.0, 6
# A row that names neither: the share of such rows that are the file's, before any has matched. A
# payment from a known account has to be one of its rows, so that needs less proof.
_ANY_SHOP, _KNOWN_ACCOUNT = 0.02, 0.1
# Equal round amounts meet this much more often by chance.
_ROUND = 10
# Another card than the file names: people replace cards, and keep the account.
_OTHER_CARD = 0.02
# A merchant is the file's shop once this many of its rows, and this share of them, have a detail.
_SHOP_ROWS, _SHOP_SHARE = 3, 0.5
# A card is an account's if this share of its payments is found there. The rest is chance.
_CARD_SHARE = 0.7

CardFits = Callable[[str, str], bool | None]
"""Whether the card that a file names is the account. None if nothing says."""


def match_details(
    details: Sequence[Detail],
    rows: Sequence[Row],
    card_fits: CardFits,
    earlier: Sequence[tuple[Row, Detail]] = (),
) -> dict[RowKey, Detail]:
    """The detail of each row that has one. A row may be a ledger's posting.

    `earlier` has the pairs that the ledger keeps, which show the bank's words and the cards.
    """
    near = list(_near(details, rows))
    named = {(row.key, detail): _name(row, detail) for row, detail in near}
    shops = _shops(near, rows) | {(detail.statement, _merchant(row)) for row, detail in earlier}
    cards = _cards([*near, *earlier])
    has_shop = {detail.statement for (_, detail), name in named.items() if name} | {
        statement for statement, _ in shops
    }
    records = {detail: _record(detail) for _, detail in near}
    matches, unnamed = [], set()
    for row, detail in near:
        name = named[row.key, detail] or float((detail.statement, _merchant(row)) in shops)
        if not name:
            # A file is one shop's or one wallet's, so a row of another merchant is not its.
            if not detail.account and (detail.wallet or detail.statement in has_shop):
                continue
            name = _KNOWN_ACCOUNT if detail.account else _ANY_SHOP
            name /= _ROUND if is_round(row.amount) else 1
            if not detail.account or detail.statement in has_shop:
                unnamed.add((row.key, detail))
        fits = card_fits(detail.paid_with, row.account)
        if fits is None:
            fits = cards.get(detail.paid_with, row.account) == row.account
        if not (fits or detail.account):
            name *= _OTHER_CARD
        matches.append(Match(row, records[detail], _NAMED * name * max(_lag(row, detail), _LATE)))
    detail_of = {record: detail for detail, record in records.items()}
    pairs = best_pairs(matches)
    rivalled = set(_rivalled(matches, pairs, detail_of))
    found = {}
    for row, record, odds, *_ in pairs:
        detail = detail_of[record]
        is_sure = odds >= SURE_ODDS and row.key not in rivalled
        found[row.key] = replace(detail, is_sure=is_sure and (row.key, detail) not in unnamed)
    return found


def copies(explained: Mapping[RowKey, Detail], rows: Sequence[Row]) -> dict[RowKey, Detail]:
    """The same details for rows that overlapping downloads have twice: either may be booked."""
    by_amount = defaultdict(list)
    for row in (row for row in rows if row.key in explained):
        by_amount[row.amount].append(row)
    return {
        row.key: explained[other.key]
        for row in rows
        for other in by_amount.get(row.amount, ())
        if row.key not in explained and row.statement != other.statement and _are_one(row, other)
    }


def _near(details: Sequence[Detail], rows: Sequence[Row]) -> Iterator[tuple[Row, Detail]]:
    by_amount: defaultdict[Decimal, list[Detail]] = defaultdict(list)
    for detail in details:
        by_amount[detail.amount].append(detail)
    for row in rows:
        # An order in another currency is known by what the card says was paid there.
        paid = [(row.amount, row.currency)]
        paid += [(row.foreign.number, row.foreign.currency)] if row.foreign else []
        for amount, currency in dict.fromkeys(paid):
            for detail in by_amount.get(amount, ()):
                if (
                    _is_in_time(row, detail)
                    and detail.currency in (None, currency)
                    and detail.account in ("", row.account)
                    and detail.wallet != row.account
                ):
                    yield row, detail


def _is_in_time(row: Row, detail: Detail) -> bool:
    last = (detail.shipped or detail.date) + dt.timedelta(COVERED_DAYS)
    return detail.date - dt.timedelta(POSTING_DAYS) <= row.date <= last


def _lag(row: Row, detail: Detail) -> float:
    """A shop charges when it ships, or at once; a wallet always at once."""
    if detail.shipped:
        return max(LATER.chance(detail.shipped, row.date), LATER.chance(detail.date, row.date) / 2)
    return (LATER if detail.account or detail.wallet else SHIPPING).chance(detail.date, row.date)


def _name(row: Row, detail: Detail) -> float:
    """What the row's words multiply the odds by; 0 if they name nothing of the detail."""
    reference, text = detail.reference, row.description
    if reference and (
        reference == row.bank_id or (len(reference) >= _SHORTEST_REFERENCE and reference in text)
    ):
        return _REFERENCE
    by_source = names_source(text, detail.source)
    if detail.payee and (same_name(text, detail.payee) or is_named_in(detail.payee, text)):
        # With no account to go by, the payee alone may be a purchase that the card paid directly.
        return _PAYEE if by_source or detail.account or not detail.wallet else 0.0
    return float(by_source)


def _merchant(row: Row) -> str:
    return merchant_key(row.description)


def _shops(near: Sequence[tuple[Row, Detail]], rows: Sequence[Row]) -> set[tuple[str, str]]:
    """Each file with the merchants whose rows it explains too often for chance."""
    amounts: defaultdict[tuple[str, str], set[Decimal]] = defaultdict(set)
    hits: defaultdict[tuple[str, str], set[RowKey]] = defaultdict(set)
    for row, detail in near:
        amounts[detail.statement, _merchant(row)].add(row.amount)
        hits[detail.statement, _merchant(row)].add(row.key)
    # One amount that comes every month is one coincidence.
    likely = {key: hits[key] for key in hits if len(amounts[key]) >= _SHOP_ROWS}
    dates = [row.date for row, _ in near]
    since, until = min(dates, default=dt.date.max), max(dates, default=dt.date.min)
    counts = Counter(_merchant(row) for row in rows if likely and since <= row.date <= until)
    return {key for key, own in likely.items() if len(own) >= _SHOP_SHARE * counts[key[1]]}


def _cards(near: Sequence[tuple[Row, Detail]]) -> dict[str, str]:
    """The account of each card that a file names, where nearly all of its payments are found."""
    accounts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row, detail in near:
        if any(map(str.isdigit, detail.paid_with)):
            accounts[detail.paid_with][row.account] += 1
    return {
        card: account
        for card, counts in accounts.items()
        for account, count in counts.most_common(1)
        if count >= _SHOP_ROWS and count >= _CARD_SHARE * counts.total()
    }


def _record(detail: Detail) -> Record:
    return Record(detail.date, detail.amount, "", detail.payee, False, detail.claims)


def _rivalled(
    matches: Sequence[Match], pairs: Sequence[Match], detail_of: dict[Record, Detail]
) -> Iterator[RowKey]:
    """The rows that would be explained otherwise in a pairing that is nearly as likely."""
    odds = {(match.row.key, match.record): match.odds for match in matches}
    of_row = {pair.row.key: pair for pair in pairs}
    of_claim: dict[Hashable, Match] = {c: pair for pair in pairs for c in pair.record.claims}

    def meaning(pair: Match) -> Hashable:
        detail = detail_of[pair.record]
        return detail.payee, detail.items

    for match in matches:
        own = of_row.get(match.row.key)
        holders = {of_claim[c].row.key: of_claim[c] for c in match.record.claims if c in of_claim}
        holders.pop(match.row.key, None)
        if own and (own.record is match.record or meaning(own) == meaning(match)):
            continue
        before, after = own.odds if own else 1.0, match.odds
        for key, holder in holders.items():
            before *= holder.odds
            after *= max(1.0, odds.get((key, own.record), 0.0)) if own else 1.0
        if after * SURE_ODDS > before:
            yield from [match.row.key] if own else []
            yield from (
                key for key, holder in holders.items() if own or not _are_one(holder.row, match.row)
            )


def _are_one(one: Row, other: Row) -> bool:
    """Whether nothing tells two rows of one amount apart."""
    is_same_day = (one.date, one.account) == (other.date, other.account)
    return is_same_day and same_name(one.description, other.description)
