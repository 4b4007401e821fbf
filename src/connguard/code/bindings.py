"""Declarations and assignments, and what is forgotten when one cannot be followed."""

from functools import partial

from connguard.code.expressions import Expressions
from connguard.code.languages.syntax import Node
from connguard.code.languages.traits import Language
from connguard.code.state import Scope
from connguard.code.values import Array, Lazy, Slots, either, force, from_variables, lift, unfollowed, variables_of
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value


class Bindings(Expressions):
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
                elif part.op == "splat" and part.parts and isinstance(whole := force(value), Map | List):
                    self.bind(part.parts[0], _others(whole, target, position), scope, declares)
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
        self.unsettle(owner, target.source)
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
            self.unsettle(holder.variables[str(target.value)], target.source)
            self.memory.store(holder.variables, str(target.value), _changed(target))
        elif target.op == "member" and all(part.op in ("name", "member", "literal") for part in target.walk()):
            owner = self.evaluate(target.parts[0], scope)
            if target.parts[1].op == "literal":
                is_new = isinstance(owner, Map) and not owner.unlisted and target.last_name not in owner.items
                values = [_changed(target), *[Value(target.source)] * is_new]
                self.put(owner, target.last_name, either(values, target.source))
            elif isinstance(owner, Map):
                self.spread(owner, _changed(target))


def _others(whole: Map | List, pattern: Node, position: int) -> Value:
    """What `...rest` takes."""
    if isinstance(whole, List):
        is_last = position == len(pattern.parts) - 1
        return Array(whole.items[position:], whole.source, whole.unlisted) if is_last else unfollowed(whole.source)
    taken = {part.parts[0].value for part in pattern.parts if part.op == "pair"}
    return Map(Slots(item for item in whole.items.items() if item[0] not in taken), whole.source, (), whole.unlisted)


def _changed(target: Node) -> Unknown:
    return Unknown(target.last_name or "the setting", "is changed while the program runs", target.source)


def _element(position: int, language: Language, value: Value) -> Value:
    if isinstance(value, List):
        return value.child(position)
    if language.returns_errors and not position:  # a call that is known by its result alone; the rest is its error
        return value
    return Scalar(None) if language.returns_errors and isinstance(value, Map) else unfollowed(value.source)
