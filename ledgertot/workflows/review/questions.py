"""Which rows to ask about together, and in which order."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from ledgertot.engine import Alternative, Decision, Result
from ledgertot.model import Row, is_under
from ledgertot.model.candidate import Action, Label
from ledgertot.model.causes import Why
from ledgertot.oracles.balances import AssertionPeriod, Status
from ledgertot.payees.names import name_of, names_nobody, party_text, search_text
from ledgertot.proposers.packs.scorer import is_chain
from ledgertot.support.text import fold
from ledgertot.workflows.review.accounts import Accounts
from ledgertot.workflows.rules import merchant_text

# With their reasons, no more fit on a terminal of 24 lines.
_MOST_CHOICES = 5
# What would show as 0% is no candidate, except that a runner-up is always worth a look.
_LEAST_PROBABILITY = 0.01
_FEWEST_CHOICES = 2


@dataclass(frozen=True)
class ReviewItem:
    """One question of a review: a merchant's doubtful rows, and the likely answers."""

    row_indexes: tuple[int, ...]
    decisions: tuple[Decision, ...]
    choices: tuple[Alternative, ...]
    """The search's own first."""

    @property
    def rows(self) -> list[Row]:
        return [decision.row for decision in self.decisions]

    @property
    def merchant(self) -> str:
        return merchant_of(self.decisions[0].row)

    def label_for(self, account: str) -> Label:
        """Naming a transfer's other account means the pair, or the money would move twice."""
        paired = Label(Action.TRANSFER, (account,))
        is_offered = any(choice.label == paired for choice in self.choices)
        return paired if is_offered else Label(Action.NEW, (account,))

    def repeat_from(self, account: str) -> Alternative | None:
        """The choice that the row is a transfer which that account's import has booked already."""
        return next((each for each in self.choices if each.other_account == account), None)


class Agenda:
    """The questions that a result leaves open."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self.apart: set[int] = set()
        """The rows that the user wants to be asked about one by one."""
        self.pivotal: set[int] = set()
        """The rows that an open assertion has hung on. It decides them, and no merchant's habit."""
        self._merchants: dict[int, str] = {}

    def questions(self, result: Result, settled: Collection[int]) -> list[ReviewItem]:
        """The most informative first.

        An answer about a row that an open assertion hangs on can settle other rows. After
        those, a question is worth the number of wrong rows that it is expected to put right.
        """
        statuses = Status.AMBIGUOUS, Status.UNEXPLAINED
        periods = [verdict.period for verdict in result.verdicts if verdict.status in statuses]
        groups: defaultdict[Hashable, list[int]] = defaultdict(list)
        pivotal = set()
        for row_index, decision in enumerate(result.decisions):
            if decision.review and row_index not in settled:
                if any(_bears_on(decision, period) for period in periods):
                    pivotal.add(row_index)
                groups[
                    row_index if row_index in pivotal else self._group(row_index, decision)
                ].append(row_index)

        self.pivotal |= pivotal

        def worth(question: ReviewItem) -> tuple[bool, float, Decimal]:
            doubt = sum(1 - decision.confidence for decision in question.decisions)
            # Doubts that read the same on the screen are ordered by the money at stake.
            size = sum((abs(row.amount) for row in question.rows), Decimal())
            return question.row_indexes[0] in pivotal, round(doubt, 2), size

        shops = (part for group in groups.values() for part in _by_shop(group, result.decisions))
        parts = (part for group in shops for part in _by_card(group, result.decisions))
        questions = (_question(row_indexes, result.decisions) for row_indexes in parts)
        return sorted(questions, key=worth, reverse=True)

    def _group(self, row_index: int, decision: Decision) -> Hashable:
        """A match, a delay or an overturned choice is about the row, not its merchant."""
        is_pair = decision.action is Action.TRANSFER and len(decision.candidate.rows) > 1
        is_new = decision.action is Action.NEW and not self._accounts.is_in_transit(decision.label)
        is_plain = is_pair or is_new
        first = decision.first_choice
        is_overturned = first != decision.label and not self._accounts.is_placeholder(first)
        is_overturned &= not (decision.candidate.entry and decision.cause.kind is Why.PROPOSED)
        may_be_booked = decision.cause.kind in (Why.MAY_BE_BOOKED, Why.LOOKS_MISTYPED)
        if row_index in self.apart or not is_plain or is_overturned or may_be_booked:
            return row_index
        row = decision.row
        if row_index not in self._merchants:
            self._merchants[row_index] = fold(merchant_of(row))
        merchant, accounts = self._merchants[row_index], decision.label.accounts
        booking = (row.account, *accounts) if is_pair else accounts[1:] and accounts
        # Cheques go to all sorts of people, and only their amounts tell them apart.
        is_blank = row.amount < 0 and not row.detail and names_nobody(party_text(row))
        amount = row.amount if is_blank and not self._accounts.hold_money(accounts) else None
        return (merchant, row.amount > 0, booking, amount) if merchant else row_index


def merchant_of(row: Row) -> str:
    if row.detail and not row.detail.payee:
        return row.detail.narration  # What was ordered decides, and not the shop.
    return merchant_text(row.explained) or row.explained.description.strip()


def _by_shop(row_indexes: list[int], decisions: Sequence[Decision]) -> Iterable[list[int]]:
    """Rows of one name, apart by their words if the name is only a bank's wording for any shop."""
    by_text: defaultdict[str, list[int]] = defaultdict(list)
    for row_index in row_indexes:
        by_text[search_text(decisions[row_index].row.description)].append(row_index)
    rows = [decisions[own[0]].row for own in by_text.values()]
    if len(rows) < 2 or rows[0].detail or is_chain(name_of(rows[0]), rows[0].currency):
        return [row_indexes]
    hides_chain = any(is_chain(row.description, row.currency) for row in rows)
    return by_text.values() if hides_chain else [row_indexes]


def _by_card(row_indexes: list[int], decisions: Sequence[Decision]) -> Iterable[list[int]]:
    """A merchant's rows, apart by their accounts if those are likely to book it differently."""
    by_account: defaultdict[str, list[int]] = defaultdict(list)
    for row_index in row_indexes:
        by_account[decisions[row_index].row.account].append(row_index)
    likely = [
        {decisions[at].label for at in own if decisions[at].confidence > 1 / 2}
        for own in by_account.values()
    ]
    are_apart = all(likely) and not set.intersection(*likely)
    return by_account.values() if are_apart else [row_indexes]


def _bears_on(decision: Decision, period: AssertionPeriod) -> bool:
    row = decision.row
    if not period.since <= row.date < period.date:
        return False
    labels = [decision.label, *(each.label for each in _worthwhile(decision.alternatives))]
    if is_under(row.account, period.account):
        return any(label.action is Action.DUPLICATE for label in labels)
    return any(is_under(name, period.account) for label in labels for name in label.accounts)


def _question(row_indexes: Sequence[int], decisions: Sequence[Decision]) -> ReviewItem:
    row_indexes = sorted(row_indexes, key=lambda row_index: decisions[row_index].row.date)
    own = tuple(decisions[row_index] for row_index in row_indexes)
    choices = _alone(own[0]) if len(own) == 1 else _shared(own)
    return ReviewItem(tuple(row_indexes), own, _worthwhile(choices))


def _alone(decision: Decision) -> list[Alternative]:
    own = (each.other_account for each in decision.alternatives if each.label == decision.label)
    chosen = Alternative(decision.label, decision.confidence, decision.reason, next(own, ""))
    return [chosen, *(each for each in decision.alternatives if each.label != decision.label)]


def _shared(decisions: Sequence[Decision]) -> list[Alternative]:
    """The accounts that any of the rows may go to, and the splits and transfers that all may be."""
    common = set.intersection(*({each.label for each in _alone(d)} for d in decisions))
    statements = {(decision.row.account,) for decision in decisions}
    shared: dict[Label, Alternative] = {}
    for each in (each for decision in decisions for each in _alone(decision)):
        action, accounts = each.label
        suits_all = (action is Action.NEW and len(accounts) == 1) or each.label in common
        if action in (Action.NEW, Action.TRANSFER) and suits_all and accounts not in statements:
            known = shared.get(each.label, replace(each, probability=0.0))
            mean = known.probability + each.probability / len(decisions)
            shared[each.label] = replace(known, probability=mean)
    chosen = {decision.label for decision in decisions}
    ranked = sorted(shared.values(), key=lambda e: (e.label not in chosen, -e.probability))
    return ranked or _alone(decisions[0])[:1]


def _worthwhile(choices: Sequence[Alternative]) -> tuple[Alternative, ...]:
    return tuple(
        choice
        for rank, choice in enumerate(choices[:_MOST_CHOICES])
        if rank < _FEWEST_CHOICES or choice.probability >= _LEAST_PROBABILITY
    )
