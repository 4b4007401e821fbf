"""What an expression can come to besides plain located values, and how alternatives combine."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import count, takewhile
from typing import NamedTuple, Self

from connguard.model.address import Address
from connguard.model.errors import UnreadableError
from connguard.model.source import Origin, Source
from connguard.model.values import ABSENT, List, Map, Refs, Scalar, Unknown, Value, alternatives, one_of

VARIABLE = "variable"  # the kind of address that marks a value as read from the container's env
SUPPLIED = "value"
_MOST_OPTIONS = 16
PARAMETER = "is a parameter"  # why a value is unknown
LOOP = "loop"  # its rounds run one after the other
RECOVERY = "recovery"  # it runs after a failure
clock = count()


class Slots(dict[str, Value]):
    """Variables or fields. Those made inside a branch need no merging after it, which `born` tells.

    It is negative for an object that is only supposed, as a method is run whose object was not seen.
    """

    __slots__ = ("born",)

    def __init__(self, items: Iterable[tuple[str, Value]] = ()) -> None:
        self.update(items)
        self.born = next(clock)


class External(Unknown):
    """Something from outside the source that was read, by its dotted name: `pg.Pool`, `os.environ`."""

    __slots__ = ()

    def __init__(self, name: str, source: Source | None) -> None:
        super().__init__(name[-200:], "cannot be read without running the code", source)


class Present(External):
    """Something that is surely there, though its value is not known: an attribute of an object that a policy made."""

    __slots__ = ()


class Handle(Map):
    """An object that a policy made for an outside call. A method that has no meaning hands it on, as builders do."""

    __slots__ = ()


class Table(Map):
    """JavaScript's `new Map()`."""

    __slots__ = ()


class Array(List):
    """A list that can change. Its state is a plain list in `cell`, or one of several after an undecided branch."""

    __slots__ = ("cell",)

    def __init__(self, items: Sequence[Value], source: Source | None, unlisted: Unknown | None = None) -> None:
        self.cell = Slots([("", List(items, source, unlisted=unlisted))])
        self.source, self.refs = source, ()

    @property
    def items(self) -> Sequence[Value]:  # type: ignore[override]
        return self._now().items

    @property
    def unlisted(self) -> Unknown | None:  # type: ignore[override]
        return self._now().unlisted

    def with_refs(self, refs: Refs) -> Self:
        return self

    def _now(self) -> List:
        """What all its states start with, and an unknown for the rest."""
        if isinstance(state := self.cell[""], List):
            return state
        states = [one.elements() for one in alternatives(state)]
        rows = takewhile(lambda row: all(one is row[0] for one in row), zip(*states, strict=False))
        shared = [row[0] for row in rows][: min(len(getattr(one, "items", ())) for one in alternatives(state))]
        others = tuple(dict.fromkeys(force(item) for items in states for item in items[len(shared) :]))
        rest = Unknown("the list", "depends on a condition that is only known at run time", self.source, (), others)
        return List(shared, self.source, unlisted=rest)


class Failure(Unknown):
    """The result of what would raise an exception."""

    __slots__ = ()


class Lazy(Value):
    """A module or a call that is looked into only if its value is asked for."""

    __slots__ = ("is_call", "result", "work")

    def __init__(self, work: Callable[[], Value], source: Source, is_call: bool = False) -> None:
        super().__init__(source)
        self.work = work
        self.is_call = is_call
        self.result: Value | None = None


class Turn(NamedTuple):
    """One step of the way to a statement: a branch of a fork that could not be decided."""

    fork: object
    branch: int = 0
    repeats: bool = False
    at: Source | None = None
    kind: str = ""  # LOOP, RECOVERY, or a policy's own


class Call(NamedTuple):
    """A call of something outside the source. Its arguments are forced; what they hold may not be."""

    name: str
    receiver: Value
    arguments: Sequence[Value]
    keywords: Value
    source: Source
    way: tuple[Turn, ...]
    this: Value = ABSENT  # the program's own object, when the call is that of its base class's constructor
    manner: str = ""  # "await" or "go", if one of them stands before it

    @property
    def suffix(self) -> str:
        """`.c` of `a.b.c`."""
        return f".{self.name.rpartition('.')[2]}"

    def forced(self) -> "Call":
        return Call(self.name, force(self.receiver), list(map(force, self.arguments)), *self[3:])

    @property
    def subject(self) -> Value:
        """What it works on: a method's receiver, or a function's first argument."""
        return self.receiver if self.name.startswith(".") or not self.arguments else self.arguments[0]

    def argument(self, position: int, keyword: str = "") -> Value:
        return self.arguments[position] if position < len(self.arguments) else field(self.keywords, keyword)


def force(value: Value) -> Value:
    if not isinstance(value, Lazy):
        return value
    if value.result is None:
        value.result = Unknown("the value", "depends on itself", value.source)
        value.result = force(value.work())
    return value.result


def unfollowed(source: Source | None, name: str = "the expression") -> Unknown:
    return Unknown(name, "cannot be read without running the code", source)


def field(owner: Value, *path: str) -> Value:
    """Like Value.get, through alternatives and lazy values."""
    owner = force(owner)
    if not path:
        return owner
    if len(options := alternatives(owner)) > 1:
        return either([field(option, *path) for option in options], owner.source)
    if isinstance(owner, Map) and path[0] not in owner.items and owner.unlisted:
        return field(owner.unlisted, *path)
    if isinstance(owner, External):
        return External(".".join((owner.name, *path)), owner.source)
    return field(owner.child(path[0]), *path[1:])


def either(values: Iterable[Value], source: Source | None) -> Value:
    """One of these values. Lazy ones stay lazy."""
    values = list(values)
    if len(values) == 1:
        return values[0]
    if source and any(isinstance(value, Lazy) for value in values):
        return Lazy(lambda: either(map(force, values), source), source)
    refs = tuple(dict.fromkeys(ref for value in values for ref in value.refs))
    doubt = Unknown("the setting", "depends on a condition that is only known at run time", source, refs)
    chosen = one_of(doubt, map(force, values), identity, _MOST_OPTIONS)
    return chosen.with_refs(refs) if refs else chosen


def identity(value: Value) -> object:
    if isinstance(value, Scalar):
        return type(value.value), value.value
    if isinstance(value, Map):
        return id(value.items)
    return value.spelling() if isinstance(value, Unknown) else None if type(value) is Value else id(value)


def lift(change: Callable[[Value], Value], value: Value) -> Value:
    """`change` applied to each alternative."""
    options = alternatives(force(value))
    return change(options[0]) if len(options) == 1 else either(map(change, options), value.source)


def default_export(module: Value) -> Value:
    """A CommonJS module is its own."""
    return module.entries().get("default", module)


def with_number(value: Value) -> Value:
    """A setting's text as the whole number that it spells, if it does."""
    return value if value.integer() is None else Scalar(value.integer(), value.source, value.refs)


def any_arguments(source: Source) -> Map:
    """The keywords of a call whose arguments are not known."""
    return Map({}, source, unlisted=Unknown("a parameter", PARAMETER, source))


def is_nan(value: Value) -> bool:
    return isinstance(value, Scalar) and isinstance(value.value, float) and math.isnan(value.value)


def read_from(value: Value, name: str) -> Value:
    """The value of an env variable that is set."""
    return value.with_refs((Address(VARIABLE, name, key=SUPPLIED),))


def from_variables(value: Value, names: Iterable[str]) -> Value:
    """A value that these variables would have replaced, or that replaces them."""
    refs = tuple(Address(VARIABLE, name) for name in names)
    return value.with_refs(refs) if refs else value


def variables_of(value: Value) -> list[str]:
    """The env variables behind a value, the one that supplied it first."""
    return [ref.name for ref in value.refs if ref.kind == VARIABLE]


def supplier_of(value: Value) -> str:
    """The env variable that a value was taken from as it is, if any."""
    if not value.refs or (value.source and value.source.origin is Origin.COMPUTED):
        return ""
    return next((ref.name for ref in value.refs if ref.kind == VARIABLE and ref.key), "")


def settled(value: Value, depth: int = 8) -> Value:
    """With nothing lazy left in it, for readers outside this package."""
    value = force(value)
    if isinstance(value, Map | List) and not depth:
        return unfollowed(value.source)
    if isinstance(value, Map):
        items = {key: settled(item, depth - 1) for key, item in list(value.items.items())}
        return Map(items, value.source, unlisted=value.unlisted)
    if isinstance(value, List):
        return List([settled(item, depth - 1) for item in value.items], value.source, unlisted=value.unlisted)
    return value


def unreadable(error: UnreadableError | RecursionError, file: str) -> Unknown:
    if isinstance(error, RecursionError):
        return Unknown(file, "could not be read: it nests too deeply", Source(file))
    return Unknown(file, f"could not be read: {error.cause}", error.source or Source(file))
