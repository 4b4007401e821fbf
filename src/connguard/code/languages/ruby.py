"""Ruby, as far as config files use it."""

from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Lowering, Node, children, of_kind, text_of


class Lower(Lowering):
    constants: ClassVar = {"true": True, "false": False, "nil": None}
    numbers = ("integer", "float")
    names = ("identifier", "constant")
    strings = ("string", "bare_string", "delimited_symbol")
    ignored = ("method",)
    shapes: ClassVar = {
        **dict.fromkeys(("begin", "block_body", "body_statement", "else", "parenthesized_statements", "then"), "block"),
        **dict.fromkeys(("conditional", "elsif", "if"), "choice condition consequence alternative"),
        **dict.fromkeys(("class", "module"), "scoped body"),
        "array": "list",
        "hash": "map",
        "if_modifier": "choice condition body alternative",
        "pair": "pair key value",
        "pattern": "block",
        "string_array": "list",
        "unless": "choice condition alternative consequence",
        "unless_modifier": "choice condition alternative body",
    }
    operators: ClassVar = {"/": "//", "or": "||", "and": "&&", "not": "!"}

    on_binary = Lowering.binary
    on_unary = Lowering.unary
    on_assignment = on_operator_assignment = Lowering.assignment

    def on_simple_symbol(self, node: SgNode) -> Node:
        return self.literal(node, node.text().lstrip(":"))

    on_hash_key_symbol = on_simple_symbol

    def on_scope_resolution(self, node: SgNode) -> Node:
        name = text_of(node, "name")
        return self.member(node, self.field(node, "scope"), name) if node.field("scope") else self.name(node, name)

    def on_element_reference(self, node: SgNode) -> Node:
        return self.make("member", node, self.field(node, "object"), self.lower(children(node)[-1]))

    def on_call(self, node: SgNode) -> Node:
        name, block = text_of(node, "method"), node.field("block")
        given = self.each(node.field("arguments"))
        if block and name == "fetch":
            given.append(self.field(block, "body"))
        elif block:
            given.append(self.make("repeat", block, self.field(block, "body")))
        if not node.field("receiver"):
            return self.call_with_pairs(node, self.name(node, name), given)
        return self.call_with_pairs(node, self.member(node, self.field(node, "receiver"), name), given)

    def on_case(self, node: SgNode) -> Node:
        cases = [
            ([self.lower(pattern) for pattern in of_kind(arm, "pattern")], self.field(arm, "body"))
            for arm in of_kind(node, "when")
        ]
        subject = self.field(node, "value") if node.field("value") else self.literal(node, True)
        return self.switch(node, subject, [*cases, *(([], self.lower(last)) for last in of_kind(node, "else"))])
