"""The errors that a plan would add to a ledger."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ledgertot.ledger import loading, shortcut
from ledgertot.ledger.faults import entries_of, place_of, to_fault
from ledgertot.ledger.plan import Plan
from ledgertot.model import Fault

OldLine = Callable[[str, int], int]
"""From a file and a line after the edits to the line before them, or 0 for a new one."""


def added_faults(loaded: loading.Loaded, plan: Plan, *, full: bool) -> list[Fault]:
    if plan.is_empty:
        return []
    with loading.collector_paused():
        if not full and (errors := shortcut.errors_before_and_after(loaded, plan)):
            return _added(*errors, _same_line)
        planned = {file.name: file for file in plan.files}
        contents = {name: source.content for name, source in loaded.sources.items()}
        contents |= {name: file.after for name, file in planned.items()}
        after = loading.finish(loading.parse(loaded.root, contents)).errors

    def old_line(file: str, line: int) -> int:
        return planned[file].old_line(line) if file in planned else line

    # A starter's own errors are new too.
    is_starter = loaded.root in planned and not planned[loaded.root].exists
    return _added([] if is_starter else loaded.errors, after, old_line)


def _same_line(file: str, line: int) -> int:
    return line


def _added(before: Sequence[Any], after: Sequence[Any], old_line: OldLine) -> list[Fault]:
    known = Counter(key for key, _ in _keyed(before, _same_line))
    added = []
    for key, fault in _keyed(after, old_line):
        known[key] -= 1
        if known[key] < 0:
            added.append(fault)
    return added


def _keyed(errors: Sequence[Any], old_line: OldLine) -> Iterator[tuple[Hashable, Fault]]:
    """Each error with its kind and directive. Its message may change: a gap grows, say."""
    for error in errors:
        fault = to_fault(error)
        places = (place_of(entry.meta) for entry in entries_of(error))
        file, line = next((p for p in places if p[0] == fault.file), (fault.file, fault.line))
        key: tuple[Hashable, ...] = (fault.kind, file, old_line(file, line))
        if not key[-1]:
            # In no line of today's text, there is only the message to know it by.
            key += (fault.message.partition("\n")[0],)
        yield key, replace(fault, line=old_line(fault.file, fault.line))
