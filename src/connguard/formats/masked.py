"""A partly known string as plain text, so that ordinary parsers can take it apart."""

from collections.abc import Iterable

from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Partial, Refs, Scalar, Unknown, Value, spliced

_FIRST, _LAST = 0xF0000, 0xFFFFD  # a private use plane of Unicode
HOLES = f"{chr(_FIRST)}-{chr(_LAST)}"  # for a character class
HOLE = regex(f"([{HOLES}])")


class Mask:
    """Stands one character in for each unknown part, and puts the parts back afterwards."""

    def __init__(self) -> None:
        self._holes: dict[str, Unknown] = {}

    def hide(self, value: Value) -> str:
        if isinstance(value, Partial):
            return "".join(part if isinstance(part, str) else self.hide(part) for part in value.parts)
        if isinstance(value, Unknown):
            hole = chr(min(_FIRST + len(self._holes), _LAST))
            self._holes[hole] = value
            return hole
        return value.text() or ""

    def restore(self, text: str, source: Source | None) -> Value:
        if not self._holes:
            return Scalar(text, source)
        return spliced([self._holes.get(piece, piece) for piece in HOLE.split(text)], source)

    def refs(self, text: str) -> Refs:
        holes: Iterable[str] = HOLE.findall(text) if self._holes else ()
        return tuple(ref for hole in holes if hole in self._holes for ref in self._holes[hole].refs)
