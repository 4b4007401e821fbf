"""The meaning of expressions and statements. Nothing is executed: what is not plain comes out unknown."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from connguard import catalog
from connguard.code import operators
from connguard.code.languages.syntax import Node
from connguard.code.languages.traits import Language
from connguard.code.policy import Policy
from connguard.code.state import Memory, Scope
from connguard.code.values import (
    External,
    Failure,
    Lazy,
    Slots,
    either,
    field,
    force,
    from_variables,
    lift,
    read_from,
    unfollowed,
    variables_of,
)
from connguard.model.errors import UnreadableError
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, alternatives


class Expressions(ABC):
    def __init__(self, env: Mapping[str, Value], node_cpus: Range | None, policy: Policy) -> None:
        self.env = env
        self.node_cpus = node_cpus
        self.policy = policy
        self.memory = Memory()
        self.fallbacks: dict[str, Value] = {}  # for variables, declared apart from where they are read
        self._environments = catalog.table("source")["environments"]
        self._steps = 0

    @abstractmethod
    def unbound(self, name: str, scope: Scope | None, source: Source) -> Value: ...

    @abstractmethod
    def invoke(self, callee: Value, arguments: Sequence[Value], source: Source) -> Value:
        """Calls the program's own function or class for a library."""

    def evaluate(self, node: Node, scope: Scope) -> Value:
        """The result may be lazy."""
        self._steps += 1
        if self._steps > self.policy.most_steps:
            raise UnreadableError(f"reading it is past the limit of {self.policy.most_steps:,} steps", node.source)
        result: Value = getattr(self, f"on_{node.op}", self.on_opaque)(node, scope)
        if type(result) is Failure and scope.frame.is_trying:
            scope.frame.failed = True
        return result

    def value(self, node: Node, scope: Scope) -> Value:
        return force(self.evaluate(node, scope))

    def variable(self, name: str, source: Source) -> Value:
        """An env variable: text, unknown or absent."""
        value = self.env.get(name, ABSENT)
        text = value.text()
        if not value.present and (preset := catalog.table("source")["preset_variables"].get(name)):
            return either([Value(source), Scalar(preset, source)], source)
        if not value.present:
            return from_variables(force(self.fallbacks.get(name, Value(source))), [name])
        return read_from(value if text is None else Scalar(text, value.source, value.refs), name)

    def on_nothing(self, node: Node, scope: Scope) -> Value:
        return Value(node.source)

    on_leave = on_nothing

    def on_literal(self, node: Node, scope: Scope) -> Value:
        return Scalar(node.value, node.source)

    def on_name(self, node: Node, scope: Scope) -> Value:
        name = str(node.value)
        holder = scope.holder(name)
        return holder.variables[name] if holder else self.unbound(name, scope, node.source)

    def on_address(self, node: Node, scope: Scope) -> Value:
        return self.evaluate(node.parts[0], scope)

    def on_template(self, node: Node, scope: Scope) -> Value:
        return Lazy(partial(self._joined, [self.evaluate(part, scope) for part in node.parts], node), node.source)

    def _joined(self, pieces: list[Value], node: Node) -> Value:
        return operators.join([force(piece) for piece in pieces], node.source)

    def on_list(self, node: Node, scope: Scope) -> Value:
        is_open = any(part.op == "splat" for part in node.parts)
        items = [self.evaluate(part, scope) for part in node.parts]
        return unfollowed(node.source) if is_open else List(items, node.source)

    def on_map(self, node: Node, scope: Scope) -> Value:
        made = Map(Slots(), node.source)
        for part in node.parts:
            if part.op != "pair":
                self.spread(made, self.value(part.parts[0] if part.op in ("spread", "splat") else part, scope))
            elif (key := self.value(part.parts[0], scope).text()) is not None:
                self.put(made, key, _placed(self.evaluate(part.parts[1], scope), part.parts[1].source), scope)
            else:
                self.evaluate(part.parts[1], scope)
                self.spread(made, unfollowed(part.source))
        return made

    def put(self, owner: Value, key: str, value: Value, scope: Scope | None = None) -> None:
        if scope:
            self.policy.on_setting(key, value, scope)
        for option in alternatives(owner):
            if isinstance(option, Map) and isinstance(option.items, Slots):
                self.memory.store(option.items, key, value)

    def spread(self, into: Map, other: Value) -> None:
        """Copies entries over. What may hold anything may replace everything."""
        options = alternatives(other)
        rest = next((rest for option in options if not isinstance(option, List) and (rest := option.rest())), None)
        for key in dict.fromkeys((*(into.items if rest else ()), *(key for one in options for key in one.entries()))):
            kept = into.items.get(key, Value(into.source))
            chosen = [one.entries().get(key) or (field(one, key) if one.rest() else kept) for one in options]
            self.put(into, key, either(chosen, other.source))
        into.unlisted = rest or into.unlisted

    def on_member(self, node: Node, scope: Scope) -> Value:
        return self.member(self.evaluate(node.parts[0], scope), self.value(node.parts[1], scope), node.source)

    def member(self, owner: Value, key: Value, source: Source) -> Value:
        if isinstance(owner, Lazy):
            return Lazy(lambda: self.member(force(owner), key, source), source, owner.is_call)
        return lift(lambda one: lift(lambda step: self._member(one, step, source), key), owner)

    def _member(self, owner: Value, key: Value, source: Source) -> Value:
        name = key.text()
        if isinstance(owner, Map):
            if name is None and isinstance(key, Unknown) and owner.items and not owner.unlisted:
                return either([item for entry, item in owner.items.items() if entry != "test"] or [key], source)
            if name is not None and name in owner.items:
                return owner.items[name]
            return self._member(owner.unlisted, key, source) if owner.unlisted else Value(source)
        is_an_object = isinstance(owner, Unknown) and (not isinstance(owner, External) or "()" in owner.name)
        if is_an_object and name and (found := self.policy.field_named(name)):
            return found
        if isinstance(owner, External) and name is not None:
            if owner.name in self._environments:
                return self.variable(name, source)
            if name == "default":
                return owner
            return self.unbound(f"{owner.name}.{'…' if variables_of(key) else name}", None, source)
        if isinstance(owner, List) and (position := key.integer()) is not None:
            return owner.child(position)
        if isinstance(owner, Unknown) and not variables_of(key):
            return Unknown(f"{owner.name}.{name or '…'}"[-200:], owner.why, source)
        return unfollowed(source) if owner.present else Value(source)

    def on_operation(self, node: Node, scope: Scope) -> Value:
        operands = [self.value(part, scope) for part in node.parts]
        if node.value in ("in", "not in") and getattr(operands[-1], "name", "") in self._environments:
            operands[-1] = Map(self.env)
        if node.value == "|" and isinstance(operands[0], Map):
            made = Map(Slots(), node.source)
            for operand in operands:
                self.spread(made, operand)
            return made
        return operators.operate(str(node.value), operands, node.source, scope.language)

    def on_logic(self, node: Node, scope: Scope) -> Value:
        left, right = self.value(node.parts[0], scope), node.parts[1]
        kept: list[Value] = []
        goes_on = False
        for option in alternatives(left):
            holds = operators.truth(option, scope.language)
            if node.value == "??":
                holds = holds if isinstance(option, Unknown) else option.present
            stops = None if holds is None else holds != (node.value == "&&")
            goes_on |= not stops
            if stops is not False:
                kept.append(Scalar(False, node.source) if stops is None and node.value == "&&" else option)
        if not goes_on:
            # A variable that was passed over is accounted for too.
            return from_variables(left, [str(part.value) for part in right.walk() if part.value in self.env])
        if kept:
            return self.memory.fork([partial(either, kept, node.source), self.lazily(right, scope)], scope, node.source)
        result = self.evaluate(right, scope)
        return result if isinstance(result, Lazy) else from_variables(result, variables_of(left))

    def lazily(self, node: Node, scope: Scope) -> Callable[[], Value]:
        return partial(self.evaluate, node, scope)

    def on_choice(self, node: Node, scope: Scope) -> Value:
        condition, then, otherwise = node.parts
        holds = operators.truth(self.value(condition, scope), scope.language)
        if holds is None:
            return self.memory.fork([self.lazily(then, scope), self.lazily(otherwise, scope)], scope, node.source)
        return self.evaluate(then if holds else otherwise, scope)

    def on_opaque(self, node: Node, scope: Scope) -> Value:
        """What is not understood may or may not run."""
        if node.parts:
            self._forget_running_totals(node, scope)
            branches: list[Callable[[], Value]] = [partial(self.on_block, node, scope), lambda: ABSENT]
            self.memory.fork(branches, scope, node.source, repeats=node.op == "repeat")
        return unfollowed(node.source)

    def _forget_running_totals(self, loop: Node, scope: Scope) -> None:
        for write in (part for part in loop.walk() if part.op in ("assign", "declare")):
            target, value = write.parts
            if value.op == "operation" and any(part.value == target.last_name for part in value.walk()):
                self.forget(target, scope)

    def on_block(self, node: Node, scope: Scope) -> Value:
        result = Value(node.source)
        for part in node.parts:
            if scope.frame.returned or scope.frame.failed or part.source.line > scope.frame.last_line:
                break
            result = self.statement(part, scope)
        return result

    def statement(self, node: Node, scope: Scope) -> Value:
        return self.evaluate(node, scope)

    def on_scoped(self, node: Node, scope: Scope) -> Value:
        return self.on_block(node, scope.inner())

    def on_give(self, node: Node, scope: Scope) -> Value:
        result = self.evaluate(node.parts[0], scope) if node.parts else Value(node.source)
        if not scope.frame.returned:
            scope.frame.results.append(result)
        scope.frame.returned = True
        return result

    def on_attempt(self, node: Node, scope: Scope) -> Value:
        body, handler, last = node.parts
        frame, results = scope.frame, len(scope.frame.results)
        was_trying, frame.is_trying = frame.is_trying, handler.op != "nothing" and bool(handler.parts)
        self.evaluate(body, scope)
        frame.is_trying = was_trying
        if frame.failed:
            del frame.results[results:]
            frame.returned = frame.failed = False
            self.evaluate(handler, scope)
        elif self.policy.follows_any(handler):
            returned, frame.returned = frame.returned, False
            self.on_opaque(handler, scope)
            frame.returned = returned
        return self.evaluate(last, scope)

    def on_later(self, node: Node, scope: Scope) -> Value:
        """A Go package's declarations hold in any order."""
        return Lazy(self.lazily(node.parts[0], scope), node.source)

    def on_share(self, node: Node, scope: Scope) -> Value:
        scope.shared |= {str(part.value) for part in node.parts}
        return ABSENT

    def on_declare(self, node: Node, scope: Scope) -> Value:
        value = self.evaluate(node.parts[1], scope)
        if not scope.frame.failed:
            self.bind(node.parts[0], value, scope, declares=node.op == "declare")
        return value

    on_assign = on_declare

    def bind(self, target: Node, value: Value, scope: Scope, declares: bool = False) -> None:
        if target.op == "name":
            name = str(target.value)
            holder = scope if declares and name not in scope.shared else scope.holder(name) or scope
            scope.frame.keeps |= holder.frame is not scope.frame
            self.policy.on_setting(name, value, scope)
            self.memory.store(holder.variables, name, value)
        elif target.op == "member":
            self._bind_member(target, value, scope)
        elif target.op == "default":
            if not (value := force(value)).present:
                value = from_variables(self.value(target.parts[1], scope), variables_of(value))
            self.bind(target.parts[0], value, scope, declares)
        else:
            for position, part in enumerate(target.parts):
                if part.op == "pair":
                    entry = self.member(value, self.value(part.parts[0], scope), part.source)
                    self.bind(part.parts[1], entry, scope, declares)
                elif target.op == "list" and part.op != "splat":
                    element = partial(lift, partial(_element, position, scope.language), value)
                    self.bind(part, Lazy(element, part.source, True), scope, declares)
                else:
                    self.bind(part, unfollowed(part.source), scope, declares)

    def _bind_member(self, target: Node, value: Value, scope: Scope) -> None:
        holder, step = target.parts
        owner, index = self.value(holder, scope), self.value(step, scope)
        key = index.text()
        self.policy.on_write(owner, index, value)
        if isinstance(owner, Unknown) and not owner.options and holder.op in ("name", "member"):
            owner = Map(Slots(), owner.source, unlisted=owner)
            self.bind(holder, owner, scope)
        root = next(part for part in holder.walk() if not part.parts)
        outer = scope.holder(str(root.value))
        scope.frame.keeps |= not outer or outer.frame is not scope.frame or root.value in ("this", "self", "cls")
        if key is not None:
            self.put(owner, key, value, scope)
        elif isinstance(owner, Map):
            self.spread(owner, unfollowed(target.source))

    def on_forget(self, node: Node, scope: Scope) -> Value:
        for target in node.parts:
            self.forget(target, scope)
        return ABSENT

    def forget(self, target: Node, scope: Scope) -> None:
        """The target is written in a way that is not followed."""
        if target.op in ("list", "address"):
            self.on_forget(target, scope)
        elif target.op == "name" and (holder := scope.holder(str(target.value))):
            self.memory.store(holder.variables, str(target.value), _changed(target))
        elif target.op == "member" and all(part.op in ("name", "member", "literal") for part in target.walk()):
            owner = self.evaluate(target.parts[0], scope)
            if target.parts[1].op == "literal":
                self.put(owner, target.last_name, _changed(target))
            elif isinstance(owner, Map):
                self.spread(owner, _changed(target))


def _changed(target: Node) -> Unknown:
    return Unknown(target.last_name or "the setting", "is changed while the program runs", target.source)


def _element(position: int, language: Language, value: Value) -> Value:
    if isinstance(value, List):
        return value.child(position)
    if language.returns_errors and not position:  # a call that is known by its result alone; the rest is its error
        return value
    return Scalar(None) if language.returns_errors and isinstance(value, Map) else unfollowed(value.source)


def _placed(value: Value, source: Source) -> Value:
    """An unknown setting cites the line that sets it."""
    if type(value) is Unknown and not value.options and not value.refs:
        return Unknown(value.name, value.why, source)
    return value
