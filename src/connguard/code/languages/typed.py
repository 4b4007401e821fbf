"""What the lowerings of Kotlin, Scala, C# and Rust share."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ast_grep_py import SgNode

from connguard import catalog
from connguard.code.languages.syntax import Function, Lowering, Node

_HELD = "(held)"  # no program can spell it


@cache
def is_setter(name: str) -> bool:
    """Whether the catalog gives a method of this name a meaning."""
    return any(f".{name}" in row["names"] for row in catalog.table("source")["calls"] if row.get("role") == "sets")


class TypedLowering(Lowering):
    on_boolean_literal = Lowering.boolean

    def number(self, node: SgNode) -> Node:
        whole = re.fullmatch(r"(\d[\d_]{0,20}?)_?(?:[uUlL]{0,2}|[iu](?:\d+|size))", node.text())
        return self.literal(node, int(whole[1].replace("_", ""))) if whole else self.make("opaque", node)

    def procedure(self, node: SgNode, name: str, parameters: Iterable[Node], body: Callable[[], Node]) -> Function:
        """A function whose result is its last expression."""
        return self.function(node, name, parameters, lambda: self.make("give", node, body()))

    def parameter(self, at: SgNode, name: str, default: SgNode | None) -> Node:
        return self.make("default", at, self.name(at, name), self.lower(default)) if default else self.name(at, name)

    def constructed(
        self, node: SgNode, name: str, parameters: Iterable[Node], members: Callable[[], list[Node]]
    ) -> Node:
        """A class is a function that gives an object, whose fields include its parameters."""
        listed = list(parameters)
        names = [(one.parts[0] if one.op == "default" else one).last_name for one in listed]

        def body() -> Node:
            fields = [self.declare(node, field, self.name(node, field)) for field in names]
            return self.make("enclose", node, *fields, *members(), value=name)

        return self.declare(node, name, self.procedure(node, name, listed, body))

    def holding(self, at: SgNode, value: Node, use: Callable[[Node], Sequence[Node]], name: str = _HELD) -> Node:
        """Evaluates `value` once, for statements that use it."""
        return self.make("scoped", at, self.declare(at, name, value), *use(self.name(at, name)))

    def if_present(self, at: SgNode, value: Node, use: Callable[[Node], Node], name: str = _HELD) -> Node:
        """`a?.b`, and `map` on an optional value."""

        def chosen(held: Node) -> list[Node]:
            return [self.make("choice", at, self.operation(at, "==", held, self.literal(at, None)), held, use(held))]

        return self.holding(at, value, chosen, name)

    def set_property(self, at: SgNode, owner: Node, name: str, value: Node) -> Node:
        """Where Java calls a setter, these languages assign."""
        setter = f"set{name[:1].upper()}{name[1:]}"
        if is_setter(setter):
            return self.call(at, self.member(at, owner, setter), [value])
        return self.make("assign", at, self.member(at, owner, name), value)

    def assigned(self, at: SgNode, target: Node, operator: str, value: Node) -> Node:
        if operator := operator.removesuffix("="):
            value = self.operation(at, operator, target, value)
        if target.op == "member" and target.parts[1].op == "literal":
            return self.set_property(at, target.parts[0], target.last_name, value)
        return self.make("assign", at, target, value)

    def called(self, at: SgNode, callee: Node, given: Sequence[Node]) -> Node:
        """A function that a collection's method is handed runs for each element."""
        if callee.last_name in catalog.table("source")["runs_for_each"]:
            given = [self._repeated(at, one) if one.op == "function" else one for one in given]
        return self.call_with_pairs(at, callee, given)

    def _repeated(self, at: SgNode, function: Node) -> Node:
        return self.make("repeat", at, self.call(at, function, [self.make("opaque", at)] * len(function.parts)))

    def any_branch(self, at: SgNode, bodies: Sequence[Node]) -> Node:
        """Exactly one of them runs, by a test that is not followed."""
        chain = bodies[-1] if bodies else self.make("nothing", at)
        for body in reversed(bodies[:-1]):
            chain = self.make("choice", at, self.make("opaque", at), body, chain)
        return chain
