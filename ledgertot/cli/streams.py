"""Standard streams that take any text, and that the reader may close."""

import codecs
import errno
import io
import os
import sys
import unicodedata

_HANDLER = "ledgertot-stand-in"
# One character each, so that tables keep their columns.
_STAND_INS = dict(zip("→⇄↩✓✗○✂…·•–—─│├└‘’“”", ">=<+xox~-*---||`''\"\"", strict=True))


def make_tolerant() -> None:
    """Show a stand-in for each character that a stream's encoding lacks."""
    codecs.register_error(_HANDLER, _stand_in)
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115, PTH123
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_plain, error.object[error.start : error.end])), error.end


def _plain(character: str) -> str:
    if unicodedata.combining(character):
        return ""
    if unicodedata.east_asian_width(character) in "WF":
        return "??"
    base = unicodedata.normalize("NFD", character)[0]
    return _STAND_INS.get(character) or (base if base.isascii() else "?")


def is_closed_pipe(error: BaseException | None) -> bool:
    # Windows reports a write to a closed pipe as an invalid argument.
    on_windows = os.name == "nt" and isinstance(error, OSError) and error.filename is None
    invalid = on_windows and getattr(error, "errno", None) == errno.EINVAL
    return isinstance(error, BrokenPipeError) or invalid


def drop_unwritable() -> None:
    """Python flushes both streams on its way out, and exits with 120 if that fails."""
    for stream in sys.__stdout__, sys.__stderr__:
        try:
            if stream:
                stream.flush()
        except OSError:
            assert stream
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
