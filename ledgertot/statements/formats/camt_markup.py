"""The XML of a CAMT file, safely and one entry at a time."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import ErrorString

from defusedxml.ElementTree import DefusedXMLParser

from ledgertot.errors import StatementError
from ledgertot.statements.formats.assembly import Document

# The deepest path of the standard has under 20 elements.
MAX_DEPTH = 64
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_AGAIN = "Download it again from the bank."

Handler = Callable[[Element, Element], None]
"""Takes an element that has just ended, and its parent."""


def text_at(element: Element | None, *path: str) -> str:
    found = child(element, *path)
    return " ".join(found.text.split()) if found is not None and found.text else ""


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is None:
            break
        element = element.find(name)
    return element


def line_of(element: Element) -> int:
    return int(element.get("line", 0))


class _Target:
    """Builds elements without namespaces, and lets go of each one that has been handled."""

    def __init__(self, name: str, handlers: dict[str, Handler]) -> None:
        self._name, self._handlers = name, handlers
        self._builder = TreeBuilder()
        self._open: list[Element] = []
        self.data = self._builder.data
        self.parser = DefusedXMLParser(target=self, forbid_dtd=True)
        self._expat = self.parser.parser

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        attributes["line"] = line = str(self._expat.CurrentLineNumber)
        self._open.append(self._builder.start(tag.rpartition("}")[2], attributes))
        if len(self._open) > MAX_DEPTH:
            raise StatementError(
                f"XML elements are nested more than {MAX_DEPTH} deep, which no statement needs",
                where=f"{self._name}:{line}",
                hint=_AGAIN,
            )

    def end(self, _tag: str) -> None:
        element = self._builder.end(self._open.pop().tag)
        if handler := self._handlers.get(element.tag):
            handler(element, self._open[-1])
            del self._open[-1][-1]

    def close(self) -> None:
        self._builder.close()


def walk(text: str, document: Document, handlers: dict[str, Handler]) -> None:
    """Call each handler on the elements with its name."""
    if "<!DOCTYPE" in text or "<!ENTITY" in text:
        raise StatementError(
            "the file defines an XML document type or entities, which no bank does",
            where=document.name,
            hint=_AGAIN,
        )
    # Banks join the documents of several days into one file, so they get a common root.
    body = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    parser = _Target(document.name, handlers).parser
    try:
        parser.feed(f"<file>{body}</file>")
        parser.close()
    except ParseError as error:
        line, column = error.position
        rest = "\n".join(f"<file>{body}".split("\n")[line - 1 :])[column:]
        if ">" not in rest:
            raise document.cut_short("it ends in the middle of the XML") from None
        raise StatementError(
            f"the XML is damaged: {ErrorString(error.code)}",
            where=f"{document.name}:{line}",
            hint=_AGAIN,
        ) from None
