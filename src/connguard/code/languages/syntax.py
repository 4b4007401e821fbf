"""The small syntax tree that every language is lowered to, and the lowering that they share."""

import re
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
IMPLICIT = "(constructor)"  # the member that stands in for one that is not written, where a policy needs it
MAY_RUN_LATER = "in a function"  # marks the forgetting of what some function writes to
DAMAGE = "damage"  # the op of a syntax error, whose value is the text around it
METHODS = "(methods)"  # the field of a Go struct that leads to those of its type
APPENDERS = ("add", "append", "extend", "push")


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
        waiting: list[Node] = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.parts[::-1]


@dataclass(slots=True, eq=False, kw_only=True)
class Function(Node):
    """Its parts are its parameters, and its value is its name. The body is lowered when it is first entered."""

    text: str
    body: Callable[[], Node]
    cached: bool = False
    class_name: str = ""
    decorators: Sequence[str] = ()  # as they are written, up to their arguments
    is_implicit: bool = False  # a constructor that is not written out
    is_getter: bool = False  # it is called by being read
    is_static: bool = False  # a method that is called on its class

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
    appender: ClassVar[str] = ""  # the method that adds to a list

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

    def boolean(self, node: "SgNode") -> Node:
        return self.literal(node, node.text().lower() == "true")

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
            else self.literal(piece, _unescaped(piece))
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

    def implicit_constructor(self, node: "SgNode", has_base: bool, takes_keywords: bool = False) -> Function:
        given = [self.make("splat", node, self.name(node, "arguments"))]
        given += [self.make("spread", node, self.name(node, "keywords"))] * takes_keywords
        calls = self.make("block", node, *[self.call_with_pairs(node, self.name(node, "super"), given)] * has_base)
        body = self.make("block", node, calls)
        return Function(
            "function", body.source, tuple(given), CONSTRUCTOR, text="", body=lambda: body, is_implicit=True
        )

    def classify(self, node: "SgNode", bases: Sequence[Node], members: Sequence[Node]) -> Node:
        name = text_of(node, "name")
        for member in members:
            if member.op == "declare" and isinstance(member.parts[1], Function):
                method = member.parts[1]
                method.class_name = name
                if method.value == CONSTRUCTOR:  # it calls its bases under another name
                    method.text = "".join(f"{base.last_name}( " for base in bases) + method.text
        return self.declare(
            node, name, self.make("classify", node, self.make("list", node, *bases), *members, value=name)
        )

    def loop(self, node: "SgNode", target: Node, *body: Node, over: Node | None = None, takes: str = "") -> Node:
        """A loop over a collection."""
        return self.make(
            "each", node, target, over or self.make("opaque", node), self.make("block", node, *body), value=takes
        )

    def while_loop(self, node: "SgNode", condition: Node, body: Node, step: Node | None = None) -> Node:
        condition = self.literal(node, True) if condition.op == "nothing" else condition
        if is_retry(body, is_endless=condition.op == "literal"):
            return self.make("retry", node, body)
        return self.make("while", node, condition, body, step or self.make("nothing", node))

    def prefixed(self, node: "SgNode") -> Node:
        """`await call()` or `go call()`."""
        inner = self.each(node)[0] if children(node) else self.make("opaque", node)
        if inner.op == "call":
            inner.value = node.children()[0].text()
        return inner

    def stepped(self, at: "SgNode", target: Node, sign: str) -> Node:
        """`++target` or `--target`."""
        return self.make("assign", at, target, self.operation(at, sign, target, self.literal(at, 1)))

    def switch(self, at: "SgNode", subject: Node, cases: Sequence[tuple[list[Node], Node]]) -> Node:
        """Each case is its values and its body. One without values is the default."""
        chain = next((body for values, body in cases if not values), self.make("nothing", at))
        for values, body in reversed(cases):
            for value in values:
                chain = self.make("choice", at, self.operation(at, "==", subject, value), body, chain)
        return self.make("cases", at, chain)

    def forgetting(self, root: "SgNode", assignments: Sequence[str], functions: Sequence[str]) -> list[Node]:
        """A module's variable that any function writes to has no one value."""
        inside = {"any": [{"kind": kind} for kind in functions], "stopBy": "end"}
        rule = {"any": [{"kind": kind} for kind in assignments], "inside": inside}
        found = root.find_all({"rule": rule})  # type: ignore[call-overload]
        targets = list(filter(self.may_be_outer, (write.field("left") or children(write)[0] for write in found)))
        if self.appender and f".{self.appender}(" in root.text():
            rule = {"pattern": f"$LIST.{self.appender}($$$)", "inside": inside}
            targets += filter(None, (call.get_match("LIST") for call in root.find_all({"rule": rule})))  # type: ignore[call-overload]
        return [self.make("forget", target, self.lower(target), value=MAY_RUN_LATER) for target in targets]

    def may_be_outer(self, target: "SgNode") -> bool:
        return True


def written_in(node: Node, with_declarations: bool = False, with_appends: bool = False) -> Iterator[Node]:
    """The targets of its assignments."""
    for part in node.walk():
        if part.op == "assign" or (part.op == "declare" and (with_declarations or part.parts[0].op == "member")):
            yield part.parts[0]
        elif with_appends and _appends(part):
            yield part.parts[0].parts[0]


def _appends(node: Node) -> bool:
    return node.op == "call" and node.parts[0].op == "member" and node.parts[0].last_name in APPENDERS


def is_retry(body: Node, is_endless: bool = False) -> bool:
    """Whether a loop that is not over data collects nothing, and either catches errors or ends on its own result."""
    parts = list(body.walk())
    keyed = (target for target in written_in(body) if target.op == "member" and target.parts[1].op != "literal")
    if any(keyed) or any(part.op == "call" and part.parts[0].last_name in (*APPENDERS, "set") for part in parts):
        return False
    if any(part.op == "attempt" for part in parts):
        return is_endless or _exits(body)
    writes = (part for part in parts if part.op in ("assign", "declare") and part.parts[1].op == "call")
    results = {name.value for write in writes for name in write.parts[0].walk() if name.op == "name"}
    tests = (part.parts[0] for part in parts if part.op == "choice")
    return _exits(body) and any(name.op == "name" and name.value in results for test in tests for name in test.walk())


def never_falls_through(node: Node) -> bool:
    """Every path through it returns or raises. Elsewhere a `raise` is passed over, as a failing run opens nothing."""
    if node.op in ("block", "cases", "scoped"):
        return bool(node.parts) and never_falls_through(node.parts[-1])
    return all(map(never_falls_through, node.parts[1:])) if node.op == "choice" else node.op in ("give", "raise")


def _exits(node: Node) -> bool:
    return any(part.op in ("leave", "give") for part in node.walk())


def children(node: "SgNode | None") -> list["SgNode"]:
    return [child for child in node.children() if child.is_named() and "comment" not in child.kind()] if node else []


def of_kind(node: "SgNode | None", *kinds: str) -> list["SgNode"]:
    return [child for child in children(node) if child.kind() in kinds]


def text_of(node: "SgNode", field: str) -> str:
    child = node.field(field)
    return child.text() if child else ""


def _unescaped(piece: "SgNode") -> str:
    """A piece of a string. Its grammar has marked the escapes, so a raw string has none."""
    text = piece.text()
    if piece.kind() != "escape_sequence" and not of_kind(piece, "escape_sequence"):
        return text
    return re.sub(r"\\([nt\\'\"`$\n])", lambda found: {"n": "\n", "t": "\t", "\n": ""}.get(found[1], found[1]), text)
