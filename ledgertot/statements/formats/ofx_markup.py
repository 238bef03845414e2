"""OFX's tags as a flat stream.

Version 1 leaves out end tags, and banks mix both versions and escape nothing, so no XML parser
reads it. Nothing here nests or expands, which leaves a hostile file nothing to blow up.
"""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

_MARKUP = re.compile(
    r"<(?:(/?)(?:\w{1,20}:)?([A-Za-z][\w.]{0,40})(?:\s+(?:xmlns|xsi:)[^<>]*|\s*)(/?)>"
    r"|!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z))",
    re.DOTALL,
)
# Only with their semicolon: in "B&Q" and "R&regards" the ampersand is text.
_ENTITY = re.compile(r"&(?:(amp|lt|gt|quot|apos|nbsp)|#([0-9]{1,7})|#x([0-9a-f]{1,6}));", re.I)
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'", "nbsp": " "}
_FREE_TEXT = frozenset({"NAME", "MEMO", "EXTDNAME"})
_AFTER_TEXT = re.compile(
    r"NAME|MEMO|EXTDNAME|FITID|SIC|SRVRTID|PAYEE\w*|ADDR\d|CITY|CATEGORY|IMAGEDATA|INV401KSOURCE"
    r"|(TRN|DT|CORRECT|LOAN)\w+|\w+(NUM|ACCTTO|BAL)|\w*(CURRENCY|STMTTRNP?)|\w+\.\w+"
)


class Tag(NamedTuple):
    name: str
    """In capitals; an end tag's starts with a slash."""
    text: str
    line: int


def tags(source: str) -> Iterator[Tag]:
    name, pieces, tag_line = "", [""], 1
    position, line = 0, 1
    for found in _MARKUP.finditer(source):
        before = source[position : found.start()]
        position = found.end()
        line += before.count("\n")
        pieces.append(_ENTITY.sub(_character, before) if "&" in before else before)
        closes, word, _, verbatim = found.groups()
        if word is None:
            pieces.append(verbatim or "")
        elif name in _FREE_TEXT and line == tag_line and not closes and _is_prose(word):
            pieces.append(found[0])
        else:
            if name:
                yield Tag(name, " ".join("".join(pieces).split()), tag_line)
            name, pieces, tag_line = closes + word.upper(), [], line
        line += found[0].count("\n")
    if name:
        yield Tag(name, " ".join(source[position:].split()), tag_line)


def _is_prose(word: str) -> bool:
    """Whether a word in angle brackets, inside a name or a memo, is a part of that text."""
    return not _AFTER_TEXT.fullmatch(word.upper())


def _character(found: re.Match[str]) -> str:
    if found[1]:
        return _NAMED[found[1].lower()]
    code = int(found[2]) if found[2] else int(found[3], 16)
    return chr(code) if code <= sys.maxunicode and chr(code).isprintable() else " "
