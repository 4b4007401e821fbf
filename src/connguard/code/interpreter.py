"""Functions and classes, followed as far as the policy asks."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from connguard.code import builtins
from connguard.code.classes import Classes
from connguard.code.getters import unset_for_its_getter
from connguard.code.imports import Imports
from connguard.code.languages.syntax import (
    APPENDERS,
    CONSTRUCTOR,
    METHODS,
    THIS,
    Function,
    Node,
    never_falls_through,
    written_in,
)
from connguard.code.languages.traits import traits_of
from connguard.code.objects import Class, Closure, Invocation, Module
from connguard.code.policy import Policy
from connguard.code.standard import meanings_of
from connguard.code.state import Frame, Scope
from connguard.code.values import (
    PARAMETER,
    Array,
    Call,
    External,
    Handle,
    Lazy,
    Slots,
    Turn,
    any_arguments,
    clock,
    either,
    field,
    force,
    unfollowed,
    unreadable,
)
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, alternatives

T = TypeVar("T")
_MUTATORS = frozenset({*APPENDERS, "clear", "insert", "pop", "remove", "reverse", "shift", "sort", "splice", "unshift"})
_ASYNC = regex(r"(\w+ )*async\b")


class Interpreter(Classes):
    def __init__(
        self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, policy: Policy | None = None
    ) -> None:
        super().__init__(imports, env, node_cpus, policy or Policy())
        self._stack: tuple[Function, ...] = ()
        self._spent: dict[Function, int] = {}
        self._entered: dict[Function, int] = {}  # when it last was, by the clock

    def unbound(self, name: str, scope: Scope | None, source: Source) -> Value:
        if scope and scope.language.imports == "class" and (files := self.imports.find(name, source.file)):
            declared = partial(self.member, self._later(files, source), Scalar(name), source)
            return Lazy(lambda: builtins.or_else(declared(), External(name, source)), source)
        return builtins.constant(self, name, source) or External(name, source)

    def _member(self, owner: Value, key: Value, source: Source) -> Value:
        other = owner.items.get("__getattr__") if type(owner) is Map else None
        if isinstance(other, Closure) and key.text() not in owner.entries():
            return Lazy(partial(self.enter, other, owner, [key], Map({})), source, is_call=True)
        found = super()._member(owner, key, source)
        if isinstance(found, Closure) and found.function.is_getter and not isinstance(owner, Class):
            return Lazy(partial(self.enter, found, owner, [], Map({})), source, is_call=True)
        return found

    def invoke(self, callee: Value, arguments: Sequence[Value], source: Source) -> Value:
        if not isinstance(callee := force(callee), Class | Closure):
            return unfollowed(source)
        call = Call("", ABSENT, arguments, Map({}), source, self.memory.way)
        return force(self.apply(callee, call, Scope(traits_of(source.file), Frame()), False))

    def injected(self, kind: Value, source: Source) -> Value:
        """What a framework makes of a class. One from outside stands for its own instance."""
        return kind if isinstance(kind, External) else self.invoke(kind, [], source)

    def on_inject(self, node: Node, scope: Scope) -> Value:
        given = self.value(node.parts[0], scope)
        return given if isinstance(given, Map) else self.injected(self.value(node.parts[1], scope), node.source)

    def rehearse(self, closure: Closure, way: Callable[[], tuple[Turn, ...]]) -> None:
        """Enters a function that nothing was seen to call, with unknown arguments."""
        function = closure.function

        def run() -> Value:
            unknown = any_arguments(function.source)
            this = self.any_instance(closure, unknown)
            self.memory.way = way()
            return self.enter(closure, this, [], Map({}) if function.is_implicit else unknown)

        self.contained(partial(self.memory.apart, run), function.source.file, self.policy.most_steps, function)

    def on_function(self, node: Function, scope: Scope) -> Value:
        closure = Closure(node, scope)
        self.policy.on_function(closure)
        return closure

    def statement(self, node: Node, scope: Scope) -> Value:
        return self.on_call(node, scope, for_effect=True) if node.op == "call" else self.evaluate(node, scope)

    def on_call(self, node: Node, scope: Scope, for_effect: bool = False) -> Value:
        target, pairs, *given = node.parts
        receiver = self.evaluate(target.parts[0], scope) if target.op == "member" else ABSENT
        callee = self._callee(target, receiver, scope)
        arguments, keywords = self.listed(given, scope, node.source), self.evaluate(pairs, scope)
        if arguments.unlisted:
            keywords = Map(keywords.entries(), node.source, unlisted=unfollowed(node.source))
        manner = str(node.value or "")
        call = Call(target.last_name, receiver, arguments.items, keywords, node.source, self.memory.way, ABSENT, manner)
        if (target.parts[0] if target.parts else target).value == "super" and (own := scope.holder(THIS)):
            if call.name in ("super", CONSTRUCTOR):
                self.construct(force(receiver if receiver.present else callee), own.variables[THIS], call)
                return own.variables[THIS]
            call = call._replace(receiver=own.variables[THIS])
        passed = given + [pair.parts[-1] for pair in pairs.parts if pair.parts]
        leads = self.policy.follows(f"{call.name}(")
        for part in passed if not self.policy.is_exhaustive else ():
            if part.op == "address" and not leads:
                self.forget(part, scope)
            elif isinstance(part, Function):
                self._forget_writes_of(part, scope)
        handed = self._handed(passed, call) if passed else []
        work = partial(self._call, callee, call, scope, for_effect, handed, self._stack)
        if leads or handed or self._is_urgent(callee, call, node, for_effect):
            return work()
        is_early = self.memory.is_loading and len(call.way) == 1
        return Lazy(
            partial(self._as_of_loading, work, str(call.way[0].fork)) if is_early else work, node.source, is_call=True
        )

    def _as_of_loading(self, work: Callable[[], Value], file: str) -> Value:
        """What a module makes as it loads lasts for the whole process, whoever first asks for it."""
        with self.memory.loading(file):
            return work()

    def _handed(self, passed: Sequence[Node], call: Call) -> list[Closure]:
        """The functions among the arguments that the policy follows."""
        values = (*call.arguments, *call.keywords.entries().values())
        is_named = any(part.op in ("name", "member") and self.policy.follows(f"{part.last_name}(") for part in passed)
        if is_named and not self.policy.is_exhaustive:
            values = tuple(force(one) if isinstance(one, Lazy) and not one.is_call else one for one in values)
        return [one for one in values if isinstance(one, Closure) and self.policy.follows(one.function.text)]

    def _is_urgent(self, callee: Value, call: Call, node: Node, for_effect: bool) -> bool:
        """Whether a call cannot wait until its result is asked for, as it may change something."""
        if isinstance(maker := callee.entries().get(CONSTRUCTOR, callee), Closure):
            function = maker.function
            if self.policy.follows(function.text) or (
                (for_effect or _writes(function)) and not isinstance(callee, Class)
            ):
                return True
        has_names = any(part.op in ("name", "member") for part in node.parts[2:])
        may_change = any(
            isinstance(value, Map | Array) or (for_effect and isinstance(value, Lazy) and value.is_call)
            for value in (call.receiver, *(call.arguments if has_names else ()))
        )
        is_method = node.parts[0].op == "member" and (call.name in _MUTATORS or not isinstance(call.receiver, Lazy))
        return may_change or is_method or isinstance(callee, External) or node.parts[0].op == "load"

    def _call(
        self,
        callee: Value,
        call: Call,
        scope: Scope,
        for_effect: bool,
        handed: Sequence[Closure],
        stack: tuple[Function, ...],
    ) -> Value:
        """`stack` is that of the place of the call, which is long left when a lazy one is made."""
        start, outer, self._stack = next(clock), self._stack, stack
        try:
            options = alternatives(force(callee))
            if len(options) > 1 and sum(isinstance(option, Closure | Class) for option in options) > 1:
                branches = [partial(self.apply, option, call, scope, for_effect) for option in options]
                result = self.memory.fork(branches, Scope(scope.language, Frame()), call.source)
            else:
                result = either([self.apply(option, call, scope, for_effect) for option in options], call.source)
            for closure in handed:
                if self._entered.get(closure.function, 0) < start:
                    self.policy.on_handed(closure, call)
            return result
        finally:
            self._stack = outer

    def _forget_writes_of(self, callback: Function, scope: Scope) -> None:
        """Whoever is handed a function may call it at once."""
        for target in _outer_targets(callback):
            self.forget(target, scope)

    def _callee(self, target: Node, receiver: Value, scope: Scope) -> Value:
        if target.op != "member":
            return self.evaluate(target, scope)
        if isinstance(receiver, External):  # a method of `os.environ` is no variable
            return External(f"{receiver.name}.{target.last_name}".removesuffix(".default"), target.source)
        if isinstance(receiver, Lazy):
            return Lazy(lambda: self._callee(target, force(receiver), scope), target.source)
        if METHODS in receiver.entries() and (found := field(receiver, METHODS).entries().get(target.last_name)):
            return found
        method = f".{target.last_name}"
        own = holder.variables[method] if (holder := scope.holder(method)) else None
        if (
            isinstance(own, Closure)
            and self.policy.follows(own.function.text)
            and not isinstance(receiver, Module | Handle)
        ):
            return own  # Go's methods stand apart from their types
        if isinstance(receiver, Module):
            return self.member(receiver, self.value(target.parts[1], scope), target.source)
        if isinstance(receiver, Map) and target.last_name not in receiver.items and receiver.unlisted:
            return self._callee(target, receiver.unlisted, scope)
        return self.member(receiver, self.value(target.parts[1], scope), target.source)

    def apply(self, callee: Value, call: Call, scope: Scope, for_effect: bool) -> Value:
        if isinstance(callee, Class):
            this = self.instance(callee, call.keywords)
            self.construct(callee, this, call)
            return this
        if isinstance(callee, Closure):
            run = partial(self.enter, callee, force(call.receiver), call.arguments, call.keywords)
            goes_on = call.manner == "go" or (call.manner != "await" and _ASYNC.match(callee.function.text))
            return self.memory.apart(run) if goes_on else run()
        name = callee.name if isinstance(callee, External) else f".{call.name}"
        return self._outside(call._replace(name=name), scope, for_effect)

    def hooked(self, call: Call) -> Value | None:
        hook = self.policy.meaning(call)
        return hook(call.forced()) if hook else None

    def _outside(self, call: Call, scope: Scope, for_effect: bool) -> Value:
        if result := self.hooked(call):
            return result
        if isinstance(call.receiver, Handle):  # builders and wrappers hand it on, or something that stands for it
            return call.receiver.with_refs(())
        for known in meanings_of(call):
            if result := known(self, call.forced(), scope.language):
                self._entered |= {one.function: next(clock) for one in call.arguments if isinstance(one, Closure)}
                return result
        if call.suffix[1:] in _MUTATORS:
            self.unsettle(force(call.receiver), call.source)
        if builtins.may_change_arguments(call.name, for_effect):
            self._spoil((call.receiver, *call.arguments), unfollowed(call.source, f"what {call.suffix[1:]}() sets"))
        return External(f"{call.name.lstrip('.')}()", call.source)

    def enter(self, closure: Closure, this: Value, arguments: Sequence[Value], keywords: Value) -> Value:
        function = closure.function
        if function in self._stack or len(self._stack) >= self.policy.deepest_call:
            self.policy.on_unfollowed(closure)
            return unfollowed(function.source, f"{closure.name}()")
        self._entered[function] = next(clock)
        invocation = Invocation(closure, this, arguments, keywords, closure.scope.inner(Frame()))
        run = partial(self.policy.result, invocation, partial(self._run, invocation))
        if self.policy.follows(function.text):
            return run()
        # Each helper has a share of steps for all its calls, so that the much used ones cannot starve the rest.
        start, left = self.steps, self.policy.most_steps_for_a_helper - self._spent.get(function, 0)
        is_outermost = not self._stack or self.policy.follows(self._stack[-1].text)
        try:
            if left <= 0:
                doubt = unfollowed(function.source, f"what {closure.name}() sets")
                self._spoil((this, *arguments) if _writes(function) else (), doubt)
                return unfollowed(function.source, f"{closure.name}()")
            return self.contained(run, function.source.file, left, function) if is_outermost else run()
        finally:
            self._spent[function] = self._spent.get(function, 0) + self.steps - start

    def _spoil(self, values: Sequence[Value], doubt: Unknown) -> None:
        """They are passed to something that may change them."""
        for value in values:
            for option in alternatives(force(value) if isinstance(value, Lazy) and value.is_call else value):
                if isinstance(option, Map) and not isinstance(option, Handle | Class | Module):
                    self.spread(option, doubt)

    def _run(self, invocation: Invocation) -> Value:
        closure, this, arguments, keywords, scope = invocation
        function = closure.function
        if not self.policy.follows(function.text):
            unset_for_its_getter(function, closure.scope, self.memory, self.tree)
        scope.class_name = closure.scope.class_name
        if closure.owner.present or isinstance(this, Map):
            scope.variables[THIS] = this
        self._bind_parameters(function, arguments, keywords, scope)
        outer, self._stack = self._stack, (*self._stack, function)
        scope.frame.body = function.body()
        try:
            with self.memory.aside(self.memory.way):
                self.evaluate(scope.frame.body, scope)
            for deferred in reversed(scope.frame.deferred):
                deferred()
        finally:
            self._stack = outer
        has_ended = scope.frame.returned or (scope.frame.results and never_falls_through(scope.frame.body))
        ends = [] if has_ended else [Value(function.source)]
        return either(scope.frame.results + ends, function.source)

    def _bind_parameters(self, function: Function, arguments: Sequence[Value], keywords: Value, scope: Scope) -> None:
        left = dict(keywords.entries())
        for position, parameter in enumerate(function.parts):
            name = (parameter.parts[0] if parameter.op == "default" else parameter).last_name
            if parameter.op in ("splat", "spread") and parameter.parts:
                rest = keywords.rest()
                many = Array(arguments[position:], parameter.source, rest)
                gathered = Map(Slots(left.items()), parameter.source, unlisted=rest)
                self.bind(parameter.parts[0], many if parameter.op == "splat" else gathered, scope, declares=True)
                continue
            missing = Unknown(name or "a parameter", PARAMETER, parameter.source) if keywords.rest() else ABSENT
            value = arguments[position] if position < len(arguments) else left.pop(name, missing)
            self.bind(parameter, value, scope, declares=True)


@lru_cache(maxsize=4096)
def _outer_targets(function: Function) -> list[Node]:
    """What it assigns or appends to, and did not declare."""
    body = function.body()
    own = {name.value for part in body.walk() if part.op == "declare" for name in part.parts[0].walk()}
    targets = written_in(body, with_appends=True)
    return [target for target in targets if next(leaf for leaf in target.walk() if not leaf.parts).value not in own]


@lru_cache(maxsize=4096)
def _writes(function: Function) -> bool:
    """Whether it may assign to something outside itself."""
    return any(part.op == "share" for part in function.body().walk()) or any(
        written_in(function.body(), with_appends=True)
    )


def guarded(read: Callable[[], T], file: str) -> T | Unknown:
    """Unknown in place of a refusal."""
    try:
        return read()
    except (UnreadableError, RecursionError) as error:
        return unreadable(error, file)
