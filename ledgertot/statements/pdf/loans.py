"""A lender's statement: the balances of the loan and of escrow, and the parts of each payment.

A payment is no row here. It is one transaction with the bank account's row, which has its whole
amount, so the lender's statement only says how that row is split and what the balances must be.
"""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate, count, groupby, pairwise, takewhile

from ledgertot.model import Check, Instalment, Statement
from ledgertot.statements.loan_terms import PARTS, loan_terms, role_of
from ledgertot.statements.pdf import facts
from ledgertot.statements.pdf.document import Document, left_out
from ledgertot.statements.pdf.labels import Figure
from ledgertot.statements.pdf.loan_figures import (
    balances,
    by_loan,
    by_role,
    has_parts,
    lists_loans,
    total_among,
)
from ledgertot.statements.pdf.refusals import refusal
from ledgertot.statements.pdf.tables import Table, TableRow
from ledgertot.statements.readings import Choices
from ledgertot.statements.values.dates import NO_YEAR
from ledgertot.support.errors import StatementError

_ESCROW_UNPROVED = (
    "This PDF prints no earlier escrow balance to check the payments out of escrow against, so "
    "they are flagged."
)
_BY_HAND = "Leave this file out, and give the loan's balance with --balance."
# The lines of a box that breaks the last payment down, with its heading.
_BOX_LINES = 12
_NIL = Decimal()

_Parts = dict[str, Decimal]


def read_loans(
    document: Document,
    tables: Sequence[Table],
    order: str,
    choices: Choices,
    accounts: Sequence[Statement],
) -> list[Statement]:
    """The statements of each loan and its escrow. `accounts` are the file's other statements."""
    loans = by_loan(document, [table for table in tables if not lists_loans(table)]) or [("", [])]
    indexes = count(sum(len(each.rows) for each in accounts))
    taken = {each.account_number for each in accounts}
    if len(loans) == 1:
        numbers = [loans[0][0]] * bool(accounts) + list(facts.account_numbers(document.prose))
        number = next((each for each in numbers if each and each not in taken), "")
        reader = LoanReader(document, loans[0][1], order, choices, is_alone=True)
        return reader.statements(number, indexes)
    found: list[Statement] = []
    for position, (number, own) in enumerate(loans, len(accounts) + 1):
        reader = LoanReader(document, own, order, choices, is_alone=False)
        name = number if number and number not in taken else f"#{position}"
        found += reader.statements(name, indexes)
        taken.add(number)
    ends = {abs(each.stated_balance[1]) for each in found if each.stated_balance}
    figures = [*balances(document), *balances(document, "escrow")]
    if spare := [each for each in figures if abs(each.money.number) not in {0, sum(ends), *ends}]:
        problem = "the statement has several loans, and a balance that none of their tables ends on"
        raise refusal(document.name, problem, [(each.line, "printed") for each in spare], _BY_HAND)
    return found


class LoanReader:
    """Reads a loan's figures and tables, under one set of answers to the doubts."""

    def __init__(
        self,
        document: Document,
        tables: Sequence[Table],
        order: str,
        choices: Choices,
        *,
        is_alone: bool,
    ) -> None:
        """Of several loans each has only its tables, since nothing says whose a figure is."""
        self._document, self._order, self._tables = document, order, tables
        self._is_alone = is_alone
        self._printed = {
            entry: by_role(entry, table)
            for table in self._tables
            for entry in table.entries
            if entry.is_dated and entry.is_row
        }
        entries = list(self._printed)
        days = document.dating(entries, None, order, choices).days if entries else {}
        if entries and days[entries[0]] > days[entries[-1]]:
            entries.reverse()
        self._day = self._statement_date(days)
        # Oldest first. What is dated later is a payment that falls due, or a schedule.
        self._days = {
            e: days[e] for e in sorted(entries, key=days.__getitem__) if days[e] <= self._day
        }
        self._closing = {of: self._balance(of) for of in ("loan", "escrow")}
        self._parts = {entry: self._parts_of(entry) for entry in self._days}
        self._unlisted: list[tuple[dt.date, _Parts]] = []
        if any(map(has_parts, tables)):
            self._check_running_balance()
        elif below := self._from_lines_below():
            self._parts |= below
        elif is_alone:
            self._take_box()
        self._cancel_returned_payments()

    def statements(self, number: str, indexes: Iterator[int]) -> list[Statement]:
        document, parts = self._document, self._parts
        if (owed := self._closing["loan"]) is None:
            problem = "this lender's statement prints no balance of the loan"
            raise StatementError(problem, where=document.name, hint=_BY_HAND)
        out = [entry for entry, own in parts.items() if own.get("escrow", 0) < 0]
        loan = replace(
            self._statement("loan", owed, "principal"),
            account_number=number,
            instalments=tuple(self._instalments()),
            left_out=tuple(
                left_out(entry, "booked from the bank's row" if entry in parts else "not yet due")
                for entry in self._printed
                if entry not in out or self._closing["escrow"] is None
            ),
        )
        # Many lenders print a nil escrow balance for loans that have no escrow.
        if (held := self._closing["escrow"]) is None or not (held or out):
            return [loan]
        escrow = self._statement("escrow", held, "escrow")
        rows = (
            document.row(e, next(indexes), self._days[e], parts[e]["escrow"], escrow.currency)
            for e in out
        )
        escrow = replace(
            escrow,
            rows=tuple(replace(row, is_unproved=not escrow.checks) for row in rows),
            warnings=(_ESCROW_UNPROVED,) if out and not escrow.checks else (),
        )
        return [loan, escrow]

    def _instalments(self) -> Iterator[Instalment]:
        listed = ((self._days[entry], own) for entry, own in self._parts.items())
        for day, own in (*listed, *self._unlisted):
            if own and min(own.values()) >= 0:
                yield Instalment(day, *(own.get(part, _NIL) for part in PARTS))

    def _cancel_returned_payments(self) -> None:
        """A payment that a later line takes back paid nothing off."""
        paid: list[TableRow] = []
        for entry, own in self._parts.items():
            opposite = {part: -number for part, number in own.items()}
            undone = [each for each in paid if self._parts[each] == opposite]
            if undone and own.get("interest", _NIL) < 0:
                self._parts[undone[-1]] = self._parts[entry] = {}
            paid.append(entry)

    def _statement(self, of: str, closing: Decimal, part: str) -> Statement:
        document = self._document
        paid = [*self._parts.values(), *(own for _, own in self._unlisted)]
        moved = sum((own.get(part, _NIL) for own in paid), _NIL)
        opening = self._opening(of, closing, moved)
        originals = (f for f in document.figures if "original" in loan_terms(f.text))
        is_new = of == "loan" and any(abs(each.money.number) == -closing for each in originals)
        return Statement(
            document.name,
            (),
            currency=document.currency(self._tables, balances(document)),
            opening_balance=opening
            if opening is not None
            else closing - moved
            if moved
            else _NIL
            if is_new
            else None,
            layout=document.layout,
            checks=(Check.BALANCES,) if opening is not None and moved else (),
            kind=of,
            stated_balance=(self._day, closing + 0),
        )

    def _statement_date(self, days: Mapping[TableRow, dt.date]) -> dt.date:
        calendar, order = self._document.calendar, self._order
        own = (each.date.date(order) for each in balances(self._document) if each.date)
        dated = max((day for day in own if day and day.year != NO_YEAR), default=None)
        period = calendar.period_of(list(days.values()), 0, order) if days else None
        issued = (raw.date(order) for raw in calendar.issued)
        if day := next(filter(None, [dated, period and period[1], *issued]), None):
            return day
        if period := calendar.period_of([], 0, order):
            return period[1]
        raise StatementError(
            "this lender's statement does not say which day its balance is of",
            where=self._document.name,
            hint="Give the balance with --balance instead.",
        )

    def _parts_of(self, entry: TableRow) -> _Parts:
        """Positive for what is paid to the lender, whichever sign the table gives that."""
        printed, said = self._printed[entry], loan_terms(entry.text)
        sign = -1 if sum(each.get("interest", 0) for each in self._printed.values()) < 0 else 1
        parts = {part: sign * printed[part] for part in PARTS if printed.get(part)}
        size = next((abs(n) for role, n in printed.items() if n and "balance" not in role), _NIL)
        has_escrow = self._closing["escrow"] is not None
        if size and has_escrow and "out of escrow" in said and parts.keys() <= {"escrow"}:
            return {"escrow": -size}
        if size and "advance" in said and parts.keys() <= {"principal"}:
            return {"principal": -size}
        if parts.keys() == {"fees"}:  # A charge, which is paid with a later instalment.
            return {}
        total, paid = abs(printed.get("total", _NIL)), abs(sum(parts.values(), _NIL))
        # Some lenders sign the principal as the change of the balance, and the other parts not.
        if total != paid and total == abs(sum(parts.values()) - 2 * parts.get("principal", _NIL)):
            return parts | {"principal": -parts["principal"]}
        if parts and total and total != paid:
            other = abs(printed.get("", _NIL))  # Such as insurance.
            if total != paid + other:
                problem = f"a payment's parts miss its amount by {total - paid:,f}"
                problem = f"the statement does not add up: {problem}"
                raise refusal(self._document.name, problem, [(entry.line, "printed")])
            parts["fees"] = parts.get("fees", _NIL) + other
        return parts

    def _check_running_balance(self) -> None:
        """Refuses if a payment does not lead from the balance above it to its own."""
        ends = {e: by_role(e, t) for t in self._tables for e in t.entries if e.label.is_exact}
        first, last = ([e for e in ends if e.label.kind == k] for k in ("opening", "closing"))
        # Several months, newest first or not, would need their ends put in order.
        entries = [*first, *self._days, *last] if len(first) < 2 > len(last) else [*self._days]
        printed = ends | self._printed
        for above, entry in pairwise(entries):
            before, after = (printed[each].get("loan balance") for each in (above, entry))
            parts = self._parts.get(entry, {})
            if not before or after is None or not ("principal" in parts or entry in ends):
                continue
            # A balance may include the interest and fees that are owed.
            steps = {_NIL} if entry in ends else {*accumulate(parts.values())}
            if abs(before) - abs(after) not in steps:
                problem = (
                    f"the statement does not add up: {parts.get('principal', _NIL):,f} is paid "
                    f"off, but the loan balance goes from {abs(before):,f} to {abs(after):,f}"
                )
                lines = [(above.line, "before"), (entry.line, "after")]
                raise refusal(self._document.name, problem, lines)

    def _from_lines_below(self) -> dict[TableRow, _Parts]:
        """The parts of each payment that has them on the lines under it, if they add up to it."""
        found = {}
        for entries in (table.entries for table in self._tables):
            for at, entry in enumerate(entries):
                below = takewhile(lambda each: role_of(each.text) in PARTS, entries[at + 1 :])
                parts = {role_of(each.text): max(_sizes(each)) for each in below}
                is_whole = "principal" in parts and sum(parts.values()) in _sizes(entry)
                if is_whole and entry in self._days:
                    sign = -1 if "returned" in loan_terms(entry.text) else 1
                    found[entry] = {part: sign * size for part, size in parts.items()}
        return found

    def _take_box(self) -> None:
        """Takes the last payment's parts from a box, if they add up to a dated payment."""
        headings = (
            (line.source.number, token)
            for line in self._document.lines
            for token in line.tokens
            if "paid" in loan_terms(token.text)
        )
        for start, heading in headings:
            inside = [
                figure
                for figure in self._document.figures
                if start <= figure.line.source.number <= start + _BOX_LINES
                and figure.token.right > heading.left
            ]
            found: _Parts = {}
            for (_, text), figures in groupby(inside, lambda each: (each.line, each.text)):
                sizes = [abs(figure.money.number) for figure in figures]
                if role_of(text) in PARTS:
                    found.setdefault(role_of(text), total_among(sizes) or sizes[0])
            if "principal" not in found:
                continue
            for entry in reversed(self._days):
                if sum(found.values()) in _sizes(entry):
                    self._parts[entry] = found
                    return
            for figure in inside:
                day = figure.date and figure.date.date(self._order)
                is_paid = "paid" in loan_terms(figure.text)
                is_whole = is_paid and abs(figure.money.number) == sum(found.values())
                if is_whole and day and day.year != NO_YEAR and day <= self._day:
                    self._unlisted.append((day, found))
                    return

    def _figures(self, of: str, *, earlier: bool = False) -> list[Figure]:
        return balances(self._document, of, earlier=earlier) if self._is_alone else []

    def _is_current(self, figure: Figure) -> bool:
        day = figure.date and figure.date.date(self._order)
        return not day or (
            (day.month, day.day) == (self._day.month, self._day.day)
            and day.year in (NO_YEAR, self._day.year)
        )

    def _balance(self, of: str) -> Decimal | None:
        """As the ledger signs it: a loan is owed, and escrow is held unless it is short."""
        figures = [each for each in self._figures(of) if self._is_current(each)]
        numbers = [_signed(each.money.number, of) for each in figures]
        if total := total_among(numbers):
            return total
        # Two loans side by side may have the same balance.
        is_list = len({(each.line, each.text) for each in figures}) < len(figures) and any(numbers)
        if is_list or len(set(numbers)) > 1:
            problem = f"the statement has several {of} balances, and none is the total of the rest"
            lines = [(figure.line, "printed") for figure in figures]
            raise refusal(self._document.name, problem, lines, _BY_HAND)
        running = [self._printed[entry].get(f"{of} balance") for entry in self._days]
        numbers += [_signed(number, of) for number in running[::-1] if number is not None]
        return next(iter(numbers), None)

    def _opening(self, of: str, closing: Decimal, moved: Decimal) -> Decimal | None:
        """The earlier balance that is printed. If what moved does not lead on from it, refuses."""
        earlier = self._figures(of, earlier=True)
        earlier += [each for each in self._figures(of) if not self._is_current(each)]
        if not earlier:
            return None
        numbers = [_signed(each.money.number, of) for each in earlier]
        opening = total_among(numbers) or numbers[0]
        if moved and (gap := closing - opening - moved):
            problem = (
                f"the statement does not add up: its lines make {moved:,f}, but the {of} balance "
                f"goes from {opening:,f} to {closing:,f}: a gap of {gap:,f}"
            )
            lines = [(earlier[0].line, "printed"), *((entry.line, "read") for entry in self._days)]
            raise refusal(self._document.name, problem, lines)
        return opening


def _sizes(entry: TableRow) -> set[Decimal]:
    return {abs(money.number) for money in entry.amounts.values()}


def _signed(number: Decimal, of: str) -> Decimal:
    return -abs(number) if of == "loan" else number
