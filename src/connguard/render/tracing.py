"""Moves the places of rendered values from a renderer's output to the files that a person would edit."""

import re
from base64 import b64decode
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from connguard.files.tree import Tree
from connguard.formats.lines import AssembledText
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Partial, Scalar, Unknown, Value
from connguard.render.numbers import Markers, as_in_file

OUTPUT = "<rendered>"

_KEY = regex(r"""(?<![\w./-])([\w./-]+)["']?[ \t]*[:=]""")


class Outline:
    """The keys of a template or base file, by line."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.lines = ["", *text.split("\n")]
        self.keys: dict[str, list[int]] = {}
        for number, line in enumerate(self.lines):
            if not line.lstrip().startswith("#"):
                for key in _KEY.findall(line):
                    self.keys.setdefault(key, []).append(number)
        starts = [number for number, line in enumerate(self.lines) if line.startswith("---")]
        self.spans = list(pairwise([1, *starts, len(self.lines)]))

    def span_of(self, document: Value) -> tuple[int, int]:
        """The part of the file that is most like a document."""
        kind, name = document.child("kind").spelling(), document.get("metadata", "name").spelling()

        def likeness(span: tuple[int, int]) -> tuple[bool, int]:
            kinds, names = (self._words(key, *span) for key in ("kind", "name"))
            return kind in kinds[:1] or kind in kinds[-1:], len(names[0]) if names and names[0] in name else 0

        return max(self.spans, key=likeness)

    def find(self, key: str, text: str | None, start: int, end: int) -> int:
        """The first line with that key, or for a name, the first that spells it."""
        lines = self._lines(key, start, end)
        if key == "name" and text:
            spelled = re.compile(rf"name\W+{re.escape(text)}(?![\w.-])")
            lines = [line for line in lines if spelled.search(self.lines[line])] or lines
        return lines[0] if lines else start

    def _lines(self, key: str, start: int, end: int) -> list[int]:
        lines = self.keys.get(key, [])
        return lines[bisect_left(lines, start) : bisect_left(lines, end)]

    def _words(self, key: str, start: int, end: int) -> list[str]:
        return [self.lines[line].partition(":")[2].strip(" \"'") for line in self._lines(key, start, end)]


class Tracer:
    """A number is placed where its marker was put. Everything else is placed at its key in the template or base."""

    def __init__(self, tree: Tree, file: str, markers: Markers, document: Value) -> None:
        try:
            self.outline = tree.parsed(file, Outline)
        except UnreadableError:
            self.outline = Outline("", file)
        self.markers = markers
        self.is_secret = document.child("kind").text() == "Secret"
        self.start, self.end = self.outline.span_of(document)

    def trace(self, value: Value, marked: Value, line: int = 0) -> Value:
        if value.source is None or value.source.file != OUTPUT:
            return value
        source = Source(self.outline.file, line or self.start)
        if isinstance(value, Map):
            return self._map(value, marked, source)
        if isinstance(value, List):
            twins = _twins(value.items, marked.elements())
            return List([self.trace(*pair, source.line) for pair in zip(value.items, twins, strict=True)], source)
        if isinstance(value, Scalar) and value.integer() == 0 and marked.text() in self.markers.holes:
            # A template's `int` has turned a placeholder into 0.
            return Unknown("its value", "is a placeholder", self.markers.originals[marked.spelling()][1])
        if isinstance(value, Scalar):
            return self._scalar(value, marked.text() or "", source)
        return _moved(value, source)

    def _map(self, value: Map, marked: Value, source: Source) -> Map:
        if name := value.child("name").text():
            line = self.outline.find("name", name, source.line, self.end)
            source = source._replace(line=line) if name in self.outline.lines[line] else source
        items = {
            key: self.trace(item, marked.child(key), self.outline.find(key, None, source.line, self.end))
            for key, item in value.items.items()
        }
        return Map(items, source)

    def _scalar(self, value: Scalar, marked: str, source: Source) -> Scalar:
        text = value.text() or ""
        if self.is_secret and text != marked and _decoded(text) and _decoded(marked):
            return Scalar(value.value, self._scalar(Scalar(_decoded(text)), _decoded(marked), source).source)
        if "\n" not in text:
            return Scalar(value.value, self.markers.origin(text, marked) or source)
        lines, twins = text.split("\n"), marked.split("\n")
        origins = map(self.markers.origin, lines, twins if len(twins) == len(lines) else ())
        places = {index: place for index, place in enumerate(origins) if place}
        starts = {Source(place.file, place.line - index) for index, place in places.items()}
        is_copied = len(starts) == 1 and as_in_file(self.markers.tree, text, min(starts)) is not None
        return AssembledText(text, min(starts) if is_copied else source._replace(column=2), places)


def _twins(items: Sequence[Value], marked: Sequence[Value]) -> Sequence[Value]:
    if len(items) == len(marked):
        return marked
    by_name = {item.child("name").text(): item for item in marked if item.child("name").text()}
    return [by_name.get(item.child("name").text(), ABSENT) for item in items]


def _moved(value: Value, source: Source) -> Value:
    if isinstance(value, Partial):
        parts = (Unknown(p.name, p.why, source) if isinstance(p, Unknown) else p for p in value.parts)
        return Partial(tuple(parts), source)
    return Unknown(value.name, value.why, source) if isinstance(value, Unknown) else value


def _decoded(text: str) -> str:
    try:
        return b64decode(text).decode()
    except ValueError:
        return ""
