"""Go."""

import re
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import METHODS, Function, Lowering, Node, children, of_kind, text_of
from connguard.model.patterns import regex

_FAILURE = regex(r"return (nil, .*|(.*, )?(err|(fmt\.Errorf|errors\.\w+)\(.*))", re.DOTALL)
_FUNCTIONS = ("func_literal", "function_declaration", "method_declaration")


class Lower(Lowering):
    constants: ClassVar = {"true": True, "false": False, "nil": None}
    numbers = ("int_literal", "float_literal")
    strings = ("interpreted_string_literal", "raw_string_literal")
    wrappers = ("expression_statement", "literal_element", "parenthesized_expression")
    ignored = ("package_clause", "type_declaration")
    shapes: ClassVar = {
        "block": "scoped",
        "break_statement": "leave",
        "const_declaration": "block",
        "continue_statement": "skip",
        "import_declaration": "block",
        "import_spec_list": "block",
        "index_expression": "member operand index",
        "short_var_declaration": "declare left right",
        "statement_list": "block",
        "var_declaration": "block",
        "var_spec_list": "block",
        "variadic_argument": "splat",
    }
    operators: ClassVar = {"/": "//"}

    on_binary_expression = Lowering.binary
    on_assignment_statement = Lowering.assignment
    on_go_statement = Lowering.prefixed

    def module(self, root: SgNode) -> Node:
        written = self.forgetting(root, ("assignment_statement", "dec_statement", "inc_statement"), _FUNCTIONS)
        starts = [one for one in of_kind(root, "function_declaration") if text_of(one, "name") == "init"]
        flags = [call for start in starts for call in start.find_all(kind="call_expression") if _fills_a_flag(call)]
        filled = {children(call.field("arguments"))[0].text() for call in flags}
        addresses = (found for found in root.find_all(pattern="&$NAME") if found.text() not in filled)
        pointed = [self.make("forget", found, self.lower(found)) for found in addresses]
        set_early = self.make("scoped", root, *map(self.lower, flags))
        return self.make("block", root, *self.each(root), set_early, *written, *pointed)

    def on_expression_list(self, node: SgNode) -> Node:
        parts = self.each(node)
        return parts[0] if len(parts) == 1 else self.make("list", node, *parts)

    def on_unary_expression(self, node: SgNode) -> Node:
        operator, operand = text_of(node, "operator"), self.field(node, "operand")
        if operator == "&" and operand.op in ("name", "member"):
            return self.make("address", node, operand)
        return operand if operator in "&*" else self.operation(node, operator, operand)

    def on_inc_statement(self, node: SgNode) -> Node:
        return self.stepped(node, self.each(node)[0], node.text()[-1])

    on_dec_statement = on_inc_statement

    def on_selector_expression(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "operand"), text_of(node, "field"))

    def on_call_expression(self, node: SgNode) -> Node:
        callee, given = self.field(node, "function"), self.each(node.field("arguments"))
        if not (_fills_a_flag(node) and callee.op == "member" and given[0].op == "address"):
            return self.call(node, callee, given)
        plain = self.member(node, callee.parts[0], callee.last_name.replace("Var", ""))  # `n = flag.Int(...)`
        return self.make("assign", node, given[0].parts[0], self.call(node, plain, given[1:]))

    def on_composite_literal(self, node: SgNode) -> Node:
        made, kind = self.field(node, "body"), node.field("type")
        if made.op == "map" and kind and kind.kind() in ("qualified_type", "type_identifier"):
            package, _, name = kind.text().rpartition(".")
            held = f"({name})"
            methods = self.member(node, self.name(node, package), held) if package else self.name(node, held)
            made.parts += (self.pair(node, METHODS, methods),)
        return made

    def on_literal_value(self, node: SgNode) -> Node:
        parts = self.each(node)
        return self.make("map" if all(part.op == "pair" for part in parts) else "list", node, *parts)

    def on_keyed_element(self, node: SgNode) -> Node:
        key, *_, value = children(node)
        return self.pair(node, key.text().strip('"'), self.lower(value))

    def on_var_spec(self, node: SgNode) -> Node:
        names = [self.lower(name) for name in node.field_children("name") if name.is_named()]
        target = names[0] if len(names) == 1 else self.make("list", node, *names)
        value = self.field(node, "value") if node.field("value") else self.make("opaque", node)
        at_top = not any(holder.kind() == "block" for holder in node.ancestors())
        return self.make("declare", node, target, self.make("later", node, value) if at_top else value)

    on_const_spec = on_var_spec

    def on_import_spec(self, node: SgNode) -> Node:
        path = text_of(node, "path").strip('"`')
        name = text_of(node, "name") or re.sub(r"/v\d+$", "", path).rpartition("/")[2]
        return self.declare(node, name, self.make("load", node, self.literal(node, path)))

    def on_return_statement(self, node: SgNode) -> Node:
        """A path that ends in an error opens nothing and gives no size."""
        return (
            self.make("nothing", node) if _FAILURE.fullmatch(node.text()) else self.make("give", node, *self.each(node))
        )

    def on_if_statement(self, node: SgNode) -> Node:
        first, then, otherwise = (self.field(node, part) for part in ("initializer", "consequence", "alternative"))
        only_reports = otherwise.op == "nothing" and not any(part.op in ("assign", "give") for part in then.walk())
        if only_reports and text_of(node, "condition") == "err != nil":
            return self.make("scoped", node, first)
        return self.make(
            "scoped", node, first, self.make("choice", node, self.field(node, "condition"), then, otherwise)
        )

    def on_expression_switch_statement(self, node: SgNode) -> Node:
        cases = [
            (self.each(case.field("value")), self.make("scoped", case, *self.each(case)))
            for case in of_kind(node, "expression_case", "default_case")
        ]
        subject = self.field(node, "value") if node.field("value") else self.literal(node, True)
        return self.make("scoped", node, self.field(node, "initializer"), self.switch(node, subject, cases))

    def on_for_statement(self, node: SgNode) -> Node:
        body = self.field(node, "body")
        for clause in of_kind(node, "range_clause"):
            target = self.make("list", clause, *self.each(clause.field("left")))
            return self.loop(node, target, body, over=self.field(clause, "right"), takes="pairs")
        for clause in of_kind(node, "for_clause"):
            first, condition, step = (self.field(clause, part) for part in ("initializer", "condition", "update"))
            return self.make("scoped", node, first, self.while_loop(node, condition, body, step))
        heads = children(node)[:-1]
        return self.while_loop(node, self.lower(heads[0]) if heads else self.make("nothing", node), body)

    def on_defer_statement(self, node: SgNode) -> Node:
        return self.make("defer", node, *self.each(node)) if ".Close" in node.text() else self.make("nothing", node)

    def on_func_literal(self, node: SgNode) -> Function:
        parameters = []
        for declared in children(node.field("parameters")):
            names = self._names(declared) or [self.make("nothing", declared)]
            variadic = declared.kind() == "variadic_parameter_declaration"
            parameters += [self.make("splat", declared, *names)] if variadic else names

        def body() -> Node:
            bound = [
                self.make("declare", node, name, self.make(op, node))
                for field, op in (("receiver", "receiver"), ("result", "opaque"))
                for declared in children(node.field(field))
                for name in self._names(declared)
            ]
            return self.make("block", node, *bound, self.field(node, "body"))

        return self.function(node, text_of(node, "name"), parameters, body)

    def _names(self, declared: SgNode) -> list[Node]:
        return [self.lower(name) for name in of_kind(declared, "identifier")]

    def on_function_declaration(self, node: SgNode) -> Node:
        return self.declare(node, text_of(node, "name"), self.on_func_literal(node))

    def on_method_declaration(self, node: SgNode) -> Node:
        method = self.on_func_literal(node)
        method.class_name = text_of(node, "receiver")
        name, kind = text_of(node, "name"), re.findall(r"\w+", method.class_name.partition("[")[0])[-1:]
        of_its_type = self.member(node, self.name(node, f"({''.join(kind)})"), name)
        return self.make("assign", node, of_its_type, self.declare(node, f".{name}", method))


def _fills_a_flag(call: SgNode) -> bool:
    return re.search(r"\.(?:Int|Uint)\d*VarP?$", text_of(call, "function")) is not None and "(&" in call.text()
