"""Beancount's errors as plain data, and the ones after which a ledger cannot be trusted."""

import codecs
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from beancount.core import data

from ledgertot.ledger.load.loader import Include, ParsedLedger, SourceFile
from ledgertot.model import BeancountError
from ledgertot.model.metadata import ID_KEY
from ledgertot.support.errors import LedgerError, WriteError
from ledgertot.support.paths import shown
from ledgertot.support.text import plural, printable

# The parser's other complaints (an unknown option, an unpopped tag) lose no entry.
_SYNTAX_KINDS = ("LexerError", "ParserSyntaxError")
_SYNTAX_MESSAGES = ("Too many strings", "Invalid account name")
_FAILED_PLUGIN = re.compile(r'Error (importing|applying plugin) "(.*?)":')
_MISSING_MODULE = re.compile(r"No module named '(\w+)'")
_PLUGIN_KINDS = {"importing": "MissingPlugin", "applying plugin": "FailedPlugin"}
_NAMES_A_LINE = re.compile(
    r'File glob "(?P<include>.+)" does not match'
    r'|Error (?:importing|applying plugin) "(?P<plugin>.+?)"'
)
_EXCERPT_WIDTH = 100
_MORE_LINES_SHOWN = 5

KeyedFault = tuple[str, BeancountError]
OldLine = Callable[[str, int], int]
"""From a file and a line after some edits to the line before them, or 0 for a new one."""


def location_of(meta: Any) -> tuple[str, int]:
    """The file and line in a directive's or an error's metadata, which plugins may have spoilt."""
    if not isinstance(meta, Mapping):
        return "", 0
    line = meta.get("lineno")
    return str(meta.get("filename") or ""), line if isinstance(line, int) else 0


def entries_of(error: Any) -> list[Any]:
    """The directives that one of Beancount's errors is about: none, one or several."""
    about = getattr(error, "entry", None)
    entries = about if isinstance(about, list) else [about]
    return [entry for entry in entries if hasattr(entry, "meta")]


def to_fault(error: Any) -> BeancountError:
    """One of Beancount's errors as plain data, at the first real file that it names."""
    kind, message = type(error).__name__, str(getattr(error, "message", error))
    if kind == "LoadError" and (plugin := _FAILED_PLUGIN.match(message)):
        cause = message.strip().splitlines()[-1].strip()
        kind, message = _PLUGIN_KINDS[plugin[1]], f"{plugin[0]} {cause}"
    entries = entries_of(error)
    locations = [
        location_of(getattr(error, "source", None)),
        *(location_of(e.meta) for e in entries),
    ]
    # Beancount names what is in no file "<load>", "<auto_accounts>" and the like.
    file, line = next(
        (location for location in locations if location[0][:1] not in ("", "<")), ("", 0)
    )
    row_ids = tuple(
        str(posting.meta[ID_KEY])
        for entry in entries
        for posting in getattr(entry, "postings", ())
        if posting.meta and ID_KEY in posting.meta
    )
    asserted = (e.account for e in entries if kind == "BalanceError" and hasattr(e, "account"))
    return BeancountError(kind, message, file, line, row_ids, next(asserted, ""))


def faults_of(errors: Iterable[Any], sources: Collection[SourceFile]) -> tuple[BeancountError, ...]:
    """A ledger's faults, with the lines that Beancount leaves out for includes and plugins."""
    faults = []
    for fault in map(to_fault, errors):
        if not fault.file and (named := _NAMES_A_LINE.match(fault.message)):
            keyword = "include" if named["include"] else "plugin"
            for source in sources:
                if line := line_naming(keyword, named["include"] or named["plugin"], source):
                    fault = replace(fault, file=source.name, line=line)
                    break
        faults.append(fault)
    return tuple(faults)


def keyed(errors: Iterable[Any], old_line: OldLine = lambda _, line: line) -> Iterator[KeyedFault]:
    """Each error with a key of its kind and directive, which lasts when its message changes."""
    for error in errors:
        fault = to_fault(error)
        locations = (location_of(entry.meta) for entry in entries_of(error))
        file, line = next((p for p in locations if p[0] == fault.file), (fault.file, fault.line))
        key: tuple[object, ...] = (fault.kind, file, old_line(file, line))
        if stated := [e for e in entries_of(error) if isinstance(e, data.Open | data.Balance)]:
            # Of two opens or assertions that clash, Beancount blames the one on the later line.
            # Edits can change which that is, so these errors are keyed by content.
            amount = getattr(stated[0], "amount", None)
            key = (fault.kind, stated[0].account, stated[0].date, getattr(amount, "currency", None))
        elif not key[-1]:
            # An error that has no line in the present text can only be recognised by its message.
            key += (fault.message.partition("\n")[0],)
        yield repr(key), replace(fault, line=old_line(fault.file, fault.line))


def line_naming(keyword: str, name: str, source: SourceFile) -> int:
    found = re.search(f'(?m)^{keyword}[ \\t]*"{re.escape(name)}"'.encode(), source.content)
    return source.content.count(b"\n", 0, found.start()) + 1 if found else 0


def is_plugins(fault: BeancountError) -> bool:
    """Whether a plugin did not run, so that the entries are not what the user's tools see."""
    return fault.kind in _PLUGIN_KINDS.values()


def plugin_advice(fault: BeancountError) -> str:
    from ledgertot.support.installation import how_to_add  # Slow to load.

    if not (module := _MISSING_MODULE.search(fault.message)):
        return "Correct the plugin's line or the plugin; bean-check shows where it fails."
    return (
        'For a plugin of your own beside the ledger, add: option "insert_pythonpath" "TRUE"\n'
        f"To add a package to ledgertot's environment, {how_to_add(module[1])}\n"
        "The package may have another name than its module."
    )


def require_plugins(faults: Iterable[BeancountError]) -> None:
    """Refuse to write without a plugin: an entry that it changes could be booked a second time."""
    for fault in filter(is_plugins, faults):
        raise WriteError(
            f"nothing is written while a plugin of the ledger does not run. {fault.message}",
            where=shown(fault.file, fault.line) if fault.file else "",
            hint=plugin_advice(fault),
        )


def require_readable(parsed: ParsedLedger) -> None:
    """Refuse a ledger with entries that went unread: importing into it could double them."""
    faults = [
        fault
        for fault in map(to_fault, parsed.errors)
        if fault.kind in _SYNTAX_KINDS or fault.message.startswith(_SYNTAX_MESSAGES)
    ]
    if faults:
        raise _syntax_error(faults, parsed)
    for include in parsed.includes:
        if not include.matches or not all(name in parsed.sources for name in include.matches):
            raise _missing_include(include, parsed)


def _syntax_error(faults: list[BeancountError], parsed: ParsedLedger) -> LedgerError:
    first = faults[0]
    source = parsed.sources.get(first.file)
    content = source.content if source and not source.encrypted else b""
    where = shown(first.file or next(iter(parsed.sources)), first.line)
    if trouble := _encoding_trouble(content, first.line):
        return LedgerError(
            f"Beancount cannot read {trouble}",
            where=where,
            hint="Save the file as UTF-8 without a byte order mark, then run again.",
        )
    if b"\r" in content and b"\n" not in content:
        return LedgerError(
            "Beancount cannot read lines that end in a carriage return alone",
            where=where,
            hint="Save the file with LF or CRLF line ends, then run again.",
        )
    hint = _excerpt(content, first.line)
    others = list(dict.fromkeys(shown(fault.file, fault.line) for fault in faults))[1:]
    if others:
        more = ", ..." if len(others) > _MORE_LINES_SHOWN else ""
        locations = ", ".join(others[:_MORE_LINES_SHOWN]) + more
        hint.append(f"{plural(len(others), 'more line')} cannot be read: {locations}")
    hint.append("Correct the ledger and run again; bean-check lists every error.")
    message = printable(first.message.removeprefix("syntax error, "))[: 2 * _EXCERPT_WIDTH]
    return LedgerError(f"syntax error: {message.strip()}", where=where, hint="\n".join(hint))


def _encoding_trouble(content: bytes, line: int) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "a file in UTF-16"
    if content.startswith(codecs.BOM_UTF8):
        return "a file that starts with a byte order mark"
    try:
        _line(content, line).partition(b";")[0].decode()
    except UnicodeDecodeError:
        return "this line, which is not UTF-8"
    return ""


def _line(content: bytes, number: int) -> bytes:
    lines = content.split(b"\n", number)
    return lines[number - 1] if 0 < number <= len(lines) else b""


def _excerpt(content: bytes, line: int) -> list[str]:
    text = printable(_line(content, line).decode(errors="replace")).rstrip()
    return [f"  {line} | {text[:_EXCERPT_WIDTH]}"] if text else []


def _missing_include(include: Include, parsed: ParsedLedger) -> LedgerError:
    source = parsed.sources[include.file]
    line = line_naming("include", include.written, source)
    return LedgerError(
        f'the included file "{printable(include.written)}" does not exist',
        where=shown(include.file, line),
        hint="\n".join(
            [*_excerpt(source.content, line), "Restore the file, or correct or remove the include."]
        ),
    )
