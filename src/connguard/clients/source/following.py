"""Which of an application's functions are run to find its pools, and which of them open one only once."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from connguard.code.getters import guarded_name
from connguard.code.imports import Imports
from connguard.code.interpreter import Interpreter
from connguard.code.languages.syntax import Function
from connguard.code.languages.traits import traits_of
from connguard.code.objects import Closure, Invocation
from connguard.code.policy import Policy
from connguard.code.values import Turn, clock, force, identity
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, Map, Value

NEVER = re.compile(r"(?!)")
KEYED_STORES = (".set", ".put", ".putIfAbsent", ".setdefault", ".Store", ".LoadOrStore")
_KEEPS = rf"\w\] *=(?!=)|\.(?:{'|'.join(name[1:] for name in KEYED_STORES)})\( *\w"
_TENANT = r"(?i)tenant|shard|customer|org|account|schema|(?:db|database)_?name"  # unlike a URL or settings, they vary


class TowardPools(Policy):
    """`leading` matches the text of whatever may open a pool. Such calls are always followed; others only on demand."""

    def __init__(
        self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, leading: re.Pattern[str] = NEVER
    ) -> None:
        super().__init__()
        self.reader = Interpreter(imports, env, node_cpus, self)
        self.called: set[Function] = set()
        self.singletons: list[range] = []  # when, by the clock, a getter without arguments ran
        self._leading = leading
        self._waiting: list[Closure] = []
        self._kept: dict[object, tuple[Value, tuple[Turn, ...]]] = {}

    def follows(self, text: str) -> bool:
        return _matches(self._leading, text)

    def on_function(self, closure: Closure) -> None:
        if self.follows(closure.function.text):
            self._waiting.append(closure)

    def run_uncalled(self) -> None:
        """Enters each function that may open a pool and that nothing was seen to call."""
        entered: set[Function] = set()
        while self._waiting:
            closure = self._waiting.pop()
            if closure.function not in self.called and closure.function not in entered:
                entered.add(closure.function)
                self.reader.rehearse(closure, lambda: (Turn(closure.function),))  # noqa: B023

    def counts(self, way: Sequence[Turn]) -> bool:
        """Whether what happened on this way is not just a rehearsal of a function that something does call."""
        return way[0].fork is not None and way[0].fork not in self.called

    def result(self, invocation: Invocation, run: Callable[[], Value]) -> Value:
        closure, this, arguments, keywords, scope = invocation
        function, way, start = closure.function, self.reader.memory.way, next(clock)
        if way[0].fork is function:
            scope.frame.last_line = self._last_line(function)
        elif way[0].fork is not None:
            self.called.add(function)
        if not self.follows(function.text):
            return run()
        passed = list(map(force, (*arguments, *keywords.entries().values())))
        if guarded_name(function.text):  # the first caller's pool serves all; only a size matters
            passed = [value for value in passed if isinstance(value, Map) or value.integer() is not None]
        key = function, identity(this) if closure.owner.present else None, tuple(map(identity, passed))
        if key in self._kept and self.counts(self._kept[key][1]):
            return self._kept[key][0]
        result = run()
        if function.cached:  # a cache is a map with the arguments for keys
            for name in (part.last_name for part in function.parts if re.search(_TENANT, part.last_name)):
                self.on_write(ABSENT, force(scope.variables.get(name, ABSENT)), result)
        if (
            guarded_name(function.text) or "??=" in function.text or function.cached
        ):  # a singleton's getter opens its pool once
            self._kept[key] = result, way
            self.singletons += [] if passed else [range(start, next(clock))]
        return result

    def _last_line(self, function: Function) -> float:
        """Where nobody awaits its result, a function is read only up to the last pool that it opens, sizes or keeps."""
        if traits_of(function.source.file).frameworks_take_results:
            return math.inf
        marks = (*self._leading.finditer(function.text), *re.finditer(_KEEPS, function.text))
        end = max((found.end() for found in marks), default=0)
        return function.source.line + function.text.count("\n", 0, end)


@lru_cache(maxsize=4096)
def _matches(leading: re.Pattern[str], text: str) -> bool:
    return leading.search(text) is not None
