"""OFX's tags as a flat stream.

Version 1 leaves out end tags, and banks mix both versions and escape nothing, so no XML parser
reads it. Nothing here nests or expands, which leaves a hostile file nothing to blow up.
"""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

# A tag, CDATA, a comment or a stray "<", and then the text up to the next of these.
_MARKUP = re.compile(
    r"(<(?:(/?)(?:\w{1,20}+:)?([A-Za-z][\w.]{0,40}+)(?:>|(?:\s+(?:xmlns|xsi:)[^<>]*|\s*)/?>)"
    r"|!\[CDATA\[(.*?)(?:\]\]>|\Z)|!--.*?(?:-->|\Z))?)([^<]*)",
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


def tags(source: str) -> Iterator[tuple[str, str, int]]:
    """Each tag's name in capitals, its text and its line. An end tag's name starts with a slash."""
    name, text, tag_line = "", "", 1
    start = max(source.find("<"), 0)
    line = 1 + source.count("\n", 0, start)
    for found in _MARKUP.finditer(source, start):
        markup, closes, word, verbatim, after = found.groups()
        if "&" in after:
            after = _ENTITY.sub(_character, after)
        if word is None:
            text += (markup if markup == "<" else verbatim or "") + after
        elif line == tag_line and name in _FREE_TEXT and not closes and _is_prose(word):
            text += markup + after
        else:
            if name:
                yield name, " ".join(text.split()), tag_line
            name, text, tag_line = closes + word.upper(), after, line
        line += found[0].count("\n")
    if name:
        yield name, " ".join(text.split()), tag_line


@lru_cache(maxsize=256)
def _is_prose(word: str) -> bool:
    """Whether a word in angle brackets, inside a name or a memo, is a part of that text."""
    return not _AFTER_TEXT.fullmatch(word.upper())


def _character(found: re.Match[str]) -> str:
    if found[1]:
        return _NAMED[found[1].lower()]
    code = int(found[2]) if found[2] else int(found[3], 16)
    return chr(code) if code <= sys.maxunicode and chr(code).isprintable() else " "
