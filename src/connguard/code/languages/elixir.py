"""Elixir, as far as config files use it."""

from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Lowering, Node, children, of_kind, text_of


class Lower(Lowering):
    constants: ClassVar = {"nil": None}
    numbers = ("integer",)
    names = ("identifier", "alias")
    strings = ("string",)
    shapes: ClassVar = {"block": "block", "else_block": "block", "keywords": "map"}
    operators: ClassVar = {"or": "||", "and": "&&", "not": "!", "<>": "+"}

    on_unary_operator = Lowering.unary

    on_boolean = Lowering.boolean

    def on_atom(self, node: SgNode) -> Node:
        return self.literal(node, node.text().lstrip(":"))

    def on_pair(self, node: SgNode) -> Node:
        return self.pair(node, text_of(node, "key").rstrip(": \n"), self.field(node, "value"))

    def on_list(self, node: SgNode) -> Node:
        parts = self.each(node)
        return parts[0] if [part.op for part in parts] == ["map"] else self.make("list", node, *parts)

    def on_dot(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "left"), text_of(node, "right"))

    def on_stab_clause(self, node: SgNode) -> Node:
        return self.make("opaque", node, *self.each(node.field("right")))

    def on_binary_operator(self, node: SgNode) -> Node:
        lowered = self.binary(node)
        left, right = lowered.parts
        if lowered.value == "|>" and right.op == "call":
            return self.call(node, right.parts[0], [left, *right.parts[2:]])
        return self.make("declare", node, left, right) if lowered.value == "=" else lowered

    def on_call(self, node: SgNode) -> Node:
        given = [part for arguments in of_kind(node, "arguments") for part in self.each(arguments)]
        inner = [child for block in of_kind(node, "do_block") for child in children(block)]
        then, otherwise = (
            self.make("scoped", node, *(self.lower(child) for child in inner if (child.kind() == "else_block") == last))
            for last in (False, True)
        )
        if text_of(node, "target") == "if" and given and inner:
            return self.make("choice", node, given[0], then, otherwise)
        if inner:
            return self.make("opaque", node, *given, then, otherwise)
        return self.call(node, self.field(node, "target"), given)
