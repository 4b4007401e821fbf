"""Located values: the one shape in which adapters see YAML, JSON, Terraform and live objects.

A value is absent, a scalar, a collection, unknown, or a partly known string. Every accessor works on every kind, so an
adapter walks a path without checking each step: below an absent value all is absent, below an unknown all is unknown.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Self

from connguard.model import limits, ranges
from connguard.model.address import Address
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source

Primitive = str | int | float | bool | None
Refs = tuple[Address, ...]
MOST_OPTIONS = 256  # of one unknown

_WHOLE_NUMBER = regex(r"[-+]?[0-9]{1,18}(?=(\.0*)?\Z)")
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Value:
    """Never changed once made. A plain `Value` is an absent one, located at the block that lacks it."""

    __slots__ = ("refs", "source")

    def __init__(self, source: Source | None = None, refs: Refs = ()) -> None:
        self.source = source
        self.refs = refs  # what the value was read from or stands for, whether or not it is known

    @property
    def present(self) -> bool:
        """Something other than null was set, even if it is unknown."""
        return False

    def get(self, *path: str | int) -> "Value":
        """A key steps through a list to its first element, which is how a single Terraform block is reached."""
        value = self
        for step in path:
            value = value.child(step)
        return value

    def child(self, step: str | int) -> "Value":
        return Value(self.source)

    def elements(self) -> Sequence["Value"]:
        """A list's elements, with one unknown standing for any that could not be listed."""
        return ()

    def entries(self) -> Mapping[str, "Value"]:
        """A map's known keys; see `rest` for the others."""
        return {}

    def rest(self) -> "Unknown | None":
        """Set when a collection may hold more than was listed."""
        return None

    def text(self) -> str | None:
        """A fully known scalar as a string."""
        return None

    def spelling(self) -> str:
        """Text with `${...}` for unknown parts. Equal spellings within one unit are the same string."""
        return self.text() or ""

    def integer(self) -> int | None:
        """A whole number, quoted or not."""
        digits = _WHOLE_NUMBER.match((self.text() or "").strip())
        return int(digits[0]) if digits else None

    def flag(self) -> bool | None:
        return _FLAGS.get((self.text() or "").strip().lower())

    def otherwise(self, fallback: "Value") -> "Value":
        return self if self.present else fallback

    def count(self, label: str, when_absent: Range | None = None) -> Range:
        """A number of zero or more with its evidence; anything else is unknown, and says why."""
        if not self.present:
            return when_absent or ranges.unknown(label, f"{label} is not set", self.source)
        number = self.integer()
        if number is None or number < 0:
            return ranges.unknown(label, f"{label} is not a whole number of zero or more", self.source)
        if number > limits.LARGEST_NUMBER:
            why = f"{label} is past the limit of {limits.LARGEST_NUMBER:,}"
            return ranges.unknown(label, why, self.source, limits.LARGEST_NUMBER)
        return ranges.written(number, label, self.source)

    def count_or(self, label: str, default: ranges.Count, whose: str) -> Range:
        """`count`, with a named default for a setting that is absent."""
        return self.count(label, ranges.default(default, label, whose, self.source))

    def with_refs(self, refs: Refs) -> Self:
        """A copy that also refers to `refs`."""
        kind: type = type(self)
        twin = object.__new__(type(self))
        for slot in slots_of(kind):
            setattr(twin, slot, getattr(self, slot))
        if refs:
            twin.refs = tuple(dict.fromkeys(self.refs + refs))
        return twin


@cache
def slots_of(kind: type) -> tuple[str, ...]:
    return tuple(slot for layer in kind.__mro__[:-1] for slot in vars(layer)["__slots__"])


class Scalar(Value):
    __slots__ = ("value",)

    def __init__(self, value: Primitive, source: Source | None = None, refs: Refs = ()) -> None:
        self.value = value
        self.source = source
        self.refs = refs

    @property
    def present(self) -> bool:
        return self.value is not None

    def text(self) -> str | None:
        value = self.value
        if value is None or isinstance(value, str):
            return value
        return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


class Unknown(Value):
    """`name` is what a person would call it (`var.limit`) and `why` completes a sentence about it ("has no value").

    `options`, when there are any, are all the values that it can have. `one_of` makes such an unknown.
    """

    __slots__ = ("name", "options", "why")

    def __init__(
        self,
        name: str,
        why: str = "is not known",
        source: Source | None = None,
        refs: Refs = (),
        options: tuple[Value, ...] = (),
    ) -> None:
        super().__init__(source, refs)
        self.name = name
        self.why = why
        self.options = options

    @property
    def present(self) -> bool:
        return True

    @property
    def reason(self) -> str:
        return f"{self.name} {self.why}"

    def child(self, step: str | int) -> Value:
        options = tuple(option.child(step) for option in self.options)
        return Unknown(f"{self.name}.{step}", self.why, self.source, self.refs, options)

    def elements(self) -> Sequence[Value]:
        return (self,)

    def rest(self) -> "Unknown":
        return self

    def spelling(self) -> str:
        return f"${{{self.name}}}"

    def count(self, label: str, when_absent: Range | None = None) -> Range:
        counts = [option.count(label, when_absent) for option in self.options]
        if not counts:
            return ranges.unknown(label, self.reason, self.source)
        span = ranges.one_of(counts)
        if span.is_exact:
            return counts[0]
        return Range(span.low, span.high, Origin.UNKNOWN, label, self.source, self.reason)


class Partial(Value):
    """A string with at least one unknown part."""

    __slots__ = ("parts",)

    def __init__(self, parts: tuple[str | Unknown, ...], source: Source | None = None, refs: Refs = ()) -> None:
        holes = (ref for part in parts if isinstance(part, Unknown) for ref in part.refs)
        super().__init__(source, tuple(dict.fromkeys((*refs, *holes))))
        self.parts = parts

    @property
    def present(self) -> bool:
        return True

    def first_unknown(self) -> Unknown:
        return next(part for part in self.parts if isinstance(part, Unknown))

    def spelling(self) -> str:
        return "".join(part if isinstance(part, str) else part.spelling() for part in self.parts)

    def count(self, label: str, when_absent: Range | None = None) -> Range:
        return ranges.unknown(label, self.first_unknown().reason, self.source)


class List(Value):
    __slots__ = ("items", "unlisted")

    def __init__(
        self, items: Sequence[Value], source: Source | None = None, refs: Refs = (), unlisted: Unknown | None = None
    ) -> None:
        self.items = items
        self.source = source
        self.refs = refs
        self.unlisted = unlisted

    @property
    def present(self) -> bool:
        return True

    def child(self, step: str | int) -> Value:
        if isinstance(step, str):
            return self.child(0).child(step)
        return self.items[step] if 0 <= step < len(self.items) else self.unlisted or Value(self.source)

    def elements(self) -> Sequence[Value]:
        return (*self.items, self.unlisted) if self.unlisted else self.items

    def rest(self) -> Unknown | None:
        return self.unlisted


class Map(Value):
    """`items` may be any mapping, so that an evaluator can work out each entry when it is first asked for."""

    __slots__ = ("items", "unlisted")

    def __init__(
        self,
        items: Mapping[str, Value],
        source: Source | None = None,
        refs: Refs = (),
        unlisted: Unknown | None = None,
    ) -> None:
        self.items = items
        self.source = source
        self.refs = refs
        self.unlisted = unlisted

    @property
    def present(self) -> bool:
        return True

    def child(self, step: str | int) -> Value:
        found = self.items.get(str(step))
        if found is not None:
            return found
        return self.unlisted.child(step) if self.unlisted else Value(self.source)

    def elements(self) -> Sequence[Value]:
        """A lone block counts as a list of one."""
        return (self,)

    def entries(self) -> Mapping[str, Value]:
        return self.items

    def rest(self) -> Unknown | None:
        return self.unlisted


ABSENT = Value()


def alternatives(value: Value) -> Sequence[Value]:
    """All the values that an unknown can have, if those are known. Any other value is its only alternative."""
    return value.options if isinstance(value, Unknown) and value.options else (value,)


def one_of(
    doubt: Unknown, values: Iterable[Value], identity: Callable[[Value], object] = id, most: int = MOST_OPTIONS
) -> Value:
    """The value, if all are the same, or else `doubt` with them as its options.

    With more than `most`, it has no options, which means that it may be anything, and its reason says why.
    """
    distinct: dict[object, Value] = {}
    for option in (option for value in values for option in alternatives(value)):
        distinct.setdefault(identity(option), option)
    if len(distinct) == 1:
        return next(iter(distinct.values()))
    chosen = doubt.with_refs(())
    chosen.options = tuple(distinct.values())
    if len(distinct) > most:
        chosen.options, chosen.why = (), f"{doubt.why}, and has more than {most} possible values"
    return chosen


def concatenate(pieces: Sequence[str | Value], source: Source | None = None) -> Value:
    """Joins strings and values into a scalar, or into a partly known string if any is unknown."""
    parts: list[str | Unknown] = []
    refs: Refs = ()
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
            continue
        refs += piece.refs
        if isinstance(piece, Partial):
            parts += piece.parts
        else:
            parts.append(piece if isinstance(piece, Unknown) else piece.text() or "")
    known = [part for part in parts if isinstance(part, str)]
    if sum(map(len, known)) + len(parts) > limits.STRING_LENGTH:
        return Unknown("the string", f"is past the limit of {limits.STRING_LENGTH:,} characters", source)
    refs = tuple(dict.fromkeys(refs))
    if len(known) == len(parts):
        return Scalar("".join(known), source, refs)
    return Partial(tuple(part for part in parts if part != ""), source, refs)


def spliced(pieces: Sequence[str | Value], source: Source | None) -> Value:
    """`concatenate`, except that a value with nothing beside it stays itself, source and all."""
    pieces = [piece for piece in pieces if piece != ""]
    return pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Value) else concatenate(pieces, source)


def interpolate(value: Value, pattern: re.Pattern[str], lookup: Callable[[re.Match[str]], str | Value]) -> Value:
    """Replaces each match in a string. A string that is one match becomes what was looked up, source and all."""
    parts = value.parts if isinstance(value, Partial) else (value.text() or "",)
    if not any(isinstance(part, str) and pattern.search(part) for part in parts):
        return value
    pieces: list[str | Value] = []
    for part in parts:
        if not isinstance(part, str):
            pieces.append(part)
            continue
        end = 0
        for found in pattern.finditer(part):
            pieces += part[end : found.start()], lookup(found)
            end = found.end()
        pieces.append(part[end:])
    joined = spliced(pieces, value.source)
    return joined.with_refs(value.refs) if value.refs else joined


def with_leaves(value: Value, rewrite: Callable[[Value], Value]) -> Value:
    """A document with everything in it that is no collection passed through `rewrite`."""
    if isinstance(value, Map):
        return Map({key: with_leaves(item, rewrite) for key, item in value.items.items()}, value.source)
    if isinstance(value, List):
        return List([with_leaves(item, rewrite) for item in value.items], value.source)
    return rewrite(value)


def keyed_leaves(value: Value, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Value]]:
    """Everything in nested maps that is no map itself, with the keys that lead to it."""
    if isinstance(value, Map):
        for key, item in value.items.items():
            yield from keyed_leaves(item, (*path, key))
    else:
        yield path, value


def located(data: object, source: Source | None) -> Value:
    """Plain Python data as a value, all of it at one place."""
    if isinstance(data, Value):
        return data
    if isinstance(data, Mapping):
        return Map({str(key): located(item, source) for key, item in data.items()}, source)
    if isinstance(data, list | tuple):
        return List([located(item, source) for item in data], source)
    return Scalar(data if data is None or isinstance(data, str | int | float) else str(data), source)


def plain(value: Value) -> object:
    """A value as plain Python data, with unknown parts spelled `${...}`."""
    if isinstance(value, Map):
        return {key: plain(item) for key, item in value.items.items()}
    if isinstance(value, List):
        return [plain(item) for item in value.items]
    if isinstance(value, Scalar):
        return value.value
    return value.spelling() if value.present else None


def merged(base: Value, over: Value) -> Value:
    """Maps merge key by key; anything else in `over` replaces what was there."""
    if isinstance(base, Map) and isinstance(over, Map):
        items = {**base.items, **{key: merged(base.child(key), item) for key, item in over.items.items()}}
        return Map(items, over.source)
    return base if type(over) is Value else over
