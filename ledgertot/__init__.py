"""Book bank statements into a Beancount ledger.

The names in `__all__` are the public API, together with `ledgertot.integrations.beangulp`.
Every other module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ledgertot.api import *  # noqa: F403

    __version__: str

__all__ = [  # noqa: F405
    "Action",
    "AmbiguityError",
    "ConfigError",
    "Decision",
    "Label",
    "LedgerError",
    "LedgertotError",
    "ModelError",
    "Pin",
    "Question",
    "ReadOptions",
    "Request",
    "Result",
    "Row",
    "RuleError",
    "Session",
    "Statement",
    "StatementError",
    "Status",
    "WriteError",
    "classify",
    "prepare",
    "read",
    "report",
]

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Every command imports this package, and `--help` must not wait for numpy."""
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in __all__:
            return getattr(import_module("ledgertot.api"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
