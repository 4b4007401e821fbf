"""C#."""

import re
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Node, children, of_kind, text_of
from connguard.code.languages.typed import TypedLowering
from connguard.model.patterns import regex

_SIZE_IN_TEXT = regex(r"(?i)Max(?:imum)? ?Pool ?Size *= *(\d{0,9})")
_SIZED_TEXT = "@Maximum Pool Size"  # the call that stands for a size in a piece of a connection string


class Lower(TypedLowering):
    constants: ClassVar = {"null_literal": None}
    numbers = ("integer_literal",)
    names = ("identifier", "predefined_type", "this")
    wrappers = (
        *("arrow_expression_clause", "await_expression", "expression_statement", "generic_name", "global_statement"),
        *("local_declaration_statement", "parenthesized_expression"),
    )
    ignored = ("attribute_list", "enum_declaration", "interface_declaration", "using_directive")
    shapes: ClassVar = {
        **dict.fromkeys(("conditional_expression", "if_statement"), "choice condition consequence alternative"),
        **dict.fromkeys(("declaration_list", "file_scoped_namespace_declaration", "using_statement"), "block"),
        **dict.fromkeys(("namespace_declaration", "try_statement"), "block body"),
        **dict.fromkeys(("do_statement", "for_statement", "while_statement"), "repeat"),
        "block": "scoped",
        "break_statement": "leave",
        "cast_expression": "block value",
        "return_statement": "give",
    }
    operators: ClassVar = {"/": "//"}

    on_binary_expression = TypedLowering.binary
    on_prefix_unary_expression = TypedLowering.unary

    def on_postfix_unary_expression(self, node: SgNode) -> Node:
        return self.make("block" if node.text().endswith("!") else "forget", node, *self.each(node))

    def on_string_literal(self, node: SgNode) -> Node:
        holes = of_kind(node, "interpolation")
        rest, pieces, sizes = node.text().lstrip("$@").strip('"'), [], []
        for hole in (*holes, None):
            before, _, rest = rest.partition(hole.text()) if hole else (rest, "", "")
            value = [self.lower(children(hole)[1])] if hole else []
            pieces += [self.literal(node, before), *value]
            if size := _SIZE_IN_TEXT.search(before):
                sizes += [self.literal(node, int(size[1]))] if size[1] else value or [self.make("opaque", node)]
        noted = (self.call(node, self.name(node, _SIZED_TEXT), [size]) for size in sizes)
        return self.make("block", node, *noted, self.make("template", node, *pieces) if holes else pieces[0])

    on_verbatim_string_literal = on_interpolated_string_expression = on_raw_string_literal = on_string_literal

    def on_member_access_expression(self, node: SgNode) -> Node:
        owner, name = self.field(node, "expression"), text_of(node, "name").partition("<")[0]
        return owner if name == "ConnectionStringBuilder" else self.member(node, owner, name)

    def on_conditional_access_expression(self, node: SgNode) -> Node:
        name = text_of(children(node)[-1], "name").partition("<")[0]
        return self.member(node, self.field(node, "condition"), name)

    def on_element_access_expression(self, node: SgNode) -> Node:
        owner, keys = self.field(node, "expression"), self.each(node.field("subscript"))
        if re.search("(?i)config|section", text_of(node, "expression")):
            return self.call(node, self.member(node, owner, "GetValue"), keys)
        return self.make("member", node, owner, keys[0])

    def on_argument(self, node: SgNode) -> Node:
        value = self.lower(children(node)[-1])
        if node.text().startswith(("out ", "ref ")):
            name = node.text().split()[-1]
            return self.declare(node, name, self.make("opaque", node))
        return self.pair(node, text_of(node, "name"), value) if node.field("name") else value

    def on_invocation_expression(self, node: SgNode) -> Node:
        callee, arguments = self.field(node, "function"), children(node.field("arguments"))
        if callee.last_name == "TryParse" and len(arguments) == 2:
            name = arguments[1].text().split()[-1]
            parsed = self.if_present(
                node, self.lower(arguments[0]), lambda held: self.call(node, self.name(node, "int"), [held])
            )
            is_number = self.operation(node, "!=", self.name(node, name), self.literal(node, None))
            return self.make("block", node, self.declare(node, name, parsed), is_number)
        return self.called(node, callee, list(map(self.lower, arguments)))

    def on_object_creation_expression(self, node: SgNode) -> Node:
        declared = (text_of(one, "type") for one in node.ancestors() if one.kind() == "variable_declaration")
        kind = (text_of(node, "type") or next(declared, "")).partition("<")[0].rpartition(".")[2]
        given = [part for listed in of_kind(node, "argument_list") for part in self.each(listed)]
        settings = [
            one
            for listed in of_kind(node, "initializer_expression")
            for one in of_kind(listed, "assignment_expression")
        ]

        def initialised(held: Node) -> list[Node]:
            return [
                *(self.set_property(one, held, text_of(one, "left"), self.field(one, "right")) for one in settings),
                held,
            ]

        return self.holding(node, self.called(node, self.name(node, kind), given), initialised)

    on_implicit_object_creation_expression = on_object_creation_expression

    def on_assignment_expression(self, node: SgNode) -> Node:
        return self.assigned(node, self.field(node, "left"), text_of(node, "operator"), self.field(node, "right"))

    def on_variable_declaration(self, node: SgNode) -> Node:
        bound = []
        for declarator in of_kind(node, "variable_declarator"):
            value = self.lower(children(declarator)[-1]) if len(children(declarator)) > 1 else self.make("opaque", node)
            bound.append(self.declare(node, text_of(declarator, "name"), value))
        return self.make("block", node, *bound)

    def on_field_declaration(self, node: SgNode) -> Node:
        """Configuration binding, or anything else, may replace the first value of one that can be written."""
        lowered = self.lower(children(node)[-1])
        if any(one.text() in ("const", "readonly") for one in of_kind(node, "modifier")):
            return lowered
        return self.make("block", node, lowered, self.make("forget", node, *(one.parts[0] for one in lowered.parts)))

    def on_property_declaration(self, node: SgNode) -> Node:
        value = self.field(node, "value")
        is_fixed = node.field("value") and not re.search(r"\b(set|init)\b", node.text())
        return self.declare(
            node,
            text_of(node, "name"),
            value if is_fixed else self.make("block", node, value, self.make("opaque", node)),
        )

    def on_foreach_statement(self, node: SgNode) -> Node:
        return self.loop(node, self.name(node, text_of(node, "left")), self.field(node, "body"))

    def on_lambda_expression(self, node: SgNode) -> Node:
        declared = node.field("parameters")
        names = [text_of(one, "name") for one in children(declared)] or [text_of(node, "parameters")]
        return self.procedure(node, "", [self.name(node, name) for name in names], lambda: self.field(node, "body"))

    def on_method_declaration(self, node: SgNode) -> Node:
        declared = [one for one in children(node.field("parameters")) if not one.text().startswith("this ")]
        parameters = [
            self.parameter(one, text_of(one, "name"), children(one)[-1] if "=" in one.text() else None)
            for one in declared
        ]
        made = self.procedure(node, text_of(node, "name"), parameters, lambda: self.field(node, "body"))
        return made if node.kind() == "constructor_declaration" else self.declare(node, text_of(node, "name"), made)

    on_constructor_declaration = on_local_function_statement = on_method_declaration

    def on_class_declaration(self, node: SgNode) -> Node:
        name = text_of(node, "name")
        return self.declare(node, name, self.make("enclose", node, *self.each(node.field("body")), value=name))

    on_record_declaration = on_struct_declaration = on_class_declaration
