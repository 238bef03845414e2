"""Keep the garbage collector from slowing bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Below this many new objects (some 5,000 transactions), collecting them takes no time to speak of.
_WORTH_FREEZING = 50_000
_ends_soon = ContextVar("ends_soon", default=False)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Spare the garbage collector from walking a ledger or a statement again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if _ends_soon.get() and gc.get_count()[0] > _WORTH_FREEZING:
                gc.freeze()
            gc.enable()


@contextmanager
def whole_process() -> Iterator[None]:
    """For a command, after which the process ends. It need never collect what it has loaded.

    Frozen cycles are never freed, so a server such as Fava would keep each ledger that it loads.
    """
    token = _ends_soon.set(True)
    try:
        yield
    finally:
        _ends_soon.reset(token)
        gc.freeze()  # Or Python would search the whole ledger for cycles once more, as it exits.
