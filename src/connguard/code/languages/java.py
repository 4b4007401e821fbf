"""Java."""

from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Lowering, Node, children, of_kind, text_of


class Lower(Lowering):
    constants: ClassVar = {"true": True, "false": False, "null_literal": None}
    numbers = ("decimal_integer_literal", "decimal_floating_point_literal")
    names = ("identifier", "this", "type_identifier")
    strings = ("string_literal",)
    wrappers = ("expression_statement", "generic_type", "parenthesized_expression")
    ignored = ("import_declaration", "interface_declaration", "modifiers", "package_declaration")
    shapes: ClassVar = {
        **dict.fromkeys(("do_statement", "for_statement", "while_statement"), "repeat"),
        "block": "scoped",
        "break_statement": "leave",
        "cast_expression": "block value",
        "constructor_body": "scoped",
        "if_statement": "choice condition consequence alternative",
        "return_statement": "give",
        "static_initializer": "block",
        "ternary_expression": "choice condition consequence alternative",
        "try_statement": "block body",
        "update_expression": "forget",
    }
    operators: ClassVar = {"/": "//"}

    on_binary_expression = Lowering.binary
    on_unary_expression = Lowering.unary
    on_assignment_expression = Lowering.assignment

    def on_scoped_type_identifier(self, node: SgNode) -> Node:
        return self.lower(children(node)[-1])

    def on_field_access(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "object"), text_of(node, "field"))

    def on_method_invocation(self, node: SgNode) -> Node:
        name = text_of(node, "name")
        callee = self.member(node, self.field(node, "object"), name) if node.field("object") else self.name(node, name)
        return self.call(node, callee, self.each(node.field("arguments")))

    def on_object_creation_expression(self, node: SgNode) -> Node:
        made = self.call(node, self.field(node, "type"), self.each(node.field("arguments")))
        if not (bodies := of_kind(node, "class_body")):
            return made
        return self.make("block", node, made, self.make("opaque", node, *self.each(bodies[0])))

    def on_enhanced_for_statement(self, node: SgNode) -> Node:
        return self.loop(node, self.field(node, "name"), self.field(node, "body"))

    def on_switch_block_statement_group(self, node: SgNode) -> Node:
        return self.make("opaque", node, *self.each(node))

    on_switch_rule = on_switch_block_statement_group

    def on_local_variable_declaration(self, node: SgNode) -> Node:
        bound = []
        for declarator in of_kind(node, "variable_declarator"):
            value = self.field(declarator, "value")
            # A framework or a setter may replace the first value of a field that is not final.
            is_open = node.kind() == "field_declaration" and "final" not in node.text().partition("=")[0].split()
            if is_open or value.op == "nothing":
                value = self.make("block", node, value, self.make("opaque", node))
            bound.append(self.declare(node, text_of(declarator, "name"), self._annotation(node, "Value") or value))
        return self.make("block", node, *bound)

    on_field_declaration = on_local_variable_declaration

    def _annotation(self, node: SgNode, name: str, *more: Node) -> Node | None:
        """An annotation as a call of `@name` with its first value."""
        for modifiers in of_kind(node, "modifiers"):
            for annotation in of_kind(modifiers, "annotation"):
                if text_of(annotation, "name") == name and (given := children(annotation.field("arguments"))):
                    value = self.lower(given[0].field("value") or given[0])
                    return self.call(annotation, self.name(annotation, f"@{name}"), [value, *more])
        return None

    def on_lambda_expression(self, node: SgNode) -> Node:
        declared = node.field("parameters")
        parameters = [self.lower(name) for name in declared.find_all(kind="identifier")] if declared else []
        return self.function(node, "", parameters, lambda: self.make("give", node, self.field(node, "body")))

    def on_method_declaration(self, node: SgNode) -> Node:
        declared = children(node.field("parameters"))
        name = text_of(node, "name")

        def body() -> Node:
            injected = [(text_of(part, "name"), self._annotation(part, "Value")) for part in declared]
            bound = [self.declare(node, key, value) for key, value in injected if value]
            inner = self.make("block", node, *bound, self.field(node, "body"))
            result = self.call(node, self.function(node, "", (), lambda: inner))
            whole = self.make("give", node, self._annotation(node, "ConfigurationProperties", result) or result)
            profile = self._annotation(node, "Profile")
            return self.make("choice", node, profile, whole, self.make("nothing", node)) if profile else whole

        is_bean = any("@Bean" in modifiers.text() for modifiers in of_kind(node, "modifiers"))
        made = self.function(node, name, [self.field(part, "name") for part in declared], body, is_bean)
        return self.declare(node, name, made) if node.kind() == "method_declaration" else made

    on_constructor_declaration = on_method_declaration

    def on_class_declaration(self, node: SgNode) -> Node:
        name = text_of(node, "name")
        made = self.make("enclose", node, *self.each(node.field("body")), value=name)
        if profile := self._annotation(node, "Profile"):
            made = self.make("choice", node, profile, made, self.make("nothing", node))
        return self.declare(node, name, made)
