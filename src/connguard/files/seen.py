"""What a piece of work has seen of a tree, which is all that its result can depend on."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from connguard.files.tree import Tree

Function = TypeVar("Function", bound=Callable[..., Any])
Question = tuple[str, tuple[Any, ...]]  # the name of a marked function, and its arguments after the first
Lookup = tuple[Any, ...]  # a method of Names, and its arguments

_marked: dict[str, Callable[..., Any]] = {}


def question(function: Function) -> Function:
    """Marks a pure function of a file's text or path. A later run may put it again, by its name."""
    function.question_name = name = f"{function.__module__}:{function.__qualname__}"  # type: ignore[attr-defined]
    _marked[name] = function
    return function


def question_of(function: Any, arguments: tuple[Hashable, ...]) -> Question:
    return function.question_name, arguments


def function_named(name: str) -> Callable[..., Any]:
    if name not in _marked and name.startswith("connguard."):
        import_module(name.partition(":")[0])
    return _marked[name]


@question
def matches(text: str, pattern: str) -> bool:
    return re.search(pattern, text) is not None


@question
def contains(text: str, word: str) -> bool:
    return word in text


@question
def ends_with(path: str, suffixes: str | tuple[str, ...]) -> bool:
    return path.endswith(suffixes)


class Recalled(Protocol):
    """What the work behind a kept result saw."""

    def holds_for(self, tree: "Tree") -> bool: ...


class Seen:
    __slots__ = ("asked", "lookups", "parts", "read", "recalled", "tested")

    def __init__(self) -> None:
        self.read: set[str] = set()  # files of which every byte counts
        self.asked: dict[Question, set[str]] = defaultdict(set)  # files of which only the answer counts
        self.tested: set[str] = set()  # paths of which it counts whether they are listed
        self.lookups: set[Lookup] = set()
        self.parts: set[Seen] = set()  # of other work whose result was used
        self.recalled: set[Recalled] = set()

    def with_parts(self) -> Iterator["Seen"]:
        found, waiting = {self}, [self]
        while waiting:
            yield (seen := waiting.pop())
            waiting += seen.parts - found
            found |= seen.parts

    def has_read(self, path: str) -> bool:
        return any(path in seen.read for seen in self.with_parts())

    def as_one(self) -> "Seen":
        whole = Seen()
        for seen in self.with_parts():
            whole.read |= seen.read
            whole.tested |= seen.tested
            whole.lookups |= seen.lookups
            for asked, paths in seen.asked.items():
                whole.asked[asked] |= paths
        return whole

    def is_alike(self, one: "Tree", other: "Tree", differing: Collection[str]) -> bool:
        """Whether both trees show the same of it. Only the content of `differing` can differ."""
        has_other_names = one.names is not other.names or not one.names.listed.issuperset(differing)
        for seen in self.with_parts():
            if not seen.read.isdisjoint(differing):
                return False
            if has_other_names and any(one.names.has(path) != other.names.has(path) for path in seen.tested):
                return False
            if has_other_names and any(one.look_up(lookup) != other.look_up(lookup) for lookup in seen.lookups):
                return False
            for asked, paths in seen.asked.items():
                if any(one.answer(path, asked) != other.answer(path, asked) for path in paths.intersection(differing)):
                    return False
            if not all(recalled.holds_for(other) for recalled in seen.recalled):
                return False
        return True
