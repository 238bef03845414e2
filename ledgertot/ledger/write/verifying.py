"""The errors that a patch would add to a ledger."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from ledgertot.ledger.edit.patch import Patch
from ledgertot.ledger.load import loader
from ledgertot.ledger.load.diagnostics import KeyedFault, keyed
from ledgertot.ledger.load.loaded import LoadedLedger
from ledgertot.ledger.write import incremental_check
from ledgertot.model import BeancountError
from ledgertot.support.gc_pause import collector_paused


def added_faults(loaded: LoadedLedger, patch: Patch, *, full: bool) -> list[BeancountError]:
    """The errors that the ledger has with the patch and does not have without it."""
    if patch.is_empty:
        return []
    with collector_paused():
        if not full and (errors := incremental_check.errors_before_and_after(loaded, patch)):
            return _added(*map(keyed, errors))
        planned = {file.name: file for file in patch.files}
        contents = {name: source.content for name, source in loaded.sources.items()}
        contents |= {name: file.after for name, file in planned.items()}
        after = loader.finish(loader.parse(loaded.root, contents)).errors

    def old_line(file: str, line: int) -> int:
        return planned[file].old_line(line) if file in planned else line

    # If the patch creates the ledger, the errors of its starting text count as new too.
    is_starter = loaded.root in planned and not planned[loaded.root].exists
    return _added([] if is_starter else loaded.errors, keyed(after, old_line))


def _added(before: Iterable[KeyedFault], after: Iterable[KeyedFault]) -> list[BeancountError]:
    old, new = list(before), list(after)
    # Unchanged messages pair off first, so that of a directive's two errors the new one is named.
    changed = _unpaired(new, old, lambda each: (each[0], each[1].message))
    gone = _unpaired(old, new, lambda each: (each[0], each[1].message))
    return [fault for _, fault in _unpaired(changed, gone, lambda each: each[0])]


def _unpaired(
    these: list[KeyedFault], those: list[KeyedFault], key: Callable[[KeyedFault], Hashable]
) -> list[KeyedFault]:
    partners = Counter(map(key, those))
    unpaired = []
    for each in these:
        partners[key(each)] -= 1
        if partners[key(each)] < 0:
            unpaired.append(each)
    return unpaired
