"""Variables, and what becomes of them when it is not known which branch runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from connguard.code.languages.syntax import Node
from connguard.code.languages.traits import Language
from connguard.code.values import Slots, Turn, clock, either
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value


@dataclass(slots=True, eq=False)
class Frame:
    """One run of a function, or of a module's top level."""

    last_line: float = math.inf  # nothing after it matters
    results: list[Value] = field(default_factory=list)
    returned: bool = False
    is_trying: bool = False
    failed: bool = False  # inside a `try`
    body: Node | None = None
    exits: list[str] | None = None  # the `leave` and `skip` met in this round of a loop; None outside one
    deferred: list[Callable[[], Value]] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Scope:
    language: Language
    frame: Frame
    parent: "Scope | None" = None
    variables: Slots = field(default_factory=Slots)
    shared: frozenset[str] = frozenset()  # names that `global` hands to an outer scope
    class_name: str = ""  # set while a class's body is read

    def inner(self, frame: Frame | None = None) -> "Scope":
        return Scope(self.language, frame or self.frame, self)

    def holder(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope and name not in scope.variables:
            scope = scope.parent
        return scope


class Memory:
    """Every write goes through here, so that a branch's writes can be taken back and merged with the other's."""

    def __init__(self) -> None:
        self.way: tuple[Turn, ...] = (Turn(None),)  # None: outside any run that counts
        self.is_loading = False
        self.strand = 0  # when the innermost call began that its caller does not wait for
        self._journal: list[tuple[Slots, str, Value | None]] = []
        self._loads: list[range] = []  # when, by the clock, a module was loaded

    def store(self, slots: Slots, key: str, value: Value) -> None:
        self._journal.append((slots, key, slots.get(key)))
        slots[key] = value

    @contextmanager
    def aside(self, way: tuple[Turn, ...]) -> Iterator[None]:
        """For a function or a module: its early returns narrow only its own way."""
        before, self.way = self.way, way
        try:
            yield
        finally:
            self.way = before

    def apart(self, run: Callable[[], Value]) -> Value:
        outer, self.strand = self.strand, next(clock)
        try:
            return run()
        finally:
            self.strand = outer

    @contextmanager
    def loading(self, file: str) -> Iterator[None]:
        """A module is loaded when it is first needed, but what it does belongs to no branch."""
        start, mark, outer = next(clock), len(self._journal), self.is_loading
        self.is_loading = True
        try:
            with self.aside((Turn(file),)):
                yield
        finally:
            self.is_loading = outer
            del self._journal[mark:]
            self._loads.append(range(start, next(clock)))

    def age_of(self, slots: Slots) -> int:
        """When they came to be, by the clock. A module's were there from the start."""
        for load in reversed(self._loads):
            if slots.born in load or load.stop < slots.born:
                return 0 if slots.born in load else slots.born
        return max(slots.born, 0)

    def maybe(self, run: Callable[[], Value], scope: Scope, at: Source, repeats: bool = False, kind: str = "") -> None:
        self.fork([run, lambda: ABSENT], scope, at, repeats, kind)

    def fork(
        self, branches: Sequence[Callable[[], Value]], scope: Scope, at: Source, repeats: bool = False, kind: str = ""
    ) -> Value:
        """Runs each branch from the same state. Afterwards a variable is any of what they left in it."""
        fork, way, frame = next(clock), self.way, scope.frame
        results, changes, going_on = [], [], []
        for number, branch in enumerate(branches):
            self.way = (*way, Turn(fork, number, repeats, at, kind))
            mark = len(self._journal)
            results.append(branch())
            changes.append(self._take_back(mark, fork))
            if not frame.returned:
                going_on.append(number)
            frame.returned = False
        own = {id(outer.variables) for outer in _scopes_of(scope)} if any(changes) else set()
        for place, slots in {place: slots for change in changes for place, (slots, _) in change.items()}.items():
            is_variable = place[0] in own
            seen = [changes[number] for number in going_on] if is_variable and going_on and not frame.exits else changes
            left = [change[place][1] if place in change else slots.get(place[1]) for change in seen]
            values = [value or Value(at) for value in left if value or not is_variable]
            if values:
                self.store(slots, place[1], either(values, at))
        frame.returned = not going_on
        self.way = (*way, Turn(fork, going_on[0], at=at)) if len(going_on) == 1 < len(branches) else way
        return either(results, at)

    def _take_back(self, mark: int, fork: int) -> dict[tuple[int, str], tuple[Slots, Value]]:
        written: dict[tuple[int, str], tuple[Slots, Value]] = {}
        while len(self._journal) > mark:
            slots, key, before = self._journal.pop()
            if slots.born < fork or self.age_of(slots) < fork:
                written.setdefault((id(slots), key), (slots, slots[key]))
                if before is None:
                    del slots[key]
                else:
                    slots[key] = before
        return written


def _scopes_of(scope: Scope) -> Iterator[Scope]:
    """Those that end with its frame."""
    outer: Scope | None = scope
    while outer and outer.frame is scope.frame:
        yield outer
        outer = outer.parent
