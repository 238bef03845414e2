"""Cells as a file holds them, before any has a meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Exact(str):
    """A number that a spreadsheet stored as one, so that its point is never a thousands mark."""


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def text(self) -> str:
        return " | ".join(filter(None, self.cells))


@dataclass(frozen=True)
class Grid:
    name: str
    lines: Sequence[Line]
    """Without the blank ones; cells are stripped."""
    layout: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
