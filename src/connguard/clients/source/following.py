"""Which of an application's functions are run to find its pools, and how often each may run."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from connguard import catalog
from connguard.clients.source import singletons
from connguard.clients.source.openings import HANDED, REQUEST, USED
from connguard.clients.source.plan import Plan
from connguard.clients.source.project import pattern
from connguard.clients.source.singletons import Guard
from connguard.code.imports import Imports
from connguard.code.interpreter import Interpreter
from connguard.code.languages.syntax import CONSTRUCTOR, Function, Node
from connguard.code.languages.traits import traits_of
from connguard.code.objects import Closure, Invocation
from connguard.code.policy import Hook, Policy
from connguard.code.state import Scope
from connguard.code.texts import text_of
from connguard.code.values import RECOVERY, Call, Turn, any_arguments, clock, force, unfollowed
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Unknown, Value, alternatives


class TowardPools(Policy):
    """Calls that may lead to a pool are always followed; others only on demand."""

    deepest_call = 20
    most_steps = 100_000
    most_steps_for_a_helper = 10_000

    def __init__(self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, plan: Plan) -> None:
        super().__init__()
        self.reader = Interpreter(imports, env, node_cpus, self)
        self.plan = plan
        self._files = {file for path in plan.files for file in imports.unit_of(path)}
        self.called = set(plan.called)
        self.stack: tuple[tuple[Function, int], ...] = ()  # each with when it was entered
        self.guards: list[Guard] = []
        self.recursive: set[int] = set()  # calls that call themselves, by when they were entered
        self.keyed: list[range] = []  # runs of a cached function with arguments that may be anything
        self.unread: list[tuple[Unknown, bool]] = []  # with whether it may open a pool
        self.returned: list[Value] = []  # by the functions that nothing was seen to call
        self._leads: dict[str, bool] = {}
        self._methods: dict[Function, Closure] = {}
        self._waiting: list[Closure] = []
        self._handed: set[object] = set()
        self._unentered: deque[tuple[Closure, tuple[Turn, ...]]] = deque()  # of those, each with the way into it

    def follows(self, text: str) -> bool:
        if (leads := self._leads.get(text)) is None:
            leads = self._leads[text] = self.plan.leads_to_a_pool(text)
        return leads

    def meaning(self, call: Call) -> Hook | None:
        method = self.plan.known_by_name.get(call.suffix[1:]) if isinstance(call.receiver, Unknown) else None
        if (hook := super().meaning(call)) or not method or any(method is function for function, _ in self.stack):
            return hook
        self.reader.imported(self.reader.imports.unit_of(method.source.file))
        return partial(self._call_by_name, self._methods[method]) if method in self._methods else None

    def _call_by_name(self, method: Closure, call: Call) -> Value:
        this = self.reader.any_instance(method, any_arguments(method.function.source))
        return self.reader.apply(method, call._replace(receiver=this), method.scope, False)

    def on_function(self, closure: Closure) -> None:
        if closure.function.class_name:
            self._methods[closure.function] = closure
        if closure.function.source.file in self._files and self.follows(closure.function.text):
            self._waiting.append(closure)

    def on_unread(self, failure: Unknown, function: Function | None) -> None:
        if not function or self.follows(function.text):
            self.unread.append((failure, bool(function) or failure.name in self.plan.files))

    def on_damage(self, source: Source, text: str) -> None:
        if source.file in self._files and self.follows(text):
            self.unread.append((Unknown(source.file, "has a syntax error", source), True))

    def on_unfollowed(self, closure: Closure) -> None:
        if not self.follows(closure.function.text) or any(turn.kind == RECOVERY for turn in self.reader.memory.way):
            return
        if starts := [start for function, start in self.stack if function is closure.function]:
            self.recursive.update(starts)
        else:
            self.unread.append(
                (Unknown(f"{closure.name}()", "is called too deep to be followed", closure.source), True)
            )

    def on_handed(self, closure: Closure, call: Call) -> None:
        function, words = closure.function, catalog.table("source")["callbacks"]
        event = call.argument(0).text() if call.name in words["listeners"] else None
        self._note_called(function)
        is_once = (
            call.name in words["once"]
            or event in words["once"]
            or (call.name in words["cached"] and not function.parts)
        )
        is_once |= bool(pattern("callbacks", "start_signals").search(getattr(call.receiver, "name", "")))
        if is_once and not (call.name != "then" and self.is_handler(function)):
            given = [call.receiver] if call.name == "then" else []
            start = next(clock)
            self.reader.memory.apart(partial(self.reader.enter, closure, ABSENT, given, any_arguments(function.source)))
            if call.name in words["first_time"] and words["first_time"][call.name] in text_of(
                self.reader.tree, call.source.file
            ):
                self.guards.append(Guard(call.source, 0, start, len(self.stack), next(clock)))
        elif not any(turn.at == function.source for turn in call.way):
            is_recovery = call.name in words["recovery"] or event in words["recovery"]
            is_request = call.name in words["routes"] or self.is_handler(function)
            kind = RECOVERY if is_recovery else REQUEST if is_request else HANDED
            way = (*call.way, Turn(next(clock), 0, not is_recovery, function.source, kind))
            if (key := (function, closure.scope.variables.born, call.way[0])) not in self._handed:
                self._handed.add(key)
                self._unentered.append((closure, way))

    def is_handler(self, function: Function) -> bool:
        words = catalog.table("source")["per_request"]
        parameters = (name.value for part in function.parts for name in part.walk() if name.op == "name")
        return (
            function in self.plan.handlers
            or not set(parameters).isdisjoint(words["parameters"])
            or any(map(pattern("per_request", "decorators").search, function.decorators))
            or bool(pattern("per_request", "signatures").search(f"{function.value} {function.text.partition('{')[0]}"))
        )

    def run_uncalled(self, is_sought: Callable[[Function], bool] = bool) -> None:
        """Enters the functions that were handed to something, and then those that nothing was seen to call."""
        entered: set[Function] = set()
        while self._unentered or self._waiting:
            self._unfill_places()
            if self._unentered:
                closure, way = self._unentered.popleft()
                if is_sought(closure.function):
                    self.reader.rehearse(closure, partial(tuple, way))
            elif (function := (closure := self._waiting.pop()).function) not in entered and self._is_root(function):
                entered.add(function)
                if is_sought(function):
                    self.reader.rehearse(closure, partial(self._way_into, function))
        self._unfill_places()

    def _is_root(self, function: Function) -> bool:
        is_routed = function in self.plan.handlers or (bool(function.decorators) and self.is_handler(function))
        return is_routed or function not in self.called or function in self.plan.widely_used

    def _way_into(self, function: Function) -> tuple[Turn, ...]:
        kind = REQUEST if self.is_handler(function) else USED if function in self.plan.widely_used else ""
        return Turn(function), *[Turn(next(clock), 0, True, function.source, kind)] * bool(kind)

    def _unfill_places(self) -> None:
        """Each function that is entered by itself may be the first to ask for a singleton."""
        for guard in self.guards:
            if guard.slot and guard.slot[1] in guard.slot[0]:
                self.reader.memory.store(*guard.slot, unfollowed(None, guard.slot[1]))
            guard.slot = None

    def counts(self, way: Sequence[Turn]) -> bool:
        """Whether what happened on this way is not just a rehearsal of a function that something does call."""
        root = way[0].fork
        return root not in self.plan.unused and self._is_root(root) if isinstance(root, Function) else root is not None

    def _note_called(self, function: Function) -> None:
        if self.reader.memory.way[0].fork not in (None, function):
            self.called.add(function)

    def result(self, invocation: Invocation, run: Callable[[], Value]) -> Value:
        function, outer, start = invocation.closure.function, self.stack, next(clock)
        self._note_called(function)
        if self.reader.memory.way[0].fork is function:
            invocation.scope.frame.last_line = self._last_line(function)
        count, self.stack = len(self.guards), (*outer, (function, start))
        try:
            result = run()
        finally:
            self.stack = outer
            self._end_guards(count)
        if self.reader.memory.way[0].fork is function:
            self.returned += alternatives(result)
        if function.cached and self.follows(function.text):
            self._note_cached(invocation, start)
        return result

    def _note_cached(self, invocation: Invocation, start: int) -> None:
        """A cache is a map with the arguments for keys. A framework's own is filled once."""
        closure, this, arguments, keywords, _ = invocation
        function = closure.function
        keys = [force(value) for value in (*arguments, *keywords.entries().values())]
        keys += [rest for rest in [keywords.rest()] if rest and len(keys) < len(function.parts)]
        if traits_of(function.source.file).frameworks_take_results or function.value == CONSTRUCTOR:
            keys = []
        is_on_an_object = function.is_method and closure.owner.present and this is not closure.owner
        owner = getattr(this.entries(), "born", 0) if is_on_an_object else 0
        if all(map(singletons.is_fixed, keys)):
            place = function, owner, *map(singletons.key_of, keys)
            age = owner and self.reader.memory.age_of(this.items)  # type: ignore[attr-defined]
            self.guards.append(Guard(place, age, start, len(self.stack) + 1, next(clock), is_supposed=owner < 0))
        else:
            self.keyed.append(range(start, next(clock)))

    def tested(self, test: Node, scope: Scope, run: Callable[[], Value]) -> Value:
        body = scope.frame.body
        target = singletons.guarded_targets(body).get(test) if body and self.follows_any(body) else None
        guard = target and singletons.guard_of(target, self.reader, scope, next(clock), len(self.stack))
        if not (target and guard) or (target.is_tentative and not guard.slot):
            return run()
        if target.is_tentative and guard.slot:
            guard.unless_still = guard.slot[0].get(guard.slot[1], ABSENT)
        is_own = guard.slot is not None and self.stack and guard.age > self.stack[-1][1]
        guard.at = None if is_own else test.parts[1].source if test.op == "attempt" else test.source
        count = len(self.guards)
        self.guards.append(guard)
        result = run()
        if not (target.to_the_end and self.stack):
            self._end_guards(count, guard)
        return result

    def _end_guards(self, start: int, only: Guard | None = None) -> None:
        """Of those from this position on."""
        for guard in self.guards[start:]:
            if guard.end == math.inf and only in (None, guard):
                guard.end = next(clock)
                if guard.is_idle():
                    self.guards.remove(guard)

    def _last_line(self, function: Function) -> float:
        """Where nobody awaits its result, a function is read only up to the last pool that it opens, keeps or ends."""
        if (
            traits_of(function.source.file).frameworks_take_results
            or function.class_name
            or function.value == CONSTRUCTOR
        ):
            return math.inf
        return self.plan.last_line_of(function)


def is_registered(function: Function) -> bool:
    """With a framework, by a decorator."""
    return not all(map(pattern("plain_decorators").search, function.decorators))
