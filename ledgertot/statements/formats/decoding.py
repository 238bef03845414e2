"""Bytes to text, for formats that declare an encoding and are often wrong about it."""

import codecs
import re

from ledgertot.statements import decoding

# Room for a SWIFT envelope, an XML comment or a page of blank lines before the first real tag.
_HEAD_BYTES = 16_384
_DECLARATION = re.compile(rb"""(?:encoding[ \t]*=[ \t]*["']|CHARSET:[ \t]*)([\w-]{1,30})""", re.I)
# Exporters write these whatever they use, so they are believed only if the text looks Western.
_WESTERN = frozenset({"cp1252", "iso8859-1"})
_LEGACY = re.compile(r"cp\d{3,4}|iso8859-\d+|koi8-.|mac-\w+|euc_\w+|shift_jis|gb\w+|big5\w*")
_SUPERSETS = {"shift_jis": "cp932", "euc_kr": "cp949", "gb2312": "gb18030", "gbk": "gb18030"}
# Western words have an accent here and there; other scripts are runs of high bytes.
_FOREIGN_SCRIPT = re.compile(rb"[\x80-\xff]{4}|(?:[\x81-\x9f][\x40-\xfc]){3}")
_LIKE_UTF8 = re.compile(rb"\A\xef\xbb\xbf|[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\xbf]{2}")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _tidy(text: str) -> str:
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def peek(data: bytes) -> str:
    """The ASCII at the start of a file, which is the same in UTF-16 once the NULs are gone."""
    return _tidy(data[:_HEAD_BYTES].decode("ascii", "ignore")).lstrip()


def decode(data: bytes, name: str, encoding: str | None) -> decoding.Decoded:
    """The text, with plain newlines and no control characters."""
    decoded = decoding.decode(
        data, name, encoding or (None if _is_utf8(data) else _believable(data))
    )
    return decoded._replace(text=_tidy(decoded.text))


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeError:
        return False
    return True


def _believable(data: bytes) -> str | None:
    """The declared encoding, unless it is one that says nothing."""
    found = _DECLARATION.search(data, 0, _HEAD_BYTES)
    name = found[1].decode() if found else ""
    prefix = "iso-" if name.startswith("8859") else "cp" if name.isdigit() else ""
    try:
        known = codecs.lookup(prefix + name).name
    except LookupError:
        return None
    if known in _WESTERN:
        return None if _FOREIGN_SCRIPT.search(data) or _LIKE_UTF8.search(data) else "cp1252"
    return _SUPERSETS.get(known, known) if _LEGACY.fullmatch(known) else None
