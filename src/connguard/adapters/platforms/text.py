"""Taking apart strings that may be only partly known."""

import re
from collections.abc import Iterator

from connguard.formats.fragments import joined, split_fragments
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Map, Partial, Refs, Unknown, Value

_HOLE_OR_CHARACTER = regex(r"\$\{[^}]*+\}|.", re.DOTALL)


def split(value: Value, separator: str, most: int = -1) -> list[Value]:
    """As str.split, at the separators that are known. Each piece keeps the source and its own unknown parts."""
    pieces = split_fragments([value], separator, most)
    if len(pieces) == 1:
        return [value] if value.present else []
    return [joined(piece, value.source) for piece in pieces]


def fields(spelling: str, separator: str) -> list[str]:
    """Splits a spelling at one character, but never inside `${...}`."""
    found: list[list[str]] = [[]]
    for token in _HOLE_OR_CHARACTER.findall(spelling):
        if token == separator:
            found.append([])
        else:
            found[-1].append(token)
    return ["".join(tokens) for tokens in found]


def is_known(spelling: str) -> bool:
    return bool(spelling) and "${" not in spelling


def leaves(value: Value) -> Iterator[Value]:
    """Every scalar, partly known string and unknown in a value, at any depth."""
    if isinstance(value, Map | List):
        for item in value.items.values() if isinstance(value, Map) else value.items:
            yield from leaves(item)
        if value.unlisted:
            yield value.unlisted
    elif value.present:
        yield value


def because_of(cause: Unknown, source: Source | None, refs: Refs = (), options: tuple[Value, ...] = ()) -> Unknown:
    """An unknown with the same explanation as another."""
    return Unknown(cause.reason.removesuffix(cause.why).strip(), cause.why, source, refs, options)


def as_unknown(value: Value, name: str, why: str) -> Unknown:
    """What stands in the way of reading a value, with all that it refers to."""
    cause = value.first_unknown() if isinstance(value, Partial) else value
    if isinstance(cause, Unknown):
        return because_of(cause, value.source, value.refs)
    return Unknown(name, why, value.source, value.refs)
