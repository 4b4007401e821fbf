"""The small syntax tree that every language is lowered to, and the lowering that they share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar

from connguard.model.source import Source
from connguard.model.values import Primitive

if TYPE_CHECKING:
    from ast_grep_py import SgNode

THIS = "this"
CONSTRUCTOR = "constructor"


@dataclass(slots=True, eq=False)
class Node:
    """`op` names the Interpreter method that gives it meaning."""

    op: str
    source: Source
    parts: tuple["Node", ...] = ()
    value: Primitive = None

    @property
    def last_name(self) -> str:
        """`c` of `a.b.c`."""
        return str((self.parts[1] if self.op == "member" else self).value or "")

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(slots=True, eq=False, kw_only=True)
class Function(Node):
    """Its parts are its parameters, and its value is its name. The body is lowered when it is first entered."""

    text: str
    body: Callable[[], Node]
    cached: bool = False
    class_name: str = ""
    is_getter: bool = False  # it is called by being read

    @property
    def is_method(self) -> bool:
        return bool(self.class_name) and self.value != CONSTRUCTOR

    @property
    def called_as(self) -> str:
        return self.class_name if self.value == CONSTRUCTOR else str(self.value or "")


class Lowering:
    """A method `on_KIND` lowers nodes of that kind. The tables cover kinds that need no code."""

    constants: ClassVar[Mapping[str, Primitive]] = {"true": True, "false": False}
    numbers: ClassVar[Sequence[str]] = ()
    names: ClassVar[Sequence[str]] = ("identifier",)
    strings: ClassVar[Sequence[str]] = ()
    wrappers: ClassVar[Sequence[str]] = ()  # they mean what their first child means
    ignored: ClassVar[Sequence[str]] = ()
    shapes: ClassVar[Mapping[str, str]] = {}  # a kind to "op field field ..."; without fields, all its children
    operators: ClassVar[Mapping[str, str]] = {}  # those that are spelled differently here

    def __init__(self, file: str) -> None:
        self.file = file

    def module(self, root: "SgNode") -> Node:
        return self.make("block", root, *self.statements(root))

    def lower(self, node: "SgNode") -> Node:
        kind = node.kind()
        if method := getattr(self, f"on_{kind}", None):
            lowered: Node = method(node)
            return lowered
        if kind in self.names:
            return self.name(node, node.text())
        if kind in self.strings:
            return self.string(node)
        if kind in self.numbers:
            return self.number(node)
        if kind in self.constants:
            return self.literal(node, self.constants[kind])
        if kind in self.ignored:
            return self.make("opaque", node)
        if kind in self.wrappers and (inner := children(node)):
            return self.lower(inner[0])
        op, *fields = self.shapes.get(kind, "opaque").split()
        return self.make(op, node, *([self.field(node, field) for field in fields] or self.each(node)))

    def make(self, op: str, at: "SgNode", *parts: Node, value: Primitive = None) -> Node:
        start = at.range().start
        return Node(op, Source(self.file, start.line + 1, start.column + 1), parts, value)

    def field(self, node: "SgNode", name: str) -> Node:
        child = node.field(name)
        return self.lower(child) if child else self.make("nothing", node)

    def each(self, node: "SgNode | None") -> list[Node]:
        return [self.lower(child) for child in children(node)]

    def statements(self, node: "SgNode") -> list[Node]:
        return self.each(node)

    def literal(self, at: "SgNode", value: Primitive) -> Node:
        return self.make("literal", at, value=value)

    def name(self, at: "SgNode", name: str) -> Node:
        return self.make("name", at, value=name)

    def member(self, at: "SgNode", owner: Node, key: str) -> Node:
        return self.make("member", at, owner, self.literal(at, key))

    def declare(self, at: "SgNode", name: str, value: Node) -> Node:
        return self.make("declare", at, self.name(at, name), value)

    def pair(self, at: "SgNode", key: str, value: Node) -> Node:
        return self.make("pair", at, self.literal(at, key), value)

    def call(self, at: "SgNode", callee: Node, arguments: Iterable[Node] = (), keywords: Iterable[Node] = ()) -> Node:
        return self.make("call", at, callee, self.make("map", at, *keywords), *arguments)

    def call_with_pairs(self, at: "SgNode", callee: Node, given: Sequence[Node]) -> Node:
        # A keyword cannot be given twice, so one that is written out is never replaced by a spread.
        keywords = [part for op in ("spread", "pair") for part in given if part.op == op]
        return self.call(at, callee, [part for part in given if part not in keywords], keywords)

    def number(self, node: "SgNode") -> Node:
        text = node.text().rstrip("lLn")
        try:
            return self.literal(node, float(text) if "." in text else int(text[:30], 0))
        except ValueError:
            return self.make("opaque", node)

    def string(self, node: "SgNode") -> Node:
        pieces = [
            self.lower(children(piece)[0])
            if piece.kind() in ("interpolation", "template_substitution") and children(piece)
            else self.literal(piece, piece.text())
            for piece in children(node)
            if piece.kind() not in ("string_start", "string_end")
        ]
        if all(piece.op == "literal" for piece in pieces):
            return self.literal(node, "".join(str(piece.value) for piece in pieces))
        return self.make("template", node, *pieces)

    def operation(self, at: "SgNode", operator: str, *operands: Node) -> Node:
        operator = self.operators.get(operator, operator)
        return self.make("logic" if operator in ("||", "&&", "??") else "operation", at, *operands, value=operator)

    def binary(self, node: "SgNode") -> Node:
        return self.operation(node, text_of(node, "operator"), self.field(node, "left"), self.field(node, "right"))

    def unary(self, node: "SgNode") -> Node:
        return self.operation(node, node.children()[0].text(), self.lower(children(node)[-1]))

    def assignment(self, node: "SgNode", op: str = "assign") -> Node:
        target, value = self.field(node, "left"), self.field(node, "right")
        if operator := text_of(node, "operator").removesuffix("="):
            value = self.operation(node, operator, target, value)
        return self.make(op, node, target, value)

    def function(
        self, node: "SgNode", name: str, parameters: Iterable[Node], body: Callable[[], Node], cached: bool = False
    ) -> Function:
        source = self.make("function", node).source
        return Function("function", source, tuple(parameters), name, text=node.text(), body=cache(body), cached=cached)

    def classify(self, node: "SgNode", bases: Sequence[Node], members: Sequence[Node]) -> Node:
        name = text_of(node, "name")
        for member in members:
            if member.op == "declare" and isinstance(member.parts[1], Function):
                member.parts[1].class_name = name
        return self.declare(
            node, name, self.make("classify", node, self.make("list", node, *bases), *members, value=name)
        )

    def loop(self, node: "SgNode", target: Node, *body: Node) -> Node:
        """A loop over a collection. One that can be left early is taken for a retry, which succeeds once."""
        retries = any(part.op in ("leave", "give") for statement in body for part in statement.walk())
        forgotten = self.make("declare", node, target, self.make("opaque", node))
        return self.make("opaque" if retries else "repeat", node, forgotten, *body)

    def switch(self, at: "SgNode", subject: Node, cases: Sequence[tuple[list[Node], Node]]) -> Node:
        """Each case is its values and its body. One without values is the default."""
        chain = next((body for values, body in cases if not values), self.make("nothing", at))
        for values, body in reversed(cases):
            for value in values:
                chain = self.make("choice", at, self.operation(at, "==", subject, value), body, chain)
        return chain

    def forgetting(self, root: "SgNode", assignments: Sequence[str], functions: Sequence[str]) -> list[Node]:
        """A module's variable that any function writes to has no one value."""
        inside = {"any": [{"kind": kind} for kind in functions], "stopBy": "end"}
        rule = {"any": [{"kind": kind} for kind in assignments], "inside": inside}
        found = root.find_all({"rule": rule})  # type: ignore[call-overload]
        return [self.make("forget", write, self.lower(write.field("left") or children(write)[0])) for write in found]


def children(node: "SgNode | None") -> list["SgNode"]:
    return [child for child in node.children() if child.is_named() and "comment" not in child.kind()] if node else []


def of_kind(node: "SgNode | None", *kinds: str) -> list["SgNode"]:
    return [child for child in children(node) if child.kind() in kinds]


def text_of(node: "SgNode", field: str) -> str:
    child = node.field(field)
    return child.text() if child else ""
