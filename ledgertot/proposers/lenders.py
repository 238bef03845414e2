"""Proposes that money which goes back to a lender repays the loan, and doubts a further payout."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from ledgertot.model import Entry, Kind, Ranking, Row, Snapshot, Suggestion, TxnPosting
from ledgertot.model.candidate import CONFIDENT
from ledgertot.model.metadata import is_confirmed
from ledgertot.payees.bank_noise import ADVANCES
from ledgertot.payees.names import (
    SHORTEST_PARTIAL_NAME,
    alike_names,
    kept_text,
    name_of,
    names_lender,
    same_merchant,
    says_lending,
    search_text,
    share_contract,
)
from ledgertot.proposers.history.texts import account_words
from ledgertot.proposers.sidelines import new_words

# Likelier than not, and yet a question: a lender may also be a friend who gets a gift.
_LIKELY = 0.7
# A loan is paid out once or a few times. An account with more such entries is a card.
_MOST_PAYOUTS = 5
# Sums of one kind, such as two months' interest or pay, are within this factor of each other.
_ALIKE = 2
# A credit that newly says "advance" is no likelier to be its payer's usual income than a loan.
_AS_INCOME = 0.5
# One word that a narration shares with a row may be the bank's usual wording.
_TELLING_WORDS = 2


class Lenders:
    """History goes by the direction of the money, so it does not know a loan's first repayment."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        pairs = zip(rows, so_far, strict=True)
        rankings = [(self._raised if row.amount < 0 else self._doubted)(row, r) for row, r in pairs]
        lent = [row for row, r in zip(rows, rankings, strict=True) if self._is_lent(row, r)]
        return [self._after_lending(*pair, lent) for pair in zip(rows, rankings, strict=True)]

    def _is_lent(self, row: Row, ranking: Ranking) -> bool:
        likely = (s for s in ranking.suggestions[:1] if row.amount > 0 and s.probability > 1 / 2)
        return any(s.like and all(map(self._snapshot.index.is_loan, s.accounts)) for s in likely)

    def _after_lending(self, row: Row, ranking: Ranking, lent: Sequence[Row]) -> Ranking:
        """The ledger lacks what was lent in this run, so history knows nothing of repaying it."""
        best = next(iter(ranking.suggestions), None)
        if row.amount < 0 and best and not any(map(self._snapshot.holds_money, best.accounts)):
            for each in (each for each in lent if each.date <= row.date):
                is_as_much = 1 / _ALIKE <= -row.amount / each.amount <= _ALIKE
                if is_as_much and names_lender(row.description, each.description):
                    return ranking.doubted(f"the payee lent {each.amount:,f} on {each.date}")
        return ranking

    @cached_property
    def _payouts(self) -> list[TxnPosting]:
        """The postings by which a debt arose and an asset grew, be it money or a car."""
        snapshot, found = self._snapshot, []
        for name in (n for n in snapshot.accounts if snapshot.kind(n) is Kind.LIABILITY):
            drawn = [each for each in snapshot.index.postings(name) if each.posting.number < 0]
            found += [
                each
                for each in (drawn if len(drawn) <= _MOST_PAYOUTS else ())
                if is_confirmed(each.entry)
                and any(
                    p.number > 0 and snapshot.kind(p.account) is Kind.ASSET for p in each.others
                )
            ]
        return found

    @cached_property
    def _guessed_splits(self) -> list[list[Entry]]:
        """Each loan's instalments with interest, newest first, if all of them are still flagged."""
        snapshot, found = self._snapshot, []
        for name in filter(snapshot.index.is_loan, snapshot.accounts):
            repaid = (b for b in reversed(snapshot.index.postings(name)) if b.posting.number > 0)
            splits = [booked.entry for booked in repaid if booked.is_split]
            found += [splits] if splits and not any(map(is_confirmed, splits)) else []
        return found

    def _as_guessed(self, row: Row, ranking: Ranking) -> Ranking | None:
        """History learns nothing from a flagged entry, but a balance has shown its interest."""
        is_routine = any(each.probability >= CONFIDENT for each in ranking.suggestions[:1])
        for splits in () if is_routine else self._guessed_splits:
            accounts = {posting.account for posting in splits[0].postings}
            payers = (posting.account for posting in splits[0].postings if posting.number < 0)
            if row.account in payers and same_merchant(row, splits[0]):
                reason = f"like the instalment of {splits[0].date}, which is still flagged"
                others = tuple(sorted(accounts - {row.account}))
                instalment = Suggestion(others, _LIKELY, reason, "history", tuple(splits))
                return ranking.promote(Ranking((instalment,)), 1 - _LIKELY)
        return None

    def _after_payoff(self, row: Row, ranking: Ranking) -> Ranking | None:
        """An instalment follows its debt to the account that took it over, as when it is sold.

        A card may have been replaced, or be in use still, so its payment is only doubted.
        """
        best = next(iter(ranking.suggestions), None)
        if not (best and best.like):
            return None
        for old in best.accounts:
            if (taker := self._taker(old, best.like[0].date, row.date)) in ("", row.account):
                continue
            if len(best.accounts) == 1:
                return ranking.doubted(f"its debt has gone to {taker}")
            moved = replace(
                best,
                accounts=tuple(sorted({*best.accounts, taker} - {old})),
                reason=f"{best.reason}; takes over from {old}",
                like=tuple(entry.renamed({old: taker}) for entry in best.like),
                needs_review=True,
            )
            return ranking.promote(Ranking((moved,)), 1 - best.probability)
        return None

    def _taker(self, debt: str, since: dt.date, day: dt.date) -> str:
        """The loan or the new card that has paid this debt off, if nothing has happened since."""
        index, kind = self._snapshot.index, self._snapshot.kind
        for payoff in index.postings(debt, since, day)[-1:] if kind(debt) is Kind.LIABILITY else ():
            debts = (p for p in payoff.others if p.number < 0 and kind(p.account) is Kind.LIABILITY)
            for taker in (posting.account for posting in debts):
                is_new = index.postings(taker)[0].entry is payoff.entry
                is_taken = is_new or (index.is_loan(debt) and index.is_loan(taker))
                if is_taken and not index.balance(debt, payoff.posting.currency, day):
                    return taker
        return ""

    def _raised(self, row: Row, ranking: Ranking) -> Ranking:
        if found := self._as_guessed(row, ranking) or self._after_payoff(row, ranking):
            return found
        for entry, posting in self._payouts:
            loan = posting.account
            if loan == row.account or entry.date > row.date or not is_to_lender(row, entry, loan):
                continue
            if _is_known_as_another(row, ranking, entry):
                continue
            had = sum(each.probability for each in ranking.suggestions if loan in each.accounts)
            owed = -self._snapshot.index.balance(loan, posting.currency, row.date)
            # History knows a repayment with its interest. A payout less a fee is no such split.
            repaid = (b for b in self._snapshot.index.postings(loan) if b.posting.number > 0)
            is_split = any(booked.is_split for booked in repaid)
            if had < _LIKELY and owed > 0 and not is_split:
                reason = f"the payee lent {-posting.number:,f} on {entry.date}"
                if usual := _like_amounts(row, ranking):
                    # So it is with the interest on a line of credit, which is drawn on again.
                    return ranking if usual[0].date > entry.date else ranking.doubted(reason)
                repayment = Suggestion((loan,), _LIKELY, reason, "history", (entry,))
                return ranking.promote(Ranking((repayment,)), (1 - _LIKELY) / (1 - had))
        return ranking

    def _doubted(self, row: Row, ranking: Ranking) -> Ranking:
        """Whoever is being repaid seldom lends again, and may as well be sending a gift."""
        best = next(iter(ranking.suggestions), None)
        if best and best.like:
            if found := self._as_narrated(row, ranking, best):
                return found
            if word := self._new_lending_word(row, best):
                return ranking.at_most(_AS_INCOME).doubted(f"it says {word}")
        for loan in (posting.account for _, posting in self._payouts):
            is_best = best and best.accounts == (loan,)
            if is_best and self._is_being_repaid(loan):
                return ranking.doubted("the payee has had repayments of that loan")
        return ranking

    def _as_narrated(self, row: Row, ranking: Ranking, best: Suggestion) -> Ranking | None:
        """A loan from a payer who also pays a wage is known by words that only its entries have."""
        for loan in (each for each in ranking.suggestions[1:] if each.like):
            is_loan = any(map(self._snapshot.index.is_loan, loan.accounts))
            if not (is_loan and loan.like[0].payee == best.like[0].payee != ""):
                continue
            new = set(new_words(search_text(row.description).split(), best.like))
            typed = (search_text(entry.narration).split() for entry in loan.like)
            shared = [
                word for word in new.intersection(*typed) if len(word) >= SHORTEST_PARTIAL_NAME
            ]
            if len(shared) >= _TELLING_WORDS:
                reason = f"{loan.reason}; it says {min(shared)}, as those do"
                raised = replace(loan, probability=_LIKELY, reason=reason, needs_review=True)
                return ranking.promote(Ranking((raised,)), (1 - _LIKELY) / (1 - loan.probability))
        return None

    def _new_lending_word(self, row: Row, best: Suggestion) -> str:
        """The "capital" by which a payer's credit of a new size differs from its income."""
        if Kind.INCOME not in map(self._snapshot.kind, best.accounts):
            return ""
        largest = max(posting.number for entry in best.like for posting in entry.postings)
        if row.amount <= _ALIKE * largest:
            return ""
        said = [word for word in search_text(row.description).split() if word in ADVANCES]
        return next(iter(new_words(said, best.like)), "")

    def _is_being_repaid(self, loan: str) -> bool:
        """Whether the newest entry is a repayment, or the last repayment left a debt."""
        numbers = [each.posting.number for each in self._snapshot.index.postings(loan)]
        totals = zip(accumulate(numbers), numbers, strict=True)
        left = [owed for owed, number in totals if number > 0]
        return numbers[-1] > 0 or any(left[-1:])


def _is_known_as_another(row: Row, ranking: Ranking, payout: Entry) -> bool:
    """Whether its text begins with a known shop's name, and only goes on with the lender's town."""
    likely = (
        each.like[-1] for each in ranking.suggestions[:1] if each.probability > 1 / 2 and each.like
    )
    lender = search_text(f"{payout.text} {kept_text(payout)}").split()
    return not says_lending(row.description) and any(
        alike_names(known.name, name_of(row))
        and set(search_text(known.name).split()).isdisjoint(lender)
        for known in likely
    )


def _like_amounts(row: Row, ranking: Ranking) -> list[Entry]:
    """The entries behind a sure first choice that have about the row's amount, newest first."""
    sure = (s for s in ranking.suggestions[:1] if s.probability >= CONFIDENT and not s.needs_review)
    return [
        entry
        for best in sure
        for entry in best.like
        if any(
            p.account == row.account and 1 / _ALIKE < p.number / row.amount < _ALIKE
            for p in entry.postings
        )
    ]


def collects_for(text: str, payout: str) -> bool:
    """Whether a payment's text has the lender's name, or the contract's number, from a payout's."""
    return names_lender(text, payout) or (says_lending(text) and share_contract(text, payout))


def is_to_lender(row: Row, payout: Entry, loan: str) -> bool:
    """A lender words what it pays out and what it collects differently, but for its name."""
    texts = filter(None, (kept_text(payout), payout.name))
    if same_merchant(row, payout) or any(collects_for(row.description, text) for text in texts):
        return True
    # A dealer's entry does not name who finances the car, but the loan's account may.
    name = account_words(loan.rpartition(":")[2])
    return says_lending(row.description) and names_lender(row.description, name)
