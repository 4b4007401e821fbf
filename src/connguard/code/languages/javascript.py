"""JavaScript and TypeScript."""

import re
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import THIS, Lowering, Node, children, of_kind, text_of

_SERVICE = re.compile(r":\s*(\w*Config\w*Service)\b")
_FUNCTIONS = ("arrow_function", "function_declaration", "function_expression", "method_definition")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")


class Lower(Lowering):
    constants: ClassVar = {"true": True, "false": False, "null": None, "undefined": None}
    numbers = ("number",)
    names = ("identifier", "this", "super")
    strings = ("string", "template_string")
    wrappers = (
        *("as_expression", "await_expression", "computed_property_name", "decorator", "else_clause"),
        *("expression_statement", "non_null_expression", "parenthesized_expression", "satisfies_expression"),
    )
    ignored = ("ambient_declaration", "interface_declaration", "type_alias_declaration", "type_annotation")
    shapes: ClassVar = {
        "array": "list",
        "array_pattern": "list",
        "assignment_pattern": "default left right",
        "break_statement": "leave",
        "catch_clause": "block body",
        "finally_clause": "block body",
        "if_statement": "choice condition consequence alternative",
        "lexical_declaration": "block",
        "object_pattern": "map",
        "pair": "pair key value",
        "pair_pattern": "pair key value",
        "rest_pattern": "splat",
        "return_statement": "give",
        "spread_element": "splat",
        "subscript_expression": "member object index",
        "ternary_expression": "choice condition consequence alternative",
        "try_statement": "attempt body handler finalizer",
        "variable_declaration": "block",
        "variable_declarator": "declare name value",
    }
    operators: ClassVar = {"===": "==", "!==": "!="}

    on_assignment_expression = on_augmented_assignment_expression = Lowering.assignment

    def module(self, root: SgNode) -> Node:
        return self.make("block", root, *self.statements(root), *self.forgetting(root, _ASSIGNMENTS, _FUNCTIONS))

    def statements(self, node: SgNode) -> list[Node]:
        def is_hoisted(child: SgNode) -> bool:
            return (child.field("declaration") or child).kind() in ("function_declaration", "import_statement")

        return [self.lower(child) for child in sorted(children(node), key=lambda child: not is_hoisted(child))]

    def on_statement_block(self, node: SgNode) -> Node:
        return self.make("scoped", node, *self.statements(node))

    def on_property_identifier(self, node: SgNode) -> Node:
        return self.literal(node, node.text())

    def on_shorthand_property_identifier(self, node: SgNode) -> Node:
        return self.pair(node, node.text(), self.name(node, node.text()))

    on_shorthand_property_identifier_pattern = on_shorthand_property_identifier

    def on_object_assignment_pattern(self, node: SgNode) -> Node:
        name = text_of(node, "left")
        return self.pair(node, name, self.make("default", node, self.name(node, name), self.field(node, "right")))

    def on_object(self, node: SgNode) -> Node:
        return self.make("map", node, *self.each(node))

    def on_member_expression(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "object"), text_of(node, "property"))

    def on_type_assertion(self, node: SgNode) -> Node:
        return self.lower(children(node)[-1])

    def on_binary_expression(self, node: SgNode) -> Node:
        lowered = self.binary(node)
        if lowered.value in ("*", "-", "/"):
            lowered.parts = tuple(self.call(node, self.name(node, "Number"), [part]) for part in lowered.parts)
        return lowered

    def on_unary_expression(self, node: SgNode) -> Node:
        lowered = self.unary(node)
        if lowered.value == "delete":
            return self.make("forget", node, *lowered.parts)
        return self.call(node, self.name(node, "Number"), lowered.parts) if lowered.value == "+" else lowered

    def on_update_expression(self, node: SgNode) -> Node:
        return self.make("assign", node, self.field(node, "argument"), self.make("opaque", node))

    def on_call_expression(self, node: SgNode) -> Node:
        callee = "function" if node.field("function") else "constructor"
        arguments = self.each(node.field("arguments"))
        if text_of(node, callee) in ("require", "import") and arguments:
            return self.make("load", node, arguments[0])
        return self.call(node, self.field(node, callee), arguments)

    on_new_expression = on_call_expression

    def on_arrow_function(self, node: SgNode) -> Node:
        declared = children(node.field("parameters"))
        parameters = [self._parameter(child) for child in declared] or [self.field(node, "parameter")]
        holder = node.parent() or node
        name = text_of(node, "name") or (text_of(holder, "name") or text_of(holder, "left")).rpartition(".")[2]

        def body() -> Node:
            # `constructor(private x)` also sets a field.
            fields = [text_of(child, "pattern") for child in declared if of_kind(child, "accessibility_modifier")]
            this = self.name(node, THIS)
            kept = [self.make("assign", node, self.member(node, this, key), self.name(node, key)) for key in fields]
            inner = self.field(node, "body")
            result = inner if inner.op == "scoped" else self.make("give", node, inner)
            return self.make("block", node, *filter(None, map(self._injection, declared)), *kept, result)

        function = self.function(node, name, parameters, body)
        function.is_getter = any(child.kind() == "get" for child in node.children())
        return function

    def _injection(self, parameter: SgNode) -> Node | None:
        """A framework chooses what to pass by the parameter's type."""
        if not (service := _SERVICE.match(text_of(parameter, "type"))):
            return None
        name = self.field(parameter, "pattern")
        return self.make(
            "declare", parameter, name, self.make("inject", parameter, name, self.name(parameter, service[1]))
        )

    on_function_expression = on_arrow_function

    def _parameter(self, node: SgNode) -> Node:
        pattern = self.field(node, "pattern")
        return self.make("default", node, pattern, self.field(node, "value")) if node.field("value") else pattern

    def on_function_declaration(self, node: SgNode) -> Node:
        return self.declare(node, text_of(node, "name"), self.on_arrow_function(node))

    def on_method_definition(self, node: SgNode) -> Node:
        in_object = (node.parent() or node).kind() == "object"
        return (self.pair if in_object else self.declare)(node, text_of(node, "name"), self.on_arrow_function(node))

    def on_public_field_definition(self, node: SgNode) -> Node:
        value = self.field(node, "value") if node.field("value") else self.make("opaque", node)
        return self.declare(node, text_of(node, "name"), value)

    def on_class_declaration(self, node: SgNode) -> Node:
        clauses = [clause for part in of_kind(node, "class_heritage") for clause in of_kind(part, "extends_clause")]
        made = self.classify(node, [self.field(clause, "value") for clause in clauses], self.each(node.field("body")))
        return self.make("block", node, *map(self.lower, of_kind(node, "decorator")), made)

    on_abstract_class_declaration = on_class = on_class_declaration

    def on_enum_declaration(self, node: SgNode) -> Node:
        members = [
            self.pair(one, text_of(one, "name"), self.field(one, "value"))
            if one.field("value")
            else self.pair(one, one.text(), self.make("opaque", one))
            for one in children(node.field("body"))
        ]
        return self.declare(node, text_of(node, "name"), self.make("map", node, *members))

    def on_for_in_statement(self, node: SgNode) -> Node:
        return self.loop(node, self.field(node, "left"), self.field(node, "body"))

    def on_for_statement(self, node: SgNode) -> Node:
        return self.loop(node, self.make("nothing", node), self.field(node, "body"))

    def on_switch_statement(self, node: SgNode) -> Node:
        cases: list[tuple[list[Node], Node]] = []
        following: list[Node] = []
        for case in reversed(children(node.field("body"))):
            own = [self.lower(statement) for statement in case.field_children("body")]
            ends = any(part.op in ("leave", "give") for statement in own for part in statement.walk())
            following = own if ends else own + following
            values = [self.field(case, "value")] if case.field("value") else []
            cases.insert(0, (values, self.make("scoped", case, *following)))
        return self.switch(node, self.field(node, "value"), cases)

    def on_import_statement(self, node: SgNode) -> Node:
        for clause in of_kind(node, "import_require_clause"):
            return self.declare(node, children(clause)[0].text(), self.make("load", node, self.field(clause, "source")))
        module = self.make("load", node, self.field(node, "source"))
        bound = []
        for part in (part for clause in of_kind(node, "import_clause") for part in children(clause)):
            if part.kind() == "named_imports":
                bound += self._renamed(part, module)
            elif part.kind() == "identifier":
                bound.append(self.declare(part, part.text(), self.make("load_default", part, module)))
            else:
                bound.append(self.declare(part, part.text().split()[-1], module))
        return self.make("block", node, *bound)

    def on_export_statement(self, node: SgNode) -> Node:
        module = self.make("load", node, self.field(node, "source")) if node.field("source") else None
        for clause in of_kind(node, "export_clause"):
            return self.make("block", node, *self._renamed(clause, module))
        if module:
            return self.make("include", node, module)
        exported = self.make("block", node, *self.each(node))
        if any(child.kind() in ("default", "=") for child in node.children()):
            return self.declare(node, "default", exported)
        return exported

    def _renamed(self, clause: SgNode, module: Node | None) -> list[Node]:
        bound = []
        for specifier in children(clause):
            name = text_of(specifier, "name")
            value = self.member(specifier, module, name) if module else self.name(specifier, name)
            bound.append(self.declare(specifier, text_of(specifier, "alias") or name, value))
        return bound
