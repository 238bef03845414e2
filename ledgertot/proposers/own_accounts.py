"""Goes by the name or number in a row, where history would choose another own account.

Transfers all read alike and have round amounts, so history cannot tell them apart.
"""

import datetime as dt
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from ledgertot.model import Kind, Ranking, Row, Snapshot, Suggestion, TxnPosting
from ledgertot.model.metadata import MOST_GUESSES, bank_text, latest_guesses
from ledgertot.payees.bank_noise import PAYMENT_WORDS
from ledgertot.payees.names import kept_text, name_of, plain_words, same_merchant, search_text
from ledgertot.proposers.history.texts import account_words
from ledgertot.proposers.sidelines import new_words

_MASKED_NUMBER = re.compile(r"(?:\.\.|[x*]|ending(?: in)? )(\d{4})\b", re.IGNORECASE)
# Banks name an account by its last four digits, or by all of them, of which there are at most 20.
_NUMBER = re.compile(r"(?<!\d)\d{4,20}(?!\d)", re.ASCII)
# A balance has shown where one such row went, and the next may well differ.
_AS_PROVED = 0.5
# A number that so many rows share is an account's, and no reference.
_ALWAYS = 2
# Another number is as often a card that was replaced as it is someone else's account.
_RENUMBERED = 0.5
# People pay equal round sums to several cards, and hardly ever under another card's name.
_NAMED_CARD = 0.98


class OwnAccounts:
    """Raises the account that such a row names, or doubts the one that it does not."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        texts = Counter(row.description for row in rows)
        return [self._checked(*pair, texts) for pair in zip(rows, so_far, strict=True)]

    def _checked(self, row: Row, ranking: Ranking, texts: Counter[str]) -> Ranking:
        if not (best := next(iter(ranking.suggestions), None)):
            return ranking
        if guess := self._as_proved_guess(row, best):
            return ranking.promote(Ranking((guess,)), 1 - guess.probability)
        if number := self._other_number(row, best, texts):
            halved = replace(best, probability=best.probability * _RENUMBERED)
            doubt = Ranking((halved,)).doubted(f"those had the number {number}")
            return ranking.promote(doubt, 1)
        if best.like and (card := self._other_card(row, best)):
            chance, why = _NAMED_CARD * best.probability, "the text names this account"
            own = Suggestion((card,), chance, why, best.source, needs_review=True)
            return ranking.promote(Ranking((own,)), 1 - _NAMED_CARD)
        return ranking

    def _other_card(self, row: Row, best: Suggestion) -> str:
        """The card that a payment names, where only its amount is like another card's payments."""
        is_loan = self._snapshot.index.is_loan
        if not all(name in self._debts and not is_loan(name) for name in best.accounts):
            return ""
        said = set(search_text(row.description).split())
        named = [card for card, words in self._debts.items() if words and words <= said]
        if len(named) != 1 or named[0] in (row.account, *best.accounts):
            return ""
        # "CHASE VISA" is still Chase's card, although another account is called Visa.
        name = set(search_text(name_of(row)).split()) - PAYMENT_WORDS
        words = list(name | self._debts[named[0]])
        is_new = new_words(words, best.like) == words
        is_open = not self._snapshot.accounts[named[0]].refusal(row.date, row.currency)
        return named[0] if is_new and is_open else ""

    @cached_property
    def _debts(self) -> dict[str, set[str]]:
        """The words that tell each from the others."""
        debts = (n for n in self._snapshot.accounts if self._snapshot.kind(n) is Kind.LIABILITY)
        return {n: set(account_words(n.rpartition(":")[2]).split()) - PAYMENT_WORDS for n in debts}

    def _as_proved_guess(self, row: Row, best: Suggestion) -> Suggestion | None:
        """Where a flagged row of this payee or account number went, if a balance has it there."""
        for booked in self._proved_guesses.get(row.account, ()):
            entry, accounts = booked.entry, (booked.others[0].account,)
            if booked.posting.number * row.amount > 0 and same_merchant(row, entry):
                numbers = _numbers(row.description, row) & _numbers(bank_text(*booked), row)
                known = (f"{e.text} {kept_text(e)}" for e in best.like if same_merchant(row, e))
                is_news = not any(numbers <= _numbers(text, row) for text in known)
                if is_news and accounts != best.accounts:
                    why = f"like the entry of {entry.date}, which is still flagged"
                    return Suggestion(accounts, _AS_PROVED, why, "history", (entry,))
        return None

    @cached_property
    def _proved_guesses(self) -> dict[str, list[TxnPosting]]:
        """By their rows' accounts, newest first. History learns nothing from a flagged entry."""
        found, index = defaultdict(list), self._snapshot.index
        for (entry, far), bank in islice(latest_guesses(self._snapshot.entries), MOST_GUESSES):
            if index.is_reconciled(far.account, far.currency, entry.date, dt.date.max):
                found[bank.account].append(TxnPosting(entry, bank))
        return found

    def _other_number(self, row: Row, best: Suggestion, of_run: Counter[str]) -> str:
        """The number that a transfer's text has always had, where this row has another."""
        if not all(map(self._snapshot.holds_money, best.accounts)):
            return ""
        sides = ((entry, posting) for entry in best.like for posting in entry.postings)
        texts = [bank_text(e, p) or e.narration for e, p in sides if p.account not in best.accounts]
        alike = [text for text in texts if plain_words(text) == plain_words(row.description)]
        # Another bank's account is named in other words too, and a card may have no number.
        masked = _MASKED_NUMBER.findall(row.description)
        is_masked = any(all(number not in text for text in texts) for number in masked)
        own = set(_NUMBER.findall(row.description))
        is_named = not (alike or own) and _names_another(row, texts, best)
        alike = alike or (texts if is_masked or is_named else [])
        if not alike or (len(alike) + of_run[alike[0]] < _ALWAYS and not is_masked):
            return ""
        numbers = [_numbers(text, row) for text in alike]
        lengths = {len(number) for number in own - set.union(*numbers)}
        lacking = set.intersection(*numbers) - own
        return min((old for old in lacking if is_named or len(old) in lengths), default="")


def _names_another(row: Row, texts: Sequence[str], best: Suggestion) -> bool:
    """Whether it has all the words of a transfer, and more, which are not its account's."""
    words = set(plain_words(row.description).split())
    usual = {word for text in texts for word in plain_words(text).split()}
    new = words - usual - PAYMENT_WORDS
    return (
        usual <= words
        and bool(new)
        and new.isdisjoint(search_text(" ".join(best.accounts)).split())
    )


def _numbers(text: str, row: Row) -> set[str]:
    """Those that may be an account's. The row's year and its neighbours are none."""
    return {each for each in _NUMBER.findall(text) if abs(int(each) - row.date.year) > 1}
