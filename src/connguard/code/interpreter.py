"""Functions and classes, followed as far as the policy asks."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from connguard.code import builtins, schemas
from connguard.code.getters import unset_for_its_getter
from connguard.code.imports import Imports
from connguard.code.languages.syntax import CONSTRUCTOR, THIS, Function, Node
from connguard.code.languages.traits import traits_of
from connguard.code.modules import Modules
from connguard.code.objects import Class, Closure, Invocation
from connguard.code.policy import Policy
from connguard.code.settings_classes import is_settings_class, read_defaults, read_settings
from connguard.code.state import Frame, Scope
from connguard.code.values import (
    Call,
    External,
    Handle,
    Lazy,
    Slots,
    Turn,
    either,
    force,
    lift,
    unfollowed,
)
from connguard.model.errors import UnreadableError
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, alternatives

T = TypeVar("T")
_WRITTEN_FIELD = re.compile(r"(?:this|self)\.(\w+)[\w.\[\]\"']* *[-+*|?]*=(?!=)")
_ITERATORS = ("each", "flatMap", "forEach", "map", "reduce")


class Interpreter(Modules):
    def __init__(
        self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, policy: Policy | None = None
    ) -> None:
        super().__init__(imports, env, node_cpus, policy or Policy())
        self._stack: list[Function] = []

    def unbound(self, name: str, scope: Scope | None, source: Source) -> Value:
        if scope and scope.language.imports == "class" and (files := self.imports.find(name, source.file)):
            return self.member(Lazy(partial(self.module, files), source), Scalar(name), source)
        return builtins.constant(self, name, source) or External(name, source)

    def _member(self, owner: Value, key: Value, source: Source) -> Value:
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

    def rehearse(self, closure: Closure) -> None:
        """Enters a function that nothing was seen to call, with unknown arguments. Its way starts at the function."""
        function = closure.function
        unknown = Map({}, function.source, unlisted=unfollowed(function.source, "a parameter"))
        this = self._any_instance(closure, unknown)
        with self.memory.aside((Turn(function),)):
            self.enter(closure, this, [], unknown)

    def _any_instance(self, method: Closure, unknown: Map) -> Value:
        """What a method may be called on: a new object, less the fields that other methods write."""
        if not isinstance(method.owner, Class):
            return ABSENT
        this = self._instance(method.owner, unknown)
        methods = {name: value for name, value in this.items.items() if isinstance(value, Closure)}
        maker = methods.pop(CONSTRUCTOR, None)
        if maker is not method:
            if maker:
                with self.memory.aside((Turn(None),)):
                    self.enter(maker, this, [], unknown)
            for other in (one.function for one in methods.values() if one is not method):
                self._forget_fields(this, other)
        return this

    def _forget_fields(self, this: Map, writer: Function) -> None:
        for key in _WRITTEN_FIELD.findall(writer.text):
            self.put(this, key, Unknown(key, "is changed while the program runs", writer.source))

    def on_function(self, node: Function, scope: Scope) -> Value:
        closure = Closure(node, scope)
        self.policy.on_function(closure)
        return closure

    def on_classify(self, node: Node, scope: Scope) -> Value:
        bases = [self.value(part, scope) for part in node.parts[0].parts]
        body = scope.inner()
        body.class_name = str(node.value)
        for part in node.parts[1:]:
            self.evaluate(part, body)
        base = bases[0] if bases else ABSENT
        inherited = [entry for one in reversed(bases) for entry in one.entries().items()]
        outside = sorted(filter(None, (one.rest() for one in bases)), key=lambda one: not is_settings_class(one))
        made = Class(Slots([*inherited, *body.variables.items()]), node.source, unlisted=next(iter(outside), None))
        for method in body.variables.values():
            if isinstance(method, Closure) and method.scope is body:
                method.owner, method.scope = made, scope.inner()
                method.scope.variables["super"] = base
                method.scope.class_name = body.class_name
        if isinstance(base, External) and CONSTRUCTOR not in made.items and scope.language.has_implicit_constructors:
            self._outside(Call(base.name, ABSENT, [], Map({}), node.source, self.memory.way), scope)
        return made

    def on_enclose(self, node: Node, scope: Scope) -> Value:
        """A Java class, whose methods see its fields."""
        body = scope.inner()
        body.variables[THIS] = made = Map(
            body.variables, node.source, unlisted=unfollowed(node.source, str(node.value))
        )
        self.on_block(node, body)
        return made

    def statement(self, node: Node, scope: Scope) -> Value:
        return self.on_call(node, scope, for_effect=True) if node.op == "call" else self.evaluate(node, scope)

    def on_call(self, node: Node, scope: Scope, for_effect: bool = False) -> Value:
        target, pairs, *given = node.parts
        receiver = self.evaluate(target.parts[0], scope) if target.op == "member" else ABSENT
        callee = self._callee(target, receiver, scope)
        arguments = [self.evaluate(part, scope) for part in given]
        keywords = self.evaluate(pairs, scope)
        if any(part.op == "splat" for part in given):
            keywords = Map(keywords.entries(), node.source, unlisted=unfollowed(node.source))
        call = Call(target.last_name, receiver, arguments, keywords, node.source, self.memory.way)
        leads = self.policy.follows(f"{call.name}(")
        for part in given:
            if part.op == "address" and not leads:
                self.forget(part, scope)
            elif isinstance(part, Function):
                self._forget_writes_of(part, scope)
        named = [value for part, value in zip(given, arguments, strict=True) if part.op in ("name", "member")]
        may_change = any(
            isinstance(value, Map) or (for_effect and isinstance(value, Lazy) and value.is_call)
            for value in (receiver, *named)
        )
        work = partial(lift, lambda one: self.apply(one, call, scope, for_effect), callee)
        is_outside = isinstance(callee, External) or (target.op == "member" and not isinstance(receiver, Lazy | Map))
        return work() if leads or may_change or is_outside else Lazy(work, node.source, is_call=True)

    def _forget_writes_of(self, callback: Function, scope: Scope) -> None:
        """Whoever is handed a function may call it at once."""
        if not scope.language.declares_outer_writes:
            parts = list(callback.body().walk())
            own = {name.value for part in parts if part.op == "declare" for name in part.parts[0].walk()}
            for target in (part.parts[0] for part in parts if part.op == "assign"):
                if next(leaf for leaf in target.walk() if not leaf.parts).value not in own:
                    self.forget(target, scope)

    def _callee(self, target: Node, receiver: Value, scope: Scope) -> Value:
        if target.op != "member":
            return self.evaluate(target, scope)
        if isinstance(receiver, External):  # a method of `os.environ` is no variable
            return External(f"{receiver.name}.{target.last_name}".removesuffix(".default"), target.source)
        if isinstance(receiver, Lazy):
            return Lazy(lambda: self._callee(target, force(receiver), scope), target.source)
        if isinstance(receiver, Map) and target.last_name not in receiver.items and receiver.unlisted:
            return self._callee(target, receiver.unlisted, scope)
        return self.member(receiver, self.value(target.parts[1], scope), target.source)

    def apply(self, callee: Value, call: Call, scope: Scope, for_effect: bool) -> Value:
        if isinstance(callee, Class):
            this = self._instance(callee, call.keywords)
            if isinstance(maker := this.items.get(CONSTRUCTOR), Closure):
                self.enter(maker, this, call.arguments, call.keywords)
            elif call.arguments:
                self.spread(this, unfollowed(call.source))
            return this
        if isinstance(callee, Closure):
            return self.enter(callee, force(call.receiver), call.arguments, call.keywords)
        if call.name in _ITERATORS:
            for function in call.arguments:
                if isinstance(function, Closure) and self.policy.follows(function.function.text):
                    unknown = Map({}, unlisted=unfollowed(call.source, "a parameter"))
                    self.memory.fork([partial(self.enter, function, ABSENT, [], unknown)], scope, call.source, True)
        name = callee.name if isinstance(callee, External) else f".{call.name}"
        return self._outside(call._replace(name=name), scope, for_effect)

    def _outside(self, call: Call, scope: Scope, for_effect: bool = False) -> Value:
        hook = self.policy.meaning(call)
        known = schemas.find(call) or builtins.find(call)
        if hook or known:
            call = call._replace(receiver=force(call.receiver), arguments=[force(value) for value in call.arguments])
        result = (hook(call) if hook else None) or (known(self, call, scope.language) if known else None)
        if result:
            return result
        if isinstance(call.receiver, Handle):  # builders and wrappers hand the same object on
            return call.receiver
        if builtins.may_change_arguments(call.name, for_effect):
            for value in (call.receiver, *call.arguments):
                for option in alternatives(force(value) if isinstance(value, Lazy) and value.is_call else value):
                    if isinstance(option, Map) and not isinstance(option, Handle):
                        self.spread(option, unfollowed(call.source, f"what {call.suffix[1:]}() sets"))
        return External(f"{call.name.lstrip('.')}()", call.source)

    def _instance(self, made_of: Class, keywords: Value) -> Map:
        this = Map(Slots(made_of.items.items()), made_of.source, unlisted=unfollowed(made_of.source, "the object"))
        fields = [key for key, value in this.items.items() if not isinstance(value, Closure)]
        is_settings = bool(made_of.unlisted and is_settings_class(made_of.unlisted))
        (read_settings if is_settings else read_defaults)(self, this, fields)
        for name, method in list(this.items.items()):
            if isinstance(method, Closure) and (is_settings or "post_init" in name):  # the library calls these
                self._forget_fields(this, method.function)
        if CONSTRUCTOR not in this.items and made_of.source and traits_of(made_of.source.file).has_data_classes:
            for key in fields:  # a data class takes its fields as keywords
                if key in keywords.entries() or (keywords.rest() and not key.isupper()):
                    self.put(this, key, keywords.child(key))
        return this

    def enter(self, closure: Closure, this: Value, arguments: Sequence[Value], keywords: Value) -> Value:
        function = closure.function
        if function in self._stack or len(self._stack) >= self.policy.deepest_call:
            return unfollowed(function.source, f"{closure.name}()")
        invocation = Invocation(closure, this, arguments, keywords, closure.scope.inner(Frame()))
        return self.policy.result(invocation, partial(self._run, invocation))

    def _run(self, invocation: Invocation) -> Value:
        closure, this, arguments, keywords, scope = invocation
        function = closure.function
        if not self.policy.follows(function.text):
            unset_for_its_getter(function, closure.scope, self.memory, self.tree)
        scope.class_name = closure.scope.class_name
        if closure.owner.present or isinstance(this, Map):
            scope.variables[THIS] = this
        self._bind_parameters(function, arguments, keywords, scope)
        self._stack.append(function)
        with self.memory.aside(self.memory.way):
            self.evaluate(function.body(), scope)
        self._stack.pop()
        ends = [] if scope.frame.returned else [Value(function.source)]
        return either(scope.frame.results + ends, function.source)

    def _bind_parameters(self, function: Function, arguments: Sequence[Value], keywords: Value, scope: Scope) -> None:
        left = dict(keywords.entries())
        for position, parameter in enumerate(function.parts):
            name = (parameter.parts[0] if parameter.op == "default" else parameter).last_name
            if parameter.op in ("splat", "spread") and parameter.parts:
                rest = keywords.rest()
                many = List(arguments[position:], unlisted=rest)
                gathered = Map(Slots(left.items()), parameter.source, unlisted=rest)
                self.bind(parameter.parts[0], many if parameter.op == "splat" else gathered, scope, declares=True)
                continue
            missing = Unknown(name or "a parameter", "is a parameter", parameter.source) if keywords.rest() else ABSENT
            value = arguments[position] if position < len(arguments) else left.pop(name, missing)
            self.bind(parameter, value, scope, declares=True)


def guarded(read: Callable[[], T], file: str) -> T | Unknown:
    """Unknown in place of a refusal."""
    try:
        return read()
    except UnreadableError as error:
        return Unknown(file, f"could not be read: {error.cause}", error.source or Source(file))
    except RecursionError:
        return Unknown(file, "could not be read: it nests too deeply", Source(file))
