"""The program's own functions and classes, as values."""

from collections.abc import Sequence
from typing import NamedTuple

from connguard.code.languages.syntax import Function
from connguard.code.state import Scope
from connguard.code.values import Slots, unfollowed
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Unknown, Value


class Closure(Unknown):
    __slots__ = ("function", "owner", "scope")

    def __init__(self, function: Function, scope: Scope) -> None:
        super().__init__(f"{function.value or 'a function'}", "cannot be read without running it", function.source)
        self.function = function
        self.scope = scope
        self.owner: Value = ABSENT  # the class of a method


class Class(Map):
    __slots__ = ()


class Module(Map):
    """What a file exports. `includes` are the modules whose exports it passes on."""

    __slots__ = ("includes",)

    def __init__(self, items: Slots, source: Source, includes: Sequence[Value]) -> None:
        super().__init__(items, source, unlisted=unfollowed(source, "what it passes on") if includes else None)
        self.includes = includes


class Invocation(NamedTuple):
    """A call of one of the program's own functions."""

    closure: Closure
    this: Value
    arguments: Sequence[Value]
    keywords: Value
    scope: Scope  # the one that its body runs in
