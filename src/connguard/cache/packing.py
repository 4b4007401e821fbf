"""Arguments and results as built-in types. Unpacking makes nothing but the model's plain records."""

import re
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from typing import Any

from connguard.model import address, containers, findings, hazards, ranges, rules, source
from connguard.model.ranges import Operation, Range
from connguard.model.source import Source
from connguard.model.values import Value

_PLAIN = frozenset((str, int, float, bool, type(None)))
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, frozenset)}
_RECORDS: dict[str, Any] = {
    name: kind
    for module in (address, containers, findings, hazards, ranges, rules, source)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and kind.__module__ == module.__name__
}
_CONSTANTS = [each for each in vars(ranges).values() if isinstance(each, Range | Operation)]


class UnpackableError(Exception):
    """It is or holds something that cannot be written down in full, such as a lazy value."""


class Arguments:
    """Their `description` leaves out lines and columns, so a result outlives an edit that only moves its inputs.

    A result refers to the places and figures of its arguments by number, and gets those of the arguments at hand.
    """

    def __init__(self, given: object) -> None:
        self._places: dict[Source, int] = {}
        self._figures: list[object] = list(_CONSTANTS)
        self._seen = {id(each): number for number, each in enumerate(_CONSTANTS)}
        self.description = self._described(given), [self._places[place] for place in sorted(self._places)]

    @property
    def in_full(self) -> str:
        """With the lines and columns."""
        return repr((self.description, list(self._places)))

    def _described(self, thing: Any) -> object:
        kind: type = type(thing)
        if kind in _PLAIN:
            return thing
        if kind is Source:
            return "place", thing.file, thing.origin.value, self._places.setdefault(thing, len(self._places))
        if id(thing) in self._seen:
            return "known", self._seen[id(thing)]
        if kind is dict:
            return "dict", *map(self._described, thing.items())
        parts = [getattr(thing, name, None) for name in _slots_of(kind)] if isinstance(thing, Value) else _parts(thing)
        described = kind.__module__, kind.__name__, *map(self._described, parts)
        if kind is Range:
            self._seen[id(thing)] = len(self._figures)
            self._figures.append(thing)
        return described

    def pack(self, result: object, checked: frozenset[str]) -> object:
        """`checked`: the files that have to be unchanged for this result to be used."""
        seen, movable = dict(self._seen), {place.file for place in self._places} - checked
        cites = re.compile("|".join(rf"{re.escape(file)}:\d" for file in movable) or "(?!)").search

        def packed(thing: Any) -> object:
            kind = type(thing)
            if kind is Source and thing in self._places:
                return "place", self._places[thing]
            if (kind is Source and thing.file in movable) or (kind is str and cites(thing)):
                raise UnpackableError  # it was counted from a line that may move
            if kind in _PLAIN:
                return thing
            if id(thing) in seen:
                return "known", seen[id(thing)]
            if kind not in (_COLLECTIONS.get(kind.__name__), _RECORDS.get(kind.__name__)):
                raise UnpackableError
            written = kind.__name__, *map(packed, _parts(thing))
            if kind is Range:  # it is equal only to itself
                seen[id(thing)] = len(seen)
            return written

        return packed(result)

    def unpack(self, packed: object) -> Any:
        places, figures = list(self._places), list(self._figures)

        def unpacked(written: Any) -> Any:
            if type(written) is not tuple:
                return written
            name, parts = written[0], map(unpacked, written[1:])
            if name in ("place", "known"):
                return (places if name == "place" else figures)[written[1]]
            if name in _COLLECTIONS:
                return _COLLECTIONS[name](parts)
            thing = _RECORDS[name](*parts)
            if name == "Range":
                figures.append(thing)
            return thing

        return unpacked(packed)


def _parts(thing: Any) -> Any:
    if isinstance(thing, Enum):
        return (thing.value,)
    if hasattr(thing, "__dict__"):  # it may hold more than its fields or elements
        raise UnpackableError
    if is_dataclass(thing):
        return [getattr(thing, field.name) for field in fields(thing)]
    if not isinstance(thing, tuple | list | frozenset):
        raise UnpackableError
    return sorted(thing, key=repr) if isinstance(thing, frozenset) else thing


@cache
def _slots_of(kind: type) -> list[str]:
    if any("__slots__" not in vars(layer) for layer in kind.__mro__[:-1]):
        raise UnpackableError
    return [name for layer in kind.__mro__[:-1] if not _is_out_of_sight(layer) for name in vars(layer)["__slots__"]]


def _is_out_of_sight(layer: type) -> bool:
    """Kept work cannot import the reader of CDK and Pulumi, so it gets at such a value's own slots only by a method."""
    return layer.__module__.startswith("connguard.programs.") and all(
        name in ("__module__", "__doc__", "__slots__", "__init__", "__firstlineno__", "__static_attributes__")
        or name in vars(layer)["__slots__"]
        for name in vars(layer)
    )
