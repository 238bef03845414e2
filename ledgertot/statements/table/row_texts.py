"""Each transaction's payee, memo and description."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from ledgertot.statements.payment_words import header_means, terms
from ledgertot.statements.table.grid import Column
from ledgertot.statements.table.line_kinds import LineKinds
from ledgertot.statements.table.roles import ColumnRoles
from ledgertot.statements.values.amounts import BLANKS
from ledgertot.statements.values.references import is_note


class RowTexts:
    """Builds each row's payee, memo and description from the columns of text.

    The columns are chosen by header and not by content, so that a row gets the same text in every
    export that has it.
    """

    def __init__(self, roles: ColumnRoles, lines: LineKinds) -> None:
        self._roles, self._rows = roles, lines.rows
        self._memos = self._joined(roles.descriptions)
        for n, i in enumerate(lines.rows if lines.more_text else ()):
            if i in lines.more_text:
                self._memos[n] = _join([self._memos[n], *map(_tidy, lines.more_text[i])])
        self._bare_memos = list(self._memos)
        for column in roles.notes:
            for n, note in enumerate(self._tidied(column)):
                if roles.notes_are_words or is_note(note):
                    self._memos[n] = _join([self._memos[n], note])
        self._parties = {column: self._tidied(column) for column in roles.payees}

    def clues(self, n: int) -> str:
        """The words that may tell which way a row's money went."""
        types = [c.cells[self._rows[n]] for c in self._roles.spare_texts if "type" in c.tags]
        return _join([*types, *(cells[n] for cells in self._parties.values()), self._memos[n]])

    def of_rows(self, amounts: Sequence[Decimal]) -> tuple[Sequence[str], ...]:
        """The descriptions, the payees, the memos, and the descriptions that notes have changed."""
        payees = self._payees(amounts)
        descriptions, memos = self._described(payees, self._memos)
        if not self._roles.notes:
            return descriptions, payees, memos, [""] * len(payees)
        pairs = zip(self._described(payees, self._bare_memos)[0], descriptions, strict=True)
        return descriptions, payees, memos, [bare if bare != whole else "" for bare, whole in pairs]

    def _described(self, payees: Sequence[str], said: Sequence[str]) -> tuple[Sequence[str], ...]:
        """The descriptions and the memos."""
        if not self._parties:
            return [memo or self._spare(n) for n, memo in enumerate(said)], payees
        pairs = enumerate(zip(payees, said, strict=True))
        memos = [
            memo if memo != payee else "" if payee else self._spare(n) for n, (payee, memo) in pairs
        ]
        return [f"{p} {m}".strip() for p, m in zip(payees, memos, strict=True)], memos

    def _spare(self, n: int) -> str:
        return _join(_tidy(column.cells[self._rows[n]]) for column in self._roles.spare_texts)

    def _payees(self, amounts: Sequence[Decimal]) -> Sequence[str]:
        if len(self._parties) < 2:
            return next(iter(self._parties.values()), [""] * len(amounts))
        # With columns for both ends, one of them is the account's holder.
        paid, paying = (
            [cells for c, cells in self._parties.items() if c.tags & {"payer", "recipient"} != own]
            for own in ({"payer"}, {"recipient"})
        )
        requests = self._requests()
        ends = (paying if (a > 0) != (n in requests) else paid for n, a in enumerate(amounts))
        return [next((c[n] for c in end if _is_name(c[n])), "") for n, end in enumerate(ends)]

    def _requests(self) -> set[int]:
        """A wallet's rows that go from who asked for the money to who paid it."""
        spare = self._roles.spare_texts
        if not any("wallet" in header_means("funding", column.header) for column in spare):
            return set()
        return {
            n
            for column in spare
            if "type" in column.tags
            for n, line in enumerate(self._rows)
            if terms("request").whole(column.cells[line])
        }

    def _tidied(self, column: Column) -> list[str]:
        cells = column.cells
        return [*map(_tidy, map(cells.__getitem__, self._rows))]

    def _joined(self, columns: Sequence[Column]) -> list[str]:
        if len(columns) < 2:
            return self._tidied(columns[0]) if columns else [""] * len(self._rows)
        return [_join(parts) for parts in zip(*map(self._tidied, columns), strict=True)]


def _tidy(cell: str) -> str:
    return "" if cell in BLANKS else " ".join(cell.split())


def _is_name(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _join(parts: Iterable[str]) -> str:
    """Join texts, leaving out one that only repeats or abbreviates another."""
    joined = ""
    for part in parts:
        if part.startswith(joined):
            joined = part
        elif part and f" {part} " not in f" {joined} ":
            joined = f"{joined} {part}"
    return joined
