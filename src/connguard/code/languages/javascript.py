"""JavaScript and TypeScript."""

from functools import cache
from itertools import pairwise, takewhile
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import CONSTRUCTOR, THIS, Function, Lowering, Node, children, of_kind, text_of
from connguard.model.patterns import regex

_SERVICE = regex(r":\s*(\w*Config\w*Service)\b")
_FUNCTIONS = ("arrow_function", "function_declaration", "function_expression", "method_definition")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")


class Lower(Lowering):
    constants: ClassVar = {"true": True, "false": False, "null": None, "undefined": None}
    numbers = ("number",)
    names = ("identifier", "this", "super")
    strings = ("string", "template_string")
    wrappers = (
        *("as_expression", "computed_property_name", "decorator", "else_clause"),
        *("expression_statement", "non_null_expression", "parenthesized_expression", "satisfies_expression"),
    )
    ignored = ("ambient_declaration", "interface_declaration", "type_alias_declaration", "type_annotation")
    shapes: ClassVar = {
        "array": "list",
        "assignment_pattern": "default left right",
        "empty_statement": "nothing",
        "labeled_statement": "block body",
        "sequence_expression": "block",
        "catch_clause": "block body",
        "finally_clause": "block body",
        "if_statement": "choice condition consequence alternative",
        "lexical_declaration": "block",
        "object_pattern": "map",
        "pair": "pair key value",
        "pair_pattern": "pair key value",
        "rest_pattern": "splat",
        "spread_element": "splat",
        "subscript_expression": "member object index",
        "ternary_expression": "choice condition consequence alternative",
        "throw_statement": "raise",
        "try_statement": "attempt body handler finalizer",
        "variable_declaration": "block",
        "variable_declarator": "declare name value",
    }
    appender = "push"
    operators: ClassVar = {"===": "==", "!==": "!="}

    on_assignment_expression = on_augmented_assignment_expression = Lowering.assignment
    on_await_expression = Lowering.prefixed

    def module(self, root: SgNode) -> Node:
        return self.make("block", root, *self.statements(root), *self.forgetting(root, _ASSIGNMENTS, _FUNCTIONS))

    def statements(self, node: SgNode) -> list[Node]:
        def is_hoisted(child: SgNode) -> bool:
            return (child.field("declaration") or child).kind() in ("function_declaration", "import_statement")

        return [self.lower(child) for child in sorted(children(node), key=lambda child: not is_hoisted(child))]

    def on_statement_block(self, node: SgNode) -> Node:
        return self.make("scoped", node, *self.statements(node))

    def on_regex(self, node: SgNode) -> Node:
        return self.make("pattern", node, value=node.text())

    def on_property_identifier(self, node: SgNode) -> Node:
        return self.literal(node, node.text())

    def on_shorthand_property_identifier(self, node: SgNode) -> Node:
        return self.pair(node, node.text(), self.name(node, node.text()))

    on_shorthand_property_identifier_pattern = on_shorthand_property_identifier

    def on_object_assignment_pattern(self, node: SgNode) -> Node:
        name = text_of(node, "left")
        return self.pair(node, name, self.make("default", node, self.name(node, name), self.field(node, "right")))

    def on_array_pattern(self, node: SgNode) -> Node:
        """`[, second]` leaves a place empty."""
        marks = [child for child in node.children() if "comment" not in child.kind()]
        starts = [(before, child) for before, child in pairwise(marks) if not before.is_named() and child.kind() != "]"]
        return self.make("list", node, *(self.lower(child) for _, child in starts))

    def on_object(self, node: SgNode) -> Node:
        return self.make("map", node, *self.each(node))

    def on_member_expression(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "object"), text_of(node, "property"))

    def on_type_assertion(self, node: SgNode) -> Node:
        return self.lower(children(node)[-1])

    def on_return_statement(self, node: SgNode) -> Node:
        return self.make("nothing" if node.text().startswith("return new Error(") else "give", node, *self.each(node))

    def on_binary_expression(self, node: SgNode) -> Node:
        lowered = self.binary(node)
        if lowered.value == "instanceof" and lowered.parts[1].value == "Error":  # a path that fails gives no size
            return self.make("block", node, lowered.parts[0], self.literal(node, False))
        if lowered.value in ("*", "-", "/"):
            lowered.parts = tuple(self.call(node, self.name(node, "Number"), [part]) for part in lowered.parts)
        return lowered

    def on_unary_expression(self, node: SgNode) -> Node:
        lowered = self.unary(node)
        if lowered.value == "delete":
            return self.make("forget", node, *lowered.parts)
        return self.call(node, self.name(node, "Number"), lowered.parts) if lowered.value == "+" else lowered

    def on_update_expression(self, node: SgNode) -> Node:
        sign = "+" if "++" in text_of(node, "operator") else "-"
        stepped = self.stepped(node, self.field(node, "argument"), sign)
        is_prefix = node.text().startswith(sign)
        return stepped if is_prefix else self.operation(node, "-", stepped, self.literal(node, int(f"{sign}1")))

    def on_call_expression(self, node: SgNode) -> Node:
        callee = "function" if node.field("function") else "constructor"
        given = node.field("arguments")
        arguments = [self.lower(given)] if given and given.kind() == "template_string" else self.each(given)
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
        modifiers = [child.kind() for child in node.children()]
        function.is_getter, function.is_static = "get" in modifiers, "static" in modifiers
        siblings = takewhile(lambda one: one.kind() == "decorator", node.prev_all())
        function.decorators = [one.text().partition("(")[0] for one in (*siblings, *of_kind(node, "decorator"))]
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
        bases, members = [self.field(clause, "value") for clause in clauses], children(node.field("body"))
        fields = list(filter(_is_made_for_each_object, members))
        lowered = [self.lower(member) for member in members if not _is_made_for_each_object(member)]
        makers = [one.parts[1] for one in lowered if one.op == "declare" and one.parts[0].value == CONSTRUCTOR]
        if not makers and (bases or fields):
            makers.append(self.implicit_constructor(node, bool(bases)))
            lowered.append(self.declare(node, CONSTRUCTOR, makers[0]))
        if fields and isinstance(makers[0], Function):
            self._add_fields(makers[0], fields)
        return self.make(
            "block", node, *map(self.lower, of_kind(node, "decorator")), self.classify(node, bases, lowered)
        )

    def _add_fields(self, maker: Function, fields: list[SgNode]) -> None:
        """They are set after the parameters that are fields too, and before the constructor's own statements."""
        body, this = maker.body, self.name(fields[0], THIS)

        def whole() -> Node:
            targets = [self.member(one, this, text_of(one, "name")) for one in fields]
            writes = [
                self.make("assign", one, at, self.field(one, "value")) for one, at in zip(fields, targets, strict=True)
            ]
            return self.make("block", fields[0], *body().parts[:-1], *writes, body().parts[-1])

        maker.body = cache(whole)
        maker.text = " ".join((*(one.text().replace("\n", " ") for one in fields), maker.text))

    on_abstract_class_declaration = on_class = on_class_declaration

    def on_enum_declaration(self, node: SgNode) -> Node:
        is_numbered = bool(of_kind(node.field("body"), "enum_assignment"))
        members = [
            self.pair(one, text_of(one, "name"), self.field(one, "value"))
            if one.field("value")
            else self.pair(one, one.text(), self.make("opaque", one) if is_numbered else self.literal(one, position))
            for position, one in enumerate(children(node.field("body")))
        ]
        return self.declare(node, text_of(node, "name"), self.make("map", node, *members))

    def on_for_in_statement(self, node: SgNode) -> Node:
        target, over, body = (self.field(node, part) for part in ("left", "right", "body"))
        return self.loop(node, target, body, over=over, takes="keys" if text_of(node, "operator") == "in" else "")

    def on_for_statement(self, node: SgNode) -> Node:
        first, condition, body, step = (
            self.field(node, one) for one in ("initializer", "condition", "body", "increment")
        )
        return self.make("scoped", node, first, self.while_loop(node, condition, body, step))

    def on_while_statement(self, node: SgNode) -> Node:
        loop = self.while_loop(node, self.field(node, "condition"), self.field(node, "body"))
        loop.value = node.kind() == "do_statement"
        return loop

    on_do_statement = on_while_statement

    def on_break_statement(self, node: SgNode) -> Node:
        """With a label it leaves more than the nearest loop, so what follows that may not be reached."""
        op = "leave" if node.kind() == "break_statement" else "skip"
        return self.make("opaque", node, self.make("give", node)) if node.field("label") else self.make(op, node)

    on_continue_statement = on_break_statement

    def on_switch_statement(self, node: SgNode) -> Node:
        cases: list[tuple[list[Node], Node]] = []
        following: list[Node] = []
        for case in reversed(children(node.field("body"))):
            own = [self.lower(statement) for statement in case.field_children("body")]
            ends = any(part.op in ("leave", "skip", "give") for statement in own for part in statement.walk())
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
        return self.make("block", node, *(bound or [module]))

    def on_export_statement(self, node: SgNode) -> Node:
        module = self.make("load", node, self.field(node, "source")) if node.field("source") else None
        for clause in of_kind(node, "export_clause"):
            return self.make("block", node, *self._renamed(clause, module))
        for whole in of_kind(node, "namespace_export") if module else ():
            return self.declare(node, whole.text().split()[-1], self.make("load", node, self.field(node, "source")))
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


def _is_made_for_each_object(member: SgNode) -> bool:
    value = member.field("value") if member.kind() == "public_field_definition" else None
    is_static = any(child.kind() == "static" for child in member.children())
    return (
        value is not None and not is_static and value.kind() not in (*_FUNCTIONS, "number", "string", "true", "false")
    )
