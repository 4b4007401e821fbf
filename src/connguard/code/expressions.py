"""The meaning of expressions and statements. Nothing is executed: what is not plain comes out unknown."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from connguard import catalog
from connguard.code import operators
from connguard.code.languages.syntax import Function, Node
from connguard.code.policy import Policy
from connguard.code.state import Memory, Scope
from connguard.code.values import (
    Array,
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
    unreadable,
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
        self._meanings: dict[str, Callable[[Node, Scope], Value]] = {}  # by `op`
        self.steps = 0
        self._allowance = policy.most_steps
        self._last_step = policy.most_steps

    @abstractmethod
    def on_opaque(self, node: Node, scope: Scope) -> Value: ...

    @abstractmethod
    def unbound(self, name: str, scope: Scope | None, source: Source) -> Value: ...

    @abstractmethod
    def invoke(self, callee: Value, arguments: Sequence[Value], source: Source) -> Value:
        """Calls the program's own function or class for a library."""

    def evaluate(self, node: Node, scope: Scope) -> Value:
        """The result may be lazy."""
        self.steps += 1
        if self.steps > self._last_step:
            raise UnreadableError(f"reading it is past the limit of {self._allowance:,} steps", node.source)
        if (meaning := self._meanings.get(node.op)) is None:
            meaning = self._meanings[node.op] = getattr(self, f"on_{node.op}", self.on_opaque)
        result = meaning(node, scope)
        if type(result) is Failure and scope.frame.is_trying:
            scope.frame.failed = True
        return result

    def contained(self, read: Callable[[], Value], file: str, steps: int, function: Function | None = None) -> Value:
        """Gives `read` steps of its own. If it fails, only its result is lost."""
        start, outer, most = self.steps, (self._allowance, self._last_step), self.policy.most_steps_in_all
        self._allowance, self._last_step = (steps, start + steps) if start + steps < most else (most, most)
        try:
            with self.memory.aside(self.memory.way):
                return read()
        except (UnreadableError, RecursionError) as error:
            self.policy.on_unread(failure := unreadable(error, file), function)
            return failure
        finally:
            self._allowance, self._last_step = outer[0], min(outer[1] + self.steps - start, most)

    def value(self, node: Node, scope: Scope) -> Value:
        value = self.evaluate(node, scope)
        return force(value) if type(value) is Lazy else value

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

    def on_literal(self, node: Node, scope: Scope) -> Value:
        return Scalar(node.value, node.source)

    def on_pattern(self, node: Node, scope: Scope) -> Value:
        """A regular expression, which goes by its text."""
        return unfollowed(node.source, str(node.value))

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
        listed = self.listed(node.parts, scope, node.source)
        return Array(listed.items, node.source, listed.unlisted)

    def listed(self, parts: Sequence[Node], scope: Scope, source: Source) -> List:
        if "splat" not in [part.op for part in parts]:
            return List([self.evaluate(part, scope) for part in parts])
        stretches = (
            self.value(part.parts[0], scope)
            if part.op == "splat" and part.parts
            else List([self.evaluate(part, scope)])
            for part in parts
        )
        return operators.joined_lists(stretches, source)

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

    def unsettle(self, value: Value, source: Source) -> None:
        """A list is changed in a way that is not followed."""
        for one in alternatives(value):
            if isinstance(one, Array):
                self.memory.store(one.cell, "", List([], source, unlisted=unfollowed(source, "the list")))

    def on_member(self, node: Node, scope: Scope) -> Value:
        return self.member(self.evaluate(node.parts[0], scope), self.value(node.parts[1], scope), node.source)

    def member(self, owner: Value, key: Value, source: Source) -> Value:
        if isinstance(owner, Lazy):
            return Lazy(lambda: self.member(force(owner), key, source), source, owner.is_call)
        if type(key) is Scalar and len(alternatives(owner)) == 1:
            return self._member(owner, key, source)
        return lift(lambda one: lift(lambda step: self._member(one, step, source), key), owner)

    def _member(self, owner: Value, key: Value, source: Source) -> Value:
        name = key.text()
        if name == "length" and isinstance(owner, List):
            return unfollowed(source, "its length") if owner.unlisted else Scalar(len(owner.items), owner.source)
        if name == "length" and isinstance(owner, Scalar) and isinstance(owner.value, str):
            return Scalar(len(owner.value), source)
        if isinstance(owner, Map):
            if name is None and isinstance(key, Unknown) and owner.items and not owner.unlisted:
                if len(owner.items) > self.policy.most_rounds:
                    return unfollowed(source, "which entry is meant")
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
            return owner.child(position % len(owner.items) if position < 0 and owner.items else position)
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
        return self.policy.tested(node, scope, partial(self._logic, node, scope))

    def _logic(self, node: Node, scope: Scope) -> Value:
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
        return self.policy.tested(node, scope, partial(self._choice, node, scope))

    def _choice(self, node: Node, scope: Scope) -> Value:
        condition, then, otherwise = node.parts
        holds = operators.truth(self.value(condition, scope), scope.language)
        if holds is None:
            return self.memory.fork([self.lazily(then, scope), self.lazily(otherwise, scope)], scope, node.source)
        return self.evaluate(then if holds else otherwise, scope)


def _placed(value: Value, source: Source) -> Value:
    """An unknown setting cites the line that sets it."""
    if type(value) is Unknown and not value.options and not value.refs:
        return Unknown(value.name, value.why, source)
    return value
