"""A script's variables, each a string in pieces or an array of such strings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from connguard.formats.fragments import Fragments, joined, substituted
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Partial, Unknown, Value, one_of

Scope = dict[str, Fragments]  # an array is one fragment: a List with a List of fragments for each element

HOLE = "$X"  # stands for what is not known
FOLDER = "$PWD"  # where `cd` has led, as a variable that no script can name
LOOPED, READ = "takes any number of values", "is read as the script runs"  # why a variable is not known

_NUMBER = regex(r"(?<![^\s=])\d+(?![^\s,])")
_NAME = regex(r"[\w.-]+")
_WITH_FALLBACK = regex(r"([\w.-]++) *+\|\| *+('[\w./-]*+'|\d++)")  # in a workflow's expression
_ARGUMENTS = tuple("@123456789")
_MOST_PARTS = 5_000
_LONGEST = 100_000


class Defaulted(Unknown):
    """A variable that the caller may set. Its default is good enough to name something by, but not to count on."""

    __slots__ = ("default",)

    def __init__(self, name: str, default: str, source: Source | None, why: str = "may be set by the caller") -> None:
        super().__init__(name, why, source)
        self.default = default


def likely(value: Value) -> str:
    """Its text, with defaults for what a caller may set, and a hole for anything else that is not known."""
    parts = value.parts if isinstance(value, Partial) else (value if isinstance(value, Unknown) else value.spelling(),)
    return "".join(part if isinstance(part, str) else getattr(part, "default", "") or HOLE for part in parts)


def is_looped(value: Value) -> bool:
    """It holds the variable of a loop over what is not known."""
    holes = value.parts if isinstance(value, Partial) else (value,)
    return any(isinstance(hole, Unknown) and hole.why in (LOOPED, READ) for hole in holes)


@dataclass(slots=True, eq=False, repr=False)
class Environment(Mapping[str, Value]):
    """The variables of a scope as whole values."""

    _scope: Scope

    def __getitem__(self, name: str) -> Value:
        return joined(self._scope[name])

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._scope if name not in _ARGUMENTS and name != FOLDER)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def scope_of(env: Mapping[str, Value]) -> Scope:
    return {name: [value] for name, value in env.items() if value.present}


def set_arguments(scope: Scope, arguments: Sequence[Fragments] | None) -> Scope:
    """None leaves them unset. Gives back those that were there."""
    before = {name: scope.pop(name) for name in _ARGUMENTS if name in scope}
    if arguments is not None:
        scope.update(zip(_ARGUMENTS, (bounded(array(arguments)), *arguments), strict=False))
    return before


def array(words: Sequence[Fragments]) -> Fragments:
    return [List([List(word) for word in words])]


def appended(before: Fragments, added: Fragments) -> Fragments:
    if before and added and isinstance(added[0], List):
        return array([each.elements() for part in (*before, *added) for each in part.elements()])
    return [*before, *added]


def variable(name: str, scope: Mapping[str, Fragments], source: Source | None) -> Fragments:
    if either_or := _WITH_FALLBACK.fullmatch(name):
        given = scope.get(either_or[1].removeprefix("env."), ())
        return given if joined(given).text() else [Defaulted(either_or[1], either_or[2].strip("'"), source)]
    called = _NAME.match(name)  # the rest of an expression may hold a credential
    return scope.get(name, [Unknown(called[0] if called else "an expression", "is not set in this file", source)])


def bounded(value: Fragments) -> Fragments:
    parts = _flattened(value)
    if len(parts) <= _MOST_PARTS and sum(len(part.spelling()) for part in parts) <= _LONGEST:
        return value
    return [Unknown("a variable", f"is past the limit of {_MOST_PARTS:,} parts or {_LONGEST:,} characters")]


def either(cause: Unknown, values: list[Fragments]) -> Fragments:
    """A variable's value after a branch. What only some branches append is kept, but its numbers are in doubt."""
    ordered = sorted(map(_flattened, values), key=len)
    shortest, longest = ordered[0], ordered[-1]
    spelled = [part.spelling() for part in longest]
    if not all([part.spelling() for part in each] == spelled[: len(each)] for each in ordered):
        is_array = any(isinstance(part, List) for value in values for part in value)
        return array([[cause]]) if is_array else [choice(cause, values)]
    added = {id(part) for part in longest[len(shortest) :]}

    def doubted(part: Value) -> Fragments:
        if isinstance(part, List):
            return [List([each for inner in part.items for each in doubted(inner)])]
        return substituted(part, _NUMBER, lambda _: [cause]) if id(part) in added and part.text() else [part]

    return [each for part in max(values, key=lambda value: len(_flattened(value))) for each in doubted(part)]


def choice(cause: Unknown, values: Sequence[Fragments]) -> Value:
    whole = [joined(value) for value in values]
    if len({value.spelling() for value in whole}) == 1:
        return whole[0]
    refs = tuple(dict.fromkeys(ref for value in whole for ref in value.refs))
    return one_of(Unknown(cause.name, cause.why, cause.source, refs), whole)


def _flattened(value: Fragments) -> list[Value]:
    parts = []
    for part in value:
        if isinstance(part, List):
            parts += _flattened(part.items)
        elif part.spelling():
            parts.append(part)
    return parts
