"""Finding a row's rules without trying each of thousands."""

from collections import defaultdict
from collections.abc import Sequence

from ledgertot.model import Row
from ledgertot.rules.conditions import TextTest, comparable
from ledgertot.rules.model import Rule

# Three letters tell most merchants apart, and few rules look for a shorter text.
_KEY_LENGTH = 3


def _keys(text: str) -> list[str]:
    return [text[start : start + _KEY_LENGTH] for start in range(len(text) - _KEY_LENGTH + 1)]


class Matcher:
    """A rule that needs some text is tried only on rows that have three of its letters."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)
        self._unfiled: list[int] = []
        self._patterns: list[int] = []
        for position, rule in enumerate(rules):
            test = rule.conditions.text or TextTest()
            needed = test.contains or test.equals
            if not needed and test.matches:
                needed = tuple(t for p in test.matches for t in p.needs_one_of() or ("",))
                self._patterns.append(position)
            if not needed or min(map(len, needed)) < _KEY_LENGTH:
                self._unfiled.append(position)
                continue
            for text in needed:
                emptiest = min(_keys(text), key=lambda key: len(self._by_key.get(key, ())))
                self._by_key[emptiest].append(position)

    def matching(self, row: Row) -> list[Rule]:
        """In the order of the files."""
        if not self._rules:
            return []
        folded = comparable(row.description)
        positions = set(self._unfiled)
        if "ı" in row.description or "İ" in row.description:
            # Patterns take these for an i, and folding does not.
            positions.update(self._patterns)
        if self._by_key:
            for key in self._by_key.keys() & _keys(folded):
                positions.update(self._by_key[key])
        rules = (self._rules[position] for position in sorted(positions))
        return [rule for rule in rules if rule.conditions.hold_for(row, folded)]
