"""The shape of a file's text: where a directive ends, and where another can go."""

import io
import re
from bisect import bisect_right
from functools import cached_property

STRING = rb'"(?:[^\\"]++|\\.)*+"'
CODE = rb'(?:[^\n";]++|' + STRING + rb")*+"
_CLOSED_LINE = re.compile(CODE + rb"(?:;.*)?\n?")
# Strings can span lines, so a keyword counts only outside them, comments and org-mode headings.
_KEYWORD = re.compile(
    rb"(?m)^(?P<word>push(?:tag|meta)|pop(?:tag|meta)|include)\b|^[*:#!&?%].*|;.*|" + STRING
)
_EDITOR_SETTINGS = re.compile(rb"[;#*].*(?:Local Variables:|\bvim?:)")


class Lines(list[bytes]):
    """A file's lines, split as Beancount and git split them: at line feeds alone."""

    def __init__(self, content: bytes) -> None:
        super().__init__(io.BytesIO(content))
        self._content = content

    def statement_end(self, start: int) -> int:
        """The line after the one at `start`, or after the last that a string in it runs on to."""
        end = start + 1
        while end < len(self) and not _CLOSED_LINE.fullmatch(b"".join(self[start:end])):
            end += 1
        return end

    def statements(self, start: int) -> list[range]:
        """The directive's first line and each indented one below it, comments left out."""
        found = [range(start, at := self.statement_end(start))]
        while at < len(self):
            text = self[at].strip()
            if text.startswith(b";"):
                at += 1
            elif text and self[at].startswith((b" ", b"\t")):
                found.append(range(at, at := self.statement_end(at)))
            else:
                break
        return found

    def directive_end(self, start: int) -> int:
        """The line after a directive and the indented comments that belong to it."""
        end = self.statements(start)[-1].stop
        while end < len(self) and self[end].startswith((b" ", b"\t")) and self[end].strip():
            end += 1
        return end

    def end(self) -> int:
        """Where to append: the end, or above the settings that an editor looks for there."""
        end = len(self)
        for index in reversed(range(len(self))):
            if _EDITOR_SETTINGS.match(self[index]):
                end = index
            elif self[index].strip() and not self[index].startswith((b";", b"#")):
                # A line that looks like a comment may be the end of a string.
                return len(self) if any(b'"' in line for line in self[end:]) else end
        return len(self)

    def last_include(self) -> int | None:
        includes = [line for word, line in self._keywords(b"include") if word == b"include"]
        return includes[-1] if includes else None

    def outside_pushes(self, line: int) -> int:
        """The nearest place to `line` where an entry inherits no tag and no metadata."""
        index = bisect_right(self._pushed, line - 1, key=lambda pushed: pushed[0]) - 1
        if index < 0:
            return line
        push, pop = self._pushed[index]
        return push if pop is None else max(line, pop + 1)

    @cached_property
    def _pushed(self) -> list[tuple[int, int | None]]:
        """The first push and last pop of each stretch in which something is pushed."""
        stretches: list[tuple[int, int | None]] = []
        depth = 0
        for word, line in self._keywords(b"push"):
            if word.startswith(b"push"):
                if not depth:
                    stretches.append((line, None))
                depth += 1
            elif word.startswith(b"pop") and depth:
                depth -= 1
                if not depth:
                    stretches[-1] = (stretches[-1][0], line)
        return stretches

    def _keywords(self, wanted: bytes) -> list[tuple[bytes, int]]:
        """Each keyword with its line, or none if no line starts with `wanted`."""
        content, found, line, offset = self._content, [], 0, 0
        if b"\n" + wanted in content or content.startswith(wanted):
            for token in _KEYWORD.finditer(content):
                if token["word"]:
                    line += content.count(b"\n", offset, token.start())
                    offset = token.start()
                    found.append((token["word"], line))
        return found
