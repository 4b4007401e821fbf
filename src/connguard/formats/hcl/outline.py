"""The top-level blocks of a file, each parsed only when it is asked for: scanning is many times faster than parsing."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from connguard.cache import remembered
from connguard.formats.hcl.parser import parse_body, syntax_error
from connguard.formats.hcl.scanning import GAP, UnclosedError, closing_brace
from connguard.formats.hcl.syntax import Block, Passage, Place
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex

_BETWEEN_BLOCKS = regex(GAP)
_HEADER = regex(rf'([\w-]++)((?:[ \t]*+(?:"[^"\n]*+"|[\w-]++))*+){GAP}\{{')
_PROSE = regex(r"<<-?\w++\n(?s:.*?)(?:\n[ \t]*+[A-Z_]++(?=\n)|\Z)|\n[ \t]*+(?:#|//).*+")  # most heredocs and comments
_SLIPS = [
    re.compile(pattern)
    for pattern in (
        r"[=+*.&|][ \t]*+(?:\n|[ ]\})",  # an operand is missing, in this and the next two
        r"=[ ]++[=,]",
        r",\s*+(?:,|\}\Z)",
        r'=[ ](?:"[^"\n$]*+"|[\w.]++)[ ]++[\w"]',  # two values in a row
        r"\n[ \t]*+\w[^\n={(\[,:]*+\n(?!\s*+[\])])",  # a line is neither an argument nor a block
    )
]
_LABEL = regex(r'"([^"]*)"|([\w-]+)')

_Span = tuple[str, tuple[str, ...], int, int, int, int]  # type, labels, lines before it, column, start, end


class Section:
    """A top-level block. `text` is empty when it came from JSON."""

    __slots__ = ("_parse", "_parsed", "labels", "place", "text", "type")

    def __init__(self, type: str, labels: tuple[str, ...], place: Place, text: str, parse: Callable[[], Block]) -> None:
        self.type, self.labels, self.place, self.text = type, labels, place, text
        self._parse = parse
        self._parsed: Block | UnreadableError | None = None

    def block(self) -> Block:
        if self._parsed is None:
            try:
                self._parsed = self._parse()
            except UnreadableError as error:
                self._parsed = error
        if isinstance(self._parsed, UnreadableError):
            raise self._parsed
        return self._parsed


class Outline(NamedTuple):
    sections: list[Section]
    error: UnreadableError | None = None  # why the rest of the file could not be read


def outline(text: str, file: str, first_line: int = 1) -> Outline:
    spans, fault = remembered(("hcl outline", text), partial(_spans, text))
    sections = []
    for type, labels, lines_before, column, start, end in spans:
        place, written = (file, first_line + lines_before, column), text[start:end]
        sections.append(Section(type, labels, place, written, partial(_only_block, written, place)))
    if not fault:
        return Outline(sections)
    whole = Passage(text, (file, first_line, 1))
    return Outline(sections, syntax_error(whole, whole.place(fault[0]), fault[1]))


def _spans(text: str) -> tuple[list[_Span], tuple[int, str] | None]:
    """With the offset and cause of what stopped the scan."""
    spans: list[_Span] = []
    lines = counted = end = 0
    while (space := _BETWEEN_BLOCKS.match(text, end)) and (start := space.end()) < len(text):
        if not (header := _HEADER.match(text, start)):
            return spans, (start, "a block was expected")
        try:
            end = closing_brace(text, header.end()) + 1
        except UnclosedError as error:
            return spans, (error.offset, error.cause)
        lines, counted = lines + text.count("\n", counted, start), start
        labels = tuple([quoted or bare for quoted, bare in _LABEL.findall(header[2])])
        spans.append((header[1], labels, lines, start - text.rfind("\n", 0, start), start, end))
    return spans, None


def suspects(sections: Sequence[Section]) -> list[Section]:
    """Those that show one of the usual slips. Only parsing can tell."""
    texts = [section.text for section in sections]
    return list(compress(sections, remembered(("hcl slips", texts), lambda: list(map(_looks_broken, texts)))))


def _looks_broken(text: str) -> bool:
    text = _PROSE.sub("", text)
    return any(text.count(a) != text.count(b) for a, b in ("()", "[]")) or any(slip.search(text) for slip in _SLIPS)


def _only_block(text: str, place: Place) -> Block:
    return parse_body(text, place).blocks[0]
