"""Saved answers for one bank's layout, recognised by the file's header."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import PurePath
from typing import Any

from ledgertot.errors import ConfigError
from ledgertot.statements.base import Reading
from ledgertot.statements.options import ReadOptions, name_of
from ledgertot.text import did_you_mean, fold

Profiles = Mapping[str, Mapping[str, Any]]

_CHOICES = frozenset(choice.name for choice in fields(ReadOptions))
# These describe one download, and would misread the bank's next one.
_NOT_SAVED = frozenset({"year", "skip_lines"})


def profile_for(reading: Reading, answers: Mapping[str, str]) -> tuple[str, dict[str, Any]] | None:
    """A name and a ``[profiles.NAME]`` table that gives `answers` to files with this header."""
    statement = reading.statements[0]
    header = statement.layout.get("header")
    choices = {
        name: value
        for flag, value in answers.items()
        if (name := name_of(flag)) in _CHOICES - _NOT_SAVED
    }
    if not header or not choices:
        return None
    known = statement.layout.get("profile")
    words = re.findall(r"[^\W\d_]+", PurePath(statement.name).stem.lower())
    saved = statement.layout.get("profile_choices", {})
    return known or "-".join(words) or "bank", {"header": list(header), **saved, **choices}


def checked(profiles: Profiles) -> dict[str, tuple[list[str], dict[str, str]]]:
    """Each profile's comparable header and its choices."""
    return {name: _checked(name, table) for name, table in profiles.items()}


def comparable(header: Sequence[str]) -> list[str]:
    return [name for cell in header if (name := fold(cell))]


def _checked(name: str, table: Mapping[str, Any]) -> tuple[list[str], dict[str, str]]:
    where = f"ledgertot.toml [profiles.{name}]"
    header = table.get("header")
    if not (isinstance(header, list | tuple) and all(isinstance(cell, str) for cell in header)):
        raise ConfigError(
            "a profile needs the header that it is recognised by",
            where=where,
            hint='Add the file\'s column names, as in: header = ["Date", "Text", "Amount"]',
        )
    choices = {}
    for key, value in table.items():
        if key == "header":
            continue
        if name_of(key) not in _CHOICES:
            hint = did_you_mean(key, sorted(_CHOICES)) or "The keys are the flags of `read`."
            raise ConfigError(f"unknown key {key}", where=where, hint=hint)
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ConfigError(f"{key} must be a string", where=where, hint="Put it in quotes.")
        choices[name_of(key)] = str(value)
    try:
        ReadOptions().merged(choices)
    except ConfigError as error:
        raise ConfigError(error.problem, where=where, hint=error.hint) from None
    return comparable(header), choices
