"""JSON and YAML inside strings, read back with the sources, unknowns and refs that went into them."""

import json
from bisect import bisect_right
from itertools import accumulate

from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Map, Partial, Refs, Scalar, Unknown, Value, concatenate
from connguard.terraform.members import Decoded
from connguard.terraform.strings import encoded_in, leaves
from connguard.terraform.unknowns import (
    EvaluationError,
    LimitError,
    Repeated,
    Traced,
    across,
    derived,
    led_by,
    refs_in,
)

# A hole is parsed as a number, because digits are valid both inside a string and in place of a value.
_HOLE_PREFIX = "90071992547"
_HOLE = regex(rf"{_HOLE_PREFIX}([0-9]{{7}})")


def decode_json(value: Value) -> Value:
    """The structure that a string spells, or an unknown if it is no JSON. What is no string is returned as it is."""
    return _leniently(value, "json")


def decode_yaml(value: Value) -> Value:
    """As `decode_json`, for the first document of some YAML."""
    return _leniently(value, "yaml")


def _leniently(value: Value, language: str) -> Value:
    def apply(one: Value) -> Value:
        try:
            return decode(one, language) if one.present and not isinstance(one, List | Map) else one
        except (EvaluationError, LimitError, RecursionError):
            return Unknown("the string", f"is not valid {language.upper()}", one.source, one.refs)

    return across(apply, [value], value.source)


def decode(value: Value, language: str) -> Value:
    if isinstance(value, Unknown):
        return Traced(value.name, value, value.source, value.refs)
    encoded = encoded_in(value)
    try:
        structure = encoded[1] if encoded and encoded[0] in ("json", language) else _Reader(value).read(language)
    except (ValueError, UnreadableError):
        if isinstance(value, Partial):
            return derived(f"{language}decode", value.first_unknown(), [value], value.source)
        raise EvaluationError(f"decodes a string that is not valid {language.upper()}") from None
    inner = {ref for piece in leaves(value) if piece is not value for ref in piece.refs} | set(refs_in([structure]))
    return _held_by(tuple(ref for ref in value.refs if ref not in inner), structure)


def _held_by(refs: Refs, structure: Value) -> Value:
    if refs and type(structure) is Map:
        return Decoded(structure.items, structure.source, refs, structure.unlisted)
    return led_by(refs, structure)


class _Reader:
    def __init__(self, value: Value) -> None:
        self.pieces = list(leaves(value))
        texts = [
            f"{_HOLE_PREFIX}{at:07}" if isinstance(piece, Unknown) or encoded_in(piece) else piece.spelling()
            for at, piece in enumerate(self.pieces)
        ]
        self.text = "".join(texts)
        self.starts = [0, *accumulate(map(len, texts[:-1]))]
        self.lines = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def read(self, language: str) -> Value:
        if language == "json":
            json.loads(self.text, strict=False)  # the YAML reader has the positions, but accepts more
        found = yaml.document(self.text, "")
        return self.relocate(found) if found.present else Scalar(None)

    def relocate(self, value: Value) -> Value:
        _, line, column, _ = value.source or Source("")
        offset = self.lines[min(line, len(self.lines)) - 1] + column - 1
        if isinstance(value, List):
            return List([self.relocate(item) for item in value.items], self.source_at(offset))
        if isinstance(value, Map):
            return self.mapping(value, self.source_at(offset))
        return self.scalar(value, offset) if isinstance(value, Scalar) else value

    def mapping(self, value: Map, source: Source | None) -> Map:
        made: dict[str, Value] = {}
        rest = None
        for written, item in value.items.items():
            if isinstance(key := self.filled(written, source), Partial):
                rest = Repeated(key.first_unknown(), self.relocate(item))
            else:
                made[key.spelling()] = self.relocate(item)
        return Map(made, source, unlisted=rest)

    def scalar(self, value: Scalar, offset: int) -> Value:
        text = value.spelling()
        if (hole := _HOLE.fullmatch(text)) and int(hole[1]) < len(self.pieces):
            piece = self.pieces[int(hole[1])]
            return encoded[1] if (encoded := encoded_in(piece)) else piece
        start = offset + self.text.startswith(('"', "'"), offset)
        within = self.pieces[self.piece_at(start) : self.piece_at(start + max(len(text), 1) - 1) + 1]
        source = within[0].source if within[0].text() == text else self.source_at(offset)
        refs = tuple(dict.fromkeys(ref for piece in within for ref in piece.refs))
        return led_by(refs, self.filled(text, source)) if _HOLE_PREFIX in text else Scalar(value.value, source, refs)

    def filled(self, text: str, source: Source | None) -> Value:
        parts = _HOLE.split(text)
        if any(int(number) >= len(self.pieces) for number in parts[1::2]):
            return Scalar(text, source)
        return concatenate([self.pieces[int(part)] if at % 2 else part for at, part in enumerate(parts)], source)

    def piece_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def source_at(self, offset: int) -> Source | None:
        at = self.piece_at(offset)
        source = self.pieces[at].source
        return source and source._replace(column=source.column + offset - self.starts[at])
