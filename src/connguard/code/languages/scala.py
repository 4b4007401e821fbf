"""Scala."""

import re
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Function, Node, children, of_kind, text_of
from connguard.code.languages.typed import TypedLowering
from connguard.model.patterns import regex

_OPTIONAL = regex(r"env\b|Option\(|Try\(|[oO]ptional")  # what `map` may be called on, and is no collection
_CONVERSIONS = ("toInt", "toIntOption", "toLong", "trim")  # methods that are called without brackets


class Lower(TypedLowering):
    constants: ClassVar = {"null_literal": None}
    numbers = ("integer_literal",)
    names = ("identifier", "type_identifier", "wildcard")
    wrappers = ("generic_function", "generic_type", "interpolation", "parenthesized_expression", "try_expression")
    ignored = ("import_declaration",)
    shapes: ClassVar = {
        **dict.fromkeys(("block", "indented_block"), "scoped"),
        "if_expression": "choice condition consequence alternative",
        "return_expression": "give",
        "while_expression": "repeat",
    }
    operators: ClassVar = {"/": "//"}

    on_prefix_expression = TypedLowering.unary

    def on_package_clause(self, node: SgNode) -> Node:
        return self.make("block", node, *self.each(node.field("body")))

    def on_string(self, node: SgNode) -> Node:
        return self.literal(node, node.text().strip('"'))

    def on_interpolated_string_expression(self, node: SgNode) -> Node:
        inner = children(node)[-1]
        rest, pieces = inner.text().strip('"'), []
        for hole in of_kind(inner, "interpolation"):
            before, _, rest = rest.partition(hole.text())
            pieces += [self.literal(node, before), self.lower(hole)]
        return self.make("template", node, *pieces, self.literal(node, rest))

    def on_infix_expression(self, node: SgNode) -> Node:
        left, operator, right = self.field(node, "left"), text_of(node, "operator"), self.field(node, "right")
        if operator.isidentifier():
            return self.called(node, self.member(node, left, operator), [right])
        if operator in ("+=", "-=", "*="):
            return self.assigned(node, left, operator, right)
        return self.operation(node, operator, left, right)

    def on_assignment_expression(self, node: SgNode) -> Node:
        if (parent := node.parent()) and parent.kind() == "arguments":
            return self.pair(node, text_of(node, "left"), self.field(node, "right"))
        return self.assigned(node, self.field(node, "left"), "", self.field(node, "right"))

    def on_field_expression(self, node: SgNode) -> Node:
        member = self.member(node, self.field(node, "value"), text_of(node, "field"))
        return self.call(node, member) if member.last_name in _CONVERSIONS else member

    def on_call_expression(self, node: SgNode) -> Node:
        callee, arguments = self.field(node, "function"), node.field("arguments")
        is_listed = arguments is not None and (
            arguments.kind() == "arguments" or of_kind(arguments, "lambda_expression")
        )
        given = self.each(arguments) if is_listed else [self.field(node, "arguments")]
        if callee.last_name in ("map", "flatMap") and len(given) == 1 and _OPTIONAL.search(text_of(node, "function")):
            use = given[0]
            if isinstance(use, Function):
                return self.if_present(node, callee.parts[0], lambda held: self.call(node, use, [held]))
            return self.if_present(node, callee.parts[0], lambda held: use, "_")
        if callee.last_name == "getOrElse" and len(given) == 1 and callee.op == "member":
            return self.operation(node, "??", callee.parts[0], given[0])
        return self.called(node, callee, given)

    def on_instance_expression(self, node: SgNode) -> Node:
        kind = children(node)[0]
        made = self.called(
            node,
            self.name(kind, re.split(r"[\[(]", kind.text())[0].rpartition(".")[2]),
            self.each(node.field("arguments")),
        )
        inner = [part for body in of_kind(node, "template_body") for part in self.each(body)]
        return self.holding(node, made, lambda held: [*(self._on(node, held, part) for part in inner), held])

    def _on(self, at: SgNode, owner: Node, statement: Node) -> Node:
        """In the body of `new A { setB(1) }`, a bare call is the object's."""
        if statement.op != "call" or statement.parts[0].op != "name":
            return statement
        return self.call(at, self.member(at, owner, statement.parts[0].last_name), statement.parts[2:])

    def on_lambda_expression(self, node: SgNode) -> Node:
        first, *rest = children(node)
        names = [self.name(one, (one.field("name") or one).text()) for one in children(first) or [first]]
        return self.procedure(node, "", names, lambda: self.make("block", node, *map(self.lower, rest)))

    def on_for_expression(self, node: SgNode) -> Node:
        """With `yield` it is taken for a chain of effects, each of which runs once."""
        steps = [self.each(step) for listed in of_kind(node, "enumerators") for step in children(listed)]
        bound = [self.make("declare", node, *step[:2]) if len(step) > 1 else step[0] for step in steps if step]
        if any(one.text() == "yield" for one in node.children()) and not re.search(
            r"<- *(\w+|.* (to|until) .*)\s*[;)}\n]", node.text()
        ):
            return self.make("scoped", node, *bound, self.field(node, "body"))
        unknown = [self.make("declare", node, step[0], self.make("opaque", node)) for step in steps if step]
        return self.make("repeat", node, *bound, *unknown, self.field(node, "body"))

    def on_match_expression(self, node: SgNode) -> Node:
        arms = of_kind(node.field("body"), "case_clause")
        bodies = [self.make("scoped", arm, *map(self.lower, children(arm)[1:])) for arm in arms]
        return self.make("block", node, self.field(node, "value"), self.any_branch(node, bodies))

    def on_val_definition(self, node: SgNode) -> Node:
        value = self.field(node, "value")
        if node.kind() == "var_definition" and (parent := node.parent()) and parent.kind() == "template_body":
            value = self.make("block", node, value, self.make("opaque", node))  # anything may replace it
        return self.declare(node, text_of(node, "pattern"), value)

    on_var_definition = on_val_definition

    def _parameters(self, node: SgNode) -> list[Node]:
        listed = (one for holder in of_kind(node, "parameters", "class_parameters")[:1] for one in children(holder))
        return [self.parameter(one, text_of(one, "name"), one.field("default_value")) for one in listed]

    def on_function_definition(self, node: SgNode) -> Node:
        made = self.procedure(node, text_of(node, "name"), self._parameters(node), lambda: self.field(node, "body"))
        made.is_getter = not of_kind(node, "parameters")
        return self.declare(node, text_of(node, "name"), made)

    def on_object_definition(self, node: SgNode) -> Node:
        name = text_of(node, "name")
        return self.declare(node, name, self.make("enclose", node, *self.each(node.field("body")), value=name))

    def on_class_definition(self, node: SgNode) -> Node:
        return self.constructed(
            node, text_of(node, "name"), self._parameters(node), lambda: self.each(node.field("body"))
        )

    on_trait_definition = on_class_definition
