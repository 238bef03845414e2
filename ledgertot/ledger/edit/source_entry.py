"""Changes to entries that are in the ledger, word by word."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from beancount.core import data
from beancount.core.number import MISSING

from ledgertot.ledger.edit.layout import CODE, STRING, Align, Lines
from ledgertot.ledger.edit.patch import Edit, apply, arranged
from ledgertot.ledger.edit.rendering import (
    Renderer,
    quote,
    storable,
    to_meta,
    to_posting,
    unwritable,
    without_location,
)
from ledgertot.model import Entry, Pad, Posting
from ledgertot.model.changes import Annotate, ChangeAccount, EditHeader, MetaValue, ReplacePosting
from ledgertot.model.metadata import stored_row_metadata
from ledgertot.support.errors import LedgerError
from ledgertot.support.paths import shown

EntryChange = Annotate | ChangeAccount | ReplacePosting | EditHeader

_HEAD = re.compile(
    rb"(?P<date>[0-9/-]+)[ \t]*(?P<flag>txn|\S)"
    rb"(?:[ \t]*(?P<first>" + STRING + rb")(?:[ \t|]*(?P<second>" + STRING + rb"))?)?"
)
_COMMENT = re.compile(CODE + rb"(?P<comment>;[^\r\n]*)?")


def not_editable(file: str, line: int, why: str) -> LedgerError:
    where = shown(file, line) if file[:1] not in ("", "<") else ""
    return LedgerError(f"cannot edit this entry: {why}", where=where, hint="Edit it by hand.")


def _parse_at(lines: Lines, file: str, line: int, renderer: Renderer) -> tuple[Any, list[range]]:
    if 0 < line <= len(lines):
        statements = lines.statements(line - 1)
        text = b"".join(lines[line - 1 : statements[-1].stop])
        entries, problem = renderer.parse(text, file, line)
        if len(entries) == 1 and not problem:
            return entries[0], statements
    raise not_editable(file, line, "a plugin made it, or its text has an error")


def remove_pad(pad: Pad, lines: Lines, renderer: Renderer) -> Edit:
    """Delete a pad; one with a comment or metadata becomes a comment, so that no words are lost."""
    written, statements = _parse_at(lines, pad.file, pad.line, renderer)
    if not isinstance(written, data.Pad) or written[1:] != (pad.date, pad.account, pad.source):
        raise not_editable(pad.file, pad.line, "a plugin made or rewrote it")
    start, end = pad.line - 1, lines.directive_end(pad.line - 1)
    if end == start + 1 and len(statements) == 1 and b";" not in lines[start]:
        return Edit(start, end, ())
    return Edit(start, end, tuple(b"; " + line for line in lines[start:end]))


class SourceEntry:
    """A transaction as it is written in its file, which can be edited there.

    A plugin may have changed the entry after it was parsed. Editing is refused wherever the text
    and the loaded entry disagree.
    """

    def __init__(self, entry: Entry, lines: Lines, renderer: Renderer) -> None:
        self._entry, self._lines, self._renderer = entry, lines, renderer
        self.written, self._statements = _parse_at(lines, entry.file, entry.line, renderer)
        if not isinstance(self.written, data.Transaction) or self.written.date != entry.date:
            raise self._refusal("a plugin made or rewrote it")
        postings: list[Any] = self.written.postings
        self._postings = {posting.meta["lineno"]: posting for posting in postings}

    def require_posting(self, posting: Posting) -> None:
        """Raise unless the posting has a line of its own that says what was loaded."""
        written = self._postings.get(posting.line)
        if written is None or not self._says(written, posting):
            raise self._refusal(f"a plugin made or rewrote its posting to {posting.account}")
        if [other for other in self._entry.postings if other.line == posting.line] != [posting]:
            raise self._refusal(f"its line for {posting.account} stands for several postings")
        if written.units is MISSING and not all(
            any(p.line == line and self._says(other, p) for p in self._entry.postings)
            for line, other in self._postings.items()
            if other.cost is None
        ):
            raise self._refusal("a plugin rewrote its amounts")

    @staticmethod
    def _says(written: Any, posting: Posting) -> bool:
        return written.account == posting.account and (
            written.units is MISSING
            or (
                written.units.number in (MISSING, posting.number)
                and written.units.currency in (MISSING, posting.currency)
            )
        )

    def edit(self, changes: Sequence[EntryChange]) -> tuple[list[Edit], Any]:
        """The edits that make these changes, and the entry as Beancount then parses it."""
        by_line: dict[int, list[Annotate | ChangeAccount | ReplacePosting]] = {}
        for change in changes:
            if not isinstance(change, EditHeader):
                self.require_posting(change.posting)
                by_line.setdefault(change.posting.line, []).append(change)
        edits, meant = self._edit_head([each for each in changes if isinstance(each, EditHeader)])
        postings = []
        for line, written in self._postings.items():
            own_edits, own = (
                self._edit_posting(written, by_line[line]) if line in by_line else ([], [written])
            )
            edits += own_edits
            postings += own
        edits = [edit for edit in edits if list(edit.lines) != self._lines[edit.start : edit.end]]
        return edits, self._read_back(edits, meant._replace(postings=postings))

    def _read_back(self, edits: list[Edit], meant: Any) -> Any:
        file, line = self._entry.file, self._entry.line
        ordered = arranged(file, self._lines, edits, b"\n")
        text = apply(self._lines, ordered, line - 1, self._statements[-1].stop)
        entries, problem = self._renderer.parse(b"".join(text), file, line)
        if problem or list(map(without_location, entries)) != [without_location(meant)]:
            error = unwritable([each.decode(errors="replace") for each in text], problem)
            error.where = shown(file, line)
            raise error
        return entries[0]

    def _edit_head(self, changes: Sequence[EditHeader]) -> tuple[list[Edit], Any]:
        span, meant = self._statements[0], self.written
        text = self._text(span)
        for change in changes:
            if change.payee is not None and storable(change.payee) != (meant.payee or ""):
                text = _with_payee(text, change.payee)
                meant = meant._replace(payee=storable(change.payee) or None)
            if change.narration is not None and storable(change.narration) != meant.narration:
                text = _with_narration(text, change.narration)
                meant = meant._replace(narration=storable(change.narration))
            if change.flag is not None and change.flag != meant.flag:
                text = _with_part(text, "flag", change.flag)
                meant = meant._replace(flag=change.flag)
            if change.date is not None and change.date != meant.date:
                text = _with_part(text, "date", self._renderer.date(change.date))
                meant = meant._replace(date=change.date)
        return [Edit(span.start, span.stop, tuple(Lines(text)))], meant

    def _edit_posting(
        self, written: Any, changes: Sequence[Annotate | ChangeAccount | ReplacePosting]
    ) -> tuple[list[Edit], list[Any]]:
        own, *below = self._statements_of(written.meta["lineno"] - 1)
        text = self._text(own)
        left = text[: text.index(written.account.encode())].decode()
        indent = left[: len(left) - len(left.lstrip())]
        notes: dict[str, MetaValue] = {}
        for change in changes:
            notes |= change.meta if isinstance(change, Annotate) else {}
        moves = [change for change in changes if not isinstance(change, Annotate)]
        if any(move != moves[0] for move in moves):
            raise self._refusal(f"two changes rewrite its posting to {written.account}")
        meant, extra, extra_lines = written, [], []
        gone: Collection[str] = ()
        if moves and isinstance(moves[0], ChangeAccount):
            text = self._with_account(text, written.account, moves[0].account)
            meant = written._replace(account=moves[0].account)
            gone = stored_row_metadata(moves[0].posting) if moves[0].own_day else ()
        elif moves and isinstance(moves[0], ReplacePosting):
            if written.cost is not None or not moves[0].postings:
                raise self._refusal(f"its posting to {written.account} cannot be replaced")
            first, *rest = moves[0].postings
            text = _with_code(text, self._renderer.posting(first, left))
            meant, notes = to_posting(first)._replace(flag=written.flag), {**first.meta, **notes}
            for posting in rest:
                extra.append(to_posting(posting))
                extra_lines.append(self._renderer.posting(posting, indent))
                extra_lines += self._meta(posting.meta, indent, ())
        # Metadata that the posting already has is only overwritten where a change says so.
        had = without_location(written).meta
        renewed = {
            key: value
            for change in changes
            if isinstance(change, Annotate) and change.overwrites
            for key, value in change.meta.items()
            if key in had
        }
        notes = {key: value for key, value in notes.items() if key not in had}
        kept = {key: value for key, value in written.meta.items() if key not in gone}
        meant = meant._replace(meta=kept | to_meta(notes | renewed))
        newline = "\r\n" if self._lines[self._entry.line - 1].endswith(b"\r\n") else "\n"
        added = [*self._meta(notes, indent, below), *extra_lines]
        end = (below or [own])[-1].stop
        edits = [
            Edit(own.start, own.stop, tuple(Lines(text))),
            Edit(end, end, tuple((line + newline).encode() for line in added)),
        ]
        for span in below:
            line = self._text(span)
            if (key := line.partition(b":")[0].strip().decode()) in renewed:
                (code,) = self._meta({key: renewed[key]}, indent, [span])
                edits.append(Edit(span.start, span.stop, tuple(Lines(_with_code(line, code)))))
            elif key in gone:
                comment = _with_code(line, "")
                edits.append(Edit(span.start, span.stop, (comment,) if comment.strip() else ()))
        return edits, [meant, *extra]

    def _statements_of(self, start: int) -> list[range]:
        """A posting's line and its metadata."""
        following = (line - 1 for line in self._postings if line - 1 > start)
        end = min(following, default=len(self._lines))
        return [span for span in self._statements if start <= span.start < end]

    def _meta(
        self, meta: Mapping[str, MetaValue], indent: str, siblings: Sequence[range]
    ) -> list[str]:
        style = self._renderer.style
        if siblings:
            line = self._lines[siblings[0].start]
            return self._renderer.meta(meta, line[: len(line) - len(line.lstrip())].decode())
        return self._renderer.meta(
            meta, style.meta_indent if indent == style.indent else indent * 2
        )

    def _with_account(self, text: bytes, old: str, new: str) -> bytes:
        """Another account, with whatever follows it kept in its column."""
        left, _, right = text.partition(old.encode())
        rest, style = right.lstrip(b" "), self._renderer.style
        gap = len(right) - len(rest)
        in_column = gap > len(style.gap) if style.align is Align.GAP else gap > 1
        if in_column and rest.strip():
            gap = max(2, gap + style.width(old) - style.width(new))
        return left + new.encode() + b" " * gap + rest

    def _text(self, span: range) -> bytes:
        return b"".join(self._lines[span.start : span.stop])

    def _refusal(self, why: str) -> LedgerError:
        return not_editable(self._entry.file, self._entry.line, why)


def _head(text: bytes) -> re.Match[bytes]:
    head = _HEAD.match(text)
    assert head, "every transaction that Beancount parses starts like this"
    return head


def _with_part(text: bytes, part: str, value: str) -> bytes:
    start, end = _head(text).span(part)
    return text[:start] + value.encode() + text[end:]


def _with_payee(text: bytes, payee: str) -> bytes:
    head = _head(text)
    if not head["first"]:
        return text[: head.end()] + f' {quote(payee)} ""'.encode() + text[head.end() :]
    narration = head.start("second" if head["second"] else "first")
    if head["second"] and payee:
        return _with_part(text, "first", quote(payee))
    new = f"{quote(payee)} " if payee else ""
    return text[: head.start("first")] + new.encode() + text[narration:]


def _with_narration(text: bytes, narration: str) -> bytes:
    head = _head(text)
    if not head["first"]:
        return text[: head.end()] + f" {quote(narration)}".encode() + text[head.end() :]
    return _with_part(text, "second" if head["second"] else "first", quote(narration))


def _with_code(text: bytes, code: str) -> bytes:
    """Replace a line's text, and keep its comment and its line end."""
    found = _COMMENT.match(text)
    assert found
    old = text[: found.start("comment") if found["comment"] else found.end()].rstrip()
    return code.encode() + text[len(old) :]
