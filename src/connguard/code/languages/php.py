"""PHP, as far as config files use it. What a file returns is its default export."""

from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Lowering, Node, children, of_kind, text_of


class Lower(Lowering):
    constants: ClassVar = {"null": None}
    numbers = ("integer", "float")
    names = ("name", "variable_name")
    wrappers = ("expression_statement", "parenthesized_expression")
    ignored = ("class_declaration", "function_definition", "namespace_use_declaration", "php_tag")
    shapes: ClassVar = {"compound_statement": "block", "else_clause": "block", "variadic_unpacking": "spread"}
    operators: ClassVar = {"===": "==", "!==": "!=", "and": "&&", "or": "||"}

    on_unary_op_expression = Lowering.unary
    on_assignment_expression = on_augmented_assignment_expression = Lowering.assignment

    on_boolean = Lowering.boolean

    def on_string(self, node: SgNode) -> Node:
        if not of_kind(node, "variable_name"):
            return self.literal(node, node.text()[1:-1])
        pieces = (
            self.lower(one) if one.kind() in self.names else self.literal(one, one.text()) for one in children(node)
        )
        return self.make("template", node, *pieces)

    on_encapsed_string = on_string

    def on_binary_expression(self, node: SgNode) -> Node:
        lowered = self.binary(node)
        return self.make("template", node, *lowered.parts) if lowered.value == "." else lowered

    def on_return_statement(self, node: SgNode) -> Node:
        return self.declare(node, "default", self.make("block", node, *self.each(node)))

    def on_cast_expression(self, node: SgNode) -> Node:
        value = self.field(node, "value")
        return self.call(node, self.name(node, "intval"), [value]) if text_of(node, "type") == "int" else value

    def on_conditional_expression(self, node: SgNode) -> Node:
        parts = self.each(node)
        return self.make("choice", node, *parts) if len(parts) == 3 else self.operation(node, "||", *parts)

    def on_if_statement(self, node: SgNode) -> Node:
        chain = self.make("block", node, *map(self.lower, of_kind(node, "else_clause")))
        for arm in reversed([node, *of_kind(node, "else_if_clause")]):
            chain = self.make("choice", arm, self.field(arm, "condition"), self.field(arm, "body"), chain)
        return chain

    def on_subscript_expression(self, node: SgNode) -> Node:
        parts = self.each(node)
        return self.make("member" if len(parts) == 2 else "opaque", node, *parts)

    def on_array_creation_expression(self, node: SgNode) -> Node:
        entries = list(filter(None, map(self.each, children(node))))
        if entries and all(len(entry) == 1 and entry[0].op != "spread" for entry in entries):
            return self.make("list", node, *(entry[0] for entry in entries))
        keyed = (self.make("pair", node, *entry) if len(entry) == 2 else entry[0] for entry in entries)
        return self.make("map", node, *keyed)

    def on_function_call_expression(self, node: SgNode) -> Node:
        given = [self.lower(children(argument)[-1]) for argument in of_kind(node.field("arguments"), "argument")]
        return self.call(node, self.name(node, text_of(node, "function").lstrip("\\")), given)
