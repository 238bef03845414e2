"""The header of a table: which lines are one, and what it says of the amounts under it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ledgertot.statements import vocabulary
from ledgertot.statements.loan_terms import loan_terms
from ledgertot.statements.pdf.labels import terms
from ledgertot.statements.pdf.tokens import Line, Token
from ledgertot.statements.table.grid import DATE_TAGS, MONEY_TAGS, tags_of

_LABEL_WORDS = 5
_HEADER_LINES = 3
# In font sizes: the lines of one header are no further apart than this.
_LINE_GAP = 1.7
# In font sizes: how far beside its label a short amount may stand, if they are aligned otherwise.
_COLUMN_REACH = 4
AMOUNT_TAGS = MONEY_TAGS | {"balance"}
NUMBER_TAGS = AMOUNT_TAGS | {"fee", "loan principal", "loan interest", "loan escrow"}


@lru_cache(maxsize=4096)
def tags(label: str) -> frozenset[str]:
    """The label's meanings, as for any table. A lender's own have "loan " in front."""
    found = tags_of(label) | {f"loan {each}" for each in loan_terms(label)}
    heading = terms("sections").within(label)
    if not found & NUMBER_TAGS and len(heading) == 1:
        found |= {"in": {"credit"}, "out": {"debit"}}.get(min(heading), set())
    return found


@dataclass(frozen=True, eq=False)
class Header:
    """The labels of a table's columns, from left to right."""

    labels: Sequence[Token]
    lines: Sequence[Line]

    @property
    def texts(self) -> list[str]:
        return [label.text for label in self.labels]

    def over(self, token: Token) -> Token | None:
        """The label of the column that an amount is in."""
        best = max(self.labels, key=token.overlap)
        if token.overlap(best) > 0:
            return best
        # Labels are often set flush left, and amounts flush right.
        reach = _COLUMN_REACH * self.lines[0].source.size
        near = [label for label in self.labels if -token.overlap(label) < reach]
        before = [label for label in self.labels if label.left < token.left][-1:]
        before = [label for label in before if -token.overlap(label) < 3 * reach]
        fitting = [label for label in (*before, *near) if tags(label.text) & NUMBER_TAGS]
        return max(fitting or near, key=token.overlap, default=None)

    def name(self, columns: Sequence[Token]) -> list[Token]:
        """The columns of amounts, each with its label as its text."""
        labels = [self.over(column) for column in columns]
        for at, label in enumerate(labels):
            # Amounts that are flush right may reach under the next column's label.
            before = [each for each in self.labels if each.left < label.left][-1:] if label else []
            is_free = before and before[0] not in labels and tags(before[0].text) & NUMBER_TAGS
            is_own = label and tags(label.text) & NUMBER_TAGS and label not in labels[at + 1 :]
            labels[at] = before[0] if is_free and not is_own else label
        named = []
        for column, label in zip(columns, labels, strict=True):
            text = label.text if label else ""
            if label and labels.count(label) > 1:  # The labels of narrow columns run together.
                text = _words_over(label, column) or text
            named.append(column._replace(text=text))
        return named

    def tags_over(self, token: Token) -> frozenset[str]:
        label = self.over(token)
        return tags(label.text) if label else frozenset()

    def is_like(self, other: "Header | None") -> bool:
        """Whether it has the same labels in the same places."""
        places = [[(t.text, round(t.left)) for t in each.labels] for each in (self, other) if each]
        return other is not None and places[0] == places[1]

    def panels(self, line: Line) -> Iterator[Line]:
        """One line for each of the tables that stand side by side, all moved under the first."""
        first = self.labels[0]
        starts = [label.left for label in self.labels if label.text == first.text]
        dated = sum(bool(tags(label.text) & DATE_TAGS) for label in self.labels)
        is_repeated = len(starts) > 1 and dated >= len(starts) and line.dates and line.has_amount
        if not is_repeated or len(self.labels) < 2 * len(starts):
            yield line
            return
        found: list[list[Token]] = [[] for _ in starts]
        for token in line.tokens:
            panel = max(sum(token.right > start for start in starts) - 1, 0)
            shift = starts[panel] - first.left
            found[panel].append(token._replace(left=token.left - shift, right=token.right - shift))
        yield from (Line(line.source, tokens) for tokens in found if tokens)


def _words_over(label: Token, column: Token) -> str:
    step = (label.right - label.left) / len(label.text)
    found = [
        word[0]
        for word in re.finditer(r"\S+", label.text)
        if column.overlap(
            Token("", label.left + step * word.start(), label.left + step * word.end())
        )
        > 0
    ]
    return " ".join(found) if tags(" ".join(found)) & NUMBER_TAGS else ""


def header_at(lines: Sequence[Line], at: int) -> Header | None:
    """The header that begins with this line, if any."""
    count = 0
    for line in lines[at : at + _HEADER_LINES]:
        if not _has_labels(line) or (count and line.below(lines[at + count - 1]) > _LINE_GAP):
            break
        # A lone cell further down is likelier a first row's text than the end of a label.
        if count and len(line.tokens) == 1 and not vocabulary.headers().whole(line.tokens[0].text):
            break
        count += 1
    for own in (lines[at : at + n] for n in range(count, 0, -1)):
        labels = _stacked(own)
        meanings = [tags(label.text) for label in labels]
        dated = [each for each in meanings if each & DATE_TAGS]
        amounts = [e for e in meanings if e & {*AMOUNT_TAGS, "loan principal"} and e not in dated]
        if amounts and (
            dated or any("description" in each for each in meanings if each not in amounts)
        ):
            if len(own) > 1 and _is_heading(own[0], own[1]):
                return None
            return Header(labels, own)
    return None


def _is_heading(line: Line, below: Line) -> bool:
    """Whether the line names the whole table, as "Deposits" does, and is no part of its header."""
    first = line.tokens[0]
    covered = [token for token in below.tokens if token.overlap(first) > 0]
    is_long = len(covered) > 1 or len(first.text.split()) > 2
    is_alone = len(line.tokens) == 1 and below.tokens[0] in covered
    return (is_long or is_alone) and not tags(first.text) & DATE_TAGS


def _has_labels(line: Line) -> bool:
    if not all(token.is_text for token in line.tokens):
        return False
    short = [t for t in line.tokens if len(vocabulary.words(t.text)) <= _LABEL_WORDS]
    short = [token for token in short if not re.search(r"\d\d", token.text)]
    known = sum(bool(tags(token.text)) or not vocabulary.letters(token.text[1:]) for token in short)
    return known > 0 and 2 * known >= len(line.tokens)


def _stacked(lines: Sequence[Line]) -> list[Token]:
    """The labels of all lines, with those above one another joined."""
    labels: list[Token] = []
    for line in lines:
        above, labels = labels, []
        for token in line.tokens:
            same = [label for label in above if label.overlap(token) > 0]
            above = [label for label in above if label not in same]
            parts = [*same, token]
            left, right = min(t.left for t in parts), max(t.right for t in parts)
            labels.append(Token(" ".join(part.text for part in parts), left, right))
        labels += above
    return sorted(labels, key=lambda label: label.left)
