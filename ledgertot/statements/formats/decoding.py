"""Bytes to text, for formats that declare an encoding and are often wrong about it."""

import codecs
import re

# Room for a SWIFT envelope, an XML comment or a page of blank lines before the first real tag.
_HEAD_BYTES = 16_384
_DETECTION_BYTES = 20_000
_MARKED = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARATION = re.compile(rb"""(?:encoding[ \t]*=[ \t]*["']|CHARSET:[ \t]*)([\w-]{1,30})""", re.I)
# Exporters write these whatever they use, so they are believed only if the text looks Western.
_WESTERN = frozenset({"cp1252", "iso8859-1"})
_LEGACY = re.compile(r"cp\d{3,4}|iso8859-\d+|koi8-.|mac-\w+|euc_\w+|shift_jis|gb\w+|big5\w*")
_SUPERSETS = {"shift_jis": "cp932", "euc_kr": "cp949", "gb2312": "gb18030", "gbk": "gb18030"}
# Western words have an accent here and there; other scripts are runs of high bytes.
_FOREIGN_SCRIPT = re.compile(rb"[\x80-\xff]{4}|(?:[\x81-\x9f][\x40-\xfc]){3}")
# Signs that cp1252 puts inside words when the file is in a DOS or Central European code page.
_NOT_LETTERS = re.compile(rb"[A-Za-z][\x81-\x84\x86-\x90\x94\x98-\x9f\xa3\xa5\xaf\xb3\xb9][A-Za-z]")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKED:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:16:2], data[1:16:2]
    if any(even) != any(odd):
        return "utf-16-le" if any(even) else "utf-16-be"
    return None


def _tidy(text: str) -> str:
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def peek(data: bytes) -> str:
    """The start of a file, good enough to recognise its format."""
    return _tidy(data[:_HEAD_BYTES].decode(_wide_encoding(data) or "utf-8", "ignore")).lstrip()


def decode(data: bytes) -> tuple[str, str]:
    """The text, with plain newlines and no control characters, and its encoding."""
    encoding = _wide_encoding(data) or _narrow_encoding(data := data.removeprefix(codecs.BOM_UTF8))
    return _tidy(data.decode(encoding, "replace")), encoding


def _narrow_encoding(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    # Banks cut fields by bytes, which breaks a few characters of a file that is UTF-8 all the same.
    if not broken or len(text) - len(text.encode("ascii", "ignore")) > 5 * broken:
        return "utf-8"
    declared = _declared(data)
    if declared and declared not in _WESTERN:
        return declared
    if _FOREIGN_SCRIPT.search(data) or (not declared and _NOT_LETTERS.search(data)):
        import chardet

        lines = b"\n".join(line for line in data.splitlines() if not line.isascii())
        words = re.sub(rb"<[^<>\n]*>", b" ", lines[:_DETECTION_BYTES])
        return _legacy(chardet.detect(words)["encoding"] or "") or "cp1252"
    return "cp1252"


def _declared(data: bytes) -> str | None:
    found = _DECLARATION.search(data, 0, _HEAD_BYTES)
    name = found[1].decode() if found else ""
    return _legacy(f"iso-{name}" if name.startswith("8859") else name)


def _legacy(name: str) -> str | None:
    try:
        known = codecs.lookup(f"cp{name}" if name.isdigit() else name).name
    except LookupError:
        return None
    return _SUPERSETS.get(known, known) if _LEGACY.fullmatch(known) else None
