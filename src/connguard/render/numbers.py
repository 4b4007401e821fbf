"""The whole numbers in a renderer's input, swapped for markers that show where each one ends up."""

import re
from textwrap import dedent

from connguard.catalog.sizes import mention
from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Map, Scalar, Value, plain

# Not a part of a name, version, quantity, path or address.
NUMBER = regex(r"(?<![\w./|>\\-])(?<!\w:)[0-9]{1,9}(?![\w./:-])")
EVERY_LINE = regex("")  # for Markers
_COUNTS_NOTHING = regex(r"port\b|version|\btag\b|^\s*#|\{\{", re.IGNORECASE)
_HOLE = regex(r"""(?:(?<=: )|(?<=: ["'])|^)\$\{[\w.]+[^{}]*\}(?=["']?\s*$)""")
_FIRST_MARKER = 2111  # small enough for a template to loop over, large enough to be rare


def as_in_file(tree: Tree, text: str, source: Source) -> str | None:
    """A block of text, padded to the lines and columns that it has in its file. None if it is not found there."""
    try:
        written = tree.read(source.file).split("\n")
    except UnreadableError:
        return None
    lines = text.rstrip("\n").split("\n")
    for start in (source.line, source.line - 1):
        found = written[start : start + len(lines)]
        if start >= 0 and [line.strip() for line in found] == [line.strip() for line in lines]:
            return "\n" * start + "\n".join(found) + "\n"
    return None


class Markers:
    """Replaces each number on a line that `wanted` matches by a distinct one. Without `wanted`, changes nothing."""

    def __init__(self, tree: Tree, wanted: re.Pattern[str] | None = None, least: int = 0) -> None:
        self.tree, self.wanted, self.least = tree, wanted, least
        self.originals: dict[str, tuple[str, Source]] = {}
        self.holes: set[str] = set()  # markers that stand for a placeholder

    def file(self, data: bytes, path: str) -> bytes:
        if self.wanted is None:
            return data
        lines = data.decode("utf-8-sig", "surrogateescape").split("\n")
        marked = (
            self._text(line, f"{before}\n{line}", Source(path, number), True)
            for number, (before, line) in enumerate(zip(["", *lines], lines, strict=False), 1)
        )
        return "\n".join(marked).encode("utf-8", "surrogateescape")

    def value(self, value: Value, key: str = "") -> Value:
        if self.wanted is None:
            return value
        if isinstance(value, Map):
            name = value.child("name").spelling()
            return Map({k: self.value(item, f"{name}\n{k}") for k, item in value.items.items()}, value.source)
        if isinstance(value, List):
            return List([self.value(item, key) for item in value.items], value.source)
        if value.source is None or not (text := value.spelling()):
            return value
        if "\n" in text:
            return self._block(text, value.source)
        marked = self._text(text, f"{key}: {text}", value.source, False)
        return (
            value if marked == text else Scalar(marked if isinstance(plain(value), str) else int(marked), value.source)
        )

    def _block(self, text: str, source: Source) -> Value:
        if (in_place := as_in_file(self.tree, text, source)) is None:
            return Scalar(text, source)
        marked = self.file(in_place.encode("utf-8", "replace"), source.file).decode()
        return Scalar(dedent(marked).lstrip("\n"), source)

    def _text(self, text: str, context: str, source: Source, is_line: bool) -> str:
        if _HOLE.search(text) and mention("zero_is_a_figure").search(context):
            self.holes.add(marker := self._marker("", source))
            return _HOLE.sub(marker, text)
        if not NUMBER.search(text):
            return text
        own = context.rpartition("\n")[2]
        if _COUNTS_NOTHING.search(own) or not (self.wanted and self.wanted.search(context)):
            return text

        def mark(number: re.Match[str]) -> str:
            is_switch = int(number[0]) == 0 and not mention("zero_is_a_figure").search(context)
            if is_switch or int(number[0]) < self.least:
                return number[0]
            return self._marker(number[0], source._replace(column=number.start() + 1) if is_line else source)

        return NUMBER.sub(mark, text)

    def _marker(self, number: str, source: Source) -> str:
        marker = str(_FIRST_MARKER + len(self.originals))
        self.originals[marker] = number, source
        return marker

    def origin(self, line: str, marked: str) -> Source | None:
        """Where a line's numbers were written, if all of them are proven to come from one line."""
        numbers, markers = NUMBER.findall(line), NUMBER.findall(marked)
        if line == marked or len(numbers) != len(markers):
            return None
        sources = []
        for number, marker in zip(numbers, markers, strict=True):
            original, source = self.originals.get(marker, ("", None))
            if source and original == number != marker:
                sources.append(source)
            elif int(number):
                return None
        return sources[0] if len({(source.file, source.line) for source in sources}) == 1 else None
