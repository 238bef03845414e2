"""Which tables are whose transactions: proved by balances, by totals, not at all, or refused."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise

from ledgertot.statements import limits, vocabulary
from ledgertot.statements.pdf import facts
from ledgertot.statements.pdf.document import Document
from ledgertot.statements.pdf.labels import Figure, terms
from ledgertot.statements.pdf.proof import LISTED_TWICE, End, Prover, Run, reasons_to_omit
from ledgertot.statements.pdf.refusals import does_not_add_up, refusal
from ledgertot.statements.pdf.signs import Way, balance_of, ways_to_read
from ledgertot.statements.pdf.tables import Table
from ledgertot.statements.values.dates import trend_of
from ledgertot.support.errors import StatementError

# The search takes the square of this. A statement has about two tables to a page.
_MOST_TABLES = 250
_ENDS = ("opening", "closing")


@dataclass
class AccountTables:
    """The tables of one account, each with the way to read it."""

    number: str
    ways: list[Way]
    polarity: int = 1
    runs: list[Run] = field(default_factory=list)
    """Empty if no balances prove it."""
    has_totals: bool = False
    """Whether the file prints totals that its rows add up to."""
    omitted: dict[Table, str] = field(default_factory=dict)
    """The tables beside it that are no transactions, each with the reason if one is known."""

    @property
    def ends(self) -> tuple[End, End]:
        first, last = self.runs[0], self.runs[-1]
        if first is not last and self.runs[1].opening.number != first.closing.number:
            first, last = last, first
        return first.opening, last.closing


class AccountFinder:
    """Shares the tables out among accounts, and makes sure that none is lost."""

    def __init__(self, document: Document, tables: Sequence[Table], order: str) -> None:
        if len(tables) > _MOST_TABLES:
            raise limits.too_large(document.name, f"more than {_MOST_TABLES} tables")
        self._document, self._order = document, order
        self._figures = [figure for figure in document.figures if figure.kind]
        self._reasons = reasons_to_omit(tables)
        debt = self._polarity_of_debts(tables)
        self._polarities = {table: debt if document.is_debt(table) else 1 for table in tables}
        self._ways = {}
        sizes = {abs(each.money.number) for each in self._figures if each.kind != "total"}
        for table in tables:
            days = [day for e in table.entries if e.date and (day := e.date.date(order))]
            given = trend_of(days), sizes | {-size for size in sizes}, document.is_debt(table)
            self._ways[table] = {sign: ways_to_read(table, sign, *given) for sign in (1, -1)}
            # The next table may go on from this one's last balance.
            sizes |= {abs(money.number) for money in table.entries[-1].amounts.values()}

    def accounts(self) -> list[AccountTables]:
        runs = Prover(
            self._ways, self._reasons, self._figures, self._polarities, self._order
        ).runs()
        accounts = self._proved(runs) if runs else self._unproved()
        owners = {way.table: account for account in accounts for way in account.ways}
        owner = accounts[0]
        for table in self._ways:
            if table in owners:
                owner = owners[table]
            elif any(self._ways[table].values()) or table in self._reasons:
                owner.omitted[table] = self._reasons.get(table, "")
        numbers = [account.number for account in accounts]
        for position, account in enumerate(accounts, 1):
            account.has_totals = self._has_totals(account.ways)
            # Masked numbers may look alike, and two accounts must never be taken for one.
            if len(accounts) > 1 and (not account.number or numbers.count(account.number) > 1):
                account.number = f"#{position}"
        return accounts

    def _polarity_of_debts(self, tables: Sequence[Table]) -> int:
        """-1, unless the charges and the balance are printed with a minus."""
        entries = (e for table in tables if self._document.is_debt(table) for e in table.entries)
        numbers = [money.number for entry in entries for money in entry.amounts.values()]
        ends = [each.money.number for each in self._figures if each.kind in (*_ENDS, "balance")]
        is_negative = sum(n < 0 for n in numbers) > sum(n > 0 for n in numbers)
        # A balance with a minus of which nothing is due is a credit, as after a refund.
        is_in_credit = any(
            f.kind == "closing" and f.money.number < 0 for f in self._figures
        ) and any(
            "minimum" in terms("label_words").within(figure.text) and not figure.money.number
            for figure in self._document.figures
        )
        return 1 if is_negative and min(ends, default=-1) < 0 and not is_in_credit else -1

    def _likeliest(self, tables: Sequence[Table]) -> list[Way]:
        return [way for t in tables for way in self._ways[t][self._polarities[t]][:1]]

    def _number(self, before: Sequence[AccountTables], way: Way, is_alone: bool) -> str:
        """A file's first number is its own, but with several accounts each has its own above it."""
        after = before[-1].ways[-1].table.end if before else 0
        found = list(facts.account_numbers(self._document.prose_between(after, way.table.start)))
        # The first account's number may be at the top of every page.
        found = [each for each in found if all(each != a.number for a in before)] or found
        return found[0 if is_alone else -1] if found else ""

    def _is_another(self, account: AccountTables, number: str, way: Way) -> bool:
        """Whether a table has another account number or another currency than the account."""
        codes = [self._document.currency([each.table], []) for each in (account.ways[-1], way)]
        return any(all(pair) and pair[0] != pair[1] for pair in ([account.number, number], codes))

    def _proved(self, runs: Sequence[Run]) -> list[AccountTables]:
        """Runs that go on from one another are one account's pages or months."""
        accounts: list[AccountTables] = []
        name = self._document.name
        is_alone = all(_goes_on(*pair) for pair in pairwise(runs))
        for run in runs:
            firsts = [(way.table.entries[0].line, "a table begins") for way in run.ways]
            if run.is_ambiguous:
                raise refusal(name, "the tables add up in two ways, with other signs", firsts)
            number = self._number(accounts, run.ways[0], is_alone)
            last = accounts[-1] if accounts else None
            if last and not self._is_another(last, number, run.ways[0]):
                if _goes_on(last.runs[-1], run):
                    last.runs.append(run)
                    last.ways += run.ways
                    continue
                if not (run.opening.is_named or last.runs[-1].closing.is_named):
                    gap = run.opening.number - last.runs[-1].closing.number
                    problem = f"the balance jumps by {gap:,f}, so a row or a page may be missing"
                    raise refusal(name, problem, firsts[:1])
            accounts.append(AccountTables(number, list(run.ways), run.polarity, [run]))
        self._check_nothing_is_lost(accounts)
        return accounts

    def _check_nothing_is_lost(self, accounts: Sequence[AccountTables]) -> None:
        """Refuse if a part adds up, but a balance or a table that is left over shows more."""
        ways = [way for account in accounts for way in account.ways]
        taken = {way.table for way in ways}
        rest = [table for table in self._ways if table not in taken]
        for table in rest:
            if table not in self._reasons and _lists_balances(table, ways, self._order):
                self._reasons[table] = "a balance"
        lost = [table for table in rest if table not in self._reasons]
        spare = self._spare_ends(accounts)
        for table in (each for each in rest if self._reasons.get(each) in (None, LISTED_TWICE)):
            after = max((each.end for each in taken if each.start < table.start), default=0)
            named = set(facts.account_numbers(self._document.prose_between(after, table.start)))
            if table in lost and named - {account.number for account in accounts}:
                problem = "a table seems to be another account's, and no balances prove it"
                raise refusal(self._document.name, problem, [(table.entries[0].line, "it begins")])
            near = [each for each in spare if after < each.line.source.number]
            if any(
                each.kind == "opening" and each.line.source.number <= table.start for each in near
            ):
                raise self._failure([each for each in lost if each.start > after] or [table], near)
        if sum(len(table.entries) for table in lost) > sum(len(way.amounts) for way in ways):
            raise self._failure(lost, spare)
        for account in accounts:
            # Only an opening and a closing balance show that a table is outside the statement.
            if lost and not all(end.figure and end.figure.kind != "carry" for end in account.ends):
                raise self._failure(lost, spare)
            if _lacks_an_end(account, {each.kind for each in spare}):
                raise self._failure([way.table for way in account.ways] + lost, self._figures)

    def _spare_ends(self, accounts: Sequence[AccountTables]) -> list[Figure]:
        """The labelled balances that are no run's."""
        runs = [run for account in accounts for run in account.runs]
        met = {abs(end.number) for run in runs for end in (run.opening, run.closing)}
        running = {entry.line for run in runs for way in run.ways for entry in way.balances}
        rows = {entry.line for run in runs for way in run.ways for entry in way.amounts}
        # A label may have several amounts beside it, of which only one is the balance.
        used = {(f.line, f.text) for f in self._figures if abs(f.money.number) in met}
        return [
            figure
            for figure in self._figures
            if figure.kind in _ENDS or (figure.kind != "total" and figure.label.is_exact)
            if figure.money.number and (figure.kind in _ENDS or figure.line not in running)
            if figure.line not in rows and (figure.line, figure.text) not in used
        ]

    def _failure(self, tables: Sequence[Table], figures: Sequence[Figure]) -> StatementError:
        polarity = self._polarities[tables[0]]
        return does_not_add_up(self._document.name, self._likeliest(tables), figures, polarity)

    def _unproved(self) -> list[AccountTables]:
        """The likeliest reading, unless the file prints something that contradicts it."""
        ways = self._likeliest([table for table in self._ways if table not in self._reasons])
        if not ways:
            return [self._idle()]
        exact = [figure for figure in self._figures if figure.label.is_exact]
        balances = {figure.money.number for figure in exact if figure.kind != "total"}
        kinds = {figure.kind for figure in self._figures}
        has_ends = ("opening" in kinds and kinds & {"closing", "balance"}) or len(balances) > 1
        if has_ends or any(len(way.starts) > 1 for way in ways):
            raise self._failure([way.table for way in ways], self._figures)
        accounts: list[AccountTables] = []
        for way in ways:
            number = self._number(accounts, way, not accounts)
            if not accounts or self._is_another(accounts[-1], number, way):
                accounts.append(AccountTables(number, [], self._polarities[way.table]))
            accounts[-1].ways.append(way)
        totals = [
            f for f in self._figures if f.kind == "total" and (f.label.is_exact or _is_side(f))
        ]
        for account in accounts if any(each.money.number for each in totals) else ():
            if not self._has_totals(account.ways):
                raise self._failure([way.table for way in account.ways], totals)
        return accounts

    def _idle(self) -> AccountTables:
        """A month without transactions has the same balance at both ends."""
        ends = [figure for figure in self._figures if figure.kind in _ENDS]
        if len({each.kind for each in ends}) == 2 and len({each.money for each in ends}) == 1:
            return AccountTables(next(facts.account_numbers(self._document.prose), ""), [])
        raise StatementError(
            "no transactions found: no table in this PDF has both dates and amounts",
            where=self._document.name,
            hint="If it is a statement, download it as CSV or OFX. If its pages are pictures, add "
            "a text layer, for instance with OCRmyPDF.",
        )

    def _has_totals(self, ways: Sequence[Way]) -> bool:
        """Whether the file prints the net sum, the sums in and out, or the sum of each table."""
        rows = {entry.line for way in ways for entry in way.amounts}
        figures = (figure for figure in self._document.figures if figure.line not in rows)
        printed = {abs(each.money.number) for each in figures if each.kind or _is_side(each)}
        amounts = [amount for way in ways for amount in way.amounts.values()]
        sides = [sum((n for n in amounts if n * sign > 0), Decimal()) for sign in (1, -1)]
        sums = [[sides[0] + sides[1]], sides, [way.total for way in ways]]
        return any(any(each) and {abs(n) for n in each if n} <= printed for each in sums)


def _is_side(figure: Figure) -> bool:
    """Whether its label says money in or money out."""
    return bool(vocabulary.headers().within(figure.text) & {"debit", "credit"})


def _goes_on(before: Run, run: Run) -> bool:
    if run.ways[0].newest_first and run.closing.number == before.opening.number:
        return True
    return run.opening.number == before.closing.number


def _lists_balances(table: Table, ways: Sequence[Way], order: str) -> bool:
    """Whether the table's amounts mostly change from day to day by the sum of that day's rows."""
    moved: defaultdict[tuple[int, int], Decimal] = defaultdict(Decimal)
    for entry, amount in (row for way in ways for row in way.amounts.items()):
        if day := entry.date and entry.date.date(order):
            moved[day.month, day.day] += amount
    balances = sorted(
        ((day.month, day.day), balance_of(next(iter(entry.amounts.values())), 1))
        for entry in table.entries
        if (day := entry.date and entry.date.date(order))
    )
    steps = [abs(b - a) == abs(moved[day]) for (_, a), (day, b) in pairwise(balances)]
    return 2 * sum(steps) >= len(steps) > 0


def _lacks_an_end(account: AccountTables, spare: set[str]) -> bool:
    """Whether the file has a balance of these `spare` kinds for an end that is not named."""
    for kind, end in zip(_ENDS, account.ends, strict=True):
        # A file that labels the balance at one end labels the other too, if only "Balance".
        is_vague = not end.figure and any(each.figure for each in account.ends)
        if not end.is_named and spare & ({kind, "balance", "carry"} if is_vague else {kind}):
            return True
    return False
