"""What a program asks its library to make, and the values that stand for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from connguard.adapters.cloudformation.stack import snake_case
from connguard.catalog import Row, table
from connguard.code.objects import Class, Closure, Module
from connguard.code.values import Present, Turn, either, force, unfollowed
from connguard.model.address import RESOURCE, Address
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Partial, Refs, Scalar, Unknown, Value, alternatives

_DEEPEST = 16
_MOST_PARTS = 5_000  # maps and lists in one value
_HOLE = regex(r"\$\{(?:[^{}]*\.)?([^{}]*)\}")


@dataclass(slots=True, eq=False)
class Thing:
    """A construct, a resource, or any other call of the library."""

    kind: str  # "ecs.FargateService", or ".addContainer" for a method
    source: Source
    way: tuple[Turn, ...]
    arguments: Sequence[Value]
    props: Value
    row: Row  # what the catalog says of it; empty if nothing
    owner: Value = ABSENT  # what a method was called on
    parent: "Thing | None" = None
    path: tuple[str, ...] = ()
    id: str = ""
    is_construct: bool = False
    is_foreign: bool = False  # of a package that is neither the library nor in the repository
    own: Value = ABSENT  # the program's object, if its class extends the library's
    added: dict[str, list[Value]] = field(default_factory=dict)  # by later calls
    overrides: dict[str, Value] = field(default_factory=dict)  # arguments of its resources that were set directly

    @property
    def lineage(self) -> tuple["Thing", ...]:
        return (*self.parent.lineage, self) if self.parent else (self,)

    @property
    def is_resource(self) -> bool:
        return "makes" in self.row or "type" in self.row or "cloudformation" in self.row


class Reference(Present):
    """A thing, or one of its attributes."""

    __slots__ = ("attributes", "thing")

    def __init__(self, thing: Thing, attributes: tuple[str, ...] = (), source: Source | None = None) -> None:
        super().__init__(".".join((thing.id.partition(":")[2], *attributes)), source or thing.source)
        self.why = "is known only at deploy time"
        self.thing, self.attributes = thing, attributes
        if thing.is_resource or (thing.is_foreign and thing.is_construct and not thing.own.present):
            first = snake_case(attributes[0]) if attributes else "id"
            key = table("programs")["attributes"].get(first, first)
            self.refs = (Address(RESOURCE, thing.id, key=key),)
        elif not thing.is_construct:
            self.refs = refs_in(thing.owner, *thing.arguments, thing.props)


@lru_cache(maxsize=8192)
def plain(name: str) -> str:
    """The same for a name in TypeScript and in Python."""
    return name.replace("_", "").replace("-", "").lower()


def label_in(name: Value) -> str:
    """An id or name. A part that is not known goes by the variable that holds it, or is left out."""
    return _HOLE.sub(lambda hole: hole[1] if hole[1].isidentifier() else "", name.spelling()).strip("-_")


def reference_in(value: Value) -> Reference | None:
    """An object of a class that extends a construct stands for that construct."""
    if isinstance(value, Map) and isinstance(rest := value.unlisted, Reference):
        return rest if rest.thing.is_construct and not rest.attributes else None
    return value if isinstance(value, Reference) else None


def things_in(value: Value) -> list[Thing]:
    """Those that a value may be."""
    return [found.thing for option in alternatives(value) if (found := reference_in(option))]


def prop(owner: Value, name: str) -> Value:
    """An entry of a map or a thing's props, however it is spelled."""
    if len(options := alternatives(owner)) > 1:
        return either([prop(option, name) for option in options], owner.source)
    if isinstance(owner, Reference) and not owner.attributes and not owner.thing.kind.startswith(".get"):
        return prop(owner.thing.props, name)
    if isinstance(owner, List):
        return Value(owner.source) if (at := Scalar(name).integer()) is None else owner.child(at)
    wanted = plain(name)
    return owner.child(next((key for key in owner.entries() if plain(key) == wanted), name))


def parts_of(value: Value) -> Iterator[Value]:
    """Everything in a frozen value that is no collection."""
    if isinstance(value, Map | List):
        for item in value.entries().values() if isinstance(value, Map) else value.elements():
            yield from parts_of(item)
    elif isinstance(value, Partial):
        yield from (part for part in value.parts if isinstance(part, Unknown))
    elif isinstance(value, Unknown) and value.options:
        for option in value.options:
            yield from parts_of(option)
    else:
        yield value


def refs_in(*values: Value) -> Refs:
    refs = (ref for value in values for part in (value, *parts_of(value)) for ref in part.refs)
    return tuple(dict.fromkeys(ref for ref in refs if ref.kind == RESOURCE))


def frozen(value: Value, depth: int = _DEEPEST) -> Value:
    """A copy that later statements do not change. What lies too deep in it, or past a limit of size, is unknown."""
    if isinstance(value, Scalar | Reference):
        return value
    made = 0
    settled: dict[tuple[Value, int], Value] = {}  # unknowns whose copy costs none of the limit, by the depth left

    def copy(value: Value, depth: int, inside: tuple[int, ...]) -> Value:
        nonlocal made
        if type(value) is Scalar:
            return value
        value = force(value)
        if found := reference_in(value):
            return found
        if isinstance(value, Unknown) and value.options:
            key, before = (value, 0 if made > _MOST_PARTS else max(depth, 0)), made
            if key in settled:
                return settled[key]
            twin = value.with_refs(())
            twin.options = tuple(copy(option, depth - 1, inside) for option in value.options)
            if not key[1] or made == before:
                settled[key] = twin
            return twin
        if not isinstance(value, Map | List):
            return Scalar(None, value.source, value.refs) if type(value) is Value and value.refs else value
        made += depth > 0
        if depth <= 0 or made > _MOST_PARTS + 1 or id(value.items) in inside or isinstance(value, Class | Module):
            return unfollowed(value.source)
        depth, inside = depth - 1, (*inside, id(value.items))
        if isinstance(value, List):
            rest = value.unlisted and copy(value.unlisted, depth, inside)
            items = [copy(item, depth, inside) for item in value.items]
            return List(items, value.source, value.refs, rest if isinstance(rest, Unknown) else None)
        entries = list(value.items.items())  # what is lazy in it may still write to it
        fields = {key: copy(one, depth, inside) for key, one in entries if not _is_a_method(one)}
        return Map(fields, value.source, value.refs, value.unlisted)

    return copy(value, depth, ())


def _is_a_method(value: Value) -> bool:
    return isinstance(value, Closure) and value.owner.present
