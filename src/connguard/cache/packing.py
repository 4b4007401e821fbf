"""Arguments and results as bytes. Unpacking makes nothing but built-in values and connguard's plain records."""

import pickle
import re
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from io import BytesIO
from typing import Any

from connguard.model import ranges
from connguard.model.ranges import Operation, Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value, slots_of

_PLAIN = frozenset((str, int, float, bool, type(None)))
_CONSTANTS = [ABSENT, *(each for each in vars(ranges).values() if isinstance(each, Range | Operation))]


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
        described = kind.__module__, kind.__name__, *map(self._described, _parts(thing))
        if kind is Range:
            self._seen[id(thing)] = len(self._figures)
            self._figures.append(thing)
        return described

    def pack(self, result: object, is_checked: Callable[[str], bool]) -> bytes:
        """`is_checked` tells the files that have to be unchanged for this result to be used."""
        movable = {file for file in {place.file for place in self._places} if not is_checked(file)}
        packer = _Packer(written := BytesIO(), pickle.HIGHEST_PROTOCOL)
        packer.places, packer.figures, packer.movable = self._places, self._seen, movable
        try:
            packer.dump(result)
        except (pickle.PicklingError, TypeError, AttributeError):
            raise UnpackableError from None
        citations = (re.escape(file.encode(errors="surrogatepass")) + rb":\d" for file in movable)
        if any(re.search(citation, written.getvalue()) for citation in citations):
            raise UnpackableError  # it quotes a line that may move
        return written.getvalue()

    def unpack(self, packed: bytes) -> Any:
        unpacker = _Unpacker(BytesIO(packed))
        unpacker.given = list(self._places), self._figures
        return unpacker.load()


class _Packer(pickle.Pickler):
    places: dict[Source, int]
    figures: dict[int, int]
    movable: set[str]

    def reducer_override(self, thing: Any) -> Any:
        """It is called for all but built-in values."""
        if type(thing) is Source and thing in self.places:
            return _Given, (0, self.places[thing])
        if id(thing) in self.figures:
            return _Given, (1, self.figures[id(thing)])
        if type(thing) is Source and thing.file in self.movable:
            raise UnpackableError  # it was counted from a line that may move
        if thing is not _Given and not _is_record(thing if isinstance(thing, type) else type(thing)):
            raise UnpackableError
        return (type(thing), (thing.value,)) if isinstance(thing, Enum) else NotImplemented


class _Given:
    """Stands for a place or figure of the arguments."""


class _Unpacker(pickle.Unpickler):
    given: tuple[Sequence[object], ...]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _Given.__name__):
            return lambda kind, number: self.given[kind][number]
        if not (module.startswith("connguard.") and "__main__" not in module and "." not in name):
            raise UnpackableError
        if not (isinstance(kind := super().find_class(module, name), type) and _is_record(kind)):
            raise UnpackableError
        return kind


@cache
def _is_record(kind: type) -> bool:
    is_plain = issubclass(kind, tuple | Enum | Value) or (is_dataclass(kind) and "__slots__" in vars(kind))
    return is_plain and kind.__module__.startswith("connguard.")


def _parts(thing: Any) -> Any:
    if isinstance(thing, Enum):
        return (thing.value,)
    if hasattr(thing, "__dict__"):  # it may hold more than its fields or elements
        raise UnpackableError
    if isinstance(thing, Value):
        kind: type = type(thing)
        return [getattr(thing, name, None) for name in slots_of(kind)]
    if is_dataclass(thing):
        return [getattr(thing, field.name) for field in fields(thing)]
    if not isinstance(thing, tuple | list | frozenset):
        raise UnpackableError
    return sorted(thing, key=repr) if isinstance(thing, frozenset) else thing
