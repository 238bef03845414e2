"""A table's rows, built a field at a time."""

from collections import deque
from collections.abc import Iterable
from dataclasses import fields
from itertools import repeat

from ledgertot.model import Row


def build_rows(count: int, **values: Iterable[object]) -> list[Row]:
    """Each keyword is a field of `Row`, with its value for every row; the rest get defaults.

    A frozen class sets each field through a slow detour, which was a third of reading a file.
    """
    rows = [*map(object.__new__, repeat(Row, count))]
    for field in fields(Row):
        column = values.get(field.name, repeat(field.default))
        deque(map(getattr(Row, field.name).__set__, rows, column), maxlen=0)
    return rows
