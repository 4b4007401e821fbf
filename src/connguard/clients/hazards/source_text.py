"""A source file with its comments and strings told apart from its code, and the blocks around a place in it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from connguard import catalog
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source

FILLER = "\0"  # stands for each character of a string
MOST_PLACES = 200  # of one kind in a file, as each is weighed against all the code around it
_REACH = 2000  # characters in which a statement's other end is sought
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_BRACKET = regex(r"[()\[\]{}]")
_STATEMENT_END = regex(r"[()\[\]{};\n](?:(?<!\n)|(?<![=,.|?+\\&]\n)(?!\s*[.?|:+]))")


@cache
def pattern(name: str) -> re.Pattern[str]:
    return re.compile(catalog.table("hazards")["patterns"][name])


class Span(NamedTuple):
    start: int
    end: int


class SourceText:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        comments, self.strings = _comments_and_strings(path, text)
        self.code = _filled(text, comments, " ")  # without comments
        self.bare = _filled(self.code, self.strings, FILLER)  # without strings too

    def source(self, at: int) -> Source:
        return Source(self.path, self.code.count("\n", 0, at) + 1)

    def line_start(self, at: int) -> int:
        return self.bare.rfind("\n", 0, at) + 1

    def open_brackets(self, at: int) -> Iterator[int]:
        """Those that are open here, the innermost first."""
        depth = 0
        for found in reversed(list(_BRACKET.finditer(self.bare, max(0, at - _REACH), at))):
            depth += 1 if found[0] in _CLOSERS else -1
            if depth < 0:
                depth = 0
                yield found.start()

    def statement_end(self, at: int) -> int:
        depth = 0
        for found in _STATEMENT_END.finditer(self.bare, at, at + _REACH):
            depth += (found[0] in "([{") - (found[0] in _CLOSERS)
            if depth < 0 or (not depth and found[0] in ";\n"):
                return found.start()
        return min(at + _REACH, len(self.bare))

    def headers(self, at: int) -> Iterator[Span]:
        """The lines that open the blocks around a place, with their decorators; the innermost first."""
        end = self.line_start(at)
        depth = self._indent(end)
        while end and depth:
            start = self.line_start(end - 1)
            if self.bare[start:end].strip() and self._indent(start) < depth:
                depth, first = self._indent(start), start
                while first and self._continues_above(first, depth):
                    first = self.line_start(first - 1)
                yield Span(first, end)
                start = first
            end = start

    def _continues_above(self, start: int, depth: int) -> bool:
        above = self.bare[self.line_start(start - 1) : start].lstrip()
        is_inner = self._indent(start) > depth or self.bare[start + depth : start + depth + 1] in ")]{"
        return is_inner or above.startswith("@")

    def block(self, header: Span) -> Span:
        after = re.compile(rf"(?m)^[ \t]{{0,{self._indent(header.start)}}}[^\s{{\0]").search(self.bare, header.end)
        return Span(header.start, after.start() if after else len(self.bare))

    def function_header(self, at: int) -> Span | None:
        is_function = pattern("function").search
        return next((each for each in self.headers(at) if is_function(" ".join(self.bare[slice(*each)].split()))), None)

    def function(self, at: int) -> Span:
        """The whole file for a place outside any."""
        header = self.function_header(at)
        return self.block(header) if header else Span(0, len(self.bare))

    def _indent(self, start: int) -> int:
        line = self.bare[start : start + 200]
        return len(line) - len(line.lstrip(" \t"))


def source_text(text: str, path: str) -> SourceText:
    try:
        return SourceText(path, text)
    except UnreadableError:  # it is past the limits of the parser, which the reading of pools reports
        return SourceText(path, "")


def _comments_and_strings(path: str, text: str) -> tuple[list[Span], list[Span]]:
    from connguard.code.languages import language_of, root_of  # slow to load, and most clients have no source

    kinds, root = catalog.table("hazards")["grammars"][language_of(path)], root_of(text, path)
    comments: list[Span] = []
    strings: list[Span] = []
    reached = 0
    for node in root.find_all(any=[{"kind": kind} for kind in (*kinds["comments"], *kinds["strings"])]):
        place, parent = node.range(), node.parent()
        span = Span(place.start.index, place.end.index)
        if span.start >= reached:
            reached = span.end
            is_alone = parent is not None and parent.kind() == "expression_statement"
            is_documentation = is_alone or text.endswith(("@doc ", "@moduledoc "), 0, span.start)
            (comments if is_documentation or node.kind() in kinds["comments"] else strings).append(span)
    return comments, strings


def _filled(text: str, spans: list[Span], filler: str) -> str:
    pieces, reached = [], 0
    for start, end in spans:
        keeps_lines = filler != FILLER
        pieces += [
            text[reached:start],
            re.sub(r".", filler, text[start:end]) if keeps_lines else filler * (end - start),
        ]
        reached = end
    return "".join((*pieces, text[reached:]))
